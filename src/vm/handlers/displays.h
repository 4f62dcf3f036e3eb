// Building tuples, lists, sets, dicts, strings and functions.
#pragma once

#include "vm/generators/generator.h"

typedef Value Builder(Thread *t, const Value *items, size_t count);
Builder set_from_values, dict_from_pairs, join_fields;

OUT_OF_LINE(BUILD_LIST, step_build_list)
OUT_OF_LINE(BUILD_SET, step_build_set)
OUT_OF_LINE(BUILD_DICT, step_build_dict)
OUT_OF_LINE(BUILD_STRING, step_build_string)
OUT_OF_LINE(FORMAT, step_format)
OUT_OF_LINE(LIST_EXTEND, step_list_extend)
OUT_OF_LINE(SET_ADD, step_set_add)
OUT_OF_LINE(SET_UPDATE, step_set_update)
OUT_OF_LINE(DICT_UPDATE, step_dict_update)
OUT_OF_LINE(MAKE_FUNCTION, step_make_function)
OUT_OF_LINE(SET_FUNCTION, step_set_function)

Step step_intrinsic;

// `await` and `match` are the intrinsics that are not rare.
HANDLER(INTRINSIC) {
    Instruction *at = m->at;
    GUARD(at->b == INTRINSIC_AWAITABLE || at->b == INTRINSIC_SEQUENCE_LENGTH, step_intrinsic);
    int32_t entry = plain_list(at)[0];
    Value operand = read_listed(m->frame, entry);
    if (at->b == INTRINSIC_SEQUENCE_LENGTH) {
        GUARD(!(entry & LIST_CONSUME) && (is_exact_tuple(operand) || is_exact_list(operand)), step_intrinsic);
        return produce(m, small_int((int64_t)list_length(operand)), 2);
    }
    GUARD(is_exactly(operand, &coroutine_type) && as_generator(operand)->state == GENERATOR_CREATED,
          step_intrinsic);
    Value coroutine = own_listed(m->frame, entry);
    consume_list(m->frame, plain_list(at) + 1, 1);
    produce(m, coroutine, 2);
}

// Moves an instruction's list of operands into a new tuple.
static ALWAYS_INLINE Value tuple_from_list(Thread *t, Frame *frame, const Instruction *at) {
    size_t count = (size_t)at->c;
    if (unlikely(count == 0)) return EMPTY_TUPLE;
    Tuple *tuple = object_new_raw(t, &tuple_type, POOL_CONTAINERS, sizeof(Tuple) + count * sizeof(Value));
    if (unlikely(!tuple)) return VALUE_ERROR;
    tuple->length = count;
    for (size_t i = 0; i < count; i++) tuple->items[i] = own_listed(frame, plain_list(at)[i]);
    object_track(tuple);
    return as_value(tuple);
}

HANDLER(BUILD_TUPLE) {
    save_position(m);
    Value tuple = tuple_from_list(m->t, m->frame, m->at);
    if (unlikely(!tuple)) return fail(m);
    produce(m, tuple, m->at->units);
}

HANDLER(LIST_APPEND) {
    save_position(m);
    if (unlikely(!list_append_steal(m->t, operand_a(m), own_b(m->frame, m->at)))) return fail(m);
    m->at++;
}

HANDLER(DICT_ADD) {
    save_position(m);
    if (unlikely(!dict_set(m->t, operand_a(m), operand_b(m), operand_c(m)))) return fail(m);
    consume(m->frame, m->at, CONSUME_ALL);
    m->at++;
}
