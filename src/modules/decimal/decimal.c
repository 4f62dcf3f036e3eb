// The `_decimal` module, and Decimal as a Python number: comparing, hashing and converting.
#include "modules/module.h"

#if __has_include(<mpdecimal.h>)
#include <math.h>

#include "modules/decimal/decimal.h"
#include "types/complex.h"
#include "types/int/arithmetic.h"

// Ouro's own copy comes first, as installed and as built. A search path would slow every start instead.
#define MPDEC_IN(folder) (MPD_MAJOR_VERSION >= 4 ? folder "libmpdec.so.4" : folder "libmpdec.so.3")
DEFINE_SYSTEM_LIBRARY(, mpdec, MPDEC_SYMBOLS, MPDEC_IN("$ORIGIN/../lib/ouro3.14/"),
                      MPDEC_IN("$ORIGIN/lib/ouro3.14/"), MPDEC_IN(""));

// ---- Making

METHOD(decimal_create, "Decimal", "", ARG_OR(Value, value, SMALL_INT(0)),
       ARG_OR(Value, context, VALUE_NONE)) {
    if (context != VALUE_NONE && !succeeded(context_or_current(t, context))) return VALUE_ERROR;
    return decimal_from_object(t, as_type(self), value, context, false);
}

static Value as_class_steal(Thread *t, Value class_object, Value decimal) {
    OWNED Value exact = decimal;
    return !exact || class_object == as_value(&decimal_type) ? take(&exact) : CALL(t, class_object, exact);
}

CLASS_METHOD(decimal_from_float, "from_float", "The exact value of a float or an int.", POS(Value, f)) {
    if (!is_int(f) && !is_float(f)) return raise_type_error(t, "argument must be int or float");
    return as_class_steal(
        t, self, is_int(f) ? decimal_operand(t, f) : decimal_from_double(t, &decimal_type, float_value(f)));
}

CLASS_METHOD(decimal_from_number, "from_number", "The exact value of a float, an int or a Decimal.",
             POS(Value, number)) {
    if (is_decimal(number))
        return as_class_steal(t, self, decimal_from_object(t, &decimal_type, number, VALUE_NONE, false));
    return is_float(number) ? decimal_from_float_body(t, self, number)
                            : as_class_steal(t, self, decimal_operand(t, number));
}

// ---- Comparing

// `self` against n / d is `self * d` against n.
static bool cross_multiply(Thread *t, Value rational, Value *left, Value *right) {
    OWNED Value numerator = get_attribute(t, rational, NAME(numerator));
    OWNED Value denominator = numerator ? get_attribute(t, rational, NAME(denominator)) : VALUE_ERROR;
    OWNED Value factor = denominator ? decimal_operand(t, denominator) : VALUE_ERROR;
    if (!factor || !(*right = decimal_operand(t, numerator))) return false;
    if (is_special(number_of(*left))) return true;
    mpd_t coefficient = *number_of(*left);
    mpd_context_t widest;
    uint32_t status = 0;
    SCRATCH(product);
    mpdec.mpd_maxcontext(&widest);
    coefficient.exp = 0;  // So that the product cannot overflow.
    if (!check_digits(t, coefficient.digits, LIMITED_DIGITS)) return false;
    mpdec.mpd_qmul(product, &coefficient, number_of(factor), &widest, &status);
    if (status) return raise_value_error(t, "exact conversion for comparison failed");
    product->exp = number_of(*left)->exp;
    replace_steal(left, decimal_new(t, &decimal_type, product));
    return *left != VALUE_ERROR;
}

// Leaves `*right` empty, with no exception, if the two cannot be compared.
static bool make_comparable(Thread *t, Value other, bool is_equality, Value *left, Value *right) {
    if (is_int(other) || is_decimal(other)) return (*right = decimal_operand(t, other));
    if (is_float(other) || (is_equality && is_complex(other) && complex_value(other).imaginary == 0)) {
        OWNED Value context = current_context(t);
        if (!context || (!is_equality && !context_signal(t, context, FLOAT_OPERATION))) return false;
        as_context(context)->settings.status |= FLOAT_OPERATION;
        return (*right = decimal_from_double(
                    t, &decimal_type, is_float(other) ? float_value(other) : complex_value(other).real));
    }
    return object_is_instance(t, other, decimal_state(t)->rational) > 0 &&
           cross_multiply(t, other, left, right);
}

