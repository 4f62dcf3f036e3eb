// The backtracking matcher. Positions never leave the subject, and in UTF-8 always fall between characters.
#include "modules/sre/matcher.h"

#include "base/search.h"
#include "base/unicode.h"

bool matcher_start(Thread *t, Matcher *m, const Program *program, size_t group_count) {
    m->slots = program->slot_count <= COUNT_OF(m->few_slots)
                   ? m->few_slots
                   : memory_allocate(t, program->slot_count * sizeof(Slot));
    m->t = t;
    m->program = program;
    m->mark_count = 2 * group_count;
    m->must_advance = false;
    m->choices = m->few_choices;
    m->choices_end = m->few_choices + COUNT_OF(m->few_choices);
    m->trail = m->short_trail;
    m->trail_capacity = COUNT_OF(m->short_trail);
    return m->slots != NULL;
}

void matcher_free(const Matcher *m) {
    if (!m->program) return;
    if (m->slots != m->few_slots) memory_free(m->slots);
    if (m->choices != m->few_choices) memory_free(m->choices);
    if (m->trail != m->short_trail) memory_free(m->trail);
}

static void *double_stack(Thread *t, void *items, const void *inline_items, size_t size) {
    void *larger = memory_resize(t, items == inline_items ? NULL : items, 2 * size);
    return larger && items == inline_items ? memcpy(larger, items, size) : larger;
}

// Returns the new top of the stack, which was full.
static COLD Choice *grow_choices(Matcher *m) {
    size_t count = (size_t)(m->choices_end - m->choices);
    Choice *larger = double_stack(m->t, m->choices, m->few_choices, count * sizeof(Choice));
    if (!larger) return NULL;
    m->choices = larger;
    m->choices_end = larger + 2 * count;
    return larger + count;
}

static COLD bool grow_trail(Matcher *m) {
    Undo *larger = double_stack(m->t, m->trail, m->short_trail, m->trail_capacity * sizeof(Undo));
    if (!larger) return false;
    m->trail = larger;
    m->trail_capacity *= 2;
    return true;
}

// ---- Characters

static ALWAYS_INLINE uint32_t read_character(const Matcher *m, const char **at) {
    return m->is_wide ? utf8_next(at) : (uint8_t) * (*at)++;
}
static ALWAYS_INLINE const char *step_on(const Matcher *m, const char *at) {
    return at + (m->is_wide ? utf8_sequence_size(*at) : 1);
}

static ALWAYS_INLINE const char *step_back(const Matcher *m, const char *at) {
    do at--;
    while (m->is_wide && utf8_is_continuation(*at));
    return at;
}

static ALWAYS_INLINE bool may_start(const Node *node, const char *at, const char *end) {
    return likely(at < end) ? node_may_start_with(node, (uint8_t)*at) : node->may_be_at_end;
}

// Each function that takes something returns the position after it, or NULL if it is not there.
static NOINLINE const char *take_by_asking(const Matcher *m, const Class *class, const char *at) {
    return class_contains(class, read_character(m, &at)) ? at : NULL;
}

static ALWAYS_INLINE const char *take_one(const Matcher *m, const Class *class, const char *at) {
    Verdict verdict = likely(at < m->end) ? class->verdicts[(uint8_t)*at] : VERDICT_NO;
    return verdict == VERDICT_YES ? at + 1 : verdict == VERDICT_NO ? NULL : take_by_asking(m, class, at);
}

// The end of the longest run of a class, up to `limit`.
static ALWAYS_INLINE const char *scan(const Matcher *m, const Class *class, const char *at,
                                      const char *limit) {
    if (class->only_stop != SEVERAL_STOPS) {
        const char *stop =
            class->only_stop == NO_STOP ? NULL : memchr(at, class->only_stop, (size_t)(limit - at));
        return stop ? stop : limit;
    }
    for (;;) {
        while (at < limit && class->verdicts[(uint8_t)*at] == VERDICT_YES) at++;
        const char *after =
            at < limit && unlikely(class->verdicts[(uint8_t)*at]) ? take_by_asking(m, class, at) : NULL;
        if (!after) return at;
        at = after;
    }
}

