// The nodes of the `ast` module, as data. The structs of ast.h and the classes of `_ast` both come from here.
//
// A node is X(its kind, its Python class, its member in the C struct, its fields). A field is F(how many,
// type, name). A pointer is ONE, OPTIONAL (NULL if absent), a LIST, or a SPARSE_LIST whose items may be NULL.
// A number is an ENUM, an OPTIONAL_ENUM (0 if absent) or an ENUM_LIST.
#pragma once

// clang-format off
#define MODULE_NODES(X, F) \
    X(MOD_MODULE, Module, module, F(LIST, Stmt, body) F(LIST, TypeIgnore, type_ignores)) \
    X(MOD_INTERACTIVE, Interactive, interactive, F(LIST, Stmt, body)) \
    X(MOD_EXPRESSION, Expression, expression, F(ONE, Expr, body)) \
    X(MOD_FUNCTION_TYPE, FunctionType, function_type, F(LIST, Expr, argtypes) F(ONE, Expr, returns))

// Nodes with the same fields have the same layout, so read AsyncFor through `for_`, and so on.
#define FUNCTION_FIELDS(F) \
    F(ONE, Identifier, name) F(ONE, Arguments, args) F(LIST, Stmt, body) F(LIST, Expr, decorator_list) \
    F(OPTIONAL, Expr, returns) F(OPTIONAL, Text, type_comment) F(LIST, TypeParam, type_params)
#define FOR_FIELDS(F) \
    F(ONE, Expr, target) F(ONE, Expr, iter) F(LIST, Stmt, body) F(LIST, Stmt, orelse) \
    F(OPTIONAL, Text, type_comment)
#define BRANCH_FIELDS(F) F(ONE, Expr, test) F(LIST, Stmt, body) F(LIST, Stmt, orelse)
#define WITH_FIELDS(F) F(LIST, WithItem, items) F(LIST, Stmt, body) F(OPTIONAL, Text, type_comment)
#define TRY_FIELDS(F) \
    F(LIST, Stmt, body) F(LIST, ExceptHandler, handlers) F(LIST, Stmt, orelse) F(LIST, Stmt, finalbody)

#define STATEMENT_NODES(X, F) \
    X(STMT_FUNCTION_DEF, FunctionDef, function_def, FUNCTION_FIELDS(F)) \
    X(STMT_ASYNC_FUNCTION_DEF, AsyncFunctionDef, async_function_def, FUNCTION_FIELDS(F)) \
    X(STMT_CLASS_DEF, ClassDef, class_def, \
      F(ONE, Identifier, name) F(LIST, Expr, bases) F(LIST, Keyword, keywords) F(LIST, Stmt, body) \
      F(LIST, Expr, decorator_list) F(LIST, TypeParam, type_params)) \
    X(STMT_RETURN, Return, return_, F(OPTIONAL, Expr, value)) \
    X(STMT_DELETE, Delete, delete_, F(LIST, Expr, targets)) \
    X(STMT_ASSIGN, Assign, assign, F(LIST, Expr, targets) F(ONE, Expr, value) F(OPTIONAL, Text, type_comment)) \
    X(STMT_TYPE_ALIAS, TypeAlias, type_alias, \
      F(ONE, Expr, name) F(LIST, TypeParam, type_params) F(ONE, Expr, value)) \
    X(STMT_AUG_ASSIGN, AugAssign, aug_assign, F(ONE, Expr, target) F(ENUM, AstOperator, op) F(ONE, Expr, value)) \
    X(STMT_ANN_ASSIGN, AnnAssign, ann_assign, \
      F(ONE, Expr, target) F(ONE, Expr, annotation) F(OPTIONAL, Expr, value) F(ENUM, int, simple)) \
    X(STMT_FOR, For, for_, FOR_FIELDS(F)) \
    X(STMT_ASYNC_FOR, AsyncFor, async_for, FOR_FIELDS(F)) \
    X(STMT_WHILE, While, while_, BRANCH_FIELDS(F)) \
    X(STMT_IF, If, if_, BRANCH_FIELDS(F)) \
    X(STMT_WITH, With, with, WITH_FIELDS(F)) \
    X(STMT_ASYNC_WITH, AsyncWith, async_with, WITH_FIELDS(F)) \
    X(STMT_MATCH, Match, match, F(ONE, Expr, subject) F(LIST, MatchCase, cases)) \
    X(STMT_RAISE, Raise, raise, F(OPTIONAL, Expr, exc) F(OPTIONAL, Expr, cause)) \
    X(STMT_TRY, Try, try_, TRY_FIELDS(F)) \
    X(STMT_TRY_STAR, TryStar, try_star, TRY_FIELDS(F)) \
    X(STMT_ASSERT, Assert, assert_, F(ONE, Expr, test) F(OPTIONAL, Expr, msg)) \
    X(STMT_IMPORT, Import, import, F(LIST, Alias, names)) \
    X(STMT_IMPORT_FROM, ImportFrom, import_from, \
      F(OPTIONAL, Identifier, module) F(LIST, Alias, names) F(OPTIONAL_ENUM, int, level)) \
    X(STMT_GLOBAL, Global, global, F(LIST, Identifier, names)) \
    X(STMT_NONLOCAL, Nonlocal, nonlocal, F(LIST, Identifier, names)) \
    X(STMT_EXPR, Expr, expr, F(ONE, Expr, value)) \
    X(STMT_PASS, Pass, pass, ) \
    X(STMT_BREAK, Break, break_, ) \
    X(STMT_CONTINUE, Continue, continue_, )

