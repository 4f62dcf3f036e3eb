// The `code` type as Python sees it. `co_code`, `co_exceptiontable` and `co_linetable` hold the packed
// sections, so a code object can be taken apart and put together again.
#include "base/hash.h"
#include "model/upcalls.h"
#include "types/builtin_types.h"
#include "types/code/outline.h"

static void code_clear(Value self) {
    CodeBody *body = as_code(self)->body;
    as_code(self)->body = NULL;
    code_body_free(body);
}

static Value code_repr(Thread *t, Value self) {
    const Code *code = as_code(self);
    return str_printf(t, "<code object %S at %p, file \"%S\", line %d>", code->name, code, code->filename,
                      code->first_line ? code->first_line : -1);
}

// ---- Equality

static int items_match(Thread *t, const Value *a, const Value *b, size_t count) {
    if (!check_stack(t, " in comparison") || !poll_for_stop(t, count)) return -1;
    int match = 1;
    for (size_t i = 0; i < count && match > 0; i++) match = constants_match(t, a[i], b[i]);
    return match;
}

int constants_match(Thread *t, Value a, Value b) {
    if (a == b) return 1;
    if (!is_pointer(a | b) || type_of(a) != type_of(b)) return 0;
    const Type *type = type_of(a);
    if (type == &str_type) return str_equals(a, b);
    if (type == &tuple_type) {
        return tuple_length(a) == tuple_length(b)
                   ? items_match(t, tuple_items(a), tuple_items(b), tuple_length(a))
                   : 0;
    }
    if (type == &slice_type) return items_match(t, &((Slice *)a)->start, &((Slice *)b)->start, 3);
    if (type == &frozenset_type) {
        OWNED Value a_items = tuple_from_iterable(t, a);
        OWNED Value b_items = a_items ? tuple_from_iterable(t, b) : VALUE_ERROR;
        return b_items ? constants_match(t, a_items, b_items) : -1;
    }
    if (type == &complex_type) {
        const char *a_bits = (const char *)&((Complex *)a)->real;
        if (!span_equals((Span){a_bits, 2 * sizeof(double)},
                         (Span){(const char *)&((Complex *)b)->real, 2 * sizeof(double)}))
            return 0;
    } else if (type != &int_type && type != &float_type && type != &bytes_type && type != &code_type) {
        return 0;
    }
    return equals(t, a, b);
}

static bool sections_equal(const CodeSections *a, const CodeSections *b) {
    return span_equals(a->program, b->program) && span_equals(a->handlers, b->handlers) &&
           span_equals(a->positions, b->positions) && span_equals(a->local_kinds, b->local_kinds);
}

static Value code_compare(Thread *t, Value self, Value other, Comparison op) {
    if (!is_code(other) || (op != COMPARE_EQ && op != COMPARE_NE)) return VALUE_NOT_IMPLEMENTED;
    CodeParts a;
    CodeParts b;
    if (!code_parts(t, as_code(self), &a) || !code_parts(t, as_code(other), &b)) return VALUE_ERROR;
    int same = a.flags == b.flags && a.argument_count == b.argument_count &&
               a.positional_only_count == b.positional_only_count &&
               a.keyword_only_count == b.keyword_only_count && a.first_line == b.first_line &&
               str_equals(a.name, b.name) && sections_equal(&a.sections, &b.sections);
    if (same)
        same = items_match(t, &a.tables.constants, &b.tables.constants, sizeof a.tables / sizeof(Value));
    return same < 0 ? VALUE_ERROR : bool_from(same == (op == COMPARE_EQ));
}

static Value count_variables(Span kinds) {
    int64_t count = 0;
    for (size_t i = 0; i < kinds.size; i++) count += kinds.data[i] != LOCAL_CELL;
    return small_int(count);
}

static Hash code_hash(Thread *t, Value self) {
    const Code *code = as_code(self);
    CodeSections sections = code_sections(code);
    uint64_t hash = hash_bytes(sections.program) ^ hash_bytes(sections.positions) * 31;
    hash ^= (uint64_t)str_hash_value(code->name) + (uint64_t)code->first_line * 1000003;
    hash = (hash * 31 + code->argument_count) * 31 + count_variables(sections.local_kinds);
    return (Hash)(hash >> 1);
}

// ---- Attributes

