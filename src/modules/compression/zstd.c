// The `_zstd` module, on the system's libzstd.
//
// Its worker threads allocate too, so a context cannot be in the heap. It is a resource of the VM, and
// metered.
#include "model/passes.h"
#include "modules/compression/stream.h"
#include "modules/meter.h"
#include "vm/gate.h"

#if __has_include(<zstd.h>) && __has_include(<zdict.h>)
#define ZSTD_STATIC_LINKING_ONLY  // For the allocator hooks, which the shared library exports too.
#include <zdict.h>
#include <zstd.h>

// clang-format off
#define ZSTD_FUNCTIONS(X)                                                                              \
    X(ZSTD_createCCtx_advanced) X(ZSTD_freeCCtx) X(ZSTD_CCtx_reset) X(ZSTD_compressStream2)            \
    X(ZSTD_CCtx_setParameter) X(ZSTD_CCtx_setPledgedSrcSize) X(ZSTD_CCtx_loadDictionary) X(ZSTD_CCtx_refPrefix) \
    X(ZSTD_createDCtx_advanced) X(ZSTD_freeDCtx) X(ZSTD_DCtx_reset) X(ZSTD_decompressStream)           \
    X(ZSTD_DCtx_setParameter) X(ZSTD_DCtx_loadDictionary) X(ZSTD_DCtx_refPrefix)                       \
    X(ZSTD_createCDict) X(ZSTD_freeCDict) X(ZSTD_estimateCDictSize) X(ZSTD_CCtx_refCDict)              \
    X(ZSTD_cParam_getBounds) X(ZSTD_dParam_getBounds) X(ZSTD_isError) X(ZSTD_getErrorName)             \
    X(ZSTD_findFrameCompressedSize) X(ZSTD_getFrameContentSize) X(ZSTD_getDictID_fromFrame)            \
    X(ZSTD_getDictID_fromDict) X(ZSTD_versionNumber) X(ZSTD_versionString) X(ZSTD_DStreamOutSize)      \
    X(ZDICT_trainFromBuffer) X(ZDICT_finalizeDictionary)
// clang-format on
SYSTEM_LIBRARY(static, zstd, ZSTD_FUNCTIONS, "libzstd.so.1");

typedef struct ZstdState {
    Value error, parameter_classes[2];  // By Direction.
} ZstdState;

typedef enum { COMPRESSION, DECOMPRESSION } Direction;
static const char *const direction_names[] = {"compression", "decompression"};

extern const ModuleDefinition _zstd_module;
static ZstdState *state_of(Thread *t) { return module_state(t, &_zstd_module); }
#define raise_zstd_error(t, ...) raise_error(t, as_type(state_of(t)->error), __VA_ARGS__)

static bool check_result(Thread *t, size_t result, const char *action) {
    return !zstd.ZSTD_isError(result) ||
           raise_zstd_error(t, "Unable to %s: %s", action, zstd.ZSTD_getErrorName(result));
}

// Something that the library allocated.
typedef struct Native {
    void *pointer;
    ResourceId id;
    size_t charged;  // Of a digest, which takes no allocator.
} Native;

static void *allocate(void *unused, size_t size) { return metered_allocate(size); }
static void deallocate(void *unused, void *memory) { metered_free(memory); }
static const ZSTD_customMem allocator = {allocate, deallocate, NULL};

static void free_compression(void *context) { zstd.ZSTD_freeCCtx(context); }
static void free_decompression(void *context) { zstd.ZSTD_freeDCtx(context); }
static void free_digest(void *digest) { zstd.ZSTD_freeCDict(digest); }

static bool native_adopt(Thread *t, Native *native, void *pointer, ResourceRelease free_function) {
    if (!pointer) return raise_memory_error(t);
    native->pointer = pointer;
    native->id = resource_add(t, pointer, free_function);
    return native->id != 0;
}

static void native_drop(VM *vm, Native *native) {
    if (native->id) resource_release(vm, native->id);
    memory_refund(vm, native->charged);
    *native = (Native){0};
}

// ---- Dictionaries

typedef enum { AS_DIGESTED, AS_UNDIGESTED, AS_PREFIX } Usage;

// A dictionary as prepared for one level of compression.
typedef struct Digest {
    struct Digest *next;
    int level;
    Native native;
} Digest;

