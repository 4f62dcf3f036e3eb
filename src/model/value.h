// Value, the one 64-bit word that stands for any Python object, and the header of heap objects.
//
// The low bits tell what a word is: 1 a 63-bit int, 10 a float, 00 a pointer. An exact int that fits is
// always immediate. Arguments are borrowed and results are owned, unless a name says otherwise: `_peek`
// lends its result and `_steal` consumes its argument, on failure too.
#pragma once

#include "base/common.h"

typedef uint64_t Value;
typedef struct Type Type;
typedef struct Thread Thread;
typedef struct VM VM;

// One word, two readings: "failed, and the exception is on the thread", and "nothing here".
#define VALUE_ERROR ((Value)0)
#define VALUE_EMPTY ((Value)0)

typedef struct Object {
    int32_t refcount;  // Negative means immortal: the header is never written.
    union {
        uint32_t bits;  // The flags, then the shape in the upper 24 bits.
        uint8_t flags;  // For reading. After a write of this byte alone, a read of the shape would stall.
    };
    const Type *type;
} Object;

enum {
    OBJECT_TRACKED = 1 << 0,  // Fully built, and known to the cycle collector.
    OBJECT_YOUNG = 1 << 1,
    OBJECT_MARK_A = 1 << 2,  // The collector's scratch bits.
    OBJECT_MARK_B = 1 << 3,
    OBJECT_FINALIZED = 1 << 4,
    OBJECT_WEAKLY_REFERENCED = 1 << 5,
    OBJECT_SPECIAL = 1 << 6,  // Its meaning is up to the type.
    OBJECT_PROXIED = 1 << 7,  // Kept for C extensions.
};

#define IMMORTAL INT32_MIN
#define STATIC_OBJECT(of_type) \
    { .refcount = IMMORTAL, .type = (of_type) }

static ALWAYS_INLINE bool is_pointer(Value v) { return (v & 3) == 0; }  // True for VALUE_EMPTY too.
static ALWAYS_INLINE bool is_object(Value v) { return is_pointer(v) && v != VALUE_EMPTY; }
static ALWAYS_INLINE Object *as_object(Value v) { return (Object *)v; }
static ALWAYS_INLINE Value as_value(const void *object) { return (Value)object; }
static ALWAYS_INLINE uint32_t object_shape(const Object *object) { return object->bits >> 8; }

// ---- Immediate ints

#define SMALL_INT_MAX (INT64_MAX >> 1)
#define SMALL_INT_MIN (INT64_MIN >> 1)
#define SMALL_INT(n) (((Value)(int64_t)(n) << 1) | 1)

static ALWAYS_INLINE bool is_small_int(Value v) { return v & 1; }
static inline bool fits_small_int(int64_t n) { return n >= SMALL_INT_MIN && n <= SMALL_INT_MAX; }
static ALWAYS_INLINE Value small_int(int64_t n) { return SMALL_INT(n); }  // `n` must fit; any length does.
static ALWAYS_INLINE int64_t small_int_value(Value v) { return (int64_t)v >> 1; }

// ---- Immediate floats: both zeros, both infinities, and magnitudes from 5.9e-39 to 6.8e38.

#define SMALL_FLOAT_BIAS UINT64_C(0x2800000000000000)

static ALWAYS_INLINE bool is_small_float(Value v) { return (v & 3) == 2; }

static ALWAYS_INLINE double small_float_value(Value v) {
    uint64_t bits = ((v >> 4) | (v << 60)) - SMALL_FLOAT_BIAS;
    double d;
    memcpy(&d, &bits, sizeof d);
    return d;
}

// NaN stays on the heap, so that it keeps its identity in containers.
static ALWAYS_INLINE bool small_float_encode(double d, Value *result) {
    uint64_t bits;
    memcpy(&bits, &d, sizeof bits);
    bits += SMALL_FLOAT_BIAS;
    *result = (bits << 4) | (bits >> 60);
    return likely(is_small_float(*result)) && likely(d == d);
}

// ---- Singletons

typedef struct Int Int;
extern const Object none_object, not_implemented_object, ellipsis_object;
extern const struct Bool true_object, false_object;

#define VALUE_NONE ((Value)&none_object)
#define VALUE_NOT_IMPLEMENTED ((Value)&not_implemented_object)
#define VALUE_ELLIPSIS ((Value)&ellipsis_object)
#define VALUE_TRUE ((Value)&true_object)
#define VALUE_FALSE ((Value)&false_object)

static ALWAYS_INLINE Value bool_from(bool truth) { return truth ? VALUE_TRUE : VALUE_FALSE; }
// For the result of a test that returns -1 on failure.
static inline Value bool_from_status(int status) { return status < 0 ? VALUE_ERROR : bool_from(status); }
// Wraps a call that always fails, and so tells the compiler. Otherwise, in `ok || raise(...)`, it takes all
// that follows for the sequel of a COLD call, and optimises that for size.
static ALWAYS_INLINE Value always_fails(Value result) { return VALUE_ERROR; }
static inline Value none_if(bool succeeded) { return succeeded ? VALUE_NONE : VALUE_ERROR; }

// A static, interned, immortal str: NAME(append), NAME(__init__). The build collects every use.
// Functions only; the text must be an identifier.
#define NAME(text)                        \
    __extension__({                       \
        extern char static_name_##text[]; \
        (Value) static_name_##text;       \
    })

// ---- Reference counts. Each of these accepts immediates and VALUE_EMPTY.

// Finalises and frees. It may run Python code, but leaves a pending exception untouched.
void object_destroy(Object *object);

static ALWAYS_INLINE Value retain(Value v) {
    // A count that overflows turns negative, which makes the object immortal.
    if (is_object(v) && as_object(v)->refcount >= 0) {
        as_object(v)->refcount = (int32_t)((uint32_t)as_object(v)->refcount + 1);
    }
    return v;
}

static ALWAYS_INLINE void release(Value v) {
    if (!is_object(v)) return;
    int32_t count = as_object(v)->refcount;
    if (count > 1) {
        as_object(v)->refcount = count - 1;
    } else if (count == 1) {
        as_object(v)->refcount = 0;
        object_destroy(as_object(v));
    }
}

// Stores first and releases afterwards, so that a finaliser finds a sound object.
static ALWAYS_INLINE void replace_steal(Value *place, Value v) {
    Value old = *place;
    *place = v;
    release(old);
}

static ALWAYS_INLINE void replace(Value *place, Value v) { replace_steal(place, retain(v)); }
static ALWAYS_INLINE void clear(Value *place) { replace_steal(place, VALUE_EMPTY); }
static inline Value retain_or_none(Value v) { return v ? retain(v) : VALUE_NONE; }

// Drops a result that matters only for whether there is one.
static inline bool succeeded(Value result) {
    release(result);
    return result != VALUE_ERROR;
}

// A local that is released when its scope ends. Initialise it where declared; return it through `take`.
#define OWNED __attribute__((cleanup(release_local))) UNUSED
static ALWAYS_INLINE void release_local(const Value *local) { release(*local); }

static ALWAYS_INLINE Value take(Value *place) {
    Value v = *place;
    *place = VALUE_EMPTY;
    return v;
}
