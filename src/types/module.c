// Module objects, and the per-VM state of native modules. A module always has a dict.
#include "model/instance.h"
#include "model/lookup.h"
#include "model/upcalls.h"
#include "types/type/class.h"

typedef struct ModuleStates {
    AddressMap by_definition;
} ModuleStates;

// ---- Making

static Value module_allocate(Thread *t, const Type *type) {
    OWNED Value dict = dict_new(t);
    Module *module = dict ? object_new(t, type, 0) : NULL;
    if (module) module->dict = take(&dict);
    return as_value(module);
}

static bool set_basics(Thread *t, Value module, Value name, Value doc) {
    Value dict = module_dict_peek(module);
    return dict_set(t, dict, NAME(__name__), name) && dict_set(t, dict, NAME(__doc__), doc) &&
           dict_set(t, dict, NAME(__package__), VALUE_NONE) &&
           dict_set(t, dict, NAME(__loader__), VALUE_NONE) && dict_set(t, dict, NAME(__spec__), VALUE_NONE);
}

Value module_new(Thread *t, Value name) {
    OWNED Value module = module_allocate(t, &module_type);
    return module && set_basics(t, module, name, VALUE_NONE) ? take(&module) : VALUE_ERROR;
}

METHOD(module_create, "module", "", REST(args), KEYWORDS(keywords)) {
    return module_allocate(t, as_type(self));
}

METHOD(module_init, "module", "", ARG(Str, name), ARG_OR(Value, doc, VALUE_NONE)) {
    return none_if(set_basics(t, self, name, doc));
}

bool module_add_steal(Thread *t, Value module, const char *name, Value value) {
    return dict_set_c_steal(t, module_dict_peek(module), name, value);
}

bool module_add_ints(Thread *t, Value module, const IntConstant *constants, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!module_add_steal(t, module, constants[i].name, int_from_int64(t, constants[i].value)))
            return false;
    }
    return true;
}

Value module_from_definition(Thread *t, const ModuleDefinition *definition) {
    OWNED Value name = str_intern_c(t, definition->name);
    OWNED Value module = name ? module_new(t, name) : VALUE_ERROR;
    if (!module || (definition->state_size && !module_state(t, definition))) return VALUE_ERROR;
    if (definition->doc && !module_add_steal(t, module, "__doc__", str_from_c(t, definition->doc)))
        return VALUE_ERROR;
    for (const Method *const *function = definition->functions; function && *function; function++) {
        if (!module_add_steal(t, module, (*function)->name, native_function_new(t, *function, module, name)))
            return VALUE_ERROR;
    }
    for (const Type *const *type = definition->types; type && *type; type++) {
        if (!module_add_steal(t, module, type_short_name(*type), as_value(*type))) return VALUE_ERROR;
    }
    return !definition->fill || definition->fill(t, module) ? take(&module) : VALUE_ERROR;
}

// ---- State

static COLD void *make_state(Thread *t, const ModuleDefinition *definition) {
    VM *vm = t->vm;
    memory_exempt_begin(t);
    if (!vm->module_states) vm->module_states = memory_allocate_zeroed(t, sizeof(ModuleStates));
    void *state = vm->module_states ? address_map_add(t, &vm->module_states->by_definition, definition,
                                                      definition->state_size)
                                    : NULL;
    memory_exempt_end(t);
    return state;
}

void *module_state(Thread *t, const ModuleDefinition *definition) {
    const ModuleStates *states = t->vm->module_states;
    void *state = states ? address_map_get(&states->by_definition, definition) : NULL;
    return likely(state) ? state : make_state(t, definition);
}

void module_states_traverse(const VM *vm, Visitor *visitor) {
    const ModuleStates *states = vm->module_states;
    for (size_t i = 0; states && i < states->by_definition.capacity; i++) {
        const ModuleDefinition *definition = states->by_definition.entries[i].key;
        const char *state = states->by_definition.entries[i].value;
        for (size_t j = 0; definition && j < definition->state_fields.count; j++)
            visit(visitor, ((const Value *)(state + definition->state_fields.offset))[j]);
    }
}

