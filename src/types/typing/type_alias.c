// `typing.TypeAliasType`: what the `type` statement makes.
#include "types/typing/internal.h"

typedef struct TypeAlias {
    Object header;
    Value name;
    Value parameters;  // A tuple, or VALUE_EMPTY if there are none.
    Value module;      // VALUE_EMPTY for the module of `value.evaluate`.
    Deferred value;
} TypeAlias;

static TypeAlias *as_type_alias(Value v) { return (TypeAlias *)v; }

Value type_alias_new(Thread *t, Value name, Value parameters, Value evaluate) {
    TypeAlias *alias = object_new(t, &type_alias_type, 0);
    if (!alias) return VALUE_ERROR;
    alias->name = retain(name);
    if (is_tuple(parameters) && tuple_length(parameters) > 0) alias->parameters = retain(parameters);
    alias->value.evaluate = retain(evaluate);
    return as_value(alias);
}

static bool check_parameters(Thread *t, Value parameters) {
    if (!is_tuple(parameters)) return raise_type_error(t, "type_params must be a tuple");
    bool follows_default = false;
    for (size_t i = 0; i < tuple_length(parameters); i++) {
        Value parameter = tuple_peek(parameters, i);
        if (!is_type_parameter(parameter))
            return raise_type_error(t, "Expected a type param, got %R", parameter);
        if (follows_default && !has_default(parameter)) {
            return raise_type_error(t, "non-default type parameter '%R' follows default type parameter",
                                    parameter);
        }
        follows_default = has_default(parameter);
    }
    return true;
}

METHOD(type_alias_create, "typealias", "", ARG(Str, name), ARG(Value, value),
       KEY_OR(Value, type_params, EMPTY_TUPLE)) {
    Value made =
        check_parameters(t, type_params) ? type_alias_new(t, name, type_params, VALUE_EMPTY) : VALUE_ERROR;
    if (!made) return VALUE_ERROR;
    as_type_alias(made)->value.value = retain(value);
    as_type_alias(made)->module = calling_module(t);
    return made;
}

static Value get_name(Thread *t, Value self) { return retain(as_type_alias(self)->name); }
static Value get_value(Thread *t, Value self) {
    return deferred_value(t, &as_type_alias(self)->value, VALUE_NONE);
}
static Value get_evaluate_value(Thread *t, Value self) {
    return deferred_evaluator(t, &as_type_alias(self)->value);
}

static Value get_type_parameters(Thread *t, Value self) {
    return as_type_alias(self)->parameters ? retain(as_type_alias(self)->parameters) : EMPTY_TUPLE;
}

static Value get_parameters(Thread *t, Value self) {
    Value parameters = as_type_alias(self)->parameters;
    return parameters ? unpack_variable_tuples(t, parameters) : EMPTY_TUPLE;
}

static Value get_module(Thread *t, Value self) {
    const TypeAlias *alias = as_type_alias(self);
    return alias->module ? retain(alias->module) : get_attribute(t, alias->value.evaluate, NAME(__module__));
}

static Value type_alias_subscript(Thread *t, Value self, Value item) {
    if (!as_type_alias(self)->parameters)
        return raise_type_error(t, "Only generic type aliases are subscriptable");
    return generic_alias_new(t, self, item);
}

METHOD(type_alias_reduce, "__reduce__", "Return the name that pickle stores.") { return get_name(t, self); }

const Type type_alias_type = {
    STATIC_TYPE(type_alias_type, "typing.TypeAliasType"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(TypeAlias),
    .fields = FIELDS(TypeAlias, name, value.evaluate),
    .create = &type_alias_create_method,
    .repr = get_name,
    .iter = iterate_unpacked,
    .number.binary[BINARY_OR] = union_or,
    .mapping.get = type_alias_subscript,
    .methods = METHODS(&type_alias_reduce_method),
    .attributes = ATTRIBUTES(MEMBER("__name__", TypeAlias, name), GETTER("__parameters__", get_parameters),
                             GETTER("__type_params__", get_type_parameters), GETTER("__value__", get_value),
                             GETTER("evaluate_value", get_evaluate_value), GETTER("__module__", get_module)),
    .doc = "A name for a type, whose value is evaluated at first use: `type Pair[T] = tuple[T, T]`.",
};
