// The `_tree_builder` module: the part of ElementTree's TreeBuilder that runs for each event of a parse.
//
// Elements stay Python objects. Those of the standard class are made and linked here without calling it.
#include "modules/module.h"

typedef struct Builder {
    Object header;
    Value factory, standard_class;
    Value open;          // A list of the elements that have not ended.
    Value root, last;    // The first element, and the one that started or ended last.
    Value text, pieces;  // What has come since: one piece, and a list of any further ones.
    Value names;         // A dict from expat's spelling of a name to ElementTree's.
    bool is_tail;
} Builder;

static Builder *as_builder(Value v) { return (Builder *)v; }

static bool flush_text(Thread *t, Builder *builder) {
    OWNED Value text = take(&builder->text);
    OWNED Value pieces = take(&builder->pieces);
    OWNED Value last = retain(builder->last);
    if (!text || !last) return true;
    if (pieces)
        replace_steal(&text, list_insert(t, pieces, 0, text) ? CALL_METHOD(t, EMPTY_STR, NAME(join), pieces)
                                                             : VALUE_ERROR);
    return text && set_attribute(t, last, builder->is_tail ? NAME(tail) : NAME(text), text);
}

static bool is_standard(const Builder *builder, Value element) {
    return as_value(type_of(element)) == builder->standard_class;
}

static bool add_to_parent(Thread *t, Builder *builder, Value element) {
    size_t depth = list_length(builder->open);
    if (depth == 0) return true;
    OWNED Value parent = retain(list_peek(builder->open, depth - 1));
    bool is_direct = is_standard(builder, parent) && is_standard(builder, element);
    OWNED Value target = is_direct ? get_attribute(t, parent, NAME(_children)) : retain(parent);
    if (!target) return false;
    return is_exact_list(target) ? list_append(t, target, element)
                                 : succeeded(CALL_METHOD(t, target, NAME(append), element));
}

// `attributes` becomes the element's own.
static Value make_standard_element(Thread *t, const Builder *builder, Value tag, Value attributes) {
    OWNED Value element = as_value(object_new(t, as_type(builder->standard_class), 0));
    OWNED Value children = element ? list_new(t) : VALUE_ERROR;
    bool is_made = children && set_attribute(t, element, NAME(tag), tag) &&
                   set_attribute(t, element, NAME(attrib), attributes) &&
                   set_attribute(t, element, NAME(_children), children);
    return is_made ? take(&element) : VALUE_ERROR;
}

static Value start_element(Thread *t, Builder *builder, Value tag, Value attributes,
                           bool may_keep_attributes) {
    if (!flush_text(t, builder)) return VALUE_ERROR;
    OWNED Value element = may_keep_attributes && builder->factory == builder->standard_class
                              ? make_standard_element(t, builder, tag, attributes)
                              : CALL(t, builder->factory, tag, attributes);
    if (!element || !add_to_parent(t, builder, element) || !list_append(t, builder->open, element))
        return VALUE_ERROR;
    if (!builder->root) builder->root = retain(element);
    builder->is_tail = false;
    replace(&builder->last, element);
    return take(&element);
}

METHOD(builder_start, "start", "Open an element, and return it.", POS(Value, tag), POS(Value, attrs)) {
    return start_element(t, as_builder(self), tag, attrs, false);
}

// Expat writes "uri}name", and ElementTree "{uri}name".
static Value standard_name(Thread *t, const Builder *builder, Value name) {
    if (!is_str(name) || !memchr(str_text(name), '}', str_size(name))) return retain(name);
    Value known = dict_peek_name(builder->names, name);
    if (known) return retain(known);
    OWNED Value spelled = str_concat(t, str_from_latin1('{'), name);
    return spelled && dict_set(t, builder->names, name, spelled) ? take(&spelled) : VALUE_ERROR;
}

METHOD(builder_start_from_expat, "_start_from_expat", "Like start, for a list of names and values.",
       POS(Value, tag), POS(Value, pairs)) {
    if (!is_exact_list(pairs)) return raise_type_error(t, "attributes must be a list, not %T", pairs);
    OWNED Value attributes = dict_with_capacity(t, list_length(pairs) / 2);
    for (size_t i = 0; attributes && i + 1 < list_length(pairs); i += 2) {
        OWNED Value value = retain(list_peek(pairs, i + 1));
        OWNED Value name = standard_name(t, as_builder(self), list_peek(pairs, i));
        if (!name || !dict_set(t, attributes, name, value)) return VALUE_ERROR;
    }
    OWNED Value name = attributes ? standard_name(t, as_builder(self), tag) : VALUE_ERROR;
    return name ? start_element(t, as_builder(self), name, attributes, true) : VALUE_ERROR;
}

METHOD(builder_end, "end", "Close the innermost element, and return it.", POS(Value, tag)) {
    Builder *builder = as_builder(self);
    if (!flush_text(t, builder)) return VALUE_ERROR;
    if (list_length(builder->open) == 0) return raise_index_error(t, "pop from empty stack");
    Value element = list_peek(builder->open, --as_list(builder->open)->length);
    builder->is_tail = true;
    replace(&builder->last, element);
    return element;
}

METHOD(builder_data, "data", "Add text to the current element.", POS(Value, data)) {
    Builder *builder = as_builder(self);
    if (!builder->text) {
        builder->text = retain(data);
        return VALUE_NONE;
    }
    return none_if((builder->pieces || (builder->pieces = list_new(t))) &&
                   list_append(t, builder->pieces, data));
}

METHOD(builder_insert, "_insert", "Add a comment or a processing instruction.", POS(Value, element)) {
    Builder *builder = as_builder(self);
    if (!flush_text(t, builder) || !add_to_parent(t, builder, element)) return VALUE_ERROR;
    builder->is_tail = true;
    replace(&builder->last, element);
    return VALUE_NONE;
}

METHOD(builder_close, "close", "Return the outermost element.") {
    return retain_or_none(as_builder(self)->root);
}

METHOD(builder_create, "Builder", "A builder with no factory yet.", REST(args), KEYWORDS(keywords)) {
    OWNED Value result = as_value(object_new(t, as_type(self), 0));
    Builder *builder = as_builder(result);
    if (!builder || !(builder->open = list_new(t)) || !(builder->names = dict_new(t))) return VALUE_ERROR;
    builder->factory = VALUE_NONE;
    return take(&result);
}

METHOD(builder_init, "Builder", "Make elements with factory.", POS(Value, factory),
       POS(Value, standard_class)) {
    if (!is_type(standard_class) || as_type(standard_class)->base != &object_type ||
        !(as_type(standard_class)->flags & TYPE_HEAP)) {
        return raise_type_error(t, "standard_class must be a class with no base");
    }
    replace(&as_builder(self)->standard_class, standard_class);
    replace(&as_builder(self)->factory, factory);
    return VALUE_NONE;
}

static const Type builder_type = {
    STATIC_TYPE(builder_type, "_tree_builder.Builder"),
    .flags = TYPE_CONTAINER | TYPE_SUBCLASSABLE,
    .size = sizeof(Builder),
    .fields = FIELDS(Builder, factory, names),
    .create = &builder_create_method,
    .init = &builder_init_method,
    .methods = METHODS(&builder_start_method, &builder_start_from_expat_method, &builder_end_method,
                       &builder_data_method, &builder_insert_method, &builder_close_method),
    .doc = "Builds a tree of elements from the events of a parse.",
};

MODULE(_tree_builder, .doc = "The native part of xml.etree.ElementTree.", .types = TYPES(&builder_type));
