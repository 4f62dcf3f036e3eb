// Positions in a text stream. One is a place in the bytes where the decoder holds no input, and the way from
// there to the character: all packed in an int, which is just the offset whenever that is enough.
#include "base/utf8.h"
#include "modules/io/text.h"

typedef struct Cookie {
    int64_t start;
    int64_t flags;        // Of the decoder, at `start`.
    uint32_t input_size;  // How many bytes to decode from there...
    uint32_t skipped;     // ...and how much of the UTF-8 that results to pass over.
    uint64_t is_final;    // The decoder has to be told that the input ends.
} Cookie;

static Value cookie_pack(Thread *t, const Cookie *cookie) {
    return int_from_bytes(t, (Span){(const char *)cookie, sizeof *cookie}, true, false);
}

static bool restore_decoder(Thread *t, Value decoder, Value input, Value flags) {
    OWNED Value state = TUPLE(t, input, flags);
    return state && succeeded(CALL_METHOD(t, decoder, NAME(setstate), state));
}

static bool restart_decoder(Thread *t, Value decoder, const Cookie *cookie) {
    if (cookie->start == 0 && cookie->flags == 0) return succeeded(call_method0(t, decoder, NAME(reset)));
    OWNED Value nothing = bytes_from_span(t, SPAN(""));
    OWNED Value flags = nothing ? int_from_int64(t, cookie->flags) : VALUE_ERROR;
    return flags && restore_decoder(t, decoder, nothing, flags);
}

// What has come of feeding the decoder.
typedef struct Progress {
    size_t output_size, held_size;
    int64_t flags;
} Progress;

static bool feed(Thread *t, const TextWrapper *text, Value decoder, Span input, bool is_final,
                 Progress *progress) {
    OWNED Value bytes = poll_step(t) ? bytes_from_span(t, input) : VALUE_ERROR;
    OWNED Value output = bytes ? decoder_decode(t, decoder, bytes, is_final) : VALUE_ERROR;
    OWNED Value held = VALUE_EMPTY;
    OWNED Value flags = VALUE_EMPTY;
    if (!output || !text_decoder_state(t, text, &held, &flags)) return false;
    progress->output_size += str_size(output);
    progress->held_size = as_bytes(held)->size;
    return index_to_int64(t, flags, &progress->flags);
}

static void advance(Cookie *cookie, Span *input, size_t size, Progress *progress) {
    cookie->start += (int64_t)size;
    cookie->flags = progress->flags;
    cookie->skipped -= (uint32_t)progress->output_size;
    *input = (Span){input->data + size, input->size - size};
    progress->output_size = 0;
}

// Guesses how much input made the text that was given out, and backs off until the guess is a clean cut.
static bool leap(Thread *t, const TextWrapper *text, Value decoder, Span *input, size_t guess,
                 Cookie *cookie) {
    for (size_t retreat = 1; guess > 0;) {
        Progress progress = {0};
        if (!restart_decoder(t, decoder, cookie) ||
            !feed(t, text, decoder, (Span){input->data, guess}, false, &progress))
            return false;
        bool is_short_enough = progress.output_size <= cookie->skipped;
        if (is_short_enough && progress.held_size == 0) {
            advance(cookie, input, guess, &progress);
            return true;
        }
        guess -= MIN(guess, is_short_enough ? progress.held_size : retreat);
        retreat = is_short_enough ? 1 : 2 * retreat;
    }
    return restart_decoder(t, decoder, cookie);
}

// Feeds one byte at a time, moving the start up to each clean cut.
static bool creep(Thread *t, const TextWrapper *text, Value decoder, Span input, Cookie *cookie) {
    Progress progress = {0};
    while (progress.output_size < cookie->skipped && cookie->input_size < input.size) {
        if (!feed(t, text, decoder, (Span){input.data + cookie->input_size++, 1}, false, &progress))
            return false;
        if (progress.held_size == 0 && progress.output_size <= cookie->skipped) {
            advance(cookie, &input, cookie->input_size, &progress);
            cookie->input_size = 0;
        }
    }
    if (progress.output_size >= cookie->skipped) return true;
    cookie->is_final = true;
    return feed(t, text, decoder, SPAN(""), true, &progress) &&
           (progress.output_size >= cookie->skipped ||
            raise_error(t, &os_error_type, "can't reconstruct logical file position"));
}

static Value locate(Thread *t, const TextWrapper *text, Cookie *cookie) {
    OWNED Value snapshot = retain(text->snapshot_input);
    OWNED Value decoder = retain(text->decoder);
    OWNED Value held = VALUE_EMPTY;
    OWNED Value flags = VALUE_EMPTY;
    Span input = bytes_span(snapshot);
    cookie->start -= (int64_t)input.size;
    cookie->skipped = (uint32_t)text->decoded_at;
    if (cookie->skipped == 0) return cookie_pack(t, cookie);
    size_t guess = (size_t)((unsigned __int128)input.size * text->decoded_at / str_size(text->decoded));
    if (!text_decoder_state(t, text, &held, &flags)) return VALUE_ERROR;
    if (leap(t, text, decoder, &input, guess, cookie)) creep(t, text, decoder, input, cookie);
    Value failure = error_take(t);
    restore_decoder(t, decoder, held, flags);
    error_chain_steal(t, failure);
    return error_pending(t) ? VALUE_ERROR : cookie_pack(t, cookie);
}

