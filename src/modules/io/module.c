// The `_io` module, and `open`, which stacks its layers.
#include "modules/io/streams.h"
#include "modules/sys/sys.h"
#include "vm/paths.h"

typedef struct IoState {
    Value unsupported_operation;
} IoState;

extern const ModuleDefinition _io_module;

static Value unsupported_operation_peek(Thread *t) {
    IoState *state = module_state(t, &_io_module);
    if (!state || state->unsupported_operation) return state ? state->unsupported_operation : VALUE_ERROR;
    OWNED Value bases = TUPLE(t, as_value(&os_error_type), as_value(&value_error_type));
    state->unsupported_operation =
        bases ? class_new(t, "io.UnsupportedOperation", bases, VALUE_EMPTY) : VALUE_ERROR;
    return state->unsupported_operation;
}

Value raise_unsupported(Thread *t, const char *message) {
    Value type = unsupported_operation_peek(t);
    return type ? raise_error(t, as_type(type), "%s", message) : VALUE_ERROR;
}

// ---- The default encoding

static bool is_utf8_mode(Thread *t) { return sys_state(t)->is_utf8_mode; }

Value locale_encoding(Thread *t, bool honours_utf8_mode) {
    return str_from_os(t, honours_utf8_mode && is_utf8_mode(t) ? "utf-8" : sys_locale_encoding(t));
}

FUNCTION(io_text_encoding, "text_encoding", "Return the encoding, or the name of the default if it is None.",
         POS(Value, encoding), POS_OR(Int, stacklevel, 2)) {
    if (encoding != VALUE_NONE) return retain(encoding);
    if (vm_settings(t->vm)->flags.warn_default_encoding &&
        !warn(t, &encoding_warning_type, stacklevel, "'encoding' argument not specified")) {
        return VALUE_ERROR;
    }
    return str_from_c(t, is_utf8_mode(t) ? "utf-8" : "locale");
}

// ---- Opening

typedef struct Opening {
    const char *mode, *encoding, *errors, *newline;
    int buffering;
    bool is_binary;
    char raw_mode[8];
} Opening;

static bool read_mode(Thread *t, Opening *opening) {
    const char *mode = opening->mode;
    size_t size = 0;
    for (const char *letter = mode; *letter; letter++) {
        if (!strchr("xrwa+tb", *letter) || strchr(letter + 1, *letter))
            return raise_value_error(t, "invalid mode: '%s'", mode);
        if (*letter != 't' && *letter != 'b') opening->raw_mode[size++] = *letter;
    }
    opening->is_binary = strchr(mode, 'b');
    if (opening->is_binary && strchr(mode, 't'))
        return raise_value_error(t, "can't have text and binary mode at once");
    if (size - (strchr(mode, '+') != NULL) > 1)
        return raise_value_error(t, "must have exactly one of create/read/write/append mode");
    if (!opening->is_binary) return true;
    const char *unwanted = opening->encoding  ? "an encoding"
                           : opening->errors  ? "an errors"
                           : opening->newline ? "a newline"
                                              : NULL;
    if (unwanted) return raise_value_error(t, "binary mode doesn't take %s argument", unwanted);
    return opening->buffering != 1 || warn(t, &runtime_warning_type, 1,
                                           "line buffering (buffering=1) isn't supported in binary mode, the "
                                           "default buffer size will be used");
}

static bool is_terminal(Thread *t, const File *file) {
    return file->may_be_terminal && gate_isatty(t, file->descriptor);
}

static const Type *buffered_type_for(const File *file) {
    return !file->is_writable  ? &buffered_reader_type
           : file->is_readable ? &buffered_random_type
                               : &buffered_writer_type;
}

static bool set_mode(Thread *t, Value stream, const char *mode) {
    OWNED Value text = str_from_c(t, mode);
    return text && stream_label(t, stream, NAME(mode), text);
}

// Puts each layer in the place of the one below, so that the outermost can be closed if the next fails.
static bool add_layers(Thread *t, Value *stream, const Opening *opening) {
    enum { LARGEST_BLOCK = 8 << 20 };
    const File *file = as_file(*stream);
    if (opening->buffering == 0)
        return opening->is_binary || raise_value_error(t, "can't have unbuffered text I/O");
    int size = opening->buffering > 1 ? opening->buffering
                                      : MAX(MIN(file->block_size, LARGEST_BLOCK), DEFAULT_BUFFER_SIZE);
    Value buffered = buffered_new(t, buffered_type_for(file), *stream, size);
    if (buffered) replace_steal(stream, buffered);
    if (!buffered || opening->is_binary) return buffered;
    bool buffers_lines = opening->buffering == 1 || (opening->buffering < 0 && is_terminal(t, file));
    Value text = text_wrapper_new(t, buffered, opening->encoding, opening->errors, opening->newline,
                                  buffers_lines, false);
    if (text) replace_steal(stream, text);
    return text && set_mode(t, text, opening->mode);
}

