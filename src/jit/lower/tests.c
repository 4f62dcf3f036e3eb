// Truth, comparison and jumps. Each test works out a Condition, and `conclude` makes a jump or a bool of it.
#include "jit/lower/lower.h"
#include "vm/handlers/exceptions.h"

bool lower_jump(Compiler *c) {
    level_of(c)->at = jump_by(instruction_of(c), instruction_of(c)->a);
    return true;
}

bool lower_loop(Compiler *c) {
    check_for_poll(c);
    count_step(c);
    return lower_jump(c);
}

static Condition certainly(bool truth) { return truth ? ALWAYS : NEVER_TAKEN; }

Term *bool_term(Compiler *c, Condition condition) {
    if (condition >= ALWAYS) return constant_term(c, bool_from(condition == ALWAYS));
    Term *term = term_from(c, TERM_BOOL, WORD(VALUE_FALSE), VALUE_EMPTY);
    asm_move(c->a, reg(REG_A), WORD(VALUE_TRUE));
    asm_move_if(c->a, condition, term->reg, REG_A);
    return term;
}

static Condition is_true_term(Compiler *c, Term *truth) {
    if (truth->kind == TERM_CONSTANT) return certainly(truth->constant == VALUE_TRUE);
    asm_compare(c->a, reg(in_register(c, truth)), WORD(VALUE_TRUE));
    return IF_EQUAL;
}

// Releasing an operand would spoil the condition.
static bool consuming_may_release(Compiler *c) {
    for (RegisterSet consumed = effects_of(instruction_of(c)).consumed; consumed;) {
        const Term *term = term_at(c, first_register(level_of(c)) + take_register(&consumed));
        if (term && (term->kind == TERM_VIRTUAL || (term->owned && is_counted(term)))) return true;
    }
    return false;
}

static bool conclude(Compiler *c, Condition condition) {
    Instruction *at = instruction_of(c);
    if (at->flags & FLAG_NEGATE) condition = opposite(condition);
    if (opcode_info[at->opcode].a != OPERAND_J) return give_result(c, bool_term(c, condition));
    Term *truth = consuming_may_release(c) ? hold(c, bool_term(c, condition)) : NULL;
    consume_operands(c, level_of(c));
    if (truth) condition = is_true_term(c, truth);
    drop_held(c);
    branch(c, condition, jump_by(at, at->a), at + 1);
    return true;
}

bool conclude_with(Compiler *c, Term *result) {
    Condition condition;
    if (known_type(hold(c, result)) == &bool_type) {
        condition = is_true_term(c, result);
    } else {
        Reg r = in_register(c, result);
        result->kind = TERM_BOOL;  // Or else a length, which is not counted either.
        asm_compare(c->a, reg(r), imm(SMALL_INT(0)));
        CodeOffset is_zero = asm_skip(c->a, IF_EQUAL);
        asm_compare(c->a, reg(r), WORD(VALUE_FALSE));
        asm_end_skip(c->a, is_zero);
        condition = IF_NOT_EQUAL;
    }
    return conclude(c, instruction_of(c)->opcode == OP_NOT ? opposite(condition) : condition);
}

static Condition is_not_zero(Compiler *c, Operand number) {
    asm_compare(c->a, number, imm(0));
    return IF_NOT_EQUAL;
}

Condition status_or_retry(Compiler *c) {
    asm_compare(c->a, sized(reg(REG_A), sizeof(int)), imm(0));
    leave_if(c, IF_LESS, STUB_RETRY);
    return IF_NOT_EQUAL;
}

// ---- Truth

static Condition truth_by_type(Compiler *c, Term *term, const Type *type) {
    if (term->kind == TERM_VIRTUAL && is_static_type(type)) return certainly(term->shape > 0);
    if (type == &bool_type) return is_true_term(c, term);
    if (type == &none_type) return NEVER_TAKEN;
    if (is_small_int_term(term)) {
        if (term->kind == TERM_CONSTANT) return certainly(term->constant != SMALL_INT(0));
        asm_compare(c->a, reg(in_register(c, term)), imm(SMALL_INT(0)));
        return IF_NOT_EQUAL;
    }
    if (type == &list_type || type == &tuple_type || type == &str_type)
        return is_not_zero(c, FIELD(in_register(c, term), List, length));
    if (type == &dict_type) return is_not_zero(c, FIELD(in_register(c, term), Dict, length));
    if (!type->number.truth && !type->sequence.length) return ALWAYS;
    CALL_C(c, is_true_slowly, THREAD, TERM(term));
    return status_or_retry(c);
}

