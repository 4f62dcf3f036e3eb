// Checkpoints. All of an interpreter's state is in its heap or its table of resources, so little else is
// needed.
#include "api/api.h"
#include "jit/jit.h"
#include "model/heap/collector.h"
#include "model/heap/pools.h"
#include "vm/gate.h"

static void drop_checkpoint(Ouro *ouro) {
    HeapCopy *copy = ouro->lasting.checkpoint;
    if (!copy) return;
    ouro->lasting.checkpoint = NULL;
    heap_copy_free(copy);
    resources_drop_checkpoint(ouro->thread->vm);
}

// Brings the interpreter to a state that does not depend on anything outside the heap.
static bool come_to_rest(Thread *t) {
    if (t->vm->main_thread->next)
        return raise_runtime_error(t, "the script has threads that are still running");
    threads_finish(t);
    jit_rest(t);
    alarm_cancel(&t->vm->limits->alarm);
    return true;
}

bool ouro_checkpoint(Ouro *ouro) {
    ENTER(ouro);
    if (!check_outermost(caller, "make a checkpoint") || !begin_run(caller)) return false;
    if (t->vm->extra->signals)
        return raise_runtime_error(t, "an interpreter that handles signals cannot make a checkpoint");
    caught_error_clear(ouro);
    collect(t, OLDEST_GENERATION);
    if (!end_run(t, true) || !come_to_rest(t)) return false;
    if (!resources_can_checkpoint(t->vm)) {
        return raise_runtime_error(
            t, "a checkpoint cannot hold an open file, or another outside resource that can change");
    }
    drop_checkpoint(ouro);
    ouro->lasting.checkpoint = heap_copy(t->vm);
    if (!ouro->lasting.checkpoint) return raise_memory_error(t);
    resources_checkpoint(t->vm);
    return true;
}

// What belongs to the host and its thread stays as it is now.
static void restore(Ouro *ouro) {
    Thread *t = ouro->thread;
    Lasting lasting = ouro->lasting;
    Thread thread = *t;
    ThreadExtra extra = *t->extra;
    uint64_t steps = vm_steps_used(t->vm);
    resources_roll_back(t->vm);
    heap_restore(t->vm, lasting.checkpoint);
    ouro->lasting = lasting;
    t->ident = thread.ident;
    t->allocator = thread.allocator;
    *t->extra = extra;
    t->vm->limits->steps = steps;
    t->steps_counted = t->steps;
    t->vm->limits->stop = STOP_NONE;
    ouro_set_limits(ouro, &lasting.limits);
}

// Otherwise every run after a rollback would draw the same numbers.
static bool reseed_random(Thread *t) {
    OWNED Value module = retain(dict_peek_name(t->vm->modules, NAME(random)));
    OWNED Value generator = VALUE_EMPTY;
    int found = module ? find_attribute(t, module, NAME(_inst), &generator) : 0;
    return found > 0 ? succeeded(call_method0(t, generator, NAME(seed))) : !found;
}

bool ouro_rollback(Ouro *ouro) {
    ENTER(ouro);
    if (!check_outermost(caller, "roll back")) return false;
    if (!ouro->lasting.checkpoint) return raise_runtime_error(t, "there is no checkpoint");
    threads_stop(t);
    if (!come_to_rest(t)) return false;
    restore(ouro);
    return reseed_random(t);
}

void ouro_drop_checkpoint(Ouro *ouro) {
    ENTER(ouro);
    drop_checkpoint(ouro);
}
