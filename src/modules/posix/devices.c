// Terminals, and the descriptors that stand for counters, timers and memory.
#include <limits.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <utmp.h>

#include "modules/posix/posix.h"

FUNCTION(posix_isatty, "isatty", "Tell whether a descriptor is a terminal.", POS(Int, fd)) {
    return bool_from(gate_isatty(t, fd));
}

FUNCTION(posix_device_encoding, "device_encoding",
         "Return the encoding of a terminal, or None for anything else.", ARG(Int, fd)) {
    return gate_isatty(t, fd) ? str_from_c(t, "utf-8") : VALUE_NONE;
}

FUNCTION(posix_get_terminal_size, "get_terminal_size", "Return the columns and lines of a terminal.",
         POS_OR(Int, fd, 1)) {
    struct winsize size;
    if (ON_DESCRIPTOR(t, fd, ioctl(fd, TIOCGWINSZ, &size)) < 0) return raise_os_error(t, VALUE_EMPTY);
    return POSIX_RECORD(t, RECORD_TERMINAL_SIZE, small_int(size.ws_col), small_int(size.ws_row));
}

static Value terminal_name(Thread *t, int descriptor, int (*function)(int, char *, size_t)) {
    char name[PATH_MAX];
    if (ON_DESCRIPTOR(t, descriptor, as_errno(function(descriptor, name, sizeof name))) < 0)
        return raise_os_error(t, VALUE_EMPTY);
    return str_from_os(t, name);
}

FUNCTION(posix_ttyname, "ttyname", "Return the name of a terminal.", POS(Int, fd)) {
    return terminal_name(t, fd, ttyname_r);
}

FUNCTION(posix_ptsname, "ptsname", "Return the name of the other end of a pseudo-terminal.", POS(Value, fd)) {
    int descriptor;
    return descriptor_from_object(t, fd, &descriptor) ? terminal_name(t, descriptor, ptsname_r) : VALUE_ERROR;
}

FUNCTION(posix_ctermid, "ctermid", "Return the name of the controlling terminal.") {
    char name[L_ctermid];
    return str_from_os(t, ctermid(name));
}

static Value change_terminal(Thread *t, Value file, int (*function)(int)) {
    int descriptor;
    return descriptor_from_object(t, file, &descriptor) && require_process(t)
               ? none_or_os_error(t, function(descriptor))
               : VALUE_ERROR;
}

FUNCTION(posix_grantpt, "grantpt", "Take ownership of the other end of a pseudo-terminal.", POS(Value, fd)) {
    return change_terminal(t, fd, grantpt);
}
FUNCTION(posix_unlockpt, "unlockpt", "Let the other end of a pseudo-terminal be opened.", POS(Value, fd)) {
    return change_terminal(t, fd, unlockpt);
}
FUNCTION(posix_login_tty, "login_tty", "Start a session with a terminal as its standard streams.",
         POS(Value, fd)) {
    return change_terminal(t, fd, login_tty);
}

FUNCTION(posix_posix_openpt, "posix_openpt", "Open the controlling end of a new pseudo-terminal.",
         POS(Int, oflag)) {
    return require_process(t) ? int_or_os_error(t, posix_openpt(oflag | O_CLOEXEC)) : VALUE_ERROR;
}

FUNCTION(posix_openpty, "openpty", "Return both ends of a new pseudo-terminal.") {
    int ends[2];
    if (!require_process(t) || openpty(&ends[0], &ends[1], NULL, NULL, NULL) < 0)
        return raise_os_error(t, VALUE_EMPTY);
    set_inheritable(ends[0], false);
    set_inheritable(ends[1], false);
    return adopt_pair(t, ends);
}

FUNCTION(posix_tcgetpgrp, "tcgetpgrp", "Return the foreground process group of a terminal.", POS(Int, fd)) {
    return int_or_os_error(t, ON_DESCRIPTOR(t, fd, tcgetpgrp(fd)));
}

FUNCTION(posix_tcsetpgrp, "tcsetpgrp", "Set the foreground process group of a terminal.", POS(Int, fd),
         POS(Int, pgid)) {
    return require_process(t) ? none_or_os_error(t, tcsetpgrp(fd, pgid)) : VALUE_ERROR;
}

// Its contents would escape a limit on memory.
FUNCTION(posix_memfd_create, "memfd_create", "Make a file that lives in memory.", ARG(Value, name),
         ARG_OR(Int, flags, MFD_CLOEXEC)) {
    OWNED Value bytes = require_process(t) ? os_path_bytes(t, name) : VALUE_ERROR;
    return bytes ? int_or_os_error(t, memfd_create(as_bytes(bytes)->data, (unsigned)flags)) : VALUE_ERROR;
}

// ---- Counters

FUNCTION(posix_eventfd, "eventfd", "Make a descriptor that stands for a counter.", ARG(Size, initval),
         ARG_OR(Int, flags, EFD_CLOEXEC)) {
    if (initval < 0) return raise_value_error(t, "Cannot convert negative int");
    if (initval > UINT32_MAX) return raise_overflow_error(t, "Python int too large for C unsigned int");
    if (!require_process(t))
        return VALUE_ERROR;  // A write to one can block though `poll` says that it will not.
    return int_or_os_error(t, gate_adopt(t, eventfd((unsigned)initval, flags)));
}

