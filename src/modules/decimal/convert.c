// Decimals from and to ints, floats, tuples and text.
#include "modules/module.h"

#if __has_include(<mpdecimal.h>)
#include <math.h>

#include "base/ascii.h"
#include "base/unicode.h"
#include "base/utf8.h"
#include "modules/decimal/decimal.h"
#include "types/int/view.h"
#include "types/sequence.h"

Value decimal_new(Thread *t, const Type *type, const mpd_t *number) {
    size_t length = (size_t)number->len, extra = length > 1 ? length * sizeof(mpd_uint_t) : 0;
    Decimal *self = type == &decimal_type ? object_new_raw(t, type, POOL_PLAIN, sizeof(Decimal) + extra)
                                          : object_new(t, type, extra);
    if (!self) return VALUE_ERROR;
    self->number = *number;
    self->number.flags = (number->flags & (MPD_NEG | MPD_SPECIAL)) | MPD_STATIC | MPD_CONST_DATA;
    self->number.alloc = number->len;
    self->number.data = extra ? (mpd_uint_t *)((char *)self + type->size) : &self->word;
    self->word = length ? number->data[0] : 0;
    if (extra) memcpy(self->number.data, number->data, extra);
    t->steps += length;
    return as_value(self);
}

bool check_digits(Thread *t, int64_t digits, int64_t most) {
    return likely(!t->vm->limited) || digits <= most ||
           raise_overflow_error(t, "under limits, this decimal operation takes at most %ld digits", most);
}

// ---- From text

// With no `context` there can be no error in the text. If it does not `round`, the text must fit exactly.
static Value parse(Thread *t, const Type *type, Buffer *text, Value context, bool rounds) {
    mpd_context_t widest;
    uint32_t status = 0;
    SCRATCH(number);
    mpdec.mpd_maxcontext(&widest);
    buffer_append_byte(text, 0);
    if (text->failed) return VALUE_ERROR;
    mpdec.mpd_qset_string(number, text->data, rounds ? &as_context(context)->settings : &widest, &status);
    bool is_lossy = !rounds && (status & (MPD_Inexact | MPD_Rounded | MPD_Clamped));
    if (!rounds) status = (status | (is_lossy ? MPD_Invalid_operation : 0)) & MPD_Errors;
    if (status & MPD_Malloc_error) return raise_memory_error(t);
    OWNED Value signalled = status ? context_or_current(t, context) : VALUE_NONE;
    if (!signalled || (status && !context_signal(t, signalled, status))) return VALUE_ERROR;
    return is_lossy ? decimal_from_word(t, type, MPD_NAN, 0, 0) : decimal_new(t, type, number);
}

// The usual literal: a sign, a point and at most a word's digits. VALUE_EMPTY, with no exception, for others.
static Value parse_plain(Thread *t, const Type *type, Span text) {
    if (text.size > MPD_RDIGITS) return VALUE_EMPTY;
    bool negative = text.data[0] == '-';
    const char *point = NULL, *end = text.data + text.size;
    mpd_uint_t word = 0;
    for (const char *at = text.data + negative; at < end; at++) {
        if (ascii_is_digit((uint8_t)*at)) {
            word = word * 10 + (mpd_uint_t)(*at - '0');
        } else if (*at == '.' && !point) {
            point = at;
        } else {
            return VALUE_EMPTY;
        }
    }
    if (text.size == (size_t)negative + (point != NULL)) return VALUE_EMPTY;
    return decimal_from_word(t, type, negative, word, point ? point + 1 - end : 0);
}

// The constructor allows underscores anywhere, and spaces around the number.
static Value decimal_from_text(Thread *t, const Type *type, Value source, Value context, bool rounds) {
    Value plain = rounds ? VALUE_EMPTY : parse_plain(t, type, str_span(source));
    if (plain || error_pending(t)) return plain;
    const char *at = str_text(source), *end = at + str_size(source);
    for (const char *next = at; !rounds && at < end && unicode_is(utf8_next(&next), UNICODE_SPACE);)
        at = next;
    for (const char *last = end; !rounds && at < end && unicode_is(utf8_previous(&last), UNICODE_SPACE);)
        end = last;
    BUFFER(text, &t->allocator);
    while (at < end) {
        uint32_t c = utf8_next(&at);
        int digit = c < 128 ? -1 : unicode_decimal_value(c);
        if (c != '_' || rounds)
            buffer_append_byte(&text, digit >= 0 ? '0' + digit : c == 0 || c >= 128 ? '?' : (int)c);
    }
    return parse(t, type, &text, context, rounds);
}

