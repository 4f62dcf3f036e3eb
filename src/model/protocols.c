// The protocols for text, containers, iteration and buffers: a slot if the type has one, else the fallback.
#include "model/lookup.h"
#include "types/sequence.h"
#include "types/type/class.h"
#include "types/typing.h"

// ---- Text

static Value check_text_steal(Thread *t, Value text, const char *method) {
    if (likely(!text || is_str(text))) return text;
    OWNED Value wrong = text;
    return raise_type_error(t, "%s returned non-string (type %T)", method, wrong);
}

Value object_repr(Thread *t, Value object) {
    if (!check_stack(t, " while getting the repr of an object") || !poll_for_stop(t, 1)) return VALUE_ERROR;
    UnarySlot repr = type_of(object)->repr;
    return check_text_steal(t, (repr ? repr : object_slots.repr)(t, object), "__repr__");
}

Value object_str(Thread *t, Value object) {
    if (is_exact_str(object)) return retain(object);
    if (!check_stack(t, " while getting the str of an object")) return VALUE_ERROR;
    UnarySlot str = type_of(object)->str;
    return check_text_steal(t, (str ? str : object_slots.str)(t, object), "__str__");
}

Value object_ascii(Thread *t, Value object) {
    OWNED Value text = object_repr(t, object);
    if (!text || str_is_ascii(text)) return take(&text);
    OWNED Value escaped = str_encode(t, text, "ascii", "backslashreplace");
    return escaped ? str_from_ascii(t, bytes_span(escaped)) : VALUE_ERROR;
}

Value object_format(Thread *t, Value object, Value spec) {
    if (!spec) spec = EMPTY_STR;
    if (!is_str(spec))
        return raise_error(t, &system_error_type, "Format specifier must be a string, not %T", spec);
    if (str_size(spec) == 0 && (is_exact_str(object) || !is_pointer(object))) return object_str(t, object);
    OWNED Value text = call_special(t, object, NAME(__format__), &spec, 1);
    if (!text)
        return error_pending(t) ? VALUE_ERROR
                                : raise_type_error(t, "Type %T doesn't define __format__", object);
    return is_str(text) ? take(&text) : raise_type_error(t, "__format__ must return a str, not %T", text);
}

// ---- Containers

ptrdiff_t object_length(Thread *t, Value object) {
    const Type *type = type_of(object);
    if (type->sequence.length) return type->sequence.length(t, object);
    raise_type_error(t, "object of type '%T' has no len()", object);
    return -1;
}

ptrdiff_t length_hint(Thread *t, Value object, ptrdiff_t fallback) {
    if (type_of(object)->sequence.length) {
        ptrdiff_t length = object_length(t, object);
        if (length >= 0 || !error_catch(t, &type_error_type)) return length;
    }
    OWNED Value hint = call_special(t, object, NAME(__length_hint__), NULL, 0);
    if (!hint) return !error_pending(t) || error_catch(t, &type_error_type) ? fallback : -1;
    if (hint == VALUE_NOT_IMPLEMENTED) return fallback;
    ptrdiff_t length;
    if (!is_int(hint)) {
        raise_type_error(t, "__length_hint__ must be an integer, not %T", hint);
    } else if (convert_size_slowly(t, hint, &length)) {
        if (length >= 0) return length;
        raise_value_error(t, "__length_hint__() should return >= 0");
    }
    return -1;
}

static Value subscript_class(Thread *t, Value class_object, Value key) {
    if (as_type(class_object) == &type_type) return generic_alias_new(t, class_object, key);
    OWNED Value method = VALUE_EMPTY;
    if (find_attribute(t, class_object, NAME(__class_getitem__), &method) < 0) return VALUE_ERROR;
    if (method && method != VALUE_NONE) return CALL(t, method, key);
    return raise_type_error(t, "type '%N' is not subscriptable", as_type(class_object));
}

Value get_item(Thread *t, Value container, Value key) {
    BinarySlot get = type_of(container)->mapping.get;
    if (likely(get)) return get(t, container, key);
    if (is_type(container)) return subscript_class(t, container, key);
    return raise_type_error(t, "'%T' object is not subscriptable", container);
}

