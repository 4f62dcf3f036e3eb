// The `posix` module: its records and constants, and the list of its parts.
#include <dlfcn.h>
#include <limits.h>
#include <linux/limits.h>
#include <linux/memfd.h>
#include <sched.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <sysexits.h>

#include "modules/posix/posix.h"

extern const ModuleDefinition posix_module;
PosixState *posix_state(Thread *t) { return module_state(t, &posix_module); }

#define FIELD_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static const RecordSpec records[RECORD_COUNT] = {
    [RECORD_STAT] = {"os.stat_result", "What the system records about a file.",
                     FIELD_NAMES("st_mode", "st_ino", "st_dev", "st_nlink", "st_uid", "st_gid", "st_size", "",
                                 "", "", "st_atime", "st_mtime", "st_ctime", "st_atime_ns", "st_mtime_ns",
                                 "st_ctime_ns", "st_blksize", "st_blocks", "st_rdev"),
                     10, false},
    [RECORD_STATVFS] = {"os.statvfs_result", "What the system records about a file system.",
                        FIELD_NAMES("f_bsize", "f_frsize", "f_blocks", "f_bfree", "f_bavail", "f_files",
                                    "f_ffree", "f_favail", "f_flag", "f_namemax", "f_fsid"),
                        10, false},
    [RECORD_TERMINAL_SIZE] = {"os.terminal_size", "The size of a terminal, in characters.",
                              FIELD_NAMES("columns", "lines"), 2, false},
    [RECORD_TIMES] = {"posix.times_result", "Seconds used and elapsed.",
                      FIELD_NAMES("user", "system", "children_user", "children_system", "elapsed"), 5, false},
    [RECORD_UNAME] = {"posix.uname_result", "The names of the system and the machine.",
                      FIELD_NAMES("sysname", "nodename", "release", "version", "machine"), 5, false},
    [RECORD_WAITID] = {"posix.waitid_result", "How a child changed state.",
                       FIELD_NAMES("si_pid", "si_uid", "si_signo", "si_status", "si_code"), 5, false},
    [RECORD_SCHED_PARAM] = {"posix.sched_param", "The scheduling parameters of a process.",
                            FIELD_NAMES("sched_priority"), 1, false},
};

