// From the bytes of a file to the UTF-8 that the parser reads.
#pragma once

#include "model/value.h"

// Restates `*source`. Returns what keeps the new text alive, or None if it is a part of the old.
Value decode_source(Thread *t, Span *source, Value filename);
