// The environment, randomness, and facts about the system and its configuration.
#include <stdlib.h>
#include <sys/random.h>
#include <sys/times.h>
#include <sys/utsname.h>

#include "modules/posix/posix.h"
#include "modules/sys/sys.h"

Value environment_new(Thread *t) {
    OWNED Value variables = dict_new(t);
    for (char **line = environ; variables && gate_allows(t, OURO_GRANT_ENVIRONMENT) && line && *line;
         line++) {
        const char *sign = strchr(*line, '=');
        if (!sign) continue;
        OWNED Value name = bytes_from_span(t, (Span){*line, (size_t)(sign - *line)});
        OWNED Value value = name ? bytes_from_span(t, span_from_c(sign + 1)) : VALUE_ERROR;
        if (!value || !succeeded(dict_set_default(t, variables, name, value))) return VALUE_ERROR;
    }
    return take(&variables);
}

FUNCTION(posix__create_environ, "_create_environ", "Return the environment as it is now.") {
    return environment_new(t);
}

// A VM that does not own the process changes only its own `os.environ`.
FUNCTION(posix_putenv, "putenv", "Set an environment variable.", POS(Value, name), POS(Value, value)) {
    OWNED Value key = os_path_bytes(t, name);
    OWNED Value text = key ? os_path_bytes(t, value) : VALUE_ERROR;
    if (!text) return VALUE_ERROR;
    if (strchr(as_bytes(key)->data, '=')) return raise_value_error(t, "illegal environment variable name");
    if (!AUDIT(t, "os.putenv", key, text)) return VALUE_ERROR;
    return gate_allows(t, OURO_GRANT_EVERYTHING)
               ? none_or_os_error(t, setenv(as_bytes(key)->data, as_bytes(text)->data, true))
               : VALUE_NONE;
}

FUNCTION(posix_unsetenv, "unsetenv", "Remove an environment variable.", POS(Value, name)) {
    OWNED Value key = os_path_bytes(t, name);
    if (!key || !AUDIT(t, "os.unsetenv", key)) return VALUE_ERROR;
    return gate_allows(t, OURO_GRANT_EVERYTHING) ? none_or_os_error(t, unsetenv(as_bytes(key)->data))
                                                 : VALUE_NONE;
}

FUNCTION(posix_strerror, "strerror", "Return the message for an error number.", POS(Int, code)) {
    char room[128];
    return str_from_os(t, strerror_r(code, room, sizeof room));
}

FUNCTION(posix_urandom, "urandom", "Return random bytes that are fit for cryptography.", POS(Size, size)) {
    if (size < 0) return raise_value_error(t, "negative argument not allowed");
    OWNED Value bytes = bytes_new(t, (size_t)size);
    return bytes && gate_random(t, as_bytes(bytes)->data, (size_t)size) ? take(&bytes) : VALUE_ERROR;
}

FUNCTION(posix_getrandom, "getrandom", "Like urandom. The flags change nothing once the system has started.",
         ARG(Size, size), ARG_OR(Int, flags, 0)) {
    if (size < 0 || (flags & ~(GRND_NONBLOCK | GRND_RANDOM)))
        return raise_errno(t, EINVAL, VALUE_EMPTY, VALUE_EMPTY);
    return posix_urandom_body(t, self, size);
}

FUNCTION(posix_uname, "uname", "Return the names of the system and the machine.") {
    struct utsname names;
    if (uname(&names) < 0) return raise_os_error(t, VALUE_EMPTY);
    // `sysconfig` needs the kind of system and of processor, which the program's own build gives away.
    if (!gate_allows(t, OURO_GRANT_ENVIRONMENT)) names.nodename[0] = names.release[0] = names.version[0] = 0;
    return POSIX_RECORD(t, RECORD_UNAME, str_from_os(t, names.sysname), str_from_os(t, names.nodename),
                        str_from_os(t, names.release), str_from_os(t, names.version),
                        str_from_os(t, names.machine));
}

FUNCTION(posix_times, "times", "Return the processor time used, and the time elapsed.") {
    if (!require_facts(t)) return VALUE_ERROR;
    struct tms used;
    clock_t elapsed = times(&used);
    const clock_t ticks[] = {used.tms_utime, used.tms_stime, used.tms_cutime, used.tms_cstime, elapsed};
    Value fields[COUNT_OF(ticks)];
    for (size_t i = 0; i < COUNT_OF(ticks); i++)
        fields[i] = float_new(t, (double)ticks[i] / (double)sysconf(_SC_CLK_TCK));
    return record_new_steal(t, posix_state(t)->records[RECORD_TIMES], fields, COUNT_OF(fields));
}

FUNCTION(posix_getloadavg, "getloadavg", "Return the load over the last 1, 5 and 15 minutes.") {
    double loads[3];
    if (!require_facts(t)) return VALUE_ERROR;
    if (getloadavg(loads, 3) != 3) return raise_error(t, &os_error_type, "Load averages are unobtainable");
    return TUPLE_STEAL(t, float_new(t, loads[0]), float_new(t, loads[1]), float_new(t, loads[2]));
}

