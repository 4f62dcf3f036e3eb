// Getting and setting attributes, by carrying out the plans of lookup.c.
#include "model/lookup.h"
#include "types/native_descriptors.h"
#include "types/type/class.h"

bool check_attribute_name(Thread *t, Value name) {
    return is_str(name) || raise_type_error(t, "attribute name must be string, not '%T'", name);
}

Value blame_attribute(Thread *t, Value object, Value name) {
    if (!error_matches(t, &attribute_error_type)) return VALUE_ERROR;
    Value error = error_take(t);
    OWNED Value blamed_name = generic_get_attribute(t, error, NAME(name));
    OWNED Value blamed_object = blamed_name ? generic_get_attribute(t, error, NAME(obj)) : VALUE_ERROR;
    if (blamed_name == VALUE_NONE && blamed_object == VALUE_NONE &&
        generic_set_attribute(t, error, NAME(name), name)) {
        generic_set_attribute(t, error, NAME(obj), object);
    }
    error_restore_steal(t, error);
    return VALUE_ERROR;
}

// ---- Loads

static Value *overflow_place(Value object, AttributePlan plan) {
    return &((Overflow *)*object_field(object, plan.offset))->values[plan.index];
}

static ALWAYS_INLINE Value peek_in_dict(Value object, int32_t offset, Value name) {
    Value dict = offset ? *object_field(object, offset) : VALUE_EMPTY;
    return dict ? dict_peek_name(dict, name) : VALUE_EMPTY;
}

static ALWAYS_INLINE Value load(Thread *t, Value object, Value name, AttributePlan plan) {
    if (plan.kind == PLAN_INLINE) return retain(*object_field(object, plan.offset));
    if (plan.kind == PLAN_OVERFLOW) return retain(*overflow_place(object, plan));
    if (plan.kind == PLAN_SLOT) {
        Value value = *object_field(object, plan.offset);
        if (value) return retain(value);
        return bind_attribute(t, type_lookup(t, type_of(object), name), object, type_of(object));
    }
    Value own = peek_in_dict(object, plan.offset, name);
    if (own || plan.kind == PLAN_DICT || plan.kind == PLAN_MISSING) return retain(own);
    return bind_attribute(t, *plan.place, object, type_of(object));
}

// For `object.__getattribute__(cls, name)`, which treats a class's dict as any instance's.
static COLD Value load_from_class(Thread *t, Value object, Value name, AttributePlan plan) {
    const TypeState *state = type_state(t, as_type(object));
    if (!state) return VALUE_ERROR;
    Value own = dict_peek_name(state->dict, name);
    Value inherited = type_lookup(t, type_of(object), name);
    if (own && !(inherited && type_of(inherited)->descriptor_set)) return retain(own);
    return load(t, object, name, plan);
}

Value generic_find_attribute(Thread *t, Value object, Value name) {
    if (unlikely(!str_is_interned(name))) {
        OWNED Value interned = intern_name_slowly(t, name);
        return interned ? generic_find_attribute(t, object, interned) : VALUE_ERROR;
    }
    // For a type that adds nothing to the usual lookup, the two kinds of plan are the same.
    if (likely(!type_of(object)->get_attribute)) return load(t, object, name, *plan_load(t, object, name));
    AttributePlan plan = plan_generic_load(t, object, name);
    if (unlikely(is_type(object))) return load_from_class(t, object, name, plan);
    return load(t, object, name, plan);
}

Value generic_get_attribute(Thread *t, Value object, Value name) {
    Value value = generic_find_attribute(t, object, name);
    return likely(value) || error_pending(t) ? value : raise_missing_attribute(t, object, name);
}

Value get_attribute(Thread *t, Value object, Value name) {
    const Type *type = type_of(object);
    return type->get_attribute ? type->get_attribute(t, object, name)
                               : generic_get_attribute(t, object, name);
}

Value get_attribute_by_plan(Thread *t, Value object, Value name, AttributePlan plan) {
    if (plan.kind == PLAN_GENERIC) return get_attribute(t, object, name);
    Value value = load(t, object, name, plan);
    return likely(value) ? value : fall_back_on_getattr(t, object, name);
}

int find_attribute(Thread *t, Value object, Value name, Value *result) {
    const Type *type = type_of(object);
    if (!type->get_attribute) {
        *result = generic_find_attribute(t, object, name);
    } else if (type->get_attribute == type_type.get_attribute) {
        *result = type_find_attribute(t, object, name);
    } else if (type->get_attribute == module_type.get_attribute) {
        *result = module_find_attribute(t, object, name);
    } else {
        *result = type->get_attribute(t, object, name);
    }
    if (*result) return 1;
    return !error_pending(t) || error_catch(t, &attribute_error_type) ? 0 : -1;
}

int has_attribute(Thread *t, Value object, Value name) {
    OWNED Value value = VALUE_EMPTY;
    return find_attribute(t, object, name, &value);
}

Value call_method(Thread *t, Value self, Value name, const Value *args, size_t count) {
    if (likely(str_is_interned(name))) {
        const AttributePlan *plan = plan_load(t, self, name);
        if (plan->kind == PLAN_METHOD && !peek_in_dict(self, plan->offset, name)) {
            return call_found(t, *plan->place, self, args, count, VALUE_EMPTY);
        }
    }
    OWNED Value method = get_attribute(t, self, name);
    return method ? call(t, method, args, count, VALUE_EMPTY) : VALUE_ERROR;
}

