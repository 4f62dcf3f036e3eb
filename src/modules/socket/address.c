// Addresses between their Python and C forms, and the resolver. The rarer families are in families.c.
#include <arpa/inet.h>
#include <netdb.h>

#include "modules/socket/socket.h"

enum { LARGEST_PORT = 0xffff, LARGEST_FLOW_LABEL = 0xfffff, LOOKUP_ROOM = 1 << 14 };

// ---- The resolver

static Value raise_numbered(Thread *t, Value class_object, int number, const char *text) {
    OWNED Value message = str_from_os(t, text);
    return message ? raise_exception_steal(t, CALL(t, class_object, small_int(number), message))
                   : VALUE_ERROR;
}

static bool check_resolved(Thread *t, int status) {
    if (status == EAI_SYSTEM) return raise_os_error(t, VALUE_EMPTY);
    return status == 0 || raise_numbered(t, socket_state(t)->address_error, status, gai_strerror(status));
}

static void free_answers(struct addrinfo **answers) {
    if (*answers) freeaddrinfo(*answers);
}
#define ANSWERS(name) __attribute__((cleanup(free_answers))) struct addrinfo *name = NULL

static bool resolve(Thread *t, const char *host, const char *service, struct addrinfo hints,
                    struct addrinfo **answers) {
    if (!gate_require(t, OURO_GRANT_NETWORK)) return false;
    thread_leave_vm(t);
    int status = getaddrinfo(host, service, &hints, answers);
    thread_enter_vm(t);
    return check_resolved(t, status);
}

static Address address_of(const struct addrinfo *answer) {
    Address address = {.size = (socklen_t)MIN(answer->ai_addrlen, sizeof address.storage)};
    memcpy(&address.storage, answer->ai_addr, address.size);
    return address;
}

// As bytes with no NUL inside.
static Value encode_host(Thread *t, Value host) {
    OWNED Value bytes = VALUE_EMPTY;
    if (is_str(host)) {
        bytes = str_encode(t, host, str_is_ascii(host) ? NULL : "idna", NULL);
    } else if (is_bytes(host) || is_bytearray(host)) {
        bytes = bytes_from_object(t, host);
    } else {
        return raise_type_error(t, "str, bytes or bytearray expected, not %T", host);
    }
    if (!bytes || strlen(as_bytes(bytes)->data) == as_bytes(bytes)->size) return take(&bytes);
    return raise_type_error(t, "host name must not contain null character");
}

static bool resolve_host(Thread *t, Value host, int family, Address *address) {
    OWNED Value bytes = encode_host(t, host);
    if (!bytes) return false;
    const char *name = as_bytes(bytes)->data;
    if (strcmp(name, "<broadcast>") == 0) {
        if (family == AF_INET6) return raise_error(t, &os_error_type, "address family mismatched");
        name = "255.255.255.255";
    }
    ANSWERS(answers);
    struct addrinfo hints = {.ai_family = family, .ai_socktype = SOCK_DGRAM, .ai_flags = AI_PASSIVE};
    if (!resolve(t, *name ? name : NULL, "0", hints, &answers)) return false;
    *address = address_of(answers);
    return true;
}

// ---- From Python

static bool read_local_address(Thread *t, Value object, Address *address) {
    OWNED Value path = is_str(object) ? str_encode(t, object, NULL, "surrogateescape") : retain(object);
    SCOPED_VIEW BufferView view = {0};
    if (!path || !gate_require(t, OURO_GRANT_FILES) || !buffer_view_get(t, path, &view, BUFFER_SIMPLE))
        return false;
    // A name in the abstract namespace starts with a NUL, and needs none at its end.
    size_t size = view.size + (view.size > 0 && view.data[0] != '\0');
    if (size > sizeof address->local.sun_path) return raise_error(t, &os_error_type, "AF_UNIX path too long");
    *address = (Address){.storage.ss_family = AF_UNIX,
                         .size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + size)};
    memcpy(address->local.sun_path, view.data, view.size);
    return true;
}

