// The inside of `_io`: what its layers share, and the short cuts that they take through one another.
//
// A layer calls the one below by name, as Python would, unless that is exactly one of our own types.
#pragma once

#include <unistd.h>

#include "modules/io/io.h"
#include "modules/module.h"
#include "vm/gate.h"

enum { DEFAULT_BUFFER_SIZE = 128 * 1024 };

// ---- base.c

typedef struct Stream {
    Object header;
    Value dict;
    bool is_closed;      // For the types that have no better way to know.
    bool is_finalizing;  // It is being closed because nobody else did.
} Stream;

extern const Type stream_type, raw_stream_type, buffered_stream_type, text_stream_type;

// What each subtype repeats from `stream_type`.
#define STREAM_TYPE(variable, text, Struct, parent)                                           \
    STATIC_TYPE(variable, text), .size = sizeof(Struct), .base = (parent),                    \
                                 .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER | TYPE_WEAKREFS, \
                                 .dict_offset = offsetof(Stream, dict), .iter = stream_iter

static inline Stream *as_stream(Value v) { return (Stream *)v; }
Value stream_iter(Thread *t, Value self);
Value stream_next(Thread *t, Value self);
void stream_finalize(Thread *t, Value self);
Value stream_close(Thread *t, Value self);
int stream_is_closed(Thread *t, Value self);  // By its `closed` attribute.
bool stream_check_open(Thread *t, Value self);
// Raises UnsupportedOperation unless the method `ability`, such as `readable`, returns True.
bool stream_check_able(Thread *t, Value self, Value ability);
// The two halves of closing a layer. The first returns the exception, if any, that the second takes and
// raises.
Value stream_last_flush(Thread *t, Value self, Value inner);
Value stream_close_inner(Thread *t, Value inner, Value failure);
// Appends " name=" and the repr of that attribute, unless it is missing or the stream is detached.
bool stream_describe(Thread *t, Buffer *out, Value self, Value name);
extern const Method stream_refuse_pickling_method;

// The instance dict for `__getstate__`, or None; and the way back.
Value stream_saved_dict(Thread *t, Value self);
bool stream_restore_dict(Thread *t, Value self, Value dict, const char *place);

Value raise_closed(Thread *t);
bool writable_view_get(Thread *t, const char *function, Value object, BufferView *view);
bool read_size_argument(Thread *t, Value given, ptrdiff_t *size);  // None is -1.
// Like `call_method`, but tries again after InterruptedError.
Value call_patiently(Thread *t, Value self, Value name, const Value *args, size_t count);

// ---- module.c

Value raise_unsupported(Thread *t, const char *message);
Value locale_encoding(Thread *t, bool honours_utf8_mode);

// ---- file.c

typedef struct File {
    Stream stream;
    int descriptor;  // -1 once closed.
    bool is_readable, is_writable, is_created, is_appending, owns_descriptor;
    bool may_be_terminal;
    int8_t is_seekable;  // -1 until it is known.
    int block_size;
    off_t size_at_open;  // -1 once it may be wrong.
} File;

extern const Type file_type;
static inline File *as_file(Value v) { return (File *)v; }
Value file_new(Thread *t, Value name, const char *mode, bool owns_descriptor, Value opener);

// What the three below return when the file does not block and is not ready. Failure is -1.
enum { WOULD_BLOCK = -2 };
ptrdiff_t file_read_into(Thread *t, File *file, char *bytes, size_t size);
ptrdiff_t file_write_bytes(Thread *t, File *file, Span bytes);
off_t file_seek(Thread *t, File *file, off_t offset, int whence);

// ---- buffered.c

extern const Type buffered_reader_type, buffered_writer_type, buffered_random_type, buffered_pair_type;
Value buffered_new(Thread *t, const Type *type, Value raw, ptrdiff_t size);
// The file under `stream`, if both are exactly of our own types; else NULL.
File *buffered_file_peek(Value stream);
// `stream.write(bytes)`, for any stream.
bool stream_write_span(Thread *t, Value stream, Span bytes);

// ---- In memory

extern const Type bytes_io_type, string_io_type;
extern const Method in_memory_readable_method, in_memory_writable_method, in_memory_seekable_method;
#define IN_MEMORY_METHODS &in_memory_readable_method, &in_memory_writable_method, &in_memory_seekable_method
// The position in a pickled state, where it is the item at `place`, such as "second".
bool read_saved_position(Thread *t, Value saved, const char *place, size_t *position);

// ---- newlines.c

// What the `newline` argument of a text stream asks for.
typedef struct NewlineRule {
    char ending[3];          // Of a line, when reading is not universal and when writing is translated.
    bool reads_any;          // "\n", "\r" and "\r\n" all end a line...
    bool translates_reads;   // ...and each is read as "\n".
    bool translates_writes;  // "\n" is written as `ending`.
} NewlineRule;

bool newline_rule_read(const char *newline, NewlineRule *rule);  // False if it is illegal. NULL is None.
// The size of the first line of decoded `text`, with its ending; 0 if that is not there yet.
size_t newline_rule_find(const NewlineRule *rule, Span text);
void newline_rule_write(const NewlineRule *rule, Buffer *out, Span text);

extern const Type newline_decoder_type;
Value newline_decoder_new(Thread *t, Value decoder, bool translates);  // `decoder` may be None.
// `decoder.decode(input, is_final)` for any decoder. It must give a str.
Value decoder_decode(Thread *t, Value decoder, Value input, bool is_final);

// ---- text.c

extern const Type text_wrapper_type;
// `encoding`, `errors` and `newline` may be NULL.
Value text_wrapper_new(Thread *t, Value buffer, const char *encoding, const char *errors, const char *newline,
                       bool line_buffering, bool write_through);

// `call_method`, and `set_attribute` of a plain attribute such as `name`, for any stream.
Value stream_call(Thread *t, Value self, Value name, const Value *args, size_t count);
bool stream_label(Thread *t, Value self, Value name, Value value);
