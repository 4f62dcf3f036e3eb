// `format % values`, for str, bytes and bytearray.
#include <limits.h>

#include "base/number_text.h"
#include "types/bytes/internal.h"
#include "types/number_format.h"
#include "types/str/internal.h"

typedef struct Formatter {
    Thread *t;
    Buffer *out;
    const char *start, *at, *end;
    bool is_binary;
    const Value *next, *last;  // The arguments that are left.
    Value mapping;             // VALUE_EMPTY if the operand is none.
    Value keyed;               // Owned: what the latest key gave.
} Formatter;

typedef struct Directive {
    bool is_left, has_zeros, alternate;
    char sign;
    uint32_t type;
    ptrdiff_t width, precision;  // -1 if not given.
} Directive;

static ALWAYS_INLINE Value next_argument_peek(Formatter *f) {
    return likely(f->next < f->last) ? *f->next++
                                     : raise_type_error(f->t, "not enough arguments for format string");
}

// ---- Reading a directive. The format ends with a NUL, so looking at `end` is safe.

static bool read_key(Formatter *f) {
    Thread *t = f->t;
    if (!f->mapping) return raise_type_error(t, "format requires a mapping");
    const char *start = ++f->at;
    for (size_t depth = 1; depth > 0; f->at++) {
        if (f->at == f->end) return raise_value_error(t, "incomplete format key");
        depth += (size_t)((*f->at == '(') - (*f->at == ')'));
    }
    OWNED Value key =
        text_from_span(t, f->is_binary ? TEXT_BYTES : TEXT_SURROGATES, span_between(start, f->at - 1));
    replace_steal(&f->keyed, key ? get_item(t, f->mapping, key) : VALUE_ERROR);
    f->next = &f->keyed;
    f->last = f->next + 1;
    return f->keyed != VALUE_ERROR;
}

static ALWAYS_INLINE bool read_amount(Formatter *f, bool is_width, ptrdiff_t *amount) {
    *amount = 0;
    if (*f->at == '*') {
        f->at++;
        Value v = next_argument_peek(f);
        if (!v) return false;
        if (!is_int(v)) return raise_type_error(f->t, "* wants int");
        if (is_width) return convert_size_slowly(f->t, v, amount);
        int narrow;
        if (!index_to_int(f->t, v, &narrow)) return false;
        *amount = MAX(narrow, 0);
        return true;
    }
    for (; ascii_is_digit((uint8_t)*f->at); f->at++) {
        if (mul_overflows(*amount, 10, amount) || add_overflows(*amount, *f->at - '0', amount) ||
            (!is_width && *amount > INT_MAX)) {
            return raise_value_error(f->t, "%s too big",
                                     is_width       ? "width"
                                     : f->is_binary ? "prec"
                                                    : "precision");
        }
    }
    return true;
}

static bool read_directive(Formatter *f, Directive *d) {
    if (*f->at == '(' && !read_key(f)) return false;
    for (;; f->at++) {
        if (*f->at == '-')
            d->is_left = true;
        else if (*f->at == '0')
            d->has_zeros = true;
        else if (*f->at == '#')
            d->alternate = true;
        else if (*f->at == '+' || *f->at == ' ')
            d->sign = (char)MAX(d->sign, *f->at);
        else
            break;
    }
    if (!read_amount(f, true, &d->width)) return false;
    if (d->width < 0) {
        d->is_left = true;
        d->width = d->width == PTRDIFF_MIN ? PTRDIFF_MAX : -d->width;
    }
    if (*f->at == '.' && (f->at++, !read_amount(f, false, &d->precision))) return false;
    if (*f->at == 'h' || *f->at == 'l' || *f->at == 'L') f->at++;
    if (f->at == f->end) return raise_value_error(f->t, "incomplete format");
    d->type = text_next(f->is_binary ? TEXT_BYTES : TEXT_UNICODE, &f->at);
    return true;
}

// ---- Writing

static void append_text(Formatter *f, const Directive *d, Span text, size_t length) {
    if ((size_t)d->precision < length) {
        text.size = length == text.size ? (size_t)d->precision : utf8_offset(text, (size_t)d->precision);
        length = (size_t)d->precision;
    }
    size_t padding = d->width > (ptrdiff_t)length ? (size_t)d->width - length : 0;
    if (padding && !d->is_left) buffer_append_repeated(f->out, ' ', padding);
    buffer_append_span(f->out, text);
    if (padding && d->is_left) buffer_append_repeated(f->out, ' ', padding);
}

