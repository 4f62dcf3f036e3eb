// FileIO: a file descriptor, with no buffer.
#include <limits.h>

#include "modules/io/streams.h"
#include "vm/audit.h"
#include "vm/paths.h"

static Value raise_closed_file(Thread *t) { return raise_value_error(t, "I/O operation on closed file"); }
static bool check_open(Thread *t, const File *file) {
    return likely(file->descriptor >= 0) || raise_closed_file(t);
}

static bool check_readable(Thread *t, const File *file) {
    return check_open(t, file) && (file->is_readable || raise_unsupported(t, "File not open for reading"));
}

static bool check_writable(Thread *t, const File *file) {
    return check_open(t, file) && (file->is_writable || raise_unsupported(t, "File not open for writing"));
}

// ---- Opening and closing

static bool close_descriptor(Thread *t, File *file) {
    int descriptor = file->descriptor;
    file->descriptor = -1;
    return descriptor < 0 || !file->owns_descriptor || gate_close(t, descriptor) == 0 ||
           raise_os_error(t, VALUE_EMPTY);
}

// The flags for `open`, or -1.
static int read_mode(Thread *t, File *file, const char *mode) {
    int purposes = 0;
    int pluses = 0;
    int flags = O_CLOEXEC;
    file->is_readable = file->is_writable = file->is_created = file->is_appending = false;
    for (const char *letter = mode; *letter; letter++) {
        purposes += strchr("rwxa", *letter) != NULL;
        switch (*letter) {
            case 'r': file->is_readable = true; break;
            case 'w': flags |= O_CREAT | O_TRUNC; break;
            case 'x': flags |= O_CREAT | O_EXCL; break;
            case 'a': flags |= O_CREAT | O_APPEND; break;
            case '+': pluses++; break;
            case 'b': break;
            default: raise_value_error(t, "invalid mode: %s", mode); return -1;
        }
    }
    if (purposes != 1 || pluses > 1) {
        raise_value_error(t, "Must have exactly one of create/read/write/append mode and at most one plus");
        return -1;
    }
    file->is_readable |= pluses;
    file->is_writable = pluses || (flags & O_CREAT);
    file->is_created = flags & O_EXCL;
    file->is_appending = flags & O_APPEND;
    return flags | (pluses ? O_RDWR : file->is_writable ? O_WRONLY : O_RDONLY);
}

static bool open_by(Thread *t, File *file, Value opener, Value name, int flags) {
    OWNED Value answer = CALL(t, opener, name, small_int(flags));
    if (answer && !is_int(answer)) return raise_type_error(t, "expected integer from opener");
    int descriptor;
    if (!answer || !index_to_int(t, answer, &descriptor)) return false;
    if (descriptor < 0) return raise_value_error(t, "opener returned %d", descriptor);
    file->descriptor = descriptor;
    return (gate_owns(t, descriptor) && fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0) ||
           raise_os_error(t, VALUE_EMPTY);
}

static bool examine(Thread *t, File *file, Value name) {
    struct stat status;
    if (gate_fstat(t, file->descriptor, &status) < 0) return errno != EBADF || raise_os_error(t, VALUE_EMPTY);
    if (S_ISDIR(status.st_mode)) return raise_errno(t, EISDIR, name, VALUE_EMPTY);
    if (status.st_blksize > 1) file->block_size = (int)status.st_blksize;
    file->may_be_terminal = S_ISCHR(status.st_mode);
    if (S_ISREG(status.st_mode)) file->size_at_open = status.st_size;
    return true;
}

static bool seek_to_end(Thread *t, const File *file) {
    return gate_lseek(t, file->descriptor, 0, SEEK_END) >= 0 || errno == ESPIPE ||
           raise_os_error(t, VALUE_EMPTY);
}

// Stores -1 if `name` is not a number.
static bool read_descriptor(Thread *t, Value name, int *descriptor) {
    *descriptor = -1;
    if (is_bool(name) && !warn(t, &runtime_warning_type, 1, "bool is used as a file descriptor"))
        return false;
    if (!has_index(name)) return true;
    if (!index_to_int(t, name, descriptor)) {
        *descriptor = -1;
        return error_catch(t, &exception_type);
    }
    return *descriptor >= 0 || raise_value_error(t, "negative file descriptor");
}

