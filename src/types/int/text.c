// Ints as text, and back. A number that is too long for one call of GMP is split by a power of the base.
#include <math.h>

#include "base/ascii.h"
#include "base/search.h"
#include "model/passes.h"
#include "types/bytes.h"
#include "types/float.h"
#include "types/int/view.h"
#include "types/number_format.h"
#include "types/str.h"

static bool exceeds_digit_limit(const Thread *t, size_t count) {
    return t->vm->int_max_str_digits > 0 && count > (size_t)t->vm->int_max_str_digits;
}

#define LIMIT_EXCEEDED "Exceeds the limit (%d digits) for integer string conversion"
#define LIMIT_ADVICE "; use sys.set_int_max_str_digits() to increase the limit"

// ---- Writing

// No more than the decimal digits of a number of this many bits, and at most 2 fewer.
static size_t least_decimal_digits(uint64_t bits) { return (size_t)((double)bits * (M_LN2 / M_LN10)); }

// Appends the digits of a nonzero magnitude.
static bool append_decimal(Thread *t, Buffer *out, Value v) {
    INT_VIEW(view, v);
    if (view.length <= limb_work(t).piece / 2) {
        SCOPED_MEMORY Limb *copy = memory_allocate(t, (view.length + 1) * sizeof(Limb));
        if (!copy || !buffer_reserve(out, (view.length + 1) * DECIMAL_DIGITS_PER_LIMB)) return false;
        memcpy(copy, view.limbs, view.length * sizeof(Limb));
        out->size += limbs_to_decimal(out->data + out->size, copy, view.length);
        return poll_for_stop(t, view.length * 16);
    }
    size_t low_count = least_decimal_digits(int_bit_length(v)) / 2;
    OWNED Value magnitude = int_absolute(t, v);
    OWNED Value scale = int_power(t, SMALL_INT(10), small_int((int64_t)low_count));
    OWNED Value high = VALUE_EMPTY;
    OWNED Value low = VALUE_EMPTY;
    if (!magnitude || !scale || !int_divide(t, magnitude, scale, &high, &low) ||
        !append_decimal(t, out, high)) {
        return false;
    }
    size_t start = out->size;
    if (low != SMALL_INT(0) && !append_decimal(t, out, low)) return false;
    format_pad(out, start, 0, &(FormatSpec){.fill = '0', .align = '>', .width = (ptrdiff_t)low_count});
    return !out->failed;
}

static bool append_decimal_within_limit(Thread *t, Buffer *out, Value v) {
    size_t start = out->size;
    if (!exceeds_digit_limit(t, least_decimal_digits(int_bit_length(v)))) {
        if (!append_decimal(t, out, v)) return false;
        if (!exceeds_digit_limit(t, out->size - start)) return true;
    }
    return raise_value_error(t, LIMIT_EXCEEDED LIMIT_ADVICE, t->vm->int_max_str_digits);
}

bool buffer_append_int_digits(Thread *t, Buffer *out, Value v, int base, bool upper_case) {
    INT_VIEW(view, v);
    if (base == 10 && view.length > 1) return append_decimal_within_limit(t, out, v);
    unsigned bits = (unsigned)__builtin_ctz((unsigned)base);
    size_t count =
        base == 10 ? decimal_digit_count(view_limb(&view, 0)) : (MAX(int_bit_length(v), 1) + bits - 1) / bits;
    if (!buffer_reserve(out, count)) return false;
    char *text = out->data + out->size;
    out->size += count;
    if (base == 10) {
        write_digits(text, view_limb(&view, 0), count);
        return true;
    }
    const char *alphabet = upper_case ? "0123456789ABCDEF" : "0123456789abcdef";
    for (size_t done = 0; done < count;) {
        Limb window = view_bits_at(&view, done * bits);
        for (size_t end = MIN(count, done + 16); done < end; done++, window >>= bits) {
            text[count - 1 - done] = alphabet[window & (Limb)(base - 1)];
        }
    }
    t->steps += count / 16;
    return true;
}

// The sign, the prefix and the digits. `type` is a format code. Returns the size of the first two, or -1.
static ptrdiff_t append_int(Thread *t, Buffer *out, Value v, char type, char sign, bool with_prefix) {
    size_t start = out->size;
    int base = type == 'b' ? 2 : type == 'o' ? 8 : type == 'x' || type == 'X' ? 16 : 10;
    if (int_sign(v) < 0) {
        buffer_append_byte(out, '-');
    } else if (sign && sign != '-') {
        buffer_append_byte(out, sign);
    }
    if (with_prefix && base != 10) buffer_append(out, (char[]){'0', type}, 2);
    ptrdiff_t prefix_size = (ptrdiff_t)(out->size - start);
    return buffer_append_int_digits(t, out, v, base, type == 'X') ? prefix_size : -1;
}

