// tuple, and the named tuples of native modules.
#pragma once

#include "model/protocols.h"

typedef struct Tuple {
    Object header;
    size_t length;
    Value items[];
} Tuple;

extern const Type tuple_type;
extern const Tuple tuple_empty;
#define EMPTY_TUPLE ((Value)&tuple_empty)

static inline bool is_tuple(Value v) { return type_has(v, TYPE_IS_TUPLE); }
static ALWAYS_INLINE bool is_exact_tuple(Value v) { return is_exactly(v, &tuple_type); }
static ALWAYS_INLINE size_t tuple_length(Value v) { return ((Tuple *)v)->length; }
static ALWAYS_INLINE Value *tuple_items(Value v) { return ((Tuple *)v)->items; }
static ALWAYS_INLINE Value tuple_peek(Value v, size_t index) { return tuple_items(v)[index]; }
static inline size_t keyword_count(Value names) { return names ? tuple_length(names) : 0; }

Value tuple_new(Thread *t, size_t length);  // Its items are VALUE_EMPTY, for the caller to fill.
Value tuple_from_values(Thread *t, const Value *items, size_t count);
// If an item is VALUE_ERROR, releases the others and fails, so results can be passed unchecked.
Value tuple_from_values_steal(Thread *t, const Value *items, size_t count);
Value tuple_from_iterable(Thread *t, Value iterable);
#define TUPLE(t, ...) tuple_from_values(t, VALUES(__VA_ARGS__))
#define TUPLE_STEAL(t, ...) tuple_from_values_steal(t, VALUES(__VA_ARGS__))

// A record is a tuple with named fields, such as `os.stat_result` (CPython's "struct sequence").
typedef struct RecordSpec {
    const char *name, *doc;     // "os.stat_result"
    const char *const *fields;  // Ends with NULL. An empty name is a field reached by position only.
    size_t visible;             // The fields from here on are reached by name only.
    bool is_sealed;             // Python cannot make instances.
} RecordSpec;

Value record_class_new(Thread *t, const RecordSpec *spec);
// Takes a value for every field, as `tuple_from_values_steal` does.
Value record_new_steal(Thread *t, Value record_class, const Value *fields, size_t count);
