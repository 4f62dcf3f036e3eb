// C structures and unions, and their fields. `ctypes._layout` decides where each field goes.
#include "modules/module.h"

#if __has_include(<ffi.h>)
#include "modules/ctypes/ctypes.h"
#include "types/scalar.h"
#include "types/typing.h"

// ---- Fields

static const Field *as_field(Value v) { return (const Field *)v; }

static Value field_like(Thread *t, Field model) {
    Field *field = object_new(t, &c_field_type, 0);
    if (!field) return VALUE_ERROR;
    model.header = field->header;
    *field = model;
    retain(field->name), retain(field->type);
    return as_value(field);
}

METHOD(field_create, "CField", "", KEY(Str, name), KEY(Value, type), KEY(Size, byte_size),
       KEY(Size, byte_offset), KEY(Size, index), KEY(Bool, _internal_use),
       KEY_OR(Value, bit_size, VALUE_NONE), KEY_OR(Value, bit_offset, VALUE_NONE)) {
    if (!_internal_use) return raise_type_error(t, "cannot create %N object", as_type(self));
    Layout *layout = layout_of(type);
    if (!layout) return raise_type_error(t, "type of field %R must be a C type", name);
    if (byte_offset < 0 || (size_t)byte_size != layout->size)
        return raise_value_error(t, "byte size of field %R must be that of its type", name);
    Field field = {.name = name,
                   .type = type,
                   .offset = (size_t)byte_offset,
                   .size = layout->size,
                   .index = (size_t)index};
    if (bit_size != VALUE_NONE) {
        if (!layout->code || !strchr("bBhHiIlLqQ?v", layout->code))
            return raise_type_error(t, "bit fields not allowed for type %N", as_type(type));
        if (!index_to_int(t, bit_size, &field.bit_size) || !index_to_int(t, bit_offset, &field.bit_offset))
            return VALUE_ERROR;
        if (field.bit_size < 1 || field.bit_offset < 0 ||
            (int64_t)field.bit_size + field.bit_offset > 8 * byte_size) {
            return raise_value_error(t, "bit field %R overflows its type (%d + %d > %zd)", name,
                                     field.bit_offset, field.bit_size, 8 * byte_size);
        }
    }
    layout->is_final = true;
    return field_like(t, field);
}

static char *place_in(Thread *t, const Field *field, Value instance) {
    if (!is_data(instance) || !field->type) return raise_type_error(t, "not a ctype instance"), NULL;
    return may_touch_memory(t) ? as_data(instance)->memory + field->offset : NULL;
}

// 'c' or 'u' for an array of such characters; otherwise 0.
static char character_code(const Field *field) {
    const Layout *layout = layout_of(field->type);
    char code = layout->kind == KIND_ARRAY ? code_of(layout->target) : 0;
    return code == 'c' || code == 'u' ? code : 0;
}

static uint64_t in_native_order(const Field *field, uint64_t bits) {
    return layout_of(field->type)->is_swapped ? swap_bits(bits, field->size) : bits;
}

static Value load_bit_field(Thread *t, const Field *field, const char *place) {
    uint64_t top = in_native_order(field, load_bits(place, field->size))
                   << (64 - field->bit_offset - field->bit_size);
    Scalar kind = scalar_of_code(code_of(field->type));
    if (!scalar_is_integer(kind)) return bool_from(top >> (64 - field->bit_size));
    return scalar_is_signed(kind) ? int_from_int64(t, (int64_t)top >> (64 - field->bit_size))
                                  : int_from_uint64(t, top >> (64 - field->bit_size));
}

static bool store_bit_field(Thread *t, const Field *field, char *place, Value value) {
    char whole[sizeof(uint64_t)];
    if (!simple_store(t, layout_of(field->type), whole, value)) return false;
    uint64_t mask = UINT64_MAX >> (64 - field->bit_size) << field->bit_offset;
    uint64_t given = in_native_order(field, load_bits(whole, field->size)) << field->bit_offset;
    store_bits(place,
               in_native_order(
                   field, (in_native_order(field, load_bits(place, field->size)) & ~mask) | (given & mask)),
               field->size);
    return true;
}

