// `_multiprocessing` and `_posixshmem`: named semaphores and shared memory. Any process can open those, so
// they need every grant.
#include <limits.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <time.h>

#include "modules/waiting.h"

enum { RECURSIVE_MUTEX, SEMAPHORE };

typedef struct SemLock {
    Object header;
    Value name;
    sem_t *semaphore;
    uint64_t last_holder;
    int kind, most, count;
} SemLock;

static SemLock *as_lock(Value v) { return (SemLock *)v; }
static bool is_mine(const Thread *t, const SemLock *lock) {
    return lock->count > 0 && lock->last_holder == t->ident;
}

static void lock_clear(Value self) {
    if (as_lock(self)->semaphore) sem_close(as_lock(self)->semaphore);
    as_lock(self)->semaphore = NULL;
}

static Value lock_around(Thread *t, Value class_object, sem_t *semaphore, int kind, int most,
                         const char *name) {
    if (semaphore == SEM_FAILED) return raise_os_error(t, VALUE_EMPTY);
    SemLock *lock = object_new(t, as_type(class_object), 0);
    OWNED Value result = as_value(lock);
    if (!lock) {
        sem_close(semaphore);
        return VALUE_ERROR;
    }
    *lock = (SemLock){lock->header, text_or_none(t, name), semaphore, .kind = kind, .most = most};
    return lock->name ? take(&result) : VALUE_ERROR;
}

METHOD(semlock_create, "SemLock", "", ARG(Int, kind), ARG(Int, value), ARG(Int, maxvalue), ARG(Text, name),
       ARG(Bool, unlink)) {
    if (kind != RECURSIVE_MUTEX && kind != SEMAPHORE) return raise_value_error(t, "unrecognized kind");
    if (!gate_require(t, OURO_GRANT_EVERYTHING)) return VALUE_ERROR;
    sem_t *semaphore = sem_open(name, O_CREAT | O_EXCL, 0600, value);
    if (semaphore != SEM_FAILED && unlink) sem_unlink(name);
    return lock_around(t, self, semaphore, kind, maxvalue, unlink ? NULL : name);
}

// One with no name is inherited through a fork, and `multiprocessing` refuses to pickle it.
CLASS_METHOD(semlock_rebuild, "_rebuild", "Open the semaphore that another process made.", POS(Value, handle),
             POS(Int, kind), POS(Int, maxvalue), POS(Text, name)) {
    return gate_require(t, OURO_GRANT_EVERYTHING)
               ? lock_around(t, self, sem_open(name, 0), kind, maxvalue, name)
               : VALUE_ERROR;
}

// 1 once it is taken, 0 if the deadline passes first.
static int wait_for_semaphore(Thread *t, sem_t *semaphore, int64_t deadline) {
    while (sem_trywait(semaphore) < 0) {
        int64_t left = time_until(deadline), limit = gate_wait_limit(t),
                until = deadline_after(MIN(left, limit));
        if (left == 0) return 0;
        thread_leave_vm(t);
        int outcome =
            sem_clockwait(semaphore, CLOCK_MONOTONIC,
                          &(struct timespec){until / NANOSECONDS_IN_SECOND, until % NANOSECONDS_IN_SECOND});
        thread_enter_vm(t);
        if (outcome == 0) break;
        if ((errno != EINTR && errno != ETIMEDOUT) || !thread_attend(t)) return -1;
    }
    return 1;
}

METHOD(semlock_acquire, "acquire", "Take it, waiting if need be, and tell whether that worked.",
       ARG_OR(Bool, block, true), ARG_OR(Value, timeout, VALUE_NONE)) {
    SemLock *lock = as_lock(self);
    double seconds = block ? 1e10 : 0;
    if (block && timeout != VALUE_NONE && !number_to_double(t, timeout, &seconds)) return VALUE_ERROR;
    if (lock->kind != RECURSIVE_MUTEX || !is_mine(t, lock)) {
        int is_taken = wait_for_semaphore(
            t, lock->semaphore,
            seconds > 1e9 ? NO_DEADLINE : deadline_after(seconds > 0 ? (int64_t)(seconds * 1e9) : 0));
        if (is_taken <= 0) return is_taken ? raise_os_error(t, VALUE_EMPTY) : VALUE_FALSE;
    }
    lock->count++;
    lock->last_holder = t->ident;
    return VALUE_TRUE;
}

static int value_of(Value self) {
    int value = 0;
    sem_getvalue(as_lock(self)->semaphore, &value);
    return value;
}

