// The methods that bytes and bytearray share. Most check their arguments and hand over to types/text.
//
// Reading an argument may run Python code that changes a bytearray, so `self` is looked at last.
#include "types/text/methods.h"

#include "types/bytes/internal.h"
#include "types/codecs/codecs.h"

DEFINE_COMMON_TEXT_METHODS(binary, text_of_binary)
TEXT_METHOD(binary, text_of_binary, isascii, "Whether all of it is ASCII.",
            bool_from(span_is_ascii(text.span)))

// ---- Searching

typedef enum { SEARCH_FIRST, SEARCH_LAST, SEARCH_COUNT } Search;

static ALWAYS_INLINE Value search(Thread *t, Value self, Value sub, ptrdiff_t start, ptrdiff_t end,
                                  Search wanted) {
    SCOPED_VIEW BufferView view = {0};
    char byte;
    Span needle = {&byte, 1};
    if (has_buffer(sub)) {
        if (!view_bytes(t, sub, &view)) return VALUE_ERROR;
        needle = view_span(&view);
    } else if (!has_index(sub)) {
        return raise_type_error(t, "argument should be integer or bytes-like object, not '%T'", sub);
    } else if (!read_byte(t, sub, "byte", &byte)) {
        return VALUE_ERROR;
    }
    Span data = binary_span(self);
    if (!clamp_search_range(&start, &end, data.size)) return small_int(wanted == SEARCH_COUNT ? 0 : -1);
    Span range = {data.data + start, (size_t)(end - start)};
    if (!text_poll_scan(t, range.size)) return VALUE_ERROR;
    if (wanted == SEARCH_COUNT) {
        return small_int((int64_t)(needle.size ? search_count(range, needle, SIZE_MAX) : range.size + 1));
    }
    const char *match = search_from(range, needle, wanted == SEARCH_FIRST ? FROM_START : FROM_END);
    return small_int(match ? match - data.data : -1);
}

static Value must_find(Thread *t, Value index) {
    return index == SMALL_INT(-1) ? raise_value_error(t, "subsection not found") : index;
}

#define SEARCH_PARAMETERS POS(Value, sub), RANGE_PARAMETERS

METHOD(binary_find, "find", "Where sub first occurs, or -1.", SEARCH_PARAMETERS) {
    return search(t, self, sub, start, end, SEARCH_FIRST);
}

METHOD(binary_rfind, "rfind", "Where sub last occurs, or -1.", SEARCH_PARAMETERS) {
    return search(t, self, sub, start, end, SEARCH_LAST);
}

METHOD(binary_count, "count", "How often sub occurs, without overlaps.", SEARCH_PARAMETERS) {
    return search(t, self, sub, start, end, SEARCH_COUNT);
}

METHOD(binary_index, "index", "Where sub first occurs; ValueError if nowhere.", SEARCH_PARAMETERS) {
    return must_find(t, binary_find_body(t, self, sub, start, end));
}

METHOD(binary_rindex, "rindex", "Where sub last occurs; ValueError if nowhere.", SEARCH_PARAMETERS) {
    return must_find(t, binary_rfind_body(t, self, sub, start, end));
}

static ALWAYS_INLINE Value has_one_affix(Thread *t, Value self, Value affix, ptrdiff_t start, ptrdiff_t end,
                                         Side side) {
    SCOPED_VIEW BufferView view = {0};
    if (!view_bytes(t, affix, &view)) return VALUE_ERROR;
    Span data = binary_span(self);
    if (!clamp_search_range(&start, &end, data.size)) return VALUE_FALSE;
    return bool_from(
        span_has_affix((Span){data.data + start, (size_t)(end - start)}, view_span(&view), side));
}

static Value has_affix(Thread *t, Value self, Value affix, ptrdiff_t start, ptrdiff_t end, Side side) {
    if (has_buffer(affix)) return has_one_affix(t, self, affix, start, end, side);
    if (!is_tuple(affix)) {
        return raise_type_error(t, "%s first arg must be bytes or a tuple of bytes, not %T",
                                side == FROM_START ? "startswith" : "endswith", affix);
    }
    Value found = VALUE_FALSE;
    for (size_t i = 0; i < tuple_length(affix) && found == VALUE_FALSE; i++) {
        found =
            text_poll(t, i) ? has_one_affix(t, self, tuple_peek(affix, i), start, end, side) : VALUE_ERROR;
    }
    return found;
}