typedef struct Dictionary {
    Object header;
    Value content, id;
    Digest *digests;
} Dictionary;

static Span content_of(Value dictionary) { return bytes_span(((Dictionary *)dictionary)->content); }

METHOD(dictionary_create, "ZstdDict", "", POS(Bytes, dict_content), KEY_OR(Bool, is_raw, false)) {
    if (dict_content.size < 8)
        return raise_value_error(t,
                                 "Zstandard dictionary content too short (must have at least eight bytes)");
    unsigned id = zstd.ZSTD_getDictID_fromDict(dict_content.data, dict_content.size);
    if (!id && !is_raw) return raise_value_error(t, "invalid Zstandard dictionary");
    OWNED Value content = bytes_from_span(t, dict_content);
    Dictionary *dictionary = content ? object_new(t, as_type(self), 0) : NULL;
    if (dictionary) dictionary->content = take(&content), dictionary->id = small_int(id);
    return as_value(dictionary);
}

static void dictionary_clear(Value self) {
    for (Digest *digest; (digest = ((Dictionary *)self)->digests);) {
        ((Dictionary *)self)->digests = digest->next;
        native_drop(vm_of(digest), &digest->native);
        memory_free(digest);
    }
}

static ZSTD_CDict *digest_for(Thread *t, Value self, int level) {
    Dictionary *dictionary = (Dictionary *)self;
    for (const Digest *known = dictionary->digests; known; known = known->next) {
        if (known->level == level && known->native.id) return known->native.pointer;
    }
    Digest *digest = memory_allocate(t, sizeof(Digest));
    if (!digest) return NULL;
    *digest = (Digest){dictionary->digests, level, {0}};
    dictionary->digests = digest;
    size_t size = zstd.ZSTD_estimateCDictSize(content_of(self).size, level);
    if (!memory_charge(t, size)) return NULL;
    digest->native.charged = size;
    ZSTD_CDict *made = zstd.ZSTD_createCDict(content_of(self).data, content_of(self).size, level);
    if (!made)
        raise_zstd_error(t, "Failed to create a ZSTD_CDict instance from Zstandard dictionary content.");
    return made && native_adopt(t, &digest->native, made, free_digest) ? made : NULL;
}

static Value dictionary_repr(Thread *t, Value self) {
    return str_printf(t, "<ZstdDict dict_id=%R dict_size=%zu>", ((Dictionary *)self)->id,
                      content_of(self).size);
}
static ptrdiff_t dictionary_length(Thread *t, Value self) { return (ptrdiff_t)content_of(self).size; }
static Value as_digested(Thread *t, Value self) { return TUPLE(t, self, SMALL_INT(AS_DIGESTED)); }
static Value as_undigested(Thread *t, Value self) { return TUPLE(t, self, SMALL_INT(AS_UNDIGESTED)); }
static Value as_prefix(Thread *t, Value self) { return TUPLE(t, self, SMALL_INT(AS_PREFIX)); }

static const Type dictionary_type = {
    STATIC_TYPE(dictionary_type, "compression.zstd.ZstdDict"),
    .doc = "Shared context that makes small, similar inputs compress better.",
    .size = sizeof(Dictionary),
    .fields = FIELDS(Dictionary, content, id),
    .clear = dictionary_clear,
    .create = &dictionary_create_method,
    .repr = dictionary_repr,
    .sequence.length = dictionary_length,
    .methods = METHODS(&stream_reduce_method),
    .attributes = ATTRIBUTES(MEMBER("dict_content", Dictionary, content), MEMBER("dict_id", Dictionary, id),
                             GETTER("as_digested_dict", as_digested),
                             GETTER("as_undigested_dict", as_undigested), GETTER("as_prefix", as_prefix)),
};

