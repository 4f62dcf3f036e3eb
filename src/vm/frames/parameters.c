// Matching the arguments of a call to the parameters of a Python function.
#include "types/builtin_types.h"
#include "types/similar_names.h"
#include "vm/frames/stack.h"

static Value parameter_name(const Frame *frame, size_t index) {
    return tuple_peek(frame->code->body->local_names, index);
}
static size_t named_count(const Code *code) { return code->argument_count + code->keyword_only_count; }
static const char *plural(size_t count) { return count == 1 ? "" : "s"; }

static size_t default_count(const Frame *frame) {
    Value defaults = as_function(frame->function)->defaults;
    return defaults ? tuple_length(defaults) : 0;
}

static size_t count_empty(const Frame *frame, size_t start, size_t end) {
    size_t count = 0;
    for (size_t i = start; i < end; i++) count += !frame->registers[i];
    return count;
}

static COLD bool raise_missing(Thread *t, const Frame *frame, size_t start, size_t end, const char *kind) {
    size_t missing = count_empty(frame, start, end), listed = 0;
    BUFFER(names, &t->allocator);
    for (size_t i = start; i < end; i++) {
        if (frame->registers[i]) continue;
        if (listed++ > 0)
            buffer_append_c(&names, listed < missing ? ", " : missing == 2 ? " and " : ", and ");
        if (!buffer_append_repr(t, &names, parameter_name(frame, i))) return false;
    }
    OWNED Value text = str_from_buffer(t, &names);
    return text &&
           raise_type_error(t, "%S() missing %zu required %s argument%s: %S",
                            function_qualname_peek(frame->function), missing, kind, plural(missing), text);
}

static COLD bool raise_too_many(Thread *t, const Frame *frame, size_t given) {
    const Code *code = frame->code;
    size_t most = code->argument_count, defaults = default_count(frame);
    size_t by_name = code->keyword_only_count - count_empty(frame, most, named_count(code));
    OWNED Value takes =
        defaults ? str_printf(t, "from %zd to %zu positional arguments", (ptrdiff_t)(most - defaults), most)
                 : str_printf(t, "%zu positional argument%s", most, plural(most));
    OWNED Value detail = by_name ? str_printf(t, " positional argument%s (and %zu keyword-only argument%s)",
                                              plural(given), by_name, plural(by_name))
                                 : EMPTY_STR;
    return takes && detail &&
           raise_type_error(t, "%S() takes %S but %zu%S %s given", function_qualname_peek(frame->function),
                            takes, given, detail, given == 1 && !by_name ? "was" : "were");
}

static COLD bool raise_unexpected(Thread *t, const Frame *frame, Value names, Value keyword) {
    const Code *code = frame->code;
    Value qualname = function_qualname_peek(frame->function);
    BUFFER(misplaced, &t->allocator);
    for (size_t i = 0; i < code->positional_only_count; i++) {
        int found = contains(t, names, parameter_name(frame, i));
        if (found < 0) return false;
        if (found)
            buffer_printf(&misplaced, "%s%s", misplaced.size ? ", " : "", str_text(parameter_name(frame, i)));
    }
    if (misplaced.size > 0) {
        OWNED Value text = str_from_buffer(t, &misplaced);
        return text && raise_type_error(
                           t, "%S() got some positional-only arguments passed as keyword arguments: '%S'",
                           qualname, text);
    }
    const Value *candidates = tuple_items(code->body->local_names) + code->positional_only_count;
    Value similar = closest_name_peek(keyword, candidates, named_count(code) - code->positional_only_count);
    if (similar)
        return raise_type_error(t, "%S() got an unexpected keyword argument '%S'. Did you mean '%S'?",
                                qualname, keyword, similar);
    return raise_type_error(t, "%S() got an unexpected keyword argument '%S'", qualname, keyword);
}

enum { NO_SUCH_PARAMETER = -1, SEARCH_FAILED = -2 };

static ptrdiff_t find_parameter(Thread *t, const Frame *frame, Value keyword) {
    size_t start = frame->code->positional_only_count, end = named_count(frame->code);
    const Value *names = tuple_items(frame->code->body->local_names);
    for (size_t i = start; i < end; i++) {
        if (names[i] == keyword) return (ptrdiff_t)i;
    }
    if (str_is_interned(keyword)) return NO_SUCH_PARAMETER;
    for (size_t i = start; i < end; i++) {
        int same = equals(t, keyword, names[i]);
        if (same) return same < 0 ? SEARCH_FAILED : (ptrdiff_t)i;
    }
    return NO_SUCH_PARAMETER;
}

