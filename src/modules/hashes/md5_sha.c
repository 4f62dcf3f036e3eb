// The modules `_md5`, `_sha1` and `_sha2`: RFC 1321 and FIPS 180-4, which pad their input alike.
#include "modules/hashes/hasher.h"

// Appends a set bit, zeros, and the length in bits.
static void pad(HashState *state, bool big_endian) {
    size_t block_size = state->algorithm->block_size, length_size = block_size / 8;
    uint64_t bits = (state->total + state->waiting) * 8;
    size_t size = 1 + (2 * block_size - 1 - length_size - state->waiting) % block_size + length_size;
    char padding[2 * LARGEST_BLOCK] = {(char)0x80};
    store_bits(padding + size - 8, big_endian ? __builtin_bswap64(bits) : bits, 8);
    hash_absorb(state, (Span){padding, size});
    state->algorithm->compress(state, state->block);
}

static void md5_finish(HashState *state, char *digest, size_t size) {
    pad(state, false);
    memcpy(digest, state->narrow, size);
}

static void sha_finish(HashState *state, char *digest, size_t size) {
    pad(state, true);
    size_t last_in_word = state->algorithm->block_size / 16 - 1;
    for (size_t i = 0; i < size; i++) digest[i] = ((const char *)state->wide)[i ^ last_in_word];
}

// ---- MD5 and SHA-1

static const uint32_t md5_start[] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
static const uint32_t sha1_start[] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};

