// `_types`: names for the built-in types that `builtins` leaves out.
#include "modules/module.h"
#include "types/function.h"
#include "types/native_descriptors.h"
#include "types/typing.h"
#include "vm/interpreter.h"

extern const Type not_implemented_type, ellipsis_type;

// Only C extensions can make one, but programs name the type.
static const Type capsule_type = {
    STATIC_TYPE(capsule_type, "PyCapsule"),
    .size = sizeof(Object),
    .doc = "An opaque C pointer that one extension module offers to others.",
};

static bool fill_types(Thread *t, Value module) {
    static const struct {
        const char *name;
        const Type *type;
    } types[] = {
        {"AsyncGeneratorType", &async_generator_type},
        {"BuiltinFunctionType", &native_function_type},
        {"BuiltinMethodType", &native_function_type},
        {"CapsuleType", &capsule_type},
        {"CellType", &cell_type},
        {"ClassMethodDescriptorType", &class_method_descriptor_type},
        {"CodeType", &code_type},
        {"CoroutineType", &coroutine_type},
        {"EllipsisType", &ellipsis_type},
        {"FrameType", &frame_type},
        {"FunctionType", &function_type},
        {"GeneratorType", &generator_type},
        {"GenericAlias", &generic_alias_type},
        {"GetSetDescriptorType", &getset_descriptor_type},
        {"LambdaType", &function_type},
        {"MappingProxyType", &mapping_proxy_type},
        {"MemberDescriptorType", &member_descriptor_type},
        {"MethodDescriptorType", &method_descriptor_type},
        {"MethodType", &bound_method_type},
        {"MethodWrapperType", &bound_slot_wrapper_type},
        {"ModuleType", &module_type},
        {"NoneType", &none_type},
        {"NotImplementedType", &not_implemented_type},
        {"SimpleNamespace", &namespace_type},
        {"TracebackType", &traceback_type},
        {"UnionType", &union_type},
        {"WrapperDescriptorType", &slot_wrapper_type},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (!module_add_steal(t, module, types[i].name, as_value(types[i].type))) return false;
    }
    return true;
}

MODULE(_types, .doc = "The types that the types module names.", .fill = fill_types);
