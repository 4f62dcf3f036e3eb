// Text for the C functions that take `wchar_t`.
#pragma once

#include <wchar.h>

#include "base/utf8.h"
#include "types/str.h"

// The caller frees it with `memory_free`. NULL on failure, which an embedded NUL is.
static inline wchar_t *str_to_wide(Thread *t, Value text) {
    if (strlen(str_text(text)) != str_size(text)) {
        raise_value_error(t, "embedded null character");
        return NULL;
    }
    wchar_t *wide = memory_allocate(t, array_size(0, str_length(text) + 1, sizeof(wchar_t)));
    const char *at = str_text(text);
    for (size_t i = 0; wide && i <= str_length(text); i++) wide[i] = (wchar_t)utf8_next(&at);
    return wide;
}