// With no `content`, trains a dictionary; with it, makes one around it.
static Value make_dictionary(Thread *t, Value content, Value samples, Value sizes, ptrdiff_t capacity,
                             int level) {
    if ((content && !is_bytes(content)) || !is_bytes(samples) || !is_tuple(sizes))
        return raise_type_error(t, "the samples must be bytes, and their sizes a tuple");
    if (capacity <= 0) return raise_value_error(t, "dict_size argument should be positive number.");
    if (t->vm->limited)
        return raise_runtime_error(
            t, "training a dictionary cannot be interrupted, so it is refused under limits");
    if (tuple_length(sizes) > UINT32_MAX)
        return raise_value_error(t, "The number of samples should be <= %u.", UINT32_MAX);
    unsigned count = (unsigned)tuple_length(sizes);
    SCOPED_MEMORY size_t *each = memory_allocate(t, array_size(1, count, sizeof(size_t)));
    size_t total = 0;
    for (unsigned i = 0; each && i < count; i++) {
        if (!index_to_size(t, tuple_peek(sizes, i), NULL, (ptrdiff_t *)&each[i])) return VALUE_ERROR;
        total = array_size(total, each[i], 1);
    }
    if (each && total != as_bytes(samples)->size)
        return raise_value_error(t, "The samples size tuple doesn't match the concatenation's size.");
    OWNED Value result = each ? bytes_new(t, (size_t)capacity) : VALUE_ERROR;
    if (!result) return VALUE_ERROR;
    char *out = as_bytes(result)->data;
    thread_leave_vm(t);
    size_t size =
        content ? zstd.ZDICT_finalizeDictionary(out, (size_t)capacity, as_bytes(content)->data,
                                                as_bytes(content)->size, as_bytes(samples)->data, each, count,
                                                (ZDICT_params_t){.compressionLevel = level})
                : zstd.ZDICT_trainFromBuffer(out, (size_t)capacity, as_bytes(samples)->data, each, count);
    thread_enter_vm(t);
    return check_result(t, size,
                        content ? "finalize the Zstandard dictionary" : "train the Zstandard dictionary") &&
                   bytes_resize(t, &result, size)
               ? take(&result)
               : VALUE_ERROR;
}

FUNCTION(zstd_train_dict, "train_dict", "The content of a dictionary for the samples.",
         POS(Value, samples_bytes), POS(Value, samples_sizes), POS(Size, dict_size)) {
    return make_dictionary(t, VALUE_EMPTY, samples_bytes, samples_sizes, dict_size, 0);
}

FUNCTION(zstd_finalize_dict, "finalize_dict", "The given content, with the tables that suit the samples.",
         POS(Value, custom_dict_bytes), POS(Value, samples_bytes), POS(Value, samples_sizes),
         POS(Size, dict_size), POS(Int, compression_level)) {
    return make_dictionary(t, custom_dict_bytes, samples_bytes, samples_sizes, dict_size, compression_level);
}

// ---- Parameters

// clang-format off
#define COMPRESSION_PARAMETERS(X)                                                                     \
    X(compressionLevel, compression_level) X(windowLog, window_log) X(hashLog, hash_log)              \
    X(chainLog, chain_log) X(searchLog, search_log) X(minMatch, min_match) X(targetLength, target_length) \
    X(strategy, strategy) X(enableLongDistanceMatching, enable_long_distance_matching)                \
    X(ldmHashLog, ldm_hash_log) X(ldmMinMatch, ldm_min_match) X(ldmBucketSizeLog, ldm_bucket_size_log) \
    X(ldmHashRateLog, ldm_hash_rate_log) X(contentSizeFlag, content_size_flag) X(checksumFlag, checksum_flag) \
    X(dictIDFlag, dict_id_flag) X(nbWorkers, nb_workers) X(jobSize, job_size) X(overlapLog, overlap_log)
// clang-format on
#define AS_NAMED_PARAMETER(id, name) {#name, ZSTD_c_##id},
#define AS_CONSTANT(id, name) INT_CONSTANT(ZSTD_c_##id),

typedef struct Zstd {
    Stream stream;
    Value dictionary;  // The context refers to its content or its digest.
    Native context;
    Direction direction;
    int level, last_mode;
} Zstd;

static ZSTD_bounds bounds_of(Direction direction, int key) {
    return direction == COMPRESSION ? zstd.ZSTD_cParam_getBounds((ZSTD_cParameter)key)
                                    : zstd.ZSTD_dParam_getBounds((ZSTD_dParameter)key);
}

