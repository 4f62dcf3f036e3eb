// `_thread.lock` and `_thread.RLock`.
#include "modules/thread/thread.h"

typedef struct LockObject {
    Object header;
    Lock lock;
} LockObject;

static Lock *lock_of(Value self) { return &((LockObject *)self)->lock; }

static bool read_timeout(Thread *t, bool blocking, Value timeout, int64_t *until) {
    int64_t nanoseconds = -NANOSECONDS_IN_SECOND;
    if (timeout != SMALL_INT(-1) && !duration_from_object(t, timeout, NANOSECONDS_IN_SECOND, &nanoseconds))
        return false;
    *until = blocking ? NEVER : 0;
    if (nanoseconds == -NANOSECONDS_IN_SECOND) return true;
    if (!blocking) return raise_value_error(t, "can't specify a timeout for a non-blocking call");
    if (nanoseconds < 0) return raise_value_error(t, "timeout value must be a non-negative number");
    *until = time_after(nanoseconds);
    return true;
}

#define ACQUIRE_METHOD(id, name, take_function)                                            \
    METHOD(id, name, "Take the lock, waiting for it or not. Return whether it was taken.", \
           ARG_OR(Bool, blocking, true), ARG_OR(Value, timeout, SMALL_INT(-1))) {          \
        int64_t until = 0;                                                                 \
        return read_timeout(t, blocking, timeout, &until)                                  \
                   ? bool_from_status(take_function(t, lock_of(self), until))              \
                   : VALUE_ERROR;                                                          \
    }

static Value give(Thread *t, Value self, bool may, const char *complaint) {
    if (!may) return raise_runtime_error(t, "%s", complaint);
    lock_give(t, lock_of(self));
    return VALUE_NONE;
}

METHOD(lock_locked, "locked", "Whether some thread holds it.") { return bool_from(lock_of(self)->depth); }

METHOD(lock_at_fork_reinit, "_at_fork_reinit", "Make it free, in the child of a fork.") {
    *lock_of(self) = (Lock){0};
    return VALUE_NONE;
}

static const char *state_name(Value self) { return lock_of(self)->depth ? "locked" : "unlocked"; }

// ---- lock

METHOD(lock_create, "lock", "") { return as_value(object_new(t, &lock_type, 0)); }
ACQUIRE_METHOD(lock_acquire, "acquire", lock_take)
ACQUIRE_METHOD(lock_acquire_lock, "acquire_lock", lock_take)
ACQUIRE_METHOD(lock_enter, "__enter__", lock_take)
METHOD(lock_release, "release", "Free the lock. Any thread may.") {
    return give(t, self, lock_of(self)->depth, "release unlocked lock");
}
METHOD(lock_release_lock, "release_lock", "The same as release.") { return lock_release_body(t, self); }
METHOD(lock_exit, "__exit__", "The same as release.", REST(exc_info)) { return lock_release_body(t, self); }
METHOD(lock_locked_lock, "locked_lock", "The same as locked.") { return lock_locked_body(t, self); }

static Value lock_repr(Thread *t, Value self) {
    return str_printf(t, "<%s %T object at %p>", state_name(self), self, (void *)self);
}

const Type lock_type = {
    STATIC_TYPE(lock_type, "_thread.lock"),
    .doc = "A lock that one thread at a time can hold, and any can release.",
    .flags = TYPE_WEAKREFS,
    .size = sizeof(LockObject),
    .create = &lock_create_method,
    .repr = lock_repr,
    .methods = METHODS(&lock_acquire_method, &lock_acquire_lock_method, &lock_enter_method,
                       &lock_release_method, &lock_release_lock_method, &lock_exit_method,
                       &lock_locked_method, &lock_locked_lock_method, &lock_at_fork_reinit_method),
};

// ---- RLock

#define NOT_ACQUIRED "cannot release un-acquired lock"

ACQUIRE_METHOD(recursive_acquire, "acquire", lock_take_again)
ACQUIRE_METHOD(recursive_enter, "__enter__", lock_take_again)
METHOD(recursive_release, "release", "Undo one acquire of this thread's.") {
    return give(t, self, lock_is_owned(t, lock_of(self)), NOT_ACQUIRED);
}
METHOD(recursive_exit, "__exit__", "The same as release.", REST(exc_info)) {
    return recursive_release_body(t, self);
}
METHOD(recursive_is_owned, "_is_owned", "Whether this thread holds it.") {
    return bool_from(lock_is_owned(t, lock_of(self)));
}

METHOD(recursive_count, "_recursion_count", "How many times this thread holds it.") {
    return int_from_uint64(t, lock_is_owned(t, lock_of(self)) ? lock_of(self)->depth : 0);
}

METHOD(recursive_release_save, "_release_save", "Free it wholly, and return what _acquire_restore takes.") {
    Lock *lock = lock_of(self);
    if (!lock->depth) return raise_runtime_error(t, NOT_ACQUIRED);
    Value state = TUPLE_STEAL(t, int_from_uint64(t, lock->depth), int_from_uint64(t, lock->owner));
    if (state) lock->depth = 1, lock_give(t, lock);
    return state;
}

METHOD(recursive_acquire_restore, "_acquire_restore", "Undo _release_save.", POS(Value, state)) {
    Lock saved;
    if (!is_tuple(state) || tuple_length(state) != 2)
        return raise_type_error(t, "_acquire_restore() argument must be a pair, not %T", state);
    if (!index_to_uint64(t, tuple_peek(state, 0), &saved.depth) ||
        !index_to_uint64(t, tuple_peek(state, 1), &saved.owner) || lock_take(t, lock_of(self), NEVER) < 0) {
        return VALUE_ERROR;
    }
    *lock_of(self) = saved;
    return VALUE_NONE;
}

static Value recursive_repr(Thread *t, Value self) {
    const Lock *lock = lock_of(self);
    return str_printf(t, "<%s %T object owner=%lu count=%zu at %p>", state_name(self), self,
                      lock->depth ? lock->owner : 0, lock->depth, (void *)self);
}

const Type recursive_lock_type = {
    STATIC_TYPE(recursive_lock_type, "_thread.RLock"),
    .doc = "A lock that its holder can take again.",
    .flags = TYPE_WEAKREFS | TYPE_SUBCLASSABLE,
    .size = sizeof(LockObject),
    .create = &generic_create_method,
    .repr = recursive_repr,
    .methods = METHODS(&recursive_acquire_method, &recursive_enter_method, &recursive_release_method,
                       &recursive_exit_method, &lock_locked_method, &recursive_is_owned_method,
                       &recursive_count_method, &recursive_release_save_method,
                       &recursive_acquire_restore_method, &lock_at_fork_reinit_method),
};
