// `_tokenize`: the compiler's tokenizer as an iterator, fed by a `readline` function.
#include "base/utf8.h"
#include "compiler/session.h"
#include "compiler/tokenizer/tokenizer.h"
#include "modules/module.h"

enum { MAX_TEXT_SIZE = 1 << 30 };

typedef struct TokenIterator {
    Object header;
    Value readline, encoding;
    Value line;  // The last token's, which the next often shares.
    size_t line_offset;
    size_t counted_offset, counted_column;  // A place whose column is known.
    char *text;                             // All that has been read, and a NUL.
    size_t size, capacity;
    bool is_running, is_done;
    bool added_newline;  // The last line lacked one.
    Syntax syntax;
    Tokenizer tokenizer;
} TokenIterator;

METHOD(token_iterator_create, "TokenizerIter", "Tokens of the lines that readline gives.",
       POS(Value, readline), KEY(Bool, extra_tokens), KEY_OR(Str, encoding, VALUE_EMPTY)) {
    TokenIterator *it = object_new(t, as_type(self), 0);
    if (!it) return VALUE_ERROR;
    it->readline = retain(readline);
    it->encoding = retain(encoding);
    tokenizer_init(&it->tokenizer, &it->syntax, SPAN(""));
    it->tokenizer.is_verbatim = it->tokenizer.expects_more = true;
    it->tokenizer.is_lenient = extra_tokens;
    return as_value(it);
}

static void token_iterator_clear(Value self) {
    TokenIterator *it = (TokenIterator *)self;
    memory_free(it->text);
    it->text = NULL;
    it->is_done = true;
}

// ---- Input

// An empty str at the end.
static Value read_line(Thread *t, TokenIterator *it) {
    OWNED Value line = call0(t, it->readline);
    if (!line) return error_catch(t, &stop_iteration_type) ? EMPTY_STR : VALUE_ERROR;
    if (it->encoding) {
        if (!is_bytes(line)) return raise_type_error(t, "readline() returned a non-bytes object");
        return str_decode(t, bytes_span(line), str_text(it->encoding), "replace");
    }
    if (!is_str(line)) return raise_type_error(t, "readline() returned a non-string object");
    bool has_surrogates = as_str(line)->state & STR_HAS_SURROGATES;
    return has_surrogates && !succeeded(str_encode(t, line, NULL, NULL)) ? VALUE_ERROR : take(&line);
}

static bool append_line(Thread *t, TokenIterator *it, Span line) {
    if (line.size > MAX_TEXT_SIZE - it->size) return raise_memory_error(t);
    size_t needed = it->size + line.size + sizeof "\n";
    char *old = it->text;
    if (needed > it->capacity) {
        char *text = memory_allocate(t, needed * 2);
        if (!text) return false;
        if (old) memcpy(text, old, it->size);
        it->text = text;
        it->capacity = needed * 2;
    }
    memcpy(it->text + it->size, line.data, line.size);
    it->size += line.size;
    it->added_newline = line.data[line.size - 1] != '\n';
    if (it->added_newline) it->text[it->size++] = '\n';
    it->text[it->size] = '\0';
    tokenizer_extend(&it->tokenizer, (Span){it->text, it->size});
    if (old != it->text) memory_free(old);
    return true;
}

static bool raise_token_error(Thread *t, const Diagnostic *error) {
    OWNED Value filename = str_from_c(t, "<string>");
    if (filename) raise_diagnostic(t, error, filename);
    return false;
}

static bool read_more(Thread *t, TokenIterator *it) {
    Tokenizer *s = &it->tokenizer;
    for (bool is_enough = false; !is_enough;) {
        OWNED Value line = poll_step(t) ? read_line(t, it) : VALUE_ERROR;
        if (!line) return false;
        Span text = str_span(line);
        if (text.size == 0) {
            tokenizer_end_input(s);
            break;
        }
        if (memchr(text.data, '\0', text.size)) {
            return raise_token_error(t,
                                     &(Diagnostic){.kind = DIAGNOSTIC_SYNTAX_ERROR,
                                                   .message = SPAN("source code cannot contain null bytes"),
                                                   .line = s->line,
                                                   .end_line = s->line,
                                                   .text = SPAN("")});
        }
        if (!append_line(t, it, text)) return false;
        // Indentation is scanned again from its start, so take all the lines that continue it.
        is_enough = !s->at_line_start || strcmp(text.data + strspn(text.data, " \t\f"), "\\\n") != 0;
    }
    return true;
}

static bool raise_fault(Thread *t, const Tokenizer *s) {
    if (s->fault == FAULT_REPORTED || s->fault == FAULT_OPEN_STRING) {
        return s->error.kind != DIAGNOSTIC_NONE && raise_token_error(t, &s->error);
    }
    Diagnostic error = token_fault_diagnostic(s->fault);
    error.line = s->line;
    if (s->fault == FAULT_END) {
        error.message = SPAN("unexpected EOF in multi-line statement");
    } else {
        error.text = line_from(s->line_start);
        error.offset = (int32_t)utf8_length(error.text) + 1;
    }
    return raise_token_error(t, &error);
}

