// Inheritance: the method resolution order, which base gives a class its layout, and changing the bases.
//
// Whatever an MRO lists, an instance's memory starts with the layout of each type in it.
#include "model/lookup.h"
#include "types/type/class.h"

// ---- Layouts

static bool adds_fields(const Type *type) {
    if (is_heap_type(type)) return as_class(type)->slot_names != VALUE_EMPTY;
    const Type *base = type_base(type);
    return !base || type->size > base->size || type->item_size != base->item_size;
}

const Type *layout_base(const Type *type) {
    while (!adds_fields(type)) type = type_base(type);
    return type;
}

static bool extends(const Type *type, const Type *base) {
    while (type && type != base) type = type_base(type);
    return type != NULL;
}

const Type *best_base(Thread *t, Value bases) {
    const Type *best = NULL;
    for (size_t i = 0; i < tuple_length(bases); i++) {
        const Type *base = as_type(tuple_peek(bases, i));
        if (!is_type(tuple_peek(bases, i))) {
            raise_type_error(t, "bases must be types");
            return NULL;
        }
        if (!(base->flags & TYPE_SUBCLASSABLE)) {
            raise_type_error(t, "type '%N' is not an acceptable base type", base);
            return NULL;
        }
        if (best && extends(layout_base(best), layout_base(base))) continue;
        if (best && !extends(layout_base(base), layout_base(best))) {
            raise_type_error(t, "multiple bases have instance lay-out conflict");
            return NULL;
        }
        best = base;
    }
    return best;
}

const Type *most_derived_metaclass(Thread *t, const Type *metaclass, Value bases) {
    for (size_t i = 0; i < tuple_length(bases); i++) {
        const Type *candidate = type_of(tuple_peek(bases, i));
        if (is_subtype(metaclass, candidate)) continue;
        if (!is_subtype(candidate, metaclass)) {
            raise_type_error(t,
                             "metaclass conflict: the metaclass of a derived class must be a (non-strict) "
                             "subclass of the metaclasses of all its bases");
            return NULL;
        }
        metaclass = candidate;
    }
    return metaclass;
}

static bool have_same_outline(const Type *a, const Type *b) {
    return a->size == b->size && a->dict_offset == b->dict_offset &&
           !((a->flags ^ b->flags) & (TYPE_WEAKREFS | TYPE_CONTAINER));
}

// Two classes that each add the same `__slots__` to one base can stand in for each other.
static bool add_same_slots(const Type *a, const Type *b) {
    if (!is_heap_type(a) || !is_heap_type(b) || a->base != b->base || !have_same_outline(a, b)) return false;
    Value a_names = as_class(a)->slot_names;
    Value b_names = as_class(b)->slot_names;
    bool are_same = tuple_length(a_names) == tuple_length(b_names);
    for (size_t i = 0; are_same && i < tuple_length(a_names); i++)
        are_same = tuple_peek(a_names, i) == tuple_peek(b_names, i);
    return are_same;
}

bool check_same_layout(Thread *t, const Type *old, const Type *new, const char *attribute) {
    if ((old->flags ^ new->flags) & TYPE_CONTAINER) {
        return raise_type_error(t, "%s assignment: '%N' deallocator differs from '%N'", attribute, new, old);
    }
    const Type *old_layout = layout_base(old);
    const Type *new_layout = layout_base(new);
    if (have_same_outline(old, new) && (old_layout == new_layout || add_same_slots(old_layout, new_layout)))
        return true;
    return raise_type_error(t, "%s assignment: '%N' object layout differs from '%N'", attribute, new, old);
}

// ---- C3

// One of the sequences being merged, less the items already taken.
typedef struct Run {
    const Value *next, *end;
} Run;

static COLD Value raise_inconsistent_order(Thread *t, const Run *runs, size_t count) {
    OWNED Value blocked = dict_new(t);
    for (size_t i = 0; blocked && i < count; i++) {
        if (runs[i].next == runs[i].end) continue;
        if (!dict_set_steal(t, blocked, small_int(object_id(*runs[i].next)),
                            type_name(t, as_type(*runs[i].next)))) {
            return VALUE_ERROR;
        }
    }
    if (!blocked) return VALUE_ERROR;
    BUFFER(names, &t->allocator);
    for (DictCursor at = {0}; dict_next(blocked, &at);) {
        if (names.size) buffer_append_c(&names, ", ");
        buffer_append_span(&names, str_span(at.value));
    }
    return raise_type_error(t, "Cannot create a consistent method resolution order (MRO) for bases %.*s",
                            (int)names.size, names.data);
}

