// The `_ctypes` module: shared libraries, and the functions on C types and values.
#include "modules/os_arguments.h"

#if __has_include(<ffi.h>)
#include <dlfcn.h>
#include <link.h>
#include <wchar.h>

#include "modules/ctypes/ctypes.h"
#include "types/memoryview.h"

DEFINE_SYSTEM_LIBRARY(, libffi, FFI_SYMBOLS, "libffi.so.8", "libffi.so.7");

// ---- Libraries

static Value raise_loader_error(Thread *t, const Type *type) {
    const char *reason = dlerror();
    OWNED Value message = str_from_os(t, reason ? reason : "the symbol's value is NULL");
    return message ? raise_with(t, type, message) : VALUE_ERROR;
}

FUNCTION(ctypes_dlopen, "dlopen", "Load a shared library, or with None the program, and return its handle.",
         POS(Value, name), POS_OR(Int, mode, 0)) {
    OWNED Value path = name == VALUE_NONE ? VALUE_NONE : os_path_bytes(t, name);
    if (!path || !may_touch_memory(t) || !AUDIT(t, "ctypes.dlopen", name)) return VALUE_ERROR;
    void *handle = dlopen(path == VALUE_NONE ? NULL : as_bytes(path)->data, mode | RTLD_NOW);
    return handle ? int_from_uint64(t, (uintptr_t)handle) : raise_loader_error(t, &os_error_type);
}

FUNCTION(ctypes_dlclose, "dlclose", "Unload a shared library.", POS(Value, handle)) {
    void *library = NULL;
    if (!may_touch_memory(t) || !address_from_int(t, handle, &library)) return VALUE_ERROR;
    return dlclose(library) == 0 ? VALUE_NONE : raise_loader_error(t, &os_error_type);
}

static bool look_up(Thread *t, Value handle, const char *name, const Type *error, void **address) {
    void *library = NULL;
    return may_touch_memory(t) && address_from_int(t, handle, &library) &&
           ((*address = dlsym(library, name)) || raise_loader_error(t, error));
}

bool find_symbol(Thread *t, Value library, const char *name, const Type *error, void **address) {
    OWNED Value text = str_from_os(t, name);
    OWNED Value handle = text && AUDIT(t, "ctypes.dlsym", library, text)
                             ? get_attribute(t, library, NAME(_handle))
                             : VALUE_ERROR;
    if (handle && !is_int(handle))
        return raise_type_error(t, "the _handle attribute of the second argument must be an integer");
    return handle && look_up(t, handle, name, error, address);
}

FUNCTION(ctypes_dlsym, "dlsym", "The address of a library's symbol.", POS(Value, handle), POS(Text, name)) {
    void *address = NULL;
    return look_up(t, handle, name, &os_error_type, &address) ? int_from_uint64(t, (uintptr_t)address)
                                                              : VALUE_ERROR;
}

static int note_library(struct dl_phdr_info *library, size_t size, void *names) {
    buffer_append(names, library->dlpi_name, strlen(library->dlpi_name) + 1);
    return 0;
}

FUNCTION(ctypes_dllist, "dllist", "The paths of the loaded libraries.") {
    BUFFER(names, &t->allocator);
    OWNED Value list = may_touch_memory(t) ? list_new(t) : VALUE_ERROR;
    if (list) dl_iterate_phdr(note_library, &names);
    for (size_t at = 0; !names.failed && at < names.size; at += strlen(names.data + at) + 1) {
        if (!list_append_steal(t, list, str_from_os(t, names.data + at))) return VALUE_ERROR;
    }
    return names.failed ? VALUE_ERROR : take(&list);
}

FUNCTION(ctypes_call_function, "call_function", "Call the C function at an address, which returns an int.",
         POS(Value, address), POS(Value, arguments)) {
    void *function = NULL;
    if (!is_tuple(arguments)) return raise_type_error(t, "argument 2 must be tuple, not %T", arguments);
    if (!address_from_int(t, address, &function) || !AUDIT(t, "ctypes.call_function", address, arguments))
        return VALUE_ERROR;
    return call_address(t, function, &(Prototype){0}, FUNCFLAG_CDECL, arguments);
}

FUNCTION(ctypes_get_errno, "get_errno", "This thread's private copy of errno.") {
    return !audit_has_hooks(t) || audit_event(t, "ctypes.get_errno", NULL, 0) ? small_int(private_errno)
                                                                              : VALUE_ERROR;
}

