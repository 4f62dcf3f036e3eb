// The built-in functions that compile or run code, or look at the running frame.
#include "compiler/compile.h"
#include "modules/builtins/builtins.h"
#include "vm/audit.h"
#include "vm/import.h"
#include "vm/interpreter.h"
#include "vm/runtime.h"
#include "vm/settings.h"

static Value build_class_entry(Thread *t, Value self, const Value *args, size_t count, Value names) {
    if (count < 2) return raise_type_error(t, "__build_class__: not enough arguments");
    if (!is_function(args[0])) return raise_type_error(t, "__build_class__: func must be a function");
    if (!is_str(args[1])) return raise_type_error(t, "__build_class__: name is not a string");
    return build_class(t, args[0], args[1], args + 2, count - 2, names);
}

const Method builtin_build_class_method = {.entry = build_class_entry,
                                           .name = "__build_class__",
                                           .doc = "Run a class statement, whose body is func."};

FUNCTION(builtin_import, "__import__", "Import a module, as the import statement does.", ARG(Value, name),
         ARG_OR(Value, globals, VALUE_NONE), ARG_OR(Value, locals, VALUE_NONE),
         ARG_OR(Value, fromlist, EMPTY_TUPLE), ARG_OR(Int, level, 0)) {
    return import_with_level(t, name, globals, fromlist, level);
}

FUNCTION(builtin_breakpoint, "breakpoint", "Call sys.breakpointhook, which starts the debugger.", REST(args),
         KEYWORDS(kws)) {
    OWNED Value hook = retain(sys_peek(t, NAME(breakpointhook)));
    if (!hook) return raise_runtime_error(t, "lost sys.breakpointhook");
    return AUDIT(t, "builtins.breakpoint", hook) ? call(t, hook, args.items, args.count, kws.names)
                                                 : VALUE_ERROR;
}

static uint32_t inherited_flags(const Thread *t) {
    return t->frame ? t->frame->code->flags & COMPILE_FUTURE_FLAGS : 0;
}
static int default_optimization(const Thread *t) { return vm_settings(t->vm)->flags.optimize; }

static bool read_mode(Thread *t, const char *text, uint32_t flags, CompileMode *mode) {
    static const char *const names[] = {"exec", "eval", "single", "func_type"};
    bool wants_tree = flags & COMPILE_ONLY_AST;
    for (*mode = COMPILE_EXEC; *mode <= COMPILE_FUNCTION_TYPE; ++*mode) {
        if (strcmp(text, names[*mode]) != 0) continue;
        return *mode != COMPILE_FUNCTION_TYPE || wants_tree ||
               raise_value_error(t, "compile() mode 'func_type' requires flag PyCF_ONLY_AST");
    }
    return raise_value_error(t, "compile() mode must be 'exec', 'eval'%s",
                             wants_tree ? ", 'single' or 'func_type'" : " or 'single'");
}

static Value read_filename(Thread *t, Value given) {
    OWNED Value path =
        is_str(given) || is_bytes(given) ? retain(given) : call_special(t, given, NAME(__fspath__), NULL, 0);
    if (!path && error_pending(t)) return VALUE_ERROR;
    if (!path || !(is_str(path) || is_bytes(path))) {
        return raise_type_error(t, "expected str, bytes or os.PathLike object, not %T", given);
    }
    OWNED Value name =
        is_str(path) ? str_exact(t, path) : str_decode(t, bytes_span(path), NULL, "surrogateescape");
    if (name && strlen(str_text(name)) != str_size(name))
        return raise_value_error(t, "embedded null character");
    return take(&name);
}

FUNCTION(builtin_compile, "compile", "Compile source, which is text or a syntax tree, for exec() or eval().",
         ARG(Value, source), ARG(Value, filename), ARG(Text, mode), ARG_OR(Int, flags, 0),
         ARG_OR(Bool, dont_inherit, false), ARG_OR(Int, optimize, -1), KEY_OR(Int, _feature_version, -1)) {
    const uint32_t known_flags = COMPILE_FUTURE_FLAGS | CODE_NESTED | COMPILE_DONT_IMPLY_DEDENT |
                                 COMPILE_ONLY_AST | COMPILE_TYPE_COMMENTS | COMPILE_TOP_LEVEL_AWAIT |
                                 COMPILE_ALLOW_INCOMPLETE | COMPILE_OPTIMIZED_AST;
    OWNED Value name = read_filename(t, filename);
    if (!name) return VALUE_ERROR;
    if ((uint32_t)flags & ~known_flags) return raise_value_error(t, "compile(): unrecognised flags");
    if (optimize < -1 || optimize > 2) return raise_value_error(t, "compile(): invalid optimize value");
    CompileOptions options = {
        .filename = name,
        .flags = ((uint32_t)flags & ~(uint32_t)CODE_NESTED) | (dont_inherit ? 0 : inherited_flags(t)),
        .optimize = optimize < 0 ? default_optimization(t) : optimize,
        .feature_version = flags & COMPILE_ONLY_AST ? MAX(_feature_version, 0) : 0,
    };
    return read_mode(t, mode, options.flags, &options.mode) ? compile_object(t, source, &options)
                                                            : VALUE_ERROR;
}

