// The `mmap` module. A file that shrinks under its mapping brings SIGBUS, so files need the widest grant.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/search.h"
#include "modules/module.h"
#include "types/iterators.h"
#include "types/sequence.h"
#include "vm/audit.h"
#include "vm/gate.h"

typedef enum { ACCESS_DEFAULT, ACCESS_READ, ACCESS_WRITE, ACCESS_COPY } Access;

// The VM's resource.
typedef struct Region {
    char *data;
    size_t size;
    int descriptor;  // Its own copy, or -1.
} Region;

typedef struct Map {
    Object header;
    Region region;
    ResourceId id;  // 0 once it is closed.
    size_t position, exports, charged;
    off_t offset;
    Access access;
    int flags;
    bool tracks_file;
} Map;

static Map *as_map(Value v) { return (Map *)v; }

static void region_release(void *resource) {
    const Region *region = resource;
    munmap(region->data, region->size);
    if (region->descriptor >= 0) close(region->descriptor);
}

static void map_clear(Value self) {
    Map *map = as_map(self);
    if (map->id) resource_release(vm_of(map), map->id);
    memory_refund(vm_of(map), map->charged);
    map->id = map->charged = 0;
}

static bool check_open(Thread *t, const Map *map) {
    return map->id || raise_value_error(t, "mmap closed or invalid");
}

static bool check_writable(Thread *t, const Map *map) {
    return check_open(t, map) &&
           (map->access != ACCESS_READ || raise_type_error(t, "mmap can't modify a readonly memory map."));
}

// Memory that has no file behind it counts against the limit.
static bool charge_for(Thread *t, Map *map, size_t size) {
    if (!(map->flags & MAP_ANONYMOUS) || size <= map->charged) return true;
    if (!memory_charge(t, size - map->charged)) return false;
    map->charged = size;
    return true;
}

static bool fit_to_file(Thread *t, int descriptor, off_t offset, ptrdiff_t *length) {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return true;
    if (*length)
        return (offset <= status.st_size && *length <= status.st_size - offset) ||
               raise_value_error(t, "mmap length is greater than file size");
    if (status.st_size == 0) return raise_value_error(t, "cannot mmap an empty file");
    *length = status.st_size - offset;
    return *length > 0 || raise_value_error(t, "mmap offset is greater than file size");
}

METHOD(memory_map_create, "mmap", "", ARG(Int, fileno), ARG(Size, length), ARG_OR(Int, flags, 1),
       ARG_OR(Int, prot, 3), ARG_OR(Int, access, 0), ARG_OR(Size, offset, 0), KEY_OR(Bool, trackfd, true)) {
    enum { READ_WRITE = PROT_READ | PROT_WRITE };
    if (length < 0 || offset < 0)
        return raise_overflow_error(t, "memory mapped %s must be positive", length < 0 ? "length" : "offset");
    if (access != ACCESS_DEFAULT && (flags != MAP_SHARED || prot != READ_WRITE))
        return raise_value_error(t, "mmap can't specify both access and flags, prot.");
    if (access < ACCESS_DEFAULT || access > ACCESS_COPY)
        return raise_value_error(t, "mmap invalid access parameter.");
    if (access == ACCESS_READ) prot = PROT_READ;
    if (access == ACCESS_COPY) flags = MAP_PRIVATE;
    if (access == ACCESS_DEFAULT && (prot & READ_WRITE) != READ_WRITE)
        access = prot & PROT_WRITE ? ACCESS_WRITE : ACCESS_READ;
    bool is_plain_memory = fileno == -1 && !(flags & ~(MAP_SHARED | MAP_PRIVATE | MAP_ANONYMOUS)) &&
                           (prot == PROT_READ || prot == READ_WRITE);
    if (!AUDIT(t, "mmap.__new__", small_int(fileno), small_int(length), small_int(access),
               small_int(offset)) ||
        (!is_plain_memory && !gate_require(t, OURO_GRANT_EVERYTHING)) ||
        (fileno != -1 && !fit_to_file(t, fileno, offset, &length))) {
        return VALUE_ERROR;
    }
    Map *map = object_new(t, as_type(self), 0);
    OWNED Value result = as_value(map);
    if (!map) return VALUE_ERROR;
    *map = (Map){map->header, .offset = offset, .access = (Access)access,
                 .flags = flags | (fileno == -1 ? MAP_ANONYMOUS : 0), .tracks_file = trackfd};
    if (!charge_for(t, map, (size_t)length)) return VALUE_ERROR;
    map->region = (Region){mmap(NULL, (size_t)length, prot, map->flags, fileno, offset), (size_t)length, -1};
    if (map->region.data == MAP_FAILED) return raise_os_error(t, VALUE_EMPTY);
    if (!(map->id = resource_add(t, &map->region, region_release))) return VALUE_ERROR;
    if (fileno != -1 && trackfd && (map->region.descriptor = fcntl(fileno, F_DUPFD_CLOEXEC, 0)) < 0)
        return raise_os_error(t, VALUE_EMPTY);
    return take(&result);
}

