// The `select` module: select, poll and epoll. They can watch only descriptors that the VM may use.
#include <limits.h>
#include <sys/epoll.h>

#include "modules/waiting.h"
#include "types/dict/slots.h"

// None gives -1.
static bool read_timeout(Thread *t, Value timeout, int64_t unit, const char *expected, int64_t *nanoseconds) {
    *nanoseconds = -1;
    if (timeout == VALUE_NONE) return true;
    if (!is_float(timeout) && !has_index(timeout))
        return raise_type_error(t, "timeout must be %s or None", expected);
    return duration_from_object(t, timeout, unit, nanoseconds);
}

static bool read_poll_deadline(Thread *t, Value timeout, int64_t unit, int64_t *deadline) {
    int64_t nanoseconds;
    if (!read_timeout(t, timeout, unit, "an integer", &nanoseconds)) return false;
    int64_t milliseconds = nanoseconds / NANOSECONDS_IN_MILLISECOND;
    if (milliseconds > INT_MAX || milliseconds < INT_MIN)
        return raise_overflow_error(t, "timeout is too large");
    *deadline = deadline_after(nanoseconds);
    return true;
}

// ---- select

enum { SELECT_LISTS = 3 };
static const short asked_of[SELECT_LISTS] = {POLLIN, POLLOUT, POLLPRI};
static const short answered_by[SELECT_LISTS] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};

// Appends a `pollfd` for each item to `watched`, and returns a list of the items.
static Value watch_each(Thread *t, Value iterable, short events, Buffer *watched) {
    if (!is_iterable(iterable)) return raise_type_error(t, "arguments 1-3 must be sequences");
    OWNED Value objects = list_new(t);
    if (!objects) return VALUE_ERROR;
    ITERATION(each, t, iterable);
    while (iteration_next(t, &each)) {
        struct pollfd entry = {.events = events};
        if (!descriptor_from_object(t, each.item, &entry.fd) || !list_append(t, objects, each.item)) break;
        buffer_append(watched, &entry, sizeof entry);
        if (watched->failed) break;
    }
    return error_pending(t) ? VALUE_ERROR : take(&objects);
}

// `poll` reports a hang-up even to those who did not ask. Such entries are left out of the next wait.
static int wait_for_answer(Thread *t, struct pollfd *entries, size_t count, int64_t deadline) {
    for (;;) {
        int ready = wait_for_descriptors(t, entries, count, deadline);
        if (ready <= 0) return ready;
        bool is_answered = false;
        for (size_t i = 0; i < count; i++) {
            if (entries[i].revents & POLLNVAL) {
                errno = EBADF;
                return -1;
            }
            for (size_t list = 0; list < SELECT_LISTS; list++) {
                is_answered |=
                    entries[i].events == asked_of[list] && (entries[i].revents & answered_by[list]);
            }
        }
        if (is_answered) return ready;
        for (size_t i = 0; i < count; i++) {
            if (entries[i].revents) entries[i].fd = -1;
        }
    }
}

FUNCTION(select_select, "select",
         "Wait until some are ready to read, to write or with urgent data, and list them.", POS(Value, rlist),
         POS(Value, wlist), POS(Value, xlist), POS_OR(Value, timeout, VALUE_NONE)) {
    int64_t nanoseconds;
    if (!read_timeout(t, timeout, NANOSECONDS_IN_SECOND, "a float", &nanoseconds)) return VALUE_ERROR;
    if (timeout != VALUE_NONE && nanoseconds < 0) return raise_value_error(t, "timeout must be non-negative");
    BUFFER(watched, &t->allocator);
    OWNED Value lists = tuple_new(t, SELECT_LISTS);
    if (!lists) return VALUE_ERROR;
    const Value given[] = {rlist, wlist, xlist};
    for (size_t i = 0; i < SELECT_LISTS; i++) {
        if (!(tuple_items(lists)[i] = watch_each(t, given[i], asked_of[i], &watched))) return VALUE_ERROR;
    }
    struct pollfd *entry = (struct pollfd *)watched.data;
    const struct pollfd *end = entry + watched.size / sizeof *entry;
    if (wait_for_answer(t, entry, (size_t)(end - entry), deadline_after(nanoseconds)) < 0) {
        return raise_os_error(t, VALUE_EMPTY);
    }
    for (size_t i = 0; i < SELECT_LISTS; i++) {
        OWNED Value ready = list_new(t);
        if (!ready) return VALUE_ERROR;
        Value asked = tuple_peek(lists, i);
        for (size_t at = 0; at < list_length(asked) && entry < end; at++, entry++) {
            if ((entry->revents & answered_by[i]) && !list_append(t, ready, list_peek(asked, at)))
                return VALUE_ERROR;
        }
        replace(&tuple_items(lists)[i], ready);
    }
    return take(&lists);
}