static Value decimal_compare(Thread *t, Value self, Value other, Comparison op) {
    if (is_exactly(other, &decimal_type) && !is_nan(number_of(self)) && !is_nan(number_of(other))) {
        return bool_from(
            order_satisfies(mpdec.mpd_qcmp(number_of(self), number_of(other), &(uint32_t){0}), op));
    }
    bool is_equality = op == COMPARE_EQ || op == COMPARE_NE;
    OWNED Value left = retain(self);
    OWNED Value right = VALUE_EMPTY;
    if (!make_comparable(t, other, is_equality, &left, &right))
        return error_pending(t) ? VALUE_ERROR : VALUE_NOT_IMPLEMENTED;
    const mpd_t *a = number_of(left), *b = number_of(right);
    uint32_t status = 0;
    int order = mpdec.mpd_qcmp(a, b, &status);
    if (!is_nan(a) && !is_nan(b)) return bool_from(order_satisfies(order, op));
    if (!is_equality || ((a->flags | b->flags) & MPD_SNAN)) {
        OWNED Value context = current_context(t);
        if (!context || !context_signal(t, context, status)) return VALUE_ERROR;
    }
    return bool_from(op == COMPARE_NE);
}

// As every number's: its value modulo this prime.
#define MODULUS ((UINT64_C(1) << 61) - 1)
#define INVERSE_OF_TEN UINT64_C(2075258708292324556)

static uint64_t multiply_add(uint64_t a, uint64_t b, uint64_t c) {
    return (uint64_t)(((__uint128_t)a * b + c) % MODULUS);
}

static Hash decimal_hash(Thread *t, Value self) {
    const mpd_t *n = number_of(self);
    if (n->flags & MPD_SNAN) return raise_type_error(t, "Cannot hash a signaling NaN value"), -1;
    if (is_special(n))
        return is_nan(n) ? hash_identity(self)
                         : float_hash_value(float_new(t, is_negative(n) ? -INFINITY : INFINITY));
    uint64_t hash = 0, base = n->exp < 0 ? INVERSE_OF_TEN : 10;
    for (int64_t i = n->len; i-- > 0;) hash = multiply_add(hash, MPD_RADIX, n->data[i]);
    for (int64_t power = n->exp < 0 ? -n->exp : n->exp; power;
         power /= 2, base = multiply_add(base, base, 0)) {
        if (power % 2) hash = multiply_add(hash, base, 0);
    }
    return small_int_hash(is_negative(n) ? -(int64_t)hash : (int64_t)hash);
}

// ---- Converting

static Value decimal_str(Thread *t, Value self) {
    OWNED Value context = current_context(t);
    return context ? decimal_to_text(t, number_of(self), as_context(context)->capitals, false) : VALUE_ERROR;
}

static Value decimal_repr(Thread *t, Value self) {
    OWNED Value text = decimal_str(t, self);
    return text ? str_printf(t, "Decimal('%S')", text) : VALUE_ERROR;
}

static Value decimal_float(Thread *t, Value self) {
    const mpd_t *n = number_of(self);
    if (n->flags & MPD_SNAN) return raise_value_error(t, "cannot convert signaling NaN to float");
    if (is_nan(n)) return float_new(t, copysign(NAN, is_negative(n) ? -1 : 1));
    OWNED Value text = decimal_to_text(t, n, true, false);
    return text ? float_from_object(t, text) : VALUE_ERROR;
}

static int decimal_truth(Thread *t, Value self) { return !is_zero(number_of(self)); }
static Value decimal_int(Thread *t, Value self) { return decimal_to_int(t, self, MPD_ROUND_DOWN); }
static Value decimal_real(Thread *t, Value self) { return retain(self); }
static Value decimal_imag(Thread *t, Value self) { return decimal_operand(t, SMALL_INT(0)); }
static void decimal_dealloc(Value self) { object_free(self); }
static size_t decimal_extra_size(Value self) {
    return number_of(self)->len > 1 ? (size_t)number_of(self)->len * sizeof(mpd_uint_t) : 0;
}

