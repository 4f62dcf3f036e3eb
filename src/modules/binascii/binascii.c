// The `binascii` module: base 64, uuencoding, hexadecimal digits and checksums.
#include "modules/binascii/binascii.h"

#include "base/base64.h"
#include "types/bytes/hex.h"

typedef struct State {
    Value error, incomplete;
    uint32_t (*crc_tables)[256];  // Made on first use.
} State;

extern const ModuleDefinition binascii_module;
static State *state_of(Thread *t) { return module_state(t, &binascii_module); }
#define raise_binascii_error(t, ...) raise_error(t, as_type(state_of(t)->error), __VA_ARGS__)

bool convert_ascii(Thread *t, Value v, Span *result, BufferView *view) {
    if (is_str(v)) {
        *result = str_span(v);
        return str_is_ascii(v) ||
               raise_value_error(t, "string argument should contain only ASCII characters");
    }
    if (convert_bytes(t, v, result, view)) return true;
    return error_catch(t, &exception_type) &&
           raise_type_error(t, "argument should be bytes, buffer or ASCII string, not '%T'", v);
}

// ---- Base 64

FUNCTION(b2a_base64, "b2a_base64", "A line of base 64.", POS(Bytes, data), KEY_OR(Bool, newline, true)) {
    OWNED Value result = bytes_new(t, (data.size + 2) / 3 * 4 + newline);
    if (!result || !text_poll_scan(t, data.size)) return VALUE_ERROR;
    char *out = as_bytes(result)->data;
    size_t count = base64_encode_groups(out, data), left = data.size - 3 * count;
    out += 4 * count;
    if (left > 0) {
        char last[3] = {0};
        memcpy(last, data.data + 3 * count, left);
        base64_encode_groups(out, (Span){last, sizeof last});
        memset(out + left + 1, '=', 3 - left);
        out += 4;
    }
    if (newline) *out = '\n';
    return take(&result);
}

typedef struct Base64Reader {
    char *out;
    uint32_t bits;
    size_t digit_count, pad_count;  // Within the current group.
    bool is_strict;
} Base64Reader;

// Returns what is wrong with the byte, or NULL.
static const char *read_base64_byte(Base64Reader *reader, uint8_t byte, bool is_first) {
    bool is_closed = reader->digit_count >= 2 && reader->digit_count + reader->pad_count >= 4;
    if (byte == '=') {
        reader->pad_count++;
        if (!reader->is_strict || (reader->digit_count > 0 && !is_closed)) return NULL;
        return is_first ? "Leading padding not allowed" : "Excess padding not allowed";
    }
    if (base64_values[byte] < 0) return reader->is_strict ? "Only base64 data is allowed" : NULL;
    if (reader->is_strict && reader->pad_count)
        return is_closed ? "Excess data after padding" : "Discontinuous padding not allowed";
    reader->pad_count = 0;
    reader->bits = reader->bits << 6 | (uint32_t)base64_values[byte];
    if (reader->digit_count > 0) *reader->out++ = (char)(reader->bits >> (6 - 2 * reader->digit_count));
    reader->digit_count = (reader->digit_count + 1) % 4;
    return NULL;
}

FUNCTION(a2b_base64, "a2b_base64", "The bytes that base 64 stands for.", POS(Ascii, data),
         KEY_OR(Bool, strict_mode, false)) {
    OWNED Value result = bytes_new(t, (data.size + 3) / 4 * 3);
    if (!result || !text_poll_scan(t, data.size)) return VALUE_ERROR;
    Base64Reader reader = {.out = as_bytes(result)->data, .is_strict = strict_mode};
    for (size_t i = 0; i < data.size; i++) {
        if (reader.digit_count == 0) {
            size_t count = base64_decode_groups(reader.out, span_after(data, i));
            reader.out += 3 * count;
            if ((i += 4 * count) == data.size) break;
        }
        const char *fault = read_base64_byte(&reader, (uint8_t)data.data[i], i == 0);
        if (fault) return raise_binascii_error(t, "%s", fault);
        if (strict_mode && reader.digit_count == 1 && reader.pad_count) break;
    }
    size_t size = (size_t)(reader.out - as_bytes(result)->data);
    if (reader.digit_count == 1) {
        return raise_binascii_error(t,
                                    "Invalid base64-encoded string: number of data characters (%zu) cannot "
                                    "be 1 more than a multiple of 4",
                                    size / 3 * 4 + 1);
    }
    if (reader.digit_count > 0 && reader.digit_count + reader.pad_count < 4)
        return raise_binascii_error(t, "Incorrect padding");
    return bytes_resize(t, &result, size) ? take(&result) : VALUE_ERROR;
}

