// Matches a call's arguments to a native function's parameters, and words what goes wrong.
//
// The wording depends on the signature as it does in CPython, where no parameters, exactly one, only
// positional ones, and named ones each have their own messages.
#include "base/suggest.h"
#include "model/native.h"
#include "types/native_descriptors.h"
#include "types/type/class.h"

typedef struct Signature {
    size_t positional_only, positional, bound;  // Each count includes those before it.
    size_t required;                            // Of the positional ones.
    bool has_rest, has_keywords;
} Signature;

static Signature read_signature(const Method *method) {
    Signature signature = {0};
    for (size_t i = 0; i < method->parameter_count; i++) {
        const Parameter *parameter = &method->parameters[i];
        signature.positional_only += parameter->passing == PASS_POS;
        signature.positional += parameter->passing <= PASS_ARG;
        signature.bound += parameter->passing <= PASS_KEY;
        signature.required += parameter->passing <= PASS_ARG && !parameter->default_text;
        signature.has_rest |= parameter->passing == PASS_REST;
        signature.has_keywords |= parameter->passing == PASS_KEYWORDS;
    }
    return signature;
}

// By its place in `bound`, which skips REST.
static const Parameter *bound_parameter(const Method *method, size_t index) {
    const Parameter *parameter = method->parameters;
    while (parameter->passing > PASS_KEY || index-- > 0) parameter++;
    return parameter;
}

Span parameter_name(const Parameter *parameter) {
    Span name = span_from_c(parameter->name);
    if (name.data[name.size - 1] == '_') name.size--;
    return name;
}

static const char *plural(size_t count) { return count == 1 ? "" : "s"; }

static const Type *type_that_lists(const Type *type, const Method *method) {
    for (; type; type = type_base(type)) {
        for (const Method *const *listed = type->methods; listed && *listed; listed++) {
            if (*listed == method) return type;
        }
    }
    return NULL;
}

// The type whose `create` or `init` slot the method is, as seen from `self`; or NULL.
static const Type *constructed_type(const Method *method, Value self) {
    if (!self) return NULL;
    if (is_type(self) && native_base(as_type(self))->create == method) return as_type(self);
    return native_base(type_of(self))->init == method ? type_of(self) : NULL;
}

// "list.append", "math.sqrt" or "len".
static Value qualified_name(Thread *t, const Method *method, Value self) {
    const Type *owner = self && is_type(self) ? type_that_lists(as_type(self), method) : NULL;
    if (self && !owner) owner = type_that_lists(type_of(self), method);
    if (owner) return str_printf(t, "%s.%s", type_short_name(owner), method->name);
    Value dict = self && is_module(self) ? module_dict_peek(self) : VALUE_EMPTY;
    Value module = dict ? dict_peek_name(dict, NAME(__name__)) : VALUE_EMPTY;
    if (!module || !is_str(module) || str_equals_c(module, "builtins")) return str_from_c(t, method->name);
    return str_printf(t, "%S.%s", module, method->name);
}

// ---- Positional parameters only

bool check_arguments(Thread *t, const char *name, size_t count, Value names, size_t least, size_t most) {
    if (names) return raise_type_error(t, "%s() takes no keyword arguments", name);
    if (count >= least && count <= most) return true;
    size_t expected = count < least ? least : most;
    const char *bound = count < least ? "at least " : "at most ";
    return raise_type_error(t, "%s expected %s%zu argument%s, got %zu", name, least == most ? "" : bound,
                            expected, plural(expected), count);
}

// A class that overrides only one of `__new__` and `__init__` may take keywords that the other ignores.
static bool ignores_keywords(const Method *method, Value self) {
    const Type *type = constructed_type(method, self);
    if (!type) return false;
    const Type *native = native_base(type);
    return native->create == method ? type->init != native->init : type->create != native->create;
}

static bool check_positional(Thread *t, const Method *method, Value self, Signature signature, size_t count,
                             Value names) {
    if (names && (signature.has_keywords || ignores_keywords(method, self))) names = VALUE_EMPTY;
    size_t most = signature.has_rest ? SIZE_MAX : signature.positional;
    if (!names && count >= signature.required && count <= most) return true;

    bool is_simple = most <= 1 && most == signature.required && !constructed_type(method, self);
    if (!names && !is_simple) return check_arguments(t, method->name, count, names, signature.required, most);
    OWNED Value name = qualified_name(t, method, self);
    if (!name) return false;
    if (names) return raise_type_error(t, "%S() takes no keyword arguments", name);
    return raise_type_error(t, "%S() takes %s (%zu given)", name,
                            most ? "exactly one argument" : "no arguments", count);
}

