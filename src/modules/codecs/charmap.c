// Encodings of one byte a character, given by a table or any mapping.
#include "modules/codecs/encodings.h"
#include "types/str/internal.h"

enum { UNDEFINED = 0xFFFE, ROW_SIZE = 256 };
static const char undefined_reason[] = "character maps to <undefined>";

// ---- Decoding

// As an EncodeCharacter, the other way round.
static int append_mapped(Thread *t, Buffer *out, Value mapping, uint8_t byte) {
    OWNED Value found = poll_step(t) ? lookup_character(t, mapping, byte) : VALUE_ERROR;
    if (!found || found == VALUE_NONE) return error_pending(t) ? -1 : 0;
    if (is_str(found)) {
        if (str_length(found) == 1 && utf8_peek(str_text(found)) == UNDEFINED) return 0;
        buffer_append_span(out, str_span(found));
        return 1;
    }
    int64_t c;
    if (is_int(found) && int_fits_int64(found, &c) && c >= 0 && c <= MAX_CODE_POINT) {
        if (c != UNDEFINED) buffer_append_code_point(out, (uint32_t)c);
        return c != UNDEFINED;
    }
    raise_type_error(t, is_int(found) ? "character mapping must be in range(0x110000)"
                                      : "character mapping must return integer, None or str");
    return -1;
}

static const DecodingTable *read_table(Thread *t, Value mapping) {
    DecodingTable *table = module_state(t, &_codecs_module);
    if (table->source == mapping) return table;
    replace(&table->source, mapping);
    const char *at = str_text(mapping);
    for (size_t i = 0; i < ROW_SIZE; i++) {
        uint32_t c = i < str_length(mapping) ? utf8_next(&at) : UNDEFINED;
        table->sizes[i] = c == UNDEFINED ? 0 : (uint8_t)utf8_encode(table->texts[i], c);
    }
    return table;
}

// Decodes up to the first fault.
static void decode_by_table(Decoder *decoder, const DecodingTable *table) {
    Span rest = decoder_rest(decoder);
    if (!buffer_reserve(&decoder->out, rest.size * UTF8_MAX_SIZE)) return;
    char *out = decoder->out.data + decoder->out.size;
    size_t i = 0;
    for (; i < rest.size; i++) {
        size_t byte = (uint8_t)rest.data[i];

        if (unlikely(table->sizes[byte] == 0)) break;
        memcpy(out, table->texts[byte], UTF8_MAX_SIZE);
        out += table->sizes[byte];
    }
    decoder->out.size = (size_t)(out - decoder->out.data);
    decoder->position += i;
}

Value decode_charmap(Thread *t, Span bytes, const char *errors, Value mapping) {
    DECODER(decoder, t, "charmap", errors, bytes);
    while (decoder_has_input(&decoder)) {
        int status = 0;
        if (is_exact_str(mapping)) {
            decode_by_table(&decoder, read_table(t, mapping));
            if (!decoder_has_input(&decoder)) break;
        } else {
            status = append_mapped(t, &decoder.out, mapping, (uint8_t)decoder_rest(&decoder).data[0]);
            decoder.position += status > 0;
        }
        if (status < 0 || (status == 0 && !decoder_fault(&decoder, 1, undefined_reason))) return VALUE_ERROR;
    }
    return decoder_finish(&decoder, NULL);
}

// ---- Encoding

// The inverse of a decoding table in which only byte 0 is NUL, so that elsewhere 0 can mean "none".
typedef struct EncodingMap {
    Object header;
    size_t row_count;
    uint8_t row_of[ROW_SIZE];  // By the high byte of a code point. Row 0 is empty.
    uint8_t rows[][ROW_SIZE];
} EncodingMap;

static size_t map_extra_size(Value self) { return ((EncodingMap *)self)->row_count * ROW_SIZE; }

METHOD(encoding_map_size, "size", "How many bytes it takes.") {
    return small_int((int64_t)(sizeof(EncodingMap) + map_extra_size(self)));
}

static const Type encoding_map_type = {
    STATIC_TYPE(encoding_map_type, "EncodingMap"),
    .size = sizeof(EncodingMap),
    .extra_size = map_extra_size,
    .methods = METHODS(&encoding_map_size_method),
};

static Value invert_to_dict(Thread *t, const uint32_t *code_points, size_t count) {
    OWNED Value dict = dict_new(t);
    for (size_t i = 0; dict && i < count; i++) {
        if (!dict_set(t, dict, small_int(code_points[i]), small_int((int64_t)i))) return VALUE_ERROR;
    }
    return take(&dict);
}

Value charmap_invert(Thread *t, Value decoding_table) {
    size_t count = MIN(str_length(decoding_table), ROW_SIZE), row_count = 1;
    if (count == 0) return raise_type_error(t, "bad argument type for built-in operation");
    uint32_t code_points[ROW_SIZE];
    uint8_t row_of[ROW_SIZE] = {0};
    bool is_compact = true;
    const char *at = str_text(decoding_table);
    for (size_t i = 0; i < count; i++) {
        uint32_t c = code_points[i] = utf8_next(&at);
        is_compact &= c <= 0xFFFF && (c == 0) == (i == 0) && row_count < ROW_SIZE;
        if (is_compact && !row_of[c >> 8]) row_of[c >> 8] = (uint8_t)row_count++;
    }
    if (!is_compact) return invert_to_dict(t, code_points, count);
    EncodingMap *map = object_new(t, &encoding_map_type, row_count * ROW_SIZE);
    if (!map) return VALUE_ERROR;
    map->row_count = row_count;
    memcpy(map->row_of, row_of, sizeof row_of);
    for (size_t i = 0; i < count; i++) {
        if (code_points[i] != UNDEFINED)
            map->rows[row_of[code_points[i] >> 8]][code_points[i] & 0xFF] = (uint8_t)i;
    }
    return as_value(map);
}

static inline int byte_in_table(const void *context, uint32_t c) {
    const EncodingMap *map = context;
    uint8_t byte = c <= 0xFFFF ? map->rows[map->row_of[c >> 8]][c & 0xFF] : 0;
    return likely(byte != 0 || c == 0) ? byte : -1;
}

static int put_by_table(Encoder *encoder, uint32_t c) {
    return encoder_put_byte(encoder, byte_in_table(encoder->context, c));
}

static int put_by_mapping(Encoder *encoder, uint32_t c) {
    Thread *t = encoder->t;
    OWNED Value found = poll_step(t) ? lookup_character(t, as_value(encoder->context), c) : VALUE_ERROR;
    if (!found || found == VALUE_NONE) return error_pending(t) ? -1 : 0;
    int64_t byte;
    if (is_bytes(found)) {
        buffer_append_span(&encoder->out, bytes_span(found));
    } else if (!is_int(found)) {
        raise_type_error(t, "character mapping must return integer, bytes or None, not %T", found);
    } else if (!int_fits_int64(found, &byte) || byte < 0 || byte > 255) {
        raise_type_error(t, "character mapping must be in range(256)");
    } else {
        buffer_append_byte(&encoder->out, (int)byte);
    }
    return error_pending(t) ? -1 : 1;
}

Value encode_charmap(Thread *t, Value text, const char *errors, Value mapping) {
    ENCODER(encoder, t, "charmap", errors, text);
    encoder.context = as_object(mapping);
    if (is_exactly(mapping, &encoding_map_type)) {
        encoder_run_narrow(&encoder, byte_in_table);
        return encoder_run(&encoder, put_by_table, false, undefined_reason);
    }
    return encoder_run(&encoder, put_by_mapping, false, undefined_reason);
}
