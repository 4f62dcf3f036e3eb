// The `zlib` module, on the system's zlib.
#include "modules/compression/stream.h"

#if __has_include(<zlib.h>)
#include <zlib.h>

// clang-format off
#define ZLIB_FUNCTIONS(X)                                                        \
    X(deflateInit2_) X(deflate) X(deflateEnd) X(deflateCopy) X(deflateSetDictionary) \
    X(inflateInit2_) X(inflate) X(inflateEnd) X(inflateCopy) X(inflateSetDictionary) \
    X(adler32_z) X(crc32_z) X(zlibVersion)
// clang-format on
SYSTEM_LIBRARY(static, zlib, ZLIB_FUNCTIONS, "libz.so.1");

enum { DEF_MEM_LEVEL = 8, DEF_BUF_SIZE = 16384 };

typedef struct Zlib {
    Stream stream;
    Value dictionary, unconsumed_tail;
    z_stream z;  // Its `state` is NULL once it is closed.
} Zlib;

extern const ModuleDefinition zlib_module;
static const Type compress_type, decompress_type;

static Value raise_zlib_error(Thread *t, const z_stream *z, int status, const char *doing) {
    if (error_pending(t)) return VALUE_ERROR;
    const char *reason = z->msg                     ? z->msg
                         : status == Z_BUF_ERROR    ? "incomplete or truncated stream"
                         : status == Z_STREAM_ERROR ? "inconsistent stream state"
                         : status == Z_DATA_ERROR   ? "invalid input data"
                                                    : NULL;
    const Type *error = as_type(((ErrorState *)module_state(t, &zlib_module))->error);
    return raise_error(t, error, reason ? "Error %d %s: %s" : "Error %d %s", status, doing, reason);
}

static void *allocate(void *stream, unsigned count, unsigned size) {
    return stream_allocate(stream, count, size);
}

static Zlib *zlib_new(Thread *t, const Type *type, Step (*step)(Thread *, Stream *, Flow *, int)) {
    Zlib *self = stream_new(t, type, step);
    if (self) self->z = (z_stream){.zalloc = allocate, .zfree = stream_free, .opaque = self};
    return self;
}

static void zlib_close(Value self) {
    z_stream *z = &((Zlib *)self)->z;
    if (z->state) (is_exactly(self, &compress_type) ? zlib.deflateEnd : zlib.inflateEnd)(z);
}

static bool check_started(Thread *t, const Zlib *self, int status, const char *doing) {
    if (status == Z_STREAM_ERROR) return raise_value_error(t, "Invalid initialization option");
    return status == Z_OK || raise_zlib_error(t, &self->z, status, doing);
}

static bool set_dictionary(Thread *t, Zlib *self, __typeof__(deflateSetDictionary) *set) {
    SCOPED_VIEW BufferView view = {0};
    if (!buffer_view_get(t, self->dictionary, &view, BUFFER_SIMPLE)) return false;
    if (view.size > UINT32_MAX)
        return raise_overflow_error(t, "zdict length does not fit in an unsigned int");
    int status = set(&self->z, (const Bytef *)view.data, (unsigned)view.size);
    return status == Z_OK || raise_zlib_error(t, &self->z, status, "while setting zdict");
}

static Value zlib_copy(Thread *t, Value self) {
    Zlib *model = (Zlib *)self;
    bool compresses = is_exactly(self, &compress_type);
    if (!stream_await(t, self)) return VALUE_ERROR;
    if (!model->z.state) return raise_value_error(t, "Inconsistent stream state");
    Zlib *copy = zlib_new(t, type_of(self), model->stream.step);
    OWNED Value result = as_value(copy);
    if (!copy) return VALUE_ERROR;
    int status = (compresses ? zlib.deflateCopy : zlib.inflateCopy)(&copy->z, &model->z);
    copy->z.opaque = copy;
    if (status != Z_OK) {
        copy->z.state = NULL;  // It may be the model's.
        return raise_zlib_error(t, &model->z, status, "while copying");
    }
    copy->stream.unused_data = retain(model->stream.unused_data);
    copy->stream.has_ended = model->stream.has_ended;
    copy->dictionary = retain(model->dictionary);
    copy->unconsumed_tail = retain(model->unconsumed_tail);
    return take(&result);
}

METHOD(zlib_copy_now, "copy", "Another stream in the same state.") { return zlib_copy(t, self); }
METHOD(zlib_copy_hook, "__copy__", "The same as copy.") { return zlib_copy(t, self); }
METHOD(zlib_deepcopy_hook, "__deepcopy__", "The same as copy.", POS(Value, memo)) {
    return zlib_copy(t, self);
}

