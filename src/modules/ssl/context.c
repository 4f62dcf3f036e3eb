// `_SSLContext`: the settings that connections are made from. A client's checks certificates and host names.
#if __has_include(<openssl/core_names.h>) && __has_include(<openssl/opensslconf.h>)
#include "modules/socket/socket.h"
#include "modules/ssl/ssl.h"

static void free_context(void *context) { openssl.SSL_CTX_free(context); }
static X509_VERIFY_PARAM *checks_of(Value self) { return openssl.SSL_CTX_get0_param(held_by(self)); }
static long control(Value self, int command, long argument) {
    return openssl.SSL_CTX_ctrl(held_by(self), command, argument, NULL);
}

static void apply_verify_mode(Value self, int mode) {
    static const int flags[] = {SSL_VERIFY_NONE, SSL_VERIFY_PEER,
                                SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT};
    openssl.SSL_CTX_set_verify(held_by(self), flags[mode], NULL);
}

static int verify_mode_of(Value self) {
    int flags = openssl.SSL_CTX_get_verify_mode(held_by(self));
    return flags & SSL_VERIFY_FAIL_IF_NO_PEER_CERT ? CERT_REQUIRED
           : flags & SSL_VERIFY_PEER               ? CERT_OPTIONAL
                                                   : CERT_NONE;
}

// The one version of TLS that an old protocol constant stands for, or 0.
static int fixed_version(int protocol) {
    return protocol >= PROTOCOL_TLSv1 && protocol <= PROTOCOL_TLSv1_2
               ? TLS1_VERSION + protocol - PROTOCOL_TLSv1
               : 0;
}

