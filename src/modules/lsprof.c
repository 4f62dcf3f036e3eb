// `_lsprof`: the deterministic profiler behind `cProfile`, as a tool of `sys.monitoring`.
#include "modules/module.h"
#include "vm/monitoring/monitoring.h"
#include "vm/runtime.h"

enum { PROFILER_TOOL = 2 };

// The calls of one function, or those of it from one caller.
typedef struct Tally {
    Object header;
    Value subject;  // A code object, or the label of a built-in.
    Value callees;  // From the key of each to a Tally; VALUE_EMPTY until there is one.
    int64_t calls, recursive_calls, depth;
    double total_time, own_time;
} Tally;

static const Type tally_type = {
    STATIC_TYPE(tally_type, "_lsprof.tally"),
    .size = sizeof(Tally),
    .fields = FIELDS(Tally, subject, callees),
};

typedef struct OpenCall {
    Tally *tally, *from_caller;  // Borrowed. The second may be NULL.
    double start, callee_time;
} OpenCall;

typedef struct Profiler {
    Object header;
    Value timer;    // Or VALUE_EMPTY, for the clock.
    Value tallies;  // By the address of a code object or of a Method.
    OpenCall *calls;
    size_t depth, capacity;
    double unit;  // Seconds in a tick of `timer`.
    bool counts_subcalls, counts_builtins, is_enabled, is_in_timer;
} Profiler;

typedef struct State {
    Value entry_class, subentry_class;
} State;

extern const ModuleDefinition _lsprof_module;
static Profiler *as_profiler(Value v) { return (Profiler *)v; }

static double read_timer(Thread *t, Profiler *self) {
    if (!self->timer) return (double)clock_now();
    self->is_in_timer = true;
    OWNED Value reading = call0(t, self->timer);
    double ticks = 0;
    if (!(reading && number_to_double(t, reading, &ticks)) && !thread_is_stopping(t)) {
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while calling _lsprof timer %R",
                                self->timer);
    }
    self->is_in_timer = false;
    return ticks;
}

// The timer must not change the profiler that is waiting for it.
static bool check_idle(Thread *t, const Profiler *self, const char *deed) {
    return !self->is_in_timer || raise_runtime_error(t, "cannot %s profiler in external timer", deed);
}

static Value label_of(Thread *t, Value builtin) {
    if (is_exactly(builtin, &method_descriptor_type)) return object_repr(t, builtin);
    const NativeFunction *function = (NativeFunction *)builtin;
    OWNED Value name = str_intern_c(t, function->method->name);
    if (!name) return VALUE_ERROR;
    Value descriptor = function->self ? type_lookup(t, type_of(function->self), name) : VALUE_EMPTY;
    if (descriptor && is_exactly(descriptor, &method_descriptor_type)) return object_repr(t, descriptor);
    if (!function->module_name || !is_exact_str(function->module_name))
        return str_printf(t, "<built-in method %S>", name);
    return str_printf(t, "<built-in method %S.%S>", function->module_name, name);
}

// Finds or makes the entry of `*table` for `key`. NULL on failure.
static Tally *tally_in(Thread *t, Value *table, Value key, Value callable) {
    if (!*table) *table = dict_new(t);
    Value found = *table ? dict_peek(t, *table, key) : VALUE_ERROR;
    if (found || error_pending(t)) return (Tally *)found;
    Tally *tally = object_new(t, &tally_type, 0);
    if (!tally) return NULL;
    OWNED Value owner = as_value(tally);
    tally->subject = is_code(callable) || is_str(callable) ? retain(callable) : label_of(t, callable);
    return tally->subject && dict_set(t, *table, key, owner) ? tally : NULL;
}

static bool open_call(Thread *t, Profiler *self, const void *identity, Value callable) {
    if (self->is_in_timer) return true;
    if (self->depth == self->capacity) {
        size_t capacity = MAX(2 * self->capacity, 32);
        OpenCall *calls = memory_resize(t, self->calls, capacity * sizeof *calls);
        if (!calls) return false;
        self->calls = calls;
        self->capacity = capacity;
    }
    Value key = small_int((intptr_t)identity);
    OpenCall opened = {.tally = tally_in(t, &self->tallies, key, callable)};
    if (opened.tally && self->counts_subcalls && self->depth > 0) {
        opened.from_caller =
            tally_in(t, &self->calls[self->depth - 1].tally->callees, key, opened.tally->subject);
    }
    if (!opened.tally || error_pending(t)) return false;
    opened.tally->depth++;
    if (opened.from_caller) opened.from_caller->depth++;
    opened.start = read_timer(t, self);
    self->calls[self->depth++] = opened;
    return !error_pending(t);
}