METHOD(map_close, "close", "Unmap the memory.") {
    if (as_map(self)->exports)
        return raise_error(t, &buffer_error_type, "cannot close exported pointers exist");
    map_clear(self);
    return VALUE_NONE;
}

METHOD(map_enter, "__enter__", "Return the map.") {
    return check_open(t, as_map(self)) ? retain(self) : VALUE_ERROR;
}
METHOD(map_exit, "__exit__", "Close the map.", REST(exc_info)) { return map_close_body(t, self); }

// ---- As a file

static Span unread(const Map *map) {
    return span_after((Span){map->region.data, map->region.size}, MIN(map->position, map->region.size));
}

static Value read_bytes(Thread *t, Map *map, size_t most) {
    Span part = {unread(map).data, MIN(unread(map).size, most)};
    map->position += part.size;
    return bytes_from_span(t, part);
}

METHOD(map_read, "read", "The next n bytes, or all the rest.", POS_OR(Bound, n, -1)) {
    return check_open(t, as_map(self)) ? read_bytes(t, as_map(self), (size_t)n) : VALUE_ERROR;
}

METHOD(map_readline, "readline", "The bytes up to and including the next newline.") {
    if (!check_open(t, as_map(self))) return VALUE_ERROR;
    Span rest = unread(as_map(self));
    const char *newline = memchr(rest.data, '\n', rest.size);
    return read_bytes(t, as_map(self), newline ? (size_t)(newline + 1 - rest.data) : rest.size);
}

METHOD(map_read_byte, "read_byte", "The next byte, as an int.") {
    Map *map = as_map(self);
    if (!check_open(t, map)) return VALUE_ERROR;
    return unread(map).size ? small_int((uint8_t)map->region.data[map->position++])
                            : raise_value_error(t, "read byte out of range");
}

METHOD(map_write, "write", "Write bytes at the position, and return how many.", POS(Bytes, bytes)) {
    Map *map = as_map(self);
    if (!check_writable(t, map)) return VALUE_ERROR;
    if (map->position > map->region.size || bytes.size > unread(map).size)
        return raise_value_error(t, "data out of range");
    memmove(map->region.data + map->position, bytes.data, bytes.size);
    map->position += bytes.size;
    return small_int((int64_t)bytes.size);
}

METHOD(map_write_byte, "write_byte", "Write one byte at the position.", POS(Size, byte)) {
    Map *map = as_map(self);
    if (byte < 0 || byte > UINT8_MAX)
        return raise_overflow_error(t, "unsigned byte integer is %s",
                                    byte < 0 ? "less than minimum" : "greater than maximum");
    if (!check_writable(t, map)) return VALUE_ERROR;
    if (!unread(map).size) return raise_value_error(t, "write byte out of range");
    map->region.data[map->position++] = (char)byte;
    return VALUE_NONE;
}

METHOD(map_tell, "tell", "The position.") {
    return check_open(t, as_map(self)) ? small_int((int64_t)as_map(self)->position) : VALUE_ERROR;
}
METHOD(map_seekable, "seekable", "True.") { return VALUE_TRUE; }

METHOD(map_seek, "seek", "Move the position, and return it.", POS(Size, pos), POS_OR(Int, whence, 0)) {
    Map *map = as_map(self);
    if (!check_open(t, map)) return VALUE_ERROR;
    if (whence < SEEK_SET || whence > SEEK_END) return raise_value_error(t, "unknown seek type");
    size_t position, origin = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? map->position : map->region.size;
    if (add_overflows(origin, pos, &position) || position > map->region.size)
        return raise_value_error(t, "seek out of range");
    map->position = position;
    return small_int((int64_t)position);
}

