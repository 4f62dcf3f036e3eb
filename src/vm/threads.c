// Threads, and the lock that lets one of them at a time into a VM.
//
// The lock does not exist until a second thread starts. It is handed over in the order of arrival, so no
// thread starves. Once the VM is finalising, only the thread that does so gets it.
#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include "model/upcalls.h"
#include "vm/interpreter.h"
#include "vm/runtime.h"

enum {
#ifdef OURO_SANITIZE
    STACK_MARGIN = 512 << 10,
#else
    STACK_MARGIN = 160 << 10,  // For what runs between checks, GMP and the C library included.
#endif
    UNKNOWN_STACK_ROOM = 64 << 10,
    LARGEST_STACK = 256 << 20,
    STOP_PATIENCE = NANOSECONDS_PER_SECOND / 10,
};

typedef struct Threads {
    pthread_mutex_t mutex;  // Guards the next three.
    bool is_held;
    Thread *_Atomic first_in_line;
    Thread *last_in_line;
    int64_t held_since;
    pthread_t last_ended;  // It may still be on its way out of our code.
    bool has_ended;
} Threads;

// ---- The lock

static void lock_acquire(Thread *t) {
    Threads *threads = t->vm->threads;
    pthread_mutex_lock(&threads->mutex);
    bool must_wait = threads->is_held;
    threads->is_held = true;
    if (must_wait) {
        t->extra->next_in_line = NULL;
        if (threads->first_in_line) {
            threads->last_in_line->extra->next_in_line = t;
        } else {
            threads->first_in_line = t;
        }
        threads->last_in_line = t;
    }
    pthread_mutex_unlock(&threads->mutex);
    while (must_wait && sem_wait(&t->extra->turn) != 0) continue;
    threads->held_since = 0;
    t->vm->running = t;
}

static void lock_release(Threads *threads) {
    pthread_mutex_lock(&threads->mutex);
    Thread *next = threads->first_in_line;
    threads->is_held = next != NULL;
    if (next) threads->first_in_line = next->extra->next_in_line;
    pthread_mutex_unlock(&threads->mutex);
    if (next) sem_post(&next->extra->turn);
}

void thread_leave_vm(Thread *t) {
    if (likely(!t->vm->threads)) return;
    int error = errno;
    t->extra->has_left = true;
    lock_release(t->vm->threads);
    errno = error;
}

void thread_enter_vm(Thread *t) {
    if (likely(!t->extra->has_left)) return;
    int error = errno;
    t->extra->has_left = false;
    lock_acquire(t);
    // A daemon thread that outlives the program sleeps, and wakes only to unwind.
    while (t->vm->finalizing && t != t->vm->main_thread && !t->vm->limits->stop) {
        lock_release(t->vm->threads);
        sem_wait(&t->extra->wake);
        lock_acquire(t);
    }
    // The poll turns the watchdog to this thread.
    const Limits *limits = t->vm->limits;
    if (limits->stop ||
        (limits->deadline != NEVER && (limits->alarm.poll_at != &t->poll_at || !limits->alarm.is_listed)))
        atomic_store_explicit(&t->poll_at, 0, memory_order_relaxed);
    errno = error;
}

// The turn is timed from when another thread is first seen to wait.
bool thread_is_due_to_yield(const Thread *t) {
    Threads *threads = t->vm->threads;
    if (!threads || !threads->first_in_line) return false;
    int64_t now = clock_now();
    if (!threads->held_since) threads->held_since = now;
    return now - threads->held_since + 1000 >= t->vm->extra->switch_interval;
}

double vm_switch_interval(const VM *vm) {
    return (double)vm->extra->switch_interval / NANOSECONDS_PER_SECOND;
}

void vm_set_switch_interval(VM *vm, double seconds) {
    const double longest = 1e9;
    vm->extra->switch_interval = (int64_t)(MIN(seconds, longest) * NANOSECONDS_PER_SECOND);
}

// ---- Sleeping

static void sleep_outside(Thread *t, int64_t until) {
    struct timespec time = {.tv_sec = until / NANOSECONDS_PER_SECOND,
                            .tv_nsec = until % NANOSECONDS_PER_SECOND};
    thread_leave_vm(t);
    sem_clockwait(&t->extra->wake, CLOCK_MONOTONIC, &time);
    thread_enter_vm(t);
}

bool thread_park(Thread *t, int64_t until) {
    if (!t->vm->limits->stop) sleep_outside(t, MIN(until, t->vm->limits->deadline));
    return thread_attend(t);
}

