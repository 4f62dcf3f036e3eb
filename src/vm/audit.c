// Audit hooks. They are kept in a list that only this file knows, so that a script cannot remove one.
#include "vm/audit.h"

#include "types/builtin_types.h"

typedef struct Audit {
    Value hooks;
} Audit;

static const ModuleDefinition audit_definition = {
    .name = "audit",
    .state_size = sizeof(Audit),
    .state_fields = FIELDS(Audit, hooks, hooks),
};

bool audit_add_hook(Thread *t, Value hook) {
    Audit *audit = module_state(t, &audit_definition);
    if (!audit) return false;
    if (!audit->hooks) audit->hooks = list_new(t);
    if (!audit->hooks || !list_append(t, audit->hooks, hook)) return false;
    t->vm->audited = true;
    return true;
}

bool audit_event(Thread *t, const char *event, const Value *args, size_t count) {
    const Audit *audit = module_state(t, &audit_definition);
    if (!audit || !audit->hooks) return audit != NULL;
    OWNED Value name = str_from_c(t, event);
    OWNED Value arguments = name ? tuple_from_values(t, args, count) : VALUE_ERROR;
    if (!arguments) return false;
    ITERATION(hooks, t, audit->hooks);
    while (iteration_next(t, &hooks)) {
        t->tracing_depth++;
        Value result = CALL(t, hooks.item, name, arguments);
        t->tracing_depth--;
        if (!succeeded(result)) return false;
    }
    return !error_pending(t);
}
