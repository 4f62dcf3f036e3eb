// Pickling by reference to a global name, and by the reduce protocol.
#include "modules/pickle/pickler.h"
#include "types/function.h"

static bool has_part(Value name, Span part) {
    for (const char *at = str_text(name), *end = at + str_size(name), *dot;; at = dot + 1) {
        dot = memchr(at, '.', (size_t)(end - at));
        if (span_equals((Span){at, (size_t)((dot ? dot : end) - at)}, part)) return true;
        if (!dot) return false;
    }
}

static Value search_modules(Thread *t, Value object, Value name) {
    OWNED Value modules = import_attribute(t, "sys", NAME(modules));
    OWNED Value items = modules ? mapping_items(t, modules) : VALUE_ERROR;
    if (!items) return VALUE_ERROR;
    ITERATION(each, t, items);
    while (iteration_next(t, &each) && is_tuple(each.item) && tuple_length(each.item) == 2) {
        Value key = tuple_peek(each.item, 0), module = tuple_peek(each.item, 1);
        if (module == VALUE_NONE ||
            (is_str(key) && (str_equals_c(key, "__main__") || str_equals_c(key, "__mp_main__"))))
            continue;
        OWNED Value found = get_dotted_attribute(t, module, name);
        if (found == object) return retain(key);
        if (!found && !error_catch(t, &attribute_error_type)) break;
    }
    return error_pending(t) ? VALUE_ERROR : NAME(__main__);
}

// Raises a PicklingError whose context is the pending exception.
static Value refuse_in_context(Thread *t, const char *format, Value object, Value module, Value name) {
    Value cause = error_take(t);
    raise_pickling_error(t, format, object, module ? module : cause, name);
    error_chain_steal(t, cause);
    return VALUE_ERROR;
}

// The name of the module where `object` is to be found as `name`.
static Value home_of(Thread *t, Value object, Value name) {
    if (has_part(name, SPAN("<locals>")))
        return raise_pickling_error(t, "Can't pickle local object %R", object);
    OWNED Value home = VALUE_EMPTY;
    if (find_attribute(t, object, NAME(__module__), &home) < 0) return VALUE_ERROR;
    if ((!home || home == VALUE_NONE) && !(home = search_modules(t, object, name))) return VALUE_ERROR;
    OWNED Value module = import_named(t, home);
    if (!module) {
        bool is_absent = error_matches(t, &import_error_type) || error_matches(t, &value_error_type);
        return is_absent ? refuse_in_context(t, "Can't pickle %R: %S", object, VALUE_EMPTY, name)
                         : VALUE_ERROR;
    }
    OWNED Value found = get_dotted_attribute(t, module, name);
    if (found)
        return found == object ? take(&home)
                               : raise_pickling_error(t, "Can't pickle %R: it's not the same object as %S.%S",
                                                      object, home, name);
    return error_matches(t, &attribute_error_type)
               ? refuse_in_context(t, "Can't pickle %R: it's not found as %S.%S", object, home, name)
               : VALUE_ERROR;
}

static bool put_identifier(Thread *t, const Pickler *p, const char *kind, Value text) {
    OWNED Value bytes = str_encode(t, text, p->protocol >= 3 ? NULL : "ascii", NULL);
    if (!bytes && error_matches(t, &unicode_encode_error_type)) {
        Value cause = error_take(t);
        raise_pickling_error(t, "can't pickle %s identifier %R using pickle protocol %d", kind, text,
                             p->protocol);
        error_chain_steal(t, cause);
    }
    if (!bytes) return false;
    buffer_append_span(p->out, bytes_span(bytes));
    put(p, '\n');
    return true;
}

