// Dialects: the checked, unchanging options of a reader or a writer.
#include "modules/csv/csv.h"

enum {
    DELIMITER,
    DOUBLEQUOTE,
    ESCAPECHAR,
    LINETERMINATOR,
    QUOTECHAR,
    QUOTING,
    SKIPINITIALSPACE,
    STRICT,
    OPTION_COUNT
};

static Dialect *as_dialect(Value v) { return (Dialect *)v; }

static bool read_character(Thread *t, const char *name, Value v, bool may_be_none, uint32_t *c) {
    const char *alternative = may_be_none ? " or None" : "";
    if (!v) return true;
    if (v == VALUE_NONE && may_be_none) {
        *c = NO_CHARACTER;
        return true;
    }
    if (!is_str(v))
        return raise_type_error(t, "\"%s\" must be a unicode character%s, not %T", name, alternative, v);
    *c = utf8_peek(str_text(v));
    return str_length(v) == 1 ||
           raise_type_error(t, "\"%s\" must be a unicode character%s, not a string of length %zu", name,
                            alternative, str_length(v));
}

static bool read_flag(Thread *t, Value v, bool *flag) {
    return !v || convert_Bool(t, v, flag, (ParameterSite){0});
}

static bool read_options(Thread *t, Dialect *d, const Value *options) {
    d->delimiter = ',';
    d->quote = '"';
    d->escape = NO_CHARACTER;
    d->doubles_quotes = true;
    if (!read_character(t, "delimiter", options[DELIMITER], false, &d->delimiter) ||
        !read_flag(t, options[DOUBLEQUOTE], &d->doubles_quotes) ||
        !read_character(t, "escapechar", options[ESCAPECHAR], true, &d->escape)) {
        return false;
    }
    Value terminator = options[LINETERMINATOR];
    if (terminator && !is_str(terminator))
        return raise_type_error(t, "\"lineterminator\" must be a string, not %T", terminator);
    d->line_terminator = terminator ? str_exact(t, terminator) : str_from_c(t, "\r\n");
    if (!d->line_terminator || !read_character(t, "quotechar", options[QUOTECHAR], true, &d->quote))
        return false;
    int quoting = d->quote == NO_CHARACTER ? QUOTE_NONE : QUOTE_MINIMAL;
    if (options[QUOTING] && !is_exact_int(options[QUOTING]))
        return raise_type_error(t, "\"quoting\" must be an integer, not %T", options[QUOTING]);
    if ((options[QUOTING] && !index_to_int(t, options[QUOTING], &quoting)) ||
        !read_flag(t, options[SKIPINITIALSPACE], &d->skips_initial_space) ||
        !read_flag(t, options[STRICT], &d->is_strict)) {
        return false;
    }
    if (quoting < 0 || quoting >= QUOTING_COUNT) return raise_type_error(t, "bad \"quoting\" value");
    d->quoting = (Quoting)quoting;
    return d->quote != NO_CHARACTER || quoting == QUOTE_NONE ||
           raise_type_error(t, "quotechar must be set if quoting enabled");
}

// No character may have two meanings. Marks each as suspect on the way.
static bool check_characters(Thread *t, Dialect *d) {
    static const char *const names[] = {"delimiter", "escapechar", "quotechar"};
    const uint32_t characters[] = {d->delimiter, d->escape, d->quote};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        uint32_t c = characters[i];
        if (c == NO_CHARACTER) continue;
        if (c == '\r' || c == '\n' || (c == ' ' && i > 0 && d->skips_initial_space))
            return raise_value_error(t, "bad %s value", names[i]);
        char text[UTF8_MAX_SIZE];
        if (search_forward(str_span(d->line_terminator), (Span){text, utf8_encode(text, c)})) {
            return raise_value_error(t, "bad %s or lineterminator value", names[i]);
        }
        d->is_suspect[(uint8_t)text[0]] = true;
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        for (size_t j = i + 1; j < COUNT_OF(names) && characters[i] != NO_CHARACTER; j++) {
            if (characters[i] == characters[j])
                return raise_value_error(t, "bad %s or %s value", names[i], names[j]);
        }
    }
    for (const char *at = str_text(d->line_terminator); at < span_end(str_span(d->line_terminator));
         at += utf8_sequence_size(*at)) {
        d->is_suspect[(uint8_t)*at] = true;
    }
    d->is_suspect['\0'] = d->is_suspect['\r'] = d->is_suspect['\n'] = true;
    return true;
}

