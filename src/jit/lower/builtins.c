// The built-in functions and methods that the JIT knows. The commonest are done in line. The others
// that are listed here are called quietly: they look at no frame, and have changed nothing if they fail.
#include <math.h>

#include "jit/lower/lower.h"
#include "model/subtypes.h"
#include "types/dict/slots.h"
#include "types/range.h"
#include "types/set/table.h"
#include "vm/import/native_modules.h"

typedef struct Builtin Builtin;
typedef struct Use {
    const Builtin *builtin;
    Term *self;
    Term *const *args;
    size_t count;
} Use;

// A result, or NULL, having emitted no more than guards.
typedef Term *Expansion(Compiler *c, const Use *use);

struct Builtin {
    const char *owner, *names;  // The names are separated, and surrounded, by spaces.
    Manner manner;
    Expansion *expand;
    const void *detail;
};

Term *length_term(Compiler *c, Term *object) {
    const Type *type = likely_type(c, object);
    bool is_sized = type == &list_type || type == &tuple_type || type == &str_type || type == &bytes_type ||
                    type == &dict_type || type == &set_type;
    if (!is_sized || !specialize_type(c, object)) return NULL;
    if (object->kind == TERM_VIRTUAL)
        return constant_term(c, small_int(object->shape));  // A virtual dict is empty.
    Reg r = in_register(c, object);
    if (type == &dict_type || type == &set_type)
        return tagged_int(c, type == &dict_type ? FIELD(r, Dict, length) : FIELD(r, Set, length));
    asm_move(c->a, reg(REG_A), FIELD(r, List, length));
    if (type == &str_type) {
        asm_test(c->a, FIELD(r, Str, state), imm(STR_ASCII));
        CodeOffset is_ascii = asm_skip(c->a, IF_NOT_EQUAL);
        asm_compute(c->a, DO_AND, reg(REG_A), imm(-8));
        asm_move(c->a, reg(REG_A), indexed(r, REG_A, 0, offsetof(Str, text) + 8 + offsetof(StrTail, length)));
        asm_end_skip(c->a, is_ascii);
    }
    return tagged_int(c, reg(REG_A));
}

static Term *expand_len(Compiler *c, const Use *use) {
    return use->count == 1 ? length_term(c, use->args[0]) : NULL;
}

static int belongs_by_mro(Compiler *c, const Type *type, Value class_object) {
    return is_subtype(type, as_type(class_object)) ? 1 : type_has_ordinary_class(c->t, type) ? 0 : -1;
}

int type_belongs(Compiler *c, const Type *type, Value classes) {
    if (is_exactly(classes, &type_type)) return belongs_by_mro(c, type, classes);
    if (!is_exact_tuple(classes)) return as_value(type) == classes ? 1 : -1;
    int answer = 0;
    for (size_t i = 0; answer == 0 && i < tuple_length(classes); i++) {
        answer = is_exact_tuple(tuple_peek(classes, i)) ? -1 : type_belongs(c, type, tuple_peek(classes, i));
    }
    return answer;
}

static int term_belongs(Compiler *c, const Type *type, Term *classes) {
    if (classes->kind == TERM_CONSTANT && classes->version == 0) {
        Value constant = classes->constant;
        int answer = type_belongs(c, type, constant);
        // A metaclass of the program's may yet gain a hook, which `expect_class` guards against.
        bool has_no_hook =
            answer < 0 && is_type(constant) && instance_check_of(c->t, type_of(constant)) == CHECKS_MRO;
        return has_no_hook && expect_class(c, classes) ? belongs_by_mro(c, type, constant) : answer;
    }
    if (classes->kind != TERM_VIRTUAL || classes->type != &tuple_type) return -1;
    int answer = 0;
    for (unsigned i = 0; answer == 0 && i < classes->shape; i++)
        answer = term_belongs(c, type, term_at(c, block_start(classes->block) + i));
    return answer;
}

