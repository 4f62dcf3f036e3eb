// The complex type. As in Annex G of the C standard, a real operand has no imaginary part at all, rather than
// a zero one, and an infinite result is not lost to NaNs along the way.
#include "types/complex.h"

#include <math.h>

#include "base/search.h"
#include "model/native.h"
#include "types/float/internal.h"
#include "types/int/arithmetic.h"
#include "types/str.h"
#include "types/tuple.h"

Value complex_new(Thread *t, double real, double imaginary) {
    Complex *result = object_new_raw(t, &complex_type, POOL_PLAIN, sizeof(Complex));
    if (!result) return VALUE_ERROR;
    result->real = real;
    result->imaginary = imaginary;
    return as_value(result);
}

static Value complex_exact(Thread *t, Value self) {
    return is_exactly(self, &complex_type) ? retain(self) : complex_from(t, complex_value(self));
}

// ---- Arithmetic

static bool is_zero(ComplexNumber z) { return z.real == 0 && z.imaginary == 0; }
static bool is_infinite(ComplexNumber z) { return isinf(z.real) || isinf(z.imaginary); }
static bool is_finite(ComplexNumber z) { return isfinite(z.real) && isfinite(z.imaginary); }
static bool is_all_nan(ComplexNumber z) { return isnan(z.real) && isnan(z.imaginary); }
static ComplexNumber scaled(ComplexNumber z, double factor) {
    return (ComplexNumber){z.real * factor, z.imaginary * factor};
}
static ComplexNumber conjugate(ComplexNumber z) { return (ComplexNumber){z.real, -z.imaginary}; }

static ComplexNumber plain_product(ComplexNumber a, ComplexNumber b) {
    return (ComplexNumber){a.real * b.real - a.imaginary * b.imaginary,
                           a.real * b.imaginary + a.imaginary * b.real};
}

// Where an infinite number points, as parts of 0 or 1; any other number with its NaNs as zeros.
static ComplexNumber direction(ComplexNumber z) {
    if (is_infinite(z))
        return (ComplexNumber){copysign(isinf(z.real) != 0, z.real),
                               copysign(isinf(z.imaginary) != 0, z.imaginary)};
    return (ComplexNumber){isnan(z.real) ? copysign(0.0, z.real) : z.real,
                           isnan(z.imaginary) ? copysign(0.0, z.imaginary) : z.imaginary};
}

static COLD ComplexNumber recover_infinities(ComplexNumber a, ComplexNumber b) {
    bool overflowed = is_infinite(scaled(a, b.real)) || is_infinite(scaled(a, b.imaginary));
    if (!is_infinite(a) && !is_infinite(b) && !overflowed) return plain_product(a, b);
    return scaled(plain_product(direction(a), direction(b)), INFINITY);
}

static ALWAYS_INLINE ComplexNumber product(ComplexNumber a, ComplexNumber b) {
    ComplexNumber result = plain_product(a, b);
    return likely(!is_all_nan(result)) ? result : recover_infinities(a, b);
}

// Smith's method: scaling by the divisor's larger part avoids needless overflow.
static ComplexNumber divide(ComplexNumber a, bool is_real, ComplexNumber b) {
    ComplexNumber result = {NAN, NAN};
    if (fabs(b.real) >= fabs(b.imaginary)) {
        double ratio = b.imaginary / b.real, scale = b.real + b.imaginary * ratio;
        result.real = (is_real ? a.real : a.real + a.imaginary * ratio) / scale;
        result.imaginary = (is_real ? -a.real * ratio : a.imaginary - a.real * ratio) / scale;
    } else if (fabs(b.imaginary) > fabs(b.real)) {
        double ratio = b.real / b.imaginary, scale = b.real * ratio + b.imaginary;
        result.real = (is_real ? a.real * ratio : a.real * ratio + a.imaginary) / scale;
        result.imaginary = (is_real ? -a.real : a.imaginary * ratio - a.real) / scale;
    }
    if (likely(!is_all_nan(result))) return result;
    if (is_infinite(a) && is_finite(b) && !is_real)
        return scaled(plain_product(direction(a), conjugate(b)), INFINITY);
    if (!is_infinite(b) || !is_finite(a)) return result;
    ComplexNumber towards = conjugate(direction(b));
    return scaled(is_real ? scaled(towards, a.real) : plain_product(a, towards), 0.0);
}

