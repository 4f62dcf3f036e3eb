// The code generator: from a syntax tree and its scopes to Programs, one for each function.
//
// An expression gives the register that holds its value: a variable or a constant as it stands, or else the
// one temporary that it has pushed, marked as consumed. Failure is sticky, as in program.h.
#pragma once

#include "compiler/emit/program.h"
#include "compiler/scopes.h"
#include "compiler/session.h"
#include "types/builtin_types.h"

// What `break`, `continue` and `return` must undo on their way out.
typedef enum {
    BLOCK_WHILE,
    BLOCK_FOR,           // `held` is its iterator.
    BLOCK_TRY,           // Only a guard.
    BLOCK_TRY_FINALLY,   // `node` is the statement.
    BLOCK_FINALLY_BODY,  // Nothing to undo, but leaving it earns a warning.
    BLOCK_HANDLER,       // `held` is the exception; `node` is the clause, if there is one.
    BLOCK_GROUP_HANDLER,
    BLOCK_WITH,  // `held` is its `__exit__`; `node` is the manager's expression.
    BLOCK_ASYNC_WITH,
    BLOCK_RESULT,  // `held` is about to be returned.
} BlockKind;

typedef struct Block {
    BlockKind kind;
    struct Block *outer;
    uint32_t depth;
    uint32_t outer_guard;
    Register held;
    const void *node;
    Label exit, again;  // Of a loop.
} Block;

// A module, class body or function that is being compiled.
typedef struct Unit {
    Program program;
    Program *p;
    Thread *t;
    Session *session;
    struct Unit *parent;
    Scope *own_scope;
    Scope *scope;  // The same, or a comprehension that is inlined in it.
    CodeParts parts;

    Buffer variables, cells, frees;  // Of Symbol *.
    VariableSet deletable;
    Block *block;
    bool copies_variables;  // `:=` may change a variable while its old value is still an operand.
    bool is_repeating;      // This source is compiled elsewhere too, and gets its warnings there.
    uint32_t conditional_depth;
    Buffer annotations;       // Of DeferredAnnotation.
    Value static_attributes;  // Of a class: a set, or VALUE_EMPTY.
} Unit;

static inline Position position_at(Location at) {
    return (Position){at.line, at.end_line, at.column, at.end_column};
}
#define AT(node) position_at((node)->location)
static inline Position line_position(int line) { return (Position){line, line, 0, 0}; }

static inline Register none(Unit *u) { return constant(u->p, VALUE_NONE); }
static inline Register integer(Unit *u, int64_t n) { return constant(u->p, small_int(n)); }
static inline Register next_temporary(const Unit *u) { return temporary(u->p->top); }
// The variables that stay bound whatever runs from here on.
static inline VariableSet surely_bound(const Unit *u) { return u->p->bound & ~u->deletable; }

// ---- unit.c

// `name` is borrowed, and may be VALUE_ERROR. Every unit that is started must be finished.
void unit_start(Unit *u, Session *session, Unit *parent, Scope *scope, Value name, int first_line);
Value unit_finish(Unit *u);  // The code object.
// Finishes `inner`, and makes a function of it in its parent.
Register unit_finish_as_function(Unit *inner, Position at);
// False once compiling has failed, or when it may not go deeper.
bool can_go_on(Unit *u);
__attribute__((format(printf, 3, 4))) void reject(Unit *u, Location where, const char *format, ...);
__attribute__((format(printf, 3, 4))) void caution(Unit *u, Location where, const char *format, ...);
// The index where the first name that comes twice in a list comes again, or 0.
size_t find_repeated_name(const void *list, size_t count, Identifier *(*name_at)(const void *, size_t));
// Pops `source`, and has an instruction that reads it fill `width` temporaries. Returns the first.
Register produce_several(Unit *u, Position at, unsigned opcode, Register source, uint32_t c, uint32_t width);
// Empties and pops the temporaries from `first` up.
void drop_from(Unit *u, Position at, Register first);

// ---- names.c

void declare_variables(Unit *u);
void declare_inlined_variables(Unit *u, const Scope *scope);
Value name_peek(Unit *u, Identifier *name);  // Accepts NULL, as a failure.
Value mangled_peek(Unit *u, Identifier *name);
static inline uint32_t attribute_index(Unit *u, Identifier *name) {
    return name_index(u->p, mangled_peek(u, name));
}
Symbol *symbol_named(Unit *u, Identifier *name);  // NULL on failure, which those below accept.
Symbol *symbol_of_word(Unit *u, Word word);
// Whether `symbol` is kept in a register with no cell, and which.
bool find_plain_variable(Unit *u, Symbol *symbol, Register *variable);
void note_bound(Unit *u, Symbol *symbol);
Register load_symbol(Unit *u, Position at, Symbol *symbol);
Register load_cell_of(Unit *u, Position at, Symbol *symbol);
void store_symbol(Unit *u, Position at, Symbol *symbol, Register value);
void delete_symbol(Unit *u, Position at, Symbol *symbol);
void unbind_symbol(Unit *u, Symbol *symbol);  // Whether or not it is bound.
// An entry of the namespace that the source does not mention.
Register load_entry(Unit *u, Position at, Value name);
void store_entry(Unit *u, Position at, Value name, Register value);

// ---- folding.c

