// The inside of `array.array`: machine numbers side by side.
#pragma once

#include "modules/module.h"
#include "types/scalar.h"

extern const Type array_type;

static inline Array *as_array(Value v) { return (Array *)v; }
static inline bool is_array(Value v) { return is_instance(v, &array_type); }
static inline bool holds_text(const Array *self) { return self->kind == SCALAR_NONE; }
static inline char *item_at(const Array *self, size_t index) { return self->items + index * self->item_size; }
static inline Span array_span(const Array *self) {
    return (Span){self->items ? self->items : "", self->length * self->item_size};
}

// ---- storage.c

Value array_new(Thread *t, const Type *type, uint32_t code);  // Empty.
// Replaces `removed` items at `start` by room for `added`, which the caller fills.
bool array_splice(Thread *t, Array *self, size_t start, size_t removed, size_t added);
bool array_append_items(Thread *t, Array *self, const Array *other);  // Of the same kind; it may be `self`.
bool array_append_bytes(Thread *t, Array *self, Span bytes);
bool array_append_text(Thread *t, Array *self, Value text);
Value array_load_character(Thread *t, const char *at);
bool array_encode_slowly(Thread *t, const Array *self, Value item, uint64_t *bits);

static ALWAYS_INLINE Value array_load(Thread *t, const Array *self, size_t index) {
    return unlikely(holds_text(self)) ? array_load_character(t, item_at(self, index))
                                      : scalar_load(t, self->kind, item_at(self, index));
}

// May run Python code, which may change the array.
static ALWAYS_INLINE bool array_encode(Thread *t, const Array *self, Value item, uint64_t *bits) {
    return likely(scalar_encode_quickly(self->kind, item, bits)) || array_encode_slowly(t, self, item, bits);
}

static ALWAYS_INLINE bool array_append(Thread *t, Array *self, Value item) {
    uint64_t bits = 0;
    if (!array_encode(t, self, item, &bits)) return false;
    if (likely(self->length < self->capacity && !self->exports)) {
        self->length++;
    } else if (!array_splice(t, self, self->length, 0, 1)) {
        return false;
    }
    store_bits(item_at(self, self->length - 1), bits, self->item_size);
    return true;
}

// ---- convert.c

Value array_to_list(Thread *t, const Array *self);
Value array_to_text(Thread *t, const Array *self);
bool array_extend(Thread *t, Array *self, Value iterable);
extern const Method array_create_method, array_tolist_method, array_fromlist_method, array_tobytes_method,
    array_frombytes_method, array_tounicode_method, array_fromunicode_method, array_tofile_method,
    array_fromfile_method, array_byteswap_method, array_reduce_ex_method, array_reconstructor_method;
