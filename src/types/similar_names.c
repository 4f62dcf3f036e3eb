// Suggestions among strs.
#include "types/similar_names.h"

#include "base/suggest.h"
#include "types/str.h"

enum { MOST_CANDIDATES = 750 };

Value closest_name_peek(Value name, const Value *candidates, size_t count) {
    Suggestion suggestion = suggestion_start(str_span(name));
    Value closest = VALUE_EMPTY;
    for (size_t i = 0; i < count && count < MOST_CANDIDATES; i++) {
        if (suggestion_consider(&suggestion, str_span(candidates[i]))) closest = candidates[i];
    }
    return closest;
}
