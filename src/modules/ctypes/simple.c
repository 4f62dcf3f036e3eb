// The simple C types: numbers, characters, and pointers to text or to nothing in particular.
#include "modules/module.h"

#if __has_include(<ffi.h>)
#include <wchar.h>

#include "base/utf8.h"
#include "modules/ctypes/ctypes.h"
#include "types/complex.h"
#include "types/scalar.h"
#include "types/typing.h"

#define CODES "cbBhHiIlLdfuzZqQP?OgFDGv"

bool is_plain_simple(Value type) { return code_of(type) && as_type(type)->base == &c_simple_type; }

ffi_type *ffi_type_of_code(char code) {
    ffi_type *const integers[] = {libffi.ffi_type_sint8,  libffi.ffi_type_uint8,  libffi.ffi_type_sint16,
                                  libffi.ffi_type_uint16, libffi.ffi_type_sint32, libffi.ffi_type_uint32,
                                  libffi.ffi_type_sint64, libffi.ffi_type_uint64};
    switch (code) {
        case 'c': return libffi.ffi_type_sint8;
        case '?': return libffi.ffi_type_uint8;
        case 'v': return libffi.ffi_type_sint16;
        case 'u': return libffi.ffi_type_sint32;
        case 'f': return libffi.ffi_type_float;
        case 'd': return libffi.ffi_type_double;
        case 'g': return libffi.ffi_type_longdouble;
        case 'F': return libffi.ffi_type_complex_float;
        case 'D': return libffi.ffi_type_complex_double;
        case 'G': return libffi.ffi_type_complex_longdouble;
        default:
            return code != 'P' && scalar_is_integer(scalar_of_code(code)) ? integers[scalar_of_code(code)]
                                                                          : libffi.ffi_type_pointer;
    }
}

// ---- Text and addresses

Value text_from_wide(Thread *t, const wchar_t *text, size_t length) {
    BUFFER(out, &t->allocator);
    for (size_t i = 0; i < length; i++) {
        uint32_t code_point = LOAD_UNALIGNED(uint32_t, text + i);
        if (code_point > MAX_CODE_POINT)
            return raise_value_error(t, "character U+%x is not in range [U+0000; U+10ffff]", code_point);
        buffer_append_code_point(&out, code_point);
    }
    return str_from_buffer(t, &out);
}

Value wide_from_text(Thread *t, Value text) {
    Value bytes = bytes_new(t, (str_length(text) + 1) * sizeof(wchar_t));
    const char *at = str_text(text);
    for (size_t i = 0; bytes && i <= str_length(text); i++)
        ((wchar_t *)as_bytes(bytes)->data)[i] = (wchar_t)utf8_next(&at);
    return bytes;
}

bool address_from_int(Thread *t, Value number, void **address) {
    if (!is_int(number))
        return raise_type_error(t, "'%T' object cannot be interpreted as an integer", number);
    *address = (void *)int_low_bits(number);
    return true;
}

// ---- Values

static Value load_pointer(Thread *t, char code, const void *pointer) {
    if (code == 'O') return pointer ? retain(as_value(pointer)) : raise_value_error(t, "PyObject is NULL");
    if (!pointer) return VALUE_NONE;
    if (code == 'P') return int_from_uint64(t, (uintptr_t)pointer);
    return code == 'z' ? bytes_from_span(t, span_from_c(pointer))
                       : text_from_wide(t, pointer, wcslen(pointer));
}

static double load_real(const char *memory, size_t size) {
    return size == sizeof(float)    ? LOAD_UNALIGNED(float, memory)
           : size == sizeof(double) ? LOAD_UNALIGNED(double, memory)
                                    : (double)LOAD_UNALIGNED(long double, memory);
}

static void store_real(char *memory, size_t size, double d) {
    union {
        float narrow;
        double plain;
        long double wide;
    } real;
    memset(&real, 0, sizeof real);
    if (size == sizeof(float)) real.narrow = (float)d;
    if (size == sizeof(double)) real.plain = d;
    if (size > sizeof(double)) real.wide = d;
    memcpy(memory, &real, size);
}

static bool is_complex_code(char code) { return code == 'F' || code == 'D' || code == 'G'; }

// A complex number swaps each of its parts.
static void swap_copy(const Layout *layout, char *to, const char *from) {
    size_t last = layout->size / (is_complex_code(layout->code) ? 2 : 1) - 1;
    for (size_t i = 0; i < layout->size; i++) to[i] = from[i ^ last];
}

