// memoryview: its life, casts and attributes.
//
// The exporter is asked once. All the views made from that one share a Lease, whose end releases the buffer.
#include "types/bytes/hex.h"
#include "types/memoryview/internal.h"
#include "types/sequence.h"

typedef struct Lease {
    Object header;
    BufferView view;
} Lease;

static void lease_traverse(Value self, Visitor *visitor) { visit(visitor, ((Lease *)self)->view.owner); }
static void lease_clear(Value self) { buffer_view_release(&((Lease *)self)->view); }

static const Type lease_type = {
    STATIC_TYPE(lease_type, "managedbuffer"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(Lease),
    .traverse = lease_traverse,
    .clear = lease_clear,
};

static MemoryView *view_new(Thread *t, Value lease, const BufferView *model, int dimensions, Scalar kind) {
    size_t size = sizeof(MemoryView) + 2 * (size_t)dimensions * sizeof(ptrdiff_t);
    MemoryView *self = object_new_raw(t, &memoryview_type, POOL_CONTAINERS, size);
    if (!self) return NULL;
    *self = (MemoryView){.header = self->header, .lease = retain(lease), .view = *model, .kind = kind};
    self->view.owner = VALUE_EMPTY;
    self->view.dimensions = dimensions;
    self->view.shape = self->extents;
    self->view.strides = self->extents + dimensions;
    object_track(self);
    return self;
}

MemoryView *memoryview_derive(Thread *t, const MemoryView *self, int dimensions) {
    MemoryView *copy =
        check_not_released(t, self) ? view_new(t, self->lease, &self->view, dimensions, self->kind) : NULL;
    for (int i = 0; copy && dimensions == self->view.dimensions && i < 2 * dimensions; i++) {
        copy->extents[i] = self->extents[i];
    }
    return copy;
}

Value memoryview_from_view_steal(Thread *t, BufferView *view) {
    int dimensions = view->dimensions;
    Lease *lease = dimensions <= MAX_DIMENSIONS ? object_new(t, &lease_type, 0) : NULL;
    if (!lease) {
        buffer_view_release(view);
        if (dimensions <= MAX_DIMENSIONS) return VALUE_ERROR;
        return raise_value_error(t, "memoryview: number of dimensions must not exceed %d", MAX_DIMENSIONS);
    }
    OWNED Value held = as_value(lease);
    lease->view = *view;
    view->owner = VALUE_EMPTY;
    const char *format = view->format ? view->format : "B";
    MemoryView *self = view_new(t, held, view, dimensions, scalar_of_format(format));
    if (!self) return VALUE_ERROR;
    self->view.format = format;
    for (int axis = 0; axis < dimensions; axis++) {
        self->extents[axis] =
            view->shape ? view->shape[axis] : (ptrdiff_t)(view->size / MAX(view->item_size, 1));
        if (view->strides) self->extents[dimensions + axis] = view->strides[axis];
    }
    if (!view->strides) view_fill_c_strides(self);
    return as_value(self);
}

static Value view_with_flags(Thread *t, Value object, int flags) {
    if (is_memoryview(object)) {
        return as_value(memoryview_derive(t, as_memoryview(object), as_memoryview(object)->view.dimensions));
    }
    if (!has_buffer(object))
        return raise_type_error(t, "memoryview: a bytes-like object is required, not '%T'", object);
    BufferView view;
    return buffer_view_get(t, object, &view, flags) ? memoryview_from_view_steal(t, &view) : VALUE_ERROR;
}

Value memoryview_from_object(Thread *t, Value object) { return view_with_flags(t, object, BUFFER_FULL); }

Value memoryview_from_memory(Thread *t, void *data, size_t size, bool read_only) {
    BufferView view = {.data = data, .size = size, .item_size = 1, .read_only = read_only, .dimensions = 1};
    return memoryview_from_view_steal(t, &view);
}

METHOD(memoryview_create, "memoryview", "", ARG(Value, object)) { return memoryview_from_object(t, object); }

CLASS_METHOD(memoryview_from_flags, "_from_flags", "A view of the buffer that object gives for these flags.",
             ARG(Value, object), ARG(Int, flags)) {
    return view_with_flags(t, object, flags);
}

Value memoryview_owner_peek(Value self) {
    const Lease *lease = (const Lease *)as_memoryview(self)->lease;
    return lease ? lease->view.owner : VALUE_EMPTY;
}

bool memoryview_release(Thread *t, Value self) {
    size_t exports = as_memoryview(self)->exports;
    if (exports) {
        return raise_error(t, &buffer_error_type, "memoryview has %zu exported buffer%s", exports,
                           exports == 1 ? "" : "s");
    }
    clear(&as_memoryview(self)->lease);
    return true;
}

METHOD(memoryview_release_now, "release", "Let go of the buffer.") {
    return none_if(memoryview_release(t, self));
}
METHOD(memoryview_exit, "__exit__", "Let go of the buffer.", REST(exc_info)) {
    return none_if(memoryview_release(t, self));
}
METHOD(memoryview_enter, "__enter__", "Return the view.") {
    return check_not_released(t, as_memoryview(self)) ? retain(self) : VALUE_ERROR;
}

// ---- As an exporter

enum { WANTS_STRIDES = 0x10, WANTS_C_ORDER = 0x20, WANTS_FORTRAN_ORDER = 0x40, WANTS_ANY_ORDER = 0x80 };

static const char *objection_to(const BufferView *view, int flags) {
    if ((flags & BUFFER_WRITABLE) && view->read_only) return "underlying buffer is not writable";
    if (((flags & WANTS_C_ORDER) || !(flags & WANTS_STRIDES)) && !view_is_contiguous(view, 'C')) {
        return "underlying buffer is not C-contiguous";
    }
    if ((flags & WANTS_FORTRAN_ORDER) && !view_is_contiguous(view, 'F'))
        return "underlying buffer is not Fortran contiguous";
    if ((flags & WANTS_ANY_ORDER) && !view_is_contiguous(view, 'A'))
        return "underlying buffer is not contiguous";
    if ((flags & BUFFER_FORMAT) && !(flags & BUFFER_SHAPE))
        return "cannot cast to unsigned bytes if the format flag is present";
    return NULL;
}

static bool memoryview_export(Thread *t, Value self, BufferView *view, int flags) {
    MemoryView *memory = as_memoryview(self);
    if (!check_not_released(t, memory)) return false;
    const char *objection = objection_to(&memory->view, flags);
    if (objection) return raise_error(t, &buffer_error_type, "memoryview: %s", objection);
    *view = memory->view;
    view->owner = retain(self);
    if (!(flags & BUFFER_FORMAT)) view->format = NULL;
    if (!(flags & WANTS_STRIDES)) view->strides = NULL;
    if (!(flags & BUFFER_SHAPE)) view->shape = NULL, view->dimensions = 1;
    memory->exports++;
    return true;
}

static void memoryview_end_export(Value self, BufferView *view) { as_memoryview(self)->exports--; }

// ---- Copies and casts

METHOD(memoryview_tobytes, "tobytes",
       "A copy of the data, with the items in 'C' or 'F' order, or as they are ('A').",
       ARG_OR(Text, order, NULL)) {
    const MemoryView *memory = as_memoryview(self);
    if (!check_not_released(t, memory)) return VALUE_ERROR;
    if (order && (strlen(order) != 1 || !strchr("CFA", order[0])))
        return raise_value_error(t, "order must be 'C', 'F' or 'A'");
    Value bytes = bytes_new(t, memory->view.size);
    if (bytes) view_gather(&memory->view, as_bytes(bytes)->data, order ? order[0] : 'C');
    return bytes;
}

METHOD(memoryview_hex, "hex", "The data as hexadecimal digits, as bytes.hex gives them.",
       ARG_OR(Value, sep, VALUE_EMPTY), ARG_OR(Int, bytes_per_sep, 1)) {
    OWNED Value bytes = memoryview_tobytes_body(t, self, NULL);
    return bytes ? hex_of_bytes(t, bytes_span(bytes), sep, bytes_per_sep, TEXT_ASCII) : VALUE_ERROR;
}

METHOD(memoryview_toreadonly, "toreadonly", "A read-only view of the same memory.") {
    Value copy = memoryview_from_object(t, self);
    if (copy) as_memoryview(copy)->view.read_only = true;
    return copy;
}

static bool is_byte_scalar(Scalar kind) {
    return kind == SCALAR_INT8 || kind == SCALAR_UINT8 || kind == SCALAR_CHAR;
}

// A copy of a native format that lives for ever.
static const char *lasting_format(const char *format) {
    static const char all[] = "@b\0@B\0@h\0@H\0@i\0@I\0@l\0@L\0@q\0@Q\0@n\0@N\0@P\0@e\0@f\0@d\0@?\0@c";
    return (const char *)memchr(all, *without_native_prefix(format), sizeof all) - (format[0] == '@');
}

static bool reshape(Thread *t, MemoryView *self, Value shape) {
    ptrdiff_t size = (ptrdiff_t)self->view.item_size;
    for (int axis = 0; axis < self->view.dimensions; axis++) {
        Value extent = sequence_items(shape)[axis];
        if (!is_int(extent))
            return raise_type_error(t, "memoryview.cast(): elements of shape must be integers");
        if (!index_to_size(t, extent, &overflow_error_type, &self->extents[axis])) return false;
        if (self->extents[axis] <= 0)
            return raise_value_error(t, "memoryview.cast(): elements of shape must be integers > 0");
        if (mul_overflows(size, self->extents[axis], &size)) {
            return raise_value_error(t, "memoryview.cast(): product(shape) > SSIZE_MAX");
        }
    }
    return (size_t)size == self->view.size ||
           raise_type_error(t, "memoryview: product(shape) * itemsize != buffer size");
}

static bool check_cast_shape(Thread *t, const BufferView *view, Value shape) {
    if (!view_is_contiguous(view, 'C'))
        return raise_type_error(t, "memoryview: casts are restricted to C-contiguous views");
    if ((shape || view->dimensions != 1) && view_item_count(view) == 0) {
        return raise_type_error(t, "memoryview: cannot cast view with zeros in shape or strides");
    }
    if (!shape) return true;
    if (!is_list(shape) && !is_tuple(shape)) return raise_type_error(t, "shape must be a list or a tuple");
    if (sequence_length(shape) > MAX_DIMENSIONS) {
        return raise_value_error(t, "memoryview: number of dimensions must not exceed %d", MAX_DIMENSIONS);
    }
    return view->dimensions == 1 || sequence_length(shape) == 1 ||
           raise_type_error(t, "memoryview: cast must be 1D -> ND or ND -> 1D");
}

METHOD(memoryview_cast, "cast", "A view of the same memory with another format or shape.", ARG(Str, format),
       ARG_OR(Value, shape, VALUE_EMPTY)) {
    const MemoryView *memory = as_memoryview(self);
    if (!check_not_released(t, memory) || !check_cast_shape(t, &memory->view, shape)) return VALUE_ERROR;
    Scalar kind = scalar_of_format(str_text(format));
    if (kind == SCALAR_NONE) {
        return raise_value_error(t,
                                 "memoryview: destination format must be a native single character format "
                                 "prefixed with an optional '@'");
    }
    if (!is_byte_scalar(kind) && !is_byte_scalar(memory->kind)) {
        return raise_type_error(t, "memoryview: cannot cast between two non-byte formats");
    }
    if (memory->view.size % scalar_size(kind))
        return raise_type_error(t, "memoryview: length is not a multiple of itemsize");
    MemoryView *cast = memoryview_derive(t, memory, shape ? (int)sequence_length(shape) : 1);
    OWNED Value result = as_value(cast);
    if (!cast) return VALUE_ERROR;
    cast->kind = kind;
    cast->view.format = lasting_format(str_text(format));
    cast->view.item_size = scalar_size(kind);
    if (!shape) cast->extents[0] = (ptrdiff_t)(cast->view.size / scalar_size(kind));
    if (shape && !reshape(t, cast, shape)) return VALUE_ERROR;
    view_fill_c_strides(cast);
    return take(&result);
}

// ---- The other slots, and attributes

static Hash memoryview_hash(Thread *t, Value self) {
    MemoryView *memory = as_memoryview(self);
    if (memory->hash) return memory->hash;
    if (!check_not_released(t, memory)) return -1;
    if (!memory->view.read_only || !is_byte_scalar(memory->kind)) {
        raise_value_error(t, memory->view.read_only
                                 ? "memoryview: hashing is restricted to formats 'B', 'b' or 'c'"
                                 : "cannot hash writable memoryview object");
        return -1;
    }
    Value owner = memoryview_owner_peek(self);
    memory->exports++;  // The owner's `__hash__` must not release this view.
    bool is_hashable = !owner || object_hash(t, owner) != -1;
    memory->exports--;
    OWNED Value bytes = is_hashable ? memoryview_tobytes_body(t, self, NULL) : VALUE_ERROR;
    return bytes ? (memory->hash = object_hash(t, bytes)) : -1;
}

static ptrdiff_t memoryview_length(Thread *t, Value self) {
    const MemoryView *memory = as_memoryview(self);
    if (!check_not_released(t, memory)) return -1;
    if (memory->view.dimensions > 0) return memory->view.shape[0];
    raise_type_error(t, "0-dim memory has no length");
    return -1;
}

static Value memoryview_repr(Thread *t, Value self) {
    return str_printf(t, "<%smemory at %p>", as_memoryview(self)->lease ? "" : "released ", (void *)self);
}

static size_t memoryview_extra_size(Value self) {
    return 2 * (size_t)as_memoryview(self)->view.dimensions * sizeof(ptrdiff_t);
}

static Value tuple_of_extents(Thread *t, const ptrdiff_t *extents, int count) {
    Value items[MAX_DIMENSIONS];
    for (int i = 0; i < count; i++) items[i] = int_from_int64(t, extents[i]);
    return tuple_from_values_steal(t, items, (size_t)count);
}

#define VIEW_ATTRIBUTES(X)                                           \
    X(obj, retain_or_none(memoryview_owner_peek(self)))              \
    X(nbytes, small_int((int64_t)view->size))                        \
    X(readonly, bool_from(view->read_only))                          \
    X(itemsize, small_int((int64_t)view->item_size))                 \
    X(format, str_from_c(t, view->format))                           \
    X(ndim, small_int(view->dimensions))                             \
    X(shape, tuple_of_extents(t, view->shape, view->dimensions))     \
    X(strides, tuple_of_extents(t, view->strides, view->dimensions)) \
    X(suboffsets, EMPTY_TUPLE)                                       \
    X(c_contiguous, bool_from(view_is_contiguous(view, 'C')))        \
    X(f_contiguous, bool_from(view_is_contiguous(view, 'F')))        \
    X(contiguous, bool_from(view_is_contiguous(view, 'A')))
#define AS_GETTER_FUNCTION(name, expression)                                            \
    static Value get_##name(Thread *t, Value self) {                                    \
        UNUSED const BufferView *view = &as_memoryview(self)->view;                     \
        return check_not_released(t, as_memoryview(self)) ? (expression) : VALUE_ERROR; \
    }
