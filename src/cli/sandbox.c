// Landlock limits which files the process can reach, and seccomp which system calls it can make.
#include "sandbox.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

// ---- Files

enum {
    // Added by the second and third versions of Landlock, which older headers do not know.
    ACCESS_REFER = 1 << 13,
    ACCESS_TRUNCATE = 1 << 14,
    ACCESS_OF_VERSION_1 = ACCESS_REFER - 1,

    ACCESS_READ = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
    ACCESS_NEVER = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK,
    ACCESS_TO_A_FILE = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE,
};

static void allow_paths(int rules, const char *const *paths, unsigned access) {
    for (; paths && *paths; paths++) {
        struct landlock_path_beneath_attr rule = {.allowed_access = access,
                                                  .parent_fd = open(*paths, O_PATH | O_CLOEXEC)};
        if (rule.parent_fd < 0) continue;
        struct stat status;
        if (fstat(rule.parent_fd, &status) == 0 && !S_ISDIR(status.st_mode))
            rule.allowed_access &= ACCESS_TO_A_FILE;
        syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
        close(rule.parent_fd);
    }
}

void sandbox_confine_files(const OuroConfig *config) {
    // The C library reads these for itself: shared libraries on import, the time zone, and the stack's
    // bounds.
    static const char *const system_paths[] = {
        "/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/etc/localtime", "/proc/self", NULL};
    // This one may be outside those folders: installed with Ouro, built with it, or under /usr/local.
    static const char *const mpdec_files[] = {"$ORIGIN/../lib/ouro3.14/libmpdec.so.4",
                                              "$ORIGIN/lib/ouro3.14/libmpdec.so.4", "libmpdec.so.4", NULL};
    for (const char *const *file = mpdec_files; *file && !dlopen(*file, RTLD_LAZY | RTLD_LOCAL);) file++;
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    unsigned known =
        ACCESS_OF_VERSION_1 | (version >= 2 ? ACCESS_REFER : 0) | (version >= 3 ? ACCESS_TRUNCATE : 0);
    struct landlock_ruleset_attr handled = {.handled_access_fs = known};
    int rules = version < 1 ? -1 : (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (rules < 0) return;
    allow_paths(rules, system_paths, ACCESS_READ);
    allow_paths(rules, config->readable_paths, ACCESS_READ);
    allow_paths(rules, config->writable_paths, known & ~(unsigned)ACCESS_NEVER);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) syscall(SYS_landlock_restrict_self, rules, 0);
    close(rules);
}

// ---- System calls

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

// A sanitizer makes calls of its own.
#if defined(ARCHITECTURE) && !defined(OURO_SANITIZE)

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(verdict) BPF_STMT(BPF_RET | BPF_K, verdict)
#define UNLESS_EQUAL_SKIP(number, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, count)
#define ALLOW(name) UNLESS_EQUAL_SKIP(SYS_##name, 1), RETURN(SECCOMP_RET_ALLOW)
#define REFUSE RETURN(SECCOMP_RET_ERRNO | EPERM)
// Decides a call by the low half of one argument.
#define ALLOW_ONLY_IF(name, index, value)                                             \
    UNLESS_EQUAL_SKIP(SYS_##name, 4), LOAD(args[index]), UNLESS_EQUAL_SKIP(value, 1), \
        RETURN(SECCOMP_RET_ALLOW), REFUSE

#define ALLOW_EITHER(name, index, first, second)                                      \
    UNLESS_EQUAL_SKIP(SYS_##name, 6), LOAD(args[index]), UNLESS_EQUAL_SKIP(first, 1), \
        RETURN(SECCOMP_RET_ALLOW), UNLESS_EQUAL_SKIP(second, 1), RETURN(SECCOMP_RET_ALLOW), REFUSE

void sandbox_confine_system_calls(void) {
    // clang-format off
    struct sock_filter filter[] = {
        LOAD(arch), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0), RETURN(SECCOMP_RET_KILL_PROCESS),
        LOAD(nr),
        // Memory, time and the process's own end.
        ALLOW(mmap), ALLOW(munmap), ALLOW(mremap), ALLOW(mprotect), ALLOW(madvise), ALLOW(brk), ALLOW(futex),
        ALLOW(clock_gettime), ALLOW(clock_getres), ALLOW(clock_nanosleep), ALLOW(nanosleep), ALLOW(times),
        ALLOW(getrusage), ALLOW(sched_yield), ALLOW(sched_getaffinity), ALLOW(getrandom), ALLOW(uname),
        ALLOW(getpid), ALLOW(gettid), ALLOW(getuid), ALLOW(geteuid), ALLOW(getgid), ALLOW(getegid),
        ALLOW(rt_sigaction), ALLOW(rt_sigprocmask), ALLOW(rt_sigreturn), ALLOW(restart_syscall),
        ALLOW(exit), ALLOW(exit_group), ALLOW(rseq), ALLOW(set_robust_list),
        ALLOW_ONLY_IF(tgkill, 0, (unsigned)getpid()), ALLOW_ONLY_IF(prlimit64, 0, 0),
        // Descriptors that are open, and those that lead nowhere.
        ALLOW(read), ALLOW(write), ALLOW(readv), ALLOW(writev), ALLOW(pread64), ALLOW(pwrite64), ALLOW(lseek),
        ALLOW(close), ALLOW(fstat), ALLOW(fcntl), ALLOW(dup), ALLOW(dup3), ALLOW(ftruncate), ALLOW(fsync),
        ALLOW(fdatasync), ALLOW(getdents64), ALLOW(sendfile), ALLOW(copy_file_range), ALLOW(flock),
        ALLOW(pipe2), ALLOW(memfd_create), ALLOW(ppoll), ALLOW(pselect6),
        ALLOW(epoll_create1), ALLOW(epoll_ctl), ALLOW(epoll_pwait), ALLOW_EITHER(ioctl, 1, TCGETS, FIONBIO),
        // For asyncio. Unlike a pair for datagrams, such a pair can address nothing but itself.
        ALLOW_ONLY_IF(socketpair, 1, SOCK_STREAM | SOCK_CLOEXEC), ALLOW(sendmsg), ALLOW(recvmsg),
        ALLOW(getsockname), ALLOW(getsockopt), ALLOW(shutdown),
        // Names, which Landlock judges.
        ALLOW(openat), ALLOW(openat2), ALLOW(newfstatat), ALLOW(statx), ALLOW(faccessat), ALLOW(faccessat2),
        ALLOW(readlinkat), ALLOW(getcwd), ALLOW(mkdirat), ALLOW(unlinkat), ALLOW(renameat), ALLOW(renameat2),
        ALLOW(linkat), ALLOW(symlinkat), ALLOW(truncate), ALLOW(fchmod), ALLOW(fchmodat), ALLOW(utimensat),
#ifdef __x86_64__
        ALLOW(poll), ALLOW(epoll_wait), ALLOW(readlink), ALLOW(access), ALLOW(stat), ALLOW(lstat),
#endif
        REFUSE,
    };
    // clang-format on
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) {
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program);
    }
}

#else
void sandbox_confine_system_calls(void) {}
#endif

// ---- Time

static int last_status;

static void exit_at_once(int signal_number) { _exit(last_status); }

void sandbox_set_last_resort(double seconds, int status) {
    last_status = status;
    signal(SIGALRM, exit_at_once);
    alarm((unsigned)seconds + 1);
}
