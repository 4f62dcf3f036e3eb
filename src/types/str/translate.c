// str.translate and str.maketrans.
#include "types/str/internal.h"

// What the table said about recent characters. It is asked once for each, as far as they fit.
enum { MEMO_SIZE = 256 };
typedef struct Memo {
    uint64_t filled[MEMO_SIZE / 64];
    struct {
        uint32_t code_point;
        uint8_t size;
        char text[11];
    } entries[MEMO_SIZE];
} Memo;

static bool memo_has(const Memo *memo, uint32_t c) {
    size_t i = c % MEMO_SIZE;
    return (memo->filled[i / 64] >> i % 64 & 1) && memo->entries[i].code_point == c;
}

static void memo_add(Memo *memo, uint32_t c, Span text) {
    size_t i = c % MEMO_SIZE;
    if (text.size > sizeof memo->entries[i].text) return;
    memo->filled[i / 64] |= UINT64_C(1) << i % 64;
    memo->entries[i].code_point = c;
    memo->entries[i].size = (uint8_t)text.size;
    copy_bytes(memo->entries[i].text, text.data, text.size);
}

Value lookup_character(Thread *t, Value table, uint32_t c) {
    if (is_exact_dict(table)) return retain(dict_peek(t, table, small_int(c)));
    Value found = get_item(t, table, small_int(c));
    if (!found) error_catch(t, &lookup_error_type);
    return found;
}

static bool append_translation(Thread *t, Buffer *out, Value table, uint32_t c) {
    OWNED Value found = poll_step(t) ? lookup_character(t, table, c) : VALUE_ERROR;
    int64_t code_point = c;
    if (!found && error_pending(t)) return false;
    if (found == VALUE_NONE) return true;
    if (found && is_str(found)) {
        buffer_append_span(out, str_span(found));
        return !out->failed;
    }
    if (found && !is_int(found))
        return raise_type_error(t, "character mapping must return integer, None or str");
    if (found && (!int_fits_int64(found, &code_point) || code_point < 0 || code_point > MAX_CODE_POINT)) {
        return raise_value_error(t, "character mapping must be in range(0x110000)");
    }
    buffer_append_code_point(out, (uint32_t)code_point);
    return !out->failed;
}

// Translates ASCII text for as long as each character becomes one that is ASCII, or none, and returns where
// it stopped; NULL on failure. `out` has room for all of it.
static const char *translate_ascii(Thread *t, Buffer *out, Span text, Value table) {
    enum { UNKNOWN = -1, DROPPED = -2 };
    signed char map[128];
    memset(map, UNKNOWN, sizeof map);
    for (const char *at = text.data, *end = span_end(text);;) {
        char *to = out->data + out->size;
        for (; end - at >= 4; at += 4, to += 4) {
            signed char group[] = {map[(int)at[0]], map[(int)at[1]], map[(int)at[2]], map[(int)at[3]]};
            if ((group[0] | group[1] | group[2] | group[3]) < 0) break;
            for (int i = 0; i < 4; i++) to[i] = group[i];
        }
        out->size = (size_t)(to - out->data);
        if (at == end) return at;
        signed char *known = &map[(int)*at++];
        if (*known >= 0) out->data[out->size++] = *known;
        if (*known != UNKNOWN) continue;
        size_t start = out->size;
        if (!append_translation(t, out, table, (uint8_t)at[-1])) return NULL;
        if (out->size > start + 1) return at;
        *known = (signed char)(out->size > start ? out->data[start] : DROPPED);
    }
}

METHOD(str_translate, "translate", "A copy with each character mapped through table.", POS(Value, table)) {
    BUFFER(out, &t->allocator);
    Memo memo;
    memset(memo.filled, 0, sizeof memo.filled);
    // Only a dict is sure to give the same answer twice; for ASCII text, CPython too asks only once.
    bool may_remember = is_exact_dict(table) || str_is_ascii(self);
    if (!buffer_reserve(&out, str_size(self) + BLOCK_SIZE) || !text_poll_scan(t, str_size(self)))
        return VALUE_ERROR;
    const char *at = str_is_ascii(self) ? translate_ascii(t, &out, str_span(self), table) : str_text(self);
    if (!at) return VALUE_ERROR;
    for (const char *end = span_end(str_span(self)); at < end;) {
        uint32_t c = utf8_next(&at);
        if (memo_has(&memo, c)) {
            if (!buffer_reserve(&out, sizeof memo.entries[0].text)) return VALUE_ERROR;
            memcpy(out.data + out.size, memo.entries[c % MEMO_SIZE].text, sizeof memo.entries[0].text);
            out.size += memo.entries[c % MEMO_SIZE].size;
            continue;
        }
        size_t start = out.size;
        if (!append_translation(t, &out, table, c)) return VALUE_ERROR;
        if (may_remember) memo_add(&memo, c, span_after(buffer_span(&out), start));
    }
    return str_from_buffer(t, &out);
}

static bool add_from_dict(Thread *t, Value table, Value source) {
    if (!is_exact_dict(source))
        return raise_type_error(t, "if you give only one argument to maketrans it must be a dict");
    for (DictCursor at = {0}; dict_next(source, &at);) {
        if (!is_str(at.key) && !is_int(at.key))
            return raise_type_error(t, "keys in translate table must be strings or integers");
        if (is_str(at.key) && str_length(at.key) != 1) {
            return raise_value_error(t, "string keys in translate table must be of length 1");
        }
        OWNED Value key = is_str(at.key) ? small_int(utf8_peek(str_text(at.key))) : retain(at.key);
        if (!dict_set_steal(t, table, key, retain(at.value)) || !poll_step(t)) return false;
    }
    return true;
}

// Maps each character of `from` to that of `to`, or to None if `to` is VALUE_EMPTY.
static bool add_from_strs(Thread *t, Value table, Value from, Value to) {
    const char *next = to ? str_text(to) : NULL;
    for (const char *at = str_text(from); at < span_end(str_span(from));) {
        Value value = next ? small_int(utf8_next(&next)) : VALUE_NONE;
        if (!dict_set(t, table, small_int(utf8_next(&at)), value) || !poll_step(t)) return false;
    }
    return true;
}

STATIC_METHOD(str_maketrans, "maketrans",
              "A table for translate: from a dict, or mapping x to y and dropping z.", POS(Value, x),
              POS_OR(Str, y, VALUE_EMPTY), POS_OR(Str, z, VALUE_EMPTY)) {
    OWNED Value table = dict_new(t);
    if (!table) return VALUE_ERROR;
    if (!y) return add_from_dict(t, table, x) ? take(&table) : VALUE_ERROR;
    if (!is_str(x)) {
        return raise_type_error(t, "first maketrans argument must be a string if there is a second argument");
    }
    if (str_length(x) != str_length(y)) {
        return raise_value_error(t, "the first two maketrans arguments must have equal length");
    }
    if (!add_from_strs(t, table, x, y) || (z && !add_from_strs(t, table, z, VALUE_EMPTY))) return VALUE_ERROR;
    return take(&table);
}
