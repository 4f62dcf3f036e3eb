// The addresses of Linux's own families: netlink, packets, CAN, virtual machines and the kernel's ciphers.
#include <net/if.h>

#include "modules/socket/socket.h"

// ---- From Python

static bool check_tuple(Thread *t, Value object, const char *caller, const char *family, size_t least,
                        size_t most, const char *form) {
    if (!is_tuple(object))
        return raise_type_error(t, "%s(): %s address must be tuple, not %T", caller, family, object);
    return (tuple_length(object) >= least && tuple_length(object) <= most) ||
           raise_type_error(t, "%s address must be %s", family, form);
}

// The low bits of item `index`, so that -1 can stand for "any". 0 if there is no such item.
static bool read_bits(Thread *t, Value parts, size_t index, uint32_t *bits) {
    OWNED Value number =
        index < tuple_length(parts) ? number_index(t, tuple_peek(parts, index)) : SMALL_INT(0);
    *bits = number ? (uint32_t)int_low_bits(number) : 0;
    return number != VALUE_ERROR;
}

static bool read_interface(Thread *t, Value name, bool may_be_empty, int *index) {
    OWNED Value bytes = os_path_bytes(t, name);
    if (!bytes) return false;
    *index = (int)if_nametoindex(as_bytes(bytes)->data);
    return *index || (may_be_empty && !as_bytes(bytes)->size) || raise_os_error(t, VALUE_EMPTY);
}

static bool read_packet_address(Thread *t, Value parts, const char *caller, struct sockaddr_ll *address) {
    uint32_t protocol, kind, hardware;
    if (!check_tuple(t, parts, caller, "AF_PACKET", 2, 5, "a tuple of two to five elements") ||
        !read_bits(t, parts, 1, &protocol) || !read_bits(t, parts, 2, &kind) ||
        !read_bits(t, parts, 3, &hardware) ||
        !read_interface(t, tuple_peek(parts, 0), false, &address->sll_ifindex))
        return false;
    if (protocol > UINT16_MAX) return raise_overflow_error(t, "%s(): proto must be 0-65535.", caller);
    address->sll_protocol = htons((uint16_t)protocol);
    address->sll_pkttype = (uint8_t)kind;
    address->sll_hatype = (uint16_t)hardware;
    if (tuple_length(parts) < 5) return true;
    SCOPED_VIEW BufferView view = {0};
    if (!buffer_view_get(t, tuple_peek(parts, 4), &view, BUFFER_SIMPLE)) return false;
    if (view.size > sizeof address->sll_addr)
        return raise_value_error(t, "Hardware address must be 8 bytes or less");
    address->sll_halen = (uint8_t)view.size;
    if (view.size) memcpy(address->sll_addr, view.data, view.size);
    return true;
}

static bool read_can_address(Thread *t, Value parts, int protocol, const char *caller,
                             struct sockaddr_can *address) {
    size_t count = protocol == CAN_ISOTP ? 3 : protocol == CAN_J1939 ? 4 : 1;
    const char *form = protocol == CAN_ISOTP   ? "a tuple (interface, rx_addr, tx_addr)"
                       : protocol == CAN_J1939 ? "a tuple (interface, name, pgn, addr)"
                                               : "a tuple (interface, )";
    if (!check_tuple(t, parts, caller, "AF_CAN", count, count, form) ||
        !read_interface(t, tuple_peek(parts, 0), true, &address->can_ifindex))
        return false;
    if (protocol != CAN_J1939)
        return read_bits(t, parts, 1, &address->can_addr.tp.rx_id) &&
               read_bits(t, parts, 2, &address->can_addr.tp.tx_id);
    uint64_t name;
    uint32_t node;
    if (!index_to_uint64(t, tuple_peek(parts, 1), &name) ||
        !read_bits(t, parts, 2, &address->can_addr.j1939.pgn) || !read_bits(t, parts, 3, &node))
        return false;
    address->can_addr.j1939.name = name;
    address->can_addr.j1939.addr = (uint8_t)node;
    return true;
}

