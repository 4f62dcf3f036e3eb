// The `syslog` module. The log's settings belong to the process, so it needs the widest grant.
#include <stdlib.h>
#include <syslog.h>

#include "modules/os_arguments.h"
#include "vm/audit.h"
#include "vm/runtime.h"

typedef struct SyslogState {
    ResourceId ident;  // The C library keeps a pointer to this text until the log is closed.
} SyslogState;

extern const ModuleDefinition syslog_module;
static SyslogState *state_of(Thread *t) { return module_state(t, &syslog_module); }

static void close_log(void *ident) {
    closelog();
    free(ident);
}

static void close_if_open(Thread *t) {
    if (state_of(t)->ident) resource_release(t->vm, state_of(t)->ident);
    state_of(t)->ident = 0;
}

static const char *program_name(Thread *t) {
    Value arguments = sys_peek(t, NAME(argv));
    if (!arguments || !is_list(arguments) || !list_length(arguments) || !is_str(list_peek(arguments, 0)))
        return "";
    return basename(str_text(list_peek(arguments, 0)));
}

FUNCTION(syslog_openlog, "openlog", "Set the name, the options and the facility of later messages.",
         ARG_OR(Text, ident, NULL), ARG_OR(Int, logoption, 0), ARG_OR(Int, facility, 8)) {
    _Static_assert(LOG_USER == 8, "the default");
    OWNED Value name = str_from_os(t, ident ? ident : program_name(t));
    if (!name || !gate_require(t, OURO_GRANT_EVERYTHING) ||
        !AUDIT(t, "syslog.openlog", ident || *str_text(name) ? name : VALUE_NONE, small_int(logoption),
               small_int(facility)))
        return VALUE_ERROR;
    close_if_open(t);
    char *kept = strdup(str_text(name));
    if (!kept) return raise_memory_error(t);
    openlog(*kept ? kept : NULL, logoption, facility);
    state_of(t)->ident = resource_add(t, kept, close_log);
    return none_if(state_of(t)->ident != 0);
}

FUNCTION(syslog_closelog, "closelog", "Close the log, and forget what openlog set.") {
    if (!audit_event(t, "syslog.closelog", NULL, 0)) return VALUE_ERROR;
    close_if_open(t);
    return VALUE_NONE;
}

FUNCTION(syslog_syslog, "syslog", "syslog([priority,] message): send message to the system's log.",
         REST(args)) {
    if (args.count < 1 || args.count > 2)
        return raise_type_error(t, "syslog.syslog requires 1 to 2 arguments");
    int priority = LOG_INFO;
    if (args.count == 2 && !index_to_int(t, args.items[0], &priority)) return VALUE_ERROR;
    Value message = args.items[args.count - 1];
    if (!is_str(message))
        return raise_type_error(t, "syslog() argument %zu must be str, not %T", args.count, message);
    OWNED Value bytes = str_encode(t, message, NULL, NULL);
    if (!bytes) return VALUE_ERROR;
    if (strlen(as_bytes(bytes)->data) != as_bytes(bytes)->size)
        return raise_value_error(t, "embedded null character");
    if (!gate_require(t, OURO_GRANT_EVERYTHING) || !AUDIT(t, "syslog.syslog", small_int(priority), message) ||
        (!state_of(t)->ident && !syslog_openlog_body(t, self, NULL, 0, LOG_USER)))
        return VALUE_ERROR;
    thread_leave_vm(t);
    syslog(priority, "%s", as_bytes(bytes)->data);
    thread_enter_vm(t);
    return VALUE_NONE;
}

FUNCTION(syslog_setlogmask, "setlogmask", "Log only the priorities in the mask, and return the previous one.",
         POS(Int, maskpri)) {
    bool is_allowed =
        gate_require(t, OURO_GRANT_EVERYTHING) && AUDIT(t, "syslog.setlogmask", small_int(maskpri));
    return is_allowed ? small_int(setlogmask(maskpri)) : VALUE_ERROR;
}

static int bit_of(int priority) { return (int)(1U << (priority & 31)); }

FUNCTION(syslog_mask, "LOG_MASK", "The mask for one priority.", POS(Int, pri)) {
    return small_int(bit_of(pri));
}
FUNCTION(syslog_up_to, "LOG_UPTO", "The mask for a priority and all that are more urgent.", POS(Int, pri)) {
    return small_int((int)(2U * (unsigned)bit_of(pri) - 1));
}

// clang-format off
#define LOG_NAMES(X) \
    X(EMERG) X(ALERT) X(CRIT) X(ERR) X(WARNING) X(NOTICE) X(INFO) X(DEBUG) \
    X(PID) X(CONS) X(NDELAY) X(ODELAY) X(NOWAIT) X(PERROR) \
    X(KERN) X(USER) X(MAIL) X(DAEMON) X(AUTH) X(LPR) X(SYSLOG) X(CRON) X(UUCP) X(NEWS) X(AUTHPRIV) X(FTP) \
    X(LOCAL0) X(LOCAL1) X(LOCAL2) X(LOCAL3) X(LOCAL4) X(LOCAL5) X(LOCAL6) X(LOCAL7)
// clang-format on
#define AS_CONSTANT(name) {"LOG_" #name, LOG_##name},

static bool fill(Thread *t, Value module) {
    static const IntConstant constants[] = {LOG_NAMES(AS_CONSTANT)};
    return state_of(t) && module_add_ints(t, module, constants, COUNT_OF(constants));
}

MODULE(syslog, .doc = "Messages for the system's log.", .fill = fill, .state_size = sizeof(SyslogState),
       .functions = METHODS(&syslog_openlog_method, &syslog_closelog_method, &syslog_syslog_method,
                            &syslog_setlogmask_method, &syslog_mask_method, &syslog_up_to_method));
