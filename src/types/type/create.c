// Making classes: the class statement, and `type.__new__` from the namespace to `__init_subclass__`.
#include "model/lookup.h"
#include "types/descriptors.h"
#include "types/function.h"
#include "types/native_descriptors.h"
#include "types/type/class.h"
#include "types/weakref.h"

enum {
    INHERITED_FLAGS = TYPE_WEAKREFS | TYPE_MATCH_SELF | TYPE_IS_SET | TYPE_IS_BYTEARRAY | TYPE_IS_FLOAT |
                      TYPE_IS_INT | TYPE_IS_LIST | TYPE_IS_TUPLE | TYPE_IS_BYTES | TYPE_IS_STR |
                      TYPE_IS_DICT | TYPE_IS_EXCEPTION | TYPE_IS_TYPE,
    MOST_SLOTS = 1 << 20,
    MOST_GUESSED_ATTRIBUTES = 64,
};

// ---- `__slots__`

// What a class adds to the layout of its base.
typedef struct Additions {
    Value slot_names;  // A tuple, or VALUE_EMPTY.
    bool dict, weakrefs;
} Additions;

static bool has_dict(const Type *type) { return type->dict_offset || (type->flags & TYPE_IS_TYPE); }

static Value mangle_slot(Thread *t, Value class_name, Value name) {
    const char *prefix = str_text(class_name) + strspn(str_text(class_name), "_");
    bool is_private =
        strncmp(str_text(name), "__", 2) == 0 && strcmp(str_text(name) + str_size(name) - 2, "__") != 0;
    if (!is_private || !*prefix) return intern_name(t, name);
    OWNED Value mangled = str_printf(t, "_%s%s", prefix, str_text(name));
    return mangled ? str_intern(t, mangled) : VALUE_ERROR;
}

static bool read_slot(Thread *t, const Class *class, Value name, Value fields, Additions *additions) {
    const Type *base = class->type.base;
    if (!is_str(name)) return raise_type_error(t, "__slots__ items must be strings, not '%T'", name);
    if (!str_is_identifier(name)) return raise_type_error(t, "__slots__ must be identifiers");
    if (str_equals(name, NAME(__dict__))) {
        if (has_dict(base) || additions->dict)
            return raise_type_error(t, "__dict__ slot disallowed: we already got one");
        additions->dict = true;
        return true;
    }
    if (str_equals(name, NAME(__weakref__))) {
        if ((base->flags & TYPE_WEAKREFS) || additions->weakrefs) {
            return raise_type_error(t, "__weakref__ slot disallowed: we already got one");
        }
        additions->weakrefs = true;
        return true;
    }
    OWNED Value field = mangle_slot(t, class->name, name);
    if (!field) return false;
    bool is_consumed = field == NAME(__classcell__) || field == NAME(__classdictcell__);
    if (!is_consumed && dict_peek_name(class->head.state.dict, field)) {
        return raise_value_error(t, "%R in __slots__ conflicts with class variable", field);
    }
    return list_append(t, fields, field);
}

// As in CPython, instances of these can have neither slots nor weak references.
static bool is_of_varying_size(const Type *type) {
    return (has_inline_items(type) && !(type->flags & TYPE_IS_STR)) || (type->flags & TYPE_IS_TYPE);
}