void thread_unpark(Thread *thread) { sem_post(&thread->extra->wake); }

void threads_unpark_all(const VM *vm) {
    for (Thread *thread = vm->main_thread; thread; thread = thread->next) thread_unpark(thread);
}

// ---- The host's stack

// Asking the C library about the first thread's stack reads /proc, which takes longer than making a VM. The
// kernel puts the program's name at the very top of that stack.
static void find_stack(ThreadExtra *extra) {
    struct rlimit limit;
    pthread_attr_t attributes;
    extra->stack_lowest = extra->stack_highest = NULL;
    if (gettid() == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0) {
        extra->stack_highest = (const char *)getauxval(AT_EXECFN);
        extra->stack_lowest = extra->stack_highest - MIN(limit.rlim_cur, (rlim_t)LARGEST_STACK);
        const char *here = __builtin_frame_address(0);
        if (here > extra->stack_lowest && here < extra->stack_highest) return;
    }
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
    void *lowest;
    size_t size;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    extra->stack_lowest = lowest;
    extra->stack_highest = extra->stack_lowest + size;
}

static void adopt_host_thread(Thread *t) {
    if (thread_is_on_its_stack(t)) return;
    ThreadExtra *extra = t->extra;
    const char *here = __builtin_frame_address(0);
    t->ident = (uint64_t)pthread_self();
    find_stack(extra);
    if (here > extra->stack_lowest && here < extra->stack_highest) {
        size_t size = (size_t)(extra->stack_highest - extra->stack_lowest);
        t->allocator.stack_limit = extra->stack_lowest + MIN((size_t)STACK_MARGIN, size / 2);
        extra->host_thread = __builtin_thread_pointer();
    } else {
        t->allocator.stack_limit = here - UNKNOWN_STACK_ROOM;  // A stack of the host's own making.
        extra->host_thread = NULL;
    }
}

void vm_enter(Thread *t) {
    if (t->entry_depth++) return;
    adopt_host_thread(t);
    thread_enter_vm(t);
}

void vm_leave(Thread *t) {
    if (!--t->entry_depth) thread_leave_vm(t);
}

// ---- The life of a thread

static void *resize_hook(Allocator *allocator, void *memory, size_t size) {
    if (size) return memory_resize((Thread *)allocator, memory, size);
    memory_free(memory);
    return NULL;
}

static bool poll_hook(Allocator *allocator) { return poll_for_stop((Thread *)allocator, 1024); }

static void thread_set_up(VM *vm, Thread *thread, ThreadExtra *extra) {
    thread->vm = vm;
    thread->allocator = (Allocator){.resize = resize_hook, .poll = poll_hook};
    thread->handled = &thread->outermost_handled;
    thread->calls_left = vm->recursion_limit;
    thread->extra = extra;
    sem_init(&extra->wake, 0, 0);
    sem_init(&extra->turn, 0, 0);
}

bool thread_start(Thread *t, Thread *thread) {
    ThreadExtra *extra = memory_allocate_zeroed(t, sizeof *extra);
    if (extra) thread_set_up(t->vm, thread, extra);
    return extra != NULL;
}

void thread_clear(Thread *t) {
    // A finaliser may fill one of these again.
    do {
        clear(&t->locals);
        clear(&t->context);
        clear(&t->running_task);
        clear(&t->running_loop);
        clear(&t->async_generator_first_iteration);
        clear(&t->async_generator_finalizer);
        clear(&t->trace_function);
        clear(&t->profile_function);
        clear(&t->outermost_handled.exception);
        error_clear(t);
    } while (t->locals || t->context);
}

void thread_finish(Thread *t) {
    clear(&t->reprs_in_progress);
    frame_stack_finish(t);
    memory_free(t->extra);
}

typedef struct Spawned {
    Thread thread;
    ThreadBody body, ending;
    Value argument;
} Spawned;

static void unlink_thread(const Thread *t) {
    Thread **link = &t->vm->main_thread->next;
    while (*link != t) link = &(*link)->next;
    *link = t->next;
}

// Each thread that ends is joined by the next, and the last by `threads_finish`.
static void join_last_ended(Threads *threads) {
    if (threads->has_ended) pthread_join(threads->last_ended, NULL);
    threads->has_ended = false;
}