static bool has_native_truth(const Type *type) {
    return type->number.truth ? type->number.truth != class_slots.number.truth
                              : type->sequence.length != class_slots.sequence.length;
}

static int truth_of_anything(Thread *t, Value v) { return is_true(t, v); }

bool lower_truth(Compiler *c) {
    Term *term = term_b(c);
    const Type *type = likely_type(c, term);
    if (type && enter_special_method(c, truth_call(c->t, type), term, NULL)) return true;
    Condition condition;
    if (type && (is_static_type(type) || has_native_truth(type)) && specialize_type(c, term)) {
        condition = truth_by_type(c, term, type);
    } else if (c->attempt == MOST_ATTEMPTS) {
        CALL_C(c, truth_of_anything, THREAD, TERM(term));
        condition = status_or_retry(c);
    } else {
        return false;
    }
    return conclude(c, instruction_of(c)->opcode == OP_NOT ? opposite(condition) : condition);
}

// ---- Identity

static Condition are_identical(Compiler *c, Term *left, Term *right) {
    if (left == right) return ALWAYS;
    if (left->kind == TERM_CONSTANT && right->kind == TERM_CONSTANT)
        return certainly(left->constant == right->constant);
    if (left->kind == TERM_VIRTUAL || right->kind == TERM_VIRTUAL) return NEVER_TAKEN;
    if (known_type(left) && known_type(right) && known_type(left) != known_type(right)) return NEVER_TAKEN;
    make_value(c, left);
    Operand other = word_of(c, right);
    asm_compare(c->a, reg(in_register(c, left)), other);
    return IF_EQUAL;
}

bool lower_is_none(Compiler *c) {
    return conclude(c, are_identical(c, term_b(c), constant_term(c, VALUE_NONE)));
}
bool lower_is(Compiler *c) { return conclude(c, are_identical(c, term_b(c), term_c(c))); }

// ---- Comparison

// An int is compared with a float as a double only if that changes nothing.
static Reg as_exact_double(Compiler *c, Term *number) {
    bool is_short = number->kind == TERM_CONSTANT && (int64_t)number->constant == (int32_t)number->constant;
    if (is_small_int_term(number) && !is_short) {
        asm_move(c->a, reg(REG_A), word_of(c, number));
        asm_shift(c->a, SHIFT_RIGHT_SIGNED, REG_A, imm(54));
        asm_add(c->a, reg(REG_A), 1);
        asm_compare(c->a, reg(REG_A), imm(1));
        guard_hard(c, IF_ABOVE);
    }
    return as_double(c, number);
}

Condition compare_numbers(Compiler *c, Term *left, Term *right, Comparison op) {
    static const Condition of_ints[] = {IF_LESS,      IF_LESS_OR_EQUAL, IF_EQUAL,
                                        IF_NOT_EQUAL, IF_GREATER,       IF_GREATER_OR_EQUAL};
    static const Condition of_floats[] = {IF_ABOVE,     IF_ABOVE_OR_EQUAL, IF_EQUAL,
                                          IF_NOT_EQUAL, IF_ABOVE,          IF_ABOVE_OR_EQUAL};
    if (is_small_int_term(left) && is_small_int_term(right)) {
        if (left->kind == TERM_CONSTANT && right->kind == TERM_CONSTANT) {
            int64_t x = (int64_t)left->constant, y = (int64_t)right->constant;
            return certainly(order_satisfies((x > y) - (x < y), op));
        }
        Operand other = word_of(c, right);
        asm_compare(c->a, reg(in_register(c, left)), other);
        return of_ints[op];
    }
    Reg x = as_exact_double(c, left), y = as_exact_double(c, right);
    asm_compare_floats(c->a, op < COMPARE_EQ ? y : x, op < COMPARE_EQ ? x : y);
    if (op == COMPARE_EQ || op == COMPARE_NE) guard_hard(c, IF_UNORDERED);
    return of_floats[op];
}

static bool have_same_text(Thread *t, const Value *pair) { return str_equals(pair[0], pair[1]); }

