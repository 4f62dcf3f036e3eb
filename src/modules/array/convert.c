// Arrays from and to lists, bytes, text, files and pickles.
#include "base/utf8.h"
#include "modules/array/array.h"
#include "types/sequence.h"
#include "vm/audit.h"

static bool append_each(Thread *t, Array *self, Value iterable) {
    ITERATION(items, t, iterable);
    while (iteration_next(t, &items) && array_append(t, self, items.item)) continue;
    return !error_pending(t);
}

bool array_extend(Thread *t, Array *self, Value iterable) {
    if (!is_array(iterable)) return append_each(t, self, iterable);
    if (as_array(iterable)->code[0] == self->code[0]) return array_append_items(t, self, as_array(iterable));
    return raise_type_error(t, "can only extend with array of same kind");
}

static bool initialize(Thread *t, Array *self, Value source) {
    if (is_bytes(source)) return array_append_bytes(t, self, bytes_span(source));
    if (is_bytearray(source)) return array_append_bytes(t, self, bytearray_span(source));
    if (!holds_text(self) && (is_str(source) || (is_array(source) && holds_text(as_array(source))))) {
        return raise_type_error(t, "cannot use a %s to initialize an array with typecode '%s'",
                                is_str(source) ? "str" : "unicode array", self->code);
    }
    if (is_str(source)) return array_append_text(t, self, source);
    if (is_array(source) && as_array(source)->kind == self->kind)
        return array_append_items(t, self, as_array(source));
    if (is_exact_list_or_tuple(source)) {
        if (!array_splice(t, self, 0, 0, sequence_length(source))) return false;
        self->length = 0;
    }
    return append_each(t, self, source);
}

static bool read_code(Thread *t, const char *argument, Value code, uint32_t *result) {
    if (!is_str(code)) return raise_type_error(t, "%s must be a unicode character, not %T", argument, code);
    *result = utf8_peek(str_text(code));
    return str_length(code) == 1 ||
           raise_type_error(t, "%s must be a unicode character, not a string of length %zu", argument,
                            str_length(code));
}

METHOD(array_create, "array", "", POS(Value, typecode), POS_OR(Value, initializer, VALUE_EMPTY),
       KEYWORDS(keywords)) {
    uint32_t code = 0;
    if (!check_no_keywords(t, self, "array.array", keywords) ||
        !read_code(t, "array() argument 1", typecode, &code))
        return VALUE_ERROR;
    if (code == 'u' && !warn(t, &deprecation_warning_type, 1,
                             "The 'u' type code is deprecated and will be removed in Python 3.16")) {
        return VALUE_ERROR;
    }
    if (!AUDIT(t, "array.__new__", typecode, initializer ? initializer : VALUE_NONE)) return VALUE_ERROR;
    OWNED Value array = array_new(t, as_type(self), code);
    return array && (!initializer || initialize(t, as_array(array), initializer)) ? take(&array)
                                                                                  : VALUE_ERROR;
}

// ---- Lists, bytes and text

Value array_to_list(Thread *t, const Array *self) {
    OWNED Value list = list_with_capacity(t, self->length);
    for (size_t i = 0; list && i < self->length; i++) {
        if (!list_append_steal(t, list, array_load(t, self, i))) return VALUE_ERROR;
    }
    t->steps += self->length;
    return take(&list);
}

METHOD(array_tolist, "tolist", "The items, as a list.") { return array_to_list(t, as_array(self)); }

METHOD(array_fromlist, "fromlist", "Append all the items of a list, or none if one does not fit.",
       POS(Value, list)) {
    if (!is_list(list)) return raise_type_error(t, "arg must be list");
    OWNED Value items = array_new(t, &array_type, (uint32_t)as_array(self)->code[0]);
    for (size_t i = 0, count = list_length(list); items && i < count; i++) {
        OWNED Value item = retain(list_peek(list, i));
        if (!array_append(t, as_array(items), item)) return VALUE_ERROR;
        if (list_length(list) != count) return raise_runtime_error(t, "list changed size during iteration");
    }
    return none_if(items && array_append_items(t, as_array(self), as_array(items)));
}

METHOD(array_tobytes, "tobytes", "The items as the machine stores them.") {
    return bytes_from_span(t, array_span(as_array(self)));
}

METHOD(array_frombytes, "frombytes", "Append items as the machine stores them.", POS(Value, buffer)) {
    SCOPED_VIEW BufferView view = {0};
    if (!buffer_view_get(t, buffer, &view, BUFFER_SIMPLE)) return VALUE_ERROR;
    if (view.item_size != 1) return raise_type_error(t, "a bytes-like object is required");
    return none_if(array_append_bytes(t, as_array(self), view_span(&view)));
}

static bool check_holds_text(Thread *t, const char *method, Value self) {
    return holds_text(as_array(self)) ||
           raise_value_error(t, "%s() may only be called on unicode type arrays ('u' or 'w')", method);
}

Value array_to_text(Thread *t, const Array *self) {
    BUFFER(text, &t->allocator);
    for (size_t i = 0; i < self->length; i++) {
        uint32_t code_point = LOAD_UNALIGNED(uint32_t, item_at(self, i));
        if (code_point > MAX_CODE_POINT) return array_load(t, self, i);
        buffer_append_code_point(&text, code_point);
    }
    return str_from_buffer(t, &text);
}

METHOD(array_tounicode, "tounicode", "The characters, as a str.") {
    return check_holds_text(t, "tounicode", self) ? array_to_text(t, as_array(self)) : VALUE_ERROR;
}

METHOD(array_fromunicode, "fromunicode", "Append the characters of a str.", POS(Str, ustr)) {
    return none_if(check_holds_text(t, "fromunicode", self) && array_append_text(t, as_array(self), ustr));
}

