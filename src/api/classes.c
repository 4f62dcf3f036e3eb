// The host's classes. Each is an ordinary class whose instances start with a HostObject.
//
// An instance knows which OuroClass its struct belongs to. That, and never its Python class, which a script
// can change, decides what the host is shown.
#include "api/api.h"
#include "types/descriptors.h"
#include "vm/gate.h"
#include "vm/paths.h"

typedef struct Contents {
    const OuroClass *definition;
    ResourceId resource;  // Only if there is a finaliser, which must run however the interpreter ends.
    _Alignas(CELL_UNIT) char bytes[];
} Contents;

typedef struct HostObject {
    Object header;
    Contents *contents;  // NULL once it is cleared.
} HostObject;

static const Type host_object_type;

static Contents *contents_of(Value object) {
    const Type *type = type_of(object);
    while (type->flags & TYPE_HEAP) type = type->base;
    return type == &host_object_type ? ((HostObject *)object)->contents : NULL;
}

void *host_struct_of(Value object, const OuroClass *definition) {
    Contents *contents = contents_of(object);
    for (const OuroClass *at = contents ? contents->definition : NULL; at; at = at->base) {
        if (at == definition) return contents->bytes;
    }
    return NULL;
}

// ---- The life of an instance

static void visit_properties(Contents *contents, const OuroClass *definition, OuroVisit each, void *context) {
    for (const OuroProperty *property = definition->properties; property && property->name; property++) {
        if (property->type == OURO_FIELD_REFERENCE)
            each((OuroReference *)(contents->bytes + property->offset), context);
    }
}

static void visit_references(Contents *contents, OuroVisit each, void *context) {
    for (const OuroClass *at = contents ? contents->definition : NULL; at; at = at->base) {
        visit_properties(contents, at, each, context);
        if (at->traverse) at->traverse(contents->bytes, each, context);
    }
}

static void report_reference(OuroReference *reference, void *visitor) { visit(visitor, reference->hidden); }
static void clear_reference(OuroReference *reference, void *context) { clear(&reference->hidden); }
static void zero_reference(OuroReference *reference, void *context) { reference->hidden = VALUE_EMPTY; }

static void host_object_traverse(Value self, Visitor *visitor) {
    visit_references(((HostObject *)self)->contents, report_reference, visitor);
}

static void finalize_contents(void *resource) {
    Contents *contents = resource;
    for (const OuroClass *at = contents->definition; at; at = at->base) {
        if (at->finalize) at->finalize(contents->bytes);
    }
    memory_free(contents);
}

static void host_object_clear(Value self) {
    Contents *contents = ((HostObject *)self)->contents;
    if (!contents) return;
    ((HostObject *)self)->contents = NULL;
    visit_references(contents, clear_reference, NULL);
    if (contents->resource) {
        resource_release(vm_of(contents), contents->resource);
    } else {
        memory_free(contents);
    }
}

static bool register_finalizer(Thread *t, Contents *contents) {
    bool has_finalizer = false, is_unchanging = true;
    for (const OuroClass *at = contents->definition; at; at = at->base) {
        has_finalizer |= at->finalize != NULL;
        is_unchanging &= !at->finalize || at->is_unchanging;
    }
    if (!has_finalizer) return true;
    ResourceId resource = resource_add(t, contents, finalize_contents);
    if (!resource) return false;
    contents->resource = resource;
    if (is_unchanging) resource_set_unchanging(t->vm, resource);
    return true;
}

static Value instance_new(Thread *t, const Type *type, const OuroClass *definition, const void *initial) {
    OWNED Value self = as_value(object_new(t, type, 0));
    Contents *contents =
        self ? memory_allocate_zeroed(t, array_size(sizeof *contents, definition->size, 1)) : NULL;
    if (!contents) return VALUE_ERROR;
    contents->definition = definition;
    if (initial) {
        memcpy(contents->bytes, initial, definition->size);
        for (const OuroClass *at = definition; at; at = at->base)
            visit_properties(contents, at, zero_reference, NULL);
    }
    if (!register_finalizer(t, contents)) return VALUE_ERROR;
    ((HostObject *)self)->contents = contents;
    return take(&self);
}

// The first in the MRO. `classes` maps both ways, by address, so that no script can forge an entry.
static Value address_key(const void *address) { return small_int((int64_t)(uintptr_t)address); }

static const OuroClass *definition_of(Thread *t, const Type *type) {
    Value classes = ouro_of(t) ? ouro_of(t)->classes : VALUE_EMPTY;
    Value mro = classes && (type->flags & TYPE_HEAP) ? type_state(t, type)->mro : VALUE_EMPTY;
    for (size_t i = 0; mro && i < tuple_length(mro); i++) {
        Value found = dict_peek(t, classes, address_key(as_type(tuple_peek(mro, i))));
        if (found) return (const OuroClass *)(uintptr_t)small_int_value(found);
    }
    return NULL;
}

