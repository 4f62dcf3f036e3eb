// The built-in functions that boil an iterable down: all, any, min, max, sum and sorted.
#include <math.h>

#include "modules/builtins/builtins.h"
#include "types/gathering.h"
#include "types/keys.h"
#include "types/sequence.h"

static Value generates_item_with_truth(Thread *t, Value generator, bool wanted) {
    for (Value item; (item = generator_next_except(t, generator, bool_from(!wanted)));) {
        int truth = is_true_steal(t, item);
        if (truth < 0 || truth == wanted) return bool_from_status(truth);
    }
    return error_pending(t) ? VALUE_ERROR : bool_from(!wanted);
}

static Value has_item_with_truth(Thread *t, Value iterable, bool wanted) {
    if (is_exactly(iterable, &generator_type)) return generates_item_with_truth(t, iterable, wanted);
    ITERATION(items, t, iterable);
    while (iteration_step(t, &items)) {
        int truth = is_exact_str(items.item) ? str_size(items.item) != 0 : is_true(t, items.item);
        if (truth < 0) return VALUE_ERROR;
        if (truth == wanted) return bool_from(wanted);
    }
    return error_pending(t) ? VALUE_ERROR : bool_from(!wanted);
}

FUNCTION(builtin_all, "all", "Return whether no item is false.", POS(Value, iterable)) {
    return has_item_with_truth(t, iterable, false);
}

FUNCTION(builtin_any, "any", "Return whether some item is true.", POS(Value, iterable)) {
    return has_item_with_truth(t, iterable, true);
}

// An iteration that can draw a few numbers ahead, while dealing with them runs no Python code.
typedef struct Numbers {
    Iteration all;
    List ahead;
    size_t taken;
    Value following;  // What the generator gave after those. Owned.
    Value room[32];
} Numbers;

static void numbers_end(Numbers *numbers) {
    release(numbers->following);
    iteration_end(&numbers->all);
}

#define NUMBERS(name, t, iterable)                      \
    __attribute__((cleanup(numbers_end))) Numbers name; \
    (name).all = iteration_start(t, iterable);          \
    (name).ahead.length = (name).taken = (name).following = 0

// Fills `ahead`, and returns the item after those.
static ALWAYS_INLINE Value draw_ahead(Thread *t, Value iterator, List *ahead) {
    if (is_exactly(iterator, &generator_type)) return generator_gather(t, iterator, ahead, true);
    if (!poll_after(t, ahead->capacity)) return VALUE_ERROR;
    size_t count = 0;
    Value item;
    while (!is_pointer(item = as_object(iterator)->type->next(t, iterator)) && count < ahead->capacity)
        ahead->items[count++] = item;
    ahead->length = count;
    if (!item && error_pending(t)) error_catch(t, &stop_iteration_type);
    return item;
}

static ALWAYS_INLINE bool numbers_step(Thread *t, Numbers *numbers, bool may_run_ahead) {
    Iteration *all = &numbers->all;
    if (all->index >= 0) return iteration_step(t, all);
    if (numbers->taken == numbers->ahead.length && !numbers->following) {
        if (!may_run_ahead || !all->source) return iteration_step(t, all);
        clear(&all->item);
        numbers->ahead = (List){.items = numbers->room, .capacity = COUNT_OF(numbers->room)};
        numbers->taken = 0;
        numbers->following = draw_ahead(t, all->source, &numbers->ahead);
        if (error_pending(t)) return false;
        if (!numbers->following) clear(&all->source);
    }
    replace_steal(&all->item, numbers->taken < numbers->ahead.length ? numbers->room[numbers->taken++]
                                                                     : take(&numbers->following));
    return all->item != VALUE_EMPTY;
}

typedef struct Run {
    const Value *items;
    size_t count;
} Run;

enum { LONGEST_RUN = 1024 };

// All the items of a list or a tuple that is too short to need a poll; else none.
static ALWAYS_INLINE Run short_run(Value iterable) {
    bool is_short = is_exact_list_or_tuple(iterable) && sequence_length(iterable) < LONGEST_RUN;
    return is_short ? (Run){sequence_items(iterable), sequence_length(iterable)} : (Run){0};
}

