// The `_cjk` module: the Chinese, Japanese and Korean codecs. lib/_multibytecodec.py adds the classes with
// state.
#include "modules/cjk/schemes.h"
#include "types/codecs/faults.h"

enum { BLOCK_COUNT = 0x300, MOST_PAIRS = 32, STARTS_PAIR = 1 << 24 };

// The inverse of a table, made when a codec first encodes.
typedef struct Inverse {
    size_t pair_count, block_count;
    struct {
        uint32_t first, second, code;
    } pairs[MOST_PAIRS];             // Two code points that share one code.
    uint16_t block_of[BLOCK_COUNT];  // By the high bits of a code point. Block 0 is empty.
    uint32_t codes[][256];           // With STARTS_PAIR where that is so.
} Inverse;

typedef struct Codec {
    Object header;
    Value name;
    const CodeTable *table;
    const Scheme *scheme;
    Inverse *inverse;
} Codec;

static const char illegal[] = "illegal multibyte sequence";
static Codec *as_codec(Value v) { return (Codec *)v; }

// ---- Inverting

// Adds a block if it must, which moves the inverse. NULL on failure.
static uint32_t *place_of(Thread *t, Inverse **inverse, uint32_t c) {
    if (!(*inverse)->block_of[c >> 8]) {
        size_t count = (*inverse)->block_count, block_size = sizeof(*inverse)->codes[0];
        Inverse *grown = memory_resize(t, *inverse, sizeof(Inverse) + ALIGN_UP(count + 1, 32) * block_size);
        if (!grown) return NULL;
        memset(grown->codes[count], 0, block_size);
        grown->block_of[c >> 8] = (uint16_t)grown->block_count++;
        *inverse = grown;
    }
    return &(*inverse)->codes[(*inverse)->block_of[c >> 8]][c & 0xFF];
}

static bool add_cell(Thread *t, Inverse **inverse, uint32_t cell, uint32_t code) {
    if (cell < 0x80 || cell >= CELL_LEAD || cell == CELL_INVALID_PAIR) return true;
    const uint32_t *text = is_surrogate(cell) ? cjk_extras[cell - FIRST_EXTRA] : (uint32_t[]){cell, 0};
    uint32_t *place = place_of(t, inverse, text[0]);
    if (!place) return false;
    if (text[1]) {
        assert((*inverse)->pair_count < MOST_PAIRS);
        __auto_type pair = &(*inverse)->pairs[(*inverse)->pair_count++];
        pair->first = text[0];
        pair->second = text[1];
        pair->code = code;
        *place |= STARTS_PAIR;
    } else if (!(*place & ~STARTS_PAIR)) {
        *place |= code;
    }
    return true;
}

static bool invert(Thread *t, Codec *codec) {
    const CodeTable *table = codec->table;
    SCOPED_MEMORY Inverse *inverse = memory_allocate_zeroed(t, sizeof(Inverse) + sizeof inverse->codes[0]);
    if (!inverse) return false;
    inverse->block_count = 1;
    for (size_t i = 0; i < table->plane_count; i++) {
        for (uint32_t lead = 0; lead < 256; lead++) {
            const CodeRow *row = &cjk_planes[table->planes[i]][lead];
            uint32_t first_code = (uint32_t)table->prefixes[i] << 16 | lead << 8 | row->first;
            for (uint32_t j = 0; j < row->count; j++) {
                if (!add_cell(t, &inverse, cjk_cells[row->offset + j], first_code + j)) return false;
            }
        }
    }
    for (size_t i = table->corrections_start; i < table->corrections_end; i++) {
        uint32_t *place = place_of(t, &inverse, cjk_corrections[i].code_point);
        if (!place) return false;
        *place = (*place & STARTS_PAIR) | cjk_corrections[i].code;
    }
    codec->inverse = inverse;
    inverse = NULL;
    return true;
}

// ---- Encoding

static ALWAYS_INLINE uint32_t code_of(const Inverse *inverse, uint32_t c) {
    return c >> 8 < BLOCK_COUNT ? inverse->codes[inverse->block_of[c >> 8]][c & 0xFF] : 0;
}

// The code of `c`, or of `c` and the character at `*next`, which it then steps over.
static ALWAYS_INLINE uint32_t find_code(const Inverse *inverse, uint32_t c, const char **next) {
    uint32_t code = code_of(inverse, c);
    for (size_t i = 0; unlikely(code & STARTS_PAIR) && i < inverse->pair_count; i++) {
        if (inverse->pairs[i].first != c || inverse->pairs[i].second != utf8_peek(*next)) continue;
        utf8_next(next);
        return inverse->pairs[i].code;
    }
    return code;
}

