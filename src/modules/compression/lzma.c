// The `_lzma` module, on the system's liblzma.
#include "modules/compression/stream.h"

#if __has_include(<lzma.h>)
#include <lzma.h>

// clang-format off
#define LZMA_FUNCTIONS(X)                                                                       \
    X(lzma_code) X(lzma_end) X(lzma_get_check) X(lzma_check_is_supported) X(lzma_lzma_preset)   \
    X(lzma_easy_encoder) X(lzma_stream_encoder) X(lzma_alone_encoder) X(lzma_raw_encoder)       \
    X(lzma_auto_decoder) X(lzma_stream_decoder) X(lzma_alone_decoder) X(lzma_raw_decoder)       \
    X(lzma_properties_size) X(lzma_properties_encode) X(lzma_properties_decode)
// clang-format on
SYSTEM_LIBRARY(static, lzma, LZMA_FUNCTIONS, "liblzma.so.5");

enum { FORMAT_AUTO, FORMAT_XZ, FORMAT_ALONE, FORMAT_RAW };
enum { CHECK_UNKNOWN = LZMA_CHECK_ID_MAX + 1 };

typedef struct Lzma {
    Stream stream;
    lzma_allocator allocator;
    lzma_stream lz;
    int check;
} Lzma;

extern const ModuleDefinition _lzma_module;
#define raise_lzma_error(t, ...) \
    raise_error(t, as_type(((ErrorState *)module_state(t, &_lzma_module))->error), __VA_ARGS__)

static bool check_status(Thread *t, lzma_ret status) {
    switch (status) {
        case LZMA_OK:
        case LZMA_GET_CHECK:
        case LZMA_NO_CHECK:
        case LZMA_STREAM_END: return true;
        case LZMA_MEM_ERROR: return raise_memory_error(t);
        case LZMA_UNSUPPORTED_CHECK: return raise_lzma_error(t, "Unsupported integrity check");
        case LZMA_MEMLIMIT_ERROR: return raise_lzma_error(t, "Memory usage limit exceeded");
        case LZMA_FORMAT_ERROR: return raise_lzma_error(t, "Input format not supported by decoder");
        case LZMA_OPTIONS_ERROR: return raise_lzma_error(t, "Invalid or unsupported options");
        case LZMA_DATA_ERROR: return raise_lzma_error(t, "Corrupt input data");
        case LZMA_BUF_ERROR: return raise_lzma_error(t, "Insufficient buffer space");
        case LZMA_PROG_ERROR: return raise_lzma_error(t, "Internal error");
        default: return raise_lzma_error(t, "Unrecognized error from liblzma: %d", status);
    }
}

// ---- Filters

typedef union FilterOptions {
    lzma_options_lzma lzma;
    lzma_options_delta delta;
    lzma_options_bcj bcj;
} FilterOptions;

typedef struct Chain {
    lzma_filter filters[LZMA_FILTERS_MAX + 1];
    FilterOptions options[LZMA_FILTERS_MAX];
} Chain;

// Each option is 32 bits wide.
typedef struct Option {
    const char *kind, *name;
    size_t offset;
} Option;

static const Option known_options[] = {
    {"LZMA", "lc", offsetof(lzma_options_lzma, lc)},
    {"LZMA", "lp", offsetof(lzma_options_lzma, lp)},
    {"LZMA", "pb", offsetof(lzma_options_lzma, pb)},
    {"LZMA", "dict_size", offsetof(lzma_options_lzma, dict_size)},
    {"LZMA", "mode", offsetof(lzma_options_lzma, mode)},
    {"LZMA", "nice_len", offsetof(lzma_options_lzma, nice_len)},
    {"LZMA", "mf", offsetof(lzma_options_lzma, mf)},
    {"LZMA", "depth", offsetof(lzma_options_lzma, depth)},
    {"delta", "dist", offsetof(lzma_options_delta, dist)},
    {"BCJ", "start_offset", offsetof(lzma_options_bcj, start_offset)},
};
enum { DICT_SIZE_OPTION = 3, DIST_OPTION = 8, START_OFFSET_OPTION = 9 };

