// `type` itself: calling a class, and reading and changing its attributes.
#include "model/lookup.h"
#include "model/subtypes.h"
#include "model/witness.h"
#include "types/native_descriptors.h"
#include "types/type/class.h"
#include "types/typing.h"

// ---- Names

const char *type_short_name(const Type *type) {
    const char *dot = is_heap_type(type) ? NULL : strrchr(type->name, '.');
    return dot ? dot + 1 : type->name;
}

Value type_name(Thread *t, const Type *type) {
    return is_heap_type(type) ? retain(as_class(type)->name) : str_intern_c(t, type_short_name(type));
}

Value type_qualname(Thread *t, const Type *type) {
    return is_heap_type(type) ? retain(as_class(type)->qualname) : type_name(t, type);
}

static Value own_entry_peek(const Type *type, Value name) {
    return is_heap_type(type) ? dict_peek_name(as_class(type)->head.state.dict, name) : VALUE_EMPTY;
}

static Value own_entry(Thread *t, const Type *type, Value name) {
    Value value = own_entry_peek(type, name);
    return value ? retain(value) : raise_with(t, &attribute_error_type, name);
}

Value type_module(Thread *t, const Type *type) {
    if (is_heap_type(type)) return own_entry(t, type, NAME(__module__));
    const char *dot = strrchr(type->name, '.');
    return dot ? str_intern_span(t, (Span){type->name, (size_t)(dot - type->name)}) : NAME(builtins);
}

// "module.qualname", or `bare` if the module is `builtins`, `hidden` or no str.
static Value name_with_module(Thread *t, const Type *type, Value hidden, Value bare) {
    if (!is_heap_type(type)) return str_from_c(t, type->name);
    OWNED Value module = retain(own_entry_peek(type, NAME(__module__)));
    if (!module || !is_str(module) || str_equals(module, NAME(builtins)) || str_equals(module, hidden))
        return retain(bare);
    return str_join_values(t, str_from_latin1('.'), VALUES(module, as_class(type)->qualname));
}

Value type_full_name(Thread *t, const Type *type) {
    return name_with_module(t, type, NAME(__main__),
                            is_heap_type(type) ? as_class(type)->qualname : VALUE_EMPTY);
}

Value type_display_name(Thread *t, const Type *type) {
    return name_with_module(t, type, NAME(builtins), is_heap_type(type) ? as_class(type)->name : VALUE_EMPTY);
}

static Value type_repr(Thread *t, Value self) {
    OWNED Value name = type_display_name(t, as_type(self));
    return name ? str_printf(t, "<class '%S'>", name) : VALUE_ERROR;
}

// ---- Calls

Value type_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    const Type *type = as_type(self);
    if (type->construct) return type->construct(t, self, args, count, names);
    if (!type->create) return raise_type_error(t, "cannot create '%N' instances", type);
    OWNED Value object = type->create->entry(t, self, args, count, names);
    if (!object || !is_instance(object, type)) return take(&object);
    const Method *init = type_of(object)->init;
    return !init || succeeded(init->entry(t, object, args, count, names)) ? take(&object) : VALUE_ERROR;
}

METHOD(type_init, "type", "", REST(args), KEYWORDS(keywords)) {
    if (args.count == 1 && keywords.names)
        return raise_type_error(t, "type.__init__() takes no keyword arguments");
    return args.count == 1 || args.count == 3 ? VALUE_NONE
                                              : raise_type_error(t, "type.__init__() takes 1 or 3 arguments");
}

static NOINLINE Value type_construct_class(Thread *t, Value self, const Value *args, size_t count,
                                           Value names) {
    if (count == 1) return raise_type_error(t, "type() takes no keyword arguments");
    if (count != 3) return raise_type_error(t, "type() takes 1 or 3 arguments");
    OWNED Value made = type_create_method.entry(t, self, args, count, names);
    const Method *init = made && is_type(made) ? type_of(made)->init : NULL;
    return !init || succeeded(init->entry(t, made, args, count, names)) ? take(&made) : VALUE_ERROR;
}

static Value type_construct(Thread *t, Value self, const Value *args, size_t count, Value names) {
    return count == 1 && !names ? retain(as_value(type_of(args[0])))
                                : type_construct_class(t, self, args, count, names);
}

