// When to collect, and what becomes of garbage (PEP 442).
//
// Growth of the heap asks for a collection, which runs at the next poll. Most programs make few cycles, so
// the intervals lengthen for as long as collections find little, and shorten again when one finds more.
#include "model/heap/collector.h"

#include "model/heap/pools.h"
#include "model/upcalls.h"
#include "types/dict.h"
#include "types/list.h"
#include "types/str.h"
#include "types/weakref.h"

enum {
    DEFAULT_THRESHOLD = 2000,
    BYTES_PER_THRESHOLD_UNIT = 128,  // `gc` counts objects, and the heap counts bytes.
    SMALLEST_FULL_GROWTH = 1 << 20,
    LONGEST_YOUNG_IN_SMALL_HEAP = 512 << 10,
    MOST_FINALIZER_LAYERS = 5,
    STRESS_COLLECTIONS_PER_FULL = 64,
};

static size_t shortest_young_size(const Collector *collector) {
    return (size_t)MAX(collector->thresholds[0], 0) * BYTES_PER_THRESHOLD_UNIT;
}

static size_t room_left(const Pools *pools) { return pools->limit - MIN(pools->limit, pools->used); }

void collector_schedule(VM *vm) {
    const Collector *collector = vm->collector;
    Pools *pools = vm->heap.pools;
    size_t size = MIN(MAX(collector->young_size, shortest_young_size(collector)), room_left(pools) / 4);
    pools->young_limit = collector->is_enabled && collector->thresholds[0] > 0 ? size : SIZE_MAX;
}

bool collector_start(Thread *t) {
    Collector *collector = t->vm->collector = memory_allocate(t, sizeof *collector);
    if (!collector) return false;
    *collector = (Collector){.is_enabled = true, .thresholds = {DEFAULT_THRESHOLD, 10, 10}};
    collector_schedule(t->vm);
    return true;
}

void collector_finish(Thread *t) {
    release(t->vm->collector->callbacks);
    release(t->vm->collector->garbage);
    memory_free(t->vm->collector);
}

// ---- Disposal

// A weak reference that is garbage itself never calls back. Returns whether any did.
static bool cut_weak_references(Thread *t, const ObjectArray *garbage, bool with_callbacks) {
    if (!t->vm->weak_references) return false;
    WeakReference *callbacks = NULL;
    for (size_t i = 0; i < garbage->count; i++) {
        Object *object = garbage->items[i];
        if (!object_is_garbage(object)) continue;
        if (is_weak(as_value(object))) weak_reference_unlink((WeakReference *)object);
        if (object->flags & OBJECT_WEAKLY_REFERENCED) {
            weak_references_detach(t->vm, as_value(object), with_callbacks ? &callbacks : NULL);
        }
    }
    weak_references_call_back(t, callbacks);
    return callbacks != NULL;
}

static bool awaits_finalizer(const Object *object) {
    return object->type->finalize && !(object->flags & OBJECT_FINALIZED);
}

static void mark_as_needed(Visitor *visitor, Value v) {
    if (object_is_garbage(as_object(v)) && awaits_finalizer(as_object(v)))
        as_object(v)->bits |= OBJECT_MARK_A;
}

static bool has_own_finalizer(const Type *type) {
    const Type *native = type;
    while (native && (native->flags & TYPE_HEAP)) native = native->base;
    return !native || native->finalize != type->finalize;
}

// A `__del__` goes first, since it may use the files and sockets that its object holds. Then come classes
// that inherit a native finaliser. The others go from the outside in, as far as they refer straight to one
// another, so that a text file is flushed before its descriptor is closed.
static bool run_finalizers(Thread *t, const ObjectArray *garbage) {
    Object **first = garbage->items, **end = first + garbage->count;
    bool ran = false, remains = false;
    for (Object **at = first; at < end; at++) {
        if (!awaits_finalizer(*at) || !has_own_finalizer((*at)->type)) continue;
        ran = true;
        object_finalize(t, as_value(*at));
    }
    for (Object **at = first; at < end; at++) {
        if (!awaits_finalizer(*at)) continue;
        ran = true;
        if ((*at)->type->flags & TYPE_HEAP) {
            object_finalize(t, as_value(*at));
        } else {
            remains = true;
        }
    }
    for (int layer = 1; remains; layer++) {
        for (Object **at = first; at < end && layer < MOST_FINALIZER_LAYERS; at++) {
            if (awaits_finalizer(*at)) object_traverse(as_value(*at), &(Visitor){mark_as_needed});
        }
        remains = false;
        for (Object **at = first; at < end; at++) {
            if ((*at)->flags & OBJECT_MARK_A) {
                (*at)->bits &= ~OBJECT_MARK_A;
                remains = true;
            } else {
                object_finalize(t, as_value(*at));
            }
        }
    }
    return ran;
}

static void report_collectable(Thread *t, Value object) {
    OWNED Value file = import_attribute(t, "sys", NAME(stderr));
    OWNED Value line =
        file ? str_printf(t, "gc: collectable <%T %p>\n", object, (void *)object) : VALUE_ERROR;
    if (!line || !succeeded(CALL_METHOD(t, file, NAME(write), line))) error_clear(t);
}

