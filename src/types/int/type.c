// The types int and bool: their constructors, methods and slots.
#include "model/native.h"
#include "types/bytes.h"
#include "types/float.h"
#include "types/int/view.h"
#include "types/number_format.h"
#include "types/str.h"
#include "types/tuple.h"

// ---- Construction

static Value check_int_result(Thread *t, Value result) {
    if (!is_int(result)) return raise_type_error(t, "__int__ returned non-int (type %T)", result);
    bool goes_on =
        is_exact_int(result) ||
        warn(t, &deprecation_warning_type, 1,
             "__int__ returned non-int (type %T).  The ability to return an instance of a strict subclass "
             "of int is deprecated, and may be removed in a future version of Python.",
             result);
    return goes_on ? int_exact(t, result) : VALUE_ERROR;
}

Value int_from_object(Thread *t, Value v) {
    if (is_exact_int(v)) return retain(v);
    if (is_small_float(v)) return int_from_double(t, small_float_value(v));
    UnarySlot to_int = type_of(v)->number.to_int;
    if (to_int) {
        OWNED Value result = to_int(t, v);
        return result ? check_int_result(t, result) : VALUE_ERROR;
    }
    if (has_index(v)) return number_index(t, v);
    if (is_str(v) || has_buffer(v)) return int_from_string_object(t, v, 10);
    return raise_type_error(
        t, "int() argument must be a string, a bytes-like object or a real number, not '%T'", v);
}

static Value int_from_arguments(Thread *t, Value x, Value base) {
    if (!x) return base ? raise_type_error(t, "int() missing string argument") : SMALL_INT(0);
    if (!base) return int_from_object(t, x);
    ptrdiff_t radix;
    if (!index_to_size(t, base, NULL, &radix)) return VALUE_ERROR;
    if (radix != 0 && (radix < 2 || radix > 36))
        return raise_value_error(t, "int() base must be >= 2 and <= 36, or 0");
    if (!is_str(x) && !is_bytes(x) && !is_bytearray(x)) {
        return raise_type_error(t, "int() can't convert non-string with explicit base");
    }
    return int_from_string_object(t, x, (int)radix);
}

METHOD(int_create, "int", "", POS_OR(Value, x, VALUE_EMPTY), ARG_OR(Value, base, VALUE_EMPTY)) {
    OWNED Value exact = int_from_arguments(t, x, base);
    if (!exact || as_type(self) == &int_type) return take(&exact);
    INT_VIEW(view, exact);
    Int *instance = object_new(t, as_type(self), view.length * sizeof(Limb));
    if (!instance) return VALUE_ERROR;
    instance->signed_length = view.negative ? -(int64_t)view.length : (int64_t)view.length;
    memcpy(instance->limbs, view.limbs, view.length * sizeof(Limb));
    return as_value(instance);
}

// ---- Methods

METHOD(int_bit_length, "bit_length", "How many bits the magnitude takes.") {
    return small_int((int64_t)int_bit_length(self));
}

METHOD(int_bit_count, "bit_count", "How many bits of the magnitude are ones.") {
    INT_VIEW(view, self);
    return small_int(view.length ? (int64_t)limbs_count_ones(view.limbs, view.length) : 0);
}

static bool read_byte_order(Thread *t, Value name, bool *little_endian) {
    *little_endian = str_equals_c(name, "little");
    return *little_endian || str_equals_c(name, "big") ||
           raise_value_error(t, "byteorder must be either 'little' or 'big'");
}

METHOD(int_to_bytes, "to_bytes", "The number in length bytes; in two's complement if signed.",
       ARG_OR(Size, length, 1), ARG_OR(Str, byteorder, NAME(big)), KEY_OR(Bool, signed_, false)) {
    bool little_endian;
    if (!read_byte_order(t, byteorder, &little_endian)) return VALUE_ERROR;
    if (length < 0) return raise_value_error(t, "length argument must be non-negative");
    OWNED Value bytes = bytes_new(t, (size_t)length);
    if (!bytes ||
        !int_to_bytes(t, self, (uint8_t *)as_bytes(bytes)->data, (size_t)length, little_endian, signed_)) {
        return VALUE_ERROR;
    }
    return take(&bytes);
}

