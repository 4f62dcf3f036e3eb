// Rewrites of a tree that keep its meaning.
#include "compiler/simplify.h"

#include "compiler/schema.h"
#include "types/builtin_types.h"

enum { MAX_WIDTH_DIGITS = 2 };

static const Location nowhere = {-1, -1, -1, -1};

static Expr *constant_at(Syntax *syntax, Location where, Literal literal) {
    Literal *value = arena_allocate(&syntax->arena, sizeof(Literal));
    Expr *constant = value ? ast_new(syntax, EXPR_CONSTANT, where) : NULL;
    if (!constant) return NULL;
    *value = literal;
    constant->constant.value = value;
    return constant;
}

static Expr *text_constant(Syntax *syntax, const Buffer *text) {
    Span copy = text->failed ? (Span){0} : syntax_copy(syntax, buffer_span(text));
    return copy.data ? constant_at(syntax, nowhere, (Literal){.kind = LITERAL_STR, .text = copy}) : NULL;
}

static Expr *new_fstring(Syntax *syntax, Location where, size_t room) {
    Expr **parts = arena_allocate(&syntax->arena, room * sizeof(Expr *));
    Expr *fstring = parts ? ast_new(syntax, EXPR_JOINED_STR, where) : NULL;
    if (fstring) fstring->joined_str.values.items = parts;
    return fstring;
}

static bool add_part(Expr *fstring, Expr *part) {
    fstring->joined_str.values.items[fstring->joined_str.values.count++] = part;
    return part;
}

// ---- `%` formats

typedef struct FormatReader {
    const char *cursor, *end;
} FormatReader;

static bool next_is_one_of(const FormatReader *r, const char *characters) {
    return r->cursor < r->end && *r->cursor && strchr(characters, *r->cursor);
}

// -1 if there are too many digits.
static int read_count(FormatReader *r) {
    int count = 0;
    for (int digits = 0; next_is_one_of(r, "0123456789"); digits++) {
        if (digits == MAX_WIDTH_DIGITS) return -1;
        count = count * 10 + (*r->cursor++ - '0');
    }
    return count;
}

static void read_literal_text(FormatReader *r, Buffer *text) {
    for (; r->cursor < r->end; r->cursor++) {
        if (*r->cursor == '%' && (r->cursor + 1 == r->end || r->cursor[1] != '%')) return;
        r->cursor += *r->cursor == '%';
        buffer_append_byte(text, *r->cursor);
    }
}

// Reads a directive and writes its format spec. Returns its letter, or 0 if an f-string cannot stand for it.
static int read_directive(FormatReader *r, Buffer *spec) {
    bool is_left_aligned = false;
    for (r->cursor++; next_is_one_of(r, "-+ #0"); r->cursor++) is_left_aligned |= *r->cursor == '-';
    int width = read_count(r);
    if (width > 0) buffer_printf(spec, "%s%d", is_left_aligned ? "" : ">", width);
    int precision = 0;
    if (next_is_one_of(r, ".")) {
        r->cursor++;
        precision = read_count(r);
        buffer_printf(spec, ".%d", precision);
    }
    return width >= 0 && precision >= 0 && next_is_one_of(r, "sra") ? *r->cursor++ : 0;
}

Expr *percent_format_as_fstring(Syntax *syntax, Expr *expr) {
    if (expr->kind != EXPR_BIN_OP || expr->bin_op.op != AST_MOD ||
        !expr_is_literal(expr->bin_op.left, LITERAL_STR) || expr->bin_op.right->kind != EXPR_TUPLE) {
        return expr;
    }
    Span format = expr->bin_op.left->constant.value->text;
    ExprList values = expr->bin_op.right->tuple.elts;
    FormatReader reader = {format.data, format.data + format.size};
    Expr *fstring = new_fstring(syntax, expr->location, values.count * 2 + 1);
    for (size_t i = 0; fstring; i++) {
        BUFFER(text, syntax->arena.allocator);
        read_literal_text(&reader, &text);
        if (text.size > 0 && !add_part(fstring, text_constant(syntax, &text))) return NULL;
        if (reader.cursor == reader.end) return i == values.count ? fstring : expr;
        text.size = 0;
        int conversion = read_directive(&reader, &text);
        if (!conversion || i == values.count || values.items[i]->kind == EXPR_STARRED) return expr;
        Expr *field = ast_new(syntax, EXPR_FORMATTED_VALUE, values.items[i]->location);
        if (!add_part(fstring, field)) return NULL;
        field->formatted_value.value = values.items[i];
        field->formatted_value.conversion = conversion;
        if (text.size > 0 && !(field->formatted_value.format_spec = text_constant(syntax, &text)))
            return NULL;
    }
    return NULL;
}

