// ISO 2022: seven-bit text in which escapes put character sets into G0, G1 and G2.
#include "modules/cjk/schemes.h"

enum { ESCAPE = 0x1B, SHIFT_OUT = 0x0E, SHIFT_IN = 0x0F, LONGEST_ESCAPE = 16 };
enum { ASCII_SET = 'B', JIS_X_0208_SET = 'B' | DOUBLE_BYTE };
enum { IS_SHIFTED = 1, IS_IN_FOREIGN_ESCAPE = 2 };

// Only the Korean codec shifts, to G1. Only ISO-2022-JP-2 has a G2, for the upper half of Latin-1 or Greek.
static bool uses_shifts(const CodeTable *table) { return table->prefixes[0] != JIS_X_0208_SET; }
static bool uses_g2(const CodeTable *table) { return table_plane(table, 'A') != NULL; }
// "ESC & @" announces the 1990 revision of JIS X 0208.
static bool knows_revision(const CodeTable *table) { return !uses_shifts(table); }

static bool ends_escape(uint8_t byte) { return byte >= '@' && byte <= 'Z'; }

// ---- Decoding

static int designate(const CodeTable *table, ShiftState *state, const uint8_t *escape, int size) {
    bool is_revised = size == 6 && knows_revision(table) && memcmp(escape + 3, "\x1B$B", 3) == 0;
    bool is_double = escape[1] == '$' || is_revised;
    if (size != 3 && !(size == 4 && is_double) && !is_revised) return -size;
    uint8_t set = escape[size - 1] | (is_double ? DOUBLE_BYTE : 0), target = escape[size - 2];
    int slot = target == '(' || (target == '$' && size != 4)  ? 0
               : target == ')'                                ? 1
               : target == '.' && size == 3 && uses_g2(table) ? 2
                                                              : -1;
    if (slot < 0 || (set != ASCII_SET && !table_plane(table, set))) return -size;
    state->sets[slot] = set;
    return size;
}

static int decode_in_set(const CodeTable *table, uint8_t set, const uint8_t *bytes, size_t size,
                         Buffer *out) {
    const CodeRow *plane = table_plane(table, set);
    if (!plane) return bytes[0] < 0x80 ? append_cell(out, bytes[0], 1, 1) : -1;
    if (!(set & DOUBLE_BYTE)) return append_cell(out, plane_cell(plane, 0, bytes[0]), 1, 1);
    return size < 2 ? NEEDS_MORE : append_cell(out, plane_cell(plane, bytes[0], bytes[1]), 2, 2);
}

static bool is_upper_half(uint8_t set) { return set == 'A' || set == 'F'; }

static int decode_escape(const CodeTable *table, ShiftState *state, const uint8_t *bytes, size_t size,
                         Buffer *out) {
    if (size < 2) return NEEDS_MORE;
    if (bytes[1] == 'N' && uses_g2(table)) {
        if (size < 3) return NEEDS_MORE;
        return decode_in_set(table, state->sets[2], bytes + 2, 1, out) > 0 ? 3 : -3;
    }
    if (!memchr("()$.&", bytes[1], 5)) {
        state->flags |= IS_IN_FOREIGN_ESCAPE;
        return append_cell(out, ESCAPE, 1, 1);
    }
    for (size_t i = 1; i < LONGEST_ESCAPE; i++) {
        if (i >= size) return NEEDS_MORE;
        if (ends_escape(bytes[i])) return designate(table, state, bytes, (int)i + 1);
        if (bytes[i] == '&' && i + 1 < size && bytes[i + 1] == '@' && knows_revision(table)) i += 2;
    }
    return -1;
}

static int decode(const CodeTable *table, ShiftState *state, const uint8_t *bytes, size_t size, Buffer *out) {
    uint8_t byte = bytes[0];
    if (state->flags & IS_IN_FOREIGN_ESCAPE) {
        if (ends_escape(byte)) state->flags &= ~IS_IN_FOREIGN_ESCAPE;
        return append_cell(out, byte, 1, 1);
    }
    if (byte == ESCAPE) return decode_escape(table, state, bytes, size, out);
    if (byte == '\n' || ((byte == SHIFT_IN || byte == SHIFT_OUT) && uses_shifts(table))) {
        state->flags = byte == SHIFT_OUT ? IS_SHIFTED : 0;
        if (byte != '\n') return 1;
    }
    if (byte < ' ') return append_cell(out, byte, 1, 1);
    uint8_t set = state->sets[state->flags & IS_SHIFTED];
    return byte >= 0x80 || is_upper_half(set) ? -1 : decode_in_set(table, set, bytes, size, out);
}

// ---- Encoding

static void shift(ShiftState *state, bool is_shifted, Buffer *out) {
    if ((state->flags & IS_SHIFTED) != is_shifted) buffer_append_byte(out, is_shifted ? SHIFT_OUT : SHIFT_IN);
    state->flags = is_shifted;
}

static void select_set(ShiftState *state, int slot, uint8_t set, Buffer *out) {
    if (state->sets[slot] != set) {
        buffer_append_c(out, set & DOUBLE_BYTE ? "\x1B$" : "\x1B");
        if (set != JIS_X_0208_SET) buffer_append_byte(out, slot ? ')' : '(');
        buffer_append_byte(out, set & ~DOUBLE_BYTE);
        state->sets[slot] = set;
    }
    shift(state, slot == 1, out);
}

static void finish(ShiftState *state, Buffer *out) { select_set(state, 0, ASCII_SET, out); }

static bool encode(const CodeTable *table, ShiftState *state, uint32_t c, uint32_t code, Buffer *out) {
    if (c >= 0x80 && !code) return false;
    select_set(state, code && uses_shifts(table), code ? (uint8_t)(code >> 16) : ASCII_SET, out);
    append_code(out, code ? code & 0xFFFF : c);
    return true;
}

const Scheme iso_2022_scheme = {
    .decode = decode,
    .encode = encode,
    .finish = finish,
    .first_encoding_state = {.sets = {ASCII_SET, ASCII_SET}},
    .first_decoding_state = {.sets = {ASCII_SET, ASCII_SET, ASCII_SET}},
};