// `bytes(v)`, except that a number is no length.
static Value bytes_of(Thread *t, Value v) {
    if (is_exactly(v, &bytes_type)) return retain(v);
    OWNED Value bytes = call_special(t, v, NAME(__bytes__), NULL, 0);
    if (!bytes) return error_pending(t) ? VALUE_ERROR : bytes_from_object(t, v);
    return is_bytes(bytes) ? take(&bytes)
                           : raise_type_error(t, "__bytes__ returned non-bytes (type %T)", bytes);
}

CLASS_METHOD(int_from_bytes, "from_bytes",
             "The number that the bytes stand for; in two's complement if signed.", ARG(Value, bytes),
             ARG_OR(Str, byteorder, NAME(big)), KEY_OR(Bool, signed_, false)) {
    bool little_endian;
    if (!read_byte_order(t, byteorder, &little_endian)) return VALUE_ERROR;
    OWNED Value data = bytes_of(t, bytes);
    OWNED Value result = data ? int_from_bytes(t, bytes_span(data), little_endian, signed_) : VALUE_ERROR;
    return !result || as_type(self) == &int_type ? take(&result) : CALL(t, self, result);
}

METHOD(int_round, "__round__", "Round half to even at ndigits, which matters only when negative.",
       POS_OR(Value, ndigits, VALUE_NONE)) {
    ptrdiff_t places = 0;
    if (ndigits != VALUE_NONE && !index_to_size(t, ndigits, NULL, &places)) return VALUE_ERROR;
    if (places >= 0) return int_exact(t, self);
    if (magnitude_of(places) > int_bit_length(self) / 3 + 1) return SMALL_INT(0);
    OWNED Value unit = int_power(t, SMALL_INT(10), small_int(-places));
    return unit ? int_apply_steal(t, int_multiply, int_divide_to_nearest(t, self, unit), retain(unit))
                : VALUE_ERROR;
}

METHOD(int_format, "__format__", "The number as text, laid out by format_spec.", POS(Str, format_spec)) {
    return format_number(t, self, format_spec, buffer_append_int_formatted);
}

METHOD(int_conjugate, "conjugate", "The number itself.") { return int_exact(t, self); }
METHOD(int_trunc, "__trunc__", "The number itself.") { return int_exact(t, self); }
METHOD(int_floor, "__floor__", "The number itself.") { return int_exact(t, self); }
METHOD(int_ceil, "__ceil__", "The number itself.") { return int_exact(t, self); }
METHOD(int_is_integer, "is_integer", "Always True.") { return VALUE_TRUE; }
METHOD(int_getnewargs, "__getnewargs__", "What pickle passes to __new__.") {
    return TUPLE_STEAL(t, int_exact(t, self));
}
METHOD(int_as_integer_ratio, "as_integer_ratio", "The number and 1.") {
    return TUPLE_STEAL(t, int_exact(t, self), SMALL_INT(1));
}

static size_t int_extra_size(Value self) { return int_length(self) * sizeof(Limb); }

METHOD(int_sizeof, "__sizeof__", "How many bytes the number takes.") {
    return small_int(
        (int64_t)(is_small_int(self) ? sizeof(Value) : type_of(self)->size + int_extra_size(self)));
}

static Value get_zero(Thread *t, Value self) { return SMALL_INT(0); }
static Value get_one(Thread *t, Value self) { return SMALL_INT(1); }

// ---- Slots

static void int_dealloc(Value self) { object_free(self); }
static Hash int_hash(Thread *t, Value self) { return int_hash_value(self); }
static int int_truth(Thread *t, Value self) { return int_sign(self) != 0; }

static Value int_compare(Thread *t, Value self, Value other, Comparison op) {
    return is_int(other) ? bool_from(order_satisfies(int_order(self, other), op)) : VALUE_NOT_IMPLEMENTED;
}

static Value int_to_float(Thread *t, Value self) {
    double d;
    return int_to_double(t, self, &d) ? float_new(t, d) : VALUE_ERROR;
}