ComplexNumber complex_quotient(ComplexNumber a, ComplexNumber b) { return divide(a, false, b); }

// The sign of `exponent` is ignored.
static ComplexNumber small_power(ComplexNumber base, int exponent) {
    ComplexNumber result = {1, 0};
    for (uint64_t bits = magnitude_of(exponent); bits; bits >>= 1, base = product(base, base)) {
        if (bits & 1) result = product(result, base);
    }
    return result;
}

static ComplexNumber polar_power(ComplexNumber base, ComplexNumber exponent, bool *is_undefined) {
    double radius = hypot(base.real, base.imaginary), angle = atan2(base.imaginary, base.real);
    double length = pow(radius, exponent.real), phase = angle * exponent.real;
    if (exponent.imaginary != 0) {
        length *= exp(-angle * exponent.imaginary);
        phase += exponent.imaginary * log(radius);
    }
    *is_undefined = isinf(phase);
    return (ComplexNumber){length * cos(phase), length * sin(phase)};
}

typedef struct Operand {
    ComplexNumber z;
    bool is_real;
} Operand;

// As `float_operand`.
static ALWAYS_INLINE int complex_operand(Thread *t, Value v, Operand *result) {
    bool is_real = !is_pointer(v) || !is_complex(v);
    *result = (Operand){is_real ? (ComplexNumber){0, 0} : complex_value(v), is_real};
    return is_real ? float_operand(t, v, &result->z.real) : 1;
}

// Defines a binary slot whose body sees the Operands `a` and `b`.
#define COMPLEX_OPERATOR(name)                                                   \
    static ALWAYS_INLINE Value name##_operands(Thread *t, Operand a, Operand b); \
    static Value name(Thread *t, Value left, Value right) {                      \
        if (is_exactly(left, &complex_type) && is_exactly(right, &complex_type)) \
            return name##_operands(t, (Operand){complex_value(left), false},     \
                                   (Operand){complex_value(right), false});      \
        Operand a, b;                                                            \
        int status = complex_operand(t, left, &a);                               \
        if (status > 0) status = complex_operand(t, right, &b);                  \
        if (status > 0) return name##_operands(t, a, b);                         \
        return status < 0 ? VALUE_ERROR : VALUE_NOT_IMPLEMENTED;                 \
    }                                                                            \
    static ALWAYS_INLINE Value name##_operands(Thread *t, Operand a, Operand b)

COMPLEX_OPERATOR(complex_add) {
    double imaginary = a.is_real ? b.z.imaginary : b.is_real ? a.z.imaginary : a.z.imaginary + b.z.imaginary;
    return complex_new(t, a.z.real + b.z.real, imaginary);
}

COMPLEX_OPERATOR(complex_subtract) {
    return complex_new(t, a.z.real - b.z.real, a.is_real ? -b.z.imaginary : a.z.imaginary - b.z.imaginary);
}

COMPLEX_OPERATOR(complex_multiply) {
    return complex_from(t, a.is_real   ? scaled(b.z, a.z.real)
                           : b.is_real ? scaled(a.z, b.z.real)
                                       : product(a.z, b.z));
}

COMPLEX_OPERATOR(complex_divide) {
    if (is_zero(b.z)) return raise_division_by_zero(t);
    if (b.is_real) return complex_new(t, a.z.real / b.z.real, a.z.imaginary / b.z.real);
    return complex_from(t, divide(a.z, a.is_real, b.z));
}

COMPLEX_OPERATOR(complex_power) {
    ComplexNumber result = {0, 0};
    bool is_undefined = false;
    if (b.z.imaginary == 0 && b.z.real == floor(b.z.real) && fabs(b.z.real) <= 100) {
        result = small_power(a.z, (int)b.z.real);
        is_undefined = b.z.real < 0 && is_zero(result);
        if (b.z.real < 0) result = complex_quotient((ComplexNumber){1, 0}, result);
    } else if (is_zero(a.z)) {
        is_undefined = b.z.imaginary != 0 || b.z.real < 0;
    } else {
        result = polar_power(a.z, b.z, &is_undefined);
    }
    if (is_undefined) return raise_error(t, &zero_division_error_type, "zero to a negative or complex power");
    return is_infinite(result) ? raise_overflow_error(t, "complex exponentiation") : complex_from(t, result);
}

