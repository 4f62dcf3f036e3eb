// Which containers a thread is in the middle of showing, so that a repr can tell that it has met a cycle.
#include "types/list.h"

// The list has ids rather than the objects, whose callers hold them.
int repr_enter(Thread *t, Value object) {
    if (!t->reprs_in_progress && !(t->reprs_in_progress = list_new(t))) return -1;
    Value id = small_int(object_id(object));
    for (size_t i = list_length(t->reprs_in_progress); i-- > 0;) {
        if (list_peek(t->reprs_in_progress, i) == id) return 1;
    }
    return list_append(t, t->reprs_in_progress, id) ? 0 : -1;
}

void repr_leave(Thread *t, Value object) {
    List *list = as_list(t->reprs_in_progress);
    assert(list->length && list->items[list->length - 1] == small_int(object_id(object)));
    list->length--;
}
