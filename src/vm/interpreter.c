// The interpreter's loop, and the ways into it from C. The handlers are in handlers/, by subject.
#include "vm/interpreter.h"

#include "jit/jit.h"
#include "vm/handlers/all.h"
#include "vm/monitoring/monitoring.h"

#define AS_SIGNAL_INSTRUCTION(name) {.opcode = OP_##name},
const Instruction signal_instructions[] = {SIGNALS(AS_SIGNAL_INSTRUCTION)};

Opcode generic_opcode(unsigned opcode) {
#define AS_GENERIC(name, generic) [OP_##name] = OP_##generic,
#define AS_FUSED_GENERIC(name, generic, alone) AS_GENERIC(name, generic)
    static const uint8_t generic[OP_TOTAL] = {QUICK_OPCODES(AS_GENERIC) FUSED_OPCODES(AS_FUSED_GENERIC)};
    return opcode < OP_COUNT ? opcode : generic[opcode];
}

#define AS_LABEL(name, ...) [OP_##name] = &&do_##name,
#define AS_SIGNAL_LABEL(name) AS_LABEL(name, ~)
#define AS_CASE(name, ...)     \
    do_##name : op_##name(&m); \
    goto *dispatch[m.at->opcode];

static NOINLINE Value interpret(Thread *t, Instruction *at) {
    static const void *const dispatch[OP_TOTAL] = {OPCODES(AS_LABEL) QUICK_OPCODES(AS_LABEL) FUSED_OPCODES(
        AS_LABEL) SIGNALS(AS_SIGNAL_LABEL) AS_LABEL(MONITORED, ~)};
    Machine m = {t, t->frame, at};
    goto *dispatch[m.at->opcode];

    OPCODES(AS_CASE)
    QUICK_OPCODES(AS_CASE)
    FUSED_OPCODES(AS_CASE)
    AS_CASE(UNWIND, ~)
    AS_CASE(UNWIND_AGAIN, ~)
    AS_CASE(RESUME_DELEGATE, ~)
do_MONITORED : {
    Instruction *next = step_monitored(t, m.frame, m.at);
    if (!next) goto *dispatch[monitored_opcode(m.frame->code->body, m.at)];
    m.at = next;
    m.frame = t->frame;
    goto *dispatch[m.at->opcode];
}
do_SAMPLE:
    m.at = jit_sample(t, t->resume_at);
    m.frame = t->frame;
    goto *dispatch[m.at->opcode];
do_ENTER_JIT:
    m.at = jit_enter(t, t->resume_at);
    m.frame = t->frame;
    goto *dispatch[m.at->opcode];
do_RETURN_TO_JIT:
    m.at = jit_return(t);
    m.frame = t->frame;
    goto *dispatch[m.at->opcode];
do_LEAVE:
    return t->result;
}

Value vm_run(Thread *t, Instruction *at) {
    if (t->frame->code->body->native) at = jit_enter(t, at);
    return at == SIGNAL(LEAVE) ? t->result : interpret(t, at);
}

Value vm_call_function(Thread *t, Value function, Value self, const Value *args, size_t count, Value names) {
    if (unlikely(t->is_quiet)) return refuse_while_quiet(t);
    if (!check_stack(t, "")) return VALUE_ERROR;
    Frame *frame;
    if (likely(!names && takes_at_least(t, function, count + (self != VALUE_EMPTY)))) {
        frame = frame_open_steal(t, retain(function), function_code(function), EXIT_TO_C);
        Value *next = frame->registers;
        if (self) *next++ = retain(self);
        for (size_t i = 0; i < count; i++) next[i] = retain(args[i]);
        fill_defaults(frame, count + (self != VALUE_EMPTY));
    } else {
        frame = frame_open_call(t, function, self, args, count, names, EXIT_TO_C);
        if (!frame) return VALUE_ERROR;
    }
    return vm_run(t, start_frame(t, frame));
}

Value vm_run_body(Thread *t, Value function, Value namespace) {
    if (unlikely(t->is_quiet)) return refuse_while_quiet(t);
    if (!check_stack(t, "")) return VALUE_ERROR;
    Frame *frame = frame_open_call(t, function, VALUE_EMPTY, NULL, 0, VALUE_EMPTY, EXIT_TO_C);
    if (!frame) return VALUE_ERROR;
    if (!(frame->code->flags & CODE_OPTIMIZED)) {
        frame->state |= FRAME_HAS_NAMESPACE;
        frame->held = retain(namespace);
    }
    return vm_run(t, start_frame(t, frame));
}

Value vm_run_code(Thread *t, Value code, Value globals, Value locals, Value closure) {
    OWNED Value function = function_new(t, code, globals);
    if (!function) return VALUE_ERROR;
    as_function(function)->closure = retain(closure);
    return vm_run_body(t, function, locals ? locals : globals);
}
