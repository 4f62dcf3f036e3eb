// The machine that runs a pickle: a stack of objects, and marks that fence off parts of it.
#include "base/utf8.h"
#include "modules/pickle/unpickler.h"
#include "types/dict/table.h"
#include "types/memoryview.h"
#include "types/sequence.h"

typedef struct Machine {
    Thread *t;
    Unpickler *u;
    Value *items;
    size_t height, capacity, fence;  // `fence` is the last mark, or 0.
    Buffer *marks;                   // The fences before it.
} Machine;

static void machine_free(const Machine *m) {
    values_release(m->items, m->height);
    memory_free(m->items);
}

static COLD bool stack_grow(Machine *m) {
    Value *items = memory_resize(m->t, m->items, (2 * m->capacity + 32) * sizeof(Value));
    if (!items) return false;
    m->items = items;
    m->capacity = 2 * m->capacity + 32;
    return true;
}

static ALWAYS_INLINE bool push_steal(Machine *m, Value item) {
    if (unlikely(!item || (m->height == m->capacity && !stack_grow(m)))) {
        release(item);
        return false;
    }
    m->items[m->height++] = item;
    return true;
}

static COLD bool underflow(const Machine *m) {
    return raise_unpickling_error(m->t,
                                  m->marks->size ? "unexpected MARK found" : "unpickling stack underflow");
}
static ALWAYS_INLINE bool has(const Machine *m, size_t count) {
    return likely(m->height - m->fence >= count) || underflow(m);
}
static ALWAYS_INLINE Value *top(const Machine *m, size_t count) { return m->items + m->height - count; }

static ALWAYS_INLINE bool drop(Machine *m, size_t count) {
    m->height -= count;
    values_release(m->items + m->height, count);
    return true;
}

static bool replace_top_steal(Machine *m, size_t count, Value result) {
    return result && drop(m, count) && push_steal(m, result);
}

static ALWAYS_INLINE bool push_mark(Machine *m) {
    buffer_append(m->marks, &m->fence, sizeof m->fence);
    m->fence = m->height;
    return !m->marks->failed;
}

// Gives the number of objects above it.
static ALWAYS_INLINE bool pop_mark(Machine *m, size_t *count) {
    *count = m->height - m->fence;
    if (!m->marks->size) return raise_unpickling_error(m->t, "could not find MARK");
    m->marks->size -= sizeof m->fence;
    m->fence = load_64(m->marks->data + m->marks->size);
    return true;
}

// ---- Operands

static ALWAYS_INLINE bool read_number(const Machine *m, size_t width, uint64_t *number) {
    const char *bytes = input_take(m->t, m->u, width);
    *number = 0;
    return bytes && memcpy(number, bytes, width);
}

// Bytes that follow their count. `data` is NULL on failure.
static ALWAYS_INLINE Span read_counted(const Machine *m, size_t width, const char *name) {
    uint64_t size;
    if (!read_number(m, width, &size)) return (Span){0};
    if (size <= PTRDIFF_MAX) return (Span){input_take(m->t, m->u, size), size};
    raise_overflow_error(m->t, "%s exceeds system's maximum size of %zd bytes", name, PTRDIFF_MAX);
    return (Span){0};
}

static Span read_signed_counted(const Machine *m, const char *name) {
    uint64_t size;
    if (!read_number(m, 4, &size)) return (Span){0};
    if (size <= INT32_MAX) return (Span){input_take(m->t, m->u, size), size};
    raise_unpickling_error(m->t, "%s pickle has negative byte count", name);
    return (Span){0};
}

static Span read_filled_line(const Machine *m) {
    Span line = input_line(m->t, m->u);
    if (!line.data || line.size) return line;
    raise_unpickling_error(m->t, "pickle data was truncated");
    return (Span){0};
}

static ALWAYS_INLINE Value text_of(Thread *t, Span bytes) {
    if (!bytes.data) return VALUE_ERROR;
    return span_is_ascii(bytes) ? str_from_ascii(t, bytes) : str_decode(t, bytes, NULL, "surrogatepass");
}

static Value name_of(Thread *t, Span line, const char *encoding) {
    return line.data ? str_decode(t, line, encoding, NULL) : VALUE_ERROR;
}
static Value int_of(Thread *t, Span bytes) {
    return bytes.data ? int_from_bytes(t, bytes, true, true) : VALUE_ERROR;
}