static Term *expand_isinstance(Compiler *c, const Use *use) {
    if (use->count != 2) return NULL;
    const Type *type = likely_type(c, use->args[0]);
    int answer = type ? term_belongs(c, type, use->args[1]) : -1;
    if (answer >= 0 && specialize_type(c, use->args[0])) return constant_term(c, bool_from(answer));

    Value classes = use->args[1]->kind == TERM_VIRTUAL ? EMPTY_TUPLE : *sample_place(c, use->args[1]);
    if ((c->lacks_sample && !c->is_fresh) || !classes) return NULL;
    if (!is_static_type(type_of(classes)) && instance_check_of(c->t, type_of(classes)) == CHECKS_ITS_OWN_WAY)
        return NULL;
    CALL_C(c, object_is_instance, THREAD, TERM(use->args[0]), TERM(use->args[1]));
    return bool_term(c, status_or_retry(c));
}

static Term *expand_getattr(Compiler *c, const Use *use) {
    if (use->count != 2 && use->count != 3) return NULL;
    return find_attribute_term(c, use->args[0], use->args[1], use->count == 3 ? use->args[2] : NULL, NULL);
}

static Term *expand_hasattr(Compiler *c, const Use *use) {
    if (use->count != 2) return NULL;
    return find_attribute_term(c, use->args[0], use->args[1], constant_term(c, VALUE_FALSE),
                               constant_term(c, VALUE_TRUE));
}

static Term *expand_abs(Compiler *c, const Use *use) {
    NumberKind kind = use->count == 1 ? expect_number(c, use->args[0]) : NO_NUMBER;
    if (kind == NO_NUMBER) return NULL;
    if (kind == NUMBER_FLOAT) {
        Term *result = new_double(c, use->args[0]);
        asm_compute_float(c->a, FLOAT_AND, result->float_reg, imm(INT64_MAX));
        return result;
    }
    Reg r = in_register(c, use->args[0]);
    Term *result = term_from(c, TERM_INT, imm(2), VALUE_EMPTY);
    asm_compute(c->a, DO_SUBTRACT, reg(result->reg), reg(r));
    guard_hard(c, IF_OVERFLOW);
    asm_move_if(c->a, IF_LESS, result->reg, r);
    return result;
}

static Term *expand_divmod(Compiler *c, const Use *use) {
    Term *const *args = use->args;
    if (use->count != 2 || c->attempt >= MOST_ATTEMPTS || !expect_small_int(c, args[0]) ||
        !expect_small_int(c, args[1]))
        return NULL;
    Term *quotient = hold(c, int_operation(c, BINARY_FLOOR_DIVIDE, args[0], args[1]));
    Term *remainder = hold(c, int_operation(c, BINARY_MODULO, args[0], args[1]));
    c->pinned = 0;
    return new_tuple(c, &tuple_type, (Term *[]){quotient, remainder}, 2);
}

// Of an int and a float, as in `max(0, x)`. Each outcome has its own type, so each is an attempt of its own.
static Term *choose_number(Compiler *c, Term *first, Term *second, Comparison op) {
    if (c->attempt >= MOST_ATTEMPTS) return NULL;
    bool expects_second = (c->attempt % 2 == 0) == is_small_int_term(first);
    Condition wins = compare_numbers(c, second, first, op);
    guard(c, expects_second ? opposite(wins) : wins);
    return expects_second ? second : first;
}

// `detail` is the comparison by which a later argument wins.
static Term *expand_extreme(Compiler *c, const Use *use) {
    Comparison op = *(const Comparison *)use->builtin->detail;
    NumberKind kind = use->count >= 2 && use->count <= 4 ? expect_number(c, use->args[0]) : NO_NUMBER;
    for (size_t i = 1; i < use->count; i++) {
        NumberKind other = kind == NO_NUMBER ? NO_NUMBER : expect_number(c, use->args[i]);
        if (other == NO_NUMBER) return NULL;
        if (other != kind) return use->count == 2 ? choose_number(c, use->args[0], use->args[1], op) : NULL;
    }
    if (kind == NO_NUMBER) return NULL;
    Term *best = kind == NUMBER_INT ? term_from(c, TERM_INT, word_of(c, use->args[0]), VALUE_EMPTY)
                                    : new_double(c, use->args[0]);
    for (size_t i = 1; i < use->count; i++) {
        Reg other = kind == NUMBER_INT ? in_register(c, use->args[i]) : as_double(c, use->args[i]);
        Condition wins = compare_numbers(c, use->args[i], best, op);
        if (kind == NUMBER_INT) {
            asm_move_if(c->a, wins, best->reg, other);
        } else {
            guard_hard(c, IF_UNORDERED);
            CodeOffset loses = asm_skip(c->a, opposite(wins));
            asm_move(c->a, reg(best->float_reg), reg(other));
            asm_end_skip(c->a, loses);
        }
    }
    return best;
}

