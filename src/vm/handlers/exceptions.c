// Raising, unwinding, matching exceptions, and entering `with`.
#include "vm/handlers/exceptions.h"

#include "model/lookup.h"
#include "types/code/parts.h"
#include "vm/frames/frame_object.h"
#include "vm/generators/generator.h"
#include "vm/handlers/calls.h"
#include "vm/monitoring/monitoring.h"

// A frame that an exception ends is left where that was raised, rather than in the code that cleaned up.
static void track_origin(Frame *frame, bool is_handled) {
    if (!(frame->state & FRAME_HAS_OBJECT)) return;
    const CodeBody *body = frame->code->body;
    if (!(frame->at->flags & FLAG_IMPLICIT) || monitored_opcode(body, frame->at) != OP_RERAISE) {
        frame->object->raised_at = frame->at;
    } else if (!is_handled && frame->object->raised_at) {
        frame->at = frame->object->raised_at;
    }
}

Instruction *unwind(Thread *t, bool is_in_traceback) {
    Frame *frame = t->frame;
    if (unlikely(!error_pending(t))) raise_error(t, &system_error_type, "error return without exception set");
    if (!is_in_traceback) traceback_add(t, frame);
    if (unlikely(t->vm->monitoring)) report_exception(t, is_in_traceback ? EVENT_RERAISE : EVENT_RAISE, NULL);
    const Handler *handler =
        thread_is_stopping(t) ? NULL : code_find_handler(frame->code->body, frame_unit(frame));
    track_origin(frame, handler != NULL);
    if (unlikely(t->vm->monitoring)) {
        report_exception(t, handler ? EVENT_EXCEPTION_HANDLED : EVENT_PY_UNWIND, handler);
        if (thread_is_stopping(t)) handler = NULL;
    }
    if (handler) {
        Value exception = error_take(t);
        frame_clear_temporaries(frame, handler->target_register);
        frame->registers[handler->target_register] = exception;
        return frame->code->body->instructions + handler->target;
    }
    frame_clear_temporaries(frame, frame->local_count);
    if (frame->state & FRAME_IN_GENERATOR) generator_convert_stop(t, generator_of(frame));
    return return_slowly(t, frame, VALUE_ERROR);
}

// The instance that `raise given` or `from given` stands for. `complaint` is for anything else.
static Value instantiate(Thread *t, Value given, const char *complaint) {
    if (is_exception(given)) return retain(given);
    if (!is_exception_class(given)) return raise_type_error(t, "%s", complaint);
    OWNED Value instance = call0(t, given);
    if (!instance || is_exception(instance)) return take(&instance);
    return raise_type_error(t, "calling %R should have returned an instance of BaseException, not %R", given,
                            as_value(type_of(instance)));
}

Instruction *step_raise(Thread *t, Frame *frame, Instruction *at) {
    if (at->c == 0) {
        Value handled = handled_exception_peek(t);
        if (!handled) return finish_with(frame, at, raise_runtime_error(t, "No active exception to reraise"));
        error_restore_steal(t, retain(handled));
        return SIGNAL(UNWIND_AGAIN);
    }
    OWNED Value exception =
        instantiate(t, read_listed(frame, plain_list(at)[0]), "exceptions must derive from BaseException");
    if (exception && at->c > 1) {
        Value given = read_listed(frame, plain_list(at)[1]);
        Value cause = given == VALUE_NONE
                          ? VALUE_EMPTY
                          : instantiate(t, given, "exception causes must derive from BaseException");
        if (error_pending(t)) return SIGNAL(UNWIND);
        as_exception(exception)->suppress_context = true;
        replace_steal(&as_exception(exception)->cause, cause);
    }
    raise_exception_steal(t, take(&exception));
    return SIGNAL(UNWIND);
}

Instruction *step_reraise(Thread *t, Frame *frame, Instruction *at) {
    if (!is_exception(read_register(frame, at->b)))
        return finish_if(frame, at, raise_bad_code(t, "it raises what is no exception"));
    error_restore_steal(t, own_b(frame, at));
    return SIGNAL(UNWIND_AGAIN);
}

// The classes that an `except` clause names: the items of a tuple, or the one in `*pattern`.
static bool read_pattern(Thread *t, const Value *pattern, Rest *classes) {
    *classes =
        is_tuple(*pattern) ? (Rest){tuple_items(*pattern), tuple_length(*pattern)} : (Rest){pattern, 1};
    for (size_t i = 0; i < classes->count; i++) {
        if (!is_exception_class(classes->items[i]))
            return raise_type_error(t,
                                    "catching classes that do not inherit from BaseException is not allowed");
    }
    return true;
}

