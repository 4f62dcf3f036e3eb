// The life of a generator's frame: creation, `send`, `throw`, `close` and death. Also the `generator` type.
#include "vm/generators/generator.h"

#include "types/gathering.h"
#include "vm/frames/frame_object.h"
#include "vm/monitoring/monitoring.h"

static bool is_coroutine(const Generator *self) { return self->header.type == &coroutine_type; }
static bool is_async_generator(const Generator *self) { return self->header.type == &async_generator_type; }
static const char *kind_of(const Generator *self) {
    return is_coroutine(self) ? "coroutine" : is_async_generator(self) ? "async generator" : "generator";
}

// Where a coroutine was made, for `sys.set_coroutine_origin_tracking_depth`.
static Value record_origin(Thread *t, const Frame *frame) {
    OWNED Value entries = list_new(t);
    for (int i = 0; entries && frame && i < t->coroutine_origin_depth; i++, frame = frame->previous) {
        if (!list_append_steal(
                t, entries, TUPLE(t, frame->code->filename, small_int(frame_line(frame)), frame->code->name)))
            return VALUE_ERROR;
    }
    return entries ? tuple_from_iterable(t, entries) : VALUE_ERROR;
}

Value generator_new(Thread *t, Frame *frame) {
    Code *code = frame->code;
    const Type *type = code->flags & CODE_COROUTINE         ? &coroutine_type
                       : code->flags & CODE_ASYNC_GENERATOR ? &async_generator_type
                                                            : &generator_type;
    OWNED Value origin = VALUE_EMPTY;
    if (unlikely(t->coroutine_origin_depth > 0 && type == &coroutine_type)) {
        origin = record_origin(t, frame->previous);
        if (!origin) return VALUE_ERROR;
    }
    size_t frame_size = sizeof(Frame) + code->body->register_count * sizeof(Value);
    Generator *self = object_new_raw(t, type, POOL_CONTAINERS, sizeof(Generator) + frame_size);
    if (!self) return VALUE_ERROR;
    const Function *function = as_function(frame->function);
    self->name = retain(function->name ? function->name : code->name);
    self->qualname = retain(function_qualname_peek(frame->function));
    self->code = retain(as_value(code));
    self->origin_or_finalizer = take(&origin);
    self->handled = (Handled){0};
    self->state = GENERATOR_CREATED;
    self->has_hooks = self->is_closed = self->is_being_driven = false;

    Frame *own = generator_frame(self);
    memcpy(own, frame, frame_size);
    own->previous = NULL;
    own->state = (frame->state & (FRAME_HAS_OBJECT | FRAME_HAS_NAMESPACE)) | FRAME_IN_GENERATOR;
    if (own->state & FRAME_HAS_OBJECT) own->object->frame = own;
    object_track(self);
    return as_value(self);
}

// A finished generator has nothing to finalise, and saying so makes its death cheap.
static void release_frame(Thread *t, Generator *self) {
    if (!self->origin_or_finalizer) self->header.bits |= OBJECT_FINALIZED;
    frame_finish(t, generator_frame(self));
    clear(&self->handled.exception);
}

void generator_end(Thread *t, Generator *self) {
    generator_leave(t, self, GENERATOR_FINISHED);
    release_frame(t, self);
}

void generator_discard_frame(Thread *t, Generator *self) {
    if (self->state >= GENERATOR_RUNNING) return;
    self->state = GENERATOR_FINISHED;
    frame_clear_temporaries(generator_frame(self), generator_frame(self)->local_count);
    release_frame(t, self);
}

void generator_convert_stop(Thread *t, Generator *self) {
    bool is_async_stop = is_async_generator(self) && error_matches(t, &stop_async_iteration_type);
    if (!is_async_stop && !error_matches(t, &stop_iteration_type)) return;
    raise_error_from_pending(t, &runtime_error_type, "%s raised %s", kind_of(self),
                             is_async_stop ? "StopAsyncIteration" : "StopIteration");
}

