// The Pickler type: its frames, its memo, and `dump`.
#include "modules/pickle/pickler.h"

static Pickler *as_pickler(Value v) { return (Pickler *)v; }

void pickler_open_frame(Pickler *p) {
    p->frame_start = p->out->size;
    put_number(p, P_FRAME, 0, FRAME_PREFIX_SIZE - 1);
}

bool pickler_close_frame(Thread *t, Pickler *p) {
    enum { SMALLEST_FRAME = 4 };
    Buffer *out = p->out;
    if (out->failed) return false;
    if (p->frame_start != NO_FRAME) {
        char *header = out->data + p->frame_start;
        uint64_t size = out->size - p->frame_start - FRAME_PREFIX_SIZE;
        memcpy(header + 1, &size, sizeof size);
        if (size < SMALLEST_FRAME) {
            memmove(header, header + FRAME_PREFIX_SIZE, size);
            out->size -= FRAME_PREFIX_SIZE;
        }
        p->frame_start = NO_FRAME;
    }
    if (!p->write || !out->size) return true;
    OWNED Value bytes = bytes_from_buffer(t, out);
    out->size = 0;
    return bytes && succeeded(CALL(t, p->write, bytes));
}

// ---- The memo

static bool memo_grow(Thread *t, Pickler *p) {
    size_t old_capacity = p->memo_capacity, capacity = MAX(old_capacity * (old_capacity < 50000 ? 4 : 2), 32);
    MemoEntry *entries = memory_allocate_zeroed(t, capacity * sizeof(MemoEntry));
    if (!entries) return false;
    SCOPED_MEMORY MemoEntry *old = p->memo;
    p->memo = entries;
    p->memo_capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++) {
        if (old[i].object) *memo_probe(p, old[i].object) = old[i];
    }
    return true;
}

bool memo_add(Thread *t, Pickler *p, Value object, size_t index) {
    if (2 * p->memo_used >= p->memo_capacity && !memo_grow(t, p)) return false;
    MemoEntry *entry = memo_probe(p, object);
    p->memo_used += !entry->object;
    *entry = (MemoEntry){entry->object ? object : retain(object), index};
    return true;
}

static void memo_traverse(Value self, Visitor *visitor) {
    for (size_t i = 0; i < as_pickler(self)->memo_capacity; i++)
        visit(visitor, as_pickler(self)->memo[i].object);
}

static void memo_clear(Value self) {
    Pickler *p = as_pickler(self);
    SCOPED_MEMORY MemoEntry *entries = p->memo;
    size_t capacity = p->memo_capacity;
    p->memo = NULL;
    p->memo_capacity = p->memo_used = p->next_index = 0;
    for (size_t i = 0; i < capacity; i++) release(entries[i].object);
}

static size_t memo_size(Value self) { return as_pickler(self)->memo_capacity * sizeof(MemoEntry); }

METHOD(written_clear, "clear", "Forget all objects.") {
    memo_clear(((MemoProxy *)self)->owner);
    return VALUE_NONE;
}

METHOD(written_copy, "copy", "Return a dict from each object's id to its index and the object.") {
    const Pickler *p = as_pickler(((MemoProxy *)self)->owner);
    OWNED Value copy = dict_new(t);
    for (size_t i = 0; copy && i < p->memo_capacity; i++) {
        MemoEntry entry = p->memo[i];
        if (entry.object && !dict_set_steal(t, copy, small_int(object_id(entry.object) & SMALL_INT_MAX),
                                            TUPLE(t, small_int((int64_t)entry.index), entry.object)))
            return VALUE_ERROR;
    }
    return take(&copy);
}

static const Type proxy_type = {
    STATIC_TYPE(proxy_type, "_pickle.PicklerMemoProxy"),
    .size = sizeof(MemoProxy),
    .flags = TYPE_CONTAINER,
    .fields = FIELDS(MemoProxy, owner, owner),
    .hash = hash_refuse,
    .methods = METHODS(&written_clear_method, &written_copy_method, &memo_proxy_reduce_method),
};

static Value get_memo(Thread *t, Value self) { return memo_proxy_new(t, &proxy_type, self); }