static bool check_seekable(Thread *t, Value self) {
    return text_check_open(t, self) &&
           (as_text(self)->is_seekable || raise_unsupported(t, "underlying stream is not seekable"));
}

METHOD(text_tell, "tell", "Return a number that stands for the position.") {
    TextWrapper *text = as_text(self);
    if (!check_seekable(t, self)) return VALUE_ERROR;
    if (!text->can_tell) return raise_error(t, &os_error_type, "telling position disabled by next() call");
    if (!text_send_pending(t, text) || !file_flush(t, self)) return VALUE_ERROR;
    OWNED Value position = text_call_buffer(t, text, NAME(tell), NULL, 0);
    if (!position || !text->snapshot_input) return take(&position);
    Cookie cookie = {0};
    OWNED Value flags = retain(text->snapshot_flags);
    if (!index_to_int64(t, position, &cookie.start) || !index_to_int64(t, flags, &cookie.flags))
        return VALUE_ERROR;
    return text->decoder && text->snapshot_input ? locate(t, text, &cookie) : take(&position);
}

static Value seek_to_end(Thread *t, Value self) {
    TextWrapper *text = as_text(self);
    if (!file_flush(t, self)) return VALUE_ERROR;
    text_forget_decoded(text);
    OWNED Value decoder = retain(text->decoder);
    if (decoder && !succeeded(call_method0(t, decoder, NAME(reset)))) return VALUE_ERROR;
    OWNED Value position = text_call_buffer(t, text, NAME(seek), VALUES(SMALL_INT(0), SMALL_INT(SEEK_END)));
    return position && text_position_encoder(t, text, position == SMALL_INT(0)) ? take(&position)
                                                                                : VALUE_ERROR;
}

static bool replay(Thread *t, TextWrapper *text, Value decoder, const Cookie *cookie) {
    OWNED Value flags = int_from_int64(t, cookie->flags);
    if (!flags || !restart_decoder(t, decoder, cookie)) return false;
    OWNED Value input = cookie->skipped
                            ? text_call_buffer(t, text, NAME(read), VALUES(small_int(cookie->input_size)))
                            : bytes_from_span(t, SPAN(""));
    if (input && !is_bytes(input))
        return raise_type_error(t, "underlying read() should have returned a bytes object, not '%T'", input);
    OWNED Value decoded = !input            ? VALUE_ERROR
                          : cookie->skipped ? decoder_decode(t, decoder, input, cookie->is_final)
                                            : EMPTY_STR;
    if (!decoded) return false;
    if (str_size(decoded) < cookie->skipped || utf8_is_continuation(str_text(decoded)[cookie->skipped])) {
        return raise_error(t, &os_error_type, "can't restore logical file position");
    }
    text_forget_decoded(text);
    replace(&text->snapshot_flags, flags);
    replace(&text->snapshot_input, input);
    replace(&text->decoded, decoded);
    text->decoded_at = cookie->skipped;
    return true;
}

static Value seek_to_cookie(Thread *t, Value self, Value packed) {
    TextWrapper *text = as_text(self);
    int is_negative = compare_truth(t, packed, SMALL_INT(0), COMPARE_LT);
    if (is_negative)
        return is_negative < 0 ? VALUE_ERROR : raise_value_error(t, "negative seek position %R", packed);
    Cookie cookie;
    OWNED Value number = file_flush(t, self) ? int_from_object(t, packed) : VALUE_ERROR;
    if (!number || !int_to_bytes(t, number, (uint8_t *)&cookie, sizeof cookie, true, false))
        return VALUE_ERROR;
    OWNED Value start = int_from_int64(t, cookie.start);
    if (!start || !succeeded(text_call_buffer(t, text, NAME(seek), VALUES(start)))) return VALUE_ERROR;
    text_forget_decoded(text);
    OWNED Value decoder = retain(text->decoder);
    if (decoder && !replay(t, text, decoder, &cookie)) return VALUE_ERROR;
    return text_position_encoder(t, text, cookie.start == 0 && cookie.flags == 0) ? retain(packed)
                                                                                  : VALUE_ERROR;
}

METHOD(text_seek, "seek", "Move to a position that tell() gave, or to either end.", POS(Value, cookie),
       POS_OR(Int, whence, 0)) {
    if (!check_seekable(t, self)) return VALUE_ERROR;
    if (whence == SEEK_SET) return seek_to_cookie(t, self, cookie);
    if (whence != SEEK_CUR && whence != SEEK_END)
        return raise_value_error(t, "invalid whence (%d, should be 0, 1 or 2)", whence);
    int is_zero = equals(t, cookie, SMALL_INT(0));
    if (is_zero < 0) return VALUE_ERROR;
    if (!is_zero)
        return raise_unsupported(t, whence == SEEK_CUR ? "can't do nonzero cur-relative seeks"
                                                       : "can't do nonzero end-relative seeks");
    if (whence == SEEK_END) return seek_to_end(t, self);
    OWNED Value here = call_method0(t, self, NAME(tell));
    return here ? seek_to_cookie(t, self, here) : VALUE_ERROR;
}
