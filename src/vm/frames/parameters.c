// Matching the arguments of a call to the parameters of a Python function.
#include "vm/frames/parameters.h"

#include "types/dict/table.h"
#include "types/similar_names.h"
#include "vm/machine.h"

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

static NOINLINE ptrdiff_t find_equal_parameter(Thread *t, const Frame *frame, Value keyword) {
    for (size_t i = frame->code->positional_only_count; i < named_count(frame->code); i++) {
        int same = equals(t, keyword, parameter_name(frame, i));
        if (same) return same < 0 ? SEARCH_FAILED : (ptrdiff_t)i;
    }
    return NO_SUCH_PARAMETER;
}

static ALWAYS_INLINE ptrdiff_t find_parameter(Thread *t, const Frame *frame, Value keyword) {
    const Value *names = tuple_items(frame->code->body->local_names);
    for (size_t i = frame->code->positional_only_count, end = named_count(frame->code); i < end; i++) {
        if (names[i] == keyword) return (ptrdiff_t)i;
    }
    return str_is_interned(keyword) ? NO_SUCH_PARAMETER : find_equal_parameter(t, frame, keyword);
}

// `keywords` holds all the names, for an error message. `others` is the `**` parameter, or VALUE_EMPTY.
static ALWAYS_INLINE bool bind_keyword_steal(Thread *t, Frame *frame, Value keywords, Value keyword,
                                             Value value, Value others) {
    ptrdiff_t index = find_parameter(t, frame, keyword);
    if (likely(index >= 0 && !frame->registers[index])) {
        frame->registers[index] = value;
        return true;
    }
    if (index == NO_SUCH_PARAMETER && others) return dict_set_steal(t, others, keyword, value);
    release(value);
    if (index < 0)
        return index == NO_SUCH_PARAMETER && always_fails(raise_unexpected(t, frame, keywords, keyword));
    return raise_type_error(t, "%S() got multiple values for argument '%S'",
                            function_qualname_peek(frame->function), keyword);
}

static ALWAYS_INLINE bool bind_defaults(Thread *t, Frame *frame, size_t given) {
    size_t total = frame->code->argument_count, defaults = default_count(frame);
    size_t required = total > defaults ? total - defaults : 0;
    for (size_t i = given; i < total; i++) {
        if (frame->registers[i]) continue;
        if (i < required) return always_fails(raise_missing(t, frame, 0, required, "positional"));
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
        Value defaults = as_function(frame->function)->keyword_defaults;
        if (defaults) frame->registers[i] = retain(dict_peek_name(defaults, parameter_name(frame, i)));
        if (!frame->registers[i]) complete = false;
    }
    return complete || raise_missing(t, frame, start, end, "keyword-only");
}

// One binder serves three sources of arguments, and is compiled once for each.
typedef enum { FROM_ARRAY, FROM_REGISTERS, FROM_ARRAY_AND_DICT } Source;

typedef struct Arguments {
    Source source;
    Value self;  // Or VALUE_EMPTY.
    size_t count;
    Value keywords;  // A tuple of the names for the values after the first `count`, a dict, or VALUE_EMPTY.
    const Value *values;
    Frame *caller;
    const int32_t *list;
} Arguments;

static ALWAYS_INLINE Value own_argument(Arguments arguments, size_t index) {
    if (arguments.source == FROM_REGISTERS) return own_listed(arguments.caller, arguments.list[index]);
    return retain(arguments.values[index]);
}

static ALWAYS_INLINE Value collect_rest(Thread *t, Arguments arguments, size_t first) {
    Value rest = tuple_new(t, arguments.count - first + (arguments.self != VALUE_EMPTY));
    if (!rest) return VALUE_ERROR;
    Value *next = tuple_items(rest);
    if (arguments.self) *next++ = retain(arguments.self);
    for (size_t i = first; i < arguments.count; i++) *next++ = own_argument(arguments, i);
    return rest;
}

