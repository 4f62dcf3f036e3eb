// The `_struct` module. A format is parsed once into a Layout, which never changes afterwards.
#include "base/ascii.h"
#include "modules/module.h"
#include "types/complex.h"
#include "types/iterators.h"
#include "types/scalar.h"

// Values of one kind, side by side.
typedef struct Run {
    size_t offset;
    size_t count;
    size_t size;  // Of one value.
    Scalar kind;  // Of a number, or of each part of a complex one; SCALAR_NONE for strings.
    char code;
} Run;

typedef struct Layout {
    Object header;
    Value format;  // A str.
    size_t size, value_count, run_count;
    bool is_native, is_swapped;
    Run runs[];
} Layout;

typedef struct Struct {
    Object header;
    Value layout;
} Struct;

typedef struct StructState {
    Value error, cache;
} StructState;

extern const ModuleDefinition _struct_module;
static StructState *state_of(Thread *t) { return module_state(t, &_struct_module); }
#define raise_struct_error(t, ...) raise_error(t, as_type(state_of(t)->error), __VA_ARGS__)

static const Type layout_type = {STATIC_TYPE(layout_type, "_struct.layout"), .size = sizeof(Layout),
                                 .fields = FIELDS(Layout, format, format)};

static const Layout *as_layout(Value v) { return (const Layout *)v; }
static bool is_complex_code(char code) { return code == 'F' || code == 'D'; }
static bool is_string_code(char code) { return code == 's' || code == 'p'; }

// ---- Parsing

static Scalar scalar_in(const Layout *layout, char code) {
    if (is_complex_code(code)) return code == 'F' ? SCALAR_FLOAT : SCALAR_DOUBLE;
    if (layout->is_native) return scalar_of_code(code);
    if (code == 'l' || code == 'L') return code == 'l' ? SCALAR_INT32 : SCALAR_UINT32;
    return strchr("nNP", code) ? SCALAR_NONE : scalar_of_code(code);
}

static bool add_run(Thread *t, Layout *layout, char code, size_t count) {
    Run run = {
        .kind = scalar_in(layout, code), .code = code, .count = count, .size = 1, .offset = layout->size};
    if (is_string_code(code)) {
        run.count = 1;
        run.size = count;
    } else if (code != 'x') {
        if (run.kind == SCALAR_NONE) return raise_struct_error(t, "bad char in struct format");
        run.size = scalar_size(run.kind) * (is_complex_code(code) ? 2 : 1);
        if (layout->is_native) run.offset = ALIGN_UP(run.offset, scalar_size(run.kind));
    }
    layout->size = array_size(run.offset, run.count, run.size);
    if (layout->size > PTRDIFF_MAX ||
        add_overflows(layout->value_count, code == 'x' ? 0 : run.count, &layout->value_count)) {
        return raise_struct_error(t, "total struct size too long");
    }
    if (code != 'x' && run.count > 0) layout->runs[layout->run_count++] = run;
    return true;
}

static Value layout_new(Thread *t, Value format) {
    if (!is_str(format) && !is_bytes(format)) {
        return raise_type_error(t, "Struct() argument 1 must be a str or bytes object, not %T", format);
    }
    if (is_str(format) && !str_is_ascii(format) && !succeeded(str_encode(t, format, "ascii", NULL)))
        return VALUE_ERROR;
    Span text = is_str(format) ? str_span(format) : bytes_span(format);
    if (strlen(text.data) != text.size) return raise_struct_error(t, "embedded null character");
    Layout *layout = object_new(t, &layout_type, array_size(0, text.size, sizeof(Run)));
    OWNED Value result = as_value(layout);
    if (!layout) return VALUE_ERROR;

    const char *at = text.data;
    char order = *at && strchr("@=<>!", *at) ? *at++ : '@';
    layout->is_native = order == '@';
    layout->is_swapped =
        __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? order == '>' || order == '!' : order == '<';
    for (; *at; at++) {
        if (ascii_is_space((uint8_t)*at)) continue;
        size_t count = !ascii_is_digit((uint8_t)*at);
        while (ascii_is_digit((uint8_t)*at)) count = array_size((size_t)(*at++ - '0'), count, 10);
        if (count > PTRDIFF_MAX) return raise_struct_error(t, "total struct size too long");
        if (!*at) return raise_struct_error(t, "repeat count given without format specifier");
        if (!add_run(t, layout, *at, count)) return VALUE_ERROR;
    }
    layout->format = str_from_ascii(t, text);
    return layout->format ? take(&result) : VALUE_ERROR;
}

