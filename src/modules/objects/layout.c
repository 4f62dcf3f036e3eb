// One object: what lies at each offset, and what it refers to.
#include "model/lookup.h"
#include "modules/objects/objects.h"
#include "types/dict/table.h"
#include "types/function.h"
#include "types/native_descriptors.h"
#include "types/type/class.h"
#include "vm/gate.h"

enum { MOST_ITEMS_SHOWN = 8 };

static bool is_static(Value v) { return is_pointer(v) && as_object(v)->refcount < 0; }
static Value attribute_word(Value object) {
    return type_of(object)->dict_offset ? *object_field(object, type_of(object)->dict_offset) : VALUE_EMPTY;
}

size_t object_bytes(Value object) {
    if (!is_pointer(object)) return 0;
    const Type *type = type_of(object);
    size_t extra = type->extra_size ? type->extra_size(object) : 0;
    if (is_static(object)) return is_type(object) ? sizeof(Type) : type->size + extra;
    size_t size = heap_usable_size(as_object(object)) + (has_inline_items(type) ? 0 : extra);
    Value overflow = object_shape(as_object(object)) ? attribute_word(object) : VALUE_EMPTY;
    return overflow ? size + heap_usable_size((const void *)overflow) : size;
}

// ---- Fields that have a name in Python

typedef bool (*FieldSink)(Thread *t, void *context, Value name, ptrdiff_t offset, Value value);

static bool each_function_field(Thread *t, Value object, FieldSink sink, void *context) {
    const Function *function = as_function(object);
    const struct {
        Value name;
        const Value *place;
    } fields[] = {
        {NAME(__code__), &function->code},         {NAME(__globals__), &function->globals},
        {NAME(__builtins__), &function->builtins}, {NAME(__closure__), &function->closure},
        {NAME(__defaults__), &function->defaults}, {NAME(__kwdefaults__), &function->keyword_defaults}};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        ptrdiff_t offset = (const char *)fields[i].place - (const char *)function;
        if (*fields[i].place && !sink(t, context, fields[i].name, offset, *fields[i].place)) return false;
    }
    return true;
}

// Members of native types, and `__slots__`.
static bool each_member(Thread *t, Value object, FieldSink sink, void *context) {
    for (const Type *type = type_of(object); type; type = type->base) {
        const TypeState *state = type_state(t, type);
        if (!state) return false;
        for (DictCursor at = {0}; state->dict && dict_next(state->dict, &at);) {
            const AttributeDescriptor *member = (const AttributeDescriptor *)at.value;
            if (!is_exactly(at.value, &member_descriptor_type) || member->owner != type) continue;
            const Value *place = object_field(object, member->attribute.offset);
            if (*place && !sink(t, context, member->name, (const char *)place - (const char *)object, *place))
                return false;
        }
    }
    return true;
}

// Those in the overflow array have the offset -1.
static bool each_shaped_attribute(Thread *t, Value object, FieldSink sink, void *context) {
    OWNED Value attributes = attributes_copy(t, object);
    for (DictCursor at = {0}; attributes && dict_next(attributes, &at);) {
        AttributePlan plan = shape_locate(object, at.key);
        if (!sink(t, context, at.key, plan.kind == PLAN_INLINE ? plan.offset : -1, at.value)) return false;
    }
    return attributes != VALUE_ERROR;
}

// A name may come twice.
static bool each_named_field(Thread *t, Value object, FieldSink sink, void *context) {
    if (!is_pointer(object)) return true;
    if (is_function(object) && !each_function_field(t, object, sink, context)) return false;
    if (is_exactly(object, &cell_type) && as_cell(object)->value) {
        return sink(t, context, NAME(cell_contents), offsetof(Cell, value), as_cell(object)->value);
    }
    if (!each_member(t, object, sink, context)) return false;
    if (object_shape(as_object(object))) return each_shaped_attribute(t, object, sink, context);
    Value dict = attribute_word(object);
    if (!dict) return true;
    const char *place = (const char *)object_field(object, type_of(object)->dict_offset);
    return sink(t, context, NAME(__dict__), place - (const char *)object, dict);
}

// ---- Layout

// A field is (offset, name, is a reference, value).
static bool add_field_steal(Thread *t, Value fields, ptrdiff_t offset, Value name, bool is_reference,
                            Value value) {
    return list_append_steal(t, fields,
                             TUPLE_STEAL(t, small_int(offset), name, bool_from(is_reference), value));
}

static bool add_number(Thread *t, Value fields, size_t offset, const char *name, int64_t n) {
    return add_field_steal(t, fields, (ptrdiff_t)offset, str_from_c(t, name), false, int_from_int64(t, n));
}

