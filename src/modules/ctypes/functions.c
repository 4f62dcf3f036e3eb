// Pointers to C functions: their prototypes, and their named and output parameters.
#include "modules/module.h"

#if __has_include(<ffi.h>)
#include "modules/ctypes/ctypes.h"
#include "types/typing.h"

enum { PARAMETER_IN = 1, PARAMETER_OUT = 2, PARAMETER_ZERO = 4 };

typedef struct CFunction {
    Data data;
    Prototype prototype;  // What it says overrides its class's.
    Value errcheck, parameters;
} CFunction;

static CFunction *as_c_function(Value v) { return (CFunction *)v; }

// ---- Prototypes

static bool prototype_set_argtypes(Thread *t, Prototype *prototype, Value argtypes) {
    OWNED Value converters = VALUE_EMPTY;
    if (argtypes && argtypes != VALUE_NONE) {
        OWNED Value types = is_iterable(argtypes)
                                ? tuple_from_iterable(t, argtypes)
                                : raise_type_error(t, "_argtypes_ must be a sequence of types");
        if (types && tuple_length(types) > CTYPES_MAX_ARGCOUNT) {
            return raise_error(t, as_type(((CTypesState *)module_state(t, &_ctypes_module))->argument_error),
                               "_argtypes_ has too many arguments (%zu), maximum is %d", tuple_length(types),
                               CTYPES_MAX_ARGCOUNT);
        }
        if (!types || !(converters = tuple_new(t, tuple_length(types)))) return false;
        for (size_t i = 0; i < tuple_length(types); i++) {
            int found =
                find_attribute(t, tuple_peek(types, i), NAME(from_param), &tuple_items(converters)[i]);
            if (found <= 0)
                return found == 0 &&
                       raise_type_error(t, "item %zu in _argtypes_ has no from_param method", i + 1);
        }
    }
    replace(&prototype->argtypes, converters ? argtypes : VALUE_EMPTY);
    replace(&prototype->converters, converters);
    return true;
}

static bool prototype_set_restype(Thread *t, Prototype *prototype, Value restype) {
    OWNED Value checker = VALUE_EMPTY;
    if (restype && restype != VALUE_NONE && !is_callable(restype))
        return raise_type_error(t, "restype must be a type, a callable, or None");
    if (restype && find_attribute(t, restype, NAME(_check_retval_), &checker) < 0) return false;
    replace(&prototype->restype, restype);
    replace(&prototype->checker, checker);
    return true;
}

// Borrowed.
static Prototype prototype_of(Value self) {
    const Prototype *own = &as_c_function(self)->prototype, *shared = &data_layout(self)->prototype;
    const Prototype *arguments = own->argtypes ? own : shared, *result = own->restype ? own : shared;
    return (Prototype){arguments->argtypes, arguments->converters, result->restype, result->checker};
}

METHOD(function_class_init, "PyCFuncPtrType", "", REST(args), KEYWORDS(keywords)) {
    Value flags = type_lookup(t, as_type(self), NAME(_flags_));
    if (!flags || !is_int(flags))
        return raise_type_error(t, "class must define _flags_ which must be an integer");
    Layout *layout = layout_begin(t, self);
    if (!layout) return VALUE_ERROR;
    *layout = (Layout){.kind = KIND_FUNCTION,
                       .size = sizeof(void *),
                       .alignment = sizeof(void *),
                       .length = 1,
                       .has_pointer = true,
                       .flags = (int)int_low_bits(flags),
                       .format = str_from_c(t, "X{}")};
    OWNED Value argtypes = retain(type_lookup(t, as_type(self), NAME(_argtypes_)));
    OWNED Value restype = retain(type_lookup(t, as_type(self), NAME(_restype_)));
    return none_if(layout->format && prototype_set_argtypes(t, &layout->prototype, argtypes) &&
                   prototype_set_restype(t, &layout->prototype, restype));
}

const Type function_class_type = {
    CLASS_SLOTS(function_class_type, "_ctypes.PyCFuncPtrType", &function_class_init_method)};

// ---- Parameters: a tuple of (flags, name, default), of which the last two may be missing

static int direction_of(Value parameter) {
    return (int)int_low_bits(tuple_peek(parameter, 0)) & (PARAMETER_IN | PARAMETER_OUT | PARAMETER_ZERO);
}
static Value part_of(Value parameter, size_t index) {
    return index < tuple_length(parameter) ? tuple_peek(parameter, index) : VALUE_EMPTY;
}

