// A pattern as the matcher runs it: a graph of nodes that work on bytes, either plain or UTF-8.
//
// Each node knows the bytes that a match from it can start with. That lets the matcher skip alternatives
// and starting places without trying them, and leave no choice behind where only one way is open.
#pragma once

#include "model/protocols.h"
#include "modules/sre/classes.h"

typedef enum {
    NODE_MATCH,
    NODE_FAIL,
    NODE_JUMP,     // None is left on any path once the program is finished.
    NODE_LITERAL,  // `least` bytes, at `text`.
    NODE_CLASS,
    NODE_GREEDY_RUN,  // From `least` to `most` characters of a class.
    NODE_LAZY_RUN,
    NODE_FIXED_RUN,   // Takes all it can and gives none back.
    NODE_SPLIT,       // `next`, or failing that `other`.
    NODE_SWITCH,      // Skips the splits of an alternation that the coming byte rules out.
    NODE_MARK,        // Stores the position in `slot`.
    NODE_ANCHOR,      // `variant` is an Anchor.
    NODE_REFERENCE,   // What the group at `slot` matched. `variant` is a Folding.
    NODE_IF_GROUP,    // `next` if the group at `slot` has matched, else `other`.
    NODE_LOOP_START,  // A counted loop keeps its count in `slot`, and where its last turn began in the next.
    NODE_LOOP,        // `next` is the body and `other` the way out. `variant` is whether it is lazy.
    NODE_ENTER,       // Stores the number of choices in `slot` and the position in the next.
    NODE_BACK,        // Steps back `least` characters.
    NODE_COMMIT,      // Drops the choices made since the ENTER. With `variant`, goes back to its position.
} NodeKind;

typedef struct Node {
    uint8_t kind, variant;
    bool may_be_at_end;  // A match from here may start where the subject ends.
    uint32_t slot, least, most;
    struct Node *next;
    union {
        struct Node *other;
        const Class *class;
        const char *text;
        const uint16_t *skips;  // Of a SWITCH: how many nodes on to go, by the coming byte.
    };
    uint64_t first_bytes[4];
} Node;

static ALWAYS_INLINE bool node_may_start_with(const Node *node, uint8_t byte) {
    return node->first_bytes[byte / 64] >> byte % 64 & 1;
}

// An ENTER has one if it opens an assertion: the node after that.
static inline bool node_has_other(const Node *node) {
    return node->kind == NODE_SPLIT || node->kind == NODE_IF_GROUP || node->kind == NODE_LOOP ||
           (node->kind == NODE_ENTER && node->other);
}

// How `search` finds the next place worth trying.
typedef enum { SEEK_EVERYWHERE, SEEK_NOWHERE, SEEK_PREFIX, SEEK_BY_TABLE, SEEK_LINE_START } Seek;

// The slots start with two for each group but the whole match, then the number of the last one closed.
typedef struct Program {
    Node *nodes, *entry;
    size_t node_count, slot_count;
    size_t least_size;  // No match has fewer bytes.
    bool has_references;
    bool is_one_node;  // It has no groups, and one node takes all of a match, which is never empty.
    Seek seek;
    Span prefix;
    char first_byte;
    bool starters[256];
    const Node *leading_run;  // If a match fails where this run starts, it fails all along the run.
    void **blocks;            // All that the nodes point to.
    size_t block_count;
} Program;

// Checks `code`, which must outlive the program. `is_text` is whether subjects are UTF-8.
Program *program_new(Thread *t, const Word *code, size_t size, size_t group_count, bool is_text);
void regex_program_free(Program *program);
void *program_allocate(Thread *t, Program *program, size_t size);
bool program_optimize(Thread *t, Program *program);