METHOD(decimal_trunc, "__trunc__", "Rounded toward zero, as an int.") { return decimal_int(t, self); }
METHOD(decimal_floor, "__floor__", "Rounded down, as an int.") {
    return decimal_to_int(t, self, MPD_ROUND_FLOOR);
}
METHOD(decimal_ceil, "__ceil__", "Rounded up, as an int.") {
    return decimal_to_int(t, self, MPD_ROUND_CEILING);
}
METHOD(decimal_conjugate, "conjugate", "The number itself.") { return retain(self); }
METHOD(decimal_copy_hook, "__copy__", "The number itself.") { return retain(self); }
METHOD(decimal_deepcopy_hook, "__deepcopy__", "The number itself.", POS(Value, memo)) { return retain(self); }
METHOD(decimal_reduce, "__reduce__", "How to pickle it.") {
    return TUPLE_STEAL(t, retain(as_value(type_of(self))), TUPLE_STEAL(t, decimal_str(t, self)));
}

METHOD(decimal_adjusted, "adjusted", "The exponent of the first digit.") {
    return int_from_int64(
        t, is_special(number_of(self)) ? 0 : number_of(self)->exp + number_of(self)->digits - 1);
}

METHOD(decimal_complex, "__complex__", "As a complex number.") {
    OWNED Value real = decimal_float(t, self);
    return real ? complex_new(t, float_value(real), 0) : VALUE_ERROR;
}

METHOD(decimal_round, "__round__", "The nearest int, or a Decimal rounded to so many places.",
       POS_OR(Value, ndigits, VALUE_EMPTY)) {
    if (!ndigits) return decimal_to_int(t, self, MPD_ROUND_HALF_EVEN);
    int64_t places;
    if (!is_int(ndigits)) return raise_type_error(t, "optional arg must be an integer");
    OWNED Value context = index_to_int64(t, ndigits, &places) ? current_context(t) : VALUE_ERROR;
    if (!context || !check_digits(t, as_context(context)->settings.prec, LIMITED_DIGITS)) return VALUE_ERROR;
    uint32_t status = 0;
    SCRATCH(result);
    mpd_t quantum = {MPD_STATIC | MPD_CONST_DATA, -MAX(places, -INT64_MAX), 1, 1, 1, &(mpd_uint_t){1}};
    mpdec.mpd_qquantize(result, number_of(self), &quantum, &as_context(context)->settings, &status);
    return decimal_result(t, context, result, status);
}

METHOD(decimal_as_tuple, "as_tuple", "Its sign, digits and exponent.") {
    const mpd_t *n = number_of(self);
    BUFFER(text, &t->allocator);
    if (n->flags & MPD_INF) buffer_append_byte(&text, '0');
    buffer_append_coefficient(&text, n);
    OWNED Value digits = text.failed ? VALUE_ERROR : tuple_new(t, text.size);
    if (!digits) return VALUE_ERROR;
    for (size_t i = 0; i < text.size; i++) tuple_items(digits)[i] = small_int(text.data[i] - '0');
    Value exponent = !is_special(n) ? small_int(n->exp)
                                    : str_from_latin1(n->flags & MPD_INF   ? 'F'
                                                      : n->flags & MPD_NAN ? 'n'
                                                                           : 'N');
    return CALL(t, decimal_state(t)->tuple_class, small_int(is_negative(n)), digits, exponent);
}

METHOD(decimal_as_integer_ratio, "as_integer_ratio", "The exact value as a fraction in lowest terms.") {
    const mpd_t *n = number_of(self);
    if (is_nan(n)) return raise_value_error(t, "cannot convert NaN to integer ratio");
    if (is_special(n)) return raise_overflow_error(t, "cannot convert Infinity to integer ratio");
    if (n->exp >= 0 || is_zero(n)) return TUPLE_STEAL(t, decimal_int(t, self), SMALL_INT(1));
    OWNED Value above = coefficient_of(t, n);
    OWNED Value below = above ? int_power(t, SMALL_INT(10), small_int(-n->exp)) : VALUE_ERROR;
    OWNED Value common = below ? int_gcd(t, above, below) : VALUE_ERROR;
    return common ? TUPLE_STEAL(t, int_floor_divide(t, above, common), int_floor_divide(t, below, common))
                  : VALUE_ERROR;
}