// ---- Reading and changing attributes

static ALWAYS_INLINE ClassAttributeSource locate(Thread *t, Value self, Value name, Value *found) {
    Value inherited = *found = type_lookup_inline(t, type_of(self), name);
    if (inherited && type_of(inherited)->descriptor_get && type_of(inherited)->descriptor_set)
        return FROM_METACLASS_DESCRIPTOR;
    *found = type_lookup_inline(t, as_type(self), name);
    if (*found) return FROM_CLASS;
    *found = inherited;
    return inherited ? FROM_METACLASS : FROM_NOWHERE;
}

ClassAttributeSource class_attribute_source(Thread *t, Value class_object, Value name) {
    Value found;
    return locate(t, class_object, name, &found);
}

Value type_find_attribute(Thread *t, Value self, Value name) {
    Value found;
    if (locate(t, self, name, &found) == FROM_CLASS)
        return bind_attribute(t, found, VALUE_EMPTY, as_type(self));
    return found ? bind_attribute(t, found, self, type_of(self)) : VALUE_EMPTY;
}

static Value raise_missing_class_attribute(Thread *t, Value self, Value name) {
    raise_attribute_error(t, "type object '%N' has no attribute '%S'", as_type(self), name);
    return blame_attribute(t, self, name);
}

static Value type_get_attribute(Thread *t, Value self, Value name) {
    Value value = type_find_attribute(t, self, name);
    return value || error_pending(t) ? value : raise_missing_class_attribute(t, self, name);
}

static bool is_plain_value(Value v) {
    return v && !type_of(v)->descriptor_get && !type_of(v)->descriptor_set;
}

bool class_store(Thread *t, Class *class, Value name, Value value) {
    Value dict = class->head.state.dict;
    Value *place = dict_place_of_name(dict, name);
    // The old value dies last, when caches and slots agree with the dict again.
    OWNED Value old = place ? retain(*place) : VALUE_EMPTY;
    if (!old && !value) return true;
    bool is_stored = true;
    if (old && value) {
        replace(place, value);
        if (is_plain_value(old) && is_plain_value(value) && strncmp(str_text(name), "__", 2) != 0)
            return true;
    } else {
        as_object(dict)->bits &= ~OBJECT_SPECIAL;
        is_stored = value ? dict_set(t, dict, name, value) : dict_remove(t, dict, name, NULL) >= 0;
        as_object(dict)->bits |= OBJECT_SPECIAL;
    }
    type_modified(t, &class->type);
    class_update_slots_of(t, &class->type, name);
    return is_stored;
}

bool check_type_is_mutable(Thread *t, const Type *type, const char *attribute) {
    return is_mutable_type(type) ||
           raise_type_error(t, "cannot set '%s' attribute of immutable type '%N'", attribute, type);
}

static bool type_set_attribute(Thread *t, Value self, Value name, Value value) {
    const Type *type = as_type(self);
    if (!is_mutable_type(type))
        return raise_type_error(t, "cannot set %R attribute of immutable type '%N'", name, type);
    OWNED Value key = intern_name(t, name);
    if (!key) return false;
    OWNED Value descriptor = retain(type_lookup(t, type_of(self), key));
    if (descriptor && type_of(descriptor)->descriptor_set)
        return type_of(descriptor)->descriptor_set(t, descriptor, self, value);
    if (!value && !own_entry_peek(type, key)) return raise_missing_class_attribute(t, self, key);
    return class_store(t, as_class(type), key, value);
}

void type_set_collection_flag(Thread *t, const Type *type, uint32_t flag) {
    const uint32_t both = TYPE_SEQUENCE | TYPE_MAPPING;
    if (!is_mutable_type(type) || (type->flags & both) == flag) return;
    as_class(type)->type.flags = (type->flags & ~both) | flag;
    FOR_EACH_HEIR(link, &as_class(type)->head.state) {
        Type *heir = &link->heir->type;
        if (is_mutable_type(heir)) heir->flags = (heir->flags & ~both) | flag;
    }
    type_modified(t, type);
}

// ---- Special attributes

static Class *class_of(Value self) { return as_class(as_type(self)); }

