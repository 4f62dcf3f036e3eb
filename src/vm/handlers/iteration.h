// `for` loops and unpacking.
//
// A loop's three temporaries hold a range as its next item, how many remain and its step; an exact list or
// tuple with the next index; and anything else as an iterator.
#pragma once

#include "types/dict/slots.h"
#include "types/iterators.h"
#include "types/range.h"
#include "types/sequence.h"
#include "types/set/table.h"
#include "types/text/iterator.h"
#include "vm/handlers/suspension.h"

Step step_for_start, step_for_end, step_unpack;
// `item` is what the iterator's `next` gave.
Instruction *finish_for_next(Thread *t, Frame *frame, Instruction *at, Value item);

OUT_OF_LINE(GET_ITERATOR, step_get_iterator)
OUT_OF_LINE(UNPACK_STARRED, step_unpack_starred)

HANDLER(FOR_START) {
    Value iterable = operand_b(m), *state = register_at(m->frame, m->at->a);
    GUARD(is_exact_list(iterable) || is_exact_tuple(iterable), step_for_start);
    if (m->at->a != m->at->b) state[0] = own_b(m->frame, m->at);
    state[1] = SMALL_INT(0);
    m->at = jump_by(m->at, m->at->c);
}

static ALWAYS_INLINE void repeat_at(Machine *m, Instruction *body) {
    m->at = poll_then(m->t, m->frame, m->at, body);
}

static ALWAYS_INLINE void repeat_with(Machine *m, Value item) {
    store_register(m, m->at->a, item);
    repeat_at(m, jump_by(m->at, m->at->c));
}

static ALWAYS_INLINE void next_in_array(Machine *m, Value *state, const Value *items, size_t length) {
    size_t index = (size_t)small_int_value(state[1]);
    if (unlikely(index >= length)) {
        store(m, &state[0], VALUE_EMPTY);
        m->at++;
        return;
    }
    state[1] += 2;
    repeat_with(m, retain(items[index]));
}

static ALWAYS_INLINE void next_in_iterator(Machine *m, Value iterator, const Type *type) {
    save_position(m);
    Instruction *body = jump_by(m->at, m->at->c);
    if (type->next_pair && body->opcode == OP_UNPACK && body->c == 2 && body->b == m->at->a &&
        (body->flags & CONSUME_B)) {
        Value pair[2];
        int status = type->next_pair(m->t, iterator, pair);
        GUARD(status != 0, step_for_end);
        if (likely(status > 0)) {
            store_register(m, plain_list(body)[0], pair[0]);
            store_register(m, plain_list(body)[1], pair[1]);
            return repeat_at(m, body + 2);
        }
    }
    Value item = likely(type->next) ? type->next(m->t, iterator)
                                    : raise_type_error(m->t, "'%T' object is not iterable", iterator);
    GUARD(item, step_for_end);
    repeat_with(m, item);
}

HANDLER(FOR_NEXT) {
    Value *state = register_at(m->frame, m->at->b), source = state[0];
    if (is_small_int(source)) {
        if (unlikely(state[1] == SMALL_INT(0))) {
            m->at++;
            return;
        }
        state[1] -= 2;
        state[0] = source + state[2] - 1;
        return repeat_with(m, source);
    }
    const Type *type = as_object(source)->type;
    if (type == &list_type) return next_in_array(m, state, list_items(source), list_length(source));
    if (type == &tuple_type) return next_in_array(m, state, tuple_items(source), tuple_length(source));
    if (type == &generator_type && likely(generator_can_resume(m->t, as_generator(source))))
        return resume(m, source, VALUE_NONE, EXIT_FOR);
    if (type == &dict_iterator_types[false][DICT_KEYS] || type == &dict_iterator_types[false][DICT_VALUES]) {
        const DictEntry *entry = dict_iterator_quick_step((DictIterator *)source);
        if (likely(entry))
            return repeat_with(
                m, retain(((DictIterator *)source)->part == DICT_KEYS ? entry->key : entry->value));
    } else if (type == &set_iterator_type) {
        const SetEntry *entry = set_iterator_step((SetIterator *)source);
        if (likely(entry)) return repeat_with(m, retain(entry->key));
    } else if (type == &list_iterator_type) {
        Value item = next_in_sequence(source);
        if (likely(item)) return repeat_with(m, item);
    } else if (type == &str_ascii_iterator_type) {
        TextIterator *each = (TextIterator *)source;
        if (likely(each->text && each->offset < str_size(each->text)))
            return repeat_with(m, str_from_latin1((uint8_t)str_text(each->text)[each->offset++]));
    }
    next_in_iterator(m, source, type);
}

HANDLER(UNPACK) {
    Value source = operand_b(m);
    size_t count = (size_t)m->at->c;
    const int32_t *targets = plain_list(m->at);
    if (count == 2 && likely(iterates_as_array(source) && sequence_length(source) == 2)) {
        Value first = retain(sequence_items(source)[0]), second = retain(sequence_items(source)[1]);
        consume(m->frame, m->at, CONSUME_B);
        store_register(m, targets[0], first);
        store_register(m, targets[1], second);
        m->at += 2;
        return;
    }
    GUARD(is_exact_tuple(source) && tuple_length(source) == count, step_unpack);
    save_position(m);
    own_b(m->frame, m->at);
    for (size_t i = 0; i < count; i++) store_register(m, targets[i], retain(tuple_peek(source, i)));
    release(source);
    m->at += m->at->units;
}
