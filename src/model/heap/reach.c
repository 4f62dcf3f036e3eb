// Finding unreachable objects by trial deletion, with no roots and no header of the collector's own.
//
// First every reference from one candidate to another is subtracted from the real counts. Whatever still has
// a count is referred to from outside, and so is all that it reaches; following those references adds them
// back. OBJECT_MARK_A means "its references are subtracted", so what keeps that mark is garbage. No other
// code runs until every count is whole again.
#include <stdlib.h>
#include <sys/mman.h>

#include "model/heap/collector.h"
#include "model/heap/pools.h"
#include "types/list.h"
#include "types/tuple.h"

// `malloc` has pages ready for a modest array, but might not give those of a large one back to the system.
static bool is_mapped(size_t capacity) { return capacity > (64 << 10) / sizeof(Object *); }

static void object_array_start(ObjectArray *array, size_t capacity) {
    array->count = 0;
    array->items = array->small;
    array->capacity = COUNT_OF(array->small);
    if (capacity <= array->capacity) return;
    size_t size = capacity * sizeof(Object *);
    void *items = is_mapped(capacity) ? mmap(NULL, size, PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                                      : malloc(size);
    if (!items || items == MAP_FAILED) return;
    array->items = items;
    array->capacity = capacity;
}

void object_array_free(ObjectArray *array) {
    if (is_mapped(array->capacity)) {
        munmap(array->items, array->capacity * sizeof(Object *));
    } else if (array->items != array->small) {
        free(array->items);
    }
}

typedef struct Trial {
    Visitor visitor;
    uint8_t candidate_flags;  // A candidate has all of these.
    size_t unreached;
    bool has_missed;  // The stack was full, so a reachable object waits for a walk to come by.
    ObjectArray stack;
    ObjectArray *garbage;
} Trial;

typedef void (*Step)(void *context, Object *object);

READS_FREE_CELLS static ALWAYS_INLINE void walk(const Pools *pools, bool only_recent, uint8_t flags,
                                                Step step, void *context) {
    for (const Region *region = pools->regions; region; region = region->all.next) {
        PageSet pages = only_recent ? region->containers & region->recent : region->containers;
        for (; pages; pages &= pages - 1) {
            Cells cells = page_cells(&region->chunk.pages[first_page_in(pages)]);
            for (; cells.next < cells.end; cells.next += cells.stride) {
                if (((Object *)cells.next)->flags & flags) step(context, (Object *)cells.next);
            }
        }
    }
}

static ALWAYS_INLINE void traverse(Trial *trial, Object *object, void (*function)(Visitor *, Value)) {
    Value v = as_value(object);
    if (object->type != &tuple_type && object->type != &list_type) {
        return traverse_with(v, &trial->visitor, function);
    }
    bool is_a_tuple = object->type == &tuple_type;
    const Value *items = is_a_tuple ? tuple_items(v) : list_items(v);
    for (size_t i = 0, count = is_a_tuple ? tuple_length(v) : list_length(v); i < count; i++) {
        if (is_object(items[i])) function(&trial->visitor, items[i]);
    }
}

static ALWAYS_INLINE bool is_candidate(const Visitor *visitor, Value v) {
    uint8_t flags = ((const Trial *)visitor)->candidate_flags;
    return (as_object(v)->flags & flags) == flags;
}

// Wraps around, so that a count that has overflowed into immortality survives the trial.
static ALWAYS_INLINE void adjust_count(Object *object, int32_t change) {
    object->refcount = (int32_t)((uint32_t)object->refcount + (uint32_t)change);
}

static inline void subtract_reference(Visitor *visitor, Value v) {
    if (!is_candidate(visitor, v)) return;
    assert(as_object(v)->refcount != 0 && "a traverse slot visits a reference that it does not own");
    adjust_count(as_object(v), -1);
}

static inline void restore_reference(Visitor *visitor, Value v) {
    if (is_candidate(visitor, v)) adjust_count(as_object(v), 1);
}

static inline void follow_reference(Visitor *visitor, Value v) {
    Trial *trial = (Trial *)visitor;
    Object *object = as_object(v);
    if (!is_candidate(visitor, v)) return;
    adjust_count(object, 1);
    if (!(object->flags & OBJECT_MARK_A)) return;
    if (unlikely(trial->stack.count == trial->stack.capacity)) {
        trial->has_missed = true;
        return;
    }
    object->bits &= ~OBJECT_MARK_A;
    trial->stack.items[trial->stack.count++] = object;
}

static inline void subtract_references_of(void *context, Object *object) {
    Trial *trial = context;
    if (!is_candidate(&trial->visitor, as_value(object))) return;
    object->bits |= OBJECT_MARK_A;
    trial->unreached++;
    traverse(trial, object, subtract_reference);
}

static inline void reach_from(void *context, Object *object) {
    Trial *trial = context;
    if (object->refcount == 0) return;
    object->bits &= ~OBJECT_MARK_A;
    for (;;) {
        trial->unreached--;
        traverse(trial, object, follow_reference);
        if (!trial->stack.count) return;
        object = trial->stack.items[--trial->stack.count];
    }
}

static void restore_references_of(Trial *trial, Object *object) {
    object->bits &= ~OBJECT_MARK_A;
    traverse(trial, object, restore_reference);
}

static void gather(void *context, Object *object) {
    Trial *trial = context;
    restore_references_of(trial, object);
    ObjectArray *garbage = trial->garbage;
    if (garbage->capacity < trial->unreached) return;
    object->bits |= OBJECT_MARK_B;
    adjust_count(object, 1);
    garbage->items[garbage->count++] = object;
}

static bool may_join_a_cycle(Value item) {
    if (!is_pointer(item)) return false;
    if (!item) return true;  // The tuple is still being filled.
    if (is_exact_tuple(item)) return as_object(item)->flags & (OBJECT_TRACKED | OBJECT_MARK_B);
    return as_object(item)->refcount >= 0 && (as_object(item)->type->flags & TYPE_CONTAINER);
}

// A tuple of things that hold nothing need never be examined again.
static inline void promote(void *context, Object *object) {
    if (!(object->flags & OBJECT_TRACKED)) return;
    object->bits &= ~OBJECT_YOUNG;
    if (object->type != &tuple_type || (object->flags & OBJECT_MARK_B)) return;
    for (size_t i = 0; i < tuple_length(as_value(object)); i++) {
        if (may_join_a_cycle(tuple_peek(as_value(object), i))) return;
    }
    object_untrack(object);
}

// A small stack nearly always does, with one more walk for the items of a long list. After that it gets
// room for everything, so that the number of walks stays bounded.
static void start_reaching(Trial *trial, unsigned round) {
    trial->visitor.visit = follow_reference;
    trial->has_missed = false;
    object_array_start(&trial->stack, round < 2 ? 0 : trial->unreached);
}

static bool finish_reaching(Trial *trial) {
    object_array_free(&trial->stack);
    trial->visitor.visit = restore_reference;
    return !trial->has_missed || !trial->unreached;
}

READS_FREE_CELLS size_t find_garbage(VM *vm, bool is_full, ObjectArray *garbage) {
    Pools *pools = vm->heap.pools;
    Trial trial;
    trial.visitor.visit = subtract_reference;
    trial.candidate_flags = is_full ? OBJECT_TRACKED : OBJECT_TRACKED | OBJECT_YOUNG;
    trial.unreached = 0;
    trial.garbage = garbage;
    walk(pools, !is_full, is_full ? OBJECT_TRACKED : OBJECT_YOUNG, subtract_references_of, &trial);
    size_t examined = trial.unreached;

    unsigned round = 0;
    do {
        start_reaching(&trial, round++);
        walk(pools, !is_full, OBJECT_MARK_A, reach_from, &trial);
    } while (!finish_reaching(&trial));

    object_array_start(garbage, trial.unreached);
    if (trial.unreached) walk(pools, !is_full, OBJECT_MARK_A, gather, &trial);

    walk(pools, true, OBJECT_YOUNG, promote, NULL);
    for (Region *region = pools->regions; region; region = region->all.next) region->recent = 0;
    heap_mark_filling_pages(pools);
    return examined;
}

void spare_resurrected(const ObjectArray *garbage) {
    Object **first = garbage->items, **end = first + garbage->count;
    Trial trial;
    trial.visitor.visit = subtract_reference;
    trial.candidate_flags = OBJECT_TRACKED | OBJECT_MARK_B;
    trial.unreached = 0;
    for (Object **at = first; at < end; at++) {
        adjust_count(*at, -1);
        subtract_references_of(&trial, *at);
    }
    unsigned round = 2;
    do {
        start_reaching(&trial, round);
        for (Object **at = first; at < end; at++) {
            if ((*at)->flags & OBJECT_MARK_A) reach_from(&trial, *at);
        }
    } while (!finish_reaching(&trial));

    for (Object **at = first; at < end; at++) {
        adjust_count(*at, 1);
        if ((*at)->flags & OBJECT_MARK_A) traverse(&trial, *at, restore_reference);
    }
    for (Object **at = first; at < end; at++) {
        (*at)->flags &= (*at)->flags & OBJECT_MARK_A ? ~OBJECT_MARK_A : ~OBJECT_MARK_B;
    }
}

static void visit_container(void *visitor, Object *object) {
    if (object->refcount > 0) visit(visitor, as_value(object));
}

READS_FREE_CELLS void heap_visit_containers(VM *vm, uint8_t flags, Visitor *visitor) {
    walk(vm->heap.pools, false, flags, visit_container, visitor);
}
