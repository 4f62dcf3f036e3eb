// `sys.monitoring`, and the functions of `sys` that set tracers and profilers.
#include "vm/monitoring/monitoring.h"

#include "modules/sys/sys.h"
#include "vm/audit.h"

enum { CALL_EVENTS = ON(CALL) | ON(C_RETURN) | ON(C_RAISE) };

static bool check_tool(Thread *t, int tool) {
    if (tool < 0 || tool >= PUBLIC_TOOL_COUNT)
        return raise_value_error(t, "invalid tool %d (must be between 0 and 5)", tool);
    return monitoring_of(t) != NULL;
}

static bool check_in_use(Thread *t, int tool) {
    return t->vm->monitoring->names[tool] || raise_value_error(t, "tool %d is not in use", tool);
}

static bool check_code(Thread *t, Value code) {
    return is_code(code) || raise_type_error(t, "code must be a code object");
}

// Leaves only the events that can be switched.
static bool simplify_events(Thread *t, int *events) {
    if ((*events & CALL_EVENTS & ~ON(CALL)) && (*events & CALL_EVENTS) != CALL_EVENTS)
        return raise_value_error(t, "cannot set C_RETURN or C_RAISE events independently");
    if (*events & ON(BRANCH)) *events |= (int)(ON(BRANCH_LEFT) | ON(BRANCH_RIGHT));
    *events &= ~(int)(ON(BRANCH) | ON(C_RETURN) | ON(C_RAISE));
    return true;
}

FUNCTION(use_tool_id, "use_tool_id", "Claim a tool's number.", POS(Int, tool_id), POS(Value, name)) {
    if (!check_tool(t, tool_id)) return VALUE_ERROR;
    if (!is_str(name)) return raise_value_error(t, "tool name must be a str");
    if (t->vm->monitoring->names[tool_id]) return raise_value_error(t, "tool %d is already in use", tool_id);
    t->vm->monitoring->names[tool_id] = retain(name);
    return VALUE_NONE;
}

FUNCTION(clear_tool_id, "clear_tool_id", "Remove a tool's events and callbacks.", POS(Int, tool_id)) {
    return none_if(check_tool(t, tool_id) && monitoring_clear_tool(t, tool_id));
}

FUNCTION(free_tool_id, "free_tool_id", "Clear a tool and give up its number.", POS(Int, tool_id)) {
    if (!check_tool(t, tool_id) || !monitoring_clear_tool(t, tool_id)) return VALUE_ERROR;
    clear(&t->vm->monitoring->names[tool_id]);
    return VALUE_NONE;
}

FUNCTION(get_tool, "get_tool", "Return the name of the tool that has a number, or None.", POS(Int, tool_id)) {
    return check_tool(t, tool_id) ? retain_or_none(t->vm->monitoring->names[tool_id]) : VALUE_ERROR;
}

FUNCTION(register_callback, "register_callback",
         "Set what a tool calls for an event, and return what it called before.", POS(Int, tool_id),
         POS(Int, event), POS(Value, func)) {
    if (!check_tool(t, tool_id)) return VALUE_ERROR;
    if (__builtin_popcount((unsigned)event) != 1)
        return raise_value_error(t, "The callback can only be set for one event at a time");
    int index = __builtin_ctz((unsigned)event);
    if (index >= EVENT_COUNT) return raise_value_error(t, "invalid event %d", event);
    if (!AUDIT(t, "sys.monitoring.register_callback", func)) return VALUE_ERROR;
    Value *callbacks = t->vm->monitoring->callbacks[tool_id],
          callback = func == VALUE_NONE ? VALUE_EMPTY : func;
    Value old = retain_or_none(callbacks[index]);
    replace(&callbacks[index], callback);
    if (index != EVENT_BRANCH) return old;
    replace(&callbacks[EVENT_BRANCH_LEFT], callback);
    replace(&callbacks[EVENT_BRANCH_RIGHT], callback);
    return old;
}

FUNCTION(get_events, "get_events", "Return the events that a tool watches in all code.", POS(Int, tool_id)) {
    return check_tool(t, tool_id) ? small_int(t->vm->monitoring->events[tool_id]) : VALUE_ERROR;
}

FUNCTION(set_events, "set_events", "Set the events that a tool watches in all code.", POS(Int, tool_id),
         POS(Int, event_set)) {
    if (!check_tool(t, tool_id)) return VALUE_ERROR;
    if (event_set < 0 || event_set >= 1 << EVENT_COUNT)
        return raise_value_error(t, "invalid event set 0x%x", event_set);
    return none_if(simplify_events(t, &event_set) && check_in_use(t, tool_id) &&
                   monitoring_set_events(t, tool_id, (EventSet)event_set));
}

FUNCTION(get_local_events, "get_local_events", "Return the events that a tool watches in one code object.",
         POS(Int, tool_id), POS(Value, code)) {
    return check_code(t, code) && check_tool(t, tool_id)
               ? small_int(monitoring_local_events(as_code(code), tool_id))
               : VALUE_ERROR;
}

FUNCTION(set_local_events, "set_local_events", "Set the events that a tool watches in one code object.",
         POS(Int, tool_id), POS(Value, code), POS(Int, event_set)) {
    if (!check_code(t, code) || !check_tool(t, tool_id) || !simplify_events(t, &event_set))
        return VALUE_ERROR;
    if (event_set < 0 || event_set >= 1 << LOCAL_EVENT_COUNT)
        return raise_value_error(t, "invalid local event set 0x%x", event_set);
    return none_if(check_in_use(t, tool_id) &&
                   monitoring_set_local_events(t, as_code(code), tool_id, (EventSet)event_set));
}

