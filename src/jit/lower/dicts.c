// Names in dicts. Dicts that are made alike have a name in the same entry, so one comparison finds it.
#include "jit/lower/lower.h"
#include "types/dict/slots.h"

// Each layout that is tried costs the later ones a failed guard.
enum { MOST_LAYOUTS = 3, LAST_HINT = 1 << 16 };

// Where the sample of `dict` has the value of `key`, if that is worth guessing from.
static const Value *sample_entry(Compiler *c, const Term *dict, const Term *key) {
    Value sample = dict->kind == TERM_CONSTANT ? dict->constant : *sample_place(c, dict);
    if (c->attempt >= MOST_LAYOUTS || !is_name_term(key) || dict->kind == TERM_VIRTUAL || !sample ||
        !is_dict(sample))
        return NULL;
    const Value *place = dict_place_of_name(sample, key->constant);
    uint32_t hint = place ? dict_hint_of(sample, place) : UINT32_MAX;
    return hint <= LAST_HINT ? dict_place_hinted(sample, key->constant, hint) : NULL;
}

// As `dict_place_hinted`. It uses REG_B.
static Operand expect_entry(Compiler *c, Term *dict, const Term *key, const Value *seen) {
    uint32_t hint = dict_hint_of(dict->kind == TERM_CONSTANT ? dict->constant : *sample_place(c, dict), seen);
    int64_t entry = (int64_t)(offsetof(DictTable, entries) + hint * sizeof(DictEntry));
    asm_move(c->a, reg(REG_B), FIELD(in_register(c, dict), Dict, table));
    asm_test(c->a, reg(REG_B), reg(REG_B));
    guard(c, IF_EQUAL);
    asm_compare(c->a, FIELD(REG_B, DictTable, used), imm(hint));
    guard(c, IF_BELOW_OR_EQUAL);
    guard_equal(c, word_at(REG_B, entry + (int64_t)offsetof(DictEntry, key)), WORD(key->constant));
    return word_at(REG_B, entry + (int64_t)offsetof(DictEntry, value));
}

Term *load_from_dict(Compiler *c, Term *dict, const Term *key) {
    const Value *seen = sample_entry(c, dict, key);
    return seen ? term_from(c, TERM_BOUND, expect_entry(c, dict, key, seen),
                            c->trusts_heap ? *seen : VALUE_EMPTY)
                : NULL;
}

void store_in_dict(Compiler *c, Term *dict, Term *key, Term *value, bool is_last_use) {
    const Value *seen = sample_entry(c, dict, key);
    guard_unwatched_dict(c, dict);
    if (seen) {
        prepare_to_store(c, value);
        return replace_in_memory(c, expect_entry(c, dict, key, seen), value, is_last_use);
    }
    make_value(c, key);
    make_value(c, value);
    before_freeing(c);
    CALL_C(c, dict_set, THREAD, TERM(dict), TERM(key), TERM(value));
    retry_if_zero(c, sizeof(bool));
    c->trusts_heap = false;
}
