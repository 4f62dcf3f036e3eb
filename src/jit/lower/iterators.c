// The next item of an iterator, for a `for` loop. Most lend it, with no call.
#include "types/iterators.h"

#include "jit/lower/lower.h"
#include "types/dict/slots.h"
#include "types/range.h"
#include "types/sequence.h"
#include "types/text/iterator.h"
#include "vm/interpreter.h"

_Static_assert(offsetof(ArrayIterator, sequence) == offsetof(TextIterator, text) &&
                   offsetof(ArrayIterator, index) == offsetof(TextIterator, offset),
               "one path serves both");

static bool is_stepped_in_line(const Type *type) {
    return type == &range_iterator_type || type == &list_iterator_type ||
           type == &list_reverse_iterator_type || type == &tuple_iterator_type ||
           type == &str_ascii_iterator_type;
}

static bool peek_dict_entry(Value iterator, Value *pair) {
    DictIterator *self = (DictIterator *)iterator;
    if (!self->dict || dict_length(self->dict) != self->length || !self->remaining) return false;
    const DictEntry *entry = dict_entry_after(self->dict, &self->position);
    if (!entry) return false;
    self->remaining--;
    pair[0] = entry->key;
    pair[1] = entry->value;
    return true;
}

static Term *lent_item(Compiler *c, unsigned index) {
    return hold(
        c, term_from(c, TERM_BOUND, word_at(REG_NATIVE_STACK, index * (int64_t)sizeof(Value)), VALUE_EMPTY));
}

// At the end, the next attempt calls the slot.
static void peek_in_dict(Compiler *c, Term *iterator) {
    check_for_poll(c);
    CALL_C(c, peek_dict_entry, TERM(iterator), OUTGOING);
    asm_test(c->a, sized(reg(REG_A), sizeof(bool)), reg(REG_A));
    guard_specialty(c, IF_EQUAL);
}

// Guards that an iterator over a range, a list, a tuple or ASCII text has an item, and lends it. It does not
// move yet.
static Term *peek_in_line(Compiler *c, Reg iterator, const Type *type, Value sample) {
    Assembler *a = c->a;
    if (type == &range_iterator_type) {
        asm_compare(a, FIELD(iterator, RangeIterator, remaining), imm(0));
        guard_specialty(c, IF_LESS_OR_EQUAL);
        return tagged_int(c, FIELD(iterator, RangeIterator, next));
    }
    asm_move(a, reg(REG_B), FIELD(iterator, ArrayIterator, sequence));
    asm_test(a, reg(REG_B), reg(REG_B));
    guard_specialty(c, IF_EQUAL);
    asm_move(a, reg(REG_A), FIELD(iterator, ArrayIterator, index));
    asm_compare(a, reg(REG_A), FIELD(REG_B, List, length));
    guard_specialty(c, IF_ABOVE_OR_EQUAL);
    if (type == &str_ascii_iterator_type)
        return ascii_character(c, indexed(REG_B, REG_A, 0, offsetof(Str, text)));
    bool is_of_list = type != &tuple_iterator_type;
    if (is_of_list) asm_move(a, reg(REG_B), FIELD(REG_B, List, items));
    const ArrayIterator *seen = (ArrayIterator *)sample;
    bool has_sample = c->trusts_heap && sample && is_exactly(sample, type) && seen->sequence &&
                      seen->index < list_length(seen->sequence);
    return term_from(c, TERM_BOUND, indexed(REG_B, REG_A, 3, is_of_list ? 0 : offsetof(Tuple, items)),
                     has_sample ? sequence_items(seen->sequence)[seen->index] : VALUE_EMPTY);
}

static void advance(Compiler *c, Reg iterator, const Type *type) {
    if (type != &range_iterator_type)
        return asm_add(c->a, FIELD(iterator, ArrayIterator, index),
                       type == &list_reverse_iterator_type ? -1 : 1);
    asm_add(c->a, FIELD(iterator, RangeIterator, remaining), -1);
    asm_move(c->a, reg(REG_A), FIELD(iterator, RangeIterator, step));
    asm_compute(c->a, DO_ADD, FIELD(iterator, RangeIterator, next), reg(REG_A));
}

static Term *step_iterator(Compiler *c, Term *iterator, const Type *type) {
    check_for_poll(c);
    Reg r = in_register(c, iterator);
    Term *item = peek_in_line(c, r, type, *sample_place(c, iterator));
    advance(c, r, type);
    return item;
}

// Loads the iterator at `place`, and guards that it is of the same type as `sample`.
static Reg expect_inner(Compiler *c, Operand place, Value sample) {
    Reg r = term_from(c, TERM_OBJECT, place, VALUE_EMPTY)->reg;
    guard_equal(c, FIELD(r, Object, type), WORD(type_of(sample)));
    return r;
}

static bool step_enumerate(Compiler *c, Reg adapter, const Adapter *sample, Term **items) {
    if (!is_stepped_in_line(type_of(sample->source))) return false;
    Reg inner = expect_inner(c, FIELD(adapter, Adapter, source), sample->source);
    items[0] = term_from(c, TERM_INT, FIELD(adapter, Adapter, operand), VALUE_EMPTY);
    items[1] = peek_in_line(c, inner, type_of(sample->source), sample->source);
    asm_test(c->a, reg(items[0]->reg), imm(1));
    guard_specialty(c, IF_EQUAL);
    asm_move(c->a, reg(REG_A), reg(items[0]->reg));
    asm_add(c->a, reg(REG_A), 2);
    guard_specialty(c, IF_OVERFLOW);
    asm_move(c->a, FIELD(adapter, Adapter, operand), reg(REG_A));
    advance(c, inner, type_of(sample->source));
    return true;
}

