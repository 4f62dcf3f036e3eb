// Running a program in `__main__`, in each of the ways that the `python` command does.
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/api.h"
#include "compiler/compile.h"
#include "modules/io/io.h"
#include "modules/sys/sys.h"
#include "vm/audit.h"
#include "vm/gate.h"
#include "vm/import/imports.h"
#include "vm/paths.h"
#include "vm/runtime.h"

static CompileOptions options_for(Thread *t, Value filename) {
    return (CompileOptions){.filename = filename, .optimize = vm_settings(t->vm)->flags.optimize};
}

static bool run_code_steal(Ouro *ouro, Value code) {
    Thread *t = ouro->thread;
    OWNED Value held = code;
    return code && AUDIT(t, "exec", code) && module_run(t, ouro->main_module, code);
}

// ---- Getting ready

static bool prepare(Ouro *ouro) {
    Thread *t = ouro->thread;
    Value warn_options = dict_peek_name(t->vm->sys, NAME(warnoptions));
    if (warn_options && is_true(t, warn_options) > 0 && !succeeded(import_module(t, "warnings")))
        return false;
    bool wants_faulthandler =
        sys_setting(t, NAME(faulthandler), "PYTHONFAULTHANDLER") || vm_settings(t->vm)->flags.dev_mode;
    if (wants_faulthandler && gate_allows(t, OURO_GRANT_EVERYTHING) &&
        !succeeded(call_library(t, "faulthandler", NAME(enable), NULL, 0))) {
        return false;
    }
    return site_start(t);
}

static bool put_first_in_path(Thread *t, Span folder) {
    Imports *imports = imports_of(t);
    OWNED Value name = imports ? path_decode(t, folder) : VALUE_ERROR;
    Value search_path = dict_peek_name(t->vm->sys, NAME(path));
    if (!name) return false;
    replace(&imports->program_folder, name);
    return !search_path || !is_list(search_path) || list_insert(t, search_path, 0, name);
}

static bool offer_folder(Thread *t, Span folder) {
    return vm_settings(t->vm)->flags.safe_path || put_first_in_path(t, folder);
}

// ---- The kinds of program

// Removes the indentation that all lines share, blank ones aside.
static void append_dedented(Buffer *out, const char *text) {
    Span margin = {NULL, SIZE_MAX};
    for (const char *line = text; *line; line = strchrnul(line, '\n'), line += *line != '\0') {
        size_t depth = strspn(line, " \t");
        if (line[depth] == '\n' || !line[depth]) continue;
        if (!margin.data) margin = (Span){line, depth};
        size_t shared = 0;
        while (shared < MIN(depth, margin.size) && line[shared] == margin.data[shared]) shared++;
        margin.size = shared;
    }
    for (const char *line = text, *end; *line; line = end) {
        end = strchrnul(line, '\n');
        end += *end != '\0';
        line += MIN(strspn(line, " \t"), margin.size);
        buffer_append(out, line, (size_t)(end - line));
    }
    buffer_append_byte(out, '\n');
}

// Tracebacks show the command's lines, but `linecache` is not worth importing for that: it takes them from
// `sys._command` when it is (see lib/overlays/linecache.py).
static bool run_command(Ouro *ouro, const char *command) {
    Thread *t = ouro->thread;
    BUFFER(dedented, &t->allocator);
    append_dedented(&dedented, command);
    OWNED Value source = dedented.failed ? VALUE_ERROR : path_decode(t, buffer_span(&dedented));
    OWNED Value filename = source ? str_from_c(t, "<string>") : VALUE_ERROR;
    if (!filename || !offer_folder(t, SPAN("")) || !AUDIT(t, "cpython.run_command", source)) return false;
    CompileOptions options = options_for(t, filename);
    OWNED Value code = compile_object(t, source, &options);
    if (error_matches(t, &unicode_encode_error_type))
        print_to_stderr(t, "Unable to decode the command from the command line:\n");
    if (!code) return false;
    bool is_known =
        dict_peek_name(t->vm->modules, NAME(linecache))
            ? succeeded(call_library(t, "linecache", NAME(_register_code), VALUES(code, source, filename)))
            : dict_set_steal(t, t->vm->sys, NAME(_command), TUPLE(t, code, source, filename));
    return is_known && run_code_steal(ouro, take(&code));
}

static bool run_module(Thread *t, const char *name, bool sets_argv) {
    OWNED Value text = str_from_os(t, name);
    return text && AUDIT(t, "cpython.run_module", text) &&
           succeeded(call_library(t, "runpy", NAME(_run_module_as_main), VALUES(text, bool_from(sets_argv))));
}

static bool run_named_module(Thread *t, const char *name) {
    BUFFER(folder, &t->allocator);
    bool is_offered =
        gate_current_folder(t, &folder) ? offer_folder(t, buffer_span(&folder)) : !error_pending(t);
    return is_offered && run_module(t, name, true);
}

