// Reading CSV: a state machine over characters, which plain fields and runs of plain text go around.
#include "model/passes.h"
#include "modules/csv/csv.h"

typedef struct Reader {
    Object header;
    Value lines, dialect, line_number;
    size_t usual_width;  // Of the last record.
} Reader;

typedef enum {
    RECORD_START,
    FIELD_START,
    IN_FIELD,
    AFTER_ESCAPE,
    AFTER_ESCAPED_BREAK,
    IN_QUOTES,
    AFTER_ESCAPE_IN_QUOTES,
    AFTER_QUOTE,
    AFTER_RECORD,
} State;

enum { END_OF_LINE = NO_CHARACTER + 1 };

typedef struct Parser {
    Thread *t;
    const Dialect *dialect;
    ptrdiff_t field_limit;
    Value fields;
    Buffer *field;
    State state;
    bool is_quoted;
} Parser;

static ALWAYS_INLINE bool check_length(const Parser *p, Span text) {
    if (likely((ptrdiff_t)text.size <= p->field_limit) || text.size == 0 ||
        (ptrdiff_t)utf8_length(text) <= p->field_limit)
        return true;
    return raise_csv_error(p->t, "field larger than field limit (%zd)", p->field_limit);
}

static ALWAYS_INLINE bool add_field(Parser *p, Span text, TextKind kind) {
    Thread *t = p->t;
    Quoting quoting = p->is_quoted ? QUOTE_ALL : p->dialect->quoting;
    p->is_quoted = false;
    if (text.size == 0) return list_append(t, p->fields, quoting_has_null(quoting) ? VALUE_NONE : EMPTY_STR);
    Value field = check_length(p, text) ? text_from_span(t, kind, text) : VALUE_ERROR;
    if (field && (quoting == QUOTE_NONNUMERIC || quoting == QUOTE_STRINGS))
        replace_steal(&field, float_from_object(t, field));
    return list_append_steal(t, p->fields, field);
}

static bool is_break(uint32_t c) { return c == '\n' || c == '\r' || c == END_OF_LINE; }
static State state_after_field(uint32_t c) {
    return c == END_OF_LINE ? RECORD_START : is_break(c) ? AFTER_RECORD : FIELD_START;
}

// `c` is the delimiter or the break that ends it.
static bool end_field(Parser *p, uint32_t c) {
    if (p->field->failed || !add_field(p, buffer_span(p->field), TEXT_SURROGATES)) return false;
    p->field->size = 0;
    p->state = state_after_field(c);
    return true;
}

static bool move_to(Parser *p, State state) {
    p->state = state;
    return true;
}

static bool keep(Parser *p, uint32_t c, State next) {
    buffer_append_code_point(p->field, c == END_OF_LINE ? '\n' : c);
    return move_to(p, next);
}

static bool step(Parser *p, uint32_t c) {
    const Dialect *d = p->dialect;
    bool is_quote = c == d->quote && d->quoting != QUOTE_NONE, ends_field = c == d->delimiter || is_break(c);
    switch (p->state) {
        case RECORD_START:
            if (is_break(c)) return move_to(p, state_after_field(c));
            __attribute__((fallthrough));
        case FIELD_START:
            p->is_quoted = is_quote;
            if (is_quote) return move_to(p, IN_QUOTES);
            if (c == ' ' && d->skips_initial_space) return move_to(p, FIELD_START);
            break;
        case AFTER_ESCAPE: return keep(p, c, c == '\n' || c == '\r' ? AFTER_ESCAPED_BREAK : IN_FIELD);
        case AFTER_ESCAPE_IN_QUOTES: return keep(p, c, IN_QUOTES);
        case AFTER_ESCAPED_BREAK:
            if (c == END_OF_LINE) return true;
            if (!ends_field && c != d->escape) return keep(p, c, AFTER_ESCAPED_BREAK);
            break;
        case IN_QUOTES:
            if (c == d->escape) return move_to(p, AFTER_ESCAPE_IN_QUOTES);
            if (is_quote) return move_to(p, d->doubles_quotes ? AFTER_QUOTE : IN_FIELD);
            return c == END_OF_LINE || keep(p, c, IN_QUOTES);
        case AFTER_QUOTE:
            if (is_quote) return keep(p, c, IN_QUOTES);
            if (ends_field) break;
            return d->is_strict ? raise_csv_error(p->t, "'%c' expected after '%c'", d->delimiter, d->quote)
                                : keep(p, c, IN_FIELD);
        case AFTER_RECORD:
            if (is_break(c)) return move_to(p, state_after_field(c));
            return raise_csv_error(
                p->t,
                "new-line character seen in unquoted field - do you need to open the file with newline=''?");
        case IN_FIELD: break;
    }
    if (ends_field) return end_field(p, c);
    return c == d->escape ? move_to(p, AFTER_ESCAPE) : keep(p, c, IN_FIELD);
}

