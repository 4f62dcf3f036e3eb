// Pickling the built-in types.
#include "base/utf8.h"
#include "modules/pickle/pickler.h"
#include "types/dict/table.h"
#include "types/memoryview.h"

enum { BATCH_SIZE = 1000, DEEPEST_WITHOUT_MEMO = 500 };

bool note_failure(Thread *t, Value owner, const char *format, ...) {
    if (thread_is_stopping(t)) return false;
    Value failure = error_take(t);
    va_list arguments;
    va_start(arguments, format);
    OWNED Value what = str_vprintf(t, format, arguments);
    va_end(arguments);
    OWNED Value kind = what ? type_full_name(t, type_of(owner)) : VALUE_ERROR;
    error_restore_steal(t, failure);
    if (kind) error_add_note(t, "when serializing %S %S", kind, what);
    return false;
}

static ALWAYS_INLINE void put_index(const Pickler *p, size_t index, int as_text, int as_byte, int as_word) {
    if (unlikely(p->protocol == 0)) {
        buffer_printf(p->out, "%c%zu\n", as_text, index);
    } else {
        put_number(p, index < 256 ? as_byte : as_word, index, index < 256 ? 1 : 4);
    }
}

void put_reference(const Pickler *p, const MemoEntry *entry) {
    put_index(p, entry->index, P_GET, P_BINGET, P_LONG_BINGET);
}

// With VALUE_EMPTY it only uses up an index.
bool memoize(Thread *t, Pickler *p, Value object) {
    if (p->fast) return true;
    if (p->protocol >= 4) {
        put(p, P_MEMOIZE);
    } else {
        put_index(p, p->next_index, P_PUT, P_BINPUT, P_LONG_BINPUT);
    }
    size_t index = p->next_index++;
    if (object == p->transient) object = p->transient = VALUE_EMPTY;
    return !object || memo_add(t, p, object, index);
}

// ---- Numbers

static bool put_line_steal(const Pickler *p, int opcode, Value text, const char *ending) {
    if (!text) return false;
    put(p, opcode);
    buffer_append_span(p->out, is_str(text) ? str_span(text) : bytes_span(text));
    buffer_append_c(p->out, ending);
    release(text);
    return true;
}

static NOINLINE bool save_large_int(Thread *t, const Pickler *p, Value number) {
    if (p->protocol < 2) return put_line_steal(p, P_LONG, object_repr(t, number), "L\n");
    size_t size = int_bit_length(number) / 8 + 1;
    if (size > INT32_MAX) return raise_overflow_error(t, "int too large to pickle");
    SCOPED_MEMORY uint8_t *bytes = memory_allocate(t, size);
    if (!bytes || !int_to_bytes(t, number, bytes, size, true, true)) return false;
    if (bytes[size - 1] == 0xFF && bytes[size - 2] >= 0x80) size--;
    put_number(p, size < 256 ? P_LONG1 : P_LONG4, size, size < 256 ? 1 : 4);
    buffer_append(p->out, bytes, size);
    return true;
}

static ALWAYS_INLINE bool save_int(Thread *t, const Pickler *p, Value number) {
    int64_t n = small_int_value(number);
    if (!is_small_int(number) || n != (int32_t)n) return save_large_int(t, p, number);
    if (unlikely(p->protocol == 0)) return put_line_steal(p, P_INT, object_repr(t, number), "\n");
    size_t size = (uint64_t)n < 0x100 ? 1 : (uint64_t)n < 0x10000 ? 2 : 4;
    put_number(p, size == 1 ? P_BININT1 : size == 2 ? P_BININT2 : P_BININT, (uint64_t)n, size);
    return true;
}

static ALWAYS_INLINE bool save_float(Thread *t, const Pickler *p, Value number) {
    if (unlikely(p->protocol == 0)) return put_line_steal(p, P_FLOAT, object_repr(t, number), "\n");
    double value = float_value(number);
    put_number(p, P_BINFLOAT, __builtin_bswap64(load_64((const char *)&value)), 8);
    return true;
}