int find_item(Thread *t, Value mapping, Value key, Value *result) {
    *result = is_exact_dict(mapping) ? retain(dict_peek(t, mapping, key)) : get_item(t, mapping, key);
    if (*result) return 1;
    return !error_pending(t) || error_catch(t, &key_error_type) ? 0 : -1;
}

bool set_item(Thread *t, Value container, Value key, Value value) {
    const Type *type = type_of(container);
    if (likely(type->mapping.set)) return type->mapping.set(t, container, key, value);
    if (value) return raise_type_error(t, "'%T' object does not support item assignment", container);
    bool is_indexed =
        has_index(key) && (type->sequence.length || type->sequence.contains || is_heap_type(type));
    return raise_type_error(t, "'%T' object %s support item deletion", container,
                            is_indexed ? "doesn't" : "does not");
}

int contains(Thread *t, Value container, Value item) {
    const Type *type = type_of(container);
    if (type->sequence.contains) return type->sequence.contains(t, container, item);
    ITERATION(items, t, container);
    if (!items.source && error_catch(t, &type_error_type)) {
        raise_type_error(t, "argument of type '%T' is not a container or iterable", container);
    }
    while (iteration_next(t, &items)) {
        int found = equals(t, items.item, item);
        if (found) return found;
    }
    return error_pending(t) ? -1 : 0;
}

bool is_sequence(Value v) {
    const Type *type = type_of(v);
    if (!type->mapping.get || (type->flags & TYPE_IS_DICT)) return false;
    return is_heap_type(type) || (type->sequence.length && !(type->flags & TYPE_MAPPING));
}

// ---- Iteration

Value iter_self(Thread *t, Value self) { return retain(self); }
Value next_refuse(Thread *t, Value self) {
    return raise_type_error(t, "'%T' object is not an iterator", self);
}

Value get_iterator(Thread *t, Value iterable) {
    UnarySlot iter = type_of(iterable)->iter;
    if (!iter) {
        if (is_sequence(iterable)) return sequence_iterator_new(t, iterable);
        return raise_type_error(t, "'%T' object is not iterable", iterable);
    }
    OWNED Value iterator = iter(t, iterable);
    if (!iterator || is_iterator(iterator)) return take(&iterator);
    return raise_type_error(t, "iter() returned non-iterator of type '%T'", iterator);
}

Iteration iteration_start(Thread *t, Value iterable) {
    if (iterates_as_array(iterable)) return (Iteration){.source = retain(iterable)};
    return (Iteration){.source = get_iterator(t, iterable), .index = -1};
}

bool iteration_next(Thread *t, Iteration *iteration) { return iteration_step(t, iteration); }

SendStatus iterator_send(Thread *t, Value iterator, Value value, Value *result) {
    const Type *type = type_of(iterator);
    if (type->async.send) return type->async.send(t, iterator, value, result);
    bool is_next = value == VALUE_NONE && is_iterator(iterator);
    *result = is_next ? type->next(t, iterator) : CALL_METHOD(t, iterator, NAME(send), value);
    if (*result) return SEND_YIELDED;
    if (error_pending(t) && !error_matches(t, &stop_iteration_type)) return SEND_FAILED;
    *result = error_take_stop_value(t);
    return *result ? SEND_RETURNED : SEND_FAILED;
}

// ---- Buffers

bool buffer_view_get(Thread *t, Value object, BufferView *view, int flags) {
    *view = (BufferView){0};
    if (!has_buffer(object)) return raise_type_error(t, "a bytes-like object is required, not '%T'", object);
    return type_of(object)->buffer.get(t, object, view, flags);
}

void buffer_view_release(BufferView *view) {
    if (!view->owner) return;
    const Type *type = type_of(view->owner);
    if (type->buffer.release) type->buffer.release(view->owner, view);
    clear(&view->owner);
}

bool buffer_view_fill(Thread *t, BufferView *view, Value owner, void *data, size_t size, bool read_only,
                      int flags) {
    if (read_only && (flags & BUFFER_WRITABLE))
        return raise_error(t, &buffer_error_type, "Object is not writable.");
    *view = (BufferView){.owner = retain(owner),
                         .data = data,
                         .size = size,
                         .item_size = 1,
                         .read_only = read_only,
                         .dimensions = 1};
    return true;
}
