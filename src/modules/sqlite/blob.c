// `sqlite3.Blob`: one stored value, read and written in place like a file of fixed size.
#if __has_include(<sqlite3.h>)
#include <stdio.h>

#include "modules/sqlite/sqlite.h"
#include "types/sequence.h"

typedef struct Blob {
    Object header;
    Value database;
    sqlite3_blob *handle;
    ResourceId resource;
    size_t size, position;
} Blob;

static Blob *as_blob(Value v) { return (Blob *)v; }
static void close_handle(void *handle) { sqlite.sqlite3_blob_close(handle); }

void blob_close(Value self) {
    ResourceId resource = as_blob(self)->resource;
    as_blob(self)->resource = 0;
    if (resource) resource_release(vm_of(as_object(self)), resource);
}

static bool remember(Thread *t, const Database *database, Value blob) {
    Value list = database->blobs;
    while (list_length(list) && !weak_reference_peek(list_peek(list, list_length(list) - 1)))
        release(list_items(list)[--as_list(list)->length]);
    return list_append_steal(t, list, weak_reference_new(t, blob, VALUE_EMPTY));
}

METHOD(database_blobopen, "blobopen", "Open the value in one column of one row.", POS(Text, table),
       POS(Text, column), POS(Size, rowid), KEY_OR(Bool, readonly, false), KEY_OR(Text, name, "main")) {
    USING(database, t, self);
    Blob *blob = database ? object_new(t, &blob_type, 0) : NULL;
    OWNED Value result = as_value(blob);
    if (!blob) return VALUE_ERROR;
    blob->database = retain(self);
    if (sqlite.sqlite3_blob_open(database->db, name, table, column, rowid, !readonly, &blob->handle) !=
        SQLITE_OK)
        return raise_sqlite(t, database->db);
    blob->size = (size_t)sqlite.sqlite3_blob_bytes(blob->handle);
    return (blob->resource = resource_add(t, blob->handle, close_handle)) && remember(t, database, result)
               ? take(&result)
               : VALUE_ERROR;
}

// With `size` 0 it only checks that the blob can be used.
static bool transfer(Thread *t, Value self, bool is_write, const void *bytes, size_t size, size_t offset) {
    const Blob *blob = as_blob(self);
    USING(database, t, blob->database);
    if (!database) return false;
    if (!blob->resource) return raise_database(t, PROGRAMMING_ERROR, "Cannot operate on a closed blob.");
    int outcome = !size      ? SQLITE_OK
                  : is_write ? sqlite.sqlite3_blob_write(blob->handle, bytes, (int)size, (int)offset)
                             : sqlite.sqlite3_blob_read(blob->handle, (void *)bytes, (int)size, (int)offset);
    return outcome == SQLITE_OK || raise_sqlite(t, database->db);
}

static bool check_usable(Thread *t, Value self) { return transfer(t, self, false, NULL, 0, 0); }

METHOD(py_blob_read, "read", "Read up to length bytes, or all that are left.", POS_OR(Int, length, -1)) {
    Blob *blob = as_blob(self);
    size_t size = MIN((size_t)length, blob->size - blob->position), position = blob->position;
    OWNED Value bytes = bytes_new(t, size);
    if (!bytes || !transfer(t, self, false, as_bytes(bytes)->data, size, position)) return VALUE_ERROR;
    blob->position = position + size;
    return take(&bytes);
}

METHOD(py_blob_write, "write", "Write bytes, which must fit.", POS(Bytes, data)) {
    Blob *blob = as_blob(self);
    if (!check_usable(t, self)) return VALUE_ERROR;
    size_t position = blob->position;
    if (data.size > blob->size - position) return raise_value_error(t, "data longer than blob length");
    if (!transfer(t, self, true, data.data, data.size, position)) return VALUE_ERROR;
    blob->position = position + data.size;
    return VALUE_NONE;
}

METHOD(py_blob_seek, "seek", "Move the position.", POS(Int, offset), POS_OR(Int, origin, 0)) {
    Blob *blob = as_blob(self);
    if (!check_usable(t, self)) return VALUE_ERROR;
    if (origin < SEEK_SET || origin > SEEK_END)
        return raise_value_error(t, "'origin' should be os.SEEK_SET, os.SEEK_CUR, or os.SEEK_END");
    int64_t position = offset + (int64_t)(origin == SEEK_SET   ? 0
                                          : origin == SEEK_CUR ? blob->position
                                                               : blob->size);
    if (position > INT32_MAX) return raise_overflow_error(t, "seek offset results in overflow");
    if ((size_t)position > blob->size) return raise_value_error(t, "offset out of blob range");
    blob->position = (size_t)position;
    return VALUE_NONE;
}

