// BytesIO: a stream of bytes in memory.
//
// The contents are the start of a bytes object, which is shared with callers until the next change.
#include "modules/io/streams.h"
#include "types/memoryview.h"

typedef struct BytesIO {
    Stream stream;
    Value storage;  // VALUE_EMPTY while there is nothing.
    size_t size, position;
    size_t exports;  // While there are views, the storage must not move.
} BytesIO;

static BytesIO *as_memory(Value v) { return (BytesIO *)v; }
static char *contents(const BytesIO *io) { return io->storage ? as_bytes(io->storage)->data : ""; }
static bool check_open(Thread *t, Value self) {
    return likely(!as_stream(self)->is_closed) || raise_closed(t);
}

static bool check_unexported(Thread *t, const BytesIO *io) {
    return likely(io->exports == 0) ||
           raise_error(t, &buffer_error_type, "Existing exports of data: object cannot be re-sized");
}

// Makes the storage ours alone, with room for `size` bytes.
static bool reserve(Thread *t, BytesIO *io, size_t size) {
    enum { LEAST = 48 };
    bool is_ours = io->storage && as_object(io->storage)->refcount == 1;
    if (is_ours) as_bytes(io->storage)->hash = 0;
    if (is_ours && size <= as_bytes(io->storage)->size) return true;
    if (size > PTRDIFF_MAX) return raise_overflow_error(t, "new buffer size too large");
    size_t capacity = MAX(MAX(size, LEAST), io->size + (size > io->size ? io->size / 2 : 0));
    if (is_ours) return bytes_resize(t, &io->storage, capacity);
    Value copy = bytes_new(t, capacity);
    if (copy) memcpy(as_bytes(copy)->data, contents(io), io->size);
    if (copy) replace_steal(&io->storage, copy);
    return copy;
}

static Value whole_value(Thread *t, BytesIO *io) {
    if (io->size <= 1 || io->exports) return bytes_from_span(t, (Span){contents(io), io->size});
    if (io->size == as_bytes(io->storage)->size) return retain(io->storage);
    if (as_object(io->storage)->refcount != 1) return bytes_from_span(t, (Span){contents(io), io->size});
    return bytes_resize(t, &io->storage, io->size) ? retain(io->storage) : VALUE_ERROR;
}

// ---- Reading

static Span ahead(const BytesIO *io, size_t most) {
    size_t start = MIN(io->position, io->size);
    return (Span){contents(io) + start, MIN(most, io->size - start)};
}

static Value take_bytes(Thread *t, BytesIO *io, Span bytes) {
    io->position += bytes.size;
    return bytes.size == io->size ? whole_value(t, io) : bytes_from_span(t, bytes);
}

static Value read_line(Thread *t, BytesIO *io, size_t most) {
    Span line = ahead(io, most);
    const char *end = memchr(line.data, '\n', line.size);
    return take_bytes(t, io, (Span){line.data, end ? (size_t)(end + 1 - line.data) : line.size});
}

static Value read_bytes(Thread *t, Value self, Value size) {
    ptrdiff_t most;
    if (!read_size_argument(t, size, &most) || !check_open(t, self)) return VALUE_ERROR;
    return take_bytes(t, as_memory(self), ahead(as_memory(self), (size_t)most));
}

METHOD(memory_read, "read", "Read size bytes, or all that remain.", POS_OR(Value, size, SMALL_INT(-1))) {
    return read_bytes(t, self, size);
}
METHOD(memory_read1, "read1", "The same as read().", POS_OR(Value, size, SMALL_INT(-1))) {
    return read_bytes(t, self, size);
}

METHOD(memory_readline, "readline", "Read a line, or at most size bytes of it.",
       POS_OR(Value, size, SMALL_INT(-1))) {
    ptrdiff_t most;
    return read_size_argument(t, size, &most) && check_open(t, self)
               ? read_line(t, as_memory(self), (size_t)most)
               : VALUE_ERROR;
}

static Value memory_next(Thread *t, Value self) {
    BytesIO *io = as_memory(self);
    return check_open(t, self) && io->position < io->size ? read_line(t, io, SIZE_MAX) : VALUE_EMPTY;
}

