// What the objects of `_sre` share. Inside, every position is an offset in bytes.
#pragma once

#include "modules/module.h"
#include "modules/sre/matcher.h"

typedef struct Pattern {
    Object header;
    Value source;                      // A str, bytes, or None for one that takes either kind of subject.
    Value group_numbers, group_names;  // A dict and a tuple.
    Value last_replacement, last_template;
    Program *programs[2];  // For bytes and for text, each made on first use.
    size_t group_count, size;
    int flags;
    Word code[];
} Pattern;

extern const Type pattern_type, match_type, sre_template_type;
static inline Pattern *as_pattern(Value v) { return (Pattern *)v; }
const Program *pattern_program(Thread *t, Pattern *pattern, bool is_text);

// A place in wide text whose index is known, from which those of later places can be counted.
typedef struct Landmark {
    size_t offset, index;
} Landmark;

// What is being matched, held so that its bytes stay where they are.
typedef struct Subject {
    Value object;  // Borrowed.
    Span bytes;
    bool is_text, is_wide;
    size_t position, end_position;  // As the caller counts them.
    Landmark landmark;
    BufferView view;
} Subject;

static inline void subject_close(Subject *subject) {
    if (subject->view.owner) buffer_view_release(&subject->view);
}
#define SUBJECT(name)                                     \
    __attribute__((cleanup(subject_close))) Subject name; \
    (name).view.owner = VALUE_EMPTY

bool subject_open(Thread *t, Subject *subject, Value object);
Value subject_piece(Thread *t, const Subject *subject, Span piece);
// Opens the subject and readies the matcher.
bool pattern_prepare(Thread *t, Value pattern, Subject *subject, Matcher *matcher, Value string,
                     ptrdiff_t position, ptrdiff_t end_position);

Value match_new(Thread *t, Value pattern, const Subject *subject, const Matcher *matcher);

// ---- Replacement

Value template_for(Thread *t, Value pattern, Value replacement);  // Has `re` parse it.
// `group_text` gives a group of `source`, or no bytes.
bool template_expand(Thread *t, Buffer *out, Value template, bool is_text,
                     Span (*group_text)(const void *source, size_t group), const void *source);
extern const Method pattern_sub_method, pattern_subn_method, sre_template_method;
extern const Method sre_copy_method, sre_deepcopy_method;
