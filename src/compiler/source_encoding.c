// Byte order marks and `coding:` comments.
#include "compiler/source_encoding.h"

#include <strings.h>

#include "compiler/parser.h"
#include "compiler/session.h"
#include "compiler/tokenizer/tokenizer.h"
#include "types/builtin_types.h"

// Whether `name` is `family`, or that and a suffix such as `-unix`.
static bool is_of_family(const char *name, const char *family) {
    for (; *family; name++, family++) {
        if (*family == '-' ? *name != '-' && *name != '_' : strncasecmp(name, family, 1) != 0) return false;
    }
    return *name == '\0' || *name == '-' || *name == '_';
}

static const char *normal_name(const char *name) {
    if (is_of_family(name, "utf-8")) return "utf-8";
    bool is_latin1 = is_of_family(name, "latin-1") || is_of_family(name, "iso-8859-1") ||
                     is_of_family(name, "iso-latin-1");
    return is_latin1 ? "iso-8859-1" : name;
}

static Value raise_unreadable_steal(Thread *t, Value reason, Value filename) {
    OWNED Value message = reason;
    OWNED Value place = message ? TUPLE(t, filename, small_int(0), small_int(-1), VALUE_NONE) : VALUE_ERROR;
    return place ? raise_exception_steal(t, CALL(t, as_value(&syntax_error_type), message, place))
                 : VALUE_ERROR;
}

static Value raise_conflict(Thread *t, Span source, Span declared, const char *encoding, Value filename) {
    OWNED Value message = str_printf(t, "encoding problem: %s with BOM", encoding);
    if (!message) return VALUE_ERROR;
    const char *start = line_start_of(source.data, declared.data), *end = declared.data;
    while (end < source.data + source.size && *end != '\n' && *end != '\r') end++;
    int32_t line = start == source.data ? 1 : 2;
    Diagnostic error = {.kind = DIAGNOSTIC_SYNTAX_ERROR,
                        .message = str_span(message),
                        .line = line,
                        .end_line = line,
                        .end_offset = (int32_t)(end - start),
                        .text = {start, (size_t)(end - start)}};
    return raise_diagnostic(t, &error, filename);
}

Value decode_source(Thread *t, Span *source, Value filename) {
    const Span mark = SPAN("\xef\xbb\xbf");
    bool has_mark = source->size >= mark.size && memcmp(source->data, mark.data, mark.size) == 0;
    if (has_mark) *source = (Span){source->data + mark.size, source->size - mark.size};
    Span declared = source_declared_encoding(*source);
    if (declared.size == 0) return VALUE_NONE;
    OWNED Value spelling = str_from_ascii(t, declared);
    if (!spelling) return VALUE_ERROR;
    const char *encoding = normal_name(str_text(spelling));
    if (strcmp(encoding, "utf-8") == 0) return VALUE_NONE;
    if (has_mark) return raise_conflict(t, *source, declared, encoding, filename);
    Value text = str_decode(t, *source, encoding, NULL);
    if (text) *source = str_span(text);
    if (text || !(error_matches(t, &lookup_error_type) || error_matches(t, &value_error_type))) return text;
    OWNED Value cause = error_take(t);
    return raise_unreadable_steal(t, object_str(t, cause), filename);
}
