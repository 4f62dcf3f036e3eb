// Format characters, half-precision floats, and the rarer scalars.
#include "types/scalar.h"

#include <math.h>

#include "types/bytes.h"

_Static_assert(sizeof(long) == 8 && sizeof(void *) == 8, "the native codes below assume LP64");

Scalar scalar_of_code(char code) {
    switch (code) {
        case 'b': return SCALAR_INT8;
        case 'B': return SCALAR_UINT8;
        case 'h': return SCALAR_INT16;
        case 'H': return SCALAR_UINT16;
        case 'i': return SCALAR_INT32;
        case 'I': return SCALAR_UINT32;
        case 'l':
        case 'q':
        case 'n': return SCALAR_INT64;
        case 'L':
        case 'Q':
        case 'N':
        case 'P': return SCALAR_UINT64;
        case 'e': return SCALAR_HALF;
        case 'f': return SCALAR_FLOAT;
        case 'd': return SCALAR_DOUBLE;
        case '?': return SCALAR_BOOL;
        case 'c': return SCALAR_CHAR;
        default: return SCALAR_NONE;
    }
}

enum {
    HALF_SIGN = 0x8000,
    HALF_INFINITY = 0x7c00,
    HALF_FRACTION = 0x3ff,
    HALF_QUIET = 0x200,
    PAYLOAD_SHIFT = 42
};

double half_to_double(uint16_t half) {
    int exponent = (half & HALF_INFINITY) >> 10, fraction = half & HALF_FRACTION;
    if (exponent == 31) {
        uint64_t bits =
            (uint64_t)(half >> 15) << 63 | UINT64_C(0x7ff) << 52 | (uint64_t)fraction << PAYLOAD_SHIFT;
        return LOAD_UNALIGNED(double, &bits);
    }
    double size = exponent ? ldexp(fraction + 1024, exponent - 25) : ldexp(fraction, -24);
    return half & HALF_SIGN ? -size : size;
}

uint16_t half_from_double(double d) {
    int sign = signbit(d) ? HALF_SIGN : 0;
    if (isnan(d)) {
        int payload = (int)(LOAD_UNALIGNED(uint64_t, &d) >> PAYLOAD_SHIFT) & HALF_FRACTION;
        return (uint16_t)(sign | HALF_INFINITY | (payload ? payload : HALF_QUIET));
    }
    double size = fabs(d);
    if (size >= 65520) return (uint16_t)(sign | HALF_INFINITY);
    // A fraction that rounds up to the next power of two carries into the exponent, as it should.
    int exponent = size < 0x1p-14 ? -14 : ilogb(size);
    return (uint16_t)(sign | (((exponent + 14) << 10) + (int)nearbyint(ldexp(size, 10 - exponent))));
}

Value scalar_load_rare(Thread *t, Scalar kind, const char *at) {
    if (kind == SCALAR_HALF) return float_new(t, half_to_double(LOAD_UNALIGNED(uint16_t, at)));
    return kind == SCALAR_BOOL ? bool_from(*at != 0) : bytes_from_span(t, (Span){at, 1});
}

bool scalar_encode_big_int(Scalar kind, Value v, uint64_t *bits) {
    int64_t n;
    *bits = int_low_bits(v);
    if (int_sign(v) < 0) return int_fits_int64(v, &n) && n >= scalar_min(kind);
    return int_bit_length(v) <= 64 && *bits <= scalar_max(kind);
}
