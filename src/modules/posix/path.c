// The paths that `posix` functions take.
#include "modules/posix/posix.h"

static bool read_number(Thread *t, Value given, int *descriptor) {
    if (is_bool(given) && !warn(t, &runtime_warning_type, 1, "bool is used as a file descriptor"))
        return false;
    ptrdiff_t number;
    if (!index_to_size(t, given, NULL, &number)) return false;
    if (number > INT32_MAX) return raise_overflow_error(t, "fd is greater than maximum");
    if (number < INT32_MIN) return raise_overflow_error(t, "fd is less than minimum");
    *descriptor = (int)number;
    return true;
}

static bool read_name(Thread *t, Path *path, const char *label, Value given, int forms) {
    static const char *const accepted[] = {
        "string, bytes or os.PathLike", "string, bytes, os.PathLike or integer",
        "string, bytes, os.PathLike or None", "string, bytes, os.PathLike, integer or None"};
    if (!is_str(given) && !is_bytes(given)) {
        Value method = type_lookup(t, type_of(given), NAME(__fspath__));
        if (!method || method == VALUE_NONE)
            return raise_type_error(t, "%s should be %s, not %T", label, accepted[forms], given);
    }
    if (!(path->object = os_path(t, given))) return false;
    Span name;
    if (is_bytes(path->object)) {
        name = bytes_span(path->object);
    } else if (as_str(path->object)->state & STR_HAS_SURROGATES) {
        if (!(path->bytes = str_encode(t, path->object, NULL, "surrogateescape"))) return false;
        name = bytes_span(path->bytes);
    } else {
        name = str_span(path->object);
    }
    path->location.name = name.data;
    if (strlen(name.data) == name.size) return true;
    const char *colon = strchr(label, ':');
    return raise_value_error(t, "%.*s: embedded null character in%s", (int)(colon - label), label, colon + 1);
}

bool path_read(Thread *t, Path *path, const char *label, Value given, Value folder, int forms) {
    if ((forms & PATH_OR_DESCRIPTOR) && has_index(given)) {
        path->is_descriptor = true;
        path->object = retain(given);
        if (!read_number(t, given, &path->descriptor)) return false;
    } else if (!(given == VALUE_NONE && (forms & PATH_OR_NONE)) && !read_name(t, path, label, given, forms)) {
        return false;
    }
    if (folder == VALUE_NONE) return true;
    if (!has_index(folder)) return raise_type_error(t, "argument should be integer or None, not %T", folder);
    return read_number(t, folder, &path->location.folder);
}

bool path_reach(Thread *t, Path *path, Intent intent) {
    return path->is_descriptor ? gate_reach_descriptor(t, path->descriptor, intent)
                               : gate_reach(t, &path->location, intent);
}

bool path_check_options(Thread *t, const Path *path, const char *function, bool follow_links) {
    if (!path->is_descriptor) return true;
    if (path->location.folder != AT_FDCWD)
        return raise_value_error(t, "%s: can't specify both dir_fd and fd", function);
    return follow_links || raise_value_error(t, "%s: cannot use fd and follow_symlinks together", function);
}

Value path_like(Thread *t, const Path *path, Span name) {
    if (path->object && is_bytes(path->object)) return bytes_from_span(t, name);
    return str_decode(t, name, NULL, "surrogateescape");
}
