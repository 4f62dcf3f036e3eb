// The Unpickler type: its input, its memo, and how it finds classes.
//
// It never leaves a file beyond the end of the pickle: it looks ahead only through `peek`.
#include "modules/pickle/unpickler.h"

#include "vm/audit.h"

enum { PEEK_SIZE = 128 * 1024, LARGEST_READ = 16 << 20 };

static Unpickler *as_unpickler(Value v) { return (Unpickler *)v; }

static const char *truncated(Thread *t) {
    raise_unpickling_error(t, "pickle data was truncated");
    return NULL;
}

static bool input_set_steal(Thread *t, Unpickler *u, Value data) {
    if (data && !is_bytes(data))
        replace_steal(&data, has_buffer(data)
                                 ? bytes_from_object(t, data)
                                 : raise_type_error(t, "a bytes-like object is required, not '%T'", data));
    if (!data) return false;
    u->at = as_bytes(data)->data;
    u->end = u->at + as_bytes(data)->size;
    replace_steal(&u->input, data);
    return true;
}

bool input_settle(Thread *t, Unpickler *u) {
    if (!u->peeked) return true;
    ptrdiff_t used = u->at - u->peeked;
    u->peeked = NULL;
    u->end = u->at;
    return used == 0 || succeeded(CALL(t, u->read, small_int(used)));
}

// A size may be a lie, so a large one is read in pieces, and costs no more memory than the file can back.
static Value read_in_pieces(Thread *t, const Unpickler *u, size_t size) {
    BUFFER(all, &t->allocator);
    for (size_t before = SIZE_MAX; all.size < size && all.size != before && !all.failed;) {
        before = all.size;
        OWNED Value piece =
            CALL(t, u->read, small_int((int64_t)MIN(size - all.size, MAX(all.size, LARGEST_READ))));
        SCOPED_VIEW BufferView view = {0};
        if (!piece || !buffer_view_get(t, piece, &view, BUFFER_SIMPLE)) return VALUE_ERROR;
        buffer_append_span(&all, view_span(&view));
    }
    return bytes_from_buffer(t, &all);
}

const char *input_fetch(Thread *t, Unpickler *u, size_t size) {
    if (!u->read) return truncated(t);
    if (!input_settle(t, u)) return NULL;
    if (u->peek && size < PEEK_SIZE) {
        if (input_set_steal(t, u, CALL(t, u->peek, SMALL_INT(PEEK_SIZE)))) {
            u->peeked = u->at;
            if (size <= (size_t)(u->end - u->at)) return input_take(t, u, size);
            input_settle(t, u);
        } else if (error_catch(t, &not_implemented_error_type)) {
            clear(&u->peek);
        } else {
            return NULL;
        }
    }
    if (!input_set_steal(
            t, u,
            size > LARGEST_READ ? read_in_pieces(t, u, size) : CALL(t, u->read, small_int((int64_t)size))))
        return NULL;
    return size <= (size_t)(u->end - u->at) ? input_take(t, u, size) : truncated(t);
}

Span input_line(Thread *t, Unpickler *u) {
    const char *newline = memchr(u->at, '\n', (size_t)(u->end - u->at));
    if (!newline && u->read) {
        if (!input_settle(t, u) || !input_set_steal(t, u, call0(t, u->read_line))) return (Span){0};
        newline = memchr(u->at, '\n', (size_t)(u->end - u->at));
    }
    if (!newline) return (Span){truncated(t), 0};
    Span line = {u->at, (size_t)(newline - u->at)};
    u->at = newline + 1;
    return line;
}

// ---- The memo

bool memo_store(Thread *t, Unpickler *u, size_t index, Value object) {
    if (index < list_length(u->memo)) {
        replace(&list_items(u->memo)[index], object);
        return true;
    }
    if (index == list_length(u->memo) && !u->sparse_memo) return list_append(t, u->memo, object);
    if (!fits_small_int((int64_t)index)) return raise_memory_error(t);
    if (!u->sparse_memo && !(u->sparse_memo = dict_new(t))) return false;
    OWNED Value sparse = retain(u->sparse_memo);
    return dict_set(t, sparse, small_int((int64_t)index), object);
}

