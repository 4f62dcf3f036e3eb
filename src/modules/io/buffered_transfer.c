// Moving bytes through the buffer of a buffered stream.
#include "modules/io/buffered.h"
#include "types/memoryview.h"

// ---- The raw stream. Code that is not ours gets a copy, since it could keep a view of our memory.

static ptrdiff_t checked_count(Thread *t, Value answer, const char *method, size_t most) {
    if (!answer) return -1;
    if (answer == VALUE_NONE) return WOULD_BLOCK;
    ptrdiff_t count;
    if (!index_to_size(t, answer, &value_error_type, &count)) {
        raise_error_from_pending(t, &os_error_type, "raw %s() failed", method);
        return -1;
    }
    if ((size_t)count <= most) return count;
    raise_error(t, &os_error_type,
                "raw %s() returned invalid length %zd (should have been between 0 and %zu)", method, count,
                most);
    return -1;
}

static Value call_raw_with_view(Thread *t, const Buffered *b, Value method, Value memory) {
    OWNED Value view = memory && buffered_check_ready(t, b) ? memoryview_from_object(t, memory) : VALUE_ERROR;
    OWNED Value raw = retain(b->raw);
    return view ? call_patiently(t, raw, method, VALUES(view)) : VALUE_ERROR;
}

static ptrdiff_t read_raw(Thread *t, const Buffered *b, char *bytes, size_t size) {
    OWNED Value raw = retain(b->raw);
    if (raw && is_exactly(raw, &file_type)) return file_read_into(t, as_file(raw), bytes, size);
    OWNED Value room = bytearray_from_span(t, SPAN(""));
    if (!room || !bytearray_resize(t, room, size)) return -1;
    memset(as_bytearray(room)->data, 0, size);
    OWNED Value answer = call_raw_with_view(t, b, NAME(readinto), room);
    ptrdiff_t count = checked_count(t, answer, "readinto", size);
    if (count > 0) memcpy(bytes, as_bytearray(room)->data, MIN((size_t)count, as_bytearray(room)->size));
    return count;
}

static ptrdiff_t write_raw(Thread *t, const Buffered *b, Span bytes) {
    OWNED Value raw = retain(b->raw);
    if (raw && is_exactly(raw, &file_type)) return file_write_bytes(t, as_file(raw), bytes);
    OWNED Value copy = bytes_from_span(t, bytes);
    OWNED Value answer = call_raw_with_view(t, b, NAME(write), copy);
    return checked_count(t, answer, "write", bytes.size);
}

static bool allocate(Thread *t, Buffered *b) {
    if (!b->data) b->data = memory_allocate(t, b->capacity);
    return b->data;
}

// ---- Writing

static bool raise_would_block(Thread *t, size_t written) {
    OWNED Value message = str_from_c(t, "write could not complete without blocking");
    if (!message) return false;
    return raise_exception_steal(t, CALL(t, as_value(&blocking_io_error_type), SMALL_INT(EAGAIN), message,
                                         small_int((ptrdiff_t)written)));
}

// Returns 0, -1 or WOULD_BLOCK.
static int drain(Thread *t, Buffered *b) {
    while (b->write_at < b->write_end) {
        ptrdiff_t count = write_raw(t, b, (Span){b->data + b->write_at, b->write_end - b->write_at});
        if (count < 0) return (int)count;
        b->write_at += (size_t)count;
        // A signal can cut a write short, and its handler must run before the next one blocks.
        if (b->write_at < b->write_end && !thread_attend(t)) return -1;
    }
    b->write_at = b->write_end = 0;
    return 0;
}

bool buffered_drain(Thread *t, Buffered *b) {
    int outcome = drain(t, b);
    return outcome == WOULD_BLOCK ? raise_would_block(t, 0) : outcome == 0;
}

// Keeps what fits of `bytes` from `done` on.
static bool keep(Thread *t, Buffered *b, Span bytes, size_t done) {
    if (b->write_at) memmove(b->data, b->data + b->write_at, b->write_end - b->write_at);
    b->write_end -= b->write_at;
    b->write_at = 0;
    size_t size = MIN(bytes.size - done, b->capacity - b->write_end);
    if (size) memcpy(b->data + b->write_end, bytes.data + done, size);
    b->write_end += size;
    return done + size == bytes.size || raise_would_block(t, done + size);
}

static bool write_locked(Thread *t, Buffered *b, Span bytes) {
    if (!allocate(t, b) || !buffered_rewind(t, b)) return false;
    if (bytes.size <= b->capacity - b->write_end) return keep(t, b, bytes, 0);
    ptrdiff_t count = drain(t, b);
    size_t done = 0;
    while (count >= 0 && bytes.size - done > b->capacity) {
        count = write_raw(t, b, (Span){bytes.data + done, bytes.size - done});
        if (count > 0) done += (size_t)count;
        if (count >= 0 && done < bytes.size && !thread_attend(t)) return false;
    }
    return count != -1 && keep(t, b, bytes, done);
}

