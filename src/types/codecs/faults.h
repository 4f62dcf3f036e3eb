// Writing a codec: the state of one conversion, and what happens to input that it cannot convert.
#pragma once

#include "types/codecs/codecs.h"
#include "types/text/text.h"

// The handlers that are built in, and so need no exception made for them.
#define ERROR_HANDLERS(X) \
    X(strict)             \
    X(ignore)             \
    X(replace) X(xmlcharrefreplace) X(backslashreplace) X(namereplace) X(surrogateescape) X(surrogatepass)
#define AS_HANDLER_ID(name) HANDLER_##name,
typedef enum { ERROR_HANDLERS(AS_HANDLER_ID) HANDLER_OTHER } ErrorHandler;

ErrorHandler error_handler_named(const char *errors);

// ---- What the built-in handlers do. Each appends to `out`, or declines if it cannot help.

typedef enum { REPLACEMENT_DECLINED, REPLACEMENT_TEXT, REPLACEMENT_BYTES } Replacement;
Replacement replace_unencodable(Buffer *out, ErrorHandler handler, Span text, const char *encoding);
// The first `size` bytes of `rest` are at fault. Returns how many it dealt with; -1 if it declines.
ptrdiff_t replace_undecodable(Buffer *out, ErrorHandler handler, Span rest, size_t size,
                              const char *encoding);

bool add_builtin_error_handlers(Thread *t, Value dict);

// ---- Decoding

typedef struct Decoder {
    Thread *t;
    const char *encoding, *errors;
    Span input;  // A handler may replace it.
    size_t position;
    Value exception, held_input;
    Buffer out;  // Well-formed UTF-8.
} Decoder;

static inline void decoder_start(Decoder *decoder, Thread *t, const char *encoding, const char *errors,
                                 Span input) {
    decoder->t = t;
    decoder->encoding = encoding;
    decoder->errors = errors;
    decoder->input = input;
    decoder->position = 0;
    decoder->exception = decoder->held_input = VALUE_EMPTY;
    buffer_init(&decoder->out, &t->allocator);
}

static inline void decoder_free(Decoder *decoder) {
    release(decoder->exception);
    release(decoder->held_input);
    buffer_free(&decoder->out);
}

#define DECODER(name, t, encoding, errors, input)        \
    __attribute__((cleanup(decoder_free))) Decoder name; \
    decoder_start(&(name), t, encoding, errors, input)

static inline Span decoder_rest(const Decoder *decoder) {
    return span_after(decoder->input, decoder->position);
}
static inline bool decoder_has_input(const Decoder *decoder) {
    return decoder->position < decoder->input.size;
}

// Hands the next `size` bytes to the error handler, and moves to where it says. May run Python code.
bool decoder_fault(Decoder *decoder, size_t size, const char *reason);
Value decoder_finish(Decoder *decoder, size_t *consumed);

// ---- Encoding

typedef struct Encoder Encoder;
// Appends the bytes of `c` and returns 1; or returns 0 if there are none, or -1 on failure.
typedef int (*EncodeCharacter)(Encoder *encoder, uint32_t c);

struct Encoder {
    Thread *t;
    const char *encoding, *errors;
    const char *reason;  // Why a character would have no bytes.
    Value text;
    const char *at, *end;
    size_t unit;          // Above 1 for UTF-16 and UTF-32, whose faults come one character at a time.
    bool is_unicode;      // Replacement text must be ASCII.
    const void *context;  // For `put`.
    EncodeCharacter put;
    bool keeps_ascii;
    Value exception;
    Buffer out;
};

static inline void encoder_start(Encoder *encoder, Thread *t, const char *encoding, const char *errors,
                                 Value text) {
    memset(encoder, 0, offsetof(Encoder, out));
    encoder->t = t;
    encoder->encoding = encoding;
    encoder->errors = errors;
    encoder->text = text;
    encoder->at = str_text(text);
    encoder->end = span_end(str_span(text));
    encoder->unit = 1;
    buffer_init(&encoder->out, &t->allocator);
}

static inline void encoder_free(Encoder *encoder) {
    release(encoder->exception);
    buffer_free(&encoder->out);
}

#define ENCODER(name, t, encoding, errors, text)         \
    __attribute__((cleanup(encoder_free))) Encoder name; \
    encoder_start(&(name), t, encoding, errors, text)

// Asks the error handler about the text from `at` to `end`, and moves to where it says. Returns a str or
// bytes.
Value encoder_replacement(Encoder *encoder, const char *end);
// Deals with the character at `at`, which has no bytes, and those like it that follow.
bool encoder_fault(Encoder *encoder);

// For an encoding of one byte a character, where -1 stands for none.
static inline int encoder_put_byte(Encoder *encoder, int byte) {
    if (byte >= 0) buffer_append_byte(&encoder->out, byte);
    return byte >= 0;
}

// Gives such an encoding a quick start, up to its first fault.
static ALWAYS_INLINE void encoder_run_narrow(Encoder *encoder,
                                             int (*byte_of)(const void *context, uint32_t c)) {
    if (!buffer_reserve(&encoder->out, str_length(encoder->text))) return;
    const void *context = encoder->context;
    const char *at = encoder->at, *end = encoder->end;
    char *out = encoder->out.data;
    for (const char *next = at; at < end; at = next) {
        int byte = byte_of(context, utf8_next(&next));
        if (unlikely(byte < 0)) break;
        *out++ = (char)byte;
    }
    encoder->at = at;
    encoder->out.size = (size_t)(out - encoder->out.data);
}

// Encodes all the rest, and returns the bytes. With `keeps_ascii`, `put` never sees runs of it.
static ALWAYS_INLINE Value encoder_run(Encoder *encoder, EncodeCharacter put, bool keeps_ascii,
                                       const char *reason) {
    encoder->put = put;
    encoder->keeps_ascii = keeps_ascii;
    encoder->reason = reason;
    size_t size = str_size(encoder->text);
    if (!text_poll_scan(encoder->t, size)) return VALUE_ERROR;
    for (const char *at = encoder->at, *end = encoder->end; at < end;) {
        if (keeps_ascii && (uint8_t)*at < 0x80) {
            size_t run = ascii_prefix_size(span_between(at, end));
            buffer_append(&encoder->out, at, run);
            at += run;
            continue;
        }
        const char *start = at;
        int status = put(encoder, utf8_next(&at));
        if (likely(status > 0)) continue;
        encoder->at = start;
        if (status < 0 || !encoder_fault(encoder)) return VALUE_ERROR;
        at = encoder->at;
    }
    return bytes_from_buffer(encoder->t, &encoder->out);
}

// ---- Code units of UTF-16 and UTF-32

static ALWAYS_INLINE uint32_t load_unit(const char *at, size_t unit, bool is_big) {
    if (unit == 4) return is_big ? __builtin_bswap32((uint32_t)load_32(at)) : (uint32_t)load_32(at);
    return (uint32_t)(uint8_t)at[!is_big] << 8 | (uint8_t)at[is_big];
}

static ALWAYS_INLINE void buffer_append_unit(Buffer *out, uint32_t value, size_t unit, bool is_big) {
    if (is_big) value = __builtin_bswap32(value) >> (32 - 8 * unit);
    buffer_append(out, &value, unit);
}
