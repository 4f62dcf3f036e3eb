// Identifiers and diagnostics of one compilation.
#include "compiler/syntax.h"

#include <stdio.h>

#include "base/block.h"
#include "base/hash.h"

enum { FIRST_TABLE_SIZE = 64 };

#define AS_WORD_TEXT(name, text) [WORD_##name] = {text, sizeof(text) - 1},
static const Span word_texts[WORD_COUNT] = {WORDS(AS_WORD_TEXT)};

static bool resize_table(Syntax *syntax, uint32_t size) {
    Identifier **table = arena_allocate(&syntax->arena, size * sizeof(Identifier *));
    if (!table) return false;
    for (uint32_t i = 0; syntax->identifiers && i <= syntax->identifier_mask; i++) {
        Identifier *identifier = syntax->identifiers[i];
        if (!identifier) continue;
        uint32_t slot = identifier->hash & (size - 1);
        while (table[slot]) slot = (slot + 1) & (size - 1);
        table[slot] = identifier;
    }
    syntax->identifiers = table;
    syntax->identifier_mask = size - 1;
    return true;
}

bool syntax_init(Syntax *syntax, Allocator *allocator) {
    *syntax = (Syntax){.arena = {.allocator = allocator}};
    if (!resize_table(syntax, FIRST_TABLE_SIZE)) return false;
    for (int word = WORD_NONE + 1; word < WORD_COUNT; word++) {
        syntax->words[word] = syntax_identifier(syntax, word_texts[word]);
        if (!syntax->words[word]) return false;
        syntax->words[word]->word = (uint8_t)word;
    }
    return true;
}

void syntax_free(Syntax *syntax) { arena_free(&syntax->arena); }

static NOINLINE Identifier *add_identifier(Syntax *syntax, Span text, uint32_t hash, uint32_t slot) {
    Identifier *identifier = arena_allocate(&syntax->arena, sizeof(Identifier) + text.size + 1);
    if (!identifier) return NULL;
    char *copy = (char *)(identifier + 1);
    copy_bytes(copy, text.data, text.size);
    identifier->text = (Span){copy, text.size};
    identifier->hash = hash;
    syntax->identifiers[slot] = identifier;
    bool is_crowded = ++syntax->identifier_count > syntax->identifier_mask / 2;
    return is_crowded && !resize_table(syntax, (syntax->identifier_mask + 1) * 4) ? NULL : identifier;
}

Identifier *syntax_identifier(Syntax *syntax, Span text) {
    uint32_t hash = (uint32_t)hash_bytes(text);
    for (uint32_t slot = hash;; slot++) {
        slot &= syntax->identifier_mask;
        Identifier *found = syntax->identifiers[slot];
        if (!found) return add_identifier(syntax, text, hash, slot);
        if (found->hash == hash && found->text.size == text.size &&
            same_bytes(found->text.data, text.data, text.size)) {
            return found;
        }
    }
}

Span syntax_copy(Syntax *syntax, Span text) {
    char *copy = arena_allocate(&syntax->arena, text.size + 1);
    if (copy) copy_bytes(copy, text.data, text.size);
    return (Span){copy, text.size};
}

Span syntax_format(Syntax *syntax, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t room = (size_t)MAX(size, 0) + 1;
    char *text = arena_allocate(&syntax->arena, room);
    if (text && size > 0) vsnprintf(text, room, format, arguments);
    return (Span){text, room - 1};
}

static Diagnostic diagnostic_at(DiagnosticKind kind, Span message, Location where) {
    return (Diagnostic){.kind = kind,
                        .message = message,
                        .line = where.line,
                        .offset = where.column + 1,
                        .end_line = where.end_line,
                        .end_offset = where.end_column + 1};
}

static void record_error(Syntax *syntax, Diagnostic error) {
    if (error.message.data && syntax->error.kind == DIAGNOSTIC_NONE) syntax->error = error;
}

bool syntax_fail(Syntax *syntax, Location where, const char *format, ...) {
    FORMAT_MESSAGE(message, syntax, format);
    record_error(syntax, diagnostic_at(DIAGNOSTIC_SYNTAX_ERROR, message, where));
    return false;
}

bool syntax_fail_as(Syntax *syntax, DiagnosticKind kind, const char *format, ...) {
    FORMAT_MESSAGE(message, syntax, format);
    record_error(syntax, (Diagnostic){.kind = kind, .message = message});
    return false;
}

bool syntax_warn(Syntax *syntax, Location where, const char *format, ...) {
    FORMAT_MESSAGE(message, syntax, format);
    Diagnostic *warning = message.data ? arena_allocate(&syntax->arena, sizeof(Diagnostic)) : NULL;
    if (!warning) return false;
    *warning = diagnostic_at(DIAGNOSTIC_SYNTAX_WARNING, message, where);
    warning->message_as_error = message;
    *(syntax->last_warning ? &syntax->last_warning->next : &syntax->warnings) = warning;
    syntax->last_warning = warning;
    return true;
}