static Value binary_of(Thread *t, Span bytes, bool is_mutable) {
    return !bytes.data ? VALUE_ERROR : is_mutable ? bytearray_from_span(t, bytes) : bytes_from_span(t, bytes);
}

static Value read_decimal(const Machine *m, int opcode) {
    Span line = read_filled_line(m);
    if (!line.data) return VALUE_ERROR;
    if (opcode == P_INT && (span_equals(line, SPAN("00")) || span_equals(line, SPAN("01"))))
        return bool_from(line.data[1] == '1');
    if (opcode == P_LONG && line.data[line.size - 1] == 'L') line.size--;
    OWNED Value text = name_of(m->t, line, "latin-1");
    if (!text) return VALUE_ERROR;
    return opcode == P_FLOAT ? float_from_object(m->t, text) : int_from_text(m->t, str_span(text), 10);
}

// A string of Python 2.
static Value old_string_of(const Machine *m, Span bytes) {
    if (!bytes.data) return VALUE_ERROR;
    if (str_equals_c(m->u->encoding, "bytes")) return bytes_from_span(m->t, bytes);
    return str_decode(m->t, bytes, str_text(m->u->encoding), str_text(m->u->errors));
}

static Value read_quoted(const Machine *m) {
    Thread *t = m->t;
    Span line = input_line(t, m->u);
    if (!line.data) return VALUE_ERROR;
    if (line.size < 2 || line.data[0] != line.data[line.size - 1] ||
        (line.data[0] != '\'' && line.data[0] != '"'))
        return raise_unpickling_error(t, "the STRING opcode argument must be quoted");
    OWNED Value escaped = bytes_from_span(t, (Span){line.data + 1, line.size - 2});
    OWNED Value decode = escaped ? import_attribute(t, "_codecs", NAME(escape_decode)) : VALUE_ERROR;
    OWNED Value pair = decode ? CALL(t, decode, escaped) : VALUE_ERROR;
    OWNED Value plain = pair ? get_item(t, pair, SMALL_INT(0)) : VALUE_ERROR;
    OWNED Value bytes = plain ? bytes_from_object(t, plain) : VALUE_ERROR;
    return bytes ? old_string_of(m, bytes_span(bytes)) : VALUE_ERROR;
}

// ---- The memo

// From `width` bytes, or with 0 from a line.
static ALWAYS_INLINE bool read_index(const Machine *m, size_t width, ptrdiff_t *index) {
    if (width) return read_number(m, width, (uint64_t *)index);
    OWNED Value number = read_decimal(m, P_GET);
    return number && index_to_size(m->t, number, &overflow_error_type, index);
}

static ALWAYS_INLINE bool load_get(Machine *m, size_t width) {
    ptrdiff_t index;
    const Unpickler *u = m->u;
    if (!read_index(m, width, &index)) return false;
    Value object = (size_t)index < list_length(u->memo) ? list_peek(u->memo, (size_t)index)
                   : u->sparse_memo                     ? dict_peek(m->t, u->sparse_memo, small_int(index))
                                                        : VALUE_EMPTY;
    return object ? push_steal(m, retain(object))
                  : raise_unpickling_error(m->t, "Memo value not found at index %zd", index);
}

static bool load_put(const Machine *m, size_t width) {
    ptrdiff_t index;
    if (!read_index(m, width, &index) || !has(m, 1)) return false;
    return index < 0 ? raise_value_error(m->t, "negative PUT argument")
                     : memo_store(m->t, m->u, (size_t)index, *top(m, 1));
}

static ALWAYS_INLINE bool load_memoize(const Machine *m) {
    Unpickler *u = m->u;
    if (!has(m, 1)) return false;
    return likely(!u->sparse_memo)
               ? list_append(m->t, u->memo, *top(m, 1))
               : memo_store(m->t, u, list_length(u->memo) + dict_length(u->sparse_memo), *top(m, 1));
}

// ---- Containers. Each takes the top `count` objects.

static ALWAYS_INLINE bool load_tuple(Machine *m, size_t count) {
    m->height -= count;
    return push_steal(m, tuple_from_values_steal(m->t, m->items + m->height, count));
}

