// The byte hash: pairs of words are combined with the key and multiplied to 128 bits, whose halves are
// folded.
#include "base/hash.h"

#include "base/block.h"

typedef struct HashKey {
    uint64_t words[4];
} HashKey;

static HashKey process_key;  // Written once, at the start of the process.

static ALWAYS_INLINE uint64_t fold(uint64_t a, uint64_t b) {
    unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static HashKey key_from_seed(uint64_t seed) {
    const uint64_t golden_ratio = UINT64_C(0x9E3779B97F4A7C15), pi = UINT64_C(0x243F6A8885A308D3);
    HashKey key;
    for (size_t i = 0; i < COUNT_OF(key.words); i++) {
        seed += golden_ratio;
        key.words[i] = fold(fold(seed, pi) ^ seed, golden_ratio);
    }
    return key;
}

void hash_set_key(uint64_t seed) { process_key = key_from_seed(seed); }

static ALWAYS_INLINE uint64_t absorb(const char *block, uint64_t key, uint64_t state) {
    return fold(load_64(block) ^ key, load_64(block + 8) ^ state);
}

static ALWAYS_INLINE uint64_t hash_with_key(Span bytes, const HashKey *key) {
    const char *data = bytes.data, *end = data + bytes.size;
    uint64_t state = key->words[0], first = 0, last = 0;
    if (bytes.size > 16) {
        uint64_t other = key->words[3];  // A second lane, so that two multiplications overlap.
        for (; end - data > 32; data += 32) {
            state = absorb(data, key->words[1], state);
            other = absorb(data + 16, key->words[2], other);
        }
        if (end - data > 16) state = absorb(data, key->words[1], state);
        state ^= other;
        first = load_64(end - 16);
        last = load_64(end - 8);
    } else if (bytes.size >= 8) {
        first = load_64(data);
        last = load_64(end - 8);
    } else if (bytes.size >= 4) {
        first = load_32(data);
        last = load_32(end - 4);
    } else if (bytes.size > 0) {
        first = (uint8_t)data[0] | (uint64_t)(uint8_t)data[bytes.size / 2] << 8;
        last = (uint8_t)end[-1];
    }
    return fold(fold(first ^ key->words[1], last ^ state) ^ key->words[2], bytes.size ^ key->words[3]);
}

uint64_t hash_bytes(Span bytes) {
    if (bytes.size == 0) return 0;
    uint64_t hash = hash_with_key(bytes, &process_key) >> (64 - HASH_BITS);
    return hash + !hash;
}

uint64_t hash_bytes_with_seed(Span bytes, uint64_t seed) {
    HashKey key = key_from_seed(seed);
    return hash_with_key(bytes, &key);
}
