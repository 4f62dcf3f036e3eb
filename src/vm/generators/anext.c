// What `anext(iterator, default)` returns: an awaitable that turns StopAsyncIteration into the default.
#include "vm/generators/generator.h"

typedef struct DefaultingAwaitable {
    Object header;
    Value awaitable, fallback;
} DefaultingAwaitable;

static Value forward(Thread *t, Value self, Value method, const Value *args, size_t count) {
    const DefaultingAwaitable *wrapper = (DefaultingAwaitable *)self;
    OWNED Value iterator = awaitable_iterator(t, wrapper->awaitable);
    Value result = iterator ? call_method(t, iterator, method, args, count) : VALUE_ERROR;
    if (result || !error_catch(t, &stop_async_iteration_type)) return result;
    return item_or_stop(t, SEND_RETURNED, retain(wrapper->fallback));
}

static Value defaulting_next(Thread *t, Value self) {
    OWNED Value iterator = awaitable_iterator(t, ((DefaultingAwaitable *)self)->awaitable);
    Value result = VALUE_EMPTY;
    SendStatus status = iterator ? iterator_send(t, iterator, VALUE_NONE, &result) : SEND_FAILED;
    if (status != SEND_FAILED || !error_catch(t, &stop_async_iteration_type))
        return item_or_stop(t, status, result);
    return item_or_stop(t, SEND_RETURNED, retain(((DefaultingAwaitable *)self)->fallback));
}

METHOD(defaulting_send, "send", "Resume the awaitable with value.", POS(Value, value)) {
    return forward(t, self, NAME(send), &value, 1);
}

METHOD(defaulting_throw, "throw", "Raise an exception inside the awaitable.", REST(args)) {
    return forward(t, self, NAME(throw), args.items, args.count);
}

METHOD(defaulting_close, "close", "Close the awaitable.") { return forward(t, self, NAME(close), NULL, 0); }

static const Type defaulting_type = {
    STATIC_TYPE(defaulting_type, "anext_awaitable"),
    .size = sizeof(DefaultingAwaitable),
    .flags = TYPE_CONTAINER,
    .fields = FIELDS(DefaultingAwaitable, awaitable, fallback),
    .iter = iter_self,
    .next = defaulting_next,
    .async.await = iter_self,
    .methods = METHODS(&defaulting_send_method, &defaulting_throw_method, &defaulting_close_method),
};

Value awaitable_with_default(Thread *t, Value awaitable, Value fallback) {
    DefaultingAwaitable *self = object_new(t, &defaulting_type, 0);
    if (!self) return VALUE_ERROR;
    self->awaitable = retain(awaitable);
    self->fallback = retain(fallback);
    return as_value(self);
}