static bool check_assignable(Thread *t, Value self, const char *attribute, Value value) {
    if (!check_type_is_mutable(t, as_type(self), attribute)) return false;
    return value || raise_type_error(t, "cannot delete '%s' attribute of immutable type '%N'", attribute,
                                     as_type(self));
}

static bool check_assignable_text(Thread *t, Value self, const char *attribute, Value value) {
    if (!check_assignable(t, self, attribute, value)) return false;
    return is_str(value) ||
           raise_type_error(t, "can only assign string to %N.%s, not '%T'", as_type(self), attribute, value);
}

static Value get_name(Thread *t, Value self) { return type_name(t, as_type(self)); }

static bool set_name(Thread *t, Value self, Value value) {
    if (!check_assignable_text(t, self, "__name__", value) || !check_class_name(t, value)) return false;
    class_of(self)->type.name = str_text(value);
    replace(&class_of(self)->name, value);
    return true;
}

static Value get_qualname(Thread *t, Value self) { return type_qualname(t, as_type(self)); }

static bool set_qualname(Thread *t, Value self, Value value) {
    if (!check_assignable_text(t, self, "__qualname__", value)) return false;
    replace(&class_of(self)->qualname, value);
    return true;
}

static Value get_module(Thread *t, Value self) { return type_module(t, as_type(self)); }

static bool set_module(Thread *t, Value self, Value value) {
    return check_assignable(t, self, "__module__", value) &&
           class_store(t, class_of(self), NAME(__firstlineno__), VALUE_EMPTY) &&
           class_store(t, class_of(self), NAME(__module__), value);
}

static Value get_bases(Thread *t, Value self) {
    const TypeState *state = type_state(t, as_type(self));
    return state ? retain(state->bases) : VALUE_ERROR;
}

static bool set_bases(Thread *t, Value self, Value value) {
    return check_assignable(t, self, "__bases__", value) && class_set_bases(t, class_of(self), value);
}

static Value get_mro(Thread *t, Value self) {
    const TypeState *state = type_state(t, as_type(self));
    return state ? retain_or_none(state->mro) : VALUE_ERROR;
}

Value type_get_dict(Thread *t, Value self) {
    Value dict = type_visible_dict_peek(t, as_type(self));
    return dict ? mapping_proxy_new(t, dict) : VALUE_ERROR;
}

static Value get_doc(Thread *t, Value self) {
    if (!is_heap_type(as_type(self))) return doc_from_c(t, as_type(self)->doc);
    Value doc = own_entry_peek(as_type(self), NAME(__doc__));
    return doc ? bind_attribute(t, doc, VALUE_EMPTY, as_type(self)) : VALUE_NONE;
}

static bool set_doc(Thread *t, Value self, Value value) {
    return check_assignable(t, self, "__doc__", value) &&
           class_store(t, class_of(self), NAME(__doc__), value);
}

static bool tells_parameters(const Method *method) {
    if (!method || method->parameter_count == 0) return method;
    return method->parameters[0].passing < PASS_REST ||
           method->parameters[method->parameter_count - 1].passing == PASS_KEY;
}

// A class may open its docstring with "Name(parameters)\n--\n\n".
static Value signature_in_docstring(Thread *t, const Type *type) {
    Value doc = own_entry_peek(type, NAME(__doc__));
    size_t name_size = strlen(type_short_name(type));
    if (!doc || !is_str(doc) || strncmp(str_text(doc), type_short_name(type), name_size) != 0)
        return VALUE_NONE;
    const char *start = str_text(doc) + name_size, *end = strstr(start, ")\n--\n\n");
    return *start == '(' && end ? str_from_span(t, (Span){start, (size_t)(end + 1 - start)}) : VALUE_NONE;
}

static Value get_text_signature(Thread *t, Value self) {
    const Type *type = as_type(self);
    if (is_heap_type(type)) return signature_in_docstring(t, type);
    if (type == &object_type) return str_from_c(t, "()");
    const Method *method = tells_parameters(type->init) ? type->init : type->create;
    return tells_parameters(method) ? method_signature(t, method, NULL) : VALUE_NONE;
}

static Value get_abstract_methods(Thread *t, Value self) {
    return own_entry(t, as_type(self), NAME(__abstractmethods__));
}

