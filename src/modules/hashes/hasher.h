// The hash objects that need no library. They differ only in their Algorithm.
//
// Input is gathered into blocks. A full block waits until more input comes, since BLAKE2 must know its last.
#pragma once

#include "modules/long_work.h"
#include "modules/module.h"
#include "types/scalar.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digests are copied out of the state as it lies");

enum { LARGEST_BLOCK = 168, LARGEST_DIGEST = 64 };

typedef struct Algorithm Algorithm;

typedef struct HashState {
    const Algorithm *algorithm;
    union {
        uint32_t narrow[8];
        uint64_t wide[25];
    };
    uint64_t total;  // The bytes that have been compressed, this block's included.
    size_t waiting;
    size_t digest_size;  // 0 if the caller chooses.
    bool is_last_node;   // For BLAKE2's trees.
    char block[LARGEST_BLOCK];
} HashState;

struct Algorithm {
    const char *name;
    const Type *type;
    size_t block_size, digest_size;
    Span start;  // The first words of the state.
    void (*compress)(HashState *state, const char *block);
    void (*finish)(HashState *state, char *digest, size_t size);  // Uses the state up.
};

typedef struct Hasher {
    Object header;
    Work work;
    HashState state;
} Hasher;

static inline HashState *state_of(Value hasher) { return &((Hasher *)hasher)->state; }
static inline uint32_t rotate_32(uint32_t x, int left) { return x << left | x >> (32 - left); }
static inline uint64_t rotate_64(uint64_t x, int left) { return x << left | x >> (-left & 63); }
#define WORDS(array) \
    { (const char *)(array), sizeof(array) }

extern const uint32_t sha256_start[8];
extern const uint64_t sha512_start[8];

void hash_absorb(HashState *state, Span bytes);
Value hasher_new(Thread *t, const Algorithm *algorithm);
// Feeds a new hasher the argument of its constructor, which has two names. Steals `hasher`.
Value hasher_begin_steal(Thread *t, Value hasher, Value data, Value string);
Value hasher_digest(Thread *t, Value self, size_t size, bool as_hex);
bool fill_hash_module(Thread *t, Value module);

extern const Method hasher_update_method, hasher_copy_method;
extern const Method *const hasher_methods[];
extern const Attribute hasher_attributes[];
Value hasher_name(Thread *t, Value self);
Value hasher_digest_size(Thread *t, Value self);
Value hasher_block_size(Thread *t, Value self);
#define HASHER_ATTRIBUTES                                                   \
    GETTER("name", hasher_name), GETTER("digest_size", hasher_digest_size), \
        GETTER("block_size", hasher_block_size)

#define HASHER_TYPE(variable, text) \
    STATIC_TYPE(variable, text), .size = sizeof(Hasher), .doc = "The hash of the data so far."

#define HASH_CONSTRUCTOR(id, algorithm)                                                             \
    FUNCTION(id##_new, #id, "A new " #id " hash object, fed with data.",                            \
             ARG_OR(Value, data, SHOWN_AS(VALUE_EMPTY, b "")), KEY_OR(Bool, usedforsecurity, true), \
             KEY_OR(Value, string, SHOWN_AS(VALUE_EMPTY, None))) {                                  \
        return hasher_begin_steal(t, hasher_new(t, algorithm), data, string);                       \
    }