static bool read_token(Thread *t, TokenIterator *it, Token *token) {
    for (;;) {
        it->syntax = (Syntax){.arena = {.allocator = &t->allocator}};
        tokenizer_read(&it->tokenizer, token, 1);
        bool is_read = token->kind != TOKEN_ERROR || raise_fault(t, &it->tokenizer);
        syntax_free(&it->syntax);
        if (token->kind != TOKEN_NEED_INPUT) return is_read;
        if (!read_more(t, it)) return false;
    }
}

// ---- Output

// The whole lines from `start` to the one that starts at `last`.
static Value lines_of(Thread *t, TokenIterator *it, const char *start, const char *last) {
    size_t offset = (size_t)(start - it->tokenizer.source);
    if (it->line && it->line_offset == offset && last == start) return retain(it->line);
    const char *end = it->tokenizer.end - it->added_newline;
    const char *newline = last < end ? memchr(last, '\n', (size_t)(end - last)) : NULL;
    replace_steal(&it->line,
                  str_from_span(t, (Span){start, (size_t)(MAX(newline ? newline + 1 : end, start) - start)}));
    it->line_offset = offset;
    return retain(it->line);
}

// In characters. Counting goes on from the last place, so that a long line is read once.
static int32_t column_of(TokenIterator *it, const char *line_start, const char *place) {
    const char *counted = it->tokenizer.source + it->counted_offset;
    if (counted <= line_start || counted > place) {
        counted = line_start;
        it->counted_column = 0;
    }
    it->counted_column += utf8_length((Span){counted, (size_t)(place - counted)});
    it->counted_offset = (size_t)(place - it->tokenizer.source);
    return (int32_t)it->counted_column;
}

static Value make_token(Thread *t, int kind, Span text, Location where, Value line) {
    return TUPLE_STEAL(t, small_int(kind), str_from_span(t, text),
                       TUPLE(t, small_int(where.line), small_int(where.column)),
                       TUPLE(t, small_int(where.end_line), small_int(where.end_column)), line);
}

static Value describe_token(Thread *t, TokenIterator *it, Token token) {
    const Tokenizer *s = &it->tokenizer;
    Location where = token.location;
    Span text = {s->source + token.offset, token.size};
    const char *line_start = text.data - where.column;
    if (text.data == s->end && s->is_lenient) {
        return make_token(t, token.kind, SPAN(""), (Location){s->line + 1, 0, s->line + 1, 0}, EMPTY_STR);
    }
    if (token.kind == TOKEN_INDENT && s->is_lenient) text = (Span){line_start, (size_t)where.column};
    bool ends_line = token.kind == TOKEN_NEWLINE || token.kind == TOKEN_BLANK_LINE;
    const char *end = text.data + text.size, *last_line = line_start;
    if (where.end_line > where.line) last_line = line_start_of(s->source, end);
    Value line = lines_of(t, it, line_start, last_line);
    bool is_ascii = line && str_is_ascii(line);
    where.column = is_ascii ? (int32_t)(text.data - line_start) : column_of(it, line_start, text.data);
    where.end_column = is_ascii ? (int32_t)(end - last_line) : column_of(it, last_line, end);

    bool is_added = ends_line && end == s->end && it->added_newline;
    if (is_added && s->is_lenient) text.size = 0;
    if (ends_line && !s->is_lenient) text.size--;
    if (!s->is_lenient && ends_line) where.end_column--;
    if (!s->is_lenient &&
        (token.kind == TOKEN_INDENT || token.kind == TOKEN_DEDENT || token.kind == TOKEN_END)) {
        where.column = where.end_column = -1;
    }
    bool is_operator = token.kind > TOKEN_DEDENT && token.kind < TOKEN_OTHER;
    return make_token(t, is_operator && s->is_lenient ? TOKEN_OTHER : token.kind, text, where, line);
}

static Value token_iterator_next(Thread *t, Value self) {
    TokenIterator *it = (TokenIterator *)self;
    if (it->is_done) return VALUE_EMPTY;
    if (it->is_running) return raise_runtime_error(t, "the tokenizer is already running");
    it->is_running = true;
    Token token;
    Value result = read_token(t, it, &token) ? describe_token(t, it, token) : VALUE_ERROR;
    it->is_running = false;
    it->is_done = !result || token.kind == TOKEN_END;
    return result;
}

static const Type token_iterator_type = {
    STATIC_TYPE(token_iterator_type, "_tokenize.TokenizerIter"),
    .size = sizeof(TokenIterator),
    .flags = TYPE_CONTAINER,
    .fields = FIELDS(TokenIterator, readline, line),
    .clear = token_iterator_clear,
    .create = &token_iterator_create_method,
    .iter = iter_self,
    .next = token_iterator_next,
};

MODULE(_tokenize, .types = TYPES(&token_iterator_type));