static bool read_additions(Thread *t, const Class *class, Additions *additions) {
    const Type *base = class->type.base;
    bool may_add_weakrefs = !(base->flags & TYPE_WEAKREFS) && !is_of_varying_size(base);
    OWNED Value declared = retain(dict_peek_name(class->head.state.dict, NAME(__slots__)));
    if (!declared) {
        *additions = (Additions){.dict = !has_dict(base), .weakrefs = may_add_weakrefs};
        return true;
    }
    OWNED Value names = is_str(declared) ? TUPLE(t, declared) : tuple_from_iterable(t, declared);
    OWNED Value fields = names ? list_new(t) : VALUE_ERROR;
    if (!fields) return false;
    if (tuple_length(names) > 0 && is_of_varying_size(base)) {
        return raise_type_error(t, "nonempty __slots__ not supported for subtype of '%N'", base);
    }
    if (tuple_length(names) + base->size / sizeof(Value) > MOST_SLOTS)
        return raise_overflow_error(t, "too many __slots__");
    for (size_t i = 0; i < tuple_length(names); i++) {
        if (!read_slot(t, class, tuple_peek(names, i), fields, additions)) return false;
    }
    for (size_t i = 0; i < tuple_length(class->head.state.bases); i++) {
        const Type *other = as_type(tuple_peek(class->head.state.bases, i));
        additions->dict |= other->dict_offset && !has_dict(base);
        additions->weakrefs |= (other->flags & TYPE_WEAKREFS) && may_add_weakrefs;
    }
    if (list_length(fields) == 0) return true;
    if (list_sort(t, fields, VALUE_NONE, false)) additions->slot_names = tuple_from_iterable(t, fields);
    return additions->slot_names != VALUE_ERROR;
}

// ---- Layout

// Slots that `Type.fields` cannot describe. The first class to have some sees to those of its heirs too.
static bool has_far_slots(const Type *type) {
    return is_heap_type(type) && as_class(type)->slot_names && type->fields.count == 0;
}

static void traverse_far_slots(Value self, Visitor *visitor) {
    for (const Type *type = type_of(self); type; type = type->base) {
        for (size_t i = 0; has_far_slots(type) && i < tuple_length(as_class(type)->slot_names); i++) {
            visit(visitor, *object_field(self, class_slot_offset(as_class(type), i)));
        }
    }
}

static void clear_far_slots(Value self) {
    for (const Type *type = type_of(self); type; type = type->base) {
        for (size_t i = 0; has_far_slots(type) && i < tuple_length(as_class(type)->slot_names); i++) {
            clear(object_field(self, class_slot_offset(as_class(type), i)));
        }
    }
}

// Returns the offset of the first of `count` new fields.
static int32_t add_fields(Type *type, size_t count) {
    uint32_t start = type->size;
    type->size += (uint32_t)(count * sizeof(Value));
    if (!has_inline_items(type)) return (int32_t)start;
    return -(int32_t)(start - ALIGN_UP(native_base(type)->size, sizeof(Value)) + sizeof(Value));
}

static void lay_out_slots(Class *class) {
    Type *type = &class->type;
    size_t count = tuple_length(class->slot_names);
    class->slots_offset = add_fields(type, count);
    if (class->slots_offset > 0 && type->size <= UINT16_MAX) {
        type->fields = (Fields){(uint16_t) class->slots_offset, (uint16_t)count};
        return;
    }
    for (const Type *base = type->base; base; base = base->base) {
        if (has_far_slots(base)) return;
    }
    type->traverse = traverse_far_slots;
    type->clear = clear_far_slots;
}

static void lay_out(Class *class, Additions additions) {
    Type *type = &class->type;
    class->slot_names = additions.slot_names;
    if (class->slot_names) lay_out_slots(class);
    if (additions.dict) type->dict_offset = add_fields(type, 1);
    if (additions.weakrefs) type->flags |= TYPE_WEAKREFS;
    if (native_base(type) == &object_type) type->dealloc = plain_instance_dealloc;
    class->head.instance_size = type->size;
}

Value first_weak_reference(Thread *t, Value self) {
    return retain_or_none(as_value(weak_references_to(t->vm, self)));
}

static bool add_descriptor(Thread *t, Class *class, Value name, const Attribute *attribute) {
    OWNED Value descriptor = attribute_descriptor_new(t, &class->type, name, attribute);
    if (!descriptor) return false;
    ((AttributeDescriptor *)descriptor)->is_slot = !attribute->get;
    return succeeded(dict_set_default(t, class->head.state.dict, name, descriptor));
}

