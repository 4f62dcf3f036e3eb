// What a native module starts from. See types/module.h for how to define one.
#pragma once

#include "types/builtin_types.h"
