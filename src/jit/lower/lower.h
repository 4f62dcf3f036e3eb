// The fast paths of instructions, by subject.
#pragma once

#include "jit/compiler.h"
#include "vm/handlers/special_methods.h"

// Emits the current instruction, and moves on to the next. Returns false, having emitted no more than guards,
// if it has no fast path for these operands.
typedef bool Lowering(Compiler *c);

Lowering *lowering_for(Opcode opcode);  // NULL if it has none at all.

// ---- operands.c

Term *operand(Compiler *c, int32_t offset);  // Of a register that is read, or an entry in a list.
static inline Term *term_a(Compiler *c) { return operand(c, instruction_of(c)->a); }
static inline Term *term_b(Compiler *c) { return operand(c, instruction_of(c)->b); }
static inline Term *term_c(Compiler *c) { return operand(c, instruction_of(c)->c); }
static inline bool has_flag(Compiler *c, unsigned flag) { return instruction_of(c)->flags & flag; }
void read_operand_list(Compiler *c, const int32_t *list, size_t count, Term **terms);

void consume_operands(Compiler *c, const Level *level);
void consume_all_operands(Compiler *c, const Level *level);  // And a temporary that the result will replace.
bool go_on(Compiler *c);                                     // Ends an instruction that has no result.
bool give_result(Compiler *c, Term *result);                 // Ends one whose result goes to r[a].
// A term for a value that something else keeps alive for as long as the machine code is in use.
Term *lasting_term(Compiler *c, Value value);
Term *type_term(Compiler *c, const Type *type);  // Of an object that is known to be of it.
// Borrows the Value at `place`, and guards that it is not empty.
Term *load_unless_empty(Compiler *c, Operand place, Value sample);
void prepare_to_store(Compiler *c, Term *value);
// `*place = value`, which already has a Value. The old one is released as the instruction ends.
void replace_in_memory(Compiler *c, Operand place, Term *value, bool is_last_use);

void check_for_poll(Compiler *c);  // A guard, after which one step may be counted.
void count_step(Compiler *c);
// Hashing and comparing instances of the type runs no Python code.
bool is_plain_type(const Type *type);
bool seems_plain_key(Compiler *c, const Term *key);  // The same of a term, and of its items if it is a tuple.
static inline bool is_static_type(const Type *type) { return type && !(type->flags & TYPE_HEAP); }
void forget_class_instances(Compiler *c);  // After a quiet call that may have changed the shape of any.
bool guard_unwatched_dict(Compiler *c, Term *dict);

// ---- variables.c

Lowering lower_nothing, lower_move, lower_load_constant, lower_clear, lower_check_bound, lower_make_cell,
    lower_load_cell, lower_store_cell, lower_load_free, lower_store_free, lower_load_free_cell,
    lower_load_global, lower_store_global, lower_enter_handler, lower_leave_handler;
Term *watched_term(Compiler *c, const Watch *watch);  // NULL if the name is absent.

// ---- numbers.c

Lowering lower_binary, lower_negate, lower_invert;
typedef enum { NO_NUMBER, NUMBER_INT, NUMBER_FLOAT } NumberKind;
NumberKind expect_number(Compiler *c, Term *term);
Term *int_operation(Compiler *c, BinaryOperator op, Term *left, Term *right);  // Of small ones. May be NULL.
Reg as_double(Compiler *c, Term *number);
Term *new_double(Compiler *c, Term *number);  // A copy, to compute in.
Term *tagged_int(Compiler *c, Operand untagged);
void guard_finite(Compiler *c, Reg d);

// ---- tests.c

Lowering lower_jump, lower_loop, lower_truth, lower_is_none, lower_is, lower_comparison, lower_in,
    lower_is_caught;
Condition compare_numbers(Compiler *c, Term *left, Term *right, Comparison op);
bool conclude_with(Compiler *c, Term *result);  // The bool or the length that a special method gave.
Term *bool_term(Compiler *c, Condition condition);
Condition status_or_retry(Compiler *c);  // Of a quiet call that gives 1, 0 or -1: whether it gave 1.

// ---- attributes.c

Lowering lower_get_attribute, lower_load_method, lower_load_super, lower_enter_with;
// `getattr`, if the type decides it; else NULL. `found`, unless NULL, is given in place of the attribute.
Term *find_attribute_term(Compiler *c, Term *object, const Term *name, Term *fallback, Term *found);
static inline bool is_name_term(const Term *term) {
    return term->kind == TERM_CONSTANT && is_exact_str(term->constant) && str_is_interned(term->constant);
}
Term *load_wrapped(Compiler *c, Value wrapper);  // What a class method or a static one calls. It is held.
Term *method_term(Compiler *c, const Type *owner, Value method);
// Planning looks at no more of an object than its header.
Object header_for(const Term *term);
unsigned field_slot(const Term *virtual, int32_t offset);
bool is_virtual_instance(const Term *term);
Term *load_callable_of(Compiler *c, const Value *place);
// The dict in the word at `offset`, which is guarded to be there; NULL if the sample has none. It is held.
Term *own_dict(Compiler *c, Term *object, int32_t offset);

// ---- stores.c