static void count_call(Tally *tally, double elapsed, double own_time) {
    tally->calls++;
    tally->own_time += own_time;
    if (--tally->depth > 0) {
        tally->recursive_calls++;
    } else {
        tally->total_time += elapsed;
    }
}

static bool close_call(Thread *t, Profiler *self) {
    if (self->depth == 0 || self->is_in_timer) return true;
    OpenCall closed = self->calls[--self->depth];
    double elapsed = read_timer(t, self) - closed.start;
    if (self->depth > 0) self->calls[self->depth - 1].callee_time += elapsed;
    count_call(closed.tally, elapsed, elapsed - closed.callee_time);
    if (closed.from_caller) count_call(closed.from_caller, elapsed, elapsed - closed.callee_time);
    return !error_pending(t);
}

// What a built-in runs, if `callable` is one and they are counted; else NULL.
static const Method *counted_builtin(const Profiler *self, Value callable) {
    if (!self->counts_builtins) return NULL;
    if (is_exactly(callable, &method_descriptor_type)) return ((MethodDescriptor *)callable)->method;
    return is_exactly(callable, &native_function_type) ? ((NativeFunction *)callable)->method : NULL;
}

METHOD(profiler_on_start, "_pystart_callback", "A function has started.", POS(Value, code), REST(details)) {
    return none_if(!is_code(code) || open_call(t, as_profiler(self), as_code(code), code));
}

METHOD(profiler_on_return, "_pyreturn_callback", "A function has ended.", REST(details)) {
    return none_if(close_call(t, as_profiler(self)));
}

METHOD(profiler_on_call, "_ccall_callback", "Something is being called.", POS(Value, code),
       POS(Value, offset), POS(Value, callable), POS(Value, argument)) {
    const Method *method = counted_builtin(as_profiler(self), callable);
    return none_if(!method || open_call(t, as_profiler(self), method, callable));
}

METHOD(profiler_on_result, "_creturn_callback", "A native call has ended.", POS(Value, code),
       POS(Value, offset), POS(Value, callable), POS(Value, argument)) {
    return none_if(!counted_builtin(as_profiler(self), callable) || close_call(t, as_profiler(self)));
}

static bool start_listening(Thread *t, Value self) {
    static const Method *const callbacks[EVENT_COUNT] = {
        [EVENT_PY_START] = &profiler_on_start_method,  [EVENT_PY_RESUME] = &profiler_on_start_method,
        [EVENT_PY_THROW] = &profiler_on_start_method,  [EVENT_PY_RETURN] = &profiler_on_return_method,
        [EVENT_PY_YIELD] = &profiler_on_return_method, [EVENT_PY_UNWIND] = &profiler_on_return_method,
        [EVENT_CALL] = &profiler_on_call_method,       [EVENT_C_RETURN] = &profiler_on_result_method,
        [EVENT_C_RAISE] = &profiler_on_result_method,
    };
    EventSet events = 0;
    for (int event = 0; event < EVENT_COUNT; event++) {
        if (!callbacks[event]) continue;
        Value callback = native_function_new(t, callbacks[event], self, VALUE_EMPTY);
        if (!callback) return false;
        replace_steal(&t->vm->monitoring->callbacks[PROFILER_TOOL][event], callback);
        if (event < EVENT_C_RETURN) events |= (EventSet)1 << event;
    }
    return monitoring_set_events(t, PROFILER_TOOL, events);
}

static bool read_switch(Thread *t, Value given, bool *place) {
    int truth = given ? is_true(t, given) : *place;
    *place = truth > 0;
    return truth >= 0;
}

METHOD(profiler_enable, "enable", "Start collecting.", ARG_OR(Value, subcalls, VALUE_EMPTY),
       ARG_OR(Value, builtins, VALUE_EMPTY)) {
    Profiler *profiler = as_profiler(self);
    if (!read_switch(t, subcalls, &profiler->counts_subcalls) ||
        !read_switch(t, builtins, &profiler->counts_builtins))
        return VALUE_ERROR;
    Monitoring *monitoring = monitoring_of(t);
    if (!monitoring) return VALUE_ERROR;
    if (monitoring->names[PROFILER_TOOL])
        return raise_value_error(t, "Another profiling tool is already active");
    monitoring->names[PROFILER_TOOL] = NAME(cProfile);
    profiler->is_enabled = true;
    return none_if(start_listening(t, self));
}

