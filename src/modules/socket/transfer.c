// Sending and receiving. Every method comes down to one `sendmsg` or `recvmsg`.
#include <limits.h>

#include "modules/socket/socket.h"

typedef enum { RECEIVE, SEND } Direction;

// How many bytes went, or -1 with an exception.
static ssize_t transfer(Thread *t, Value self, Direction direction, struct msghdr *message, int flags,
                        int64_t deadline) {
    if (gate_wait_limit(t) != NO_DEADLINE) flags |= MSG_DONTWAIT;  // Only a wait can be stopped.
    do {
        if (!socket_await(t, self, direction == SEND ? POLLOUT : POLLIN, deadline)) break;
        int descriptor = usable_descriptor(t, self);
        // A closed peer must not end the host with SIGPIPE.
        ssize_t count =
            BLOCKING_CALL(t, direction == SEND ? sendmsg(descriptor, message, flags | MSG_NOSIGNAL)
                                               : recvmsg(descriptor, message, flags));
        // A signal can cut a send short, and what its handler raises belongs to this call.
        if (count >= 0) return direction == RECEIVE || poll_step(t) ? count : -1;
    } while (socket_should_retry(t, self));
    return -1;
}

static int64_t deadline_of(Value self) { return deadline_after(as_socket(self)->timeout); }

// `peer` may be NULL.
static ssize_t transfer_bytes(Thread *t, Value self, Direction direction, Span bytes, int flags,
                              Address *peer, int64_t deadline) {
    struct iovec piece = {(void *)bytes.data, bytes.size};
    struct msghdr message = {
        .msg_name = peer, .msg_namelen = peer ? peer->size : 0, .msg_iov = &piece, .msg_iovlen = 1};
    ssize_t count = transfer(t, self, direction, &message, flags, deadline);
    if (peer) peer->size = message.msg_namelen;
    return count;
}

static Value count_or_error(ssize_t count) { return count < 0 ? VALUE_ERROR : small_int(count); }

// ---- Receiving

static Value receive(Thread *t, Value self, ptrdiff_t size, int flags, Address *peer) {
    if (size < 0) return raise_value_error(t, "negative buffersize in %s", peer ? "recvfrom" : "recv");
    OWNED Value bytes = bytes_new(t, (size_t)size);
    if (!bytes || (size == 0 && !peer)) return take(&bytes);
    ssize_t count = transfer_bytes(t, self, RECEIVE, bytes_span(bytes), flags, peer, deadline_of(self));
    return count >= size || (count >= 0 && bytes_resize(t, &bytes, (size_t)count)) ? take(&bytes)
                                                                                   : VALUE_ERROR;
}

static bool view_writable(Thread *t, Value object, BufferView *view) {
    if (has_buffer(object) && buffer_view_get(t, object, view, BUFFER_WRITABLE)) return true;
    if (error_pending(t) && !error_catch(t, &buffer_error_type)) return false;
    return raise_type_error(t, "argument must be read-write bytes-like object, not %T", object);
}

static Value receive_into(Thread *t, Value self, Value buffer, ptrdiff_t size, int flags, Address *peer) {
    SCOPED_VIEW BufferView view = {0};
    if (!view_writable(t, buffer, &view)) return VALUE_ERROR;
    if (size < 0) return raise_value_error(t, "negative buffersize in %s_into", peer ? "recvfrom" : "recv");
    if ((size_t)size > view.size) {
        return raise_value_error(t, peer ? "nbytes is greater than the length of the buffer"
                                         : "buffer too small for requested bytes");
    }
    if (view.size == 0 && !peer) return SMALL_INT(0);
    Span room = {view.data, size ? (size_t)size : view.size};
    return count_or_error(transfer_bytes(t, self, RECEIVE, room, flags, peer, deadline_of(self)));
}

static Value with_sender_steal(Thread *t, Value self, Value received, const Address *peer) {
    return received ? TUPLE_STEAL(t, received, address_to_object(t, peer, as_socket(self)->protocol))
                    : VALUE_ERROR;
}

METHOD(socket_recv, "recv", "Receive up to bufsize bytes; none means that the peer has finished.",
       POS(Size, bufsize), POS_OR(Int, flags, 0)) {
    return receive(t, self, bufsize, flags, NULL);
}

METHOD(socket_recvfrom, "recvfrom", "Like recv, but return the sender's address too.", POS(Size, bufsize),
       POS_OR(Int, flags, 0)) {
    Address peer = ADDRESS_TO_FILL;
    return with_sender_steal(t, self, receive(t, self, bufsize, flags, &peer), &peer);
}

METHOD(socket_recv_into, "recv_into", "Receive into buffer, and return how many bytes came.",
       ARG(Value, buffer), ARG_OR(Size, nbytes, 0), ARG_OR(Int, flags, 0)) {
    return receive_into(t, self, buffer, nbytes, flags, NULL);
}

