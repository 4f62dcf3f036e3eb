// The libFuzzer entry point. It hands each input to the function of targets.py that $FUZZ_TARGET names, in
// an interpreter that can reach nothing outside.
#include <stdio.h>
#include <stdlib.h>

#include "api/api.h"

enum { MEMORY_LIMIT = 32 << 20, STEP_LIMIT = 2000000, MAX_SCRIPT_SIZE = 1 << 16 };

static Ouro *ouro;
static Value target;

static void give_up(void) {
    vm_leave(ouro->thread);
    ouro_report(ouro);
    ouro_finish(ouro);
    abort();
}

// A sanitized build counts the objects that are left.
static void check_for_leaks(void) {
    release(target);
    vm_limit_steps(ouro->thread->vm, 0);
    vm_leave(ouro->thread);
    if (!ouro_finish(ouro) || ouro_free(ouro)) abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    static char script[MAX_SCRIPT_SIZE];
    const char *name = getenv("FUZZ_TARGET");
    FILE *file = fopen(TARGETS_PATH, "r");
    if (!name || !file || fread(script, 1, sizeof script - 1, file) == 0) {
        fprintf(stderr, "Set FUZZ_TARGET to the name of a function in %s\n", TARGETS_PATH);
        exit(2);
    }
    fclose(file);
    ouro = ouro_new(&(OuroConfig){.grants = OURO_GRANT_STREAMS});
    if (!ouro) abort();
    bool is_loaded = ouro_run(ouro, script);
    Thread *t = ouro->thread;
    vm_enter(t);
    OWNED Value key = is_loaded ? str_printf(t, "fuzz_%s", name) : VALUE_ERROR;
    target = key ? get_attribute(t, ouro->main_module, key) : VALUE_ERROR;
    if (!target) give_up();
    vm_limit_memory(t->vm, MEMORY_LIMIT);
    return atexit(check_for_leaks);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Thread *t = ouro->thread;
    OWNED Value input = bytes_from_span(t, (Span){(const char *)data, size});
    vm_limit_steps(t->vm, STEP_LIMIT);
    bool is_done = input && succeeded(CALL(t, target, input));
    if (thread_is_stopping(t)) {
        vm_resume(t);
    } else if (!is_done && !error_catch(t, &memory_error_type) && !error_catch(t, &recursion_error_type)) {
        give_up();
    }
    return 0;
}