// Most strs that are equal are the same object, and most others differ in their size or their first byte.
static Condition compare_texts(Compiler *c, Term *text, Term *other) {
    Assembler *a = c->a;
    Reg left = in_register(c, text), right = in_register(c, other);
    asm_compare(a, reg(left), reg(right));
    CodeOffset are_same = asm_skip(a, IF_EQUAL);
    asm_move(a, reg(REG_A), FIELD(left, Str, size));
    asm_compare(a, reg(REG_A), FIELD(right, Str, size));
    CodeOffset sizes_differ = asm_skip(a, IF_NOT_EQUAL);
    asm_move(a, reg(REG_A), sized(word_at(left, offsetof(Str, text)), 1));
    asm_compare(a, sized(word_at(right, offsetof(Str, text)), 1), reg(REG_A));
    CodeOffset start_alike = asm_jump(a, IF_EQUAL), back = asm_here(a);
    asm_end_skip(a, are_same);
    asm_end_skip(a, sizes_differ);

    Section section = asm_section(a, SECTION_COLD);
    asm_land(a, start_alike);
    pass_array(c, (Term *[]){text, other}, 2);
    asm_move(a, reg(REG_B), reg(REG_NATIVE_STACK));
    call_preserving(c, have_same_text);
    asm_compare(a, sized(reg(REG_A), sizeof(bool)), imm(true));
    asm_jump_to(a, ALWAYS, back);
    asm_section(a, section);
    return IF_EQUAL;
}

// A short constant is compared a word at a time: its size, then its text.
static Condition texts_are_equal(Compiler *c, Term *text, Term *other) {
    Assembler *a = c->a;
    if (text->kind == TERM_CONSTANT && other->kind != TERM_CONSTANT) return texts_are_equal(c, other, text);
    if (other->kind != TERM_CONSTANT || str_size(other->constant) > 2 * sizeof(uint64_t))
        return compare_texts(c, text, other);
    Span wanted = str_span(other->constant);
    Reg r = in_register(c, text);
    asm_compare(a, FIELD(r, Str, size), WORD(wanted.size));
    CodeOffset differences[sizeof(uint64_t)];
    size_t count = 0;
    for (size_t done = 0, step; done < wanted.size; done += step) {
        differences[count++] = asm_skip(a, IF_NOT_EQUAL);
        step = (size_t)1 << (63 - __builtin_clzll(MIN(wanted.size - done, sizeof(uint64_t))));
        Operand part = imm(0);
        memcpy(&part.value, wanted.data + done, step);
        asm_compare(a, sized(word_at(r, (int64_t)(offsetof(Str, text) + done)), step), part);
    }
    while (count) asm_end_skip(a, differences[--count]);
    return IF_EQUAL;
}

static bool compares_by_identity(const Type *type) {
    return !type->compare || type->compare == object_type.compare;
}

static bool is_equality_of_others(Compiler *c, Term *left, Term *right, Condition *condition) {
    const Type *first = likely_type(c, left), *second = likely_type(c, right);
    bool are_texts = first == &str_type && second == &str_type;
    bool is_none_with_builtin = second == &none_type && (first == &str_type || first == &int_type);
    if (!are_texts && !is_none_with_builtin && !(compares_by_identity(first) && compares_by_identity(second)))
        return false;
    if (!specialize_type(c, left) || !specialize_type(c, right)) return false;
    *condition = are_texts ? texts_are_equal(c, left, right) : are_identical(c, left, right);
    return true;
}

static bool is_character(const Term *term) {
    return term->kind == TERM_CONSTANT && is_exact_str(term->constant) && str_size(term->constant) == 1;
}

// `"a" <= letter`, as an order of ints.
static Term *character_code(Compiler *c, Term *text) {
    if (is_character(text)) return constant_term(c, small_int(str_text(text->constant)[0]));
    specialize_type(c, text);
    Reg r = in_register(c, text);
    asm_compare(c->a, FIELD(r, Str, size), imm(1));
    guard_specialty(c, IF_NOT_EQUAL);
    return tagged_int(c, sized(word_at(r, offsetof(Str, text)), 1));
}

// The items of a tuple that is constant or virtual, if it is short and they are all small ints.
static bool expect_int_items(Compiler *c, Term *tuple, Term **items, size_t *count) {
    enum { MOST_ITEMS = 3 };  // Two tuples of them fit in registers.
    bool is_virtual = tuple->kind == TERM_VIRTUAL;
    if (known_type(tuple) != &tuple_type || (!is_virtual && tuple->kind != TERM_CONSTANT)) return false;
    *count = is_virtual ? tuple->shape : tuple_length(tuple->constant);
    if (*count > (is_virtual ? MOST_ITEMS : BLOCK_WORDS)) return false;
    for (unsigned i = 0; i < *count; i++) {
        items[i] = is_virtual ? term_at(c, block_start(tuple->block) + i)
                              : constant_term(c, tuple_peek(tuple->constant, i));
        if (!expect_small_int(c, items[i])) return false;
    }
    return *count > 0;
}

