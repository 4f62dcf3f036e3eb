// Bytes as hexadecimal digits, and back.
#include "types/bytes/hex.h"

#include "types/bytes/internal.h"

typedef uint16_t Pairs __attribute__((vector_size(BLOCK_SIZE)));
typedef uint8_t HalfBlock __attribute__((vector_size(BLOCK_SIZE / 2)));

static char *write_hex_pairs(char *out, Span bytes) {
    size_t i = 0;
    for (HalfBlock half; i + sizeof half <= bytes.size; i += sizeof half, out += BLOCK_SIZE) {
        memcpy(&half, bytes.data + i, sizeof half);
        Pairs wide = __builtin_convertvector(half, Pairs);
        Block values = (Block)(wide >> 4 | (wide & 15) << 8);
        block_store(out, values + '0' + ((values > 9) & ('a' - '0' - 10)));
    }
    for (; i < bytes.size; i++) {
        *out++ = ascii_hex_digit((uint8_t)bytes.data[i] >> 4);
        *out++ = ascii_hex_digit((uint8_t)bytes.data[i]);
    }
    return out;
}

size_t read_hex_pairs(char *out, Span digits) {
    size_t count = 0;
    for (; 2 * count + BLOCK_SIZE <= digits.size; count += sizeof(HalfBlock)) {
        Block text = block_load(digits.data + 2 * count), lower = text | 0x20;
        Block letters = (lower >= 'a') & (lower <= 'f');
        if (block_mask(letters | ((text >= '0') & (text <= '9'))) != 0xFFFF) break;
        Pairs values = (Pairs)((text & 15) + (letters & 9));
        HalfBlock half = __builtin_convertvector(values << 4 | values >> 8, HalfBlock);
        memcpy(out + count, &half, sizeof half);
    }
    for (; 2 * count + 2 <= digits.size; count++) {
        int high = ascii_hex_value((uint8_t)digits.data[2 * count]),
            low = ascii_hex_value((uint8_t)digits.data[2 * count + 1]);
        if ((high | low) < 0) break;
        out[count] = (char)(high << 4 | low);
    }
    return count;
}

static bool read_separator(Thread *t, Value separator, TextKind kind, char *byte) {
    bool is_text = is_str(separator) || is_bytes(separator);
    Text text = !is_text ? (Text){0} : is_str(separator) ? text_of_str(separator) : text_of_binary(separator);
    ptrdiff_t length = object_length(t, separator);
    if (length < 0) return false;
    if (length != 1 || (is_text && text_length(&text) != 1))
        return raise_value_error(t, "sep must be length 1.");
    if (!is_text) return raise_type_error(t, "sep must be str or bytes.");
    uint32_t c = text_next(text.kind, &text.span.data);
    *byte = (char)c;
    return c < (kind == TEXT_ASCII ? 128U : 256U) || raise_value_error(t, "sep must be ASCII.");
}

Value hex_of_bytes(Thread *t, Span bytes, Value separator, int group_size, TextKind kind) {
    char between = 0, *out;
    if (separator && !read_separator(t, separator, kind, &between)) return VALUE_ERROR;
    size_t group =
        separator && group_size ? (size_t)(group_size < 0 ? -(int64_t)group_size : group_size) : SIZE_MAX;
    size_t separator_count = bytes.size > group ? (bytes.size - 1) / group : 0,
           size = 2 * bytes.size + separator_count;
    OWNED Value result = text_allocate(t, kind, size, size, &out);
    if (!result || !text_poll_scan(t, size)) return VALUE_ERROR;
    size_t next = group_size > 0 ? bytes.size - separator_count * group : group;
    for (; separator_count > 0; separator_count--, next = group) {
        out = write_hex_pairs(out, (Span){bytes.data, next});
        *out++ = between;
        bytes = span_after(bytes, next);
    }
    write_hex_pairs(out, bytes);
    return take(&result);
}

METHOD(binary_hex, "hex", "Two hexadecimal digits for each byte, with sep between groups.",
       ARG_OR(Value, sep, VALUE_EMPTY), ARG_OR(Int, bytes_per_sep, 1)) {
    SCOPED_VIEW BufferView view = {0};
    if (!view_bytes(t, self, &view)) return VALUE_ERROR;
    return hex_of_bytes(t, view_span(&view), sep, bytes_per_sep, TEXT_ASCII);
}

static Value raise_not_hexadecimal(Thread *t, size_t position) {
    return raise_value_error(t, "non-hexadecimal number found in fromhex() arg at position %zu", position);
}

static Value bytes_from_hex(Thread *t, Span text) {
    OWNED Value result = bytes_new(t, text.size / 2);
    if (!result || !text_poll_scan(t, text.size)) return VALUE_ERROR;
    size_t size = 0;
    for (size_t at = 0;; at++) {
        size_t count = read_hex_pairs(as_bytes(result)->data + size, span_after(text, at));
        size += count;
        at += 2 * count;
        if (at == text.size) return bytes_resize(t, &result, size) ? take(&result) : VALUE_ERROR;
        if (ascii_is_space((uint8_t)text.data[at])) continue;
        if (ascii_hex_value((uint8_t)text.data[at]) < 0) return raise_not_hexadecimal(t, at);
        if (at + 1 < text.size) return raise_not_hexadecimal(t, at + 1);
        return raise_value_error(t, "fromhex() arg must contain an even number of hexadecimal digits");
    }
}

CLASS_METHOD(binary_fromhex, "fromhex", "The bytes that pairs of hexadecimal digits stand for.",
             POS(Value, string)) {
    SCOPED_VIEW BufferView view = {0};
    if (is_str(string)) {
        if (!str_is_ascii(string)) return raise_not_hexadecimal(t, ascii_prefix_size(str_span(string)));
    } else if (!has_buffer(string)) {
        return raise_type_error(t, "fromhex() argument must be str or bytes-like, not %#T", string);
    } else if (!view_bytes(t, string, &view)) {
        return VALUE_ERROR;
    }
    OWNED Value result = bytes_from_hex(t, is_str(string) ? str_span(string) : view_span(&view));
    if (!result || as_type(self) == &bytes_type) return take(&result);
    if (as_type(self)->flags & TYPE_IS_BYTEARRAY)
        replace_steal(&result, bytearray_from_span(t, bytes_span(result)));
    return !result || as_type(self) == &bytearray_type ? take(&result) : CALL(t, self, result);
}