static bool raise_bad_parameter(Thread *t, Direction direction, int key, int value) {
    static const IntConstant names[] = {COMPRESSION_PARAMETERS(AS_NAMED_PARAMETER)};
    const char *name = direction == DECOMPRESSION && key == ZSTD_d_windowLogMax ? "window_log_max" : NULL;
    for (size_t i = 0; direction == COMPRESSION && i < COUNT_OF(names); i++) {
        if (names[i].value == key) name = names[i].name;
    }
    ZSTD_bounds bounds = bounds_of(direction, key);
    if (!name || zstd.ZSTD_isError(bounds.error))
        return raise_value_error(t, "invalid %s parameter 'unknown parameter (key %d)'",
                                 direction_names[direction], key);
    return raise_value_error(t, "%s parameter '%s' received an illegal value %d; the valid range is [%d, %d]",
                             direction_names[direction], name, value, bounds.lowerBound, bounds.upperBound);
}

static bool set_parameter(Thread *t, Zstd *self, int key, Value given) {
    int value;
    if (self->direction == COMPRESSION && key == ZSTD_c_compressionLevel) {
        ZSTD_bounds bounds = bounds_of(COMPRESSION, key);
        if (!index_to_int(t, given, &self->level)) {
            return error_catch(t, &overflow_error_type) &&
                   raise_value_error(t, "illegal compression level; the valid range is [%d, %d]",
                                     bounds.lowerBound, bounds.upperBound);
        }
        if (self->level < bounds.lowerBound || self->level > bounds.upperBound) {
            return raise_value_error(t, "illegal compression level %d; the valid range is [%d, %d]",
                                     self->level, bounds.lowerBound, bounds.upperBound);
        }
        value = self->level;
    } else if (!index_to_int(t, given, &value)) {
        return false;
    }
    if (self->direction == COMPRESSION && key == ZSTD_c_nbWorkers && value &&
        !gate_require(t, OURO_GRANT_THREADS))
        return false;
    size_t result = self->direction == COMPRESSION
                        ? zstd.ZSTD_CCtx_setParameter(self->context.pointer, (ZSTD_cParameter)key, value)
                        : zstd.ZSTD_DCtx_setParameter(self->context.pointer, (ZSTD_dParameter)key, value);
    return !zstd.ZSTD_isError(result) || raise_bad_parameter(t, self->direction, key, value);
}

static bool set_options(Thread *t, Zstd *self, Value options) {
    if (!is_dict(options))
        return raise_type_error(t, "%s() argument 'options' must be dict, not %T",
                                type_short_name(self->stream.header.type), options);
    OWNED Value entries = dict_copy(t, options);
    for (DictCursor at = {0}; entries && dict_next(entries, &at);) {
        int key;
        if (as_value(type_of(at.key)) == state_of(t)->parameter_classes[!self->direction]) {
            return raise_type_error(t, "%s options dictionary key must not be a %T attribute",
                                    direction_names[self->direction], at.key);
        }
        if (!index_to_int(t, at.key, &key) || !set_parameter(t, self, key, at.value)) return false;
    }
    return entries != VALUE_ERROR;
}

static bool load_dictionary(Thread *t, Zstd *self, Value given) {
    bool is_pair = is_exact_tuple(given) && tuple_length(given) == 2 && is_int(tuple_peek(given, 1));
    Value dictionary = is_pair ? tuple_peek(given, 0) : given;
    int usage = AS_UNDIGESTED;
    if (is_pair && !index_to_int(t, tuple_peek(given, 1), &usage)) return false;
    if (!is_exactly(dictionary, &dictionary_type) || usage < AS_DIGESTED || usage > AS_PREFIX)
        return raise_type_error(t, "zstd_dict argument should be a ZstdDict object.");
    self->dictionary = retain(dictionary);
    Span content = content_of(dictionary);
    void *context = self->context.pointer;
    if (self->direction == DECOMPRESSION) {
        return check_result(t,
                            (usage == AS_PREFIX ? zstd.ZSTD_DCtx_refPrefix : zstd.ZSTD_DCtx_loadDictionary)(
                                context, content.data, content.size),
                            "load Zstandard dictionary or prefix for decompression");
    }
    // Indexing it cannot be interrupted.
    const double seconds_per_byte = self->level > 12 ? 2e-7 : 1e-8;
    if (!thread_allows_time(t, (double)content.size * seconds_per_byte)) return false;
    const ZSTD_CDict *digest = usage == AS_DIGESTED ? digest_for(t, dictionary, self->level) : NULL;
    if (usage == AS_DIGESTED && !digest) return false;
    size_t result = digest ? zstd.ZSTD_CCtx_refCDict(context, digest)
                           : (usage == AS_PREFIX ? zstd.ZSTD_CCtx_refPrefix : zstd.ZSTD_CCtx_loadDictionary)(
                                 context, content.data, content.size);
    return check_result(t, result, "load Zstandard dictionary or prefix for compression");
}

