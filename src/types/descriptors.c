// property, classmethod and staticmethod.
#include "types/descriptors.h"

#include "types/builtin_types.h"
#include "types/function.h"

// `function` may be VALUE_EMPTY.
static int is_abstract(Thread *t, Value function) {
    OWNED Value held = retain(function);
    OWNED Value flag = VALUE_EMPTY;
    int found = held ? find_attribute(t, held, NAME(__isabstractmethod__), &flag) : 0;
    return found > 0 ? is_true(t, flag) : found;
}

// ---- property

static Property *as_property(Value v) { return (Property *)v; }
static Value unless_none(Value v) { return v == VALUE_NONE ? VALUE_EMPTY : v; }

// VALUE_EMPTY if it has none.
static Value find_property_name(Thread *t, Value self) {
    Value name = retain(as_property(self)->name);
    OWNED Value getter = retain(as_property(self)->getter);
    if (!name && getter) find_attribute(t, getter, NAME(__name__), &name);
    return name;
}

static COLD Value raise_missing_accessor(Thread *t, Value self, Value instance, const char *accessor) {
    OWNED Value name = find_property_name(t, self);
    OWNED Value class_name = error_pending(t) ? VALUE_ERROR : type_qualname(t, type_of(instance));
    if (!class_name) return VALUE_ERROR;
    if (!name) return raise_attribute_error(t, "property of %R object has no %s", class_name, accessor);
    return raise_attribute_error(t, "property %R of %R object has no %s", name, class_name, accessor);
}

static Value property_get(Thread *t, Value self, Value instance, Value owner) {
    if (!instance) return retain(self);
    OWNED Value getter = retain(as_property(self)->getter);
    return getter ? CALL(t, getter, instance) : raise_missing_accessor(t, self, instance, "getter");
}

static bool property_set(Thread *t, Value self, Value instance, Value value) {
    OWNED Value accessor = retain(value ? as_property(self)->setter : as_property(self)->deleter);
    if (!accessor) return raise_missing_accessor(t, self, instance, value ? "setter" : "deleter");
    return succeeded(call(t, accessor, (const Value[]){instance, value}, value ? 2 : 1, VALUE_EMPTY));
}

METHOD(property_init, "property", "", ARG_OR(Value, fget, VALUE_NONE), ARG_OR(Value, fset, VALUE_NONE),
       ARG_OR(Value, fdel, VALUE_NONE), ARG_OR(Value, doc, VALUE_NONE)) {
    Property *property = as_property(self);
    replace(&property->getter, unless_none(fget));
    replace(&property->setter, unless_none(fset));
    replace(&property->deleter, unless_none(fdel));
    clear(&property->doc);
    clear(&property->name);
    OWNED Value text = retain(unless_none(doc));
    if (!text && fget != VALUE_NONE && find_attribute(t, fget, NAME(__doc__), &text) < 0) return VALUE_ERROR;
    property->doc_is_getters = doc == VALUE_NONE && unless_none(text);
    if (is_exactly(self, &property_type)) {
        replace(&property->doc, unless_none(text));
        return VALUE_NONE;
    }
    // A subclass's own `__doc__` would hide the field. One with no room for the docstring may lose it.
    if (set_attribute(t, self, NAME(__doc__), text ? text : VALUE_NONE)) return VALUE_NONE;
    return none_if(!property->doc_is_getters && error_catch(t, &attribute_error_type));
}

// Each accessor is None to keep the present one.
static Value property_copy(Thread *t, Value self, Value getter, Value setter, Value deleter) {
    const Property *old = as_property(self);
    bool keeps_doc = !old->doc_is_getters || (getter == VALUE_NONE && !old->getter);
    OWNED Value args = TUPLE_STEAL(t, retain_or_none(getter == VALUE_NONE ? old->getter : getter),
                                   retain_or_none(setter == VALUE_NONE ? old->setter : setter),
                                   retain_or_none(deleter == VALUE_NONE ? old->deleter : deleter),
                                   keeps_doc ? retain_or_none(old->doc) : VALUE_NONE);
    OWNED Value type = retain(as_value(type_of(self)));
    Value copy = args ? call(t, type, tuple_items(args), tuple_length(args), VALUE_EMPTY) : VALUE_ERROR;
    if (copy && is_instance(copy, &property_type)) replace(&as_property(copy)->name, old->name);
    return copy;
}

METHOD(property_getter, "getter", "Return a copy of the property with a different getter.",
       POS(Value, object)) {
    return property_copy(t, self, object, VALUE_NONE, VALUE_NONE);
}

METHOD(property_setter, "setter", "Return a copy of the property with a different setter.",
       POS(Value, object)) {
    return property_copy(t, self, VALUE_NONE, object, VALUE_NONE);
}

METHOD(property_deleter, "deleter", "Return a copy of the property with a different deleter.",
       POS(Value, object)) {
    return property_copy(t, self, VALUE_NONE, VALUE_NONE, object);
}

METHOD(property_set_name, "__set_name__", "Tell the property its name, given its class and the name.",
       REST(args)) {
    if (args.count != 2)
        return raise_type_error(t, "__set_name__() takes 2 positional arguments but %zu were given",
                                args.count);
    replace(&as_property(self)->name, args.items[1]);
    return VALUE_NONE;
}

static Value get_property_name(Thread *t, Value self) {
    Value name = find_property_name(t, self);
    return name || error_pending(t)
               ? name
               : raise_attribute_error(t, "'property' object has no attribute '__name__'");
}

static bool set_property_name(Thread *t, Value self, Value value) {
    replace(&as_property(self)->name, value);
    return true;
}

