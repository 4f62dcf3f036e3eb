// Floats as decimal and hexadecimal text, and back.
#include <limits.h>
#include <math.h>

#include "base/ascii.h"
#include "base/search.h"
#include "types/float/internal.h"
#include "types/str.h"

// ---- Writing

static const DoubleStyle repr_style = {.type = 'r', .looks_like_float = true};

Value float_repr(Thread *t, Value self) {
    char text[DOUBLE_REPR_SIZE];
    return str_from_ascii(t, (Span){text, write_double_repr(text, float_value(self))});
}

bool double_style_of(Thread *t, const FormatSpec *spec, DoubleStyle *style) {
    *style = (DoubleStyle){
        .type = (char)spec->type,
        .precision = spec->precision < 0 ? 6 : (int)spec->precision,
        .alternate = spec->alternate,
        .looks_like_float = spec->type == 0,
        .no_negative_zero = spec->no_negative_zero,
        .sign = (char)(spec->sign == '-' ? 0 : spec->sign),
    };
    if (spec->type == 0) style->type = spec->precision < 0 ? 'r' : 'g';
    if (spec->type == 'n') style->type = 'g';
    if (spec->type == '%') style->type = 'f';
    return spec->precision <= INT_MAX || raise_value_error(t, "precision too big");
}

bool append_styled_double(Thread *t, Buffer *out, double d, DoubleStyle style, const FormatSpec *spec) {
    size_t start = out->size;
    buffer_append_double(out, spec->type == '%' ? d * 100 : d, style);
    if (spec->type == '%') buffer_append_byte(out, '%');
    return !out->failed && finish_number(t, out, start, !ascii_is_alnum((uint8_t)out->data[start]), spec);
}

bool buffer_append_double_with_spec(Thread *t, Buffer *out, double d, const FormatSpec *spec) {
    DoubleStyle style;
    return double_style_of(t, spec, &style) && append_styled_double(t, out, d, style, spec);
}

bool buffer_append_float_formatted(Thread *t, Buffer *out, Value v, Span text) {
    if (text.size == 0) {
        buffer_append_double(out, float_value(v), repr_style);
        return true;
    }
    FormatSpec spec;
    if (!parse_format_spec(t, v, text, 0, '>', &spec)) return false;
    if (spec.type > 127 || !strchr("feEFgGn%", (int)spec.type)) return raise_unknown_format_code(t, v, &spec);
    return buffer_append_double_with_spec(t, out, float_value(v), &spec);
}

Value float_to_hex(Thread *t, double d) {
    BUFFER(out, &t->allocator);
    if (!isfinite(d)) {
        buffer_append_double(&out, d, repr_style);
    } else if (d == 0) {
        buffer_append_c(&out, signbit(d) ? "-0x0.0p+0" : "0x0.0p+0");
    } else {
        int exponent = MAX(ilogb(d), -1022);
        unsigned long long bits = (unsigned long long)ldexp(fabs(d), 52 - exponent);
        buffer_printf(&out, "%s0x%llu.%013llxp%+d", d < 0 ? "-" : "", bits >> 52, bits & ((1ULL << 52) - 1),
                      exponent);
    }
    return str_from_buffer(t, &out);
}

// ---- Reading

bool remove_digit_separators(Buffer *text) {
    size_t size = 0;
    for (size_t i = 0; i < text->size; i++) {
        if (text->data[i] != '_') {
            text->data[size++] = text->data[i];
        } else if (size == 0 || !ascii_is_digit((uint8_t)text->data[size - 1]) || i + 1 == text->size ||
                   !ascii_is_digit((uint8_t)text->data[i + 1])) {
            return false;
        }
    }
    text->size = size;
    return true;
}

Value float_from_string_object(Thread *t, Value string) {
    double d;
    if (is_str(string) && parse_double(str_span(string), &d)) return float_new(t, d);
    BUFFER(text, &t->allocator);
    if (is_str(string)) {
        buffer_append_as_ascii_number(&text, str_span(string));
    } else {
        SCOPED_VIEW BufferView view = {0};
        if (!buffer_view_get(t, string, &view, BUFFER_SIMPLE)) return VALUE_ERROR;
        buffer_append_span(&text, view_span(&view));
    }
    if (text.failed) return VALUE_ERROR;
    if (remove_digit_separators(&text) && parse_double(strip_ascii_spaces(buffer_span(&text)), &d))
        return float_new(t, d);
    return raise_value_error(t, "could not convert string to float: %R", string);
}

// The value `bits * 2**exponent`. The lowest bit also stands for any digits that did not fit.
typedef struct HexNumber {
    uint64_t bits;
    int64_t exponent;
} HexNumber;

// Returns how many digits there were.
static size_t read_hex_digits(Span *text, HexNumber *number, bool is_fraction) {
    size_t count = 0;
    for (int digit; count < text->size && (digit = ascii_hex_value((uint8_t)text->data[count])) >= 0;
         count++) {
        bool fits = number->bits >> 58 == 0;
        number->bits = fits ? number->bits << 4 | (unsigned)digit : number->bits | (digit != 0);
        number->exponent += 4 * (!fits - is_fraction);
    }
    *text = span_after(*text, count);
    return count;
}

static bool skip(Span *text, char lower_case) {
    if (text->size == 0 || ascii_to_lower((uint8_t)text->data[0]) != (uint8_t)lower_case) return false;
    *text = span_after(*text, 1);
    return true;
}

static bool skip_sign(Span *text) { return !skip(text, '+') && skip(text, '-'); }  // True for a minus.

static bool read_hex_number(Span text, HexNumber *number) {
    if (text.size > 1 && text.data[0] == '0' && (text.data[1] | 0x20) == 'x') text = span_after(text, 2);
    size_t count = read_hex_digits(&text, number, false);
    if (skip(&text, '.')) count += read_hex_digits(&text, number, true);
    if (count == 0 || !skip(&text, 'p')) return count > 0 && text.size == 0;
    bool negative = skip_sign(&text);
    int64_t exponent = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!ascii_is_digit((uint8_t)text.data[i])) return false;
        exponent = MIN(exponent * 10 + (text.data[i] - '0'), INT64_MAX / 100);
    }
    number->exponent += negative ? -exponent : exponent;
    return text.size > 0;
}

static double round_hex_number(HexNumber number) {
    if (number.bits == 0 || number.exponent < -1074 - 62) return 0.0;
    int64_t dropped = MAX(64 - __builtin_clzll(number.bits) - 53, -1074 - number.exponent);
    if (dropped > 0) {
        uint64_t unit = UINT64_C(1) << dropped;
        number.bits = (number.bits + unit / 2 - 1 + ((number.bits & unit) != 0)) & -unit;
    }
    return ldexp((double)number.bits, (int)MIN(number.exponent, INT_MAX));
}

bool float_parse_hex(Thread *t, Span text, double *result) {
    text = strip_ascii_spaces(text);
    Span magnitude = text;
    bool negative = skip_sign(&magnitude);
    HexNumber number = {0};
    if (!read_hex_number(magnitude, &number)) {
        bool is_word =
            magnitude.size > 0 && ascii_is_alpha((uint8_t)magnitude.data[0]) && parse_double(text, result);
        return is_word || raise_value_error(t, "invalid hexadecimal floating-point string");
    }
    *result = negative ? -round_hex_number(number) : round_hex_number(number);
    return isfinite(*result) ||
           raise_overflow_error(t, "hexadecimal value too large to represent as a float");
}
