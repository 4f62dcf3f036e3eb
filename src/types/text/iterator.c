// What the iterators of str, bytes and bytearray have in common.
#include "types/text/iterator.h"

#include "types/text/text.h"

static TextIterator *as_iterator(Value v) { return (TextIterator *)v; }
static Text text_of(Value v) { return is_str(v) ? text_of_str(v) : text_of_binary(v); }

Value text_iterator_new(Thread *t, const Type *type, Value text) {
    TextIterator *iterator = object_new_raw(t, type, POOL_CONTAINERS, sizeof(TextIterator));
    if (!iterator) return VALUE_ERROR;
    iterator->text = retain(text);
    iterator->offset = 0;
    object_track(iterator);
    return as_value(iterator);
}

Value text_iterator_end(Value self) {
    clear(&as_iterator(self)->text);
    return VALUE_EMPTY;
}

void text_iterator_dealloc(Value self) {
    release(as_iterator(self)->text);
    object_free(self);
}

static size_t position_of(Thread *t, const TextIterator *iterator) {
    return is_str(iterator->text) ? str_index_of(t, iterator->text, iterator->offset) : iterator->offset;
}

METHOD(iterator_length_hint, "__length_hint__", "How many items are left.") {
    const TextIterator *iterator = as_iterator(self);
    if (!iterator->text) return SMALL_INT(0);
    Text text = text_of(iterator->text);
    size_t length = text_length(&text), position = position_of(t, iterator);
    return small_int(position < length ? (int64_t)(length - position) : 0);
}

METHOD(iterator_reduce, "__reduce__", "How to rebuild the iterator.") {
    // The lookup may run code that exhausts the iterator, so it comes first.
    Value iter = builtin_named(t, NAME(iter));
    if (!iter) return VALUE_ERROR;
    const TextIterator *iterator = as_iterator(self);
    if (iterator->text) {
        return TUPLE_STEAL(t, iter, TUPLE(t, iterator->text), small_int((int64_t)position_of(t, iterator)));
    }
    bool was_str = is_exactly(self, &str_ascii_iterator_type) || is_exactly(self, &str_iterator_type);
    return TUPLE_STEAL(t, iter, TUPLE(t, was_str ? EMPTY_STR : EMPTY_TUPLE));
}

METHOD(iterator_set_state, "__setstate__", "Move to a position.", POS(Size, position)) {
    TextIterator *iterator = as_iterator(self);
    if (!iterator->text) return VALUE_NONE;
    Text text = text_of(iterator->text);
    size_t index = position < 0 ? 0 : MIN((size_t)position, text_length(&text));
    iterator->offset = kind_is_str(text.kind) ? str_offset_of(t, text.object, index) : index;
    return VALUE_NONE;
}

const Method *const text_iterator_methods[] = {&iterator_length_hint_method, &iterator_reduce_method,
                                               &iterator_set_state_method, NULL};