static bool memo_reset(Thread *t, Unpickler *u) {
    Value empty = list_new(t);
    if (!empty) return false;
    replace_steal(&u->memo, empty);
    clear(&u->sparse_memo);
    return true;
}

METHOD(loaded_clear, "clear", "Forget all objects.") {
    return none_if(memo_reset(t, as_unpickler(((MemoProxy *)self)->owner)));
}

METHOD(loaded_copy, "copy", "Return a dict from each index to its object.") {
    const Unpickler *u = as_unpickler(((MemoProxy *)self)->owner);
    OWNED Value copy = u->sparse_memo ? dict_copy(t, u->sparse_memo) : dict_new(t);
    for (size_t i = 0; copy && u->memo && i < list_length(u->memo); i++) {
        if (!dict_set(t, copy, small_int((int64_t)i), list_peek(u->memo, i))) return VALUE_ERROR;
    }
    return take(&copy);
}

static const Type proxy_type = {
    STATIC_TYPE(proxy_type, "_pickle.UnpicklerMemoProxy"),
    .size = sizeof(MemoProxy),
    .flags = TYPE_CONTAINER,
    .fields = FIELDS(MemoProxy, owner, owner),
    .hash = hash_refuse,
    .methods = METHODS(&loaded_clear_method, &loaded_copy_method, &memo_proxy_reduce_method),
};

static Value get_memo(Thread *t, Value self) { return memo_proxy_new(t, &proxy_type, self); }

static bool set_memo(Thread *t, Value self, Value value) {
    if (!value) return raise_type_error(t, "attribute deletion is not supported");
    if (!is_dict(value) && !is_exactly(value, &proxy_type))
        return raise_type_error(t, "'memo' attribute must be an UnpicklerMemoProxy object or dict, not %T",
                                value);
    OWNED Value entries = is_dict(value) ? dict_copy(t, value) : loaded_copy_body(t, value);
    if (!entries || !memo_reset(t, as_unpickler(self))) return false;
    for (DictCursor at = {0}; dict_next(entries, &at);) {
        int64_t index;
        if (!is_int(at.key)) return raise_type_error(t, "memo key must be integers");
        if (!index_to_int64(t, at.key, &index)) return false;
        if (index < 0) return raise_value_error(t, "memo key must be positive integers.");
        if (!memo_store(t, as_unpickler(self), (size_t)index, at.value)) return false;
    }
    return true;
}

// ---- Loading

static bool check_idle(Thread *t, const Unpickler *u) {
    return !u->is_running || raise_runtime_error(t, "Unpickler object is already used");
}

static bool attach_file(Thread *t, Unpickler *u, Value file) {
    OWNED Value peek = VALUE_EMPTY;
    OWNED Value read = VALUE_EMPTY;
    OWNED Value read_line = VALUE_EMPTY;
    if (find_attribute(t, file, NAME(peek), &peek) < 0 || find_attribute(t, file, NAME(read), &read) < 0 ||
        find_attribute(t, file, NAME(readline), &read_line) < 0)
        return false;
    if (!read || !read_line) return raise_type_error(t, "file must have 'read' and 'readline' attributes");
    u->at = u->end = "";
    u->peeked = NULL;
    replace(&u->peek, peek);
    replace(&u->read_line, read_line);
    replace(&u->read, read);
    return true;
}

static bool configure(Thread *t, Unpickler *u, bool fix_imports, Value encoding, Value errors,
                      Value buffers) {
    u->fix_imports = fix_imports;
    replace(&u->encoding, encoding);
    replace(&u->errors, errors);
    replace_steal(&u->buffers, buffers == VALUE_NONE ? VALUE_EMPTY : get_iterator(t, buffers));
    return !error_pending(t) && memo_reset(t, u);
}

static Value run(Thread *t, Unpickler *u) {
    if (!check_idle(t, u)) return VALUE_ERROR;
    u->is_running = true;
    Value object = unpickler_run(t, u);
    u->is_running = false;
    return object;
}

#define OPTIONS                                                                                             \
    KEY_OR(Bool, fix_imports, true), KEY_OR(Str, encoding, NAME(ASCII)), KEY_OR(Str, errors, NAME(strict)), \
        KEY_OR(Value, buffers, VALUE_NONE)

