// Type objects and their slots.
//
// Every native type is a constant table, shared by all VMs; what changes (its dict, its subclasses) is in
// a TypeState that each VM makes on first use. In such a table a NULL slot means what `object` does, and
// a native subtype repeats the slots that it keeps from its base. Classes are HeapTypes: they inherit
// slots, and their slots follow their dunder methods.
#pragma once

#include "model/value.h"

typedef struct Method Method;
typedef struct BufferView BufferView;

typedef int64_t Hash;  // -1 only on failure.

// X(ID, dunder stem, symbol)
#define BINARY_OPERATORS(X)         \
    X(ADD, add, "+")                \
    X(SUBTRACT, sub, "-")           \
    X(MULTIPLY, mul, "*")           \
    X(DIVIDE, truediv, "/")         \
    X(FLOOR_DIVIDE, floordiv, "//") \
    X(MODULO, mod, "%")             \
    X(SHIFT_LEFT, lshift, "<<")     \
    X(SHIFT_RIGHT, rshift, ">>")    \
    X(AND, and, "&")                \
    X(OR, or, "|")                  \
    X(XOR, xor, "^")                \
    X(MATMUL, matmul, "@")          \
    X(POWER, pow, "**")             \
    X(DIVMOD, divmod, "divmod()")
#define AS_BINARY_OPERATOR(id, stem, symbol) BINARY_##id,
typedef enum { BINARY_OPERATORS(AS_BINARY_OPERATOR) BINARY_COUNT } BinaryOperator;

typedef enum { UNARY_NEGATE, UNARY_PLUS, UNARY_INVERT, UNARY_ABS, UNARY_COUNT } UnaryOperator;
typedef enum { COMPARE_LT, COMPARE_LE, COMPARE_EQ, COMPARE_NE, COMPARE_GT, COMPARE_GE } Comparison;

// Whether `op` holds between two things whose three-way `order` is negative, zero or positive.
static inline bool order_satisfies(int order, Comparison op) {
    static const uint8_t accepted[] = {1, 3, 2, 5, 4, 6};  // Bits: less, equal, greater.
    return (accepted[op] >> ((order > 0) + (order >= 0))) & 1;
}

typedef Value (*UnarySlot)(Thread *t, Value self);
typedef Value (*BinarySlot)(Thread *t, Value left, Value right);

// `count` positional arguments, followed by one for each str in the tuple `names`. Without keywords,
// `names` is VALUE_EMPTY, never an empty tuple.
typedef Value (*NativeEntry)(Thread *t, Value self, const Value *args, size_t count, Value names);

typedef struct Visitor Visitor;
struct Visitor {
    void (*visit)(Visitor *visitor, Value object);
};
static inline void visit(Visitor *visitor, Value v) {
    if (is_object(v)) visitor->visit(visitor, v);
}

// A run of adjacent Value fields that an object owns. Any of them may be VALUE_EMPTY.
typedef struct Fields {
    uint16_t offset, count;
} Fields;
#define FIELDS(Struct, first, last) \
    { offsetof(Struct, first), (offsetof(Struct, last) - offsetof(Struct, first)) / sizeof(Value) + 1 }

// An attribute of a native type: computed, or one of its Value fields.
typedef struct Attribute {
    const char *name;
    UnarySlot get;
    bool (*set)(Thread *t, Value self, Value value);  // VALUE_EMPTY deletes.
    int32_t offset;  // With no `get`: a field, which reads as None while empty. It may have a `set`.
    bool writable;
    const char *doc;
} Attribute;
// Each may end with `.doc = "..."`.
#define GETTER(text, getter, ...) \
    { .name = (text), .get = (getter), __VA_ARGS__ }
#define GETTER_SETTER(text, getter, setter, ...) \
    { .name = (text), .get = (getter), .set = (setter), __VA_ARGS__ }
#define MEMBER(text, Struct, field, ...) \
    { .name = (text), .offset = offsetof(Struct, field), __VA_ARGS__ }
#define WRITABLE_MEMBER(text, Struct, field, ...) \
    { .name = (text), .offset = offsetof(Struct, field), .writable = true, __VA_ARGS__ }
#define ATTRIBUTES(...) ((const Attribute[]){__VA_ARGS__, {0}})
#define METHODS(...) ((const Method *const[]){__VA_ARGS__, NULL})

// A binary slot is called for either operand's type, with the operands in source order, and returns
// VALUE_NOT_IMPLEMENTED for those it does not know.
typedef struct NumberSlots {
    BinarySlot binary[BINARY_COUNT];
    BinarySlot in_place[BINARY_COUNT];
    UnarySlot unary[UNARY_COUNT];
    Value (*modular_power)(Thread *t, Value base, Value exponent, Value modulus);
    int (*truth)(Thread *t, Value self);  // 1, 0, or -1 on failure.
    UnarySlot index, to_int, to_float;
} NumberSlots;

