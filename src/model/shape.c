// Shapes, and the storage that they describe. shape.h explains the layout.
//
// A class's shapes form trees: a root has no attributes, and each child adds one. All the shapes of a tree
// have the same inline room, so giving new instances more room means starting a new tree.
#include "model/instance.h"
#include "model/lookup.h"
#include "types/type/class.h"

enum {
    MOST_SHAPES = 2048,      // In one class.
    MOST_CHILDREN = 32,      // Beyond this, instances are being used as dicts.
    MOST_ATTRIBUTES = 128,   // In one shape.
    MOST_LEARNED_ROOM = 29,  // One unusual instance must not make all later ones huge.
    NO_SHAPE = 0,
};

typedef struct Shape {
    Value name;                                  // The last attribute; VALUE_EMPTY in a root.
    uint16_t parent, first_child, next_sibling;  // Indices, or NO_SHAPE.
    uint8_t count, room;
} Shape;

static uint32_t shape_id(const Class *class, uint32_t index) {
    const Shape *shape = &class->shapes[index];
    return index << 8 | MIN(shape->count, shape->room);
}

static Class *class_of(Value object) { return as_class(as_object(object)->type); }
static uint32_t shape_index(Value object) { return object_shape(as_object(object)) >> 8; }
static Value *attribute_word(Value object) {
    return object_field(object, as_object(object)->type->dict_offset);
}
static Value *inline_values(Value object) {
    return (Value *)((char *)object + as_object(object)->type->size);
}
static Overflow *overflow_of(Value object) { return (Overflow *)*attribute_word(object); }

// ---- The trees

// The new shape's index, or NO_SHAPE if memory ran out.
static uint32_t append_shape(Thread *t, Class *class, Shape shape) {
    if (class->shape_count >= class->shape_capacity) {
        uint32_t capacity = MAX(class->shape_capacity * 2, 4U);
        Shape *shapes = memory_resize(t, class->shapes, capacity * sizeof(Shape));
        if (!shapes) return NO_SHAPE;
        class->shapes = shapes;
        class->shape_capacity = capacity;
    }
    if (class->shape_count == 0) class->shapes[class->shape_count++] = (Shape){0};  // Stands for NO_SHAPE.
    retain(shape.name);
    class->shapes[class->shape_count] = shape;
    return class->shape_count++;
}

bool class_start_shapes(Thread *t, Class *class, size_t expected_attributes) {
    size_t wanted = MIN(MAX(expected_attributes, (size_t)1), (size_t)MOST_ATTRIBUTES);
    size_t size = ALIGN_UP(class->type.size + wanted * sizeof(Value), CELL_UNIT);
    uint32_t root =
        append_shape(t, class, (Shape){.room = (uint8_t)((size - class->type.size) / sizeof(Value))});
    if (!root) return false;
    class->head.first_shape = shape_id(class, root);
    class->head.instance_size = (uint32_t)size;
    return true;
}

void class_free_shapes(Class *class) {
    for (uint32_t i = 0; i < class->shape_count; i++) release(class->shapes[i].name);
    memory_free(class->shapes);
    class->shapes = NULL;
    class->shape_count = class->shape_capacity = 0;
}

// The shape that adds `name` to `parent`. NO_SHAPE past a limit, with an exception only if memory ran out.
static uint32_t child_shape(Thread *t, Class *class, uint32_t parent, Value name) {
    size_t children = 0;
    for (uint32_t i = class->shapes[parent].first_child; i; i = class->shapes[i].next_sibling, children++) {
        if (class->shapes[i].name == name) return i;
    }
    Shape from = class->shapes[parent];
    if (children >= MOST_CHILDREN || from.count >= MOST_ATTRIBUTES || class->shape_count >= MOST_SHAPES) {
        return NO_SHAPE;
    }
    uint8_t count = from.count + 1;
    bool needs_room = count > class->shapes[class->head.first_shape >> 8].room && count <= MOST_LEARNED_ROOM;
    if (needs_room && !class_start_shapes(t, class, count)) return NO_SHAPE;
    uint32_t child =
        append_shape(t, class, (Shape){name, (uint16_t)parent, NO_SHAPE, from.first_child, count, from.room});
    if (child) class->shapes[parent].first_child = (uint16_t)child;
    return child;
}

