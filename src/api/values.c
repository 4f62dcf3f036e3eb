// Between C's values and Python's: numbers, text, containers and memory.
#include "api/api.h"
#include "types/memoryview.h"
#include "vm/gate.h"

Value text_from_host(Thread *t, const char *text) {
    return check_given(t, text) ? str_decode(t, span_from_c(text), NULL, NULL) : VALUE_ERROR;
}

Value name_from_host(Thread *t, const char *name) {
    if (!check_given(t, name)) return VALUE_ERROR;
    const char *end = name;
    while (*end && !(*end & 0x80)) end++;
    return *end ? text_from_host(t, name) : str_intern_span(t, (Span){name, (size_t)(end - name)});
}

// ---- To Python

NOINLINE static OuroValue boxed_int(Ouro *ouro, int64_t number) {
    ENTER(ouro);
    return handle_steal(caller, int_from_int64(t, number));
}

NOINLINE static OuroValue boxed_float(Ouro *ouro, double number) {
    ENTER(ouro);
    return handle_steal(caller, float_new_boxed(t, number));
}

OuroValue ouro_int(Ouro *ouro, int64_t number) {
    return fits_small_int(number) ? small_int(number) : boxed_int(ouro, number);
}

OuroValue ouro_float(Ouro *ouro, double number) {
    Value immediate;
    return small_float_encode(number, &immediate) ? immediate : boxed_float(ouro, number);
}

OuroValue ouro_text(Ouro *ouro, const char *text) {
    ENTER(ouro);
    return handle_steal(caller, text_from_host(t, text));
}

OuroValue ouro_text_sized(Ouro *ouro, const char *text, size_t size) {
    ENTER(ouro);
    if (!size) return handle_steal(caller, EMPTY_STR);
    return check_given(t, text) ? handle_steal(caller, str_decode(t, (Span){text, size}, NULL, NULL)) : 0;
}

OuroValue ouro_bytes(Ouro *ouro, const void *bytes, size_t size) {
    ENTER(ouro);
    return !size || check_given(t, bytes)
               ? handle_steal(caller, bytes_from_span(t, (Span){size ? bytes : "", size}))
               : 0;
}

static OuroValue sequence_of(Ouro *ouro, Value (*make)(Thread *, const Value *, size_t),
                             const OuroValue *items, size_t count) {
    ENTER(ouro);
    ARGUMENTS(values);
    return arguments_read(caller, &values, items, count) ? handle_steal(caller, make(t, values.items, count))
                                                         : 0;
}

OuroValue ouro_tuple(Ouro *ouro, const OuroValue *items, size_t count) {
    return sequence_of(ouro, tuple_from_values, items, count);
}
OuroValue ouro_list(Ouro *ouro, const OuroValue *items, size_t count) {
    return sequence_of(ouro, list_from_values, items, count);
}

OuroValue ouro_dict(Ouro *ouro) {
    ENTER(ouro);
    return handle_steal(caller, dict_new(t));
}

// ---- From Python

OuroKind ouro_kind(Ouro *ouro, OuroValue value) {
    static const uint32_t flags[] = {
        [OURO_KIND_INT] = TYPE_IS_INT,     [OURO_KIND_FLOAT] = TYPE_IS_FLOAT, [OURO_KIND_TEXT] = TYPE_IS_STR,
        [OURO_KIND_BYTES] = TYPE_IS_BYTES, [OURO_KIND_TUPLE] = TYPE_IS_TUPLE, [OURO_KIND_LIST] = TYPE_IS_LIST,
        [OURO_KIND_DICT] = TYPE_IS_DICT,
    };
    ENTER(ouro);
    Value v = handle_peek(caller, value);
    if (!v) return OURO_KIND_INVALID;
    if (v == VALUE_NONE) return OURO_KIND_NONE;
    if (is_bool(v)) return OURO_KIND_BOOL;
    OuroKind kind = OURO_KIND_INT;
    while (kind < OURO_KIND_OTHER && !type_has(v, flags[kind])) kind++;
    return kind;
}

NOINLINE static int64_t convert_to_int(Ouro *ouro, OuroValue value) {
    ENTER(ouro);
    OWNED Value v = handle_value(caller, value);
    int64_t number;
    return v && index_to_int64(t, v, &number) ? number : 0;
}

