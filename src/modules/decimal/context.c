// Contexts: precision, rounding, and the signals that are flagged or trapped.
#include "modules/module.h"

#if __has_include(<mpdecimal.h>)
#include "modules/contextvars.h"
#include "modules/decimal/decimal.h"

// The signals in the order in which one is chosen to be raised, then the conditions behind InvalidOperation.
const Signal signal_table[] = {{"InvalidOperation", MPD_IEEE_Invalid_operation},
                               {"FloatOperation", FLOAT_OPERATION},
                               {"DivisionByZero", MPD_Division_by_zero},
                               {"Overflow", MPD_Overflow},
                               {"Underflow", MPD_Underflow},
                               {"Subnormal", MPD_Subnormal},
                               {"Inexact", MPD_Inexact},
                               {"Rounded", MPD_Rounded},
                               {"Clamped", MPD_Clamped},
                               {"ConversionSyntax", MPD_Conversion_syntax},
                               {"DivisionImpossible", MPD_Division_impossible},
                               {"DivisionUndefined", MPD_Division_undefined},
                               {"InvalidContext", MPD_Invalid_context}};

static bool append_signals(Thread *t, Value list, uint32_t flags, size_t from, size_t to) {
    for (size_t i = from; i < to; i++) {
        if ((flags & signal_table[i].flags) && !list_append(t, list, decimal_state(t)->signals[i]))
            return false;
    }
    return true;
}

static Value list_of_signals(Thread *t, uint32_t flags) {
    OWNED Value list = list_new(t);
    return list && append_signals(t, list, flags, 0, SIGNAL_COUNT) ? take(&list) : VALUE_ERROR;
}

bool raise_trapped(Thread *t, const Context *context, uint32_t status) {
    if (status & MPD_Malloc_error) return raise_memory_error(t);
    uint32_t trapped = status & context->settings.traps;
    size_t first = 0;
    while (first + 1 < SIGNAL_COUNT && !(trapped & signal_table[first].flags)) first++;
    OWNED Value causes = list_of_signals(t, trapped & MPD_Invalid_operation);
    if (!causes || !append_signals(t, causes, trapped, SIGNAL_COUNT, COUNT_OF(signal_table)) ||
        !append_signals(t, causes, trapped, 1, SIGNAL_COUNT))
        return false;
    return raise_with(t, as_type(decimal_state(t)->signals[first]), causes);
}

static bool flags_of_signal(Thread *t, Value signal, uint32_t *flags) {
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        *flags = signal_table[i].flags;
        if (signal == decimal_state(t)->signals[i]) return true;
    }
    return raise_error(t, &key_error_type,
                       "valid values for signals are:\n  [InvalidOperation, FloatOperation, DivisionByZero,\n"
                       "   Overflow, Underflow, Subnormal, Inexact, Rounded,\n   Clamped]");
}

// ---- `flags` and `traps`: mappings that are views of a context's bits

typedef struct SignalDict {
    Object header;
    uint32_t *bits;  // NULL once the context is gone.
} SignalDict;

static uint32_t *bits_of(Thread *t, Value self) {
    if (!((SignalDict *)self)->bits) raise_value_error(t, "invalid signal dict");
    return ((SignalDict *)self)->bits;
}

static Value view_of(Thread *t, Value *place, uint32_t *bits) {
    if (!*place) *place = as_value(object_new(t, as_type(decimal_state(t)->signal_dict), 0));
    if (*place) ((SignalDict *)*place)->bits = bits;
    return retain(*place);
}

static void context_clear(Value self) {
    for (size_t i = 0; i < COUNT_OF(as_context(self)->views); i++) {
        SignalDict *view = (SignalDict *)as_context(self)->views[i];
        if (view) view->bits = NULL;
        clear(&as_context(self)->views[i]);
    }
}

static bool read_signal_dict(Thread *t, Value mapping, uint32_t *result) {
    if (is_instance(mapping, &signal_dict_type)) {
        const uint32_t *bits = bits_of(t, mapping);
        if (bits) *result = *bits;
        return bits != NULL;
    }
    if (!is_dict(mapping)) return raise_type_error(t, "argument must be a signal dict");
    uint32_t flags = 0;
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        OWNED Value setting = dict_length(mapping) == SIGNAL_COUNT
                                  ? retain(dict_peek(t, mapping, decimal_state(t)->signals[i]))
                                  : VALUE_EMPTY;
        if (!setting) return !error_pending(t) && raise_error(t, &key_error_type, "invalid signal dict");
        int truth = is_true(t, setting);
        if (truth < 0) return false;
        flags |= truth ? signal_table[i].flags : 0;
    }
    *result = flags;
    return true;
}

