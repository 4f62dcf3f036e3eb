// Driving a stream into a growing bytes object. Under limits, the library gets its work in small pieces.
#include "modules/compression/stream.h"

enum { FIRST_ROOM = 16 * 1024, LIMITED_PIECE = 64 * 1024, UNLIMITED_PIECE = 1 << 30 };

void *stream_new(Thread *t, const Type *type, Step (*step)(Thread *, Stream *, Flow *, int)) {
    Stream *self = object_new(t, type, 0);
    if (self) self->step = step, self->needs_input = true;
    return self;
}

void *stream_allocate(void *stream, size_t count, size_t size) {
    Thread *outside = ((Stream *)stream)->outside;
    if (outside) thread_enter_vm(outside);
    void *memory = memory_allocate(thread_of(stream), array_size(0, count, size));
    if (outside) thread_leave_vm(outside);
    return memory;
}

void stream_free(void *stream, void *memory) {
    Thread *outside = ((Stream *)stream)->outside;
    if (outside) thread_enter_vm(outside);
    memory_free(memory);
    if (outside) thread_leave_vm(outside);
}

static Value pump(Thread *t, Stream *self, Span *input, int action, size_t limit) {
    size_t piece = t->vm->limited ? LIMITED_PIECE : UNLIMITED_PIECE, room = MIN(limit, (size_t)FIRST_ROOM),
           used = 0;
    OWNED Value output = bytes_new(t, room);
    while (output) {
        Flow flow = {input->data, MIN(input->size, piece), as_bytes(output)->data + used,
                     MIN(room - used, piece)},
             given = flow;
        Step step = self->step(t, self, &flow, flow.in_size == input->size ? action : ACTION_RUN);
        size_t taken = given.in_size - flow.in_size, made = given.out_size - flow.out_size;
        *input = (Span){input->data + taken, input->size - taken};
        used += made;
        self->has_ended |= step == STEP_ENDED;
        if (step == STEP_FAILED || !poll_for_stop(t, (taken + made) / 4)) return VALUE_ERROR;
        if (step == STEP_ENDED || used == limit ||
            (step == STEP_PAUSED && flow.out_size > 0 && input->size == 0))
            break;
        if (used == room && !bytes_resize(t, &output, room = MIN(limit, 2 * room))) return VALUE_ERROR;
    }
    return output && (used == room || bytes_resize(t, &output, used)) ? take(&output) : VALUE_ERROR;
}

Value stream_pump(Thread *t, Stream *self, Span *input, int action, size_t limit) {
    work_begin(&self->work);
    Value output = pump(t, self, input, action, limit);
    work_end(t, &self->work);
    return output;
}

bool add_error_class(Thread *t, Value module, Value *place, const char *name) {
    if (!*place) *place = exception_class_new(t, name, &exception_type, "The data or the settings are bad.");
    return module_add_steal(t, module, strrchr(name, '.') + 1, retain(*place));
}

METHOD(compressor_compress, "compress", "Feed it data, and return what output is ready.", POS(Bytes, data)) {
    if (!stream_await(t, self)) return VALUE_ERROR;
    if (((Stream *)self)->has_ended) return raise_value_error(t, "Compressor has been flushed");
    return stream_pump(t, (Stream *)self, &data, ACTION_RUN, SIZE_MAX);
}

METHOD(compressor_flush, "flush", "End the stream, and return the rest of the output.") {
    Stream *stream = (Stream *)self;
    if (!stream_await(t, self)) return VALUE_ERROR;
    if (stream->has_ended) return raise_value_error(t, "Repeated call to flush()");
    stream->has_ended = true;
    return stream_pump(t, stream, &SPAN(""), stream->finish_action, SIZE_MAX);
}

METHOD(stream_reduce, "__reduce__", "Refuse to be pickled.") {
    return raise_type_error(t, "cannot pickle '%T' object", self);
}

static Span held_span(const Stream *self) {
    return (Span){as_bytes(self->held)->data + self->held_from, as_bytes(self->held)->size - self->held_from};
}

static bool hold_more(Thread *t, Stream *self, Span data) {
    Span old = held_span(self);
    Value joined = bytes_new(t, old.size + data.size);
    if (!joined) return false;
    memcpy(mempcpy(as_bytes(joined)->data, old.data, old.size), data.data, data.size);
    replace_steal(&self->held, joined);
    self->held_from = 0;
    return true;
}

Value stream_decompress(Thread *t, Value self, Span data, ptrdiff_t max_length, const char *ended) {
    Stream *stream = (Stream *)self;
    if (!stream_await(t, self)) return VALUE_ERROR;
    if (stream->has_ended) return raise_error(t, &eof_error_type, "%s", ended);
    if (stream->held && data.size && !hold_more(t, stream, data)) return VALUE_ERROR;
    if (stream->held) data = held_span(stream);
    OWNED Value held = take(&stream->held);
    OWNED Value output =
        stream_pump(t, stream, &data, ACTION_RUN, max_length < 0 ? SIZE_MAX : (size_t)max_length);
    if (!output) return VALUE_ERROR;
    stream->needs_input =
        !stream->has_ended && data.size == 0 && as_bytes(output)->size != (size_t)max_length;
    if (data.size == 0) return take(&output);
    Value *keeper = stream->has_ended ? &stream->unused_data : &stream->held;
    *keeper = held && !stream->has_ended ? take(&held) : bytes_from_span(t, data);
    if (*keeper) stream->held_from = as_bytes(*keeper)->size - data.size;
    return *keeper ? take(&output) : VALUE_ERROR;
}

Value stream_get_eof(Thread *t, Value self) { return bool_from(((Stream *)self)->has_ended); }
Value stream_get_needs_input(Thread *t, Value self) { return bool_from(((Stream *)self)->needs_input); }

Value stream_get_unused_data(Thread *t, Value self) {
    return ((Stream *)self)->unused_data ? retain(((Stream *)self)->unused_data) : bytes_new(t, 0);
}