static Value field_get(Thread *t, Value self, Value instance, Value owner) {
    const Field *field = as_field(self);
    if (!instance) return retain(self);
    char *place = place_in(t, field, instance);
    if (!place) return VALUE_ERROR;
    if (field->bit_size) return load_bit_field(t, field, place);
    return character_code(field) ? characters_load(t, character_code(field), place, field->size)
                                 : data_load(t, field->type, place, instance, field->index);
}

static bool field_set(Thread *t, Value self, Value instance, Value value) {
    const Field *field = as_field(self);
    char *place = place_in(t, field, instance);
    if (!place) return false;
    if (!value) return raise_type_error(t, "can't delete attribute");
    if (field->bit_size) return store_bit_field(t, field, place, value);
    return character_code(field) ? characters_store(t, character_code(field), place, field->size, value, true)
                                 : data_store(t, field->type, place, instance, field->index, value);
}

static Value field_repr(Thread *t, Value self) {
    const Field *field = as_field(self);
    if (!field->bit_size)
        return str_printf(t, "<%T %R type=%N, ofs=%zu, size=%zu>", self, field->name, as_type(field->type),
                          field->offset, field->size);
    return str_printf(t, "<%T %R type=%N, ofs=%zu, bit_size=%d, bit_offset=%d>", self, field->name,
                      as_type(field->type), field->offset, field->bit_size, field->bit_offset);
}

static Value get_offset(Thread *t, Value self) { return int_from_uint64(t, as_field(self)->offset); }
static Value get_byte_size(Thread *t, Value self) { return int_from_uint64(t, as_field(self)->size); }
static Value get_bit_offset(Thread *t, Value self) { return small_int(as_field(self)->bit_offset); }
static Value get_is_bitfield(Thread *t, Value self) { return bool_from(as_field(self)->bit_size); }
static Value get_is_anonymous(Thread *t, Value self) { return bool_from(as_field(self)->is_anonymous); }
static Value get_bit_size(Thread *t, Value self) {
    return int_from_int128(
        t, as_field(self)->bit_size ? as_field(self)->bit_size : (__int128)as_field(self)->size * 8);
}
static Value get_size(Thread *t, Value self) {
    return as_field(self)->bit_size ? small_int(as_field(self)->bit_size << 16 | as_field(self)->bit_offset)
                                    : get_byte_size(t, self);
}

const Type c_field_type = {
    STATIC_TYPE(c_field_type, "ctypes.CField"),
    .doc = "A field of a structure or union.",
    .flags = TYPE_CONTAINER,
    .size = sizeof(Field),
    .fields = FIELDS(Field, name, type),
    .create = &field_create_method,
    .repr = field_repr,
    .descriptor_get = field_get,
    .descriptor_set = field_set,
    .attributes = ATTRIBUTES(
        MEMBER("name", Field, name), MEMBER("type", Field, type), GETTER("offset", get_offset),
        GETTER("byte_offset", get_offset), GETTER("byte_size", get_byte_size), GETTER("size", get_size),
        GETTER("bit_size", get_bit_size), GETTER("bit_offset", get_bit_offset),
        GETTER("is_bitfield", get_is_bitfield), GETTER("is_anonymous", get_is_anonymous)),
};

// ---- Classes

// The fields of an anonymous member become the class's own.
static bool adopt_fields(Thread *t, Value class_object, Field member) {
    const Layout *layout = layout_of(member.type);
    if (!layout->fields)
        return raise_attribute_error(t, "type object '%N' has no attribute '_fields_'", as_type(member.type));
    for (size_t i = 0; i < list_length(layout->fields); i++) {
        Field inner = *as_field(list_peek(layout->fields, i));
        inner.offset += member.offset;
        inner.index += member.index;
        OWNED Value field = field_like(t, inner);
        if (!field || !(inner.is_anonymous ? adopt_fields(t, class_object, inner)
                                           : set_attribute(t, class_object, inner.name, field)))
            return false;
    }
    return true;
}