static bool read_signals(Thread *t, Value signals, uint32_t *result) {
    if (!is_list(signals)) return read_signal_dict(t, signals, result);
    uint32_t all = 0, flags;
    for (size_t i = 0; i < list_length(signals); i++, all |= flags) {
        if (!flags_of_signal(t, list_peek(signals, i), &flags)) return false;
    }
    *result = all;
    return true;
}

static Value signal_dict_get(Thread *t, Value self, Value key) {
    uint32_t *bits = bits_of(t, self), flags;
    return bits && flags_of_signal(t, key, &flags) ? bool_from(*bits & flags) : VALUE_ERROR;
}

static bool signal_dict_set(Thread *t, Value self, Value key, Value value) {
    uint32_t *bits = bits_of(t, self), flags;
    if (bits && !value) return raise_value_error(t, "signal keys cannot be deleted");
    int truth = bits && flags_of_signal(t, key, &flags) ? is_true(t, value) : -1;
    if (truth >= 0) *bits = truth ? *bits | flags : *bits & ~flags;
    return truth >= 0;
}

static ptrdiff_t signal_dict_length(Thread *t, Value self) { return bits_of(t, self) ? SIGNAL_COUNT : -1; }

static Value signal_dict_iter(Thread *t, Value self) {
    OWNED Value signals =
        bits_of(t, self) ? tuple_from_values(t, decimal_state(t)->signals, SIGNAL_COUNT) : VALUE_ERROR;
    return signals ? get_iterator(t, signals) : VALUE_ERROR;
}

METHOD(signal_dict_copy, "copy", "A plain dict with the same entries.") {
    const uint32_t *bits = bits_of(t, self);
    OWNED Value dict = bits ? dict_new(t) : VALUE_ERROR;
    for (size_t i = 0; dict && i < SIGNAL_COUNT; i++) {
        if (!dict_set(t, dict, decimal_state(t)->signals[i], bool_from(*bits & signal_table[i].flags)))
            return VALUE_ERROR;
    }
    return take(&dict);
}

static Value signal_dict_repr(Thread *t, Value self) {
    const uint32_t *bits = bits_of(t, self);
    if (!bits) return VALUE_ERROR;
    BUFFER(out, &t->allocator);
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        buffer_printf(&out, "%s<class 'decimal.%s'>:%s", i ? ", " : "{", signal_table[i].name,
                      *bits & signal_table[i].flags ? "True" : "False");
    }
    buffer_append_byte(&out, '}');
    return str_from_buffer(t, &out);
}

static Value signal_dict_compare(Thread *t, Value self, Value other, Comparison op) {
    const uint32_t *bits = bits_of(t, self);
    uint32_t others = 0;
    if (!bits) return VALUE_ERROR;
    if ((op != COMPARE_EQ && op != COMPARE_NE) || (!is_dict(other) && !is_instance(other, &signal_dict_type)))
        return VALUE_NOT_IMPLEMENTED;
    if (!read_signal_dict(t, other, &others))
        return error_catch(t, &key_error_type) ? VALUE_NOT_IMPLEMENTED : VALUE_ERROR;
    bool equal = true;
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        equal &= !(*bits & signal_table[i].flags) == !(others & signal_table[i].flags);
    return bool_from(equal == (op == COMPARE_EQ));
}

const Type signal_dict_type = {
    STATIC_TYPE(signal_dict_type, "decimal.SignalDictMixin"),
    .flags = TYPE_SUBCLASSABLE,
    .size = sizeof(SignalDict),
    .create = &generic_create_method,
    .repr = signal_dict_repr,
    .hash = hash_refuse,
    .compare = signal_dict_compare,
    .iter = signal_dict_iter,
    .sequence.length = signal_dict_length,
    .mapping = {signal_dict_get, signal_dict_set},
    .methods = METHODS(&signal_dict_copy_method),
};

// ---- Settings