// Encodes the characters that come next and have plain codes of one or two bytes.
static void encode_plain_run(Encoder *encoder, const Inverse *inverse) {
    const char *at = encoder->at, *end = encoder->end;
    if (!buffer_reserve(&encoder->out, 2 * (size_t)(end - at))) return;
    char *out = encoder->out.data + encoder->out.size;
    for (const char *next = at; at < end; at = next) {
        uint32_t c = utf8_next(&next), code = code_of(inverse, c);
        if (code == 0 && c < 0x80) {
            *out++ = (char)c;
            continue;
        }
        if (unlikely(code <= 0xFF || code > 0xFFFF)) break;
        *out++ = (char)(code >> 8);
        *out++ = (char)code;
    }
    encoder->at = at;
    encoder->out.size = (size_t)(out - encoder->out.data);
}

// Unless `is_final`, a last character that may start a pair is left for later.
static bool encode_text(Encoder *encoder, const Codec *codec, ShiftState *state, bool is_final) {
    while (encoder->at < encoder->end) {
        if (!codec->scheme->finish) encode_plain_run(encoder, codec->inverse);
        if (encoder->at == encoder->end) break;
        const char *next = encoder->at;
        uint32_t c = utf8_next(&next), code = find_code(codec->inverse, c, &next);
        if (code & STARTS_PAIR && next == encoder->end && !is_final) break;
        if (likely(codec->scheme->encode(codec->table, state, c, code & ~STARTS_PAIR, &encoder->out))) {
            encoder->at = next;
            continue;
        }
        encoder->reason = illegal;
        OWNED Value replacement = encoder_replacement(encoder, next);
        if (!replacement) return false;
        if (is_bytes(replacement)) {
            buffer_append_span(&encoder->out, bytes_span(replacement));
            continue;
        }
        ENCODER(inner, encoder->t, encoder->encoding, NULL, replacement);
        if (!encode_text(&inner, codec, state, true) || inner.out.failed) return false;
        buffer_append_span(&encoder->out, buffer_span(&inner.out));
    }
    return true;
}

static Value encode(Thread *t, Codec *codec, Value text, const char *errors, ShiftState *state, bool is_final,
                    size_t *used) {
    if ((!codec->inverse && !invert(t, codec)) || !text_poll_scan(t, str_size(text))) return VALUE_ERROR;
    ENCODER(encoder, t, str_text(codec->name), errors, text);
    if (!encode_text(&encoder, codec, state, is_final)) return VALUE_ERROR;
    if (is_final && codec->scheme->finish) codec->scheme->finish(state, &encoder.out);
    *used = str_length(text) - (encoder.at < encoder.end);
    return bytes_from_buffer(t, &encoder.out);
}

METHOD(codec_encode, "encode", "The bytes of a str, and its length.", ARG(Value, input),
       ARG_OR(Text, errors, NULL)) {
    OWNED Value text = is_str(input) ? retain(input) : object_str(t, input);
    ShiftState state = as_codec(self)->scheme->first_encoding_state;
    size_t used = 0;
    Value bytes = text ? encode(t, as_codec(self), text, errors, &state, true, &used) : VALUE_ERROR;
    return TUPLE_STEAL(t, bytes, small_int((int64_t)used));
}

METHOD(codec_encode_part, "_encode_part",
       "The bytes of a part of a text, how much of it was used, and the next state.", POS(Str, text),
       POS(Text, errors), POS(Integer, state), POS(Bool, final)) {
    ShiftState next = {int_low_bits(state)};
    size_t used = 0;
    Value bytes = encode(t, as_codec(self), text, errors, &next, final, &used);
    return bytes ? TUPLE_STEAL(t, bytes, small_int((int64_t)used), int_from_uint64(t, next.number))
                 : VALUE_ERROR;
}

// ---- Decoding

// Decodes the plain codes of one and two bytes that come next, which is nearly all of most text.
static void decode_plain_run(Decoder *decoder, const CodeRow *plane) {
    Span rest = decoder_rest(decoder);
    if (!buffer_reserve(&decoder->out, 3 * rest.size)) return;
    const uint8_t *at = (const uint8_t *)rest.data, *last = at + rest.size - 1;
    const uint16_t *singles = &cjk_cells[plane[0].offset];
    char *out = decoder->out.data + decoder->out.size;
    while (at < last) {
        uint32_t cell = singles[*at];
        if (cell < 0x80) {
            *out++ = (char)cell;
            at++;
            continue;
        }
        if (cell != CELL_LEAD) break;
        cell = plane_cell(plane, at[0], at[1]);
        // U+3164 is the filler with which EUC-KR starts to spell a syllable.
        if (unlikely(is_surrogate(cell) || cell >= CELL_LEAD || cell == 0x3164)) break;
        out += utf8_encode(out, cell);
        at += 2;
    }
    decoder->position += (size_t)((const char *)at - rest.data);
    decoder->out.size = (size_t)(out - decoder->out.data);
}

