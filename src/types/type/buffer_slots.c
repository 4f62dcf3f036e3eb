// Buffers and Python code: `__buffer__` and `__release_buffer__`, both as a class defines them and as a
// native type shows them. Python sees a buffer only as a memoryview.
#include "model/lookup.h"
#include "types/type/class.h"

extern const Type memoryview_type;

// Owns a view on behalf of `object`, so that releasing the view comes back here.
typedef struct Middleman {
    Object header;
    Value object;
    Value memory;        // What `__buffer__` returned, or VALUE_EMPTY if `native` exports the view.
    const Type *native;  // A base of the object's type, whose slots are used whatever the class overrides.
    int flags;
} Middleman;

static Middleman *as_middleman(Value v) { return (Middleman *)v; }

static Value middleman_new(Thread *t, const Type *type, Value object, Value memory) {
    Middleman *middleman = object_new(t, type, 0);
    if (!middleman) return VALUE_ERROR;
    middleman->object = retain(object);
    middleman->memory = retain(memory);
    middleman->native = native_base(type_of(object));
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
    OWNED Value exporter = get_attribute(t, memory, NAME(obj));
    error_catch(t, &value_error_type);
    if (exporter != object) tell_of_release(t, object, memory);
    if (!thread_is_stopping(t) || pending) error_restore_steal(t, pending);
}

static const Type lender_type = {
    STATIC_TYPE(lender_type, "_buffer_wrapper"), .flags = TYPE_CONTAINER,          .size = sizeof(Middleman),
    .fields = FIELDS(Middleman, object, memory), .buffer.release = lender_release,
};

bool class_get_buffer(Thread *t, Value self, BufferView *view, int flags) {
    OWNED Value memory = call_special(t, self, NAME(__buffer__), VALUES(small_int(flags)));
    if (!memory) return error_pending(t) ? false : raise_with(t, &attribute_error_type, NAME(__buffer__));
    if (!is_exactly(memory, &memoryview_type)) {
        return raise_type_error(t, "__buffer__ returned non-memoryview object");
    }
    OWNED Value lender = middleman_new(t, &lender_type, self, memory);
    if (!lender || !buffer_view_get(t, memory, view, flags)) return false;
    replace(&view->owner, lender);
    return true;
}

// ---- A native type as the exporter, to Python code

// The view belongs to the object itself, and the middleman only carries the flags.
static bool request_get(Thread *t, Value self, BufferView *view, int flags) {
    const Middleman *request = as_middleman(self);
    return request->native->buffer.get(t, request->object, view, request->flags);
}

// The view belongs to the middleman, so that the class is not told when it is released.
static bool quiet_get(Thread *t, Value self, BufferView *view, int flags) {
    const Middleman *quiet = as_middleman(self);
    if (!quiet->native->buffer.get(t, quiet->object, view, flags)) return false;
    replace(&view->owner, self);
    return true;
}

static void quiet_release(Value self, BufferView *view) {
    const Middleman *quiet = as_middleman(self);
    if (quiet->object && quiet->native->buffer.release) quiet->native->buffer.release(quiet->object, view);
}

static const Type request_type = {
    STATIC_TYPE(request_type, "_buffer_request"),
    .size = sizeof(Middleman),
    .fields = FIELDS(Middleman, object, memory),
    .buffer.get = request_get,
};

static const Type quiet_type = {
    STATIC_TYPE(quiet_type, "_buffer_wrapper"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(Middleman),
    .fields = FIELDS(Middleman, object, memory),
    .buffer = {quiet_get, quiet_release},
};

void class_release_buffer(Value self, BufferView *view) {
    Thread *t = thread_of(as_object(self));
    const Type *native = native_base(type_of(self));
    Value pending = error_take(t);
    OWNED Value quiet = native->buffer.get ? middleman_new(t, &quiet_type, self, VALUE_EMPTY) : VALUE_EMPTY;
    OWNED Value memory = quiet ? CALL(t, as_value(&memoryview_type), quiet) : VALUE_EMPTY;
    tell_of_release(t, self, memory);
    if (memory && !succeeded(call_method0(t, memory, NAME(release)))) error_catch(t, &buffer_error_type);
    if (!thread_is_stopping(t) || pending) error_restore_steal(t, pending);
    if (native->buffer.release) native->buffer.release(self, view);
}

Value wrap_get_buffer(Thread *t, const Type *owner, Value self, Value flags) {
    ptrdiff_t bits;
    if (!index_to_size(t, flags, &overflow_error_type, &bits)) return VALUE_ERROR;
    if (bits > INT32_MAX || bits < INT32_MIN) return raise_overflow_error(t, "buffer flags out of range");
    OWNED Value request = middleman_new(t, &request_type, self, VALUE_EMPTY);
    if (!request) return VALUE_ERROR;
    as_middleman(request)->native = owner;
    as_middleman(request)->flags = (int)bits;
    return CALL(t, as_value(&memoryview_type), request);
}

Value wrap_release_buffer(Thread *t, Value self, Value memory) {
    if (!is_exactly(memory, &memoryview_type)) return raise_type_error(t, "expected a memoryview object");
    OWNED Value exporter = get_attribute(t, memory, NAME(obj));
    if (!exporter) {
        if (!error_catch(t, &value_error_type)) return VALUE_ERROR;
        return raise_value_error(t, "memoryview's buffer has already been released");
    }
    if (is_exactly(exporter, &quiet_type) && as_middleman(exporter)->object == self) return VALUE_NONE;
    if (exporter != self) return raise_value_error(t, "memoryview's buffer does not point to this object");
    return call_method0(t, memory, NAME(release));
}
