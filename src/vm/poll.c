// Polls, and the limits that they enforce.
//
// A thread attends every POLL_INTERVAL steps whether or not anyone has asked, which costs next to nothing.
// Steps differ in length, so a deadline also has the watchdog ask on time.
#include <math.h>
#include <time.h>

#include "model/heap/collector.h"
#include "model/heap/pools.h"
#include "model/passes.h"
#include "types/exceptions/families.h"
#include "vm/frame.h"
#include "vm/library.h"
#include "vm/runtime.h"
#include "vm/settings.h"

enum {
    POLL_INTERVAL = 1 << 13,
    UNWATCHED_POLL_INTERVAL = 64,
    TRIM_INTERVAL = NANOSECONDS_PER_SECOND / 2,
    WORTH_TRIMMING = 1 << 20
};

int64_t clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
}

static void ask_for_attention(Thread *t) { atomic_store_explicit(&t->poll_at, 0, memory_order_relaxed); }

// ---- Stops

typedef struct Stop {
    Exception base;
    StopReason reason;
} Stop;

static Value stop_construct(Thread *t, Value self, const Value *args, size_t count, Value names) {
    return exception_allocate(t, as_type(self), args, count);
}

static const Type stop_type = {
    STATIC_TYPE(stop_type, "ouro.Stop"),
    .base = &base_exception_type,
    .flags = TYPE_CONTAINER | TYPE_IS_EXCEPTION,
    .size = sizeof(Stop),
    .dict_offset = offsetof(Exception, dict),
    .construct = stop_construct,
    .repr = exception_repr,
    .str = exception_str,
    .doc = "The host has stopped the program.",
};

static bool raise_stop(Thread *t) {
    static const char *const messages[] = {
        [STOP_DEADLINE] = "the time limit was reached",
        [STOP_STEPS] = "the step limit was reached",
        [STOP_INTERRUPT] = "the host interrupted the program",
    };
    Limits *limits = t->vm->limits;
    ask_for_attention(t);
    if (!limits->stop_exception) {
        threads_unpark_all(t->vm);
        memory_exempt_begin(t);
        raise_error(t, &stop_type, "%s", messages[limits->stop]);
        memory_exempt_end(t);
        limits->stop_exception = error_take(t);
        if (is_exactly(limits->stop_exception, &stop_type))
            ((Stop *)limits->stop_exception)->reason = limits->stop;
    }
    error_restore_steal(t, retain(limits->stop_exception));
    return false;
}

static bool is_within_limits(Thread *t) {
    Limits *limits = t->vm->limits;
    limits->steps += t->steps - t->steps_counted;
    t->steps_counted = t->steps;
    if (!limits->stop && limits->steps >= limits->last_step) limits->stop = STOP_STEPS;
    if (!limits->stop && limits->deadline != NEVER && clock_now() >= limits->deadline)
        limits->stop = STOP_DEADLINE;
    return !limits->stop;
}

static bool check_limits(Thread *t) { return is_within_limits(t) || raise_stop(t); }

// An interrupt counts only once a poll has seen it, so that this changes at polls alone.
bool thread_is_stopping(const Thread *t) { return t->vm->limits->stop_exception != VALUE_EMPTY; }

bool poll_for_stop(Thread *t, size_t steps) {
    t->steps += steps;
    if (likely(t->steps < atomic_load_explicit(&t->poll_at, memory_order_relaxed))) return true;
    // `poll_at` stays where it is, for the next full poll; meanwhile the clock is not read at every call.
    const Limits *limits = t->vm->limits;
    uint64_t uncounted = t->steps - t->steps_counted;
    bool is_due =
        limits->stop ||
        (limits->deadline != NEVER && !limits->alarm.is_listed && uncounted >= UNWATCHED_POLL_INTERVAL) ||
        uncounted >= POLL_INTERVAL || limits->steps + uncounted >= limits->last_step;
    return !is_due || check_limits(t);
}

double thread_time_left(const Thread *t) {
    const Limits *limits = t->vm->limits;
    if (limits->stop) return 0;
    if (limits->deadline == NEVER) return INFINITY;
    return fmax(0, (double)(limits->deadline - clock_now()) / NANOSECONDS_PER_SECOND);
}

bool thread_allows_time(Thread *t, double seconds) {
    const double tolerance = 0.006;
    const Limits *limits = t->vm->limits;
    if (seconds <= tolerance || t->vm->heap.pools->exemptions || seconds <= thread_time_left(t) + tolerance)
        return true;
    // In naps, so as to notice an interrupt.
    while (!limits->stop && clock_now() < limits->deadline)
        nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_PER_SECOND / 2000}, NULL);
    return check_limits(t);
}

// ---- Polls

static void trim_if_due(VM *vm) {
    if (vm->heap.pools->idle < WORTH_TRIMMING) return;
    int64_t now = clock_now();
    if (now < vm->extra->next_trim) return;
    vm->extra->next_trim = now + TRIM_INTERVAL;
    heap_trim(vm->heap.pools);
}

void vm_let_library_rest(VM *vm) {
    size_t used = vm->heap.pools->used;
    vm->extra->next_library_rest = used + MAX(used / 8, (size_t)WORTH_TRIMMING);
}

static void rest_library_if_due(VM *vm) {
    if (!vm->extra->next_library_rest || vm->heap.pools->used < vm->extra->next_library_rest) return;
    library_rest();
    vm_let_library_rest(vm);
}

static void stress_collector(Thread *t) {
    VMExtra *extra = t->vm->extra;
    ask_for_attention(t);
    if (extra->polls_until_stress-- > 1) return;
    extra->polls_until_stress = t->vm->collector->stress_period;
    collect_for_stress(t);
}