void generator_traverse(Value self, Visitor *visitor) {
    Generator *generator = as_generator(self);
    if (generator->state == GENERATOR_FINISHED) return;
    const Frame *frame = generator_frame(generator);
    frame_traverse(frame, frame->code->body->owned_count, visitor);
    if (frame->state & FRAME_HAS_OBJECT) visit(visitor, as_value(frame->object));
    visit(visitor, generator->handled.exception);
}

void generator_clear(Value self) { generator_discard_frame(thread_of(as_object(self)), as_generator(self)); }

void generator_dealloc(Value self) {
    const Generator *generator = as_generator(self);
    if (generator->state != GENERATOR_FINISHED) generator_clear(self);
    release(generator->name);
    release(generator->qualname);
    release(generator->code);
    release(generator->origin_or_finalizer);
    object_free(self);
}

size_t generator_extra_size(Value self) { return heap_usable_size(as_object(self)) - sizeof(Generator); }

static COLD void refuse_to_resume(Thread *t, const Generator *self) {
    if (self->state == GENERATOR_RUNNING) {
        raise_value_error(t, "%s already executing", kind_of(self));
    } else if (self->state == GENERATOR_FINISHED) {
        raise_runtime_error(t, "cannot reuse already awaited coroutine");
    } else {
        raise_recursion_limit(t);
    }
}

static ALWAYS_INLINE SendStatus run(Thread *t, Generator *self, Instruction *at, Value *result) {
    *result = vm_run(t, at);
    return !*result ? SEND_FAILED : self->state == GENERATOR_FINISHED ? SEND_RETURNED : SEND_YIELDED;
}

SendStatus generator_send(Thread *t, Value self, Value value, Value *result) {
    Generator *generator = as_generator(self);
    *result = VALUE_ERROR;
    if (generator->state == GENERATOR_FINISHED && !is_coroutine(generator)) {
        *result = VALUE_NONE;
        return SEND_RETURNED;
    }
    if (!generator_can_resume(t, generator)) {
        refuse_to_resume(t, generator);
    } else if (generator->state == GENERATOR_CREATED && value != VALUE_NONE) {
        raise_type_error(t, "can't send non-None value to a just-started %s", kind_of(generator));
    } else if (check_stack(t, "")) {
        return run(t, generator, generator_enter(t, generator, value, EXIT_TO_C), result);
    }
    return SEND_FAILED;
}

// Raises the pending exception where the generator is suspended.
static SendStatus resume_with_exception(Thread *t, Generator *self, Value *result) {
    if (self->state == GENERATOR_FINISHED && !is_coroutine(self)) return SEND_FAILED;
    if (!generator_can_resume(t, self)) {
        refuse_to_resume(t, self);
        return SEND_FAILED;
    }
    if (!check_stack(t, "")) return SEND_FAILED;
    generator_link(t, self, EXIT_TO_C);
    if (self->handled.exception) raise_exception_steal(t, error_take(t));
    if (unlikely(t->vm->monitoring)) report_exception(t, EVENT_PY_THROW, NULL);
    return run(t, self, SIGNAL(UNWIND), result);
}

static Value delegate_peek(Generator *self) {
    Frame *frame = generator_frame(self);
    return self->state == GENERATOR_DELEGATING ? read_register(frame, frame->at->b) : VALUE_EMPTY;
}

static bool close_iterator(Thread *t, Value iterator) {
    if (is_generator_or_coroutine(iterator))
        return check_stack(t, "") && succeeded(generator_close(t, iterator));
    OWNED Value close = VALUE_EMPTY;
    if (find_attribute(t, iterator, NAME(close), &close) < 0) {
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while closing generator %R", iterator);
    }
    return !close || succeeded(call0(t, close));
}

