// The call instructions: finding out what is called, and calling native code that may do anything.
#include "vm/handlers/calls.h"

#include "jit/lower/lower.h"
#include "types/native_descriptors.h"

static void prepend_argument(CallSite *call, Term *first) {
    memmove(call->args + 1, call->args, (call->count++ + keyword_count(call->names)) * sizeof(Term *));
    call->args[0] = first;
}

static bool is_in_local(Compiler *c, const Term *term) {
    const Level *level = level_of(c);
    for (unsigned i = 0; i < level_body(level)->local_count; i++) {
        if (term_at(c, first_register(level) + i) == term) return true;
    }
    return false;
}

// An operand that a variable or the runtime keeps alive needs no reference of its own during the call.
static void drop_spare_operands(Compiler *c) {
    Effects effects = effects_of(instruction_of(c));
    RegisterSet locals = registers_from(0, level_body(level_of(c))->local_count);
    for (RegisterSet consumed = effects.consumed | (effects.written & ~locals); consumed;) {
        unsigned slot = first_register(level_of(c)) + take_register(&consumed);
        const Term *term = term_at(c, slot);
        if (!term) continue;
        bool is_native_method = term->kind == TERM_CONSTANT && !term->owned &&
                                is_exactly(term->constant, &method_descriptor_type) &&
                                is_static_type(((MethodDescriptor *)term->constant)->owner);
        if (is_native_method || is_in_local(c, term)) drop(c, slot);
    }
}

// `entry(t, self, args, count, names)`. If `self_offset` is not 0, `self` is that field of the term.
static bool call_entry_loudly(Compiler *c, NativeEntry entry, Term *self, size_t self_offset,
                              const CallSite *call, size_t skipped) {
    size_t total = call->count + keyword_count(call->names) - skipped;
    if (total > OUTGOING_WORDS || c->held_count || instruction_of(c)->opcode == OP_CALL_SPREAD) return false;
    drop_spare_operands(c);
    sync_frames(c);
    pass_array(c, call->args + skipped, total);
    asm_move(c->a, reg(REG_A), wherever(c, self));
    if (self_offset) asm_move(c->a, reg(REG_A), word_at(REG_A, (int64_t)self_offset));
    set_quiet(c, false);
    CALL_C(c, entry, THREAD, PLAIN(reg(REG_A)), OUTGOING, PLAIN(WORD(call->count - skipped)),
           PLAIN(WORD(call->names)));
    set_quiet(c, true);
    forget_what_may_change(c);
    return give_result(c, result_or_finish(c, true));
}

static Term *field_term(Compiler *c, Term *object, size_t offset) {
    Value sample = sample_of(c, object);
    sample = sample && is_exactly(sample, known_type(object)) ? *(Value *)(sample + offset) : VALUE_EMPTY;
    return hold(c, term_from(c, TERM_BOUND, word_at(in_register(c, object), (int64_t)offset), sample));
}

// The Method of a native function or a method descriptor, which is guarded to stay the same.
static const Method *expect_method(Compiler *c, Term *callable) {
    _Static_assert(offsetof(NativeFunction, method) == offsetof(MethodDescriptor, method),
                   "one guard serves both");
    Value sample = sample_of(c, callable);
    if (!sample || !is_exactly(sample, known_type(callable))) return NULL;
    const Method *method = ((NativeFunction *)sample)->method;
    if (callable->kind != TERM_CONSTANT)
        guard_equal(c, FIELD(in_register(c, callable), NativeFunction, method), WORD(method));
    return method;
}