// Nobody is inside the stream, and its raw stream is an open file.
static bool is_at_rest(const Buffered *b) {
    return !b->owner && b->raw && is_exactly(b->raw, &file_type) && as_file(b->raw)->descriptor >= 0;
}

static bool write_span(Thread *t, Buffered *b, Span bytes) {
    if (likely(b->write_end && bytes.size <= b->capacity - b->write_end && is_at_rest(b))) {
        memcpy(b->data + b->write_end, bytes.data, bytes.size);
        b->write_end += bytes.size;
        return true;
    }
    return buffered_begin(t, b, "write to") && buffered_end(b, none_if(write_locked(t, b, bytes)));
}

METHOD(buffered_write, "write", "Take all of the bytes, and return how many there are.", POS(Bytes, buffer)) {
    return write_span(t, as_buffered(self), buffer) ? small_int((ptrdiff_t)buffer.size) : VALUE_ERROR;
}

bool stream_write_span(Thread *t, Value stream, Span bytes) {
    OWNED Value held = retain(stream);
    bool is_ours = is_exactly(stream, &buffered_writer_type) || is_exactly(stream, &buffered_random_type);
    if (is_ours && !as_stream(stream)->dict) return write_span(t, as_buffered(stream), bytes);
    OWNED Value copy = bytes_from_span(t, bytes);
    return copy && succeeded(call_patiently(t, stream, NAME(write), VALUES(copy)));
}

// ---- Reading

static Span take_ahead(Buffered *b, size_t most) {
    Span bytes = {b->data ? b->data + b->read_at : "", MIN(most, buffered_ahead(b))};
    b->read_at += bytes.size;
    return bytes;
}

// Nothing is ahead. Returns as `read_raw` does.
static ptrdiff_t refill(Thread *t, Buffered *b) {
    if (!allocate(t, b) || !buffered_drain(t, b)) return -1;
    b->read_at = b->read_end = 0;
    ptrdiff_t count = read_raw(t, b, b->data, b->capacity);
    if (count > 0) b->read_end = (size_t)count;
    return count;
}

// Fills `bytes` up to the end of the stream or, if `just_once`, as far as one read of the raw stream goes.
static ptrdiff_t read_into(Thread *t, Buffered *b, char *bytes, size_t size, bool just_once) {
    size_t done = 0;
    for (bool has_read = false;; has_read = true) {
        Span ahead = take_ahead(b, size - done);
        memcpy(bytes + done, ahead.data, ahead.size);
        done += ahead.size;
        bool is_direct = size - done > b->capacity;
        if (done == size || (just_once && (has_read || (done && !is_direct)))) return (ptrdiff_t)done;
        if (!poll_step(t) || !buffered_drain(t, b)) return -1;
        b->read_at = b->read_end = 0;
        ptrdiff_t count = is_direct ? read_raw(t, b, bytes + done, size - done) : refill(t, b);
        if (count <= 0) return count == -1 || done == 0 ? count : (ptrdiff_t)done;
        if (is_direct) done += (size_t)count;
    }
}

static Value trimmed(Thread *t, Value *bytes, ptrdiff_t count) {
    if (count < 0) return none_if(count == WOULD_BLOCK);
    return (size_t)count == as_bytes(*bytes)->size || bytes_resize(t, bytes, (size_t)count) ? take(bytes)
                                                                                            : VALUE_ERROR;
}

static Value read_some(Thread *t, Buffered *b, size_t size) {
    if (size <= buffered_ahead(b)) return bytes_from_span(t, take_ahead(b, size));
    OWNED Value bytes = bytes_new(t, size);
    return bytes ? trimmed(t, &bytes, read_into(t, b, as_bytes(bytes)->data, size, false)) : VALUE_ERROR;
}

static Value read_rest(Thread *t, Buffered *b) {
    if (!buffered_drain(t, b)) return VALUE_ERROR;
    BUFFER(all, &t->allocator);
    buffer_append_span(&all, take_ahead(b, SIZE_MAX));
    b->read_at = b->read_end = 0;
    OWNED Value raw = retain(b->raw);
    int reads_all = has_attribute(t, raw, NAME(readall));
    while (reads_all >= 0 && !all.failed && poll_step(t)) {
        OWNED Value piece = call_method0(t, raw, reads_all ? NAME(readall) : NAME(read));
        if (!piece) break;
        if (piece != VALUE_NONE && !is_bytes(piece))
            return raise_type_error(t, "%s() should return bytes", reads_all ? "readall" : "read");
        bool is_last = reads_all || piece == VALUE_NONE || as_bytes(piece)->size == 0;
        if (is_last && all.size == 0) return take(&piece);
        if (piece != VALUE_NONE) buffer_append_span(&all, bytes_span(piece));
        if (is_last) return bytes_from_buffer(t, &all);
    }
    return VALUE_ERROR;
}

