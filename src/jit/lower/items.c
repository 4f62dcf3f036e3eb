// Subscripts, slices and unpacking.
#include "vm/handlers/items.h"

#include "jit/lower/lower.h"
#include "types/dict/slots.h"
#include "types/scalar.h"

static Value plain_index(Compiler *c, Term *key) {
    return key->kind == TERM_CONSTANT ? key->constant : *sample_place(c, key);
}

// Leaves in REG_A the position that `key`, a small int, stands for, and guards that it is within `length`.
static void find_position(Compiler *c, Term *key, Operand length) {
    Assembler *a = c->a;
    if (key->kind == TERM_CONSTANT) {
        asm_move(a, reg(REG_A), imm(small_int_value(key->constant)));
    } else {
        asm_move(a, reg(REG_A), wherever(c, key));
        asm_shift(a, SHIFT_RIGHT_SIGNED, REG_A, imm(1));
    }
    bool is_negative = (int64_t)plain_index(c, key) < 0;
    if (is_negative && key->kind != TERM_CONSTANT) {
        asm_test(a, reg(REG_A), reg(REG_A));
        guard(c, IF_NOT_NEGATIVE);
    }
    if (is_negative) asm_compute(a, DO_ADD, reg(REG_A), length);
    asm_compare(a, reg(REG_A), length);
    (c->attempt < 2 ? guard : guard_hard)(c, IF_ABOVE_OR_EQUAL);
}

// The place of an item of a list or a tuple. It uses both scratch registers.
static Operand item_place(Compiler *c, Term *sequence, Term *key) {
    Reg r = in_register(c, sequence);
    bool is_tuple = known_type(sequence)->flags & TYPE_IS_TUPLE,
         is_fixed = key->kind == TERM_CONSTANT && key->constant <= SMALL_INT(UINT16_MAX);
    int32_t index = is_fixed ? (int32_t)small_int_value(key->constant) : 0;
    if (is_fixed) {
        asm_compare(c->a, FIELD(r, List, length), imm(index));
        guard_hard(c, IF_BELOW_OR_EQUAL);
    } else {
        find_position(c, key, FIELD(r, List, length));
    }
    if (!is_tuple) asm_move(c->a, reg(REG_B), FIELD(r, List, items));
    Reg base = is_tuple ? r : REG_B;
    int32_t start = is_tuple ? offsetof(Tuple, items) : 0;
    if (is_fixed) return word_at(base, start + index * (int64_t)sizeof(Value));
    // Four times the tagged index is four more than the offset, and is there a cycle sooner.
    bool is_direct = key->kind == TERM_INT && key->reg != NO_REG && (int64_t)plain_index(c, key) >= 0;
    return is_direct ? indexed(base, in_register(c, key), 2, start - 4) : indexed(base, REG_A, 3, start);
}

// The items of a list are usually alike, so any will do if the index is not known.
static Value sample_item(Compiler *c, const Term *sequence, Value key) {
    Value sample = *sample_place(c, sequence);
    if (!sample || !is_exactly(sample, known_type(sequence)) || list_length(sample) == 0) return VALUE_EMPTY;
    size_t position;
    if (!key || !is_small_int(key) || !position_within(key, list_length(sample), &position))
        return VALUE_EMPTY;
    if (is_tuple(sample)) return tuple_peek(sample, position);
    return c->trusts_heap ? list_peek(sample, position) : VALUE_EMPTY;
}

Term *load_item(Compiler *c, Term *sequence, Term *key) {
    size_t position;
    if (sequence->kind == TERM_VIRTUAL && key->kind == TERM_CONSTANT &&
        position_within(key->constant, sequence->shape, &position)) {
        return term_at(c, block_start(sequence->block) + (unsigned)position);
    }
    return term_from(c, TERM_BOUND, item_place(c, sequence, key),
                     sample_item(c, sequence, plain_index(c, key)));
}

Term *ascii_character(Compiler *c, Operand byte) {
    Term *character = term_from(c, TERM_TYPED, sized(byte, 1), VALUE_EMPTY);
    asm_multiply(c->a, character->reg, imm(SHARED_CHARACTER_SIZE));
    asm_compute(c->a, DO_ADD, reg(character->reg), WORD(shared_characters));
    give_type(character, &str_type, 0);
    character->owned = 1;  // It is immortal.
    return character;
}

