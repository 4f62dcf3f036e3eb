// `gc`: the controls of the cycle collector, and views of what it tracks.
//
// The collector has two generations. Python's 0 and 1 both mean the young one, whose objects are listed under
// 0.
#include "model/heap/collector.h"
#include "model/heap/pools.h"
#include "model/passes.h"
#include "modules/module.h"
#include "vm/audit.h"

static Collector *collector_of(const Thread *t) { return t->vm->collector; }

// ---- Settings

static Value set_enabled(Thread *t, bool is_enabled) {
    collector_of(t)->is_enabled = is_enabled;
    collector_schedule(t->vm);
    return VALUE_NONE;
}

FUNCTION(gc_enable, "enable", "Turn automatic collection on.") { return set_enabled(t, true); }
FUNCTION(gc_disable, "disable", "Turn automatic collection off.") { return set_enabled(t, false); }
FUNCTION(gc_is_enabled, "isenabled", "Tell whether collection is automatic.") {
    return bool_from(collector_of(t)->is_enabled);
}

FUNCTION(gc_set_debug, "set_debug", "Set the DEBUG_* flags.", POS(Int, flags)) {
    collector_of(t)->debug = flags;
    return VALUE_NONE;
}

FUNCTION(gc_get_debug, "get_debug", "Return the DEBUG_* flags.") { return small_int(collector_of(t)->debug); }

FUNCTION(gc_set_threshold, "set_threshold",
         "Set how much allocation starts a collection; a first threshold of 0 means never.",
         REST(thresholds)) {
    if (thresholds.count < 1 || thresholds.count > GENERATION_COUNT) {
        return raise_type_error(t, "gc.set_threshold requires 1 to 3 arguments");
    }
    int numbers[GENERATION_COUNT];
    for (size_t i = 0; i < thresholds.count; i++) {
        if (!index_to_int(t, thresholds.items[i], &numbers[i])) return VALUE_ERROR;
    }
    memcpy(collector_of(t)->thresholds, numbers, thresholds.count * sizeof(int));
    collector_of(t)->young_size = 0;
    collector_schedule(t->vm);
    return VALUE_NONE;
}

FUNCTION(gc_get_threshold, "get_threshold", "Return the three thresholds.") {
    const int *thresholds = collector_of(t)->thresholds;
    return TUPLE(t, small_int(thresholds[0]), small_int(thresholds[1]), small_int(thresholds[2]));
}

// ---- Collections

FUNCTION(gc_collect, "collect", "Collect now, and return how many objects were garbage.",
         ARG_OR(Int, generation, 2)) {
    if (generation < 0 || generation > OLDEST_GENERATION) return raise_value_error(t, "invalid generation");
    size_t collected = collect(t, generation);
    // A program that asks for collections cares when they happen, so the interval goes back to its threshold.
    collector_of(t)->young_size = 0;
    collector_schedule(t->vm);
    collector_of(t)->young_size = 0;
    collector_schedule(t->vm);
    return poll_for_stop(t, collected) ? small_int((int64_t)collected) : VALUE_ERROR;
}

FUNCTION(gc_get_stats, "get_stats", "Return a dict of totals for each generation.") {
    OWNED Value list = list_new(t);
    for (size_t i = 0; list && i < GENERATION_COUNT; i++) {
        GenerationStats stats = collector_of(t)->stats[i];
        OWNED Value dict = dict_new(t);
        bool is_added = dict && dict_set(t, dict, NAME(collections), SMALL_INT(stats.collections)) &&
                        dict_set(t, dict, NAME(collected), SMALL_INT(stats.collected)) &&
                        dict_set(t, dict, NAME(uncollectable), SMALL_INT(0)) && list_append(t, list, dict);
        if (!is_added) return VALUE_ERROR;
    }
    return take(&list);
}

// ---- Walks over the containers

typedef struct Walk {
    Visitor visitor;
    Thread *t;
    Value list;           // Untracked while it is being filled.
    uint8_t mask, flags;  // An object is wanted if its flags under `mask` are `flags`.
    Rest targets;
    bool is_hit;
    size_t count;
} Walk;

static bool is_wanted(const Walk *walk, Value object) {
    return (as_object(object)->flags & walk->mask) == walk->flags;
}

static void append_object(Visitor *visitor, Value object) {
    Walk *walk = (Walk *)visitor;
    if (is_wanted(walk, object) && !error_pending(walk->t)) list_append(walk->t, walk->list, object);
}

