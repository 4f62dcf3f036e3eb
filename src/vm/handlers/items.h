// Subscripts.
#pragma once

#include "vm/machine.h"

Step step_get_item, step_set_item, step_missing_key;
Value get_slice(Thread *t, Value container, Value start, Value stop);

OUT_OF_LINE(DELETE_ITEM, step_delete_item)
OUT_OF_LINE(GET_SLICE, step_get_slice)

// Turns an immediate subscript into a position, if it is within `length`.
static ALWAYS_INLINE bool position_within(Value key, size_t length, size_t *position) {
    *position = (size_t)small_int_value(key);
    if (likely(*position < length)) return true;
    *position += length;
    return *position < length;
}

static ALWAYS_INLINE void produce_item(Machine *m, Value borrowed, unsigned operands) {
    retain(borrowed);
    consume(m->frame, m->at, operands);
    produce(m, borrowed, 1);
}

HANDLER(GET_ITEM) {
    Value container = operand_b(m), key = operand_c(m);
    GUARD(is_pointer(container), step_get_item);
    const Type *type = as_object(container)->type;
    size_t i;
    if (likely(is_small_int(key))) {
        if (likely(type == &list_type) && position_within(key, list_length(container), &i))
            return produce_item(m, list_peek(container, i), CONSUME_B);
        if (type == &tuple_type && position_within(key, tuple_length(container), &i))
            return produce_item(m, tuple_peek(container, i), CONSUME_B);
        if (type == &str_type && str_is_ascii(container) && position_within(key, str_size(container), &i)) {
            return produce_item(m, str_from_latin1((uint8_t)str_text(container)[i]), CONSUME_B);
        }
    }
    GUARD(type == &dict_type, step_get_item);
    save_position(m);
    Value value = dict_peek(m->t, container, key);
    GUARD(value, step_missing_key);
    produce_item(m, value, CONSUME_BC);
}

HANDLER(SET_ITEM) {
    Value container = operand_a(m), key = operand_b(m);
    size_t i;
    GUARD(is_exact_list(container) && is_small_int(key) && position_within(key, list_length(container), &i),
          step_set_item);
    replace_steal(&list_items(container)[i], own_c(m->frame, m->at));
    consume(m->frame, m->at, CONSUME_A);
    m->at++;
}