// Item `index` of `parts`, or 0 if there is none.
static bool read_field(Thread *t, Value parts, size_t index, const char *caller, const char *name,
                       ptrdiff_t most, uint32_t *field) {
    ptrdiff_t number = 0;
    if (index < tuple_length(parts) && !index_to_size(t, tuple_peek(parts, index), NULL, &number))
        return false;
    *field = (uint32_t)number;
    return (number >= 0 && number <= most) ||
           raise_overflow_error(t, "%s(): %s must be 0-%zd.", caller, name, most);
}

// All but the host.
static bool read_port_and_scope(Thread *t, Value parts, const char *caller, Address *address) {
    uint32_t port, flow, scope;
    if (!read_field(t, parts, 1, caller, "port", LARGEST_PORT, &port) ||
        !read_field(t, parts, 2, caller, "flowinfo", LARGEST_FLOW_LABEL, &flow) ||
        !read_field(t, parts, 3, caller, "scope_id", UINT32_MAX, &scope)) {
        return false;
    }
    if (address->any.sa_family == AF_INET) {
        address->v4.sin_port = htons((uint16_t)port);
        return true;
    }
    address->v6.sin6_port = htons((uint16_t)port);
    address->v6.sin6_flowinfo = htonl(flow);
    address->v6.sin6_scope_id = scope;
    return true;
}

bool address_from_object(Thread *t, const Socket *socket, Value object, const char *caller,
                         Address *address) {
    int family = socket->family;
    if (!gate_require(t, grant_for_family(family))) return false;
    if (family == AF_UNIX) return read_local_address(t, object, address);
    if (family != AF_INET && family != AF_INET6)
        return linux_address_from_object(t, socket, object, caller, address);
    bool is_v4 = family == AF_INET;
    if (!is_tuple(object)) {
        return raise_type_error(t, "%s(): %s address must be tuple, not %T", caller,
                                is_v4 ? "AF_INET" : "AF_INET6", object);
    }
    if (tuple_length(object) < 2 || tuple_length(object) > (is_v4 ? 2U : 4U)) {
        return raise_type_error(
            t, is_v4 ? "AF_INET address must be a pair (host, port)"
                     : "AF_INET6 address must be a tuple (host, port[, flowinfo[, scopeid]])");
    }
    return resolve_host(t, tuple_peek(object, 0), family, address) &&
           read_port_and_scope(t, object, caller, address);
}

// ---- To Python

Value host_text(Thread *t, int family, const void *number) {
    char text[INET6_ADDRSTRLEN];
    return inet_ntop(family, number, text, sizeof text) ? str_from_c(t, text)
                                                        : raise_os_error(t, VALUE_EMPTY);
}

static Value local_address_object(Thread *t, const Address *address) {
    const char *path = address->local.sun_path;
    size_t size = MIN(address->size, sizeof address->local) - offsetof(struct sockaddr_un, sun_path);
    if (size > 0 && path[0] == '\0') return bytes_from_span(t, (Span){path, size});
    return str_decode(t, (Span){path, strnlen(path, size)}, NULL, "surrogateescape");
}

Value address_to_object(Thread *t, const Address *address, int protocol) {
    if (address->size < sizeof address->any.sa_family) return VALUE_NONE;
    const struct sockaddr_in6 *v6 = &address->v6;
    switch (address->any.sa_family) {
        case AF_UNIX: return local_address_object(t, address);
        case AF_INET:
            return TUPLE_STEAL(t, host_text(t, AF_INET, &address->v4.sin_addr),
                               small_int(ntohs(address->v4.sin_port)));
        case AF_INET6:
            return TUPLE_STEAL(t, host_text(t, AF_INET6, &v6->sin6_addr), small_int(ntohs(v6->sin6_port)),
                               small_int(ntohl(v6->sin6_flowinfo)), small_int(v6->sin6_scope_id));
        default: return linux_address_to_object(t, address, protocol);
    }
}

// ---- Functions

static Value encode_service(Thread *t, Value port) {
    if (is_bytes(port) || port == VALUE_NONE) return retain(port);
    if (!is_str(port) && !has_index(port)) return raise_error(t, &os_error_type, "Int or String expected");
    OWNED Value name = is_str(port) ? retain(port) : number_index(t, port);
    OWNED Value text = name ? object_str(t, name) : VALUE_ERROR;
    return text ? str_encode(t, text, NULL, NULL) : VALUE_ERROR;
}