FUNCTION(ctypes_set_errno, "set_errno", "Set this thread's private copy of errno, and return the old value.",
         POS(Int, value)) {
    int old = private_errno;
    if (!AUDIT(t, "ctypes.set_errno", small_int(value))) return VALUE_ERROR;
    private_errno = value;
    return small_int(old);
}

// ---- Types and values

static const Layout *layout_behind(Value v) { return layout_of(is_data(v) ? as_value(type_of(v)) : v); }
static bool check_data(Thread *t, const char *argument, Value v) {
    return is_data(v) || raise_type_error(t, "%s must be a ctypes instance, not '%T'", argument, v);
}

FUNCTION(ctypes_sizeof, "sizeof", "The size of a C type or value, in bytes.", POS(Value, obj)) {
    if (is_data(obj)) return int_from_uint64(t, as_data(obj)->size);
    return layout_of(obj) ? int_from_uint64(t, layout_of(obj)->size)
                          : raise_type_error(t, "this type has no size");
}

FUNCTION(ctypes_alignment, "alignment", "The alignment of a C type or value, in bytes.", POS(Value, obj)) {
    return layout_behind(obj) ? int_from_uint64(t, layout_behind(obj)->alignment)
                              : raise_type_error(t, "no alignment info");
}

FUNCTION(ctypes_buffer_info, "buffer_info", "The format, dimensions and shape of a C type or value.",
         POS(Value, arg)) {
    const Layout *layout = layout_behind(arg);
    OWNED Value shape = layout ? tuple_new(t, (size_t)layout->dimensions)
                               : raise_type_error(t, "not a ctypes type or object");
    for (int axis = 0; shape && axis < layout->dimensions; axis++) {
        if (!(tuple_items(shape)[axis] = int_from_int64(t, layout->shape[axis]))) return VALUE_ERROR;
    }
    return shape ? TUPLE(t, layout->format ? layout->format : NAME(B), small_int(layout->dimensions), shape)
                 : VALUE_ERROR;
}

FUNCTION(ctypes_byref, "byref", "A pointer to a C value that serves only as an argument.", POS(Value, obj),
         POS_OR(Size, offset, 0)) {
    return check_data(t, "byref() argument", obj) ? argument_of_address(t, as_data(obj)->memory + offset, obj)
                                                  : VALUE_ERROR;
}

FUNCTION(ctypes_addressof, "addressof", "The address of a C value's memory.", POS(Value, obj)) {
    if (!check_data(t, "addressof() argument", obj) || !may_touch_memory(t) ||
        !AUDIT(t, "ctypes.addressof", obj))
        return VALUE_ERROR;
    return int_from_uint64(t, (uintptr_t)as_data(obj)->memory);
}

FUNCTION(ctypes_resize, "resize", "Give a C value more memory than its type needs.", POS(Value, obj),
         POS(Size, size)) {
    if (!check_data(t, "resize() argument 1", obj) || !may_touch_memory(t)) return VALUE_ERROR;
    if (size < (ptrdiff_t)data_layout(obj)->size)
        return raise_value_error(t, "minimum size is %zu", data_layout(obj)->size);
    if (!as_data(obj)->owns_memory)
        return raise_value_error(t, "Memory cannot be resized because this object doesn't own it");
    return none_if(data_reserve(t, as_data(obj), (size_t)size, data_layout(obj)->alignment));
}

FUNCTION(ctypes_unpickle, "_unpickle", "Make a C value from its pickle.", POS(Value, type),
         POS(Value, state)) {
    if (!is_tuple(state)) return raise_type_error(t, "argument 2 must be tuple, not %T", state);
    OWNED Value value = CALL_METHOD(t, type, NAME(__new__), type);
    return value && succeeded(
                        call_method(t, value, NAME(__setstate__), tuple_items(state), tuple_length(state)))
               ? take(&value)
               : VALUE_ERROR;
}

// ---- What `ctypes` calls by address, with the VM's lock held

static Value cast(void *address, Value source, Value type) {
    Thread *t = calling_thread;
    const Layout *layout = layout_of(type);
    if (!layout || (layout->kind != KIND_POINTER && layout->kind != KIND_FUNCTION &&
                    !(layout->code && layout->has_pointer))) {
        return raise_type_error(t, "cast() argument 2 must be a pointer type, not %s",
                                is_type(type) ? as_type(type)->name : type_of(type)->name);
    }
    OWNED Value result = data_new(t, type);
    if (!result) return VALUE_ERROR;
    memcpy(as_data(result)->memory, &address, sizeof address);
    if (!is_data(source)) return take(&result);
    // The two share what they keep, and that includes the source.
    Value *kept = &as_data(source)->kept;
    if (!data_kept_peek(t, source) || (*kept == VALUE_NONE && !(*kept = dict_new(t)))) return VALUE_ERROR;
    as_data(result)->kept = retain(*kept ? *kept : source);
    return !*kept || !is_exact_dict(*kept) || dict_set(t, *kept, small_int(object_id(source)), source)
               ? take(&result)
               : VALUE_ERROR;
}

