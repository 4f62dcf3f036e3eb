// list.sort: a stable merge sort that finds the runs already in order and merges them by Powersort's rule.
//
// It sorts records of a rank and an index, and rearranges the list only at the end. A rank is a number that
// orders one part of a key: a number, or a few bytes of text, either of which may be an item of a sequence.
// Keys that tie are ranked again by their next part, so most comparisons touch no object. Keys that have no
// such parts are compared with `<`, and no answer from that can lead out of bounds.
#include "base/scan.h"
#include "model/passes.h"
#include "types/bytes.h"
#include "types/float.h"
#include "types/keys.h"
#include "types/sequence.h"

enum {
    RANKED_RUN = 16,  // Shorter runs are lengthened by insertion: to this, or to between 32 and 64.
    GALLOP_AFTER = 8,
    STEPS_PER_POLL = 1 << 12,
    FEW_ITEMS = 64,  // So many are sorted on the stack.
    RANKED_BYTES = 7,
    MOST_RANKINGS = 8,  // Keys that tie for longer are compared.
    RADIX_FROM = 512,
    RADIX_BITS = 11,
};

#define SIGN_BIT (UINT64_C(1) << 63)

typedef struct Record {
    uint64_t rank;
    size_t index;
} Record;

typedef struct Sorter {
    Thread *t;
    const Value *keys;
    Record *spare;  // Room for the left run of a merge.
    bool is_ranked;
    bool failed;  // From then on nothing is compared, and the order means nothing.
} Sorter;

// ---- Ranks

typedef enum { RANK_NONE, RANK_INT, RANK_FLOAT, RANK_STR, RANK_BYTES } RankKind;

typedef struct Part {
    size_t item;    // Of a tuple or a list.
    size_t offset;  // In a str or bytes.
} Part;

// The bytes, then how many are left, where RANKED_BYTES + 1 means more than these.
static ALWAYS_INLINE uint64_t rank_of_text(Span text) {
    Block bytes =
        block_load_some(text.data, text.size + 1) & block_of_first(MIN(text.size, (size_t)RANKED_BYTES));
    return __builtin_bswap64(load_64((const char *)&bytes)) | MIN(text.size, (size_t)RANKED_BYTES + 1);
}

static ALWAYS_INLINE RankKind rank_of(Value key, size_t offset, uint64_t *rank) {
    if (is_small_int(key)) {
        *rank = key ^ SIGN_BIT;
        return RANK_INT;
    }
    if (is_exact_float(key)) {
        double number = float_value(key) + 0.0;  // Makes the two zeros one.
        memcpy(rank, &number, sizeof number);
        *rank = *rank & SIGN_BIT ? ~*rank : *rank | SIGN_BIT;
        return number == number ? RANK_FLOAT : RANK_NONE;
    }
    bool is_text = is_exact_str(key);
    if (!is_text && !is_exactly(key, &bytes_type)) return RANK_NONE;
    Span text = is_text ? str_span(key) : bytes_span(key);
    *rank = rank_of_text(span_after(text, MIN(offset, text.size)));  // A list may have changed.
    return is_text ? RANK_STR : RANK_BYTES;
}

// `sequence` is the type of all the keys, if their parts are items; or NULL.
static RankKind assign_ranks(const Value *keys, Record *records, size_t count, const Type *sequence,
                             Part part) {
    RankKind shared = RANK_NONE;
    for (size_t i = 0; i < count; i++) {
        Value key = keys[records[i].index];
        if (sequence && (!is_exactly(key, sequence) || sequence_length(key) <= part.item)) return RANK_NONE;
        RankKind kind =
            rank_of(sequence ? sequence_items(key)[part.item] : key, part.offset, &records[i].rank);
        if (kind == RANK_NONE || (i > 0 && kind != shared)) return RANK_NONE;
        shared = kind;
    }
    return shared;
}

static NOINLINE bool key_precedes(Sorter *sorter, size_t a, size_t b) {
    if (sorter->failed) return false;
    int less = key_less(sorter->t, sorter->keys[a], sorter->keys[b]);
    if (less < 0) sorter->failed = true;
    return less > 0;
}