static Value compile_for_running(Thread *t, const char *name, Value source, CompileMode mode) {
    SCOPED_VIEW BufferView view = {0};
    OWNED Value encoded = is_str(source) ? str_encode(t, source, NULL, NULL) : retain(source);
    if (!encoded) return VALUE_ERROR;
    if (!has_buffer(encoded))
        return raise_type_error(t, "%s() arg 1 must be a string, bytes or code object", name);
    if (!buffer_view_get(t, encoded, &view, BUFFER_SIMPLE)) return VALUE_ERROR;
    Span text = view_span(&view);
    while (mode == COMPILE_EVAL && text.size && (*text.data == ' ' || *text.data == '\t'))
        text.data++, text.size--;

    OWNED Value filename = str_intern_c(t, "<string>");
    if (!filename) return VALUE_ERROR;
    CompileOptions options = {filename, mode, inherited_flags(t), default_optimization(t), 0};
    return is_str(source) ? compile_text(t, text, &options) : compile_bytes(t, text, &options);
}

static Value running_globals(Thread *t) {
    return t->frame ? retain(frame_globals_peek(t->frame))
                    : raise_error(t, &system_error_type, "no frame is running");
}

static Value running_locals(Thread *t) {
    return t->frame ? frame_locals(t, t->frame) : raise_error(t, &system_error_type, "no frame is running");
}

// What `exec` and `eval` share, once each has checked its arguments in its own words.
static Value run(Thread *t, const char *name, CompileMode mode, Value source, Value given_globals,
                 Value given_locals, Value closure) {
    bool is_in_caller = given_globals == VALUE_NONE;
    OWNED Value globals = is_in_caller ? running_globals(t) : retain(given_globals);
    if (!globals) return VALUE_ERROR;
    OWNED Value locals = given_locals != VALUE_NONE ? retain(given_locals)
                         : is_in_caller             ? running_locals(t)
                                                    : retain(globals);
    if (!locals) return VALUE_ERROR;
    if (!dict_peek_name(globals, NAME(__builtins__)) &&
        !dict_set(t, globals, NAME(__builtins__), vm_builtins_peek(t))) {
        return VALUE_ERROR;
    }
    OWNED Value code = is_code(source) ? retain(source) : compile_for_running(t, name, source, mode);
    return code && AUDIT(t, "exec", code) ? vm_run_code(t, code, globals, locals, closure) : VALUE_ERROR;
}

FUNCTION(builtin_eval, "eval", "Return the value of an expression, given as text or code.",
         POS(Value, source), ARG_OR(Value, globals, VALUE_NONE), ARG_OR(Value, locals, VALUE_NONE)) {
    if (locals != VALUE_NONE && !is_mapping(locals)) return raise_type_error(t, "locals must be a mapping");
    if (globals != VALUE_NONE && !is_dict(globals)) {
        return raise_type_error(t, is_mapping(globals)
                                       ? "globals must be a real dict; try eval(expr, {}, mapping)"
                                       : "globals must be a dict");
    }
    if (is_code(source) && as_code(source)->free_count) {
        return raise_type_error(t, "code object passed to eval() may not contain free variables");
    }
    return run(t, "eval", COMPILE_EVAL, source, globals, locals, VALUE_EMPTY);
}

static bool check_closure(Thread *t, Value source, Value closure) {
    if (!is_code(source))
        return !closure || raise_type_error(t, "closure can only be used when source is a code object");
    size_t count = as_code(source)->free_count;
    if (count == 0) return !closure || raise_type_error(t, "cannot use a closure with this code object");
    bool fits = closure && is_exact_tuple(closure) && tuple_length(closure) == count;
    for (size_t i = 0; fits && i < count; i++) fits = is_exactly(tuple_peek(closure, i), &cell_type);
    return fits || raise_type_error(t, "code object requires a closure of exactly length %zu", count);
}

FUNCTION(builtin_exec, "exec", "Run statements, given as text or code.", POS(Value, source),
         ARG_OR(Value, globals, VALUE_NONE), ARG_OR(Value, locals, VALUE_NONE),
         KEY_OR(Value, closure, VALUE_NONE)) {
    if (globals != VALUE_NONE && !is_dict(globals))
        return raise_type_error(t, "exec() globals must be a dict, not %T", globals);
    if (locals != VALUE_NONE && !is_mapping(locals)) {
        return raise_type_error(t, "locals must be a mapping or None, not %T", locals);
    }
    Value cells = closure == VALUE_NONE ? VALUE_EMPTY : closure;
    return none_if(check_closure(t, source, cells) &&
                   succeeded(run(t, "exec", COMPILE_EXEC, source, globals, locals, cells)));
}

FUNCTION(builtin_globals, "globals", "Return the dict of the running code's global names.") {
    return running_globals(t);
}

FUNCTION(builtin_locals, "locals", "Return the running code's local names; in a function, a snapshot.") {
    return running_locals(t);
}

FUNCTION(builtin_vars, "vars", "Return object.__dict__, or with no argument locals().",
         POS_OR(Value, object, VALUE_EMPTY)) {
    if (!object) return running_locals(t);
    Value dict;
    if (find_attribute(t, object, NAME(__dict__), &dict) != 0) return dict;
    return raise_type_error(t, "vars() argument must have __dict__ attribute");
}

FUNCTION(builtin_dir, "dir", "Return the sorted names of object's attributes, or of the local variables.",
         POS_OR(Value, object, VALUE_EMPTY)) {
    if (object) return object_dir(t, object);
    OWNED Value locals = running_locals(t);
    OWNED Value keys = locals ? mapping_keys(t, locals) : VALUE_ERROR;
    return keys && list_sort(t, keys, VALUE_NONE, false) ? take(&keys) : VALUE_ERROR;
}
