// Turning Python objects into the arguments of C functions: first by `from_param`, then by what they are.
#include "modules/module.h"

#if __has_include(<ffi.h>)
#include "modules/ctypes/ctypes.h"

static Argument *as_argument(Value v) { return (Argument *)v; }

Value argument_new(Thread *t, char code, Value kept) {
    Argument *self = object_new(t, &c_argument_type, 0);
    if (!self) return VALUE_ERROR;
    self->code = code;
    self->type = ffi_type_of_code(code);
    self->kept = retain(kept);
    return as_value(self);
}

Value argument_of_address(Thread *t, void *address, Value kept) {
    Value self = argument_new(t, 'P', kept);
    if (self) as_argument(self)->value.pointer = address;
    return self;
}

static Value argument_of_code(Thread *t, char code, Value value) {
    OWNED Value self = argument_new(t, code, VALUE_EMPTY);
    Layout layout = {.code = code,
                     .size = ffi_type_of_code(code)->size,
                     .has_pointer = ffi_type_of_code(code) == libffi.ffi_type_pointer};
    return self && (as_argument(self)->kept = simple_store(t, &layout, as_argument(self)->value.bytes, value))
               ? take(&self)
               : VALUE_ERROR;
}

ffi_type *ffi_type_of(Thread *t, Layout *layout) {
    return layout->kind >= KIND_STRUCTURE ? structure_ffi_type(t, layout) : ffi_type_of_code(layout->code);
}

static Value argument_of_data(Thread *t, Value data) {
    Layout *layout = data_layout(data);
    if (layout->kind == KIND_ARRAY) return argument_of_address(t, as_data(data)->memory, data);
    if (layout->kind == KIND_POINTER || layout->kind == KIND_FUNCTION)
        return argument_of_address(t, address_in(data), data);
    OWNED Value self = argument_new(t, layout->code ? layout->code : 'V', data);
    if (!self || !(as_argument(self)->type = ffi_type_of(t, layout))) return VALUE_ERROR;
    as_argument(self)->value.pointer = as_data(data)->memory;
    if (layout->code) memcpy(as_argument(self)->value.bytes, as_data(data)->memory, layout->size);
    return take(&self);
}

// `object._as_parameter_`; VALUE_EMPTY, with no exception, if there is none.
static Value stand_in_for(Thread *t, Value object) {
    Value result = VALUE_EMPTY;
    if (check_stack(t, " while processing _as_parameter_"))
        find_attribute(t, object, NAME(_as_parameter_), &result);
    return result;
}

Value argument_from_object(Thread *t, Value object, size_t number) {
    if (is_exactly(object, &c_argument_type)) return retain(object);
    if (is_data(object)) return argument_of_data(t, object);
    if (is_int(object)) return argument_of_code(t, 'i', object);
    if (object == VALUE_NONE || is_bytes(object) || is_str(object))
        return argument_of_code(t, is_str(object) ? 'Z' : 'z', object);
    OWNED Value stand_in = stand_in_for(t, object);
    if (stand_in) return argument_from_object(t, stand_in, number);
    return error_pending(t) ? VALUE_ERROR
                            : raise_type_error(t, "Don't know how to convert parameter %zu", number);
}

static Value argument_repr(Thread *t, Value self) {
    const Argument *argument = as_argument(self);
    char code = argument->code;
    if (strchr("zZP", code)) return str_printf(t, "<cparam '%c' (%p)>", code, argument->value.pointer);
    if (!strchr("cbBhHiIlLqQfd", code)) return str_printf(t, "<cparam '%c' at %p>", code, (void *)self);
    uint8_t byte = (uint8_t)argument->value.bytes[0];
    if (code == 'c')
        return str_printf(t,
                          byte >= ' ' && byte < 127 && byte != '\\' && byte != '\''
                              ? "<cparam 'c' ('%c')>"
                              : "<cparam 'c' ('\\x%02x')>",
                          byte);
    OWNED Value value =
        simple_load(t, &(Layout){.code = code, .size = argument->type->size}, argument->value.bytes);
    return value ? str_printf(t, "<cparam '%c' (%R)>", code, value) : VALUE_ERROR;
}

