// From the words of `re/_compiler.py` to nodes. It trusts nothing in them: `_sre.compile` is open to all.
//
// A node's `next` is the one after it unless it is set otherwise. No word makes more than two nodes, so the
// array is sized once and never moves.
#include "base/utf8.h"
#include "modules/sre/program.h"

enum { RECENT_CLASSES = 64 };

typedef struct Translator {
    Thread *t;
    Program *program;
    size_t mark_count;
    bool is_text;
    char *text;       // Where the next literal byte goes.
    size_t consumed;  // Grows with each node that is sure to move the position on.
    const Class *recent[RECENT_CLASSES];
} Translator;

static bool translate_sequence(Translator *tr, const Word *code, const Word *end);
static const Word *translate_operation(Translator *tr, const Word *code, const Word *end);

static const Word *refuse(const Translator *tr) {
    raise_runtime_error(tr->t, "invalid SRE code");
    return NULL;
}

static Node *coming_node(const Translator *tr) { return tr->program->nodes + tr->program->node_count; }

static Node *emit(Translator *tr, Node node) {
    Node *place = coming_node(tr);
    tr->program->node_count++;
    *place = node;
    if (!place->next) place->next = place + 1;
    return place;
}

static uint32_t reserve_slot_pair(Translator *tr) { return (uint32_t)(tr->program->slot_count += 2) - 2; }

// Where the skip word at `skip` leads, if that is from `least` words on up to `end`.
static const Word *follow(const Word *skip, size_t least, const Word *end) {
    return skip < end && *skip >= least && *skip <= (size_t)(end - skip) ? skip + *skip : NULL;
}

void *program_allocate(Thread *t, Program *program, size_t size) {
    size_t count = program->block_count;
    if ((count & (count - 1)) == 0) {
        void **blocks = memory_resize(t, program->blocks, (2 * count + 1) * sizeof(void *));
        if (!blocks) return NULL;
        program->blocks = blocks;
    }
    return program->blocks[program->block_count++] = memory_allocate(t, size);
}

static const Class *class_for(Translator *tr, const Word *code, size_t size) {
    uint32_t hash = 0;
    for (size_t i = 0; i < size; i++) hash = hash * 31 + code[i];
    const Class **recent = &tr->recent[hash % RECENT_CLASSES];
    if (*recent && memcmp((*recent)->code, code, size * sizeof(Word)) == 0) return *recent;
    Class *class = poll_after(tr->t, 256) ? program_allocate(tr->t, tr->program, sizeof(Class)) : NULL;
    if (class) class_init(class, code, tr->is_text);
    return *recent = class;
}

static const Word *translate_literals(Translator *tr, const Word *code, const Word *end) {
    char *start = tr->text;
    bool is_possible = true;
    for (; end - code >= 2 && code[0] == SRE_LITERAL; code += 2) {
        if (code[1] > (tr->is_text ? MAX_CODE_POINT : UINT8_MAX)) {
            is_possible = false;
        } else if (tr->is_text) {
            tr->text += utf8_encode(tr->text, code[1]);
        } else {
            *tr->text++ = (char)code[1];
        }
    }
    emit(tr, (Node){is_possible ? NODE_LITERAL : NODE_FAIL, .text = start,
                    .least = (uint32_t)(tr->text - start)});
    tr->consumed++;
    return code;
}

static const Word *translate_run(Translator *tr, const Word *code, const Word *end) {
    const Word *after = follow(code + 1, 5, end);
    size_t size = after ? class_code_size(code + 4, after - 1) : 0;
    if (!after || after[-1] != SRE_SUCCESS || code[2] > code[3]) return refuse(tr);
    if (code[4] == SRE_FAILURE) {  // An empty class.
        emit(tr, (Node){.kind = code[2] ? NODE_FAIL : NODE_JUMP});
        return after;
    }
    if (code + 4 + size != after - 1) return refuse(tr);
    NodeKind kind = code[2] == code[3] || code[0] == SRE_POSSESSIVE_REPEAT_ONE ? NODE_FIXED_RUN
                    : code[0] == SRE_REPEAT_ONE                                ? NODE_GREEDY_RUN
                                                                               : NODE_LAZY_RUN;
    tr->consumed += code[2] > 0;
    return emit(tr, (Node){kind, .least = code[2], .most = code[3], .class = class_for(tr, code + 4, size)})
                   ->class
               ? after
               : NULL;
}