static bool check_parameters(Thread *t, Value parameters, Value argtypes) {
    if (!is_tuple(parameters)) return raise_type_error(t, "paramflags must be a tuple or None");
    OWNED Value types = tuple_from_iterable(t, argtypes);
    if (!types) return false;
    if (tuple_length(parameters) != tuple_length(types))
        return raise_value_error(t, "paramflags must have the same length as argtypes");
    for (size_t i = 0; i < tuple_length(types); i++) {
        Value parameter = tuple_peek(parameters, i), type = tuple_peek(types, i);
        if (!is_tuple(parameter) || tuple_length(parameter) - 1 > 2 || !is_int(tuple_peek(parameter, 0)) ||
            (part_of(parameter, 1) && part_of(parameter, 1) != VALUE_NONE &&
             !is_str(part_of(parameter, 1)))) {
            return raise_type_error(t, "paramflags must be a sequence of (int [,string [,value]]) tuples");
        }
        int direction = direction_of(parameter);
        if (direction > (PARAMETER_IN | PARAMETER_OUT) && direction != (PARAMETER_IN | PARAMETER_ZERO))
            return raise_type_error(t, "paramflag value %d not supported", direction);
        if (direction == PARAMETER_OUT &&
            !(layout_of(type) &&
              (layout_of(type)->target || (code_of(type) && strchr("zZP", code_of(type)))))) {
            return raise_type_error(t, "'out' parameter %zu must be a pointer type, not %s", i + 1,
                                    is_type(type) ? as_type(type)->name : type_of(type)->name);
        }
    }
    return true;
}

static Value output_for(Thread *t, Value type) {
    const Layout *layout = layout_of(type);
    if (layout && layout->target) return call0(t, layout->kind == KIND_ARRAY ? type : layout->target);
    return raise_type_error(t, "%s 'out' parameter must be passed as default value",
                            is_type(type) ? as_type(type)->name : type_of(type)->name);
}

// `*used` counts the arguments that have been taken.
static Value input_for(Thread *t, Value parameter, const Value *args, size_t count, Value names,
                       size_t *used) {
    Value name = part_of(parameter, 1) == VALUE_NONE ? VALUE_EMPTY : part_of(parameter, 1);
    if (*used < count) return retain(args[(*used)++]);
    for (size_t k = 0; name && k < keyword_count(names); k++) {
        if (str_equals(name, tuple_peek(names, k))) return ++*used, retain(args[count + k]);
    }
    if (part_of(parameter, 2)) return retain(part_of(parameter, 2));
    return name ? raise_type_error(t, "required argument '%S' missing", name)
                : raise_type_error(t, "not enough arguments");
}

static Value bind_parameters(Thread *t, Value parameters, Value argtypes, const Value *args, size_t count,
                             Value names) {
    OWNED Value bound = tuple_new(t, tuple_length(parameters));
    size_t used = 0;
    for (size_t i = 0; bound && i < tuple_length(parameters); i++) {
        Value parameter = tuple_peek(parameters, i), fallback = part_of(parameter, 2),
              *place = &tuple_items(bound)[i];
        if (direction_of(parameter) & PARAMETER_ZERO) {
            *place = fallback ? retain(fallback) : SMALL_INT(0);
        } else if (direction_of(parameter) != PARAMETER_OUT) {
            *place = input_for(t, parameter, args, count, names, &used);
        } else {
            OWNED Value type = get_item(t, argtypes, small_int((int64_t)i));
            *place = !type ? VALUE_ERROR : fallback ? retain(fallback) : output_for(t, type);
        }
        if (!*place) return VALUE_ERROR;
    }
    if (!bound || used == count + keyword_count(names)) return take(&bound);
    return raise_type_error(t, "call takes exactly %zu arguments (%zu given)", used,
                            count + keyword_count(names));
}

// The outputs, if there are any, stand in for the result.
static Value collect_outputs(Thread *t, Value parameters, Value arguments, Value result) {
    OWNED Value outputs = list_new(t);
    for (size_t i = 0; outputs && i < tuple_length(parameters); i++) {
        int direction = direction_of(tuple_peek(parameters, i));
        Value argument = tuple_peek(arguments, i);
        if (!(direction & PARAMETER_OUT)) continue;
        if (!list_append_steal(t, outputs,
                               direction & PARAMETER_IN
                                   ? retain(argument)
                                   : call_method0(t, argument, NAME(__ctypes_from_outparam__))))
            return VALUE_ERROR;
    }
    if (!outputs) return VALUE_ERROR;
    return list_length(outputs) > 1 ? tuple_from_iterable(t, outputs)
                                    : retain(list_length(outputs) ? list_peek(outputs, 0) : result);
}

// ---- Instances

static void prototype_release(Prototype *prototype) {
    release(prototype->argtypes), release(prototype->converters), release(prototype->restype),
        release(prototype->checker);
}

