// The `_locale` module. The C library's locale belongs to the process, so changing it needs every grant.
#include <langinfo.h>
#include <libintl.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <wchar.h>

#include "modules/sys/sys.h"
#include "modules/wide_text.h"
#include "types/text/text.h"
#include "vm/gate.h"

typedef struct State {
    Value error;
} State;

extern const ModuleDefinition _locale_module;
static State *state_of(Thread *t) { return module_state(t, &_locale_module); }

// The C library's text for `category`, which is in the encoding of that category's locale.
static Value decode_for(Thread *t, int category, const char *text) {
    if (span_is_ascii(span_from_c(text))) return str_from_c(t, text);
    locale_t own = newlocale(LC_CTYPE_MASK, setlocale(category, NULL), (locale_t)0);
    char encoding[64] = "utf-8";
    if (own) {
        (void)snprintf(encoding, sizeof encoding, "%s", nl_langinfo_l(CODESET, own));
        freelocale(own);
    }
    return str_decode(t, span_from_c(text), encoding, "surrogateescape");
}

static Value text_or_none(Thread *t, const char *text) {
    return text ? decode_for(t, LC_CTYPE, text) : VALUE_NONE;
}

FUNCTION(locale_setlocale, "setlocale", "Set or read the locale of a category.", POS(Int, category),
         POS_OR(Text, locale, NULL)) {
    const char *current = setlocale(category, NULL);
    bool changes = locale && !(current && strcmp(current, locale) == 0);
    if (changes && !gate_require(t, OURO_GRANT_EVERYTHING)) return VALUE_ERROR;
    const char *result = changes ? setlocale(category, locale) : current;
    if (result) return str_from_os(t, result);
    return raise_error(t, as_type(state_of(t)->error),
                       locale ? "unsupported locale setting" : "locale query failed");
}

FUNCTION(locale_getencoding, "getencoding", "The encoding of the current locale.") {
    return str_from_os(t, sys_locale_encoding(t));
}

// ---- Conventions

// The last size is 0, for "repeat", or CHAR_MAX, for "no more".
static Value group_sizes(Thread *t, const char *sizes) {
    OWNED Value list = list_new(t);
    for (size_t i = 0; list && *sizes; i++) {
        if (!list_append(t, list, small_int(sizes[i]))) return VALUE_ERROR;
        if (sizes[i] == 0 || sizes[i] == CHAR_MAX) break;
    }
    return take(&list);
}

