// The default encodings, which follow the locale that the environment names. The C locale stands for UTF-8.
#include <langinfo.h>
#include <locale.h>

#include "modules/sys/sys.h"
#include "vm/gate.h"

static const char *named_locale(const Thread *t) {
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *name = gate_getenv(t, variables[i]);
        if (name && *name) return strcmp(name, "POSIX") == 0 ? "C" : name;
    }
    return "C";
}

void sys_choose_encodings(Thread *t, const char **stream_encoding, const char **stream_errors) {
    const char *locale = named_locale(t);
    const char *setting = sys_setting(t, NAME(utf8), "PYTHONUTF8");
    bool is_utf8_mode = setting ? strcmp(setting, "0") != 0 : strcmp(locale, "C") == 0;
    sys_state(t)->is_utf8_mode = is_utf8_mode;
    *stream_errors = is_utf8_mode || strcmp(locale, "C") == 0 || strncmp(locale, "C.", 2) == 0
                         ? "surrogateescape"
                         : "strict";
    // Loading a locale takes longer than the rest of starting, so its name is believed where that is enough.
    *stream_encoding = is_utf8_mode || strcasestr(locale, ".utf") ? "utf-8" : sys_locale_encoding(t);
    if (strcmp(*stream_encoding, "UTF-8") == 0) *stream_encoding = "utf-8";
    if (strcmp(*stream_encoding, "ANSI_X3.4-1968") == 0) *stream_encoding = "ascii";
}

const char *sys_locale_encoding(Thread *t) {
    SysState *state = sys_state(t);
    if (!state || !gate_allows(t, OURO_GRANT_EVERYTHING)) return "UTF-8";
    if (!state->has_set_locale) {
        state->has_set_locale = true;
        const char *name = setlocale(LC_CTYPE, "");
        const char *forced = gate_getenv(t, "LC_ALL");
        if (!name || (strcmp(name, "C") == 0 && !(forced && *forced))) setlocale(LC_CTYPE, "C.UTF-8");
    }
    return nl_langinfo(CODESET);
}
