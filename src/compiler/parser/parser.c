// From a whole source text to a tree: preparing the text, the start rules, and the two readings.
#include "compiler/parser.h"

#include "base/ascii.h"
#include "base/utf8.h"
#include "compiler/parser/grammar.h"

enum { TOKENS_PER_POLL = 4096, MAX_SOURCE_SIZE = 1 << 30 };

bool grow_list(Parser *p, NodeList *list) {
    Node **items = allocate(p, MAX(list->count * 2, 2) * sizeof(Node *));
    if (!items) return false;
    for (size_t i = 0; i < list->count; i++) items[i] = list->items[i];
    list->items = items;
    return true;
}

Expr *remembered(Parser *p, MemoRule memo_rule, ExprRule *rule) {
    if (p->failed) return NULL;
    Memo *memo = &p->memos[p->token - p->tokens][memo_rule];
    if (memo->end) {
        p->token = memo->end;
        return memo->result;
    }
    Expr *result = rule(p);
    *memo = (Memo){result, p->token};
    return result;
}

void explain_any(Parser *p, Mistake *const *mistakes) {
    Token *start = p->token;
    for (; *mistakes && !p->failed; mistakes++) {
        (*mistakes)(p);
        back_to(p, start);
    }
}

// ---- The text

static Span encoding_in_comment(Span line) {
    const char *end = line.data + line.size;
    for (const char *c = line.data; end - c > 7; c++) {
        if (memcmp(c, "coding", 6) != 0 || (c[6] != ':' && c[6] != '=')) continue;
        const char *name = c + 7;
        while (name < end && (*name == ' ' || *name == '\t')) name++;
        const char *after = name;
        while (after < end &&
               (ascii_is_alnum((uint8_t)*after) || *after == '-' || *after == '_' || *after == '.')) {
            after++;
        }
        if (after > name) return (Span){name, (size_t)(after - name)};
    }
    return SPAN("");
}

Span source_declared_encoding(Span source) {
    size_t i = 0;
    for (int line = 0; line < 2; line++) {
        while (i < source.size && (source.data[i] == ' ' || source.data[i] == '\t' || source.data[i] == '\f'))
            i++;
        size_t start = i;
        while (i < source.size && source.data[i] != '\n' && source.data[i] != '\r') i++;
        if (i > start && source.data[start] != '#') break;
        Span name = encoding_in_comment((Span){source.data + start, i - start});
        if (name.size > 0 || i == source.size) return name;
        i += source.data[i] == '\r' && i + 1 < source.size && source.data[i + 1] == '\n' ? 2 : 1;
    }
    return SPAN("");
}

// The byte at `offset` is a NUL, or starts what is not UTF-8.
static bool reject_byte(Syntax *syntax, Span source, size_t offset) {
    const char *bad = source.data + offset, *line_start = line_start_of(source.data, bad);
    int32_t line = 1, column = (int32_t)utf8_length((Span){line_start, (size_t)(bad - line_start)});
    for (const char *c = source.data; c < line_start; c++) line += *c == '\n';
    Location where = {line, column, line, column};
    if (*bad == '\0') {
        syntax_fail(syntax, (Location){line, -1, line, -1}, "source code cannot contain null bytes");
        syntax->error.text = line_from(line_start);
        return false;
    }
    const char *script = syntax->script_name;
    if (!script || source_declared_encoding(source).size == 0) {
        return syntax_fail(
            syntax, where,
            "Non-UTF-8 code starting with '\\x%.2x'%s%s on line %d, but no encoding declared; see "
            "https://peps.python.org/pep-0263/ for details",
            (uint8_t)*bad, script ? " in file " : "", script ? script : "", line);
    }
    size_t size;
    bool starts_badly = utf8_diagnose((Span){bad, source.size - offset}, &size) == UTF8_INVALID_START;
    return syntax_fail(
        syntax, where,
        "(unicode error) 'utf-8' codec can't decode byte 0x%.2x in position %td: invalid %s byte",
        (uint8_t)*bad, bad - line_start, starts_badly ? "start" : "continuation");
}

static bool check_text(Syntax *syntax, Span source) {
    if (source.size > MAX_SOURCE_SIZE)
        return syntax_fail_as(syntax, DIAGNOSTIC_MEMORY_ERROR, "source is too long");
    const char *nul = source.size > 0 ? memchr(source.data, '\0', source.size) : NULL;
    if (nul && !syntax->script_name) {
        return syntax_fail_as(syntax, DIAGNOSTIC_SYNTAX_ERROR,
                              "source code string cannot contain null bytes");
    }
    size_t valid =
        utf8_valid_prefix_size((Span){source.data, nul ? (size_t)(nul - source.data) : source.size});
    return valid == source.size || reject_byte(syntax, source, valid);
}

