// X.509 certificates as Python sees them: dicts of their fields, or their encodings.

#if __has_include(<openssl/core_names.h>) && __has_include(<openssl/opensslconf.h>)
#include "modules/ssl/ssl.h"

#define SCRATCH_BIO(name) __attribute__((cleanup(free_local_bio))) BIO *name
static void free_local_bio(BIO **bio) { openssl.BIO_free(*bio); }
static BIO *new_text(void) { return openssl.BIO_new(openssl.BIO_s_mem()); }

// What has been printed to `out`, if that succeeded.
static Value printed(Thread *t, BIO *out, bool has_succeeded) {
    if (!has_succeeded) return raise_ssl_failure(t, NULL);
    char *data;
    long size = openssl.BIO_ctrl(out, BIO_CTRL_INFO, 0, &data);
    return size ? str_decode(t, (Span){data, (size_t)size}, NULL, "replace") : EMPTY_STR;
}

#define PRINTED(t, call)                \
    __extension__({                     \
        SCRATCH_BIO(out) = new_text();  \
        printed(t, out, out && (call)); \
    })

static Span string_span(const ASN1_STRING *string) {
    return (Span){(const char *)openssl.ASN1_STRING_get0_data(string),
                  (size_t)openssl.ASN1_STRING_length(string)};
}
static Value string_text(Thread *t, const ASN1_STRING *string) {
    return str_decode(t, string_span(string), NULL, NULL);
}

static Value object_text(Thread *t, const ASN1_OBJECT *object) {
    char name[256];
    return text_or_none(t, openssl.OBJ_obj2txt(name, sizeof name, object, false) > 0 ? name : NULL);
}

static Value entry_text(Thread *t, const ASN1_STRING *string) {
    if (openssl.ASN1_STRING_type(string) == V_ASN1_BIT_STRING) return bytes_from_span(t, string_span(string));
    uint8_t *text;
    int size = openssl.ASN1_STRING_to_UTF8(&text, string);
    if (size < 0) return raise_ssl_failure(t, NULL);
    Value result = str_decode(t, (Span){(const char *)text, (size_t)size}, NULL, NULL);
    openssl.CRYPTO_free(text, __FILE__, __LINE__);
    return result;
}

// A tuple of relative names, each a tuple of (attribute, value).
static Value name_parts(Thread *t, const X509_NAME *name) {
    OWNED Value parts = list_new(t);
    OWNED Value pairs = VALUE_EMPTY;
    int count = openssl.X509_NAME_entry_count(name);
    for (int i = 0; parts && i < count; i++) {
        const X509_NAME_ENTRY *entry = openssl.X509_NAME_get_entry(name, i);
        if (!(pairs || (pairs = list_new(t))) ||
            !list_append_steal(t, pairs,
                               TUPLE_STEAL(t, object_text(t, openssl.X509_NAME_ENTRY_get_object(entry)),
                                           entry_text(t, openssl.X509_NAME_ENTRY_get_data(entry)))))
            return VALUE_ERROR;
        if (i + 1 < count && openssl.X509_NAME_ENTRY_set(openssl.X509_NAME_get_entry(name, i + 1)) ==
                                 openssl.X509_NAME_ENTRY_set(entry))
            continue;
        if (!list_append_steal(t, parts, tuple_from_iterable(t, pairs))) return VALUE_ERROR;
        clear(&pairs);
    }
    return parts ? tuple_from_iterable(t, parts) : VALUE_ERROR;
}

static Value address_text(Thread *t, Span address) {
    const uint8_t *bytes = (const uint8_t *)address.data;
    BUFFER(text, &t->allocator);
    if (address.size != 4 && address.size != 16) return str_from_c(t, "<invalid>");
    for (size_t i = 0; address.size == 4 && i < 4; i++) buffer_printf(&text, i ? ".%d" : "%d", bytes[i]);
    for (size_t i = 0; address.size == 16 && i < 16; i += 2)
        buffer_printf(&text, i ? ":%X" : "%X", bytes[i] << 8 | bytes[i + 1]);
    return str_from_buffer(t, &text);
}

