// The socket type: its life, its timeout, its options and its connections. transfer.c moves the data.
#include "modules/socket/socket.h"

#include <limits.h>
#include <sys/ioctl.h>

// ---- Timeouts and waiting

bool read_socket_timeout(Thread *t, Value timeout, int64_t *nanoseconds) {
    *nanoseconds = -1;
    if (timeout == VALUE_NONE) return true;
    if (!duration_from_object(t, timeout, NANOSECONDS_IN_SECOND, nanoseconds)) return false;
    return *nanoseconds >= 0 || raise_value_error(t, "Timeout value out of range");
}

Value socket_timeout_object(Thread *t, int64_t nanoseconds) {
    return nanoseconds < 0 ? VALUE_NONE : float_new(t, (double)nanoseconds / NANOSECONDS_IN_SECOND);
}

static int set_non_blocking(Thread *t, Value self, int enabled) {
    return ioctl(usable_descriptor(t, self), FIONBIO, &enabled);
}

static Value set_timeout(Thread *t, Value self, int64_t timeout) {
    as_socket(self)->timeout = timeout;
    return none_or_os_error(t, set_non_blocking(t, self, timeout >= 0));
}

// A blocking call cannot be stopped, so where a stop may come, even a blocking socket waits first.
static bool waits_first(const Thread *t, Value self) {
    int64_t timeout = as_socket(self)->timeout;
    return timeout > 0 || (timeout < 0 && gate_wait_limit(t) != NO_DEADLINE);
}

static int wait_for(Thread *t, Value self, short events, int64_t deadline) {
    struct pollfd watched = {.fd = as_socket(self)->descriptor, .events = events};
    return watched.fd < 0 ? 1 : wait_for_descriptors(t, &watched, 1, deadline);
}

static Value raise_timeout(Thread *t) { return raise_error(t, &timeout_error_type, "timed out"); }

bool socket_await(Thread *t, Value socket, short events, int64_t deadline) {
    int ready = waits_first(t, socket) ? wait_for(t, socket, events, deadline) : 1;
    return ready > 0 || (ready == 0 ? raise_timeout(t) : raise_os_error(t, VALUE_EMPTY));
}

bool socket_should_retry(Thread *t, Value socket) {
    if (error_pending(t) || errno != EAGAIN || !waits_first(t, socket)) return raise_os_error(t, VALUE_EMPTY);
    return poll_step(t);
}

static Value socket_timeout(Thread *t, Value self) {
    return socket_timeout_object(t, as_socket(self)->timeout);
}

METHOD(socket_settimeout, "settimeout", "Set how many seconds an operation may take; None for no limit.",
       POS(Value, timeout)) {
    int64_t nanoseconds;
    return read_socket_timeout(t, timeout, &nanoseconds) ? set_timeout(t, self, nanoseconds) : VALUE_ERROR;
}
METHOD(socket_gettimeout, "gettimeout", "Return the timeout in seconds, or None.") {
    return socket_timeout(t, self);
}
METHOD(socket_setblocking, "setblocking", "Set the timeout to None, or to 0.", POS(Bool, flag)) {
    return set_timeout(t, self, flag ? -1 : 0);
}
METHOD(socket_getblocking, "getblocking", "Tell whether operations wait.") {
    return bool_from(as_socket(self)->timeout != 0);
}

// ---- Making and closing

METHOD(socket_create, "socket", "", REST(args), KEYWORDS(kwargs)) {
    Socket *socket = object_new(t, as_type(self), 0);
    if (socket) *socket = (Socket){socket->header, .descriptor = -1, .timeout = -1};
    return as_value(socket);
}

static Value attach(Thread *t, Value self, int descriptor, int family, int type, int protocol) {
    Socket *socket = as_socket(self);
    *socket =
        (Socket){socket->header, descriptor, family, type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC), protocol, -1};
    int64_t timeout = type & SOCK_NONBLOCK ? 0 : socket_state(t)->default_timeout;
    return timeout < 0 ? VALUE_NONE : set_timeout(t, self, timeout);
}

