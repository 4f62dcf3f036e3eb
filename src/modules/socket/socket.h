// What the files of `_socket` share.
//
// Making a socket, naming an address and asking the resolver need the network grant. A connected pair reaches
// nothing outside, so any VM may make one: asyncio's loop wakes itself through it.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
// The kernel's headers must come after the C library's.
#include <linux/can.h>
#include <linux/if_alg.h>
#include <linux/if_packet.h>
#include <linux/netlink.h>
#include <linux/vm_sockets.h>

#include "modules/waiting.h"
#include "vm/audit.h"

typedef struct SocketState {
    Value address_error, host_error;  // gaierror and herror
    int64_t default_timeout;
} SocketState;

SocketState *socket_state(Thread *t);

typedef struct Socket {
    Object header;
    int descriptor;  // -1 once closed.
    int family, type, protocol;
    int64_t timeout;  // Nanoseconds, or -1 for none. With one, the descriptor is non-blocking.
} Socket;

extern const Type socket_type;
static inline Socket *as_socket(Value v) { return (Socket *)v; }

// The descriptor, or -1 if it is not the VM's to use, which every system call then refuses.
static inline int usable_descriptor(const Thread *t, Value socket) {
    return gate_owns(t, as_socket(socket)->descriptor) ? as_socket(socket)->descriptor : -1;
}

Value socket_around(Thread *t, int descriptor, int family, int type, int protocol);  // Closes it on failure.
bool read_socket_timeout(Thread *t, Value timeout, int64_t *nanoseconds);
Value socket_timeout_object(Thread *t, int64_t nanoseconds);

// Waits for `events` unless the socket is non-blocking or the next call may simply block. Raises.
bool socket_await(Thread *t, Value socket, short events, int64_t deadline);
// After a call failed: whether to wait and try again. If not, raises.
bool socket_should_retry(Thread *t, Value socket);

// ---- Addresses

// The other families reach the kernel and the hardware, which is more than the network.
static inline OuroGrant grant_for_family(int family) {
    return family == AF_UNIX || family == AF_INET || family == AF_INET6 ? OURO_GRANT_NETWORK
                                                                        : OURO_GRANT_EVERYTHING;
}

typedef struct Address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
        struct sockaddr_nl netlink;
        struct sockaddr_ll packet;
        struct sockaddr_can can;
        struct sockaddr_vm machine;
        struct sockaddr_alg cipher;
        struct sockaddr_storage storage;
    };
    socklen_t size;
} Address;

#define ADDRESS_TO_FILL ((Address){.size = sizeof(struct sockaddr_storage)})

// `caller` names the method, for error messages.
bool address_from_object(Thread *t, const Socket *socket, Value object, const char *caller, Address *address);
Value address_to_object(Thread *t, const Address *address, int protocol);
// The same, for all but Unix, IPv4 and IPv6.
bool linux_address_from_object(Thread *t, const Socket *socket, Value object, const char *caller,
                               Address *address);
Value linux_address_to_object(Thread *t, const Address *address, int protocol);
Value host_text(Thread *t, int family, const void *number);  // Of an `in_addr` or an `in6_addr`.

bool add_socket_constants(Thread *t, Value module);

extern const Method socket_recv_method, socket_recv_into_method, socket_recvfrom_method,
    socket_recvfrom_into_method, socket_recvmsg_method, socket_recvmsg_into_method, socket_send_method,
    socket_sendall_method, socket_sendto_method, socket_sendmsg_method, socket_sendmsg_afalg_method;
extern const Method socket_getaddrinfo_method, socket_getnameinfo_method, socket_gethostbyname_method,
    socket_gethostbyname_ex_method, socket_gethostbyaddr_method, socket_getservbyname_method,
    socket_getservbyport_method, socket_getprotobyname_method;
