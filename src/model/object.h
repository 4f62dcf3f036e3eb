// Making and freeing objects.
#pragma once

#include "model/thread.h"
#include "model/type.h"

// The usual way, right for subclasses too: a zeroed, tracked instance with one reference and room for
// `extra` bytes beyond `type->size`. NULL on failure.
void *object_new(Thread *t, const Type *type, size_t extra);

// For filling in a whole object. Reading its header back so soon after it was written would stall.
#define FRESH_HEADER(of_type) ((Object){.refcount = 1, .type = (of_type)})

// The quick way, for an exact static type: only the header is set. A container (`pool` must agree with
// TYPE_CONTAINER) is tracked once it is built.
static ALWAYS_INLINE void *object_new_raw(Thread *t, const Type *type, Pool pool, size_t size) {
    Object *object = heap_allocate(t, &t->vm->heap, pool, size);
    if (likely(object)) *object = FRESH_HEADER(type);
    return object;
}

static ALWAYS_INLINE void object_track(void *object) {
    ((Object *)object)->bits |= OBJECT_TRACKED | OBJECT_YOUNG;
}
static ALWAYS_INLINE void object_untrack(void *object) {
    ((Object *)object)->bits &= ~(OBJECT_TRACKED | OBJECT_YOUNG);
}

// A `dealloc` slot is given an untracked object whose finaliser has run and whose weak references are
// cleared. It releases what the object holds, then calls this. `object_destroy` bounds the recursion.
static ALWAYS_INLINE void object_free(Value self) { heap_free(as_object(self)); }

// A Value field. Subclasses of types whose items are inline (int, str, bytes, tuple) keep their fields
// at negative offsets, which count from the end of the allocation; `type->size` includes them.
static ALWAYS_INLINE Value *object_field(Value self, int32_t offset) {
    char *start = (char *)self;
    return (Value *)(likely(offset >= 0) ? start + offset : start + heap_usable_size(start) + offset);
}

// As `object_destroy`, and quicker, for a caller that no `dealloc` slot reaches but through Python code.
void object_destroy_outermost(Object *object);

// Visits all that `object` refers to.
void object_traverse(Value object, Visitor *visitor);

// Runs the `finalize` slot, unless it has run before. Leaves a pending exception untouched.
void object_finalize(Thread *t, Value object);

// ---- Weak references

// `callback` may be VALUE_EMPTY.
Value weak_reference_new(Thread *t, Value object, Value callback);
Value weak_reference_peek(Value reference);  // VALUE_EMPTY once the object is dead.
