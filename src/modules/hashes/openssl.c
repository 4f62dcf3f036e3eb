// `_hashlib`: OpenSSL's hashes, HMAC and key derivation.
#if __has_include(<openssl/core_names.h>) && __has_include(<openssl/opensslconf.h>)
#include <math.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>

#include "model/passes.h"
#include "modules/long_work.h"
#include "modules/meter.h"
#include "modules/system_library.h"
#include "vm/gate.h"

// clang-format off
#define CRYPTO_FUNCTIONS(X) \
    X(ERR_clear_error) X(ERR_peek_last_error) X(ERR_reason_error_string) X(EVP_DigestFinalXOF) \
    X(EVP_DigestFinal_ex) X(EVP_DigestInit_ex) X(EVP_DigestUpdate) X(EVP_MAC_CTX_dup) X(EVP_MAC_CTX_free) \
    X(EVP_MAC_CTX_new) X(EVP_MAC_fetch) X(EVP_MAC_final) X(EVP_MAC_free) X(EVP_MAC_init) X(EVP_MAC_update) \
    X(EVP_MD_CTX_copy_ex) X(EVP_MD_CTX_free) X(EVP_MD_CTX_new) X(EVP_MD_fetch) X(EVP_MD_free) \
    X(EVP_MD_get0_name) X(EVP_MD_get_block_size) X(EVP_MD_get_flags) X(EVP_MD_get_size) X(EVP_MD_is_a) \
    X(EVP_PBE_scrypt) X(EVP_default_properties_is_fips_enabled) X(EVP_get_digestbyname) \
    X(PKCS5_PBKDF2_HMAC)
// clang-format on
SYSTEM_LIBRARY(static, crypto, CRYPTO_FUNCTIONS, "libcrypto.so.3");

// X(Python's name, OpenSSL's)
// clang-format off
#define WITH_CONSTRUCTORS(X) \
    X(md5, "MD5") X(sha1, "SHA1") \
    X(sha224, "SHA2-224") X(sha256, "SHA2-256") X(sha384, "SHA2-384") X(sha512, "SHA2-512") \
    X(sha3_224, "SHA3-224") X(sha3_256, "SHA3-256") X(sha3_384, "SHA3-384") X(sha3_512, "SHA3-512") \
    X(shake_128, "SHAKE-128") X(shake_256, "SHAKE-256")
#define KNOWN_HASHES(X) \
    WITH_CONSTRUCTORS(X) X(sha512_224, "SHA2-512/224") X(sha512_256, "SHA2-512/256") \
    X(blake2s, "BLAKE2S-256") X(blake2b, "BLAKE2B-512") X(sm3, "SM3") X(ripemd160, "RIPEMD-160")
// clang-format on
#define AS_ID(name, official) HASH_##name,
#define AS_NAMES(name, official) {#name, official},
enum { KNOWN_HASHES(AS_ID) HASH_COUNT };
static const struct { const char *python, *official; } names[] = {KNOWN_HASHES(AS_NAMES)};

typedef struct HashlibState {
    Value unsupported_error, constructors;
    const EVP_MD *fetched[HASH_COUNT];
    EVP_MAC *hmac;
} HashlibState;

extern const ModuleDefinition _hashlib_module;
static HashlibState *state_of(Thread *t) { return module_state(t, &_hashlib_module); }

static Value raise_openssl(Thread *t) {
    const char *reason = crypto.ERR_reason_error_string(crypto.ERR_peek_last_error());
    crypto.ERR_clear_error();
    return raise_value_error(t, "%s", reason ? reason : "no reason supplied");
}

static void free_algorithm(void *algorithm) { crypto.EVP_MD_free(algorithm); }
static void free_mac_algorithm(void *algorithm) { crypto.EVP_MAC_free(algorithm); }
static void free_hash(void *context) { crypto.EVP_MD_CTX_free(context); }
static void free_mac(void *context) { crypto.EVP_MAC_CTX_free(context); }

// ---- Algorithms

