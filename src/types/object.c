// `object`: what every type does unless it says otherwise. Pickling is in object_reduce.c.
#include "model/lookup.h"
#include "types/type/class.h"

extern const Method object_reduce_method, object_reduce_ex_method, object_getstate_method;

// ---- Making instances

static COLD Value raise_abstract(Thread *t, Value class_object) {
    OWNED Value methods = get_attribute(t, class_object, NAME(__abstractmethods__));
    OWNED Value sorted = methods ? list_from_iterable(t, methods) : VALUE_ERROR;
    OWNED Value separator =
        sorted && list_sort(t, sorted, VALUE_NONE, false) ? str_from_c(t, "', '") : VALUE_ERROR;
    OWNED Value names =
        separator ? str_join_values(t, separator, list_items(sorted), list_length(sorted)) : VALUE_ERROR;
    if (!names) return VALUE_ERROR;
    return raise_type_error(
        t, "Can't instantiate abstract class %N without an implementation for abstract method%s '%S'",
        as_type(class_object), list_length(sorted) > 1 ? "s" : "", names);
}

// Arguments are an error unless the class overrides the other of `__new__` and `__init__`, and only that.
METHOD(object_create, "object", "", REST(args), KEYWORDS(keywords)) {
    const Type *type = as_type(self);
    if (args.count || keywords.names) {
        if (type->create != &object_create_method) {
            return raise_type_error(t,
                                    "object.__new__() takes exactly one argument (the type to instantiate)");
        }
        if (!type->init) return raise_type_error(t, "%N() takes no arguments", type);
    }
    return type->flags & TYPE_ABSTRACT ? raise_abstract(t, self) : as_value(object_new(t, type, 0));
}

static Value object_construct(Thread *t, Value self, const Value *args, size_t count, Value names) {
    if (count || names) return raise_type_error(t, "object() takes no arguments");
    return as_value(object_new_raw(t, &object_type, POOL_PLAIN, sizeof(Object)));
}

METHOD(object_init, "object", "", REST(args), KEYWORDS(keywords)) {
    const Type *type = type_of(self);
    if ((!args.count && !keywords.names) || (!type->init && type->create != &object_create_method))
        return VALUE_NONE;
    return raise_type_error(t, "%N.__init__() takes exactly one argument (the instance to initialize)",
                            type->init ? &object_type : type);
}

METHOD(generic_create, "__new__", "", REST(args), KEYWORDS(keywords)) {
    return as_value(object_new(t, as_type(self), 0));
}

// ---- Slots

static Value default_repr(Thread *t, Value self) {
    OWNED Value name = type_display_name(t, type_of(self));
    return name ? str_printf(t, "<%S object at %p>", name, (void *)self) : VALUE_ERROR;
}

static Value default_str(Thread *t, Value self) {
    UnarySlot repr = type_of(self)->repr;
    return (repr ? repr : default_repr)(t, self);
}

static Hash default_hash(Thread *t, Value self) { return hash_identity(self); }

static Value default_compare(Thread *t, Value self, Value other, Comparison op) {
    if (op == COMPARE_EQ && self == other) return VALUE_TRUE;
    if (op != COMPARE_NE) return VALUE_NOT_IMPLEMENTED;
    const Type *type = type_of(self);
    Value result = (type->compare ? type->compare : default_compare)(t, self, other, COMPARE_EQ);
    if (result == VALUE_NOT_IMPLEMENTED) return result;
    int is_equal = is_true_steal(t, result);
    return is_equal < 0 ? VALUE_ERROR : bool_from(!is_equal);
}

const Type object_slots = {
    .init = &object_init_method,
    .get_attribute = generic_get_attribute,
    .set_attribute = generic_set_attribute,
    .repr = default_repr,
    .str = default_str,
    .hash = default_hash,
    .compare = default_compare,
};

// ---- Methods and attributes

static Value get_class(Thread *t, Value self) { return retain(as_value(type_of(self))); }

