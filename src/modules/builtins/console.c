// print and input.
#include <unistd.h>

#include "modules/builtins/builtins.h"
#include "modules/io/io.h"
#include "vm/audit.h"
#include "vm/gate.h"
#include "vm/runtime.h"

static bool check_optional_str(Thread *t, const char *name, Value v) {
    return v == VALUE_NONE || is_str(v) ||
           raise_type_error(t, "%s must be None or a string, not %T", name, v);
}

static bool write_object(Thread *t, Value file, Value object) {
    OWNED Value text = object_str(t, object);
    return text && file_write_str(t, file, text);
}

static bool write_or(Thread *t, Value file, Value text, char fallback) {
    return write_object(t, file, text == VALUE_NONE ? str_from_latin1((uint8_t)fallback) : text);
}

// Making its text runs no Python code, and it cannot fail to encode where the rest would not.
static bool is_plain(Value v) {
    return is_exact_str(v) ? str_is_ascii(v)
                           : is_small_int(v) || is_small_float(v) || is_bool(v) || v == VALUE_NONE;
}

static bool are_all_plain(Rest objects) {
    for (size_t i = 0; i < objects.count; i++) {
        if (!is_plain(objects.items[i])) return false;
    }
    return true;
}

static bool print_at_once(Thread *t, Value file, Rest objects, Value sep, Value end) {
    BUFFER(line, &t->allocator);
    for (size_t i = 0; i < objects.count; i++) {
        if (i) buffer_append_span(&line, sep == VALUE_NONE ? SPAN(" ") : str_span(sep));
        if (!buffer_append_formatted(t, &line, objects.items[i], VALUE_EMPTY)) return false;
    }
    buffer_append_span(&line, end == VALUE_NONE ? SPAN("\n") : str_span(end));
    return !line.failed && file_write_span(t, file, buffer_span(&line));
}

static bool print_in_pieces(Thread *t, Value file, Rest objects, Value sep, Value end) {
    for (size_t i = 0; i < objects.count; i++) {
        if ((i && !write_or(t, file, sep, ' ')) || !write_object(t, file, objects.items[i])) return false;
    }
    return write_or(t, file, end, '\n');
}

FUNCTION(builtin_print, "print", "Write the text of each argument to file, by default sys.stdout.",
         REST(args), KEY_OR(Value, sep, VALUE_NONE), KEY_OR(Value, end, VALUE_NONE),
         KEY_OR(Value, file, VALUE_NONE), KEY_OR(Bool, flush, false)) {
    OWNED Value out = retain(file == VALUE_NONE ? sys_peek(t, NAME(stdout)) : file);
    if (!out) return raise_runtime_error(t, "lost sys.stdout");
    if (out == VALUE_NONE) return VALUE_NONE;
    if (!check_optional_str(t, "sep", sep) || !check_optional_str(t, "end", end)) return VALUE_ERROR;
    bool is_simple = are_all_plain(args) && is_plain(sep) && is_plain(end) && file_joins_writes(out);
    bool ok = is_simple ? print_at_once(t, out, args, sep, end) : print_in_pieces(t, out, args, sep, end);
    return none_if(ok && (!flush || file_flush(t, out)));
}

static Value standard_stream(Thread *t, Value name) {
    Value stream = sys_peek(t, name);
    return stream && stream != VALUE_NONE ? retain(stream) : raise_runtime_error(t, "lost sys.%S", name);
}

static void flush_quietly(Thread *t, Value file) {
    if (!file_flush(t, file)) error_catch(t, &exception_type);
}

static Value without_newline(Thread *t, Value line) {
    if (!is_str(line) && !is_bytes(line)) return raise_type_error(t, "object.readline() returned non-string");
    Span text = is_str(line) ? str_span(line) : bytes_span(line);
    if (text.size == 0) return raise_error(t, &eof_error_type, "EOF when reading a line");
    text.size -= text.data[text.size - 1] == '\n';
    return is_str(line) ? str_from_span(t, text) : bytes_from_span(t, text);
}

static bool is_terminal_at(Thread *t, Value file, int descriptor) {
    OWNED Value number = call_method0(t, file, NAME(fileno));
    error_catch(t, &exception_type);
    return number == small_int(descriptor) && gate_isatty(t, descriptor);
}

// The function of `readline` that reads a line, if that is imported and the streams are the terminal.
static Value line_editor(Thread *t, Value in, Value out) {
    Value module = t->vm->modules ? dict_peek_name(t->vm->modules, NAME(readline)) : VALUE_EMPTY;
    if (!module || !is_module(module)) return VALUE_EMPTY;
    OWNED Value editor = retain(dict_peek_name(module_dict_peek(module), NAME(_read_line)));
    return editor && is_terminal_at(t, in, STDIN_FILENO) && is_terminal_at(t, out, STDOUT_FILENO)
               ? take(&editor)
               : VALUE_EMPTY;
}

static Value edit_line(Thread *t, Value editor, Value out, Value prompt) {
    OWNED Value text = prompt ? object_str(t, prompt) : str_from_c(t, "");
    if (text) flush_quietly(t, out);
    return error_pending(t) ? VALUE_ERROR : CALL(t, editor, text);
}

FUNCTION(builtin_input, "input", "Show the prompt, and return a line of standard input without its newline.",
         POS_OR(Value, prompt, SHOWN_AS(VALUE_EMPTY, ""))) {
    OWNED Value in = standard_stream(t, NAME(stdin));
    OWNED Value out = in ? standard_stream(t, NAME(stdout)) : VALUE_ERROR;
    OWNED Value errors = out ? standard_stream(t, NAME(stderr)) : VALUE_ERROR;
    if (!errors || !AUDIT(t, "builtins.input", prompt ? prompt : VALUE_NONE)) return VALUE_ERROR;
    flush_quietly(t, errors);
    OWNED Value editor = error_pending(t) ? VALUE_EMPTY : line_editor(t, in, out);
    if (editor) return edit_line(t, editor, out, prompt);
    if (error_pending(t) || (prompt && !write_object(t, out, prompt))) return VALUE_ERROR;
    flush_quietly(t, out);
    OWNED Value line = error_pending(t) ? VALUE_ERROR : call_method0(t, in, NAME(readline));
    return line ? without_newline(t, line) : VALUE_ERROR;
}