#define AS_GETTER(name, expression) GETTER(#name, get_##name),
VIEW_ATTRIBUTES(AS_GETTER_FUNCTION)

const Type memoryview_type = {
    STATIC_TYPE(memoryview_type, "memoryview"),
    .doc = "A view of another object's memory, with no copy.",
    .flags = TYPE_CONTAINER | TYPE_WEAKREFS | TYPE_SEQUENCE,
    .size = sizeof(MemoryView),
    .fields = FIELDS(MemoryView, lease, lease),
    .extra_size = memoryview_extra_size,
    .create = &memoryview_create_method,
    .construct = memoryview_create_entry,
    .repr = memoryview_repr,
    .hash = memoryview_hash,
    .compare = memoryview_compare,
    .iter = memoryview_iter,
    .sequence.length = memoryview_length,
    .mapping = {memoryview_get, memoryview_set},
    .buffer = {memoryview_export, memoryview_end_export},
    .methods = METHODS(&memoryview_release_now_method, &memoryview_enter_method, &memoryview_exit_method,
                       &memoryview_tobytes_method, &memoryview_hex_method, &memoryview_tolist_method,
                       &memoryview_cast_method, &memoryview_toreadonly_method, &memoryview_count_method,
                       &memoryview_index_method, &memoryview_from_flags_method, &class_getitem_method),
    .attributes = (const Attribute[]){VIEW_ATTRIBUTES(AS_GETTER){0}},
};