static uint32_t *option_in(void *options, const Option *option) {
    return (uint32_t *)((char *)options + option->offset);
}

static const char *kind_of_filter(lzma_vli id) {
    if (id == LZMA_FILTER_LZMA1 || id == LZMA_FILTER_LZMA2) return "LZMA";
    return id == LZMA_FILTER_DELTA                            ? "delta"
           : id >= LZMA_FILTER_X86 && id <= LZMA_FILTER_SPARC ? "BCJ"
                                                              : NULL;
}

static bool read_unsigned(Thread *t, Value number, uint64_t *result) {
    return is_int(number) ? index_to_uint64(t, number, result)
                          : raise_type_error(t, "an integer is required");
}

static bool read_32_bits(Thread *t, Value number, uint32_t *result) {
    uint64_t wide = 0;
    if (!read_unsigned(t, number, &wide)) return false;
    *result = (uint32_t)wide;
    return wide <= UINT32_MAX || raise_overflow_error(t, "Python int too large for C uint32_t");
}

static bool apply_preset(Thread *t, lzma_options_lzma *options, uint32_t preset) {
    return !lzma.lzma_lzma_preset(options, preset) ||
           raise_lzma_error(t, "Invalid compression preset: %u", preset);
}

static bool read_option(Thread *t, const char *kind, Value key, Value value, FilterOptions *options) {
    if (!is_str(key)) return false;
    if (str_equals_c(key, "id") || (str_equals_c(key, "preset") && strcmp(kind, "LZMA") == 0)) return true;
    for (const Option *option = known_options; option < known_options + COUNT_OF(known_options); option++) {
        if (strcmp(option->kind, kind) == 0 && str_equals_c(key, option->name))
            return read_32_bits(t, value, option_in(options, option));
    }
    return false;
}

static bool read_filter(Thread *t, Value spec, lzma_filter *filter, FilterOptions *options) {
    OWNED Value id = VALUE_EMPTY;
    if (!is_mapping(spec)) return raise_type_error(t, "Filter specifier must be a dict or dict-like object");
    if (find_item(t, spec, NAME(id), &id) == 0)
        raise_value_error(t, "Filter specifier must have an \"id\" entry");
    if (!id || !read_unsigned(t, id, &filter->id)) return false;
    const char *kind = kind_of_filter(filter->id);
    if (!kind) return raise_value_error(t, "Invalid filter ID: %lu", filter->id);
    OWNED Value entries = dict_new(t);
    if (!entries || !dict_merge(t, entries, spec, MERGE_OVERWRITE)) return false;

    memset(options, 0, sizeof *options);
    filter->options = options;
    if (filter->id == LZMA_FILTER_DELTA) options->delta.dist = 1;
    Value given_preset = dict_peek_name(entries, NAME(preset));
    uint32_t preset = LZMA_PRESET_DEFAULT;
    if (strcmp(kind, "LZMA") == 0 && ((given_preset && !read_32_bits(t, given_preset, &preset)) ||
                                      !apply_preset(t, &options->lzma, preset)))
        return false;
    for (DictCursor at = {0}; dict_next(entries, &at);) {
        if (!read_option(t, kind, at.key, at.value, options))
            return raise_value_error(t, "Invalid filter specifier for %s filter", kind);
    }
    return true;
}

static bool read_chain(Thread *t, Value specs, Chain *chain) {
    ptrdiff_t count = is_sequence(specs) ? object_length(t, specs)
                                         : (raise_type_error(t, "%T is not a sequence", specs), -1);
    if (count > LZMA_FILTERS_MAX)
        return raise_value_error(t, "Too many filters - liblzma supports a maximum of %d", LZMA_FILTERS_MAX);
    for (ptrdiff_t i = 0; i < count; i++) {
        OWNED Value spec = get_item(t, specs, small_int(i));
        if (!spec || !read_filter(t, spec, &chain->filters[i], &chain->options[i])) return false;
    }
    if (count >= 0) chain->filters[count].id = LZMA_VLI_UNKNOWN;
    return count >= 0;
}

