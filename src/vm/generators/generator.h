// What generators, coroutines and async generators share: a frame that lives inside the object.
#pragma once

#include "vm/interpreter.h"
#include "vm/machine.h"

typedef enum {
    GENERATOR_CREATED,
    GENERATOR_SUSPENDED,   // At a YIELD.
    GENERATOR_DELEGATING,  // At a DELEGATE. This is how an async generator tells `await` from `yield`.
    GENERATOR_RUNNING,
    GENERATOR_FINISHED,  // The frame is gone.
} GeneratorState;

typedef struct Generator {
    Object header;
    Value name, qualname, code;
    Value origin_or_finalizer;  // Of a coroutine; of an async generator.
    Handled handled;
    GeneratorState state;
    bool has_hooks, is_closed, is_being_driven;  // Of an async generator.
    _Alignas(Frame) char frame[];
} Generator;

static inline Generator *as_generator(Value v) { return (Generator *)v; }
static inline Frame *generator_frame(Generator *self) { return (Frame *)self->frame; }
static inline Generator *generator_of(Frame *frame) {
    return (Generator *)((char *)frame - offsetof(Generator, frame));
}
static inline bool is_generator_or_coroutine(Value v) {
    return is_exactly(v, &generator_type) || is_exactly(v, &coroutine_type);
}

// A generator that `types.coroutine` has made awaitable.
static inline bool is_iterable_coroutine(Value v) {
    return is_exactly(v, &generator_type) &&
           (as_code(as_generator(v)->code)->flags & CODE_ITERABLE_COROUTINE);
}

static ALWAYS_INLINE bool generator_can_resume(const Thread *t, const Generator *self) {
    return self->state < GENERATOR_RUNNING && t->calls_left > 0;
}

// Makes its frame the running one.
static ALWAYS_INLINE void generator_link(Thread *t, Generator *self, FrameState exit) {
    Frame *frame = generator_frame(self);
    self->state = GENERATOR_RUNNING;
    self->handled.outer = t->handled;
    t->handled = &self->handled;
    frame->state = (frame->state & (FRAME_IN_GENERATOR | FRAME_HAS_OBJECT | FRAME_HAS_NAMESPACE)) | exit;
    frame_link(t, frame);
}

// Links it, gives it `sent`, and returns where it goes on.
static ALWAYS_INLINE Instruction *generator_enter(Thread *t, Generator *self, Value sent, FrameState exit) {
    Frame *frame = generator_frame(self);
    GeneratorState state = self->state;
    generator_link(t, self, exit);
    Instruction *at = frame->at;
    if (state == GENERATOR_DELEGATING) {
        register_at(frame, at->b)[1] = retain(sent);
        return SIGNAL(RESUME_DELEGATE);
    }
    if (state == GENERATOR_SUSPENDED && !(at->flags & FLAG_IMPLICIT))
        write_register(frame, at->a, retain(sent));
    return at + 1;
}

static ALWAYS_INLINE void generator_leave(Thread *t, Generator *self, GeneratorState state) {
    self->state = state;
    t->handled = self->handled.outer;
    frame_unlink(t, generator_frame(self));
    generator_frame(self)->previous = NULL;
}

// Takes over all that `frame`, which is at its MAKE_GENERATOR, holds.
Value generator_new(Thread *t, Frame *frame);
void generator_end(Thread *t, Generator *self);  // Its running frame has returned or failed.
void generator_discard_frame(Thread *t,
                             Generator *self);  // Ends one that is not running, without resuming it.
// A StopIteration that escapes from a generator's body becomes a RuntimeError.
void generator_convert_stop(Thread *t, Generator *self);

// Each of these stores an owned item or result, unless it fails.
SendStatus generator_send(Thread *t, Value self, Value value, Value *result);
// `args` are those of `throw`. If `closes_delegate`, a GeneratorExit closes the inner iterator first.
SendStatus generator_throw(Thread *t, Value self, Rest args, bool closes_delegate, Value *result);
Value generator_close(Thread *t, Value self);
void generator_finalize(Thread *t, Value self);

// An item as it is, and a result as StopIteration.
Value item_or_stop(Thread *t, SendStatus status, Value result);
// Checks the count of the arguments of `throw` or `athrow`, and warns of the old forms.
bool check_throw_arguments(Thread *t, const char *method, Rest args);

// The slots and attributes that all three types have.
void generator_traverse(Value self, Visitor *visitor);
void generator_clear(Value self);
void generator_dealloc(Value self);
Value generator_repr(Thread *t, Value self);
size_t generator_extra_size(Value self);
Value generator_get_name(Thread *t, Value self);
Value generator_get_qualname(Thread *t, Value self);
bool generator_set_name(Thread *t, Value self, Value name);
bool generator_set_qualname(Thread *t, Value self, Value name);
Value generator_get_frame(Thread *t, Value self);
Value generator_get_delegate(Thread *t, Value self);
Value generator_get_running(Thread *t, Value self);
Value generator_get_suspended(Thread *t, Value self);
extern const Method generator_send_method, generator_throw_method, generator_close_method;

#define GENERATOR_SLOTS                                                                           \
    .size = sizeof(Generator), .flags = TYPE_CONTAINER | TYPE_WEAKREFS,                           \
    .fields = FIELDS(Generator, name, origin_or_finalizer), .traverse = generator_traverse,       \
    .clear = generator_clear, .finalize = generator_finalize, .extra_size = generator_extra_size, \
    .repr = generator_repr, .dealloc = generator_dealloc

#define GENERATOR_ATTRIBUTES(prefix)                                                           \
    GETTER_SETTER("__name__", generator_get_name, generator_set_name),                         \
        GETTER_SETTER("__qualname__", generator_get_qualname, generator_set_qualname),         \
        MEMBER(prefix "_code", Generator, code), GETTER(prefix "_frame", generator_get_frame), \
        GETTER(prefix "_suspended", generator_get_suspended)