static ALWAYS_INLINE bool precedes(Sorter *sorter, const Record *a, const Record *b) {
    return likely(sorter->is_ranked) ? a->rank < b->rank : key_precedes(sorter, a->index, b->index);
}

// ---- Runs

static void reverse_records(Record *low, Record *end) {
    for (Record *high = end - 1; low < high; low++, high--) {
        Record record = *low;
        *low = *high;
        *high = record;
    }
}

// Goes on with a run that falls as far as `next`, and turns it round. Each stretch of equal keys is turned
// round first, so that it ends up in its old order.
static Record *finish_falling_run(Sorter *sorter, Record *start, Record *next, const Record *end) {
    Record *equals = next - 1;
    for (; next < end; next++) {
        if (precedes(sorter, next, next - 1)) {
            reverse_records(equals, next);
            equals = next;
        } else if (precedes(sorter, next - 1, next)) {
            break;
        }
    }
    reverse_records(equals, next);
    reverse_records(start, next);
    return next;
}

static Record *skip_rising(Sorter *sorter, Record *next, const Record *end) {
    while (next < end && !precedes(sorter, next, next - 1)) next++;
    return next;
}

// Puts the longest ordered stretch at `start` into rising order, and returns its end.
static Record *find_run(Sorter *sorter, Record *start, const Record *end) {
    Record *next = skip_rising(sorter, start + 1, end);
    if (next == end || (next - start > 1 && precedes(sorter, start, next - 1))) return next;
    reverse_records(start, next);  // All are equal, so they begin a falling run.
    return skip_rising(sorter, finish_falling_run(sorter, start, next + 1, end), end);
}

// Whether `record` goes before `pivot`. If `ties_too`, one with an equal key does.
static ALWAYS_INLINE bool goes_before(Sorter *sorter, const Record *record, const Record *pivot,
                                      bool ties_too) {
    return ties_too ? !precedes(sorter, pivot, record) : precedes(sorter, record, pivot);
}

static ALWAYS_INLINE size_t bisect(Sorter *sorter, const Record *run, size_t low, size_t high,
                                   const Record *pivot, bool ties_too) {
    while (low < high) {
        size_t middle = (low + high) / 2;
        bool before = goes_before(sorter, &run[middle], pivot, ties_too);
        low = before ? middle + 1 : low;
        high = before ? high : middle;
    }
    return low;
}

static void extend_run(Sorter *sorter, Record *run, size_t length, size_t wanted) {
    for (; length < wanted; length++) {
        Record pivot = run[length];
        size_t at = length;
        if (sorter->is_ranked) {
            for (; at > 0 && pivot.rank < run[at - 1].rank; at--) run[at] = run[at - 1];
        } else {
            at = bisect(sorter, run, 0, length, &pivot, true);
            for (size_t place = at; place < length; place++) {  // Too few for `memmove` to pay.
                Record displaced = run[place];
                run[place] = pivot;
                pivot = displaced;
            }
            at = length;
        }
        run[at] = pivot;
    }
}

// ---- Merging

// How many of the records in `run` go before `pivot`. Quick when they are few.
static size_t gallop(Sorter *sorter, const Record *run, size_t length, const Record *pivot, bool ties_too) {
    size_t low = 0, reach = 1;
    for (; reach <= length && goes_before(sorter, &run[reach - 1], pivot, ties_too); reach *= 2) low = reach;
    return bisect(sorter, run, low, MIN(reach - 1, length), pivot, ties_too);
}

static void merge(Sorter *sorter, Record *out, const Record *right, const Record *right_end) {
    out += gallop(sorter, out, (size_t)(right - out), right, true);
    const Record *left = sorter->spare, *left_end = left + (right - out);
    memcpy(sorter->spare, out, (size_t)(right - out) * sizeof(Record));
    for (size_t steps = 0; left < left_end && right < right_end && !sorter->failed;) {
        const Record *left_before = left, *right_before = right;
        for (int i = 0; i < GALLOP_AFTER && left < left_end && right < right_end; i++) {
            bool from_right = precedes(sorter, right, left);
            *out++ = *(from_right ? right : left);
            right += from_right;
            left += !from_right;
        }
        // When one side gives all of those, it is likely to give many more.
        size_t streak = 0;
        if (right == right_before) {
            streak = gallop(sorter, left, (size_t)(left_end - left), right, true);
            memcpy(out, left, streak * sizeof(Record));
            left += streak;
        } else if (left == left_before) {
            streak = gallop(sorter, right, (size_t)(right_end - right), left, false);
            memmove(out, right, streak * sizeof(Record));
            right += streak;
        }
        out += streak;
        if ((steps += GALLOP_AFTER) % STEPS_PER_POLL == 0 && !sorter->failed) {
            sorter->failed = !poll_after(sorter->t, STEPS_PER_POLL);
        }
    }
    memcpy(out, left, (size_t)(left_end - left) * sizeof(Record));
}

