// Working out what happens at a monitored instruction, and telling the tools.
//
// A frame's saved position is still that of the last monitored instruction, which tells how this one was
// reached: by a branch, after a yield, or from another line.
#include "types/code/outline.h"
#include "vm/frames/frame_object.h"
#include "vm/generators/generator.h"
#include "vm/handlers/calls.h"
#include "vm/handlers/suspension.h"
#include "vm/monitoring/sites.h"

#define AS_EVENT_NAME(name) #name,
const char *const event_names[EVENT_COUNT] = {EVENTS(AS_EVENT_NAME)};

// The results of a call are on or off with the call itself.
static Event switch_of(Event event) {
    return event == EVENT_C_RETURN || event == EVENT_C_RAISE ? EVENT_CALL : event;
}

static bool is_listening(const Thread *t, const Report *report, int tool) {
    const CodeBody *body = t->frame->code->body;
    Event event = switch_of(report->event);
    EventSet bit = (EventSet)1 << event;
    if (!(events_in(t->vm->monitoring, body, tool) & bit)) return false;
    if (report->line)
        return !(report->line->deaf_tools >> tool & 1) && (!report->is_repeat || tool == TOOL_TRACE);
    return (int)event >= LOCAL_EVENT_COUNT || !body->monitor ||
           !(body->monitor->sites[report->unit].disabled[tool] & bit);
}

static bool disable(Thread *t, const Report *report, int tool) {
    Monitoring *monitoring = t->vm->monitoring;
    CodeBody *body = t->frame->code->body;
    if ((int)report->event >= LOCAL_EVENT_COUNT) {
        clear(&monitoring->callbacks[tool][report->event]);
        return raise_value_error(t, "Cannot disable %s events. Callback removed.",
                                 event_names[report->event]);
    }
    Site *site = &body->monitor->sites[report->unit];
    if (report->line) {
        report->line->deaf_tools |= 1 << tool;
        for (uint32_t i = 0; i < site->line_count; i++) {
            if (!(body->monitor->lines[site->first_line + i].deaf_tools >> tool & 1)) return true;
        }
    }
    bool is_branch = report->event == EVENT_BRANCH_LEFT || report->event == EVENT_BRANCH_RIGHT;
    bool is_for_both =
        is_branch && monitoring->callbacks[tool][EVENT_BRANCH] == monitoring->callbacks[tool][report->event];
    site->disabled[tool] |= is_for_both ? ON(BRANCH_LEFT) | ON(BRANCH_RIGHT) : (EventSet)1 << report->event;
    refresh_site(monitoring, body, report->unit);
    return true;
}

static bool has_destination(Event event) {
    return event == EVENT_JUMP || event == EVENT_BRANCH_LEFT || event == EVENT_BRANCH_RIGHT;
}

// The line or the offset that a callback is given.
static Value whereabouts(const Outline *outline, const Report *report) {
    if (report->line) return small_int(report->line->line);
    return offset_of_place(report->event == EVENT_PY_START ? outline->entry
                                                           : outline_instruction(outline, report->unit));
}

static bool tell_tool(Thread *t, const Report *report, int tool) {
    if (tool == TOOL_TRACE) return tell_tracer(t, report);
    if (tool == TOOL_PROFILE) return tell_profiler(t, report);
    OWNED Value callback = retain(t->vm->monitoring->callbacks[tool][report->event]);
    if (!callback) return true;
    const Outline *outline = code_outline(t, t->frame->code);
    if (!outline) return false;
    Value arguments[] = {as_value(t->frame->code), whereabouts(outline, report), report->details[0],
                         report->details[1]};
    if (has_destination(report->event))
        arguments[2] = offset_of_place(outline_arrival(outline, report->destination));
    OWNED Value answer = call(t, callback, arguments, 2 + !!arguments[2] + !!arguments[3], VALUE_EMPTY);
    return answer && (answer != MONITORING_DISABLE || disable(t, report, tool));
}

static bool announce(Thread *t, Report report) {
    if (t->tracing_depth > 0) return true;
    // A tool can rebind the variables that these came from.
    OWNED Value first = retain(report.details[0]);
    OWNED Value second = retain(report.details[1]);
    bool is_well = true;
    t->tracing_depth++;
    for (int tool = TOOL_COUNT; is_well && tool-- > 0;)
        is_well = !is_listening(t, &report, tool) || tell_tool(t, &report, tool);
    t->tracing_depth--;
    return is_well;
}