METHOD(binary_startswith, "startswith", "Whether it starts with prefix, or one of a tuple.",
       POS(Value, prefix), RANGE_PARAMETERS) {
    return has_affix(t, self, prefix, start, end, FROM_START);
}

METHOD(binary_endswith, "endswith", "Whether it ends with suffix, or one of a tuple.", POS(Value, suffix),
       RANGE_PARAMETERS) {
    return has_affix(t, self, suffix, start, end, FROM_END);
}

// ---- Cutting

static Value split(Thread *t, Value self, Value sep, ptrdiff_t limit, Side side) {
    SCOPED_VIEW BufferView view = {0};
    if (sep != VALUE_NONE && !view_bytes(t, sep, &view)) return VALUE_ERROR;
    Text text = text_of_binary(self);
    return text_split(t, &text, sep == VALUE_NONE || view.size ? view_span(&view) : SPAN(""), limit, side);
}

METHOD(binary_split, "split", "Cut at each sep, or at runs of white space.", ARG_OR(Value, sep, VALUE_NONE),
       ARG_OR(Size, maxsplit, -1)) {
    return split(t, self, sep, maxsplit, FROM_START);
}

METHOD(binary_rsplit, "rsplit", "Like split, but count the cuts from the end.",
       ARG_OR(Value, sep, VALUE_NONE), ARG_OR(Size, maxsplit, -1)) {
    return split(t, self, sep, maxsplit, FROM_END);
}

static Value partition(Thread *t, Value self, Value sep, Side side) {
    SCOPED_VIEW BufferView view = {0};
    if (!view_bytes(t, sep, &view)) return VALUE_ERROR;
    Text text = text_of_binary(self), separator = {view_span(&view), TEXT_BYTES, sep};
    return text_partition(t, &text, &separator, side);
}

METHOD(binary_partition, "partition", "What is before the first sep, sep, and what is after.",
       POS(Value, sep)) {
    return partition(t, self, sep, FROM_START);
}

METHOD(binary_rpartition, "rpartition", "What is before the last sep, sep, and what is after.",
       POS(Value, sep)) {
    return partition(t, self, sep, FROM_END);
}

static Value strip(Thread *t, Value self, Value bytes, Side side) {
    SCOPED_VIEW BufferView view = {0};
    if (bytes != VALUE_NONE && !view_bytes(t, bytes, &view)) return VALUE_ERROR;
    Text text = text_of_binary(self);
    return text_strip(t, &text, bytes == VALUE_NONE || view.size ? view_span(&view) : SPAN(""), side);
}

METHOD(binary_strip, "strip", "A copy without these bytes, or white space, at either end.",
       POS_OR(Value, bytes, VALUE_NONE)) {
    return strip(t, self, bytes, FROM_BOTH_ENDS);
}

METHOD(binary_lstrip, "lstrip", "A copy without these bytes, or white space, at its start.",
       POS_OR(Value, bytes, VALUE_NONE)) {
    return strip(t, self, bytes, FROM_START);
}

METHOD(binary_rstrip, "rstrip", "A copy without these bytes, or white space, at its end.",
       POS_OR(Value, bytes, VALUE_NONE)) {
    return strip(t, self, bytes, FROM_END);
}

METHOD(binary_removeprefix, "removeprefix", "A copy without prefix, if it starts with it.",
       POS(Bytes, prefix)) {
    Text text = text_of_binary(self);
    return text_remove_affix(t, &text, prefix, FROM_START);
}

METHOD(binary_removesuffix, "removesuffix", "A copy without suffix, if it ends with it.",
       POS(Bytes, suffix)) {
    Text text = text_of_binary(self);
    return text_remove_affix(t, &text, suffix, FROM_END);
}

// ---- Building