FUNCTION(zstd_get_param_bounds, "get_param_bounds", "The least and the greatest value of a parameter.",
         ARG(Int, parameter), ARG(Bool, is_compress)) {
    ZSTD_bounds bounds = bounds_of(is_compress ? COMPRESSION : DECOMPRESSION, parameter);
    if (!check_result(t, bounds.error,
                      is_compress ? "get zstd compression parameter bounds"
                                  : "get zstd decompression parameter bounds"))
        return VALUE_ERROR;
    return TUPLE(t, small_int(bounds.lowerBound), small_int(bounds.upperBound));
}

FUNCTION(zstd_set_parameter_types, "set_parameter_types",
         "Name the two enums, so that mixing them up can be refused.", ARG(Value, c_parameter_type),
         ARG(Value, d_parameter_type)) {
    if (!is_type(c_parameter_type) || !is_type(d_parameter_type))
        return raise_type_error(t, "set_parameter_types() arguments must be types");
    replace(&state_of(t)->parameter_classes[COMPRESSION], c_parameter_type);
    replace(&state_of(t)->parameter_classes[DECOMPRESSION], d_parameter_type);
    return VALUE_NONE;
}

// ---- Streams

static Step zstd_step(Thread *t, Stream *stream, Flow *flow, int action) {
    Zstd *self = (Zstd *)stream;
    void *context = self->context.pointer;
    bool compresses = self->direction == COMPRESSION;
    ZSTD_inBuffer in = {flow->in, flow->in_size, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_size, 0};
    METERED(t);
    size_t left =
        RUN_LIBRARY(t, self,
                    compresses ? zstd.ZSTD_compressStream2(context, &out, &in, (ZSTD_EndDirective)action)
                               : zstd.ZSTD_decompressStream(context, &out, &in));
    flow->in_size -= in.pos;
    flow->out_size -= out.pos;
    if (!check_result(t, left, compresses ? "compress Zstandard data" : "decompress Zstandard data")) {
        compresses ? zstd.ZSTD_CCtx_reset(context, ZSTD_reset_session_only)
                   : zstd.ZSTD_DCtx_reset(context, ZSTD_reset_session_only);
        return STEP_FAILED;
    }
    if (compresses && action == ZSTD_e_continue) return STEP_PAUSED;
    return left == 0 ? STEP_ENDED : compresses ? STEP_PENDING : STEP_PAUSED;
}

static Value zstd_new(Thread *t, Value type, Direction direction, Value level, Value options,
                      Value dictionary) {
    Zstd *self = stream_new(t, as_type(type), zstd_step);
    OWNED Value result = as_value(self);
    if (!self) return VALUE_ERROR;
    self->direction = direction;
    self->level = ZSTD_CLEVEL_DEFAULT;
    self->last_mode = ZSTD_e_end;
    METERED(t);
    bool is_ready =
        (direction == COMPRESSION
             ? native_adopt(t, &self->context, zstd.ZSTD_createCCtx_advanced(allocator), free_compression)
             : native_adopt(t, &self->context, zstd.ZSTD_createDCtx_advanced(allocator),
                            free_decompression)) &&
        (level == VALUE_NONE || set_parameter(t, self, ZSTD_c_compressionLevel, level)) &&
        (options == VALUE_NONE || set_options(t, self, options)) &&
        (dictionary == VALUE_NONE || load_dictionary(t, self, dictionary));
    return is_ready ? take(&result) : VALUE_ERROR;
}

static void zstd_clear(Value self) {
    native_drop(vm_of(as_object(self)), &((Zstd *)self)->context);
    clear(&((Zstd *)self)->dictionary);
}

METHOD(zstd_compressor_create, "ZstdCompressor", "", ARG_OR(Value, level, VALUE_NONE),
       ARG_OR(Value, options, VALUE_NONE), ARG_OR(Value, zstd_dict, VALUE_NONE)) {
    if (level != VALUE_NONE && options != VALUE_NONE)
        return raise_type_error(t, "Only one of level or options should be used.");
    if (level != VALUE_NONE && !is_int(level))
        return raise_type_error(t, "invalid type for level, expected int");
    return zstd_new(t, self, COMPRESSION, level, options, zstd_dict);
}

