// Making code objects, from images and from parts, and writing images. The format is in parts.h.
#include "types/code/image.h"

#include "base/ascii.h"
#include "base/utf8.h"
#include "types/builtin_types.h"
#include "types/code/parts.h"

typedef enum {
    TAG_NONE,
    TAG_TRUE,
    TAG_FALSE,
    TAG_ELLIPSIS,
    TAG_SMALL_INT,
    TAG_BIG_INT,
    TAG_FLOAT,
    TAG_COMPLEX,
    TAG_STR,
    TAG_NAME,
    TAG_BYTES,
    TAG_TUPLE,
    TAG_FROZENSET,
    TAG_SLICE,
    TAG_CODE,
} Tag;

// The `image_owner` of code that was built from objects.
enum { HELD_CONSTANTS, HELD_NAMES, HELD_LOCAL_NAMES, HELD_FREE_NAMES, HELD_SECTIONS };

static bool holds_tables(const Code *code) { return code->image_owner && is_exact_tuple(code->image_owner); }

Value raise_bad_code(Thread *t, const char *fault) {
    return raise_value_error(t, "bad code object: %s", fault);
}

bool is_worth_interning(Span text) {
    enum { LONGEST_PHRASE = 32 };
    for (size_t i = 0; text.size > LONGEST_PHRASE && i < text.size; i++) {
        if (!ascii_is_alnum(text.data[i]) && text.data[i] != '_') return false;
    }
    return true;
}

// ---- Reading

typedef struct Loader {
    Reader in;
    Value owner, filename;
    bool is_trusted;
} Loader;

static Value load_constant(Thread *t, Loader *loader);
static Value load_code(Thread *t, Loader loader);

static Value raise_damaged(Thread *t) { return raise_bad_code(t, "its image is damaged"); }

static Value load_text(Thread *t, Loader *loader, bool intern) {
    Span text = read_block(&loader->in);
    if (loader->is_trusted || span_is_ascii(text)) {
        return intern ? str_intern_span(t, text) : str_from_span(t, text);
    }
    OWNED Value checked = str_decode(t, text, NULL, "surrogatepass");
    return checked && intern ? str_intern(t, checked) : take(&checked);
}

static Value load_name(Thread *t, Loader *loader) { return load_text(t, loader, true); }

static double load_double(Loader *loader) {
    double number = 0;
    Span bytes = read_bytes(&loader->in, sizeof number);
    memcpy(&number, bytes.data, bytes.size);
    return number;
}

static ALWAYS_INLINE Value load_tuple(Thread *t, Loader *loader, Value (*load_item)(Thread *, Loader *)) {
    size_t length = read_count(&loader->in);
    if (length == 0) return EMPTY_TUPLE;
    if (!check_stack(t, " while loading code") || !poll_for_stop(t, length)) return VALUE_ERROR;
    OWNED Value tuple = tuple_new(t, length);
    if (!tuple) return VALUE_ERROR;
    for (size_t i = 0; i < length; i++) {
        tuple_items(tuple)[i] = load_item(t, loader);
        if (!tuple_peek(tuple, i)) return VALUE_ERROR;
    }
    return take(&tuple);
}

static Value load_compound(Thread *t, Loader *loader, Tag tag) {
    OWNED Value items = load_tuple(t, loader, load_constant);
    if (!items || tag == TAG_TUPLE) return take(&items);
    if (tag == TAG_FROZENSET) return set_new(t, &frozenset_type, items);
    if (tuple_length(items) != 3) return raise_damaged(t);
    return slice_new(t, tuple_peek(items, 0), tuple_peek(items, 1), tuple_peek(items, 2));
}