static bool close_delegate(Thread *t, Generator *self) {
    OWNED Value delegate = retain(delegate_peek(self));
    if (!delegate) return true;
    self->state = GENERATOR_RUNNING;
    bool closed = close_iterator(t, delegate);
    self->state = GENERATOR_DELEGATING;
    return closed;
}

// The exception that the arguments of `throw` describe.
static Value exception_to_throw(Thread *t, Rest args) {
    Value kind = args.items[0], value = args.count > 1 ? args.items[1] : VALUE_NONE;
    Value traceback = args.count > 2 ? args.items[2] : VALUE_NONE;
    if (traceback != VALUE_NONE && !is_exactly(traceback, &traceback_type))
        return raise_type_error(t, "throw() third argument must be a traceback object");
    OWNED Value exception = VALUE_EMPTY;
    if (is_exception(kind)) {
        if (value != VALUE_NONE)
            return raise_type_error(t, "instance exception may not have a separate value");
        exception = retain(kind);
    } else if (!is_exception_class(kind)) {
        return raise_type_error(
            t, "exceptions must be classes or instances deriving from BaseException, not %T", kind);
    } else if (is_instance(value, as_type(kind))) {
        exception = retain(value);
    } else {
        exception = is_tuple(value) ? call(t, kind, tuple_items(value), tuple_length(value), VALUE_EMPTY)
                                    : call(t, kind, &value, value != VALUE_NONE, VALUE_EMPTY);
        if (exception && !is_exception(exception)) {
            raise_type_error(t, "calling %R should have returned an instance of BaseException, not %T", kind,
                             exception);
        }
        // A failure to make the exception is itself what is thrown.
        if (error_pending(t)) return error_take(t);
    }
    if (traceback != VALUE_NONE) replace(&as_exception(exception)->traceback, traceback);
    return take(&exception);
}

static bool names_generator_exit(Value kind) {
    return is_exception_class(kind) ? is_subtype(as_type(kind), &generator_exit_type)
                                    : is_instance(kind, &generator_exit_type);
}

// Throws into `delegate`, by its `throw` method if that is given, and goes on with whatever comes of it.
static SendStatus throw_through(Thread *t, Generator *self, Value delegate, Value method, Rest args,
                                bool closes_delegate, Value *result) {
    SendStatus status = SEND_FAILED;
    generator_link(t, self, EXIT_TO_C);
    t->handled = self->handled.outer;
    if (method) {
        *result = call(t, method, args.items, args.count, VALUE_EMPTY);
        status = *result ? SEND_YIELDED : SEND_FAILED;
    } else if (check_stack(t, "")) {
        status = generator_throw(t, delegate, args, closes_delegate, result);
    }
    generator_leave(t, self, GENERATOR_DELEGATING);
    if (status == SEND_YIELDED) return status;
    if (status == SEND_FAILED && !error_matches(t, &stop_iteration_type))
        return resume_with_exception(t, self, result);

    Value returned = status == SEND_RETURNED ? *result : error_take_stop_value(t);
    Frame *frame = generator_frame(self);
    generator_link(t, self, EXIT_TO_C);
    clear(register_at(frame, frame->at->b));
    write_register(frame, frame->at->a, returned);
    return run(t, self, frame->at + 1, result);
}

SendStatus generator_throw(Thread *t, Value self, Rest args, bool closes_delegate, Value *result) {
    Generator *generator = as_generator(self);
    *result = VALUE_ERROR;
    OWNED Value delegate = retain(delegate_peek(generator));
    if (delegate && closes_delegate && names_generator_exit(args.items[0])) {
        if (!close_delegate(t, generator)) return resume_with_exception(t, generator, result);
    } else if (delegate) {
        OWNED Value method = VALUE_EMPTY;
        int can_throw =
            is_generator_or_coroutine(delegate) ? 1 : find_attribute(t, delegate, NAME(throw), &method);
        if (can_throw < 0) return SEND_FAILED;
        // Looking for the method may have run the generator.
        if (can_throw && delegate_peek(generator) == delegate)
            return throw_through(t, generator, delegate, method, args, closes_delegate, result);
    }
    Value exception = exception_to_throw(t, args);
    if (!exception) return SEND_FAILED;
    error_restore_steal(t, exception);
    return resume_with_exception(t, generator, result);
}

