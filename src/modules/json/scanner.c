// Reading JSON. It works on the bytes of a str, whose closing NUL makes looking one byte ahead safe.
//
// The items of the containers that are open wait on one stack, so each container is made at its final size.
#include "base/number_text.h"
#include "modules/json/json.h"
#include "types/dict/table.h"
#include "types/sequence.h"

typedef struct Scanner {
    Object header;
    Value strict, object_hook, object_pairs_hook, parse_float, parse_int, parse_constant;
} Scanner;

typedef struct Reader {
    Thread *t;
    Value document;
    const char *at, *end;
    bool is_strict;
    const Scanner *options;
    JsonState *caches;
    size_t depth;
    Buffer *stack;  // Of owned Values.
} Reader;

static Value position_of(const Reader *r, const char *at) {
    // `scanstring` may start at 0, which puts the opening quote before the text.
    if (at < str_text(r->document)) return SMALL_INT(-1);
    return small_int((int64_t)str_index_of(r->t, r->document, (size_t)(at - str_text(r->document))));
}

static COLD Value raise_at(const Reader *r, const char *at, const char *message) {
    Thread *t = r->t;
    OWNED Value class_object = import_attribute(t, "json.decoder", NAME(JSONDecodeError));
    OWNED Value text = class_object ? str_from_c(t, message) : VALUE_ERROR;
    OWNED Value error = text ? CALL(t, class_object, text, r->document, position_of(r, at)) : VALUE_ERROR;
    if (error && !is_exception(error))
        return raise_type_error(t, "exceptions must derive from BaseException");
    return raise_exception_steal(t, take(&error));
}

// ---- Strings