static bool set_class(Thread *t, Value self, Value value) {
    if (!value) return raise_type_error(t, "can't delete __class__ attribute");
    if (!is_type(value))
        return raise_type_error(t, "__class__ must be set to a class, not '%T' object", value);
    const Type *old = type_of(self);
    const Type *new = as_type(value);
    bool are_modules = is_subtype(old, &module_type) && is_subtype(new, &module_type);
    if (!are_modules && !(is_mutable_type(old) && is_mutable_type(new))) {
        return raise_type_error(
            t, "__class__ assignment only supported for mutable types or ModuleType subclasses");
    }
    if (!check_same_layout(t, old, new, "__class__") || !attributes_drop_shape(t, self)) return false;
    as_object(self)->type = as_type(retain(value));
    if (is_type(self)) type_modified(t, as_type(self));
    // The object may be an attribute of some class, which has cached what kind of thing it is.
    if (old->descriptor_get || old->descriptor_set || new->descriptor_get || new->descriptor_set)
        class_dict_was_changed(t);
    release(as_value(old));
    return true;
}

METHOD(object_format_itself, "__format__", "Return str(self); the spec must be empty.",
       POS(Str, format_spec)) {
    if (str_size(format_spec) == 0) return object_str(t, self);
    return raise_type_error(t, "unsupported format string passed to %T.__format__", self);
}

METHOD(object_size_of, "__sizeof__", "Return the size of the object in memory, in bytes.") {
    if (!is_pointer(self)) return small_int(sizeof(Value));
    const Type *type = type_of(self);
    if (object_shape(as_object(self))) return small_int((int64_t)heap_usable_size(as_object(self)));
    return small_int((int64_t)(type->size + (type->extra_size ? type->extra_size(self) : 0)));
}

// Reading `__dict__` would cost an object its shape, so that is done only if a class redefines it.
static Value own_names(Thread *t, Value self) {
    if (has_ordinary_dict(t, self)) return attributes_copy(t, self);
    OWNED Value dict = VALUE_EMPTY;
    if (find_attribute(t, self, NAME(__dict__), &dict) < 0) return VALUE_ERROR;
    return dict && is_dict(dict) ? dict_copy(t, dict) : dict_new(t);
}

METHOD(object_list_names, "__dir__", "List the names in the object, its class and its bases.") {
    OWNED Value names = own_names(t, self);
    OWNED Value class_object = VALUE_EMPTY;
    if (!names || find_attribute(t, self, NAME(__class__), &class_object) < 0) return VALUE_ERROR;
    return !class_object || add_class_names(t, names, class_object) ? mapping_keys(t, names) : VALUE_ERROR;
}

CLASS_METHOD(object_subclass_hook, "__subclasshook__",
             "Return NotImplemented, leaving issubclass() to its usual rules.", POS(Value, object)) {
    return VALUE_NOT_IMPLEMENTED;
}

CLASS_METHOD(object_init_subclass, "__init_subclass__", "Called when a class is subclassed. Does nothing.",
             REST(args), KEYWORDS(kwargs)) {
    if (!args.count && !kwargs.names) return VALUE_NONE;
    OWNED Value name = type_qualname(t, as_type(self));
    if (!name) return VALUE_ERROR;
    if (kwargs.names) return raise_type_error(t, "%S.__init_subclass__() takes no keyword arguments", name);
    return raise_type_error(t, "%S.__init_subclass__() takes no arguments (%zu given)", name, args.count);
}

const Type object_type = {
    STATIC_TYPE(object_type, "object"),
    .flags = TYPE_SUBCLASSABLE,
    .size = sizeof(Object),
    .create = &object_create_method,
    .construct = object_construct,
    .methods = METHODS(&object_reduce_ex_method, &object_reduce_method, &object_getstate_method,
                       &object_subclass_hook_method, &object_init_subclass_method,
                       &object_format_itself_method, &object_size_of_method, &object_list_names_method),
    .attributes = ATTRIBUTES(GETTER_SETTER("__class__", get_class, set_class)),
    .doc = "The base of all classes. Called with no arguments, it makes a featureless instance.",
};