#define CONVENTION_TEXT(category, field) \
    dict_set_c_steal(t, dict, #field, decode_for(t, category, localeconv()->field))
#define CONVENTION_NUMBER(field) dict_set_c_steal(t, dict, #field, small_int(localeconv()->field))
#define CONVENTION_GROUPS(field) dict_set_c_steal(t, dict, #field, group_sizes(t, localeconv()->field))

FUNCTION(locale_localeconv, "localeconv", "How the current locale writes numbers and money.") {
    OWNED Value dict = dict_new(t);
    bool is_filled = dict && CONVENTION_TEXT(LC_MONETARY, int_curr_symbol) &&
                     CONVENTION_TEXT(LC_MONETARY, currency_symbol) &&
                     CONVENTION_TEXT(LC_MONETARY, mon_decimal_point) &&
                     CONVENTION_TEXT(LC_MONETARY, mon_thousands_sep) && CONVENTION_GROUPS(mon_grouping) &&
                     CONVENTION_TEXT(LC_MONETARY, positive_sign) &&
                     CONVENTION_TEXT(LC_MONETARY, negative_sign) && CONVENTION_NUMBER(int_frac_digits) &&
                     CONVENTION_NUMBER(frac_digits) && CONVENTION_NUMBER(p_cs_precedes) &&
                     CONVENTION_NUMBER(p_sep_by_space) && CONVENTION_NUMBER(n_cs_precedes) &&
                     CONVENTION_NUMBER(n_sep_by_space) && CONVENTION_NUMBER(p_sign_posn) &&
                     CONVENTION_NUMBER(n_sign_posn) && CONVENTION_TEXT(LC_NUMERIC, decimal_point) &&
                     CONVENTION_TEXT(LC_NUMERIC, thousands_sep) && CONVENTION_GROUPS(grouping);
    return is_filled ? take(&dict) : VALUE_ERROR;
}

#define FIRST_SEVEN(stem)                                                                           \
    INT_CONSTANT(stem##_1), INT_CONSTANT(stem##_2), INT_CONSTANT(stem##_3), INT_CONSTANT(stem##_4), \
        INT_CONSTANT(stem##_5), INT_CONSTANT(stem##_6), INT_CONSTANT(stem##_7)
#define FIRST_TWELVE(stem)                                                                      \
    FIRST_SEVEN(stem), INT_CONSTANT(stem##_8), INT_CONSTANT(stem##_9), INT_CONSTANT(stem##_10), \
        INT_CONSTANT(stem##_11), INT_CONSTANT(stem##_12)

static const IntConstant items[] = {
    FIRST_SEVEN(DAY),          FIRST_SEVEN(ABDAY),       FIRST_TWELVE(MON),        FIRST_TWELVE(ABMON),
    INT_CONSTANT(RADIXCHAR),   INT_CONSTANT(THOUSEP),    INT_CONSTANT(CRNCYSTR),   INT_CONSTANT(D_T_FMT),
    INT_CONSTANT(D_FMT),       INT_CONSTANT(T_FMT),      INT_CONSTANT(AM_STR),     INT_CONSTANT(PM_STR),
    INT_CONSTANT(CODESET),     INT_CONSTANT(T_FMT_AMPM), INT_CONSTANT(ERA),        INT_CONSTANT(ERA_D_FMT),
    INT_CONSTANT(ERA_D_T_FMT), INT_CONSTANT(ERA_T_FMT),  INT_CONSTANT(ALT_DIGITS), INT_CONSTANT(YESEXPR),
    INT_CONSTANT(NOEXPR),      INT_CONSTANT(_DATE_FMT),
};

FUNCTION(locale_nl_langinfo, "nl_langinfo", "One fact about the current locale.", POS(Int, key)) {
    size_t index = 0;
    while (index < COUNT_OF(items) && items[index].value != key) index++;
    if (index == COUNT_OF(items)) return raise_value_error(t, "unsupported langinfo constant");
    // glibc ends each entry of these two lists with a NUL, where POSIX has a semicolon.
    size_t count = key == ALT_DIGITS ? 100
                   : key == ERA      ? (uint32_t)(uintptr_t)nl_langinfo(_NL_TIME_ERA_NUM_ENTRIES)
                                     : 1;
    BUFFER(out, &t->allocator);
    for (const char *entry = nl_langinfo(key); count > 0 && *entry; count--, entry += strlen(entry) + 1) {
        if (out.size > 0) buffer_append_byte(&out, ';');
        buffer_append_c(&out, entry);
    }
    buffer_append_byte(&out, '\0');
    return out.failed ? VALUE_ERROR : decode_for(t, _NL_ITEM_CATEGORY(key), out.data);
}

// ---- Collation

FUNCTION(locale_strcoll, "strcoll", "Compare two strs as the locale sorts them.", POS(Str, os1),
         POS(Str, os2)) {
    SCOPED_MEMORY wchar_t *left = str_to_wide(t, os1);
    SCOPED_MEMORY wchar_t *right = left ? str_to_wide(t, os2) : NULL;
    return right ? small_int(wcscoll(left, right)) : VALUE_ERROR;
}

FUNCTION(locale_strxfrm, "strxfrm", "A key that sorts as the locale sorts the str.", POS(Str, string)) {
    SCOPED_MEMORY wchar_t *wide = str_to_wide(t, string);
    if (!wide) return VALUE_ERROR;
    size_t length = wcsxfrm(NULL, wide, 0);
    SCOPED_MEMORY wchar_t *key = memory_allocate(t, array_size(sizeof(wchar_t), length, sizeof(wchar_t)));
    if (!key) return VALUE_ERROR;
    length = MIN(length, wcsxfrm(key, wide, length + 1));
    BUFFER(out, &t->allocator);
    for (size_t i = 0; i < length; i++) {
        if ((uint32_t)key[i] > MAX_CODE_POINT)
            return raise_value_error(t, "character U+%x is not in range [U+0000; U+10ffff]", key[i]);
        buffer_append_code_point(&out, (uint32_t)key[i]);
    }
    return str_from_buffer(t, &out);
}

// ---- Message catalogues, which the C library reads from files of its own choice

// A str, or None for NULL.
typedef const char *ParamTextOrNone;
static bool convert_TextOrNone(Thread *t, Value v, const char **result, ParameterSite site) {
    *result = NULL;
    return v == VALUE_NONE || convert_Text(t, v, result, site);
}

#define CATALOGUE_CALL(call) (gate_require(t, OURO_GRANT_EVERYTHING) ? text_or_none(t, call) : VALUE_ERROR)

FUNCTION(locale_gettext, "gettext", "Translate a message.", POS(Text, msg)) {
    return CATALOGUE_CALL(gettext(msg));
}

FUNCTION(locale_dgettext, "dgettext", "Translate a message of a domain.", POS(TextOrNone, domain),
         POS(Text, msg)) {
    return CATALOGUE_CALL(dgettext(domain, msg));
}

FUNCTION(locale_dcgettext, "dcgettext", "Translate a message of a domain and a category.",
         POS(TextOrNone, domain), POS(Text, msg), POS(Int, category)) {
    return CATALOGUE_CALL(dcgettext(domain, msg, category));
}

FUNCTION(locale_textdomain, "textdomain", "Set or read the default domain.", POS(TextOrNone, domain)) {
    return CATALOGUE_CALL(textdomain(domain));
}

FUNCTION(locale_bindtextdomain, "bindtextdomain", "Set or read the folder of a domain.", POS(Text, domain),
         POS(Value, dir)) {
    if (!*domain) return raise_value_error(t, "domain must be a non-empty string");
    OWNED Value encode = import_attribute(t, "os", NAME(fsencode));
    OWNED Value folder = !encode ? VALUE_ERROR : dir == VALUE_NONE ? VALUE_NONE : CALL(t, encode, dir);
    if (!folder) return VALUE_ERROR;
    return CATALOGUE_CALL(bindtextdomain(domain, is_bytes(folder) ? as_bytes(folder)->data : NULL));
}

FUNCTION(locale_bind_codeset, "bind_textdomain_codeset", "Set or read the encoding of a domain.",
         POS(Text, domain), POS(TextOrNone, codeset)) {
    return CATALOGUE_CALL(bind_textdomain_codeset(domain, codeset));
}

static bool fill_locale(Thread *t, Value module) {
    sys_locale_encoding(t);
    static const IntConstant categories[] = {INT_CONSTANT(LC_CTYPE),    INT_CONSTANT(LC_TIME),
                                             INT_CONSTANT(LC_COLLATE),  INT_CONSTANT(LC_MONETARY),
                                             INT_CONSTANT(LC_MESSAGES), INT_CONSTANT(LC_NUMERIC),
                                             INT_CONSTANT(LC_ALL),      INT_CONSTANT(CHAR_MAX)};
    State *state = state_of(t);
    if (!state->error) state->error = exception_class_new(t, "locale.Error", &exception_type, NULL);
    return module_add_steal(t, module, "Error", retain(state->error)) &&
           module_add_ints(t, module, categories, COUNT_OF(categories)) &&
           module_add_ints(t, module, items, COUNT_OF(items));
}

MODULE(_locale, .doc = "The C library's locales.",
       .functions = METHODS(&locale_setlocale_method, &locale_localeconv_method, &locale_strcoll_method,
                            &locale_strxfrm_method, &locale_nl_langinfo_method, &locale_gettext_method,
                            &locale_dgettext_method, &locale_dcgettext_method, &locale_textdomain_method,
                            &locale_bindtextdomain_method, &locale_bind_codeset_method,
                            &locale_getencoding_method),
       .fill = fill_locale, .state_size = sizeof(State), .state_fields = FIELDS(State, error, error));
