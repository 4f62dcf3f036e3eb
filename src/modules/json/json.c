// The `_json` module, which the `json` package uses in place of its own scanner and encoder.
#include "modules/json/json.h"

static bool fill_json(Thread *t, Value module) {
    return module_add_steal(t, module, "make_scanner", as_value(&json_scanner_type)) &&
           module_add_steal(t, module, "make_encoder", as_value(&json_encoder_type));
}

MODULE(_json, .doc = "The native parts of json.",
       .functions = METHODS(&json_quote_ascii_method, &json_quote_method, &json_scanstring_method),
       .fill = fill_json, .state_size = sizeof(JsonState),
       .state_fields = {offsetof(JsonState, keys), KEY_CACHE_SIZE + LAYOUT_CACHE_SIZE});
