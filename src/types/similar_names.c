// Edit distance between names, in which a change of case counts half.
#include "types/similar_names.h"

#include "types/str.h"

enum { MOST_CANDIDATES = 750, LONGEST_DIFFERENCE = 40, EDIT_COST = 2, CASE_COST = 1 };

static char lower(char c) { return c >= 'A' && c <= 'Z' ? (char)(c + ('a' - 'A')) : c; }
static size_t change_cost(char a, char b) {
    return a == b ? 0 : lower(a) == lower(b) ? CASE_COST : EDIT_COST;
}

static size_t edit_distance(Span a, Span b) {
    for (; a.size && b.size && *a.data == *b.data; a.size--, b.size--) a.data++, b.data++;
    while (a.size && b.size && a.data[a.size - 1] == b.data[b.size - 1]) a.size--, b.size--;
    if (!a.size || !b.size) return (a.size + b.size) * EDIT_COST;
    if (a.size > LONGEST_DIFFERENCE || b.size > LONGEST_DIFFERENCE) return SIZE_MAX;

    size_t row[LONGEST_DIFFERENCE + 1];
    for (size_t j = 0; j <= b.size; j++) row[j] = j * EDIT_COST;
    for (size_t i = 0; i < a.size; i++) {
        size_t diagonal = row[0];
        row[0] += EDIT_COST;
        for (size_t j = 0; j < b.size; j++) {
            size_t changed = diagonal + change_cost(a.data[i], b.data[j]);
            diagonal = row[j + 1];
            row[j + 1] = MIN(changed, MIN(row[j], diagonal) + EDIT_COST);
        }
    }
    return row[b.size];
}

Value closest_name_peek(Value name, const Value *candidates, size_t count) {
    Value closest = VALUE_EMPTY;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < count && count < MOST_CANDIDATES; i++) {
        if (str_equals(name, candidates[i])) continue;
        // At most a third of the characters may have to change.
        size_t allowed = (str_size(name) + str_size(candidates[i]) + 3) * EDIT_COST / 6;
        size_t distance = edit_distance(str_span(name), str_span(candidates[i]));
        if (distance > allowed || distance >= least) continue;
        closest = candidates[i];
        least = distance;
    }
    return closest;
}
