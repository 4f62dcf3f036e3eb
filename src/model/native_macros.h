// What METHOD expands to. Include native.h, which also explains it.
//
// An entry tests the argument count inline and converts each argument in turn, so a positional call costs
// what a hand-written check would. Keywords and errors go to `bind_arguments`.
#pragma once

// Fills `bound`, one place for each parameter but REST and KEYWORDS; VALUE_EMPTY for those not given.
bool bind_arguments(Thread *t, const Method *method, Value self, const Value *args, size_t count, Value names,
                    Value *bound);

// The parameter that is being converted, for error messages.
typedef struct ParameterSite {
    const Method *method;
    size_t index;  // Into `bound`.
} ParameterSite;

COLD bool raise_argument_type(Thread *t, ParameterSite site, const char *expected, Value given);
bool convert_size_slowly(Thread *t, Value v, ptrdiff_t *result);
bool convert_bound_slowly(Thread *t, Value v, ptrdiff_t *result);
bool convert_double_slowly(Thread *t, Value v, double *result);
bool convert_Int(Thread *t, Value v, int *result, ParameterSite site);
bool convert_Text(Thread *t, Value v, const char **result, ParameterSite site);
bool convert_bytes(Thread *t, Value v, Span *result, BufferView *view);

static ALWAYS_INLINE bool convert_Value(Thread *t, Value v, Value *result, ParameterSite site) {
    *result = v;
    return true;
}

static ALWAYS_INLINE bool convert_Str(Thread *t, Value v, Value *result, ParameterSite site) {
    *result = v;
    return likely(type_has(v, TYPE_IS_STR)) || always_fails(raise_argument_type(t, site, "str", v));
}

static ALWAYS_INLINE bool convert_Integer(Thread *t, Value v, Value *result, ParameterSite site) {
    *result = v;
    return likely(type_has(v, TYPE_IS_INT)) || always_fails(raise_argument_type(t, site, "int", v));
}

static ALWAYS_INLINE bool convert_Size(Thread *t, Value v, ptrdiff_t *result, ParameterSite site) {
    *result = small_int_value(v);
    return likely(is_small_int(v)) || convert_size_slowly(t, v, result);
}

static ALWAYS_INLINE bool convert_Bound(Thread *t, Value v, ptrdiff_t *result, ParameterSite site) {
    if (!is_small_int(v)) return v == VALUE_NONE || convert_bound_slowly(t, v, result);
    *result = small_int_value(v);
    return true;
}

static ALWAYS_INLINE bool convert_Double(Thread *t, Value v, double *result, ParameterSite site) {
    *result = small_float_value(v);
    return likely(is_small_float(v)) || convert_double_slowly(t, v, result);
}

static ALWAYS_INLINE bool convert_Bool(Thread *t, Value v, bool *result, ParameterSite site) {
    int truth = is_true(t, v);
    *result = truth > 0;
    return truth >= 0;
}

// clang-format off
#define convert_Bytes(t, v, result, site) convert_bytes(t, v, result, &views[(site).index])

// EACH_PARAMETER(F, doc, rows...) applies F to each row.
#define EACH_PARAMETER(F, ...) PICK_EACH(__VA_ARGS__, EACH_14, EACH_13, EACH_12, EACH_11, EACH_10, EACH_9, EACH_8, EACH_7, EACH_6, EACH_5, EACH_4, EACH_3, EACH_2, EACH_1, EACH_0, ~)(F, __VA_ARGS__)
#define PICK_EACH(doc, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, each, ...) each
#define EACH_0(F, doc)
#define EACH_1(F, doc, row) F row
#define EACH_2(F, doc, row, ...) F row EACH_1(F, doc, __VA_ARGS__)
#define EACH_3(F, doc, row, ...) F row EACH_2(F, doc, __VA_ARGS__)
#define EACH_4(F, doc, row, ...) F row EACH_3(F, doc, __VA_ARGS__)
#define EACH_5(F, doc, row, ...) F row EACH_4(F, doc, __VA_ARGS__)
#define EACH_6(F, doc, row, ...) F row EACH_5(F, doc, __VA_ARGS__)
#define EACH_7(F, doc, row, ...) F row EACH_6(F, doc, __VA_ARGS__)
#define EACH_8(F, doc, row, ...) F row EACH_7(F, doc, __VA_ARGS__)
#define EACH_9(F, doc, row, ...) F row EACH_8(F, doc, __VA_ARGS__)
#define EACH_10(F, doc, row, ...) F row EACH_9(F, doc, __VA_ARGS__)
#define EACH_11(F, doc, row, ...) F row EACH_10(F, doc, __VA_ARGS__)
#define EACH_12(F, doc, row, ...) F row EACH_11(F, doc, __VA_ARGS__)
#define EACH_13(F, doc, row, ...) F row EACH_12(F, doc, __VA_ARGS__)
#define EACH_14(F, doc, row, ...) F row EACH_13(F, doc, __VA_ARGS__)
#define FIRST_OF(first, ...) first