Lowering lower_set_attribute;
// As `object.__setattr__`, but it leaves the instruction to be ended. `object` is of a known type.
bool store_attribute(Compiler *c, Term *object, Value name, Term *value, bool is_last_use);

// ---- items.c

Lowering lower_get_item, lower_set_item, lower_delete_item, lower_get_slice, lower_unpack;
Term *load_item(Compiler *c, Term *sequence, Term *key);  // Of a list or any tuple, by a small int.
Term *ascii_character(Compiler *c, Operand byte);

// ---- dicts.c. `dict` is known to be one.

// Guards that `name` is in the entry where the sample has it, and returns its number; or -1. It leaves the
// table in REG_B.
int32_t expect_entry(Compiler *c, Term *dict, Value name);
Term *entry_value(Compiler *c, int32_t hint,
                  Value sample);  // In the table in REG_B. `sample` is of the dict.
Term *load_from_dict(Compiler *c, Term *dict, const Term *key);  // NULL unless it can be done with no call.
void store_in_dict(Compiler *c, Term *dict, Term *key, Term *value, bool is_last_use);

// ---- displays.c

Lowering lower_build_tuple, lower_build_list, lower_build_from_list, lower_format, lower_list_append,
    lower_list_extend, lower_set_add, lower_dict_add, lower_make_function;
Term *new_tuple(Compiler *c, const Type *type, Term *const *items, size_t count);  // Of at most BLOCK_WORDS.
// What `build(t, items, count)` makes. `type` is that of the result, or NULL.
Term *call_with_array(Compiler *c, const void *build, Term *const *items, size_t count, const Type *type);
bool extend_list(Compiler *c, Term *list, Term *items);  // False unless they are in a list or a tuple.
void append_to_list(Compiler *c, Term *list, Term *item, bool is_last_use);

// ---- loops.c

Lowering lower_get_iterator, lower_for_start, lower_for_next;
void end_loop(Compiler *c);
void repeat_loop(Compiler *c, Term *item);
bool start_range_loop(Compiler *c, Term *const *bounds, size_t count);

// ---- iterators.c

bool next_in_any_iterator(Compiler *c, Term *iterator, const Type *type);  // Of a type that is guarded.

// ---- generators.c

Lowering lower_make_generator, lower_yield, lower_delegate;
bool return_from_generator(Compiler *c, Term *result, uint32_t state);
bool resume_generator(Compiler *c, Term *generator, FrameState exit);
bool lower_start_of_delegation(Compiler *c, Term *operand, const Type *type);

// ---- intrinsics.c

Lowering lower_intrinsic;

// ---- calls.c

Lowering lower_call, lower_call_spread;

typedef struct CallSite {
    Term *callable;
    Term *args[OUTGOING_WORDS + 1];  // Any `self` first, and the values of keywords last.
    size_t count;                    // Positional ones.
    Value names;
} CallSite;

bool spread_dict(Compiler *c, Term *dict,
                 CallSite *call);  // As the keywords of a call that has all its other arguments.

// ---- functions.c

Lowering lower_return;
// Each enters a Python function, if it can match the arguments. The instruction's operands are then consumed.
bool call_function(Compiler *c, const CallSite *call, FrameState exit, Term *held);
// `other` may be NULL. It guards the types of both.
bool enter_special_method(Compiler *c, SpecialCall call, Term *self, Term *other);
Term *new_instance(Compiler *c, const Type *type);  // Of a class that `has_plain_instances`.
bool has_plain_instances(const Type *type);
bool call_initializer(Compiler *c, const Type *type, const CallSite *call);
#define CALL_SITE(function, ...) \
    (&(CallSite){function, {__VA_ARGS__}, sizeof((Term *[]){__VA_ARGS__}) / sizeof(Term *), VALUE_EMPTY})
void take_result(Compiler *c, Term *result);  // Ends the instruction that started a frame.
void pass_result(Compiler *c, Term *result);  // Into OUTGOING.
void unlink_frame(Compiler *c);
void release_frame(Compiler *c);                // Its registers, its code and its function.
void leave_frame(Compiler *c, uint32_t state);  // With the result in OUTGOING.
uint32_t expect_frame_state(Compiler *c);       // UINT32_MAX if there is no sample.

// ---- constructors.c

bool call_known_type(Compiler *c, const Type *type, const CallSite *call);
bool call_native_new(Compiler *c, const Type *owner, const CallSite *call);  // `owner.__new__`.

// ---- builtins.c

typedef enum {
    LOUD,
    PURE,
    ITERATES,  // Pure, if each argument is a built-in container or a scalar.
    CHANGES,   // It changes `self`, and may release objects.
} Manner;

bool suits_quiet_call(Compiler *c, Manner manner, const CallSite *call);
bool call_quietly(Compiler *c, NativeEntry entry, Argument self, Manner manner, const CallSite *call);

// `owner` is the type that lists the method, or NULL for a module's function. `self` is NULL for such a one.
bool call_known_native(Compiler *c, const Method *method, const Type *owner, Term *self,
                       const CallSite *call);
Term *length_term(Compiler *c, Term *object);  // NULL unless it is a built-in container.
// 1 or 0 if the type decides whether its instances belong to `classes`, a constant; else -1.
int type_belongs(Compiler *c, const Type *type, Value classes);