// ---- poll

typedef struct Poller {
    Object header;
    Value masks;  // A dict from descriptors to events, all small ints.
    bool is_waiting;
} Poller;

static bool append_event(Thread *t, Value list, int descriptor, uint32_t events) {
    return list_append_steal(t, list, TUPLE(t, small_int(descriptor), small_int(events)));
}

static Value set_mask(Thread *t, Value self, Value object, Value mask, bool must_exist) {
    int descriptor;
    ptrdiff_t events;
    if (!descriptor_from_object(t, object, &descriptor) || !index_to_size(t, mask, NULL, &events))
        return VALUE_ERROR;
    if (events < 0) return raise_value_error(t, "Cannot convert negative int");
    if (events > USHRT_MAX) return raise_overflow_error(t, "Python int too large for C unsigned short");
    Value masks = ((Poller *)self)->masks;
    if (must_exist && !dict_peek(t, masks, small_int(descriptor))) {
        return raise_errno(t, ENOENT, VALUE_EMPTY, VALUE_EMPTY);
    }
    return none_if(dict_set(t, masks, small_int(descriptor), small_int(events)));
}

METHOD(poller_register, "register", "Watch a descriptor for these events.", POS(Value, fd),
       POS_OR(Value, eventmask, SMALL_INT(7))) {
    _Static_assert((POLLIN | POLLPRI | POLLOUT) == 7, "the default mask");
    return set_mask(t, self, fd, eventmask, false);
}

METHOD(poller_modify, "modify", "Change the events that a descriptor is watched for.", POS(Value, fd),
       POS(Value, eventmask)) {
    return set_mask(t, self, fd, eventmask, true);
}

METHOD(poller_unregister, "unregister", "Stop watching a descriptor.", POS(Value, fd)) {
    int descriptor;
    return none_if(descriptor_from_object(t, fd, &descriptor) &&
                   dict_set_slot(t, ((Poller *)self)->masks, small_int(descriptor), VALUE_EMPTY));
}

METHOD(poller_poll, "poll", "Wait up to timeout milliseconds, and list (descriptor, events) for those ready.",
       POS_OR(Value, timeout, VALUE_NONE)) {
    Poller *poller = (Poller *)self;
    int64_t deadline;
    if (!read_poll_deadline(t, timeout, NANOSECONDS_IN_MILLISECOND, &deadline)) return VALUE_ERROR;
    if (poller->is_waiting) return raise_runtime_error(t, "concurrent poll() invocation");
    SCOPED_MEMORY struct pollfd *entries =
        memory_allocate(t, (dict_length(poller->masks) + 1) * sizeof *entries);
    if (!entries) return VALUE_ERROR;
    size_t count = 0;
    for (DictCursor at = {0}; dict_next(poller->masks, &at);) {
        entries[count++] = (struct pollfd){(int)small_int_value(at.key), (short)small_int_value(at.value), 0};
    }
    poller->is_waiting = true;
    int ready = wait_for_descriptors(t, entries, count, deadline);
    poller->is_waiting = false;
    OWNED Value result = ready < 0 ? raise_os_error(t, VALUE_EMPTY) : list_new(t);
    for (size_t i = 0; result && i < count; i++) {
        if (entries[i].revents && !append_event(t, result, entries[i].fd, (uint16_t)entries[i].revents)) {
            return VALUE_ERROR;
        }
    }
    return take(&result);
}

static const Type poller_type = {
    STATIC_TYPE(poller_type, "select.poll"),
    .size = sizeof(Poller),
    .fields = FIELDS(Poller, masks, masks),
    .methods = METHODS(&poller_register_method, &poller_modify_method, &poller_unregister_method,
                       &poller_poll_method),
};

