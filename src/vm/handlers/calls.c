// Calls of any shape, choosing what a call specialises to, and returns off the fast path.
#include "vm/handlers/calls.h"

#include "vm/generators/generator.h"

Value plain_initializer(Thread *t, Value callable) {
    if (!is_called_as_type(callable)) return VALUE_EMPTY;
    const Type *type = as_type(callable);
    if (type->create != object_type.create || (type->flags & (TYPE_HEAP | TYPE_ABSTRACT)) != TYPE_HEAP)
        return VALUE_EMPTY;
    Value init = type_lookup(t, type, NAME(__init__));
    return init && is_function(init) ? init : VALUE_EMPTY;
}

// A call with its arguments gathered.
typedef struct Call {
    Value callable, self;
    const Value *args;
    size_t count;
    Value names;
} Call;

// Opens the frame of a call that is one of Python code. Returns 1, or 0 if it is not, or -1 on failure.
static int open_python_call(Thread *t, Call call, Frame **callee) {
    if (!call.self && is_exactly(call.callable, &bound_method_type)) {
        call.self = ((BoundMethod *)call.callable)->self;
        call.callable = ((BoundMethod *)call.callable)->function;
    }
    if (is_function(call.callable)) {
        *callee = frame_open_call(t, call.callable, call.self, call.args, call.count, call.names, EXIT_STORE);
        return *callee ? 1 : -1;
    }
    if (call.self) return 0;

    Value init = plain_initializer(t, call.callable);
    if (init) {
        OWNED Value self = as_value(object_new(t, as_type(call.callable), 0));
        *callee = self ? frame_open_call(t, init, self, call.args, call.count, call.names, EXIT_INIT) : NULL;
        if (!*callee) return -1;
        (*callee)->held = take(&self);
        return 1;
    }
    const Type *type = type_of(call.callable);
    Value method =
        (type->flags & TYPE_HEAP) && type->call ? type_lookup(t, type, NAME(__call__)) : VALUE_EMPTY;
    if (!method || !is_function(method)) return 0;
    *callee = frame_open_call(t, method, call.callable, call.args, call.count, call.names, EXIT_STORE);
    return *callee ? 1 : -1;
}

static Instruction *make_call(Thread *t, Frame *frame, Instruction *at, bool has_keywords, bool may_switch) {
    Value names = has_keywords ? read_listed(frame, call_list(at)[at->c - 1]) : VALUE_EMPTY;
    Value values[LONGEST_LIST + 1];
    read_list(frame, call_list(at), (size_t)at->c, values + 1);
    size_t count = (size_t)at->c - (names ? tuple_length(names) + 1 : 0);
    Call gathered = {read_register(frame, at->b), pending_self(frame, at), values + 1, count, names};
    Frame *callee;
    int opened = may_switch ? open_python_call(t, gathered, &callee) : 0;
    if (opened < 0) return SIGNAL(UNWIND);
    if (opened) {
        consume_call(frame, at);
        return enter_frame(t, callee);
    }
    values[0] = gathered.self;
    bool has_self = gathered.self != VALUE_EMPTY;
    Value result = call(t, gathered.callable, values + !has_self, count + has_self, names);
    if (!result) return SIGNAL(UNWIND);
    consume_call(frame, at);
    write_register(frame, at->a, result);
    return at + at->units;
}

// Where a call's keywords go and what the parameters that it leaves out get.
typedef struct Binding {
    uint8_t places[LONGEST_LIST];
    uint64_t unfilled;             // A bit for each parameter.
    Value defaults[LONGEST_LIST];  // Borrowed, for those.
} Binding;

