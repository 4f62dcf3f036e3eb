// What a t-string makes: string.templatelib's Template and Interpolation.
#include "types/builtin_types.h"
#include "types/iterators.h"

static const Type template_type, template_iterator_type;

// ---- Interpolation

typedef struct Interpolation {
    Object header;
    Value value, expression, conversion, format_spec;
} Interpolation;

Value interpolation_new(Thread *t, Value value, Value expression, int conversion, Value spec) {
    Interpolation *self = object_new_raw(t, &interpolation_type, POOL_CONTAINERS, sizeof *self);
    if (!self) return VALUE_ERROR;
    self->value = retain(value);
    self->expression = retain(expression);
    self->conversion = conversion ? str_from_latin1((uint8_t)conversion) : VALUE_NONE;
    self->format_spec = spec ? retain(spec) : EMPTY_STR;
    object_track(self);
    return as_value(self);
}

METHOD(interpolation_create, "Interpolation", "A value, and how a t-string wrote it.", ARG(Value, value),
       ARG_OR(Str, expression, EMPTY_STR), ARG_OR(Value, conversion, VALUE_NONE),
       ARG_OR(Str, format_spec, EMPTY_STR)) {
    if (conversion == VALUE_NONE) return interpolation_new(t, value, expression, 0, format_spec);
    if (!is_str(conversion))
        return raise_type_error(t, "Interpolation() argument 'conversion' must be str, not %T", conversion);
    char letter = str_text(conversion)[0];
    if (str_size(conversion) != 1 || (letter != 's' && letter != 'a' && letter != 'r')) {
        return raise_value_error(t, "Interpolation() argument 'conversion' must be one of 's', 'a' or 'r'");
    }
    return interpolation_new(t, value, expression, letter, format_spec);
}

static Value interpolation_repr(Thread *t, Value self) {
    const Interpolation *parts = (Interpolation *)self;
    return str_printf(t, "Interpolation(%R, %R, %R, %R)", parts->value, parts->expression, parts->conversion,
                      parts->format_spec);
}

METHOD(interpolation_reduce, "__reduce__", REDUCE_DOC) {
    return reduction_steal(t, self, tuple_from_values(t, &((Interpolation *)self)->value, 4));
}

static bool fill_interpolation_dict(Thread *t, const Type *type, Value dict) {
    return dict_set_steal(t, dict, NAME(__match_args__),
                          TUPLE(t, NAME(value), NAME(expression), NAME(conversion), NAME(format_spec)));
}

const Type interpolation_type = {
    STATIC_TYPE(interpolation_type, "string.templatelib.Interpolation"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(Interpolation),
    .fields = FIELDS(Interpolation, value, format_spec),
    .create = &interpolation_create_method,
    .repr = interpolation_repr,
    .methods = METHODS(&interpolation_reduce_method, &class_getitem_method),
    .attributes = ATTRIBUTES(
        MEMBER("value", Interpolation, value, .doc = "What the expression gave."),
        MEMBER("expression", Interpolation, expression, .doc = "The source text of the expression."),
        MEMBER("conversion", Interpolation, conversion, .doc = "'a', 'r', 's' or None."),
        MEMBER("format_spec", Interpolation, format_spec, .doc = "The text after the colon.")),
    .fill_dict = fill_interpolation_dict,
    .doc = "A field of a t-string: its value, and how it was written.",
};

// ---- Template

// There is one more string than there are interpolations.
typedef struct Template {
    Object header;
    Value strings, interpolations;
} Template;

Value template_new(Thread *t, Value strings, Value interpolations) {
    Template *self = object_new_raw(t, &template_type, POOL_CONTAINERS, sizeof *self);
    if (!self) return VALUE_ERROR;
    self->strings = retain(strings);
    self->interpolations = retain(interpolations);
    object_track(self);
    return as_value(self);
}

// Joins strings that are neighbours, and puts an empty one between interpolations that are.
static Value template_from_parts(Thread *t, const Value *parts, size_t count) {
    size_t field_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_str(parts[i])) continue;
        if (!is_exactly(parts[i], &interpolation_type)) {
            return raise_type_error(
                t, "Template.__new__ *args need to be of type 'str' or 'Interpolation', got %T", parts[i]);
        }
        field_count++;
    }
    OWNED Value strings = tuple_new(t, field_count + 1);
    OWNED Value interpolations = strings ? tuple_new(t, field_count) : VALUE_ERROR;
    if (!interpolations) return VALUE_ERROR;
    for (size_t field = 0, start = 0; field <= field_count; field++) {
        size_t end = start;
        while (end < count && is_str(parts[end])) end++;
        Value text = end - start == 1 ? retain(parts[start])
                                      : str_join_values(t, EMPTY_STR, parts + start, end - start);
        if (!text) return VALUE_ERROR;
        tuple_items(strings)[field] = text;
        if (end < count) tuple_items(interpolations)[field] = retain(parts[end]);
        start = end + 1;
    }
    return template_new(t, strings, interpolations);
}

