// Tracebacks as text, made without running the library: for hosts, and for when `traceback` cannot be used.
//
// What cannot be had, such as the str() of a broken exception, is left out or replaced by a remark.
#include "types/exceptions/families.h"
#include "vm/frame.h"
#include "vm/runtime.h"

enum { MOST_ENTRIES = 1000, MOST_REPEATS = 3, LONGEST_CHAIN = 100, DEEPEST_GROUP = 10, WIDEST_GROUP = 15 };

typedef struct Report {
    Thread *t;
    Buffer *out;
    int group_depth;
    int exceptions_left;
} Report;

// Appends whole lines, behind the margin of the group that is being shown.
static void put(Report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    OWNED Value text = str_vprintf(report->t, format, arguments);
    va_end(arguments);
    if (!text) return error_clear(report->t);
    for (const char *line = str_text(text), *end = line + str_size(text); line <= end;) {
        const char *newline = memchr(line, '\n', (size_t)(end - line)) ?: end;
        buffer_append_repeated(report->out, ' ', 2 * (size_t)report->group_depth);
        if (report->group_depth) buffer_append_c(report->out, "| ");
        buffer_append(report->out, line, (size_t)(newline - line));
        buffer_append_byte(report->out, '\n');
        line = newline + 1;
    }
}

// Returns how much indentation it left out.
static size_t put_source(Report *report, Value line) {
    Span text = str_span(line);
    size_t indent = strspn(text.data, " \t\f");
    while (text.size > indent && strchr(" \t\r\n", text.data[text.size - 1])) text.size--;
    OWNED Value stripped = str_from_span(report->t, (Span){text.data + indent, text.size - indent});
    if (stripped && str_size(stripped)) put(report, "    %S", stripped);
    error_clear(report->t);
    return indent;
}

static void put_entry(Report *report, const Code *code, int line) {
    put(report, "  File \"%S\", line %d, in %S", code->filename, line, code->name);
    OWNED Value source = quoted_line(report->t, code->filename, line);
    if (source && source != VALUE_NONE) put_source(report, source);
    error_clear(report->t);
}

static void put_repeats(Report *report, size_t count) {
    if (count <= MOST_REPEATS) return;
    count -= MOST_REPEATS;
    put(report, "  [Previous line repeated %zu more time%s]", count, count > 1 ? "s" : "");
}

static Value next_entry(Value traceback) { return ((Traceback *)traceback)->next; }

static void put_traceback(Report *report, Value traceback, const char *kind) {
    Value limit = sys_peek(report->t, NAME(tracebacklimit));
    int64_t excess = limit && is_small_int(limit) ? -small_int_value(limit) : -MOST_ENTRIES;
    if (excess >= 0) return;
    for (Value at = traceback; at; at = next_entry(at)) excess++;
    for (; excess > 0; excess--) traceback = next_entry(traceback);

    put(report, "%sTraceback (most recent call last):", kind);
    OWNED Value at = retain(traceback);
    const Code *last_code = NULL;
    int last_line = 0;
    size_t repeats = 0;
    for (; at; replace(&at, next_entry(at))) {
        const Code *code = frame_of_object(((Traceback *)at)->frame)->code;
        int line = traceback_line(at);
        if (code != last_code || line != last_line) {
            put_repeats(report, repeats);
            repeats = 0;
        }
        last_code = code;
        last_line = line;
        if (++repeats <= MOST_REPEATS) put_entry(report, code, line);
    }
    put_repeats(report, repeats);
}

static int64_t number_or(Value v, int64_t fallback) {
    return v && is_small_int(v) ? small_int_value(v) : fallback;
}

static void put_syntax_position(Report *report, const SyntaxError *error) {
    OWNED Value filename = retain_or_none(error->filename), text = retain_or_none(error->text);
    int64_t line = number_or(error->line, 0), start = number_or(error->offset, 0);
    int64_t end = number_or(error->end_line, line) > line ? INT64_MAX : number_or(error->end_offset, 0);
    if (filename == VALUE_NONE) {
        put(report, "  File \"<string>\", line %lld", (long long)line);
    } else {
        put(report, "  File \"%S\", line %lld", filename, (long long)line);
    }
    if (!is_str(text)) return;
    int64_t indent = (int64_t)put_source(report, text), length = (int64_t)str_length(text);
    if (start <= indent || start > length + 1) return;
    BUFFER(marks, &report->t->allocator);
    buffer_append_repeated(&marks, ' ', (size_t)(start - 1 - indent));
    buffer_append_repeated(&marks, '^', (size_t)MAX(MIN(end, length) - start, 1));
    buffer_append_byte(&marks, '\0');
    if (!marks.failed) put(report, "    %s", marks.data);
    error_clear(report->t);
}

