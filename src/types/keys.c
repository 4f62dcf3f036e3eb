// The slow halves of keys.h.
#include "types/keys.h"

void explain_unhashable(Thread *t, Value key, const char *role) {
    if (!is_exactly(t->exception, &type_error_type)) return;
    OWNED Value error = error_take(t);
    raise_type_error(t, "cannot use '%#T' as %s (%S)", key, role, error);
}

int key_less_slowly(Thread *t, Value a, Value b) {
    OWNED Value left = retain(a);
    OWNED Value right = retain(b);
    return poll_step(t) ? compare_truth(t, left, right, COMPARE_LT) : -1;
}