METHOD(map_size, "size", "The size of the file, which may exceed the map's.") {
    struct stat status;
    if (!check_open(t, as_map(self))) return VALUE_ERROR;
    return fstat(as_map(self)->region.descriptor, &status) == 0 ? int_from_int64(t, status.st_size)
                                                                : raise_os_error(t, VALUE_EMPTY);
}

static Value search(Thread *t, Map *map, Span wanted, ptrdiff_t start, ptrdiff_t end,
                    const char *(*find)(Span, Span)) {
    if (!check_open(t, map)) return VALUE_ERROR;
    size_t from = clamp_bound(start, map->region.size), to = clamp_bound(end, map->region.size);
    const char *found = from <= to ? find((Span){map->region.data + from, to - from}, wanted) : NULL;
    return small_int(found ? found - map->region.data : -1);
}

#define SEARCH_METHOD(name, which, function)                                                      \
    METHOD(map_##name, #name,                                                                     \
           "Where the bytes " which " are, or -1. The search starts at the position by default.", \
           POS(Bytes, sub), POS_OR(Size, start, (ptrdiff_t)as_map(self)->position),               \
           POS_OR(Size, end, PTRDIFF_MAX)) {                                                      \
        return search(t, as_map(self), sub, start, end, function);                                \
    }
SEARCH_METHOD(find, "first", search_forward_slowly)
SEARCH_METHOD(rfind, "last", search_backward)

// ---- As memory

static bool is_within(const Map *map, ptrdiff_t start, ptrdiff_t size) {
    return start >= 0 && size >= 0 && (size_t)start + (size_t)size <= map->region.size;
}

METHOD(map_move, "move", "Copy count bytes from src to dest.", POS(Size, dest), POS(Size, src),
       POS(Size, count_)) {
    const Map *map = as_map(self);
    if (!check_writable(t, map)) return VALUE_ERROR;
    if (!is_within(map, dest, count_) || !is_within(map, src, count_))
        return raise_value_error(t, "source, destination, or count out of range");
    memmove(map->region.data + dest, map->region.data + src, (size_t)count_);
    return VALUE_NONE;
}

METHOD(map_flush, "flush", "Write the changes to the file.", POS_OR(Size, offset, 0),
       POS_OR(Size, size, (ptrdiff_t)as_map(self)->region.size)) {
    const Map *map = as_map(self);
    if (!check_open(t, map)) return VALUE_ERROR;
    if (!is_within(map, offset, size)) return raise_value_error(t, "flush values out of range");
    if (map->access == ACCESS_READ || map->access == ACCESS_COPY) return VALUE_NONE;
    return msync(map->region.data + offset, (size_t)size, MS_SYNC) == 0 ? VALUE_NONE
                                                                        : raise_os_error(t, VALUE_EMPTY);
}

METHOD(map_madvise, "madvise", "Tell the system how a part will be used.", POS(Int, option),
       POS_OR(Size, start, 0), POS_OR(Size, length, (ptrdiff_t)as_map(self)->region.size)) {
    const Map *map = as_map(self);
    if (!check_open(t, map) || (option > MADV_DONTNEED && !gate_require(t, OURO_GRANT_EVERYTHING)))
        return VALUE_ERROR;
    if (!is_within(map, start, 1)) return raise_value_error(t, "madvise start out of bounds");
    if (length < 0) return raise_value_error(t, "madvise length invalid");
    if (length > PTRDIFF_MAX - start) return raise_overflow_error(t, "madvise length too large");
    return madvise(map->region.data + start, MIN((size_t)length, map->region.size - (size_t)start), option) ==
                   0
               ? VALUE_NONE
               : raise_os_error(t, VALUE_EMPTY);
}

