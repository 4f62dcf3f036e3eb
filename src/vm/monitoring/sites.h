// What the files of this folder share: what is known about each instruction of watched code.
#pragma once

#include "vm/monitoring/monitoring.h"

typedef struct SiteLine {
    int32_t line;
    uint8_t deaf_tools;  // One bit for each that has turned this line off.
} SiteLine;

typedef struct Site {
    int32_t line;
    // The lines that may begin here: those that need no instruction, and then its own.
    uint32_t first_line, line_count;
    uint16_t concerns;  // The events that need it to be monitored.
    uint16_t disabled[TOOL_COUNT];
    uint8_t opcode;
    bool is_join, is_branch;
} Site;

typedef struct CodeMonitor {
    EventSet local_events[TOOL_COUNT];
    SiteLine *lines;
    Site sites[];  // One for each unit.
} CodeMonitor;

CodeMonitor *monitor_of(Thread *t, Code *code);  // NULL on failure.
// Swaps the opcode at `unit`, or swaps it back, as the tools now require.
void refresh_site(const Monitoring *monitoring, CodeBody *body, size_t unit);

static inline EventSet events_in(const Monitoring *monitoring, const CodeBody *body, int tool) {
    return monitoring->events[tool] | (body->monitor ? body->monitor->local_events[tool] : 0);
}

// An event on its way to the tools.
typedef struct Report {
    Event event;
    size_t unit;
    Value details[2];    // What follows the code and the offset; VALUE_EMPTY where there is less.
    size_t destination;  // The unit that a jump or a branch leads to.
    SiteLine *line;      // Of a LINE.
    bool is_repeat;      // A loop has come back to the line that it was on, which only `settrace` hears of.
    bool is_unprofiled;  // A call began before there was a profile function, which must not hear of its end.
} Report;

// Passes a report to this thread's trace or profile function.
bool tell_tracer(Thread *t, const Report *report);
bool tell_profiler(Thread *t, const Report *report);