static Value load_constant(Thread *t, Loader *loader) {
    Reader *in = &loader->in;
    Tag tag = read_bounded(in, TAG_CODE);
    switch (tag) {
        case TAG_NONE: return VALUE_NONE;
        case TAG_TRUE: return VALUE_TRUE;
        case TAG_FALSE: return VALUE_FALSE;
        case TAG_ELLIPSIS: return VALUE_ELLIPSIS;
        case TAG_SMALL_INT: return int_from_int64(t, read_signed(in));
        case TAG_BIG_INT: return int_from_bytes(t, read_block(in), true, true);
        case TAG_FLOAT: return float_new(t, load_double(loader));
        case TAG_COMPLEX: {
            double real = load_double(loader);
            return complex_new(t, real, load_double(loader));
        }
        case TAG_STR:
        case TAG_NAME: return load_text(t, loader, tag == TAG_NAME);
        case TAG_BYTES: return bytes_from_span(t, read_block(in));
        case TAG_CODE: {
            Loader nested = *loader;
            nested.in = reader_of(read_block(in));
            return load_code(t, nested);
        }
        default: return load_compound(t, loader, tag);
    }
}

static Code *code_allocate(Thread *t, Value filename, bool is_trusted) {
    Code *code = object_new(t, &code_type, 0);
    if (!code) return NULL;
    if (!is_trusted) code->header.bits |= OBJECT_SPECIAL;
    code->filename = retain(filename);
    return code;
}

static Value load_code(Thread *t, Loader loader) {
    Reader *in = &loader.in;
    Code *code = code_allocate(t, loader.filename, loader.is_trusted);
    OWNED Value result = as_value(code);
    if (!code) return VALUE_ERROR;
    code->image_owner = retain(loader.owner);
    code->flags = read_bounded(in, INT32_MAX);
    code->argument_count = read_bounded(in, reader_left(in));
    code->positional_only_count = read_bounded(in, code->argument_count);
    code->keyword_only_count = read_bounded(in, reader_left(in));
    code->free_count = read_bounded(in, reader_left(in));
    code->first_line = (int)read_bounded(in, INT32_MAX);
    code->name = load_name(t, &loader);
    if (!code->name) return VALUE_ERROR;
    code->qualname = read_number(in) ? load_text(t, &loader, false) : retain(code->name);
    if (!code->qualname) return VALUE_ERROR;
    code->image = reader_rest(in);
    return in->failed ? raise_damaged(t) : take(&result);
}

Value code_from_image(Thread *t, Span image, Value owner, Value filename) {
    return load_code(t, (Loader){reader_of(image), owner, filename, .is_trusted = true});
}

Value code_from_untrusted_image(Thread *t, Span image, Value owner, Value filename) {
    return load_code(t, (Loader){reader_of(image), owner, filename, .is_trusted = false});
}

static CodeSections read_sections(Reader *in) {
    CodeSections sections;
    sections.temporary_count = read_bounded(in, MOST_REGISTERS);
    sections.program = read_block(in);
    sections.handlers = read_block(in);
    sections.positions = read_block(in);
    sections.local_kinds = read_block(in);
    return sections;
}

CodeSections code_sections(const Code *code) {
    Reader in = reader_of(code->image);
    return read_sections(&in);
}

static Loader loader_of_tables(const Code *code) {
    Loader loader = {reader_of(code->image), code->image_owner, code->filename, code_is_trusted(code)};
    read_sections(&loader.in);
    return loader;
}

static CodeTables held_tables_peek(const Code *code) {
    const Value *held = tuple_items(code->image_owner);
    return (CodeTables){held[HELD_CONSTANTS], held[HELD_NAMES], held[HELD_LOCAL_NAMES],
                        held[HELD_FREE_NAMES]};
}

static CodeTables body_tables_peek(const CodeBody *body) {
    return (CodeTables){body->constants, body->names, body->local_names, body->free_names};
}

bool code_load_tables(Thread *t, const Code *code, CodeTables *tables) {
    if (code->body || holds_tables(code)) {
        CodeTables known = code->body ? body_tables_peek(code->body) : held_tables_peek(code);
        *tables = (CodeTables){retain(known.constants), retain(known.names), retain(known.local_names),
                               retain(known.free_names)};
        return true;
    }
    Loader loader = loader_of_tables(code);
    *tables = (CodeTables){.constants = load_tuple(t, &loader, load_constant)};
    if (tables->constants) tables->names = load_tuple(t, &loader, load_name);
    if (tables->names) tables->local_names = load_tuple(t, &loader, load_name);
    if (tables->local_names) tables->free_names = load_tuple(t, &loader, load_name);
    return tables->free_names && (!loader.in.failed || raise_damaged(t));
}