METHOD(profiler_disable, "disable", "Stop collecting.") {
    Profiler *profiler = as_profiler(self);
    if (!check_idle(t, profiler, "disable")) return VALUE_ERROR;
    if (profiler->is_enabled) {
        profiler->is_enabled = false;
        if (!monitoring_clear_tool(t, PROFILER_TOOL)) return VALUE_ERROR;
        clear(&t->vm->monitoring->names[PROFILER_TOOL]);
    }
    while (profiler->depth > 0 && close_call(t, profiler)) continue;
    return none_if(!error_pending(t));
}

METHOD(profiler_forget, "clear", "Forget what has been collected.") {
    if (!check_idle(t, as_profiler(self), "clear")) return VALUE_ERROR;
    as_profiler(self)->depth = 0;
    clear(&as_profiler(self)->tallies);
    return VALUE_NONE;
}

static Value describe_tallies(Thread *t, Value table, double unit, bool are_callees) {
    const State *state = module_state(t, &_lsprof_module);
    OWNED Value entries = list_new(t);
    for (DictCursor cursor = {0}; entries && table && dict_next(table, &cursor);) {
        const Tally *tally = (Tally *)cursor.value;
        if (tally->calls == 0) continue;
        Value fields[] = {retain(tally->subject),
                          small_int(tally->calls),
                          small_int(tally->recursive_calls),
                          float_new(t, tally->total_time * unit),
                          float_new(t, tally->own_time * unit),
                          tally->callees ? describe_tallies(t, tally->callees, unit, true) : VALUE_NONE};
        Value entry = record_new_steal(t, are_callees ? state->subentry_class : state->entry_class, fields,
                                       COUNT_OF(fields) - are_callees);
        if (!list_append_steal(t, entries, entry)) return VALUE_ERROR;
    }
    return take(&entries);
}

METHOD(profiler_getstats, "getstats", "Return an entry for each function that has been called.") {
    const Profiler *profiler = as_profiler(self);
    return describe_tallies(t, profiler->tallies,
                            profiler->timer ? profiler->unit : 1.0 / NANOSECONDS_PER_SECOND, false);
}

METHOD(profiler_init, "Profiler",
       "Count and time calls. timer gives seconds, or else ticks of timeunit seconds.",
       ARG_OR(Value, timer, VALUE_NONE), ARG_OR(Double, timeunit, 0.0), ARG_OR(Bool, subcalls, true),
       ARG_OR(Bool, builtins, true)) {
    Profiler *profiler = as_profiler(self);
    if (!check_idle(t, profiler, "initialize")) return VALUE_ERROR;
    profiler->unit = timeunit > 0 ? timeunit : 1;
    profiler->counts_subcalls = subcalls;
    profiler->counts_builtins = builtins;
    replace(&profiler->timer, timer == VALUE_NONE ? VALUE_EMPTY : timer);
    return VALUE_NONE;
}

static void profiler_clear(Value self) {
    Profiler *profiler = as_profiler(self);
    memory_free(profiler->calls);
    profiler->calls = NULL;
    profiler->depth = profiler->capacity = 0;
}

static const Type profiler_type = {
    STATIC_TYPE(profiler_type, "_lsprof.Profiler"),
    .doc = "Counts and times the calls of a program.",
    .size = sizeof(Profiler),
    .flags = TYPE_CONTAINER | TYPE_SUBCLASSABLE,
    .fields = FIELDS(Profiler, timer, tallies),
    .clear = profiler_clear,
    .create = &generic_create_method,
    .init = &profiler_init_method,
    .methods = METHODS(&profiler_enable_method, &profiler_disable_method, &profiler_forget_method,
                       &profiler_getstats_method),
};

static bool fill_lsprof(Thread *t, Value module) {
#define TALLY_FIELDS "code", "callcount", "reccallcount", "totaltime", "inlinetime"
    static const char *const entry_fields[] = {TALLY_FIELDS, "calls", NULL}, *const subentry_fields[] = {
                                                                                 TALLY_FIELDS, NULL};
    static const RecordSpec entry = {"_lsprof.profiler_entry", "The calls of a function.", entry_fields, 6,
                                     false};
    static const RecordSpec subentry = {
        "_lsprof.profiler_subentry", "The calls of a function from one caller.", subentry_fields, 5, false};
    State *state = module_state(t, &_lsprof_module);
    replace_steal(&state->entry_class, record_class_new(t, &entry));
    replace_steal(&state->subentry_class, record_class_new(t, &subentry));
    return module_add_steal(t, module, "profiler_entry", retain(state->entry_class)) &&
           module_add_steal(t, module, "profiler_subentry", retain(state->subentry_class));
}

MODULE(_lsprof, .doc = "The profiler behind cProfile.", .types = TYPES(&profiler_type), .fill = fill_lsprof,
       .state_size = sizeof(State), .state_fields = FIELDS(State, entry_class, subentry_class));
