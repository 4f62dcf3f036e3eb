// File descriptors. A VM that is not granted everything can use only those that it made, and its streams.
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include "vm/gate/state.h"

static bool is_standard(int descriptor) { return descriptor >= 0 && descriptor <= STDERR_FILENO; }

static bool is_replaced(const Thread *t, int descriptor) {
    const OuroHooks *hooks = &vm_settings(t->vm)->hooks;
    return is_standard(descriptor) &&
           (descriptor == STDIN_FILENO ? hooks->read != NULL : hooks->write != NULL);
}

static ResourceId resource_of(const Thread *t, int descriptor) {
    const Gate *gate = t->vm->gate;
    return gate && (size_t)descriptor < gate->descriptor_capacity ? gate->descriptors[descriptor] : 0;
}

bool gate_owns(const Thread *t, int descriptor) {
    if (gate_allows(t, OURO_GRANT_EVERYTHING) || resource_of(t, descriptor)) return true;
    if (is_standard(descriptor) && gate_allows(t, OURO_GRANT_STREAMS)) return true;
    errno = is_standard(descriptor) ? EACCES : EBADF;
    return false;
}

static void close_resource(void *descriptor) { close((int)(intptr_t)descriptor); }

// The host needs descriptors too, and each pipe holds memory that no limit counts.
static bool has_enough_descriptors(const Thread *t) {
    enum { MOST_WHEN_CLOSED = 128 };
    if (gate_allows(t, OURO_GRANT_FILES) || gate_allows(t, OURO_GRANT_NETWORK)) return false;
    size_t count = 0;
    for (size_t i = 0; i < t->vm->gate->descriptor_capacity; i++) count += t->vm->gate->descriptors[i] != 0;
    return count >= MOST_WHEN_CLOSED;
}

int gate_adopt(Thread *t, int descriptor) {
    if (descriptor < 0 || gate_allows(t, OURO_GRANT_EVERYTHING)) return descriptor;
    if (has_enough_descriptors(t)) {
        close(descriptor);
        return fail_with(EMFILE);
    }
    Gate *gate = t->vm->gate;
    if (!gate_grow_array(&gate->descriptors, &gate->descriptor_capacity, (size_t)descriptor,
                         sizeof(ResourceId))) {
        close(descriptor);
        return fail_with(ENOMEM);
    }
    gate->descriptors[descriptor] = resource_add(t, (void *)(intptr_t)descriptor, close_resource);
    return gate->descriptors[descriptor] ? descriptor : -1;
}

int gate_close(Thread *t, int descriptor) {
    if (resource_of(t, descriptor)) {
        resource_take(t->vm, resource_of(t, descriptor));
        t->vm->gate->descriptors[descriptor] = 0;
    } else if (!gate_allows(t, OURO_GRANT_EVERYTHING)) {
        return is_standard(descriptor) ? 0 : fail_with(EBADF);  // The host's streams stay open.
    }
    // The descriptor is gone even after EINTR, so this is never tried again.
    thread_leave_vm(t);
    int outcome = close(descriptor);
    thread_enter_vm(t);
    return outcome;
}

bool gate_await(Thread *t, int descriptor, short events) {
    if (gate_wait_limit(t) == INT64_MAX || (fcntl(descriptor, F_GETFL) & O_NONBLOCK)) return true;
    struct pollfd watched = {.fd = descriptor, .events = events};
    for (;;) {
        int milliseconds = (int)MIN(gate_wait_limit(t) / 1000000 + 1, INT_MAX);
        int ready = BLOCKING_CALL(t, poll(&watched, 1, milliseconds));
        if (ready != 0) return ready > 0;
        if (!thread_attend(t)) return false;
    }
}