static bool set_items(Machine *m, Value mapping, size_t count, const char *opcode) {
    if (count % 2) return raise_unpickling_error(m->t, "odd number of items for %s", opcode);
    if (is_exact_dict(mapping) && !dict_reserve(m->t, mapping, count / 2)) return false;
    for (const Value *at = top(m, count); at < top(m, 0); at += 2) {
        if (!(is_exact_dict(mapping) ? dict_set : set_item)(m->t, mapping, at[0], at[1])) return false;
    }
    return drop(m, count);
}

static bool load_dict(Machine *m, size_t count) {
    OWNED Value dict = dict_with_capacity(m->t, count / 2);
    return dict && set_items(m, dict, count, "DICT") && push_steal(m, take(&dict));
}

static bool call_for_each(Machine *m, Value name, size_t count) {
    OWNED Value method = get_attribute(m->t, *top(m, count + 1), name);
    for (size_t left = count; method && left > 0; left--) {
        if (!succeeded(CALL(m->t, method, *top(m, left)))) return false;
    }
    return method && drop(m, count);
}

static bool load_appends(Machine *m, size_t count) {
    Thread *t = m->t;
    Value list = *top(m, count + 1);
    if (count == 0) return true;
    if (is_exact_list(list)) {
        if (!list_reserve(t, list, count)) return false;
        memcpy(list_items(list) + list_length(list), top(m, count), count * sizeof(Value));
        as_list(list)->length += count;
        m->height -= count;
        return true;
    }
    OWNED Value extend = VALUE_EMPTY;
    if (find_attribute(t, list, NAME(extend), &extend) == 0) return call_for_each(m, NAME(append), count);
    OWNED Value items = extend ? list_from_values(t, top(m, count), count) : VALUE_ERROR;
    return items && succeeded(CALL(t, extend, items)) && drop(m, count);
}

static bool add_items(Machine *m, Value set, size_t count) {
    for (size_t left = count; left > 0; left--) {
        if (!set_add(m->t, set, *top(m, left))) return false;
    }
    return drop(m, count);
}

static bool load_additems(Machine *m, size_t count) {
    return is_exactly(*top(m, count + 1), &set_type) ? add_items(m, *top(m, count + 1), count)
                                                     : !count || call_for_each(m, NAME(add), count);
}

static bool load_frozenset(Machine *m, size_t count) {
    OWNED Value items = tuple_from_values(m->t, top(m, count), count);
    return items && replace_top_steal(m, count, set_new(m->t, &frozenset_type, items));
}

// ---- Objects

static Value find_class(const Machine *m, Value module, Value name) {
    return module && name ? CALL_METHOD(m->t, as_value(m->u), NAME(find_class), module, name) : VALUE_ERROR;
}

static Value read_global(const Machine *m, const char *encoding) {
    OWNED Value module = name_of(m->t, read_filled_line(m), encoding);
    OWNED Value name = module ? name_of(m->t, read_filled_line(m), encoding) : VALUE_ERROR;
    return find_class(m, module, name);
}

static bool load_stack_global(Machine *m) {
    if (!is_exact_str(*top(m, 2)) || !is_exact_str(*top(m, 1)))
        return raise_unpickling_error(m->t, "STACK_GLOBAL requires str");
    return replace_top_steal(m, 2, find_class(m, *top(m, 2), *top(m, 1)));
}

static Value read_extension(const Machine *m, size_t width) {
    Thread *t = m->t;
    uint64_t number;
    if (!read_number(m, width, &number)) return VALUE_ERROR;
    if (number == 0 || number > INT32_MAX) return raise_unpickling_error(t, "EXT specifies code <= 0");
    const PickleState *state = pickle_state(t);
    Value code = small_int((int64_t)number);
    OWNED Value object = retain(dict_peek(t, state->extension_cache, code));
    if (object || error_pending(t)) return take(&object);
    OWNED Value names = retain(dict_peek(t, state->extension_names, code));
    if (!names)
        return error_pending(t) ? VALUE_ERROR : raise_value_error(t, "unregistered extension code %S", code);
    if (!is_tuple(names) || tuple_length(names) != 2 || !is_str(tuple_peek(names, 0)) ||
        !is_str(tuple_peek(names, 1)))
        return raise_value_error(t, "_inverted_registry[%S] isn't a 2-tuple of strings", code);
    object = find_class(m, tuple_peek(names, 0), tuple_peek(names, 1));
    return object && dict_set(t, state->extension_cache, code, object) ? take(&object) : VALUE_ERROR;
}

