// What every `ast` node can do: be built from its `_fields`, shown, copied and pickled.
#include "compiler/objects/classes.h"
#include "types/typing.h"

enum { REPR_DEPTH = 3 };

// A class attribute such as `_fields`, as a tuple.
static Value class_names(Thread *t, Value self, Value attribute) {
    OWNED Value names = get_attribute(t, as_value(type_of(self)), attribute);
    return names ? tuple_from_iterable(t, names) : VALUE_ERROR;
}

static bool warn_of_unknown_keyword(Thread *t, Value self, Value name) {
    OWNED Value attributes = class_names(t, self, NAME(_attributes));
    int is_attribute = attributes ? contains(t, attributes, name) : -1;
    if (is_attribute != 0) return is_attribute > 0;
    return warn(
        t, &deprecation_warning_type, 1,
        "%T.__init__ got an unexpected keyword argument %R. Support for arbitrary keyword arguments is "
        "deprecated and will be removed in Python 3.15.",
        self, name);
}

static bool give_default(Thread *t, Value self, Value name, Value field_types) {
    OWNED Value type = VALUE_EMPTY;
    int found = find_item(t, field_types, name, &type);
    const AstClasses *classes = found < 0 ? NULL : ast_classes(t);
    if (!classes) return false;
    if (!found) {
        return warn(t, &deprecation_warning_type, 1,
                    "Field %R is missing from %T._field_types. This will become an error in Python 3.15.",
                    name, self);
    }
    if (is_union(type)) return true;  // The class holds None for it.
    if (is_exactly(type, &generic_alias_type)) {
        OWNED Value empty = list_new(t);
        return empty && set_attribute(t, self, name, empty);
    }
    if (type == classes->of_sort[SORT_AstContext]) {
        return set_attribute(t, self, name, choices_of(classes, SORT_AstContext)[AST_LOAD]);
    }
    return warn(
        t, &deprecation_warning_type, 1,
        "%T.__init__ missing 1 required positional argument: %R. This will become an error in Python 3.15.",
        self, name);
}

// The index of `name` in the tuple `names`, its length if absent, or -1 on failure.
static ptrdiff_t find_name(Thread *t, Value names, Value name) {
    size_t index = 0;
    for (int same; index < keyword_count(names) && (same = equals(t, tuple_peek(names, index), name)) <= 0;
         index++) {
        if (same < 0) return -1;
    }
    return (ptrdiff_t)index;
}

static bool give_defaults(Thread *t, Value self, Value fields, size_t positional, Value keyword_names) {
    OWNED Value field_types = VALUE_EMPTY;
    for (size_t i = positional; i < tuple_length(fields); i++) {
        ptrdiff_t given = find_name(t, keyword_names, tuple_peek(fields, i));
        if (given < 0) return false;
        if ((size_t)given < keyword_count(keyword_names)) continue;
        int has_types =
            field_types ? 1 : find_attribute(t, as_value(type_of(self)), NAME(_field_types), &field_types);
        if (has_types <= 0) return has_types == 0;
        if (!give_default(t, self, tuple_peek(fields, i), field_types)) return false;
    }
    return true;
}

static bool set_field(Thread *t, Value self, Value name, Value value) {
    if (!is_str(name)) return raise_type_error(t, "attribute name must be string, not '%T'", name);
    return set_attribute(t, self, name, value);
}

METHOD(ast_node_init, "AST", NULL, REST(values), KEYWORDS(keywords)) {
    OWNED Value fields = class_names(t, self, NAME(_fields));
    if (!fields) return VALUE_ERROR;
    size_t count = tuple_length(fields);
    if (values.count > count) {
        return raise_type_error(t, "%s constructor takes %s%zu positional argument%s",
                                type_short_name(type_of(self)), count ? "at most " : "", count,
                                count == 1 ? "" : "s");
    }
    for (size_t i = 0; i < values.count; i++) {
        if (!set_field(t, self, tuple_peek(fields, i), values.items[i])) return VALUE_ERROR;
    }
    for (size_t i = 0; i < keyword_count(keywords.names); i++) {
        Value name = tuple_peek(keywords.names, i);
        ptrdiff_t index = find_name(t, fields, name);
        if (index < 0) return VALUE_ERROR;
        if ((size_t)index < values.count)
            return raise_type_error(t, "%T got multiple values for argument %R", self, name);
        if ((size_t)index == count && !warn_of_unknown_keyword(t, self, name)) return VALUE_ERROR;
        if (!set_field(t, self, name, keywords.values[i])) return VALUE_ERROR;
    }
    for (size_t i = values.count; i < count; i++) {
        if (!is_str(tuple_peek(fields, i)))
            return none_if(set_field(t, self, tuple_peek(fields, i), VALUE_NONE));
    }
    return none_if(give_defaults(t, self, fields, values.count, keywords.names));
}

// ---- Copying

// The constructor gets None for each field that is there, so that it has nothing to warn of.
METHOD(ast_node_reduce, "__reduce__", NULL) {
    OWNED Value state = generic_get_dict(t, self);
    OWNED Value fields = state ? class_names(t, self, NAME(_fields)) : VALUE_ERROR;
    if (!fields) return VALUE_ERROR;
    size_t present = 0;
    while (present < tuple_length(fields) && dict_peek(t, state, tuple_peek(fields, present))) present++;
    OWNED Value arguments = error_pending(t) ? VALUE_ERROR : tuple_new(t, present);
    if (!arguments) return VALUE_ERROR;
    for (size_t i = 0; i < present; i++) tuple_items(arguments)[i] = VALUE_NONE;
    return TUPLE(t, as_value(type_of(self)), arguments, state);
}

