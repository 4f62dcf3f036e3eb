// memoryview, for C code.
#pragma once

#include "model/protocols.h"

extern const Type memoryview_type;

static inline bool is_memoryview(Value v) { return is_exactly(v, &memoryview_type); }

Value memoryview_from_object(Thread *t, Value object);  // As `memoryview(object)`.
// Takes over `view`, which an exporter has filled, on failure too.
Value memoryview_from_view_steal(Thread *t, BufferView *view);
// Of memory that no object owns. It must stay valid for as long as any view made from this one is in use.
Value memoryview_from_memory(Thread *t, void *data, size_t size, bool read_only);
bool memoryview_release(Thread *t, Value self);  // Raises BufferError while it has exports.
Value memoryview_owner_peek(Value self);         // `obj`; VALUE_EMPTY if there is none, or it is released.

// ---- Views of any shape. `order` is 'C', 'F' or 'A'.

bool view_is_contiguous(const BufferView *view, char order);
void view_gather(const BufferView *view, char *out, char order);  // Writes `view->size` bytes.
