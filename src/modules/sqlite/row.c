// `sqlite3.Row`: a row's values, which can also be reached by the names of their columns.
#if __has_include(<sqlite3.h>)
#include <strings.h>

#include "modules/sqlite/sqlite.h"

typedef struct Row {
    Object header;
    Value values, description;
} Row;

static Row *as_row(Value v) { return (Row *)v; }

Value row_new(Thread *t, const Type *type, Value cursor, Value values) {
    Row *row = object_new(t, type, 0);
    if (!row) return VALUE_ERROR;
    row->values = retain(values);
    row->description =
        cursor_description_peek(cursor) ? retain(cursor_description_peek(cursor)) : EMPTY_TUPLE;
    return as_value(row);
}

METHOD(row_create, "Row", "", POS(Value, cursor), POS(Value, data)) {
    if (!is_instance(cursor, &cursor_type))
        return raise_type_error(t, "Row() argument 1 must be sqlite3.Cursor, not %T", cursor);
    return is_tuple(data) ? row_new(t, as_type(self), cursor, data)
                          : raise_type_error(t, "Row() argument 2 must be tuple, not %T", data);
}

static Value column_name_peek(Value self, size_t index) {
    return tuple_peek(tuple_peek(as_row(self)->description, index), 0);
}

static Value row_get(Thread *t, Value self, Value key) {
    if (has_index(key) || is_slice(key)) return tuple_type.mapping.get(t, as_row(self)->values, key);
    if (!is_str(key)) return raise_index_error(t, "Index must be int or string");
    for (size_t i = 0; i < tuple_length(as_row(self)->description); i++) {
        Value name = column_name_peek(self, i);
        if (str_size(name) != str_size(key)) continue;
        if (str_is_ascii(name) ? strcasecmp(str_text(name), str_text(key)) == 0 : str_equals(name, key))
            return row_get(t, self, small_int((int64_t)i));
    }
    return raise_index_error(t, "No item with that key");
}

METHOD(row_keys, "keys", "Return the names of the columns.") {
    OWNED Value names = list_new(t);
    for (size_t i = 0; names && i < tuple_length(as_row(self)->description); i++) {
        if (!list_append(t, names, column_name_peek(self, i))) return VALUE_ERROR;
    }
    return take(&names);
}

static ptrdiff_t row_length(Thread *t, Value self) { return (ptrdiff_t)tuple_length(as_row(self)->values); }
static Value row_iter(Thread *t, Value self) { return get_iterator(t, as_row(self)->values); }

static Hash row_hash(Thread *t, Value self) {
    OWNED Value both = TUPLE(t, as_row(self)->description, as_row(self)->values);
    return both ? object_hash(t, both) : -1;
}

static Value row_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_instance(other, &row_type) || (op != COMPARE_EQ && op != COMPARE_NE))
        return VALUE_NOT_IMPLEMENTED;
    int same_columns = equals(t, as_row(self)->description, as_row(other)->description);
    return same_columns > 0 ? compare(t, as_row(self)->values, as_row(other)->values, op)
           : same_columns   ? VALUE_ERROR
                            : bool_from(op == COMPARE_NE);
}

const Type row_type = {
    STATIC_TYPE(row_type, "sqlite3.Row"),
    .size = sizeof(Row),
    .flags = TYPE_CONTAINER | TYPE_SUBCLASSABLE,
    .fields = FIELDS(Row, values, description),
    .create = &row_create_method,
    .hash = row_hash,
    .compare = row_compare,
    .iter = row_iter,
    .sequence = {.length = row_length},
    .mapping = {.get = row_get},
    .methods = METHODS(&row_keys_method),
    .doc = "A row, whose values can be reached by position or by name.",
};
#endif