METHOD(ssl_context_create, "_SSLContext", "", POS(Int, protocol)) {
    METERED(t);
    static const char *const old_names[] = {"TLS", "TLSv1", "TLSv1_1", "TLSv1_2"};
    bool is_client = protocol == PROTOCOL_TLS_CLIENT,
         is_old = protocol >= PROTOCOL_TLS && protocol <= PROTOCOL_TLSv1_2;
    if (!is_old && !is_client && protocol != PROTOCOL_TLS_SERVER)
        return raise_value_error(t, "invalid or unsupported protocol version %i", protocol);
    if (is_old && !warn(t, &deprecation_warning_type, 2, "ssl.PROTOCOL_%s is deprecated",
                        old_names[protocol - PROTOCOL_TLS]))
        return VALUE_ERROR;
    const SSL_METHOD *method = is_old      ? openssl.TLS_method()
                               : is_client ? openssl.TLS_client_method()
                                           : openssl.TLS_server_method();
    OWNED Value result = holder_new(t, as_type(self), openssl.SSL_CTX_new(method), free_context);
    if (!result) return VALUE_ERROR;
    SslContext *context = as_ssl_context(result);
    context->protocol = protocol;
    context->checks_hostname = is_client;
    context->host_flags = X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS;
    apply_verify_mode(result, is_client ? CERT_REQUIRED : CERT_NONE);
    openssl.SSL_CTX_set_options(held_by(result), (SSL_OP_ALL & ~SSL_OP_DONT_INSERT_EMPTY_FRAGMENTS) |
                                                     SSL_OP_NO_SSLv3 | SSL_OP_NO_COMPRESSION |
                                                     SSL_OP_CIPHER_SERVER_PREFERENCE);
    control(result, SSL_CTRL_MODE,
            SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    openssl.X509_VERIFY_PARAM_set_flags(checks_of(result), X509_V_FLAG_TRUSTED_FIRST);
    openssl.X509_VERIFY_PARAM_set_hostflags(checks_of(result), context->host_flags);
    int version = fixed_version(protocol);
    bool is_ready = openssl.SSL_CTX_set_cipher_list(held_by(result), DEFAULT_CIPHERS) &&
                    control(result, SSL_CTRL_SET_MIN_PROTO_VERSION, version ? version : TLS1_2_VERSION) &&
                    control(result, SSL_CTRL_SET_MAX_PROTO_VERSION, version);
    return is_ready ? take(&result) : raise_ssl_failure(t, NULL);
}

#define CONNECTION_PARAMETERS                                                                             \
    ARG(Bool, server_side), ARG_OR(Value, server_hostname, VALUE_NONE), KEY_OR(Value, owner, VALUE_NONE), \
        KEY_OR(Value, session, VALUE_NONE)

METHOD(ssl_context_wrap_socket, "_wrap_socket", "Return a connection over a socket.", ARG(Value, sock),
       CONNECTION_PARAMETERS) {
    if (!is_instance(sock, &socket_type))
        return raise_type_error(t, "_wrap_socket() argument 'sock' must be _socket.socket, not %T", sock);
    return ssl_connection_new(t, self, sock, NULL, server_side, server_hostname, owner, session);
}

METHOD(ssl_context_wrap_bio, "_wrap_bio", "Return a connection over two MemoryBIOs.", ARG(Value, incoming),
       ARG(Value, outgoing), CONNECTION_PARAMETERS) {
    if (!is_exactly(incoming, &memory_bio_type) || !is_exactly(outgoing, &memory_bio_type))
        return raise_type_error(t, "_wrap_bio() needs two _ssl.MemoryBIO objects, not %T and %T", incoming,
                                outgoing);
    return ssl_connection_new(t, self, VALUE_EMPTY, (const Value[]){incoming, outgoing}, server_side,
                              server_hostname, owner, session);
}

// ---- Ciphers

METHOD(ssl_context_set_ciphers, "set_ciphers", "Choose the ciphers for TLS 1.2 and older.",
       POS(Text, cipherlist)) {
    METERED(t);
    if (openssl.SSL_CTX_set_cipher_list(held_by(self), cipherlist)) return VALUE_NONE;
    openssl.ERR_clear_error();
    return raise_error(t, as_type(ssl_state(t)->errors[ERROR_PLAIN]), "No cipher can be selected.");
}

static Value algorithm_name(Thread *t, int id) {
    return text_or_none(t, id == NID_undef ? NULL : openssl.OBJ_nid2ln(id));
}

static Value describe_cipher(Thread *t, const SSL_CIPHER *c) {
    char description[512] = "";
    openssl.SSL_CIPHER_description(c, description, sizeof description);
    description[strcspn(description, "\n")] = 0;
    int all_bits, strength = openssl.SSL_CIPHER_get_bits(c, &all_bits);
    OWNED Value d = dict_new(t);
    bool is_complete =
        d && dict_set_c_steal(t, d, "id", small_int(openssl.SSL_CIPHER_get_id(c))) &&
        dict_set_c_steal(t, d, "name", text_or_none(t, openssl.SSL_CIPHER_get_name(c))) &&
        dict_set_c_steal(t, d, "protocol", text_or_none(t, openssl.SSL_CIPHER_get_version(c))) &&
        dict_set_c_steal(t, d, "description", text_or_none(t, description)) &&
        dict_set_c_steal(t, d, "strength_bits", small_int(strength)) &&
        dict_set_c_steal(t, d, "alg_bits", small_int(all_bits)) &&
        dict_set_c_steal(t, d, "aead", bool_from(openssl.SSL_CIPHER_is_aead(c))) &&
        dict_set_c_steal(t, d, "symmetric", algorithm_name(t, openssl.SSL_CIPHER_get_cipher_nid(c))) &&
        dict_set_c_steal(t, d, "digest", algorithm_name(t, openssl.SSL_CIPHER_get_digest_nid(c))) &&
        dict_set_c_steal(t, d, "kea", algorithm_name(t, openssl.SSL_CIPHER_get_kx_nid(c))) &&
        dict_set_c_steal(t, d, "auth", algorithm_name(t, openssl.SSL_CIPHER_get_auth_nid(c)));
    return is_complete ? take(&d) : VALUE_ERROR;
}

METHOD(ssl_context_get_ciphers, "get_ciphers", "Describe the ciphers that are enabled.") {
    OWNED Value list = list_new(t);
    for (int i = 0; list && i < STACK_SIZE(openssl.SSL_CTX_get_ciphers(held_by(self))); i++) {
        if (!list_append_steal(t, list,
                               describe_cipher(t, STACK_ITEM(openssl.SSL_CTX_get_ciphers(held_by(self)), i))))
            return VALUE_ERROR;
    }
    return take(&list);
}

METHOD(ssl_context_set_ecdh_curve, "set_ecdh_curve", "Choose the curve for key exchange.", POS(Value, name)) {
    OWNED Value bytes = os_path_bytes(t, name);
    if (!bytes) return VALUE_ERROR;
    int id = openssl.OBJ_sn2nid(as_bytes(bytes)->data);
    if (id == NID_undef) return raise_value_error(t, "unknown elliptic curve name %R", name);
    return openssl.SSL_CTX_ctrl(held_by(self), SSL_CTRL_SET_GROUPS, 1, &id) ? VALUE_NONE
                                                                            : raise_ssl_failure(t, NULL);
}

METHOD(ssl_context_session_stats, "session_stats", "Return counts of the sessions made and reused.") {
    static const IntConstant counters[] = {{"number", SSL_CTRL_SESS_NUMBER},
                                           {"connect", SSL_CTRL_SESS_CONNECT},
                                           {"connect_good", SSL_CTRL_SESS_CONNECT_GOOD},
                                           {"connect_renegotiate", SSL_CTRL_SESS_CONNECT_RENEGOTIATE},
                                           {"accept", SSL_CTRL_SESS_ACCEPT},
                                           {"accept_good", SSL_CTRL_SESS_ACCEPT_GOOD},
                                           {"accept_renegotiate", SSL_CTRL_SESS_ACCEPT_RENEGOTIATE},
                                           {"hits", SSL_CTRL_SESS_HIT},
                                           {"misses", SSL_CTRL_SESS_MISSES},
                                           {"timeouts", SSL_CTRL_SESS_TIMEOUTS},
                                           {"cache_full", SSL_CTRL_SESS_CACHE_FULL}};
    OWNED Value counts = dict_new(t);
    for (size_t i = 0; counts && i < COUNT_OF(counters); i++) {
        if (!dict_set_c_steal(t, counts, counters[i].name,
                              small_int(control(self, (int)counters[i].value, 0))))
            return VALUE_ERROR;
    }
    return take(&counts);
}

// ---- Attributes

static bool is_given(Thread *t, Value value) {
    return value || raise_attribute_error(t, "cannot delete attribute");
}
static bool read_int(Thread *t, Value value, int *number) {
    return is_given(t, value) && index_to_int(t, value, number);
}

static bool read_truth(Thread *t, Value value, bool *result) {
    int truth = is_given(t, value) ? is_true(t, value) : -1;
    if (truth >= 0) *result = truth;
    return truth >= 0;
}

static Value get_verify_mode(Thread *t, Value self) { return small_int(verify_mode_of(self)); }

static bool set_verify_mode(Thread *t, Value self, Value value) {
    int mode;
    if (!read_int(t, value, &mode)) return false;
    if (mode == CERT_NONE && as_ssl_context(self)->checks_hostname)
        return raise_value_error(t, "Cannot set verify_mode to CERT_NONE when check_hostname is enabled.");
    if (mode < CERT_NONE || mode > CERT_REQUIRED)
        return raise_value_error(t, "invalid value for verify_mode");
    apply_verify_mode(self, mode);
    return true;
}

static Value get_check_hostname(Thread *t, Value self) {
    return bool_from(as_ssl_context(self)->checks_hostname);
}

static bool set_check_hostname(Thread *t, Value self, Value value) {
    if (!read_truth(t, value, &as_ssl_context(self)->checks_hostname)) return false;
    if (as_ssl_context(self)->checks_hostname && verify_mode_of(self) == CERT_NONE)
        apply_verify_mode(self, CERT_REQUIRED);
    return true;
}

static Value get_verify_flags(Thread *t, Value self) {
    return int_from_uint64(t, openssl.X509_VERIFY_PARAM_get_flags(checks_of(self)));
}

static bool set_verify_flags(Thread *t, Value self, Value value) {
    uint64_t flags;
    if (!is_given(t, value) || !index_to_uint64(t, value, &flags)) return false;
    return (openssl.X509_VERIFY_PARAM_clear_flags(checks_of(self), ~flags) &&
            openssl.X509_VERIFY_PARAM_set_flags(checks_of(self), flags)) ||
           raise_ssl_failure(t, NULL);
}

static Value get_host_flags(Thread *t, Value self) { return small_int(as_ssl_context(self)->host_flags); }

static bool set_host_flags(Thread *t, Value self, Value value) {
    int flags;
    if (!read_int(t, value, &flags)) return false;
    openssl.X509_VERIFY_PARAM_set_hostflags(checks_of(self),
                                            as_ssl_context(self)->host_flags = (unsigned)flags);
    return true;
}

static Value get_options(Thread *t, Value self) {
    return int_from_uint64(t, openssl.SSL_CTX_get_options(held_by(self)));
}

static bool set_options(Thread *t, Value self, Value value) {
    uint64_t options;
    if (!is_given(t, value) || !index_to_uint64(t, value, &options)) return false;
    bool bans_a_version = options & ~openssl.SSL_CTX_get_options(held_by(self)) & SSL_OP_NO_SSL_MASK;
    if (bans_a_version &&
        !warn(t, &deprecation_warning_type, 2, "ssl.OP_NO_SSL*/ssl.OP_NO_TLS* options are deprecated"))
        return false;
    openssl.SSL_CTX_clear_options(held_by(self), ~options);
    openssl.SSL_CTX_set_options(held_by(self), options);
    return true;
}

static Value get_version(Value self, int command, int unbounded) {
    return small_int(control(self, command, 0) ? control(self, command, 0) : unbounded);
}

static bool set_version(Thread *t, Value self, Value value, bool is_maximum) {
    static const char *const old_names[] = {"SSLv3", "TLSv1", "TLSv1_1"};
    int version;
    if (!read_int(t, value, &version)) return false;
    if (fixed_version(as_ssl_context(self)->protocol))
        return raise_value_error(
            t, "The context's protocol doesn't support modification of highest and lowest version.");
    if (version == PROTO_MINIMUM_SUPPORTED || version == PROTO_MAXIMUM_SUPPORTED) {
        version = (version == PROTO_MAXIMUM_SUPPORTED) == is_maximum ? 0
                  : is_maximum                                       ? TLS1_VERSION
                                                                     : TLS1_3_VERSION;
    } else if (version < SSL3_VERSION || version > TLS1_3_VERSION) {
        return raise_value_error(t, "Unsupported TLS/SSL version 0x%x", version);
    } else if (version < TLS1_2_VERSION &&
               !warn(t, &deprecation_warning_type, 2, "ssl.TLSVersion.%s is deprecated",
                     old_names[version - SSL3_VERSION])) {
        return false;
    }
    return control(self, is_maximum ? SSL_CTRL_SET_MAX_PROTO_VERSION : SSL_CTRL_SET_MIN_PROTO_VERSION,
                   version) ||
           raise_value_error(t, "Unsupported protocol version 0x%x", version);
}

static Value get_minimum(Thread *t, Value self) {
    return get_version(self, SSL_CTRL_GET_MIN_PROTO_VERSION, PROTO_MINIMUM_SUPPORTED);
}
static Value get_maximum(Thread *t, Value self) {
    return get_version(self, SSL_CTRL_GET_MAX_PROTO_VERSION, PROTO_MAXIMUM_SUPPORTED);
}
static bool set_minimum(Thread *t, Value self, Value value) { return set_version(t, self, value, false); }
static bool set_maximum(Thread *t, Value self, Value value) { return set_version(t, self, value, true); }
static Value get_tickets(Thread *t, Value self) {
    return int_from_uint64(t, openssl.SSL_CTX_get_num_tickets(held_by(self)));
}

static bool set_tickets(Thread *t, Value self, Value value) {
    int count;
    if (!read_int(t, value, &count)) return false;
    if (count < 0) return raise_value_error(t, "value must be non-negative");
    if (as_ssl_context(self)->protocol != PROTOCOL_TLS_SERVER)
        return raise_value_error(t, "SSLContext is not a server context.");
    return openssl.SSL_CTX_set_num_tickets(held_by(self), (size_t)count) ||
           raise_value_error(t, "failed to set num tickets.");
}

static Value get_late_authentication(Thread *t, Value self) {
    return bool_from(as_ssl_context(self)->allows_late_authentication);
}
static bool set_late_authentication(Thread *t, Value self, Value value) {
    return read_truth(t, value, &as_ssl_context(self)->allows_late_authentication);
}
static Value get_protocol(Thread *t, Value self) { return small_int(as_ssl_context(self)->protocol); }
static Value get_security_level(Thread *t, Value self) {
    return small_int(openssl.SSL_CTX_get_security_level(held_by(self)));
}
static Value get_server_name_callback(Thread *t, Value self) {
    return retain_or_none(as_ssl_context(self)->server_name_callback);
}
static Value get_message_callback(Thread *t, Value self) {
    return retain_or_none(as_ssl_context(self)->message_callback);
}
static Value get_keylog(Thread *t, Value self) { return retain_or_none(as_ssl_context(self)->keylog_name); }

const Type ssl_context_type = {
    STATIC_TYPE(ssl_context_type, "_ssl._SSLContext"),
    .size = sizeof(SslContext),
    .flags = TYPE_CONTAINER | TYPE_SUBCLASSABLE,
    .fields = FIELDS(SslContext, alpn_protocols, keylog_name),
    .clear = holder_clear,
    .create = &ssl_context_create_method,
    .methods = METHODS(&ssl_context_wrap_socket_method, &ssl_context_wrap_bio_method,
                       &ssl_context_set_ciphers_method, &ssl_context_get_ciphers_method,
                       &ssl_context_set_ecdh_curve_method, &ssl_context_session_stats_method,
                       &ssl_load_cert_chain_method, &ssl_load_verify_locations_method,
                       &ssl_load_dh_params_method, &ssl_set_default_verify_paths_method,
                       &ssl_cert_store_stats_method, &ssl_get_ca_certs_method, &ssl_set_alpn_protocols_method,
                       &ssl_set_psk_client_callback_method, &ssl_set_psk_server_callback_method),
    .attributes =
        ATTRIBUTES(GETTER_SETTER("verify_mode", get_verify_mode, set_verify_mode),
                   GETTER_SETTER("check_hostname", get_check_hostname, set_check_hostname),
                   GETTER_SETTER("verify_flags", get_verify_flags, set_verify_flags),
                   GETTER_SETTER("_host_flags", get_host_flags, set_host_flags),
                   GETTER_SETTER("options", get_options, set_options),
                   GETTER_SETTER("minimum_version", get_minimum, set_minimum),
                   GETTER_SETTER("maximum_version", get_maximum, set_maximum),
                   GETTER_SETTER("num_tickets", get_tickets, set_tickets),
                   GETTER_SETTER("post_handshake_auth", get_late_authentication, set_late_authentication),
                   GETTER("protocol", get_protocol), GETTER("security_level", get_security_level),
                   GETTER_SETTER("sni_callback", get_server_name_callback, ssl_set_server_name_callback),
                   GETTER_SETTER("_msg_callback", get_message_callback, ssl_set_message_callback),
                   GETTER_SETTER("keylog_filename", get_keylog, ssl_set_keylog)),
    .doc = "The settings that TLS connections are made from.",
};
#endif