Value socket_around(Thread *t, int descriptor, int family, int type, int protocol) {
    if (descriptor < 0) return raise_os_error(t, VALUE_EMPTY);
    OWNED Value socket = socket_create_body(t, as_value(&socket_type), (Rest){0}, (Keywords){0});
    if (!socket) gate_close(t, descriptor);
    return socket && attach(t, socket, descriptor, family, type, protocol) ? take(&socket) : VALUE_ERROR;
}

static bool get_int_option(int descriptor, int level, int option, int *value) {
    socklen_t size = sizeof *value;
    return getsockopt(descriptor, level, option, value, &size) == 0;
}

METHOD(socket_init, "socket", "", ARG_OR(Int, family, -1), ARG_OR(Int, type, -1), ARG_OR(Int, proto, -1),
       ARG_OR(Value, fileno, VALUE_NONE)) {
    if (!AUDIT(t, "socket.__new__", self, small_int(family), small_int(type), small_int(proto)))
        return VALUE_ERROR;
    int descriptor;
    if (fileno == VALUE_NONE) {
        if (family == -1) family = AF_INET;
        if (type == -1) type = SOCK_STREAM;
        if (proto == -1) proto = 0;
        if (!gate_require(t, grant_for_family(family))) return VALUE_ERROR;
        descriptor = gate_adopt(t, socket(family, type | SOCK_CLOEXEC, proto));
    } else {
        if (!index_to_int(t, fileno, &descriptor)) return VALUE_ERROR;
        if (descriptor < 0) return raise_value_error(t, "negative file descriptor");
        int real_family;
        if (!gate_owns(t, descriptor) || !get_int_option(descriptor, SOL_SOCKET, SO_DOMAIN, &real_family) ||
            (type == -1 && !get_int_option(descriptor, SOL_SOCKET, SO_TYPE, &type)) ||
            (proto == -1 && !get_int_option(descriptor, SOL_SOCKET, SO_PROTOCOL, &proto))) {
            return raise_os_error(t, VALUE_EMPTY);
        }
        if (family == -1) family = real_family;
    }
    return descriptor < 0 ? raise_os_error(t, VALUE_EMPTY) : attach(t, self, descriptor, family, type, proto);
}

static int detach(Value self) {
    int descriptor = as_socket(self)->descriptor;
    as_socket(self)->descriptor = -1;
    return descriptor;
}

METHOD(socket_detach, "detach", "Give up the descriptor without closing it, and return it.") {
    return small_int(detach(self));
}

METHOD(socket_close, "close", "Close the socket.") {
    int descriptor = detach(self);
    return descriptor < 0 || gate_close(t, descriptor) == 0 || errno == ECONNRESET
               ? VALUE_NONE
               : raise_os_error(t, VALUE_EMPTY);
}

static void socket_finalize(Thread *t, Value self) {
    if (as_socket(self)->descriptor < 0) return;
    warn_about(t, &resource_warning_type, self, "unclosed %R", self);
    int descriptor = detach(self);
    if (descriptor >= 0) gate_close(t, descriptor);
}

// ---- Connections

static bool read_address(Thread *t, Value self, Value object, const char *caller, const char *event,
                         Address *address) {
    return address_from_object(t, as_socket(self), object, caller, address) && AUDIT(t, event, self, object);
}

METHOD(socket_bind, "bind", "Give the socket a local address.", POS(Value, address)) {
    Address local;
    if (!read_address(t, self, address, "bind", "socket.bind", &local)) return VALUE_ERROR;
    return none_or_os_error(t, bind(usable_descriptor(t, self), &local.any, local.size));
}

METHOD(socket_listen, "listen", "Start to queue up to backlog connections.", POS_OR(Int, backlog, 128)) {
    if (!gate_require(t, OURO_GRANT_NETWORK)) return VALUE_ERROR;
    return none_or_os_error(t, listen(usable_descriptor(t, self), MAX(backlog, 0)));
}