static const EVP_MD *refuse_algorithm(Thread *t, const char *name) {
    crypto.ERR_clear_error();
    raise_error(t, as_type(state_of(t)->unsupported_error), "unsupported hash type %s", name);
    return NULL;
}

static const EVP_MD *known_algorithm(Thread *t, size_t id) {
    const EVP_MD **place = &state_of(t)->fetched[id];
    if (*place) return *place;
    EVP_MD *algorithm = crypto.EVP_MD_fetch(NULL, names[id].official, NULL);
    if (!algorithm) return refuse_algorithm(t, names[id].python);
    ResourceId resource = resource_add(t, algorithm, free_algorithm);
    if (resource) resource_set_unchanging(t->vm, resource);
    return *place = resource ? algorithm : NULL;
}

static const EVP_MD *algorithm_named(Thread *t, const char *name) {
    for (size_t id = 0; id < HASH_COUNT; id++) {
        if (strcmp(name, names[id].python) == 0) return known_algorithm(t, id);
    }
    const EVP_MD *algorithm = crypto.EVP_get_digestbyname(name);
    return algorithm ? algorithm : refuse_algorithm(t, name);
}

// From a name, or from one of this module's constructors.
static const EVP_MD *algorithm_from(Thread *t, Value given) {
    Value name = is_str(given) ? given : dict_peek(t, state_of(t)->constructors, given);
    if (name) return algorithm_named(t, str_text(name));
    if (!error_pending(t))
        raise_error(t, as_type(state_of(t)->unsupported_error), "Unsupported digestmod %R", given);
    return NULL;
}

static Value algorithm_name(Thread *t, const EVP_MD *algorithm) {
    for (size_t id = 0; id < HASH_COUNT; id++) {
        if (crypto.EVP_MD_is_a(algorithm, names[id].official)) return str_from_c(t, names[id].python);
    }
    OWNED Value name = str_from_c(t, crypto.EVP_MD_get0_name(algorithm));
    return name ? call_method0(t, name, NAME(lower)) : VALUE_ERROR;
}

// ---- Hash and HMAC objects

typedef struct Digester {
    Object header;
    const EVP_MD *algorithm;
    void *context;  // An EVP_MD_CTX, or for an HMAC an EVP_MAC_CTX.
    ResourceId resource;
    Work work;
} Digester;

static const Type hash_type, extendable_type, hmac_type;
static Digester *as_digester(Value v) { return (Digester *)v; }
static bool is_hmac(Value v) { return is_exactly(v, &hmac_type); }

static void digester_clear(Value self) {
    if (as_digester(self)->resource) resource_release(vm_of(as_object(self)), as_digester(self)->resource);
    as_digester(self)->resource = 0;
}

// Takes over `context`, which is NULL if OpenSSL could not make it.
static Value digester_new(Thread *t, const Type *type, const EVP_MD *algorithm, void *context) {
    ResourceId resource =
        context ? resource_add(t, context, type == &hmac_type ? free_mac : free_hash) : raise_openssl(t);
    Digester *self = resource && meter_check(t) ? object_new(t, type, 0) : NULL;
    if (self) *self = (Digester){self->header, algorithm, context, resource, {0}};
    if (!self && resource) resource_release(t->vm, resource);
    return as_value(self);
}

static bool absorb_into_hash(void *context, Span bytes) {
    return crypto.EVP_DigestUpdate(context, bytes.data, bytes.size);
}

static bool absorb_into_mac(void *context, Span bytes) {
    return crypto.EVP_MAC_update(context, (const uint8_t *)bytes.data, bytes.size);
}

METHOD(digester_update, "update", "Feed it more bytes.", ARG(Value, msg)) {
    if (is_str(msg)) return raise_type_error(t, "Strings must be encoded before hashing");
    if (!has_buffer(msg)) return raise_type_error(t, "object supporting the buffer API required");
    SCOPED_VIEW BufferView view = {0};
    if (!buffer_view_get(t, msg, &view, BUFFER_SIMPLE)) return VALUE_ERROR;
    Digester *digester = as_digester(self);
    if (work_absorb(t, &digester->work, is_hmac(self) ? absorb_into_mac : absorb_into_hash, digester->context,
                    (Span){view.data, view.size}))
        return VALUE_NONE;
    return error_pending(t) ? VALUE_ERROR : raise_openssl(t);
}