AttributePlan shape_locate(Value object, Value name) {
    const Class *class = class_of(object);
    const Shape *shape = &class->shapes[shape_index(object)];
    while (shape->name && shape->name != name) shape = &class->shapes[shape->parent];
    if (!shape->name) return (AttributePlan){.kind = PLAN_MISSING};
    uint32_t position = shape->count - 1U;
    if (position >= shape->room) {
        return (AttributePlan){PLAN_OVERFLOW, class->type.dict_offset, .index = position - shape->room};
    }
    return (AttributePlan){.kind = PLAN_INLINE,
                           .offset = (int32_t)(class->type.size + position * sizeof(Value))};
}

AttributePlan shape_plan_addition(Thread *t, Value object, Value name) {
    Class *class = class_of(object);
    Shape shape = class->shapes[shape_index(object)];
    if (shape.count >= shape.room) return (AttributePlan){.kind = PLAN_GENERIC};
    Value pending = error_take(t);
    uint32_t child = child_shape(t, class, shape_index(object), name);
    error_restore_steal(t, pending);
    if (!child) return (AttributePlan){.kind = PLAN_GENERIC};
    int32_t offset = (int32_t)(class->type.size + shape.count * sizeof(Value));
    return (AttributePlan){PLAN_ADD, offset, .next_shape = shape_id(class, child)};
}

// ---- Storage

// Where `object` keeps the attribute that `shape` adds.
static Value *place_of(Value object, const Shape *shape) {
    size_t position = shape->count - 1U;
    return position < shape->room ? &inline_values(object)[position]
                                  : &overflow_of(object)->values[position - shape->room];
}

static bool extend_overflow(Thread *t, Value object) {
    Overflow *overflow = overflow_of(object);
    uint32_t count = overflow ? overflow->count : 0;
    if (!overflow || count == overflow->capacity) {
        uint32_t capacity = count * 2 + 3;
        overflow = memory_resize(t, overflow, sizeof(Overflow) + capacity * sizeof(Value));
        if (!overflow) return false;
        overflow->capacity = capacity;
        *attribute_word(object) = (Value)overflow;
    }
    overflow->count = count + 1;
    return true;
}

bool attributes_add(Thread *t, Value object, Value name, Value value) {
    if (shape_index(object)) {
        Class *class = class_of(object);
        uint32_t child = child_shape(t, class, shape_index(object), name);
        if (child) {
            const Shape *shape = &class->shapes[child];
            if (shape->count > shape->room && !extend_overflow(t, object)) return false;
            *place_of(object, shape) = retain(value);
            object_set_shape(as_object(object), shape_id(class, child));
            return true;
        }
        if (error_pending(t)) return false;
    }
    OWNED Value dict = generic_get_dict(t, object);
    return dict && dict_set(t, dict, name, value);
}

// Takes away one of the last few attributes, and moves the later ones down. 0 if no shape fits the result.
static int remove_recent(Thread *t, Value object, Value name) {
    enum { MOST_MOVED = 4 };
    Class *class = class_of(object);
    uint32_t later[MOST_MOVED + 1] = {shape_index(object)};
    size_t moved = 0;
    for (; class->shapes[later[moved]].name != name; moved++) {
        if (moved == MOST_MOVED) return 0;
        later[moved + 1] = class->shapes[later[moved]].parent;
    }
    uint32_t result = class->shapes[later[moved]].parent;
    for (size_t i = moved; i-- > 0;) {
        result = child_shape(t, class, result, class->shapes[later[i]].name);
        if (!result) return error_pending(t) ? -1 : 0;
    }
    const Shape *shapes = class->shapes;
    OWNED Value removed = *place_of(object, &shapes[later[moved]]);
    for (size_t i = moved; i-- > 0;)
        *place_of(object, &shapes[later[i + 1]]) = *place_of(object, &shapes[later[i]]);
    if (shapes[later[0]].count > shapes[later[0]].room) overflow_of(object)->count--;
    object_set_shape(as_object(object), shape_id(class, result));
    return 1;
}

int attributes_remove(Thread *t, Value object, Value name) {
    if (shape_index(object)) {
        if (shape_locate(object, name).kind == PLAN_MISSING) return 0;
        int removed = remove_recent(t, object, name);
        if (removed) return removed;
    }
    OWNED Value dict = generic_get_dict(t, object);
    return dict ? dict_remove(t, dict, name, NULL) : -1;
}