static const Word *translate_branch(Translator *tr, const Word *code, const Word *end) {
    size_t consumed = tr->consumed;
    bool all_consume = true;
    Node *head = emit(tr, (Node){.kind = NODE_SWITCH}), *exits = NULL;
    for (code++; code >= end || *code; head->least++) {
        const Word *after = follow(code, 3, end);
        if (!after || after >= end || after[-2] != SRE_JUMP) return refuse(tr);
        Node *split = emit(tr, (Node){.kind = *after ? NODE_SPLIT : NODE_JUMP});
        if (!translate_sequence(tr, code + 1, after - 2)) return NULL;
        exits = emit(tr, (Node){NODE_JUMP, .other = exits});
        split->other = coming_node(tr);
        all_consume = all_consume && tr->consumed > consumed;
        tr->consumed = consumed;
        code = after;
    }
    if (!exits) head->kind = NODE_FAIL;
    for (; exits; exits = exits->other) exits->next = coming_node(tr);
    tr->consumed += all_consume;
    return code + 1;
}

static bool translate_atomic(Translator *tr, const Word *code, const Word *end) {
    uint32_t slot = emit(tr, (Node){NODE_ENTER, .slot = reserve_slot_pair(tr)})->slot;
    return translate_sequence(tr, code, end) && emit(tr, (Node){NODE_COMMIT, .slot = slot});
}

// A loop that needs no count and cannot spin on the spot is only a split.
static void simplify_loop(Node *start, Node *loop, Node *back, bool body_consumes) {
    bool is_optional = loop->least == 0 && loop->most == 1;
    if (!is_optional && !(body_consumes && loop->least <= 1 && loop->most == UNBOUNDED)) return;
    Node *body = loop->next, *way_out = loop->other;
    *start = (Node){NODE_JUMP, .next = loop->least ? body : loop};
    *loop =
        (Node){NODE_SPLIT, .next = loop->variant ? way_out : body, .other = loop->variant ? body : way_out};
    if (is_optional) back->next = way_out;
}

static const Word *translate_loop(Translator *tr, const Word *code, const Word *end) {
    const Word *last = follow(code + 1, 3, end - 1);
    bool is_possessive = code[0] == SRE_POSSESSIVE_REPEAT;
    if (!last || code[2] > code[3] ||
        (is_possessive ? *last != SRE_SUCCESS : *last != SRE_MAX_UNTIL && *last != SRE_MIN_UNTIL))
        return refuse(tr);
    size_t consumed = tr->consumed;
    const Node *enter = is_possessive ? emit(tr, (Node){NODE_ENTER, .slot = reserve_slot_pair(tr)}) : NULL;
    Node *start = emit(tr, (Node){NODE_LOOP_START, .slot = reserve_slot_pair(tr)});
    Node *loop = emit(tr, (Node){NODE_LOOP, *last == SRE_MIN_UNTIL, .slot = start->slot, .least = code[2],
                                 .most = code[3]});
    if (!(is_possessive ? translate_atomic : translate_sequence)(tr, code + 4, last)) return NULL;
    Node *back = emit(tr, (Node){NODE_JUMP, .next = loop});
    loop->other = coming_node(tr);
    simplify_loop(start, loop, back, tr->consumed > consumed);
    if (enter) emit(tr, (Node){NODE_COMMIT, .slot = enter->slot});
    if (code[2] == 0) tr->consumed = consumed;
    return last + 1;
}

static const Word *translate_assertion(Translator *tr, const Word *code, const Word *end) {
    const Word *after = follow(code + 1, 3, end);
    if (!after || after[-1] != SRE_SUCCESS) return refuse(tr);
    size_t consumed = tr->consumed;
    Node *enter = emit(tr, (Node){NODE_ENTER, .slot = reserve_slot_pair(tr)});
    Node *split = code[0] == SRE_ASSERT_NOT ? emit(tr, (Node){.kind = NODE_SPLIT}) : NULL;
    if (code[2]) emit(tr, (Node){NODE_BACK, .least = code[2]});
    if (!translate_sequence(tr, code + 3, after - 1)) return NULL;
    emit(tr, (Node){NODE_COMMIT, true, .slot = enter->slot});
    if (split) split->other = emit(tr, (Node){.kind = NODE_FAIL}) + 1;
    enter->other = coming_node(tr);
    tr->consumed = consumed;
    return after;
}

static const Word *translate_condition(Translator *tr, const Word *code, const Word *end) {
    const Word *otherwise =
        end - code >= 3 && code[2] >= 2 && code[2] < (size_t)(end - code) ? code + 1 + code[2] : NULL;
    if (!otherwise || code[1] >= tr->mark_count / 2) return refuse(tr);
    size_t consumed = tr->consumed;
    Node *test = emit(tr, (Node){NODE_IF_GROUP, .slot = 2 * code[1]});
    // A JUMP ends the first part if there is a second. An operand could look like one, so go by operations.
    for (code += 3; code < otherwise && *code != SRE_JUMP;) {
        if (!(code = translate_operation(tr, code, otherwise))) return NULL;
    }
    Node *jump = emit(tr, (Node){.kind = NODE_JUMP});
    test->other = coming_node(tr);
    const Word *after = code == otherwise ? code : code + 2 == otherwise ? follow(code + 1, 1, end) : NULL;
    if (!after) return refuse(tr);
    if (!translate_sequence(tr, otherwise, after)) return NULL;
    jump->next = coming_node(tr);
    tr->consumed = consumed;
    return after;
}

