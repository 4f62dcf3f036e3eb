// Edit distance for suggestions, with the costs that the `traceback` module uses.
#include "base/suggest.h"

enum { EDIT_COST = 2, CASE_COST = 1, LONGEST_DIFFERENCE = 40 };

static char fold(char c) { return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c; }

static size_t replacement_cost(char a, char b) {
    if (a == b) return 0;
    return fold(a) == fold(b) ? CASE_COST : EDIT_COST;
}

// SIZE_MAX if the parts that differ are too long to be a slip.
static size_t edit_distance(Span a, Span b) {
    for (; a.size && b.size && a.data[0] == b.data[0]; a.size--, b.size--) a.data++, b.data++;
    while (a.size && b.size && a.data[a.size - 1] == b.data[b.size - 1]) a.size--, b.size--;
    if (!a.size || !b.size) return (a.size + b.size) * EDIT_COST;
    if (a.size > LONGEST_DIFFERENCE || b.size > LONGEST_DIFFERENCE) return SIZE_MAX;

    size_t row[LONGEST_DIFFERENCE + 1];
    for (size_t j = 0; j <= b.size; j++) row[j] = j * EDIT_COST;
    for (size_t i = 0; i < a.size; i++) {
        size_t diagonal = row[0];
        row[0] += EDIT_COST;
        for (size_t j = 0; j < b.size; j++) {
            size_t replaced = diagonal + replacement_cost(a.data[i], b.data[j]);
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], row[j + 1]) + EDIT_COST);
        }
    }
    return row[b.size];
}

bool suggestion_consider(Suggestion *suggestion, Span candidate) {
    if (span_equals(suggestion->name, candidate)) return false;
    // No more than about a third of the characters may differ.
    size_t most = (suggestion->name.size + candidate.size + 3) * EDIT_COST / 6;
    size_t distance = edit_distance(suggestion->name, candidate);
    if (distance > most || distance >= suggestion->best_distance) return false;
    suggestion->best = candidate;
    suggestion->best_distance = distance;
    return true;
}