METHOD(socket_accept, "_accept", "Wait for a connection, and return (descriptor, address).") {
    int64_t deadline = deadline_after(as_socket(self)->timeout);
    do {
        if (!socket_await(t, self, POLLIN, deadline)) break;
        Address peer = ADDRESS_TO_FILL;
        bool has_peer = as_socket(self)->family != AF_ALG;  // The kernel refuses to be asked for one.
        if (!has_peer) peer.size = 0;
        int listener = usable_descriptor(t, self);
        int accepted = gate_adopt(
            t, BLOCKING_CALL(t, accept4(listener, has_peer ? &peer.any : NULL, &peer.size, SOCK_CLOEXEC)));
        if (accepted < 0) continue;
        Value result =
            TUPLE_STEAL(t, small_int(accepted), address_to_object(t, &peer, as_socket(self)->protocol));
        if (!result) gate_close(t, accepted);
        return result;
    } while (socket_should_retry(t, self));
    return VALUE_ERROR;
}

enum { CONNECT_RAISED = -1, CONNECT_TIMED_OUT = -2 };

// 0, an errno, or one of the above.
static int connect_to(Thread *t, Value self, Value object, const char *caller) {
    Address peer;
    if (!read_address(t, self, object, caller, "socket.connect", &peer)) return CONNECT_RAISED;
    int descriptor = usable_descriptor(t, self);
    int64_t timeout = as_socket(self)->timeout;
    bool must_not_block = timeout < 0 && waits_first(t, self);
    if (must_not_block) set_non_blocking(t, self, true);
    thread_leave_vm(t);
    int error = connect(descriptor, &peer.any, peer.size) == 0 ? 0 : errno;
    thread_enter_vm(t);
    if (must_not_block) set_non_blocking(t, self, false);
    if (error == EINTR && !thread_attend(t)) return CONNECT_RAISED;
    // The connection goes on being made after either of these.
    if (timeout == 0 || (error != EINPROGRESS && error != EINTR)) return error;
    int ready = wait_for(t, self, POLLOUT, deadline_after(timeout));
    if (ready <= 0) return ready == 0 ? CONNECT_TIMED_OUT : error_pending(t) ? CONNECT_RAISED : errno;
    return get_int_option(usable_descriptor(t, self), SOL_SOCKET, SO_ERROR, &error) ? error : errno;
}

METHOD(socket_connect, "connect", "Connect to a remote address.", POS(Value, address)) {
    int error = connect_to(t, self, address, "connect");
    if (error == CONNECT_TIMED_OUT) return raise_timeout(t);
    return error > 0 ? raise_errno(t, error, VALUE_EMPTY, VALUE_EMPTY) : none_if(error == 0);
}

METHOD(socket_connect_ex, "connect_ex", "Like connect, but return an errno, or 0.", POS(Value, address)) {
    int error = connect_to(t, self, address, "connect_ex");
    return error == CONNECT_RAISED ? VALUE_ERROR
                                   : small_int(error == CONNECT_TIMED_OUT ? EWOULDBLOCK : error);
}

METHOD(socket_shutdown, "shutdown", "End reading, writing or both.", POS(Int, how)) {
    return none_or_os_error(t, shutdown(usable_descriptor(t, self), how));
}

static Value end_address(Thread *t, Value self, bool remote) {
    Address address = ADDRESS_TO_FILL;
    int descriptor = usable_descriptor(t, self);
    int outcome = remote ? getpeername(descriptor, &address.any, &address.size)
                         : getsockname(descriptor, &address.any, &address.size);
    return outcome < 0 ? raise_os_error(t, VALUE_EMPTY)
                       : address_to_object(t, &address, as_socket(self)->protocol);
}

METHOD(socket_getsockname, "getsockname", "Return the local address.") { return end_address(t, self, false); }
METHOD(socket_getpeername, "getpeername", "Return the remote address.") { return end_address(t, self, true); }

// ---- Options

