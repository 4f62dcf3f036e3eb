// The `xmlparser` type. Expat allocates from the VM's heap, so limits cover it and nothing outlives the VM.
#if __has_include(<expat.h>)
#include <limits.h>

#include "base/hash.h"
#include "modules/expat/expat_parser.h"
#include "types/text/text.h"

enum { DEFAULT_TEXT_CAPACITY = 8192, PIECE_SIZE = 1 << 20, READ_SIZE = 2048 };

static ExpatParser *as_parser(Value v) { return (ExpatParser *)v; }
static XML_Parser handle_of(Value v) { return as_parser(v)->native->handle; }

// ---- Memory

// Expat gives its allocator no context, so each call into it that may allocate names its thread here.
static _Thread_local Thread *calling_thread;

#define EXPAT_CALL(t, call)               \
    __extension__({                       \
        Thread *outer = calling_thread;   \
        calling_thread = (t);             \
        __auto_type outcome = expat.call; \
        calling_thread = outer;           \
        outcome;                          \
    })

static void *allocate(size_t size) { return memory_allocate(calling_thread, MAX(size, 1)); }
static void *resize(void *memory, size_t size) {
    return memory ? memory_resize(calling_thread, memory, MAX(size, 1)) : allocate(size);
}
static void discard(void *memory) { memory_free(memory); }
static const XML_Memory_Handling_Suite heap_suite = {allocate, resize, discard};

static void parser_clear(Value self) {
    ExpatParser *parser = as_parser(self);
    for (NativeParser *native = parser->native, *parent; native && --native->users == 0; native = parent) {
        parent = native->parent;
        expat.XML_ParserFree(native->handle);
        memory_free(native);
    }
    memory_free(parser->text);
    parser->native = NULL;
    parser->text = NULL;
}

// ---- Making

static Value parser_new(Thread *t, Value interned, NativeParser *parent) {
    OWNED Value result = as_value(object_new(t, &expat_parser_type, 0));
    NativeParser *native = result ? memory_allocate(t, sizeof(NativeParser)) : NULL;
    if (!native) return VALUE_ERROR;
    *native = (NativeParser){.parent = parent, .users = 1};
    if (parent) parent->users++;
    as_parser(result)->native = native;
    as_parser(result)->interned = retain(interned);
    as_parser(result)->text_capacity = DEFAULT_TEXT_CAPACITY;
    as_parser(result)->defers_reparsing = true;
    return take(&result);
}

static bool attach(Thread *t, Value self, XML_Parser handle) {
    if (!handle) return error_pending(t) ? false : raise_memory_error(t);
    as_parser(self)->native->handle = handle;
    expat.XML_SetUserData(handle, as_parser(self));
    expat.XML_SetUnknownEncodingHandler(handle, expat_describe_encoding, as_parser(self));
    return true;
}

FUNCTION(expat_parser_create, "ParserCreate", "A new XML parser.", ARG_OR(Text, encoding, NULL),
         ARG_OR(Text, namespace_separator, NULL), ARG_OR(Value, intern, VALUE_EMPTY)) {
    if (namespace_separator && strlen(namespace_separator) > 1) {
        return raise_value_error(t, "namespace_separator must be at most one character, omitted, or None");
    }
    if (intern && intern != VALUE_NONE && !is_dict(intern))
        return raise_type_error(t, "intern must be a dictionary");
    OWNED Value interned = intern ? retain(intern) : dict_new(t);
    OWNED Value result =
        interned ? parser_new(t, interned == VALUE_NONE ? VALUE_EMPTY : interned, NULL) : VALUE_ERROR;
    if (!result ||
        !attach(t, result, EXPAT_CALL(t, XML_ParserCreate_MM(encoding, &heap_suite, namespace_separator))))
        return VALUE_ERROR;
    // As secret as the key of our own hashes, and it saves a system call.
    expat.XML_SetHashSalt(handle_of(result), hash_bytes(SPAN("\xFF salt")));
    return take(&result);
}