// With no watchdog, the clock must be read often.
static void schedule_poll(Thread *t) {
    Limits *limits = t->vm->limits;
    uint64_t interval = MIN((uint64_t)POLL_INTERVAL, limits->last_step - limits->steps);
    t->poll_at = t->steps + interval;
    if (limits->stop) return ask_for_attention(t);
    if (limits->deadline == NEVER || alarm_set(&limits->alarm, limits->deadline, &t->poll_at)) return;
    if (t->poll_at) t->poll_at = t->steps + MIN(interval, (uint64_t)UNWATCHED_POLL_INTERVAL);
}

// Whoever needs something done zeroes `poll_at`. Thread switches need a real poll each time.
bool thread_skip_poll(Thread *t) {
    VM *vm = t->vm;
    uint64_t due = atomic_load_explicit(&t->poll_at, memory_order_relaxed);
    if (!due || vm->limits->stop || vm_steps_used(vm) + POLL_INTERVAL >= vm->limits->last_step ||
        vm->main_thread->next)
        return false;
    // On a busy machine the watchdog itself may be late.
    const Limits *limits = vm->limits;
    if (limits->deadline != NEVER && (!limits->alarm.is_listed || clock_now() >= limits->deadline))
        return false;
    trim_if_due(vm);
    return atomic_compare_exchange_strong(&t->poll_at, &due, t->steps + POLL_INTERVAL);
}

bool refuse_while_quiet(Thread *t) { return raise_with(t, &system_error_type, VALUE_EMPTY); }

bool thread_attend(Thread *t) {
    VM *vm = t->vm;
    if (t->is_quiet) return poll_for_stop(t, 0);
    if (!check_limits(t)) return false;
    schedule_poll(t);

    if (vm->collector->stress_period) stress_collector(t);
    collect_if_wanted(t);
    trim_if_due(vm);
    rest_library_if_due(vm);
    if (thread_is_due_to_yield(t)) {
        thread_leave_vm(t);
        thread_enter_vm(t);
    }
    if (thread_is_stopping(t)) return raise_stop(t);
    return signals_run_handlers(t);
}

// ---- What the host sets

static void limits_changed(VM *vm) {
    const Limits *limits = vm->limits;
    // Any host but the command may interrupt, at any time.
    vm->limited = vm_settings(vm)->grants != OURO_GRANT_EVERYTHING || limits->deadline != NEVER ||
                  limits->last_step != UINT64_MAX || vm->heap.pools->limit != SIZE_MAX;
    ask_for_attention(vm->running);
}

void vm_limit_memory(VM *vm, size_t bytes) {
    vm->heap.pools->limit = bytes ? bytes : SIZE_MAX;
    vm->heap.pools->in_reserve = false;
    collector_schedule(vm);
    limits_changed(vm);
}

void vm_limit_time(VM *vm, double seconds) {
    const double longest = 1e9;
    vm->limits->deadline =
        seconds > 0 && seconds < longest ? clock_now() + (int64_t)(seconds * NANOSECONDS_PER_SECOND) : NEVER;
    if (vm->limits->deadline != NEVER)
        alarm_set(&vm->limits->alarm, vm->limits->deadline, &vm->running->poll_at);
    limits_changed(vm);
}

void vm_limit_steps(VM *vm, uint64_t steps) {
    if (!steps || add_overflows(vm_steps_used(vm), steps, &vm->limits->last_step))
        vm->limits->last_step = UINT64_MAX;
    limits_changed(vm);
}

void vm_interrupt(VM *vm) {
    StopReason none = STOP_NONE;
    atomic_compare_exchange_strong(&vm->limits->stop, &none, STOP_INTERRUPT);
    ask_for_attention(vm->main_thread);
    thread_unpark(vm->main_thread);
}

StopReason stop_reason_of(Value exception) {
    return is_exactly(exception, &stop_type) ? ((Stop *)exception)->reason : STOP_NONE;
}

static void empty_frames(Thread *t, Exception *exception) {
    clear(&exception->context);
    OWNED Value entry = retain(exception->traceback);
    for (; entry; replace(&entry, ((Traceback *)entry)->next)) {
        release(call_method0(t, ((Traceback *)entry)->frame, NAME(clear)));
        error_clear(t);
    }
}

void vm_resume(Thread *t) {
    Limits *limits = t->vm->limits;
    if (!limits->stop) return;
    threads_stop(t);
    // While the stop still holds: its traceback keeps frames alive, whose objects' finalisers must not run.
    error_clear(t);
    if (limits->stop_exception) empty_frames(t, as_exception(limits->stop_exception));
    clear(&limits->stop_exception);
    if (limits->stop == STOP_DEADLINE) limits->deadline = NEVER;
    if (limits->stop == STOP_STEPS) limits->last_step = UINT64_MAX;
    limits->stop = STOP_NONE;
    limits_changed(t->vm);
}

size_t vm_memory_used(const VM *vm) { return heap_used_in_all(vm->heap.pools); }

uint64_t vm_steps_used(const VM *vm) {
    return vm->limits->steps + vm->running->steps - vm->running->steps_counted;
}

void vm_stress_collector(VM *vm, unsigned period) {
    vm->collector->stress_period = period;
    ask_for_attention(vm->running);
}

void vm_fail_allocation(VM *vm, uint64_t number) {
    vm->heap.pools->allocations_until_failure = number;
    heap_watch(vm, number != 0);
}

uint64_t vm_allocations_until_failure(const VM *vm) { return vm->heap.pools->allocations_until_failure; }
