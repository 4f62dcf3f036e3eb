// `sys.settrace` and `sys.setprofile`: two tools that pass events on to a function of the thread.
#include "vm/frames/frame_object.h"
#include "vm/monitoring/sites.h"

enum {
    ENTRIES = ON(PY_START) | ON(PY_RESUME) | ON(PY_THROW),
    EXITS = ON(PY_RETURN) | ON(PY_YIELD) | ON(PY_UNWIND),
    TRACED = ENTRIES | EXITS | ON(LINE) | ON(RAISE) | ON(STOP_ITERATION),
    PROFILED = ENTRIES | EXITS | ON(CALL),
    IDLE_PATIENCE = 10007,  // Odd, so that two idle tools both get their turn.
};

static Value *function_of(Thread *thread, int tool) {
    return tool == TOOL_TRACE ? &thread->trace_function : &thread->profile_function;
}

static bool set_function(Thread *t, Thread *subject, int tool, Value function) {
    OWNED Value old = take(function_of(subject, tool));
    if (function == VALUE_NONE) return true;
    *function_of(subject, tool) = retain(function);
    return monitoring_set_events(t, tool, tool == TOOL_TRACE ? TRACED : PROFILED);
}

// Turning a tool on or off visits all code, and programs do so often. So one whose function has gone stays on
// until it has been idle for a while.
static bool note_idleness(Thread *t, int tool) {
    if (++t->vm->monitoring->idle_reports % IDLE_PATIENCE != 0) return true;
    for (Thread *thread = t->vm->main_thread; thread; thread = thread->next) {
        if (*function_of(thread, tool)) return true;
    }
    monitoring_clear_local_events(t, tool);
    return monitoring_set_events(t, tool, 0);
}

bool trace_opcodes_of(Thread *t, Frame *frame) {
    return monitoring_local_events(frame->code, TOOL_TRACE) ||
           monitoring_set_local_events(t, frame->code, TOOL_TRACE, ON(INSTRUCTION));
}

bool set_trace_function(Thread *t, Thread *traced, Value function) {
    for (Frame *frame = traced->frame; frame && function != VALUE_NONE; frame = frame->previous) {
        if ((frame->state & FRAME_HAS_OBJECT) && frame->object->trace_opcodes && !trace_opcodes_of(t, frame))
            return false;
    }
    return set_function(t, traced, TOOL_TRACE, function);
}

bool set_profile_function(Thread *t, Thread *profiled, Value function) {
    return set_function(t, profiled, TOOL_PROFILE, function);
}

// A function that raises is taken off its job.
static bool dismiss(Thread *t, int tool) {
    clear(function_of(t, tool));
    return false;
}

static bool is_among(const Report *report, EventSet events) { return events >> report->event & 1; }

static Value event_name(const Report *report) {
    if (is_among(report, ENTRIES)) return NAME(call);
    if (is_among(report, EXITS)) return NAME(return );
    switch (report->event) {
        case EVENT_LINE: return NAME(line);
        case EVENT_INSTRUCTION: return NAME(opcode);
        case EVENT_CALL: return NAME(c_call);
        case EVENT_C_RETURN: return NAME(c_return);
        case EVENT_C_RAISE: return NAME(c_exception);
        default: return NAME(exception);
    }
}

static Value event_argument(Thread *t, const Report *report) {
    Value detail = report->details[0];
    if (is_among(report, ON(PY_RETURN) | ON(PY_YIELD))) return retain(detail);
    if (!is_among(report, ON(RAISE) | ON(STOP_ITERATION))) return VALUE_NONE;
    Value traceback = as_exception(detail)->traceback;
    return TUPLE(t, as_value(type_of(detail)), detail, traceback ? traceback : VALUE_NONE);
}

bool tell_tracer(Thread *t, const Report *report) {
    bool is_entry = is_among(report, ENTRIES);
    if (!t->trace_function) return note_idleness(t, TOOL_TRACE);
    if (!is_entry && !(t->frame->state & FRAME_HAS_OBJECT)) return true;
    OWNED Value frame = frame_object(t, t->frame);
    if (!frame) return false;
    FrameObject *object = as_frame_object(frame);
    OWNED Value function = retain(is_entry ? t->trace_function : object->trace);
    if (!function || (report->event == EVENT_LINE && !object->trace_lines) ||
        (report->event == EVENT_INSTRUCTION && !object->trace_opcodes))
        return true;
    OWNED Value argument = event_argument(t, report);
    object->traced_event = (uint8_t)(report->event + 1);
    OWNED Value successor = argument ? CALL(t, function, frame, event_name(report), argument) : VALUE_ERROR;
    object->traced_event = 0;
    if (successor != VALUE_NONE) replace(&object->trace, successor);
    if (!successor) return dismiss(t, TOOL_TRACE);
    return !object->trace_opcodes || !t->trace_function || trace_opcodes_of(t, t->frame);
}

// The built-in function that a call is of; VALUE_EMPTY if it is of something else.
static Value called_builtin(Thread *t, const Report *report) {
    Value callable = report->details[0], self = report->details[1];
    if (is_exactly(callable, &bound_method_type)) {
        self = ((BoundMethod *)callable)->self;
        callable = ((BoundMethod *)callable)->function;
    }
    if (is_exactly(callable, &native_function_type)) return retain(callable);
    if (!is_exactly(callable, &method_descriptor_type) || self == MONITORING_MISSING) return VALUE_EMPTY;
    const MethodDescriptor *descriptor = (MethodDescriptor *)callable;
    return is_instance(self, descriptor->owner)
               ? native_function_new(t, descriptor->method, self, VALUE_EMPTY)
               : VALUE_EMPTY;
}

bool tell_profiler(Thread *t, const Report *report) {
    OWNED Value function = retain(t->profile_function);
    if (!function || report->is_unprofiled) return note_idleness(t, TOOL_PROFILE);
    OWNED Value argument =
        is_among(report, ENTRIES | EXITS) ? event_argument(t, report) : called_builtin(t, report);
    OWNED Value frame = argument ? frame_object(t, t->frame) : VALUE_EMPTY;
    if (!frame) return !error_pending(t);
    return succeeded(CALL(t, function, frame, event_name(report), argument)) || dismiss(t, TOOL_PROFILE);
}