static Value instantiate(Thread *t, Value class_object, const Value *args, size_t count) {
    int has_arguments =
        count || !is_type(class_object) ? true : has_attribute(t, class_object, NAME(__getinitargs__));
    if (has_arguments < 0) return VALUE_ERROR;
    return has_arguments ? call(t, class_object, args, count, VALUE_EMPTY)
                         : CALL_METHOD(t, class_object, NAME(__new__), class_object);
}

static bool load_inst(Machine *m, size_t count) {
    OWNED Value class_object = read_global(m, "ascii");
    return class_object && replace_top_steal(m, count, instantiate(m->t, class_object, top(m, count), count));
}

static bool load_new(Machine *m, bool has_keywords) {
    Thread *t = m->t;
    const char *opcode = has_keywords ? "NEWOBJ_EX" : "NEWOBJ";
    const Value *parts = top(m, 2 + has_keywords);
    if (!is_type(parts[0]))
        return raise_unpickling_error(t, "%s class argument must be a type, not %T", opcode, parts[0]);
    const Method *create = as_type(parts[0])->create;
    if (!create)
        return raise_unpickling_error(t, "%s class argument '%N' doesn't have __new__", opcode,
                                      as_type(parts[0]));
    if (!is_tuple(parts[1]))
        return raise_unpickling_error(t, "%s args argument must be a tuple, not %T", opcode, parts[1]);
    if (!has_keywords)
        return replace_top_steal(
            m, 2, create->entry(t, parts[0], tuple_items(parts[1]), tuple_length(parts[1]), VALUE_EMPTY));
    if (!is_dict(parts[2]))
        return raise_unpickling_error(t, "%s kwargs argument must be a dict, not %T", opcode, parts[2]);
    OWNED Value function = native_function_new(t, create, parts[0], VALUE_EMPTY);
    return function &&
           replace_top_steal(
               m, 3, call_with_dict(t, function, tuple_items(parts[1]), tuple_length(parts[1]), parts[2]));
}

static bool load_reduce(Machine *m) {
    Value arguments = *top(m, 1);
    if (!is_tuple(arguments)) return raise_type_error(m->t, "argument list must be a tuple");
    return replace_top_steal(
        m, 2, call(m->t, *top(m, 2), tuple_items(arguments), tuple_length(arguments), VALUE_EMPTY));
}

// Sets attributes, through `dict` unless that is empty.
static bool restore_attributes(Thread *t, Value object, Value dict, Value state) {
    for (DictCursor at = {0}; dict_next(state, &at);) {
        OWNED Value value = retain(at.value);
        OWNED Value name = is_exact_str(at.key) ? str_intern(t, at.key) : retain(at.key);
        if (name && !dict && !is_str(name))
            return raise_type_error(t, "attribute name must be string, not '%T'", name);
        if (!name || !(dict ? set_item(t, dict, name, value) : set_attribute(t, object, name, value)))
            return false;
    }
    return true;
}

static bool restore_state(Thread *t, Value object, Value state) {
    OWNED Value setter = VALUE_EMPTY;
    if (find_attribute(t, object, NAME(__setstate__), &setter))
        return setter && succeeded(CALL(t, setter, state));
    bool has_slots = is_tuple(state) && tuple_length(state) == 2;
    Value entries = has_slots ? tuple_peek(state, 0) : state;
    if (entries != VALUE_NONE) {
        if (!is_dict(entries)) return raise_unpickling_error(t, "state is not a dictionary");
        OWNED Value dict = get_attribute(t, object, NAME(__dict__));
        if (!dict || !restore_attributes(t, object, dict, entries)) return false;
    }
    if (!has_slots) return true;
    return is_dict(tuple_peek(state, 1)) ? restore_attributes(t, object, VALUE_EMPTY, tuple_peek(state, 1))
                                         : raise_unpickling_error(t, "slot state is not a dictionary");
}

static Value load_persistent(const Machine *m, Value id) {
    return id ? CALL_METHOD(m->t, as_value(m->u), NAME(persistent_load), id) : VALUE_ERROR;
}

static Value read_persistent(const Machine *m) {
    Span line = input_line(m->t, m->u);
    if (line.data && !span_is_ascii(line))
        return raise_unpickling_error(m->t, "persistent IDs in protocol 0 must be ASCII strings");
    OWNED Value id = text_of(m->t, line);
    return load_persistent(m, id);
}

