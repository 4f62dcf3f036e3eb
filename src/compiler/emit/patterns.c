// The `match` statement.
//
// A case keeps what its pattern captures in temporaries, and stores them once all of it has matched. The
// parts of the subject that it takes out stay in temporaries above those until then.
#include "compiler/emit/unit.h"

#define NOT_CAPTURED UINT32_MAX

typedef struct Capture {
    Identifier *name;
    uint32_t earlier;  // The index of the name's capture in an earlier alternative, or NOT_CAPTURED.
} Capture;

typedef struct Matcher {
    Unit *u;
    Buffer names;       // Of Capture.
    Register captures;  // One for each of `names`.
} Matcher;

static uint32_t name_count(const Matcher *m) { return ITEM_COUNT(Capture, m->names); }

// The index of the last capture of `name`, or NOT_CAPTURED.
static uint32_t find_name(const Matcher *m, const Identifier *name) {
    uint32_t index = name->capture_index;
    return index < name_count(m) && ITEMS(Capture, m->names)[index].name == name ? index : NOT_CAPTURED;
}

static bool is_wildcard(const Pattern *pattern) {
    return pattern->kind == PATTERN_AS ? !pattern->as.name && !pattern->as.pattern
                                       : pattern->kind == PATTERN_STAR && !pattern->star.name;
}

// ---- Finding the names. Those from `start` on are of the alternative that is being read.

static void collect(Matcher *m, const Pattern *pattern, uint32_t start, bool may_always_match);

static void collect_name(Matcher *m, const Pattern *pattern, Identifier *name, uint32_t start) {
    if (!name) return;
    Capture capture = {name, find_name(m, name)};
    if (capture.earlier != NOT_CAPTURED && capture.earlier >= start)
        reject(m->u, pattern->location, "multiple assignments to name '%s' in pattern", name->text.data);
    name->capture_index = name_count(m);
    buffer_append(&m->names, &capture, sizeof capture);
}

static void collect_each(Matcher *m, PatternList patterns, uint32_t start) {
    FOR_EACH(pattern, patterns) collect(m, pattern, start, true);
}

static void collect_alternatives(Matcher *m, const Pattern *pattern, uint32_t start, bool may_always_match) {
    PatternList alternatives = pattern->or_.patterns;
    uint32_t first = name_count(m);
    collect(m, alternatives.items[0], start, may_always_match && alternatives.count == 1);
    uint32_t end = name_count(m);
    for (size_t i = 1; i < alternatives.count; i++) {
        collect(m, alternatives.items[i], end, may_always_match && i + 1 == alternatives.count);
        bool is_same = name_count(m) - end == end - first;
        for (uint32_t j = end; j < name_count(m); j++) {
            Capture capture = ITEMS(Capture, m->names)[j];
            is_same &= capture.earlier >= first && capture.earlier < end;
            capture.name->capture_index = capture.earlier;
        }
        if (!is_same) reject(m->u, pattern->location, "alternative patterns bind different names");
        m->names.size = end * sizeof(Capture);
    }
}

static void collect(Matcher *m, const Pattern *pattern, uint32_t start, bool may_always_match) {
    if (!can_go_on(m->u)) return;
    switch (pattern->kind) {
        case PATTERN_SEQUENCE: return collect_each(m, pattern->sequence.patterns, start);
        case PATTERN_OR: return collect_alternatives(m, pattern, start, may_always_match);
        case PATTERN_STAR: return collect_name(m, pattern, pattern->star.name, start);
        case PATTERN_MAPPING:
            collect_each(m, pattern->mapping.patterns, start);
            return collect_name(m, pattern, pattern->mapping.rest, start);
        case PATTERN_CLASS:
            collect_each(m, pattern->class_.patterns, start);
            return collect_each(m, pattern->class_.kwd_patterns, start);
        case PATTERN_AS:
            if (pattern->as.pattern) {
                collect(m, pattern->as.pattern, start, may_always_match);
            } else if (!may_always_match && pattern->as.name) {
                reject(m->u, pattern->location, "name capture '%s' makes remaining patterns unreachable",
                       pattern->as.name->text.data);
            } else if (!may_always_match) {
                reject(m->u, pattern->location, "wildcard makes remaining patterns unreachable");
            }
            return collect_name(m, pattern, pattern->as.name, start);
        default: return;
    }
}

// ---- Matching

static void match(Matcher *m, Pattern *pattern, Register subject, Label fail);

static void capture(Matcher *m, const Pattern *pattern, const Identifier *name, Register value) {
    if (name) emit_move(m->u->p, AT(pattern), after(m->captures, find_name(m, name)), value);
}

static void match_each(Matcher *m, PatternList patterns, Register first, Label fail) {
    for (uint32_t i = 0; i < patterns.count; i++) match(m, patterns.items[i], after(first, i), fail);
}

static bool is_value_expression(Unit *u, const Expr *e) {
    return e->kind == EXPR_ATTRIBUTE || succeeded(fold(u, e));
}