static bool check_readable(Thread *t, const char *event, const void *address, ptrdiff_t size) {
    if (size < -1) return raise_error(t, &system_error_type, "Negative size passed to %s", event);
    return AUDIT(t, event, small_int((int64_t)address), small_int(size)) &&
           (address || size == 0 || raise_value_error(t, "NULL pointer access"));
}

static Value string_at(const char *text, int size) {
    return check_readable(calling_thread, "ctypes.string_at", text, size)
               ? bytes_from_span(calling_thread, (Span){text, size < 0 ? strlen(text) : (size_t)size})
               : VALUE_ERROR;
}

static Value wide_string_at(const wchar_t *text, int size) {
    return check_readable(calling_thread, "ctypes.wstring_at", text, size)
               ? text_from_wide(calling_thread, text, size < 0 ? wcslen(text) : (size_t)size)
               : VALUE_ERROR;
}

static Value memoryview_at(void *memory, ptrdiff_t size, int read_only) {
    Thread *t = calling_thread;
    if (size < 0) return raise_value_error(t, "memoryview_at: size is negative (or overflowed): %zd", size);
    return AUDIT(t, "ctypes.memoryview_at", small_int((int64_t)memory), small_int(size), small_int(read_only))
               ? memoryview_from_memory(t, memory, (size_t)size, read_only)
               : VALUE_ERROR;
}

static bool fill_ctypes(Thread *t, Value module) {
    // A closed VM learns no addresses.
    int64_t known = gate_allows(t, OURO_GRANT_EVERYTHING) ? -1 : 0;
    const IntConstant constants[] = {INT_CONSTANT(FUNCFLAG_CDECL),
                                     INT_CONSTANT(FUNCFLAG_PYTHONAPI),
                                     INT_CONSTANT(FUNCFLAG_USE_ERRNO),
                                     {"FUNCFLAG_USE_LASTERROR", 16},
                                     INT_CONSTANT(CTYPES_MAX_ARGCOUNT),
                                     INT_CONSTANT(RTLD_LOCAL),
                                     INT_CONSTANT(RTLD_GLOBAL),
                                     {"SIZEOF_TIME_T", sizeof(time_t)},
                                     {"_memmove_addr", known & (int64_t)memmove},
                                     {"_memset_addr", known & (int64_t)memset},
                                     {"_cast_addr", known & (int64_t)cast},
                                     {"_string_at_addr", known & (int64_t)string_at},
                                     {"_wstring_at_addr", known & (int64_t)wide_string_at},
                                     {"_memoryview_at_addr", known & (int64_t)memoryview_at}};
    CTypesState *state = module_state(t, &_ctypes_module);
    if (!state || !LOAD_SYSTEM_LIBRARY(t, libffi)) return false;
    if (!state->argument_error)
        state->argument_error = exception_class_new(t, "ctypes.ArgumentError", &exception_type,
                                                    "An argument could not be converted.");
    replace(&state->unpickle, dict_peek_name(module_dict_peek(module), NAME(_unpickle)));
    return module_add_steal(t, module, "ArgumentError", retain(state->argument_error)) &&
           module_add_ints(t, module, constants, COUNT_OF(constants)) &&
           module_add_steal(t, module, "__version__", str_from_c(t, "1.1.0"));
}

MODULE(_ctypes, .doc = "C types and calls, beneath the ctypes package.", .fill = fill_ctypes,
       .state_size = sizeof(CTypesState), .state_fields = FIELDS(CTypesState, argument_error, unpickle),
       .types = TYPES(&c_simple_type, &c_array_type, &c_pointer_type, &c_function_type, &c_structure_type,
                      &c_union_type, &c_field_type),
       .functions = METHODS(&ctypes_dlopen_method, &ctypes_dlclose_method, &ctypes_dlsym_method,
                            &ctypes_dllist_method, &ctypes_call_function_method, &ctypes_get_errno_method,
                            &ctypes_set_errno_method, &ctypes_sizeof_method, &ctypes_alignment_method,
                            &ctypes_buffer_info_method, &ctypes_byref_method, &ctypes_addressof_method,
                            &ctypes_resize_method, &ctypes_unpickle_method));
#endif
