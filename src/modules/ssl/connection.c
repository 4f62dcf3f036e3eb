// `_SSLSocket`: one TLS connection, over a socket or over memory.
#if __has_include(<openssl/core_names.h>) && __has_include(<openssl/opensslconf.h>)
#include <arpa/inet.h>

#include "modules/socket/socket.h"
#include "modules/ssl/ssl.h"

// ---- The transport over a socket, which never blocks

static int transport_outcome(BIO *bio, ssize_t count, int direction) {
    openssl.BIO_clear_flags(bio, BIO_FLAGS_RWS | BIO_FLAGS_SHOULD_RETRY);
    if (count < 0 && (errno == EAGAIN || errno == EINTR || errno == ENOTCONN))
        openssl.BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    return (int)count;
}

// A callback may have closed the socket, so this is asked afresh each time.
static int descriptor_of(const SslConnection *connection) {
    Value socket = weak_reference_peek(connection->socket);
    return socket ? usable_descriptor(thread_of(connection), socket) : -1;
}

static int transport_read(BIO *bio, char *bytes, int size) {
    SslConnection *connection = openssl.BIO_get_data(bio);
    ssize_t count = recv(descriptor_of(connection), bytes, (size_t)size, MSG_DONTWAIT);
    if (count == 0 && size) connection->has_seen_end = true;
    return transport_outcome(bio, count, BIO_FLAGS_READ);
}

static int transport_write(BIO *bio, const char *bytes, int size) {
    return transport_outcome(
        bio, send(descriptor_of(openssl.BIO_get_data(bio)), bytes, (size_t)size, MSG_DONTWAIT | MSG_NOSIGNAL),
        BIO_FLAGS_WRITE);
}

static long transport_control(BIO *bio, int command, long number, void *pointer) {
    return command == BIO_CTRL_EOF ? ((SslConnection *)openssl.BIO_get_data(bio))->has_seen_end
                                   : command == BIO_CTRL_FLUSH;
}

// A connection and the method of its transport, which must outlive it.
static void free_connection(void *ssl) {
    BIO_METHOD *method = openssl.SSL_get_default_passwd_cb_userdata(ssl);
    // Without this OpenSSL would drop the session of a connection that was not shut down.
    openssl.SSL_set_shutdown(ssl, SSL_SENT_SHUTDOWN | openssl.SSL_get_shutdown(ssl));
    openssl.SSL_free(ssl);
    openssl.BIO_meth_free(method);
}

static bool attach_socket(Thread *t, SslConnection *connection, Value socket) {
    SSL *ssl = connection->holder.pointer;
    BIO_METHOD *method = openssl.BIO_meth_new(BIO_TYPE_SOURCE_SINK, "socket");
    openssl.SSL_set_default_passwd_cb_userdata(ssl,
                                               method);  // A spare pointer: no key is loaded through `ssl`.
    BIO *bio = method && openssl.BIO_meth_set_read(method, transport_read) &&
                       openssl.BIO_meth_set_write(method, transport_write) &&
                       openssl.BIO_meth_set_ctrl(method, transport_control)
                   ? openssl.BIO_new(method)
                   : NULL;
    if (!bio) return raise_memory_error(t);
    openssl.BIO_set_data(bio, connection);
    openssl.SSL_set_bio(ssl, bio, bio);
    return (connection->socket = weak_reference_new(t, socket, VALUE_EMPTY));
}

// ---- Making

static bool expect_host(Thread *t, SslConnection *connection, Value hostname) {
    SSL *ssl = connection->holder.pointer;
    OWNED Value bytes = is_str(hostname)
                            ? str_encode(t, hostname, "ascii", NULL)
                            : raise_type_error(t, "server_hostname must be str, not %T", hostname);
    if (!bytes) return false;
    const char *name = as_bytes(bytes)->data;
    if (strlen(name) != as_bytes(bytes)->size)
        return raise_type_error(t, "server_hostname must be encoded string without null bytes, not str");
    if (!name[0] || name[0] == '.')
        return raise_value_error(t, "server_hostname cannot be an empty string or start with a leading dot.");
    connection->server_hostname = retain(hostname);
    uint8_t address[16];
    size_t address_size = inet_pton(AF_INET, name, address) == 1    ? 4
                          : inet_pton(AF_INET6, name, address) == 1 ? 16
                                                                    : 0;
    if (!address_size &&
        !openssl.SSL_ctrl(ssl, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, (void *)name))
        return raise_ssl_failure(t, NULL);
    if (!as_ssl_context(connection->context)->checks_hostname) return true;
    X509_VERIFY_PARAM *checks = openssl.SSL_get0_param(ssl);
    return (address_size ? openssl.X509_VERIFY_PARAM_set1_ip(checks, address, address_size)
                         : openssl.X509_VERIFY_PARAM_set1_host(checks, name, 0)) ||
           raise_ssl_failure(t, NULL);
}

