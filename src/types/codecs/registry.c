// Finding codecs and error handlers by name. The `encodings` package is imported only when a look-up needs
// it.
#include "model/passes.h"
#include "types/codecs/faults.h"
#include "types/str/internal.h"
#include "types/str_life.h"
#include "vm/settings.h"

typedef struct Codecs {
    Value search_functions, found, error_handlers;
    bool has_standard_search;
} Codecs;

void codecs_finish(Thread *t) {
    Codecs *codecs = t->vm->codecs;
    if (!codecs) return;
    t->vm->codecs = NULL;
    release(codecs->search_functions);
    release(codecs->found);
    release(codecs->error_handlers);
    memory_free(codecs);
}

static Codecs *registry(Thread *t) {
    if (t->vm->codecs) return t->vm->codecs;
    Codecs *codecs = t->vm->codecs = memory_allocate_zeroed(t, sizeof(Codecs));
    if (codecs && (codecs->search_functions = list_new(t)) && (codecs->found = dict_new(t)) &&
        (codecs->error_handlers = dict_new(t)) && add_builtin_error_handlers(t, codecs->error_handlers)) {
        return codecs;
    }
    codecs_finish(t);
    return NULL;
}

// The standard search function always comes first. It registers itself as its package is imported.
static Codecs *complete_registry(Thread *t) {
    Codecs *codecs = registry(t);
    if (!codecs || codecs->has_standard_search) return codecs;
    codecs->has_standard_search = true;
    if (succeeded(import_module(t, "encodings"))) return codecs;
    codecs->has_standard_search = false;
    return NULL;
}

bool codec_register(Thread *t, Value search_function) {
    if (!is_callable(search_function)) return raise_type_error(t, "argument must be callable");
    Codecs *codecs = complete_registry(t);
    return codecs && list_append(t, codecs->search_functions, search_function);
}

bool codec_unregister(Thread *t, Value search_function) {
    Codecs *codecs = registry(t);
    for (size_t i = 0; codecs && i < list_length(codecs->search_functions); i++) {
        if (list_peek(codecs->search_functions, i) != search_function) continue;
        if (!list_splice(t, codecs->search_functions, i, i + 1, NULL, 0)) return false;
        dict_clear(codecs->found);
        break;
    }
    return codecs != NULL;
}

// In lower case, with one underscore for each inner run of punctuation.
static void append_normal_name(Buffer *out, const char *name) {
    for (bool has_gap = false; *name; name++) {
        bool is_kept = ascii_is_alnum((uint8_t)*name) || *name == '.';
        if (is_kept && has_gap && out->size > 0) buffer_append_byte(out, '_');
        if (is_kept) buffer_append_byte(out, (int)ascii_to_lower((uint8_t)*name));
        has_gap = !is_kept;
    }
}

Value codec_lookup(Thread *t, const char *encoding) {
    Codecs *codecs = complete_registry(t);
    if (!codecs) return VALUE_ERROR;
    BUFFER(normal, &t->allocator);
    append_normal_name(&normal, encoding);
    OWNED Value name = str_from_buffer(t, &normal);
    if (!name) return VALUE_ERROR;
    Value known = dict_peek_name(codecs->found, name);
    if (known) return retain(known);
    ITERATION(functions, t, codecs->search_functions);
    while (iteration_next(t, &functions)) {
        OWNED Value info = CALL(t, functions.item, name);
        if (!info) return VALUE_ERROR;
        if (info == VALUE_NONE) continue;
        if (!is_tuple(info) || tuple_length(info) != 4)
            return raise_type_error(t, "codec search functions must return 4-tuples");
        return dict_set(t, codecs->found, name, info) ? take(&info) : VALUE_ERROR;
    }
    return error_pending(t) ? VALUE_ERROR
                            : raise_error(t, &lookup_error_type, "unknown encoding: %s", encoding);
}

