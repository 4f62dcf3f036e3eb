// The embedded standard library: a read-only archive in the binary, which the gate shows as a folder.
//
// The archive is a count, then that many entries sorted by path, then the bytes that they point to. It lists
// only files: a folder exists because paths start with its name.
#pragma once

#include "base/common.h"

// No real folder is likely to have this name, and it stays the same wherever the binary is.
#define LIBRARY_FOLDER "/<ouro>"

typedef struct Extent {
    uint32_t offset, size;
} Extent;

typedef struct LibraryEntry {
    Extent path;  // "json/decoder.py"
    Extent contents;
    Extent image;  // Of the compiled module; empty if it has to be compiled on import.
} LibraryEntry;

typedef struct Library {
    uint32_t count;
    LibraryEntry entries[];
} Library;

extern const Library library_archive;

static inline Span library_span(Extent extent) {
    return (Span){(const char *)&library_archive + extent.offset, extent.size};
}

Span library_image(const LibraryEntry *entry);
// Unmaps the pages that have been read, most of which only an import needed. They return when touched, so the
// binary must be mapped from its file.
void library_rest(void);

// Whether the absolute `path` is LIBRARY_FOLDER or lies within it. If so, stores the rest of the path.
bool library_contains(Span path, Span *relative);

const LibraryEntry *library_file(Span relative);  // Or NULL.
bool library_has_folder(Span relative);

// Lends the names in a folder, in order:
//
//     for (LibraryCursor at = library_list(folder); library_next(&at);) use(at.name, at.is_folder);
typedef struct LibraryCursor {
    Span folder, name;
    bool is_folder;
    size_t index;
} LibraryCursor;
LibraryCursor library_list(Span relative);
bool library_next(LibraryCursor *cursor);
