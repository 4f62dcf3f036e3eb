// Guards, and the stubs that stand for what has not been compiled.
#include "jit/compiler.h"

enum { FIRST_STUB_CAPACITY = 256 };

const Snapshot *take_snapshot(Compiler *c, State *state) {
    Snapshot *whole = (Snapshot *)c->snapshot, *patch = (Snapshot *)c->patch;
    size_t size = snapshot_write(state, whole);
    if (c->last_snapshot && size == c->last_snapshot_size && memcmp(c->last_snapshot, whole, size) == 0)
        return c->last_snapshot;
    size_t patch_size = c->last_snapshot ? snapshot_write_patch(whole, c->last_whole_snapshot, patch) : 0;
    if (patch_size) size = patch_size;
    if (patch_size && size == c->last_snapshot_size && memcmp(c->last_snapshot, patch, size) == 0)
        return c->last_snapshot;
    void *copy = arena_allocate(&c->generation->arena, size);
    c->has_failed |= !copy;
    c->last_snapshot_size = size;
    c->last_snapshot = copy ? memcpy(copy, patch_size ? patch : whole, size) : NULL;
    if (!patch_size) c->last_whole_snapshot = c->last_snapshot;
    return c->last_snapshot;
}

void add_stub(Compiler *c, Stub stub) {
    Generation *generation = c->generation;
    if (generation->stub_count == generation->stub_capacity) {
        size_t capacity = MAX(2 * generation->stub_capacity, (size_t)FIRST_STUB_CAPACITY);
        Stub *stubs = memory_resize(c->t, generation->stubs, capacity * sizeof(Stub));
        c->has_failed |= !stubs;
        if (!stubs) return;
        generation->stubs = stubs;
        generation->stub_capacity = capacity;
    }
    generation->stubs[generation->stub_count++] = stub;
    Section section = asm_section(c->a, SECTION_STUBS);
    asm_land(c->a, stub.jump);
    asm_call_routine(c->a, generation->routines.stub);
    asm_section(c->a, section);
}

uint8_t stub_patience(const Compiler *c) { return c->t->vm->jit->options & JIT_EAGER ? 0 : PATIENCE; }

static void jump_to_stub(Compiler *c, Condition condition, Stub stub) {
    stub.state = take_snapshot(c, &c->state);
    stub.jump = asm_jump(c->a, condition);
    add_stub(c, stub);
}

// Half of the failures go to the interpreter, and the others to the instruction's next specialisation.
void fail_at_random(Compiler *c) {
    Operand chaos = FIELD(REG_THREAD, Thread, chaos);
    asm_add(c->a, chaos, (int32_t)0x9e3779b9);
    asm_compare(c->a, chaos, imm(UINT32_MAX / 100));
    jump_to_stub(c, IF_BELOW, (Stub){.at = instruction_of(c), .kind = STUB_INTERPRET});
    asm_compare(c->a, chaos, imm(UINT32_MAX / 50));
    if (c->attempt < ATTEMPT_GENERIC) guard(c, IF_BELOW);
}

static void leave_for_attempt(Compiler *c, Condition condition, StubKind kind, unsigned attempt) {
    Stub stub = {
        .at = instruction_of(c), .kind = kind, .attempt = (uint8_t)attempt, .patience = stub_patience(c)};
    jump_to_stub(c, condition, stub);
}

void leave_if(Compiler *c, Condition condition, StubKind kind) {
    leave_for_attempt(c, condition, kind, ATTEMPT_GENERIC);
}

void leave_if_stale(Compiler *c) {
    if (!c->state.may_be_stale) return;
    c->state.may_be_stale = false;
    Stub stub = {.at = instruction_of(c), .kind = STUB_STALE, .patience = stub_patience(c)};
    ptrdiff_t distance = c->just_done ? c->just_done - stub.at : 0;
    if (distance == (int8_t)distance) stub.just_done = (int8_t)distance;
    asm_test(c->a, FIELD(REG_FRAME, Frame, state), imm(FRAME_STALE));
    jump_to_stub(c, IF_NOT_EQUAL, stub);
}

void guard(Compiler *c, Condition fails) { leave_for_attempt(c, fails, STUB_CONTINUE, c->attempt + 1); }
void guard_specialty(Compiler *c, Condition fails) {
    leave_for_attempt(c, fails, STUB_CONTINUE, MOST_ATTEMPTS);
}

void guard_hard(Compiler *c, Condition fails) { leave_if(c, fails, STUB_CONTINUE); }

void guard_equal(Compiler *c, Operand left, Operand right) {
    if (left.place == IN_MEMORY && left.base == NO_REG) {
        asm_move(c->a, reg(REG_A), left);
        left = sized(reg(REG_A), MAX(left.size, 4U));
    }
    asm_compare(c->a, left, right);
    guard(c, IF_NOT_EQUAL);
}

void defer(Compiler *c) {
    jump_to_stub(c, ALWAYS,
                 (Stub){.at = instruction_of(c), .lead = LEADS_FROM_END, .attempt = (uint8_t)c->attempt});
    c->has_ended = true;
}

void branch(Compiler *c, Condition condition, Instruction *target, Instruction *otherwise) {
    if (condition >= ALWAYS) {
        level_of(c)->at = condition == ALWAYS ? target : otherwise;
        return;
    }
    jump_to_stub(c, condition, (Stub){.at = target, .lead = LEADS_FROM_BRANCH});
    jump_to_stub(c, ALWAYS, (Stub){.at = otherwise, .lead = LEADS_FROM_OTHERWISE});
    c->has_ended = true;
}

