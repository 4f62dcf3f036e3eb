// `_abc`: the registries and caches behind `abc.ABCMeta`.
//
// Each abstract class has three sets of weak references to classes. In front of them, a small table
// remembers answers by type version, so that a repeated `isinstance` touches no set.

#include "model/lookup.h"
#include "model/subtypes.h"
#include "modules/module.h"
#include "types/type/class.h"
#include "types/weakref.h"

typedef struct AbcState {
    AbcShortCut short_cut;
    uint64_t registrations;  // Any registration may turn any "no" into a "yes".
} AbcState;

enum { RECENT_ANSWER_BITS = 4 };

typedef struct AbcData {
    Object header;
    Value registry, accepted, rejected;        // Each is VALUE_EMPTY until it is needed.
    uint64_t rejected_at;                      // The count of registrations for which `rejected` holds.
    uint64_t recent[1 << RECENT_ANSWER_BITS];  // A version, plus 1 if the answer was "yes".
} AbcData;

extern const ModuleDefinition _abc_module;

static const Type abc_data_type = {
    STATIC_TYPE(abc_data_type, "_abc._abc_data"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(AbcData),
    .fields = FIELDS(AbcData, registry, rejected),
    .create = &generic_create_method,
    .doc = "The registry and caches of one abstract base class.",
};

static AbcData *as_data(Value v) { return (AbcData *)v; }
static AbcState *abc_state(Thread *t) { return module_state(t, &_abc_module); }

static Value data_of(Thread *t, Value class_object) {
    OWNED Value data = get_attribute(t, class_object, NAME(_abc_impl));
    if (!data || is_exactly(data, &abc_data_type)) return take(&data);
    return raise_type_error(t, "_abc_impl is set to a wrong type");
}

// ---- Sets of classes

FUNCTION(forget_class, "_destroy", "", POS(Value, reference)) {
    OWNED Value set = retain(weak_reference_peek(self));
    return none_if(!set || set_discard(t, set, reference) >= 0);
}

static int weak_set_has(Thread *t, Value set, Value class_object) {
    if (!set || set_length(set) == 0) return 0;
    OWNED Value held = retain(set);
    OWNED Value reference = weak_reference_new(t, class_object, VALUE_EMPTY);
    return reference ? set_contains(t, held, reference) : -1;
}

static bool weak_set_add(Thread *t, Value *set, Value class_object) {
    if (!*set) *set = set_new(t, &set_type, VALUE_EMPTY);
    OWNED Value held = retain(*set);
    OWNED Value weak_set = held ? weak_reference_new(t, held, VALUE_EMPTY) : VALUE_ERROR;
    OWNED Value forget =
        weak_set ? native_function_new(t, &forget_class_method, weak_set, VALUE_EMPTY) : VALUE_ERROR;
    OWNED Value reference = forget ? weak_reference_new(t, class_object, forget) : VALUE_ERROR;
    return reference && set_add(t, held, reference);
}

static void forget_recent(AbcData *data) { memset(data->recent, 0, sizeof data->recent); }

static void drop_stale_answers(Thread *t, AbcData *data) {
    uint64_t registrations = abc_state(t)->registrations;
    if (data->rejected_at == registrations) return;
    data->rejected_at = registrations;
    forget_recent(data);
    clear(&data->rejected);
}

static uint64_t *recent_answer(AbcData *data, const Type *type) {
    return &data->recent[type->version * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_ANSWER_BITS)];
}

static int recall_recent(Thread *t, const Type *abstract, const Type *type) {
    Value data = type_lookup_inline(t, abstract, NAME(_abc_impl));
    if (!data || !is_exactly(data, &abc_data_type)) return -1;
    uint64_t recent = *recent_answer(as_data(data), type);
    if (recent == (type->version | 1)) return 1;
    const AbcState *state = (const AbcState *)t->vm->types->abc;
    return recent == type->version && as_data(data)->rejected_at == state->registrations ? 0 : -1;
}

