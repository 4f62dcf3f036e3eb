// `types.GenericAlias`: what `list[int]` gives. It stands in for its origin in most respects.
#include "types/iterators.h"
#include "types/typing/internal.h"

typedef struct GenericAlias {
    Object header;
    Value origin, arguments;
    Value parameters;  // Found at first use.
    bool is_unpacked;  // `*tuple[int]`
} GenericAlias;

static GenericAlias *as_alias(Value v) { return (GenericAlias *)v; }

static Value alias_new(Thread *t, const Type *type, Value origin, Value arguments, bool is_unpacked) {
    OWNED Value tuple = is_tuple(arguments) ? retain(arguments) : TUPLE(t, arguments);
    GenericAlias *alias = tuple ? object_new(t, type, 0) : NULL;
    if (!alias) return VALUE_ERROR;
    alias->origin = retain(origin);
    alias->arguments = take(&tuple);
    alias->is_unpacked = is_unpacked;
    return as_value(alias);
}

Value generic_alias_new(Thread *t, Value origin, Value arguments) {
    return alias_new(t, &generic_alias_type, origin, arguments, false);
}

CLASS_METHOD(class_getitem, "__class_getitem__", "Make a generic alias of the class.", POS(Value, object)) {
    return generic_alias_new(t, self, object);
}

METHOD(alias_create, "GenericAlias", "", POS(Value, origin), POS(Value, args)) {
    return alias_new(t, as_type(self), origin, args, false);
}

static bool append_argument(Thread *t, Buffer *out, Value argument) {
    if (!is_exact_list(argument)) return append_type_text(t, out, argument);
    buffer_append_c(out, "[");
    if (!append_type_texts(t, out, argument, ", ")) return false;
    buffer_append_c(out, "]");
    return true;
}

static Value alias_repr(Thread *t, Value self) {
    const GenericAlias *alias = as_alias(self);
    BUFFER(out, &t->allocator);
    if (alias->is_unpacked) buffer_append_c(&out, "*");
    if (!append_type_text(t, &out, alias->origin)) return VALUE_ERROR;
    buffer_append_c(&out, tuple_length(alias->arguments) ? "[" : "[()");
    for (size_t i = 0; i < tuple_length(alias->arguments); i++) {
        if (i > 0) buffer_append_c(&out, ", ");
        if (!append_argument(t, &out, tuple_peek(alias->arguments, i))) return VALUE_ERROR;
    }
    buffer_append_c(&out, "]");
    return str_from_buffer(t, &out);
}

static Hash alias_hash(Thread *t, Value self) {
    Hash origin = check_stack(t, " while hashing") ? object_hash(t, as_alias(self)->origin) : -1;
    Hash arguments = origin == -1 ? -1 : object_hash(t, as_alias(self)->arguments);
    if (arguments == -1) return -1;
    return (origin ^ arguments) == -1 ? -2 : origin ^ arguments;
}

static Value alias_compare(Thread *t, Value self, Value other, Comparison op) {
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !is_instance(other, &generic_alias_type)) {
        return VALUE_NOT_IMPLEMENTED;
    }
    const GenericAlias *a = as_alias(self);
    const GenericAlias *b = as_alias(other);
    int same = a->is_unpacked == b->is_unpacked ? equals(t, a->origin, b->origin) : 0;
    if (same > 0) same = equals(t, a->arguments, b->arguments);
    return same < 0 ? VALUE_ERROR : bool_from(same == (op == COMPARE_EQ));
}

static Value alias_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    OWNED Value object = call(t, as_alias(self)->origin, args, count, names);
    if (!object) return VALUE_ERROR;
    bool is_done = set_attribute(t, object, NAME(__orig_class__), self) ||
                   error_catch(t, &attribute_error_type) || error_catch(t, &type_error_type);
    return is_done ? take(&object) : VALUE_ERROR;
}

// These names are never passed on to the origin. An alias has the first ones, and lacks the last three.
enum { LACKED_NAME_COUNT = 3 };
static const char *const own_names[] = {
    "__class__",       "__origin__",     "__args__",
    "__unpacked__",    "__parameters__", "__typing_unpacked_tuple_args__",
    "__mro_entries__", "__reduce_ex__",  "__reduce__",
    "__bases__",       "__copy__",       "__deepcopy__",
};

static bool is_own_name(Value name) {
    for (size_t i = 0; str_text(name)[0] == '_' && i < COUNT_OF(own_names); i++) {
        if (str_equals_c(name, own_names[i])) return true;
    }
    return false;
}

static Value alias_get_attribute(Thread *t, Value self, Value name) {
    if (is_own_name(name)) return generic_get_attribute(t, self, name);
    return check_stack(t, " while reading an attribute") ? get_attribute(t, as_alias(self)->origin, name)
                                                         : VALUE_ERROR;
}

METHOD(alias_dir, "__dir__", "List the names of the origin, and the alias's own.") {
    OWNED Value inherited = object_dir(t, as_alias(self)->origin);
    OWNED Value names = inherited ? list_new(t) : VALUE_ERROR;
    for (size_t i = 0; names && i < list_length(inherited); i++) {
        Value name = list_peek(inherited, i);
        if (!(is_str(name) && is_own_name(name)) && !list_append(t, names, name)) return VALUE_ERROR;
    }
    for (size_t i = 0; names && i < COUNT_OF(own_names) - LACKED_NAME_COUNT; i++) {
        if (!list_append_steal(t, names, str_from_c(t, own_names[i]))) return VALUE_ERROR;
    }
    return take(&names);
}