// False if there is anything odd about the call, such as a mistake. Runs no Python code.
static ALWAYS_INLINE bool plan_binding(const Function *function, size_t given, Value names,
                                       Binding *binding) {
    const Code *code = as_code(function->code);
    size_t positional = code->argument_count, total = positional + code->keyword_only_count;
    if ((code->flags & (CODE_VARARGS | CODE_VARKEYWORDS)) || given > positional || total >= LONGEST_LIST)
        return false;
    const Value *parameters = tuple_items(code->body->local_names);
    uint64_t unfilled = (UINT64_C(1) << total) - (UINT64_C(1) << given);
    for (size_t i = 0; i < keyword_count(names); i++) {
        size_t place = MAX(given, code->positional_only_count);
        while (place < total && parameters[place] != tuple_peek(names, i)) place++;
        if (!(unfilled >> place & 1)) return false;
        unfilled -= UINT64_C(1) << place;
        binding->places[i] = (uint8_t)place;
    }
    for (binding->unfilled = unfilled; unfilled; unfilled &= unfilled - 1) {
        size_t place = (size_t)__builtin_ctzll(unfilled),
               count = function->defaults ? tuple_length(function->defaults) : 0;
        Value value = VALUE_EMPTY;
        if (place < positional && positional - place <= count)
            value = tuple_peek(function->defaults, count - (positional - place));
        if (place >= positional && function->keyword_defaults)
            value = dict_peek_name(function->keyword_defaults, parameters[place]);
        if (!value) return false;
        binding->defaults[place] = value;
    }
    return true;
}

// Calls a function or a bound one by moving the arguments straight to its parameters; or returns NULL.
static ALWAYS_INLINE Instruction *call_directly(Thread *t, Frame *frame, Instruction *at, Value names) {
    Value function = read_register(frame, at->b), self = pending_self(frame, at);
    if (!self && is_exactly(function, &bound_method_type)) {
        self = ((BoundMethod *)function)->self;
        function = ((BoundMethod *)function)->function;
    }
    if (!is_function(function)) return NULL;
    Code *code = function_code(function);
    size_t count = (size_t)at->c - (names ? tuple_length(names) + 1 : 0), first = self != VALUE_EMPTY;
    Binding binding;
    if (!code->body || t->calls_left <= 0 || !frame_fits(t, code->body) ||
        !plan_binding(as_function(function), first + count, names, &binding))
        return NULL;
    Frame *callee = frame_open_steal(t, retain(function), code, EXIT_STORE);
    const int32_t *list = call_list(at);
    if (self) callee->registers[0] = retain(self);
    for (size_t i = 0; i < count; i++) callee->registers[first + i] = own_listed(frame, list[i]);
    for (size_t i = 0; i < keyword_count(names); i++)
        callee->registers[binding.places[i]] = own_listed(frame, list[count + i]);
    for (uint64_t unfilled = binding.unfilled; unfilled; unfilled &= unfilled - 1) {
        callee->registers[__builtin_ctzll(unfilled)] = retain(binding.defaults[__builtin_ctzll(unfilled)]);
    }
    if (names) consume_list(frame, list + at->c - 1, 1);
    if (at->flags & FLAG_WITH_SELF) clear(register_at(frame, at->b) + 1);
    if (consumes_callee(at)) clear(register_at(frame, at->b));
    return enter_frame(t, callee);
}

static bool is_builtin(const Thread *t, Value callable, Value name) {
    const NativeFunction *function = (NativeFunction *)callable;
    return function->self && is_exactly(function->self, &module_type) &&
           module_dict_peek(function->self) == t->vm->builtins && str_equals_c(name, function->method->name);
}

static unsigned choose_for_native(Thread *t, Instruction *at, Value callable) {
    if (at->flags & FLAG_WITH_SELF) return OP_CALL_NATIVE;
    cache_of(at)->method = ((NativeFunction *)callable)->method;
    if (at->c == 1 && is_builtin(t, callable, NAME(len))) return OP_CALL_LEN;
    return at->c == 2 && is_builtin(t, callable, NAME(isinstance)) ? OP_CALL_ISINSTANCE : OP_CALL_NATIVE;
}

