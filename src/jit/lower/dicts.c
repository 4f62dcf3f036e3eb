// Names in dicts. Dicts that are made alike have a name in the same entry, so one comparison finds it.
#include "jit/lower/lower.h"
#include "types/dict/slots.h"

// Each layout that is tried costs the later ones a failed guard.
enum { MOST_LAYOUTS = 3, LAST_HINT = 1 << 16 };

static Value sample_dict(Compiler *c, const Term *dict) {
    Value sample = dict->kind == TERM_CONSTANT ? dict->constant : *sample_place(c, dict);
    return c->attempt < MOST_ATTEMPTS && dict->kind != TERM_VIRTUAL && sample && is_dict(sample)
               ? sample
               : VALUE_EMPTY;
}

// Which entry of the sample has `name` itself as its key; -1 if none does.
static int32_t find_hint(Value sample, Value name) {
    const Value *place = sample ? dict_place_of_name(sample, name) : NULL;
    uint32_t hint = place ? dict_hint_of(sample, place) : UINT32_MAX;
    return hint <= LAST_HINT && dict_place_hinted(sample, name, hint) ? (int32_t)hint : -1;
}

static bool is_worth_guessing(Compiler *c, const Term *key) {
    return c->attempt < MOST_LAYOUTS && is_name_term(key);
}

static Operand entry_part(int32_t hint, size_t offset) {
    return word_at(REG_B,
                   (int64_t)(offsetof(DictTable, entries) + (size_t)hint * sizeof(DictEntry) + offset));
}

int32_t expect_entry(Compiler *c, Term *dict, Value name) {
    int32_t hint = find_hint(sample_dict(c, dict), name);
    if (hint < 0) return hint;
    asm_move(c->a, reg(REG_B), FIELD(in_register(c, dict), Dict, table));
    asm_test(c->a, reg(REG_B), reg(REG_B));
    guard(c, IF_EQUAL);
    asm_compare(c->a, FIELD(REG_B, DictTable, used), imm(hint));
    guard(c, IF_BELOW_OR_EQUAL);
    guard_equal(c, entry_part(hint, offsetof(DictEntry, key)), WORD(name));
    return hint;
}

Term *entry_value(Compiler *c, int32_t hint, Value sample) {
    const DictTable *seen = sample && c->trusts_heap ? as_dict(sample)->table : NULL;
    return term_from(c, TERM_BOUND, entry_part(hint, offsetof(DictEntry, value)),
                     seen && (uint32_t)hint < seen->used ? seen->entries[hint].value : VALUE_EMPTY);
}

Term *load_from_dict(Compiler *c, Term *dict, const Term *key) {
    int32_t hint = is_worth_guessing(c, key) ? expect_entry(c, dict, key->constant) : -1;
    return hint < 0 ? NULL : entry_value(c, hint, sample_dict(c, dict));
}

static Value keep_with_code_steal(Compiler *c, Value value) {
    Value *kept = &c->generation->kept;
    if (!*kept) *kept = list_new(c->t);
    OWNED Value owned = value;
    return value && *kept && list_append(c->t, *kept, value) ? value : VALUE_ERROR;
}

bool spread_dict(Compiler *c, Term *dict, CallSite *call) {
    enum { MOST_HELD = 5 };
    if (!expect_type(c, dict, &dict_type)) return false;
    if (dict->kind == TERM_VIRTUAL) return true;
    Value sample = sample_of(c, dict);
    if (!sample || !is_exact_dict(sample) || c->held_count + dict_length(sample) > MOST_HELD) return false;
    size_t count = dict_length(sample);
    for (DictCursor at = {0}; dict_next(sample, &at);) {
        if (!is_exact_str(at.key) || !str_is_interned(at.key)) return false;
    }
    guard_equal(c, FIELD(in_register(c, dict), Dict, length), WORD(count));
    // The guards know the names by their addresses, which others must not come to have.
    if (count && !(call->names = keep_with_code_steal(c, tuple_from_iterable(c->t, sample)))) return false;
    DictCursor at = {0};
    for (size_t i = 0; dict_next(sample, &at); i++) {
        c->pinned = 0;
        int32_t hint = expect_entry(c, dict, at.key);
        if (hint < 0) return false;
        call->args[call->count + i] = hold(c, entry_value(c, hint, sample));
    }
    return true;
}

void store_in_dict(Compiler *c, Term *dict, Term *key, Term *value, bool is_last_use) {
    guard_unwatched_dict(c, dict);
    if (is_worth_guessing(c, key) && find_hint(sample_dict(c, dict), key->constant) >= 0) {
        prepare_to_store(c, value);
        Operand place = entry_part(expect_entry(c, dict, key->constant), offsetof(DictEntry, value));
        return replace_in_memory(c, place, value, is_last_use);
    }
    make_value(c, key);
    make_value(c, value);
    before_freeing(c);
    CALL_C(c, dict_set, THREAD, TERM(dict), TERM(key), TERM(value));
    retry_if_zero(c, sizeof(bool));
    c->trusts_heap = false;
}