void code_tables_release(const CodeTables *tables) {
    release(tables->constants);
    release(tables->names);
    release(tables->local_names);
    release(tables->free_names);
}

Value code_docstring(Thread *t, Code *code) {
    if (!(code->flags & CODE_HAS_DOCSTRING)) return VALUE_NONE;
    OWNED Value first = VALUE_NONE;
    if (code->body || holds_tables(code)) {
        Value constants = code->body ? code->body->constants : held_tables_peek(code).constants;
        if (tuple_length(constants) > 0) first = retain(tuple_peek(constants, 0));
    } else {
        Loader loader = loader_of_tables(code);
        if (read_count(&loader.in) > 0) first = load_constant(t, &loader);
    }
    return !first || is_str(first) ? take(&first) : VALUE_NONE;
}

// ---- Parts

static void pack_sections(Buffer *out, const CodeSections *sections) {
    pack_number(out, sections->temporary_count);
    pack_block(out, sections->program);
    pack_block(out, sections->handlers);
    pack_block(out, sections->positions);
    pack_block(out, sections->local_kinds);
}

Value code_from_parts(Thread *t, const CodeParts *parts, bool is_trusted) {
    BUFFER(packed, &t->allocator);
    pack_sections(&packed, &parts->sections);
    OWNED Value sections = bytes_from_buffer(t, &packed);
    if (!sections) return VALUE_ERROR;
    const CodeTables *tables = &parts->tables;
    OWNED Value held =
        TUPLE(t, tables->constants, tables->names, tables->local_names, tables->free_names, sections);
    Code *code = held ? code_allocate(t, parts->filename, is_trusted) : NULL;
    if (!code) return VALUE_ERROR;
    code->flags = parts->flags;
    code->argument_count = parts->argument_count;
    code->positional_only_count = parts->positional_only_count;
    code->keyword_only_count = parts->keyword_only_count;
    code->free_count = (uint32_t)tuple_length(tables->free_names);
    code->first_line = parts->first_line;
    code->name = retain(parts->name);
    code->qualname = retain(parts->qualname);
    code->image_owner = take(&held);
    code->image = bytes_span(sections);
    return as_value(code);
}

bool code_parts(Thread *t, Code *code, CodeParts *parts) {
    if (!holds_tables(code) && !code_body(t, code)) return false;
    *parts = (CodeParts){
        .flags = code->flags,
        .argument_count = code->argument_count,
        .positional_only_count = code->positional_only_count,
        .keyword_only_count = code->keyword_only_count,
        .first_line = code->first_line,
        .name = code->name,
        .qualname = code->qualname,
        .filename = code->filename,
        .sections = code_sections(code),
        .tables = holds_tables(code) ? held_tables_peek(code) : body_tables_peek(code->body),
    };
    return true;
}

// ---- Writing

static bool pack_constant(Thread *t, Buffer *out, Value constant);
static bool pack_code(Thread *t, Buffer *out, const Code *code);

static bool pack_constants(Thread *t, Buffer *out, const Value *items, size_t count) {
    if (!check_stack(t, " while writing code") || !poll_for_stop(t, count)) return false;
    pack_number(out, count);
    for (size_t i = 0; i < count; i++) {
        if (!pack_constant(t, out, items[i])) return false;
    }
    return true;
}

static bool pack_big_int(Thread *t, Buffer *out, Value number) {
    size_t size = int_bit_length(number) / 8 + 1;
    pack_number(out, size);
    if (!buffer_reserve(out, size)) return false;
    out->size += size;
    return int_to_bytes(t, number, (uint8_t *)out->data + out->size - size, size, true, true);
}

static bool pack_nested_code(Thread *t, Buffer *out, Value code) {
    BUFFER(image, &t->allocator);
    if (!pack_code(t, &image, as_code(code))) return false;
    pack_block(out, buffer_span(&image));
    return true;
}

static void pack_double(Buffer *out, double number) { buffer_append(out, &number, sizeof number); }

