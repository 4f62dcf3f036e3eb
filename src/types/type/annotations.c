// `__annotations__` and `__annotate__` of classes. Annotations are evaluated at first use, and then kept.
#include "model/lookup.h"
#include "types/type/class.h"

enum { FORMAT_VALUE = 1 };

bool check_annotate_function(Thread *t, Value value) {
    if (!value) return raise_type_error(t, "cannot delete __annotate__ attribute");
    return value == VALUE_NONE || is_callable(value) ||
           raise_type_error(t, "__annotate__ must be callable or None");
}

Value evaluate_annotations(Thread *t, Value annotate) {
    if (!annotate || !is_callable(annotate)) return dict_new(t);
    OWNED Value annotations = CALL(t, annotate, SMALL_INT(FORMAT_VALUE));
    if (!annotations || is_dict(annotations)) return take(&annotations);
    return raise_type_error(t, "__annotate__ returned non-dict of type '%T'", annotations);
}

static Value entry_peek(Value self, Value name) {
    return dict_peek_name(as_class(as_type(self))->head.state.dict, name);
}
static bool store(Thread *t, Value self, Value name, Value value) {
    return class_store(t, as_class(as_type(self)), name, value);
}

// What the class body gave as `name`, or else what is kept under `kept_name`, or else VALUE_EMPTY.
static Value find_entry(Thread *t, Value self, Value name, Value kept_name) {
    if (!is_heap_type(as_type(self)))
        return raise_attribute_error(t, "type object '%N' has no attribute '%S'", as_type(self), name);
    Value found = entry_peek(self, name) ? entry_peek(self, name) : entry_peek(self, kept_name);
    return found ? bind_attribute(t, found, VALUE_EMPTY, as_type(self)) : VALUE_EMPTY;
}

Value type_get_annotate(Thread *t, Value self) {
    Value found = find_entry(t, self, NAME(__annotate__), NAME(__annotate_func__));
    return found || error_pending(t) ? found : none_if(store(t, self, NAME(__annotate_func__), VALUE_NONE));
}

bool type_set_annotate(Thread *t, Value self, Value value) {
    return check_type_is_mutable(t, as_type(self), "__annotate__") && check_annotate_function(t, value) &&
           store(t, self, NAME(__annotate_func__), value) &&
           (value == VALUE_NONE || store(t, self, NAME(__annotations_cache__), VALUE_EMPTY));
}

Value type_get_annotations(Thread *t, Value self) {
    Value found = find_entry(t, self, NAME(__annotations__), NAME(__annotations_cache__));
    if (found || error_pending(t)) return found;
    OWNED Value annotate = get_attribute(t, self, NAME(__annotate__));
    OWNED Value annotations = annotate ? evaluate_annotations(t, annotate) : VALUE_ERROR;
    return annotations && store(t, self, NAME(__annotations_cache__), annotations) ? take(&annotations)
                                                                                   : VALUE_ERROR;
}

bool type_set_annotations(Thread *t, Value self, Value value) {
    if (!check_type_is_mutable(t, as_type(self), "__annotations__")) return false;
    bool is_explicit = entry_peek(self, NAME(__annotations__));
    if (!value && !is_explicit && !entry_peek(self, NAME(__annotations_cache__)))
        return raise_attribute_error(t, "__annotations__");
    return (!is_explicit || store(t, self, NAME(__annotations__), value)) &&
           store(t, self, NAME(__annotations_cache__), is_explicit ? VALUE_EMPTY : value) &&
           store(t, self, NAME(__annotate_func__), VALUE_EMPTY) &&
           store(t, self, NAME(__annotate__), VALUE_EMPTY);
}