#define COMPREHENSION_FIELDS(F) F(ONE, Expr, elt) F(LIST, Comprehension, generators)
#define SEQUENCE_FIELDS(F) F(LIST, Expr, elts) F(ENUM, AstContext, ctx)

#define EXPRESSION_NODES(X, F) \
    X(EXPR_BOOL_OP, BoolOp, bool_op, F(ENUM, AstBoolOp, op) F(LIST, Expr, values)) \
    X(EXPR_NAMED_EXPR, NamedExpr, named_expr, F(ONE, Expr, target) F(ONE, Expr, value)) \
    X(EXPR_BIN_OP, BinOp, bin_op, F(ONE, Expr, left) F(ENUM, AstOperator, op) F(ONE, Expr, right)) \
    X(EXPR_UNARY_OP, UnaryOp, unary_op, F(ENUM, AstUnaryOp, op) F(ONE, Expr, operand)) \
    X(EXPR_LAMBDA, Lambda, lambda, F(ONE, Arguments, args) F(ONE, Expr, body)) \
    X(EXPR_IF_EXP, IfExp, if_exp, F(ONE, Expr, test) F(ONE, Expr, body) F(ONE, Expr, orelse)) \
    X(EXPR_DICT, Dict, dict, F(SPARSE_LIST, Expr, keys) F(LIST, Expr, values)) \
    X(EXPR_SET, Set, set, F(LIST, Expr, elts)) \
    X(EXPR_LIST_COMP, ListComp, list_comp, COMPREHENSION_FIELDS(F)) \
    X(EXPR_SET_COMP, SetComp, set_comp, COMPREHENSION_FIELDS(F)) \
    X(EXPR_DICT_COMP, DictComp, dict_comp, \
      F(ONE, Expr, key) F(ONE, Expr, value) F(LIST, Comprehension, generators)) \
    X(EXPR_GENERATOR_EXP, GeneratorExp, generator_exp, COMPREHENSION_FIELDS(F)) \
    X(EXPR_AWAIT, Await, await, F(ONE, Expr, value)) \
    X(EXPR_YIELD, Yield, yield, F(OPTIONAL, Expr, value)) \
    X(EXPR_YIELD_FROM, YieldFrom, yield_from, F(ONE, Expr, value)) \
    X(EXPR_COMPARE, Compare, compare, \
      F(ONE, Expr, left) F(ENUM_LIST, AstCompareOp, ops) F(LIST, Expr, comparators)) \
    X(EXPR_CALL, Call, call, F(ONE, Expr, func) F(LIST, Expr, args) F(LIST, Keyword, keywords)) \
    X(EXPR_FORMATTED_VALUE, FormattedValue, formatted_value, \
      F(ONE, Expr, value) F(ENUM, int, conversion) F(OPTIONAL, Expr, format_spec)) \
    X(EXPR_INTERPOLATION, Interpolation, interpolation, \
      F(ONE, Expr, value) F(ONE, Literal, str) F(ENUM, int, conversion) F(OPTIONAL, Expr, format_spec)) \
    X(EXPR_JOINED_STR, JoinedStr, joined_str, F(LIST, Expr, values)) \
    X(EXPR_TEMPLATE_STR, TemplateStr, template_str, F(LIST, Expr, values)) \
    X(EXPR_CONSTANT, Constant, constant, F(ONE, Literal, value) F(OPTIONAL, Text, kind)) \
    X(EXPR_ATTRIBUTE, Attribute, attribute, \
      F(ONE, Expr, value) F(ONE, Identifier, attr) F(ENUM, AstContext, ctx)) \
    X(EXPR_SUBSCRIPT, Subscript, subscript, F(ONE, Expr, value) F(ONE, Expr, slice) F(ENUM, AstContext, ctx)) \
    X(EXPR_STARRED, Starred, starred, F(ONE, Expr, value) F(ENUM, AstContext, ctx)) \
    X(EXPR_NAME, Name, name, F(ONE, Identifier, id) F(ENUM, AstContext, ctx)) \
    X(EXPR_LIST, List, list, SEQUENCE_FIELDS(F)) \
    X(EXPR_TUPLE, Tuple, tuple, SEQUENCE_FIELDS(F)) \
    X(EXPR_SLICE, Slice, slice, F(OPTIONAL, Expr, lower) F(OPTIONAL, Expr, upper) F(OPTIONAL, Expr, step))

