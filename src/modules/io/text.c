// TextIOWrapper: its life and its settings.
#include "modules/io/text.h"

#include "types/codecs/codecs.h"

enum { DEFAULT_CHUNK_SIZE = 8192 };

bool text_check_attached(Thread *t, const TextWrapper *text) {
    return likely(text->buffer) ||
           raise_value_error(t, text->is_detached ? "underlying buffer has been detached"
                                                  : "I/O operation on uninitialized object");
}

bool text_check_open(Thread *t, Value self) {
    if (!text_check_attached(t, as_text(self))) return false;
    const File *file = type_has(self, TYPE_HEAP) ? NULL : buffered_file_peek(as_text(self)->buffer);
    return file ? file->descriptor >= 0 || raise_closed(t) : stream_check_open(t, self);
}

Value text_call_buffer(Thread *t, const TextWrapper *text, Value method, const Value *args, size_t count) {
    OWNED Value buffer = retain(text->buffer);
    return text_check_attached(t, text) ? call_patiently(t, buffer, method, args, count) : VALUE_ERROR;
}

// ---- Settings

static bool read_newline(Thread *t, const char *newline, NewlineRule *rule) {
    return newline_rule_read(newline, rule) || raise_value_error(t, "illegal newline value: %s", newline);
}

static Value encoding_named(Thread *t, const char *encoding) {
    if (encoding && strcmp(encoding, "locale") != 0) return str_from_c(t, encoding);
    return locale_encoding(t, encoding == NULL);
}

static void text_clear(Value self) {
    TextWrapper *text = as_text(self);
    memory_free(text->pending);
    text->pending = NULL;
    text->pending_size = text->pending_capacity = 0;
}

static bool is_native_buffered(Value stream) {
    return !type_has(stream, TYPE_HEAP) && is_instance(stream, &buffered_stream_type);
}

static bool attach(Thread *t, TextWrapper *text, Value encoding, Value errors) {
    OWNED Value buffer = retain(text->buffer);
    int is_seekable = is_true_steal(t, stream_call(t, buffer, NAME(seekable), NULL, 0));
    int has_read1 = is_seekable < 0              ? -1
                    : is_native_buffered(buffer) ? 1
                                                 : has_attribute(t, buffer, NAME(read1));
    text->is_seekable = text->can_tell = is_seekable > 0;
    text->has_read1 = has_read1 > 0;
    return has_read1 >= 0 && text_start_codecs(t, text, encoding, errors);
}

static bool start(Thread *t, Value self, Value buffer, CodecNames names, const char *newline) {
    TextWrapper *text = as_text(self);
    const OuroFlags *flags = &vm_settings(t->vm)->flags;
    text->is_detached = false;
    clear(&text->buffer);
    if (!names.encoding && flags->warn_default_encoding &&
        !warn(t, &encoding_warning_type, 1, "'encoding' argument not specified")) {
        return false;
    }
    if (names.errors && flags->dev_mode && !succeeded(codec_lookup_error(t, names.errors))) return false;
    OWNED Value encoding =
        read_newline(t, newline, &text->newline) ? encoding_named(t, names.encoding) : VALUE_ERROR;
    OWNED Value errors = encoding ? str_from_c(t, names.errors ? names.errors : "strict") : VALUE_ERROR;
    if (!errors) return false;
    text_clear(self);
    text_forget_decoded(text);
    text->chunk_size = DEFAULT_CHUNK_SIZE;
    replace(&text->buffer, buffer);
    if (attach(t, text, encoding, errors)) return true;
    clear(&text->buffer);
    return false;
}

Value text_wrapper_new(Thread *t, Value buffer, const char *encoding, const char *errors, const char *newline,
                       bool line_buffering, bool write_through) {
    OWNED Value self = as_value(object_new(t, &text_wrapper_type, 0));
    if (!self || !start(t, self, buffer, (CodecNames){encoding, errors}, newline)) return VALUE_ERROR;
    as_text(self)->line_buffering = line_buffering;
    as_text(self)->write_through = write_through;
    return take(&self);
}

METHOD(text_init, "TextIOWrapper", "", ARG(Value, buffer), ARG_OR(Text, encoding, NULL),
       ARG_OR(Text, errors, NULL), ARG_OR(Text, newline, NULL), ARG_OR(Bool, line_buffering, false),
       ARG_OR(Bool, write_through, false)) {
    as_text(self)->line_buffering = line_buffering;
    as_text(self)->write_through = write_through;
    return none_if(start(t, self, buffer, (CodecNames){encoding, errors}, newline));
}