static bool adopt_anonymous(Thread *t, Value class_object) {
    OWNED Value names = VALUE_EMPTY;
    if (find_attribute(t, class_object, NAME(_anonymous_), &names) <= 0) return !error_pending(t);
    if (!is_iterable(names)) return raise_type_error(t, "_anonymous_ must be a sequence");
    ITERATION(each, t, names);
    while (iteration_next(t, &each)) {
        OWNED Value field = is_str(each.item)
                                ? get_attribute(t, class_object, each.item)
                                : raise_type_error(t, "attribute name must be string, not '%T'", each.item);
        if (!field) return false;
        if (!is_exactly(field, &c_field_type))
            return raise_attribute_error(t, "'%S' is specified in _anonymous_ but not in _fields_",
                                         each.item);
        ((Field *)field)->is_anonymous = true;
        if (!adopt_fields(t, class_object, *as_field(field))) return false;
    }
    return !error_pending(t);
}

static bool read_size(Thread *t, Value plan, Value name, size_t *result) {
    OWNED Value number = get_attribute(t, plan, name);
    return number && index_to_size(t, number, &overflow_error_type, (ptrdiff_t *)result);
}

bool structure_set_fields(Thread *t, Value class_object, Value fields) {
    Layout *layout = layout_of(class_object);
    Value base = as_value(as_type(class_object)->base);
    if (layout->is_final) return raise_attribute_error(t, "_fields_ is final");
    OWNED Value planner = import_attribute(t, "ctypes._layout", NAME(get_layout));
    OWNED Value plan = planner
                           ? CALL(t, planner, class_object, fields, bool_from(layout->kind == KIND_STRUCTURE),
                                  layout_of(base) ? base : VALUE_NONE)
                           : VALUE_ERROR;
    OWNED Value own = plan ? get_attribute(t, plan, NAME(fields)) : VALUE_ERROR;
    OWNED Value format = own ? get_attribute(t, plan, NAME(format_spec)) : VALUE_ERROR;
    OWNED Value all =
        format ? list_from_iterable(t, layout->fields ? layout->fields : EMPTY_TUPLE) : VALUE_ERROR;
    size_t size, alignment;
    if (!all || !read_size(t, plan, NAME(size), &size) || !read_size(t, plan, NAME(align), &alignment))
        return false;
    if (layout->is_final) return raise_attribute_error(t, "Structure or union cannot contain itself");
    ITERATION(each, t, own);
    while (iteration_next(t, &each)) {
        if (!is_exactly(each.item, &c_field_type) || !is_str(format))
            return raise_type_error(t, "ctypes._layout gave a bad layout");
        layout->has_pointer |= layout_of(as_field(each.item)->type)->has_pointer;
        if (!list_append(t, all, each.item) ||
            !set_attribute(t, class_object, as_field(each.item)->name, each.item))
            return false;
    }
    if (error_pending(t)) return false;
    layout->size = size, layout->alignment = alignment, layout->length = list_length(all),
    layout->is_final = true;
    replace(&layout->fields, all);
    replace(&layout->format, format);
    return adopt_anonymous(t, class_object);
}

static Value structure_class_begin(Thread *t, Value self, Kind kind) {
    Value dict = type_state(t, as_type(self))->dict;
    if (dict_peek_name(dict, NAME(_abstract_))) return VALUE_NONE;
    Layout *layout = layout_begin(t, self), *base = layout_of(as_value(as_type(self)->base));
    if (!layout) return VALUE_ERROR;
    if (base) {
        *layout = (Layout){.format = retain(base->format),
                           .fields = retain(base->fields),
                           .size = base->size,
                           .alignment = base->alignment,
                           .length = base->length,
                           .has_pointer = base->has_pointer};
        base->is_final = true;
    }
    layout->kind = kind;
    OWNED Value fields = retain(dict_peek_name(dict, NAME(_fields_)));
    return none_if(!fields || set_attribute(t, self, NAME(_fields_), fields));
}

METHOD(structure_class_init, "PyCStructType", "", REST(args), KEYWORDS(keywords)) {
    return structure_class_begin(t, self, KIND_STRUCTURE);
}
METHOD(union_class_init, "UnionType", "", REST(args), KEYWORDS(keywords)) {
    return structure_class_begin(t, self, KIND_UNION);
}

const Type structure_class_type = {
    CLASS_SLOTS(structure_class_type, "_ctypes.PyCStructType", &structure_class_init_method)};
