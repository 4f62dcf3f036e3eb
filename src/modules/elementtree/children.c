// An element as a sequence of its children. The list that holds them does most of the work.
#include "modules/elementtree/elementtree.h"
#include "types/sequence.h"

static Value element_children(Thread *t, Value element) {
    Value *place = &as_element(element)->children;
    return retain(*place ? *place : (*place = list_new(t)));
}

bool element_append(Thread *t, Value element, Value child) {
    OWNED Value children = element_children(t, element);
    return children && list_append(t, children, child);
}

bool check_element(Thread *t, Value v) {
    return is_element(v) || raise_type_error(t, "expected an Element, not \"%T\"", v);
}

Value elements_in(Thread *t, Value iterable, const char *complaint) {
    if (!is_iterable(iterable)) return raise_type_error(t, "%s", complaint);
    OWNED Value elements = list_from_iterable(t, iterable);
    for (size_t i = 0; elements && i < list_length(elements); i++) {
        if (!check_element(t, list_peek(elements, i))) return VALUE_ERROR;
    }
    return take(&elements);
}

ptrdiff_t element_length(Thread *t, Value self) {
    Value children = as_element(self)->children;
    return children ? (ptrdiff_t)list_length(children) : 0;
}

static bool find_index(Thread *t, Value self, Value key, const char *complaint, ptrdiff_t *index) {
    return subscript_read(t, key, "element indices must be integers", index) &&
           (index_resolve(index, (size_t)element_length(t, self)) || raise_index_error(t, "%s", complaint));
}

Value element_get_item(Thread *t, Value self, Value key) {
    if (is_slice(key)) {
        OWNED Value children = element_children(t, self);
        return children ? get_item(t, children, key) : VALUE_ERROR;
    }
    ptrdiff_t index;
    if (!find_index(t, self, key, "child index out of range", &index)) return VALUE_ERROR;
    return retain(list_peek(as_element(self)->children, (size_t)index));
}

bool element_set_item(Thread *t, Value self, Value key, Value value) {
    OWNED Value elements = VALUE_EMPTY;
    if (is_slice(key)) {
        if (value && !(value = elements = elements_in(t, value, "assignment expects an iterable")))
            return false;
    } else {
        ptrdiff_t index;
        if (!find_index(t, self, key, "child assignment index out of range", &index) ||
            (value && !check_element(t, value)))
            return false;
        key = small_int(index);
    }
    OWNED Value children = element_children(t, self);
    return children && set_item(t, children, key, value);
}

METHOD(element_append, "append", "Add a child at the end.", POS(Value, subelement)) {
    return none_if(check_element_argument(t, "append() argument 1", subelement) &&
                   element_append(t, self, subelement));
}

METHOD(element_extend, "extend", "Add children at the end.", POS(Value, elements)) {
    OWNED Value added = elements_in(t, elements, "'elements' must be an iterable");
    OWNED Value children = added ? element_children(t, self) : VALUE_ERROR;
    return none_if(children && list_extend(t, children, added));
}

METHOD(element_insert, "insert", "Add a child before index.", POS(Size, index), POS(Value, subelement)) {
    if (!check_element_argument(t, "insert() argument 2", subelement)) return VALUE_ERROR;
    OWNED Value children = element_children(t, self);
    return none_if(children && list_insert(t, children, index, subelement));
}

METHOD(element_remove, "remove", "Take out the first child that equals subelement.", POS(Value, subelement)) {
    if (!check_element_argument(t, "remove() argument", subelement)) return VALUE_ERROR;
    OWNED Value children = element_children(t, self);
    ptrdiff_t index = children ? sequence_find(t, children, subelement, 0, SIZE_MAX) : SEARCH_FAILED;
    if (index == SEARCH_FAILED) return VALUE_ERROR;
    if (index == SEARCH_ABSENT) return raise_value_error(t, "Element.remove(x): element not found");
    // The comparison may have shortened the list.
    return none_if((size_t)index >= list_length(children) ||
                   list_splice(t, children, (size_t)index, (size_t)index + 1, NULL, 0));
}
