// How `pickle` and `copy` take apart an object whose class says nothing about it.
#include "model/lookup.h"
#include "types/type/class.h"

static Value call_copyreg(Thread *t, Value name, const Value *args, size_t count) {
    return call_library(t, "copyreg", name, args, count);
}

// ---- State

// A list, or None.
static Value list_slot_names(Thread *t, const Type *type) {
    if (!is_heap_type(type)) return VALUE_NONE;
    OWNED Value names = retain(dict_peek_name(as_class(type)->head.state.dict, NAME(__slotnames__)));
    if (names) {
        if (names == VALUE_NONE || is_list(names)) return take(&names);
        return raise_type_error(t, "%N.__slotnames__ should be a list or None, not %T", type, names);
    }
    names = call_copyreg(t, NAME(_slotnames), VALUES(as_value(type)));
    if (!names || names == VALUE_NONE || is_list(names)) return take(&names);
    return raise_type_error(t, "copyreg._slotnames didn't return a list or None");
}

static Value collect_slots(Thread *t, Value self, Value names) {
    OWNED Value slots = dict_new(t);
    size_t count = list_length(names);
    for (size_t i = 0; slots && i < count; i++) {
        OWNED Value name = retain(list_peek(names, i));
        OWNED Value value = VALUE_EMPTY;
        if (!check_attribute_name(t, name) || find_attribute(t, self, name, &value) < 0) return VALUE_ERROR;
        if (value && !dict_set(t, slots, name, value)) return VALUE_ERROR;
        if (list_length(names) != count)
            return raise_runtime_error(t, "__slotnames__ changed size during iteration");
    }
    return take(&slots);
}

// Whether instances hold anything but their attributes and `slot_count` slots. A module stands for more too.
static bool has_hidden_state(const Type *type, size_t slot_count) {
    size_t words = slot_count + (type->dict_offset != 0);
    return has_inline_items(type) || type->size > sizeof(Object) + words * sizeof(Value) ||
           is_subtype(type, &module_type);
}

// `must_be_complete` if nothing else will carry the object's contents.
static Value default_state(Thread *t, Value self, bool must_be_complete) {
    OWNED Value names = list_slot_names(t, type_of(self));
    if (!names) return VALUE_ERROR;
    if (must_be_complete && has_hidden_state(type_of(self), names == VALUE_NONE ? 0 : list_length(names))) {
        return raise_type_error(t, "cannot pickle '%T' object", self);
    }
    OWNED Value state = VALUE_NONE;
    if (type_of(self)->dict_offset) {
        state = object_shape(as_object(self)) ? attributes_copy(t, self) : generic_get_dict(t, self);
        if (!state) return VALUE_ERROR;
        if (dict_length(state) == 0) replace(&state, VALUE_NONE);
    }
    if (names == VALUE_NONE) return take(&state);
    OWNED Value slots = collect_slots(t, self, names);
    if (!slots) return VALUE_ERROR;
    return dict_length(slots) ? TUPLE(t, state, slots) : take(&state);
}

METHOD(object_getstate, "__getstate__", "Return the attributes and slots, for pickle.") {
    return default_state(t, self, false);
}

static Value get_state(Thread *t, Value self, bool must_be_complete) {
    OWNED Value method = get_attribute(t, self, NAME(__getstate__));
    if (!method) return VALUE_ERROR;
    const NativeFunction *native = (const NativeFunction *)method;
    bool is_default = is_exactly(method, &native_function_type) &&
                      native->method == &object_getstate_method && native->self == self;
    return is_default ? default_state(t, self, must_be_complete) : call0(t, method);
}

// ---- Arguments for `__new__`

// Stores two owned values: a tuple and a dict, each VALUE_EMPTY if the class gives none.
static bool get_new_arguments(Thread *t, Value self, Value *args, Value *keywords) {
    OWNED Value both = call_special(t, self, NAME(__getnewargs_ex__), NULL, 0);
    if (!both) {
        if (!error_pending(t)) *args = call_special(t, self, NAME(__getnewargs__), NULL, 0);
        if (*args && !is_tuple(*args))
            raise_type_error(t, "__getnewargs__ should return a tuple, not '%T'", *args);
        return !error_pending(t);
    }
    if (!is_tuple(both))
        return raise_type_error(t, "__getnewargs_ex__ should return a tuple, not '%T'", both);
    if (tuple_length(both) != 2)
        return raise_value_error(t, "__getnewargs_ex__ should return a tuple of length 2, not %zu",
                                 tuple_length(both));
    *args = retain(tuple_peek(both, 0));
    *keywords = retain(tuple_peek(both, 1));
    if (!is_tuple(*args))
        return raise_type_error(
            t, "first item of the tuple returned by __getnewargs_ex__ must be a tuple, not '%T'", *args);
    return is_dict(*keywords) ||
           raise_type_error(t,
                            "second item of the tuple returned by __getnewargs_ex__ must be a dict, not '%T'",
                            *keywords);
}

static Value class_and_arguments(Thread *t, Value class_object, Value args) {
    OWNED Value first = TUPLE(t, class_object);
    return first && args ? tuple_type.sequence.concat(t, first, args) : take(&first);
}

static Value iterate_items(Thread *t, Value dict) {
    OWNED Value items = call_method0(t, dict, NAME(items));
    return items ? get_iterator(t, items) : VALUE_ERROR;
}

static Value reduce_by_new(Thread *t, Value self) {
    if (!type_of(self)->create) return raise_type_error(t, "cannot pickle '%T' object", self);
    OWNED Value args = VALUE_EMPTY;
    OWNED Value keywords = VALUE_EMPTY;
    if (!get_new_arguments(t, self, &args, &keywords)) return VALUE_ERROR;
    bool has_keywords = keywords && dict_length(keywords) > 0;
    OWNED Value maker = import_attribute(t, "copyreg", has_keywords ? NAME(__newobj_ex__) : NAME(__newobj__));
    if (!maker) return VALUE_ERROR;
    Value class_object = as_value(type_of(self));
    OWNED Value arguments =
        has_keywords ? TUPLE(t, class_object, args, keywords) : class_and_arguments(t, class_object, args);
    OWNED Value state =
        arguments ? get_state(t, self, !args && !is_list(self) && !is_dict(self)) : VALUE_ERROR;
    if (!state) return VALUE_ERROR;
    OWNED Value elements = is_list(self) ? get_iterator(t, self) : VALUE_NONE;
    OWNED Value items = is_dict(self) ? iterate_items(t, self) : VALUE_NONE;
    return elements && items ? TUPLE(t, maker, arguments, state, elements, items) : VALUE_ERROR;
}

static Value reduce(Thread *t, Value self, int protocol) {
    return protocol >= 2 ? reduce_by_new(t, self)
                         : call_copyreg(t, NAME(_reduce_ex), VALUES(self, small_int(protocol)));
}

METHOD(object_reduce, "__reduce__", "Return what pickle needs.") { return reduce(t, self, 0); }

METHOD(object_reduce_ex, "__reduce_ex__", "Return what pickle needs, under the given protocol.",
       POS(Int, protocol)) {
    OWNED Value method = VALUE_EMPTY;
    if (find_attribute(t, self, NAME(__reduce__), &method) < 0) return VALUE_ERROR;
    if (!method) return reduce(t, self, protocol);
    OWNED Value in_class = get_attribute(t, as_value(type_of(self)), NAME(__reduce__));
    if (!in_class) return VALUE_ERROR;
    return in_class == type_lookup(t, &object_type, NAME(__reduce__)) ? reduce(t, self, protocol)
                                                                      : call0(t, method);
}