METHOD(unpickler_init, "Unpickler", "", ARG(Value, file), OPTIONS) {
    Unpickler *u = as_unpickler(self);
    return none_if(check_idle(t, u) && configure(t, u, fix_imports, encoding, errors, buffers) &&
                   attach_file(t, u, file));
}

METHOD(unpickler_load, "load", "Read the next pickle from the file, and return its object.") {
    if (!as_unpickler(self)->read)
        return raise_unpickling_error(t, "Unpickler.__init__() was not called by %T.__init__()", self);
    return run(t, as_unpickler(self));
}

FUNCTION(pickle_load, "load",
         "Read a pickle from a binary file. A pickle can run any code, so it must be trusted.",
         ARG(Value, file), OPTIONS) {
    OWNED Value unpickler = as_value(object_new(t, &unpickler_type, 0));
    return unpickler && unpickler_init_body(t, unpickler, file, fix_imports, encoding, errors, buffers)
               ? run(t, as_unpickler(unpickler))
               : VALUE_ERROR;
}

FUNCTION(pickle_loads, "loads",
         "Return the object in a pickle. A pickle can run any code, so it must be trusted.", POS(Value, data),
         OPTIONS) {
    Unpickler *u = object_new(t, &unpickler_type, 0);
    OWNED Value unpickler = as_value(u);
    return u && input_set_steal(t, u, retain(data)) && configure(t, u, fix_imports, encoding, errors, buffers)
               ? run(t, u)
               : VALUE_ERROR;
}

METHOD(unpickler_persistent_load, "persistent_load",
       "Raise UnpicklingError: nothing is kept outside the pickle.", POS(Value, pid)) {
    return raise_unpickling_error(
        t,
        "A load persistent id instruction was encountered, but no persistent_load function was specified.");
}

METHOD(unpickler_find_class, "find_class", "Import a module, and return the global of this name.",
       POS(Value, module_name), POS(Value, global_name)) {
    const Unpickler *u = as_unpickler(self);
    OWNED Value home = retain(module_name);
    OWNED Value name = retain(global_name);
    if (!AUDIT(t, "pickle.find_class", home, name) ||
        (u->protocol < 3 && u->fix_imports && !translate_names(t, &home, &name, false)))
        return VALUE_ERROR;
    OWNED Value module = import_named(t, home);
    if (!module) return VALUE_ERROR;
    if (!is_str(name)) return raise_type_error(t, "attribute name must be string, not '%T'", name);
    if (u->protocol < 4 || !memchr(str_text(name), '.', str_size(name)))
        return get_attribute(t, module, name);
    Value found = get_dotted_attribute(t, module, name);
    if (found || !error_matches(t, &attribute_error_type)) return found;
    Value cause = error_take(t);
    raise_attribute_error(t, "Can't resolve path %R on module %R", name, home);
    error_chain_steal(t, cause);
    return VALUE_ERROR;
}

static Value unpickler_get_attribute(Thread *t, Value self, Value name) {
    Value own = as_unpickler(self)->own_persistent_load;
    return own && str_equals(name, NAME(persistent_load)) ? retain(own)
                                                          : generic_get_attribute(t, self, name);
}

static bool unpickler_set_attribute(Thread *t, Value self, Value name, Value value) {
    if (!str_equals(name, NAME(persistent_load))) return generic_set_attribute(t, self, name, value);
    replace(&as_unpickler(self)->own_persistent_load, value);
    return true;
}

const Type unpickler_type = {
    STATIC_TYPE(unpickler_type, "_pickle.Unpickler"),
    .size = sizeof(Unpickler),
    .flags = TYPE_CONTAINER | TYPE_SUBCLASSABLE,
    .fields = FIELDS(Unpickler, read, sparse_memo),
    .get_attribute = unpickler_get_attribute,
    .set_attribute = unpickler_set_attribute,
    .create = &generic_create_method,
    .init = &unpickler_init_method,
    .methods =
        METHODS(&unpickler_load_method, &unpickler_persistent_load_method, &unpickler_find_class_method),
    .attributes = ATTRIBUTES(GETTER_SETTER("memo", get_memo, set_memo)),
    .doc = "Reads pickles from a binary file.",
};