int exception_is_caught(Thread *t, Value exception, Value pattern) {
    Rest classes;
    if (!read_pattern(t, &pattern, &classes)) return -1;
    for (size_t i = 0; i < classes.count; i++) {
        if (is_instance(exception, as_type(classes.items[i]))) return 1;
    }
    return 0;
}

Instruction *step_jump_if_caught(Thread *t, Frame *frame, Instruction *at) {
    int caught = exception_is_caught(t, read_register(frame, at->b), read_register(frame, at->c));
    if (caught < 0) return SIGNAL(UNWIND);
    consume(frame, at, CONSUME_BC);
    return caught != ((at->flags & FLAG_NEGATE) != 0) ? jump_by(at, at->a) : at + 1;
}

Instruction *step_split_group(Thread *t, Frame *frame, Instruction *at) {
    OWNED Value pattern = own_b(frame, at);
    Rest classes;
    if (!read_pattern(t, &pattern, &classes)) return SIGNAL(UNWIND);
    for (size_t i = 0; i < classes.count; i++) {
        if (!is_subtype(as_type(classes.items[i]), &base_exception_group_type)) continue;
        return finish_with(
            frame, at,
            raise_type_error(t, "catching ExceptionGroup with except* is not allowed. Use except instead."));
    }
    Value *pair = register_at(frame, at->a), matched, rest;
    if (pair[0] != VALUE_NONE && !is_exception(pair[0]))
        return finish_if(frame, at, raise_bad_code(t, "it splits what is no exception"));
    if (!exception_group_match(t, pair[0], pattern, &matched, &rest)) return SIGNAL(UNWIND);
    if (matched != VALUE_NONE) {
        // A lone exception has just been wrapped, and its group starts from here.
        if (matched != pair[0] && !is_instance(pair[0], &base_exception_group_type) &&
            !as_exception(matched)->traceback) {
            error_restore_steal(t, matched);
            traceback_add(t, frame);
            matched = error_take(t);
        }
        replace(&t->handled->exception, matched);
    }
    replace_steal(&pair[1], matched);
    replace_steal(&pair[0], rest);
    return at + 1;
}

static Value enter_name(bool is_async) { return is_async ? NAME(__aenter__) : NAME(__enter__); }
static Value exit_name(bool is_async) { return is_async ? NAME(__aexit__) : NAME(__exit__); }

static COLD Value raise_not_a_manager(Thread *t, Value manager, bool is_async, Value missing) {
    const Type *type = type_of(manager);
    bool is_other_kind =
        type_lookup(t, type, enter_name(!is_async)) && type_lookup(t, type, exit_name(!is_async));
    const char *hint =
        !is_other_kind ? ""
        : is_async
            ? " but it supports the context manager protocol. Did you mean to use 'with'?"
            : " but it supports the asynchronous context manager protocol. Did you mean to use 'async with'?";
    OWNED Value name = type_full_name(t, type);
    if (!name) return VALUE_ERROR;
    return raise_type_error(
        t, "'%S' object does not support the %scontext manager protocol (missed %S method)%s", name,
        is_async ? "asynchronous " : "", missing, hint);
}

// Fills `pair` as LOAD_METHOD would.
static ALWAYS_INLINE bool load_manager_method(Thread *t, Value manager, bool is_async, Value name,
                                              Value *pair) {
    Value method = type_lookup_inline(t, type_of(manager), name);
    if (!method) return raise_not_a_manager(t, manager, is_async, name);
    bool binds_self = type_has(method, TYPE_BINDS_SELF);
    replace_steal(&pair[0], binds_self ? retain(method) : lookup_special(t, manager, name));
    replace(&pair[1], binds_self ? manager : VALUE_EMPTY);
    return pair[0] != VALUE_ERROR;
}

Instruction *step_enter_with(Thread *t, Frame *frame, Instruction *at) {
    OWNED Value manager = own_b(frame, at);
    Value *pairs = register_at(frame, at->a);
    bool is_async = at->flags & FLAG_ASYNC;
    bool is_manager = load_manager_method(t, manager, is_async, exit_name(is_async), pairs) &&
                      load_manager_method(t, manager, is_async, enter_name(is_async), pairs + 2);
    return is_manager ? at + 1 : SIGNAL(UNWIND);
}