// The position `count` characters on, or NULL if there are too few.
static ALWAYS_INLINE const char *advance(const Matcher *m, const char *at, const char *limit, size_t count) {
    if (count > (size_t)(limit - at)) return NULL;
    if (!m->is_wide) return at + count;
    for (; count > 0 && at < limit; count--) at += utf8_sequence_size(*at);
    return count ? NULL : at;
}

// Takes all that a run may. `*shortest` is where it would end if it took the least.
static ALWAYS_INLINE const char *take_run(const Matcher *m, const Node *run, const char *at,
                                          const char **shortest) {
    const char *limit = run->most == UNBOUNDED ? NULL : advance(m, at, m->end, run->most);
    const char *longest = scan(m, run->class, at, limit ? limit : m->end);
    m->t->steps += (size_t)(longest - at) / 16;
    return (*shortest = advance(m, at, longest, run->least)) ? longest : NULL;
}

// Shrinks a greedy run until what follows it could match.
static ALWAYS_INLINE const char *shrink_run(const Matcher *m, const Node *run, const char *at,
                                            const char *shortest) {
    while (!may_start(run->next, at, m->end)) {
        if (at == shortest) return NULL;
        at = step_back(m, at);
    }
    return at;
}

// Grows a lazy run likewise, by at most `*room` characters.
static ALWAYS_INLINE const char *grow_run(const Matcher *m, const Node *run, const char *at, size_t *room) {
    size_t before = *room;
    for (; at && !may_start(run->next, at, m->end); --*room) at = *room ? take_one(m, run->class, at) : NULL;
    m->t->steps += (before - *room) / 16;
    return at;
}

static bool group_has_matched(const Slot *marks) { return marks[0].at && marks[1].at >= marks[0].at; }

static const char *take_reference(const Matcher *m, const Node *node, const char *at) {
    const Slot *marks = m->slots + node->slot;
    if (!group_has_matched(marks)) return NULL;
    m->t->steps += (size_t)(marks[1].at - marks[0].at) / 16;
    for (const char *wanted = marks[0].at; wanted < marks[1].at;) {
        if (at == m->end || fold_case(read_character(m, &at), node->variant) !=
                                fold_case(read_character(m, &wanted), node->variant))
            return NULL;
    }
    return at;
}

static const char *go_back(const Matcher *m, const char *at, size_t count) {
    if (count > (size_t)(at - m->beginning)) return NULL;
    if (!m->is_wide) return at - count;
    for (; count > 0 && at > m->beginning; count--) at = step_back(m, at);
    return count ? NULL : at;
}

static ALWAYS_INLINE bool is_word_at(const Matcher *m, const char *at, Category category) {
    uint32_t c = read_character(m, &at);
    return likely(c < 0x80) ? ascii_is_alnum(c) || c == '_' : category_contains(category, c);
}

static ALWAYS_INLINE bool anchor_holds(const Matcher *m, Anchor anchor, const char *at) {
    switch (anchor) {
        case AT_BEGINNING:
        case AT_STRING_START: return at == m->beginning;
        case AT_LINE_START: return at == m->beginning || at[-1] == '\n';
        case AT_END: return at == m->end || (at + 1 == m->end && *at == '\n');
        case AT_LINE_END: return at == m->end || *at == '\n';
        case AT_STRING_END: return at == m->end;
        default: break;
    }
    Category word = anchor >= AT_UNICODE_BOUNDARY  ? CATEGORY_UNICODE_WORD
                    : anchor >= AT_LOCALE_BOUNDARY ? CATEGORY_LOCALE_WORD
                                                   : CATEGORY_WORD;
    bool is_boundary = (at > m->beginning && is_word_at(m, step_back(m, at), word)) !=
                       (at < m->end && is_word_at(m, at, word));
    return is_boundary ==
           (anchor == AT_BOUNDARY || anchor == AT_LOCALE_BOUNDARY || anchor == AT_UNICODE_BOUNDARY);
}

// ---- Searching

// The first place from `at` where a match could start, or NULL.
static ALWAYS_INLINE const char *seek(const Matcher *m, const char *at) {
    const Program *program = m->program;
    const char *end = m->end;
    switch (program->seek) {
        case SEEK_EVERYWHERE: return at;
        case SEEK_NOWHERE: return at == m->beginning ? at : NULL;
        case SEEK_PREFIX: return search_forward(span_between(at, end), program->prefix);
        case SEEK_LINE_START:
            if (at == m->beginning || at[-1] == '\n') return at;
            at = memchr(at, '\n', (size_t)(end - at));
            return at ? at + 1 : NULL;
        default:
            // A table that allows the later bytes of characters allows their first bytes too.
            while (at < end && !program->starters[(uint8_t)*at]) at++;
            return at;
    }
}

