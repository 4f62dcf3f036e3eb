// The arguments of generic aliases and unions: showing them, finding their variables and replacing those.
#include "types/typing/internal.h"

static const char in_arguments[] = " while reading type arguments";

Value call_typing(Thread *t, Value name, const Value *args, size_t count) {
    return call_library(t, "typing", name, args, count);
}

Value check_type_argument(Thread *t, Value argument, const char *complaint) {
    if (argument == VALUE_NONE) return as_value(&none_type);
    OWNED Value message = str_from_c(t, complaint);
    return message ? call_typing(t, NAME(_type_check), VALUES(argument, message)) : VALUE_ERROR;
}

Value unpack_type(Thread *t, Value argument) {
    OWNED Value unpack = import_attribute(t, "typing", NAME(Unpack));
    return unpack ? get_item(t, unpack, argument) : VALUE_ERROR;
}

Value iterate_unpacked(Thread *t, Value self) {
    OWNED Value single = TUPLE_STEAL(t, unpack_type(t, self));
    return single ? get_iterator(t, single) : VALUE_ERROR;
}

Value calling_module(Thread *t) {
    Value globals = vm_globals_peek(t);
    return retain_or_none(globals ? dict_peek_name(globals, NAME(__name__)) : VALUE_EMPTY);
}

// ---- Text

// "module.qualname", or VALUE_EMPTY for what is better shown by its repr.
static Value dotted_name(Thread *t, Value type) {
    int is_alias = has_attribute(t, type, NAME(__origin__));
    if (is_alias > 0) is_alias = has_attribute(t, type, NAME(__args__));
    OWNED Value name = VALUE_EMPTY;
    OWNED Value module = VALUE_EMPTY;
    if (is_alias || find_attribute(t, type, NAME(__qualname__), &name) <= 0) return VALUE_EMPTY;
    if (find_attribute(t, type, NAME(__module__), &module) <= 0 || module == VALUE_NONE) return VALUE_EMPTY;
    if (is_str(module) && str_equals(module, NAME(builtins))) return object_str(t, name);
    return str_printf(t, "%S.%S", module, name);
}

bool append_type_text(Thread *t, Buffer *out, Value type) {
    if (type == VALUE_ELLIPSIS || type == as_value(&none_type)) {
        buffer_append_c(out, type == VALUE_ELLIPSIS ? "..." : "None");
        return true;
    }
    OWNED Value name = dotted_name(t, type);
    if (!name) return !error_pending(t) && buffer_append_repr(t, out, type);
    buffer_append_span(out, str_span(name));
    return true;
}

bool append_type_texts(Thread *t, Buffer *out, Value sequence, const char *separator) {
    ITERATION(each, t, sequence);
    for (bool is_first = true; iteration_next(t, &each); is_first = false) {
        if (!is_first) buffer_append_c(out, separator);
        if (!append_type_text(t, out, each.item)) return false;
    }
    return !error_pending(t);
}

// ---- Finding variables

static size_t index_of(const Value *items, size_t count, Value item) {
    size_t index = 0;
    while (index < count && items[index] != item) index++;
    return index;
}

static bool add_once(Thread *t, Value list, Value item) {
    size_t length = list_length(list);
    return poll_for_stop(t, length / 8) &&
           (index_of(list_items(list), length, item) < length || list_append(t, list, item));
}

static bool collect_parameters(Thread *t, Value found, Value arguments);

static bool collect_from(Thread *t, Value found, Value argument) {
    if (is_type(argument)) return true;
    int is_variable = has_attribute(t, argument, NAME(__typing_subst__));
    if (is_variable) return is_variable > 0 && add_once(t, found, argument);
    OWNED Value inner = VALUE_EMPTY;
    if (find_attribute(t, argument, NAME(__parameters__), &inner) < 0) return false;
    if (!inner && (is_tuple(argument) || is_list(argument))) return collect_parameters(t, found, argument);
    for (size_t i = 0; inner && is_tuple(inner) && i < tuple_length(inner); i++) {
        if (!add_once(t, found, tuple_peek(inner, i))) return false;
    }
    return true;
}

static bool collect_parameters(Thread *t, Value found, Value arguments) {
    if (!check_stack(t, in_arguments)) return false;
    ITERATION(each, t, arguments);
    while (iteration_next(t, &each)) {
        if (!collect_from(t, found, each.item)) return false;
    }
    return !error_pending(t);
}

Value parameters_in(Thread *t, Value arguments, Value *cache) {
    if (*cache) return retain(*cache);
    OWNED Value found = list_new(t);
    if (!found || !collect_parameters(t, found, arguments)) return VALUE_ERROR;
    replace_steal(cache, tuple_from_iterable(t, found));
    return retain(*cache);
}

// ---- Replacing them

// Two tuples of the same length.
typedef struct Substitution {
    Value parameters, replacements;
} Substitution;

static Value replacement_peek(Substitution substitution, Value parameter) {
    size_t count = tuple_length(substitution.parameters);
    size_t index = index_of(tuple_items(substitution.parameters), count, parameter);
    return index < count ? tuple_peek(substitution.replacements, index) : VALUE_EMPTY;
}

static Value as_tuple(Thread *t, Value item) { return is_tuple(item) ? retain(item) : TUPLE(t, item); }

