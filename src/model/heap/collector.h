// The cycle collector, for the VM and the `gc` module. reach.c finds garbage, and collector.c disposes of it.
#pragma once

#include "model/instance.h"

enum {
    GENERATION_COUNT = 3,
    OLDEST_GENERATION = GENERATION_COUNT - 1
};  // As `gc` counts; 0 and 1 are young.

enum {
    COLLECTOR_DEBUG_STATS = 1,
    COLLECTOR_DEBUG_COLLECTABLE = 2,
    COLLECTOR_DEBUG_UNCOLLECTABLE = 4,
    COLLECTOR_DEBUG_SAVE_ALL = 32,
};

typedef struct GenerationStats {
    size_t collections, collected;
} GenerationStats;

typedef struct Collector {
    bool is_enabled, is_running;
    bool finds_cycles;  // Many, in the last full collection or in one since.
    int debug;
    int thresholds[GENERATION_COUNT];
    size_t young_size;       // The growth of the heap that asks for a young collection.
    size_t used_after_full;  // What the heap used after the last full collection.
    size_t young_since_full;
    GenerationStats stats[GENERATION_COUNT];
    Value callbacks, garbage;  // The lists in `gc`, once it is imported.
    unsigned stress_period;
} Collector;

bool collector_start(Thread *t);
void collector_finish(Thread *t);
void collector_schedule(VM *vm);  // After a change to its settings or to the memory limit.

size_t collect(Thread *t, int generation);  // Returns how many objects were garbage.
void collect_if_wanted(Thread *t);
void collect_for_stress(Thread *t);

// A frozen object is not tracked, and has OBJECT_MARK_B. So has garbage, which is tracked.
static inline bool object_is_frozen(const Object *object) {
    return (object->flags & (OBJECT_TRACKED | OBJECT_MARK_B)) == OBJECT_MARK_B;
}
static inline bool object_is_garbage(const Object *object) {
    return (object->flags & OBJECT_TRACKED) && (object->flags & OBJECT_MARK_B);
}

// Visits every container that has any of `flags`. The visitor may allocate, but must free no object.
void heap_visit_containers(VM *vm, uint8_t flags, Visitor *visitor);

// Drops all that `object` holds, its class aside.
void object_clear(Value object);

// `object_traverse`, with the visitor's function known to the compiler.
static ALWAYS_INLINE void traverse_with(Value object, Visitor *visitor, void (*function)(Visitor *, Value)) {
    const Type *type = as_object(object)->type;
    if (type->dict_offset) attributes_traverse(object, visitor);
    if (type->flags & TYPE_HEAP) function(visitor, as_value(type));
    for (; type; type = type->base) {
        const Value *fields = (Value *)(object + type->fields.offset);
        for (size_t i = 0; i < type->fields.count; i++) {
            if (is_object(fields[i])) function(visitor, fields[i]);
        }
        if (type->traverse) type->traverse(object, visitor);
    }
}

// ---- reach.c

// Room for object pointers outside the heap, so that a collection works when the heap is full.
typedef struct ObjectArray {
    Object **items;
    size_t count, capacity;
    Object *small[1024];
} ObjectArray;

void object_array_free(ObjectArray *array);

// Fills `garbage` with the unreachable objects of the young generation or of both, each retained and with
// OBJECT_MARK_B. The rest become old. Returns how many objects it examined.
size_t find_garbage(VM *vm, bool is_full, ObjectArray *garbage);
// Takes OBJECT_MARK_B from those that something outside the set has come to reach.
void spare_resurrected(const ObjectArray *garbage);
