// The inside of `_elementtree`. Parsing is left to `pyexpat`, and paths to `xml.etree.ElementPath`.
#pragma once

#include "modules/module.h"

typedef struct Element {
    Object header;
    Value tag, text, tail;
    Value attributes, children;  // A dict and a list. Each is VALUE_EMPTY until it is needed.
} Element;

typedef struct ElementTreeState {
    Value parse_error, comment_factory, pi_factory;
} ElementTreeState;

extern const ModuleDefinition _elementtree_module;
extern const Type element_type, tree_builder_type;

static inline ElementTreeState *elementtree_state(Thread *t) { return module_state(t, &_elementtree_module); }
static inline bool is_element(Value v) { return is_instance(v, &element_type); }
static inline Element *as_element(Value v) { return (Element *)v; }

// ---- element.c

// `attributes` becomes the element's own, and may be VALUE_EMPTY.
Value element_new(Thread *t, Value tag, Value attributes);
bool element_set_attributes(Thread *t, Value self, Value value);
bool check_element_argument(Thread *t, const char *where, Value argument);
extern const Method sub_element_method;

// ---- children.c

// VALUE_EMPTY beyond the last. Python code can reach the list through `gc`, so what is in it is checked.
static inline Value child_peek(Value element, size_t index) {
    Value children = as_element(element)->children;
    Value child = children && index < list_length(children) ? list_peek(children, index) : VALUE_EMPTY;
    return child && is_element(child) ? child : VALUE_EMPTY;
}

bool check_element(Thread *t, Value v);
bool element_append(Thread *t, Value element, Value child);
Value elements_in(Thread *t, Value iterable, const char *complaint);  // A new list, of elements only.
ptrdiff_t element_length(Thread *t, Value self);
Value element_get_item(Thread *t, Value self, Value key);
bool element_set_item(Thread *t, Value self, Value key, Value value);
extern const Method element_append_method, element_extend_method, element_insert_method,
    element_remove_method;

// ---- search.c

extern const Method element_find_method, element_findtext_method, element_findall_method,
    element_iterfind_method, element_iter_method, element_itertext_method;

// ---- copies.c

extern const Method element_copy_method, element_deepcopy_method, element_getstate_method,
    element_setstate_method;