const Type decimal_type = {
    STATIC_TYPE(decimal_type, "decimal.Decimal"),
    .doc =
        "A decimal floating-point number, made exactly from text, an int, a float or (sign, digits, "
        "exponent).",
    .flags = TYPE_SUBCLASSABLE,
    .size = sizeof(Decimal),
    .dealloc = decimal_dealloc,
    .extra_size = decimal_extra_size,
    .create = &decimal_create_method,
    .construct = decimal_create_entry,
    .repr = decimal_repr,
    .str = decimal_str,
    .hash = decimal_hash,
    .compare = decimal_compare,
    .number =
        {.binary = {[BINARY_ADD] = decimal_add,
                    [BINARY_SUBTRACT] = decimal_subtract,
                    [BINARY_MULTIPLY] = decimal_multiply,
                    [BINARY_DIVIDE] = decimal_divide,
                    [BINARY_FLOOR_DIVIDE] = decimal_divide_int,
                    [BINARY_MODULO] = decimal_remainder,
                    [BINARY_DIVMOD] = decimal_divmod,
                    [BINARY_POWER] = decimal_power},
         .unary = {[UNARY_NEGATE] = decimal_minus, [UNARY_PLUS] = decimal_plus, [UNARY_ABS] = decimal_abs},
         .modular_power = decimal_modular_power,
         .truth = decimal_truth,
         .to_int = decimal_int,
         .to_float = decimal_float},
    .methods = decimal_methods,
    .attributes = ATTRIBUTES(GETTER("real", decimal_real), GETTER("imag", decimal_imag)),
};

// ---- The module

static Value bases_of_signal(Thread *t, const DecimalState *state, size_t index) {
    enum { INVALID, SUBNORMAL = 5, INEXACT, ROUNDED };
    const Value *signals = state->signals;
    Value base = index < SIGNAL_COUNT ? state->base_exception : signals[INVALID];
    switch (signal_table[index].flags) {
        case FLOAT_OPERATION: return TUPLE(t, base, as_value(&type_error_type));
        case MPD_Division_by_zero:
        case MPD_Division_undefined: return TUPLE(t, base, as_value(&zero_division_error_type));
        case MPD_Overflow: return TUPLE(t, signals[INEXACT], signals[ROUNDED]);
        case MPD_Underflow: return TUPLE(t, signals[INEXACT], signals[ROUNDED], signals[SUBNORMAL]);
        default: return TUPLE(t, base);
    }
}

static bool make_signals(Thread *t, DecimalState *state) {
    replace_steal(&state->base_exception,
                  exception_class_new(t, "decimal.DecimalException", &arithmetic_error_type,
                                      "The base of the signals."));
    // The signals go from the last to the first, so that bases come first; then the conditions.
    for (size_t step = 0; state->base_exception && step < COUNT_OF(signal_table); step++) {
        size_t i = step < SIGNAL_COUNT ? SIGNAL_COUNT - 1 - step : step;
        OWNED Value name = str_printf(t, "decimal.%s", signal_table[i].name);
        OWNED Value bases = name ? bases_of_signal(t, state, i) : VALUE_ERROR;
        replace_steal(&state->signals[i],
                      bases ? class_new(t, str_text(name), bases, VALUE_EMPTY) : VALUE_ERROR);
        if (!state->signals[i]) return false;
    }
    return state->base_exception != VALUE_ERROR;
}

static bool make_classes(Thread *t, DecimalState *state) {
    OWNED Value number = import_attribute(t, "numbers", NAME(Number));
    if (!number || !succeeded(CALL_METHOD(t, number, NAME(register), as_value(&decimal_type)))) return false;
    replace_steal(&state->rational, import_attribute(t, "numbers", NAME(Rational)));
    OWNED Value named_tuple =
        state->rational ? import_attribute(t, "collections", NAME(namedtuple)) : VALUE_ERROR;
    OWNED Value fields = named_tuple ? TUPLE(t, NAME(sign), NAME(digits), NAME(exponent)) : VALUE_ERROR;
    replace_steal(&state->tuple_class,
                  fields ? CALL(t, named_tuple, NAME(DecimalTuple), fields) : VALUE_ERROR);
    if (!state->tuple_class || !set_attribute(t, state->tuple_class, NAME(__module__), NAME(decimal)))
        return false;
    OWNED Value bases = TUPLE_STEAL(t, as_value(&signal_dict_type),
                                    import_attribute(t, "_collections_abc", NAME(MutableMapping)));
    replace_steal(&state->signal_dict,
                  bases ? class_new(t, "decimal.SignalDict", bases, VALUE_EMPTY) : VALUE_ERROR);
    return state->signal_dict != VALUE_ERROR;
}

