// Formatting one value into a buffer: what f-strings, `format` and `str.format` share.
#include "types/format.h"

#include "base/number_text.h"
#include "types/number_format.h"
#include "types/str/internal.h"

static bool is_visible_ascii(uint32_t c) { return c > ' ' && c < 128; }

bool parse_format_spec(Thread *t, Value object, Span text, char default_type, char default_align,
                       FormatSpec *spec) {
    switch (format_spec_parse(text, default_type, default_align, spec)) {
        case FORMAT_SPEC_OK: return true;
        case FORMAT_SPEC_TOO_MANY_DIGITS:
            return raise_value_error(t, "Too many decimal digits in format string");
        case FORMAT_SPEC_MISSING_PRECISION: return raise_value_error(t, "Format specifier missing precision");
        case FORMAT_SPEC_BOTH_SEPARATORS: return raise_value_error(t, "Cannot specify both ',' and '_'.");
        case FORMAT_SPEC_UNGROUPABLE:
            return raise_value_error(t,
                                     is_visible_ascii(spec->type) ? "Cannot specify '%c' with '%c'."
                                                                  : "Cannot specify '%c' with '\\x%x'.",
                                     spec->grouping ? spec->grouping : spec->fraction_grouping, spec->type);
        default: {
            OWNED Value shown = str_from_span(t, text);
            return shown && raise_value_error(t, "Invalid format specifier '%S' for object of type '%T'",
                                              shown, object);
        }
    }
}

bool raise_unknown_format_code(Thread *t, Value object, const FormatSpec *spec) {
    return raise_value_error(t,
                             is_visible_ascii(spec->type)
                                 ? "Unknown format code '%c' for object of type '%T'"
                                 : "Unknown format code '\\x%x' for object of type '%T'",
                             spec->type, object);
}

Value convert_for_format(Thread *t, Value value, uint32_t conversion) {
    if (conversion == 's') return object_str(t, value);
    if (conversion == 'r') return object_repr(t, value);
    if (conversion == 'a') return object_ascii(t, value);
    return raise_value_error(t,
                             is_visible_ascii(conversion) && conversion != 127
                                 ? "Unknown conversion specifier %c"
                                 : "Unknown conversion specifier \\x%x",
                             conversion);
}

static bool append_str_formatted(Thread *t, Buffer *out, Value v, Span spec_text) {
    FormatSpec spec;
    if (!parse_format_spec(t, v, spec_text, 's', '<', &spec)) return false;
    if (spec.type != 's') return raise_unknown_format_code(t, v, &spec);
    const char *refused = spec.sign == ' '        ? "Space"
                          : spec.sign             ? "Sign"
                          : spec.no_negative_zero ? "Negative zero coercion (z)"
                          : spec.alternate        ? "Alternate form (#)"
                          : spec.align == '='     ? "'=' alignment"
                                                  : NULL;
    if (refused) return raise_value_error(t, "%s not allowed in string format specifier", refused);
    size_t length = MIN(str_length(v), (size_t)spec.precision), start = out->size;
    buffer_append_span(out, str_range(t, v, 0, length));
    if (spec.width > (ptrdiff_t)length) format_pad(out, start, 0, &spec);
    return !out->failed;
}

METHOD(str_dunder_format, "__format__", "The text, cut short and padded as format_spec says.",
       POS(Str, format_spec)) {
    if (str_size(format_spec) == 0) return object_str(t, self);
    BUFFER(out, &t->allocator);
    return append_str_formatted(t, &out, self, str_span(format_spec)) ? str_from_buffer(t, &out)
                                                                      : VALUE_ERROR;
}

static bool append_str_steal(Buffer *out, Value text) {
    if (!text) return false;
    buffer_append_span(out, str_span(text));
    release(text);
    return !out->failed;
}

// `spec_object` is VALUE_EMPTY, or a str that holds `spec`.
static ALWAYS_INLINE bool append_formatted(Thread *t, Buffer *out, Value value, Span spec,
                                           Value spec_object) {
    if (is_exact_str(value)) {
        if (spec.size) return append_str_formatted(t, out, value, spec);
        buffer_append_span(out, str_span(value));
        return !out->failed;
    }
    if (is_small_int(value) && spec.size == 0) {
        buffer_append_int64(out, small_int_value(value));
        return !out->failed;
    }
    if (is_exact_int(value)) return buffer_append_int_formatted(t, out, value, spec) && !out->failed;
    if (is_exact_float(value)) return buffer_append_float_formatted(t, out, value, spec) && !out->failed;
    OWNED Value spec_str = spec_object ? retain(spec_object) : str_from_span(t, spec);
    return spec_str && append_str_steal(out, object_format(t, value, spec_str));
}

bool buffer_append_with_spec(Thread *t, Buffer *out, Value value, Span spec) {
    return append_formatted(t, out, value, spec, VALUE_EMPTY);
}

bool buffer_append_formatted(Thread *t, Buffer *out, Value value, Value spec) {
    if (!spec) spec = EMPTY_STR;
    return append_formatted(t, out, value, str_span(spec), spec);
}

bool buffer_append_repr(Thread *t, Buffer *out, Value value) {
    if (!is_pointer(value)) return buffer_append_with_spec(t, out, value, SPAN(""));
    if (!is_exact_str(value)) return append_str_steal(out, object_repr(t, value));
    buffer_append_quoted(out, str_span(value), false);
    return !out->failed;
}