static Value layout_of_format(Thread *t, Value format) {
    enum { CACHE_SIZE = 100 };
    if (!is_exact_str(format) && !is_exactly(format, &bytes_type)) return layout_new(t, format);
    Value cache = state_of(t)->cache, known = dict_peek(t, cache, format);
    if (known || error_pending(t)) return retain(known);
    if (dict_length(cache) >= CACHE_SIZE) dict_clear(cache);
    OWNED Value layout = layout_new(t, format);
    return layout && dict_set(t, cache, format, layout) ? take(&layout) : VALUE_ERROR;
}

static Value layout_of_struct(Thread *t, Value self) {
    Value layout = ((Struct *)self)->layout;
    return layout ? retain(layout) : raise_runtime_error(t, "Struct object is not initialized");
}

// ---- Unpacking

static ALWAYS_INLINE Value load_number(Thread *t, const Layout *layout, Scalar kind, const char *at) {
    char swapped[8];
    if (layout->is_swapped) {
        size_t size = scalar_size(kind);
        store_bits(swapped, swap_bits(load_bits(at, size), size), size);
        at = swapped;
    }
    return scalar_load(t, kind, at);
}

static Value load_compound(Thread *t, const Layout *layout, const Run *run, const char *at) {
    if (run->code == 's' || run->size == 0) return bytes_from_span(t, (Span){at, run->size});
    if (run->code == 'p') return bytes_from_span(t, (Span){at + 1, MIN((size_t)(uint8_t)*at, run->size - 1)});
    OWNED Value real = load_number(t, layout, run->kind, at);
    OWNED Value imaginary = load_number(t, layout, run->kind, at + run->size / 2);
    return real && imaginary ? complex_new(t, float_value(real), float_value(imaginary)) : VALUE_ERROR;
}

static Value unpack_at(Thread *t, const Layout *layout, const char *data) {
    OWNED Value result = tuple_new(t, layout->value_count);
    if (!result) return VALUE_ERROR;
    Value *item = tuple_items(result);
    for (const Run *run = layout->runs; run < layout->runs + layout->run_count; run++) {
        bool is_plain = run->size == scalar_size(run->kind) && run->size > 0;
        const char *at = data + run->offset;
        for (size_t i = 0; i < run->count; i++, at += run->size) {
            *item = is_plain ? load_number(t, layout, run->kind, at) : load_compound(t, layout, run, at);
            if (!*item++) return VALUE_ERROR;
        }
    }
    t->steps += layout->value_count;
    return take(&result);
}

// Each operation takes a layout that it steals, and that may be VALUE_ERROR.
static Value unpack(Thread *t, Value layout_steal, Span buffer) {
    OWNED Value layout = layout_steal;
    if (!layout) return VALUE_ERROR;
    if (buffer.size == as_layout(layout)->size) return unpack_at(t, as_layout(layout), buffer.data);
    return raise_struct_error(t, "unpack requires a buffer of %zu bytes", as_layout(layout)->size);
}

