// Sums, products and norms that lose little or nothing to rounding.
#include "modules/math/math.h"
#include "types/int/arithmetic.h"
#include "types/scalar.h"
#include "types/sequence.h"

// A rounded result, and exactly what the rounding lost.
typedef struct Exact {
    double value, error;
} Exact;

static inline Exact exact_sum(double a, double b) {
    double sum = a + b, part_of_b = sum - a;
    return (Exact){sum, (a - (sum - part_of_b)) + (b - part_of_b)};
}

static inline Exact exact_ordered_sum(double larger, double smaller) {
    double sum = larger + smaller;
    return (Exact){sum, smaller - (sum - larger)};
}

static inline Exact exact_product(double a, double b) { return (Exact){a * b, fma(a, b, -(a * b))}; }

// Where `fma` is not an instruction of every processor, these get a second copy for those that have it.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(OURO_SANITIZE) && !defined(__SANITIZE_THREAD__)
#define WITH_FMA __attribute__((target_clones("fma", "default")))
#else
#define WITH_FMA
#endif

// The items that an iteration over a list or tuple has yet to give, to be read with no reference taken.
static Rest items_ahead(const Iteration *items) {
    if (items->index < 0 || (size_t)items->index >= sequence_length(items->source)) return (Rest){0};
    return (Rest){sequence_items(items->source) + items->index,
                  sequence_length(items->source) - (size_t)items->index};
}

// ---- fsum, by Shewchuk's expansions: parts in rising order whose bits never overlap

typedef struct Expansion {
    size_t count;
    double parts[DBL_MAX_EXP - DBL_MIN_EXP + DBL_MANT_DIG + 2];  // At least one bit each.
} Expansion;

// False on overflow.
static bool expansion_add(Expansion *sum, double x) {
    size_t kept = 0;
    for (size_t i = 0; i < sum->count; i++) {
        double part = sum->parts[i];
        Exact step = fabs(x) < fabs(part) ? exact_ordered_sum(part, x) : exact_ordered_sum(x, part);
        sum->parts[kept] = step.error;
        kept += step.error != 0;
        x = step.value;
    }
    sum->parts[kept] = x;
    sum->count = kept + (x != 0);
    return isfinite(x);
}

static double expansion_round(const Expansion *sum) {
    Exact total = {0, 0};
    size_t left = sum->count;
    while (left > 0 && total.error == 0) total = exact_ordered_sum(total.value, sum->parts[--left]);
    if (left == 0 || (total.error < 0) != (sum->parts[left - 1] < 0)) return total.value;
    // What looked like a tie is none, since the smaller parts lean the same way as the error.
    Exact away = exact_ordered_sum(total.value, 2 * total.error);
    return away.error == 0 ? away.value : total.value;
}

// Two doubles nearly always hold a sum exactly. It stops where overflow is a risk, and returns how many it
// added.
static size_t add_immediates(Expansion *sum, Rest ahead) {
    Exact run = {0, 0};
    size_t count = 0;
    for (; count < ahead.count && is_small_float(ahead.items[count]) &&
           fabs(small_float_value(ahead.items[count])) < 0x1p900;
         count++) {
        Exact high = exact_sum(run.value, small_float_value(ahead.items[count])),
              low = exact_sum(run.error, high.error);
        run = (Exact){high.value, low.value};
        if (unlikely(low.error != 0)) expansion_add(sum, low.error);
    }
    if (run.error != 0) expansion_add(sum, run.error);
    if (run.value != 0) expansion_add(sum, run.value);
    return count;
}

FUNCTION(math_fsum, "fsum", "The sum of the numbers, correctly rounded.", POS(Value, seq)) {
    Expansion sum;
    sum.count = 0;
    double specials = 0, infinities = 0, x;
    ITERATION(items, t, seq);
    size_t added = add_immediates(&sum, items_ahead(&items));
    items.index += (ptrdiff_t)added;
    t->steps += added;
    while (iteration_next(t, &items) && read_real(t, items.item, &x)) {
        if (likely(isfinite(x))) {
            if (!expansion_add(&sum, x)) return raise_overflow_error(t, "intermediate overflow in fsum");
            continue;
        }
        specials += x;
        if (isinf(x)) infinities += x;
        sum.count = 0;
    }
    if (error_pending(t)) return VALUE_ERROR;
    if (isnan(infinities)) return raise_value_error(t, "-inf + inf in fsum");
    return float_new(t, specials != 0 ? specials : expansion_round(&sum));
}

