// Calls of any shape, choosing what a call specialises to, and returns off the fast path.
#include "vm/handlers/calls.h"

#include "model/lookup.h"
#include "vm/generators/generator.h"
#include "vm/handlers/natives.h"
#include "vm/handlers/special_methods.h"
#include "vm/monitoring/monitoring.h"

Value plain_initializer(Thread *t, Value callable) {
    if (!is_called_as_type(callable)) return VALUE_EMPTY;
    const Type *type = as_type(callable);
    if (type->create != object_type.create || (type->flags & (TYPE_HEAP | TYPE_ABSTRACT)) != TYPE_HEAP)
        return VALUE_EMPTY;
    Value init = type_lookup_inline(t, type, NAME(__init__));
    return init && is_function(init) ? init : VALUE_EMPTY;
}

// What a call comes down to.
typedef struct Target {
    Value function;  // VALUE_EMPTY unless it is Python code.
    Value self;      // Goes before the arguments, if there is one. For EXIT_INIT it starts as the class.
    uint32_t state;
} Target;

static ALWAYS_INLINE Target find_target(Thread *t, Value callable, Value self) {
    if (!self && is_exactly(callable, &bound_method_type)) {
        self = ((BoundMethod *)callable)->self;
        callable = ((BoundMethod *)callable)->function;
    }
    if (is_function(callable)) return (Target){callable, self, EXIT_STORE};
    if (self) return (Target){0};
    const Type *type = type_of(callable);
    if (type->call == type_type.call) return (Target){plain_initializer(t, callable), callable, EXIT_INIT};
    Value method =
        (type->flags & TYPE_HEAP) && type->call ? type_lookup_inline(t, type, NAME(__call__)) : VALUE_EMPTY;
    return (Target){method && is_function(method) ? method : VALUE_EMPTY, callable, EXIT_STORE};
}

// These two go round the opening of a target's frame, and see to the instance that `__init__` needs.
static ALWAYS_INLINE bool prepare_target(Thread *t, Target *target) {
    return target->state != EXIT_INIT || (target->self = as_value(object_new(t, as_type(target->self), 0)));
}

static ALWAYS_INLINE bool hand_over(Target target, Frame *callee) {
    if (target.state == EXIT_INIT && callee) callee->held = target.self;
    if (target.state == EXIT_INIT && !callee) release(target.self);
    return callee != NULL;
}

static ALWAYS_INLINE Value listed_names(Frame *frame, const Instruction *at, bool has_keywords) {
    return has_keywords ? read_listed(frame, call_list(at)[at->c - 1]) : VALUE_EMPTY;
}

Instruction *call_in_c(Thread *t, Frame *frame, Instruction *at, bool has_keywords) {
    Value names = listed_names(frame, at, has_keywords);
    Value values[LONGEST_LIST + 1];
    values[0] = pending_self(frame, at);
    read_list(frame, call_list(at), (size_t)at->c, values + 1);
    bool has_self = values[0] != VALUE_EMPTY;
    return finish_borrowing_call(frame, at,
                                 call(t, read_register(frame, at->b), values + !has_self,
                                      positional_count(at, names) + has_self, names));
}

// Gives the arguments, and for EXIT_INIT the instance, to a frame of the target.
static ALWAYS_INLINE Instruction *enter_target(Thread *t, Frame *frame, Instruction *at, Target target,
                                               bool has_keywords) {
    Value names = listed_names(frame, at, has_keywords);
    Frame *callee = frame_open_listed(t, target.function, target.self, target.state, at, names);
    if (!hand_over(target, callee)) return SIGNAL(UNWIND);
    if (has_keywords) consume_list(frame, call_list(at) + at->c - 1, 1);
    consume_callee(frame, at);
    return enter_frame(t, callee);
}

// `__new__` only borrows the arguments, since `__init__` gets them next.
static Instruction *enter_creator(Thread *t, Frame *frame, Instruction *at, Value creator,
                                  bool has_keywords) {
    Value names = listed_names(frame, at, has_keywords), values[LONGEST_LIST];
    read_list(frame, call_list(at), (size_t)at->c, values);
    Frame *callee = frame_open_call(t, creator, read_register(frame, at->b), values,
                                    positional_count(at, names), names, EXIT_NEW);
    if (!callee) return SIGNAL(UNWIND);
    callee->held = small_int(DUNDER_new);
    return enter_frame(t, callee);
}

Instruction *initialize_created(Thread *t, Frame *frame, Instruction *at, Value created) {
    Value class_object = read_register(frame, at->b);
    const Type *type = type_of(created);
    if (!type->init || !is_type(class_object) || !is_subtype(type, as_type(class_object)))
        return finish_borrowing_call(frame, at, created);
    bool has_keywords = monitored_opcode(frame->code->body, at) == OP_CALL_KEYWORDS;
    Value init = python_method(t, type, NAME(__init__));
    if (init) return enter_target(t, frame, at, (Target){init, created, EXIT_INIT}, has_keywords);

    OWNED Value instance = created;
    Value names = listed_names(frame, at, has_keywords), values[LONGEST_LIST];
    read_list(frame, call_list(at), (size_t)at->c, values);
    if (!succeeded(type->init->entry(t, instance, values, positional_count(at, names), names)))
        return SIGNAL(UNWIND);
    return finish_borrowing_call(frame, at, take(&instance));
}

