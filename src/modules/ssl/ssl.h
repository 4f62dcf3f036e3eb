// What the files of `_ssl` share.
//
// No call of OpenSSL ever blocks: its transport only tries, and the waiting is done here. So the VM's lock
// is held throughout, and OpenSSL's callbacks can run Python code at once.
#pragma once

#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "modules/meter.h"
#include "modules/os_arguments.h"
#include "modules/system_library.h"

// clang-format off
#define OPENSSL_FUNCTIONS(X) \
    X(ASN1_OBJECT_free) X(ASN1_STRING_get0_data) X(ASN1_STRING_length) X(ASN1_STRING_to_UTF8) \
    X(ASN1_STRING_type) X(ASN1_TIME_print) X(AUTHORITY_INFO_ACCESS_free) X(BIO_clear_flags) X(BIO_ctrl) \
    X(BIO_ctrl_pending) X(BIO_free) X(BIO_get_data) X(BIO_meth_free) X(BIO_meth_new) X(BIO_meth_set_ctrl) \
    X(BIO_meth_set_read) X(BIO_meth_set_write) X(BIO_new) X(BIO_new_file) X(BIO_new_mem_buf) X(BIO_read) \
    X(BIO_s_mem) X(BIO_set_data) X(BIO_set_flags) X(BIO_up_ref) X(BIO_write) X(CRL_DIST_POINTS_free) \
    X(CRYPTO_free) X(ERR_clear_error) X(ERR_peek_error) X(ERR_peek_last_error) X(ERR_reason_error_string) \
    X(EVP_PKEY_free) X(GENERAL_NAMES_free) X(GENERAL_NAME_print) X(OBJ_nid2ln) X(OBJ_nid2obj) \
    X(OBJ_nid2sn) X(OBJ_obj2nid) X(OBJ_obj2txt) X(OBJ_sn2nid) X(OBJ_txt2obj) X(OPENSSL_sk_num) \
    X(OPENSSL_sk_value) X(OpenSSL_version) X(OpenSSL_version_num) X(PEM_bytes_read_bio) \
    X(PEM_read_bio_X509) X(PEM_write_bio_X509) X(RAND_add) X(RAND_status) X(SSL_CIPHER_description) \
    X(SSL_CIPHER_get_auth_nid) X(SSL_CIPHER_get_bits) X(SSL_CIPHER_get_cipher_nid) \
    X(SSL_CIPHER_get_digest_nid) X(SSL_CIPHER_get_id) X(SSL_CIPHER_get_kx_nid) X(SSL_CIPHER_get_name) \
    X(SSL_CIPHER_get_version) X(SSL_CIPHER_is_aead) X(SSL_COMP_get_name) X(SSL_CTX_callback_ctrl) \
    X(SSL_CTX_check_private_key) X(SSL_CTX_clear_options) X(SSL_CTX_ctrl) X(SSL_CTX_free) \
    X(SSL_CTX_get0_param) X(SSL_CTX_get_cert_store) X(SSL_CTX_get_ciphers) X(SSL_CTX_get_num_tickets) \
    X(SSL_CTX_get_options) X(SSL_CTX_get_security_level) X(SSL_CTX_get_verify_mode) \
    X(SSL_CTX_load_verify_locations) X(SSL_CTX_new) X(SSL_CTX_set0_tmp_dh_pkey) X(SSL_CTX_set_alpn_protos) \
    X(SSL_CTX_set_alpn_select_cb) X(SSL_CTX_set_cipher_list) X(SSL_CTX_set_default_passwd_cb) \
    X(SSL_CTX_set_default_passwd_cb_userdata) X(SSL_CTX_set_default_verify_paths) \
    X(SSL_CTX_set_keylog_callback) X(SSL_CTX_set_num_tickets) X(SSL_CTX_set_options) \
    X(SSL_CTX_set_psk_client_callback) X(SSL_CTX_set_psk_server_callback) X(SSL_CTX_set_verify) \
    X(SSL_CTX_use_PrivateKey_file) X(SSL_CTX_use_certificate_chain_file) X(SSL_CTX_use_psk_identity_hint) \
    X(SSL_SESSION_free) X(SSL_SESSION_get_id) X(SSL_SESSION_get_ticket_lifetime_hint) \
    X(SSL_SESSION_get_time) X(SSL_SESSION_get_timeout) X(SSL_SESSION_has_ticket) X(SSL_ctrl) \
    X(SSL_do_handshake) X(SSL_free) X(SSL_get0_alpn_selected) X(SSL_get0_param) \
    X(SSL_get0_peer_certificate) X(SSL_get0_verified_chain) X(SSL_get1_session) X(SSL_get_ciphers) \
    X(SSL_get_client_ciphers) X(SSL_get_current_cipher) X(SSL_get_current_compression) \
    X(SSL_get_default_passwd_cb_userdata) X(SSL_get_error) X(SSL_get_ex_data) X(SSL_get_finished) \
    X(SSL_get_peer_cert_chain) X(SSL_get_peer_finished) X(SSL_get_servername) X(SSL_get_shutdown) \
    X(SSL_get_verify_mode) X(SSL_get_verify_result) X(SSL_get_version) X(SSL_in_before) \
    X(SSL_is_init_finished) X(SSL_new) X(SSL_pending) X(SSL_read_ex) X(SSL_select_next_proto) \
    X(SSL_session_reused) X(SSL_set0_rbio) X(SSL_set0_wbio) X(SSL_set_SSL_CTX) X(SSL_set_accept_state) \
    X(SSL_set_bio) X(SSL_set_connect_state) X(SSL_set_default_passwd_cb_userdata) X(SSL_set_ex_data) \
    X(SSL_set_msg_callback) X(SSL_set_post_handshake_auth) X(SSL_set_session) \
    X(SSL_set_session_id_context) X(SSL_set_shutdown) X(SSL_set_verify) X(SSL_shutdown) \
    X(SSL_verify_client_post_handshake) X(SSL_write_ex) X(TLS_client_method) X(TLS_method) \
    X(TLS_server_method) X(X509_NAME_ENTRY_get_data) X(X509_NAME_ENTRY_get_object) X(X509_NAME_ENTRY_set) \
    X(X509_NAME_entry_count) X(X509_NAME_get_entry) X(X509_NAME_print_ex) X(X509_OBJECT_get0_X509) \
    X(X509_OBJECT_get_type) X(X509_STORE_add_cert) X(X509_STORE_get0_objects) \
    X(X509_VERIFY_PARAM_clear_flags) X(X509_VERIFY_PARAM_get_flags) X(X509_VERIFY_PARAM_set1_host) \
    X(X509_VERIFY_PARAM_set1_ip) X(X509_VERIFY_PARAM_set_flags) X(X509_VERIFY_PARAM_set_hostflags) \
    X(X509_check_ca) X(X509_cmp) X(X509_free) X(X509_get0_notAfter) X(X509_get0_notBefore) \
    X(X509_get_default_cert_dir) X(X509_get_default_cert_dir_env) X(X509_get_default_cert_file) \
    X(X509_get_default_cert_file_env) X(X509_get_ext_d2i) X(X509_get_issuer_name) X(X509_get_serialNumber) \
    X(X509_get_subject_name) X(X509_get_version) X(X509_subject_name_hash) X(X509_up_ref) \
    X(X509_verify_cert_error_string) X(d2i_KeyParams) X(d2i_X509_bio) X(i2a_ASN1_INTEGER) X(i2d_X509)
