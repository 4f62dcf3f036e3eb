// Copying and pickling elements.
#include "modules/elementtree/elementtree.h"

METHOD(element_copy, "__copy__", "A copy that shares the children and the dict of attributes.") {
    const Element *model = as_element(self);
    OWNED Value copy = element_new(t, model->tag, model->attributes);
    if (!copy) return VALUE_ERROR;
    as_element(copy)->text = retain(model->text);
    as_element(copy)->tail = retain(model->tail);
    if (model->children && !(as_element(copy)->children = list_from_iterable(t, model->children)))
        return VALUE_ERROR;
    return take(&copy);
}

// ---- Deep copies

static Value copy_tree(Thread *t, Value element, Value memo);

static bool holds_only_text(Value dict) {
    for (DictCursor at = {0}; dict_next(dict, &at);) {
        if (!is_exact_str(at.key) || !is_exact_str(at.value)) return false;
    }
    return true;
}

// What has one holder cannot be met twice, so it needs no look in the memo.
static Value copy_part(Thread *t, Value part, Value memo) {
    if (!is_object(part) || part == VALUE_NONE || is_exact_str(part)) return retain_or_none(part);
    bool is_unshared = as_object(part)->refcount == 1;
    OWNED Value held = retain(part);
    if (is_unshared && is_exactly(part, &element_type)) return copy_tree(t, part, memo);
    if (is_unshared && is_exact_dict(part) && holds_only_text(part)) return dict_copy(t, part);
    return call_library(t, "copy", NAME(deepcopy), VALUES(part, memo));
}

static bool copy_field(Thread *t, Value copy, Value name, Value part, Value memo) {
    OWNED Value copied = copy_part(t, part, memo);
    return copied && set_attribute(t, copy, name, copied);
}

static Value copy_tree(Thread *t, Value element, Value memo) {
    if (!check_stack(t, " in Element.__deepcopy__") || !poll_step(t)) return VALUE_ERROR;
    const Element *model = as_element(element);
    OWNED Value copy = element_new(t, VALUE_NONE, VALUE_EMPTY);
    if (!copy || !copy_field(t, copy, NAME(tag), model->tag, memo) ||
        (model->attributes && !copy_field(t, copy, NAME(attrib), model->attributes, memo)) ||
        !copy_field(t, copy, NAME(text), model->text, memo) ||
        !copy_field(t, copy, NAME(tail), model->tail, memo))
        return VALUE_ERROR;
    for (size_t i = 0; child_peek(element, i); i++) {
        OWNED Value child = copy_part(t, child_peek(element, i), memo);
        if (!child || !check_element(t, child) || !element_append(t, copy, child)) return VALUE_ERROR;
    }
    return dict_set(t, memo, small_int(object_id(element)), copy) ? take(&copy) : VALUE_ERROR;
}

METHOD(element_deepcopy, "__deepcopy__", "A copy of the whole tree.", POS(Value, memo)) {
    return is_dict(memo) ? copy_tree(t, self, memo)
                         : raise_wrong_argument(t, "__deepcopy__() argument", "dict", memo);
}

// ---- Pickles. The state is the `__dict__` of the library's Python class, so each can read the other's.

METHOD(element_getstate, "__getstate__", "The state, for pickling.") {
    const Element *element = as_element(self);
    OWNED Value state = dict_new(t);
    bool is_full =
        state && dict_set_steal(t, state, NAME(tag), retain_or_none(element->tag)) &&
        dict_set_steal(t, state, NAME(_children),
                       element->children ? list_from_iterable(t, element->children) : list_new(t)) &&
        dict_set_steal(t, state, NAME(attrib),
                       element->attributes ? retain(element->attributes) : dict_new(t)) &&
        dict_set_steal(t, state, NAME(text), retain_or_none(element->text)) &&
        dict_set_steal(t, state, NAME(tail), retain_or_none(element->tail));
    return is_full ? take(&state) : VALUE_ERROR;
}

static bool is_state_key(Value key) {
    static const char *const keys[] = {"tag", "attrib", "text", "tail", "_children"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (is_str(key) && str_equals_c(key, keys[i])) return true;
    }
    return false;
}

METHOD(element_setstate, "__setstate__", "Restore the state, when unpickling.", POS(Value, state)) {
    if (!is_exact_dict(state))
        return raise_type_error(t, "Don't know how to unpickle \"%R\" as an Element", state);
    for (DictCursor at = {0}; dict_next(state, &at);) {
        OWNED Value key = retain(at.key);
        if (!is_state_key(key))
            return raise_type_error(t, "this function got an unexpected keyword argument %R", key);
    }
    if (!dict_peek_name(state, NAME(tag))) return raise_type_error(t, "tag may not be NULL");
    Element *element = as_element(self);
    replace(&element->tag, dict_peek_name(state, NAME(tag)));
    replace_steal(&element->text, retain_or_none(dict_peek_name(state, NAME(text))));
    replace_steal(&element->tail, retain_or_none(dict_peek_name(state, NAME(tail))));

    OWNED Value attributes = retain(dict_peek_name(state, NAME(attrib)));
    OWNED Value given = retain(dict_peek_name(state, NAME(_children)));
    if (attributes && !element_set_attributes(t, self, attributes)) return VALUE_ERROR;
    if (!given) return VALUE_NONE;
    if (!is_list(given)) return raise_type_error(t, "'_children' is not a list");
    Value children = elements_in(t, given, "'_children' is not a list");
    if (children) replace_steal(&element->children, children);
    return none_if(children);
}
