// property, classmethod, staticmethod and super.
#pragma once

#include "model/protocols.h"

typedef struct Property {
    Object header;
    Value getter, setter, deleter, doc, name;  // Each may be VALUE_EMPTY.
    bool doc_is_getters;
} Property;

// A classmethod or a staticmethod.
typedef struct MethodWrapper {
    Object header;
    Value dict;
    Value callable;
} MethodWrapper;

extern const Type property_type, classmethod_type, staticmethod_type, super_type;

// `super(start, self).name`, with no super object. If `is_unbound` is given and the result has
// TYPE_BINDS_SELF, it is returned as it stands in the class, and `*is_unbound` is set.
Value super_get_attribute(Thread *t, Value start, Value self, Value name, bool *is_unbound);