FUNCTION(posix_cpu_count, "cpu_count", "Return the number of processors, or None.") {
    if (sys_chosen_cpu_count(t) > 0) return int_from_int64(t, sys_chosen_cpu_count(t));
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? small_int(count) : VALUE_NONE;
}

// ---- Configuration

typedef enum { NAMES_OF_PATHCONF, NAMES_OF_CONFSTR, NAMES_OF_SYSCONF, NAME_TABLE_COUNT } NameTable;
#define NAMED(name) \
    { #name, _##name }

static const IntConstant path_names[] = {NAMED(PC_ASYNC_IO),          NAMED(PC_CHOWN_RESTRICTED),
                                         NAMED(PC_FILESIZEBITS),      NAMED(PC_LINK_MAX),
                                         NAMED(PC_MAX_CANON),         NAMED(PC_MAX_INPUT),
                                         NAMED(PC_NAME_MAX),          NAMED(PC_NO_TRUNC),
                                         NAMED(PC_PATH_MAX),          NAMED(PC_PIPE_BUF),
                                         NAMED(PC_PRIO_IO),           NAMED(PC_SOCK_MAXBUF),
                                         NAMED(PC_SYNC_IO),           NAMED(PC_VDISABLE),
                                         NAMED(PC_ALLOC_SIZE_MIN),    NAMED(PC_REC_INCR_XFER_SIZE),
                                         NAMED(PC_REC_MAX_XFER_SIZE), NAMED(PC_REC_MIN_XFER_SIZE),
                                         NAMED(PC_REC_XFER_ALIGN),    NAMED(PC_SYMLINK_MAX)};
static const IntConstant string_names[] = {NAMED(CS_GNU_LIBC_VERSION), NAMED(CS_GNU_LIBPTHREAD_VERSION),
                                           NAMED(CS_PATH)};
static const IntConstant system_names[] = {NAMED(SC_AIO_LISTIO_MAX),
                                           NAMED(SC_AIO_MAX),
                                           NAMED(SC_AIO_PRIO_DELTA_MAX),
                                           NAMED(SC_ARG_MAX),
                                           NAMED(SC_ASYNCHRONOUS_IO),
                                           NAMED(SC_ATEXIT_MAX),
                                           NAMED(SC_AVPHYS_PAGES),
                                           NAMED(SC_CHARCLASS_NAME_MAX),
                                           NAMED(SC_CHAR_BIT),
                                           NAMED(SC_CHAR_MAX),
                                           NAMED(SC_CHAR_MIN),
                                           NAMED(SC_CHILD_MAX),
                                           NAMED(SC_CLK_TCK),
                                           NAMED(SC_COLL_WEIGHTS_MAX),
                                           NAMED(SC_DELAYTIMER_MAX),
                                           NAMED(SC_EQUIV_CLASS_MAX),
                                           NAMED(SC_EXPR_NEST_MAX),
                                           NAMED(SC_FSYNC),
                                           NAMED(SC_GETGR_R_SIZE_MAX),
                                           NAMED(SC_GETPW_R_SIZE_MAX),
                                           NAMED(SC_INT_MAX),
                                           NAMED(SC_INT_MIN),
                                           NAMED(SC_IOV_MAX),
                                           NAMED(SC_JOB_CONTROL),
                                           NAMED(SC_LINE_MAX),
                                           NAMED(SC_LOGIN_NAME_MAX),
                                           NAMED(SC_LONG_BIT),
                                           NAMED(SC_MAPPED_FILES),
                                           NAMED(SC_MB_LEN_MAX),
                                           NAMED(SC_MEMLOCK),
                                           NAMED(SC_MEMLOCK_RANGE),
                                           NAMED(SC_MEMORY_PROTECTION),
                                           NAMED(SC_MESSAGE_PASSING),
                                           NAMED(SC_MQ_OPEN_MAX),
                                           NAMED(SC_MQ_PRIO_MAX),
                                           NAMED(SC_NGROUPS_MAX),
                                           NAMED(SC_NPROCESSORS_CONF),
                                           NAMED(SC_NPROCESSORS_ONLN),
                                           NAMED(SC_NZERO),
                                           NAMED(SC_OPEN_MAX),
                                           NAMED(SC_PAGESIZE),
                                           NAMED(SC_PAGE_SIZE),
                                           NAMED(SC_PASS_MAX),
                                           NAMED(SC_PHYS_PAGES),
                                           NAMED(SC_POLL),
                                           NAMED(SC_PRIORITIZED_IO),
                                           NAMED(SC_PRIORITY_SCHEDULING),
                                           NAMED(SC_REALTIME_SIGNALS),
                                           NAMED(SC_RE_DUP_MAX),
                                           NAMED(SC_RTSIG_MAX),
                                           NAMED(SC_SAVED_IDS),
                                           NAMED(SC_SCHAR_MAX),
                                           NAMED(SC_SCHAR_MIN),
                                           NAMED(SC_SELECT),
                                           NAMED(SC_SEMAPHORES),
                                           NAMED(SC_SEM_NSEMS_MAX),
                                           NAMED(SC_SEM_VALUE_MAX),
                                           NAMED(SC_SHARED_MEMORY_OBJECTS),
                                           NAMED(SC_SHRT_MAX),
                                           NAMED(SC_SHRT_MIN),
                                           NAMED(SC_SIGQUEUE_MAX),
                                           NAMED(SC_SSIZE_MAX),
                                           NAMED(SC_STREAM_MAX),
                                           NAMED(SC_SYNCHRONIZED_IO),
                                           NAMED(SC_THREADS),
                                           NAMED(SC_THREAD_KEYS_MAX),
                                           NAMED(SC_THREAD_STACK_MIN),
                                           NAMED(SC_THREAD_THREADS_MAX),
                                           NAMED(SC_TIMERS),
                                           NAMED(SC_TIMER_MAX),
                                           NAMED(SC_TTY_NAME_MAX),
                                           NAMED(SC_TZNAME_MAX),
                                           NAMED(SC_T_IOV_MAX),
                                           NAMED(SC_UCHAR_MAX),
                                           NAMED(SC_UINT_MAX),
                                           NAMED(SC_UIO_MAXIOV),
                                           NAMED(SC_ULONG_MAX),
                                           NAMED(SC_USHRT_MAX),
                                           NAMED(SC_VERSION),
                                           NAMED(SC_WORD_BIT)};

static const struct {
    const char *attribute;
    const IntConstant *names;
    size_t count;
} tables[NAME_TABLE_COUNT] = {{"pathconf_names", path_names, COUNT_OF(path_names)},
                              {"confstr_names", string_names, COUNT_OF(string_names)},
                              {"sysconf_names", system_names, COUNT_OF(system_names)}};

bool configuration_add_names(Thread *t, Value module) {
    for (size_t table = 0; table < NAME_TABLE_COUNT; table++) {
        Value names = dict_with_capacity(t, tables[table].count);
        if (!module_add_steal(t, module, tables[table].attribute, names)) return false;
        for (size_t i = 0; i < tables[table].count; i++) {
            if (!dict_set_c_steal(t, names, tables[table].names[i].name,
                                  small_int(tables[table].names[i].value)))
                return false;
        }
    }
    return true;
}

// Clears errno, since -1 without it means "no limit".
static bool read_name(Thread *t, NameTable table, Value given, int *number) {
    if (is_str(given)) {
        size_t i = 0;
        while (i < tables[table].count && !str_equals_c(given, tables[table].names[i].name)) i++;
        if (i == tables[table].count) return raise_value_error(t, "unrecognized configuration name");
        given = small_int(tables[table].names[i].value);
    }
    if (!has_index(given)) return raise_type_error(t, "configuration names must be strings or integers");
    if (!index_to_int(t, given, number)) return false;
    errno = 0;
    return true;
}

static Value limit_outcome(Thread *t, long limit, Value filename) {
    return limit == -1 && errno ? raise_os_error(t, filename) : int_from_int64(t, limit);
}

FUNCTION(posix_sysconf, "sysconf", "Return a number from the system's configuration.", POS(Value, name)) {
    int number;
    return read_name(t, NAMES_OF_SYSCONF, name, &number) ? limit_outcome(t, sysconf(number), VALUE_EMPTY)
                                                         : VALUE_ERROR;
}

FUNCTION(posix_confstr, "confstr", "Return a string from the system's configuration.", POS(Value, name)) {
    int number;
    char text[1024];
    if (!read_name(t, NAMES_OF_CONFSTR, name, &number)) return VALUE_ERROR;
    if (confstr(number, text, sizeof text)) return str_from_os(t, text);
    return errno ? raise_os_error(t, VALUE_EMPTY) : VALUE_NONE;
}

FUNCTION(posix_pathconf, "pathconf", "Return a limit that applies to a file.", ARG(Value, path),
         ARG(Value, name)) {
    PATH(file);
    int number;
    if (!path_read(t, &file, "pathconf: path", path, VALUE_NONE, PATH_OR_DESCRIPTOR) ||
        !read_name(t, NAMES_OF_PATHCONF, name, &number))
        return VALUE_ERROR;
    if (!path_reach(t, &file, INTENT_READ)) return raise_os_error(t, file.object);
    return limit_outcome(
        t, file.is_descriptor ? fpathconf(file.descriptor, number) : pathconf(file.location.name, number),
        file.object);
}

FUNCTION(posix_fpathconf, "fpathconf", "Return a limit that applies to an open file.", POS(Value, fd),
         POS(Value, name)) {
    int descriptor;
    return descriptor_from_object(t, fd, &descriptor)
               ? posix_pathconf_body(t, self, small_int(descriptor), name)
               : VALUE_ERROR;
}

const Method *const posix_system_functions[] = {
    &posix__create_environ_method, &posix_putenv_method,    &posix_unsetenv_method,
    &posix_strerror_method,        &posix_urandom_method,   &posix_getrandom_method,
    &posix_uname_method,           &posix_times_method,     &posix_getloadavg_method,
    &posix_cpu_count_method,       &posix_sysconf_method,   &posix_confstr_method,
    &posix_pathconf_method,        &posix_fpathconf_method, NULL};