Value rounding_name(int rounding) {
    const Value names[] = {[MPD_ROUND_UP] = NAME(ROUND_UP),
                           [MPD_ROUND_DOWN] = NAME(ROUND_DOWN),
                           [MPD_ROUND_CEILING] = NAME(ROUND_CEILING),
                           [MPD_ROUND_FLOOR] = NAME(ROUND_FLOOR),
                           [MPD_ROUND_HALF_UP] = NAME(ROUND_HALF_UP),
                           [MPD_ROUND_HALF_DOWN] = NAME(ROUND_HALF_DOWN),
                           [MPD_ROUND_HALF_EVEN] = NAME(ROUND_HALF_EVEN),
                           [MPD_ROUND_05UP] = NAME(ROUND_05UP)};
    return names[rounding];
}

bool read_rounding(Thread *t, Value name, int *rounding) {
    for (int mode = 0; is_str(name) && mode <= MPD_ROUND_05UP; mode++) {
        if (!str_equals(name, rounding_name(mode))) continue;
        *rounding = mode;
        return true;
    }
    return raise_type_error(
        t,
        "valid values for rounding are:\n  [ROUND_CEILING, ROUND_FLOOR, ROUND_UP, ROUND_DOWN,\n"
        "   ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_HALF_EVEN,\n   ROUND_05UP]");
}

static bool check_given(Thread *t, Value value) {
    return value || raise_attribute_error(t, "context attributes cannot be deleted");
}

static bool read_setting(Thread *t, Value value, int64_t least, int64_t most, const char *complaint,
                         int64_t *result) {
    if (!check_given(t, value)) return false;
    if (!is_int(value)) return raise_type_error(t, "an integer is required");
    return index_to_int64(t, value, result) &&
           ((*result >= least && *result <= most) || raise_value_error(t, "%s", complaint));
}

#define DEFINE_SETTING(name, field, least, most, complaint)                                               \
    static Value get_##name(Thread *t, Value self) { return int_from_int64(t, as_context(self)->field); } \
    static bool set_##name(Thread *t, Value self, Value value) {                                          \
        int64_t n = 0;                                                                                    \
        if (!read_setting(t, value, least, most, complaint, &n)) return false;                            \
        as_context(self)->field = (__typeof__(as_context(self)->field))n;                                 \
        return true;                                                                                      \
    }
DEFINE_SETTING(prec, settings.prec, 1, MPD_MAX_PREC, "valid range for prec is [1, MAX_PREC]")
DEFINE_SETTING(emin, settings.emin, MPD_MIN_EMIN, 0, "valid range for Emin is [MIN_EMIN, 0]")
DEFINE_SETTING(emax, settings.emax, 0, MPD_MAX_EMAX, "valid range for Emax is [0, MAX_EMAX]")
DEFINE_SETTING(clamp, settings.clamp, 0, 1, "valid values for clamp are 0 or 1")
DEFINE_SETTING(capitals, capitals, 0, 1, "valid values for capitals are 0 or 1")

static Value get_rounding(Thread *t, Value self) { return rounding_name(as_context(self)->settings.round); }
static Value get_flags(Thread *t, Value self) {
    return view_of(t, &as_context(self)->views[0], &as_context(self)->settings.status);
}
static Value get_traps(Thread *t, Value self) {
    return view_of(t, &as_context(self)->views[1], &as_context(self)->settings.traps);
}
static bool set_rounding(Thread *t, Value self, Value value) {
    return check_given(t, value) && read_rounding(t, value, &as_context(self)->settings.round);
}
static bool set_flags(Thread *t, Value self, Value value) {
    return check_given(t, value) && read_signal_dict(t, value, &as_context(self)->settings.status);
}
static bool set_traps(Thread *t, Value self, Value value) {
    return check_given(t, value) && read_signal_dict(t, value, &as_context(self)->settings.traps);
}

#define SETTING_PARAMETERS(PASSED)                                                                         \
    PASSED(Value, prec, VALUE_NONE), PASSED(Value, rounding, VALUE_NONE), PASSED(Value, Emin, VALUE_NONE), \
        PASSED(Value, Emax, VALUE_NONE), PASSED(Value, capitals, VALUE_NONE),                              \
        PASSED(Value, clamp, VALUE_NONE), PASSED(Value, flags, VALUE_NONE), PASSED(Value, traps, VALUE_NONE)

