// The `_ssl` module: its errors, constants, small types and functions.
#if __has_include(<openssl/core_names.h>) && __has_include(<openssl/opensslconf.h>)
#include "base/ascii.h"
#include "modules/ssl/ssl.h"
#include "types/native_descriptors.h"

DEFINE_SYSTEM_LIBRARY(, openssl, OPENSSL_FUNCTIONS, "libssl.so.3");

extern const ModuleDefinition _ssl_module;
SslState *ssl_state(Thread *t) { return module_state(t, &_ssl_module); }

// ---- Errors

static const char *library_name(unsigned long code) {
    static const char *const names[] = {
        [ERR_LIB_SYS] = "SYS",       [ERR_LIB_RSA] = "RSA",   [ERR_LIB_DH] = "DH",
        [ERR_LIB_EVP] = "EVP",       [ERR_LIB_OBJ] = "OBJ",   [ERR_LIB_PEM] = "PEM",
        [ERR_LIB_X509] = "X509",     [ERR_LIB_ASN1] = "ASN1", [ERR_LIB_EC] = "EC",
        [ERR_LIB_SSL] = "SSL",       [ERR_LIB_BIO] = "BIO",   [ERR_LIB_X509V3] = "X509V3",
        [ERR_LIB_PKCS12] = "PKCS12", [ERR_LIB_RAND] = "RAND", [ERR_LIB_PROV] = "PROV"};
    return code && (size_t)ERR_GET_LIB(code) < COUNT_OF(names) ? names[ERR_GET_LIB(code)] : NULL;
}

// OpenSSL's text for a reason is the name of its constant, in lower case and with spaces.
static Value reason_name(Thread *t, unsigned long code) {
    const char *text = code && !ERR_COMMON_ERROR(code) ? openssl.ERR_reason_error_string(code) : NULL;
    if (!text) return VALUE_NONE;
    BUFFER(name, &t->allocator);
    if (strncmp(text, "ssl/tls ", strlen("ssl/tls ")) == 0) {
        buffer_append_c(&name, "SSLV3");
        text += strlen("ssl/tls");
    }
    for (; *text; text++)
        buffer_append_byte(&name, ascii_is_alnum((uint8_t)*text) ? (int)ascii_to_upper((uint8_t)*text) : '_');
    return str_from_buffer(t, &name);
}

static Value verification_message(Thread *t, const SSL *connection) {
    long code = openssl.SSL_get_verify_result(connection);
    if (code != X509_V_ERR_HOSTNAME_MISMATCH && code != X509_V_ERR_IP_ADDRESS_MISMATCH)
        return text_or_none(t, openssl.X509_verify_cert_error_string(code));
    const SslConnection *owner = openssl.SSL_get_ex_data(connection, 0);
    return str_printf(t, "%s mismatch, certificate is not valid for '%S'.",
                      code == X509_V_ERR_HOSTNAME_MISMATCH ? "Hostname" : "IP address",
                      owner->server_hostname);
}

Value raise_ssl_error(Thread *t, SslErrorKind kind, int number, const char *text, const SSL *connection) {
    unsigned long code = openssl.ERR_peek_last_error();
    if (!text && code) text = openssl.ERR_reason_error_string(code);
    openssl.ERR_clear_error();
    OWNED Value library = text_or_none(t, library_name(code));
    OWNED Value reason = library ? reason_name(t, code) : VALUE_ERROR;
    OWNED Value detail =
        reason && kind == ERROR_VERIFICATION ? verification_message(t, connection) : VALUE_NONE;
    if (!reason || !detail) return VALUE_ERROR;
    BUFFER(line, &t->allocator);
    if (library != VALUE_NONE)
        buffer_printf(&line, "[%s%s%s] ", str_text(library), reason != VALUE_NONE ? ": " : "",
                      reason != VALUE_NONE ? str_text(reason) : "");
    buffer_append_c(&line, text ? text : "unknown error");
    if (detail != VALUE_NONE) buffer_printf(&line, ": %s", str_text(detail));
    OWNED Value message = str_from_buffer(t, &line);
    OWNED Value error =
        message ? CALL(t, ssl_state(t)->errors[kind], small_int(number), message) : VALUE_ERROR;
    if (!error || !set_attribute(t, error, NAME(reason), reason) ||
        !set_attribute(t, error, NAME(library), library))
        return VALUE_ERROR;
    if (kind == ERROR_VERIFICATION &&
        (!set_attribute(t, error, NAME(verify_message), detail) ||
         !set_attribute(t, error, NAME(verify_code), small_int(openssl.SSL_get_verify_result(connection)))))
        return VALUE_ERROR;
    return raise_exception_steal(t, take(&error));
}

