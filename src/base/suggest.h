// "Did you mean ...?": picks, from candidates offered one by one, the name closest to a misspelt one.
#pragma once

#include "base/common.h"

typedef struct Suggestion {
    Span name;
    Span best;  // Its `data` is NULL while nothing is close enough.
    size_t best_distance;
} Suggestion;

static inline Suggestion suggestion_start(Span name) {
    return (Suggestion){.name = name, .best_distance = SIZE_MAX};
}

// Tells whether `candidate` is the best so far. Its text must outlive `suggestion`.
bool suggestion_consider(Suggestion *suggestion, Span candidate);
