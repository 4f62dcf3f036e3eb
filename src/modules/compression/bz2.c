// The `_bz2` module, on the system's libbz2.
#include "modules/compression/stream.h"

#if __has_include(<bzlib.h>)
#include <bzlib.h>

// clang-format off
#define BZ2_FUNCTIONS(X)                                          \
    X(BZ2_bzCompressInit) X(BZ2_bzCompress) X(BZ2_bzCompressEnd) \
    X(BZ2_bzDecompressInit) X(BZ2_bzDecompress) X(BZ2_bzDecompressEnd)
// clang-format on
SYSTEM_LIBRARY(static, bz2, BZ2_FUNCTIONS, "libbz2.so.1.0", "libbz2.so.1");

typedef struct Bz2 {
    Stream stream;
    bz_stream bz;
    int failure;  // The library must not be called again after one.
} Bz2;

static Step step_for(Thread *t, Bz2 *self, int status) {
    if (status >= 0)
        return status == BZ_STREAM_END ? STEP_ENDED : status == BZ_FINISH_OK ? STEP_PENDING : STEP_PAUSED;
    self->failure = status;
    if (status == BZ_MEM_ERROR) {
        raise_memory_error(t);
    } else if (status == BZ_DATA_ERROR || status == BZ_DATA_ERROR_MAGIC) {
        raise_error(t, &os_error_type, "Invalid data stream");
    } else {
        raise_runtime_error(t, "Internal error - libbzip2 failed with status %d", status);
    }
    return STEP_FAILED;
}

static Step compress_step(Thread *t, Stream *stream, Flow *flow, int action) {
    Bz2 *self = (Bz2 *)stream;
    if (action == BZ_RUN && flow->in_size == 0) return STEP_PAUSED;  // The library calls that an error.
    return step_for(t, self, RUN_STREAM(t, self, &self->bz, flow, bz2.BZ2_bzCompress(&self->bz, action)));
}

static Step decompress_step(Thread *t, Stream *stream, Flow *flow, int action) {
    Bz2 *self = (Bz2 *)stream;
    if (!self->failure)
        return step_for(t, self, RUN_STREAM(t, self, &self->bz, flow, bz2.BZ2_bzDecompress(&self->bz)));
    raise_value_error(t, "Decompressor is unusable after a previous error");
    return STEP_FAILED;
}

static void *allocate(void *stream, int count, int size) {
    return stream_allocate(stream, (size_t)count, (size_t)size);
}

// With a `level` of 0 it decompresses.
static Value bz2_new(Thread *t, Value type, int level) {
    Bz2 *self = stream_new(t, as_type(type), level ? compress_step : decompress_step);
    OWNED Value result = as_value(self);
    if (!self) return VALUE_ERROR;
    self->stream.finish_action = BZ_FINISH;
    self->bz = (bz_stream){.bzalloc = allocate, .bzfree = stream_free, .opaque = self};
    int status =
        level ? bz2.BZ2_bzCompressInit(&self->bz, level, 0, 0) : bz2.BZ2_bzDecompressInit(&self->bz, 0, 0);
    return step_for(t, self, status) != STEP_FAILED ? take(&result) : VALUE_ERROR;
}

static void bz2_clear(Value self) {
    Bz2 *stream = (Bz2 *)self;
    if (stream->bz.state)
        (stream->stream.step == compress_step ? bz2.BZ2_bzCompressEnd : bz2.BZ2_bzDecompressEnd)(&stream->bz);
}

METHOD(bz2_compressor_create, "BZ2Compressor", "", POS_OR(Int, compresslevel, 9)) {
    if (compresslevel < 1 || compresslevel > 9)
        return raise_value_error(t, "compresslevel must be between 1 and 9");
    return bz2_new(t, self, compresslevel);
}

METHOD(bz2_decompressor_create, "BZ2Decompressor", "") { return bz2_new(t, self, 0); }
DECOMPRESS_METHOD(bz2_decompress, "End of stream already reached")

static const Type compressor_type = {
    STATIC_TYPE(compressor_type, "_bz2.BZ2Compressor"),
    STREAM_SLOTS(Bz2),
    .doc = "A stream that compresses.",
    .clear = bz2_clear,
    .create = &bz2_compressor_create_method,
    .methods = METHODS(&compressor_compress_method, &compressor_flush_method, &stream_reduce_method),
};

static const Type decompressor_type = {
    STATIC_TYPE(decompressor_type, "_bz2.BZ2Decompressor"),
    STREAM_SLOTS(Bz2),
    .doc = "A stream that decompresses.",
    .clear = bz2_clear,
    .create = &bz2_decompressor_create_method,
    .methods = METHODS(&bz2_decompress_method, &stream_reduce_method),
    .attributes = ATTRIBUTES(DECOMPRESSOR_ATTRIBUTES),
};

static bool fill_bz2(Thread *t, Value module) { return LOAD_SYSTEM_LIBRARY(t, bz2); }

MODULE(_bz2, .doc = "The streams of the bz2 module.", .fill = fill_bz2,
       .types = TYPES(&compressor_type, &decompressor_type));
#endif
