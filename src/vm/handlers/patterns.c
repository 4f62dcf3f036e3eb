// Sequence, mapping and class patterns.
#include "vm/handlers/patterns.h"

#include "types/builtin_types.h"

Value match_length(Thread *t, Value subject, uint32_t type_flag) {
    if (!type_has(subject, type_flag)) return small_int(-1);
    ptrdiff_t length = object_length(t, subject);
    return length < 0 ? VALUE_ERROR : int_from_int64(t, length);
}

// 1 if an earlier item equals the one at `index`. Patterns are short, so this beats a set.
static int is_repeated(Thread *t, const Value *items, size_t index) {
    for (size_t i = 0; i < index; i++) {
        int same = poll_step(t) ? equals(t, items[i], items[index]) : -1;
        if (same) return same;
    }
    return 0;
}

// Through `get`, so that a defaultdict gains no keys. VALUE_EMPTY with no exception if the key is absent.
static Value find_key(Thread *t, Value subject, Value key) {
    if (is_exact_dict(subject)) return retain(dict_peek(t, subject, key));
    OWNED Value absent = as_value(object_new(t, &object_type, 0));
    OWNED Value value = absent ? CALL_METHOD(t, subject, NAME(get), key, absent) : VALUE_ERROR;
    return value == absent ? VALUE_EMPTY : take(&value);
}

Value match_keys(Thread *t, Value subject, Value keys) {
    OWNED Value values = list_with_capacity(t, tuple_length(keys));
    if (!values) return VALUE_ERROR;
    for (size_t i = 0; i < tuple_length(keys); i++) {
        int repeated = is_repeated(t, tuple_items(keys), i);
        if (repeated > 0)
            raise_value_error(t, "mapping pattern checks duplicate key (%R)", tuple_peek(keys, i));
        if (repeated || !list_append_steal(t, values, find_key(t, subject, tuple_peek(keys, i))))
            return none_if(!error_pending(t));
    }
    return tuple_from_iterable(t, values);
}

Value match_rest(Thread *t, Value subject, Value keys) {
    OWNED Value rest = dict_new(t);
    if (!rest || !dict_merge(t, rest, subject, MERGE_OVERWRITE)) return VALUE_ERROR;
    for (size_t i = 0; i < tuple_length(keys); i++) {
        if (!set_item(t, rest, tuple_peek(keys, i), VALUE_EMPTY)) return VALUE_ERROR;
    }
    return take(&rest);
}

// The attribute that each positional sub-pattern stands for; None stands for the subject itself.
static Value positional_names(Thread *t, Value class_object, size_t count) {
    const Type *type = as_type(class_object);
    OWNED Value names = VALUE_EMPTY;
    int found = find_attribute(t, class_object, NAME(__match_args__), &names);
    if (found < 0) return VALUE_ERROR;
    if (found && !is_exact_tuple(names))
        return raise_type_error(t, "%N.__match_args__ must be a tuple (got %T)", type, names);
    size_t allowed = found ? tuple_length(names) : (type->flags & TYPE_MATCH_SELF) != 0;
    if (count > allowed)
        return raise_type_error(t, "%N() accepts %zu positional sub-pattern%s (%zu given)", type, allowed,
                                allowed == 1 ? "" : "s", count);
    if (!found) return TUPLE(t, VALUE_NONE);
    for (size_t i = 0; i < count; i++) {
        if (!is_exact_str(tuple_peek(names, i)))
            return raise_type_error(t, "__match_args__ elements must be strings (got %T)",
                                    tuple_peek(names, i));
    }
    return take(&names);
}

static bool is_among(Value name, const Value *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (names[i] != VALUE_NONE && str_equals(names[i], name)) return true;
    }
    return false;
}

Value match_class(Thread *t, Value subject, Value class_object, size_t positional_count, Value names) {
    if (!is_type(class_object)) return raise_type_error(t, "called match pattern must be a class");
    int is_member = object_is_instance(t, subject, class_object);
    if (is_member <= 0) return none_if(is_member == 0);
    OWNED Value positional =
        positional_count ? positional_names(t, class_object, positional_count) : EMPTY_TUPLE;
    OWNED Value values = positional ? tuple_new(t, positional_count + tuple_length(names)) : VALUE_ERROR;
    if (!values) return VALUE_ERROR;
    size_t count = tuple_length(values);
    // Python code runs while it is filled, and must not find it empty through the collector.
    for (size_t i = 0; i < count; i++) tuple_items(values)[i] = VALUE_NONE;
    for (size_t i = 0; i < count; i++) {
        Value name =
            i < positional_count ? tuple_peek(positional, i) : tuple_peek(names, i - positional_count);
        Value value = name == VALUE_NONE ? retain(subject) : VALUE_EMPTY;
        if (!value && is_among(name, tuple_items(positional), MIN(i, positional_count))) {
            return raise_type_error(t, "%N() got multiple sub-patterns for attribute %R",
                                    as_type(class_object), name);
        }
        if (!value && find_attribute(t, subject, name, &value) <= 0) return none_if(!error_pending(t));
        tuple_items(values)[i] = value;
    }
    return take(&values);
}
