// float and complex. Most floats are immediate; NaN, extreme magnitudes and subclass instances are not.
#pragma once

#include "model/protocols.h"

typedef struct Float {
    Object header;
    double value;
} Float;

typedef struct Complex {
    Object header;
    double real, imaginary;
} Complex;

extern const Type complex_type;

static inline bool is_float(Value v) { return is_small_float(v) || type_has(v, TYPE_IS_FLOAT); }
static inline bool is_exact_float(Value v) { return is_small_float(v) || is_exactly(v, &float_type); }
static inline double float_value(Value v) {
    return is_small_float(v) ? small_float_value(v) : ((Float *)v)->value;
}

Value float_new_boxed(Thread *t, double d);
static ALWAYS_INLINE Value float_new(Thread *t, double d) {
    Value v;
    return small_float_encode(d, &v) ? v : float_new_boxed(t, d);
}

bool number_to_double(Thread *t, Value v, double *result);  // By `__float__` or `__index__`.
Value float_from_object(Thread *t, Value v);                // As `float(v)`.
Hash float_hash_value(Value v);                             // Of any float.
Value complex_new(Thread *t, double real, double imaginary);