void module_states_finish(Thread *t) {
    // What a state lets go of may use a module, and so make new states.
    while (t->vm->module_states) {
        SCOPED_MEMORY ModuleStates *states = t->vm->module_states;
        t->vm->module_states = NULL;
        for (size_t i = 0; i < states->by_definition.capacity; i++) {
            const ModuleDefinition *definition = states->by_definition.entries[i].key;
            char *state = states->by_definition.entries[i].value;
            if (!definition) continue;
            if (definition->finish) definition->finish(t, state);
            Value *fields = (Value *)(state + definition->state_fields.offset);
            for (size_t j = 0; j < definition->state_fields.count; j++) clear(&fields[j]);
        }
        address_map_free(&states->by_definition);
    }
}

// ---- Attributes

static Value entry(Value module, Value name) {
    return retain(dict_peek_name(module_dict_peek(module), name));
}

Value module_find_attribute(Thread *t, Value module, Value name) {
    Value value = generic_find_attribute(t, module, name);
    if (value || (error_pending(t) && !error_catch(t, &attribute_error_type))) return value;
    OWNED Value fallback = entry(module, NAME(__getattr__));
    return fallback ? CALL(t, fallback, name) : VALUE_EMPTY;
}

static int spec_is_initializing(Thread *t, Value spec) {
    OWNED Value flag = VALUE_EMPTY;
    int found = find_attribute(t, spec, NAME(_initializing), &flag);
    return found > 0 ? is_true(t, flag) : found;
}

static int spec_awaits_submodule(Thread *t, Value spec, Value name) {
    OWNED Value submodules = VALUE_EMPTY;
    int found = find_attribute(t, spec, NAME(_uninitialized_submodules), &submodules);
    return found > 0 ? contains(t, submodules, name) : found;
}

Value spec_location(Thread *t, Value spec) {
    OWNED Value has_location = VALUE_EMPTY;
    OWNED Value origin = VALUE_EMPTY;
    bool is_known = find_attribute(t, spec, NAME(has_location), &has_location) > 0 &&
                    is_true(t, has_location) > 0 && find_attribute(t, spec, NAME(origin), &origin) > 0 &&
                    is_str(origin);
    return is_known ? take(&origin) : VALUE_EMPTY;
}

static COLD Value raise_missing_from_module(Thread *t, Value module, Value name) {
    OWNED Value module_name = entry(module, NAME(__name__));
    if (!module_name || !is_str(module_name))
        return raise_attribute_error(t, "module has no attribute '%S'", name);
    OWNED Value spec = entry(module, NAME(__spec__));
    int is_initializing = spec ? spec_is_initializing(t, spec) : 0;
    OWNED Value location = spec && is_initializing >= 0 ? spec_location(t, spec) : VALUE_EMPTY;
    OWNED Value hint =
        location ? import_shadowing_hint(t, module_name, location, is_initializing) : VALUE_EMPTY;
    if (hint)
        return raise_attribute_error(t, "module '%S' has no attribute '%S' %S", module_name, name, hint);
    int is_awaited = spec && !is_initializing ? spec_awaits_submodule(t, spec, name) : 0;
    if (error_pending(t)) return VALUE_ERROR;
    static const char reason[] = "(most likely due to a circular import)";
    if (location && is_initializing) {
        return raise_attribute_error(t,
                                     "partially initialized module '%S' from '%S' has no attribute '%S' %s",
                                     module_name, location, name, reason);
    }
    if (is_initializing)
        return raise_attribute_error(t, "partially initialized module '%S' has no attribute '%S' %s",
                                     module_name, name, reason);
    if (is_awaited)
        return raise_attribute_error(t, "cannot access submodule '%S' of module '%S' %s", name, module_name,
                                     reason);
    return raise_attribute_error(t, "module '%S' has no attribute '%S'", module_name, name);
}

