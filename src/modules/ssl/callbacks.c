// What OpenSSL calls during a handshake. An exception that a callback leaves pending ends the operation.
#if __has_include(<openssl/core_names.h>) && __has_include(<openssl/opensslconf.h>)
#include "modules/ssl/ssl.h"

static SslConnection *connection_of(const SSL *ssl) { return openssl.SSL_get_ex_data(ssl, 0); }
static SslContext *context_of(const SSL *ssl) { return as_ssl_context(connection_of(ssl)->context); }

// What Python code knows the connection as.
static Value public_face(const SslConnection *connection) {
    Value reference = connection->owner ? connection->owner : connection->socket;
    return retain_or_none(reference ? weak_reference_peek(reference) : as_value(connection));
}

static bool store_callback(Thread *t, Value *place, Value callback, const char *complaint) {
    if (!callback) return raise_attribute_error(t, "cannot delete attribute");
    if (callback != VALUE_NONE && !is_callable(callback)) return raise_type_error(t, "%s", complaint);
    replace(place, callback == VALUE_NONE ? VALUE_EMPTY : callback);
    return true;
}

static bool check_side(Thread *t, Value context, int wrong_protocol, const char *complaint) {
    return as_ssl_context(context)->protocol != wrong_protocol || raise_ssl_failure(t, complaint);
}

// ---- Application protocols