// Lends some of the next items, if they already lie in an array. `numbers_skip` then passes those that were
// used.
static ALWAYS_INLINE Run numbers_at_hand(const Numbers *numbers) {
    const Iteration *all = &numbers->all;
    if (all->index < 0) return (Run){numbers->room + numbers->taken, numbers->ahead.length - numbers->taken};
    size_t length = sequence_length(all->source), index = (size_t)all->index;
    if (index >= length) return (Run){0};
    // It ends where `iteration_step` polls.
    return (Run){sequence_items(all->source) + index, MIN(length, index | (LONGEST_RUN - 1)) - index};
}

static ALWAYS_INLINE void numbers_skip(Thread *t, Numbers *numbers, size_t count) {
    if (numbers->all.index < 0) {
        numbers->taken += count;
    } else {
        numbers->all.index += (ptrdiff_t)count;
        t->steps += count;
    }
}

// The best item so far in a search for the least (COMPARE_LT) or the greatest.
typedef struct Contest {
    Comparison op;
    Value key_function;
    Value item, key;  // Owned.
} Contest;

static void contest_end(Contest *contest) {
    release(contest->item);
    release(contest->key);
}

static ALWAYS_INLINE bool contest_enter(Thread *t, Contest *contest, Value item) {
    bool has_key = contest->key_function != VALUE_NONE;
    OWNED Value made_key = has_key ? CALL(t, contest->key_function, item) : VALUE_EMPTY;
    if (has_key && !made_key) return false;
    if (contest->item) {
        Value key = has_key ? made_key : item, best = has_key ? contest->key : contest->item;
        int order = plain_key_order(key, best);
        int wins = order == ORDER_UNKNOWN ? compare_truth(t, key, best, contest->op)
                                          : order == (contest->op == COMPARE_LT ? -1 : 1);
        if (wins <= 0) return wins == 0;
    }
    replace(&contest->item, item);
    replace_steal(&contest->key, take(&made_key));
    return true;
}

// Enters the items for as long as they and the best are immediates of one kind. Returns how many that was.
static ALWAYS_INLINE size_t contest_enter_numbers(Contest *contest, Run run) {
    Value best = contest->item;
    bool wants_least = contest->op == COMPARE_LT;
    size_t count = 0;
    for (; count < run.count && is_small_int(run.items[count] & best); count++) {
        int64_t item = (int64_t)run.items[count];
        best = (Value)(wants_least ? MIN((int64_t)best, item) : MAX((int64_t)best, item));
    }
    if (is_small_float(best)) {
        for (double bound = small_float_value(best); count < run.count && is_small_float(run.items[count]);
             count++) {
            double item = small_float_value(run.items[count]);
            if (wants_least ? item >= bound : item <= bound) continue;
            bound = item;
            best = run.items[count];
        }
    }
    contest->item = best;
    return count;
}

static NOINLINE Value extreme_slowly(Thread *t, const char *name, Comparison op, Rest args, Value key,
                                     Value fallback) {
    if (args.count == 0) return raise_type_error(t, "%s expected at least 1 argument, got 0", name);
    __attribute__((cleanup(contest_end))) Contest contest = {.op = op, .key_function = key};
    if (args.count > 1) {
        if (fallback) {
            return raise_type_error(t, "Cannot specify a default for %s() with multiple positional arguments",
                                    name);
        }
        for (size_t i = 0; i < args.count; i++) {
            if (!contest_enter(t, &contest, args.items[i])) return VALUE_ERROR;
        }
        return take(&contest.item);
    }
    NUMBERS(items, t, args.items[0]);
    while (numbers_step(t, &items, key == VALUE_NONE && !is_object(contest.item))) {
        if (!contest_enter(t, &contest, items.all.item)) return VALUE_ERROR;
        if (key == VALUE_NONE)
            numbers_skip(t, &items, contest_enter_numbers(&contest, numbers_at_hand(&items)));
    }
    if (error_pending(t)) return VALUE_ERROR;
    if (contest.item) return take(&contest.item);
    return fallback ? retain(fallback) : raise_value_error(t, "%s() iterable argument is empty", name);
}

