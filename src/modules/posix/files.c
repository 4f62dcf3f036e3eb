// Making, renaming and removing files, and their extended attributes.
#include <linux/limits.h>
#include <stdio.h>
#include <sys/xattr.h>

#include "modules/posix/posix.h"

FUNCTION(posix_open, "open", "Open a file and return its descriptor.", ARG(Value, path), ARG(Int, flags),
         ARG_OR(Int, mode, 511), DIR_FD) {
    PATH(file);
    if (!path_read(t, &file, "open: path", path, dir_fd, 0) ||
        !AUDIT(t, "open", file.object, VALUE_NONE, small_int(flags | O_CLOEXEC)))
        return VALUE_ERROR;
    int descriptor = gate_open(t, file.location, flags, mode);
    return descriptor < 0 ? raise_os_error(t, file.object) : small_int(descriptor);
}

FUNCTION(posix_mkdir, "mkdir", "Make a directory.", ARG(Value, path), ARG_OR(Int, mode, 511), DIR_FD) {
    PATH(file);
    if (!path_read(t, &file, "mkdir: path", path, dir_fd, 0) ||
        !AUDIT(t, "os.mkdir", file.object, small_int(mode), path_folder_number(&file)))
        return VALUE_ERROR;
    return path_outcome(t, &file, ON_PATH(t, &file, INTENT_WRITE, mkdirat(AT(file), (mode_t)mode)));
}

FUNCTION(posix_mkfifo, "mkfifo", "Make a named pipe.", ARG(Value, path), ARG_OR(Int, mode, 438), DIR_FD) {
    PATH(file);
    if (!path_read(t, &file, "mkfifo: path", path, dir_fd, 0)) return VALUE_ERROR;
    return none_or_os_error(t, ON_PATH(t, &file, INTENT_WRITE, mkfifoat(AT(file), (mode_t)mode)));
}

FUNCTION(posix_mknod, "mknod", "Make a file, a device or a named pipe.", ARG(Value, path),
         ARG_OR(Int, mode, 384), ARG_OR(Size, device, 0), DIR_FD) {
    PATH(file);
    if (!require_process(t) || !path_read(t, &file, "mknod: path", path, dir_fd, 0)) return VALUE_ERROR;
    return none_or_os_error(t,
                            ON_PATH(t, &file, INTENT_WRITE, mknodat(AT(file), (mode_t)mode, (dev_t)device)));
}

static Value remove_name(Thread *t, const char *label, Value path, Value folder, int flags) {
    PATH(file);
    if (!path_read(t, &file, label, path, folder, 0) ||
        !AUDIT(t, flags ? "os.rmdir" : "os.remove", file.object, path_folder_number(&file)))
        return VALUE_ERROR;
    return path_outcome(t, &file, ON_PATH(t, &file, INTENT_WRITE, unlinkat(AT(file), flags)));
}

FUNCTION(posix_rmdir, "rmdir", "Remove an empty directory.", ARG(Value, path), DIR_FD) {
    return remove_name(t, "rmdir: path", path, dir_fd, AT_REMOVEDIR);
}
FUNCTION(posix_unlink, "unlink", "Remove a file.", ARG(Value, path), DIR_FD) {
    return remove_name(t, "unlink: path", path, dir_fd, 0);
}
FUNCTION(posix_remove, "remove", "Remove a file.", ARG(Value, path), DIR_FD) {
    return remove_name(t, "remove: path", path, dir_fd, 0);
}

static Value pair_outcome(Thread *t, const Path *source, const Path *target, int outcome) {
    if (outcome == 0) return VALUE_NONE;
    return error_pending(t) ? VALUE_ERROR : raise_errno(t, errno, source->object, target->object);
}

#define TWO_PATHS                                                            \
    ARG(Value, src), ARG(Value, dst), KEY_OR(Value, src_dir_fd, VALUE_NONE), \
        KEY_OR(Value, dst_dir_fd, VALUE_NONE)
#define READ_TWO_PATHS(function, event)                                             \
    PATH(source);                                                                   \
    PATH(target);                                                                   \
    if (!path_read(t, &source, function ": src", src, src_dir_fd, 0) ||             \
        !path_read(t, &target, function ": dst", dst, dst_dir_fd, 0) ||             \
        !AUDIT(t, event, source.object, target.object, path_folder_number(&source), \
               path_folder_number(&target)))                                        \
    return VALUE_ERROR

static Value rename_file(Thread *t, Path *source, Path *target) {
    return pair_outcome(t, source, target,
                        path_reach(t, source, INTENT_WRITE)
                            ? ON_PATH(t, target, INTENT_WRITE, renameat(AT(*source), AT(*target)))
                            : -1);
}

