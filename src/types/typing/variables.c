// TypeVar, ParamSpec and TypeVarTuple, which share one struct, and the small types that go with them.
#include "types/typing/internal.h"

typedef struct Variable {
    Object header;
    Value dict;
    Value name;
    Deferred bound, constraints, default_type;
    bool is_covariant, is_contravariant, infers_variance;
} Variable;

static Variable *as_variable(Value v) { return (Variable *)v; }

// ---- NoDefault

static Value no_default_repr(Thread *t, Value self) { return str_from_c(t, "typing.NoDefault"); }
METHOD(no_default_reduce, "__reduce__", "Return the name that pickle stores.") { return NAME(NoDefault); }

METHOD(no_default_create, "NoDefaultType", "", REST(args), KEYWORDS(keywords)) {
    return args.count || keywords.names ? raise_type_error(t, "NoDefaultType takes no arguments")
                                        : NO_DEFAULT;
}

static const Type no_default_type = {
    STATIC_TYPE(no_default_type, "NoDefaultType"), .size = sizeof(Object),
    .create = &no_default_create_method,           .repr = no_default_repr,
    .methods = METHODS(&no_default_reduce_method), .doc = "The type of the NoDefault singleton.",
};

const Object no_default_object = STATIC_OBJECT(&no_default_type);

// ---- Making variables

// As the compiler makes one, for `def f[T]()`.
static Value variable_new(Thread *t, const Type *type, Value name) {
    Variable *variable = object_new(t, type, 0);
    if (!variable) return VALUE_ERROR;
    variable->name = retain(name);
    variable->infers_variance = true;
    return as_value(variable);
}

Value type_variable_new(Thread *t, Value name, Value evaluate_bound, Value evaluate_constraints) {
    Value self = variable_new(t, &type_variable_type, name);
    if (!self) return VALUE_ERROR;
    as_variable(self)->bound.evaluate = retain(evaluate_bound);
    as_variable(self)->constraints.evaluate = retain(evaluate_constraints);
    return self;
}

Value parameter_spec_new(Thread *t, Value name) { return variable_new(t, &parameter_spec_type, name); }
Value type_variable_tuple_new(Thread *t, Value name) {
    return variable_new(t, &type_variable_tuple_type, name);
}

Value type_parameter_set_default(Thread *t, Value parameter, Value evaluate) {
    if (!is_type_parameter(parameter)) return raise_type_error(t, "Expected a type param, got %R", parameter);
    replace(&as_variable(parameter)->default_type.evaluate, evaluate);
    clear(&as_variable(parameter)->default_type.value);
    return retain(parameter);
}

// As a call of the type makes one.
static Value variable_create(Thread *t, Value type, Value name, Value bound, Value default_type,
                             Variable variance) {
    if (variance.is_covariant && variance.is_contravariant)
        return raise_value_error(t, "Bivariant types are not supported.");
    if (variance.infers_variance && (variance.is_covariant || variance.is_contravariant)) {
        return raise_value_error(t, "Variance cannot be specified with infer_variance.");
    }
    OWNED Value checked = bound ? check_type_argument(t, bound, "Bound must be a type.") : VALUE_EMPTY;
    OWNED Value self = checked || !bound ? variable_new(t, as_type(type), name) : VALUE_ERROR;
    if (!self) return VALUE_ERROR;
    Variable *variable = as_variable(self);
    variable->bound.value = take(&checked);
    variable->default_type.value = retain(default_type);
    variable->is_covariant = variance.is_covariant;
    variable->is_contravariant = variance.is_contravariant;
    variable->infers_variance = variance.infers_variance;
    OWNED Value module = calling_module(t);
    return set_attribute(t, self, NAME(__module__), module) ? take(&self) : VALUE_ERROR;
}

#define VARIANCE                                                                                        \
    (Variable) {                                                                                        \
        .is_covariant = covariant, .is_contravariant = contravariant, .infers_variance = infer_variance \
    }

