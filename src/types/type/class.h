// The inside of classes, for the files that implement types and attributes.
//
// A class is linked into the state of every type in its MRO, so whatever changes a type reaches all that
// inherit from it with one pass over a list.
#pragma once

#include "model/address_map.h"
#include "model/shape.h"
#include "types/builtin_types.h"
#include "types/type/slots.h"

// One link in a type's circular list of heirs.
typedef struct Subclasses {
    struct Subclasses *next, *previous;
    TypeState *ancestor;  // NULL once that type is gone.
    struct Class *heir;
} HeirLink;

typedef struct Class {
    union {
        Type type;
        HeapTypeHead head;
    };
    Value name, qualname;
    Value slot_names;      // The sorted tuple of fields that this class adds, or VALUE_EMPTY.
    Value weak_self;       // Dead as soon as the class is known to be garbage.
    int32_t slots_offset;  // Of the first of those fields; negative ones run downwards.
    uint32_t link_count;
    HeirLink *links;
    struct Shape *shapes;
    uint32_t shape_count, shape_capacity;
    Value item_getter;  // `__getitem__`, a Python function. Borrowed, while the class has this version:
    uint64_t item_getter_version;
} Class;

typedef struct TypeTables {
    AddressMap static_states;
    uint64_t last_version;
    size_t cache_misses;
    const struct AbcShortCut *abc;  // Or NULL.
    Value dunder_names[DUNDER_COUNT];
    Value dunder_numbers;    // A dict, from name to Dunder.
    Value class_descriptor;  // `object.__class__`, borrowed from the dict of `object`.
} TypeTables;

static inline bool is_heap_type(const Type *type) { return type->flags & TYPE_HEAP; }
static inline bool is_mutable_type(const Type *type) {
    return (type->flags & (TYPE_HEAP | TYPE_IMMUTABLE)) == TYPE_HEAP;
}
static inline Class *as_class(const Type *type) { return (Class *)type; }
static inline const Type *type_base(const Type *type) {
    return type->base || type == &object_type ? type->base : &object_type;
}

// The nearest base, or the type itself, that is written in C.
static inline const Type *native_base(const Type *type) {
    while (is_heap_type(type)) type = type->base;
    return type;
}

// Whether instances end with items, so that a class must put its fields after those.
static inline bool has_inline_items(const Type *type) {
    return type->item_size || (type->flags & (TYPE_IS_INT | TYPE_IS_STR | TYPE_IS_BYTES | TYPE_IS_TUPLE));
}

static inline int32_t class_slot_offset(const Class *class, size_t index) {
    int32_t distance = (int32_t)(index * sizeof(Value));
    return class->slots_offset + (class->slots_offset < 0 ? -distance : distance);
}

// The body must not link or unlink a class.
#define FOR_EACH_HEIR(link, state)                     \
    for (HeirLink *link = (state)->subclasses; (link); \
         (link) = (link)->next == (state)->subclasses ? NULL : (link)->next)

// ---- state.c

void class_new_version(Thread *t, Class *class);
// A dict for `__dict__` to show. A static type's is a copy, since nothing may move its entries.
Value type_visible_dict_peek(Thread *t, const Type *type);
// Makes `mro`, which may be VALUE_EMPTY, the MRO of the class. On failure nothing changes.
bool class_set_mro(Thread *t, Class *class, Value mro);
void class_unlink(Class *class);
void class_disown_heirs(Class *class);
Value type_subclasses(Thread *t, const Type *type);

// ---- mro.c

Value linearize(Thread *t, const Type *type);  // C3, as a tuple.
// Asks the metaclass for the MRO and installs it. Returns 0 if that code installed another meanwhile.
int class_update_mro(Thread *t, Class *class);
const Type *layout_base(const Type *type);  // The nearest base, or itself, that adds fields.
const Type *best_base(Thread *t, Value bases);
const Type *most_derived_metaclass(Thread *t, const Type *metaclass, Value bases);
// `attribute` is "__class__" or "__bases__".
bool check_same_layout(Thread *t, const Type *old, const Type *new, const char *attribute);
bool class_set_bases(Thread *t, Class *class, Value bases);

// ---- create.c

extern const Method type_create_method;
bool check_class_name(Thread *t, Value name);
Value first_weak_reference(Thread *t, Value self);  // `__weakref__`

// ---- type.c

Value type_get_dict(Thread *t, Value self);
Value type_call(Thread *t, Value self, const Value *args, size_t count, Value names);
// `type.__getattribute__`, but a missing attribute is VALUE_EMPTY with no exception.
Value type_find_attribute(Thread *t, Value self, Value name);
// Sets, or for VALUE_EMPTY removes if present, an entry in the class's dict. `name` is interned.
bool class_store(Thread *t, Class *class, Value name, Value value);
Value type_display_name(Thread *t, const Type *type);              // As in a repr.
Value type_module(Thread *t, const Type *type);                    // `__module__`
bool add_class_names(Thread *t, Value names, Value class_object);  // To a dict, for `__dir__`.
// Sets flags that classes inherit, such as TYPE_SEQUENCE, on a type and its mutable heirs.
void type_set_collection_flag(Thread *t, const Type *type, uint32_t flag);

// ---- annotations.c, for classes and modules alike

bool check_annotate_function(Thread *t, Value value);
Value evaluate_annotations(Thread *t, Value annotate);  // A dict; empty unless `annotate` is callable.
Value type_get_annotate(Thread *t, Value self);
bool type_set_annotate(Thread *t, Value self, Value value);
Value type_get_annotations(Thread *t, Value self);
bool type_set_annotations(Thread *t, Value self, Value value);
bool check_type_is_mutable(Thread *t, const Type *type, const char *attribute);