FUNCTION(posix_rename, "rename", "Give a file another name.", TWO_PATHS) {
    READ_TWO_PATHS("rename", "os.rename");
    return rename_file(t, &source, &target);
}

FUNCTION(posix_replace, "replace", "Give a file another name, replacing any file of that name.", TWO_PATHS) {
    READ_TWO_PATHS("replace", "os.rename");
    return rename_file(t, &source, &target);
}

FUNCTION(posix_link, "link", "Make a hard link.", TWO_PATHS, KEY_OR(Bool, follow_symlinks, true)) {
    READ_TWO_PATHS("link", "os.link");
    int flags = follow_symlinks ? AT_SYMLINK_FOLLOW : 0;
    return pair_outcome(t, &source, &target,
                        path_reach(t, &source, INTENT_WRITE)
                            ? ON_PATH(t, &target, INTENT_WRITE, linkat(AT(source), AT(target), flags))
                            : -1);
}

FUNCTION(posix_symlink, "symlink", "Make dst a symbolic link to src.", ARG(Value, src), ARG(Value, dst),
         ARG_OR(Bool, target_is_directory, false), DIR_FD) {
    PATH(source);
    PATH(target);
    if (!path_read(t, &source, "symlink: src", src, VALUE_NONE, 0) ||
        !path_read(t, &target, "symlink: dst", dst, dir_fd, 0) ||
        !AUDIT(t, "os.symlink", source.object, target.object, path_folder_number(&target)))
        return VALUE_ERROR;
    return pair_outcome(t, &source, &target,
                        ON_PATH(t, &target, INTENT_WRITE, symlinkat(source.location.name, AT(target))));
}

FUNCTION(posix_readlink, "readlink", "Return what a symbolic link points to.", ARG(Value, path), DIR_FD) {
    PATH(file);
    if (!path_read(t, &file, "readlink: path", path, dir_fd, 0)) return VALUE_ERROR;
    char target[PATH_MAX];
    ssize_t size = ON_PATH(t, &file, INTENT_READ, readlinkat(AT(file), target, sizeof target));
    return size < 0 ? raise_os_error(t, file.object) : path_like(t, &file, (Span){target, (size_t)size});
}

FUNCTION(posix_truncate, "truncate", "Cut or extend a file to length bytes.", ARG(Value, path),
         ARG(Size, length)) {
    PATH(file);
    if (!path_read(t, &file, "truncate: path", path, VALUE_NONE, PATH_OR_DESCRIPTOR) ||
        !AUDIT(t, "os.truncate", file.object, small_int(length)))
        return VALUE_ERROR;
    if (file.is_descriptor)
        return none_or_os_error(t, ON_DESCRIPTOR(t, file.descriptor, ftruncate(file.descriptor, length)));
    return path_outcome(t, &file, ON_PATH(t, &file, INTENT_WRITE, truncate(file.location.name, length)));
}

FUNCTION(posix_fspath, "fspath", "Return the str or bytes that a path object stands for.", ARG(Value, path)) {
    return os_path(t, path);
}

// Exactly two slashes may mean something of their own, so they are kept.
static size_t root_size(Span name) {
    size_t slashes = 0;
    while (slashes < name.size && slashes < 3 && name.data[slashes] == '/') slashes++;
    return slashes == 3 ? 1 : slashes;
}

FUNCTION(posix_path_normpath, "_path_normpath",
         "Drop doubled slashes, dots, and the names that two dots undo.", ARG(Value, path)) {
    OWNED Value given = os_path(t, path);
    if (!given) return VALUE_ERROR;
    Span name = is_str(given) ? str_span(given) : bytes_span(given);
    BUFFER(out, &t->allocator);
    size_t root = root_size(name), floor = root;  // Nothing before `floor` can be undone.
    buffer_append(&out, name.data, root);
    for (size_t start = 0, end; start < name.size && !out.failed; start = end + 1) {
        for (end = start; end < name.size && name.data[end] != '/';) end++;
        Span part = {name.data + start, end - start};
        bool goes_up = span_equals(part, SPAN(".."));
        if (goes_up && out.size > floor) {
            while (out.size > floor && out.data[--out.size] != '/') continue;
        } else if (part.size && !span_equals(part, SPAN(".")) && !(goes_up && root)) {
            if (out.size > root) buffer_append_byte(&out, '/');
            buffer_append_span(&out, part);
            if (goes_up) floor = out.size;
        }
    }
    if (!out.size) buffer_append_byte(&out, '.');
    return is_str(given) ? str_from_buffer(t, &out) : bytes_from_buffer(t, &out);
}