static bool save_bool(const Pickler *p, bool truth) {
    buffer_append_c(p->out, p->protocol >= 2 ? (truth ? "\x88" : "\x89") : truth ? "I01\n" : "I00\n");
    return true;
}

// ---- Text and bytes

// Large data goes outside any frame, and straight to the file: as `whole`, if there is such an object.
static NOINLINE bool put_large_data(Thread *t, Pickler *p, int opcode, size_t width, Span data, Value whole) {
    bool is_framed = p->frame_start != NO_FRAME;
    if (!pickler_close_frame(t, p)) return false;
    put_number(p, opcode, data.size, width);
    if (p->write) {
        OWNED Value payload = whole ? retain(whole) : bytes_from_span(t, data);
        if (!payload || !pickler_close_frame(t, p) || !succeeded(CALL(t, p->write, payload))) return false;
    } else {
        buffer_append_span(p->out, data);
    }
    if (is_framed) pickler_open_frame(p);
    return true;
}

// Takes the opcodes for sizes of 1, 4 and 8 bytes; 0 where the protocol has none.
static ALWAYS_INLINE bool put_data(Thread *t, Pickler *p, Span data, Value whole, int small, int medium,
                                   int large) {
    size_t width = small && data.size < 256 ? 1 : medium && data.size <= UINT32_MAX ? 4 : 8;
    int opcode = width == 1 ? small : width == 4 ? medium : large;
    if (width == 8 && p->protocol < 4)
        return raise_overflow_error(t,
                                    "serializing a %s larger than 4 GiB requires pickle protocol 4 or higher",
                                    whole ? "bytes object" : "string");
    if (unlikely(data.size >= FRAME_TARGET)) return put_large_data(t, p, opcode, width, data, whole);
    put_number(p, opcode, data.size, width);
    if (buffer_reserve(p->out, data.size))
        p->out->size = (size_t)(copy_bytes(p->out->data + p->out->size, data.data, data.size) - p->out->data);
    return true;
}

static NOINLINE bool put_escaped_text(const Pickler *p, Span text) {
    put(p, P_UNICODE);
    for (const char *at = text.data; at < text.data + text.size;) {
        uint32_t c = utf8_next(&at);
        if (c >= 0x100 || c == '\\' || c == 0 || c == '\n' || c == '\r' || c == 0x1A) {
            buffer_printf(p->out, c >= 0x10000 ? "\\U%08x" : "\\u%04x", c);
        } else {
            put(p, (int)c);
        }
    }
    put(p, '\n');
    return true;
}

static ALWAYS_INLINE bool put_text(Thread *t, Pickler *p, Value text) {
    if (unlikely(p->protocol == 0)) return put_escaped_text(p, str_span(text));
    return put_data(t, p, str_span(text), VALUE_EMPTY, p->protocol >= 4 ? P_SHORT_BINUNICODE : 0,
                    P_BINUNICODE, P_BINUNICODE8);
}

static bool put_view(Thread *t, Pickler *p, Value object, const BufferView *view) {
    return (view->read_only
                ? put_data(t, p, view_span(view), object, P_SHORT_BINBYTES, P_BINBYTES, P_BINBYTES8)
                : put_data(t, p, view_span(view), object, 0, 0, P_BYTEARRAY8)) &&
           memoize(t, p, object);
}

static NOINLINE bool save_bytes(Thread *t, Pickler *p, Value object) {
    SCOPED_VIEW BufferView view = {0};
    if (!buffer_view_get(t, object, &view, BUFFER_SIMPLE)) return false;
    if (p->protocol >= (view.read_only ? 3 : 5)) return put_view(t, p, object, &view);
    if (!view.size) return save_call(t, p, object, as_value(type_of(object)), EMPTY_TUPLE);
    if (!view.read_only)
        return save_call(t, p, object, as_value(&bytearray_type),
                         TUPLE_STEAL(t, bytes_from_span(t, view_span(&view))));
    Value encode = import_attribute(t, "codecs", NAME(encode));
    return encode &&
           save_call(t, p, object, encode,
                     TUPLE_STEAL(t, str_decode(t, view_span(&view), "latin-1", NULL), NAME(latin1)));
}

