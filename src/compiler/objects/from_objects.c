// From `ast` objects to a tree of structs. Reading an attribute may run any Python code.
#include "compiler/objects/classes.h"

typedef struct Reader {
    Thread *t;
    Syntax *syntax;
    const AstClasses *classes;
    Value kept;
} Reader;

static bool read_node(Reader *r, Sort sort, Value object, Node **result);

static bool read_int(Reader *r, Value object, int *result) {
    return is_int(object) ? index_to_int(r->t, object, result)
                          : raise_value_error(r->t, "invalid integer value: %R", object);
}

static bool read_choice(Reader *r, Sort sort, Value object, int *result) {
    const Value *choices = choices_of(r->classes, sort);
    for (*result = 0; *result < MAX_CHOICES && choices[*result]; ++*result) {
        if (is_instance(object, type_of(choices[*result]))) return true;
    }
    return raise_type_error(r->t, "expected some sort of %s, but got %R", sort_names[sort], object);
}

static Identifier *read_identifier(Reader *r, Value object) {
    if (is_exact_str(object)) return syntax_identifier(r->syntax, str_span(object));
    raise_type_error(r->t, "AST identifier must be of type str");
    return NULL;
}

static Text *read_text(Reader *r, Value object) {
    if (!is_exact_str(object) && !is_exactly(object, &bytes_type)) {
        raise_type_error(r->t, "AST string must be of type str");
        return NULL;
    }
    OWNED Value str = is_str(object) ? retain(object) : str_decode(r->t, bytes_span(object), NULL, "replace");
    Text *text = str ? arena_allocate(&r->syntax->arena, sizeof(Text)) : NULL;
    if (text) *text = syntax_copy(r->syntax, str_span(str));
    return text && text->data ? text : NULL;
}

static Literal classify_constant(Value object) {
    if (object == VALUE_NONE) return (Literal){.kind = LITERAL_NONE};
    if (object == VALUE_ELLIPSIS) return (Literal){.kind = LITERAL_ELLIPSIS};
    if (is_bool(object)) return (Literal){.kind = object == VALUE_TRUE ? LITERAL_TRUE : LITERAL_FALSE};
    if (is_small_int(object) && small_int_value(object) >= 0)
        return (Literal){.kind = LITERAL_INT, .integer = small_int_value(object)};
    if (is_small_float(object)) return (Literal){.kind = LITERAL_FLOAT, .real = float_value(object)};
    if (is_exact_str(object)) return (Literal){.kind = LITERAL_STR, .text = str_span(object)};
    if (is_exactly(object, &bytes_type)) return (Literal){.kind = LITERAL_BYTES, .text = bytes_span(object)};
    return (Literal){.kind = LITERAL_OBJECT, .object = object};
}

static Literal *read_constant(Reader *r, Value object) {
    Literal *literal =
        list_append(r->t, r->kept, object) ? arena_allocate(&r->syntax->arena, sizeof(Literal)) : NULL;
    if (literal) *literal = classify_constant(object);
    return literal;
}

// `place` is a whole word, so a choice can also be an item of a list.
static bool read_item(Reader *r, Sort sort, Value object, void **place) {
    if (sort == SORT_int) return read_int(r, object, (int *)place);
    if (sort_is_enumeration(sort)) return read_choice(r, sort, object, (int *)place);
    if (sort == SORT_Literal) return (*place = read_constant(r, object));
    if (sort == SORT_Text) return (*place = read_text(r, object));
    if (object == VALUE_NONE && !sort_is_product(sort)) return true;
    if (sort == SORT_Identifier) return (*place = read_identifier(r, object));
    return read_node(r, sort, object, (Node **)place);
}

static bool read_list(Reader *r, const char *owner, FieldCursor field, Value list) {
    const char *name = field.schema->name;
    if (!is_list(list))
        return raise_type_error(r->t, "%s field \"%s\" must be a list, not a %T", owner, name, list);
    NodeList *items = field.place;
    size_t count = list_length(list);
    *items = (NodeList){arena_allocate(&r->syntax->arena, count * sizeof(Node *)), count};
    for (size_t i = 0; items->items && i < count; i++) {
        OWNED Value item = retain(list_peek(list, i));
        if (!read_item(r, field.schema->sort, item, (void **)&items->items[i])) return false;
        if (list_length(list) != count) {
            return raise_runtime_error(r->t, "%s field \"%s\" changed size during iteration", owner, name);
        }
    }
    return items->items;
}

