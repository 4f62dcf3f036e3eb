// Makes objects of identifiers and literals, and exceptions and warnings of diagnostics.
#include "compiler/session.h"

#include "base/utf8.h"
#include "compiler/source_file.h"
#include "compiler/tokenizer/tokenizer.h"
#include "types/builtin_types.h"

bool session_start(Session *session, Thread *t, const CompileOptions *options) {
    session->t = t;
    session->options = options;
    Syntax *syntax = &session->syntax;
    if (!syntax_init(syntax, &t->allocator)) return false;
    syntax->flags = options->flags;
    if (options->flags & COMPILE_SCRIPT) syntax->script_name = str_text(options->filename);
    syntax->feature_version = options->feature_version;
    syntax->max_int_digits = (size_t)t->vm->int_max_str_digits;
    return true;
}

void session_free(Session *session) {
    Syntax *syntax = &session->syntax;
    for (size_t i = 0; syntax->identifiers && i <= syntax->identifier_mask; i++) {
        if (syntax->identifiers[i]) release(syntax->identifiers[i]->object);
    }
    syntax_free(syntax);
}

Value identifier_intern(Thread *t, Identifier *name) {
    if (!name->object && !error_pending(t)) name->object = str_intern_span(t, name->text);
    return name->object;
}

Value constant_value(Thread *t, const Literal *literal) {
    switch ((LiteralKind)literal->kind) {
        case LITERAL_NONE: return VALUE_NONE;
        case LITERAL_FALSE: return VALUE_FALSE;
        case LITERAL_TRUE: return VALUE_TRUE;
        case LITERAL_ELLIPSIS: return VALUE_ELLIPSIS;
        case LITERAL_INT: return int_from_int64(t, literal->integer);
        case LITERAL_BIG_INT: return int_from_text(t, literal->text, literal->base);
        case LITERAL_FLOAT: return float_new(t, literal->real);
        case LITERAL_IMAGINARY: return complex_new(t, 0, literal->real);
        case LITERAL_STR: return str_from_span(t, literal->text);
        case LITERAL_BYTES: return bytes_from_span(t, literal->text);
        case LITERAL_OBJECT: break;
    }
    return retain(literal->object);
}

static Value offending_line(Thread *t, const Diagnostic *error, Value filename) {
    if (error->text.data) return str_decode(t, error->text, NULL, "replace");
    return source_file_line(t, filename, error->line);
}

// `traceback` looks through this for misspelt keywords.
static bool attach_source(Thread *t, Value exception, const Diagnostic *error) {
    OWNED Value metadata = TUPLE_STEAL(t, small_int(error->statement_line),
                                       small_int(error->statement_column), str_from_span(t, error->source));
    return metadata && set_attribute(t, exception, NAME(_metadata), metadata);
}

bool raise_diagnostic(Thread *t, const Diagnostic *error, Value filename) {
    static const Type *const types[] = {
        [DIAGNOSTIC_SYNTAX_ERROR] = &syntax_error_type,
        [DIAGNOSTIC_INDENTATION_ERROR] = &indentation_error_type,
        [DIAGNOSTIC_TAB_ERROR] = &tab_error_type,
        [DIAGNOSTIC_INCOMPLETE_INPUT] = &incomplete_input_error_type,
        [DIAGNOSTIC_SYNTAX_WARNING] = &syntax_error_type,
        [DIAGNOSTIC_MEMORY_ERROR] = &memory_error_type,
        [DIAGNOSTIC_RECURSION_ERROR] = &recursion_error_type,
        [DIAGNOSTIC_VALUE_ERROR] = &value_error_type,
        [DIAGNOSTIC_TYPE_ERROR] = &type_error_type,
    };
    OWNED Value message = str_decode(t, error->message, NULL, "replace");
    if (!message) return false;
    if (error->kind >= DIAGNOSTIC_MEMORY_ERROR || error->line == 0)
        return raise_with(t, types[error->kind], message);
    OWNED Value line = offending_line(t, error, filename);
    OWNED Value place = line ? TUPLE(t, filename, small_int(error->line), small_int(error->offset), line,
                                     error->end_line ? small_int(error->end_line) : VALUE_NONE,
                                     error->end_line ? small_int(error->end_offset) : VALUE_NONE)
                             : VALUE_ERROR;
    OWNED Value exception = place ? CALL(t, as_value(types[error->kind]), message, place) : VALUE_ERROR;
    if (!exception || (error->source.data && !attach_source(t, exception, error))) return false;
    return raise_exception_steal(t, take(&exception));
}

static bool issue_warning(const Session *session, const Diagnostic *warning) {
    Thread *t = session->t;
    OWNED Value message = str_decode(t, warning->message, NULL, "replace");
    if (message && warn_at(t, &syntax_warning_type, message, session->options->filename, warning->line))
        return true;
    Diagnostic error = *warning;
    error.message = warning->message_as_error;
    if (error.line_start) {
        int32_t characters = (int32_t)utf8_length((Span){error.line_start, error.bytes_before});
        error.text = line_from(error.line_start);
        error.offset += characters;
        error.end_offset += characters;
    }
    return error_catch(t, &syntax_warning_type) && raise_diagnostic(t, &error, session->options->filename);
}

bool session_report(Session *session) {
    Syntax *syntax = &session->syntax;
    const Diagnostic *warning = syntax->warnings;
    syntax->warnings = syntax->last_warning = NULL;
    for (; warning && !error_pending(session->t); warning = warning->next) issue_warning(session, warning);
    if (error_pending(session->t)) return false;
    return syntax->error.kind == DIAGNOSTIC_NONE ||
           raise_diagnostic(session->t, &syntax->error, session->options->filename);
}
