// The `async_generator` type, and the awaitables that `asend`, `athrow` and `aclose` return.
//
// Such an awaitable drives the generator to its next `yield`, and passes on what its `await`s yield.
#include "vm/generators/generator.h"

typedef enum { DRIVE_SEND, DRIVE_THROW, DRIVE_CLOSE } DriveKind;
typedef enum { DRIVE_NEW, DRIVE_STARTED, DRIVE_DONE } DriveState;

typedef struct Driver {
    Object header;
    Value generator;
    Value argument;  // What to send, or the tuple of what to throw.
    DriveKind kind;
    DriveState state;
} Driver;

static Driver *as_driver(Value v) { return (Driver *)v; }

// Turns what the generator did into what the awaitable does.
static SendStatus conclude(Thread *t, Driver *self, SendStatus status, Value *result) {
    Generator *generator = as_generator(self->generator);
    if (status == SEND_YIELDED && generator->state == GENERATOR_DELEGATING) return SEND_YIELDED;
    self->state = DRIVE_DONE;
    generator->is_being_driven = false;
    if (status == SEND_YIELDED && self->kind != DRIVE_CLOSE) return SEND_RETURNED;
    clear(result);
    if (status == SEND_YIELDED) {
        raise_runtime_error(t, "async generator ignored GeneratorExit");
        return SEND_FAILED;
    }
    bool has_ended = status == SEND_RETURNED || error_matches(t, &stop_async_iteration_type) ||
                     error_matches(t, &generator_exit_type);
    if (has_ended) generator->is_closed = true;
    if (has_ended && self->kind == DRIVE_CLOSE) {
        error_clear(t);
        *result = VALUE_NONE;
        return SEND_RETURNED;
    }
    if (status == SEND_RETURNED) raise_with(t, &stop_async_iteration_type, VALUE_EMPTY);
    return SEND_FAILED;
}

static bool check_usable(Thread *t, Driver *self) {
    if (self->state == DRIVE_DONE) {
        return raise_runtime_error(t, "cannot reuse already awaited %s",
                                   self->kind == DRIVE_SEND ? "__anext__()/asend()" : "aclose()/athrow()");
    }
    if (self->state == DRIVE_STARTED || !as_generator(self->generator)->is_being_driven) return true;
    self->state = DRIVE_DONE;
    static const char *const prefixes[] = {"anext(): ", "athrow(): ", "aclose(): "};
    return raise_runtime_error(t, "%sasynchronous generator is already running", prefixes[self->kind]);
}

static void start(Driver *self) {
    self->state = DRIVE_STARTED;
    as_generator(self->generator)->is_being_driven = true;
}

// The first step of `athrow` or `aclose`.
static SendStatus start_throwing(Thread *t, Driver *self, Value value, Value *result) {
    Generator *generator = as_generator(self->generator);
    if (generator->is_closed) {
        self->state = DRIVE_DONE;
        raise_with(t, &stop_async_iteration_type, VALUE_EMPTY);
        return SEND_FAILED;
    }
    if (value != VALUE_NONE) {
        raise_runtime_error(t, "can't send non-None value to a just-started coroutine");
        return SEND_FAILED;
    }
    start(self);
    generator->is_closed = self->kind == DRIVE_CLOSE;
    Value exit = as_value(&generator_exit_type);
    Rest args = self->kind == DRIVE_CLOSE ? (Rest){&exit, 1}
                                          : (Rest){tuple_items(self->argument), tuple_length(self->argument)};
    return conclude(t, self, generator_throw(t, self->generator, args, false, result), result);
}

static SendStatus driver_send(Thread *t, Value object, Value value, Value *result) {
    Driver *self = as_driver(object);
    *result = VALUE_ERROR;
    if (self->kind != DRIVE_SEND && self->state != DRIVE_DONE &&
        as_generator(self->generator)->state == GENERATOR_FINISHED) {
        self->state = DRIVE_DONE;
        *result = VALUE_NONE;
        return SEND_RETURNED;
    }
    if (!check_usable(t, self)) return SEND_FAILED;
    if (self->state == DRIVE_NEW && self->kind != DRIVE_SEND) return start_throwing(t, self, value, result);
    if (self->state == DRIVE_NEW && value == VALUE_NONE) value = self->argument;
    start(self);
    return conclude(t, self, generator_send(t, self->generator, value, result), result);
}

static SendStatus driver_throw(Thread *t, Driver *self, Rest args, Value *result) {
    *result = VALUE_ERROR;
    if (!check_usable(t, self)) return SEND_FAILED;
    start(self);
    return conclude(t, self, generator_throw(t, self->generator, args, true, result), result);
}

