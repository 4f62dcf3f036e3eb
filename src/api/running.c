// Compiling and running the source that a host hands in. programs.c runs programs as the command does.
#include <stdio.h>

#include "api/api.h"
#include "compiler/compile.h"
#include "modules/io/io.h"
#include "vm/gate.h"
#include "vm/interpreter.h"

bool begin_run(Caller *caller) {
    clear(&caller->error);
    return caller->ouro->main_module || raise_runtime_error(caller->thread, "the interpreter has finished");
}

bool end_run(Thread *t, bool has_run) {
    Value failure = error_take(t);
    const Value names[] = {NAME(stderr), NAME(stdout)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        OWNED Value stream = retain(sys_peek(t, names[i]));
        if (stream && stream != VALUE_NONE && !file_flush(t, stream)) error_catch(t, &exception_type);
    }
    error_chain_steal(t, failure);
    return has_run && !error_pending(t) && check_not_stopped(t);
}

Value call_host_library(Thread *t, Value name, const Value *args, size_t count) {
    return call_library(t, "_ouro_host", name, args, count);
}

static Value compile_source(Thread *t, Span source, const char *name, OuroMode mode) {
    OWNED Value filename = str_from_os(t, name);
    CompileOptions options = {
        .filename = filename,
        .mode = mode == OURO_MODE_EXPRESSION ? COMPILE_EVAL : COMPILE_EXEC,
        .flags = mode == OURO_MODE_ASYNC ? COMPILE_TOP_LEVEL_AWAIT : 0,
        .optimize = vm_settings(t->vm)->flags.optimize,
    };
    OWNED Value code =
        filename && source_remember(t, filename, source) ? compile_bytes(t, source, &options) : VALUE_ERROR;
    if (!code || mode != OURO_MODE_ASYNC || (as_code(code)->flags & CODE_COROUTINE)) return take(&code);
    // With no `await` in them the statements would run at once, so one that is never reached is added.
    BUFFER(longer, &t->allocator);
    buffer_append_span(&longer, source);
    buffer_append_c(&longer, "\nif 0: await 0\n");
    return longer.failed ? VALUE_ERROR : compile_bytes(t, buffer_span(&longer), &options);
}

static Value execute(Thread *t, Value code, Value namespace) {
    if (!is_code(code) || as_code(code)->free_count)
        return raise_type_error(t, "expected compiled code, not %T", code);
    OWNED Value globals = retain(is_module(namespace) ? module_dict_peek(namespace) : namespace);
    if (!is_dict(globals))
        return raise_type_error(t, "globals must be a dict or a module, not %T", namespace);
    if (!succeeded(dict_set_default(t, globals, NAME(__builtins__), t->vm->builtins))) return VALUE_ERROR;
    OWNED Value result = vm_run_code(t, code, globals, globals, VALUE_EMPTY);
    return end_run(t, result) ? take(&result) : VALUE_ERROR;
}

static Value run_in_main(const Ouro *ouro, Thread *t, Span source, const char *name, OuroMode mode) {
    OWNED Value code = compile_source(t, source, name, mode);
    return code ? execute(t, code, ouro->main_module) : VALUE_ERROR;
}

bool ouro_run(Ouro *ouro, const char *source) {
    ENTER(ouro);
    return begin_run(caller) && check_given(t, source) &&
           succeeded(run_in_main(ouro, t, span_from_c(source), "<string>", OURO_MODE_STATEMENTS));
}

OuroValue ouro_eval(Ouro *ouro, const char *expression) {
    ENTER(ouro);
    if (!begin_run(caller) || !check_given(t, expression)) return 0;
    expression += strspn(expression, " \t");
    return handle_steal(caller,
                        run_in_main(ouro, t, span_from_c(expression), "<string>", OURO_MODE_EXPRESSION));
}

// On the host's own authority, and so not through the gate.
static bool read_file(Thread *t, const char *path, Buffer *out) {
    FILE *file = fopen(path, "rbe");
    while (file && !feof(file) && !ferror(file) && poll_for_stop(t, BUFSIZ) && buffer_reserve(out, BUFSIZ)) {
        out->size += fread(out->data + out->size, 1, out->capacity - out->size, file);
    }
    int error = !file || ferror(file) ? errno : 0;
    if (file) fclose(file);
    OWNED Value filename = error ? str_from_os(t, path) : VALUE_EMPTY;
    if (filename) raise_errno(t, error, filename, VALUE_EMPTY);
    return !error_pending(t);
}

bool ouro_run_file(Ouro *ouro, const char *path) {
    ENTER(ouro);
    BUFFER(source, &t->allocator);
    return begin_run(caller) && check_given(t, path) && read_file(t, path, &source) &&
           succeeded(run_in_main(ouro, t, buffer_span(&source), path, OURO_MODE_STATEMENTS));
}

OuroValue ouro_compile(Ouro *ouro, const char *source, const char *name, OuroMode mode) {
    ENTER(ouro);
    if (!begin_run(caller) || !check_given(t, source)) return 0;
    return handle_steal(caller, compile_source(t, span_from_c(source), name ? name : "<string>", mode));
}

OuroValue ouro_execute(Ouro *ouro, OuroValue code, OuroValue globals) {
    ENTER(ouro);
    ARGUMENTS(pair);
    if (!arguments_read(caller, &pair, VALUES(code, globals)) || !begin_run(caller)) return 0;
    return handle_steal(caller, execute(t, pair.items[0], pair.items[1]));
}

// ---- Modules whose source the host supplies

FUNCTION(fetch_module, "fetch", "The code and the source that the host has for a path, or None.",
         POS(Text, path)) {
    const OuroHooks *hooks = &vm_settings(t->vm)->hooks;
    // A host that joins the path to a folder must not be led out of it.
    const char *text =
        path[0] == '/' || strstr(path, "..") ? NULL : hooks->module_source(hooks->context, path);
    OWNED Value source = text ? text_from_host(t, text) : VALUE_NONE;
    if (!text || !source) return take(&source);
    return TUPLE_STEAL(t, compile_source(t, str_span(source), path, OURO_MODE_STATEMENTS), retain(source));
}

bool install_module_source(Ouro *ouro) {
    Thread *t = ouro->thread;
    OWNED Value fetch = native_function_new(t, &fetch_module_method, VALUE_NONE, NAME(_ouro_host));
    return fetch && succeeded(call_host_library(t, NAME(install_finder), VALUES(fetch)));
}
