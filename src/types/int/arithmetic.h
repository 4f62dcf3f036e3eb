// Arithmetic on ints for C code. Operands are any ints, and results are exact ints; no Python code runs.
#pragma once

#include "types/int.h"

// These are also int's slots, so they return VALUE_NOT_IMPLEMENTED if an operand is no int.
Value int_add(Thread *t, Value left, Value right);
Value int_subtract(Thread *t, Value left, Value right);
Value int_multiply(Thread *t, Value left, Value right);
Value int_floor_divide(Thread *t, Value left, Value right);
Value int_modulo(Thread *t, Value left, Value right);
Value int_divmod(Thread *t, Value left, Value right);
Value int_true_divide(Thread *t, Value left, Value right);  // A float.
Value int_power(Thread *t, Value base, Value exponent);     // A float if the exponent is negative.
Value int_modular_power(Thread *t, Value base, Value exponent, Value modulus);
Value int_shift_left(Thread *t, Value left, Value right);
Value int_shift_right(Thread *t, Value left, Value right);
Value int_and(Thread *t, Value left, Value right);
Value int_or(Thread *t, Value left, Value right);
Value int_xor(Thread *t, Value left, Value right);

Value int_exact(Thread *t, Value v);
Value int_negate(Thread *t, Value v);
Value int_absolute(Thread *t, Value v);
Value int_invert(Thread *t, Value v);
Value int_gcd(Thread *t, Value left, Value right);
Value int_square_root(Thread *t, Value v);                        // Rounded down; `v` is not negative.
Value int_divide_to_nearest(Thread *t, Value left, Value right);  // Ties go to the even quotient.

// Floor division. Stores two owned values, or none on failure.
bool int_divide(Thread *t, Value left, Value right, Value *quotient, Value *remainder);

// Like `frexp`, for an int of any size: correctly rounded, with a magnitude from 0.5 to 1, or 0.
double int_split(Value v, int64_t *exponent);
int int_order_with_double(Value v, double d);  // Exact; `d` is not NaN.

// Raises MemoryError at once if an int of this many bits could never be stored.
bool int_check_room(Thread *t, double bits);

// `*place = operation(*place, operand)`. Fails if `operand` is VALUE_ERROR, and leaves `*place` empty on
// failure.
static inline bool int_update(Thread *t, Value *place, BinarySlot operation, Value operand) {
    replace_steal(place, *place && operand ? operation(t, *place, operand) : VALUE_ERROR);
    return *place != VALUE_ERROR;
}

// Consumes both operands, either of which may be VALUE_ERROR, so that formulas can be nested.
static inline Value int_apply_steal(Thread *t, BinarySlot operation, Value left, Value right) {
    int_update(t, &left, operation, right);
    release(right);
    return left;
}

static inline int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b != 0 && (a ^ b) < 0); }
static inline int64_t floor_modulo(int64_t a, int64_t b) {
    return a % b + (a % b != 0 && (a ^ b) < 0 ? b : 0);
}

static inline Value raise_division_by_zero(Thread *t) {
    return raise_error(t, &zero_division_error_type, "division by zero");
}
