// str_printf: messages built from C values and Python objects.
#include <stdio.h>

#include "types/codecs/codecs.h"
#include "types/format.h"
#include "types/str/internal.h"

typedef struct Directive {
    char flags[4];
    int width, precision;  // 0 and -1 if not given.
    bool is_long;
    char conversion;
} Directive;

static int read_number(const char **format, va_list *arguments) {
    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    int number = 0;
    while (ascii_is_digit((uint8_t)(**format))) number = number * 10 + *(*format)++ - '0';
    return number;
}

static Directive read_directive(const char **format, va_list *arguments) {
    Directive directive = {.precision = -1};
    if (ascii_is_upper((uint8_t)(**format)) || **format == 's') {
        directive.conversion = *(*format)++;
        return directive;
    }
    size_t flag_count = strspn(*format, "-+ #0");
    memcpy(directive.flags, *format, MIN(flag_count, sizeof directive.flags - 1));
    *format += flag_count;
    directive.width = read_number(format, arguments);
    if (**format == '.') {
        ++*format;
        directive.precision = read_number(format, arguments);
    }
    for (; **format && strchr("lztj", **format); ++*format) directive.is_long = true;
    directive.conversion = *(*format)++;
    return directive;
}

static void append_number(Buffer *out, const Directive *directive, va_list *arguments) {
    bool is_float = strchr("feg", directive->conversion), is_signed = strchr("di", directive->conversion);
    char format[16];
    (void)snprintf(format, sizeof format, "%%%s*.*%s%c", directive->flags, is_float ? "" : "ll",
                   directive->conversion);
    if (is_float) {
        buffer_printf(out, format, directive->width, directive->precision, va_arg(*arguments, double));
        return;
    }
    long long number = directive->is_long ? va_arg(*arguments, long long) : va_arg(*arguments, int);
    if (!directive->is_long && !is_signed) number = (unsigned)number;
    buffer_printf(out, format, directive->width, directive->precision, number);
}

static void append_padded(Buffer *out, const Directive *directive, Span text) {
    size_t start = out->size;
    buffer_append_span(out, text);
    if (directive->width == 0) return;
    char align = strchr(directive->flags, '-') ? '<' : '>';
    format_pad(out, start, 0, &(FormatSpec){.fill = ' ', .align = align, .width = directive->width});
}

// The text may be anything, such as a file name or a sequence cut short by the precision.
static bool append_c_text(Thread *t, Buffer *out, const Directive *directive, const char *data) {
    Span text = {data, directive->precision < 0 ? strlen(data) : strnlen(data, (size_t)directive->precision)};
    OWNED Value mended =
        span_is_ascii(text) || utf8_is_valid(text) ? VALUE_NONE : decode_utf8(t, text, "replace", NULL);
    if (mended) append_padded(out, directive, mended == VALUE_NONE ? text : str_span(mended));
    return mended != VALUE_ERROR;
}

static bool append_object(Thread *t, Buffer *out, const Directive *directive, Value object) {
    if (!object) return append_c_text(t, out, directive, "<NULL>");
    OWNED Value shown = convert_for_format(t, object, ascii_to_lower((uint8_t)directive->conversion));
    if (!shown) return false;
    Span text = str_span(shown);
    if (directive->precision >= 0) text.size = utf8_offset(text, (size_t)directive->precision);
    append_padded(out, directive, text);
    return true;
}

// With `#`, the name includes the module and the enclosing scopes.
static bool append_type_name(Thread *t, Buffer *out, const Directive *directive, const Type *type) {
    if (directive->flags[0] != '#') return append_c_text(t, out, directive, type->name);
    OWNED Value name = type_full_name(t, type);
    if (name) buffer_append_span(out, str_span(name));
    return name != VALUE_ERROR;
}

static bool append_directive(Thread *t, Buffer *out, const Directive *directive, va_list *arguments) {
    switch (directive->conversion) {
        case 's': return append_c_text(t, out, directive, va_arg(*arguments, const char *));
        case 'T': return append_type_name(t, out, directive, type_of(va_arg(*arguments, Value)));
        case 'N': return append_type_name(t, out, directive, va_arg(*arguments, const Type *));
        case 'S':
        case 'R':
        case 'A': return append_object(t, out, directive, va_arg(*arguments, Value));
        case 'c': buffer_append_code_point(out, va_arg(*arguments, uint32_t)); return true;
        case 'p': buffer_printf(out, "0x%zx", (size_t)va_arg(*arguments, void *)); return true;
        case '%': buffer_append_byte(out, '%'); return true;
        default:
            assert(directive->conversion && strchr("diuxXofeg", directive->conversion));
            append_number(out, directive, arguments);
            return true;
    }
}

Value str_vprintf(Thread *t, const char *format, va_list arguments) {
    if (!strchr(format, '%')) return str_from_c(t, format);
    BUFFER(out, &t->allocator);
    va_list rest;
    va_copy(rest, arguments);
    bool is_sound = true;
    for (const char *percent; is_sound && (percent = strchr(format, '%'));) {
        buffer_append_span(&out, span_between(format, percent));
        format = percent + 1;
        Directive directive = read_directive(&format, &rest);
        is_sound = append_directive(t, &out, &directive, &rest) && !out.failed;
    }
    va_end(rest);
    if (!is_sound) return VALUE_ERROR;
    buffer_append_c(&out, format);
    return str_from_buffer(t, &out);
}

Value str_printf(Thread *t, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Value result = str_vprintf(t, format, arguments);
    va_end(arguments);
    return result;
}
