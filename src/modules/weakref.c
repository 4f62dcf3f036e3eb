// `_weakref`. The types themselves are in types/weakref/.
#include "types/weakref.h"

#include "modules/module.h"
#include "types/dict/table.h"

static const WeakReference *first_reference(Thread *t, Value object) {
    return is_pointer(object) && (as_object(object)->flags & OBJECT_WEAKLY_REFERENCED)
               ? weak_references_to(t->vm, object)
               : NULL;
}

FUNCTION(weakref_list, "getweakrefs", "List the weak references and proxies to an object.",
         POS(Value, object)) {
    OWNED Value list = list_new(t);
    for (const WeakReference *each = first_reference(t, object); list && each; each = each->next) {
        if (each->header.refcount > 0 && !list_append(t, list, as_value(each))) return VALUE_ERROR;
    }
    return take(&list);
}

FUNCTION(weakref_count, "getweakrefcount", "Count the weak references and proxies to an object.",
         POS(Value, object)) {
    int64_t count = 0;
    for (const WeakReference *each = first_reference(t, object); each; each = each->next) count++;
    return small_int(count);
}

FUNCTION(weakref_proxy, "proxy", "Make a proxy that does not keep the object alive.", POS(Value, object),
         POS_OR(Value, callback, VALUE_NONE)) {
    return weak_new(t, is_callable(object) ? &weak_callable_proxy_type : &weak_proxy_type, object, callback);
}

// Another thread may store a live reference under the key at any poll, so the test and the removal share one
// lookup.
FUNCTION(weakref_remove_dead, "_remove_dead_weakref", "Delete dct[key] if it is a dead weak reference.",
         POS(Value, dct), POS(Value, key)) {
    if (!is_dict(dct))
        return raise_type_error(t, "_remove_dead_weakref() argument 1 must be dict, not %T", dct);
    Hash hash = dict_key_hash(t, key);
    DictEntry *entry = hash == -1 ? NULL : dict_find(t, dct, key, hash);
    if (!entry) return none_if(!error_pending(t));
    if (!is_weak(entry->value)) return raise_type_error(t, "not a weakref");
    if (weak_reference_peek(entry->value)) return VALUE_NONE;
    DictEntry removed = dict_take_entry(t, dct, entry);
    release(removed.key);
    release(removed.value);
    return VALUE_NONE;
}

static bool fill_weakref(Thread *t, Value module) {
    return module_add_steal(t, module, "ref", as_value(&weak_reference_type));
}

MODULE(_weakref, .doc = "The native parts of the weakref module.",
       .functions = METHODS(&weakref_list_method, &weakref_count_method, &weakref_proxy_method,
                            &weakref_remove_dead_method),
       .types = TYPES(&weak_reference_type, &weak_proxy_type, &weak_callable_proxy_type),
       .fill = fill_weakref);