Value raise_ssl_failure(Thread *t, const char *text) {
    if (text) openssl.ERR_clear_error();
    unsigned long code = openssl.ERR_peek_error();
    if (!ERR_SYSTEM_ERROR(code))
        return raise_ssl_error(t, ERROR_PLAIN, ERR_GET_REASON(openssl.ERR_peek_last_error()), text, NULL);
    openssl.ERR_clear_error();
    return raise_errno(t, ERR_GET_REASON(code), VALUE_EMPTY, VALUE_EMPTY);
}

METHOD(ssl_error_str, "__str__", "Return the message, without its number.") {
    OWNED Value message = get_attribute(t, self, NAME(strerror));
    return !message || is_str(message) ? take(&message) : object_str(t, as_exception(self)->args);
}

static bool add_errors(Thread *t, Value module) {
    static const char *const names[] = {"ssl.SSLError",           "ssl.SSLCertVerificationError",
                                        "ssl.SSLZeroReturnError", "ssl.SSLWantReadError",
                                        "ssl.SSLWantWriteError",  "ssl.SSLSyscallError",
                                        "ssl.SSLEOFError"};
    Value *errors = ssl_state(t)->errors;
    for (size_t kind = 0; kind < ERROR_KIND_COUNT; kind++) {
        if (!errors[kind]) {
            OWNED Value bases =
                tuple_from_values(t,
                                  (const Value[]){kind ? errors[ERROR_PLAIN] : as_value(&os_error_type),
                                                  as_value(&value_error_type)},
                                  kind == ERROR_VERIFICATION ? 2 : 1);
            OWNED Value error = bases ? class_new(t, names[kind], bases, VALUE_EMPTY) : VALUE_ERROR;
            OWNED Value to_text =
                error ? method_descriptor_new(t, as_type(error), &ssl_error_str_method) : VALUE_ERROR;
            if (!to_text || !set_attribute(t, error, NAME(__str__), to_text)) return false;
            if (kind == ERROR_PLAIN) ((Type *)error)->flags |= TYPE_IMMUTABLE;
            errors[kind] = take(&error);
        }
        if (!module_add_steal(t, module, strchr(names[kind], '.') + 1, retain(errors[kind]))) return false;
    }
    return true;
}

// ---- Holders

Value holder_new(Thread *t, const Type *type, void *pointer, ResourceRelease release_function) {
    ResourceId resource = pointer ? resource_add(t, pointer, release_function) : raise_ssl_failure(t, NULL);
    Holder *holder = resource && meter_check(t) ? object_new(t, type, 0) : NULL;
    if (holder) *holder = (Holder){holder->header, pointer, resource};
    if (!holder && resource) resource_release(t->vm, resource);
    return as_value(holder);
}

void holder_clear(Value self) {
    Holder *holder = (Holder *)self;
    if (holder->resource) resource_release(vm_of(holder), holder->resource);
    holder->resource = 0;
}

// ---- MemoryBIO

static void free_bio(void *bio) { openssl.BIO_free(bio); }
static bool has_ended(Value bio) { return as_object(bio)->flags & OBJECT_SPECIAL; }

METHOD(memory_bio_create, "MemoryBIO", "") {
    METERED(t);
    Value bio = holder_new(t, as_type(self), openssl.BIO_new(openssl.BIO_s_mem()), free_bio);
    if (!bio) return VALUE_ERROR;
    openssl.BIO_set_flags(held_by(bio), BIO_FLAGS_READ | BIO_FLAGS_SHOULD_RETRY);
    openssl.BIO_ctrl(held_by(bio), BIO_C_SET_BUF_MEM_EOF_RETURN, -1, NULL);
    return bio;
}

