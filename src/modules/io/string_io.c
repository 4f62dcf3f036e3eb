// StringIO: a stream of text in memory.
//
// The contents are UTF-8, while positions count characters. The last position that was turned into an offset
// is remembered, so going through the text in order costs nothing extra.
#include "base/utf8.h"
#include "modules/io/streams.h"

typedef struct StringIO {
    Stream stream;
    Value newline;  // As it was given; VALUE_EMPTY before `__init__`.
    Value decoder;  // Of line endings, if any of them ends a line.
    char *data;
    size_t size, capacity, length, position;
    size_t known_position, known_offset;
    NewlineRule rule;
} StringIO;

static StringIO *as_memory(Value v) { return (StringIO *)v; }

static bool check_started(Thread *t, Value self) {
    return likely(as_memory(self)->newline) || raise_value_error(t, "I/O operation on uninitialized object");
}

static bool check_open(Thread *t, Value self) {
    return check_started(t, self) &&
           (likely(!as_stream(self)->is_closed) || raise_value_error(t, "I/O operation on closed file"));
}

static Span text_from(const StringIO *io, size_t offset) {
    return (Span){io->data ? io->data + offset : "", io->size - offset};
}

static size_t offset_of(StringIO *io, size_t position) {
    if (position >= io->length) return io->size;
    if (io->length == io->size) return position;
    if (position < io->known_position) io->known_position = io->known_offset = 0;
    io->known_offset += utf8_offset(text_from(io, io->known_offset), position - io->known_position);
    io->known_position = position;
    return io->known_offset;
}

// ---- Writing

static bool reserve(Thread *t, StringIO *io, size_t size) {
    if (likely(size <= io->capacity)) return true;
    size_t capacity = MAX(size, io->capacity + io->capacity / 2 + 64);
    char *data = memory_resize(t, io->data, capacity);
    if (!data) return false;
    io->data = data;
    io->capacity = capacity;
    return true;
}

// Puts `text`, of `length` characters, over as many at the position.
static bool store(Thread *t, StringIO *io, Span text, size_t length) {
    if (length == 0) return true;
    if (io->position > PTRDIFF_MAX - length) return raise_overflow_error(t, "new buffer size too large");
    size_t gap = io->position > io->length ? io->position - io->length : 0;
    size_t start = offset_of(io, io->position);
    size_t end = offset_of(io, io->position + length);
    size_t size = io->size - (end - start) + gap + text.size;
    if (!reserve(t, io, size)) return false;
    if (end < io->size && end != start + text.size)
        memmove(io->data + start + text.size, io->data + end, io->size - end);
    if (gap) memset(io->data + start, 0, gap);
    memcpy(io->data + start + gap, text.data, text.size);
    io->size = size;
    io->known_position = io->position += length;
    io->known_offset = start + gap + text.size;
    io->length = MAX(io->length, io->position);
    return true;
}

static bool write_text(Thread *t, StringIO *io, Value given) {
    OWNED Value text = io->decoder ? decoder_decode(t, io->decoder, given, true) : retain(given);
    if (!text) return false;
    if (likely(!io->rule.translates_writes)) return store(t, io, str_span(text), str_length(text));
    BUFFER(translated, &t->allocator);
    newline_rule_write(&io->rule, &translated, str_span(text));
    return !translated.failed &&
           store(t, io, buffer_span(&translated), utf8_length(buffer_span(&translated)));
}

METHOD(string_write, "write", "Write a str, and return its length.", POS(Value, s)) {
    if (!is_str(s)) return raise_type_error(t, "string argument expected, got '%T'", s);
    return check_open(t, self) && write_text(t, as_memory(self), s) ? small_int((ptrdiff_t)str_length(s))
                                                                    : VALUE_ERROR;
}

static void cut(StringIO *io, size_t length) {
    io->size = offset_of(io, length);
    io->length = MIN(io->length, length);
    io->known_position = io->known_offset = 0;
}

