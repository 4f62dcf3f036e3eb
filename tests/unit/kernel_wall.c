// The second wall of `--sandbox` by itself: plain system calls, in a child process with no interpreter.
#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/sandbox.h"
#include "unit.h"

static bool holds_in_child(bool (*body)(void)) {
    pid_t child = fork();
    if (child == 0) _exit(!body());
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static bool opens(const char *path, int flags) {
    int descriptor = open(path, flags, 0600);
    return descriptor >= 0 && close(descriptor) == 0;
}

static char folder[] = "/tmp/ouro-wall-XXXXXX";

static bool reaches_only_the_granted_folders(void) {
    bool is_set_up = chdir(folder) == 0 && mkdir("read", 0700) == 0 && mkdir("write", 0700) == 0 &&
                     opens("secret", O_CREAT) && opens("read/file", O_CREAT) &&
                     symlink("../secret", "write/link") == 0;
    sandbox_confine_files(&(OuroConfig){.readable_paths = (const char *[]){"read", NULL},
                                        .writable_paths = (const char *[]){"write", NULL}});
    return CHECK(is_set_up) && CHECK(opens("read/file", O_RDONLY)) &&
           CHECK(opens("write/file", O_CREAT | O_WRONLY)) &&
           CHECK(!opens("read/file", O_WRONLY) && errno == EACCES) && CHECK(unlink("read/file") < 0) &&
           CHECK(!opens("secret", O_RDONLY)) && CHECK(!opens("read/../secret", O_RDONLY)) &&
           CHECK(!opens("write/link", O_RDONLY)) && CHECK(!opens("new", O_CREAT | O_WRONLY));
}

TEST(landlock_alone_confines_files) {
    if (syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION) < 1) {
        puts("This kernel has no Landlock, so that wall is not tested.");
        return;
    }
    if (!CHECK(mkdtemp(folder))) return;
    CHECK(holds_in_child(reaches_only_the_granted_folders));
    const char *const made[] = {"read/file", "write/file", "write/link", "secret", "read", "write", ""};
    for (size_t i = 0; i < sizeof made / sizeof *made; i++) {
        char path[sizeof folder + 20];
        snprintf(path, sizeof path, "%s/%s", folder, made[i]);
        CHECK(remove(path) == 0);
    }
}

#ifndef OURO_SANITIZE
static bool is_refused(long outcome) { return outcome < 0 && errno == EPERM; }

// The signal is 0, which only asks whether one could be sent.
static bool makes_only_harmless_calls(void) {
    pid_t parent = getppid();
    sandbox_confine_system_calls();
    int ends[2];
    return CHECK(pipe2(ends, 0) == 0 && write(ends[1], "x", 1) == 1) &&
           CHECK(is_refused(socket(AF_UNIX, SOCK_STREAM, 0))) &&
           CHECK(is_refused(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends))) &&
           CHECK(is_refused(fork())) && CHECK(is_refused(execl("/no/such/program", "program", NULL))) &&
           CHECK(is_refused(kill(parent, 0))) && CHECK(is_refused(syscall(SYS_tgkill, parent, parent, 0)));
}

TEST(seccomp_alone_confines_system_calls) { CHECK(holds_in_child(makes_only_harmless_calls)); }
#endif
