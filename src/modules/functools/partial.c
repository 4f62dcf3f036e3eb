// functools.partial, and the Placeholder that leaves one of its positional arguments open.
#include "modules/functools/functools.h"
#include "types/iterators.h"
#include "types/sequence.h"

// ---- Placeholder

const Object placeholder_object = STATIC_OBJECT(&placeholder_type);

METHOD(placeholder_create, "PlaceholderType", "", REST(args), KEYWORDS(kwargs)) {
    return args.count || kwargs.names ? raise_type_error(t, "PlaceholderType takes no arguments")
                                      : PLACEHOLDER;
}

static Value placeholder_repr(Thread *t, Value self) { return NAME(Placeholder); }
METHOD(placeholder_reduce, "__reduce__", REDUCE_DOC) { return NAME(Placeholder); }

const Type placeholder_type = {
    STATIC_TYPE(placeholder_type, "functools._PlaceholderType"),
    .size = sizeof(Object),
    .create = &placeholder_create_method,
    .repr = placeholder_repr,
    .methods = METHODS(&placeholder_reduce_method),
    .doc = "The type of Placeholder, which keeps a place for an argument of a partial.",
};

// ---- partial

typedef struct Partial {
    Object header;
    Value attributes;
    Value function, args, keywords;  // A callable, an exact tuple and an exact dict.
    size_t placeholders;
} Partial;

static Partial *as_partial(Value v) { return (Partial *)v; }

// Writes `saved` with its placeholders filled from `given`, then the rest of `given`. Returns the count.
static size_t merge_arguments(Value *merged, Value saved, const Value *given, size_t given_count) {
    size_t count = 0, used = 0;
    for (; count < tuple_length(saved); count++) {
        Value argument = tuple_peek(saved, count);
        merged[count] = argument == PLACEHOLDER && used < given_count ? given[used++] : argument;
    }
    while (used < given_count) merged[count++] = given[used++];
    return count;
}

static bool add_keywords(Thread *t, Value dict, Keywords keywords) {
    for (size_t i = 0; i < keyword_count(keywords.names); i++) {
        if (!dict_set(t, dict, tuple_peek(keywords.names, i), keywords.values[i])) return false;
    }
    return true;
}

static Value partial_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    const Partial *partial = as_partial(self);
    if (unlikely(count < partial->placeholders)) {
        return raise_type_error(
            t, "missing positional arguments in 'partial' call; expected at least %zu, got %zu",
            partial->placeholders, count);
    }
    if (!check_stack(t, " while calling a Python object")) return VALUE_ERROR;
    // `__setstate__` may replace these during the call.
    OWNED Value function = retain(partial->function);
    OWNED Value saved = retain(partial->args);
    size_t named = keyword_count(names);
    SCRATCH_VALUES(merged, t, tuple_length(saved) + count + named);
    if (!merged) return VALUE_ERROR;
    size_t total = merge_arguments(merged, saved, args, count + named) - named;
    if (dict_length(partial->keywords) == 0) return call(t, function, merged, total, names);
    OWNED Value keywords = names ? dict_copy(t, partial->keywords) : retain(partial->keywords);
    if (!keywords || !add_keywords(t, keywords, (Keywords){names, args + count})) return VALUE_ERROR;
    return call_with_dict(t, function, merged, total, keywords);
}

static bool check_last_argument(Thread *t, const Value *args, size_t count) {
    return count == 0 || args[count - 1] != PLACEHOLDER ||
           raise_type_error(t, "trailing Placeholders are not allowed");
}

static void partial_assign(Partial *partial, Value function, Value args, Value keywords) {
    Value old[] = {partial->function, partial->args, partial->keywords};
    partial->function = retain(function);
    partial->args = retain(args);
    partial->keywords = retain(keywords);
    partial->placeholders = 0;
    for (size_t i = 0; i < tuple_length(args); i++)
        partial->placeholders += tuple_peek(args, i) == PLACEHOLDER;
    values_release(old, COUNT_OF(old));
}

// A partial of such a partial calls the inner function directly.
static bool can_flatten(Value function) {
    return type_of(function)->call == partial_call && object_shape(as_object(function)) == 0 &&
           !as_partial(function)->attributes;
}

METHOD(partial_create, "partial", "", POS(Value, func), REST(args), KEYWORDS(keywords)) {
    if (!is_callable(func)) return raise_type_error(t, "the first argument must be callable");
    if (!check_last_argument(t, args.items, args.count)) return VALUE_ERROR;
    for (size_t i = 0; i < keyword_count(keywords.names); i++) {
        if (keywords.values[i] == PLACEHOLDER) {
            return raise_type_error(t, "Placeholder cannot be passed as a keyword argument");
        }
    }
    const Partial *inner = can_flatten(func) ? as_partial(func) : NULL;
    OWNED Value function = retain(inner ? inner->function : func);
    Value saved = inner ? inner->args : EMPTY_TUPLE;
    SCRATCH_VALUES(merged, t, tuple_length(saved) + args.count);
    if (!merged) return VALUE_ERROR;
    OWNED Value positional =
        tuple_from_values(t, merged, merge_arguments(merged, saved, args.items, args.count));
    OWNED Value named = !positional ? VALUE_ERROR : inner ? dict_copy(t, inner->keywords) : dict_new(t);
    Partial *partial = named && add_keywords(t, named, keywords) ? object_new(t, as_type(self), 0) : NULL;
    if (partial) partial_assign(partial, function, positional, named);
    return as_value(partial);
}