static Value word_with_prefix(Thread *t, int64_t n, unsigned bits, char type) {
    uint64_t rest = magnitude_of(n);
    size_t start = 2 + (n < 0), end = start + (63U - (unsigned)__builtin_clzll(rest | 1)) / bits + 1;
    Value result = str_new_ascii(t, end);
    if (!result) return VALUE_ERROR;
    char *text = as_str(result)->text;
    text[0] = '-';
    text[start - 2] = '0';
    text[start - 1] = type;
    for (; end > start; rest >>= bits) text[--end] = "0123456789abcdef"[rest & ((1U << bits) - 1)];
    return result;
}

Value int_to_text(Thread *t, Value v, int base, bool with_prefix) {
    if (base == 10 && is_small_int(v)) {
        int64_t n = small_int_value(v);
        if (n >= 0 && n < 10) return str_from_latin1((uint8_t)('0' + n));
        Value text = str_new_ascii(t, decimal_digit_count(magnitude_of(n)) + (n < 0));
        if (text) write_int64(as_str(text)->text, n);
        return text;
    }
    char type = (char)(base == 2 ? 'b' : base == 8 ? 'o' : base == 16 ? 'x' : 'd');
    if (is_small_int(v) && with_prefix)
        return word_with_prefix(t, small_int_value(v), (unsigned)__builtin_ctz((unsigned)base), type);
    if (base != 10 && !before_pass(t, int_bit_length(v) / 4)) return VALUE_ERROR;
    BUFFER(out, &t->allocator);
    return append_int(t, &out, v, type, 0, with_prefix) < 0 ? VALUE_ERROR : str_from_buffer(t, &out);
}

Value int_repr(Thread *t, Value self) { return int_to_text(t, self, 10, false); }

static bool append_character(Thread *t, Buffer *out, Value v, const FormatSpec *spec) {
    if (spec->sign) return raise_value_error(t, "Sign not allowed with integer format specifier 'c'");
    if (spec->alternate)
        return raise_value_error(t, "Alternate form (#) not allowed with integer format specifier 'c'");
    int64_t code_point;
    if (!index_to_int64(t, v, &code_point)) return false;
    if (code_point < 0 || code_point > 0x10FFFF)
        return raise_overflow_error(t, "%%c arg not in range(0x110000)");
    size_t start = out->size;
    format_append_fill(out, (uint32_t)code_point, 1);
    format_pad(out, start, 0, spec);
    return true;
}

static bool is_one_of(uint32_t c, const char *set) { return c - 1 < 127 && strchr(set, (int)c); }

bool buffer_append_int_formatted(Thread *t, Buffer *out, Value v, Span text) {
    if (text.size == 0 && is_small_int(v)) {
        buffer_append_int64(out, small_int_value(v));
        return true;
    }
    FormatSpec spec;
    if (!parse_format_spec(t, v, text, 'd', '>', &spec)) return false;
    if (spec.type != 'd' && !is_one_of(spec.type, "xXboncd")) {
        if (!is_one_of(spec.type, "eEfFgG%")) return raise_unknown_format_code(t, v, &spec);
        double d;
        return number_to_double(t, v, &d) && buffer_append_double_with_spec(t, out, d, &spec);
    }
    if (spec.precision >= 0) return raise_value_error(t, "Precision not allowed in integer format specifier");
    if (spec.no_negative_zero) {
        return raise_value_error(t, "Negative zero coercion (z) not allowed in integer format specifier");
    }
    if (spec.type == 'c') return append_character(t, out, v, &spec);
    size_t start = out->size;
    ptrdiff_t prefix_size = append_int(t, out, v, (char)spec.type, spec.sign, spec.alternate);
    return prefix_size >= 0 && finish_number(t, out, start, (size_t)prefix_size, &spec);
}

// ---- Reading

// Beyond every base if `c` is no digit.
static unsigned digit_value(uint8_t c) {
    if (ascii_is_digit(c)) return c - '0';
    return ascii_is_alpha(c) ? (c | 0x20U) - 'a' + 10 : UINT8_MAX;
}

static bool is_power_of_two(int base) { return (base & (base - 1)) == 0; }

// `values` are digits from 0 to `base - 1`.
static Value int_from_digits(Thread *t, const uint8_t *values, size_t count, int base) {
    size_t length = count * (size_t)(32 - __builtin_clz((unsigned)base - 1)) / LIMB_BITS + 2;
    if (is_power_of_two(base) || length <= limb_work(t).piece) {
        Int *result = poll_for_stop(t, count) ? int_start(t, length) : NULL;
        if (!result) return VALUE_ERROR;
        size_t used = limbs_from_digits(result->limbs, values, count, base);
        memset(result->limbs + used, 0, (length - used) * sizeof(Limb));
        return int_finish(t, result, length, false);
    }
    size_t low_count = count / 2;
    OWNED Value high = int_from_digits(t, values, count - low_count, base);
    OWNED Value scale = high ? int_power(t, small_int(base), small_int((int64_t)low_count)) : VALUE_ERROR;
    if (!int_update(t, &high, int_multiply, scale)) return VALUE_ERROR;
    return int_apply_steal(t, int_add, take(&high),
                           int_from_digits(t, values + count - low_count, low_count, base));
}

