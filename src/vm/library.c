// Finding files and folders in the embedded library, by binary search of its sorted paths.
#include "vm/library.h"

#include <sys/mman.h>

static const uintptr_t page_size = 4096;

// A fault also maps the pages around it, but only within one mapping. Any advice that sets the image apart
// from its neighbours keeps their pages from becoming resident, and this one has no other effect that
// matters.
Span library_image(const LibraryEntry *entry) {
    Span image = library_span(entry->image);
    uintptr_t start = (uintptr_t)image.data & ~(page_size - 1);
    madvise((void *)start, (uintptr_t)image.data + image.size - start, MADV_DONTDUMP);
    return image;
}

// The images lie between the last path and the first file.
void library_rest(void) {
    if (!library_archive.count) return;
    Span last_path = library_span(library_archive.entries[library_archive.count - 1].path);
    uintptr_t start = ALIGN_UP((uintptr_t)last_path.data + last_path.size, page_size);
    uintptr_t end = (uintptr_t)library_span(library_archive.entries[0].contents).data & ~(page_size - 1);
    if (start < end) madvise((void *)start, end - start, MADV_DONTNEED);
}

static Span path_at(size_t index) { return library_span(library_archive.entries[index].path); }

// Compares the start of `path` with `key` followed by `suffix`, which is one character or none.
static int order_of(Span path, Span key, char suffix) {
    int order = memcmp(path.data, key.data, MIN(path.size, key.size));
    if (order != 0) return order;
    if (path.size <= key.size) return path.size < key.size || suffix ? -1 : 0;
    return (uint8_t)path.data[key.size] - (uint8_t)suffix;
}

static size_t first_not_before(Span key, char suffix) {
    size_t low = 0;
    size_t high = library_archive.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (order_of(path_at(middle), key, suffix) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool library_contains(Span path, Span *relative) {
    Span root = SPAN(LIBRARY_FOLDER);
    if (path.size < root.size || memcmp(path.data, root.data, root.size) != 0) return false;
    if (path.size > root.size && path.data[root.size] != '/') return false;
    size_t start = root.size;
    while (start < path.size && path.data[start] == '/') start++;
    while (path.size > start && path.data[path.size - 1] == '/') path.size--;
    *relative = (Span){path.data + start, path.size - start};
    return true;
}

const LibraryEntry *library_file(Span relative) {
    size_t index = first_not_before(relative, '\0');
    bool found = index < library_archive.count && span_equals(path_at(index), relative);
    return found ? &library_archive.entries[index] : NULL;
}

bool library_has_folder(Span relative) {
    LibraryCursor cursor = library_list(relative);
    return relative.size == 0 || library_next(&cursor);
}

LibraryCursor library_list(Span relative) {
    return (LibraryCursor){.folder = relative, .index = relative.size ? first_not_before(relative, '/') : 0};
}

bool library_next(LibraryCursor *cursor) {
    if (cursor->index == library_archive.count) return false;
    Span path = path_at(cursor->index);
    Span folder = cursor->folder;
    if (folder.size && order_of(path, folder, '/') != 0) return false;

    const char *name = path.data + (folder.size ? folder.size + 1 : 0);
    const char *end = path.data + path.size;
    const char *slash = memchr(name, '/', (size_t)(end - name));
    cursor->is_folder = slash != NULL;
    cursor->name = (Span){name, (size_t)((slash ? slash : end) - name)};
    cursor->index =
        slash ? first_not_before((Span){path.data, (size_t)(slash - path.data)}, '/' + 1) : cursor->index + 1;
    return true;
}