// The same, while the frame claims to be on a line that its instruction is not.
static bool announce_on_line(Thread *t, Report report, int line) {
    OWNED Value frame = frame_object(t, t->frame);
    if (!frame) return false;
    as_frame_object(frame)->shown_line = line;
    bool is_well = announce(t, report);
    as_frame_object(frame)->shown_line = -1;
    return is_well;
}

// With an exception pending, which stays unless a tool raises another.
static bool announce_during_error(Thread *t, Report report) {
    OWNED Value exception = error_take(t);
    if (!announce(t, report)) return false;
    error_restore_steal(t, take(&exception));
    return true;
}

bool report_exception(Thread *t, Event event, const Handler *handler) {
    if (thread_is_stopping(t)) return true;
    return announce_during_error(
        t, (Report){event, handler ? handler->target : frame_unit(t->frame), .details = {t->exception}});
}

bool report_stop(Thread *t, Event event, Value result) {
    OWNED Value stop = call(t, as_value(&stop_iteration_type), &result, result != VALUE_NONE, VALUE_EMPTY);
    return stop && announce(t, (Report){event, frame_unit(t->frame), .details = {stop}});
}

// ---- Arriving

static bool is_starting(const Frame *frame, const Instruction *from, const Instruction *at) {
    const CodeBody *body = frame->code->body;
    if (frame->code->flags & CODE_RESUMABLE)
        return at == from + 1 && monitored_opcode(body, from) == OP_MAKE_GENERATOR;
    return at == body->instructions && from == at && !(frame->state & FRAME_ANNOUNCED);
}

static bool announce_lines(Thread *t, Frame *frame, size_t unit, int last_line, bool has_looped) {
    const CodeMonitor *monitor = frame->code->body->monitor;
    const Site *site = &monitor->sites[unit];
    for (uint32_t i = 0; i < site->line_count && frame_unit(frame) == unit; i++, has_looped = false) {
        SiteLine *entry = &monitor->lines[site->first_line + i];
        Report report = {EVENT_LINE, unit, .line = entry, .is_repeat = entry->line == last_line};
        last_line = entry->line;
        if (entry->line < 0 || (report.is_repeat && !has_looped)) continue;
        if (!(entry->line == site->line ? announce(t, report) : announce_on_line(t, report, entry->line)))
            return false;
    }
    return true;
}

static bool announce_branch(Thread *t, Frame *frame, Instruction *from, Instruction *at) {
    const CodeBody *body = frame->code->body;
    Opcode opcode = monitored_opcode(body, from);
    if (!body->monitor->sites[from - body->instructions].is_branch) return true;
    bool is_loop = opcode == OP_FOR_NEXT;
    bool has_jumped = opcode != OP_DELEGATE && at == jump_by(from, is_loop ? from->c : from->a);
    if (!has_jumped && at != from + 1) return true;
    Event side = has_jumped != is_loop ? EVENT_BRANCH_RIGHT : EVENT_BRANCH_LEFT;
    return announce(t, (Report){side, (size_t)(from - body->instructions),
                                .destination = (size_t)(at - body->instructions)});
}

static bool announce_arrival(Thread *t, Frame *frame, Instruction *at) {
    const CodeBody *body = frame->code->body;
    Instruction *from = frame->at;
    const Site *origin = &body->monitor->sites[from - body->instructions];
    size_t unit = (size_t)(at - body->instructions);
    if (origin->opcode == OP_YIELD && at == from + 1 &&
        !announce(t, (Report){.event = EVENT_PY_RESUME, .unit = unit}))
        return false;
    if (!announce_branch(t, frame, from, at)) return false;
    frame->at = at;
    if (is_starting(frame, from, at)) {
        frame->state |= FRAME_ANNOUNCED;
        return announce_on_line(t, (Report){.event = EVENT_PY_START, .unit = unit},
                                code_entry_line(frame->code)) &&
               announce_lines(t, frame, unit, -1, false);
    }
    Opcode opcode = body->monitor->sites[unit].opcode;
    if (opcode == OP_MAKE_GENERATOR) return true;
    bool has_looped = origin->opcode == OP_LOOP || (opcode == OP_FOR_NEXT && origin->opcode != OP_FOR_START);
    return (from == at && !has_looped) || announce_lines(t, frame, unit, origin->line, has_looped);
}

// ---- Running

static bool is_python_callable(Value callable) {
    return is_function(is_exactly(callable, &bound_method_type) ? ((BoundMethod *)callable)->function
                                                                : callable);
}

