// Raising exceptions, and linking each to the one that was being handled.
#include "model/heap/pools.h"
#include "types/builtin_types.h"

Value handled_exception_peek(const Thread *t) {
    for (const Handled *level = t->handled; level; level = level->outer) {
        if (level->exception && level->exception != VALUE_NONE) return level->exception;
    }
    return VALUE_EMPTY;
}

// Cuts the chain of `context` where it would lead back to `exception`. The chain may already have a cycle,
// which a second cursor at half the speed finds.
static void set_context(Value exception, Value context) {
    if (context == exception) return;
    Value slow = context;
    bool moves = false;
    // Nothing can lead to an exception that only the caller holds.
    for (Value link = context; as_object(exception)->refcount != 1 && as_exception(link)->context;
         moves = !moves) {
        if (as_exception(link)->context == exception) {
            clear(&as_exception(link)->context);
            break;
        }
        link = as_exception(link)->context;
        if (link == slow) break;
        if (moves) slow = as_exception(slow)->context;
    }
    replace(&as_exception(exception)->context, context);
}

Value raise_exception_steal(Thread *t, Value exception) {
    if (!exception) return VALUE_ERROR;
    Value handled = handled_exception_peek(t);
    if (handled) set_context(exception, handled);
    error_restore_steal(t, exception);
    return VALUE_ERROR;
}

Value raise_with(Thread *t, const Type *type, Value argument) {
    OWNED Value replaced = error_take(t);
    size_t count = argument != VALUE_EMPTY;
    // A built-in class needs no check of the stack, which may be the very thing that has run out.
    NativeEntry make = type->flags & TYPE_HEAP ? call : type->construct;
    OWNED Value exception = make(t, as_value(type), &argument, count, VALUE_EMPTY);
    if (exception && !is_exception(exception)) {
        return raise_type_error(t, "calling %R should have returned an instance of BaseException, not %T",
                                as_value(type), exception);
    }
    return raise_exception_steal(t, take(&exception));
}

static void raise_formatted(Thread *t, const Type *type, const char *format, va_list arguments) {
    OWNED Value replaced = error_take(t);  // The arguments may belong to it.
    OWNED Value message = str_vprintf(t, format, arguments);
    if (message) raise_with(t, type, message);
}

Value(raise_error)(Thread *t, const Type *type, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    raise_formatted(t, type, format, arguments);
    va_end(arguments);
    return VALUE_ERROR;
}

Value raise_error_from_pending(Thread *t, const Type *type, const char *format, ...) {
    OWNED Value cause = error_take(t);
    va_list arguments;
    va_start(arguments, format);
    raise_formatted(t, type, format, arguments);
    va_end(arguments);
    if (!cause) return VALUE_ERROR;
    set_context(t->exception, cause);
    as_exception(t->exception)->suppress_context = true;
    replace(&as_exception(t->exception)->cause, cause);
    return VALUE_ERROR;
}

// Making the exception may fail in turn, which comes back here and gets the spare.
Value raise_memory_error(Thread *t) {
    Pools *pools = t->vm->heap.pools;
    if (!pools->is_raising) {
        pools->is_raising = true;
        raise_with(t, &memory_error_type, VALUE_EMPTY);
        pools->is_raising = false;
        return VALUE_ERROR;
    }
    Exception *spare = as_exception(t->vm->spare_memory_error);
    if (!spare) return VALUE_ERROR;  // The VM is still being made.
    clear(&spare->traceback);
    clear(&spare->context);
    return raise_exception_steal(t, retain(as_value(spare)));
}

bool raise_stack_overflow(Thread *t, const char *where) {
    return raise_error(t, &recursion_error_type, "maximum recursion depth exceeded%s", where);
}

void error_chain_steal(Thread *t, Value earlier) {
    if (!error_pending(t)) return error_restore_steal(t, earlier);
    if (earlier) set_context(t->exception, earlier);
    release(earlier);
}

Value exception_class_new(Thread *t, const char *name, const Type *base, const char *doc) {
    OWNED Value bases = TUPLE(t, as_value(base));
    OWNED Value namespace = bases ? dict_new(t) : VALUE_ERROR;
    if (!namespace || (doc && !dict_set_steal(t, namespace, NAME(__doc__), str_from_c(t, doc))))
        return VALUE_ERROR;
    return class_new(t, name, bases, namespace);
}