const Type union_class_type = {CLASS_SLOTS(union_class_type, "_ctypes.UnionType", &union_class_init_method)};

// ---- Passing by value. Calling conventions look only at small ones, and only at where their floats are.

enum { LARGEST_IN_REGISTERS = 64, WORD = 8 };

typedef struct Census {
    ffi_type *only_real;  // The one floating type of all its scalars, if there is such.
    bool is_mixed;
    bool has_integer[LARGEST_IN_REGISTERS / WORD];
} Census;

static void take_census(const Layout *layout, size_t offset, Census *census) {
    if (layout->kind == KIND_ARRAY) {
        const Layout *items = layout_of(layout->target);
        for (size_t i = 0; items->size && i < layout->length; i++)
            take_census(items, offset + i * items->size, census);
    } else if (layout->kind >= KIND_STRUCTURE) {
        for (size_t i = 0; layout->fields && i < list_length(layout->fields); i++) {
            const Field *field = as_field(list_peek(layout->fields, i));
            take_census(layout_of(field->type), offset + field->offset, census);
        }
    } else {
        bool is_real = layout->code && strchr("fdgFDG", layout->code);
        ffi_type *type = is_real ? ffi_type_of_code((char)(layout->code | 0x20)) : NULL;
        census->is_mixed |= !type || (census->only_real && census->only_real != type);
        census->only_real = type;
        if (!is_real && offset < LARGEST_IN_REGISTERS) census->has_integer[offset / WORD] = true;
    }
}

ffi_type *structure_ffi_type(Thread *t, Layout *layout) {
    if (layout->by_value) return layout->by_value;
    ffi_type *type = memory_allocate_zeroed(
        t, sizeof(ffi_type) + (LARGEST_IN_REGISTERS / sizeof(float) + 1) * sizeof(ffi_type *));
    if (!type) return NULL;
    *type =
        (ffi_type){layout->size, (unsigned short)layout->alignment, FFI_TYPE_STRUCT, (ffi_type **)(type + 1)};
    Census census = {.is_mixed = layout->size > LARGEST_IN_REGISTERS};
    if (!census.is_mixed) take_census(layout, 0, &census);
    bool is_uniform = !census.is_mixed && census.only_real;
    for (size_t i = 0, unit = is_uniform ? census.only_real->size : WORD;
         i * unit < MIN(layout->size, (size_t)LARGEST_IN_REGISTERS); i++) {
        type->elements[i] = is_uniform ? census.only_real
                            : census.has_integer[i] || layout->size > (size_t)2 * WORD
                                ? libffi.ffi_type_uint64
                            : layout->size - i * WORD < WORD ? libffi.ffi_type_float
                                                             : libffi.ffi_type_double;
    }
    layout->is_final = true;
    return layout->by_value = type;
}

// ---- Instances

METHOD(structure_init, "Structure", "", REST(args), KEYWORDS(keywords)) {
    OWNED Value fields = retain(data_layout(self)->fields);
    for (size_t i = 0; i < args.count; i++) {
        if (!fields || i == list_length(fields)) return raise_type_error(t, "too many initializers");
        Value name = as_field(list_peek(fields, i))->name;
        for (size_t k = 0; k < keyword_count(keywords.names); k++) {
            if (str_equals(name, tuple_peek(keywords.names, k)))
                return raise_type_error(t, "duplicate values for field %R", name);
        }
        if (!set_attribute(t, self, name, args.items[i])) return VALUE_ERROR;
    }
    for (size_t k = 0; k < keyword_count(keywords.names); k++) {
        if (!set_attribute(t, self, tuple_peek(keywords.names, k), keywords.values[k])) return VALUE_ERROR;
    }
    return VALUE_NONE;
}

#define STRUCTURE_SLOTS .size = sizeof(Data), .create = &data_create_method, .init = &structure_init_method
const Type c_structure_type = {DATA_SLOTS(c_structure_type, "_ctypes.Structure", &structure_class_type),
                               STRUCTURE_SLOTS, .doc = "The base of C structures."};
const Type c_union_type = {DATA_SLOTS(c_union_type, "_ctypes.Union", &union_class_type), STRUCTURE_SLOTS,
                           .doc = "The base of C unions."};
#endif