static ALWAYS_INLINE Value extreme(Thread *t, const char *name, Comparison op, Rest args, Value key,
                                   Value fallback) {
    if (args.count >= 2 && key == VALUE_NONE && !fallback && !is_pointer(args.items[0])) {
        Value best = args.items[0];
        size_t i = 1;
        for (int order; i < args.count && (order = plain_order(args.items[i], best)) != ORDER_UNKNOWN; i++) {
            if (order == (op == COMPARE_LT ? -1 : 1)) best = args.items[i];
        }
        if (i == args.count) return best;
    }
    Run run = args.count == 1 && key == VALUE_NONE ? short_run(args.items[0]) : (Run){0};
    if (run.count && !is_pointer(run.items[0])) {
        Contest contest = {op, .item = run.items[0]};
        if (contest_enter_numbers(&contest, run) == run.count) return t->steps += run.count, contest.item;
    }
    return extreme_slowly(t, name, op, args, key, fallback);
}

FUNCTION(builtin_max, "max",
         "max(iterable, *[, default, key]) or max(a, b, *others[, key])\n\nReturn the greatest item of an "
         "iterable, or the greatest argument.",
         REST(args), KEY_OR(Value, default_, VALUE_EMPTY), KEY_OR(Value, key, VALUE_NONE)) {
    return extreme(t, "max", COMPARE_GT, args, key, default_);
}

FUNCTION(builtin_min, "min",
         "min(iterable, *[, default, key]) or min(a, b, *others[, key])\n\nReturn the least item of an "
         "iterable, or the least argument.",
         REST(args), KEY_OR(Value, default_, VALUE_EMPTY), KEY_OR(Value, key, VALUE_NONE)) {
    return extreme(t, "min", COMPARE_LT, args, key, default_);
}

// Neumaier's summation: `lost` gathers what rounding drops from `total`.
typedef struct FloatSum {
    double total, lost;
} FloatSum;

static void float_sum_add(FloatSum *sum, double x) {
    double total = sum->total + x;
    sum->lost += fabs(sum->total) >= fabs(x) ? (sum->total - total) + x : (x - total) + sum->total;
    sum->total = total;
}

// The same with no branch to mispredict. It could overflow for a term far larger than an immediate.
static void float_sum_add_immediate(FloatSum *sum, Value term) {
    double x = small_float_value(term), total = sum->total + x, taken = total - sum->total;
    sum->lost += (sum->total - (total - taken)) + (x - taken);
    sum->total = total;
}

static double float_sum_result(FloatSum sum) {
    return sum.lost != 0 && isfinite(sum.lost) ? sum.total + sum.lost : sum.total;
}

// Each of these three goes on from `total` for as long as the items suit it. `items->all.item` is then the
// first that does not, or VALUE_EMPTY at the end.

// It stops at 64 bits exactly, because as in CPython the floats that follow a larger total are not
// compensated.
static ALWAYS_INLINE Value sum_ints(Thread *t, Value total, Numbers *items) {
    int64_t sum = is_small_int(total) ? small_int_value(total) : (int64_t)int_low_bits(total), next;
    while (numbers_step(t, items, true)) {
        Value item = items->all.item;
        if (is_small_int(item)) {
            next = small_int_value(item);
        } else if (!(is_exact_int(item) || is_bool(item)) || !int_fits_int64(item, &next)) {
            return int_from_int64(t, sum);
        }
        if (add_overflows(sum, next, &next)) return int_from_int64(t, sum);
        sum = next;
        Run run = numbers_at_hand(items);
        size_t count = 0;
        for (; count < run.count && is_small_int(run.items[count]) &&
               !add_overflows(sum, small_int_value(run.items[count]), &next);
             count++)
            sum = next;
        numbers_skip(t, items, count);
    }
    clear(&items->all.item);
    return error_pending(t) ? VALUE_ERROR : int_from_int64(t, sum);
}

// 1 if `item` was added, 0 if it is no real number, -1 on failure.
static ALWAYS_INLINE int add_real(Thread *t, FloatSum *sum, Value item) {
    double x;
    if (is_exact_float(item)) {
        x = float_value(item);
    } else if (!is_int(item)) {
        return 0;
    } else if (!int_to_double(t, item, &x)) {
        return -1;
    }
    float_sum_add(sum, x);
    return 1;
}

