// The `builtins` module, and those of its functions that only hand over to a protocol.
#include "modules/builtins/builtins.h"

#include "modules/io/io.h"
#include "types/descriptors.h"
#include "types/exceptions/group.h"
#include "types/int/arithmetic.h"
#include "types/range.h"
#include "vm/audit.h"
#include "vm/interpreter.h"

extern const Type memoryview_type;

FUNCTION(builtin_abs, "abs", "Return the absolute value of x.", POS(Value, x)) {
    if (is_small_float(x)) return float_new(t, __builtin_fabs(small_float_value(x)));
    if (is_small_int(x)) return small_int_value(x) >= 0 ? x : int_from_int64(t, -small_int_value(x));
    return unary_operation(t, UNARY_ABS, x);
}

FUNCTION(builtin_aiter, "aiter", "Return an async iterator over an async iterable.",
         POS(Value, async_iterable)) {
    UnarySlot aiter = type_of(async_iterable)->async.aiter;
    if (!aiter) return raise_type_error(t, "'%T' object is not an async iterable", async_iterable);
    OWNED Value iterator = aiter(t, async_iterable);
    if (!iterator || type_of(iterator)->async.anext) return take(&iterator);
    return raise_type_error(t, "aiter() returned not an async iterator of type '%T'", iterator);
}

FUNCTION(builtin_anext, "anext", "Return an awaitable of the next item, or of default at the end.",
         POS(Value, aiterator), POS_OR(Value, default_, VALUE_EMPTY)) {
    UnarySlot anext = type_of(aiterator)->async.anext;
    if (!anext) return raise_type_error(t, "'%T' object is not an async iterator", aiterator);
    OWNED Value awaitable = anext(t, aiterator);
    return awaitable && default_ ? awaitable_with_default(t, awaitable, default_) : take(&awaitable);
}

FUNCTION(builtin_ascii, "ascii", "Return repr(obj), with all but ASCII escaped.", POS(Value, obj)) {
    return object_ascii(t, obj);
}

static Value in_base(Thread *t, Value number, int base) {
    OWNED Value integer = number_index(t, number);
    return integer ? int_to_text(t, integer, base, true) : VALUE_ERROR;
}

FUNCTION(builtin_bin, "bin", "Return an integer's text in base 2.", POS(Value, number)) {
    return in_base(t, number, 2);
}
FUNCTION(builtin_oct, "oct", "Return an integer's text in base 8.", POS(Value, number)) {
    return in_base(t, number, 8);
}
FUNCTION(builtin_hex, "hex", "Return an integer's text in base 16.", POS(Value, number)) {
    return in_base(t, number, 16);
}

FUNCTION(builtin_callable, "callable", "Return whether obj can be called.", POS(Value, obj)) {
    return bool_from(is_callable(obj));
}

FUNCTION(builtin_chr, "chr", "Return the one-character string with code point i.", POS(Value, i)) {
    ptrdiff_t code_point = small_int_value(i);
    if (!is_small_int(i) && !index_to_size(t, i, NULL, &code_point)) return VALUE_ERROR;
    if ((size_t)code_point > 0x10ffff) return raise_value_error(t, "chr() arg not in range(0x110000)");
    return code_point < 256 ? str_from_latin1((uint8_t)code_point)
                            : str_from_code_point(t, (uint32_t)code_point);
}

FUNCTION(builtin_ord, "ord", "Return the code point of a character, or the value of a byte.",
         POS(Value, character)) {
    size_t length;
    if (is_str(character)) {
        if (str_size(character) == 1) return small_int(str_text(character)[0]);
        length = str_length(character);
        if (length == 1) return small_int(str_code_point_at(t, character, 0));
    } else if (is_bytes(character) || is_bytearray(character)) {
        Span bytes = is_bytes(character) ? bytes_span(character) : bytearray_span(character);
        length = bytes.size;
        if (length == 1) return small_int((uint8_t)bytes.data[0]);
    } else {
        return raise_type_error(t, "ord() expected string of length 1, but %T found", character);
    }
    return raise_type_error(t, "ord() expected a character, but string of length %zu found", length);
}

