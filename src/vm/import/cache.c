// The code of a module: from the embedded library, a bytecode cache, or its source.
//
// Cache files are those that `importlib` reads and writes. One that is stale or damaged in any way is
// rebuilt, and a new one takes its name only once it is whole.
#include <stdio.h>
#include <unistd.h>

#include "compiler/compile.h"
#include "types/code/image.h"
#include "vm/gate.h"
#include "vm/import/imports.h"
#include "vm/paths.h"

extern const uint16_t compiler_fingerprint;

typedef struct CacheHeader {
    uint32_t magic, flags, source_time, source_size;
} CacheHeader;

uint32_t cache_magic(void) { return compiler_fingerprint | '\r' << 16 | '\n' << 24; }

static Value compile_module(Thread *t, Span source, Value filename, int optimize) {
    return compile_bytes(t, source, &(CompileOptions){.filename = filename, .optimize = optimize});
}

Value code_of_library_file(Thread *t, const LibraryEntry *entry, Value filename) {
    if (entry->image.size) return code_from_image(t, library_image(entry), VALUE_EMPTY, filename);
    return compile_module(t, library_span(entry->contents), filename, 0);
}

Value cache_path_of(Thread *t, Value source_path) {
    Span path = str_span(source_path);
    size_t name_start = path_folder(path).size + (path_folder(path).size > 1);
    int optimize = vm_settings(t->vm)->flags.optimize;
    BUFFER(out, &t->allocator);
    buffer_append(&out, path.data, name_start);
    buffer_append_c(&out, "__pycache__/");
    buffer_append(&out, path.data + name_start, path.size - name_start - strlen("py"));
    buffer_append_c(&out, CACHE_TAG);
    if (optimize) buffer_printf(&out, ".opt-%d", optimize);
    buffer_append_c(&out, ".pyc");
    return str_from_buffer(t, &out);
}

void code_set_filename(Value code, Value filename) {
    replace(&as_code(code)->filename, filename);
    const CodeBody *body = as_code(code)->body;
    for (size_t i = 0; body && i < tuple_length(body->constants); i++) {
        if (is_code(tuple_peek(body->constants, i)))
            code_set_filename(tuple_peek(body->constants, i), filename);
    }
}

static Value call_marshal(Thread *t, Value function_name, Value argument) {
    return call_library(t, "marshal", function_name, VALUES(argument));
}

Value code_of_cache(Thread *t, Span contents) {
    size_t start = MIN(contents.size, sizeof(CacheHeader));
    OWNED Value marshalled = bytes_from_span(t, (Span){contents.data + start, contents.size - start});
    OWNED Value code = marshalled ? call_marshal(t, NAME(loads), marshalled) : VALUE_ERROR;
    if (code && !is_code(code)) return raise_runtime_error(t, "Bad code object in .pyc file");
    return take(&code);
}

// VALUE_EMPTY, perhaps with an exception, if there is no usable cache.
static Value read_cache(Thread *t, const char *path, const CacheHeader *expected) {
    BUFFER(contents, &t->allocator);
    if (!gate_read_file(t, path, &contents) || contents.size < sizeof *expected) return VALUE_EMPTY;
    if (memcmp(contents.data, expected, sizeof *expected) != 0) return VALUE_EMPTY;
    return code_of_cache(t, buffer_span(&contents));
}

static bool make_parent_folder(Thread *t, const char *path) {
    BUFFER(folder, &t->allocator);
    buffer_append_span(&folder, path_folder(span_from_c(path)));
    Location location = location_of(buffer_terminate(&folder));
    return location.name && gate_reach(t, &location, INTENT_WRITE) &&
           (mkdirat(location.folder, location.name, 0777) == 0 || errno == EEXIST);
}

static void write_cache(Thread *t, const char *path, const CacheHeader *header, Value code, mode_t mode) {
    if (!make_parent_folder(t, path)) return;
    OWNED Value marshalled = call_marshal(t, NAME(dumps), code);
    if (!marshalled || !is_bytes(marshalled)) return;

    BUFFER(temporary, &t->allocator);
    buffer_printf(&temporary, "%s.%d.%p", path, (int)getpid(), (void *)t);
    Location draft = location_of(buffer_terminate(&temporary));
    Location final = location_of(path);
    int descriptor = draft.name ? gate_open(t, draft, O_WRONLY | O_CREAT | O_EXCL, (int)mode) : -1;
    if (descriptor < 0) return;
    bool is_whole = gate_write_all(t, descriptor, (Span){(const char *)header, sizeof *header}) &&
                    gate_write_all(t, descriptor, bytes_span(marshalled));
    is_whole &= gate_close(t, descriptor) == 0;
    if (!gate_reach(t, &draft, INTENT_WRITE) || !gate_reach(t, &final, INTENT_WRITE)) return;
    if (!is_whole || renameat(draft.folder, draft.name, final.folder, final.name) != 0) {
        unlinkat(draft.folder, draft.name, 0);
    }
}

// Trouble with a cache is no reason to fail an import, but an interrupt or a stop is.
static bool forgive(Thread *t) { return error_catch(t, &exception_type) || !error_pending(t); }

Value code_of_source_file(Thread *t, Value path, Value cache_path) {
    OWNED Value source_name = path_encode(t, path);
    OWNED Value cache_name = source_name ? path_encode(t, cache_path) : VALUE_ERROR;
    if (!cache_name) return VALUE_ERROR;
    struct stat status;
    if (gate_stat(t, location_of(as_bytes(source_name)->data), &status, true) < 0)
        return raise_os_error(t, path);
    CacheHeader header = {cache_magic(), 0, (uint32_t)status.st_mtime, (uint32_t)status.st_size};

    OWNED Value code = read_cache(t, as_bytes(cache_name)->data, &header);
    if (code) {
        code_set_filename(code, path);
        return take(&code);
    }
    if (!forgive(t)) return VALUE_ERROR;

    BUFFER(source, &t->allocator);
    if (!gate_read_file(t, as_bytes(source_name)->data, &source)) return raise_os_error(t, path);
    code = compile_module(t, buffer_span(&source), path, vm_settings(t->vm)->flags.optimize);
    if (!code) return VALUE_ERROR;
    if (dict_peek_name(t->vm->sys, NAME(dont_write_bytecode)) == VALUE_FALSE) {
        write_cache(t, as_bytes(cache_name)->data, &header, code, (status.st_mode | S_IWUSR) & 0666);
    }
    return forgive(t) ? take(&code) : VALUE_ERROR;
}