static NOINLINE bool save_pickle_buffer(Thread *t, Pickler *p, Value object) {
    if (p->protocol < 5)
        return raise_pickling_error(t, "PickleBuffer can only be pickled with protocol >= 5");
    SCOPED_VIEW BufferView view = {0};
    if (!buffer_view_get(t, object, &view, BUFFER_FULL)) return false;
    if (!view_is_contiguous(&view, 'A'))
        return raise_pickling_error(
            t, "PickleBuffer can not be pickled when pointing to a non-contiguous buffer");
    int is_in_band = p->buffer_callback ? is_true_steal(t, CALL(t, p->buffer_callback, object)) : true;
    if (is_in_band) return is_in_band > 0 && put_view(t, p, object, &view);
    put(p, P_NEXT_BUFFER);
    if (view.read_only) put(p, P_READONLY_BUFFER);
    return true;
}

// ---- Containers

static ALWAYS_INLINE bool start_object(Thread *t, Pickler *p) {
    if (unlikely(p->out->size >= FRAME_TARGET) && p->frame_start != NO_FRAME &&
        p->out->size - p->frame_start >= FRAME_TARGET + FRAME_PREFIX_SIZE) {
        if (!pickler_close_frame(t, p)) return false;
        pickler_open_frame(p);
    }
    return !p->out->failed;
}

// `item` is borrowed from a container that saving it could change.
static ALWAYS_INLINE bool save_item(Thread *t, Pickler *p, Value item) {
    if (!p->write && !p->persistent_id) {  // Then nothing here runs Python code.
        if (!is_pointer(item))
            return start_object(t, p) && (is_small_int(item) ? save_int(t, p, item) : save_float(t, p, item));
        // A str with no other reference cannot come up again, so the table is spared it.
        if (is_exact_str(item) && as_object(item)->refcount == 1)
            return start_object(t, p) && put_text(t, p, item) && memoize(t, p, VALUE_EMPTY);
    }
    const MemoEntry *saved = p->write || p->persistent_id ? NULL : memo_find(p, item);
    if (saved) {
        if (!start_object(t, p)) return false;
        put_index(p, saved->index, P_GET, P_BINGET, P_LONG_BINGET);
        return true;
    }
    OWNED Value held = retain(item);
    return pickle_save(t, p, item);
}

// An immutable container that has been saved meanwhile, through a cycle: its items are dropped again.
static bool finish_immutable(Thread *t, Pickler *p, Value container, size_t count, bool is_marked,
                             int opcode) {
    const MemoEntry *saved = memo_find(p, container);
    if (!saved) {
        put(p, opcode);
        return memoize(t, p, container);
    }
    if (is_marked && p->protocol > 0) {
        put(p, P_POP_MARK);
    } else {
        buffer_append_repeated(p->out, P_POP, count + is_marked);
    }
    put_reference(p, saved);
    return true;
}

static bool save_tuple(Thread *t, Pickler *p, Value tuple) {
    size_t length = tuple_length(tuple);
    if (length == 0) {
        buffer_append_c(p->out, p->protocol ? ")" : "(t");
        return true;
    }
    bool is_marked = length > 3 || p->protocol < 2;
    if (is_marked) put(p, P_MARK);
    for (size_t i = 0; i < length; i++) {
        if (!save_item(t, p, tuple_peek(tuple, i))) return note_failure(t, tuple, "item %zu", i);
    }
    return finish_immutable(t, p, tuple, length, is_marked, is_marked ? P_TUPLE : P_TUPLE1 + (int)length - 1);
}

