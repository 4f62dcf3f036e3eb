// ExceptionGroup: the one static type with a second base, which is Exception.
#pragma once

#include "model/type.h"

extern const Type exception_group_type;
