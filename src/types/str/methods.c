// The methods of str. Most check their arguments and hand over to types/text.
#include "types/text/methods.h"

#include "model/passes.h"
#include "types/codecs/codecs.h"
#include "types/str/internal.h"

DEFINE_COMMON_TEXT_METHODS(str, text_of_str)

TEXT_METHOD(str, text_of_str, casefold, "A copy for comparing without regard to case.",
            text_change_case(t, &text, TO_FOLDED))
TEXT_METHOD(str, text_of_str, isdecimal, "Whether it is one or more decimal digits.",
            bool_from(text_is_all(&text, UNICODE_DECIMAL)))
TEXT_METHOD(str, text_of_str, isnumeric, "Whether it is one or more numerals.",
            bool_from(text_is_all(&text, UNICODE_NUMERIC)))
TEXT_METHOD(str, text_of_str, isprintable, "Whether repr() would escape none of it as unprintable.",
            bool_from(text.span.size == 0 || text_is_all(&text, UNICODE_PRINTABLE)))

METHOD(str_isascii, "isascii", "Whether all of it is ASCII.") { return bool_from(str_is_ascii(self)); }
METHOD(str_isidentifier, "isidentifier", "Whether it is spelled like a name.") {
    return before_pass(t, str_size(self)) ? bool_from(str_is_identifier(self)) : VALUE_ERROR;
}

// ---- Searching

static ALWAYS_INLINE Value find(Thread *t, Value self, Value sub, ptrdiff_t start, ptrdiff_t end, Side side) {
    if (!clamp_search_range(&start, &end, str_length(self))) return SMALL_INT(-1);
    Span range = str_range(t, self, (size_t)start, (size_t)end);
    const char *match = search_from(range, str_span(sub), side);
    Span passed = !match               ? range
                  : side == FROM_START ? span_between(range.data, match)
                                       : span_between(match, span_end(range));
    if (!text_poll_scan(t, passed.size)) return VALUE_ERROR;
    if (!match) return SMALL_INT(-1);
    ptrdiff_t distance = (ptrdiff_t)(str_is_ascii(self) ? passed.size : utf8_length(passed));
    return small_int(side == FROM_START ? start + distance : end - distance);
}

static Value must_find(Thread *t, Value index) {
    return index == SMALL_INT(-1) ? raise_value_error(t, "substring not found") : index;
}

METHOD(str_find, "find", "Where sub first occurs, or -1.", POS(Str, sub), RANGE_PARAMETERS) {
    return find(t, self, sub, start, end, FROM_START);
}

METHOD(str_rfind, "rfind", "Where sub last occurs, or -1.", POS(Str, sub), RANGE_PARAMETERS) {
    return find(t, self, sub, start, end, FROM_END);
}

METHOD(str_index, "index", "Where sub first occurs; ValueError if nowhere.", POS(Str, sub),
       RANGE_PARAMETERS) {
    return must_find(t, str_find_body(t, self, sub, start, end));
}

METHOD(str_rindex, "rindex", "Where sub last occurs; ValueError if nowhere.", POS(Str, sub),
       RANGE_PARAMETERS) {
    return must_find(t, str_rfind_body(t, self, sub, start, end));
}

METHOD(str_count, "count", "How often sub occurs, without overlaps.", POS(Str, sub), RANGE_PARAMETERS) {
    if (!clamp_search_range(&start, &end, str_length(self))) return SMALL_INT(0);
    if (str_size(sub) == 0) return small_int(end - start + 1);
    Span range = str_range(t, self, (size_t)start, (size_t)end);
    if (!text_poll_scan(t, range.size)) return VALUE_ERROR;
    return small_int((int64_t)search_count(range, str_span(sub), SIZE_MAX));
}

static ALWAYS_INLINE Value has_affix(Thread *t, Value self, Value affix, ptrdiff_t start, ptrdiff_t end,
                                     Side side) {
    Span range = str_span(self);
    bool has_range = true;
    if (start != 0 || end != PTRDIFF_MAX) {
        has_range = clamp_search_range(&start, &end, str_length(self));
        if (has_range) range = str_range(t, self, (size_t)start, (size_t)end);
    }
    if (likely(is_str(affix))) return bool_from(has_range && span_has_affix(range, str_span(affix), side));
    const char *name = side == FROM_START ? "startswith" : "endswith";
    if (!is_tuple(affix))
        return raise_type_error(t, "%s first arg must be str or a tuple of str, not %T", name, affix);
    for (size_t i = 0; i < tuple_length(affix); i++) {
        Value choice = tuple_peek(affix, i);
        if (!is_str(choice))
            return raise_type_error(t, "tuple for %s must only contain str, not %T", name, choice);
        if (has_range && span_has_affix(range, str_span(choice), side)) return VALUE_TRUE;
        if (!text_poll(t, i)) return VALUE_ERROR;
    }
    return VALUE_FALSE;
}

METHOD(str_startswith, "startswith", "Whether it starts with prefix, or one of a tuple.", POS(Value, prefix),
       RANGE_PARAMETERS) {
    return has_affix(t, self, prefix, start, end, FROM_START);
}

METHOD(str_endswith, "endswith", "Whether it ends with suffix, or one of a tuple.", POS(Value, suffix),
       RANGE_PARAMETERS) {
    return has_affix(t, self, suffix, start, end, FROM_END);
}

// ---- Cutting

static Value split(Thread *t, Value self, Value sep, ptrdiff_t limit, Side side) {
    if (sep != VALUE_NONE && !is_str(sep)) return raise_type_error(t, "must be str or None, not %T", sep);
    Text text = text_of_str(self);
    return text_split(t, &text, sep == VALUE_NONE ? (Span){0} : str_span(sep), limit, side);
}