static ALWAYS_INLINE bool save_entry(Thread *t, Pickler *p, Value owner, Value key, Value value) {
    OWNED Value held_key = retain(key);
    if (!is_pointer(value) ||
        (!p->write && !p->persistent_id && is_exact_str(key))) {  // The key cannot disturb the value.
        return save_item(t, p, key) && (save_item(t, p, value) || note_failure(t, owner, "item %R", key));
    }
    OWNED Value held_value = retain(value);
    return pickle_save(t, p, key) && (pickle_save(t, p, value) || note_failure(t, owner, "item %R", key));
}

static bool save_iterated(Thread *t, Pickler *p, Value owner, Value item, size_t index, bool is_pair) {
    if (!is_pair) return pickle_save(t, p, item) || note_failure(t, owner, "item %zu", index);
    if (!is_tuple(item) || tuple_length(item) != 2)
        return raise_type_error(t, "dict items iterator must return 2-tuples");
    return save_entry(t, p, owner, tuple_peek(item, 0), tuple_peek(item, 1));
}

bool save_batches(Thread *t, Pickler *p, Value owner, Value iterator, bool of_pairs) {
    size_t index = 0;
    OWNED Value item = iterator_next(t, iterator);
    while (item) {
        OWNED Value next = p->protocol ? iterator_next(t, iterator) : VALUE_EMPTY;
        if (next) put(p, P_MARK);
        if (error_pending(t) || !save_iterated(t, p, owner, item, index++, of_pairs)) return false;
        bool is_batch = next;
        while (next) {
            if (!save_iterated(t, p, owner, next, index++, of_pairs)) return false;
            replace_steal(&next, index % BATCH_SIZE ? iterator_next(t, iterator) : VALUE_EMPTY);
        }
        put(p, of_pairs ? (is_batch ? P_SETITEMS : P_SETITEM) : is_batch ? P_APPENDS : P_APPEND);
        bool may_have_more = !error_pending(t) && (!p->protocol || index % BATCH_SIZE == 0);
        replace_steal(&item, may_have_more ? iterator_next(t, iterator) : VALUE_EMPTY);
    }
    return !error_pending(t);
}

static NOINLINE bool save_as_text(Thread *t, Pickler *p, Value container) {
    bool is_a_dict = is_dict(container);
    buffer_append_c(p->out, is_a_dict ? "(d" : "(l");
    OWNED Value items = !memoize(t, p, container) ? VALUE_ERROR
                        : is_a_dict               ? call_method0(t, container, NAME(items))
                                                  : retain(container);
    OWNED Value iterator = items ? get_iterator(t, items) : VALUE_ERROR;
    return iterator && save_batches(t, p, container, iterator, is_a_dict);
}

static bool save_list(Thread *t, Pickler *p, Value list) {
    put(p, P_EMPTY_LIST);
    if (!memoize(t, p, list)) return false;
    bool is_single = list_length(list) == 1;
    for (size_t i = 0; i < list_length(list);) {
        if (!is_single) put(p, P_MARK);
        do {
            if (!save_item(t, p, list_peek(list, i))) return note_failure(t, list, "item %zu", i);
        } while (++i % BATCH_SIZE && i < list_length(list) && !is_single);
        put(p, is_single ? P_APPEND : P_APPENDS);
        if (is_single || !poll_after(t, i % BATCH_SIZE ? 1 : BATCH_SIZE)) break;
    }
    return !error_pending(t);
}

static bool save_dict(Thread *t, Pickler *p, Value dict) {
    put(p, P_EMPTY_DICT);
    if (!memoize(t, p, dict)) return false;
    size_t length = dict_length(dict), done = 0;
    size_t position = 0;
    for (const DictEntry *entry; done < length && (entry = dict_entry_after(dict, &position));) {
        if (length > 1 && done % BATCH_SIZE == 0) put(p, P_MARK);
        if (!save_entry(t, p, dict, entry->key, entry->value)) return false;
        if (++done % BATCH_SIZE == 0 || done == length) put(p, length > 1 ? P_SETITEMS : P_SETITEM);
    }
    return (done == length && dict_length(dict) == length) ||
           raise_runtime_error(t, "dictionary changed size during iteration");
}