ssize_t gate_read(Thread *t, int descriptor, void *bytes, size_t size) {
    if (is_replaced(t, descriptor)) {
        const OuroHooks *hooks = &vm_settings(t->vm)->hooks;
        if (descriptor != STDIN_FILENO) return fail_with(EBADF);
        ptrdiff_t count = hooks->read(hooks->context, bytes, size);
        return count < 0 || (size_t)count > size ? fail_with(EIO) : count;
    }
    if (!gate_owns(t, descriptor) || !gate_await(t, descriptor, POLLIN)) return -1;
    return BLOCKING_CALL(t, read(descriptor, bytes, size));
}

// A pipe that is ready takes this much at once; more could block past a stop.
size_t gate_write_limit(const Thread *t, int descriptor, size_t size) {
    struct stat status;
    bool may_block = size > PIPE_BUF && gate_wait_limit(t) != INT64_MAX && fstat(descriptor, &status) == 0 &&
                     !S_ISREG(status.st_mode);
    return may_block ? PIPE_BUF : size;
}

static sigset_t signals_of_writing(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGXFSZ);
    return set;
}

WriteGuard write_guard_begin(const Thread *t) {
    WriteGuard guard = {.is_needed = !vm_settings(t->vm)->handle_signals};
    sigset_t held = signals_of_writing();
    if (guard.is_needed) pthread_sigmask(SIG_BLOCK, &held, &guard.before);
    return guard;
}

// A signal that the host itself had blocked is left for the host.
void write_guard_end(const WriteGuard *guard) {
    if (!guard->is_needed) return;
    int error = errno;
    sigset_t held = signals_of_writing();
    if (sigismember(&guard->before, SIGPIPE)) sigdelset(&held, SIGPIPE);
    if (sigismember(&guard->before, SIGXFSZ)) sigdelset(&held, SIGXFSZ);
    sigtimedwait(&held, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_UNBLOCK, &held, NULL);
    errno = error;
}

ssize_t gate_write(Thread *t, int descriptor, const void *bytes, size_t size) {
    if (is_replaced(t, descriptor)) {
        const OuroHooks *hooks = &vm_settings(t->vm)->hooks;
        if (descriptor == STDIN_FILENO) return fail_with(EBADF);
        return hooks->write(hooks->context, descriptor, bytes, size) ? (ssize_t)size : fail_with(EIO);
    }
    if (!gate_owns(t, descriptor) || !gate_await(t, descriptor, POLLOUT)) return -1;
    size = gate_write_limit(t, descriptor, size);
    return WRITING_CALL(t, write(descriptor, bytes, size));
}

bool gate_write_all(Thread *t, int descriptor, Span bytes) {
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count = gate_write(t, descriptor, bytes.data + done, bytes.size - done);
        if (count < 0) return false;
        done += (size_t)count;
    }
    return true;
}

bool gate_read_all(Thread *t, int descriptor, Buffer *out) {
    enum { LEAST_ROOM = 4096 };
    for (;;) {
        if (!buffer_reserve(out, LEAST_ROOM)) return false;
        ssize_t count = gate_read(t, descriptor, out->data + out->size, out->capacity - out->size);
        if (count <= 0) return count == 0;
        out->size += (size_t)count;
        if (!poll_after(t, (size_t)count / 64)) return false;
    }
}

off_t gate_lseek(Thread *t, int descriptor, off_t offset, int whence) {
    if (is_replaced(t, descriptor)) return fail_with(ESPIPE);
    return gate_owns(t, descriptor) ? lseek(descriptor, offset, whence) : -1;
}

int gate_fstat(Thread *t, int descriptor, struct stat *status) {
    if (is_replaced(t, descriptor)) {
        *status = (struct stat){.st_mode = S_IFIFO | S_IRUSR | S_IWUSR, .st_nlink = 1};
        return 0;
    }
    return gate_owns(t, descriptor) ? fstat(descriptor, status) : -1;
}

bool gate_isatty(Thread *t, int descriptor) {
    return !is_replaced(t, descriptor) && gate_owns(t, descriptor) && isatty(descriptor);
}