static void md5_compress(HashState *state, const char *block) {
    static const uint32_t sines[] = {
        0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
        0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
        0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
        0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
        0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
        0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
        0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
        0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391};
    static const uint8_t shifts[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    static const uint8_t first_word[] = {0, 1, 5, 0}, word_step[] = {1, 5, 3, 7};
    uint32_t *h = state->narrow, a = h[0], b = h[1], c = h[2], d = h[3];
#pragma GCC unroll 64
    for (size_t i = 0; i < 64; i++) {
        size_t round = i / 16, word = (first_word[round] + word_step[round] * i) % 16;
        uint32_t mixed = round == 0   ? d ^ (b & (c ^ d))
                         : round == 1 ? (d & b) + (~d & c)
                         : round == 2 ? b ^ (c ^ d)
                                      : c ^ (b | ~d);
        uint32_t sum = a + sines[i] + LOAD_UNALIGNED(uint32_t, block + 4 * word) + mixed;
        a = d, d = c, c = b;
        b += rotate_32(sum, shifts[round][i % 4]);
    }
    h[0] += a, h[1] += b, h[2] += c, h[3] += d;
}

#define CHOOSE(x, y, z) ((z) ^ ((x) & ((y) ^ (z))))
#define MAJORITY(x, y, z) (((x) & (y)) | ((z) & ((x) | (y))))

static void sha1_compress(HashState *state, const char *block) {
    static const uint32_t roots[] = {0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};
    uint32_t w[16], *h = state->narrow, a = h[0], b = h[1], c = h[2], d = h[3], e = h[4];
#pragma GCC unroll 80
    for (size_t i = 0; i < 80; i++) {
        w[i % 16] = i < 16 ? __builtin_bswap32(LOAD_UNALIGNED(uint32_t, block + 4 * i))
                           : rotate_32(w[(i - 3) % 16] ^ w[(i - 8) % 16] ^ w[(i - 14) % 16] ^ w[i % 16], 1);
        uint32_t mixed = i < 20 ? CHOOSE(b, c, d) : i / 20 == 2 ? MAJORITY(b, c, d) : b ^ c ^ d;
        uint32_t sum = rotate_32(a, 5) + mixed + e + roots[i / 20] + w[i % 16];
        e = d, d = c, c = rotate_32(b, 30), b = a, a = sum;
    }
    h[0] += a, h[1] += b, h[2] += c, h[3] += d, h[4] += e;
}

// ---- SHA-2. The constants are the fractions of the square and cube roots of the first primes.

static const uint32_t sha224_start[] = {0xc1059ed8, 0x367cd507, 0x3070dd17, 0xf70e5939,
                                        0xffc00b31, 0x68581511, 0x64f98fa7, 0xbefa4fa4};
const uint32_t sha256_start[] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
static const uint64_t sha384_start[] = {0xcbbb9d5dc1059ed8, 0x629a292a367cd507, 0x9159015a3070dd17,
                                        0x152fecd8f70e5939, 0x67332667ffc00b31, 0x8eb44a8768581511,
                                        0xdb0c2e0d64f98fa7, 0x47b5481dbefa4fa4};
const uint64_t sha512_start[] = {0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b,
                                 0xa54ff53a5f1d36f1, 0x510e527fade682d1, 0x9b05688c2b3e6c1f,
                                 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};
static const uint64_t cube_roots[] = {
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc, 0x3956c25bf348b538,
    0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118, 0xd807aa98a3030242, 0x12835b0145706fbe,
    0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2, 0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235,
    0xc19bf174cf692694, 0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5, 0x983e5152ee66dfab,
    0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4, 0xc6e00bf33da88fc2, 0xd5a79147930aa725,
    0x06ca6351e003826f, 0x142929670a0e6e70, 0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed,
    0x53380d139d95b3df, 0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30, 0xd192e819d6ef5218,
    0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8, 0x19a4c116b8d2d0c8, 0x1e376c085141ab53,
    0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8, 0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373,
    0x682e6ff3d6b2b8a3, 0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b, 0xca273eceea26619c,
    0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178, 0x06f067aa72176fba, 0x0a637dc5a2c898a6,
    0x113f9804bef90dae, 0x1b710b35131c471b, 0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc,
    0x431d67c49c100d4c, 0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817};

#define RIGHT(x, bits) ((x) >> (bits) | (x) << (8 * sizeof(x) - (bits)))
#define BIG_SIGMA(x, p, q, r) (RIGHT(x, p) ^ RIGHT(x, q) ^ RIGHT(x, r))
#define SMALL_SIGMA(x, p, q, r) (RIGHT(x, p) ^ RIGHT(x, q) ^ (x) >> (r))

// The two widths differ in their rounds, and in how far each of the four sigmas turns.
#define DEFINE_SHA2(name, width, words, rounds, a1, a2, a3, e1, e2, e3, p1, p2, p3, q1, q2, q3)             \
    static void name(HashState *state, const char *block) {                                                 \
        uint##width##_t w[16], *s = state->words;                                                           \
        uint##width##_t a = s[0], b = s[1], c = s[2], d = s[3], e = s[4], f = s[5], g = s[6], h = s[7];     \
        _Pragma("GCC unroll 16") for (size_t i = 0; i < (rounds); i++) {                                    \
            w[i % 16] = i < 16                                                                              \
                            ? __builtin_bswap##width(LOAD_UNALIGNED(uint##width##_t, block + i * sizeof a)) \
                            : w[i % 16] + SMALL_SIGMA(w[(i + 1) % 16], p1, p2, p3) + w[(i + 9) % 16] +      \
                                  SMALL_SIGMA(w[(i + 14) % 16], q1, q2, q3);                                \
            uint##width##_t sum = h + BIG_SIGMA(e, e1, e2, e3) + CHOOSE(e, f, g) +                          \
                                  (uint##width##_t)(cube_roots[i] >> (64 - (width))) + w[i % 16];           \
            uint##width##_t first = sum + BIG_SIGMA(a, a1, a2, a3) + MAJORITY(a, b, c);                     \
            h = g, g = f, f = e, e = d + sum, d = c, c = b, b = a, a = first;                               \
        }                                                                                                   \
        s[0] += a, s[1] += b, s[2] += c, s[3] += d, s[4] += e, s[5] += f, s[6] += g, s[7] += h;             \
    }

DEFINE_SHA2(sha256_compress, 32, narrow, 64, 2, 13, 22, 6, 11, 25, 7, 18, 3, 17, 19, 10)
DEFINE_SHA2(sha512_compress, 64, wide, 80, 28, 34, 39, 14, 18, 41, 1, 8, 7, 19, 61, 6)

// ---- The modules

#define DEFINE_HASH(id, type_name, block_size, digest_size, compress, finish)                      \
    static const Type id##_type = {HASHER_TYPE(id##_type, type_name), .methods = hasher_methods,   \
                                   .attributes = hasher_attributes};                               \
    static const Algorithm id = {#id,      &id##_type, block_size, digest_size, WORDS(id##_start), \
                                 compress, finish};                                                \
    HASH_CONSTRUCTOR(id, &(id))

DEFINE_HASH(md5, "_md5.MD5Type", 64, 16, md5_compress, md5_finish)
DEFINE_HASH(sha1, "_sha1.SHA1Type", 64, 20, sha1_compress, sha_finish)
DEFINE_HASH(sha224, "_sha2.SHA224Type", 64, 28, sha256_compress, sha_finish)
DEFINE_HASH(sha256, "_sha2.SHA256Type", 64, 32, sha256_compress, sha_finish)
DEFINE_HASH(sha384, "_sha2.SHA384Type", 128, 48, sha512_compress, sha_finish)
DEFINE_HASH(sha512, "_sha2.SHA512Type", 128, 64, sha512_compress, sha_finish)

MODULE(_md5, .doc = "The MD5 hash.", .functions = METHODS(&md5_new_method), .types = TYPES(&md5_type),
       .fill = fill_hash_module);
MODULE(_sha1, .doc = "The SHA-1 hash.", .functions = METHODS(&sha1_new_method), .types = TYPES(&sha1_type),
       .fill = fill_hash_module);
MODULE(_sha2, .doc = "The SHA-2 hashes.",
       .functions = METHODS(&sha224_new_method, &sha256_new_method, &sha384_new_method, &sha512_new_method),
       .types = TYPES(&sha224_type, &sha256_type, &sha384_type, &sha512_type), .fill = fill_hash_module);
