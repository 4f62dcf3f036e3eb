// `_tracemalloc`: how much the heap has grown since tracing started.
//
// Allocations are not recorded one by one, so tracing costs nothing, and all of them count as coming from one
// unknown place. The current size is exact. The peak is followed in pages.
#include <stdlib.h>

#include "jit/jit.h"
#include "model/heap/census.h"
#include "model/heap/collector.h"
#include "modules/module.h"
#include "modules/sys/sys.h"

enum { MOST_FRAMES = 65535 };

typedef struct Tracing {
    bool is_on;
    int frame_limit;
    size_t size_at_start;
    size_t size_at_reset,
        pages_at_reset;  // When the peak was last reset: in allocations, and in whole pages.
    size_t peak;
} Tracing;

extern const ModuleDefinition _tracemalloc_module;
static Tracing *tracing_of(Thread *t) { return module_state(t, &_tracemalloc_module); }

static size_t allocated_size(const Thread *t) {
    HeapUse census;
    heap_take_census(t->vm, &census);
    return census.size - jit_heap_size(t->vm);
}

static size_t growth(const Tracing *tracing, size_t size) { return size - MIN(size, tracing->size_at_start); }

static void reset_peak(Thread *t, Tracing *tracing) {
    Pools *pools = t->vm->heap.pools;
    tracing->peak = 0;
    tracing->size_at_reset = allocated_size(t);
    tracing->pages_at_reset = pools->most_used = pools->used;
}

// Garbage from before would later cancel some of the growth.
static void count_afresh(Thread *t, Tracing *tracing) {
    if (t->vm->collector->is_enabled) collect(t, OLDEST_GENERATION);
    reset_peak(t, tracing);
    tracing->size_at_start = tracing->size_at_reset;
}

FUNCTION(tracemalloc_start, "start", "Start to count the growth of the heap.", POS_OR(Int, nframe, 1)) {
    if (nframe < 1 || nframe > MOST_FRAMES)
        return raise_value_error(t, "the number of frames must be in range [1; %d]", MOST_FRAMES);
    Tracing *tracing = tracing_of(t);
    if (tracing->is_on) return VALUE_NONE;
    *tracing = (Tracing){.is_on = true, .frame_limit = nframe};
    count_afresh(t, tracing);
    return VALUE_NONE;
}

FUNCTION(tracemalloc_stop, "stop", "Stop counting, and forget the counts.") {
    tracing_of(t)->is_on = false;
    return VALUE_NONE;
}

FUNCTION(tracemalloc_is_tracing, "is_tracing", "Tell whether growth is being counted.") {
    return bool_from(tracing_of(t)->is_on);
}

FUNCTION(tracemalloc_clear_traces, "clear_traces", "Count from zero again.") {
    count_afresh(t, tracing_of(t));
    return VALUE_NONE;
}

FUNCTION(tracemalloc_reset_peak, "reset_peak", "Make the current size the peak.") {
    reset_peak(t, tracing_of(t));
    return VALUE_NONE;
}

FUNCTION(tracemalloc_get_traced_memory, "get_traced_memory",
         "Return the growth in bytes: now, and at its peak.") {
    Tracing *tracing = tracing_of(t);
    if (!tracing->is_on) return TUPLE(t, SMALL_INT(0), SMALL_INT(0));
    const Pools *pools = t->vm->heap.pools;
    size_t now = growth(tracing, allocated_size(t));
    size_t highest = growth(tracing, tracing->size_at_reset + pools->most_used - tracing->pages_at_reset);
    tracing->peak = MAX(tracing->peak, MAX(now, highest));
    return TUPLE(t, SMALL_INT(now), SMALL_INT(tracing->peak));
}

FUNCTION(tracemalloc_get_traceback_limit, "get_traceback_limit", "Return the count that start() was given.") {
    return small_int(MAX(tracing_of(t)->frame_limit, 1));
}

FUNCTION(tracemalloc_get_tracemalloc_memory, "get_tracemalloc_memory",
         "Return the bytes that counting takes.") {
    return SMALL_INT(sizeof(Tracing));
}

// A trace is (domain, size, frames, count of frames).
FUNCTION(tracemalloc_get_traces, "_get_traces", "Return a list with one trace, for all of the growth.") {
    const Tracing *tracing = tracing_of(t);
    size_t size = tracing->is_on ? growth(tracing, allocated_size(t)) : 0;
    OWNED Value traces = list_new(t);
    if (!traces || size == 0) return take(&traces);
    Value frames = TUPLE_STEAL(t, TUPLE_STEAL(t, str_from_c(t, "<unknown>"), SMALL_INT(0)));
    Value trace = TUPLE_STEAL(t, SMALL_INT(0), SMALL_INT(size), frames, SMALL_INT(1));
    return list_append_steal(t, traces, trace) ? take(&traces) : VALUE_ERROR;
}

FUNCTION(tracemalloc_get_object_traceback, "_get_object_traceback",
         "Return None, since where an object was made is not recorded.", POS(Value, obj)) {
    return VALUE_NONE;
}

// With `-X tracemalloc`, counting starts at the first import.
static bool fill_tracemalloc(Thread *t, Value module) {
    const char *setting = sys_setting(t, NAME(tracemalloc), "PYTHONTRACEMALLOC");
    long frames = !setting ? 0 : *setting ? strtol(setting, NULL, 10) : 1;
    return frames <= 0 || tracemalloc_start_body(t, module, (int)MIN(frames, (long)MOST_FRAMES));
}

MODULE(_tracemalloc, .doc = "Measures the growth of the heap.",
       .functions = METHODS(&tracemalloc_start_method, &tracemalloc_stop_method,
                            &tracemalloc_is_tracing_method, &tracemalloc_clear_traces_method,
                            &tracemalloc_reset_peak_method, &tracemalloc_get_traced_memory_method,
                            &tracemalloc_get_traceback_limit_method,
                            &tracemalloc_get_tracemalloc_memory_method, &tracemalloc_get_traces_method,
                            &tracemalloc_get_object_traceback_method),
       .fill = fill_tracemalloc, .state_size = sizeof(Tracing));