static Term *expand_ord(Compiler *c, const Use *use) {
    if (use->count != 1 || c->attempt > 0 || !expect_type(c, use->args[0], &str_type)) return NULL;
    Reg r = in_register(c, use->args[0]);
    guard_equal(c, FIELD(r, Str, size), imm(1));
    return tagged_int(c, sized(word_at(r, offsetof(Str, text)), 1));
}

static Term *expand_chr(Compiler *c, const Use *use) {
    if (use->count != 1 || c->attempt > 0 || !expect_small_int(c, use->args[0])) return NULL;
    asm_move(c->a, reg(REG_B), word_of(c, use->args[0]));
    asm_compare(c->a, reg(REG_B), imm(SMALL_INT(INT8_MAX)));
    guard(c, IF_ABOVE);
    asm_shift(c->a, SHIFT_RIGHT, REG_B, imm(1));
    return ascii_character(c, reg(REG_B));
}

// `detail` is the C function. Whatever the module would refuse gives a result that is not finite.
static Term *expand_math(Compiler *c, const Use *use) {
    if (use->count != 1 || !expect_number(c, use->args[0])) return NULL;
    Term *result;
    if (use->builtin->detail) {
        asm_move(c->a, reg(REG_FLOAT_A), reg(as_double(c, use->args[0])));
        call_c(c, use->builtin->detail, NULL, 0);
        result = term_from(c, TERM_DOUBLE, reg(REG_FLOAT_A), VALUE_EMPTY);
    } else {
        result = new_double(c, use->args[0]);
        asm_compute_float(c->a, FLOAT_SQUARE_ROOT, result->float_reg, reg(result->float_reg));
    }
    guard_finite(c, result->float_reg);
    return result;
}

static Term *expand_append(Compiler *c, const Use *use) {
    const Instruction *at = instruction_of(c);
    if (use->count != 1) return NULL;
    append_to_list(c, use->self, use->args[0],
                   at->opcode != OP_CALL_SPREAD && (call_list(at)[at->c - 1] & LIST_CONSUME));
    return constant_term(c, VALUE_NONE);
}

static Term *expand_pop(Compiler *c, const Use *use) {
    Assembler *a = c->a;
    if (use->count != 0 || c->attempt > 0) return NULL;
    Reg r = in_register(c, use->self);
    asm_move(a, reg(REG_A), FIELD(r, List, length));
    asm_compute(a, DO_SUBTRACT, reg(REG_A), imm(1));
    guard(c, IF_BELOW);
    asm_move(a, reg(REG_B), FIELD(r, List, capacity));
    asm_compare(a, reg(REG_B), imm(LIST_SHRINKS_ABOVE));
    CodeOffset is_small = asm_skip(a, IF_BELOW_OR_EQUAL);
    asm_shift(a, SHIFT_RIGHT, REG_B, imm(2));
    asm_compare(a, reg(REG_A), reg(REG_B));
    guard(c, IF_BELOW);
    asm_end_skip(a, is_small);
    asm_move(a, FIELD(r, List, length), reg(REG_A));
    asm_move(a, reg(REG_B), FIELD(r, List, items));
    Term *item = term_from(c, TERM_BOUND, indexed(REG_B, REG_A, 3, 0), VALUE_EMPTY);
    item->owned = 1;
    c->trusts_heap = false;
    return item;
}