FUNCTION(lzma_encode_properties, "_encode_filter_properties", "A filter's options, as a header holds them.",
         POS(Value, filter)) {
    lzma_filter parsed;
    FilterOptions options;
    uint32_t size;
    if (!read_filter(t, filter, &parsed, &options) ||
        !check_status(t, lzma.lzma_properties_size(&size, &parsed)))
        return VALUE_ERROR;
    OWNED Value bytes = bytes_new(t, size);
    return bytes && check_status(t, lzma.lzma_properties_encode(&parsed, (uint8_t *)as_bytes(bytes)->data))
               ? take(&bytes)
               : VALUE_ERROR;
}

static void *allocate_options(void *t, size_t count, size_t size) {
    return memory_allocate(t, array_size(0, count, size));
}
static void free_options(void *t, void *options) { memory_free(options); }

FUNCTION(lzma_decode_properties, "_decode_filter_properties", "The inverse of _encode_filter_properties.",
         POS(Value, filter_id), POS(Bytes, encoded_props)) {
    lzma_allocator allocator = {allocate_options, free_options, t};
    lzma_filter filter = {0};
    if (!read_unsigned(t, filter_id, &filter.id) ||
        !check_status(t, lzma.lzma_properties_decode(&filter, &allocator, (const uint8_t *)encoded_props.data,
                                                     encoded_props.size))) {
        return VALUE_ERROR;
    }
    SCOPED_MEMORY void *options = filter.options;
    if (!kind_of_filter(filter.id)) return raise_value_error(t, "Invalid filter ID: %lu", filter.id);
    OWNED Value spec = dict_new(t);
    if (!spec || !dict_set(t, spec, NAME(id), filter_id)) return VALUE_ERROR;
    bool is_lzma = filter.id == LZMA_FILTER_LZMA1 || filter.id == LZMA_FILTER_LZMA2;
    size_t last = is_lzma                          ? DICT_SIZE_OPTION
                  : filter.id == LZMA_FILTER_DELTA ? DIST_OPTION
                                                   : START_OFFSET_OPTION;
    for (size_t i = filter.id == LZMA_FILTER_LZMA1 ? 0 : last; options && i <= last; i++) {
        if (!dict_set_c_steal(t, spec, known_options[i].name,
                              small_int(*option_in(options, &known_options[i]))))
            return VALUE_ERROR;
    }
    return take(&spec);
}

// ---- Streams

static Step lzma_step(Thread *t, Stream *stream, Flow *flow, int action) {
    Lzma *self = (Lzma *)stream;
    lzma_ret status = RUN_STREAM(t, self, &self->lz, flow, lzma.lzma_code(&self->lz, (lzma_action)action));
    if (status == LZMA_BUF_ERROR && (flow->in_size == 0 || flow->out_size == 0) && action == LZMA_RUN)
        return STEP_PAUSED;
    if (!check_status(t, status)) return STEP_FAILED;
    if (status == LZMA_GET_CHECK || status == LZMA_NO_CHECK)
        self->check = (int)lzma.lzma_get_check(&self->lz);
    return status == LZMA_STREAM_END ? STEP_ENDED : action == LZMA_RUN ? STEP_PAUSED : STEP_PENDING;
}

static Lzma *lzma_new(Thread *t, Value type) {
    Lzma *self = stream_new(t, as_type(type), lzma_step);
    if (!self) return NULL;
    self->stream.finish_action = LZMA_FINISH;
    self->allocator = (lzma_allocator){stream_allocate, stream_free, self};
    self->lz.allocator = &self->allocator;
    return self;
}

static void lzma_clear(Value self) { lzma.lzma_end(&((Lzma *)self)->lz); }