static bool add_descriptors(Thread *t, Class *class, Additions additions) {
    static const Attribute dict = {
        .get = generic_get_dict, .set = generic_set_dict, .doc = "dictionary for instance variables"};
    static const Attribute weakref = {.get = first_weak_reference,
                                      .doc = "list of weak references to the object"};

    for (size_t i = 0; class->slot_names && i < tuple_length(class->slot_names); i++) {
        Attribute slot = {.offset = class_slot_offset(class, i), .writable = true};
        if (!add_descriptor(t, class, tuple_peek(class->slot_names, i), &slot)) return false;
    }
    return (!additions.dict || add_descriptor(t, class, NAME(__dict__), &dict)) &&
           (!additions.weakrefs || add_descriptor(t, class, NAME(__weakref__), &weakref));
}

// How many different attributes the methods of the class and its bases assign through `self`.
static size_t guess_attribute_count(const Class *class) {
    Value seen[MOST_GUESSED_ATTRIBUTES];
    size_t count = 0;
    Value mro = class->head.state.mro;
    for (size_t i = 0; i < tuple_length(mro); i++) {
        const Type *type = as_type(tuple_peek(mro, i));
        if (!is_heap_type(type)) continue;
        Value names = dict_peek_name(as_class(type)->head.state.dict, NAME(__static_attributes__));
        for (size_t j = 0; names && is_tuple(names) && j < tuple_length(names) && count < COUNT_OF(seen);
             j++) {
            bool is_new = is_str(tuple_peek(names, j));
            for (size_t k = 0; is_new && k < count; k++) is_new = !str_equals(seen[k], tuple_peek(names, j));
            if (is_new) seen[count++] = tuple_peek(names, j);
        }
    }
    return count;
}

// ---- The namespace

static bool check_encodable(Thread *t, Value text) {
    return !(as_str(text)->state & STR_HAS_SURROGATES) || succeeded(str_encode(t, text, NULL, NULL));
}

bool check_class_name(Thread *t, Value name) {
    if (!check_encodable(t, name)) return false;
    return strlen(str_text(name)) == str_size(name) ||
           raise_value_error(t, "type name must not contain null characters");
}

static bool wrap_function(Thread *t, Value dict, Value name, const Type *wrapper) {
    Value function = dict_peek_name(dict, name);
    return !function || !is_function(function) ||
           dict_set_steal(t, dict, name, CALL(t, as_value(wrapper), function));
}

static bool fill_cell(Thread *t, Value dict, Value name, Value content) {
    OWNED Value cell = VALUE_EMPTY;
    int found = dict_remove(t, dict, name, &cell);
    if (found <= 0) return found == 0;
    if (!is_exactly(cell, &cell_type))
        return raise_type_error(t, "%S must be a nonlocal cell, not %R", name, as_value(type_of(cell)));
    replace(&as_cell(cell)->value, content);
    return true;
}

static bool read_names(Thread *t, Class *class) {
    Value dict = class->head.state.dict;
    Value globals = vm_globals_peek(t);
    Value module = globals ? dict_peek_name(globals, NAME(__name__)) : VALUE_EMPTY;
    if (module && !succeeded(dict_set_default(t, dict, NAME(__module__), module))) return false;
    OWNED Value qualname = VALUE_EMPTY;
    if (dict_remove(t, dict, NAME(__qualname__), &qualname) < 0) return false;
    if (qualname && !is_str(qualname))
        return raise_type_error(t, "type __qualname__ must be a str, not %T", qualname);
    if (qualname) replace(&class->qualname, qualname);
    Value doc = dict_peek_name(dict, NAME(__doc__));
    return (!doc || !is_str(doc) || check_encodable(t, doc)) &&
           wrap_function(t, dict, NAME(__new__), &staticmethod_type) &&
           wrap_function(t, dict, NAME(__init_subclass__), &classmethod_type) &&
           wrap_function(t, dict, NAME(__class_getitem__), &classmethod_type);
}

