// The `_operator` module: Python's operators as functions, and the three getters.
#include "modules/module.h"
#include "types/iterators.h"
#include "types/sequence.h"

// ---- Operators

// X(name, what it returns, how)
#define OF_ONE(X)                                             \
    X(neg, "-a", unary_operation(t, UNARY_NEGATE, a))         \
    X(pos, "+a", unary_operation(t, UNARY_PLUS, a))           \
    X(abs, "abs(a)", unary_operation(t, UNARY_ABS, a))        \
    X(inv, "~a", unary_operation(t, UNARY_INVERT, a))         \
    X(invert, "~a", unary_operation(t, UNARY_INVERT, a))      \
    X(index, "a.__index__()", number_index(t, a))             \
    X(truth, "bool(a)", bool_from_status(is_true(t, a)))      \
    X(not_, "not a", bool_from_negated_status(is_true(t, a))) \
    X(is_none, "a is None", bool_from(a == VALUE_NONE))       \
    X(is_not_none, "a is not None", bool_from(a != VALUE_NONE))

#define ARITHMETIC(X, name, in_place_name, symbol, op)                \
    X(name, "a " symbol " b", binary_operation(t, BINARY_##op, a, b)) \
    X(in_place_name, "a after a " symbol "= b", in_place_operation(t, BINARY_##op, a, b))

#define OF_TWO(X)                                                              \
    ARITHMETIC(X, add, iadd, "+", ADD)                                         \
    ARITHMETIC(X, sub, isub, "-", SUBTRACT)                                    \
    ARITHMETIC(X, mul, imul, "*", MULTIPLY)                                    \
    ARITHMETIC(X, matmul, imatmul, "@", MATMUL)                                \
    ARITHMETIC(X, truediv, itruediv, "/", DIVIDE)                              \
    ARITHMETIC(X, floordiv, ifloordiv, "//", FLOOR_DIVIDE)                     \
    ARITHMETIC(X, mod, imod, "%", MODULO)                                      \
    ARITHMETIC(X, pow, ipow, "**", POWER)                                      \
    ARITHMETIC(X, lshift, ilshift, "<<", SHIFT_LEFT)                           \
    ARITHMETIC(X, rshift, irshift, ">>", SHIFT_RIGHT)                          \
    ARITHMETIC(X, and_, iand, "&", AND)                                        \
    ARITHMETIC(X, or_, ior, "|", OR)                                           \
    ARITHMETIC(X, xor, ixor, "^", XOR)                                         \
    X(lt, "a < b", compare(t, a, b, COMPARE_LT))                               \
    X(le, "a <= b", compare(t, a, b, COMPARE_LE))                              \
    X(eq, "a == b", compare(t, a, b, COMPARE_EQ))                              \
    X(ne, "a != b", compare(t, a, b, COMPARE_NE))                              \
    X(gt, "a > b", compare(t, a, b, COMPARE_GT))                               \
    X(ge, "a >= b", compare(t, a, b, COMPARE_GE))                              \
    X(is_, "a is b", bool_from(a == b))                                        \
    X(is_not, "a is not b", bool_from(a != b))                                 \
    X(contains, "b in a", bool_from_status(contains(t, a, b)))                 \
    X(getitem, "a[b]", get_item(t, a, b))                                      \
    X(delitem, "None after del a[b]", none_if(set_item(t, a, b, VALUE_EMPTY))) \
    X(concat, "a + b, for sequences", concatenate(t, a, b, false))             \
    X(iconcat, "a after a += b, for sequences", concatenate(t, a, b, true))

static Value concatenate(Thread *t, Value a, Value b, bool in_place) {
    const SequenceSlots *slots = &type_of(a)->sequence;
    if (in_place && slots->concat_in_place) return slots->concat_in_place(t, a, b);
    if (slots->concat) return slots->concat(t, a, b);
    if (!is_sequence(a) || !is_sequence(b))
        return raise_type_error(t, "'%T' object can't be concatenated", a);
    return (in_place ? in_place_operation : binary_operation)(t, BINARY_ADD, a, b);
}

#define DEFINE_OF_ONE(name, meaning, result) \
    FUNCTION(operator_##name, #name, "Return " meaning ".", POS(Value, a)) { return result; }
#define DEFINE_OF_TWO(name, meaning, result) \
    FUNCTION(operator_##name, #name, "Return " meaning ".", POS(Value, a), POS(Value, b)) { return result; }
OF_ONE(DEFINE_OF_ONE)
OF_TWO(DEFINE_OF_TWO)

FUNCTION(operator_setitem, "setitem", "Do a[b] = c.", POS(Value, a), POS(Value, b), POS(Value, c)) {
    return none_if(set_item(t, a, b, c));
}

FUNCTION(operator_call, "call", "Return obj(*args, **kwargs).", POS(Value, obj), REST(args),
         KEYWORDS(kwargs)) {
    return call(t, obj, args.items, args.count, kwargs.names);
}

FUNCTION(operator_count_of, "countOf", "Return how many items of a equal b.", POS(Value, a), POS(Value, b)) {
    int64_t count = 0;
    ITERATION(items, t, a);
    while (iteration_next(t, &items)) {
        int equal = equals(t, items.item, b);
        if (equal < 0) return VALUE_ERROR;
        count += equal;
    }
    return error_pending(t) ? VALUE_ERROR : small_int(count);
}

FUNCTION(operator_index_of, "indexOf", "Return where b first occurs in a.", POS(Value, a), POS(Value, b)) {
    ITERATION(items, t, a);
    for (int64_t index = 0; iteration_next(t, &items); index++) {
        int equal = equals(t, items.item, b);
        if (equal) return equal < 0 ? VALUE_ERROR : small_int(index);
    }
    return error_pending(t) ? VALUE_ERROR : raise_value_error(t, "sequence.index(x): x not in sequence");
}

FUNCTION(operator_length_hint, "length_hint", "Estimate how many items obj has.", POS(Value, obj),
         POS_OR(Size, default_, 0)) {
    ptrdiff_t hint = length_hint(t, obj, default_);
    return error_pending(t) ? VALUE_ERROR : int_from_int64(t, hint);
}

// The time that this takes depends only on the size of `b`.
static bool same_in_constant_time(Span a, Span b) {
    const volatile char *left = a.size == b.size ? a.data : b.data, *right = b.data;
    volatile unsigned difference = a.size != b.size;
    for (size_t i = 0; i < b.size; i++) difference |= (uint8_t)(left[i] ^ right[i]);
    return difference == 0;
}

FUNCTION(operator_compare_digest, "_compare_digest",
         "Return a == b, in a time that does not show where they differ.", POS(Value, a), POS(Value, b)) {
    if (is_str(a) && is_str(b)) {
        if (str_is_ascii(a) && str_is_ascii(b))
            return bool_from(same_in_constant_time(str_span(a), str_span(b)));
        return raise_type_error(t, "comparing strings with non-ASCII characters is not supported");
    }
    if (!has_buffer(a) && !has_buffer(b)) {
        return raise_type_error(t, "unsupported operand types(s) or combination of types: '%T' and '%T'", a,
                                b);
    }
    SCOPED_VIEW BufferView left = {0};
    SCOPED_VIEW BufferView right = {0};
    if (!buffer_view_get(t, a, &left, BUFFER_SIMPLE) || !buffer_view_get(t, b, &right, BUFFER_SIMPLE)) {
        return VALUE_ERROR;
    }
    return bool_from(same_in_constant_time(view_span(&left), view_span(&right)));
}

// ---- Getters

typedef struct Getter {
    Object header;
    Value arguments, names;  // As the getter was made with them: the keywords' values come last.
    Value paths;             // For attrgetter: each argument cut at its dots.
} Getter;

static Getter *as_getter(Value v) { return (Getter *)v; }

static Value getter_new(Thread *t, Value type, const Value *args, size_t count, Value names) {
    OWNED Value getter = as_value(object_new(t, as_type(type), 0));
    if (!getter) return VALUE_ERROR;
    as_getter(getter)->names = retain(names);
    as_getter(getter)->arguments = tuple_from_values(t, args, count + keyword_count(names));
    return as_getter(getter)->arguments ? take(&getter) : VALUE_ERROR;
}

// What `fetch` gives for each of `keys`: as a tuple, unless there is just one.
static ALWAYS_INLINE Value fetch_each(Thread *t, Value self, Value keys, BinarySlot fetch, const Value *args,
                                      size_t count, Value names) {
    if (unlikely(count != 1 || names))
        return check_arguments(t, type_short_name(type_of(self)), count, names, 1, 1);
    if (tuple_length(keys) == 1) return fetch(t, args[0], tuple_peek(keys, 0));
    OWNED Value result = tuple_new(t, tuple_length(keys));
    for (size_t i = 0; result && i < tuple_length(keys); i++) {
        if (!(tuple_items(result)[i] = fetch(t, args[0], tuple_peek(keys, i)))) return VALUE_ERROR;
    }
    return take(&result);
}

// The first argument has a name for the signature's sake, and lies just before the rest.
static Rest with_first(Rest rest) { return (Rest){rest.items - 1, rest.count + 1}; }

METHOD(itemgetter_create, "itemgetter", "", POS(Value, item), REST(items)) {
    items = with_first(items);
    return getter_new(t, self, items.items, items.count, VALUE_EMPTY);
}

static ALWAYS_INLINE Value fetch_item(Thread *t, Value container, Value key) {
    if (is_small_int(key) && is_exact_tuple(container) &&
        (size_t)small_int_value(key) < tuple_length(container)) {
        return retain(tuple_peek(container, (size_t)small_int_value(key)));
    }
    return get_item(t, container, key);
}

static Value itemgetter_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    return fetch_each(t, self, as_getter(self)->arguments, fetch_item, args, count, names);
}

static Value cut_at_dots(Thread *t, Value name) {
    if (!is_str(name)) return raise_type_error(t, "attribute name must be a string");
    OWNED Value parts = list_new(t);
    for (Span rest = str_span(name); parts;) {
        const char *dot = memchr(rest.data, '.', rest.size);
        size_t size = dot ? (size_t)(dot - rest.data) : rest.size;
        if (!list_append_steal(t, parts, str_intern_span(t, (Span){rest.data, size}))) break;
        if (!dot) return tuple_from_iterable(t, parts);
        rest = (Span){dot + 1, rest.size - size - 1};
    }
    return VALUE_ERROR;
}

METHOD(attrgetter_create, "attrgetter", "", POS(Value, attr), REST(attrs)) {
    attrs = with_first(attrs);
    OWNED Value paths = tuple_new(t, attrs.count);
    for (size_t i = 0; paths && i < attrs.count; i++) {
        if (!(tuple_items(paths)[i] = cut_at_dots(t, attrs.items[i]))) return VALUE_ERROR;
    }
    Value getter = paths ? getter_new(t, self, attrs.items, attrs.count, VALUE_EMPTY) : VALUE_ERROR;
    if (getter) as_getter(getter)->paths = take(&paths);
    return getter;
}

static Value follow_path(Thread *t, Value object, Value path) {
    Value found = get_attribute(t, object, tuple_peek(path, 0));
    for (size_t i = 1; found && i < tuple_length(path); i++) {
        replace_steal(&found, get_attribute(t, found, tuple_peek(path, i)));
    }
    return found;
}

static Value attrgetter_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    return fetch_each(t, self, as_getter(self)->paths, follow_path, args, count, names);
}

METHOD(methodcaller_create, "methodcaller", "", POS(Value, name), REST(args), KEYWORDS(kwargs)) {
    args = with_first(args);
    if (!is_str(name)) return raise_type_error(t, "method name must be a string");
    return getter_new(t, self, args.items, args.count, kwargs.names);
}

static size_t positional_count(const Getter *getter) {
    return tuple_length(getter->arguments) - keyword_count(getter->names);
}

static Value methodcaller_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    if (unlikely(count != 1 || names)) return check_arguments(t, "methodcaller", count, names, 1, 1);
    if (!check_stack(t, " while calling a Python object")) return VALUE_ERROR;
    const Getter *getter = as_getter(self);
    const Value *saved = tuple_items(getter->arguments);
    if (!getter->names) return call_method(t, args[0], saved[0], saved + 1, positional_count(getter) - 1);
    OWNED Value method = get_attribute(t, args[0], saved[0]);
    return method ? call(t, method, saved + 1, positional_count(getter) - 1, getter->names) : VALUE_ERROR;
}

static Value getter_repr(Thread *t, Value self) {
    int shown = repr_enter(t, self);
    if (shown) return shown < 0 ? VALUE_ERROR : str_printf(t, "%s(...)", type_of(self)->name);
    const Getter *getter = as_getter(self);
    BUFFER(out, &t->allocator);
    buffer_printf(&out, "%s(", type_of(self)->name);
    bool ok = true;
    for (size_t i = 0, positional = positional_count(getter); ok && i < tuple_length(getter->arguments);
         i++) {
        if (i > 0) buffer_append_c(&out, ", ");
        if (i >= positional) buffer_printf(&out, "%s=", str_text(tuple_peek(getter->names, i - positional)));
        ok = buffer_append_repr(t, &out, tuple_peek(getter->arguments, i));
    }
    repr_leave(t, self);
    buffer_append_byte(&out, ')');
    return ok ? str_from_buffer(t, &out) : VALUE_ERROR;
}

METHOD(getter_reduce, "__reduce__", REDUCE_DOC) {
    const Getter *getter = as_getter(self);
    if (!getter->names) return reduction_steal(t, self, retain(getter->arguments));
    // A pickle can pass no keywords, so they go in a partial.
    const Value *saved = tuple_items(getter->arguments);
    size_t positional = positional_count(getter);
    OWNED Value partial = import_attribute(t, "functools", NAME(partial));
    OWNED Value keywords =
        partial ? keywords_to_dict(t, (Keywords){getter->names, saved + positional}) : VALUE_ERROR;
    Value maker = keywords ? call_with_dict(t, partial, VALUES(as_value(type_of(self)), saved[0]), keywords)
                           : VALUE_ERROR;
    return maker ? TUPLE_STEAL(t, maker, tuple_from_values(t, saved + 1, positional - 1)) : VALUE_ERROR;
}

static Value getter_signature(Thread *t, Value self) { return str_from_c(t, "(obj, /)"); }

#define GETTER_TYPE(id, summary)                                                  \
    static const Type id##_type = {                                               \
        STATIC_TYPE(id##_type, "operator." #id),                                  \
        .flags = TYPE_CONTAINER,                                                  \
        .size = sizeof(Getter),                                                   \
        .fields = FIELDS(Getter, arguments, paths),                               \
        .create = &id##_create_method,                                            \
        .call = id##_call,                                                        \
        .repr = getter_repr,                                                      \
        .methods = METHODS(&getter_reduce_method),                                \
        .attributes = ATTRIBUTES(GETTER("__text_signature__", getter_signature)), \
        .doc = (summary),                                                         \
    }

GETTER_TYPE(itemgetter, "A callable that returns the given item of its argument, or a tuple of several.");
GETTER_TYPE(attrgetter,
            "A callable that returns the given attribute of its argument, or a tuple of several.");
GETTER_TYPE(methodcaller,
            "A callable that calls the named method of its argument, with the given arguments.");

#define AS_LISTED(name, meaning, result) &operator_##name##_method,

MODULE(_operator, .doc = "Python's operators, as functions.",
       .functions = METHODS(OF_ONE(AS_LISTED) OF_TWO(AS_LISTED) & operator_setitem_method,
                            &operator_call_method, &operator_count_of_method, &operator_index_of_method,
                            &operator_length_hint_method, &operator_compare_digest_method),
       .types = TYPES(&itemgetter_type, &attrgetter_type, &methodcaller_type));