// False for an object that no image can hold.
static bool find_tag(Value constant, Tag *tag) {
    static const struct {
        const Type *type;
        Tag tag;
    } tags[] = {
        {&str_type, TAG_STR},         {&int_type, TAG_BIG_INT},         {&code_type, TAG_CODE},
        {&none_type, TAG_NONE},       {&tuple_type, TAG_TUPLE},         {&bool_type, TAG_FALSE},
        {&float_type, TAG_FLOAT},     {&bytes_type, TAG_BYTES},         {&slice_type, TAG_SLICE},
        {&complex_type, TAG_COMPLEX}, {&frozenset_type, TAG_FROZENSET},
    };
    *tag = TAG_ELLIPSIS;
    for (size_t i = 0; i < COUNT_OF(tags) && *tag == TAG_ELLIPSIS; i++) {
        if (tags[i].type == type_of(constant)) *tag = tags[i].tag;
    }
    if (constant == VALUE_TRUE) *tag = TAG_TRUE;
    if (is_small_int(constant)) *tag = TAG_SMALL_INT;
    if (*tag == TAG_STR && is_worth_interning(str_span(constant))) *tag = TAG_NAME;
    return *tag != TAG_ELLIPSIS || constant == VALUE_ELLIPSIS;
}

static bool pack_constant(Thread *t, Buffer *out, Value constant) {
    Tag tag;
    if (!find_tag(constant, &tag)) return raise_value_error(t, "unmarshallable object");
    pack_number(out, tag);
    switch (tag) {
        case TAG_SMALL_INT: pack_signed(out, small_int_value(constant)); return true;
        case TAG_BIG_INT: return pack_big_int(t, out, constant);
        case TAG_FLOAT: pack_double(out, float_value(constant)); return true;
        case TAG_COMPLEX:
            pack_double(out, ((Complex *)constant)->real);
            pack_double(out, ((Complex *)constant)->imaginary);
            return true;
        case TAG_STR:
        case TAG_NAME: pack_block(out, str_span(constant)); return true;
        case TAG_BYTES: pack_block(out, bytes_span(constant)); return true;
        case TAG_TUPLE: return pack_constants(t, out, tuple_items(constant), tuple_length(constant));
        case TAG_FROZENSET: {
            OWNED Value items = tuple_from_iterable(t, constant);
            return items && pack_constants(t, out, tuple_items(items), tuple_length(items));
        }
        case TAG_SLICE: {
            const Slice *slice = (Slice *)constant;
            return pack_constants(t, out, VALUES(slice->start, slice->stop, slice->step));
        }
        case TAG_CODE: return pack_nested_code(t, out, constant);
        default: return true;
    }
}

static void pack_names(Buffer *out, Value names) {
    pack_number(out, tuple_length(names));
    for (size_t i = 0; i < tuple_length(names); i++) pack_block(out, str_span(tuple_peek(names, i)));
}

static bool pack_code(Thread *t, Buffer *out, const Code *code) {
    pack_number(out, code->flags);
    pack_number(out, code->argument_count);
    pack_number(out, code->positional_only_count);
    pack_number(out, code->keyword_only_count);
    pack_number(out, code->free_count);
    pack_number(out, (uint32_t)MAX(code->first_line, 0));
    pack_block(out, str_span(code->name));
    bool has_own_qualname = !str_equals(code->name, code->qualname);
    pack_number(out, has_own_qualname);
    if (has_own_qualname) pack_block(out, str_span(code->qualname));
    buffer_append_span(out, code->image);
    if (holds_tables(code)) {
        CodeTables tables = held_tables_peek(code);
        if (!pack_constants(t, out, tuple_items(tables.constants), tuple_length(tables.constants)))
            return false;
        pack_names(out, tables.names);
        pack_names(out, tables.local_names);
        pack_names(out, tables.free_names);
    }
    return !out->failed;
}

Value code_to_image(Thread *t, Value code) {
    BUFFER(image, &t->allocator);
    return pack_code(t, &image, as_code(code)) ? bytes_from_buffer(t, &image) : VALUE_ERROR;
}
