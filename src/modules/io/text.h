// TextIOWrapper: text over a stream of bytes.
#pragma once

#include "modules/io/streams.h"

// The encodings that need no look-up in the registry, and so no Python code.
typedef enum { ENCODING_OTHER, ENCODING_UTF8, ENCODING_LATIN1, ENCODING_ASCII } NativeEncoding;

typedef struct TextWrapper {
    Stream stream;
    Value buffer;  // VALUE_EMPTY before `__init__` and after `detach`.
    Value encoding, errors;
    Value decoder;  // VALUE_EMPTY unless it is readable.
    Value encoder;  // VALUE_EMPTY unless it is writable; None for a native encoding.
    Value decoded;  // The last piece that was read, of which `decoded_at` bytes have been given out.
    // What `tell` needs to make `decoded` again: the input, and the decoder's flags before it.
    Value snapshot_input, snapshot_flags;
    size_t decoded_at;

    char *pending;  // Encoded, but not yet given to `buffer`.
    size_t pending_size, pending_capacity;
    size_t chunk_size;
    NativeEncoding native;
    NewlineRule newline;
    bool line_buffering, write_through;
    bool is_seekable, has_read1, is_detached;
    bool can_tell;  // Iterating takes no snapshots.
} TextWrapper;

static inline TextWrapper *as_text(Value v) { return (TextWrapper *)v; }

// ---- text.c

bool text_check_attached(Thread *t, const TextWrapper *text);
bool text_check_open(Thread *t, Value self);
Value text_call_buffer(Thread *t, const TextWrapper *text, Value method, const Value *args, size_t count);

// ---- text_codecs.c

// Makes the encoder and the decoder for `encoding`, `errors` and `newline`.
bool text_start_codecs(Thread *t, TextWrapper *text, Value encoding, Value errors);
Value text_encode(Thread *t, const TextWrapper *text, Value str);
// An encoder writes a byte order mark only at the start of the stream.
bool text_position_encoder(Thread *t, const TextWrapper *text, bool is_at_start);
// The decoder's state, as two owned values.
bool text_decoder_state(Thread *t, const TextWrapper *text, Value *input, Value *flags);

// ---- text_transfer.c

bool text_send_pending(Thread *t, TextWrapper *text);
void text_forget_decoded(TextWrapper *text);
Value text_next(Thread *t, Value self);
extern const Method text_write_method, text_read_method, text_readline_method;

// ---- text_position.c

extern const Method text_tell_method, text_seek_method;