static Value next_buffer(const Machine *m) {
    if (!m->u->buffers)
        return raise_unpickling_error(
            m->t, "pickle stream refers to out-of-band data but no *buffers* argument was given");
    Value buffer = iterator_next(m->t, m->u->buffers);
    return buffer || error_pending(m->t) ? buffer
                                         : raise_unpickling_error(m->t, "not enough out-of-band buffers");
}

static bool make_read_only(Machine *m) {
    OWNED Value view = memoryview_from_object(m->t, *top(m, 1));
    int is_read_only = view ? is_true_steal(m->t, get_attribute(m->t, view, NAME(readonly))) : -1;
    return is_read_only ? is_read_only > 0
                        : replace_top_steal(m, 1, call_method0(m->t, view, NAME(toreadonly)));
}

// ---- Dispatch

static bool load_frame(const Machine *m) {
    Span frame = read_counted(m, 8, "FRAME length");
    if (frame.data) m->u->at = frame.data;
    return frame.data != NULL;
}

static bool load_protocol(const Machine *m) {
    uint64_t number;
    if (!read_number(m, 1, &number)) return false;
    m->u->protocol = (int)number;
    return number <= HIGHEST_PROTOCOL ||
           raise_value_error(m->t, "unsupported pickle protocol: %d", (int)number);
}

static bool refuse_opcode(Thread *t, int opcode) {
    bool is_plain = opcode >= ' ' && opcode <= '~' && opcode != '\'' && opcode != '\\';
    return raise_unpickling_error(t, is_plain ? "invalid load key, '%c'." : "invalid load key, '\\x%02x'.",
                                  opcode);
}

