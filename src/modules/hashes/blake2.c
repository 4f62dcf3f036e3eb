// The `_blake2` module: BLAKE2b and BLAKE2s of RFC 7693, with keys, salts and trees.
//
// The two differ in the size of a word. A block is 16 words, a digest or key up to 8, and a salt 2.
#include <stdio.h>

#include "modules/hashes/hasher.h"

static const uint8_t schedule[10][16] = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
                                         {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
                                         {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
                                         {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
                                         {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
                                         {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
                                         {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
                                         {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
                                         {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
                                         {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0}};

// Each round mixes the four columns and then the four diagonals. A NULL block is the last, which is waiting.
#define DEFINE_COMPRESS(name, width, words, start, rounds, r1, r2, r3, r4)                          \
    static void name(HashState *state, const char *block) {                                         \
        uint##width##_t v[16], m[16];                                                               \
        memcpy(m, block ? block : state->block, sizeof m);                                          \
        memcpy(v, state->words, sizeof v / 2);                                                      \
        memcpy(v + 8, start, sizeof v / 2);                                                         \
        v[12] ^= (uint##width##_t)state->total;                                                     \
        v[13] ^= (uint##width##_t)((__uint128_t)state->total >> (width));                           \
        if (!block) v[14] = ~v[14];                                                                 \
        if (!block && state->is_last_node) v[15] = ~v[15];                                          \
        for (size_t round = 0; round < (rounds); round++) {                                         \
            const uint8_t *order = schedule[round % 10];                                            \
            _Pragma("GCC unroll 8") for (size_t i = 0; i < 8; i++) {                                \
                size_t slant = i / 4, a = i % 4, b = 4 + (i + slant) % 4;                           \
                size_t c = 8 + (i + 2 * slant) % 4, d = 12 + (i + 3 * slant) % 4;                   \
                v[d] = rotate_##width(v[d] ^ (v[a] += m[order[2 * i]] + v[b]), (width) - (r1));     \
                v[b] = rotate_##width(v[b] ^ (v[c] += v[d]), (width) - (r2));                       \
                v[d] = rotate_##width(v[d] ^ (v[a] += m[order[2 * i + 1]] + v[b]), (width) - (r3)); \
                v[b] = rotate_##width(v[b] ^ (v[c] += v[d]), (width) - (r4));                       \
            }                                                                                       \
        }                                                                                           \
        _Pragma("GCC unroll 8") for (size_t i = 0; i < 8; i++) state->words[i] ^= v[i] ^ v[i + 8];  \
    }

DEFINE_COMPRESS(blake2b_compress, 64, wide, sha512_start, 12, 32, 24, 16, 63)
DEFINE_COMPRESS(blake2s_compress, 32, narrow, sha256_start, 10, 16, 12, 8, 7)

static void finish(HashState *state, char *digest, size_t size) {
    state->total += state->waiting;
    memset(state->block + state->waiting, 0, sizeof state->block - state->waiting);
    state->algorithm->compress(state, NULL);
    memcpy(digest, state->wide, size);
}

static const Type blake2b_type, blake2s_type;
static const Algorithm blake2b = {"blake2b",           &blake2b_type,    128,   64,
                                  WORDS(sha512_start), blake2b_compress, finish};
static const Algorithm blake2s = {"blake2s",           &blake2s_type,    64,    32,
                                  WORDS(sha256_start), blake2s_compress, finish};

typedef struct Options {
    int digest_size;
    Span key, salt, person;
    int fanout, depth;
    Value leaf_size, node_offset;
    int node_depth, inner_size;
    bool last_node;
} Options;

static bool check_between(Thread *t, const char *name, int value, int least, size_t most) {
    return (value >= least && (size_t)value <= most) ||
           raise_value_error(t, "%s must be between %d and %zu", name, least, most);
}

static bool check_fits(Thread *t, const char *name, Span bytes, size_t most) {
    return bytes.size <= most || raise_value_error(t, "maximum %s length is %zu bytes", name, most);
}

static bool put_unsigned(Thread *t, const char *name, Value number, uint8_t *at, size_t size) {
    OWNED Value whole = number_index(t, number);
    if (whole && int_sign(whole) < 0) return raise_value_error(t, "Cannot convert negative int");
    if (whole && int_bit_length(whole) > 8 * size) return raise_overflow_error(t, "%s is too large", name);
    return whole && int_to_bytes(t, whole, at, size, true, false);
}

static Value blake2_new(Thread *t, const Algorithm *algorithm, Options options) {
    size_t word = algorithm->block_size / 16, offset_size = word == 8 ? 8 : 6;
    uint8_t parameters[LARGEST_DIGEST] = {(uint8_t)options.digest_size, (uint8_t)options.key.size,
                                          (uint8_t)options.fanout, (uint8_t)options.depth};
    if (options.digest_size < 1 || (size_t)options.digest_size > 8 * word) {
        return raise_value_error(t, "digest_size for Blake2%c must be between 1 and %zu bytes, here it is %d",
                                 word == 8 ? 'b' : 's', 8 * word, options.digest_size);
    }
    if (!check_fits(t, "salt", options.salt, 2 * word) ||
        !check_fits(t, "person", options.person, 2 * word) ||
        !check_between(t, "fanout", options.fanout, 0, UINT8_MAX) ||
        !check_between(t, "depth", options.depth, 1, UINT8_MAX) ||
        !put_unsigned(t, "leaf_size", options.leaf_size, parameters + 4, 4) ||
        !put_unsigned(t, "node_offset", options.node_offset, parameters + 8, offset_size) ||
        !check_between(t, "node_depth", options.node_depth, 0, UINT8_MAX) ||
        !check_between(t, "inner_size", options.inner_size, 0, 8 * word) ||
        !check_fits(t, "key", options.key, 8 * word)) {
        return VALUE_ERROR;
    }
    parameters[8 + offset_size] = (uint8_t)options.node_depth;
    parameters[9 + offset_size] = (uint8_t)options.inner_size;
    memcpy(parameters + 4 * word, options.salt.data, options.salt.size);
    memcpy(parameters + 6 * word, options.person.data, options.person.size);

    Value hasher = hasher_new(t, algorithm);
    if (!hasher) return VALUE_ERROR;
    HashState *state = state_of(hasher);
    for (size_t i = 0; i < 8 * word; i++) ((uint8_t *)state->wide)[i] ^= parameters[i];
    state->digest_size = (size_t)options.digest_size;
    state->is_last_node = options.last_node;
    memcpy(state->block, options.key.data, options.key.size);
    if (options.key.size) state->waiting = algorithm->block_size;
    return hasher;
}

static bool add_limits(Thread *t, Value dict, const char *prefix, const Algorithm *algorithm) {
    static const IntConstant in_words[] = {
        {"SALT_SIZE", 2}, {"PERSON_SIZE", 2}, {"MAX_KEY_SIZE", 8}, {"MAX_DIGEST_SIZE", 8}};
    for (size_t i = 0; i < COUNT_OF(in_words); i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "%s%s", prefix, in_words[i].name);
        if (!dict_set_c_steal(t, dict, name,
                              small_int(in_words[i].value * (int64_t)algorithm->block_size / 16)))
            return false;
    }
    return true;
}

static bool fill_class(Thread *t, const Type *type, Value dict) {
    return add_limits(t, dict, "", type == &blake2b_type ? &blake2b : &blake2s);
}

#define DEFINE_BLAKE2(id, largest_digest)                                                                    \
    METHOD(id##_create, #id, "", ARG_OR(Value, data, SHOWN_AS(VALUE_EMPTY, b "")),                           \
           KEY_OR(Int, digest_size, largest_digest), KEY_OR(Bytes, key, SPAN("")),                           \
           KEY_OR(Bytes, salt, SPAN("")), KEY_OR(Bytes, person, SPAN("")), KEY_OR(Int, fanout, 1),           \
           KEY_OR(Int, depth, 1), KEY_OR(Value, leaf_size, SMALL_INT(0)),                                    \
           KEY_OR(Value, node_offset, SMALL_INT(0)), KEY_OR(Int, node_depth, 0), KEY_OR(Int, inner_size, 0), \
           KEY_OR(Bool, last_node, false), KEY_OR(Bool, usedforsecurity, true),                              \
           KEY_OR(Value, string, SHOWN_AS(VALUE_EMPTY, None))) {                                             \
        Options options = {digest_size, key,         salt,       person,     fanout,   depth,                \
                           leaf_size,   node_offset, node_depth, inner_size, last_node};                     \
        return hasher_begin_steal(t, blake2_new(t, &(id), options), data, string);                           \
    }                                                                                                        \
    static const Type id##_type = {HASHER_TYPE(id##_type, "_blake2." #id), .create = &id##_create_method,    \
                                   .methods = hasher_methods, .attributes = hasher_attributes,               \
                                   .fill_dict = fill_class}

DEFINE_BLAKE2(blake2b, 64);
DEFINE_BLAKE2(blake2s, 32);

static bool fill_blake2(Thread *t, Value module) {
    return fill_hash_module(t, module) && add_limits(t, module_dict_peek(module), "BLAKE2B_", &blake2b) &&
           add_limits(t, module_dict_peek(module), "BLAKE2S_", &blake2s);
}

MODULE(_blake2, .doc = "The BLAKE2 hashes.", .types = TYPES(&blake2b_type, &blake2s_type),
       .fill = fill_blake2);
