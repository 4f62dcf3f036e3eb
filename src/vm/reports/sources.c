// Lines of source for tracebacks and warnings: from a file, or from the text that a host has handed in.
//
// Many texts go by one name, such as "<string>", so a text is known by the identity of the str that names it.
// `host_sources` is a list of names and texts in turn.
#include "compiler/source_file.h"
#include "types/builtin_types.h"
#include "vm/runtime.h"

static void forget_unused(Value sources) {
    List *list = as_list(sources);
    size_t kept = 0;
    for (size_t i = 0; i < list->length; i += 2) {
        Value name = list->items[i], text = list->items[i + 1];
        if (as_object(name)->refcount == 1) {
            release(name);
            release(text);
        } else {
            list->items[kept++] = name;
            list->items[kept++] = text;
        }
    }
    list->length = kept;
}

bool source_remember(Thread *t, Value filename, Span text) {
    Value *sources = &t->vm->extra->host_sources;
    if (as_object(filename)->refcount < 0) return true;  // A shared str would keep every text for ever.
    if (!*sources) {
        *sources = list_new(t);
        if (!*sources) return false;
        object_untrack(as_object(*sources));  // Out of reach of `gc.get_objects`.
    }
    size_t room = 2;
    if (list_length(*sources) + room > as_list(*sources)->capacity) {
        forget_unused(*sources);
        room += list_length(*sources);
    }
    OWNED Value copy = list_reserve(t, *sources, room) ? bytes_from_span(t, text) : VALUE_ERROR;
    return copy && list_append(t, *sources, filename) && list_append(t, *sources, copy);
}

Value quoted_line(Thread *t, Value filename, int line) {
    Value sources = t->vm->extra->host_sources;
    for (size_t i = 0; sources && i < list_length(sources); i += 2) {
        if (list_peek(sources, i) == filename)
            return source_text_line(t, bytes_span(list_peek(sources, i + 1)), line);
    }
    return str_text(filename)[0] == '<' ? VALUE_NONE : source_file_line(t, filename, line);
}