static const char *text_or_null(Value bytes) { return bytes == VALUE_NONE ? NULL : as_bytes(bytes)->data; }

FUNCTION(socket_getaddrinfo, "getaddrinfo",
         "List (family, type, proto, canonname, address) for a host and port.", ARG(Value, host),
         ARG(Value, port), ARG_OR(Int, family, 0), ARG_OR(Int, type, 0), ARG_OR(Int, proto, 0),
         ARG_OR(Int, flags, 0)) {
    if (host != VALUE_NONE && !is_str(host) && !is_bytes(host)) {
        return raise_type_error(t, "getaddrinfo() argument 1 must be string or None");
    }
    OWNED Value name = is_str(host) ? str_encode(t, host, "idna", NULL) : retain(host);
    OWNED Value service = name ? encode_service(t, port) : VALUE_ERROR;
    ANSWERS(answers);
    struct addrinfo hints = {
        .ai_family = family, .ai_socktype = type, .ai_protocol = proto, .ai_flags = flags};
    if (!service ||
        !AUDIT(t, "socket.getaddrinfo", host, port, small_int(family), small_int(type), small_int(proto)) ||
        !resolve(t, text_or_null(name), text_or_null(service), hints, &answers)) {
        return VALUE_ERROR;
    }
    OWNED Value result = list_new(t);
    for (const struct addrinfo *answer = answers; result && answer; answer = answer->ai_next) {
        Address address = address_of(answer);
        Value row = TUPLE_STEAL(t, small_int(answer->ai_family), small_int(answer->ai_socktype),
                                small_int(answer->ai_protocol),
                                str_from_os(t, answer->ai_canonname ? answer->ai_canonname : ""),
                                address_to_object(t, &address, answer->ai_protocol));
        if (!list_append_steal(t, result, row)) return VALUE_ERROR;
    }
    return take(&result);
}

FUNCTION(socket_getnameinfo, "getnameinfo", "Return (host, service) for an address.", POS(Value, sockaddr),
         POS(Int, flags)) {
    if (!is_tuple(sockaddr)) return raise_type_error(t, "getnameinfo() argument 1 must be a tuple");
    if (tuple_length(sockaddr) < 2 || tuple_length(sockaddr) > 4 || !is_str(tuple_peek(sockaddr, 0))) {
        return raise_type_error(t, "getnameinfo(): illegal sockaddr argument");
    }
    ANSWERS(answers);
    struct addrinfo hints = {.ai_socktype = SOCK_DGRAM, .ai_flags = AI_NUMERICHOST};
    if (!AUDIT(t, "socket.getnameinfo", sockaddr) ||
        !resolve(t, str_text(tuple_peek(sockaddr, 0)), NULL, hints, &answers)) {
        return VALUE_ERROR;
    }
    Address address = address_of(answers);
    if (address.any.sa_family == AF_INET && tuple_length(sockaddr) != 2) {
        return raise_error(t, &os_error_type, "IPv4 sockaddr must be 2 tuple");
    }
    if (!read_port_and_scope(t, sockaddr, "getnameinfo", &address)) return VALUE_ERROR;
    char host[NI_MAXHOST], service[NI_MAXSERV];
    thread_leave_vm(t);
    int status = getnameinfo(&address.any, address.size, host, sizeof host, service, sizeof service, flags);
    thread_enter_vm(t);
    return check_resolved(t, status) ? TUPLE_STEAL(t, str_from_os(t, host), str_from_os(t, service))
                                     : VALUE_ERROR;
}

FUNCTION(socket_gethostbyname, "gethostbyname", "Return the IPv4 address of a host.", POS(Value, host)) {
    Address address;
    bool ok = AUDIT(t, "socket.gethostbyname", host) && resolve_host(t, host, AF_INET, &address);
    return ok ? host_text(t, AF_INET, &address.v4.sin_addr) : VALUE_ERROR;
}

