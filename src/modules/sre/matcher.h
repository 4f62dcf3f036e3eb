// Runs a program over a subject, backtracking on stacks of its own, so that no pattern can exhaust C's.
#pragma once

#include "modules/sre/program.h"

// A position in the subject, NULL while unset; or a count.
typedef union Slot {
    const char *at;
    size_t count;
} Slot;

// A way that is yet to be tried.
typedef struct Choice {
    const Node *node;
    const char *at;
    Slot detail;        // Of a greedy run, how far it may shrink; of a lazy one, how much it may grow.
    size_t trail_size;  // What has been written since is undone first.
} Choice;

typedef struct Undo {
    Slot *slot, old;
} Undo;

typedef enum { MODE_MATCH, MODE_FULL_MATCH, MODE_SEARCH } MatchMode;

typedef struct Matcher {
    Thread *t;
    const Program *program;
    const char *beginning, *end;
    size_t mark_count;
    bool is_wide;  // Some characters take several bytes.

    const char *start, *stop;  // Of the last match. The next is looked for from `stop`.
    bool must_advance;         // That match was empty, so the next may not be empty at the same place.

    Slot *slots;
    Choice *choices, *choices_end;
    Undo *trail;
    size_t trail_capacity;
    Slot few_slots[64];
    Choice few_choices[32];
    Undo short_trail[64];
} Matcher;

bool matcher_start(Thread *t, Matcher *matcher, const Program *program, size_t group_count);
void matcher_free(const Matcher *matcher);
// Declares one that is freed when its scope ends. Its arrays need no clearing.
#define MATCHER(name)                                    \
    __attribute__((cleanup(matcher_free))) Matcher name; \
    (name).program = NULL

// 1 for a match, 0 for none, -1 on failure.
int matcher_run(Matcher *matcher, MatchMode mode);

// The text of a group, whose `data` is NULL if it took no part in the match.
static inline Span matcher_group(const Matcher *matcher, size_t group) {
    const char *start = group ? matcher->slots[2 * group - 2].at : matcher->start;
    const char *stop = group ? matcher->slots[2 * group - 1].at : matcher->stop;
    return start && stop >= start ? (Span){start, (size_t)(stop - start)} : (Span){0};
}
