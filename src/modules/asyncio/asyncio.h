// What the files of `_asyncio` share. The event loop itself is the library's.
#pragma once

#include "modules/module.h"

typedef enum { FUTURE_PENDING, FUTURE_CANCELLED, FUTURE_FINISHED } FutureState;

typedef struct Future {
    Object header;
    Value dict;
    Value loop;                           // VALUE_EMPTY until `__init__`.
    Value first_callback, first_context;  // Most futures have just one.
    Value later_callbacks;                // A list of (callback, context).
    Value result, exception, traceback;
    Value source_traceback, cancel_message, cancelled_error;
    Value awaited_by;  // One future, or a set of them.
    FutureState state;
    bool is_blocking, logs_traceback;
} Future;

typedef struct Task {
    Future future;
    Value coroutine, context, waiter;
    Value name;                 // An int until someone asks.
    struct Task *next, **link;  // In the list of all tasks, which does not own them.
    int cancels_requested;
    bool must_cancel, logs_destruction;
} Task;

typedef struct AsyncioState {
    Value cancelled_error, invalid_state_error, copy_context;
    Value context_keyword;                     // ("context",)
    Value foreign_tasks, foreign_eager_tasks;  // Those of other classes: a WeakSet and a set.
    Task *tasks;
    int64_t tasks_named;
} AsyncioState;

AsyncioState *asyncio_state(Thread *t);
extern const Type future_type, task_type;
static inline Future *as_future(Value v) { return (Future *)v; }
// Then no method of it can have been overridden.
static inline bool is_plain_future(Value v) {
    return is_exactly(v, &future_type) || is_exactly(v, &task_type);
}
#define raise_invalid_state(t, ...) \
    raise_error(t, as_type(asyncio_state(t)->invalid_state_error), __VA_ARGS__)

Value event_loop(Thread *t);             // As `asyncio.get_event_loop`.
Value loop_of(Thread *t, Value future);  // Of any kind of future.
// `object.method(*args, context=context)`. The last of `args` is the context.
bool call_in_context(Thread *t, Value object, Value method, const Value *args, size_t count);
bool call_soon(Thread *t, Value loop, Value callback, Value argument,
               Value context);  // `argument` may be empty.

bool future_start(Thread *t, Value self, Value loop);
bool future_check(Thread *t, Value self);  // That `__init__` has run.
bool future_set_result(Thread *t, Value self, Value result);
bool future_set_exception(Thread *t, Value self, Value exception);
Value future_cancel(Thread *t, Value self, Value message);
Value future_result(Thread *t, Value self);
Value future_cancelled_error(Thread *t, Value self);
bool future_add_callback(Thread *t, Value self, Value callback, Value context);
bool future_add_waiter(Thread *t, Value self, Value waiter);
bool future_discard_waiter(Thread *t, Value self, Value waiter);
// Gives the loop's exception handler a message about `self`, which is being destroyed.
void future_report(Thread *t, Value self, Value message, Value key, Value exception);
void future_finalize(Thread *t, Value self);
Value future_iter(Thread *t, Value self);
bool assign_flag(Thread *t, bool *flag, Value value);

#define FUTURE_SLOTS                                                                                    \
    .flags = TYPE_CONTAINER | TYPE_SUBCLASSABLE | TYPE_WEAKREFS, .dict_offset = offsetof(Future, dict), \
    .create = &generic_create_method, .iter = future_iter, .async = {.await = future_iter}

bool enter_task(Thread *t, Value loop, Value task);
bool leave_task(Thread *t, Value loop, Value task);
Value swap_task(Thread *t, Value loop, Value task);
void task_enlist(Thread *t, Task *task);
void task_delist(Value task);
