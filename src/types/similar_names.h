// The name that a misspelt one most likely stands for: "Did you mean ...?"
#pragma once

#include "model/value.h"

// The closest of the strs in `candidates`; VALUE_EMPTY if none is close, or if there are very many.
Value closest_name_peek(Value name, const Value *candidates, size_t count);