METHOD(buffered_read, "read", "Read size bytes, or all that remain.", POS_OR(Value, size, SMALL_INT(-1))) {
    Buffered *b = as_buffered(self);
    ptrdiff_t wanted;
    if (!read_size_argument(t, size, &wanted)) return VALUE_ERROR;
    if ((size_t)wanted <= buffered_ahead(b) && is_at_rest(b))
        return bytes_from_span(t, take_ahead(b, (size_t)wanted));
    if (wanted < -1 && buffered_check_ready(t, b))
        raise_value_error(t, "read length must be non-negative or -1");
    if (error_pending(t) || !buffered_begin(t, b, "read of")) return VALUE_ERROR;
    return buffered_end(b, wanted < 0 ? read_rest(t, b) : read_some(t, b, (size_t)wanted));
}

static Value read_once(Thread *t, Buffered *b, size_t size) {
    if (size == 0 || buffered_ahead(b)) return bytes_from_span(t, take_ahead(b, size));
    OWNED Value bytes = buffered_drain(t, b) ? bytes_new(t, size) : VALUE_ERROR;
    b->read_at = b->read_end = 0;
    ptrdiff_t count = bytes ? read_raw(t, b, as_bytes(bytes)->data, size) : -1;
    return trimmed(t, &bytes, count == WOULD_BLOCK ? 0 : count);
}

METHOD(buffered_read1, "read1", "Read at most size bytes, with at most one read of the raw stream.",
       POS_OR(Size, size, -1)) {
    Buffered *b = as_buffered(self);
    if (!buffered_begin(t, b, "read of")) return VALUE_ERROR;
    return buffered_end(b, read_once(t, b, size < 0 ? b->capacity : (size_t)size));
}

METHOD(buffered_peek, "peek", "Return some of the coming bytes, without passing them.",
       POS_OR(Size, size, 0)) {
    Buffered *b = as_buffered(self);
    if (!buffered_begin(t, b, "peek of")) return VALUE_ERROR;
    bool is_ready = buffered_ahead(b) || refill(t, b) != -1;
    return buffered_end(
        b, is_ready ? bytes_from_span(t, (Span){b->data + b->read_at, buffered_ahead(b)}) : VALUE_ERROR);
}

static Value read_into_object(Thread *t, Buffered *b, Value destination, bool just_once) {
    SCOPED_VIEW BufferView view = {0};
    if (!writable_view_get(t, "readinto", destination, &view) || !buffered_begin(t, b, "readinto of"))
        return VALUE_ERROR;
    ptrdiff_t count = view.size ? read_into(t, b, view.data, view.size, just_once) : 0;
    return buffered_end(b, count >= 0 ? small_int(count) : none_if(count == WOULD_BLOCK));
}

METHOD(buffered_readinto, "readinto", "Fill a buffer.", POS(Value, buffer)) {
    return read_into_object(t, as_buffered(self), buffer, false);
}

METHOD(buffered_readinto1, "readinto1", "Read into a buffer, with at most one read of the raw stream.",
       POS(Value, buffer)) {
    return read_into_object(t, as_buffered(self), buffer, true);
}

// How many of the bytes ahead finish the line or reach `limit`; 0 if they do neither.
static size_t line_ahead(const Buffered *b, size_t limit) {
    size_t size = MIN(limit, buffered_ahead(b));
    const char *end = size ? memchr(b->data + b->read_at, '\n', size) : NULL;
    return end ? (size_t)(end + 1 - b->data) - b->read_at : size == limit ? size : 0;
}

static Value read_long_line(Thread *t, Buffered *b, size_t limit) {
    BUFFER(line, &t->allocator);
    while (line.size < limit && !line.failed) {
        size_t size = line_ahead(b, limit - line.size);
        buffer_append_span(&line, take_ahead(b, size ? size : SIZE_MAX));
        ptrdiff_t count = size ? 0 : poll_step(t) ? refill(t, b) : -1;
        if (count == -1) return VALUE_ERROR;
        if (count <= 0) break;
    }
    return bytes_from_buffer(t, &line);
}

static Value read_line(Thread *t, Buffered *b, size_t limit) {
    size_t size = is_at_rest(b) ? line_ahead(b, limit) : 0;
    if (likely(size)) return bytes_from_span(t, take_ahead(b, size));
    return buffered_begin(t, b, "readline of") ? buffered_end(b, read_long_line(t, b, limit)) : VALUE_ERROR;
}

METHOD(buffered_readline, "readline", "Read a line, or at most size bytes of it.",
       POS_OR(Value, size, SMALL_INT(-1))) {
    ptrdiff_t limit;
    return read_size_argument(t, size, &limit) ? read_line(t, as_buffered(self), (size_t)limit) : VALUE_ERROR;
}

Value buffered_next(Thread *t, Value self) {
    if (type_has(self, TYPE_HEAP)) return stream_next(t, self);
    OWNED Value line = read_line(t, as_buffered(self), SIZE_MAX);
    return line && as_bytes(line)->size ? take(&line) : VALUE_EMPTY;
}