Value simple_load(Thread *t, const Layout *layout, const char *memory) {
    char swapped[32];
    if (layout->is_swapped) swap_copy(layout, swapped, memory), memory = swapped;
    size_t half = layout->size / 2;
    switch (layout->code) {
        case 'z':
        case 'Z':
        case 'P':
        case 'O': return load_pointer(t, layout->code, LOAD_UNALIGNED(void *, memory));
        case 'u': return text_from_wide(t, (const wchar_t *)memory, 1);
        case 'v': return bool_from(load_bits(memory, layout->size));
        case 'g': return float_new(t, load_real(memory, layout->size));
        case 'F':
        case 'D':
        case 'G': return complex_new(t, load_real(memory, half), load_real(memory + half, half));
        default: return scalar_load(t, scalar_of_code(layout->code), memory);
    }
}

// Returns what to keep.
static Value store_pointer(Thread *t, char code, char *memory, Value value) {
    bool is_text = code == 'z' ? is_bytes(value) : code == 'Z' && is_str(value);
    OWNED Value kept = code == 'O' || (is_text && code == 'z') ? retain(value)
                       : is_text                               ? wide_from_text(t, value)
                                                               : VALUE_NONE;
    if (!kept) return VALUE_ERROR;
    if (code != 'O' && !is_text && value != VALUE_NONE && !is_int(value)) {
        return raise_type_error(t,
                                code == 'P' ? "'%T' object cannot be interpreted as ctypes.c_void_p"
                                : code == 'z'
                                    ? "bytes or integer address expected instead of %T instance"
                                    : "unicode string or integer address expected instead of %T instance",
                                value);
    }
    store_bits(memory,
               code == 'O'           ? value
               : is_text             ? (uintptr_t)as_bytes(kept)->data
               : value == VALUE_NONE ? 0
                                     : int_low_bits(value),
               sizeof(void *));
    return take(&kept);
}

static bool encode_character(Thread *t, char code, Value value, uint64_t *bits) {
    if (code == 'u') {
        if (!is_str(value))
            return raise_type_error(t, "a unicode character expected, not instance of %T", value);
        *bits = utf8_peek(str_text(value));
        return str_length(value) == 1 ||
               raise_type_error(t, "a unicode character expected, not a string of length %zu",
                                str_length(value));
    }
    if (is_int(value))
        return scalar_encode_int(SCALAR_UINT8, value, bits) ||
               raise_type_error(t, "integer not in range(256)");
#define EXPECTED "one character bytes, bytearray, or an integer in range(256) expected, not "
    if (!is_bytes(value) && !is_bytearray(value)) return raise_type_error(t, EXPECTED "%T", value);
    Span bytes = is_bytes(value) ? bytes_span(value) : bytearray_span(value);
    *bits = (uint8_t)bytes.data[0];
    return bytes.size == 1 || raise_type_error(t, EXPECTED "%s of length %zu",
                                               is_bytes(value) ? "bytes" : "bytearray", bytes.size);
}

static bool store_number(Thread *t, const Layout *layout, char *memory, Value value) {
    char code = layout->code;
    uint64_t bits = 0;
    if (is_complex_code(code)) {
        ComplexNumber z;
        if (!number_to_complex(t, value, &z)) return false;
        store_real(memory, layout->size / 2, z.real);
        store_real(memory + layout->size / 2, layout->size / 2, z.imaginary);
        return true;
    }
    if (code == 'f' || code == 'd' || code == 'g') {
        double d;
        return number_to_double(t, value, &d) && (store_real(memory, layout->size, d), true);
    }
    if (code == '?' || code == 'v') {
        int truth = is_true(t, value);
        if (truth < 0) return false;
        bits = (uint64_t)(code == 'v' ? -truth : truth);
    } else if (code == 'c' || code == 'u') {
        if (!encode_character(t, code, value, &bits)) return false;
    } else {
        OWNED Value number = is_small_int(value) ? value : number_index(t, value);
        if (!number) return false;
        bits = int_low_bits(number);
    }
    store_bits(memory, bits, layout->size);
    return true;
}

Value simple_store(Thread *t, const Layout *layout, char *memory, Value value) {
    if (layout->has_pointer) return store_pointer(t, layout->code, memory, value);
    char native[32];
    if (!store_number(t, layout, layout->is_swapped ? native : memory, value)) return VALUE_ERROR;
    if (layout->is_swapped) swap_copy(layout, memory, native);
    return VALUE_NONE;
}

// ---- Classes

enum { IS_LITTLE_ENDIAN = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ };

static bool lay_out(Thread *t, Value class_object, char code, bool is_swapped) {
    Layout *layout = layout_begin(t, class_object);
    char shown = code == 'l' ? 'q' : code == 'L' ? 'Q' : code;
    if (!layout ||
        !(layout->format = str_printf(t, "%c%c", is_swapped == IS_LITTLE_ENDIAN ? '>' : '<', shown)))
        return false;
    layout->kind = KIND_SIMPLE;
    layout->code = code;
    layout->size = ffi_type_of_code(code)->size;
    layout->alignment = ffi_type_of_code(code)->alignment;
    layout->is_swapped = is_swapped;
    layout->has_pointer = strchr("zZPO", code);
    return true;
}

static bool link_byte_orders(Thread *t, Value class_object, Value native, Value swapped) {
    return set_attribute(t, class_object, NAME(__ctype_le__), IS_LITTLE_ENDIAN ? native : swapped) &&
           set_attribute(t, class_object, NAME(__ctype_be__), IS_LITTLE_ENDIAN ? swapped : native);
}

METHOD(simple_class_init, "PyCSimpleType", "", POS(Str, name), POS(Value, bases), POS(Value, namespace),
       KEYWORDS(keywords)) {
    OWNED Value code = VALUE_EMPTY;
    if (find_attribute(t, self, NAME(_type_), &code) == 0)
        raise_attribute_error(t, "class must define a '_type_' attribute");
    if (!code) return VALUE_ERROR;
    if (!is_str(code)) return raise_type_error(t, "class must define a '_type_' string attribute");
    if (str_length(code) != 1)
        return raise_value_error(t,
                                 "class must define a '_type_' attribute which must be a string of length 1");
    char letter = str_text(code)[0];
    if (!letter || !strchr(CODES, letter)) {
        return raise_attribute_error(t,
                                     "class must define a '_type_' attribute which must be\na single "
                                     "character string containing one of the\nsupported types: '" CODES "'.");
    }
    if (!lay_out(t, self, letter, false)) return VALUE_ERROR;
    if (type_of(self) != &simple_class_type || !strchr("hHiIlLqQfd", letter)) return VALUE_NONE;
    OWNED Value twin_name = str_printf(t, "%S_%s", name, IS_LITTLE_ENDIAN ? "be" : "le");
    OWNED Value twin = twin_name ? type_create_method.entry(t, as_value(&simple_class_type),
                                                            VALUES(twin_name, bases, namespace), VALUE_EMPTY)
                                 : VALUE_ERROR;
    return none_if(twin && lay_out(t, twin, letter, true) && link_byte_orders(t, self, self, twin) &&
                   link_byte_orders(t, twin, self, twin));
}

const Type simple_class_type = {
    CLASS_SLOTS(simple_class_type, "_ctypes.PyCSimpleType", &simple_class_init_method)};

// ---- Instances

static Value get_value(Thread *t, Value self) {
    return has_kind(self, KIND_SIMPLE) ? simple_load(t, data_layout(self), as_data(self)->memory)
                                       : raise_type_error(t, "abstract class");
}

static bool set_value(Thread *t, Value self, Value value) {
    if (!value || !has_kind(self, KIND_SIMPLE))
        return raise_type_error(t, value ? "abstract class" : "can't delete attribute");
    return data_keep_steal(t, self, 0, simple_store(t, data_layout(self), as_data(self)->memory, value));
}

METHOD(simple_init, "__init__", "", POS_OR(Value, value, VALUE_EMPTY), KEYWORDS(ignored)) {
    return none_if(!value || set_value(t, self, value));
}

static int simple_truth(Thread *t, Value self) {
    for (size_t i = 0; i < as_data(self)->size; i++) {
        if (as_data(self)->memory[i]) return true;
    }
    return false;
}

static Value simple_repr(Thread *t, Value self) {
    if (type_of(self)->base != &c_simple_type) return str_printf(t, "<%T object at %p>", self, (void *)self);
    OWNED Value value = get_value(t, self);
    return value ? str_printf(t, "%T(%R)", self, value) : VALUE_ERROR;
}

const Type c_simple_type = {
    DATA_SLOTS(c_simple_type, "_ctypes._SimpleCData", &simple_class_type),
    .doc = "The base of the simple C types.",
    .size = sizeof(Data),
    .create = &data_create_method,
    .init = &simple_init_method,
    .repr = simple_repr,
    .number.truth = simple_truth,
    .methods = METHODS(&class_getitem_method),
    .attributes = ATTRIBUTES(GETTER_SETTER("value", get_value, set_value)),
};
#endif