// A copy in which every line ends with a line feed alone, followed by a NUL.
static Span normalize_lines(Syntax *syntax, Span source, bool ends_last_line) {
    char *text = arena_allocate(&syntax->arena, source.size + 2), *out = text;
    if (!text) return (Span){NULL, 0};
    for (size_t i = 0; i < source.size;) {
        const char *rest = source.data + i, *carriage_return = memchr(rest, '\r', source.size - i);
        size_t size = carriage_return ? (size_t)(carriage_return - rest) : source.size - i;
        out = copy_bytes(out, rest, size);
        i += size + 1;
        if (carriage_return && (i == source.size || source.data[i] != '\n')) *out++ = '\n';
    }
    if (ends_last_line && out > text && out[-1] != '\n') *out++ = '\n';
    return (Span){text, (size_t)(out - text)};
}

// ---- The tokens

static bool append_token(Buffer *tokens, Token token, TokenKind kind) {
    token.kind = (uint8_t)kind;
    buffer_append(tokens, &token, sizeof token);
    return !tokens->failed;
}

// Interactive input ends its last line and, unless asked not to, its open blocks.
static bool end_interactive_input(Parser *p, Buffer *tokens) {
    tokens->size -= sizeof(Token);
    Token end = *(Token *)(tokens->data + tokens->size);
    int dedents = p->syntax->flags & COMPILE_DONT_IMPLY_DEDENT ? 0 : p->tokenizer->indent_count;
    append_token(tokens, end, TOKEN_NEWLINE);
    for (int i = 0; i < dedents; i++) append_token(tokens, end, TOKEN_DEDENT);
    if (dedents > 0) append_token(tokens, end, TOKEN_NEWLINE);
    return append_token(tokens, end, TOKEN_END);
}

static bool read_tokens(Parser *p, Buffer *tokens, CompileMode mode) {
    Tokenizer *tokenizer = p->tokenizer;
    size_t size = (size_t)(tokenizer->end - tokenizer->source), room = MIN(size / 2 + 4, TOKENS_PER_POLL);
    if (!buffer_reserve(tokens, MIN(size / 6, 1 << 20) * sizeof(Token))) return false;
    for (;;) {
        if (!buffer_reserve(tokens, room * sizeof(Token))) return false;
        Token *batch = (Token *)(tokens->data + tokens->size);
        size_t count = tokenizer_read(tokenizer, batch, room);
        tokens->size += count * sizeof(Token);
        if (batch[count - 1].kind == TOKEN_ERROR) {
            if (tokenizer->fault <= FAULT_OPEN_STRING && tokenizer->error.kind == DIAGNOSTIC_NONE)
                return false;
            break;
        }
        if (batch[count - 1].kind == TOKEN_END) {
            if (mode == COMPILE_SINGLE && tokens->size > sizeof(Token) && !end_interactive_input(p, tokens)) {
                return false;
            }
            break;
        }
        if (!tokens->allocator->poll(tokens->allocator)) return false;
    }
    p->tokens = p->token = p->furthest = (Token *)tokens->data;
    p->last_token = (Token *)(tokens->data + tokens->size) - 1;
    return true;
}

// `# type: ignore` may stand anywhere, so the rules never see it.
static TypeIgnoreList remove_type_ignores(Parser *p) {
    TypeIgnoreList ignores = {0};
    Token *kept = p->tokens;
    for (const Token *token = p->tokens; token <= p->last_token; token++) {
        if (token->kind != TOKEN_TYPE_IGNORE) {
            *kept++ = *token;
            continue;
        }
        Text *tag = allocate(p, sizeof(Text));
        if (tag) *tag = token_text(p, token);
        APPEND(p, ignores,
               NEW_LONE(p, TypeIgnore, NODE_TYPE_IGNORE, token->location, .lineno = token->location.line,
                        .tag = tag));
    }
    p->last_token = kept - 1;
    return ignores;
}

// ---- Start rules

static bool at_end_after_newlines(Parser *p) {
    while (accept(p, TOKEN_NEWLINE)) continue;
    return at(p, TOKEN_END);
}

static Mod *parse_file(Parser *p) {
    StmtList body = {0};
    parse_statements(p, &body);
    return at(p, TOKEN_END) ? NODE_AT(p, Mod, MOD_MODULE, (Location){0}, module, .body = body) : NULL;
}