static Term *load_ascii_character(Compiler *c, Term *text, Term *key) {
    Reg r = in_register(c, text);
    asm_test(c->a, FIELD(r, Str, state), imm(STR_ASCII));
    guard(c, IF_EQUAL);
    find_position(c, key, FIELD(r, Str, size));
    return ascii_character(c, indexed(r, REG_A, 0, offsetof(Str, text)));
}

static Operand byte_place(Compiler *c, Term *bytes, Term *key) {
    Reg r = in_register(c, bytes);
    find_position(c, key, FIELD(r, Bytes, size));
    if (known_type(bytes) == &bytes_type) return sized(indexed(r, REG_A, 0, offsetof(Bytes, data)), 1);
    asm_move(c->a, reg(REG_B), FIELD(r, ByteArray, data));
    return sized(indexed(REG_B, REG_A, 0, 0), 1);
}

// The kind of number that an `array.array` holds, which is guarded. SCALAR_NONE if it has no fast path.
static Scalar expect_scalars(Compiler *c, Term *container) {
    const Type *type = known_type(container);
    Value sample = is_static_type(type) && strcmp(type->name, "array.array") == 0 ? sample_of(c, container)
                                                                                  : VALUE_EMPTY;
    Scalar kind = sample && is_exactly(sample, type) ? ((Array *)sample)->kind : SCALAR_NONE;
    if (kind > SCALAR_INT64 && kind != SCALAR_DOUBLE) return SCALAR_NONE;
    guard_equal(c, FIELD(in_register(c, container), Array, kind), imm(kind));
    return kind;
}

static Operand scalar_place(Compiler *c, Term *array, Term *key, Scalar kind) {
    Reg r = in_register(c, array);
    find_position(c, key, FIELD(r, Array, length));
    asm_move(c->a, reg(REG_B), FIELD(r, Array, items));
    return sized(indexed(REG_B, REG_A, (uint8_t)__builtin_ctzl(scalar_size(kind)), 0), scalar_size(kind));
}

static Term *load_scalar(Compiler *c, Term *array, Term *key, Scalar kind) {
    Term *item = term_from(c, kind == SCALAR_DOUBLE ? TERM_DOUBLE : TERM_INT,
                           scalar_place(c, array, key, kind), VALUE_EMPTY);
    if (kind == SCALAR_DOUBLE) return item;
    int64_t unused_bits = 64 - 8 * (int64_t)scalar_size(kind);
    if (unused_bits && scalar_is_signed(kind)) {
        asm_shift(c->a, SHIFT_LEFT, item->reg, imm(unused_bits));
        asm_shift(c->a, SHIFT_RIGHT_SIGNED, item->reg, imm(unused_bits));
    }
    asm_compute(c->a, DO_ADD, reg(item->reg), reg(item->reg));
    if (!unused_bits) guard_specialty(c, IF_OVERFLOW);
    asm_compute(c->a, DO_OR, reg(item->reg), imm(1));
    return item;
}

// An int, without its tag. It is guarded to fit `kind`.
static Reg scalar_bits(Compiler *c, Term *number, Scalar kind) {
    Reg bits = term_from(c, TERM_INT, word_of(c, number), VALUE_EMPTY)->reg;
    asm_shift(c->a, SHIFT_RIGHT_SIGNED, bits, imm(1));
    if (kind == SCALAR_INT64) return bits;
    asm_move(c->a, reg(REG_A), reg(bits));
    if (scalar_is_signed(kind)) asm_compute(c->a, DO_SUBTRACT, reg(REG_A), imm(scalar_min(kind)));
    asm_shift(c->a, SHIFT_RIGHT, REG_A, imm(8 * (int64_t)scalar_size(kind)));
    asm_test(c->a, reg(REG_A), reg(REG_A));
    guard_hard(c, IF_NOT_EQUAL);
    return bits;
}

