// The `cell` type: a variable that a function shares with those nested in it.
#include "types/builtin_types.h"
#include "types/function.h"

Value cell_new(Thread *t, Value value) {
    Cell *cell = object_new_raw(t, &cell_type, POOL_CONTAINERS, sizeof(Cell));
    if (!cell) return VALUE_ERROR;
    cell->value = retain(value);
    object_track(cell);
    return as_value(cell);
}

static void cell_dealloc(Value self) {
    release(as_cell(self)->value);
    object_free(self);
}

METHOD(cell_create, "cell", "Make a cell, empty unless contents is given.",
       POS_OR(Value, contents, VALUE_EMPTY)) {
    return cell_new(t, contents);
}

static Value cell_get_contents(Thread *t, Value self) {
    return as_cell(self)->value ? retain(as_cell(self)->value) : raise_value_error(t, "Cell is empty");
}

static bool cell_set_contents(Thread *t, Value self, Value value) {
    replace(&as_cell(self)->value, value);
    return true;
}

// An empty cell comes before any other.
static Value cell_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_exactly(other, &cell_type)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value left = retain(as_cell(self)->value);
    OWNED Value right = retain(as_cell(other)->value);
    return left && right ? compare(t, left, right, op) : bool_from(order_satisfies(!right - !left, op));
}

static Value cell_repr(Thread *t, Value self) {
    Value value = as_cell(self)->value;
    if (!value) return str_printf(t, "<cell at %p: empty>", (void *)self);
    return str_printf(t, "<cell at %p: %T object at %p>", (void *)self, value, (void *)value);
}

const Type cell_type = {
    STATIC_TYPE(cell_type, "cell"),
    .doc = "A variable that closures share.",
    .size = sizeof(Cell),
    .flags = TYPE_CONTAINER,
    .fields = FIELDS(Cell, value, value),
    .dealloc = cell_dealloc,
    .create = &cell_create_method,
    .compare = cell_compare,
    .hash = hash_refuse,
    .repr = cell_repr,
    .attributes = ATTRIBUTES(GETTER_SETTER("cell_contents", cell_get_contents, cell_set_contents)),
};
