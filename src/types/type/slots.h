// The one table that ties slots to special methods, in both directions.
#pragma once

#include "model/native.h"

// How a slot's C function looks from Python.
typedef enum {
    FORM_NONE,  // A static type shows no method for it.
    FORM_UNARY,
    FORM_NEXT,
    FORM_HASH,
    FORM_TRUTH,
    FORM_LENGTH,
    FORM_FINALIZE,
    FORM_BINARY,
    FORM_REFLECTED,
    FORM_COMPARE,
    FORM_CONTAINS,
    FORM_GET_ITEM,
    FORM_SET_ITEM,
    FORM_DELETE_ITEM,
    FORM_GET_ATTRIBUTE,
    FORM_SET_ATTRIBUTE,
    FORM_DELETE_ATTRIBUTE,
    FORM_GET,
    FORM_SET,
    FORM_DELETE,
    FORM_BUFFER,
    FORM_RELEASE_BUFFER,
    FORM_CALL,
    FORM_INIT,
} SlotForm;

// X(stem, slot, form, docstring). Names that share a slot are adjacent. The binary operators follow these.
#define DUNDERS(X)                                                                              \
    X(new, create, NONE, "")                                                                    \
    X(init, init, INIT, "Initialise self.")                                                     \
    X(del, finalize, FINALIZE, "Called when the instance is about to be destroyed.")            \
    X(repr, repr, UNARY, "Return repr(self).")                                                  \
    X(str, str, UNARY, "Return str(self).")                                                     \
    X(hash, hash, HASH, "Return hash(self).")                                                   \
    X(call, call, CALL, "Call self as a function.")                                             \
    X(getattribute, get_attribute, GET_ATTRIBUTE, "Return getattr(self, name).")                \
    X(getattr, get_attribute, NONE, "")                                                         \
    X(setattr, set_attribute, SET_ATTRIBUTE, "Do setattr(self, name, value).")                  \
    X(delattr, set_attribute, DELETE_ATTRIBUTE, "Do delattr(self, name).")                      \
    X(lt, compare, COMPARE, "Return self<value.")                                               \
    X(le, compare, COMPARE, "Return self<=value.")                                              \
    X(eq, compare, COMPARE, "Return self==value.")                                              \
    X(ne, compare, COMPARE, "Return self!=value.")                                              \
    X(gt, compare, COMPARE, "Return self>value.")                                               \
    X(ge, compare, COMPARE, "Return self>=value.")                                              \
    X(iter, iter, UNARY, "Return iter(self).")                                                  \
    X(next, next, NEXT, "Implement next(self).")                                                \
    X(get, descriptor_get, GET, "Read this attribute of an instance, or of the class owner.")   \
    X(set, descriptor_set, SET, "Assign this attribute of an instance.")                        \
    X(delete, descriptor_set, DELETE, "Delete this attribute of an instance.")                  \
    X(await, async.await, UNARY, "Return the iterator that await uses.")                        \
    X(aiter, async.aiter, UNARY, "Return aiter(self).")                                         \
    X(anext, async.anext, UNARY, "Return anext(self).")                                         \
    X(buffer, buffer.get, BUFFER, "Return a memoryview of the object's memory.")                \
    X(release_buffer, buffer.release, RELEASE_BUFFER, "Release a view of the object's memory.") \
    X(neg, number.unary[UNARY_NEGATE], UNARY, "-self")                                          \
    X(pos, number.unary[UNARY_PLUS], UNARY, "+self")                                            \
    X(invert, number.unary[UNARY_INVERT], UNARY, "~self")                                       \
    X(abs, number.unary[UNARY_ABS], UNARY, "abs(self)")                                         \
    X(bool, number.truth, TRUTH, "bool(self)")                                                  \
    X(index, number.index, UNARY, "Return self as an int, for use as an index.")                \
    X(int, number.to_int, UNARY, "int(self)")                                                   \
    X(float, number.to_float, UNARY, "float(self)")                                             \
    X(len, sequence.length, LENGTH, "Return len(self).")                                        \
    X(contains, sequence.contains, CONTAINS, "Return bool(key in self).")                       \
    X(getitem, mapping.get, GET_ITEM, "Return self[key].")                                      \
    X(setitem, mapping.set, SET_ITEM, "Do self[key] = value.")                                  \
    X(delitem, mapping.set, DELETE_ITEM, "Do del self[key].")