// The value of four hexadecimal digits, or -1.
static ALWAYS_INLINE int32_t read_code_unit(const char *at) {
    static const int8_t values[256] = {['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
                                       12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    int32_t unit = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        if (unlikely(!values[(uint8_t)at[i]])) return -1;
        unit = unit * 16 + values[(uint8_t)at[i]] - 1;
    }
    return unit;
}

// From a backslash that is not the last byte. Returns where the escape ends, or NULL.
static ALWAYS_INLINE const char *read_escape(const Reader *r, Buffer *out, const char *at) {
    static const char meanings[128] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                       ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    uint8_t letter = (uint8_t)at[1];
    if (letter < sizeof meanings && meanings[letter]) {
        buffer_append_byte(out, meanings[letter]);
        return at + 2;
    }
    int32_t unit = letter == 'u' ? read_code_unit(at + 2) : -1;
    if (unit < 0) {
        raise_at(r, at + (letter == 'u'), letter == 'u' ? "Invalid \\uXXXX escape" : "Invalid \\escape");
        return NULL;
    }
    uint32_t c = (uint32_t)unit;
    at += 6;
    if (is_high_surrogate(c) && at[0] == '\\' && at[1] == 'u' &&
        is_low_surrogate((uint32_t)read_code_unit(at + 2))) {
        c = join_surrogates(c, (uint32_t)read_code_unit(at + 2));
        at += 6;
    }
    buffer_append_code_point(out, c);
    return at;
}

static NOINLINE Value read_escaped_string(Reader *r, const char *at) {
    BUFFER(out, &r->t->allocator);
    for (const char *copied = r->at; !out.failed;
         at = *at == '\\' ? at : json_skip_plain(at, r->end, false)) {
        buffer_append_span(&out, span_between(copied, at));
        copied = at;
        if (at == r->end || (*at == '\\' && at + 1 == r->end))
            return raise_at(r, r->at - 1, "Unterminated string starting at");
        if (*at == '"') {
            r->at = at + 1;
            break;
        }
        if (*at == '\\') {
            if (!(copied = at = read_escape(r, &out, at))) return VALUE_ERROR;
        } else if (r->is_strict) {
            return raise_at(r, at, "Invalid control character at");
        } else {
            at++;
        }
    }
    return str_from_buffer(r->t, &out);
}

// Where a short key belongs in the cache.
static ALWAYS_INLINE size_t cache_index(Span key) {
    const char *last = span_end(key);
    uint64_t word = key.size >= 8   ? load_64(key.data) + 31 * load_64(last - 8)
                    : key.size >= 4 ? load_32(key.data) << 32 | load_32(last - 4)
                                    : (uint64_t)((uint8_t)key.data[0] << 16 |
                                                 (uint8_t)key.data[key.size / 2] << 8 | (uint8_t)last[-1]);
    return (word + key.size) * UINT64_C(0x9E3779B97F4A7C15) / (UINT64_MAX / KEY_CACHE_SIZE + 1);
}

// From after the opening quote.
static ALWAYS_INLINE Value read_string(Reader *r, bool is_key) {
    enum { LONGEST_CACHED_KEY = 64 };
    const char *stop = json_skip_plain(r->at, r->end, false);
    if (unlikely(*stop != '"')) return read_escaped_string(r, stop);
    Span text = span_between(r->at, stop);
    r->at = stop + 1;
    if (!is_key || text.size > LONGEST_CACHED_KEY) return text_from_span(r->t, str_kind(r->document), text);
    Value *cached = &r->caches->keys[cache_index(text)];
    if (unlikely(!*cached || str_size(*cached) != text.size ||
                 !same_bytes(str_text(*cached), text.data, text.size))) {
        replace_steal(cached, str_intern_span(r->t, text));
    }
    return retain(*cached);
}

// ---- Numbers and constants

static NOINLINE Value call_parser(Reader *r, Value parser, Span text) {
    OWNED Value argument = str_from_ascii(r->t, text);
    r->at = span_end(text);
    return argument ? CALL(r->t, parser, argument) : VALUE_ERROR;
}

static COLD Value raise_no_value(const Reader *r) {
    return raise_with(r->t, &stop_iteration_type, position_of(r, r->at));
}

static ALWAYS_INLINE const char *skip_digits(const char *at) {
    while (ascii_is_digit((uint8_t)*at)) at++;
    return at;
}

static ALWAYS_INLINE Value read_number(Reader *r) {
    enum { SMALL_INT_DIGITS = 18 };
    const char *digits = r->at + (*r->at == '-'), *at = digits;
    uint64_t magnitude = 0;
    if (*at == '0') {
        at++;
    } else {
        for (; ascii_is_digit((uint8_t)*at); at++) magnitude = magnitude * 10 + (uint64_t)(*at - '0');
        if (at == digits) return raise_no_value(r);
    }
    const char *whole_end = at;
    if (*at == '.' && ascii_is_digit((uint8_t)at[1])) at = skip_digits(at + 2);
    if ((*at | 0x20) == 'e') {
        const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
        if (ascii_is_digit((uint8_t)*exponent)) at = skip_digits(exponent);
    }
    Span text = span_between(r->at, at);
    r->at = at;
    if (at == whole_end) {
        if (r->options->parse_int != as_value(&int_type) || at - digits > SMALL_INT_DIGITS)
            return call_parser(r, r->options->parse_int, text);
        return small_int(digits == text.data ? (int64_t)magnitude : -(int64_t)magnitude);
    }
    if (r->options->parse_float != as_value(&float_type))
        return call_parser(r, r->options->parse_float, text);
    double number;
    parse_double_prefix(text, &number);
    return float_new(r->t, number);
}

// With no `value`, the word goes to `parse_constant`.
static ALWAYS_INLINE Value read_word(Reader *r, Span word, Value value) {
    if (!span_starts_with(span_between(r->at, r->end), word)) return raise_no_value(r);
    if (!value) return call_parser(r, r->options->parse_constant, (Span){r->at, word.size});
    r->at += word.size;
    return value;
}

// ---- Containers

static Value read_array(Reader *r);
static Value read_object(Reader *r);

static ALWAYS_INLINE Value read_value(Reader *r) {
    switch (*r->at) {
        case '"': r->at++; return read_string(r, false);
        case '[': return read_array(r);
        case '{': return read_object(r);
        case 'n': return read_word(r, SPAN("null"), VALUE_NONE);
        case 't': return read_word(r, SPAN("true"), VALUE_TRUE);
        case 'f': return read_word(r, SPAN("false"), VALUE_FALSE);
        case 'N': return read_word(r, SPAN("NaN"), VALUE_EMPTY);
        case 'I': return read_word(r, SPAN("Infinity"), VALUE_EMPTY);
        default:
            return *r->at == '-' && r->at[1] == 'I' ? read_word(r, SPAN("-Infinity"), VALUE_EMPTY)
                                                    : read_number(r);
    }
}

// Returns the byte that follows the white space.
static ALWAYS_INLINE char skip_space(Reader *r) {
    const char *at = r->at;
    while ((uint8_t)*at <= ' ' && (likely(*at == ' ') || *at == '\n' || *at == '\t' || *at == '\r')) at++;
    return *(r->at = at);
}

static ALWAYS_INLINE bool push_steal(Reader *r, Value v) {
    if (unlikely(!v || !buffer_reserve(r->stack, sizeof v))) {
        release(v);
        return false;
    }
    memcpy(r->stack->data + r->stack->size, &v, sizeof v);
    r->stack->size += sizeof v;
    return true;
}

static Rest stacked_since(const Reader *r, size_t mark) {
    return (Rest){(Value *)(r->stack->data + mark), (r->stack->size - mark) / sizeof(Value)};
}

static void drop_since(Reader *r, size_t mark) {
    Rest items = stacked_since(r, mark);
    values_release(items.items, items.count);
    r->stack->size = mark;
}

// After an item: 1 if another follows, 0 at `closer`, -1 on failure.
static ALWAYS_INLINE int read_separator(Reader *r, char closer) {
    char next = skip_space(r);
    if (next == closer) return 0;
    const char *separator = r->at++;
    if (unlikely(next != ',')) {
        raise_at(r, separator, "Expecting ',' delimiter");
    } else if (unlikely(skip_space(r) == closer)) {
        raise_at(r, separator,
                 closer == ']' ? "Illegal trailing comma before end of array"
                               : "Illegal trailing comma before end of object");
    } else {
        return poll_step(r->t) ? 1 : -1;
    }
    return -1;
}

static Value read_array(Reader *r) {
    if (!check_stack(r->t, " while decoding a JSON array from a unicode string")) return VALUE_ERROR;
    size_t mark = r->stack->size;
    r->at++;
    int status = skip_space(r) != ']';
    while (status > 0) status = push_steal(r, read_value(r)) ? read_separator(r, ']') : -1;
    Rest items = stacked_since(r, mark);
    Value list = status < 0 ? VALUE_ERROR : list_with_capacity(r->t, items.count);
    if (!list) return VALUE_ERROR;
    if (items.count) memcpy(list_items(list), items.items, items.count * sizeof(Value));
    as_list(list)->length = items.count;
    r->stack->size = mark;
    r->at++;
    return list;
}

// Steps over the quoted `key` if that is what comes next.
static ALWAYS_INLINE bool accept_key(Reader *r, Value key) {
    size_t size = str_size(key);
    if ((size_t)(r->end - r->at) < size + 2 || r->at[0] != '"' || r->at[size + 1] != '"' ||
        !same_bytes(r->at + 1, str_text(key), size))
        return false;
    r->at += size + 2;
    return true;
}

static ALWAYS_INLINE Value read_key(Reader *r) {
    if (unlikely(*r->at != '"'))
        return raise_at(r, r->at, "Expecting property name enclosed in double quotes");
    r->at++;
    return read_string(r, true);
}

// From after the key. Results are those of `read_separator`.
static ALWAYS_INLINE int finish_member(Reader *r) {
    if (unlikely(*r->at != ':' && skip_space(r) != ':')) {
        raise_at(r, r->at, "Expecting ':' delimiter");
        return -1;
    }
    r->at++;
    skip_space(r);
    return push_steal(r, read_value(r)) ? read_separator(r, '}') : -1;
}

static Value make_pairs(Thread *t, Rest items) {
    OWNED Value list = list_with_capacity(t, items.count / 2);
    for (size_t i = 0; list && i < items.count; i += 2) {
        if (!list_append_steal(t, list, tuple_from_values(t, &items.items[i], 2))) return VALUE_ERROR;
    }
    return take(&list);
}

static Value make_dict(Thread *t, Rest items) {
    OWNED Value dict = dict_with_capacity(t, items.count / 2);
    for (size_t i = 0; dict && i < items.count; i += 2) {
        if (!dict_set(t, dict, items.items[i], items.items[i + 1])) return VALUE_ERROR;
    }
    return take(&dict);
}

// `items` has the keys of `layout`, and gives up its values.
static Value fill_layout(Thread *t, Value layout, Rest items) {
    Value dict = dict_copy(t, layout);
    for (size_t i = 0; dict && i < items.count / 2; i++) {
        as_dict(dict)->table->entries[i].value = take((Value *)&items.items[2 * i + 1]);
    }
    return dict;
}

// Now and then, takes an object that its layout did not foresee as the new layout.
static NOINLINE bool learn_layout(Reader *r, size_t slot, Value dict) {
    enum { PATIENCE = 16, MOST_KEYS = 64, LONGEST_KEY = 64 };
    if (r->caches->misses[slot]++ % PATIENCE != 1 || dict_length(dict) > MOST_KEYS) return true;
    OWNED Value layout = dict_with_capacity(r->t, dict_length(dict));
    for (DictCursor at = {0}; layout && dict_next(dict, &at);) {
        Span key = str_span(at.key);
        if (key.size > LONGEST_KEY || json_skip_plain(key.data, span_end(key), false) != span_end(key))
            return true;
        if (!dict_set(r->t, layout, at.key, VALUE_NONE)) return false;
    }
    if (layout) replace(&r->caches->layouts[slot], layout);
    return layout != VALUE_ERROR;
}

static Value read_object(Reader *r) {
    if (!check_stack(r->t, " while decoding a JSON object from a unicode string")) return VALUE_ERROR;
    size_t mark = r->stack->size, slot = 0, foreseen = 0;
    OWNED Value layout = VALUE_EMPTY;
    r->at++;
    r->depth++;
    int status = skip_space(r) != '}';
    for (size_t count = 0; status > 0; count++) {
        Value expected = layout && foreseen == count && count < dict_length(layout)
                             ? as_dict(layout)->table->entries[count].key
                             : VALUE_EMPTY;
        Value key = expected && accept_key(r, expected) ? retain(expected) : read_key(r);
        if (!push_steal(r, key)) return VALUE_ERROR;
        if (count == 0) {
            slot = ((size_t)str_hash_value(key) + r->depth) % LAYOUT_CACHE_SIZE;
            layout = retain(r->caches->layouts[slot]);
            expected = layout ? as_dict(layout)->table->entries[0].key : VALUE_EMPTY;
        }
        foreseen += key == expected;
        status = finish_member(r);
    }
    if (status < 0) return VALUE_ERROR;
    r->at++;
    r->depth--;
    Rest items = stacked_since(r, mark);
    bool wants_pairs = r->options->object_pairs_hook != VALUE_NONE;
    bool is_foreseen = layout && 2 * foreseen == items.count && foreseen == dict_length(layout);
    OWNED Value object = wants_pairs   ? make_pairs(r->t, items)
                         : is_foreseen ? fill_layout(r->t, layout, items)
                                       : make_dict(r->t, items);
    drop_since(r, mark);
    if (!object || (!wants_pairs && !is_foreseen && items.count > 0 && !learn_layout(r, slot, object)))
        return VALUE_ERROR;
    Value hook = wants_pairs ? r->options->object_pairs_hook : r->options->object_hook;
    return hook == VALUE_NONE ? take(&object) : CALL(r->t, hook, object);
}

// ---- What Python sees

static Reader reader_at(Thread *t, Value document, size_t index, bool is_strict) {
    return (Reader){.t = t,
                    .document = document,
                    .at = str_text(document) + str_offset_of(t, document, index),
                    .end = span_end(str_span(document)),
                    .is_strict = is_strict};
}

static bool check_document(Thread *t, Value document) {
    return is_str(document) || raise_type_error(t, "first argument must be a string, not %T", document);
}

FUNCTION(json_scanstring, "scanstring",
         "Read the JSON string whose text starts at end; return it and where it ends.", POS(Value, string),
         POS(Size, end), POS_OR(Bool, strict, true)) {
    if (!check_document(t, string)) return VALUE_ERROR;
    if ((size_t)end > str_length(string)) return raise_value_error(t, "end is out of bounds");
    Reader reader = reader_at(t, string, (size_t)end, strict);
    Value text = read_string(&reader, false);
    return text ? TUPLE_STEAL(t, text, position_of(&reader, reader.at)) : VALUE_ERROR;
}

METHOD(scanner_call, "scan_once", "Read the value at idx; return it and where it ends.", ARG(Value, string),
       ARG(Size, idx)) {
    if (!check_document(t, string)) return VALUE_ERROR;
    if (idx < 0) return raise_value_error(t, "idx cannot be negative");
    if ((size_t)idx >= str_length(string))
        return raise_with(t, &stop_iteration_type, small_int(MIN(idx, SMALL_INT_MAX)));
    BUFFER(stack, &t->allocator);
    Reader reader = reader_at(t, string, (size_t)idx, ((Scanner *)self)->strict == VALUE_TRUE);
    reader.options = (Scanner *)self;
    reader.caches = module_state(t, &_json_module);
    reader.stack = &stack;
    Value value = read_value(&reader);
    drop_since(&reader, 0);
    return value ? TUPLE_STEAL(t, value, position_of(&reader, reader.at)) : VALUE_ERROR;
}

METHOD(scanner_create, "make_scanner", "A scanner with the options of a JSONDecoder.", ARG(Value, context)) {
    const Value names[] = {NAME(strict),      NAME(object_hook), NAME(object_pairs_hook),
                           NAME(parse_float), NAME(parse_int),   NAME(parse_constant)};
    OWNED Value result = as_value(object_new(t, &json_scanner_type, 0));
    if (!result) return VALUE_ERROR;
    Value *fields = &((Scanner *)result)->strict;
    for (size_t i = 0; i < COUNT_OF(names); i++) fields[i] = VALUE_NONE;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Value option = get_attribute(t, context, names[i]);
        if (i == 0) option = bool_from_status(is_true_steal(t, option));
        if (!option) return VALUE_ERROR;
        fields[i] = option;
    }
    return take(&result);
}

const Type json_scanner_type = {
    STATIC_TYPE(json_scanner_type, "_json.Scanner"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(Scanner),
    .fields = FIELDS(Scanner, strict, parse_constant),
    .create = &scanner_create_method,
    .call = scanner_call_entry,
    .attributes = ATTRIBUTES(
        MEMBER("strict", Scanner, strict), MEMBER("object_hook", Scanner, object_hook),
        MEMBER("object_pairs_hook", Scanner, object_pairs_hook), MEMBER("parse_float", Scanner, parse_float),
        MEMBER("parse_int", Scanner, parse_int), MEMBER("parse_constant", Scanner, parse_constant)),
    .doc = "Reads one JSON value from a str.",
};