static void match_value(Matcher *m, Pattern *pattern, Register subject, Label fail) {
    Unit *u = m->u;
    if (!is_value_expression(u, pattern->value.value))
        return reject(u, pattern->location, "patterns may only match literals and attribute lookups");
    emit(u->p, AT(pattern), OP_JUMP_IF_EQ | FLAGGED, fail, subject, emit_expr(u, pattern->value.value));
}

// With `*_` in the pattern, only the items that it names are fetched.
static void match_by_index(Matcher *m, Pattern *pattern, size_t star, Register subject, Register length,
                           Label fail) {
    Unit *u = m->u;
    PatternList items = pattern->sequence.patterns;
    for (size_t i = 0; i < items.count; i++) {
        if (is_wildcard(items.items[i])) continue;
        Register index = i < star ? integer(u, (int64_t)i)
                                  : produce(u->p, AT(pattern), OP_SUBTRACT, length,
                                            integer(u, (int64_t)(items.count - i)));
        match(m, items.items[i], kept(produce(u->p, AT(pattern), OP_GET_ITEM, subject, index)), fail);
    }
}

static void match_sequence(Matcher *m, Pattern *pattern, Register subject, Label fail) {
    Unit *u = m->u;
    Position at = AT(pattern);
    PatternList items = pattern->sequence.patterns;
    ptrdiff_t star = -1;
    bool has_only_wildcards = true;
    for (size_t i = 0; i < items.count; i++) {
        has_only_wildcards &= is_wildcard(items.items[i]);
        if (items.items[i]->kind != PATTERN_STAR) continue;
        if (star >= 0) return reject(u, pattern->location, "multiple starred names in sequence pattern");
        star = (ptrdiff_t)i;
    }
    if (star > UINT8_MAX && !is_wildcard(items.items[star]))
        return reject(u, pattern->location, "too many expressions in star-unpacking sequence pattern");
    // A lone star takes any length, so the subject is not asked for one.
    Register length = kept(star == 0 && items.count == 1 ? INTRINSIC(u->p, at, SEQUENCE_KIND, subject)
                                                         : INTRINSIC(u->p, at, SEQUENCE_LENGTH, subject));
    emit(u->p, at, star < 0 ? OP_JUMP_IF_NE : OP_JUMP_IF_LT, fail, length,
         integer(u, (int64_t)items.count - (star >= 0)));
    if (has_only_wildcards) return;
    if (star >= 0 && is_wildcard(items.items[star]))
        return match_by_index(m, pattern, (size_t)star, subject, length, fail);
    match_each(m, items, unpack_to_temporaries(u, at, subject, items.count, star), fail);
}

static void check_keys(Unit *u, const Pattern *pattern) {
    OWNED Value seen = set_new(u->t, &set_type, VALUE_EMPTY);
    FOR_EACH(key, pattern->mapping.keys) {
        if (key->kind == EXPR_ATTRIBUTE) continue;
        OWNED Value value = fold(u, key);
        if (!value)
            return reject(u, pattern->location,
                          "mapping pattern keys may only match literals and attribute lookups");
        if (set_contains(u->t, seen, value) > 0) {
            OWNED Value text = object_repr(u->t, value);
            if (text)
                reject(u, pattern->location, "mapping pattern checks duplicate key (%s)", str_text(text));
        }
        if (error_pending(u->t) || !set_add(u->t, seen, value)) return;
    }
}

// `found` is a tuple of `count` values or None. Returns the first of the temporaries that then hold those.
static Register unpack_found(Unit *u, Position at, Register found, size_t count, Label fail) {
    emit(u->p, at, OP_JUMP_IF_NONE, fail, count > 0 ? kept(found) : found, 0);
    return count > 0 ? unpack_to_temporaries(u, at, found, count, -1) : next_temporary(u);
}

static void match_mapping(Matcher *m, Pattern *pattern, Register subject, Label fail) {
    Unit *u = m->u;
    Position at = AT(pattern);
    ExprList keys = pattern->mapping.keys;
    check_keys(u, pattern);
    Register length = keys.count == 0 ? INTRINSIC(u->p, at, MAPPING_KIND, subject)
                                      : INTRINSIC(u->p, at, MAPPING_LENGTH, subject);
    emit(u->p, at, OP_JUMP_IF_LT, fail, length, integer(u, (int64_t)keys.count));
    Value known = fold_items(u, keys);
    Register key_tuple =
        kept(known ? constant_steal(u->p, known) : emit_sequence(u, at, OP_BUILD_TUPLE, keys));
    if (keys.count > 0) {
        Register found = INTRINSIC(u->p, at, MATCH_KEYS, subject, key_tuple);
        match_each(m, pattern->mapping.patterns, unpack_found(u, at, found, keys.count, fail), fail);
    }
    if (pattern->mapping.rest)
        capture(m, pattern, pattern->mapping.rest, INTRINSIC(u->p, at, MATCH_REST, subject, key_tuple));
}