static ALWAYS_INLINE Value sum_floats(Thread *t, Value total, Numbers *items) {
    FloatSum sum = {float_value(total), 0};
    while (numbers_step(t, items, true)) {
        int added = add_real(t, &sum, items->all.item);
        if (added <= 0) return added < 0 ? VALUE_ERROR : float_new(t, float_sum_result(sum));
        Run run = numbers_at_hand(items);
        size_t count = 0;
        for (; count < run.count && is_small_float(run.items[count]); count++)
            float_sum_add_immediate(&sum, run.items[count]);
        numbers_skip(t, items, count);
    }
    clear(&items->all.item);
    return error_pending(t) ? VALUE_ERROR : float_new(t, float_sum_result(sum));
}

static Value sum_complexes(Thread *t, Value total, Numbers *items) {
    FloatSum real = {((Complex *)total)->real, 0}, imaginary = {((Complex *)total)->imaginary, 0};
    int added = 1;
    while (added > 0 && numbers_step(t, items, true)) {
        if (is_exactly(items->all.item, &complex_type)) {
            float_sum_add(&real, ((Complex *)items->all.item)->real);
            float_sum_add(&imaginary, ((Complex *)items->all.item)->imaginary);
        } else {
            added = add_real(t, &real, items->all.item);
        }
    }
    if (added) clear(&items->all.item);
    return error_pending(t) ? VALUE_ERROR
                            : complex_new(t, float_sum_result(real), float_sum_result(imaginary));
}

// Runs one of those, and adds the item that stopped it. False once there is no more to do.
static ALWAYS_INLINE bool sum_stage(Thread *t, Value (*stage)(Thread *, Value, Numbers *), Value *total,
                                    Numbers *items) {
    replace_steal(total, stage(t, *total, items));
    Value item = items->all.item;
    if (!*total || !item) return false;
    bool starts_floats = *total == SMALL_INT(0) && is_small_float(item);
    replace_steal(total, starts_floats ? float_new(t, 0 + small_float_value(item))
                                       : binary_operation(t, BINARY_ADD, *total, item));
    return *total != VALUE_ERROR;
}

static NOINLINE Value sum_slowly(Thread *t, Value iterable, Value start) {
    NUMBERS(items, t, iterable);
    if (error_pending(t)) return VALUE_ERROR;
    if (is_str(start)) return raise_type_error(t, "sum() can't sum strings [use ''.join(seq) instead]");
    if (is_bytes(start) || is_bytearray(start)) {
        return raise_type_error(t, "sum() can't sum %s [use b''.join(seq) instead]",
                                is_bytes(start) ? "bytes" : "bytearray");
    }
    OWNED Value total = retain(start);
    int64_t word;
    bool is_word = is_small_int(total) || (is_exact_int(total) && int_fits_int64(total, &word));
    if (is_word && !sum_stage(t, sum_ints, &total, &items)) return take(&total);
    if (is_exact_float(total) && !sum_stage(t, sum_floats, &total, &items)) return take(&total);
    if (is_exactly(total, &complex_type) && !sum_stage(t, sum_complexes, &total, &items)) return take(&total);
    while (total && numbers_step(t, &items, false))
        replace_steal(&total, binary_operation(t, BINARY_ADD, total, items.all.item));
    return error_pending(t) ? VALUE_ERROR : take(&total);
}

FUNCTION(builtin_sum, "sum", "Return start plus all the items.", POS(Value, iterable),
         ARG_OR(Value, start, SMALL_INT(0))) {
    Run run = is_small_int(start) ? short_run(iterable) : (Run){0};
    int64_t total = (int64_t)start;
    size_t count = 0;
    while (count < run.count && is_small_int(run.items[count]) &&
           !add_overflows(total, (int64_t)run.items[count] - 1, &total))
        count++;
    t->steps += count;
    return count && count == run.count ? (Value)total : sum_slowly(t, iterable, start);
}

FUNCTION(builtin_sorted, "sorted",
         "Return a new list of the items in ascending order; equals keep their order.", POS(Value, iterable),
         KEY_OR(Value, key, VALUE_NONE), KEY_OR(Bool, reverse, false)) {
    OWNED Value list = list_from_iterable(t, iterable);
    return list && list_sort(t, list, key, reverse) ? take(&list) : VALUE_ERROR;
}