METHOD(memory_readlines, "readlines", "Read the lines that remain, stopping once they hold size bytes.",
       POS_OR(Value, size, VALUE_NONE)) {
    BytesIO *io = as_memory(self);
    ptrdiff_t most;
    OWNED Value lines = read_size_argument(t, size, &most) && check_open(t, self) ? list_new(t) : VALUE_ERROR;
    for (size_t start = io->position;
         lines && io->position < io->size && (most <= 0 || io->position - start < (size_t)most);) {
        if (!list_append_steal(t, lines, read_line(t, io, SIZE_MAX)) || !poll_step(t)) return VALUE_ERROR;
    }
    return take(&lines);
}

METHOD(memory_readinto, "readinto", "Fill a buffer.", POS(Value, buffer)) {
    SCOPED_VIEW BufferView view = {0};
    if (!writable_view_get(t, "readinto", buffer, &view) || !check_open(t, self)) return VALUE_ERROR;
    Span bytes = ahead(as_memory(self), view.size);
    if (bytes.size) memmove(view.data, bytes.data, bytes.size);
    as_memory(self)->position += bytes.size;
    return small_int((ptrdiff_t)bytes.size);
}

METHOD(memory_getvalue, "getvalue", "Return all of the contents.") {
    return check_open(t, self) ? whole_value(t, as_memory(self)) : VALUE_ERROR;
}

// ---- Changing

static bool write_bytes(Thread *t, Value self, Span bytes) {
    BytesIO *io = as_memory(self);
    if (!check_open(t, self) || !check_unexported(t, io)) return false;
    if (bytes.size == 0) return true;
    if (!reserve(t, io, io->position + bytes.size)) return false;
    if (io->position > io->size) memset(contents(io) + io->size, 0, io->position - io->size);
    memcpy(contents(io) + io->position, bytes.data, bytes.size);
    io->position += bytes.size;
    io->size = MAX(io->size, io->position);
    return true;
}

METHOD(memory_write, "write", "Write bytes, and return how many there are.", POS(Bytes, b)) {
    return write_bytes(t, self, b) ? small_int((ptrdiff_t)b.size) : VALUE_ERROR;
}

static bool start(Thread *t, Value self, Value initial) {
    BytesIO *io = as_memory(self);
    if (!check_unexported(t, io)) return false;
    io->size = io->position = 0;
    io->stream.is_closed = false;
    if (is_exactly(initial, &bytes_type)) {
        replace(&io->storage, initial);
        io->size = as_bytes(initial)->size;
        return true;
    }
    bool is_written =
        initial == VALUE_NONE || succeeded(memory_write_entry(t, self, &initial, 1, VALUE_EMPTY));
    io->position = 0;
    return is_written;
}

METHOD(memory_init, "BytesIO", "", ARG_OR(Value, initial_bytes, VALUE_NONE)) {
    return none_if(start(t, self, initial_bytes));
}

METHOD(memory_truncate, "truncate", "Cut the contents, by default at the position.",
       POS_OR(Value, size, VALUE_NONE)) {
    BytesIO *io = as_memory(self);
    ptrdiff_t length = (ptrdiff_t)io->position;
    if ((size != VALUE_NONE && !read_size_argument(t, size, &length)) || !check_open(t, self) ||
        !check_unexported(t, io))
        return VALUE_ERROR;
    if (length < 0) return raise_value_error(t, "negative size value %zd", length);
    io->size = MIN(io->size, (size_t)length);
    return int_from_int64(t, length);
}

METHOD(memory_seek, "seek", "Move to a position, and return it.", POS(Size, pos), POS_OR(Int, whence, 0)) {
    BytesIO *io = as_memory(self);
    if (!check_open(t, self)) return VALUE_ERROR;
    if (whence < SEEK_SET || whence > SEEK_END)
        return raise_value_error(t, "invalid whence (%d, should be 0, 1 or 2)", whence);
    if (whence == SEEK_SET && pos < 0) return raise_value_error(t, "negative seek value %zd", pos);
    size_t origin = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? io->position : io->size;
    if (add_overflows(pos, (ptrdiff_t)origin, &pos)) return raise_overflow_error(t, "new position too large");
    io->position = (size_t)MAX(pos, 0);
    return int_from_uint64(t, io->position);
}