METHOD(parser_create_child, "ExternalEntityParserCreate",
       "A parser for an external entity, with the same handlers.", POS(Value, context),
       POS_OR(Text, encoding, NULL)) {
    const char *context_text = NULL;
    if (context != VALUE_NONE &&
        !convert_Text(t, context, &context_text, (ParameterSite){&parser_create_child_method, 0}))
        return VALUE_ERROR;
    const ExpatParser *parent = as_parser(self);
    OWNED Value result = parser_new(t, parent->interned, parent->native);
    if (!result ||
        !attach(t, result,
                EXPAT_CALL(t, XML_ExternalEntityParserCreate(handle_of(self), context_text, encoding))))
        return VALUE_ERROR;
    ExpatParser *child = as_parser(result);
    child->text_capacity = parent->text_capacity;
    if (parent->text && !(child->text = memory_allocate(t, child->text_capacity))) return VALUE_ERROR;
    child->orders_attributes = parent->orders_attributes;
    child->omits_default_attributes = parent->omits_default_attributes;
    child->reports_prefixes = parent->reports_prefixes;
    child->defers_reparsing = parent->defers_reparsing;
    for (size_t i = 0; i < HANDLER_COUNT; i++) child->handlers[i] = retain(parent->handlers[i]);
    return take(&result);
}

// ---- Parsing

static bool check_idle(Thread *t, Value self, const char *method) {
    return !as_parser(self)->is_parsing ||
           raise_runtime_error(t, "cannot call %s() from within a handler", method);
}

static bool feed(Thread *t, Value self, Span data, bool is_final) {
    ExpatParser *parser = as_parser(self);
    enum XML_Status status;
    parser->is_parsing = true;
    do {
        size_t size = MIN(data.size, PIECE_SIZE);
        status =
            EXPAT_CALL(t, XML_Parse(handle_of(self), data.data, (int)size, is_final && size == data.size));
        data = span_after(data, size);
    } while (status == XML_STATUS_OK && data.size > 0 && !error_pending(t) && poll_after(t, PIECE_SIZE / 64));
    parser->is_parsing = parser->has_failed = false;
    for (size_t i = 0; i < RECENT_NAMES; i++) clear(&parser->recent_names[i]);
    if (error_pending(t)) return false;
    return status != XML_STATUS_ERROR ||
           raise_expat_error(t, handle_of(self), expat.XML_GetErrorCode(handle_of(self)));
}

METHOD(parser_parse, "Parse", "Parse a part of the document.", POS(Value, data),
       POS_OR(Bool, isfinal, false)) {
    OWNED Value source = is_str(data) ? str_encode(t, data, NULL, NULL) : retain(data);
    SCOPED_VIEW BufferView view = {0};
    if (!source || !buffer_view_get(t, source, &view, BUFFER_SIMPLE) || !check_idle(t, self, "Parse"))
        return VALUE_ERROR;
    if (is_str(data)) (void)EXPAT_CALL(t, XML_SetEncoding(handle_of(self), "utf-8"));
    return !error_pending(t) && feed(t, self, view_span(&view), isfinal) && expat_flush_text(as_parser(self))
               ? SMALL_INT(1)
               : VALUE_ERROR;
}

METHOD(parser_parse_file, "ParseFile", "Parse all that a binary file holds.", POS(Value, file)) {
    OWNED Value read = VALUE_EMPTY;
    if (find_attribute(t, file, NAME(read), &read) < 0) return VALUE_ERROR;
    if (!read) return raise_type_error(t, "argument must have 'read' attribute");
    for (bool is_final = false; !is_final;) {
        OWNED Value data = poll_step(t) ? CALL(t, read, SMALL_INT(READ_SIZE)) : VALUE_ERROR;
        if (!data) return VALUE_ERROR;
        if (!is_bytes(data) && !is_bytearray(data))
            return raise_type_error(t, "read() did not return a bytes object (type=%T)", data);
        SCOPED_VIEW BufferView view = {0};
        if (!buffer_view_get(t, data, &view, BUFFER_SIMPLE) || !check_idle(t, self, "ParseFile"))
            return VALUE_ERROR;
        if (view.size > READ_SIZE) {
            return raise_value_error(t, "read() returned too much data: %d bytes requested, %zu returned",
                                     READ_SIZE, view.size);
        }
        is_final = view.size == 0;
        if (!feed(t, self, view_span(&view), is_final)) return VALUE_ERROR;
    }
    return expat_flush_text(as_parser(self)) ? SMALL_INT(1) : VALUE_ERROR;
}

