// The few rewrites of a tree that `ast.parse(..., optimize=N)` shows.
#pragma once

#include "compiler/session.h"

// Drops docstrings at level 2; with COMPILE_OPTIMIZED_AST it also folds `__debug__`, the numbers in patterns,
// and `%` formats. The list `keep` holds new constants.
bool simplify_tree(Session *session, Mod *tree, Value keep);

// The f-string that equals `"%s %r" % (a, b)`; `expr` itself if it is no such thing, and NULL on failure.
Expr *percent_format_as_fstring(Syntax *syntax, Expr *expr);