METHOD(str_split, "split", "Cut at each sep, or at runs of white space.", ARG_OR(Value, sep, VALUE_NONE),
       ARG_OR(Size, maxsplit, -1)) {
    return split(t, self, sep, maxsplit, FROM_START);
}

METHOD(str_rsplit, "rsplit", "Like split, but count the cuts from the end.", ARG_OR(Value, sep, VALUE_NONE),
       ARG_OR(Size, maxsplit, -1)) {
    return split(t, self, sep, maxsplit, FROM_END);
}

static Value partition(Thread *t, Value self, Value sep, Side side) {
    if (!is_str(sep)) return raise_type_error(t, "must be str, not %T", sep);
    Text text = text_of_str(self), separator = text_of_str(sep);
    return text_partition(t, &text, &separator, side);
}

METHOD(str_partition, "partition", "What is before the first sep, sep, and what is after.", POS(Value, sep)) {
    return partition(t, self, sep, FROM_START);
}

METHOD(str_rpartition, "rpartition", "What is before the last sep, sep, and what is after.",
       POS(Value, sep)) {
    return partition(t, self, sep, FROM_END);
}

static ALWAYS_INLINE Value strip(Thread *t, Value self, Value chars, Side side, const char *name) {
    if (chars != VALUE_NONE && !is_str(chars)) return raise_type_error(t, "%s arg must be None or str", name);
    Text text = text_of_str(self);
    return text_strip(t, &text, chars == VALUE_NONE ? (Span){0} : str_span(chars), side);
}

METHOD(str_strip, "strip", "A copy without chars, or white space, at either end.",
       POS_OR(Value, chars, VALUE_NONE)) {
    return strip(t, self, chars, FROM_BOTH_ENDS, "strip");
}

METHOD(str_lstrip, "lstrip", "A copy without chars, or white space, at its start.",
       POS_OR(Value, chars, VALUE_NONE)) {
    return strip(t, self, chars, FROM_START, "lstrip");
}

METHOD(str_rstrip, "rstrip", "A copy without chars, or white space, at its end.",
       POS_OR(Value, chars, VALUE_NONE)) {
    return strip(t, self, chars, FROM_END, "rstrip");
}

METHOD(str_removeprefix, "removeprefix", "A copy without prefix, if it starts with it.", POS(Str, prefix)) {
    Text text = text_of_str(self);
    return text_remove_affix(t, &text, str_span(prefix), FROM_START);
}

METHOD(str_removesuffix, "removesuffix", "A copy without suffix, if it ends with it.", POS(Str, suffix)) {
    Text text = text_of_str(self);
    return text_remove_affix(t, &text, str_span(suffix), FROM_END);
}

// ---- Building

METHOD(str_replace, "replace", "A copy with new for each old, at most count times.", POS(Str, old),
       POS(Str, new), ARG_OR(Size, count, -1)) {
    Text text = text_of_str(self);
    return text_replace(t, &text, str_span(old), str_span(new), MAX(text.kind, str_kind(new)), count);
}

static Value pad(Thread *t, Value self, ptrdiff_t width, Value fill, Side side) {
    if (!is_str(fill))
        return raise_type_error(t, "The fill character must be a unicode character, not %T", fill);
    if (str_length(fill) != 1)
        return raise_type_error(t, "The fill character must be exactly one character long");
    Text text = text_of_str(self);
    return text_pad(t, &text, width, str_span(fill), MAX(text.kind, str_kind(fill)), side);
}

#define PAD_PARAMETERS POS(Size, width), POS_OR(Value, fillchar, str_from_latin1(' '))

METHOD(str_center, "center", "A copy padded at both ends to width.", PAD_PARAMETERS) {
    return pad(t, self, width, fillchar, FROM_BOTH_ENDS);
}

METHOD(str_ljust, "ljust", "A copy padded at its end to width.", PAD_PARAMETERS) {
    return pad(t, self, width, fillchar, FROM_END);
}

METHOD(str_rjust, "rjust", "A copy padded at its start to width.", PAD_PARAMETERS) {
    return pad(t, self, width, fillchar, FROM_START);
}

METHOD(str_join, "join", "The strs of iterable, with this one between them.", POS(Value, iterable)) {
    if (is_exact_tuple(iterable))
        return str_join_values(t, self, tuple_items(iterable), tuple_length(iterable));
    if (is_exact_list(iterable)) return str_join_values(t, self, list_items(iterable), list_length(iterable));
    OWNED Value items = text_items_to_join(t, iterable);
    return items ? str_join_values(t, self, list_items(items), list_length(items)) : VALUE_ERROR;
}

METHOD(str_encode, "encode", "Its bytes in an encoding.",
       ARG_OR(Str, encoding, SHOWN_AS(VALUE_EMPTY, "utf-8")),
       ARG_OR(Str, errors, SHOWN_AS(VALUE_EMPTY, "strict"))) {
    if (asks_for_utf8(encoding, errors)) return encode_utf8(t, self, NULL);
    CodecNames names;
    if (!read_codec_names(t, encoding, errors, &names)) return VALUE_ERROR;
    return str_encode(t, self, names.encoding, names.errors);
}

METHOD(str_getnewargs, "__getnewargs__", "The arguments that rebuild it.") {
    return TUPLE_STEAL(t, text_from_span(t, str_kind(self), str_span(self)));
}

const Method *const str_methods[] = {
    COMMON_TEXT_METHODS(str), &str_casefold_method,      &str_encode_method,       &str_format_method,
    &str_format_map_method,   &str_isdecimal_method,     &str_isidentifier_method, &str_isnumeric_method,
    &str_isprintable_method,  &str_dunder_format_method, &str_getnewargs_method,   NULL,
};