static bool add_named_field(Thread *t, void *fields, Value name, ptrdiff_t offset, Value value) {
    return add_field_steal(t, as_value(fields), offset, retain(name), true, retain(value));
}

static bool add_limbs(Thread *t, Value fields, const Int *number) {
    size_t count = (size_t)(number->signed_length < 0 ? -number->signed_length : number->signed_length);
    if (!add_number(t, fields, offsetof(Int, signed_length), "signed_length", number->signed_length))
        return false;
    for (size_t i = 0; i < MIN(count, (size_t)MOST_ITEMS_SHOWN); i++) {
        ptrdiff_t offset = (const char *)&number->limbs[i] - (const char *)number;
        if (!add_field_steal(t, fields, offset, str_printf(t, "limbs[%zu]", i), false,
                             int_from_uint64(t, number->limbs[i]))) {
            return false;
        }
    }
    return true;
}

static bool add_tuple_items(Thread *t, Value fields, Value tuple) {
    if (!add_number(t, fields, offsetof(Tuple, length), "length", (int64_t)tuple_length(tuple))) return false;
    for (size_t i = 0; i < MIN(tuple_length(tuple), (size_t)MOST_ITEMS_SHOWN); i++) {
        ptrdiff_t offset = (ptrdiff_t)(offsetof(Tuple, items) + i * sizeof(Value));
        if (!add_field_steal(t, fields, offset, str_printf(t, "items[%zu]", i), true,
                             retain_or_none(tuple_peek(tuple, i)))) {
            return false;
        }
    }
    return true;
}

static bool add_text(Thread *t, Value fields, size_t offset, const char *name, Span text) {
    Value start = bytes_from_span(t, (Span){text.data, MIN(text.size, (size_t)64)});
    return add_field_steal(t, fields, (ptrdiff_t)offset, str_from_c(t, name), false, start);
}

static bool add_native_fields(Thread *t, Value fields, Value object) {
    if (is_int(object)) return add_limbs(t, fields, (const Int *)object);
    if (is_tuple(object)) return add_tuple_items(t, fields, object);
    if (is_float(object)) {
        return add_field_steal(t, fields, sizeof(Object), NAME(value), false,
                               float_new(t, float_value(object)));
    }
    if (is_str(object)) {
        return add_number(t, fields, offsetof(Str, size), "size", (int64_t)str_size(object)) &&
               add_text(t, fields, offsetof(Str, text), "text", str_span(object));
    }
    if (is_bytes(object)) {
        Span data = bytes_span(object);
        return add_number(t, fields, offsetof(Bytes, size), "size", (int64_t)data.size) &&
               add_text(t, fields, (size_t)(data.data - (const char *)object), "data", data);
    }
    if (is_list(object)) {
        return add_number(t, fields, offsetof(List, length), "length", (int64_t)list_length(object)) &&
               add_field_steal(t, fields, offsetof(List, items), NAME(items), false, VALUE_NONE) &&
               add_number(t, fields, offsetof(List, capacity), "capacity",
                          (int64_t)as_list(object)->capacity);
    }
    return !is_dict(object) ||
           (add_field_steal(t, fields, offsetof(Dict, table), NAME(table), false, VALUE_NONE) &&
            add_number(t, fields, offsetof(Dict, length), "length", (int64_t)dict_length(object)));
}

// (index slots, entries used, room for entries, whether hashes are stored), or None.
static Value describe_table(Thread *t, Value object) {
    const DictTable *table = is_dict(object) ? as_dict(object)->table : NULL;
    if (!table) return VALUE_NONE;
    return TUPLE(t, small_int((int64_t)table->mask + 1), small_int(table->used), small_int(table->limit),
                 bool_from(table->has_hashes));
}

static Value describe_shape(Thread *t, Value object) {
    if (!is_pointer(object) || !object_shape(as_object(object))) return VALUE_NONE;
    OWNED Value attributes = attributes_copy(t, object);
    return attributes ? tuple_from_iterable(t, attributes) : VALUE_ERROR;
}