static unsigned choose_call(Thread *t, Instruction *at, Value callable, Value self) {
    if (is_exactly(callable, &bound_method_type) && is_function(((BoundMethod *)callable)->function))
        return OP_CALL_PYTHON;
    if (is_function(callable)) {
        const Code *code = function_code(callable);
        if (code->body && code->body->simple_arity != (size_t)at->c + (self != VALUE_EMPTY))
            return OP_CALL_PYTHON;
        return self ? OP_CALL_METHOD : OP_CALL_FUNCTION;
    }
    Value init = self ? VALUE_EMPTY : plain_initializer(t, callable);
    if (init) {
        *cache_of(at) = (Cache){.key = as_type(callable)->version, .value = init};
        return OP_CALL_CLASS;
    }
    if (at->c > MOST_INLINE_ARGUMENTS) return OP_CALL;
    cache_of(at)->value = callable;
    if (self) {
        if (!is_exactly(callable, &method_descriptor_type)) return OP_CALL;
        bool appends =
            at->c == 1 && is_exact_list(self) && callable == type_lookup(t, &list_type, NAME(append));
        return appends ? OP_CALL_APPEND : OP_CALL_NATIVE_METHOD;
    }
    if (is_exactly(callable, &native_function_type)) return choose_for_native(t, at, callable);
    bool constructs =
        is_type(callable) && !(as_type(callable)->flags & TYPE_HEAP) && as_type(callable)->construct;
    return constructs ? OP_CALL_CONSTRUCTOR : OP_CALL;
}

Instruction *step_call(Thread *t, Frame *frame, Instruction *at) {
    specialize(at, choose_call(t, at, read_register(frame, at->b), pending_self(frame, at)));
    return make_call(t, frame, at, false, true);
}

Instruction *step_call_python(Thread *t, Frame *frame, Instruction *at) {
    Instruction *next = call_directly(t, frame, at, VALUE_EMPTY);
    return next ? next : step_call(t, frame, at);
}

Instruction *step_call_keywords(Thread *t, Frame *frame, Instruction *at) {
    Instruction *next = call_directly(t, frame, at, read_listed(frame, call_list(at)[at->c - 1]));
    return next ? next : make_call(t, frame, at, true, true);
}

Instruction *call_in_c(Thread *t, Frame *frame, Instruction *at, bool has_keywords) {
    return make_call(t, frame, at, has_keywords, false);
}

// How an error message names a callable: "module.name()".
static Value describe_callable(Thread *t, Value callable) {
    OWNED Value qualname = VALUE_EMPTY;
    OWNED Value module = VALUE_EMPTY;
    int found = find_attribute(t, callable, NAME(__qualname__), &qualname);
    if (found <= 0) return found < 0 ? VALUE_ERROR : object_str(t, callable);
    if (find_attribute(t, callable, NAME(__module__), &module) < 0) return VALUE_ERROR;
    bool shows_module =
        module && module != VALUE_NONE && !(is_str(module) && str_equals(module, NAME(builtins)));
    return shows_module ? str_printf(t, "%S.%S()", module, qualname) : str_printf(t, "%S()", qualname);
}

// `format` takes the callable's description and `detail`.
static COLD bool raise_about_call(Thread *t, Value callable, const char *format, Value detail) {
    OWNED Value description = describe_callable(t, callable);
    return description && raise_type_error(t, format, description, detail);
}

static bool merge_keywords(Thread *t, Value keywords, Value mapping, Value callable) {
    if (dict_merge(t, keywords, mapping, MERGE_REFUSE)) return true;
    if (error_catch(t, &attribute_error_type))
        return raise_about_call(t, callable, "%S argument after ** must be a mapping, not %T", mapping);
    // A KeyError that the mapping's own code raised has a traceback.
    if (!error_matches(t, &key_error_type) || as_exception(t->exception)->traceback) return false;
    Value args = as_exception(t->exception)->args;
    if (tuple_length(args) != 1) return false;
    OWNED Value error = error_take(t);
    return raise_about_call(t, callable, "%S got multiple values for keyword argument '%S'",
                            tuple_peek(args, 0));
}

Instruction *step_merge_keywords(Thread *t, Frame *frame, Instruction *at) {
    return finish_if(frame, at,
                     merge_keywords(t, read_register(frame, at->a), read_register(frame, at->b),
                                    read_register(frame, at->c)));
}

static Value spread_positional(Thread *t, Value callable, Value items) {
    if (is_exact_tuple(items)) return retain(items);
    if (!is_iterable(items))
        return raise_about_call(t, callable, "%S argument after * must be an iterable, not %T", items);
    return tuple_from_iterable(t, items);
}

