// From a tree of structs to `ast` objects.
#include "compiler/objects/classes.h"

static Value convert_node(Thread *t, const AstClasses *classes, const Node *node);

// `item` is a pointer or a number.
static Value convert_item(Thread *t, const AstClasses *classes, Sort sort, intptr_t item) {
    if (sort == SORT_int) return small_int(item);
    if (sort_is_enumeration(sort)) return retain(choices_of(classes, sort)[item]);
    if (!item) return VALUE_NONE;
    switch (sort) {
        case SORT_Identifier: return retain(identifier_intern(t, (Identifier *)item));
        case SORT_Text: return str_from_span(t, *(const Text *)item);
        case SORT_Literal: return constant_value(t, (const Literal *)item);
        default: return convert_node(t, classes, (const Node *)item);
    }
}

static Value convert_field(Thread *t, const AstClasses *classes, FieldCursor field) {
    Sort sort = field.schema->sort;
    if (!field_is_list(field.schema)) {
        bool is_number = field.schema->shape >= SHAPE_ENUM;
        return convert_item(t, classes, sort, is_number ? *(int *)field.place : *(intptr_t *)field.place);
    }
    const NodeList *items = field.place;
    OWNED Value list = list_with_capacity(t, items->count);
    for (size_t i = 0; list && i < items->count; i++) {
        if (!list_append_steal(t, list, convert_item(t, classes, sort, (intptr_t)items->items[i])))
            return VALUE_ERROR;
    }
    return take(&list);
}

static Value convert_node(Thread *t, const AstClasses *classes, const Node *node) {
    if (!check_stack(t, " during ast construction") || !poll_step(t)) return VALUE_ERROR;
    OWNED Value object = as_value(object_new(t, as_type(classes->of_node[node->kind]), 0));
    if (!object) return VALUE_ERROR;
    FOR_EACH_FIELD(field, node) {
        OWNED Value value = convert_field(t, classes, field);
        if (!value ||
            !set_attribute(t, object, tuple_peek(classes->field_names[node->kind], field.index), value)) {
            return VALUE_ERROR;
        }
    }
    if (!sort_has_location(node_schemas[node->kind].sort)) return take(&object);
    const Location *where = &node->location;
    const int32_t numbers[LOCATION_FIELD_COUNT] = {where->line, where->column, where->end_line,
                                                   where->end_column};
    for (size_t i = 0; i < LOCATION_FIELD_COUNT; i++) {
        if (!set_attribute(t, object, tuple_peek(classes->location_names, i), small_int(numbers[i])))
            return VALUE_ERROR;
    }
    return take(&object);
}

Value ast_to_object(Session *session, Mod *tree) {
    Thread *t = session->t;
    const AstClasses *classes = ast_classes(t);
    return classes ? convert_node(t, classes, (const Node *)tree) : VALUE_ERROR;
}