static bool call_native_function(Compiler *c, const CallSite *call) {
    const Method *method = expect_method(c, call->callable);
    if (!method) return false;
    Value self = ((NativeFunction *)sample_of(c, call->callable))->self;
    if (method == &create_wrapper_method) {
        if (call->callable->kind != TERM_CONSTANT)
            guard_equal(c, FIELD(in_register(c, call->callable), NativeFunction, self), WORD(self));
        if (call_native_new(c, as_type(self), call)) return true;
    } else if (self && is_module(self)) {
        if (call_known_native(c, method, NULL, NULL, call)) return true;
    } else if (self && method->kind == METHOD_INSTANCE) {
        const Type *owner = type_of(self);
        while (!is_static_type(owner)) owner = owner->base;
        if (call_known_native(c, method, owner, field_term(c, call->callable, offsetof(NativeFunction, self)),
                              call))
            return true;
    }
    drop_held(c);
    return (!c->lacks_sample || c->is_fresh) &&
           call_entry_loudly(c, method->entry, call->callable, offsetof(NativeFunction, self), call, 0);
}

static bool call_method_descriptor(Compiler *c, const CallSite *call) {
    const Method *method = call->count ? expect_method(c, call->callable) : NULL;
    const Type *type = method ? specialize_type(c, call->args[0]) : NULL;
    const Type *owner = type ? ((MethodDescriptor *)sample_of(c, call->callable))->owner : NULL;
    if (!type || method->kind != METHOD_INSTANCE || !is_subtype(type, owner)) return false;
    if (call->callable->kind != TERM_CONSTANT)
        guard_equal(c, FIELD(in_register(c, call->callable), MethodDescriptor, owner), WORD(owner));
    CallSite rest = {.count = call->count - 1, .names = call->names};
    memcpy(rest.args, call->args + 1, (rest.count + keyword_count(call->names)) * sizeof(Term *));
    if (call_known_native(c, method, owner, call->args[0], &rest)) return true;
    return (!c->lacks_sample || c->is_fresh) &&
           call_entry_loudly(c, method->entry, call->args[0], 0, call, 1);
}

// The methods of `object` that classes pass their work on to.
static bool call_method_of_object(Compiler *c, const CallSite *call) {
    const SlotWrapper *wrapper = (SlotWrapper *)call->callable->constant;
    if (call->callable->kind != TERM_CONSTANT || wrapper->owner != &object_type || call->names) return false;
    Term *const *args = call->args;
    bool sets = wrapper->dunder == DUNDER_setattr && call->count == 3 && is_name_term(args[1]);
    bool is_done =
        sets ? specialize_type(c, args[0]) && store_attribute(c, args[0], args[1]->constant, args[2], false)
             : wrapper->dunder == DUNDER_init && call->count == 1;
    return is_done && give_result(c, constant_term(c, VALUE_NONE));
}

// The callable is guarded to be of `type`. False unless that has a `__call__` in Python.
static bool call_through_class(Compiler *c, const Type *type, CallSite *call) {
    Value method = python_method(c->t, type, NAME(__call__));
    if (!method) return false;
    prepend_argument(call, call->callable);
    call->callable = method_term(c, type, method);
    return call_function(c, call, EXIT_STORE, NULL);
}

static bool call_class(Compiler *c, CallSite *call) {
    Value class_object = expect_class(c, call->callable);
    if (!class_object) return false;
    if (!is_called_as_type(class_object)) return call_through_class(c, type_of(class_object), call);
    const Type *type = as_type(class_object);
    Value init = plain_initializer(c->t, class_object);
    if (init) {
        call->callable = method_term(c, type, init);
        return call_initializer(c, type, call);
    }
    Value creator =
        instruction_of(c)->opcode == OP_CALL_SPREAD ? VALUE_EMPTY : python_creator(c->t, class_object);
    if (creator) {
        prepend_argument(call, call->callable);
        call->callable = load_wrapped(c, type_lookup(c->t, type, NAME(__new__)));
        return call_function(c, call, EXIT_NEW, constant_term(c, small_int(DUNDER_new)));
    }
    if (is_static_type(type) && call_known_type(c, type, call)) return true;
    NativeEntry entry = is_static_type(type) && type->construct ? type->construct : type_type.call;
    return (!c->lacks_sample || c->is_fresh) && call_entry_loudly(c, entry, call->callable, 0, call, 0);
}