static bool read_switch(Thread *t, Value given, bool *setting) {
    int64_t number = *setting;
    if (given != VALUE_NONE && !index_to_int64(t, given, &number)) return false;
    *setting = number != 0;
    return true;
}

static bool read_new_newline(Thread *t, Value given, NewlineRule *rule) {
    if (given == VALUE_NONE) return read_newline(t, NULL, rule);
    if (!is_str(given))
        return raise_type_error(t, "reconfigure() argument 'newline' must be str or None, not %T", given);
    if (strlen(str_text(given)) != str_size(given))
        return raise_value_error(t, "illegal newline value: %R", given);
    return read_newline(t, str_text(given), rule);
}

METHOD(text_reconfigure, "reconfigure", "Flush, and change the settings that are given.",
       KEY_OR(Text, encoding, NULL), KEY_OR(Text, errors, NULL), KEY_OR(Value, newline, VALUE_EMPTY),
       KEY_OR(Value, line_buffering, VALUE_NONE), KEY_OR(Value, write_through, VALUE_NONE)) {
    TextWrapper *text = as_text(self);
    if (!text_check_attached(t, text)) return VALUE_ERROR;
    bool changes_codecs = encoding || errors || newline;
    if (changes_codecs && text->decoded && str_size(text->decoded)) {
        return raise_unsupported(
            t, "It is not possible to set the encoding or newline of stream after the first read");
    }
    NewlineRule rule = text->newline;
    bool buffers_lines = text->line_buffering;
    bool writes_through = text->write_through;
    if ((newline && !read_new_newline(t, newline, &rule)) ||
        !read_switch(t, line_buffering, &buffers_lines) || !read_switch(t, write_through, &writes_through) ||
        !file_flush(t, self)) {
        return VALUE_ERROR;
    }
    text->newline = rule;
    if (changes_codecs) {
        OWNED Value new_encoding = encoding ? encoding_named(t, encoding) : retain(text->encoding);
        OWNED Value new_errors =
            errors || encoding ? str_from_c(t, errors ? errors : "strict") : retain(text->errors);
        if (!new_encoding || !new_errors || !text_start_codecs(t, text, new_encoding, new_errors))
            return VALUE_ERROR;
    }
    text->line_buffering = buffers_lines;
    text->write_through = writes_through;
    return VALUE_NONE;
}

// ---- Flushing and closing

METHOD(text_flush, "flush", "Write out what is waiting.") {
    TextWrapper *text = as_text(self);
    if (!text_check_open(t, self)) return VALUE_ERROR;
    text->can_tell = text->is_seekable;
    return text_send_pending(t, text) ? text_call_buffer(t, text, NAME(flush), NULL, 0) : VALUE_ERROR;
}

static Value buffer_attribute(Thread *t, Value self, Value name) {
    OWNED Value buffer = retain(as_text(self)->buffer);
    return text_check_attached(t, as_text(self)) ? get_attribute(t, buffer, name) : VALUE_ERROR;
}

static Value get_closed(Thread *t, Value self) { return buffer_attribute(t, self, NAME(closed)); }

METHOD(text_close, "close", "Flush, and close the buffer.") {
    int is_closed = is_true_steal(t, get_closed(t, self));
    if (is_closed) return none_if(is_closed > 0);
    OWNED Value buffer = retain(as_text(self)->buffer);
    return text_check_attached(t, as_text(self))
               ? stream_close_inner(t, buffer, stream_last_flush(t, self, buffer))
               : VALUE_ERROR;
}

METHOD(text_detach, "detach", "Flush, and give up the buffer.") {
    TextWrapper *text = as_text(self);
    if (!text_check_attached(t, text) || !file_flush(t, self) || !text_check_attached(t, text))
        return VALUE_ERROR;
    text->is_detached = true;
    return take(&text->buffer);
}

METHOD(text_truncate, "truncate", "Flush, and cut the buffer, by default at its position.",
       POS_OR(Value, pos, VALUE_NONE)) {
    if (!text_check_attached(t, as_text(self)) || !file_flush(t, self)) return VALUE_ERROR;
    return text_call_buffer(t, as_text(self), NAME(truncate), VALUES(pos));
}

