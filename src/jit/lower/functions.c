// Entering and leaving Python functions. Arguments are matched to parameters as the call is compiled.
#include "jit/lower/lower.h"
#include "model/lookup.h"
#include "vm/handlers/displays.h"

enum { MOST_PARAMETERS = 32 };

// What each parameter gets. One that is NULL takes its default.
typedef struct Binding {
    Code *code;
    Term *parameters[MOST_PARAMETERS];
    size_t named_count, default_count;
    int32_t
        default_hints[MOST_PARAMETERS];  // Of those that take only a keyword: where in the dict of defaults.
    Term *others[OUTGOING_WORDS];        // Name, value, name, value... for the `**` parameter.
    size_t other_count;
} Binding;

// The function that `callable` seems to be. Guards that it is one with the same code.
static const Function *expect_function(Compiler *c, Term *callable) {
    Value sample = sample_of(c, callable);
    if (!sample || !is_function(sample)) return NULL;
    Code *code = function_code(sample);
    bool is_suitable = (code->flags & CODE_OPTIMIZED) && code_body(c->t, code) && can_compile(code);
    if (!is_suitable || !native_body(c->t, c->generation, code) || !specialize_type(c, callable)) return NULL;
    if (callable->kind != TERM_CONSTANT)
        guard_equal(c, FIELD(in_register(c, callable), Function, code), WORD(code));
    return as_function(sample);
}

static bool bind_keywords(Compiler *c, Binding *binding, const CallSite *call) {
    const Value *names = tuple_items(binding->code->body->local_names);
    for (size_t i = 0; i < keyword_count(call->names); i++) {
        Value name = tuple_peek(call->names, i);
        size_t index = binding->code->positional_only_count;
        while (index < binding->named_count && names[index] != name) index++;
        if (index < binding->named_count) {
            if (binding->parameters[index]) return false;
            binding->parameters[index] = call->args[call->count + i];
        } else {
            bool is_taken = (binding->code->flags & CODE_VARKEYWORDS) && str_is_interned(name);
            if (!is_taken || binding->other_count == OUTGOING_WORDS) return false;
            binding->others[binding->other_count++] = constant_term(c, name);
            binding->others[binding->other_count++] = call->args[call->count + i];
        }
    }
    return true;
}

static bool bind_keyword_defaults(Compiler *c, Binding *binding, Term *function, Value sample) {
    Term *defaults = NULL;
    for (size_t i = binding->code->argument_count; i < binding->named_count; i++) {
        if (binding->parameters[i]) continue;
        if (!sample) return false;
        if (!defaults)
            defaults =
                load_unless_empty(c, FIELD(in_register(c, function), Function, keyword_defaults), sample);
        binding->default_hints[i] =
            expect_entry(c, defaults, tuple_peek(binding->code->body->local_names, i));
        if (binding->default_hints[i] < 0) return false;
    }
    return true;
}

static Term *other_keywords(Compiler *c, const Binding *binding) {
    if (!binding->other_count) return new_virtual(c, &dict_type, 0, sizeof(Dict));
    return call_with_array(c, dict_from_pairs, binding->others, binding->other_count, &dict_type);
}

// `skipped` parameters are left for the caller to fill.
static bool bind_call(Compiler *c, const CallSite *call, size_t skipped, Binding *binding) {
    const Function *function = expect_function(c, call->callable);
    if (!function) return false;
    Code *code = as_code(function->code);
    *binding = (Binding){code, .named_count = code->argument_count + code->keyword_only_count};
    size_t given = skipped + call->count,
           most = code->argument_count + (code->flags & CODE_VARARGS ? BLOCK_WORDS : 0);
    if (binding->named_count + 2 > MOST_PARAMETERS || given > most || skipped > code->argument_count)
        return false;
    for (size_t i = 0; i < MIN(given, (size_t)code->argument_count); i++)
        binding->parameters[i] = i < skipped ? call->callable : call->args[i - skipped];
    if (!bind_keywords(c, binding, call)) return false;

    size_t first_missing = 0;
    while (first_missing < code->argument_count && binding->parameters[first_missing]) first_missing++;
    if (first_missing < code->argument_count) {
        binding->default_count = function->defaults ? tuple_length(function->defaults) : 0;
        if (binding->default_count < code->argument_count - first_missing) return false;
        Term *defaults =
            load_unless_empty(c, FIELD(in_register(c, call->callable), Function, defaults), VALUE_EMPTY);
        guard_equal(c, FIELD(defaults->reg, Tuple, length), WORD(binding->default_count));
    }
    if (c->held_count + 3 > HOLDING_SLOTS ||
        !bind_keyword_defaults(c, binding, call->callable, function->keyword_defaults))
        return false;
    if (code->flags & CODE_VARKEYWORDS) {
        Term *keywords = hold(c, other_keywords(c, binding));
        binding->parameters[binding->named_count + !!(code->flags & CODE_VARARGS)] = keywords;
    }
    if (code->flags & CODE_VARARGS) {
        size_t extra = given - MIN(given, (size_t)code->argument_count);
        binding->parameters[binding->named_count] =
            hold(c, new_tuple(c, &tuple_type, call->args + call->count - extra, extra));
    }
    return true;
}