static bool run_file_contents(Ouro *ouro, Value filename, Span contents) {
    Thread *t = ouro->thread;
    Value globals = module_dict_peek(ouro->main_module);
    if (!dict_set(t, globals, NAME(__file__), filename) ||
        !dict_set(t, globals, NAME(__cached__), VALUE_NONE))
        return false;
    uint32_t magic = cache_magic();
    bool is_compiled = contents.size >= sizeof magic && memcmp(contents.data, &magic, sizeof magic) == 0;
    CompileOptions options = options_for(t, filename);
    options.flags |= COMPILE_SCRIPT;
    return run_code_steal(ouro,
                          is_compiled ? code_of_cache(t, contents) : compile_bytes(t, contents, &options));
}

static bool refuse_script(Thread *t, Value filename, int error) {
    Value arguments = dict_peek_name(t->vm->sys, NAME(orig_argv));
    Value program =
        arguments && is_list(arguments) && list_length(arguments) ? list_peek(arguments, 0) : NAME(ouro);
    OWNED Value message =
        str_printf(t, "%S: can't open file %R: [Errno %d] %s\n", program, filename, error, strerror(error));
    OWNED Value errors = retain(dict_peek_name(t->vm->sys, NAME(stderr)));
    return message && errors && file_write_str(t, errors, message) &&
           raise_with(t, &system_exit_type, SMALL_INT(2));
}

static bool is_zip_file(Span contents) {
    enum { LONGEST_ENDING = 22 + 65535 };
    size_t size = MIN(contents.size, LONGEST_ENDING);
    return memmem(contents.data + contents.size - size, size, "PK\5\6", 4) != NULL;
}

// The newline stays, so that the lines keep their numbers.
static Span without_first_line(Span text) {
    const char *end = text.size ? memchr(text.data, '\n', text.size) : NULL;
    return end ? (Span){end, text.size - (size_t)(end - text.data)} : SPAN("");
}

static bool run_path(Ouro *ouro, const char *argument) {
    Thread *t = ouro->thread;
    BUFFER(path, &t->allocator);
    if (!path_append_absolute(t, &path, span_from_c(argument))) buffer_append_c(&path, argument);
    OWNED Value filename = buffer_terminate(&path) ? path_decode(t, buffer_span(&path)) : VALUE_ERROR;
    if (!filename) return false;

    BUFFER(contents, &t->allocator);
    int error = gate_read_file(t, path.data, &contents) ? 0 : errno;
    if (error_pending(t)) return false;
    if (error == EISDIR || error == ENOTDIR || (!error && is_zip_file(buffer_span(&contents)))) {
        return put_first_in_path(t, buffer_span(&path)) && run_module(t, "__main__", false);
    }
    if (error) return refuse_script(t, filename, error);
    char resolved[PATH_MAX];
    Span folder = path_folder(realpath(path.data, resolved) ? span_from_c(resolved) : buffer_span(&path));
    Span text = buffer_span(&contents);
    if (vm_settings(t->vm)->flags.skip_first_line) text = without_first_line(text);
    return offer_folder(t, folder) && AUDIT(t, "cpython.run_file", filename) &&
           import_set_main_loader(t, ouro->main_module, filename) && run_file_contents(ouro, filename, text);
}

static bool run_input(Ouro *ouro) {
    Thread *t = ouro->thread;
    BUFFER(contents, &t->allocator);
    if (!gate_read_all(t, STDIN_FILENO, &contents) && error_pending(t)) return false;
    OWNED Value filename = str_from_c(t, "<stdin>");
    return filename && offer_folder(t, SPAN("")) && audit_event(t, "cpython.run_stdin", NULL, 0) &&
           run_file_contents(ouro, filename, buffer_span(&contents));
}

static bool run_prompt(Ouro *ouro, bool is_first) {
    Thread *t = ouro->thread;
    ouro->has_prompted = true;
    return (!is_first || offer_folder(t, SPAN(""))) &&
           succeeded(call_library(t, "_prompt", NAME(main), VALUES(bool_from(is_first))));
}

static bool run_program(Ouro *ouro, OuroProgram kind, const char *argument) {
    bool is_first = !ouro->has_run_program;
    ouro->has_run_program = true;
    if (is_first && !prepare(ouro)) return false;
    switch (kind) {
        case OURO_PROGRAM_COMMAND: return run_command(ouro, argument);
        case OURO_PROGRAM_MODULE: return run_named_module(ouro->thread, argument);
        case OURO_PROGRAM_PATH: return run_path(ouro, argument);
        case OURO_PROGRAM_INPUT: return run_input(ouro);
        case OURO_PROGRAM_PROMPT: return run_prompt(ouro, is_first);
    }
    return raise_value_error(ouro->thread, "unknown kind of program");
}

bool ouro_run_program(Ouro *ouro, OuroProgram kind, const char *argument) {
    ENTER(ouro);
    return begin_run(caller) && end_run(t, run_program(ouro, kind, argument));
}