// ---- Products

FUNCTION(math_prod, "prod", "start times each of the items.", POS(Value, iterable),
         KEY_OR(Value, start, SMALL_INT(1))) {
    OWNED Value product = retain(start);
    ITERATION(items, t, iterable);
    while (product && iteration_next(t, &items)) {
        Value item = items.item;
        if (is_small_float(product) && is_small_float(item)) {
            product = float_new(t, small_float_value(product) * small_float_value(item));
        } else {
            replace_steal(&product, is_small_int(product & item)
                                        ? int_multiply(t, product, item)
                                        : binary_operation(t, BINARY_MULTIPLY, product, item));
        }
    }
    return error_pending(t) ? VALUE_ERROR : take(&product);
}

// A dot product in three times the precision of a double (Ogita, Rump and Oishi, 2005).
typedef struct WideSum {
    double high, middle, low;
} WideSum;

// False, with nothing changed, if the total would not be finite.
static ALWAYS_INLINE bool wide_add_product(WideSum *sum, double a, double b) {
    Exact product = exact_product(a, b);
    Exact high = exact_sum(sum->high, product.value);
    Exact errors = exact_sum(sum->middle, product.error);
    Exact middle = exact_sum(errors.value, high.error);
    if (!isfinite(high.value)) return false;
    *sum = (WideSum){high.value, middle.value, sum->low + errors.error + middle.error};
    return true;
}

// Returns how many pairs it added.
WITH_FMA static size_t add_immediate_products(WideSum *total, Rest p, Rest q) {
    WideSum sum = *total;
    size_t count = 0;
    while (count < MIN(p.count, q.count) && is_small_float(p.items[count]) &&
           is_small_float(q.items[count]) &&
           wide_add_product(&sum, small_float_value(p.items[count]), small_float_value(q.items[count]))) {
        count++;
    }
    *total = sum;
    return count;
}

static double wide_round(WideSum sum) {
    Exact top = exact_sum(sum.middle, sum.high);
    return sum.low + top.error + top.value;
}

static bool read_plain_real(Value v, double *result) {
    int64_t exponent;
    if (is_exact_float(v)) {
        *result = float_value(v);
    } else if (is_small_int(v)) {
        *result = (double)small_int_value(v);
    } else if (is_exact_int(v) || is_bool(v)) {
        double mantissa = int_split(v, &exponent);
        *result = ldexp(mantissa, (int)MIN(exponent, INT32_MAX));
    } else {
        return false;
    }
    return true;
}

static bool add_to(Thread *t, Value *total, Value term_steal) {
    OWNED Value term = term_steal;
    replace_steal(total, term ? binary_operation(t, BINARY_ADD, *total, term) : VALUE_ERROR);
    return *total != VALUE_ERROR;
}

// 1 with an item of each, 0 at their common end, -1 on failure.
static int next_of_both(Thread *t, Iteration *p, Iteration *q) {
    bool has_p = iteration_next(t, p), has_q = !error_pending(t) && iteration_next(t, q);
    if (has_p != has_q && !error_pending(t)) raise_value_error(t, "Inputs are not the same length");
    return error_pending(t) ? -1 : has_p;
}

// A leading run of int products, and then a run of float products, are each added up without loss.
FUNCTION(math_sumprod, "sumprod", "The sum of the products of the items of p and q.", POS(Value, p),
         POS(Value, q)) {
    ITERATION(left, t, p);
    if (error_pending(t)) return VALUE_ERROR;
    ITERATION(right, t, q);
    int more = error_pending(t) ? -1 : next_of_both(t, &left, &right);

    int64_t whole = 0, product;
    while (more > 0 && is_small_int(left.item & right.item) &&
           !mul_overflows(small_int_value(left.item), small_int_value(right.item), &product) &&
           !add_overflows(whole, product, &product)) {
        whole = product;
        more = next_of_both(t, &left, &right);
    }
    WideSum wide = {0};
    bool has_floats = false;
    for (double a, b; more > 0 && (is_exact_float(left.item) || is_exact_float(right.item)) &&
                      read_plain_real(left.item, &a) && read_plain_real(right.item, &b) &&
                      wide_add_product(&wide, a, b);) {
        has_floats = true;
        size_t added = add_immediate_products(&wide, items_ahead(&left), items_ahead(&right));
        left.index += (ptrdiff_t)added;
        right.index += (ptrdiff_t)added;
        t->steps += added;
        more = next_of_both(t, &left, &right);
    }
    OWNED Value total = more < 0 ? VALUE_ERROR : int_from_int64(t, whole);
    if (!total || (has_floats && !add_to(t, &total, float_new(t, wide_round(wide))))) return VALUE_ERROR;
    for (; more > 0; more = next_of_both(t, &left, &right)) {
        if (!add_to(t, &total, binary_operation(t, BINARY_MULTIPLY, left.item, right.item)))
            return VALUE_ERROR;
    }
    return more < 0 ? VALUE_ERROR : take(&total);
}