// `chain` is NULL if `preset` counts.
static bool start_encoder(Thread *t, lzma_stream *lz, int format, int check, uint32_t preset, Chain *chain) {
    lzma_options_lzma options;
    switch (format) {
        case FORMAT_XZ:
            return check_status(t, chain ? lzma.lzma_stream_encoder(lz, chain->filters, (lzma_check)check)
                                         : lzma.lzma_easy_encoder(lz, preset, (lzma_check)check));
        case FORMAT_RAW:
            return chain ? check_status(t, lzma.lzma_raw_encoder(lz, chain->filters))
                         : raise_value_error(t, "Must specify filters for FORMAT_RAW");
        case FORMAT_ALONE:
            if (chain &&
                (chain->filters[0].id != LZMA_FILTER_LZMA1 || chain->filters[1].id != LZMA_VLI_UNKNOWN)) {
                return raise_value_error(
                    t, "Invalid filter chain for FORMAT_ALONE - must be a single LZMA1 filter");
            }
            return (chain || apply_preset(t, &options, preset)) &&
                   check_status(t, lzma.lzma_alone_encoder(lz, chain ? &chain->options[0].lzma : &options));
        default: return raise_value_error(t, "Invalid container format: %d", format);
    }
}

METHOD(lzma_compressor_create, "LZMACompressor", "", ARG_OR(Int, format, 1), ARG_OR(Int, check, -1),
       ARG_OR(Value, preset, VALUE_NONE), ARG_OR(Value, filters, VALUE_NONE)) {
    if (format != FORMAT_XZ && check != -1 && check != LZMA_CHECK_NONE)
        return raise_value_error(t, "Integrity checks are only supported by FORMAT_XZ");
    if (preset != VALUE_NONE && filters != VALUE_NONE)
        return raise_value_error(t, "Cannot specify both preset and filter chain");
    uint32_t level = LZMA_PRESET_DEFAULT;
    Chain chain;
    if ((preset != VALUE_NONE && !read_32_bits(t, preset, &level)) ||
        (filters != VALUE_NONE && !read_chain(t, filters, &chain)))
        return VALUE_ERROR;
    Lzma *stream = lzma_new(t, self);
    OWNED Value result = as_value(stream);
    return stream && start_encoder(t, &stream->lz, format, check == -1 ? LZMA_CHECK_CRC64 : check, level,
                                   filters != VALUE_NONE ? &chain : NULL)
               ? take(&result)
               : VALUE_ERROR;
}

METHOD(lzma_decompressor_create, "LZMADecompressor", "", ARG_OR(Int, format, 0),
       ARG_OR(Value, memlimit, VALUE_NONE), ARG_OR(Value, filters, VALUE_NONE)) {
    uint64_t limit = UINT64_MAX;
    Chain chain;
    if (memlimit != VALUE_NONE && format == FORMAT_RAW)
        return raise_value_error(t, "Cannot specify memory limit with FORMAT_RAW");
    if (memlimit != VALUE_NONE && !read_unsigned(t, memlimit, &limit)) return VALUE_ERROR;
    if ((format == FORMAT_RAW) != (filters != VALUE_NONE)) {
        return raise_value_error(t, format == FORMAT_RAW ? "Must specify filters for FORMAT_RAW"
                                                         : "Cannot specify filters except with FORMAT_RAW");
    }
    if (format < FORMAT_AUTO || format > FORMAT_RAW)
        return raise_value_error(t, "Invalid container format: %d", format);
    Lzma *stream = format != FORMAT_RAW || read_chain(t, filters, &chain) ? lzma_new(t, self) : NULL;
    OWNED Value result = as_value(stream);
    if (!stream) return VALUE_ERROR;
    stream->check = format <= FORMAT_XZ ? CHECK_UNKNOWN : LZMA_CHECK_NONE;
    lzma_ret status = format == FORMAT_RAW ? lzma.lzma_raw_decoder(&stream->lz, chain.filters)
                      : format == FORMAT_ALONE
                          ? lzma.lzma_alone_decoder(&stream->lz, limit)
                          : (format == FORMAT_XZ ? lzma.lzma_stream_decoder : lzma.lzma_auto_decoder)(
                                &stream->lz, limit, LZMA_TELL_ANY_CHECK | LZMA_TELL_NO_CHECK);
    return check_status(t, status) ? take(&result) : VALUE_ERROR;
}