static Mod *parse_interactive(Parser *p) {
    StmtList body = {0};
    Token *start = p->token;
    Stmt *compound = parse_compound_statement(p);
    if (compound) {
        p->last_statement = compound->location;
        if (!accept(p, TOKEN_NEWLINE)) return NULL;
        APPEND(p, body, compound);
    } else if (accept(p, TOKEN_NEWLINE)) {
        APPEND(p, body, (Stmt *)make_node(p, STMT_PASS, start->location, NULL, 0));
    } else if (!parse_simple_statements(p, &body)) {
        return NULL;
    }
    return NODE_AT(p, Mod, MOD_INTERACTIVE, (Location){0}, interactive, body);
}

static Mod *parse_eval(Parser *p) {
    Expr *body = parse_expressions(p);
    if (!body || !at_end_after_newlines(p)) return NULL;
    return NODE_AT(p, Mod, MOD_EXPRESSION, (Location){0}, expression, body);
}

static Mod *parse_function_type(Parser *p) {
    if (!accept(p, TOKEN_LEFT_PAREN)) return NULL;
    ExprList types = {0};
    for (int last_stars = 0; !accept(p, TOKEN_RIGHT_PAREN);) {
        if (types.count > 0 && !accept(p, TOKEN_COMMA)) return NULL;
        int stars = at(p, TOKEN_STAR) ? 1 : at(p, TOKEN_DOUBLE_STAR) ? 2 : 0;
        if (last_stars > 0 && stars <= last_stars) return NULL;
        p->token += stars > 0;
        last_stars = stars;
        Expr *type = parse_expression(p);
        if (!type) return NULL;
        APPEND(p, types, type);
    }
    Expr *returns = introduced_by(p, TOKEN_ARROW, parse_expression);
    if (!returns || !at_end_after_newlines(p)) return NULL;
    return NODE_AT(p, Mod, MOD_FUNCTION_TYPE, (Location){0}, function_type, types, returns);
}

static Mod *(*const start_rules[])(Parser *p) = {[COMPILE_EXEC] = parse_file,
                                                 [COMPILE_EVAL] = parse_eval,
                                                 [COMPILE_SINGLE] = parse_interactive,
                                                 [COMPILE_FUNCTION_TYPE] = parse_function_type};

static bool more_code_follows(const Parser *p) {
    const Token *newline = p->token - 1;
    for (const char *c = p->source + newline->offset; *(c += strspn(c, " \t\n\f")); c += line_from(c).size) {
        if (*c != '#') return true;
    }
    return false;
}

static bool ran_out_of_input(const Parser *p) {
    if (p->furthest->kind != TOKEN_ERROR) return p->furthest->reached_end;
    return p->tokenizer->fault == FAULT_END || p->tokenizer->fault == FAULT_OPEN_STRING;
}

static void report_failure(Parser *p, CompileMode mode) {
    Diagnostic *error = &p->syntax->error;
    if (p->failed && error->kind != DIAGNOSTIC_SYNTAX_ERROR) return;
    back_to(p, p->tokens);
    if ((p->syntax->flags & COMPILE_ALLOW_INCOMPLETE) && ran_out_of_input(p)) {
        *error = (Diagnostic){0};
        p->failed = false;
        p->token = p->tokens;
        fail_here_as(p, DIAGNOSTIC_INCOMPLETE_INPUT, "incomplete input");
        return;
    }
    const Token *first_furthest = p->furthest;
    if (!p->failed && first_furthest->kind != TOKEN_ERROR) {
        p->memos = allocate(p, (size_t)(p->last_token + 1 - p->tokens) * sizeof *p->memos);
        p->is_explaining = true;
        p->last_statement = (Location){0};
        if (p->memos) start_rules[mode](p);
        back_to(p, p->tokens);
    }
    settle_error(p, first_furthest);
}

Mod *parse(Syntax *syntax, Span source, CompileMode mode) {
    if (!check_text(syntax, source)) return NULL;
    Span text = normalize_lines(syntax, source, mode == COMPILE_EXEC);
    if (!text.data) return NULL;
    Tokenizer tokenizer;
    tokenizer_init(&tokenizer, syntax, text);
    Parser parser = {.syntax = syntax, .source = text.data, .tokenizer = &tokenizer}, *p = &parser;
    BUFFER(tokens, syntax->arena.allocator);
    if (!read_tokens(p, &tokens, mode)) return NULL;
    TypeIgnoreList ignores =
        syntax->flags & COMPILE_TYPE_COMMENTS ? remove_type_ignores(p) : (TypeIgnoreList){0};

    Mod *tree = start_rules[mode](p);
    if (!tree || p->failed) {
        report_failure(p, mode);
        return NULL;
    }
    if (mode == COMPILE_EXEC) tree->module.type_ignores = ignores;
    if (mode != COMPILE_SINGLE || !more_code_follows(p)) return tree;
    p->token--;
    return fail_here(p, "multiple statements found while compiling a single statement");
}
