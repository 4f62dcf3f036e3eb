// The inside of `_ctypes`, which stands on libffi. Include it only where <ffi.h> exists.
//
// A C type is a class whose metaclass adds a Layout, and a C value is a Data: some memory, and the objects
// that this memory points to. Nothing here can be made safe, so reading, writing and calling need the widest
// grant.
#pragma once

#include <ffi.h>

#include "modules/system_library.h"
#include "types/type/class.h"
#include "vm/audit.h"
#include "vm/gate.h"

// clang-format off
#define FFI_SYMBOLS(X)                                                                              \
    X(ffi_prep_cif) X(ffi_prep_cif_var) X(ffi_call) X(ffi_closure_alloc) X(ffi_closure_free)        \
    X(ffi_prep_closure_loc) X(ffi_type_void) X(ffi_type_pointer) X(ffi_type_sint8) X(ffi_type_uint8) \
    X(ffi_type_sint16) X(ffi_type_uint16) X(ffi_type_sint32) X(ffi_type_uint32) X(ffi_type_sint64)  \
    X(ffi_type_uint64) X(ffi_type_float) X(ffi_type_double) X(ffi_type_longdouble)                  \
    X(ffi_type_complex_float) X(ffi_type_complex_double) X(ffi_type_complex_longdouble)
// clang-format on
DECLARE_SYSTEM_LIBRARY(libffi, FFI_SYMBOLS);

enum { FUNCFLAG_CDECL = 1, FUNCFLAG_PYTHONAPI = 4, FUNCFLAG_USE_ERRNO = 8, CTYPES_MAX_ARGCOUNT = 1024 };

typedef enum {
    KIND_ABSTRACT,
    KIND_SIMPLE,
    KIND_ARRAY,
    KIND_POINTER,
    KIND_FUNCTION,
    KIND_STRUCTURE,
    KIND_UNION
} Kind;

typedef struct Prototype {
    Value argtypes, converters, restype, checker;  // VALUE_EMPTY where nothing has been said.
} Prototype;

typedef struct Layout {
    Value target;  // The class of the items, or of what is pointed to.
    Value format;  // A str, as for a buffer. An array has that of its innermost items.
    Value fields;  // A list of Fields, the base's first.
    Value pointer_class, array_classes;
    Prototype prototype;
    Kind kind;
    size_t size, alignment;
    size_t length;  // How many parts may keep an object alive.
    int dimensions, flags;
    ptrdiff_t *shape;
    ffi_type *by_value;  // Of a structure or union, made on first use.
    char code;           // Of a simple type.
    bool is_swapped, is_final, has_pointer;
} Layout;

typedef struct DataClass {
    Class class;
    Layout layout;
} DataClass;

typedef struct Data {
    Object header;
    Value base;  // What it is a part of.
    Value kept;  // Only in one with no base: one object, or a dict of them by their paths.
    char *memory;
    size_t size, index, length;
    bool owns_memory;
    char *allocation;
    _Alignas(16) char small[16];
} Data;

typedef struct Field {
    Object header;
    Value name, type;
    size_t offset, size, index;
    int bit_size, bit_offset;  // Both are 0 unless it is a bit field.
    bool is_anonymous;
} Field;

// One argument of a call, ready to be passed.
typedef struct Argument {
    Object header;
    Value kept;
    ffi_type *type;
    char code;  // 'V' if `value.pointer` is where a structure is.
    union {
        void *pointer;
        _Alignas(16) char bytes[32];
    } value;
} Argument;

typedef struct CTypesState {
    Value argument_error, unpickle;
} CTypesState;

extern const ModuleDefinition _ctypes_module;
extern const Type c_class_type, simple_class_type, array_class_type, pointer_class_type, function_class_type,
    structure_class_type, union_class_type;
extern const Type c_data_type, c_simple_type, c_array_type, c_pointer_type, c_function_type, c_structure_type,
    c_union_type, c_field_type, c_argument_type;

static inline Data *as_data(Value v) { return (Data *)v; }
static inline bool is_data(Value v) { return is_pointer(v) && is_instance(v, &c_data_type); }
static inline bool may_touch_memory(Thread *t) { return gate_require(t, OURO_GRANT_EVERYTHING); }
static inline char *address_in(Value data) { return *(char **)as_data(data)->memory; }

