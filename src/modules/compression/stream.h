// What the compression modules share: driving a library's stream, and the objects that wrap one.
//
// Other threads run while the library does, so each method begins with `stream_await`.
#pragma once

#include "modules/long_work.h"
#include "modules/system_library.h"

// The input that is left, and the room that is left. Each size fits an `unsigned`.
typedef struct Flow {
    const char *in;
    size_t in_size;
    char *out;
    size_t out_size;
} Flow;

// A step's call into its library, which is made outside the VM.
#define RUN_LIBRARY(t, self, call)          \
    __extension__({                         \
        ((Stream *)(self))->outside = (t);  \
        thread_leave_vm(t);                 \
        __typeof__(call) returned = (call); \
        thread_enter_vm(t);                 \
        ((Stream *)(self))->outside = NULL; \
        returned;                           \
    })

// The same, for a library whose `stream` has zlib's field names.
#define RUN_STREAM(t, self, stream, flow, call)                                                     \
    __extension__({                                                                                 \
        (stream)->next_in = (void *)(flow)->in, (stream)->avail_in = (unsigned)(flow)->in_size;     \
        (stream)->next_out = (void *)(flow)->out, (stream)->avail_out = (unsigned)(flow)->out_size; \
        __typeof__(call) outcome = RUN_LIBRARY(t, self, call);                                      \
        (flow)->in_size = (stream)->avail_in, (flow)->out_size = (stream)->avail_out;               \
        outcome;                                                                                    \
    })

typedef enum {
    STEP_FAILED,
    STEP_PAUSED,   // It goes on if there is input left, or if it ran out of room.
    STEP_PENDING,  // It goes on in any case.
    STEP_ENDED,
} Step;

enum { ACTION_RUN = 0 };  // The other actions are the library's own.

typedef struct Stream Stream;
struct Stream {
    Object header;
    Value unused_data, held;  // `held` is bytes that were given, and not all used yet.
    size_t held_from;
    Step (*step)(Thread *t, Stream *self, Flow *flow, int action);  // Lowers the sizes in `flow`.
    Thread *outside;  // The thread that is in the library now, if any.
    Work work;
    int finish_action;
    bool has_ended, needs_input;
};

#define STREAM_SLOTS(Struct) .size = sizeof(Struct), .fields = FIELDS(Stream, unused_data, held)

// An instance of `type`, whose struct starts with a Stream. NULL on failure.
void *stream_new(Thread *t, const Type *type, Step (*step)(Thread *, Stream *, Flow *, int));
static inline bool stream_await(Thread *t, Value self) { return work_await(t, &((Stream *)self)->work); }
// Runs `*input` through, and leaves there what was not used. Returns at most `limit` bytes.
Value stream_pump(Thread *t, Stream *self, Span *input, int action, size_t limit);

// A library's allocator, whose context is the Stream. The memory is the VM's, so it counts against the limit.
void *stream_allocate(void *stream, size_t count, size_t size);
void stream_free(void *stream, void *memory);

// The state of a module that has one exception class.
typedef struct ErrorState {
    Value error;
} ErrorState;
bool add_error_class(Thread *t, Value module, Value *place, const char *name);

// ---- The interface of bz2's and lzma's classes, which the others have in part

extern const Method compressor_compress_method, compressor_flush_method, stream_reduce_method;
// `ended` is the message of the EOFError.
Value stream_decompress(Thread *t, Value self, Span data, ptrdiff_t max_length, const char *ended);
Value stream_get_eof(Thread *t, Value self);
Value stream_get_needs_input(Thread *t, Value self);
Value stream_get_unused_data(Thread *t, Value self);

#define DECOMPRESS_METHOD(id, ended)                                                        \
    METHOD(id, "decompress",                                                                \
           "Decompress more. Input that max_length leaves over is kept for the next call.", \
           ARG(Bytes, data), ARG_OR(Size, max_length, -1)) {                                \
        return stream_decompress(t, self, data, max_length, ended);                         \
    }
#define DECOMPRESSOR_ATTRIBUTES                                                   \
    GETTER("eof", stream_get_eof), GETTER("needs_input", stream_get_needs_input), \
        GETTER("unused_data", stream_get_unused_data)
