// Runs the `test_` functions of Python files while things go wrong, and checks that the runtime stays sound.
//
//     faults [--tries N] [--seed N] [--only KIND] [FILE[:TEST]...]
//
// Each try is a forked copy of an interpreter that has imported the file. It must not crash, must fail only
// with the injected error, and must leak nothing. `--tries 0` takes every allocation and every poll in turn.
// With no files, a few tries are made of scenarios.py.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/api.h"

enum {
    PATIENCE_SECONDS = 60,
    MOST_COLLECTIONS = 3000,
    MOST_REPORTS_PER_TEST = 2,
    ROLLBACKS = 4,
    STATUS_UNSOUND = 3
};

// What an undisturbed run takes. A child process measures it.
typedef struct Extent {
    uint64_t allocations, steps;
} Extent;

typedef struct Trial {
    Ouro *ouro;
    OuroValue test;
    Extent *extent;
    uint64_t point;  // The allocation or the step at which the fault comes.
} Trial;

typedef struct Options {
    uint64_t tries;
    const char *only;
} Options;

static uint64_t random_below(uint64_t bound) { return (uint64_t)lrand48() % MAX(bound, 1); }
static VM *vm_in(const Trial *trial) { return trial->ouro->thread->vm; }
static bool run_test(const Trial *trial) { return ouro_call(trial->ouro, trial->test, NULL, 0); }

static bool complain(const Trial *trial, const char *problem) {
    const OuroError *error = ouro_catch(trial->ouro);
    fprintf(stderr, "%s\n%s", problem, error ? error->traceback : "");
    return false;
}

// ---- The kinds of trial

static bool measure(const Trial *trial) {
    uint64_t steps = ouro_steps_used(trial->ouro);
    vm_fail_allocation(vm_in(trial), UINT64_MAX);
    bool passes = run_test(trial);
    if (passes)
        *trial->extent = (Extent){UINT64_MAX - vm_allocations_until_failure(vm_in(trial)),
                                  ouro_steps_used(trial->ouro) - steps + 1};
    vm_fail_allocation(vm_in(trial), 0);
    return passes || complain(trial, "it fails with no fault");
}

// A test may well catch the MemoryError and then fail an assertion, but no other error may come from nowhere.
static bool stems_from_memory(Ouro *ouro, OuroValue exception) {
    return ouro_to_bool(ouro, ouro_call_method(ouro, OURO_MAIN, "stems_from_memory", &exception, 1));
}

static bool fail_allocation(const Trial *trial) {
    // If the failure ends a thread or a task, another may wait for it for ever.
    ouro_set_limits(trial->ouro, &(OuroLimits){.seconds = PATIENCE_SECONDS / 10.0});
    vm_fail_allocation(vm_in(trial), trial->point);
    bool passes = run_test(trial);
    vm_fail_allocation(vm_in(trial), 0);
    ouro_set_limits(trial->ouro, NULL);
    if (passes) return !ouro_failed(trial->ouro) || complain(trial, "it succeeded with an error set");
    const OuroError *error = ouro_catch(trial->ouro);
    if (!error) return complain(trial, "it failed with no error set");
    if (error->kind == OURO_ERROR_TIME) return true;
    if (stems_from_memory(trial->ouro, error->exception)) return true;
    fprintf(stderr, "the wrong error\n%s", error->traceback);
    return false;
}

static bool stop_at_poll(const Trial *trial) {
    ouro_set_limits(trial->ouro, &(OuroLimits){.steps = trial->point});
    bool passes = run_test(trial);
    ouro_set_limits(trial->ouro, NULL);
    if (passes) return true;
    return stop_reason_of(trial->ouro->caller.error) == STOP_STEPS || complain(trial, "the wrong error");
}

static bool collect_at_polls(const Trial *trial) {
    vm_stress_collector(vm_in(trial), (unsigned)(trial->extent->steps / MOST_COLLECTIONS + 1));
    bool passes = run_test(trial);
    vm_stress_collector(vm_in(trial), 0);
    return passes || complain(trial, "it fails when cycles are collected early");
}

static bool roll_back_at_random(const Trial *trial) {
    Ouro *ouro = trial->ouro;
    if (!ouro_checkpoint(ouro)) return strstr(ouro_catch(ouro)->message, "outside resource");
    for (int i = 0; i < ROLLBACKS; i++) {
        if (i % 2) vm_fail_allocation(vm_in(trial), 1 + random_below(trial->extent->allocations));
        ouro_set_limits(ouro, &(OuroLimits){.steps = 1 + random_below(2 * trial->extent->steps)});
        run_test(trial);
        ouro_set_limits(ouro, NULL);
        if (!ouro_rollback(ouro)) return complain(trial, "it cannot roll back");
    }
    return run_test(trial) || complain(trial, "it fails after a rollback");
}