METHOD(memory_bio_read, "read", "Take up to size bytes, or all of them.", POS_OR(Int, size, -1)) {
    size_t count = MIN(openssl.BIO_ctrl_pending(held_by(self)), (size_t)(size < 0 ? INT32_MAX : size));
    Value bytes = bytes_new(t, count);
    if (bytes && count) openssl.BIO_read(held_by(self), as_bytes(bytes)->data, (int)count);
    return bytes;
}

METHOD(memory_bio_write, "write", "Add bytes, and return how many.", POS(Bytes, b)) {
    METERED(t);
    if (b.size > INT32_MAX) return raise_overflow_error(t, "string longer than %d bytes", INT32_MAX);
    if (has_ended(self)) return raise_ssl_failure(t, "cannot write() after write_eof()");
    if (!meter_check(t)) return VALUE_ERROR;
    return !b.size || openssl.BIO_write(held_by(self), b.data, (int)b.size) >= 0 ? small_int((int64_t)b.size)
                                                                                 : raise_ssl_failure(t, NULL);
}

METHOD(memory_bio_write_eof, "write_eof", "Mark the end of the bytes.") {
    as_object(self)->bits |= OBJECT_SPECIAL;
    openssl.BIO_clear_flags(held_by(self), BIO_FLAGS_RWS | BIO_FLAGS_SHOULD_RETRY);
    openssl.BIO_ctrl(held_by(self), BIO_C_SET_BUF_MEM_EOF_RETURN, 0, NULL);
    return VALUE_NONE;
}

static Value get_pending(Thread *t, Value self) {
    return small_int((int64_t)openssl.BIO_ctrl_pending(held_by(self)));
}
static Value get_eof(Thread *t, Value self) {
    return bool_from(has_ended(self) && !openssl.BIO_ctrl_pending(held_by(self)));
}

const Type memory_bio_type = {
    STATIC_TYPE(memory_bio_type, "_ssl.MemoryBIO"),
    .size = sizeof(Holder),
    .clear = holder_clear,
    .create = &memory_bio_create_method,
    .methods = METHODS(&memory_bio_read_method, &memory_bio_write_method, &memory_bio_write_eof_method),
    .attributes = ATTRIBUTES(GETTER("pending", get_pending), GETTER("eof", get_eof)),
    .doc = "A queue of bytes between Python and a TLS connection.",
};

// ---- Sessions

typedef struct Session {
    Holder holder;
    Value context;
} Session;

static void free_session(void *session) { openssl.SSL_SESSION_free(session); }
Value ssl_session_context_peek(Value session) { return ((Session *)session)->context; }

Value ssl_session_new(Thread *t, Value context, SSL_SESSION *session) {
    Value result = holder_new(t, &ssl_session_type, session, free_session);
    if (result) ((Session *)result)->context = retain(context);
    return result;
}

static Span session_id(Value self) {
    unsigned size;
    const uint8_t *id = openssl.SSL_SESSION_get_id(held_by(self), &size);
    return (Span){(const char *)id, size};
}

static Value session_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_exactly(other, &ssl_session_type) || (op != COMPARE_EQ && op != COMPARE_NE))
        return VALUE_NOT_IMPLEMENTED;
    return bool_from(span_equals(session_id(self), session_id(other)) == (op == COMPARE_EQ));
}

static Value get_id(Thread *t, Value self) { return bytes_from_span(t, session_id(self)); }
static Value get_time(Thread *t, Value self) {
    return small_int(openssl.SSL_SESSION_get_time(held_by(self)));
}
static Value get_timeout(Thread *t, Value self) {
    return small_int(openssl.SSL_SESSION_get_timeout(held_by(self)));
}
static Value get_has_ticket(Thread *t, Value self) {
    return bool_from(openssl.SSL_SESSION_has_ticket(held_by(self)));
}
static Value get_lifetime(Thread *t, Value self) {
    return int_from_uint64(t, openssl.SSL_SESSION_get_ticket_lifetime_hint(held_by(self)));
}

