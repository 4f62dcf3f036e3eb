// The whole heap: counting objects, finding the way to one, and the state of the pools.
//
// A search borrows the collector's OBJECT_MARK_A for "seen". It makes no object and runs no Python code
// until it has taken every mark off again.
#include "model/address_map.h"
#include "model/heap/census.h"
#include "model/heap/collector.h"
#include "model/heap/pools.h"
#include "modules/objects/objects.h"
#include "vm/frame.h"

enum { WALKED_FLAGS = OBJECT_TRACKED | OBJECT_MARK_B, POLL_PERIOD = 1 << 12 };

// ---- Searches

typedef struct Search {
    Visitor visitor;
    Thread *t;
    Value *seen;  // In the order found. Each is marked.
    size_t count, capacity;
    size_t turns;
    bool has_failed;
} Search;

static COLD bool search_grow(Search *search) {
    size_t capacity = search->capacity * 2 + 1024;
    Value *seen = search->has_failed
                      ? NULL
                      : memory_resize(search->t, search->seen, array_size(0, capacity, sizeof(Value)));
    search->has_failed = !seen;
    if (!seen) return false;
    search->seen = seen;
    search->capacity = capacity;
    return true;
}

static ALWAYS_INLINE void search_add(Search *search, Value v) {
    Object *object = as_object(v);
    if (object->refcount < 0 || (object->flags & OBJECT_MARK_A)) return;
    if (search->count == search->capacity && !search_grow(search)) return;
    object->bits |= OBJECT_MARK_A;
    search->seen[search->count++] = v;
}

static bool search_may_go_on(Search *search) {
    if (++search->turns % POLL_PERIOD == 0 && !search->has_failed)
        search->has_failed = !poll_for_stop(search->t, POLL_PERIOD);
    return !search->has_failed;
}

// Leaves `seen`, for the caller to read and free.
static void search_unmark(const Search *search) {
    for (size_t i = 0; i < search->count; i++) as_object(search->seen[i])->bits &= ~OBJECT_MARK_A;
}

static void add_visited(Visitor *visitor, Value v) { search_add((Search *)visitor, v); }

// ---- Every object

// The pools can list containers. Any other object is found through a container or a frame.
typedef struct Survey {
    Search search;
    void (*take_note)(struct Survey *survey, Value object);
    const Type *ignored;  // Its instances are left out, with what only they hold.
} Survey;

static void add_if_unlisted(Visitor *visitor, Value v) {
    if (!(as_object(v)->flags & WALKED_FLAGS)) search_add((Search *)visitor, v);
}

static void survey_object(Visitor *visitor, Value object) {
    Survey *survey = (Survey *)visitor;
    if (as_object(object)->type == survey->ignored || !search_may_go_on(&survey->search)) return;
    survey->take_note(survey, object);
    visitor->visit = add_if_unlisted;
    traverse_with(object, visitor, add_if_unlisted);
    visitor->visit = survey_object;
}

static bool survey_heap(Thread *t, Survey *survey) {
    Search *search = &survey->search;
    *search = (Search){.visitor = {add_if_unlisted}, .t = t};
    for (const Thread *thread = t->vm->main_thread; thread; thread = thread->next) {
        for (const Frame *frame = thread->frame; frame; frame = frame->previous) {
            for (size_t i = 0; i < frame->local_count; i++) visit(&search->visitor, frame->registers[i]);
        }
    }
    search->visitor.visit = survey_object;
    heap_visit_containers(t->vm, WALKED_FLAGS, &search->visitor);
    for (size_t i = 0; i < search->count; i++) survey_object(&search->visitor, search->seen[i]);
    search_unmark(search);
    memory_free(search->seen);
    return !search->has_failed;
}

typedef struct Tally {
    size_t count, bytes;
} Tally;

typedef struct Census {
    Survey survey;
    AddressMap tallies;  // By type.
} Census;

static void count_object(Survey *survey, Value object) {
    AddressMap *tallies = &((Census *)survey)->tallies;
    Tally *tally = address_map_get(tallies, type_of(object));
    if (!tally) tally = address_map_add(survey->search.t, tallies, type_of(object), sizeof(Tally));
    if (tally) *tally = (Tally){tally->count + 1, tally->bytes + object_bytes(object)};
    survey->search.has_failed |= !tally;
}

FUNCTION(objects_census, "census", "List (type, count, bytes), leaving out the instances of one type.",
         POS(Value, ignored)) {
    Census census = {.survey = {.take_note = count_object, .ignored = as_type(ignored)}};
    OWNED Value rows = survey_heap(t, &census.survey) ? list_new(t) : VALUE_ERROR;
    for (size_t i = 0; rows && i < census.tallies.capacity; i++) {
        const Tally *tally = census.tallies.entries[i].value;
        if (!tally) continue;
        Value row = TUPLE(t, as_value(census.tallies.entries[i].key), SMALL_INT(tally->count),
                          SMALL_INT(tally->bytes));
        if (!list_append_steal(t, rows, row)) clear(&rows);
    }
    address_map_free(&census.tallies);
    return take(&rows);
}

typedef struct Sample {
    Survey survey;
    const Type *type;
    Value list;
    size_t limit;
} Sample;

static void sample_object(Survey *survey, Value object) {
    Sample *sample = (Sample *)survey;
    if ((sample->type && type_of(object) != sample->type) || list_length(sample->list) >= sample->limit ||
        object == sample->list)
        return;
    if (object_is_garbage(as_object(object))) return;
    survey->search.has_failed |= !list_append(survey->search.t, sample->list, object);
}

