// The tables of the built-in exception classes. A family's root also has its fields and attributes.
#include "types/exceptions/families.h"
#include "types/type/class.h"

// clang-format off
#define SLOTS(Struct, create_slot, init_slot, str_slot, repr_slot)                              \
    .size = sizeof(Struct), .create = &create_slot##_method, .init = &init_slot##_method,       \
    .str = (str_slot), .repr = (repr_slot), .construct = exception_construct
#define USUAL(Struct, init_slot, str_slot) SLOTS(Struct, exception_create, init_slot, str_slot, exception_repr)

#define SIMPLE(str_slot)                                                                        \
    .size = sizeof(Exception), .create = &exception_create_method, .init = &exception_init_method, \
    .str = (str_slot), .repr = exception_repr, .construct = plain_exception_construct,          \
    .dealloc = plain_exception_dealloc
#define FAMILY_PLAIN SIMPLE(exception_str)
#define FAMILY_KEY SIMPLE(key_error_str)
#define FAMILY_ROOT FAMILY_PLAIN,                                                               \
    .fields = FIELDS(Exception, args, cause), .methods = exception_methods, .attributes = exception_attributes

#define WITH_VALUE(init_slot, attribute) USUAL(ValueException, init_slot, exception_str),       \
    .fields = FIELDS(ValueException, value, value),                                             \
    .attributes = ATTRIBUTES(WRITABLE_MEMBER(attribute, ValueException, value))
#define FAMILY_STOP WITH_VALUE(stop_iteration_init, "value")
#define FAMILY_EXIT WITH_VALUE(system_exit_init, "code")

#define FAMILY_NAME USUAL(NameError, name_error_init, exception_str)
#define FAMILY_NAME_ROOT FAMILY_NAME,                                                           \
    .fields = FIELDS(NameError, name, name), .attributes = ATTRIBUTES(WRITABLE_MEMBER("name", NameError, name))

#define FAMILY_ATTRIBUTE USUAL(AttributeError, attribute_error_init, exception_str),            \
    .fields = FIELDS(AttributeError, name, object),                                             \
    .methods = METHODS(&attribute_error_reduce_method, &attribute_error_get_state_method),      \
    .attributes = ATTRIBUTES(WRITABLE_MEMBER("name", AttributeError, name),                     \
                             WRITABLE_MEMBER("obj", AttributeError, object))

#define FAMILY_IMPORT USUAL(ImportError, import_error_init, import_error_str)
#define FAMILY_IMPORT_ROOT FAMILY_IMPORT,                                                       \
    .fields = FIELDS(ImportError, message, name_from), .methods = METHODS(&import_error_reduce_method), \
    .attributes = ATTRIBUTES(WRITABLE_MEMBER("msg", ImportError, message),                      \
                             WRITABLE_MEMBER("name", ImportError, name),                        \
                             WRITABLE_MEMBER("path", ImportError, path),                        \
                             WRITABLE_MEMBER("name_from", ImportError, name_from))

#define FAMILY_OS SLOTS(OSError, os_error_create, os_error_init, os_error_str, exception_repr)
#define FAMILY_OS_ROOT FAMILY_OS,                                                               \
    .fields = FIELDS(OSError, number, characters_written), .methods = METHODS(&os_error_reduce_method), \
    .attributes = os_error_attributes

#define FAMILY_SYNTAX USUAL(SyntaxError, syntax_error_init, syntax_error_str)
#define FAMILY_SYNTAX_ROOT FAMILY_SYNTAX,                                                       \
    .fields = FIELDS(SyntaxError, message, print_file_and_line),                                \
    .attributes = ATTRIBUTES(WRITABLE_MEMBER("msg", SyntaxError, message),                      \
                             WRITABLE_MEMBER("filename", SyntaxError, filename),                \
                             WRITABLE_MEMBER("lineno", SyntaxError, line),                      \
                             WRITABLE_MEMBER("offset", SyntaxError, offset),                    \
                             WRITABLE_MEMBER("text", SyntaxError, text),                        \
                             WRITABLE_MEMBER("end_lineno", SyntaxError, end_line),              \
                             WRITABLE_MEMBER("end_offset", SyntaxError, end_offset),            \
                             WRITABLE_MEMBER("print_file_and_line", SyntaxError, print_file_and_line), \
                             WRITABLE_MEMBER("_metadata", SyntaxError, metadata))

#define FAMILY_UNICODE USUAL(UnicodeError, unicode_error_init, unicode_error_str),              \
    .fields = FIELDS(UnicodeError, encoding, reason), .attributes = unicode_error_attributes

#define FAMILY_GROUP_HEIR SLOTS(ExceptionGroup, group_create, exception_init, group_str, group_repr)
#define FAMILY_GROUP_AS_CLASS FAMILY_GROUP_HEIR,                                                \
    .attributes = ATTRIBUTES(GETTER("__weakref__", first_weak_reference)), .fill_dict = add_module_name
#define FAMILY_GROUP FAMILY_GROUP_HEIR,                                                         \
    .fields = FIELDS(ExceptionGroup, message, exceptions_repr), .methods = group_methods,       \
    .attributes = ATTRIBUTES(MEMBER("message", ExceptionGroup, message),                        \
                             MEMBER("exceptions", ExceptionGroup, exceptions))

#define AS_TYPE(...) TYPE_WITH_FLAGS(0, __VA_ARGS__)
#define TYPE_WITH_FLAGS(more_flags, stem, text, base_stem, family, docstring)                   \
    const Type stem##_type = {                                                                  \
        STATIC_TYPE(stem##_type, text),                                                         \
        .base = &base_stem##_type,                                                              \
        .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER | TYPE_IS_EXCEPTION | (more_flags),         \
        .dict_offset = offsetof(Exception, dict),                                               \
        .doc = (docstring),                                                                     \
        FAMILY_##family,                                                                        \
    };
// clang-format on

EXCEPTION_TYPES(AS_TYPE)

// In CPython this one is an ordinary class, so it has what a class statement would give it.
static bool add_module_name(Thread *t, const Type *type, Value dict) {
    return dict_set(t, dict, NAME(__module__), NAME(builtins));
}
TYPE_WITH_FLAGS(TYPE_WEAKREFS, exception_group, "ExceptionGroup", base_exception_group, GROUP_AS_CLASS,
                "Several ordinary errors raised together.")