#define PATTERN_NODES(X, F) \
    X(PATTERN_VALUE, MatchValue, value, F(ONE, Expr, value)) \
    X(PATTERN_SINGLETON, MatchSingleton, singleton, F(ONE, Literal, value)) \
    X(PATTERN_SEQUENCE, MatchSequence, sequence, F(LIST, Pattern, patterns)) \
    X(PATTERN_MAPPING, MatchMapping, mapping, \
      F(LIST, Expr, keys) F(LIST, Pattern, patterns) F(OPTIONAL, Identifier, rest)) \
    X(PATTERN_CLASS, MatchClass, class_, \
      F(ONE, Expr, cls) F(LIST, Pattern, patterns) F(LIST, Identifier, kwd_attrs) F(LIST, Pattern, kwd_patterns)) \
    X(PATTERN_STAR, MatchStar, star, F(OPTIONAL, Identifier, name)) \
    X(PATTERN_AS, MatchAs, as, F(OPTIONAL, Pattern, pattern) F(OPTIONAL, Identifier, name)) \
    X(PATTERN_OR, MatchOr, or_, F(LIST, Pattern, patterns))

#define TYPE_PARAM_NODES(X, F) \
    X(TYPE_PARAM_TYPE_VAR, TypeVar, type_var, \
      F(ONE, Identifier, name) F(OPTIONAL, Expr, bound) F(OPTIONAL, Expr, default_value)) \
    X(TYPE_PARAM_PARAM_SPEC, ParamSpec, param_spec, F(ONE, Identifier, name) F(OPTIONAL, Expr, default_value)) \
    X(TYPE_PARAM_TYPE_VAR_TUPLE, TypeVarTuple, type_var_tuple, \
      F(ONE, Identifier, name) F(OPTIONAL, Expr, default_value))