// ---- Uuencoding

static int uu_digit(size_t bits, bool uses_backtick) {
    return bits % 64 == 0 && uses_backtick ? '`' : ' ' + (int)(bits % 64);
}

FUNCTION(b2a_uu, "b2a_uu", "A line of uuencoded data.", POS(Bytes, data), KEY_OR(Bool, backtick, false)) {
    if (data.size > 45) return raise_binascii_error(t, "At most 45 bytes at once");
    BUFFER(out, &t->allocator);
    buffer_append_byte(&out, uu_digit(data.size, backtick));
    for (size_t i = 0; i < data.size; i += 3) {
        size_t group = 0;
        for (size_t j = i; j < i + 3; j++) group = group << 8 | (j < data.size ? (uint8_t)data.data[j] : 0);
        for (int shift = 18; shift >= 0; shift -= 6)
            buffer_append_byte(&out, uu_digit(group >> shift, backtick));
    }
    buffer_append_byte(&out, '\n');
    return bytes_from_buffer(t, &out);
}

FUNCTION(a2b_uu, "a2b_uu", "The bytes of a line of uuencoded data.", POS(Ascii, data)) {
    if (data.size == 0) return raise_binascii_error(t, "Missing length byte");
    BUFFER(out, &t->allocator);
    size_t size = (size_t)(data.data[0] - ' ') % 64, at = 1;
    for (uint32_t bits = 0, bit_count = 0; out.size < size; at++) {
        // Trailing spaces are often lost on the way.
        uint8_t c =
            at >= data.size || data.data[at] == '\n' || data.data[at] == '\r' ? ' ' : (uint8_t)data.data[at];
        if (c < ' ' || c > '`') return raise_binascii_error(t, "Illegal char");
        bits = bits << 6 | (c - ' ') % 64U;
        if ((bit_count += 6) >= 8) buffer_append_byte(&out, (uint8_t)(bits >> (bit_count -= 8)));
    }
    for (; at < data.size; at++) {
        if (!memchr(" `\n\r", data.data[at], 4)) return raise_binascii_error(t, "Trailing garbage");
    }
    return bytes_from_buffer(t, &out);
}

// ---- Hexadecimal digits

static Value unhexlify(Thread *t, Span digits) {
    if (digits.size % 2) return raise_binascii_error(t, "Odd-length string");
    OWNED Value result = bytes_new(t, digits.size / 2);
    if (!result || read_hex_pairs(as_bytes(result)->data, digits) == digits.size / 2) return take(&result);
    return raise_binascii_error(t, "Non-hexadecimal digit found");
}

#define HEX_FUNCTIONS(writer, reader)                                                               \
    FUNCTION(binascii_##writer, #writer, "Two hexadecimal digits for each byte.", ARG(Bytes, data), \
             ARG_OR(Value, sep, VALUE_EMPTY), ARG_OR(Int, bytes_per_sep, 1)) {                      \
        return hex_of_bytes(t, data, sep, bytes_per_sep, TEXT_BYTES);                               \
    }                                                                                               \
    FUNCTION(binascii_##reader, #reader, "The bytes that hexadecimal digits stand for.",            \
             POS(Ascii, hexstr)) {                                                                  \
        return unhexlify(t, hexstr);                                                                \
    }