static Value alternative_name(Thread *t, GENERAL_NAME *name) {
    switch (name->type) {
        case GEN_DIRNAME: return TUPLE_STEAL(t, NAME(DirName), name_parts(t, name->d.dirn));
        case GEN_EMAIL: return TUPLE_STEAL(t, NAME(email), string_text(t, name->d.ia5));
        case GEN_DNS: return TUPLE_STEAL(t, NAME(DNS), string_text(t, name->d.ia5));
        case GEN_URI: return TUPLE_STEAL(t, NAME(URI), string_text(t, name->d.ia5));
        case GEN_RID: return TUPLE_STEAL(t, str_from_c(t, "Registered ID"), object_text(t, name->d.rid));
        case GEN_IPADD:
            return TUPLE_STEAL(t, str_from_c(t, "IP Address"), address_text(t, string_span(name->d.ip)));
        default: break;
    }
    OWNED Value text = PRINTED(t, openssl.GENERAL_NAME_print(out, name));
    const char *colon = text ? strchr(str_text(text), ':') : NULL;
    if (!colon) return text ? raise_value_error(t, "Invalid value %R", text) : VALUE_ERROR;
    return TUPLE_STEAL(t, str_from_span(t, (Span){str_text(text), (size_t)(colon - str_text(text))}),
                       str_from_c(t, colon + 1));
}

// Stores the list as a tuple, unless it is empty.
static bool add_unless_empty(Thread *t, Value dict, const char *key, Value list) {
    return !error_pending(t) &&
           (!list_length(list) || dict_set_c_steal(t, dict, key, tuple_from_iterable(t, list)));
}

static bool append_uri(Thread *t, Value list, const GENERAL_NAME *name) {
    return name->type != GEN_URI || list_append_steal(t, list, string_text(t, name->d.ia5));
}

static bool add_alternative_names(Thread *t, Value dict, const X509 *certificate) {
    OWNED Value list = list_new(t);
    GENERAL_NAMES *names = openssl.X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
    for (int i = 0; !error_pending(t) && i < STACK_SIZE(names); i++)
        list_append_steal(t, list, alternative_name(t, STACK_ITEM(names, i)));
    openssl.GENERAL_NAMES_free(names);
    return add_unless_empty(t, dict, "subjectAltName", list);
}

static bool add_authority(Thread *t, Value dict, const char *key, const X509 *certificate, int kind) {
    OWNED Value list = list_new(t);
    AUTHORITY_INFO_ACCESS *ways = openssl.X509_get_ext_d2i(certificate, NID_info_access, NULL, NULL);
    for (int i = 0; !error_pending(t) && i < STACK_SIZE(ways); i++) {
        const ACCESS_DESCRIPTION *way = STACK_ITEM(ways, i);
        if (openssl.OBJ_obj2nid(way->method) == kind) append_uri(t, list, way->location);
    }
    openssl.AUTHORITY_INFO_ACCESS_free(ways);
    return add_unless_empty(t, dict, key, list);
}

static bool add_revocation_lists(Thread *t, Value dict, const X509 *certificate) {
    OWNED Value list = list_new(t);
    CRL_DIST_POINTS *points = openssl.X509_get_ext_d2i(certificate, NID_crl_distribution_points, NULL, NULL);
    for (int i = 0; i < STACK_SIZE(points); i++) {
        const DIST_POINT_NAME *point = ((const DIST_POINT *)STACK_ITEM(points, i))->distpoint;
        const GENERAL_NAMES *names = point && point->type == 0 ? point->name.fullname : NULL;
        for (int j = 0; !error_pending(t) && j < STACK_SIZE(names); j++)
            append_uri(t, list, STACK_ITEM(names, j));
    }
    openssl.CRL_DIST_POINTS_free(points);
    return add_unless_empty(t, dict, "crlDistributionPoints", list);
}

