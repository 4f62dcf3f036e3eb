// The `_socket` module: the functions that need no resolver.
#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <net/if.h>
#include <unistd.h>

#include "modules/socket/socket.h"

// ---- Descriptors

FUNCTION(socket_socketpair, "socketpair", "Return two sockets that are connected to each other.",
         POS_OR(Int, family, 1), POS_OR(Int, type, 1), POS_OR(Int, proto, 0)) {
    _Static_assert(AF_UNIX == 1 && SOCK_STREAM == 1, "the defaults");
    int ends[2];
    if (family != AF_UNIX && !gate_require(t, OURO_GRANT_NETWORK)) return VALUE_ERROR;
    if (socketpair(family, type | SOCK_CLOEXEC, proto, ends) < 0) return raise_os_error(t, VALUE_EMPTY);
    Value first = socket_around(t, gate_adopt(t, ends[0]), family, type, proto);
    if (first) return TUPLE_STEAL(t, first, socket_around(t, gate_adopt(t, ends[1]), family, type, proto));
    close(ends[1]);
    return VALUE_ERROR;
}

FUNCTION(socket_close_descriptor, "close", "Close the descriptor of a socket.", POS(Int, fd)) {
    return gate_close(t, fd) == 0 || errno == ECONNRESET ? VALUE_NONE : raise_os_error(t, VALUE_EMPTY);
}

FUNCTION(socket_dup, "dup", "Duplicate the descriptor of a socket.", POS(Int, fd)) {
    int copy = gate_owns(t, fd) ? gate_adopt(t, fcntl(fd, F_DUPFD_CLOEXEC, 0)) : -1;
    return copy < 0 ? raise_os_error(t, VALUE_EMPTY) : small_int(copy);
}

FUNCTION(socket_getdefaulttimeout, "getdefaulttimeout", "Return the timeout that new sockets get.") {
    return socket_timeout_object(t, socket_state(t)->default_timeout);
}

FUNCTION(socket_setdefaulttimeout, "setdefaulttimeout", "Set the timeout that new sockets get.",
         POS(Value, timeout)) {
    int64_t nanoseconds;
    if (!read_socket_timeout(t, timeout, &nanoseconds)) return VALUE_ERROR;
    socket_state(t)->default_timeout = nanoseconds;
    return VALUE_NONE;
}

// ---- This host

FUNCTION(socket_gethostname, "gethostname", "Return the name of this host.") {
    char name[HOST_NAME_MAX + 1];
    if (!gate_require(t, OURO_GRANT_ENVIRONMENT) || !audit_event(t, "socket.gethostname", NULL, 0))
        return VALUE_ERROR;
    return gethostname(name, sizeof name) < 0 ? raise_os_error(t, VALUE_EMPTY) : str_from_os(t, name);
}

FUNCTION(socket_sethostname, "sethostname", "Set the name of this host.", POS(Value, name)) {
    OWNED Value bytes = gate_require(t, OURO_GRANT_EVERYTHING) ? os_path_bytes(t, name) : VALUE_ERROR;
    if (!bytes || !AUDIT(t, "socket.sethostname", name)) return VALUE_ERROR;
    return none_or_os_error(t, sethostname(as_bytes(bytes)->data, as_bytes(bytes)->size));
}

FUNCTION(socket_if_nameindex, "if_nameindex", "List (index, name) for each network interface.") {
    if (!gate_require(t, OURO_GRANT_NETWORK)) return VALUE_ERROR;
    struct if_nameindex *all = if_nameindex();
    if (!all) return raise_os_error(t, VALUE_EMPTY);
    Value result = list_new(t);
    for (const struct if_nameindex *each = all; result && each->if_index; each++) {
        Value row = TUPLE_STEAL(t, small_int(each->if_index), str_from_os(t, each->if_name));
        if (!list_append_steal(t, result, row)) clear(&result);
    }
    if_freenameindex(all);
    return result;
}

FUNCTION(socket_if_nametoindex, "if_nametoindex", "Return the index of a network interface.",
         POS(Value, name)) {
    OWNED Value bytes = gate_require(t, OURO_GRANT_NETWORK) ? os_path_bytes(t, name) : VALUE_ERROR;
    if (!bytes) return VALUE_ERROR;
    unsigned index = if_nametoindex(as_bytes(bytes)->data);
    return index ? small_int(index) : raise_os_error(t, VALUE_EMPTY);
}

static bool read_unsigned(Thread *t, Value value, int bits, uint32_t *result) {
    ptrdiff_t number;
    if (!index_to_size(t, value, NULL, &number)) return false;
    *result = (uint32_t)number;
    if (number < 0) return raise_value_error(t, "Cannot convert negative int");
    return number >> bits == 0 || raise_overflow_error(t, "Python int too large for C uint%d_t", bits);
}

FUNCTION(socket_if_indextoname, "if_indextoname", "Return the name of a network interface.",
         POS(Value, index)) {
    uint32_t number;
    char name[IF_NAMESIZE];
    if (!read_unsigned(t, index, 32, &number) || !gate_require(t, OURO_GRANT_NETWORK)) return VALUE_ERROR;
    return if_indextoname(number, name) ? str_from_os(t, name) : raise_os_error(t, VALUE_EMPTY);
}

// ---- Conversions

