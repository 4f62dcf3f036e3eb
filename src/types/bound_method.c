// The `method` type: a callable, together with its first argument.
#include "types/builtin_types.h"
#include "types/function.h"

static BoundMethod *as_method(Value v) { return (BoundMethod *)v; }

Value bound_method_new(Thread *t, Value function, Value self) {
    BoundMethod *method = object_new_raw(t, &bound_method_type, POOL_CONTAINERS, sizeof(BoundMethod));
    if (!method) return VALUE_ERROR;
    method->function = retain(function);
    method->self = retain(self);
    object_track(method);
    return as_value(method);
}

static void method_dealloc(Value self) {
    release(as_method(self)->function);
    release(as_method(self)->self);
    object_free(self);
}

METHOD(bound_method_create, "method", "Bind instance as the first argument of function.",
       POS(Value, function), POS(Value, instance)) {
    if (!is_callable(function)) return raise_type_error(t, "first argument must be callable");
    if (instance == VALUE_NONE) return raise_type_error(t, "instance must not be None");
    return bound_method_new(t, function, instance);
}

static Value method_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    const BoundMethod *method = as_method(self);
    if (is_function(method->function))
        return vm_call_function(t, method->function, method->self, args, count, names);
    return check_stack(t, " while calling a Python object")
               ? call_with_self(t, method->function, method->self, args, count, names)
               : VALUE_ERROR;
}

// What its own type lacks, a method takes from its function.
static Value method_get_attribute(Thread *t, Value self, Value name) {
    if (type_lookup(t, &bound_method_type, name)) return generic_get_attribute(t, self, name);
    return check_stack(t, "") ? get_attribute(t, as_method(self)->function, name) : VALUE_ERROR;
}

static Value method_get_doc(Thread *t, Value self) {
    return check_stack(t, "") ? get_attribute(t, as_method(self)->function, NAME(__doc__)) : VALUE_ERROR;
}

static Value method_compare(Thread *t, Value self, Value other, Comparison op) {
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !is_exactly(other, &bound_method_type))
        return VALUE_NOT_IMPLEMENTED;
    int same = equals(t, as_method(self)->function, as_method(other)->function);
    if (same < 0) return VALUE_ERROR;
    return bool_from((same && as_method(self)->self == as_method(other)->self) == (op == COMPARE_EQ));
}

static Hash method_hash(Thread *t, Value self) {
    Hash hash = check_stack(t, "") ? object_hash(t, as_method(self)->function) : -1;
    if (hash == -1) return -1;
    hash ^= hash_identity(as_method(self)->self);
    return hash == -1 ? -2 : hash;
}

static Value method_repr(Thread *t, Value self) {
    OWNED Value name = VALUE_EMPTY;
    int found = find_attribute(t, as_method(self)->function, NAME(__qualname__), &name);
    if (found == 0) found = find_attribute(t, as_method(self)->function, NAME(__name__), &name);
    if (found < 0) return VALUE_ERROR;
    return str_printf(t, "<bound method %S of %R>", found && is_str(name) ? name : str_from_latin1('?'),
                      as_method(self)->self);
}

static Value method_bind(Thread *t, Value self, Value instance, Value owner) { return retain(self); }

METHOD(bound_method_reduce, "__reduce__", "How pickle finds the method again.") {
    OWNED Value name = get_attribute(t, as_method(self)->function, NAME(__name__));
    OWNED Value getattr = name ? builtin_named(t, NAME(getattr)) : VALUE_ERROR;
    return getattr ? TUPLE_STEAL(t, retain(getattr), TUPLE(t, as_method(self)->self, name)) : VALUE_ERROR;
}

const Type bound_method_type = {
    STATIC_TYPE(bound_method_type, "method"),
    .size = sizeof(BoundMethod),
    .flags = TYPE_CONTAINER | TYPE_WEAKREFS,
    .fields = FIELDS(BoundMethod, function, self),
    .dealloc = method_dealloc,
    .create = &bound_method_create_method,
    .call = method_call,
    .get_attribute = method_get_attribute,
    .descriptor_get = method_bind,
    .compare = method_compare,
    .hash = method_hash,
    .repr = method_repr,
    .methods = METHODS(&bound_method_reduce_method),
    .attributes = ATTRIBUTES(MEMBER("__func__", BoundMethod, function, .doc = "The function that is called."),
                             MEMBER("__self__", BoundMethod, self, .doc = "Its first argument."),
                             GETTER("__doc__", method_get_doc)),
};