METHOD(digester_copy, "copy", "Return another in the same state.") {
    const Digester *source = as_digester(self);
    if (!work_await(t, &source->work)) return VALUE_ERROR;
    METERED(t);
    OWNED Value copy = digester_new(
        t, type_of(self), source->algorithm,
        is_hmac(self) ? (void *)crypto.EVP_MAC_CTX_dup(source->context) : crypto.EVP_MD_CTX_new());
    return !copy || is_hmac(self) || crypto.EVP_MD_CTX_copy_ex(as_digester(copy)->context, source->context)
               ? take(&copy)
               : raise_openssl(t);
}

// Uses the object up.
static Value finish(Thread *t, Value self, size_t size) {
    OWNED Value bytes = bytes_new(t, size);
    if (!bytes || !size) return take(&bytes);
    uint8_t *out = (uint8_t *)as_bytes(bytes)->data;
    void *context = as_digester(self)->context;
    int done = is_hmac(self)                        ? crypto.EVP_MAC_final(context, out, &size, size)
               : is_exactly(self, &extendable_type) ? crypto.EVP_DigestFinalXOF(context, out, size)
                                                    : crypto.EVP_DigestFinal_ex(context, out, NULL);
    return done ? take(&bytes) : raise_openssl(t);
}

static Value digest_of(Thread *t, Value self, size_t size, bool as_hex) {
    OWNED Value copy = digester_copy_body(t, self);
    OWNED Value bytes = copy ? finish(t, copy, size) : VALUE_ERROR;
    return bytes && as_hex ? call_method0(t, bytes, NAME(hex)) : take(&bytes);
}

static size_t digest_size(Value self) {
    return is_exactly(self, &extendable_type) ? 0
                                              : (size_t)crypto.EVP_MD_get_size(as_digester(self)->algorithm);
}

METHOD(digester_digest, "digest", "Return the digest of the bytes so far.") {
    return digest_of(t, self, digest_size(self), false);
}
METHOD(digester_hexdigest, "hexdigest", "Return the digest as hexadecimal digits.") {
    return digest_of(t, self, digest_size(self), true);
}

static Value extended_digest(Thread *t, Value self, ptrdiff_t length, bool as_hex) {
    return length < 0 ? raise_value_error(t, "negative digest length")
                      : digest_of(t, self, (size_t)length, as_hex);
}
METHOD(extendable_digest, "digest", "Return length bytes of digest.", ARG(Size, length)) {
    return extended_digest(t, self, length, false);
}
METHOD(extendable_hexdigest, "hexdigest", "Return length bytes of digest, as hexadecimal digits.",
       ARG(Size, length)) {
    return extended_digest(t, self, length, true);
}

static Value get_digest_size(Thread *t, Value self) { return small_int((int64_t)digest_size(self)); }
static Value get_block_size(Thread *t, Value self) {
    return small_int(crypto.EVP_MD_get_block_size(as_digester(self)->algorithm));
}

static Value get_name(Thread *t, Value self) {
    OWNED Value name = algorithm_name(t, as_digester(self)->algorithm);
    return name && is_hmac(self) ? str_printf(t, "hmac-%S", name) : take(&name);
}

static Value digester_repr(Thread *t, Value self) {
    OWNED Value name = algorithm_name(t, as_digester(self)->algorithm);
    return name ? str_printf(t, "<%S %s object @ %p>", name, is_hmac(self) ? "HMAC" : type_of(self)->name,
                             as_object(self))
                : VALUE_ERROR;
}

static const Method *const digester_methods[] = {&digester_update_method, &digester_copy_method,
                                                 &digester_digest_method, &digester_hexdigest_method, NULL};
