// Subscripts of anything but the commonest containers, and slices.
#include "vm/handlers/items.h"

#include "vm/handlers/special_methods.h"

Instruction *step_missing_key(Thread *t, Frame *frame, Instruction *at) {
    if (!error_pending(t)) raise_with(t, &key_error_type, read_register(frame, at->c));
    return SIGNAL(UNWIND);
}

static NOINLINE Instruction *get_item_slowly(Thread *t, Frame *frame, Instruction *at) {
    const Type *type = type_of(read_register(frame, at->b));
    Value method = is_heap_type(type) ? type_lookup_inline(t, type, NAME(__getitem__)) : VALUE_EMPTY;
    if (method && is_function(method) && type->mapping.get && takes_exactly(t, method, 2)) {
        as_class(type)->item_getter = method;
        as_class(type)->item_getter_version = type->version;
        return step_get_item(t, frame, at);
    }
    return finish_with(frame, at, get_item(t, read_register(frame, at->b), read_register(frame, at->c)));
}

Instruction *step_get_item(Thread *t, Frame *frame, Instruction *at) {
    const Type *type = type_of(read_register(frame, at->b));
    if (!is_heap_type(type) || as_class(type)->item_getter_version != type->version)
        return get_item_slowly(t, frame, at);
    Value method = as_class(type)->item_getter;
    if (!takes_exactly(t, method, 2)) return get_item_slowly(t, frame, at);
    Frame *callee = frame_open_steal(t, retain(method), function_code(method), EXIT_STORE);
    callee->registers[1] = own_c(frame, at);
    callee->registers[0] = own_b(frame, at);
    return enter_frame(t, callee);
}

Instruction *step_set_item(Thread *t, Frame *frame, Instruction *at) {
    return finish_if(
        frame, at,
        set_item(t, read_register(frame, at->a), read_register(frame, at->b), read_register(frame, at->c)));
}

Instruction *step_delete_item(Thread *t, Frame *frame, Instruction *at) {
    return finish_if(frame, at,
                     set_item(t, read_register(frame, at->a), read_register(frame, at->b), VALUE_EMPTY));
}

static bool is_plain_bound(Value bound) { return is_small_int(bound) || bound == VALUE_NONE; }

Value get_slice(Thread *t, Value container, Value start, Value stop) {
    const Type *type = type_of(container);
    bool is_plain = type == &str_type || type == &list_type || type == &tuple_type || type == &bytes_type;
    if (is_plain && is_plain_bound(start) && is_plain_bound(stop)) {
        size_t length = type == &str_type     ? str_length(container)
                        : type == &bytes_type ? as_bytes(container)->size
                                              : list_length(container);
        size_t first = start == VALUE_NONE ? 0 : clamp_bound(small_int_value(start), length);
        size_t end = stop == VALUE_NONE ? length : MAX(first, clamp_bound(small_int_value(stop), length));
        if (type == &str_type) return str_substring(t, container, first, end);
        if (type == &list_type)
            return first == end ? list_new(t)
                                : list_from_values(t, list_items(container) + first, end - first);
        if (end - first == length) return retain(container);
        return type == &tuple_type
                   ? tuple_from_values(t, tuple_items(container) + first, end - first)
                   : bytes_from_span(t, (Span){as_bytes(container)->data + first, end - first});
    }
    OWNED Value slice = slice_new(t, start, stop, VALUE_NONE);
    return slice ? get_item(t, container, slice) : VALUE_ERROR;
}

Instruction *step_get_slice(Thread *t, Frame *frame, Instruction *at) {
    const int32_t *bounds = plain_list(at);
    Value result = get_slice(t, read_register(frame, at->b), read_listed(frame, bounds[0]),
                             read_listed(frame, bounds[1]));
    consume_list(frame, bounds, 2);
    return finish_with(frame, at, result);
}
