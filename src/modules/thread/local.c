// `_thread._local`. The object owns a dict for each thread; a thread that ends takes its own out again.
#include "modules/thread/thread.h"

typedef struct Local {
    Object header;
    Value dicts;           // By the address of each thread's Visits.
    Value args, keywords;  // For `__init__`, which runs once in each thread.
} Local;

// What `Thread.locals` holds: weak references to the objects that the thread has used, by their addresses.
typedef struct Visits {
    Object header;
    Value references;
} Visits;

static Value key_of(Value object) { return small_int((int64_t)object); }

static void visits_finalize(Thread *t, Value self) {
    for (DictCursor at = {0}; dict_next(((Visits *)self)->references, &at);) {
        OWNED Value local = retain(weak_reference_peek(at.value));
        if (local && ((Local *)local)->dicts) dict_remove(t, ((Local *)local)->dicts, key_of(self), NULL);
    }
}

static const Type visits_type = {STATIC_TYPE(visits_type, "_thread._localdummy"), .size = sizeof(Visits),
                                 .fields = FIELDS(Visits, references, references),
                                 .finalize = visits_finalize};

static Value add_dict(Thread *t, Value self) {
    if (!t->locals) {
        OWNED Value references = dict_new(t);
        t->locals = references ? as_value(object_new(t, &visits_type, 0)) : VALUE_EMPTY;
        if (!t->locals) return VALUE_ERROR;
        ((Visits *)t->locals)->references = take(&references);
    }
    OWNED Value dict = dict_new(t);
    bool is_added = dict &&
                    dict_set_steal(t, ((Visits *)t->locals)->references, key_of(self),
                                   weak_reference_new(t, self, VALUE_EMPTY)) &&
                    dict_set(t, ((Local *)self)->dicts, key_of(t->locals), dict);
    return is_added ? take(&dict) : VALUE_ERROR;
}

static bool has_own_init(Thread *t, const Type *type) {
    return type_lookup(t, type, NAME(__init__)) != type_lookup(t, &object_type, NAME(__init__));
}

static Value thread_dict(Thread *t, Value self) {
    const Local *local = (Local *)self;
    if (!local->dicts) return dict_new(t);  // The collector has cleared it.
    Value known = t->locals ? dict_peek(t, local->dicts, key_of(t->locals)) : VALUE_EMPTY;
    if (known) return retain(known);
    OWNED Value dict = add_dict(t, self);
    if (!dict || !has_own_init(t, type_of(self))) return take(&dict);
    OWNED Value init = lookup_special(t, self, NAME(__init__));
    if (init && succeeded(call_with_dict(t, init, tuple_items(local->args), tuple_length(local->args),
                                         local->keywords)))
        return take(&dict);
    Value failure = error_take(t);
    dict_remove(t, local->dicts, key_of(t->locals), NULL);
    error_restore_steal(t, failure);
    return VALUE_ERROR;
}

METHOD(local_create, "_local", "", REST(args), KEYWORDS(keywords)) {
    if ((args.count || keywords.names) && !has_own_init(t, as_type(self)))
        return raise_type_error(t, "Initialization arguments are not supported");
    Local *local = object_new(t, as_type(self), 0);
    OWNED Value result = as_value(local);
    bool is_made = local && (local->dicts = dict_new(t)) &&
                   (local->args = tuple_from_values(t, args.items, args.count)) &&
                   (!keywords.names || (local->keywords = keywords_to_dict(t, keywords))) &&
                   succeeded(add_dict(t, result));
    return is_made ? take(&result) : VALUE_ERROR;
}

static bool has_data_descriptor(Thread *t, Value self, Value name) {
    Value descriptor = type_lookup(t, type_of(self), name);
    return descriptor && type_of(descriptor)->descriptor_set;
}

static Value local_get(Thread *t, Value self, Value name) {
    OWNED Value dict = thread_dict(t, self);
    if (!dict || str_equals(name, NAME(__dict__))) return take(&dict);
    Value value = has_data_descriptor(t, self, name) ? VALUE_EMPTY : dict_peek_name(dict, name);
    return value ? retain(value) : generic_get_attribute(t, self, name);
}

static bool local_set(Thread *t, Value self, Value name, Value value) {
    OWNED Value dict = thread_dict(t, self);
    if (!dict) return false;
    if (str_equals(name, NAME(__dict__)))
        return raise_attribute_error(t, "'%T' object attribute '__dict__' is read-only", self);
    if (has_data_descriptor(t, self, name)) return generic_set_attribute(t, self, name, value);
    if (value) return dict_set(t, dict, name, value);
    int removed = dict_remove(t, dict, name, NULL);
    return removed ? removed > 0 : raise_missing_attribute(t, self, name);
}

const Type thread_local_type = {
    STATIC_TYPE(thread_local_type, "_thread._local"),
    .doc = "An object whose attributes are separate for each thread.",
    .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER | TYPE_WEAKREFS,
    .size = sizeof(Local),
    .fields = FIELDS(Local, dicts, keywords),
    .create = &local_create_method,
    .get_attribute = local_get,
    .set_attribute = local_set,
};