const Type ssl_session_type = {
    STATIC_TYPE(ssl_session_type, "_ssl.SSLSession"),
    .size = sizeof(Session),
    .flags = TYPE_CONTAINER,
    .fields = FIELDS(Session, context, context),
    .clear = holder_clear,
    .hash = hash_refuse,
    .compare = session_compare,
    .attributes =
        ATTRIBUTES(GETTER("id", get_id), GETTER("time", get_time), GETTER("timeout", get_timeout),
                   GETTER("has_ticket", get_has_ticket), GETTER("ticket_lifetime_hint", get_lifetime)),
    .doc = "What a client keeps in order to resume a connection.",
};

// ---- Functions

static Value describe_object(Thread *t, int id) {
    char digits[256];
    int size = openssl.OBJ_obj2txt(digits, sizeof digits, openssl.OBJ_nid2obj(id), true);
    return TUPLE_STEAL(t, small_int(id), text_or_none(t, openssl.OBJ_nid2sn(id)),
                       text_or_none(t, openssl.OBJ_nid2ln(id)), text_or_none(t, size > 0 ? digits : NULL));
}

FUNCTION(tls_txt2obj, "txt2obj",
         "Return the id, names and digits of an ASN.1 object, given its digits or a name.", ARG(Text, txt),
         ARG_OR(Bool, name, false)) {
    ASN1_OBJECT *object = openssl.OBJ_txt2obj(txt, !name);
    int id = openssl.OBJ_obj2nid(object);
    openssl.ASN1_OBJECT_free(object);
    openssl.ERR_clear_error();
    return id == NID_undef ? raise_value_error(t, "unknown object '%.100s'", txt) : describe_object(t, id);
}

FUNCTION(tls_nid2obj, "nid2obj", "Like txt2obj, given the id.", POS(Int, nid)) {
    if (nid < 0) return raise_value_error(t, "NID must be positive.");
    bool is_known = nid != NID_undef && openssl.OBJ_nid2obj(nid);
    openssl.ERR_clear_error();
    return is_known ? describe_object(t, nid) : raise_value_error(t, "unknown NID %i", nid);
}

FUNCTION(tls_rand_status, "RAND_status", "Tell whether OpenSSL's generator has been seeded.") {
    return bool_from(openssl.RAND_status());
}

FUNCTION(tls_rand_add, "RAND_add", "Mix bytes into OpenSSL's generator.", POS(Value, string),
         POS(Double, entropy)) {
    OWNED Value bytes = is_str(string) ? str_encode(t, string, NULL, NULL) : bytes_from_object(t, string);
    if (bytes) openssl.RAND_add(as_bytes(bytes)->data, (int)MIN(as_bytes(bytes)->size, INT32_MAX), entropy);
    return none_if(bytes);
}

FUNCTION(tls_rand_bytes, "RAND_bytes", "Return random bytes that are fit for cryptography.", POS(Int, n)) {
    OWNED Value bytes = n < 0 ? raise_value_error(t, "num must be positive") : bytes_new(t, (size_t)n);
    return bytes && gate_random(t, as_bytes(bytes)->data, (size_t)n) ? take(&bytes) : VALUE_ERROR;
}

FUNCTION(tls_get_default_verify_paths, "get_default_verify_paths",
         "Return the variables and the paths that name the trusted certificates.") {
    return TUPLE_STEAL(t, text_or_none(t, openssl.X509_get_default_cert_file_env()),
                       text_or_none(t, openssl.X509_get_default_cert_file()),
                       text_or_none(t, openssl.X509_get_default_cert_dir_env()),
                       text_or_none(t, openssl.X509_get_default_cert_dir()));
}