static Value decimal_from_parts(Thread *t, const Type *type, Value parts, Value context, bool rounds) {
    if (sequence_length(parts) != 3) return raise_value_error(t, "argument must be a sequence of length 3");
    Value sign = sequence_items(parts)[0], digits = sequence_items(parts)[1],
          exponent = sequence_items(parts)[2];
    if (!is_int(sign) || int_sign(sign) < 0 || int_bit_length(sign) > 1)
        return raise_value_error(t, "sign must be an integer with the value 0 or 1");
    const char *special = !is_str(exponent)             ? ""
                          : str_equals_c(exponent, "F") ? "Inf"
                          : str_equals_c(exponent, "n") ? "NaN"
                          : str_equals_c(exponent, "N") ? "sNaN"
                                                        : NULL;
    int64_t power = 0;
    if (!special)
        return raise_value_error(t, "string argument in the third position must be 'F', 'n' or 'N'");
    if (!*special && !is_int(exponent)) return raise_value_error(t, "exponent must be an integer");
    if (!*special && !index_to_int64(t, exponent, &power)) return VALUE_ERROR;
    BUFFER(text, &t->allocator);
    buffer_printf(&text, "%c%s", int_sign(sign) ? '-' : '+', *special ? special : "0");
    bool is_valid = is_list(digits) || is_tuple(digits);
    for (size_t i = 0; is_valid && i < sequence_length(digits); i++) {
        Value digit = sequence_items(digits)[i];
        is_valid = is_int(digit) && int_sign(digit) >= 0 && int_order(digit, SMALL_INT(9)) <= 0;
        if (is_valid && *special != 'I') buffer_append_byte(&text, '0' + (int)int_low_bits(digit));
    }
    if (!is_valid) return raise_value_error(t, "coefficient must be a tuple of digits");
    if (!*special) buffer_printf(&text, "E%ld", power);
    return parse(t, type, &text, context, rounds);
}

// ---- From numbers

static Value decimal_from_scaled_int(Thread *t, const Type *type, Value number, bool negative,
                                     int64_t exponent) {
    if (is_small_int(number))
        return decimal_from_word(t, type, negative, magnitude_of(small_int_value(number)), exponent);
    INT_VIEW(view, number);
    if (view.length == 0) return decimal_from_word(t, type, negative, 0, exponent);
    size_t room = (view.length + 1) * DECIMAL_DIGITS_PER_LIMB;
    SCOPED_MEMORY Limb *limbs = check_digits(t, (int64_t)room, LIMITED_DIGITS)
                                    ? memory_allocate(t, (view.length + 1) * sizeof(Limb))
                                    : NULL;
    BUFFER(text, &t->allocator);
    buffer_append_byte(&text, negative ? '-' : '+');
    if (!limbs || !buffer_reserve(&text, room)) return VALUE_ERROR;
    memcpy(limbs, view.limbs, view.length * sizeof(Limb));
    text.size += limbs_to_decimal(text.data + text.size, limbs, view.length);
    buffer_printf(&text, "E%ld", exponent);
    return parse(t, type, &text, VALUE_NONE, false);
}

Value decimal_from_int(Thread *t, const Type *type, Value number) {
    return decimal_from_scaled_int(t, type, number, int_sign(number) < 0, 0);
}

// An odd number over 2**k is that number times 5**k over 10**k.
Value decimal_from_double(Thread *t, const Type *type, double d) {
    if (!isfinite(d)) return decimal_from_word(t, type, isnan(d) ? MPD_NAN : MPD_INF | (d < 0), 0, 0);
    int exponent = 0;
    int64_t mantissa = (int64_t)ldexp(frexp(fabs(d), &exponent), 53);
    int zeros = mantissa ? __builtin_ctzll((uint64_t)mantissa) : 53;
    exponent += zeros - 53;
    Value scale =
        int_power(t, small_int(exponent < 0 ? 5 : 2), small_int(exponent < 0 ? -exponent : exponent));
    OWNED Value coefficient = int_apply_steal(t, int_multiply, scale, small_int(mantissa >> zeros));
    return coefficient ? decimal_from_scaled_int(t, type, coefficient, signbit(d), MIN(exponent, 0))
                       : VALUE_ERROR;
}