FUNCTION(select_poll, "poll", "Return an object that watches the descriptors registered with it.") {
    OWNED Value poller = as_value(object_new(t, &poller_type, 0));
    return poller && (((Poller *)poller)->masks = dict_new(t)) ? take(&poller) : VALUE_ERROR;
}

// ---- epoll

typedef struct Epoll {
    Object header;
    int descriptor;  // -1 once closed.
} Epoll;

static Value epoll_around(Thread *t, Value type, int descriptor) {
    if (descriptor < 0) return raise_os_error(t, VALUE_EMPTY);
    Epoll *epoll = object_new(t, as_type(type), 0);
    if (epoll) {
        epoll->descriptor = descriptor;
    } else {
        gate_close(t, descriptor);
    }
    return as_value(epoll);
}

// -1 on failure.
static int open_descriptor(Thread *t, Value self) {
    int descriptor = ((Epoll *)self)->descriptor;
    if (descriptor >= 0 && gate_owns(t, descriptor)) return descriptor;
    if (descriptor < 0) raise_value_error(t, "I/O operation on closed epoll object");
    raise_os_error(t, VALUE_EMPTY);
    return -1;
}

METHOD(epoll_new, "epoll", "", ARG_OR(Int, sizehint, -1), ARG_OR(Int, flags, 0)) {
    if (sizehint != -1 && sizehint <= 0) return raise_value_error(t, "negative sizehint");
    if (flags && flags != EPOLL_CLOEXEC) return raise_error(t, &os_error_type, "invalid flags");
    return epoll_around(t, self, gate_adopt(t, epoll_create1(EPOLL_CLOEXEC)));
}

CLASS_METHOD(epoll_fromfd, "fromfd", "Wrap the descriptor of an epoll instance.", POS(Int, fd)) {
    return epoll_around(t, self, gate_owns(t, fd) ? fd : -1);
}

static void epoll_close(Thread *t, Value self) {
    int descriptor = ((Epoll *)self)->descriptor;
    ((Epoll *)self)->descriptor = -1;
    if (descriptor >= 0) gate_close(t, descriptor);
}

METHOD(epoll_close, "close", "Close the descriptor.") {
    epoll_close(t, self);
    return VALUE_NONE;
}

METHOD(epoll_enter, "__enter__", "Return the object itself.") {
    return open_descriptor(t, self) < 0 ? VALUE_ERROR : retain(self);
}
METHOD(epoll_exit, "__exit__", "Close the descriptor.", REST(args)) { return epoll_close_body(t, self); }
METHOD(epoll_fileno, "fileno", "Return the descriptor.") {
    int descriptor = open_descriptor(t, self);
    return descriptor < 0 ? VALUE_ERROR : small_int(descriptor);
}

static Value epoll_closed(Thread *t, Value self) { return bool_from(((Epoll *)self)->descriptor < 0); }

static Value control(Thread *t, Value self, int operation, Value object, Value mask) {
    struct epoll_event event = {.events = (uint32_t)int_low_bits(mask)};
    int watched;
    int descriptor = descriptor_from_object(t, object, &watched) ? open_descriptor(t, self) : -1;
    if (descriptor < 0) return VALUE_ERROR;
    event.data.fd = watched;
    bool ok = gate_owns(t, watched) && epoll_ctl(descriptor, operation, watched, &event) == 0;
    return ok ? VALUE_NONE : raise_os_error(t, VALUE_EMPTY);
}

METHOD(epoll_register, "register", "Watch a descriptor for these events.", ARG(Value, fd),
       ARG_OR(Integer, eventmask, SMALL_INT(7))) {
    return control(t, self, EPOLL_CTL_ADD, fd, eventmask);
}
METHOD(epoll_modify, "modify", "Change the events that a descriptor is watched for.", ARG(Value, fd),
       ARG(Integer, eventmask)) {
    return control(t, self, EPOLL_CTL_MOD, fd, eventmask);
}
METHOD(epoll_unregister, "unregister", "Stop watching a descriptor.", ARG(Value, fd)) {
    return control(t, self, EPOLL_CTL_DEL, fd, SMALL_INT(0));
}

