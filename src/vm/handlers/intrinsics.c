// The rare operations behind INTRINSIC.
#include "types/code/parts.h"
#include "types/typing.h"
#include "vm/generators/generator.h"
#include "vm/handlers/displays.h"
#include "vm/handlers/patterns.h"
#include "vm/handlers/variables.h"
#include "vm/import.h"

enum { MOST_INTRINSIC_ARGUMENTS = 4 };

static Value display(Thread *t, Value value) {
    OWNED Value hook = retain(dict_peek_name(t->vm->sys, NAME(displayhook)));
    return hook ? CALL(t, hook, value) : raise_runtime_error(t, "lost sys.displayhook");
}

static Value set_up_annotations(Thread *t, Value space) {
    OWNED Value annotations = VALUE_EMPTY;
    int found = find_item(t, space, NAME(__annotations__), &annotations);
    if (found) return none_if(found > 0);
    annotations = dict_new(t);
    return none_if(annotations && set_item(t, space, NAME(__annotations__), annotations));
}

static Value class_builder(Thread *t, const Frame *frame) {
    Value builder;
    int found = find_item(t, frame_builtins_peek(frame), NAME(__build_class__), &builder);
    return found > 0   ? builder
           : found < 0 ? VALUE_ERROR
                       : raise_error(t, &name_error_type, "__build_class__ not found");
}

static Value yield_from_iterator(Thread *t, const Frame *frame, Value source) {
    if (!is_exactly(source, &coroutine_type)) return get_iterator(t, source);
    if (frame->code->flags & (CODE_COROUTINE | CODE_ITERABLE_COROUTINE)) return retain(source);
    return raise_type_error(t, "cannot 'yield from' a coroutine object in a non-coroutine generator");
}

static Value begin_await(Thread *t, Value operand, int64_t place) {
    if (place != 0 && !type_of(operand)->async.await && !is_iterable_coroutine(operand)) {
        return raise_type_error(
            t, "'async with' received an object from %s that does not implement __await__: %T",
            place == 1 ? "__aenter__" : "__aexit__", operand);
    }
    if (is_exactly(operand, &coroutine_type) && as_generator(operand)->state == GENERATOR_DELEGATING) {
        return raise_runtime_error(t, "coroutine is being awaited already");
    }
    return awaitable_iterator(t, operand);
}

static Value async_iterator(Thread *t, Value iterable) {
    UnarySlot aiter = type_of(iterable)->async.aiter;
    if (!aiter)
        return raise_type_error(t, "'async for' requires an object with __aiter__ method, got %T", iterable);
    OWNED Value iterator = aiter(t, iterable);
    if (!iterator || type_of(iterator)->async.anext) return take(&iterator);
    return raise_type_error(
        t, "'async for' received an object from __aiter__ that does not implement __anext__: %T", iterator);
}

static Value async_next(Thread *t, Value iterator) {
    UnarySlot anext = type_of(iterator)->async.anext;
    if (!anext)
        return raise_type_error(t, "'async for' requires an iterator with __anext__ method, got %T",
                                iterator);
    OWNED Value awaitable = anext(t, iterator);
    if (!awaitable) return VALUE_ERROR;
    Value steps = awaitable_iterator(t, awaitable);
    if (steps || thread_is_stopping(t) || error_matches(t, &memory_error_type)) return steps;
    return raise_error_from_pending(t, &type_error_type,
                                    "'async for' received an invalid object from __anext__: %T", awaitable);
}