METHOD(socket_recvfrom_into, "recvfrom_into", "Like recv_into, but return the sender's address too.",
       ARG(Value, buffer), ARG_OR(Size, nbytes, 0), ARG_OR(Int, flags, 0)) {
    Address peer = ADDRESS_TO_FILL;
    return with_sender_steal(t, self, receive_into(t, self, buffer, nbytes, flags, &peer), &peer);
}

// ---- Sending

METHOD(socket_send, "send", "Send some of data, and return how many bytes went.", POS(Bytes, data),
       POS_OR(Int, flags, 0)) {
    return count_or_error(transfer_bytes(t, self, SEND, data, flags, NULL, deadline_of(self)));
}

METHOD(socket_sendall, "sendall", "Send all of data. The timeout covers the whole of it.", POS(Bytes, data),
       POS_OR(Int, flags, 0)) {
    int64_t deadline = deadline_of(self);
    do {
        ssize_t count = transfer_bytes(t, self, SEND, data, flags, NULL, deadline);
        if (count < 0 || !poll_after(t, (size_t)count / 64 + 1)) return VALUE_ERROR;
        data = (Span){data.data + count, data.size - (size_t)count};
    } while (data.size > 0);
    return VALUE_NONE;
}

METHOD(socket_sendto, "sendto", "sendto(data[, flags], address): send to that address.", REST(args)) {
    if (args.count < 2 || args.count > 3) {
        return raise_type_error(t, "sendto() takes 2 or 3 arguments (%zu given)", args.count);
    }
    SCOPED_VIEW BufferView view = {0};
    Value destination = args.items[args.count - 1];
    Address peer;
    int flags = 0;
    if (!buffer_view_get(t, args.items[0], &view, BUFFER_SIMPLE) ||
        (args.count == 3 && !index_to_int(t, args.items[1], &flags)) ||
        !address_from_object(t, as_socket(self), destination, "sendto", &peer) ||
        !AUDIT(t, "socket.sendto", self, destination)) {
        return VALUE_ERROR;
    }
    return count_or_error(transfer_bytes(t, self, SEND, view_span(&view), flags, &peer, deadline_of(self)));
}

// ---- Messages in several pieces, with ancillary data. That can carry descriptors, so it needs every grant.

static bool append_control(Buffer *out, int level, int type, Span data) {
    struct cmsghdr header = {.cmsg_len = CMSG_LEN(data.size), .cmsg_level = level, .cmsg_type = type};
    _Static_assert(CMSG_LEN(0) == sizeof header, "the data follows the header directly");
    buffer_append(out, &header, sizeof header);
    buffer_append_span(out, data);
    buffer_append_repeated(out, 0, CMSG_SPACE(data.size) - CMSG_LEN(data.size));
    return !out->failed;
}

static bool append_ancillary(Thread *t, Buffer *out, Value item) {
    OWNED Value parts = gate_require(t, OURO_GRANT_EVERYTHING) ? tuple_from_iterable(t, item) : VALUE_ERROR;
    if (!parts) return false;
    if (tuple_length(parts) != 3)
        return raise_type_error(t, "ancillary data items must be (level, type, data)");
    int level, type;
    SCOPED_VIEW BufferView data = {0};
    if (!index_to_int(t, tuple_peek(parts, 0), &level) || !index_to_int(t, tuple_peek(parts, 1), &type) ||
        !buffer_view_get(t, tuple_peek(parts, 2), &data, BUFFER_SIMPLE)) {
        return false;
    }
    return append_control(out, level, type, view_span(&data));
}

METHOD(socket_sendmsg, "sendmsg",
       "Send the buffers as one message, with (level, type, data) ancillary items.", POS(Value, buffers),
       POS_OR(Value, ancdata, EMPTY_TUPLE), POS_OR(Int, flags, 0), POS_OR(Value, address, VALUE_NONE)) {
    Address peer = {0};
    VECTOR(vector);
    if ((address != VALUE_NONE && !address_from_object(t, as_socket(self), address, "sendmsg", &peer)) ||
        !AUDIT(t, "socket.sendmsg", self, address) || !vector_read(t, &vector, buffers, BUFFER_SIMPLE)) {
        return VALUE_ERROR;
    }
    BUFFER(control, &t->allocator);
    ITERATION(items, t, ancdata);
    while (iteration_next(t, &items) && append_ancillary(t, &control, items.item)) continue;
    if (error_pending(t)) return VALUE_ERROR;
    struct msghdr message = {
        peer.size ? &peer : NULL, peer.size, vector.pieces, vector.count, control.data, control.size, 0};
    return count_or_error(transfer(t, self, SEND, &message, flags, deadline_of(self)));
}

static bool append_cipher_number(Thread *t, Buffer *out, int type, Value given) {
    int number;
    if (!index_to_int(t, given, &number)) return false;
    if (number < 0) return raise_type_error(t, "op and assoclen must not be negative");
    return append_control(out, SOL_ALG, type, (Span){(const char *)&number, sizeof number});
}