METHOD(socket_getsockopt, "getsockopt", "Return an option: as an int, or as up to buflen bytes.",
       POS(Int, level), POS(Int, option), POS_OR(Int, buflen, 0)) {
    char bytes[1024];
    int number = 0, descriptor = usable_descriptor(t, self);
    if (buflen == 0) {
        return get_int_option(descriptor, level, option, &number) ? small_int(number)
                                                                  : raise_os_error(t, VALUE_EMPTY);
    }
    socklen_t size = (socklen_t)buflen;
    if (size > sizeof bytes) return raise_error(t, &os_error_type, "getsockopt buflen out of range");
    // Some options count their size in larger units than bytes.
    if (!gate_require(t, OURO_GRANT_EVERYTHING)) return VALUE_ERROR;
    if (getsockopt(descriptor, level, option, bytes, &size) < 0) return raise_os_error(t, VALUE_EMPTY);
    return bytes_from_span(t, (Span){bytes, MIN(size, sizeof bytes)});
}

METHOD(socket_setsockopt, "setsockopt", "Set an option to an int, to bytes, or to None with a length.",
       POS(Int, level), POS(Int, option), POS(Value, value), POS_OR(Int, optlen, -1)) {
    // These two make a call block that `poll` has found ready, and so could outlast a stop.
    bool may_block = level == SOL_SOCKET && (option == SO_RCVLOWAT || option == SO_LINGER);
    if (!gate_require(t, may_block ? OURO_GRANT_EVERYTHING : OURO_GRANT_NETWORK)) return VALUE_ERROR;
    int number;
    SCOPED_VIEW BufferView view = {0};
    Span bytes = {NULL, (size_t)optlen};
    if (has_index(value)) {
        if (!index_to_int(t, value, &number)) return VALUE_ERROR;
        bytes = (Span){(char *)&number, sizeof number};
    } else if (value != VALUE_NONE || optlen < 0) {
        // Some options hold pointers, which the system follows.
        if (!gate_require(t, OURO_GRANT_EVERYTHING) || !buffer_view_get(t, value, &view, BUFFER_SIMPLE)) {
            return VALUE_ERROR;
        }
        bytes = view_span(&view);
    }
    socklen_t size = (socklen_t)MIN(bytes.size, (size_t)INT_MAX);
    return none_or_os_error(t, setsockopt(usable_descriptor(t, self), level, option, bytes.data, size));
}

// ---- The type

METHOD(socket_fileno, "fileno", "Return the descriptor, or -1.") {
    return small_int(as_socket(self)->descriptor);
}
static Value socket_family(Thread *t, Value self) { return small_int(as_socket(self)->family); }
static Value socket_kind(Thread *t, Value self) { return small_int(as_socket(self)->type); }
static Value socket_protocol(Thread *t, Value self) { return small_int(as_socket(self)->protocol); }

static Value socket_repr(Thread *t, Value self) {
    const Socket *socket = as_socket(self);
    return str_printf(t, "<socket object, fd=%d, family=%d, type=%d, proto=%d>", socket->descriptor,
                      socket->family, socket->type, socket->protocol);
}

const Type socket_type = {
    STATIC_TYPE(socket_type, "_socket.socket"),
    .flags = TYPE_SUBCLASSABLE,
    .size = sizeof(Socket),
    .finalize = socket_finalize,
    .create = &socket_create_method,
    .init = &socket_init_method,
    .repr = socket_repr,
    .methods = METHODS(
        &socket_accept_method, &socket_bind_method, &socket_close_method, &socket_connect_method,
        &socket_connect_ex_method, &socket_detach_method, &socket_fileno_method, &socket_getblocking_method,
        &socket_getpeername_method, &socket_getsockname_method, &socket_getsockopt_method,
        &socket_gettimeout_method, &socket_listen_method, &socket_recv_method, &socket_recv_into_method,
        &socket_recvfrom_method, &socket_recvfrom_into_method, &socket_recvmsg_method,
        &socket_recvmsg_into_method, &socket_send_method, &socket_sendall_method, &socket_sendmsg_method,
        &socket_sendmsg_afalg_method, &socket_sendto_method, &socket_setblocking_method,
        &socket_setsockopt_method, &socket_settimeout_method, &socket_shutdown_method),
    .attributes = ATTRIBUTES(GETTER("family", socket_family), GETTER("type", socket_kind),
                             GETTER("proto", socket_protocol), GETTER("timeout", socket_timeout)),
    .doc = "One end of a network connection.",
};