// `waiting` counts, for each type, the runs in which something must still come before it.
static int64_t waiting_count(Thread *t, Value waiting, Value type) {
    Value count = dict_peek(t, waiting, small_int(object_id(type)));
    return count ? small_int_value(count) : 0;
}

static bool change_waiting(Thread *t, Value waiting, Value type, int change) {
    return dict_set(t, waiting, small_int(object_id(type)),
                    small_int(waiting_count(t, waiting, type) + change));
}

static Value merge(Thread *t, const Type *type, Run *runs, size_t count) {
    OWNED Value order = list_from_values(t, VALUES(as_value(type)));
    OWNED Value waiting = order ? dict_new(t) : VALUE_ERROR;
    if (!waiting) return VALUE_ERROR;
    for (size_t i = 0; i < count; i++) {
        for (const Value *item = runs[i].next + 1; item < runs[i].end; item++) {
            if (!change_waiting(t, waiting, *item, 1)) return VALUE_ERROR;
        }
    }
    while (poll_for_stop(t, count)) {
        Value chosen = VALUE_EMPTY;
        bool is_done = true;
        for (size_t i = 0; i < count && !chosen; i++) {
            if (runs[i].next == runs[i].end) continue;
            is_done = false;
            if (waiting_count(t, waiting, *runs[i].next) == 0) chosen = *runs[i].next;
        }
        if (is_done) return tuple_from_iterable(t, order);
        if (!chosen) return raise_inconsistent_order(t, runs, count);
        if (!list_append(t, order, chosen)) return VALUE_ERROR;
        for (Run *run = runs; run < runs + count; run++) {
            if (run->next == run->end || *run->next != chosen) continue;
            if (++run->next < run->end && !change_waiting(t, waiting, *run->next, -1)) return VALUE_ERROR;
        }
    }
    return VALUE_ERROR;
}

static Run run_of(Value tuple) { return (Run){tuple_items(tuple), tuple_items(tuple) + tuple_length(tuple)}; }

static Value prepend(Thread *t, const Type *type, Run rest) {
    Value order = tuple_new(t, (size_t)(rest.end - rest.next) + 1);
    if (!order) return VALUE_ERROR;
    Value *item = tuple_items(order);
    *item++ = retain(as_value(type));
    while (rest.next < rest.end) *item++ = retain(*rest.next++);
    return order;
}

Value linearize(Thread *t, const Type *type) {
    const TypeState *state = type_state(t, type);
    if (!state || !is_heap_type(type)) return state ? retain(state->mro) : VALUE_ERROR;
    size_t count = tuple_length(state->bases);
    SCOPED_MEMORY Run *runs = memory_allocate(t, array_size(sizeof(Run), count, sizeof(Run)));
    if (!runs) return VALUE_ERROR;
    for (size_t i = 0; i < count; i++) {
        const Type *base = as_type(tuple_peek(state->bases, i));
        const TypeState *inherited = type_state(t, base);
        if (!inherited || !poll_for_stop(t, i)) return VALUE_ERROR;
        if (!inherited->mro) return raise_type_error(t, "Cannot extend an incomplete type '%N'", base);
        for (size_t j = 0; j < i; j++) {
            if (tuple_peek(state->bases, j) == as_value(base)) {
                return raise_type_error(t, "duplicate base class %s", type_short_name(base));
            }
        }
        runs[i] = run_of(inherited->mro);
    }
    runs[count] = run_of(state->bases);
    return count == 1 ? prepend(t, type, runs[0]) : merge(t, type, runs, count + 1);
}

static Value ask_metaclass_for_mro(Thread *t, const Type *type) {
    OWNED Value given = call_special(t, as_value(type), NAME(mro), NULL, 0);
    if (!given) return error_pending(t) ? VALUE_ERROR : raise_attribute_error(t, "mro");
    OWNED Value mro = tuple_from_iterable(t, given);
    if (!mro) return VALUE_ERROR;
    if (tuple_length(mro) == 0) return raise_type_error(t, "type MRO must not be empty");
    for (size_t i = 0; i < tuple_length(mro); i++) {
        Value item = tuple_peek(mro, i);
        if (!is_type(item)) return raise_type_error(t, "mro() returned a non-class ('%T')", item);
        if (!extends(layout_base(type), layout_base(as_type(item)))) {
            return raise_type_error(t, "mro() returned base with unsuitable layout ('%N')", as_type(item));
        }
    }
    return take(&mro);
}