DECOMPRESS_METHOD(lzma_decompress, "Already at end of stream")
static Value get_check(Thread *t, Value self) { return small_int(((Lzma *)self)->check); }

static const Type compressor_type = {
    STATIC_TYPE(compressor_type, "_lzma.LZMACompressor"),
    STREAM_SLOTS(Lzma),
    .doc = "A stream that compresses.",
    .clear = lzma_clear,
    .create = &lzma_compressor_create_method,
    .methods = METHODS(&compressor_compress_method, &compressor_flush_method, &stream_reduce_method),
};

static const Type decompressor_type = {
    STATIC_TYPE(decompressor_type, "_lzma.LZMADecompressor"),
    STREAM_SLOTS(Lzma),
    .doc = "A stream that decompresses.",
    .clear = lzma_clear,
    .create = &lzma_decompressor_create_method,
    .methods = METHODS(&lzma_decompress_method, &stream_reduce_method),
    .attributes = ATTRIBUTES(DECOMPRESSOR_ATTRIBUTES, GETTER("check", get_check)),
};

FUNCTION(lzma_is_check_supported, "is_check_supported", "Whether the library has this integrity check.",
         POS(Int, check_id)) {
    return bool_from(lzma.lzma_check_is_supported((lzma_check)check_id));
}

#define LZMA_CONSTANT(name) \
    { #name, (int64_t)LZMA_##name }

static bool fill_lzma(Thread *t, Value module) {
    static const IntConstant constants[] = {
        INT_CONSTANT(FORMAT_AUTO),     INT_CONSTANT(FORMAT_XZ),        INT_CONSTANT(FORMAT_ALONE),
        INT_CONSTANT(FORMAT_RAW),      INT_CONSTANT(CHECK_UNKNOWN),    LZMA_CONSTANT(CHECK_NONE),
        LZMA_CONSTANT(CHECK_CRC32),    LZMA_CONSTANT(CHECK_CRC64),     LZMA_CONSTANT(CHECK_SHA256),
        LZMA_CONSTANT(CHECK_ID_MAX),   LZMA_CONSTANT(FILTER_LZMA1),    LZMA_CONSTANT(FILTER_LZMA2),
        LZMA_CONSTANT(FILTER_DELTA),   LZMA_CONSTANT(FILTER_X86),      LZMA_CONSTANT(FILTER_IA64),
        LZMA_CONSTANT(FILTER_ARM),     LZMA_CONSTANT(FILTER_ARMTHUMB), LZMA_CONSTANT(FILTER_SPARC),
        LZMA_CONSTANT(FILTER_POWERPC), LZMA_CONSTANT(MF_HC3),          LZMA_CONSTANT(MF_HC4),
        LZMA_CONSTANT(MF_BT2),         LZMA_CONSTANT(MF_BT3),          LZMA_CONSTANT(MF_BT4),
        LZMA_CONSTANT(MODE_FAST),      LZMA_CONSTANT(MODE_NORMAL),     LZMA_CONSTANT(PRESET_DEFAULT),
        LZMA_CONSTANT(PRESET_EXTREME)};
    ErrorState *state = module_state(t, &_lzma_module);
    return state && LOAD_SYSTEM_LIBRARY(t, lzma) &&
           add_error_class(t, module, &state->error, "_lzma.LZMAError") &&
           module_add_ints(t, module, constants, COUNT_OF(constants));
}

MODULE(_lzma, .doc = "The streams of the lzma module.", .fill = fill_lzma, .state_size = sizeof(ErrorState),
       .state_fields = FIELDS(ErrorState, error, error), .types = TYPES(&compressor_type, &decompressor_type),
       .functions = METHODS(&lzma_is_check_supported_method, &lzma_encode_properties_method,
                            &lzma_decode_properties_method));
#endif
