// The `_contextvars` module. Copies of a context share their table of variables.
//
// A table is a dict, or a tuple of tables among which the bits of a variable's address choose. So a change
// copies only the small parts that lead to its variable.
#include "modules/contextvars.h"

#include "modules/module.h"

typedef struct Context {
    Object header;
    Value variables;  // A table.
    Value outer;      // While it is entered: the context before it, or None.
    size_t length;
} Context;

typedef struct Variable {
    Object header;
    Value name, fallback;
} Variable;

typedef struct Token {
    Object header;
    Value variable, context, old_value;
    bool is_used;
} Token;

static const Type variable_type, token_type;
static Context *as_context(Value v) { return (Context *)v; }

// ---- Tables

enum { BRANCHES = 16, LONGEST_DICT = 32 };

static Value *branch_for(Value table, Value variable, unsigned depth) {
    return &tuple_items(table)[(variable / CELL_UNIT >> 4 * depth) % BRANCHES];
}

static Value table_peek(Thread *t, Value table, Value variable) {
    for (unsigned depth = 0; is_tuple(table); depth++) table = *branch_for(table, variable, depth);
    return dict_peek(t, table, variable);
}

static Value split_dict(Thread *t, Value dict, unsigned depth) {
    OWNED Value table = tuple_new(t, BRANCHES);
    for (size_t i = 0; table && i < BRANCHES; i++) {
        if (!(tuple_items(table)[i] = dict_new(t))) return VALUE_ERROR;
    }
    for (DictCursor at = {0}; table && dict_next(dict, &at);) {
        if (!dict_set(t, *branch_for(table, at.key, depth), at.key, at.value)) return VALUE_ERROR;
    }
    return take(&table);
}

// The dict where `variable` belongs, having made sure that no other table shares it.
static Value own_dict_peek(Thread *t, Value *table, Value variable) {
    for (unsigned depth = 0;; table = branch_for(*table, variable, depth++)) {
        bool is_full = !is_tuple(*table) && dict_length(*table) >= LONGEST_DICT;
        if (is_full || as_object(*table)->refcount > 1) {
            Value copy = is_full            ? split_dict(t, *table, depth)
                         : is_tuple(*table) ? tuple_from_values(t, tuple_items(*table), BRANCHES)
                                            : dict_copy(t, *table);
            if (!copy) return VALUE_ERROR;
            replace_steal(table, copy);
        }
        if (!is_tuple(*table)) return *table;
    }
}

static bool gather(Thread *t, Value table, Value dict) {
    if (!is_tuple(table)) return dict_update(t, dict, table);
    for (size_t i = 0; i < BRANCHES; i++) {
        if (!gather(t, tuple_peek(table, i), dict)) return false;
    }
    return true;
}

// ---- Context

static Value context_as_dict(Thread *t, Value self) {
    OWNED Value dict = dict_new(t);
    return dict && gather(t, as_context(self)->variables, dict) ? take(&dict) : VALUE_ERROR;
}

static Value view_of(Thread *t, Value self, Value method) {
    OWNED Value dict = context_as_dict(t, self);
    return dict ? call_method0(t, dict, method) : VALUE_ERROR;
}

// A copy of `source`; or an empty one, for VALUE_EMPTY.
static Value context_new(Thread *t, Value source) {
    OWNED Value result = as_value(object_new(t, &context_type, 0));
    if (!result) return VALUE_ERROR;
    as_context(result)->variables = source ? retain(as_context(source)->variables) : dict_new(t);
    as_context(result)->length = source ? as_context(source)->length : 0;
    if (!as_context(result)->variables) return VALUE_ERROR;
    return take(&result);
}

static Value current_peek(Thread *t) {
    return t->context ? t->context : (t->context = context_new(t, VALUE_EMPTY));
}

Value context_copy_current(Thread *t) { return current_peek(t) ? context_new(t, t->context) : VALUE_ERROR; }

Value context_variable_peek(Thread *t, Value variable) {
    return t->context ? table_peek(t, as_context(t->context)->variables, variable) : VALUE_EMPTY;
}

Value context_call(Thread *t, Value context, Value callable, const Value *args, size_t count, Value names) {
    Context *self = as_context(context);
    if (self->outer) return raise_runtime_error(t, "cannot enter context: %R is already entered", context);
    self->outer = t->context ? t->context : VALUE_NONE;
    t->context = retain(context);
    Value result = call(t, callable, args, count, names);
    Value outer = take(&self->outer);
    replace_steal(&t->context, outer == VALUE_NONE ? VALUE_EMPTY : outer);
    return result;
}

