// `_ast`: a class for each sort of node, for each node, and for each operator.
#include "compiler/objects/classes.h"

#include "types/typing.h"

extern const ModuleDefinition _ast_module;

#define AS_CHOICE_NAME(constant, name, spelling) #name,
static const char *const choice_names[ENUMERATION_COUNT][MAX_CHOICES + 1] = {
    {AST_CONTEXTS(AS_CHOICE_NAME)},  {AST_BOOL_OPS(AS_CHOICE_NAME)},    {AST_OPERATORS(AS_CHOICE_NAME)},
    {AST_UNARY_OPS(AS_CHOICE_NAME)}, {AST_COMPARE_OPS(AS_CHOICE_NAME)},
};

// ---- Docstrings, in the notation of ASDL

static void describe_node(Buffer *out, const NodeSchema *node) {
    static const char *const marks[] = {
        [SHAPE_ONE] = "",  [SHAPE_OPTIONAL] = "?",      [SHAPE_LIST] = "*",     [SHAPE_SPARSE_LIST] = "?*",
        [SHAPE_ENUM] = "", [SHAPE_OPTIONAL_ENUM] = "?", [SHAPE_ENUM_LIST] = "*"};
    buffer_append_c(out, node->name);
    for (const FieldSchema *field = node->fields; field->name; field++) {
        buffer_printf(out, "%s%s%s %s%s", field == node->fields ? "(" : ", ", sort_names[field->sort],
                      marks[field->shape], field->name, field[1].name ? "" : ")");
    }
}

static void describe_sort(Buffer *out, Sort sort) {
    buffer_printf(out, "%s = ", sort_names[sort]);
    size_t heading = out->size;
    if (sort_is_enumeration(sort)) {
        for (const char *const *name = choice_names[sort - SORT_AstContext]; *name; name++) {
            buffer_printf(out, "%s%s", out->size > heading ? " | " : "", *name);
        }
    }
    for (const NodeSchema *node = node_schemas; node < node_schemas + NODE_KIND_COUNT; node++) {
        if (node->sort != sort) continue;
        if (out->size > heading) buffer_printf(out, "\n%*s", (int)heading, "| ");
        describe_node(out, node);
    }
}

// ---- Classes

// `attributes` may be VALUE_EMPTY, to inherit them.
static Value make_class(Thread *t, const char *name, Value base, Value fields, Value attributes, Value doc) {
    char full_name[32] = "ast.";
    strncat(full_name, name, sizeof full_name - sizeof "ast.");
    OWNED Value bases = TUPLE(t, base);
    OWNED Value namespace = bases ? dict_new(t) : VALUE_ERROR;
    if (!doc || !namespace || !dict_set(t, namespace, NAME(_fields), fields) ||
        !dict_set(t, namespace, NAME(__match_args__), fields) ||
        !dict_set(t, namespace, NAME(__doc__), doc) ||
        (attributes && !dict_set(t, namespace, NAME(_attributes), attributes))) {
        return VALUE_ERROR;
    }
    return class_new(t, full_name, bases, namespace);
}

static bool default_end_to_none(Thread *t, Value class, Sort sort) {
    return !sort_has_location(sort) || !sort_may_lack_end(sort) ||
           (set_attribute(t, class, NAME(end_lineno), VALUE_NONE) &&
            set_attribute(t, class, NAME(end_col_offset), VALUE_NONE));
}

static bool make_sort_class(Thread *t, AstClasses *all, Sort sort, Value location_names) {
    BUFFER(text, &t->allocator);
    describe_sort(&text, sort);
    OWNED Value doc = str_from_buffer(t, &text);
    Value attributes = sort_has_location(sort) ? location_names : EMPTY_TUPLE;
    replace_steal(&all->of_sort[sort],
                  make_class(t, sort_names[sort], all->base, EMPTY_TUPLE, attributes, doc));
    return all->of_sort[sort] && default_end_to_none(t, all->of_sort[sort], sort);
}

static bool set_field_types(Thread *t, Value class, Value types) {
    return types && set_attribute(t, class, NAME(_field_types), types) &&
           set_attribute(t, class, NAME(__annotations__), types);
}

static bool make_choices(Thread *t, AstClasses *all, Sort sort) {
    const char *const *names = choice_names[sort - SORT_AstContext];
    for (size_t i = 0; names[i]; i++) {
        OWNED Value doc = str_from_c(t, names[i]);
        OWNED Value class = make_class(t, names[i], all->of_sort[sort], EMPTY_TUPLE, VALUE_EMPTY, doc);
        OWNED Value types = class ? dict_new(t) : VALUE_ERROR;
        Value *choice = &all->choices[sort - SORT_AstContext][i];
        if (!set_field_types(t, class, types)) return false;
        replace_steal(choice, as_value(object_new(t, as_type(class), 0)));
        if (!*choice) return false;
    }
    return true;
}

static Value make_field_names(Thread *t, const NodeSchema *node) {
    Value names[MAX_NODE_FIELDS];
    size_t count = 0;
    for (; node->fields[count].name; count++) names[count] = str_intern_c(t, node->fields[count].name);
    return tuple_from_values_steal(t, names, count);
}