static bool add_defaults(Thread *t, Value dict) {
    if (!succeeded(dict_set_default(t, dict, NAME(__doc__), VALUE_NONE))) return false;
    return !dict_peek_name(dict, NAME(__eq__)) ||
           succeeded(dict_set_default(t, dict, NAME(__hash__), VALUE_NONE));
}

static bool warn_of_odd_keys(Thread *t, const Class *class) {
    for (DictCursor at = {0}; dict_next(class->head.state.dict, &at);) {
        if (!is_str(at.key))
            return warn(t, &runtime_warning_type, 1, "non-string key in the __dict__ of class %N",
                        &class->type);
    }
    return true;
}

static bool call_set_names(Thread *t, const Class *class) {
    OWNED Value dict = dict_copy(t, class->head.state.dict);
    for (DictCursor at = {0}; dict && dict_next(dict, &at);) {
        if (succeeded(call_special(t, at.value, NAME(__set_name__), VALUES(as_value(class), at.key))))
            continue;
        if (!error_pending(t)) continue;
        error_add_note(t, "Error calling __set_name__ on '%T' instance %R in '%N'", at.value, at.key,
                       &class->type);
        return false;
    }
    return dict != VALUE_ERROR;
}

static bool call_init_subclass(Thread *t, Value class_object, Keywords keywords) {
    OWNED Value hook = super_get_attribute(t, class_object, class_object, NAME(__init_subclass__), NULL);
    return hook && succeeded(call(t, hook, keywords.values, 0, keywords.names));
}

// ---- `type.__new__`

// A class with its base's layout and slots: unfinished, but sound enough for any code that meets it.
static Class *class_allocate(Thread *t, const Type *metaclass, Value name, Value bases, const Type *base,
                             Value dict) {
    Class *class = object_new(t, metaclass, 0);
    if (!class) return NULL;
    Type *type = &class->type;
    class_new_version(t, class);
    type->flags = TYPE_HEAP | TYPE_SUBCLASSABLE | TYPE_CONTAINER | (base->flags & INHERITED_FLAGS);
    type->size = (uint32_t)ALIGN_UP(base->size, sizeof(Value));
    type->item_size = base->item_size;
    type->dict_offset = base->dict_offset;
    type->base = as_type(retain(as_value(base)));
    type->name = str_text(name);
    class_copy_slots(type, base);
    class->name = retain(name);
    class->qualname = retain(name);
    class->head.state.bases = retain(bases);
    class->head.state.dict = retain(dict);
    return class;
}

static bool finish_class(Thread *t, Class *class) {
    Type *type = &class->type;
    Value dict = class->head.state.dict;
    as_object(dict)->bits |= OBJECT_SPECIAL;
    if (!class_set_mro(t, class, VALUE_EMPTY) || class_update_mro(t, class) < 0) return false;
    if (!class->head.state.mro) return raise_type_error(t, "type MRO must not be empty");
    class_inherit_slots(t, type);
    Value mro = class->head.state.mro;
    for (size_t i = 0; i < tuple_length(mro) && !(type->flags & (TYPE_SEQUENCE | TYPE_MAPPING)); i++) {
        type->flags |= as_type(tuple_peek(mro, i))->flags & (TYPE_SEQUENCE | TYPE_MAPPING);
    }
    type_modified(t, type);
    bool has_shapes = type->dict_offset > 0 && !native_base(type)->dict_offset;
    if (has_shapes && !class_start_shapes(t, class, guess_attribute_count(class))) return false;
    class->weak_self = weak_reference_new(t, as_value(class), VALUE_EMPTY);
    return class->weak_self && warn_of_odd_keys(t, class);
}

