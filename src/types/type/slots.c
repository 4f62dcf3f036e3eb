// Keeps the slots of a class in step with its special methods.
//
// A slot is a native type's own function if every name for it resolves to that type's wrappers, and
// otherwise the function from `class_slots`, which looks the method up and calls it.
#include "model/lookup.h"
#include "types/native_descriptors.h"
#include "types/type/class.h"

#define AS_INFO(stem, slot, form, doc) {"__" #stem "__", doc, offsetof(Type, slot), FORM_##form},
#define AS_OPERATOR_INFO(id, stem, symbol)                                                               \
    {"__" #stem "__", "Apply " symbol " to self and value.", offsetof(Type, number.binary[BINARY_##id]), \
     FORM_BINARY},                                                                                       \
        {"__r" #stem "__", "Apply " symbol " to value and self.",                                        \
         offsetof(Type, number.binary[BINARY_##id]), FORM_REFLECTED},                                    \
        {"__i" #stem "__", "Apply " symbol " in place.", offsetof(Type, number.in_place[BINARY_##id]),   \
         FORM_BINARY},
const DunderInfo dunders[] = {DUNDERS(AS_INFO) BINARY_OPERATORS(AS_OPERATOR_INFO)};

size_t second_slot(Dunder dunder) {
    switch (dunder) {
        case DUNDER_add: return offsetof(Type, sequence.concat);
        case DUNDER_iadd: return offsetof(Type, sequence.concat_in_place);
        case DUNDER_mul:
        case DUNDER_rmul: return offsetof(Type, sequence.repeat);
        case DUNDER_imul: return offsetof(Type, sequence.repeat_in_place);
        case DUNDER_pow:
        case DUNDER_rpow: return offsetof(Type, number.modular_power);
        default: return 0;
    }
}

bool dunder_names_prepare(Thread *t) {
    TypeTables *tables = t->vm->types;
    if (tables->dunder_numbers) return true;
    OWNED Value numbers = dict_with_capacity(t, DUNDER_COUNT);
    for (size_t i = 0; numbers && i < DUNDER_COUNT; i++) {
        replace_steal(&tables->dunder_names[i], str_intern_c(t, dunders[i].name));
        if (!tables->dunder_names[i] || !dict_set(t, numbers, tables->dunder_names[i], SMALL_INT(i)))
            return false;
    }
    tables->dunder_numbers = take(&numbers);
    return tables->dunder_numbers != VALUE_ERROR;
}

// DUNDER_COUNT if no slot has this name.
static Dunder dunder_named(Thread *t, Value name) {
    if (!is_str(name) || str_text(name)[0] != '_' || str_text(name)[1] != '_') return DUNDER_COUNT;
    Value number = dict_peek_name(t->vm->types->dunder_numbers, name);
    return number ? (Dunder)small_int_value(number) : DUNDER_COUNT;
}

static Value find_dunder(Thread *t, const Type *type, Dunder dunder) {
    const Value *place = mro_find(t, as_class(type)->head.state.mro, 0, t->vm->types->dunder_names[dunder]);
    return place ? *place : VALUE_EMPTY;
}

// The native type whose slots serve for `found`, or NULL if it has to be called.
static const Type *native_provider(const Type *type, Value found, Dunder dunder) {
    // The built-in containers show these two slots as ordinary methods.
    if ((dunder == DUNDER_getitem || dunder == DUNDER_contains) &&
        is_exactly(found, &method_descriptor_type)) {
        const MethodDescriptor *descriptor = (const MethodDescriptor *)found;
        bool is_slot = !is_heap_type(descriptor->owner) && slot_at(descriptor->owner, dunders[dunder].slot) &&
                       strcmp(descriptor->method->name, dunders[dunder].name) == 0;
        return is_slot && is_subtype(type, descriptor->owner) ? descriptor->owner : NULL;
    }
    if (!is_exactly(found, &slot_wrapper_type)) return NULL;
    const SlotWrapper *wrapper = (const SlotWrapper *)found;
    return wrapper->dunder == dunder && is_subtype(type, wrapper->owner) ? wrapper->owner : NULL;
}

static bool has_slot(Dunder dunder, size_t slot) {
    return dunders[dunder].slot == slot || second_slot(dunder) == slot;
}

// `first` is the first of the names for the slot.
static AnySlot resolve_slot(Thread *t, const Type *type, Dunder first, size_t slot) {
    AnySlot native = NULL;
    bool is_found = false;
    for (Dunder dunder = first; dunder < DUNDER_COUNT && has_slot(dunder, slot); dunder++) {
        Value found = find_dunder(t, type, dunder);
        if (!found) continue;
        if (dunder == DUNDER_hash && found == VALUE_NONE) return (AnySlot)hash_refuse;
        if (dunder == DUNDER_new && is_exactly(found, &native_function_type) &&
            ((const NativeFunction *)found)->method == &create_wrapper_method) {
            return native_base(type)->create;
        }
        if (dunder == DUNDER_getattr && is_found && !native) return (AnySlot)get_attribute_or_fall_back;
        const Type *provider = native_provider(type, found, dunder);
        if (!provider || (is_found && slot_at(provider, slot) != native)) return slot_at(&class_slots, slot);
        native = slot_at(provider, slot);
        is_found = true;
    }
    return !native && first == DUNDER_next ? (AnySlot)next_refuse : native;
}

static void update_slot(Thread *t, Type *type, Dunder dunder, size_t slot) {
    if (!slot) return;
    while (dunder > 0 && has_slot(dunder - 1, slot)) dunder--;
    *(AnySlot *)((char *)type + slot) = resolve_slot(t, type, dunder, slot);
}

static void update_slots(Thread *t, Type *type, Dunder dunder) {
    update_slot(t, type, dunder, dunders[dunder].slot);
    update_slot(t, type, dunder, second_slot(dunder));
}

void class_update_all_slots(Thread *t, Type *type) {
    for (Dunder dunder = 0; dunder < DUNDER_COUNT; dunder++) {
        if (dunder == 0 || dunders[dunder].slot != dunders[dunder - 1].slot) update_slots(t, type, dunder);
    }
}

void class_update_slots_of(Thread *t, Type *type, Value name) {
    Dunder dunder = dunder_named(t, name);
    if (dunder == DUNDER_COUNT) return;
    update_slots(t, type, dunder);
    FOR_EACH_HEIR(link, &as_class(type)->head.state) update_slots(t, &link->heir->type, dunder);
    // Any class may hold an instance of this one, which has just become, or ceased to be, a descriptor.
    if (dunder == DUNDER_get || dunder == DUNDER_set || dunder == DUNDER_delete) class_dict_was_changed(t);
}

void class_copy_slots(Type *type, const Type *base) {
    size_t start = offsetof(Type, get_attribute);
    memcpy((char *)type + start, (const char *)base + start, offsetof(Type, methods) - start);
    type->finalize = base->finalize;
    type->extra_size = base->extra_size;
    // Short cuts are for the exact type.
    type->construct = NULL;
    type->next_pair = NULL;
    type->async.send = NULL;
    if (!type->next) type->next = next_refuse;
}

static void update_slots_named_in(Thread *t, Type *type, const Type *ancestor) {
    const TypeState *state = type_state(t, ancestor);
    for (DictCursor at = {0}; state && state->dict && dict_next(state->dict, &at);) {
        Dunder dunder = dunder_named(t, at.key);
        if (dunder != DUNDER_COUNT) update_slots(t, type, dunder);
    }
}

// The base's slots are right except where another class in the MRO has a say, provided that the MRO keeps the
// base's in order. Only a metaclass's own `mro()` can fail to.
void class_inherit_slots(Thread *t, Type *type) {
    class_copy_slots(type, type->base);
    const TypeState *base = type_state(t, type->base);
    Value own = as_class(type)->head.state.mro, inherited = base && base->mro ? base->mro : EMPTY_TUPLE;
    size_t matched = 0;
    for (size_t i = 0; i < tuple_length(own); i++) {
        if (matched < tuple_length(inherited) && tuple_peek(own, i) == tuple_peek(inherited, matched)) {
            matched++;
        } else {
            update_slots_named_in(t, type, as_type(tuple_peek(own, i)));
        }
    }
    if (matched == 0 || matched < tuple_length(inherited)) class_update_all_slots(t, type);
}
