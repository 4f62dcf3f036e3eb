// Character classes: whatever in a pattern matches exactly one character.
#pragma once

#include "modules/sre/code.h"

typedef enum { VERDICT_NO, VERDICT_YES, VERDICT_ASK } Verdict;

typedef struct Class {
    // By a character's first byte. YES also means that it has no more; ASK leaves it to `class_contains`.
    uint8_t verdicts[256];
    const Word *code;
    uint8_t category;   // If that is all there is to it; else CATEGORY_COUNT.
    bool has_all_wide;  // It holds every character of more than one byte.
    int16_t only_stop;  // If it holds all but one byte, that one; if all, NO_STOP; else SEVERAL_STOPS.
} Class;

enum { NO_STOP = -1, SEVERAL_STOPS = -2 };

// How many words the class at `code` takes; 0 if there is none, or it is malformed or passes `end`.
size_t class_code_size(const Word *code, const Word *end);
void class_init(Class *class, const Word *code, bool is_text);
bool class_contains(const Class *class, uint32_t c);

bool category_contains(Word category, uint32_t c);
uint32_t fold_case(uint32_t c, Folding folding);
