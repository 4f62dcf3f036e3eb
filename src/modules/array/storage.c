// An array's memory, and turning one item into bits and back.
#include "base/utf8.h"
#include "modules/array/array.h"

Value array_new(Thread *t, const Type *type, uint32_t code) {
    if (code == 0 || code > 127 || !strchr("bBuwhHiIlLqQfd", (int)code)) {
        return raise_value_error(t, "bad typecode (must be b, B, u, w, h, H, i, I, l, L, q, Q, f or d)");
    }
    Array *self = object_new(t, type, 0);
    if (!self) return VALUE_ERROR;
    self->code[0] = (char)code;
    self->kind = scalar_of_code((char)code);
    self->item_size = holds_text(self) ? sizeof(uint32_t) : scalar_size(self->kind);
    return as_value(self);
}

static bool set_capacity(Thread *t, Array *self, size_t capacity) {
    char *items = memory_resize(t, self->items, array_size(0, capacity, self->item_size));
    if (!items) return false;
    self->items = items;
    self->capacity = capacity;
    return true;
}

bool array_splice(Thread *t, Array *self, size_t start, size_t removed, size_t added) {
    if (added == removed) return true;
    if (self->exports)
        return raise_error(t, &buffer_error_type, "cannot resize an array that is exporting buffers");
    size_t length = array_size(self->length - removed, added, 1), after = self->length - start - removed;
    size_t roomy = array_size(self->length ? length / 8 + 4 : 0, length, 1);
    if (length > self->capacity && !set_capacity(t, self, roomy)) return false;
    if (after) memmove(item_at(self, start + added), item_at(self, start + removed), after * self->item_size);
    self->length = length;
    t->steps += (added + after) / 16;
    // Giving memory back is optional, so a failure to do so is no error.
    if (roomy < self->capacity / 2 && !set_capacity(t, self, roomy)) error_clear(t);
    return true;
}

bool array_append_items(Thread *t, Array *self, const Array *other) {
    size_t start = self->length, count = other->length;
    if (!array_splice(t, self, start, 0, count)) return false;
    if (count) memcpy(item_at(self, start), other->items, count * self->item_size);
    return true;
}

bool array_append_bytes(Thread *t, Array *self, Span bytes) {
    size_t start = self->length;
    if (bytes.size % self->item_size) return raise_value_error(t, "bytes length not a multiple of item size");
    if (!array_splice(t, self, start, 0, bytes.size / self->item_size)) return false;
    if (bytes.size) memcpy(item_at(self, start), bytes.data, bytes.size);
    return true;
}

bool array_append_text(Thread *t, Array *self, Value text) {
    size_t index = self->length;
    if (!array_splice(t, self, index, 0, str_length(text))) return false;
    for (const char *at = str_text(text); index < self->length; index++)
        store_bits(item_at(self, index), utf8_next(&at), 4);
    return true;
}

Value array_load_character(Thread *t, const char *at) {
    uint32_t code_point = LOAD_UNALIGNED(uint32_t, at);
    if (code_point <= MAX_CODE_POINT) return str_from_code_point(t, code_point);
    return raise_value_error(t, "character U+%x is not in range [U+0000; U+10ffff]", code_point);
}

static COLD bool raise_out_of_range(Thread *t, const Array *self, Value number) {
    static const char *const names[] = {"signed char",    "unsigned byte integer", "signed short integer",
                                        "unsigned short", "signed integer",        "unsigned int"};
    bool is_negative = int_sign(number) < 0, is_signed = scalar_is_signed(self->kind);
    if (is_negative && !is_signed && self->item_size >= 4) {
        return raise_overflow_error(t, self->code[0] == 'Q' ? "can't convert negative int to unsigned"
                                                            : "can't convert negative value to unsigned int");
    }
    if (self->code[0] == 'q' || self->code[0] == 'Q')
        return raise_overflow_error(t, "int too big to convert");
    uint64_t bits;
    bool is_read_signed = is_signed || self->item_size < 4;
    if (!scalar_encode_int(is_read_signed ? SCALAR_INT64 : SCALAR_UINT64, number, &bits))
        return raise_overflow_error(t, "Python int too large to convert to C %s",
                                    is_read_signed ? "long" : "unsigned long");
    // CPython reads two of the kinds as a wider one first.
    Scalar wider = self->kind == SCALAR_INT8     ? SCALAR_INT16
                   : self->kind == SCALAR_UINT16 ? SCALAR_INT32
                                                 : self->kind;
    return raise_overflow_error(t, "%s is %s",
                                names[scalar_encode_int(wider, number, &bits) ? self->kind : wider],
                                is_negative ? "less than minimum" : "greater than maximum");
}

bool array_encode_slowly(Thread *t, const Array *self, Value item, uint64_t *bits) {
    if (holds_text(self)) {
        if (!is_str(item))
            return raise_type_error(t, "array item must be a unicode character, not %#T", item);
        *bits = utf8_peek(str_text(item));
        return str_length(item) == 1 ||
               raise_type_error(t, "array item must be a unicode character, not a string of length %zu",
                                str_length(item));
    }
    if (scalar_is_real(self->kind)) {
        double d;
        if (!number_to_double(t, item, &d)) return false;
        scalar_encode_real(self->kind, d, bits);
        return true;
    }
    OWNED Value number = number_index(t, item);
    return number && (scalar_encode_int(self->kind, number, bits) || raise_out_of_range(t, self, number));
}
