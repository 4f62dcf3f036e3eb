// Reading and writing a text stream.
#include "base/utf8.h"
#include "modules/io/text.h"

// ---- Writing

bool text_send_pending(Thread *t, TextWrapper *text) {
    if (text->pending_size == 0) return true;
    if (!text_check_attached(t, text)) return false;
    // The bytes are taken out first, since another thread may write while the buffer blocks.
    char *bytes = text->pending;
    size_t size = text->pending_size;
    size_t capacity = text->pending_capacity;
    text->pending = NULL;
    text->pending_size = text->pending_capacity = 0;
    bool is_sent = stream_write_span(t, text->buffer, (Span){bytes, size});
    if (text->pending) {
        memory_free(bytes);
    } else {
        text->pending = bytes;
        text->pending_capacity = capacity;
    }
    return is_sent;
}

static bool queue(Thread *t, TextWrapper *text, Span bytes) {
    if (bytes.size >= text->chunk_size) {
        while (text->pending_size) {
            if (!text_send_pending(t, text)) return false;
        }
        return text_check_attached(t, text) && stream_write_span(t, text->buffer, bytes);
    }
    size_t size = text->pending_size + bytes.size;
    if (size >= text->pending_capacity) {
        size_t capacity = 2 * size + 64;
        char *grown = memory_resize(t, text->pending, capacity);
        if (!grown) return false;
        text->pending = grown;
        text->pending_capacity = capacity;
    }
    memcpy(text->pending + text->pending_size, bytes.data, bytes.size);
    text->pending_size = size;
    return size < text->chunk_size || text_send_pending(t, text);
}

static bool encode_and_queue(Thread *t, TextWrapper *text, Span span) {
    BUFFER(translated, &t->allocator);
    if (text->newline.translates_writes) {
        newline_rule_write(&text->newline, &translated, span);
        span = buffer_span(&translated);
    }
    OWNED Value str = translated.failed ? VALUE_ERROR : str_from_span(t, span);
    OWNED Value bytes = str ? text_encode(t, text, str) : VALUE_ERROR;
    return bytes && queue(t, text, bytes_span(bytes));
}

void text_forget_decoded(TextWrapper *text) {
    text->decoded_at = 0;
    clear(&text->decoded);
    clear(&text->snapshot_input);
    clear(&text->snapshot_flags);
}

static bool stop_reading(Thread *t, TextWrapper *text) {
    // Where there are no positions, as in a socket, what was read ahead has nothing to do with what is
    // written.
    if (!text->is_seekable || (!text->decoded && !text->snapshot_input)) return true;
    text_forget_decoded(text);
    OWNED Value decoder = retain(text->decoder);
    return !decoder || succeeded(call_method0(t, decoder, NAME(reset)));
}

// `traits` are the STR_* flags of the text.
static bool write_text(Thread *t, Value self, Span span, uint64_t traits) {
    TextWrapper *text = as_text(self);
    if (!text_check_open(t, self)) return false;
    if (!text->encoder) return raise_unsupported(t, "not writable");
    bool is_encoded =
        text->native == ENCODING_UTF8 ? !(traits & STR_HAS_SURROGATES) : text->native && (traits & STR_ASCII);
    if (!(is_encoded && !text->newline.translates_writes ? queue(t, text, span)
                                                         : encode_and_queue(t, text, span)))
        return false;
    bool ends_line =
        text->line_buffering && (memchr(span.data, '\n', span.size) || memchr(span.data, '\r', span.size));
    if ((ends_line || text->write_through) && !text_send_pending(t, text)) return false;
    return (!ends_line || succeeded(text_call_buffer(t, text, NAME(flush), NULL, 0))) &&
           stop_reading(t, text);
}

METHOD(text_write, "write", "Write a str, and return its length.", POS(Str, text)) {
    return write_text(t, self, str_span(text), as_str(text)->state) ? small_int((ptrdiff_t)str_length(text))
                                                                    : VALUE_ERROR;
}

bool file_joins_writes(Value file) {
    if (!is_exactly(file, &text_wrapper_type)) return false;
    Value dict = as_stream(file)->dict;
    return !dict || !dict_peek_name(dict, NAME(write));
}

bool file_write_str(Thread *t, Value file, Value text) {
    if (file_joins_writes(file)) return write_text(t, file, str_span(text), as_str(text)->state);
    return succeeded(CALL_METHOD(t, file, NAME(write), text));
}

bool file_write_span(Thread *t, Value file, Span text) {
    if (file_joins_writes(file) && span_is_ascii(text)) return write_text(t, file, text, STR_ASCII);
    OWNED Value str = str_from_span(t, text);
    return str && file_write_str(t, file, str);
}

bool file_flush(Thread *t, Value file) { return succeeded(stream_call(t, file, NAME(flush), NULL, 0)); }

// ---- Reading

static Span decoded_rest(const TextWrapper *text) {
    if (!text->decoded) return SPAN("");
    return (Span){str_text(text->decoded) + text->decoded_at, str_size(text->decoded) - text->decoded_at};
}

static Value take_decoded(Thread *t, TextWrapper *text, size_t size) {
    Span piece = {decoded_rest(text).data, size};
    text->decoded_at += size;
    return size == 0                     ? EMPTY_STR
           : str_is_ascii(text->decoded) ? str_from_ascii(t, piece)
                                         : str_from_span(t, piece);
}

static bool take_snapshot(Thread *t, TextWrapper *text, Value earlier, Value flags, Span input) {
    Value joined = bytes_new(t, as_bytes(earlier)->size + input.size);
    if (!joined) return false;
    memcpy(mempcpy(as_bytes(joined)->data, as_bytes(earlier)->data, as_bytes(earlier)->size), input.data,
           input.size);
    replace_steal(&text->snapshot_input, joined);
    replace(&text->snapshot_flags, flags);
    return true;
}

