// The end of a program: its threads, its exit callbacks, and then the objects that its modules hold.
#include "model/heap/collector.h"
#include "model/instance.h"
#include "modules/io/io.h"
#include "types/builtin_types.h"
#include "types/function.h"
#include "types/weakref.h"
#include "vm/library.h"
#include "vm/runtime.h"

static void wait_for_threads(Thread *t) {
    OWNED Value threading = retain(dict_peek_name(t->vm->modules, NAME(threading)));
    if (!threading || threading == VALUE_NONE || succeeded(call_method0(t, threading, NAME(_shutdown))))
        return;
    error_report_unraisable(t, VALUE_EMPTY, "Exception ignored on threading shutdown");
}

// Those that are registered on the way are dropped.
void run_exit_callbacks(Thread *t) {
    Value *registered = &t->vm->extra->exit_callbacks;
    if (!*registered) return;
    OWNED Value callbacks = tuple_from_iterable(t, *registered);
    if (!callbacks)
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while copying atexit callbacks");
    for (size_t i = callbacks ? tuple_length(callbacks) : 0; i-- > 0;) {
        const Value *parts = tuple_items(tuple_peek(callbacks, i));
        if (succeeded(call_with_dict(t, parts[0], tuple_items(parts[1]), tuple_length(parts[1]),
                                     parts[2] == VALUE_NONE ? VALUE_EMPTY : parts[2])))
            continue;
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored in atexit callback %R", parts[0]);
    }
    clear(registered);
}

static bool flush_stream(Thread *t, Value name) {
    OWNED Value stream = retain(sys_peek(t, name));
    if (!stream || stream == VALUE_NONE || file_flush(t, stream)) return true;
    OWNED Value failure = error_take(t);
    bool is_closed = is_true_steal(t, get_attribute(t, stream, NAME(closed))) > 0;
    error_restore_steal(t, is_closed || name != NAME(stdout) ? VALUE_EMPTY : take(&failure));
    error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while flushing sys.stdout");
    return is_closed;
}

static bool flush_streams(Thread *t) {
    bool is_flushed = flush_stream(t, NAME(stdout));
    return flush_stream(t, NAME(stderr)) && is_flushed;
}

// ---- Finalisers. Tearing objects down matters only to them, so it stops as soon as none is left to run.

typedef struct Gathering {
    Visitor visitor;
    Thread *t;
    Value found;
} Gathering;

// The library's own callbacks only tidy its tables, which no program can see at exit.
static bool is_programs_callback(Value callback) {
    if (is_exactly(callback, &bound_method_type)) callback = ((BoundMethod *)callback)->function;
    if (is_exactly(callback, &native_function_type))
        return ((NativeFunction *)callback)->module_name == NAME(builtins);
    if (!is_function(callback)) return true;
    const char *file = str_text(function_code(callback)->filename);
    return strncmp(file, LIBRARY_FOLDER, strlen(LIBRARY_FOLDER)) != 0 && !strstr(file, "<frozen ");
}

static bool has_last_rites(Value object) {
    if (as_object(object)->type->finalize && !(as_object(object)->flags & OBJECT_FINALIZED)) return true;
    if (!is_exactly(object, &weak_reference_type)) return false;
    Value callback = ((WeakReference *)object)->callback;
    return callback && weak_reference_peek(object) && is_programs_callback(callback);
}

static void gather_finalizable(Visitor *visitor, Value object) {
    const Gathering *gathering = (Gathering *)visitor;
    if (has_last_rites(object) && !list_append(gathering->t, gathering->found, object))
        error_clear(gathering->t);
}

static void spare_stream(Thread *t, Value objects, Value name) {
    const Value inner[] = {NAME(buffer), NAME(raw), VALUE_EMPTY};
    OWNED Value layer = retain(sys_peek(t, name));
    for (const Value *next = inner; layer && !type_has(layer, TYPE_HEAP); next++) {
        for (size_t i = 0; i < list_length(objects); i++) {
            if (list_peek(objects, i) == layer) list_splice(t, objects, i, i + 1, NULL, 0);
        }
        replace_steal(&layer, *next ? get_attribute(t, layer, *next) : VALUE_EMPTY);
    }
    error_clear(t);
}

// The standard streams are left out, since they are only flushed.
static Value awaiting_finalizers(Thread *t) {
    Gathering gathering = {{gather_finalizable}, t, list_new(t)};
    error_clear(t);
    if (!gathering.found) return VALUE_EMPTY;
    heap_visit_containers(t->vm, OBJECT_TRACKED | OBJECT_MARK_B, &gathering.visitor);
    spare_stream(t, gathering.found, NAME(__stdin__));
    spare_stream(t, gathering.found, NAME(__stdout__));
    spare_stream(t, gathering.found, NAME(__stderr__));
    return gathering.found;
}

static bool has_finalizers_to_run(Thread *t) {
    OWNED Value objects = awaiting_finalizers(t);
    return !objects || list_length(objects);
}

// A file that is still reachable must not lose what was written to it.
static void flush_survivors(Thread *t) {
    OWNED Value objects = awaiting_finalizers(t);
    for (size_t i = objects ? list_length(objects) : 0; i-- > 0;) {
        Value object = list_peek(objects, i);
        if (type_lookup(t, type_of(object), NAME(flush))) release(call_method0(t, object, NAME(flush)));
        error_clear(t);
    }
}

// ---- Modules

static void overwrite(Value dict, Value name, Value value) {
    Value *place = dict_place_of_name(dict, name);
    if (place && *place != value && !dict_set(thread_of(as_object(dict)), dict, name, value))
        error_clear(thread_of(as_object(dict)));
}