HEX_FUNCTIONS(b2a_hex, a2b_hex)
HEX_FUNCTIONS(hexlify, unhexlify)

// ---- Checksums

static bool read_checksum(Thread *t, Value v, uint32_t *result) {
    OWNED Value number = number_index(t, v);
    *result = number ? (uint32_t)int_low_bits(number) : 0;
    return number != VALUE_ERROR;
}

FUNCTION(crc_hqx, "crc_hqx", "Go on with a 16-bit CRC-CCITT.", POS(Bytes, data), POS(Value, crc)) {
    uint32_t sum;
    if (!read_checksum(t, crc, &sum) || !text_poll_scan(t, data.size)) return VALUE_ERROR;
    for (size_t i = 0; i < data.size; i++) {
        uint32_t top = (sum >> 8 ^ (uint8_t)data.data[i]) & 0xFF;
        top ^= top >> 4;
        sum = sum << 8 ^ top << 12 ^ top << 5 ^ top;
    }
    return small_int(sum & 0xFFFF);
}

enum { CRC_STRIDE = 16 };

// Table `n` gives the checksum of a byte that `n` zeros follow.
static void fill_crc_tables(uint32_t (*tables)[256]) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t sum = byte;
        for (int bit = 0; bit < 8 * CRC_STRIDE; bit++) {
            sum = sum >> 1 ^ (sum & 1 ? 0xEDB88320 : 0);
            tables[bit / 8][byte] = sum;
        }
    }
}

FUNCTION(binascii_crc32, "crc32", "Go on with a CRC-32.", POS(Bytes, data),
         POS_OR(Value, crc, SMALL_INT(0))) {
    uint32_t sum, (*tables)[256] = state_of(t)->crc_tables;
    if (!tables) {
        if (!(tables = state_of(t)->crc_tables = memory_allocate(t, CRC_STRIDE * sizeof *tables)))
            return VALUE_ERROR;
        fill_crc_tables(tables);
    }
    if (!read_checksum(t, crc, &sum) || !text_poll_scan(t, data.size)) return VALUE_ERROR;
    const uint8_t *at = (const uint8_t *)data.data, *end = at + data.size;
    for (sum = ~sum; end - at >= CRC_STRIDE; at += CRC_STRIDE) {
        uint32_t next = 0;
#pragma GCC unroll 16
        for (int i = CRC_STRIDE - 1; i >= 0; i--)
            next ^= tables[CRC_STRIDE - 1 - i][at[i] ^ (i < 4 ? (uint8_t)(sum >> 8 * i) : 0)];
        sum = next;
    }
    while (at < end) sum = sum >> 8 ^ tables[0][(uint8_t)sum ^ *at++];
    return small_int(~sum);
}

static bool fill_binascii(Thread *t, Value module) {
    State *state = state_of(t);
    if (!state->error) state->error = exception_class_new(t, "binascii.Error", &value_error_type, NULL);
    if (state->error && !state->incomplete)
        state->incomplete = exception_class_new(t, "binascii.Incomplete", &exception_type, NULL);
    return module_add_steal(t, module, "Error", retain(state->error)) &&
           module_add_steal(t, module, "Incomplete", retain(state->incomplete));
}

static void finish_binascii(Thread *t, void *state) { memory_free(((State *)state)->crc_tables); }

MODULE(binascii, .doc = "Binary data as ASCII, and back.",
       .functions = METHODS(&a2b_uu_method, &b2a_uu_method, &a2b_base64_method, &b2a_base64_method,
                            &binascii_a2b_hex_method, &binascii_b2a_hex_method, &binascii_hexlify_method,
                            &binascii_unhexlify_method, &crc_hqx_method, &binascii_crc32_method,
                            &a2b_qp_method, &b2a_qp_method),
       .fill = fill_binascii, .state_size = sizeof(State), .state_fields = FIELDS(State, error, incomplete),
       .finish = finish_binascii);
