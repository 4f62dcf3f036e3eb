// The inside of `_decimal`, which stands on libmpdec. Include it only where <mpdecimal.h> exists.
//
// The library computes into a Scratch number on the stack, which is then copied into an object of just the
// right size. So a Decimal holds nothing outside the VM's heap, and the library's global allocator is left
// alone.
#pragma once

#include <mpdecimal.h>

#include "base/number_text.h"
#include "modules/system_library.h"
#include "types/float.h"

// clang-format off
#define MPDEC_SYMBOLS(X)                                                                                     \
    X(mpd_version) X(mpd_del) X(mpd_free) X(mpd_maxcontext) X(mpd_ieee_context) X(mpd_qset_string)           \
    X(mpd_qfinalize) X(mpd_qcopy) X(mpd_to_sci_size) X(mpd_to_eng_size) X(mpd_parse_fmt_str)                 \
    X(mpd_validate_lconv) X(mpd_qformat_spec) X(mpd_class) X(mpd_isnormal) X(mpd_issubnormal) X(mpd_qcmp)    \
    X(mpd_qabs) X(mpd_qminus) X(mpd_qplus) X(mpd_qexp) X(mpd_qln) X(mpd_qlog10) X(mpd_qsqrt) X(mpd_qlogb)    \
    X(mpd_qinvert) X(mpd_qnext_minus) X(mpd_qnext_plus) X(mpd_qreduce) X(mpd_qround_to_int)                  \
    X(mpd_qround_to_intx) X(mpd_qadd) X(mpd_qsub) X(mpd_qmul) X(mpd_qdiv) X(mpd_qdivint) X(mpd_qrem)         \
    X(mpd_qrem_near) X(mpd_qdivmod) X(mpd_qpow) X(mpd_qpowmod) X(mpd_qfma) X(mpd_qcompare)                   \
    X(mpd_qcompare_signal) X(mpd_qmax) X(mpd_qmax_mag) X(mpd_qmin) X(mpd_qmin_mag) X(mpd_qnext_toward)       \
    X(mpd_qquantize) X(mpd_qand) X(mpd_qor) X(mpd_qxor) X(mpd_qrotate) X(mpd_qscaleb) X(mpd_qshift)          \
    X(mpd_compare_total) X(mpd_compare_total_mag) X(mpd_same_quantum)
// clang-format on
DECLARE_SYSTEM_LIBRARY(mpdec, MPDEC_SYMBOLS);

typedef struct Decimal {
    Object header;
    mpd_t number;  // Its data is `word`, or for a longer one the end of the allocation.
    mpd_uint_t word;
} Decimal;

typedef struct Context {
    Object header;
    mpd_context_t settings;  // Its `status` holds the flags.
    bool capitals;
    Value views[2];  // `flags` and `traps`, made on first use.
} Context;

enum { SIGNAL_COUNT = 9, CONDITION_COUNT = 4, FLOAT_OPERATION = MPD_Not_implemented };

typedef struct DecimalState {
    Value signals[SIGNAL_COUNT + CONDITION_COUNT];  // In the order of `signal_table`.
    Value base_exception, signal_dict, tuple_class, rational;
    Value templates[3];  // DefaultContext, BasicContext and ExtendedContext.
    Value variable;
} DecimalState;

extern const ModuleDefinition _decimal_module;
extern const Type decimal_type, decimal_context_type;

static inline DecimalState *decimal_state(Thread *t) { return module_state(t, &_decimal_module); }
static inline bool is_decimal(Value v) { return is_instance(v, &decimal_type); }
static inline const mpd_t *number_of(Value v) { return &((Decimal *)v)->number; }
static inline Context *as_context(Value v) { return (Context *)v; }
static inline bool is_negative(const mpd_t *n) { return n->flags & MPD_NEG; }
static inline bool is_nan(const mpd_t *n) { return n->flags & (MPD_NAN | MPD_SNAN); }
static inline bool is_special(const mpd_t *n) { return n->flags & MPD_SPECIAL; }
static inline bool is_zero(const mpd_t *n) { return !is_special(n) && n->data[n->len - 1] == 0; }

typedef struct Scratch {
    mpd_t number;
    mpd_uint_t words[MPD_MINALLOC_MAX];
} Scratch;

static inline void scratch_free(Scratch *scratch) {
    if (unlikely(scratch->number.data != scratch->words)) mpdec.mpd_del(&scratch->number);
}

