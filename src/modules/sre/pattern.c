// `re.Pattern`, and the scanner that yields its matches one by one.
#include "base/search.h"
#include "base/utf8.h"
#include "modules/sre/sre.h"

bool subject_open(Thread *t, Subject *subject, Value object) {
    subject->object = object;
    subject->is_text = is_str(object);
    subject->is_wide = subject->is_text && !str_is_ascii(object);
    if (subject->is_text || is_exactly(object, &bytes_type)) {
        subject->bytes = subject->is_text ? str_span(object) : bytes_span(object);
        return true;
    }
    if (!has_buffer(object) || !buffer_view_get(t, object, &subject->view, BUFFER_SIMPLE))
        return raise_type_error(t, "expected string or bytes-like object, got '%T'", object);
    subject->bytes = subject->view.size ? view_span(&subject->view) : SPAN("");
    return true;
}

Value subject_piece(Thread *t, const Subject *subject, Span piece) {
    bool is_whole = piece.size == subject->bytes.size &&
                    (is_exact_str(subject->object) || is_exactly(subject->object, &bytes_type));
    if (is_whole) return retain(subject->object);
    return !subject->is_text  ? bytes_from_span(t, piece)
           : subject->is_wide ? str_from_span(t, piece)
                              : str_from_ascii(t, piece);
}

const Program *pattern_program(Thread *t, Pattern *pattern, bool is_text) {
    if (likely(pattern->programs[is_text])) return pattern->programs[is_text];
    if (pattern->source != VALUE_NONE && is_str(pattern->source) != is_text) {
        raise_type_error(t, is_text ? "cannot use a bytes pattern on a string-like object"
                                    : "cannot use a string pattern on a bytes-like object");
        return NULL;
    }
    Program *program = program_new(t, pattern->code, pattern->size, pattern->group_count, is_text);
    if (!program) return NULL;
    if (!pattern->programs[is_text]) return pattern->programs[is_text] = program;
    regex_program_free(program);  // Another thread has made one meanwhile.
    return pattern->programs[is_text];
}

static const char *place_of(Thread *t, const Subject *subject, size_t index) {
    return subject->bytes.data +
           (subject->is_wide && index ? str_offset_of(t, subject->object, index) : index);
}

bool pattern_prepare(Thread *t, Value pattern, Subject *subject, Matcher *matcher, Value string,
                     ptrdiff_t position, ptrdiff_t end_position) {
    const Program *program =
        subject_open(t, subject, string) ? pattern_program(t, as_pattern(pattern), subject->is_text) : NULL;
    if (!program) return false;
    size_t length = subject->is_wide ? str_length(string) : subject->bytes.size;
    subject->position = MIN((size_t)MAX(position, 0), length);
    subject->end_position = MIN((size_t)MAX(end_position, 0), length);
    matcher->is_wide = subject->is_wide;
    matcher->beginning = subject->bytes.data;
    matcher->stop = place_of(t, subject, subject->position);
    subject->landmark = (Landmark){(size_t)(matcher->stop - matcher->beginning), subject->position};
    matcher->end = subject->end_position == length ? span_end(subject->bytes)
                                                   : place_of(t, subject, subject->end_position);
    return matcher_start(t, matcher, program, as_pattern(pattern)->group_count);
}

#define WHERE ARG(Value, string), ARG_OR(Size, pos, 0), ARG_OR(Size, endpos, PTRDIFF_MAX)

static Value match_once(Thread *t, Value self, Value string, ptrdiff_t position, ptrdiff_t end_position,
                        MatchMode mode) {
    SUBJECT(subject);
    MATCHER(matcher);
    int found = pattern_prepare(t, self, &subject, &matcher, string, position, end_position)
                    ? matcher_run(&matcher, mode)
                    : -1;
    return found > 0 ? match_new(t, self, &subject, &matcher) : none_if(found == 0);
}

METHOD(pattern_match, "match", "Match at the start of string, or return None.", WHERE) {
    return match_once(t, self, string, pos, endpos, MODE_MATCH);
}
METHOD(pattern_fullmatch, "fullmatch", "Match all of string, or return None.", WHERE) {
    return match_once(t, self, string, pos, endpos, MODE_FULL_MATCH);
}
METHOD(pattern_search, "search", "Return the first match anywhere in string, or None.", WHERE) {
    return match_once(t, self, string, pos, endpos, MODE_SEARCH);
}

static Value group_or_empty(Thread *t, const Subject *subject, const Matcher *matcher, size_t group) {
    Span text = matcher_group(matcher, group);
    return subject_piece(t, subject, text.data ? text : SPAN(""));
}

static Value found_item(Thread *t, const Subject *subject, const Matcher *matcher, size_t group_count) {
    if (group_count <= 1) return group_or_empty(t, subject, matcher, group_count);
    OWNED Value groups = tuple_new(t, group_count);
    for (size_t i = 0; groups && i < group_count; i++) {
        if (!(tuple_items(groups)[i] = group_or_empty(t, subject, matcher, i + 1))) return VALUE_ERROR;
    }
    return take(&groups);
}