METHOD(map_resize, "resize", "Change the size of the map, and of its file.", POS(Size, newsize)) {
    Map *map = as_map(self);
    Region *region = &map->region;
    if (!check_open(t, map)) return VALUE_ERROR;
    if (map->exports)
        return raise_error(t, &buffer_error_type, "mmap can't resize with extant buffers exported.");
    if (!map->tracks_file) return raise_value_error(t, "mmap can't resize with trackfd=False.");
    if (map->access == ACCESS_READ || map->access == ACCESS_COPY)
        return raise_type_error(t, "mmap can't resize a readonly or copy-on-write memory map.");
    if (newsize < 0 || newsize > PTRDIFF_MAX - map->offset)
        return raise_value_error(t, "new size out of range");
    if (region->descriptor < 0 && !(map->flags & MAP_PRIVATE) && (size_t)newsize > region->size) {
        return raise_value_error(t, "mmap: can't expand a shared anonymous mapping");
    }
    if (!charge_for(t, map, (size_t)newsize)) return VALUE_ERROR;
    // An empty map is refused before its file is cut, so that what stays mapped stays readable.
    if (newsize && region->descriptor >= 0 && ftruncate(region->descriptor, map->offset + newsize) != 0)
        return raise_os_error(t, VALUE_EMPTY);
    char *moved = mremap(region->data, region->size, (size_t)newsize, MREMAP_MAYMOVE);
    if (moved == MAP_FAILED) return raise_os_error(t, VALUE_EMPTY);
    region->data = moved;
    region->size = (size_t)newsize;
    return VALUE_NONE;
}

// ---- As a sequence. Reading a key may close or resize the map, so its bounds come last.

static ptrdiff_t map_length(Thread *t, Value self) {
    return check_open(t, as_map(self)) ? (ptrdiff_t)as_map(self)->region.size : -1;
}

static bool check_index(Thread *t, const Map *map, ptrdiff_t *index) {
    return check_open(t, map) &&
           (index_resolve(index, map->region.size) || raise_index_error(t, "mmap index out of range"));
}

static Value map_get(Thread *t, Value self, Value key) {
    const Map *map = as_map(self);
    SliceBounds bounds;
    ptrdiff_t index;
    if (!check_open(t, map)) return VALUE_ERROR;
    if (!is_slice(key)) {
        return subscript_read(t, key, "mmap indices must be integers", &index) && check_index(t, map, &index)
                   ? small_int((uint8_t)map->region.data[index])
                   : VALUE_ERROR;
    }
    if (!slice_unpack(t, key, &bounds) || !check_open(t, map)) return VALUE_ERROR;
    size_t count = slice_clamp(&bounds, map->region.size);
    if (bounds.step == 1) return bytes_from_span(t, (Span){map->region.data + bounds.start, count});
    Value bytes = bytes_new(t, count);
    for (size_t i = 0; bytes && i < count; i++)
        as_bytes(bytes)->data[i] = map->region.data[bounds.start + (ptrdiff_t)i * bounds.step];
    return bytes;
}

static bool assign_slice(Thread *t, const Map *map, Value slice, Value value) {
    SCOPED_VIEW BufferView view = {0};
    SliceBounds bounds;
    if (!slice_unpack(t, slice, &bounds) || !buffer_view_get(t, value, &view, BUFFER_SIMPLE) ||
        !check_open(t, map))
        return false;
    if (slice_clamp(&bounds, map->region.size) != view.size)
        return raise_index_error(t, "mmap slice assignment is wrong size");
    if (bounds.step == 1) memmove(map->region.data + bounds.start, view.data, view.size);
    for (size_t i = 0; bounds.step != 1 && i < view.size; i++)
        map->region.data[bounds.start + (ptrdiff_t)i * bounds.step] = view.data[i];
    return true;
}

static bool map_set(Thread *t, Value self, Value key, Value value) {
    const Map *map = as_map(self);
    ptrdiff_t index, byte;
    if (!check_writable(t, map)) return false;
    if (is_slice(key))
        return value ? assign_slice(t, map, key, value)
                     : raise_type_error(t, "mmap object doesn't support slice deletion");
    if (!subscript_read(t, key, "mmap indices must be integer", &index) || !check_index(t, map, &index))
        return false;
    if (!value) return raise_type_error(t, "mmap doesn't support item deletion");
    if (!subscript_read(t, value, "mmap item value must be an int", &byte) || !check_index(t, map, &index))
        return false;
    if (byte < 0 || byte > UINT8_MAX) return raise_value_error(t, "mmap item value must be in range(0, 256)");
    map->region.data[index] = (char)byte;
    return true;
}

