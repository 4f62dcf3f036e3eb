// The working directory, and listing directories. `scandir` reads all entries at once, so its iterator holds
// no descriptor.
#include <dirent.h>

#include "modules/posix/posix.h"
#include "types/iterators.h"

static Value current_folder(Thread *t, bool as_bytes) {
    BUFFER(name, &t->allocator);
    if (!gate_current_folder(t, &name)) return raise_os_error(t, VALUE_EMPTY);
    return as_bytes ? bytes_from_buffer(t, &name)
                    : str_decode(t, buffer_span(&name), NULL, "surrogateescape");
}

FUNCTION(posix_getcwd, "getcwd", "Return the working directory.") { return current_folder(t, false); }
FUNCTION(posix_getcwdb, "getcwdb", "Return the working directory, as bytes.") {
    return current_folder(t, true);
}

FUNCTION(posix_chdir, "chdir", "Change the working directory.", ARG(Value, path)) {
    PATH(folder);
    if (!path_read(t, &folder, "chdir: path", path, VALUE_NONE, PATH_OR_DESCRIPTOR) || !require_process(t) ||
        !AUDIT(t, "os.chdir", folder.object))
        return VALUE_ERROR;
    return path_outcome(
        t, &folder,
        BLOCKING_CALL(t, folder.is_descriptor ? fchdir(folder.descriptor) : chdir(folder.location.name)));
}

FUNCTION(posix_fchdir, "fchdir", "Change the working directory to an open one.", ARG(Value, fd)) {
    int descriptor;
    if (!descriptor_from_object(t, fd, &descriptor) || !require_process(t) ||
        !AUDIT(t, "os.chdir", small_int(descriptor)))
        return VALUE_ERROR;
    return none_or_os_error(t, BLOCKING_CALL(t, fchdir(descriptor)));
}

FUNCTION(posix_chroot, "chroot", "Change the root directory.", ARG(Value, path)) {
    PATH(folder);
    if (!path_read(t, &folder, "chroot: path", path, VALUE_NONE, 0) || !require_process(t))
        return VALUE_ERROR;
    return path_outcome(t, &folder, BLOCKING_CALL(t, chroot(folder.location.name)));
}

// ---- Entries

typedef struct FolderEntry {
    Object header;
    Value name, path;
    Value statuses[2];  // Of the entry itself, and of what it links to. Read on first use.
    ino_t inode;
    int kind, folder;
} FolderEntry;

static FolderEntry *as_entry(Value v) { return (FolderEntry *)v; }

static Value entry_status_peek(Thread *t, FolderEntry *entry, bool follow_links) {
    follow_links = follow_links && (entry->kind == DT_LNK || entry->kind == DT_UNKNOWN);
    Value *cached = &entry->statuses[follow_links];
    if (*cached) return *cached;
    OWNED Value name = os_path_bytes(t, entry->path);
    if (!name) return VALUE_ERROR;
    struct stat status;
    if (gate_stat(t, (Location){entry->folder, as_bytes(name)->data}, &status, follow_links) < 0)
        return raise_os_error(t, entry->path);
    replace_steal(cached, stat_result_new(t, &status));
    return *cached;
}

static Value entry_is(Thread *t, Value self, int kind, bool follow_links) {
    FolderEntry *entry = as_entry(self);
    if (entry->kind != DT_UNKNOWN && !(entry->kind == DT_LNK && follow_links))
        return bool_from(entry->kind == kind);
    Value status = entry_status_peek(t, entry, follow_links);
    if (!status) return error_catch(t, &file_not_found_error_type) ? VALUE_FALSE : VALUE_ERROR;
    return bool_from(IFTODT(small_int_value(tuple_peek(status, 0))) == kind);
}

METHOD(entry_is_dir, "is_dir", "Tell whether it is a directory.", FOLLOW) {
    return entry_is(t, self, DT_DIR, follow_symlinks);
}
METHOD(entry_is_file, "is_file", "Tell whether it is a regular file.", FOLLOW) {
    return entry_is(t, self, DT_REG, follow_symlinks);
}
METHOD(entry_is_symlink, "is_symlink", "Tell whether it is a symbolic link.") {
    return entry_is(t, self, DT_LNK, false);
}
METHOD(entry_is_junction, "is_junction", "Return False: only Windows has junctions.") { return VALUE_FALSE; }
METHOD(entry_stat, "stat", "Return its status, which is read once.", FOLLOW) {
    return retain(entry_status_peek(t, as_entry(self), follow_symlinks));
}
METHOD(entry_inode, "inode", "Return its inode number.") { return int_from_uint64(t, as_entry(self)->inode); }
METHOD(entry_fspath, "__fspath__", "Return its path.") { return retain(as_entry(self)->path); }
static Value entry_repr(Thread *t, Value self) {
    return str_printf(t, "<DirEntry %R>", as_entry(self)->name);
}