// Makes `*offset` count from the start, and checks that `size` bytes follow it.
static bool check_offset(Thread *t, bool packs, size_t size, size_t available, ptrdiff_t *offset) {
    if (*offset < 0) {
        if (*offset + (ptrdiff_t)size > 0) {
            return raise_struct_error(t, "%s %zu bytes at offset %zd",
                                      packs ? "no space to pack" : "not enough data to unpack", size,
                                      *offset);
        }
        if (*offset + (ptrdiff_t)available < 0) {
            return raise_struct_error(t, "offset %zd out of range for %zu-byte buffer", *offset, available);
        }
        *offset += (ptrdiff_t)available;
    }
    return (size_t)*offset + size <= available ||
           raise_struct_error(t,
                              "%s requires a buffer of at least %zu bytes for %s %zu bytes at offset %zd "
                              "(actual buffer size is %zu)",
                              packs ? "pack_into" : "unpack_from", (size_t)*offset + size,
                              packs ? "packing" : "unpacking", size, *offset, available);
}

static Value unpack_from(Thread *t, Value layout_steal, Span buffer, ptrdiff_t offset) {
    OWNED Value layout = layout_steal;
    if (!layout || !check_offset(t, false, as_layout(layout)->size, buffer.size, &offset)) return VALUE_ERROR;
    return unpack_at(t, as_layout(layout), buffer.data + offset);
}

typedef struct Unpacker {
    Object header;
    Value layout;
    BufferView view;
    size_t offset;
} Unpacker;

static void unpacker_traverse(Value self, Visitor *visitor) {
    visit(visitor, ((Unpacker *)self)->view.owner);
}

static void unpacker_clear(Value self) {
    ((Unpacker *)self)->offset = ((Unpacker *)self)->view.size;
    buffer_view_release(&((Unpacker *)self)->view);
}

static Value unpacker_next(Thread *t, Value self) {
    Unpacker *unpacker = (Unpacker *)self;
    if (unpacker->offset == unpacker->view.size) {
        unpacker_clear(self);
        return VALUE_EMPTY;
    }
    const char *at = unpacker->view.data + unpacker->offset;
    unpacker->offset += as_layout(unpacker->layout)->size;
    return unpack_at(t, as_layout(unpacker->layout), at);
}

METHOD(unpacker_length_hint, "__length_hint__", LENGTH_HINT_DOC) {
    const Unpacker *unpacker = (Unpacker *)self;
    size_t left = unpacker->view.size - unpacker->offset;
    return small_int(left ? (int64_t)(left / as_layout(unpacker->layout)->size) : 0);
}

static const Type unpacker_type = {
    STATIC_TYPE(unpacker_type, "_struct.unpack_iterator"),
    ITERATOR_SLOTS(Unpacker, layout, layout, unpacker_next),
    .flags = TYPE_CONTAINER,
    .traverse = unpacker_traverse,
    .clear = unpacker_clear,
    .methods = METHODS(&unpacker_length_hint_method),
};

static Value iter_unpack(Thread *t, Value layout_steal, Value buffer) {
    OWNED Value layout = layout_steal;
    if (!layout) return VALUE_ERROR;
    size_t size = as_layout(layout)->size;
    if (size == 0) return raise_struct_error(t, "cannot iteratively unpack with a struct of length 0");
    Unpacker *unpacker = object_new(t, &unpacker_type, 0);
    OWNED Value result = as_value(unpacker);
    if (!unpacker || !buffer_view_get(t, buffer, &unpacker->view, BUFFER_SIMPLE)) return VALUE_ERROR;
    unpacker->layout = take(&layout);
    if (unpacker->view.size % size == 0) return take(&result);
    return raise_struct_error(t, "iterative unpacking requires a buffer of a multiple of %zu bytes", size);
}

// ---- Packing

static ALWAYS_INLINE void store_number(const Layout *layout, char *at, uint64_t bits, size_t size) {
    store_bits(at, layout->is_swapped ? swap_bits(bits, size) : bits, size);
}

