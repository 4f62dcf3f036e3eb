// The ways in which the codecs lay codes out as bytes.
#pragma once

#include "base/search.h"
#include "base/utf8.h"
#include "modules/cjk/tables.h"

// What a conversion remembers. As a number, it is what `getstate` shows.
typedef union ShiftState {
    uint64_t number;
    struct {
        uint8_t sets[4],
            flags;  // ISO 2022: the prefixes of G0 to G3. HZ: the first is 1 within Chinese text.
    };
} ShiftState;

// What a `decode` returns, besides how many bytes it used, and the negated number of those that are wrong.
enum { NEEDS_MORE = 0 };

typedef struct Scheme {
    // Reads one character or escape from the start of `bytes`.
    int (*decode)(const CodeTable *table, ShiftState *state, const uint8_t *bytes, size_t size, Buffer *out);
    // Writes `c`, whose code is 0 if it is ASCII or not in the table. False if it cannot.
    bool (*encode)(const CodeTable *table, ShiftState *state, uint32_t c, uint32_t code, Buffer *out);
    void (*finish)(ShiftState *state, Buffer *out);  // Returns to ASCII. NULL in a scheme without state.
    ShiftState first_encoding_state, first_decoding_state;
} Scheme;

extern const Scheme plain_scheme, euc_kr_scheme, gb18030_scheme, hz_scheme, iso_2022_scheme;

// Appends what `cell` stands for, and returns `size`; or, if it is nothing, returns `-fault_size`.
static ALWAYS_INLINE int append_cell(Buffer *out, uint32_t cell, int size, int fault_size) {
    if (unlikely(cell >= CELL_LEAD || cell == CELL_INVALID_PAIR))
        return cell == CELL_INVALID_PAIR ? -2 : -fault_size;
    if (unlikely(is_surrogate(cell))) {
        const uint32_t *extra = cjk_extras[cell - FIRST_EXTRA];
        if (extra[1]) buffer_append_code_point(out, extra[0]);
        cell = extra[1] ? extra[1] : extra[0];
    }
    buffer_append_code_point(out, cell);
    return size;
}

static ALWAYS_INLINE void append_code(Buffer *out, uint32_t code) {
    if (code > 0xFFFF) buffer_append_byte(out, (int)(code >> 16));
    if (code > 0xFF) buffer_append_byte(out, (uint8_t)(code >> 8));
    buffer_append_byte(out, (uint8_t)code);
}