// Steps over a prefix such as "0x" if `base` allows it, and returns the base to read in.
static int read_base_prefix(Span *text, int base) {
    int letter = text->size > 1 && text->data[0] == '0' ? text->data[1] | 0x20 : 0;
    int named = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
    if (!named || (base != 0 && base != named)) return base ? base : 10;
    *text = span_after(*text, text->size > 2 && text->data[2] == '_' ? 3 : 2);
    return named;
}

// Converts leading digits eight at a time, and returns how many.
static size_t copy_decimal_blocks(char *values, Span text) {
    const uint64_t each = UINT64_C(0x0101010101010101);
    size_t done = 0;
    for (uint64_t block; done + sizeof block <= text.size; done += sizeof block) {
        memcpy(&block, text.data + done, sizeof block);
        block ^= '0' * each;
        if ((block | (block + 6 * each)) & (0xf0 * each)) break;
        memcpy(values + done, &block, sizeof block);
    }
    return done;
}

// VALUE_EMPTY with no exception if `text` is not a number.
static Value read_digits(Thread *t, Span text, int base) {
    BUFFER(values, &t->allocator);
    if (!buffer_reserve(&values, text.size)) return VALUE_ERROR;
    if (base == 10) values.size = copy_decimal_blocks(values.data, text);
    bool wants_digit = values.size == 0;
    for (size_t i = values.size; i < text.size; i++) {
        unsigned value = digit_value((uint8_t)text.data[i]);
        if (value >= (unsigned)base && (wants_digit || text.data[i] != '_')) return VALUE_EMPTY;
        wants_digit = text.data[i] == '_';
        if (!wants_digit) values.data[values.size++] = (char)value;
    }
    if (wants_digit) return VALUE_EMPTY;
    if (!is_power_of_two(base) && exceeds_digit_limit(t, values.size)) {
        return raise_value_error(t, LIMIT_EXCEEDED ": value has %zu digits" LIMIT_ADVICE,
                                 t->vm->int_max_str_digits, values.size);
    }
    return int_from_digits(t, (const uint8_t *)values.data, values.size, base);
}

// The usual case: plain digits that fit in a word.
static bool read_word(Span text, int base, int64_t *result) {
    *result = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned value = digit_value((uint8_t)text.data[i]);
        if (value >= (unsigned)base || mul_overflows(*result, base, result) ||
            add_overflows(*result, value, result)) {
            return false;
        }
    }
    return text.size > 0 && text.size <= LIMB_BITS;
}

static Value raise_invalid_literal(Thread *t, Span text, int base, Value source) {
    OWNED Value shown = source && is_str(source) ? retain(source)
                        : source                 ? bytes_from_span(t, (Span){text.data, MIN(text.size, 200)})
                                 : str_decode(t, (Span){text.data, MIN(text.size, 200)}, NULL, "replace");
    return shown ? raise_value_error(t, "invalid literal for int() with base %d: %.200R", base, shown)
                 : VALUE_ERROR;
}

Value int_parse(Thread *t, Span text, int given_base, Value source) {
    Span digits = strip_ascii_spaces(text);
    bool negative = digits.size > 0 && digits.data[0] == '-';
    if (digits.size > 0 && (negative || digits.data[0] == '+')) digits = span_after(digits, 1);
    int base = read_base_prefix(&digits, given_base);
    int64_t word;
    OWNED Value result =
        read_word(digits, base, &word) ? int_from_int64(t, word) : read_digits(t, digits, base);
    if (!result) return error_pending(t) ? VALUE_ERROR : raise_invalid_literal(t, text, given_base, source);
    bool looks_octal = given_base == 0 && base == 10 && digits.data[0] == '0' && result != SMALL_INT(0);
    if (looks_octal) return raise_invalid_literal(t, text, given_base, source);
    return negative ? int_negate(t, result) : take(&result);
}

Value int_from_text(Thread *t, Span text, int base) { return int_parse(t, text, base, VALUE_EMPTY); }

Value int_from_string_object(Thread *t, Value string, int base) {
    if (is_str(string) && str_is_ascii(string)) return int_parse(t, str_span(string), base, string);
    if (is_str(string)) {
        BUFFER(text, &t->allocator);
        buffer_append_as_ascii_number(&text, str_span(string));
        return text.failed ? VALUE_ERROR : int_parse(t, buffer_span(&text), base, string);
    }
    SCOPED_VIEW BufferView view = {0};
    return buffer_view_get(t, string, &view, BUFFER_SIMPLE) ? int_parse(t, view_span(&view), base, string)
                                                            : VALUE_ERROR;
}