Value codec_lookup_text(Thread *t, const char *encoding, const char *alternative) {
    OWNED Value info = codec_lookup(t, encoding);
    OWNED Value flag = VALUE_EMPTY;
    if (!info || find_attribute(t, info, NAME(_is_text_encoding), &flag) < 0) return VALUE_ERROR;
    int is_text = flag ? is_true(t, flag) : 1;
    if (is_text != 0) return is_text > 0 ? take(&info) : VALUE_ERROR;
    if (!alternative) return raise_error(t, &lookup_error_type, "'%s' is not a text encoding", encoding);
    return raise_error(t, &lookup_error_type,
                       "'%s' is not a text encoding; use %s to handle arbitrary codecs", encoding,
                       alternative);
}

Value codec_apply(Thread *t, Value info, CodecDirection direction, Value object, CodecNames names) {
    bool is_encoding = direction == CODEC_ENCODE;
    OWNED Value errors = names.errors ? str_from_c(t, names.errors) : VALUE_NONE;
    if (!errors) return VALUE_ERROR;
    OWNED Value answer =
        call(t, tuple_peek(info, direction), (Value[]){object, errors}, names.errors ? 2 : 1, VALUE_EMPTY);
    if (!answer) {
        error_add_note(t, "%s with '%s' codec failed", is_encoding ? "encoding" : "decoding", names.encoding);
        return VALUE_ERROR;
    }
    if (is_tuple(answer) && tuple_length(answer) == 2) return retain(tuple_peek(answer, 0));
    return raise_type_error(t, is_encoding ? "encoder must return a tuple (object, integer)"
                                           : "decoder must return a tuple (object,integer)");
}

Value codec_error_handlers_peek(Thread *t) {
    Codecs *codecs = registry(t);
    return codecs ? codecs->error_handlers : VALUE_ERROR;
}

Value codec_lookup_error(Thread *t, const char *errors) {
    Value handlers = codec_error_handlers_peek(t);
    OWNED Value name = handlers ? str_from_c(t, errors ? errors : "strict") : VALUE_ERROR;
    if (!name) return VALUE_ERROR;
    Value handler = dict_peek_name(handlers, name);
    return handler ? retain(handler)
                   : raise_error(t, &lookup_error_type, "unknown error handler name '%S'", name);
}

// ---- Encoding and decoding by name

static bool read_name(Thread *t, Value v, const char **name) {
    *name = v ? str_text(v) : NULL;
    if (!v) return true;
    if (str_has_surrogates(v) && !succeeded(encode_utf8(t, v, NULL))) return false;
    return strlen(*name) == str_size(v) || raise_value_error(t, "embedded null character");
}

bool read_codec_names(Thread *t, Value encoding, Value errors, CodecNames *names) {
    return read_name(t, encoding, &names->encoding) && read_name(t, errors, &names->errors);
}

NativeCodec native_codec_named(const char *encoding) {
    static const struct {
        char letters[8];
        NativeCodec codec;
    } spellings[] = {
        {"utf8", {NATIVE_UTF8, 1, 0}},
        {"ascii", {NATIVE_ASCII, 1, 0}},
        {"latin1", {NATIVE_LATIN1, 1, 0}},
        {"iso88591", {NATIVE_LATIN1, 1, 0}},
        {"usascii", {NATIVE_ASCII, 1, 0}},
        {"utf16", {NATIVE_WIDE, 2, MARKED_ORDER}},
        {"utf16le", {NATIVE_WIDE, 2, LITTLE_END_FIRST}},
        {"utf16be", {NATIVE_WIDE, 2, BIG_END_FIRST}},
        {"utf32", {NATIVE_WIDE, 4, MARKED_ORDER}},
        {"utf32le", {NATIVE_WIDE, 4, LITTLE_END_FIRST}},
        {"utf32be", {NATIVE_WIDE, 4, BIG_END_FIRST}},
        {"cp65001", {NATIVE_UTF8, 1, 0}},
    };
    if (!encoding) return spellings[0].codec;
    uint64_t letters = 0;
    for (size_t count = 0; *encoding; encoding++) {
        if (*encoding == '-' || *encoding == '_') continue;
        if (count == sizeof letters) return (NativeCodec){0};
        letters |= (uint64_t)ascii_to_lower((uint8_t)*encoding) << 8 * count++;
    }
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (load_64(spellings[i].letters) == letters) return spellings[i].codec;
    }
    return (NativeCodec){0};
}

