// The `_uuid` module, on libuuid.
#include "modules/system_library.h"
#include "vm/gate.h"

#if __has_include(<uuid/uuid.h>)
#include <uuid/uuid.h>

#define UUID_FUNCTIONS(X) X(uuid_generate_time_safe)
SYSTEM_LIBRARY(static, libuuid, UUID_FUNCTIONS, "libuuid.so.1");

FUNCTION(uuid_generate_by_time, "generate_time_safe",
         "The bytes of a version 1 UUID, and 0 if no other process can get the same.") {
    uuid_t bytes;
    thread_leave_vm(t);
    int status = libuuid.uuid_generate_time_safe(bytes);
    thread_enter_vm(t);
    return TUPLE_STEAL(t, bytes_from_span(t, (Span){(const char *)bytes, sizeof bytes}), small_int(status));
}

static bool fill_uuid(Thread *t, Value module) {
    static const IntConstant constants[] = {{"has_uuid_generate_time_safe", 1},
                                            {"has_stable_extractable_node", 0}};
    // The library reads the network's addresses and a shared file. Without it, `uuid` does the work itself.
    if (!gate_allows(t, OURO_GRANT_EVERYTHING))
        return raise_error(t, &import_error_type, "_uuid needs the host to grant everything");
    // The function is added only now, so that a module whose import failed does not have it.
    return LOAD_SYSTEM_LIBRARY(t, libuuid) && module_add_ints(t, module, constants, COUNT_OF(constants)) &&
           module_add_steal(t, module, "generate_time_safe",
                            native_function_new(t, &uuid_generate_by_time_method, module, NAME(_uuid)));
}

MODULE(_uuid, .doc = "The system's source of time-based UUIDs.", .fill = fill_uuid);
#endif