static Value describe_host(Thread *t, const struct hostent *host, int error) {
    if (!host) return raise_numbered(t, socket_state(t)->host_error, error, hstrerror(error));
    OWNED Value aliases = list_new(t);
    OWNED Value addresses = aliases ? list_new(t) : VALUE_ERROR;
    if (!addresses) return VALUE_ERROR;
    for (char **alias = host->h_aliases; alias && *alias; alias++) {
        if (!list_append_steal(t, aliases, str_from_os(t, *alias))) return VALUE_ERROR;
    }
    for (char **number = host->h_addr_list; *number; number++) {
        if (!list_append_steal(t, addresses, host_text(t, host->h_addrtype, *number))) return VALUE_ERROR;
    }
    return TUPLE_STEAL(t, str_from_os(t, host->h_name), take(&aliases), take(&addresses));
}

FUNCTION(socket_gethostbyname_ex, "gethostbyname_ex", "Return (name, aliases, IPv4 addresses) for a host.",
         POS(Value, host)) {
    OWNED Value name =
        succeeded(socket_gethostbyname_body(t, self, host)) ? encode_host(t, host) : VALUE_ERROR;
    if (!name) return VALUE_ERROR;
    struct hostent entry, *found = NULL;
    char room[LOOKUP_ROOM];
    int error = 0;
    thread_leave_vm(t);
    gethostbyname_r(as_bytes(name)->data, &entry, room, sizeof room, &found, &error);
    thread_enter_vm(t);
    return describe_host(t, found, error);
}

FUNCTION(socket_gethostbyaddr, "gethostbyaddr", "Return (name, aliases, addresses) for an address.",
         POS(Value, host)) {
    Address address;
    if (!AUDIT(t, "socket.gethostbyaddr", host) || !resolve_host(t, host, AF_UNSPEC, &address))
        return VALUE_ERROR;
    bool is_v4 = address.any.sa_family == AF_INET;
    struct hostent entry, *found = NULL;
    char room[LOOKUP_ROOM];
    int error = 0;
    thread_leave_vm(t);
    gethostbyaddr_r(is_v4 ? (void *)&address.v4.sin_addr : (void *)&address.v6.sin6_addr,
                    is_v4 ? sizeof(struct in_addr) : sizeof(struct in6_addr), address.any.sa_family, &entry,
                    room, sizeof room, &found, &error);
    thread_enter_vm(t);
    return describe_host(t, found, error);
}

FUNCTION(socket_getservbyname, "getservbyname", "Return the port of a service.", POS(Text, servicename),
         POS_OR(Text, protocolname, NULL)) {
    if (!gate_require(t, OURO_GRANT_NETWORK)) return VALUE_ERROR;
    struct servent entry, *found = NULL;
    char room[LOOKUP_ROOM];
    getservbyname_r(servicename, protocolname, &entry, room, sizeof room, &found);
    return found ? small_int(ntohs((uint16_t)found->s_port))
                 : raise_error(t, &os_error_type, "service/proto not found");
}

FUNCTION(socket_getservbyport, "getservbyport", "Return the name of the service on a port.", POS(Int, port),
         POS_OR(Text, protocolname, NULL)) {
    if (port < 0 || port > LARGEST_PORT)
        return raise_overflow_error(t, "getservbyport: port must be 0-65535.");
    if (!gate_require(t, OURO_GRANT_NETWORK)) return VALUE_ERROR;
    struct servent entry, *found = NULL;
    char room[LOOKUP_ROOM];
    getservbyport_r(htons((uint16_t)port), protocolname, &entry, room, sizeof room, &found);
    return found ? str_from_os(t, found->s_name) : raise_error(t, &os_error_type, "port/proto not found");
}

FUNCTION(socket_getprotobyname, "getprotobyname", "Return the number of a protocol.", POS(Text, name)) {
    if (!gate_require(t, OURO_GRANT_NETWORK)) return VALUE_ERROR;
    struct protoent entry, *found = NULL;
    char room[LOOKUP_ROOM];
    getprotobyname_r(name, &entry, room, sizeof room, &found);
    return found ? small_int(found->p_proto) : raise_error(t, &os_error_type, "protocol not found");
}