Value decimal_rounded(Thread *t, Value decimal, Value context) {
    const mpd_context_t *settings = &as_context(context)->settings;
    uint32_t status = 0;
    SCRATCH(result);
    if (!check_digits(t, settings->clamp ? settings->prec : 0, LIMITED_DIGITS)) return VALUE_ERROR;
    if (mpdec.mpd_qcopy(result, number_of(decimal), &status)) mpdec.mpd_qfinalize(result, settings, &status);
    return decimal_result(t, context, result, status);
}

static Value exact_decimal(Thread *t, const Type *type, Value source, Value context) {
    if (is_decimal(source))
        return type == &decimal_type && is_exactly(source, type) ? retain(source)
                                                                 : decimal_new(t, type, number_of(source));
    if (is_int(source)) return decimal_from_int(t, type, source);
    if (!is_float(source))
        return raise_type_error(t, "conversion from %T to Decimal is not supported", source);
    OWNED Value signalled = context_or_current(t, context);
    return signalled && context_signal(t, signalled, FLOAT_OPERATION)
               ? decimal_from_double(t, type, float_value(source))
               : VALUE_ERROR;
}

Value decimal_from_object(Thread *t, const Type *type, Value source, Value context, bool rounds) {
    if (is_str(source)) return decimal_from_text(t, type, source, context, rounds);
    if (is_list(source) || is_tuple(source)) return decimal_from_parts(t, type, source, context, rounds);
    OWNED Value exact = exact_decimal(t, type, source, context);
    if (!exact || !rounds) return take(&exact);
    const mpd_context_t *settings = &as_context(context)->settings;
    if (!is_nan(number_of(exact)) || number_of(exact)->digits <= settings->prec - settings->clamp)
        return decimal_rounded(t, exact, context);
    return context_signal(t, context, MPD_Conversion_syntax) ? decimal_from_word(t, type, MPD_NAN, 0, 0)
                                                             : VALUE_ERROR;
}

Value decimal_operand(Thread *t, Value v) {
    if (is_decimal(v)) return retain(v);
    return is_int(v) ? decimal_from_int(t, &decimal_type, v)
                     : raise_type_error(t, "conversion from %T to Decimal is not supported", v);
}

// ---- To ints

void buffer_append_coefficient(Buffer *out, const mpd_t *number) {
    if (!buffer_reserve(out, (size_t)number->len * MPD_RDIGITS)) return;
    for (int64_t i = number->len; i-- > 0;) {
        size_t count = i + 1 == number->len ? decimal_digit_count(number->data[i]) : MPD_RDIGITS;
        write_digits(out->data + out->size, number->data[i], count);
        out->size += count;
    }
}

Value coefficient_of(Thread *t, const mpd_t *number) {
    if (number->len == 1)
        return int_from_int128(t, is_negative(number) ? -(__int128)number->data[0] : number->data[0]);
    BUFFER(digits, &t->allocator);
    buffer_append_coefficient(&digits, number);
    Int *result = !digits.failed && check_digits(t, number->digits, LIMITED_DIGITS)
                      ? int_start(t, (size_t)number->len + 2)
                      : NULL;
    if (!result) return VALUE_ERROR;
    for (size_t i = 0; i < digits.size; i++) digits.data[i] -= '0';
    return int_finish(t, result, limbs_from_digits(result->limbs, (uint8_t *)digits.data, digits.size, 10),
                      is_negative(number));
}

Value decimal_to_int(Thread *t, Value self, int rounding) {
    if (is_nan(number_of(self))) return raise_value_error(t, "cannot convert NaN to integer");
    if (is_special(number_of(self))) return raise_overflow_error(t, "cannot convert Infinity to integer");
    mpd_context_t widest;
    uint32_t status = 0;
    SCRATCH(whole);
    mpdec.mpd_maxcontext(&widest);
    widest.round = rounding;
    mpdec.mpd_qround_to_int(whole, number_of(self), &widest, &status);
    if (status & MPD_Malloc_error) return raise_memory_error(t);
    Value coefficient = coefficient_of(t, whole);
    if (!coefficient || whole->exp == 0 || is_zero(whole)) return coefficient;
    return int_apply_steal(t, int_multiply, coefficient, int_power(t, SMALL_INT(10), small_int(whole->exp)));
}

// ---- To text

static Value text_from_library(Thread *t, char *text) {
    Value result = str_decode(t, span_from_c(text), NULL, NULL);
    (*mpdec.mpd_free)(text);
    return result;
}