static NOINLINE bool save_set(Thread *t, Pickler *p, Value set) {
    if (p->protocol < 4)
        return save_call(t, p, set, as_value(type_of(set)), TUPLE_STEAL(t, list_from_iterable(t, set)));
    bool is_frozen = type_of(set) == &frozenset_type;
    put(p, is_frozen ? P_MARK : P_EMPTY_SET);
    if (!is_frozen && !memoize(t, p, set)) return false;
    size_t length = set_length(set), done = 0, position = 0;
    for (Value item; done < length && (item = set_next_peek(set, &position));) {
        if (!is_frozen && done % BATCH_SIZE == 0) put(p, P_MARK);
        if (!poll_for_stop(t, 1) || !save_item(t, p, item)) return note_failure(t, set, "element");
        if ((++done % BATCH_SIZE == 0 || done == length) && !is_frozen) put(p, P_ADDITEMS);
    }
    if (is_frozen) return finish_immutable(t, p, set, length, true, P_FROZENSET);
    return (done == length && set_length(set) == length) ||
           raise_runtime_error(t, "set changed size during iteration");
}

// ---- Any object

static bool save_compound(Thread *t, Pickler *p, Value object) {
    const Type *type = type_of(object);
    if (type == &tuple_type) return save_tuple(t, p, object);
    if (type == &dict_type || type == &list_type) {
        if (p->fast && p->depth > DEEPEST_WITHOUT_MEMO)
            return raise_value_error(t,
                                     "fast mode: can't pickle cyclic objects including object type %T at %p",
                                     object, (void *)object);
        return p->protocol == 0     ? save_as_text(t, p, object)
               : type == &dict_type ? save_dict(t, p, object)
                                    : save_list(t, p, object);
    }
    if (type == &bytes_type || type == &bytearray_type) return save_bytes(t, p, object);
    if (type == &set_type || type == &frozenset_type) return save_set(t, p, object);
    return type == &pickle_buffer_type ? save_pickle_buffer(t, p, object) : save_reduced(t, p, object);
}

static bool save_plainly(Thread *t, Pickler *p, Value object) {
    const Type *type = type_of(object);
    if (type == &int_type) return save_int(t, p, object);
    if (type == &float_type) return save_float(t, p, object);
    if (type == &bool_type) return save_bool(p, object == VALUE_TRUE);
    if (object == VALUE_NONE) {
        put(p, P_NONE);
        return true;
    }
    const MemoEntry *saved = memo_find(p, object);
    if (saved) {
        put_reference(p, saved);
        return true;
    }
    if (type == &str_type) return put_text(t, p, object) && memoize(t, p, object);
    if (!check_stack(t, " while pickling an object") || !poll_step(t)) return false;
    p->depth++;
    bool is_saved = save_compound(t, p, object);
    p->depth--;
    return is_saved;
}

static NOINLINE bool save_unless_persistent(Thread *t, Pickler *p, Value object) {
    OWNED Value id = CALL(t, p->persistent_id, object);
    if (!id || id == VALUE_NONE) return id && save_plainly(t, p, object);
    if (p->protocol > 0) {
        if (!save_plainly(t, p, id)) return false;
        put(p, P_BINPERSID);
        return true;
    }
    OWNED Value text = object_str(t, id);
    if (text && !str_is_ascii(text))
        return raise_pickling_error(t, "persistent IDs in protocol 0 must be ASCII strings");
    return put_line_steal(p, P_PERSID, take(&text), "\n");
}

bool pickle_save(Thread *t, Pickler *p, Value object) {
    return start_object(t, p) &&
           (p->persistent_id ? save_unless_persistent(t, p, object) : save_plainly(t, p, object));
}