// 1 or 0 if the caches know, and -1 if they do not or on failure.
static int recall(Thread *t, AbcData *data, Value subclass) {
    drop_stale_answers(t, data);
    uint64_t version = as_type(subclass)->version;
    uint64_t *recent = recent_answer(data, as_type(subclass));
    if ((*recent & ~UINT64_C(1)) == version) return (int)(*recent & 1);
    int accepted = weak_set_has(t, data->accepted, subclass);
    if (accepted < 0 || (!accepted && weak_set_has(t, data->rejected, subclass) <= 0)) return -1;
    *recent = version | (uint64_t)accepted;
    return accepted;
}

// ---- Making an abstract class

static bool add_if_abstract(Thread *t, Value names, Value name, Value member) {
    OWNED Value mark = VALUE_EMPTY;
    int is_abstract = find_attribute(t, member, NAME(__isabstractmethod__), &mark);
    if (is_abstract > 0) is_abstract = is_true(t, mark);
    return is_abstract == 0 || (is_abstract > 0 && set_add(t, names, name));
}

static bool add_own_abstract_names(Thread *t, Value class_object, Value names) {
    OWNED Value dict = get_attribute(t, class_object, NAME(__dict__));
    OWNED Value items = dict ? mapping_items(t, dict) : VALUE_ERROR;
    if (!items) return false;
    ITERATION(each, t, items);
    while (iteration_next(t, &each)) {
        OWNED Value pair = tuple_from_iterable(t, each.item);
        if (!pair) return false;
        if (tuple_length(pair) != 2) return raise_type_error(t, "items() returned item which size is not 2");
        if (!add_if_abstract(t, names, tuple_peek(pair, 0), tuple_peek(pair, 1))) return false;
    }
    return !error_pending(t);
}

static bool add_inherited_abstract_names(Thread *t, Value class_object, Value base, Value names) {
    OWNED Value inherited = VALUE_EMPTY;
    int found = find_attribute(t, base, NAME(__abstractmethods__), &inherited);
    if (found <= 0) return found == 0;
    ITERATION(each, t, inherited);
    while (iteration_next(t, &each)) {
        OWNED Value member = VALUE_EMPTY;
        if (!is_str(each.item))
            return raise_type_error(t, "attribute name must be string, not '%T'", each.item);
        if (find_attribute(t, class_object, each.item, &member) < 0) return false;
        if (member && !add_if_abstract(t, names, each.item, member)) return false;
    }
    return !error_pending(t);
}

static bool set_abstract_names(Thread *t, Value class_object) {
    OWNED Value names = set_new(t, &frozenset_type, VALUE_EMPTY);
    if (!names || !add_own_abstract_names(t, class_object, names)) return false;
    OWNED Value bases = get_attribute(t, class_object, NAME(__bases__));
    if (!bases) return false;
    if (!is_tuple(bases)) return raise_type_error(t, "__bases__ is not tuple");
    for (size_t i = 0; i < tuple_length(bases); i++) {
        if (!add_inherited_abstract_names(t, class_object, tuple_peek(bases, i), names)) return false;
    }
    return set_attribute(t, class_object, NAME(__abstractmethods__), names);
}

// `collections.abc` marks Sequence and Mapping for `match` in this way.
static bool take_collection_flag(Thread *t, const Type *type) {
    const uint32_t both = TYPE_SEQUENCE | TYPE_MAPPING;
    Value flags = dict_peek_name(as_class(type)->head.state.dict, NAME(__abc_tpflags__));
    if (!flags) return true;
    uint32_t flag = is_small_int(flags) ? (uint32_t)small_int_value(flags) & both : 0;
    if (flag == both) {
        return raise_type_error(t,
                                "__abc_tpflags__ cannot be both Py_TPFLAGS_SEQUENCE and Py_TPFLAGS_MAPPING");
    }
    if (flag) type_set_collection_flag(t, type, flag);
    return class_store(t, as_class(type), NAME(__abc_tpflags__), VALUE_EMPTY);
}

