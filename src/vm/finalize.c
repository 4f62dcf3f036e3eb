// The end of a program: its threads, its exit callbacks, and then the objects of its modules.
#include "model/heap/collector.h"
#include "types/builtin_types.h"
#include "vm/runtime.h"

void run_exit_callbacks(Thread *t) {
    OWNED Value callbacks =
        t->vm->extra->exit_callbacks ? list_from_iterable(t, t->vm->extra->exit_callbacks) : VALUE_EMPTY;
    error_clear(t);
    for (size_t i = callbacks ? list_length(callbacks) : 0; i-- > 0;) {
        const Value *parts = tuple_items(list_peek(callbacks, i));
        Value keywords = parts[2] == VALUE_NONE ? VALUE_EMPTY : parts[2];
        if (succeeded(call_with_dict(t, parts[0], tuple_items(parts[1]), tuple_length(parts[1]), keywords)))
            continue;
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored in atexit callback %R", parts[0]);
    }
    clear(&t->vm->extra->exit_callbacks);
}

static void wait_for_threads(Thread *t) {
    OWNED Value threading = retain(dict_peek_name(t->vm->modules, NAME(threading)));
    if (!threading || threading == VALUE_NONE || succeeded(call_method0(t, threading, NAME(_shutdown))))
        return;
    error_report_unraisable(t, VALUE_EMPTY, "Exception ignored on threading shutdown");
}

static bool flush_stream(Thread *t, Value name) {
    OWNED Value file = retain(sys_peek(t, name));
    if (!file || file == VALUE_NONE) return true;
    bool is_closed = is_true_steal(t, get_attribute(t, file, NAME(closed))) > 0;
    error_clear(t);
    return is_closed || succeeded(call_method0(t, file, NAME(flush)));
}

static bool flush_streams(Thread *t) {
    bool is_flushed = flush_stream(t, NAME(stdout));
    if (!is_flushed) error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while flushing sys.stdout");
    is_flushed &= flush_stream(t, NAME(stderr));
    error_clear(t);
    return is_flushed;
}

typedef struct Gathering {
    Visitor visitor;
    Value found;
} Gathering;

static bool is_standard_stream_layer(Thread *t, Value object) {
    const Value names[] = {NAME(__stdin__), NAME(__stdout__), NAME(__stderr__)},
                inner[] = {NAME(buffer), NAME(raw)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        OWNED Value layer = retain(sys_peek(t, names[i]));
        for (size_t depth = 0; layer && !type_has(layer, TYPE_HEAP); depth++) {
            if (layer == object) return true;
            replace_steal(&layer,
                          depth < COUNT_OF(inner) ? get_attribute(t, layer, inner[depth]) : VALUE_EMPTY);
        }
        error_clear(t);
    }
    return false;
}

static void gather_finalizable(Visitor *visitor, Value object) {
    const Object *self = as_object(object);
    if (!self->type->finalize || (self->flags & OBJECT_FINALIZED)) return;
    Thread *t = thread_of(self);
    if (!list_append(t, ((Gathering *)visitor)->found, object)) error_clear(t);
}

// Those objects whose finalisers are still to run, but for the standard streams, which are only flushed.
static Value awaiting_finalizers(Thread *t) {
    Gathering gathering = {{gather_finalizable}, list_new(t)};
    OWNED Value all = gathering.found;
    OWNED Value chosen = all ? list_new(t) : VALUE_ERROR;
    if (chosen) heap_visit_containers(t->vm, OBJECT_TRACKED | OBJECT_MARK_B, &gathering.visitor);
    for (size_t i = 0; chosen && i < list_length(all); i++) {
        if (!is_standard_stream_layer(t, list_peek(all, i)) && !list_append(t, chosen, list_peek(all, i)))
            break;
    }
    error_clear(t);
    return take(&chosen);
}

static bool has_finalizers_to_run(Thread *t) {
    OWNED Value objects = awaiting_finalizers(t);
    return !objects || list_length(objects) > 0;
}

// As CPython does: names with one leading underscore first, and each becomes None.
static void clear_namespace(Thread *t, Value dict) {
    for (int pass = 0; pass < 2; pass++) {
        for (DictCursor at = {0}; dict_next(dict, &at);) {
            if (!is_str(at.key) || at.value == VALUE_NONE || str_equals(at.key, NAME(__builtins__))) continue;
            bool is_private = str_text(at.key)[0] == '_' && str_text(at.key)[1] != '_';
            OWNED Value name = retain(at.key);
            if ((pass == 1 || is_private) && !dict_set(t, dict, name, VALUE_NONE)) error_clear(t);
        }
    }
}

static void forget_in_sys(Thread *t) {
    const Value names[] = {NAME(last_exc), NAME(last_type), NAME(last_value), NAME(last_traceback)};
    const Value streams[][2] = {
        {NAME(stdin), NAME(__stdin__)}, {NAME(stdout), NAME(__stdout__)}, {NAME(stderr), NAME(__stderr__)}};
    for (size_t i = 0; i < COUNT_OF(names); i++) dict_remove(t, t->vm->sys, names[i], NULL);
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        Value original = sys_peek(t, streams[i][1]);
        if (original) dict_set(t, t->vm->sys, streams[i][0], original);
    }
    error_clear(t);
}

// The program's own module goes first, while the library that its finalisers use is whole.
static void drop_main_module(Thread *t) {
    if (dict_remove(t, t->vm->modules, NAME(__main__), NULL) < 0) error_clear(t);
    collect(t, OLDEST_GENERATION);
}

static void clear_modules(Thread *t) {
    OWNED Value modules = mapping_items(t, t->vm->modules);
    for (size_t i = modules ? list_length(modules) : 0; i-- > 0;) {
        Value module = tuple_peek(list_peek(modules, i), 1);
        Value dict = is_module(module) ? module_dict_peek(module) : VALUE_EMPTY;
        if (dict && dict != t->vm->sys && dict != t->vm->builtins) clear_namespace(t, dict);
    }
    error_clear(t);
    collect(t, OLDEST_GENERATION);
}

// Whatever is still reachable: an open file must not lose what was written to it.
static void finalize_survivors(Thread *t) {
    OWNED Value objects = awaiting_finalizers(t);
    for (size_t i = objects ? list_length(objects) : 0; i-- > 0;) {
        if (!type_has(list_peek(objects, i), TYPE_HEAP)) object_finalize(t, list_peek(objects, i));
    }
}

// Tearing objects down matters only for their finalisers, so it stops as soon as none is left to run.
bool vm_finalize(Thread *t) {
    VM *vm = t->vm;
    if (vm->extra->is_finalized) return true;
    wait_for_threads(t);
    run_exit_callbacks(t);
    bool is_flushed = flush_streams(t);
    vm->finalizing = true;
    if (vm->sys && has_finalizers_to_run(t)) {
        forget_in_sys(t);
        thread_clear(t);
        drop_main_module(t);
        if (has_finalizers_to_run(t)) clear_modules(t);
        finalize_survivors(t);
        is_flushed = is_flushed && flush_streams(t);
    }
    vm->extra->is_finalized = true;
    return is_flushed;
}