static bool encode_integer(Thread *t, const Run *run, Value v, uint64_t *bits) {
    if (!has_index(v)) return raise_struct_error(t, "required argument is not an integer");
    OWNED Value number = number_index(t, v);
    if (!number || scalar_encode_int(run->kind, number, bits)) return number;
    if (run->code == 'P')
        return scalar_encode_int(SCALAR_INT64, number, bits) ||
               raise_struct_error(t, "int too large to convert");
    return raise_struct_error(t, "'%c' format requires %ld <= number <= %lu", run->code,
                              scalar_min(run->kind), scalar_max(run->kind));
}

static bool encode_real(Thread *t, Scalar kind, Value source, double d, uint64_t *bits) {
    if (scalar_encode_real(kind, d, bits)) return true;
    if (is_int(source)) return raise_struct_error(t, "int too large to convert");
    return raise_overflow_error(t, "float too large to pack with %s format", kind == SCALAR_HALF ? "e" : "f");
}

static bool raise_not_a(Thread *t, const char *what) {
    return error_catch(t, &exception_type) && raise_struct_error(t, "required argument is not a %s", what);
}

static bool pack_complex(Thread *t, const Layout *layout, const Run *run, Value v, char *at) {
    ComplexNumber z;
    if (!number_to_complex(t, v, &z)) return raise_not_a(t, "complex");
    for (size_t part = 0, size = run->size / 2; part < 2; part++) {
        double d = part ? z.imaginary : z.real;
        uint64_t bits = 0;
        if (!scalar_encode_real(run->kind, d, &bits) && layout->is_swapped)
            return encode_real(t, run->kind, v, d, &bits);
        store_number(layout, at + part * size, bits, size);
    }
    return true;
}

static bool pack_string(Thread *t, const Run *run, Value v, char *at) {
    if (!is_bytes(v) && !is_bytearray(v))
        return raise_struct_error(t, "argument for '%c' must be a bytes object", run->code);
    if (run->size == 0) return true;
    Span text = is_bytes(v) ? bytes_span(v) : bytearray_span(v);
    size_t prefix = run->code == 'p', size = MIN(text.size, run->size - prefix);
    memmove(at + prefix, text.data, size);
    if (prefix) *at = (char)MIN(size, 255);
    return true;
}

static bool pack_slowly(Thread *t, const Layout *layout, const Run *run, Value v, char *at) {
    if (is_string_code(run->code)) return pack_string(t, run, v, at);
    if (is_complex_code(run->code)) return pack_complex(t, layout, run, v, at);
    uint64_t bits = 0;
    double d;
    if (run->kind == SCALAR_CHAR) {
        if (!is_bytes(v) || as_bytes(v)->size != 1)
            return raise_struct_error(t, "char format requires a bytes object of length 1");
        bits = (uint8_t)as_bytes(v)->data[0];
    } else if (run->kind == SCALAR_BOOL) {
        int truth = is_true(t, v);
        if (truth < 0) return false;
        bits = (uint64_t)truth;
    } else if (scalar_is_real(run->kind)) {
        if (!number_to_double(t, v, &d)) return raise_not_a(t, "float");
        if (!encode_real(t, run->kind, v, d, &bits)) return false;
    } else if (!encode_integer(t, run, v, &bits)) {
        return false;
    }
    store_number(layout, at, bits, run->size);
    return true;
}

static bool pack_at(Thread *t, const Layout *layout, const Value *values, char *data) {
    if (layout->size) memset(data, 0, layout->size);
    for (const Run *run = layout->runs; run < layout->runs + layout->run_count; run++) {
        char *at = data + run->offset;
        for (size_t i = 0; i < run->count; i++, at += run->size, values++) {
            uint64_t bits = 0;
            if (likely(run->size == scalar_size(run->kind) &&
                       scalar_encode_quickly(run->kind, *values, &bits))) {
                store_number(layout, at, bits, run->size);
            } else if (!pack_slowly(t, layout, run, *values, at)) {
                return false;
            }
        }
    }
    return true;
}