static bool set_owner(Thread *t, Value self, Value owner) {
    Value reference = owner ? weak_reference_new(t, owner, VALUE_EMPTY)
                            : raise_attribute_error(t, "cannot delete attribute");
    if (reference) replace_steal(&as_ssl_connection(self)->owner, reference);
    return reference;
}

static bool set_session(Thread *t, Value self, Value session) {
    if (!session || !is_exactly(session, &ssl_session_type))
        return raise_type_error(t, "Value is not a SSLSession.");
    if (ssl_session_context_peek(session) != as_ssl_connection(self)->context)
        return raise_value_error(t, "Session refers to a different SSLContext.");
    if (as_ssl_connection(self)->is_server)
        return raise_value_error(t, "Cannot set session for server-side SSLSocket.");
    if (!openssl.SSL_in_before(held_by(self)))
        return raise_value_error(t, "Cannot set session after handshake.");
    return openssl.SSL_set_session(held_by(self), held_by(session)) || raise_ssl_failure(t, NULL);
}

static void choose_side(SSL *ssl, const SslContext *settings, bool is_server) {
    (is_server ? openssl.SSL_set_accept_state : openssl.SSL_set_connect_state)(ssl);
    if (is_server) openssl.SSL_set_session_id_context(ssl, (const uint8_t *)"Python", sizeof "Python");
    if (!settings->allows_late_authentication) return;
    int mode = openssl.SSL_get_verify_mode(ssl);
    if (!is_server) openssl.SSL_set_post_handshake_auth(ssl, true);
    if (is_server && (mode & SSL_VERIFY_PEER))
        openssl.SSL_set_verify(ssl, mode | SSL_VERIFY_POST_HANDSHAKE, NULL);
}

Value ssl_connection_new(Thread *t, Value context, Value socket, const Value memory[2], bool is_server,
                         Value hostname, Value owner, Value session) {
    METERED(t);
    const SslContext *settings = as_ssl_context(context);
    if (settings->protocol == (is_server ? PROTOCOL_TLS_CLIENT : PROTOCOL_TLS_SERVER)) {
        return raise_ssl_failure(t, is_server
                                        ? "Cannot create a server socket with a PROTOCOL_TLS_CLIENT context"
                                        : "Cannot create a client socket with a PROTOCOL_TLS_SERVER context");
    }
    openssl.ERR_clear_error();
    SSL *ssl = openssl.SSL_new(held_by(context));
    if (ssl) openssl.SSL_set_default_passwd_cb_userdata(ssl, NULL);
    OWNED Value self = holder_new(t, &ssl_connection_type, ssl, free_connection);
    if (!self) return VALUE_ERROR;
    SslConnection *connection = as_ssl_connection(self);
    connection->context = retain(context);
    connection->is_server = is_server;
    if (!openssl.SSL_set_ex_data(ssl, 0, connection)) return raise_memory_error(t);
    if (!socket) {
        openssl.BIO_up_ref(held_by(memory[0]));
        openssl.SSL_set0_rbio(ssl, held_by(memory[0]));
        openssl.BIO_up_ref(held_by(memory[1]));
        openssl.SSL_set0_wbio(ssl, held_by(memory[1]));
    }
    choose_side(ssl, settings, is_server);
    ssl_connection_follow_context(self);
    bool is_ready = (!socket || attach_socket(t, connection, socket)) &&
                    (hostname == VALUE_NONE || expect_host(t, connection, hostname)) &&
                    (owner == VALUE_NONE || set_owner(t, self, owner)) &&
                    (session == VALUE_NONE || set_session(t, self, session));
    return is_ready ? take(&self) : VALUE_ERROR;
}

// ---- Operations

typedef enum { HANDSHAKE, READ, WRITE, SHUTDOWN } Operation;

