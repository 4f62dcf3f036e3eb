// A fast keyed hash of bytes. The key is secret and the same for the whole process, against flooding.
#pragma once

#include "base/common.h"

enum { HASH_BITS = 56 };

// Called once, before anything is hashed.
void hash_set_key(uint64_t seed);

// Below 2**HASH_BITS, and 0 only for no bytes. Both str and bytes hash with this.
uint64_t hash_bytes(Span bytes);

// All 64 bits of the same function under a key of the caller's choice: a checksum that every process shares.
uint64_t hash_bytes_with_seed(Span bytes, uint64_t seed);