#define AS_DECLARATION(passing, required, type, name, fallback, text) , UNUSED Param##type name
#define AS_ARGUMENT(passing, required, type, name, fallback, text) , parameter_##name
#define AS_PARAMETER(passing, required, type, name, fallback, text) {#name, text, PASS_##passing},
#define COUNT_ALL(passing, required, ...) +1
#define COUNT_BOUND(passing, required, ...) +(PASS_##passing <= PASS_KEY)
#define COUNT_POSITIONAL(passing, required, ...) +(PASS_##passing <= PASS_ARG)
#define COUNT_REQUIRED(passing, required, ...) +(PASS_##passing <= PASS_ARG && (required))
#define COUNT_REQUIRED_KEYS(passing, required, ...) +(PASS_##passing == PASS_KEY && (required))
#define COUNT_REST(passing, required, ...) +(PASS_##passing == PASS_REST)
#define COUNT_KEYWORDS(passing, required, ...) +(PASS_##passing == PASS_KEYWORDS)
#define COUNT_VIEWS(passing, required, type, ...) +_Generic((Param##type *)0, Span *: 1, default: 0)

#define AS_CONVERSION(passing, required, type, name, fallback, text) \
    Param##type parameter_##name = fallback;                         \
    TAKE_##passing(required, type, parameter_##name)
#define TAKE_POS(required, type, variable)                                                     \
    if (((required) || (site.index < given_count && given[site.index])) &&                     \
        unlikely(!convert_##type(t, given[site.index], &(variable), site))) goto done;         \
    site.index++;
#define TAKE_ARG TAKE_POS
#define TAKE_KEY TAKE_POS
#define TAKE_REST(required, type, variable) \
    (variable) = count > POSITIONAL ? (Rest){args + POSITIONAL, count - POSITIONAL} : (Rest){args + count, 0};
#define TAKE_KEYWORDS(required, type, variable) \
    if (names) (variable) = (Keywords){names, args + count};

#define DEFINE_NATIVE(method_kind, id, python_name, ...)                                                       \
    extern const Method id##_method;                                                                           \
    static Value id##_body(Thread *t, Value self EACH_PARAMETER(AS_DECLARATION, __VA_ARGS__));                 \
    static Value id##_entry(Thread *t, Value self, const Value *args, size_t count, Value names) {             \
        enum {                                                                                                 \
            BOUND = 0 EACH_PARAMETER(COUNT_BOUND, __VA_ARGS__),                                                \
            POSITIONAL = 0 EACH_PARAMETER(COUNT_POSITIONAL, __VA_ARGS__),                                      \
            REQUIRED = 0 EACH_PARAMETER(COUNT_REQUIRED, __VA_ARGS__),                                          \
            REQUIRED_KEYS = 0 EACH_PARAMETER(COUNT_REQUIRED_KEYS, __VA_ARGS__),                                \
            HAS_REST = 0 EACH_PARAMETER(COUNT_REST, __VA_ARGS__),                                              \
            HAS_KEYWORDS = 0 EACH_PARAMETER(COUNT_KEYWORDS, __VA_ARGS__),                                      \
            HAS_VIEWS = 0 EACH_PARAMETER(COUNT_VIEWS, __VA_ARGS__),                                            \
        };                                                                                                     \
        Value bound[BOUND + 1];                                                                                \
        UNUSED const Value *given = args;                                                                      \
        UNUSED ptrdiff_t supplied = (ptrdiff_t)count;                                                          \
        UNUSED size_t given_count = HAS_REST != 0 && supplied > POSITIONAL ? (size_t)POSITIONAL : count;       \
        if (unlikely((names && HAS_KEYWORDS == 0) || REQUIRED_KEYS != 0 || supplied < REQUIRED ||              \
                     (supplied > POSITIONAL && HAS_REST == 0))) {                                              \
            if (!bind_arguments(t, &id##_method, self, args, count, names, bound)) return VALUE_ERROR;         \
            given = bound;                                                                                     \
            given_count = BOUND;                                                                               \
        }                                                                                                      \
        BufferView views[HAS_VIEWS != 0 ? BOUND : 1];                                                          \
        for (int i = 0; HAS_VIEWS != 0 && i < BOUND; i++) views[i].owner = VALUE_EMPTY;                        \
        UNUSED ParameterSite site = {&id##_method, 0};                                                         \
        Value result = VALUE_ERROR;                                                                            \
        EACH_PARAMETER(AS_CONVERSION, __VA_ARGS__)                                                             \
        result = id##_body(t, self EACH_PARAMETER(AS_ARGUMENT, __VA_ARGS__));                                  \
    done: UNUSED;                                                                                              \
        for (int i = 0; HAS_VIEWS != 0 && i < BOUND; i++) {                                                    \
            if (views[i].owner) buffer_view_release(&views[i]);                                                \
        }                                                                                                      \
        return result;                                                                                         \
    }                                                                                                          \
    const Method id##_method = {                                                                               \
        .entry = id##_entry,                                                                                   \
        .name = python_name,                                                                                   \
        .doc = FIRST_OF(__VA_ARGS__, ~),                                                                       \
        .parameters = (const Parameter[]){EACH_PARAMETER(AS_PARAMETER, __VA_ARGS__){0}},                       \
        .parameter_count = 0 EACH_PARAMETER(COUNT_ALL, __VA_ARGS__),                                           \
        .kind = method_kind,                                                                                   \
    };                                                                                                         \
    static Value id##_body(Thread *t, Value self EACH_PARAMETER(AS_DECLARATION, __VA_ARGS__))
// clang-format on