// The depth, in a balanced tree over the whole list, of the boundary between two adjacent runs.
static int boundary_power(size_t start, size_t middle, size_t end, size_t count) {
    uint64_t scale = ((UINT64_C(1) << 62) + count - 1) / count;
    return __builtin_clzll(((start + middle) * scale) ^ ((middle + end) * scale));
}

// Chosen so that the number of runs is a power of two, or a little less.
static size_t shortest_run(size_t count, size_t most) {
    size_t remainder = 0;
    for (; count >= most; count /= 2) remainder |= count & 1;
    return count + remainder;
}

static void sort_records(Sorter *sorter, Record *records, size_t count) {
    struct {
        size_t start;
        int power;
    } waiting[65];  // Their powers rise strictly.
    size_t depth = 0, shortest = shortest_run(count, sorter->is_ranked ? RANKED_RUN : 64);
    for (size_t start = 0, middle = 0; !sorter->failed;) {
        size_t end = count;
        if (middle < count) {
            end = (size_t)(find_run(sorter, records + middle, records + count) - records);
            size_t wanted = MIN(middle + shortest, count);
            extend_run(sorter, records + middle, end - middle, wanted - middle);
            end = MAX(end, wanted);
        }
        if (middle > 0) {
            int power = middle < count ? boundary_power(start, middle, end, count) : -1;
            for (; depth > 0 && waiting[depth - 1].power >= power; start = waiting[--depth].start) {
                merge(sorter, records + waiting[depth - 1].start, records + start, records + middle);
            }
            if (middle == count) return;
            waiting[depth].start = start;
            waiting[depth++].power = power;
        }
        start = middle;
        middle = end;
    }
}

// Sorts records whose keys are equal before `part`.
static void sort_from_part(Sorter *sorter, Record *records, size_t count, Part part, int rankings_left) {
    const Type *type = type_of(sorter->keys[records[0].index]),
               *sequence = type->compare == sequence_compare ? type : NULL;
    RankKind kind = rankings_left ? assign_ranks(sorter->keys, records, count, sequence, part) : RANK_NONE;
    sorter->is_ranked = kind != RANK_NONE;
    sort_records(sorter, records, count);
    if (kind == RANK_NONE || (kind < RANK_STR && !sequence)) return;
    for (size_t start = 0, end; start < count && !sorter->failed; start = end) {
        uint64_t rank = records[start].rank;
        for (end = start + 1; end < count && records[end].rank == rank;) end++;
        bool text_goes_on = kind >= RANK_STR && (uint8_t)rank > RANKED_BYTES;
        if (end - start == 1 || !(text_goes_on || sequence)) continue;
        Part next = text_goes_on ? (Part){part.item, part.offset + RANKED_BYTES} : (Part){part.item + 1, 0};
        sort_from_part(sorter, records + start, end - start, next, rankings_left - 1);
    }
}

static bool sort_by_keys(Thread *t, Value *items, const Value *keys, size_t count) {
    Record few[2 * FEW_ITEMS];
    SCOPED_MEMORY Record *many = NULL;
    if (count > FEW_ITEMS && !(many = memory_allocate(t, 2 * count * sizeof(Record)))) return false;
    Record *records = many ? many : few;
    Sorter sorter = {.t = t, .keys = keys, .spare = records + count};
    for (size_t i = 0; i < count; i++) records[i] = (Record){.index = i};
    sort_from_part(&sorter, records, count, (Part){0}, MOST_RANKINGS);
    if (sorter.failed) return false;
    for (size_t i = 0; i < count; i++) records[i].rank = items[records[i].index];
    for (size_t i = 0; i < count; i++) items[i] = records[i].rank;
    return true;
}

