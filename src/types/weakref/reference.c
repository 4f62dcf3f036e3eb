// `weakref.ref`. It hashes and compares as its object does, and by identity once that is dead.
#include "types/builtin_types.h"
#include "types/weakref.h"

static Value reference_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    if (unlikely(count || names) && !check_arguments(t, "weakref", count, names, 0, 0)) return VALUE_ERROR;
    return retain_or_none(weak_reference_peek(self));
}

static Hash reference_hash(Thread *t, Value self) {
    if (as_weak(self)->hash != -1) return as_weak(self)->hash;
    OWNED Value object = retain(weak_reference_peek(self));
    if (!object) {
        raise_type_error(t, "weak object has gone away");
        return -1;
    }
    return as_weak(self)->hash = object_hash(t, object);
}

static Value reference_compare(Thread *t, Value self, Value other, Comparison op) {
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !is_instance(other, &weak_reference_type)) {
        return VALUE_NOT_IMPLEMENTED;
    }
    OWNED Value left = retain(weak_reference_peek(self));
    OWNED Value right = retain(weak_reference_peek(other));
    return left && right ? compare(t, left, right, op) : bool_from((self == other) == (op == COMPARE_EQ));
}

static Value reference_repr(Thread *t, Value self) {
    OWNED Value object = retain(weak_reference_peek(self));
    if (!object) return str_printf(t, "<weakref at %p; dead>", (void *)self);
    OWNED Value type = type_full_name(t, type_of(object));
    OWNED Value name = type ? lookup_special(t, object, NAME(__name__)) : VALUE_ERROR;
    if (error_pending(t)) return VALUE_ERROR;
    if (!name || !is_str(name)) {
        return str_printf(t, "<weakref at %p; to '%S' at %p>", (void *)self, type, (void *)object);
    }
    return str_printf(t, "<weakref at %p; to '%S' at %p (%S)>", (void *)self, type, (void *)object, name);
}

METHOD(reference_create, "__new__", "", REST(args), KEYWORDS(keywords)) {
    if (!check_arguments(t, "__new__", args.count, VALUE_EMPTY, 1, 2)) return VALUE_ERROR;
    return weak_new(t, as_type(self), args.items[0], args.count > 1 ? args.items[1] : VALUE_EMPTY);
}

METHOD(reference_init, "ref", "", REST(args), KEYWORDS(keywords)) {
    if (keywords.names) return raise_type_error(t, "ref() takes no keyword arguments");
    return none_if(check_arguments(t, "__init__", args.count, VALUE_EMPTY, 1, 2));
}

const Type weak_reference_type = {
    STATIC_TYPE(weak_reference_type, "weakref.ReferenceType"),
    .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER,
    .size = sizeof(WeakReference),
    .fields = FIELDS(WeakReference, callback, callback),
    .clear = weak_reference_clear,
    .call = reference_call,
    .create = &reference_create_method,
    .init = &reference_init_method,
    .repr = reference_repr,
    .hash = reference_hash,
    .compare = reference_compare,
    .methods = METHODS(&class_getitem_method),
    .attributes = ATTRIBUTES(MEMBER("__callback__", WeakReference, callback)),
};
