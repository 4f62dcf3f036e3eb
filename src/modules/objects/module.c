// `_objects`, the native half of `ouro.objects`.
#include "modules/objects/objects.h"
#include "types/str_life.h"

FUNCTION(objects_type_name, "type_name", "Return the qualified name of a type, asking no metaclass.",
         POS(Value, cls), POS(Bool, with_module)) {
    if (!is_type(cls)) return raise_type_error(t, "type_name() argument must be a type, not %T", cls);
    OWNED Value name = with_module ? type_full_name(t, as_type(cls)) : type_name(t, as_type(cls));
    return name ? str_exact(t, name) : VALUE_ERROR;
}

FUNCTION(objects_size, "size", "Return the bytes that belong to the object alone.", POS(Value, object)) {
    return small_int((int64_t)object_bytes(object));
}

FUNCTION(objects_interned, "interned", "List the strings that have been interned at run time.") {
    return str_list_interned(t);
}

MODULE(_objects, .doc = "The facts about objects and the heap that ouro.objects presents.",
       .functions = METHODS(&objects_type_name_method, &objects_size_method, &objects_interned_method,
                            &objects_layout_method, &objects_reference_count_method,
                            &objects_references_method, &objects_slots_method,
                            &objects_attribute_source_method, &objects_witness_operator_method,
                            &objects_census_method, &objects_instances_method, &objects_chain_method,
                            &objects_held_from_outside_method, &objects_pools_method));
