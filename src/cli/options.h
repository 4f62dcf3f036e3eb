// What the command line and the environment ask of the `ouro` command.
#pragma once

#include "ouro.h"

enum { STATUS_USAGE = 2, STATUS_UNDECIDED = -1 };

// Texts that outlive the list, which ends with NULL.
typedef struct TextList {
    const char **items;
    size_t count;
} TextList;

typedef struct Options {
    OuroConfig config;
    OuroProgram program;
    const char *argument;
    TextList arguments, warn_options, x_options;
    char *owned_warn_options;
    bool is_sandboxed;
    TextList readable_paths, writable_paths;
    size_t max_memory;   // 0 for no limit.
    double max_seconds;  // Likewise.
} Options;

// Returns the status to exit with at once, as after `--help` or a mistake; else STATUS_UNDECIDED.
int options_read(Options *options, int count, char **words);
void options_free(Options *options);

void help_print_usage(const char *program);
void help_print_options(void);
void help_print_variables(void);
void help_print_x_options(void);
