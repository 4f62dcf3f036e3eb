// Between ints and C's numbers and bytes; order and hashes.
#include <math.h>

#include "base/block.h"
#include "types/int/view.h"

// ---- Making ints

Value int_from_limbs(Thread *t, const Limb *limbs, size_t length, bool negative) {
    length = limbs_trim(limbs, length);
    if (length == 0) return SMALL_INT(0);
    if (length == 1 && limb_is_small(limbs[0], negative))
        return small_int((int64_t)(negative ? -limbs[0] : limbs[0]));
    Int *result = int_start(t, length);
    if (!result) return VALUE_ERROR;
    result->signed_length = negative ? -(int64_t)length : (int64_t)length;
    memcpy(result->limbs, limbs, length * sizeof(Limb));
    return as_value(result);
}

Value int_finish_shorter(Thread *t, Int *result, size_t length, bool negative) {
    size_t used = limbs_trim(result->limbs, length);
    bool is_wasteful = length > 2 * used + FEW_LIMBS;
    if (used == 0 || (used == 1 && limb_is_small(result->limbs[0], negative)) || is_wasteful) {
        Value copy = int_from_limbs(t, result->limbs, used, negative);
        heap_free(result);
        return copy;
    }
    result->signed_length = negative ? -(int64_t)used : (int64_t)used;
    return as_value(result);
}

Value int_from_int128(Thread *t, __int128 n) {
    if (n >= SMALL_INT_MIN && n <= SMALL_INT_MAX) return small_int((int64_t)n);
    __uint128_t magnitude = n < 0 ? -(__uint128_t)n : (__uint128_t)n;
    int64_t length = magnitude >> LIMB_BITS ? 2 : 1;
    Int *result = int_start(t, (size_t)length);
    if (!result) return VALUE_ERROR;
    result->signed_length = n < 0 ? -length : length;
    result->limbs[length - 1] = (Limb)(magnitude >> LIMB_BITS);
    result->limbs[0] = (Limb)magnitude;
    return as_value(result);
}

Value int_exact(Thread *t, Value v) {
    if (is_exact_int(v)) return retain(v);
    INT_VIEW(view, v);
    return int_from_limbs(t, view.limbs, view.length, view.negative);
}

enum { LIMBS_PER_DOUBLE = 1024 / LIMB_BITS };

// The integer part of the magnitude of a finite double. Returns its length.
static size_t limbs_of_double(Limb limbs[LIMBS_PER_DOUBLE], double d) {
    int exponent;
    d = frexp(fabs(d), &exponent);
    if (exponent <= 0) return 0;
    size_t length = (size_t)(exponent + LIMB_BITS - 1) / LIMB_BITS;
    d = ldexp(d, (exponent - 1) % LIMB_BITS + 1);
    for (size_t i = length; i-- > 0;) {
        limbs[i] = (Limb)d;
        d = (d - (double)limbs[i]) * 0x1p64;
    }
    return length;
}

Value int_from_double(Thread *t, double d) {
    if (likely(fabs(d) < 0x1p62)) return small_int((int64_t)d);
    if (isnan(d)) return raise_value_error(t, "cannot convert float NaN to integer");
    if (isinf(d)) return raise_overflow_error(t, "cannot convert float infinity to integer");
    Limb limbs[LIMBS_PER_DOUBLE];
    return int_from_limbs(t, limbs, limbs_of_double(limbs, d), d < 0);
}

Value int_from_bytes(Thread *t, Span bytes, bool little_endian, bool is_signed) {
    if (bytes.size == 0) return SMALL_INT(0);
    const uint8_t *next = (const uint8_t *)bytes.data + (little_endian ? bytes.size - 1 : 0);
    ptrdiff_t step = little_endian ? -1 : 1;
    bool negative = is_signed && *next >= 0x80;
    size_t length = (bytes.size + sizeof(Limb) - 1) / sizeof(Limb);
    Int *result = int_start(t, length);
    if (!result) return VALUE_ERROR;
    size_t whole = bytes.size / sizeof(Limb);
    Limb top = -(Limb)negative;
    for (size_t i = bytes.size % sizeof(Limb); i > 0; i--, next += step) top = top << 8 | *next;
    result->limbs[length - 1] = top;
    for (size_t i = 0; i < whole; i++) {
        result->limbs[i] = little_endian
                               ? load_64(bytes.data + i * sizeof(Limb))
                               : __builtin_bswap64(load_64(bytes.data + bytes.size - (i + 1) * sizeof(Limb)));
    }
    if (negative) limbs_negate(result->limbs, result->limbs, length);
    return int_finish(t, result, length, negative);
}

// ---- Reading ints

int int_sign(Value v) {
    int64_t n = is_small_int(v) ? small_int_value(v) : ((const Int *)v)->signed_length;
    return (n > 0) - (n < 0);
}

int int_order(Value left, Value right) {
    if (both_small(left, right)) return ((int64_t)left > (int64_t)right) - ((int64_t)left < (int64_t)right);
    INT_VIEW(a, left);
    INT_VIEW(b, right);
    if (a.negative != b.negative) return a.negative ? -1 : 1;
    return a.negative ? view_order_magnitudes(&b, &a) : view_order_magnitudes(&a, &b);
}

int int_order_with_double(Value v, double d) {
    INT_VIEW(view, v);
    if (view.length <= 1 && view_limb(&view, 0) <= UINT64_C(1) << 53) {
        double exact = (double)(int64_t)int_low_bits(v);
        return (exact > d) - (exact < d);
    }
    if (isinf(d)) return d > 0 ? -1 : 1;
    Limb limbs[LIMBS_PER_DOUBLE];  // A double as large as this int has no fraction.
    int order =
        view.negative != (d < 0) ? 1 : limbs_order(view.limbs, view.length, limbs, limbs_of_double(limbs, d));
    return view.negative ? -order : order;
}