// ---- Stores

static COLD bool refuse_store(Thread *t, Value object, Value name) {
    const Type *type = type_of(object);
    if (type_lookup(t, type, name)) {
        raise_attribute_error(t, "'%T' object attribute '%S' is read-only", object, name);
    } else if (type->set_attribute) {
        raise_missing_attribute(t, object, name);
    } else {
        raise_attribute_error(
            t, "'%T' object has no attribute '%S' and no __dict__ for setting new attributes", object, name);
    }
    return blame_attribute(t, object, name);
}

static bool store_by_descriptor(Thread *t, Value found, Value object, Value value) {
    OWNED Value descriptor = retain(found);
    return type_of(descriptor)->descriptor_set(t, descriptor, object, value);
}

static bool delete_attribute(Thread *t, Value object, Value name) {
    Value found = type_lookup(t, type_of(object), name);
    if (found && type_of(found)->descriptor_set) return store_by_descriptor(t, found, object, VALUE_EMPTY);
    if (!type_of(object)->dict_offset) return refuse_store(t, object, name);
    int removed = attributes_remove(t, object, name);
    return removed ? removed > 0 : raise_missing_attribute(t, object, name);
}

static ALWAYS_INLINE bool store(Thread *t, Value object, Value name, Value value, AttributePlan plan) {
    switch (plan.kind) {
        case PLAN_INLINE:
        case PLAN_SLOT: replace(object_field(object, plan.offset), value); return true;
        case PLAN_OVERFLOW: replace(overflow_place(object, plan), value); return true;
        case PLAN_ADD:
            *object_field(object, plan.offset) = retain(value);
            object_set_shape(as_object(object), plan.next_shape);
            return true;
        case PLAN_DESCRIPTOR: return store_by_descriptor(t, *plan.place, object, value);
        case PLAN_DICT: {
            OWNED Value dict = retain(*object_field(object, plan.offset));
            if (dict) return dict_set(t, dict, name, value);
            break;
        }
        default: break;
    }
    return type_of(object)->dict_offset ? attributes_add(t, object, name, value)
                                        : refuse_store(t, object, name);
}

bool generic_set_attribute(Thread *t, Value object, Value name, Value value) {
    if (unlikely(!str_is_interned(name))) {
        OWNED Value interned = intern_name_slowly(t, name);
        return interned && generic_set_attribute(t, object, interned, value);
    }
    if (!value) return delete_attribute(t, object, name);
    return store(t, object, name, value, plan_generic_store(t, object, name));
}

bool set_attribute_by_plan(Thread *t, Value object, Value name, Value value, AttributePlan plan) {
    return plan.kind == PLAN_GENERIC ? set_attribute(t, object, name, value)
                                     : store(t, object, name, value, plan);
}

bool set_attribute(Thread *t, Value object, Value name, Value value) {
    const Type *type = type_of(object);
    return type->set_attribute ? type->set_attribute(t, object, name, value)
                               : generic_set_attribute(t, object, name, value);
}

// ---- `__dict__`

// The attribute word, once it can hold nothing but a dict. NULL on failure.
static Value *dict_word(Thread *t, Value object) {
    if (!type_of(object)->dict_offset) {
        raise_attribute_error(t, "This object has no __dict__");
        return NULL;
    }
    return attributes_drop_shape(t, object) ? object_field(object, type_of(object)->dict_offset) : NULL;
}

Value generic_get_dict(Thread *t, Value object) {
    // A metaclass can inherit this getter from an ordinary class.
    if (unlikely(is_type(object))) return type_get_dict(t, object);
    Value *word = dict_word(t, object);
    if (!word) return VALUE_ERROR;
    if (!*word) *word = dict_new(t);
    return retain(*word);
}

bool generic_set_dict(Thread *t, Value object, Value dict) {
    if (is_type(object) || is_module(object)) return raise_attribute_error(t, "readonly attribute");
    if (!dict && native_base(type_of(object))->dict_offset)
        return raise_type_error(t, "cannot delete __dict__");
    if (dict && !is_dict(dict))
        return raise_type_error(t, "__dict__ must be set to a dictionary, not a '%T'", dict);
    Value *word = dict_word(t, object);
    if (word) replace(word, dict);
    return word != NULL;
}

Value object_dir(Thread *t, Value object) {
    OWNED Value names = call_special(t, object, NAME(__dir__), NULL, 0);
    if (!names)
        return error_pending(t) ? VALUE_ERROR : raise_type_error(t, "object does not provide __dir__");
    OWNED Value list = list_from_iterable(t, names);
    return list && list_sort(t, list, VALUE_NONE, false) ? take(&list) : VALUE_ERROR;
}

Value object_get_state(Thread *t, Value object) { return call_method0(t, object, NAME(__getstate__)); }

bool has_ordinary_dict(Thread *t, Value object) {
    const Type *type = type_of(object);
    if (!type->dict_offset || (type->get_attribute && type->get_attribute != get_attribute_or_fall_back))
        return false;
    Value found = type_lookup(t, type, NAME(__dict__));
    return found && is_exactly(found, &getset_descriptor_type) &&
           ((const AttributeDescriptor *)found)->attribute.get == generic_get_dict;
}