// Unlike a subscript, iteration gives bytes objects.
static Value map_item(Thread *t, Value self) {
    ArrayIterator *iterator = (ArrayIterator *)self;
    const Map *map = as_map(iterator->sequence);
    if (!map || !check_open(t, map) || iterator->index >= map->region.size) return VALUE_EMPTY;
    return bytes_from_span(t, (Span){map->region.data + iterator->index++, 1});
}

static const Type map_iterator_type = {STATIC_TYPE(map_iterator_type, "iterator"),
                                       ARRAY_ITERATOR_SLOTS(map_item)};
static Value map_iter(Thread *t, Value self) { return array_iterator_new(t, &map_iterator_type, self, 0); }

static bool map_export(Thread *t, Value self, BufferView *view, int flags) {
    Map *map = as_map(self);
    if (!check_open(t, map) || !buffer_view_fill(t, view, self, map->region.data, map->region.size,
                                                 map->access == ACCESS_READ, flags))
        return false;
    map->exports++;
    return true;
}

static void map_end_export(Value self, BufferView *view) { as_map(self)->exports--; }
static Value map_closed(Thread *t, Value self) { return bool_from(!as_map(self)->id); }

static Value map_repr(Thread *t, Value self) {
    static const char *const names[] = {"DEFAULT", "READ", "WRITE", "COPY"};
    const Map *map = as_map(self);
    if (!map->id) return str_printf(t, "<%T closed=True>", self);
    return str_printf(t, "<%T closed=False, access=ACCESS_%s, length=%zu, pos=%zu, offset=%ld>", self,
                      names[map->access], map->region.size, map->position, map->offset);
}

static const Type memory_map_type = {
    STATIC_TYPE(memory_map_type, "mmap.mmap"),
    .doc =
        "A file, or with a fileno of -1 fresh memory, that reads and writes like both a bytearray and a "
        "file.",
    .flags = TYPE_SUBCLASSABLE | TYPE_WEAKREFS,
    .size = sizeof(Map),
    .clear = map_clear,
    .create = &memory_map_create_method,
    .repr = map_repr,
    .iter = map_iter,
    .sequence.length = map_length,
    .mapping = {map_get, map_set},
    .buffer = {map_export, map_end_export},
    .methods = METHODS(&map_close_method, &map_enter_method, &map_exit_method, &map_read_method,
                       &map_readline_method, &map_read_byte_method, &map_write_method, &map_write_byte_method,
                       &map_tell_method, &map_seek_method, &map_seekable_method, &map_size_method,
                       &map_find_method, &map_rfind_method, &map_move_method, &map_flush_method,
                       &map_madvise_method, &map_resize_method),
    .attributes = ATTRIBUTES(GETTER("closed", map_closed)),
};

// clang-format off
#define MAP_CONSTANTS(X)                                                                                       \
    X(ACCESS_DEFAULT) X(ACCESS_READ) X(ACCESS_WRITE) X(ACCESS_COPY) X(PROT_READ) X(PROT_WRITE) X(PROT_EXEC)    \
    X(MAP_SHARED) X(MAP_PRIVATE) X(MAP_ANON) X(MAP_ANONYMOUS) X(MAP_DENYWRITE) X(MAP_EXECUTABLE) X(MAP_STACK)  \
    X(MAP_NORESERVE) X(MAP_POPULATE) X(MADV_NORMAL) X(MADV_RANDOM) X(MADV_SEQUENTIAL) X(MADV_WILLNEED)         \
    X(MADV_DONTNEED) X(MADV_FREE) X(MADV_REMOVE) X(MADV_DONTFORK) X(MADV_DOFORK) X(MADV_MERGEABLE)             \
    X(MADV_UNMERGEABLE) X(MADV_HUGEPAGE) X(MADV_NOHUGEPAGE) X(MADV_DONTDUMP) X(MADV_DODUMP) X(MADV_HWPOISON)
// clang-format on
#define AS_CONSTANT(name) {#name, name},

static bool fill_mmap(Thread *t, Value module) {
    const IntConstant constants[] = {MAP_CONSTANTS(AS_CONSTANT){"PAGESIZE", getpagesize()},
                                     {"ALLOCATIONGRANULARITY", getpagesize()}};
    return module_add_ints(t, module, constants, COUNT_OF(constants)) &&
           module_add_steal(t, module, "error", as_value(&os_error_type));
}

MODULE(mmap, .doc = "Files mapped into memory.", .types = TYPES(&memory_map_type), .fill = fill_mmap);
