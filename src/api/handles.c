// Handles: the host's references to objects.
//
// A slot remembers the one handle that is valid for it. Serial numbers count on through rollbacks, from a
// start that differs between interpreters, so a stale or foreign handle matches nothing.
#include "api/api.h"

enum { FIRST_CAPACITY = 16 };

bool handles_start(Ouro *ouro) {
    const Value constants[FIRST_SLOT] = {VALUE_EMPTY, VALUE_NONE,        VALUE_FALSE,
                                         VALUE_TRUE,  ouro->main_module, VALUE_NOT_IMPLEMENTED};
    ouro->slots = memory_allocate(ouro->thread, FIRST_CAPACITY * sizeof(HandleSlot));
    if (!ouro->slots) return false;
    for (size_t i = 0; i < FIRST_SLOT; i++)
        ouro->slots[i] = (HandleSlot){.value = retain(constants[i]), .handle = i << HANDLE_SHIFT};
    ouro->slot_count = FIRST_SLOT;
    ouro->slot_capacity = FIRST_CAPACITY;
    ouro->lasting.next_serial =
        (((uintptr_t)ouro ^ (uint64_t)clock_now()) * UINT64_C(0x9e3779b97f4a7c15)) >> 27;
    return true;
}

// The constants stay, for the host functions that finalisers may yet call.
void handles_clear(Ouro *ouro) {
    handles_close_scope(&ouro->caller, 0);
    for (size_t i = FIRST_SLOT; i < ouro->slot_count; i++) handle_drop(ouro, ouro->slots[i].handle);
    clear(&ouro->slots[handle_index(OURO_MAIN)].value);
}

Value refuse_handle(const Caller *caller, OuroValue handle) {
    if (!handle && caller->error) return VALUE_ERROR;
    return raise_error(
        caller->thread, &reference_error_type,
        handle ? "the handle has ended, or belongs to another interpreter" : "the handle is 0");
}

static bool grow_slots(Thread *t, Ouro *ouro) {
    if (ouro->slot_capacity == 1 << HANDLE_INDEX_BITS)
        return raise_error(t, &memory_error_type, "too many handles: close scopes");
    HandleSlot *slots = memory_resize(t, ouro->slots, 2 * sizeof *slots * ouro->slot_capacity);
    if (!slots) return false;
    ouro->slots = slots;
    ouro->slot_capacity *= 2;
    return true;
}

static HandleSlot *fill_slot_steal(const Caller *caller, Value object) {
    Ouro *ouro = caller->ouro;
    uint32_t index = ouro->first_free_slot;
    if (index) {
        ouro->first_free_slot = ouro->slots[index].next;
    } else if (ouro->slot_count < ouro->slot_capacity || grow_slots(caller->thread, ouro)) {
        index = ouro->slot_count++;
    } else {
        release(object);
        return NULL;
    }
    ouro->slots[index] =
        (HandleSlot){.value = object,
                     .handle = (ouro->lasting.next_serial++ << HANDLE_INDEX_BITS | index) << HANDLE_SHIFT};
    return &ouro->slots[index];
}

static void free_slot(Ouro *ouro, uint32_t index) {
    Value object = ouro->slots[index].value;
    ouro->slots[index] = (HandleSlot){.next = ouro->first_free_slot};
    ouro->first_free_slot = index;
    release(object);
}

static OuroValue constant_for(Value v) {
    if (v == VALUE_NONE) return OURO_NONE;
    return is_bool(v) ? ouro_bool(v == VALUE_TRUE) : is_pointer(v) ? 0 : v;
}

OuroValue handle_for_object_steal(Caller *caller, Value object) {
    if (constant_for(object)) return constant_for(object);
    HandleSlot *slot = fill_slot_steal(caller, object);
    if (!slot) return 0;
    slot->next = caller->newest_handle;
    caller->newest_handle = handle_index(slot->handle);
    caller->handle_count++;
    return slot->handle;
}

void handles_close_scope(Caller *caller, OuroScope scope) {
    while (caller->handle_count > scope) {
        uint32_t index = caller->newest_handle;
        caller->newest_handle = caller->ouro->slots[index].next;
        caller->handle_count--;
        free_slot(caller->ouro, index);
    }
}

OuroValue handle_keep(Caller *caller, Value value) {
    if (constant_for(value)) return constant_for(value);
    HandleSlot *slot = fill_slot_steal(caller, retain(value));
    if (slot) slot->is_kept = true;
    return slot ? slot->handle : 0;
}

void handle_drop(Ouro *ouro, OuroValue kept) {
    uint32_t index = handle_index(kept);
    if (index < ouro->slot_count && ouro->slots[index].handle == kept && ouro->slots[index].is_kept)
        free_slot(ouro, index);
}

OuroScope ouro_open_scope(Ouro *ouro) { return caller_of(ouro)->handle_count; }

void ouro_close_scope(Ouro *ouro, OuroScope scope) {
    if (caller_of(ouro)->handle_count <= scope) return;
    ENTER(ouro);
    handles_close_scope(caller, scope);
}

OuroValue ouro_keep(Ouro *ouro, OuroValue value) {
    ENTER(ouro);
    Value object = handle_peek(caller, value);
    return object ? handle_keep(caller, object) : 0;
}

void ouro_drop(Ouro *ouro, OuroValue kept) {
    ENTER(ouro);
    handle_drop(ouro, kept);
}