static bool raise_for(Thread *t, const SSL *ssl, int failure, int system_error) {
    unsigned long code = openssl.ERR_peek_last_error();
    int reason = ERR_GET_LIB(code) == ERR_LIB_SSL ? ERR_GET_REASON(code) : 0;
    if (failure == SSL_ERROR_WANT_READ)
        return raise_ssl_error(t, ERROR_WANT_READ, failure, "The operation did not complete (read)", ssl);
    if (failure == SSL_ERROR_WANT_WRITE)
        return raise_ssl_error(t, ERROR_WANT_WRITE, failure, "The operation did not complete (write)", ssl);
    if (failure == SSL_ERROR_ZERO_RETURN)
        return raise_ssl_error(t, ERROR_ZERO_RETURN, failure, "TLS/SSL connection has been closed (EOF)",
                               ssl);
    if (failure == SSL_ERROR_SYSCALL && !code && system_error)
        return raise_errno(t, system_error, VALUE_EMPTY, VALUE_EMPTY);
    if ((failure == SSL_ERROR_SYSCALL && !code) || reason == SSL_R_UNEXPECTED_EOF_WHILE_READING)
        return raise_ssl_error(t, ERROR_EOF, SSL_ERROR_EOF, "EOF occurred in violation of protocol", ssl);
    return raise_ssl_error(t, reason == SSL_R_CERTIFICATE_VERIFY_FAILED ? ERROR_VERIFICATION : ERROR_PLAIN,
                           failure, NULL, ssl);
}

// Returns SSL_ERROR_NONE, or why the operation is not done.
static int attempt(SslConnection *connection, Operation operation, void *bytes, size_t *size) {
    SSL *ssl = connection->holder.pointer;
    openssl.ERR_clear_error();
    errno = 0;
    connection->is_busy = true;
    int outcome = operation == HANDSHAKE ? openssl.SSL_do_handshake(ssl)
                  : operation == READ    ? openssl.SSL_read_ex(ssl, bytes, *size, size)
                  : operation == WRITE   ? openssl.SSL_write_ex(ssl, bytes, *size, size)
                                         : openssl.SSL_shutdown(ssl);
    if (operation == SHUTDOWN && outcome == 0)
        outcome = openssl.SSL_shutdown(ssl);  // Ours is sent; now for the peer's.
    connection->is_busy = false;
    return outcome > 0 || (operation == SHUTDOWN && outcome == 0) ? SSL_ERROR_NONE
                                                                  : openssl.SSL_get_error(ssl, outcome);
}

// `*size` becomes the number of bytes moved.
static bool perform(Thread *t, Value self, Operation operation, void *bytes, size_t *size) {
    METERED(t);
    if (!meter_check(t)) return false;
    static const char *const names[] = {"handshake", "read", "write", "read"};
    SslConnection *connection = as_ssl_connection(self);
    OWNED Value socket = connection->socket ? retain(weak_reference_peek(connection->socket)) : VALUE_EMPTY;
    if (connection->socket && (!socket || as_socket(socket)->descriptor < 0))
        return raise_ssl_failure(t, "Underlying socket connection gone");
    int64_t timeout = socket ? as_socket(socket)->timeout : 0, deadline = deadline_after(timeout);
    for (size_t wanted = *size;; *size = wanted) {
        if (connection->is_busy)
            return raise_runtime_error(t, "the connection is in use by one of its callbacks");
        int failure = attempt(connection, operation, bytes, size), system_error = errno;
        if (error_pending(t) || failure == SSL_ERROR_NONE) return !error_pending(t);
        if (operation == READ && failure == SSL_ERROR_ZERO_RETURN &&
            openssl.SSL_get_shutdown(held_by(self)) == SSL_RECEIVED_SHUTDOWN) {
            *size = 0;
            return true;
        }
        if (timeout == 0 || (failure != SSL_ERROR_WANT_READ && failure != SSL_ERROR_WANT_WRITE))
            return raise_for(t, held_by(self), failure, system_error);
        struct pollfd watched = {descriptor_of(connection), failure == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT,
                                 0};
        if (watched.fd < 0) return raise_ssl_failure(t, "Underlying socket has been closed.");
        int ready = wait_for_descriptors(t, &watched, 1, deadline);
        if (ready <= 0)
            return ready
                       ? raise_os_error(t, VALUE_EMPTY)
                       : raise_error(t, &timeout_error_type, "The %s operation timed out", names[operation]);
    }
}

METHOD(ssl_socket_do_handshake, "do_handshake", "Agree on keys with the peer, and check who it is.") {
    return none_if(perform(t, self, HANDSHAKE, NULL, &(size_t){0}));
}

METHOD(ssl_socket_shutdown, "shutdown", "End TLS, and return the socket that it ran over.") {
    Value socket = as_ssl_connection(self)->socket;
    return perform(t, self, SHUTDOWN, NULL, &(size_t){0})
               ? retain_or_none(socket ? weak_reference_peek(socket) : VALUE_EMPTY)
               : VALUE_ERROR;
}

