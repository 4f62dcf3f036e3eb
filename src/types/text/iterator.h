// The iterators of str, bytes and bytearray, which differ only in how they step.
#pragma once

#include "model/native.h"

typedef struct TextIterator {
    Object header;
    Value text;     // VALUE_EMPTY once the end has been reached.
    size_t offset;  // In bytes.
} TextIterator;

extern const Type str_ascii_iterator_type, str_iterator_type;
extern const Method *const text_iterator_methods[];

Value text_iterator_new(Thread *t, const Type *type, Value text);
Value text_iterator_end(Value self);  // Returns VALUE_EMPTY.
void text_iterator_dealloc(Value self);

#define TEXT_ITERATOR_TYPE(variable, type_name, next_slot)                                           \
    {                                                                                                \
        STATIC_TYPE(variable, type_name),                                                            \
            .size = sizeof(TextIterator), .flags = TYPE_CONTAINER, .dealloc = text_iterator_dealloc, \
            .fields = FIELDS(TextIterator, text, text), .iter = iter_self, .next = (next_slot),      \
            .methods = text_iterator_methods,                                                        \
    }
