// int and bool. An exact int that fits in 63 bits is always immediate; bools and subclass instances never
// are.
#pragma once

#include "model/protocols.h"

struct Int {
    Object header;
    int64_t signed_length;  // How many limbs, negated for a negative number. The top limb is not 0.
    uint64_t limbs[];
};

// Laid out as an Int.
struct Bool {
    Object header;
    int64_t signed_length;
    uint64_t limb;
};

extern const Type bool_type;

static inline bool is_int(Value v) { return is_small_int(v) || type_has(v, TYPE_IS_INT); }
static inline bool is_exact_int(Value v) { return is_small_int(v) || is_exactly(v, &int_type); }
static inline bool is_bool(Value v) { return v == VALUE_TRUE || v == VALUE_FALSE; }

Value int_from_int128(Thread *t, __int128 n);
static inline Value int_from_int64(Thread *t, int64_t n) {
    return fits_small_int(n) ? small_int(n) : int_from_int128(t, n);
}
static inline Value int_from_uint64(Thread *t, uint64_t n) {
    return n <= SMALL_INT_MAX ? small_int((int64_t)n) : int_from_int128(t, n);
}
Value int_from_double(Thread *t, double d);           // Truncates.
Value int_from_text(Thread *t, Span text, int base);  // As `int(text, base)`.
Value int_from_bytes(Thread *t, Span bytes, bool little_endian, bool is_signed);
Value int_from_object(Thread *t, Value v);  // As `int(v)`.

// These take any int, and cannot fail.
int int_sign(Value v);
int int_order(Value left, Value right);  // Negative, zero or positive.
uint64_t int_bit_length(Value v);
bool int_fits_int64(Value v, int64_t *result);
uint64_t int_low_bits(Value v);  // Modulo 2**64.
Hash int_hash_value(Value v);

static ALWAYS_INLINE Hash small_int_hash(int64_t n) {
    const int64_t modulus = (INT64_C(1) << 61) - 1;
    if (likely((uint64_t)n >> 60 == 0)) return n;
    if (unlikely(n >= modulus || n <= -modulus)) n %= modulus;
    return n == -1 ? -2 : n;
}

// These take any int, and raise OverflowError.
bool int_to_double(Thread *t, Value v, double *result);
bool int_to_bytes(Thread *t, Value v, uint8_t *bytes, size_t size, bool little_endian, bool is_signed);
Value int_to_text(Thread *t, Value v, int base, bool with_prefix);  // Base 2, 8, 10 or 16.

// These take anything with `__index__`, and raise OverflowError.
bool index_to_int64(Thread *t, Value v, int64_t *result);
bool index_to_uint64(Thread *t, Value v, uint64_t *result);
bool index_to_int(Thread *t, Value v, int *result);
// One that does not fit raises `error` ("cannot fit 'int' into..."), or is clamped if that is NULL.
bool index_to_size(Thread *t, Value v, const Type *error, ptrdiff_t *result);
