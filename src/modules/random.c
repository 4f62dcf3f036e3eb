// The `_random` module: Matsumoto and Nishimura's Mersenne Twister, MT19937, seeded as Python seeds it.
#include "modules/module.h"
#include "types/int/view.h"
#include "types/sequence.h"
#include "vm/gate.h"

enum { WORDS = 624, MIDDLE = 397 };

typedef struct Random {
    Object header;
    size_t used;
    uint32_t words[WORDS];
} Random;

static const Type random_type;

static inline uint32_t twisted(uint32_t word, uint32_t next, uint32_t far) {
    return far ^ (((word & 0x80000000) | (next & 0x7fffffff)) >> 1) ^ (-(next & 1) & 0x9908b0df);
}

// The first loop's length is a multiple of four, which lets the compiler use vectors in all of them.
static NOINLINE void refill(Random *self) {
    uint32_t *w = self->words;
    int i = 0;
    for (; i < (WORDS - MIDDLE) / 4 * 4; i++) w[i] = twisted(w[i], w[i + 1], w[i + MIDDLE]);
    for (; i < WORDS - MIDDLE; i++) w[i] = twisted(w[i], w[i + 1], w[i + MIDDLE]);
    for (; i < WORDS - 1; i++) w[i] = twisted(w[i], w[i + 1], w[i + MIDDLE - WORDS]);
    w[WORDS - 1] = twisted(w[WORDS - 1], w[0], w[MIDDLE - 1]);
    self->used = 0;
}

static ALWAYS_INLINE uint32_t next_word(Random *self) {
    if (unlikely(self->used >= WORDS)) refill(self);
    uint32_t y = self->words[self->used++];
    y ^= y >> 11;
    y ^= (y << 7) & 0x9d2c5680;
    y ^= (y << 15) & 0xefc60000;
    return y ^ (y >> 18);
}

// From 1 to 64 bits. The first word drawn is the low one, and a partial word keeps its top bits.
static ALWAYS_INLINE uint64_t next_bits(Random *self, uint64_t count) {
    uint64_t low = next_word(self);
    return count <= 32 ? low >> (32 - count) : low | (uint64_t)(next_word(self) >> (64 - count)) << 32;
}

static uint32_t spread(uint32_t word, uint32_t factor) { return (word ^ (word >> 30)) * factor; }

// The key is `length` 32-bit words, packed in limbs.
static void seed_with_key(Random *self, const Limb *key, size_t length) {
    uint32_t *w = self->words;
    w[0] = 19650218;
    for (uint32_t i = 1; i < WORDS; i++) w[i] = spread(w[i - 1], 1812433253) + i;
    size_t mixing_steps = MAX(length, (size_t)WORDS);
    for (size_t step = 0, i = 1; step < mixing_steps + WORDS - 1; step++) {
        size_t j = step % length;
        w[i] = step < mixing_steps
                   ? (w[i] ^ spread(w[i - 1], 1664525)) + (uint32_t)(key[j / 2] >> (j % 2 * 32)) + (uint32_t)j
                   : (w[i] ^ spread(w[i - 1], 1566083941)) - (uint32_t)i;
        if (++i == WORDS) w[0] = w[WORDS - 1], i = 1;
    }
    w[0] = 0x80000000;
    self->used = WORDS;
}

METHOD(random_seed, "seed",
       "Start the sequence for an int, for a hash, or with None for an unpredictable one.",
       POS_OR(Value, n, VALUE_NONE)) {
    Limb key[WORDS / 2];
    if (n == VALUE_NONE) {
        if (!gate_random(t, key, sizeof key)) return VALUE_ERROR;
        seed_with_key((Random *)self, key, WORDS);
    } else if (is_int(n) && int_sign(n) != 0) {
        INT_VIEW(view, n);
        seed_with_key((Random *)self, view.limbs, (int_bit_length(n) + 31) / 32);
    } else {
        Hash hash = is_int(n) ? 0 : object_hash(t, n);
        if (hash == -1) return VALUE_ERROR;
        key[0] = (Limb)hash;
        seed_with_key((Random *)self, key, key[0] >> 32 ? 2 : 1);
    }
    return VALUE_NONE;
}

METHOD(random_init, "Random", "", POS_OR(Value, seed, VALUE_NONE)) { return random_seed_body(t, self, seed); }

METHOD(random_random, "random", "A float from 0 up to, but not including, 1.") {
    int64_t high = next_word((Random *)self) >> 5, low = next_word((Random *)self) >> 6;
    return float_new(t, (double)(high << 26 | low) * 0x1p-53);
}

METHOD(random_getrandbits, "getrandbits", "An int of k random bits.", POS(Value, k)) {
    uint64_t count = (uint64_t)small_int_value(k);
    if (likely(is_small_int(k) && count - 1 < 64))
        return int_from_uint64(t, next_bits((Random *)self, count));
    OWNED Value number = number_index(t, k);
    if (number && int_sign(number) < 0) return raise_value_error(t, "Cannot convert negative int");
    if (!number || !index_to_uint64(t, number, &count)) return VALUE_ERROR;
    size_t length = count / LIMB_BITS + (count % LIMB_BITS != 0);
    Int *result = int_start(t, length);
    if (!result) return VALUE_ERROR;
    for (size_t i = 0; i < length; i++, count -= LIMB_BITS) {
        if (i % 4096 == 4095 && !poll_for_stop(t, 4096)) return int_abandon(result);
        result->limbs[i] = next_bits((Random *)self, MIN(count, (uint64_t)LIMB_BITS));
    }
    return int_finish(t, result, length, false);
}

METHOD(random_getstate, "getstate", "The state, as a tuple of ints.") {
    const Random *random = (Random *)self;
    Value state = tuple_new(t, WORDS + 1);
    for (size_t i = 0; state && i <= WORDS; i++) {
        tuple_items(state)[i] = small_int(i < WORDS ? random->words[i] : (int64_t)random->used);
    }
    return state;
}

METHOD(random_setstate, "setstate", "Go back to a state from getstate.", POS(Value, state)) {
    if (!is_tuple(state)) return raise_type_error(t, "state vector must be a tuple");
    if (tuple_length(state) != WORDS + 1) return raise_value_error(t, "state vector is the wrong size");
    uint32_t words[WORDS];
    for (size_t i = 0; i < WORDS; i++) {
        uint64_t word;
        if (!is_int(tuple_peek(state, i))) return raise_type_error(t, "an integer is required");
        if (!index_to_uint64(t, tuple_peek(state, i), &word)) return VALUE_ERROR;
        words[i] = (uint32_t)word;
    }
    int64_t used;
    if (!index_to_int64(t, tuple_peek(state, WORDS), &used)) return VALUE_ERROR;
    if (used < 0 || used > WORDS) return raise_value_error(t, "invalid state");
    memcpy(((Random *)self)->words, words, sizeof words);
    ((Random *)self)->used = (size_t)used;
    return VALUE_NONE;
}

static const Type random_type = {
    STATIC_TYPE(random_type, "_random.Random"),
    .doc = "A Mersenne Twister: a fast generator of random numbers that is not fit for secrets.",
    .flags = TYPE_SUBCLASSABLE,
    .size = sizeof(Random),
    .create = &generic_create_method,
    .init = &random_init_method,
    .methods = METHODS(&random_random_method, &random_getrandbits_method, &random_seed_method,
                       &random_getstate_method, &random_setstate_method),
};

MODULE(_random, .doc = "The generator behind the random module.", .types = TYPES(&random_type));
