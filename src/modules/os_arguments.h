// Arguments and results that the modules over system calls treat in the same way.
#pragma once

#include <sys/uio.h>

#include "modules/module.h"
#include "vm/gate.h"

enum { NANOSECONDS_IN_MILLISECOND = 1000000, NANOSECONDS_IN_SECOND = 1000000000 };

// An int that is not negative, or what its `fileno()` returns.
bool descriptor_from_object(Thread *t, Value object, int *descriptor);

Value os_path(Thread *t, Value path);        // As `os.fspath`.
Value os_path_bytes(Thread *t, Value path);  // As `os.fsencode`, but it refuses a NUL.

// An int or a float that counts units of `unit` nanoseconds, rounded away from zero.
bool duration_from_object(Thread *t, Value object, int64_t unit, int64_t *nanoseconds);

// The id of a user or a group, where -1 means none. `kind` is "uid" or "gid".
bool id_from_object(Thread *t, Value object, const char *kind, id_t *id);
static inline Value id_object(id_t id) { return id == (id_t)-1 ? SMALL_INT(-1) : small_int(id); }

// Several buffers, held for a scattering read or a gathering write.
typedef struct Vector {
    BufferView *views;
    struct iovec *pieces;
    size_t count;
} Vector;

void vector_free(Vector *vector);
#define VECTOR(name) __attribute__((cleanup(vector_free))) Vector name = {0}
bool vector_read(Thread *t, Vector *vector, Value iterable, int flags);

// ---- Results

// Each raises the OSError of a system call that returned -1.
static inline Value none_or_os_error(Thread *t, int64_t outcome) {
    return outcome < 0 ? raise_os_error(t, VALUE_EMPTY) : VALUE_NONE;
}
static inline Value int_or_os_error(Thread *t, int64_t outcome) {
    return outcome < 0 ? raise_os_error(t, VALUE_EMPTY) : int_from_int64(t, outcome);
}

static inline Value text_or_none(Thread *t, const char *text) {
    return text ? str_from_os(t, text) : VALUE_NONE;
}

// Makes a call that returns its error number look like the others.
static inline int as_errno(int error) {
    errno = error;
    return error ? -1 : 0;
}

Value adopt_pair(Thread *t, const int descriptors[2]);  // As a tuple. Closes both on failure.