static bool check_name(Thread *t, Value name) {
    return likely(is_str(name)) || raise_type_error(t, "attribute name must be string, not '%T'", name);
}

FUNCTION(builtin_getattr, "getattr", "Return the named attribute; if there is none, default if given.",
         POS(Value, object), POS(Value, name), POS_OR(Value, default_, VALUE_EMPTY)) {
    if (!check_name(t, name)) return VALUE_ERROR;
    if (!default_) return get_attribute(t, object, name);
    Value found;
    return find_attribute(t, object, name, &found) == 0 ? retain(default_) : found;
}

FUNCTION(builtin_hasattr, "hasattr", "Return whether obj has the named attribute.", POS(Value, obj),
         POS(Value, name)) {
    return check_name(t, name) ? bool_from_status(has_attribute(t, obj, name)) : VALUE_ERROR;
}

FUNCTION(builtin_setattr, "setattr", "Set the named attribute of obj.", POS(Value, obj), POS(Value, name),
         POS(Value, value)) {
    return none_if(check_name(t, name) && set_attribute(t, obj, name, value));
}

FUNCTION(builtin_delattr, "delattr", "Delete the named attribute of obj.", POS(Value, obj),
         POS(Value, name)) {
    return none_if(check_name(t, name) && set_attribute(t, obj, name, VALUE_EMPTY));
}

FUNCTION(builtin_divmod, "divmod", "Return (x // y, x % y).", POS(Value, x), POS(Value, y)) {
    return is_small_int(x & y) ? int_divmod(t, x, y) : binary_operation(t, BINARY_DIVMOD, x, y);
}

FUNCTION(builtin_format, "format", "Return the text of value, as format_spec describes it.",
         POS(Value, value), POS_OR(Str, format_spec, EMPTY_STR)) {
    return object_format(t, value, format_spec);
}

FUNCTION(builtin_hash, "hash", "Return the hash of obj, which equal objects share.", POS(Value, obj)) {
    Hash hash = object_hash(t, obj);
    return hash == -1 ? VALUE_ERROR : int_from_int64(t, hash);
}

FUNCTION(builtin_id, "id", "Return a number that no other living object has.", POS(Value, obj)) {
    OWNED Value id = int_from_int64(t, object_id(obj));
    return id && AUDIT(t, "builtins.id", id) ? take(&id) : VALUE_ERROR;
}

FUNCTION(builtin_isinstance, "isinstance",
         "Return whether obj is an instance of a class, or of any in a tuple.", POS(Value, obj),
         POS(Value, class_or_tuple)) {
    return bool_from_status(object_is_instance(t, obj, class_or_tuple));
}

FUNCTION(builtin_issubclass, "issubclass", "Return whether cls derives from a class, or from any in a tuple.",
         POS(Value, cls), POS(Value, class_or_tuple)) {
    return bool_from_status(object_is_subclass(t, cls, class_or_tuple));
}

FUNCTION(builtin_iter, "iter",
         "Return an iterator over object, or one that calls it until it gives sentinel.", POS(Value, object),
         POS_OR(Value, sentinel, VALUE_EMPTY)) {
    if (!sentinel) return get_iterator(t, object);
    if (!is_callable(object)) return raise_type_error(t, "iter(v, w): v must be callable");
    return callable_iterator_new(t, object, sentinel);
}

FUNCTION(builtin_next, "next", "Return the iterator's next item; at the end, default if given.",
         POS(Value, iterator), POS_OR(Value, default_, VALUE_EMPTY)) {
    if (!is_iterator(iterator)) return raise_type_error(t, "'%T' object is not an iterator", iterator);
    Value item = type_of(iterator)->next(t, iterator);
    if (likely(item)) return item;
    if (!default_) return error_pending(t) ? VALUE_ERROR : raise_with(t, &stop_iteration_type, VALUE_EMPTY);
    return !error_pending(t) || error_catch(t, &stop_iteration_type) ? retain(default_) : VALUE_ERROR;
}

