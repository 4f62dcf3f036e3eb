// The abstract streams, whose methods are written in terms of those that a subclass provides.
#include "modules/io/streams.h"

#define UNSUPPORTED(id, name)                                                                    \
    METHOD(id, name, "Raise UnsupportedOperation, unless a subclass does better.", REST(args)) { \
        return raise_unsupported(t, name);                                                       \
    }

// ---- For all streams

Value raise_closed(Thread *t) { return raise_value_error(t, "I/O operation on closed file."); }

bool read_size_argument(Thread *t, Value given, ptrdiff_t *size) {
    *size = is_small_int(given) ? small_int_value(given) : -1;
    if (is_small_int(given) || given == VALUE_NONE) return true;
    if (!has_index(given)) return raise_type_error(t, "argument should be integer or None, not '%T'", given);
    return index_to_size(t, given, &overflow_error_type, size);
}

// These two spare a new interpreter the making of every stream type's dict.
Value stream_call(Thread *t, Value self, Value name, const Value *args, size_t count) {
    const Type *type = type_of(self);
    const Type *root = type;
    while (root->base && root != &stream_type) root = root->base;
    if (root != &stream_type || (type->flags & TYPE_HEAP)) return call_method(t, self, name, args, count);
    Value dict = *object_field(self, type->dict_offset);
    if (dict && dict_peek_name(dict, name)) type = NULL;
    for (; type; type = type->base) {
        for (const Method *const *method = type->methods; method && *method; method++) {
            if ((*method)->name[0] == str_text(name)[0] && strcmp((*method)->name, str_text(name)) == 0) {
                return (*method)->entry(t, self, args, count, VALUE_EMPTY);
            }
        }
    }
    return call_method(t, self, name, args, count);
}

bool stream_label(Thread *t, Value self, Value name, Value value) {
    if (type_has(self, TYPE_HEAP)) return set_attribute(t, self, name, value);
    OWNED Value dict = generic_get_dict(t, self);
    return dict && dict_set(t, dict, name, value);
}

Value call_patiently(Thread *t, Value self, Value name, const Value *args, size_t count) {
    for (;;) {
        Value result = stream_call(t, self, name, args, count);
        if (result || !error_catch(t, &interrupted_error_type) || !thread_attend(t)) return result;
    }
}

int stream_is_closed(Thread *t, Value self) {
    Value closed = VALUE_EMPTY;
    int found = find_attribute(t, self, NAME(closed), &closed);
    return found > 0 ? is_true_steal(t, closed) : found;
}

bool stream_check_open(Thread *t, Value self) {
    int is_closed = stream_is_closed(t, self);
    return is_closed > 0 ? raise_closed(t) : is_closed == 0;
}

bool stream_check_able(Thread *t, Value self, Value ability) {
    OWNED Value answer = stream_call(t, self, ability, NULL, 0);
    if (!answer || answer == VALUE_TRUE) return answer;
    OWNED Value message = str_printf(t, "File or stream is not %S.", ability);
    return message && raise_unsupported(t, str_text(message));
}

Value stream_close(Thread *t, Value self) {
    if (as_stream(self)->is_closed) return VALUE_NONE;
    bool is_flushed = succeeded(call_method0(t, self, NAME(flush)));
    as_stream(self)->is_closed = true;
    return none_if(is_flushed);
}

Value stream_last_flush(Thread *t, Value self, Value inner) {
    if (as_stream(self)->is_finalizing && !succeeded(CALL_METHOD(t, inner, NAME(_dealloc_warn), self))) {
        error_catch(t, &exception_type);
    }
    if (!error_pending(t)) succeeded(call_method0(t, self, NAME(flush)));
    return error_take(t);
}

Value stream_close_inner(Thread *t, Value inner, Value failure) {
    OWNED Value result = error_pending(t) ? VALUE_ERROR : call_method0(t, inner, NAME(close));
    error_chain_steal(t, failure);
    return error_pending(t) ? VALUE_ERROR : take(&result);
}

bool stream_describe(Thread *t, Buffer *out, Value self, Value name) {
    OWNED Value value = VALUE_EMPTY;
    int found = find_attribute(t, self, name, &value);
    if (found <= 0) return found == 0 || error_catch(t, &value_error_type);
    int is_nested = repr_enter(t, self);
    if (is_nested)
        return is_nested > 0 && raise_runtime_error(t, "reentrant call inside %N.__repr__", type_of(self));
    buffer_printf(out, " %s=", str_text(name));
    bool is_shown = buffer_append_repr(t, out, value);
    repr_leave(t, self);
    return is_shown;
}

