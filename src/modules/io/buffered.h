// A buffer in front of a raw stream. It holds bytes that were read ahead, or bytes that wait to be written,
// never both.
#pragma once

#include "modules/io/streams.h"

typedef struct Buffered {
    Stream stream;
    Value raw;   // VALUE_EMPTY before `__init__` and after `detach`.
    char *data;  // Allocated at first use.
    size_t capacity;
    size_t read_at, read_end;
    size_t write_at, write_end;
    // The raw stream may let other threads run, so an operation that reaches it holds this lock.
    const Thread *owner, *last_owner;
    unsigned waiters;
    bool is_readable, is_writable, is_detached;
} Buffered;

static inline Buffered *as_buffered(Value v) { return (Buffered *)v; }
static inline size_t buffered_ahead(const Buffered *b) { return b->read_end - b->read_at; }

bool buffered_check_ready(Thread *t, const Buffered *b);
int buffered_is_closed(Thread *t, const Buffered *b);
// Checks that it is ready and open, and takes the lock. `action` starts the error, as "read of" does.
bool buffered_begin(Thread *t, Buffered *b, const char *action);
bool buffered_lock(Thread *t, Buffered *b);

// Gives up the lock, and passes `result` through.
static inline Value buffered_end(Buffered *b, Value result) {
    b->owner = NULL;
    return result;
}

// ---- With the lock held

bool buffered_drain(Thread *t, Buffered *b);   // Writes out what is waiting.
bool buffered_rewind(Thread *t, Buffered *b);  // Forgets what was read ahead, and steps back over it.
off_t buffered_seek_raw(Thread *t, const Buffered *b, off_t offset, int whence);
off_t buffered_tell_raw(Thread *t, const Buffered *b);

extern const Method buffered_read_method, buffered_read1_method, buffered_peek_method,
    buffered_readinto_method, buffered_readinto1_method, buffered_readline_method, buffered_write_method;
Value buffered_next(Thread *t, Value self);
