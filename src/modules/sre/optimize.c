// What can be known of a program before it runs: first bytes, runs that need give nothing back, and how to
// search.
#include "modules/sre/program.h"

enum { FEWEST_WORTH_A_SWITCH = 3 };

static void allow_byte(Node *node, uint8_t byte) { node->first_bytes[byte / 64] |= UINT64_C(1) << byte % 64; }

static void allow_all(Node *node) {
    memset(node->first_bytes, 0xFF, sizeof node->first_bytes);
    node->may_be_at_end = true;
}

static void allow_as(Node *node, const Node *other) {
    for (size_t i = 0; i < COUNT_OF(node->first_bytes); i++) node->first_bytes[i] |= other->first_bytes[i];
    node->may_be_at_end |= other->may_be_at_end;
}

// What the node allows by itself.
static void seed_first_bytes(Node *node) {
    switch (node->kind) {
        case NODE_LITERAL: allow_byte(node, (uint8_t)node->text[0]); break;
        case NODE_CLASS:
        case NODE_GREEDY_RUN:
        case NODE_LAZY_RUN:
        case NODE_FIXED_RUN:
            for (size_t byte = 0; byte < 256; byte++) {
                if (node->class->verdicts[byte]) allow_byte(node, (uint8_t)byte);
            }
            break;
        case NODE_MATCH:
        case NODE_REFERENCE:
        case NODE_BACK:
        case NODE_COMMIT: allow_all(node); break;  // To get to a COMMIT has an effect, whatever follows it.
        default: break;
    }
}

// Adds what its successors allow, if it can reach them without moving.
static void inherit_first_bytes(Node *node) {
    switch (node->kind) {
        case NODE_FAIL:
        case NODE_LITERAL:
        case NODE_CLASS: return;
        case NODE_GREEDY_RUN:
        case NODE_LAZY_RUN:
        case NODE_FIXED_RUN:
            if (node->least > 0) return;
            break;
        case NODE_ANCHOR:
            if (node->variant != AT_END && node->variant != AT_LINE_END && node->variant != AT_STRING_END)
                break;
            if (node->variant != AT_STRING_END) allow_byte(node, '\n');
            node->may_be_at_end = true;
            return;
        case NODE_ENTER: allow_as(node, node->other ? node->other : node->next); return;
        default: break;
    }
    allow_as(node, node->next);
    if (node_has_other(node)) allow_as(node, node->other);
}

static bool find_first_bytes(Thread *t, Program *program) {
    for (size_t i = 0; i < program->node_count; i++) seed_first_bytes(&program->nodes[i]);
    for (bool changed = true; changed;) {
        if (!poll_after(t, program->node_count)) return false;
        changed = false;
        for (size_t i = program->node_count; i-- > 0;) {
            Node *node = &program->nodes[i], before = *node;
            inherit_first_bytes(node);
            changed |= before.may_be_at_end != node->may_be_at_end ||
                       memcmp(before.first_bytes, node->first_bytes, sizeof before.first_bytes) != 0;
        }
    }
    return true;
}

static Node *past_jumps(Node *node) {
    while (node->kind == NODE_JUMP) node = node->next;
    return node;
}

static const Node *past_marks(const Node *node) {
    while (node->kind == NODE_MARK) node = node->next;
    return node;
}

static bool giving_back_may_help(const Node *run) {
    if (past_marks(run->next)->kind == NODE_MATCH) return false;
    for (size_t byte = 0; byte < 256; byte++) {
        if (run->class->verdicts[byte] && node_may_start_with(run->next, (uint8_t)byte)) return true;
    }
    return false;
}

// `least` is how many alternatives there are. Each but the last starts with a split.
static bool build_switch(Thread *t, Program *program, Node *head) {
    if (head->least < FEWEST_WORTH_A_SWITCH) {
        head->kind = NODE_JUMP;
        return true;
    }
    uint16_t *skips = poll_after(t, 256 * (size_t)head->least)
                          ? program_allocate(t, program, 256 * sizeof(uint16_t))
                          : NULL;
    for (size_t byte = 0; skips && byte < 256; byte++) {
        const Node *split = head + 1;
        while (split->kind == NODE_SPLIT && !node_may_start_with(split->next, (uint8_t)byte) &&
               split->other - head < UINT16_MAX)
            split = split->other;
        skips[byte] = (uint16_t)(split - head);
    }
    return (head->skips = skips) != NULL;
}

static void plan_search(Program *program) {
    const Node *first = past_marks(program->entry);
    size_t starter_count = 0;
    for (size_t byte = 0; byte < 256; byte++) {
        if (!(program->starters[byte] = node_may_start_with(first, (uint8_t)byte))) continue;
        program->first_byte = (char)byte;
        starter_count++;
    }
    bool is_run = first->kind == NODE_GREEDY_RUN || first->kind == NODE_FIXED_RUN;
    if (is_run && first->most == UNBOUNDED && !program->has_references) program->leading_run = first;

    bool takes_something = first->kind == NODE_LITERAL || first->kind == NODE_CLASS ||
                           (first->kind == NODE_FIXED_RUN && first->least > 0);
    program->is_one_node = takes_something && program->slot_count == 1 && first->next->kind == NODE_MATCH;

    if (first->kind == NODE_ANCHOR && first->variant <= AT_STRING_START) {
        program->seek = first->variant == AT_LINE_START ? SEEK_LINE_START : SEEK_NOWHERE;
    } else if (first->kind == NODE_LITERAL || (starter_count == 1 && !first->may_be_at_end)) {
        program->seek = SEEK_PREFIX;
        program->prefix =
            first->kind == NODE_LITERAL ? (Span){first->text, first->least} : (Span){&program->first_byte, 1};
    } else {
        program->seek = starter_count == 256 ? SEEK_EVERYWHERE : SEEK_BY_TABLE;
    }
}

bool program_optimize(Thread *t, Program *program) {
    Node *nodes = program->nodes, *end = nodes + program->node_count;
    if (!find_first_bytes(t, program)) return false;
    for (Node *node = nodes; node < end; node++) {
        if (node->kind == NODE_SWITCH && !build_switch(t, program, node)) return false;
    }
    for (Node *node = end; node-- > nodes;) {
        node->next = past_jumps(node->next);
        if (node_has_other(node)) node->other = past_jumps(node->other);
    }
    for (Node *node = nodes; node < end; node++) {
        if (node->kind == NODE_GREEDY_RUN && !giving_back_may_help(node)) node->kind = NODE_FIXED_RUN;
    }
    program->entry = past_jumps(nodes);
    plan_search(program);
    return true;
}
