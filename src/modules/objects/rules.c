// What the runtime's own rules say about a type's slots, an attribute or an operator.
#include "model/lookup.h"
#include "model/witness.h"
#include "modules/objects/objects.h"
#include "types/type/class.h"

#define AS_SLOT_NAME(stem, slot, form, doc) #slot,
#define AS_OPERATOR_SLOT_NAMES(id, stem, symbol) \
    "number.binary[" #id "]", "number.binary[" #id "]", "number.in_place[" #id "]",
static const char *const slot_names[] = {DUNDERS(AS_SLOT_NAME) BINARY_OPERATORS(AS_OPERATOR_SLOT_NAMES)};

static const char *slot_name(const Type *type, Dunder dunder) {
    if (slot_at(type, dunders[dunder].slot) || !second_slot(dunder)) return slot_names[dunder];
    switch (dunder) {
        case DUNDER_add: return "sequence.concat";
        case DUNDER_iadd: return "sequence.concat_in_place";
        case DUNDER_imul: return "sequence.repeat_in_place";
        case DUNDER_mul:
        case DUNDER_rmul: return "sequence.repeat";
        default: return "number.modular_power";
    }
}

// The class in the MRO whose dict has `name`, or None.
static Value owner_peek(Thread *t, const Type *type, Value name) {
    const Value *place = type_lookup_place(t, type, name);
    Value mro = place ? type_state(t, type)->mro : EMPTY_TUPLE;
    for (size_t i = 0; i < tuple_length(mro); i++) {
        if (mro_find(t, mro, i + 1, name) != place) return tuple_peek(mro, i);
    }
    return VALUE_NONE;
}

FUNCTION(objects_slots, "slots", "List (method name, C slot, owner) for each special method of a type.",
         POS(Value, cls)) {
    if (!is_type(cls)) return raise_type_error(t, "slots() argument must be a type, not %T", cls);
    OWNED Value list = dunder_names_prepare(t) ? list_new(t) : VALUE_ERROR;
    for (Dunder dunder = 0; list && dunder < DUNDER_COUNT; dunder++) {
        Value name = t->vm->types->dunder_names[dunder];
        Value owner = owner_peek(t, as_type(cls), name);
        if (owner == VALUE_NONE) continue;
        Value row =
            TUPLE_STEAL(t, retain(name), str_from_c(t, slot_name(as_type(cls), dunder)), retain(owner));
        if (!list_append_steal(t, list, row)) return VALUE_ERROR;
    }
    return take(&list);
}

// ---- Attributes

static Value source_in_instance(Thread *t, Value object, Value name) {
    AttributePlan plan = plan_generic_load(t, object, name);
    if (plan.kind == PLAN_INLINE || plan.kind == PLAN_OVERFLOW) return NAME(own);
    if (plan.kind == PLAN_SLOT) return NAME(type);
    Value dict = plan.offset ? *object_field(object, plan.offset) : VALUE_EMPTY;
    if (dict && dict_peek_name(dict, name)) return NAME(own);
    return plan.kind == PLAN_DICT || plan.kind == PLAN_MISSING ? NAME(nowhere) : NAME(type);
}

static Value source_in_class(Thread *t, Value object, Value name) {
    ClassAttributeSource source = class_attribute_source(t, object, name);
    if (source == FROM_CLASS) return NAME(own);
    return source == FROM_NOWHERE ? NAME(nowhere) : NAME(type);
}

static Value own_attribute(Thread *t, Value object, Value name) {
    if (is_type(object)) return retain(type_lookup(t, as_type(object), name));
    if (!is_pointer(object) || !type_of(object)->dict_offset) return VALUE_EMPTY;
    Value word = *object_field(object, type_of(object)->dict_offset);
    OWNED Value attributes = object_shape(as_object(object)) ? attributes_copy(t, object) : retain(word);
    return attributes ? retain(dict_peek_name(attributes, name)) : VALUE_EMPTY;
}

// (value, the class that has it or None, whether it has `__get__`, whether `__set__` or `__delete__`), or
// None.
static Value describe_find(Thread *t, Value value, Value owner) {
    if (!value) return error_pending(t) ? VALUE_ERROR : VALUE_NONE;
    return TUPLE(t, value, owner, bool_from(type_of(value)->descriptor_get),
                 bool_from(type_of(value)->descriptor_set));
}

FUNCTION(
    objects_attribute_source, "attribute_source",
    "Return where a lookup ends ('own', 'type' or 'nowhere'), what the object has, and what its type has.",
    POS(Value, object), POS(Str, name)) {
    OWNED Value key = intern_name(t, name);
    if (!key) return VALUE_ERROR;
    Value source = is_type(object) ? source_in_class(t, object, key) : source_in_instance(t, object, key);
    OWNED Value own = own_attribute(t, object, key);
    return TUPLE_STEAL(
        t, source, describe_find(t, own, is_type(object) ? owner_peek(t, as_type(object), key) : VALUE_NONE),
        describe_find(t, type_lookup(t, type_of(object), key), owner_peek(t, type_of(object), key)));
}

// ---- Operators

// A list of (is reflected, method name, the class that has it or None, was declined).
static Value list_questions(Thread *t, const Witness *witness, const Value operands[2],
                            const Dunder methods[2]) {
    OWNED Value list = list_new(t);
    for (size_t i = 0; list && i < witness->count; i++) {
        Question question = witness->questions[i];
        Value name = t->vm->types->dunder_names[methods[question.is_reflected]];
        Value owner = owner_peek(t, type_of(operands[question.is_reflected]), name);
        Value row = TUPLE(t, bool_from(question.is_reflected), name, owner, bool_from(question.was_declined));
        if (!list_append_steal(t, list, row)) return VALUE_ERROR;
    }
    return take(&list);
}

static size_t index_of_symbol(const char *const *symbols, size_t count, Value symbol) {
    size_t index = 0;
    while (index < count && !str_equals_c(symbol, symbols[index])) index++;
    return index;
}

FUNCTION(
    objects_witness_operator, "witness_operator",
    "Apply an operator. Return the questions that it asked, whether it raised, and its result or exception.",
    POS(Value, left), POS(Str, symbol), POS(Value, right)) {
    BinaryOperator op = (BinaryOperator)index_of_symbol(operator_symbols, BINARY_COUNT, symbol);
    Comparison comparison = (Comparison)index_of_symbol(comparison_symbols, COMPARE_GE + 1, symbol);
    if (op == BINARY_COUNT && comparison > COMPARE_GE) {
        return raise_value_error(t, "%R is not a binary operator or a comparison, such as '+' or '<'",
                                 symbol);
    }
    if (!dunder_names_prepare(t)) return VALUE_ERROR;
    Witness witness = {0};
    Dunder methods[2];
    OWNED Value result = VALUE_EMPTY;
    if (op != BINARY_COUNT) {
        methods[0] = operator_dunder(op, OPERATOR_PLAIN);
        methods[1] = operator_dunder(op, OPERATOR_REFLECTED);
        result = witness_binary_operation(t, op, left, right, &witness);
    } else {
        methods[0] = (Dunder)(DUNDER_lt + comparison);
        methods[1] = (Dunder)(DUNDER_lt + mirrored_comparisons[comparison]);
        result = witness_comparison(t, left, right, comparison, &witness);
    }
    bool has_raised = !result;
    if (has_raised && !error_matches(t, &exception_type)) return VALUE_ERROR;
    if (has_raised) result = error_take(t);
    return TUPLE_STEAL(t, list_questions(t, &witness, (const Value[]){left, right}, methods),
                       bool_from(has_raised), take(&result));
}
