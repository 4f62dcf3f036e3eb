// Writing JSON, all into one buffer.
#include <math.h>

#include "base/number_text.h"
#include "modules/json/json.h"
#include "types/dict/table.h"
#include "types/number_format.h"
#include "types/sequence.h"

// ---- Strings

static ALWAYS_INLINE char *write_code_unit(char *out, uint32_t unit) {
    // Spreads the four digits over four bytes, and turns them into text all at once.
    uint32_t digits = (unit >> 12 | (unit & 0xF00) | (unit & 0xF0) << 12 | unit << 24) & 0x0F0F0F0F;
    digits += 0x30303030 + ((digits + 0x06060606) >> 4 & 0x01010101) * ('a' - '0' - 10);
    memcpy(out, "\\u", 2);
    memcpy(out + 2, &digits, sizeof digits);
    return out + 2 + sizeof digits;
}

static ALWAYS_INLINE void append_escape(Buffer *out, uint32_t c) {
    static const char letters[] = {
        ['"'] = '"', ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    if (!buffer_reserve(out, sizeof "\\uD800\\uDC00")) return;
    char *to = out->data + out->size;
    if (c < sizeof letters && letters[c]) {
        to = copy_bytes(to, (char[]){'\\', letters[c]}, 2);
    } else {
        to = c > 0xFFFF ? write_code_unit(write_code_unit(to, high_surrogate_of(c)), low_surrogate_of(c))
                        : write_code_unit(to, c);
    }
    out->size = (size_t)(to - out->data);
}

static NOINLINE void append_escaped(Buffer *out, const char *at, const char *end, bool ascii_only) {
    while (at < end) {
        do append_escape(out, utf8_next(&at));
        while (ascii_only && (uint8_t)*at >= 0x80);
        const char *plain = at;
        at = json_skip_plain(at, end, ascii_only);
        buffer_append_span(out, span_between(plain, at));
    }
    buffer_append_byte(out, '"');
}

static ALWAYS_INLINE void append_quoted(Buffer *out, Value text, bool ascii_only) {
    const char *start = str_text(text), *end = start + str_size(text);
    const char *stop = ascii_only ? json_skip_plain(start, end, true) : json_skip_plain(start, end, false);
    if (!buffer_reserve(out, str_size(text) + 2 + BLOCK_SIZE)) return;
    char *to = out->data + out->size;
    *to = '"';
    to = copy_run(to + 1, span_between(start, stop));
    *to = '"';
    out->size = (size_t)(to - out->data) + (stop == end);
    if (unlikely(stop < end)) append_escaped(out, stop, end, ascii_only);
}

static Value quote(Thread *t, Value text, bool ascii_only) {
    if (!is_str(text)) return raise_type_error(t, "first argument must be a string, not %T", text);
    BUFFER(out, &t->allocator);
    append_quoted(&out, text, ascii_only);
    return text_from_buffer(t, ascii_only ? TEXT_ASCII : str_kind(text), &out);
}

FUNCTION(json_quote, "encode_basestring", "A str as a JSON string.", POS(Value, object)) {
    return quote(t, object, false);
}
FUNCTION(json_quote_ascii, "encode_basestring_ascii", "A str as a JSON string of ASCII only.",
         POS(Value, object)) {
    return quote(t, object, true);
}

// ---- Values

typedef enum { QUOTE_BY_CALL, QUOTE_UNICODE, QUOTE_ASCII } Quoting;

typedef struct Encoder {
    Object header;
    Value markers, fallback, quoter, indent, key_separator, item_separator, sort_keys, skip_keys;
    bool allows_nan;
    Quoting quoting;
} Encoder;

// An object that is being written. Those whose addresses hash alike are chained, innermost first.
typedef struct Level {
    Value object;
    struct Level *outer;
} Level;

enum { CHAIN_COUNT = 31 };

typedef struct Writer {
    Thread *t;
    const Encoder *options;
    size_t depth;
    Level *chains[CHAIN_COUNT];
    Buffer out;
} Writer;

static bool write_composite(Writer *w, Value object);

static ALWAYS_INLINE bool write_span(Writer *w, Span text) {
    if (!buffer_reserve(&w->out, text.size + BLOCK_SIZE)) return false;
    char *to = w->out.data + w->out.size;
    w->out.size += text.size;
    if (__builtin_constant_p(text.size)) {
        memcpy(to, text.data, text.size);
    } else {
        copy_run(to, text);
    }
    return true;
}

static bool write_str(Writer *w, Value text) {
    if (likely(w->options->quoting != QUOTE_BY_CALL)) {
        append_quoted(&w->out, text, w->options->quoting == QUOTE_ASCII);
        return !w->out.failed;
    }
    OWNED Value quoted = CALL(w->t, w->options->quoter, text);
    if (quoted && !is_str(quoted))
        return raise_type_error(w->t, "encoder() must return a string, not %T", quoted);
    return quoted && write_span(w, str_span(quoted));
}

static bool write_float(Writer *w, Value v) {
    double number = float_value(v);
    if (likely(isfinite(number))) {
        if (!buffer_reserve(&w->out, DOUBLE_REPR_SIZE)) return false;
        w->out.size += write_double_repr(w->out.data + w->out.size, number);
        return true;
    }
    if (!w->options->allows_nan)
        return raise_value_error(w->t, "Out of range float values are not JSON compliant: %R", v);
    return write_span(w, span_from_c(isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity"));
}

static bool is_scalar(Value v) { return v == VALUE_NONE || type_has(v, TYPE_IS_INT | TYPE_IS_FLOAT); }

static ALWAYS_INLINE bool write_value(Writer *w, Value v) {
    if (is_small_int(v)) {
        buffer_append_int64(&w->out, small_int_value(v));
        return !w->out.failed;
    }
    uint32_t flags = type_of(v)->flags;
    if (flags & TYPE_IS_STR) return write_str(w, v);
    if (flags & TYPE_IS_FLOAT) return write_float(w, v);
    if (v == VALUE_NONE) return write_span(w, SPAN("null"));
    if (v == VALUE_TRUE) return write_span(w, SPAN("true"));
    if (v == VALUE_FALSE) return write_span(w, SPAN("false"));
    return flags & TYPE_IS_INT ? buffer_append_int_formatted(w->t, &w->out, v, SPAN(""))
                               : write_composite(w, v);
}

// ---- Containers

static NOINLINE bool write_line_break(Writer *w) {
    Span indent = str_span(w->options->indent);
    size_t size = array_size(1, w->depth, indent.size);
    if (!buffer_reserve(&w->out, size)) return false;
    w->out.data[w->out.size] = '\n';
    fill_with_copies(w->out.data + w->out.size + 1, size - 1, indent);
    w->out.size += size;
    return true;
}

static ALWAYS_INLINE bool start_item(Writer *w, bool is_first) {
    return (is_first || write_span(w, str_span(w->options->item_separator))) &&
           (w->options->indent == VALUE_NONE || write_line_break(w));
}

static ALWAYS_INLINE bool open_container(Writer *w, Span opener) {
    w->depth++;
    return write_span(w, opener);
}

static ALWAYS_INLINE bool close_container(Writer *w, Span closer, bool is_empty) {
    w->depth--;
    return (is_empty || w->options->indent == VALUE_NONE || write_line_break(w)) && write_span(w, closer);
}

static bool write_array(Writer *w, Value sequence) {
    OWNED Value items = is_exact_list_or_tuple(sequence) ? retain(sequence) : list_of_items(w->t, sequence);
    if (!items || !open_container(w, SPAN("["))) return false;
    size_t i = 0;
    for (; i < sequence_length(items); i++) {
        OWNED Value item = retain(sequence_items(items)[i]);
        if (!start_item(w, i == 0) || !poll_step(w->t)) return false;
        if (write_value(w, item)) continue;
        error_add_note(w->t, "when serializing %T item %zu", sequence, i);
        return false;
    }
    return close_container(w, SPAN("]"), i == 0);
}

// A key that is no str is written as a value would be, and then quoted.
static NOINLINE bool write_scalar_key(Writer *w, Value key) {
    size_t start = w->out.size;
    OWNED Value text =
        write_value(w, key) ? str_from_span(w->t, span_after(buffer_span(&w->out), start)) : VALUE_ERROR;
    if (text) w->out.size = start;
    return text && write_str(w, text);
}

static ALWAYS_INLINE bool write_member(Writer *w, Value dict, Value borrowed_key, Value borrowed_value,
                                       bool *is_first) {
    OWNED Value key = retain(borrowed_key);
    OWNED Value value = retain(borrowed_value);
    if (unlikely(!is_str(key)) && !is_scalar(key)) {
        if (w->options->skip_keys == VALUE_TRUE) return true;
        return raise_type_error(w->t, "keys must be str, int, float, bool or None, not %s",
                                type_short_name(type_of(key)));
    }
    if (!start_item(w, *is_first) || !(is_str(key) ? write_str(w, key) : write_scalar_key(w, key)) ||
        !write_span(w, str_span(w->options->key_separator)) || !poll_step(w->t)) {
        return false;
    }
    *is_first = false;
    if (likely(write_value(w, value))) return true;
    error_add_note(w->t, "when serializing %T item %R", dict, key);
    return false;
}

static NOINLINE bool write_listed_members(Writer *w, Value dict, bool *is_first) {
    OWNED Value items = mapping_items(w->t, dict);
    if (!items || (w->options->sort_keys == VALUE_TRUE && !list_sort(w->t, items, VALUE_NONE, false)))
        return false;
    for (size_t i = 0; i < list_length(items); i++) {
        Value pair = list_peek(items, i);
        if (!is_tuple(pair) || tuple_length(pair) != 2)
            return raise_value_error(w->t, "items must return 2-tuples");
        if (!write_member(w, dict, tuple_peek(pair, 0), tuple_peek(pair, 1), is_first)) return false;
    }
    return true;
}

static bool write_object(Writer *w, Value dict) {
    if (dict_length(dict) == 0) return write_span(w, SPAN("{}"));
    bool is_first = true;
    if (!open_container(w, SPAN("{"))) return false;
    if (is_exact_dict(dict) && w->options->sort_keys != VALUE_TRUE) {
        size_t position = 0;
        for (const DictEntry *entry; (entry = dict_entry_after(dict, &position));) {
            if (!write_member(w, dict, entry->key, entry->value, &is_first)) return false;
        }
    } else if (!write_listed_members(w, dict, &is_first)) {
        return false;
    }
    return close_container(w, SPAN("}"), is_first);
}

static NOINLINE bool write_substitute(Writer *w, Value object) {
    OWNED Value substitute = CALL(w->t, w->options->fallback, object);
    if (!substitute) return false;
    if (write_value(w, substitute)) return true;
    error_add_note(w->t, "when serializing %T object", object);
    return false;
}

static bool write_composite(Writer *w, Value object) {
    if (!check_stack(w->t, " while encoding a JSON object")) return false;
    Level **chain = &w->chains[(uint32_t)object % CHAIN_COUNT], level = {object, *chain};
    for (const Level *open = level.outer; open && w->options->markers != VALUE_NONE; open = open->outer) {
        if (open->object == object) return raise_value_error(w->t, "Circular reference detected");
    }
    *chain = &level;
    bool is_written = is_dict(object)                                  ? write_object(w, object)
                      : type_has(object, TYPE_IS_LIST | TYPE_IS_TUPLE) ? write_array(w, object)
                                                                       : write_substitute(w, object);
    *chain = level.outer;
    return is_written;
}

// ---- What Python sees

METHOD(encoder_call, "_iterencode", "A tuple that holds the JSON for obj.", ARG(Value, obj),
       ARG(Size, _current_indent_level)) {
    Writer writer;
    memset(&writer, 0, offsetof(Writer, out));
    writer.t = t;
    writer.options = (Encoder *)self;
    writer.depth = (size_t)MAX(_current_indent_level, 0);
    if (writer.options->indent != VALUE_NONE && !is_str(writer.options->indent)) {
        return raise_type_error(t, "indent must be str or None, not %T", writer.options->indent);
    }
    buffer_init(&writer.out, &t->allocator);
    Value text = write_value(&writer, obj) ? str_from_buffer(t, &writer.out) : VALUE_ERROR;
    buffer_free(&writer.out);
    return TUPLE_STEAL(t, text);
}

static Quoting quoting_of(Value quoter) {
    const Method *method =
        is_exactly(quoter, &native_function_type) ? ((NativeFunction *)quoter)->method : NULL;
    return method == &json_quote_ascii_method ? QUOTE_ASCII
           : method == &json_quote_method     ? QUOTE_UNICODE
                                              : QUOTE_BY_CALL;
}

METHOD(encoder_create, "make_encoder", "An encoder with the options of a JSONEncoder.", ARG(Value, markers),
       ARG(Value, default_), ARG(Value, encoder), ARG(Value, indent), ARG(Str, key_separator),
       ARG(Str, item_separator), ARG(Bool, sort_keys), ARG(Bool, skipkeys), ARG(Bool, allow_nan)) {
    if (markers != VALUE_NONE && !is_dict(markers))
        return raise_type_error(t, "make_encoder() argument 1 must be dict or None, not %T", markers);
    Encoder *result = object_new(t, &json_encoder_type, 0);
    if (!result) return VALUE_ERROR;
    values_copy(&result->markers, VALUES(markers, default_, encoder, indent, key_separator, item_separator,
                                         bool_from(sort_keys), bool_from(skipkeys)));
    result->allows_nan = allow_nan;
    result->quoting = quoting_of(encoder);
    return as_value(result);
}

const Type json_encoder_type = {
    STATIC_TYPE(json_encoder_type, "_json.Encoder"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(Encoder),
    .fields = FIELDS(Encoder, markers, skip_keys),
    .create = &encoder_create_method,
    .call = encoder_call_entry,
    .attributes = ATTRIBUTES(MEMBER("markers", Encoder, markers), MEMBER("default", Encoder, fallback),
                             MEMBER("encoder", Encoder, quoter), MEMBER("indent", Encoder, indent),
                             MEMBER("key_separator", Encoder, key_separator),
                             MEMBER("item_separator", Encoder, item_separator),
                             MEMBER("sort_keys", Encoder, sort_keys), MEMBER("skipkeys", Encoder, skip_keys)),
    .doc = "Writes one value as JSON.",
};
