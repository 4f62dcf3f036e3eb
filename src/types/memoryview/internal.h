// The inside of memoryview.
#pragma once

#include "types/builtin_types.h"
#include "types/memoryview.h"
#include "types/scalar.h"

enum { MAX_DIMENSIONS = 64 };

typedef struct MemoryView {
    Object header;
    Value lease;      // Shared with the views made from this one; VALUE_EMPTY once released.
    BufferView view;  // Has no owner. Its format, shape and strides are always set.
    Scalar kind;      // SCALAR_NONE unless the format is one native character.
    size_t exports;
    Hash hash;            // 0 until it is needed.
    ptrdiff_t extents[];  // The shape, then the strides.
} MemoryView;

static inline MemoryView *as_memoryview(Value v) { return (MemoryView *)v; }

static inline bool check_not_released(Thread *t, const MemoryView *self) {
    return likely(self->lease) || raise_value_error(t, "operation forbidden on released memoryview object");
}

static inline const char *without_native_prefix(const char *format) { return format + (format[0] == '@'); }

static inline Scalar scalar_of_format(const char *format) {
    format = without_native_prefix(format);
    return format[0] && !format[1] ? scalar_of_code(format[0]) : SCALAR_NONE;
}

static inline size_t view_item_count(const BufferView *view) {
    size_t count = 1;
    for (int i = 0; i < view->dimensions; i++) count *= (size_t)view->shape[i];
    return count;
}

// Another view of the same memory. With other `dimensions`, the caller fills the extents. NULL on failure.
MemoryView *memoryview_derive(Thread *t, const MemoryView *self, int dimensions);

// ---- layout.c

void view_fill_c_strides(MemoryView *self);
// Visits the items of a view that has a shape and strides: `for (...; count--; cursor_advance(...))`.
typedef struct ItemCursor {
    char *item;
    ptrdiff_t index[MAX_DIMENSIONS];
} ItemCursor;
void cursor_advance(ItemCursor *cursor, const BufferView *view, char order);

// ---- items.c

Value memoryview_get(Thread *t, Value self, Value key);
bool memoryview_set(Thread *t, Value self, Value key, Value value);
Value memoryview_compare(Thread *t, Value self, Value other, Comparison op);
Value memoryview_iter(Thread *t, Value self);
extern const Method memoryview_tolist_method, memoryview_count_method, memoryview_index_method;