static void put_notes(Report *report, Value exception) {
    OWNED Value notes = VALUE_EMPTY;
    if (find_attribute(report->t, exception, NAME(__notes__), &notes) <= 0 || !is_list(notes)) {
        return error_clear(report->t);
    }
    for (size_t i = 0; i < list_length(notes) && i < MOST_ENTRIES; i++) {
        OWNED Value note = retain(list_peek(notes, i));
        put(report, "%S", note);
    }
}

static void put_summary(Report *report, Value exception) {
    Thread *t = report->t;
    OWNED Value subject = retain(exception);
    if (is_instance(exception, &syntax_error_type) && number_or(((SyntaxError *)exception)->line, 0)) {
        put_syntax_position(report, (SyntaxError *)exception);
        replace_steal(&subject, retain_or_none(((SyntaxError *)exception)->message));
    }
    OWNED Value name = type_full_name(t, type_of(exception));
    error_clear(t);
    OWNED Value message = object_str(t, subject);
    error_clear(t);
    if (!name) {
        buffer_printf(report->out, "%s\n", type_short_name(type_of(exception)));
    } else if (!message) {
        put(report, "%S: <exception str() failed>", name);
    } else {
        put(report, str_size(message) ? "%S: %S" : "%S", name, message);
    }
    put_notes(report, exception);
}

static void put_chain(Report *report, Value exception);

static void put_members(Report *report, Value exceptions) {
    Buffer *out = report->out;
    size_t margin = 2 * (size_t)report->group_depth++, count = tuple_length(exceptions);
    for (size_t i = 0; i < MIN(count, (size_t)WIDEST_GROUP); i++) {
        buffer_append_repeated(out, ' ', margin);
        buffer_printf(out, "%s+---------------- %zu ----------------\n", i ? "  " : "+-", i + 1);
        put_chain(report, tuple_peek(exceptions, i));
    }
    if (count > WIDEST_GROUP) put(report, "and %zu more", count - WIDEST_GROUP);
    buffer_append_repeated(out, ' ', margin + 2);
    buffer_append_c(out, "+------------------------------------\n");
    report->group_depth--;
}

static void put_exception(Report *report, Value exception) {
    bool is_group = is_instance(exception, &base_exception_group_type);
    bool opens_margin = is_group && !report->group_depth;
    report->group_depth += opens_margin;
    Value traceback = as_exception(exception)->traceback;
    if (traceback) put_traceback(report, traceback, is_group ? "Exception Group " : "");
    put_summary(report, exception);
    if (is_group && report->group_depth < DEEPEST_GROUP)
        put_members(report, ((ExceptionGroup *)exception)->exceptions);
    report->group_depth -= opens_margin;
}

static Value forerunner(Value exception) {
    const Exception *self = as_exception(exception);
    return self->cause || self->suppress_context ? self->cause : self->context;
}

static void put_chain(Report *report, Value exception) {
    Value chain[LONGEST_CHAIN];
    size_t length = 0;
    for (Value link = exception; link && length < LONGEST_CHAIN && report->exceptions_left > 0;
         link = forerunner(link)) {
        size_t seen = 0;
        while (seen < length && chain[seen] != link) seen++;
        if (seen < length) break;
        chain[length++] = retain(link);
        report->exceptions_left--;
    }
    while (length--) {
        put_exception(report, chain[length]);
        release(chain[length]);
        if (!length) break;
        put(report, "\n%s\n",
            as_exception(chain[length - 1])->cause
                ? "The above exception was the direct cause of the following exception:"
                : "During handling of the above exception, another exception occurred:");
    }
}

Value exception_format(Thread *t, Value exception) {
    if (!is_exception(exception)) {
        return str_printf(t, "TypeError: print_exception(): Exception expected for value, %T found\n",
                          exception);
    }
    BUFFER(out, &t->allocator);
    put_chain(&(Report){.t = t, .out = &out, .exceptions_left = MOST_ENTRIES}, exception);
    return out.failed ? raise_memory_error(t) : str_from_buffer(t, &out);
}