Value attributes_copy(Thread *t, Value object) {
    if (!shape_index(object))
        return *attribute_word(object) ? dict_copy(t, *attribute_word(object)) : dict_new(t);
    const Shape *shapes = class_of(object)->shapes;
    const Shape *in_reverse[MOST_ATTRIBUTES];
    size_t count = 0;
    for (const Shape *shape = &shapes[shape_index(object)]; shape->name; shape = &shapes[shape->parent]) {
        in_reverse[count++] = shape;
    }
    OWNED Value dict = dict_with_capacity(t, count);
    while (dict && count > 0) {
        const Shape *shape = in_reverse[--count];
        if (!dict_set(t, dict, shape->name, *place_of(object, shape))) return VALUE_ERROR;
    }
    return take(&dict);
}

// `object` no longer refers to any of these: it has lost its shape, or is dead.
static ALWAYS_INLINE void release_values(const Value *values, size_t count, Overflow *overflow) {
    for (size_t i = 0; i < count; i++) release(values[i]);
    if (likely(!overflow)) return;
    for (size_t i = 0; i < overflow->count; i++) release(overflow->values[i]);
    memory_free(overflow);
}

void attributes_clear(Value object) {
    uint32_t shape = object_shape(as_object(object));
    Value word = take(attribute_word(object));
    if (!shape) {
        release(word);
        return;
    }
    object_set_shape(as_object(object), NO_SHAPE);
    release_values(inline_values(object), shape_inline_count(shape), (Overflow *)word);
}

void attributes_traverse(Value object, Visitor *visitor) {
    uint32_t shape = object_shape(as_object(object));
    if (!shape) {
        visit(visitor, *attribute_word(object));
        return;
    }
    for (size_t i = 0; i < shape_inline_count(shape); i++) visit(visitor, inline_values(object)[i]);
    const Overflow *overflow = overflow_of(object);
    for (size_t i = 0; overflow && i < overflow->count; i++) visit(visitor, overflow->values[i]);
}

bool attributes_drop_shape(Thread *t, Value object) {
    if (!shape_index(object)) return true;
    Value dict = attributes_copy(t, object);
    if (!dict) return false;
    attributes_clear(object);
    *attribute_word(object) = dict;
    return true;
}

// Of a class whose only native base is `object`, so that every word after the header is a Value.
void plain_instance_dealloc(Value self) {
    const Type *type = as_object(self)->type;
    uint32_t shape = object_shape(as_object(self));
    Value *values = (Value *)(as_object(self) + 1);
    size_t count = (type->size - sizeof(Object)) / sizeof(Value) + shape_inline_count(shape);
    release_values(values, count, shape ? (Overflow *)take((Value *)(self + type->dict_offset)) : NULL);
    object_free(self);
    release(as_value(type));
}

static NOINLINE void *object_new_of_any_kind(Thread *t, const Type *type, size_t extra) {
    uint32_t shape = is_heap_type(type) && extra == 0 ? as_class(type)->head.first_shape : NO_SHAPE;
    size_t size = shape ? as_class(type)->head.instance_size : array_size(type->size, extra, 1);
    bool is_container = type->flags & TYPE_CONTAINER;
    Object *object = object_new_raw(t, type, is_container ? POOL_CONTAINERS : POOL_PLAIN, size);
    if (!object) return NULL;
    if (is_heap_type(type)) {
        retain(as_value(type));
        object_set_shape(object, shape);
        if (has_inline_items(type)) size = heap_usable_size(object);  // Its fields are at the very end.
    }
    memset(object + 1, 0, (shape ? type->size : size) - sizeof(Object));
    if (is_container) object_track(object);
    return object;
}

// Most are instances of ordinary classes, with nothing to clear but the attribute word.
void *object_new(Thread *t, const Type *type, size_t extra) {
    bool is_ordinary = is_heap_type(type) && type->size == sizeof(Object) + sizeof(Value) && extra == 0 &&
                       as_class(type)->head.first_shape;
    if (!is_ordinary) return object_new_of_any_kind(t, type, extra);
    const HeapTypeHead *head = &as_class(type)->head;
    Object *object = heap_allocate(t, &t->vm->heap, POOL_CONTAINERS, head->instance_size);
    if (unlikely(!object)) return NULL;
    *object =
        (Object){.refcount = 1, .bits = head->first_shape << 8 | OBJECT_TRACKED | OBJECT_YOUNG, .type = type};
    *(Value *)(object + 1) = VALUE_EMPTY;
    retain(as_value(type));
    return object;
}
