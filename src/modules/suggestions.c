// `_suggestions`: the "Did you mean" of `traceback`.
#include "modules/module.h"
#include "types/similar_names.h"

FUNCTION(generate_suggestions, "_generate_suggestions", "The candidate that is closest to item, or None.",
         POS(Value, candidates), POS(Str, item)) {
    if (!is_exact_list(candidates)) return raise_type_error(t, "candidates must be a list");
    for (size_t i = 0; i < list_length(candidates); i++) {
        if (!is_str(list_peek(candidates, i)))
            return raise_type_error(t, "all elements in 'candidates' must be strings");
    }
    return retain_or_none(closest_name_peek(item, list_items(candidates), list_length(candidates)));
}

MODULE(_suggestions, .functions = METHODS(&generate_suggestions_method));
