// What `-X jit=log`, `dump` and `perf` write. These are a developer's tools, which only the host can turn on.
#include <stdio.h>
#include <unistd.h>

#include "jit/runtime/runtime.h"

static void print_place(FILE *file, const Level *level) {
    const Code *code = level->code;
    size_t unit = (size_t)(level->at - code->body->instructions);
    fprintf(file, "%s:%d@%zu", str_text(code->qualname), code_position(code, unit).line, unit);
}

static void add_to_perf_map(const Level *level, const uint8_t *start, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
    FILE *map = fopen(path, "ae");
    if (!map) return;
    fprintf(map, "%lx %zx py::%s\n", (unsigned long)(uintptr_t)start, size, str_text(level->code->qualname));
    fclose(map);
}

void log_block(Thread *t, const Generation *generation, const Level *level, CodeOffset start) {
    CodeOffset end = generation->code.ends[SECTION_HOT];
    if (t->vm->jit->options & JIT_PERF) add_to_perf_map(level, code_at(generation, start), end - start);
    if (!(t->vm->jit->options & JIT_DUMP)) return;
    fprintf(stderr, "jit: code %06x ", start);
    for (CodeOffset at = start; at < end; at++) fprintf(stderr, "%02x", *code_at(generation, at));
    fputc('\n', stderr);
}

static void print_term(const Term *term) {
    static const char *const kinds[] = {"any",  "bound", "object", "",       "constant ",
                                        "bool", "int",   "float",  "double", "virtual "};
    fputs(kinds[term->kind], stderr);
    if (term->kind == TERM_TYPED || term->kind == TERM_VIRTUAL) fputs(term->type->name, stderr);
    if (term->kind == TERM_CONSTANT) fputs(type_of(term->constant)->name, stderr);
    if (is_counted(term) && !term->owned) fputs(" borrowed", stderr);
    if (term->reg != NO_REG) fprintf(stderr, " in r%d", term->reg);
    if (term->float_reg != NO_REG) fprintf(stderr, " in f%d", term->float_reg - REG_FLOAT_A);
}

void log_instruction(Thread *t, State *state, CodeOffset start) {
    const Level *level = &state->levels[state->depth];
    fprintf(stderr, "jit: %06x %*s", start, 2 * (int)state->depth, "");
    print_place(stderr, level);
    fprintf(stderr, " %s", opcode_info[generic_opcode(level->at->opcode)].name);
    for (unsigned slot = first_register(level); slot < level->end; slot++) {
        const Term *term = term_in(state, slot);
        if (!term || term->kind == TERM_ANY) continue;
        fprintf(stderr, "; %u: ", slot - first_register(level));
        print_term(term);
    }
    fputc('\n', stderr);
}

void log_stub(Thread *t, const Stub *stub, const Level *level) {
    static const char *const reasons[] = {
        [STUB_CONTINUE] = "a path that is not compiled",
        [STUB_RETRY] = "a quiet call failed",
        [STUB_LOOP_END] = "the end of a loop",
        [STUB_ITERATOR_END] = "the end of a loop",
        [STUB_RETURNED] = "a return",
        [STUB_INTERPRET] = "a poll",
        [STUB_STALE] = "a finaliser, or a change of what was assumed",
        [STUB_RAISE] = "no memory",
    };
    fputs("jit: left at ", stderr);
    print_place(stderr, level);
    const char *reason =
        stub->kind == STUB_CONTINUE && stub->attempt ? "a guard failed" : reasons[stub->kind];
    fprintf(stderr, " %s: %s\n", opcode_info[generic_opcode(level->at->opcode)].name, reason);
}

void log_discard(Thread *t, const char *reason) { fprintf(stderr, "jit: discarded all code: %s\n", reason); }

void log_sample(const Level *level) {
    fputs("jit: interpreting ", stderr);
    print_place(stderr, level);
    fputc('\n', stderr);
}
