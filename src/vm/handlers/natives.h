// Calls of native functions, methods and types. The commonest numbers of arguments have handlers of their
// own.
//
// Where the callee is loaded just before its call, the load makes the call too (INVOKE_*), so the callee
// never reaches a register. The call stays in place, for jumps, tools and tracebacks.
#pragma once

#include "vm/handlers/attributes.h"
#include "vm/handlers/variables.h"

enum { MOST_INLINE_ARGUMENTS = 6 };

// Each gives the opcode that suits the instruction and what it has found.
unsigned choose_native_call(Thread *t, Instruction *at, Value callable, Value self);
unsigned choose_method_load(Thread *t, const Instruction *at, Value method, Value self);
unsigned choose_builtin_load(Thread *t, const Instruction *at, Value builtin);

static ALWAYS_INLINE size_t argument_count(const Machine *m) { return (size_t)m->at->c; }

static ALWAYS_INLINE Value argument(const Machine *m, size_t index) {
    return read_listed(m->frame, call_list(m->at)[index]);
}

static ALWAYS_INLINE Value call_entry(Machine *m, NativeEntry entry, Value self, size_t count) {
    Value args[MOST_INLINE_ARGUMENTS];
    read_list(m->frame, call_list(m->at), count, args);
    save_position(m);
    return entry(m->t, self, args, count, VALUE_EMPTY);
}

// Ends a call whose callee is gone or needs no clearing.
static ALWAYS_INLINE void finish_call(Machine *m, size_t count, Value result) {
    consume_list(m->frame, call_list(m->at), count);
    produce(m, result, 2 + (count + 3) / 4);
}

// Ends a call that has no self.
static ALWAYS_INLINE void finish_function(Machine *m, size_t count, Value result) {
    if (unlikely(!result)) return fail(m);
    if (consumes_callee(m->at)) clear(register_at(m->frame, m->at->b));
    finish_call(m, count, result);
}

static ALWAYS_INLINE Value call_native_function(Machine *m, Value function, size_t count) {
    return call_entry(m, ((NativeFunction *)function)->method->entry, ((NativeFunction *)function)->self,
                      count);
}

static ALWAYS_INLINE void call_native(Machine *m, size_t count) {
    Value callable = operand_b(m);
    GUARD(is_exactly(callable, &native_function_type) && !pending_self(m->frame, m->at), step_call);
    finish_function(m, count, call_native_function(m, callable, count));
}

HANDLER(CALL_NATIVE) { call_native(m, argument_count(m)); }
HANDLER(CALL_NATIVE_1) { call_native(m, 1); }
HANDLER(CALL_NATIVE_2) { call_native(m, 2); }

static ALWAYS_INLINE NativeEntry entry_of(Value descriptor) {
    return ((MethodDescriptor *)descriptor)->method->entry;
}

static ALWAYS_INLINE bool is_method_of(Value method, Value self) {
    return is_exactly(method, &method_descriptor_type) &&
           is_instance(self, ((MethodDescriptor *)method)->owner);
}

static ALWAYS_INLINE bool is_class_method_of(Value method, Value self) {
    return is_exactly(method, &class_method_descriptor_type) && is_type(self) &&
           is_subtype(as_type(self), ((MethodDescriptor *)method)->owner);
}

static ALWAYS_INLINE void call_native_method(Machine *m, size_t count, bool (*applies)(Value, Value)) {
    Value *pair = register_at(m->frame, m->at->b), method = pair[0], self = pair[1];
    GUARD(self && applies(method, self), step_call);
    Value result = call_entry(m, entry_of(method), self, count);
    if (unlikely(!result)) return fail(m);
    clear(&pair[1]);
    clear(&pair[0]);
    finish_call(m, count, result);
}

HANDLER(CALL_NATIVE_METHOD) { call_native_method(m, argument_count(m), is_method_of); }
HANDLER(CALL_NATIVE_METHOD_1) { call_native_method(m, 1, is_method_of); }
HANDLER(CALL_CLASS_METHOD) { call_native_method(m, argument_count(m), is_class_method_of); }

// An instance of a native type, such as a `partial`. The cache has the type.
HANDLER(CALL_OBJECT) {
    Value callable = operand_b(m);
    GUARD(is_exactly(callable, as_type(cache_of(m->at)->value)) && !pending_self(m->frame, m->at) &&
              !stack_is_low(&m->t->allocator),
          step_call);
    size_t count = argument_count(m);
    finish_function(m, count, call_entry(m, as_object(callable)->type->call, callable, count));
}

static ALWAYS_INLINE Value construct(Machine *m, Value type, size_t count) {
    if (count == 1 && type == as_value(&type_type)) return retain(as_value(type_of(argument(m, 0))));
    return call_entry(m, as_type(type)->construct ? as_type(type)->construct : type_type.call, type, count);
}

// The cache has a static type.
static ALWAYS_INLINE void call_constructor(Machine *m, size_t count) {
    GUARD(operand_b(m) == cache_of(m->at)->value && !pending_self(m->frame, m->at), step_call);
    finish_function(m, count, construct(m, operand_b(m), count));
}

HANDLER(CALL_CONSTRUCTOR) { call_constructor(m, argument_count(m)); }
HANDLER(CALL_CONSTRUCTOR_1) { call_constructor(m, 1); }