METHOD(type_variable_create, "typevar", "", ARG(Str, name), REST(constraints),
       KEY_OR(Value, bound, VALUE_NONE), KEY_OR(Value, default_, NO_DEFAULT), KEY_OR(Bool, covariant, false),
       KEY_OR(Bool, contravariant, false), KEY_OR(Bool, infer_variance, false)) {
    OWNED Value made =
        variable_create(t, self, name, bound == VALUE_NONE ? VALUE_EMPTY : bound, default_, VARIANCE);
    if (!made || constraints.count == 0) return take(&made);
    if (constraints.count == 1) return raise_type_error(t, "A single constraint is not allowed");
    if (bound != VALUE_NONE) return raise_type_error(t, "Constraints cannot be combined with bound=...");
    as_variable(made)->constraints.value = tuple_from_values(t, constraints.items, constraints.count);
    return as_variable(made)->constraints.value ? take(&made) : VALUE_ERROR;
}

METHOD(parameter_spec_create, "paramspec", "", ARG(Str, name), KEY_OR(Value, bound, VALUE_EMPTY),
       KEY_OR(Value, default_, NO_DEFAULT), KEY_OR(Bool, covariant, false),
       KEY_OR(Bool, contravariant, false), KEY_OR(Bool, infer_variance, false)) {
    return variable_create(t, self, name, bound, default_, VARIANCE);
}

METHOD(variable_tuple_create, "typevartuple", "", ARG(Str, name), KEY_OR(Value, default_, NO_DEFAULT)) {
    return variable_create(t, self, name, VALUE_EMPTY, default_, (Variable){.infers_variance = true});
}

Value unpack_variable_tuples(Thread *t, Value parameters) {
    OWNED Value list = list_with_capacity(t, tuple_length(parameters));
    for (size_t i = 0; list && i < tuple_length(parameters); i++) {
        Value each = tuple_peek(parameters, i);
        Value item = is_exactly(each, &type_variable_tuple_type) ? unpack_type(t, each) : retain(each);
        if (!list_append_steal(t, list, item)) return VALUE_ERROR;
    }
    return list ? tuple_from_iterable(t, list) : VALUE_ERROR;
}

// ---- What all three kinds do

bool has_default(Value parameter) {
    const Deferred *deferred = &as_variable(parameter)->default_type;
    return deferred->evaluate || (deferred->value && deferred->value != NO_DEFAULT);
}

static Value variable_repr(Thread *t, Value self) {
    const Variable *variable = as_variable(self);
    if (variable->infers_variance) return retain(variable->name);
    int sign = variable->is_contravariant ? '-' : '~';
    return str_printf(t, "%c%S", variable->is_covariant ? '+' : sign, variable->name);
}

static Value get_covariant(Thread *t, Value self) { return bool_from(as_variable(self)->is_covariant); }
static Value get_contravariant(Thread *t, Value self) {
    return bool_from(as_variable(self)->is_contravariant);
}
static Value get_infer_variance(Thread *t, Value self) {
    return bool_from(as_variable(self)->infers_variance);
}
static Value get_bound(Thread *t, Value self) {
    return deferred_value(t, &as_variable(self)->bound, VALUE_NONE);
}
static Value get_constraints(Thread *t, Value self) {
    return deferred_value(t, &as_variable(self)->constraints, EMPTY_TUPLE);
}
static Value get_default(Thread *t, Value self) {
    return deferred_value(t, &as_variable(self)->default_type, NO_DEFAULT);
}
static Value get_evaluate_bound(Thread *t, Value self) {
    return deferred_evaluator(t, &as_variable(self)->bound);
}
static Value get_evaluate_constraints(Thread *t, Value self) {
    return deferred_evaluator(t, &as_variable(self)->constraints);
}
static Value get_evaluate_default(Thread *t, Value self) {
    return deferred_evaluator(t, &as_variable(self)->default_type);
}

