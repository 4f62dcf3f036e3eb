// Code objects as bytes, for caches and the embedded library. An image holds no file name.
#pragma once

#include "types/code.h"

// Changes whenever the format of images or the meaning of an instruction does.
enum { IMAGE_VERSION = 1 };

// Reads `image` in place, in constant time, and trusts it. `owner` keeps it alive, or is VALUE_EMPTY for
// one in the binary. It needs no alignment.
Value code_from_image(Thread *t, Span image, Value owner, Value filename);

// For bytes from outside: first proves that running them, and all the code nested in them, is safe.
// Raises ValueError otherwise.
Value code_from_untrusted_image(Thread *t, Span image, Value owner, Value filename);

// A bytes object that either function above turns back into `code`.
Value code_to_image(Thread *t, Value code);