// The value of `e` if it is a constant; else VALUE_EMPTY.
Value fold(Unit *u, const Expr *e);
Value fold_items(Unit *u, ExprList items);  // A tuple.
Value clean_docstring(Unit *u, const Expr *docstring);

// ---- suspicions.c

void check_identity_tests(Unit *u, const Expr *comparison);
void check_callee(Unit *u, const Expr *callee);
void check_subscript(Unit *u, const Expr *subscript);

// ---- expressions.c

Register emit_expr(Unit *u, Expr *e);
static inline Register emit_optional(Unit *u, Expr *e) { return e ? emit_expr(u, e) : none(u); }
static inline Register emit_to_temporary(Unit *u, Expr *e) {
    return to_temporary(u->p, AT(e), emit_expr(u, e));
}
Opcode binary_opcode(AstOperator op);
// Where an attribute is, which for a chain of several lines starts at its name.
Position attribute_position(Position whole, const Expr *attribute);
typedef enum { AWAIT_EXPRESSION, AWAIT_ENTER, AWAIT_EXIT } AwaitPlace;
Register emit_await(Unit *u, Position at, Register awaitable, AwaitPlace place);
Register emit_delegation(Unit *u, Position at, Register iterator, bool is_async);

// ---- conditions.c

void jump_if(Unit *u, Expr *test, bool sense, Label target);
Register emit_comparison(Unit *u, Expr *e);
Register emit_bool_op(Unit *u, Expr *e);
Register emit_conditional(Unit *u, Expr *e);

// ---- displays.c

// Gathers any number of values into a tuple, list, set, dict or string, in steps if they are many.
typedef struct Display {
    Opcode opcode;  // OP_BUILD_*
    Position at;
    bool is_open;  // `result` exists, and later values are added to it one by one.
    Register result;
    uint32_t count;
    Register items[LONGEST_LIST];
} Display;

void display_start(Display *d, Opcode opcode, Position at);
// Call this before computing each item, or pair of a dict.
void display_make_room(Unit *u, Display *d);
void display_add(Unit *u, Display *d, Register item);
void display_add_pair(Unit *u, Display *d, Register key, Register value);
void display_open(Unit *u, Display *d);
void display_add_each(Unit *u, Display *d, ExprList items);
Register display_finish(Unit *u, Display *d);
Register emit_sequence(Unit *u, Position at, Opcode opcode, ExprList items);
Register emit_dict(Unit *u, Expr *e);
// For what is only iterated over or searched, so that a list may be a tuple and a set may be frozen.
Register emit_read_only(Unit *u, Expr *e);
Register emit_joined_string(Unit *u, Position at, ExprList parts);
Register emit_template(Unit *u, Expr *e);

// ---- calls.c

typedef struct CallSite {
    Position at;
    Register callee;
    bool has_self;
    Register leading[2];  // Arguments that are computed already.
    uint32_t leading_count;
    ExprList arguments;
    KeywordList keywords;
    Symbol *generic_parameters;  // Of a generic class, whose last base is made of them.
} CallSite;

Register emit_call(Unit *u, Expr *e);
Register finish_call(Unit *u, const CallSite *site);
Register emit_attribute(Unit *u, Expr *e);

// ---- assignments.c

void assign(Unit *u, Expr *target, Register value);
// Unpacks into new temporaries, and returns the first. `star` is the index of the list, or -1.
Register unpack_to_temporaries(Unit *u, Position at, Register value, size_t count, ptrdiff_t star);
void emit_assignment(Unit *u, Stmt *s);
void emit_augmented_assignment(Unit *u, Stmt *s);
void emit_deletion(Unit *u, Expr *target);

// ---- loops.c

void emit_while(Unit *u, Stmt *s);
void emit_for(Unit *u, Stmt *s);
Register emit_comprehension(Unit *u, Expr *e);

// ---- blocks.c

void block_enter(Unit *u, Block *block, Location where);
void block_leave(Unit *u);
void emit_return(Unit *u, Stmt *s);
void emit_break_or_continue(Unit *u, Stmt *s);
void emit_try(Unit *u, Stmt *s);
void emit_with(Unit *u, Stmt *s, size_t first_item);

// ---- patterns.c

void emit_match(Unit *u, Stmt *s);

// ---- definitions.c

void emit_function_definition(Unit *u, Stmt *s);
Register emit_lambda(Unit *u, Expr *e);
void emit_class_definition(Unit *u, Stmt *s);
void emit_type_alias(Unit *u, Stmt *s);
// Makes the function that a unit with one of the lazy kinds of scope is, which takes a format.
void lazy_unit_start(Unit *inner, Unit *u, Scope *scope, Value name, Position at);
// The value of `e`, or for `*e` its only item.
Register emit_type_expression(Unit *u, Expr *e);

// ---- annotations.c

// A function for `__annotate__`; the definition must have annotations.
Register emit_signature_annotations(Unit *u, Stmt *definition);
void emit_annotated_assignment(Unit *u, Stmt *s);
// These two go around the body of a module or class.
void begin_annotations(Unit *u, Position at);
void end_annotations(Unit *u, Position at);

// ---- statements.c

void emit_body(Unit *u, StmtList body);
// The body of a module or class, with its docstring and annotations.
void emit_namespace_body(Unit *u, StmtList body, Position at);