METHOD(binary_replace, "replace", "A copy with new for each old, at most count times.", POS(Bytes, old),
       POS(Bytes, new), POS_OR(Size, count, -1)) {
    Text text = text_of_binary(self);
    return text_replace(t, &text, old, new, text.kind, count);
}

static Value pad(Thread *t, Value self, ptrdiff_t width, Value fill, Side side, const char *name) {
    if (fill && !is_bytes(fill) && !is_bytearray(fill)) {
        return raise_type_error(t, "%s() argument 2 must be a byte string of length 1, not %T", name, fill);
    }
    if (fill && binary_span(fill).size != 1) {
        return raise_type_error(
            t, "%s(): argument 2 must be a byte string of length 1, not a %s object of length %zu", name,
            is_bytes(fill) ? "bytes" : "bytearray", binary_span(fill).size);
    }
    Text text = text_of_binary(self);
    return text_pad(t, &text, width, fill ? binary_span(fill) : SPAN(" "), text.kind, side);
}

#define PAD_PARAMETERS POS(Size, width), POS_OR(Value, fillchar, SHOWN_AS(VALUE_EMPTY, b " "))

METHOD(binary_center, "center", "A copy padded at both ends to width.", PAD_PARAMETERS) {
    return pad(t, self, width, fillchar, FROM_BOTH_ENDS, "center");
}

METHOD(binary_ljust, "ljust", "A copy padded at its end to width.", PAD_PARAMETERS) {
    return pad(t, self, width, fillchar, FROM_END, "ljust");
}

METHOD(binary_rjust, "rjust", "A copy padded at its start to width.", PAD_PARAMETERS) {
    return pad(t, self, width, fillchar, FROM_START, "rjust");
}

// Replaces each item of the list that is not bytes with a copy that is.
static bool freeze_items(Thread *t, Value items) {
    for (size_t i = 0; i < list_length(items); i++) {
        Value item = list_peek(items, i);
        if (is_bytes(item)) continue;
        SCOPED_VIEW BufferView view = {0};
        if (!view_bytes(t, item, &view)) {
            return error_catch(t, &exception_type) &&
                   raise_type_error(t, "sequence item %zu: expected a bytes-like object, %T found", i, item);
        }
        Value copy = bytes_from_span(t, view_span(&view));
        if (!copy) return false;
        replace_steal(&list_items(items)[i], copy);
    }
    return true;
}

// VALUE_EMPTY, with no exception, if an item is neither bytes nor a bytearray.
static Value join_values(Thread *t, Value self, const Value *items, size_t count) {
    Text between = text_of_binary(self);
    if (count == 1 && between.kind == TEXT_BYTES && is_exactly(items[0], &bytes_type))
        return retain(items[0]);
    size_t size = count ? array_size(0, count - 1, between.span.size) : 0;
    for (size_t i = 0; i < count; i++) {
        if (!type_has(items[i], TYPE_IS_BYTES | TYPE_IS_BYTEARRAY)) return VALUE_EMPTY;
        if (add_overflows(size, binary_span(items[i]).size, &size))
            return raise_overflow_error(t, "join() result is too long");
    }
    char *out;
    OWNED Value result = text_allocate(t, between.kind, size, 0, &out);
    if (!result || !text_poll_scan(t, size + 64 * count)) return VALUE_ERROR;
    for (size_t i = 0; i < count; i++) {
        Span item = binary_span(items[i]);
        if (i > 0) out = copy_bytes(out, between.span.data, between.span.size);
        out = copy_bytes(out, item.data, item.size);
    }
    return take(&result);
}

METHOD(binary_join, "join", "The bytes of each item, with these between them.",
       POS(Value, iterable_of_bytes)) {
    if (is_exact_list(iterable_of_bytes)) {
        Value result = join_values(t, self, list_items(iterable_of_bytes), list_length(iterable_of_bytes));
        if (result || error_pending(t)) return result;
    }
    SCOPED_VIEW BufferView lock = {0};
    if (is_exactly(self, &bytearray_type) && !view_bytes(t, self, &lock)) return VALUE_ERROR;
    OWNED Value items = text_items_to_join(t, iterable_of_bytes);
    if (!items || !freeze_items(t, items)) return VALUE_ERROR;
    return join_values(t, self, list_items(items), list_length(items));
}