static bool file_open(Thread *t, Value self, Value name, const char *mode, bool owns_descriptor,
                      Value opener) {
    File *file = as_file(self);
    int given;
    if (!close_descriptor(t, file) || !read_descriptor(t, name, &given)) return false;
    OWNED Value path = given < 0 ? path_encode(t, name) : VALUE_NONE;
    int flags = path ? read_mode(t, file, mode) : -1;
    if (flags < 0) return false;
    OWNED Value mode_text = audit_has_hooks(t) ? str_from_c(t, mode) : VALUE_NONE;
    if (!mode_text || !AUDIT(t, "open", name, mode_text, small_int(flags))) return false;
    if (given < 0 && !owns_descriptor) return raise_value_error(t, "Cannot use closefd=False with file name");

    file->stream.is_closed = false;
    file->owns_descriptor = owns_descriptor;
    file->is_seekable = -1;
    file->size_at_open = -1;
    file->block_size = DEFAULT_BUFFER_SIZE;
    if (given >= 0) {
        file->descriptor = given;
    } else if (opener == VALUE_NONE) {
        file->descriptor = gate_open(t, location_of(as_bytes(path)->data), flags, 0666);
        if (file->descriptor < 0) return raise_os_error(t, name);
    } else {
        open_by(t, file, opener, name, flags);
    }
    if (!error_pending(t) && examine(t, file, name) && stream_label(t, self, NAME(name), name) &&
        (!file->is_appending || seek_to_end(t, file))) {
        return true;
    }
    if (given < 0 && file->descriptor >= 0) gate_close(t, file->descriptor);
    file->descriptor = -1;
    return false;
}

static Value file_allocate(Thread *t, const Type *type) {
    File *file = object_new(t, type, 0);
    if (file) file->descriptor = -1;
    if (file) file->owns_descriptor = true;
    return as_value(file);
}

Value file_new(Thread *t, Value name, const char *mode, bool owns_descriptor, Value opener) {
    OWNED Value self = file_allocate(t, &file_type);
    return self && file_open(t, self, name, mode, owns_descriptor, opener) ? take(&self) : VALUE_ERROR;
}

METHOD(file_create, "FileIO", "", REST(args), KEYWORDS(keywords)) { return file_allocate(t, as_type(self)); }

METHOD(file_init, "FileIO", "", ARG(Value, file), ARG_OR(Text, mode, "r"), ARG_OR(Bool, closefd, true),
       ARG_OR(Value, opener, VALUE_NONE)) {
    return none_if(file_open(t, self, file, mode, closefd, opener));
}

static void warn_unclosed(Thread *t, const File *file, Value source) {
    if (file->descriptor < 0 || !file->owns_descriptor) return;
    Value failure = error_take(t);
    if (!warn_about(t, &resource_warning_type, source, "unclosed file %R", source) &&
        error_matches(t, &warning_type)) {
        error_report_unraisable(t, VALUE_EMPTY, "Exception ignored while finalizing file %R", as_value(file));
    }
    error_catch(t, &exception_type);
    error_chain_steal(t, failure);
}

METHOD(file_dealloc_warn, "_dealloc_warn", "Warn that source was left open.", POS(Value, source)) {
    warn_unclosed(t, as_file(self), source);
    return none_if(!error_pending(t));
}

METHOD(file_close, "close", "Close the file, unless it is closed already.") {
    stream_close(t, self);
    if (as_stream(self)->is_finalizing) warn_unclosed(t, as_file(self), self);
    Value failure = error_take(t);
    close_descriptor(t, as_file(self));
    error_chain_steal(t, failure);
    return none_if(!error_pending(t));
}

// ---- Reading and writing

static ptrdiff_t count_or_failure(Thread *t, ssize_t count) {
    if (count >= 0) return count;
    if (errno == EAGAIN && !error_pending(t)) return WOULD_BLOCK;
    raise_os_error(t, VALUE_EMPTY);
    return -1;
}

static Value count_as_value(ptrdiff_t count) {
    return count >= 0 ? small_int(count) : none_if(count == WOULD_BLOCK);
}

ptrdiff_t file_read_into(Thread *t, File *file, char *bytes, size_t size) {
    return check_readable(t, file) ? count_or_failure(t, gate_read(t, file->descriptor, bytes, size)) : -1;
}