// The locals whose kind is not `excluded`.
static Value locals_other_than(Thread *t, const CodeParts *parts, LocalKind excluded) {
    OWNED Value names = list_new(t);
    if (!names) return VALUE_ERROR;
    Span kinds = parts->sections.local_kinds;
    for (size_t i = 0; i < kinds.size; i++) {
        if (kinds.data[i] == (char)excluded) continue;
        if (!list_append(t, names, tuple_peek(parts->tables.local_names, i))) return VALUE_ERROR;
    }
    return tuple_from_iterable(t, names);
}

#define CODE_GETTER(name, result)                    \
    static Value get_##name(Thread *t, Value self) { \
        const Code *code = as_code(self);            \
        return result;                               \
    }
CODE_GETTER(argcount, small_int(code->argument_count))
CODE_GETTER(posonlyargcount, small_int(code->positional_only_count))
CODE_GETTER(kwonlyargcount, small_int(code->keyword_only_count))
CODE_GETTER(flags, small_int(code->flags))
CODE_GETTER(firstlineno, small_int(code->first_line))
CODE_GETTER(nlocals, count_variables(code_sections(code).local_kinds))
CODE_GETTER(stacksize, small_int(code_sections(code).temporary_count))
CODE_GETTER(exceptiontable, bytes_from_span(t, code_sections(code).handlers))
CODE_GETTER(linetable, bytes_from_span(t, code_sections(code).positions))

#define PARTS_GETTER(name, result)                                            \
    static Value get_##name(Thread *t, Value self) {                          \
        CodeParts parts;                                                      \
        return code_parts(t, as_code(self), &parts) ? (result) : VALUE_ERROR; \
    }
PARTS_GETTER(consts, retain(parts.tables.constants))
PARTS_GETTER(names, retain(parts.tables.names))
PARTS_GETTER(freevars, retain(parts.tables.free_names))
PARTS_GETTER(varnames, locals_other_than(t, &parts, LOCAL_CELL))
PARTS_GETTER(cellvars, locals_other_than(t, &parts, LOCAL_VARIABLE))

// Tools read `co_code[f_lasti]`, so it opens with an opcode and an argument for each place. The argument is 0
// only at the entry, as for CPython's RESUME. Then come the packed program and its size.
static Value get_code(Thread *t, Value self) {
    const Outline *outline = code_outline(t, as_code(self));
    if (!outline && !error_catch(t, &value_error_type)) return VALUE_ERROR;
    BUFFER(out, &t->allocator);
    for (size_t i = 0; outline && i < outline->count; i++) {
        buffer_append_byte(&out, outline->places[i].opcode);
        buffer_append_byte(&out, i != outline->entry);
    }
    Span program = code_sections(as_code(self)).program;
    buffer_append_span(&out, program);
    if (program.size % 2) buffer_append_byte(&out, 0);
    buffer_append(&out, &(uint32_t){(uint32_t)program.size}, sizeof(uint32_t));
    return bytes_from_buffer(t, &out);
}

// Of a `co_code`. It is empty, and so unsound, if the bytes have another form.
static Span program_in(Span bytes) {
    uint32_t size;
    if (bytes.size < sizeof size) return (Span){bytes.data, 0};
    size_t end = bytes.size - sizeof size;
    memcpy(&size, bytes.data + end, sizeof size);
    size_t padded = (size_t)size + size % 2;
    return padded > end ? (Span){bytes.data, 0} : (Span){bytes.data + end - padded, size};
}

static void append_line_step(Buffer *out, size_t offset_step, int64_t line_step) {
    for (; offset_step > UINT8_MAX; offset_step -= UINT8_MAX) buffer_append(out, "\xff", 2);
    do {
        int64_t step = MAX(INT8_MIN, MIN(line_step, INT8_MAX));
        buffer_append_byte(out, (int)offset_step);
        buffer_append_byte(out, (int)step);
        offset_step = 0;
        line_step -= step;
    } while (line_step != 0 && !out->failed);
}

static Value get_lnotab(Thread *t, Value self) {
    if (!warn(t, &deprecation_warning_type, 1, "co_lnotab is deprecated, use co_lines instead."))
        return VALUE_ERROR;
    const Outline *outline = code_outline(t, as_code(self));
    if (!outline) return VALUE_ERROR;
    BUFFER(out, &t->allocator);
    size_t start = 0;
    int line = as_code(self)->first_line;
    for (size_t i = 0; i < outline->count; i++) {
        int next_line = outline->places[i].position.line;
        if (next_line < 0 || next_line == line) continue;
        size_t size = out.size;
        append_line_step(&out, 2 * (i - start), (int64_t)next_line - line);
        if (!poll_for_stop(t, out.size - size)) return VALUE_ERROR;
        start = i;
        line = next_line;
    }
    return bytes_from_buffer(t, &out);
}