Value stream_saved_dict(Thread *t, Value self) {
    OWNED Value dict = generic_get_dict(t, self);
    return !dict ? VALUE_ERROR : dict_length(dict) ? dict_copy(t, dict) : VALUE_NONE;
}

bool stream_restore_dict(Thread *t, Value self, Value dict, const char *place) {
    if (dict == VALUE_NONE) return true;
    if (!is_dict(dict))
        return raise_type_error(t, "%s item of state should be a dict, got a %T", place, dict);
    OWNED Value own = generic_get_dict(t, self);
    return own && dict_merge(t, own, dict, MERGE_OVERWRITE);
}

bool read_saved_position(Thread *t, Value saved, const char *place, size_t *position) {
    if (!is_int(saved))
        return raise_type_error(t, "%s item of state must be an integer, not %T", place, saved);
    ptrdiff_t number;
    if (!index_to_size(t, saved, &overflow_error_type, &number)) return false;
    if (number < 0) return raise_value_error(t, "position value cannot be negative");
    *position = (size_t)number;
    return true;
}

static Value true_if_open(Thread *t, Value self) {
    return as_stream(self)->is_closed ? raise_closed(t) : VALUE_TRUE;
}
METHOD(in_memory_readable, "readable", "Return True, while the stream is open.") {
    return true_if_open(t, self);
}
METHOD(in_memory_writable, "writable", "Return True, while the stream is open.") {
    return true_if_open(t, self);
}
METHOD(in_memory_seekable, "seekable", "Return True, while the stream is open.") {
    return true_if_open(t, self);
}

METHOD(stream_refuse_pickling, "__getstate__", "Refuse to be pickled.") {
    return raise_type_error(t, "cannot pickle '%s' instances", type_short_name(type_of(self)));
}

// ---- IOBase

void stream_finalize(Thread *t, Value self) {
    Value closed = VALUE_EMPTY;
    bool is_open = find_attribute(t, self, NAME(closed), &closed) > 0 && is_true_steal(t, closed) == 0;
    error_catch(t, &exception_type);
    if (!is_open) return;
    as_stream(self)->is_finalizing = true;
    if (!succeeded(call_method0(t, self, NAME(close)))) {
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while finalizing file %R", self);
    }
}

Value stream_iter(Thread *t, Value self) { return stream_check_open(t, self) ? retain(self) : VALUE_ERROR; }

Value stream_next(Thread *t, Value self) {
    OWNED Value line = call_method0(t, self, NAME(readline));
    return line && object_length(t, line) > 0 ? take(&line) : VALUE_EMPTY;
}

UNSUPPORTED(base_seek, "seek")
UNSUPPORTED(base_truncate, "truncate")
UNSUPPORTED(base_fileno, "fileno")
UNSUPPORTED(base_detach, "detach")
UNSUPPORTED(base_read, "read")
UNSUPPORTED(base_read1, "read1")
UNSUPPORTED(base_write, "write")
UNSUPPORTED(text_base_readline, "readline")

METHOD(base_tell, "tell", "Return the position in the stream.") {
    return CALL_METHOD(t, self, NAME(seek), SMALL_INT(0), SMALL_INT(SEEK_CUR));
}

METHOD(base_flush, "flush", "Pass on whatever is waiting to be written.") {
    return as_stream(self)->is_closed ? raise_closed(t) : VALUE_NONE;
}

METHOD(base_close, "close", "Flush and close the stream, unless it is closed already.") {
    return stream_close(t, self);
}
METHOD(base_seekable, "seekable", "Tell whether seek(), tell() and truncate() work.") { return VALUE_FALSE; }
METHOD(base_readable, "readable", "Tell whether the stream can be read.") { return VALUE_FALSE; }
METHOD(base_writable, "writable", "Tell whether the stream can be written.") { return VALUE_FALSE; }
METHOD(base_isatty, "isatty", "Tell whether the stream is a terminal.") {
    return stream_check_open(t, self) ? VALUE_FALSE : VALUE_ERROR;
}
METHOD(base_enter, "__enter__", "Return the stream.") { return stream_iter(t, self); }
METHOD(base_exit, "__exit__", "Close the stream.", REST(args)) { return call_method0(t, self, NAME(close)); }

METHOD(base_check_closed, "_checkClosed", "Raise ValueError if the stream is closed.", REST(args)) {
    return none_if(stream_check_open(t, self));
}

static Value confirm(Thread *t, Value self, Value ability) {
    return stream_check_able(t, self, ability) ? VALUE_TRUE : VALUE_ERROR;
}
METHOD(base_check_seekable, "_checkSeekable", "Raise unless seekable.", REST(args)) {
    return confirm(t, self, NAME(seekable));
}
METHOD(base_check_readable, "_checkReadable", "Raise unless readable.", REST(args)) {
    return confirm(t, self, NAME(readable));
}
METHOD(base_check_writable, "_checkWritable", "Raise unless writable.", REST(args)) {
    return confirm(t, self, NAME(writable));
}

