// BaseException: what every exception has.
#include "model/instance.h"
#include "model/lookup.h"
#include "types/exceptions/families.h"

// Only the type is known down here; the VM owns its layout.
extern const Type traceback_type;

bool exception_set_args(Thread *t, Value self, const Value *args, size_t count) {
    Value old = as_exception(self)->args;
    // `__new__` has usually stored the very same arguments.
    if (old && tuple_length(old) == count &&
        (!count || !memcmp(tuple_items(old), args, count * sizeof *args))) {
        return true;
    }
    Value tuple = tuple_from_values(t, args, count);
    if (tuple) replace_steal(&as_exception(self)->args, tuple);
    return tuple != VALUE_ERROR;
}

Value exception_allocate(Thread *t, const Type *type, const Value *args, size_t count) {
    OWNED Value tuple = tuple_from_values(t, args, count);
    Exception *self = tuple ? object_new(t, type, 0) : NULL;
    if (self) self->args = take(&tuple);
    return as_value(self);
}

static bool refuse_keywords(Thread *t, const Type *type, Value names) {
    return !names || raise_type_error(t, "%s() takes no keyword arguments", type->name);
}

bool exception_initialize(Thread *t, Value self, Rest args, Keywords keywords) {
    return refuse_keywords(t, type_of(self), keywords.names) &&
           exception_set_args(t, self, args.items, args.count);
}

METHOD(exception_create, "BaseException", "", REST(args), KEYWORDS(keywords)) {
    return exception_allocate(t, as_type(self), args.items, args.count);
}

METHOD(exception_init, "BaseException", "", REST(args), KEYWORDS(keywords)) {
    return none_if(exception_initialize(t, self, args, keywords));
}

Value exception_construct(Thread *t, Value self, const Value *args, size_t count, Value names) {
    OWNED Value exception = as_type(self)->create->entry(t, self, args, count, names);
    if (!exception || !succeeded(as_type(self)->init->entry(t, exception, args, count, names)))
        return VALUE_ERROR;
    return take(&exception);
}

Value plain_exception_construct(Thread *t, Value self, const Value *args, size_t count, Value names) {
    if (!refuse_keywords(t, as_type(self), names)) return VALUE_ERROR;
    OWNED Value tuple = tuple_from_values(t, args, count);
    Exception *exception =
        tuple ? object_new_raw(t, as_type(self), POOL_CONTAINERS, sizeof *exception) : NULL;
    if (!exception) return VALUE_ERROR;
    *exception = (Exception){FRESH_HEADER(as_type(self)), .args = take(&tuple)};
    object_track(exception);
    return as_value(exception);
}

void plain_exception_dealloc(Value self) {
    Exception *exception = as_exception(self);
    if (exception->dict) attributes_clear(self);
    release(exception->args);
    release(exception->traceback);
    release(exception->context);
    release(exception->cause);
    object_free(self);
}

Value exception_str(Thread *t, Value self) {
    OWNED Value args = retain(as_exception(self)->args);
    if (tuple_length(args) == 0) return EMPTY_STR;
    return object_str(t, tuple_length(args) == 1 ? tuple_peek(args, 0) : args);
}

Value exception_repr(Thread *t, Value self) {
    OWNED Value args = retain(as_exception(self)->args);
    OWNED Value name = type_name(t, type_of(self));
    if (!name) return VALUE_ERROR;
    return tuple_length(args) == 1 ? str_printf(t, "%S(%R)", name, tuple_peek(args, 0))
                                   : str_printf(t, "%S%R", name, args);
}

// ---- Pickling

Value exception_state(Thread *t, Value self) { return attributes_copy(t, self); }

Value exception_reduction(Thread *t, Value self, Value args, Value state) {
    Value type = as_value(type_of(self));
    return state ? TUPLE(t, type, args, state) : TUPLE(t, type, args);
}

METHOD(exception_reduce, "__reduce__", "Return the class, the arguments and any attributes.") {
    OWNED Value state = exception_state(t, self);
    if (!state) return VALUE_ERROR;
    return exception_reduction(t, self, as_exception(self)->args, dict_length(state) ? state : VALUE_EMPTY);
}