static const IntConstant constants[] = {
    INT_CONSTANT(F_OK),
    INT_CONSTANT(R_OK),
    INT_CONSTANT(W_OK),
    INT_CONSTANT(X_OK),
    INT_CONSTANT(NGROUPS_MAX),
    INT_CONSTANT(TMP_MAX),
    INT_CONSTANT(WCONTINUED),
    INT_CONSTANT(WNOHANG),
    INT_CONSTANT(WUNTRACED),
    INT_CONSTANT(O_RDONLY),
    INT_CONSTANT(O_WRONLY),
    INT_CONSTANT(O_RDWR),
    INT_CONSTANT(O_NDELAY),
    INT_CONSTANT(O_NONBLOCK),
    INT_CONSTANT(O_APPEND),
    INT_CONSTANT(O_DSYNC),
    INT_CONSTANT(O_RSYNC),
    INT_CONSTANT(O_SYNC),
    INT_CONSTANT(O_NOCTTY),
    INT_CONSTANT(O_CREAT),
    INT_CONSTANT(O_EXCL),
    INT_CONSTANT(O_TRUNC),
    INT_CONSTANT(O_LARGEFILE),
    INT_CONSTANT(O_PATH),
    INT_CONSTANT(O_TMPFILE),
    INT_CONSTANT(PRIO_PROCESS),
    INT_CONSTANT(PRIO_PGRP),
    INT_CONSTANT(PRIO_USER),
    INT_CONSTANT(O_CLOEXEC),
    INT_CONSTANT(O_ACCMODE),
    INT_CONSTANT(O_FSYNC),
    INT_CONSTANT(SEEK_HOLE),
    INT_CONSTANT(SEEK_DATA),
    INT_CONSTANT(O_ASYNC),
    INT_CONSTANT(O_DIRECT),
    INT_CONSTANT(O_DIRECTORY),
    INT_CONSTANT(O_NOFOLLOW),
    INT_CONSTANT(O_NOATIME),
    INT_CONSTANT(EX_OK),
    INT_CONSTANT(EX_USAGE),
    INT_CONSTANT(EX_DATAERR),
    INT_CONSTANT(EX_NOINPUT),
    INT_CONSTANT(EX_NOUSER),
    INT_CONSTANT(EX_NOHOST),
    INT_CONSTANT(EX_UNAVAILABLE),
    INT_CONSTANT(EX_SOFTWARE),
    INT_CONSTANT(EX_OSERR),
    INT_CONSTANT(EX_OSFILE),
    INT_CONSTANT(EX_CANTCREAT),
    INT_CONSTANT(EX_IOERR),
    INT_CONSTANT(EX_TEMPFAIL),
    INT_CONSTANT(EX_PROTOCOL),
    INT_CONSTANT(EX_NOPERM),
    INT_CONSTANT(EX_CONFIG),
    INT_CONSTANT(ST_RDONLY),
    INT_CONSTANT(ST_NOSUID),
    INT_CONSTANT(ST_NODEV),
    INT_CONSTANT(ST_NOEXEC),
    INT_CONSTANT(ST_SYNCHRONOUS),
    INT_CONSTANT(ST_MANDLOCK),
    INT_CONSTANT(ST_WRITE),
    INT_CONSTANT(ST_APPEND),
    INT_CONSTANT(ST_NOATIME),
    INT_CONSTANT(ST_NODIRATIME),
    INT_CONSTANT(ST_RELATIME),
    INT_CONSTANT(TFD_NONBLOCK),
    INT_CONSTANT(TFD_CLOEXEC),
    INT_CONSTANT(TFD_TIMER_ABSTIME),
    INT_CONSTANT(POSIX_FADV_NORMAL),
    INT_CONSTANT(POSIX_FADV_SEQUENTIAL),
    INT_CONSTANT(POSIX_FADV_RANDOM),
    INT_CONSTANT(POSIX_FADV_NOREUSE),
    INT_CONSTANT(POSIX_FADV_WILLNEED),
    INT_CONSTANT(POSIX_FADV_DONTNEED),
    INT_CONSTANT(P_PID),
    INT_CONSTANT(P_PGID),
    INT_CONSTANT(P_ALL),
    INT_CONSTANT(WEXITED),
    INT_CONSTANT(WNOWAIT),
    INT_CONSTANT(WSTOPPED),
    INT_CONSTANT(CLD_EXITED),
    INT_CONSTANT(CLD_KILLED),
    INT_CONSTANT(CLD_DUMPED),
    INT_CONSTANT(CLD_TRAPPED),
    INT_CONSTANT(CLD_STOPPED),
    INT_CONSTANT(CLD_CONTINUED),
    INT_CONSTANT(F_LOCK),
    INT_CONSTANT(F_TLOCK),
    INT_CONSTANT(F_ULOCK),
    INT_CONSTANT(F_TEST),
    INT_CONSTANT(SPLICE_F_MOVE),
    INT_CONSTANT(SPLICE_F_NONBLOCK),
    INT_CONSTANT(SPLICE_F_MORE),
    INT_CONSTANT(SCHED_OTHER),
    INT_CONSTANT(SCHED_DEADLINE),
    INT_CONSTANT(SCHED_FIFO),
    INT_CONSTANT(SCHED_RR),
    INT_CONSTANT(SCHED_BATCH),
    INT_CONSTANT(SCHED_IDLE),
    INT_CONSTANT(SCHED_RESET_ON_FORK),
    INT_CONSTANT(CLONE_FS),
    INT_CONSTANT(CLONE_FILES),
    INT_CONSTANT(CLONE_NEWNS),
    INT_CONSTANT(CLONE_NEWUTS),
    INT_CONSTANT(CLONE_NEWIPC),
    INT_CONSTANT(CLONE_NEWUSER),
    INT_CONSTANT(CLONE_NEWPID),
    INT_CONSTANT(CLONE_NEWNET),
    INT_CONSTANT(CLONE_SYSVSEM),
    INT_CONSTANT(CLONE_THREAD),
    INT_CONSTANT(CLONE_SIGHAND),
    INT_CONSTANT(CLONE_VM),
    INT_CONSTANT(XATTR_CREATE),
    INT_CONSTANT(XATTR_REPLACE),
    INT_CONSTANT(XATTR_SIZE_MAX),
    INT_CONSTANT(RTLD_LAZY),
    INT_CONSTANT(RTLD_NOW),
    INT_CONSTANT(RTLD_GLOBAL),
    INT_CONSTANT(RTLD_LOCAL),
    INT_CONSTANT(RTLD_NODELETE),
    INT_CONSTANT(RTLD_NOLOAD),
    INT_CONSTANT(RTLD_DEEPBIND),
    INT_CONSTANT(GRND_RANDOM),
    INT_CONSTANT(GRND_NONBLOCK),
    INT_CONSTANT(EFD_CLOEXEC),
    INT_CONSTANT(EFD_NONBLOCK),
    INT_CONSTANT(EFD_SEMAPHORE),
    INT_CONSTANT(MFD_CLOEXEC),
    INT_CONSTANT(MFD_ALLOW_SEALING),
    INT_CONSTANT(MFD_HUGETLB),
    INT_CONSTANT(RWF_NOWAIT),
    INT_CONSTANT(RWF_HIPRI),
    INT_CONSTANT(RWF_DSYNC),
    INT_CONSTANT(RWF_SYNC),
    INT_CONSTANT(RWF_APPEND),
    INT_CONSTANT(P_PIDFD),
    INT_CONSTANT(TFD_TIMER_CANCEL_ON_SET),
    INT_CONSTANT(CLONE_NEWCGROUP),
    INT_CONSTANT(CLONE_NEWTIME),
    {"SCHED_NORMAL", SCHED_OTHER},
    {"PIDFD_NONBLOCK", O_NONBLOCK},
    {"POSIX_SPAWN_OPEN", SPAWN_OPEN},
    {"POSIX_SPAWN_CLOSE", SPAWN_CLOSE},
    {"POSIX_SPAWN_DUP2", SPAWN_DUP2},
    {"POSIX_SPAWN_CLOSEFROM", SPAWN_CLOSEFROM},
};