FUNCTION(objects_instances, "instances",
         "List up to limit objects of exactly this type, or with None of any.", POS(Value, cls),
         POS(Size, limit)) {
    OWNED Value list = list_new(t);
    if (!list) return VALUE_ERROR;
    Sample sample = {
        {.take_note = sample_object}, cls == VALUE_NONE ? NULL : as_type(cls), list, (size_t)MAX(limit, 0)};
    // The list grows during the walk, so the walk must not enter it.
    object_untrack(as_object(list));
    bool is_done = survey_heap(t, &sample.survey);
    object_track(as_object(list));
    return is_done ? take(&list) : VALUE_ERROR;
}

// ---- The way to one object

typedef struct Pursuit {
    Search search;
    Value target;
    bool is_found;
} Pursuit;

static void pursue(Visitor *visitor, Value v) {
    Pursuit *pursuit = (Pursuit *)visitor;
    const Type *type = as_object(v)->type;
    pursuit->is_found |= v == pursuit->target;
    if (type != &str_type && type != &int_type && type != &float_type) search_add(&pursuit->search, v);
}

static void look_for_target(Visitor *visitor, Value v) {
    ((Pursuit *)visitor)->is_found |= v == ((Pursuit *)visitor)->target;
}

// The search is breadth first, so the first object that refers to another is the one that led to it.
// `levels` lists where each distance from the roots starts in `seen`; `last` refers to the target.
static Value retrace(Thread *t, Pursuit *pursuit, const Buffer *levels, size_t last) {
    const size_t *starts = (const size_t *)levels->data;
    size_t depth = levels->size / sizeof(size_t);
    Value chain = tuple_new(t, depth + 1);
    if (!chain) return VALUE_ERROR;
    tuple_items(chain)[depth] = retain(pursuit->target);
    pursuit->search.visitor.visit = look_for_target;
    for (size_t at = last; depth-- > 0;) {
        pursuit->target = tuple_items(chain)[depth] = retain(pursuit->search.seen[at]);
        pursuit->is_found = false;
        for (size_t i = depth ? starts[depth - 1] : 0; depth && !pursuit->is_found; i++) {
            traverse_with(pursuit->search.seen[at = i], &pursuit->search.visitor, look_for_target);
        }
    }
    return chain;
}

FUNCTION(objects_chain, "chain",
         "Return the shortest tuple of objects from one in the list of roots to the target, or None.",
         POS(Value, roots), POS(Value, target)) {
    if (!is_list(roots)) return raise_type_error(t, "roots must be a list, not %T", roots);
    Pursuit pursuit = {{.visitor = {pursue}, .t = t}, target, false};
    Search *search = &pursuit.search;
    for (size_t i = 0; i < list_length(roots); i++) visit(&search->visitor, list_peek(roots, i));
    BUFFER(levels, &t->allocator);
    size_t next = 0;
    for (size_t level_end = 0; !pursuit.is_found && next < search->count && search_may_go_on(search);
         next++) {
        if (next == level_end) {
            buffer_append(&levels, &next, sizeof next);
            level_end = search->count;
        }
        traverse_with(search->seen[next], &search->visitor, pursue);
    }
    search_unmark(search);
    SCOPED_MEMORY Value *seen = search->seen;
    if (search->has_failed || levels.failed) return VALUE_ERROR;
    return pursuit.is_found && seen ? retrace(t, &pursuit, &levels, next - 1) : VALUE_NONE;
}

static void subtract_one(Visitor *visitor, Value v) {
    if (as_object(v)->flags & OBJECT_MARK_A) as_object(v)->refcount--;
}
static void add_one(Visitor *visitor, Value v) {
    if (as_object(v)->flags & OBJECT_MARK_A) as_object(v)->refcount++;
}

FUNCTION(objects_held_from_outside, "held_from_outside",
         "List the containers that something other than a container refers to.") {
    Search search = {.visitor = {add_visited}, .t = t};
    heap_visit_containers(t->vm, WALKED_FLAGS, &search.visitor);
    SCOPED_MEMORY Value *all = search.seen;
    SCOPED_MEMORY bool *is_held = search.has_failed ? NULL : memory_allocate(t, search.count + 1);
    for (size_t i = 0; is_held && i < search.count; i++) object_traverse(all[i], &(Visitor){subtract_one});
    for (size_t i = 0; is_held && i < search.count; i++) is_held[i] = as_object(all[i])->refcount > 0;
    for (size_t i = 0; is_held && i < search.count; i++) object_traverse(all[i], &(Visitor){add_one});
    search_unmark(&search);
    OWNED Value list = is_held ? list_new(t) : VALUE_ERROR;
    for (size_t i = 0; list && i < search.count; i++) {
        if (is_held[i] && !object_is_garbage(as_object(all[i])) && !list_append(t, list, all[i]))
            return VALUE_ERROR;
    }
    return take(&list);
}

// ---- Pools

FUNCTION(objects_pools, "pools",
         "Return a list of (cell size, is for containers, pages, used, free), and the count and bytes of "
         "larger blocks.") {
    HeapUse census;
    heap_take_census(t->vm, &census);
    OWNED Value rows = list_new(t);
    for (size_t i = 0; rows && i < COUNT_OF(census.cells) * POOL_COUNT; i++) {
        PoolUse use = census.cells[i / POOL_COUNT][i % POOL_COUNT];
        if (use.pages == 0) continue;
        Value row =
            TUPLE(t, SMALL_INT(i / POOL_COUNT * CELL_UNIT), bool_from(i % POOL_COUNT == POOL_CONTAINERS),
                  SMALL_INT(use.pages), SMALL_INT(use.used), SMALL_INT(use.free));
        if (!list_append_steal(t, rows, row)) return VALUE_ERROR;
    }
    return rows ? TUPLE(t, rows, SMALL_INT(census.large_count), SMALL_INT(census.large_size)) : VALUE_ERROR;
}