static Value complex_modular_power(Thread *t, Value base, Value exponent, Value modulus) {
    if (modulus == VALUE_NONE) return complex_power(t, base, exponent);
    Operand unused;
    int status = complex_operand(t, base, &unused);
    if (status > 0) status = complex_operand(t, exponent, &unused);
    return status > 0   ? raise_value_error(t, "complex modulo")
           : status < 0 ? VALUE_ERROR
                        : VALUE_NOT_IMPLEMENTED;
}

Value complex_magnitude(Thread *t, ComplexNumber z) {
    double magnitude = hypot(z.real, z.imaginary);
    if (isinf(magnitude) && is_finite(z)) return raise_overflow_error(t, "absolute value too large");
    return float_new(t, magnitude);
}

static Value complex_absolute(Thread *t, Value self) { return complex_magnitude(t, complex_value(self)); }
static Value complex_negate(Thread *t, Value self) {
    return complex_new(t, -complex_value(self).real, -complex_value(self).imaginary);
}
static int complex_truth(Thread *t, Value self) { return !is_zero(complex_value(self)); }

static Hash complex_hash(Thread *t, Value self) {
    ComplexNumber z = complex_value(self);
    Hash hash =
        (Hash)((uint64_t)hash_double(z.real, self) + 1000003 * (uint64_t)hash_double(z.imaginary, self));
    return hash == -1 ? -2 : hash;
}

static Value complex_compare(Thread *t, Value self, Value other, Comparison op) {
    if (op != COMPARE_EQ && op != COMPARE_NE) return VALUE_NOT_IMPLEMENTED;
    ComplexNumber z = complex_value(self);
    bool equal;
    if (is_int(other)) {
        equal = z.imaginary == 0 && !isnan(z.real) && int_order_with_double(other, z.real) == 0;
    } else {
        Operand w;
        if (!complex_operand(t, other, &w)) return VALUE_NOT_IMPLEMENTED;
        equal = z.real == w.z.real && z.imaginary == w.z.imaginary;
    }
    return bool_from(equal == (op == COMPARE_EQ));
}

// ---- Text

static bool append_complex(Thread *t, Buffer *out, Value self, Span text) {
    FormatSpec spec;
    DoubleStyle style;
    if (!parse_format_spec(t, self, text, 0, '>', &spec)) return false;
    if (spec.type > 127 || !strchr("eEfFgGn", (int)spec.type))
        return raise_unknown_format_code(t, self, &spec);
    if (!double_style_of(t, &spec, &style)) return false;
    if (spec.fill == '0')
        return raise_value_error(t, "Zero padding is not allowed in complex format specifier");
    if (spec.align == '=')
        return raise_value_error(t, "'=' alignment flag is not allowed in complex format specifier");

    ComplexNumber z = complex_value(self);
    bool shows_real = spec.type || z.real != 0 || signbit(z.real), has_brackets = shows_real && !spec.type;
    FormatSpec unpadded = spec;
    unpadded.width = -1;
    style.looks_like_float = false;
    size_t start = out->size;
    if (has_brackets) buffer_append_byte(out, '(');
    if (shows_real) {
        if (!append_styled_double(t, out, z.real, style, &unpadded)) return false;
        style.sign = '+';
    }
    if (!append_styled_double(t, out, z.imaginary, style, &unpadded)) return false;
    buffer_append_c(out, has_brackets ? "j)" : "j");
    format_pad(out, start, 0, &spec);
    return true;
}

static Value complex_repr(Thread *t, Value self) {
    BUFFER(out, &t->allocator);
    return append_complex(t, &out, self, SPAN("")) ? str_from_buffer(t, &out) : VALUE_ERROR;
}

// What stands before a 'j': a number, a bare sign, or nothing.
static bool parse_coefficient(Span text, double *result) {
    *result = span_equals(text, SPAN("-")) ? -1 : 1;
    return text.size == 0 || *result < 0 || span_equals(text, SPAN("+")) || parse_double(text, result);
}