static void pad_number(Formatter *f, const Directive *d, size_t start, size_t prefix_size) {
    if (d->width <= (ptrdiff_t)(f->out->size - start)) return;
    bool has_zeros = d->has_zeros && !d->is_left;
    FormatSpec spec = {.fill = has_zeros ? '0' : ' ',
                       .align = (char)(d->is_left  ? '<'
                                       : has_zeros ? '='
                                                   : '>'),
                       .width = d->width};
    format_pad(f->out, start, prefix_size, &spec);
}

static bool append_converted(Formatter *f, const Directive *d, Value v, uint32_t conversion) {
    if (d->width <= 0 && d->precision < 0 && (!is_pointer(v) || conversion == 'r'))
        return buffer_append_repr(f->t, f->out, v);
    OWNED Value text =
        conversion == 's' && is_exact_str(v) ? retain(v) : convert_for_format(f->t, v, conversion);
    if (text) append_text(f, d, str_span(text), str_length(text));
    return text != VALUE_ERROR;
}

static bool append_binary(Formatter *f, const Directive *d, Value v) {
    Thread *t = f->t;
    OWNED Value bytes = is_bytes(v) || is_bytearray(v) ? retain(v) : bytes_by_special_method(t, v);
    if (!bytes && !error_pending(t)) {
        if (!has_buffer(v)) {
            return raise_type_error(
                t, "%%b requires a bytes-like object, or an object that implements __bytes__, not '%T'", v);
        }
        bytes = bytes_from_object(t, v);
    }
    if (bytes) append_text(f, d, binary_span(bytes), binary_span(bytes).size);
    return bytes != VALUE_ERROR;
}

static Value integer_argument(Formatter *f, uint32_t type, Value v) {
    if (is_int(v)) return retain(v);
    bool is_exact = type == 'o' || type == 'x' || type == 'X';
    const NumberSlots *slots = &type_of(v)->number;
    if (slots->index || slots->to_int || slots->to_float) {
        Value number = is_exact ? number_index(f->t, v) : int_from_object(f->t, v);
        if (number || !error_catch(f->t, &type_error_type)) return number;
    }
    return raise_type_error(f->t, "%%%c format: %s is required, not %T", type,
                            is_exact ? "an integer" : "a real number", v);
}

static bool append_integer(Formatter *f, const Directive *d, Value v) {
    OWNED Value number = integer_argument(f, d->type, v);
    if (!number) return false;
    if (d->precision > INT_MAX - 3) return raise_overflow_error(f->t, "precision too large");
    Buffer *out = f->out;
    size_t start = out->size;
    int base = d->type == 'o' ? 8 : (d->type | 0x20) == 'x' ? 16 : 10;
    char sign = (char)(int_sign(number) < 0 ? '-' : d->sign);
    if (sign) buffer_append_byte(out, sign);
    if (d->alternate && base != 10) buffer_append(out, (char[]){'0', (char)d->type}, 2);
    size_t digits_start = out->size;
    if (!buffer_append_int_digits(f->t, out, number, base, d->type == 'X')) return false;
    if (d->precision > 0)
        format_pad(out, digits_start, 0, &(FormatSpec){.fill = '0', .align = '>', .width = d->precision});
    pad_number(f, d, start, digits_start - start);
    return true;
}

static bool append_float(Formatter *f, const Directive *d, Value v) {
    double number;
    if (!convert_Double(f->t, v, &number, (ParameterSite){0})) {
        return f->is_binary && error_catch(f->t, &exception_type) &&
               raise_type_error(f->t, "float argument required, not %T", v);
    }
    size_t start = f->out->size;
    DoubleStyle style = {.type = (char)d->type,
                         .precision = d->precision < 0 ? 6 : (int)d->precision,
                         .alternate = d->alternate,
                         .sign = d->sign};
    buffer_append_double(f->out, number, style);
    if (!f->out->failed) pad_number(f, d, start, d->sign || f->out->data[start] == '-');
    return true;
}

static bool read_character(Formatter *f, Value v, ptrdiff_t *c) {
    Thread *t = f->t;
    const char *wanted =
        f->is_binary ? "an integer in range(256) or a single byte" : "an int or a unicode character";
    if (type_has(v, f->is_binary ? TYPE_IS_BYTES | TYPE_IS_BYTEARRAY : TYPE_IS_STR)) {
        Text text = f->is_binary ? text_of_binary(v) : text_of_str(v);
        if (text_length(&text) != 1) {
            const char *found = is_str(v) ? "string" : is_bytes(v) ? "bytes object" : "bytearray object";
            return raise_type_error(t, "%%c requires %s, not a %s of length %zu", wanted, found,
                                    text_length(&text));
        }
        *c = text_next(text.kind, &text.span.data);
        return true;
    }
    if (!has_index(v) || !index_to_size(t, v, NULL, c)) {
        if (error_pending(t) && (f->is_binary || !error_catch(t, &type_error_type))) return false;
        return raise_type_error(t, "%%c requires %s, not %#T", wanted, v);
    }
    if ((size_t)*c <= (f->is_binary ? 255 : MAX_CODE_POINT)) return true;
    return raise_overflow_error(t, "%%c arg not in range(%s)", f->is_binary ? "256" : "0x110000");
}

