// Where a syntax error is said to be, and which of several errors is the one to report.
//
// The whole text is tokenized first, but errors are chosen as if tokens were read on demand.
#include "base/utf8.h"
#include "compiler/parser/grammar.h"

void *stop(Parser *p) {
    back_to(p, p->token);
    p->failed = true;
    for (size_t i = 0; i < COUNT_OF(p->stuck); i++) p->stuck[i].kind = TOKEN_ERROR;
    p->token = &p->stuck[1];
    return NULL;
}

Span source_line(const Parser *p, int32_t number) {
    Span line = line_from(p->source);
    for (; number > 1 && line.data[line.size] == '\n'; number--) line = line_from(line.data + line.size + 1);
    return line;
}

// From a position in bytes to one in characters; both count from 1.
static int32_t character_offset(Span line, int32_t offset) {
    if (offset <= 0) return offset;
    size_t size = MIN((size_t)offset, line.size);
    return (int32_t)utf8_length((Span){line.data, size}) + ((size_t)offset > line.size);
}

static void *report(Parser *p, DiagnosticKind kind, Location where, Span message) {
    if (p->failed || !message.data) return stop(p);
    stop(p);
    Span line = source_line(p, where.line);
    // CPython's text has its line feed only while the tokenizer is still on that line.
    if (where.line >= p->furthest->location.end_line && line.data[line.size] == '\n') line.size++;
    p->syntax->error = (Diagnostic){.kind = kind,
                                    .message = message,
                                    .line = where.line,
                                    .offset = character_offset(line, where.column + 1),
                                    .end_line = where.end_line,
                                    .end_offset = character_offset(line, where.end_column + 1),
                                    .text = line};
    return NULL;
}

static bool has_no_text(const Token *token) {
    bool is_layout = token->kind == TOKEN_NEWLINE && token->size == 0;
    return is_layout || token->kind == TOKEN_END || token->kind == TOKEN_INDENT ||
           token->kind == TOKEN_DEDENT || token->kind == TOKEN_ERROR;
}

Location token_error_location(const Token *token) {
    Location where = token->location;
    return has_no_text(token) ? (Location){where.end_line, -1, where.end_line, -1} : where;
}

static Location place_of(const Token *token) {
    Location where = token->location;
    return has_no_text(token) ? (Location){where.end_line, where.end_column - 1, where.end_line, -2} : where;
}

static Location furthest_location(Parser *p) {
    back_to(p, p->token);
    return place_of(p->furthest);
}

void *fail_at_next(Parser *p, const char *format, ...) {
    FORMAT_MESSAGE(message, p->syntax, format);
    return report(p, DIAGNOSTIC_SYNTAX_ERROR, place_of(p->token), message);
}

void *fail_at(Parser *p, Location where, const char *format, ...) {
    FORMAT_MESSAGE(message, p->syntax, format);
    return report(p, DIAGNOSTIC_SYNTAX_ERROR, where, message);
}

void *fail_from(Parser *p, Location from, const char *format, ...) {
    FORMAT_MESSAGE(message, p->syntax, format);
    back_to(p, p->token);
    Location where = spanning(from, p->furthest->location);
    where.end_column--;
    return report(p, DIAGNOSTIC_SYNTAX_ERROR, where, message);
}

void *fail_here(Parser *p, const char *format, ...) {
    FORMAT_MESSAGE(message, p->syntax, format);
    return report(p, DIAGNOSTIC_SYNTAX_ERROR, furthest_location(p), message);
}

void *fail_here_as(Parser *p, DiagnosticKind kind, const char *format, ...) {
    FORMAT_MESSAGE(message, p->syntax, format);
    return report(p, kind, furthest_location(p), message);
}

void *fail_too_deep(Parser *p) {
    if (!p->failed) {
        syntax_fail_as(p->syntax, DIAGNOSTIC_MEMORY_ERROR,
                       "Parser stack overflowed - Python source too complex to parse");
    }
    return stop(p);
}

bool fail_too_new(Parser *p, int version, const char *subject) {
    return fail_here(p, "%s only supported in Python 3.%d and greater", subject, version);
}

static void replace_error(Parser *p, DiagnosticKind kind, Location where, const char *message) {
    p->failed = false;
    p->token = p->furthest = p->last_token;
    report(p, kind, where, span_from_c(message));
}

static void report_unclosed_bracket(Parser *p) {
    const OpenBracket *bracket = &p->tokenizer->brackets[p->tokenizer->bracket_count - 1];
    const char *message = bracket->character == '('   ? "'(' was never closed"
                          : bracket->character == '[' ? "'[' was never closed"
                                                      : "'{' was never closed";
    replace_error(p, DIAGNOSTIC_SYNTAX_ERROR, (Location){bracket->line, bracket->column, bracket->line, -1},
                  message);
}

static Location token_fault_location(const Tokenizer *s) {
    int32_t column = (int32_t)(s->cursor - s->line_start) - 1;
    Span line = line_from(s->line_start);
    switch (s->fault) {
        case FAULT_END: return (Location){s->line, column, s->line, -2};
        case FAULT_CONTINUATION: return (Location){s->line, column, s->line, -1};
        case FAULT_DEDENT:
            return (Location){s->line, (int32_t)line.size - !line.data[line.size], s->line, -2};
        default: return (Location){s->line, 0, s->line, -1};
    }
}

static void report_token_fault(Parser *p) {
    const Tokenizer *s = p->tokenizer;
    if (s->fault == FAULT_REPORTED || s->fault == FAULT_OPEN_STRING) {
        p->syntax->error = s->error;
    } else if (s->fault == FAULT_END && s->bracket_count > 0) {
        report_unclosed_bracket(p);
    } else {
        Diagnostic fault = token_fault_diagnostic(s->fault);
        replace_error(p, fault.kind, token_fault_location(s), fault.message.data);
    }
}

// A fault in the tokens further on is often the cause of what the parser stumbled over.
static void prefer_later_token_fault(Parser *p) {
    const Tokenizer *s = p->tokenizer;
    if (s->fault == FAULT_NONE || s->string_count > 0) return;
    if (s->fault == FAULT_REPORTED || s->fault == FAULT_OPEN_STRING) {
        report_token_fault(p);
    } else if (s->bracket_count > 0 && p->furthest->location.line > s->brackets[s->bracket_count - 1].line) {
        report_unclosed_bracket(p);
    }
}

void settle_error(Parser *p, const Token *first_furthest) {
    Diagnostic *error = &p->syntax->error;
    if (p->failed && error->kind != DIAGNOSTIC_SYNTAX_ERROR && error->kind != DIAGNOSTIC_INDENTATION_ERROR)
        return;
    if (p->furthest->kind == TOKEN_ERROR) {
        report_token_fault(p);
    } else if (!p->failed && (first_furthest->kind == TOKEN_INDENT || first_furthest->kind == TOKEN_DEDENT)) {
        fail_here_as(p, DIAGNOSTIC_INDENTATION_ERROR, "unexpected %s",
                     first_furthest->kind == TOKEN_INDENT ? "indent" : "unindent");
    } else {
        if (!p->failed) fail_at(p, token_error_location(first_furthest), "invalid syntax");
        if (error->kind != DIAGNOSTIC_NONE) prefer_later_token_fault(p);
    }
    error->source = (Span){p->source, (size_t)(p->tokenizer->end - p->source)};
    error->statement_line = p->last_statement.line;
    error->statement_column = p->last_statement.column;
}