static Value run_intrinsic(Thread *t, Frame *frame, Intrinsic which, const Value *x) {
    switch (which) {
        case INTRINSIC_STR: return object_str(t, x[0]);
        case INTRINSIC_REPR: return object_repr(t, x[0]);
        case INTRINSIC_ASCII: return object_ascii(t, x[0]);
        case INTRINSIC_LIST_TO_TUPLE: return tuple_from_iterable(t, x[0]);
        case INTRINSIC_SLICE: return slice_new(t, x[0], x[1], x[2]);
        case INTRINSIC_INTERPOLATION:
            return interpolation_new(t, x[0], x[1], (int)small_int_value(x[2]), x[3]);
        case INTRINSIC_TEMPLATE: return template_new(t, x[0], x[1]);
        case INTRINSIC_JOIN: return str_join_values(t, EMPTY_STR, list_items(x[0]), list_length(x[0]));
        case INTRINSIC_PRINT: return display(t, x[0]);
        case INTRINSIC_IMPORT_STAR: return none_if(import_star(t, x[0], name_space(frame)));
        case INTRINSIC_SETUP_ANNOTATIONS: return set_up_annotations(t, name_space(frame));
        case INTRINSIC_BUILD_CLASS: return class_builder(t, frame);
        case INTRINSIC_ASSERTION_ERROR: return as_value(&assertion_error_type);
        case INTRINSIC_NOT_IMPLEMENTED_ERROR: return as_value(&not_implemented_error_type);
        case INTRINSIC_TYPE_OF: return retain(as_value(type_of(x[0])));
        case INTRINSIC_TRACEBACK_OF: return retain_or_none(as_exception(x[0])->traceback);
        case INTRINSIC_MERGE_GROUP: return exception_group_merge(t, x[0], x[1]);
        case INTRINSIC_YIELD_FROM_ITERATOR: return yield_from_iterator(t, frame, x[0]);
        case INTRINSIC_AWAITABLE: return begin_await(t, x[0], small_int_value(x[1]));
        case INTRINSIC_ASYNC_ITERATOR: return async_iterator(t, x[0]);
        case INTRINSIC_ASYNC_NEXT: return async_next(t, x[0]);
        case INTRINSIC_IS_ASYNC_STOP: return bool_from(is_instance(x[0], &stop_async_iteration_type));
        case INTRINSIC_SEQUENCE_LENGTH: return match_length(t, x[0], TYPE_SEQUENCE);
        case INTRINSIC_MAPPING_LENGTH: return match_length(t, x[0], TYPE_MAPPING);
        case INTRINSIC_SEQUENCE_KIND: return small_int(type_has(x[0], TYPE_SEQUENCE) ? 0 : -1);
        case INTRINSIC_MAPPING_KIND: return small_int(type_has(x[0], TYPE_MAPPING) ? 0 : -1);
        case INTRINSIC_MATCH_KEYS: return match_keys(t, x[0], x[1]);
        case INTRINSIC_MATCH_REST: return match_rest(t, x[0], x[1]);
        case INTRINSIC_MATCH_CLASS: return match_class(t, x[0], x[1], (size_t)small_int_value(x[2]), x[3]);
        case INTRINSIC_TYPE_VARIABLE: return type_variable_new(t, x[0], VALUE_EMPTY, VALUE_EMPTY);
        case INTRINSIC_BOUND_TYPE_VARIABLE: return type_variable_new(t, x[0], x[1], VALUE_EMPTY);
        case INTRINSIC_CONSTRAINED_TYPE_VARIABLE: return type_variable_new(t, x[0], VALUE_EMPTY, x[1]);
        case INTRINSIC_PARAMETER_SPEC: return parameter_spec_new(t, x[0]);
        case INTRINSIC_TYPE_VARIABLE_TUPLE: return type_variable_tuple_new(t, x[0]);
        case INTRINSIC_TYPE_PARAMETER_DEFAULT: return type_parameter_set_default(t, x[0], x[1]);
        case INTRINSIC_TYPE_ALIAS: return type_alias_new(t, x[0], x[1], x[2]);
        case INTRINSIC_GENERIC_BASE: return generic_base_new(t, x[0]);
        case INTRINSIC_COUNT: break;
    }
    __builtin_unreachable();
}

static bool is_exception_or_none(Value v) { return v == VALUE_NONE || is_exception(v); }
static bool is_interpolation(Value v) { return is_exactly(v, &interpolation_type); }

static bool holds_only(Value items, const Type *type, bool (*is_fit)(Value)) {
    if (!is_exactly(items, type)) return false;
    for (size_t i = 0; i < list_length(items); i++) {
        if (!is_fit(type == &list_type ? list_peek(items, i) : tuple_peek(items, i))) return false;
    }
    return true;
}

// What the compiler sees to, and the verifier does not.
static bool are_fit_arguments(Intrinsic which, const Value *x) {
    switch (which) {
        case INTRINSIC_JOIN: return is_exact_list(x[0]);
        case INTRINSIC_TRACEBACK_OF: return is_exception(x[0]);
        case INTRINSIC_MERGE_GROUP:
            return is_exception(x[0]) && holds_only(x[1], &list_type, is_exception_or_none);
        case INTRINSIC_MATCH_KEYS:
        case INTRINSIC_MATCH_REST: return is_exact_tuple(x[1]);
        case INTRINSIC_MATCH_CLASS:
            return is_small_int(x[2]) && small_int_value(x[2]) >= 0 &&
                   holds_only(x[3], &tuple_type, is_exact_str);
        case INTRINSIC_INTERPOLATION:
            return is_str(x[3]) && (x[2] == small_int(0) || x[2] == small_int('s') ||
                                    x[2] == small_int('r') || x[2] == small_int('a'));
        case INTRINSIC_TEMPLATE:
            return holds_only(x[0], &tuple_type, is_str) && holds_only(x[1], &tuple_type, is_interpolation) &&
                   tuple_length(x[0]) == tuple_length(x[1]) + 1;
        case INTRINSIC_TYPE_ALIAS: return is_str(x[0]) && (x[1] == VALUE_NONE || is_exact_tuple(x[1]));
        case INTRINSIC_GENERIC_BASE: return is_exact_tuple(x[0]);
        default:
            return which < INTRINSIC_TYPE_VARIABLE || which > INTRINSIC_TYPE_VARIABLE_TUPLE || is_str(x[0]);
    }
}

Instruction *step_intrinsic(Thread *t, Frame *frame, Instruction *at) {
    Value arguments[MOST_INTRINSIC_ARGUMENTS] = {0};
    read_list(frame, plain_list(at), (size_t)at->c, arguments);
    if (!are_fit_arguments((Intrinsic)at->b, arguments))
        return finish_if(frame, at, raise_bad_code(t, "an intrinsic has the wrong arguments"));
    Value result = run_intrinsic(t, frame, (Intrinsic)at->b, arguments);
    consume_list(frame, plain_list(at), (size_t)at->c);
    return finish_with(frame, at, result);
}
