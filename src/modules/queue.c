// The `_queue` module: an unbounded queue between threads. `put` never waits, so a finaliser may call it.
#include "modules/os_arguments.h"
#include "vm/runtime.h"

typedef struct Queue {
    Object header;
    Value *ring;
    size_t first, length, capacity;  // The capacity is 0 or a power of two.
} Queue;

typedef struct State {
    Value empty;
} State;

extern const ModuleDefinition _queue_module;
static State *state_of(Thread *t) { return module_state(t, &_queue_module); }
static Queue *as_queue(Value v) { return (Queue *)v; }
static Value *place_at(const Queue *queue, size_t index) {
    return &queue->ring[(queue->first + index) & (queue->capacity - 1)];
}
static bool has_items(const void *queue) { return ((const Queue *)queue)->length > 0; }

static Value pop(Queue *queue) {
    Value item = *place_at(queue, 0);
    queue->first++;
    queue->length--;
    return item;
}

static bool grow(Thread *t, Queue *queue) {
    size_t capacity = MAX(2 * queue->capacity, 8);
    Value *ring = memory_allocate(t, array_size(0, capacity, sizeof(Value)));
    if (!ring) return false;
    for (size_t i = 0; i < queue->length; i++) ring[i] = *place_at(queue, i);
    memory_free(queue->ring);
    queue->ring = ring;
    queue->first = 0;
    queue->capacity = capacity;
    return true;
}

METHOD(queue_put_nowait, "put_nowait", "Add an item.", ARG(Value, item)) {
    Queue *queue = as_queue(self);
    if (queue->length == queue->capacity && !grow(t, queue)) return VALUE_ERROR;
    *place_at(queue, queue->length++) = retain(item);
    threads_wake_one(t->vm, queue);
    return VALUE_NONE;
}

METHOD(queue_put, "put", "Add an item. It never blocks.", ARG(Value, item), ARG_OR(Bool, block, true),
       ARG_OR(Value, timeout, VALUE_NONE)) {
    return queue_put_nowait_body(t, self, item);
}

METHOD(queue_get_nowait, "get_nowait", "Take the oldest item, or raise Empty.") {
    return has_items(as_queue(self)) ? pop(as_queue(self))
                                     : raise_with(t, as_type(state_of(t)->empty), VALUE_EMPTY);
}

METHOD(queue_get, "get", "Take the oldest item; if block, wait up to timeout seconds for one.",
       ARG_OR(Bool, block, true), ARG_OR(Value, timeout, VALUE_NONE)) {
    int64_t until = NEVER, duration;
    if (block && timeout != VALUE_NONE) {
        if (!duration_from_object(t, timeout, NANOSECONDS_IN_SECOND, &duration)) return VALUE_ERROR;
        if (duration < 0) return raise_value_error(t, "'timeout' must be a non-negative number");
        if (add_overflows(clock_now(), duration, &until)) until = NEVER;
    }
    if (block && !has_items(as_queue(self)) && thread_wait(t, as_queue(self), has_items, until) < 0)
        return VALUE_ERROR;
    return queue_get_nowait_body(t, self);
}

METHOD(queue_empty, "empty", "Whether it has no items just now.") {
    return bool_from(!has_items(as_queue(self)));
}
METHOD(queue_size, "qsize", "How many items it has just now.") {
    return small_int((int64_t)as_queue(self)->length);
}

METHOD(queue_create, "SimpleQueue", "An empty queue.", REST(args), KEYWORDS(kwargs)) {
    if (!as_type(self)->init && (args.count || kwargs.names)) {
        return raise_type_error(t, "SimpleQueue() takes no %s arguments",
                                args.count ? "positional" : "keyword");
    }
    return as_value(object_new(t, as_type(self), 0));
}

static void queue_traverse(Value self, Visitor *visitor) {
    for (size_t i = 0; i < as_queue(self)->length; i++) visit(visitor, *place_at(as_queue(self), i));
}

static void queue_clear(Value self) {
    Queue *queue = as_queue(self);
    while (queue->length > 0) release(pop(queue));
    memory_free(queue->ring);
    queue->ring = NULL;
    queue->capacity = 0;
}

static size_t queue_extra_size(Value self) { return as_queue(self)->capacity * sizeof(Value); }

static const Type queue_type = {
    STATIC_TYPE(queue_type, "_queue.SimpleQueue"),
    .flags = TYPE_CONTAINER | TYPE_SUBCLASSABLE | TYPE_WEAKREFS,
    .size = sizeof(Queue),
    .traverse = queue_traverse,
    .clear = queue_clear,
    .extra_size = queue_extra_size,
    .create = &queue_create_method,
    .methods = METHODS(&queue_empty_method, &queue_get_method, &queue_get_nowait_method, &queue_put_method,
                       &queue_put_nowait_method, &queue_size_method, &class_getitem_method),
    .doc = "An unbounded first-in, first-out queue.",
};

static bool fill_queue(Thread *t, Value module) {
    State *state = state_of(t);
    if (!state->empty)
        state->empty =
            exception_class_new(t, "_queue.Empty", &exception_type, "A queue had no item to give.");
    return module_add_steal(t, module, "Empty", retain(state->empty));
}

MODULE(_queue, .doc = "The native part of queue.", .types = TYPES(&queue_type), .fill = fill_queue,
       .state_size = sizeof(State), .state_fields = FIELDS(State, empty, empty));