static Value int_or_none(int number) { return number < 0 ? VALUE_NONE : small_int(number); }

METHOD(code_positions, "co_positions", "Yields (line, end line, column, end column) for each two bytes.") {
    bool hides_columns = vm_hides_columns(t);
    const Outline *outline = code_outline(t, as_code(self));
    OWNED Value items = outline ? list_new(t) : VALUE_ERROR;
    if (!items) return VALUE_ERROR;
    for (size_t i = 0; i < outline->count; i++) {
        Position at = outline->places[i].position;
        if (hides_columns) at = (Position){at.line, at.line, -1, -1};
        Value item = TUPLE(t, int_or_none(at.line), int_or_none(at.end_line), int_or_none(at.column),
                           int_or_none(at.end_column));
        if (!list_append_steal(t, items, item) || !poll_step(t)) return VALUE_ERROR;
    }
    return get_iterator(t, items);
}

METHOD(code_lines, "co_lines", "Yields (start, end, line) for each range of offsets that share a line.") {
    const Outline *outline = code_outline(t, as_code(self));
    OWNED Value items = outline ? list_new(t) : VALUE_ERROR;
    if (!items) return VALUE_ERROR;
    for (size_t start = 0, end = 0; start < outline->count; start = end) {
        int line = outline->places[start].position.line;
        while (end < outline->count && outline->places[end].position.line == line) end++;
        Value item = TUPLE(t, offset_of_place(start), offset_of_place(end), int_or_none(line));
        if (!list_append_steal(t, items, item) || !poll_step(t)) return VALUE_ERROR;
    }
    return get_iterator(t, items);
}

METHOD(code_branches, "co_branches", "Yields (offset, next offset, target offset) for each branch.") {
    const Outline *outline = code_outline(t, as_code(self));
    OWNED Value items = outline ? list_new(t) : VALUE_ERROR;
    CodeBody *body = items ? code_fresh_body(t, as_code(self)) : NULL;
    if (!body) return VALUE_ERROR;
    bool ok = true;
    for (size_t unit = 0; ok && unit < body->instruction_units; unit += body->instructions[unit].units) {
        const Instruction *at = &body->instructions[unit];
        ptrdiff_t distance;
        if (!fresh_jump_distance(at, &distance) || !opcode_falls_through(at->opcode)) continue;
        Value next = offset_of_place(outline_arrival(outline, unit + at->units));
        Value target = offset_of_place(outline_arrival(outline, unit + (size_t)distance));
        bool stays_in_loop = at->opcode == OP_FOR_NEXT;
        Value item = TUPLE(t, offset_of_place(outline_instruction(outline, unit)),
                           stays_in_loop ? target : next, stays_in_loop ? next : target);
        ok = list_append_steal(t, items, item);
    }
    code_body_free(body);
    return ok ? get_iterator(t, items) : VALUE_ERROR;
}

// ---- Building

// The arguments of `code(...)`, in order. X(name, type)
// clang-format off
#define CODE_FIELDS(X) \
    X(argcount, int) X(posonlyargcount, int) X(kwonlyargcount, int) X(nlocals, int) \
    X(stacksize, int) X(flags, int) X(code, bytes) X(consts, tuple) \
    X(names, tuple) X(varnames, tuple) X(filename, str) X(name, str) \
    X(qualname, str) X(firstlineno, int) X(linetable, bytes) X(exceptiontable, bytes) \
    X(freevars, tuple) X(cellvars, tuple)
// clang-format on

#define AS_FIELD_INDEX(name, type) FIELD_##name,
enum { CODE_FIELDS(AS_FIELD_INDEX) FIELD_COUNT };

#define AS_FIELD(name, type) {"co_" #name, &type##_type},
static const struct {
    const char *name;
    const Type *type;
} fields[] = {CODE_FIELDS(AS_FIELD)};

static Value interned_names(Thread *t, Value names) {
    OWNED Value result = list_new(t);
    if (!result) return VALUE_ERROR;
    for (size_t i = 0; i < tuple_length(names); i++) {
        Value name = tuple_peek(names, i);
        if (!is_str(name))
            return raise_type_error(t, "name tuples must contain only strings, not '%T'", name);
        if (!list_append_steal(t, result, str_intern_span(t, str_span(name)))) return VALUE_ERROR;
    }
    return tuple_from_iterable(t, result);
}

