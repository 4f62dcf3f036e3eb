// Which weak references point to which object.
//
// A VM has one open-addressed table of the first reference to each object, so objects spend no word on it.
// OBJECT_WEAKLY_REFERENCED tells that an object is in the table; a static object cannot show that bit.
#include "model/heap/collector.h"
#include "types/weakref.h"

typedef struct WeakTable {
    size_t count, capacity;
    WeakReference *entries[];
} WeakTable;

enum { SMALLEST_TABLE = 32 };

static size_t home_of(const WeakTable *table, Value object) {
    return (object * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (table->capacity - 1);
}

// The entry for `object`, or the free one where it belongs.
static WeakReference **probe(WeakTable *table, Value object) {
    size_t index = home_of(table, object);
    while (table->entries[index] && table->entries[index]->object != object) {
        index = (index + 1) & (table->capacity - 1);
    }
    return &table->entries[index];
}

static bool reserve_entry(Thread *t) {
    WeakTable *old = t->vm->weak_references;
    size_t count = old ? old->count : 0, capacity = SMALLEST_TABLE;
    if (old && count * 2 < old->capacity && (count * 32 > old->capacity || old->capacity <= 1024))
        return true;
    while (capacity < count * 3) capacity *= 2;
    WeakTable *table =
        memory_allocate_zeroed(t, array_size(sizeof *table, capacity, sizeof(WeakReference *)));
    if (!table) return false;
    table->count = count;
    table->capacity = capacity;
    for (size_t i = 0; old && i < old->capacity; i++) {
        if (old->entries[i]) *probe(table, old->entries[i]->object) = old->entries[i];
    }
    memory_free(old);
    t->vm->weak_references = table;
    return true;
}

// Later entries move back into the hole, so that no probe ends early.
static void remove_entry(WeakTable *table, Value object) {
    size_t mask = table->capacity - 1, hole = (size_t)(probe(table, object) - table->entries);
    for (size_t i = (hole + 1) & mask; table->entries[i]; i = (i + 1) & mask) {
        if (((i - home_of(table, table->entries[i]->object)) & mask) < ((i - hole) & mask)) continue;
        table->entries[hole] = table->entries[i];
        hole = i;
    }
    table->entries[hole] = NULL;
    table->count--;
    if (as_object(object)->flags & OBJECT_WEAKLY_REFERENCED)
        as_object(object)->bits &= ~OBJECT_WEAKLY_REFERENCED;
}

WeakReference *weak_references_to(VM *vm, Value object) {
    if (!is_object(object) || !vm->weak_references) return NULL;
    if (as_object(object)->refcount >= 0 && !(as_object(object)->flags & OBJECT_WEAKLY_REFERENCED))
        return NULL;
    return *probe(vm->weak_references, object);
}

// Its place in the list: 0 for the plain reference, 1 for the plain proxy, 2 for the others.
static int rank_for(const Type *type, Value callback) {
    if (callback || (type->flags & TYPE_HEAP)) return 2;
    return type != &weak_reference_type;
}

static int rank_of(const WeakReference *reference) {
    return rank_for(reference->header.type, reference->callback);
}

static void link_reference(WeakTable *table, WeakReference *reference, Value object) {
    WeakReference **link = probe(table, object);
    if (!*link) table->count++;
    if (as_object(object)->refcount >= 0) as_object(object)->bits |= OBJECT_WEAKLY_REFERENCED;
    for (; *link && rank_of(*link) < rank_of(reference); link = &(*link)->next) reference->previous = *link;
    reference->object = object;
    reference->next = *link;
    if (*link) (*link)->previous = reference;
    *link = reference;
}

Value weak_new(Thread *t, const Type *type, Value object, Value callback) {
    if (!type_has(object, TYPE_WEAKREFS)) {
        return raise_type_error(t, "cannot create weak reference to '%T' object", object);
    }
    if (callback == VALUE_NONE) callback = VALUE_EMPTY;
    int rank = rank_for(type, callback);
    WeakReference *shared = rank < 2 ? weak_references_to(t->vm, object) : NULL;
    for (; shared && rank_of(shared) <= rank; shared = shared->next) {
        if (rank_of(shared) == rank && shared->header.refcount > 0) return retain(as_value(shared));
    }
    WeakReference *reference = reserve_entry(t) ? object_new(t, type, 0) : NULL;
    if (!reference) return VALUE_ERROR;
    reference->callback = retain(callback);
    reference->hash = -1;
    link_reference(t->vm->weak_references, reference, object);
    return as_value(reference);
}

Value weak_reference_new(Thread *t, Value object, Value callback) {
    return weak_new(t, &weak_reference_type, object, callback);
}

// An object that waits for its destruction has a small count that is not positive.
Value weak_reference_peek(Value reference) {
    Value object = as_weak(reference)->object;
    bool is_alive = object && (as_object(object)->refcount > 0 || as_object(object)->refcount == IMMORTAL);
    return is_alive ? object : VALUE_EMPTY;
}

void weak_reference_unlink(WeakReference *reference) {
    if (!reference->object) return;
    WeakTable *table = vm_of(reference)->weak_references;
    if (reference->previous) {
        reference->previous->next = reference->next;
    } else if (reference->next) {
        *probe(table, reference->object) = reference->next;
    } else {
        remove_entry(table, reference->object);
    }
    if (reference->next) reference->next->previous = reference->previous;
    reference->object = VALUE_EMPTY;
    reference->next = reference->previous = NULL;
}

void weak_reference_clear(Value self) { weak_reference_unlink(as_weak(self)); }

void weak_references_detach(VM *vm, Value object, WeakReference **callbacks) {
    WeakReference *reference = *probe(vm->weak_references, object);
    remove_entry(vm->weak_references, object);
    for (WeakReference *next; reference; reference = next) {
        next = reference->next;
        reference->object = VALUE_EMPTY;
        reference->next = reference->previous = NULL;
        if (!callbacks || !reference->callback) continue;
        if (reference->header.refcount <= 0 || object_is_garbage(&reference->header)) continue;
        retain(as_value(reference));
        reference->next = *callbacks;
        *callbacks = reference;
        callbacks = &reference->next;
    }
}

void weak_references_call_back(Thread *t, WeakReference *callbacks) {
    if (!callbacks) return;
    Value pending = error_take(t);
    while (callbacks) {
        OWNED Value reference = as_value(callbacks);
        OWNED Value callback = take(&callbacks->callback);
        callbacks = callbacks->next;
        as_weak(reference)->next = NULL;
        if (!thread_is_stopping(t) && !succeeded(CALL(t, callback, reference))) {
            error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while calling weakref callback %R",
                                    callback);
        }
    }
    error_restore_steal(t, pending);
}

void weak_references_finish(Thread *t) {
    memory_free(t->vm->weak_references);
    t->vm->weak_references = NULL;
}
