// Exception groups, and what `except*` does with them.
#include "types/exceptions/group.h"

#include "types/exceptions/families.h"

static inline ExceptionGroup *as_group(Value v) { return (ExceptionGroup *)v; }
static bool is_group(Value v) { return is_instance(v, &base_exception_group_type); }

// The class that a group of `exceptions` gets when `type` is asked for. NULL on failure.
static const Type *class_for_members(Thread *t, const Type *type, Value exceptions) {
    bool are_ordinary = true;
    for (size_t i = 0; i < tuple_length(exceptions); i++) {
        if (!is_exception(tuple_peek(exceptions, i))) {
            raise_value_error(t, "Item %zu of second argument (exceptions) is not an exception", i);
            return NULL;
        }
        are_ordinary &= is_instance(tuple_peek(exceptions, i), &exception_type);
    }
    if (type == &base_exception_group_type) return are_ordinary ? &exception_group_type : type;
    if (are_ordinary || !is_subtype(type, &exception_type)) return type;
    if (type == &exception_group_type) {
        raise_type_error(t, "Cannot nest BaseExceptions in an ExceptionGroup");
    } else {
        raise_type_error(t, "Cannot nest BaseExceptions in '%s'", type->name);
    }
    return NULL;
}

METHOD(group_create, "BaseExceptionGroup", "", REST(args), KEYWORDS(keywords)) {
    if (args.count != 2) {
        return raise_type_error(t, "BaseExceptionGroup.__new__() takes exactly 2 arguments (%zu given)",
                                args.count);
    }
    Value message = args.items[0], sequence = args.items[1];
    if (!is_str(message)) {
        return raise_type_error(t, "BaseExceptionGroup.__new__() argument 1 must be str, not %s",
                                argument_type_name(message));
    }
    if (!is_sequence(sequence)) return raise_type_error(t, "second argument (exceptions) must be a sequence");
    OWNED Value shown = is_list(sequence) || is_tuple(sequence) ? VALUE_EMPTY : object_repr(t, sequence);
    OWNED Value exceptions = error_pending(t) ? VALUE_ERROR : tuple_from_iterable(t, sequence);
    if (!exceptions) return VALUE_ERROR;
    if (!tuple_length(exceptions))
        return raise_value_error(t, "second argument (exceptions) must be a non-empty sequence");
    const Type *type = class_for_members(t, as_type(self), exceptions);
    Value group = type ? exception_allocate(t, type, args.items, args.count) : VALUE_ERROR;
    if (!group) return VALUE_ERROR;
    as_group(group)->message = retain(message);
    as_group(group)->exceptions = take(&exceptions);
    as_group(group)->exceptions_repr = take(&shown);
    return group;
}

static Value group_new(Thread *t, Value message, Value exceptions) {
    return exceptions ? CALL(t, as_value(&base_exception_group_type), message, exceptions) : VALUE_ERROR;
}

Value group_str(Thread *t, Value self) {
    size_t count = tuple_length(as_group(self)->exceptions);
    return str_printf(t, "%S (%zu sub-exception%s)", as_group(self)->message, count, count > 1 ? "s" : "");
}

// The members look as they were given, even if that list has changed since.
Value group_repr(Thread *t, Value self) {
    const ExceptionGroup *group = as_group(self);
    OWNED Value name = type_name(t, type_of(self));
    if (!name) return VALUE_ERROR;
    if (group->exceptions_repr)
        return str_printf(t, "%S(%R, %S)", name, group->message, group->exceptions_repr);
    bool was_list = tuple_length(group->base.args) == 2 && is_list(tuple_peek(group->base.args, 1));
    OWNED Value members = was_list ? list_from_iterable(t, group->exceptions) : retain(group->exceptions);
    return members ? str_printf(t, "%S(%R, %R)", name, group->message, members) : VALUE_ERROR;
}

// ---- Splitting

typedef struct Matcher {
    enum { BY_CLASS, BY_PREDICATE, BY_IDENTITY } kind;
    Value condition;  // For BY_IDENTITY, a set of ids.
    bool wants_rest;
} Matcher;