METHOD(zstd_compress, "compress",
       "Feed it data, and return what output is ready, or all of the block or frame.", ARG(Bytes, data),
       ARG_OR(Int, mode, 0)) {
    if (mode < ZSTD_e_continue || mode > ZSTD_e_end) {
        return raise_value_error(t,
                                 "mode argument wrong value, it should be one of ZstdCompressor.CONTINUE, "
                                 "ZstdCompressor.FLUSH_BLOCK, ZstdCompressor.FLUSH_FRAME.");
    }
    Zstd *stream = (Zstd *)self;
    if (!stream_await(t, self)) return VALUE_ERROR;
    // A whole frame records its size, also when it goes through in pieces.
    if (mode == ZSTD_e_end && stream->last_mode == ZSTD_e_end)
        zstd.ZSTD_CCtx_setPledgedSrcSize(stream->context.pointer, data.size);
    Value output = stream_pump(t, &stream->stream, &data, mode, SIZE_MAX);
    if (!output) zstd.ZSTD_CCtx_reset(stream->context.pointer, ZSTD_reset_session_only);
    stream->last_mode = output ? mode : ZSTD_e_end;
    return output;
}

METHOD(zstd_flush, "flush", "End the frame, or only the block, and return the rest of the output.",
       ARG_OR(Int, mode, 2)) {
    if (mode == ZSTD_e_flush || mode == ZSTD_e_end) return zstd_compress_body(t, self, SPAN(""), mode);
    return raise_value_error(
        t,
        "mode argument wrong value, it should be ZstdCompressor.FLUSH_FRAME or ZstdCompressor.FLUSH_BLOCK.");
}

METHOD(zstd_set_pledged_input_size, "set_pledged_input_size",
       "Promise the size of the next frame's input, for its header.", POS(Value, size)) {
    uint64_t pledged = ZSTD_CONTENTSIZE_UNKNOWN;
    if (size != VALUE_NONE && (!index_to_uint64(t, size, &pledged) || pledged >= ZSTD_CONTENTSIZE_ERROR)) {
        if (error_pending(t) && !error_catch(t, &overflow_error_type)) return VALUE_ERROR;
        return raise_value_error(t, "size argument should be a positive int less than %llu",
                                 ZSTD_CONTENTSIZE_ERROR);
    }
    if (!stream_await(t, self)) return VALUE_ERROR;
    if (((Zstd *)self)->last_mode != ZSTD_e_end)
        return raise_value_error(
            t, "set_pledged_input_size() method must be called when last_mode == FLUSH_FRAME");
    return none_if(check_result(t, zstd.ZSTD_CCtx_setPledgedSrcSize(((Zstd *)self)->context.pointer, pledged),
                                "set pledged uncompressed content size"));
}

static Value get_last_mode(Thread *t, Value self) { return small_int(((Zstd *)self)->last_mode); }

static bool fill_modes(Thread *t, const Type *type, Value dict) {
    return dict_set(t, dict, NAME(CONTINUE), SMALL_INT(ZSTD_e_continue)) &&
           dict_set(t, dict, NAME(FLUSH_BLOCK), SMALL_INT(ZSTD_e_flush)) &&
           dict_set(t, dict, NAME(FLUSH_FRAME), SMALL_INT(ZSTD_e_end));
}

static const Type compressor_type = {
    STATIC_TYPE(compressor_type, "compression.zstd.ZstdCompressor"),
    STREAM_SLOTS(Zstd),
    .doc = "A stream that compresses.",
    .clear = zstd_clear,
    .create = &zstd_compressor_create_method,
    .methods = METHODS(&zstd_compress_method, &zstd_flush_method, &zstd_set_pledged_input_size_method,
                       &stream_reduce_method),
    .attributes = ATTRIBUTES(GETTER("last_mode", get_last_mode)),
    .fill_dict = fill_modes,
};

METHOD(zstd_decompressor_create, "ZstdDecompressor", "", ARG_OR(Value, zstd_dict, VALUE_NONE),
       ARG_OR(Value, options, VALUE_NONE)) {
    return zstd_new(t, self, DECOMPRESSION, VALUE_NONE, options, zstd_dict);
}