METHOD(host_object_create, "HostObject", "", REST(args), KEYWORDS(keywords)) {
    const Type *type = as_type(self);
    const OuroClass *definition = definition_of(t, type);
    if (!definition) return raise_type_error(t, "cannot create '%N' instances", type);
    bool has_init = type_lookup(t, type, NAME(__init__)) != type_lookup(t, &object_type, NAME(__init__));
    if (!has_init && (args.count || keywords.names))
        return raise_type_error(t, "%N() takes no arguments", type);
    return instance_new(t, type, definition, NULL);
}

static const Type host_object_type = {
    STATIC_TYPE(host_object_type, "ouro.HostObject"),
    .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER | TYPE_WEAKREFS,
    .size = sizeof(HostObject),
    .traverse = host_object_traverse,
    .clear = host_object_clear,
    .create = &host_object_create_method,
    .doc = "The base of the host's classes.",
};

// ---- Properties

static OuroValue get_field(Ouro *ouro, const OuroCall *call) {
    const OuroProperty *property = call->data;
    const void *field = (char *)call->self + property->offset;
    switch (property->type) {
        case OURO_FIELD_BOOL: return ouro_bool(*(const bool *)field);
        case OURO_FIELD_INT: return ouro_int(ouro, *(const int *)field);
        case OURO_FIELD_INT64: return ouro_int(ouro, *(const int64_t *)field);
        case OURO_FIELD_FLOAT: return ouro_float(ouro, *(const float *)field);
        case OURO_FIELD_DOUBLE: return ouro_float(ouro, *(const double *)field);
        default: return ouro_load(ouro, field);
    }
}

static bool store_field(Thread *t, OuroFieldType type, void *field, Value value) {
    union {
        bool truth;
        int narrow;
        int64_t wide;
        double real;
    } converted;
    switch (type) {
        case OURO_FIELD_BOOL:
            return convert_Bool(t, value, &converted.truth, (ParameterSite){0}) &&
                   (*(bool *)field = converted.truth, true);
        case OURO_FIELD_INT:
            return index_to_int(t, value, &converted.narrow) && (*(int *)field = converted.narrow, true);
        case OURO_FIELD_INT64:
            return index_to_int64(t, value, &converted.wide) && (*(int64_t *)field = converted.wide, true);
        case OURO_FIELD_FLOAT:
            return number_to_double(t, value, &converted.real) &&
                   (*(float *)field = (float)converted.real, true);
        case OURO_FIELD_DOUBLE:
            return number_to_double(t, value, &converted.real) && (*(double *)field = converted.real, true);
        default: replace(field, value); return true;
    }
}

static OuroValue set_field(Ouro *ouro, const OuroCall *call) {
    ENTER(ouro);
    const OuroProperty *property = call->data;
    OWNED Value value = handle_value(caller, call->args[0]);
    return value && store_field(t, property->type, (char *)call->self + property->offset, value) ? OURO_NONE
                                                                                                 : 0;
}

static Value accessor_new(Thread *t, const OuroClass *definition, const OuroProperty *property,
                          OuroCallback callback, const char *parameters) {
    if (!callback) return VALUE_NONE;
    BUFFER(signature, &t->allocator);
    buffer_printf(&signature, "%s(%s)", property->name, parameters);
    OuroFunction table = {
        .signature = buffer_terminate(&signature), .callback = callback, .data = (void *)property};
    return table.signature ? host_function_new(t, &table, definition, VALUE_NONE) : VALUE_ERROR;
}

static bool add_property(Thread *t, Value namespace, const OuroClass *definition,
                         const OuroProperty *property) {
    static const size_t sizes[] = {
        0, sizeof(bool), sizeof(int), sizeof(int64_t), sizeof(float), sizeof(double), sizeof(OuroReference)};
    bool is_field = property->type != OURO_FIELD_COMPUTED;
    if (is_field && ((size_t)property->type >= COUNT_OF(sizes) ||
                     property->offset + sizes[property->type] > definition->size)) {
        return raise_value_error(t, "the field '%s' does not lie within the struct of %s", property->name,
                                 definition->name);
    }
    OuroCallback set = property->is_read_only ? NULL : is_field ? set_field : property->set;
    OWNED Value name = name_from_host(t, property->name);
    OWNED Value getter =
        name ? accessor_new(t, definition, property, is_field ? get_field : property->get, "") : VALUE_ERROR;
    OWNED Value setter = getter ? accessor_new(t, definition, property, set, "value") : VALUE_ERROR;
    return setter && dict_set_steal(t, namespace, name, CALL(t, as_value(&property_type), getter, setter));
}