static bool append_call(Thread *t, Buffer *out, const Partial *partial) {
    OWNED Value function = retain(partial->function);
    OWNED Value args = retain(partial->args);
    OWNED Value keywords = retain(partial->keywords);
    if (!buffer_append_repr(t, out, function)) return false;
    if (tuple_length(args)) buffer_append_c(out, ", ");
    if (!buffer_append_items(t, out, args)) return false;
    for (DictCursor at = {0}; dict_next(keywords, &at);) {
        OWNED Value key = retain(at.key);
        OWNED Value value = retain(at.value);
        OWNED Value text = str_printf(t, ", %S=%R", key, value);
        if (!text) return false;
        buffer_append_span(out, str_span(text));
    }
    return true;
}

static Value partial_repr(Thread *t, Value self) {
    int shown = repr_enter(t, self);
    if (shown) return shown < 0 ? VALUE_ERROR : str_from_c(t, "...");
    BUFFER(out, &t->allocator);
    OWNED Value inside = append_call(t, &out, as_partial(self)) ? str_from_buffer(t, &out) : VALUE_ERROR;
    repr_leave(t, self);
    OWNED Value module = inside ? get_attribute(t, as_value(type_of(self)), NAME(__module__)) : VALUE_ERROR;
    OWNED Value name = module ? type_qualname(t, type_of(self)) : VALUE_ERROR;
    return name ? str_printf(t, "%S.%S(%S)", module, name, inside) : VALUE_ERROR;
}

METHOD(partial_reduce, "__reduce__", REDUCE_DOC) {
    const Partial *partial = as_partial(self);
    OWNED Value attributes = can_flatten(self) ? VALUE_NONE : generic_get_dict(t, self);
    if (!attributes) return VALUE_ERROR;
    return TUPLE_STEAL(t, retain(as_value(type_of(self))), TUPLE(t, partial->function),
                       TUPLE(t, partial->function, partial->args, partial->keywords, attributes));
}

METHOD(partial_setstate, "__setstate__", SETSTATE_DOC, POS(Value, state)) {
    if (!is_tuple(state) || tuple_length(state) != 4) return raise_type_error(t, "invalid partial state");
    Value function = tuple_peek(state, 0), args = tuple_peek(state, 1);
    Value keywords = tuple_peek(state, 2), attributes = tuple_peek(state, 3);
    if (!is_callable(function) || !is_tuple(args) || (keywords != VALUE_NONE && !is_dict(keywords)) ||
        (attributes != VALUE_NONE && !is_dict(attributes))) {
        return raise_type_error(t, "invalid partial state");
    }
    if (!check_last_argument(t, tuple_items(args), tuple_length(args))) return VALUE_ERROR;
    OWNED Value positional =
        is_exact_tuple(args) ? retain(args) : tuple_from_values(t, tuple_items(args), tuple_length(args));
    if (!positional) return VALUE_ERROR;
    OWNED Value named = keywords == VALUE_NONE    ? dict_new(t)
                        : is_exact_dict(keywords) ? retain(keywords)
                                                  : dict_copy(t, keywords);
    OWNED Value dict = !named ? VALUE_ERROR : attributes == VALUE_NONE ? dict_new(t) : retain(attributes);
    if (!dict) return VALUE_ERROR;
    partial_assign(as_partial(self), function, positional, named);
    return none_if(generic_set_dict(t, self, dict));
}

const Type partial_type = {
    STATIC_TYPE(partial_type, "functools.partial"),
    .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER | TYPE_WEAKREFS,
    .size = sizeof(Partial),
    .dict_offset = offsetof(Partial, attributes),
    .fields = FIELDS(Partial, function, keywords),
    .create = &partial_create_method,
    .construct = partial_create_entry,
    .call = partial_call,
    .descriptor_get = bind_like_function,
    .repr = partial_repr,
    .methods = METHODS(&partial_reduce_method, &partial_setstate_method, &class_getitem_method),
    .attributes =
        ATTRIBUTES(MEMBER("func", Partial, function, .doc = "The callable that is wrapped."),
                   MEMBER("args", Partial, args, .doc = "The positional arguments that come first."),
                   MEMBER("keywords", Partial, keywords, .doc = "The keyword arguments that are added."),
                   GETTER_SETTER("__dict__", generic_get_dict, generic_set_dict)),
    .doc = "A callable that calls func with some of its arguments already given.",
};
