// The `coroutine` type, the iterator that its `__await__` gives, and what can be awaited.
#include "vm/generators/generator.h"

typedef struct CoroutineWrapper {
    Object header;
    Value coroutine;
} CoroutineWrapper;

static Value wrapped(Value self) { return ((CoroutineWrapper *)self)->coroutine; }
static Value wrapper_next(Thread *t, Value self) {
    return generator_send_method.entry(t, wrapped(self), VALUES(VALUE_NONE), VALUE_EMPTY);
}
static SendStatus wrapper_send(Thread *t, Value self, Value value, Value *result) {
    return generator_send(t, wrapped(self), value, result);
}

METHOD(coroutine_wrapper_send, "send", "Resume the coroutine with value.", POS(Value, value)) {
    return generator_send_method.entry(t, wrapped(self), &value, 1, VALUE_EMPTY);
}

METHOD(coroutine_wrapper_throw, "throw", "Raise an exception inside the coroutine.", REST(args)) {
    return generator_throw_method.entry(t, wrapped(self), args.items, args.count, VALUE_EMPTY);
}

METHOD(coroutine_wrapper_close, "close", "Raise GeneratorExit inside the coroutine.") {
    return generator_close(t, wrapped(self));
}

static const Type coroutine_wrapper_type = {
    STATIC_TYPE(coroutine_wrapper_type, "coroutine_wrapper"),
    .doc = "The iterator that drives a coroutine.",
    .size = sizeof(CoroutineWrapper),
    .flags = TYPE_CONTAINER,
    .fields = FIELDS(CoroutineWrapper, coroutine, coroutine),
    .iter = iter_self,
    .next = wrapper_next,
    .async.send = wrapper_send,
    .methods = METHODS(&coroutine_wrapper_send_method, &coroutine_wrapper_throw_method,
                       &coroutine_wrapper_close_method),
};

static Value coroutine_await(Thread *t, Value self) {
    CoroutineWrapper *wrapper = object_new(t, &coroutine_wrapper_type, 0);
    if (wrapper) wrapper->coroutine = retain(self);
    return as_value(wrapper);
}

static bool is_driven_directly(Value v) { return is_exactly(v, &coroutine_type) || is_iterable_coroutine(v); }

Value awaitable_iterator(Thread *t, Value value) {
    if (is_driven_directly(value)) return retain(value);
    UnarySlot await = type_of(value)->async.await;
    if (!await) return raise_type_error(t, "'%T' object can't be awaited", value);
    OWNED Value iterator = await(t, value);
    if (!iterator) return VALUE_ERROR;
    if (is_driven_directly(iterator)) return raise_type_error(t, "__await__() returned a coroutine");
    return is_iterator(iterator)
               ? take(&iterator)
               : raise_type_error(t, "__await__() returned non-iterator of type '%T'", iterator);
}

const Type coroutine_type = {
    STATIC_TYPE(coroutine_type, "coroutine"),
    GENERATOR_SLOTS,
    .async = {.await = coroutine_await, .send = generator_send},
    .methods = METHODS(&generator_send_method, &generator_throw_method, &generator_close_method,
                       &class_getitem_method),
    .attributes =
        ATTRIBUTES(GENERATOR_ATTRIBUTES("cr"), GETTER("cr_running", generator_get_running),
                   GETTER("cr_await", generator_get_delegate, .doc = "What it is waiting for, or None."),
                   MEMBER("cr_origin", Generator, origin_or_finalizer)),
};
