// The parts of the `builtins` module that are defined outside builtins.c.
#pragma once

#include "modules/module.h"

// aggregates.c
extern const Method builtin_all_method, builtin_any_method, builtin_max_method, builtin_min_method,
    builtin_sorted_method, builtin_sum_method;

// execution.c
extern const Method builtin_build_class_method, builtin_import_method, builtin_breakpoint_method,
    builtin_compile_method, builtin_dir_method, builtin_eval_method, builtin_exec_method,
    builtin_globals_method, builtin_locals_method, builtin_vars_method;

// console.c
extern const Method builtin_input_method, builtin_print_method;

// site_names.c: adds `help`, `exit` and the like.
bool add_site_names(Thread *t, Value module);
