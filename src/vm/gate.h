// The gate: the one way from an interpreter to the outside, so that its host can deny or replace any of it.
//
// A function here that is named after a system call acts like it: it returns -1 and sets errno, where a
// denial is EACCES. It lets other threads run and goes on after EINTR, so it can also fail because a signal
// handler raised. `raise_os_error` covers both.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "model/protocols.h"
#include "vm/settings.h"

// Until this is called a VM is granted nothing.
bool gate_start(Thread *t, const OuroConfig *settings);
// Takes the gate out of `vm`, and releases every resource. Call it just before the VM's memory goes.
void gate_finish(VM *vm);

bool gate_allows(const Thread *t, OuroGrant grant);
bool gate_allows_module(const Thread *t, Span name);  // By the first part of a dotted name.
bool gate_require(Thread *t, OuroGrant grant);        // Raises PermissionError.

// Raises the OSError for errno, unless an exception is pending already. `filename` may be VALUE_EMPTY.
COLD Value raise_os_error(Thread *t, Value filename);

// The result of a system call that may block, made as described above. It must touch no object's count.
#define BLOCKING_CALL(t, call)                                         \
    __extension__({                                                    \
        __typeof__(call) outcome;                                      \
        do {                                                           \
            thread_leave_vm(t);                                        \
            outcome = (call);                                          \
            thread_enter_vm(t);                                        \
        } while (outcome == -1 && errno == EINTR && thread_attend(t)); \
        outcome;                                                       \
    })

// BLOCKING_CALL for one that writes: a closed pipe or a file that is too large is an error, and sends the
// host no signal.
#define WRITING_CALL(t, call)                                                              \
    BLOCKING_CALL(t, __extension__({                                                       \
                      __attribute__((cleanup(write_guard_end), unused)) WriteGuard guard = \
                          write_guard_begin(t);                                            \
                      call;                                                                \
                  }))

typedef struct WriteGuard {
    bool is_needed;
    sigset_t before;
} WriteGuard;
WriteGuard write_guard_begin(const Thread *t);
void write_guard_end(const WriteGuard *guard);

// ---- Resources: whatever a VM holds outside its heap, which keeps only this index and generation.

typedef uint64_t ResourceId;  // Never 0.
typedef void (*ResourceRelease)(void *resource);

// On failure releases `resource` at once, raises MemoryError and returns 0.
ResourceId resource_add(Thread *t, void *resource, ResourceRelease release_function);
void *resource_get(const VM *vm, ResourceId id);  // NULL if it is gone.
void *resource_take(VM *vm, ResourceId id);       // Removes it without releasing it.
void resource_release(VM *vm, ResourceId id);

// Promises that using it does not change it, so that a checkpoint can hold it. Any other refuses checkpoints.
void resource_set_unchanging(VM *vm, ResourceId id);
bool resources_can_checkpoint(const VM *vm);
void resources_checkpoint(VM *vm);  // Until the checkpoint is dropped, those that exist now are not released.
void resources_roll_back(VM *vm);   // Releases the newer ones.
void resources_drop_checkpoint(VM *vm);

// ---- Descriptors

// Whether this VM may use `descriptor`: it opened it, or was granted it. If not, sets errno to EBADF.
bool gate_owns(const Thread *t, int descriptor);
// Records a descriptor that a system call has just made, and returns it. -1 passes through.
int gate_adopt(Thread *t, int descriptor);
// Waits until `poll` would report one of `events`, if a stop could otherwise be missed while blocked.
bool gate_await(Thread *t, int descriptor, short events);
int gate_close(Thread *t, int descriptor);
ssize_t gate_read(Thread *t, int descriptor, void *bytes, size_t size);
ssize_t gate_write(Thread *t, int descriptor, const void *bytes, size_t size);
size_t gate_write_limit(const Thread *t, int descriptor,
                        size_t size);  // How much of `size` one call may write.
bool gate_write_all(Thread *t, int descriptor, Span bytes);
bool gate_read_all(Thread *t, int descriptor, Buffer *out);
off_t gate_lseek(Thread *t, int descriptor, off_t offset, int whence);
int gate_fstat(Thread *t, int descriptor, struct stat *status);
bool gate_isatty(Thread *t, int descriptor);

// ---- Files

// A name as the `*at` system calls take it.
typedef struct Location {
    int folder;  // A descriptor, or AT_FDCWD.
    const char *name;
} Location;

static inline Location location_of(const char *path) { return (Location){AT_FDCWD, path}; }

typedef enum { INTENT_READ, INTENT_WRITE } Intent;

// Whether this VM may read or change what is at `*location`, which it may restate. If not, sets errno.
// Every system call that takes a path comes after this. The embedded library is never reached this way.
bool gate_reach(Thread *t, Location *location, Intent intent);
// The same for a file that is open. Reading one is no licence to change its mode, owner or times.
bool gate_reach_descriptor(Thread *t, int descriptor, Intent intent);

// These also see the embedded library, as the read-only LIBRARY_FOLDER.
int gate_open(Thread *t, Location location, int flags, int mode);  // Adds O_CLOEXEC.
int gate_stat(Thread *t, Location location, struct stat *status, bool follow_links);
bool gate_read_file(Thread *t, const char *path, Buffer *out);

// Calls `each` with the name, `d_type` and inode of all but "." and "..", until it returns false.
typedef bool (*FolderVisit)(void *context, Span name, int type, ino_t inode);
bool gate_list_folder(Thread *t, Location location, FolderVisit each, void *context);

bool gate_current_folder(Thread *t, Buffer *out);  // Appends it.

// ---- The environment, the clock and randomness

const char *gate_getenv(const Thread *t, const char *name);  // NULL if unset or denied.
// As above for a PYTHON* variable, but NULL too if it is empty or the environment is to be ignored.
const char *gate_python_variable(const Thread *t, const char *name);

int64_t gate_calendar_time(const Thread *t);   // Nanoseconds since 1970.
int64_t gate_monotonic_time(const Thread *t);  // Nanoseconds.
// How many nanoseconds a wait may last before it must call `thread_attend`; INT64_MAX for any number.
int64_t gate_wait_limit(const Thread *t);
bool gate_sleep(Thread *t, int64_t nanoseconds);        // Raises.
bool gate_random(Thread *t, void *bytes, size_t size);  // Raises.