static Term *expand_extend(Compiler *c, const Use *use) {
    return use->count == 1 && extend_list(c, use->self, use->args[0]) ? constant_term(c, VALUE_NONE) : NULL;
}

static Value peek_or(Thread *t, Value dict, Value key, Value fallback) {
    Value found = dict_peek(t, dict, key);
    return found || error_pending(t) ? found : fallback;
}

static Term *expand_get(Compiler *c, const Use *use) {
    if (use->count < 1 || use->count > 2 || !seems_plain_key(c, use->args[0])) return NULL;
    Term *value = load_from_dict(c, use->self, use->args[0]);
    if (value) return value;
    CALL_C(c, peek_or, THREAD, TERM(use->self), TERM(use->args[0]),
           use->count > 1 ? TERM(use->args[1]) : PLAIN(WORD(VALUE_NONE)));
    // It may be the default, which is about to be released.
    return result_or_retry(c, 0);
}

static const Comparison is_less = COMPARE_LT, is_greater = COMPARE_GT;

static const Builtin builtins[] = {
    {"builtins", " len ", PURE, expand_len, NULL},
    {"builtins", " isinstance ", LOUD, expand_isinstance, NULL},
    {"builtins", " getattr ", LOUD, expand_getattr, NULL},
    {"builtins", " hasattr ", LOUD, expand_hasattr, NULL},
    {"builtins", " abs ", PURE, expand_abs, NULL},
    {"builtins", " min ", ITERATES, expand_extreme, &is_less},
    {"builtins", " max ", ITERATES, expand_extreme, &is_greater},
    {"builtins", " ord ", PURE, expand_ord, NULL},
    {"builtins", " chr ", PURE, expand_chr, NULL},
    {"builtins", " divmod ", PURE, expand_divmod, NULL},
    {"builtins", " round pow hash bin hex oct callable format repr ", PURE, NULL, NULL},
    {"builtins", " sum any all sorted iter ", ITERATES, NULL, NULL},
    {"math", " sqrt ", PURE, expand_math, NULL},
    {"math", " sin ", PURE, expand_math, sin},
    {"math", " cos ", PURE, expand_math, cos},
    {"math", " exp ", PURE, expand_math, exp},
    {"math",
     " floor ceil trunc fabs log log2 log10 tan atan atan2 tanh pow hypot gcd isqrt isnan isinf isfinite "
     "copysign fmod ",
     PURE, NULL, NULL},
    {"_operator", " index ", PURE, NULL, NULL},
    {"_bisect", " bisect_left bisect_right ", ITERATES, NULL, NULL},
    {"list", " append ", CHANGES, expand_append, NULL},
    {"list", " extend ", LOUD, expand_extend, NULL},
    {"list", " pop ", CHANGES, expand_pop, NULL},
    {"list", " insert reverse clear remove ", CHANGES, NULL, NULL},
    {"list", " copy index count ", PURE, NULL, NULL},
    {"tuple", " index count ", PURE, NULL, NULL},
    {"dict", " get ", LOUD, expand_get, NULL},
    {"dict", " keys values items copy __contains__ ", PURE, NULL, NULL},
    {"dict", " setdefault pop ", CHANGES, NULL, NULL},
    {"set", " add discard remove pop ", CHANGES, NULL, NULL},
    {"collections.deque", " append appendleft pop popleft ", CHANGES, NULL, NULL},
    {"bytearray", " append ", CHANGES, NULL, NULL},
    {"int", " bit_length bit_count ", PURE, NULL, NULL},
    {"float", " is_integer ", PURE, NULL, NULL},
    {"_random.Random", " random getrandbits ", PURE, NULL, NULL},
    {"str", " join ", ITERATES, NULL, NULL},
    {"str",
     " startswith endswith find rfind index count strip lstrip rstrip split rsplit splitlines partition "
     "rpartition replace "
     "lower upper title capitalize casefold ljust rjust center zfill removeprefix removesuffix isalpha "
     "isalnum isdigit "
     "isdecimal isspace isupper islower isidentifier isascii ",
     PURE, NULL, NULL},
};

static bool lists(const Method *const *methods, const Method *method) {
    while (methods && *methods && *methods != method) methods++;
    return methods && *methods;
}

