// Those of the rare operations that turn up in loops.
#include "jit/lower/lower.h"
#include "vm/handlers/patterns.h"
#include "vm/interpreter.h"

static bool give_call_result(Compiler *c) { return give_result(c, result_or_retry(c, 1)); }

// For `match`. `flag` is the kind of container that is wanted.
static bool give_length_if(Compiler *c, Term *subject, uint32_t flag, bool needs_length) {
    const Type *type = specialize_type(c, subject);
    if (!is_static_type(type))
        return false;  // Registering a class as a sequence does not change its version.
    bool is_one = type->flags & flag;
    if (!is_one || !needs_length) return give_result(c, constant_term(c, small_int(is_one ? 0 : -1)));
    Term *length = length_term(c, subject);
    return length && give_result(c, length);
}

// The attributes that a class pattern asks for, if they are all fields, and none is named twice.
static Term *matched_fields(Compiler *c, Term *subject, Term *class_term, size_t positional_count,
                            Value keywords) {
    size_t count = positional_count + tuple_length(keywords);
    if (count > BLOCK_WORDS || !expect_class(c, class_term)) return NULL;
    if (count == 0) return constant_term(c, EMPTY_TUPLE);
    Value order = positional_count ? type_lookup(c->t, as_type(class_term->constant), NAME(__match_args__))
                                   : EMPTY_TUPLE;
    if (!order || !is_exact_tuple(order) || tuple_length(order) < positional_count) return NULL;
    Value names[BLOCK_WORDS];
    Term *fields = hold(c, new_virtual(c, &tuple_type, 0, 0));
    for (unsigned i = 0; i < count; i++) {
        names[i] = i < positional_count ? tuple_peek(order, i) : tuple_peek(keywords, i - positional_count);
        for (unsigned earlier = 0; earlier < i; earlier++) {
            if (names[earlier] == names[i]) return NULL;
        }
        c->pinned = 0;
        Term *field = find_attribute_term(c, subject, constant_term(c, names[i]), NULL, NULL);
        if (!field) return NULL;
        set_slot(c, block_start(fields->block) + i, field);
    }
    fields->shape = (uint32_t)count;
    return fields;
}

static bool lower_match_class(Compiler *c, Term *const *args) {
    if (args[2]->kind != TERM_CONSTANT || !is_small_int(args[2]->constant) ||
        small_int_value(args[2]->constant) < 0)
        return false;
    if (args[3]->kind != TERM_CONSTANT || !code_is_trusted(level_of(c)->code)) return false;
    if (args[1]->kind == TERM_CONSTANT && is_exactly(args[1]->constant, &type_type) &&
        args[1]->version == 0) {
        const Type *type = likely_type(c, args[0]);
        int belongs = type ? type_belongs(c, type, args[1]->constant) : -1;
        if (belongs >= 0 && specialize_type(c, args[0])) {
            Term *result = belongs
                               ? matched_fields(c, args[0], args[1],
                                                (size_t)small_int_value(args[2]->constant), args[3]->constant)
                               : constant_term(c, VALUE_NONE);
            if (result) return give_result(c, result);
            drop_held(c);
        }
        if (c->lacks_sample && !c->is_fresh) return false;
    }
    make_value(c, args[0]);
    before_freeing(c);
    CALL_C(c, match_class, THREAD, TERM(args[0]), TERM(args[1]),
           PLAIN(imm(small_int_value(args[2]->constant))), TERM(args[3]));
    forget_class_instances(c);  // Reading an attribute may move an object's attributes to a dict.
    return give_call_result(c);
}

bool lower_intrinsic(Compiler *c) {
    const Instruction *at = instruction_of(c);
    Term *args[4];
    if (at->c == 0 || at->c > (int32_t)COUNT_OF(args)) return false;
    read_operand_list(c, plain_list(at), (size_t)at->c, args);
    switch (at->b) {
        case INTRINSIC_SLICE:
            CALL_C(c, slice_new, THREAD, TERM(args[0]), TERM(args[1]), TERM(args[2]));
            return give_call_result(c);
        case INTRINSIC_LIST_TO_TUPLE:
            if (!expect_type(c, args[0], &list_type)) return false;
            CALL_C(c, tuple_from_iterable, THREAD, TERM(args[0]));
            return give_call_result(c);
        case INTRINSIC_STR:
        case INTRINSIC_REPR:
            if (!is_static_type(likely_type(c, args[0]))) return false;
            CALL_C(c, at->b == INTRINSIC_STR ? object_str : object_repr, THREAD, TERM(args[0]));
            return give_call_result(c);
        case INTRINSIC_AWAITABLE: return lower_start_of_delegation(c, args[0], &coroutine_type);
        case INTRINSIC_YIELD_FROM_ITERATOR: return lower_start_of_delegation(c, args[0], &generator_type);
        case INTRINSIC_SEQUENCE_LENGTH: return give_length_if(c, args[0], TYPE_SEQUENCE, true);
        case INTRINSIC_SEQUENCE_KIND: return give_length_if(c, args[0], TYPE_SEQUENCE, false);
        case INTRINSIC_MAPPING_LENGTH: return give_length_if(c, args[0], TYPE_MAPPING, true);
        case INTRINSIC_MAPPING_KIND: return give_length_if(c, args[0], TYPE_MAPPING, false);
        case INTRINSIC_MATCH_CLASS: return lower_match_class(c, args);
        default: return false;
    }
}