// ---- Small ints, which need no records: equal ones are the same word.

typedef struct IntSurvey {
    int64_t least, most;
    size_t falls;
} IntSurvey;

static bool survey_ints(const Value *items, size_t count, IntSurvey *survey) {
    *survey = (IntSurvey){INT64_MAX, INT64_MIN, 0};
    for (size_t i = 0; i < count; i++) {
        if (!is_small_int(items[i])) return false;
        int64_t word = (int64_t)items[i];
        survey->falls += i > 0 && word < (int64_t)items[i - 1];
        survey->least = MIN(survey->least, word);
        survey->most = MAX(survey->most, word);
    }
    return true;
}

static bool radix_sort(Thread *t, Value *items, size_t count, IntSurvey survey) {
    enum { BUCKETS = 1 << RADIX_BITS };
    SCOPED_MEMORY Value *spare = memory_allocate(t, (count + BUCKETS) * sizeof(Value));
    if (!spare) return false;
    uint64_t *starts = spare + count, least = (uint64_t)survey.least, spread = (uint64_t)survey.most - least;
    Value *from = items, *to = spare;
    bool ok = true;
    for (int shift = 1; ok && shift < 64 && spread >> shift; shift += RADIX_BITS) {
        memset(starts, 0, BUCKETS * sizeof *starts);
        for (size_t i = 0; i < count; i++) starts[((from[i] - least) >> shift) % BUCKETS]++;
        for (uint64_t bucket = 0, total = 0; bucket < BUCKETS; bucket++) {
            total += starts[bucket];
            starts[bucket] = total - starts[bucket];
        }
        for (size_t i = 0; i < count; i++) to[starts[((from[i] - least) >> shift) % BUCKETS]++] = from[i];
        Value *filled = to;
        to = from;
        from = filled;
        ok = poll_after(t, count);
    }
    if (from != items) memcpy(items, from, count * sizeof(Value));
    return ok;
}

// ---- The whole job

static bool sort_items(Thread *t, Value *items, const Value *keys, size_t count) {
    IntSurvey survey;
    if (keys == items && survey_ints(items, count, &survey)) {
        if (survey.falls == 0) return true;
        if (survey.falls == count - 1) {
            values_reverse(items, count);
            return true;
        }
        if (count >= RADIX_FROM && survey.falls > 8) return radix_sort(t, items, count, survey);
    }
    return count < 2 || sort_by_keys(t, items, keys, count);
}

static bool sort_detached(Thread *t, Value *items, size_t count, Value key, bool reverse) {
    SCOPED_MEMORY Value *keys = NULL;
    size_t made = 0;
    if (key != VALUE_NONE && count > 0) {
        if (!(keys = memory_allocate(t, count * sizeof(Value)))) return false;
        while (made < count && poll_step(t) && (keys[made] = CALL(t, key, items[made]))) made++;
    }
    bool ok = !keys || made == count;
    if (ok) {
        // Reversing before and after keeps equal items in their order.
        if (reverse) values_reverse(items, count);
        if (reverse) values_reverse(keys, made);
        ok = sort_items(t, items, keys ? keys : items, count);
        if (reverse) values_reverse(items, count);
    }
    values_release(keys, made);
    return ok;
}

static void swap_contents(List *a, List *b) {
    List saved = *a;
    *a = (List){a->header, b->length, b->items, b->capacity};
    *b = (List){b->header, saved.length, saved.items, saved.capacity};
}

bool list_sort(Thread *t, Value list, Value key, bool reverse) {
    if (!before_pass(t, list_length(list) * sizeof(Value))) return false;
    // The list looks empty meanwhile, so that Python code cannot move the items from under the sort.
    List aside = {0};
    swap_contents(as_list(list), &aside);
    as_object(list)->bits &= ~OBJECT_SPECIAL;
    bool ok = sort_detached(t, aside.items, aside.length, key, reverse);
    swap_contents(as_list(list), &aside);
    if (!aside.items && !(as_object(list)->flags & OBJECT_SPECIAL)) return ok;
    values_release(aside.items, aside.length);
    memory_free(aside.items);
    return ok && raise_value_error(t, "list modified during sort");
}
