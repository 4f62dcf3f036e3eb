// Decimal arithmetic. Most operations exist twice, as `x.name(y, context)` and as `context.name(x, y)`.
#include "modules/module.h"

#if __has_include(<mpdecimal.h>)
#include "base/number_text.h"
#include "modules/decimal/decimal.h"

typedef __typeof__(mpd_qabs) *Unary;
typedef __typeof__(mpd_qadd) *Binary;
typedef __typeof__(mpd_qfma) *Ternary;

// What an operation works on. It owns all of them.
typedef struct Operands {
    Value context, values[3];
    mpd_context_t settings;
    uint32_t status;
} Operands;

static void operands_release(Operands *operands) {
    for (size_t i = 0; i < COUNT_OF(operands->values); i++) release(operands->values[i]);
    release(operands->context);
}

#define OPERANDS(name) __attribute__((cleanup(operands_release))) Operands name = {0}
#define NUMBER(operands, index) number_of((operands).values[index])

typedef enum { COST_OF_OPERANDS, COST_OF_PRECISION, COST_OF_SERIES } Cost;

// An exact operation makes no more digits than its operands span, however great the precision.
static Cost cost_of(const void *operation) {
    const void *const series[] = {mpdec.mpd_qexp,  mpdec.mpd_qln,  mpdec.mpd_qlog10,
                                  mpdec.mpd_qsqrt, mpdec.mpd_qpow, mpdec.mpd_qpowmod};
    const void *const exact[] = {mpdec.mpd_qadd,    mpdec.mpd_qsub,          mpdec.mpd_qmul,
                                 mpdec.mpd_qfma,    mpdec.mpd_qdivint,       mpdec.mpd_qrem,
                                 mpdec.mpd_qdivmod, mpdec.mpd_qquantize,     mpdec.mpd_qabs,
                                 mpdec.mpd_qminus,  mpdec.mpd_qplus,         mpdec.mpd_qreduce,
                                 mpdec.mpd_qscaleb, mpdec.mpd_qround_to_int, mpdec.mpd_qround_to_intx};
    for (size_t i = 0; i < COUNT_OF(exact); i++) {
        if (operation == exact[i]) return COST_OF_OPERANDS;
        if (i < COUNT_OF(series) && operation == series[i]) return COST_OF_SERIES;
    }
    return COST_OF_PRECISION;
}

static bool check_cost(Thread *t, const Operands *operands, size_t count, Cost cost) {
    int64_t most = cost == COST_OF_SERIES ? LIMITED_SERIES_DIGITS : LIMITED_DIGITS, span = 0;
    for (size_t i = 0; i < count; i++) {
        if (!check_digits(t, NUMBER(*operands, i)->digits, most)) return false;
        span += NUMBER(*operands, i)->digits + (int64_t)magnitude_of(NUMBER(*operands, i)->exp);
    }
    int64_t digits = cost == COST_OF_OPERANDS && !operands->settings.clamp
                         ? MIN(span, operands->settings.prec)
                         : operands->settings.prec;
    // A long computation counts for enough steps that the next poll looks at the clock.
    t->steps += (uint64_t)MIN(digits, most) * (cost == COST_OF_SERIES ? 64 : 1);
    return check_digits(t, digits, most);
}

// `context` and `rounding` may be None. `operation` is the library's, or NULL for one that takes no time.
static ALWAYS_INLINE bool prepare(Thread *t, Operands *operands, Value context, Value rounding,
                                  const void *operation, const Value *values, size_t count) {
    if (!(operands->context = context_or_current(t, context))) return false;
    operands->settings = as_context(operands->context)->settings;
    if (rounding != VALUE_NONE && !read_rounding(t, rounding, &operands->settings.round)) return false;
    for (size_t i = 0; i < count; i++) {
        operands->values[i] =
            is_exactly(values[i], &decimal_type) ? retain(values[i]) : decimal_operand(t, values[i]);
        if (!operands->values[i]) return false;
    }
    return likely(!t->vm->limited) || !operation || check_cost(t, operands, count, cost_of(operation));
}

static Value apply_unary(Thread *t, Unary operation, Value context, Value rounding, Value x) {
    OPERANDS(in);
    SCRATCH(result);
    if (!prepare(t, &in, context, rounding, operation, VALUES(x))) return VALUE_ERROR;
    operation(result, NUMBER(in, 0), &in.settings, &in.status);
    return decimal_result(t, in.context, result, in.status);
}