ptrdiff_t file_write_bytes(Thread *t, File *file, Span bytes) {
    return check_writable(t, file)
               ? count_or_failure(t, gate_write(t, file->descriptor, bytes.data, bytes.size))
               : -1;
}

// One byte more than is likely to be left, so that the read which finds the end needs no more room.
static size_t room_for_rest(Thread *t, const File *file) {
    enum { LEAST = 8192, WORTH_ASKING = 65536 };
    if (file->size_at_open <= 0) return LEAST;
    off_t position = file->size_at_open > WORTH_ASKING ? gate_lseek(t, file->descriptor, 0, SEEK_CUR) : 0;
    return position < 0 || position > file->size_at_open ? LEAST
                                                         : (size_t)(file->size_at_open - position) + 1;
}

static Value read_rest(Thread *t, File *file) {
    if (!check_readable(t, file)) return VALUE_ERROR;
    size_t room = MAX(room_for_rest(t, file), 2U);
    OWNED Value bytes = bytes_new(t, room);
    for (size_t size = 0; bytes;) {
        ptrdiff_t count = file_read_into(t, file, as_bytes(bytes)->data + size, room - size);
        if (count == -1 || (count == WOULD_BLOCK && size == 0)) return count_as_value(count);
        if (count <= 0) return bytes_resize(t, &bytes, size) ? take(&bytes) : VALUE_ERROR;
        size += (size_t)count;
        if (size == room) room += room / 2 + DEFAULT_BUFFER_SIZE;
        if (!poll_after(t, (size_t)count / 64) ||
            (room > as_bytes(bytes)->size && !bytes_resize(t, &bytes, room)))
            break;
    }
    return VALUE_ERROR;
}

METHOD(file_readall, "readall", "Read to the end. None if the file does not block and nothing is ready.") {
    return read_rest(t, as_file(self));
}

METHOD(file_read, "read", "Read at most size bytes, with one system call.",
       POS_OR(Value, size, SMALL_INT(-1))) {
    ptrdiff_t wanted;
    if (!read_size_argument(t, size, &wanted) || !check_readable(t, as_file(self))) return VALUE_ERROR;
    if (wanted < 0) return read_rest(t, as_file(self));
    OWNED Value bytes = bytes_new(t, (size_t)wanted);
    ptrdiff_t count = bytes ? file_read_into(t, as_file(self), as_bytes(bytes)->data, (size_t)wanted) : -1;
    if (count < 0) return count_as_value(count);
    return count == wanted || bytes_resize(t, &bytes, (size_t)count) ? take(&bytes) : VALUE_ERROR;
}

METHOD(file_readinto, "readinto", "Read into a buffer, with one system call.", POS(Value, buffer)) {
    SCOPED_VIEW BufferView view = {0};
    if (!writable_view_get(t, "readinto", buffer, &view)) return VALUE_ERROR;
    return count_as_value(file_read_into(t, as_file(self), view.data, view.size));
}

METHOD(file_write, "write", "Write with one system call, and return how many bytes it took.", POS(Bytes, b)) {
    ptrdiff_t count = file_write_bytes(t, as_file(self), b);
    bool may_have_been_interrupted = count >= 0 && (size_t)count < b.size;
    return may_have_been_interrupted && !thread_attend(t) ? VALUE_ERROR : count_as_value(count);
}

// ---- Positions

off_t file_seek(Thread *t, File *file, off_t offset, int whence) {
    if (!check_open(t, file)) return -1;
    off_t position = gate_lseek(t, file->descriptor, offset, whence);
    if (file->is_seekable < 0) file->is_seekable = (int8_t)(position >= 0);
    if (position < 0) raise_os_error(t, VALUE_EMPTY);
    return position;
}

static Value position_as_value(Thread *t, off_t position) {
    return position < 0 ? VALUE_ERROR : int_from_int64(t, position);
}

METHOD(file_seek_to, "seek", "Move to a position, and return it.", POS(Value, pos), POS_OR(Int, whence, 0)) {
    int64_t offset;
    if (!check_open(t, as_file(self)) || !index_to_int64(t, pos, &offset)) return VALUE_ERROR;
    return position_as_value(t, file_seek(t, as_file(self), offset, whence));
}

METHOD(file_tell, "tell", "Return the position.") {
    return position_as_value(t, file_seek(t, as_file(self), 0, SEEK_CUR));
}