const Type folder_entry_type = {
    STATIC_TYPE(folder_entry_type, "posix.DirEntry"),
    .size = sizeof(FolderEntry),
    .fields = FIELDS(FolderEntry, name, statuses[1]),
    .repr = entry_repr,
    .methods = METHODS(&entry_is_dir_method, &entry_is_file_method, &entry_is_symlink_method,
                       &entry_is_junction_method, &entry_stat_method, &entry_inode_method,
                       &entry_fspath_method, &class_getitem_method),
    .attributes = ATTRIBUTES(MEMBER("name", FolderEntry, name), MEMBER("path", FolderEntry, path)),
};

// ---- Listing

typedef struct Listing {
    Thread *t;
    const Path *folder;
    Value list;
} Listing;

static bool add_name(void *context, Span name, int kind, ino_t inode) {
    const Listing *listing = context;
    return list_append_steal(listing->t, listing->list, path_like(listing->t, listing->folder, name));
}

static bool add_entry(void *context, Span name, int kind, ino_t inode) {
    const Listing *listing = context;
    const Path *folder = listing->folder;
    Thread *t = listing->t;
    BUFFER(path, &t->allocator);
    if (!folder->is_descriptor) {
        buffer_append_c(&path, folder->location.name);
        if (path.size && path.data[path.size - 1] != '/') buffer_append_byte(&path, '/');
    }
    buffer_append_span(&path, name);
    FolderEntry *entry = path.failed ? NULL : object_new(t, &folder_entry_type, 0);
    if (!list_append_steal(t, listing->list, as_value(entry))) return false;
    entry->inode = inode;
    entry->kind = kind;
    entry->folder = folder->is_descriptor ? folder->descriptor : AT_FDCWD;
    return (entry->name = path_like(t, folder, name)) &&
           (entry->path = path_like(t, folder, buffer_span(&path)));
}

static Value list_folder(Thread *t, const char *label, const char *event, Value path, FolderVisit add) {
    PATH(folder);
    if (!path_read(t, &folder, label, path, VALUE_NONE, PATH_OR_DESCRIPTOR | PATH_OR_NONE) ||
        !AUDIT(t, event, folder.object ? folder.object : path))
        return VALUE_ERROR;
    OWNED Value list = list_new(t);
    if (!list) return VALUE_ERROR;
    Location location = folder.is_descriptor ? (Location){folder.descriptor, "."} : folder.location;
    return gate_list_folder(t, location, add, &(Listing){t, &folder, list})
               ? take(&list)
               : raise_os_error(t, folder.object);
}

FUNCTION(posix_listdir, "listdir", "Return the names in a directory, in no set order.",
         ARG_OR(Value, path, VALUE_NONE)) {
    return list_folder(t, "listdir: path", "os.listdir", path, add_name);
}

static Value scan_next(Thread *t, Value self) {
    ArrayIterator *scan = (ArrayIterator *)self;
    if (scan->sequence && scan->index < list_length(scan->sequence))
        return retain(list_peek(scan->sequence, scan->index++));
    clear(&scan->sequence);
    return VALUE_EMPTY;
}

METHOD(scan_close, "close", "Give no more entries.") {
    clear(&((ArrayIterator *)self)->sequence);
    return VALUE_NONE;
}

METHOD(scan_enter, "__enter__", "Return the iterator.") { return retain(self); }
METHOD(scan_exit, "__exit__", "Close the iterator.", REST(details)) { return scan_close_body(t, self); }

// The same code would leak a descriptor on CPython, so it gets the same warning.
static void scan_finalize(Thread *t, Value self) {
    if (((ArrayIterator *)self)->sequence)
        warn_about(t, &resource_warning_type, self, "unclosed scandir iterator %R", self);
}

static const Type scan_type = {
    STATIC_TYPE(scan_type, "posix.ScandirIterator"),
    ITERATOR_SLOTS(ArrayIterator, sequence, sequence, scan_next),
    .flags = TYPE_CONTAINER,
    .finalize = scan_finalize,
    .methods = METHODS(&scan_close_method, &scan_enter_method, &scan_exit_method),
};

FUNCTION(posix_scandir, "scandir", "Return an iterator over the entries of a directory.",
         ARG_OR(Value, path, VALUE_NONE)) {
    OWNED Value entries = list_folder(t, "scandir: path", "os.scandir", path, add_entry);
    return entries ? array_iterator_new(t, &scan_type, entries, 0) : VALUE_ERROR;
}

const Method *const posix_folder_functions[] = {
    &posix_getcwd_method, &posix_getcwdb_method, &posix_chdir_method,   &posix_fchdir_method,
    &posix_chroot_method, &posix_listdir_method, &posix_scandir_method, NULL};
