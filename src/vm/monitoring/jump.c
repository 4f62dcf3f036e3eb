// Assigning to `f_lineno`. The verifier's facts tell which instructions the frame can safely go on from:
// those that need nothing in a temporary that is not there now.
#include "types/code/facts.h"
#include "vm/frames/frame_object.h"
#include "vm/monitoring/sites.h"

static bool check_moment(Thread *t, const FrameObject *object) {
    if (!object->traced_event) return raise_value_error(t, "f_lineno can only be set in a trace function");
    Event event = object->traced_event - 1;
    if (event == EVENT_PY_START)
        return raise_value_error(t, "can't jump from the 'call' trace event of a new frame");
    return event == EVENT_LINE || raise_value_error(t, "can only jump from a 'line' trace event");
}

// The first line from `wanted` on that has code; INT32_MAX if there is none.
static int nearest_line(const CodeBody *body, int wanted) {
    int nearest = INT32_MAX;
    for (size_t unit = 0; unit < body->instruction_units; unit++) {
        const Site *site = &body->monitor->sites[unit];
        for (uint32_t i = 0; i < site->line_count; i++) {
            int line = body->monitor->lines[site->first_line + i].line;
            if (line >= wanted) nearest = MIN(nearest, line);
        }
    }
    return nearest;
}

static void find_starts(const Code *code, int line, Buffer *units) {
    const CodeBody *body = code->body;
    bool has_begun = !(code->flags & CODE_RESUMABLE);
    for (uint32_t unit = 0, last = 0; unit < body->instruction_units;
         last = unit, unit += body->instructions[unit].units) {
        const Site *site = &body->monitor->sites[unit];
        bool starts_line = false;
        for (uint32_t i = 0; i < site->line_count; i++)
            starts_line |= body->monitor->lines[site->first_line + i].line == line;
        bool continues_line = unit > 0 && body->monitor->sites[last].line == line &&
                              body->monitor->sites[last].opcode != OP_MAKE_GENERATOR;
        if (has_begun && starts_line && !continues_line) buffer_append(units, &unit, sizeof unit);
        has_begun |= site->opcode == OP_MAKE_GENERATOR;
    }
}

// Why a frame with the facts `now` cannot go where `needed` holds; or NULL, and how many it needs.
static const char *find_obstacle(const CodeBody *body, const Fact *now, const Fact *needed, int *depth) {
    *depth = 0;
    for (size_t i = 0; i < body->owned_count; i++) {
        if (needed[i] == UINT32_MAX) return "code may be unreachable.";
        if (i < body->local_count ? needed[i] != HOLDS_CELL : needed[i] == HOLDS_UNKNOWN) continue;
        ++*depth;
        if (needed[i] == now[i]) continue;
        if (needed[i] == HOLDS_LOOP_SOURCE) return "can't jump into the body of a for loop";
        return needed[i] == HOLDS_EXCEPTION ? "can't jump into an 'except' block as there's no exception"
                                            : "incompatible stacks";
    }
    return NULL;
}

static bool bind_locals(Thread *t, Frame *frame, const Fact *needed) {
    size_t count = 0;
    for (size_t i = 0; i < frame->local_count; i++)
        count += needed[i] != HOLDS_UNKNOWN && !frame->registers[i];
    if (count > 0 && !warn(t, &runtime_warning_type, 1, "assigning None to %zu unbound local%s", count,
                           count == 1 ? "" : "s"))
        return false;
    for (size_t i = 0; i < frame->local_count; i++) {
        if (needed[i] != HOLDS_UNKNOWN && !frame->registers[i]) frame->registers[i] = VALUE_NONE;
    }
    return true;
}

static void drop_temporaries(Thread *t, Frame *frame, const Fact *now, const Fact *needed) {
    for (size_t i = frame->code->body->owned_count; i-- > frame->local_count;) {
        // The `self` of a method may be empty, so no fact asks for it.
        bool is_self = i > frame->local_count && needed[i - 1] == HOLDS_ANYTHING && now[i] == HOLDS_UNKNOWN;
        if (needed[i] != HOLDS_UNKNOWN || is_self) continue;
        if (now[i] == HOLDS_SAVED_EXCEPTION)
            replace_steal(&t->handled->exception, take(&frame->registers[i]));
        clear(&frame->registers[i]);
    }
}

static bool is_in_other_handler(const CodeBody *body, uint32_t from, uint32_t to, const Fact *needed) {
    const Handler *here = code_find_handler(body, from), *there = code_find_handler(body, to);
    if (!here || !there || here->target == there->target) return false;
    return there->target_register > 0 && needed[there->target_register - 1] == HOLDS_SAVED_EXCEPTION;
}

// `units` are where the frame is, and then where it might go.
static bool jump_to_best(Thread *t, Frame *frame, const uint32_t *units, size_t count) {
    CodeBody *fresh = code_fresh_body(t, frame->code);
    SCOPED_MEMORY Fact *now = fresh ? code_facts(t, frame->code, fresh, units, count) : NULL;
    code_body_free(fresh);
    if (!now) return false;
    const CodeBody *body = frame->code->body;
    const char *obstacle = "cannot find bytecode for specified line";
    size_t best = 0;
    int best_depth = -1, depth;
    for (size_t i = 1; i < count; i++) {
        const char *found = find_obstacle(body, now, now + i * body->owned_count, &depth);
        if (found) obstacle = found;
        // Of the copies of a `finally` clause, the one for exceptions is only for a frame that is in it.
        if (!found && is_in_other_handler(body, units[0], units[i], now + i * body->owned_count))
            depth = 0;
        else
            depth++;
        if (found || depth <= best_depth) continue;
        best = i;
        best_depth = depth;
    }
    if (best == 0) return raise_value_error(t, "%s", obstacle);
    if (!bind_locals(t, frame, now + best * body->owned_count)) return false;
    frame->at = body->instructions + units[best];
    frame->state |= FRAME_ANNOUNCED;
    frame->object->shown_line = -1;
    drop_temporaries(t, frame, now, now + best * body->owned_count);
    return true;
}

bool jump_to_line(Thread *t, Value frame_object, int line) {
    FrameObject *object = as_frame_object(frame_object);
    if (!check_moment(t, object)) return false;
    // Code that runs during the jump, such as a finaliser, must not start another.
    uint8_t event = object->traced_event;
    Frame *frame = object->frame;
    const Frame *running = t->frame;
    while (running && running != frame) running = running->previous;
    if (!running) return raise_value_error(t, "f_lineno can only be set in a trace function");
    if (line < frame->code->first_line)
        return raise_value_error(t, "line %d comes before the current code block", line);
    int nearest = nearest_line(frame->code->body, line);
    if (nearest == INT32_MAX) return raise_value_error(t, "line %d comes after the current code block", line);
    BUFFER(units, &t->allocator);
    buffer_append(&units, &(uint32_t){(uint32_t)frame_unit(frame)}, sizeof(uint32_t));
    find_starts(frame->code, nearest, &units);
    object->traced_event = 0;
    bool has_jumped =
        !units.failed && jump_to_best(t, frame, (const uint32_t *)units.data, units.size / sizeof(uint32_t));
    object->traced_event = event;
    return has_jumped;
}
