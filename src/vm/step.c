// One instruction at a time, for machine code that has no fast path for it.
#include "vm/handlers/all.h"

#define AS_CASE(name, ...) \
    case OP_##name:        \
        op_##name(&m);     \
        break;
#define AS_FIRST_HALF(name, generic, alone) \
    case OP_##name: op_##alone(&m); break;

Instruction *vm_step(Thread *t, Frame *frame, Instruction *at) {
    Machine m = {t, frame, at};
    switch (at->opcode) {
        OPCODES(AS_CASE)
        QUICK_OPCODES(AS_CASE)
        FUSED_OPCODES(AS_FIRST_HALF)
        AS_CASE(UNWIND, ~)
        AS_CASE(UNWIND_AGAIN, ~)
        AS_CASE(RESUME_DELEGATE, ~)
        default: __builtin_unreachable();
    }
    return m.at;
}
