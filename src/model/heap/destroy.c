// The end of an object: its finaliser, its weak references, and then what it holds.
//
// Destroying a container destroys its contents by recursion, but only so deep. Beyond that an object waits
// in a list, linked through its dead reference count, and the deepest level works the list off in a loop.
#include "model/errors.h"
#include "model/heap/collector.h"
#include "model/heap/pools.h"
#include "model/instance.h"
#include "model/upcalls.h"
#include "types/weakref.h"

enum { DEEPEST_DESTRUCTION = 64 };

void object_traverse(Value object, Visitor *visitor) { traverse_with(object, visitor, visitor->visit); }

void object_clear(Value object) {
    const Type *type = as_object(object)->type;
    if (type->dict_offset) attributes_clear(object);
    for (; type; type = type->base) {
        if (type->clear) type->clear(object);
        Value *fields = (Value *)(object + type->fields.offset);
        for (size_t i = 0; i < type->fields.count; i++) clear(&fields[i]);
    }
}

COLD static void report_finalizer(Thread *t, Value object) {
    Value method = type_lookup(t, type_of(object), NAME(__del__));
    if (method && (type_of(object)->flags & TYPE_HEAP)) {
        OWNED Value held = retain(method);
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while calling deallocator %R", held);
    } else {
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while finalizing %R", object);
    }
}

void object_finalize(Thread *t, Value object) {
    Object *self = as_object(object);
    if (!self->type->finalize || (self->flags & OBJECT_FINALIZED)) return;
    self->bits |= OBJECT_FINALIZED;
    if ((self->type->flags & TYPE_HEAP) && thread_is_stopping(t)) return;
    Value pending = error_take(t);
    self->type->finalize(t, object);
    if (error_pending(t)) report_finalizer(t, object);
    error_restore_steal(t, pending);
}

NOINLINE static void dismantle(Value object) {
    const Type *type = as_object(object)->type;
    object_clear(object);
    object_free(object);
    if (type->flags & TYPE_HEAP) release(as_value(type));
}

static ALWAYS_INLINE void deallocate(Object *object) {
    void (*dealloc)(Value) = object->type->dealloc;
    (likely(dealloc) ? dealloc : dismantle)(as_value(object));
}

// Also thaws it, so that its free cell shows none of the collector's bits.
static ALWAYS_INLINE void forget(Object *object) {
    object->bits &= ~(uint32_t)(OBJECT_TRACKED | OBJECT_YOUNG | OBJECT_MARK_B);
}

static ALWAYS_INLINE bool has_last_rites(const Object *object) {
    return object->type->finalize || (object->flags & OBJECT_WEAKLY_REFERENCED);
}

NOINLINE static void destroy_with_last_rites(Object *object) {
    Thread *t = thread_of(object);
    bool has_rites = (object->flags & (OBJECT_WEAKLY_REFERENCED | OBJECT_FINALIZED)) != OBJECT_FINALIZED;
    if (unlikely(t->is_quiet) && has_rites && jit_postpone_rites(t, object)) return;
    if (object->type->finalize) {
        object->refcount = 1;
        object_finalize(t, as_value(object));
        if (object->refcount < 0 || --object->refcount > 0) return;
    }
    forget(object);
    if (object->flags & OBJECT_WEAKLY_REFERENCED) {
        WeakReference *callbacks = NULL;
        weak_references_detach(t->vm, as_value(object), &callbacks);
        weak_references_call_back(t, callbacks);
    }
    deallocate(object);
}

static ALWAYS_INLINE void destroy_now(Object *object) {
    if (unlikely(has_last_rites(object))) return destroy_with_last_rites(object);
    forget(object);
    deallocate(object);
}

// The count of a waiting object is the negated offset of the next in its chunk, and 0 for the last. Its
// young bit stands in for the tracked bit, which must not show to the collector.
static void defer(Pools *pools, Object *object) {
    Region *region = region_of(object);
    if (!region->deferred) {
        region->next_deferred = pools->deferred;
        pools->deferred = region;
    }
    bool was_tracked = object->flags & OBJECT_TRACKED;
    forget(object);
    if (was_tracked) object->bits |= OBJECT_YOUNG;
    object->refcount = -(int32_t)region->deferred;
    region->deferred = (uint32_t)((char *)object - (char *)region);
}

static Object *take_deferred(Pools *pools) {
    Region *region = pools->deferred;
    Object *object = (Object *)((char *)region + region->deferred);
    region->deferred = (uint32_t)-object->refcount;
    if (!region->deferred) pools->deferred = region->next_deferred;
    object->refcount = 0;
    if (object->flags & OBJECT_YOUNG) object_track(object);
    return object;
}

NOINLINE static void destroy_deeply_nested(Thread *t, Object *object) {
    Pools *pools = t->vm->heap.pools;
    bool is_deepest = t->destroy_depth == DEEPEST_DESTRUCTION;
    // A class cannot wait: its bases know of it without owning it. It holds other classes only in tuples.
    if (!is_deepest && !is_type(as_value(object))) return defer(pools, object);
    t->destroy_depth++;
    destroy_now(object);
    while (is_deepest && pools->deferred) destroy_now(take_deferred(pools));
    t->destroy_depth--;
}

NOINLINE static void destroy_container(Object *object) {
    Thread *t = thread_of(object);
    if (unlikely(t->destroy_depth >= DEEPEST_DESTRUCTION)) return destroy_deeply_nested(t, object);
    t->destroy_depth++;
    destroy_now(object);
    t->destroy_depth--;
}

void object_destroy(Object *object) {
    if (object->type->flags & TYPE_CONTAINER) return destroy_container(object);
    if (unlikely(has_last_rites(object))) return destroy_with_last_rites(object);
    deallocate(object);
}

void object_destroy_outermost(Object *object) { destroy_now(object); }
