// Reading and changing what the system records about a file.
#include <math.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include "modules/posix/posix.h"

static int link_flag(bool follow_links) { return follow_links ? 0 : AT_SYMLINK_NOFOLLOW; }
static Value seconds_of(Thread *t, struct timespec time) {
    return float_new(t, (double)time.tv_sec + (double)time.tv_nsec * 1e-9);
}

static Value nanoseconds_of(Thread *t, struct timespec time) {
    return int_from_int128(t, (__int128)time.tv_sec * NANOSECONDS_IN_SECOND + time.tv_nsec);
}

Value stat_result_new(Thread *t, const struct stat *s) {
    return POSIX_RECORD(t, RECORD_STAT, small_int(s->st_mode), int_from_uint64(t, s->st_ino),
                        int_from_uint64(t, s->st_dev), int_from_uint64(t, s->st_nlink), id_object(s->st_uid),
                        id_object(s->st_gid), int_from_int64(t, s->st_size), int_from_int64(t, s->st_atime),
                        int_from_int64(t, s->st_mtime), int_from_int64(t, s->st_ctime),
                        seconds_of(t, s->st_atim), seconds_of(t, s->st_mtim), seconds_of(t, s->st_ctim),
                        nanoseconds_of(t, s->st_atim), nanoseconds_of(t, s->st_mtim),
                        nanoseconds_of(t, s->st_ctim), small_int(s->st_blksize),
                        int_from_int64(t, s->st_blocks), int_from_uint64(t, s->st_rdev));
}

static Value stat_path(Thread *t, const Path *file, bool follow_links) {
    struct stat status;
    int outcome = file->is_descriptor ? gate_fstat(t, file->descriptor, &status)
                                      : gate_stat(t, file->location, &status, follow_links);
    return outcome < 0 ? raise_os_error(t, file->object) : stat_result_new(t, &status);
}

FUNCTION(posix_stat, "stat", "Return the status of a file, given by name or by descriptor.", ARG(Value, path),
         DIR_FD, FOLLOW) {
    PATH(file);
    if (!path_read(t, &file, "stat: path", path, dir_fd, PATH_OR_DESCRIPTOR) ||
        !path_check_options(t, &file, "stat", follow_symlinks))
        return VALUE_ERROR;
    return stat_path(t, &file, follow_symlinks);
}

FUNCTION(posix_lstat, "lstat", "Like stat, but of a symbolic link itself.", ARG(Value, path), DIR_FD) {
    PATH(file);
    return path_read(t, &file, "lstat: path", path, dir_fd, 0) ? stat_path(t, &file, false) : VALUE_ERROR;
}

FUNCTION(posix_fstat, "fstat", "Return the status of an open file.", ARG(Int, fd)) {
    return stat_path(t, &(Path){.is_descriptor = true, .descriptor = fd}, true);
}

FUNCTION(posix_access, "access", "Tell whether a file may be used in the ways that mode names.",
         ARG(Value, path), ARG(Int, mode), DIR_FD, KEY_OR(Bool, effective_ids, false), FOLLOW) {
    PATH(file);
    if (!path_read(t, &file, "access: path", path, dir_fd, 0)) return VALUE_ERROR;
    struct stat status;
    bool allowed;
    if (path_reach(t, &file, mode & W_OK ? INTENT_WRITE : INTENT_READ)) {
        allowed =
            BLOCKING_CALL(t, faccessat(AT(file), mode,
                                       (effective_ids ? AT_EACCESS : 0) | link_flag(follow_symlinks))) == 0;
    } else {  // It may be in the embedded library.
        allowed =
            gate_stat(t, file.location, &status, true) == 0 && !(mode & ~(status.st_mode & (R_OK | X_OK)));
    }
    return error_pending(t) ? VALUE_ERROR : bool_from(allowed);
}

static Value change_mode(Thread *t, Path *file, int mode, bool follow_links) {
    if (!AUDIT(t, "os.chmod", file->is_descriptor ? small_int(file->descriptor) : file->object,
               small_int(mode), path_folder_number(file)))
        return VALUE_ERROR;
    int outcome = ON_PATH(t, file, INTENT_WRITE,
                          file->is_descriptor ? fchmod(file->descriptor, (mode_t)mode)
                                              : fchmodat(AT(*file), (mode_t)mode, link_flag(follow_links)));
    if (outcome < 0 && errno == ENOTSUP && !follow_links)
        return raise_error(t, &not_implemented_error_type,
                           "chmod: follow_symlinks unavailable on this platform");
    return path_outcome(t, file, outcome);
}