Value certificate_to_dict(Thread *t, X509 *c) {
    OWNED Value dict = dict_new(t);
    bool is_complete =
        dict && dict_set_c_steal(t, dict, "subject", name_parts(t, openssl.X509_get_subject_name(c))) &&
        dict_set_c_steal(t, dict, "issuer", name_parts(t, openssl.X509_get_issuer_name(c))) &&
        dict_set_c_steal(t, dict, "version", int_from_int64(t, openssl.X509_get_version(c) + 1)) &&
        dict_set_c_steal(t, dict, "serialNumber",
                         PRINTED(t, openssl.i2a_ASN1_INTEGER(out, openssl.X509_get_serialNumber(c)) >= 0)) &&
        dict_set_c_steal(t, dict, "notBefore",
                         PRINTED(t, openssl.ASN1_TIME_print(out, openssl.X509_get0_notBefore(c)))) &&
        dict_set_c_steal(t, dict, "notAfter",
                         PRINTED(t, openssl.ASN1_TIME_print(out, openssl.X509_get0_notAfter(c)))) &&
        add_alternative_names(t, dict, c) && add_authority(t, dict, "OCSP", c, NID_ad_OCSP) &&
        add_authority(t, dict, "caIssuers", c, NID_ad_ca_issuers) && add_revocation_lists(t, dict, c);
    return is_complete ? take(&dict) : VALUE_ERROR;
}

Value certificate_to_der(Thread *t, const X509 *certificate) {
    int size = openssl.i2d_X509(certificate, NULL);
    Value bytes = size < 0 ? raise_ssl_failure(t, NULL) : bytes_new(t, (size_t)size);
    if (bytes) openssl.i2d_X509(certificate, &(uint8_t *){(uint8_t *)as_bytes(bytes)->data});
    return bytes;
}

// ---- The type

static void free_certificate(void *certificate) { openssl.X509_free(certificate); }

Value certificate_chain(Thread *t, X509 *first, const STACK_OF(X509) * rest) {
    if (!rest) return VALUE_NONE;
    OWNED Value list = list_new(t);
    for (int i = first ? -1 : 0; list && i < STACK_SIZE(rest); i++) {
        X509 *certificate = i < 0 ? first : STACK_ITEM(rest, i);
        openssl.X509_up_ref(certificate);
        if (!list_append_steal(t, list, holder_new(t, &certificate_type, certificate, free_certificate)))
            return VALUE_ERROR;
    }
    return take(&list);
}

FUNCTION(ssl_decode_certificate, "_test_decode_cert", "Return the fields of the certificate in a PEM file.",
         POS(Value, path)) {
    OWNED Value name = readable_path(t, path, "path should be a valid filesystem path");
    if (!name) return VALUE_ERROR;
    SCRATCH_BIO(file) = openssl.BIO_new_file(as_bytes(name)->data, "rb");
    X509 *certificate = file ? openssl.PEM_read_bio_X509(file, NULL, NULL, "") : NULL;
    if (!certificate)
        return raise_ssl_failure(t, file ? "Error decoding PEM-encoded file" : "Can't open file");
    Value fields = certificate_to_dict(t, certificate);
    openssl.X509_free(certificate);
    return fields;
}

METHOD(certificate_get_info, "get_info", "Return a dict of its fields.") {
    return certificate_to_dict(t, held_by(self));
}

METHOD(certificate_public_bytes, "public_bytes", "Return it as PEM text or DER bytes.",
       ARG_OR(Int, format, 1)) {
    if (format == ENCODING_DER) return certificate_to_der(t, held_by(self));
    return format == ENCODING_PEM ? PRINTED(t, openssl.PEM_write_bio_X509(out, held_by(self)))
                                  : raise_value_error(t, "Unsupported format");
}

static Value certificate_repr(Thread *t, Value self) {
    OWNED Value subject =
        PRINTED(t, openssl.X509_NAME_print_ex(out, openssl.X509_get_subject_name(held_by(self)), 0,
                                              XN_FLAG_RFC2253) >= 0);
    return subject ? str_printf(t, "<_ssl.Certificate %R>", subject) : VALUE_ERROR;
}

static Hash certificate_hash(Thread *t, Value self) {
    return (Hash)(openssl.X509_subject_name_hash(held_by(self)) & INT64_MAX);
}

static Value certificate_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_exactly(other, &certificate_type) || (op != COMPARE_EQ && op != COMPARE_NE))
        return VALUE_NOT_IMPLEMENTED;
    return bool_from(order_satisfies(openssl.X509_cmp(held_by(self), held_by(other)), op));
}

const Type certificate_type = {
    STATIC_TYPE(certificate_type, "_ssl.Certificate"),
    .size = sizeof(Holder),
    .clear = holder_clear,
    .repr = certificate_repr,
    .hash = certificate_hash,
    .compare = certificate_compare,
    .methods = METHODS(&certificate_get_info_method, &certificate_public_bytes_method),
    .doc = "An X.509 certificate.",
};
#endif
