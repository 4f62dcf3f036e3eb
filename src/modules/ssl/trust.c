// Loading a context's own certificate and key, and the certificates that it trusts.
#if __has_include(<openssl/core_names.h>) && __has_include(<openssl/opensslconf.h>)
#include "modules/ssl/ssl.h"

Value readable_path(Thread *t, Value path, const char *complaint) {
    OWNED Value name = os_path_bytes(t, path);
    if (!name)
        return complaint && error_matches(t, &type_error_type) ? raise_type_error(t, "%s", complaint)
                                                               : VALUE_ERROR;
    // OpenSSL opens the file itself, so a grant of some folders only is not enough.
    return gate_require(t, OURO_GRANT_FILES) ? take(&name) : VALUE_ERROR;
}

typedef struct PasswordSource {
    Thread *t;
    Value given;
} PasswordSource;

static Value password_bytes(Thread *t, Value given, const char *complaint) {
    if (is_str(given)) return str_encode(t, given, NULL, NULL);
    return is_bytes(given) || is_bytearray(given) ? bytes_from_object(t, given)
                                                  : raise_type_error(t, "%s", complaint);
}

static int supply_password(char *out, int room, int is_writing, void *context) {
    const PasswordSource *source = context;
    Thread *t = source->t;
    OWNED Value answer = error_pending(t)             ? VALUE_ERROR
                         : is_callable(source->given) ? call0(t, source->given)
                                                      : retain(source->given);
    OWNED Value bytes =
        answer ? password_bytes(t, answer, "password callback must return a string") : VALUE_ERROR;
    if (!bytes) return -1;
    size_t size = as_bytes(bytes)->size;
    if (size <= (size_t)room) {
        memcpy(out, as_bytes(bytes)->data, size);
        return (int)size;
    }
    raise_value_error(t, "password cannot be longer than %d bytes", room);
    return -1;
}

METHOD(ssl_load_cert_chain, "load_cert_chain", "Load this side's certificates and private key.",
       ARG(Value, certfile), ARG_OR(Value, keyfile, VALUE_NONE), ARG_OR(Value, password, VALUE_NONE)) {
    METERED(t);
    SSL_CTX *context = held_by(self);
    OWNED Value chain = readable_path(t, certfile, "certfile should be a valid filesystem path");
    OWNED Value key = !chain || keyfile == VALUE_NONE
                          ? retain(chain)
                          : readable_path(t, keyfile, "keyfile should be a valid filesystem path");
    if (!key || (password != VALUE_NONE && !is_callable(password) &&
                 !succeeded(password_bytes(t, password, "password should be a string or callable"))))
        return VALUE_ERROR;
    // Without a password OpenSSL would ask on the terminal, which only a VM that owns the process may let it.
    PasswordSource source = {t, password == VALUE_NONE ? EMPTY_STR : password};
    bool may_ask = password == VALUE_NONE && gate_allows(t, OURO_GRANT_EVERYTHING);
    openssl.ERR_clear_error();
    openssl.SSL_CTX_set_default_passwd_cb(context, may_ask ? NULL : supply_password);
    openssl.SSL_CTX_set_default_passwd_cb_userdata(context, may_ask ? NULL : &source);
    bool is_loaded =
        openssl.SSL_CTX_use_certificate_chain_file(context, as_bytes(chain)->data) == 1 &&
        openssl.SSL_CTX_use_PrivateKey_file(context, as_bytes(key)->data, SSL_FILETYPE_PEM) == 1 &&
        openssl.SSL_CTX_check_private_key(context) == 1;
    openssl.SSL_CTX_set_default_passwd_cb(context, NULL);
    openssl.SSL_CTX_set_default_passwd_cb_userdata(context, NULL);
    if (!error_pending(t)) return is_loaded ? VALUE_NONE : raise_ssl_failure(t, NULL);
    openssl.ERR_clear_error();
    return VALUE_ERROR;
}

static bool trust_data(Thread *t, Value self, Span data, bool is_pem) {
    if (!meter_check(t)) return false;
    if (!data.size) return raise_value_error(t, "Empty certificate data");
    if (data.size > INT32_MAX) return raise_overflow_error(t, "Certificate data is too long.");
    BIO *source = openssl.BIO_new_mem_buf(data.data, (int)data.size);
    if (!source) return raise_memory_error(t);
    size_t count = 0;
    bool is_sound = true;
    while (is_sound && (is_pem || openssl.BIO_ctrl_pending(source))) {
        X509 *certificate =
            is_pem ? openssl.PEM_read_bio_X509(source, NULL, NULL, "") : openssl.d2i_X509_bio(source, NULL);
        is_sound = certificate &&
                   openssl.X509_STORE_add_cert(openssl.SSL_CTX_get_cert_store(held_by(self)), certificate);
        count += is_sound;
        openssl.X509_free(certificate);
    }
    openssl.BIO_free(source);
    if (!count)
        return raise_ssl_failure(t, is_pem ? "no start line: cadata does not contain a certificate"
                                           : "not enough data: cadata does not contain a certificate");
    if (!is_sound && !(is_pem && ERR_GET_REASON(openssl.ERR_peek_last_error()) == PEM_R_NO_START_LINE))
        return raise_ssl_failure(t, NULL);
    openssl.ERR_clear_error();
    return true;
}