#define ZLIB_SLOTS \
    .size = sizeof(Zlib), .fields = FIELDS(Zlib, dictionary, unconsumed_tail), .clear = zlib_clear
#define COPY_METHODS \
    &zlib_copy_now_method, &zlib_copy_hook_method, &zlib_deepcopy_hook_method, &stream_reduce_method

static void zlib_clear(Value self) {
    zlib_close(self);
    clear(&((Stream *)self)->unused_data);
    clear(&((Stream *)self)->held);
}

// ---- Compressing

static Step deflate_step(Thread *t, Stream *self, Flow *flow, int action) {
    z_stream *z = &((Zlib *)self)->z;
    int status = RUN_STREAM(t, self, z, flow, zlib.deflate(z, action));
    if (status == Z_STREAM_END) return STEP_ENDED;
    if (status == Z_OK || (status == Z_BUF_ERROR && flow->in_size == 0)) return STEP_PAUSED;
    raise_zlib_error(t, z, status, action == Z_NO_FLUSH ? "while compressing data" : "while flushing");
    return STEP_FAILED;
}

FUNCTION(zlib_compressobj, "compressobj", "A stream that compresses.", ARG_OR(Int, level, -1),
         ARG_OR(Int, method, 8), ARG_OR(Int, wbits, 15), ARG_OR(Int, memLevel, 8), ARG_OR(Int, strategy, 0),
         ARG_OR(Value, zdict, SHOWN_AS(VALUE_EMPTY, b ""))) {
    Zlib *stream = zlib_new(t, &compress_type, deflate_step);
    OWNED Value result = as_value(stream);
    if (!stream) return VALUE_ERROR;
    stream->dictionary = retain(zdict);
    int status = zlib.deflateInit2_(&stream->z, level, method, wbits, memLevel, strategy, ZLIB_VERSION,
                                    sizeof(z_stream));
    if (!check_started(t, stream, status, "while creating compression object")) return VALUE_ERROR;
    return !zdict || set_dictionary(t, stream, zlib.deflateSetDictionary) ? take(&result) : VALUE_ERROR;
}

FUNCTION(zlib_compress, "compress", "data, compressed.", POS(Bytes, data), ARG_OR(Int, level, -1),
         ARG_OR(Int, wbits, 15)) {
    OWNED Value stream = zlib_compressobj_body(t, self, level, Z_DEFLATED, wbits, DEF_MEM_LEVEL,
                                               Z_DEFAULT_STRATEGY, VALUE_EMPTY);
    if (stream) return stream_pump(t, (Stream *)stream, &data, Z_FINISH, SIZE_MAX);
    const Type *error = as_type(((ErrorState *)module_state(t, &zlib_module))->error);
    return error_catch(t, &value_error_type) && raise_error(t, error, "Bad compression level");
}

METHOD(compress_more, "compress", "Feed it data, and return what output is ready.", POS(Bytes, data)) {
    if (!stream_await(t, self)) return VALUE_ERROR;
    return stream_pump(t, (Stream *)self, &data, Z_NO_FLUSH, SIZE_MAX);
}

METHOD(compress_flush, "flush", "Return the pending output. The default mode, Z_FINISH, ends the stream.",
       POS_OR(Int, mode, 4)) {
    if (!stream_await(t, self)) return VALUE_ERROR;
    Value output =
        mode == Z_NO_FLUSH ? bytes_new(t, 0) : stream_pump(t, (Stream *)self, &SPAN(""), mode, SIZE_MAX);
    if (((Stream *)self)->has_ended) zlib_close(self);
    return output;
}

static const Type compress_type = {
    STATIC_TYPE(compress_type, "zlib.Compress"), ZLIB_SLOTS,
    .methods = METHODS(&compress_more_method, &compress_flush_method, COPY_METHODS)};

// ---- Decompressing

static Step inflate_step(Thread *t, Stream *self, Flow *flow, int action) {
    Zlib *stream = (Zlib *)self;
    int status = RUN_STREAM(t, self, &stream->z, flow, zlib.inflate(&stream->z, Z_SYNC_FLUSH));
    if (status == Z_OK || status == Z_BUF_ERROR) return STEP_PAUSED;
    if (status == Z_STREAM_END) return STEP_ENDED;
    if (status == Z_NEED_DICT && stream->dictionary)
        return set_dictionary(t, stream, zlib.inflateSetDictionary) ? STEP_PENDING : STEP_FAILED;
    raise_zlib_error(t, &stream->z, status, "while decompressing data");
    return STEP_FAILED;
}

