// None, NotImplemented and Ellipsis: each the only instance of its type.
#include "types/type/class.h"

extern const Type not_implemented_type, ellipsis_type;

const Object none_object = STATIC_OBJECT(&none_type);
const Object not_implemented_object = STATIC_OBJECT(&not_implemented_type);
const Object ellipsis_object = STATIC_OBJECT(&ellipsis_type);

METHOD(singleton_create, "__new__", "", REST(args), KEYWORDS(keywords)) {
    const Type *type = as_type(self);
    if (args.count || keywords.names)
        return raise_type_error(t, "%s takes no arguments",
                                type == &ellipsis_type ? "EllipsisType" : type->name);
    if (type == &none_type) return VALUE_NONE;
    return type == &ellipsis_type ? VALUE_ELLIPSIS : VALUE_NOT_IMPLEMENTED;
}

static Value singleton_repr(Thread *t, Value self) {
    if (self == VALUE_NONE) return NAME(None);
    return self == VALUE_ELLIPSIS ? NAME(Ellipsis) : NAME(NotImplemented);
}

METHOD(singleton_reduce, "__reduce__", "Return the name that pickle stores.") {
    return singleton_repr(t, self);
}

static int none_truth(Thread *t, Value self) { return 0; }

// Unlike an address, the same in every run, so that sets holding None keep their order.
static Hash none_hash(Thread *t, Value self) { return 0xfca86420; }

static int not_implemented_truth(Thread *t, Value self) {
    raise_type_error(t, "NotImplemented should not be used in a boolean context");
    return -1;
}

const Type none_type = {
    STATIC_TYPE(none_type, "NoneType"),
    .size = sizeof(Object),
    .create = &singleton_create_method,
    .repr = singleton_repr,
    .hash = none_hash,
    .number.truth = none_truth,
    .doc = "The type of the None singleton.",
};

const Type not_implemented_type = {
    STATIC_TYPE(not_implemented_type, "NotImplementedType"),
    .size = sizeof(Object),
    .create = &singleton_create_method,
    .repr = singleton_repr,
    .number.truth = not_implemented_truth,
    .methods = METHODS(&singleton_reduce_method),
    .doc = "The type of the NotImplemented singleton.",
};

const Type ellipsis_type = {
    STATIC_TYPE(ellipsis_type, "ellipsis"),       .size = sizeof(Object),
    .create = &singleton_create_method,           .repr = singleton_repr,
    .methods = METHODS(&singleton_reduce_method), .doc = "The type of the Ellipsis singleton.",
};
