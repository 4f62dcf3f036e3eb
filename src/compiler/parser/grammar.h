// The parser's state and its rules, which are named as in the language reference.
//
// A rule that does not match returns NULL or false and leaves the position where it was. Valid code is read
// once. If that fails, the tokens are read again with `is_explaining` set: then the rules also call the
// `explain_` functions, which look for well-known mistakes. Once an error is reported the position sticks at
// an error token, so every rule fails.
#pragma once

#include "compiler/ast.h"
#include "compiler/tokenizer/tokenizer.h"

// What a rule gave at some token. Explaining tries many readings, which would take exponential time without.
typedef struct Memo {
    Expr *result;
    Token *end;  // NULL until the rule has been tried.
} Memo;
typedef enum { MEMO_EXPRESSION, MEMO_DISJUNCTION, MEMO_PRIMARY, MEMO_COUNT } MemoRule;

typedef struct Parser {
    Token *token;
    Syntax *syntax;
    const char *source;
    Token *tokens, *last_token;
    Token *furthest;  // That any rule has looked at, unless `token` is beyond it.
    bool failed, is_explaining;
    Memo (*memos)[MEMO_COUNT];  // One row for each token, in the second reading.
    Location last_statement;
    Tokenizer *tokenizer;
    Token stuck[3];  // The position after an error is the middle one.
} Parser;

// ---- Errors (errors.c). Each returns NULL.

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1))) COLD
PRINTF_LIKE(3) void *fail_at(Parser *p, Location where, const char *format, ...);
// From the start of `from` to the furthest token.
PRINTF_LIKE(3) void *fail_from(Parser *p, Location from, const char *format, ...);
// At the current token.
PRINTF_LIKE(2) void *fail_at_next(Parser *p, const char *format, ...);
// At the furthest token.
PRINTF_LIKE(2) void *fail_here(Parser *p, const char *format, ...);
PRINTF_LIKE(3) void *fail_here_as(Parser *p, DiagnosticKind kind, const char *format, ...);
// For when the reason is already recorded.
COLD void *stop(Parser *p);
COLD void *fail_too_deep(Parser *p);
COLD bool fail_too_new(Parser *p, int version, const char *subject);
// Completes the error of a failed parse. `first_furthest` is how far the first reading got.
void settle_error(Parser *p, const Token *first_furthest);
Location token_error_location(const Token *token);
// Line `number` of the source, without its line feed.
Span source_line(const Parser *p, int32_t number);

static inline bool has_stack(Parser *p) {
    return likely(!stack_is_low(p->syntax->arena.allocator)) || fail_too_deep(p);
}

// Whether the grammar asked for has what came in Python 3.`version`. `subject` ends with "is" or "are".
static inline bool has_feature(Parser *p, int version, const char *subject) {
    return likely(p->syntax->feature_version == 0) || p->syntax->feature_version >= version ||
           fail_too_new(p, version, subject);
}

static inline Location spanning(Location first, Location last) {
    return (Location){first.line, first.column, last.end_line, last.end_column};
}

// ---- Tokens

static inline bool at(const Parser *p, TokenKind kind) { return p->token->kind == kind; }
static inline bool at_word(const Parser *p, Word word) {
    return at(p, TOKEN_NAME) && p->token->name->word == word;
}

static inline bool accept(Parser *p, TokenKind kind) {
    if (!at(p, kind)) return false;
    p->token++;
    return true;
}

static inline Identifier *accept_name(Parser *p) { return accept(p, TOKEN_NAME) ? p->token[-1].name : NULL; }

// Takes a token that nothing else can stand in for.
static inline bool require(Parser *p, TokenKind kind, const char *spelling) {
    return accept(p, kind) || fail_at(p, token_error_location(p->token), "expected '%s'", spelling);
}

// Goes back to `start`, and returns NULL.
static inline void *back_to(Parser *p, Token *start) {
    if (p->failed) return NULL;
    p->furthest = MAX(p->furthest, p->token);
    p->token = start;
    return NULL;
}

static inline Span token_text(const Parser *p, const Token *token) {
    return (Span){p->source + token->offset, token->size};
}

