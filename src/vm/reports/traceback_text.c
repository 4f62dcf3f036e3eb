// An exception as text, made without importing anything: for hosts, and for when `traceback` cannot run.
#include "types/exceptions/families.h"
#include "vm/frame.h"
#include "vm/gate.h"
#include "vm/runtime.h"

enum { LONGEST_CHAIN = 100, MOST_REPEATS = 3 };

// A part that cannot be made is left out, so that the rest is still shown.
static void append_steal(Thread *t, Buffer *out, Value text) {
    if (text) buffer_append_span(out, str_span(text));
    release(text);
    error_clear(t);
}

static Span trimmed(Span line) {
    while (line.size && strchr(" \t\f", line.data[0])) line.data++, line.size--;
    while (line.size && strchr(" \t\f\r\n", line.data[line.size - 1])) line.size--;
    return line;
}

static Value source_line_of_file(Thread *t, Value filename, int number) {
    BUFFER(source, &t->allocator);
    if (number < 1 || str_text(filename)[0] == '<' || !gate_read_file(t, str_text(filename), &source))
        return VALUE_EMPTY;
    const char *start = source.data, *end = start + source.size, *stop;
    for (; (stop = memchr(start, '\n', (size_t)(end - start))) && number > 1; number--) start = stop + 1;
    return number > 1 ? VALUE_EMPTY
                      : str_decode(t, (Span){start, (size_t)((stop ? stop : end) - start)}, NULL, "replace");
}

static void append_source(Buffer *out, Value line) {
    Span text = line && is_str(line) ? trimmed(str_span(line)) : (Span){0};
    if (text.size) buffer_printf(out, "    %.*s\n", (int)MIN(text.size, (size_t)INT32_MAX), text.data);
}

static void append_repeats(Buffer *out, size_t times) {
    if (times <= MOST_REPEATS) return;
    buffer_printf(out, "  [Previous line repeated %zu more time%s]\n", times - MOST_REPEATS,
                  times - MOST_REPEATS > 1 ? "s" : "");
}

static void append_frames(Thread *t, Buffer *out, Value traceback) {
    if (traceback) buffer_append_c(out, "Traceback (most recent call last):\n");
    const Code *last_code = NULL;
    int last_line = 0;
    size_t times = 0;
    for (; traceback; traceback = ((Traceback *)traceback)->next) {
        const Code *code = frame_of_object(((Traceback *)traceback)->frame)->code;
        int line = traceback_line(traceback);
        if (code != last_code || line != last_line) {
            append_repeats(out, times);
            times = 0;
        }
        last_code = code;
        last_line = line;
        if (++times > MOST_REPEATS) continue;
        append_steal(t, out,
                     str_printf(t, "  File \"%S\", line %d, in %S\n", code->filename, line, code->name));
        OWNED Value source = source_line_of_file(t, code->filename, line);
        error_clear(t);
        append_source(out, source);
    }
    append_repeats(out, times);
}

static void append_syntax_location(Thread *t, Buffer *out, const SyntaxError *error) {
    if (!error->line || !is_small_int(error->line)) return;
    bool has_name = error->filename && is_str(error->filename);
    buffer_printf(out, "  File \"%s\", line %lld\n", has_name ? str_text(error->filename) : "<string>",
                  (long long)small_int_value(error->line));
    append_source(out, error->text);
    if (!error->text || !is_str(error->text) || !error->offset || !is_small_int(error->offset)) return;
    Span text = trimmed(str_span(error->text));
    int64_t column = small_int_value(error->offset) - 1 - (text.data - str_text(error->text));
    if (column < 0 || column > (int64_t)text.size) return;
    bool has_end = error->end_line == error->line && error->end_offset && is_small_int(error->end_offset);
    int64_t width = has_end ? small_int_value(error->end_offset) - small_int_value(error->offset) : 1;
    buffer_append_repeated(out, ' ', 4 + (size_t)column);
    buffer_append_repeated(out, '^', (size_t)MAX(MIN(width, (int64_t)text.size - column), 1));
    buffer_append_byte(out, '\n');
}

static void append_message(Thread *t, Buffer *out, Value exception) {
    Value subject = exception;
    if (is_instance(exception, &syntax_error_type) && ((SyntaxError *)exception)->message) {
        append_syntax_location(t, out, (SyntaxError *)exception);
        subject = ((SyntaxError *)exception)->message;
    }
    OWNED Value message = object_str(t, subject);
    error_clear(t);
    append_steal(t, out, type_full_name(t, type_of(exception)));
    if (!message || str_size(message)) buffer_append_c(out, ": ");
    buffer_append_span(out, message ? str_span(message) : SPAN("<exception str() failed>"));
    buffer_append_byte(out, '\n');

    OWNED Value notes = VALUE_EMPTY;
    if (find_attribute(t, exception, NAME(__notes__), &notes) < 0) error_clear(t);
    for (size_t i = 0; notes && is_list(notes) && i < list_length(notes); i++) {
        OWNED Value note = retain(list_peek(notes, i));
        append_steal(t, out, str_printf(t, "%S\n", note));
    }
}

static Value predecessor(Value exception) {
    const Exception *self = as_exception(exception);
    return self->cause || self->suppress_context ? self->cause : self->context;
}

static size_t gather_chain(Value exception, Value *chain) {
    size_t count = 0;
    for (; exception && is_exception(exception) && count < LONGEST_CHAIN;
         exception = predecessor(exception)) {
        for (size_t i = 0; i < count; i++) {
            if (chain[i] == exception) return count;
        }
        chain[count++] = retain(exception);
    }
    return count;
}

Value exception_format(Thread *t, Value exception) {
    if (!is_exception(exception))
        return str_printf(t, "TypeError: print_exception(): Exception expected for value, %T found\n",
                          exception);
    BUFFER(out, &t->allocator);
    Value chain[LONGEST_CHAIN];
    for (size_t count = gather_chain(exception, chain); count-- > 0;) {
        OWNED Value link = chain[count];
        OWNED Value traceback = retain(as_exception(link)->traceback);
        append_frames(t, &out, traceback);
        append_message(t, &out, link);
        if (count == 0) break;
        buffer_append_c(&out,
                        as_exception(chain[count - 1])->cause
                            ? "\nThe above exception was the direct cause of the following exception:\n\n"
                            : "\nDuring handling of the above exception, another exception occurred:\n\n");
    }
    return out.failed ? raise_memory_error(t) : str_from_buffer(t, &out);
}

Value exception_format_alone(Thread *t, Value exception, Value traceback) {
    BUFFER(out, &t->allocator);
    append_frames(t, &out, traceback);
    append_message(t, &out, exception);
    return out.failed ? raise_memory_error(t) : str_from_buffer(t, &out);
}