static bool store_scalar(Compiler *c, Term *array, Term *key, Term *value) {
    Scalar kind = expect_scalars(c, array);
    if (kind == SCALAR_NONE ||
        !(kind == SCALAR_DOUBLE ? expect_number(c, value) != NO_NUMBER : expect_small_int(c, value)))
        return false;
    Reg bits = kind == SCALAR_DOUBLE ? as_double(c, value) : scalar_bits(c, value, kind);
    asm_move(c->a, scalar_place(c, array, key, kind), reg(bits));
    return go_on(c);
}

static Term *load_by_index(Compiler *c, Term *container, Term *key, const Type *type) {
    if (type->mapping.get == list_type.mapping.get || type->mapping.get == tuple_type.mapping.get)
        return load_item(c, container, key);
    if (type == &bytes_type || type == &bytearray_type) return tagged_int(c, byte_place(c, container, key));
    Value sample = *sample_place(c, container);
    bool seems_ascii = sample && is_exact_str(sample) ? str_is_ascii(sample) : c->attempt == 0;
    if (type == &str_type && seems_ascii) return load_ascii_character(c, container, key);
    Scalar kind = expect_scalars(c, container);
    if (kind != SCALAR_NONE) return load_scalar(c, container, key, kind);
    if (c->lacks_sample && !c->is_fresh) return NULL;
    CALL_C(c, type->mapping.get, THREAD, TERM(container), TERM(key));
    return result_or_retry(c, 1);
}

// A dict, or an instance of a subclass that differs at most in what it does about a missing key.
static bool looks_up_as_dict(Compiler *c, const Type *type, Value method) {
    if (!(type->flags & TYPE_IS_DICT)) return false;
    // Every native one finds a key that is there as a dict does.
    const Type *model = method == NAME(__getitem__) && is_static_type(type) ? type : &dict_type;
    return type_lookup(c->t, type, method) == type_lookup(c->t, model, method);
}

bool lower_get_item(Compiler *c) {
    Term *container = term_b(c), *key = term_c(c);
    const Type *type = likely_type(c, container), *key_type = likely_type(c, key);
    if (!type || !type->mapping.get) return false;
    Value method = python_method(c->t, type, NAME(__getitem__));
    if (method)
        return specialize_type(c, container) &&
               call_function(c, CALL_SITE(method_term(c, type, method), container, key), EXIT_STORE, NULL);
    if (looks_up_as_dict(c, type, NAME(__getitem__))) {
        if (!seems_plain_key(c, key) || !specialize_type(c, container)) return false;
        Term *value = load_from_dict(c, container, key);
        if (value) return give_result(c, value);
        CALL_C(c, dict_peek, THREAD, TERM(container), TERM(key));
        return give_result(c, result_or_retry(c, 0));
    }
    bool is_indexed = is_static_type(type) || (type->flags & (TYPE_IS_TUPLE | TYPE_IS_LIST));
    if (!is_indexed || !key_type || !specialize_type(c, container)) return false;
    if (expect_small_int(c, key)) {
        Term *item = load_by_index(c, container, key, type);
        return item && give_result(c, item);
    }
    if (!expect_type(c, key, &slice_type)) return false;
    CALL_C(c, type->mapping.get, THREAD, TERM(container), TERM(key));
    return give_result(c, result_or_retry(c, 1));
}

static bool set_through_slot(Compiler *c, Term *container, Term *key, Term *value) {
    make_value(c, key);
    if (value) make_value(c, value);
    before_freeing(c);
    const Type *type = known_type(container)->flags & TYPE_IS_DICT ? &dict_type : known_type(container);
    CALL_C(c, type->mapping.set, THREAD, TERM(container), TERM(key),
           value ? TERM(value) : PLAIN(imm(VALUE_EMPTY)));
    retry_if_zero(c, sizeof(bool));
    c->trusts_heap = false;
    return go_on(c);
}

static bool is_quiet_dict_change(Compiler *c, Term *container, Term *key, Value method) {
    const Type *type = likely_type(c, container);
    return looks_up_as_dict(c, type, method) && seems_plain_key(c, key) && specialize_type(c, container);
}

