// Choosing the handler for a call of native code.
#include "vm/handlers/natives.h"

static bool is_builtin(const Thread *t, Value callable, Value name) {
    const NativeFunction *function = (NativeFunction *)callable;
    return function->self && is_exactly(function->self, &module_type) &&
           module_dict_peek(function->self) == t->vm->builtins && str_equals_c(name, function->method->name);
}

static bool is_static_type(Value v) { return is_type(v) && !(as_type(v)->flags & TYPE_HEAP); }

static bool is_append(Thread *t, const Instruction *call, Value method, Value self) {
    return call->c == 1 && is_exact_list(self) && method == type_lookup(t, &list_type, NAME(append));
}

static unsigned choose_for_function(Thread *t, Instruction *at, Value callable) {
    cache_of(at)->method = ((NativeFunction *)callable)->method;
    bool is_plain = !(at->flags & FLAG_WITH_SELF);
    if (at->c == 1) return is_plain && is_builtin(t, callable, NAME(len)) ? OP_CALL_LEN : OP_CALL_NATIVE_1;
    if (at->c != 2) return OP_CALL_NATIVE;
    return is_plain && is_builtin(t, callable, NAME(isinstance)) ? OP_CALL_ISINSTANCE : OP_CALL_NATIVE_2;
}

unsigned choose_native_call(Thread *t, Instruction *at, Value callable, Value self) {
    if (at->c > MOST_INLINE_ARGUMENTS) return OP_CALL;
    cache_of(at)->value = callable;
    if (self) {
        if (is_class_method_of(callable, self)) return OP_CALL_CLASS_METHOD;
        if (!is_exactly(callable, &method_descriptor_type)) return OP_CALL;
        if (is_append(t, at, callable, self)) return OP_CALL_APPEND;
        return at->c == 1 ? OP_CALL_NATIVE_METHOD_1 : OP_CALL_NATIVE_METHOD;
    }
    if (is_exactly(callable, &native_function_type)) return choose_for_function(t, at, callable);
    if (is_static_type(callable)) return at->c == 1 ? OP_CALL_CONSTRUCTOR_1 : OP_CALL_CONSTRUCTOR;
    // The next class or bound method to come by may be one that runs in this loop.
    const Type *type = type_of(callable);
    if (!type->call || (type->flags & (TYPE_HEAP | TYPE_IS_TYPE)) || type == &bound_method_type)
        return OP_CALL;
    cache_of(at)->value = as_value(type);
    return OP_CALL_OBJECT;
}

// The next instruction, if it calls and consumes what `load` gives, and uses that in no other way; or NULL.
static const Instruction *call_after(const Instruction *load, unsigned flag) {
    const Instruction *call = load + 2;
    if (call->opcode == OP_MONITORED || generic_opcode(call->opcode) != OP_CALL || call->b != load->a ||
        call->c > 2 || (call->flags & FLAG_WITH_SELF) != (flag & FLAG_WITH_SELF) || !(call->flags & flag))
        return NULL;
    for (int32_t i = 0; i < call->c; i++) {
        int32_t offset = call_list(call)[i] & ~LIST_CONSUME;
        if (offset == load->a || (flag == FLAG_WITH_SELF && offset == load->a + (int32_t)sizeof(Value)))
            return NULL;
    }
    return call;
}

unsigned choose_method_load(Thread *t, const Instruction *at, Value method, Value self) {
    const Instruction *call = call_after(at, FLAG_WITH_SELF);
    if (!call || !is_method_of(method, self)) return OP_METHOD_CACHED;
    return is_append(t, call, method, self) ? OP_INVOKE_APPEND : OP_INVOKE_METHOD_0 + (unsigned)call->c;
}

unsigned choose_builtin_load(Thread *t, const Instruction *at, Value builtin) {
    const Instruction *call = call_after(at, CONSUME_B);
    if (!call || call->c == 0) return OP_LOAD_BUILTIN_CACHED;
    if (is_static_type(builtin)) return call->c == 1 ? OP_INVOKE_CONSTRUCTOR_1 : OP_LOAD_BUILTIN_CACHED;
    if (!is_exactly(builtin, &native_function_type)) return OP_LOAD_BUILTIN_CACHED;
    if (call->c == 2) return OP_INVOKE_BUILTIN_2;
    return is_builtin(t, builtin, NAME(len)) ? OP_INVOKE_LEN : OP_INVOKE_BUILTIN_1;
}