Value decimal_to_text(Thread *t, const mpd_t *number, bool capitals, bool engineering) {
    if (number->len == 1 && !is_special(number) && number->exp <= 0 && number->exp + number->digits > -6) {
        char text[2 * MPD_RDIGITS], *at = text + is_negative(number);
        size_t places = (size_t)-number->exp, digits = MAX((size_t)number->digits, places + 1);
        text[0] = '-';
        memset(at, '0', digits);
        write_digits(at + digits - number->digits, number->data[0], (size_t)number->digits);
        memmove(at + digits - places + 1, at + digits - places, places);
        at[digits - places] = '.';
        return str_from_ascii(t, (Span){text, is_negative(number) + digits + (places > 0)});
    }
    char *text;
    return (engineering ? mpdec.mpd_to_eng_size : mpdec.mpd_to_sci_size)(&text, number, capitals) < 0
               ? raise_memory_error(t)
               : text_from_library(t, text);
}

// For what the library's format specifiers lack, such as '#' and grouping with '_'.
static Value format_in_python(Thread *t, Value self, Value spec, Value context) {
    OWNED Value decimal_class = import_attribute(t, "_pydecimal", NAME(Decimal));
    OWNED Value context_class =
        decimal_class ? import_attribute(t, "_pydecimal", NAME(Context)) : VALUE_ERROR;
    OWNED Value twin_context =
        context_class ? CALL(t, context_class, VALUE_NONE, rounding_name(as_context(context)->settings.round),
                             VALUE_NONE, VALUE_NONE, small_int(as_context(context)->capitals))
                      : VALUE_ERROR;
    OWNED Value text = twin_context ? decimal_to_text(t, number_of(self), true, false) : VALUE_ERROR;
    OWNED Value twin = text ? CALL(t, decimal_class, text) : VALUE_ERROR;
    Value result = twin ? CALL_METHOD(t, twin, NAME(__format__), spec, twin_context) : VALUE_ERROR;
    return result || !error_catch(t, &value_error_type) ? result
                                                        : raise_value_error(t, "invalid format string");
}

static bool override_locale(Thread *t, Value conventions, mpd_spec_t *spec) {
    const Value keys[] = {NAME(decimal_point), NAME(thousands_sep), NAME(grouping)};
    const char **places[] = {&spec->dot, &spec->sep, &spec->grouping};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        Value text = dict_peek_name(conventions, keys[i]);
        if (text && !is_str(text)) return raise_type_error(t, "bad argument type for built-in operation");
        if (text) *places[i] = str_text(text);
    }
    return mpdec.mpd_validate_lconv(spec) == 0 || raise_value_error(t, "invalid override dict");
}

METHOD(decimal_format, "__format__", "As text, by a format specifier.", POS(Value, format_spec),
       POS_OR(Value, override, VALUE_EMPTY)) {
    if (!is_str(format_spec)) return raise_type_error(t, "format arg must be str");
    if (override && !is_dict(override)) return raise_type_error(t, "optional argument must be a dict");
    OWNED Value context = current_context(t);
    mpd_spec_t spec;
    if (!context) return VALUE_ERROR;
    if (strlen(str_text(format_spec)) != str_size(format_spec) ||
        !mpdec.mpd_parse_fmt_str(&spec, str_text(format_spec), as_context(context)->capitals)) {
        return format_in_python(t, self, format_spec, context);
    }
    if (str_size(format_spec) && str_text(format_spec)[str_size(format_spec) - 1] == 'N' &&
        !warn(t, &deprecation_warning_type, 1,
              "Format specifier 'N' is deprecated and slated for removal in Python 3.18"))
        return VALUE_ERROR;
    int64_t padding = strchr("fF%", spec.type) ? (int64_t)magnitude_of(number_of(self)->exp) : 0;
    if ((override && !override_locale(t, override, &spec)) ||
        !check_digits(t, MAX(MAX(spec.min_width, spec.prec), padding), LIMITED_DIGITS))
        return VALUE_ERROR;
    uint32_t status = 0;
    char *text = mpdec.mpd_qformat_spec(number_of(self), &spec, &as_context(context)->settings, &status);
    if (text) return text_from_library(t, text);
    return status & MPD_Malloc_error
               ? raise_memory_error(t)
               : raise_value_error(t, "format specification exceeds internal limits of _decimal");
}
#endif