METHOD(variable_has_default, "has_default", "Tell whether the parameter has a default.") {
    return bool_from(has_default(self));
}
METHOD(variable_reduce, "__reduce__", "Return the name that pickle stores.") {
    return retain(as_variable(self)->name);
}

METHOD(refuse_as_base, "__mro_entries__", "Refuse to be a base class.", POS(Value, bases)) {
    return raise_type_error(t, "Cannot subclass an instance of %s", type_short_name(type_of(self)));
}

METHOD(variable_substitute, "__typing_subst__", "Check an argument that is to replace the parameter.",
       POS(Value, arg)) {
    if (is_exactly(self, &type_variable_tuple_type))
        return raise_type_error(t, "Substitution of bare TypeVarTuple is not supported");
    return call_typing(t,
                       is_exactly(self, &type_variable_type) ? NAME(_typevar_subst) : NAME(_paramspec_subst),
                       VALUES(self, arg));
}

// A TypeVar only adds its default, when the arguments stop just short of it.
static Value add_default_argument(Thread *t, Value self, Value alias, Value arguments) {
    OWNED Value parameters = get_attribute(t, alias, NAME(__parameters__));
    OWNED Value index = parameters ? CALL_METHOD(t, parameters, NAME(index), self) : VALUE_ERROR;
    ptrdiff_t position;
    if (!index || !index_to_size(t, index, &overflow_error_type, &position)) return VALUE_ERROR;
    ptrdiff_t given = object_length(t, arguments);
    if (given < 0) return VALUE_ERROR;
    if (position < given) return retain(arguments);
    if (position > given || !has_default(self)) {
        return raise_type_error(t, "Too few arguments for %S; actual %zd, expected at least %zd", alias,
                                given, position + 1);
    }
    OWNED Value extra = TUPLE_STEAL(t, get_default(t, self));
    return extra ? binary_operation(t, BINARY_ADD, arguments, extra) : VALUE_ERROR;
}

METHOD(variable_prepare, "__typing_prepare_subst__", "Arrange an alias's arguments for this parameter.",
       POS(Value, alias), POS(Value, args)) {
    if (is_exactly(self, &type_variable_type)) return add_default_argument(t, self, alias, args);
    bool is_spec = is_exactly(self, &parameter_spec_type);
    return call_typing(t, is_spec ? NAME(_paramspec_prepare_subst) : NAME(_typevartuple_prepare_subst),
                       VALUES(self, alias, args));
}

static bool add_module_name(Thread *t, const Type *type, Value dict) {
    return dict_set(t, dict, NAME(__module__), NAME(typing));
}

#define VARIABLE_SLOTS                                                                                 \
    .flags = TYPE_CONTAINER | TYPE_WEAKREFS, .size = sizeof(Variable),                                 \
    .dict_offset = offsetof(Variable, dict), .fields = FIELDS(Variable, name, default_type.evaluate),  \
    .repr = variable_repr, .fill_dict = add_module_name,                                               \
    .methods = METHODS(&variable_substitute_method, &variable_prepare_method, &variable_reduce_method, \
                       &variable_has_default_method, &refuse_as_base_method)
#define VARIABLE_ATTRIBUTES                                                 \
    MEMBER("__name__", Variable, name), GETTER("__default__", get_default), \
        GETTER("evaluate_default", get_evaluate_default)
#define VARIANCE_ATTRIBUTES                                                                 \
    GETTER("__covariant__", get_covariant), GETTER("__contravariant__", get_contravariant), \
        GETTER("__infer_variance__", get_infer_variance), GETTER("__bound__", get_bound)

