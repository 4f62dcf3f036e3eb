// The Element class: making one, and its tag, text and XML attributes.
#include "modules/elementtree/elementtree.h"

static Value allocate_element(Thread *t, const Type *type, Value tag, Value attributes) {
    Element *element = object_new(t, type, 0);
    if (!element) return VALUE_ERROR;
    element->tag = retain(tag);
    element->text = element->tail = VALUE_NONE;
    element->attributes = retain(attributes);
    return as_value(element);
}

Value element_new(Thread *t, Value tag, Value attributes) {
    return allocate_element(t, &element_type, tag, attributes);
}

static Value element_attributes(Thread *t, Value element) {
    Value *place = &as_element(element)->attributes;
    return retain(*place ? *place : (*place = dict_new(t)));
}

bool check_element_argument(Thread *t, const char *where, Value argument) {
    return is_element(argument) || raise_wrong_argument(t, where, element_type.name, argument);
}

// ---- Constructors

static bool check_attributes(Thread *t, Value attributes) {
    return is_dict(attributes) || raise_type_error(t, "attrib must be dict, not %T", attributes);
}

// The arguments of `Element` and `SubElement` end with `attrib={}, **extra`, which gives a new dict or
// VALUE_EMPTY.
static bool gather_attributes(Thread *t, const char *name, size_t required, Rest args, Keywords keywords,
                              Value *result) {
    if (args.count < required || args.count > required + 1) {
        size_t bound = args.count < required ? required : required + 1;
        return raise_type_error(t, "%s() takes at %s %zu argument%s (%zu given)", name,
                                args.count < required ? "least" : "most", bound, bound == 1 ? "" : "s",
                                args.count);
    }
    OWNED Value given = args.count > required ? retain(args.items[required]) : VALUE_EMPTY;
    if (given && !is_dict(given))
        return raise_type_error(t, "%s() argument %zu must be dict, not %s", name, args.count,
                                argument_type_name(given));
    OWNED Value extra = keywords.names ? keywords_to_dict(t, keywords) : VALUE_EMPTY;
    if (keywords.names && !extra) return false;
    if (extra && !given && dict_remove(t, extra, NAME(attrib), &given) > 0 && !check_attributes(t, given))
        return false;
    if (!given || dict_length(given) == 0) {
        *result = take(&extra);
        return true;
    }
    *result = dict_copy(t, given);
    return *result && (!extra || dict_merge(t, *result, extra, MERGE_OVERWRITE));
}

static Value element_construct(Thread *t, Value self, const Value *args, size_t count, Value names) {
    OWNED Value attributes = VALUE_EMPTY;
    if (!gather_attributes(t, "Element", 1, (Rest){args, count},
                           (Keywords){names, names ? args + count : NULL}, &attributes))
        return VALUE_ERROR;
    return element_new(t, args[0], attributes);
}

METHOD(element_create, "Element", "", REST(args), KEYWORDS(extra)) {
    return allocate_element(t, as_type(self), VALUE_NONE, VALUE_EMPTY);
}

METHOD(element_init, "Element", "", REST(args), KEYWORDS(extra)) {
    OWNED Value attributes = VALUE_EMPTY;
    if (!gather_attributes(t, "Element", 1, args, extra, &attributes)) return VALUE_ERROR;
    Element *element = as_element(self);
    if (attributes) replace(&element->attributes, attributes);
    replace(&element->tag, args.items[0]);
    replace(&element->text, VALUE_NONE);
    replace(&element->tail, VALUE_NONE);
    return VALUE_NONE;
}

FUNCTION(sub_element, "SubElement",
         "SubElement(parent, tag, attrib={}, **extra): add a new child, and return it.", REST(args),
         KEYWORDS(extra)) {
    OWNED Value attributes = VALUE_EMPTY;
    if (!gather_attributes(t, "SubElement", 2, args, extra, &attributes) ||
        !check_element_argument(t, "SubElement() argument 1", args.items[0]))
        return VALUE_ERROR;
    OWNED Value child = element_new(t, args.items[1], attributes);
    return child && element_append(t, args.items[0], child) ? take(&child) : VALUE_ERROR;
}

METHOD(element_makeelement, "makeelement", "A new element, with a copy of attrib.", POS(Value, tag),
       POS(Value, attrib)) {
    if (!is_dict(attrib)) return raise_wrong_argument(t, "makeelement() argument 2", "dict", attrib);
    return element_construct(t, self, VALUES(tag, attrib), VALUE_EMPTY);
}