#define SCRATCH(name)                                                                        \
    __attribute__((cleanup(scratch_free))) Scratch name##_room;                              \
    name##_room.number =                                                                     \
        (mpd_t){MPD_STATIC | MPD_STATIC_DATA, 0, 0, 0, MPD_MINALLOC_MAX, name##_room.words}; \
    mpd_t *name = &name##_room.number

// ---- context.c

typedef struct Signal {
    const char *name;
    uint32_t flags;
} Signal;
extern const Signal signal_table[SIGNAL_COUNT + CONDITION_COUNT];
extern const Type signal_dict_type;
extern const Method decimal_getcontext_method, decimal_setcontext_method, decimal_localcontext_method,
    decimal_ieee_context_method;

Value context_new(Thread *t, mpd_context_t settings);
Value current_context(Thread *t);
Value context_or_current(Thread *t, Value context);  // Of an optional argument.
Value rounding_name(int rounding);
bool read_rounding(Thread *t, Value name, int *rounding);
bool raise_trapped(Thread *t, const Context *context, uint32_t status);

// Sets the flags, and raises if one of them is trapped.
static inline bool context_signal(Thread *t, Value context, uint32_t status) {
    mpd_context_t *settings = &as_context(context)->settings;
    settings->status |= status;
    return likely(!(status & (settings->traps | MPD_Malloc_error))) ||
           raise_trapped(t, as_context(context), status);
}

// ---- convert.c

Value decimal_new(Thread *t, const Type *type, const mpd_t *number);
// A special one has no payload.
static ALWAYS_INLINE Value decimal_from_word(Thread *t, const Type *type, uint8_t flags, mpd_uint_t word,
                                             int64_t exponent) {
    Decimal *self =
        type == &decimal_type ? object_new_raw(t, type, POOL_PLAIN, sizeof(Decimal)) : object_new(t, type, 0);
    if (!self) return VALUE_ERROR;
    bool has_digits = !(flags & MPD_SPECIAL);
    self->word = word;
    self->number = (mpd_t){flags | MPD_STATIC | MPD_CONST_DATA,
                           exponent,
                           has_digits ? (int64_t)decimal_digit_count(word) : 0,
                           has_digits,
                           1,
                           &self->word};
    return as_value(self);
}

static inline Value decimal_result(Thread *t, Value context, const mpd_t *number, uint32_t status) {
    return context_signal(t, context, status) ? decimal_new(t, &decimal_type, number) : VALUE_ERROR;
}

// The library cannot be interrupted, so under limits it is refused work on more than so many digits.
enum { LIMITED_DIGITS = 100000, LIMITED_SERIES_DIGITS = 1000 };
bool check_digits(Thread *t, int64_t digits, int64_t most);

Value decimal_from_int(Thread *t, const Type *type, Value number);
Value decimal_from_double(Thread *t, const Type *type, double d);
// Exactly, as the constructor does; or `rounds` to the context, as `create_decimal` does.
Value decimal_from_object(Thread *t, const Type *type, Value source, Value context, bool rounds);
Value decimal_rounded(Thread *t, Value decimal, Value context);
Value decimal_operand(Thread *t, Value v);  // A Decimal, from one or from an int. Raises TypeError.
Value coefficient_of(Thread *t, const mpd_t *number);  // As an int, with the sign.
void buffer_append_coefficient(Buffer *out, const mpd_t *number);
Value decimal_to_int(Thread *t, Value self, int rounding);
Value decimal_to_text(Thread *t, const mpd_t *number, bool capitals, bool engineering);
extern const Method decimal_format_method;

// ---- operations.c

extern const Method *const decimal_methods[], *const context_methods[];
Value decimal_add(Thread *t, Value left, Value right);
Value decimal_subtract(Thread *t, Value left, Value right);
Value decimal_multiply(Thread *t, Value left, Value right);
Value decimal_divide(Thread *t, Value left, Value right);
Value decimal_divide_int(Thread *t, Value left, Value right);
Value decimal_remainder(Thread *t, Value left, Value right);
Value decimal_divmod(Thread *t, Value left, Value right);
Value decimal_power(Thread *t, Value base, Value exponent);
Value decimal_modular_power(Thread *t, Value base, Value exponent, Value modulus);
Value decimal_minus(Thread *t, Value self);
Value decimal_plus(Thread *t, Value self);
Value decimal_abs(Thread *t, Value self);

// The methods that are not arithmetic: `context_<id>` in context.c, and `decimal_<id>` in decimal.c.
#define CONTEXT_OWN_METHODS(X) \
    X(etiny)                   \
    X(etop)                    \
    X(clear_flags) X(clear_traps) X(copy) X(copy_hook) X(reduce) X(create_decimal) X(create_from_float)
// clang-format off
#define DECIMAL_OWN_METHODS(X) \
    X(from_float) X(from_number) X(as_tuple) X(as_integer_ratio) X(adjusted) X(conjugate) X(copy_hook) \
    X(deepcopy_hook) X(reduce) X(round) X(ceil) X(floor) X(trunc) X(complex)
// clang-format on
#define AS_CONTEXT_DECLARATION(id) extern const Method decimal_context_##id##_method;
#define AS_DECIMAL_DECLARATION(id) extern const Method decimal_##id##_method;
CONTEXT_OWN_METHODS(AS_CONTEXT_DECLARATION)
DECIMAL_OWN_METHODS(AS_DECIMAL_DECLARATION)