const Type type_variable_type = {
    STATIC_TYPE(type_variable_type, "typing.TypeVar"),
    VARIABLE_SLOTS,
    .create = &type_variable_create_method,
    .number.binary[BINARY_OR] = union_or_anything,
    .attributes =
        ATTRIBUTES(VARIABLE_ATTRIBUTES, VARIANCE_ATTRIBUTES, GETTER("__constraints__", get_constraints),
                   GETTER("evaluate_bound", get_evaluate_bound),
                   GETTER("evaluate_constraints", get_evaluate_constraints)),
    .doc = "A type parameter that stands for one type: the T of `def first[T](items: list[T]) -> T`.",
};

const Type type_variable_tuple_type = {
    STATIC_TYPE(type_variable_tuple_type, "typing.TypeVarTuple"),
    VARIABLE_SLOTS,
    .create = &variable_tuple_create_method,
    .iter = iterate_unpacked,
    .attributes = ATTRIBUTES(VARIABLE_ATTRIBUTES),
    .doc = "A type parameter that stands for any number of types: the Ts of `class Array[*Ts]`.",
};

// ---- ParamSpec, with its `args` and `kwargs`

typedef struct SpecPart {
    Object header;
    Value origin;
} SpecPart;

static Value part_origin(Value part) { return ((SpecPart *)part)->origin; }

static Value part_new(Thread *t, const Type *type, Value origin) {
    SpecPart *part = object_new(t, type, 0);
    if (part) part->origin = retain(origin);
    return as_value(part);
}

METHOD(part_create, "paramspecargs", "", ARG(Value, origin)) { return part_new(t, as_type(self), origin); }

static Value part_repr(Thread *t, Value self) {
    Value origin = part_origin(self);
    const char *part = is_exactly(self, &parameter_spec_args_type) ? "args" : "kwargs";
    if (is_exactly(origin, &parameter_spec_type))
        return str_printf(t, "%S.%s", as_variable(origin)->name, part);
    return str_printf(t, "%R.%s", origin, part);
}

static Value part_compare(Thread *t, Value self, Value other, Comparison op) {
    if ((op != COMPARE_EQ && op != COMPARE_NE) || type_of(self) != type_of(other))
        return VALUE_NOT_IMPLEMENTED;
    return compare(t, part_origin(self), part_origin(other), op);
}

#define PART_SLOTS                                                                                \
    .flags = TYPE_CONTAINER | TYPE_WEAKREFS, .size = sizeof(SpecPart),                            \
    .fields = FIELDS(SpecPart, origin, origin), .create = &part_create_method, .repr = part_repr, \
    .hash = hash_refuse, .compare = part_compare, .methods = METHODS(&refuse_as_base_method),     \
    .attributes = ATTRIBUTES(MEMBER("__origin__", SpecPart, origin)), .fill_dict = add_module_name

const Type parameter_spec_args_type = {
    STATIC_TYPE(parameter_spec_args_type, "typing.ParamSpecArgs"),
    PART_SLOTS,
    .doc = "The positional arguments that a ParamSpec stands for: P.args.",
};

const Type parameter_spec_kwargs_type = {
    STATIC_TYPE(parameter_spec_kwargs_type, "typing.ParamSpecKwargs"),
    PART_SLOTS,
    .doc = "The keyword arguments that a ParamSpec stands for: P.kwargs.",
};

static Value get_args(Thread *t, Value self) { return part_new(t, &parameter_spec_args_type, self); }
static Value get_kwargs(Thread *t, Value self) { return part_new(t, &parameter_spec_kwargs_type, self); }

const Type parameter_spec_type = {
    STATIC_TYPE(parameter_spec_type, "typing.ParamSpec"),
    VARIABLE_SLOTS,
    .create = &parameter_spec_create_method,
    .number.binary[BINARY_OR] = union_or_anything,
    .attributes = ATTRIBUTES(VARIABLE_ATTRIBUTES, VARIANCE_ATTRIBUTES, GETTER("args", get_args),
                             GETTER("kwargs", get_kwargs)),
    .doc =
        "A type parameter that stands for the parameters of a callable: the P of `type F[**P] = Callable[P, "
        "int]`.",
};