FUNCTION(builtin_len, "len", "Return how many items obj has.", POS(Value, obj)) {
    ptrdiff_t length = object_length(t, obj);
    return length < 0 ? VALUE_ERROR : int_from_int64(t, length);
}

FUNCTION(builtin_pow, "pow", "Return base ** exp, modulo mod if given.", ARG(Value, base), ARG(Value, exp),
         ARG_OR(Value, mod, VALUE_NONE)) {
    return modular_power(t, base, exp, mod);
}

FUNCTION(builtin_repr, "repr", "Return the text that stands for obj in code.", POS(Value, obj)) {
    return object_repr(t, obj);
}

FUNCTION(builtin_round, "round", "Round to ndigits after the point, or to an int; ties go to even.",
         ARG(Value, number), ARG_OR(Value, ndigits, VALUE_NONE)) {
    if (is_small_float(number) && ndigits == VALUE_NONE &&
        __builtin_fabs(small_float_value(number)) < 0x1p51) {
        return small_int((int64_t)__builtin_rint(small_float_value(number)));
    }
    Value result = call_special(t, number, NAME(__round__), &ndigits, ndigits != VALUE_NONE);
    if (result || error_pending(t)) return result;
    return raise_type_error(t, "type %T doesn't define __round__ method", number);
}

static bool fill_builtins(Thread *t, Value module) {
    const struct {
        Value name, value;
    } entries[] = {
        {NAME(None), VALUE_NONE},
        {NAME(Ellipsis), VALUE_ELLIPSIS},
        {NAME(NotImplemented), VALUE_NOT_IMPLEMENTED},
        {NAME(False), VALUE_FALSE},
        {NAME(True), VALUE_TRUE},
        {NAME(__debug__), VALUE_TRUE},
        {NAME(EnvironmentError), as_value(&os_error_type)},
        {NAME(IOError), as_value(&os_error_type)},
        {NAME(ExceptionGroup), as_value(&exception_group_type)},
    };
    Value dict = module_dict_peek(module);
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (!dict_set(t, dict, entries[i].name, entries[i].value)) return false;
    }
    return dict_set_steal(t, dict, NAME(open), native_function_new(t, &io_open_method, module, NAME(_io))) &&
           add_site_names(t, module);
}

#define AS_EXCEPTION_ADDRESS(stem, ...) &stem##_type,

MODULE(builtins, .doc = "The functions, types and exceptions that every module can name.",
       .functions = METHODS(
           &builtin_build_class_method, &builtin_import_method, &builtin_abs_method, &builtin_all_method,
           &builtin_any_method, &builtin_ascii_method, &builtin_bin_method, &builtin_breakpoint_method,
           &builtin_callable_method, &builtin_chr_method, &builtin_compile_method, &builtin_delattr_method,
           &builtin_dir_method, &builtin_divmod_method, &builtin_eval_method, &builtin_exec_method,
           &builtin_format_method, &builtin_getattr_method, &builtin_globals_method, &builtin_hasattr_method,
           &builtin_hash_method, &builtin_hex_method, &builtin_id_method, &builtin_input_method,
           &builtin_isinstance_method, &builtin_issubclass_method, &builtin_iter_method,
           &builtin_aiter_method, &builtin_len_method, &builtin_locals_method, &builtin_max_method,
           &builtin_min_method, &builtin_next_method, &builtin_anext_method, &builtin_oct_method,
           &builtin_ord_method, &builtin_pow_method, &builtin_print_method, &builtin_repr_method,
           &builtin_round_method, &builtin_setattr_method, &builtin_sorted_method, &builtin_sum_method,
           &builtin_vars_method),
       .types = TYPES(EXCEPTION_TYPES(AS_EXCEPTION_ADDRESS) & bool_type, &memoryview_type, &bytearray_type,
                      &bytes_type, &classmethod_type, &complex_type, &dict_type, &enumerate_type,
                      &filter_type, &float_type, &frozenset_type, &property_type, &int_type, &list_type,
                      &map_type, &object_type, &range_type, &reversed_type, &set_type, &slice_type,
                      &staticmethod_type, &str_type, &super_type, &tuple_type, &type_type, &zip_type),
       .fill = fill_builtins);
