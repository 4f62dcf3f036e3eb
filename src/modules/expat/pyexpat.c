// The `pyexpat` module, on the system's expat: its errors and its constants.
#if __has_include(<expat.h>)
#include "modules/expat/expat_parser.h"

DEFINE_SYSTEM_LIBRARY(, expat, EXPAT_FUNCTIONS, "libexpat.so.1");

bool expat_load_symbols(Thread *t, const char *const *names, void *table) {
    return system_library_load(t, &(SystemLibrary){expat_library.files, names}, table);
}

typedef struct State {
    Value error;
} State;

extern const ModuleDefinition pyexpat_module;
static State *state_of(Thread *t) { return module_state(t, &pyexpat_module); }
const Type *expat_error_class(Thread *t) { return as_type(state_of(t)->error); }

Value raise_expat_error(Thread *t, XML_Parser handle, enum XML_Error code) {
    Value line = small_int((int64_t)expat.XML_GetCurrentLineNumber(handle));
    Value column = small_int((int64_t)expat.XML_GetCurrentColumnNumber(handle));
    OWNED Value message = str_printf(t, "%s: line %S, column %S", expat.XML_ErrorString(code), line, column);
    OWNED Value error = message ? CALL(t, state_of(t)->error, message) : VALUE_ERROR;
    bool is_described = error && set_attribute(t, error, NAME(code), small_int(code)) &&
                        set_attribute(t, error, NAME(offset), column) &&
                        set_attribute(t, error, NAME(lineno), line);
    return is_described ? raise_exception_steal(t, take(&error)) : VALUE_ERROR;
}

FUNCTION(expat_error_string, "ErrorString", "The message of an error code.", POS(Int, code)) {
    const char *message = expat.XML_ErrorString((enum XML_Error)code);
    return message ? str_from_c(t, message) : VALUE_NONE;
}

// In the order of their codes, from 1.
static const char *const error_names[] = {"NO_MEMORY",
                                          "SYNTAX",
                                          "NO_ELEMENTS",
                                          "INVALID_TOKEN",
                                          "UNCLOSED_TOKEN",
                                          "PARTIAL_CHAR",
                                          "TAG_MISMATCH",
                                          "DUPLICATE_ATTRIBUTE",
                                          "JUNK_AFTER_DOC_ELEMENT",
                                          "PARAM_ENTITY_REF",
                                          "UNDEFINED_ENTITY",
                                          "RECURSIVE_ENTITY_REF",
                                          "ASYNC_ENTITY",
                                          "BAD_CHAR_REF",
                                          "BINARY_ENTITY_REF",
                                          "ATTRIBUTE_EXTERNAL_ENTITY_REF",
                                          "MISPLACED_XML_PI",
                                          "UNKNOWN_ENCODING",
                                          "INCORRECT_ENCODING",
                                          "UNCLOSED_CDATA_SECTION",
                                          "EXTERNAL_ENTITY_HANDLING",
                                          "NOT_STANDALONE",
                                          "UNEXPECTED_STATE",
                                          "ENTITY_DECLARED_IN_PE",
                                          "FEATURE_REQUIRES_XML_DTD",
                                          "CANT_CHANGE_FEATURE_ONCE_PARSING",
                                          "UNBOUND_PREFIX",
                                          "UNDECLARING_PREFIX",
                                          "INCOMPLETE_PE",
                                          "XML_DECL",
                                          "TEXT_DECL",
                                          "PUBLICID",
                                          "SUSPENDED",
                                          "NOT_SUSPENDED",
                                          "ABORTED",
                                          "FINISHED",
                                          "SUSPEND_PE",
                                          "RESERVED_PREFIX_XML",
                                          "RESERVED_PREFIX_XMLNS",
                                          "RESERVED_NAMESPACE_URI",
                                          "INVALID_ARGUMENT",
                                          "NO_BUFFER",
                                          "AMPLIFICATION_LIMIT_BREACH",
                                          "NOT_STARTED"};

