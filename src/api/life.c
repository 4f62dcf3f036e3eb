// Making and ending an interpreter.
#include <stdlib.h>

#include "api/api.h"
#include "jit/jit.h"
#include "modules/io/io.h"
#include "modules/sys/sys.h"
#include "vm/gate.h"
#include "vm/import.h"

static bool add_main_module(Ouro *ouro) {
    Thread *t = ouro->thread;
    ouro->main_module = module_new(t, NAME(__main__));
    return ouro->main_module && dict_set(t, t->vm->modules, NAME(__main__), ouro->main_module) &&
           import_set_main_loader(t, ouro->main_module, VALUE_EMPTY) &&
           dict_set(t, module_dict_peek(ouro->main_module), NAME(__builtins__),
                    dict_peek_name(t->vm->modules, NAME(builtins)));
}

// For testing the runtime: `-X collect=N` collects at every Nth poll, and `-X leaks` has `ouro_free` look for
// leaks.
static void configure_checks(Thread *t) {
    const char *period = sys_setting(t, NAME(collect), "OURO_COLLECT");
    if (period) vm_stress_collector(t->vm, *period ? (unsigned)strtoul(period, NULL, 10) : 1);
    if (sys_setting(t, NAME(leaks), "OURO_LEAKS")) vm_check_leaks(t->vm);
}

static bool configure_jit(Thread *t) {
    const char *options = sys_setting(t, NAME(jit), "OURO_JIT");
    return !options || jit_configure(t, options);
}

Ouro *ouro_new(const OuroConfig *config) {
    static const OuroConfig closed = {0};
    if (!config) config = &closed;
    Thread *t = vm_new(!config->flags.ignore_environment && !config->flags.random_hashes);
    if (!t) return NULL;
    Ouro *ouro = memory_allocate_zeroed(t, sizeof *ouro);
    if (ouro)
        *ouro = (Ouro){.thread = t, .caller = {.ouro = ouro, .thread = t}, .lasting.data = config->data};
    t->vm->host = ouro;
    if (!ouro || !gate_start(t, config) || !sys_start(t, config) || !add_main_module(ouro) ||
        !configure_jit(t) || !handles_start(ouro) ||
        (config->hooks.module_source && !install_module_source(ouro))) {
        vm_free(t);
        return NULL;
    }
    if (config->handle_signals) vm_handle_signals(t);
    if (config->executable) vm_let_library_rest(t->vm);  // Any other host's pages are its own business.
    configure_checks(t);
    ouro_set_limits(ouro, &config->limits);
    vm_leave(t);
    return ouro;
}

void *ouro_host_data(const Ouro *ouro) { return ouro->lasting.data; }

static void forget_host_objects(Ouro *ouro) {
    clear(&ouro->caller.error);
    caught_error_clear(ouro);
    handles_clear(ouro);
    clear(&ouro->classes);
    clear(&ouro->main_module);
}

bool ouro_finish(Ouro *ouro) {
    ENTER(ouro);
    if (!check_outermost(caller, "finish")) return false;
    ouro_drop_checkpoint(ouro);
    forget_host_objects(ouro);
    return vm_finalize(t) && check_not_stopped(t);
}

size_t ouro_free(Ouro *ouro) {
    if (!ouro) return 0;
    if (is_in_callback(ouro)) {
        ENTER(ouro);
        return check_outermost(caller, "be freed");
    }
    Thread *t = ouro->thread;
    ouro_drop_checkpoint(ouro);
    vm_enter(t);
    if (t->vm->finalizing) forget_host_objects(ouro);
    t->vm->host = NULL;
    memory_free(ouro->slots);
    memory_free(ouro);
    return vm_free(t);
}