static bool read_field(Reader *r, NodeKind kind, FieldCursor field, Value object) {
    const char *owner = node_schemas[kind].name;
    OWNED Value value = VALUE_EMPTY;
    int found = find_attribute(r->t, object, tuple_peek(r->classes->field_names[kind], field.index), &value);
    if (found < 0) return false;
    if (field_is_list(field.schema)) return !found || read_list(r, owner, field, value);
    if (field_is_optional(field.schema) && (!found || value == VALUE_NONE)) return true;
    if (!found)
        return raise_type_error(r->t, "required field \"%s\" missing from %s", field.schema->name, owner);
    return read_item(r, field.schema->sort, value, field.place);
}

static bool read_location(Reader *r, Sort sort, Value object, Location *where) {
    int numbers[LOCATION_FIELD_COUNT];
    for (size_t i = 0; i < LOCATION_FIELD_COUNT; i++) {
        Value name = tuple_peek(r->classes->location_names, i);
        OWNED Value value = VALUE_EMPTY;
        int found = find_attribute(r->t, object, name, &value);
        if (found < 0) return false;
        if (i >= 2 && sort_may_lack_end(sort) && (!found || value == VALUE_NONE)) {
            numbers[i] = numbers[i - 2];
        } else if (!found) {
            return raise_type_error(r->t, "required field \"%S\" missing from %s", name, sort_names[sort]);
        } else if (!read_int(r, value, &numbers[i])) {
            return false;
        }
    }
    *where = (Location){numbers[0], numbers[1], numbers[2], numbers[3]};
    return true;
}

// NODE_KIND_COUNT if it is none of this sort.
static NodeKind find_kind(const Reader *r, Sort sort, Value object) {
    for (NodeKind kind = 0; kind < NODE_KIND_COUNT; kind++) {
        if (as_value(type_of(object)) == r->classes->of_node[kind] && node_schemas[kind].sort == sort)
            return kind;
    }
    for (NodeKind kind = 0; kind < NODE_KIND_COUNT; kind++) {
        if (node_schemas[kind].sort != sort) continue;
        if (sort_is_product(sort) || is_instance(object, as_type(r->classes->of_node[kind]))) return kind;
    }
    return NODE_KIND_COUNT;
}

static bool read_node(Reader *r, Sort sort, Value object, Node **result) {
    if (!check_stack(r->t, " while traversing a syntax tree") || !poll_step(r->t)) return false;
    Location where = {0};
    bool has_location = sort_has_location(sort);
    if (has_location && !sort_is_product(sort) && !read_location(r, sort, object, &where)) return false;
    NodeKind kind = find_kind(r, sort, object);
    if (kind == NODE_KIND_COUNT)
        return raise_type_error(r->t, "expected some sort of %s, but got %R", sort_names[sort], object);
    Node *node = *result = ast_new(r->syntax, kind, where);
    if (!node) return false;
    FOR_EACH_FIELD(field, node) {
        if (!read_field(r, kind, field, object)) return false;
    }
    FOR_EACH_FIELD(field, node) {
        if (field.schema->shape != SHAPE_ONE || *(void **)field.place) continue;
        return raise_value_error(r->t, "field '%s' is required for %s", field.schema->name,
                                 node_schemas[kind].name);
    }
    return !has_location || !sort_is_product(sort) || read_location(r, sort, object, &node->location);
}

Mod *ast_from_object(Session *session, Value object, Value keep) {
    static const NodeKind roots[] = {[COMPILE_EXEC] = MOD_MODULE,
                                     [COMPILE_EVAL] = MOD_EXPRESSION,
                                     [COMPILE_SINGLE] = MOD_INTERACTIVE,
                                     [COMPILE_FUNCTION_TYPE] = MOD_FUNCTION_TYPE};
    Thread *t = session->t;
    CompileMode mode = session->options->mode;
    Reader reader = {t, &session->syntax, ast_classes(t), keep};
    if (!reader.classes) return NULL;
    if (!is_instance(object, as_type(reader.classes->of_node[roots[mode]]))) {
        raise_type_error(t, "expected %s node, got %T", node_schemas[roots[mode]].name, object);
        return NULL;
    }
    Node *tree = NULL;
    return read_node(&reader, SORT_Mod, object, &tree) && ast_validate(t, (Mod *)tree) ? (Mod *)tree : NULL;
}