static bool append_cipher_iv(Thread *t, Buffer *out, Value iv) {
    SCOPED_VIEW BufferView view = {0};
    if (!buffer_view_get(t, iv, &view, BUFFER_SIMPLE)) return false;
    BUFFER(counted, &t->allocator);
    buffer_append(&counted, &(struct af_alg_iv){.ivlen = (uint32_t)view.size}, sizeof(struct af_alg_iv));
    buffer_append_span(&counted, view_span(&view));
    return !counted.failed && append_control(out, SOL_ALG, ALG_SET_IV, buffer_span(&counted));
}

METHOD(socket_sendmsg_afalg, "sendmsg_afalg",
       "Send the buffers to one of the kernel's ciphers, with its settings.", ARG_OR(Value, msg, EMPTY_TUPLE),
       KEY(Integer, op), KEY_OR(Value, iv, VALUE_EMPTY), KEY_OR(Value, assoclen, VALUE_EMPTY),
       KEY_OR(Int, flags, 0)) {
    if (as_socket(self)->family != AF_ALG)
        return raise_error(t, &os_error_type, "algset is only supported for AF_ALG");
    VECTOR(vector);
    BUFFER(control, &t->allocator);
    if (!append_cipher_number(t, &control, ALG_SET_OP, op) || (iv && !append_cipher_iv(t, &control, iv)) ||
        (assoclen && !append_cipher_number(t, &control, ALG_SET_AEAD_ASSOCLEN, assoclen)) ||
        !vector_read(t, &vector, msg, BUFFER_SIMPLE))
        return VALUE_ERROR;
    struct msghdr message = {NULL, 0, vector.pieces, vector.count, control.data, control.size, 0};
    return count_or_error(transfer(t, self, SEND, &message, flags, deadline_of(self)));
}

static Value ancillary_items(Thread *t, struct msghdr *message) {
    OWNED Value items = list_new(t);
    const char *end = (char *)message->msg_control + message->msg_controllen;
    for (struct cmsghdr *header = CMSG_FIRSTHDR(message); items && header;
         header = CMSG_NXTHDR(message, header)) {
        const char *data = (char *)CMSG_DATA(header);
        Value bytes =
            bytes_from_span(t, (Span){data, MIN(header->cmsg_len - CMSG_LEN(0), (size_t)(end - data))});
        Value item = TUPLE_STEAL(t, small_int(header->cmsg_level), small_int(header->cmsg_type), bytes);
        if (!list_append_steal(t, items, item)) return VALUE_ERROR;
    }
    return take(&items);
}

// Returns (count, ancillary items, flags, address).
static Value receive_message(Thread *t, Value self, struct iovec *vectors, size_t count,
                             ptrdiff_t control_size, int flags) {
    if (control_size < 0 || control_size > INT_MAX)
        return raise_value_error(t, "invalid ancillary data buffer length");
    if (control_size > 0 && !gate_require(t, OURO_GRANT_EVERYTHING)) return VALUE_ERROR;
    SCOPED_MEMORY void *control = memory_allocate_zeroed(t, (size_t)control_size + 1);
    Address peer = ADDRESS_TO_FILL;
    struct msghdr message = {&peer, peer.size, vectors, count, control, (size_t)control_size, 0};
    ssize_t received = control ? transfer(t, self, RECEIVE, &message, flags, deadline_of(self)) : -1;
    Value items = received < 0 ? VALUE_ERROR : ancillary_items(t, &message);
    if (!items) return VALUE_ERROR;
    peer.size = message.msg_namelen;
    return TUPLE_STEAL(t, small_int(received), items, small_int(message.msg_flags),
                       address_to_object(t, &peer, as_socket(self)->protocol));
}

METHOD(socket_recvmsg, "recvmsg", "Receive a message, and return (data, ancdata, flags, address).",
       POS(Size, bufsize), POS_OR(Size, ancbufsize, 0), POS_OR(Int, flags, 0)) {
    if (bufsize < 0) return raise_value_error(t, "negative buffer size in recvmsg()");
    SCOPED_MEMORY char *room = memory_allocate(t, (size_t)bufsize + 1);
    struct iovec piece = {room, (size_t)bufsize};
    OWNED Value result = room ? receive_message(t, self, &piece, 1, ancbufsize, flags) : VALUE_ERROR;
    if (!result) return VALUE_ERROR;
    Value *data = &tuple_items(result)[0];
    *data = bytes_from_span(t, (Span){room, (size_t)MIN(small_int_value(*data), bufsize)});
    return *data ? take(&result) : VALUE_ERROR;
}

METHOD(socket_recvmsg_into, "recvmsg_into",
       "Receive into buffers, and return (count, ancdata, flags, address).", POS(Value, buffers),
       POS_OR(Size, ancbufsize, 0), POS_OR(Int, flags, 0)) {
    VECTOR(vector);
    if (!vector_read(t, &vector, buffers, BUFFER_WRITABLE)) {
        if (!error_catch(t, &buffer_error_type)) return VALUE_ERROR;
        return raise_type_error(
            t, "recvmsg_into() argument 1 must be an iterable of single-segment read-write buffers");
    }
    return receive_message(t, self, vector.pieces, vector.count, ancbufsize, flags);
}