// These are where a program's objects most often hide.
static void reset_sys(Thread *t) {
    const Value dropped[] = {NAME(path),       NAME(argv),
                             NAME(ps1),        NAME(ps2),
                             NAME(last_exc),   NAME(last_type),
                             NAME(last_value), NAME(last_traceback),
                             NAME(path_hooks), NAME(path_importer_cache),
                             NAME(meta_path),  NAME(__interactivehook__)};
    const Value streams[][2] = {
        {NAME(stdin), NAME(__stdin__)}, {NAME(stdout), NAME(__stdout__)}, {NAME(stderr), NAME(__stderr__)}};
    overwrite(t->vm->builtins, NAME(_), VALUE_NONE);
    for (size_t i = 0; i < COUNT_OF(dropped); i++) overwrite(t->vm->sys, dropped[i], VALUE_NONE);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        overwrite(t->vm->sys, streams[i][0], sys_peek(t, streams[i][1]) ?: VALUE_NONE);
}

// Empties `sys.modules`, and returns a list of weak references to what it held.
static Value unload_modules(Thread *t) {
    Value modules = t->vm->modules, references = list_new(t);
    for (DictCursor at = {0}; references && dict_next(modules, &at);) {
        if (!is_module(at.value)) continue;
        if (!list_append_steal(t, references, weak_reference_new(t, at.value, VALUE_EMPTY))) break;
        if (is_str(at.key)) overwrite(modules, at.key, VALUE_NONE);
    }
    error_clear(t);
    dict_clear(modules);
    return references;
}

// Names with one leading underscore go first, which makes the order of finalisers a little more predictable.
static void blank_namespace(Value dict) {
    for (int pass = 0; pass < 2; pass++) {
        for (DictCursor at = {0}; dict_next(dict, &at);) {
            if (!is_str(at.key) || str_equals(at.key, NAME(__builtins__))) continue;
            const char *name = str_text(at.key);
            if (pass || (name[0] == '_' && name[1] != '_')) overwrite(dict, at.key, VALUE_NONE);
        }
    }
}

static void blank_surviving_modules(Thread *t, Value references) {
    for (size_t i = list_length(references); i-- > 0;) {
        OWNED Value module = retain(weak_reference_peek(list_peek(references, i)));
        OWNED Value dict = module ? retain(module_dict_peek(module)) : VALUE_EMPTY;
        if (dict && dict != t->vm->sys && dict != t->vm->builtins) blank_namespace(dict);
    }
}

// What `builtins` and `sys` hold goes last, and the streams last of all, so that finalisers can still print.
static void drop_foreign_objects(Value dict) {
    for (DictCursor at = {0}; dict_next(dict, &at);) {
        if (is_str(at.key) && (type_of(at.value)->flags & TYPE_HEAP)) overwrite(dict, at.key, VALUE_NONE);
    }
}

// Native modules and the thread keep much of the library alive, and with it the objects that the library
// holds. A keeper claims their references and is itself garbage, so a collection finalises those objects
// while every module still works. It then comes back to life, so that nothing which native code relies on is
// cleared.
typedef struct Keeper {
    Object header;
    Value self;
    Thread *t;
    Value *revived;
} Keeper;

static void keeper_traverse(Value self, Visitor *visitor) {
    const Thread *t = ((Keeper *)self)->t;
    if (!t) return;
    module_states_traverse(t->vm, visitor);
    visit(visitor, t->locals);
    visit(visitor, t->context);
}

static void keeper_finalize(Thread *t, Value self) { *((Keeper *)self)->revived = retain(self); }

static const Type keeper_type = {
    STATIC_TYPE(keeper_type, "keeper"),   .flags = TYPE_CONTAINER,     .size = sizeof(Keeper),
    .fields = FIELDS(Keeper, self, self), .traverse = keeper_traverse, .finalize = keeper_finalize,
};

static void finalize_what_native_code_keeps(Thread *t) {
    OWNED Value revived = VALUE_EMPTY;
    Keeper *keeper = object_new(t, &keeper_type, 0);
    if (!keeper) return error_clear(t);
    *keeper = (Keeper){keeper->header, as_value(keeper), t, &revived};
    collect(t, OLDEST_GENERATION);
    keeper->header.bits |= OBJECT_FINALIZED;
    keeper->t = NULL;
    clear(&keeper->self);
}

static void finalize_modules(Thread *t) {
    if (t->vm->collector->is_enabled) collect(t, OLDEST_GENERATION);
    reset_sys(t);
    OWNED Value references = unload_modules(t);
    drop_foreign_objects(t->vm->builtins);
    collect(t, OLDEST_GENERATION);
    if (has_finalizers_to_run(t)) finalize_what_native_code_keeps(t);
    if (!has_finalizers_to_run(t)) return;
    if (references) blank_surviving_modules(t, references);
    // What is left finds every module empty, so its finalisers may well fail, through no fault of their own.
    OWNED Value error_stream = retain_or_none(sys_peek(t, NAME(stderr)));
    overwrite(t->vm->sys, NAME(stderr), VALUE_NONE);
    drop_foreign_objects(t->vm->sys);
    thread_clear(t);
    collect(t, OLDEST_GENERATION);
    overwrite(t->vm->sys, NAME(stderr), error_stream);
    flush_survivors(t);
}

bool vm_finalize(Thread *t) {
    VM *vm = t->vm;
    if (vm->finalizing) return true;
    wait_for_threads(t);
    run_exit_callbacks(t);
    vm->finalizing = true;
    bool is_flushed = flush_streams(t);
    signals_finish(t);
    if (!thread_is_stopping(t) && has_finalizers_to_run(t)) finalize_modules(t);
    vm->extra->is_finalized = true;
    return is_flushed && flush_streams(t);
}