// `+` and `*` come here only after the number slots have declined.
typedef struct SequenceSlots {
    ptrdiff_t (*length)(Thread *t, Value self);          // For mappings too; -1 on failure.
    int (*contains)(Thread *t, Value self, Value item);  // 1, 0, or -1 on failure.
    BinarySlot concat, concat_in_place;
    Value (*repeat)(Thread *t, Value self, ptrdiff_t count);
    Value (*repeat_in_place)(Thread *t, Value self, ptrdiff_t count);
} SequenceSlots;

// Subscripts, of sequences too.
typedef struct MappingSlots {
    BinarySlot get;
    bool (*set)(Thread *t, Value self, Value key, Value value);  // VALUE_EMPTY deletes.
} MappingSlots;

typedef enum { SEND_FAILED = -1, SEND_RETURNED, SEND_YIELDED } SendStatus;

typedef struct AsyncSlots {
    UnarySlot await, aiter, anext;
    SendStatus (*send)(Thread *t, Value self, Value value, Value *result);  // Optional short cut.
} AsyncSlots;

typedef struct BufferSlots {
    // Fills `view`, which then owns a reference to the exporter. `flags` are BUFFER_* bits.
    bool (*get)(Thread *t, Value self, BufferView *view, int flags);
    void (*release)(Value self, BufferView *view);
} BufferSlots;

// Where a bit exists in CPython's `__flags__`, it has the same place.
enum {
    TYPE_WEAKREFS = 1 << 3,  // Instances can be weakly referenced.
    TYPE_SEQUENCE = 1 << 5,  // For `match`.
    TYPE_MAPPING = 1 << 6,
    TYPE_IMMUTABLE = 1 << 8,  // Of heap types; a static type always is.
    TYPE_HEAP = 1 << 9,
    TYPE_SUBCLASSABLE = 1 << 10,
    TYPE_CONTAINER = 1 << 14,   // Instances can be part of a cycle.
    TYPE_BINDS_SELF = 1 << 17,  // Calling `d.__get__(x)` equals calling `d` with `x` first.
    TYPE_ABSTRACT = 1 << 20,
    TYPE_MATCH_SELF = 1 << 22,
    // The built-in that a type is, or derives from.
    TYPE_IS_SET = 1 << 18,  // set or frozenset
    TYPE_IS_BYTEARRAY = 1 << 21,
    TYPE_IS_FLOAT = 1 << 23,
    TYPE_IS_INT = 1 << 24,
    TYPE_IS_LIST = 1 << 25,
    TYPE_IS_TUPLE = 1 << 26,
    TYPE_IS_BYTES = 1 << 27,
    TYPE_IS_STR = 1 << 28,
    TYPE_IS_DICT = 1 << 29,
    TYPE_IS_EXCEPTION = 1 << 30,
    TYPE_IS_TYPE = 1 << 16,
};

struct Type {
    Object header;
    // Differs between types, and changes whenever a lookup in the type might. A static type's is its
    // address. A heap type's has the top bit set and the low 24 clear, to leave room for a shape.
    uint64_t version;
    uint32_t flags;
    uint32_t size, item_size;
    int32_t dict_offset;  // Of the attribute word (see shape.h), as `object_field` takes it; 0 if none.
    const Type *base;     // NULL in a static type means `object`.
    const char *name;     // A static type's includes its module: "collections.deque".

    // Destroying and traversing visit `fields`, `traverse` and `clear` of the type and of each of its
    // bases in turn, and see to the attribute word, so these three are never repeated in a subtype.
    void (*dealloc)(Value self);  // Optional: all of the destruction of an exact instance, for speed.
    Fields fields;
    void (*traverse)(Value self, Visitor *visitor);  // References outside `fields`.
    void (*clear)(Value self);  // Drops those, and frees memory. May run twice, or on a zeroed object.
    void (*finalize)(Thread *t, Value self);  // `__del__`. An exception left behind is reported.
    size_t (*extra_size)(Value self);         // Bytes beyond `size`, items included, for `__sizeof__`.

