// Expat's callbacks, each of which calls a Python handler. An exception stops the parse and stays pending.
#if __has_include(<expat.h>)
#include "modules/expat/expat_parser.h"
#include "types/text/text.h"

static Value stop(ExpatParser *parser) {
    if (parser->is_parsing && !parser->has_failed) expat.XML_StopParser(parser->native->handle, XML_FALSE);
    parser->has_failed = parser->is_parsing;
    return VALUE_ERROR;
}

// ---- Arguments

static Value text_of(Thread *t, const char *text) { return text ? str_from_c(t, text) : VALUE_NONE; }
static Value sized_text(Thread *t, const char *text, size_t size) {
    return text ? text_from_span(t, TEXT_UNICODE, (Span){text, size}) : VALUE_NONE;
}

static Value name_of(ExpatParser *parser, const char *name) {
    Thread *t = thread_of(parser);
    if (error_pending(t)) return VALUE_ERROR;
    if (!name || !parser->interned) return text_of(t, name);
    // A document has few names, and their ends tell most of them apart even within one namespace.
    Span spelling = span_from_c(name);
    size_t place = spelling.size ? 5 * spelling.size + (uint8_t)name[spelling.size - 1] : 0;
    Value *recent = &parser->recent_names[place % RECENT_NAMES];
    if (*recent && span_equals(str_span(*recent), spelling)) return retain(*recent);
    OWNED Value text = str_intern_c(t, name);
    Value known = text ? dict_set_default(t, parser->interned, text, text) : VALUE_ERROR;
    if (known && known == text) replace(recent, text);
    return known;
}

static Value attributes_of(ExpatParser *parser, const char **pairs) {
    Thread *t = thread_of(parser);
    size_t count = parser->omits_default_attributes
                       ? (size_t)expat.XML_GetSpecifiedAttributeCount(parser->native->handle)
                       : 0;
    while (!parser->omits_default_attributes && pairs[count]) count += 2;
    bool is_list = parser->orders_attributes;
    OWNED Value result = is_list ? list_with_capacity(t, count) : dict_with_capacity(t, count / 2);
    for (size_t i = 0; result && i < count; i += 2) {
        OWNED Value name = name_of(parser, pairs[i]);
        if (!name || (is_list ? !list_append(t, result, name) ||
                                    !list_append_steal(t, result, text_of(t, pairs[i + 1]))
                              : !dict_set_steal(t, result, name, text_of(t, pairs[i + 1])))) {
            return VALUE_ERROR;
        }
    }
    return take(&result);
}

static Value model_of(Thread *t, const XML_Content *model) {
    OWNED Value children =
        check_stack(t, " in conv_content_model") ? tuple_new(t, model->numchildren) : VALUE_ERROR;
    for (size_t i = 0; children && i < model->numchildren; i++) {
        if (!(tuple_items(children)[i] = model_of(t, &model->children[i]))) return VALUE_ERROR;
    }
    return children ? TUPLE_STEAL(t, small_int(model->type), small_int(model->quant), text_of(t, model->name),
                                  take(&children))
                    : VALUE_ERROR;
}

// ---- Calling

// Steals the arguments, any of which may be VALUE_ERROR.
static Value call_handler(ExpatParser *parser, Handler handler, const Value *args, size_t count) {
    Thread *t = thread_of(parser);
    OWNED Value callable = retain(parser->handlers[handler]);
    bool was_in_handler = parser->is_in_handler;
    parser->is_in_handler = true;
    Value result = error_pending(t) || !poll_step(t) ? VALUE_ERROR
                   : callable                        ? call(t, callable, args, count, VALUE_EMPTY)
                                                     : VALUE_NONE;
    parser->is_in_handler = was_in_handler;
    for (size_t i = 0; i < count; i++) release(args[i]);
    return result ? result : stop(parser);
}

static bool report_text(ExpatParser *parser, const char *text, size_t size) {
    return succeeded(
        call_handler(parser, ON_CharacterData, (Value[]){sized_text(thread_of(parser), text, size)}, 1));
}