static Value class_create(Thread *t, const Type *metaclass, Value name, Value bases, Value namespace,
                          Keywords keywords) {
    const Type *base = best_base(t, bases);
    if (!base || !check_class_name(t, name) || !dunder_names_prepare(t)) return VALUE_ERROR;
    OWNED Value dict = dict_copy(t, namespace);
    Class *class = dict ? class_allocate(t, metaclass, name, bases, base, dict) : NULL;
    OWNED Value result = as_value(class);
    if (!class) return VALUE_ERROR;
    // Python code can run before the layout is final, and must not find the class through the collector.
    object_untrack(class);
    Additions additions = {0};
    if (!read_names(t, class) || !read_additions(t, class, &additions)) return VALUE_ERROR;
    lay_out(class, additions);
    object_track(class);
    bool is_made = fill_cell(t, dict, NAME(__classcell__), result) &&
                   fill_cell(t, dict, NAME(__classdictcell__), dict) &&
                   add_descriptors(t, class, additions) && add_defaults(t, dict) && finish_class(t, class) &&
                   call_set_names(t, class) && call_init_subclass(t, result, keywords);
    return is_made ? take(&result) : VALUE_ERROR;
}

static bool check_create_arguments(Thread *t, Rest args) {
    static const Type *const expected[] = {&str_type, &tuple_type, &dict_type};
    if (args.count != COUNT_OF(expected))
        return raise_type_error(t, "type.__new__() takes exactly 3 arguments (%zu given)", args.count);
    for (size_t i = 0; i < args.count; i++) {
        if (is_instance(args.items[i], expected[i])) continue;
        return raise_type_error(t, "type.__new__() argument %zu must be %N, not %s", i + 1, expected[i],
                                argument_type_name(args.items[i]));
    }
    for (size_t i = 0; i < tuple_length(args.items[1]); i++) {
        Value base = tuple_peek(args.items[1], i);
        int needs_resolving = is_type(base) ? 0 : has_attribute(t, base, NAME(__mro_entries__));
        if (needs_resolving > 0)
            raise_type_error(t, "type() doesn't support MRO entry resolution; use types.new_class()");
        if (needs_resolving) return false;
    }
    return true;
}

METHOD(type_create, "type", "", REST(args), KEYWORDS(keywords)) {
    if (!check_create_arguments(t, args)) return VALUE_ERROR;
    Value given_bases = args.items[1];
    const Type *metaclass = most_derived_metaclass(t, as_type(self), given_bases);
    OWNED Value held = retain(as_value(metaclass));
    if (!metaclass) return VALUE_ERROR;
    if (metaclass != as_type(self) && metaclass->create && metaclass->create != &type_create_method) {
        return metaclass->create->entry(t, held, args.items, args.count, keywords.names);
    }
    OWNED Value bases = tuple_length(given_bases) ? retain(given_bases) : TUPLE(t, as_value(&object_type));
    return bases ? class_create(t, metaclass, args.items[0], bases, args.items[2], keywords) : VALUE_ERROR;
}

Value class_new(Thread *t, const char *name, Value bases, Value namespace) {
    const char *dot = strrchr(name, '.');
    OWNED Value dict = namespace ? dict_copy(t, namespace) : dict_new(t);
    if (!dict) return VALUE_ERROR;
    if (!dict_peek_name(dict, NAME(__module__))) {
        Value module = dot ? str_from_span(t, (Span){name, (size_t)(dot - name)}) : NAME(builtins);
        if (!dict_set_steal(t, dict, NAME(__module__), module)) return VALUE_ERROR;
    }
    OWNED Value short_name = str_from_c(t, dot ? dot + 1 : name);
    return short_name ? CALL(t, as_value(&type_type), short_name, bases ? bases : EMPTY_TUPLE, dict)
                      : VALUE_ERROR;
}

// ---- The class statement