// The variables and then the other cells, with the kind of each added to `kinds`.
static Value merge_locals(Thread *t, Value varnames, Value cellvars, Buffer *kinds) {
    OWNED Value variables = interned_names(t, varnames);
    OWNED Value cells = variables ? interned_names(t, cellvars) : VALUE_ERROR;
    OWNED Value unplaced = cells ? set_new(t, &set_type, cells) : VALUE_ERROR;
    OWNED Value locals = unplaced ? list_from_iterable(t, variables) : VALUE_ERROR;
    if (!locals) return VALUE_ERROR;
    for (size_t i = 0; i < tuple_length(variables); i++) {
        bool is_cell = set_discard(t, unplaced, tuple_peek(variables, i)) > 0;
        buffer_append_byte(kinds, is_cell ? LOCAL_VARIABLE_AND_CELL : LOCAL_VARIABLE);
    }
    for (size_t i = 0; i < tuple_length(cells); i++) {
        if (set_discard(t, unplaced, tuple_peek(cells, i)) <= 0) continue;
        buffer_append_byte(kinds, LOCAL_CELL);
        if (!list_append(t, locals, tuple_peek(cells, i))) return VALUE_ERROR;
    }
    return kinds->failed ? VALUE_ERROR : tuple_from_iterable(t, locals);
}

static bool check_fields(Thread *t, const char *function, const Value *given, int *numbers) {
    for (int i = 0; i < FIELD_COUNT; i++) {
        if (fields[i].type == &int_type) {
            if (!index_to_int(t, given[i], &numbers[i])) return false;
            if (numbers[i] < 0) return raise_value_error(t, "%s must be a positive integer", fields[i].name);
        } else if (!is_instance(given[i], fields[i].type)) {
            return raise_type_error(t, "%s() argument '%s' must be %N, not %T", function, fields[i].name,
                                    fields[i].type, given[i]);
        }
    }
    int flags = numbers[FIELD_flags];
    int64_t parameters = (int64_t)numbers[FIELD_argcount] + numbers[FIELD_kwonlyargcount] +
                         !!(flags & CODE_VARARGS) + !!(flags & CODE_VARKEYWORDS);
    if ((size_t)numbers[FIELD_nlocals] != tuple_length(given[FIELD_varnames])) {
        return raise_value_error(t, "code: co_nlocals != len(co_varnames)");
    }
    if (parameters > numbers[FIELD_nlocals]) return raise_value_error(t, "code: co_varnames is too small");
    if (numbers[FIELD_posonlyargcount] > numbers[FIELD_argcount]) {
        return raise_value_error(t, "code: co_posonlyargcount is larger than co_argcount");
    }
    return numbers[FIELD_stacksize] <= MOST_REGISTERS ||
           raise_overflow_error(t, "code: co_stacksize is too large");
}

// `original`, unless NULL, supplies the program.
static Value code_from_fields(Thread *t, const char *function, const Value *given, const Code *original) {
    int numbers[FIELD_COUNT] = {0};
    if (!check_fields(t, function, given, numbers)) return VALUE_ERROR;
    BUFFER(kinds, &t->allocator);
    Value given_constants = given[FIELD_consts];
    OWNED Value constants = tuple_from_values(t, tuple_items(given_constants), tuple_length(given_constants));
    OWNED Value names = constants ? interned_names(t, given[FIELD_names]) : VALUE_ERROR;
    OWNED Value frees = names ? interned_names(t, given[FIELD_freevars]) : VALUE_ERROR;
    OWNED Value locals =
        frees ? merge_locals(t, given[FIELD_varnames], given[FIELD_cellvars], &kinds) : VALUE_ERROR;
    if (!locals) return VALUE_ERROR;
    Span program = original ? code_sections(original).program : program_in(bytes_span(given[FIELD_code]));
    CodeParts parts = {
        .flags = (uint32_t)numbers[FIELD_flags],
        .argument_count = (uint32_t)numbers[FIELD_argcount],
        .positional_only_count = (uint32_t)numbers[FIELD_posonlyargcount],
        .keyword_only_count = (uint32_t)numbers[FIELD_kwonlyargcount],
        .first_line = numbers[FIELD_firstlineno],
        .name = given[FIELD_name],
        .qualname = given[FIELD_qualname],
        .filename = given[FIELD_filename],
        .sections = {(uint32_t)numbers[FIELD_stacksize], program, bytes_span(given[FIELD_exceptiontable]),
                     bytes_span(given[FIELD_linetable]), buffer_span(&kinds)},
        .tables = {constants, names, locals, frees},
    };
    return code_from_parts(t, &parts, false);
}