// ---- Classes

static Value namespace_for(Thread *t, const OuroClass *definition, Value module_name) {
    OWNED Value namespace = dict_new(t);
    if (!namespace || !dict_set(t, namespace, NAME(__slots__), EMPTY_TUPLE)) return VALUE_ERROR;
    if (module_name != VALUE_NONE && !dict_set(t, namespace, NAME(__module__), module_name))
        return VALUE_ERROR;
    if (definition->doc && !dict_set_steal(t, namespace, NAME(__doc__), text_from_host(t, definition->doc)))
        return VALUE_ERROR;
    for (const OuroFunction *table = definition->methods; table && table->signature; table++) {
        OWNED Value method = host_function_new(t, table, definition, module_name);
        if (!method || !dict_set(t, namespace, host_function_name_peek(method), method)) return VALUE_ERROR;
    }
    for (const OuroProperty *property = definition->properties; property && property->name; property++) {
        if (!add_property(t, namespace, definition, property)) return VALUE_ERROR;
    }
    return take(&namespace);
}

static Value class_for(Thread *t, const OuroClass *definition, Value module_name) {
    Value *classes = &ouro_of(t)->classes;
    if (!check_given(t, definition) || !check_stack(t, " while making a host class")) return VALUE_ERROR;
    if (!*classes && !(*classes = dict_new(t))) return VALUE_ERROR;
    Value known = dict_peek(t, *classes, address_key(definition));
    if (known) return retain(known);
    OWNED Value name = text_from_host(t, definition->name);
    if (!name) return VALUE_ERROR;
    if (definition->base && definition->base->size > definition->size)
        return raise_value_error(t, "the struct of %S is smaller than that of its base", name);
    OWNED Value bases = TUPLE_STEAL(
        t, definition->base ? class_for(t, definition->base, module_name) : as_value(&host_object_type));
    OWNED Value namespace = bases ? namespace_for(t, definition, module_name) : VALUE_ERROR;
    OWNED Value class_object = namespace ? class_new(t, definition->name, bases, namespace) : VALUE_ERROR;
    bool is_known = class_object && dict_set(t, *classes, address_key(definition), class_object) &&
                    dict_set(t, *classes, address_key(as_type(class_object)), address_key(definition));
    object_untrack(as_object(*classes));  // Out of reach of `gc.get_objects`.
    return is_known ? take(&class_object) : VALUE_ERROR;
}

OuroValue ouro_class(Ouro *ouro, OuroValue module, const OuroClass *definition) {
    ENTER(ouro);
    OWNED Value home = handle_value(caller, module);
    OWNED Value module_name = home ? module_name_of(t, home) : VALUE_ERROR;
    OWNED Value class_object = module_name ? class_for(t, definition, module_name) : VALUE_ERROR;
    OWNED Value name = class_object ? type_name(t, as_type(class_object)) : VALUE_ERROR;
    if (!name || (home != VALUE_NONE && !set_attribute(t, home, name, class_object))) return 0;
    return handle_steal(caller, take(&class_object));
}

OuroValue ouro_instance(Ouro *ouro, const OuroClass *definition, const void *contents) {
    ENTER(ouro);
    OWNED Value class_object = class_for(t, definition, VALUE_NONE);
    return class_object ? handle_steal(caller, instance_new(t, as_type(class_object), definition, contents))
                        : 0;
}

void *ouro_to_struct(Ouro *ouro, OuroValue object, const OuroClass *definition) {
    ENTER(ouro);
    Value v = check_given(t, definition) ? handle_peek(caller, object) : VALUE_ERROR;
    void *contents = v ? host_struct_of(v, definition) : NULL;
    if (v && !contents) raise_type_error(t, "expected %s, not %T", definition->name, v);
    return contents;
}

bool ouro_has_class(Ouro *ouro, OuroValue object, const OuroClass *definition) {
    ENTER(ouro);
    Value v = handle_peek(caller, object);
    return v && host_struct_of(v, definition);
}

OuroValue ouro_load(Ouro *ouro, const OuroReference *reference) {
    ENTER(ouro);
    return check_given(t, reference) ? handle_steal(caller, retain_or_none(reference->hidden)) : 0;
}

bool ouro_store(Ouro *ouro, OuroReference *reference, OuroValue value) {
    ENTER(ouro);
    Value v = check_given(t, reference) ? handle_peek(caller, value) : VALUE_ERROR;
    if (v) replace(&reference->hidden, v);
    return v;
}