// Returns `original` itself unless a base has `__mro_entries__`.
static Value resolve_bases(Thread *t, Value original) {
    OWNED Value resolved = VALUE_EMPTY;
    for (size_t i = 0; i < tuple_length(original); i++) {
        Value base = tuple_peek(original, i);
        OWNED Value hook = VALUE_EMPTY;
        if (!is_type(base) && find_attribute(t, base, NAME(__mro_entries__), &hook) < 0) return VALUE_ERROR;
        if (!hook) {
            if (resolved && !list_append(t, resolved, base)) return VALUE_ERROR;
            continue;
        }
        OWNED Value entries = CALL(t, hook, original);
        if (!entries) return VALUE_ERROR;
        if (!is_tuple(entries)) return raise_type_error(t, "__mro_entries__ must return a tuple");
        if (!resolved) resolved = list_from_values(t, tuple_items(original), i);
        if (!resolved || !list_extend(t, resolved, entries)) return VALUE_ERROR;
    }
    return resolved ? tuple_from_iterable(t, resolved) : retain(original);
}

// Takes `metaclass` out of `keywords`.
static Value choose_metaclass(Thread *t, Value bases, Value keywords) {
    OWNED Value given = VALUE_EMPTY;
    if (keywords && dict_remove(t, keywords, NAME(metaclass), &given) < 0) return VALUE_ERROR;
    if (given && !is_type(given)) return take(&given);
    const Type *implied = tuple_length(bases) ? type_of(tuple_peek(bases, 0)) : &type_type;
    return retain(as_value(most_derived_metaclass(t, given ? as_type(given) : implied, bases)));
}

static Value prepare_namespace(Thread *t, Value metaclass, Value name, Value bases, Value keywords) {
    OWNED Value prepare = VALUE_EMPTY;
    if (as_type(metaclass) != &type_type && find_attribute(t, metaclass, NAME(__prepare__), &prepare) < 0)
        return VALUE_ERROR;
    OWNED Value namespace = prepare ? call_with_dict(t, prepare, VALUES(name, bases), keywords) : dict_new(t);
    if (!namespace || is_mapping(namespace)) return take(&namespace);
    return raise_type_error(t, "%s.__prepare__() must return a mapping, not %T",
                            is_type(metaclass) ? as_type(metaclass)->name : "<metaclass>", namespace);
}

static bool check_class_cell(Thread *t, Value cell, Value name, Value class_object) {
    if (!is_type(class_object) || !is_exactly(cell, &cell_type) || as_cell(cell)->value == class_object)
        return true;
    OWNED Value content = retain(as_cell(cell)->value);
    if (content)
        return raise_type_error(t, "__class__ set to %R defining %R as %R", content, name, class_object);
    return raise_runtime_error(
        t, "__class__ not set defining %R as %R. Was __classcell__ propagated to type.__new__?", name,
        class_object);
}

Value build_class(Thread *t, Value body, Value name, const Value *bases, size_t count, Value names) {
    OWNED Value original = tuple_from_values(t, bases, count);
    OWNED Value resolved = original ? resolve_bases(t, original) : VALUE_ERROR;
    OWNED Value keywords =
        resolved && names ? keywords_to_dict(t, (Keywords){names, bases + count}) : VALUE_EMPTY;
    if (!resolved || (names && !keywords)) return VALUE_ERROR;
    OWNED Value metaclass = choose_metaclass(t, resolved, keywords);
    OWNED Value namespace =
        metaclass ? prepare_namespace(t, metaclass, name, resolved, keywords) : VALUE_ERROR;
    OWNED Value cell = namespace ? vm_run_body(t, body, namespace) : VALUE_ERROR;
    if (!cell || (resolved != original && !set_item(t, namespace, NAME(__orig_bases__), original)))
        return VALUE_ERROR;
    OWNED Value result = call_with_dict(t, metaclass, VALUES(name, resolved, namespace), keywords);
    return result && check_class_cell(t, cell, name, result) ? take(&result) : VALUE_ERROR;
}