METHOD(memory_tell, "tell", "Return the position.") {
    return check_open(t, self) ? int_from_uint64(t, as_memory(self)->position) : VALUE_ERROR;
}

METHOD(memory_close, "close", "Let go of the contents.") {
    BytesIO *io = as_memory(self);
    if (!check_unexported(t, io)) return VALUE_ERROR;
    io->stream.is_closed = true;
    io->size = 0;
    clear(&io->storage);
    return VALUE_NONE;
}

// ---- Views

typedef struct Exporter {
    Object header;
    Value source;
} Exporter;

static bool exporter_get(Thread *t, Value self, BufferView *view, int flags) {
    BytesIO *io = as_memory(((Exporter *)self)->source);
    if (!reserve(t, io, io->size) || !buffer_view_fill(t, view, self, contents(io), io->size, false, flags))
        return false;
    io->exports++;
    return true;
}

static void exporter_release(Value self, BufferView *view) {
    Value source = ((Exporter *)self)->source;
    if (source) as_memory(source)->exports--;
}

static const Type exporter_type = {
    STATIC_TYPE(exporter_type, "_io._BytesIOBuffer"),
    .size = sizeof(Exporter),
    .flags = TYPE_CONTAINER,
    .fields = FIELDS(Exporter, source, source),
    .buffer = {exporter_get, exporter_release},
};

METHOD(memory_getbuffer, "getbuffer", "Return a writable view of the contents.") {
    OWNED Value exporter = check_open(t, self) ? as_value(object_new(t, &exporter_type, 0)) : VALUE_ERROR;
    if (!exporter) return VALUE_ERROR;
    ((Exporter *)exporter)->source = retain(self);
    return memoryview_from_object(t, exporter);
}

// ---- Pickling

METHOD(memory_getstate, "__getstate__", "Return the contents, the position and the attributes.") {
    BytesIO *io = as_memory(self);
    if (!check_open(t, self)) return VALUE_ERROR;
    return TUPLE_STEAL(t, whole_value(t, io), int_from_uint64(t, io->position), stream_saved_dict(t, self));
}

METHOD(memory_setstate, "__setstate__", "Go back to what __getstate__() returned.", POS(Value, state)) {
    if (!is_tuple(state) || tuple_length(state) < 3)
        return raise_type_error(t, "%N.__setstate__ argument should be 3-tuple, got %T", type_of(self),
                                state);
    if (!has_buffer(tuple_peek(state, 0)))
        return raise_type_error(t, "a bytes-like object is required, not '%T'", tuple_peek(state, 0));
    return none_if(check_open(t, self) && start(t, self, tuple_peek(state, 0)) &&
                   read_saved_position(t, tuple_peek(state, 1), "second", &as_memory(self)->position) &&
                   stream_restore_dict(t, self, tuple_peek(state, 2), "third"));
}

static size_t memory_extra_size(Value self) {
    Value storage = as_memory(self)->storage;
    return storage && as_object(storage)->refcount == 1 ? as_bytes(storage)->size : 0;
}

const Type bytes_io_type = {
    STREAM_TYPE(bytes_io_type, "_io.BytesIO", BytesIO, &buffered_stream_type),
    .create = &generic_create_method,
    .init = &memory_init_method,
    .fields = FIELDS(BytesIO, storage, storage),
    .extra_size = memory_extra_size,
    .next = memory_next,
    .methods = METHODS(&memory_read_method, &memory_read1_method, &memory_readline_method,
                       &memory_readlines_method, &memory_readinto_method, &memory_getvalue_method,
                       &memory_write_method, &memory_truncate_method, &memory_seek_method,
                       &memory_tell_method, &memory_close_method, &memory_getbuffer_method,
                       &memory_getstate_method, &memory_setstate_method, IN_MEMORY_METHODS),
    .doc = "A stream of bytes in memory.",
};