METHOD(ssl_load_verify_locations, "load_verify_locations",
       "Trust the certificates in a file, a folder or data.", ARG_OR(Value, cafile, VALUE_NONE),
       ARG_OR(Value, capath, VALUE_NONE), ARG_OR(Value, cadata, VALUE_NONE)) {
    METERED(t);
    if (cafile == VALUE_NONE && capath == VALUE_NONE && cadata == VALUE_NONE)
        return raise_type_error(t, "cafile, capath and cadata cannot be all omitted");
    OWNED Value file = cafile == VALUE_NONE
                           ? VALUE_EMPTY
                           : readable_path(t, cafile, "cafile should be a valid filesystem path");
    OWNED Value folder = capath == VALUE_NONE || error_pending(t)
                             ? VALUE_EMPTY
                             : readable_path(t, capath, "capath should be a valid filesystem path");
    if (error_pending(t)) return VALUE_ERROR;
    openssl.ERR_clear_error();
    if (cadata != VALUE_NONE) {
        if (is_str(cadata) ? !str_is_ascii(cadata) : !has_buffer(cadata))
            return raise_type_error(t, "cadata should be an ASCII string or a bytes-like object");
        SCOPED_VIEW BufferView view = {0};
        if ((!is_str(cadata) && !buffer_view_get(t, cadata, &view, BUFFER_SIMPLE)) ||
            !trust_data(t, self, is_str(cadata) ? str_span(cadata) : view_span(&view), is_str(cadata)))
            return VALUE_ERROR;
    }
    if (!file && !folder) return VALUE_NONE;
    return openssl.SSL_CTX_load_verify_locations(held_by(self), file ? as_bytes(file)->data : NULL,
                                                 folder ? as_bytes(folder)->data : NULL) == 1
               ? VALUE_NONE
               : raise_ssl_failure(t, NULL);
}

// A VM with no network has no use for them, and so does not get to read them.
METHOD(ssl_set_default_verify_paths, "set_default_verify_paths",
       "Trust the certificates that the system does.") {
    return !gate_allows(t, OURO_GRANT_NETWORK) || openssl.SSL_CTX_set_default_verify_paths(held_by(self))
               ? VALUE_NONE
               : raise_ssl_failure(t, NULL);
}

METHOD(ssl_load_dh_params, "load_dh_params", "Load the parameters for Diffie-Hellman key exchange.",
       POS(Value, path)) {
    METERED(t);
    OWNED Value name = readable_path(t, path, NULL);
    if (!name) return VALUE_ERROR;
    openssl.ERR_clear_error();
    BIO *file = openssl.BIO_new_file(as_bytes(name)->data, "rb");
    uint8_t *encoded = NULL;
    long size;
    bool is_read =
        file && openssl.PEM_bytes_read_bio(&encoded, &size, NULL, PEM_STRING_DHPARAMS, file, NULL, "");
    EVP_PKEY *parameters =
        is_read ? openssl.d2i_KeyParams(EVP_PKEY_DH, NULL, &(const uint8_t *){encoded}, size) : NULL;
    openssl.CRYPTO_free(encoded, __FILE__, __LINE__);
    openssl.BIO_free(file);
    if (parameters && openssl.SSL_CTX_set0_tmp_dh_pkey(held_by(self), parameters)) return VALUE_NONE;
    openssl.EVP_PKEY_free(parameters);
    return raise_ssl_failure(t, NULL);
}

static const STACK_OF(X509_OBJECT) * stored_objects(Value self) {
    return openssl.X509_STORE_get0_objects(openssl.SSL_CTX_get_cert_store(held_by(self)));
}

METHOD(ssl_cert_store_stats, "cert_store_stats",
       "Count the certificates, authorities and revocation lists loaded.") {
    int certificates = 0, authorities = 0, lists = 0;
    for (int i = 0; i < STACK_SIZE(stored_objects(self)); i++) {
        const X509_OBJECT *object = STACK_ITEM(stored_objects(self), i);
        X509 *certificate = openssl.X509_OBJECT_get0_X509(object);
        certificates += certificate != NULL;
        authorities += certificate && openssl.X509_check_ca(certificate);
        lists += openssl.X509_OBJECT_get_type(object) == X509_LU_CRL;
    }
    OWNED Value counts = dict_new(t);
    return counts && dict_set(t, counts, NAME(x509), small_int(certificates)) &&
                   dict_set(t, counts, NAME(crl), small_int(lists)) &&
                   dict_set(t, counts, NAME(x509_ca), small_int(authorities))
               ? take(&counts)
               : VALUE_ERROR;
}

METHOD(ssl_get_ca_certs, "get_ca_certs", "Return the authorities' certificates that are loaded.",
       ARG_OR(Bool, binary_form, false)) {
    OWNED Value list = list_new(t);
    for (int i = 0; list && i < STACK_SIZE(stored_objects(self)); i++) {
        X509 *certificate = openssl.X509_OBJECT_get0_X509(STACK_ITEM(stored_objects(self), i));
        if (certificate && openssl.X509_check_ca(certificate) &&
            !list_append_steal(
                t, list,
                binary_form ? certificate_to_der(t, certificate) : certificate_to_dict(t, certificate)))
            return VALUE_ERROR;
    }
    return take(&list);
}
#endif