static bool is_class_pattern(Value pattern) {
    if (!is_tuple(pattern)) return is_exception_class(pattern);
    for (size_t i = 0; i < tuple_length(pattern); i++) {
        if (!is_exception_class(tuple_peek(pattern, i))) return false;
    }
    return true;
}

static bool matches_class_pattern(Value exception, Value pattern) {
    if (!is_tuple(pattern)) return is_instance(exception, as_type(pattern));
    for (size_t i = 0; i < tuple_length(pattern); i++) {
        if (is_instance(exception, as_type(tuple_peek(pattern, i)))) return true;
    }
    return false;
}

static int matches(Thread *t, const Matcher *matcher, Value exception) {
    switch (matcher->kind) {
        case BY_CLASS: return matches_class_pattern(exception, matcher->condition);
        case BY_PREDICATE: return is_true_steal(t, CALL(t, matcher->condition, exception));
        default: return set_contains(t, matcher->condition, small_int(object_id(exception)));
    }
}

static bool copy_notes(Thread *t, Value from, Value to) {
    OWNED Value notes = VALUE_EMPTY;
    int found = find_attribute(t, from, NAME(__notes__), &notes);
    if (found <= 0 || !is_sequence(notes)) return found >= 0;
    OWNED Value copy = list_from_iterable(t, notes);
    return copy && set_attribute(t, to, NAME(__notes__), copy);
}

// A group like `original` that has only `members`; None if there are none.
static Value derive_part(Thread *t, Value original, Value members) {
    if (!list_length(members)) return VALUE_NONE;
    OWNED Value part = CALL_METHOD(t, original, NAME(derive), members);
    if (!part) return VALUE_ERROR;
    if (!is_group(part)) return raise_type_error(t, "derive must return an instance of BaseExceptionGroup");
    Exception *from = as_exception(original), *to = as_exception(part);
    if (from->traceback) replace(&to->traceback, from->traceback);
    replace(&to->context, from->context);
    replace(&to->cause, from->cause);
    to->suppress_context = true;
    return copy_notes(t, original, part) ? take(&part) : VALUE_ERROR;
}

static bool append_unless_none(Thread *t, Value list, Value v) {
    return v == VALUE_NONE || list_append(t, list, v);
}

// Stores the part that matches and the rest, each owned or None. The caller releases them on failure too.
static bool split(Thread *t, const Matcher *matcher, Value exception, Value *matched, Value *rest) {
    *matched = *rest = VALUE_NONE;
    int is_match = matches(t, matcher, exception);
    if (is_match < 0) return false;
    if (is_match || !is_group(exception)) {
        if (is_match || matcher->wants_rest) *(is_match ? matched : rest) = retain(exception);
        return true;
    }
    OWNED Value matched_members =
        check_stack(t, " in exceptiongroup_split_recursive") ? list_new(t) : VALUE_ERROR;
    OWNED Value other_members = matched_members ? list_new(t) : VALUE_ERROR;
    if (!other_members) return false;
    Value members = as_group(exception)->exceptions;
    for (size_t i = 0; i < tuple_length(members); i++) {
        OWNED Value inside = VALUE_NONE;
        OWNED Value outside = VALUE_NONE;
        bool done = poll_step(t) && split(t, matcher, tuple_peek(members, i), &inside, &outside) &&
                    append_unless_none(t, matched_members, inside) &&
                    append_unless_none(t, other_members, outside);
        if (!done) return false;
    }
    return (*matched = derive_part(t, exception, matched_members)) &&
           (*rest = derive_part(t, exception, other_members));
}

static Value split_by(Thread *t, Value group, Value condition, bool wants_rest) {
    Matcher matcher = {BY_PREDICATE, condition, wants_rest};
    if (!is_callable(condition) || is_type(condition)) {
        matcher.kind = BY_CLASS;
        if (!is_class_pattern(condition) || (is_tuple(condition) && !is_exact_tuple(condition))) {
            return raise_type_error(
                t,
                "expected an exception type, a tuple of exception types, or a callable (other than a class)");
        }
    }
    OWNED Value matched = VALUE_NONE;
    OWNED Value rest = VALUE_NONE;
    if (!split(t, &matcher, group, &matched, &rest)) return VALUE_ERROR;
    return wants_rest ? TUPLE(t, matched, rest) : take(&matched);
}

