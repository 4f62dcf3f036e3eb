// What the files of str share.
#pragma once

#include "base/scan.h"
#include "types/text/text.h"

// Set at the first distant subscript of non-ASCII text. Only the second one pays for an index.
enum { STR_WAS_SUBSCRIPTED = 8 };

static inline bool str_has_surrogates(Value v) { return as_str(v)->state & STR_HAS_SURROGATES; }

// The bytes that follow the header.
static inline size_t str_body_size(size_t size, bool is_ascii) {
    return is_ascii ? size + 1 : ALIGN_UP(size + 1, 8) + sizeof(StrTail);
}

// `str_from_ascii`, in line. Short text is copied as one block, which its cell always has room for.
static ALWAYS_INLINE Value str_copy_ascii(Thread *t, Span text) {
    if (text.size <= 1) return text.size ? str_from_latin1((uint8_t)text.data[0]) : EMPTY_STR;
    bool is_short = text.size < BLOCK_SIZE;
    Str *str = is_short ? object_new_raw(t, &str_type, POOL_PLAIN, sizeof(Str) + BLOCK_SIZE)
                        : object_new_raw(t, &str_type, POOL_PLAIN, sizeof(Str) + text.size + 1);
    if (unlikely(!str)) return VALUE_ERROR;
    if (is_short) {
        block_store(str->text, block_load_some(text.data, text.size) & block_of_first(text.size));
    } else {
        *copy_bytes(str->text, text.data, text.size) = '\0';
    }
    str->size = text.size;
    str->state = STR_ASCII;
    return as_value(str);
}

// The caller fills in the text, which is ASCII exactly if `length` equals `size`.
Value str_allocate(Thread *t, size_t size, size_t length, bool has_surrogates);
Value str_copy_as(Thread *t, const Type *type, Value v);
Value str_repeat(Thread *t, Value self, ptrdiff_t count);
void str_forget_interned(Value v);

// The bytes of `v[start:end]`, for bounds within the str.
Span str_unicode_range(Thread *t, Value v, size_t start, size_t end);
static ALWAYS_INLINE Span str_range(Thread *t, Value v, size_t start, size_t end) {
    return str_is_ascii(v) ? (Span){str_text(v) + start, end - start} : str_unicode_range(t, v, start, end);
}

// `table[c]`; VALUE_EMPTY, with no exception, for a LookupError.
Value lookup_character(Thread *t, Value table, uint32_t c);

Value str_subscript(Thread *t, Value self, Value key);
Value str_iterate(Thread *t, Value self);

extern const Method *const str_methods[];
extern const Method str_translate_method, str_maketrans_method, str_format_method, str_format_map_method,
    str_dunder_format_method;