METHOD(pattern_findall, "findall", "Return the text of each match, or of its groups if there are any.",
       WHERE) {
    SUBJECT(subject);
    MATCHER(matcher);
    OWNED Value list =
        pattern_prepare(t, self, &subject, &matcher, string, pos, endpos) ? list_new(t) : VALUE_ERROR;
    while (list && poll_step(t) && matcher_run(&matcher, MODE_SEARCH) > 0) {
        if (!list_append_steal(t, list, found_item(t, &subject, &matcher, as_pattern(self)->group_count)))
            break;
    }
    return error_pending(t) ? VALUE_ERROR : take(&list);
}

METHOD(pattern_split, "split", "Cut string at each match, keeping the text of its groups.",
       ARG(Value, string), ARG_OR(Size, maxsplit, 0)) {
    SUBJECT(subject);
    MATCHER(matcher);
    OWNED Value list =
        pattern_prepare(t, self, &subject, &matcher, string, 0, PTRDIFF_MAX) ? list_new(t) : VALUE_ERROR;
    if (!list) return VALUE_ERROR;
    const char *rest = matcher.stop;
    for (ptrdiff_t count = 0;
         (maxsplit == 0 || count < maxsplit) && poll_step(t) && matcher_run(&matcher, MODE_SEARCH) > 0;
         count++) {
        if (!list_append_steal(t, list, subject_piece(t, &subject, span_between(rest, matcher.start))))
            return VALUE_ERROR;
        for (size_t group = 1; group <= as_pattern(self)->group_count; group++) {
            Span text = matcher_group(&matcher, group);
            if (!list_append_steal(t, list, text.data ? subject_piece(t, &subject, text) : VALUE_NONE))
                return VALUE_ERROR;
        }
        rest = matcher.stop;
    }
    return !error_pending(t) &&
                   list_append_steal(t, list, subject_piece(t, &subject, span_between(rest, matcher.end)))
               ? take(&list)
               : VALUE_ERROR;
}

// ---- Scanners

typedef struct Scanner {
    Object header;
    Value pattern, string;
    Subject subject;
    const char *at, *end;  // `at` is NULL once a try has failed.
    bool must_advance, is_running;
} Scanner;

// VALUE_EMPTY if there is no match.
static Value scanner_step(Thread *t, Value self, MatchMode mode) {
    Scanner *scanner = (Scanner *)self;
    if (scanner->is_running) return raise_value_error(t, "regular expression scanner already executing");
    if (!scanner->at) return VALUE_EMPTY;
    const Pattern *pattern = as_pattern(scanner->pattern);
    MATCHER(matcher);
    if (!matcher_start(t, &matcher, pattern->programs[scanner->subject.is_text], pattern->group_count))
        return VALUE_ERROR;
    matcher.is_wide = scanner->subject.is_wide;
    matcher.beginning = scanner->subject.bytes.data;
    matcher.stop = scanner->at;
    matcher.end = scanner->end;
    matcher.must_advance = scanner->must_advance;
    scanner->is_running = true;
    int found = matcher_run(&matcher, mode);
    scanner->is_running = false;
    scanner->at = found ? matcher.stop : NULL;
    scanner->must_advance = matcher.must_advance;
    if (found > 0 && matcher.is_wide) {
        Landmark *landmark = &scanner->subject.landmark;
        Span passed = span_between(matcher.beginning + landmark->offset, matcher.start);
        *landmark = (Landmark){landmark->offset + passed.size, landmark->index + utf8_length(passed)};
    }
    return found > 0 ? match_new(t, scanner->pattern, &scanner->subject, &matcher) : VALUE_EMPTY;
}

static Value scanner_next(Thread *t, Value self) { return scanner_step(t, self, MODE_SEARCH); }
static Value none_unless_failed(const Thread *t, Value match) {
    return match ? match : none_if(!error_pending(t));
}
METHOD(scanner_match, "match", "Match where the last match ended, or return None.") {
    return none_unless_failed(t, scanner_step(t, self, MODE_MATCH));
}
METHOD(scanner_search, "search", "Return the next match, or None.") {
    return none_unless_failed(t, scanner_next(t, self));
}
static void scanner_traverse(Value self, Visitor *visitor) {
    visit(visitor, ((Scanner *)self)->subject.view.owner);
}

static void scanner_clear(Value self) {
    ((Scanner *)self)->at = NULL;
    subject_close(&((Scanner *)self)->subject);
}

static const Type scanner_type = {
    STATIC_TYPE(scanner_type, "_sre.SRE_Scanner"),
    .size = sizeof(Scanner),
    .flags = TYPE_CONTAINER,
    .fields = FIELDS(Scanner, pattern, string),
    .traverse = scanner_traverse,
    .clear = scanner_clear,
    .iter = iter_self,
    .next = scanner_next,
    .methods = METHODS(&scanner_match_method, &scanner_search_method),
    .attributes = ATTRIBUTES(MEMBER("pattern", Scanner, pattern)),
};