METHOD(context_create, "Context", "An empty context.", REST(args), KEYWORDS(kwargs)) {
    return args.count || kwargs.names ? raise_type_error(t, "Context() does not accept any arguments")
                                      : context_new(t, VALUE_EMPTY);
}

METHOD(context_run, "run", "Call callable with these arguments, in this context.", REST(args),
       KEYWORDS(kwargs)) {
    if (args.count == 0) return raise_type_error(t, "run() missing 1 required positional argument");
    return context_call(t, self, args.items[0], args.items + 1, args.count - 1, kwargs.names);
}

METHOD(context_get, "get", "The value of a variable here, or default.", POS(Value, key),
       POS_OR(Value, default_, VALUE_NONE)) {
    if (!is_exactly(key, &variable_type))
        return raise_type_error(t, "a ContextVar key was expected, got %R", key);
    Value value = table_peek(t, as_context(self)->variables, key);
    return retain(value ? value : default_);
}

static Value context_subscript(Thread *t, Value self, Value key) {
    Value value = context_get_body(t, self, key, VALUE_EMPTY);
    return value || error_pending(t) ? value : raise_with(t, &key_error_type, key);
}

static int context_contains(Thread *t, Value self, Value key) {
    return succeeded(context_get_body(t, self, key, VALUE_EMPTY)) ? 1 : error_pending(t) ? -1 : 0;
}

static ptrdiff_t context_length(Thread *t, Value self) { return (ptrdiff_t)as_context(self)->length; }
static Value context_iterate(Thread *t, Value self) { return view_of(t, self, NAME(__iter__)); }

static Value context_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_exactly(other, &context_type) || (op != COMPARE_EQ && op != COMPARE_NE))
        return VALUE_NOT_IMPLEMENTED;
    OWNED Value left = context_as_dict(t, self);
    OWNED Value right = left ? context_as_dict(t, other) : VALUE_ERROR;
    return right ? compare(t, left, right, op) : VALUE_ERROR;
}

METHOD(context_copy, "copy", "A context with the same values.") { return context_new(t, self); }
METHOD(context_keys, "keys", "The variables that are set here.") { return view_of(t, self, NAME(keys)); }
METHOD(context_values, "values", "Their values.") { return view_of(t, self, NAME(values)); }
METHOD(context_items, "items", "Pairs of a variable and its value.") { return view_of(t, self, NAME(items)); }

const Type context_type = {
    STATIC_TYPE(context_type, "_contextvars.Context"),
    .flags = TYPE_CONTAINER | TYPE_WEAKREFS,
    .size = sizeof(Context),
    .fields = FIELDS(Context, variables, outer),
    .create = &context_create_method,
    .hash = hash_refuse,
    .compare = context_compare,
    .iter = context_iterate,
    .sequence = {.length = context_length, .contains = context_contains},
    .mapping = {.get = context_subscript},
    .methods = METHODS(&context_get_method, &context_items_method, &context_keys_method,
                       &context_values_method, &context_copy_method, &context_run_method),
    .doc = "A mapping from context variables to their values.",
};

// ---- ContextVar

// In the current context, which exists. VALUE_EMPTY deletes.
static bool assign(Thread *t, Value variable, Value value) {
    Context *context = as_context(t->context);
    Value dict = own_dict_peek(t, &context->variables, variable);
    if (!dict) return false;
    // Its finaliser could change the context, so the old value is released last.
    OWNED Value old = retain(dict_peek(t, dict, variable));
    if (!old && !value) return raise_with(t, &lookup_error_type, variable);
    if (value ? !dict_set(t, dict, variable, value) : dict_remove(t, dict, variable, NULL) < 0) return false;
    context->length += !old;
    context->length -= !value;
    return true;
}

METHOD(variable_create, "ContextVar", "A variable whose value depends on the context.", POS(Value, name),
       KEY_OR(Value, default_, VALUE_EMPTY)) {
    if (!is_str(name)) return raise_type_error(t, "context variable name must be a str");
    Variable *variable = object_hash(t, name) == -1 ? NULL : object_new(t, &variable_type, 0);
    if (!variable) return VALUE_ERROR;
    variable->name = retain(name);
    variable->fallback = retain(default_);
    return as_value(variable);
}

