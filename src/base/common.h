// What every file needs: fixed-width integers, compiler hints and checked arithmetic.
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define UNUSED __attribute__((unused))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ALIGN_UP(size, unit) (((size) + (unit)-1) & ~((size_t)(unit)-1))

// Each stores the wrapped result and tells whether it overflowed.
#define add_overflows(a, b, result) __builtin_add_overflow(a, b, result)
#define sub_overflows(a, b, result) __builtin_sub_overflow(a, b, result)
#define mul_overflows(a, b, result) __builtin_mul_overflow(a, b, result)

// Borrowed bytes, usually UTF-8. Not terminated.
typedef struct Span {
    const char *data;
    size_t size;
} Span;

#define SPAN(literal) ((Span){literal, sizeof(literal) - 1})
static inline Span span_from_c(const char *text) { return (Span){text, strlen(text)}; }
static inline bool span_equals(Span a, Span b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

// Where code that knows no objects gets its memory and its permission to go on, so that a VM's
// limits cover it too. When either hook fails, the owner has already recorded why: just unwind.
typedef struct Allocator Allocator;
struct Allocator {
    // Like realloc. A size of 0 frees; failure returns NULL and leaves `memory` alone.
    void *(*resize)(Allocator *allocator, void *memory, size_t size);
    // Called from long loops, every few thousand steps. False means stop.
    bool (*poll)(Allocator *allocator);
    // Recursive code refuses to go on once its frame lies below this address.
    const char *stack_limit;
};

static inline bool stack_is_low(const Allocator *allocator) {
    return (const char *)__builtin_frame_address(0) < allocator->stack_limit;
}