#define OPTION(name) ARG_OR(Value, name, VALUE_EMPTY)

METHOD(dialect_create, "Dialect", "The options of dialect, with those that are given changed.",
       OPTION(dialect), OPTION(delimiter), OPTION(doublequote), OPTION(escapechar), OPTION(lineterminator),
       OPTION(quotechar), OPTION(quoting), OPTION(skipinitialspace), OPTION(strict)) {
    const Value given[] = {delimiter, doublequote, escapechar,       lineterminator,
                           quotechar, quoting,     skipinitialspace, strict};
    const Value names[] = {NAME(delimiter), NAME(doublequote), NAME(escapechar),       NAME(lineterminator),
                           NAME(quotechar), NAME(quoting),     NAME(skipinitialspace), NAME(strict)};
    OWNED Value base = dialect && is_str(dialect) ? csv_dialect_named(t, dialect) : retain(dialect);
    if (dialect && !base) return VALUE_ERROR;
    bool is_changed = false;
    for (size_t i = 0; i < OPTION_COUNT; i++) is_changed |= given[i] != VALUE_EMPTY;
    if (base && !is_changed && is_instance(base, &csv_dialect_type)) return take(&base);

    Value options[OPTION_COUNT] = {0};
    for (size_t i = 0; i < OPTION_COUNT && !error_pending(t); i++) {
        options[i] = retain(given[i]);
        if (!given[i] && base) find_attribute(t, base, names[i], &options[i]);
    }
    OWNED Value result = error_pending(t) ? VALUE_ERROR : as_value(object_new(t, as_type(self), 0));
    bool is_sound =
        result && read_options(t, as_dialect(result), options) && check_characters(t, as_dialect(result));
    for (size_t i = 0; i < OPTION_COUNT; i++) release(options[i]);
    return is_sound ? take(&result) : VALUE_ERROR;
}

static Value character_or_none(Thread *t, uint32_t c) {
    return c == NO_CHARACTER ? VALUE_NONE : str_from_code_point(t, c);
}
static Value get_delimiter(Thread *t, Value self) {
    return character_or_none(t, as_dialect(self)->delimiter);
}
static Value get_escape(Thread *t, Value self) { return character_or_none(t, as_dialect(self)->escape); }
static Value get_quote(Thread *t, Value self) { return character_or_none(t, as_dialect(self)->quote); }
static Value get_quoting(Thread *t, Value self) { return small_int(as_dialect(self)->quoting); }
static Value get_doubles_quotes(Thread *t, Value self) { return bool_from(as_dialect(self)->doubles_quotes); }
static Value get_skips_space(Thread *t, Value self) {
    return bool_from(as_dialect(self)->skips_initial_space);
}
static Value get_strict(Thread *t, Value self) { return bool_from(as_dialect(self)->is_strict); }

METHOD(dialect_reduce, "__reduce__", "Refuse to be pickled.", REST(args)) {
    return raise_type_error(t, "cannot pickle '%s' instances", type_short_name(type_of(self)));
}

const Type csv_dialect_type = {
    STATIC_TYPE(csv_dialect_type, "_csv.Dialect"),
    .flags = TYPE_SUBCLASSABLE,
    .size = sizeof(Dialect),
    .fields = FIELDS(Dialect, line_terminator, line_terminator),
    .create = &dialect_create_method,
    .methods = METHODS(&dialect_reduce_method),
    .attributes =
        ATTRIBUTES(GETTER("delimiter", get_delimiter), GETTER("escapechar", get_escape),
                   GETTER("quotechar", get_quote), GETTER("quoting", get_quoting),
                   GETTER("doublequote", get_doubles_quotes), GETTER("skipinitialspace", get_skips_space),
                   GETTER("strict", get_strict), MEMBER("lineterminator", Dialect, line_terminator)),
    .doc = "The conventions of a kind of CSV file.",
};