FUNCTION(posix_chmod, "chmod", "Change the permissions of a file.", ARG(Value, path), ARG(Int, mode), DIR_FD,
         FOLLOW) {
    PATH(file);
    return path_read(t, &file, "chmod: path", path, dir_fd, PATH_OR_DESCRIPTOR)
               ? change_mode(t, &file, mode, follow_symlinks)
               : VALUE_ERROR;
}

#define OPEN_FILE(fd) (&(Path){.is_descriptor = true, .descriptor = (fd), .location.folder = AT_FDCWD})

FUNCTION(posix_fchmod, "fchmod", "Change the permissions of an open file.", ARG(Int, fd), ARG(Int, mode)) {
    return change_mode(t, OPEN_FILE(fd), mode, true);
}

static Value change_owner(Thread *t, Path *file, Value uid, Value gid, bool follow_links) {
    id_t user, group;
    if (!id_from_object(t, uid, "uid", &user) || !id_from_object(t, gid, "gid", &group) ||
        !path_check_options(t, file, "chown", follow_links) ||
        !AUDIT(t, "os.chown", file->is_descriptor ? small_int(file->descriptor) : file->object,
               small_int(user), small_int(group), path_folder_number(file)))
        return VALUE_ERROR;
    return path_outcome(
        t, file,
        ON_PATH(t, file, INTENT_WRITE,
                file->is_descriptor ? fchown(file->descriptor, user, group)
                                    : fchownat(AT(*file), user, group, link_flag(follow_links))));
}

FUNCTION(posix_chown, "chown", "Change the owner and group of a file; -1 leaves one as it is.",
         ARG(Value, path), ARG(Value, uid), ARG(Value, gid), DIR_FD, FOLLOW) {
    PATH(file);
    return path_read(t, &file, "chown: path", path, dir_fd, PATH_OR_DESCRIPTOR)
               ? change_owner(t, &file, uid, gid, follow_symlinks)
               : VALUE_ERROR;
}

FUNCTION(posix_lchown, "lchown", "Like chown, but of a symbolic link itself.", ARG(Value, path),
         ARG(Value, uid), ARG(Value, gid)) {
    PATH(file);
    return path_read(t, &file, "lchown: path", path, VALUE_NONE, 0) ? change_owner(t, &file, uid, gid, false)
                                                                    : VALUE_ERROR;
}

FUNCTION(posix_fchown, "fchown", "Like chown, but of an open file.", ARG(Int, fd), ARG(Value, uid),
         ARG(Value, gid)) {
    return change_owner(t, OPEN_FILE(fd), uid, gid, true);
}

static bool read_seconds(Thread *t, Value given, struct timespec *time) {
    if (!is_float(given)) {
        if (!has_index(given)) return raise_type_error(t, "argument must be int or float, not %T", given);
        *time = (struct timespec){0};
        return index_to_int64(t, given, &time->tv_sec) ||
               (error_matches(t, &overflow_error_type) &&
                raise_overflow_error(t, "timestamp out of range for platform time_t"));
    }
    double exact = float_value(given), whole = floor(exact);
    if (isnan(exact)) return raise_value_error(t, "Invalid value NaN (not a number)");
    if (fabs(exact) >= 0x1p63) return raise_overflow_error(t, "timestamp out of range for platform time_t");
    *time = (struct timespec){(time_t)whole, MIN((long)((exact - whole) * 1e9), NANOSECONDS_IN_SECOND - 1)};
    return true;
}

static bool read_nanoseconds(Thread *t, Value given, struct timespec *time) {
    OWNED Value parts = binary_operation(t, BINARY_DIVMOD, given, SMALL_INT(NANOSECONDS_IN_SECOND));
    if (!parts) return false;
    if (!is_tuple(parts) || tuple_length(parts) != 2)
        return raise_type_error(t, "%T.__divmod__() must return a 2-tuple, not %T", given, parts);
    return index_to_int64(t, tuple_peek(parts, 0), &time->tv_sec) &&
           index_to_int64(t, tuple_peek(parts, 1), &time->tv_nsec);
}