METHOD(pattern_scanner, "scanner", "Return an object that finds one match after another.", WHERE) {
    Scanner *scanner = object_new(t, &scanner_type, 0);
    OWNED Value result = as_value(scanner);
    MATCHER(matcher);
    if (!scanner || !pattern_prepare(t, self, &scanner->subject, &matcher, string, pos, endpos))
        return VALUE_ERROR;
    scanner->pattern = retain(self);
    scanner->string = retain(string);
    scanner->at = matcher.stop;
    scanner->end = matcher.end;
    return take(&result);
}

METHOD(pattern_finditer, "finditer", "Return an iterator over the matches in string.", WHERE) {
    return pattern_scanner_body(t, self, string, pos, endpos);
}

// ---- The type

static Value pattern_repr(Thread *t, Value self) {
    enum { FLAG_LOCALE = 4, FLAG_UNICODE = 32, FLAG_ASCII = 256 };
    static const char *const names[] = {NULL,      "IGNORECASE", "LOCALE", "MULTILINE", "DOTALL",
                                        "UNICODE", "VERBOSE",    "DEBUG",  "ASCII"};
    const Pattern *pattern = as_pattern(self);
    unsigned flags = (unsigned)pattern->flags;
    if (is_str(pattern->source) && (flags & (FLAG_LOCALE | FLAG_UNICODE | FLAG_ASCII)) == FLAG_UNICODE)
        flags -= FLAG_UNICODE;
    OWNED Value source = object_repr(t, pattern->source);
    if (source && str_length(source) > 200) replace_steal(&source, str_substring(t, source, 0, 200));
    if (!source) return VALUE_ERROR;
    BUFFER(out, &t->allocator);
    buffer_append_c(&out, "re.compile(");
    buffer_append_span(&out, str_span(source));
    const char *separator = ", ";
    for (size_t bit = 1; bit < COUNT_OF(names); bit++) {
        if (!(flags >> bit & 1)) continue;
        buffer_printf(&out, "%sre.%s", separator, names[bit]);
        flags -= 1U << bit;
        separator = "|";
    }
    if (flags) buffer_printf(&out, "%s0x%x", separator, flags);
    buffer_append_byte(&out, ')');
    return str_from_buffer(t, &out);
}

static Hash pattern_hash(Thread *t, Value self) {
    Hash hash = object_hash(t, as_pattern(self)->source);
    return hash == -1 ? -1 : (hash ^ as_pattern(self)->flags) & INT64_MAX;
}

static Value pattern_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_exactly(other, &pattern_type) || (op != COMPARE_EQ && op != COMPARE_NE))
        return VALUE_NOT_IMPLEMENTED;
    const Pattern *a = as_pattern(self), *b = as_pattern(other);
    int same = a->flags == b->flags && is_str(a->source) == is_str(b->source) && a->size == b->size &&
               memcmp(a->code, b->code, a->size * sizeof(Word)) == 0;
    if (same) same = equals(t, a->source, b->source);
    return same < 0 ? VALUE_ERROR : bool_from(same == (op == COMPARE_EQ));
}

static void pattern_clear(Value self) {
    for (size_t i = 0; i < 2; i++) {
        regex_program_free(as_pattern(self)->programs[i]);
        as_pattern(self)->programs[i] = NULL;
    }
}

static size_t pattern_extra_size(Value self) { return as_pattern(self)->size * sizeof(Word); }
static Value pattern_flags(Thread *t, Value self) { return small_int(as_pattern(self)->flags); }
static Value pattern_groups(Thread *t, Value self) {
    return small_int((int64_t)as_pattern(self)->group_count);
}

static Value pattern_groupindex(Thread *t, Value self) {
    Value numbers = as_pattern(self)->group_numbers;
    return dict_length(numbers) ? mapping_proxy_new(t, numbers) : dict_new(t);
}

METHOD(sre_copy, "__copy__", "Return the object itself, which cannot change.") { return retain(self); }
METHOD(sre_deepcopy, "__deepcopy__", "Return the object itself, which cannot change.", POS(Value, memo)) {
    return retain(self);
}

const Type pattern_type = {
    STATIC_TYPE(pattern_type, "re.Pattern"),
    .size = sizeof(Pattern),
    .flags = TYPE_CONTAINER | TYPE_WEAKREFS,
    .fields = FIELDS(Pattern, source, last_template),
    .clear = pattern_clear,
    .extra_size = pattern_extra_size,
    .repr = pattern_repr,
    .hash = pattern_hash,
    .compare = pattern_compare,
    .methods = METHODS(&pattern_match_method, &pattern_fullmatch_method, &pattern_search_method,
                       &pattern_findall_method, &pattern_split_method, &pattern_scanner_method,
                       &pattern_finditer_method, &pattern_sub_method, &pattern_subn_method, &sre_copy_method,
                       &sre_deepcopy_method, &class_getitem_method),
    .attributes = ATTRIBUTES(
        MEMBER("pattern", Pattern, source),
        GETTER("flags", pattern_flags, .doc = "The flags in force, those in the pattern included."),
        GETTER("groups", pattern_groups, .doc = "How many groups capture."),
        GETTER("groupindex", pattern_groupindex, .doc = "The number of each named group.")),
    .doc = "A compiled regular expression.",
};
