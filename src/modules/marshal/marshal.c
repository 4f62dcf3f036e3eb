// The `marshal` module.
#include "modules/marshal/marshal.h"

#include "vm/audit.h"

static Value audited_write(Thread *t, Value value, int version, bool allow_code) {
    return AUDIT(t, "marshal.dumps", value, small_int(version)) ? marshal_write(t, value, version, allow_code)
                                                                : VALUE_ERROR;
}

FUNCTION(marshal_dumps, "dumps", "Returns the bytes that stand for a value.", POS(Value, value),
         POS_OR(Int, version, 5), KEY_OR(Bool, allow_code, true)) {
    return audited_write(t, value, version, allow_code);
}

FUNCTION(marshal_dump, "dump", "Writes a value to a binary file.", POS(Value, value), POS(Value, file),
         POS_OR(Int, version, 5), KEY_OR(Bool, allow_code, true)) {
    OWNED Value bytes = audited_write(t, value, version, allow_code);
    return bytes ? CALL_METHOD(t, file, NAME(write), bytes) : VALUE_ERROR;
}

FUNCTION(marshal_loads, "loads", "Returns the first value in some bytes.", POS(Bytes, bytes),
         KEY_OR(Bool, allow_code, true)) {
    if (audit_has_hooks(t)) {
        OWNED Value copy = bytes_from_span(t, bytes);
        if (!copy || !AUDIT(t, "marshal.loads", copy)) return VALUE_ERROR;
    }
    return marshal_read(t, bytes, VALUE_EMPTY, allow_code);
}

FUNCTION(marshal_load, "load", "Reads one value from a binary file.", POS(Value, file),
         KEY_OR(Bool, allow_code, true)) {
    return audit_event(t, "marshal.load", NULL, 0) ? marshal_read(t, SPAN(""), file, allow_code)
                                                   : VALUE_ERROR;
}

static bool fill_marshal(Thread *t, Value module) {
    return module_add_steal(t, module, "version", small_int(MARSHAL_VERSION));
}

MODULE(marshal, .doc = "Python's simplest values, and code objects, as bytes.",
       .functions = METHODS(&marshal_dump_method, &marshal_dumps_method, &marshal_load_method,
                            &marshal_loads_method),
       .fill = fill_marshal);
