// Writes out the library archive that it is linked with, adding the compiled image of each module.
//
// Usage: ouro_stage_one OUTPUT
#include <stdio.h>
#include <stdlib.h>

#include "compiler/compile.h"
#include "types/builtin_types.h"
#include "types/code/image.h"
#include "vm/library.h"
#include "vm/vm.h"

static bool is_module_source(Span path) {
    return path.size > 3 && memcmp(path.data + path.size - 3, ".py", 3) == 0;
}

static Extent append(FILE *out, Span bytes) {
    Extent extent = {(uint32_t)ftell(out), (uint32_t)bytes.size};
    fwrite(bytes.data, 1, bytes.size, out);
    return extent;
}

static bool append_image(Thread *t, FILE *out, const LibraryEntry *source, Extent *extent) {
    OWNED Value path = str_from_span(t, library_span(source->path));
    OWNED Value code =
        path ? compile_bytes(t, library_span(source->contents), &(CompileOptions){.filename = path})
             : VALUE_ERROR;
    OWNED Value image = code ? code_to_image(t, code) : VALUE_ERROR;
    if (image) {
        *extent = append(out, bytes_span(image));
        return true;
    }
    OWNED Value failure = error_take(t);
    OWNED Value text = exception_format(t, failure);
    fprintf(stderr, "Cannot compile %s:\n%s", path ? str_text(path) : "a module", text ? str_text(text) : "");
    return false;
}

// Paths, images and sources each lie together, so that an import touches few pages.
static bool write_archive(Thread *t, FILE *out, LibraryEntry *entries) {
    const LibraryEntry *sources = library_archive.entries;
    uint32_t count = library_archive.count;
    fseek(out, (long)(sizeof count + count * sizeof *entries), SEEK_SET);
    for (size_t i = 0; i < count; i++) entries[i].path = append(out, library_span(sources[i].path));
    for (size_t i = 0; i < count; i++) {
        if (is_module_source(library_span(sources[i].path)) &&
            !append_image(t, out, &sources[i], &entries[i].image))
            return false;
    }
    for (size_t i = 0; i < count; i++) entries[i].contents = append(out, library_span(sources[i].contents));
    fseek(out, 0, SEEK_SET);
    fwrite(&count, sizeof count, 1, out);
    fwrite(entries, sizeof *entries, count, out);
    return !ferror(out);
}

int main(int count, char **words) {
    FILE *out = count == 2 ? fopen(words[1], "wb") : NULL;
    if (!out) {
        fputs("Usage: ouro_stage_one OUTPUT, a file that can be written\n", stderr);
        return EXIT_FAILURE;
    }
    Thread *t = vm_new(true);
    LibraryEntry *entries = calloc(library_archive.count + 1, sizeof *entries);
    bool is_written = t && entries && write_archive(t, out, entries);
    is_written &= fclose(out) == 0;
    free(entries);
    if (!is_written) remove(words[1]);
    return is_written ? EXIT_SUCCESS : EXIT_FAILURE;
}