enum { MOST_ZIPPED = 3 };

static bool step_zip(Compiler *c, Reg adapter, const Adapter *sample, Term **items) {
    size_t count = tuple_length(sample->source);
    const Value *seen = tuple_items(sample->source);
    for (size_t i = 0; i < count; i++) {
        if (count > MOST_ZIPPED || !is_stepped_in_line(type_of(seen[i]))) return false;
    }
    Reg sources = term_from(c, TERM_OBJECT, FIELD(adapter, Adapter, source), VALUE_EMPTY)->reg,
        inner[MOST_ZIPPED];
    guard_equal(c, FIELD(sources, Tuple, length), WORD(count));
    for (size_t i = 0; i < count; i++) {
        inner[i] =
            expect_inner(c, word_at(sources, (int64_t)(offsetof(Tuple, items) + i * sizeof(Value))), seen[i]);
        for (size_t earlier = 0; earlier < i; earlier++) {
            asm_compare(c->a, reg(inner[earlier]), reg(inner[i]));
            guard_specialty(c, IF_EQUAL);
        }
        items[i] = peek_in_line(c, inner[i], type_of(seen[i]), seen[i]);
    }
    for (size_t i = 0; i < count; i++) advance(c, inner[i], type_of(seen[i]));
    return count > 0;
}

// The next tuple of an `enumerate` or a `zip` that draws from arrays.
static Term *step_adapter(Compiler *c, Term *iterator, const Type *type) {
    Value sample = sample_of(c, iterator);
    if (!sample || !is_exactly(sample, type)) return NULL;
    const Adapter *seen = (Adapter *)sample;
    // Making room for the tuple may fail, so it comes before the iterators move.
    Term *tuple = hold(c, new_virtual(c, &tuple_type, 0, 0)), *items[MOST_ZIPPED];
    check_for_poll(c);
    c->pinned = 0;
    if (!(type == &zip_type ? step_zip : step_enumerate)(c, in_register(c, iterator), seen, items))
        return NULL;
    tuple->shape = type == &zip_type ? (uint32_t)tuple_length(seen->source) : 2;
    for (unsigned i = 0; i < tuple->shape; i++) set_slot(c, block_start(tuple->block) + i, items[i]);
    return tuple;
}

static bool is_dict_iterator(const Type *type, DictPart part) {
    return type == &dict_iterator_types[false][part];
}

static Term *peek_next(Compiler *c, Term *iterator, const Type *type) {
    if (is_stepped_in_line(type)) return step_iterator(c, iterator, type);

    if (is_dict_iterator(type, DICT_KEYS) || is_dict_iterator(type, DICT_VALUES)) {
        peek_in_dict(c, iterator);
        return lent_item(c, is_dict_iterator(type, DICT_VALUES));
    }
    if (type == &enumerate_type || type == &zip_type) return step_adapter(c, iterator, type);
    if (!is_dict_iterator(type, DICT_ITEMS)) return NULL;
    // Making room for the pair may fail, so it comes before the iterator moves.
    Term *pair = hold(c, new_virtual(c, &tuple_type, 0, 0));
    peek_in_dict(c, iterator);
    pair->shape = 2;
    for (unsigned i = 0; i < 2; i++) set_slot(c, block_start(pair->block) + i, lent_item(c, i));
    return pair;
}

// These only read a container, and never raise StopIteration.
static bool has_quiet_next(const Type *type) {
    static const char *const others[] = {"set_iterator", "collections._deque_iterator"};
    for (size_t i = 0; is_static_type(type) && i < COUNT_OF(others); i++) {
        if (strcmp(type->name, others[i]) == 0) return true;
    }
    return is_stepped_in_line(type) || type == &str_iterator_type || is_dict_iterator(type, DICT_KEYS) ||
           is_dict_iterator(type, DICT_VALUES) || is_dict_iterator(type, DICT_ITEMS);
}

static bool call_next_quietly(Compiler *c, Term *iterator, const Type *type) {
    check_for_poll(c);
    before_freeing(c);
    CALL_C(c, type->next, THREAD, TERM(iterator));
    asm_test(c->a, reg(REG_A), reg(REG_A));
    CodeOffset has_item = asm_skip(c->a, IF_NOT_EQUAL);
    asm_compare(c->a, FIELD(REG_THREAD, Thread, exception), imm(VALUE_EMPTY));
    leave_if(c, IF_NOT_EQUAL, STUB_RAISE);
    leave_if(c, ALWAYS, STUB_ITERATOR_END);
    asm_end_skip(c->a, has_item);
    Term *item = term_from(c, TERM_BOUND, reg(REG_A), VALUE_EMPTY);
    item->owned = 1;
    repeat_loop(c, item);
    return true;
}

static bool call_next_slot(Compiler *c, Term *iterator, const Type *type) {
    if (has_quiet_next(type)) return call_next_quietly(c, iterator, type);
    check_for_poll(c);
    sync_frames(c);
    set_quiet(c, false);
    CALL_C(c, type->next, THREAD, TERM(iterator));
    set_quiet(c, true);
    forget_what_may_change(c);
    repeat_loop(c, result_or_finish(c, true));
    return true;
}

bool next_in_any_iterator(Compiler *c, Term *iterator, const Type *type) {
    SpecialCall call = special_call(c->t, type, DUNDER_next, EXIT_NEXT);
    if (call.function) {
        check_for_poll(c);
        return enter_special_method(c, call, iterator, NULL);
    }
    Term *item = c->attempt < MOST_ATTEMPTS ? peek_next(c, iterator, type) : NULL;
    if (!item) return (!c->lacks_sample || c->is_fresh) && call_next_slot(c, iterator, type);
    repeat_loop(c, item);
    return true;
}
