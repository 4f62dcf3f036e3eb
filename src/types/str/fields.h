// Reading the templates of `str.format`: literal text, fields, and the paths in their names.
#pragma once

#include "types/text/text.h"

// Literal text, and the field that follows it, if any.
typedef struct FormatPiece {
    Span literal, name, spec;
    uint32_t conversion;  // 0 if none.
    bool has_field, has_nested_fields;
} FormatPiece;

// Takes a piece from the start of `rest`, which is not empty.
bool format_read_piece(Thread *t, Span *rest, FormatPiece *piece);

// A part of a field's name, such as `0`, `.real` or `[key]`.
typedef struct FieldStep {
    Span name;
    ptrdiff_t index;  // -1 unless the name is a number.
    bool is_attribute;
} FieldStep;

bool field_read_first(Thread *t, Span *rest, FieldStep *step);
bool field_read_step(Thread *t, Span *rest, FieldStep *step);  // `rest` is not empty.
Value field_step_key(Thread *t, const FieldStep *step);        // An int or a str.