METHOD(code_create, "code", "Builds a code object from its attributes.", REST(args)) {
    if (!check_arguments(t, "code", args.count, VALUE_EMPTY, FIELD_freevars, FIELD_COUNT)) return VALUE_ERROR;
    Value given[FIELD_COUNT];
    for (size_t i = 0; i < FIELD_COUNT; i++) given[i] = i < args.count ? args.items[i] : EMPTY_TUPLE;
    return code_from_fields(t, "code", given, NULL);
}

static int field_named(Value name) {
    for (int i = 0; i < FIELD_COUNT; i++) {
        if (str_equals_c(name, fields[i].name)) return i;
    }
    return -1;
}

static Value replace_fields(Thread *t, Value self, Keywords changes) {
    OWNED Value given = tuple_new(t, FIELD_COUNT);
    if (!given) return VALUE_ERROR;
    Value *values = tuple_items(given);
    for (size_t i = 0; i < keyword_count(changes.names); i++) {
        Value name = tuple_peek(changes.names, i);
        int field = field_named(name);
        if (field < 0) return raise_type_error(t, "replace() got an unexpected keyword argument %R", name);
        replace(&values[field], changes.values[i]);
    }
    // Asking for `co_code` would unpack code that may never run.
    bool keeps_program = !values[FIELD_code];
    if (keeps_program) values[FIELD_code] = bytes_from_span(t, span_from_c(""));
    for (int i = 0; i < FIELD_COUNT; i++) {
        if (values[i]) continue;
        OWNED Value name = str_intern_c(t, fields[i].name);
        values[i] = name ? get_attribute(t, self, name) : VALUE_ERROR;
        if (!values[i]) return VALUE_ERROR;
    }
    return code_from_fields(t, "replace", values, keeps_program ? as_code(self) : NULL);
}

METHOD(code_replace, "replace", "Returns a copy with the given attributes changed.", KEYWORDS(changes)) {
    return replace_fields(t, self, changes);
}

METHOD(code_dunder_replace, "__replace__", "The same as replace().", KEYWORDS(changes)) {
    return replace_fields(t, self, changes);
}

static size_t code_extra_size(Value self) {
    return as_code(self)->body ? heap_usable_size(as_code(self)->body) : 0;
}

#define CODE_ATTRIBUTE(name) GETTER("co_" #name, get_##name)

const Type code_type = {
    STATIC_TYPE(code_type, "code"),
    .flags = TYPE_WEAKREFS,
    .size = sizeof(Code),
    .fields = FIELDS(Code, name, image_owner),
    .clear = code_clear,
    .extra_size = code_extra_size,
    .create = &code_create_method,
    .repr = code_repr,
    .hash = code_hash,
    .compare = code_compare,
    .methods = METHODS(&code_positions_method, &code_lines_method, &code_branches_method,
                       &code_replace_method, &code_dunder_replace_method),
    .attributes =
        ATTRIBUTES(MEMBER("co_name", Code, name), MEMBER("co_qualname", Code, qualname),
                   MEMBER("co_filename", Code, filename), CODE_ATTRIBUTE(argcount),
                   CODE_ATTRIBUTE(posonlyargcount), CODE_ATTRIBUTE(kwonlyargcount), CODE_ATTRIBUTE(flags),
                   CODE_ATTRIBUTE(firstlineno), CODE_ATTRIBUTE(nlocals), CODE_ATTRIBUTE(stacksize),
                   CODE_ATTRIBUTE(code), CODE_ATTRIBUTE(exceptiontable), CODE_ATTRIBUTE(linetable),
                   CODE_ATTRIBUTE(lnotab), CODE_ATTRIBUTE(consts), CODE_ATTRIBUTE(names),
                   CODE_ATTRIBUTE(freevars), CODE_ATTRIBUTE(varnames), CODE_ATTRIBUTE(cellvars)),
    .doc = "Compiled Python: the body of a function, class or module.",
};
