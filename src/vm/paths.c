// File names: between objects and the system's bytes, and their parts.
#include "vm/paths.h"

#include "types/builtin_types.h"
#include "vm/gate.h"

Value path_from_object(Thread *t, Value object) {
    if (is_str(object) || is_bytes(object)) return retain(object);
    OWNED Value method = lookup_special(t, object, NAME(__fspath__));
    if (error_pending(t)) return VALUE_ERROR;
    if (!method || method == VALUE_NONE) {
        return raise_type_error(t, "expected str, bytes or os.PathLike object, not %T", object);
    }
    OWNED Value path = call0(t, method);
    if (!path || is_str(path) || is_bytes(path)) return take(&path);
    return raise_type_error(t, "expected %T.__fspath__() to return str or bytes, not %T", object, path);
}

Value path_encode(Thread *t, Value object) {
    OWNED Value path = path_from_object(t, object);
    if (path && is_str(path)) replace_steal(&path, str_encode(t, path, NULL, "surrogateescape"));
    if (path && strlen(as_bytes(path)->data) != as_bytes(path)->size) {
        return raise_value_error(t, "embedded null byte");
    }
    return take(&path);
}

Value path_decode(Thread *t, Span name) { return str_decode(t, name, NULL, "surrogateescape"); }

Span path_folder(Span path) {
    const char *slash = memrchr(path.data, '/', path.size);
    return (Span){path.data, !slash ? 0 : MAX((size_t)(slash - path.data), 1U)};
}

void path_append(Buffer *path, Span name) {
    if (path->size && path->data[path->size - 1] != '/') buffer_append_byte(path, '/');
    buffer_append_span(path, name);
}

bool path_append_absolute(Thread *t, Buffer *out, Span path) {
    if (path.size && path.data[0] == '/') {
        buffer_append_span(out, path);
        return !out->failed;
    }
    if (!gate_current_folder(t, out)) return false;
    if (path.size && !span_equals(path, SPAN("."))) path_append(out, path);
    return !out->failed;
}
