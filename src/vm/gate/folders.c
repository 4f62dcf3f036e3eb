// Folder grants. A name is inside one if it leads there once `..` and every link have been followed.
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "vm/gate/state.h"

bool folders_grant(Gate *gate, const char *const *paths, Intent intent) {
    for (; paths && *paths; paths++) {
        if (!gate_grow_array(&gate->folders, &gate->folder_capacity, gate->folder_count, sizeof(Folder)))
            return false;
        char *real = realpath(*paths, NULL);
        if (real) gate->folders[gate->folder_count++] = (Folder){real, intent};
        if (!real && errno == ENOMEM) return false;
    }
    return true;
}

void folders_finish(Gate *gate) {
    for (size_t i = 0; i < gate->folder_count; i++) free(gate->folders[i].path);
    free(gate->folders);
}

static bool is_granted(const Gate *gate, const char *real, Intent intent) {
    for (size_t i = 0; i < gate->folder_count; i++) {
        const Folder *folder = &gate->folders[i];
        size_t size = strlen(folder->path);
        bool is_inside =
            strncmp(real, folder->path, size) == 0 && (size == 1 || real[size] == '/' || !real[size]);
        if (is_inside && folder->intent >= intent) return true;
    }
    return false;
}

static bool spell_out(Location location, char path[PATH_MAX]) {
    int size = location.name[0] == '/' ? snprintf(path, PATH_MAX, "%s", location.name)
               : location.folder == AT_FDCWD
                   ? snprintf(path, PATH_MAX, "./%s", location.name)
                   : snprintf(path, PATH_MAX, "/proc/self/fd/%d/%s", location.folder, location.name);
    while (size > 2 && size < PATH_MAX && path[size - 1] == '/') path[--size] = '\0';

    return size < PATH_MAX;
}

// Where the entry that `path` names is, or would be, without following it if it is a link. If its folder is
// missing, gives the nearest one that is not, so that the error says nothing about what is outside.
static bool locate_entry(char path[PATH_MAX], char real[PATH_MAX]) {
    char *name = strrchr(path, '/') + 1;
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || !*name) return realpath(path, real);
    char folder[PATH_MAX];
    memcpy(folder, path, PATH_MAX);
    for (char *slash = folder + (name - 1 - path); slash; slash = strrchr(folder, '/')) {
        slash[slash == folder] = '\0';
        if (realpath(folder, real)) break;
        struct stat status;
        if (slash == folder || lstat(folder, &status) == 0) return false;
        name = NULL;
    }
    size_t size = strlen(real);
    return !name ||
           snprintf(real + size, PATH_MAX - size, "%s%s", size > 1 ? "/" : "", name) < (int)(PATH_MAX - size);
}

// Some system calls act on a link and some on its target, so both must be inside.
static bool resolve(const Gate *gate, Location location, Intent intent, char real[PATH_MAX]) {
    char path[PATH_MAX] = "";
    if (!gate->folder_count || !spell_out(location, path) || !locate_entry(path, real)) return false;
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISLNK(status.st_mode)) return is_granted(gate, real, intent);
    bool may_touch_link = intent == INTENT_READ || is_granted(gate, real, intent);
    return may_touch_link && realpath(path, real) && is_granted(gate, real, intent);
}

bool folders_allow(const Gate *gate, Location location, Intent intent) {
    char real[PATH_MAX];
    return resolve(gate, location, intent, real);
}

bool folders_allow_descriptor(const Gate *gate, int descriptor, Intent intent) {
    char link[32];
    char real[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return realpath(link, real) && is_granted(gate, real, intent);
}

static int open_for_real(Location location, const char *real, int flags, int mode) {
    // If the file exists, the kernel is told to follow no link, so that one which has just been swapped in
    // cannot lead elsewhere. The original name gives the right error in the other cases.
    struct stat status;
    bool is_new = fstatat(location.folder, location.name, &status, AT_SYMLINK_NOFOLLOW) != 0;
    if (is_new || (flags & (O_NOFOLLOW | O_EXCL)))
        return openat(location.folder, location.name, flags | O_NOFOLLOW, mode);
    struct open_how how = {.flags = (unsigned)flags, .resolve = RESOLVE_NO_SYMLINKS};
    if ((flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE) how.mode = mode & 07777;
    int descriptor = (int)syscall(SYS_openat2, AT_FDCWD, real, &how, sizeof how);
    return descriptor < 0 && errno == ENOSYS ? open(real, flags | O_NOFOLLOW, mode) : descriptor;
}

int folders_open(const Gate *gate, Location location, Intent intent, int flags, int mode) {
    char real[PATH_MAX];
    if (!resolve(gate, location, intent, real)) return fail_with(EACCES);
    if (flags & O_PATH) return open_for_real(location, real, flags, mode);
    // Opening a named pipe could otherwise wait past a stop.
    int descriptor = open_for_real(location, real, flags | O_NONBLOCK, mode);
    if (descriptor >= 0 && !(flags & O_NONBLOCK))
        fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) & ~O_NONBLOCK);
    return descriptor;
}
