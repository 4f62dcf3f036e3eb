// From source text to a syntax tree.
#pragma once

#include "compiler/ast.h"

// `source` is UTF-8 with no byte order mark, and outlives the tree. Any line ending will do. NUL bytes and
// invalid UTF-8 are syntax errors.
Mod *parse(Syntax *syntax, Span source, CompileMode mode);

// The encoding that the first two lines of a file declare; its size is 0 if they declare none.
Span source_declared_encoding(Span source);