METHOD(ssl_socket_write, "write", "Send bytes, and return how many were taken.", POS(Bytes, b)) {
    return perform(t, self, WRITE, (void *)b.data, &b.size) ? small_int((int64_t)b.size) : VALUE_ERROR;
}

METHOD(ssl_socket_read, "read", "Return up to size bytes, or store them in buffer and return how many.",
       POS(Size, size), POS_OR(Value, buffer, VALUE_EMPTY)) {
    if (buffer) {
        SCOPED_VIEW BufferView view = {0};
        if (!buffer_view_get(t, buffer, &view, BUFFER_WRITABLE)) return VALUE_ERROR;
        size_t count = size > 0 ? MIN((size_t)size, view.size) : view.size;
        return !count || perform(t, self, READ, view.data, &count) ? small_int((int64_t)count) : VALUE_ERROR;
    }
    if (size < 0) return raise_value_error(t, "size should not be negative");
    size_t count = MIN((size_t)size, SSL3_RT_MAX_PLAIN_LENGTH);  // One read gives at most one record.
    OWNED Value bytes = bytes_new(t, count);
    return bytes && (!count || (perform(t, self, READ, as_bytes(bytes)->data, &count) &&
                                bytes_resize(t, &bytes, count)))
               ? take(&bytes)
               : VALUE_ERROR;
}

// ---- What has been agreed

METHOD(ssl_socket_pending, "pending", "Return how many bytes are decrypted and waiting.") {
    return small_int(openssl.SSL_pending(held_by(self)));
}

METHOD(ssl_socket_getpeercert, "getpeercert",
       "Return the peer's certificate. As a dict it is empty unless it was checked.",
       POS_OR(Bool, der, false)) {
    if (!openssl.SSL_is_init_finished(held_by(self))) return raise_value_error(t, "handshake not done yet");
    X509 *certificate = openssl.SSL_get0_peer_certificate(held_by(self));
    if (!certificate || der) return certificate ? certificate_to_der(t, certificate) : VALUE_NONE;
    return openssl.SSL_get_verify_mode(held_by(self)) & SSL_VERIFY_PEER ? certificate_to_dict(t, certificate)
                                                                        : dict_new(t);
}

METHOD(ssl_socket_get_unverified_chain, "get_unverified_chain",
       "Return the certificates that the peer sent.") {
    // A server's list lacks the client's own.
    return certificate_chain(
        t, as_ssl_connection(self)->is_server ? openssl.SSL_get0_peer_certificate(held_by(self)) : NULL,
        openssl.SSL_get_peer_cert_chain(held_by(self)));
}

METHOD(ssl_socket_get_verified_chain, "get_verified_chain",
       "Return the certificates from the peer's to a trusted one.") {
    return certificate_chain(t, NULL, openssl.SSL_get0_verified_chain(held_by(self)));
}

static Value cipher_tuple(Thread *t, const SSL_CIPHER *cipher) {
    if (!cipher) return VALUE_NONE;
    return TUPLE_STEAL(t, text_or_none(t, openssl.SSL_CIPHER_get_name(cipher)),
                       text_or_none(t, openssl.SSL_CIPHER_get_version(cipher)),
                       small_int(openssl.SSL_CIPHER_get_bits(cipher, NULL)));
}

METHOD(ssl_socket_cipher, "cipher", "Return the cipher's name, protocol and strength.") {
    return cipher_tuple(t, openssl.SSL_get_current_cipher(held_by(self)));
}

METHOD(ssl_socket_shared_ciphers, "shared_ciphers", "On a server, return the ciphers that both sides have.") {
    const STACK_OF(SSL_CIPHER) *own = openssl.SSL_get_ciphers(held_by(self)),
                               *offered = openssl.SSL_get_client_ciphers(held_by(self));
    if (!own || !offered) return VALUE_NONE;
    OWNED Value list = list_new(t);
    for (int i = 0; list && i < STACK_SIZE(own); i++) {
        for (int j = 0; j < STACK_SIZE(offered); j++) {
            if (STACK_ITEM(own, i) == STACK_ITEM(offered, j) &&
                !list_append_steal(t, list, cipher_tuple(t, STACK_ITEM(own, i))))
                return VALUE_ERROR;
        }
    }
    return take(&list);
}

