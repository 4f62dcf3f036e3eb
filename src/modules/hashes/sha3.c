// The `_sha3` module: the Keccak sponge of FIPS 202.
#include "modules/hashes/hasher.h"

enum { LANES = 25, SHA3_SUFFIX = 0x06, SHAKE_SUFFIX = 0x1f };

static void permute(uint64_t state[LANES]) {
    static const uint64_t round_constants[] = {
        0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000, 0x000000000000808b,
        0x0000000080000001, 0x8000000080008081, 0x8000000000008009, 0x000000000000008a, 0x0000000000000088,
        0x0000000080008009, 0x000000008000000a, 0x000000008000808b, 0x800000000000008b, 0x8000000000008089,
        0x8000000000008003, 0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
        0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008};
    static const uint8_t turns[LANES] = {0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
                                         25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};
    uint64_t lanes[LANES];
    memcpy(lanes, state, sizeof lanes);
    for (size_t round = 0; round < COUNT_OF(round_constants); round++) {
        uint64_t parity[5], moved[LANES];
#pragma GCC unroll 5
        for (int x = 0; x < 5; x++)
            parity[x] = lanes[x] ^ lanes[x + 5] ^ lanes[x + 10] ^ lanes[x + 15] ^ lanes[x + 20];
#pragma GCC unroll 25
        for (int i = 0; i < LANES; i++) {
            int x = i % 5, y = i / 5;
            uint64_t neighbours = parity[(x + 4) % 5] ^ rotate_64(parity[(x + 1) % 5], 1);
            moved[y + 5 * ((2 * x + 3 * y) % 5)] = rotate_64(lanes[i] ^ neighbours, turns[i]);
        }
#pragma GCC unroll 25
        for (int i = 0; i < LANES; i++)
            lanes[i] = moved[i] ^ (~moved[i / 5 * 5 + (i + 1) % 5] & moved[i / 5 * 5 + (i + 2) % 5]);
        lanes[0] ^= round_constants[round];
    }
    memcpy(state, lanes, sizeof lanes);
}

static void absorb_block(HashState *state, const char *block) {
    for (size_t i = 0; i < state->algorithm->block_size / 8; i++)
        state->wide[i] ^= LOAD_UNALIGNED(uint64_t, block + 8 * i);
    permute(state->wide);
}

static char suffix_of(const HashState *state) { return state->digest_size ? SHA3_SUFFIX : SHAKE_SUFFIX; }

static void squeeze(HashState *state, char *digest, size_t size) {
    size_t rate = state->algorithm->block_size;
    hash_absorb(state, (Span){&(char){suffix_of(state)}, 1});
    memset(state->block + state->waiting, 0, rate - state->waiting);
    state->block[rate - 1] |= (char)0x80;
    absorb_block(state, state->block);
    for (size_t done = 0; done < size; done += rate) {
        if (done) permute(state->wide);
        memcpy(digest + done, state->wide, MIN(rate, size - done));
    }
}

static Value shake_digest(Thread *t, Value self, Value length, bool as_hex) {
    uint64_t size;
    if (is_int(length) && int_sign(length) < 0) return raise_value_error(t, "Cannot convert negative int");
    if (!index_to_uint64(t, length, &size)) return VALUE_ERROR;
    return size < 1 << 29 ? hasher_digest(t, self, size, as_hex)
                          : raise_value_error(t, "length is too large");
}

METHOD(shake_bytes, "digest", "So many bytes of the hash.", ARG(Value, length)) {
    return shake_digest(t, self, length, false);
}
METHOD(shake_text, "hexdigest", "So many bytes of the hash, as hexadecimal digits.", ARG(Value, length)) {
    return shake_digest(t, self, length, true);
}

static const Method *const shake_methods[] = {&hasher_update_method, &shake_bytes_method, &shake_text_method,
                                              &hasher_copy_method, NULL};

static int64_t rate_bits(Value self) { return 8 * (int64_t)state_of(self)->algorithm->block_size; }
static Value get_rate_bits(Thread *t, Value self) { return small_int(rate_bits(self)); }
static Value get_capacity_bits(Thread *t, Value self) {
    return small_int(INT64_C(64) * LANES - rate_bits(self));
}
static Value get_suffix(Thread *t, Value self) {
    return bytes_from_span(t, (Span){&(char){suffix_of(state_of(self))}, 1});
}

static const Attribute sponge_attributes[] = {HASHER_ATTRIBUTES,
                                              GETTER("_rate_bits", get_rate_bits),
                                              GETTER("_capacity_bits", get_capacity_bits),
                                              GETTER("_suffix", get_suffix),
                                              {0}};

#define DEFINE_SPONGE(id, rate, digest_size, method_list)                                            \
    static const Type id##_type;                                                                     \
    static const Algorithm id = {#id, &id##_type, rate, digest_size, {0}, absorb_block, squeeze};    \
    HASH_CONSTRUCTOR(id, &(id))                                                                      \
    static const Type id##_type = {HASHER_TYPE(id##_type, "_sha3." #id), .create = &id##_new_method, \
                                   .methods = (method_list), .attributes = sponge_attributes}

DEFINE_SPONGE(sha3_224, 144, 28, hasher_methods);
DEFINE_SPONGE(sha3_256, 136, 32, hasher_methods);
DEFINE_SPONGE(sha3_384, 104, 48, hasher_methods);
DEFINE_SPONGE(sha3_512, 72, 64, hasher_methods);
DEFINE_SPONGE(shake_128, 168, 0, shake_methods);
DEFINE_SPONGE(shake_256, 136, 0, shake_methods);

MODULE(_sha3, .doc = "The SHA-3 and SHAKE hashes.", .fill = fill_hash_module,
       .types = TYPES(&sha3_224_type, &sha3_256_type, &sha3_384_type, &sha3_512_type, &shake_128_type,
                      &shake_256_type));