// Before protocol 4 a dotted name is spelled as calls of `getattr`.
static bool put_global(Thread *t, Pickler *p, Value home, Value name) {
    const char *dot = memrchr(str_text(name), '.', str_size(name));
    if (!dot) {
        OWNED Value module = retain(home);
        OWNED Value global = retain(name);
        put(p, P_GLOBAL);
        return (!p->fix_imports || translate_names(t, &module, &global, true)) &&
               put_identifier(t, p, "module", module) && put_identifier(t, p, "global", global);
    }
    size_t before = (size_t)(dot - str_text(name));
    OWNED Value parent = str_from_span(t, (Span){str_text(name), before});
    OWNED Value last = parent ? str_from_span(t, (Span){dot + 1, str_size(name) - before - 1}) : VALUE_ERROR;
    OWNED Value getter = last ? import_attribute(t, "builtins", NAME(getattr)) : VALUE_ERROR;
    if (!getter || !check_stack(t, " while pickling an object") || !pickle_save(t, p, getter)) return false;
    if (p->protocol < 2) put(p, P_MARK);
    if (!put_global(t, p, home, parent) || !pickle_save(t, p, last)) return false;
    put(p, p->protocol < 2 ? P_TUPLE : P_TUPLE2);
    put(p, P_REDUCE);
    return true;
}

// 1 if `copyreg` has a code for it, which is then written.
static int put_extension(Thread *t, const Pickler *p, Value home, Value name) {
    Value codes = pickle_state(t)->extension_codes;
    if (p->protocol < 2 || !dict_length(codes)) return 0;
    OWNED Value key = TUPLE(t, home, name);
    OWNED Value found = key ? retain(dict_peek(t, codes, key)) : VALUE_ERROR;
    int64_t code;
    if (!found || !index_to_int64(t, found, &code)) return error_pending(t) ? -1 : 0;
    if (code <= 0 || code > INT32_MAX) {
        raise_runtime_error(t, "extension code %S is out of range", found);
        return -1;
    }
    put_number(p,
               code < 0x100     ? P_EXT1
               : code < 0x10000 ? P_EXT2
                                : P_EXT4,
               (uint64_t)code,
               code < 0x100     ? 1
               : code < 0x10000 ? 2
                                : 4);
    return 1;
}

bool save_global(Thread *t, Pickler *p, Value object, Value given_name) {
    OWNED Value name = retain(given_name);
    if (!name && find_attribute(t, object, NAME(__qualname__), &name) == 0)
        name = get_attribute(t, object, NAME(__name__));
    if (name && !is_str(name)) return raise_type_error(t, "must be str, not %T", name);
    OWNED Value home = name ? home_of(t, object, name) : VALUE_ERROR;
    int is_coded = home ? put_extension(t, p, home, name) : -1;
    if (is_coded) return is_coded > 0;
    if (p->protocol < 4) return put_global(t, p, home, name) && memoize(t, p, object);
    if (!pickle_save(t, p, home) || !pickle_save(t, p, name)) return false;
    put(p, P_STACK_GLOBAL);
    return memoize(t, p, object);
}

// ---- Reductions

static bool refuse_part(Thread *t, const char *format, Value given) {
    OWNED Value kind = type_full_name(t, type_of(given));
    return kind && raise_pickling_error(t, format, kind);
}

static bool save_part(Thread *t, Pickler *p, Value object, Value part, const char *what) {
    return pickle_save(t, p, part) || note_failure(t, object, "%s", what);
}

static bool check_class(Thread *t, const char *function, Value class_object, Value object) {
    if (!is_type(class_object))
        return raise_pickling_error(t, "first argument to %s() must be a class, not %T", function,
                                    class_object);
    OWNED Value actual = VALUE_EMPTY;
    if (find_attribute(t, object, NAME(__class__), &actual) < 0) return false;
    Value wanted = actual ? actual : as_value(type_of(object));
    return wanted == class_object || raise_pickling_error(t, "first argument to %s() must be %R, not %R",
                                                          function, wanted, class_object);
}

static bool save_construction(Thread *t, Pickler *p, Value object, Value function, Value arguments) {
    if (!save_part(t, p, object, function, "reconstructor") ||
        !save_part(t, p, object, arguments, "reconstructor arguments"))
        return false;
    put(p, P_REDUCE);
    return true;
}