static Value module_get_attribute(Thread *t, Value self, Value name) {
    Value value = module_find_attribute(t, self, name);
    if (value) return value;
    if (!error_pending(t)) raise_missing_from_module(t, self, name);
    return blame_attribute(t, self, name);
}

static Value get_dict(Thread *t, Value module) {
    OWNED Value dict = get_attribute(t, module, NAME(__dict__));
    return !dict || is_dict(dict) ? take(&dict)
                                  : raise_type_error(t, "<module>.__dict__ is not a dictionary");
}

static Value get_annotate(Thread *t, Value self) {
    OWNED Value dict = get_dict(t, self);
    return dict ? dict_set_default(t, dict, NAME(__annotate__), VALUE_NONE) : VALUE_ERROR;
}

static bool set_annotate(Thread *t, Value self, Value value) {
    OWNED Value dict = check_annotate_function(t, value) ? get_dict(t, self) : VALUE_ERROR;
    return dict && dict_set(t, dict, NAME(__annotate__), value) &&
           (value == VALUE_NONE || dict_remove(t, dict, NAME(__annotations__), NULL) >= 0);
}

static Value get_annotations(Thread *t, Value self) {
    OWNED Value dict = get_dict(t, self);
    if (!dict) return VALUE_ERROR;
    OWNED Value annotations = retain(dict_peek_name(dict, NAME(__annotations__)));
    if (annotations) return take(&annotations);
    // A module that is still running may have more annotations to come, so these are not kept.
    OWNED Value spec = retain(dict_peek_name(dict, NAME(__spec__)));
    int is_initializing = spec ? spec_is_initializing(t, spec) : 0;
    OWNED Value annotate = retain(dict_peek_name(dict, NAME(__annotate__)));
    annotations = is_initializing < 0 ? VALUE_ERROR : evaluate_annotations(t, annotate);
    return annotations && (is_initializing || dict_set(t, dict, NAME(__annotations__), annotations))
               ? take(&annotations)
               : VALUE_ERROR;
}

static bool set_annotations(Thread *t, Value self, Value value) {
    OWNED Value dict = get_dict(t, self);
    if (!dict) return false;
    if (!value && !dict_peek_name(dict, NAME(__annotations__)))
        return raise_attribute_error(t, "__annotations__");
    bool is_stored = value ? dict_set(t, dict, NAME(__annotations__), value)
                           : dict_remove(t, dict, NAME(__annotations__), NULL) >= 0;
    return is_stored && dict_remove(t, dict, NAME(__annotate__), NULL) >= 0;
}

METHOD(module_dir, "__dir__", "List the module's names, or ask its own __dir__ function.") {
    OWNED Value dict = get_dict(t, self);
    if (!dict) return VALUE_ERROR;
    OWNED Value own = retain(dict_peek_name(dict, NAME(__dir__)));
    return own ? call0(t, own) : mapping_keys(t, dict);
}

static Value module_repr(Thread *t, Value self) {
    return call_library(t, "_frozen_importlib", NAME(_module_repr), VALUES(self));
}

const Type module_type = {
    STATIC_TYPE(module_type, "module"),
    .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER | TYPE_WEAKREFS,
    .size = sizeof(Module),
    .dict_offset = offsetof(Module, dict),
    .get_attribute = module_get_attribute,
    .create = &module_create_method,
    .init = &module_init_method,
    .repr = module_repr,
    .methods = METHODS(&module_dir_method),
    .attributes = ATTRIBUTES(MEMBER("__dict__", Module, dict),
                             GETTER_SETTER("__annotations__", get_annotations, set_annotations),
                             GETTER_SETTER("__annotate__", get_annotate, set_annotate)),
    .doc = "A module with the given name and docstring.",
};