// Appends the values of the keywords to `*arguments`, and gives their names.
static bool spread_keywords(Thread *t, Value callable, Value mapping, Value *arguments, Value *names) {
    OWNED Value keywords = is_exact_dict(mapping) ? retain(mapping) : dict_new(t);
    if (!keywords || (keywords != mapping && !merge_keywords(t, keywords, mapping, callable))) return false;
    if (dict_length(keywords) == 0) return true;
    size_t count = tuple_length(*arguments);
    OWNED Value all = tuple_new(t, count + dict_length(keywords));
    *names = all ? tuple_new(t, dict_length(keywords)) : VALUE_ERROR;
    if (!*names) return false;
    for (size_t i = 0; i < count; i++) tuple_items(all)[i] = retain(tuple_peek(*arguments, i));
    size_t i = 0;
    for (DictCursor entry = {0}; dict_next(keywords, &entry); i++) {
        if (!is_str(entry.key)) return raise_type_error(t, "keywords must be strings");
        tuple_items(*names)[i] = retain(entry.key);
        tuple_items(all)[count + i] = retain(entry.value);
    }
    replace_steal(arguments, take(&all));
    return true;
}

// As `open_python_call`, but makes any other call at once, and stores its result.
static int call_spread(Thread *t, Frame *frame, const Instruction *at, Frame **callee, Value *result) {
    Value callable = read_register(frame, at->b);
    OWNED Value arguments = spread_positional(t, callable, read_listed(frame, plain_list(at)[0]));
    OWNED Value names = VALUE_EMPTY;
    if (!arguments) return -1;
    size_t count = tuple_length(arguments);
    if (at->c > 1 && !spread_keywords(t, callable, read_listed(frame, plain_list(at)[1]), &arguments, &names))
        return -1;
    int opened =
        open_python_call(t, (Call){callable, VALUE_EMPTY, tuple_items(arguments), count, names}, callee);
    if (opened) return opened;
    *result = call(t, callable, tuple_items(arguments), count, names);
    return *result ? 0 : -1;
}

Instruction *step_call_spread(Thread *t, Frame *frame, Instruction *at) {
    Frame *callee = NULL;
    Value result = VALUE_EMPTY;
    int opened = call_spread(t, frame, at, &callee, &result);
    if (opened < 0) return SIGNAL(UNWIND);
    consume_list(frame, plain_list(at), (size_t)at->c);
    if (!opened) return finish_with(frame, at, result);
    consume(frame, at, CONSUME_B);
    return enter_frame(t, callee);
}

static Value instance_after_init(Thread *t, Value instance, Value result) {
    if (result == VALUE_NONE) return instance;
    if (result) raise_type_error(t, "__init__() should return None, not '%T'", result);
    release(result);
    release(instance);
    return VALUE_ERROR;
}

Instruction *deliver(Thread *t, FrameState exit, Value held, Value result) {
    if (exit == EXIT_TO_C) {
        t->result = result;
        return SIGNAL(LEAVE);
    }
    Frame *caller = t->frame;
    Instruction *at = caller->at;
    if (exit == EXIT_INIT) result = instance_after_init(t, held, result);
    if (!result) return SIGNAL(UNWIND);
    switch (exit) {
        case EXIT_OPERATOR:
            if (result == VALUE_NOT_IMPLEMENTED) {
                result = raise_unsupported_operands(t, (BinaryOperator)small_int_value(held),
                                                    at->flags & FLAG_IN_PLACE, read_register(caller, at->b),
                                                    read_register(caller, at->c));
            }
            return finish_with(caller, at, result);
        case EXIT_DISCARD: release(result); break;
        case EXIT_FOR:
            release(result);
            clear(register_at(caller, at->b));
            break;
        case EXIT_DELEGATE:
            clear(register_at(caller, at->b));
            write_register(caller, at->a, result);
            break;
        default: write_register(caller, at->a, result);
    }
    return at + at->units;
}

Instruction *return_slowly(Thread *t, Frame *frame, Value result) {
    FrameState exit = frame_exit(frame);
    Value held = exit == EXIT_INIT || exit == EXIT_OPERATOR ? frame->held : VALUE_EMPTY;
    if (frame->state & FRAME_IN_GENERATOR) {
        generator_end(t, generator_of(frame));
    } else {
        frame_unlink(t, frame);
        frame_finish(t, frame);
        frame_close(t, frame);
    }
    return deliver(t, exit, held, result);
}