METHOD(epoll_poll, "poll", "Wait up to timeout seconds, and list (descriptor, events) for those ready.",
       ARG_OR(Value, timeout, VALUE_NONE), ARG_OR(Int, maxevents, -1)) {
    enum { DEFAULT_EVENTS = 1023 };
    int64_t deadline;
    if (!read_poll_deadline(t, timeout, NANOSECONDS_IN_SECOND, &deadline)) return VALUE_ERROR;
    if (maxevents == -1) maxevents = DEFAULT_EVENTS;
    if (maxevents < 1) return raise_value_error(t, "maxevents must be greater than 0, got %d", maxevents);
    SCOPED_MEMORY struct epoll_event *events = memory_allocate(t, (size_t)maxevents * sizeof *events);
    struct pollfd watched = {.fd = events ? open_descriptor(t, self) : -1, .events = POLLIN};
    if (watched.fd < 0) return VALUE_ERROR;
    int count = epoll_wait(watched.fd, events, maxevents, 0);
    while (count == 0 && time_until(deadline) > 0 &&
           (count = wait_for_descriptors(t, &watched, 1, deadline)) > 0) {
        count = epoll_wait(watched.fd, events, maxevents, 0);
    }
    OWNED Value result = count < 0 ? raise_os_error(t, VALUE_EMPTY) : list_new(t);
    for (int i = 0; result && i < count; i++) {
        if (!append_event(t, result, events[i].data.fd, events[i].events)) return VALUE_ERROR;
    }
    return take(&result);
}

static const Type epoll_type = {
    STATIC_TYPE(epoll_type, "select.epoll"),
    .size = sizeof(Epoll),
    .finalize = epoll_close,
    .create = &epoll_new_method,
    .methods = METHODS(&epoll_fromfd_method, &epoll_close_method, &epoll_enter_method, &epoll_exit_method,
                       &epoll_fileno_method, &epoll_register_method, &epoll_modify_method,
                       &epoll_unregister_method, &epoll_poll_method),
    .attributes = ATTRIBUTES(GETTER("closed", epoll_closed)),
    .doc = "Watches descriptors through Linux's epoll.",
};

static bool fill(Thread *t, Value module) {
    static const IntConstant constants[] = {
        INT_CONSTANT(EPOLLERR),    INT_CONSTANT(EPOLLET),        INT_CONSTANT(EPOLLHUP),
        INT_CONSTANT(EPOLLIN),     INT_CONSTANT(EPOLLMSG),       INT_CONSTANT(EPOLLONESHOT),
        INT_CONSTANT(EPOLLOUT),    INT_CONSTANT(EPOLLPRI),       INT_CONSTANT(EPOLLRDBAND),
        INT_CONSTANT(EPOLLRDHUP),  INT_CONSTANT(EPOLLRDNORM),    INT_CONSTANT(EPOLLWAKEUP),
        INT_CONSTANT(EPOLLWRBAND), INT_CONSTANT(EPOLLWRNORM),    INT_CONSTANT(EPOLL_CLOEXEC),
        INT_CONSTANT(PIPE_BUF),    INT_CONSTANT(POLLERR),        INT_CONSTANT(POLLHUP),
        INT_CONSTANT(POLLIN),      INT_CONSTANT(POLLMSG),        INT_CONSTANT(POLLNVAL),
        INT_CONSTANT(POLLOUT),     INT_CONSTANT(POLLPRI),        INT_CONSTANT(POLLRDBAND),
        INT_CONSTANT(POLLRDHUP),   INT_CONSTANT(POLLRDNORM),     INT_CONSTANT(POLLWRBAND),
        INT_CONSTANT(POLLWRNORM),  INT_CONSTANT(EPOLLEXCLUSIVE),
    };
    return module_add_ints(t, module, constants, COUNT_OF(constants)) &&
           module_add_steal(t, module, "error", as_value(&os_error_type));
}

MODULE(select, .doc = "Waiting until descriptors are ready.",
       .functions = METHODS(&select_select_method, &select_poll_method), .types = TYPES(&epoll_type),
       .fill = fill);
