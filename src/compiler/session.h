// One compilation, as the VM sees it: where the stages' names, literals and complaints become objects.
#pragma once

#include "compiler/ast.h"
#include "compiler/compile.h"

typedef struct Session {
    Syntax syntax;
    Thread *t;
    const CompileOptions *options;
} Session;

// Call `session_free` even if this fails.
bool session_start(Session *session, Thread *t, const CompileOptions *options);
void session_free(Session *session);
// Issues the warnings so far, and then raises the error, if there is one. False if anything is raised.
bool session_report(Session *session);

bool raise_diagnostic(Thread *t, const Diagnostic *error, Value filename);

Value identifier_intern(Thread *t, Identifier *name);
// An interned str, which the session keeps.
static inline Value identifier_peek(Session *session, Identifier *name) {
    return name->object ? name->object : identifier_intern(session->t, name);
}
Value constant_value(Thread *t, const Literal *literal);
