// What Python's syntax and built-in functions do to any object. Each of these may run Python code.
//
// A function that returns `int` gives 1 or 0, or -1 on failure.
#pragma once

#include "model/errors.h"

// ---- Calls. `args`, `count` and `names` are as for NativeEntry.

Value call(Thread *t, Value callable, const Value *args, size_t count, Value names);
Value call_with_self(Thread *t, Value callable, Value self, const Value *args, size_t count, Value names);
// `keywords` is a dict, or VALUE_EMPTY. `args` must not change during the call.
Value call_with_dict(Thread *t, Value callable, const Value *args, size_t count, Value keywords);
Value call_method(Thread *t, Value self, Value name, const Value *args, size_t count);
static inline Value call0(Thread *t, Value callable) { return call(t, callable, NULL, 0, VALUE_EMPTY); }
static inline Value call_method0(Thread *t, Value self, Value name) {
    return call_method(t, self, name, NULL, 0);
}
static inline bool is_callable(Value v) { return type_of(v)->call != NULL; }

// CALL(t, f, a, b) is `f(a, b)`, and CALL_METHOD(t, x, NAME(m), a) is `x.m(a)`.
#define VALUES(...) (const Value[]){__VA_ARGS__}, sizeof((const Value[]){__VA_ARGS__}) / sizeof(Value)
#define CALL(t, callable, ...) call(t, callable, VALUES(__VA_ARGS__), VALUE_EMPTY)
#define CALL_METHOD(t, self, name, ...) call_method(t, self, name, VALUES(__VA_ARGS__))

// Calls a special method, looked up on the type. If there is none: VALUE_EMPTY, with no exception.
Value call_special(Thread *t, Value self, Value name, const Value *args, size_t count);
Value lookup_special(Thread *t, Value self, Value name);  // The same lookup, bound.

// ---- Attributes. `name` is a str.

Value get_attribute(Thread *t, Value object, Value name);
// Stores an owned value and returns 1; or stores VALUE_EMPTY and returns 0, making no AttributeError.
int find_attribute(Thread *t, Value object, Value name, Value *result);
int has_attribute(Thread *t, Value object, Value name);
bool set_attribute(Thread *t, Value object, Value name, Value value);  // VALUE_EMPTY deletes.
// `object.__getattribute__` and `object.__setattr__`.
Value generic_get_attribute(Thread *t, Value object, Value name);
bool generic_set_attribute(Thread *t, Value object, Value name, Value value);
// The `__dict__` of any type with a `dict_offset`: GETTER_SETTER("__dict__", ...).
Value generic_get_dict(Thread *t, Value object);
bool generic_set_dict(Thread *t, Value object, Value dict);
Value object_dir(Thread *t, Value object);
Value object_get_state(Thread *t, Value object);  // Calls `__getstate__`.

// ---- Text, truth, hashes and comparison

Value object_repr(Thread *t, Value object);
Value object_str(Thread *t, Value object);
Value object_ascii(Thread *t, Value object);
Value object_format(Thread *t, Value object, Value spec);  // `spec` may be VALUE_EMPTY.
// Guards a container's repr against cycles: 1 if `object` is already being shown, else 0 and call `leave`.
int repr_enter(Thread *t, Value object);
void repr_leave(Thread *t, Value object);

int is_true_slowly(Thread *t, Value v);
static inline int is_true(Thread *t, Value v) {
    if (v == VALUE_TRUE) return 1;
    if (v == VALUE_FALSE || v == VALUE_NONE) return 0;
    return is_small_int(v) ? v != SMALL_INT(0) : is_true_slowly(t, v);
}

// The truth of a result, which is released; VALUE_ERROR gives -1.
static inline int is_true_steal(Thread *t, Value result) {
    int truth = result ? is_true(t, result) : -1;
    release(result);
    return truth;
}

Hash object_hash(Thread *t, Value object);
static inline Hash hash_identity(Value v) { return (Hash)(v >> 4); }
int64_t object_id(Value v);  // An address; or, for an immediate, its word, which no address equals.

Value compare(Thread *t, Value left, Value right, Comparison op);
int compare_truth(Thread *t, Value left, Value right, Comparison op);
int equals_slowly(Thread *t, Value left, Value right);
// `left is right or left == right`, as containers compare.
static inline int equals(Thread *t, Value left, Value right) {
    if (left == right) return 1;
    return is_small_int(left & right) ? 0 : equals_slowly(t, left, right);
}