static const Attribute digester_attributes[] = {GETTER("name", get_name),
                                                GETTER("digest_size", get_digest_size),
                                                GETTER("block_size", get_block_size),
                                                {0}};
#define DIGESTER_SLOTS                                                                                     \
    .size = sizeof(Digester), .clear = digester_clear, .repr = digester_repr, .methods = digester_methods, \
    .attributes = digester_attributes

static const Type hash_type = {STATIC_TYPE(hash_type, "_hashlib.HASH"), DIGESTER_SLOTS,
                               .doc = "The hash of the data so far."};
static const Type hmac_type = {STATIC_TYPE(hmac_type, "_hashlib.HMAC"), DIGESTER_SLOTS,
                               .doc = "The keyed hash of the data so far."};
static const Type extendable_type = {
    STATIC_TYPE(extendable_type, "_hashlib.HASHXOF"),
    .base = &hash_type,
    .size = sizeof(Digester),
    .repr = digester_repr,
    .methods = METHODS(&extendable_digest_method, &extendable_hexdigest_method),
    .doc = "A hash whose digest may have any length."};

// ---- Constructors

static Value hash_new(Thread *t, const EVP_MD *algorithm, Value data, Value string) {
    METERED(t);
    if (!algorithm) return VALUE_ERROR;
    if (data && string)
        return raise_type_error(t,
                                "'data' and 'string' are mutually exclusive and support for 'string' keyword "
                                "parameter is slated for removal in a future version.");
    OWNED Value self =
        digester_new(t, crypto.EVP_MD_get_flags(algorithm) & EVP_MD_FLAG_XOF ? &extendable_type : &hash_type,
                     algorithm, crypto.EVP_MD_CTX_new());
    if (self && !crypto.EVP_DigestInit_ex(as_digester(self)->context, algorithm, NULL))
        return as_value(refuse_algorithm(t, crypto.EVP_MD_get0_name(algorithm)));
    return self && (!(data || string) || digester_update_body(t, self, data ? data : string)) ? take(&self)
                                                                                              : VALUE_ERROR;
}

#define DATA_PARAMETERS                                                                    \
    ARG_OR(Value, data, SHOWN_AS(VALUE_EMPTY, b "")), KEY_OR(Bool, usedforsecurity, true), \
        KEY_OR(Value, string, SHOWN_AS(VALUE_EMPTY, None))