// Compares pair after pair, for as long as `goes_on` holds. Gives IF_EQUAL if the last of those was equal.
static Condition compare_pairs(Compiler *c, Term *const *left, Term *const *right, size_t count,
                               Condition goes_on) {
    Operand operands[BLOCK_WORDS][2];
    CodeOffset decided[BLOCK_WORDS];
    for (size_t i = 0; i < count; i++) {
        operands[i][0] = reg(in_register(c, left[i]));
        operands[i][1] = word_of(c, right[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (i > 0) decided[i] = asm_skip(c->a, opposite(goes_on));
        asm_compare(c->a, operands[i][0], operands[i][1]);
    }
    for (size_t i = 1; i < count; i++) asm_end_skip(c->a, decided[i]);
    return IF_EQUAL;
}

static bool is_equality_of_tuples(Compiler *c, Term *left, Term *right, Condition *condition) {
    Term *first[BLOCK_WORDS], *second[BLOCK_WORDS];
    size_t count = 0, other_count = 0;
    if (left->kind != TERM_VIRTUAL || !expect_int_items(c, left, first, &count) ||
        !expect_int_items(c, right, second, &other_count) || count != other_count)
        return false;
    *condition = compare_pairs(c, first, second, count, IF_EQUAL);
    return true;
}

bool lower_comparison(Compiler *c) {
    unsigned opcode = instruction_of(c)->opcode;
    bool jumps = opcode >= OP_JUMP_IF_LT;
    Comparison op = (Comparison)(opcode - (jumps ? OP_JUMP_IF_LT : OP_LT));
    Term *left = term_b(c), *right = term_c(c);
    const Type *first = likely_type(c, left), *second = likely_type(c, right);
    if (first && second) {
        if (enter_special_method(c, comparison_call(c->t, op, jumps, first, second), left, right))
            return true;
        if (expect_number(c, left) && expect_number(c, right))
            return conclude(c, compare_numbers(c, left, right, op));
        Condition are_equal;
        if (op == COMPARE_EQ || op == COMPARE_NE) {
            if (is_equality_of_others(c, left, right, &are_equal) ||
                is_equality_of_tuples(c, left, right, &are_equal))
                return conclude(c, op == COMPARE_EQ ? are_equal : opposite(are_equal));
        } else if (first == &str_type && second == &str_type && (is_character(left) || is_character(right)) &&
                   c->attempt < MOST_ATTEMPTS) {
            Term *code = character_code(c, left);
            return conclude(c, compare_numbers(c, code, character_code(c, right), op));
        }
    }
    if (c->attempt < MOST_ATTEMPTS && (!is_plain_type(first) || !is_plain_type(second))) return false;
    CALL_C(c, jumps ? (const void *)compare_truth : (const void *)compare, THREAD, TERM(left), TERM(right),
           PLAIN(imm(op)));
    return jumps ? conclude(c, status_or_retry(c)) : give_result(c, result_or_retry(c, 1));
}

bool lower_in(Compiler *c) {
    Term *item = term_b(c), *container = term_c(c);
    const Type *type = likely_type(c, container);
    SpecialCall call = type ? special_call(c->t, type, DUNDER_contains, EXIT_TEST) : (SpecialCall){0};
    if (call.function) {
        return specialize_type(c, container) &&
               call_function(c, CALL_SITE(method_term(c, type, call.function), container, item), EXIT_TEST,
                             constant_term(c, small_int(call.dunder)));
    }
    if (!type || !type->sequence.contains || !seems_plain_key(c, item)) return false;
    Term *items[BLOCK_WORDS], *copies[BLOCK_WORDS];
    size_t count = 0;
    if (container->kind == TERM_CONSTANT && expect_int_items(c, container, items, &count) &&
        expect_small_int(c, item)) {
        for (size_t i = 0; i < count; i++) copies[i] = item;
        return conclude(c, compare_pairs(c, copies, items, count, IF_NOT_EQUAL));
    }
    const uint32_t searchable =
        TYPE_IS_DICT | TYPE_IS_SET | TYPE_IS_LIST | TYPE_IS_TUPLE | TYPE_IS_STR | TYPE_IS_BYTES;
    const Type *native = type;
    while (!is_static_type(native)) native = native->base;
    if (!(type->flags & searchable) || type->sequence.contains != native->sequence.contains ||
        !specialize_type(c, container))
        return false;
    CALL_C(c, type->sequence.contains, THREAD, TERM(container), TERM(item));
    return conclude(c, status_or_retry(c));
}

bool lower_is_caught(Compiler *c) {
    CALL_C(c, exception_is_caught, THREAD, TERM(term_b(c)), TERM(term_c(c)));
    return conclude(c, status_or_retry(c));
}
