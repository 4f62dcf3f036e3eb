// Machine numbers in memory, at any alignment: what memoryview, array, struct and ctypes read and write.
#pragma once

#include "types/float.h"
#include "types/int.h"

typedef enum {
    SCALAR_INT8,
    SCALAR_UINT8,
    SCALAR_INT16,
    SCALAR_UINT16,
    SCALAR_INT32,
    SCALAR_UINT32,
    SCALAR_INT64,
    SCALAR_UINT64,
    SCALAR_HALF,
    SCALAR_FLOAT,
    SCALAR_DOUBLE,
    SCALAR_BOOL,
    SCALAR_CHAR,  // A bytes object of length 1.
    SCALAR_NONE,
} Scalar;

// An `array.array`. It is here so that machine code can reach its items.
typedef struct Array {
    Object header;
    char *items;  // NULL while nothing is allocated.
    size_t length, capacity;
    size_t item_size;
    size_t exports;  // While a buffer is exported, the length cannot change.
    Scalar kind;     // SCALAR_NONE for characters.
    char code[2];
} Array;

Scalar scalar_of_code(char code);  // Of a native `struct` format character.

static inline bool scalar_is_integer(Scalar kind) { return kind <= SCALAR_UINT64; }
static inline bool scalar_is_real(Scalar kind) { return kind >= SCALAR_HALF && kind <= SCALAR_DOUBLE; }
static inline size_t scalar_size(Scalar kind) {
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8, 1, 1, 0};
    return sizes[kind];
}

// Of integers.
static inline bool scalar_is_signed(Scalar kind) { return kind % 2 == 0; }
static inline uint64_t scalar_max(Scalar kind) {
    return UINT64_MAX >> (64 - 8 * scalar_size(kind) + scalar_is_signed(kind));
}
static inline int64_t scalar_min(Scalar kind) {
    return scalar_is_signed(kind) ? -(int64_t)scalar_max(kind) - 1 : 0;
}

double half_to_double(uint16_t half);
uint16_t half_from_double(double d);  // Rounds to nearest; infinite on overflow.

#define LOAD_UNALIGNED(Kind, at)            \
    __extension__({                         \
        Kind loaded;                        \
        memcpy(&loaded, at, sizeof loaded); \
        loaded;                             \
    })

Value scalar_load_rare(Thread *t, Scalar kind, const char *at);

static ALWAYS_INLINE Value scalar_load(Thread *t, Scalar kind, const char *at) {
    switch (kind) {
        case SCALAR_INT8: return small_int((int8_t)*at);
        case SCALAR_UINT8: return small_int((uint8_t)*at);
        case SCALAR_INT16: return small_int(LOAD_UNALIGNED(int16_t, at));
        case SCALAR_UINT16: return small_int(LOAD_UNALIGNED(uint16_t, at));
        case SCALAR_INT32: return small_int(LOAD_UNALIGNED(int32_t, at));
        case SCALAR_UINT32: return small_int(LOAD_UNALIGNED(uint32_t, at));
        case SCALAR_INT64: return int_from_int64(t, LOAD_UNALIGNED(int64_t, at));
        case SCALAR_UINT64: return int_from_uint64(t, LOAD_UNALIGNED(uint64_t, at));
        case SCALAR_FLOAT: return float_new(t, LOAD_UNALIGNED(float, at));
        case SCALAR_DOUBLE: return float_new(t, LOAD_UNALIGNED(double, at));
        default: return scalar_load_rare(t, kind, at);
    }
}

// Writes the low `size` bytes of `bits`, where `size` is 1, 2, 4 or 8.
static ALWAYS_INLINE void store_bits(char *at, uint64_t bits, size_t size) {
    switch (size) {
        case 1: *at = (char)bits; break;
        case 2: memcpy(at, &(uint16_t){(uint16_t)bits}, 2); break;
        case 4: memcpy(at, &(uint32_t){(uint32_t)bits}, 4); break;
        default: memcpy(at, &bits, 8);
    }
}

static ALWAYS_INLINE uint64_t load_bits(const char *at, size_t size) {
    switch (size) {
        case 1: return (uint8_t)*at;
        case 2: return LOAD_UNALIGNED(uint16_t, at);
        case 4: return LOAD_UNALIGNED(uint32_t, at);
        default: return LOAD_UNALIGNED(uint64_t, at);
    }
}

static inline uint64_t swap_bits(uint64_t bits, size_t size) {
    return __builtin_bswap64(bits) >> (64 - 8 * size);
}

// The bits of the int `v` as the integer `kind`. False, with no exception, if it is out of range.
bool scalar_encode_big_int(Scalar kind, Value v, uint64_t *bits);
static ALWAYS_INLINE bool scalar_encode_int(Scalar kind, Value v, uint64_t *bits) {
    if (unlikely(!is_small_int(v))) return scalar_encode_big_int(kind, v, bits);
    int64_t n = small_int_value(v);
    *bits = (uint64_t)n;
    return n < 0 ? n >= scalar_min(kind) : (uint64_t)n <= scalar_max(kind);
}

// The bits of `d` as the real `kind`. False if it became infinite, and the bits then say so.
static ALWAYS_INLINE bool scalar_encode_real(Scalar kind, double d, uint64_t *bits) {
    if (kind == SCALAR_DOUBLE) {
        *bits = LOAD_UNALIGNED(uint64_t, &d);
        return true;
    }
    if (kind == SCALAR_HALF) {
        *bits = half_from_double(d);
        return (*bits & 0x7fff) != 0x7c00 || __builtin_isinf(d);
    }
    float narrow = (float)d;
    *bits = LOAD_UNALIGNED(uint32_t, &narrow);
    return !__builtin_isinf(narrow) || __builtin_isinf(d);
}

// For an immediate that suits `kind` as it is. False means that the caller must convert it, or complain.
static ALWAYS_INLINE bool scalar_encode_quickly(Scalar kind, Value v, uint64_t *bits) {
    if (is_small_int(v)) return scalar_is_integer(kind) && scalar_encode_int(kind, v, bits);
    return is_small_float(v) && scalar_is_real(kind) && scalar_encode_real(kind, small_float_value(v), bits);
}
