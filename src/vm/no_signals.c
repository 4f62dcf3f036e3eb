// For a link that has no signal handling.
#include "vm/runtime.h"

__attribute__((weak)) void vm_handle_signals(Thread *t) {}
__attribute__((weak)) bool signals_run_handlers(Thread *t) { return true; }
__attribute__((weak)) void signals_finish(Thread *t) {}