static Value open_stream(Thread *t, Value file, Opening *opening, bool owns_descriptor, Value opener) {
    OWNED Value name = has_index(file) || is_float(file) ? retain(file) : path_from_object(t, file);
    OWNED Value stream = name && read_mode(t, opening)
                             ? file_new(t, name, opening->raw_mode, owns_descriptor, opener)
                             : VALUE_ERROR;
    if (!stream || add_layers(t, &stream, opening)) return take(&stream);
    Value failure = error_take(t);
    release(call_method0(t, stream, NAME(close)));
    error_chain_steal(t, failure);
    return VALUE_ERROR;
}

FUNCTION(io_open, "open",
         "Open a file by its name or descriptor, and return a stream.\n\n"
         "The mode is r to read, w to replace, x to create or a to append; with + to both read and write,\n"
         "and with b for bytes instead of text.",
         ARG(Value, file), ARG_OR(Text, mode, "r"), ARG_OR(Int, buffering, -1), ARG_OR(Text, encoding, NULL),
         ARG_OR(Text, errors, NULL), ARG_OR(Text, newline, NULL), ARG_OR(Bool, closefd, true),
         ARG_OR(Value, opener, VALUE_NONE)) {
    Opening opening = {
        .mode = mode, .encoding = encoding, .errors = errors, .newline = newline, .buffering = buffering};
    return open_stream(t, file, &opening, closefd, opener);
}

FUNCTION(io_open_code, "open_code", "Open a file of code, to be read as bytes.", ARG(Str, path)) {
    return open_stream(t, path, &(Opening){.mode = "rb", .buffering = -1}, true, VALUE_NONE);
}

Value standard_stream_new(Thread *t, int descriptor, const char *encoding, const char *errors) {
    static const char *const names[] = {"<stdin>", "<stdout>", "<stderr>"};
    const char *mode = descriptor == STDIN_FILENO ? "r" : "w";
    OWNED Value raw = file_new(t, small_int(descriptor), mode, false, VALUE_NONE);
    if (!raw) return none_if(error_catch(t, &os_error_type));
    OWNED Value name = str_from_c(t, names[descriptor]);
    if (!name || !stream_label(t, raw, NAME(name), name)) return VALUE_ERROR;

    bool is_unbuffered = vm_settings(t->vm)->flags.unbuffered;
    OWNED Value buffer = is_unbuffered && descriptor != STDIN_FILENO
                             ? retain(raw)
                             : buffered_new(t, buffered_type_for(as_file(raw)), raw, DEFAULT_BUFFER_SIZE);
    bool buffers_lines =
        !is_unbuffered &&
        (descriptor == STDERR_FILENO || !vm_settings(t->vm)->buffer_output || is_terminal(t, as_file(raw)));
    OWNED Value text = buffer
                           ? text_wrapper_new(t, buffer, encoding, errors, "\n", buffers_lines, is_unbuffered)
                           : VALUE_ERROR;
    return text && set_mode(t, text, mode) ? take(&text) : VALUE_ERROR;
}

static bool fill_io(Thread *t, Value module) {
    // `open` is the same object as the built-in.
    Value open = dict_peek_name(t->vm->builtins, NAME(open));
    bool is_original = open && is_exactly(open, &native_function_type) &&
                       ((NativeFunction *)open)->method == &io_open_method;
    return (!is_original || module_add_steal(t, module, "open", retain(open))) &&
           module_add_steal(t, module, "DEFAULT_BUFFER_SIZE", SMALL_INT(DEFAULT_BUFFER_SIZE)) &&
           module_add_steal(t, module, "UnsupportedOperation", retain(unsupported_operation_peek(t))) &&
           module_add_steal(t, module, "BlockingIOError", as_value(&blocking_io_error_type));
}

MODULE(_io, .doc = "Streams of bytes and of text. The io module presents them.",
       .functions = METHODS(&io_open_method, &io_open_code_method, &io_text_encoding_method),
       .types = TYPES(&stream_type, &raw_stream_type, &buffered_stream_type, &text_stream_type, &file_type,
                      &buffered_reader_type, &buffered_writer_type, &buffered_random_type,
                      &buffered_pair_type, &bytes_io_type, &string_io_type, &newline_decoder_type,
                      &text_wrapper_type),
       .fill = fill_io, .state_size = sizeof(IoState),
       .state_fields = FIELDS(IoState, unsupported_operation, unsupported_operation));