// ---- Facts

static Value ask_buffer(Thread *t, Value self, Value method) {
    return text_call_buffer(t, as_text(self), method, NULL, 0);
}
METHOD(text_fileno, "fileno", "Return the buffer's descriptor.") { return ask_buffer(t, self, NAME(fileno)); }
METHOD(text_seekable, "seekable", "Tell whether the buffer has a position.") {
    return ask_buffer(t, self, NAME(seekable));
}
METHOD(text_readable, "readable", "Tell whether the buffer can be read.") {
    return ask_buffer(t, self, NAME(readable));
}
METHOD(text_writable, "writable", "Tell whether the buffer can be written.") {
    return ask_buffer(t, self, NAME(writable));
}
METHOD(text_isatty, "isatty", "Tell whether the buffer is a terminal.") {
    return ask_buffer(t, self, NAME(isatty));
}

static bool check_started(Thread *t, const TextWrapper *text) {
    return text->is_detached || text_check_attached(t, text);
}
static Value get_name(Thread *t, Value self) { return buffer_attribute(t, self, NAME(name)); }
static Value get_line_buffering(Thread *t, Value self) { return bool_from(as_text(self)->line_buffering); }
static Value get_write_through(Thread *t, Value self) { return bool_from(as_text(self)->write_through); }

static Value get_newlines(Thread *t, Value self) {
    OWNED Value decoder = retain(as_text(self)->decoder);
    Value seen = VALUE_EMPTY;
    if (!check_started(t, as_text(self)) ||
        (decoder && find_attribute(t, decoder, NAME(newlines), &seen) < 0))
        return VALUE_ERROR;
    return seen ? seen : VALUE_NONE;
}

static Value get_chunk_size(Thread *t, Value self) {
    return text_check_attached(t, as_text(self)) ? int_from_uint64(t, as_text(self)->chunk_size)
                                                 : VALUE_ERROR;
}

static bool set_chunk_size(Thread *t, Value self, Value value) {
    if (!value) return raise_attribute_error(t, "cannot delete attribute");
    ptrdiff_t size;
    if (!text_check_attached(t, as_text(self)) || !index_to_size(t, value, &value_error_type, &size))
        return false;
    if (size <= 0) return raise_value_error(t, "a strictly positive integer is required");
    as_text(self)->chunk_size = (size_t)size;
    return true;
}

static Value text_repr(Thread *t, Value self) {
    if (!check_started(t, as_text(self))) return VALUE_ERROR;
    BUFFER(out, &t->allocator);
    buffer_printf(&out, "<%s", type_of(self)->name);
    if (!stream_describe(t, &out, self, NAME(name)) || !stream_describe(t, &out, self, NAME(mode)) ||
        !stream_describe(t, &out, self, NAME(encoding))) {
        return VALUE_ERROR;
    }
    buffer_append_byte(&out, '>');
    return str_from_buffer(t, &out);
}

const Type text_wrapper_type = {
    STREAM_TYPE(text_wrapper_type, "_io.TextIOWrapper", TextWrapper, &text_stream_type),
    .create = &generic_create_method,
    .init = &text_init_method,
    .fields = FIELDS(TextWrapper, buffer, snapshot_flags),
    .clear = text_clear,
    .finalize = stream_finalize,
    .next = text_next,
    .repr = text_repr,
    .methods = METHODS(&text_write_method, &text_read_method, &text_readline_method, &text_flush_method,
                       &text_close_method, &text_detach_method, &text_reconfigure_method, &text_seek_method,
                       &text_tell_method, &text_truncate_method, &text_fileno_method, &text_seekable_method,
                       &text_readable_method, &text_writable_method, &text_isatty_method,
                       &stream_refuse_pickling_method),
    .attributes =
        ATTRIBUTES(MEMBER("buffer", TextWrapper, buffer), MEMBER("encoding", TextWrapper, encoding),
                   MEMBER("errors", TextWrapper, errors), GETTER("name", get_name),
                   GETTER("closed", get_closed), GETTER("newlines", get_newlines),
                   GETTER("line_buffering", get_line_buffering), GETTER("write_through", get_write_through),
                   GETTER_SETTER("_CHUNK_SIZE", get_chunk_size, set_chunk_size)),
    .doc = "Text over a stream of bytes, with an encoding and a rule for line endings.",
};