static bool bind_keywords(Thread *t, Frame *frame, Value names, const Value *values, Value others) {
    for (size_t i = 0; i < tuple_length(names); i++) {
        Value keyword = tuple_peek(names, i);
        ptrdiff_t index = find_parameter(t, frame, keyword);
        if (index == SEARCH_FAILED) return false;
        if (index == NO_SUCH_PARAMETER) {
            if (!others) return raise_unexpected(t, frame, names, keyword);
            if (!dict_set(t, others, keyword, values[i])) return false;
        } else if (frame->registers[index]) {
            return raise_type_error(t, "%S() got multiple values for argument '%S'",
                                    function_qualname_peek(frame->function), keyword);
        } else {
            frame->registers[index] = retain(values[i]);
        }
    }
    return true;
}

static bool bind_defaults(Thread *t, Frame *frame, size_t given) {
    size_t total = frame->code->argument_count, defaults = default_count(frame);
    size_t required = total > defaults ? total - defaults : 0;
    for (size_t i = given; i < total; i++) {
        if (frame->registers[i]) continue;
        if (i < required) return raise_missing(t, frame, 0, required, "positional");
        frame->registers[i] =
            retain(tuple_peek(as_function(frame->function)->defaults, defaults - (total - i)));
    }
    return true;
}

static bool bind_keyword_defaults(Thread *t, Frame *frame) {
    size_t start = frame->code->argument_count, end = named_count(frame->code);
    bool complete = true;
    for (size_t i = start; i < end; i++) {
        if (frame->registers[i]) continue;
        OWNED Value defaults = retain(as_function(frame->function)->keyword_defaults);
        if (defaults) frame->registers[i] = retain(dict_peek(t, defaults, parameter_name(frame, i)));
        if (!frame->registers[i] && error_pending(t)) return false;
        if (!frame->registers[i]) complete = false;
    }
    return complete || raise_missing(t, frame, start, end, "keyword-only");
}

static Value collect_rest(Thread *t, Value self, const Value *args, size_t count) {
    if (!self) return tuple_from_values(t, args, count);
    Value rest = tuple_new(t, count + 1);
    if (!rest) return VALUE_ERROR;
    tuple_items(rest)[0] = retain(self);
    for (size_t i = 0; i < count; i++) tuple_items(rest)[i + 1] = retain(args[i]);
    return rest;
}

static bool bind_parameters(Thread *t, Frame *frame, Value self, const Value *args, size_t count,
                            Value names) {
    const Code *code = frame->code;
    size_t given = count + (self != VALUE_EMPTY), room = code->argument_count;
    Value *next = frame->registers;
    if (self && room > 0) {
        *next++ = retain(take(&self));
        room--;
    }
    size_t direct = MIN(count, room);
    for (size_t i = 0; i < direct; i++) next[i] = retain(args[i]);

    next = frame->registers + named_count(code);
    if (code->flags & CODE_VARARGS) {
        *next = collect_rest(t, self, direct ? args + direct : args, count - direct);
        if (!*next++) return false;
    }
    Value others = VALUE_EMPTY;
    if (code->flags & CODE_VARKEYWORDS) {
        others = *next = dict_new(t);
        if (!others) return false;
    }
    if (names && !bind_keywords(t, frame, names, args + count, others)) return false;
    if (given > code->argument_count && !(code->flags & CODE_VARARGS)) return raise_too_many(t, frame, given);
    if (given < code->argument_count && !bind_defaults(t, frame, given)) return false;
    return code->keyword_only_count == 0 || bind_keyword_defaults(t, frame);
}

Frame *frame_open_call(Thread *t, Value function, Value self, const Value *args, size_t count, Value names,
                       uint32_t state) {
    Frame *frame = frame_open(t, function, state);
    if (unlikely(!frame)) return NULL;
    if (likely(bind_parameters(t, frame, self, args, count, names))) return frame;
    frame_release_locals(frame);
    frame_close(t, frame);
    return NULL;
}
