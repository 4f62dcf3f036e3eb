// The `_string` module: the parser of `str.format`, for `string.Formatter`.
#include "types/iterators.h"
#include "types/str/fields.h"

// Both iterators are an ArrayIterator over a str, whose `index` counts bytes.
static Span unread_text(Value self) {
    const ArrayIterator *iterator = (ArrayIterator *)self;
    return iterator->sequence ? span_after(str_span(iterator->sequence), iterator->index) : SPAN("");
}

static void move_to(Value self, Span rest) {
    ArrayIterator *iterator = (ArrayIterator *)self;
    iterator->index = str_size(iterator->sequence) - rest.size;
}

static Value next_piece(Thread *t, Value self) {
    Span rest = unread_text(self);
    FormatPiece piece;
    if (rest.size == 0 || !format_read_piece(t, &rest, &piece)) return VALUE_EMPTY;
    move_to(self, rest);
    return TUPLE_STEAL(t, str_from_span(t, piece.literal),
                       piece.has_field ? str_from_span(t, piece.name) : VALUE_NONE,
                       piece.has_field ? str_from_span(t, piece.spec) : VALUE_NONE,
                       piece.conversion ? str_from_code_point(t, piece.conversion) : VALUE_NONE);
}

static Value next_step(Thread *t, Value self) {
    Span rest = unread_text(self);
    FieldStep step;
    if (rest.size == 0 || !field_read_step(t, &rest, &step)) return VALUE_EMPTY;
    move_to(self, rest);
    return TUPLE_STEAL(t, bool_from(step.is_attribute), field_step_key(t, &step));
}

static const Type piece_iterator_type = {STATIC_TYPE(piece_iterator_type, "formatteriterator"),
                                         ARRAY_ITERATOR_SLOTS(next_piece)};
static const Type step_iterator_type = {STATIC_TYPE(step_iterator_type, "fieldnameiterator"),
                                        ARRAY_ITERATOR_SLOTS(next_step)};

static bool check_str(Thread *t, Value v) {
    return is_str(v) || raise_type_error(t, "expected str, got %T", v);
}

FUNCTION(formatter_parser, "formatter_parser", "Iterate over (literal, name, spec, conversion).",
         POS(Value, object)) {
    return check_str(t, object) ? array_iterator_new(t, &piece_iterator_type, object, 0) : VALUE_ERROR;
}

FUNCTION(field_name_split, "formatter_field_name_split",
         "A field's first name, and an iterator over the rest.", POS(Value, object)) {
    if (!check_str(t, object)) return VALUE_ERROR;
    Span rest = str_span(object);
    FieldStep first;
    if (!field_read_first(t, &rest, &first)) return VALUE_ERROR;
    return TUPLE_STEAL(t, field_step_key(t, &first),
                       array_iterator_new(t, &step_iterator_type, object, first.name.size));
}

MODULE(_string, .doc = "The parser of format strings.",
       .functions = METHODS(&field_name_split_method, &formatter_parser_method));
