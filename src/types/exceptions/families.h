// The exceptions that have fields of their own, and the slots that their tables in types.c are made of.
#pragma once

#include "types/builtin_types.h"

typedef struct ValueException {  // StopIteration and SystemExit
    Exception base;
    Value value;
} ValueException;

typedef struct NameError {
    Exception base;
    Value name;
} NameError;

typedef struct AttributeError {
    Exception base;
    Value name, object;
} AttributeError;

typedef struct ImportError {
    Exception base;
    Value message, name, path, name_from;
} ImportError;

typedef struct OSError {
    Exception base;
    Value number, text, filename, filename2, characters_written;
} OSError;

typedef struct SyntaxError {
    Exception base;
    Value message, filename, line, offset, text, end_line, end_offset, metadata, print_file_and_line;
} SyntaxError;

typedef struct UnicodeError {
    Exception base;
    Value encoding, object, reason;
    ptrdiff_t start, end;
} UnicodeError;

typedef struct ExceptionGroup {
    Exception base;
    Value message, exceptions;
    Value exceptions_repr;  // Of a sequence that was neither a list nor a tuple.
} ExceptionGroup;

// ---- base.c

Value exception_allocate(Thread *t, const Type *type, const Value *args, size_t count);
bool exception_set_args(Thread *t, Value self, const Value *args, size_t count);
// What `BaseException.__init__` does.
bool exception_initialize(Thread *t, Value self, Rest args, Keywords keywords);
// A `__reduce__` result: `state` may be VALUE_EMPTY.
Value exception_reduction(Thread *t, Value self, Value args, Value state);
// A copy of the instance's dict, or a new one.
Value exception_state(Thread *t, Value self);

Value exception_construct(Thread *t, Value self, const Value *args, size_t count, Value names);
Value plain_exception_construct(Thread *t, Value self, const Value *args, size_t count, Value names);
void plain_exception_dealloc(Value self);
Value exception_repr(Thread *t, Value self);
Value exception_str(Thread *t, Value self);
extern const Method exception_create_method, exception_init_method;
extern const Method *const exception_methods[];
extern const Attribute exception_attributes[];

// ---- details.c

Value key_error_str(Thread *t, Value self);
Value import_error_str(Thread *t, Value self);
Value syntax_error_str(Thread *t, Value self);
extern const Method stop_iteration_init_method, system_exit_init_method, name_error_init_method,
    attribute_error_init_method, attribute_error_reduce_method, attribute_error_get_state_method,
    import_error_init_method, import_error_reduce_method, syntax_error_init_method;

// ---- os_error.c

Value os_error_str(Thread *t, Value self);
extern const Method os_error_create_method, os_error_init_method, os_error_reduce_method;
extern const Attribute os_error_attributes[];

// ---- unicode_error.c

Value unicode_error_str(Thread *t, Value self);
extern const Method unicode_error_init_method;
extern const Attribute unicode_error_attributes[];

// ---- group.c

Value group_str(Thread *t, Value self);
Value group_repr(Thread *t, Value self);
extern const Method group_create_method;
extern const Method *const group_methods[];
