// The unpickler.
#pragma once

#include "modules/pickle/pickle.h"

typedef struct Unpickler {
    Object header;
    Value read, read_line, peek;  // Of the file, if there is one.
    Value input;                  // The bytes last read from it.
    Value buffers, encoding, errors, own_persistent_load;
    Value memo, sparse_memo;  // A list from index 0 up, and a dict for the rest, so that no index is costly.
    const char *at, *end;
    const char *peeked;  // If not NULL, the file has yet to be moved on from here.
    int protocol;
    bool fix_imports, is_running;
} Unpickler;

// Each returns the bytes and steps over them, or NULL on failure. They last until the next read.
const char *input_fetch(Thread *t, Unpickler *u, size_t size);
static ALWAYS_INLINE const char *input_take(Thread *t, Unpickler *u, size_t size) {
    if (unlikely(size > (size_t)(u->end - u->at))) return input_fetch(t, u, size);
    u->at += size;
    return u->at - size;
}
Span input_line(Thread *t, Unpickler *u);    // Without its newline.
bool input_settle(Thread *t, Unpickler *u);  // Moves the file to just after what has been used.

bool memo_store(Thread *t, Unpickler *u, size_t index, Value object);
Value unpickler_run(Thread *t, Unpickler *u);