static const Word *translate_with_operand(Translator *tr, const Word *code, const Word *end, size_t limit,
                                          Node node) {
    if (end - code < 2 || code[1] >= limit) return refuse(tr);
    emit(tr, node);
    return code + 2;
}

// Returns the word after it, or NULL on failure.
static const Word *translate_operation(Translator *tr, const Word *code, const Word *end) {
    if (!check_stack(tr->t, " while compiling a regular expression") || !poll_step(tr->t)) return NULL;
    size_t size = class_code_size(code, end);
    if (size && *code == SRE_LITERAL) return translate_literals(tr, code, end);
    if (size) {
        tr->consumed++;
        return emit(tr, (Node){NODE_CLASS, .class = class_for(tr, code, size)})->class ? code + size : NULL;
    }
    Word operand = end - code >= 2 ? code[1] : 0;
    const Word *after = follow(code + 1, 2, end);
    switch (without_folding(*code)) {
        case SRE_FAILURE:
        case SRE_SUCCESS:
            emit(tr, (Node){.kind = *code == SRE_SUCCESS ? NODE_MATCH : NODE_FAIL});
            return code + 1;
        case SRE_INFO: return after ? after : refuse(tr);
        case SRE_MARK:
            return translate_with_operand(tr, code, end, tr->mark_count, (Node){NODE_MARK, .slot = operand});
        case SRE_AT:
            return translate_with_operand(tr, code, end, AT_COUNT,
                                          (Node){NODE_ANCHOR, .variant = (uint8_t)operand});
        case SRE_GROUPREF:
            tr->program->has_references = true;
            return translate_with_operand(tr, code, end, tr->mark_count / 2,
                                          (Node){NODE_REFERENCE, folding_of(*code), .slot = 2 * operand});
        case SRE_GROUPREF_EXISTS:
            tr->program->has_references = true;
            return translate_condition(tr, code, end);
        case SRE_BRANCH: return translate_branch(tr, code, end);
        case SRE_REPEAT_ONE:
        case SRE_MIN_REPEAT_ONE:
        case SRE_POSSESSIVE_REPEAT_ONE: return translate_run(tr, code, end);
        case SRE_REPEAT:
        case SRE_POSSESSIVE_REPEAT: return translate_loop(tr, code, end);
        case SRE_ASSERT:
        case SRE_ASSERT_NOT: return translate_assertion(tr, code, end);
        case SRE_ATOMIC_GROUP:
            if (!after || after[-1] != SRE_SUCCESS) return refuse(tr);
            return translate_atomic(tr, code + 2, after - 1) ? after : NULL;
        default: return refuse(tr);
    }
}

static bool translate_sequence(Translator *tr, const Word *code, const Word *end) {
    while (code && code < end) code = translate_operation(tr, code, end);
    return code != NULL;
}

// Translates into an array with room for any program of this size, then moves to one that just fits.
static bool translate(Translator *tr, const Word *code, size_t size) {
    Program *program = tr->program;
    if (size == 0 || size > INT32_MAX / 4 || code[size - 1] != SRE_SUCCESS) return refuse(tr);
    SCOPED_MEMORY Node *roomy = program->nodes = memory_allocate(tr->t, (2 * size + 1) * sizeof(Node));
    if (!roomy || !(tr->text = program_allocate(tr->t, program, size * UTF8_MAX_SIZE / 2 + 1)) ||
        !translate_sequence(tr, code, code + size - 1))
        return false;
    emit(tr, (Node){NODE_MATCH, .next = coming_node(tr)});
    if (!(program->nodes = program_allocate(tr->t, program, program->node_count * sizeof(Node))))
        return false;
    for (size_t i = 0; i < program->node_count; i++) {
        Node *node = memcpy(&program->nodes[i], &roomy[i], sizeof(Node));
        node->next = program->nodes + (node->next - roomy);
        if (node_has_other(node)) node->other = program->nodes + (node->other - roomy);
    }
    if (code[0] == SRE_INFO && code[1] >= 4) program->least_size = code[3];
    return true;
}

Program *program_new(Thread *t, const Word *code, size_t size, size_t group_count, bool is_text) {
    Program *program = memory_allocate_zeroed(t, sizeof(Program));
    if (!program) return NULL;
    program->slot_count = 2 * group_count + 1;
    Translator translator = {t, program, 2 * group_count, .is_text = is_text};
    if (translate(&translator, code, size) && program_optimize(t, program)) return program;
    regex_program_free(program);
    return NULL;
}

void regex_program_free(Program *program) {
    if (!program) return;
    for (size_t i = 0; i < program->block_count; i++) memory_free(program->blocks[i]);
    memory_free(program->blocks);
    memory_free(program);
}
