// `re.Match`. It keeps offsets in bytes, and counts characters only when asked for a position.
#include "base/utf8.h"
#include "modules/sre/sre.h"

typedef struct Extent {
    ptrdiff_t start, stop;  // Both -1 for a group that took no part.
} Extent;

typedef struct Match {
    Object header;
    Value pattern, string;
    size_t position, end_position, last_group, extent_count;
    Landmark landmark;
    Extent extents[];
} Match;

static Match *as_match(Value v) { return (Match *)v; }

Value match_new(Thread *t, Value pattern, const Subject *subject, const Matcher *matcher) {
    size_t count = as_pattern(pattern)->group_count + 1;
    Match *match = object_new_raw(t, &match_type, POOL_CONTAINERS, sizeof(Match) + count * sizeof(Extent));
    if (!match) return VALUE_ERROR;
    match->pattern = retain(pattern);
    match->string = retain(subject->object);
    match->position = subject->position;
    match->end_position = subject->end_position;
    match->last_group = matcher->slots[matcher->mark_count].count;
    match->extent_count = count;
    match->landmark = subject->landmark;
    for (size_t i = 0; i < count; i++) {
        Span text = matcher_group(matcher, i);
        ptrdiff_t start = text.data ? text.data - subject->bytes.data : -1;
        match->extents[i] = (Extent){start, start + (ptrdiff_t)text.size};
    }
    object_track(match);
    return as_value(match);
}

static void match_dealloc(Value self) {
    release(as_match(self)->pattern);
    release(as_match(self)->string);
    object_free(self);
}

// -1 on failure.
static ptrdiff_t group_number(Thread *t, const Match *match, Value key) {
    ptrdiff_t number = small_int_value(key);
    if (!is_small_int(key)) {
        Value names = as_pattern(match->pattern)->group_numbers;
        Value index = has_index(key) ? key : dict_length(names) ? dict_peek(t, names, key) : VALUE_EMPTY;
        number = -1;
        if (error_pending(t) || (index && !index_to_size(t, index, NULL, &number))) return -1;
    }
    if ((size_t)number < match->extent_count) return number;
    raise_index_error(t, "no such group");
    return -1;
}

// A mutable subject may have shrunk since it was matched.
static Span extent_text(Extent extent, Span subject) {
    size_t start = MIN((size_t)extent.start, subject.size), stop = MIN((size_t)extent.stop, subject.size);
    return (Span){subject.data + start, stop - start};
}

static Value group_text(Thread *t, const Match *match, ptrdiff_t number, Value fallback) {
    if (number < 0) return VALUE_ERROR;
    if (match->extents[number].start < 0) return retain(fallback);
    SUBJECT(subject);
    return subject_open(t, &subject, match->string)
               ? subject_piece(t, &subject, extent_text(match->extents[number], subject.bytes))
               : VALUE_ERROR;
}

static Value match_get(Thread *t, Value self, Value key) {
    return group_text(t, as_match(self), group_number(t, as_match(self), key), VALUE_NONE);
}

METHOD(match_group, "group",
       "Return the text of a group, or a tuple for several. With none, the whole match.", REST(groups)) {
    if (groups.count <= 1) return match_get(t, self, groups.count ? groups.items[0] : SMALL_INT(0));
    OWNED Value texts = tuple_new(t, groups.count);
    for (size_t i = 0; texts && i < groups.count; i++) {
        if (!(tuple_items(texts)[i] = match_get(t, self, groups.items[i]))) return VALUE_ERROR;
    }
    return take(&texts);
}

METHOD(match_groups, "groups", "Return the text of each group, with default for those that took no part.",
       ARG_OR(Value, default_, VALUE_NONE)) {
    size_t count = as_match(self)->extent_count - 1;
    OWNED Value texts = tuple_new(t, count);
    for (size_t i = 0; texts && i < count; i++) {
        if (!(tuple_items(texts)[i] = group_text(t, as_match(self), (ptrdiff_t)i + 1, default_)))
            return VALUE_ERROR;
    }
    return take(&texts);
}

METHOD(match_groupdict, "groupdict", "Return the text of each named group, by its name.",
       ARG_OR(Value, default_, VALUE_NONE)) {
    const Match *match = as_match(self);
    Value numbers = as_pattern(match->pattern)->group_numbers;
    OWNED Value texts = dict_with_capacity(t, dict_length(numbers));
    for (DictCursor at = {0}; texts && dict_next(numbers, &at);) {
        if (!dict_set_steal(t, texts, at.key,
                            group_text(t, match, group_number(t, match, at.value), default_)))
            return VALUE_ERROR;
    }
    return take(&texts);
}

static Value index_of(Thread *t, const Match *match, ptrdiff_t offset) {
    bool is_wide = offset > 0 && is_str(match->string) && !str_is_ascii(match->string);
    if (!is_wide) return small_int(offset);
    enum { NEARBY = 256 };
    size_t distance = (size_t)offset - match->landmark.offset;
    if (distance > NEARBY) return small_int((int64_t)str_index_of(t, match->string, (size_t)offset));
    return small_int(
        (int64_t)(match->landmark.index +
                  utf8_length((Span){str_text(match->string) + match->landmark.offset, distance})));
}

