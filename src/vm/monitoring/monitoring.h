// Events about running code, for `sys.monitoring`, `sys.settrace` and `sys.setprofile`.
//
// An instruction that some tool wants to hear about has its opcode replaced by OP_MONITORED, so code that
// nobody watches pays nothing. Until a tool first appears, `vm->monitoring` is NULL.
#pragma once

#include "vm/machine.h"

// The ones up to STOP_ITERATION belong to an instruction, where a tool can turn them off.
// clang-format off
#define EVENTS(X) \
    X(PY_START) X(PY_RESUME) X(PY_RETURN) X(PY_YIELD) X(CALL) X(LINE) \
    X(INSTRUCTION) X(JUMP) X(BRANCH_LEFT) X(BRANCH_RIGHT) X(STOP_ITERATION) X(RAISE) \
    X(EXCEPTION_HANDLED) X(PY_UNWIND) X(PY_THROW) X(RERAISE) X(C_RETURN) X(C_RAISE) \
    X(BRANCH)
// clang-format on
#define AS_EVENT(name) EVENT_##name,
typedef enum { EVENTS(AS_EVENT) EVENT_COUNT } Event;

extern const char *const event_names[EVENT_COUNT];

typedef uint32_t EventSet;
#define ON(name) ((EventSet)1 << EVENT_##name)

enum { LOCAL_EVENT_COUNT = EVENT_STOP_ITERATION + 1 };
enum { PUBLIC_TOOL_COUNT = 6, TOOL_PROFILE = 6, TOOL_TRACE = 7, TOOL_COUNT };

typedef struct Monitoring {
    Value names[PUBLIC_TOOL_COUNT];
    Value callbacks[PUBLIC_TOOL_COUNT][EVENT_COUNT];
    EventSet events[TOOL_COUNT];
    uint32_t idle_reports;  // For a tracer or profiler that the thread does not have.
} Monitoring;

extern const Object monitoring_disable, monitoring_missing;
#define MONITORING_DISABLE as_value(&monitoring_disable)
#define MONITORING_MISSING as_value(&monitoring_missing)

Monitoring *monitoring_of(Thread *t);  // NULL on failure.
void monitoring_finish(VM *vm);
bool monitoring_set_events(Thread *t, int tool, EventSet events);
EventSet monitoring_local_events(const Code *code, int tool);
bool monitoring_set_local_events(Thread *t, Code *code, int tool, EventSet events);
void monitoring_clear_local_events(Thread *t, int tool);
bool monitoring_clear_tool(Thread *t, int tool);  // Of its events and callbacks.
void monitoring_restart(Thread *t);               // Undoes every DISABLE.

// `function` may be None.
bool set_trace_function(Thread *t, Thread *traced, Value function);
bool set_profile_function(Thread *t, Thread *profiled, Value function);
// For a frame whose `f_trace_opcodes` is on.
bool trace_opcodes_of(Thread *t, Frame *frame);
// Assigning to `f_lineno`.
bool jump_to_line(Thread *t, Value frame_object, int line);

// ---- For the interpreter

// Reports what there is to report of `at`. Returns NULL if it is then to run as `monitored_opcode` says.
Instruction *step_monitored(Thread *t, Frame *frame, Instruction *at);
Opcode monitored_opcode(const CodeBody *body, const Instruction *at);
Instruction *resume_monitored_delegate(Thread *t, Frame *frame, Instruction *at);
// Reports the pending exception. If a tool raises, its exception takes that one's place.
bool report_exception(Thread *t, Event event, const Handler *handler);
// Reports the StopIteration that an iterator which has returned `result` would have raised.
bool report_stop(Thread *t, Event event, Value result);
