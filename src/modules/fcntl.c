// The `fcntl` module. Its calls can make descriptors, aim signals and pass addresses, so they need every
// grant.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/ioctl.h>

#include "modules/os_arguments.h"
#include "vm/audit.h"
#include "vm/gate.h"

// The system decides how much of an argument it writes, so it gets a copy with a page to spare.
enum { LONGEST_ARGUMENT = 1024, SPARE_ROOM = 4096 };

static bool read_descriptor(Thread *t, Value object, int *descriptor) {
    return gate_require(t, OURO_GRANT_EVERYTHING) && descriptor_from_object(t, object, descriptor);
}

static int control(Thread *t, bool is_ioctl, int descriptor, unsigned long request, uintptr_t argument) {
    int outcome = BLOCKING_CALL(
        t, is_ioctl ? ioctl(descriptor, request, argument) : fcntl(descriptor, (int)request, argument));
    if (outcome == -1) raise_os_error(t, VALUE_EMPTY);
    return outcome;
}

// Returns the call's own result if it may change `argument` in place or that is a number, else the new bytes.
static Value control_with(Thread *t, bool is_ioctl, Value object, unsigned long request, Value argument,
                          bool in_place) {
    const char *name = is_ioctl ? "ioctl" : "fcntl";
    int descriptor, number;
    if (!read_descriptor(t, object, &descriptor) ||
        !AUDIT(t, is_ioctl ? "fcntl.ioctl" : "fcntl.fcntl", small_int(descriptor),
               small_int((uint32_t)request), argument)) {
        return VALUE_ERROR;
    }
    if (has_index(argument)) {
        OWNED Value exact = number_index(t, argument);
        if (!exact) return VALUE_ERROR;
        number = control(t, is_ioctl, descriptor, request, (uintptr_t)(int)int_low_bits(exact));
        return number == -1 ? VALUE_ERROR : small_int(number);
    }
    if (!is_str(argument) && !has_buffer(argument)) {
        return raise_type_error(
            t, "%s() argument 3 must be an integer, a bytes-like object, or a string, not %T", name,
            argument);
    }
    SCOPED_VIEW BufferView view = {.read_only = true};
    if (!is_str(argument) && !buffer_view_get(t, argument, &view, BUFFER_SIMPLE)) return VALUE_ERROR;
    Span given = is_str(argument) ? str_span(argument) : view_span(&view);
    in_place = in_place && !view.read_only;
    if (!in_place && given.size > LONGEST_ARGUMENT)
        return raise_value_error(t, "%s argument 3 is too long", name);
    SCOPED_MEMORY char *copy = memory_allocate_zeroed(t, given.size + SPARE_ROOM);
    if (!copy) return VALUE_ERROR;
    memcpy(copy, given.data, given.size);
    if ((number = control(t, is_ioctl, descriptor, request, (uintptr_t)copy)) == -1) return VALUE_ERROR;
    if (!in_place) return bytes_from_span(t, (Span){copy, given.size});
    memcpy(view.data, copy, given.size);
    return small_int(number);
}

FUNCTION(fcntl_fcntl, "fcntl", "Do cmd to a descriptor. With bytes for arg, return what they become.",
         POS(Value, fd), POS(Int, cmd), POS_OR(Value, arg, SMALL_INT(0))) {
    return control_with(t, false, fd, (unsigned long)cmd, arg, false);
}

FUNCTION(fcntl_ioctl, "ioctl",
         "Make a request of a device. A mutable arg is changed in place, if mutate_flag.", POS(Value, fd),
         POS(Integer, request), POS_OR(Value, arg, SMALL_INT(0)), POS_OR(Bool, mutate_flag, true)) {
    return control_with(t, true, fd, int_low_bits(request), arg, mutate_flag);
}

FUNCTION(fcntl_flock, "flock", "Lock or unlock a whole file.", POS(Value, fd), POS(Int, operation)) {
    int descriptor;
    if (!read_descriptor(t, fd, &descriptor) ||
        !AUDIT(t, "fcntl.flock", small_int(descriptor), small_int(operation))) {
        return VALUE_ERROR;
    }
    return BLOCKING_CALL(t, flock(descriptor, operation)) < 0 ? raise_os_error(t, VALUE_EMPTY) : VALUE_NONE;
}