static unsigned next_base(Compiler *c) {
    const Level *level = level_of(c);
    return c->state.depth ? level->base + level_body(level)->frame_size / (unsigned)sizeof(Value)
                          : FIRST_INLINED_SLOT;
}

static bool should_inline(Compiler *c, const Code *code) {
    // In units, by how deep it would be. Each copy gets versions of its own, so nested copies multiply.
    static const unsigned largest[MOST_LEVELS] = {96, 56, 32, 16};
    enum { LARGEST_RECURSIVE = 32, LARGEST_TRIVIAL = 16, MOST_LATE_COPIES = 3 };
    if (code->flags & (CODE_GENERATOR | CODE_COROUTINE | CODE_ASYNC_GENERATOR))
        return true;  // It only makes one.
    unsigned size = code->body->instruction_units;
    for (unsigned i = 0; i <= c->state.depth; i++) {
        if (c->state.levels[i].code == code && (i > 0 || size > LARGEST_RECURSIVE)) return false;
    }
    NativeBody *native = code->body->native;
    if (size > largest[c->state.depth]) return false;
    // In a large program, more copies would cost more to compile and to fetch than they save.
    if (c->t->vm->jit->instructions_compiled <= EARLY_INSTRUCTIONS) return true;
    return !native->has_loops && (size <= LARGEST_TRIVIAL || native->late_copies++ < MOST_LATE_COPIES);
}

// The last guards of a call. Returns whether the callee can stay inlined.
static bool make_room(Compiler *c, const Code *code) {
    Assembler *a = c->a;
    if (c->state.depth + 1 == MOST_LEVELS ||
        next_base(c) + code->body->frame_size / sizeof(Value) > FIRST_SCRATCH_SLOT)
        make_frames_real(c);
    bool is_inlined = should_inline(c, code);
    if (!c->state.levels[0].has_room) {
        asm_compare(a, FIELD(REG_THREAD, Thread, calls_left), imm(MOST_LEVELS));
        guard_hard(c, IF_LESS_OR_EQUAL);
        asm_compare(a, reg(REG_STACK), FIELD(REG_THREAD, Thread, stack_end));
        guard_hard(c, IF_ABOVE);
        c->state.levels[0].has_room = true;
    }
    // A frame that may run for long needs room above it for what it inlines.
    if (code->body->native->has_loops) {
        asm_address(a, REG_A,
                    word_at(REG_STACK, (int64_t)((next_base(c) - FIRST_INLINED_SLOT) * sizeof(Value) +
                                                 code->body->frame_size)));
        asm_compare(a, reg(REG_A), FIELD(REG_THREAD, Thread, stack_end));
        guard_hard(c, IF_ABOVE);
    }
    if (!is_inlined) check_for_poll(c);
    return is_inlined;
}

static Term *load_default(Compiler *c, Term *function, size_t index) {
    Value sample = *sample_place(c, function);
    Value defaults = sample && is_function(sample) ? as_function(sample)->defaults : VALUE_EMPTY;
    asm_move(c->a, reg(REG_A), FIELD(in_register(c, function), Function, defaults));
    Operand place = word_at(REG_A, (int64_t)(offsetof(Tuple, items) + index * sizeof(Value)));
    return term_from(c, TERM_BOUND, place,
                     defaults && index < tuple_length(defaults) ? tuple_peek(defaults, index) : VALUE_EMPTY);
}

static Term *load_keyword_default(Compiler *c, Term *function, int32_t hint) {
    Value sample = *sample_place(c, function);
    asm_move(c->a, reg(REG_B), FIELD(in_register(c, function), Function, keyword_defaults));
    asm_move(c->a, reg(REG_B), FIELD(REG_B, Dict, table));
    return entry_value(c, hint,
                       sample && is_function(sample) ? as_function(sample)->keyword_defaults : VALUE_EMPTY);
}