// ---- Named parameters

static bool check_counts(Thread *t, const Method *method, Signature signature, size_t count, Value names) {
    size_t total = count + keyword_count(names);
    if (total > signature.bound && !signature.has_rest) {
        return raise_type_error(t, "%s() takes at most %zu %sargument%s (%zu given)", method->name,
                                signature.bound, count ? "" : "keyword ", plural(signature.bound), total);
    }
    size_t least = MIN(signature.positional_only, signature.required);
    bool too_many = count > signature.positional && !signature.has_rest;
    if (!too_many && count >= least) return true;
    if (signature.positional == 0)
        return raise_type_error(t, "%s() takes no positional arguments", method->name);
    size_t expected = too_many ? signature.positional : least;
    bool is_exact = (too_many ? signature.required : least) == signature.positional && !signature.has_rest;
    const char *bound = too_many ? "at most" : "at least";
    return raise_type_error(t, "%s() takes %s %zu positional argument%s (%zu given)", method->name,
                            is_exact ? "exactly" : bound, expected, plural(expected), count);
}

static COLD bool raise_unexpected_keyword(Thread *t, const Method *method, Signature signature,
                                          Value keyword) {
    Suggestion suggestion = suggestion_start(str_span(keyword));
    for (size_t i = signature.positional_only; i < signature.bound; i++) {
        suggestion_consider(&suggestion, parameter_name(bound_parameter(method, i)));
    }
    if (!suggestion.best.data) {
        return raise_type_error(t, "%s() got an unexpected keyword argument '%S'", method->name, keyword);
    }
    return raise_type_error(t, "%s() got an unexpected keyword argument '%S'. Did you mean '%.*s'?",
                            method->name, keyword, (int)suggestion.best.size, suggestion.best.data);
}

static ALWAYS_INLINE bool is_named(const Parameter *parameter, Value keyword) {
    const char *name = parameter->name, *text = str_text(keyword);
    if (name[0] != text[0]) return false;
    size_t size = 1;
    while (name[size] && name[size] == text[size]) size++;
    if (size != str_size(keyword)) return false;
    return name[size] ? name[size] == '_' && !name[size + 1] : name[size - 1] != '_';
}

// The keyword's place in `bound`, or SIZE_MAX.
static size_t find_parameter(const Method *method, Value keyword) {
    size_t index = 0;
    for (const Parameter *parameter = method->parameters; parameter->name; parameter++) {
        if (parameter->passing > PASS_KEY) continue;
        if (parameter->passing != PASS_POS && is_named(parameter, keyword)) {
            return index;
        }
        index++;
    }
    return SIZE_MAX;
}

static bool check_none_missing(Thread *t, const Method *method, const Value *bound) {
    size_t index = 0;
    for (const Parameter *parameter = method->parameters; parameter->name; parameter++) {
        if (parameter->passing > PASS_KEY || bound[index++] || parameter->default_text) continue;
        Span name = parameter_name(parameter);
        return raise_type_error(t, "%s() missing required argument '%.*s' (pos %zu)", method->name,
                                (int)name.size, name.data, index);
    }
    return true;
}

static NOINLINE bool bind_or_complain(Thread *t, const Method *method, Value self, const Value *args,
                                      size_t count, Value names, Value *bound) {
    Signature signature = read_signature(method);
    size_t by_position = MIN(count, signature.positional);
    for (size_t i = 0; i < signature.bound; i++) bound[i] = i < by_position ? args[i] : VALUE_EMPTY;
    if (signature.bound == signature.positional_only)
        return check_positional(t, method, self, signature, count, names);
    if (!check_counts(t, method, signature, count, names)) return false;

    Value stray = VALUE_EMPTY;
    for (size_t i = 0; i < keyword_count(names); i++) {
        size_t index = find_parameter(method, tuple_peek(names, i));
        if (index != SIZE_MAX && !bound[index]) {
            bound[index] = args[count + i];
        } else if (!stray) {
            stray = tuple_peek(names, i);
        }
    }
    if (!check_none_missing(t, method, bound)) return false;
    if (!stray) return true;
    size_t index = find_parameter(method, stray);
    if (index == SIZE_MAX) return raise_unexpected_keyword(t, method, signature, stray);
    return raise_type_error(t, "argument for %s() given by name ('%S') and position (%zu)", method->name,
                            stray, index + 1);
}