FUNCTION(fcntl_lockf, "lockf", "Lock or unlock len bytes of a file; 0 means to its end.", POS(Value, fd),
         POS(Int, cmd), POS_OR(Size, len, 0), POS_OR(Size, start, 0), POS_OR(Int, whence, 0)) {
    int descriptor;
    if (!read_descriptor(t, fd, &descriptor) ||
        !AUDIT(t, "fcntl.lockf", small_int(descriptor), small_int(cmd), small_int(len), small_int(start),
               small_int(whence))) {
        return VALUE_ERROR;
    }
    if (cmd != LOCK_UN && !(cmd & (LOCK_SH | LOCK_EX)))
        return raise_value_error(t, "unrecognized lockf argument");
    struct flock lock = {.l_whence = (short)whence, .l_start = start, .l_len = len};
    lock.l_type = (short)(cmd == LOCK_UN ? F_UNLCK : cmd & LOCK_SH ? F_RDLCK : F_WRLCK);
    return none_if(control(t, false, descriptor, cmd & LOCK_NB ? F_SETLK : F_SETLKW, (uintptr_t)&lock) != -1);
}

static bool fill(Thread *t, Value module) {
    static const IntConstant constants[] = {
        INT_CONSTANT(DN_ACCESS),     INT_CONSTANT(DN_ATTRIB),       INT_CONSTANT(DN_CREATE),
        INT_CONSTANT(DN_DELETE),     INT_CONSTANT(DN_MODIFY),       INT_CONSTANT(DN_MULTISHOT),
        INT_CONSTANT(DN_RENAME),     INT_CONSTANT(FASYNC),          INT_CONSTANT(FD_CLOEXEC),
        INT_CONSTANT(F_DUPFD),       INT_CONSTANT(F_DUPFD_CLOEXEC), INT_CONSTANT(F_EXLCK),
        INT_CONSTANT(F_GETFD),       INT_CONSTANT(F_GETFL),         INT_CONSTANT(F_GETLEASE),
        INT_CONSTANT(F_GETLK),       INT_CONSTANT(F_GETOWN),        INT_CONSTANT(F_GETOWN_EX),
        INT_CONSTANT(F_GETPIPE_SZ),  INT_CONSTANT(F_GETSIG),        INT_CONSTANT(F_NOTIFY),
        INT_CONSTANT(F_OFD_GETLK),   INT_CONSTANT(F_OFD_SETLK),     INT_CONSTANT(F_OFD_SETLKW),
        INT_CONSTANT(F_OWNER_PGRP),  INT_CONSTANT(F_OWNER_PID),     INT_CONSTANT(F_OWNER_TID),
        INT_CONSTANT(F_RDLCK),       INT_CONSTANT(F_SETFD),         INT_CONSTANT(F_SETFL),
        INT_CONSTANT(F_SETLEASE),    INT_CONSTANT(F_SETLK),         INT_CONSTANT(F_SETLKW),
        INT_CONSTANT(F_SETOWN),      INT_CONSTANT(F_SETOWN_EX),     INT_CONSTANT(F_SETPIPE_SZ),
        INT_CONSTANT(F_SETSIG),      INT_CONSTANT(F_SHLCK),         INT_CONSTANT(F_UNLCK),
        INT_CONSTANT(F_WRLCK),       INT_CONSTANT(LOCK_EX),         INT_CONSTANT(LOCK_MAND),
        INT_CONSTANT(LOCK_NB),       INT_CONSTANT(LOCK_READ),       INT_CONSTANT(LOCK_RW),
        INT_CONSTANT(LOCK_SH),       INT_CONSTANT(LOCK_UN),         INT_CONSTANT(LOCK_WRITE),
        INT_CONSTANT(F_ADD_SEALS),   INT_CONSTANT(F_GET_SEALS),     INT_CONSTANT(F_SEAL_SEAL),
        INT_CONSTANT(F_SEAL_SHRINK), INT_CONSTANT(F_SEAL_GROW),     INT_CONSTANT(F_SEAL_WRITE),
    };
    return module_add_ints(t, module, constants, COUNT_OF(constants));
}

MODULE(fcntl, .doc = "Control of descriptors, devices and file locks.",
       .functions = METHODS(&fcntl_fcntl_method, &fcntl_ioctl_method, &fcntl_flock_method,
                            &fcntl_lockf_method),
       .fill = fill);