// How many bytes can be read without passing the end of the line; -1 on failure.
static ptrdiff_t bytes_ahead_in_line(Thread *t, Value self) {
    OWNED Value ahead = call_patiently(t, self, NAME(peek), VALUES(SMALL_INT(1)));
    if (ahead && !is_bytes(ahead))
        raise_error(t, &os_error_type, "peek() should have returned a bytes object, not '%T'", ahead);
    if (error_pending(t)) return -1;
    Span bytes = bytes_span(ahead);
    const char *end = memchr(bytes.data, '\n', bytes.size);
    return end ? end + 1 - bytes.data : (ptrdiff_t)MAX(bytes.size, 1U);
}

METHOD(base_readline, "readline", "Read a line, or at most size bytes of it.",
       POS_OR(Value, size, SMALL_INT(-1))) {
    ptrdiff_t limit;
    int can_peek = read_size_argument(t, size, &limit) ? has_attribute(t, self, NAME(peek)) : -1;
    if (can_peek < 0) return VALUE_ERROR;
    BUFFER(line, &t->allocator);
    while (line.size < (size_t)limit && !line.failed) {
        ptrdiff_t wanted = !poll_step(t) ? -1 : can_peek ? bytes_ahead_in_line(t, self) : 1;
        if (wanted < 0) return VALUE_ERROR;
        OWNED Value piece =
            call_patiently(t, self, NAME(read),
                           VALUES(small_int((ptrdiff_t)MIN((size_t)wanted, (size_t)limit - line.size))));
        if (!piece) return VALUE_ERROR;
        if (!is_bytes(piece))
            return raise_error(t, &os_error_type, "read() should have returned a bytes object, not '%T'",
                               piece);
        buffer_append_span(&line, bytes_span(piece));
        if (as_bytes(piece)->size == 0 || as_bytes(piece)->data[as_bytes(piece)->size - 1] == '\n') break;
    }
    return bytes_from_buffer(t, &line);
}

METHOD(base_readlines, "readlines", "Read the lines that remain, stopping once they hold more than hint.",
       POS_OR(Value, hint, SMALL_INT(-1))) {
    ptrdiff_t room;
    if (!read_size_argument(t, hint, &room)) return VALUE_ERROR;
    if (room <= 0) return list_from_iterable(t, self);
    OWNED Value lines = list_new(t);
    if (!lines) return VALUE_ERROR;
    ITERATION(each, t, self);
    while (iteration_next(t, &each)) {
        ptrdiff_t length = object_length(t, each.item);
        if (length < 0 || !list_append(t, lines, each.item) || length > room) break;
        room -= length;
    }
    return error_pending(t) ? VALUE_ERROR : take(&lines);
}

METHOD(base_writelines, "writelines", "Write each item, adding no line endings.", POS(Value, lines)) {
    if (!stream_check_open(t, self)) return VALUE_ERROR;
    ITERATION(each, t, lines);
    while (iteration_next(t, &each) && succeeded(call_patiently(t, self, NAME(write), VALUES(each.item))))
        continue;
    return none_if(!error_pending(t));
}

static Value get_closed(Thread *t, Value self) { return bool_from(as_stream(self)->is_closed); }
static Value get_none(Thread *t, Value self) { return VALUE_NONE; }

const Type stream_type = {
    STREAM_TYPE(stream_type, "_io._IOBase", Stream, NULL),
    .create = &generic_create_method,
    .finalize = stream_finalize,
    .next = stream_next,
    .methods =
        METHODS(&base_seek_method, &base_tell_method, &base_truncate_method, &base_flush_method,
                &base_close_method, &base_seekable_method, &base_readable_method, &base_writable_method,
                &base_check_closed_method, &base_check_seekable_method, &base_check_readable_method,
                &base_check_writable_method, &base_fileno_method, &base_isatty_method, &base_enter_method,
                &base_exit_method, &base_readline_method, &base_readlines_method, &base_writelines_method),
    .attributes = ATTRIBUTES(GETTER("closed", get_closed),
                             GETTER_SETTER("__dict__", generic_get_dict, generic_set_dict)),
    .doc = "The base of all streams.",
};

// ---- RawIOBase

