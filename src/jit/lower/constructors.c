// Calls of built-in types, and of the `__new__` that a class inherits from one.
#include "jit/lower/lower.h"
#include "model/subtypes.h"
#include "types/range.h"
#include "types/type/class.h"

// Making an instance from built-in values changes nothing else.
static bool is_made_quietly(Compiler *c, const Type *type, const CallSite *call) {
    static const Type *const quiet[] = {
        &int_type, &float_type,     &complex_type, &bool_type,  &str_type,       &tuple_type, &list_type,
        &set_type, &frozenset_type, &dict_type,    &range_type, &enumerate_type, &zip_type,   &reversed_type};
    size_t i = 0;
    while (i < COUNT_OF(quiet) && quiet[i] != type) i++;
    // `str` may look up a codec, and `dict` may use up the iterators in a list.
    bool is_doubtful = (type == &str_type && call->count > 1) || (type == &dict_type && call->count > 0);
    return i < COUNT_OF(quiet) && !is_doubtful && suits_quiet_call(c, ITERATES, call) &&
           (!c->lacks_sample || c->is_fresh);
}

static Term *convert_number(Compiler *c, const Type *type, Term *number) {
    NumberKind kind = expect_number(c, number);
    if (kind == NO_NUMBER) return NULL;
    if ((kind == NUMBER_INT) == (type == &int_type)) return number;
    if (kind == NUMBER_INT) return new_double(c, number);
    Term *result = term_in_new_register(c, TERM_INT);
    asm_float_to_int(c->a, result->reg, as_double(c, number));
    asm_compute(c->a, DO_ADD, reg(result->reg), reg(result->reg));
    guard_hard(c, IF_OVERFLOW);
    asm_compute(c->a, DO_OR, reg(result->reg), imm(1));
    return result;
}

bool call_known_type(Compiler *c, const Type *type, const CallSite *call) {
    if (call->names) return false;
    if (type == &range_type && start_range_loop(c, call->args, call->count)) return true;
    Term *result = NULL;
    if (call->count == 1 && (type == &int_type || type == &float_type))
        result = convert_number(c, type, call->args[0]);
    if (call->count == 1 && type == &type_type && specialize_type(c, call->args[0])) {
        result = type_term(c, known_type(call->args[0]));
    }
    if (result) return give_result(c, result);

    return is_made_quietly(c, type, call) &&
           call_quietly(c, type->construct ? type->construct : type_type.call, PLAIN(WORD(type)), PURE, call);
}

// Its instances are tuples with nothing added, as those of a `namedtuple` are.
static bool has_plain_tuples(const Type *type) {
    return native_base(type) == &tuple_type && type->size == tuple_type.size && !type->dict_offset &&
           !type->finalize;
}

bool call_native_new(Compiler *c, const Type *owner, const CallSite *call) {
    Value class_object = call->count && !call->names ? expect_class(c, call->args[0]) : VALUE_EMPTY;
    const Type *type = as_type(class_object);
    if (!type || is_static_type(type) || native_base(type) != owner || type->finalize) return false;
    if (owner == &object_type) {
        bool is_plain = call->count == 1 && has_plain_instances(type) && !(type->flags & TYPE_ABSTRACT);
        return is_plain && give_result(c, new_instance(c, type));
    }
    const Term *source = call->args[call->count - 1];
    if (call->count == 2 && source->kind == TERM_VIRTUAL && source->type == &tuple_type &&
        has_plain_tuples(type)) {
        Term *items[BLOCK_WORDS];
        size_t count = source->shape;
        // Taking a block may allocate the source, which empties its own.
        if (c->state.blocks != (1 << BLOCK_COUNT) - 1) {
            for (unsigned i = 0; i < count; i++) items[i] = term_at(c, block_start(source->block) + i);
            return give_result(c, new_tuple(c, type, items, count));
        }
    }
    CallSite rest = {.count = call->count - 1};
    memcpy(rest.args, call->args + 1, rest.count * sizeof(Term *));
    return is_made_quietly(c, owner, &rest) &&
           call_quietly(c, owner->create->entry, TERM(call->args[0]), PURE, &rest);
}