static bool fill_errors(Thread *t, Value module) {
    OWNED Value codes = dict_new(t);
    OWNED Value messages = codes ? dict_new(t) : VALUE_ERROR;
    for (int code = 1; messages && code <= (int)COUNT_OF(error_names); code++) {
        OWNED Value name = str_printf(t, "XML_ERROR_%s", error_names[code - 1]);
        OWNED Value message = name ? expat_error_string_body(t, module, code) : VALUE_ERROR;
        if (message == VALUE_NONE) continue;
        if (!message || !set_attribute(t, module, name, message) ||
            !dict_set(t, codes, message, small_int(code)) ||
            !dict_set(t, messages, small_int(code), message)) {
            return false;
        }
    }
    return module_add_steal(t, module, "messages", take(&messages)) &&
           module_add_steal(t, module, "codes", take(&codes));
}

static bool fill_model(Thread *t, Value module) {
    static const IntConstant constants[] = {INT_CONSTANT(XML_CTYPE_EMPTY),  INT_CONSTANT(XML_CTYPE_ANY),
                                            INT_CONSTANT(XML_CTYPE_MIXED),  INT_CONSTANT(XML_CTYPE_NAME),
                                            INT_CONSTANT(XML_CTYPE_CHOICE), INT_CONSTANT(XML_CTYPE_SEQ),
                                            INT_CONSTANT(XML_CQUANT_NONE),  INT_CONSTANT(XML_CQUANT_OPT),
                                            INT_CONSTANT(XML_CQUANT_REP),   INT_CONSTANT(XML_CQUANT_PLUS)};
    return module_add_ints(t, module, constants, COUNT_OF(constants));
}

static bool add_submodule(Thread *t, Value module, const char *name, bool (*fill)(Thread *, Value)) {
    OWNED Value full_name = str_printf(t, "pyexpat.%s", name);
    OWNED Value submodule = full_name ? module_new(t, full_name) : VALUE_ERROR;
    return submodule && fill(t, submodule) && dict_set(t, t->vm->modules, full_name, submodule) &&
           module_add_steal(t, module, name, take(&submodule));
}

static Value list_features(Thread *t) {
    OWNED Value list = list_new(t);
    for (const XML_Feature *feature = expat.XML_GetFeatureList(); list && feature->feature != XML_FEATURE_END;
         feature++) {
        if (!list_append_steal(t, list,
                               TUPLE_STEAL(t, str_from_c(t, feature->name), small_int(feature->value))))
            return VALUE_ERROR;
    }
    return take(&list);
}

static bool fill_pyexpat(Thread *t, Value module) {
    static const IntConstant constants[] = {INT_CONSTANT(XML_PARAM_ENTITY_PARSING_NEVER),
                                            INT_CONSTANT(XML_PARAM_ENTITY_PARSING_UNLESS_STANDALONE),
                                            INT_CONSTANT(XML_PARAM_ENTITY_PARSING_ALWAYS)};
    if (!LOAD_SYSTEM_LIBRARY(t, expat) || !expat_load_handlers(t)) return false;
    State *state = state_of(t);
    if (!state->error)
        state->error = exception_class_new(t, "xml.parsers.expat.ExpatError", &exception_type, NULL);
    XML_Expat_Version version = expat.XML_ExpatVersionInfo();
    return module_add_steal(t, module, "error", retain(state->error)) &&
           module_add_steal(t, module, "ExpatError", retain(state->error)) &&
           module_add_steal(t, module, "XMLParserType", as_value(&expat_parser_type)) &&
           module_add_steal(t, module, "EXPAT_VERSION", str_from_c(t, expat.XML_ExpatVersion())) &&
           module_add_steal(
               t, module, "version_info",
               TUPLE(t, small_int(version.major), small_int(version.minor), small_int(version.micro))) &&
           module_add_steal(t, module, "native_encoding", str_from_c(t, "UTF-8")) &&
           module_add_steal(t, module, "features", list_features(t)) &&
           add_submodule(t, module, "errors", fill_errors) && add_submodule(t, module, "model", fill_model) &&
           module_add_ints(t, module, constants, COUNT_OF(constants));
}

MODULE(pyexpat, .doc = "The expat XML parser.",
       .functions = METHODS(&expat_parser_create_method, &expat_error_string_method), .fill = fill_pyexpat,
       .state_size = sizeof(State), .state_fields = FIELDS(State, error, error));
#endif