// ---- len, isinstance and list.append

static ALWAYS_INLINE bool is_cached_builtin(Instruction *call, Value callable) {
    return is_exactly(callable, &native_function_type) &&
           ((NativeFunction *)callable)->method == cache_of(call)->method;
}

static ALWAYS_INLINE Value length_of(const Machine *m, Value object) {
    const Type *type = type_of(object);
    if (type == &list_type || type == &tuple_type) return small_int((int64_t)list_length(object));
    if (type == &str_type) return small_int((int64_t)str_length(object));
    save_position(m);
    ptrdiff_t length = (type->sequence.length ? type->sequence.length : object_length)(m->t, object);
    return length < 0 ? VALUE_ERROR : int_from_int64(m->t, length);
}

HANDLER(CALL_LEN) {
    GUARD(is_cached_builtin(m->at, operand_b(m)), step_call);
    finish_function(m, 1, length_of(m, argument(m, 0)));
}

HANDLER(CALL_ISINSTANCE) {
    GUARD(is_cached_builtin(m->at, operand_b(m)), step_call);
    Value object = argument(m, 0), classes = argument(m, 1);
    save_position(m);
    int outcome = as_value(type_of(object)) == classes ? 1 : object_is_instance(m->t, object, classes);
    finish_function(m, 2, bool_from_status(outcome));
}

static ALWAYS_INLINE bool append_argument(const Machine *m, Value list) {
    save_position(m);
    return list_append_steal(m->t, list, own_listed(m->frame, call_list(m->at)[0]));
}

// The cache has the descriptor of `list.append`, which lives as long as the VM.
HANDLER(CALL_APPEND) {
    Value *pair = register_at(m->frame, m->at->b);
    GUARD(pair[0] == cache_of(m->at)->value && pair[1] && is_exact_list(pair[1]), step_call);
    if (unlikely(!append_argument(m, pair[1]))) return fail(m);
    clear(&pair[0]);
    clear(&pair[1]);
    produce(m, VALUE_NONE, 3);
}

// ---- Loads that make the call too

static ALWAYS_INLINE bool may_invoke(const Machine *m) { return m->at[2].opcode != OP_MONITORED; }

// Clears the operand of a LOAD_METHOD, once the method has run.
static ALWAYS_INLINE void consume_receiver(Frame *frame, const Instruction *load) {
    if (consumes_receiver(load)) clear(register_at(frame, load->b));
}

static ALWAYS_INLINE void invoke_method(Machine *m, size_t count) {
    Instruction *load = m->at;
    Value self = operand_b(m);
    GUARD(lookup_key(self) == cache_of(load)->key && may_invoke(m), step_load_method);
    m->at += 2;
    Value result = call_entry(m, entry_of(cache_of(load)->value), self, count);
    if (unlikely(!result)) return fail(m);
    consume_receiver(m->frame, m->at - 2);
    finish_call(m, count, result);
}

HANDLER(INVOKE_METHOD_0) { invoke_method(m, 0); }
HANDLER(INVOKE_METHOD_1) { invoke_method(m, 1); }
HANDLER(INVOKE_METHOD_2) { invoke_method(m, 2); }

HANDLER(INVOKE_APPEND) {
    Value list = operand_b(m);
    GUARD(is_exact_list(list) && may_invoke(m), step_load_method);
    m->at += 2;
    if (unlikely(!append_argument(m, list))) return fail(m);
    consume_receiver(m->frame, m->at - 2);
    produce(m, VALUE_NONE, 3);
}

static ALWAYS_INLINE void invoke_builtin(Machine *m, size_t count) {
    GUARD(builtins_are_as_cached(m) && may_invoke(m), step_load_global);
    Value callable = *cache_of(m->at)->place;
    GUARD(is_exactly(callable, &native_function_type), step_load_global);
    m->at += 2;
    Value result = call_native_function(m, retain(callable), count);
    release(callable);
    if (unlikely(!result)) return fail(m);
    finish_call(m, count, result);
}

HANDLER(INVOKE_BUILTIN_1) { invoke_builtin(m, 1); }
HANDLER(INVOKE_BUILTIN_2) { invoke_builtin(m, 2); }

// These two rely on what the call has cached, and only load while it has something else.

HANDLER(INVOKE_LEN) {
    GUARD(builtins_are_as_cached(m), step_load_global);
    Instruction *call = m->at + 2;
    if (unlikely(call->opcode != OP_CALL_LEN || !is_cached_builtin(call, *cache_of(m->at)->place)))
        return load_cached(m);
    m->at = call;
    Value length = length_of(m, argument(m, 0));
    if (unlikely(!length)) return fail(m);
    finish_call(m, 1, length);
}

HANDLER(INVOKE_CONSTRUCTOR_1) {
    GUARD(builtins_are_as_cached(m), step_load_global);
    Instruction *call = m->at + 2;
    Value type = *cache_of(m->at)->place;
    if (unlikely(call->opcode != OP_CALL_CONSTRUCTOR_1 || cache_of(call)->value != type))
        return load_cached(m);
    m->at = call;
    Value result = construct(m, type, 1);
    if (unlikely(!result)) return fail(m);
    finish_call(m, 1, result);
}