// From these `os` works out which functions take descriptors and leave links alone.
static Value list_abilities(Thread *t) {
    static const char *const abilities[] = {
        "HAVE_EVENTFD",    "HAVE_TIMERFD_CREATE", "HAVE_FACCESSAT", "HAVE_FCHDIR",    "HAVE_FCHMOD",
        "HAVE_FCHMODAT",   "HAVE_FCHOWN",         "HAVE_FCHOWNAT",  "HAVE_FEXECVE",   "HAVE_FDOPENDIR",
        "HAVE_FPATHCONF",  "HAVE_FSTATAT",        "HAVE_FSTATVFS",  "HAVE_FTRUNCATE", "HAVE_FUTIMENS",
        "HAVE_FUTIMES",    "HAVE_FUTIMESAT",      "HAVE_LINKAT",    "HAVE_LCHOWN",    "HAVE_LSTAT",
        "HAVE_LUTIMES",    "HAVE_MKDIRAT",        "HAVE_MKFIFOAT",  "HAVE_MKNODAT",   "HAVE_OPENAT",
        "HAVE_READLINKAT", "HAVE_RENAMEAT",       "HAVE_SYMLINKAT", "HAVE_UNLINKAT",  "HAVE_UTIMENSAT",
        "HAVE_PTSNAME_R",  "HAVE_MEMFD_CREATE"};
    OWNED Value list = list_new(t);
    for (size_t i = 0; list && i < COUNT_OF(abilities); i++) {
        if (!list_append_steal(t, list, str_from_c(t, abilities[i]))) return VALUE_ERROR;
    }
    return take(&list);
}

static bool fill(Thread *t, Value module) {
    static const Method *const *const parts[] = {posix_file_functions,       posix_status_functions,
                                                 posix_folder_functions,     posix_descriptor_functions,
                                                 posix_device_functions,     posix_process_functions,
                                                 posix_program_functions,    posix_identity_functions,
                                                 posix_scheduling_functions, posix_system_functions};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        for (const Method *const *each = parts[i]; *each; each++) {
            if (!module_add_steal(t, module, (*each)->name,
                                  native_function_new(t, *each, module, NAME(posix))))
                return false;
        }
    }
    for (size_t i = 0; i < RECORD_COUNT; i++) {
        Value *record = &posix_state(t)->records[i];
        if (!*record) *record = record_class_new(t, &records[i]);
        if (!module_add_steal(t, module, strchr(records[i].name, '.') + 1, retain(*record))) return false;
    }
    return module_add_ints(t, module, constants, COUNT_OF(constants)) && configuration_add_names(t, module) &&
           scheduling_complete_record(t) && module_add_steal(t, module, "error", as_value(&os_error_type)) &&
           module_add_steal(t, module, "environ", environment_new(t)) &&
           module_add_steal(t, module, "_have_functions", list_abilities(t));
}

MODULE(posix, .doc = "The operating system's calls. Use them through the os module.",
       .types = TYPES(&folder_entry_type), .fill = fill, .state_size = sizeof(PosixState),
       .state_fields = FIELDS(PosixState, records[0], fork_callbacks[FORK_IN_CHILD]));
