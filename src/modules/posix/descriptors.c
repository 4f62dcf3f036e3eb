// Reading, writing, copying and closing descriptors. New ones are not inherited by other programs.
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "modules/posix/posix.h"

int set_inheritable(int descriptor, bool inheritable) {
    return fcntl(descriptor, F_SETFD, inheritable ? 0 : FD_CLOEXEC);
}

void close_between(unsigned first, unsigned last) {
    if (first > last || close_range(first, last, 0) == 0) return;
    long limit = sysconf(_SC_OPEN_MAX);
    for (long descriptor = first; descriptor <= last && descriptor < limit; descriptor++)
        close((int)descriptor);
}

FUNCTION(posix_close, "close", "Close a descriptor.", ARG(Int, fd)) {
    return none_or_os_error(t, gate_close(t, fd));
}

FUNCTION(posix_closerange, "closerange", "Close the descriptors from fd_low up to fd_high, ignoring errors.",
         POS(Int, fd_low), POS(Int, fd_high)) {
    if (!require_process(t)) return VALUE_ERROR;
    if (fd_high > 0) close_between((unsigned)MAX(fd_low, 0), (unsigned)fd_high - 1);
    return VALUE_NONE;
}

FUNCTION(posix_dup, "dup", "Return a copy of a descriptor.", POS(Int, fd)) {
    return int_or_os_error(t, gate_adopt(t, ON_DESCRIPTOR(t, fd, fcntl(fd, F_DUPFD_CLOEXEC, 0))));
}

FUNCTION(posix_dup2, "dup2", "Make fd2 a copy of fd.", ARG(Int, fd), ARG(Int, fd2),
         ARG_OR(Bool, inheritable, true)) {
    return require_process(t)
               ? int_or_os_error(t, BLOCKING_CALL(t, inheritable ? dup2(fd, fd2) : dup3(fd, fd2, O_CLOEXEC)))
               : VALUE_ERROR;
}

FUNCTION(posix_pipe2, "pipe2", "Like pipe, with the O_* flags given.", POS(Int, flags)) {
    int ends[2];
    return pipe2(ends, flags) < 0 ? raise_os_error(t, VALUE_EMPTY) : adopt_pair(t, ends);
}

FUNCTION(posix_pipe, "pipe", "Return the reading and the writing end of a new pipe.") {
    return posix_pipe2_body(t, self, O_CLOEXEC);
}

FUNCTION(posix_get_inheritable, "get_inheritable", "Tell whether other programs inherit a descriptor.",
         POS(Int, fd)) {
    int flags = ON_DESCRIPTOR(t, fd, fcntl(fd, F_GETFD));
    return flags < 0 ? raise_os_error(t, VALUE_EMPTY) : bool_from(!(flags & FD_CLOEXEC));
}

FUNCTION(posix_set_inheritable, "set_inheritable", "Choose whether other programs inherit a descriptor.",
         POS(Int, fd), POS(Int, inheritable)) {
    return none_or_os_error(t, ON_DESCRIPTOR(t, fd, set_inheritable(fd, inheritable)));
}

FUNCTION(posix_get_blocking, "get_blocking", "Tell whether reads and writes wait.", POS(Int, fd)) {
    int flags = ON_DESCRIPTOR(t, fd, fcntl(fd, F_GETFL));
    return flags < 0 ? raise_os_error(t, VALUE_EMPTY) : bool_from(!(flags & O_NONBLOCK));
}

FUNCTION(posix_set_blocking, "set_blocking", "Choose whether reads and writes wait.", POS(Int, fd),
         POS(Bool, blocking)) {
    int immediate = !blocking;
    return none_or_os_error(t, ON_DESCRIPTOR(t, fd, ioctl(fd, FIONBIO, &immediate)));
}

FUNCTION(posix_lseek, "lseek", "Move the position in a file, and return it.", POS(Int, fd),
         POS(Size, position), POS(Int, whence)) {
    return int_or_os_error(t, gate_lseek(t, fd, position, whence));
}

// ---- Reading and writing

static Value read_bytes(Thread *t, int descriptor, ptrdiff_t length, const off_t *offset) {
    if (length < 0) return raise_errno(t, EINVAL, VALUE_EMPTY, VALUE_EMPTY);
    OWNED Value bytes = bytes_new(t, (size_t)length);
    if (!bytes) return VALUE_ERROR;
    char *data = as_bytes(bytes)->data;
    ssize_t size = offset ? ON_DESCRIPTOR(t, descriptor, pread(descriptor, data, (size_t)length, *offset))
                          : gate_read(t, descriptor, data, (size_t)length);
    if (size < 0) return raise_os_error(t, VALUE_EMPTY);
    return size == length || bytes_resize(t, &bytes, (size_t)size) ? take(&bytes) : VALUE_ERROR;
}