METHOD(array_byteswap, "byteswap", "Reverse the bytes of each item.") {
    const Array *array = as_array(self);
    for (size_t i = 0, size = array->item_size; i < array->length; i++) {
        store_bits(item_at(array, i), swap_bits(load_bits(item_at(array, i), size), size), size);
    }
    return VALUE_NONE;
}

// ---- Files

METHOD(array_tofile, "tofile", "Write the items to a file, as the machine stores them.", POS(Value, f)) {
    enum { BLOCK = 64 * 1024 };
    Span all;
    for (size_t done = 0; done < (all = array_span(as_array(self))).size; done += BLOCK) {
        OWNED Value block = bytes_from_span(t, (Span){all.data + done, MIN(all.size - done, (size_t)BLOCK)});
        if (!block || !succeeded(CALL_METHOD(t, f, NAME(write), block))) return VALUE_ERROR;
    }
    return VALUE_NONE;
}

METHOD(array_fromfile, "fromfile", "Append n items from a file.", POS(Value, f), POS(Size, n)) {
    if (n < 0) return raise_value_error(t, "negative count");
    size_t size = array_size(0, (size_t)n, as_array(self)->item_size);
    if (size > SMALL_INT_MAX) return raise_memory_error(t);
    OWNED Value bytes = CALL_METHOD(t, f, NAME(read), small_int((int64_t)size));
    if (bytes && !is_bytes(bytes)) return raise_type_error(t, "read() didn't return bytes");
    if (!bytes || !array_append_bytes(t, as_array(self), bytes_span(bytes))) return VALUE_ERROR;
    return as_bytes(bytes)->size == size
               ? VALUE_NONE
               : raise_error(t, &eof_error_type, "read() didn't return enough bytes");
}

// ---- Pickles, which number the machine formats in pairs: little-endian, then big-endian

static const char machine_codes[] = "BbHHhhIIiiLLllffdduuww";
enum {
    FIRST_PAIRED_FORMAT = 2,
    FIRST_TEXT_FORMAT = 18,
    IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
};

static int machine_format_of(const Array *self) {
    int format = 0;
    while (scalar_of_code(machine_codes[format]) != self->kind || machine_codes[format] == 'u') format++;
    return format + (format >= FIRST_PAIRED_FORMAT && IS_BIG_ENDIAN);
}

METHOD(array_reduce_ex, "__reduce_ex__", "How to pickle it.", POS(Value, value)) {
    const Array *array = as_array(self);
    if (!is_int(value)) return raise_type_error(t, "__reduce_ex__ argument should be an integer");
    OWNED Value state = VALUE_EMPTY;
    if (find_attribute(t, self, NAME(__dict__), &state) < 0) return VALUE_ERROR;
    Value type = as_value(type_of(self)), code = str_from_latin1((uint8_t)array->code[0]);
    if (int_order(value, SMALL_INT(3)) < 0) {
        return TUPLE_STEAL(t, retain(type), TUPLE_STEAL(t, code, array_to_list(t, array)),
                           retain_or_none(state));
    }
    Value maker = import_attribute(t, "array", NAME(_array_reconstructor));
    if (!maker) return VALUE_ERROR;
    return TUPLE_STEAL(t, maker,
                       TUPLE_STEAL(t, retain(type), code, small_int(machine_format_of(array)),
                                   bytes_from_span(t, array_span(array))),
                       retain_or_none(state));
}

// The items of another machine, as a str or as an array of this machine's.
static Value decode_items(Thread *t, int format, Span bytes) {
    static const char *const encodings[] = {"utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"};
    if (format >= FIRST_TEXT_FORMAT)
        return str_decode(t, bytes, encodings[format - FIRST_TEXT_FORMAT], "surrogatepass");
    OWNED Value items = array_new(t, &array_type, (uint32_t)machine_codes[format]);
    if (items && bytes.size % as_array(items)->item_size)
        return raise_value_error(t, "string length not a multiple of item size");
    if (!items || !array_append_bytes(t, as_array(items), bytes)) return VALUE_ERROR;
    if (format % 2 != IS_BIG_ENDIAN) array_byteswap_body(t, items);
    return take(&items);
}

FUNCTION(array_reconstructor, "_array_reconstructor", "Make an array from its pickle.", POS(Value, arraytype),
         POS(Value, typecode), POS(Int, mformat_code), POS(Value, items)) {
    uint32_t code = 0;
    if (!read_code(t, "_array_reconstructor() argument 2", typecode, &code)) return VALUE_ERROR;
    if (!is_type(arraytype))
        return raise_type_error(t, "first argument must be a type object, not %T", arraytype);
    if (!is_subtype(as_type(arraytype), &array_type))
        return raise_type_error(t, "%N is not a subtype of array.array", as_type(arraytype));
    OWNED Value array = array_new(t, as_type(arraytype), code);
    if (!array)
        return error_catch(t, &value_error_type) &&
               raise_value_error(t, "second argument must be a valid type code");
    if ((size_t)mformat_code >= strlen(machine_codes))
        return raise_value_error(t, "third argument must be a valid machine format code.");
    if (!is_bytes(items)) return raise_type_error(t, "fourth argument should be bytes, not %T", items);
    OWNED Value source = mformat_code == machine_format_of(as_array(array))
                             ? retain(items)
                             : decode_items(t, mformat_code, bytes_span(items));
    // Ints keep the size that they had, whatever the code means here.
    if (source && is_array(source) && scalar_is_integer(as_array(source)->kind) &&
        as_array(source)->kind != as_array(array)->kind) {
        replace_steal(&array, array_new(t, as_type(arraytype), (uint32_t)as_array(source)->code[0]));
    }
    return source && array && initialize(t, as_array(array), source) ? take(&array) : VALUE_ERROR;
}