static bool read_name(Thread *t, Value text, const char *what, uint8_t *room, size_t size) {
    if (!is_str(text)) return raise_type_error(t, "AF_ALG %s must be str, not %T", what, text);
    if (str_size(text) >= size) return raise_value_error(t, "AF_ALG %s too long.", what);
    memcpy(room, str_text(text), str_size(text));
    return true;
}

static bool read_cipher_address(Thread *t, Value parts, const char *caller, struct sockaddr_alg *address) {
    return check_tuple(t, parts, caller, "AF_ALG", 2, 4, "a tuple (type, name[, feat[, mask]])") &&
           read_name(t, tuple_peek(parts, 0), "type", address->salg_type, sizeof address->salg_type) &&
           read_name(t, tuple_peek(parts, 1), "name", address->salg_name, sizeof address->salg_name) &&
           read_bits(t, parts, 2, &address->salg_feat) && read_bits(t, parts, 3, &address->salg_mask);
}

bool linux_address_from_object(Thread *t, const Socket *socket, Value object, const char *caller,
                               Address *address) {
    *address = (Address){.storage.ss_family = (sa_family_t)socket->family};
    switch (socket->family) {
        case AF_NETLINK:
            address->size = sizeof address->netlink;
            return check_tuple(t, object, caller, "AF_NETLINK", 2, 2, "a pair (pid, groups)") &&
                   read_bits(t, object, 0, &address->netlink.nl_pid) &&
                   read_bits(t, object, 1, &address->netlink.nl_groups);
        case AF_VSOCK:
            address->size = sizeof address->machine;
            return check_tuple(t, object, caller, "AF_VSOCK", 2, 2, "a pair (cid, port)") &&
                   read_bits(t, object, 0, &address->machine.svm_cid) &&
                   read_bits(t, object, 1, &address->machine.svm_port);
        case AF_PACKET:
            address->size = sizeof address->packet;
            return read_packet_address(t, object, caller, &address->packet);
        case AF_CAN:
            address->size = sizeof address->can;
            return read_can_address(t, object, socket->protocol, caller, &address->can);
        case AF_ALG:
            address->size = sizeof address->cipher;
            return read_cipher_address(t, object, caller, &address->cipher);
        default: return raise_error(t, &os_error_type, "%s(): bad family", caller);
    }
}

// ---- To Python

static Value interface_name(Thread *t, int index) {
    char name[IF_NAMESIZE];
    return str_from_os(t, index && if_indextoname((unsigned)index, name) ? name : "");
}

static Value can_address_object(Thread *t, const struct sockaddr_can *address, int protocol) {
    Value interface = interface_name(t, address->can_ifindex);
    if (protocol == CAN_ISOTP)
        return TUPLE_STEAL(t, interface, small_int(address->can_addr.tp.rx_id),
                           small_int(address->can_addr.tp.tx_id));
    if (protocol != CAN_J1939) return TUPLE_STEAL(t, interface);
    return TUPLE_STEAL(t, interface, int_from_uint64(t, address->can_addr.j1939.name),
                       small_int(address->can_addr.j1939.pgn), small_int(address->can_addr.j1939.addr));
}

Value linux_address_to_object(Thread *t, const Address *address, int protocol) {
    const struct sockaddr_ll *packet = &address->packet;
    switch (address->any.sa_family) {
        case AF_NETLINK:
            return TUPLE(t, small_int(address->netlink.nl_pid), small_int(address->netlink.nl_groups));
        case AF_VSOCK:
            return TUPLE(t, small_int(address->machine.svm_cid), small_int(address->machine.svm_port));
        case AF_CAN: return can_address_object(t, &address->can, protocol);
        case AF_PACKET:
            return TUPLE_STEAL(
                t, interface_name(t, packet->sll_ifindex), small_int(ntohs(packet->sll_protocol)),
                small_int(packet->sll_pkttype), small_int(packet->sll_hatype),
                bytes_from_span(t, (Span){(const char *)packet->sll_addr,
                                          MIN((size_t)packet->sll_halen, sizeof packet->sll_addr)}));
        default:
            return TUPLE_STEAL(t, small_int(address->any.sa_family),
                               bytes_from_span(t, (Span){address->any.sa_data, sizeof address->any.sa_data}));
    }
}
