// Buffers and Python code: `__buffer__` and `__release_buffer__`, both as a class defines them and as a
// native type shows them. Python sees a buffer only as a memoryview.
#include "model/lookup.h"
#include "types/memoryview.h"
#include "types/type/class.h"

// Owns a view on behalf of `object`, so that releasing the view comes back here.
typedef struct Middleman {
    Object header;
    Value object;
    Value memory;  // What `__buffer__` returned, or VALUE_EMPTY if a native base exports the view.

} Middleman;

static Middleman *as_middleman(Value v) { return (Middleman *)v; }

static Value middleman_new(Thread *t, const Type *type, Value object, Value memory) {
    Middleman *middleman = object_new(t, type, 0);
    if (!middleman) return VALUE_ERROR;
    middleman->object = retain(object);
    middleman->memory = retain(memory);

    return as_value(middleman);
}

static void tell_of_release(Thread *t, Value object, Value memory) {
    if (memory) release(call_special(t, object, NAME(__release_buffer__), &memory, 1));
    if (error_pending(t) && !thread_is_stopping(t)) {
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored in __release_buffer__ of %T", object);
    }
}

// ---- A class as the exporter

static void lender_release(Value self, BufferView *view) {
    Thread *t = thread_of(as_object(self));
    OWNED Value object = take(&as_middleman(self)->object);
    OWNED Value memory = take(&as_middleman(self)->memory);
    if (!memory) return;
    if (memoryview_type.buffer.release) memoryview_type.buffer.release(memory, view);
    if (type_of(object)->buffer.release != class_release_buffer) return;
    Value pending = error_take(t);
    // A view of the object's own memory reaches `class_release_buffer` when it goes.
    if (memoryview_owner_peek(memory) != object) tell_of_release(t, object, memory);
    if (!thread_is_stopping(t) || pending) error_restore_steal(t, pending);
}

static const Type lender_type = {
    STATIC_TYPE(lender_type, "_buffer_wrapper"), .flags = TYPE_CONTAINER,          .size = sizeof(Middleman),
    .fields = FIELDS(Middleman, object, memory), .buffer.release = lender_release,
};

bool class_get_buffer(Thread *t, Value self, BufferView *view, int flags) {
    OWNED Value memory = call_special(t, self, NAME(__buffer__), VALUES(small_int(flags)));
    if (!memory) return error_pending(t) ? false : raise_with(t, &attribute_error_type, NAME(__buffer__));
    if (!is_memoryview(memory)) {
        return raise_type_error(t, "__buffer__ returned non-memoryview object");
    }
    OWNED Value lender = middleman_new(t, &lender_type, self, memory);
    if (!lender || !buffer_view_get(t, memory, view, flags)) return false;
    replace(&view->owner, lender);
    return true;
}

// ---- A native type as the exporter, to Python code

static void quiet_release(Value self, BufferView *view) {
    Value object = as_middleman(self)->object;
    const Type *native = object ? native_base(type_of(object)) : &object_type;
    if (native->buffer.release) native->buffer.release(object, view);
}

static const Type quiet_type = {
    STATIC_TYPE(quiet_type, "_buffer_wrapper"),  .flags = TYPE_CONTAINER,         .size = sizeof(Middleman),
    .fields = FIELDS(Middleman, object, memory), .buffer.release = quiet_release,
};

// A view of the object's own memory, whose release the class is not told of.
static Value quiet_view(Thread *t, Value self) {
    OWNED Value quiet = middleman_new(t, &quiet_type, self, VALUE_EMPTY);
    BufferView view = {0};
    if (!quiet || !native_base(type_of(self))->buffer.get(t, self, &view, BUFFER_FULL)) return VALUE_ERROR;
    replace(&view.owner, quiet);
    return memoryview_from_view_steal(t, &view);
}

void class_release_buffer(Value self, BufferView *view) {
    Thread *t = thread_of(as_object(self));
    const Type *native = native_base(type_of(self));
    Value pending = error_take(t);
    OWNED Value memory = native->buffer.get ? quiet_view(t, self) : VALUE_EMPTY;
    tell_of_release(t, self, memory);
    if (memory && !memoryview_release(t, memory)) error_catch(t, &buffer_error_type);
    if (!thread_is_stopping(t) || pending) error_restore_steal(t, pending);
    if (native->buffer.release) native->buffer.release(self, view);
}

Value wrap_get_buffer(Thread *t, const Type *owner, Value self, Value flags) {
    ptrdiff_t bits;
    if (!index_to_size(t, flags, &overflow_error_type, &bits)) return VALUE_ERROR;
    if (bits > INT32_MAX || bits < INT32_MIN) return raise_overflow_error(t, "buffer flags out of range");
    BufferView view = {0};
    return owner->buffer.get(t, self, &view, (int)bits) ? memoryview_from_view_steal(t, &view) : VALUE_ERROR;
}

Value wrap_release_buffer(Thread *t, Value self, Value memory) {
    if (!is_memoryview(memory)) return raise_type_error(t, "expected a memoryview object");
    Value exporter = memoryview_owner_peek(memory);
    if (!exporter) return raise_value_error(t, "memoryview's buffer has already been released");
    if (is_exactly(exporter, &quiet_type) && as_middleman(exporter)->object == self) return VALUE_NONE;
    if (exporter != self) return raise_value_error(t, "memoryview's buffer is not this object");
    return none_if(memoryview_release(t, memory));
}