static void count_object(Visitor *visitor, Value object) {
    ((Walk *)visitor)->count += is_wanted((Walk *)visitor, object);
}

static size_t count_containers(Thread *t, uint8_t mask, uint8_t flags) {
    Walk walk = {.visitor = {count_object}, .mask = mask, .flags = flags};
    heap_visit_containers(t->vm, flags, &walk.visitor);
    return walk.count;
}

static Value list_containers(Thread *t, Walk walk) {
    OWNED Value list = before_pass(t, t->vm->heap.pools->used) ? list_new(t) : VALUE_ERROR;
    if (!list) return VALUE_ERROR;
    walk.t = t;
    walk.list = list;
    object_untrack(as_object(list));
    heap_visit_containers(t->vm, OBJECT_TRACKED, &walk.visitor);
    object_track(as_object(list));
    return error_pending(t) || !poll_after(t, list_length(list)) ? VALUE_ERROR : take(&list);
}

FUNCTION(gc_get_count, "get_count",
         "Return the number of young objects, and of young collections since a full one.") {
    size_t young = count_containers(t, OBJECT_YOUNG, OBJECT_YOUNG);
    return TUPLE(t, SMALL_INT(young), SMALL_INT(collector_of(t)->young_since_full), SMALL_INT(0));
}

FUNCTION(gc_get_objects, "get_objects", "List the tracked objects, of one generation or of all.",
         ARG_OR(Value, generation, VALUE_NONE)) {
    ptrdiff_t number = -1;
    if (generation != VALUE_NONE && !has_index(generation)) {
        return raise_type_error(t, "argument should be integer or None, not '%T'", generation);
    }
    if (generation != VALUE_NONE && !index_to_size(t, generation, &overflow_error_type, &number))
        return VALUE_ERROR;
    if (!AUDIT(t, "gc.get_objects", small_int(MAX(MIN(number, INT32_MAX), INT32_MIN)))) return VALUE_ERROR;
    if (number >= GENERATION_COUNT) {
        return raise_value_error(
            t, "generation parameter must be less than the number of available generations (%d)",
            GENERATION_COUNT);
    }
    if (number < -1) return raise_value_error(t, "generation parameter cannot be negative");
    if (number == 1) return list_new(t);
    uint8_t mask = number < 0 ? OBJECT_MARK_B : OBJECT_MARK_B | OBJECT_YOUNG;
    return list_containers(
        t, (Walk){.visitor = {append_object}, .mask = mask, .flags = number == 0 ? OBJECT_YOUNG : 0});
}

static void look_for_targets(Visitor *visitor, Value referent) {
    Walk *walk = (Walk *)visitor;
    for (size_t i = 0; i < walk->targets.count; i++) walk->is_hit |= walk->targets.items[i] == referent;
}

static void append_if_referrer(Visitor *visitor, Value object) {
    Walk search = {.visitor = {look_for_targets}, .targets = ((Walk *)visitor)->targets};
    object_traverse(object, &search.visitor);
    if (search.is_hit) append_object(visitor, object);
}

static bool audit_objects(Thread *t, const char *event, Rest objects) {
    if (!audit_has_hooks(t)) return true;
    OWNED Value tuple = tuple_from_values(t, objects.items, objects.count);
    return tuple && AUDIT(t, event, tuple);
}

FUNCTION(gc_get_referrers, "get_referrers", "List the tracked objects that refer to any of these.",
         REST(objs)) {
    if (!audit_objects(t, "gc.get_referrers", objs)) return VALUE_ERROR;
    return list_containers(t,
                           (Walk){.visitor = {append_if_referrer}, .mask = OBJECT_MARK_B, .targets = objs});
}

// A traversal passes over immediates, which to Python are referents like any other.
static bool append_referents(Walk *walk, Value object) {
    Thread *t = walk->t;
    if (is_exact_list(object) || is_exact_tuple(object)) {
        const Value *items = is_list(object) ? list_items(object) : tuple_items(object);
        for (size_t i = is_list(object) ? list_length(object) : tuple_length(object); i-- > 0;) {
            if (items[i] && !list_append(t, walk->list, items[i])) return false;
        }
    } else if (is_exact_dict(object)) {
        for (DictCursor at = {0}; dict_next(object, &at);) {
            if (!list_append(t, walk->list, at.value)) return false;
            if (!is_exact_str(at.key) && !list_append(t, walk->list, at.key)) return false;
        }
    } else if (is_pointer(object) && as_object(object)->refcount >= 0 && type_has(object, TYPE_CONTAINER)) {
        object_traverse(object, &walk->visitor);
    }
    return !error_pending(t);
}