static bool check_count(Thread *t, const char *function, const Layout *layout, size_t count) {
    return count == layout->value_count ||
           raise_struct_error(t, "%s expected %zu items for packing (got %zu)", function, layout->value_count,
                              count);
}

static Value pack(Thread *t, Value layout_steal, Rest values) {
    OWNED Value layout = layout_steal;
    if (!layout || !check_count(t, "pack", as_layout(layout), values.count)) return VALUE_ERROR;
    OWNED Value bytes = bytes_new(t, as_layout(layout)->size);
    return bytes && pack_at(t, as_layout(layout), values.items, as_bytes(bytes)->data) ? take(&bytes)
                                                                                       : VALUE_ERROR;
}

static Value pack_into(Thread *t, Value layout_steal, Rest args) {
    OWNED Value layout = layout_steal;
    if (!layout) return VALUE_ERROR;
    if (args.count < 2)
        return raise_struct_error(t, "pack_into expected %s argument", args.count ? "offset" : "buffer");
    if (!check_count(t, "pack_into", as_layout(layout), args.count - 2)) return VALUE_ERROR;
    SCOPED_VIEW BufferView view = {0};
    if (!buffer_view_get(t, args.items[0], &view, BUFFER_WRITABLE)) {
        return error_catch(t, &exception_type) &&
               raise_type_error(t, "argument must be read-write bytes-like object, not %T", args.items[0]);
    }
    ptrdiff_t offset;
    return none_if(index_to_size(t, args.items[1], &index_error_type, &offset) &&
                   check_offset(t, true, as_layout(layout)->size, view.size, &offset) &&
                   pack_at(t, as_layout(layout), args.items + 2, view.data + offset));
}

// ---- Struct

#define PACK_DOC "The values as bytes."
#define PACK_INTO_DOC "Write values into a buffer at an offset, given in the order: buffer, offset, values."
#define UNPACK_DOC "The values that fill the buffer, as a tuple."
#define UNPACK_FROM_DOC "The values at an offset in the buffer, as a tuple."
#define ITER_UNPACK_DOC "An iterator of tuples, one for each record in the buffer."

METHOD(struct_init, "Struct", "", ARG(Value, format)) {
    Value layout = layout_of_format(t, format);
    if (layout) replace_steal(&((Struct *)self)->layout, layout);
    return none_if(layout);
}

METHOD(struct_pack, "pack", PACK_DOC, REST(values)) { return pack(t, layout_of_struct(t, self), values); }
METHOD(struct_pack_into, "pack_into", PACK_INTO_DOC, REST(args)) {
    return pack_into(t, layout_of_struct(t, self), args);
}
METHOD(struct_unpack, "unpack", UNPACK_DOC, POS(Bytes, buffer)) {
    return unpack(t, layout_of_struct(t, self), buffer);
}
METHOD(struct_unpack_from, "unpack_from", UNPACK_FROM_DOC, ARG(Bytes, buffer), ARG_OR(Size, offset, 0)) {
    return unpack_from(t, layout_of_struct(t, self), buffer, offset);
}
METHOD(struct_iter_unpack, "iter_unpack", ITER_UNPACK_DOC, POS(Value, buffer)) {
    return iter_unpack(t, layout_of_struct(t, self), buffer);
}
METHOD(struct_reduce, "__reduce__", "Refuse to be pickled.") {
    return raise_type_error(t, "cannot pickle '%T' object", self);
}

static Value struct_format(Thread *t, Value self) {
    OWNED Value layout = layout_of_struct(t, self);
    return layout ? retain(as_layout(layout)->format) : VALUE_ERROR;
}

static Value struct_size(Thread *t, Value self) {
    const Layout *layout = as_layout(((Struct *)self)->layout);
    return int_from_int64(t, layout ? (int64_t)layout->size : -1);
}

