// Code objects as bytes, for caches and the embedded library. An image holds no file name.
#pragma once

#include "types/code.h"

// Changes whenever the format of images or the meaning of an instruction does.
enum { IMAGE_VERSION = 2 };

// Reads `image` in place, in constant time, and trusts it. `owner` keeps it alive, or is VALUE_EMPTY for
// one in the binary. It needs no alignment.
Value code_from_image(Thread *t, Span image, Value owner, Value filename);

// For bytes from outside. Each function in them is proved safe when it is unpacked, before it can run;
// one that is not raises ValueError.
Value code_from_untrusted_image(Thread *t, Span image, Value owner, Value filename);

// A bytes object that either function above turns back into `code`.
Value code_to_image(Thread *t, Value code);