static void enter(Compiler *c, Term *function, const Binding *binding, FrameState exit, Term *held,
                  bool is_inlined) {
    State *state = &c->state;
    Code *code = binding->code;
    unsigned base = next_base(c);
    Level *level = &state->levels[++state->depth];
    *level = level_at(code, code->body->instructions, base);
    level->exit = (uint8_t)exit;
    for (unsigned slot = first_register(level); slot < level->end; slot++)
        state->slots[slot].memory = MEMORY_GARBAGE;
    set_slot(c, base + FUNCTION_WORD, function);
    if (held) set_slot(c, base + HELD_WORD, held);
    for (unsigned i = 0; i < MOST_PARAMETERS; i++) {
        c->pinned = 0;
        Term *value = binding->parameters[i];
        if (!value && i < code->argument_count)
            value = load_default(c, function, binding->default_count - (code->argument_count - i));
        if (!value && i < binding->named_count)
            value = load_keyword_default(c, function, binding->default_hints[i]);
        if (value) set_slot(c, first_register(level) + i, value);
    }
    if (!is_special_exit(exit)) consume_all_operands(c, level - 1);
    count_step(c);
    drop_held(c);
    if (!is_inlined) make_frames_real(c);
}

bool call_function(Compiler *c, const CallSite *call, FrameState exit, Term *held) {
    Binding binding;
    // What the call needs must stay in the innermost frame's slots, or in these, if the callers become real.
    if (!call->callable->uses) hold(c, call->callable);
    if (!bind_call(c, call, 0, &binding)) return false;
    enter(c, call->callable, &binding, exit, held, make_room(c, binding.code));
    return true;
}

bool enter_special_method(Compiler *c, SpecialCall call, Term *self, Term *other) {
    if (!call.function || !specialize_type(c, self) || (other && !specialize_type(c, other))) return false;
    CallSite site = {
        method_term(c, known_type(self), call.function), {self, other}, other ? 2 : 1, VALUE_EMPTY};
    return call_function(c, &site, call.exit,
                         is_special_exit(call.exit) ? constant_term(c, small_int(call.dunder)) : NULL);
}

bool has_plain_instances(const Type *type) {
    return type->dealloc == plain_instance_dealloc && (type->flags & TYPE_CONTAINER) &&
           MAX(type->size, ((const HeapTypeHead *)type)->instance_size) <= LARGEST_SMALL_CELL;
}

// As `object_new`.
Term *new_instance(Compiler *c, const Type *type) {
    const HeapTypeHead *head = (const HeapTypeHead *)type;
    size_t size = head->first_shape ? head->instance_size : type->size;
    if (size <= sizeof(Object) + BLOCK_WORDS * sizeof(Value) && !type->finalize)
        return new_virtual(c, type, head->first_shape, size);
    Reg r = allocate_container(c, type, head->first_shape, size);
    for (size_t offset = sizeof(Object); offset < type->size; offset += sizeof(Value))
        asm_move(c->a, word_at(r, (int64_t)offset), imm(VALUE_EMPTY));
    Term *instance = term_from(c, TERM_TYPED, reg(r), VALUE_EMPTY);
    give_type(instance, type, head->first_shape);
    instance->owned = 1;
    return instance;
}

bool call_initializer(Compiler *c, const Type *type, const CallSite *call) {
    Binding binding;
    if (!has_plain_instances(type) || !bind_call(c, call, 1, &binding)) return false;
    bool is_inlined = make_room(c, binding.code);
    c->pinned = 0;
    Term *instance = binding.parameters[0] = hold(c, new_instance(c, type));
    enter(c, call->callable, &binding, EXIT_INIT, instance, is_inlined);
    return true;
}

// ---- Returning

void take_result(Compiler *c, Term *result) {
    Opcode opcode = generic_opcode(instruction_of(c)->opcode);
    if (opcode == OP_FOR_NEXT) return repeat_loop(c, result);
    if (tests_for_truth(opcode)) {
        conclude_with(c, result);
    } else if (opcode_info[opcode].a == OPERAND_W) {
        give_result(c, result);
    } else {
        hold(c, result);
        go_on(c);
    }
}

// Whether a frame that ends this way may simply give `result`, or its instance, to its caller.
static bool is_ordinary_result(Compiler *c, FrameState exit, Term *result) {
    if (exit == EXIT_INIT) return is_constant(result, VALUE_NONE);
    if (exit == EXIT_TEST) return expect_type(c, result, &bool_type);
    if (exit == EXIT_NEW) {
        const Type *type = likely_type(c, result);
        return type && !type->init && specialize_type(c, result);
    }
    if (exit == EXIT_LENGTH) {
        if (!expect_small_int(c, result)) return false;
        asm_compare(c->a, reg(in_register(c, result)), imm(0));
        guard_hard(c, IF_LESS);
    }
    if (exit != EXIT_OPERATOR) return true;
    if (known_type(result)) return known_type(result) != type_of(VALUE_NOT_IMPLEMENTED);
    asm_compare(c->a, reg(in_register(c, result)), WORD(VALUE_NOT_IMPLEMENTED));
    guard_hard(c, IF_EQUAL);
    return true;
}