// ---- XML attributes

METHOD(element_get, "get", "The value of an attribute, or default.", ARG(Value, key),
       ARG_OR(Value, default_, VALUE_NONE)) {
    OWNED Value attributes = retain(as_element(self)->attributes);
    Value value = attributes ? dict_peek(t, attributes, key) : VALUE_EMPTY;
    return error_pending(t) ? VALUE_ERROR : retain(value ? value : default_);
}

METHOD(element_set, "set", "Set an attribute.", POS(Value, key), POS(Value, value)) {
    OWNED Value attributes = element_attributes(t, self);
    return none_if(attributes && dict_set(t, attributes, key, value));
}

METHOD(element_keys, "keys", "A list of the names of the attributes.") {
    OWNED Value attributes = retain(as_element(self)->attributes);
    return attributes ? mapping_keys(t, attributes) : list_new(t);
}

METHOD(element_items, "items", "A list of the attributes, as pairs of name and value.") {
    OWNED Value attributes = retain(as_element(self)->attributes);
    return attributes ? mapping_items(t, attributes) : list_new(t);
}

METHOD(element_clear, "clear", "Drop the children, the attributes, the text and the tail.") {
    Element *element = as_element(self);
    clear(&element->attributes);
    clear(&element->children);
    replace(&element->text, VALUE_NONE);
    replace(&element->tail, VALUE_NONE);
    return VALUE_NONE;
}

// ---- Slots

static bool set_field(Thread *t, Value *field, Value value) {
    if (!value) return raise_attribute_error(t, "can't delete element attribute");
    replace(field, value);
    return true;
}

static bool set_tag(Thread *t, Value self, Value value) {
    return set_field(t, &as_element(self)->tag, value);
}
static bool set_text(Thread *t, Value self, Value value) {
    return set_field(t, &as_element(self)->text, value);
}
static bool set_tail(Thread *t, Value self, Value value) {
    return set_field(t, &as_element(self)->tail, value);
}
bool element_set_attributes(Thread *t, Value self, Value value) {
    return (!value || check_attributes(t, value)) && set_field(t, &as_element(self)->attributes, value);
}

static Value element_repr(Thread *t, Value self) {
    int is_repeated = repr_enter(t, self);
    if (is_repeated)
        return is_repeated > 0 && raise_runtime_error(t, "reentrant call inside %T.__repr__", self);
    OWNED Value tag = retain_or_none(as_element(self)->tag);
    Value text = str_printf(t, "<Element %R at %p>", tag, (void *)self);
    repr_leave(t, self);
    return text;
}

static int element_truth(Thread *t, Value self) {
    bool may_go_on = warn(t, &deprecation_warning_type, 1,
                          "Testing an element's truth value will always return True in future versions.  "
                          "Use specific 'len(elem)' or 'elem is not None' test instead.");
    return may_go_on ? element_length(t, self) > 0 : -1;
}

const Type element_type = {
    STATIC_TYPE(element_type, "xml.etree.ElementTree.Element"),
    .doc = "Element(tag, attrib={}, **extra): an XML element, which is a sequence of its children.",
    .flags = TYPE_CONTAINER | TYPE_SUBCLASSABLE | TYPE_WEAKREFS,
    .size = sizeof(Element),
    .fields = FIELDS(Element, tag, children),
    .create = &element_create_method,
    .init = &element_init_method,
    .construct = element_construct,
    .repr = element_repr,
    .number = {.truth = element_truth},
    .sequence = {.length = element_length},
    .mapping = {element_get_item, element_set_item},
    .methods = METHODS(
        &element_makeelement_method, &element_get_method, &element_set_method, &element_keys_method,
        &element_items_method, &element_clear_method, &element_append_method, &element_extend_method,
        &element_insert_method, &element_remove_method, &element_find_method, &element_findtext_method,
        &element_findall_method, &element_iterfind_method, &element_iter_method, &element_itertext_method,
        &element_copy_method, &element_deepcopy_method, &element_getstate_method, &element_setstate_method),
    .attributes = ATTRIBUTES(MEMBER("tag", Element, tag, .set = set_tag),
                             MEMBER("text", Element, text, .set = set_text),
                             MEMBER("tail", Element, tail, .set = set_tail),
                             GETTER_SETTER("attrib", element_attributes, element_set_attributes)),
};
