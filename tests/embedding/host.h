// What the tests of the embedding API share.
#pragma once

#include <stddef.h>
#include <string.h>

#include "ouro.h"
#include "unit.h"

#define LIST(...) (OuroValue[]){__VA_ARGS__}, sizeof((OuroValue[]){__VA_ARGS__}) / sizeof(OuroValue)

// An interpreter that is finished, freed and checked for leaks when its scope ends.
#define INTERPRETER(name, ...)                      \
    __attribute__((cleanup(host_end))) Ouro *name = \
        ouro_new(&(OuroConfig){.x_options = (const char *[]){"leaks", NULL}, __VA_ARGS__})
void host_end(Ouro **ouro);

// Each of these says on stderr what it found instead.
bool runs(Ouro *ouro, const char *source);
bool shows(Ouro *ouro, OuroValue value, const char *repr);
bool gives(Ouro *ouro, const char *expression, const char *repr);
bool caught(Ouro *ouro, const char *type, const char *part_of_message);
bool raises(Ouro *ouro, const char *source, const char *type, const char *part_of_message);
bool is_stopped(Ouro *ouro, const char *source, OuroErrorKind kind);