METHOD(decimal_context_init, "Context", "", SETTING_PARAMETERS(ARG_OR)) {
    mpd_context_t *settings = &as_context(self)->settings;
    return none_if((prec == VALUE_NONE || set_prec(t, self, prec)) &&
                   (rounding == VALUE_NONE || set_rounding(t, self, rounding)) &&
                   (Emin == VALUE_NONE || set_emin(t, self, Emin)) &&
                   (Emax == VALUE_NONE || set_emax(t, self, Emax)) &&
                   (capitals == VALUE_NONE || set_capitals(t, self, capitals)) &&
                   (clamp == VALUE_NONE || set_clamp(t, self, clamp)) &&
                   (traps == VALUE_NONE || read_signals(t, traps, &settings->traps)) &&
                   (flags == VALUE_NONE || read_signals(t, flags, &settings->status)));
}

// ---- Context

static Value context_of_type(Thread *t, const Type *type, mpd_context_t settings) {
    Context *self = object_new(t, type, 0);
    if (self) self->settings = settings, self->capitals = true;
    return as_value(self);
}

Value context_new(Thread *t, mpd_context_t settings) {
    return context_of_type(t, &decimal_context_type, settings);
}

METHOD(decimal_context_create, "Context", "", REST(args), KEYWORDS(kwargs)) {
    return context_of_type(t, as_type(self), as_context(decimal_state(t)->templates[0])->settings);
}

METHOD(decimal_context_copy, "copy", "Another context with the same settings and flags.") {
    Value copy = context_new(t, as_context(self)->settings);
    if (copy) as_context(copy)->capitals = as_context(self)->capitals;
    return copy;
}

METHOD(decimal_context_copy_hook, "__copy__", "The same as copy.") {
    return decimal_context_copy_body(t, self);
}
METHOD(decimal_context_etiny, "Etiny", "The least exponent of a subnormal result.") {
    return int_from_int64(t, as_context(self)->settings.emin - as_context(self)->settings.prec + 1);
}
METHOD(decimal_context_etop, "Etop", "The greatest exponent when clamp is set.") {
    return int_from_int64(t, as_context(self)->settings.emax - as_context(self)->settings.prec + 1);
}

METHOD(decimal_context_clear_flags, "clear_flags", "Lower all the flags.") {
    as_context(self)->settings.status = 0;
    return VALUE_NONE;
}

METHOD(decimal_context_clear_traps, "clear_traps", "Trap nothing.") {
    as_context(self)->settings.traps = 0;
    return VALUE_NONE;
}

METHOD(decimal_context_reduce, "__reduce__", "How to pickle it.") {
    const mpd_context_t *settings = &as_context(self)->settings;
    return TUPLE_STEAL(
        t, retain(as_value(type_of(self))),
        TUPLE_STEAL(t, get_prec(t, self), get_rounding(t, self), get_emin(t, self), get_emax(t, self),
                    get_capitals(t, self), get_clamp(t, self), list_of_signals(t, settings->status),
                    list_of_signals(t, settings->traps)));
}

METHOD(decimal_context_create_decimal, "create_decimal", "A Decimal, rounded to this context.",
       POS_OR(Value, num, SMALL_INT(0))) {
    return decimal_from_object(t, &decimal_type, num, self, true);
}

METHOD(decimal_context_create_from_float, "create_decimal_from_float",
       "A float as a Decimal, rounded to this context.", POS(Value, f)) {
    OWNED Value exact = decimal_from_float_method.entry(t, as_value(&decimal_type), &f, 1, VALUE_EMPTY);
    return exact ? decimal_rounded(t, exact, self) : VALUE_ERROR;
}

// The names come in the order of the library's bits.
static void append_names(Buffer *out, uint32_t flags) {
    const char *separator = "";
    while (flags) {
        uint32_t lowest = flags & -flags;
        size_t i = 0;
        while (i + 1 < SIGNAL_COUNT && !(signal_table[i].flags & lowest)) i++;
        buffer_printf(out, "%s%s", separator, signal_table[i].name);
        flags &= ~(signal_table[i].flags | lowest);
        separator = ", ";
    }
}

static Value context_repr(Thread *t, Value self) {
    const mpd_context_t *settings = &as_context(self)->settings;
    BUFFER(out, &t->allocator);
    buffer_printf(&out, "Context(prec=%ld, rounding=%s, Emin=%ld, Emax=%ld, capitals=%d, clamp=%d, flags=[",
                  settings->prec, str_text(rounding_name(settings->round)), settings->emin, settings->emax,
                  as_context(self)->capitals, settings->clamp);
    append_names(&out, settings->status);
    buffer_append_c(&out, "], traps=[");
    append_names(&out, settings->traps);
    buffer_append_c(&out, "])");
    return str_from_buffer(t, &out);
}