static bool set_memo(Thread *t, Value self, Value value) {
    if (!value) return raise_type_error(t, "attribute deletion is not supported");
    if (!is_dict(value) && !is_exactly(value, &proxy_type))
        return raise_type_error(t, "'memo' attribute must be a PicklerMemoProxy object or dict, not %T",
                                value);
    OWNED Value entries = is_dict(value) ? dict_copy(t, value) : written_copy_body(t, value);
    if (!entries) return false;
    memo_clear(self);
    for (DictCursor at = {0}; dict_next(entries, &at); as_pickler(self)->next_index++) {
        ptrdiff_t index;
        if (!is_tuple(at.value) || tuple_length(at.value) != 2)
            return raise_type_error(t, "'memo' values must be 2-item tuples");
        if (!index_to_size(t, tuple_peek(at.value, 0), &overflow_error_type, &index) ||
            !memo_add(t, as_pickler(self), tuple_peek(at.value, 1), (size_t)index))
            return false;
    }
    return true;
}

// ---- Dumping

static bool configure(Thread *t, Pickler *p, Value file, Value protocol, bool fix_imports,
                      Value buffer_callback) {
    int64_t number = DEFAULT_PROTOCOL;
    if (protocol != VALUE_NONE && !index_to_int64(t, protocol, &number)) return false;
    if (number > HIGHEST_PROTOCOL)
        return raise_value_error(t, "pickle protocol must be <= %d", HIGHEST_PROTOCOL);
    p->protocol = number < 0 ? HIGHEST_PROTOCOL : (int)number;
    p->fix_imports = fix_imports && p->protocol < 3;
    Value write = VALUE_EMPTY;
    int found = file ? find_attribute(t, file, NAME(write), &write) : 1;
    if (found <= 0) return found == 0 && raise_type_error(t, "file must have a 'write' attribute");
    replace_steal(&p->write, write);
    if (buffer_callback != VALUE_NONE && p->protocol < 5)
        return raise_value_error(t, "buffer_callback needs protocol >= 5");
    replace(&p->buffer_callback, buffer_callback == VALUE_NONE ? VALUE_EMPTY : buffer_callback);
    return true;
}

// Returns the bytes if there is no file, else None.
static Value dump_object(Thread *t, Pickler *p, Value object) {
    BUFFER(out, &t->allocator);
    p->out = &out;
    p->frame_start = NO_FRAME;
    if (p->protocol >= 2) put_number(p, P_PROTO, (uint64_t)p->protocol, 1);
    if (p->protocol >= 4) pickler_open_frame(p);
    bool is_saved = pickle_save(t, p, object);
    put(p, P_STOP);
    is_saved = is_saved && pickler_close_frame(t, p);
    p->out = NULL;
    return is_saved && !p->write ? bytes_from_buffer(t, &out) : none_if(is_saved);
}

#define OPTIONS                                                           \
    ARG_OR(Value, protocol, VALUE_NONE), KEY_OR(Bool, fix_imports, true), \
        KEY_OR(Value, buffer_callback, VALUE_NONE)

static Value dump_once(Thread *t, Value object, Value file, Value protocol, bool fix_imports,
                       Value buffer_callback) {
    OWNED Value pickler = as_value(object_new(t, &pickler_type, 0));
    return pickler && configure(t, as_pickler(pickler), file, protocol, fix_imports, buffer_callback)
               ? dump_object(t, as_pickler(pickler), object)
               : VALUE_ERROR;
}

FUNCTION(pickle_dump, "dump", "Write the pickle of obj to a binary file.", ARG(Value, obj), ARG(Value, file),
         OPTIONS) {
    return dump_once(t, obj, file, protocol, fix_imports, buffer_callback);
}
FUNCTION(pickle_dumps, "dumps", "Return the pickle of obj.", ARG(Value, obj), OPTIONS) {
    return dump_once(t, obj, VALUE_EMPTY, protocol, fix_imports, buffer_callback);
}

static bool check_idle(Thread *t, const Pickler *p) {
    return !p->out || raise_runtime_error(t, "Pickler object is already used");
}

