// Writing CSV. Each field goes straight into the record, and is rewritten only if it needs quotes or escapes.
#include "modules/csv/csv.h"

typedef struct Writer {
    Object header;
    Value write, dialect;
} Writer;

static bool is_special(const Dialect *d, uint32_t c, Span spelling) {
    return c == d->delimiter || c == d->escape || c == d->quote || c == '\n' || c == '\r' ||
           search_forward(str_span(d->line_terminator), spelling);
}

// Appends `text` with its escapes, and tells through `needs_quotes` if they are not enough.
static bool append_escaped(Thread *t, const Dialect *d, Buffer *out, Span text, bool *needs_quotes) {
    for (const char *at = text.data; at < span_end(text);) {
        const char *start = at;
        uint32_t c = utf8_next(&at);
        if (d->is_suspect[(uint8_t)*start] && is_special(d, c, span_between(start, at))) {
            bool is_escaped =
                d->quoting == QUOTE_NONE || c == d->escape || (c == d->quote && !d->doubles_quotes);
            if (is_escaped && d->escape == NO_CHARACTER)
                return raise_csv_error(t, "need to escape, but no escapechar set");
            if (is_escaped || c == d->quote) buffer_append_code_point(out, is_escaped ? d->escape : c);
            *needs_quotes |= !is_escaped;
        }
        buffer_append_code_point(out, c);
    }
    return !out->failed;
}

// Rewrites the field that `out` holds from `start` on.
static NOINLINE bool protect(Thread *t, const Dialect *d, Buffer *out, size_t start, bool needs_quotes) {
    BUFFER(escaped, &t->allocator);
    if (!append_escaped(t, d, &escaped, span_after(buffer_span(out), start), &needs_quotes)) return false;
    out->size = start;
    if (needs_quotes) buffer_append_code_point(out, d->quote);
    buffer_append_span(out, buffer_span(&escaped));
    if (needs_quotes) buffer_append_code_point(out, d->quote);
    return !out->failed;
}

static bool is_number(Value v) {
    const NumberSlots *slots = &type_of(v)->number;
    return slots->index || slots->to_int || slots->to_float || is_instance(v, &complex_type);
}

static bool is_always_quoted(Quoting quoting, Value field) {
    switch (quoting) {
        case QUOTE_ALL: return true;
        case QUOTE_NONNUMERIC: return !is_number(field);
        case QUOTE_STRINGS: return is_str(field);
        case QUOTE_NOTNULL: return field != VALUE_NONE;
        default: return false;
    }
}

static bool may_quote_empty(const Dialect *d, bool is_none) {
    return d->quoting != QUOTE_NONE && !(is_none && quoting_has_null(d->quoting));
}

static bool append_field(Thread *t, const Dialect *d, Buffer *out, Value field) {
    size_t start = out->size;
    if (!is_pointer(field)) {
        if (!buffer_append_repr(t, out, field)) return false;
    } else if (field != VALUE_NONE) {
        OWNED Value text = is_str(field) ? retain(field) : object_str(t, field);
        if (!text) return false;
        buffer_append_span(out, str_span(text));
    }
    bool needs_quotes = is_always_quoted(d->quoting, field);
    if (out->size == start && d->delimiter == ' ' && d->skips_initial_space) {
        if (!may_quote_empty(d, field == VALUE_NONE)) {
            return raise_csv_error(
                t, "empty field must be quoted if delimiter is a space and skipinitialspace is true");
        }
        needs_quotes = true;
    }
    if (!buffer_reserve(out, 1) || out->failed) return false;
    out->data[out->size] = '\0';
    bool is_plain = skip_ordinary(d, out->data + start) == out->data + out->size;
    return (is_plain && !needs_quotes) || protect(t, d, out, start, needs_quotes);
}

METHOD(writer_writerow, "writerow", "Write one record, from an iterable of fields.", POS(Value, row)) {
    const Dialect *d = (Dialect *)((Writer *)self)->dialect;
    ITERATION(fields, t, row);
    if (error_pending(t))
        return error_catch(t, &type_error_type) ? raise_csv_error(t, "iterable expected, not %T", row)
                                                : VALUE_ERROR;
    BUFFER(out, &t->allocator);
    size_t count = 0;
    bool is_none = false;
    for (; iteration_next(t, &fields); count++) {
        if (count > 0) buffer_append_code_point(&out, d->delimiter);
        if (!append_field(t, d, &out, fields.item)) return VALUE_ERROR;
        is_none = fields.item == VALUE_NONE;
    }
    if (error_pending(t)) return VALUE_ERROR;
    if (count > 0 && out.size == 0) {
        if (!may_quote_empty(d, is_none))
            return raise_csv_error(t, "single empty field record must be quoted");
        if (!protect(t, d, &out, 0, true)) return VALUE_ERROR;
    }
    buffer_append_span(&out, str_span(d->line_terminator));
    OWNED Value line = str_from_buffer(t, &out);
    return line ? CALL(t, ((Writer *)self)->write, line) : VALUE_ERROR;
}

METHOD(writer_writerows, "writerows", "Write each record of an iterable.", POS(Value, rows)) {
    ITERATION(records, t, rows);
    while (iteration_next(t, &records)) {
        if (!succeeded(writer_writerow_body(t, self, records.item))) return VALUE_ERROR;
    }
    return none_if(!error_pending(t));
}

Value csv_writer_new(Thread *t, Value write, Value dialect) {
    Writer *writer = object_new(t, &csv_writer_type, 0);
    if (!writer) return VALUE_ERROR;
    writer->write = retain(write);
    writer->dialect = retain(dialect);
    return as_value(writer);
}

const Type csv_writer_type = {
    STATIC_TYPE(csv_writer_type, "_csv.writer"),
    .flags = TYPE_CONTAINER | TYPE_SUBCLASSABLE,
    .size = sizeof(Writer),
    .fields = FIELDS(Writer, write, dialect),
    .methods = METHODS(&writer_writerow_method, &writer_writerows_method),
    .attributes = ATTRIBUTES(MEMBER("dialect", Writer, dialect)),
    .doc = "Writes records as CSV text.",
};
