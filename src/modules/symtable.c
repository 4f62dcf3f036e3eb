// `_symtable`: the analysis of scopes, in the form that `symtable` reads.
#include "compiler/parser.h"
#include "compiler/scopes.h"
#include "compiler/session.h"
#include "compiler/source_encoding.h"
#include "modules/module.h"

enum {
    TYPE_FUNCTION,
    TYPE_CLASS,
    TYPE_MODULE,
    TYPE_ANNOTATION,
    TYPE_TYPE_ALIAS,
    TYPE_TYPE_PARAMETERS,
    TYPE_TYPE_VARIABLE
};
enum { SCOPE_OFF = 12, SCOPE_MASK = 15, DEF_COMP_CELL = 1 << 11 };

typedef struct Table {
    Object header;
    Value name, symbols, varnames, children, type, lineno, nested, id;
} Table;

static Value table_repr(Thread *t, Value self) {
    const Table *table = (Table *)self;
    return str_printf(t, "<symtable entry %S(%R), line %R>", table->name, table->id, table->lineno);
}

static const Type table_type = {
    STATIC_TYPE(table_type, "symtable entry"),
    .size = sizeof(Table),
    .flags = TYPE_CONTAINER,
    .fields = FIELDS(Table, name, id),
    .repr = table_repr,
    .attributes = ATTRIBUTES(MEMBER("name", Table, name), MEMBER("symbols", Table, symbols),
                             MEMBER("varnames", Table, varnames), MEMBER("children", Table, children),
                             MEMBER("type", Table, type), MEMBER("lineno", Table, lineno),
                             MEMBER("nested", Table, nested), MEMBER("id", Table, id)),
};

static Value scope_name(Thread *t, const Scope *scope) {
    if (scope->name) return str_from_span(t, scope->name->text);
    if (scope->kind == SCOPE_ANNOTATIONS) return NAME(__annotate__);
    switch (scope->node->kind) {
        case EXPR_LAMBDA: return NAME(lambda);
        case EXPR_GENERATOR_EXP: return NAME(genexpr);
        case EXPR_LIST_COMP: return NAME(listcomp);
        case EXPR_SET_COMP: return NAME(setcomp);
        case EXPR_DICT_COMP: return NAME(dictcomp);
        default: return NAME(top);
    }
}

static Value describe_scope(Thread *t, const Scope *scope);

// An inlined comprehension adds its names and children to the table of its parent.
static bool add_contents(Thread *t, const Table *table, const Scope *scope) {
    if (!check_stack(t, " during compilation")) return false;
    for (const Symbol *symbol = scope->symbols; symbol; symbol = symbol->next) {
        if (scope_find(scope, symbol->name) != symbol) continue;
        OWNED Value name = str_intern_span(t, symbol->name->text);
        if (!name) return false;
        if (dict_peek_name(table->symbols, name)) continue;
        if (!dict_set(t, table->symbols, name,
                      small_int((symbol->flags & (DEF_COMP_CELL - 1)) | symbol->storage << SCOPE_OFF)))
            return false;
        if ((symbol->flags & SYMBOL_PARAMETER) && !list_append(t, table->varnames, name)) return false;
    }
    for (const Scope *child = scope->first_child; child; child = child->next_sibling) {
        if (!(child->is_inlined ? add_contents(t, table, child)
                                : list_append_steal(t, table->children, describe_scope(t, child))))
            return false;
    }
    return true;
}

static Value describe_scope(Thread *t, const Scope *scope) {
    static const uint8_t types[] = {
        [SCOPE_MODULE] = TYPE_MODULE,
        [SCOPE_CLASS] = TYPE_CLASS,
        [SCOPE_FUNCTION] = TYPE_FUNCTION,
        [SCOPE_COMPREHENSION] = TYPE_FUNCTION,
        [SCOPE_ANNOTATIONS] = TYPE_ANNOTATION,
        [SCOPE_TYPE_ALIAS] = TYPE_TYPE_ALIAS,
        [SCOPE_TYPE_VARIABLE] = TYPE_TYPE_VARIABLE,
        [SCOPE_TYPE_PARAMETERS] = TYPE_TYPE_PARAMETERS,
    };
    Table *table = object_new(t, &table_type, 0);
    OWNED Value self = as_value(table);
    if (!table) return VALUE_ERROR;
    table->type = small_int(types[scope->kind]);
    table->lineno = small_int(scope->parent ? scope->node->location.line : 0);
    table->nested = small_int(scope->is_nested);
    table->id = small_int(object_id(self));
    table->name = scope_name(t, scope);
    table->symbols = dict_new(t);
    table->varnames = list_new(t);
    table->children = list_new(t);
    return !error_pending(t) && add_contents(t, table, scope) ? take(&self) : VALUE_ERROR;
}

