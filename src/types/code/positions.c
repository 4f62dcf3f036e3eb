// Packing and reading position tables. Lines are relative, so a code object can be moved to another line.
#include "types/code/positions.h"

// A run opens with `units << RUN_KIND_BITS | kind`.
typedef enum { RUN_NOWHERE, RUN_SAME_LINE, RUN_OTHER_LINE, RUN_MANY_LINES } RunKind;
enum { RUN_KIND_BITS = 2 };

static RunKind kind_of_run(int last_line, Position position) {
    if (position.line < 0) return RUN_NOWHERE;
    if (position.end_line != position.line) return RUN_MANY_LINES;
    return position.line == last_line ? RUN_SAME_LINE : RUN_OTHER_LINE;
}

void pack_position_run(Buffer *out, int *line, uint32_t units, Position position) {
    RunKind kind = kind_of_run(*line, position);
    pack_number(out, (uint64_t)units << RUN_KIND_BITS | kind);
    if (kind == RUN_NOWHERE) return;
    if (kind != RUN_SAME_LINE) pack_signed(out, (int64_t)position.line - *line);
    if (kind == RUN_MANY_LINES) pack_signed(out, (int64_t)position.end_line - position.line);
    pack_number(out, (uint32_t)position.column + 1);
    pack_number(out, (uint32_t)position.end_column + 1);
    *line = position.line;
}

PositionCursor positions_start(const Code *code) {
    return (PositionCursor){.in = reader_of(code_sections(code).positions), .last_line = code->first_line};
}

// Wraps around, since a table from outside may hold any numbers.
static int read_line(Reader *in, int from) { return (int)((uint32_t)from + (uint32_t)read_signed(in)); }
static int read_column(Reader *in) { return (int)(read_number(in) - 1); }

bool positions_next(PositionCursor *run) {
    Reader *in = &run->in;
    if (reader_left(in) == 0) return false;
    uint32_t head = read_bounded(in, (MOST_UNITS - run->end) << RUN_KIND_BITS);
    RunKind kind = head % (1 << RUN_KIND_BITS);
    run->start = run->end;
    run->end += head >> RUN_KIND_BITS;
    run->position = NO_POSITION;
    if (kind != RUN_NOWHERE) {
        if (kind != RUN_SAME_LINE) run->last_line = read_line(in, run->last_line);
        run->position.line = run->last_line;
        run->position.end_line = kind == RUN_MANY_LINES ? read_line(in, run->last_line) : run->last_line;
        run->position.column = read_column(in);
        run->position.end_column = read_column(in);
    }
    return !in->failed;
}

Position code_position(const Code *code, size_t unit) {
    for (PositionCursor run = positions_start(code); positions_next(&run);) {
        if (unit < run.end) return run.position;
    }
    return NO_POSITION;
}