FUNCTION(posix_read, "read", "Read at most length bytes.", POS(Int, fd), POS(Size, length)) {
    return read_bytes(t, fd, length, NULL);
}
FUNCTION(posix_pread, "pread", "Like read, but at an offset, leaving the position alone.", POS(Int, fd),
         POS(Size, length), POS(Size, offset)) {
    return read_bytes(t, fd, length, &offset);
}

FUNCTION(posix_readinto, "readinto", "Read into a buffer, and return how many bytes came.", POS(Int, fd),
         POS(Value, buffer)) {
    SCOPED_VIEW BufferView view = {0};
    if (!buffer_view_get(t, buffer, &view, BUFFER_WRITABLE))
        return raise_type_error(t, "readinto() argument 2 must be read-write bytes-like object, not %T",
                                buffer);
    return int_or_os_error(t, gate_read(t, fd, view.data, view.size));
}

FUNCTION(posix_write, "write", "Write bytes, and return how many were taken.", POS(Int, fd),
         POS(Bytes, data)) {
    ssize_t count = gate_write(t, fd, data.data, data.size);
    // A signal can cut a write short, and what its handler raises belongs to this call.
    return count >= 0 && !poll_step(t) ? VALUE_ERROR : int_or_os_error(t, count);
}

FUNCTION(posix_pwrite, "pwrite", "Like write, but at an offset, leaving the position alone.", POS(Int, fd),
         POS(Bytes, buffer), POS(Size, offset)) {
    return int_or_os_error(t, WRITING_TO(t, fd, pwrite(fd, buffer.data, buffer.size, offset)));
}

// An offset of -1 means the file's own position.
static Value transfer_vector(Thread *t, const char *name, bool is_write, int descriptor, Value buffers,
                             off_t offset, int flags) {
    if (!is_sequence(buffers)) return raise_type_error(t, "%s() arg 2 must be a sequence", name);
    VECTOR(vector);
    if (!vector_read(t, &vector, buffers, is_write ? BUFFER_SIMPLE : BUFFER_WRITABLE)) return VALUE_ERROR;
    if (!gate_owns(t, descriptor) || !gate_await(t, descriptor, is_write ? POLLOUT : POLLIN))
        return raise_os_error(t, VALUE_EMPTY);
    if (!is_write)
        return int_or_os_error(
            t, BLOCKING_CALL(t, preadv2(descriptor, vector.pieces, (int)vector.count, offset, flags)));
    size_t room = gate_write_limit(t, descriptor, SIZE_MAX);
    for (size_t i = 0; i < vector.count; i++)
        room -= vector.pieces[i].iov_len = MIN(vector.pieces[i].iov_len, room);
    return int_or_os_error(
        t, WRITING_CALL(t, pwritev2(descriptor, vector.pieces, (int)vector.count, offset, flags)));
}

FUNCTION(posix_readv, "readv", "Read into several buffers in turn.", POS(Int, fd), POS(Value, buffers)) {
    return transfer_vector(t, "readv", false, fd, buffers, -1, 0);
}
FUNCTION(posix_writev, "writev", "Write several buffers in turn.", POS(Int, fd), POS(Value, buffers)) {
    return transfer_vector(t, "writev", true, fd, buffers, -1, 0);
}
FUNCTION(posix_preadv, "preadv", "Like readv, but at an offset.", POS(Int, fd), POS(Value, buffers),
         POS(Size, offset), POS_OR(Int, flags, 0)) {
    return transfer_vector(t, "preadv2", false, fd, buffers, offset, flags);
}
FUNCTION(posix_pwritev, "pwritev", "Like writev, but at an offset.", POS(Int, fd), POS(Value, buffers),
         POS(Size, offset), POS_OR(Int, flags, 0)) {
    return transfer_vector(t, "pwritev", true, fd, buffers, offset, flags);
}

// ---- Copying within the system

typedef struct End {
    off_t number, *offset;  // NULL for the file's own position.
} End;

static bool end_prepare(Thread *t, End *end, int descriptor, Value offset, short events) {
    end->offset = offset == VALUE_NONE ? NULL : &end->number;
    if (end->offset && !index_to_int64(t, offset, end->offset)) return false;
    return (gate_owns(t, descriptor) && gate_await(t, descriptor, events)) || raise_os_error(t, VALUE_EMPTY);
}

#define PREPARE_ENDS(source, source_offset, target, target_offset)                        \
    End from, to;                                                                         \
    if (count < 0) return raise_value_error(t, "negative value for 'count' not allowed"); \
    if (!end_prepare(t, &from, source, source_offset, POLLIN) ||                          \
        !end_prepare(t, &to, target, target_offset, POLLOUT))                             \
    return VALUE_ERROR
#define COPY_PARAMETERS                                                                    \
    ARG(Int, src), ARG(Int, dst), ARG(Size, count), ARG_OR(Value, offset_src, VALUE_NONE), \
        ARG_OR(Value, offset_dst, VALUE_NONE)