FUNCTION(objects_layout, "layout", "Return a dict of facts about how an object is stored.",
         POS(Value, object)) {
    OWNED Value fields = list_new(t);
    OWNED Value facts = fields ? dict_new(t) : VALUE_ERROR;
    bool is_immediate = !is_pointer(object);
    bool is_described =
        facts && (is_immediate || add_native_fields(t, fields, object)) &&
        each_named_field(t, object, add_named_field, as_object(fields)) &&
        dict_set(t, facts, NAME(fields), fields) &&
        dict_set_steal(t, facts, NAME(word),
                       gate_allows(t, OURO_GRANT_EVERYTHING) ? int_from_uint64(t, object) : VALUE_NONE) &&
        dict_set(t, facts, NAME(size), small_int((int64_t)object_bytes(object))) &&
        dict_set(t, facts, NAME(immediate), bool_from(is_immediate)) &&
        dict_set(t, facts, NAME(immortal), bool_from(is_static(object))) &&
        dict_set(t, facts, NAME(interned), bool_from(is_str(object) && str_is_interned(object))) &&
        dict_set(t, facts, NAME(tracked),
                 bool_from(!is_immediate && (as_object(object)->flags & OBJECT_TRACKED))) &&
        dict_set(t, facts, NAME(variable_size),
                 bool_from(!is_immediate && has_inline_items(type_of(object)))) &&
        dict_set_steal(t, facts, NAME(table), describe_table(t, object)) &&
        dict_set_steal(t, facts, NAME(shape), describe_shape(t, object));
    return is_described ? take(&facts) : VALUE_ERROR;
}

FUNCTION(objects_reference_count, "reference_count",
         "Return the count in the header, or None if none is kept.", POS(Value, object)) {
    return is_pointer(object) && !is_static(object) ? small_int(as_object(object)->refcount) : VALUE_NONE;
}

// ---- References

typedef struct Edges {
    Visitor visitor;
    Thread *t;
    Value list;
    Value only;  // The one target that is wanted, or VALUE_EMPTY.
    size_t limit;
    size_t count;  // Those beyond the limit too.
} Edges;

static bool add_edge(Edges *edges, Value kind, Value label, Value target) {
    if (!target || (edges->only && target != edges->only) || edges->count++ >= edges->limit) return true;
    return list_append_steal(edges->t, edges->list, TUPLE(edges->t, kind, label, target));
}

static bool add_attribute_edge(Thread *t, void *edges, Value name, ptrdiff_t offset, Value value) {
    return add_edge(edges, NAME(attribute), name, value);
}

static void add_hidden_edge(Visitor *visitor, Value target) {
    Edges *edges = (Edges *)visitor;
    if (!error_pending(edges->t)) add_edge(edges, NAME(hidden), VALUE_NONE, target);
}

static bool add_item_edges(Edges *edges, Value object) {
    bool is_added = true;
    if (is_list(object) || is_tuple(object)) {
        const Value *items = is_list(object) ? list_items(object) : tuple_items(object);
        size_t count = is_list(object) ? list_length(object) : tuple_length(object);
        for (size_t i = 0; is_added && i < count; i++)
            is_added = add_edge(edges, NAME(index), SMALL_INT(i), items[i]);
    } else if (is_dict(object)) {
        for (DictCursor at = {0}; is_added && dict_next(object, &at);) {
            is_added = add_edge(edges, NAME(value), at.key, at.value) &&
                       (!edges->only || add_edge(edges, NAME(key), VALUE_NONE, at.key));
        }
    } else if (is_any_set(object)) {
        size_t position = 0;
        for (Value item; is_added && (item = set_next_peek(object, &position));) {
            is_added = add_edge(edges, NAME(member), VALUE_NONE, item);
        }
    }
    return is_added;
}

static bool add_class_edges(Edges *edges, Value object) {
    const TypeState *state =
        is_type(object) && is_heap_type(as_type(object)) ? &as_class(as_type(object))->head.state : NULL;
    if (state && !add_edge(edges, NAME(attribute), NAME(__dict__), state->dict)) return false;
    if (!edges->only) return true;
    return add_edge(edges, NAME(attribute), NAME(__class__), as_value(type_of(object))) &&
           (!state || (add_edge(edges, NAME(attribute), NAME(__bases__), state->bases) &&
                       add_edge(edges, NAME(attribute), NAME(__mro__), state->mro)));
}

FUNCTION(objects_references, "references",
         "Return a list of up to limit (kind, label, target) tuples, and how many there are in all.",
         POS(Value, object), POS(Size, limit), POS_OR(Value, only, VALUE_EMPTY)) {
    OWNED Value list = list_new(t);
    Edges edges = {{add_hidden_edge}, t, list, only, (size_t)MAX(limit, 0), 0};
    if (!list || !add_item_edges(&edges, object) ||
        !each_named_field(t, object, add_attribute_edge, &edges) || !add_class_edges(&edges, object)) {
        return VALUE_ERROR;
    }
    bool may_hide_some =
        only || (is_pointer(object) && native_base(type_of(object)) != &object_type && !is_type(object));
    if (edges.count == 0 && may_hide_some && is_pointer(object) && !is_static(object))
        object_traverse(object, &edges.visitor);
    return error_pending(t) ? VALUE_ERROR : TUPLE(t, list, small_int((int64_t)edges.count));
}
