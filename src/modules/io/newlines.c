// Line endings: what the `newline` argument means, and the decoder that translates them.
#include "modules/io/streams.h"

bool newline_rule_read(const char *newline, NewlineRule *rule) {
    bool is_named = newline && *newline;
    if (is_named && strcmp(newline, "\n") != 0 && strcmp(newline, "\r") != 0 && strcmp(newline, "\r\n") != 0)
        return false;
    *rule = (NewlineRule){"\n", !is_named, !newline, is_named && newline[0] == '\r'};
    if (is_named) memcpy(rule->ending, newline, strlen(newline) + 1);
    return true;
}

size_t newline_rule_find(const NewlineRule *rule, Span text) {
    if (rule->ending[1]) {
        const char *pair = memmem(text.data, text.size, rule->ending, 2);
        return pair ? (size_t)(pair + 2 - text.data) : 0;
    }
    if (!rule->reads_any || rule->translates_reads) {
        const char *end = memchr(text.data, rule->ending[0], text.size);
        return end ? (size_t)(end + 1 - text.data) : 0;
    }
    // The decoder never leaves the two halves of "\r\n" in different pieces.
    for (size_t i = 0; i < text.size; i++) {
        if (likely((uint8_t)text.data[i] > '\r')) continue;
        if (text.data[i] == '\n') return i + 1;
        if (text.data[i] == '\r') return i + 1 + (i + 1 < text.size && text.data[i + 1] == '\n');
    }
    return 0;
}

void newline_rule_write(const NewlineRule *rule, Buffer *out, Span text) {
    const char *end = text.data + text.size;
    for (const char *found; (found = memchr(text.data, '\n', (size_t)(end - text.data)));
         text.data = found + 1) {
        buffer_append(out, text.data, (size_t)(found - text.data));
        buffer_append_c(out, rule->ending);
    }
    buffer_append(out, text.data, (size_t)(end - text.data));
}

// ---- IncrementalNewlineDecoder

enum { SEEN_CR = 1, SEEN_LF = 2, SEEN_CRLF = 4 };

typedef struct NewlineDecoder {
    Object header;
    Value decoder;  // None if the input is text already; VALUE_EMPTY before `__init__`.
    bool translates;
    bool holds_return;  // The last piece ended in "\r", which may be half of "\r\n".
    uint8_t seen;
} NewlineDecoder;

static NewlineDecoder *as_decoder(Value v) { return (NewlineDecoder *)v; }

static bool check_ready(Thread *t, Value self) {
    return as_decoder(self)->decoder ||
           raise_value_error(t, "IncrementalNewlineDecoder.__init__() not called");
}

static Value call_inner(Thread *t, Value self, Value method, const Value *args, size_t count) {
    OWNED Value inner = retain(as_decoder(self)->decoder);
    return call_method(t, inner, method, args, count);
}

static Value check_decoded(Thread *t, Value text) {
    if (!text || is_str(text)) return text;
    OWNED Value held = text;
    return raise_type_error(t, "decoder should return a string result, not '%T'", text);
}

static Value translate(Thread *t, NewlineDecoder *self, Span text, bool is_final) {
    BUFFER(out, &t->allocator);
    if (!buffer_reserve(&out, text.size + 1)) return VALUE_ERROR;
    bool after_return = self->holds_return;
    for (size_t i = 0; i <= text.size; i++) {
        if (i == text.size && !is_final) break;
        char next = i < text.size ? text.data[i] : '\0';
        if (after_return) {
            self->seen |= next == '\n' ? SEEN_CRLF : SEEN_CR;
            if (!self->translates || next != '\n') out.data[out.size++] = self->translates ? '\n' : '\r';
        } else if (next == '\n') {
            self->seen |= SEEN_LF;
        }
        after_return = next == '\r';
        if (!after_return && i < text.size) out.data[out.size++] = next;
    }
    self->holds_return = after_return;
    return str_from_buffer(t, &out);
}

static Value decode(Thread *t, Value self, Value input, bool is_final) {
    if (!check_ready(t, self) || !check_stack(t, " while decoding")) return VALUE_ERROR;
    NewlineDecoder *decoder = as_decoder(self);
    OWNED Value inner = retain(decoder->decoder);
    OWNED Value text =
        inner == VALUE_NONE ? check_decoded(t, retain(input)) : decoder_decode(t, inner, input, is_final);
    if (!text) return VALUE_ERROR;
    Span span = str_span(text);
    if (decoder->holds_return || memchr(span.data, '\r', span.size))
        return translate(t, decoder, span, is_final);
    if (!(decoder->seen & SEEN_LF) && memchr(span.data, '\n', span.size)) decoder->seen |= SEEN_LF;
    return take(&text);
}

