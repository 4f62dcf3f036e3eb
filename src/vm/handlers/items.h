// Subscripts.
#pragma once

#include "types/type/class.h"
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
    save_position(m);
    if (type == &dict_type) {
        Value value = dict_peek(m->t, container, key);
        GUARD(value, step_missing_key);
        return produce_item(m, value, CONSUME_BC);
    }
    GUARD(type->mapping.get && type->mapping.get != class_slots.mapping.get, step_get_item);
    Value item = type->mapping.get(m->t, container, key);
    if (unlikely(!item)) return fail(m);
    consume(m->frame, m->at, CONSUME_BC);
    produce(m, item, 1);
}

HANDLER(SET_ITEM) {
    Value container = operand_a(m), key = operand_b(m);
    GUARD(is_pointer(container), step_set_item);
    const Type *type = as_object(container)->type;
    size_t i;
    if (type == &list_type && is_small_int(key) && position_within(key, list_length(container), &i)) {
        store(m, &list_items(container)[i], own_c(m->frame, m->at));
        consume(m->frame, m->at, CONSUME_A);
    } else {
        GUARD(type->mapping.set, step_set_item);
        save_position(m);
        bool is_stored = type == &dict_type ? dict_set(m->t, container, key, operand_c(m))
                                            : type->mapping.set(m->t, container, key, operand_c(m));
        if (unlikely(!is_stored)) return fail(m);
        consume(m->frame, m->at, CONSUME_ALL);
    }
    m->at++;
}