// ---- Extended attributes

#define READ_FILE_AND_ATTRIBUTE(function)                                                \
    PATH(file);                                                                          \
    PATH(key);                                                                           \
    if (!path_read(t, &file, function ": path", path, VALUE_NONE, PATH_OR_DESCRIPTOR) || \
        !path_read(t, &key, function ": attribute", attribute, VALUE_NONE, 0) ||         \
        !path_check_options(t, &file, function, follow_symlinks))                        \
    return VALUE_ERROR
// Each call comes in three forms: for a descriptor, for a name, and for a link itself.
#define ATTRIBUTE_CALL(intent, function, ...)                              \
    ON_PATH(t, &file, intent,                                              \
            file.is_descriptor ? f##function(file.descriptor, __VA_ARGS__) \
            : follow_symlinks  ? function(file.location.name, __VA_ARGS__) \
                               : l##function(file.location.name, __VA_ARGS__))

FUNCTION(posix_getxattr, "getxattr", "Return an extended attribute.", ARG(Value, path), ARG(Value, attribute),
         FOLLOW) {
    READ_FILE_AND_ATTRIBUTE("getxattr");
    SCOPED_MEMORY char *value = memory_allocate(t, XATTR_SIZE_MAX);
    if (!value || !AUDIT(t, "os.getxattr", file.object, key.object)) return VALUE_ERROR;
    ssize_t size = ATTRIBUTE_CALL(INTENT_READ, getxattr, key.location.name, value, XATTR_SIZE_MAX);
    return size < 0 ? raise_os_error(t, file.object) : bytes_from_span(t, (Span){value, (size_t)size});
}

FUNCTION(posix_setxattr, "setxattr", "Set an extended attribute.", ARG(Value, path), ARG(Value, attribute),
         ARG(Bytes, value), ARG_OR(Int, flags, 0), FOLLOW) {
    READ_FILE_AND_ATTRIBUTE("setxattr");
    OWNED Value copy = bytes_from_span(t, value);
    if (!copy || !AUDIT(t, "os.setxattr", file.object, key.object, copy, small_int(flags)))
        return VALUE_ERROR;
    return path_outcome(
        t, &file, ATTRIBUTE_CALL(INTENT_WRITE, setxattr, key.location.name, value.data, value.size, flags));
}

FUNCTION(posix_removexattr, "removexattr", "Remove an extended attribute.", ARG(Value, path),
         ARG(Value, attribute), FOLLOW) {
    READ_FILE_AND_ATTRIBUTE("removexattr");
    if (!AUDIT(t, "os.removexattr", file.object, key.object)) return VALUE_ERROR;
    return path_outcome(t, &file, ATTRIBUTE_CALL(INTENT_WRITE, removexattr, key.location.name));
}

FUNCTION(posix_listxattr, "listxattr", "Return the names of a file's extended attributes.",
         ARG_OR(Value, path, VALUE_NONE), FOLLOW) {
    PATH(file);
    if (!path_read(t, &file, "listxattr: path", path, VALUE_NONE, PATH_OR_DESCRIPTOR | PATH_OR_NONE) ||
        !path_check_options(t, &file, "listxattr", follow_symlinks) ||
        !AUDIT(t, "os.listxattr", file.object ? file.object : path))
        return VALUE_ERROR;
    SCOPED_MEMORY char *names = memory_allocate(t, XATTR_LIST_MAX);
    OWNED Value list = names ? list_new(t) : VALUE_ERROR;
    if (!list) return VALUE_ERROR;
    ssize_t size = ATTRIBUTE_CALL(INTENT_READ, listxattr, names, XATTR_LIST_MAX);
    if (size < 0) return raise_os_error(t, file.object);
    for (const char *name = names; name < names + size; name += strlen(name) + 1) {
        if (!list_append_steal(t, list, str_from_os(t, name))) return VALUE_ERROR;
    }
    return take(&list);
}

const Method *const posix_file_functions[] = {
    &posix_open_method,     &posix_mkdir_method,       &posix_mkfifo_method,        &posix_mknod_method,
    &posix_rmdir_method,    &posix_unlink_method,      &posix_remove_method,        &posix_rename_method,
    &posix_replace_method,  &posix_link_method,        &posix_symlink_method,       &posix_readlink_method,
    &posix_truncate_method, &posix_fspath_method,      &posix_path_normpath_method, &posix_getxattr_method,
    &posix_setxattr_method, &posix_removexattr_method, &posix_listxattr_method,     NULL};
