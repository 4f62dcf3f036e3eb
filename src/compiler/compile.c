// Runs the stages of the compiler in turn.
#include "compiler/compile.h"

#include "compiler/emit/emit.h"
#include "compiler/objects.h"
#include "compiler/parser.h"
#include "compiler/scopes.h"
#include "compiler/simplify.h"
#include "compiler/source_encoding.h"
#include "types/builtin_types.h"
#include "vm/audit.h"

static Value export_tree(Session *session, Mod *tree) {
    const Stmt *last_future_import;
    OWNED Value keep = list_new(session->t);
    bool is_ready = keep && read_future_imports(&session->syntax, tree, &last_future_import) &&
                    simplify_tree(session, tree, keep);
    return session_report(session) && is_ready ? ast_to_object(session, tree) : VALUE_ERROR;
}

static Value compile_tree(Session *session, Mod *tree) {
    if (!session_report(session) || !tree) return VALUE_ERROR;
    if (session->options->flags & COMPILE_ONLY_AST) return export_tree(session, tree);
    const Scope *scope = analyze_scopes(&session->syntax, tree);
    return session_report(session) && scope ? emit_module(session, tree) : VALUE_ERROR;
}

static bool audit_source(Thread *t, Span source, const CompileOptions *options) {
    if (!audit_has_hooks(t)) return true;
    OWNED Value bytes = bytes_from_span(t, source);
    return bytes && AUDIT(t, "compile", bytes, options->filename);
}

Value compile_text(Thread *t, Span source, const CompileOptions *options) {
    if (!audit_source(t, source, options)) return VALUE_ERROR;
    __attribute__((cleanup(session_free))) Session session;
    if (!session_start(&session, t, options)) return VALUE_ERROR;
    return compile_tree(&session, parse(&session.syntax, source, options->mode));
}

Value compile_bytes(Thread *t, Span source, const CompileOptions *options) {
    OWNED Value owner = decode_source(t, &source, options->filename);
    return owner ? compile_text(t, source, options) : VALUE_ERROR;
}

static Value compile_node(Thread *t, Value node, const CompileOptions *options) {
    OWNED Value keep = AUDIT(t, "compile", node, VALUE_NONE) ? list_new(t) : VALUE_ERROR;
    if (!keep) return VALUE_ERROR;
    __attribute__((cleanup(session_free))) Session session;
    return session_start(&session, t, options) ? compile_tree(&session, ast_from_object(&session, node, keep))
                                               : VALUE_ERROR;
}

Value compile_object(Thread *t, Value source, const CompileOptions *options) {
    if (is_str(source)) {
        OWNED Value encoded = str_is_ascii(source) ? VALUE_NONE : str_encode(t, source, NULL, NULL);
        return encoded ? compile_text(t, str_span(source), options) : VALUE_ERROR;
    }
    if (has_buffer(source)) {
        // A warning's handler could change a mutable buffer in the middle of the parse.
        OWNED Value bytes = bytes_from_object(t, source);
        return bytes ? compile_bytes(t, bytes_span(bytes), options) : VALUE_ERROR;
    }
    if (is_ast_object(source)) return compile_node(t, source, options);
    return raise_type_error(t, "compile() arg 1 must be a string, bytes or AST object");
}
