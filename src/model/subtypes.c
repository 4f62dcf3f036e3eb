// `isinstance` and `issubclass`: by the MRO, by a metaclass's hooks, and by anything that has `__bases__`.
#include "model/subtypes.h"

#include "model/lookup.h"
#include "types/exceptions/group.h"
#include "types/type/class.h"
#include "types/typing.h"

enum { MOST_CLASSES_UNPOLLED = 64 };

static ALWAYS_INLINE bool derives_from(const Type *type, const Type *base) {
    Value mro = is_heap_type(type) ? as_class(type)->head.state.mro : VALUE_EMPTY;
    if (mro) {
        for (size_t i = 0; i < tuple_length(mro); i++) {
            if (tuple_peek(mro, i) == as_value(base)) return true;
        }
        return false;
    }
    if (unlikely(type == &exception_group_type) && base == &exception_type) return true;
    while (type && type != base) type = type->base;
    return type || base == &object_type;
}

bool is_subtype(const Type *type, const Type *base) { return derives_from(type, base); }

// The tuple `__bases__`, or VALUE_EMPTY, with an exception only for a failure.
static Value claimed_bases(Thread *t, Value class_object) {
    OWNED Value bases = VALUE_EMPTY;
    return find_attribute(t, class_object, NAME(__bases__), &bases) > 0 && is_tuple(bases) ? take(&bases)
                                                                                           : VALUE_EMPTY;
}

static bool check_is_class(Thread *t, Value class_object, const char *complaint) {
    if (succeeded(claimed_bases(t, class_object))) return true;
    return error_pending(t) ? false : raise_type_error(t, "%s", complaint);
}

static int claims_to_derive(Thread *t, Value derived, Value base) {
    if (derived == base) return 1;
    if (!check_stack(t, " in __issubclass__") || !poll_step(t)) return -1;
    OWNED Value bases = claimed_bases(t, derived);
    if (!bases) return error_pending(t) ? -1 : 0;
    int found = 0;
    for (size_t i = 0; !found && i < tuple_length(bases); i++)
        found = claims_to_derive(t, tuple_peek(bases, i), base);
    return found;
}

bool type_has_ordinary_class(Thread *t, const Type *type) {
    if (!is_heap_type(type) && !type->get_attribute) return true;
    if (type->get_attribute && type->get_attribute != get_attribute_or_fall_back) return false;
    return type_lookup_inline(t, type, NAME(__class__)) == t->vm->types->class_descriptor;
}

int is_instance_without_hooks(Thread *t, Value object, Value class_object) {
    if (is_type(class_object)) {
        if (is_subtype(type_of(object), as_type(class_object))) return 1;
        if (type_has_ordinary_class(t, type_of(object))) return 0;
    } else if (!check_is_class(t, class_object,
                               "isinstance() arg 2 must be a type, a tuple of types, or a union")) {
        return -1;
    }
    OWNED Value claimed = VALUE_EMPTY;
    int found = find_attribute(t, object, NAME(__class__), &claimed);
    if (found <= 0) return found;
    if (!is_type(class_object)) return claims_to_derive(t, claimed, class_object);
    return is_type(claimed) && is_subtype(as_type(claimed), as_type(class_object));
}

int is_subclass_without_hooks(Thread *t, Value derived, Value class_object) {
    if (is_type(derived) && is_type(class_object)) return is_subtype(as_type(derived), as_type(class_object));
    if (!check_is_class(t, derived, "issubclass() arg 1 must be a class") ||
        !check_is_class(t, class_object,
                        "issubclass() arg 2 must be a class, a tuple of classes, or a union")) {
        return -1;
    }
    return claims_to_derive(t, derived, class_object);
}

// What `checker` would say, if it is ABCMeta's own and its caches know; or else -1.
static ALWAYS_INLINE int recall_answer(Thread *t, Value checker, Value classes, Value subject,
                                       bool is_instance_check) {
    const AbcShortCut *abc = t->vm->types->abc;
    if (!abc || checker != (is_instance_check ? abc->instance_check : abc->subclass_check) ||
        !is_type(classes) || t->vm->monitoring)
        return -1;
    if (is_instance_check ? !type_has_ordinary_class(t, type_of(subject)) : !is_type(subject)) return -1;
    return abc->recall(t, as_type(classes), is_instance_check ? type_of(subject) : as_type(subject));
}

InstanceCheck instance_check_of(Thread *t, const Type *metaclass) {
    Value checker = type_lookup(t, metaclass, NAME(__instancecheck__));
    if (checker == type_lookup(t, &type_type, NAME(__instancecheck__))) return CHECKS_MRO;
    return t->vm->types->abc && checker == t->vm->types->abc->instance_check ? CHECKS_CACHE
                                                                             : CHECKS_ITS_OWN_WAY;
}

typedef int (*Test)(Thread *t, Value subject, Value classes);

// `classes` is a tuple, a union, or something whose `hook` decides; `test` is what recurs.
static ALWAYS_INLINE int test_against(Thread *t, Value subject, Value classes, Value hook, const char *where,
                                      Test test, Test without_hooks) {
    if (!check_stack(t, where)) return -1;
    if (is_union(classes)) classes = union_members_peek(classes);
    if (is_tuple(classes)) {
        int found = poll_after(t, tuple_length(classes)) ? 0 : -1;
        for (size_t i = 0; !found && i < tuple_length(classes); i++)
            found = test(t, subject, tuple_peek(classes, i));
        return found;
    }
    Value checker = type_lookup_inline(t, type_of(classes), hook);
    if (!checker || (checker == type_lookup_inline(t, &type_type, hook) && is_type(classes)))
        return without_hooks(t, subject, classes);
    int known = recall_answer(t, checker, classes, subject, test == object_is_instance);
    if (known >= 0) return known;
    return is_true_steal(t, call_found(t, checker, classes, &subject, 1, VALUE_EMPTY));
}

static NOINLINE int is_instance_slowly(Thread *t, Value object, Value classes) {
    if (is_exactly(classes, &type_type)) return is_instance_without_hooks(t, object, classes);
    return test_against(t, object, classes, NAME(__instancecheck__), " in __instancecheck__",
                        object_is_instance, is_instance_without_hooks);
}

// The usual case needs no Python code: plain classes, and an object that makes no claims about its class.
int object_is_instance(Thread *t, Value object, Value classes) {
    const Type *type = type_of(object);
    if (as_value(type) == classes) return 1;
    bool are_several = is_exact_tuple(classes) && tuple_length(classes) <= MOST_CLASSES_UNPOLLED;
    const Value *each = are_several ? tuple_items(classes) : &classes;
    for (const Value *end = each + (are_several ? tuple_length(classes) : 1); each < end; each++) {
        if (!is_exactly(*each, &type_type)) return is_instance_slowly(t, object, classes);
        if (derives_from(type, as_type(*each))) return 1;
    }
    return type_has_ordinary_class(t, type) ? 0 : is_instance_slowly(t, object, classes);
}

static NOINLINE int is_subclass_slowly(Thread *t, Value derived, Value classes) {
    if (is_exactly(classes, &type_type)) return is_subclass_without_hooks(t, derived, classes);
    return test_against(t, derived, classes, NAME(__subclasscheck__), " in __subclasscheck__",
                        object_is_subclass, is_subclass_without_hooks);
}

int object_is_subclass(Thread *t, Value derived, Value classes) {
    if (!is_exactly(classes, &type_type) || !is_type(derived)) return is_subclass_slowly(t, derived, classes);
    return derived == classes || derives_from(as_type(derived), as_type(classes));
}