METHOD(variable_get, "get", "Its value in the current context; or else default, or its own default.",
       POS_OR(Value, default_, VALUE_EMPTY)) {
    Value value = context_variable_peek(t, self);
    if (!value) value = default_ ? default_ : ((Variable *)self)->fallback;
    return value ? retain(value) : raise_with(t, &lookup_error_type, self);
}

METHOD(variable_set, "set", "Set it in the current context, and return a token that can undo that.",
       POS(Value, value)) {
    OWNED Value result = current_peek(t) ? as_value(object_new(t, &token_type, 0)) : VALUE_ERROR;
    if (!result) return VALUE_ERROR;
    Token *token = (Token *)result;
    token->variable = retain(self);
    token->context = retain(t->context);
    token->old_value = retain(context_variable_peek(t, self));
    return assign(t, self, value) ? take(&result) : VALUE_ERROR;
}

METHOD(variable_reset, "reset", "Undo the set that returned token.", POS(Value, token)) {
    if (!is_exactly(token, &token_type))
        return raise_type_error(t, "expected an instance of Token, got %R", token);
    Token *change = (Token *)token;
    if (change->is_used) return raise_runtime_error(t, "%R has already been used once", token);
    if (change->variable != self)
        return raise_value_error(t, "%R was created by a different ContextVar", token);
    if (change->context != t->context)
        return raise_value_error(t, "%R was created in a different Context", token);
    change->is_used = true;
    return none_if(assign(t, self, change->old_value));
}

static Value variable_repr(Thread *t, Value self) {
    const Variable *variable = (Variable *)self;
    if (!variable->fallback) return str_printf(t, "<ContextVar name=%R at %p>", variable->name, variable);
    return str_printf(t, "<ContextVar name=%R default=%R at %p>", variable->name, variable->fallback,
                      variable);
}

static const Type variable_type = {
    STATIC_TYPE(variable_type, "_contextvars.ContextVar"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(Variable),
    .fields = FIELDS(Variable, name, fallback),
    .create = &variable_create_method,
    .repr = variable_repr,
    .methods =
        METHODS(&variable_get_method, &variable_set_method, &variable_reset_method, &class_getitem_method),
    .attributes = ATTRIBUTES(MEMBER("name", Variable, name)),
    .doc = "A variable whose value depends on the context.",
};

// ---- Token

static Value missing_repr(Thread *t, Value self) { return str_from_c(t, "<Token.MISSING>"); }
static const Type missing_type = {STATIC_TYPE(missing_type, "Token.MISSING"), .size = sizeof(Object),
                                  .repr = missing_repr};
static const Object missing = STATIC_OBJECT(&missing_type);

static bool fill_token_dict(Thread *t, const Type *type, Value dict) {
    return dict_set(t, dict, NAME(MISSING), as_value(&missing));
}

static Value token_old_value(Thread *t, Value self) {
    Value value = ((Token *)self)->old_value;
    return value ? retain(value) : as_value(&missing);
}

static Value token_repr(Thread *t, Value self) {
    const Token *token = (Token *)self;
    return str_printf(t, "<Token%s var=%R at %p>", token->is_used ? " used" : "", token->variable, token);
}

METHOD(token_create, "Token", "Only ContextVar.set makes tokens.", REST(args), KEYWORDS(kwargs)) {
    return raise_runtime_error(t, "Tokens can only be created by ContextVars");
}

METHOD(token_enter, "__enter__", "Return the token.") { return retain(self); }
METHOD(token_exit, "__exit__", "Reset the variable.", POS(Value, type), POS(Value, val), POS(Value, tb)) {
    return variable_reset_body(t, ((Token *)self)->variable, self);
}

static const Type token_type = {
    STATIC_TYPE(token_type, "_contextvars.Token"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(Token),
    .fields = FIELDS(Token, variable, old_value),
    .create = &token_create_method,
    .repr = token_repr,
    .hash = hash_refuse,
    .methods = METHODS(&token_enter_method, &token_exit_method, &class_getitem_method),
    .attributes = ATTRIBUTES(MEMBER("var", Token, variable), GETTER("old_value", token_old_value)),
    .fill_dict = fill_token_dict,
    .doc = "What undoes one ContextVar.set.",
};

FUNCTION(copy_context, "copy_context", "A copy of the current context.") { return context_copy_current(t); }

MODULE(_contextvars, .doc = "Context variables.", .functions = METHODS(&copy_context_method),
       .types = TYPES(&context_type, &variable_type, &token_type));