static Value decode(Thread *t, const Codec *codec, Span bytes, const char *errors, ShiftState *state,
                    size_t *consumed) {
    DECODER(decoder, t, str_text(codec->name), errors, bytes);
    while (decoder_has_input(&decoder)) {
        if (!codec->scheme->finish) decode_plain_run(&decoder, cjk_planes[codec->table->planes[0]]);
        if (!decoder_has_input(&decoder)) break;
        Span rest = decoder_rest(&decoder);
        int size =
            codec->scheme->decode(codec->table, state, (const uint8_t *)rest.data, rest.size, &decoder.out);
        if (likely(size > 0)) {
            decoder.position += (size_t)size;
        } else if (size == NEEDS_MORE && consumed) {
            break;
        } else if (!decoder_fault(&decoder, size ? (size_t)-size : rest.size,
                                  size ? illegal : "incomplete multibyte sequence")) {
            return VALUE_ERROR;
        }
    }
    return decoder_finish(&decoder, consumed);
}

METHOD(codec_decode, "decode", "The str of some bytes, and their number.", ARG(Bytes, input),
       ARG_OR(Text, errors, NULL)) {
    ShiftState state = as_codec(self)->scheme->first_decoding_state;
    return TUPLE_STEAL(t, decode(t, as_codec(self), input, errors, &state, NULL),
                       small_int((int64_t)input.size));
}

METHOD(codec_decode_part, "_decode_part",
       "The str of a part of some bytes, how many were used, and the next state.", POS(Bytes, data),
       POS(Text, errors), POS(Integer, state), POS(Bool, final)) {
    ShiftState next = {int_low_bits(state)};
    size_t used = data.size;
    Value text = decode(t, as_codec(self), data, errors, &next, final ? NULL : &used);
    return text ? TUPLE_STEAL(t, text, small_int((int64_t)used), int_from_uint64(t, next.number))
                : VALUE_ERROR;
}

// ---- The type and the module

static Value get_encoding_state(Thread *t, Value self) {
    return int_from_uint64(t, as_codec(self)->scheme->first_encoding_state.number);
}
static Value get_decoding_state(Thread *t, Value self) {
    return int_from_uint64(t, as_codec(self)->scheme->first_decoding_state.number);
}

static void codec_clear(Value self) {
    memory_free(as_codec(self)->inverse);
    as_codec(self)->inverse = NULL;
}

static const Type codec_type = {
    STATIC_TYPE(codec_type, "_multibytecodec.MultibyteCodec"),
    .size = sizeof(Codec),
    .fields = FIELDS(Codec, name, name),
    .clear = codec_clear,
    .methods = METHODS(&codec_encode_method, &codec_decode_method, &codec_encode_part_method,
                       &codec_decode_part_method),
    .attributes =
        ATTRIBUTES(MEMBER("_name", Codec, name), GETTER("_first_encoding_state", get_encoding_state),
                   GETTER("_first_decoding_state", get_decoding_state)),
    .doc = "A Chinese, Japanese or Korean encoding.",
};

static const Scheme *scheme_of(Value name) {
    if (span_starts_with(str_span(name), SPAN("iso2022"))) return &iso_2022_scheme;
    if (str_equals_c(name, "euc_kr")) return &euc_kr_scheme;
    if (str_equals_c(name, "gb18030")) return &gb18030_scheme;
    return str_equals_c(name, "hz") ? &hz_scheme : &plain_scheme;
}

FUNCTION(cjk_getcodec, "getcodec", "The codec of that name.", POS(Value, name)) {
    if (!is_str(name)) return raise_type_error(t, "encoding name must be a string.");
    Span table_name = str_equals_c(name, "hz") ? SPAN("gb2312") : str_span(name);
    for (size_t i = 0; i < cjk_table_count; i++) {
        if (!span_equals(table_name, span_from_c(cjk_tables[i].name))) continue;
        OWNED Value result = as_value(object_new(t, &codec_type, 0));
        if (!result || !(as_codec(result)->name = str_exact(t, name))) return VALUE_ERROR;
        as_codec(result)->table = &cjk_tables[i];
        as_codec(result)->scheme = scheme_of(name);
        return take(&result);
    }
    return raise_error(t, &lookup_error_type, "no such codec is supported.");
}

MODULE(_cjk, .doc = "The Chinese, Japanese and Korean codecs.", .functions = METHODS(&cjk_getcodec_method),
       .types = TYPES(&codec_type));
