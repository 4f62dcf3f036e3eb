// Which instructions are monitored.
#include "model/upcalls.h"
#include "types/code/positions.h"
#include "vm/monitoring/sites.h"

enum { ON_BRANCH = ON(BRANCH_LEFT) | ON(BRANCH_RIGHT) };

const Object monitoring_disable = STATIC_OBJECT(&object_type),
             monitoring_missing = STATIC_OBJECT(&object_type);

Monitoring *monitoring_of(Thread *t) {
    if (!t->vm->monitoring) t->vm->monitoring = memory_allocate_zeroed(t, sizeof(Monitoring));
    return t->vm->monitoring;
}

Opcode monitored_opcode(const CodeBody *body, const Instruction *at) {
    return at->opcode == OP_MONITORED ? body->monitor->sites[at - body->instructions].opcode
                                      : generic_opcode(at->opcode);
}

static EventSet own_concerns(Opcode opcode) {
    switch (opcode) {
        case OP_RETURN: return ON(PY_RETURN);
        case OP_YIELD: return ON(PY_YIELD);
        case OP_DELEGATE: return ON(PY_YIELD) | ON(PY_RESUME) | ON(STOP_ITERATION);
        case OP_CALL:
        case OP_CALL_KEYWORDS:
        case OP_CALL_SPREAD: return ON(CALL);
        case OP_JUMP: return ON(JUMP);
        case OP_LOOP: return ON(JUMP) | ON(LINE) | ON(PY_START);
        case OP_FOR_START: return ON(LINE);
        case OP_FOR_NEXT: return ON_BRANCH | ON(LINE) | ON(STOP_ITERATION);
        default: return opcode_info[opcode].a == OPERAND_J ? ON_BRANCH : 0;
    }
}

// An event that comes after an instruction is reported from the one that runs next.
static void survey_instructions(const Code *code, Site *sites) {
    const CodeBody *body = code->body;
    if (!(code->flags & CODE_RESUMABLE)) sites[0].concerns = ON(PY_START);
    bool follows_async_next = false;
    for (size_t unit = 0; unit < body->instruction_units; unit += body->instructions[unit].units) {
        Instruction plain = body->instructions[unit];
        Opcode opcode = sites[unit].opcode = plain.opcode = generic_opcode(plain.opcode);
        // The wait for the next item of an `async for` is where that loop branches.
        EventSet concerns = own_concerns(opcode) | (follows_async_next ? ON_BRANCH : 0);
        EventSet afterwards = concerns & ON_BRANCH;
        follows_async_next = opcode == OP_INTRINSIC && plain.b == INTRINSIC_ASYNC_NEXT;
        sites[unit].concerns |= concerns | ON(INSTRUCTION);
        sites[unit].is_branch = afterwards != 0;
        ptrdiff_t distance;
        if (fresh_jump_distance(&plain, &distance)) {
            sites[(ptrdiff_t)unit + distance].is_join = true;
            sites[(ptrdiff_t)unit + distance].concerns |= afterwards;
        }
        if (opcode == OP_YIELD) afterwards = ON(PY_RESUME);
        if (opcode == OP_MAKE_GENERATOR) afterwards = ON(PY_START);
        sites[unit + plain.units].concerns |= afterwards;
    }
    for (size_t i = 0; i < body->handler_count; i++) sites[body->handlers[i].target].is_join = true;
}

static void add_line(CodeMonitor *monitor, Site *site, uint32_t *count, int line) {
    if (site->line_count++ == 0) site->first_line = *count;
    monitor->lines[(*count)++].line = line;
    site->concerns |= ON(LINE);
}

static void survey_lines(const Code *code, CodeMonitor *monitor) {
    size_t units = code->body->instruction_units;
    uint32_t count = 0;
    int last_line = -1;
    for (PositionCursor run = positions_start(code); positions_next(&run) && run.end <= units;) {
        int line = run.position.line;
        if (run.start == run.end) add_line(monitor, &monitor->sites[run.start], &count, line);
        for (size_t unit = run.start; unit < run.end; unit++) {
            Site *site = &monitor->sites[unit];
            site->line = line;
            if (line != last_line || site->is_join || site->line_count > 0 || (site->concerns & ON(PY_START)))
                add_line(monitor, site, &count, line);
            last_line = line;
        }
    }
}

