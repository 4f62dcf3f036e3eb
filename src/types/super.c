// `super`: attribute lookup that starts part-way along an object's MRO.
#include "model/lookup.h"
#include "types/descriptors.h"
#include "types/type/class.h"

typedef struct Super {
    Object header;
    Value start;             // The search begins after this class.
    Value self, self_class;  // Both VALUE_EMPTY in an unbound super.
} Super;

static Super *as_super(Value v) { return (Super *)v; }

// The class whose MRO is searched.
static Value class_to_search(Thread *t, const Type *start, Value self) {
    if (is_type(self) && is_subtype(as_type(self), start)) return retain(self);
    if (is_instance(self, start)) return retain(as_value(type_of(self)));
    OWNED Value claimed = VALUE_EMPTY;
    if (find_attribute(t, self, NAME(__class__), &claimed) < 0) return VALUE_ERROR;
    if (claimed && is_type(claimed) && is_subtype(as_type(claimed), start)) return take(&claimed);
    return raise_type_error(t, "super(type, obj): obj (%s %N) is not an instance or subtype of type (%N).",
                            is_type(self) ? "type" : "instance of",
                            is_type(self) ? as_type(self) : type_of(self), start);
}

// Borrowed; VALUE_EMPTY if no later class has the name.
static Value find_after(Thread *t, Value start, Value self_class, Value name) {
    const TypeState *state = type_state(t, as_type(self_class));
    if (!state || !state->mro || str_equals(name, NAME(__class__))) return VALUE_EMPTY;
    size_t index = 0;
    while (index < tuple_length(state->mro) && tuple_peek(state->mro, index) != start) index++;
    const Value *place = mro_find(t, state->mro, index + 1, name);
    return place ? *place : VALUE_EMPTY;
}

static Value bind_to(Thread *t, Value found, Value self, Value self_class) {
    return bind_attribute(t, found, self == self_class ? VALUE_EMPTY : self, as_type(self_class));
}

static Value super_find(Thread *t, Value self, Value name) {
    const Super *super = as_super(self);
    OWNED Value receiver = retain(super->self);
    Value found = receiver ? find_after(t, super->start, super->self_class, name) : VALUE_EMPTY;
    return found ? bind_to(t, found, receiver, super->self_class) : generic_get_attribute(t, self, name);
}

Value super_get_attribute(Thread *t, Value start, Value self, Value name, bool *is_unbound) {
    if (is_unbound) *is_unbound = false;
    if (likely(is_type(start) && self != VALUE_NONE)) {
        OWNED Value self_class = class_to_search(t, as_type(start), self);
        if (!self_class) return VALUE_ERROR;
        Value found = find_after(t, start, self_class, name);
        if (found && is_unbound && self != self_class && type_has(found, TYPE_BINDS_SELF)) {
            *is_unbound = true;
            return retain(found);
        }
        if (found) return bind_to(t, found, self, self_class);
    }
    OWNED Value super = CALL(t, as_value(&super_type), start, self);
    return super ? super_find(t, super, name) : VALUE_ERROR;
}

METHOD(super_init, "super", "", REST(args)) {
    if (args.count > 2)
        return raise_type_error(t, "super() expected at most 2 arguments, got %zu", args.count);
    Value given[] = {args.count > 0 ? args.items[0] : VALUE_EMPTY,
                     args.count > 1 ? args.items[1] : VALUE_NONE};
    if (args.count == 0 && !vm_super_arguments(t, &given[0], &given[1])) return VALUE_ERROR;
    if (!is_type(given[0])) return raise_type_error(t, "super() argument 1 must be a type, not %T", given[0]);
    OWNED Value start = retain(given[0]);
    OWNED Value receiver = given[1] == VALUE_NONE ? VALUE_EMPTY : retain(given[1]);
    OWNED Value self_class = receiver ? class_to_search(t, as_type(start), receiver) : VALUE_EMPTY;
    if (receiver && !self_class) return VALUE_ERROR;

    // The three fields change together, before any old value is released.
    Super old = *as_super(self);
    as_super(self)->start = take(&start);
    as_super(self)->self = take(&receiver);
    as_super(self)->self_class = take(&self_class);
    release(old.start);
    release(old.self);
    release(old.self_class);
    return VALUE_NONE;
}

static Value super_bind(Thread *t, Value self, Value instance, Value owner) {
    if (!instance || instance == VALUE_NONE || as_super(self)->self || !as_super(self)->start)
        return retain(self);
    OWNED Value type = retain(as_value(type_of(self)));
    OWNED Value start = retain(as_super(self)->start);
    return CALL(t, type, start, instance);
}

static Value super_repr(Thread *t, Value self) {
    const Super *super = as_super(self);
    const char *start = super->start ? as_type(super->start)->name : "NULL";
    if (!super->self_class) return str_printf(t, "<super: <class '%s'>, NULL>", start);
    return str_printf(t, "<super: <class '%s'>, <%N object>>", start, as_type(super->self_class));
}

const Type super_type = {
    STATIC_TYPE(super_type, "super"),
    .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER,
    .size = sizeof(Super),
    .fields = FIELDS(Super, start, self_class),
    .get_attribute = super_find,
    .descriptor_get = super_bind,
    .create = &generic_create_method,
    .init = &super_init_method,
    .repr = super_repr,
    .attributes =
        ATTRIBUTES(MEMBER("__thisclass__", Super, start, .doc = "The class after which the search starts."),
                   MEMBER("__self__", Super, self, .doc = "The object that methods are bound to."),
                   MEMBER("__self_class__", Super, self_class, .doc = "The class whose MRO is searched.")),
    .doc =
        "super(type, obj) reads the attributes of obj that come after type in its MRO.\nIn a method, super() "
        "needs no arguments.",
};
