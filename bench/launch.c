// Runs a command and writes its wall seconds, CPU seconds and peak resident KiB to a file.
//
// A child's peak memory starts at that of the process that forked it, so this one has to be small.
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds(struct timeval time) { return (double)time.tv_sec + (double)time.tv_usec / 1e6; }

int main(int argc, char **argv) {
    enum { FAILED = 127, TIME_LIMIT = 600 };
    if (argc < 3) {
        fputs("usage: launch REPORT COMMAND...\n", stderr);
        return FAILED;
    }
    double start = now();
    pid_t child = fork();
    if (child == 0) {
        alarm(TIME_LIMIT);
        execvp(argv[2], argv + 2);
        perror(argv[2]);
        _exit(FAILED);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0) return FAILED;
    double wall = now() - start;
    FILE *report = fopen(argv[1], "w");
    if (!report) return FAILED;
    fprintf(report, "%f %f %ld\n", wall, seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss);
    return fclose(report) == 0 && WIFEXITED(status) ? WEXITSTATUS(status) : FAILED;
}