static const Builtin *find_builtin(const Method *method, const Type *owner) {
    size_t size = strlen(method->name);
    for (const Builtin *builtin = builtins; builtin < builtins + COUNT_OF(builtins); builtin++) {
        if (owner && strcmp(owner->name, builtin->owner) != 0) continue;
        const char *name = builtin->names;
        while ((name = strstr(name + 1, method->name)) && (name[-1] != ' ' || name[size] != ' ')) continue;
        if (!name) continue;
        const ModuleDefinition *module = owner ? NULL : native_module_named(span_from_c(builtin->owner));
        if (lists(owner ? owner->methods : module ? module->functions : NULL, method)) return builtin;
    }
    return NULL;
}

// Iterating over one of these uses nothing up.
static bool can_be_read_again(const Type *type) {
    const uint32_t kinds = TYPE_IS_DICT | TYPE_IS_SET | TYPE_IS_LIST | TYPE_IS_TUPLE | TYPE_IS_STR |
                           TYPE_IS_BYTES | TYPE_IS_INT | TYPE_IS_FLOAT;
    return is_static_type(type) &&
           ((type->flags & kinds) || type == &complex_type || type == &range_type ||
            type == &dict_items_type || type == &dict_keys_type || type == &dict_values_type);
}

bool suits_quiet_call(Compiler *c, Manner manner, const CallSite *call) {
    if (manner == LOUD || call->names || call->count > OUTGOING_WORDS) return false;
    for (size_t i = 0; i < call->count; i++) {
        Term *argument = call->args[i];
        if (manner == ITERATES &&
            (!can_be_read_again(likely_type(c, argument)) || !specialize_type(c, argument)))
            return false;
        const Type *type = known_type(argument)         ? known_type(argument)
                           : *sample_place(c, argument) ? type_of(*sample_place(c, argument))
                                                        : NULL;
        if (manner == PURE && type && !is_static_type(type)) return false;
    }
    return true;
}

bool call_quietly(Compiler *c, NativeEntry entry, Argument self, Manner manner, const CallSite *call) {
    for (size_t i = 0; i < call->count; i++) make_value(c, call->args[i]);
    if (manner == CHANGES) {
        if (known_type(self.term)->flags & TYPE_IS_DICT) guard_unwatched_dict(c, self.term);
        before_freeing(c);
        c->trusts_heap = false;
    }
    if (self.term) make_value(c, self.term);
    pass_array(c, call->args, call->count);
    CALL_C(c, entry, THREAD, self, OUTGOING, PLAIN(WORD(call->count)), PLAIN(imm(VALUE_EMPTY)));
    return give_result(c, result_or_retry(c, 1));
}

bool call_known_native(Compiler *c, const Method *method, const Type *owner, Term *self,
                       const CallSite *call) {
    const Builtin *builtin = find_builtin(method, owner);
    if (!builtin || call->names) return false;
    if (self && (!specialize_type(c, self) || !is_subtype(known_type(self), owner))) return false;
    Dunder dunder = builtin->expand == expand_len ? DUNDER_len : DUNDER_abs;
    bool is_operator = call->count == 1 && (builtin->expand == expand_len || builtin->expand == expand_abs);
    const Type *type =
        is_operator && instruction_of(c)->opcode != OP_CALL_SPREAD ? likely_type(c, call->args[0]) : NULL;
    if (type && enter_special_method(
                    c, special_call(c->t, type, dunder, dunder == DUNDER_len ? EXIT_LENGTH : EXIT_STORE),
                    call->args[0], NULL))
        return true;
    Term *result =
        builtin->expand ? builtin->expand(c, &(Use){builtin, self, call->args, call->count}) : NULL;
    if (result) return give_result(c, result);
    if ((c->lacks_sample && !c->is_fresh) || !suits_quiet_call(c, builtin->manner, call)) return false;
    // None of the functions that are listed looks at its module.
    return call_quietly(c, method->entry, self ? TERM(self) : PLAIN(WORD(VALUE_NONE)), builtin->manner, call);
}