uint64_t int_bit_length(Value v) {
    INT_VIEW(view, v);
    return view.length ? view.length * LIMB_BITS - (uint64_t)__builtin_clzll(view.limbs[view.length - 1]) : 0;
}

uint64_t int_low_bits(Value v) {
    if (is_small_int(v)) return (uint64_t)small_int_value(v);
    INT_VIEW(view, v);
    return view.negative ? -view.limbs[0] : view_limb(&view, 0);
}

bool int_fits_int64(Value v, int64_t *result) {
    *result = (int64_t)int_low_bits(v);
    return is_small_int(v) || (int_length(v) <= 1 && (*result < 0) == (int_sign(v) < 0));
}

Hash int_hash_value(Value v) {
    if (is_small_int(v)) return small_int_hash(small_int_value(v));
    INT_VIEW(view, v);
    int64_t residue =
        view.length ? (int64_t)limbs_modulo_1(view.limbs, view.length, (UINT64_C(1) << 61) - 1) : 0;
    return small_int_hash(view.negative ? -residue : residue);
}

bool view_has_bits_below(const IntView *view, uint64_t position) {
    size_t whole = MIN(position / LIMB_BITS, view->length);
    for (size_t i = 0; i < whole; i++) {
        if (view->limbs[i]) return true;
    }
    return view_limb(view, whole) & (((Limb)1 << position % LIMB_BITS) - 1);
}

Limb view_bits_at(const IntView *view, uint64_t position) {
    size_t index = position / LIMB_BITS;
    return (Limb)(((__uint128_t)view_limb(view, index + 1) << LIMB_BITS | view_limb(view, index)) >>
                  position % LIMB_BITS);
}

double int_split(Value v, int64_t *exponent) {
    INT_VIEW(view, v);
    uint64_t bits = int_bit_length(v), dropped = bits > LIMB_BITS ? bits - LIMB_BITS : 0;
    // The lowest bit stands for all that were dropped, so that the conversion sees a tie only if there is
    // one.
    Limb top = view_bits_at(&view, dropped) | view_has_bits_below(&view, dropped);
    int top_exponent;
    double fraction = frexp((double)top, &top_exponent);
    *exponent = (int64_t)dropped + top_exponent;
    return view.negative ? -fraction : fraction;
}

bool int_to_double(Thread *t, Value v, double *result) {
    if (likely(is_small_int(v))) {
        *result = (double)small_int_value(v);
        return true;
    }
    int64_t exponent;
    double fraction = int_split(v, &exponent);
    if (exponent > 1024) return raise_overflow_error(t, "int too large to convert to float");
    *result = ldexp(fraction, (int)exponent);
    return true;
}

static bool fits_in_bytes(Value v, const IntView *view, size_t size, bool is_signed) {
    uint64_t bits = int_bit_length(v);
    if (bits == 0) return true;
    bool is_lowest_of_its_length = view->negative && !view_has_bits_below(view, bits - 1);
    return (bits + (is_signed && !is_lowest_of_its_length) + 7) / 8 <= size;
}

bool int_to_bytes(Thread *t, Value v, uint8_t *bytes, size_t size, bool little_endian, bool is_signed) {
    if (is_small_int(v) && size - 1 < sizeof(Limb) && (Limb)small_int_value(v) >> (8 * size - 1) == 0) {
        Limb rest = (Limb)small_int_value(v);
        for (size_t i = 0; i < size; i++, rest >>= 8) bytes[little_endian ? i : size - 1 - i] = (uint8_t)rest;
        return true;
    }
    INT_VIEW(view, v);
    if (view.negative && !is_signed) return raise_overflow_error(t, "can't convert negative int to unsigned");
    if (!fits_in_bytes(v, &view, size, is_signed)) return raise_overflow_error(t, "int too big to convert");
    Limb limb = 0, flip = -(Limb)view.negative, carry = view.negative;
    for (size_t i = 0; i < size; i++, limb >>= 8) {
        if (i % sizeof(Limb) == 0)
            carry = add_overflows(view_limb(&view, i / sizeof(Limb)) ^ flip, carry, &limb);
        bytes[little_endian ? i : size - 1 - i] = (uint8_t)limb;
    }
    return true;
}

// ---- Anything with `__index__`

bool index_to_int64(Thread *t, Value v, int64_t *result) {
    OWNED Value n = is_small_int(v) ? v : number_index(t, v);
    return n && (int_fits_int64(n, result) ||
                 raise_overflow_error(t, "Python int too large to convert to C long"));
}

bool index_to_uint64(Thread *t, Value v, uint64_t *result) {
    OWNED Value n = is_small_int(v) ? v : number_index(t, v);
    if (!n) return false;
    if (int_sign(n) < 0) return raise_overflow_error(t, "can't convert negative value to unsigned int");
    *result = int_low_bits(n);
    return int_length(n) <= 1 ||
           raise_overflow_error(t, "Python int too large to convert to C unsigned long");
}

bool index_to_int(Thread *t, Value v, int *result) {
    ptrdiff_t n;
    if (!index_to_size(t, v, NULL, &n)) return false;
    *result = (int)n;
    return n == *result || raise_overflow_error(t, "Python int too large to convert to C int");
}

bool index_to_size(Thread *t, Value v, const Type *error, ptrdiff_t *result) {
    OWNED Value n = is_small_int(v) ? v : number_index(t, v);
    if (!n) return false;
    if (int_fits_int64(n, result)) return true;
    *result = int_sign(n) < 0 ? PTRDIFF_MIN : PTRDIFF_MAX;
    return !error || raise_error(t, error, "cannot fit '%T' into an index-sized integer", v);
}