static Value property_is_abstract(Thread *t, Value self) {
    int found = is_abstract(t, as_property(self)->getter);
    if (!found) found = is_abstract(t, as_property(self)->setter);
    return bool_from_status(found ? found : is_abstract(t, as_property(self)->deleter));
}

const Type property_type = {
    STATIC_TYPE(property_type, "property"),
    .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER,
    .size = sizeof(Property),
    .fields = FIELDS(Property, getter, name),
    .descriptor_get = property_get,
    .descriptor_set = property_set,
    .create = &generic_create_method,
    .init = &property_init_method,
    .methods = METHODS(&property_getter_method, &property_setter_method, &property_deleter_method,
                       &property_set_name_method),
    .attributes = ATTRIBUTES(MEMBER("fget", Property, getter), MEMBER("fset", Property, setter),
                             MEMBER("fdel", Property, deleter), WRITABLE_MEMBER("__doc__", Property, doc),
                             GETTER_SETTER("__name__", get_property_name, set_property_name),
                             GETTER("__isabstractmethod__", property_is_abstract)),
    .doc = "An attribute that calls fget, fset and fdel to be read, assigned and deleted.",
};

// ---- classmethod and staticmethod

// None until `__init__` has run.
static Value wrapped(Value self) { return retain_or_none(((MethodWrapper *)self)->callable); }

static Value wrap(Thread *t, Value self, Value function) {
    replace(&((MethodWrapper *)self)->callable, function);
    const Value copied[] = {NAME(__module__), NAME(__name__), NAME(__qualname__), NAME(__doc__)};
    for (size_t i = 0; i < COUNT_OF(copied); i++) {
        OWNED Value value = VALUE_EMPTY;
        if (find_attribute(t, function, copied[i], &value) < 0) return VALUE_ERROR;
        if (value && !set_attribute(t, self, copied[i], value)) return VALUE_ERROR;
    }
    return VALUE_NONE;
}

METHOD(classmethod_init, "classmethod", "", POS(Value, function)) { return wrap(t, self, function); }
METHOD(staticmethod_init, "staticmethod", "", POS(Value, function)) { return wrap(t, self, function); }

static Value classmethod_get(Thread *t, Value self, Value instance, Value owner) {
    OWNED Value function = wrapped(self);
    return bound_method_new(t, function, owner ? owner : as_value(type_of(instance)));
}

static Value staticmethod_get(Thread *t, Value self, Value instance, Value owner) { return wrapped(self); }

static Value staticmethod_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    OWNED Value function = wrapped(self);
    return call(t, function, args, count, names);
}

static Value wrapper_repr(Thread *t, Value self) {
    OWNED Value function = wrapped(self);
    return str_printf(t, "<%s(%R)>", is_instance(self, &classmethod_type) ? "classmethod" : "staticmethod",
                      function);
}

static Value wrapper_is_abstract(Thread *t, Value self) {
    return bool_from_status(is_abstract(t, ((MethodWrapper *)self)->callable));
}

// Copied from the function at first use, since copying annotations would evaluate them.
static Value get_borrowed(Thread *t, Value self, Value name) {
    OWNED Value dict = generic_get_dict(t, self);
    if (!dict || dict_peek_name(dict, name)) return dict ? retain(dict_peek_name(dict, name)) : VALUE_ERROR;
    OWNED Value function = wrapped(self);
    OWNED Value value = get_attribute(t, function, name);
    return value && dict_set(t, dict, name, value) ? take(&value) : VALUE_ERROR;
}

static bool set_borrowed(Thread *t, Value self, Value name, Value value) {
    OWNED Value dict = generic_get_dict(t, self);
    if (!dict || value) return dict && dict_set(t, dict, name, value);
    int removed = dict_remove(t, dict, name, NULL);
    return removed ? removed > 0 : raise_missing_attribute(t, self, name);
}

static Value get_annotations(Thread *t, Value self) { return get_borrowed(t, self, NAME(__annotations__)); }
static bool set_annotations(Thread *t, Value self, Value value) {
    return set_borrowed(t, self, NAME(__annotations__), value);
}
static Value get_annotate(Thread *t, Value self) { return get_borrowed(t, self, NAME(__annotate__)); }
static bool set_annotate(Thread *t, Value self, Value value) {
    return set_borrowed(t, self, NAME(__annotate__), value);
}

static const Attribute wrapper_attributes[] = {
    MEMBER("__func__", MethodWrapper, callable),
    MEMBER("__wrapped__", MethodWrapper, callable),
    GETTER("__isabstractmethod__", wrapper_is_abstract),
    GETTER_SETTER("__dict__", generic_get_dict, generic_set_dict),
    GETTER_SETTER("__annotations__", get_annotations, set_annotations),
    GETTER_SETTER("__annotate__", get_annotate, set_annotate),
    {0},
};

#define WRAPPER_SLOTS                                                                                  \
    .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER, .size = sizeof(MethodWrapper),                        \
    .dict_offset = offsetof(MethodWrapper, dict), .fields = FIELDS(MethodWrapper, callable, callable), \
    .create = &generic_create_method, .repr = wrapper_repr, .methods = METHODS(&class_getitem_method), \
    .attributes = wrapper_attributes

const Type classmethod_type = {
    STATIC_TYPE(classmethod_type, "classmethod"),
    WRAPPER_SLOTS,
    .descriptor_get = classmethod_get,
    .init = &classmethod_init_method,
    .doc = "A method that receives the class as its first argument.",
};

const Type staticmethod_type = {
    STATIC_TYPE(staticmethod_type, "staticmethod"),
    WRAPPER_SLOTS,
    .call = staticmethod_call,
    .descriptor_get = staticmethod_get,
    .init = &staticmethod_init_method,
    .doc = "A method that receives no implicit first argument.",
};