static Value inflater_new(Thread *t, const Type *type, int wbits, Value zdict) {
    if (zdict && !has_buffer(zdict))
        return raise_type_error(t, "zdict argument must support the buffer protocol");
    Zlib *stream = zlib_new(t, type, inflate_step);
    OWNED Value result = as_value(stream);
    if (!stream || !(stream->unconsumed_tail = bytes_new(t, 0))) return VALUE_ERROR;
    // A class's `__buffer__` would run Python code in the middle of a step.
    if (zdict && !(stream->dictionary = is_bytearray(zdict) ? retain(zdict) : bytes_from_object(t, zdict)))
        return VALUE_ERROR;
    if (!check_started(t, stream, zlib.inflateInit2_(&stream->z, wbits, ZLIB_VERSION, sizeof(z_stream)),
                       "while creating decompression object"))
        return VALUE_ERROR;
    return !zdict || wbits >= 0 || set_dictionary(t, stream, zlib.inflateSetDictionary) ? take(&result)
                                                                                        : VALUE_ERROR;
}

FUNCTION(zlib_decompressobj, "decompressobj", "A stream that decompresses.", ARG_OR(Int, wbits, 15),
         ARG_OR(Value, zdict, SHOWN_AS(VALUE_EMPTY, b ""))) {
    return inflater_new(t, &decompress_type, wbits, zdict);
}

FUNCTION(zlib_decompress, "decompress", "data, decompressed.", POS(Bytes, data), ARG_OR(Int, wbits, 15),
         ARG_OR(Size, bufsize, 16384)) {
    if (bufsize < 0) return raise_value_error(t, "bufsize must be non-negative");
    OWNED Value stream = inflater_new(t, &decompress_type, wbits, VALUE_EMPTY);
    if (!stream)
        return error_catch(t, &value_error_type) &&
               raise_zlib_error(t, &(z_stream){0}, Z_STREAM_ERROR, "while preparing to decompress data");
    OWNED Value output = stream_pump(t, (Stream *)stream, &data, ACTION_RUN, SIZE_MAX);
    if (!output || ((Stream *)stream)->has_ended) return take(&output);
    return raise_zlib_error(t, &((Zlib *)stream)->z, Z_BUF_ERROR, "while decompressing data");
}

// What is left over is unused after the end of the stream, and before that is for the caller to give again.
static Value inflate_some(Thread *t, Zlib *self, Span data, size_t limit) {
    OWNED Value output = stream_pump(t, &self->stream, &data, ACTION_RUN, limit);
    OWNED Value rest = output ? bytes_from_span(t, data) : VALUE_ERROR;
    if (rest && self->stream.has_ended) {
        Value unused = self->stream.unused_data
                           ? binary_operation(t, BINARY_ADD, self->stream.unused_data, rest)
                           : retain(rest);
        if (unused) replace_steal(&self->stream.unused_data, unused);
        replace_steal(&rest, unused ? bytes_new(t, 0) : VALUE_ERROR);
    }
    if (!rest) return VALUE_ERROR;
    replace(&self->unconsumed_tail, rest);
    return take(&output);
}

METHOD(decompress_more, "decompress",
       "Decompress more. Input that max_length leaves over is in unconsumed_tail.", POS(Bytes, data),
       ARG_OR(Size, max_length, 0)) {
    if (max_length < 0) return raise_value_error(t, "max_length must be non-negative");
    if (!stream_await(t, self)) return VALUE_ERROR;
    return inflate_some(t, (Zlib *)self, data, max_length ? (size_t)max_length : SIZE_MAX);
}

METHOD(decompress_flush, "flush", "Return the rest of the output.", POS_OR(Size, length, 16384)) {
    if (length <= 0) return raise_value_error(t, "length must be greater than zero");
    if (!stream_await(t, self)) return VALUE_ERROR;
    OWNED Value tail = retain(((Zlib *)self)->unconsumed_tail);
    Value output = inflate_some(t, (Zlib *)self, bytes_span(tail), SIZE_MAX);
    if (((Stream *)self)->has_ended) zlib_close(self);
    return output || !error_catch(t, as_type(((ErrorState *)module_state(t, &zlib_module))->error))
               ? output
               : bytes_new(t, 0);
}

static const Type decompress_type = {
    STATIC_TYPE(decompress_type, "zlib.Decompress"),
    ZLIB_SLOTS,
    .methods = METHODS(&decompress_more_method, &decompress_flush_method, COPY_METHODS),
    .attributes = ATTRIBUTES(GETTER("eof", stream_get_eof), GETTER("unused_data", stream_get_unused_data),
                             MEMBER("unconsumed_tail", Zlib, unconsumed_tail)),
};