static bool parse_complex(Span text, ComplexNumber *z) {
    text = strip_ascii_spaces(text);
    if (text.size >= 2 && text.data[0] == '(' && span_end(text)[-1] == ')') {
        text = strip_ascii_spaces((Span){text.data + 1, text.size - 2});
    }
    if (text.size == 0 || (span_end(text)[-1] | 0x20) != 'j') return parse_double(text, &z->real);
    text.size--;
    if (parse_coefficient(text, &z->imaginary)) return true;
    Span rest = span_after(text, parse_double_prefix(text, &z->real));
    return (rest.data[0] == '+' || rest.data[0] == '-') && parse_coefficient(rest, &z->imaginary);
}

static bool complex_from_str(Thread *t, Value string, ComplexNumber *z) {
    BUFFER(text, &t->allocator);
    buffer_append_as_ascii_number(&text, str_span(string));
    if (text.failed) return false;
    if (!remove_digit_separators(&text))
        return raise_value_error(t, "could not convert string to complex: %R", string);
    return parse_complex(buffer_span(&text), z) ||
           raise_value_error(t, "complex() arg is a malformed string");
}

// ---- Construction

// The result of `__complex__`: 1, or 0 if there is no such method, or -1 on failure.
static int convert_by_method(Thread *t, Value v, ComplexNumber *z) {
    if (!is_pointer(v)) return 0;
    OWNED Value result =
        is_exactly(v, &complex_type) ? retain(v) : call_special(t, v, NAME(__complex__), NULL, 0);
    if (!result) return error_pending(t) ? -1 : 0;
    if (!is_complex(result)) {
        raise_type_error(t, "__complex__ returned non-complex (type %T)", result);
        return -1;
    }
    *z = complex_value(result);
    bool goes_on =
        is_exactly(result, &complex_type) ||
        warn(t, &deprecation_warning_type, 1,
             "__complex__ returned non-complex (type %T).  The ability to return an instance of a strict "
             "subclass of complex is deprecated, and may be removed in a future version of Python.",
             result);
    return goes_on ? 1 : -1;
}

bool number_to_complex(Thread *t, Value v, ComplexNumber *result) {
    *result = is_complex(v) ? complex_value(v) : (ComplexNumber){0, 0};
    int status = is_complex(v) ? 1 : convert_by_method(t, v, result);
    return status ? status > 0 : number_to_double(t, v, &result->real);
}

static bool read_real(Thread *t, Value v, double *result) {
    OWNED Value number = float_from_object(t, v);
    if (number) *result = float_value(number);
    return number != VALUE_ERROR;
}

#define MUST_BE_REAL "complex() argument '%s' must be a real number, not %#T"

// One of two arguments, each of which may still be complex, though that is deprecated.
static bool read_part(Thread *t, Value v, const char *name, bool asks_method, Operand *part) {
    int status = asks_method ? convert_by_method(t, v, &part->z) : 0;
    if (status < 0) return false;
    part->is_real = status == 0 && !is_complex(v);
    if (part->is_real)
        return has_float(v) ? read_real(t, v, &part->z.real) : raise_type_error(t, MUST_BE_REAL, name, v);
    if (status == 0) part->z = complex_value(v);
    return (status > 0 && has_float(v)) || warn(t, &deprecation_warning_type, 1, MUST_BE_REAL, name, v);
}

static bool complex_from_parts(Thread *t, Value real, Value imaginary, ComplexNumber *z) {
    Operand first = {.is_real = true}, second = {.is_real = true};
    if (!read_part(t, real, "real", true, &first)) return false;
    if (imaginary && !read_part(t, imaginary, "imag", false, &second)) return false;
    z->real = first.z.real - second.z.imaginary;
    z->imaginary = first.is_real ? second.z.real
                   : imaginary   ? second.z.real + first.z.imaginary
                                 : first.z.imaginary;
    return true;
}

static bool complex_from_object(Thread *t, Value v, ComplexNumber *z) {
    if (is_str(v)) return complex_from_str(t, v, z);
    int status = convert_by_method(t, v, z);
    if (status) return status > 0;
    if (is_complex(v) || has_float(v)) return number_to_complex(t, v, z);
    return raise_type_error(t, "complex() argument must be a string or a number, not %#T", v);
}