bool expat_flush_text(ExpatParser *parser) {
    size_t size = parser->text_size;
    parser->text_size = 0;
    return size == 0 || report_text(parser, parser->text, size);
}

static bool is_ready(ExpatParser *parser, Handler handler) {
    return parser->handlers[handler] && !parser->has_failed && expat_flush_text(parser);
}

// For a callback whose `parser` is in scope: the handler's result, or VALUE_EMPTY. The arguments may use `t`.
#define ASK(name, ...)                                                                            \
    __extension__({                                                                               \
        UNUSED Thread *t = thread_of(parser);                                                     \
        is_ready(parser, ON_##name) ? call_handler(parser, ON_##name, __VA_ARGS__) : VALUE_EMPTY; \
    })
#define TELL(name, ...) release(ASK(name, VALUES(__VA_ARGS__)))
#define NAMED(name) name_of(parser, name)

static int answer_of(ExpatParser *parser, Value result) {
    int answer = 0;
    if (result && !index_to_int(thread_of(parser), result, &answer)) stop(parser);
    release(result);
    return answer;
}

// ---- The callbacks

typedef const XML_Char *Chars;

static void on_StartElement(void *parser, Chars name, Chars *attributes) {
    if (!is_ready(parser, ON_StartElement)) return;
    Value values = attributes_of(parser, attributes);
    release(call_handler(parser, ON_StartElement, (Value[]){NAMED(name), values}, 2));
}

static void on_CharacterData(void *data, Chars text, int signed_size) {
    ExpatParser *parser = data;
    size_t size = (size_t)signed_size;
    if (parser->has_failed || (parser->text_size + size > parser->text_capacity && !expat_flush_text(parser)))
        return;
    if (!parser->handlers[ON_CharacterData]) return;
    if (!parser->text || parser->text_size + size > parser->text_capacity) {
        report_text(parser, text, size);
        return;
    }
    copy_bytes(parser->text + parser->text_size, text, size);
    parser->text_size += size;
}

static void on_EndElement(void *parser, Chars name) { TELL(EndElement, NAMED(name)); }
static void on_ProcessingInstruction(void *parser, Chars target, Chars text) {
    TELL(ProcessingInstruction, NAMED(target), text_of(t, text));
}
static void on_StartNamespaceDecl(void *parser, Chars prefix, Chars uri) {
    TELL(StartNamespaceDecl, NAMED(prefix), NAMED(uri));
}
static void on_EndNamespaceDecl(void *parser, Chars prefix) { TELL(EndNamespaceDecl, NAMED(prefix)); }
static void on_Comment(void *parser, Chars text) { TELL(Comment, text_of(t, text)); }
static void on_StartCdataSection(void *parser) { release(ASK(StartCdataSection, NULL, 0)); }
static void on_EndCdataSection(void *parser) { release(ASK(EndCdataSection, NULL, 0)); }
static void on_EndDoctypeDecl(void *parser) { release(ASK(EndDoctypeDecl, NULL, 0)); }
static void on_Default(void *parser, Chars text, int size) {
    TELL(Default, sized_text(t, text, (size_t)size));
}
static void on_DefaultExpand(void *parser, Chars text, int size) {
    TELL(DefaultExpand, sized_text(t, text, (size_t)size));
}
static void on_SkippedEntity(void *parser, Chars name, int is_parameter) {
    TELL(SkippedEntity, NAMED(name), small_int(is_parameter));
}
static int on_NotStandalone(void *parser) { return answer_of(parser, ASK(NotStandalone, NULL, 0)); }

static int on_ExternalEntityRef(XML_Parser handle, Chars context, Chars base, Chars system_id,
                                Chars public_id) {
    ExpatParser *parser = XML_GetUserData(handle);
    return answer_of(parser, ASK(ExternalEntityRef, VALUES(text_of(t, context), NAMED(base), NAMED(system_id),
                                                           NAMED(public_id))));
}

static void on_UnparsedEntityDecl(void *parser, Chars name, Chars base, Chars system_id, Chars public_id,
                                  Chars notation) {
    TELL(UnparsedEntityDecl, NAMED(name), NAMED(base), NAMED(system_id), NAMED(public_id), NAMED(notation));
}

static void on_NotationDecl(void *parser, Chars name, Chars base, Chars system_id, Chars public_id) {
    TELL(NotationDecl, NAMED(name), NAMED(base), NAMED(system_id), NAMED(public_id));
}

static void on_StartDoctypeDecl(void *parser, Chars name, Chars system_id, Chars public_id, int has_subset) {
    TELL(StartDoctypeDecl, NAMED(name), NAMED(system_id), NAMED(public_id), small_int(has_subset));
}

static void on_EntityDecl(void *parser, Chars name, int is_parameter, Chars value, int size, Chars base,
                          Chars system_id, Chars public_id, Chars notation) {
    TELL(EntityDecl, NAMED(name), small_int(is_parameter), sized_text(t, value, (size_t)size), NAMED(base),
         NAMED(system_id), NAMED(public_id), NAMED(notation));
}

static void on_XmlDecl(void *parser, Chars version, Chars encoding, int standalone) {
    TELL(XmlDecl, text_of(t, version), text_of(t, encoding), small_int(standalone));
}

static void on_ElementDecl(void *parser, Chars name, XML_Content *model) {
    TELL(ElementDecl, NAMED(name), model_of(t, model));
    expat.XML_FreeContentModel(((ExpatParser *)parser)->native->handle, model);
}

static void on_AttlistDecl(void *parser, Chars element, Chars name, Chars type, Chars fallback,
                           int is_required) {
    TELL(AttlistDecl, NAMED(element), NAMED(name), text_of(t, type), text_of(t, fallback),
         small_int(is_required));
}

// Any of Python's encodings will do, if it has one byte a character.
int expat_describe_encoding(void *parser, const XML_Char *name, XML_Encoding *info) {
    Thread *t = thread_of(parser);
    char bytes[COUNT_OF(info->map)];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (char)i;
    OWNED Value text =
        error_pending(t) ? VALUE_ERROR : str_decode(t, (Span){bytes, sizeof bytes}, name, "replace");
    if (!text ||
        (str_length(text) != sizeof bytes && !raise_value_error(t, "multi-byte encodings are not supported")))
        return XML_STATUS_ERROR;
    *info = (XML_Encoding){0};
    const char *at = str_text(text);
    for (size_t i = 0; i < sizeof bytes; i++) {
        uint32_t c = utf8_next(&at);
        info->map[i] = c == REPLACEMENT_CHARACTER ? -1 : (int)c;
    }
    return XML_STATUS_OK;
}

// ---- Registering them

#define AS_SETTER_POINTER(name, setter) AS_LIBRARY_POINTER(setter)
#define AS_SETTER_NAME(name, setter) #setter,
static struct { EXPAT_HANDLERS(AS_SETTER_POINTER) } setters;

bool expat_load_handlers(Thread *t) {
    static const char *const names[] = {EXPAT_HANDLERS(AS_SETTER_NAME) NULL};
    return expat_load_symbols(t, names, &setters);
}

#define AS_REGISTRATION(name, setter)                                                         \
    case ON_##name:                                                                           \
        setters.setter(parser->native->handle, parser->handlers[handler] ? on_##name : NULL); \
        break;

void expat_update_handler(ExpatParser *parser, Handler handler) {
    // Within one token expat may call these again without looking whether they are still there.
    bool is_repeated = handler == ON_CharacterData || handler == ON_Default || handler == ON_DefaultExpand ||
                       handler == ON_EndNamespaceDecl;
    if (is_repeated && parser->is_parsing && !parser->handlers[handler]) return;
    switch (handler) {
        EXPAT_HANDLERS(AS_REGISTRATION)
        default: break;
    }
}
#endif