static bool save_new(Thread *t, Pickler *p, Value object, Value arguments) {
    if (!tuple_length(arguments))
        return raise_pickling_error(t, "__newobj__ expected at least 1 argument, got 0");
    if (!check_class(t, "__newobj__", tuple_peek(arguments, 0), object)) return false;
    OWNED Value rest = tuple_from_values(t, tuple_items(arguments) + 1, tuple_length(arguments) - 1);
    if (!rest || !save_part(t, p, object, tuple_peek(arguments, 0), "class") ||
        !save_part(t, p, object, rest, "__new__ arguments"))
        return false;
    put(p, P_NEWOBJ);
    return true;
}

static bool save_new_with_keywords(Thread *t, Pickler *p, Value object, Value arguments) {
    if (tuple_length(arguments) != 3)
        return raise_pickling_error(t, "__newobj_ex__ expected 3 arguments, got %zu",
                                    tuple_length(arguments));
    Value class_object = tuple_peek(arguments, 0), positional = tuple_peek(arguments, 1),
          keywords = tuple_peek(arguments, 2);
    if (!check_class(t, "__newobj_ex__", class_object, object)) return false;
    if (!is_tuple(positional))
        return refuse_part(t, "second argument to __newobj_ex__() must be a tuple, not %S", positional);
    if (!is_dict(keywords))
        return refuse_part(t, "third argument to __newobj_ex__() must be a dict, not %S", keywords);
    if (p->protocol >= 4) {
        if (!save_part(t, p, object, class_object, "class") ||
            !save_part(t, p, object, positional, "__new__ arguments") ||
            !save_part(t, p, object, keywords, "__new__ arguments"))
            return false;
        put(p, P_NEWOBJ_EX);
        return true;
    }
    OWNED Value partial = import_attribute(t, "functools", NAME(partial));
    OWNED Value all = partial ? list_new(t) : VALUE_ERROR;
    if (!all || !list_append_steal(t, all, get_attribute(t, class_object, NAME(__new__))) ||
        !list_append(t, all, class_object) || !list_extend(t, all, positional))
        return false;
    OWNED Value function = call_with_dict(t, partial, list_items(all), list_length(all), keywords);
    return function && save_construction(t, p, object, function, EMPTY_TUPLE);
}

static bool save_maker(Thread *t, Pickler *p, Value object, Value function, Value arguments) {
    OWNED Value name = VALUE_EMPTY;
    if (p->protocol >= 2 && find_attribute(t, function, NAME(__name__), &name) < 0) return false;
    bool is_named = name && is_str(name);
    bool is_saved = is_named && str_equals(name, NAME(__newobj__)) ? save_new(t, p, object, arguments)
                    : is_named && str_equals(name, NAME(__newobj_ex__))
                        ? save_new_with_keywords(t, p, object, arguments)
                        : save_construction(t, p, object, function, arguments);
    const MemoEntry *saved = is_saved ? memo_find(p, object) : NULL;
    if (!saved) return is_saved && memoize(t, p, object);
    put(p, P_POP);  // A cycle has made it already.
    put_reference(p, saved);
    return true;
}

bool save_call(Thread *t, Pickler *p, Value object, Value function, Value arguments) {
    bool is_saved = arguments && save_maker(t, p, object, function, arguments);
    release(function);
    release(arguments);
    return is_saved;
}

static bool save_state(Thread *t, Pickler *p, Value object, Value state, Value setter, bool is_unshared) {
    if (setter && (!save_part(t, p, object, setter, "state setter") || !pickle_save(t, p, object)))
        return false;
    p->transient = is_unshared && !p->write && is_exact_dict(state) && as_object(state)->refcount == 1
                       ? state
                       : VALUE_EMPTY;
    bool is_saved = save_part(t, p, object, state, "state");
    p->transient = VALUE_EMPTY;
    if (!is_saved) return false;
    buffer_append_c(p->out,
                    setter ? (const char[]){(char)P_TUPLE2, P_REDUCE, P_POP, 0} : (const char[]){P_BUILD, 0});
    return true;
}