METHOD(exception_set_state, "__setstate__", "Set an attribute for each item of a dict.", POS(Value, state)) {
    if (state == VALUE_NONE) return VALUE_NONE;
    if (!is_dict(state)) return raise_type_error(t, "state is not a dictionary");
    for (DictCursor at = {0}; dict_next(state, &at);) {
        OWNED Value name = retain(at.key);
        OWNED Value value = retain(at.value);
        if (!check_attribute_name(t, name) || !set_attribute(t, self, name, value)) return VALUE_ERROR;
    }
    return VALUE_NONE;
}

// ---- Attributes

static Value get_args(Thread *t, Value self) { return retain_or_none(as_exception(self)->args); }
static Value get_traceback(Thread *t, Value self) { return retain_or_none(as_exception(self)->traceback); }
static Value get_context(Thread *t, Value self) { return retain_or_none(as_exception(self)->context); }
static Value get_cause(Thread *t, Value self) { return retain_or_none(as_exception(self)->cause); }
static Value get_suppress_context(Thread *t, Value self) {
    return bool_from(as_exception(self)->suppress_context);
}

static bool set_args(Thread *t, Value self, Value value) {
    if (!value) return raise_type_error(t, "args may not be deleted");
    Value tuple = tuple_from_iterable(t, value);
    if (tuple) replace_steal(&as_exception(self)->args, tuple);
    return tuple != VALUE_ERROR;
}

static bool set_traceback(Thread *t, Value self, Value value) {
    if (!value) return raise_type_error(t, "__traceback__ may not be deleted");
    if (value != VALUE_NONE && !is_exactly(value, &traceback_type)) {
        return raise_type_error(t, "__traceback__ must be a traceback or None");
    }
    replace(&as_exception(self)->traceback, value == VALUE_NONE ? VALUE_EMPTY : value);
    return true;
}

static bool set_link(Thread *t, Value *link, const char *name, Value value) {
    if (!value) return raise_type_error(t, "__%s__ may not be deleted", name);
    if (value != VALUE_NONE && !is_exception(value)) {
        return raise_type_error(t, "exception %s must be None or derive from BaseException", name);
    }
    replace(link, value == VALUE_NONE ? VALUE_EMPTY : value);
    return true;
}

static bool set_context(Thread *t, Value self, Value value) {
    return set_link(t, &as_exception(self)->context, "context", value);
}

static bool set_cause(Thread *t, Value self, Value value) {
    if (!set_link(t, &as_exception(self)->cause, "cause", value)) return false;
    as_exception(self)->suppress_context = true;
    return true;
}

static bool set_suppress_context(Thread *t, Value self, Value value) {
    if (!value) return raise_type_error(t, "can't delete numeric/char attribute");
    if (!is_bool(value)) return raise_type_error(t, "attribute value type must be bool");
    as_exception(self)->suppress_context = value == VALUE_TRUE;
    return true;
}

METHOD(exception_with_traceback, "with_traceback", "Set __traceback__ and return the exception.",
       POS(Value, tb)) {
    return set_traceback(t, self, tb) ? retain(self) : VALUE_ERROR;
}

METHOD(exception_add_note, "add_note", "Add text to show below the exception's message.", POS(Str, note)) {
    OWNED Value notes = VALUE_EMPTY;
    int found = find_attribute(t, self, NAME(__notes__), &notes);
    if (found < 0) return VALUE_ERROR;
    if (!found) {
        notes = list_new(t);
        if (!notes || !set_attribute(t, self, NAME(__notes__), notes)) return VALUE_ERROR;
    }
    if (!is_list(notes)) return raise_type_error(t, "Cannot add note: __notes__ is not a list");
    return none_if(list_append(t, notes, note));
}

void error_add_note(Thread *t, const char *format, ...) {
    Value exception = error_take(t);
    va_list arguments;
    va_start(arguments, format);
    OWNED Value note = str_vprintf(t, format, arguments);
    va_end(arguments);
    if (note) release(exception_add_note_body(t, exception, note));
    error_chain_steal(t, exception);
}

const Method *const exception_methods[] = {&exception_reduce_method, &exception_set_state_method,
                                           &exception_with_traceback_method, &exception_add_note_method,
                                           NULL};

const Attribute exception_attributes[] = {
    GETTER_SETTER("__dict__", generic_get_dict, generic_set_dict),
    GETTER_SETTER("args", get_args, set_args),
    GETTER_SETTER("__traceback__", get_traceback, set_traceback),
    GETTER_SETTER("__context__", get_context, set_context),
    GETTER_SETTER("__cause__", get_cause, set_cause),
    GETTER_SETTER("__suppress_context__", get_suppress_context, set_suppress_context),
    {0},
};