// clang-format on
DECLARE_SYSTEM_LIBRARY(openssl, OPENSSL_FUNCTIONS);

typedef enum {
    ERROR_PLAIN,
    ERROR_VERIFICATION,
    ERROR_ZERO_RETURN,
    ERROR_WANT_READ,
    ERROR_WANT_WRITE,
    ERROR_SYSCALL,
    ERROR_EOF,
    ERROR_KIND_COUNT
} SslErrorKind;
enum { SSL_ERROR_EOF = 8, SSL_ERROR_INVALID_ERROR_CODE = 10 };
enum { CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED };
enum { ENCODING_PEM = 1, ENCODING_DER };
enum {
    PROTOCOL_TLS = 2,
    PROTOCOL_TLSv1,
    PROTOCOL_TLSv1_1,
    PROTOCOL_TLSv1_2,
    PROTOCOL_TLS_CLIENT = 16,
    PROTOCOL_TLS_SERVER
};
enum { PROTO_MINIMUM_SUPPORTED = -2, PROTO_MAXIMUM_SUPPORTED };
#define DEFAULT_CIPHERS \
    "@SECLEVEL=2:ECDH+AESGCM:ECDH+CHACHA20:ECDH+AES:DHE+AES:!aNULL:!eNULL:!aDSS:!SHA1:!AESCCM"

