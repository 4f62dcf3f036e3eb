// From a syntax tree, whose scopes have been analysed, to a code object.
#pragma once

#include "compiler/ast.h"
#include "compiler/session.h"

Value emit_module(Session *session, Mod *tree);