static size_t dispose(Thread *t, const ObjectArray *garbage) {
    const Collector *collector = t->vm->collector;
    Object **first = garbage->items, **end = first + garbage->count;
    bool ran_code = collector->debug & COLLECTOR_DEBUG_COLLECTABLE;
    for (Object **at = first; ran_code && at < end; at++) report_collectable(t, as_value(*at));
    ran_code |= cut_weak_references(t, garbage, true);
    ran_code |= run_finalizers(t, garbage);
    if (ran_code) {
        spare_resurrected(garbage);
        cut_weak_references(t, garbage, false);
    }

    // Untracked before any is cleared, so that nothing can find one that is half gone.
    bool saves = (collector->debug & COLLECTOR_DEBUG_SAVE_ALL) && collector->garbage;
    size_t dead = 0;
    for (Object **at = first; at < end; at++) {
        Object *object = *at;
        if (!object_is_garbage(object)) continue;
        object->bits &= ~OBJECT_MARK_B;
        if (!saves) object_untrack(object);
        *at = first[dead];
        first[dead++] = object;
    }
    // Classes go first: emptying the dict of a live one would make every class forget its lookups.
    for (size_t i = 0; !saves && i < dead; i++) {
        if (first[i]->type->flags & TYPE_IS_TYPE) type_type.clear(as_value(first[i]));
    }
    for (size_t i = 0; i < dead; i++) {
        if (!saves) {
            object_clear(as_value(first[i]));
        } else if (!list_append(t, collector->garbage, as_value(first[i]))) {
            error_clear(t);
        }
    }
    for (Object **at = first; at < end; at++) release(as_value(*at));
    return dead;
}

// ---- Collections

static Value callback_details(Thread *t, int generation, size_t collected) {
    OWNED Value details = dict_new(t);
    bool made = details && dict_set(t, details, NAME(generation), small_int(generation)) &&
                dict_set(t, details, NAME(collected), small_int((int64_t)collected)) &&
                dict_set(t, details, NAME(uncollectable), small_int(0));
    return made ? take(&details) : VALUE_ERROR;
}

static void run_callbacks(Thread *t, Value phase, int generation, size_t collected) {
    Value callbacks = t->vm->collector->callbacks;
    if (!callbacks || !list_length(callbacks)) return;
    OWNED Value details = callback_details(t, generation, collected);
    if (!details)
        return error_report_unraisable(t, VALUE_EMPTY, "Exception ignored on invoking gc callbacks");
    for (size_t i = 0; i < list_length(callbacks); i++) {
        OWNED Value callback = retain(list_peek(callbacks, i));
        if (!succeeded(CALL(t, callback, phase, details))) {
            error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while calling GC callback %R",
                                    callback);
        }
    }
}

static void plan_next(VM *vm, bool is_full, bool was_fruitful) {
    Collector *collector = vm->collector;
    Pools *pools = vm->heap.pools;
    if (was_fruitful || collector->thresholds[0] < DEFAULT_THRESHOLD) {
        collector->young_size = 0;
    } else {
        size_t longest = MAX(pools->used / 2, (size_t)LONGEST_YOUNG_IN_SMALL_HEAP);
        collector->young_size = MIN(2 * MAX(collector->young_size, shortest_young_size(collector)), longest);
    }
    collector->young_since_full = is_full ? 0 : collector->young_since_full + 1;
    // Where young cycles die, some that were alive at a collection die old.
    if (is_full || was_fruitful) collector->finds_cycles = was_fruitful;
    if (is_full) {
        collector->used_after_full = pools->used;
    }
    pools->least_used = pools->used;
    pools->wants_collection = false;
    collector_schedule(vm);
}

// A collection cannot be cut short, so none starts that might run well past the deadline.
static bool would_delay_stop(const Thread *t, int generation) {
    const double seconds_per_byte = 1.5e-9, tolerance = 0.005;
    const Pools *pools = t->vm->heap.pools;
    size_t size = pools->used - (generation == OLDEST_GENERATION ? 0 : pools->least_used);
    return (double)size * seconds_per_byte > thread_time_left(t) + tolerance;
}

size_t collect(Thread *t, int generation) {
    Collector *collector = t->vm->collector;
    if (collector->is_running || would_delay_stop(t, generation)) return 0;
    collector->is_running = true;
    Value pending = error_take(t);
    run_callbacks(t, NAME(start), generation, 0);

    bool is_full = generation == OLDEST_GENERATION;
    size_t used_before = t->vm->heap.pools->used;
    ObjectArray garbage;
    size_t examined = find_garbage(t->vm, is_full, &garbage);
    t->steps += examined / 4;
    size_t collected = dispose(t, &garbage);
    object_array_free(&garbage);
    bool freed_much = t->vm->heap.pools->used < used_before - used_before / 16;
    plan_next(t->vm, is_full, collected > examined / 16 || freed_much);
    collector->stats[generation].collections++;
    collector->stats[generation].collected += collected;

    run_callbacks(t, NAME(stop), generation, collected);
    error_restore_steal(t, pending);
    collector->is_running = false;
    return collected;
}

static bool is_time_for_full(const Collector *collector, const Pools *pools) {
    size_t base = collector->used_after_full;
    size_t growth = MAX(collector->finds_cycles ? base / 4 : base * 2, (size_t)SMALLEST_FULL_GROWTH);
    return pools->in_reserve || pools->least_used >= base + MIN(growth, room_left(pools));
}

void collect_if_wanted(Thread *t) {
    Collector *collector = t->vm->collector;
    Pools *pools = t->vm->heap.pools;
    if (!pools->wants_collection) return;
    pools->wants_collection = false;
    // What asked for it may have been working memory, and be gone.
    bool has_grown = pools->in_reserve || pools->used - pools->least_used >= pools->young_limit;
    if (pools->young_limit == SIZE_MAX || !has_grown) return;
    collector->used_after_full = MIN(collector->used_after_full, pools->least_used);
    collect(t, is_time_for_full(collector, pools) ? OLDEST_GENERATION : 0);
}

void collect_for_stress(Thread *t) {
    const Collector *collector = t->vm->collector;
    if (!collector->is_enabled) return;
    collect(t, collector->young_since_full >= STRESS_COLLECTIONS_PER_FULL ? OLDEST_GENERATION : 0);
}
