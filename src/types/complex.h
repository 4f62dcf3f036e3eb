// complex, for C code.
#pragma once

#include "types/float.h"

typedef struct ComplexNumber {
    double real, imaginary;
} ComplexNumber;

static inline bool is_complex(Value v) { return is_instance(v, &complex_type); }
static inline ComplexNumber complex_value(Value v) {
    return (ComplexNumber){((Complex *)v)->real, ((Complex *)v)->imaginary};
}
static inline Value complex_from(Thread *t, ComplexNumber z) { return complex_new(t, z.real, z.imaginary); }

// By `__complex__`, `__float__` or `__index__`.
bool number_to_complex(Thread *t, Value v, ComplexNumber *result);
ComplexNumber complex_quotient(ComplexNumber a, ComplexNumber b);  // `b` is not zero.
Value complex_magnitude(Thread *t, ComplexNumber z);               // Raises OverflowError.
