// The str type: its slots, and how one is made from Python.
#include "types/codecs/codecs.h"
#include "types/str/internal.h"

int str_order(Value a, Value b) { return span_order(str_span(a), str_span(b)); }
bool str_is_identifier(Value v) { return unicode_is_identifier(str_span(v)); }

static void str_clear(Value self) {
    if (str_is_ascii(self)) return;
    memory_free(str_tail(self)->index);
    str_tail(self)->index = NULL;
}

static NOINLINE void dealloc_slowly(Value self) {
    if (str_is_interned(self)) str_forget_interned(self);
    str_clear(self);
    object_free(self);
}

static void str_dealloc(Value self) {
    if (unlikely(as_str(self)->state & (STR_INTERNED | STR_WAS_SUBSCRIPTED))) {
        dealloc_slowly(self);
    } else {
        object_free(self);
    }
}

static size_t str_extra_size(Value self) { return str_body_size(str_size(self), str_is_ascii(self)); }
static Hash str_hash(Thread *t, Value self) { return str_hash_value(self); }
static ptrdiff_t str_len(Thread *t, Value self) { return (ptrdiff_t)str_length(self); }

static Value str_repr(Thread *t, Value self) {
    BUFFER(out, &t->allocator);
    if (!text_poll_scan(t, str_size(self))) return VALUE_ERROR;
    buffer_append_quoted(&out, str_span(self), false);
    return text_from_buffer(t, MIN(str_kind(self), TEXT_UNICODE), &out);
}

static Value str_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_str(other)) return VALUE_NOT_IMPLEMENTED;
    if (op != COMPARE_EQ && op != COMPARE_NE) return bool_from(order_satisfies(str_order(self, other), op));
    bool are_equal =
        str_size(self) == str_size(other) && same_bytes(str_text(self), str_text(other), str_size(self));
    return bool_from(are_equal == (op == COMPARE_EQ));
}

static int str_contains(Thread *t, Value self, Value item) {
    if (!is_str(item)) {
        raise_type_error(t, "'in <string>' requires string as left operand, not %T", item);
        return -1;
    }
    if (!text_poll_scan(t, str_size(self))) return -1;
    return search_forward(str_span(self), str_span(item)) != NULL;
}

static Value str_add(Thread *t, Value self, Value other) {
    if (!is_str(other)) return raise_type_error(t, "can only concatenate str (not \"%T\") to str", other);
    return str_concat(t, self, other);
}

static Value str_modulo(Thread *t, Value left, Value right) {
    return is_str(left) ? text_percent_format(t, left, right) : VALUE_NOT_IMPLEMENTED;
}

static Value decode_object(Thread *t, Value object, const char *encoding, const char *errors) {
    if (is_str(object)) return raise_type_error(t, "decoding str is not supported");
    if (!has_buffer(object)) {
        return raise_type_error(t, "decoding to str: need a bytes-like object, %T found", object);
    }
    SCOPED_VIEW BufferView view = {0};
    if (!buffer_view_get(t, object, &view, BUFFER_SIMPLE)) return VALUE_ERROR;
    return str_decode(t, view_span(&view), encoding, errors);
}

METHOD(str_create, "str", "The text of an object, or the decoding of its bytes.",
       ARG_OR(Value, object, VALUE_EMPTY), ARG_OR(Str, encoding, VALUE_EMPTY),
       ARG_OR(Str, errors, VALUE_EMPTY)) {
    CodecNames names;
    if (!read_codec_names(t, encoding, errors, &names)) return VALUE_ERROR;
    OWNED Value text = !object              ? EMPTY_STR
                       : encoding || errors ? decode_object(t, object, names.encoding, names.errors)
                                            : object_str(t, object);
    if (!text || as_type(self) == &str_type) return take(&text);
    return str_copy_as(t, as_type(self), text);
}

static Value str_construct(Thread *t, Value self, const Value *args, size_t count, Value names) {
    if (likely(count == 1 && !names)) return object_str(t, args[0]);
    if (!names && !check_arguments(t, "str", count, names, 0, 3)) return VALUE_ERROR;
    return str_create_entry(t, self, args, count, names);
}

const Type str_type = {
    STATIC_TYPE(str_type, "str"),
    .flags = TYPE_SUBCLASSABLE | TYPE_IS_STR | TYPE_MATCH_SELF,
    .size = sizeof(Str),
    .item_size = 1,
    .dealloc = str_dealloc,
    .clear = str_clear,
    .extra_size = str_extra_size,
    .create = &str_create_method,
    .construct = str_construct,
    .repr = str_repr,
    .str = str_exact,
    .hash = str_hash,
    .compare = str_compare,
    .iter = str_iterate,
    .number = {.binary = {[BINARY_MODULO] = str_modulo}},
    .sequence = {.length = str_len, .contains = str_contains, .concat = str_add, .repeat = str_repeat},
    .mapping = {.get = str_subscript},
    .methods = str_methods,
    .doc = "Immutable text: a sequence of Unicode code points.",
};