METHOD(match_start, "start", "Return where a group starts, or -1.", POS_OR(Value, group, SMALL_INT(0))) {
    ptrdiff_t number = group_number(t, as_match(self), group);
    return number < 0 ? VALUE_ERROR : index_of(t, as_match(self), as_match(self)->extents[number].start);
}

METHOD(match_end, "end", "Return where a group ends, or -1.", POS_OR(Value, group, SMALL_INT(0))) {
    ptrdiff_t number = group_number(t, as_match(self), group);
    return number < 0 ? VALUE_ERROR : index_of(t, as_match(self), as_match(self)->extents[number].stop);
}

static Value span_of(Thread *t, const Match *match, ptrdiff_t number) {
    return number < 0 ? VALUE_ERROR
                      : TUPLE_STEAL(t, index_of(t, match, match->extents[number].start),
                                    index_of(t, match, match->extents[number].stop));
}

METHOD(match_span, "span", "Return where a group starts and ends.", POS_OR(Value, group, SMALL_INT(0))) {
    return span_of(t, as_match(self), group_number(t, as_match(self), group));
}

typedef struct OpenMatch {
    const Match *match;
    Span subject;
} OpenMatch;

static Span open_match_group(const void *source, size_t group) {
    const OpenMatch *open = source;
    return extent_text(open->match->extents[group], open->subject);
}

METHOD(match_expand, "expand", "Return template with its backslash escapes filled in, as sub does.",
       ARG(Value, template)) {
    const Match *match = as_match(self);
    OWNED Value parsed = template_for(t, match->pattern, template);
    SUBJECT(subject);
    BUFFER(out, &t->allocator);
    if (!parsed || !subject_open(t, &subject, match->string) ||
        !template_expand(t, &out, parsed, subject.is_text, open_match_group,
                         &(OpenMatch){match, subject.bytes}))
        return VALUE_ERROR;
    return subject.is_text ? str_from_buffer(t, &out) : bytes_from_buffer(t, &out);
}

static Value match_repr(Thread *t, Value self) {
    OWNED Value span = span_of(t, as_match(self), 0);
    OWNED Value text = span ? group_text(t, as_match(self), 0, VALUE_NONE) : VALUE_ERROR;
    OWNED Value shown = text ? object_repr(t, text) : VALUE_ERROR;
    if (shown && str_length(shown) > 50) replace_steal(&shown, str_substring(t, shown, 0, 50));
    return shown ? str_printf(t, "<re.Match object; span=%R, match=%S>", span, shown) : VALUE_ERROR;
}

static Value match_regs(Thread *t, Value self) {
    OWNED Value spans = tuple_new(t, as_match(self)->extent_count);
    for (size_t i = 0; spans && i < tuple_length(spans); i++) {
        if (!(tuple_items(spans)[i] = span_of(t, as_match(self), (ptrdiff_t)i))) return VALUE_ERROR;
    }
    return take(&spans);
}

static Value match_pos(Thread *t, Value self) { return small_int((int64_t)as_match(self)->position); }
static Value match_endpos(Thread *t, Value self) { return small_int((int64_t)as_match(self)->end_position); }
static Value match_lastindex(Thread *t, Value self) {
    return as_match(self)->last_group ? small_int((int64_t)as_match(self)->last_group) : VALUE_NONE;
}
static size_t match_extra_size(Value self) { return as_match(self)->extent_count * sizeof(Extent); }

static Value match_lastgroup(Thread *t, Value self) {
    Value names = as_pattern(as_match(self)->pattern)->group_names;
    size_t last = as_match(self)->last_group;
    return last && last < tuple_length(names) ? retain(tuple_peek(names, last)) : VALUE_NONE;
}

const Type match_type = {
    STATIC_TYPE(match_type, "re.Match"),
    .size = sizeof(Match),
    .flags = TYPE_CONTAINER,
    .dealloc = match_dealloc,
    .fields = FIELDS(Match, pattern, string),
    .extra_size = match_extra_size,
    .repr = match_repr,
    .mapping = {.get = match_get},
    .methods = METHODS(&match_group_method, &match_groups_method, &match_groupdict_method,
                       &match_start_method, &match_end_method, &match_span_method, &match_expand_method,
                       &sre_copy_method, &sre_deepcopy_method, &class_getitem_method),
    .attributes = ATTRIBUTES(
        MEMBER("re", Match, pattern, .doc = "The pattern that matched."),
        MEMBER("string", Match, string, .doc = "The text that was searched."),
        GETTER("pos", match_pos, .doc = "Where the search started."),
        GETTER("endpos", match_endpos, .doc = "Where the search had to stop."),
        GETTER("lastindex", match_lastindex, .doc = "The number of the group that closed last, or None."),
        GETTER("lastgroup", match_lastgroup, .doc = "The name of the group that closed last, or None."),
        GETTER("regs", match_regs)),
    .doc = "The result of a successful match. It is always true.",
};