int class_update_mro(Thread *t, Class *class) {
    const Type *type = &class->type;
    OWNED Value before = retain(class->head.state.mro);
    OWNED Value mro = type->header.type == &type_type ? linearize(t, type) : ask_metaclass_for_mro(t, type);
    if (!mro) return -1;
    if (class->head.state.mro != before) return 0;
    return class_set_mro(t, class, mro) ? 1 : -1;
}

// ---- Assigning `__bases__`

// `journal` gets a (class, new MRO, old MRO or None) for each change, so that all can be undone.
static bool update_mro_of_family(Thread *t, Class *class, Value journal) {
    if (!check_stack(t, " while assigning __bases__") || !poll_step(t)) return false;
    OWNED Value before = retain_or_none(class->head.state.mro);
    int updated = class_update_mro(t, class);
    if (updated <= 0) return updated == 0;
    if (!list_append_steal(t, journal, TUPLE(t, as_value(class), class->head.state.mro, before)))
        return false;
    OWNED Value subclasses = type_subclasses(t, &class->type);
    for (size_t i = 0; subclasses && i < list_length(subclasses); i++) {
        if (!update_mro_of_family(t, as_class(as_type(list_peek(subclasses, i))), journal)) return false;
    }
    return subclasses != VALUE_ERROR;
}

static void undo_mro_changes(Thread *t, Value journal) {
    memory_exempt_begin(t);
    for (size_t i = list_length(journal); i-- > 0;) {
        const Value *entry = tuple_items(list_peek(journal, i));
        Class *class = as_class(as_type(entry[0]));
        if (class->head.state.mro == entry[1])
            class_set_mro(t, class, entry[2] == VALUE_NONE ? VALUE_EMPTY : entry[2]);
    }
    memory_exempt_end(t);
}

static bool check_new_bases(Thread *t, const Type *type, Value bases) {
    if (!is_tuple(bases))
        return raise_type_error(t, "can only assign tuple to %N.__bases__, not %T", type, bases);
    if (tuple_length(bases) == 0)
        return raise_type_error(t, "can only assign non-empty tuple to %N.__bases__, not ()", type);
    for (size_t i = 0; i < tuple_length(bases); i++) {
        Value base = tuple_peek(bases, i);
        if (!is_type(base))
            return raise_type_error(t, "%N.__bases__ must be tuple of classes, not '%T'", type, base);
        if (is_subtype(as_type(base), type) || extends(as_type(base), type)) {
            return raise_type_error(t, "a __bases__ item causes an inheritance cycle");
        }
    }
    return true;
}

static void swap_bases(Class *class, Value *bases, Value *base) {
    Value old_bases = class->head.state.bases;
    Value old_base = as_value(class->type.base);
    class->head.state.bases = *bases;
    class->type.base = as_type(*base);
    *bases = old_bases;
    *base = old_base;
}

bool class_set_bases(Thread *t, Class *class, Value bases) {
    if (!check_new_bases(t, &class->type, bases)) return false;
    const Type *base = best_base(t, bases);
    if (!base || !check_same_layout(t, class->type.base, base, "__bases__")) return false;
    OWNED Value journal = list_new(t);
    if (!journal) return false;

    OWNED Value other_bases = retain(bases);
    OWNED Value other_base = retain(as_value(base));
    swap_bases(class, &other_bases, &other_base);
    bool is_changed = update_mro_of_family(t, class, journal);
    if (!is_changed) {
        undo_mro_changes(t, journal);
        // A custom `mro()` may have set the bases again, or made the old base an heir.
        if (class->head.state.bases == bases && !extends(as_type(other_base), &class->type)) {
            swap_bases(class, &other_bases, &other_base);
        }
    }
    class_update_all_slots(t, &class->type);
    FOR_EACH_HEIR(link, &class->head.state) class_update_all_slots(t, &link->heir->type);
    class_dict_was_changed(t);
    return is_changed;
}
