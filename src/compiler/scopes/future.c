// `from __future__ import ...`

#include "compiler/scopes/analysis.h"

static const struct {
    const char *name;
    uint32_t flag;  // 0 for a feature that is always on.
} features[] = {
    {"nested_scopes", 0},    {"generators", 0},
    {"division", 0},         {"absolute_import", 0},
    {"with_statement", 0},   {"print_function", 0},
    {"unicode_literals", 0}, {"barry_as_FLUFL", COMPILE_BARRY_AS_BDFL},
    {"generator_stop", 0},   {"annotations", COMPILE_FUTURE_ANNOTATIONS},
};

static bool is_future_import(const Stmt *statement) {
    if (statement->kind != STMT_IMPORT_FROM || statement->import_from.level != 0) return false;
    return statement->import_from.module && statement->import_from.module->word == WORD_FUTURE;
}

static bool enable_feature(Syntax *syntax, const Alias *alias) {
    const char *name = alias->name->text.data;
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (strcmp(features[i].name, name) != 0) continue;
        syntax->flags |= features[i].flag;
        return true;
    }
    if (strcmp(name, "braces") == 0) return syntax_fail(syntax, alias->location, "not a chance");
    return syntax_fail(syntax, alias->location, "future feature %.100s is not defined", name);
}

bool read_future_imports(Syntax *syntax, const Mod *tree, const Stmt **last) {
    if (tree->kind != MOD_MODULE && tree->kind != MOD_INTERACTIVE) return true;
    StmtList body = tree->module.body;
    for (size_t i = ast_docstring(body) ? 1 : 0; i < body.count && is_future_import(body.items[i]); i++) {
        FOR_EACH(alias, body.items[i]->import_from.names) {
            if (!enable_feature(syntax, alias)) return false;
        }
        *last = body.items[i];
    }
    return true;
}

static bool starts_after(Location a, Location b) {
    return a.line > b.end_line || (a.line == b.end_line && a.column > b.end_column);
}

bool check_future_import_is_first(Walk *walk, const Stmt *import) {
    if (!is_future_import(import)) return true;
    const Stmt *last = walk->last_future_import;
    if (last && !starts_after(import->location, last->location)) return true;
    return syntax_fail(walk->syntax, import->location,
                       "from __future__ imports must occur at the beginning of the file");
}
