// Calling any object from C. Python functions come first in every path, and need no bound method.
#include "model/lookup.h"
#include "types/function.h"
#include "types/native_descriptors.h"
#include "types/type/class.h"

enum { ARGUMENTS_ON_STACK = 8 };

static const char while_calling[] = " while calling a Python object";

Value call(Thread *t, Value callable, const Value *args, size_t count, Value names) {
    const Type *type = type_of(callable);
    if (type == &function_type) return vm_call_function(t, callable, VALUE_EMPTY, args, count, names);
    if (unlikely(!type->call)) return raise_type_error(t, "'%T' object is not callable", callable);
    if (!check_stack(t, while_calling) || !check_not_quiet(t)) return VALUE_ERROR;
    return type->call(t, callable, args, count, names);
}

static NOINLINE Value call_with_copy(Thread *t, Value callable, Value self, const Value *args, size_t count,
                                     Value names) {
    size_t total = count + keyword_count(names);
    Value few[ARGUMENTS_ON_STACK];
    SCOPED_MEMORY Value *many = NULL;
    if (total >= ARGUMENTS_ON_STACK) {
        many = memory_allocate(t, array_size(sizeof(Value), total, sizeof(Value)));
        if (!many) return VALUE_ERROR;
    }
    Value *all = many ? many : few;
    all[0] = self;
    for (size_t i = 0; i < total; i++) all[i + 1] = args[i];
    return call(t, callable, all, count + 1, names);
}

Value call_with_self(Thread *t, Value callable, Value self, const Value *args, size_t count, Value names) {
    const Type *type = type_of(callable);
    if (type == &function_type) return vm_call_function(t, callable, self, args, count, names);
    if (!check_stack(t, while_calling)) return VALUE_ERROR;
    if (type == &method_descriptor_type) {
        const MethodDescriptor *descriptor = (const MethodDescriptor *)callable;
        if (is_instance(self, descriptor->owner))
            return descriptor->method->entry(t, self, args, count, names);
    } else if (type == &slot_wrapper_type && is_instance(self, ((const SlotWrapper *)callable)->owner)) {
        return slot_wrapper_call_on(t, callable, self, args, count, names);
    }
    return call_with_copy(t, callable, self, args, count, names);
}

Value call_with_dict(Thread *t, Value callable, const Value *args, size_t count, Value keywords) {
    if (!keywords || dict_length(keywords) == 0) return call(t, callable, args, count, VALUE_EMPTY);
    // The callee may change the dict, so a tuple holds the arguments.
    OWNED Value names = tuple_new(t, dict_length(keywords));
    OWNED Value all = names ? tuple_new(t, count + dict_length(keywords)) : VALUE_ERROR;
    if (!all) return VALUE_ERROR;
    for (size_t i = 0; i < count; i++) tuple_items(all)[i] = retain(args[i]);
    size_t filled = 0;
    for (DictCursor at = {0}; dict_next(keywords, &at); filled++) {
        if (!is_str(at.key)) return raise_type_error(t, "keywords must be strings");
        tuple_items(names)[filled] = retain(at.key);
        tuple_items(all)[count + filled] = retain(at.value);
    }
    return call(t, callable, tuple_items(all), count, names);
}

Value call_found(Thread *t, Value found, Value self, const Value *args, size_t count, Value names) {
    if (unlikely(t->is_quiet) && type_has(self, TYPE_HEAP)) return refuse_while_quiet(t);
    if (likely(type_has(found, TYPE_BINDS_SELF))) {
        OWNED Value method = retain(found);
        return call_with_self(t, method, self, args, count, names);
    }
    OWNED Value bound = bind_attribute(t, found, self, type_of(self));
    return bound ? call(t, bound, args, count, names) : VALUE_ERROR;
}

Value call_special(Thread *t, Value self, Value name, const Value *args, size_t count) {
    Value found = type_lookup(t, type_of(self), name);
    return found ? call_found(t, found, self, args, count, VALUE_EMPTY) : VALUE_EMPTY;
}

Value lookup_special(Thread *t, Value self, Value name) {
    Value found = type_lookup(t, type_of(self), name);
    return found ? bind_attribute(t, found, self, type_of(self)) : VALUE_EMPTY;
}