// Moves what `source` has under each of `names` into `arguments`, unless that has it already.
static bool copy_named(Thread *t, Value arguments, Value source, Value names) {
    for (size_t i = 0; i < tuple_length(names); i++) {
        OWNED Value value = retain(dict_peek(t, source, tuple_peek(names, i)));
        if (value ? !succeeded(dict_set_default(t, arguments, tuple_peek(names, i), value))
                  : error_pending(t))
            return false;
    }
    return true;
}

static bool check_nothing_missing(Thread *t, Value self, Value fields, Value arguments) {
    OWNED Value types = VALUE_EMPTY;
    OWNED Value missing = list_new(t);
    if (!missing || find_attribute(t, as_value(type_of(self)), NAME(_field_types), &types) < 0) return false;
    for (size_t i = 0; i < tuple_length(fields); i++) {
        Value name = tuple_peek(fields, i);
        OWNED Value type = VALUE_EMPTY;
        int is_given = dict_contains(t, arguments, name);
        if (is_given < 0 || (types && find_item(t, types, name, &type) < 0)) return false;
        if (!is_given && !(type && is_union(type)) && !list_append_steal(t, missing, object_repr(t, name)))
            return false;
    }
    size_t count = list_length(missing);
    if (count == 0) return true;
    OWNED Value comma = str_from_c(t, ", ");
    if (!comma || !list_sort(t, missing, VALUE_NONE, false)) return false;
    OWNED Value names = str_join_values(t, comma, list_items(missing), count);
    return names && raise_type_error(t, "%T.__replace__ missing %zu keyword argument%s: %S.", self, count,
                                     count == 1 ? "" : "s", names);
}

METHOD(ast_node_replace, "__replace__", "A copy of the node in which some fields have new values.",
       KEYWORDS(changes)) {
    OWNED Value fields = class_names(t, self, NAME(_fields));
    OWNED Value attributes = fields ? class_names(t, self, NAME(_attributes)) : VALUE_ERROR;
    OWNED Value state = attributes ? generic_get_dict(t, self) : VALUE_ERROR;
    OWNED Value arguments = state ? keywords_to_dict(t, changes) : VALUE_ERROR;
    if (!arguments) return VALUE_ERROR;
    for (size_t i = 0; i < keyword_count(changes.names); i++) {
        Value name = tuple_peek(changes.names, i);
        int is_known = contains(t, fields, name);
        if (is_known == 0) is_known = contains(t, attributes, name);
        if (is_known < 0) return VALUE_ERROR;
        if (!is_known)
            return raise_type_error(t, "%T.__replace__ got an unexpected keyword argument %R.", self, name);
    }
    if (!copy_named(t, arguments, state, fields) || !copy_named(t, arguments, state, attributes) ||
        !check_nothing_missing(t, self, fields, arguments)) {
        return VALUE_ERROR;
    }
    return call_with_dict(t, as_value(type_of(self)), NULL, 0, arguments);
}

// ---- Showing

static bool append_node(Thread *t, Buffer *out, Value node, int depth);

static bool append_item(Thread *t, Buffer *out, Value item, int depth) {
    return is_ast_object(item) ? append_node(t, out, item, depth - 1) : buffer_append_repr(t, out, item);
}

// Of a sequence, only the first and last items are shown.
static bool append_field(Thread *t, Buffer *out, Value value, int depth) {
    if (!is_list(value) && !is_tuple(value)) return append_item(t, out, value, depth);
    OWNED Value items = tuple_from_iterable(t, value);
    if (!items) return false;
    size_t count = tuple_length(items);
    if (count == 0) return buffer_append_repr(t, out, value);
    buffer_append_byte(out, is_list(value) ? '[' : '(');
    if (!append_item(t, out, tuple_peek(items, 0), depth)) return false;
    if (count > 1) buffer_append_c(out, count > 2 ? ", ..., " : ", ");
    if (count > 1 && !append_item(t, out, tuple_peek(items, count - 1), depth)) return false;
    buffer_append_byte(out, is_list(value) ? ']' : ')');
    return true;
}

static bool append_fields(Thread *t, Buffer *out, Value node, int depth) {
    OWNED Value fields = class_names(t, node, NAME(_fields));
    for (size_t i = 0; fields && i < tuple_length(fields); i++) {
        Value name = tuple_peek(fields, i);
        OWNED Value value = is_str(name)
                                ? get_attribute(t, node, name)
                                : raise_type_error(t, "attribute name must be string, not '%T'", name);
        if (!value) return false;
        if (i > 0) buffer_append_c(out, ", ");
        buffer_append_span(out, str_span(name));
        buffer_append_byte(out, '=');
        if (!append_field(t, out, value, depth)) return false;
    }
    return fields;
}

static bool append_node(Thread *t, Buffer *out, Value node, int depth) {
    buffer_printf(out, "%s(", type_short_name(type_of(node)));
    int is_cut = depth <= 0 ? 1 : repr_enter(t, node);
    if (is_cut < 0) return false;
    bool is_shown = is_cut || append_fields(t, out, node, depth);
    if (!is_cut) repr_leave(t, node);
    buffer_append_c(out, is_cut ? "...)" : ")");
    return is_shown;
}

static Value ast_node_repr(Thread *t, Value self) {
    BUFFER(out, &t->allocator);
    return append_node(t, &out, self, REPR_DEPTH) ? str_from_buffer(t, &out) : VALUE_ERROR;
}

const Type ast_node_type = {
    STATIC_TYPE(ast_node_type, "_ast._Node"),
    .size = sizeof(Object),
    .flags = TYPE_SUBCLASSABLE,
    .create = &generic_create_method,
    .init = &ast_node_init_method,
    .repr = ast_node_repr,
    .methods = METHODS(&ast_node_reduce_method, &ast_node_replace_method),
};