static bool set_abstract_methods(Thread *t, Value self, Value value) {
    if (!check_type_is_mutable(t, as_type(self), "__abstractmethods__")) return false;
    if (!value && !succeeded(get_abstract_methods(t, self))) return false;
    int is_abstract = value ? is_true(t, value) : 0;
    if (is_abstract < 0) return false;
    Type *type = &class_of(self)->type;
    type->flags = is_abstract ? type->flags | TYPE_ABSTRACT : type->flags & ~TYPE_ABSTRACT;
    return class_store(t, class_of(self), NAME(__abstractmethods__), value);
}

static Value get_type_parameters(Thread *t, Value self) {
    Value parameters = own_entry_peek(as_type(self), NAME(__type_params__));
    return parameters ? retain(parameters) : EMPTY_TUPLE;
}

static bool set_type_parameters(Thread *t, Value self, Value value) {
    return check_assignable(t, self, "__type_params__", value) &&
           class_store(t, class_of(self), NAME(__type_params__), value);
}

static Value get_flags(Thread *t, Value self) {
    enum {
        INLINE_VALUES = 1 << 2,
        MANAGED_DICT = 1 << 4,
        INSTANTIATION_REFUSED = 1 << 7,
        READY = 1 << 12,
        NOT_IN_CPYTHON = TYPE_IS_SET | TYPE_IS_BYTEARRAY | TYPE_IS_FLOAT | TYPE_IS_TYPE
    };
    const Type *type = as_type(self);
    int64_t flags = (type->flags & ~NOT_IN_CPYTHON) | READY;
    if (!is_heap_type(type)) flags |= TYPE_IMMUTABLE;
    if (is_heap_type(type) && as_class(type)->head.first_shape) flags |= INLINE_VALUES | MANAGED_DICT;
    if (!type->create) flags |= INSTANTIATION_REFUSED;
    return small_int(type->flags & TYPE_IS_TYPE ? flags | INT64_C(1) << 31 : flags);
}

static Value get_base(Thread *t, Value self) { return retain_or_none(as_value(type_base(as_type(self)))); }
static Value get_basic_size(Thread *t, Value self) { return small_int(as_type(self)->size); }
static Value get_item_size(Thread *t, Value self) { return small_int(as_type(self)->item_size); }
static Value get_dict_offset(Thread *t, Value self) {
    return small_int(as_type(self)->flags & TYPE_IS_TYPE ? (int64_t)offsetof(Class, head.state.dict)
                                                         : as_type(self)->dict_offset);
}
// Weak references are in a table, not in the object: as in CPython, a negative offset says so.
static Value get_weakref_offset(Thread *t, Value self) {
    return small_int(as_type(self)->flags & TYPE_WEAKREFS ? -1 : 0);
}

// ---- Methods

bool add_class_names(Thread *t, Value names, Value class_object) {
    if (!check_stack(t, " in __dir__") || !poll_step(t)) return false;
    OWNED Value dict = VALUE_EMPTY;
    OWNED Value bases = VALUE_EMPTY;
    if (find_attribute(t, class_object, NAME(__dict__), &dict) < 0) return false;
    if (dict && !dict_merge(t, names, dict, MERGE_OVERWRITE)) return false;
    int found = find_attribute(t, class_object, NAME(__bases__), &bases);
    if (found <= 0) return found == 0;
    ITERATION(each, t, bases);
    while (iteration_next(t, &each)) {
        if (!add_class_names(t, names, each.item)) return false;
    }
    return !error_pending(t);
}

METHOD(type_dir, "__dir__", "List the names in the class and its bases.") {
    OWNED Value names = dict_new(t);
    return names && add_class_names(t, names, self) ? mapping_keys(t, names) : VALUE_ERROR;
}

METHOD(type_mro, "mro", "Work out the method resolution order.") {
    OWNED Value mro = linearize(t, as_type(self));
    return mro ? list_from_iterable(t, mro) : VALUE_ERROR;
}

METHOD(type_list_subclasses, "__subclasses__", "List the direct subclasses.") {
    return type_subclasses(t, as_type(self));
}