Value decoder_decode(Thread *t, Value decoder, Value input, bool is_final) {
    OWNED Value held = retain(decoder);
    if (is_exactly(decoder, &newline_decoder_type)) return decode(t, decoder, input, is_final);
    return check_decoded(t, CALL_METHOD(t, decoder, NAME(decode), input, bool_from(is_final)));
}

Value newline_decoder_new(Thread *t, Value decoder, bool translates) {
    NewlineDecoder *self = object_new(t, &newline_decoder_type, 0);
    if (self) self->decoder = retain(decoder);
    if (self) self->translates = translates;
    return as_value(self);
}

METHOD(newlines_init, "IncrementalNewlineDecoder", "", ARG(Value, decoder), ARG(Bool, translate),
       ARG_OR(Value, errors, SHOWN_AS(VALUE_EMPTY, "strict"))) {
    as_decoder(self)->translates = translate;
    as_decoder(self)->holds_return = false;
    as_decoder(self)->seen = 0;
    replace(&as_decoder(self)->decoder, decoder);
    return VALUE_NONE;
}

METHOD(newlines_decode, "decode", "Decode the next piece.", ARG(Value, input), ARG_OR(Bool, final, false)) {
    return decode(t, self, input, final);
}

static bool read_state(Thread *t, Value state, uint64_t *flags) {
    if (!is_tuple(state) || tuple_length(state) != 2 || !is_int(tuple_peek(state, 1)))
        return raise_type_error(t, "illegal decoder state");
    *flags = int_low_bits(tuple_peek(state, 1));
    return true;
}

METHOD(newlines_getstate, "getstate",
       "Return the input that is not yet decoded, and a number for the rest of the state.") {
    if (!check_ready(t, self)) return VALUE_ERROR;
    OWNED Value state = as_decoder(self)->decoder == VALUE_NONE
                            ? TUPLE_STEAL(t, bytes_from_span(t, SPAN("")), SMALL_INT(0))
                            : call_inner(t, self, NAME(getstate), NULL, 0);
    uint64_t flags = 0;
    if (!state || !read_state(t, state, &flags)) return VALUE_ERROR;
    return TUPLE_STEAL(t, retain(tuple_peek(state, 0)),
                       int_from_uint64(t, flags << 1 | as_decoder(self)->holds_return));
}

METHOD(newlines_setstate, "setstate", "Go back to what getstate() returned.", POS(Value, state)) {
    uint64_t flags = 0;
    if (!check_ready(t, self) || !read_state(t, state, &flags)) return VALUE_ERROR;
    as_decoder(self)->holds_return = flags & 1;
    if (as_decoder(self)->decoder == VALUE_NONE) return VALUE_NONE;
    OWNED Value inner_state = TUPLE_STEAL(t, retain(tuple_peek(state, 0)), int_from_uint64(t, flags >> 1));
    return inner_state ? call_inner(t, self, NAME(setstate), VALUES(inner_state)) : VALUE_ERROR;
}

METHOD(newlines_reset, "reset", "Start afresh.") {
    if (!check_ready(t, self)) return VALUE_ERROR;
    as_decoder(self)->holds_return = false;
    as_decoder(self)->seen = 0;
    return as_decoder(self)->decoder == VALUE_NONE ? VALUE_NONE : call_inner(t, self, NAME(reset), NULL, 0);
}

static Value get_newlines(Thread *t, Value self) {
    static const char *const endings[] = {"\r", "\n", "\r\n"};
    if (!check_ready(t, self)) return VALUE_ERROR;
    Value seen[COUNT_OF(endings)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (as_decoder(self)->seen >> i & 1) seen[count++] = str_from_c(t, endings[i]);
    }
    return count == 0 ? VALUE_NONE : count == 1 ? seen[0] : tuple_from_values_steal(t, seen, count);
}

const Type newline_decoder_type = {
    STATIC_TYPE(newline_decoder_type, "_io.IncrementalNewlineDecoder"),
    .size = sizeof(NewlineDecoder),
    .flags = TYPE_SUBCLASSABLE | TYPE_CONTAINER,
    .fields = FIELDS(NewlineDecoder, decoder, decoder),
    .create = &generic_create_method,
    .init = &newlines_init_method,
    .methods = METHODS(&newlines_decode_method, &newlines_getstate_method, &newlines_setstate_method,
                       &newlines_reset_method),
    .attributes = ATTRIBUTES(GETTER("newlines", get_newlines)),
    .doc = "Wraps a decoder, notes the line endings that pass, and may turn each into a line feed.",
};