// ---- Nodes

// From `start` to the last token taken.
static inline Location taken_since(const Parser *p, const Token *start) {
    return spanning(start->location, p->token[-1].location);
}

static inline void *allocate(Parser *p, size_t size) {
    void *memory = arena_allocate(&p->syntax->arena, size);
    return likely(memory) ? memory : stop(p);
}

static ALWAYS_INLINE void *make_node(Parser *p, NodeKind kind, Location location, const void *fields,
                                     size_t size) {
    Node *node = allocate(p, sizeof(Node) + size);
    if (unlikely(!node)) return NULL;
    node->kind = (uint8_t)kind;
    node->location = location;
    if (size > 0) memcpy(node + 1, fields, size);
    return node;
}

// A node whose `member` holds the remaining arguments, or NULL.
#define NODE_AT(p, Struct, kind, location, member, ...)                                        \
    ((Struct *)make_node(p, kind, location, &(__typeof__(((Struct *)0)->member)){__VA_ARGS__}, \
                         sizeof(((Struct *)0)->member)))
// These cover the tokens from `start` to the last one taken.
#define NEW_EXPR(p, kind, start, ...) NODE_AT(p, Expr, kind, taken_since(p, start), __VA_ARGS__)
#define NEW_STMT(p, kind, start, ...) NODE_AT(p, Stmt, kind, taken_since(p, start), __VA_ARGS__)
#define NEW_PATTERN(p, kind, start, ...) NODE_AT(p, Pattern, kind, taken_since(p, start), __VA_ARGS__)
// For the nodes that have a struct of their own. The fields are given by name.
#define NEW_LONE(p, Struct, kind, location, ...)                                      \
    ((Struct *)make_node(p, kind, location, (const Node *)&(Struct){__VA_ARGS__} + 1, \
                         sizeof(Struct) - sizeof(Node)))

bool grow_list(Parser *p, NodeList *list);

// A list has room for a power of two of items, and at least two.
static inline void append_item(Parser *p, NodeList *list, void *item) {
    bool is_full = list->count != 1 && (list->count & (list->count - 1)) == 0;
    if (!is_full || grow_list(p, list)) list->items[list->count++] = item;
}
#define APPEND(p, list, item) append_item(p, (NodeList *)&(list), 1 ? (item) : *(list).items)
#define LAST(list) ((list).items[(list).count - 1])

typedef Expr *ExprRule(Parser *p);

// Runs `rule` through its memo.
Expr *remembered(Parser *p, MemoRule memo, ExprRule *rule);

// `rule` after the token `kind`, if both are there.
static inline Expr *introduced_by(Parser *p, TokenKind kind, ExprRule *rule) {
    Token *start = p->token;
    if (!accept(p, kind)) return NULL;
    Expr *expr = rule(p);
    return expr ? expr : back_to(p, start);
}

// ---- expressions.c

Expr *parse_expression(Parser *p);
Expr *parse_plain_expression(Parser *p);  // Explains nothing at its own level.
Expr *parse_named_expression(Parser *p);
Expr *parse_assignment_expression(Parser *p);
Expr *parse_star_expression(Parser *p);
Expr *parse_star_expressions(Parser *p);
Expr *parse_star_named_expression(Parser *p);
Expr *parse_expressions(Parser *p);
Expr *parse_yield(Parser *p);
Expr *parse_yield_or_star_expressions(Parser *p);
Expr *parse_disjunction(Parser *p);
Expr *parse_inversion(Parser *p);
Expr *parse_bitwise_or(Parser *p);
// A star, then `operand`.
Expr *parse_starred(Parser *p, ExprRule *operand);
// Adds `, item` while there is one, and takes a comma at the end.
ExprList parse_more_items(Parser *p, Expr *first, ExprRule *item);
// One `item`, or a tuple of them without brackets.
Expr *parse_one_or_tuple(Parser *p, ExprRule *item);

// ---- primaries.c

typedef struct CallArguments {
    ExprList positional;
    KeywordList keywords;
} CallArguments;

