// Tuples with named fields: the records of native modules, and the descriptors of `namedtuple`.
//
// A record is a tuple of its visible fields, followed by one more word: a tuple of the others. Each record
// class derives from `record_type`, and keeps its RecordSpec, which must be static, in its dict.
#include "types/builtin_types.h"
#include "types/iterators.h"
#include "types/tuple_slots.h"

static const Type record_type;

typedef struct RecordLayout {
    Object header;
    const RecordSpec *spec;
    size_t field_count, unnamed_count;
} RecordLayout;

static const Type record_layout_type = {
    STATIC_TYPE(record_layout_type, "record_layout"),
    .size = sizeof(RecordLayout),
};

// A copy, since Python code can take the original out of the class.
static bool layout_of(Thread *t, const Type *type, RecordLayout *layout) {
    Value found = type_lookup(t, type, NAME(__record_layout__));
    if (!found || !is_exactly(found, &record_layout_type)) {
        raise_type_error(t, "cannot create '%N' instances", type);
        return false;
    }
    *layout = *(RecordLayout *)found;
    return true;
}

static Value *hidden_fields(Value record) { return &tuple_items(record)[tuple_length(record)]; }

static Value record_field_peek(Value record, size_t index) {
    if (index < tuple_length(record)) return tuple_peek(record, index);
    Value hidden = *hidden_fields(record);
    index -= tuple_length(record);
    return hidden && index < tuple_length(hidden) ? tuple_peek(hidden, index) : VALUE_NONE;
}

// ---- Field descriptors

static Value tuple_getter_get(Thread *t, Value self, Value instance, Value owner) {
    size_t index = ((TupleGetter *)self)->index;
    if (!instance || instance == VALUE_NONE) return retain(self);
    if (!is_tuple(instance)) {
        return raise_type_error(
            t, "descriptor for index '%zd' for tuple subclasses doesn't apply to '%T' object", index,
            instance);
    }
    if (index >= tuple_length(instance)) return raise_index_error(t, "tuple index out of range");
    return retain(tuple_peek(instance, index));
}

static bool tuple_getter_set(Thread *t, Value self, Value instance, Value value) {
    return raise_attribute_error(t, value ? "can't set attribute" : "can't delete attribute");
}

static Value getter_new(Thread *t, const Type *type, size_t index, Value doc) {
    TupleGetter *getter = object_new(t, type, 0);
    if (!getter) return VALUE_ERROR;
    getter->index = index;
    getter->doc = retain(doc);
    return as_value(getter);
}

METHOD(tuple_getter_create, "_tuplegetter", "", POS(Size, index), POS(Value, doc)) {
    return getter_new(t, as_type(self), (size_t)index, doc);
}

static Value tuple_getter_repr(Thread *t, Value self) {
    const TupleGetter *getter = (TupleGetter *)self;
    OWNED Value doc = retain_or_none(getter->doc);
    return str_printf(t, "_tuplegetter(%zd, %R)", getter->index, doc);
}

METHOD(tuple_getter_reduce, "__reduce__", REDUCE_DOC) {
    const TupleGetter *getter = (TupleGetter *)self;
    Value index = int_from_int64(t, (int64_t)getter->index);
    return reduction_steal(t, self, TUPLE_STEAL(t, index, retain_or_none(getter->doc)));
}