static ALWAYS_INLINE Instruction *make_call(Thread *t, Frame *frame, Instruction *at, Target target,
                                            bool has_keywords) {
    if (target.function)
        return prepare_target(t, &target) ? enter_target(t, frame, at, target, has_keywords) : SIGNAL(UNWIND);
    Value creator = target.state == EXIT_INIT ? python_creator(t, target.self) : VALUE_EMPTY;
    return creator ? enter_creator(t, frame, at, creator, has_keywords)
                   : call_in_c(t, frame, at, has_keywords);
}

static ALWAYS_INLINE unsigned choose_for_python(Instruction *at, Value callable, Target target) {
    const CodeBody *body = function_code(target.function)->body;
    if (body && body->simple_arity == UINT32_MAX) return OP_CALL;
    if (target.state == EXIT_INIT) {
        *cache_of(at) = (Cache){.key = as_type(callable)->version, .value = target.function};
        return OP_CALL_CLASS;
    }
    if (target.self == callable) return OP_CALL;
    size_t given = (size_t)at->c + (target.self != VALUE_EMPTY);
    bool is_plain = callable == target.function && function_code(callable)->argument_count == given;
    if (!is_plain || at->opcode == OP_CALL_PYTHON) return OP_CALL_PYTHON;
    return target.self ? OP_CALL_METHOD : OP_CALL_FUNCTION;
}

Instruction *step_call(Thread *t, Frame *frame, Instruction *at) {
    Value callable = read_register(frame, at->b), self = pending_self(frame, at);
    Target target = find_target(t, callable, self);
    specialize(at, target.function ? choose_for_python(at, callable, target)
                                   : choose_native_call(t, at, callable, self));
    return make_call(t, frame, at, target, false);
}

Instruction *step_call_keywords(Thread *t, Frame *frame, Instruction *at) {
    return make_call(t, frame, at, find_target(t, read_register(frame, at->b), pending_self(frame, at)),
                     true);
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

// An exact dict.
static Value spread_keywords(Thread *t, Value callable, Value mapping) {
    if (is_exact_dict(mapping)) return retain(mapping);
    OWNED Value keywords = dict_new(t);
    return keywords && merge_keywords(t, keywords, mapping, callable) ? take(&keywords) : VALUE_ERROR;
}

// Opens the frame of a call of Python code, or makes any other call at once and stores its result.
static ALWAYS_INLINE bool call_spread(Thread *t, Frame *frame, const Instruction *at, Frame **callee,
                                      Value *result) {
    Value callable = read_register(frame, at->b);
    OWNED Value arguments = spread_positional(t, callable, read_listed(frame, plain_list(at)[0]));
    if (!arguments) return false;
    OWNED Value keywords =
        at->c > 1 ? spread_keywords(t, callable, read_listed(frame, plain_list(at)[1])) : VALUE_EMPTY;
    if (at->c > 1 && !keywords) return false;
    Target target = find_target(t, callable, VALUE_EMPTY);
    if (!target.function)
        return (*result =
                    call_with_dict(t, callable, tuple_items(arguments), tuple_length(arguments), keywords));
    if (!prepare_target(t, &target)) return false;
    *callee = frame_open_spread(t, target.function, target.self, target.state, arguments, keywords);
    return hand_over(target, *callee);
}

Instruction *step_call_spread(Thread *t, Frame *frame, Instruction *at) {
    Frame *callee = NULL;
    Value result = VALUE_EMPTY;
    if (!call_spread(t, frame, at, &callee, &result)) return SIGNAL(UNWIND);
    consume_list(frame, plain_list(at), (size_t)at->c);
    if (!callee) return finish_with(frame, at, result);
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
    if (is_special_exit(exit))
        return finish_special(t, caller, at, exit, (Dunder)small_int_value(held), result);
    if (exit == EXIT_INIT) result = instance_after_init(t, held, result);
    if (!result) return SIGNAL(UNWIND);
    switch (exit) {
        case EXIT_DISCARD: release(result); break;
        case EXIT_FOR: {
            OWNED Value returned = result;
            if (unlikely(at->opcode == OP_MONITORED) && returned != VALUE_NONE &&
                !report_stop(t, EVENT_STOP_ITERATION, returned))
                return SIGNAL(UNWIND);
            clear(register_at(caller, at->b));
            break;
        }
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
    Value held = frame_held_for_exit(frame);

    void *continuation =
        has_continuation(frame) && (exit == EXIT_STORE || exit == EXIT_DELEGATE) ? frame->continuation : NULL;
    if (frame->state & FRAME_IN_GENERATOR) {
        generator_end(t, generator_of(frame));
    } else {
        frame_unlink(t, frame);
        frame_finish(t, frame);
        frame_close(t, frame);
    }
    if (!continuation || !result || (t->frame->state & FRAME_STALE)) return deliver(t, exit, held, result);
    t->result = result;
    t->resume_at = continuation;
    return SIGNAL(RETURN_TO_JIT);
}