FUNCTION(posix_eventfd_read, "eventfd_read", "Take the value of a counter.", ARG(Value, fd)) {
    int descriptor;
    uint64_t count;
    if (!descriptor_from_object(t, fd, &descriptor) || gate_read(t, descriptor, &count, sizeof count) < 0)
        return raise_os_error(t, VALUE_EMPTY);
    return int_from_uint64(t, count);
}

FUNCTION(posix_eventfd_write, "eventfd_write", "Add to a counter.", ARG(Value, fd), ARG(Value, value)) {
    int descriptor;
    uint64_t count;
    if (!descriptor_from_object(t, fd, &descriptor) || !index_to_uint64(t, value, &count)) return VALUE_ERROR;
    return none_or_os_error(t, gate_write(t, descriptor, &count, sizeof count));
}

// ---- Timers. `unit` is how many nanoseconds the caller's numbers count.

static Value time_object(Thread *t, struct timespec time, int64_t unit) {
    if (unit == 1) return int_from_int128(t, (__int128)time.tv_sec * NANOSECONDS_IN_SECOND + time.tv_nsec);
    return float_new(t, (double)time.tv_sec + (double)time.tv_nsec * 1e-9);
}

static bool read_time(Thread *t, Value given, int64_t unit, struct timespec *time) {
    int64_t count;
    if (!duration_from_object(t, given, unit, &count)) return false;
    *time = (struct timespec){count / NANOSECONDS_IN_SECOND, count % NANOSECONDS_IN_SECOND};
    return true;
}

// Returns what the timer was set to. With no `initial` it stays so.
static Value exchange_timer(Thread *t, Value file, int64_t unit, int flags, Value initial, Value interval) {
    int fd;
    struct itimerspec wanted, old;
    if (!descriptor_from_object(t, file, &fd)) return VALUE_ERROR;
    if (initial && (!read_time(t, initial, unit, &wanted.it_value) ||
                    !read_time(t, interval, unit, &wanted.it_interval)))
        return VALUE_ERROR;
    if (ON_DESCRIPTOR(t, fd,
                      initial ? timerfd_settime(fd, flags, &wanted, &old) : timerfd_gettime(fd, &old)) < 0)
        return raise_os_error(t, VALUE_EMPTY);
    return TUPLE_STEAL(t, time_object(t, old.it_value, unit), time_object(t, old.it_interval, unit));
}

#define TIMER_PARAMETERS                                                         \
    POS(Value, fd), KEY_OR(Int, flags, 0), KEY_OR(Value, initial, SMALL_INT(0)), \
        KEY_OR(Value, interval, SMALL_INT(0))

FUNCTION(posix_timerfd_create, "timerfd_create", "Make a descriptor that stands for a timer.",
         POS(Int, clockid), KEY_OR(Int, flags, 0)) {
    return int_or_os_error(t, gate_adopt(t, timerfd_create(clockid, flags | TFD_CLOEXEC)));
}

FUNCTION(posix_timerfd_settime, "timerfd_settime", "Set a timer, in seconds.", TIMER_PARAMETERS) {
    return exchange_timer(t, fd, NANOSECONDS_IN_SECOND, flags, initial, interval);
}
FUNCTION(posix_timerfd_settime_ns, "timerfd_settime_ns", "Set a timer, in nanoseconds.", TIMER_PARAMETERS) {
    return exchange_timer(t, fd, 1, flags, initial, interval);
}
FUNCTION(posix_timerfd_gettime, "timerfd_gettime", "Return the seconds left on a timer, and its interval.",
         POS(Value, fd)) {
    return exchange_timer(t, fd, NANOSECONDS_IN_SECOND, 0, VALUE_EMPTY, VALUE_EMPTY);
}
FUNCTION(posix_timerfd_gettime_ns, "timerfd_gettime_ns", "Like timerfd_gettime, in nanoseconds.",
         POS(Value, fd)) {
    return exchange_timer(t, fd, 1, 0, VALUE_EMPTY, VALUE_EMPTY);
}

const Method *const posix_device_functions[] = {&posix_isatty_method,
                                                &posix_device_encoding_method,
                                                &posix_get_terminal_size_method,
                                                &posix_ttyname_method,
                                                &posix_ptsname_method,
                                                &posix_ctermid_method,
                                                &posix_grantpt_method,
                                                &posix_unlockpt_method,
                                                &posix_login_tty_method,
                                                &posix_posix_openpt_method,
                                                &posix_openpty_method,
                                                &posix_tcgetpgrp_method,
                                                &posix_tcsetpgrp_method,
                                                &posix_memfd_create_method,
                                                &posix_eventfd_method,
                                                &posix_eventfd_read_method,
                                                &posix_eventfd_write_method,
                                                &posix_timerfd_create_method,
                                                &posix_timerfd_settime_method,
                                                &posix_timerfd_settime_ns_method,
                                                &posix_timerfd_gettime_method,
                                                &posix_timerfd_gettime_ns_method,
                                                NULL};
