// Displays, f-strings and `def`.
#include "vm/handlers/displays.h"

#include "types/code/parts.h"

Instruction *step_build_list(Thread *t, Frame *frame, Instruction *at) {
    size_t count = (size_t)at->c;
    Value list = list_with_capacity(t, count);
    if (!list) return SIGNAL(UNWIND);
    for (size_t i = 0; i < count; i++) list_items(list)[i] = own_listed(frame, plain_list(at)[i]);
    as_list(list)->length = count;
    return finish_with(frame, at, list);
}

Value set_from_values(Thread *t, const Value *items, size_t count) {
    OWNED Value set = set_new(t, &set_type, VALUE_EMPTY);
    for (size_t i = 0; set && i < count; i++) {
        if (!set_add(t, set, items[i])) return VALUE_ERROR;
    }
    return take(&set);
}

Value dict_from_pairs(Thread *t, const Value *items, size_t count) {
    OWNED Value dict = dict_with_capacity(t, count / 2);
    for (size_t i = 0; dict && i < count; i += 2) {
        if (!dict_set(t, dict, items[i], items[i + 1])) return VALUE_ERROR;
    }
    return take(&dict);
}

Value join_fields(Thread *t, const Value *fields, size_t count) {
    size_t strs = 0;
    while (strs < count && is_exact_str(fields[strs])) strs++;
    if (strs == count) return str_join_values(t, EMPTY_STR, fields, count);
    if (count == 1) return object_format(t, fields[0], VALUE_EMPTY);
    BUFFER(text, &t->allocator);
    for (size_t i = 0; i < count; i++) {
        if (is_exact_str(fields[i])) {
            buffer_append_span(&text, str_span(fields[i]));
        } else if (text.failed || !buffer_append_formatted(t, &text, fields[i], VALUE_EMPTY)) {
            return VALUE_ERROR;
        }
    }
    return str_from_buffer(t, &text);
}

static ALWAYS_INLINE Instruction *build_with(Thread *t, Frame *frame, Instruction *at, Builder *build) {
    Value items[LONGEST_LIST];
    read_list(frame, plain_list(at), (size_t)at->c, items);
    Value result = build(t, items, (size_t)at->c);
    consume_list(frame, plain_list(at), (size_t)at->c);
    return finish_with(frame, at, result);
}

Instruction *step_build_set(Thread *t, Frame *frame, Instruction *at) {
    return build_with(t, frame, at, set_from_values);
}
Instruction *step_build_dict(Thread *t, Frame *frame, Instruction *at) {
    return at->c ? build_with(t, frame, at, dict_from_pairs) : finish_with(frame, at, dict_new(t));
}
Instruction *step_build_string(Thread *t, Frame *frame, Instruction *at) {
    return build_with(t, frame, at, join_fields);
}

Instruction *step_format(Thread *t, Frame *frame, Instruction *at) {
    Value spec = read_register(frame, at->c);
    return finish_with(
        frame, at, object_format(t, read_register(frame, at->b), spec == VALUE_NONE ? VALUE_EMPTY : spec));
}

Instruction *step_list_extend(Thread *t, Frame *frame, Instruction *at) {
    Value items = read_register(frame, at->b);
    if (!is_iterable(items))
        return finish_if(frame, at, raise_type_error(t, "Value after * must be an iterable, not %T", items));
    return finish_if(frame, at, list_extend(t, read_register(frame, at->a), items));
}

// A program can rebind `__conditional_annotations__`, so the operand of these two may be anything.
static bool check_set(Thread *t, Value v) {
    return likely(is_exactly(v, &set_type)) || raise_type_error(t, "expected a set, not %T", v);
}

Instruction *step_set_add(Thread *t, Frame *frame, Instruction *at) {
    return finish_if(frame, at,
                     check_set(t, read_register(frame, at->a)) &&
                         set_add(t, read_register(frame, at->a), read_register(frame, at->b)));
}
Instruction *step_set_update(Thread *t, Frame *frame, Instruction *at) {
    return finish_if(frame, at,
                     check_set(t, read_register(frame, at->a)) &&
                         set_update(t, read_register(frame, at->a), read_register(frame, at->b)));
}

Instruction *step_dict_update(Thread *t, Frame *frame, Instruction *at) {
    Value mapping = read_register(frame, at->b);
    bool merged = dict_merge(t, read_register(frame, at->a), mapping, MERGE_OVERWRITE);
    if (!merged && error_catch(t, &attribute_error_type))
        raise_type_error(t, "'%T' object is not a mapping", mapping);
    return finish_if(frame, at, merged);
}

static bool is_closure_for(Value cells, Value code) {
    if (!is_exact_tuple(cells) || tuple_length(cells) != as_code(code)->free_count) return false;
    for (size_t i = 0; i < tuple_length(cells); i++) {
        if (!is_exactly(tuple_peek(cells, i), &cell_type)) return false;
    }
    return true;
}

Instruction *step_make_function(Thread *t, Frame *frame, Instruction *at) {
    Value code = tuple_peek(frame->code->body->constants, (size_t)at->b);
    if ((at->flags & FLAG_IMPLICIT) && !is_closure_for(read_listed(frame, plain_list(at)[0]), code))
        return finish_if(frame, at, raise_bad_code(t, "a closure does not fit its function"));
    Value module = dict_peek_name(frame->globals, NAME(__name__));
    OWNED Value function = function_new_with(t, code, frame->globals, frame_builtins_peek(frame), module);
    if (function && at->c > 0) {
        as_function(function)->closure =
            at->flags & FLAG_IMPLICIT ? own_listed(frame, plain_list(at)[0]) : tuple_from_list(t, frame, at);
        if (!as_function(function)->closure) return SIGNAL(UNWIND);
    }
    return finish_with(frame, at, take(&function));
}

Instruction *step_set_function(Thread *t, Frame *frame, Instruction *at) {
    Function *function = as_function(read_register(frame, at->a));
    Value *parts[] = {
        [PART_DEFAULTS] = &function->defaults,
        [PART_KEYWORD_DEFAULTS] = &function->keyword_defaults,
        [PART_ANNOTATE] = &function->annotate,
        [PART_TYPE_PARAMETERS] = &function->type_parameters,
    };
    Value part = read_register(frame, at->b);
    if (at->c == PART_KEYWORD_DEFAULTS ? !is_dict(part) : at->c != PART_ANNOTATE && !is_tuple(part))
        return finish_if(frame, at, raise_bad_code(t, "a part does not fit its function"));
    replace(parts[at->c], part);
    if (at->c == PART_ANNOTATE && is_function(part)) {
        Value qualname = str_printf(t, "%S.__annotate__", function_qualname_peek(as_value(function)));
        if (!qualname) return SIGNAL(UNWIND);
        replace_steal(&as_function(part)->qualname, qualname);
    }
    return finish_if(frame, at, true);
}