FUNCTION(posix_sendfile, "sendfile", "Copy count bytes from in_fd to out_fd.", ARG(Int, out_fd),
         ARG(Int, in_fd), ARG(Value, offset), ARG(Size, count)) {
    PREPARE_ENDS(in_fd, offset, out_fd, VALUE_NONE);
    return int_or_os_error(
        t, WRITING_CALL(t, sendfile(out_fd, in_fd, from.offset, gate_write_limit(t, out_fd, (size_t)count))));
}

FUNCTION(posix_copy_file_range, "copy_file_range", "Copy count bytes from one file to another.",
         COPY_PARAMETERS) {
    PREPARE_ENDS(src, offset_src, dst, offset_dst);
    return int_or_os_error(
        t, WRITING_CALL(t, copy_file_range(src, from.offset, dst, to.offset, (size_t)count, 0)));
}

FUNCTION(posix_splice, "splice", "Move count bytes into or out of a pipe.", COPY_PARAMETERS,
         ARG_OR(Int, flags, 0)) {
    PREPARE_ENDS(src, offset_src, dst, offset_dst);
    return int_or_os_error(
        t, WRITING_CALL(t, splice(src, from.offset, dst, to.offset, gate_write_limit(t, dst, (size_t)count),
                                  (unsigned)flags)));
}

// ---- Storage

static Value flush(Thread *t, Value file, int (*function)(int)) {
    int descriptor;
    return descriptor_from_object(t, file, &descriptor)
               ? none_or_os_error(t, ON_DESCRIPTOR(t, descriptor, function(descriptor)))
               : VALUE_ERROR;
}

FUNCTION(posix_fsync, "fsync", "Wait until a file is on its device.", ARG(Value, fd)) {
    return flush(t, fd, fsync);
}
FUNCTION(posix_fdatasync, "fdatasync", "Like fsync, but only for the contents.", ARG(Value, fd)) {
    return flush(t, fd, fdatasync);
}

FUNCTION(posix_sync, "sync", "Write all files to their devices.") {
    return require_process(t) ? none_or_os_error(t, BLOCKING_CALL(t, syscall(SYS_sync))) : VALUE_ERROR;
}

FUNCTION(posix_ftruncate, "ftruncate", "Cut or extend an open file to length bytes.", POS(Int, fd),
         POS(Size, length)) {
    return AUDIT(t, "os.truncate", small_int(fd), small_int(length))
               ? none_or_os_error(t, WRITING_TO(t, fd, ftruncate(fd, length)))
               : VALUE_ERROR;
}

FUNCTION(posix_lockf, "lockf", "Take, test or release a lock on part of a file.", POS(Int, fd),
         POS(Int, command), POS(Size, length)) {
    if (!require_process(t) || !AUDIT(t, "os.lockf", small_int(fd), small_int(command), small_int(length)))
        return VALUE_ERROR;
    return none_or_os_error(t, BLOCKING_CALL(t, lockf(fd, command, length)));
}

FUNCTION(posix_posix_fallocate, "posix_fallocate", "Reserve space for part of a file.", POS(Int, fd),
         POS(Size, offset), POS(Size, length)) {
    return none_or_os_error(t, WRITING_TO(t, fd, as_errno(posix_fallocate(fd, offset, length))));
}

FUNCTION(posix_posix_fadvise, "posix_fadvise", "Say how part of a file will be used.", POS(Int, fd),
         POS(Size, offset), POS(Size, length), POS(Int, advice)) {
    return none_or_os_error(t, ON_DESCRIPTOR(t, fd, as_errno(posix_fadvise(fd, offset, length, advice))));
}

const Method *const posix_descriptor_functions[] = {&posix_close_method,
                                                    &posix_closerange_method,
                                                    &posix_dup_method,
                                                    &posix_dup2_method,
                                                    &posix_pipe2_method,
                                                    &posix_pipe_method,
                                                    &posix_get_inheritable_method,
                                                    &posix_set_inheritable_method,
                                                    &posix_get_blocking_method,
                                                    &posix_set_blocking_method,
                                                    &posix_lseek_method,
                                                    &posix_read_method,
                                                    &posix_pread_method,
                                                    &posix_readinto_method,
                                                    &posix_write_method,
                                                    &posix_pwrite_method,
                                                    &posix_readv_method,
                                                    &posix_writev_method,
                                                    &posix_preadv_method,
                                                    &posix_pwritev_method,
                                                    &posix_sendfile_method,
                                                    &posix_copy_file_range_method,
                                                    &posix_splice_method,
                                                    &posix_fsync_method,
                                                    &posix_fdatasync_method,
                                                    &posix_sync_method,
                                                    &posix_ftruncate_method,
                                                    &posix_lockf_method,
                                                    &posix_posix_fallocate_method,
                                                    &posix_posix_fadvise_method,
                                                    NULL};
