// str.format and str.format_map.
#include "types/str/fields.h"

#include "types/format.h"
#include "types/str/internal.h"

// ---- Reading

// From after the colon to after the closing brace.
static bool read_spec(Thread *t, Span *rest, const char *at, FormatPiece *piece) {
    const char *start = at, *end = span_end(*rest);
    for (size_t depth = 1; at < end; at++) {
        if (*at == '{') {
            piece->has_nested_fields = true;
            depth++;
        } else if (*at == '}' && --depth == 0) {
            piece->spec = span_between(start, at);
            *rest = span_between(at + 1, end);
            return true;
        }
    }
    return raise_value_error(t, "unmatched '{' in format spec");
}

static ALWAYS_INLINE bool read_field(Thread *t, Span *rest, FormatPiece *piece) {
    const char *at = rest->data, *end = span_end(*rest);
    for (; at < end && *at != '}' && *at != ':' && *at != '!'; at++) {
        if (*at == '{') return raise_value_error(t, "unexpected '{' in field name");
        if (*at != '[') continue;
        while (at + 1 < end && at[1] != ']') at++;
    }
    if (at == end) return raise_value_error(t, "expected '}' before end of string");
    piece->name = span_between(rest->data, at);
    piece->spec = SPAN("");
    piece->has_field = true;
    if (*at == '!') {
        if (++at == end) return raise_value_error(t, "end of string while looking for conversion specifier");
        piece->conversion = utf8_next(&at);
        if (at == end) return read_spec(t, rest, at, piece);
        if (*at != '}' && *at != ':') return raise_value_error(t, "expected ':' after conversion specifier");
    }
    if (*at == ':') return read_spec(t, rest, at + 1, piece);
    *rest = span_between(at + 1, end);
    return true;
}

bool format_read_piece(Thread *t, Span *rest, FormatPiece *piece) {
    const char *at = rest->data, *end = span_end(*rest);
    while (at < end && *at != '{' && *at != '}') at++;
    *piece = (FormatPiece){.literal = span_between(rest->data, at)};
    if (at == end) {
        rest->size = 0;
        return true;
    }
    if (at + 1 < end && at[1] == at[0]) {
        piece->literal.size++;
        *rest = span_between(at + 2, end);
        return true;
    }
    if (*at == '}' || at + 1 == end)
        return raise_value_error(t, "Single '%c' encountered in format string", *at);
    *rest = span_between(at + 1, end);
    return read_field(t, rest, piece);
}

static ALWAYS_INLINE bool read_index(Thread *t, FieldStep *step) {
    ptrdiff_t index = 0;
    for (const char *at = step->name.data; at < span_end(step->name);) {
        uint32_t c = utf8_next(&at);
        int digit = c < 128 ? (ascii_is_digit(c) ? (int)c - '0' : -1) : unicode_decimal_value(c);
        if (digit < 0) return true;
        if (mul_overflows(index, 10, &index) || add_overflows(index, digit, &index)) {
            return raise_value_error(t, "Too many decimal digits in format string");
        }
    }
    if (step->name.size) step->index = index;
    return true;
}

static ALWAYS_INLINE Span take_plain_name(Span *rest) {
    Span name = {rest->data, 0};
    while (name.size < rest->size && name.data[name.size] != '.' && name.data[name.size] != '[') name.size++;
    *rest = span_after(*rest, name.size);
    return name;
}

bool field_read_first(Thread *t, Span *rest, FieldStep *step) {
    *step = (FieldStep){.name = take_plain_name(rest), .index = -1};
    return read_index(t, step);
}

bool field_read_step(Thread *t, Span *rest, FieldStep *step) {
    char opener = rest->data[0];
    *rest = span_after(*rest, 1);
    *step = (FieldStep){.index = -1, .is_attribute = opener == '.'};
    if (opener == '.') {
        step->name = take_plain_name(rest);
    } else if (opener == '[') {
        const char *closer = memchr(rest->data, ']', rest->size);
        if (!closer) return raise_value_error(t, "Missing ']' in format string");
        step->name = span_between(rest->data, closer);
        *rest = span_after(*rest, step->name.size + 1);
        if (!read_index(t, step)) return false;
    } else {
        return raise_value_error(t, "Only '.' or '[' may follow ']' in format field specifier");
    }
    return step->name.size > 0 || raise_value_error(t, "Empty attribute in format string");
}

