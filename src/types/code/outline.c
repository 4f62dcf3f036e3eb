// Working out the places of a code object from its instructions and its table of positions.
#include "types/code/outline.h"

#include "types/code/positions.h"
#include "types/str.h"

int code_entry_line(const Code *code) { return str_equals_c(code->name, "<module>") ? 0 : code->first_line; }

// The first unit after those that make the frame's cells and its generator.
static uint32_t end_of_prologue(const Code *code, const CodeBody *body) {
    uint32_t unit = 0;
    for (; unit < body->instruction_units; unit += body->instructions[unit].units) {
        const Instruction *at = &body->instructions[unit];
        if (at->opcode == OP_MAKE_GENERATOR) return unit + at->units;
        if (at->opcode != OP_MAKE_CELL && !(code->flags & CODE_RESUMABLE)) break;
    }
    return 0;
}

static void add_place(Buffer *out, Place place) { buffer_append(out, &place, sizeof place); }

// Returns the index of the entry.
static size_t list_places(const Code *code, const CodeBody *body, Buffer *out) {
    uint32_t entry_unit = end_of_prologue(code, body);
    size_t entry = 0;
    PositionCursor run = positions_start(code);
    bool has_run = positions_next(&run);
    for (uint32_t unit = 0; unit < body->instruction_units; unit += body->instructions[unit].units) {
        if (unit == entry_unit) {
            entry = out->size / sizeof(Place);
            add_place(out,
                      (Place){{code_entry_line(code), code->first_line, 0, 0}, unit, PLACE_RESUME, false});
        }
        for (; has_run && run.end <= unit; has_run = positions_next(&run)) {
            if (run.start == run.end)
                add_place(out, (Place){run.position, unit, place_opcode(OP_NOP), false});
        }
        const Instruction *at = &body->instructions[unit];
        Position position = has_run ? run.position : NO_POSITION;
        add_place(out, (Place){position, unit, place_opcode(at->opcode), true});
        if (at->opcode == OP_YIELD || at->opcode == OP_DELEGATE)
            add_place(out, (Place){position, unit + at->units, PLACE_RESUME, false});
    }
    return entry;
}

const Outline *code_outline(Thread *t, Code *code) {
    CodeBody *body = code_body(t, code);
    if (!body || body->outline) return body ? body->outline : NULL;
    CodeBody *fresh = code_fresh_body(t, code);
    if (!fresh) return NULL;
    BUFFER(places, &t->allocator);
    size_t entry = list_places(code, fresh, &places);
    code_body_free(fresh);
    // Unpacking polls, so another thread may have come first.
    if (places.failed || body->outline) return places.failed ? NULL : body->outline;
    Outline *outline = memory_allocate(t, sizeof(Outline) + places.size);
    if (!outline) return NULL;
    *outline = (Outline){(uint32_t)(places.size / sizeof(Place)), (uint32_t)entry};
    memcpy(outline->places, places.data, places.size);
    return body->outline = outline;
}

size_t outline_arrival(const Outline *outline, size_t unit) {
    size_t low = 0, high = outline->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (outline->places[middle].unit < unit) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    while (low < outline->count && outline->places[low].opcode == PLACE_RESUME) low++;
    return low;
}

size_t outline_instruction(const Outline *outline, size_t unit) {
    size_t index = outline_arrival(outline, unit);
    while (index < outline->count && !outline->places[index].is_instruction) index++;
    return index;
}

Value code_offset(Thread *t, Code *code, size_t unit) {
    const Outline *outline = code_outline(t, code);
    return outline ? offset_of_place(outline_instruction(outline, unit)) : VALUE_ERROR;
}