CodeMonitor *monitor_of(Thread *t, Code *code) {
    CodeBody *body = code_body(t, code);
    if (!body || body->monitor) return body ? body->monitor : NULL;
    size_t line_count = body->instruction_units;
    for (PositionCursor run = positions_start(code); positions_next(&run);)
        line_count += run.start == run.end;
    size_t lines_at = sizeof(CodeMonitor) + (body->instruction_units + 1) * sizeof(Site);
    CodeMonitor *monitor = memory_allocate_zeroed(t, lines_at + line_count * sizeof(SiteLine));
    if (!monitor) return NULL;
    monitor->lines = (SiteLine *)((char *)monitor + lines_at);
    survey_instructions(code, monitor->sites);
    survey_lines(code, monitor);
    return body->monitor = monitor;
}

void refresh_site(const Monitoring *monitoring, CodeBody *body, size_t unit) {
    if (body->native) jit_discard(thread_of(body), "a tool is monitoring");
    const Site *site = &body->monitor->sites[unit];
    bool is_wanted = false;
    for (int tool = 0; tool < TOOL_COUNT && !is_wanted; tool++)
        is_wanted = events_in(monitoring, body, tool) & site->concerns & ~site->disabled[tool];
    Instruction *at = &body->instructions[unit];
    if (is_wanted) {
        at->opcode = OP_MONITORED;
    } else if (at->opcode == OP_MONITORED) {
        at->opcode = site->opcode;
    }
}

static void refresh_body(const Monitoring *monitoring, CodeBody *body) {
    for (size_t unit = 0; body->monitor && unit < body->instruction_units;
         unit += body->instructions[unit].units)
        refresh_site(monitoring, body, unit);
}

bool vm_watch_code(Thread *t, Code *code) {
    const Monitoring *monitoring = t->vm->monitoring;
    EventSet all = 0;
    for (int tool = 0; tool < TOOL_COUNT; tool++) all |= monitoring->events[tool];
    if (all % (1 << LOCAL_EVENT_COUNT) && !monitor_of(t, code)) return false;
    refresh_body(monitoring, code->body);
    return true;
}

bool monitoring_set_events(Thread *t, int tool, EventSet events) {
    Monitoring *monitoring = monitoring_of(t);
    if (!monitoring || monitoring->events[tool] == events) return monitoring != NULL;
    monitoring->events[tool] = events;
    for (const CodeBody *body = t->vm->code_bodies; body; body = body->next) {
        if (!vm_watch_code(t, body->code)) return false;
    }
    return true;
}

EventSet monitoring_local_events(const Code *code, int tool) {
    return code->body && code->body->monitor ? code->body->monitor->local_events[tool] : 0;
}

bool monitoring_set_local_events(Thread *t, Code *code, int tool, EventSet events) {
    CodeMonitor *monitor = monitoring_of(t) ? monitor_of(t, code) : NULL;
    if (!monitor) return false;
    monitor->local_events[tool] = events;
    refresh_body(t->vm->monitoring, code->body);
    return true;
}

void monitoring_clear_local_events(Thread *t, int tool) {
    for (const CodeBody *body = t->vm->code_bodies; body; body = body->next) {
        if (monitoring_local_events(body->code, tool)) monitoring_set_local_events(t, body->code, tool, 0);
    }
}

bool monitoring_clear_tool(Thread *t, int tool) {
    Monitoring *monitoring = t->vm->monitoring;
    if (!monitoring->names[tool]) return true;
    for (int event = 0; event < EVENT_COUNT; event++) clear(&monitoring->callbacks[tool][event]);
    monitoring_clear_local_events(t, tool);
    return monitoring_set_events(t, tool, 0);
}

void monitoring_restart(Thread *t) {
    for (CodeBody *body = t->vm->code_bodies; body; body = body->next) {
        for (size_t unit = 0; body->monitor && unit < body->instruction_units; unit++) {
            Site *site = &body->monitor->sites[unit];
            memset(site->disabled, 0, sizeof site->disabled);
            for (uint32_t i = 0; i < site->line_count; i++)
                body->monitor->lines[site->first_line + i].deaf_tools = 0;
        }
        refresh_body(t->vm->monitoring, body);
    }
}

void monitoring_finish(VM *vm) {
    Monitoring *monitoring = vm->monitoring;
    if (!monitoring) return;
    memset(monitoring->events, 0, sizeof monitoring->events);
    for (int tool = 0; tool < PUBLIC_TOOL_COUNT; tool++) {
        clear(&monitoring->names[tool]);
        for (int event = 0; event < EVENT_COUNT; event++) clear(&monitoring->callbacks[tool][event]);
    }
    for (CodeBody *body = vm->code_bodies; body; body = body->next) {
        if (body->monitor) memset(body->monitor->local_events, 0, sizeof body->monitor->local_events);
        refresh_body(monitoring, body);
    }
    memory_free(monitoring);
    vm->monitoring = NULL;
}