Expr *parse_primary(Parser *p);
Expr *parse_name(Parser *p);
Expr *parse_starred_argument(Parser *p);
Expr *parse_positional_argument(Parser *p);
// As many as there are, without a comma at the end. False if there are none.
bool parse_argument_list(Parser *p, CallArguments *arguments);
// With their parentheses.
bool parse_call_arguments(Parser *p, CallArguments *arguments);

// ---- displays.c

Expr *parse_parenthesized(Parser *p);
Expr *parse_list_display(Parser *p);
Expr *parse_brace_display(Parser *p);
ComprehensionList parse_for_if_clauses(Parser *p);  // Empty if there are none.
bool parse_dict_item(Parser *p, Expr **key, Expr **value);

// ---- targets.c

// The first part of `expr` that cannot be stored to or deleted, or NULL.
Expr *find_invalid_target(Expr *expr, AstContext context);
// Gives `expr` this context, if it can have it.
bool make_target(Expr *expr, AstContext context);
Expr *parse_star_target(Parser *p);
Expr *parse_star_targets(Parser *p);
// What error messages call it.
const char *describe_expression(const Expr *expr);

// ---- literals.c, strings.c

Expr *new_constant(Parser *p, Location location, Literal literal);
Expr *parse_number(Parser *p);
Expr *parse_keyword_constant(Parser *p);
// The value of `text`, which is part of `token`. `data` is NULL on failure.
Span decode_escapes(Parser *p, Token *token, Span text, bool is_bytes);
Expr *parse_strings(Parser *p);

// ---- parameters.c

// Up to `closer`, which is a parenthesis or, for a lambda, a colon. It is not taken.
Arguments *parse_parameters(Parser *p, TokenKind closer);
Arg *parse_parameter(Parser *p, TokenKind closer, ExprRule *annotation);
// Leaves `*params` empty if there are none.
void parse_type_params(Parser *p, TypeParamList *params);
Text *accept_type_comment(Parser *p);

// ---- statements.c, compound.c, patterns.c

bool at_augmented_assignment(const Parser *p);
Stmt *parse_simple_statement(Parser *p);
bool parse_simple_statements(Parser *p, StmtList *body);
Identifier *parse_dotted_name(Parser *p);
bool parse_statements(Parser *p, StmtList *body);
Stmt *parse_compound_statement(Parser *p);
// The block after the colon of the clause that `keyword` starts.
bool parse_block(Parser *p, const Token *keyword, const char *description, StmtList *body);
// A colon, and that block.
bool parse_suite(Parser *p, const Token *keyword, const char *description, StmtList *body);
// From `start` to the end of the last block.
Location block_location(const Parser *p, const Token *start);
Stmt *parse_match(Parser *p);

// ---- explain/. Each starts at the position and leaves it there, unless it reports an error.

Expr *parse_unexplained_expression(Parser *p);
void explain_expression(Parser *p);
void explain_named_expression(Parser *p);
void explain_misplaced_not(Parser *p);
void explain_statement_before_if(Parser *p);
void explain_starred_argument(Parser *p);
void explain_keyword_argument(Parser *p);
void explain_arguments(Parser *p);
void explain_group(Parser *p);
void explain_comprehension(Parser *p);
void explain_for_if_clause(Parser *p);
void explain_dict(Parser *p);
// Up to its format spec; the position stays at the colon of that.
void explain_replacement_field(Parser *p, char letter);
void explain_parameters(Parser *p, TokenKind closer);
void explain_assignment(Parser *p);
void explain_del_target(Parser *p);
void explain_for_target(Parser *p);
void explain_import(Parser *p);
void explain_import_alias(Parser *p);
void explain_with_item(Parser *p);
void explain_except(Parser *p);

// Tries each of a NULL-terminated list of mistakes from the same position.
typedef void Mistake(Parser *p);
void explain_any(Parser *p, Mistake *const *mistakes);
#define EXPLAIN_ANY(p, ...) explain_any(p, (Mistake *const[]){__VA_ARGS__, NULL})

#define EXPLAIN(p, call) (unlikely((p)->is_explaining) ? (call) : (void)0)