static bool save_reduction(Thread *t, Pickler *p, Value object, Value reduction) {
    enum { FUNCTION_PART, ARGUMENTS, STATE, ITEMS, PAIRS, SETTER, PART_COUNT };
    if (!is_tuple(reduction))
        return refuse_part(t, "__reduce__ must return a string or tuple, not %S", reduction);
    size_t count = tuple_length(reduction);
    if (count < 2 || count > PART_COUNT)
        return raise_pickling_error(t, "tuple returned by __reduce__ must contain 2 through 6 elements");
    Value parts[PART_COUNT] = {0};
    for (size_t i = 0; i < count; i++)
        parts[i] =
            i >= STATE && tuple_peek(reduction, i) == VALUE_NONE ? VALUE_EMPTY : tuple_peek(reduction, i);
    if (!is_callable(parts[FUNCTION_PART]))
        return refuse_part(t, "first item of the tuple returned by __reduce__ must be callable, not %S",
                           parts[FUNCTION_PART]);
    if (!is_tuple(parts[ARGUMENTS]))
        return refuse_part(t, "second item of the tuple returned by __reduce__ must be a tuple, not %S",
                           parts[ARGUMENTS]);
    if (parts[ITEMS] && !is_iterator(parts[ITEMS]))
        return refuse_part(t, "fourth item of the tuple returned by __reduce__ must be an iterator, not %S",
                           parts[ITEMS]);
    if (parts[PAIRS] && !is_iterator(parts[PAIRS]))
        return refuse_part(t, "fifth item of the tuple returned by __reduce__ must be an iterator, not %S",
                           parts[PAIRS]);
    if (parts[SETTER] && !is_callable(parts[SETTER]))
        return refuse_part(t, "sixth item of the tuple returned by __reduce__ must be callable, not %S",
                           parts[SETTER]);
    return save_maker(t, p, object, parts[FUNCTION_PART], parts[ARGUMENTS]) &&
           (!parts[ITEMS] || save_batches(t, p, object, parts[ITEMS], false)) &&
           (!parts[PAIRS] || save_batches(t, p, object, parts[PAIRS], true)) &&
           (!parts[STATE] ||
            save_state(t, p, object, parts[STATE], parts[SETTER], as_object(reduction)->refcount == 1));
}

// VALUE_EMPTY, with no exception, for what is saved by its own name.
static Value reduction_of(Thread *t, const Pickler *p, Value object) {
    const Type *type = type_of(object);
    if (p->reducer_override) {
        Value reduction = CALL(t, p->reducer_override, object);
        if (reduction != VALUE_NOT_IMPLEMENTED) return reduction;
    }
    const Value singletons[] = {VALUE_NONE, VALUE_ELLIPSIS, VALUE_NOT_IMPLEMENTED};
    for (size_t i = 0; type == &type_type && i < COUNT_OF(singletons); i++) {
        if (as_type(object) == type_of(singletons[i]))
            return TUPLE_STEAL(t, as_value(&type_type), TUPLE(t, singletons[i]));
    }
    if (type == &type_type || type == &function_type) return VALUE_EMPTY;
    OWNED Value reducer = VALUE_EMPTY;
    OWNED Value table = retain(p->dispatch_table ? p->dispatch_table : pickle_state(t)->dispatch_table);
    if (find_item(t, table, as_value(type), &reducer))
        return reducer ? CALL(t, reducer, object) : VALUE_ERROR;
    if (is_type(object)) return VALUE_EMPTY;
    if (find_attribute(t, object, NAME(__reduce_ex__), &reducer))
        return reducer ? CALL(t, reducer, small_int(p->protocol)) : VALUE_ERROR;
    if (find_attribute(t, object, NAME(__reduce__), &reducer))
        return reducer ? call0(t, reducer) : VALUE_ERROR;
    return refuse_part(t, "Can't pickle %S object", object);
}

bool save_reduced(Thread *t, Pickler *p, Value object) {
    OWNED Value reduction = reduction_of(t, p, object);
    if (!reduction || is_str(reduction)) return !error_pending(t) && save_global(t, p, object, reduction);
    return save_reduction(t, p, object, reduction) || note_failure(t, object, "object");
}