typedef struct SslState {
    Value errors[ERROR_KIND_COUNT];
} SslState;

SslState *ssl_state(Thread *t);

// Raises an SSLError for the last error in OpenSSL's queue, which it empties. `text` may be NULL.
COLD Value raise_ssl_error(Thread *t, SslErrorKind kind, int number, const char *text, const SSL *connection);
COLD Value raise_ssl_failure(Thread *t, const char *text);

// An object that owns one of OpenSSL's. Each type here starts like this.
typedef struct Holder {
    Object header;
    void *pointer;
    ResourceId resource;
} Holder;

// Takes over `pointer`, which is NULL if OpenSSL could not make it.
Value holder_new(Thread *t, const Type *type, void *pointer, ResourceRelease release_function);
void holder_clear(Value self);
static inline void *held_by(Value holder) { return ((Holder *)holder)->pointer; }

typedef struct SslContext {
    Holder holder;
    Value alpn_protocols, server_name_callback, message_callback, psk_client_callback, psk_server_callback,
        keylog_name;
    int protocol;
    unsigned host_flags;
    bool checks_hostname, allows_late_authentication;
} SslContext;

typedef struct SslConnection {
    Holder holder;
    Value context, server_hostname;
    Value socket, owner;  // Weak references. There is no socket over memory.
    bool is_server, is_busy, has_seen_end;
} SslConnection;

extern const Type ssl_context_type, ssl_connection_type, memory_bio_type, ssl_session_type, certificate_type;
static inline SslContext *as_ssl_context(Value v) { return (SslContext *)v; }
static inline SslConnection *as_ssl_connection(Value v) { return (SslConnection *)v; }

// Over `socket`, or if that is empty over two MemoryBIOs.
Value ssl_connection_new(Thread *t, Value context, Value socket, const Value memory[2], bool is_server,
                         Value hostname, Value owner, Value session);
void ssl_connection_follow_context(Value connection);  // Gives it its context's message callback.
Value ssl_session_new(Thread *t, Value context, SSL_SESSION *session);
Value ssl_session_context_peek(Value session);

Value certificate_to_dict(Thread *t, X509 *certificate);
Value certificate_to_der(Thread *t, const X509 *certificate);
Value certificate_chain(Thread *t, X509 *first, const STACK_OF(X509) * rest);  // `first` may be NULL.
// The name to give OpenSSL for a file that the VM may read, as bytes.
Value readable_path(Thread *t, Value path, const char *complaint);

#define STACK_SIZE(stack) openssl.OPENSSL_sk_num((const OPENSSL_STACK *)(stack))
#define STACK_ITEM(stack, index) openssl.OPENSSL_sk_value((const OPENSSL_STACK *)(stack), index)

extern const Method ssl_load_cert_chain_method, ssl_load_verify_locations_method, ssl_load_dh_params_method,
    ssl_set_default_verify_paths_method, ssl_cert_store_stats_method, ssl_get_ca_certs_method,
    ssl_set_alpn_protocols_method, ssl_set_psk_client_callback_method, ssl_set_psk_server_callback_method,
    ssl_decode_certificate_method;
bool ssl_set_server_name_callback(Thread *t, Value self, Value callback);
bool ssl_set_message_callback(Thread *t, Value self, Value callback);
bool ssl_set_keylog(Thread *t, Value self, Value name);
