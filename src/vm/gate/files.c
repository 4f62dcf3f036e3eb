// Files by name. The embedded library appears among them as a read-only folder, which needs no grant, so
// that `importlib`, `inspect`, `pkgutil` and the like need no special case for it.
#include <dirent.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#include "vm/gate/state.h"
#include "vm/library.h"

static bool is_embedded(Location location, Span *relative) {
    return library_contains(span_from_c(location.name), relative);
}

bool gate_reach(Thread *t, Location *location, Intent intent) {
    Span relative;
    if (is_embedded(*location, &relative)) {
        bool exists = library_file(relative) || library_has_folder(relative);
        errno = !exists ? ENOENT : intent == INTENT_WRITE ? EROFS : EINVAL;
        return false;
    }
    if (location->folder != AT_FDCWD && !gate_owns(t, location->folder)) return false;
    if (gate_allows(t, OURO_GRANT_FILES)) return true;
    if (t->vm->gate && folders_allow(t->vm->gate, *location, intent)) return true;
    errno = EACCES;
    return false;
}

bool gate_reach_descriptor(Thread *t, int descriptor, Intent intent) {
    if (!gate_owns(t, descriptor)) return false;
    if (intent == INTENT_READ || gate_allows(t, OURO_GRANT_FILES)) return true;
    if (folders_allow_descriptor(t->vm->gate, descriptor, intent)) return true;
    errno = EACCES;
    return false;
}

static bool has_only_folders(const Thread *t) {
    return !gate_allows(t, OURO_GRANT_FILES) && t->vm->gate && t->vm->gate->folder_count;
}

// A descriptor must be real, so it is that of a copy in memory.
static int open_embedded(Thread *t, Span relative, int flags) {
    const LibraryEntry *entry = library_file(relative);
    if ((flags & O_ACCMODE) != O_RDONLY) return fail_with(EROFS);
    if (!entry) return fail_with(library_has_folder(relative) ? EISDIR : ENOENT);
    if (flags & O_DIRECTORY) return fail_with(ENOTDIR);

    int descriptor = gate_adopt(t, memfd_create("ouro", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (descriptor < 0) return -1;
    Span contents = library_span(entry->contents);
    if (pwrite(descriptor, contents.data, contents.size, 0) == (ssize_t)contents.size &&
        fcntl(descriptor, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) == 0) {
        return descriptor;
    }
    gate_close(t, descriptor);
    return fail_with(EIO);
}

int gate_open(Thread *t, Location location, int flags, int mode) {
    Span relative;
    if (is_embedded(location, &relative)) return open_embedded(t, relative, flags);
    bool changes = (flags & O_ACCMODE) != O_RDONLY || (flags & (O_CREAT | O_TRUNC));
    Intent intent = changes ? INTENT_WRITE : INTENT_READ;
    if (has_only_folders(t) && (location.folder == AT_FDCWD || gate_owns(t, location.folder))) {
        return gate_adopt(t, folders_open(t->vm->gate, location, intent, flags | O_CLOEXEC, mode));
    }
    if (!gate_reach(t, &location, intent)) return -1;
    return gate_adopt(t, BLOCKING_CALL(t, openat(location.folder, location.name, flags | O_CLOEXEC, mode)));
}

static int stat_embedded(Span relative, struct stat *status) {
    const LibraryEntry *entry = library_file(relative);
    if (!entry && !library_has_folder(relative)) return fail_with(ENOENT);
    *status = (struct stat){.st_mode = entry ? S_IFREG | 0444 : S_IFDIR | 0555, .st_nlink = 1};
    status->st_size = entry ? entry->contents.size : 0;
    status->st_ino = entry ? entry->path.offset : library_list(relative).index << 32 | relative.size;
    return 0;
}

int gate_stat(Thread *t, Location location, struct stat *status, bool follow_links) {
    Span relative;
    if (is_embedded(location, &relative)) return stat_embedded(relative, status);
    if (!gate_reach(t, &location, INTENT_READ)) return -1;
    int flags = follow_links ? 0 : AT_SYMLINK_NOFOLLOW;
    return BLOCKING_CALL(t, fstatat(location.folder, location.name, status, flags));
}

static bool close_keeping_errno(Thread *t, int descriptor, bool outcome) {
    int error = errno;
    gate_close(t, descriptor);
    errno = error;
    return outcome;
}

bool gate_read_file(Thread *t, const char *path, Buffer *out) {
    Span relative;
    const LibraryEntry *entry = is_embedded(location_of(path), &relative) ? library_file(relative) : NULL;
    if (entry) {
        buffer_append_span(out, library_span(entry->contents));
        return !out->failed;
    }
    int descriptor = gate_open(t, location_of(path), O_RDONLY, 0);
    return descriptor >= 0 && close_keeping_errno(t, descriptor, gate_read_all(t, descriptor, out));
}

static bool list_embedded(Span relative, FolderVisit each, void *context) {
    if (!library_has_folder(relative)) {
        errno = library_file(relative) ? ENOTDIR : ENOENT;
        return false;
    }
    for (LibraryCursor at = library_list(relative); library_next(&at);) {
        if (!each(context, at.name, at.is_folder ? DT_DIR : DT_REG, at.index)) return false;
    }
    return true;
}

static bool list_descriptor(Thread *t, int descriptor, FolderVisit each, void *context) {
    _Alignas(struct dirent64) char records[8192];
    for (;;) {
        ssize_t size = BLOCKING_CALL(t, getdents64(descriptor, records, sizeof records));
        if (size <= 0) return size == 0;
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *record = (const struct dirent64 *)(records + at);
            Span name = span_from_c(record->d_name);
            at += record->d_reclen;
            if (span_equals(name, SPAN(".")) || span_equals(name, SPAN(".."))) continue;
            if (!poll_step(t) || !each(context, name, record->d_type, record->d_ino)) return false;
        }
    }
}

bool gate_list_folder(Thread *t, Location location, FolderVisit each, void *context) {
    Span relative;
    if (is_embedded(location, &relative)) return list_embedded(relative, each, context);
    int descriptor = gate_open(t, location, O_RDONLY | O_DIRECTORY, 0);
    return descriptor >= 0 &&
           close_keeping_errno(t, descriptor, list_descriptor(t, descriptor, each, context));
}

bool gate_current_folder(Thread *t, Buffer *out) {
    if (!gate_allows(t, OURO_GRANT_FILES) && !has_only_folders(t)) {
        errno = EACCES;
        return false;
    }
    for (size_t room = PATH_MAX / 32; buffer_reserve(out, room); room *= 4) {
        if (getcwd(out->data + out->size, room)) {
            out->size += strlen(out->data + out->size);
            return true;
        }
        if (errno != ERANGE) break;
    }
    return false;
}