#define AS_DUNDER(stem, slot, form, doc) DUNDER_##stem,
#define AS_OPERATOR_DUNDERS(id, stem, symbol) DUNDER_##stem, DUNDER_r##stem, DUNDER_i##stem,
// The count leaves out the last name, since there is no `__idivmod__`.
typedef enum {
    DUNDERS(AS_DUNDER) BINARY_OPERATORS(AS_OPERATOR_DUNDERS) DUNDER_COUNT = DUNDER_idivmod
} Dunder;

typedef enum { OPERATOR_PLAIN, OPERATOR_REFLECTED, OPERATOR_IN_PLACE, OPERATOR_VARIANTS } OperatorVariant;
static inline Dunder operator_dunder(BinaryOperator op, OperatorVariant variant) {
    return (Dunder)(DUNDER_add + op * OPERATOR_VARIANTS + variant);
}

typedef struct DunderInfo {
    const char *name, *doc;
    uint16_t slot;  // An offset into Type.
    SlotForm form;
} DunderInfo;

extern const DunderInfo dunders[];

typedef const void *AnySlot;
static inline AnySlot slot_at(const Type *type, size_t offset) {
    return *(const AnySlot *)((const char *)type + offset);
}

// The offset of the other slot that a name stands for, such as `concat` for `__add__`; or 0.
size_t second_slot(Dunder dunder);

// Not types, only sets of slots: those that call a class's methods, and what `object` does for NULL.
extern const Type class_slots, object_slots;

// A slot as it stands in a static type's dict.
typedef struct SlotWrapper {
    Object header;
    const Type *owner;
    Dunder dunder;
} SlotWrapper;

bool add_slot_wrappers(Thread *t, const Type *type, Value dict);
Value slot_wrapper_call_on(Thread *t, Value wrapper, Value self, const Value *args, size_t count,
                           Value names);
extern const Method create_wrapper_method;  // The `__new__` of every static type, bound to it.

bool dunder_names_prepare(Thread *t);
void class_copy_slots(Type *type, const Type *base);
void class_inherit_slots(Thread *t, Type *type);                // For a new class, once it has its MRO.
void class_update_all_slots(Thread *t, Type *type);             // Of this class alone.
void class_update_slots_of(Thread *t, Type *type, Value name);  // Of this class and its heirs.

// The `get_attribute` of a class that adds only a `__getattr__` to what `object` does.
Value get_attribute_or_fall_back(Thread *t, Value self, Value name);

// Ends a lookup that found nothing, or failed: asks `__getattr__` if the class has one.
Value fall_back_on_getattr(Thread *t, Value self, Value name);

// For the interpreter, which runs the first method itself. These check what `__bool__` and `__len__` gave:
int truth_from_result_steal(Thread *t, Value result);
ptrdiff_t length_from_result_steal(Thread *t, Value result);
// And these are the later stages of an operator, once the left operand has declined:
Value compare_mirrored(Thread *t, Value left, Value right, Comparison op);
Value class_ask_right_operand(Thread *t, BinaryOperator op, Value left, Value right);
Value operate_not_in_place(Thread *t, BinaryOperator op, Value left, Value right);
Value operate_on_sequences(Thread *t, BinaryOperator op, bool in_place, Value left, Value right);

// buffer_slots.c
bool class_get_buffer(Thread *t, Value self, BufferView *view, int flags);
void class_release_buffer(Value self, BufferView *view);
Value wrap_get_buffer(Thread *t, const Type *owner, Value self, Value flags);
Value wrap_release_buffer(Thread *t, Value self, Value memory);
