// What measure.c asks of each embeddable language. Any failure ends the program.
#pragma once

#include <stdbool.h>

typedef struct Engine Engine;

extern const int engine_crowd;  // How many to keep alive at once, for measuring their size.

void engines_start(void);
Engine *engine_new(void);  // And it has evaluated `1+1`.
void engine_free(Engine *engine);
// Each adds up `count` results of `add(i, 1)`: a script's function called from C, and the other way round.
long engine_call_in(Engine *engine, long count);
long engine_call_out(Engine *engine, long count);
void engine_work(Engine *engine);  // A fixed amount of it, on any thread.
void engine_measure_more(void);

double seconds_now(void);
double resident_kilobytes(void);
void report(const char *name, double value);
void require(bool holds, const char *what);
