// Between syntax trees and the nodes of the `ast` module.
#pragma once

#include "compiler/session.h"

bool is_ast_object(Value v);
Value ast_to_object(Session *session, Mod *tree);
// A tree that is safe to compile. `keep` is a list that holds the objects which the tree borrows.
Mod *ast_from_object(Session *session, Value node, Value keep);

// The source text of `expr`, as `from __future__ import annotations` keeps it.
Value ast_unparse(Thread *t, const Expr *expr);