METHOD(parser_input_context, "GetInputContext", "Within a handler, the input from the current event on.") {
    int offset, size;
    const char *input = as_parser(self)->is_in_handler && as_parser(self)->is_parsing
                            ? expat.XML_GetInputContext(handle_of(self), &offset, &size)
                            : NULL;
    return input ? bytes_from_span(t, span_between(input + offset, input + size)) : VALUE_NONE;
}

// ---- Options

METHOD(parser_set_base, "SetBase", "Set the URL that relative ones start from.", POS(Text, base)) {
    return none_if(EXPAT_CALL(t, XML_SetBase(handle_of(self), base)) == XML_STATUS_OK ||
                   raise_memory_error(t));
}

METHOD(parser_get_base, "GetBase", "The URL that relative ones start from.") {
    const char *base = expat.XML_GetBase(handle_of(self));
    return base ? str_from_c(t, base) : VALUE_NONE;
}

METHOD(parser_set_entity_parsing, "SetParamEntityParsing", "Say when to parse parameter entities.",
       POS(Int, flag)) {
    return small_int(expat.XML_SetParamEntityParsing(handle_of(self), (enum XML_ParamEntityParsing)flag));
}

METHOD(parser_use_foreign_dtd, "UseForeignDTD", "Ask for an external DTD even if the document names none.",
       POS_OR(Bool, flag, true)) {
    enum XML_Error code = expat.XML_UseForeignDTD(handle_of(self), flag);
    return code == XML_ERROR_NONE ? VALUE_NONE : raise_expat_error(t, handle_of(self), code);
}

// A function that only newer versions of expat have. False, with no exception, if this one does not.
static bool find_function(Thread *t, const char *name, void *pointer) {
    if (expat_load_symbols(t, (const char *const[]){name, NULL}, pointer)) return true;
    error_catch(t, &import_error_type);
    return false;
}

typedef XML_Bool (*DeferralSetter)(XML_Parser handle, XML_Bool is_enabled);
static DeferralSetter deferral_setter(Thread *t) {
    DeferralSetter set = NULL;
    return find_function(t, "XML_SetReparseDeferralEnabled", &set) ? set : NULL;
}

METHOD(parser_set_deferral, "SetReparseDeferralEnabled",
       "Say whether an unfinished token waits for much more input.", POS(Bool, flag)) {
    DeferralSetter set = deferral_setter(t);
    if (set) set(handle_of(self), as_parser(self)->defers_reparsing = flag);
    return none_if(!error_pending(t));
}

METHOD(parser_get_deferral, "GetReparseDeferralEnabled",
       "Whether an unfinished token waits for much more input.") {
    bool defers = deferral_setter(t) && as_parser(self)->defers_reparsing;
    return error_pending(t) ? VALUE_ERROR : bool_from(defers);
}

static Value raise_missing(Thread *t, const char *method) {
    return error_pending(t)
               ? VALUE_ERROR
               : raise_error(t, &not_implemented_error_type, "%s() requires a newer Expat than %s", method,
                             expat.XML_ExpatVersion());
}

static Value raise_refused(Thread *t, const char *message) {
    return raise_error(t, expat_error_class(t), "%s", message);
}