static ALWAYS_INLINE bool bind_keywords(Thread *t, Frame *frame, Arguments arguments, Value others) {
    Value keywords = arguments.keywords;
    if (arguments.source != FROM_ARRAY_AND_DICT) {
        for (size_t i = 0; i < tuple_length(keywords); i++) {
            Value value = own_argument(arguments, arguments.count + i);
            if (!bind_keyword_steal(t, frame, keywords, tuple_peek(keywords, i), value, others)) return false;
        }
        return true;
    }
    size_t position = 0;
    for (const DictEntry *entry; (entry = dict_entry_after(keywords, &position));) {
        if (!is_str(entry->key)) return raise_type_error(t, "keywords must be strings");
        OWNED Value keyword = retain(entry->key);
        if (!bind_keyword_steal(t, frame, keywords, keyword, retain(entry->value), others)) return false;
    }
    return true;
}

static ALWAYS_INLINE bool bind_parameters(Thread *t, Frame *frame, Arguments arguments) {
    const Code *code = frame->code;
    size_t given = arguments.count + (arguments.self != VALUE_EMPTY), room = code->argument_count;
    Value *next = frame->registers;
    if (arguments.self && room > 0) {
        *next++ = retain(take(&arguments.self));
        room--;
    }
    size_t direct = MIN(arguments.count, room);
    for (size_t i = 0; i < direct; i++) next[i] = own_argument(arguments, i);

    next = frame->registers + named_count(code);
    if (code->flags & CODE_VARARGS) {
        *next = collect_rest(t, arguments, direct);
        if (!*next++) return false;
    }
    Value others = VALUE_EMPTY;
    if (code->flags & CODE_VARKEYWORDS) {
        size_t expected = arguments.source == FROM_ARRAY_AND_DICT || !arguments.keywords
                              ? 0
                              : tuple_length(arguments.keywords);
        others = *next = dict_with_capacity(t, named_count(code) > given ? 0 : expected);
        if (!others) return false;
    }
    if (arguments.keywords && !bind_keywords(t, frame, arguments, others)) return false;
    if (given > code->argument_count && !(code->flags & CODE_VARARGS))
        return always_fails(raise_too_many(t, frame, given));
    if (given < code->argument_count && !bind_defaults(t, frame, given)) return false;
    return code->keyword_only_count == 0 || bind_keyword_defaults(t, frame);
}

static NOINLINE void abandon(Thread *t, Frame *frame) {
    frame_release_locals(frame);
    frame_close(t, frame);
}

static ALWAYS_INLINE Frame *open_and_bind(Thread *t, Value function, uint32_t state, Arguments arguments) {
    Code *code = function_code(function);
    Frame *frame = can_open_at_once(t, code->body) ? frame_open_steal(t, retain(function), code, state)
                                                   : frame_open(t, function, state);
    if (unlikely(!frame)) return NULL;
    if (likely(bind_parameters(t, frame, arguments))) return frame;
    abandon(t, frame);
    return NULL;
}

Frame *frame_open_call(Thread *t, Value function, Value self, const Value *args, size_t count, Value names,
                       uint32_t state) {
    return open_and_bind(t, function, state, (Arguments){FROM_ARRAY, self, count, names, .values = args});
}

Frame *frame_open_listed(Thread *t, Value function, Value self, uint32_t state, const Instruction *at,
                         Value names) {
    Arguments arguments = {FROM_REGISTERS,       self, positional_count(at, names), names, .caller = t->frame,
                           .list = call_list(at)};
    return open_and_bind(t, function, state, arguments);
}

Frame *frame_open_spread(Thread *t, Value function, Value self, uint32_t state, Value arguments,
                         Value keywords) {
    return open_and_bind(t, function, state,
                         (Arguments){FROM_ARRAY_AND_DICT, self, tuple_length(arguments), keywords,
                                     .values = tuple_items(arguments)});
}