DECOMPRESS_METHOD(zstd_decompress, "Already at the end of a Zstandard frame.")

static const Type decompressor_type = {
    STATIC_TYPE(decompressor_type, "compression.zstd.ZstdDecompressor"),
    STREAM_SLOTS(Zstd),
    .doc = "A stream that decompresses one frame.",
    .clear = zstd_clear,
    .create = &zstd_decompressor_create_method,
    .methods = METHODS(&zstd_decompress_method, &stream_reduce_method),
    .attributes = ATTRIBUTES(DECOMPRESSOR_ATTRIBUTES),
};

// ---- Frames and the module

#define STARTS_A_FRAME                                                                                   \
    "Ensure the frame_buffer argument starts from the beginning of a frame, and its length is not less " \
    "than "

FUNCTION(zstd_get_frame_size, "get_frame_size", "The compressed size of the first frame.",
         ARG(Bytes, frame_buffer)) {
    size_t size = zstd.ZSTD_findFrameCompressedSize(frame_buffer.data, frame_buffer.size);
    if (!zstd.ZSTD_isError(size)) return int_from_uint64(t, size);
    return raise_zstd_error(t,
                            "Error when finding the compressed size of a Zstandard frame. " STARTS_A_FRAME
                            "this complete frame. Zstd error message: %s.",
                            zstd.ZSTD_getErrorName(size));
}

FUNCTION(zstd_get_frame_info, "get_frame_info",
         "The decompressed size of the first frame, or None, and its dictionary's id.",
         ARG(Bytes, frame_buffer)) {
    uint64_t size = zstd.ZSTD_getFrameContentSize(frame_buffer.data, frame_buffer.size);
    if (size == ZSTD_CONTENTSIZE_ERROR)
        return raise_zstd_error(
            t, "Error when getting information from the header of a Zstandard frame. " STARTS_A_FRAME
               "the frame header (6~18 bytes).");
    return TUPLE_STEAL(t, size == ZSTD_CONTENTSIZE_UNKNOWN ? VALUE_NONE : int_from_uint64(t, size),
                       small_int(zstd.ZSTD_getDictID_fromFrame(frame_buffer.data, frame_buffer.size)));
}

static bool fill_zstd(Thread *t, Value module) {
    if (!state_of(t) || !LOAD_SYSTEM_LIBRARY(t, zstd)) return false;
    const IntConstant constants[] = {COMPRESSION_PARAMETERS(AS_CONSTANT) INT_CONSTANT(ZSTD_d_windowLogMax),
                                     INT_CONSTANT(ZSTD_CLEVEL_DEFAULT),
                                     INT_CONSTANT(ZSTD_fast),
                                     INT_CONSTANT(ZSTD_dfast),
                                     INT_CONSTANT(ZSTD_greedy),
                                     INT_CONSTANT(ZSTD_lazy),
                                     INT_CONSTANT(ZSTD_lazy2),
                                     INT_CONSTANT(ZSTD_btlazy2),
                                     INT_CONSTANT(ZSTD_btopt),
                                     INT_CONSTANT(ZSTD_btultra),
                                     INT_CONSTANT(ZSTD_btultra2),
                                     {"zstd_version_number", zstd.ZSTD_versionNumber()},
                                     {"ZSTD_DStreamOutSize", (int64_t)zstd.ZSTD_DStreamOutSize()}};
    return add_error_class(t, module, &state_of(t)->error, "compression.zstd.ZstdError") &&
           module_add_ints(t, module, constants, COUNT_OF(constants)) &&
           module_add_steal(t, module, "zstd_version", str_from_c(t, zstd.ZSTD_versionString()));
}

MODULE(_zstd, .doc = "The streams and dictionaries of compression.zstd.", .fill = fill_zstd,
       .state_size = sizeof(ZstdState), .state_fields = FIELDS(ZstdState, error, parameter_classes[1]),
       .types = TYPES(&dictionary_type, &compressor_type, &decompressor_type),
       .functions = METHODS(&zstd_train_dict_method, &zstd_finalize_dict_method,
                            &zstd_get_param_bounds_method, &zstd_set_parameter_types_method,
                            &zstd_get_frame_size_method, &zstd_get_frame_info_method));
#endif
