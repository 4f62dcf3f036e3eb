// The `atexit` module. vm/finalize.c runs the callbacks.
#include "modules/module.h"
#include "vm/runtime.h"

static Value *callbacks_of(Thread *t) { return &t->vm->extra->exit_callbacks; }

FUNCTION(atexit_register, "register",
         "Have func called with these arguments as the program ends, and return it.", REST(args),
         KEYWORDS(kwargs)) {
    if (args.count == 0) return raise_type_error(t, "register() takes at least 1 argument (0 given)");
    if (!is_callable(args.items[0])) return raise_type_error(t, "the first argument must be callable");
    OWNED Value callback =
        TUPLE_STEAL(t, retain(args.items[0]), tuple_from_values(t, args.items + 1, args.count - 1),
                    kwargs.names ? keywords_to_dict(t, kwargs) : VALUE_NONE);
    if (!callback || (!*callbacks_of(t) && !(*callbacks_of(t) = list_new(t)))) return VALUE_ERROR;
    return list_append(t, *callbacks_of(t), callback) ? retain(args.items[0]) : VALUE_ERROR;
}

FUNCTION(atexit_unregister, "unregister", "Forget every callback that equals func.", POS(Value, func)) {
    OWNED Value callbacks = retain(*callbacks_of(t));
    for (size_t i = callbacks ? list_length(callbacks) : 0; i > 0; i = MIN(i - 1, list_length(callbacks))) {
        OWNED Value callback = retain(list_peek(callbacks, i - 1));
        int is_match = equals(t, func, tuple_peek(callback, 0));
        if (is_match < 0) return VALUE_ERROR;
        // The comparison may have changed the list.
        for (size_t j = is_match ? list_length(callbacks) : 0; j > 0; j--) {
            if (list_peek(callbacks, j - 1) == callback && !list_splice(t, callbacks, j - 1, j, NULL, 0))
                return VALUE_ERROR;
        }
    }
    return VALUE_NONE;
}

FUNCTION(atexit_run, "_run_exitfuncs", "Run the callbacks now, and forget them.") {
    run_exit_callbacks(t);
    return none_if(!error_pending(t));
}

FUNCTION(atexit_clear, "_clear", "Forget all callbacks.") {
    clear(callbacks_of(t));
    return VALUE_NONE;
}

FUNCTION(atexit_count, "_ncallbacks", "How many callbacks there are.") {
    return small_int(*callbacks_of(t) ? (int64_t)list_length(*callbacks_of(t)) : 0);
}

MODULE(atexit, .doc = "Functions to call as the program ends.",
       .functions = METHODS(&atexit_register_method, &atexit_unregister_method, &atexit_run_method,
                            &atexit_clear_method, &atexit_count_method));
