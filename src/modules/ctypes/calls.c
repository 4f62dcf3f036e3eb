// Calls through libffi, from Python to C and back.
#include "modules/module.h"

#if __has_include(<ffi.h>)
#include "modules/ctypes/ctypes.h"
#include "types/scalar.h"
#include "vm/runtime.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "a narrow result is read from the start of its word");

_Thread_local Thread *calling_thread;
_Thread_local int private_errno;

void swap_errno(int flags) {
    if (!(flags & FUNCFLAG_USE_ERRNO)) return;
    int real = errno;
    errno = private_errno;
    private_errno = real;
}

static ffi_type *result_type(Thread *t, Value restype) {
    if (restype == VALUE_NONE) return libffi.ffi_type_void;
    return restype && layout_of(restype) ? ffi_type_of(t, layout_of(restype)) : libffi.ffi_type_sint32;
}

// What C code gave, as a value of the class `type`.
static Value value_from_c(Thread *t, Value type, const void *memory) {
    if (is_plain_simple(type)) return simple_load(t, layout_of(type), memory);
    Value data = data_new(t, type);
    if (data)
        memcpy(as_data(data)->memory, memory,
               layout_of(type)->kind == KIND_ARRAY ? MIN(as_data(data)->size, sizeof(void *))
                                                   : as_data(data)->size);
    return data;
}

// ---- From Python to C

static Value convert_argument(Thread *t, Value converters, size_t index, Value given) {
    OWNED Value converted = converters && index < tuple_length(converters)
                                ? CALL(t, tuple_peek(converters, index), given)
                                : retain(given);
    Value argument = converted ? argument_from_object(t, converted, index + 1) : VALUE_ERROR;
    if (argument || !error_matches(t, &exception_type)) return argument;
    OWNED Value failure = error_take(t);
    return raise_error(t, as_type(((CTypesState *)module_state(t, &_ctypes_module))->argument_error),
                       "argument %zu: %s: %S", index + 1, type_short_name(type_of(failure)), failure);
}

static Value convert_result(Thread *t, const Prototype *prototype, const char *memory) {
    Value restype = prototype->restype;
    if (restype == VALUE_NONE) return VALUE_NONE;
    if (!restype || !layout_of(restype)) {
        Value number = scalar_load(t, SCALAR_INT32, memory);
        return restype ? CALL(t, restype, number) : number;
    }
    OWNED Value result = value_from_c(t, restype, memory);
    if (code_of(restype) == 'O' && is_plain_simple(restype))
        release(result);  // The function gave a reference.
    return result && prototype->checker ? CALL(t, prototype->checker, result) : take(&result);
}

static bool invoke(Thread *t, ffi_cif *interface, void *address, int flags, void *result, void **values) {
    if (!check_stack(t, " while calling a C function")) return false;
    Thread *outer = calling_thread;
    calling_thread = t;
    if (!(flags & FUNCFLAG_PYTHONAPI)) thread_leave_vm(t);
    swap_errno(flags);
    libffi.ffi_call(interface, FFI_FN(address), result, values);
    swap_errno(flags);
    thread_enter_vm(t);
    calling_thread = outer;
    return !error_pending(t);
}

Value call_address(Thread *t, void *address, const Prototype *prototype, int flags, Value arguments) {
    size_t count = tuple_length(arguments),
           declared = prototype->converters ? tuple_length(prototype->converters) : 0;
    if (!may_touch_memory(t)) return VALUE_ERROR;
    if (!address) return raise_value_error(t, "NULL pointer access");
    if (count > CTYPES_MAX_ARGCOUNT) {
        return raise_error(t, as_type(((CTypesState *)module_state(t, &_ctypes_module))->argument_error),
                           "too many arguments (%zu), maximum is %d", count, CTYPES_MAX_ARGCOUNT);
    }
    OWNED Value held = tuple_new(t, count);
    ffi_type *returned = held ? result_type(t, prototype->restype) : NULL;
    size_t result_size = returned ? ALIGN_UP(returned->size + sizeof(ffi_arg), sizeof(ffi_arg)) : 0;
    SCOPED_MEMORY char *result =
        returned ? memory_allocate_zeroed(t, result_size + 2 * count * sizeof(void *)) : NULL;
    if (!result) return VALUE_ERROR;
    void **values = (void **)(result + result_size);
    ffi_type **types = (ffi_type **)(values + count);
    for (size_t i = 0; i < count; i++) {
        Argument *argument = (Argument *)(tuple_items(held)[i] = convert_argument(t, prototype->converters, i,
                                                                                  tuple_peek(arguments, i)));
        if (!argument) return VALUE_ERROR;
        types[i] = argument->type;
        values[i] = argument->code == 'V' ? argument->value.pointer : argument->value.bytes;
    }
    ffi_cif interface;
    // What a variadic call would have to promote is passed as in a plain one.
    bool is_variadic = declared && count > declared &&
                       libffi.ffi_prep_cif_var(&interface, FFI_DEFAULT_ABI, (unsigned)declared,
                                               (unsigned)count, returned, types) == FFI_OK;
    if (!is_variadic &&
        libffi.ffi_prep_cif(&interface, FFI_DEFAULT_ABI, (unsigned)count, returned, types) != FFI_OK)
        return raise_runtime_error(t, "ffi_prep_cif failed");
    return invoke(t, &interface, address, flags, result, values) ? convert_result(t, prototype, result)
                                                                 : VALUE_ERROR;
}

