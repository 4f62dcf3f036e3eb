// The handler of every opcode.
#pragma once

#include "vm/handlers/attributes.h"
#include "vm/handlers/calls.h"
#include "vm/handlers/displays.h"
#include "vm/handlers/exceptions.h"
#include "vm/handlers/items.h"
#include "vm/handlers/iteration.h"
#include "vm/handlers/natives.h"
#include "vm/handlers/operators.h"
#include "vm/handlers/suspension.h"
#include "vm/handlers/tests.h"
#include "vm/handlers/variables.h"
