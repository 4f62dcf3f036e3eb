// What the files of the public API share.
#pragma once

#include "ouro.h"
#include "types/builtin_types.h"
#include "vm/vm.h"

struct Ouro {
    Thread *thread;
    Value main_module;
    bool has_run_program;  // `site` and `sys.path[0]` are seen to only once.
    bool has_prompted;     // Until then, `-i` keeps SystemExit from ending the program.
};