static Identifier *attribute_name(const void *names, size_t index) {
    return ((Identifier *const *)names)[index];
}

static Value attribute_names(Unit *u, const Pattern *pattern) {
    IdentifierList names = pattern->class_.kwd_attrs;
    size_t repeat = find_repeated_name(names.items, names.count, attribute_name);
    if (repeat)
        reject(u, pattern->class_.kwd_patterns.items[repeat]->location,
               "attribute name repeated in class pattern: %s", names.items[repeat]->text.data);
    Value tuple = error_pending(u->t) ? VALUE_ERROR : tuple_new(u->t, names.count);
    for (size_t i = 0; tuple && i < names.count; i++)
        tuple_items(tuple)[i] = retain(name_peek(u, names.items[i]));
    return tuple;
}

static void match_class(Matcher *m, Pattern *pattern, Register subject, Label fail) {
    Unit *u = m->u;
    PatternList positional = pattern->class_.patterns, named = pattern->class_.kwd_patterns;
    Register names = constant_steal(u->p, attribute_names(u, pattern));
    Register class_object = emit_expr(u, pattern->class_.cls);
    Register found = INTRINSIC(u->p, AT(pattern), MATCH_CLASS, subject, class_object,
                               integer(u, (int64_t)positional.count), names);
    Register first = unpack_found(u, AT(pattern), found, positional.count + named.count, fail);
    match_each(m, positional, first, fail);
    match_each(m, named, after(first, (uint32_t)positional.count), fail);
}

static void match_alternatives(Matcher *m, Pattern *pattern, Register subject, Label fail) {
    Unit *u = m->u;
    Label matched = label_new(u->p);
    Register base = next_temporary(u);
    FOR_EACH(alternative, pattern->or_.patterns) {
        Label next = label_new(u->p);
        match(m, alternative, subject, next);
        uint32_t top = u->p->top;
        drop_from(u, NO_POSITION, base);
        emit_jump(u->p, NO_POSITION, matched);
        label_place(u->p, next);
        u->p->top = top;
        drop_from(u, AT(alternative), base);
    }
    emit_jump(u->p, NO_POSITION, fail);
    label_place(u->p, matched);
}

static void match(Matcher *m, Pattern *pattern, Register subject, Label fail) {
    Unit *u = m->u;
    if (!can_go_on(u)) return;
    switch (pattern->kind) {
        case PATTERN_VALUE: return match_value(m, pattern, subject, fail);
        case PATTERN_SINGLETON:
            return emit(u->p, AT(pattern), OP_JUMP_IF_IS | FLAGGED, fail, subject,
                        constant_steal(u->p, constant_value(u->t, pattern->singleton.value)));
        case PATTERN_SEQUENCE: return match_sequence(m, pattern, subject, fail);
        case PATTERN_MAPPING: return match_mapping(m, pattern, subject, fail);
        case PATTERN_CLASS: return match_class(m, pattern, subject, fail);
        case PATTERN_OR: return match_alternatives(m, pattern, subject, fail);
        case PATTERN_STAR: return capture(m, pattern, pattern->star.name, subject);
        default:
            if (pattern->as.pattern) match(m, pattern->as.pattern, subject, fail);
            return capture(m, pattern, pattern->as.name, subject);
    }
}

static void emit_case(Unit *u, MatchCase *branch, Register subject, bool is_last, Label end) {
    Program *p = u->p;
    Position at = AT(branch->pattern);
    Matcher m = {.u = u};
    buffer_init(&m.names, &u->t->allocator);
    collect(&m, branch->pattern, 0, is_last || branch->guard);
    Label fail = label_new(p), next = label_new(p);
    m.captures = push(p, name_count(&m));
    emit_line(p, at);
    match(&m, branch->pattern, subject, fail);
    uint32_t top = p->top;
    Register parts = after(m.captures, name_count(&m));
    drop_from(u, at, parts);
    for (uint32_t i = 0; i < name_count(&m); i++) {
        pop_to(p, parts);
        store_symbol(u, at, symbol_named(u, ITEMS(Capture, m.names)[i].name), consumed(after(m.captures, i)));
    }
    buffer_free(&m.names);
    pop_to(p, m.captures);
    if (branch->guard) jump_if(u, branch->guard, false, next);
    drop_from(u, NO_POSITION, subject);
    emit_body(u, branch->body);
    emit_jump(p, NO_POSITION, end);
    label_place(p, fail);
    p->top = top;
    drop_from(u, at, m.captures);
    label_place(p, next);
}

void emit_match(Unit *u, Stmt *s) {
    Register subject = kept(emit_to_temporary(u, s->match.subject));
    Label end = label_new(u->p);
    for (size_t i = 0; i < s->match.cases.count; i++)
        emit_case(u, s->match.cases.items[i], subject, i + 1 == s->match.cases.count, end);
    drop_from(u, NO_POSITION, subject);
    label_place(u->p, end);
}
