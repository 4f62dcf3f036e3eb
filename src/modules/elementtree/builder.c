// TreeBuilder, which makes a tree from the events of a parse.
#include "modules/elementtree/elementtree.h"

typedef struct Builder {
    Object header;
    Value element_factory, comment_factory, pi_factory;  // Each is VALUE_EMPTY or None if there is none.
    Value open;                                          // A list of the elements that have not ended.
    Value root, last;    // The first element, and the one that started or ended last.
    Value text, pieces;  // What has come since: one piece, and a list of any further ones.
    Value names;         // A dict from expat's spelling of a name to ElementTree's.
    bool is_tail, inserts_comments, inserts_pis;
} Builder;

static Builder *as_builder(Value v) { return (Builder *)v; }
static bool is_given(Value factory) { return factory && factory != VALUE_NONE; }

static bool flush_text(Thread *t, Builder *builder) {
    if (!builder->text) return true;
    OWNED Value text = take(&builder->text);
    OWNED Value pieces = take(&builder->pieces);
    OWNED Value last = retain(builder->last);
    if (!last) return true;
    if (pieces)
        replace_steal(&text, list_insert(t, pieces, 0, text) ? CALL_METHOD(t, EMPTY_STR, NAME(join), pieces)
                                                             : VALUE_ERROR);
    if (!text) return false;
    if (!is_exactly(last, &element_type))
        return set_attribute(t, last, builder->is_tail ? NAME(tail) : NAME(text), text);
    replace(builder->is_tail ? &as_element(last)->tail : &as_element(last)->text, text);
    return true;
}

static bool add_to_parent(Thread *t, Builder *builder, Value element) {
    OWNED Value parent = retain(list_peek(builder->open, list_length(builder->open) - 1));
    if (!is_exactly(parent, &element_type)) return succeeded(CALL_METHOD(t, parent, NAME(append), element));
    return check_element(t, element) && element_append(t, parent, element);
}

static bool set_root(Thread *t, Builder *builder, Value element) {
    if (builder->root)
        return raise_error(t, as_type(elementtree_state(t)->parse_error), "multiple elements on top level");
    builder->root = retain(element);
    return true;
}

// `attributes` may be VALUE_EMPTY.
static Value make_element(Thread *t, const Builder *builder, Value tag, Value attributes) {
    if (!is_given(builder->element_factory)) return element_new(t, tag, attributes);
    OWNED Value factory = retain(builder->element_factory);
    OWNED Value dict = attributes ? retain(attributes) : dict_new(t);
    return dict ? CALL(t, factory, tag, dict) : VALUE_ERROR;
}

static Value start_element(Thread *t, Builder *builder, Value tag, Value attributes) {
    OWNED Value element = flush_text(t, builder) ? make_element(t, builder, tag, attributes) : VALUE_ERROR;
    if (!element || !(list_length(builder->open) ? add_to_parent : set_root)(t, builder, element) ||
        !list_append(t, builder->open, element))
        return VALUE_ERROR;
    builder->is_tail = false;
    replace(&builder->last, element);
    return take(&element);
}

METHOD(builder_start, "start", "Open an element, and return it.", POS(Value, tag), POS(Value, attrs)) {
    if (!is_dict(attrs)) return raise_wrong_argument(t, "start() argument 2", "dict", attrs);
    return start_element(t, as_builder(self), tag, attrs);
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
    OWNED Value attributes = VALUE_EMPTY;
    if (list_length(pairs) && !(attributes = dict_with_capacity(t, list_length(pairs) / 2)))
        return VALUE_ERROR;
    for (size_t i = 0; i + 1 < list_length(pairs); i += 2) {
        OWNED Value value = retain(list_peek(pairs, i + 1));
        OWNED Value name = standard_name(t, as_builder(self), list_peek(pairs, i));
        if (!name || !dict_set(t, attributes, name, value)) return VALUE_ERROR;
    }
    OWNED Value name = standard_name(t, as_builder(self), tag);
    return name ? start_element(t, as_builder(self), name, attributes) : VALUE_ERROR;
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

// A comment or a processing instruction. One outside the root is left out.
static Value add_aside(Thread *t, Builder *builder, Value factory, bool inserts, const Value *args,
                       size_t count) {
    OWNED Value held = retain(factory);
    OWNED Value element = call(t, factory, args, count, VALUE_EMPTY);
    if (!element || !inserts) return take(&element);
    if (!flush_text(t, builder)) return VALUE_ERROR;
    if (list_length(builder->open) == 0) return take(&element);
    if (!add_to_parent(t, builder, element)) return VALUE_ERROR;
    builder->is_tail = true;
    replace(&builder->last, element);
    return take(&element);
}

METHOD(builder_comment, "comment", "Make a comment, and add it if insert_comments is true.",
       POS(Value, comment)) {
    Builder *builder = as_builder(self);
    if (!is_given(builder->comment_factory)) return retain(comment);
    return add_aside(t, builder, builder->comment_factory, builder->inserts_comments, VALUES(comment));
}

METHOD(builder_pi, "pi", "Make a processing instruction, and add it if insert_pis is true.",
       POS(Value, target), POS_OR(Value, text, VALUE_NONE)) {
    Builder *builder = as_builder(self);
    if (!is_given(builder->pi_factory)) return TUPLE(t, target, text);
    return add_aside(t, builder, builder->pi_factory, builder->inserts_pis, VALUES(target, text));
}

METHOD(builder_close, "close", "Return the outermost element.") {
    return retain_or_none(as_builder(self)->root);
}

METHOD(builder_create, "TreeBuilder", "", REST(args), KEYWORDS(keywords)) {
    OWNED Value result = as_value(object_new(t, as_type(self), 0));
    Builder *builder = as_builder(result);
    if (!builder || !(builder->open = list_new(t)) || !(builder->names = dict_new(t))) return VALUE_ERROR;
    return take(&result);
}

METHOD(builder_init, "TreeBuilder", "", ARG_OR(Value, element_factory, VALUE_NONE),
       KEY_OR(Value, comment_factory, VALUE_NONE), KEY_OR(Value, pi_factory, VALUE_NONE),
       KEY_OR(Bool, insert_comments, false), KEY_OR(Bool, insert_pis, false)) {
    Builder *builder = as_builder(self);
    const ElementTreeState *state = elementtree_state(t);
    builder->inserts_comments = insert_comments;
    builder->inserts_pis = insert_pis;
    replace(&builder->element_factory, element_factory);
    replace(&builder->comment_factory, is_given(comment_factory) ? comment_factory : state->comment_factory);
    replace(&builder->pi_factory, is_given(pi_factory) ? pi_factory : state->pi_factory);
    return VALUE_NONE;
}

const Type tree_builder_type = {
    STATIC_TYPE(tree_builder_type, "xml.etree.ElementTree.TreeBuilder"),
    .flags = TYPE_CONTAINER | TYPE_SUBCLASSABLE,
    .size = sizeof(Builder),
    .fields = FIELDS(Builder, element_factory, names),
    .create = &builder_create_method,
    .init = &builder_init_method,
    .methods =
        METHODS(&builder_start_method, &builder_start_from_expat_method, &builder_end_method,
                &builder_data_method, &builder_comment_method, &builder_pi_method, &builder_close_method),
    .doc = "Builds a tree of elements from calls of start, data and end.",
};