METHOD(string_truncate, "truncate", "Cut the contents, by default at the position.",
       POS_OR(Value, pos, VALUE_NONE)) {
    ptrdiff_t length = (ptrdiff_t)as_memory(self)->position;
    if ((pos != VALUE_NONE && !read_size_argument(t, pos, &length)) || !check_open(t, self))
        return VALUE_ERROR;
    if (length < 0) return raise_value_error(t, "Negative size value %zd", length);
    cut(as_memory(self), (size_t)length);
    return int_from_int64(t, length);
}

// ---- Reading

static Value read_text(Thread *t, StringIO *io, size_t most, bool is_line) {
    Span text = text_from(io, offset_of(io, io->position));
    bool is_ascii = io->length == io->size;
    if (most < text.size) text.size = is_ascii ? most : utf8_offset(text, most);
    size_t line_size = is_line ? newline_rule_find(&io->rule, text) : 0;
    if (line_size) text.size = line_size;
    Value str = is_ascii ? str_from_ascii(t, text) : str_from_span(t, text);
    if (str) io->position += str_length(str);
    return str;
}

static Value read_at_most(Thread *t, Value self, Value size, bool is_line) {
    ptrdiff_t most;
    return read_size_argument(t, size, &most) && check_open(t, self)
               ? read_text(t, as_memory(self), (size_t)most, is_line)
               : VALUE_ERROR;
}

METHOD(string_read, "read", "Read size characters, or all that remain.", POS_OR(Value, size, SMALL_INT(-1))) {
    return read_at_most(t, self, size, false);
}

METHOD(string_readline, "readline", "Read a line, or at most size characters of it.",
       POS_OR(Value, size, SMALL_INT(-1))) {
    return read_at_most(t, self, size, true);
}

static Value string_next(Thread *t, Value self) {
    StringIO *io = as_memory(self);
    if (!check_open(t, self)) return VALUE_ERROR;
    if (type_has(self, TYPE_HEAP)) return stream_next(t, self);
    return io->position < io->length ? read_text(t, io, SIZE_MAX, true) : VALUE_EMPTY;
}

static Value whole_value(Thread *t, Value self) {
    return check_open(t, self) ? str_from_span(t, text_from(as_memory(self), 0)) : VALUE_ERROR;
}
METHOD(string_getvalue, "getvalue", "Return all of the contents.") { return whole_value(t, self); }
METHOD(string_tell, "tell", "Return the position.") {
    return check_open(t, self) ? int_from_uint64(t, as_memory(self)->position) : VALUE_ERROR;
}

METHOD(string_seek, "seek", "Move to a position, and return it.", POS(Size, pos), POS_OR(Int, whence, 0)) {
    StringIO *io = as_memory(self);
    if (!check_open(t, self)) return VALUE_ERROR;
    if (whence < SEEK_SET || whence > SEEK_END)
        return raise_value_error(t, "Invalid whence (%d, should be 0, 1 or 2)", whence);
    if (whence == SEEK_SET && pos < 0) return raise_value_error(t, "Negative seek position %zd", pos);
    if (whence != SEEK_SET && pos != 0)
        return raise_error(t, &os_error_type, "Can't do nonzero cur-relative seeks");
    if (whence != SEEK_CUR) io->position = whence == SEEK_SET ? (size_t)pos : io->length;
    return int_from_uint64(t, io->position);
}

// ---- Life

static void string_clear(Value self) {
    StringIO *io = as_memory(self);
    cut(io, 0);
    memory_free(io->data);
    io->data = NULL;
    io->capacity = io->position = 0;
}

