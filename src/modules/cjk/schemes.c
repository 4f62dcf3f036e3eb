// Codes of one to three bytes, and what EUC-KR, GB 18030 and HZ add to them.
#include "modules/cjk/schemes.h"

#include "base/unicode_tables.h"

static int decode_plain(const CodeTable *table, ShiftState *state, const uint8_t *bytes, size_t size,
                        Buffer *out) {
    const CodeRow *plane = cjk_planes[table->planes[0]];
    uint32_t cell = plane_cell(plane, 0, bytes[0]);
    if (cell != CELL_LEAD) return append_cell(out, cell, 1, 1);
    if (table->plane_count > 1 && bytes[0] == table->prefixes[1]) {
        return size < 3
                   ? NEEDS_MORE
                   : append_cell(out, plane_cell(cjk_planes[table->planes[1]], bytes[1], bytes[2]), 3, 1);
    }
    return size < 2 ? NEEDS_MORE : append_cell(out, plane_cell(plane, bytes[0], bytes[1]), 2, 1);
}

static bool encode_plain(const CodeTable *table, ShiftState *state, uint32_t c, uint32_t code, Buffer *out) {
    if (c >= 0x80 && !code) return false;
    // Shift_JIS-2004 has other characters at two places of ASCII, and so has codes for those two.
    append_code(out, code ? code : c);
    return true;
}

const Scheme plain_scheme = {.decode = decode_plain, .encode = encode_plain};

// ---- EUC-KR spells a syllable that has no code as a filler and three letters.

enum { LETTER_ROW = 0xA4, FILLER = 0xD4, FIRST_VOWEL_LETTER = 0xBF, SPELLED_SIZE = 8 };
static const uint8_t lead_letters[LEAD_COUNT] = {0xA1, 0xA2, 0xA4, 0xA7, 0xA8, 0xA9, 0xB1, 0xB2, 0xB3, 0xB5,
                                                 0xB6, 0xB7, 0xB8, 0xB9, 0xBA, 0xBB, 0xBC, 0xBD, 0xBE};
static const uint8_t tail_letters[TAIL_COUNT] = {FILLER, 0xA1, 0xA2, 0xA3, 0xA4, 0xA5, 0xA6, 0xA7, 0xA9, 0xAA,
                                                 0xAB,   0xAC, 0xAD, 0xAE, 0xAF, 0xB0, 0xB1, 0xB2, 0xB4, 0xB5,
                                                 0xB6,   0xB7, 0xB8, 0xBA, 0xBB, 0xBC, 0xBD, 0xBE};

static int decode_euc_kr(const CodeTable *table, ShiftState *state, const uint8_t *bytes, size_t size,
                         Buffer *out) {
    if (size < 2 || bytes[0] != LETTER_ROW || bytes[1] != FILLER)
        return decode_plain(table, state, bytes, size, out);
    if (size < SPELLED_SIZE) return NEEDS_MORE;
    const uint8_t *lead = memchr(lead_letters, bytes[3], LEAD_COUNT),
                  *tail = memchr(tail_letters, bytes[7], TAIL_COUNT);
    uint32_t vowel = (uint32_t)bytes[5] - FIRST_VOWEL_LETTER;
    if (bytes[2] != LETTER_ROW || bytes[4] != LETTER_ROW || bytes[6] != LETTER_ROW || !lead || !tail ||
        vowel >= VOWEL_COUNT)
        return -1;
    buffer_append_code_point(out, syllable_from((Syllable){(uint32_t)(lead - lead_letters), vowel,
                                                           (uint32_t)(tail - tail_letters)}));
    return SPELLED_SIZE;
}

static bool encode_euc_kr(const CodeTable *table, ShiftState *state, uint32_t c, uint32_t code, Buffer *out) {
    if (code || !is_syllable(c)) return encode_plain(table, state, c, code, out);
    Syllable parts = syllable_parts(c);
    const uint8_t letters[] = {FILLER, lead_letters[parts.lead], (uint8_t)(FIRST_VOWEL_LETTER + parts.vowel),
                               tail_letters[parts.tail]};
    for (size_t i = 0; i < sizeof letters; i++) append_code(out, LETTER_ROW << 8 | letters[i]);
    return true;
}

const Scheme euc_kr_scheme = {.decode = decode_euc_kr, .encode = encode_euc_kr};

