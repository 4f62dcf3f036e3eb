// Making and ending an interpreter, and reporting the error that its program ended with.
#include "api/api.h"
#include "modules/io/io.h"
#include "jit/jit.h"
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

static bool configure_jit(Thread *t) {
    const char *options = sys_setting(t, NAME(jit), "OURO_JIT");
    return !options || jit_configure(t, options);
}

Ouro *ouro_new(const OuroConfig *config) {
    static const OuroConfig closed = {0};
    if (!config) config = &closed;
    Thread *t = vm_new();
    if (!t) return NULL;
    Ouro *ouro = memory_allocate_zeroed(t, sizeof *ouro);
    if (ouro) ouro->thread = t;
    if (!ouro || !gate_start(t, config) || !sys_start(t, config) || !add_main_module(ouro) || !configure_jit(t)) {
        vm_free(t);
        return NULL;
    }
    if (config->handle_signals) vm_handle_signals(t);
    vm_leave(t);
    return ouro;
}

bool ouro_finish(Ouro *ouro) {
    Thread *t = ouro->thread;
    vm_enter(t);
    error_clear(t);
    clear(&ouro->main_module);
    bool is_flushed = vm_finalize(t);
    vm_leave(t);
    return is_flushed;
}

size_t ouro_free(Ouro *ouro) {
    if (!ouro) return 0;
    Thread *t = ouro->thread;
    vm_enter(t);
    memory_free(ouro);
    return vm_free(t);
}

static int report(Ouro *ouro) {
    Thread *t = ouro->thread;
    if (!error_pending(t)) return 0;
    if (error_matches(t, &system_exit_type) && (!vm_settings(t->vm)->flags.inspect || ouro->has_prompted)) {
        return error_take_exit_status(t) & 0xff;
    }
    int status = type_of(t->exception) == &keyboard_interrupt_type ? OURO_STATUS_INTERRUPTED : 1;
    error_print_uncaught(t);
    return error_matches(t, &system_exit_type) ? error_take_exit_status(t) & 0xff : status;
}

int ouro_report(Ouro *ouro) {
    vm_enter(ouro->thread);
    int status = report(ouro);
    vm_leave(ouro->thread);
    return status;
}