static Value apply_binary(Thread *t, Binary operation, Value context, Value rounding, Value x, Value y) {
    OPERANDS(in);
    SCRATCH(result);
    if (!prepare(t, &in, context, rounding, operation, VALUES(x, y))) return VALUE_ERROR;
    operation(result, NUMBER(in, 0), NUMBER(in, 1), &in.settings, &in.status);
    return decimal_result(t, in.context, result, in.status);
}

static Value apply_ternary(Thread *t, Ternary operation, Value context, Value x, Value y, Value z) {
    OPERANDS(in);
    SCRATCH(result);
    if (!prepare(t, &in, context, VALUE_NONE, operation, VALUES(x, y, z))) return VALUE_ERROR;
    if (operation == mpdec.mpd_qpowmod && !check_digits(t, NUMBER(in, 1)->exp, LIMITED_SERIES_DIGITS))
        return VALUE_ERROR;
    operation(result, NUMBER(in, 0), NUMBER(in, 1), NUMBER(in, 2), &in.settings, &in.status);
    return decimal_result(t, in.context, result, in.status);
}

static Value apply_divmod(Thread *t, Value context, Value x, Value y) {
    OPERANDS(in);
    SCRATCH(quotient);
    SCRATCH(rest);
    if (!prepare(t, &in, context, VALUE_NONE, mpdec.mpd_qdivmod, VALUES(x, y))) return VALUE_ERROR;
    mpdec.mpd_qdivmod(quotient, rest, NUMBER(in, 0), NUMBER(in, 1), &in.settings, &in.status);
    Value first = decimal_result(t, in.context, quotient, in.status);
    return first ? TUPLE_STEAL(t, first, decimal_new(t, &decimal_type, rest)) : VALUE_ERROR;
}

// ---- Short cuts: sums and products of one-word numbers that need no rounding

typedef struct Short {
    __int128 coefficient;  // Below 2**63 in an operand.
    int64_t exponent;
} Short;

static ALWAYS_INLINE bool read_short(Value v, Short *result) {
    if (is_small_int(v)) {
        *result = (Short){small_int_value(v), 0};
        return true;
    }
    if (!is_exactly(v, &decimal_type)) return false;
    const mpd_t *n = number_of(v);
    if (n->len != 1 || is_special(n) || n->data[0] > INT64_MAX) return false;
    *result = (Short){is_negative(n) ? -(int64_t)n->data[0] : (int64_t)n->data[0], n->exp};
    return true;
}

// VALUE_EMPTY, with no exception, if the library is needed. The sign of a zero is the library's business too.
static ALWAYS_INLINE Value compute_short(Thread *t, BinaryOperator op, Value left, Value right) {
    Short a, b;
    if (!read_short(left, &a) || !read_short(right, &b)) return VALUE_EMPTY;
    if (op == BINARY_MULTIPLY) {
        a = (Short){(int64_t)a.coefficient * b.coefficient, a.exponent + b.exponent};
    } else {
        int64_t least = MIN(a.exponent, b.exponent);
        if (MAX(a.exponent, b.exponent) - least >= MPD_RDIGITS) return VALUE_EMPTY;
        b.coefficient *= powers_of_ten[b.exponent - least];
        a = (Short){a.coefficient * powers_of_ten[a.exponent - least] +
                        (op == BINARY_ADD ? b.coefficient : -b.coefficient),
                    least};
    }
    __uint128_t size = (__uint128_t)(a.coefficient < 0 ? -a.coefficient : a.coefficient);
    OWNED Value context = size > 0 && size < MPD_RADIX ? current_context(t) : VALUE_EMPTY;
    if (!context) return VALUE_EMPTY;
    const mpd_context_t *settings = &as_context(context)->settings;
    mpd_uint_t word = (mpd_uint_t)size;
    int64_t digits = (int64_t)decimal_digit_count(word);
    if (digits > settings->prec || a.exponent < settings->emin || a.exponent + digits > settings->emax ||
        settings->clamp)
        return VALUE_EMPTY;
    return decimal_from_word(t, &decimal_type, a.coefficient < 0, word, a.exponent);
}

// ---- Operators

static bool is_operand(Value v) { return is_int(v) || is_decimal(v); }