FUNCTION(abc_init, "_abc_init", "Set up a new abstract base class.", POS(Value, cls)) {
    OWNED Value data = set_abstract_names(t, cls) ? as_value(object_new(t, &abc_data_type, 0)) : VALUE_ERROR;
    if (!data || !set_attribute(t, cls, NAME(_abc_impl), data)) return VALUE_ERROR;
    as_data(data)->rejected_at = abc_state(t)->registrations;
    return none_if(!is_type(cls) || !is_heap_type(as_type(cls)) || take_collection_flag(t, as_type(cls)));
}

FUNCTION(abc_register, "_abc_register", "Make a class a virtual subclass.", POS(Value, cls),
         POS(Value, subclass)) {
    if (!is_type(subclass)) return raise_type_error(t, "Can only register classes");
    int is_known = object_is_subclass(t, subclass, cls);
    if (is_known) return is_known > 0 ? retain(subclass) : VALUE_ERROR;
    int is_cycle = object_is_subclass(t, cls, subclass);
    if (is_cycle)
        return is_cycle > 0 ? raise_runtime_error(t, "Refusing to create an inheritance cycle") : VALUE_ERROR;
    OWNED Value data = data_of(t, cls);
    if (!data || !weak_set_add(t, &as_data(data)->registry, subclass)) return VALUE_ERROR;
    abc_state(t)->registrations++;
    uint32_t flag = is_type(cls) ? as_type(cls)->flags & (TYPE_SEQUENCE | TYPE_MAPPING) : 0;
    if (flag) type_set_collection_flag(t, as_type(subclass), flag);
    return retain(subclass);
}

// ---- Asking

static int derives_from_registered(Thread *t, const AbcData *data, Value subclass) {
    int found = weak_set_has(t, data->registry, subclass);
    if (found || !data->registry) return found;
    OWNED Value references = list_from_iterable(t, data->registry);
    for (size_t i = 0; references && !found && i < list_length(references); i++) {
        Value reference = list_peek(references, i);
        OWNED Value registered = is_weak(reference) ? retain(weak_reference_peek(reference)) : VALUE_EMPTY;
        if (registered) found = object_is_subclass(t, subclass, registered);
    }
    return references ? found : -1;
}

static int derives_from_subclass(Thread *t, Value class_object, Value subclass) {
    OWNED Value subclasses = call_method0(t, class_object, NAME(__subclasses__));
    if (subclasses && !is_list(subclasses)) raise_type_error(t, "__subclasses__() must return a list");
    if (error_pending(t)) return -1;
    ITERATION(each, t, subclasses);
    int found = 0;
    while (!found && iteration_next(t, &each)) found = object_is_subclass(t, subclass, each.item);
    return error_pending(t) ? -1 : found;
}

static int decide(Thread *t, Value class_object, const AbcData *data, Value subclass) {
    OWNED Value verdict = CALL_METHOD(t, class_object, NAME(__subclasshook__), subclass);
    if (is_bool(verdict)) return verdict == VALUE_TRUE;
    if (verdict != VALUE_NOT_IMPLEMENTED) {
        if (verdict)
            raise_error(t, &assertion_error_type,
                        "__subclasshook__ must return either False, True, or NotImplemented");
        return -1;
    }
    if (is_type(class_object) && is_subtype(as_type(subclass), as_type(class_object))) return 1;
    int found = derives_from_registered(t, data, subclass);
    return found ? found : derives_from_subclass(t, class_object, subclass);
}