// ---- Running them

static bool is_sound(bool (*kind)(const Trial *), const Trial *trial) {
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        bool holds = kind(trial);
        ouro_finish(trial->ouro);
        _exit(ouro_free(trial->ouro) == 0 && holds ? EXIT_SUCCESS : STATUS_UNSOUND);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) return false;
    if (WIFSIGNALED(status)) fprintf(stderr, "%s\n", strsignal(WTERMSIG(status)));
    return status == 0;
}

// Tries one point in each of `tries` equal stretches of `length`.
static int count_failures(Trial trial, const char *title, const Options *options) {
    const struct {
        const char *name;
        bool (*kind)(const Trial *);
        uint64_t length;
    } kinds[] = {
        {"allocation", fail_allocation, trial.extent->allocations},
        {"stop", stop_at_poll, trial.extent->steps},
        {"collect", collect_at_polls, 1},
        {"rollback", roll_back_at_random, 1},
    };
    int failures = 0;
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        if (options->only && strcmp(options->only, kinds[k].name) != 0) continue;
        uint64_t length = kinds[k].length, tries = options->tries ? MIN(options->tries, length) : length;
        for (uint64_t i = 0, reports = 0; i < tries && reports < MOST_REPORTS_PER_TEST; i++) {
            trial.point = 1 + i * length / tries + random_below(length / tries);
            if (is_sound(kinds[k].kind, &trial)) continue;
            fprintf(stderr, "FAILED %s: %s %llu\n\n", title, kinds[k].name, (unsigned long long)trial.point);
            failures++;
            reports++;
        }
    }
    return failures;
}

static bool discard(void *context, int stream, const char *bytes, size_t size) { return true; }

static void try_file(const char *argument, const Options *options, int *passed, int *failed) {
    Ouro *ouro = ouro_new(&(OuroConfig){
        .grants = OURO_GRANT_EVERYTHING,
        .hooks.write = discard,
        .flags.dont_write_bytecode = true,
        .x_options = (const char *[]){"leaks", NULL},
        .module_path = TESTS_FOLDER ":" TESTS_FOLDER "/faults",
    });
    Trial trial = {
        .ouro = ouro,
        .extent = mmap(NULL, sizeof(Extent), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)};
    if (!ouro || trial.extent == MAP_FAILED) exit(EXIT_FAILURE);
    OuroValue selection = ouro_text(ouro, argument);
    OuroValue tests = ouro_run(ouro, "from support import *")
                          ? ouro_iterate(ouro, ouro_call_method(ouro, OURO_MAIN, "find_tests", &selection, 1))
                          : 0;
    while ((trial.test = ouro_next(ouro, tests))) {
        char title[400];
        snprintf(title, sizeof title, "%.*s:%s", (int)strcspn(argument, ":"), argument,
                 ouro_to_text(ouro, ouro_get(ouro, trial.test, "__name__"), NULL));
        *trial.extent = (Extent){0};
        bool is_usable = is_sound(measure, &trial);
        if (!is_usable) fprintf(stderr, "FAILED %s: with no fault\n\n", title);
        ++*(is_usable && !count_failures(trial, title, options) ? passed : failed);
    }
    if (ouro_failed(ouro)) *failed += !complain(&trial, argument);
    munmap(trial.extent, sizeof(Extent));
    ouro_free(ouro);
}

int main(int count, char **words) {
    Options options = {.tries = 10};
    long seed = 1;
    int next = 1, passed = 0, failed = 0;
    for (; next < count && words[next][0] == '-'; next += 2) {
        const char *name = words[next], *value = words[next + 1];
        if (value && strcmp(name, "--tries") == 0) {
            options.tries = strtoull(value, NULL, 10);
        } else if (value && strcmp(name, "--seed") == 0) {
            seed = strtol(value, NULL, 10);
        } else if (value && strcmp(name, "--only") == 0 &&
                   strstr("allocation stop collect rollback", value)) {
            options.only = value;
        } else {
            fputs(
                "usage: faults [--tries N] [--seed N] [--only allocation|stop|collect|rollback] "
                "[FILE[:TEST]...]\n",
                stderr);
            return 2;
        }
    }
    srand48(seed);
    if (next == count) try_file(TESTS_FOLDER "/faults/scenarios.py", &options, &passed, &failed);
    for (; next < count; next++) try_file(words[next], &options, &passed, &failed);
    printf("%d passed, %d failed\n", passed, failed);
    return failed || !passed;
}
