// `typing.Union`: what `int | str` gives. It has two or more members, none repeated and none itself a union.
#include "types/typing/internal.h"

typedef struct Union {
    Object header;
    Value members;     // A tuple, in the order written.
    Value hashable;    // The members again: a frozenset,
    Value unhashable;  // and a list of those that it cannot hold, or VALUE_EMPTY.
    Value parameters;  // Found at first use.
} Union;

static Union *as_union(Value v) { return (Union *)v; }
Value union_members_peek(Value v) { return as_union(v)->members; }

static bool is_plainly_a_type(Value v) {
    return v == VALUE_NONE || is_type(v) || is_union(v) || is_instance(v, &generic_alias_type) ||
           is_exactly(v, &type_alias_type);
}

// ---- Building

typedef struct Members {
    Value ordered, hashable, unhashable;
} Members;

static bool add_member(Thread *t, const Members *members, Value member) {
    bool is_hashable = object_hash(t, member) != -1;
    if (!is_hashable && !error_catch(t, &exception_type)) return false;
    int is_known =
        is_hashable ? set_contains(t, members->hashable, member) : contains(t, members->unhashable, member);
    if (is_known) return is_known > 0;
    return (is_hashable ? set_add(t, members->hashable, member)
                        : list_append(t, members->unhashable, member)) &&
           list_append(t, members->ordered, member);
}

static bool add_operand(Thread *t, const Members *members, Value operand) {
    if (operand == VALUE_NONE) return add_member(t, members, as_value(&none_type));
    if (is_union(operand)) {
        Value inner = as_union(operand)->members;
        for (size_t i = 0; i < tuple_length(inner); i++) {
            if (!poll_step(t) || !add_member(t, members, tuple_peek(inner, i))) return false;
        }
        return true;
    }
    if (is_plainly_a_type(operand)) return add_member(t, members, operand);
    OWNED Value checked = check_type_argument(t, operand, "Union[arg, ...]: each arg must be a type.");
    return checked && add_member(t, members, checked);
}

Value union_from(Thread *t, const Value *operands, size_t count) {
    OWNED Value ordered = list_with_capacity(t, count);
    OWNED Value hashable = ordered ? set_new(t, &frozenset_type, VALUE_EMPTY) : VALUE_ERROR;
    OWNED Value unhashable = hashable ? list_new(t) : VALUE_ERROR;
    if (!unhashable) return VALUE_ERROR;
    for (size_t i = 0; i < count; i++) {
        if (!poll_step(t) || !add_operand(t, &(Members){ordered, hashable, unhashable}, operands[i]))
            return VALUE_ERROR;
    }
    if (list_length(ordered) == 0) return raise_type_error(t, "Cannot take a Union of no types.");
    if (list_length(ordered) == 1) return retain(list_peek(ordered, 0));
    OWNED Value members = tuple_from_iterable(t, ordered);
    Union *result = members ? object_new(t, &union_type, 0) : NULL;
    if (!result) return VALUE_ERROR;
    result->members = take(&members);
    result->hashable = take(&hashable);
    if (list_length(unhashable)) result->unhashable = take(&unhashable);
    return as_value(result);
}

Value union_or(Thread *t, Value left, Value right) {
    return is_plainly_a_type(left) && is_plainly_a_type(right) ? union_from(t, VALUES(left, right))
                                                               : VALUE_NOT_IMPLEMENTED;
}

Value union_or_anything(Thread *t, Value left, Value right) { return union_from(t, VALUES(left, right)); }

CLASS_METHOD(union_class_getitem, "__class_getitem__", "Make the union of the given types.",
             POS(Value, object)) {
    return is_exact_tuple(object) ? union_from(t, tuple_items(object), tuple_length(object))
                                  : union_from(t, &object, 1);
}

// ---- The type

static Value union_repr(Thread *t, Value self) {
    BUFFER(out, &t->allocator);
    return append_type_texts(t, &out, as_union(self)->members, " | ") ? str_from_buffer(t, &out)
                                                                      : VALUE_ERROR;
}

static Hash union_hash(Thread *t, Value self) {
    Value unhashable = as_union(self)->unhashable;
    if (!unhashable) return object_hash(t, as_union(self)->hashable);
    ITERATION(each, t, unhashable);
    while (iteration_next(t, &each)) {
        if (object_hash(t, each.item) == -1) return -1;
    }
    if (!error_pending(t))
        raise_type_error(t, "union contains %zu unhashable elements", list_length(unhashable));
    return -1;
}

static int contains_all(Thread *t, Value container, Value items) {
    ITERATION(each, t, items);
    int found = 1;
    while (found > 0 && iteration_next(t, &each)) found = contains(t, container, each.item);
    return error_pending(t) ? -1 : found;
}

static int unions_equal(Thread *t, const Union *a, const Union *b) {
    int same = equals(t, a->hashable, b->hashable);
    if (same <= 0 || (!a->unhashable && !b->unhashable)) return same;
    if (!a->unhashable || !b->unhashable || list_length(a->unhashable) != list_length(b->unhashable))
        return 0;
    same = contains_all(t, b->unhashable, a->unhashable);
    return same > 0 ? contains_all(t, a->unhashable, b->unhashable) : same;
}

static Value union_compare(Thread *t, Value self, Value other, Comparison op) {
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !is_union(other)) return VALUE_NOT_IMPLEMENTED;
    int same = unions_equal(t, as_union(self), as_union(other));
    return same < 0 ? VALUE_ERROR : bool_from(same == (op == COMPARE_EQ));
}

static Value union_get_attribute(Thread *t, Value self, Value name) {
    return str_equals(name, NAME(__module__)) ? NAME(typing) : generic_get_attribute(t, self, name);
}

static Value get_name(Thread *t, Value self) { return NAME(Union); }
static Value get_origin(Thread *t, Value self) { return as_value(&union_type); }
static Value get_parameters(Thread *t, Value self) {
    return parameters_in(t, as_union(self)->members, &as_union(self)->parameters);
}

static Value union_subscript(Thread *t, Value self, Value item) {
    OWNED Value parameters = get_parameters(t, self);
    if (!parameters) return VALUE_ERROR;
    OWNED Value members = substitute_parameters(t, self, as_union(self)->members, parameters, item);
    return members ? union_from(t, tuple_items(members), tuple_length(members)) : VALUE_ERROR;
}

METHOD(union_mro_entries, "__mro_entries__", "Refuse to be a base class.", POS(Value, bases)) {
    return raise_type_error(t, "Cannot subclass %R", self);
}

const Type union_type = {
    STATIC_TYPE(union_type, "typing.Union"),
    .flags = TYPE_CONTAINER | TYPE_WEAKREFS,
    .size = sizeof(Union),
    .fields = FIELDS(Union, members, parameters),
    .get_attribute = union_get_attribute,
    .repr = union_repr,
    .hash = union_hash,
    .compare = union_compare,
    .number.binary[BINARY_OR] = union_or_anything,
    .mapping.get = union_subscript,
    .methods = METHODS(&union_mro_entries_method, &union_class_getitem_method),
    .attributes = ATTRIBUTES(MEMBER("__args__", Union, members), GETTER("__name__", get_name),
                             GETTER("__qualname__", get_name), GETTER("__origin__", get_origin),
                             GETTER("__parameters__", get_parameters)),
    .doc = "A type that any one of several types satisfies, written int | str or Union[int, str].",
};