FUNCTION(gc_get_referents, "get_referents", "List what these objects refer to.", REST(objs)) {
    OWNED Value list = audit_objects(t, "gc.get_referents", objs) ? list_new(t) : VALUE_ERROR;
    Walk walk = {.visitor = {append_object}, .t = t, .list = list};
    for (size_t i = 0; list && i < objs.count; i++) {
        if (!append_referents(&walk, objs.items[i]) || !poll_step(t)) return VALUE_ERROR;
    }
    return take(&list);
}

static bool has_any_flag(Value v, uint8_t flags) { return is_pointer(v) && (as_object(v)->flags & flags); }

FUNCTION(gc_is_tracked, "is_tracked", "Tell whether the collector knows the object.", POS(Value, obj)) {
    return bool_from(has_any_flag(obj, OBJECT_TRACKED | OBJECT_MARK_B));
}

FUNCTION(gc_is_finalized, "is_finalized", "Tell whether the object's finaliser has run.", POS(Value, obj)) {
    return bool_from(has_any_flag(obj, OBJECT_FINALIZED));
}

// ---- Freezing

static void freeze(Visitor *visitor, Value v) {
    if (object_is_garbage(as_object(v))) return;
    object_untrack(as_object(v));
    as_object(v)->bits |= OBJECT_MARK_B;
}

static void unfreeze(Visitor *visitor, Value v) {
    if (object_is_frozen(as_object(v))) as_object(v)->bits ^= OBJECT_MARK_B | OBJECT_TRACKED;
}

FUNCTION(gc_freeze, "freeze", "Make later collections pass over every object that is tracked now.") {
    heap_visit_containers(t->vm, OBJECT_TRACKED, &(Visitor){freeze});
    return VALUE_NONE;
}

FUNCTION(gc_unfreeze, "unfreeze", "Return the frozen objects to the old generation.") {
    heap_visit_containers(t->vm, OBJECT_MARK_B, &(Visitor){unfreeze});
    return VALUE_NONE;
}

FUNCTION(gc_get_freeze_count, "get_freeze_count", "Count the frozen objects.") {
    return small_int((int64_t)count_containers(t, OBJECT_TRACKED | OBJECT_MARK_B, OBJECT_MARK_B));
}

static bool add_shared_list(Thread *t, Value module, const char *name, Value *list) {
    if (!*list) *list = list_new(t);
    return module_add_steal(t, module, name, retain(*list));
}

static bool fill_gc(Thread *t, Value module) {
    static const IntConstant flags[] = {
        {"DEBUG_STATS", COLLECTOR_DEBUG_STATS},
        {"DEBUG_COLLECTABLE", COLLECTOR_DEBUG_COLLECTABLE},
        {"DEBUG_UNCOLLECTABLE", COLLECTOR_DEBUG_UNCOLLECTABLE},
        {"DEBUG_SAVEALL", COLLECTOR_DEBUG_SAVE_ALL},
        {"DEBUG_LEAK",
         COLLECTOR_DEBUG_COLLECTABLE | COLLECTOR_DEBUG_UNCOLLECTABLE | COLLECTOR_DEBUG_SAVE_ALL},
    };
    return add_shared_list(t, module, "garbage", &collector_of(t)->garbage) &&
           add_shared_list(t, module, "callbacks", &collector_of(t)->callbacks) &&
           module_add_ints(t, module, flags, COUNT_OF(flags));
}

MODULE(gc, .doc = "The collector of reference cycles.",
       .functions = METHODS(&gc_enable_method, &gc_disable_method, &gc_is_enabled_method,
                            &gc_set_debug_method, &gc_get_debug_method, &gc_get_count_method,
                            &gc_set_threshold_method, &gc_get_threshold_method, &gc_collect_method,
                            &gc_get_objects_method, &gc_get_stats_method, &gc_is_tracked_method,
                            &gc_is_finalized_method, &gc_get_referrers_method, &gc_get_referents_method,
                            &gc_freeze_method, &gc_unfreeze_method, &gc_get_freeze_count_method),
       .fill = fill_gc);