const Type tuple_getter_type = {
    STATIC_TYPE(tuple_getter_type, "collections._tuplegetter"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(TupleGetter),
    .fields = FIELDS(TupleGetter, doc, doc),
    .create = &tuple_getter_create_method,
    .descriptor_get = tuple_getter_get,
    .descriptor_set = tuple_getter_set,
    .repr = tuple_getter_repr,
    .methods = METHODS(&tuple_getter_reduce_method),
    .attributes = ATTRIBUTES(WRITABLE_MEMBER("__doc__", TupleGetter, doc)),
};

static Value record_field_get(Thread *t, Value self, Value instance, Value owner) {
    if (!instance) return retain(self);
    if (!is_instance(instance, &record_type)) {
        return raise_type_error(t, "descriptor '%S' doesn't apply to a '%T' object",
                                ((TupleGetter *)self)->doc, instance);
    }
    return retain(record_field_peek(instance, ((TupleGetter *)self)->index));
}

static bool record_field_set(Thread *t, Value self, Value instance, Value value) {
    return raise_attribute_error(t, "readonly attribute");
}

static const Type record_field_type = {
    STATIC_TYPE(record_field_type, "record_field"),
    .size = sizeof(TupleGetter),
    .fields = FIELDS(TupleGetter, doc, doc),
    .descriptor_get = record_field_get,
    .descriptor_set = record_field_set,
    .attributes = ATTRIBUTES(MEMBER("__name__", TupleGetter, doc)),
};

// ---- Instances

static Value record_from_fields(Thread *t, const Type *type, const RecordLayout *layout,
                                const Value *fields) {
    size_t visible = layout->spec->visible;
    OWNED Value hidden = tuple_from_values(t, fields + visible, layout->field_count - visible);
    Value record = hidden ? tuple_of_type(t, type, fields, visible) : VALUE_ERROR;
    if (record) *hidden_fields(record) = take(&hidden);
    return record;
}

Value record_new_steal(Thread *t, Value record_class, const Value *fields, size_t count) {
    OWNED Value all = tuple_from_values_steal(t, fields, count);
    RecordLayout layout;
    if (!all || !layout_of(t, as_type(record_class), &layout)) return VALUE_ERROR;
    if (count != layout.field_count) return raise_type_error(t, "%s has the wrong layout", layout.spec->name);
    return record_from_fields(t, as_type(record_class), &layout, tuple_items(all));
}

static bool check_field_count(Thread *t, const RecordLayout *layout, size_t given) {
    size_t least = layout->spec->visible, most = layout->field_count;
    if (given >= least && given <= most) return true;
    const char *bound = least == most ? "a" : given < least ? "an at least" : "an at most";
    return raise_type_error(t, "%s() takes %s %zu-sequence (%zu-sequence given)", layout->spec->name, bound,
                            given < least ? least : most, given);
}

// Moves to the list `fields`, from index `start` on, the values that the dict `named` has for them.
static bool take_named_fields(Thread *t, const RecordLayout *layout, Value fields, size_t start,
                              Value named) {
    for (size_t i = start; i < layout->field_count; i++) {
        OWNED Value name = str_from_c(t, layout->spec->fields[i]);
        Value value;
        int found = name ? dict_remove(t, named, name, &value) : -1;
        if (found < 0) return false;
        if (found) replace_steal(&list_items(fields)[i], value);
    }
    return true;
}

METHOD(record_create, "structseq", "", ARG(Value, sequence), ARG_OR(Value, dict, VALUE_EMPTY)) {
    RecordLayout layout;
    if (!layout_of(t, as_type(self), &layout)) return VALUE_ERROR;
    const char *name = layout.spec->name;
    if (layout.spec->is_sealed) return raise_type_error(t, "cannot create '%s' instances", name);
    if (!is_iterable(sequence)) return raise_type_error(t, "constructor requires a sequence");
    OWNED Value fields = list_of_items(t, sequence);
    if (!fields) return VALUE_ERROR;
    if (dict && !is_dict(dict)) return raise_type_error(t, "%s() takes a dict as second arg, if any", name);
    size_t given = list_length(fields);
    if (!check_field_count(t, &layout, given)) return VALUE_ERROR;
    while (list_length(fields) < layout.field_count) {
        if (!list_append(t, fields, VALUE_NONE)) return VALUE_ERROR;
    }
    if (dict) {
        OWNED Value named = dict_copy(t, dict);
        if (!named || !take_named_fields(t, &layout, fields, given, named)) return VALUE_ERROR;
        if (dict_length(named)) {
            return raise_type_error(t, "%s() got duplicate or unexpected field name(s)", name);
        }
    }
    return record_from_fields(t, as_type(self), &layout, list_items(fields));
}

static Value record_repr(Thread *t, Value self) {
    RecordLayout layout;
    if (!layout_of(t, type_of(self), &layout)) return VALUE_ERROR;
    BUFFER(out, &t->allocator);
    buffer_printf(&out, "%s(", layout.spec->name);
    // A field without a name is shown under the next name there is.
    const char *const *name = layout.spec->fields;
    for (size_t i = 0; i < tuple_length(self); i++) {
        while (*name && !**name) name++;
        if (i > 0) buffer_append_c(&out, ", ");
        if (*name) buffer_printf(&out, "%s=", *name++);
        if (!buffer_append_repr(t, &out, tuple_peek(self, i))) return VALUE_ERROR;
    }
    buffer_append_byte(&out, ')');
    return str_from_buffer(t, &out);
}

METHOD(record_reduce, "__reduce__", REDUCE_DOC) {
    RecordLayout layout;
    if (!layout_of(t, type_of(self), &layout)) return VALUE_ERROR;
    OWNED Value hidden = dict_new(t);
    if (!hidden) return VALUE_ERROR;
    for (size_t i = layout.spec->visible; i < layout.field_count; i++) {
        Value value = retain(record_field_peek(self, i));
        if (!dict_set_c_steal(t, hidden, layout.spec->fields[i], value)) return VALUE_ERROR;
    }
    Value visible = tuple_from_values(t, tuple_items(self), tuple_length(self));
    return reduction_steal(t, self, TUPLE_STEAL(t, visible, take(&hidden)));
}

METHOD(record_replace, "__replace__", "Return a copy with the named fields changed.", REST(args),
       KEYWORDS(changes)) {
    if (args.count) return raise_type_error(t, "__replace__() takes no positional arguments");
    RecordLayout layout;
    if (!layout_of(t, type_of(self), &layout)) return VALUE_ERROR;
    if (layout.unnamed_count) {
        return raise_type_error(t, "__replace__() is not supported for %s because it has unnamed field(s)",
                                layout.spec->name);
    }
    OWNED Value fields = list_with_capacity(t, layout.field_count);
    OWNED Value named = fields ? keywords_to_dict(t, changes) : VALUE_ERROR;
    if (!named) return VALUE_ERROR;
    for (size_t i = 0; i < layout.field_count; i++) list_append(t, fields, record_field_peek(self, i));
    if (!take_named_fields(t, &layout, fields, 0, named)) return VALUE_ERROR;
    if (dict_length(named) == 0) return record_from_fields(t, type_of(self), &layout, list_items(fields));
    OWNED Value unknown = mapping_keys(t, named);
    return unknown ? raise_type_error(t, "Got unexpected field name(s): %R", unknown) : VALUE_ERROR;
}

static void record_traverse(Value self, Visitor *visitor) { visit(visitor, *hidden_fields(self)); }
static void record_clear(Value self) { clear(hidden_fields(self)); }

static const Type record_type = {
    STATIC_TYPE(record_type, "structseq"),
    TUPLE_SLOTS,
    .base = &tuple_type,
    .size = sizeof(Tuple) + sizeof(Value),
    .traverse = record_traverse,
    .clear = record_clear,
    .create = &record_create_method,
    .repr = record_repr,
    .methods = METHODS(&record_reduce_method, &record_replace_method),
    .doc = "The base of tuples with named fields.",
};

// ---- Classes

static bool add_fields(Thread *t, Value namespace, RecordLayout *layout) {
    OWNED Value matched = list_new(t);
    if (!matched) return false;
    for (const char *const *field = layout->spec->fields; *field; field++) {
        size_t index = layout->field_count++;
        if (!**field) {
            layout->unnamed_count++;
            continue;
        }
        OWNED Value name = str_intern_c(t, *field);
        if (!name || !dict_set_steal(t, namespace, name, getter_new(t, &record_field_type, index, name)) ||
            (index < layout->spec->visible && !list_append(t, matched, name))) {
            return false;
        }
    }
    return dict_set_steal(t, namespace, NAME(__match_args__), tuple_from_iterable(t, matched)) &&
           dict_set(t, namespace, NAME(n_fields), small_int((int64_t)layout->field_count)) &&
           dict_set(t, namespace, NAME(n_sequence_fields), small_int((int64_t)layout->spec->visible)) &&
           dict_set(t, namespace, NAME(n_unnamed_fields), small_int((int64_t)layout->unnamed_count));
}

Value record_class_new(Thread *t, const RecordSpec *spec) {
    OWNED Value layout = as_value(object_new(t, &record_layout_type, 0));
    OWNED Value namespace = layout ? dict_new(t) : VALUE_ERROR;
    OWNED Value bases = namespace ? TUPLE(t, as_value(&record_type)) : VALUE_ERROR;
    if (!bases) return VALUE_ERROR;
    ((RecordLayout *)layout)->spec = spec;
    if (!add_fields(t, namespace, (RecordLayout *)layout) ||
        !dict_set(t, namespace, NAME(__record_layout__), layout) ||
        !dict_set(t, namespace, NAME(__slots__), EMPTY_TUPLE) ||
        (spec->doc && !dict_set_steal(t, namespace, NAME(__doc__), str_from_c(t, spec->doc)))) {
        return VALUE_ERROR;
    }
    OWNED Value record_class = class_new(t, spec->name, bases, namespace);
    if (!record_class) return VALUE_ERROR;
    ((Type *)record_class)->flags &= ~(uint32_t)TYPE_SUBCLASSABLE;
    return set_attribute(t, record_class, NAME(__slots__), VALUE_EMPTY) ? take(&record_class) : VALUE_ERROR;
}