static ALWAYS_INLINE Value operate(Thread *t, BinaryOperator op, Binary operation, Value left, Value right) {
    if (op == BINARY_ADD || op == BINARY_SUBTRACT || op == BINARY_MULTIPLY) {
        Value result = compute_short(t, op, left, right);
        if (result || error_pending(t)) return result;
    }
    return is_operand(left) && is_operand(right)
               ? apply_binary(t, operation, VALUE_NONE, VALUE_NONE, left, right)
               : VALUE_NOT_IMPLEMENTED;
}

Value decimal_divmod(Thread *t, Value left, Value right) {
    return is_operand(left) && is_operand(right) ? apply_divmod(t, VALUE_NONE, left, right)
                                                 : VALUE_NOT_IMPLEMENTED;
}

Value decimal_power(Thread *t, Value base, Value exponent) {
    return operate(t, BINARY_POWER, mpdec.mpd_qpow, base, exponent);
}

Value decimal_modular_power(Thread *t, Value base, Value exponent, Value modulus) {
    if (modulus == VALUE_NONE) return decimal_power(t, base, exponent);
    if (!is_operand(base) || !is_operand(exponent) || !is_operand(modulus)) return VALUE_NOT_IMPLEMENTED;
    return apply_ternary(t, mpdec.mpd_qpowmod, VALUE_NONE, base, exponent, modulus);
}

// ---- The tables: X(name, the library's name, ..., docstring)

#define UNARY_OPERATORS(X)                  \
    X(abs, qabs, "The magnitude, rounded.") \
    X(minus, qminus, "The negation, rounded.") X(plus, qplus, "The number, rounded.")

#define DECIMAL_OPERATORS(X)                                                          \
    X(add, mpdec.mpd_qadd, "The sum.", ADD)                                           \
    X(subtract, mpdec.mpd_qsub, "The difference.", SUBTRACT)                          \
    X(multiply, mpdec.mpd_qmul, "The product.", MULTIPLY)                             \
    X(divide, mpdec.mpd_qdiv, "The quotient.", DIVIDE)                                \
    X(divide_int, mpdec.mpd_qdivint, "The whole part of the quotient.", FLOOR_DIVIDE) \
    X(remainder, mpdec.mpd_qrem, "The remainder, with the dividend's sign.", MODULO)

#define UNARY_METHODS(X)                                        \
    X(exp, qexp, "e to the power of the number.")               \
    X(ln, qln, "The natural logarithm.")                        \
    X(log10, qlog10, "The logarithm to base 10.")               \
    X(sqrt, qsqrt, "The square root.")                          \
    X(logb, qlogb, "The exponent of the first digit.")          \
    X(logical_invert, qinvert, "Each digit, 0 or 1, inverted.") \
    X(next_minus, qnext_minus, "The next smaller number.")      \
    X(next_plus, qnext_plus, "The next larger number.")         \
    X(normalize, qreduce, "The number without its trailing zeros.")

#define ROUNDING_METHODS(X)                                                       \
    X(to_integral, qround_to_int, "The same as to_integral_value.")               \
    X(to_integral_value, qround_to_int, "Rounded to an integer, with no signal.") \
    X(to_integral_exact, qround_to_intx, "Rounded to an integer, signalling any loss.")

#define BINARY_METHODS(X)                                                                        \
    X(compare, qcompare_into, "The order of the two, as -1, 0, 1 or NaN.")                       \
    X(compare_signal, qcompare_signal_into, "As compare, but any NaN signals.")                  \
    X(max, mpdec.mpd_qmax, "The larger of the two.")                                             \
    X(max_mag, mpdec.mpd_qmax_mag, "The one with the larger magnitude.")                         \
    X(min, mpdec.mpd_qmin, "The smaller of the two.")                                            \
    X(min_mag, mpdec.mpd_qmin_mag, "The one with the smaller magnitude.")                        \
    X(next_toward, mpdec.mpd_qnext_toward, "The neighbour of the first toward the second.")      \
    X(remainder_near, mpdec.mpd_qrem_near, "The first less the nearest multiple of the second.") \
    X(logical_and, mpdec.mpd_qand, "The 'and' of each pair of digits, 0 or 1.")                  \
    X(logical_or, mpdec.mpd_qor, "The 'or' of each pair of digits, 0 or 1.")                     \
    X(logical_xor, mpdec.mpd_qxor, "The 'exclusive or' of each pair of digits, 0 or 1.")         \
    X(rotate, mpdec.mpd_qrotate, "The digits of the first, rotated left by the second.")         \
    X(shift, mpdec.mpd_qshift, "The digits of the first, shifted left by the second.")           \
    X(scaleb, mpdec.mpd_qscaleb, "The first times 10 to the power of the second.")