// Binds a call that has nothing wrong with it, in one pass.
static ALWAYS_INLINE bool bind_at_once(const Method *method, const Value *args, size_t count, Value names,
                                       Value *bound) {
    size_t taken = 0, keywords = keyword_count(names), unmatched = keywords;
    for (const Parameter *parameter = method->parameters; parameter->name; parameter++) {
        if (parameter->passing > PASS_KEY) {
            if (parameter->passing == PASS_REST) taken = count;
            continue;
        }
        Value given = taken < count && parameter->passing != PASS_KEY ? args[taken++] : VALUE_EMPTY;
        for (size_t i = 0; !given && unmatched && parameter->passing != PASS_POS && i < keywords; i++) {
            if (!is_named(parameter, tuple_peek(names, i))) continue;
            given = args[count + i];
            unmatched--;
        }
        if (!given && !parameter->default_text) return false;
        *bound++ = given;
    }
    return taken == count && unmatched == 0;
}

bool bind_arguments(Thread *t, const Method *method, Value self, const Value *args, size_t count, Value names,
                    Value *bound) {
    return likely(bind_at_once(method, args, count, names, bound)) ||
           bind_or_complain(t, method, self, args, count, names, bound);
}

Value keywords_to_dict(Thread *t, Keywords keywords) {
    size_t count = keyword_count(keywords.names);
    OWNED Value dict = dict_with_capacity(t, count);
    for (size_t i = 0; dict && i < count; i++) {
        if (!dict_set(t, dict, tuple_peek(keywords.names, i), keywords.values[i])) return VALUE_ERROR;
    }
    return take(&dict);
}

// ---- Conversions

bool raise_argument_type(Thread *t, ParameterSite site, const char *expected, Value given) {
    const Method *method = site.method;
    const Parameter *parameter = bound_parameter(method, site.index);
    Span name = parameter_name(parameter);
    BUFFER(which, &t->allocator);
    if (parameter->passing != PASS_POS) {
        buffer_printf(&which, " '%.*s'", (int)name.size, name.data);
    } else if (method->parameter_count > 1 || parameter->default_text) {
        buffer_printf(&which, " %zu", site.index + 1);
    }
    return raise_type_error(t, "%s() argument%.*s must be %s, not %s", method->name, (int)which.size,
                            which.data, expected, argument_type_name(given));
}

bool convert_size_slowly(Thread *t, Value v, ptrdiff_t *result) {
    OWNED Value index = number_index(t, v);
    int64_t n;
    if (!index) return false;
    if (!int_fits_int64(index, &n))
        return raise_overflow_error(t, "Python int too large to convert to C ssize_t");
    *result = n;
    return true;
}

bool convert_bound_slowly(Thread *t, Value v, ptrdiff_t *result) {
    if (has_index(v)) return index_to_size(t, v, NULL, result);
    return raise_type_error(t, "slice indices must be integers or None or have an __index__ method");
}

bool convert_double_slowly(Thread *t, Value v, double *result) { return number_to_double(t, v, result); }

bool convert_Int(Thread *t, Value v, int *result, ParameterSite site) { return index_to_int(t, v, result); }

bool convert_Text(Thread *t, Value v, const char **result, ParameterSite site) {
    if (!is_str(v)) {
        const char *fallback = bound_parameter(site.method, site.index)->default_text;
        bool takes_none = fallback && strcmp(fallback, "NULL") == 0;
        return (takes_none && v == VALUE_NONE) ||
               raise_argument_type(t, site, takes_none ? "str or None" : "str", v);
    }
    if ((as_str(v)->state & STR_HAS_SURROGATES) && !succeeded(str_encode(t, v, NULL, NULL))) return false;
    *result = str_text(v);
    return strlen(*result) == str_size(v) || raise_value_error(t, "embedded null character");
}

bool convert_bytes(Thread *t, Value v, Span *result, BufferView *view) {
    if (is_exactly(v, &bytes_type)) {
        *result = bytes_span(v);
        return true;
    }
    if (!buffer_view_get(t, v, view, BUFFER_SIMPLE)) return false;
    *result = view_span(view);
    return true;
}