static void fill_identity(char table[256]) {
    for (int i = 0; i < 256; i++) table[i] = (char)i;
}

METHOD(binary_translate, "translate",
       "A copy without the bytes in delete, and the rest mapped through table.", POS(Value, table),
       ARG_OR(Value, delete, SHOWN_AS(VALUE_EMPTY, b ""))) {
    SCOPED_VIEW BufferView view = {0};
    char identity[256];
    if (table == VALUE_NONE) {
        fill_identity(identity);
    } else if (!view_bytes(t, table, &view)) {
        return VALUE_ERROR;
    } else if (view.size != sizeof identity) {
        return raise_value_error(t, "translation table must be 256 characters long");
    }
    SCOPED_VIEW BufferView unwanted = {0};
    if (delete &&!view_bytes(t, delete, &unwanted)) return VALUE_ERROR;
    const char *map = table == VALUE_NONE ? identity : view.data;
    Text text = text_of_binary(self);
    const uint8_t *from = (const uint8_t *)text.span.data;
    char *out;
    OWNED Value result = text_allocate(t, text.kind, text.span.size, 0, &out);
    if (!result || !text_poll_scan(t, text.span.size)) return VALUE_ERROR;
    size_t size = 0;
    if (unwanted.size == 0) {
#pragma GCC unroll 8
        for (; size < text.span.size; size++) out[size] = map[from[size]];
    } else {
        bool is_deleted[256] = {0};
        for (size_t i = 0; i < unwanted.size; i++) is_deleted[(uint8_t)unwanted.data[i]] = true;
        for (size_t i = 0; i < text.span.size; size += !is_deleted[from[i++]]) out[size] = map[from[i]];
    }
    if (text.kind == TEXT_BYTEARRAY) return bytearray_resize(t, result, size) ? take(&result) : VALUE_ERROR;
    if (span_equals((Span){out, size}, text.span)) return text_part(t, &text, text.span);
    return bytes_resize(t, &result, size) ? take(&result) : VALUE_ERROR;
}

STATIC_METHOD(binary_maketrans, "maketrans",
              "A table for translate that maps each byte of frm to that of to.", POS(Bytes, frm),
              POS(Bytes, to)) {
    if (frm.size != to.size) return raise_value_error(t, "maketrans arguments must have same length");
    char table[256];
    fill_identity(table);
    for (size_t i = 0; i < frm.size; i++) table[(uint8_t)frm.data[i]] = to.data[i];
    return bytes_from_span(t, (Span){table, sizeof table});
}

METHOD(binary_decode, "decode", "The str that these bytes encode.",
       ARG_OR(Str, encoding, SHOWN_AS(VALUE_EMPTY, "utf-8")),
       ARG_OR(Str, errors, SHOWN_AS(VALUE_EMPTY, "strict"))) {
    if (asks_for_utf8(encoding, errors)) return decode_utf8(t, binary_span(self), NULL, NULL);
    CodecNames names;
    SCOPED_VIEW BufferView view = {0};
    if (!read_codec_names(t, encoding, errors, &names) || !view_bytes(t, self, &view)) return VALUE_ERROR;
    return str_decode(t, view_span(&view), names.encoding, names.errors);
}

#define BINARY_METHODS \
    COMMON_TEXT_METHODS(binary), &binary_decode_method, &binary_fromhex_method, &binary_hex_method

const Method *const bytes_methods[] = {BINARY_METHODS, &bytes_dunder_bytes_method, &bytes_getnewargs_method,
                                       NULL};

const Method *const bytearray_methods[] = {
    BINARY_METHODS,
    &bytearray_alloc_method,
    &bytearray_append_method,
    &bytearray_clear_method,
    &bytearray_copy_method,
    &bytearray_extend_method,
    &bytearray_insert_method,
    &bytearray_pop_method,
    &bytearray_reduce_method,
    &bytearray_reduce_ex_method,
    &bytearray_remove_method,
    &bytearray_reverse_method,
    &bytearray_set_size_method,
    NULL,
};