METHOD(pickler_init, "Pickler", "", ARG(Value, file), ARG_OR(Value, protocol, VALUE_NONE),
       ARG_OR(Bool, fix_imports, true), ARG_OR(Value, buffer_callback, VALUE_NONE)) {
    Pickler *p = as_pickler(self);
    if (!check_idle(t, p) || !configure(t, p, file, protocol, fix_imports, buffer_callback))
        return VALUE_ERROR;
    memo_clear(self);
    p->fast = 0;
    Value table;
    if (find_attribute(t, self, NAME(dispatch_table), &table) < 0) return VALUE_ERROR;
    replace_steal(&p->dispatch_table, table);
    return VALUE_NONE;
}

METHOD(pickler_persistent_id, "persistent_id", "Return None: nothing is kept outside the pickle.",
       POS(Value, obj)) {
    return VALUE_NONE;
}

METHOD(pickler_dump, "dump", "Write the pickle of obj to the file.", POS(Value, obj)) {
    Pickler *p = as_pickler(self);
    if (!p->write) return raise_pickling_error(t, "Pickler.__init__() was not called by %T.__init__()", self);
    OWNED Value persistent_id = get_attribute(t, self, NAME(persistent_id));
    OWNED Value override = VALUE_EMPTY;
    if (!persistent_id || find_attribute(t, self, NAME(reducer_override), &override) < 0 || !check_idle(t, p))
        return VALUE_ERROR;
    bool is_default = is_exactly(persistent_id, &native_function_type) &&
                      ((NativeFunction *)persistent_id)->method == &pickler_persistent_id_method;
    p->persistent_id = is_default ? VALUE_EMPTY : persistent_id;
    p->reducer_override = override;
    return dump_object(t, p, obj);
}

METHOD(pickler_clear_memo, "clear_memo", "Forget the objects pickled so far.") {
    memo_clear(self);
    return VALUE_NONE;
}

static Value pickler_get_attribute(Thread *t, Value self, Value name) {
    Value own = as_pickler(self)->own_persistent_id;
    return own && str_equals(name, NAME(persistent_id)) ? retain(own) : generic_get_attribute(t, self, name);
}

static bool pickler_set_attribute(Thread *t, Value self, Value name, Value value) {
    if (!str_equals(name, NAME(persistent_id))) return generic_set_attribute(t, self, name, value);
    replace(&as_pickler(self)->own_persistent_id, value);
    return true;
}

static Value get_dispatch_table(Thread *t, Value self) {
    return as_pickler(self)->dispatch_table ? retain(as_pickler(self)->dispatch_table)
                                            : raise_missing_attribute(t, self, NAME(dispatch_table));
}

static bool set_dispatch_table(Thread *t, Value self, Value table) {
    replace(&as_pickler(self)->dispatch_table, table);
    return true;
}

static Value get_bin(Thread *t, Value self) { return small_int(as_pickler(self)->protocol > 0); }
static Value get_fast(Thread *t, Value self) { return small_int(as_pickler(self)->fast); }
static bool set_fast(Thread *t, Value self, Value value) {
    return value ? index_to_int(t, value, &as_pickler(self)->fast)
                 : raise_type_error(t, "can't delete numeric/char attribute");
}

const Type pickler_type = {
    STATIC_TYPE(pickler_type, "_pickle.Pickler"),
    .size = sizeof(Pickler),
    .flags = TYPE_CONTAINER | TYPE_SUBCLASSABLE,
    .fields = FIELDS(Pickler, write, own_persistent_id),
    .traverse = memo_traverse,
    .clear = memo_clear,
    .extra_size = memo_size,
    .get_attribute = pickler_get_attribute,
    .set_attribute = pickler_set_attribute,
    .create = &generic_create_method,
    .init = &pickler_init_method,
    .methods = METHODS(&pickler_persistent_id_method, &pickler_dump_method, &pickler_clear_memo_method),
    .attributes = ATTRIBUTES(GETTER_SETTER("memo", get_memo, set_memo), GETTER("bin", get_bin),
                             GETTER_SETTER("fast", get_fast, set_fast),
                             GETTER_SETTER("dispatch_table", get_dispatch_table, set_dispatch_table)),
    .doc = "Writes pickles to a binary file.",
};