// Those that neither round nor signal: X(name, an expression of `a`, `b` and `in`, docstring).
#define QUERIES(X)                                                                     \
    X(is_finite, bool_from(!is_special(a)), "Whether it is neither infinite nor NaN.") \
    X(is_infinite, bool_from(a->flags &MPD_INF), "Whether it is infinite.")            \
    X(is_nan, bool_from(is_nan(a)), "Whether it is a NaN of either kind.")             \
    X(is_qnan, bool_from(a->flags &MPD_NAN), "Whether it is a quiet NaN.")             \
    X(is_snan, bool_from(a->flags &MPD_SNAN), "Whether it is a signalling NaN.")       \
    X(is_signed, bool_from(is_negative(a)), "Whether it has a minus sign.")            \
    X(is_zero, bool_from(is_zero(a)), "Whether it is zero.")                           \
    X(copy_abs, with_sign(t, a, false), "Without its sign.")                           \
    X(copy_negate, with_sign(t, a, !is_negative(a)), "With the other sign.")

#define CONTEXT_QUERIES(X)                                                                            \
    X(is_normal, bool_from(mpdec.mpd_isnormal(a, &in.settings)),                                      \
      "Whether it is finite, and neither zero nor subnormal.")                                        \
    X(is_subnormal, bool_from(mpdec.mpd_issubnormal(a, &in.settings)),                                \
      "Whether it is too small for full precision.")                                                  \
    X(number_class, str_from_c(t, mpdec.mpd_class(a, &in.settings)), "Its class, such as '+Normal'.") \
    X(to_eng_string, decimal_to_text(t, a, as_context(in.context)->capitals, true),                   \
      "As text, with an exponent that is a multiple of 3.")

#define PAIR_QUERIES(X)                                                                     \
    X(compare_total, total_order(t, mpdec.mpd_compare_total, a, b),                         \
      "The order of the two representations, as -1, 0 or 1.")                               \
    X(compare_total_mag, total_order(t, mpdec.mpd_compare_total_mag, a, b),                 \
      "As compare_total, but without the signs.")                                           \
    X(copy_sign, with_sign(t, a, is_negative(b)), "The first with the sign of the second.") \
    X(same_quantum, bool_from(mpdec.mpd_same_quantum(a, b)), "Whether the two have the same exponent.")

static Value with_sign(Thread *t, const mpd_t *number, bool negative) {
    mpd_t copy = *number;
    copy.flags = (uint8_t)((copy.flags & ~MPD_NEG) | negative);
    return decimal_new(t, &decimal_type, &copy);
}

static Value total_order(Thread *t, __typeof__(mpd_compare_total) *order, const mpd_t *a, const mpd_t *b) {
    SCRATCH(result);
    order(result, a, b);
    return decimal_new(t, &decimal_type, result);
}

// The library's comparisons also return the order, so they are not of the type Binary.
#define AS_VOID_BINARY(function)                                                   \
    static void function##_into(mpd_t *result, const mpd_t *a, const mpd_t *b,     \
                                const mpd_context_t *settings, uint32_t *status) { \
        mpdec.mpd_##function(result, a, b, settings, status);                      \
    }
AS_VOID_BINARY(qcompare)
AS_VOID_BINARY(qcompare_signal)

// ---- What the tables expand to

#define CONTEXT_PARAMETER ARG_OR(Value, context, VALUE_NONE)

