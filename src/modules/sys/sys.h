// The `sys` module. An interpreter starts with only the part of its dict that the runtime itself reads; the
// rest is added by the first `import sys`.
#pragma once

#include "modules/module.h"
#include "ouro.h"

#define SYS_PYTHON_RELEASE "3.14"
#define SYS_PACKAGES_FOLDER "lib/ouro" SYS_PYTHON_RELEASE "/site-packages"

// Makes `vm->sys`, with the standard streams and the module search path. The gate has been started.
bool sys_start(Thread *t, const OuroConfig *config);

// The value of `-X name[=value]`: a str, True, or VALUE_EMPTY if the option was not given.
Value sys_x_option_peek(Thread *t, Value name);
// The text of that option, or else of the environment variable: "" for one with no value, NULL for neither.
const char *sys_setting(Thread *t, Value option, const char *variable);

Value list_from_texts(Thread *t, const char *const *texts);  // Of strs, from texts that end with NULL.
long sys_chosen_cpu_count(Thread *t);                        // By `-X cpu_count`, or -1.

// Does what importing `site` would, and imports it only if there is code to run, such as a `.pth` file.
bool site_start(Thread *t);

// Of the process's locale. The first call sets that from the environment, if the VM is granted everything.
const char *sys_locale_encoding(Thread *t);

// ---- For the files of this folder

void sys_choose_encodings(Thread *t, const char **stream_encoding, const char **stream_errors);

bool sys_add_prefixes(Thread *t, const char *executable);
bool sys_add_facts(Thread *t, Value module);
bool sys_add_functions(Thread *t, Value dict, Value module, const Method *const *functions);
extern const Method *const sys_hooks[];  // Each also goes by `__name__`.
extern const ModuleDefinition sys_jit_definition, sys_monitoring_definition;
extern const Method *const sys_tracing_functions[];
extern const Method *const sys_frame_functions[];
extern const Method *const sys_runtime_functions[];

typedef struct SysState {
    Value hooks_class;  // Of what `get_asyncgen_hooks` returns.
    int dlopen_flags;
    bool is_utf8_mode, has_set_locale;
} SysState;
SysState *sys_state(Thread *t);
