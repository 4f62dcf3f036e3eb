// Grants, the table of resources, and the small things outside: variables, the clock and randomness.
#include <math.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>

#include "vm/gate/state.h"

enum { NANOSECONDS_PER_SECOND = 1000000000 };

static bool modules_grant(Gate *gate, const char *const *names) {
    if (!names) return true;
    size_t size = sizeof " ";
    for (const char *const *name = names; *name; name++) size += strlen(*name) + 1;
    char *end = gate->modules = malloc(size);
    if (end) end = stpcpy(end, " ");
    for (; end && *names; names++) end = stpcpy(stpcpy(end, *names), " ");
    return end;
}

bool gate_allows_module(const Thread *t, Span name) {
    const char *granted = t->vm->gate ? t->vm->gate->modules : NULL;
    if (!granted) return true;
    const char *dot = memchr(name.data, '.', name.size);
    if (dot) name.size = (size_t)(dot - name.data);
    for (const char *at = granted + 1; *at; at += strcspn(at, " ") + 1) {
        if (span_equals((Span){at, strcspn(at, " ")}, name)) return true;
    }
    return false;
}

bool gate_start(Thread *t, const OuroConfig *settings) {
    Gate *gate = calloc(1, sizeof *gate);
    if (!gate) return raise_memory_error(t);
    // The host's strings are not ours to keep.
    gate->settings = (OuroConfig){.grants = settings->grants,
                                  .hooks = settings->hooks,
                                  .flags = settings->flags,
                                  .handle_signals = settings->handle_signals,
                                  .buffer_output = settings->buffer_output};
    t->vm->gate = gate;
    return (modules_grant(gate, settings->modules) &&
            folders_grant(gate, settings->readable_paths, INTENT_READ) &&
            folders_grant(gate, settings->writable_paths, INTENT_WRITE)) ||
           raise_memory_error(t);
}

void meter_refund(Meter *meter, size_t size) {
    if (meter && atomic_fetch_sub(&meter->used, size) == size) free(meter);
}

void gate_finish(VM *vm) {
    Gate *gate = vm->gate;
    if (!gate) return;
    vm->gate = NULL;
    for (size_t i = gate->resource_count; i-- > 0;) {
        if (gate->resources[i].release) gate->resources[i].release(gate->resources[i].resource);
    }
    folders_finish(gate);
    meter_refund(gate->meter, 1);
    free(gate->modules);
    free(gate->resources);
    free(gate->descriptors);
    free(gate);
}

const OuroConfig *vm_settings(const VM *vm) {
    static const OuroConfig closed = {0};
    return vm->gate ? &vm->gate->settings : &closed;
}

bool gate_allows(const Thread *t, OuroGrant grant) { return (vm_settings(t->vm)->grants & grant) == grant; }

bool gate_require(Thread *t, OuroGrant grant) {
    return gate_allows(t, grant) || raise_errno(t, EPERM, VALUE_EMPTY, VALUE_EMPTY);
}

Value raise_os_error(Thread *t, Value filename) {
    return error_pending(t) ? VALUE_ERROR : raise_errno(t, errno, filename, VALUE_EMPTY);
}

// ---- Resources

bool gate_grow_array(void *array_place, size_t *capacity, size_t index, size_t item_size) {
    if (index < *capacity) return true;
    size_t wanted = 2 * index + 8;
    char *array = reallocarray(*(void **)array_place, wanted, item_size);
    if (!array) return false;
    memset(array + *capacity * item_size, 0, (wanted - *capacity) * item_size);
    *(void **)array_place = array;
    *capacity = wanted;
    return true;
}

ResourceId resource_add(Thread *t, void *resource, ResourceRelease release_function) {
    Gate *gate = t->vm->gate;
    if (!gate->first_free) {
        if (!gate_grow_array(&gate->resources, &gate->resource_capacity, gate->resource_count,
                             sizeof(Resource))) {
            release_function(resource);
            return raise_memory_error(t);
        }
        gate->first_free = (uint32_t)++gate->resource_count;
    }
    uint32_t number = gate->first_free;
    Resource *slot = &gate->resources[number - 1];
    gate->first_free = slot->next_free;
    *slot = (Resource){.resource = resource, .release = release_function, .generation = slot->generation + 1};
    return (ResourceId)slot->generation << 32 | number;
}

static Resource *find_resource(const VM *vm, ResourceId id) {
    uint32_t index = (uint32_t)id - 1;
    if (!vm->gate || index >= vm->gate->resource_count) return NULL;
    Resource *slot = &vm->gate->resources[index];
    return slot->release && slot->generation == id >> 32 ? slot : NULL;
}

void *resource_get(const VM *vm, ResourceId id) {
    const Resource *slot = find_resource(vm, id);
    return slot ? slot->resource : NULL;
}