    Value (*get_attribute)(Thread *t, Value self, Value name);
    bool (*set_attribute)(Thread *t, Value self, Value name, Value value);  // VALUE_EMPTY deletes.
    NativeEntry call;
    // `instance` is VALUE_EMPTY for a lookup on the class; `owner` may be VALUE_EMPTY otherwise.
    Value (*descriptor_get)(Thread *t, Value self, Value instance, Value owner);
    bool (*descriptor_set)(Thread *t, Value self, Value instance, Value value);  // VALUE_EMPTY deletes.
    const Method *create;   // `__new__`; its `self` is the class. NULL: Python cannot make instances.
    const Method *init;     // Returns None.
    NativeEntry construct;  // Optional: all of a call of exactly this type, for speed.

    UnarySlot repr, str;
    Hash (*hash)(Thread *t, Value self);  // `hash_refuse` for an unhashable type.
    Value (*compare)(Thread *t, Value self, Value other, Comparison op);
    UnarySlot iter;
    UnarySlot next;  // At the end returns VALUE_EMPTY, with no exception or with StopIteration.
    // Optional: `next` for `for a, b in ...`, with no tuple. Gives two owned values. Returns 1, or 0 at
    // the end or on failure as `next` does, or -1, having done nothing, if the items are not pairs.
    int (*next_pair)(Thread *t, Value self, Value pair[2]);

    NumberSlots number;
    SequenceSlots sequence;
    MappingSlots mapping;
    AsyncSlots async;
    BufferSlots buffer;

    const Method *const *methods;
    const Attribute *attributes;
    bool (*fill_dict)(Thread *t, const Type *type, Value dict);  // Optional: adds class constants.
    const char *doc;
};

// Opens a static table: `const Type list_type = {STATIC_TYPE(list_type, "list"), .size = ...};`
#define STATIC_TYPE(variable, text) \
    .header = STATIC_OBJECT(&type_type), .version = (uint64_t) & (variable), .name = (text)

// The part of a type that belongs to one VM.
typedef struct TypeState {
    Value dict, bases, mro;
    struct Subclasses *subclasses;  // Not owning.
} TypeState;

extern const Type type_type, object_type, int_type, float_type, none_type;

static ALWAYS_INLINE const Type *type_of(Value v) {
    if (likely(is_pointer(v))) return as_object(v)->type;
    return is_small_int(v) ? &int_type : &float_type;
}

// `type` is exactly the type of `v`. Not for int and float, whose instances may be immediate.
static ALWAYS_INLINE bool is_exactly(Value v, const Type *type) {
    return is_pointer(v) && as_object(v)->type == type;
}
static ALWAYS_INLINE bool type_has(Value v, uint32_t flag) { return type_of(v)->flags & flag; }
static ALWAYS_INLINE bool is_type(Value v) { return type_has(v, TYPE_IS_TYPE); }
static ALWAYS_INLINE const Type *as_type(Value v) { return (const Type *)v; }

// By the MRO alone: no `__instancecheck__`, no Python code, no failure.
bool is_subtype(const Type *type, const Type *base);
static inline bool is_instance(Value v, const Type *type) {
    return type_of(v) == type || is_subtype(type_of(v), type);
}

// What all that share a lookup result have in common: the type's version and the object's shape.
static ALWAYS_INLINE uint64_t lookup_key(Value v) {
    return likely(is_pointer(v)) ? as_object(v)->type->version | object_shape(as_object(v))
                                 : type_of(v)->version;
}

// Makes the state on first use, outside the memory limit. NULL only when the system has no memory.
TypeState *type_state(Thread *t, const Type *type);

// The cached search of the MRO for the str `name`. Borrowed; VALUE_EMPTY if absent, with no exception.
Value type_lookup(Thread *t, const Type *type, Value name);

Value type_name(Thread *t, const Type *type);       // `__name__`
Value type_qualname(Thread *t, const Type *type);   // `__qualname__`
Value type_full_name(Thread *t, const Type *type);  // "module.qualname", less "builtins" and "__main__".
const char *type_short_name(const Type *type);      // `name` without its module.
void type_modified(Thread *t, const Type *type);    // Gives it and its subclasses new versions.

// A class, as `type(name, bases, namespace)` makes it. `name` is "module.Name"; `namespace` may be empty.
Value class_new(Thread *t, const char *name, Value bases, Value namespace);

// The class statement. `body` is a function, and the rest are the bases and keywords.
Value build_class(Thread *t, Value body, Value name, const Value *bases, size_t count, Value names);

// Slots and methods that many types share.
Hash hash_refuse(Thread *t, Value self);
Value iter_self(Thread *t, Value self);
// The `next` of a class with no `__next__`, so that an iterator in use never loses the slot.
Value next_refuse(Thread *t, Value self);
extern const Method generic_create_method;  // Ignores its arguments and returns a zeroed instance.
extern const Method class_getitem_method;   // `list[int]`