static Value get_parameters(Thread *t, Value self) {
    return parameters_in(t, as_alias(self)->arguments, &as_alias(self)->parameters);
}

static Value get_unpacked(Thread *t, Value self) { return bool_from(as_alias(self)->is_unpacked); }

static Value get_unpacked_tuple_arguments(Thread *t, Value self) {
    const GenericAlias *alias = as_alias(self);
    return alias->is_unpacked && alias->origin == as_value(&tuple_type) ? retain(alias->arguments)
                                                                        : VALUE_NONE;
}

static Value alias_subscript(Thread *t, Value self, Value item) {
    const GenericAlias *alias = as_alias(self);
    OWNED Value parameters = get_parameters(t, self);
    if (!parameters) return VALUE_ERROR;
    OWNED Value arguments = substitute_parameters(t, self, alias->arguments, parameters, item);
    return arguments ? alias_new(t, &generic_alias_type, alias->origin, arguments, alias->is_unpacked)
                     : VALUE_ERROR;
}

METHOD(alias_mro_entries, "__mro_entries__", "Stand for the origin among the bases of a class.",
       POS(Value, bases)) {
    return TUPLE(t, as_alias(self)->origin);
}

METHOD(alias_instance_check, "__instancecheck__", "Refuse: an alias is not a class.", POS(Value, object)) {
    return raise_type_error(t, "isinstance() argument 2 cannot be a parameterized generic");
}

METHOD(alias_subclass_check, "__subclasscheck__", "Refuse: an alias is not a class.", POS(Value, object)) {
    return raise_type_error(t, "issubclass() argument 2 cannot be a parameterized generic");
}

METHOD(alias_reduce, "__reduce__", REDUCE_DOC) {
    const GenericAlias *alias = as_alias(self);
    if (!alias->is_unpacked) return reduction_steal(t, self, TUPLE(t, alias->origin, alias->arguments));
    OWNED Value packed = generic_alias_new(t, alias->origin, alias->arguments);
    OWNED Value arguments = packed ? TUPLE_STEAL(t, get_iterator(t, packed)) : VALUE_ERROR;
    return arguments ? TUPLE_STEAL(t, builtin_named(t, NAME(next)), take(&arguments)) : VALUE_ERROR;
}

// ---- `*alias` iterates, and gets one item: the alias, marked as unpacked.

typedef struct AliasIterator {
    Object header;
    Value alias;  // VALUE_EMPTY at the end.
} AliasIterator;

static Value alias_iterator_next(Thread *t, Value self) {
    OWNED Value alias = take(&((AliasIterator *)self)->alias);
    return alias
               ? alias_new(t, &generic_alias_type, as_alias(alias)->origin, as_alias(alias)->arguments, true)
               : VALUE_EMPTY;
}

METHOD(alias_iterator_reduce, "__reduce__", REDUCE_DOC) {
    OWNED Value iter =
        builtin_named(t, NAME(iter));  // First, since looking it up may run code that uses `self`.
    Value alias = ((AliasIterator *)self)->alias;
    return iter ? TUPLE_STEAL(t, take(&iter), TUPLE(t, alias ? alias : EMPTY_TUPLE)) : VALUE_ERROR;
}

static const Type alias_iterator_type = {
    STATIC_TYPE(alias_iterator_type, "generic_alias_iterator"),
    .flags = TYPE_CONTAINER,
    ITERATOR_SLOTS(AliasIterator, alias, alias, alias_iterator_next),
    .methods = METHODS(&alias_iterator_reduce_method),
};

static Value alias_iter(Thread *t, Value self) {
    AliasIterator *iterator = object_new(t, &alias_iterator_type, 0);
    if (iterator) iterator->alias = retain(self);
    return as_value(iterator);
}

const Type generic_alias_type = {
    STATIC_TYPE(generic_alias_type, "types.GenericAlias"),
    .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER | TYPE_WEAKREFS,
    .size = sizeof(GenericAlias),
    .fields = FIELDS(GenericAlias, origin, parameters),
    .get_attribute = alias_get_attribute,
    .call = alias_call,
    .create = &alias_create_method,
    .repr = alias_repr,
    .hash = alias_hash,
    .compare = alias_compare,
    .iter = alias_iter,
    .number.binary[BINARY_OR] = union_or,
    .mapping.get = alias_subscript,
    .methods = METHODS(&alias_mro_entries_method, &alias_instance_check_method, &alias_subclass_check_method,
                       &alias_reduce_method, &alias_dir_method),
    .attributes =
        ATTRIBUTES(MEMBER("__origin__", GenericAlias, origin), MEMBER("__args__", GenericAlias, arguments),
                   GETTER("__unpacked__", get_unpacked), GETTER("__parameters__", get_parameters),
                   GETTER("__typing_unpacked_tuple_args__", get_unpacked_tuple_arguments)),
    .doc = "A class with type arguments: list[int] has the origin list and the arguments (int,).",
};