static bool make_contexts(Thread *t, DecimalState *state) {
    enum { SERIOUS = MPD_IEEE_Invalid_operation | MPD_Division_by_zero | MPD_Overflow };
    static const mpd_context_t templates[] = {
        {.prec = 28, .round = MPD_ROUND_HALF_EVEN, .traps = SERIOUS},
        {.prec = 9, .round = MPD_ROUND_HALF_UP, .traps = SERIOUS | MPD_Underflow | MPD_Clamped},
        {.prec = 9, .round = MPD_ROUND_HALF_EVEN}};
    for (size_t i = 0; i < COUNT_OF(templates); i++) {
        mpd_context_t settings = templates[i];
        settings.emax = 999999, settings.emin = -999999, settings.allcr = true;
        replace_steal(&state->templates[i], context_new(t, settings));
        if (!state->templates[i]) return false;
    }
    OWNED Value variable_class = import_attribute(t, "_contextvars", NAME(ContextVar));
    return variable_class && (state->variable = CALL(t, variable_class, NAME(current_context)));
}

static bool fill_decimal(Thread *t, Value module) {
    static const IntConstant limits[] = {{"MAX_PREC", MPD_MAX_PREC},
                                         {"MAX_EMAX", MPD_MAX_EMAX},
                                         {"MIN_EMIN", MPD_MIN_EMIN},
                                         {"MIN_ETINY", MPD_MIN_ETINY},
                                         {"IEEE_CONTEXT_MAX_BITS", MPD_IEEE_CONTEXT_MAX_BITS}};
    DecimalState *state = decimal_state(t);
    if (!state || !LOAD_SYSTEM_LIBRARY(t, mpdec)) return false;
    if (!state->variable && !(make_signals(t, state) && make_classes(t, state) && make_contexts(t, state)))
        return false;
    for (size_t i = 0; i < COUNT_OF(signal_table); i++) {
        if (!module_add_steal(t, module, signal_table[i].name, retain(state->signals[i]))) return false;
    }
    for (int mode = 0; mode <= MPD_ROUND_05UP; mode++) {
        if (!module_add_steal(t, module, str_text(rounding_name(mode)), rounding_name(mode))) return false;
    }
    return module_add_ints(t, module, limits, COUNT_OF(limits)) &&
           module_add_steal(t, module, "DecimalException", retain(state->base_exception)) &&
           module_add_steal(t, module, "DecimalTuple", retain(state->tuple_class)) &&
           module_add_steal(t, module, "DefaultContext", retain(state->templates[0])) &&
           module_add_steal(t, module, "BasicContext", retain(state->templates[1])) &&
           module_add_steal(t, module, "ExtendedContext", retain(state->templates[2])) &&
           module_add_steal(t, module, "HAVE_CONTEXTVAR", VALUE_TRUE) &&
           module_add_steal(t, module, "HAVE_THREADS", VALUE_TRUE) &&
           module_add_steal(t, module, "__version__", str_from_c(t, "1.70")) &&
           module_add_steal(t, module, "__libmpdec_version__", str_from_c(t, mpdec.mpd_version()));
}

MODULE(_decimal, .doc = "Decimal floating-point arithmetic.", .fill = fill_decimal,
       .state_size = sizeof(DecimalState), .state_fields = FIELDS(DecimalState, signals, variable),
       .types = TYPES(&decimal_type, &decimal_context_type),
       .functions = METHODS(&decimal_getcontext_method, &decimal_setcontext_method,
                            &decimal_localcontext_method, &decimal_ieee_context_method));
#endif