#define AS_CONSTRUCTOR(name, official)                                                               \
    FUNCTION(openssl_##name, "openssl_" #name, "Return a new " #name " hash object, fed with data.", \
             DATA_PARAMETERS) {                                                                      \
        return hash_new(t, known_algorithm(t, HASH_##name), data, string);                           \
    }
#define AS_METHOD(name, official) &openssl_##name##_method,
WITH_CONSTRUCTORS(AS_CONSTRUCTOR)

FUNCTION(hashlib_new, "new", "Return a new hash object of the named kind, fed with data.", ARG(Text, name),
         DATA_PARAMETERS) {
    return hash_new(t, algorithm_named(t, name), data, string);
}

FUNCTION(hashlib_hmac_new, "hmac_new", "Return a new HMAC object.", ARG(Bytes, key),
         ARG_OR(Value, msg, VALUE_NONE), ARG_OR(Value, digestmod, VALUE_EMPTY)) {
    METERED(t);
    if (!digestmod) return raise_type_error(t, "Missing required parameter 'digestmod'.");
    const EVP_MD *algorithm = algorithm_from(t, digestmod);
    if (!algorithm) return VALUE_ERROR;
    EVP_MAC *mac = state_of(t)->hmac;
    if (!mac && (mac = crypto.EVP_MAC_fetch(NULL, "HMAC", NULL))) {
        ResourceId resource = resource_add(t, mac, free_mac_algorithm);
        if (!resource) return VALUE_ERROR;
        resource_set_unchanging(t->vm, resource);
    }
    state_of(t)->hmac = mac;
    OWNED Value result = digester_new(t, &hmac_type, algorithm, mac ? crypto.EVP_MAC_CTX_new(mac) : NULL);
    const char *name = crypto.EVP_MD_get0_name(algorithm);
    const OSSL_PARAM parameters[] = {
        OSSL_PARAM_utf8_string(OSSL_MAC_PARAM_DIGEST, (char *)name, strlen(name)), OSSL_PARAM_END};
    if (result && !crypto.EVP_MAC_init(as_digester(result)->context,
                                       (const uint8_t *)(key.size ? key.data : ""), key.size, parameters))
        return raise_openssl(t);
    return result && (msg == VALUE_NONE || digester_update_body(t, result, msg)) ? take(&result)
                                                                                 : VALUE_ERROR;
}

FUNCTION(hashlib_hmac_digest, "hmac_digest", "Return the HMAC of msg.", ARG(Bytes, key), ARG(Value, msg),
         ARG(Value, digest)) {
    OWNED Value hmac = hashlib_hmac_new_body(t, self, key, msg, digest);
    return hmac ? finish(t, hmac, digest_size(hmac)) : VALUE_ERROR;
}

// ---- Key derivation. One call of the library cannot be interrupted, so under limits a long one is refused.

static bool check_effort(Thread *t, const char *function, double effort) {
    const double slowest_seconds_per_unit = 1e-6;
    if (!t->vm->limited) return true;
    if (effort > 1 << 20)
        return raise_value_error(t, "%s() would take too long to run under limits", function);
    t->steps += (uint64_t)effort;
    return thread_allows_time(t, effort * slowest_seconds_per_unit);
}

FUNCTION(hashlib_pbkdf2_hmac, "pbkdf2_hmac", "Derive a key from a password, by PBKDF2.", ARG(Text, hash_name),
         ARG(Bytes, password), ARG(Bytes, salt), ARG(Size, iterations), ARG_OR(Value, dklen, VALUE_NONE)) {
    const EVP_MD *algorithm = algorithm_named(t, hash_name);
    if (!algorithm) return VALUE_ERROR;
    if (password.size > INT32_MAX || salt.size > INT32_MAX)
        return raise_overflow_error(t, "%s is too long.", salt.size > INT32_MAX ? "salt" : "password");
    if (iterations < 1) return raise_value_error(t, "iteration value must be greater than 0.");
    if (iterations > INT32_MAX) return raise_overflow_error(t, "iteration value is too great.");
    int block = crypto.EVP_MD_get_size(algorithm), size = block;
    if (dklen != VALUE_NONE && !index_to_int(t, dklen, &size)) return VALUE_ERROR;
    if (size < 1) return raise_value_error(t, "key length must be greater than 0.");
    OWNED Value key = check_effort(t, "pbkdf2_hmac", (double)iterations * ceil((double)size / block))
                          ? bytes_new(t, (size_t)size)
                          : VALUE_ERROR;
    if (!key) return VALUE_ERROR;
    thread_leave_vm(t);
    int done = crypto.PKCS5_PBKDF2_HMAC(password.data, (int)password.size, (const uint8_t *)salt.data,
                                        (int)salt.size, (int)iterations, algorithm, size,
                                        (uint8_t *)as_bytes(key)->data);
    thread_enter_vm(t);
    return done ? take(&key) : raise_openssl(t);
}

FUNCTION(hashlib_scrypt, "scrypt", "Derive a key from a password, by scrypt.", ARG(Bytes, password),
         KEY(Bytes, salt), KEY(Size, n), KEY(Size, r), KEY(Size, p), KEY_OR(Size, maxmem, 0),
         KEY_OR(Size, dklen, 64)) {
    if (n < 2 || (n & (n - 1))) return raise_value_error(t, "n must be a power of 2.");
    if (maxmem < 0 || maxmem > INT32_MAX)
        return raise_value_error(t, "maxmem must be positive and smaller than %d", INT32_MAX);
    if (dklen < 1 || dklen > INT32_MAX)
        return raise_value_error(t, "dklen must be greater than 0 and smaller than %d", INT32_MAX);
    if (r < 1 || p < 1 ||
        !crypto.EVP_PBE_scrypt(NULL, 0, NULL, 0, (uint64_t)n, (uint64_t)r, (uint64_t)p, (uint64_t)maxmem,
                               NULL, 0)) {
        crypto.ERR_clear_error();
        return raise_value_error(t, "Invalid parameter combination for n, r, p, maxmem.");
    }
    size_t working_memory = 128 * (size_t)r * (size_t)(n + p);
    OWNED Value key = check_effort(t, "scrypt", (double)n * (double)r * (double)p)
                          ? bytes_new(t, (size_t)dklen)
                          : VALUE_ERROR;
    if (!key || !memory_charge(t, working_memory)) return VALUE_ERROR;
    thread_leave_vm(t);
    int done = crypto.EVP_PBE_scrypt(password.data, password.size, (const uint8_t *)salt.data, salt.size,
                                     (uint64_t)n, (uint64_t)r, (uint64_t)p, (uint64_t)maxmem,
                                     (uint8_t *)as_bytes(key)->data, (size_t)dklen);
    thread_enter_vm(t);
    memory_refund(t->vm, working_memory);
    return done ? take(&key) : raise_openssl(t);
}

FUNCTION(hashlib_get_fips_mode, "get_fips_mode", "Return 1 if OpenSSL is in FIPS mode, else 0.") {
    return small_int(crypto.EVP_default_properties_is_fips_enabled(NULL));
}

static bool fill(Thread *t, Value module) {
    HashlibState *state = state_of(t);
    meter_install_in_openssl();
    if (!LOAD_SYSTEM_LIBRARY(t, crypto)) return false;
    if (!state->unsupported_error)
        state->unsupported_error =
            exception_class_new(t, "_hashlib.UnsupportedDigestmodError", &value_error_type, NULL);
    OWNED Value available = state->unsupported_error ? set_new(t, &frozenset_type, VALUE_EMPTY) : VALUE_ERROR;
    if (!available || !(state->constructors || (state->constructors = dict_new(t)))) return false;
    for (size_t id = 0; id < HASH_COUNT; id++) {
        OWNED Value name = str_intern_c(t, names[id].python);
        OWNED Value attribute = name ? str_printf(t, "openssl_%S", name) : VALUE_ERROR;
        Value constructor = attribute ? dict_peek_name(module_dict_peek(module), attribute) : VALUE_EMPTY;
        if (!attribute || (constructor && !dict_set(t, state->constructors, constructor, name))) return false;
        // The others are in some builds of the library only.
        if (constructor || known_algorithm(t, id) ? !set_add(t, available, name)
                                                  : !error_catch(t, &value_error_type))
            return false;
    }
    return module_add_steal(t, module, "openssl_md_meth_names", take(&available)) &&
           module_add_steal(t, module, "UnsupportedDigestmodError", retain(state->unsupported_error)) &&
           module_add_steal(t, module, "_constructors", mapping_proxy_new(t, state->constructors)) &&
           module_add_steal(t, module, "_GIL_MINSIZE", SMALL_INT(2048)) &&
           module_add_steal(t, module, "compare_digest",
                            import_attribute(t, "_operator", NAME(_compare_digest)));
}

MODULE(_hashlib, .doc = "OpenSSL's hashes, for the hashlib and hmac modules.",
       .functions = METHODS(WITH_CONSTRUCTORS(AS_METHOD) & hashlib_new_method, &hashlib_hmac_new_method,
                            &hashlib_hmac_digest_method, &hashlib_pbkdf2_hmac_method, &hashlib_scrypt_method,
                            &hashlib_get_fips_mode_method),
       .types = TYPES(&hash_type, &extendable_type, &hmac_type), .fill = fill,
       .state_size = sizeof(HashlibState),
       .state_fields = FIELDS(HashlibState, unsupported_error, constructors));
#endif