#define ALERT(name) \
    { "ALERT_DESCRIPTION_" #name, SSL_AD_##name }
#define OPTION(name) \
    { "OP_" #name, SSL_OP_##name }
#define VERIFY(name, flag) \
    { "VERIFY_" #name, X509_V_FLAG_##flag }
#define HOST_FLAG(name) \
    { "HOSTFLAG_" #name, X509_CHECK_FLAG_##name }

static const IntConstant constants[] = {
    INT_CONSTANT(SSL_ERROR_ZERO_RETURN),
    INT_CONSTANT(SSL_ERROR_WANT_READ),
    INT_CONSTANT(SSL_ERROR_WANT_WRITE),
    INT_CONSTANT(SSL_ERROR_WANT_X509_LOOKUP),
    INT_CONSTANT(SSL_ERROR_SYSCALL),
    INT_CONSTANT(SSL_ERROR_SSL),
    INT_CONSTANT(SSL_ERROR_WANT_CONNECT),
    INT_CONSTANT(SSL_ERROR_EOF),
    INT_CONSTANT(SSL_ERROR_INVALID_ERROR_CODE),
    INT_CONSTANT(CERT_NONE),
    INT_CONSTANT(CERT_OPTIONAL),
    INT_CONSTANT(CERT_REQUIRED),
    INT_CONSTANT(PROTOCOL_TLS),
    INT_CONSTANT(PROTOCOL_TLS_CLIENT),
    INT_CONSTANT(PROTOCOL_TLS_SERVER),
    INT_CONSTANT(PROTOCOL_TLSv1),
    INT_CONSTANT(PROTOCOL_TLSv1_1),
    INT_CONSTANT(PROTOCOL_TLSv1_2),
    INT_CONSTANT(ENCODING_PEM),
    INT_CONSTANT(ENCODING_DER),
    INT_CONSTANT(PROTO_MINIMUM_SUPPORTED),
    INT_CONSTANT(PROTO_MAXIMUM_SUPPORTED),
    {"PROTOCOL_SSLv23", PROTOCOL_TLS},
    {"PROTO_SSLv3", SSL3_VERSION},
    {"PROTO_TLSv1", TLS1_VERSION},
    {"PROTO_TLSv1_1", TLS1_1_VERSION},
    {"PROTO_TLSv1_2", TLS1_2_VERSION},
    {"PROTO_TLSv1_3", TLS1_3_VERSION},
    {"VERIFY_DEFAULT", 0},
    VERIFY(CRL_CHECK_LEAF, CRL_CHECK),
    {"VERIFY_CRL_CHECK_CHAIN", X509_V_FLAG_CRL_CHECK | X509_V_FLAG_CRL_CHECK_ALL},
    VERIFY(X509_STRICT, X509_STRICT),
    VERIFY(ALLOW_PROXY_CERTS, ALLOW_PROXY_CERTS),
    VERIFY(X509_TRUSTED_FIRST, TRUSTED_FIRST),
    VERIFY(X509_PARTIAL_CHAIN, PARTIAL_CHAIN),
    ALERT(CLOSE_NOTIFY),
    ALERT(UNEXPECTED_MESSAGE),
    ALERT(BAD_RECORD_MAC),
    ALERT(RECORD_OVERFLOW),
    ALERT(DECOMPRESSION_FAILURE),
    ALERT(HANDSHAKE_FAILURE),
    ALERT(BAD_CERTIFICATE),
    ALERT(UNSUPPORTED_CERTIFICATE),
    ALERT(CERTIFICATE_REVOKED),
    ALERT(CERTIFICATE_EXPIRED),
    ALERT(CERTIFICATE_UNKNOWN),
    ALERT(ILLEGAL_PARAMETER),
    ALERT(UNKNOWN_CA),
    ALERT(ACCESS_DENIED),
    ALERT(DECODE_ERROR),
    ALERT(DECRYPT_ERROR),
    ALERT(PROTOCOL_VERSION),
    ALERT(INSUFFICIENT_SECURITY),
    ALERT(INTERNAL_ERROR),
    ALERT(USER_CANCELLED),
    ALERT(NO_RENEGOTIATION),
    ALERT(UNSUPPORTED_EXTENSION),
    ALERT(CERTIFICATE_UNOBTAINABLE),
    ALERT(UNRECOGNIZED_NAME),
    ALERT(BAD_CERTIFICATE_STATUS_RESPONSE),
    ALERT(BAD_CERTIFICATE_HASH_VALUE),
    ALERT(UNKNOWN_PSK_IDENTITY),
    {"OP_ALL", SSL_OP_ALL & ~SSL_OP_DONT_INSERT_EMPTY_FRAGMENTS},
    OPTION(NO_SSLv2),
    OPTION(NO_SSLv3),
    OPTION(NO_TLSv1),
    OPTION(NO_TLSv1_1),
    OPTION(NO_TLSv1_2),
    OPTION(NO_TLSv1_3),
    OPTION(CIPHER_SERVER_PREFERENCE),
    OPTION(SINGLE_DH_USE),
    OPTION(NO_TICKET),
    OPTION(LEGACY_SERVER_CONNECT),
    OPTION(SINGLE_ECDH_USE),
    OPTION(NO_COMPRESSION),
    OPTION(ENABLE_MIDDLEBOX_COMPAT),
    OPTION(NO_RENEGOTIATION),
    OPTION(IGNORE_UNEXPECTED_EOF),
    OPTION(ENABLE_KTLS),
    HOST_FLAG(ALWAYS_CHECK_SUBJECT),
    HOST_FLAG(NEVER_CHECK_SUBJECT),
    HOST_FLAG(NO_WILDCARDS),
    HOST_FLAG(NO_PARTIAL_WILDCARDS),
    HOST_FLAG(MULTI_LABEL_WILDCARDS),
    HOST_FLAG(SINGLE_LABEL_SUBDOMAINS),
};

static Value version_parts(Thread *t, int64_t number) {
    return TUPLE(t, small_int(number >> 28), small_int(number >> 20 & 0xFF), small_int(number >> 12 & 0xFF),
                 small_int(number >> 4 & 0xFF), small_int(number & 0xF));
}

static bool fill(Thread *t, Value module) {
    static const IntConstant features[] = {
        {"HAS_SNI", 1},     {"HAS_TLS_UNIQUE", 1}, {"HAS_ECDH", 1},  {"HAS_NPN", 0},     {"HAS_ALPN", 1},
        {"HAS_SSLv2", 0},   {"HAS_SSLv3", 0},      {"HAS_TLSv1", 1}, {"HAS_TLSv1_1", 1}, {"HAS_TLSv1_2", 1},
        {"HAS_TLSv1_3", 1}, {"HAS_PSK", 1},        {"HAS_PHA", 1}};
    meter_install_in_openssl();
    if (!LOAD_SYSTEM_LIBRARY(t, openssl)) return false;
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (!module_add_steal(t, module, features[i].name, bool_from(features[i].value))) return false;
    }
    int64_t version = (int64_t)openssl.OpenSSL_version_num();
    return add_errors(t, module) && module_add_ints(t, module, constants, COUNT_OF(constants)) &&
           module_add_steal(t, module, "_DEFAULT_CIPHERS", str_from_c(t, DEFAULT_CIPHERS)) &&
           module_add_steal(t, module, "OPENSSL_VERSION",
                            str_from_c(t, openssl.OpenSSL_version(OPENSSL_VERSION))) &&
           module_add_steal(t, module, "OPENSSL_VERSION_NUMBER", small_int(version)) &&
           module_add_steal(t, module, "OPENSSL_VERSION_INFO", version_parts(t, version)) &&
           module_add_steal(t, module, "_OPENSSL_API_VERSION", version_parts(t, OPENSSL_VERSION_NUMBER));
}

MODULE(_ssl, .doc = "TLS through OpenSSL, for the ssl module.",
       .functions = METHODS(&tls_txt2obj_method, &tls_nid2obj_method, &tls_rand_status_method,
                            &tls_rand_add_method, &tls_rand_bytes_method,
                            &tls_get_default_verify_paths_method, &ssl_decode_certificate_method),
       .types = TYPES(&ssl_context_type, &ssl_connection_type, &memory_bio_type, &ssl_session_type,
                      &certificate_type),
       .fill = fill, .state_size = sizeof(SslState),
       .state_fields = FIELDS(SslState, errors[0], errors[ERROR_EOF]));
#endif