CLASS_METHOD(type_prepare, "__prepare__", "Make the namespace for a class statement.", REST(args),
             KEYWORDS(kwargs)) {
    return dict_new(t);
}

METHOD(type_instance_check, "__instancecheck__", "Tell whether an object is an instance.",
       POS(Value, instance)) {
    return bool_from_status(is_instance_without_hooks(t, instance, self));
}

METHOD(type_subclass_check, "__subclasscheck__", "Tell whether a class is a subclass.",
       POS(Value, subclass)) {
    return bool_from_status(is_subclass_without_hooks(t, subclass, self));
}

METHOD(type_size_of, "__sizeof__", "Return the size of the type object in bytes.") {
    return small_int(is_heap_type(as_type(self)) ? type_of(self)->size : sizeof(Type));
}

// ---- Memory

static void type_traverse(Value self, Visitor *visitor) {
    const Class *class = class_of(self);
    if (!is_heap_type(&class->type)) return;
    const Value held[] = {class->head.state.dict,
                          class->head.state.bases,
                          class->head.state.mro,
                          as_value(class->type.base),
                          class->name,
                          class->qualname};
    for (size_t i = 0; i < COUNT_OF(held); i++) visit(visitor, held[i]);
}

// The collector only breaks cycles here. Instances that die after it still need the base and the layout.
static void type_clear(Value self) {
    Class *class = class_of(self);
    Thread *t = thread_of(class);
    OWNED Value mro = take(&class->head.state.mro);
    class_unlink(class);
    type_modified(t, &class->type);
    Value dict = class->head.state.dict;
    if (dict) as_object(dict)->bits &= ~OBJECT_SPECIAL;
    if (class->type.header.refcount != 0) {
        if (dict && as_object(dict)->refcount == 1) dict_clear(dict);
        return;
    }

    class_disown_heirs(class);
    class_free_shapes(class);
    Value *const held[] = {&class->weak_self,
                           &class->head.state.dict,
                           &class->head.state.bases,
                           (Value *)&class->type.base,
                           &class->slot_names,
                           &class->qualname,
                           &class->name};
    for (size_t i = 0; i < COUNT_OF(held); i++) clear(held[i]);
}

const Type type_type = {
    STATIC_TYPE(type_type, "type"),
    .flags = TYPE_IS_TYPE | TYPE_SUBCLASSABLE | TYPE_CONTAINER | TYPE_WEAKREFS,
    .size = sizeof(Class),
    .traverse = type_traverse,
    .clear = type_clear,
    .get_attribute = type_get_attribute,
    .set_attribute = type_set_attribute,
    .call = type_call,
    .create = &type_create_method,
    .init = &type_init_method,
    .construct = type_construct,
    .repr = type_repr,
    .number.binary[BINARY_OR] = union_or,
    .methods = METHODS(&type_mro_method, &type_list_subclasses_method, &type_prepare_method,
                       &type_instance_check_method, &type_subclass_check_method, &type_dir_method,
                       &type_size_of_method),
    .attributes = ATTRIBUTES(GETTER("__basicsize__", get_basic_size), GETTER("__itemsize__", get_item_size),
                             GETTER("__flags__", get_flags), GETTER("__weakrefoffset__", get_weakref_offset),
                             GETTER("__base__", get_base), GETTER("__dictoffset__", get_dict_offset),
                             GETTER_SETTER("__name__", get_name, set_name),
                             GETTER_SETTER("__qualname__", get_qualname, set_qualname),
                             GETTER_SETTER("__bases__", get_bases, set_bases), GETTER("__mro__", get_mro),
                             GETTER_SETTER("__module__", get_module, set_module),
                             GETTER_SETTER("__abstractmethods__", get_abstract_methods, set_abstract_methods),
                             GETTER("__dict__", type_get_dict), GETTER_SETTER("__doc__", get_doc, set_doc),
                             GETTER("__text_signature__", get_text_signature),
                             GETTER_SETTER("__annotations__", type_get_annotations, type_set_annotations),
                             GETTER_SETTER("__annotate__", type_get_annotate, type_set_annotate),
                             GETTER_SETTER("__type_params__", get_type_parameters, set_type_parameters)),
    .doc = "type(object) -> the object's type\ntype(name, bases, dict, **kwds) -> a new type",
};