// The subscript as a tuple, with each `*tuple[a, b]` spread out.
static Value spread_subscript(Thread *t, Value item) {
    OWNED Value items = as_tuple(t, item);
    OWNED Value spread = items ? list_new(t) : VALUE_ERROR;
    for (size_t i = 0; spread && i < tuple_length(items); i++) {
        Value each = tuple_peek(items, i);
        OWNED Value inner = VALUE_EMPTY;
        if (!is_type(each) && find_attribute(t, each, NAME(__typing_unpacked_tuple_args__), &inner) < 0) {
            return VALUE_ERROR;
        }
        size_t length = inner && is_tuple(inner) ? tuple_length(inner) : SIZE_MAX;
        bool is_fixed =
            length == 0 || (length != SIZE_MAX && tuple_peek(inner, length - 1) != VALUE_ELLIPSIS);
        if (!(is_fixed ? list_extend(t, spread, inner) : list_append(t, spread, each))) return VALUE_ERROR;
    }
    return spread ? tuple_from_iterable(t, spread) : VALUE_ERROR;
}

// One replacement for each parameter.
static Value prepare_replacements(Thread *t, Value alias, Value parameters, Value item) {
    OWNED Value items = spread_subscript(t, item);
    size_t expected = tuple_length(parameters);
    for (size_t i = 0; items && i < expected; i++) {
        OWNED Value prepare = VALUE_EMPTY;
        int found = find_attribute(t, tuple_peek(parameters, i), NAME(__typing_prepare_subst__), &prepare);
        if (found < 0) return VALUE_ERROR;
        if (!found || prepare == VALUE_NONE) continue;
        OWNED Value prepared = CALL(t, prepare, alias, items);
        replace_steal(&items, prepared ? as_tuple(t, prepared) : VALUE_ERROR);
    }
    if (!items || tuple_length(items) == expected) return take(&items);
    return raise_type_error(t, "Too %s arguments for %R; actual %zu, expected %zu",
                            tuple_length(items) > expected ? "many" : "few", alias, tuple_length(items),
                            expected);
}

// For an argument such as `list[T]`, which is subscripted in its turn.
static Value substitute_within(Thread *t, Value argument, Substitution substitution) {
    OWNED Value inner = VALUE_EMPTY;
    if (find_attribute(t, argument, NAME(__parameters__), &inner) < 0) return VALUE_ERROR;
    if (!inner || !is_tuple(inner) || tuple_length(inner) == 0) return retain(argument);
    OWNED Value items = list_new(t);
    for (size_t i = 0; items && i < tuple_length(inner); i++) {
        Value parameter = tuple_peek(inner, i);
        Value replacement = replacement_peek(substitution, parameter);
        bool is_variadic = replacement && type_of(parameter)->iter && is_tuple(replacement);
        bool is_added = is_variadic ? list_extend(t, items, replacement)
                                    : list_append(t, items, replacement ? replacement : parameter);
        if (!is_added) return VALUE_ERROR;
    }
    OWNED Value subscript = items ? tuple_from_iterable(t, items) : VALUE_ERROR;
    return subscript ? get_item(t, argument, subscript) : VALUE_ERROR;
}

static Value substitute_all(Thread *t, Value arguments, Substitution substitution);

static bool append_substituted(Thread *t, Value list, Value argument, Substitution substitution) {
    if (is_type(argument)) return list_append(t, list, argument);
    if (is_tuple(argument) || is_list(argument)) {
        OWNED Value inner = substitute_all(t, argument, substitution);
        return inner &&
               list_append_steal(t, list, is_list(argument) ? take(&inner) : tuple_from_iterable(t, inner));
    }
    OWNED Value mark = VALUE_EMPTY;
    OWNED Value hook = VALUE_EMPTY;
    int is_variadic = find_attribute(t, argument, NAME(__typing_is_unpacked_typevartuple__), &mark);
    if (is_variadic > 0) is_variadic = is_true(t, mark);
    if (is_variadic < 0 || find_attribute(t, argument, NAME(__typing_subst__), &hook) < 0) return false;
    Value replacement = hook ? replacement_peek(substitution, argument) : VALUE_EMPTY;
    OWNED Value result =
        replacement ? CALL(t, hook, replacement) : substitute_within(t, argument, substitution);
    if (!result || !is_variadic) return list_append_steal(t, list, take(&result));
    if (is_tuple(result)) return list_extend(t, list, result);
    return raise_type_error(t, "expected __typing_subst__ of %T objects to return a tuple, not %T", argument,
                            result);
}

static Value substitute_all(Thread *t, Value arguments, Substitution substitution) {
    OWNED Value list = check_stack(t, in_arguments) ? list_new(t) : VALUE_ERROR;
    if (!list) return VALUE_ERROR;
    ITERATION(each, t, arguments);
    while (iteration_next(t, &each)) {
        if (!append_substituted(t, list, each.item, substitution)) return VALUE_ERROR;
    }
    return error_pending(t) ? VALUE_ERROR : take(&list);
}

Value substitute_parameters(Thread *t, Value alias, Value arguments, Value parameters, Value item) {
    if (tuple_length(parameters) == 0) return raise_type_error(t, "%R is not a generic class", alias);
    OWNED Value replacements = prepare_replacements(t, alias, parameters, item);
    if (!replacements) return VALUE_ERROR;
    OWNED Value list = substitute_all(t, arguments, (Substitution){parameters, replacements});
    return list ? tuple_from_iterable(t, list) : VALUE_ERROR;
}
