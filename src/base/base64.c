// Base 64, four groups at a time where the processor can shuffle bytes.
#include "base/base64.h"

#include "base/block.h"

#define VALUE_OF(c)                              \
    ((c) >= 'A' && (c) <= 'Z'   ? (c) - 'A'      \
     : (c) >= 'a' && (c) <= 'z' ? (c) - 'a' + 26 \
     : (c) >= '0' && (c) <= '9' ? (c) - '0' + 52 \
     : (c) == '+'               ? 62             \
     : (c) == '/'               ? 63             \
                                : -1)
#define ENTRY(c) (int8_t) VALUE_OF(c)
#define VALUES_4(c) ENTRY(c), ENTRY((c) + 1), ENTRY((c) + 2), ENTRY((c) + 3)
#define VALUES_16(c) VALUES_4(c), VALUES_4((c) + 4), VALUES_4((c) + 8), VALUES_4((c) + 12)
#define VALUES_64(c) VALUES_16(c), VALUES_16((c) + 16), VALUES_16((c) + 32), VALUES_16((c) + 48)
const int8_t base64_values[256] = {VALUES_64(0), VALUES_64(64), VALUES_64(128), VALUES_64(192)};

#if defined(__x86_64__) && !defined(__clang__)
typedef uint32_t Groups __attribute__((vector_size(BLOCK_SIZE)));

__attribute__((target("ssse3"))) static size_t encode_blocks(char *out, Span bytes) {
    size_t count = 0;
    for (; 3 * count + BLOCK_SIZE <= bytes.size; count += 4) {
        Groups g = (Groups)__builtin_shuffle(block_load(bytes.data + 3 * count),
                                             (Block){2, 1, 0, 0, 5, 4, 3, 0, 8, 7, 6, 0, 11, 10, 9, 0});
        Block v =
            (Block)((g >> 18 & 0x3F) | (g >> 4 & 0x3F00) | (g << 10 & 0x3F0000) | (g << 24 & 0x3F000000));
        block_store(out + 4 * count,
                    v + 'A' + ((v > 25) & ('a' - 26 - 'A')) + ((v > 51) & ('0' - 52 - ('a' - 26))) +
                        ((v > 61) & ('+' - 62 - ('0' - 52))) + ((v > 62) & ('/' - 63 - ('+' - 62))));
    }
    return count;
}

__attribute__((target("ssse3"))) static size_t decode_blocks(char *out, Span digits) {
    size_t count = 0;
    for (; 4 * count + BLOCK_SIZE <= digits.size; count += 4) {
        Block c = block_load(digits.data + 4 * count);
        Block upper = (c >= 'A') & (c <= 'Z'), lower = (c >= 'a') & (c <= 'z'),
              digit = (c >= '0') & (c <= '9');
        Block plus = c == '+', slash = c == '/';
        if (block_mask(upper | lower | digit | plus | slash) != 0xFFFF) break;
        Groups v = (Groups)(c + ((upper & -'A') | (lower & (26 - 'a')) | (digit & (52 - '0')) |
                                 (plus & (62 - '+')) | (slash & (63 - '/'))));
        Groups g = (v & 0x3F) << 18 | (v & 0x3F00) << 4 | (v & 0x3F0000) >> 10 | v >> 24;
        Block bytes = __builtin_shuffle((Block)g, (Block){2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12});
        memcpy(out + 3 * count, &bytes, 12);
    }
    return count;
}
#define BLOCKS_DONE(convert, out, input) (__builtin_cpu_supports("ssse3") ? convert(out, input) : 0)
#else
#define BLOCKS_DONE(convert, out, input) 0
#endif

size_t base64_encode_groups(char *out, Span bytes) {
    size_t count = BLOCKS_DONE(encode_blocks, out, bytes);
    for (; 3 * count + 3 <= bytes.size; count++) {
        const uint8_t *from = (const uint8_t *)bytes.data + 3 * count;
        uint32_t group = (uint32_t)(from[0] << 16 | from[1] << 8 | from[2]);
        char digits[] = {base64_digit(group >> 18), base64_digit(group >> 12), base64_digit(group >> 6),
                         base64_digit(group)};
        memcpy(out + 4 * count, digits, sizeof digits);
    }
    return count;
}

size_t base64_decode_groups(char *out, Span digits) {
    size_t count = BLOCKS_DONE(decode_blocks, out, digits);
    for (; 4 * count + 4 <= digits.size; count++) {
        const uint8_t *from = (const uint8_t *)digits.data + 4 * count;
        uint32_t group = (uint32_t)base64_values[from[0]] << 18 | (uint32_t)base64_values[from[1]] << 12 |
                         (uint32_t)base64_values[from[2]] << 6 | (uint32_t)base64_values[from[3]];
        if (group >> 24) break;
        memcpy(out + 3 * count, (char[]){(char)(group >> 16), (char)(group >> 8), (char)group}, 3);
    }
    return count;
}