METHOD(group_derive, "derive", "Return a group with the same message and other members.", POS(Value, excs)) {
    return group_new(t, as_group(self)->message, excs);
}

METHOD(group_split, "split", "Return the part that meets the condition, and the rest.",
       POS(Value, matcher_value)) {
    return split_by(t, self, matcher_value, true);
}

METHOD(group_subgroup, "subgroup", "Return the part that meets the condition, or None.",
       POS(Value, matcher_value)) {
    return split_by(t, self, matcher_value, false);
}

const Method *const group_methods[] = {&class_getitem_method, &group_derive_method, &group_split_method,
                                       &group_subgroup_method, NULL};

// ---- except*

bool exception_group_match(Thread *t, Value exception, Value pattern, Value *matched, Value *rest) {
    *matched = *rest = VALUE_NONE;
    if (exception == VALUE_NONE) return true;
    if (matches_class_pattern(exception, pattern)) {
        OWNED Value alone = is_group(exception) ? VALUE_EMPTY : TUPLE(t, exception);
        Value group = is_group(exception) ? retain(exception) : group_new(t, EMPTY_STR, alone);
        if (group) *matched = group;
        return group != VALUE_ERROR;
    }
    if (!is_group(exception)) {
        *rest = retain(exception);
        return true;
    }
    OWNED Value pair = CALL_METHOD(t, exception, NAME(split), pattern);
    if (!pair) return false;
    if (!is_exact_tuple(pair))
        return raise_type_error(t, "%T.split must return a tuple, not %T", exception, pair);
    if (tuple_length(pair) < 2) {
        return raise_type_error(t, "%T.split must return a 2-tuple, got tuple of size %zu", exception,
                                tuple_length(pair));
    }
    for (size_t i = 0; i < 2; i++) {
        Value part = tuple_peek(pair, i);
        if (part != VALUE_NONE && !is_exception(part)) {
            return raise_type_error(t, "%T.split must return exceptions or None, not %T", exception, part);
        }
    }
    *matched = retain(tuple_peek(pair, 0));
    *rest = retain(tuple_peek(pair, 1));
    return true;
}

static bool add_leaf_ids(Thread *t, Value ids, Value exception) {
    if (!is_group(exception)) return set_add(t, ids, small_int(object_id(exception)));
    if (!check_stack(t, " in collect_exception_group_leaf_ids")) return false;
    Value members = as_group(exception)->exceptions;
    for (size_t i = 0; i < tuple_length(members); i++) {
        if (!poll_step(t) || !add_leaf_ids(t, ids, tuple_peek(members, i))) return false;
    }
    return true;
}

// A bare `raise` leaves all three as the split made them.
static bool was_reraised(Value part, Value original) {
    const Exception *a = as_exception(part), *b = as_exception(original);
    return a->traceback == b->traceback && a->context == b->context && a->cause == b->cause;
}

Value exception_group_merge(Thread *t, Value original, Value raised) {
    if (!list_length(raised)) return VALUE_NONE;
    if (!is_group(original)) return retain(list_peek(raised, 0));  // At most one clause ran.

    OWNED Value results = list_new(t);
    OWNED Value kept_ids = results ? set_new(t, &set_type, VALUE_EMPTY) : VALUE_ERROR;
    if (!kept_ids) return VALUE_ERROR;
    for (size_t i = 0; i < list_length(raised); i++) {
        Value part = list_peek(raised, i);
        if (part == VALUE_NONE) continue;
        if (!(was_reraised(part, original) ? add_leaf_ids(t, kept_ids, part) : list_append(t, results, part)))
            return VALUE_ERROR;
    }
    OWNED Value kept = VALUE_NONE;
    OWNED Value rest = VALUE_NONE;
    if (!split(t, &(Matcher){BY_IDENTITY, kept_ids, false}, original, &kept, &rest)) return VALUE_ERROR;
    if (!list_length(results)) return take(&kept);
    if (!append_unless_none(t, results, kept)) return VALUE_ERROR;
    return list_length(results) == 1 ? retain(list_peek(results, 0)) : group_new(t, EMPTY_STR, results);
}
