// The `_pickle` module, PickleBuffer, and what pickling and unpickling have in common.
#include "modules/pickle/pickle.h"
#include "types/memoryview.h"
#include "vm/import.h"

extern const ModuleDefinition _pickle_module;
PickleState *pickle_state(Thread *t) { return module_state(t, &_pickle_module); }

// Stores an owned value, or VALUE_EMPTY if the table of `_compat_pickle` lacks the key.
static bool look_up_name(Thread *t, Value table_name, Value key, Value *result) {
    OWNED Value table = import_attribute(t, "_compat_pickle", table_name);
    return table && find_item(t, table, key, result) >= 0;
}

bool translate_names(Thread *t, Value *module, Value *name, bool to_python2) {
    OWNED Value key = TUPLE(t, *module, *name);
    OWNED Value found = VALUE_EMPTY;
    if (!key || !look_up_name(t, to_python2 ? NAME(REVERSE_NAME_MAPPING) : NAME(NAME_MAPPING), key, &found))
        return false;
    if (found) {
        if (!is_tuple(found) || tuple_length(found) != 2)
            return raise_runtime_error(t, "_compat_pickle's names should be 2-tuples, not %T", found);
        replace(module, tuple_peek(found, 0));
        replace(name, tuple_peek(found, 1));
    } else {
        if (!look_up_name(t, to_python2 ? NAME(REVERSE_IMPORT_MAPPING) : NAME(IMPORT_MAPPING), *module,
                          &found))
            return false;
        if (found) replace(module, found);
    }
    return !found || (is_str(*module) && is_str(*name)) ||
           raise_runtime_error(t, "_compat_pickle's names should be strings");
}

Value import_named(Thread *t, Value name) {
    if (!is_str(name)) return raise_type_error(t, "module name must be a string");
    if (!succeeded(import_with_level(t, name, VALUE_NONE, VALUE_NONE, 0))) return VALUE_ERROR;
    return get_item(t, t->vm->modules, name);
}

Value get_dotted_attribute(Thread *t, Value object, Value name) {
    OWNED Value found = retain(object);
    for (const char *at = str_text(name), *end = at + str_size(name); found && at <= end;) {
        const char *dot = memchr(at, '.', (size_t)(end - at)), *stop = dot ? dot : end;
        OWNED Value part = str_intern_span(t, (Span){at, (size_t)(stop - at)});
        replace_steal(&found, part ? get_attribute(t, found, part) : VALUE_ERROR);
        at = stop + 1;
    }
    return take(&found);
}

Value memo_proxy_new(Thread *t, const Type *type, Value owner) {
    MemoProxy *proxy = object_new(t, type, 0);
    if (proxy) proxy->owner = retain(owner);
    return as_value(proxy);
}

METHOD(memo_proxy_reduce, "__reduce__", "Pickle it as a dict.") {
    return TUPLE_STEAL(t, as_value(&dict_type), TUPLE_STEAL(t, call_method0(t, self, NAME(copy))));
}

// ---- PickleBuffer

typedef struct PickleBuffer {
    Object header;
    Value exporter, view;  // Until it is released. The memoryview keeps the exporter's bytes in place.
} PickleBuffer;

static Value held_exporter(Thread *t, Value self) {
    Value exporter = ((PickleBuffer *)self)->exporter;
    return exporter ? retain(exporter)
                    : raise_value_error(t, "operation forbidden on released PickleBuffer object");
}

METHOD(buffer_create, "PickleBuffer", "", POS(Value, buffer)) {
    if (!has_buffer(buffer)) return raise_type_error(t, "a bytes-like object is required, not '%T'", buffer);
    OWNED Value view = memoryview_from_object(t, buffer);
    PickleBuffer *result = view ? object_new(t, as_type(self), 0) : NULL;
    if (result) *result = (PickleBuffer){result->header, retain(buffer), take(&view)};
    return as_value(result);
}

static bool buffer_get(Thread *t, Value self, BufferView *result, int flags) {
    OWNED Value exporter = held_exporter(t, self);
    return exporter && check_stack(t, " while getting a buffer") &&
           buffer_view_get(t, exporter, result, flags);
}

METHOD(buffer_raw, "raw", "Return a flat memoryview of the bytes, which must be contiguous.") {
    SCOPED_VIEW BufferView view = {0};
    if (!buffer_get(t, self, &view, BUFFER_FULL)) return VALUE_ERROR;
    if (!view_is_contiguous(&view, 'A'))
        return raise_error(t, &buffer_error_type, "cannot extract raw buffer from non-contiguous buffer");
    BufferView flat = {take(&view.owner), view.data, view.size, 1, view.read_only, .dimensions = 1};
    return memoryview_from_view_steal(t, &flat);
}

METHOD(buffer_release, "release", "Let go of the underlying buffer.") {
    clear(&((PickleBuffer *)self)->exporter);
    clear(&((PickleBuffer *)self)->view);
    return VALUE_NONE;
}

const Type pickle_buffer_type = {
    STATIC_TYPE(pickle_buffer_type, "pickle.PickleBuffer"),
    .size = sizeof(PickleBuffer),
    .flags = TYPE_CONTAINER | TYPE_WEAKREFS,
    .fields = FIELDS(PickleBuffer, exporter, view),
    .create = &buffer_create_method,
    .buffer = {.get = buffer_get},
    .methods = METHODS(&buffer_raw_method, &buffer_release_method),
    .doc = "Marks a buffer that a pickle may send out of band.",
};

static bool borrow_table(Thread *t, Value *place, Value name) {
    replace_steal(place, import_attribute(t, "copyreg", name));
    return *place &&
           (is_dict(*place) || raise_runtime_error(t, "copyreg.%S should be a dict, not %T", name, *place));
}

static bool add_error(Thread *t, Value module, Value *place, const char *name, const Type *base) {
    if (!*place) *place = exception_class_new(t, name, base, NULL);
    return module_add_steal(t, module, strchr(name, '.') + 1, retain(*place));
}

static bool fill(Thread *t, Value module) {
    PickleState *state = pickle_state(t);
    return add_error(t, module, &state->error, "_pickle.PickleError", &exception_type) &&
           add_error(t, module, &state->pickling_error, "_pickle.PicklingError", as_type(state->error)) &&
           add_error(t, module, &state->unpickling_error, "_pickle.UnpicklingError", as_type(state->error)) &&
           borrow_table(t, &state->dispatch_table, NAME(dispatch_table)) &&
           borrow_table(t, &state->extension_codes, NAME(_extension_registry)) &&
           borrow_table(t, &state->extension_names, NAME(_inverted_registry)) &&
           borrow_table(t, &state->extension_cache, NAME(_extension_cache));
}

MODULE(_pickle, .doc = "The fast pickler and unpickler behind the pickle module.",
       .functions = METHODS(&pickle_dump_method, &pickle_dumps_method, &pickle_load_method,
                            &pickle_loads_method),
       .types = TYPES(&pickler_type, &unpickler_type, &pickle_buffer_type), .fill = fill,
       .state_size = sizeof(PickleState), .state_fields = FIELDS(PickleState, error, extension_cache));
