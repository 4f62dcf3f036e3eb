// The `_sre` module: what `re` needs to compile a pattern.
#include "base/unicode.h"
#include "modules/sre/sre.h"

enum { MOST_GROUPS = INT32_MAX / 2 };

static bool read_code(Thread *t, Pattern *pattern, Value words) {
    for (size_t i = 0; i < pattern->size; i++) {
        int64_t word;
        if (!is_int(list_peek(words, i))) return raise_type_error(t, "an integer is required");
        if (!int_fits_int64(list_peek(words, i), &word) || word < 0 || word > UINT32_MAX)
            return raise_overflow_error(t, "regular expression code size limit exceeded");
        pattern->code[i] = (Word)word;
    }
    return true;
}

FUNCTION(sre_compile, "compile", "Make a pattern from the code that re has compiled.", ARG(Value, pattern),
         ARG(Int, flags), ARG(Value, code), ARG(Size, groups), ARG(Value, groupindex),
         ARG(Value, indexgroup)) {
    if (!is_list(code)) return raise_type_error(t, "compile() argument 'code' must be list, not %T", code);
    if (!is_dict(groupindex))
        return raise_type_error(t, "compile() argument 'groupindex' must be dict, not %T", groupindex);
    if (!is_tuple(indexgroup))
        return raise_type_error(t, "compile() argument 'indexgroup' must be tuple, not %T", indexgroup);
    Pattern *compiled = object_new(t, &pattern_type, list_length(code) * sizeof(Word));
    OWNED Value result = as_value(compiled);
    if (!compiled) return VALUE_ERROR;
    compiled->size = list_length(code);
    compiled->source = retain(pattern);
    compiled->group_names = retain(indexgroup);
    compiled->group_count = (size_t)groups;
    compiled->flags = flags;
    SUBJECT(source);
    if (!read_code(t, compiled, code) || (pattern != VALUE_NONE && !subject_open(t, &source, pattern)) ||
        !(compiled->group_numbers = dict_copy(t, groupindex)))
        return VALUE_ERROR;
    if (groups < 0 || groups > MOST_GROUPS) return raise_runtime_error(t, "invalid SRE code");
    return pattern_program(t, compiled, pattern == VALUE_NONE || is_str(pattern)) ? take(&result)
                                                                                  : VALUE_ERROR;
}

static bool is_code_point(int c) { return c >= 0 && c <= MAX_CODE_POINT; }

FUNCTION(sre_getcodesize, "getcodesize", "Return the size of a word of code, in bytes.") {
    return small_int(sizeof(Word));
}
FUNCTION(sre_ascii_iscased, "ascii_iscased", "Tell whether a character is an ASCII letter.",
         POS(Int, character)) {
    return bool_from(ascii_is_alpha((uint32_t)character));
}
FUNCTION(sre_ascii_tolower, "ascii_tolower", "Return the lower case of an ASCII letter.",
         POS(Int, character)) {
    return small_int((int)ascii_to_lower((uint32_t)character));
}

FUNCTION(sre_unicode_iscased, "unicode_iscased", "Tell whether a character has another case.",
         POS(Int, character)) {
    uint32_t c = (uint32_t)character;
    return bool_from(is_code_point(character) &&
                     (unicode_simple_case(c, CASE_LOWER) != c || unicode_simple_case(c, CASE_UPPER) != c));
}

FUNCTION(sre_unicode_tolower, "unicode_tolower", "Return the lower case of a character.",
         POS(Int, character)) {
    return small_int(is_code_point(character) ? (int)fold_case((uint32_t)character, FOLD_UNICODE)
                                              : character);
}

static bool fill(Thread *t, Value module) {
    static const IntConstant constants[] = {{"MAGIC", SRE_MAGIC},
                                            {"CODESIZE", sizeof(Word)},
                                            {"MAXREPEAT", UNBOUNDED},
                                            {"MAXGROUPS", MOST_GROUPS}};
    return module_add_ints(t, module, constants, COUNT_OF(constants));
}

MODULE(_sre, .doc = "The engine behind the re module.",
       .functions = METHODS(&sre_compile_method, &sre_getcodesize_method, &sre_ascii_iscased_method,
                            &sre_ascii_tolower_method, &sre_unicode_iscased_method,
                            &sre_unicode_tolower_method, &sre_template_method),
       .fill = fill);