METHOD(ssl_socket_version, "version", "Return the version of TLS, or None before the handshake.") {
    return text_or_none(
        t, openssl.SSL_is_init_finished(held_by(self)) ? openssl.SSL_get_version(held_by(self)) : NULL);
}

METHOD(ssl_socket_compression, "compression", "Return the name of the compression in use, or None.") {
    const COMP_METHOD *method = openssl.SSL_get_current_compression(held_by(self));
    return text_or_none(t, method ? openssl.SSL_COMP_get_name(method) : NULL);
}

METHOD(ssl_socket_selected_alpn_protocol, "selected_alpn_protocol",
       "Return the application protocol, or None.") {
    const uint8_t *name;
    unsigned size;
    openssl.SSL_get0_alpn_selected(held_by(self), &name, &size);
    return name ? str_decode(t, (Span){(const char *)name, size}, NULL, NULL) : VALUE_NONE;
}

METHOD(ssl_socket_get_channel_binding, "get_channel_binding",
       "Return the bytes that identify this connection, or None.", ARG_OR(Text, cb_type, "tls-unique")) {
    if (strcmp(cb_type, "tls-unique") != 0)
        return raise_value_error(t, "'%s' channel binding type not implemented", cb_type);
    char bytes[128];
    bool finishes_first =
        (bool)openssl.SSL_session_reused(held_by(self)) == as_ssl_connection(self)->is_server;
    size_t size = (finishes_first ? openssl.SSL_get_finished : openssl.SSL_get_peer_finished)(
        held_by(self), bytes, sizeof bytes);
    return size ? bytes_from_span(t, (Span){bytes, MIN(size, sizeof bytes)}) : VALUE_NONE;
}

METHOD(ssl_socket_verify_client_post_handshake, "verify_client_post_handshake",
       "Ask the client for its certificate, with the next write.") {
    return openssl.SSL_verify_client_post_handshake(held_by(self)) ? VALUE_NONE : raise_ssl_failure(t, NULL);
}

static Value get_context(Thread *t, Value self) { return retain(as_ssl_connection(self)->context); }

static bool set_context(Thread *t, Value self, Value context) {
    if (!context || !is_instance(context, &ssl_context_type))
        return raise_type_error(t, "The value must be a SSLContext");
    if (!openssl.SSL_set_SSL_CTX(held_by(self), held_by(context))) return raise_ssl_failure(t, NULL);
    replace(&as_ssl_connection(self)->context, context);
    ssl_connection_follow_context(self);
    return true;
}

static Value get_owner(Thread *t, Value self) {
    return as_ssl_connection(self)->owner
               ? retain_or_none(weak_reference_peek(as_ssl_connection(self)->owner))
               : VALUE_NONE;
}
static Value get_server_side(Thread *t, Value self) { return bool_from(as_ssl_connection(self)->is_server); }
static Value get_session_reused(Thread *t, Value self) {
    return bool_from(openssl.SSL_session_reused(held_by(self)));
}

static Value get_session(Thread *t, Value self) {
    SSL_SESSION *session = openssl.SSL_get1_session(held_by(self));
    return session ? ssl_session_new(t, as_ssl_connection(self)->context, session) : VALUE_NONE;
}

const Type ssl_connection_type = {
    STATIC_TYPE(ssl_connection_type, "_ssl._SSLSocket"),
    .size = sizeof(SslConnection),
    .flags = TYPE_CONTAINER,
    .fields = FIELDS(SslConnection, context, owner),
    .clear = holder_clear,
    .methods =
        METHODS(&ssl_socket_do_handshake_method, &ssl_socket_shutdown_method, &ssl_socket_write_method,
                &ssl_socket_read_method, &ssl_socket_pending_method, &ssl_socket_getpeercert_method,
                &ssl_socket_get_unverified_chain_method, &ssl_socket_get_verified_chain_method,
                &ssl_socket_cipher_method, &ssl_socket_shared_ciphers_method, &ssl_socket_version_method,
                &ssl_socket_compression_method, &ssl_socket_selected_alpn_protocol_method,
                &ssl_socket_get_channel_binding_method, &ssl_socket_verify_client_post_handshake_method),
    .attributes = ATTRIBUTES(
        GETTER_SETTER("context", get_context, set_context), GETTER_SETTER("owner", get_owner, set_owner),
        GETTER_SETTER("session", get_session, set_session), GETTER("server_side", get_server_side),
        GETTER("session_reused", get_session_reused),
        MEMBER("server_hostname", SslConnection, server_hostname)),
    .doc = "One TLS connection.",
};
#endif
