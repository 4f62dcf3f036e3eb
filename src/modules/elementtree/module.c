// The `_elementtree` module. `xml.etree.ElementTree` takes these in place of its own.
#include "modules/elementtree/elementtree.h"

static bool check_factory(Thread *t, const char *kind, Value factory) {
    return factory == VALUE_NONE || is_callable(factory) ||
           raise_type_error(t, "%s factory must be callable, not %T", kind, factory);
}

FUNCTION(set_factories, "_set_factories",
         "Set what builders make comments and processing instructions with, and return the old pair.",
         POS(Value, comment_factory), POS(Value, pi_factory)) {
    if (!check_factory(t, "Comment", comment_factory) || !check_factory(t, "PI", pi_factory))
        return VALUE_ERROR;
    ElementTreeState *state = elementtree_state(t);
    Value old = TUPLE_STEAL(t, retain_or_none(state->comment_factory), retain_or_none(state->pi_factory));
    if (!old) return VALUE_ERROR;
    replace(&state->comment_factory, comment_factory);
    replace(&state->pi_factory, pi_factory);
    return old;
}

static bool fill_elementtree(Thread *t, Value module) {
    ElementTreeState *state = elementtree_state(t);
    if (!state) return false;
    if (!state->parse_error) {
        state->parse_error = exception_class_new(t, "xml.etree.ElementTree.ParseError", &syntax_error_type,
                                                 "A document is not well formed.");
    }
    return module_add_steal(t, module, "ParseError", retain(state->parse_error));
}

MODULE(_elementtree, .doc = "The native part of xml.etree.ElementTree.", .fill = fill_elementtree,
       .types = TYPES(&element_type, &tree_builder_type),
       .functions = METHODS(&sub_element_method, &set_factories_method),
       .state_size = sizeof(ElementTreeState),
       .state_fields = FIELDS(ElementTreeState, parse_error, pi_factory));