static Value analyze(Thread *t, Span source, const CompileOptions *options) {
    __attribute__((cleanup(session_free))) Session session;
    Mod *tree = session_start(&session, t, options) ? parse(&session.syntax, source, options->mode) : NULL;
    const Scope *scope = tree ? analyze_scopes(&session.syntax, tree) : NULL;
    return session_report(&session) && scope ? describe_scope(t, scope) : VALUE_ERROR;
}

FUNCTION(symtable_symtable, "symtable", "Return the table of the outermost scope of some source.",
         POS(Value, source), POS(Value, filename), POS(Text, startstr)) {
    OWNED Value name = call_library(t, "os", NAME(fsdecode), VALUES(filename));
    if (!name) return VALUE_ERROR;
    if (!is_str(name))
        return raise_type_error(t, "expected str, bytes or os.PathLike object, not %T", filename);
    CompileOptions options = {.filename = name};
    static const char *const modes[] = {
        [COMPILE_EXEC] = "exec", [COMPILE_EVAL] = "eval", [COMPILE_SINGLE] = "single"};
    while (options.mode < COUNT_OF(modes) && strcmp(startstr, modes[options.mode]) != 0) options.mode++;
    if (options.mode == COUNT_OF(modes))
        return raise_value_error(t, "symtable() arg 3 must be 'exec' or 'eval' or 'single'");
    if (!is_str(source) && !has_buffer(source))
        return raise_type_error(t, "symtable() arg 1 must be a string or bytes object");
    OWNED Value bytes = is_str(source) ? str_encode(t, source, NULL, NULL) : bytes_from_object(t, source);
    if (!bytes) return VALUE_ERROR;
    Span text = bytes_span(bytes);
    OWNED Value owner = is_str(source) ? VALUE_NONE : decode_source(t, &text, name);
    return owner ? analyze(t, text, &options) : VALUE_ERROR;
}

static bool fill_symtable(Thread *t, Value module) {
    static const IntConstant constants[] = {
        {"USE", SYMBOL_USED},
        {"DEF_GLOBAL", SYMBOL_GLOBAL},
        {"DEF_NONLOCAL", SYMBOL_NONLOCAL},
        {"DEF_LOCAL", SYMBOL_ASSIGNED},
        {"DEF_PARAM", SYMBOL_PARAMETER},
        {"DEF_TYPE_PARAM", SYMBOL_TYPE_PARAMETER},
        {"DEF_FREE_CLASS", SYMBOL_PASSES_THROUGH},
        {"DEF_IMPORT", SYMBOL_IMPORTED},
        {"DEF_BOUND", SYMBOL_BOUND},
        {"DEF_ANNOT", SYMBOL_ANNOTATED},
        {"DEF_COMP_ITER", SYMBOL_ITERATION},
        INT_CONSTANT(DEF_COMP_CELL),
        INT_CONSTANT(SCOPE_OFF),
        INT_CONSTANT(SCOPE_MASK),
        {"LOCAL", STORAGE_LOCAL},
        {"GLOBAL_EXPLICIT", STORAGE_GLOBAL_EXPLICIT},
        {"GLOBAL_IMPLICIT", STORAGE_GLOBAL_IMPLICIT},
        {"FREE", STORAGE_FREE},
        {"CELL", STORAGE_CELL},
        INT_CONSTANT(TYPE_FUNCTION),
        INT_CONSTANT(TYPE_CLASS),
        INT_CONSTANT(TYPE_MODULE),
        INT_CONSTANT(TYPE_ANNOTATION),
        INT_CONSTANT(TYPE_TYPE_ALIAS),
        INT_CONSTANT(TYPE_TYPE_PARAMETERS),
        INT_CONSTANT(TYPE_TYPE_VARIABLE),
    };
    return module_add_ints(t, module, constants, COUNT_OF(constants));
}

MODULE(_symtable, .doc = "The compiler's symbol tables.", .functions = METHODS(&symtable_symtable_method),
       .fill = fill_symtable);