static Value struct_repr(Thread *t, Value self) {
    OWNED Value format = struct_format(t, self);
    return format ? str_printf(t, "%s(%R)", type_short_name(type_of(self)), format) : VALUE_ERROR;
}

static const Type struct_type = {
    STATIC_TYPE(struct_type, "_struct.Struct"),
    .doc = "A format, parsed once.",
    .flags = TYPE_SUBCLASSABLE | TYPE_WEAKREFS,
    .size = sizeof(Struct),
    .fields = FIELDS(Struct, layout, layout),
    .create = &generic_create_method,
    .init = &struct_init_method,
    .repr = struct_repr,
    .methods = METHODS(&struct_pack_method, &struct_pack_into_method, &struct_unpack_method,
                       &struct_unpack_from_method, &struct_iter_unpack_method, &struct_reduce_method),
    .attributes = ATTRIBUTES(GETTER("format", struct_format, .doc = "The text that it was made from."),
                             GETTER("size", struct_size, .doc = "The bytes in one packed record.")),
};

// ---- The module

static ALWAYS_INLINE Value with_leading_format(Thread *t, Value (*operation)(Thread *, Value, Rest),
                                               Rest args) {
    if (args.count == 0) return raise_type_error(t, "missing format argument");
    return operation(t, layout_of_format(t, args.items[0]), (Rest){args.items + 1, args.count - 1});
}

FUNCTION(format_pack, "pack", "pack(format, *values): " PACK_DOC, REST(args)) {
    return with_leading_format(t, pack, args);
}
FUNCTION(format_pack_into, "pack_into", "After the format: " PACK_INTO_DOC, REST(args)) {
    return with_leading_format(t, pack_into, args);
}
FUNCTION(format_unpack, "unpack", UNPACK_DOC, POS(Value, format), POS(Bytes, buffer)) {
    return unpack(t, layout_of_format(t, format), buffer);
}
FUNCTION(format_unpack_from, "unpack_from", UNPACK_FROM_DOC, POS(Value, format), ARG(Bytes, buffer),
         ARG_OR(Size, offset, 0)) {
    return unpack_from(t, layout_of_format(t, format), buffer, offset);
}
FUNCTION(format_iter_unpack, "iter_unpack", ITER_UNPACK_DOC, POS(Value, format), POS(Value, buffer)) {
    return iter_unpack(t, layout_of_format(t, format), buffer);
}

FUNCTION(format_calcsize, "calcsize", "How many bytes the format takes.", POS(Value, format)) {
    OWNED Value layout = layout_of_format(t, format);
    return layout ? int_from_uint64(t, as_layout(layout)->size) : VALUE_ERROR;
}

FUNCTION(format_clearcache, "_clearcache", "Forget the parsed formats.") {
    dict_clear(state_of(t)->cache);
    return VALUE_NONE;
}

static bool fill_struct(Thread *t, Value module) {
    StructState *state = state_of(t);
    if (!state) return false;
    if (!state->error)
        state->error =
            exception_class_new(t, "struct.error", &exception_type, "A format and its data disagree.");
    if (state->error && !state->cache) state->cache = dict_new(t);
    return state->cache && module_add_steal(t, module, "error", retain(state->error));
}

MODULE(
    _struct,
    .doc =
        "Conversion between Python values and C structs held in bytes.\n\n"
        "A format may start with a byte order: @ native with alignment, = native, < little-endian, > or !\n"
        "big-endian. Each code after that may follow a count: x padding; c s p bytes; ? bool; b h i l q n\n"
        "signed and B H I L Q N P unsigned ints; e f d floats; F D complex numbers.",
    .types = TYPES(&struct_type), .fill = fill_struct, .state_size = sizeof(StructState),
    .state_fields = FIELDS(StructState, error, cache),
    .functions = METHODS(&format_pack_method, &format_pack_into_method, &format_unpack_method,
                         &format_unpack_from_method, &format_iter_unpack_method, &format_calcsize_method,
                         &format_clearcache_method));