static bool call_anything(Compiler *c, CallSite *call) {
    Term *callable = call->callable;
    Value sample = sample_of(c, callable);
    if (!sample) return false;
    if (is_function(sample)) return call_function(c, call, EXIT_STORE, NULL);
    if (is_type(sample)) return call_class(c, call);
    const Type *type = specialize_type(c, callable);
    if (type != type_of(sample) || !type->call) return false;
    if (type == &native_function_type) return call_native_function(c, call);
    if (type == &method_descriptor_type) return call_method_descriptor(c, call);

    if (type == &slot_wrapper_type && call_method_of_object(c, call)) return true;
    if (c->lacks_sample && !c->is_fresh) return false;
    if (python_method(c->t, type, NAME(__call__))) return call_through_class(c, type, call);
    if (type != &bound_method_type || !is_function(((BoundMethod *)sample)->function))
        return call_entry_loudly(c, type->call, callable, 0, call, 0);
    call->callable = field_term(c, callable, offsetof(BoundMethod, function));
    prepend_argument(call, field_term(c, callable, offsetof(BoundMethod, self)));
    return call_function(c, call, EXIT_STORE, NULL);
}

// What LOAD_METHOD left as `self`: NULL if nothing. False if that cannot be told yet.
static bool find_self(Compiler *c, Term **self) {
    unsigned slot = slot_for(c, instruction_of(c)->b) + 1;
    Term *term = *self = has_flag(c, FLAG_WITH_SELF) ? term_at(c, slot) : NULL;
    if (!term || term->kind != TERM_ANY) return true;
    c->lacks_sample |= !c->is_fresh;
    if (!c->is_fresh || c->attempt >= MOST_ATTEMPTS) return false;
    bool is_there = *sample_place(c, term) != VALUE_EMPTY;
    Reg r = in_register(c, term);
    asm_test(c->a, reg(r), reg(r));
    guard(c, is_there ? IF_EQUAL : IF_NOT_EQUAL);
    if (is_there) {
        term->kind = TERM_BOUND;
    } else {
        term->owned = 0;
        set_slot(c, slot, *self = NULL);
    }
    return true;
}

bool lower_call(Compiler *c) {
    const Instruction *at = instruction_of(c);
    size_t count = (size_t)at->c;
    Term *self;
    if (count >= OUTGOING_WORDS || !find_self(c, &self)) return false;
    CallSite call = {.callable = term_b(c), .count = count};
    read_operand_list(c, call_list(at), count, call.args);
    if (generic_opcode(at->opcode) == OP_CALL_KEYWORDS) {
        const Term *names = call.args[count - 1];
        if (names->kind != TERM_CONSTANT) return false;
        call.names = names->constant;
        call.count -= tuple_length(call.names) + 1;
    }
    if (self) prepend_argument(&call, self);
    return call_anything(c, &call);
}

static bool spread_sequence(Compiler *c, Term *sequence, CallSite *call) {
    enum { MOST_LOADED = 3 };  // Each takes a holding slot.
    if (!expect_type(c, sequence, &tuple_type) && !expect_type(c, sequence, &list_type)) return false;
    bool is_virtual = sequence->kind == TERM_VIRTUAL;
    Value sample = is_virtual ? VALUE_EMPTY : sample_of(c, sequence);
    if (!is_virtual) {
        if (!sample || !is_exactly(sample, known_type(sequence)) || list_length(sample) > MOST_LOADED)
            return false;
        guard_equal(c, FIELD(in_register(c, sequence), List, length), WORD(list_length(sample)));
    }
    for (size_t count = is_virtual ? sequence->shape : list_length(sample); call->count < count;
         call->count++) {
        Term *item = load_item(c, sequence, constant_term(c, small_int((int64_t)call->count)));
        call->args[call->count] = is_virtual ? item : hold(c, item);
    }
    return true;
}

bool lower_call_spread(Compiler *c) {
    const Instruction *at = instruction_of(c);
    CallSite call = {.callable = term_b(c)};
    if (!spread_sequence(c, operand(c, plain_list(at)[0]), &call)) return false;
    if (at->c > 1 && !spread_dict(c, operand(c, plain_list(at)[1]), &call)) return false;
    c->pinned = 0;
    return call_anything(c, &call);
}