static Value function_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    // The prototype may be changed while it is in use.
    __attribute__((cleanup(prototype_release))) Prototype prototype = prototype_of(self);
    retain(prototype.argtypes), retain(prototype.converters), retain(prototype.restype),
        retain(prototype.checker);
    Value parameters = prototype.argtypes ? as_c_function(self)->parameters : VALUE_EMPTY;
    OWNED Value arguments = parameters
                                ? bind_parameters(t, parameters, prototype.argtypes, args, count, names)
                                : tuple_from_values(t, args, count);
    if (!arguments) return VALUE_ERROR;
    size_t required = prototype.converters ? tuple_length(prototype.converters) : 0,
           given = tuple_length(arguments);
    int flags = data_layout(self)->flags;
    if (given < required || (prototype.converters && given > required && !(flags & FUNCFLAG_CDECL))) {
        return raise_type_error(t, "this function takes %s%zu argument%s (%zu given)",
                                flags & FUNCFLAG_CDECL ? "at least " : "", required, required == 1 ? "" : "s",
                                given);
    }
    OWNED Value result = call_address(t, address_in(self), &prototype, flags, arguments);
    OWNED Value errcheck = retain(as_c_function(self)->errcheck);
    if (result && errcheck) {
        OWNED Value checked = CALL(t, errcheck, result, self, arguments);
        if (checked != arguments) return take(&checked);
    }
    return result && parameters ? collect_outputs(t, parameters, arguments, result) : take(&result);
}

// `source` is an address, a callable, or a name and its library. Returns what to keep.
static Value find_address(Thread *t, const Layout *layout, Value source, void **address) {
    if (is_int(source)) return none_if(address_from_int(t, source, address));
    if (!is_tuple(source))
        return is_callable(source)
                   ? callback_new(t, source, layout, address)
                   : raise_type_error(t, "argument must be callable or integer function address");
    if (tuple_length(source) != 2) return raise_type_error(t, "illegal func_spec argument");
    Value name = tuple_peek(source, 0), library = tuple_peek(source, 1);
    if (!is_str(name) && !is_bytes(name))
        return raise_type_error(t, "function name must be string, bytes object or integer");
    return find_symbol(t, library, is_str(name) ? str_text(name) : as_bytes(name)->data,
                       &attribute_error_type, address)
               ? retain(library)
               : VALUE_ERROR;
}

METHOD(c_function_create, "CFuncPtr", "", POS_OR(Value, source, VALUE_EMPTY),
       POS_OR(Value, paramflags, VALUE_NONE), KEYWORDS(ignored)) {
    OWNED Value function = data_new(t, self);
    if (!function || !source) return take(&function);
    Value argtypes = layout_of(self)->prototype.argtypes;
    if (paramflags != VALUE_NONE && argtypes) {
        if (!check_parameters(t, paramflags, argtypes)) return VALUE_ERROR;
        as_c_function(function)->parameters = retain(paramflags);
    }
    return data_keep_steal(t, function, 0,
                           find_address(t, layout_of(self), source, (void **)as_data(function)->memory))
               ? take(&function)
               : VALUE_ERROR;
}

static Value get_argtypes(Thread *t, Value self) { return retain_or_none(prototype_of(self).argtypes); }
static Value get_restype(Thread *t, Value self) { return retain_or_none(prototype_of(self).restype); }
static Value get_errcheck(Thread *t, Value self) { return retain_or_none(as_c_function(self)->errcheck); }
static bool set_argtypes(Thread *t, Value self, Value value) {
    return prototype_set_argtypes(t, &as_c_function(self)->prototype, value);
}
static bool set_restype(Thread *t, Value self, Value value) {
    return prototype_set_restype(t, &as_c_function(self)->prototype, value);
}

static bool set_errcheck(Thread *t, Value self, Value value) {
    if (value && !is_callable(value)) return raise_type_error(t, "the errcheck attribute must be callable");
    replace(&as_c_function(self)->errcheck, value);
    return true;
}

static int function_truth(Thread *t, Value self) { return address_in(self) != NULL; }
static Value function_repr(Thread *t, Value self) {
    return str_printf(t, "<%T object at %p>", self, (void *)self);
}

const Type c_function_type = {
    DATA_SLOTS(c_function_type, "_ctypes.CFuncPtr", &function_class_type),
    .doc = "The base of pointers to C functions.",
    .size = sizeof(CFunction),
    .fields = FIELDS(CFunction, prototype.argtypes, parameters),
    .create = &c_function_create_method,
    .call = function_call,
    .repr = function_repr,
    .number.truth = function_truth,
    .attributes = ATTRIBUTES(GETTER_SETTER("argtypes", get_argtypes, set_argtypes),
                             GETTER_SETTER("restype", get_restype, set_restype),
                             GETTER_SETTER("errcheck", get_errcheck, set_errcheck)),
};
#endif