// ---- Samples and types

Value sample_of(Compiler *c, const Term *term) {
    if (term->kind == TERM_CONSTANT) return term->constant;
    if (c->attempt >= MOST_ATTEMPTS || term->kind >= TERM_DOUBLE) return VALUE_EMPTY;
    c->lacks_sample |= !*sample_place(c, term);
    return *sample_place(c, term);
}

Value sample_field(Compiler *c, const Term *object, int32_t offset) {
    Value sample = *sample_place(c, object);
    if (!c->trusts_heap || !is_object(sample) || type_of(sample) != known_type(object)) return VALUE_EMPTY;
    bool has_same_shape = object->kind != TERM_TYPED || object_shape(as_object(sample)) == object->shape;
    return has_same_shape ? *(Value *)(sample + (Value)offset) : VALUE_EMPTY;
}

const Type *likely_type(Compiler *c, const Term *term) {
    if (known_type(term) || term->kind == TERM_CONSTANT) return known_type(term);
    Value sample = sample_of(c, term);
    return sample ? type_of(sample) : NULL;
}

static void guard_tag(Compiler *c, Term *term, Value sample) {
    Reg r = in_register(c, term);
    if (is_small_float(sample)) asm_address(c->a, REG_A, word_at(r, -2));
    asm_test(c->a, reg(is_small_float(sample) ? REG_A : r), imm(is_small_int(sample) ? 1 : 3));
    guard(c, is_small_int(sample) ? IF_EQUAL : IF_NOT_EQUAL);
    term->kind = is_pointer(sample) ? TERM_OBJECT : is_small_int(sample) ? TERM_INT : TERM_FLOAT;
}

// There are only two, which is told from their addresses with no load and one jump.
static const Type *guard_bool(Compiler *c, Term *term) {
    Reg r = in_register(c, term);
    asm_move(c->a, reg(REG_A), WORD(VALUE_TRUE));
    asm_compare(c->a, reg(r), WORD(VALUE_FALSE));
    asm_move_if(c->a, IF_EQUAL, REG_A, r);
    guard_equal(c, reg(REG_A), reg(r));
    *term = (Term){TERM_BOOL, r, NO_REG, .uses = term->uses};
    return &bool_type;
}

const Type *specialize_type(Compiler *c, Term *term) {
    const Type *type = likely_type(c, term);
    if (!type || known_type(term)) return type;
    Value sample = sample_of(c, term);
    if (term->kind == TERM_OBJECT && !is_pointer(sample)) return NULL;
    if (type == &bool_type) return guard_bool(c, term);
    if (term->kind != TERM_OBJECT) guard_tag(c, term, sample);
    if (!is_pointer(sample)) return type;

    Reg r = in_register(c, term);
    uint32_t shape = object_shape(as_object(sample));
    if (type->flags & TYPE_HEAP) {
        asm_move(c->a, reg(REG_A), FIELD(r, Object, type));
        guard_equal(c, FIELD(REG_A, Type, version), WORD(type->version));
        // The upper two bytes of a shape decide the third.
        if (type->dict_offset)
            guard_equal(c, sized(word_at(r, offsetof(Object, bits) + 2), 2), imm((int16_t)(shape >> 8)));
    } else {
        guard_equal(c, FIELD(r, Object, type), WORD(type));
    }
    give_type(term, type, shape);

    return type;
}

bool expect_type(Compiler *c, Term *term, const Type *type) {
    return likely_type(c, term) == type && specialize_type(c, term);
}

bool is_small_int_term(const Term *term) {
    return term->kind == TERM_INT || (term->kind == TERM_CONSTANT && is_small_int(term->constant));
}

bool expect_small_int(Compiler *c, Term *term) {
    if (term->kind <= TERM_BOUND && !known_type(term) && is_small_int(sample_of(c, term)))
        specialize_type(c, term);
    return is_small_int_term(term);
}

// A class is checked each time that it is used, so nothing has to hear when one changes or dies.
Value expect_class(Compiler *c, Term *term) {
    Value sample = sample_of(c, term);
    if (!sample || !is_type(sample) || c->attempt > MOST_ATTEMPTS) return VALUE_EMPTY;
    const Type *type = as_type(sample), *metaclass = type_of(sample);
    if (term->kind != TERM_CONSTANT) {
        guard_equal(c, reg(in_register(c, term)), WORD(sample));
        asm_move(c->a, reg(REG_A), FIELD(term->reg, Object, type));
        asm_test(c->a, FIELD(REG_A, Type, flags), imm(TYPE_IS_TYPE));
        guard(c, IF_EQUAL);
        // The version tells it from any other constant that may later have its address.
        *term = (Term){TERM_CONSTANT, term->reg,         NO_REG, .uses = term->uses, .owned = term->owned,
                       .version = 1,  .constant = sample};
    }
    if (!(type->flags & TYPE_HEAP)) return sample;
    guard_equal(c, ABSOLUTE(&type->version), WORD(type->version));
    if (metaclass->flags & TYPE_HEAP) {
        asm_move(c->a, reg(REG_A), ABSOLUTE(&type->header.type));
        guard_equal(c, FIELD(REG_A, Type, version), WORD(metaclass->version));
    }
    return sample;
}
