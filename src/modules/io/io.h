// What the rest of the runtime asks of `_io`.
#pragma once

#include "model/native.h"

extern const Method io_open_method;  // `builtins.open`; it ignores its `self`.

// `file.write(text)` for any file, with no call when it is one of ours. The span is well-formed UTF-8.
bool file_write_span(Thread *t, Value file, Span text);
bool file_write_str(Thread *t, Value file, Value text);
bool file_flush(Thread *t, Value file);

// Whether `file` is a native text stream with no `write` of its own, so that nobody can tell one long write
// from several short ones.
bool file_joins_writes(Value file);

// The text stream for descriptor 0, 1 or 2; None if that is closed.
Value standard_stream_new(Thread *t, int descriptor, const char *encoding, const char *errors);