void *resource_take(VM *vm, ResourceId id) {
    Resource *slot = find_resource(vm, id);
    if (!slot) return NULL;
    slot->release = NULL;
    slot->next_free = vm->gate->first_free;
    vm->gate->first_free = (uint32_t)id;
    return slot->resource;
}

void resource_release(VM *vm, ResourceId id) {
    Resource *slot = find_resource(vm, id);
    if (!slot) return;
    slot->is_abandoned = true;
    if (slot->is_checkpointed) return;
    ResourceRelease release_function = slot->release;
    release_function(resource_take(vm, id));
}

void resource_set_unchanging(VM *vm, ResourceId id) { find_resource(vm, id)->is_unchanging = true; }

bool resources_can_checkpoint(const VM *vm) {
    const Gate *gate = vm->gate;
    for (size_t i = 0; i < gate->resource_count; i++) {
        if (gate->resources[i].release && !gate->resources[i].is_unchanging) return false;
    }
    return true;
}

void resources_checkpoint(VM *vm) {
    Gate *gate = vm->gate;
    for (size_t i = 0; i < gate->resource_count; i++)
        gate->resources[i].is_checkpointed = gate->resources[i].release;
}

static void release_slot(VM *vm, size_t index) {
    resource_release(vm, (ResourceId)vm->gate->resources[index].generation << 32 | (index + 1));
}

void resources_roll_back(VM *vm) {
    Gate *gate = vm->gate;
    for (size_t i = gate->resource_count; i-- > 0;) {
        release_slot(vm, i);
        gate->resources[i].is_abandoned = false;
    }
    for (size_t i = 0; i < gate->descriptor_capacity; i++) gate->descriptors[i] = 0;
}

void resources_drop_checkpoint(VM *vm) {
    for (size_t i = vm->gate->resource_count; i-- > 0;) {
        vm->gate->resources[i].is_checkpointed = false;
        if (vm->gate->resources[i].is_abandoned) release_slot(vm, i);
    }
}

// ---- The environment

const char *gate_getenv(const Thread *t, const char *name) {
    return gate_allows(t, OURO_GRANT_ENVIRONMENT) ? getenv(name) : NULL;
}

const char *gate_python_variable(const Thread *t, const char *name) {
    const char *value = vm_settings(t->vm)->flags.ignore_environment ? NULL : gate_getenv(t, name);
    return value && *value ? value : NULL;
}

// ---- The clock and randomness

static int64_t read_clock(const Thread *t, clockid_t clock) {
    const OuroHooks *hooks = &vm_settings(t->vm)->hooks;
    if (hooks->clock) return hooks->clock(hooks->context, clock == CLOCK_REALTIME);
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
}

int64_t gate_calendar_time(const Thread *t) { return read_clock(t, CLOCK_REALTIME); }
int64_t gate_monotonic_time(const Thread *t) { return read_clock(t, CLOCK_MONOTONIC); }

int64_t gate_wait_limit(const Thread *t) {
    // Only a wait that ends now and then can notice an interrupt from another thread.
    const double longest_unwatched = 0.005;
    double seconds = thread_time_left(t);
    if (!gate_allows(t, OURO_GRANT_EVERYTHING)) seconds = fmin(seconds, longest_unwatched);
    return seconds > 1e9 ? INT64_MAX : (int64_t)(fmax(seconds, 0) * NANOSECONDS_PER_SECOND);
}

bool gate_sleep(Thread *t, int64_t nanoseconds) {
    do {
        int64_t piece = MIN(nanoseconds, gate_wait_limit(t));
        struct timespec wanted = {piece / NANOSECONDS_PER_SECOND, piece % NANOSECONDS_PER_SECOND};
        struct timespec start;
        struct timespec end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        thread_leave_vm(t);
        if (piece > 0) nanosleep(&wanted, NULL);
        thread_enter_vm(t);
        if (!thread_attend(t)) return false;
        clock_gettime(CLOCK_MONOTONIC, &end);
        nanoseconds -= (end.tv_sec - start.tv_sec) * NANOSECONDS_PER_SECOND + end.tv_nsec - start.tv_nsec;
    } while (nanoseconds > 0);
    return true;
}

bool gate_random(Thread *t, void *bytes, size_t size) {
    enum { LARGEST_PIECE = 1 << 18 };
    const OuroHooks *hooks = &vm_settings(t->vm)->hooks;
    if (hooks->random) {
        hooks->random(hooks->context, bytes, size);
        return true;
    }
    for (size_t done = 0; done < size;) {
        ssize_t count = BLOCKING_CALL(t, getrandom((char *)bytes + done, MIN(size - done, LARGEST_PIECE), 0));
        if (count < 0) return raise_os_error(t, VALUE_EMPTY);
        if (!poll_for_stop(t, (size_t)count)) return false;
        done += (size_t)count;
    }
    return true;
}