METHOD(file_truncate, "truncate", "Cut or extend the file, by default at the position.",
       POS_OR(Value, size, VALUE_NONE)) {
    File *file = as_file(self);
    if (!check_writable(t, file)) return VALUE_ERROR;
    int64_t length = size == VALUE_NONE ? file_seek(t, file, 0, SEEK_CUR) : 0;
    if (length < 0 || (size != VALUE_NONE && !index_to_int64(t, size, &length))) return VALUE_ERROR;
    int descriptor = file->descriptor;
    if (!gate_owns(t, descriptor) || BLOCKING_CALL(t, ftruncate(descriptor, length)) < 0)
        return raise_os_error(t, VALUE_EMPTY);
    file->size_at_open = -1;
    return int_from_int64(t, length);
}

// ---- Facts

static Value if_open(Thread *t, Value self, Value answer) {
    return check_open(t, as_file(self)) ? answer : VALUE_ERROR;
}

METHOD(file_fileno, "fileno", "Return the descriptor.") {
    return if_open(t, self, small_int(as_file(self)->descriptor));
}
METHOD(file_readable, "readable", "Tell whether it was opened for reading.") {
    return if_open(t, self, bool_from(as_file(self)->is_readable));
}
METHOD(file_writable, "writable", "Tell whether it was opened for writing.") {
    return if_open(t, self, bool_from(as_file(self)->is_writable));
}
METHOD(file_isatty, "isatty", "Tell whether it is a terminal.") {
    return if_open(t, self, bool_from(gate_isatty(t, as_file(self)->descriptor)));
}

METHOD(file_seekable, "seekable", "Tell whether it has a position.") {
    File *file = as_file(self);
    if (!check_open(t, file)) return VALUE_ERROR;
    if (file->is_seekable < 0)
        file->is_seekable = (int8_t)(gate_lseek(t, file->descriptor, 0, SEEK_CUR) >= 0);
    return bool_from(file->is_seekable);
}

static const char *mode_of(const File *file) {
    if (file->is_created) return file->is_readable ? "xb+" : "xb";
    if (file->is_appending) return file->is_readable ? "ab+" : "ab";
    return !file->is_readable ? "wb" : file->is_writable ? "rb+" : "rb";
}

static Value file_repr(Thread *t, Value self) {
    const File *file = as_file(self);
    if (file->descriptor < 0) return str_printf(t, "<%s [closed]>", type_of(self)->name);
    BUFFER(out, &t->allocator);
    buffer_printf(&out, "<%s", type_of(self)->name);
    size_t bare_size = out.size;
    if (!stream_describe(t, &out, self, NAME(name))) return VALUE_ERROR;
    if (out.size == bare_size) buffer_printf(&out, " fd=%d", file->descriptor);
    buffer_printf(&out, " mode='%s' closefd=%s>", mode_of(file), file->owns_descriptor ? "True" : "False");
    return str_from_buffer(t, &out);
}

static Value get_closed(Thread *t, Value self) { return bool_from(as_file(self)->descriptor < 0); }
static Value get_closefd(Thread *t, Value self) { return bool_from(as_file(self)->owns_descriptor); }
static Value get_mode(Thread *t, Value self) { return str_from_c(t, mode_of(as_file(self))); }
static Value get_block_size(Thread *t, Value self) { return small_int(as_file(self)->block_size); }

const Type file_type = {
    STREAM_TYPE(file_type, "_io.FileIO", File, &raw_stream_type),
    .create = &file_create_method,
    .init = &file_init_method,
    .finalize = stream_finalize,
    .next = stream_next,
    .repr = file_repr,
    .methods =
        METHODS(&file_read_method, &file_readall_method, &file_readinto_method, &file_write_method,
                &file_seek_to_method, &file_tell_method, &file_truncate_method, &file_close_method,
                &file_seekable_method, &file_readable_method, &file_writable_method, &file_fileno_method,
                &file_isatty_method, &file_dealloc_warn_method, &stream_refuse_pickling_method),
    .attributes =
        ATTRIBUTES(GETTER("closed", get_closed, .doc = "Whether the file is closed."),
                   GETTER("closefd", get_closefd, .doc = "Whether closing it closes the descriptor."),
                   GETTER("mode", get_mode, .doc = "How it was opened."), GETTER("_blksize", get_block_size)),
    .doc = "A file of bytes with no buffer, opened by name or by descriptor.",
};