static bool append_character(Formatter *f, Directive *d, Value v) {
    ptrdiff_t c = 0;
    if (!read_character(f, v, &c)) return false;
    char text[UTF8_MAX_SIZE] = {(char)c};
    d->precision = -1;
    append_text(f, d, (Span){text, f->is_binary ? 1 : utf8_encode(text, (uint32_t)c)}, 1);
    return true;
}

static COLD bool raise_unsupported(Formatter *f, uint32_t type) {
    Span read = span_between(f->start, f->at);
    return raise_value_error(f->t, "unsupported format character '%c' (0x%x) at index %zu",
                             f->is_binary || (type >= 31 && type <= 126) ? type : '?', type,
                             (f->is_binary ? read.size : utf8_length(read)) - 1);
}

static ALWAYS_INLINE bool append_directive(Formatter *f) {
    Directive d = {.precision = -1};
    if (*f->at == 's' || *f->at == 'd') {
        d.type = (uint8_t)*f->at++;
    } else if (!read_directive(f, &d)) {
        return false;
    }
    Value v = next_argument_peek(f);
    if (!v) return false;
    switch (d.type) {
        case 's': return f->is_binary ? append_binary(f, &d, v) : append_converted(f, &d, v, 's');
        case 'b': return f->is_binary ? append_binary(f, &d, v) : raise_unsupported(f, d.type);
        case 'r':
        case 'a': return append_converted(f, &d, v, f->is_binary ? 'a' : d.type);
        case 'd':
            if (!is_small_int(v) || d.width || d.sign || d.precision > 0) return append_integer(f, &d, v);
            buffer_append_int64(f->out, small_int_value(v));
            return true;
        case 'i':
        case 'u':
        case 'o':
        case 'x':
        case 'X': return append_integer(f, &d, v);
        case 'e':
        case 'E':
        case 'f':
        case 'F':
        case 'g':
        case 'G': return append_float(f, &d, v);
        case 'c': return append_character(f, &d, v);
        default: return raise_unsupported(f, d.type);
    }
}

static bool append_all(Formatter *f) {
    while (f->at < f->end) {
        const char *percent = *f->at == '%' ? f->at : memchr(f->at, '%', (size_t)(f->end - f->at));
        buffer_append_span(f->out, span_between(f->at, percent ? percent : f->end));
        if (!percent) break;
        f->at = percent + 1;
        if (*f->at == '%') {
            buffer_append_byte(f->out, *f->at++);
        } else if (f->out->failed || !append_directive(f) || !poll_step(f->t)) {
            return false;
        }
    }
    return f->next == f->last || f->mapping ||
           raise_type_error(f->t, "not all arguments converted during %s formatting",
                            f->is_binary ? "bytes" : "string");
}

Value text_percent_format(Thread *t, Value format, Value values) {
    Text text = is_str(format) ? text_of_str(format) : text_of_binary(format);
    // Python code that runs on the way could change a bytearray.
    OWNED Value copy = text.kind == TEXT_BYTEARRAY ? bytes_from_span(t, text.span) : VALUE_NONE;
    if (!copy) return VALUE_ERROR;
    Span span = copy == VALUE_NONE ? text.span : bytes_span(copy);
    BUFFER(out, &t->allocator);
    Formatter f = {.t = t,
                   .out = &out,
                   .start = span.data,
                   .at = span.data,
                   .end = span_end(span),
                   .is_binary = !kind_is_str(text.kind),
                   .next = &values,
                   .last = &values + 1};
    if (is_tuple(values)) {
        f.next = tuple_items(values);
        f.last = f.next + tuple_length(values);
    } else if (is_mapping(values) &&
               !type_has(values,
                         f.is_binary ? TYPE_IS_STR | TYPE_IS_BYTES | TYPE_IS_BYTEARRAY : TYPE_IS_STR)) {
        f.mapping = values;
    }
    bool is_done = append_all(&f);
    release(f.keyed);
    return is_done ? text_from_buffer(t, MAX(text.kind, TEXT_SURROGATES), &out) : VALUE_ERROR;
}