// Each of these is the only node of its family. The third column is its C struct, which holds the fields.
#define LONE_NODES(X, F) \
    X(NODE_COMPREHENSION, comprehension, Comprehension, \
      F(ONE, Expr, target) F(ONE, Expr, iter) F(LIST, Expr, ifs) F(ENUM, int, is_async)) \
    X(NODE_HANDLER, ExceptHandler, ExceptHandler, \
      F(OPTIONAL, Expr, type) F(OPTIONAL, Identifier, name) F(LIST, Stmt, body)) \
    X(NODE_ARGUMENTS, arguments, Arguments, \
      F(LIST, Arg, posonlyargs) F(LIST, Arg, args) F(OPTIONAL, Arg, vararg) F(LIST, Arg, kwonlyargs) \
      F(SPARSE_LIST, Expr, kw_defaults) F(OPTIONAL, Arg, kwarg) F(LIST, Expr, defaults)) \
    X(NODE_ARG, arg, Arg, F(ONE, Identifier, arg) F(OPTIONAL, Expr, annotation) F(OPTIONAL, Text, type_comment)) \
    X(NODE_KEYWORD, keyword, Keyword, F(OPTIONAL, Identifier, arg) F(ONE, Expr, value)) \
    X(NODE_ALIAS, alias, Alias, F(ONE, Identifier, name) F(OPTIONAL, Identifier, asname)) \
    X(NODE_WITH_ITEM, withitem, WithItem, F(ONE, Expr, context_expr) F(OPTIONAL, Expr, optional_vars)) \
    X(NODE_MATCH_CASE, match_case, MatchCase, F(ONE, Pattern, pattern) F(OPTIONAL, Expr, guard) F(LIST, Stmt, body)) \
    X(NODE_TYPE_IGNORE, TypeIgnore, TypeIgnore, F(ENUM, int, lineno) F(ONE, Text, tag))

#define AST_NODES(X, F) \
    MODULE_NODES(X, F) STATEMENT_NODES(X, F) EXPRESSION_NODES(X, F) PATTERN_NODES(X, F) \
    TYPE_PARAM_NODES(X, F) LONE_NODES(X, F)

// The nodes without fields are enumerations in C: X(constant, Python class, spelling).
#define AST_CONTEXTS(X) X(AST_LOAD, Load, "") X(AST_STORE, Store, "") X(AST_DEL, Del, "")
#define AST_BOOL_OPS(X) X(AST_AND, And, "and") X(AST_OR, Or, "or")
#define AST_OPERATORS(X) \
    X(AST_ADD, Add, "+") X(AST_SUB, Sub, "-") X(AST_MULT, Mult, "*") X(AST_MAT_MULT, MatMult, "@") \
    X(AST_DIV, Div, "/") X(AST_MOD, Mod, "%") X(AST_POW, Pow, "**") X(AST_LSHIFT, LShift, "<<") \
    X(AST_RSHIFT, RShift, ">>") X(AST_BIT_OR, BitOr, "|") X(AST_BIT_XOR, BitXor, "^") \
    X(AST_BIT_AND, BitAnd, "&") X(AST_FLOOR_DIV, FloorDiv, "//")
#define AST_UNARY_OPS(X) X(AST_INVERT, Invert, "~") X(AST_NOT, Not, "not ") X(AST_UADD, UAdd, "+") X(AST_USUB, USub, "-")
#define AST_COMPARE_OPS(X) \
    X(AST_EQ, Eq, "==") X(AST_NOT_EQ, NotEq, "!=") X(AST_LT, Lt, "<") X(AST_LT_E, LtE, "<=") X(AST_GT, Gt, ">") \
    X(AST_GT_E, GtE, ">=") X(AST_IS, Is, "is") X(AST_IS_NOT, IsNot, "is not") X(AST_IN, In, "in") \
    X(AST_NOT_IN, NotIn, "not in")
// clang-format on
