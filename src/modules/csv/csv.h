// What the files of `_csv` share.
#pragma once

#include "types/text/text.h"

typedef enum {
    QUOTE_MINIMAL,
    QUOTE_ALL,
    QUOTE_NONNUMERIC,
    QUOTE_NONE,
    QUOTE_STRINGS,
    QUOTE_NOTNULL,
    QUOTING_COUNT
} Quoting;

enum { NO_CHARACTER = MAX_CODE_POINT + 1 };

typedef struct Dialect {
    Object header;
    Value line_terminator;
    uint32_t delimiter, quote, escape;  // The last two may be NO_CHARACTER.
    Quoting quoting;
    bool doubles_quotes, skips_initial_space, is_strict;
    // Whether a byte could start one of those characters, a line break or a part of the terminator. NUL too,
    // so that a scan stops at the end of a str.
    bool is_suspect[256];
} Dialect;

typedef struct CsvState {
    Value error, dialects;
    ptrdiff_t field_limit;
} CsvState;

CsvState *csv_state(Thread *t);
#define raise_csv_error(t, ...) raise_error(t, as_type(csv_state(t)->error), __VA_ARGS__)

extern const Type csv_dialect_type, csv_reader_type, csv_writer_type;

static ALWAYS_INLINE const char *skip_ordinary(const Dialect *dialect, const char *at) {
    while (!dialect->is_suspect[(uint8_t)*at]) at++;
    return at;
}

// Whether `QUOTE_NONNUMERIC` and its kin tell a missing field from an empty one.
static inline bool quoting_has_null(Quoting quoting) {
    return quoting == QUOTE_STRINGS || quoting == QUOTE_NOTNULL;
}

Value csv_dialect_named(Thread *t, Value name);
Value csv_reader_new(Thread *t, Value lines, Value dialect);
Value csv_writer_new(Thread *t, Value write, Value dialect);