METHOD(semlock_release, "release", "Give it back.") {
    SemLock *lock = as_lock(self);
    if (lock->kind == RECURSIVE_MUTEX && !is_mine(t, lock))
        return raise_error(t, &assertion_error_type, "attempt to release recursive lock not owned by thread");
    if (lock->kind != RECURSIVE_MUTEX && value_of(self) >= lock->most)
        return raise_value_error(t, "semaphore or lock released too many times");
    if ((lock->kind != RECURSIVE_MUTEX || lock->count == 1) && sem_post(lock->semaphore) < 0)
        return raise_os_error(t, VALUE_EMPTY);
    lock->count--;
    return VALUE_NONE;
}

METHOD(semlock_enter, "__enter__", "Take it.") { return semlock_acquire_body(t, self, true, VALUE_NONE); }
METHOD(semlock_exit, "__exit__", "Give it back.", REST(details)) { return semlock_release_body(t, self); }
METHOD(semlock_count, "_count", "Return how often this process has taken it and not given it back.") {
    return small_int(as_lock(self)->count);
}
METHOD(semlock_is_mine, "_is_mine", "Tell whether this thread holds it.") {
    return bool_from(is_mine(t, as_lock(self)));
}
METHOD(semlock_get_value, "_get_value", "Return how often it can still be taken.") {
    return small_int(value_of(self));
}
METHOD(semlock_is_zero, "_is_zero", "Tell whether taking it would have to wait.") {
    return bool_from(value_of(self) == 0);
}

METHOD(semlock_after_fork, "_after_fork", "Forget that the parent held it.") {
    as_lock(self)->count = 0;
    return VALUE_NONE;
}

static Value get_handle(Thread *t, Value self) {
    return int_from_uint64(t, (uintptr_t)as_lock(self)->semaphore);
}
static Value get_kind(Thread *t, Value self) { return small_int(as_lock(self)->kind); }
static Value get_most(Thread *t, Value self) { return small_int(as_lock(self)->most); }
static bool add_limit(Thread *t, const Type *type, Value dict) {
    return dict_set(t, dict, NAME(SEM_VALUE_MAX), SMALL_INT(SEM_VALUE_MAX));
}

static const Type lock_type = {
    STATIC_TYPE(lock_type, "_multiprocessing.SemLock"),
    .size = sizeof(SemLock),
    .flags = TYPE_SUBCLASSABLE,
    .fields = FIELDS(SemLock, name, name),
    .clear = lock_clear,
    .create = &semlock_create_method,
    .methods =
        METHODS(&semlock_rebuild_method, &semlock_acquire_method, &semlock_release_method,
                &semlock_enter_method, &semlock_exit_method, &semlock_count_method, &semlock_is_mine_method,
                &semlock_get_value_method, &semlock_is_zero_method, &semlock_after_fork_method),
    .attributes = ATTRIBUTES(GETTER("handle", get_handle), GETTER("kind", get_kind),
                             GETTER("maxvalue", get_most), MEMBER("name", SemLock, name)),
    .fill_dict = add_limit,
    .doc = "A semaphore or a lock that processes share.",
};

FUNCTION(shared_sem_unlink, "sem_unlink", "Remove the name of a semaphore.", POS(Text, name)) {
    return gate_require(t, OURO_GRANT_EVERYTHING) ? none_or_os_error(t, sem_unlink(name)) : VALUE_ERROR;
}

FUNCTION(shared_shm_open, "shm_open", "Open shared memory, and return its descriptor.", ARG(Str, path),
         ARG(Int, flags), ARG_OR(Int, mode, 511)) {
    OWNED Value name = gate_require(t, OURO_GRANT_EVERYTHING) ? os_path_bytes(t, path) : VALUE_ERROR;
    int descriptor = name ? BLOCKING_CALL(t, shm_open(as_bytes(name)->data, flags, (mode_t)mode)) : -1;
    return descriptor < 0 ? raise_os_error(t, path) : small_int(descriptor);
}

FUNCTION(shared_shm_unlink, "shm_unlink", "Remove the name of shared memory.", POS(Str, path)) {
    OWNED Value name = gate_require(t, OURO_GRANT_EVERYTHING) ? os_path_bytes(t, path) : VALUE_ERROR;
    return name && shm_unlink(as_bytes(name)->data) == 0 ? VALUE_NONE : raise_os_error(t, path);
}

static bool fill(Thread *t, Value module) { return module_add_steal(t, module, "flags", dict_new(t)); }

MODULE(_multiprocessing, .doc = "Semaphores for the multiprocessing package.",
       .functions = METHODS(&shared_sem_unlink_method), .types = TYPES(&lock_type), .fill = fill);
MODULE(_posixshmem, .doc = "Shared memory for the multiprocessing package.",
       .functions = METHODS(&shared_shm_open_method, &shared_shm_unlink_method));
