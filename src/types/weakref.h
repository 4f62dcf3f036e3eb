// Weak references and proxies. Making and reading one is in model/object.h.
#pragma once

#include "model/protocols.h"

// The references to one object form a list: the plain reference and the plain proxy, which have no callback
// and are shared, and then the others, newest first.
typedef struct WeakReference {
    Object header;
    Value object;    // Not owned; VALUE_EMPTY once it is dead.
    Value callback;  // Or VALUE_EMPTY.
    Hash hash;       // -1 until it is needed.
    struct WeakReference *next, *previous;
} WeakReference;

extern const Type weak_reference_type, weak_proxy_type, weak_callable_proxy_type;

static inline WeakReference *as_weak(Value v) { return (WeakReference *)v; }
static inline bool is_weak_proxy(Value v) {
    return is_exactly(v, &weak_proxy_type) || is_exactly(v, &weak_callable_proxy_type);
}
static inline bool is_weak(Value v) {
    const Type *type = type_of(v);
    while (type->flags & TYPE_HEAP) type = type->base;
    return type == &weak_reference_type || is_weak_proxy(v);
}

// Of a reference or a proxy type. `callback` may be VALUE_EMPTY or None.
Value weak_new(Thread *t, const Type *type, Value object, Value callback);
WeakReference *weak_references_to(VM *vm, Value object);  // The first, or NULL.
void weak_reference_unlink(WeakReference *reference);     // Makes it dead, with no callback.
void weak_reference_clear(Value self);                    // The `clear` slot.

// Makes every reference to `object` dead. Those that are owed a callback are retained and put in front of
// `*callbacks`, unless that is NULL.
void weak_references_detach(VM *vm, Value object, WeakReference **callbacks);
void weak_references_call_back(Thread *t, WeakReference *callbacks);
void weak_references_finish(Thread *t);