METHOD(driver_send, "send", "Resume the generator with value.", POS(Value, value)) {
    Value result;
    SendStatus status = driver_send(t, self, value, &result);
    return item_or_stop(t, status, result);
}

METHOD(driver_throw, "throw", "Raise an exception inside the generator.", REST(args)) {
    if (!check_throw_arguments(t, "throw", args)) return VALUE_ERROR;
    Value result;
    SendStatus status = driver_throw(t, as_driver(self), args, &result);
    return item_or_stop(t, status, result);
}

METHOD(driver_close, "close", "Raise GeneratorExit inside the generator.") {
    if (as_driver(self)->state == DRIVE_DONE) return VALUE_NONE;
    OWNED Value result = VALUE_EMPTY;
    SendStatus status =
        driver_throw(t, as_driver(self), (Rest){VALUES(as_value(&generator_exit_type))}, &result);
    if (status == SEND_YIELDED) return raise_runtime_error(t, "coroutine ignored GeneratorExit");
    return none_if(status == SEND_RETURNED || error_catch(t, &stop_async_iteration_type) ||
                   error_catch(t, &generator_exit_type));
}

static Value driver_next(Thread *t, Value self) { return driver_send_body(t, self, VALUE_NONE); }

static void driver_finalize(Thread *t, Value object) {
    const Driver *self = as_driver(object);
    static const char *const methods[] = {"asend", "athrow", "aclose"};
    if (self->state != DRIVE_NEW) return;
    if (warn(t, &runtime_warning_type, 1, "coroutine method '%s' of %R was never awaited",
             methods[self->kind], as_generator(self->generator)->qualname))
        return;
    error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while finalizing async generator %R",
                            self->generator);
}

#define DRIVER_SLOTS                                                                                \
    .size = sizeof(Driver), .flags = TYPE_CONTAINER, .fields = FIELDS(Driver, generator, argument), \
    .finalize = driver_finalize, .iter = iter_self, .next = driver_next,                            \
    .async = {.await = iter_self, .send = driver_send},                                             \
    .methods = METHODS(&driver_send_method, &driver_throw_method, &driver_close_method)

static const Type sender_type = {STATIC_TYPE(sender_type, "async_generator_asend"), DRIVER_SLOTS};
static const Type thrower_type = {STATIC_TYPE(thrower_type, "async_generator_athrow"), DRIVER_SLOTS};

// The event loop hears of a generator at its first use.
static bool install_hooks(Thread *t, Value self) {
    Generator *generator = as_generator(self);
    if (generator->has_hooks) return true;
    generator->has_hooks = true;
    generator->origin_or_finalizer = retain(t->async_generator_finalizer);
    OWNED Value hook = retain(t->async_generator_first_iteration);
    return !hook || succeeded(CALL(t, hook, self));
}

static Value driver_new(Thread *t, Value generator, DriveKind kind, Value argument) {
    Driver *self = install_hooks(t, generator)
                       ? object_new(t, kind == DRIVE_SEND ? &sender_type : &thrower_type, 0)
                       : NULL;
    if (!self) return VALUE_ERROR;
    self->generator = retain(generator);
    self->argument = retain(argument);
    self->kind = kind;
    return as_value(self);
}

static Value async_generator_next(Thread *t, Value self) {
    return driver_new(t, self, DRIVE_SEND, VALUE_NONE);
}
static Value async_generator_get_running(Thread *t, Value self) {
    return bool_from(as_generator(self)->is_being_driven);
}

METHOD(async_generator_asend, "asend", "An awaitable that resumes the generator with value.",
       POS(Value, value)) {
    return driver_new(t, self, DRIVE_SEND, value);
}
METHOD(async_generator_aclose, "aclose", "An awaitable that raises GeneratorExit inside the generator.") {
    return driver_new(t, self, DRIVE_CLOSE, VALUE_EMPTY);
}

METHOD(async_generator_athrow, "athrow", "An awaitable that raises an exception inside the generator.",
       REST(args)) {
    OWNED Value thrown =
        check_throw_arguments(t, "athrow", args) ? tuple_from_values(t, args.items, args.count) : VALUE_ERROR;
    return thrown ? driver_new(t, self, DRIVE_THROW, thrown) : VALUE_ERROR;
}

const Type async_generator_type = {
    STATIC_TYPE(async_generator_type, "async_generator"),
    GENERATOR_SLOTS,
    .async = {.aiter = iter_self, .anext = async_generator_next},
    .methods = METHODS(&async_generator_asend_method, &async_generator_athrow_method,
                       &async_generator_aclose_method, &class_getitem_method),
    .attributes =
        ATTRIBUTES(GENERATOR_ATTRIBUTES("ag"), GETTER("ag_running", async_generator_get_running),
                   GETTER("ag_await", generator_get_delegate, .doc = "What it is waiting for, or None.")),
};