// Takes the fields that need no copying, as long as there are any. Returns where it stopped, or NULL.
static ALWAYS_INLINE const char *read_plain_fields(Parser *p, const char *at, const char *end,
                                                   TextKind kind) {
    const Dialect *d = p->dialect;
    while (p->state <= FIELD_START && !(*at == ' ' && d->skips_initial_space)) {
        const char *stop = skip_ordinary(d, at), *next = stop;
        uint32_t c = stop == end ? END_OF_LINE : utf8_next(&next);
        if (c != d->delimiter && (stop == at || !is_break(c))) break;
        if (!add_field(p, span_between(at, stop), kind)) return NULL;
        p->state = c == d->delimiter ? FIELD_START : AFTER_RECORD;
        at = next;
    }
    return at;
}

static bool read_line(Parser *p, Value line) {
    if (!before_pass(p->t, str_size(line))) return false;
    for (const char *at = str_text(line), *end = at + str_size(line);;) {
        if (!(at = read_plain_fields(p, at, end, str_kind(line)))) return false;
        if (p->state == IN_FIELD || p->state == IN_QUOTES) {
            const char *start = at;
            at = skip_ordinary(p->dialect, at);
            buffer_append_span(p->field, span_between(start, at));
        }
        if (at == end)
            return step(p, END_OF_LINE) && !p->field->failed && check_length(p, buffer_span(p->field));
        if (!step(p, utf8_next(&at))) return false;
    }
}

static Value reader_next(Thread *t, Value self) {
    Reader *reader = (Reader *)self;
    OWNED Value fields =
        check_stack(t, " while reading CSV") ? list_with_capacity(t, reader->usual_width) : VALUE_ERROR;
    if (!fields) return VALUE_ERROR;
    BUFFER(field, &t->allocator);
    Parser parser = {
        t, (Dialect *)reader->dialect, csv_state(t)->field_limit, fields, &field, RECORD_START, false};
    do {
        OWNED Value line = iterator_next(t, reader->lines);
        if (!line) {
            if (error_pending(t) || (field.size == 0 && parser.state != IN_QUOTES)) return VALUE_EMPTY;
            if (parser.dialect->is_strict) return raise_csv_error(t, "unexpected end of data");
            return end_field(&parser, END_OF_LINE) ? take(&fields) : VALUE_ERROR;
        }
        if (!is_str(line))
            return raise_csv_error(
                t, "iterator should return strings, not %T (the file should be opened in text mode)", line);
        reader->line_number = small_int(small_int_value(reader->line_number) + 1);
        if (!text_poll_scan(t, str_size(line)) || !read_line(&parser, line)) return VALUE_ERROR;
    } while (parser.state != RECORD_START);
    reader->usual_width = list_length(fields);
    return take(&fields);
}

Value csv_reader_new(Thread *t, Value lines, Value dialect) {
    Reader *reader = object_new(t, &csv_reader_type, 0);
    if (!reader) return VALUE_ERROR;
    reader->lines = retain(lines);
    reader->dialect = retain(dialect);
    reader->line_number = SMALL_INT(0);
    return as_value(reader);
}

const Type csv_reader_type = {
    STATIC_TYPE(csv_reader_type, "_csv.reader"),
    .flags = TYPE_CONTAINER | TYPE_SUBCLASSABLE,
    .size = sizeof(Reader),
    .fields = FIELDS(Reader, lines, dialect),
    .iter = iter_self,
    .next = reader_next,
    .attributes = ATTRIBUTES(MEMBER("dialect", Reader, dialect), MEMBER("line_num", Reader, line_number)),
    .doc = "Iterates over the records of CSV text, each a list of fields.",
};
