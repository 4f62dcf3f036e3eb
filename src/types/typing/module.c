// `_typing`, and the class Generic, which each VM makes for itself so that programs can change it.
#include "types/native_descriptors.h"
#include "types/typing/internal.h"

typedef struct TypingState {
    Value generic;
} TypingState;

extern const ModuleDefinition _typing_module;

static Value delegate(Thread *t, Value name, Value class_object, Rest args, Keywords keywords) {
    OWNED Value function = import_attribute(t, "typing", name);
    if (!function) return VALUE_ERROR;
    return call_with_self(t, function, class_object, args.count ? args.items : keywords.values, args.count,
                          keywords.names);
}

CLASS_METHOD(generic_class_getitem, "__class_getitem__", "Give the class its type arguments.", REST(args),
             KEYWORDS(kwargs)) {
    return delegate(t, NAME(_generic_class_getitem), self, args, kwargs);
}

CLASS_METHOD(generic_init_subclass, "__init_subclass__", "Work out the type parameters of a subclass.",
             REST(args), KEYWORDS(kwargs)) {
    return delegate(t, NAME(_generic_init_subclass), self, args, kwargs);
}

static bool add_method(Thread *t, Value class_object, Value name, const Method *method) {
    OWNED Value descriptor = method_descriptor_new(t, as_type(class_object), method);
    return descriptor && set_attribute(t, class_object, name, descriptor);
}

static Value generic_class_peek(Thread *t) {
    TypingState *state = module_state(t, &_typing_module);
    if (!state || state->generic) return state ? state->generic : VALUE_ERROR;
    OWNED Value namespace = dict_new(t);
    bool is_described = namespace && dict_set(t, namespace, NAME(__slots__), EMPTY_TUPLE) &&
                        dict_set_steal(t, namespace, NAME(__doc__),
                                       str_from_c(t, "The base of classes that have type parameters."));
    OWNED Value generic = is_described ? class_new(t, "typing.Generic", VALUE_EMPTY, namespace) : VALUE_ERROR;
    if (!generic || !set_attribute(t, generic, NAME(__slots__), VALUE_EMPTY) ||
        !add_method(t, generic, NAME(__class_getitem__), &generic_class_getitem_method) ||
        !add_method(t, generic, NAME(__init_subclass__), &generic_init_subclass_method)) {
        return VALUE_ERROR;
    }
    replace(&state->generic, generic);
    return state->generic;
}

Value generic_base_new(Thread *t, Value parameters) {
    if (!is_tuple(parameters)) return raise_type_error(t, "type_params must be a tuple");
    OWNED Value generic = retain(generic_class_peek(t));
    OWNED Value unpacked = generic ? unpack_variable_tuples(t, parameters) : VALUE_ERROR;
    return unpacked ? call_typing(t, NAME(_GenericAlias), VALUES(generic, unpacked)) : VALUE_ERROR;
}

FUNCTION(typing_identity, "_idfunc", "Return the argument.", POS(Value, x)) { return retain(x); }

static bool fill_typing(Thread *t, Value module) {
    return module_add_steal(t, module, "NoDefault", NO_DEFAULT) &&
           module_add_steal(t, module, "Generic", retain(generic_class_peek(t)));
}

MODULE(_typing, .doc = "The native parts of the typing module.",
       .functions = METHODS(&typing_identity_method),
       .types = TYPES(&type_variable_type, &type_variable_tuple_type, &parameter_spec_type,
                      &parameter_spec_args_type, &parameter_spec_kwargs_type, &type_alias_type, &union_type),
       .fill = fill_typing, .state_size = sizeof(TypingState),
       .state_fields = FIELDS(TypingState, generic, generic));
