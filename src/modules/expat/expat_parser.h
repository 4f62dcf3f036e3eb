// What the files of `pyexpat` share.
#pragma once

#include <expat.h>

#include "modules/system_library.h"

// X(name, setter): the attribute is named as the setter is, less "XML_Set".
#define EXPAT_HANDLERS(X)                                         \
    X(StartElement, XML_SetStartElementHandler)                   \
    X(EndElement, XML_SetEndElementHandler)                       \
    X(ProcessingInstruction, XML_SetProcessingInstructionHandler) \
    X(CharacterData, XML_SetCharacterDataHandler)                 \
    X(UnparsedEntityDecl, XML_SetUnparsedEntityDeclHandler)       \
    X(NotationDecl, XML_SetNotationDeclHandler)                   \
    X(StartNamespaceDecl, XML_SetStartNamespaceDeclHandler)       \
    X(EndNamespaceDecl, XML_SetEndNamespaceDeclHandler)           \
    X(Comment, XML_SetCommentHandler)                             \
    X(StartCdataSection, XML_SetStartCdataSectionHandler)         \
    X(EndCdataSection, XML_SetEndCdataSectionHandler)             \
    X(Default, XML_SetDefaultHandler)                             \
    X(DefaultExpand, XML_SetDefaultHandlerExpand)                 \
    X(NotStandalone, XML_SetNotStandaloneHandler)                 \
    X(ExternalEntityRef, XML_SetExternalEntityRefHandler)         \
    X(StartDoctypeDecl, XML_SetStartDoctypeDeclHandler)           \
    X(EndDoctypeDecl, XML_SetEndDoctypeDeclHandler)               \
    X(EntityDecl, XML_SetEntityDeclHandler)                       \
    X(XmlDecl, XML_SetXmlDeclHandler)                             \
    X(ElementDecl, XML_SetElementDeclHandler)                     \
    X(AttlistDecl, XML_SetAttlistDeclHandler)                     \
    X(SkippedEntity, XML_SetSkippedEntityHandler)
#define AS_HANDLER_INDEX(name, setter) ON_##name,
typedef enum { EXPAT_HANDLERS(AS_HANDLER_INDEX) HANDLER_COUNT } Handler;

// clang-format off
#define EXPAT_FUNCTIONS(X) \
    X(XML_ErrorString) X(XML_ExpatVersion) X(XML_ExpatVersionInfo) X(XML_ExternalEntityParserCreate) \
    X(XML_FreeContentModel) X(XML_GetBase) X(XML_GetCurrentByteIndex) X(XML_GetCurrentColumnNumber) \
    X(XML_GetCurrentLineNumber) X(XML_GetErrorCode) X(XML_GetFeatureList) X(XML_GetInputContext) \
    X(XML_GetSpecifiedAttributeCount) X(XML_Parse) X(XML_ParserCreate_MM) X(XML_ParserFree) X(XML_SetBase) \
    X(XML_SetEncoding) X(XML_SetParamEntityParsing) X(XML_SetReturnNSTriplet) X(XML_SetUnknownEncodingHandler) \
    X(XML_SetHashSalt) X(XML_SetUserData) X(XML_StopParser) X(XML_UseForeignDTD)
// clang-format on
DECLARE_SYSTEM_LIBRARY(expat, EXPAT_FUNCTIONS);

// One of expat's parsers. That of an external entity uses its parent's, whichever object is collected first.
typedef struct NativeParser {
    XML_Parser handle;
    struct NativeParser *parent;
    size_t users;
} NativeParser;

enum { RECENT_NAMES = 32 };

typedef struct ExpatParser {
    Object header;
    Value interned, handlers[HANDLER_COUNT];  // Any may be VALUE_EMPTY.
    Value recent_names[RECENT_NAMES];         // Values of `interned`, kept for one call of `Parse`.
    NativeParser *native;
    char *text;  // Character data that waits to be reported in one piece; NULL unless `buffer_text`.
    size_t text_size, text_capacity;
    bool orders_attributes, omits_default_attributes, reports_prefixes, defers_reparsing;
    bool is_parsing, is_in_handler, has_failed;
} ExpatParser;

extern const Type expat_parser_type;
extern const Method expat_parser_create_method;

const Type *expat_error_class(Thread *t);
COLD Value raise_expat_error(Thread *t, XML_Parser handle, enum XML_Error code);

// Fills `table` with more of the library's functions. `names` ends with NULL.
bool expat_load_symbols(Thread *t, const char *const *names, void *table);
bool expat_load_handlers(Thread *t);
// Tells expat whether anyone listens for `handler`.
void expat_update_handler(ExpatParser *parser, Handler handler);
bool expat_flush_text(ExpatParser *parser);
int expat_describe_encoding(void *parser, const XML_Char *name, XML_Encoding *info);