static Value raise_not_ready(Thread *t) {
    return raise_error(t, &blocking_io_error_type, "Read returned None.");
}

// Replaces `decoded` with the next piece. Returns 0 at the end of the stream.
static int read_chunk(Thread *t, TextWrapper *text, size_t least) {
    OWNED Value earlier = VALUE_EMPTY;
    OWNED Value flags = VALUE_EMPTY;
    OWNED Value decoder = retain(text->decoder);
    if (!decoder) raise_unsupported(t, "not readable");
    if (!decoder || !poll_step(t) || (text->can_tell && !text_decoder_state(t, text, &earlier, &flags)))
        return -1;
    Value method = text->has_read1 ? NAME(read1) : NAME(read);
    OWNED Value size = int_from_uint64(t, MAX(text->chunk_size, least));
    OWNED Value input = size ? text_call_buffer(t, text, method, VALUES(size)) : VALUE_ERROR;
    if (input == VALUE_NONE) raise_not_ready(t);
    if (!error_pending(t) && !has_buffer(input))
        raise_type_error(t, "underlying %S() should have returned a bytes-like object, not '%T'", method,
                         input);
    SCOPED_VIEW BufferView view = {0};
    if (error_pending(t) || !buffer_view_get(t, input, &view, BUFFER_SIMPLE)) return -1;

    OWNED Value decoded = decoder_decode(t, decoder, input, view.size == 0);
    if (!decoded || (earlier && !take_snapshot(t, text, earlier, flags, view_span(&view)))) return -1;
    text->decoded_at = 0;
    replace(&text->decoded, decoded);
    return view.size || str_size(decoded);
}

static Value read_rest(Thread *t, TextWrapper *text) {
    OWNED Value input = text_call_buffer(t, text, NAME(read), NULL, 0);
    if (input == VALUE_NONE) return raise_not_ready(t);
    if (input && !text->decoder) return raise_unsupported(t, "not readable");
    OWNED Value rest = input ? decoder_decode(t, text->decoder, input, true) : VALUE_ERROR;
    OWNED Value start = rest ? take_decoded(t, text, decoded_rest(text).size) : VALUE_ERROR;
    if (!start) return VALUE_ERROR;
    text_forget_decoded(text);
    return str_size(start) ? str_concat(t, start, rest) : take(&rest);
}

// The start of `span`, up to `*limit` characters, which is lowered by as many. SIZE_MAX is no limit.
static size_t spend(Span span, size_t *limit) {
    if (*limit == SIZE_MAX) return span.size;
    span.size = utf8_offset(span, *limit);
    *limit -= utf8_length(span);
    return span.size;
}

// Reads `limit` characters or, if `is_line`, up to the end of the line if that comes first.
static Value read_text(Thread *t, TextWrapper *text, size_t limit, bool is_line) {
    enum { LARGEST_GUESS = 1 << 20 };
    BUFFER(out, &t->allocator);
    while (!out.failed) {
        Span rest = decoded_rest(text);
        bool finishes_pair =
            text->newline.ending[1] && out.size && out.data[out.size - 1] == '\r' && rest.data[0] == '\n';
        size_t line_size = !is_line ? 0 : finishes_pair ? 1 : newline_rule_find(&text->newline, rest);
        size_t size = spend((Span){rest.data, line_size ? line_size : rest.size}, &limit);
        bool is_done = line_size || limit == 0;
        if (is_done && out.size == 0) return take_decoded(t, text, size);
        buffer_append(&out, rest.data, size);
        text->decoded_at += size;
        int has_more = is_done ? 0 : read_chunk(t, text, is_line ? 0 : MIN(limit, LARGEST_GUESS));
        if (has_more < 0) return VALUE_ERROR;
        if (has_more) continue;
        if (!is_done) text_forget_decoded(text);
        break;
    }
    return str_from_buffer(t, &out);
}

static bool begin_reading(Thread *t, Value self) {
    return text_check_open(t, self) && (as_text(self)->decoder || raise_unsupported(t, "not readable")) &&
           text_send_pending(t, as_text(self));
}

METHOD(text_read, "read", "Read size characters, or all that remain.", POS_OR(Value, size, SMALL_INT(-1))) {
    ptrdiff_t limit;
    if (!read_size_argument(t, size, &limit) || !begin_reading(t, self)) return VALUE_ERROR;
    return limit < 0 ? read_rest(t, as_text(self)) : read_text(t, as_text(self), (size_t)limit, false);
}

static Value read_line(Thread *t, Value self, size_t limit) {
    TextWrapper *text = as_text(self);
    if (!begin_reading(t, self)) return VALUE_ERROR;
    size_t size = limit == SIZE_MAX ? newline_rule_find(&text->newline, decoded_rest(text)) : 0;
    return likely(size) ? take_decoded(t, text, size) : read_text(t, text, limit, true);
}

METHOD(text_readline, "readline", "Read a line, or at most size characters of it.", POS_OR(Size, size, -1)) {
    return read_line(t, self, size < 0 ? SIZE_MAX : (size_t)size);
}

Value text_next(Thread *t, Value self) {
    TextWrapper *text = as_text(self);
    text->can_tell = false;
    OWNED Value line =
        type_has(self, TYPE_HEAP) ? call_method0(t, self, NAME(readline)) : read_line(t, self, SIZE_MAX);
    if (line && !is_str(line))
        return raise_error(t, &os_error_type, "readline() should have returned a str object, not '%T'", line);
    if (!line || str_size(line)) return take(&line);
    clear(&text->snapshot_input);
    text->can_tell = text->is_seekable;
    return VALUE_EMPTY;
}