METHOD(decompressor_create, "_ZlibDecompressor", "", ARG_OR(Int, wbits, 15),
       ARG_OR(Value, zdict, SHOWN_AS(VALUE_EMPTY, b ""))) {
    return inflater_new(t, as_type(self), wbits, zdict);
}

DECOMPRESS_METHOD(decompressor_decompress, "End of stream already reached")

static const Type decompressor_type = {
    STATIC_TYPE(decompressor_type, "zlib._ZlibDecompressor"),
    ZLIB_SLOTS,
    .doc = "A stream that decompresses, with the interface of bz2's.",
    .create = &decompressor_create_method,
    .methods = METHODS(&decompressor_decompress_method, &stream_reduce_method),
    .attributes = ATTRIBUTES(DECOMPRESSOR_ATTRIBUTES),
};

// ---- Checksums and the module

typedef struct Checksum {
    __typeof__(crc32_z) *update;
    uLong sum;
} Checksum;

static bool add_to_checksum(void *state, Span bytes) {
    Checksum *checksum = state;
    // Given NULL, the library starts afresh.
    checksum->sum =
        checksum->update(checksum->sum, (const Bytef *)(bytes.size ? bytes.data : ""), bytes.size);
    return true;
}

static Value checksum(Thread *t, __typeof__(crc32_z) *update, Span data, Value start) {
    OWNED Value number = number_index(t, start);
    if (!number) return VALUE_ERROR;
    Checksum state = {update, (uint32_t)int_low_bits(number)};
    return work_absorb(t, &(Work){0}, add_to_checksum, &state, data) ? small_int((int64_t)state.sum)
                                                                     : VALUE_ERROR;
}

FUNCTION(zlib_adler32, "adler32", "The Adler-32 checksum of data, going on from value.", POS(Bytes, data),
         POS_OR(Value, value, SMALL_INT(1))) {
    return checksum(t, zlib.adler32_z, data, value);
}

FUNCTION(zlib_crc32, "crc32", "The CRC-32 checksum of data, going on from value.", POS(Bytes, data),
         POS_OR(Value, value, SMALL_INT(0))) {
    return checksum(t, zlib.crc32_z, data, value);
}

static bool fill_zlib(Thread *t, Value module) {
    static const IntConstant constants[] = {INT_CONSTANT(MAX_WBITS),
                                            {"DEFLATED", Z_DEFLATED},
                                            INT_CONSTANT(DEF_MEM_LEVEL),
                                            INT_CONSTANT(DEF_BUF_SIZE),
                                            INT_CONSTANT(Z_NO_COMPRESSION),
                                            INT_CONSTANT(Z_BEST_SPEED),
                                            INT_CONSTANT(Z_BEST_COMPRESSION),
                                            INT_CONSTANT(Z_DEFAULT_COMPRESSION),
                                            INT_CONSTANT(Z_FILTERED),
                                            INT_CONSTANT(Z_HUFFMAN_ONLY),
                                            INT_CONSTANT(Z_RLE),
                                            INT_CONSTANT(Z_FIXED),
                                            INT_CONSTANT(Z_DEFAULT_STRATEGY),
                                            INT_CONSTANT(Z_NO_FLUSH),
                                            INT_CONSTANT(Z_PARTIAL_FLUSH),
                                            INT_CONSTANT(Z_SYNC_FLUSH),
                                            INT_CONSTANT(Z_FULL_FLUSH),
                                            INT_CONSTANT(Z_FINISH),
                                            INT_CONSTANT(Z_BLOCK),
                                            INT_CONSTANT(Z_TREES)};
    ErrorState *state = module_state(t, &zlib_module);
    return state && LOAD_SYSTEM_LIBRARY(t, zlib) && add_error_class(t, module, &state->error, "zlib.error") &&
           module_add_ints(t, module, constants, COUNT_OF(constants)) &&
           module_add_steal(t, module, "ZLIB_VERSION", str_from_c(t, ZLIB_VERSION)) &&
           module_add_steal(t, module, "ZLIB_RUNTIME_VERSION", str_from_c(t, zlib.zlibVersion())) &&
           module_add_steal(t, module, "__version__", str_from_c(t, "1.0"));
}

MODULE(zlib, .doc = "Compression in the formats of zlib, gzip and raw deflate.", .fill = fill_zlib,
       .state_size = sizeof(ErrorState), .state_fields = FIELDS(ErrorState, error, error),
       .types = TYPES(&decompressor_type),
       .functions = METHODS(&zlib_compress_method, &zlib_decompress_method, &zlib_compressobj_method,
                            &zlib_decompressobj_method, &zlib_adler32_method, &zlib_crc32_method));
#endif
