// The `_heapq` module: binary heaps in lists, laid out exactly as the `heapq` module's own code would.
//
// Items only ever change places, so the list stays whole when a comparison fails or changes it.
#include "modules/module.h"
#include "types/keys.h"

typedef enum { MIN_HEAP, MAX_HEAP } HeapKind;

static bool check_heap(Thread *t, const char *argument, Value heap) {
    return likely(is_list(heap)) || raise_type_error(t, "%s must be list, not %T", argument, heap);
}

// Which child wins is a toss-up, so the usual entries, (priority, tie-breaker, ...), are compared with no
// jump.
static ALWAYS_INLINE int entry_less(Thread *t, Value a, Value b) {
    Value mine = a, theirs = b;
    if (is_exact_tuple(a) && is_exact_tuple(b) && tuple_length(a) >= 2 && tuple_length(b) >= 2) {
        size_t deciding = tuple_peek(a, 0) == tuple_peek(b, 0);
        mine = tuple_peek(a, deciding);
        theirs = tuple_peek(b, deciding);
    }
    if (likely(is_small_int(mine & theirs) && mine != theirs)) return (int64_t)mine < (int64_t)theirs;
    if (!is_small_float(mine) || !is_small_float(theirs)) return key_less(t, a, b);
    double first = small_float_value(mine), second = small_float_value(theirs);
    return unlikely(first == second) ? key_less(t, a, b) : first < second;
}

static ALWAYS_INLINE int outranks(Thread *t, HeapKind kind, Value a, Value b) {
    return kind == MIN_HEAP ? entry_less(t, a, b) : entry_less(t, b, a);
}

// Whether the item at `a` belongs above the one at `b`.
static ALWAYS_INLINE int is_above(Thread *t, HeapKind kind, const List *heap, size_t a, size_t b) {
    size_t length = heap->length;
    int above = outranks(t, kind, heap->items[a], heap->items[b]);
    if (likely(heap->length == length) || above < 0) return above;
    raise_runtime_error(t, "list changed size during iteration");
    return -1;
}

static ALWAYS_INLINE void swap(const List *heap, size_t a, size_t b) {
    Value item = heap->items[a];
    heap->items[a] = heap->items[b];
    heap->items[b] = item;
}

static ALWAYS_INLINE bool raise_item(Thread *t, HeapKind kind, const List *heap, size_t top, size_t at) {
    while (at > top) {
        size_t parent = (at - 1) / 2;
        int above = is_above(t, kind, heap, at, parent);
        if (above <= 0) return above == 0;
        swap(heap, at, parent);
        at = parent;
    }
    return true;
}

// Takes the item all the way down and then raises it, since it usually belongs near the bottom.
static ALWAYS_INLINE bool sink_item(Thread *t, HeapKind kind, const List *heap, size_t top) {
    size_t at = top;
    for (size_t child; (child = 2 * at + 1) < heap->length; at = child) {
        if (2 * child + 4 < heap->length) {  // The next level's entries are scattered, and slow to come.
            for (size_t i = 1; i <= 4; i++) {
                Value next = heap->items[2 * child + i];
                if (is_pointer(next)) __builtin_prefetch((const char *)next + offsetof(Tuple, length));
            }
        }
        int left_wins = child + 1 < heap->length ? is_above(t, kind, heap, child, child + 1) : 1;
        if (left_wins < 0) return false;
        child += !left_wins;
        swap(heap, at, child);
    }
    return raise_item(t, kind, heap, top, at);
}

static NOINLINE bool sink(Thread *t, HeapKind kind, Value heap, size_t top) {
    return kind == MIN_HEAP ? sink_item(t, MIN_HEAP, as_list(heap), top)
                            : sink_item(t, MAX_HEAP, as_list(heap), top);
}

static Value replace_top_steal(Thread *t, HeapKind kind, Value heap, Value item) {
    if (list_length(heap) == 0) {
        release(item);
        return raise_index_error(t, "index out of range");
    }
    OWNED Value top = list_peek(heap, 0);
    list_items(heap)[0] = item;
    return sink(t, kind, heap, 0) ? take(&top) : VALUE_ERROR;
}

static Value pop(Thread *t, HeapKind kind, Value heap) {
    if (list_length(heap) == 0) return raise_index_error(t, "index out of range");
    Value last = list_peek(heap, --as_list(heap)->length);
    return list_length(heap) ? replace_top_steal(t, kind, heap, last) : last;
}

static Value push_then_pop(Thread *t, HeapKind kind, Value heap, Value item) {
    int top_wins = list_length(heap) ? outranks(t, kind, list_peek(heap, 0), item) : 0;
    if (top_wins < 0) return VALUE_ERROR;
    return top_wins ? replace_top_steal(t, kind, heap, retain(item)) : retain(item);
}

static bool heapify(Thread *t, HeapKind kind, Value heap) {
    for (size_t at = list_length(heap) / 2; at-- > 0;) {
        if (!poll_step(t) || !sink(t, kind, heap, at)) return false;
    }
    return true;
}

#define HEAP_FUNCTIONS(suffix, kind, extreme)                                                           \
    FUNCTION(heappush##suffix, "heappush" #suffix, "Add item to the heap.", POS(Value, heap),           \
             POS(Value, item)) {                                                                        \
        return none_if(check_heap(t, "heappush" #suffix "() argument 1", heap) &&                       \
                       list_append(t, heap, item) &&                                                    \
                       raise_item(t, kind, as_list(heap), 0, list_length(heap) - 1));                   \
    }                                                                                                   \
    FUNCTION(heappop##suffix, "heappop" #suffix, "Remove and return the " extreme " item.",             \
             POS(Value, heap)) {                                                                        \
        return check_heap(t, "heappop" #suffix "() argument", heap) ? pop(t, kind, heap) : VALUE_ERROR; \
    }                                                                                                   \
    FUNCTION(heapreplace##suffix, "heapreplace" #suffix, "Pop the " extreme " item, then push item.",   \
             POS(Value, heap), POS(Value, item)) {                                                      \
        if (!check_heap(t, "heapreplace" #suffix "() argument 1", heap)) return VALUE_ERROR;            \
        return replace_top_steal(t, kind, heap, retain(item));                                          \
    }                                                                                                   \
    FUNCTION(heappushpop##suffix, "heappushpop" #suffix, "Push item, then pop the " extreme " item.",   \
             POS(Value, heap), POS(Value, item)) {                                                      \
        if (!check_heap(t, "heappushpop" #suffix "() argument 1", heap)) return VALUE_ERROR;            \
        return push_then_pop(t, kind, heap, item);                                                      \
    }                                                                                                   \
    FUNCTION(heapify##suffix, "heapify" #suffix,                                                        \
             "Make a heap with the " extreme " item first, in linear time.", POS(Value, heap)) {        \
        return none_if(check_heap(t, "heapify" #suffix "() argument", heap) && heapify(t, kind, heap)); \
    }

HEAP_FUNCTIONS(, MIN_HEAP, "smallest")
HEAP_FUNCTIONS(_max, MAX_HEAP, "largest")

MODULE(_heapq, .doc = "Priority queues in lists.",
       .functions = METHODS(&heappush_method, &heappop_method, &heapreplace_method, &heappushpop_method,
                            &heapify_method, &heappush_max_method, &heappop_max_method,
                            &heapreplace_max_method, &heappushpop_max_method, &heapify_max_method));