Value generator_close(Thread *t, Value self) {
    Generator *generator = as_generator(self);
    if (generator->state == GENERATOR_FINISHED) return VALUE_NONE;
    bool cannot_notice = generator->state == GENERATOR_SUSPENDED && !t->vm->monitoring &&
                         as_code(generator->code)->body->handler_count == 0;
    if (generator->state == GENERATOR_CREATED || cannot_notice) {
        generator_discard_frame(t, generator);
        return VALUE_NONE;
    }
    if (close_delegate(t, generator)) raise_with(t, &generator_exit_type, VALUE_EMPTY);
    Value result = VALUE_ERROR;
    switch (resume_with_exception(t, generator, &result)) {
        case SEND_RETURNED: return result;
        case SEND_YIELDED:
            release(result);
            return raise_runtime_error(t, "%s ignored GeneratorExit", kind_of(generator));
        default: return none_if(error_catch(t, &generator_exit_type));
    }
}

static void warn_never_awaited(Thread *t, Value coroutine) {
    // The library's wording adds where the coroutine was made, and is worth an import only if that is known.
    Value module = dict_peek_name(t->vm->modules, NAME(warnings));
    if (module || as_generator(coroutine)->origin_or_finalizer) {
        OWNED Value describe = import_attribute(t, "warnings", NAME(_warn_unawaited_coroutine));
        if (describe && succeeded(CALL(t, describe, coroutine))) return;
        bool has_warned = error_matches(t, &runtime_warning_type);
        if (!describe) error_clear(t);
        if (error_pending(t))
            error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while finalizing coroutine %R",
                                    coroutine);
        if (has_warned) return;
    }
    if (warn_about(t, &runtime_warning_type, coroutine, "coroutine '%S' was never awaited",
                   as_generator(coroutine)->qualname))
        return;
    error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while finalizing coroutine %R", coroutine);
}

void generator_finalize(Thread *t, Value self) {
    Generator *generator = as_generator(self);
    if (generator->state == GENERATOR_FINISHED) return;
    if (is_async_generator(generator) && generator->origin_or_finalizer && !generator->is_closed) {
        if (!succeeded(CALL(t, generator->origin_or_finalizer, self)))
            error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while finalizing generator %R", self);
    } else if (is_coroutine(generator) && generator->state == GENERATOR_CREATED) {
        warn_never_awaited(t, self);
    } else if (!succeeded(generator_close(t, self))) {
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while closing generator %R", self);
    }
}

Value item_or_stop(Thread *t, SendStatus status, Value result) {
    if (status != SEND_RETURNED) return status == SEND_YIELDED ? result : VALUE_ERROR;
    raise_with(t, &stop_iteration_type, result == VALUE_NONE ? VALUE_EMPTY : result);
    release(result);
    return VALUE_ERROR;
}

bool check_throw_arguments(Thread *t, const char *method, Rest args) {
    if (!check_arguments(t, method, args.count, VALUE_EMPTY, 1, 3)) return false;
    return args.count == 1 ||
           warn(t, &deprecation_warning_type, 1,
                "the (type, exc, tb) signature of %s() is deprecated, use the single-arg signature instead.",
                method);
}

METHOD(generator_send, "send", "Resume with value, and return what is yielded next.", POS(Value, value)) {
    Value result;
    SendStatus status = generator_send(t, self, value, &result);
    return item_or_stop(t, status, result);
}

METHOD(generator_throw, "throw", "Raise an exception where it is suspended, and return what is yielded next.",
       REST(args)) {
    if (!check_throw_arguments(t, "throw", args)) return VALUE_ERROR;
    Value result;
    SendStatus status = generator_throw(t, self, args, true, &result);
    return item_or_stop(t, status, result);
}