#define NEEDS_ROOT "parser must be a root parser"
#define PROTECTION(id, stem)                                                                            \
    METHOD(id##_threshold, "Set" stem "ActivationThreshold",                                            \
           "Set from how many bytes on the limit applies.", POS(Value, threshold)) {                    \
        XML_Bool (*set)(XML_Parser, unsigned long long) = NULL;                                         \
        uint64_t size;                                                                                  \
        if (is_int(threshold) && int_sign(threshold) < 0)                                               \
            return raise_value_error(t, "Cannot convert negative int");                                 \
        if (!index_to_uint64(t, threshold, &size)) return VALUE_ERROR;                                  \
        if (!find_function(t, "XML_Set" stem "ActivationThreshold", &set))                              \
            return raise_missing(t, id##_threshold_method.name);                                        \
        return set(handle_of(self), size) ? VALUE_NONE : raise_refused(t, NEEDS_ROOT);                  \
    }                                                                                                   \
    METHOD(id##_factor, "Set" stem "MaximumAmplification", "Limit the ratio to the size of the input.", \
           POS(Double, max_factor)) {                                                                   \
        XML_Bool (*set)(XML_Parser, float) = NULL;                                                      \
        if (!find_function(t, "XML_Set" stem "MaximumAmplification", &set))                             \
            return raise_missing(t, id##_factor_method.name);                                           \
        if (set(handle_of(self), (float)max_factor)) return VALUE_NONE;                                 \
        return raise_refused(t, max_factor >= 1 ? NEEDS_ROOT : "'max_factor' must be at least 1.0");    \
    }

PROTECTION(expansion, "BillionLaughsAttackProtection")
PROTECTION(allocation, "AllocTracker")

// ---- Attributes

static bool check_not_deleted(Thread *t, Value value) {
    return value || raise_runtime_error(t, "Cannot delete attribute");
}

static bool set_handler(Thread *t, ExpatParser *parser, Handler handler, Value value) {
    if (!check_not_deleted(t, value) || (handler == ON_CharacterData && !expat_flush_text(parser)))
        return false;
    OWNED Value old = parser->handlers[handler];
    parser->handlers[handler] = value == VALUE_NONE ? VALUE_EMPTY : retain(value);
    expat_update_handler(parser, handler);
    return true;
}

#define AS_ACCESSORS(name, setter)                                   \
    static Value get_##name(Thread *t, Value self) {                 \
        return retain_or_none(as_parser(self)->handlers[ON_##name]); \
    }                                                                \
    static bool set_##name(Thread *t, Value self, Value value) {     \
        return set_handler(t, as_parser(self), ON_##name, value);    \
    }
EXPAT_HANDLERS(AS_ACCESSORS)

static bool read_flag(Thread *t, Value value, bool *flag) {
    bool truth;
    if (!check_not_deleted(t, value) || !convert_Bool(t, value, &truth, (ParameterSite){0})) return false;
    *flag = truth;
    return true;
}

static bool set_ordered(Thread *t, Value self, Value value) {
    return read_flag(t, value, &as_parser(self)->orders_attributes);
}
static bool set_specified(Thread *t, Value self, Value value) {
    return read_flag(t, value, &as_parser(self)->omits_default_attributes);
}

static bool set_prefixes(Thread *t, Value self, Value value) {
    if (!read_flag(t, value, &as_parser(self)->reports_prefixes)) return false;
    expat.XML_SetReturnNSTriplet(handle_of(self), as_parser(self)->reports_prefixes);
    return true;
}

// Reports the text that waits, and makes room for more; a `capacity` of 0 turns buffering off.
static bool replace_text_buffer(Thread *t, ExpatParser *parser, size_t capacity) {
    if (!expat_flush_text(parser)) return false;
    char *text = capacity ? memory_allocate(t, capacity) : NULL;
    if (capacity && !text) return false;
    memory_free(parser->text);
    parser->text = text;
    parser->text_size = 0;
    if (capacity) parser->text_capacity = capacity;
    return true;
}

static bool set_buffer_text(Thread *t, Value self, Value value) {
    ExpatParser *parser = as_parser(self);
    bool is_wanted;
    return read_flag(t, value, &is_wanted) &&
           (is_wanted == (parser->text != NULL) ||
            replace_text_buffer(t, parser, is_wanted ? parser->text_capacity : 0));
}

static bool set_buffer_size(Thread *t, Value self, Value value) {
    int64_t size;
    if (!check_not_deleted(t, value)) return false;
    if (!is_int(value)) return raise_type_error(t, "buffer_size must be an integer");
    if (!index_to_int64(t, value, &size)) return false;
    if (size <= 0) return raise_value_error(t, "buffer_size must be greater than zero");
    if (size > INT_MAX) return raise_value_error(t, "buffer_size must not be greater than %d", INT_MAX);
    return (size_t)size == as_parser(self)->text_capacity ||
           replace_text_buffer(t, as_parser(self), (size_t)size);
}

static Value get_ordered(Thread *t, Value self) { return bool_from(as_parser(self)->orders_attributes); }
static Value get_specified(Thread *t, Value self) {
    return bool_from(as_parser(self)->omits_default_attributes);
}
static Value get_prefixes(Thread *t, Value self) { return bool_from(as_parser(self)->reports_prefixes); }
static Value get_buffer_text(Thread *t, Value self) { return bool_from(as_parser(self)->text != NULL); }
static Value get_buffer_size(Thread *t, Value self) {
    return small_int((int64_t)as_parser(self)->text_capacity);
}
static Value get_buffer_used(Thread *t, Value self) { return small_int((int64_t)as_parser(self)->text_size); }
static Value get_error_code(Thread *t, Value self) {
    return small_int(expat.XML_GetErrorCode(handle_of(self)));
}
static Value get_line(Thread *t, Value self) {
    return small_int((int64_t)expat.XML_GetCurrentLineNumber(handle_of(self)));
}
static Value get_column(Thread *t, Value self) {
    return small_int((int64_t)expat.XML_GetCurrentColumnNumber(handle_of(self)));
}
static Value get_offset(Thread *t, Value self) {
    return small_int(expat.XML_GetCurrentByteIndex(handle_of(self)));
}

#define AS_ATTRIBUTE(name, setter) GETTER_SETTER(&#setter[sizeof "XML_Set" - 1], get_##name, set_##name),

const Type expat_parser_type = {
    STATIC_TYPE(expat_parser_type, "pyexpat.xmlparser"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(ExpatParser),
    .fields = FIELDS(ExpatParser, interned, recent_names[RECENT_NAMES - 1]),
    .clear = parser_clear,
    .methods = METHODS(&parser_parse_method, &parser_parse_file_method, &parser_set_base_method,
                       &parser_get_base_method, &parser_input_context_method, &parser_create_child_method,
                       &parser_set_entity_parsing_method, &parser_use_foreign_dtd_method,
                       &parser_set_deferral_method, &parser_get_deferral_method, &expansion_threshold_method,
                       &expansion_factor_method, &allocation_threshold_method, &allocation_factor_method),
    .attributes = ATTRIBUTES(EXPAT_HANDLERS(AS_ATTRIBUTE) MEMBER("intern", ExpatParser, interned),
                             GETTER("ErrorCode", get_error_code), GETTER("ErrorLineNumber", get_line),
                             GETTER("ErrorColumnNumber", get_column), GETTER("ErrorByteIndex", get_offset),
                             GETTER("CurrentLineNumber", get_line), GETTER("CurrentColumnNumber", get_column),
                             GETTER("CurrentByteIndex", get_offset),
                             GETTER_SETTER("buffer_text", get_buffer_text, set_buffer_text),
                             GETTER_SETTER("buffer_size", get_buffer_size, set_buffer_size),
                             GETTER("buffer_used", get_buffer_used),
                             GETTER_SETTER("namespace_prefixes", get_prefixes, set_prefixes),
                             GETTER_SETTER("ordered_attributes", get_ordered, set_ordered),
                             GETTER_SETTER("specified_attributes", get_specified, set_specified)),
    .doc = "An XML parser that reports what it reads to handlers.",
};
#endif