static int choose_protocol(SSL *ssl, const uint8_t **chosen, uint8_t *size, const uint8_t *offered,
                           unsigned offered_size, void *unused) {
    Value own = context_of(ssl)->alpn_protocols;
    if (!own || !as_bytes(own)->size || !offered_size) return SSL_TLSEXT_ERR_NOACK;
    int outcome =
        openssl.SSL_select_next_proto((uint8_t **)chosen, size, (const uint8_t *)as_bytes(own)->data,
                                      (unsigned)as_bytes(own)->size, offered, offered_size);
    return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

METHOD(ssl_set_alpn_protocols, "_set_alpn_protocols",
       "Set the protocols to offer, each after a byte that gives its length.", POS(Bytes, protos)) {
    if (protos.size > UINT16_MAX)
        return raise_overflow_error(t, "protocols longer than %d bytes", UINT16_MAX);
    if (openssl.SSL_CTX_set_alpn_protos(held_by(self), (const uint8_t *)protos.data, (unsigned)protos.size))
        return raise_value_error(t, "malformed list of protocols");
    replace_steal(&as_ssl_context(self)->alpn_protocols, bytes_from_span(t, protos));
    openssl.SSL_CTX_set_alpn_select_cb(held_by(self), choose_protocol, NULL);
    return none_if(!error_pending(t));
}

// ---- Server names

static int on_server_name(SSL *ssl, int *alert, void *unused) {
    Thread *t = thread_of(connection_of(ssl));
    OWNED Value context = retain(connection_of(ssl)->context);
    OWNED Value callback = retain(as_ssl_context(context)->server_name_callback);
    if (!callback || error_pending(t)) return SSL_TLSEXT_ERR_OK;
    const char *text = openssl.SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
    OWNED Value face = public_face(connection_of(ssl));
    OWNED Value name = text ? str_decode(t, span_from_c(text), "ascii", NULL) : VALUE_NONE;
    OWNED Value answer = name ? CALL(t, callback, face, name, context) : VALUE_ERROR;
    if (answer == VALUE_NONE) return SSL_TLSEXT_ERR_OK;
    if (!answer || !index_to_int(t, answer, alert)) {
        *alert = name && !answer ? SSL_AD_HANDSHAKE_FAILURE : SSL_AD_INTERNAL_ERROR;
        error_report_unraisable(
            t, VALUE_EMPTY, "Exception ignored in ssl servername callback while calling set SNI callback %R",
            callback);
    }
    return SSL_TLSEXT_ERR_ALERT_FATAL;
}

bool ssl_set_server_name_callback(Thread *t, Value self, Value callback) {
    if (as_ssl_context(self)->protocol == PROTOCOL_TLS_CLIENT)
        return raise_value_error(t, "sni_callback cannot be set on TLS_CLIENT context");
    openssl.SSL_CTX_callback_ctrl(held_by(self), SSL_CTRL_SET_TLSEXT_SERVERNAME_CB,
                                  (void (*)(void))on_server_name);
    return store_callback(t, &as_ssl_context(self)->server_name_callback, callback, "not a callable object");
}

// ---- Pre-shared keys. Each returns the size of the key, or 0.

static unsigned copy_key(Thread *t, Value callback, Value key, uint8_t *out, unsigned room) {
    if (key && !is_bytes(key)) raise_type_error(t, "expected bytes, %T found", key);
    if (error_pending(t))
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored in ssl PSK callback %R", callback);
    if (!key || !is_bytes(key) || as_bytes(key)->size > room) return 0;
    memcpy(out, as_bytes(key)->data, as_bytes(key)->size);
    return (unsigned)as_bytes(key)->size;
}

static Value ask_about(Thread *t, Value callback, const char *text) {
    OWNED Value argument = text && *text ? str_decode(t, span_from_c(text), NULL, NULL) : VALUE_NONE;
    if (!argument) error_catch(t, &unicode_decode_error_type);  // The peer's fault: the handshake just fails.
    return argument ? CALL(t, callback, argument) : VALUE_ERROR;
}

static unsigned on_client_key(SSL *ssl, const char *hint, char *identity, unsigned identity_room,
                              uint8_t *key, unsigned key_room) {
    Thread *t = thread_of(connection_of(ssl));
    OWNED Value callback = retain(context_of(ssl)->psk_client_callback);
    if (!callback || error_pending(t)) return 0;
    OWNED Value answer = ask_about(t, callback, hint);
    Value name =
        answer && is_tuple(answer) && tuple_length(answer) == 2 ? tuple_peek(answer, 0) : VALUE_EMPTY;
    if (answer && (!name || (name != VALUE_NONE && !is_str(name))))
        name = raise_type_error(t, "the callback must return (identity, key)");
    Span text = name && name != VALUE_NONE ? str_span(name) : SPAN("");
    if (text.size >= identity_room) return 0;
    memcpy(identity, text.data, text.size + 1);
    return copy_key(t, callback, name ? tuple_peek(answer, 1) : VALUE_EMPTY, key, key_room);
}

static unsigned on_server_key(SSL *ssl, const char *identity, uint8_t *key, unsigned key_room) {
    Thread *t = thread_of(connection_of(ssl));
    OWNED Value callback = retain(context_of(ssl)->psk_server_callback);
    if (!callback || error_pending(t)) return 0;
    OWNED Value answer = ask_about(t, callback, identity);
    return copy_key(t, callback, answer, key, key_room);
}

METHOD(ssl_set_psk_client_callback, "set_psk_client_callback",
       "Have callback(hint) give a client's identity and key.", ARG(Value, callback)) {
    if (!check_side(t, self, PROTOCOL_TLS_SERVER,
                    "Cannot add PSK client callback to a PROTOCOL_TLS_SERVER context") ||
        !store_callback(t, &as_ssl_context(self)->psk_client_callback, callback, "callback must be callable"))
        return VALUE_ERROR;
    openssl.SSL_CTX_set_psk_client_callback(held_by(self), callback == VALUE_NONE ? NULL : on_client_key);
    return VALUE_NONE;
}

METHOD(ssl_set_psk_server_callback, "set_psk_server_callback", "Have callback(identity) give a server's key.",
       ARG(Value, callback), ARG_OR(Text, identity_hint, NULL)) {
    if (!check_side(t, self, PROTOCOL_TLS_CLIENT,
                    "Cannot add PSK server callback to a PROTOCOL_TLS_CLIENT context") ||
        !store_callback(t, &as_ssl_context(self)->psk_server_callback, callback, "callback must be callable"))
        return VALUE_ERROR;
    if (!openssl.SSL_CTX_use_psk_identity_hint(held_by(self), identity_hint))
        return raise_value_error(t, "failed to set identity hint");
    openssl.SSL_CTX_set_psk_server_callback(held_by(self), callback == VALUE_NONE ? NULL : on_server_key);
    return VALUE_NONE;
}

// ---- Debugging

static void on_message(int is_write, int version, int content, const void *data, size_t size, SSL *ssl,
                       void *unused) {
    Thread *t = thread_of(connection_of(ssl));
    OWNED Value callback = retain(context_of(ssl)->message_callback);
    if (!callback || error_pending(t)) return;
    const uint8_t *bytes = data;
    size_t kind_at = content == SSL3_RT_ALERT;
    int kind = content == SSL3_RT_CHANGE_CIPHER_SPEC ? SSL3_MT_CHANGE_CIPHER_SPEC
               : size > kind_at                      ? bytes[kind_at]
                                                     : -1;
    if (content == SSL3_RT_HEADER && size >= 3) version = bytes[1] << 8 | bytes[2];
    OWNED Value face = public_face(connection_of(ssl));
    OWNED Value message = bytes_from_span(t, (Span){data, size});
    if (message)
        release(CALL(t, callback, face, is_write ? NAME(write) : NAME(read), small_int(version),
                     small_int(content), small_int(kind), message));
}

void ssl_connection_follow_context(Value connection) {
    openssl.SSL_set_msg_callback(
        held_by(connection),
        as_ssl_context(as_ssl_connection(connection)->context)->message_callback ? on_message : NULL);
}

bool ssl_set_message_callback(Thread *t, Value self, Value callback) {
    return store_callback(t, &as_ssl_context(self)->message_callback, callback, "callback must be callable.");
}

// The file is opened for each line, so that nothing is left to close.
static bool append_to_keylog(Thread *t, Value name, const char *line, bool only_if_empty) {
    OWNED Value path = os_path_bytes(t, name);
    int file =
        path ? gate_open(t, location_of(as_bytes(path)->data), O_WRONLY | O_APPEND | O_CREAT, 0600) : -1;
    if (file < 0) return raise_os_error(t, name);
    BUFFER(text, &t->allocator);
    buffer_printf(&text, "%s\n", line);
    bool is_written = (only_if_empty && gate_lseek(t, file, 0, SEEK_END) > 0) ||
                      (!text.failed && gate_write_all(t, file, buffer_span(&text))) ||
                      raise_os_error(t, name);
    gate_close(t, file);
    return is_written;
}

static void on_key(const SSL *ssl, const char *line) {
    Thread *t = thread_of(connection_of(ssl));
    OWNED Value name = retain(context_of(ssl)->keylog_name);
    if (name && !error_pending(t)) append_to_keylog(t, name, line, false);
}

bool ssl_set_keylog(Thread *t, Value self, Value name) {
    if (!name) return raise_attribute_error(t, "cannot delete attribute");
    clear(&as_ssl_context(self)->keylog_name);
    if (name != VALUE_NONE && !append_to_keylog(t, name, "# TLS secrets", true)) return false;
    replace(&as_ssl_context(self)->keylog_name, name == VALUE_NONE ? VALUE_EMPTY : name);
    openssl.SSL_CTX_set_keylog_callback(held_by(self), name == VALUE_NONE ? NULL : on_key);
    return true;
}
#endif
