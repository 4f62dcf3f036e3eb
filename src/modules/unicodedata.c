// The `unicodedata` module. Each function is also a method of `ucd_3_2_0`, which answers for that version.
#include "types/text/text.h"

static const Type database_type;

static UnicodeVersion version_of(Value self) {
    return self && is_exactly(self, &database_type) ? UNICODE_3_2 : UNICODE_CURRENT;
}

// A str of one character.
typedef uint32_t ParamCharacter;
static bool convert_Character(Thread *t, Value v, uint32_t *result, ParameterSite site) {
    if (!is_str(v)) return raise_argument_type(t, site, "a unicode character", v);
    *result = utf8_peek(str_text(v));
    return str_length(v) == 1 ||
           raise_type_error(t, "%s(): argument%s must be a unicode character, not a string of length %zu",
                            site.method->name, site.method->parameter_count > 1 ? " 1" : "", str_length(v));
}

static bool is_unknown_to(Value self, uint32_t c) {
    return version_of(self) == UNICODE_3_2 && !unicode_is_assigned(c, UNICODE_3_2);
}

static Value fall_back(Thread *t, Value fallback, const char *complaint) {
    return fallback ? retain(fallback) : raise_value_error(t, "%s", complaint);
}

#define PROPERTY(name, doc, result)                                          \
    FUNCTION(ucd_##name, #name, doc, POS(Character, chr)) {                  \
        const UnicodeRecord *record = unicode_record(chr, version_of(self)); \
        return result;                                                       \
    }

PROPERTY(category, "Its general category.", str_from_c(t, record->category))
PROPERTY(bidirectional, "Its bidirectional class.", str_from_c(t, record->bidirectional))
PROPERTY(east_asian_width, "Its East Asian width.", str_from_c(t, record->east_asian_width))
PROPERTY(combining, "Its canonical combining class.", small_int(record->combining))
PROPERTY(mirrored, "1 if it is mirrored in right-to-left text, else 0.", small_int(record->mirrored))

#define WITH_DEFAULT POS(Character, chr), POS_OR(Value, default_, VALUE_EMPTY)

FUNCTION(ucd_decimal, "decimal", "Its value as a decimal digit.", WITH_DEFAULT) {
    int8_t value = unicode_record(chr, version_of(self))->decimal;
    return value >= 0 ? small_int(value) : fall_back(t, default_, "not a decimal");
}

FUNCTION(ucd_digit, "digit", "Its value as a digit.", WITH_DEFAULT) {
    int8_t value = unicode_traits(chr)->digit;
    return value >= 0 ? small_int(value) : fall_back(t, default_, "not a digit");
}

FUNCTION(ucd_numeric, "numeric", "Its value as a number.", WITH_DEFAULT) {
    const UnicodeRecord *record = unicode_record(chr, version_of(self));
    return record->is_numeric ? float_new(t, record->numeric)
                              : fall_back(t, default_, "not a numeric character");
}

FUNCTION(ucd_name, "name", "Its name.", WITH_DEFAULT) {
    BUFFER(out, &t->allocator);
    return !is_unknown_to(self, chr) && unicode_append_name(&out, chr)
               ? str_from_buffer(t, &out)
               : fall_back(t, default_, "no such name");
}

FUNCTION(ucd_decomposition, "decomposition", "Its decomposition mapping, or an empty str.",
         POS(Character, chr)) {
    BUFFER(out, &t->allocator);
    if (!is_unknown_to(self, chr)) unicode_append_decomposition(&out, chr);
    return str_from_buffer(t, &out);
}

static bool is_own_name(Thread *t, Span name, uint32_t c) {
    BUFFER(own, &t->allocator);
    return unicode_append_name(&own, c) && own.size == name.size &&
           strncasecmp(own.data, name.data, name.size) == 0;
}

FUNCTION(ucd_lookup, "lookup", "The character, or the sequence, of that name.", POS(Value, name)) {
    enum { LONGEST_NAME = 256 };
    if (!is_str(name) && !is_bytes(name))
        return raise_type_error(t, "a bytes-like object is required, not '%T'", name);
    if (is_str(name) && !succeeded(str_encode(t, name, NULL, NULL))) return VALUE_ERROR;
    Span text = is_str(name) ? str_span(name) : bytes_span(name);
    if (text.size > LONGEST_NAME) return raise_error(t, &key_error_type, "name too long");
    // The old version has no aliases and no sequences.
    bool is_current = version_of(self) == UNICODE_CURRENT;
    uint32_t c;
    if (unicode_lookup(text, &c) && (is_current || is_own_name(t, text, c))) return str_from_code_point(t, c);
    BUFFER(out, &t->allocator);
    if (is_current && unicode_append_named_sequence(&out, text)) return str_from_buffer(t, &out);
    return raise_error(t, &key_error_type, "undefined character name '%s'", text.data);
}

FUNCTION(ucd_normalize, "normalize", "The text in the normal form NFC, NFD, NFKC or NFKD.", POS(Str, form),
         POS(Str, unistr)) {
    static const char *const names[] = {"NFC", "NFD", "NFKC", "NFKD"};
    if (str_size(unistr) == 0) return EMPTY_STR;
    size_t index = 0;
    while (index < COUNT_OF(names) && !str_equals_c(form, names[index])) index++;
    if (index == COUNT_OF(names)) return raise_value_error(t, "invalid normalization form");
    if (str_is_ascii(unistr) || (version_of(self) == UNICODE_CURRENT &&
                                 unicode_is_surely_normal(str_span(unistr), (NormalForm)index))) {
        return str_exact(t, unistr);
    }
    BUFFER(out, &t->allocator);
    return unicode_normalize(&out, str_span(unistr), (NormalForm)index, version_of(self))
               ? str_from_buffer(t, &out)
               : VALUE_ERROR;
}

FUNCTION(ucd_is_normalized, "is_normalized", "Whether the text is in that normal form.", POS(Str, form),
         POS(Str, unistr)) {
    OWNED Value normal = ucd_normalize_body(t, self, form, unistr);
    return normal ? bool_from(str_equals(normal, unistr)) : VALUE_ERROR;
}

static const Method *const functions[] = {
    &ucd_decimal_method,       &ucd_digit_method,
    &ucd_numeric_method,       &ucd_category_method,
    &ucd_bidirectional_method, &ucd_combining_method,
    &ucd_mirrored_method,      &ucd_east_asian_width_method,
    &ucd_decomposition_method, &ucd_name_method,
    &ucd_lookup_method,        &ucd_is_normalized_method,
    &ucd_normalize_method,     NULL,
};

static Value old_version_text(Thread *t, Value self) { return str_from_c(t, "3.2.0"); }

static const Type database_type = {
    STATIC_TYPE(database_type, "unicodedata.UCD"),
    .size = sizeof(Object),
    .methods = functions,
    .attributes = ATTRIBUTES(GETTER("unidata_version", old_version_text)),
};

static bool fill_unicodedata(Thread *t, Value module) {
    return module_add_steal(t, module, "unidata_version", str_from_c(t, unicode_version_text)) &&
           module_add_steal(t, module, "ucd_3_2_0", as_value(object_new(t, &database_type, 0)));
}

MODULE(unicodedata, .doc = "The Unicode character database.", .functions = functions,
       .types = TYPES(&database_type), .fill = fill_unicodedata);