// ---- The walk

// VALUE_EMPTY, with no exception, if it is not made of numbers and signs.
static Value number_in_pattern(Thread *t, const Expr *e) {
    if (e->kind == EXPR_CONSTANT) return constant_value(t, e->constant.value);
    if (e->kind != EXPR_UNARY_OP && e->kind != EXPR_BIN_OP) return VALUE_EMPTY;
    OWNED Value left = number_in_pattern(t, e->kind == EXPR_BIN_OP ? e->bin_op.left : e->unary_op.operand);
    if (!left || e->kind == EXPR_UNARY_OP) return left ? unary_operation(t, UNARY_NEGATE, left) : VALUE_EMPTY;
    OWNED Value right = number_in_pattern(t, e->bin_op.right);
    return right ? binary_operation(t, e->bin_op.op == AST_ADD ? BINARY_ADD : BINARY_SUBTRACT, left, right)
                 : VALUE_EMPTY;
}

static Expr *fold(Session *session, Expr *e, const Node *parent, Value keep) {
    Syntax *syntax = &session->syntax;
    if (e->kind == EXPR_NAME && e->name.ctx == AST_LOAD && e->name.id->word == WORD_DEBUG) {
        return constant_at(syntax, e->location,
                           (Literal){.kind = session->options->optimize ? LITERAL_FALSE : LITERAL_TRUE});
    }
    if (node_schemas[parent->kind].sort != SORT_Pattern || e->kind == EXPR_CONSTANT)
        return percent_format_as_fstring(syntax, e);
    OWNED Value number = number_in_pattern(session->t, e);
    if (!number) return error_pending(session->t) ? NULL : e;
    if (!list_append(session->t, keep, number)) return NULL;
    return constant_at(syntax, e->location, (Literal){.kind = LITERAL_OBJECT, .object = number});
}

static bool drop_docstring(Syntax *syntax, StmtList *body) {
    if (!ast_docstring(*body)) return true;
    if (body->count == 1) {
        Location at = body->items[0]->location;
        body->items[0] = ast_new(syntax, STMT_PASS,
                                 (Location){at.line, at.column, at.line, at.column + (int)strlen("pass")});
        return body->items[0];
    }
    *body = (StmtList){body->items + 1, body->count - 1};
    Expr *next = ast_docstring(*body);
    if (!next) return true;
    // The next string must not become the docstring.
    Expr *fstring = body->items[0]->expr.value = new_fstring(syntax, next->location, 1);
    return fstring && add_part(fstring, next);
}

static bool may_have_docstring(const Node *node) {
    return node->kind == MOD_MODULE || node->kind == STMT_CLASS_DEF || node->kind == STMT_FUNCTION_DEF ||
           node->kind == STMT_ASYNC_FUNCTION_DEF;
}

static bool simplify_children(Session *session, Node *node, Value keep) {
    Syntax *syntax = &session->syntax;
    if (!syntax_has_stack(syntax)) return false;
    FOR_EACH_FIELD(field, node) {
        bool is_annotation =
            strcmp(field.schema->name, "annotation") == 0 || strcmp(field.schema->name, "returns") == 0;
        if (is_annotation && (syntax->flags & COMPILE_FUTURE_ANNOTATIONS)) continue;
        bool drops =
            session->options->optimize >= 2 && field.schema->sort == SORT_Stmt && may_have_docstring(node);
        if (drops && !drop_docstring(syntax, field.place)) return false;
        bool folds = field.schema->sort == SORT_Expr && (syntax->flags & COMPILE_OPTIMIZED_AST);
        NodeList children = field_children(field);
        for (size_t i = 0; i < children.count; i++) {
            Node **child = &children.items[i];
            if (!*child) continue;
            if (!simplify_children(session, *child, keep)) return false;
            if (folds && !(*child = (Node *)fold(session, (Expr *)*child, node, keep))) return false;
        }
    }
    return true;
}

bool simplify_tree(Session *session, Mod *tree, Value keep) {
    bool has_work = session->options->optimize >= 2 || (session->syntax.flags & COMPILE_OPTIMIZED_AST);
    return !has_work || simplify_children(session, (Node *)tree, keep);
}
