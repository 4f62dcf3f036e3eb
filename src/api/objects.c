// What a host can do with any object: attributes, items, iteration and calls.
#include "api/api.h"
#include "types/function.h"

static OuroValue apply(Ouro *ouro, UnarySlot operation, OuroValue object) {
    ENTER(ouro);
    OWNED Value v = handle_value(caller, object);
    return v ? handle_steal(caller, operation(t, v)) : 0;
}

static bool holds(Ouro *ouro, int (*test)(Thread *, Value, Value), OuroValue left, OuroValue right) {
    ENTER(ouro);
    ARGUMENTS(pair);
    return arguments_read(caller, &pair, VALUES(left, right)) && test(t, pair.items[0], pair.items[1]) > 0;
}

// ---- Attributes and items

OuroValue ouro_get(Ouro *ouro, OuroValue object, const char *name) {
    ENTER(ouro);
    OWNED Value v = handle_value(caller, object);
    OWNED Value key = v ? name_from_host(t, name) : VALUE_ERROR;
    return key ? handle_steal(caller, get_attribute(t, v, key)) : 0;
}

// `value` is NULL to delete.
static bool change_attribute(Ouro *ouro, OuroValue object, const char *name, const OuroValue *value) {
    ENTER(ouro);
    OWNED Value v = handle_value(caller, object);
    OWNED Value content = v && value ? handle_value(caller, *value) : VALUE_EMPTY;
    OWNED Value key = v && (content || !value) ? name_from_host(t, name) : VALUE_ERROR;
    return key && set_attribute(t, v, key, content) && check_not_stopped(t);
}

bool ouro_set(Ouro *ouro, OuroValue object, const char *name, OuroValue value) {
    return change_attribute(ouro, object, name, &value);
}
bool ouro_delete(Ouro *ouro, OuroValue object, const char *name) {
    return change_attribute(ouro, object, name, NULL);
}

OuroValue ouro_get_item(Ouro *ouro, OuroValue container, OuroValue key) {
    ENTER(ouro);
    ARGUMENTS(pair);
    return arguments_read(caller, &pair, VALUES(container, key))
               ? handle_steal(caller, get_item(t, pair.items[0], pair.items[1]))
               : 0;
}

// The container, the key and, unless the item is to be deleted, the value.
static bool change_item(Ouro *ouro, const OuroValue *handles, size_t count) {
    ENTER(ouro);
    ARGUMENTS(parts);
    return arguments_read(caller, &parts, handles, count) &&
           set_item(t, parts.items[0], parts.items[1], count > 2 ? parts.items[2] : VALUE_EMPTY) &&
           check_not_stopped(t);
}

bool ouro_set_item(Ouro *ouro, OuroValue container, OuroValue key, OuroValue value) {
    return change_item(ouro, VALUES(container, key, value));
}
bool ouro_delete_item(Ouro *ouro, OuroValue container, OuroValue key) {
    return change_item(ouro, VALUES(container, key));
}

// ---- Questions

size_t ouro_length(Ouro *ouro, OuroValue container) {
    ENTER(ouro);
    OWNED Value v = handle_value(caller, container);
    ptrdiff_t length = v ? object_length(t, v) : -1;
    return length < 0 ? 0 : (size_t)length;
}

static int are_equal(Thread *t, Value left, Value right) { return compare_truth(t, left, right, COMPARE_EQ); }

bool ouro_equals(Ouro *ouro, OuroValue left, OuroValue right) { return holds(ouro, are_equal, left, right); }
bool ouro_is_instance(Ouro *ouro, OuroValue object, OuroValue classes) {
    return holds(ouro, object_is_instance, object, classes);
}
OuroValue ouro_str(Ouro *ouro, OuroValue object) { return apply(ouro, object_str, object); }
OuroValue ouro_repr(Ouro *ouro, OuroValue object) { return apply(ouro, object_repr, object); }

// ---- Iteration

static Value checked_next(Thread *t, Value iterator) {
    return is_iterator(iterator) ? iterator_next(t, iterator)
                                 : raise_type_error(t, "'%T' object is not an iterator", iterator);
}

OuroValue ouro_iterate(Ouro *ouro, OuroValue iterable) { return apply(ouro, get_iterator, iterable); }
OuroValue ouro_next(Ouro *ouro, OuroValue iterator) { return apply(ouro, checked_next, iterator); }

// ---- Calls

NOINLINE static Value call_through_handles(const Caller *caller, Value callable, const OuroValue *args,
                                           size_t count) {
    OWNED Value held = retain(callable);
    ARGUMENTS(values);
    return arguments_read(caller, &values, args, count)
               ? call(caller->thread, held, values.items, count, VALUE_EMPTY)
               : VALUE_ERROR;
}

static ALWAYS_INLINE bool are_immediate(const OuroValue *handles, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!handles || is_pointer(handles[i])) return false;
    }
    return true;
}

OuroValue ouro_call(Ouro *ouro, OuroValue callable, const OuroValue *args, size_t count) {
    ENTER(ouro);
    Value function = handle_peek(caller, callable);
    if (unlikely(!function)) return 0;
    // Such handles are their own values, and the frame holds the function.
    return handle_steal(caller, is_function(function) && are_immediate(args, count)
                                    ? vm_call_function(t, function, VALUE_EMPTY, args, count, VALUE_EMPTY)
                                    : call_through_handles(caller, function, args, count));
}

OuroValue ouro_call_with_keywords(Ouro *ouro, OuroValue callable, const OuroValue *args, size_t count,
                                  OuroValue keywords) {
    ENTER(ouro);
    OWNED Value function = handle_value(caller, callable);
    OWNED Value dict = function ? handle_value(caller, keywords) : VALUE_ERROR;
    ARGUMENTS(values);
    if (!dict || !arguments_read(caller, &values, args, count)) return 0;
    if (!is_dict(dict)) return raise_type_error(t, "keywords must be a dict, not %T", dict);
    return handle_steal(caller, call_with_dict(t, function, values.items, count, dict));
}

OuroValue ouro_call_method(Ouro *ouro, OuroValue object, const char *name, const OuroValue *args,
                           size_t count) {
    ENTER(ouro);
    OWNED Value self = handle_value(caller, object);
    OWNED Value key = self ? name_from_host(t, name) : VALUE_ERROR;
    ARGUMENTS(values);
    if (!key || !arguments_read(caller, &values, args, count)) return 0;
    return handle_steal(caller, call_method(t, self, key, values.items, count));
}

OuroValue ouro_import(Ouro *ouro, const char *name) {
    ENTER(ouro);
    OWNED Value checked = name_from_host(t, name);
    return checked ? handle_steal(caller, import_module(t, name)) : 0;
}