Value field_step_key(Thread *t, const FieldStep *step) {
    if (step->index >= 0) return int_from_int64(t, step->index);
    return step->is_attribute ? str_intern_span(t, step->name) : str_from_span(t, step->name);
}

// ---- Filling in

typedef struct Arguments {
    Rest positional;
    Keywords keywords;
    Value mapping;  // Takes the place of both, unless VALUE_EMPTY.
    ptrdiff_t next_index;
    bool is_numbered_by_hand;
} Arguments;

static Value named_argument(Thread *t, const Arguments *arguments, Span name) {
    for (size_t i = 0; i < keyword_count(arguments->keywords.names); i++) {
        Span candidate = str_span(tuple_peek(arguments->keywords.names, i));
        if (candidate.size == name.size && same_bytes(candidate.data, name.data, name.size))
            return retain(arguments->keywords.values[i]);
    }
    OWNED Value key = str_from_span(t, name);
    if (!key) return VALUE_ERROR;
    return arguments->mapping ? get_item(t, arguments->mapping, key) : raise_with(t, &key_error_type, key);
}

static Value find_argument(Thread *t, Arguments *arguments, const FieldStep *first) {
    ptrdiff_t index = first->index;
    if (first->name.size == 0) {
        if (arguments->is_numbered_by_hand) {
            return raise_value_error(
                t, "cannot switch from manual field specification to automatic field numbering");
        }
        index = arguments->next_index++;
    } else if (index < 0) {
        return named_argument(t, arguments, first->name);
    } else if (arguments->next_index > 0) {
        return raise_value_error(
            t, "cannot switch from automatic field numbering to manual field specification");
    } else {
        arguments->is_numbered_by_hand = true;
    }
    if (likely((size_t)index < arguments->positional.count))
        return retain(arguments->positional.items[index]);
    if (arguments->mapping) return raise_value_error(t, "Format string contains positional fields");
    return raise_index_error(t, "Replacement index %zd out of range for positional args tuple", index);
}

static Value field_value(Thread *t, Arguments *arguments, Span path) {
    FieldStep step;
    OWNED Value value = field_read_first(t, &path, &step) ? find_argument(t, arguments, &step) : VALUE_ERROR;
    while (value && path.size > 0) {
        OWNED Value key = field_read_step(t, &path, &step) ? field_step_key(t, &step) : VALUE_ERROR;
        if (!key || !poll_step(t)) return VALUE_ERROR;
        replace_steal(&value, step.is_attribute ? get_attribute(t, value, key) : get_item(t, value, key));
    }
    return take(&value);
}

static bool append_template(Thread *t, Buffer *out, Span rest, Arguments *arguments, int depth);

static NOINLINE bool append_with_nested_spec(Thread *t, Buffer *out, Value value, Span template,
                                             Arguments *arguments, int depth) {
    if (depth > 0) return raise_value_error(t, "Max string recursion exceeded");
    BUFFER(spec, &t->allocator);
    return append_template(t, &spec, template, arguments, depth + 1) &&
           buffer_append_with_spec(t, out, value, buffer_span(&spec));
}

static bool append_template(Thread *t, Buffer *out, Span rest, Arguments *arguments, int depth) {
    while (rest.size > 0) {
        FormatPiece piece;
        if (!format_read_piece(t, &rest, &piece) || !poll_step(t)) return false;
        buffer_append_span(out, piece.literal);
        if (out->failed) return false;
        if (!piece.has_field) continue;
        OWNED Value value = field_value(t, arguments, piece.name);
        if (value && piece.conversion) replace_steal(&value, convert_for_format(t, value, piece.conversion));
        if (!value) return false;
        if (piece.has_nested_fields ? !append_with_nested_spec(t, out, value, piece.spec, arguments, depth)
                                    : !buffer_append_with_spec(t, out, value, piece.spec)) {
            return false;
        }
    }
    return true;
}

static Value fill_in(Thread *t, Value template, Arguments *arguments) {
    BUFFER(out, &t->allocator);
    return append_template(t, &out, str_span(template), arguments, 0) ? str_from_buffer(t, &out)
                                                                      : VALUE_ERROR;
}

METHOD(str_format, "format", "A copy with each field in braces replaced by an argument.", REST(args),
       KEYWORDS(kwargs)) {
    return fill_in(t, self, &(Arguments){.positional = args, .keywords = kwargs});
}

METHOD(str_format_map, "format_map", "A copy with each field in braces replaced by an item of mapping.",
       POS(Value, mapping)) {
    return fill_in(t, self, &(Arguments){.mapping = mapping});
}
