// Reads a line of a source file.
#include "compiler/source_file.h"

#include <fcntl.h>

#include "types/builtin_types.h"
#include "vm/gate.h"

static bool read_regular_file(Thread *t, const char *path, Buffer *out) {
    struct stat status;
    return gate_stat(t, (Location){AT_FDCWD, path}, &status, true) == 0 && S_ISREG(status.st_mode) &&
           gate_read_file(t, path, out);
}

Value source_file_line(Thread *t, Value filename, int line) {
    BUFFER(contents, &t->allocator);
    if (line < 1 || strlen(str_text(filename)) != str_size(filename) ||
        !read_regular_file(t, str_text(filename), &contents))
        return none_if(!error_pending(t));
    return source_text_line(t, buffer_span(&contents), line);
}

Value source_text_line(Thread *t, Span text, int line) {
    for (const char *start = text.data, *end = start + text.size; start < end;) {
        const char *newline = memchr(start, '\n', (size_t)(end - start)), *next = newline ? newline + 1 : end;
        if (--line == 0) return str_decode(t, (Span){start, (size_t)(next - start)}, NULL, "replace");
        start = next;
    }
    return VALUE_NONE;
}