// Where to look after an attempt from `start` has failed.
static ALWAYS_INLINE const char *next_start(const Matcher *m, const char *start) {
    if (start == m->end) return NULL;
    const Node *run = m->program->leading_run;
    const char *after_run = run ? scan(m, run->class, start, m->end) : start;
    return seek(m, after_run > start ? after_run : step_on(m, start));
}

// ---- The machine

#define PUSH_CHOICE(to_node, ...)                                                   \
    do {                                                                            \
        if (unlikely(top == m->choices_end) && !(top = grow_choices(m))) return -1; \
        *top++ = (Choice){to_node, at, {__VA_ARGS__}, trail_size};                  \
    } while (0)

// With no choice to go back to, the old value cannot be wanted again.
#define WRITE_SLOT(index, ...)                                                          \
    do {                                                                                \
        if (top != m->choices) {                                                        \
            if (unlikely(trail_size == m->trail_capacity) && !grow_trail(m)) return -1; \
            m->trail[trail_size++] = (Undo){&slots[index], slots[index]};               \
        }                                                                               \
        slots[index] = (Slot){__VA_ARGS__};                                             \
    } while (0)

#define GO_TO(target)               \
    do {                            \
        node = (target);            \
        goto *handlers[node->kind]; \
    } while (0)

#define CONTINUE_IF(condition)       \
    do {                             \
        if (!(condition)) goto fail; \
        GO_TO(node->next);           \
    } while (0)