const Type c_argument_type = {
    STATIC_TYPE(c_argument_type, "_ctypes.CArgObject"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(Argument),
    .fields = FIELDS(Argument, kept, kept),
    .repr = argument_repr,
    .attributes = ATTRIBUTES(MEMBER("_obj", Argument, kept)),
};

// ---- from_param. Each of these gives VALUE_EMPTY, with no exception, for what it does not take.

// What `byref` was given, if `value` is its result.
static Value referent_of(Value value) {
    Value kept = is_exactly(value, &c_argument_type) && as_argument(value)->code == 'P'
                     ? as_argument(value)->kept
                     : VALUE_EMPTY;
    return kept && is_data(kept) ? kept : VALUE_EMPTY;
}

// The class of what `value` points to, or of its items.
static Value target_of(Value value) {
    if (referent_of(value)) return as_value(type_of(referent_of(value)));
    return is_data(value) ? data_layout(value)->target : VALUE_EMPTY;
}

static Value accept_text(Thread *t, char code, Value value) {
    if (code == 'z' ? is_bytes(value) : is_str(value)) return argument_of_code(t, code, value);
    return value == VALUE_NONE || code_of(target_of(value)) == (code == 'z' ? 'c' : 'u') ? retain(value)
                                                                                         : VALUE_EMPTY;
}

static Value accept_address(Thread *t, Value value) {
    if (is_int(value) || is_bytes(value) || is_str(value))
        return argument_of_code(t, is_int(value) ? 'P' : is_str(value) ? 'Z' : 'z', value);
    if (value == VALUE_NONE || target_of(value)) return retain(value);
    char code = code_of(as_value(type_of(value)));
    return has_kind(value, KIND_FUNCTION) || code == 'z' || code == 'Z' ? argument_of_data(t, value)
                                                                        : VALUE_EMPTY;
}

static Value accept_pointer(Thread *t, Value target, Value value) {
    if (value == VALUE_NONE) return value;
    if (!target) return raise_type_error(t, "cannot convert argument: POINTER _type_ type is not set");
    if (is_data(value) && is_instance(value, as_type(target)))
        return argument_of_address(t, as_data(value)->memory, value);
    return target_of(value) && is_subtype(as_type(target_of(value)), as_type(target)) ? retain(value)
                                                                                      : VALUE_EMPTY;
}

static Value raise_unsuitable(Thread *t, Value class_object, Value value) {
    const Layout *layout = layout_of(class_object);
    if (layout->code && layout->has_pointer) {
        return raise_type_error(t, "'%T' object cannot be interpreted as ctypes.%s", value,
                                layout->code == 'z'   ? "c_char_p"
                                : layout->code == 'Z' ? "c_wchar_p"
                                                      : "c_void_p");
    }
    Value referent = referent_of(value);
    return raise_type_error(t, "expected %N instance instead of %s%T", as_type(class_object),
                            referent ? "pointer to " : "", referent ? referent : value);
}

METHOD(from_param, "from_param", "An object as an argument of this type.", POS(Value, value)) {
    const Layout *layout = layout_of(self);
    int is_own =
        is_instance(value, as_type(self)) || (!is_small_int(value) && object_is_instance(t, value, self) > 0);
    if (is_own || error_pending(t)) return is_own ? retain(value) : VALUE_ERROR;
    if (!layout) return raise_type_error(t, "abstract class");
    Value accepted = layout->kind == KIND_POINTER                 ? accept_pointer(t, layout->target, value)
                     : layout->code == 'z' || layout->code == 'Z' ? accept_text(t, layout->code, value)
                     : layout->code == 'P'                        ? accept_address(t, value)
                     : layout->code                               ? argument_of_code(t, layout->code, value)
                                                                  : VALUE_EMPTY;
    if (accepted || (error_pending(t) && !error_matches(t, &exception_type))) return accepted;
    OWNED Value failure = error_take(t);
    OWNED Value stand_in = stand_in_for(t, value);
    if (stand_in) return from_param_body(t, self, stand_in);
    if (error_pending(t)) return VALUE_ERROR;
    if (!failure) return raise_unsuitable(t, self, value);
    error_restore_steal(t, take(&failure));
    return VALUE_ERROR;
}
#endif