METHOD(template_create, "Template", "A template of these strs and interpolations.", REST(args),
       KEYWORDS(keywords)) {
    if (keywords.names) return raise_type_error(t, "Template.__new__ only accepts *args arguments");
    return template_from_parts(t, args.items, args.count);
}

static Value template_concat(Thread *t, Value self, Value other) {
    if (!is_exactly(other, &template_type)) {
        return raise_type_error(t, "can only concatenate %N (not \"%#T\") to %N", &template_type, other,
                                &template_type);
    }
    OWNED Value parts = list_from_iterable(t, self);
    if (!parts || !list_extend(t, parts, other)) return VALUE_ERROR;
    return template_from_parts(t, list_items(parts), list_length(parts));
}

static Value template_repr(Thread *t, Value self) {
    const Template *parts = (Template *)self;
    return str_printf(t, "Template(strings=%R, interpolations=%R)", parts->strings, parts->interpolations);
}

static Value template_values(Thread *t, Value self) {
    Value interpolations = ((Template *)self)->interpolations;
    Value values = tuple_new(t, tuple_length(interpolations));
    for (size_t i = 0; values && i < tuple_length(values); i++) {
        tuple_items(values)[i] = retain(((Interpolation *)tuple_peek(interpolations, i))->value);
    }
    return values;
}

METHOD(template_reduce, "__reduce__", REDUCE_DOC) {
    Value rebuild = import_attribute(t, "string.templatelib", NAME(_template_unpickle));
    return rebuild ? TUPLE_STEAL(t, rebuild, tuple_from_values(t, &((Template *)self)->strings, 2))
                   : VALUE_ERROR;
}

static Value template_iterate(Thread *t, Value self) {
    return array_iterator_new(t, &template_iterator_type, self, 0);
}

// Even positions are the strings, of which the empty ones are left out.
static Value template_next(Thread *t, Value self) {
    ArrayIterator *iterator = (ArrayIterator *)self;
    const Template *parts = (Template *)iterator->sequence;
    while (parts && iterator->index <= 2 * tuple_length(parts->interpolations)) {
        size_t position = iterator->index++;
        Value part = tuple_peek(position % 2 ? parts->interpolations : parts->strings, position / 2);
        if (position % 2 || str_size(part) > 0) return retain(part);
    }
    return VALUE_EMPTY;
}

static const Type template_iterator_type = {
    STATIC_TYPE(template_iterator_type, "string.templatelib.TemplateIter"),
    ARRAY_ITERATOR_SLOTS(template_next),
};

static const Type template_type = {
    STATIC_TYPE(template_type, "string.templatelib.Template"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(Template),
    .fields = FIELDS(Template, strings, interpolations),
    .create = &template_create_method,
    .repr = template_repr,
    .iter = template_iterate,
    .sequence = {.concat = template_concat},
    .methods = METHODS(&template_reduce_method, &class_getitem_method),
    .attributes = ATTRIBUTES(
        MEMBER("strings", Template, strings,
               .doc = "The fixed parts, one more than there are interpolations."),
        MEMBER("interpolations", Template, interpolations, .doc = "What stands between the fixed parts."),
        GETTER("values", template_values, .doc = "The value of each interpolation.")),
    .doc = "What a t-string evaluates to: its literal strings, and the interpolations between them.",
};
