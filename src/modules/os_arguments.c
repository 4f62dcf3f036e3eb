// Descriptors, paths and durations, as Python code gives them.
#include "modules/os_arguments.h"

#include <math.h>

bool descriptor_from_object(Thread *t, Value object, int *descriptor) {
    OWNED Value number = VALUE_EMPTY;
    if (is_int(object)) {
        if (is_bool(object) && !warn(t, &runtime_warning_type, 1, "bool is used as a file descriptor"))
            return false;
        number = retain(object);
    } else {
        OWNED Value method = VALUE_EMPTY;
        int found = find_attribute(t, object, NAME(fileno), &method);
        if (found == 0) raise_type_error(t, "argument must be an int, or have a fileno() method.");
        if (found <= 0 || !(number = call0(t, method))) return false;
        if (!is_int(number)) return raise_type_error(t, "fileno() returned a non-integer");
    }
    if (!index_to_int(t, number, descriptor)) return false;
    return *descriptor >= 0 ||
           raise_value_error(t, "file descriptor cannot be a negative integer (%d)", *descriptor);
}

Value os_path(Thread *t, Value path) {
    if (is_str(path) || is_bytes(path)) return retain(path);
    Value method = type_lookup(t, type_of(path), NAME(__fspath__));
    if (!method || method == VALUE_NONE) {
        return raise_type_error(t, "expected str, bytes or os.PathLike object, not %T", path);
    }
    OWNED Value result = call_special(t, path, NAME(__fspath__), NULL, 0);
    if (!result || is_str(result) || is_bytes(result)) return take(&result);
    return raise_type_error(t, "expected %T.__fspath__() to return str or bytes, not %T", path, result);
}

Value os_path_bytes(Thread *t, Value path) {
    OWNED Value name = os_path(t, path);
    if (name && is_str(name)) replace_steal(&name, str_encode(t, name, NULL, "surrogateescape"));
    if (name && memchr(as_bytes(name)->data, 0, as_bytes(name)->size)) {
        return raise_value_error(t, "embedded null byte");
    }
    return take(&name);
}

bool duration_from_object(Thread *t, Value object, int64_t unit, int64_t *nanoseconds) {
    if (is_float(object)) {
        double exact = float_value(object) * (double)unit;
        if (isnan(exact)) return raise_value_error(t, "Invalid value NaN (not a number)");
        if (fabs(exact) >= 0x1p63)
            return raise_overflow_error(t, "timestamp out of range for platform time_t");
        *nanoseconds = (int64_t)(exact < 0 ? floor(exact) : ceil(exact));
        return true;
    }
    if (!has_index(object)) {
        return raise_type_error(t, "'%T' object cannot be interpreted as an integer or float", object);
    }
    OWNED Value number = number_index(t, object);
    int64_t count;
    return number && ((int_fits_int64(number, &count) && !mul_overflows(count, unit, nanoseconds)) ||
                      raise_overflow_error(t, "timestamp too large to convert to C PyTime_t"));
}

bool id_from_object(Thread *t, Value object, const char *kind, id_t *id) {
    if (!has_index(object)) return raise_type_error(t, "%s should be integer, not %T", kind, object);
    ptrdiff_t number;
    if (!index_to_size(t, object, NULL, &number)) return false;
    if (number < -1) return raise_overflow_error(t, "%s is less than minimum", kind);
    if (number >= UINT32_MAX) return raise_overflow_error(t, "%s is greater than maximum", kind);
    *id = (id_t)number;
    return true;
}

void vector_free(Vector *vector) {
    for (size_t i = 0; i < vector->count; i++) buffer_view_release(&vector->views[i]);
    memory_free(vector->views);
}

bool vector_read(Thread *t, Vector *vector, Value iterable, int flags) {
    OWNED Value buffers = tuple_from_iterable(t, iterable);
    if (!buffers) return false;
    size_t count = tuple_length(buffers);
    if (!(vector->views =
              memory_allocate_zeroed(t, (count + 1) * (sizeof(BufferView) + sizeof(struct iovec)))))
        return false;
    vector->pieces = (struct iovec *)(vector->views + count);
    vector->count = count;
    for (size_t i = 0; i < count; i++) {
        if (!buffer_view_get(t, tuple_peek(buffers, i), &vector->views[i], flags)) return false;
        vector->pieces[i] = (struct iovec){vector->views[i].data, vector->views[i].size};
    }
    return true;
}

Value adopt_pair(Thread *t, const int descriptors[2]) {
    int first = gate_adopt(t, descriptors[0]), second = gate_adopt(t, descriptors[1]);
    Value pair = first < 0 || second < 0 ? raise_os_error(t, VALUE_EMPTY)
                                         : TUPLE(t, small_int(first), small_int(second));
    if (!pair && first >= 0) gate_close(t, first);
    if (!pair && second >= 0) gate_close(t, second);
    return pair;
}
