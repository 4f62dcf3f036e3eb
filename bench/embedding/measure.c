// Measures one engine, and prints a name and a figure on each line. A time is the best of several rounds.
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "engine.h"

enum { ROUNDS = 7, CALL_ROUNDS = 100, CALLS = 50000 };

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void report(const char *name, double value) { printf("%s\t%g\n", name, value); }

void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "failed: %s\n", what);
    exit(EXIT_FAILURE);
}

double resident_kilobytes(void) {
    FILE *status = fopen("/proc/self/status", "r");
    require(status, "reading the process's status");
    char line[200];
    double kilobytes = 0;
    while (fgets(line, sizeof line, status)) {
        if (strncmp(line, "RssAnon:", 8) == 0) kilobytes = strtod(line + 8, NULL);
    }
    fclose(status);
    return kilobytes;
}

static void measure_size(void) {
    Engine **crowd = calloc((size_t)engine_crowd, sizeof(Engine *));
    require(crowd, "allocating");
    engine_free(engine_new());
    double before = resident_kilobytes();
    for (int i = 0; i < engine_crowd; i++) crowd[i] = engine_new();
    report("Memory of one interpreter, KB", (resident_kilobytes() - before) / engine_crowd);
    for (int i = 0; i < engine_crowd; i++) engine_free(crowd[i]);
    free(crowd);
}

static void measure_life(void) {
    int count = engine_crowd / 10;
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start = seconds_now();
        for (int i = 0; i < count; i++) engine_free(engine_new());
        best = fmin(best, seconds_now() - start);
    }
    report("Create, run 1+1, destroy, us", best / count * 1e6);
}

static void measure_calls(const char *name, long (*calls)(Engine *, long)) {
    Engine *engine = engine_new();
    double best = INFINITY;
    for (int round = 0; round < CALL_ROUNDS; round++) {
        double start = seconds_now();
        require(calls(engine, CALLS) == (long)CALLS * (CALLS + 1) / 2, name);
        best = fmin(best, seconds_now() - start);
    }
    report(name, best / CALLS * 1e9);
    engine_free(engine);
}

static void *work(void *engine) {
    engine_work(engine);
    return NULL;
}

static void measure_threads(void) {
    Engine *first = engine_new(), *second = engine_new();
    double alone = INFINITY, together = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start = seconds_now();
        work(first);
        double middle = seconds_now();
        pthread_t thread;
        require(!pthread_create(&thread, NULL, work, second), "starting a thread");
        work(first);
        pthread_join(thread, NULL);
        alone = fmin(alone, middle - start);
        together = fmin(together, seconds_now() - middle);
    }
    report("Work of two threads over that of one", 2 * alone / together);
    engine_free(first);
    engine_free(second);
}

int main(void) {
    engines_start();
    measure_size();
    measure_life();
    measure_calls("Call from C into a script, ns", engine_call_in);
    measure_calls("Call from a script into C, ns", engine_call_out);
    measure_threads();
    engine_measure_more();
    return EXIT_SUCCESS;
}
