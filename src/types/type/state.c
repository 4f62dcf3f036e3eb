// What each VM keeps about types: the dicts of static ones, versions, and who inherits from whom.
#include "model/instance.h"
#include "model/lookup.h"
#include "types/exceptions/group.h"
#include "types/function.h"
#include "types/native_descriptors.h"
#include "types/type/class.h"

typedef struct StaticState {
    TypeState state;
    Value visible_dict;
} StaticState;

bool types_start(Thread *t) {
    t->vm->types = memory_allocate_zeroed(t, sizeof(TypeTables));
    return t->vm->types && attribute_cache_start(t);
}

void types_finish(Thread *t, bool is_final) {
    VM *vm = t->vm;
    TypeTables *tables = vm->types;
    if (!tables) return;
    for (size_t i = 0; i < tables->static_states.capacity; i++) {
        StaticState *known = tables->static_states.entries[i].value;
        if (!known) continue;
        clear(&known->visible_dict);
        clear(&known->state.dict);
        clear(&known->state.bases);
        clear(&known->state.mro);
    }
    tables->class_descriptor = VALUE_EMPTY;
    if (vm->attribute_cache) attribute_cache_clear(vm);
    if (!is_final) return;
    for (size_t i = 0; i < DUNDER_COUNT; i++) release(tables->dunder_names[i]);
    release(tables->dunder_numbers);
    address_map_free(&tables->static_states);
    memory_free(vm->attribute_cache);
    memory_free(tables);
    vm->attribute_cache = NULL;
    vm->types = NULL;
}

// ---- Static types

static bool add_if_absent_steal(Thread *t, Value dict, Value name, Value value) {
    OWNED Value held = value;
    return held && succeeded(dict_set_default(t, dict, name, held));
}

static Value make_static_dict(Thread *t, const Type *type) {
    OWNED Value dict = dict_new(t);
    if (!dict || !add_slot_wrappers(t, type, dict)) return VALUE_ERROR;
    for (const Method *const *method = type->methods; method && *method; method++) {
        if (!dict_set_c_steal(t, dict, (*method)->name, method_descriptor_new(t, type, *method)))
            return VALUE_ERROR;
    }
    for (const Attribute *attribute = type->attributes; attribute && attribute->name; attribute++) {
        OWNED Value name = str_intern_c(t, attribute->name);
        if (!name || !dict_set_steal(t, dict, name, attribute_descriptor_new(t, type, name, attribute)))
            return VALUE_ERROR;
    }
    if (!add_if_absent_steal(t, dict, NAME(__doc__), doc_from_c(t, type->doc))) return VALUE_ERROR;
    return take(&dict);
}

static bool fill_static_state(Thread *t, const Type *type, TypeState *state) {
    bool has_second_base = type == &exception_group_type;
    size_t depth = has_second_base;
    for (const Type *each = type; each; each = type_base(each)) depth++;
    OWNED Value mro = tuple_new(t, depth);
    if (!mro) return false;
    depth = 0;
    for (const Type *each = type; each; each = type_base(each)) {
        if (has_second_base && each == &base_exception_type)
            tuple_items(mro)[depth++] = as_value(&exception_type);
        tuple_items(mro)[depth++] = as_value(each);
    }
    OWNED Value bases = tuple_from_values(t, tuple_items(mro) + 1, (size_t)(depth > 1) + has_second_base);
    OWNED Value dict = bases ? make_static_dict(t, type) : VALUE_ERROR;
    if (!dict) return false;
    state->mro = take(&mro);
    state->bases = take(&bases);
    state->dict = take(&dict);
    if (type == &object_type) t->vm->types->class_descriptor = dict_peek_name(state->dict, NAME(__class__));
    if (!type->fill_dict) return true;
    // Making the constants may look things up in this very type, before its entries have settled.
    bool is_filled = type->fill_dict(t, type, state->dict);
    class_dict_was_changed(t);
    attribute_cache_clear(t->vm);
    return is_filled;
}

static COLD TypeState *make_static_state(Thread *t, const Type *type, StaticState *known) {
    Value pending = error_take(t);
    memory_exempt_begin(t);
    if (!known) known = address_map_add(t, &t->vm->types->static_states, type, sizeof(StaticState));
    bool is_ready = known && fill_static_state(t, type, &known->state);
    memory_exempt_end(t);
    if (pending) error_restore_steal(t, pending);
    return is_ready ? &known->state : NULL;
}

TypeState *type_state(Thread *t, const Type *type) {
    if (is_heap_type(type)) return &as_class(type)->head.state;
    StaticState *known = address_map_get(&t->vm->types->static_states, type);
    return likely(known && known->state.dict) ? &known->state : make_static_state(t, type, known);
}

Value type_visible_dict_peek(Thread *t, const Type *type) {
    TypeState *state = type_state(t, type);
    if (!state || is_heap_type(type)) return state ? state->dict : VALUE_ERROR;
    StaticState *known = (StaticState *)state;
    if (!known->visible_dict) known->visible_dict = dict_copy(t, state->dict);
    return known->visible_dict;
}

