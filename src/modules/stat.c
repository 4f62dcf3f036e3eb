// The `_stat` module: the parts of a file's mode.
#include <sys/stat.h>

#include "modules/module.h"

// Kinds of file that only other systems have.
enum { S_IFDOOR = 0, S_IFPORT = 0, S_IFWHT = 0 };
enum { PERMISSION_BITS = 07777 };

static bool read_mode(Thread *t, Value object, mode_t *mode) {
    if (!has_index(object)) return raise_type_error(t, "an integer is required");
    OWNED Value number = number_index(t, object);
    if (!number) return false;
    if (int_sign(number) < 0) return raise_overflow_error(t, "can't convert negative value to unsigned int");
    uint64_t wide;
    if (!index_to_uint64(t, number, &wide)) return false;
    *mode = (mode_t)wide;
    return *mode == wide || raise_overflow_error(t, "mode out of range");
}

// X(the suffix of its test, its bits, its letter in a listing, what it is)
#define KINDS(X)                             \
    X(REG, S_IFREG, '-', "regular file")     \
    X(DIR, S_IFDIR, 'd', "folder")           \
    X(LNK, S_IFLNK, 'l', "symbolic link")    \
    X(BLK, S_IFBLK, 'b', "block device")     \
    X(CHR, S_IFCHR, 'c', "character device") \
    X(FIFO, S_IFIFO, 'p', "named pipe")      \
    X(SOCK, S_IFSOCK, 's', "socket")         \
    X(DOOR, S_IFDOOR, 'D', "door")           \
    X(PORT, S_IFPORT, 'P', "event port")     \
    X(WHT, S_IFWHT, 'w', "whiteout")

static bool is_of_kind(mode_t mode, mode_t kind) { return kind && (mode & S_IFMT) == kind; }

#define AS_TEST(suffix, kind, letter, what)                                                               \
    FUNCTION(stat_is_##suffix, "S_IS" #suffix, "Whether mode is that of a " what ".", POS(Value, mode)) { \
        mode_t bits;                                                                                      \
        return read_mode(t, mode, &bits) ? bool_from(is_of_kind(bits, kind)) : VALUE_ERROR;               \
    }
#define AS_METHOD(suffix, kind, letter, what) &stat_is_##suffix##_method,
#define AS_LETTER(suffix, kind, letter, what) is_of_kind(bits, kind) ? letter:
KINDS(AS_TEST)

FUNCTION(stat_permissions, "S_IMODE", "The part of mode that chmod sets.", POS(Value, mode)) {
    mode_t bits;
    return read_mode(t, mode, &bits) ? small_int(bits & PERMISSION_BITS) : VALUE_ERROR;
}

FUNCTION(stat_kind, "S_IFMT", "The part of mode that gives the kind of file.", POS(Value, mode)) {
    mode_t bits;
    return read_mode(t, mode, &bits) ? small_int(bits & S_IFMT) : VALUE_ERROR;
}

FUNCTION(stat_filemode, "filemode", "The mode as a listing shows it, such as '-rwxr-xr-x'.",
         POS(Value, mode)) {
    mode_t bits;
    if (!read_mode(t, mode, &bits)) return VALUE_ERROR;
    char text[] = "?rwxrwxrwx";
    text[0] = KINDS(AS_LETTER) '?';
    for (int i = 0; i < 9; i++) {
        if (!(bits & S_IRUSR >> i)) text[1 + i] = '-';
    }
    if (bits & S_ISUID) text[3] = bits & S_IXUSR ? 's' : 'S';
    if (bits & S_ISGID) text[6] = bits & S_IXGRP ? 's' : 'S';
    if (bits & S_ISVTX) text[9] = bits & S_IXOTH ? 't' : 'T';
    return str_from_c(t, text);
}

// clang-format off
static const IntConstant constants[] = {
    INT_CONSTANT(S_IFREG), INT_CONSTANT(S_IFDIR), INT_CONSTANT(S_IFLNK), INT_CONSTANT(S_IFBLK),
    INT_CONSTANT(S_IFCHR), INT_CONSTANT(S_IFIFO), INT_CONSTANT(S_IFSOCK), INT_CONSTANT(S_IFDOOR),
    INT_CONSTANT(S_IFPORT), INT_CONSTANT(S_IFWHT),
    INT_CONSTANT(S_ISUID), INT_CONSTANT(S_ISGID), INT_CONSTANT(S_ISVTX), {"S_ENFMT", S_ISGID},
    INT_CONSTANT(S_IREAD), INT_CONSTANT(S_IWRITE), INT_CONSTANT(S_IEXEC),
    INT_CONSTANT(S_IRWXU), INT_CONSTANT(S_IRUSR), INT_CONSTANT(S_IWUSR), INT_CONSTANT(S_IXUSR),
    INT_CONSTANT(S_IRWXG), INT_CONSTANT(S_IRGRP), INT_CONSTANT(S_IWGRP), INT_CONSTANT(S_IXGRP),
    INT_CONSTANT(S_IRWXO), INT_CONSTANT(S_IROTH), INT_CONSTANT(S_IWOTH), INT_CONSTANT(S_IXOTH),
};
// clang-format on

static bool fill(Thread *t, Value module) {
    return module_add_ints(t, module, constants, COUNT_OF(constants));
}

MODULE(_stat, .doc = "The parts of a file's mode, for the stat module.", .fill = fill,
       .functions = METHODS(KINDS(AS_METHOD) & stat_permissions_method, &stat_kind_method,
                            &stat_filemode_method));