FUNCTION(restart_events, "restart_events", "Turn on again the events that callbacks have disabled.") {
    if (t->vm->monitoring) monitoring_restart(t);
    return VALUE_NONE;
}

FUNCTION(all_events, "_all_events",
         "Map the name of each watched event to a mask of the tools that watch it.") {
    OWNED Value all = monitoring_of(t) ? dict_new(t) : VALUE_ERROR;
    for (int event = 0; all && event < EVENT_COUNT; event++) {
        int tools = 0;
        for (int tool = 0; tool < PUBLIC_TOOL_COUNT; tool++)
            tools |= (int)(t->vm->monitoring->events[tool] >> event & 1) << tool;
        OWNED Value name = str_intern_c(t, event_names[event]);
        if (!name || (tools && !dict_set(t, all, name, small_int(tools)))) return VALUE_ERROR;
    }
    return take(&all);
}

static Value event_numbers(Thread *t) {
    OWNED Value events = call0(t, as_value(&namespace_type));
    for (int event = 0; events && event < EVENT_COUNT; event++) {
        OWNED Value name = str_intern_c(t, event_names[event]);
        if (!name || !set_attribute(t, events, name, small_int(1 << event))) return VALUE_ERROR;
    }
    return events && set_attribute(t, events, NAME(NO_EVENTS), small_int(0)) ? take(&events) : VALUE_ERROR;
}

static bool fill_monitoring(Thread *t, Value module) {
    return module_add_steal(t, module, "DISABLE", MONITORING_DISABLE) &&
           module_add_steal(t, module, "MISSING", MONITORING_MISSING) &&
           module_add_steal(t, module, "events", event_numbers(t)) &&
           module_add_steal(t, module, "DEBUGGER_ID", small_int(0)) &&
           module_add_steal(t, module, "COVERAGE_ID", small_int(1)) &&
           module_add_steal(t, module, "PROFILER_ID", small_int(2)) &&
           module_add_steal(t, module, "OPTIMIZER_ID", small_int(5));
}

const ModuleDefinition sys_monitoring_definition = {
    .name = "sys.monitoring",
    .doc = "Callbacks for events in running code.",
    .functions =
        METHODS(&use_tool_id_method, &clear_tool_id_method, &free_tool_id_method, &get_tool_method,
                &register_callback_method, &get_events_method, &set_events_method, &get_local_events_method,
                &set_local_events_method, &restart_events_method, &all_events_method),
    .fill = fill_monitoring,
};

// ---- Tracers and profilers

FUNCTION(sys_settrace, "settrace", "Set the function that is called as this thread enters each frame.",
         POS(Value, function)) {
    return none_if(audit_event(t, "sys.settrace", NULL, 0) && set_trace_function(t, t, function));
}

FUNCTION(sys_setprofile, "setprofile", "Set the function that hears of this thread's calls and returns.",
         POS(Value, function)) {
    return none_if(audit_event(t, "sys.setprofile", NULL, 0) && set_profile_function(t, t, function));
}

static Value set_for_all_threads(Thread *t, const char *event, bool (*set)(Thread *, Thread *, Value),
                                 Value function) {
    if (!audit_event(t, event, NULL, 0)) return VALUE_ERROR;
    // Dropping a thread's old function can let threads end, so the list is walked afresh for each.
    for (size_t done = 0;; done++) {
        Thread *thread = t->vm->main_thread;
        for (size_t i = 0; thread && i < done; i++) thread = thread->next;
        if (!thread) return VALUE_NONE;
        if (!set(t, thread, function)) return VALUE_ERROR;
    }
}

FUNCTION(sys_settrace_all, "_settraceallthreads", "As settrace, for every thread.", POS(Value, function)) {
    return set_for_all_threads(t, "sys.settrace", set_trace_function, function);
}

FUNCTION(sys_setprofile_all, "_setprofileallthreads", "As setprofile, for every thread.",
         POS(Value, function)) {
    return set_for_all_threads(t, "sys.setprofile", set_profile_function, function);
}

FUNCTION(sys_gettrace, "gettrace", "Return what settrace set, or None.") {
    return retain_or_none(t->trace_function);
}
FUNCTION(sys_getprofile, "getprofile", "Return what setprofile set, or None.") {
    return retain_or_none(t->profile_function);
}

FUNCTION(sys_call_tracing, "call_tracing", "Call func(*args) with tracing on, from inside a trace function.",
         POS(Value, func), POS(Value, args_)) {
    if (!is_tuple(args_))
        return raise_type_error(t, "call_tracing() argument 2 must be tuple, not %T", args_);
    int depth = t->tracing_depth;
    t->tracing_depth = 0;
    Value result = call(t, func, tuple_items(args_), tuple_length(args_), VALUE_EMPTY);
    t->tracing_depth = depth;
    return result;
}

const Method *const sys_tracing_functions[] = {
    &sys_settrace_method, &sys_setprofile_method, &sys_settrace_all_method, &sys_setprofile_all_method,
    &sys_gettrace_method, &sys_getprofile_method, &sys_call_tracing_method, NULL};
