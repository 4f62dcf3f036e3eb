// Ouro as an engine, and the figures that only it has: rollback, the promptness of stops, and their cost.
#include <math.h>
#include <ouro.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine.h"
#include "python_scripts.h"
#include "runaways.h"

const int engine_crowd = 10000;

static void run(Ouro *ouro, const char *source) {
    const OuroError *error = ouro_run(ouro, source) ? NULL : ouro_catch(ouro);
    require(!error, error ? error->traceback : "");
}

void engines_start(void) {}

Engine *engine_new(void) {
    Ouro *ouro = ouro_new(NULL);
    require(ouro && ouro_to_int(ouro, ouro_eval(ouro, "1+1")) == 2, "1+1");
    return (Engine *)ouro;
}

void engine_free(Engine *engine) { ouro_free((Ouro *)engine); }
void engine_work(Engine *engine) { run((Ouro *)engine, SCRIPT_WORK); }

long engine_call_in(Engine *engine, long count) {
    Ouro *ouro = (Ouro *)engine;
    run(ouro, SCRIPT_ADD);
    OuroValue add = ouro_get(ouro, OURO_MAIN, "add");
    long total = 0;
    for (long i = 0; i < count; i++)
        total +=
            ouro_to_int(ouro, ouro_call(ouro, add, (OuroValue[]){ouro_int(ouro, i), ouro_int(ouro, 1)}, 2));
    return total;
}

static OuroValue add(Ouro *ouro, const OuroCall *call) {
    return ouro_int(ouro, ouro_to_int(ouro, call->args[0]) + ouro_to_int(ouro, call->args[1]));
}

long engine_call_out(Engine *engine, long count) {
    Ouro *ouro = (Ouro *)engine;
    run(ouro, SCRIPT_CALL_OUT);
    OuroValue args[] = {
        ouro_function(ouro, OURO_NONE, &(OuroFunction){.signature = "add(a, b)", .callback = add}),
        ouro_int(ouro, count)};
    return ouro_to_int(ouro, ouro_call_method(ouro, OURO_MAIN, "call_out", args, 2));
}

static void measure_rollback(void) {
    enum { ROUNDS = 7, REQUESTS = 200 };
    Ouro *ouro = ouro_new(NULL);
    run(ouro, "import json, re, dataclasses");
    require(ouro_checkpoint(ouro), "a checkpoint");
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start = seconds_now();
        for (int i = 0; i < REQUESTS; i++) {
            require(ouro_rollback(ouro), "a rollback");
            run(ouro, "reply = json.dumps({'total': sum(json.loads('[1, 2, 3]'))})");
        }
        best = fmin(best, seconds_now() - start);
    }
    report("Rollback and a small script, us", best / REQUESTS * 1e6);
    ouro_free(ouro);
}

// The best of a few tries, so that another process taking the processor does not count.
static double lateness_of(const char *source) {
    const double allowed = 0.03;
    double best = INFINITY;
    for (int attempt = 0; attempt < 3; attempt++) {
        Ouro *ouro = ouro_new(&(OuroConfig){.grants = OURO_GRANT_THREADS});
        run(ouro, RUNAWAY_IMPORTS);
        ouro_set_limits(ouro, &(OuroLimits){.seconds = allowed});
        double start = seconds_now();
        bool has_run = ouro_run(ouro, source);
        best = fmin(best, seconds_now() - start - allowed);
        require(!has_run && ouro_catch(ouro)->kind == OURO_ERROR_TIME, source);
        ouro_free(ouro);
    }
    if (best > 0.01) fprintf(stderr, "%.0f ms late:\n%s\n", best * 1e3, source);
    return best;
}

static void measure_stops(void) {
    double worst = 0;
    for (const char *const *source = busy_runaways; *source; source++)
        worst = fmax(worst, lateness_of(*source));
    for (const char *const *source = slow_runaways; *source; source++)
        worst = fmax(worst, lateness_of(*source));
    report("Latest stop after a deadline, ms", worst * 1e3);
}

static int compare_doubles(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

// The median of many short pairs of runs, since the difference is smaller than a machine's drift.
static double cost_of_limits(const char *source) {
    enum { PAIRS = 201 };
    const OuroLimits limits[] = {{0}, {.memory = 1 << 30, .seconds = 1000, .steps = UINT64_C(1) << 50}};
    Ouro *ouro = ouro_new(NULL);
    run(ouro, source);
    double ratios[PAIRS];
    for (int pair = 0; pair < PAIRS; pair++) {
        double seconds[2];
        for (int turn = 0; turn < 2; turn++) {
            int armed = (pair + turn) % 2;
            ouro_set_limits(ouro, &limits[armed]);
            double start = seconds_now();
            require(ouro_call_method(ouro, OURO_MAIN, "work", NULL, 0), source);
            seconds[armed] = seconds_now() - start;
        }
        ratios[pair] = seconds[1] / seconds[0];
    }
    ouro_free(ouro);
    qsort(ratios, PAIRS, sizeof *ratios, compare_doubles);
    return (ratios[PAIRS / 2] - 1) * 100;
}

static void measure_armed_limits(void) {
    report(
        "Cost of armed limits, %",
        fmax(cost_of_limits("def work():\n table = {}\n for i in range(20000): table[str(i % 1000)] = [i]"),
             cost_of_limits("def work():\n total = 0\n for i in range(1000000): total += i & 3")));
}

static void measure_growth(void) {
    engine_free(engine_new());
    double before = resident_kilobytes();
    for (int i = 0; i < 1000000; i++) engine_free(engine_new());
    report("Growth after a million interpreters, KB", resident_kilobytes() - before);
}

void engine_measure_more(void) {
    measure_growth();
    measure_rollback();
    measure_stops();
    measure_armed_limits();
}