const Type decimal_context_type = {
    STATIC_TYPE(decimal_context_type, "decimal.Context"),
    .doc = "The precision, rounding and limits of decimal arithmetic, and which signals it has met or traps.",
    .flags = TYPE_SUBCLASSABLE,
    .size = sizeof(Context),
    .clear = context_clear,
    .create = &decimal_context_create_method,
    .init = &decimal_context_init_method,
    .repr = context_repr,
    .methods = context_methods,
    .attributes = ATTRIBUTES(
        GETTER_SETTER("prec", get_prec, set_prec), GETTER_SETTER("Emin", get_emin, set_emin),
        GETTER_SETTER("Emax", get_emax, set_emax), GETTER_SETTER("clamp", get_clamp, set_clamp),
        GETTER_SETTER("capitals", get_capitals, set_capitals),
        GETTER_SETTER("rounding", get_rounding, set_rounding), GETTER_SETTER("flags", get_flags, set_flags),
        GETTER_SETTER("traps", get_traps, set_traps)),
};

FUNCTION(decimal_ieee_context, "IEEEContext", "The context of an IEEE 754 interchange format.",
         POS(Size, bits)) {
    mpd_context_t settings;
    if (bits > 0 && bits <= MPD_IEEE_CONTEXT_MAX_BITS && mpdec.mpd_ieee_context(&settings, (int)bits) == 0)
        return context_new(t, settings);
    return raise_value_error(t, "argument must be a multiple of 32, with a maximum of %d",
                             MPD_IEEE_CONTEXT_MAX_BITS);
}

// ---- The current context

static bool is_context(Value v) { return is_instance(v, &decimal_context_type); }

// A template is never made current itself: a copy with no flags is.
static Value install(Thread *t, Value context) {
    const DecimalState *state = decimal_state(t);
    bool is_template =
        context == state->templates[0] || context == state->templates[1] || context == state->templates[2];
    OWNED Value current = is_template ? decimal_context_copy_body(t, context) : retain(context);
    if (current && is_template) as_context(current)->settings.status = 0;
    return current && succeeded(CALL_METHOD(t, state->variable, NAME(set), current)) ? take(&current)
                                                                                     : VALUE_ERROR;
}

Value current_context(Thread *t) {
    const DecimalState *state = decimal_state(t);
    Value context = context_variable_peek(t, state->variable);
    return context && is_context(context) ? retain(context) : install(t, state->templates[0]);
}

Value context_or_current(Thread *t, Value context) {
    if (context == VALUE_NONE) return current_context(t);
    return is_context(context) ? retain(context) : raise_type_error(t, "optional argument must be a context");
}

FUNCTION(decimal_getcontext, "getcontext", "The current context.") { return current_context(t); }

FUNCTION(decimal_setcontext, "setcontext", "Make a context the current one.", POS(Value, context)) {
    return is_context(context) ? none_if(succeeded(install(t, context)))
                               : raise_type_error(t, "argument must be a context");
}

typedef struct Manager {
    Object header;
    Value inner, outer;
} Manager;

METHOD(manager_enter, "__enter__", "Make the local context current.") {
    return install(t, ((Manager *)self)->inner);
}
METHOD(manager_exit, "__exit__", "Bring the earlier context back.", REST(args)) {
    return none_if(succeeded(install(t, ((Manager *)self)->outer)));
}

static const Type manager_type = {STATIC_TYPE(manager_type, "decimal.ContextManager"),
                                  .size = sizeof(Manager), .fields = FIELDS(Manager, inner, outer),
                                  .methods = METHODS(&manager_enter_method, &manager_exit_method)};

FUNCTION(decimal_localcontext, "localcontext",
         "For a with statement: a changed copy of a context, or of the current one.",
         ARG_OR(Value, ctx, VALUE_NONE), SETTING_PARAMETERS(KEY_OR)) {
    OWNED Value outer = current_context(t);
    OWNED Value model = outer ? context_or_current(t, ctx) : VALUE_ERROR;
    OWNED Value inner = model ? decimal_context_copy_body(t, model) : VALUE_ERROR;
    if (!inner ||
        !decimal_context_init_body(t, inner, prec, rounding, Emin, Emax, capitals, clamp, flags, traps))
        return VALUE_ERROR;
    Manager *manager = object_new(t, &manager_type, 0);
    if (manager) manager->inner = take(&inner), manager->outer = take(&outer);
    return as_value(manager);
}
#endif