NOINLINE static double convert_to_float(Ouro *ouro, OuroValue value) {
    ENTER(ouro);
    OWNED Value v = handle_value(caller, value);
    double number;
    return v && number_to_double(t, v, &number) ? number : 0;
}

int64_t ouro_to_int(Ouro *ouro, OuroValue value) {
    return likely(is_small_int(value)) ? small_int_value(value) : convert_to_int(ouro, value);
}

double ouro_to_float(Ouro *ouro, OuroValue value) {
    if (is_small_int(value)) return (double)small_int_value(value);
    return likely(is_small_float(value)) ? small_float_value(value) : convert_to_float(ouro, value);
}

bool ouro_to_bool(Ouro *ouro, OuroValue value) {
    ENTER(ouro);
    OWNED Value v = handle_value(caller, value);
    return v && is_true(t, v) > 0;
}

static bool check_text(Thread *t, Value v, bool may_hold_nul) {
    if (!is_str(v)) return raise_type_error(t, "expected str, not %T", v);
    if (as_str(v)->state & STR_HAS_SURROGATES) return succeeded(str_encode(t, v, NULL, NULL));
    return may_hold_nul || strlen(str_text(v)) == str_size(v) ||
           raise_value_error(t, "embedded null character");
}

const char *ouro_to_text(Ouro *ouro, OuroValue value, size_t *size) {
    ENTER(ouro);
    Value v = handle_peek(caller, value);
    if (!v || !check_text(t, v, size != NULL)) v = EMPTY_STR;
    if (size) *size = str_size(v);
    return str_text(v);
}

// ---- Memory. A Loan exports the host's; or, hidden behind a handle, it holds a view of an object's.

typedef struct Loan {
    Object header;
    BufferView view;
    ResourceId resource;
} Loan;

static void loan_clear(Value self) {
    Loan *loan = (Loan *)self;
    buffer_view_release(&loan->view);
    resource_release(vm_of(loan), loan->resource);
}

static bool loan_get_buffer(Thread *t, Value self, BufferView *view, int flags) {
    const BufferView *lent = &((Loan *)self)->view;
    return buffer_view_fill(t, view, self, lent->data, lent->size, lent->read_only, flags);
}

static const Type loan_type = {
    STATIC_TYPE(loan_type, "ouro.Loan"),
    .size = sizeof(Loan),
    .clear = loan_clear,
    .buffer = {.get = loan_get_buffer},
    .doc = "Memory that belongs to the host.",
};

static void *view(Ouro *ouro, OuroValue object, size_t *size, int flags) {
    ENTER(ouro);
    if (size) *size = 0;
    OWNED Value exporter = handle_value(caller, object);
    OWNED Value held = exporter ? as_value(object_new(t, &loan_type, 0)) : VALUE_ERROR;
    Loan *loan = (Loan *)held;
    if (!loan || !buffer_view_get(t, exporter, &loan->view, flags) || !handle_steal(caller, take(&held)))
        return NULL;
    if (size) *size = loan->view.size;
    return loan->view.data;
}

const void *ouro_view(Ouro *ouro, OuroValue object, size_t *size) {
    return view(ouro, object, size, BUFFER_SIMPLE);
}
void *ouro_view_writable(Ouro *ouro, OuroValue object, size_t *size) {
    return view(ouro, object, size, BUFFER_WRITABLE);
}

OuroValue ouro_lend(Ouro *ouro, void *bytes, size_t size, bool is_writable,
                    void (*release_bytes)(void *bytes)) {
    ENTER(ouro);
    if (!check_given(t, bytes)) return 0;
    ResourceId resource = release_bytes ? resource_add(t, bytes, release_bytes) : 0;
    if (release_bytes && !resource) return 0;
    if (resource && !is_writable) resource_set_unchanging(t->vm, resource);
    Loan *loan = object_new(t, &loan_type, 0);
    OWNED Value held = as_value(loan);
    if (!loan) {
        resource_release(t->vm, resource);
        return 0;
    }
    loan->view = (BufferView){.data = bytes, .size = size, .read_only = !is_writable};
    loan->resource = resource;
    return handle_steal(caller, memoryview_from_object(t, held));
}
