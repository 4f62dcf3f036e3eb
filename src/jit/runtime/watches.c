// What the rest of the runtime tells the JIT: changes to the dicts that it depends on, and deaths that must
// wait.
#include "jit/runtime/runtime.h"
#include "model/upcalls.h"
#include "vm/generators/generator.h"

// After this many discards, the only globals that count as constants are those that are called or are
// modules.
enum { MOST_TRUSTING_DISCARDS = 4 };
// For one dict, since each change to it looks at them all.
enum { MOST_WATCHES = 512 };

// ---- Globals

static size_t name_bit(const Jit *jit, Value name) {
    return (size_t)str_hash_value(name) % (sizeof jit->rebound_names * 8);
}

bool is_rebound(const Jit *jit, Value name) {
    size_t bit = name_bit(jit, name);
    return (jit->rebound_names[bit / 64] >> (bit % 64)) & 1;
}

static void mark_rebound(Jit *jit, Value name) {
    size_t bit = name_bit(jit, name);
    jit->rebound_names[bit / 64] |= UINT64_C(1) << (bit % 64);
}

bool jit_allow_rebinding(Thread *t, Value name) {
    Jit *jit = jit_state(t);
    if (!jit || is_rebound(jit, name)) return jit != NULL;
    mark_rebound(jit, name);
    for (const WatchedDict *watched = jit->current ? jit->current->watched : NULL; watched;
         watched = watched->next) {
        for (const Watch *watch = watched->watches; watch; watch = watch->next) {
            if (watch->value && is_rebound(jit, watch->name)) jit_discard(t, "a global is to be rebound");
        }
    }
    return true;
}

static WatchedDict *find_watched(const VM *vm, Value dict) {
    WatchedDict *watched = vm->jit && vm->jit->current ? vm->jit->current->watched : NULL;
    while (watched && watched->dict != dict) watched = watched->next;
    return watched;
}

bool jit_watches(const VM *vm, Value dict) { return find_watched(vm, dict) != NULL; }

static WatchedDict *watch_dict(Thread *t, Generation *generation, Value dict) {
    if (as_object(dict)->flags & OBJECT_SPECIAL) return find_watched(t->vm, dict);
    WatchedDict *watched = arena_allocate(&generation->arena, sizeof *watched);
    if (!watched) return NULL;
    as_object(dict)->bits |= OBJECT_SPECIAL;
    *watched = (WatchedDict){generation->watched, dict, NULL};
    return generation->watched = watched;
}

const Watch *watch_name(Thread *t, Generation *generation, Value dict, Value name) {
    WatchedDict *watched = is_exact_dict(dict) ? watch_dict(t, generation, dict) : NULL;
    if (!watched) return NULL;
    Watch *watch = watched->watches;
    size_t count = 0;
    for (; watch && watch->name != name; watch = watch->next) count++;
    if (watch || count == MOST_WATCHES || !(watch = arena_allocate(&generation->arena, sizeof *watch)))
        return watch;

    const Jit *jit = t->vm->jit;
    const Value *place = dict_place_of_name(dict, name);
    bool is_trusted =
        place && (jit->discard_count < MOST_TRUSTING_DISCARDS || is_callable(*place) || is_module(*place));
    bool is_constant = is_trusted && !is_rebound(jit, name);
    *watch = (Watch){watched->watches, name, is_constant ? *place : VALUE_EMPTY, is_constant ? NULL : place};
    return watched->watches = watch;
}

void unwatch_all(Generation *generation) {
    for (const WatchedDict *watched = generation->watched; watched; watched = watched->next) {
        as_object(watched->dict)->bits &= ~OBJECT_SPECIAL;
    }
}

bool jit_notice_change(Thread *t, Value dict) {
    const WatchedDict *watched = find_watched(t->vm, dict);
    if (!watched) return false;
    for (const Watch *watch = watched->watches; watch; watch = watch->next) {
        const Value *place = dict_place_of_name(dict, watch->name);
        if (watch->value ? place && *place == watch->value : place == watch->place) continue;
        if (watch->value && place) mark_rebound(t->vm->jit, watch->name);
        jit_discard(t, "a global changed");
    }
    return true;
}

// ---- Deaths

// Closing a generator that has no handler, and delegates to nothing, only drops its variables.
static bool dies_quietly(Value object) {
    if (!is_exactly(object, &generator_type)) return false;
    const Generator *generator = as_generator(object);
    return generator->state != GENERATOR_DELEGATING && as_code(generator->code)->body->handler_count == 0 &&
           !(generator->header.flags & OBJECT_WEAKLY_REFERENCED);
}

static bool make_room_to_postpone(Thread *t, Jit *jit) {
    if (jit->postponed_count < jit->postponed_capacity) return true;
    size_t capacity = 2 * jit->postponed_capacity + 16;
    Value pending = error_take(t);
    memory_exempt_begin(t);
    Value *larger = memory_resize(t, jit->postponed, capacity * sizeof(Value));
    memory_exempt_end(t);
    error_restore_steal(t, pending);
    if (!larger) return false;
    jit->postponed = larger;
    jit->postponed_capacity = capacity;
    return true;
}

// If the system has no memory even for the list, the object lives on.
bool jit_postpone_rites(Thread *t, Object *object) {
    if (dies_quietly(as_value(object))) return false;
    Jit *jit = t->vm->jit;
    object->refcount = 1;
    if (make_room_to_postpone(t, jit)) jit->postponed[jit->postponed_count++] = as_value(object);
    if (t->frame) t->frame->state |= FRAME_STALE;
    return true;
}

bool jit_notice_death(Thread *t, Value dict) {
    if (!jit_watches(t->vm, dict)) return true;
    if (t->is_quiet) object_track(as_object(dict));
    if (t->is_quiet) return !jit_postpone_rites(t, as_object(dict));
    jit_discard(t, "a namespace died");
    return true;
}

// A finaliser may run machine code, which starts a list of its own.
void perform_postponed_rites(Thread *t) {
    Jit *jit = t->vm->jit;
    SCOPED_MEMORY Value *objects = jit->postponed;
    size_t count = jit->postponed_count;
    jit->postponed = NULL;
    jit->postponed_count = jit->postponed_capacity = 0;
    for (size_t i = 0; i < count; i++) release(objects[i]);
}