METHOD(generator_close, "close", "Raise GeneratorExit where it is suspended.") {
    return generator_close(t, self);
}

static Value generator_next(Thread *t, Value self) {
    Generator *generator = as_generator(self);
    Value result;
    SendStatus status = likely(generator_can_resume(t, generator) && !stack_is_low(&t->allocator))
                            ? run(t, generator, generator_enter(t, generator, VALUE_NONE, EXIT_TO_C), &result)
                            : generator_send(t, self, VALUE_NONE, &result);
    if (likely(status == SEND_YIELDED)) return result;
    return result == VALUE_NONE ? VALUE_EMPTY : item_or_stop(t, status, result);
}

static Value run_ahead(Thread *t, Value generator, FrameState manner, Value held) {
    Generator *self = as_generator(generator);
    Frame *frame = generator_frame(self);
    bool is_plain = generator_can_resume(t, self) && !stack_is_low(&t->allocator) && !t->vm->monitoring &&
                    !(frame->state & FRAME_HAS_NAMESPACE);
    if (!is_plain) return iterator_next(t, generator);
    Instruction *at = generator_enter(t, self, VALUE_NONE, EXIT_TO_C);
    frame->state |= manner;
    frame->held = held;
    Value result;
    if (run(t, self, at, &result) == SEND_YIELDED && poll_step(t)) return result;
    release(result);
    return VALUE_EMPTY;
}

Value generator_gather(Thread *t, Value generator, List *list, bool only_numbers) {
    return run_ahead(t, generator, only_numbers ? FRAME_GATHERS_NUMBERS : FRAME_GATHERS_ALL, as_value(list));
}

Value generator_next_except(Thread *t, Value generator, Value skipped) {
    return run_ahead(t, generator, FRAME_SKIPS, skipped);
}

Value generator_repr(Thread *t, Value self) {
    return str_printf(t, "<%T object %S at %p>", self, as_generator(self)->qualname, (void *)self);
}
Value generator_get_name(Thread *t, Value self) { return retain(as_generator(self)->name); }
Value generator_get_qualname(Thread *t, Value self) { return retain(as_generator(self)->qualname); }
bool generator_set_name(Thread *t, Value self, Value name) {
    return set_name_field(t, &as_generator(self)->name, "__name__", name);
}
bool generator_set_qualname(Thread *t, Value self, Value name) {
    return set_name_field(t, &as_generator(self)->qualname, "__qualname__", name);
}
Value generator_get_delegate(Thread *t, Value self) {
    return retain_or_none(delegate_peek(as_generator(self)));
}
Value generator_get_running(Thread *t, Value self) {
    return bool_from(as_generator(self)->state == GENERATOR_RUNNING);
}

Value generator_get_suspended(Thread *t, Value self) {
    return bool_from(as_generator(self)->state == GENERATOR_SUSPENDED ||
                     as_generator(self)->state == GENERATOR_DELEGATING);
}

Value generator_get_frame(Thread *t, Value self) {
    return as_generator(self)->state == GENERATOR_FINISHED
               ? VALUE_NONE
               : frame_object(t, generator_frame(as_generator(self)));
}

const Type generator_type = {
    STATIC_TYPE(generator_type, "generator"),
    GENERATOR_SLOTS,
    .iter = iter_self,
    .next = generator_next,
    .async.send = generator_send,
    .methods = METHODS(&generator_send_method, &generator_throw_method, &generator_close_method,
                       &class_getitem_method),
    .attributes = ATTRIBUTES(GENERATOR_ATTRIBUTES("gi"), GETTER("gi_running", generator_get_running),
                             GETTER("gi_yieldfrom", generator_get_delegate,
                                    .doc = "The iterator that it is delegating to, or None.")),
};