#define BYTE_ORDER_FUNCTION(name, bits, direction)                                                \
    FUNCTION(socket_##name, #name, "Convert " #bits " bits " direction " network byte order.",    \
             POS(Value, integer)) {                                                               \
        uint32_t number;                                                                          \
        return read_unsigned(t, integer, bits, &number) ? small_int(name((uint##bits##_t)number)) \
                                                        : VALUE_ERROR;                            \
    }
BYTE_ORDER_FUNCTION(htons, 16, "to")
BYTE_ORDER_FUNCTION(htonl, 32, "to")
BYTE_ORDER_FUNCTION(ntohs, 16, "from")
BYTE_ORDER_FUNCTION(ntohl, 32, "from")

static size_t packed_size(int family) {
    return family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
}

FUNCTION(socket_inet_aton, "inet_aton", "Pack an IPv4 address into four bytes.", POS(Text, ip_addr)) {
    struct in_addr packed;
    if (inet_aton(ip_addr, &packed)) return bytes_from_span(t, (Span){(char *)&packed, sizeof packed});
    return raise_error(t, &os_error_type, "illegal IP address string passed to inet_aton");
}

FUNCTION(socket_inet_pton, "inet_pton", "Pack an IPv4 or IPv6 address into bytes.", POS(Int, af),
         POS(Text, ip)) {
    struct in6_addr packed;
    int outcome = inet_pton(af, ip, &packed);
    if (outcome == 0) return raise_error(t, &os_error_type, "illegal IP address string passed to inet_pton");
    return outcome < 0 ? raise_os_error(t, VALUE_EMPTY)
                       : bytes_from_span(t, (Span){(char *)&packed, packed_size(af)});
}

FUNCTION(socket_inet_ntop, "inet_ntop", "Return the text of a packed address.", POS(Int, af),
         POS(Bytes, packed_ip)) {
    if (af != AF_INET && af != AF_INET6) return raise_value_error(t, "unknown address family %d", af);
    if (packed_ip.size != packed_size(af))
        return raise_value_error(t, "invalid length of packed IP address string");
    return host_text(t, af, packed_ip.data);
}

FUNCTION(socket_inet_ntoa, "inet_ntoa", "Return the text of a packed IPv4 address.", POS(Bytes, packed_ip)) {
    if (packed_ip.size == packed_size(AF_INET)) return host_text(t, AF_INET, packed_ip.data);
    return raise_error(t, &os_error_type, "packed IP wrong length");
}

FUNCTION(socket_cmsg_len, "CMSG_LEN", "Return the size of an ancillary item, without padding.",
         POS(Size, length)) {
    if (length >= 0 && CMSG_LEN((size_t)length) <= INT_MAX)
        return small_int((int64_t)CMSG_LEN((size_t)length));
    return raise_overflow_error(t, "CMSG_LEN() argument out of range");
}

FUNCTION(socket_cmsg_space, "CMSG_SPACE", "Return the size of an ancillary item, with padding.",
         POS(Size, length)) {
    // It leaves room for another item to follow.
    if (length >= 0 && (size_t)length <= INT_MAX - CMSG_SPACE(1))
        return small_int((int64_t)CMSG_SPACE((size_t)length));
    return raise_overflow_error(t, "CMSG_SPACE() argument out of range");
}

// ---- The module

static bool fill(Thread *t, Value module) {
    SocketState *state = socket_state(t);
    if (!state->host_error) {
        state->default_timeout = -1;
        replace_steal(&state->address_error, exception_class_new(t, "socket.gaierror", &os_error_type,
                                                                 "A failure of getaddrinfo or getnameinfo."));
        if (!state->address_error) return false;
        state->host_error =
            exception_class_new(t, "socket.herror", &os_error_type, "A failure to look up a host.");
    }
    return module_add_steal(t, module, "herror", retain(state->host_error)) &&
           module_add_steal(t, module, "gaierror", retain(state->address_error)) &&
           module_add_steal(t, module, "error", as_value(&os_error_type)) &&
           module_add_steal(t, module, "timeout", as_value(&timeout_error_type)) &&
           module_add_steal(t, module, "SocketType", as_value(&socket_type)) &&
           module_add_steal(t, module, "has_ipv6", VALUE_TRUE) && add_socket_constants(t, module);
}

MODULE(_socket, .doc = "Sockets, for the socket module.",
       .functions = METHODS(
           &socket_socketpair_method, &socket_close_descriptor_method, &socket_dup_method,
           &socket_getdefaulttimeout_method, &socket_setdefaulttimeout_method, &socket_gethostname_method,
           &socket_sethostname_method, &socket_if_nameindex_method, &socket_if_nametoindex_method,
           &socket_if_indextoname_method, &socket_htons_method, &socket_htonl_method, &socket_ntohs_method,
           &socket_ntohl_method, &socket_inet_aton_method, &socket_inet_pton_method, &socket_inet_ntop_method,
           &socket_inet_ntoa_method, &socket_cmsg_len_method, &socket_cmsg_space_method,
           &socket_getaddrinfo_method, &socket_getnameinfo_method, &socket_gethostbyname_method,
           &socket_gethostbyname_ex_method, &socket_gethostbyaddr_method, &socket_getservbyname_method,
           &socket_getservbyport_method, &socket_getprotobyname_method),
       .types = TYPES(&socket_type), .fill = fill, .state_size = sizeof(SocketState),
       .state_fields = FIELDS(SocketState, address_error, host_error));

SocketState *socket_state(Thread *t) { return module_state(t, &_socket_module); }