static Value first_argument_peek(Frame *frame, const Instruction *at, Opcode opcode) {
    if (opcode == OP_CALL_SPREAD) {
        Value items = read_listed(frame, plain_list(at)[0]);
        bool has_first = (is_exact_tuple(items) || is_exact_list(items)) && list_length(items) > 0;
        return !has_first             ? MONITORING_MISSING
               : is_exact_list(items) ? list_peek(items, 0)
                                      : tuple_peek(items, 0);
    }
    if (pending_self(frame, at)) return pending_self(frame, at);
    return at->c > 0 ? read_listed(frame, call_list(at)[0]) : MONITORING_MISSING;
}

static Instruction *run_call(Thread *t, Frame *frame, Instruction *at, Opcode opcode) {
    OWNED Value callable = retain(read_register(frame, at->b));
    OWNED Value argument = retain(first_argument_peek(frame, at, opcode));
    Report report = {EVENT_CALL, frame_unit(frame), .details = {callable, argument},
                     .is_unprofiled = !t->profile_function};
    if (!announce(t, report)) return SIGNAL(UNWIND);
    if (is_python_callable(callable)) return NULL;
    Instruction *next = opcode == OP_CALL_SPREAD ? step_call_spread(t, frame, at)
                                                 : call_in_c(t, frame, at, opcode == OP_CALL_KEYWORDS);
    if (t->frame != frame || thread_is_stopping(t)) return next;
    report.event = next == SIGNAL(UNWIND) ? EVENT_C_RAISE : EVENT_C_RETURN;
    return announce_during_error(t, report) ? next : SIGNAL(UNWIND);
}

// The inner iterator is driven from C, so that each frame of a chain yields and resumes for itself.
static Instruction *run_delegate(Thread *t, Frame *frame, Instruction *at, Value sent) {
    Value iterator = read_register(frame, at->b);
    OWNED Value result = VALUE_EMPTY;
    SendStatus status = iterator_send(t, iterator, sent, &result);
    if (status == SEND_FAILED) return SIGNAL(UNWIND);
    if (status == SEND_YIELDED) {
        if (!announce(t, (Report){EVENT_PY_YIELD, frame_unit(frame), .details = {result}}))
            return SIGNAL(UNWIND);
        return yield_item(t, frame, GENERATOR_DELEGATING, take(&result));
    }
    if (is_generator_or_coroutine(iterator) || result != VALUE_NONE || !is_iterator(iterator) ||
        (at->flags & FLAG_ASYNC)) {
        if (!report_stop(t, is_generator_or_coroutine(iterator) ? EVENT_STOP_ITERATION : EVENT_RAISE, result))
            return SIGNAL(UNWIND);
    }
    return deliver(t, EXIT_DELEGATE, VALUE_EMPTY, take(&result));
}

Instruction *resume_monitored_delegate(Thread *t, Frame *frame, Instruction *at) {
    OWNED Value sent = take(register_at(frame, at->b) + 1);
    return announce(t, (Report){.event = EVENT_PY_RESUME, .unit = frame_unit(frame)})
               ? run_delegate(t, frame, at, sent)
               : SIGNAL(UNWIND);
}

Instruction *step_monitored(Thread *t, Frame *frame, Instruction *at) {
    const CodeBody *body = frame->code->body;
    size_t unit = (size_t)(at - body->instructions);
    Opcode opcode = body->monitor->sites[unit].opcode;
    if (t->tracing_depth > 0 ||
        ((frame->code->flags & CODE_RESUMABLE) && !(frame->state & FRAME_IN_GENERATOR))) {
        frame->at = at;
        return opcode == OP_DELEGATE ? run_delegate(t, frame, at, VALUE_NONE) : NULL;
    }
    if (!announce_arrival(t, frame, at)) return SIGNAL(UNWIND);
    if (frame->at != at) return frame->at;
    if (!announce(t, (Report){.event = EVENT_INSTRUCTION, .unit = unit})) return SIGNAL(UNWIND);
    Report report = {.unit = unit};
    switch (opcode) {
        case OP_CALL:
        case OP_CALL_KEYWORDS:
        case OP_CALL_SPREAD: return run_call(t, frame, at, opcode);
        case OP_DELEGATE: return run_delegate(t, frame, at, VALUE_NONE);
        case OP_JUMP:
        case OP_LOOP:
            report.event = EVENT_JUMP;
            report.destination = (size_t)(jump_by(at, at->a) - body->instructions);
            break;
        case OP_RETURN:
        case OP_YIELD:
            report.event = opcode == OP_RETURN ? EVENT_PY_RETURN : EVENT_PY_YIELD;
            report.details[0] = read_register(frame, at->b);
            break;
        default: return NULL;
    }
    return announce(t, report) ? NULL : SIGNAL(UNWIND);
}
