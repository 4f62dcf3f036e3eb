// What the files of bytes and bytearray share. "Binary" means either.
#pragma once

#include "types/text/text.h"

void bytes_start_process(void);

static inline Span binary_span(Value v) {
    return as_object(v)->type->flags & TYPE_IS_BYTES ? bytes_span(v) : bytearray_span(v);
}
static inline TextKind binary_kind(Value v) { return is_bytes(v) ? TEXT_BYTES : TEXT_BYTEARRAY; }

// Fills `view` with the bytes of anything that has them.
static ALWAYS_INLINE bool view_bytes(Thread *t, Value v, BufferView *view) {
    if (!is_exactly(v, &bytes_type)) return buffer_view_get(t, v, view, BUFFER_SIMPLE);
    *view = (BufferView){.data = as_bytes(v)->data, .size = as_bytes(v)->size};
    return true;
}

bool view_operand(Thread *t, Value self, Value other, BufferView *view);  // Likewise, for `self + other`.

// Reads an int from 0 to 255. `noun` starts the ValueError: "byte" or "bytes".
bool read_byte(Thread *t, Value v, const char *noun, char *byte);
bool buffer_append_byte_values(Thread *t, Buffer *out, Value iterable, const char *noun);
// What `__bytes__` returns; VALUE_EMPTY, with no exception, if there is no such method.
Value bytes_by_special_method(Thread *t, Value v);
// What `bytes(...)` or `bytearray(...)` holds, as bytes. An argument that was not given is VALUE_EMPTY.
Value binary_contents(Thread *t, const Type *type, Value source, Value encoding, Value errors);

ptrdiff_t binary_length(Thread *t, Value self);
int binary_contains(Thread *t, Value self, Value item);
Value binary_concat(Thread *t, Value self, Value other);
Value binary_repeat(Thread *t, Value self, ptrdiff_t count);
Value binary_subscript(Thread *t, Value self, Value key);
Value binary_compare(Thread *t, Value self, Value other, Comparison op);
Value binary_str(Thread *t, Value self);
Value binary_next(Thread *t, Value self);
// Reads an integer subscript of `self`, which may change meanwhile, and checks it.
bool binary_position(Thread *t, Value self, Value key, size_t *position);

// The methods that only one of the two types has.
extern const Method bytes_getnewargs_method, bytes_dunder_bytes_method;
extern const Method bytearray_alloc_method, bytearray_append_method, bytearray_clear_method,
    bytearray_copy_method, bytearray_extend_method, bytearray_insert_method, bytearray_pop_method,
    bytearray_reduce_method, bytearray_reduce_ex_method, bytearray_remove_method, bytearray_set_size_method,
    bytearray_reverse_method;
extern const Method binary_hex_method, binary_fromhex_method;
extern const Method *const bytes_methods[], *const bytearray_methods[];
