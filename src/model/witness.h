// Operators, run so that each question they put to an operand is noted. `ouro.objects.explain` shows the
// notes.
#pragma once

#include "model/protocols.h"

extern const char *const operator_symbols[], *const comparison_symbols[];
extern const Comparison mirrored_comparisons[];  // `a < b` is `b > a`.

typedef struct Question {
    bool is_reflected;  // It was put to the right operand.
    bool was_declined;
} Question;

// An operator asks each operand's number slot, and then a sequence slot, at most once.
typedef struct Witness {
    Question questions[4];
    size_t count;
} Witness;

// Returns `answer`. The ordinary operators pass NULL, and then this compiles to nothing.
static ALWAYS_INLINE Value note_answer(Witness *witness, bool is_reflected, Value answer) {
    if (witness && witness->count < COUNT_OF(witness->questions)) {
        witness->questions[witness->count++] = (Question){is_reflected, answer == VALUE_NOT_IMPLEMENTED};
    }
    return answer;
}

Value witness_binary_operation(Thread *t, BinaryOperator op, Value left, Value right, Witness *witness);
Value witness_comparison(Thread *t, Value left, Value right, Comparison op, Witness *witness);
// The binary slot of classes, which may ask both operands.
Value witness_class_operation(Thread *t, BinaryOperator op, Value left, Value right, Witness *witness);

// Where `cls.name` comes from, in the order tried.
typedef enum { FROM_METACLASS_DESCRIPTOR, FROM_CLASS, FROM_METACLASS, FROM_NOWHERE } ClassAttributeSource;
ClassAttributeSource class_attribute_source(Thread *t, Value class_object, Value name);
