// Making a VM, and giving back its memory. finalize.c ends the program that ran in it.
#include <pthread.h>
#include <stdlib.h>
#include <sys/random.h>

#include "jit/jit.h"
#include "model/heap/collector.h"
#include "model/heap/pools.h"
#include "model/lookup.h"
#include "types/builtin_types.h"
#include "types/str_life.h"
#include "types/weakref.h"
#include "vm/gate.h"
#include "vm/import.h"
#include "vm/import/native_modules.h"
#include "vm/monitoring/monitoring.h"
#include "vm/runtime.h"

enum {
    DEFAULT_RECURSION_LIMIT = 1000,
    DEFAULT_INT_MAX_STR_DIGITS = 4300,
    DEFAULT_SWITCH_INTERVAL = 5 * 1000 * 1000,
};

static bool start_builtins(Thread *t) {
    VM *vm = t->vm;
    OWNED Value module = module_from_definition(t, native_module_named(SPAN("builtins")));
    vm->modules = module ? dict_new(t) : VALUE_ERROR;
    if (!vm->modules) return false;
    vm->builtins = retain(module_dict_peek(module));
    return dict_set(t, vm->modules, NAME(builtins), module);
}

static bool start(Thread *t) {
    VM *vm = t->vm;
    vm->extra = memory_allocate_zeroed(t, sizeof *vm->extra);
    if (!vm->extra || !thread_start(t, t)) return false;
    vm->limits = &vm->extra->limits;
    vm->limits->deadline = NEVER;
    vm->limits->last_step = UINT64_MAX;
    vm->extra->switch_interval = DEFAULT_SWITCH_INTERVAL;
#ifdef OURO_SANITIZE
    vm_check_leaks(vm);
#endif
    vm_enter(t);
    if (!collector_start(t) || !types_start(t)) return false;
    vm->spare_memory_error = call0(t, as_value(&memory_error_type));
    return vm->spare_memory_error && start_builtins(t);
}

// The key of string hashes belongs to the process, since its VMs share the static strs.
static void choose_random_key(void) {
    uint64_t seed = (uint64_t)clock_now();
    if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) != sizeof seed) seed ^= (uintptr_t)&seed;
    str_start_process(seed);
}

static void choose_key_by_environment(void) {
    const char *fixed = getenv("PYTHONHASHSEED");
    if (fixed && *fixed >= '0' && *fixed <= '9') {
        str_start_process(strtoull(fixed, NULL, 10));
    } else {
        choose_random_key();
    }
}

Thread *vm_new(bool obeys_hash_seed) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, obeys_hash_seed ? choose_key_by_environment : choose_random_key);
    VM *vm = heap_new();
    if (!vm) return NULL;
    Thread *t = vm->running = vm->main_thread;
    t->vm = vm;
    vm->recursion_limit = DEFAULT_RECURSION_LIMIT;
    vm->int_max_str_digits = DEFAULT_INT_MAX_STR_DIGITS;
    if (start(t)) return t;
    heap_delete(vm);
    return NULL;
}

void vm_check_leaks(VM *vm) { vm->extra->checks_leaks = true; }

static void collect_everything(Thread *t) {
    while (collect(t, OLDEST_GENERATION)) continue;
}

// Each of these is made when it is first used, which a late finaliser may do again.
static void release_services(Thread *t) {
    clear(&t->vm->extra->unraisable_arguments_class);
    clear(&t->vm->extra->host_sources);
    warnings_finish(t);
    codecs_finish(t);
    imports_finish(t);
    thread_clear(t);
    collect_everything(t);
}

// Lets go of everything piece by piece, so that whatever remains is a leak.
static void release_everything(Thread *t) {
    VM *vm = t->vm;
    vm->collector->debug = 0;
    clear(&vm->collector->callbacks);
    clear(&vm->collector->garbage);
    clear(&vm->extra->exit_callbacks);
    monitoring_finish(vm);
    release_services(t);
    // Finalisers look in these dicts, so they are emptied before they go.
    dict_clear(vm->modules);
    dict_clear(vm->sys);
    dict_clear(vm->builtins);
    module_states_finish(t);
    release_services(t);
    module_states_finish(t);
    clear(&vm->modules);
    clear(&vm->sys);
    clear(&vm->builtins);
    clear(&vm->limits->stop_exception);
    release_services(t);
    types_finish(t, false);
    collect_everything(t);
    clear(&vm->spare_memory_error);
    types_finish(t, true);
    weak_references_finish(t);
    collector_finish(t);
    jit_finish(t);
    thread_finish(t);
    str_interned_finish(vm);
}

size_t vm_free(Thread *t) {
    VM *vm = t->vm;
    bool checks_leaks =
        vm->extra->checks_leaks && vm->extra->is_finalized && !vm->main_thread->next && !vm->limits->stop;
    vm->finalizing = true;
    jit_rest(t);
    signals_finish(t);
    alarm_cancel(&vm->limits->alarm);
    // A thread that is stuck in a system call may yet write to the heap, so that has to stay. The lock is
    // never released, so the thread gets no further.
    bool can_unmap = threads_stop(t);
    if (can_unmap) threads_finish(t);
    if (checks_leaks) release_everything(t);
    gate_finish(vm);
    if (checks_leaks) memory_free(vm->extra);
    size_t leaks = checks_leaks ? heap_report_leaks(vm) : 0;
    heap_flush_quarantine(vm->heap.pools);
    if (can_unmap) heap_delete(vm);
    return leaks;
}
