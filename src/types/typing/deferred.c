// Bounds, constraints, defaults and the values of type aliases, which are evaluated at first use.
#include "types/typing/internal.h"

enum { FORMAT_VALUE = 1, FORMAT_STRING = 4 };

Value deferred_value(Thread *t, Deferred *deferred, Value fallback) {
    if (deferred->value) return retain(deferred->value);
    if (!deferred->evaluate) return fallback;
    Value value = CALL(t, deferred->evaluate, SMALL_INT(FORMAT_VALUE));
    if (value) replace(&deferred->value, value);
    return value;
}

// Stands for the function that would give a value which was in fact given at once.
typedef struct Evaluator {
    Object header;
    Value value;
} Evaluator;

METHOD(evaluator_call, "constevaluator.__call__", "", POS(Int, format)) {
    Value value = ((Evaluator *)self)->value;
    if (format != FORMAT_STRING) return retain(value);
    BUFFER(out, &t->allocator);
    if (!is_tuple(value)) return append_type_text(t, &out, value) ? str_from_buffer(t, &out) : VALUE_ERROR;
    buffer_append_c(&out, "(");
    if (!append_type_texts(t, &out, value, ", ")) return VALUE_ERROR;
    buffer_append_c(&out, ")");
    return str_from_buffer(t, &out);
}

static Value evaluator_repr(Thread *t, Value self) {
    return str_printf(t, "<constevaluator %R>", ((Evaluator *)self)->value);
}

static const Type evaluator_type = {
    STATIC_TYPE(evaluator_type, "_typing._ConstEvaluator"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(Evaluator),
    .fields = FIELDS(Evaluator, value, value),
    .call = evaluator_call_entry,
    .repr = evaluator_repr,
    .doc = "Gives a fixed value in any annotation format.",
};

Value deferred_evaluator(Thread *t, const Deferred *deferred) {
    if (deferred->evaluate || !deferred->value) return retain_or_none(deferred->evaluate);
    Evaluator *evaluator = object_new(t, &evaluator_type, 0);
    if (evaluator) evaluator->value = retain(deferred->value);
    return as_value(evaluator);
}