FUNCTION(abc_subclass_check, "_abc_subclasscheck", "Tell whether a class is a real or virtual subclass.",
         POS(Value, cls), POS(Value, subclass)) {
    if (!is_type(subclass)) return raise_type_error(t, "issubclass() arg 1 must be a class");
    OWNED Value held = data_of(t, cls);
    AbcData *data = as_data(held);
    int answer = data ? recall(t, data, subclass) : -1;
    if (answer >= 0 || error_pending(t)) return bool_from_status(answer);
    answer = decide(t, cls, data, subclass);
    if (answer < 0 || !weak_set_add(t, answer ? &data->accepted : &data->rejected, subclass))
        return VALUE_ERROR;
    return bool_from(answer);
}

FUNCTION(abc_instance_check, "_abc_instancecheck",
         "Tell whether an object is an instance of a real or virtual subclass.", POS(Value, cls),
         POS(Value, instance)) {
    OWNED Value data = data_of(t, cls);
    OWNED Value claimed = data ? get_attribute(t, instance, NAME(__class__)) : VALUE_ERROR;
    if (!claimed) return VALUE_ERROR;
    OWNED Value actual = retain(as_value(type_of(instance)));
    int answer = is_type(claimed) ? recall(t, as_data(data), claimed) : -1;
    if (answer > 0 || (answer == 0 && claimed == actual) || error_pending(t)) return bool_from_status(answer);
    OWNED Value result = CALL_METHOD(t, cls, NAME(__subclasscheck__), claimed);
    if (!result || claimed == actual) return take(&result);
    answer = is_true(t, result);
    if (answer) return answer > 0 ? take(&result) : VALUE_ERROR;
    return CALL_METHOD(t, cls, NAME(__subclasscheck__), actual);
}

FUNCTION(abc_trust, "_trust", "Let isinstance and issubclass skip these methods when the answer is cached.",
         POS(Value, instance_check), POS(Value, subclass_check)) {
    AbcShortCut *short_cut = &abc_state(t)->short_cut;
    short_cut->recall = recall_recent;
    t->vm->types->abc = short_cut;
    replace(&short_cut->instance_check, instance_check);
    replace(&short_cut->subclass_check, subclass_check);
    return VALUE_NONE;
}

static void finish_abc(Thread *t, void *state) { t->vm->types->abc = NULL; }

// ---- For debugging and tests

FUNCTION(abc_cache_token, "get_cache_token", "Return a value that changes with every registration.") {
    return int_from_uint64(t, abc_state(t)->registrations);
}

FUNCTION(abc_dump, "_get_dump", "Return copies of the registry and the caches.", POS(Value, cls)) {
    OWNED Value held = data_of(t, cls);
    const AbcData *data = as_data(held);
    if (!data) return VALUE_ERROR;
    return TUPLE_STEAL(t, set_new(t, &set_type, data->registry), set_new(t, &set_type, data->accepted),
                       set_new(t, &set_type, data->rejected), int_from_uint64(t, data->rejected_at));
}

FUNCTION(abc_reset_registry, "_reset_registry", "Forget the virtual subclasses.", POS(Value, cls)) {
    OWNED Value data = data_of(t, cls);
    if (data) clear(&as_data(data)->registry);
    return none_if(data);
}

FUNCTION(abc_reset_caches, "_reset_caches", "Forget the answers given so far.", POS(Value, cls)) {
    OWNED Value data = data_of(t, cls);
    if (!data) return VALUE_ERROR;
    forget_recent(as_data(data));
    clear(&as_data(data)->accepted);
    clear(&as_data(data)->rejected);
    return VALUE_NONE;
}

MODULE(_abc, .doc = "The native parts of the abc module.",
       .functions = METHODS(&abc_init_method, &abc_register_method, &abc_subclass_check_method,
                            &abc_instance_check_method, &abc_cache_token_method, &abc_trust_method,
                            &abc_dump_method, &abc_reset_registry_method, &abc_reset_caches_method),
       .state_size = sizeof(AbcState), .finish = finish_abc,
       .state_fields = FIELDS(AbcState, short_cut.instance_check, short_cut.subclass_check));
