// str: immutable UTF-8, where a lone surrogate is three bytes and is never joined to its neighbour.
//
// The text is inline and ends with a NUL. Non-ASCII text is followed by a StrTail.
#pragma once

#include "base/buffer.h"
#include "model/protocols.h"

enum { STR_ASCII = 1, STR_HAS_SURROGATES = 2, STR_INTERNED = 4, STR_HASH_SHIFT = 8 };

typedef struct Str {
    Object header;
    size_t size;     // In bytes.
    uint64_t state;  // STR_* flags; above them the hash, which is 0 until it is needed.
    char text[];
} Str;

typedef struct StrTail {
    size_t length;           // In code points.
    struct StrIndex *index;  // Of long text, made at the first subscript.
} StrTail;

extern const Type str_type;

static ALWAYS_INLINE bool is_str(Value v) {
    return is_pointer(v) && (as_object(v)->type->flags & TYPE_IS_STR);
}
static ALWAYS_INLINE bool is_exact_str(Value v) { return is_exactly(v, &str_type); }
static ALWAYS_INLINE Str *as_str(Value v) { return (Str *)v; }
static ALWAYS_INLINE const char *str_text(Value v) { return as_str(v)->text; }
static ALWAYS_INLINE size_t str_size(Value v) { return as_str(v)->size; }
static inline Span str_span(Value v) { return (Span){str_text(v), str_size(v)}; }
static ALWAYS_INLINE bool str_is_ascii(Value v) { return as_str(v)->state & STR_ASCII; }
static inline bool str_is_interned(Value v) { return as_str(v)->state & STR_INTERNED; }
static inline StrTail *str_tail(Value v) {
    return (StrTail *)(as_str(v)->text + ALIGN_UP(str_size(v) + 1, 8));
}
static ALWAYS_INLINE size_t str_length(Value v) {
    return str_is_ascii(v) ? str_size(v) : str_tail(v)->length;
}

Hash str_hash_slowly(Value v);
static inline Hash str_hash_value(Value v) {
    Hash hash = (Hash)(as_str(v)->state >> STR_HASH_SHIFT);
    return likely(hash) ? hash : str_hash_slowly(v);
}

static inline bool str_equals(Value a, Value b) { return a == b || span_equals(str_span(a), str_span(b)); }
static inline bool str_equals_c(Value v, const char *text) {
    return span_equals(str_span(v), span_from_c(text));
}
int str_order(Value a, Value b);  // Negative, zero or positive.

// ---- Shared values, all immortal

extern Str str_empty;
#define EMPTY_STR ((Value)&str_empty)

enum { SHARED_CHARACTER_SIZE = 56 };
extern char shared_characters[256][SHARED_CHARACTER_SIZE];
static ALWAYS_INLINE Value str_from_latin1(uint8_t code_point) {
    return as_value(shared_characters[code_point]);
}

// ---- Making

Value str_from_span(Thread *t, Span text);  // `text` is well formed, surrogates allowed.
static inline Value str_from_c(Thread *t, const char *text) { return str_from_span(t, span_from_c(text)); }
Value str_from_ascii(Thread *t, Span text);
Value str_new_ascii(Thread *t, size_t size);  // The caller fills in the text.
Value str_from_code_point(Thread *t, uint32_t code_point);
// Build text in `BUFFER(out, &t->allocator)`, then finish with this, which checks `failed`.
Value str_from_buffer(Thread *t, const Buffer *buffer);
Value str_exact(Thread *t, Value v);  // Itself, or a copy of a subclass instance.

// printf's %s %d %i %u %x %p %f %g %% with widths, precisions and l, ll, z; %c for a code point; and:
//   %S str(value)    %R repr(value)    %A ascii(value)    %T the name of a value's type    %N a Type's name
Value str_printf(Thread *t, const char *format, ...);
Value str_vprintf(Thread *t, const char *format, va_list arguments);

// ---- Interning. Two interned strs are equal only if they are the same object.

Value str_intern_span(Thread *t, Span text);
static inline Value str_intern_c(Thread *t, const char *text) {
    return str_intern_span(t, span_from_c(text));
}
Value str_intern(Thread *t, Value v);  // Of an exact str.

// ---- Operations

uint32_t str_code_point_at(Thread *t, Value v, size_t index);
size_t str_offset_of(Thread *t, Value v, size_t index);             // From code points to bytes; cannot fail.
size_t str_index_of(Thread *t, Value v, size_t offset);             // From bytes to code points; cannot fail.
Value str_substring(Thread *t, Value v, size_t start, size_t end);  // In code points, within bounds.
Value str_concat(Thread *t, Value left, Value right);
// `*place += right` for exact strs, growing in place when it can. On failure `*place` is unchanged.
bool str_append(Thread *t, Value *place, Value right);
Value str_join_values(Thread *t, Value separator, const Value *items, size_t count);
bool str_is_identifier(Value v);

// Appends `format(value, spec)`, making no str where the type allows. `spec` may be VALUE_EMPTY.
bool buffer_append_formatted(Thread *t, Buffer *out, Value value, Value spec);
bool buffer_append_repr(Thread *t, Buffer *out, Value value);

// ---- Codecs. A NULL `encoding` is UTF-8, and NULL `errors` is "strict".

Value str_decode(Thread *t, Span bytes, const char *encoding, const char *errors);
Value str_encode(Thread *t, Value v, const char *encoding, const char *errors);
static inline Value str_from_os(Thread *t, const char *text) {
    return str_decode(t, span_from_c(text), NULL, "surrogateescape");
}

// ---- t-strings

extern const Type interpolation_type;
// `conversion` is 0, 's', 'r' or 'a'.
Value interpolation_new(Thread *t, Value value, Value expression, int conversion, Value spec);
Value template_new(Thread *t, Value strings, Value interpolations);  // Two tuples.