METHOD(py_blob_tell, "tell", "Return the position.") {
    return check_usable(t, self) ? small_int((int64_t)as_blob(self)->position) : VALUE_ERROR;
}

METHOD(py_blob_close, "close", "Close it.") {
    USING(database, t, as_blob(self)->database);
    if (database) blob_close(self);
    return none_if(database);
}

METHOD(py_blob_enter, "__enter__", "Return the blob.") {
    return check_usable(t, self) ? retain(self) : VALUE_ERROR;
}
METHOD(py_blob_exit, "__exit__", "Close the blob.", POS(Value, type), POS(Value, val), POS(Value, tb)) {
    return check_usable(t, self) && py_blob_close_body(t, self) ? VALUE_FALSE : VALUE_ERROR;
}

static ptrdiff_t blob_length(Thread *t, Value self) {
    return check_usable(t, self) ? (ptrdiff_t)as_blob(self)->size : -1;
}

// How many bytes a subscript selects, or -1.
static ptrdiff_t select_bytes(Thread *t, Value self, Value key, SliceBounds *bounds) {
    if (!check_usable(t, self)) return -1;
    if (is_slice(key))
        return slice_unpack(t, key, bounds) ? (ptrdiff_t)slice_clamp(bounds, as_blob(self)->size) : -1;
    bounds->step = 1;
    if (!subscript_read(t, key, "Blob indices must be integers", &bounds->start)) return -1;
    return index_resolve(&bounds->start, as_blob(self)->size) ||
                   raise_index_error(t, "Blob index out of range")
               ? 1
               : -1;
}

static bool transfer_selection(Thread *t, Value self, bool is_write, const char *bytes, ptrdiff_t count,
                               SliceBounds bounds) {
    if (bounds.step == 1) return transfer(t, self, is_write, bytes, (size_t)count, (size_t)bounds.start);
    for (ptrdiff_t i = 0; i < count; i++) {
        if (!poll_step(t) ||
            !transfer(t, self, is_write, bytes + i, 1, (size_t)(bounds.start + i * bounds.step)))
            return false;
    }
    return true;
}

static Value blob_get(Thread *t, Value self, Value key) {
    SliceBounds bounds;
    ptrdiff_t count = select_bytes(t, self, key, &bounds);
    OWNED Value bytes = count < 0 ? VALUE_ERROR : bytes_new(t, (size_t)count);
    if (!bytes || !transfer_selection(t, self, false, as_bytes(bytes)->data, count, bounds))
        return VALUE_ERROR;
    return is_slice(key) ? take(&bytes) : small_int((uint8_t)as_bytes(bytes)->data[0]);
}

static bool blob_set(Thread *t, Value self, Value key, Value value) {
    SliceBounds bounds;
    ptrdiff_t count = select_bytes(t, self, key, &bounds), byte;
    if (count < 0) return false;
    if (!value)
        return raise_type_error(t, "Blob doesn't support %s deletion", is_slice(key) ? "slice" : "item");
    if (!is_slice(key)) {
        if (!index_to_size(t, value, NULL, &byte)) return false;
        return byte >= 0 && byte < 256 ? transfer_selection(t, self, true, &(char){(char)byte}, 1, bounds)
                                       : raise_value_error(t, "byte must be in range(0, 256)");
    }
    SCOPED_VIEW BufferView view = {0};
    if (!buffer_view_get(t, value, &view, BUFFER_SIMPLE)) return false;
    return view.size == (size_t)count ? transfer_selection(t, self, true, view.data, count, bounds)
                                      : raise_index_error(t, "Blob slice assignment is wrong size");
}

static Value refuse_iteration(Thread *t, Value self) {
    return raise_type_error(t, "'sqlite3.Blob' object is not iterable");
}

const Type blob_type = {
    STATIC_TYPE(blob_type, "sqlite3.Blob"),
    .size = sizeof(Blob),
    .flags = TYPE_CONTAINER | TYPE_WEAKREFS,
    .fields = FIELDS(Blob, database, database),
    .clear = blob_close,
    .iter = refuse_iteration,
    .sequence = {.length = blob_length},
    .mapping = {.get = blob_get, .set = blob_set},
    .methods =
        METHODS(&py_blob_read_method, &py_blob_write_method, &py_blob_seek_method, &py_blob_tell_method,
                &py_blob_close_method, &py_blob_enter_method, &py_blob_exit_method),
    .doc = "A stored value, open for reading and writing.",
};
#endif