// ---- GB 18030 numbers the rest of Unicode with four bytes, whose radixes are 126, 10, 126 and 10.

enum { BMP_NUMBER_COUNT = 39420, FIRST_ASTRAL_NUMBER = 189000 };

// The last range that starts at or before `key`, which is a number or a code point.
static const CodePair *find_range(uint32_t key, bool is_number) {
    const CodePair *range = gb18030_ranges;
    for (size_t count = gb18030_range_count; count > 1; count -= count / 2) {
        const CodePair *middle = range + count / 2;
        if ((is_number ? middle->code : middle->code_point) <= key) range = middle;
    }
    return range;
}

static bool is_digit(uint8_t byte) { return byte >= '0' && byte <= '9'; }
static bool is_high(uint8_t byte) { return byte >= 0x81 && byte <= 0xFE; }

static int decode_gb18030(const CodeTable *table, ShiftState *state, const uint8_t *bytes, size_t size,
                          Buffer *out) {
    if (bytes[0] < 0x80 || size < 2 || !is_digit(bytes[1]))
        return decode_plain(table, state, bytes, size, out);
    if (size < 4) return NEEDS_MORE;
    if (!is_high(bytes[0]) || !is_high(bytes[2]) || !is_digit(bytes[3])) return -1;
    uint32_t number =
        (((bytes[0] - 0x81U) * 10 + bytes[1] - '0') * 126 + bytes[2] - 0x81) * 10 + bytes[3] - '0';
    uint32_t c = number - FIRST_ASTRAL_NUMBER + 0x10000;
    if (number < BMP_NUMBER_COUNT) {
        const CodePair *range = find_range(number, true);
        c = range->code_point + number - range->code;
    } else if (number < FIRST_ASTRAL_NUMBER || c > MAX_CODE_POINT) {
        return -1;
    }
    buffer_append_code_point(out, c);
    return 4;
}

static bool encode_gb18030(const CodeTable *table, ShiftState *state, uint32_t c, uint32_t code,
                           Buffer *out) {
    if (code || c < 0x80 || is_surrogate(c)) return encode_plain(table, state, c, code, out);
    const CodePair *range = c <= 0xFFFF ? find_range(c, false) : &(CodePair){0x10000, FIRST_ASTRAL_NUMBER};
    uint32_t number = range->code + c - range->code_point;
    append_code(out, (0x81 + number / 12600) << 8 | ('0' + number / 1260 % 10));
    append_code(out, (0x81 + number / 10 % 126) << 8 | ('0' + number % 10));
    return true;
}

const Scheme gb18030_scheme = {.decode = decode_gb18030, .encode = encode_gb18030};

// ---- HZ is GB 2312 in seven bits, between "~{" and "~}".

static int decode_hz(const CodeTable *table, ShiftState *state, const uint8_t *bytes, size_t size,
                     Buffer *out) {
    bool is_chinese = state->sets[0];
    if (bytes[0] >= 0x80) return -1;
    if (bytes[0] != '~' && !is_chinese) return append_cell(out, bytes[0], 1, 1);
    if (size < 2) return NEEDS_MORE;
    if (bytes[0] != '~')
        return append_cell(out, plane_cell(cjk_planes[table->planes[0]], bytes[0] | 0x80, bytes[1] ^ 0x80), 2,
                           1);
    if (bytes[1] == (is_chinese ? '}' : '{')) {
        state->sets[0] = !is_chinese;
        return 2;
    }
    if (is_chinese) return -1;
    return bytes[1] == '~' ? append_cell(out, '~', 2, 1) : bytes[1] == '\n' ? 2 : -1;
}

static void shift_hz(ShiftState *state, bool is_chinese, Buffer *out) {
    if ((state->sets[0] != 0) != is_chinese) buffer_append_c(out, is_chinese ? "~{" : "~}");
    state->sets[0] = is_chinese;
}

static bool encode_hz(const CodeTable *table, ShiftState *state, uint32_t c, uint32_t code, Buffer *out) {
    if (c >= 0x80 && !code) return false;
    shift_hz(state, code != 0, out);
    if (c == '~') buffer_append_byte(out, '~');
    append_code(out, code ? code & 0x7F7F : c);
    return true;
}

static void finish_hz(ShiftState *state, Buffer *out) { shift_hz(state, false, out); }

const Scheme hz_scheme = {.decode = decode_hz, .encode = encode_hz, .finish = finish_hz};