static void *run_spawned(void *start) {
    Spawned *spawned = start;
    Thread *t = &spawned->thread;
    VM *vm = t->vm;
    t->extra->has_left = true;
    thread_enter_vm(t);
    vm_enter(t);
    spawned->body(t, spawned->argument);
    thread_clear(t);
    if (spawned->ending) spawned->ending(t, spawned->argument);
    release(spawned->argument);
    thread_clear(t);

    Threads *threads = vm->threads;
    // In the child of a `fork` this is the main thread, which stays on record. The process ends with its
    // threads.
    if (t == vm->main_thread) {
        lock_release(threads);
        return NULL;
    }
    vm->limits->steps += t->steps - t->steps_counted;
    alarm_cancel(&vm->limits->alarm);
    thread_finish(t);
    unlink_thread(t);
    if (vm->limits->stop) thread_unpark(vm->main_thread);
    join_last_ended(threads);
    threads->last_ended = pthread_self();
    threads->has_ended = true;
    vm->running = vm->main_thread;
    memory_free(spawned);
    lock_release(threads);
    return NULL;
}

static bool make_lock(Thread *t) {
    Threads *threads = memory_allocate_zeroed(t, sizeof *threads);
    if (!threads) return false;
    pthread_mutex_init(&threads->mutex, NULL);
    threads->is_held = true;
    t->vm->threads = threads;
    return true;
}

bool threads_expect_visitors(Thread *t) { return t->vm->threads || make_lock(t); }

// The visitor's state is on its own stack, since it can allocate nothing until it has the lock.
void thread_visit(VM *vm, void (*body)(Thread *t, void *context), void *context) {
    Thread visitor = {0};
    ThreadExtra extra = {.has_left = true};
    thread_set_up(vm, &visitor, &extra);
    vm_enter(&visitor);
    visitor.next = vm->main_thread->next;
    vm->main_thread->next = &visitor;
    body(&visitor, context);
    thread_clear(&visitor);
    vm->limits->steps += visitor.steps - visitor.steps_counted;
    visitor.extra = NULL;
    thread_finish(&visitor);
    unlink_thread(&visitor);
    vm->running = vm->main_thread;
    lock_release(vm->threads);
}

static int create_host_thread(pthread_t *id, Spawned *spawned, size_t stack_size) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    int error = stack_size ? pthread_attr_setstacksize(&attributes, stack_size + STACK_MARGIN) : 0;
    if (!error) error = pthread_create(id, &attributes, run_spawned, spawned);
    pthread_attr_destroy(&attributes);
    return error;
}

uint64_t thread_spawn(Thread *t, ThreadBody body, ThreadBody ending, Value argument, size_t stack_size) {
    if (!t->vm->threads && !make_lock(t)) return 0;
    SCOPED_MEMORY Spawned *spawned = memory_allocate_zeroed(t, sizeof *spawned);
    if (!spawned || !thread_start(t, &spawned->thread)) return 0;
    spawned->body = body;
    spawned->ending = ending;
    spawned->argument = argument;
    pthread_t id;
    if (create_host_thread(&id, spawned, stack_size)) {
        thread_finish(&spawned->thread);
        return raise_runtime_error(t, "can't start new thread");
    }
    retain(argument);
    Thread *first = t->vm->main_thread;
    spawned->thread.ident = (uint64_t)id;
    spawned->thread.next = first->next;
    first->next = &spawned->thread;
    spawned = NULL;
    return (uint64_t)id;
}

// The frames of the vanished threads are left as they are.
void threads_after_fork(Thread *t) {
    jit_discard(t, "the process forked");  // Its machine code is in memory that the parent shares.
    Threads *threads = t->vm->threads;
    if (!threads) return;
    *threads = (Threads){.mutex = PTHREAD_MUTEX_INITIALIZER, .is_held = true};
    t->vm->main_thread = t;
    t->next = NULL;
}

bool threads_stop(Thread *t) {
    VM *vm = t->vm;
    if (!vm->main_thread->next) return true;
    vm_interrupt(vm);
    threads_unpark_all(vm);
    int64_t until = clock_now() + STOP_PATIENCE;
    while (vm->main_thread->next && clock_now() < until) sleep_outside(t, until);
    return !vm->main_thread->next;
}

void threads_finish(Thread *t) {
    Threads *threads = t->vm->threads;
    if (!threads) return;
    join_last_ended(threads);
    pthread_mutex_destroy(&threads->mutex);
    memory_free(threads);
    t->vm->threads = NULL;
}