METHOD(raw_read, "read", "Read at most size bytes, with one call of readinto().", POS_OR(Size, size, -1)) {
    if (size < 0) return call_method0(t, self, NAME(readall));
    OWNED Value room = bytearray_from_span(t, SPAN(""));
    if (!room || !bytearray_resize(t, room, (size_t)size)) return VALUE_ERROR;
    memset(as_bytearray(room)->data, 0, (size_t)size);
    OWNED Value answer = CALL_METHOD(t, self, NAME(readinto), room);
    if (!answer || answer == VALUE_NONE) return answer;
    ptrdiff_t count;
    if (!index_to_size(t, answer, &value_error_type, &count)) return VALUE_ERROR;
    if ((size_t)count > as_bytearray(room)->size) {
        return raise_value_error(t, "readinto returned %zd outside buffer size %zd", count, size);
    }
    return bytes_from_span(t, (Span){as_bytearray(room)->data, (size_t)count});
}

METHOD(raw_readall, "readall", "Read until the end of the stream.") {
    BUFFER(all, &t->allocator);
    while (!all.failed && poll_step(t)) {
        OWNED Value piece = call_patiently(t, self, NAME(read), VALUES(SMALL_INT(DEFAULT_BUFFER_SIZE)));
        if (!piece || (piece == VALUE_NONE && all.size == 0)) return piece;
        if (piece != VALUE_NONE && !is_bytes(piece)) return raise_type_error(t, "read() should return bytes");
        if (piece == VALUE_NONE || as_bytes(piece)->size == 0) return bytes_from_buffer(t, &all);
        buffer_append_span(&all, bytes_span(piece));
    }
    return VALUE_ERROR;
}

METHOD(raw_readinto, "readinto", "Fill a buffer. Subclasses provide this.", REST(args)) {
    return raise_with(t, &not_implemented_error_type, VALUE_EMPTY);
}

METHOD(raw_write, "write", "Write bytes. Subclasses provide this.", REST(args)) {
    return raise_with(t, &not_implemented_error_type, VALUE_EMPTY);
}

const Type raw_stream_type = {
    STREAM_TYPE(raw_stream_type, "_io._RawIOBase", Stream, &stream_type),
    .create = &generic_create_method,
    .finalize = stream_finalize,
    .next = stream_next,
    .methods = METHODS(&raw_read_method, &raw_readall_method, &raw_readinto_method, &raw_write_method),
    .doc = "The base of streams of bytes that have no buffer.",
};

// ---- BufferedIOBase

bool writable_view_get(Thread *t, const char *function, Value object, BufferView *view) {
    if (buffer_view_get(t, object, view, BUFFER_WRITABLE)) return true;
    return error_catch(t, &exception_type) &&
           raise_type_error(t, "%s() argument must be read-write bytes-like object, not %T", function,
                            object);
}

static Value read_into_by(Thread *t, Value self, Value method, Value destination) {
    SCOPED_VIEW BufferView view = {0};
    if (!writable_view_get(t, "readinto", destination, &view)) return VALUE_ERROR;
    OWNED Value data = CALL_METHOD(t, self, method, small_int((ptrdiff_t)view.size));
    if (!data) return VALUE_ERROR;
    if (!is_bytes(data)) return raise_type_error(t, "read() should return bytes");
    size_t size = as_bytes(data)->size;
    if (size > view.size)
        return raise_value_error(t, "read() returned too much data: %zu bytes requested, %zu returned",
                                 view.size, size);
    memcpy(view.data, as_bytes(data)->data, size);
    return small_int((ptrdiff_t)size);
}

METHOD(base_readinto, "readinto", "Fill a buffer by way of read().", POS(Value, buffer)) {
    return read_into_by(t, self, NAME(read), buffer);
}
METHOD(base_readinto1, "readinto1", "Fill a buffer by way of read1().", POS(Value, buffer)) {
    return read_into_by(t, self, NAME(read1), buffer);
}

const Type buffered_stream_type = {
    STREAM_TYPE(buffered_stream_type, "_io._BufferedIOBase", Stream, &stream_type),
    .create = &generic_create_method,
    .finalize = stream_finalize,
    .next = stream_next,
    .methods = METHODS(&base_detach_method, &base_read_method, &base_read1_method, &base_readinto_method,
                       &base_readinto1_method, &base_write_method),
    .doc = "The base of streams of bytes that read and write all that they are asked to.",
};

// ---- TextIOBase

const Type text_stream_type = {
    STREAM_TYPE(text_stream_type, "_io._TextIOBase", Stream, &stream_type),
    .create = &generic_create_method,
    .finalize = stream_finalize,
    .next = stream_next,
    .methods =
        METHODS(&base_detach_method, &base_read_method, &text_base_readline_method, &base_write_method),
    .attributes =
        ATTRIBUTES(GETTER("encoding", get_none), GETTER("newlines", get_none), GETTER("errors", get_none)),
    .doc = "The base of streams of text.",
};