// ---- Versions

void class_new_version(Thread *t, Class *class) {
    class->type.version = UINT64_C(1) << 63 | ++t->vm->types->last_version << 24;
}

static void renew_heirs(Thread *t, const TypeState *state) {
    FOR_EACH_HEIR(link, state) class_new_version(t, link->heir);
}

void type_modified(Thread *t, const Type *type) {
    if (!is_heap_type(type)) return;
    class_new_version(t, as_class(type));
    renew_heirs(t, &as_class(type)->head.state);
}

void class_dict_was_changed(Thread *t) {
    const TypeState *state = address_map_get(&t->vm->types->static_states, &object_type);
    if (state) renew_heirs(t, state);
}

// ---- Heirs

static void link_append(HeirLink *link) {
    HeirLink *first = link->ancestor->subclasses;
    if (!first) {
        link->ancestor->subclasses = link->next = link->previous = link;
        return;
    }
    link->next = first;
    link->previous = first->previous;
    first->previous = first->previous->next = link;
}

static void link_remove(HeirLink *link) {
    if (!link->ancestor) return;
    if (link->ancestor->subclasses == link)
        link->ancestor->subclasses = link->next == link ? NULL : link->next;
    link->next->previous = link->previous;
    link->previous->next = link->next;
    link->ancestor = NULL;
}

void class_unlink(Class *class) {
    for (uint32_t i = 0; i < class->link_count; i++) link_remove(&class->links[i]);
    memory_free(class->links);
    class->links = NULL;
    class->link_count = 0;
}

void class_disown_heirs(Class *class) {
    while (class->head.state.subclasses) link_remove(class->head.state.subclasses);
}

bool class_set_mro(Thread *t, Class *class, Value mro) {
    size_t length = mro ? tuple_length(mro) : 0;
    HeirLink *links = memory_allocate(t, array_size(sizeof(HeirLink), length, sizeof(HeirLink)));
    if (!links) return false;
    // Every class is an heir of `object`, even if its metaclass leaves that out of the MRO.
    uint32_t count = 0;
    for (size_t i = 0; i <= length; i++) {
        const Type *ancestor = i < length ? as_type(tuple_peek(mro, i)) : &object_type;
        if (i < length && (ancestor == &object_type || ancestor == &class->type)) continue;
        links[count] = (HeirLink){.ancestor = type_state(t, ancestor), .heir = class};
        if (!links[count++].ancestor) {
            memory_free(links);
            return false;
        }
    }
    class_unlink(class);
    class->links = links;
    class->link_count = count;
    for (uint32_t i = 0; i < count; i++) link_append(&links[i]);
    OWNED Value old = class->head.state.mro;
    class->head.state.mro = retain(mro);
    type_modified(t, &class->type);
    return true;
}

static bool has_direct_base(const Class *class, const Type *base) {
    Value bases = class->head.state.bases;
    for (size_t i = 0; bases && i < tuple_length(bases); i++) {
        if (tuple_peek(bases, i) == as_value(base)) return true;
    }
    return false;
}

// Nothing registers static types, so these are the built-in ones and any others that the VM has used.
static bool add_static_subclasses(Thread *t, const Type *type, Value list) {
#define AS_ADDRESS(stem, ...) &stem##_type,
    static const Type *const built_in[] = {&type_type,
                                           &int_type,
                                           &bool_type,
                                           &float_type,
                                           &complex_type,
                                           &str_type,
                                           &bytes_type,
                                           &bytearray_type,
                                           &tuple_type,
                                           &list_type,
                                           &dict_type,
                                           &set_type,
                                           &frozenset_type,
                                           &slice_type,
                                           &module_type,
                                           &function_type,
                                           EXCEPTION_TYPES(AS_ADDRESS) & exception_group_type};
    if (type == &exception_type && !list_append(t, list, as_value(&exception_group_type))) return false;
    for (size_t i = 0; i < COUNT_OF(built_in); i++) {
        if (type_base(built_in[i]) == type && !list_append(t, list, as_value(built_in[i]))) return false;
    }
    const AddressMap *used = &t->vm->types->static_states;
    for (size_t i = 0; i < used->capacity; i++) {
        const Type *other = used->entries[i].key;
        bool is_wanted = other && type_base(other) == type;
        for (size_t j = 0; is_wanted && j < COUNT_OF(built_in); j++) is_wanted = built_in[j] != other;
        if (is_wanted && !list_append(t, list, as_value(other))) return false;
    }
    return true;
}

Value type_subclasses(Thread *t, const Type *type) {
    const TypeState *state = type_state(t, type);
    OWNED Value list = state ? list_new(t) : VALUE_ERROR;
    if (!list || (!is_heap_type(type) && !add_static_subclasses(t, type, list))) return VALUE_ERROR;
    FOR_EACH_HEIR(link, state) {
        Value heir = link->heir->weak_self ? weak_reference_peek(link->heir->weak_self) : VALUE_EMPTY;
        if (heir && has_direct_base(link->heir, type) && !list_append(t, list, heir)) return VALUE_ERROR;
    }
    return take(&list);
}