static Value instance_new(Thread *t, const Type *type, ComplexNumber z) {
    if (type == &complex_type) return complex_from(t, z);
    Complex *instance = object_new(t, type, 0);
    if (!instance) return VALUE_ERROR;
    instance->real = z.real;
    instance->imaginary = z.imaginary;
    return as_value(instance);
}

METHOD(complex_of_parts, "complex", "", ARG_OR(Value, real, SMALL_INT(0)), ARG_OR(Value, imag, VALUE_EMPTY)) {
    ComplexNumber z;
    return complex_from_parts(t, real, imag, &z) ? instance_new(t, as_type(self), z) : VALUE_ERROR;
}

// A lone positional argument is converted; anything else is a pair of parts.
static Value complex_construct(Thread *t, Value type, const Value *args, size_t count, Value names) {
    if (count != 1 || names) return complex_of_parts_entry(t, type, args, count, names);
    if (as_type(type) == &complex_type && is_exactly(args[0], &complex_type)) return retain(args[0]);
    ComplexNumber z = {0, 0};
    return complex_from_object(t, args[0], &z) ? instance_new(t, as_type(type), z) : VALUE_ERROR;
}

METHOD(complex_create, "complex", "", REST(args), KEYWORDS(keywords)) {
    const Value *values = args.count ? args.items : keywords.values;
    return complex_construct(t, self, values, args.count, keywords.names);
}

// ---- Methods

CLASS_METHOD(complex_from_number, "from_number", "Convert a number, but not text.", POS(Value, number)) {
    ComplexNumber z;
    if (!number_to_complex(t, number, &z)) return VALUE_ERROR;
    OWNED Value exact = is_exactly(number, &complex_type) ? retain(number) : complex_from(t, z);
    return !exact || as_type(self) == &complex_type ? take(&exact) : CALL(t, self, exact);
}

static Value get_real(Thread *t, Value self) { return float_new(t, complex_value(self).real); }
static Value get_imaginary(Thread *t, Value self) { return float_new(t, complex_value(self).imaginary); }

METHOD(complex_complex, "__complex__", "The number as an exact complex.") { return complex_exact(t, self); }
METHOD(complex_conjugate, "conjugate", "The number with its imaginary part negated.") {
    return complex_from(t, conjugate(complex_value(self)));
}
METHOD(complex_getnewargs, "__getnewargs__", "What pickle passes to __new__.") {
    return TUPLE_STEAL(t, get_real(t, self), get_imaginary(t, self));
}
METHOD(complex_format, "__format__", "The number as text, laid out by format_spec.", POS(Str, format_spec)) {
    return format_number(t, self, format_spec, append_complex);
}

static void complex_dealloc(Value self) { object_free(self); }

const Type complex_type = {
    STATIC_TYPE(complex_type, "complex"),
    .doc = "complex(real=0, imag=0)\n--\n\nA complex number, from its parts, from a number or from text.",
    .flags = TYPE_SUBCLASSABLE,
    .size = sizeof(Complex),
    .dealloc = complex_dealloc,
    .create = &complex_create_method,
    .construct = complex_construct,
    .repr = complex_repr,
    .hash = complex_hash,
    .compare = complex_compare,
    .number.binary = {[BINARY_ADD] = complex_add,
                      [BINARY_SUBTRACT] = complex_subtract,
                      [BINARY_MULTIPLY] = complex_multiply,
                      [BINARY_DIVIDE] = complex_divide,
                      [BINARY_POWER] = complex_power},
    .number.unary =
        {[UNARY_NEGATE] = complex_negate, [UNARY_PLUS] = complex_exact, [UNARY_ABS] = complex_absolute},
    .number.modular_power = complex_modular_power,
    .number.truth = complex_truth,
    .methods = METHODS(&complex_from_number_method, &complex_complex_method, &complex_conjugate_method,
                       &complex_getnewargs_method, &complex_format_method),
    .attributes = ATTRIBUTES(GETTER("real", get_real, .doc = "The real part."),
                             GETTER("imag", get_imaginary, .doc = "The imaginary part.")),
};