static bool make_node_class(Thread *t, AstClasses *all, NodeKind kind, Value location_names) {
    const NodeSchema *node = &node_schemas[kind];
    replace_steal(&all->field_names[kind], make_field_names(t, node));
    if (!all->field_names[kind]) return false;
    BUFFER(text, &t->allocator);
    describe_node(&text, node);
    OWNED Value doc = str_from_buffer(t, &text);
    bool is_product = sort_is_product(node->sort);
    Value attributes = !is_product                     ? VALUE_EMPTY
                       : sort_has_location(node->sort) ? location_names
                                                       : EMPTY_TUPLE;
    Value class = make_class(t, node->name, is_product ? all->base : all->of_sort[node->sort],
                             all->field_names[kind], attributes, doc);
    replace_steal(&all->of_node[kind], class);
    if (!class || !is_product) return class;
    replace(&all->of_sort[node->sort], class);
    return default_end_to_none(t, class, node->sort);
}

static Value field_type(Thread *t, const AstClasses *all, const FieldSchema *field) {
    Value item = all->of_sort[field->sort];
    if (field_is_list(field)) return generic_alias_new(t, as_value(&list_type), item);
    return field_is_optional(field) ? union_or(t, item, VALUE_NONE) : retain(item);
}

static bool annotate_node_class(Thread *t, const AstClasses *all, NodeKind kind) {
    OWNED Value types = dict_new(t);
    const FieldSchema *fields = node_schemas[kind].fields;
    for (size_t i = 0; types && fields[i].name; i++) {
        Value name = tuple_peek(all->field_names[kind], i);
        if (!dict_set_steal(t, types, name, field_type(t, all, &fields[i]))) return false;
        if (field_is_optional(&fields[i]) && !set_attribute(t, all->of_node[kind], name, VALUE_NONE))
            return false;
    }
    return set_field_types(t, all->of_node[kind], types);
}

static bool make_classes(Thread *t, AstClasses *all) {
    OWNED Value location_names =
        TUPLE(t, NAME(lineno), NAME(col_offset), NAME(end_lineno), NAME(end_col_offset));
    if (!location_names) return false;
    replace_steal(&all->base,
                  make_class(t, "AST", as_value(&ast_node_type), EMPTY_TUPLE, EMPTY_TUPLE, VALUE_NONE));
    if (!all->base) return false;
    all->of_sort[SORT_Identifier] = all->of_sort[SORT_Text] = as_value(&str_type);
    all->of_sort[SORT_Literal] = as_value(&object_type);
    all->of_sort[SORT_int] = as_value(&int_type);
    for (Sort sort = 0; sort <= SORT_AstCompareOp; sort++) {
        if (!sort_is_product(sort) && !make_sort_class(t, all, sort, location_names)) return false;
        if (sort_is_enumeration(sort) && !make_choices(t, all, sort)) return false;
    }
    for (NodeKind kind = 0; kind < NODE_KIND_COUNT; kind++) {
        if (!make_node_class(t, all, kind, location_names)) return false;
    }
    for (NodeKind kind = 0; kind < NODE_KIND_COUNT; kind++) {
        if (!annotate_node_class(t, all, kind)) return false;
    }
    replace(&all->location_names, location_names);
    return true;
}

const AstClasses *ast_classes(Thread *t) {
    AstClasses *all = module_state(t, &_ast_module);
    if (!all || all->location_names) return all;
    // Another thread may run meanwhile, so they are made aside and the first set to be finished is kept.
    AstClasses made = {0};
    bool is_made = make_classes(t, &made);
    if (is_made && !all->location_names) return memcpy(all, &made, sizeof made);
    for (Value *field = &made.base; field <= &made.location_names; field++) clear(field);
    return is_made ? all : NULL;
}

bool is_ast_object(Value v) { return is_instance(v, &ast_node_type); }

// ---- The module

static bool add_class(Thread *t, Value module, Value class) {
    return module_add_steal(t, module, type_short_name(as_type(class)), retain(class));
}

static bool fill_ast(Thread *t, Value module) {
    static const IntConstant flags[] = {
        {"PyCF_ALLOW_TOP_LEVEL_AWAIT", COMPILE_TOP_LEVEL_AWAIT},
        {"PyCF_ONLY_AST", COMPILE_ONLY_AST},
        {"PyCF_TYPE_COMMENTS", COMPILE_TYPE_COMMENTS},
        {"PyCF_OPTIMIZED_AST", COMPILE_OPTIMIZED_AST | COMPILE_ONLY_AST},
    };
    const AstClasses *all = ast_classes(t);
    if (!all || !module_add_ints(t, module, flags, COUNT_OF(flags)) || !add_class(t, module, all->base))
        return false;
    for (Sort sort = 0; sort <= SORT_AstCompareOp; sort++) {
        if (!add_class(t, module, all->of_sort[sort])) return false;
        for (size_t i = 0; sort_is_enumeration(sort) && i < MAX_CHOICES && choices_of(all, sort)[i]; i++) {
            if (!add_class(t, module, as_value(type_of(choices_of(all, sort)[i])))) return false;
        }
    }
    for (NodeKind kind = 0; kind < NODE_KIND_COUNT; kind++) {
        if (!add_class(t, module, all->of_node[kind])) return false;
    }
    return true;
}

MODULE(_ast, .fill = fill_ast, .state_size = sizeof(AstClasses),
       .state_fields = FIELDS(AstClasses, base, location_names));