static ALWAYS_INLINE bool run_opcode(Machine *m, int opcode) {
    Thread *t = m->t;
    uint64_t number;
    size_t count;
    switch (opcode) {
        case P_NONE: return push_steal(m, VALUE_NONE);
        case P_NEWTRUE:
        case P_NEWFALSE: return push_steal(m, bool_from(opcode == P_NEWTRUE));
        case P_BININT1: return read_number(m, 1, &number) && push_steal(m, SMALL_INT(number));
        case P_BININT2: return read_number(m, 2, &number) && push_steal(m, SMALL_INT(number));
        case P_BININT: return read_number(m, 4, &number) && push_steal(m, SMALL_INT((int32_t)number));
        case P_LONG1: return push_steal(m, int_of(t, read_counted(m, 1, "LONG")));
        case P_LONG4: return push_steal(m, int_of(t, read_signed_counted(m, "LONG")));
        case P_INT:
        case P_LONG:
        case P_FLOAT: return push_steal(m, read_decimal(m, opcode));
        case P_BINFLOAT:
            return read_number(m, 8, &number) && push_steal(m, float_new(t, (union {
                                                                                uint64_t bits;
                                                                                double value;
                                                                            }){__builtin_bswap64(number)}
                                                                                .value));
        case P_SHORT_BINUNICODE: return push_steal(m, text_of(t, read_counted(m, 1, "BINUNICODE")));
        case P_BINUNICODE:
        case P_BINUNICODE8:
            return push_steal(m, text_of(t, read_counted(m, opcode == P_BINUNICODE ? 4 : 8, "BINUNICODE")));
        case P_UNICODE: return push_steal(m, name_of(t, input_line(t, m->u), "raw-unicode-escape"));
        case P_SHORT_BINBYTES:
        case P_BINBYTES:
        case P_BINBYTES8:
            return push_steal(m, binary_of(t,
                                           read_counted(m,
                                                        opcode == P_SHORT_BINBYTES ? 1
                                                        : opcode == P_BINBYTES     ? 4
                                                                                   : 8,
                                                        "BINBYTES"),
                                           false));
        case P_BYTEARRAY8: return push_steal(m, binary_of(t, read_counted(m, 8, "BYTEARRAY8"), true));
        case P_STRING: return push_steal(m, read_quoted(m));
        case P_SHORT_BINSTRING: return push_steal(m, old_string_of(m, read_counted(m, 1, "BINSTRING")));
        case P_BINSTRING: return push_steal(m, old_string_of(m, read_signed_counted(m, "BINSTRING")));
        case P_NEXT_BUFFER: return push_steal(m, next_buffer(m));
        case P_READONLY_BUFFER: return has(m, 1) && make_read_only(m);

        case P_MARK: return push_mark(m);
        case P_POP:
            return m->marks->size && m->height == m->fence ? pop_mark(m, &count) : has(m, 1) && drop(m, 1);
        case P_POP_MARK: return pop_mark(m, &count) && drop(m, count);
        case P_DUP: return has(m, 1) && push_steal(m, retain(*top(m, 1)));
        case P_GET: return load_get(m, 0);
        case P_BINGET: return load_get(m, 1);
        case P_LONG_BINGET: return load_get(m, 4);
        case P_PUT: return load_put(m, 0);
        case P_BINPUT: return load_put(m, 1);
        case P_LONG_BINPUT: return load_put(m, 4);
        case P_MEMOIZE: return load_memoize(m);

        case P_EMPTY_TUPLE: return push_steal(m, EMPTY_TUPLE);
        case P_TUPLE1:
        case P_TUPLE2:
        case P_TUPLE3:
            return has(m, (size_t)opcode - P_TUPLE1 + 1) && load_tuple(m, (size_t)opcode - P_TUPLE1 + 1);
        case P_TUPLE: return pop_mark(m, &count) && load_tuple(m, count);
        case P_EMPTY_LIST: return push_steal(m, list_new(t));
        case P_LIST:
            return pop_mark(m, &count) &&
                   replace_top_steal(m, count, list_from_values(t, top(m, count), count));
        case P_APPEND: return has(m, 2) && load_appends(m, 1);
        case P_APPENDS: return pop_mark(m, &count) && has(m, count + 1) && load_appends(m, count);
        case P_EMPTY_DICT: return push_steal(m, dict_new(t));
        case P_DICT: return pop_mark(m, &count) && load_dict(m, count);
        case P_SETITEM: return has(m, 3) && set_items(m, *top(m, 3), 2, "SETITEM");
        case P_SETITEMS:
            return pop_mark(m, &count) && has(m, count + 1) &&
                   set_items(m, *top(m, count + 1), count, "SETITEMS");
        case P_EMPTY_SET: return push_steal(m, set_new(t, &set_type, VALUE_EMPTY));
        case P_ADDITEMS: return pop_mark(m, &count) && has(m, count + 1) && load_additems(m, count);
        case P_FROZENSET: return pop_mark(m, &count) && load_frozenset(m, count);

        case P_GLOBAL: return push_steal(m, read_global(m, NULL));
        case P_STACK_GLOBAL: return has(m, 2) && load_stack_global(m);
        case P_EXT1:
        case P_EXT2:
        case P_EXT4: return push_steal(m, read_extension(m, 1U << (opcode - P_EXT1)));
        case P_INST: return pop_mark(m, &count) && load_inst(m, count);
        case P_OBJ:
            return pop_mark(m, &count) && (count || underflow(m)) &&
                   replace_top_steal(m, count, instantiate(t, *top(m, count), top(m, count - 1), count - 1));
        case P_NEWOBJ: return has(m, 2) && load_new(m, false);
        case P_NEWOBJ_EX: return has(m, 3) && load_new(m, true);
        case P_REDUCE: return has(m, 2) && load_reduce(m);
        case P_BUILD: return has(m, 2) && restore_state(t, *top(m, 2), *top(m, 1)) && drop(m, 1);
        case P_PERSID: return push_steal(m, read_persistent(m));
        case P_BINPERSID: return has(m, 1) && replace_top_steal(m, 1, load_persistent(m, *top(m, 1)));
        case P_PROTO: return load_protocol(m);
        case P_FRAME: return load_frame(m);
        default: return refuse_opcode(t, opcode);
    }
}

Value unpickler_run(Thread *t, Unpickler *u) {
    BUFFER(marks, &t->allocator);
    __attribute__((cleanup(machine_free))) Machine machine = {t, u, .marks = &marks};
    u->protocol = 0;
    if (!stack_grow(&machine)) return VALUE_ERROR;
    for (unsigned steps = 1;; steps++) {
        const char *opcode = input_take(t, u, 1);
        if (unlikely(!opcode))
            return error_catch(t, as_type(pickle_state(t)->unpickling_error))
                       ? raise_error(t, &eof_error_type, "Ran out of input")
                       : VALUE_ERROR;
        if (*opcode == P_STOP)
            return input_settle(t, u) && has(&machine, 1) ? retain(*top(&machine, 1)) : VALUE_ERROR;
        if (!run_opcode(&machine, (uint8_t)*opcode) || (steps % 64 == 0 && !poll_after(t, 64)))
            return VALUE_ERROR;
    }
}
