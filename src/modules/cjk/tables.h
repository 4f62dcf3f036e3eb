// The tables that tools/generate/cjk_tables.py writes. Only decoding is stored; encoding is its inverse.
//
// A code is `prefix << 16 | lead << 8 | trail`, and a single byte has a lead of 0. The prefix picks a plane:
// it is 0 or EUC's 0x8F, or in ISO 2022 the last byte of a set's escape, with DOUBLE_BYTE if the set is.
#pragma once

#include "base/common.h"

// A cell is a code point or one of these. From FIRST_EXTRA on, it is a row of `cjk_extras`.
enum { FIRST_EXTRA = 0xD800, CELL_INVALID_PAIR = 0xDFFF, CELL_LEAD = 0xFFFE, CELL_INVALID = 0xFFFF };
enum { DOUBLE_BYTE = 0x80, MOST_PLANES = 8 };

typedef struct CodeRow {
    uint32_t offset;  // Into `cjk_cells`.
    uint16_t first, count;
} CodeRow;

typedef struct CodePair {
    uint32_t code_point, code;
} CodePair;

typedef struct CodeTable {
    char name[16];
    uint8_t plane_count, prefixes[MOST_PLANES], planes[MOST_PLANES];
    uint16_t corrections_start, corrections_end;
} CodeTable;

extern const uint16_t cjk_cells[];
extern const CodeRow cjk_planes[][256];
extern const uint32_t cjk_extras[][2];    // One code point beyond the BMP, or two within it.
extern const CodePair cjk_corrections[];  // To the inverse. A code of 0 means none.
extern const CodeTable cjk_tables[];
extern const CodePair gb18030_ranges[];  // The code is the number of a four-byte sequence.
extern const size_t cjk_table_count, gb18030_range_count;

static inline uint32_t plane_cell(const CodeRow *plane, uint8_t lead, uint8_t trail) {
    const CodeRow *row = &plane[lead];
    uint32_t column = (uint32_t)trail - row->first;
    return column < row->count ? cjk_cells[row->offset + column] : CELL_INVALID;
}

// NULL if the table has no such plane.
static inline const CodeRow *table_plane(const CodeTable *table, uint8_t prefix) {
    for (size_t i = 0; i < table->plane_count; i++) {
        if (table->prefixes[i] == prefix) return cjk_planes[table->planes[i]];
    }
    return NULL;
}