// ---- Norms

// Squares scaled to below 1 are added to a total that starts at 1, so that it is always the larger operand.
typedef struct Squares {
    double total, product_errors, sum_errors;
} Squares;

static inline double squares_add(Squares *squares, double a, double b) {
    Exact product = exact_product(a, b);
    Exact sum = exact_ordered_sum(squares->total, product.value);
    *squares = (Squares){sum.value, squares->product_errors + product.error, squares->sum_errors + sum.error};
    return squares->total - 1 + (squares->product_errors + squares->sum_errors);
}

// The power of two that brings `x` to between 0.5 and 1.
static ALWAYS_INLINE double scale_for(double x) {
    int exponent;
    if (unlikely(x < DBL_MIN || x >= 0x1p1022)) return frexp(x, &exponent), ldexp(1, -exponent);
    uint64_t bits = (2045 - (LOAD_UNALIGNED(uint64_t, &x) >> 52)) << 52;
    return LOAD_UNALIGNED(double, &bits);
}

WITH_FMA static double norm(double *parts, size_t count) {
    double largest = 0;
    bool has_nan = false;
    for (size_t i = 0; i < count; i++) {
        has_nan |= isnan(parts[i]);
        if (fabs(parts[i]) > largest) largest = fabs(parts[i]);
    }
    if (has_nan && !isinf(largest)) return NAN;
    if (isinf(largest) || largest == 0 || count == 1) return largest;
    double unit = 1;
    if (largest < DBL_MIN / 4) {  // Its scale would overflow.
        unit = DBL_MIN;
        largest /= unit;
        for (size_t i = 0; i < count; i++) parts[i] /= unit;
    }
    double scale = scale_for(largest);
    Squares squares = {.total = 1};
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum = squares_add(&squares, parts[i] * scale, parts[i] * scale);
    double root = sqrt(sum);
    root += squares_add(&squares, -root, root) / (2 * root);  // One step of Newton's method.
    return root / scale * unit;
}

// The length of `p - q`, or of `p` if `q` is NULL.
static Value length_between(Thread *t, const Value *p, const Value *q, size_t count) {
    double few[16];
    SCOPED_MEMORY double *many = count > COUNT_OF(few) ? memory_allocate(t, count * sizeof(double)) : NULL;
    double *parts = count > COUNT_OF(few) ? many : few;
    if (!parts) return VALUE_ERROR;
    for (size_t i = 0; i < count; i++) {
        double other = 0;
        if (!read_real(t, p[i], &parts[i]) || (q && !read_real(t, q[i], &other))) return VALUE_ERROR;
        parts[i] -= other;
    }
    return float_new(t, norm(parts, count));
}

FUNCTION(math_hypot, "hypot", "The distance from the origin to a point.", REST(coordinates)) {
    return length_between(t, coordinates.items, NULL, coordinates.count);
}

FUNCTION(math_dist, "dist", "The distance between two points.", POS(Value, p), POS(Value, q)) {
    OWNED Value from = is_tuple(p) ? retain(p) : tuple_from_iterable(t, p);
    OWNED Value to = !from ? VALUE_ERROR : is_tuple(q) ? retain(q) : tuple_from_iterable(t, q);
    if (!to) return VALUE_ERROR;
    if (tuple_length(from) != tuple_length(to))
        return raise_value_error(t, "both points must have the same number of dimensions");
    return length_between(t, tuple_items(from), tuple_items(to), tuple_length(from));
}