// The layout of a class, while it is being made too. NULL for anything else.
static inline Layout *layout_place(Value v) {
    return (type_of(v)->base == &c_class_type || is_instance(v, &c_class_type)) && is_heap_type(as_type(v))
               ? &((DataClass *)v)->layout
               : NULL;
}
static inline Layout *layout_of(Value v) {
    return layout_place(v) && layout_place(v)->kind ? layout_place(v) : NULL;
}
// A Data's class has a layout, unless `__class__` was set to an abstract one; then this is all zeros.
static inline Layout *data_layout(Value data) { return &((DataClass *)as_object(data)->type)->layout; }
static inline bool has_kind(Value v, Kind kind) { return is_data(v) && data_layout(v)->kind == kind; }
static inline char code_of(Value type) { return type && layout_of(type) ? layout_of(type)->code : 0; }

#define CLASS_SLOTS(variable, text, init_method) \
    STATIC_TYPE(variable, text), .base = &c_class_type, COMMON_CLASS_SLOTS, .init = (init_method)
#define COMMON_CLASS_SLOTS                                                                                 \
    .flags = TYPE_IS_TYPE | TYPE_SUBCLASSABLE | TYPE_CONTAINER | TYPE_WEAKREFS, .size = sizeof(DataClass), \
    .get_attribute = class_get_attribute, .set_attribute = class_set_attribute, .call = type_call,         \
    .create = &type_create_method, .repr = class_repr, .number.binary[BINARY_OR] = union_or,               \
    .sequence.repeat = array_class_of

#define DATA_SLOTS(variable, text, metaclass)                                               \
    .header = STATIC_OBJECT(metaclass), .version = (uint64_t) & (variable), .name = (text), \
    .base = &c_data_type, .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER, .hash = data_hash,   \
    .buffer.get = data_export

// ---- classes.c

Value class_get_attribute(Thread *t, Value self, Value name);
bool class_set_attribute(Thread *t, Value self, Value name, Value value);
Value class_repr(Thread *t, Value self);
Layout *layout_begin(Thread *t, Value class_object);  // NULL if it has one already.
Value array_class_of(Thread *t, Value item_class, ptrdiff_t length);

// ---- data.c

Value data_new(Thread *t, Value class_object);
Value data_at(Thread *t, Value class_object, char *memory, Value base, size_t index);  // `base` may be empty.
Hash data_hash(Thread *t, Value self);
bool data_export(Thread *t, Value self, BufferView *view, int flags);
Value data_kept_peek(Thread *t, Value self);  // What it keeps: None, an object or a dict. Empty on failure.
bool data_keep_steal(Thread *t, Value self, size_t index, Value kept);
// The part of `base` at `memory`, which is of the class `type`.
Value data_load(Thread *t, Value type, char *memory, Value base, size_t index);
bool data_store(Thread *t, Value type, char *memory, Value base, size_t index, Value value);
bool data_reserve(Thread *t, Data *self, size_t size, size_t alignment);
extern const Method data_create_method;

// ---- simple.c

bool is_plain_simple(Value type);  // Values of it convert to Python's own.
ffi_type *ffi_type_of_code(char code);
Value simple_load(Thread *t, const Layout *layout, const char *memory);
Value simple_store(Thread *t, const Layout *layout, char *memory,
                   Value value);  // Returns what to keep, or None.
Value text_from_wide(Thread *t, const wchar_t *text, size_t length);
Value wide_from_text(Thread *t, Value text);  // Bytes that end with a wide NUL.
bool address_from_int(Thread *t, Value number, void **address);

// ---- arrays.c. Arrays of `c` or `u` as bytes or str, up to the first NUL.

Value characters_load(Thread *t, char code, const char *memory, size_t size);
bool characters_store(Thread *t, char code, char *memory, size_t size, Value text, bool is_field);

// ---- structures.c

bool structure_set_fields(Thread *t, Value class_object, Value fields);
ffi_type *structure_ffi_type(Thread *t, Layout *layout);

// ---- arguments.c

Value argument_new(Thread *t, char code, Value kept);
Value argument_of_address(Thread *t, void *address, Value kept);
Value argument_from_object(Thread *t, Value object, size_t number);
ffi_type *ffi_type_of(Thread *t, Layout *layout);
extern const Method from_param_method;

// ---- calls.c

extern _Thread_local Thread *calling_thread;  // The one that has left the VM for C code.
extern _Thread_local int private_errno;
void swap_errno(int flags);
Value call_address(Thread *t, void *address, const Prototype *prototype, int flags, Value arguments);
// A C function that calls `callable`, and lives as long as the result.
Value callback_new(Thread *t, Value callable, const Layout *layout, void **address);

// ---- ctypes.c

bool find_symbol(Thread *t, Value library, const char *name, const Type *error, void **address);