#define AS_CONTEXT_UNARY(name, function, doc)                             \
    METHOD(in_context_##name, #name, doc, POS(Value, x)) {                \
        return apply_unary(t, mpdec.mpd_##function, self, VALUE_NONE, x); \
    }
#define AS_CONTEXT_BINARY(name, function, doc)                            \
    METHOD(in_context_##name, #name, doc, POS(Value, x), POS(Value, y)) { \
        return apply_binary(t, function, self, VALUE_NONE, x, y);         \
    }
#define AS_UNARY_OPERATOR(name, function, doc)                                     \
    AS_CONTEXT_UNARY(name, function, doc)                                          \
    Value decimal_##name(Thread *t, Value self) {                                  \
        return apply_unary(t, mpdec.mpd_##function, VALUE_NONE, VALUE_NONE, self); \
    }
#define AS_OPERATOR(name, function, doc, op)                   \
    AS_CONTEXT_BINARY(name, function, doc)                     \
    Value decimal_##name(Thread *t, Value left, Value right) { \
        return operate(t, BINARY_##op, function, left, right); \
    }
#define AS_UNARY(name, function, doc)                                           \
    AS_CONTEXT_UNARY(name, function, doc)                                       \
    METHOD(of_decimal_##name, #name, doc, CONTEXT_PARAMETER) {                  \
        return apply_unary(t, mpdec.mpd_##function, context, VALUE_NONE, self); \
    }
#define AS_ROUNDING(name, function, doc)                                                            \
    AS_CONTEXT_UNARY(name, function, doc)                                                           \
    METHOD(of_decimal_##name, #name, doc, ARG_OR(Value, rounding, VALUE_NONE), CONTEXT_PARAMETER) { \
        return apply_unary(t, mpdec.mpd_##function, context, rounding, self);                       \
    }
#define AS_BINARY(name, function, doc)                                            \
    AS_CONTEXT_BINARY(name, function, doc)                                        \
    METHOD(of_decimal_##name, #name, doc, ARG(Value, other), CONTEXT_PARAMETER) { \
        return apply_binary(t, function, context, VALUE_NONE, self, other);       \
    }
#define AS_QUERY(name, expression, doc)                                      \
    METHOD(of_decimal_##name, #name, doc) {                                  \
        const mpd_t *a = number_of(self);                                    \
        return expression;                                                   \
    }                                                                        \
    METHOD(in_context_##name, #name, doc, POS(Value, x)) {                   \
        OWNED Value operand = decimal_operand(t, x);                         \
        return operand ? of_decimal_##name##_body(t, operand) : VALUE_ERROR; \
    }
#define AS_CONTEXT_QUERY(name, expression, doc)                                            \
    METHOD(of_decimal_##name, #name, doc, CONTEXT_PARAMETER) {                             \
        OPERANDS(in);                                                                      \
        if (!prepare(t, &in, context, VALUE_NONE, NULL, VALUES(self))) return VALUE_ERROR; \
        const mpd_t *a = NUMBER(in, 0);                                                    \
        return expression;                                                                 \
    }                                                                                      \
    METHOD(in_context_##name, #name, doc, POS(Value, x)) { return of_decimal_##name##_body(t, x, self); }
#define AS_PAIR_QUERY(name, expression, doc)                                                      \
    METHOD(of_decimal_##name, #name, doc, ARG(Value, other), CONTEXT_PARAMETER) {                 \
        OPERANDS(in);                                                                             \
        if (!prepare(t, &in, context, VALUE_NONE, NULL, VALUES(self, other))) return VALUE_ERROR; \
        const mpd_t *a = NUMBER(in, 0), *b = NUMBER(in, 1);                                       \
        return expression;                                                                        \
    }                                                                                             \
    METHOD(in_context_##name, #name, doc, POS(Value, x), POS(Value, y)) {                         \
        return of_decimal_##name##_body(t, x, y, self);                                           \
    }

UNARY_OPERATORS(AS_UNARY_OPERATOR)
DECIMAL_OPERATORS(AS_OPERATOR)
UNARY_METHODS(AS_UNARY)
ROUNDING_METHODS(AS_ROUNDING)
BINARY_METHODS(AS_BINARY)
QUERIES(AS_QUERY)
CONTEXT_QUERIES(AS_CONTEXT_QUERY)
PAIR_QUERIES(AS_PAIR_QUERY)

// ---- Those with signatures of their own

#define QUANTIZE_DOC "The first, rounded to the exponent of the second."
#define FMA_DOC "The product of the first two plus the third, rounded once."
#define CANONICAL_DOC "The number itself, since each has only one encoding."
#define IS_CANONICAL_DOC "True, since each number has only one encoding."

AS_CONTEXT_BINARY(quantize, mpdec.mpd_qquantize, QUANTIZE_DOC)

METHOD(of_decimal_quantize, "quantize", QUANTIZE_DOC, ARG(Value, exp), ARG_OR(Value, rounding, VALUE_NONE),
       CONTEXT_PARAMETER) {
    return apply_binary(t, mpdec.mpd_qquantize, context, rounding, self, exp);
}

METHOD(of_decimal_fma, "fma", FMA_DOC, ARG(Value, other), ARG(Value, third), CONTEXT_PARAMETER) {
    return apply_ternary(t, mpdec.mpd_qfma, context, self, other, third);
}
METHOD(in_context_fma, "fma", FMA_DOC, POS(Value, x), POS(Value, y), POS(Value, z)) {
    return apply_ternary(t, mpdec.mpd_qfma, self, x, y, z);
}
METHOD(in_context_divmod, "divmod", "The whole quotient and the remainder.", POS(Value, x), POS(Value, y)) {
    return apply_divmod(t, self, x, y);
}

METHOD(in_context_power, "power", "a to the power of b, or that modulo an integer.", ARG(Value, a),
       ARG(Value, b), ARG_OR(Value, modulo, VALUE_NONE)) {
    return modulo == VALUE_NONE ? apply_binary(t, mpdec.mpd_qpow, self, VALUE_NONE, a, b)
                                : apply_ternary(t, mpdec.mpd_qpowmod, self, a, b, modulo);
}

static Value need_decimal(Thread *t, Value x, Value result) {
    return is_decimal(x) ? retain(result) : raise_type_error(t, "argument must be a Decimal");
}

METHOD(of_decimal_canonical, "canonical", CANONICAL_DOC) { return retain(self); }
METHOD(of_decimal_is_canonical, "is_canonical", IS_CANONICAL_DOC) { return VALUE_TRUE; }
METHOD(in_context_canonical, "canonical", CANONICAL_DOC, POS(Value, x)) { return need_decimal(t, x, x); }
METHOD(in_context_is_canonical, "is_canonical", IS_CANONICAL_DOC, POS(Value, x)) {
    return need_decimal(t, x, VALUE_TRUE);
}
METHOD(in_context_copy_decimal, "copy_decimal", "x as a Decimal, unchanged.", POS(Value, x)) {
    return decimal_operand(t, x);
}
METHOD(decimal_radix, "radix", "Decimal(10).") { return decimal_operand(t, SMALL_INT(10)); }

METHOD(in_context_apply, "_apply", "x, rounded, with the sign of a zero kept.", POS(Value, x)) {
    OWNED Value operand = decimal_operand(t, x);
    return operand ? decimal_rounded(t, operand, self) : VALUE_ERROR;
}

METHOD(in_context_to_sci_string, "to_sci_string", "As text, as str gives it.", POS(Value, x)) {
    OWNED Value operand = decimal_operand(t, x);
    return operand ? decimal_to_text(t, number_of(operand), as_context(self)->capitals, false) : VALUE_ERROR;
}

#define SHARED_METHODS(X) \
    UNARY_METHODS(X)      \
    ROUNDING_METHODS(X)   \
    BINARY_METHODS(X)     \
    QUERIES(X) CONTEXT_QUERIES(X) PAIR_QUERIES(X) X(quantize, ) X(fma, ) X(canonical, ) X(is_canonical, )
#define OF_DECIMAL(name, ...) &of_decimal_##name##_method,
#define IN_CONTEXT(name, ...) &in_context_##name##_method,
#define OWN_OF_DECIMAL(id) &decimal_##id##_method,
#define OWN_IN_CONTEXT(id) &decimal_context_##id##_method,

const Method *const decimal_methods[] = {
    SHARED_METHODS(OF_DECIMAL) DECIMAL_OWN_METHODS(OWN_OF_DECIMAL) & decimal_radix_method,
    &decimal_format_method, NULL};
const Method *const context_methods[] = {SHARED_METHODS(IN_CONTEXT) UNARY_OPERATORS(IN_CONTEXT)
                                                 DECIMAL_OPERATORS(IN_CONTEXT)
                                                     CONTEXT_OWN_METHODS(OWN_IN_CONTEXT) &
                                             in_context_divmod_method,
                                         &in_context_power_method,
                                         &in_context_copy_decimal_method,
                                         &in_context_apply_method,
                                         &in_context_to_sci_string_method,
                                         &decimal_radix_method,
                                         NULL};
#endif