FUNCTION(posix_utime, "utime", "Set the times of last access and change, or make both the present.",
         ARG(Value, path), ARG_OR(Value, times, VALUE_NONE), KEY_OR(Value, ns, VALUE_EMPTY), DIR_FD, FOLLOW) {
    PATH(file);
    if (!path_read(t, &file, "utime: path", path, dir_fd, PATH_OR_DESCRIPTOR)) return VALUE_ERROR;
    if (ns && times != VALUE_NONE)
        return raise_value_error(t, "utime: you may specify either 'times' or 'ns' but not both");
    struct timespec moments[2] = {{0, UTIME_NOW}, {0, UTIME_NOW}};
    Value pair = ns ? ns : times;
    if (ns || times != VALUE_NONE) {
        if (!is_exact_tuple(pair) || tuple_length(pair) != 2)
            return raise_type_error(t, ns ? "utime: 'ns' must be a tuple of two ints"
                                          : "utime: 'times' must be either a tuple of two ints or None");
        for (size_t i = 0; i < 2; i++) {
            if (!(ns ? read_nanoseconds : read_seconds)(t, tuple_peek(pair, i), &moments[i]))
                return VALUE_ERROR;
        }
    }
    if (!path_check_options(t, &file, "utime", follow_symlinks) ||
        !AUDIT(t, "os.utime", file.object, times, ns ? ns : VALUE_NONE, path_folder_number(&file)))
        return VALUE_ERROR;
    return path_outcome(
        t, &file,
        ON_PATH(t, &file, INTENT_WRITE,
                file.is_descriptor ? futimens(file.descriptor, moments)
                                   : utimensat(AT(file), moments, link_flag(follow_symlinks))));
}

static Value stat_file_system(Thread *t, Path *file) {
    struct statvfs s;
    if (ON_PATH(t, file, INTENT_READ,
                file->is_descriptor ? fstatvfs(file->descriptor, &s) : statvfs(file->location.name, &s)) < 0)
        return raise_os_error(t, file->object);
    const uint64_t numbers[] = {s.f_bsize, s.f_frsize, s.f_blocks, s.f_bfree,   s.f_bavail, s.f_files,
                                s.f_ffree, s.f_favail, s.f_flag,   s.f_namemax, s.f_fsid};
    Value fields[COUNT_OF(numbers)];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) fields[i] = int_from_uint64(t, numbers[i]);
    return record_new_steal(t, posix_state(t)->records[RECORD_STATVFS], fields, COUNT_OF(fields));
}

FUNCTION(posix_statvfs, "statvfs", "Return the status of the file system that holds a file.",
         ARG(Value, path)) {
    PATH(file);
    return path_read(t, &file, "statvfs: path", path, VALUE_NONE, PATH_OR_DESCRIPTOR)
               ? stat_file_system(t, &file)
               : VALUE_ERROR;
}

FUNCTION(posix_fstatvfs, "fstatvfs", "Like statvfs, but of an open file.", POS(Int, fd)) {
    return stat_file_system(t, OPEN_FILE(fd));
}

// -1 stands for "no device", in each of its parts too.
static bool read_device(Thread *t, Value given, uint64_t most, uint64_t *number) {
    *number = most;
    if (given == SMALL_INT(-1)) return true;
    return index_to_uint64(t, given, number) &&
           (*number <= most || raise_overflow_error(t, "Python int too large to convert to C unsigned int"));
}

FUNCTION(posix_major, "major", "Return the major part of a device number.", POS(Value, device)) {
    uint64_t number;
    return read_device(t, device, UINT64_MAX, &number) ? id_object(major(number)) : VALUE_ERROR;
}

FUNCTION(posix_minor, "minor", "Return the minor part of a device number.", POS(Value, device)) {
    uint64_t number;
    return read_device(t, device, UINT64_MAX, &number) ? id_object(minor(number)) : VALUE_ERROR;
}

FUNCTION(posix_makedev, "makedev", "Join the two parts of a device number.", POS(Value, major_),
         POS(Value, minor_)) {
    uint64_t high, low;
    if (!read_device(t, major_, UINT32_MAX, &high) || !read_device(t, minor_, UINT32_MAX, &low))
        return VALUE_ERROR;
    dev_t device = makedev((unsigned)high, (unsigned)low);
    return device == (dev_t)-1 ? SMALL_INT(-1) : int_from_uint64(t, device);
}

const Method *const posix_status_functions[] = {
    &posix_stat_method,   &posix_lstat_method,  &posix_fstat_method,   &posix_access_method,
    &posix_chmod_method,  &posix_fchmod_method, &posix_chown_method,   &posix_lchown_method,
    &posix_fchown_method, &posix_utime_method,  &posix_statvfs_method, &posix_fstatvfs_method,
    &posix_major_method,  &posix_minor_method,  &posix_makedev_method, NULL};
