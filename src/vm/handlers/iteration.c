// Starting and ending loops, and unpacking any iterable.
#include "vm/handlers/iteration.h"

#include "vm/monitoring/monitoring.h"

Instruction *step_get_iterator(Thread *t, Frame *frame, Instruction *at) {
    return finish_with(frame, at, get_iterator(t, read_register(frame, at->b)));
}

static bool is_small_range(Value v) {
    const Range *range = (const Range *)v;
    return is_exactly(v, &range_type) &&
           is_small_int(range->start & range->stop & range->step & range->length);
}

Instruction *step_for_start(Thread *t, Frame *frame, Instruction *at) {
    Value iterable = read_register(frame, at->b), *state = register_at(frame, at->a);
    Value source;
    if (is_small_range(iterable)) {
        source = ((Range *)iterable)->start;
        state[1] = ((Range *)iterable)->length;
        state[2] = ((Range *)iterable)->step;
    } else if ((at->flags & FLAG_IMPLICIT) && is_iterator(iterable)) {
        source = retain(iterable);
        state[1] = SMALL_INT(0);
    } else {
        source = get_iterator(t, iterable);
        if (!source) return SIGNAL(UNWIND);
    }
    consume(frame, at, CONSUME_B);
    replace_steal(&state[0], source);
    return jump_by(at, at->c);
}

Instruction *step_for_end(Thread *t, Frame *frame, Instruction *at) {
    if (unlikely(t->vm->monitoring) && error_matches(t, &stop_iteration_type))
        report_exception(t, EVENT_RAISE, NULL);
    if (error_pending(t) && !error_catch(t, &stop_iteration_type)) return SIGNAL(UNWIND);
    clear(register_at(frame, at->b));
    return at + 1;
}

Instruction *finish_for_next(Thread *t, Frame *frame, Instruction *at, Value item) {
    if (!item) return step_for_end(t, frame, at);
    write_register(frame, at->a, item);
    return poll_then(t, frame, at, jump_by(at, at->c));
}

static void release_all(const Value *items, size_t count) {
    for (size_t i = 0; i < count; i++) release(items[i]);
}

static COLD bool raise_too_many_values(Thread *t, Value source, size_t expected) {
    size_t length = is_exact_dict(source)                             ? dict_length(source)
                    : is_exact_list(source) || is_exact_tuple(source) ? list_length(source)
                                                                      : 0;
    if (length > expected)
        return raise_value_error(t, "too many values to unpack (expected %zu, got %zu)", expected, length);
    return raise_value_error(t, "too many values to unpack (expected %zu)", expected);
}

static Value iterator_for_unpacking(Thread *t, Value source) {
    return is_iterable(source) ? get_iterator(t, source)
                               : raise_type_error(t, "cannot unpack non-iterable %T object", source);
}

// Takes up to `count` owned items, and returns how many there were.
static size_t take_items(Thread *t, Value iterator, Value *items, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Value item = iterator_next(t, iterator);
        if (!item) return i;
        items[i] = item;
    }
    return count;
}

// Gives `count` owned items. On failure `*taken` of them are left for the caller to release.
static bool unpack_exactly(Thread *t, Value source, Value *items, size_t count, size_t *taken) {
    if (iterates_as_array(source) && sequence_length(source) == count) {
        values_copy(items, sequence_items(source), count);
        return true;
    }
    OWNED Value iterator = iterator_for_unpacking(t, source);
    if (!iterator) return false;
    *taken = take_items(t, iterator, items, count);
    if (*taken == count && succeeded(iterator_next(t, iterator)))
        return raise_too_many_values(t, source, count);
    if (error_pending(t)) return false;
    return *taken == count ||
           raise_value_error(t, "not enough values to unpack (expected %zu, got %zu)", count, *taken);
}

Instruction *step_unpack(Thread *t, Frame *frame, Instruction *at) {
    Value items[LONGEST_LIST];
    size_t count = (size_t)at->c, taken = 0;
    if (!unpack_exactly(t, read_register(frame, at->b), items, count, &taken)) {
        release_all(items, taken);
        return SIGNAL(UNWIND);
    }
    consume(frame, at, CONSUME_B);
    for (size_t i = 0; i < count; i++) write_register(frame, plain_list(at)[i], items[i]);
    return at + at->units;
}

static bool unpack_around_list(Thread *t, Value source, Value *targets, size_t before, size_t after) {
    if (iterates_as_array(source) && sequence_length(source) >= before + after) {
        size_t between = sequence_length(source) - before - after;
        if (!(targets[before] = list_from_values(t, sequence_items(source) + before, between))) return false;
        values_copy(targets, sequence_items(source), before);
        values_copy(targets + before + 1, sequence_items(source) + before + between, after);
        return true;
    }
    OWNED Value iterator = iterator_for_unpacking(t, source);
    if (!iterator) return false;
    size_t count = take_items(t, iterator, targets, before);
    if (count == before) {
        Value rest = list_from_iterable(t, iterator);
        targets[before] = rest;
        if (!rest) return false;
        count += list_length(rest);
        if (list_length(rest) >= after) {
            as_list(rest)->length -= after;
            for (size_t i = 0; i < after; i++)
                targets[before + 1 + i] = list_peek(rest, list_length(rest) + i);
            return true;
        }
    }
    return !error_pending(t) &&
           raise_value_error(t, "not enough values to unpack (expected at least %zu, got %zu)",
                             before + after, count);
}

// The targets are dead temporaries, so they take items as they come, and unwinding releases those.
Instruction *step_unpack_starred(Thread *t, Frame *frame, Instruction *at) {
    OWNED Value source = own_b(frame, at);
    Value *targets = register_at(frame, at->a);
    clear(&targets[0]);
    size_t layout = (size_t)at->c, taken = 0;
    bool unpacked = at->flags & FLAG_IMPLICIT
                        ? unpack_exactly(t, source, targets, layout, &taken)
                        : unpack_around_list(t, source, targets, layout & 0xff, layout >> 8);
    return unpacked ? at + 1 : SIGNAL(UNWIND);
}