static void drop_registers(Compiler *c, const Level *level) {
    c->pinned = 0;
    for (unsigned slot = level->end; slot-- > first_register(level);) drop(c, slot);
}

static bool return_from_inlined(Compiler *c, Term *result) {
    const Level *level = level_of(c);
    if (!is_ordinary_result(c, level->exit, result)) return false;
    result = hold(c, level->exit == EXIT_INIT ? term_at(c, level->base + HELD_WORD) : result);
    drop_registers(c, level);
    drop(c, level->base + HELD_WORD);
    drop(c, level->base + FUNCTION_WORD);
    memset(&c->state.slots[level->base], 0, (level->end - level->base) * sizeof(Slot));
    c->state.depth--;
    take_result(c, result);
    return true;
}

uint32_t expect_frame_state(Compiler *c) {
    c->lacks_sample |= !c->frame;
    if (!c->frame) return UINT32_MAX;
    guard_equal(c, FIELD(REG_FRAME, Frame, state), imm(c->frame->state));
    return c->frame->state;
}

void unlink_frame(Compiler *c) {
    asm_move(c->a, reg(REG_A), FIELD(REG_FRAME, Frame, previous));
    asm_move(c->a, FIELD(REG_THREAD, Thread, frame), reg(REG_A));
    asm_add(c->a, FIELD(REG_THREAD, Thread, calls_left), 1);
}

void leave_frame(Compiler *c, uint32_t state) {
    Assembler *a = c->a;
    c->has_ended = true;
    store_steps(c);
    asm_move(a, reg(REG_A), word_at(REG_NATIVE_STACK, 0));
    if (state & FRAME_RETURNS_TO_JIT) {
        asm_move(a, reg(REG_B), FIELD(REG_FRAME, Frame, continuation));
        asm_move(a, reg(REG_FRAME), FIELD(REG_THREAD, Thread, frame));
        return asm_jump_through(a, reg(REG_B));
    }
    if ((state & EXIT_KIND_MASK) != EXIT_TO_C) return asm_jump_to(a, ALWAYS, c->generation->routines.finish);
    asm_move(a, FIELD(REG_THREAD, Thread, result), reg(REG_A));
    asm_move(a, FIELD(REG_THREAD, Thread, resume_at), WORD(SIGNAL(LEAVE)));
    asm_jump_to(a, ALWAYS, c->generation->routines.leave);
}

void pass_result(Compiler *c, Term *result) {
    make_value(c, result);
    store_reference(c, word_at(REG_NATIVE_STACK, 0), result, true);
    if (result->uses == 1) drop(c, slot_for(c, instruction_of(c)->b));
}

void release_frame(Compiler *c) {
    // Nothing is read after this, so what is borrowed need not be kept alive.
    FOR_EACH_TERM(term, &c->state) {
        if (term->kind < TERM_CONSTANT && !term->owned) term->kind = TERM_INT;
    }
    drop_registers(c, level_of(c));
    count_references(c, as_value(level_of(c)->code), -1);
    Term *function = hold(c, term_from(c, TERM_TYPED, FIELD(REG_FRAME, Frame, function), VALUE_EMPTY));
    give_type(function, &function_type, 0);
    function->owned = 1;
    drop_held(c);
}

bool lower_return(Compiler *c) {
    Assembler *a = c->a;
    Term *result = term_b(c);
    if (c->state.depth) return return_from_inlined(c, result);
    uint32_t state = expect_frame_state(c);
    if (state != UINT32_MAX && (state & FRAME_IN_GENERATOR)) return return_from_generator(c, result, state);
    FrameState exit = state & EXIT_KIND_MASK;
    if ((state & ~(uint32_t)FRAME_RETURNS_TO_JIT) != exit || !is_ordinary_result(c, exit, result))
        return false;

    if (exit == EXIT_INIT) {
        asm_move(a, reg(REG_A), FIELD(REG_FRAME, Frame, held));
        asm_move(a, word_at(REG_NATIVE_STACK, 0), reg(REG_A));
    } else {
        pass_result(c, result);
    }
    unlink_frame(c);
    release_frame(c);
    asm_move(a, reg(REG_STACK), reg(REG_FRAME));
    asm_move(a, FIELD(REG_THREAD, Thread, stack_top), reg(REG_FRAME));
    leave_frame(c, state);
    return true;
}