// ---- From C to Python

typedef struct Callback {
    Object header;
    Value callable, argtypes, restype;
    Value last_result;  // What the last result points to.
    ResourceId closure;
    int flags;
    ffi_cif interface;
    ffi_type *types[];
} Callback;

static void callback_clear(Value self) {
    Callback *callback = (Callback *)self;
    if (callback->closure) resource_release(vm_of(callback), callback->closure);
    callback->closure = 0;
}

static const Type callback_type = {
    STATIC_TYPE(callback_type, "_ctypes.CThunkObject"), .flags = TYPE_CONTAINER, .size = sizeof(Callback),
    .fields = FIELDS(Callback, callable, last_result), .clear = callback_clear};

typedef struct Request {
    Callback *callback;
    void *result, **values;
} Request;

static bool store_result(Thread *t, Callback *callback, Value value, char *memory) {
    const Layout *layout = layout_of(callback->restype);
    Value kept = simple_store(t, layout, memory, value);
    if (!kept) return false;
    if (layout->code != 'O')
        replace_steal(&callback->last_result, kept);  // An object's reference goes to the caller.
    Scalar kind = scalar_of_code(layout->code);
    if (scalar_is_integer(kind) && layout->size < sizeof(ffi_arg))
        store_bits(memory, int_low_bits(scalar_load(t, kind, memory)), sizeof(ffi_arg));
    return true;
}

static void serve(Thread *t, void *context) {
    const Request *request = context;
    Callback *callback = request->callback;
    OWNED Value held = retain(as_value(callback));
    OWNED Value arguments = tuple_new(t, callback->interface.nargs);
    for (size_t i = 0; arguments && i < tuple_length(arguments) && !error_pending(t); i++) {
        tuple_items(arguments)[i] = value_from_c(t, tuple_peek(callback->argtypes, i), request->values[i]);
    }
    OWNED Value value = error_pending(t) ? VALUE_ERROR
                                         : call(t, callback->callable, tuple_items(arguments),
                                                tuple_length(arguments), VALUE_EMPTY);
    if (value && (callback->restype == VALUE_NONE || store_result(t, callback, value, request->result)))
        return;
    if (thread_is_stopping(t)) return;
    error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while %s ctypes callback function %R",
                            value ? "converting result of" : "calling", callback->callable);
}

static void enter_python(ffi_cif *interface, void *result, void **values, void *callback) {
    Request request = {callback, result, values};
    int flags = request.callback->flags;
    Thread *t = calling_thread;
    if (interface->rtype != libffi.ffi_type_void)
        memset(result, 0, MAX(interface->rtype->size, sizeof(ffi_arg)));
    swap_errno(flags);
    int error = errno;
    if (t && t->vm == vm_of(callback)) {
        bool had_left = t->extra->has_left;
        thread_enter_vm(t);
        if (!error_pending(t)) serve(t, &request);
        if (had_left) thread_leave_vm(t);
    } else {
        thread_visit(vm_of(callback), serve, &request);
    }
    errno = error;
    swap_errno(flags);
}

static void free_closure(void *closure) { libffi.ffi_closure_free(closure); }

Value callback_new(Thread *t, Value callable, const Layout *layout, void **address) {
    Value argtypes = layout->prototype.argtypes,
          restype = layout->prototype.restype ? layout->prototype.restype : VALUE_NONE;
    if (!argtypes) return raise_type_error(t, "cannot construct instance of this class: no argtypes");
    if (restype != VALUE_NONE && !code_of(restype))
        return raise_type_error(t, "invalid result type for callback function");
    OWNED Value types =
        may_touch_memory(t) && threads_expect_visitors(t) ? tuple_from_iterable(t, argtypes) : VALUE_ERROR;
    Callback *callback =
        types ? object_new(t, &callback_type, tuple_length(types) * sizeof(ffi_type *)) : NULL;
    OWNED Value result = as_value(callback);
    if (!callback) return VALUE_ERROR;
    *callback = (Callback){callback->header, retain(callable), retain(types), retain(restype),
                           .flags = layout->flags};
    for (size_t i = 0; i < tuple_length(types); i++) {
        if (!layout_of(tuple_peek(types, i)))
            return raise_type_error(t, "cannot build parameter of type %R", tuple_peek(types, i));
        if (!(callback->types[i] = ffi_type_of(t, layout_of(tuple_peek(types, i))))) return VALUE_ERROR;
    }
    ffi_closure *closure = libffi.ffi_closure_alloc(sizeof(ffi_closure), address);
    if (!closure) return raise_memory_error(t);
    if (!(callback->closure = resource_add(t, closure, free_closure))) return VALUE_ERROR;
    if (libffi.ffi_prep_cif(&callback->interface, FFI_DEFAULT_ABI, (unsigned)tuple_length(types),
                            result_type(t, restype), callback->types) != FFI_OK ||
        libffi.ffi_prep_closure_loc(closure, &callback->interface, enter_python, callback, *address) !=
            FFI_OK) {
        return raise_runtime_error(t, "ffi_prep_closure failed");
    }
    return take(&result);
}
#endif