// A choice resumes at its node, unless it has a `detail`: then it is for that run or loop to go on with.
// NOLINTNEXTLINE(readability-function-cognitive-complexity): one label for each kind of node.
static NOINLINE int backtrack(Matcher *m, MatchMode mode) {
    static const void *const handlers[] = {
        [NODE_MATCH] = &&match,         [NODE_FAIL] = &&fail,           [NODE_JUMP] = &&jump,
        [NODE_LITERAL] = &&literal,     [NODE_CLASS] = &&class,         [NODE_GREEDY_RUN] = &&greedy_run,
        [NODE_LAZY_RUN] = &&lazy_run,   [NODE_FIXED_RUN] = &&fixed_run, [NODE_SPLIT] = &&split,
        [NODE_SWITCH] = &&switch_,      [NODE_MARK] = &&mark,           [NODE_ANCHOR] = &&anchor,
        [NODE_REFERENCE] = &&reference, [NODE_IF_GROUP] = &&if_group,   [NODE_LOOP_START] = &&loop_start,
        [NODE_LOOP] = &&loop,           [NODE_ENTER] = &&enter,         [NODE_BACK] = &&back,
        [NODE_COMMIT] = &&commit,
    };
    const char *const end = m->end, *start = mode == MODE_SEARCH ? seek(m, m->stop) : m->stop, *at, *shortest;
    Slot *const slots = m->slots;
    Choice *top = m->choices;
    size_t trail_size, room;
    const Node *node;

attempt:
    if (!start || (size_t)(end - start) < m->program->least_size) return 0;
    for (size_t i = 0; i < m->mark_count; i += 2) slots[i].at = slots[i + 1].at = NULL;
    slots[m->mark_count].count = 0;
    trail_size = 0;
    at = start;
    GO_TO(m->program->entry);

match:
    if ((mode == MODE_FULL_MATCH && at != end) || (m->must_advance && at == m->stop) || at < start) goto fail;
    m->start = start;
    m->stop = at;
    m->must_advance = at == start;
    return 1;
jump:
    GO_TO(node->next);
literal:
    if ((size_t)(end - at) < node->least || *at != *node->text ||
        (node->least > 1 && !same_bytes(at, node->text, node->least)))
        goto fail;
    at += node->least;
    GO_TO(node->next);
    class : CONTINUE_IF(at = take_one(m, node->class, at));
fixed_run:
    CONTINUE_IF(at = take_run(m, node, at, &shortest));
greedy_run:
    if (!(at = take_run(m, node, at, &shortest))) goto fail;
shrink:
    if (!(at = shrink_run(m, node, at, shortest))) goto fail;
    if (at > shortest) PUSH_CHOICE(node, .at = shortest);
    GO_TO(node->next);
lazy_run:
    shortest = advance(m, at, end, node->least);
    if (!shortest || (node->least && scan(m, node->class, at, shortest) != shortest)) goto fail;
    at = shortest;
    room = node->most == UNBOUNDED ? SIZE_MAX : node->most - node->least;
grow:
    if (!(at = grow_run(m, node, at, &room))) goto fail;
    if (room) PUSH_CHOICE(node, .count = room);
    GO_TO(node->next);
switch_:
    GO_TO(node + (at < end ? node->skips[(uint8_t)*at] : 1));
split:
    if (!may_start(node->next, at, end)) GO_TO(node->other);
    if (may_start(node->other, at, end)) PUSH_CHOICE(node->other, 0);
    GO_TO(node->next);
mark:
    WRITE_SLOT(node->slot, at);
    if (node->slot % 2) WRITE_SLOT(m->mark_count, .count = node->slot / 2 + 1);
    GO_TO(node->next);
anchor:
    CONTINUE_IF(anchor_holds(m, node->variant, at));
reference:
    CONTINUE_IF(at = take_reference(m, node, at));
if_group:
    GO_TO(group_has_matched(slots + node->slot) ? node->next : node->other);
loop_start:
    WRITE_SLOT(node->slot, .count = 0);
    WRITE_SLOT(node->slot + 1, NULL);
    GO_TO(node->next);
loop:
    if (!poll_step(m->t)) return -1;
    if (slots[node->slot].count < node->least) goto count_turn;
    if ((node->most != UNBOUNDED && slots[node->slot].count == node->most) ||
        slots[node->slot + 1].at == at || !may_start(node->next, at, end))
        GO_TO(node->other);
    if (node->variant) {
        PUSH_CHOICE(node, .count = true);
        GO_TO(node->other);
    }
    if (may_start(node->other, at, end)) PUSH_CHOICE(node->other, 0);
optional_turn:
    WRITE_SLOT(node->slot + 1, at);
count_turn:
    WRITE_SLOT(node->slot, .count = slots[node->slot].count + 1);
    GO_TO(node->next);
enter:
    if (!poll_step(m->t)) return -1;
    slots[node->slot].count = (size_t)(top - m->choices);
    slots[node->slot + 1].at = at;
    GO_TO(node->next);
back:
    CONTINUE_IF(at = go_back(m, at, node->least));
commit:
    top = m->choices + slots[node->slot].count;
    if (node->variant) at = slots[node->slot + 1].at;
    GO_TO(node->next);

fail:
    if (!poll_step(m->t)) return -1;
    if (top == m->choices) {
        start = mode == MODE_SEARCH ? next_start(m, start) : NULL;
        goto attempt;
    }
    top--;
    for (; trail_size > top->trail_size; trail_size--)
        *m->trail[trail_size - 1].slot = m->trail[trail_size - 1].old;
    node = top->node;
    at = top->at;
    if (!top->detail.count) GO_TO(node);
    if (node->kind == NODE_LOOP) goto optional_turn;
    if (node->kind == NODE_GREEDY_RUN) {
        shortest = top->detail.at;
        at = step_back(m, at);
        goto shrink;
    }
    room = top->detail.count - 1;
    at = take_one(m, node->class, at);
    goto grow;
}

// A program that is one literal or one run of at least a character needs no machine to search with it.
static ALWAYS_INLINE int search_directly(Matcher *m, const Node *node) {
    for (const char *start = m->stop, *shortest, *stop; (start = seek(m, start)) && start < m->end;
         start = step_on(m, start)) {
        if (node->kind == NODE_LITERAL) {
            stop = start + node->least;
        } else if (!(stop = node->kind == NODE_CLASS ? take_one(m, node->class, start)
                                                     : take_run(m, node, start, &shortest))) {
            if (!poll_step(m->t)) return -1;
            continue;
        }
        m->start = start;
        m->stop = stop;
        m->slots[0].count = 0;
        return 1;
    }
    return 0;
}

int matcher_run(Matcher *m, MatchMode mode) {
    if (m->stop > m->end) return 0;
    return mode == MODE_SEARCH && m->program->is_one_node ? search_directly(m, m->program->entry)
                                                          : backtrack(m, mode);
}
