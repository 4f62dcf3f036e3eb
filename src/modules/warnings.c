// The `_warnings` module, which `importlib` needs. Lacking the other names, `warnings` uses its own versions.
#include "modules/module.h"

static Value forward(Thread *t, Value name, Rest args, Keywords keywords) {
    OWNED Value function = import_attribute(t, "warnings", name);
    return function ? call(t, function, args.items, args.count, keywords.names) : VALUE_ERROR;
}

FUNCTION(warnings_warn, "warn", "Issue a warning, as warnings.warn does.", REST(args), KEYWORDS(kwargs)) {
    return forward(t, NAME(warn), args, kwargs);
}

FUNCTION(warnings_warn_explicit, "warn_explicit", "Issue a warning about a given place.", REST(args),
         KEYWORDS(kwargs)) {
    return forward(t, NAME(warn_explicit), args, kwargs);
}

MODULE(_warnings, .doc = "Warnings, for code that runs before the warnings module can be imported.",
       .functions = METHODS(&warnings_warn_method, &warnings_warn_explicit_method));