int object_is_instance(Thread *t, Value object, Value classes);  // `isinstance`
int object_is_subclass(Thread *t, Value derived, Value classes);

// ---- Numbers. Conversions to C numbers are in int.h and float.h.

Value binary_operation(Thread *t, BinaryOperator op, Value left, Value right);
Value in_place_operation(Thread *t, BinaryOperator op, Value left, Value right);
Value unary_operation(Thread *t, UnaryOperator op, Value operand);
Value modular_power(Thread *t, Value base, Value exponent, Value modulus);  // `modulus` may be None.
// The TypeError of an operator that both sides declined.
Value raise_unsupported_operands(Thread *t, BinaryOperator op, bool in_place, Value left, Value right);
static inline bool has_index(Value v) { return type_of(v)->number.index != NULL; }
Value number_index(Thread *t, Value v);  // `operator.index`: an exact int.

// ---- Containers

ptrdiff_t object_length(Thread *t, Value object);
ptrdiff_t length_hint(Thread *t, Value object, ptrdiff_t fallback);
Value get_item(Thread *t, Value container, Value key);
// As `find_attribute`, for KeyError.
int find_item(Thread *t, Value mapping, Value key, Value *result);
bool set_item(Thread *t, Value container, Value key, Value value);  // VALUE_EMPTY deletes.
int contains(Thread *t, Value container, Value item);
bool is_sequence(Value v);  // It takes integer subscripts and is not a dict.
static inline bool is_mapping(Value v) { return type_of(v)->mapping.get != NULL; }

// ---- Iteration

Value get_iterator(Thread *t, Value iterable);
static inline bool is_iterator(Value v) { return type_of(v)->next && type_of(v)->next != next_refuse; }
static inline bool is_iterable(Value v) { return type_of(v)->iter != NULL || is_sequence(v); }

// Polls first. At the end returns VALUE_EMPTY with no exception, so a loop ends with `error_pending`.
static inline Value iterator_next(Thread *t, Value iterator) {
    if (!poll_step(t)) return VALUE_ERROR;
    Value item = as_object(iterator)->type->next(t, iterator);
    if (unlikely(!item)) error_catch(t, &stop_iteration_type);
    return item;
}

// A loop over any iterable, which needs no iterator for an exact list or tuple:
//
//     ITERATION(items, t, iterable);
//     while (iteration_next(t, &items)) use(items.item);
//     if (error_pending(t)) return VALUE_ERROR;
typedef struct Iteration {
    Value source;
    Value item;       // Owned until the next turn; `take` it to keep it.
    ptrdiff_t index;  // -1 when `source` is an iterator.
} Iteration;
Iteration iteration_start(Thread *t, Value iterable);
bool iteration_next(Thread *t, Iteration *iteration);
static inline void iteration_end(Iteration *iteration) {
    release(iteration->item);
    release(iteration->source);
}
#define ITERATION(name, t, iterable) \
    __attribute__((cleanup(iteration_end))) Iteration name = iteration_start(t, iterable)

// `iterator.send(value)`, or `next` for None, without making a StopIteration.
SendStatus iterator_send(Thread *t, Value iterator, Value value, Value *result);

// ---- Buffers

enum {
    BUFFER_SIMPLE = 0,  // Contiguous bytes.
    BUFFER_WRITABLE = 0x1,
    BUFFER_FORMAT = 0x4,
    BUFFER_SHAPE = 0x8,
    BUFFER_STRIDES = 0x18,
    BUFFER_FULL = 0x11c,
};

struct BufferView {
    Value owner;
    char *data;
    size_t size, item_size;
    bool read_only;
    int dimensions;
    const char *format;                // NULL means "B".
    const ptrdiff_t *shape, *strides;  // NULL for one contiguous dimension.
};

static inline bool has_buffer(Value v) { return type_of(v)->buffer.get != NULL; }
static inline Span view_span(const BufferView *view) { return (Span){view->data, view->size}; }
bool buffer_view_get(Thread *t, Value object, BufferView *view, int flags);
void buffer_view_release(BufferView *view);  // Does nothing to a zeroed or released view.
// For an exporter of plain bytes. Retains `owner`.
bool buffer_view_fill(Thread *t, BufferView *view, Value owner, void *data, size_t size, bool read_only,
                      int flags);
// `SCOPED_VIEW BufferView view = {0};`
#define SCOPED_VIEW __attribute__((cleanup(buffer_view_release)))
