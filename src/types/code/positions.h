// The table that maps instructions to source positions.
//
// It is a series of runs, each of some units that share a position. A run of no units stands for source
// that needs no instruction, such as `pass`: it takes no time, yet a tracer still sees its line, just
// before the instruction that follows.
#pragma once

#include "types/code/parts.h"

#define NO_POSITION ((Position){-1, -1, -1, -1})

// `*line` is the last line that was packed, and starts as the code's first.
void pack_position_run(Buffer *out, int *line, uint32_t units, Position position);

typedef struct PositionCursor {
    Reader in;
    int last_line;
    size_t start, end;  // The run's units.
    Position position;
} PositionCursor;

//     for (PositionCursor run = positions_start(code); positions_next(&run);) ...
PositionCursor positions_start(const Code *code);
bool positions_next(PositionCursor *run);