bool lower_set_item(Compiler *c) {
    Term *container = term_a(c), *key = term_b(c), *value = term_c(c);
    const Type *type = likely_type(c, container);
    if (!type || !type->mapping.set) return false;
    Value method = python_method(c->t, type, NAME(__setitem__));
    if (method) {
        return specialize_type(c, container) &&
               call_function(c, CALL_SITE(method_term(c, type, method), container, key, value), EXIT_DISCARD,
                             NULL);
    }
    if (type->flags & TYPE_IS_DICT) {
        if (!is_quiet_dict_change(c, container, key, NAME(__setitem__))) return false;
        store_in_dict(c, container, key, value, has_flag(c, CONSUME_C));
        return go_on(c);
    }
    if (type == &list_type && expect_type(c, key, &slice_type)) {
        bool is_array = expect_type(c, value, &list_type) || expect_type(c, value, &tuple_type);
        return is_array && specialize_type(c, container) && set_through_slot(c, container, key, value);
    }
    if (!is_static_type(type) || !likely_type(c, key) || !specialize_type(c, container) ||
        !expect_small_int(c, key))
        return false;
    if (type == &bytearray_type && expect_small_int(c, value)) {
        Reg byte = scalar_bits(c, value, SCALAR_UINT8);
        asm_move(c->a, byte_place(c, container, key), reg(byte));
        return go_on(c);
    }
    if (type != &list_type) {
        return store_scalar(c, container, key, value) ||
               ((!c->lacks_sample || c->is_fresh) && set_through_slot(c, container, key, value));
    }
    prepare_to_store(c, value);
    replace_in_memory(c, item_place(c, container, key), value, has_flag(c, CONSUME_C));
    return go_on(c);
}

bool lower_delete_item(Compiler *c) {
    Term *container = term_a(c), *key = term_b(c);
    return likely_type(c, container) && is_quiet_dict_change(c, container, key, NAME(__delitem__)) &&
           guard_unwatched_dict(c, container) && set_through_slot(c, container, key, NULL);
}

bool lower_get_slice(Compiler *c) {
    Term *container = term_b(c), *bounds[2];
    read_operand_list(c, plain_list(instruction_of(c)), 2, bounds);
    const Type *type = likely_type(c, container);
    bool is_builtin = type == &str_type || type == &list_type || type == &tuple_type || type == &bytes_type ||
                      type == &bytearray_type;
    if (!is_builtin || !specialize_type(c, container)) return false;
    CALL_C(c, get_slice, THREAD, TERM(container), TERM(bounds[0]), TERM(bounds[1]));
    Term *result = result_or_retry(c, 1);
    give_type(result, type, 0);
    return give_result(c, result);
}

bool lower_unpack(Compiler *c) {
    const Instruction *at = instruction_of(c);
    Term *source = term_b(c);
    unsigned count = (unsigned)at->c;
    const Type *type = likely_type(c, source);
    bool is_tuple = type && (type->flags & TYPE_IS_TUPLE) && type->iter == tuple_type.iter;
    // Storing an item may free an object, but nothing runs that could change a list.
    if ((!is_tuple && type != &list_type) || !specialize_type(c, source)) return false;
    if (source->kind == TERM_VIRTUAL && source->shape != count) return false;
    if (source->kind != TERM_VIRTUAL) guard_equal(c, FIELD(in_register(c, source), List, length), imm(count));
    hold(c, source);
    go_on(c);
    for (unsigned i = 0; i < count; i++) {
        c->pinned = 0;
        Term *item = source->kind == TERM_VIRTUAL ? term_at(c, block_start(source->block) + i) : NULL;
        if (!item) {
            Operand place =
                word_at(in_register(c, source), (int64_t)(offsetof(Tuple, items) + i * sizeof(Value)));
            if (!is_tuple) {
                asm_move(c->a, reg(REG_A), FIELD(source->reg, List, items));
                place = word_at(REG_A, i * (int64_t)sizeof(Value));
            }
            item = term_from(c, TERM_BOUND, place, sample_item(c, source, small_int(i)));
        }
        set_slot(c, slot_for(c, plain_list(at)[i]), item);
    }
    return true;
}