#define INT_SLOTS(and, or, xor, invert)                                                             \
    .size = sizeof(Int), .item_size = sizeof(Limb), .extra_size = int_extra_size, .hash = int_hash, \
    .compare = int_compare,                                                                         \
    .number = {                                                                                     \
        .binary = {[BINARY_ADD] = int_add,                                                          \
                   [BINARY_SUBTRACT] = int_subtract,                                                \
                   [BINARY_MULTIPLY] = int_multiply,                                                \
                   [BINARY_DIVIDE] = int_true_divide,                                               \
                   [BINARY_FLOOR_DIVIDE] = int_floor_divide,                                        \
                   [BINARY_MODULO] = int_modulo,                                                    \
                   [BINARY_SHIFT_LEFT] = int_shift_left,                                            \
                   [BINARY_SHIFT_RIGHT] = int_shift_right,                                          \
                   [BINARY_AND] = (and),                                                            \
                   [BINARY_OR] = (or),                                                              \
                   [BINARY_XOR] = (xor),                                                            \
                   [BINARY_POWER] = int_power,                                                      \
                   [BINARY_DIVMOD] = int_divmod},                                                   \
        .unary = {[UNARY_NEGATE] = int_negate,                                                      \
                  [UNARY_PLUS] = int_exact,                                                         \
                  [UNARY_INVERT] = (invert),                                                        \
                  [UNARY_ABS] = int_absolute},                                                      \
        .modular_power = int_modular_power,                                                         \
        .truth = int_truth,                                                                         \
        .index = int_exact,                                                                         \
        .to_int = int_exact,                                                                        \
        .to_float = int_to_float,                                                                   \
    }

const Type int_type = {
    STATIC_TYPE(int_type, "int"),
    .doc = "int(x=0) or int(text, base=10)\n\nAn integer of any size. Base 0 reads the text as a literal.",
    .flags = TYPE_SUBCLASSABLE | TYPE_IS_INT | TYPE_MATCH_SELF,
    .dealloc = int_dealloc,
    .create = &int_create_method,
    .construct = int_create_entry,
    .repr = int_repr,
    INT_SLOTS(int_and, int_or, int_xor, int_invert),
    .methods = METHODS(&int_bit_length_method, &int_bit_count_method, &int_to_bytes_method,
                       &int_from_bytes_method, &int_round_method, &int_format_method, &int_conjugate_method,
                       &int_trunc_method, &int_floor_method, &int_ceil_method, &int_is_integer_method,
                       &int_getnewargs_method, &int_as_integer_ratio_method, &int_sizeof_method),
    .attributes = ATTRIBUTES(GETTER("real", int_exact, .doc = "The number itself."),
                             GETTER("imag", get_zero, .doc = "Always 0."),
                             GETTER("numerator", int_exact, .doc = "The number itself."),
                             GETTER("denominator", get_one, .doc = "Always 1.")),
};

// ---- bool

const struct Bool false_object = {STATIC_OBJECT(&bool_type), .signed_length = 0, .limb = 0};
const struct Bool true_object = {STATIC_OBJECT(&bool_type), .signed_length = 1, .limb = 1};

METHOD(bool_create, "bool", "", POS_OR(Bool, object, false)) { return bool_from(object); }

static Value bool_repr(Thread *t, Value self) { return self == VALUE_TRUE ? NAME(True) : NAME(False); }

static Value bool_and(Thread *t, Value left, Value right) {
    return is_bool(left) && is_bool(right) ? (left == VALUE_TRUE ? right : left) : int_and(t, left, right);
}

static Value bool_or(Thread *t, Value left, Value right) {
    return is_bool(left) && is_bool(right) ? (left == VALUE_TRUE ? left : right) : int_or(t, left, right);
}

static Value bool_xor(Thread *t, Value left, Value right) {
    return is_bool(left) && is_bool(right) ? bool_from(left != right) : int_xor(t, left, right);
}

static Value bool_invert(Thread *t, Value self) {
    bool goes_on =
        warn(t, &deprecation_warning_type, 1,
             "Bitwise inversion '~' on bool is deprecated and will be removed in Python 3.16. This returns "
             "the bitwise inversion of the underlying int object and is usually not what you expect from "
             "negating a bool. Use the 'not' operator for boolean negation or ~int(x) if you really want "
             "the bitwise inversion of the underlying int.");
    return goes_on ? int_invert(t, self) : VALUE_ERROR;
}

const Type bool_type = {
    STATIC_TYPE(bool_type, "bool"),
    .doc = "The truth of an object: True or False, which are the ints 1 and 0.",
    .flags = TYPE_IS_INT | TYPE_MATCH_SELF,
    .base = &int_type,
    .create = &bool_create_method,
    .construct = bool_create_entry,
    .repr = bool_repr,
    INT_SLOTS(bool_and, bool_or, bool_xor, bool_invert),
};