static bool start(Thread *t, Value self, Value initial, Value newline) {
    StringIO *io = as_memory(self);
    if (newline != VALUE_NONE && !is_str(newline))
        return raise_type_error(t, "newline must be str or None, not %T", newline);
    if (!newline_rule_read(newline == VALUE_NONE ? NULL : str_text(newline), &io->rule))
        return raise_value_error(t, "illegal newline value: %R", newline);
    if (initial != VALUE_NONE && !is_str(initial))
        return raise_type_error(t, "initial_value must be str or None, not %T", initial);
    string_clear(self);
    io->stream.is_closed = false;
    replace(&io->newline, newline);
    replace_steal(&io->decoder, io->rule.reads_any
                                    ? newline_decoder_new(t, VALUE_NONE, io->rule.translates_reads)
                                    : VALUE_EMPTY);
    bool is_written = !error_pending(t) && (initial == VALUE_NONE || write_text(t, io, initial));
    io->position = 0;
    return is_written;
}

METHOD(string_init, "StringIO", "", ARG_OR(Value, initial_value, EMPTY_STR),
       ARG_OR(Value, newline, SHOWN_AS(VALUE_EMPTY, "\n"))) {
    return none_if(start(t, self, initial_value, newline ? newline : str_from_latin1('\n')));
}

METHOD(string_close, "close", "Let go of the contents.") {
    as_stream(self)->is_closed = true;
    string_clear(self);
    return VALUE_NONE;
}

METHOD(string_getstate, "__getstate__",
       "Return the contents, the newline rule, the position and the attributes.") {
    const StringIO *io = as_memory(self);
    if (!check_open(t, self)) return VALUE_ERROR;
    return TUPLE_STEAL(t, whole_value(t, self), retain(io->newline), int_from_uint64(t, io->position),
                       stream_saved_dict(t, self));
}

METHOD(string_setstate, "__setstate__", "Go back to what __getstate__() returned.", POS(Value, state)) {
    StringIO *io = as_memory(self);
    if (io->stream.is_closed) return raise_closed(t);
    if (!is_tuple(state) || tuple_length(state) < 4)
        return raise_type_error(t, "%N.__setstate__ argument should be 4-tuple, got %T", type_of(self),
                                state);
    Value text = tuple_peek(state, 0);
    if (!start(t, self, text, tuple_peek(state, 1))) return VALUE_ERROR;
    // The saved text has been translated once already.
    cut(io, 0);
    return none_if((text == VALUE_NONE || store(t, io, str_span(text), str_length(text))) &&
                   read_saved_position(t, tuple_peek(state, 2), "third", &io->position) &&
                   stream_restore_dict(t, self, tuple_peek(state, 3), "fourth"));
}

static Value get_closed(Thread *t, Value self) {
    return check_started(t, self) ? bool_from(as_stream(self)->is_closed) : VALUE_ERROR;
}
static Value get_line_buffering(Thread *t, Value self) {
    return check_open(t, self) ? VALUE_FALSE : VALUE_ERROR;
}
static size_t string_extra_size(Value self) { return as_memory(self)->capacity; }

static Value get_newlines(Thread *t, Value self) {
    if (!check_open(t, self)) return VALUE_ERROR;
    return as_memory(self)->decoder ? get_attribute(t, as_memory(self)->decoder, NAME(newlines)) : VALUE_NONE;
}

const Type string_io_type = {
    STREAM_TYPE(string_io_type, "_io.StringIO", StringIO, &text_stream_type),
    .create = &generic_create_method,
    .init = &string_init_method,
    .fields = FIELDS(StringIO, newline, decoder),
    .clear = string_clear,
    .extra_size = string_extra_size,
    .next = string_next,
    .methods =
        METHODS(&string_write_method, &string_read_method, &string_readline_method, &string_getvalue_method,
                &string_truncate_method, &string_seek_method, &string_tell_method, &string_close_method,
                &string_getstate_method, &string_setstate_method, IN_MEMORY_METHODS),
    .attributes = ATTRIBUTES(GETTER("closed", get_closed), GETTER("line_buffering", get_line_buffering),
                             GETTER("newlines", get_newlines)),
    .doc = "A stream of text in memory.",
};