// Development mode checks names that nothing else would look at.
static bool check_names(Thread *t, const char *encoding, const char *errors) {
    if (likely(!encoding && !errors) || !vm_settings(t->vm)->flags.dev_mode || t->vm->finalizing) return true;
    if (native_codec_named(encoding).kind == NOT_NATIVE && !succeeded(codec_lookup(t, encoding)))
        return false;
    return error_handler_named(errors) != HANDLER_OTHER || succeeded(codec_lookup_error(t, errors));
}

static NOINLINE Value decode_by_lookup(Thread *t, Span bytes, CodecNames names) {
    if (bytes.size == 0) return EMPTY_STR;
    OWNED Value input = bytes_from_span(t, bytes);
    OWNED Value info = input ? codec_lookup_text(t, names.encoding, "codecs.decode()") : VALUE_ERROR;
    OWNED Value text = info ? codec_apply(t, info, CODEC_DECODE, input, names) : VALUE_ERROR;
    if (!text || is_str(text)) return take(&text);
    return raise_type_error(
        t, "'%s' decoder returned '%T' instead of 'str'; use codecs.decode() to decode to arbitrary types",
        names.encoding, text);
}

static NOINLINE Value encode_by_lookup(Thread *t, Value text, CodecNames names) {
    OWNED Value info = codec_lookup_text(t, names.encoding, "codecs.encode()");
    OWNED Value bytes = info ? codec_apply(t, info, CODEC_ENCODE, text, names) : VALUE_ERROR;
    if (!bytes || is_bytes(bytes)) return take(&bytes);
    if (!is_bytearray(bytes)) {
        return raise_type_error(
            t,
            "'%s' encoder returned '%T' instead of 'bytes'; use codecs.encode() to encode to arbitrary types",
            names.encoding, bytes);
    }
    if (!warn(t, &runtime_warning_type, 1,
              "encoder %s returned bytearray instead of bytes; use codecs.encode() to encode to arbitrary "
              "types",
              names.encoding)) {
        return VALUE_ERROR;
    }
    return bytes_from_span(t, bytearray_span(bytes));
}

Value str_decode(Thread *t, Span bytes, const char *encoding, const char *errors) {
    if (!check_names(t, encoding, errors)) return VALUE_ERROR;
    NativeCodec codec = native_codec_named(encoding);
    switch (codec.kind) {
        case NATIVE_UTF8: return decode_utf8(t, bytes, errors, NULL);
        case NATIVE_ASCII: return decode_ascii(t, bytes, errors);
        case NATIVE_LATIN1: return decode_latin1(t, bytes);
        case NATIVE_WIDE: return decode_wide(t, bytes, errors, codec.unit, &(ByteOrder){codec.order}, NULL);
        default: return decode_by_lookup(t, bytes, (CodecNames){encoding, errors});
    }
}

Value str_encode(Thread *t, Value v, const char *encoding, const char *errors) {
    if (!check_names(t, encoding, errors) || !before_pass(t, str_size(v))) return VALUE_ERROR;
    NativeCodec codec = native_codec_named(encoding);
    switch (codec.kind) {
        case NATIVE_UTF8: return encode_utf8(t, v, errors);
        case NATIVE_ASCII: return encode_ascii(t, v, errors);
        case NATIVE_LATIN1: return encode_latin1(t, v, errors);
        case NATIVE_WIDE: return encode_wide(t, v, errors, codec.unit, codec.order);
        default: return encode_by_lookup(t, v, (CodecNames){encoding, errors});
    }
}
