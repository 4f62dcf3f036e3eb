// The functions of `sys` that concern running code: frames, exceptions, recursion and asynchronous
// generators.
#include "model/upcalls.h"
#include "modules/sys/sys.h"
#include "vm/audit.h"
#include "vm/frame.h"

FUNCTION(sys_getframe, "_getframe", "Return the frame that many calls below the top of the stack.",
         POS_OR(Int, depth, 0)) {
    Frame *frame = frame_at_depth(t, (size_t)MAX(depth, 0));
    if (!frame) return raise_value_error(t, "call stack is not deep enough");
    OWNED Value object = frame_object(t, frame);
    return object && AUDIT(t, "sys._getframe", object) ? take(&object) : VALUE_ERROR;
}

FUNCTION(sys_getframemodulename, "_getframemodulename",
         "Return the name of a calling frame's module, or None.", ARG_OR(Int, depth, 0)) {
    if (!AUDIT(t, "sys._getframemodulename", small_int(depth))) return VALUE_ERROR;
    const Frame *frame = frame_at_depth(t, (size_t)MAX(depth, 0));
    return frame ? retain_or_none(as_function(frame->function)->module) : VALUE_NONE;
}

static Value for_each_thread(Thread *t, const char *event, Value (*describe)(Thread *t, Thread *thread)) {
    OWNED Value found = audit_event(t, event, NULL, 0) ? dict_new(t) : VALUE_ERROR;
    for (Thread *thread = t->vm->main_thread; found && thread; thread = thread->next) {
        if (!thread->frame) continue;
        OWNED Value ident = int_from_uint64(t, thread->ident);
        if (!ident || !dict_set_steal(t, found, ident, describe(t, thread))) return VALUE_ERROR;
    }
    return take(&found);
}

static Value innermost_frame(Thread *t, Thread *thread) { return frame_object(t, thread->frame); }
static Value handled_exception(Thread *t, Thread *thread) {
    return retain_or_none(handled_exception_peek(thread));
}

FUNCTION(sys_current_frames, "_current_frames", "Map each thread's identifier to its innermost frame.") {
    return for_each_thread(t, "sys._current_frames", innermost_frame);
}

FUNCTION(sys_current_exceptions, "_current_exceptions",
         "Map each thread's identifier to the exception it is handling.") {
    return for_each_thread(t, "sys._current_exceptions", handled_exception);
}

FUNCTION(sys_exception, "exception", "Return the exception that is being handled, or None.") {
    return handled_exception(t, t);
}

FUNCTION(sys_exc_info, "exc_info",
         "Return the type, value and traceback of the exception that is being handled.") {
    Value exception = handled_exception_peek(t);
    if (!exception || !is_exception(exception)) return TUPLE(t, VALUE_NONE, VALUE_NONE, VALUE_NONE);
    Value traceback = as_exception(exception)->traceback;
    return TUPLE(t, as_value(type_of(exception)), exception, traceback ? traceback : VALUE_NONE);
}

FUNCTION(sys_exit, "exit", "Raise SystemExit(status).", POS_OR(Value, status, VALUE_NONE)) {
    if (is_tuple(status)) {
        return raise_exception_steal(
            t, call(t, as_value(&system_exit_type), tuple_items(status), tuple_length(status), VALUE_EMPTY));
    }
    if (is_instance(status, &system_exit_type)) return raise_exception_steal(t, retain(status));
    return raise_with(t, &system_exit_type, status == VALUE_NONE ? VALUE_EMPTY : status);
}

FUNCTION(sys_getrecursionlimit, "getrecursionlimit", "Return how deeply Python calls may nest.") {
    return small_int(t->vm->recursion_limit);
}

FUNCTION(sys_setrecursionlimit, "setrecursionlimit", "Set how deeply Python calls may nest.",
         POS(Int, limit)) {
    if (limit < 1) return raise_value_error(t, "recursion limit must be greater or equal than 1");
    jit_discard(t, "the recursion limit changed");
    int depth = t->vm->recursion_limit - t->calls_left;
    if (depth >= limit) {
        return raise_error(
            t, &recursion_error_type,
            "cannot set the recursion limit to %d at the recursion depth %d: the limit is too low", limit,
            depth);
    }
    for (Thread *thread = t->vm->main_thread; thread; thread = thread->next) {
        thread->calls_left += limit - t->vm->recursion_limit;
    }
    t->vm->recursion_limit = limit;
    return VALUE_NONE;
}

FUNCTION(sys_get_asyncgen_hooks, "get_asyncgen_hooks",
         "Return this thread's hooks for asynchronous generators.") {
    static const char *const fields[] = {"firstiter", "finalizer", NULL};
    static const RecordSpec spec = {"builtins.asyncgen_hooks", "The hooks for asynchronous generators.",
                                    fields, 2, false};
    SysState *state = sys_state(t);
    if (!state->hooks_class) state->hooks_class = record_class_new(t, &spec);
    if (!state->hooks_class) return VALUE_ERROR;
    return record_new_steal(t, state->hooks_class,
                            VALUES(retain_or_none(t->async_generator_first_iteration),
                                   retain_or_none(t->async_generator_finalizer)));
}

static bool check_hook(Thread *t, const char *name, Value hook) {
    return !hook || hook == VALUE_NONE || is_callable(hook) ||
           raise_type_error(t, "callable %s expected, got %T", name, hook);
}

static bool store_hook(Thread *t, const char *event, Value *place, Value hook) {
    if (!hook) return true;
    if (!audit_event(t, event, NULL, 0)) return false;
    replace(place, hook == VALUE_NONE ? VALUE_EMPTY : hook);
    return true;
}

FUNCTION(sys_set_asyncgen_hooks, "set_asyncgen_hooks",
         "Set what is called as an asynchronous generator starts and dies.",
         ARG_OR(Value, firstiter, VALUE_EMPTY), ARG_OR(Value, finalizer, VALUE_EMPTY)) {
    return none_if(
        check_hook(t, "finalizer", finalizer) && check_hook(t, "firstiter", firstiter) &&
        store_hook(t, "sys.set_asyncgen_hooks_finalizer", &t->async_generator_finalizer, finalizer) &&
        store_hook(t, "sys.set_asyncgen_hooks_firstiter", &t->async_generator_first_iteration, firstiter));
}

FUNCTION(sys_get_origin_depth, "get_coroutine_origin_tracking_depth",
         "Return how many frames a coroutine's cr_origin holds.") {
    return small_int(t->coroutine_origin_depth);
}

FUNCTION(sys_set_origin_depth, "set_coroutine_origin_tracking_depth",
         "Set how many frames a coroutine's cr_origin holds.", ARG(Int, depth)) {
    if (depth < 0) return raise_value_error(t, "depth must be >= 0");
    t->coroutine_origin_depth = depth;
    return VALUE_NONE;
}

const Method *const sys_frame_functions[] = {&sys_getframe_method,
                                             &sys_getframemodulename_method,
                                             &sys_current_frames_method,
                                             &sys_current_exceptions_method,
                                             &sys_exception_method,
                                             &sys_exc_info_method,
                                             &sys_exit_method,
                                             &sys_getrecursionlimit_method,
                                             &sys_setrecursionlimit_method,
                                             &sys_get_asyncgen_hooks_method,
                                             &sys_set_asyncgen_hooks_method,
                                             &sys_get_origin_depth_method,
                                             &sys_set_origin_depth_method,
                                             NULL};

bool vm_hides_columns(Thread *t) {
    return sys_setting(t, NAME(no_debug_ranges), "PYTHONNODEBUGRANGES") != NULL;
}
