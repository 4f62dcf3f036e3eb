// Reaching into a str by position: subscripts, slices and iteration.
//
// A position near either end of non-ASCII text is found by walking. For the rest there is an index, made
// once a str has been subscripted twice; without memory for one, walking still gives the answer.
#include "types/str/internal.h"
#include "types/text/iterator.h"

enum { GROUP_LENGTH = 64, STEP_LENGTH = 4, NEAR = 16 };

// One for each GROUP_LENGTH code points: where the group starts, and where each step of it does from there.
typedef struct StrIndex {
    size_t offset;
    uint8_t steps[GROUP_LENGTH / STEP_LENGTH];
} StrIndex;

static size_t group_count(Value v) { return (str_tail(v)->length + GROUP_LENGTH - 1) / GROUP_LENGTH; }

static void fill_index(StrIndex *index, Span text) {
    size_t position = 0;
    for (size_t offset = 0; offset < text.size; offset += utf8_sequence_size(text.data[offset]), position++) {
        if (position % STEP_LENGTH != 0) continue;
        StrIndex *group = &index[position / GROUP_LENGTH];
        if (position % GROUP_LENGTH == 0) group->offset = offset;
        group->steps[position % GROUP_LENGTH / STEP_LENGTH] = (uint8_t)(offset - group->offset);
    }
}

static NOINLINE const StrIndex *consider_index(Thread *t, Value v) {
    if (str_tail(v)->length <= GROUP_LENGTH) return NULL;
    if (!(as_str(v)->state & STR_WAS_SUBSCRIPTED)) {
        as_str(v)->state |= STR_WAS_SUBSCRIPTED;
        return NULL;
    }
    Value pending = error_take(t);
    StrIndex *index = memory_allocate(t, group_count(v) * sizeof(StrIndex));
    error_restore_steal(t, pending);
    if (index) fill_index(index, str_span(v));
    return str_tail(v)->index = index;
}

static ALWAYS_INLINE size_t offset_by_index(const StrIndex *index, const char *text, size_t position) {
    const StrIndex *group = &index[position / GROUP_LENGTH];
    size_t offset = group->offset + group->steps[position % GROUP_LENGTH / STEP_LENGTH];
    for (size_t i = position % STEP_LENGTH; i > 0; i--) offset += utf8_sequence_size(text[offset]);
    return offset;
}

static size_t offset_from_end(Span text, size_t distance) {
    size_t offset = text.size;
    while (distance > 0) distance -= !utf8_is_continuation(text.data[--offset]);
    return offset;
}

size_t str_offset_of(Thread *t, Value v, size_t index) {
    if (str_is_ascii(v) || index == 0) return index;
    const StrTail *tail = str_tail(v);
    if (index >= tail->length) return str_size(v);
    if (tail->index) return offset_by_index(tail->index, str_text(v), index);
    if (tail->length - index <= MIN(index, NEAR)) return offset_from_end(str_span(v), tail->length - index);
    if (index > NEAR && consider_index(t, v)) return offset_by_index(tail->index, str_text(v), index);
    return utf8_offset(str_span(v), index);
}

size_t str_index_of(Thread *t, Value v, size_t offset) {
    if (str_is_ascii(v)) return offset;
    if (offset == str_size(v)) return str_tail(v)->length;
    const StrIndex *index = str_tail(v)->index;
    if (offset <= 4 * GROUP_LENGTH || (!index && !(index = consider_index(t, v)))) {
        return utf8_length((Span){str_text(v), offset});
    }
    size_t low = 0;
    for (size_t count = group_count(v); count > 1; count -= count / 2) {
        if (index[low + count / 2].offset <= offset) low += count / 2;
    }
    return low * GROUP_LENGTH +
           utf8_length(span_between(str_text(v) + index[low].offset, str_text(v) + offset));
}

uint32_t str_code_point_at(Thread *t, Value v, size_t index) {
    return utf8_peek(str_text(v) + str_offset_of(t, v, index));
}

Span str_unicode_range(Thread *t, Value v, size_t start, size_t end) {
    const StrTail *tail = str_tail(v);
    Span rest = span_after(str_span(v), str_offset_of(t, v, start));
    if (end == tail->length) return rest;
    if (!tail->index && tail->length - end > STEP_LENGTH &&
        end - start <= MIN(GROUP_LENGTH, tail->length - end + NEAR)) {
        return (Span){rest.data, utf8_offset(rest, end - start)};
    }
    return span_between(rest.data, str_text(v) + str_offset_of(t, v, end));
}

Value str_substring(Thread *t, Value v, size_t start, size_t end) {
    if (end - start == str_length(v)) return str_exact(t, v);
    if (str_is_ascii(v)) return str_from_ascii(t, (Span){str_text(v) + start, end - start});
    Span part = str_unicode_range(t, v, start, end);
    if (end - start <= 1 || str_has_surrogates(v)) return text_from_span(t, str_kind(v), part);
    Value result = str_allocate(t, part.size, end - start, false);
    if (result) copy_bytes(as_str(result)->text, part.data, part.size);
    return result;
}

static Value ascii_stride(Thread *t, Value v, SliceBounds bounds, size_t count) {
    Value result = str_new_ascii(t, count);
    if (result) copy_stride(as_str(result)->text, str_text(v) + bounds.start, bounds.step, count);
    return result;
}

static Value unicode_stride(Thread *t, Value v, SliceBounds bounds, size_t count) {
    BUFFER(out, &t->allocator);
    if (!buffer_reserve(&out, MIN(count * UTF8_MAX_SIZE, str_size(v)))) return VALUE_ERROR;
    char *end = out.data;
    const char *at = str_text(v) + str_offset_of(t, v, (size_t)bounds.start);
    for (size_t taken = 1;; taken++) {
        // Decoding branches on the size, which is mostly the same, and so does not wait for each byte.
        end += utf8_encode(end, utf8_next(&at));
        if (taken == count) return text_from_span(t, str_kind(v), span_between(out.data, end));
        if (bounds.step > NEAR || bounds.step < -NEAR) {
            at = str_text(v) + str_offset_of(t, v, (size_t)(bounds.start + (ptrdiff_t)taken * bounds.step));
            continue;
        }
        for (ptrdiff_t i = 1; i < bounds.step; i++) utf8_next(&at);
        for (ptrdiff_t i = 1; i > bounds.step; i--) utf8_previous(&at);
    }
}

// Moves the last character, of `size` bytes, from before `*at` to `*out`. Both have room for a word.
static ALWAYS_INLINE void move_last_character(char **out, const char **at, size_t size) {
    uint32_t word = (uint32_t)load_32(*at - UTF8_MAX_SIZE) >> 8 * (UTF8_MAX_SIZE - size);
    memcpy(*out, &word, sizeof word);
    *out += size;
    *at -= size;
    __asm__ volatile(
        "");  // Keeps the choice of size a jump, so that the next character need not wait for it.
}

static Value unicode_reversed(Thread *t, Value v) {
    Value result = str_allocate(t, str_size(v), str_length(v), str_has_surrogates(v));
    if (!result) return VALUE_ERROR;
    char *out = as_str(result)->text;
    const char *start = str_text(v), *at = start + str_size(v);
    while (at - start >= UTF8_MAX_SIZE) {
        if (!utf8_is_continuation(at[-1])) {
            move_last_character(&out, &at, 1);
        } else if (!utf8_is_continuation(at[-2])) {
            move_last_character(&out, &at, 2);
        } else if (!utf8_is_continuation(at[-3])) {
            move_last_character(&out, &at, 3);
        } else {
            move_last_character(&out, &at, 4);
        }
    }
    while (at > start) out += utf8_encode(out, utf8_previous(&at));
    return result;
}

static Value str_slice(Thread *t, Value self, Value slice) {
    SliceBounds bounds;
    if (!slice_unpack(t, slice, &bounds)) return VALUE_ERROR;
    size_t count = slice_clamp(&bounds, str_length(self));
    if (count == 0) return EMPTY_STR;
    if (bounds.step == 1 || count == 1)
        return str_substring(t, self, (size_t)bounds.start, (size_t)bounds.start + count);
    if (str_is_ascii(self)) return ascii_stride(t, self, bounds, count);
    return count == str_length(self) ? unicode_reversed(t, self) : unicode_stride(t, self, bounds, count);
}

Value str_subscript(Thread *t, Value self, Value key) {
    ptrdiff_t index = small_int_value(key);
    if (!is_small_int(key)) {
        if (is_slice(key)) return str_slice(t, self, key);
        if (!has_index(key)) return raise_type_error(t, "string indices must be integers, not '%T'", key);
        if (!index_to_size(t, key, &index_error_type, &index)) return VALUE_ERROR;
    }
    size_t length = str_length(self), position = (size_t)index + (index < 0 ? length : 0);
    if (position >= length) return raise_index_error(t, "string index out of range");
    if (str_is_ascii(self)) return str_from_latin1((uint8_t)str_text(self)[position]);
    return str_from_code_point(t, str_code_point_at(t, self, position));
}

// ---- Iteration

static Value next_ascii(Thread *t, Value self) {
    TextIterator *iterator = (TextIterator *)self;
    if (unlikely(!iterator->text || iterator->offset >= str_size(iterator->text)))
        return text_iterator_end(self);
    return str_from_latin1((uint8_t)str_text(iterator->text)[iterator->offset++]);
}

static Value next_code_point(Thread *t, Value self) {
    TextIterator *iterator = (TextIterator *)self;
    if (unlikely(!iterator->text || iterator->offset >= str_size(iterator->text)))
        return text_iterator_end(self);
    const char *text = str_text(iterator->text), *next = text + iterator->offset;
    uint32_t c = utf8_next(&next);
    iterator->offset = (size_t)(next - text);
    return str_from_code_point(t, c);
}

const Type str_ascii_iterator_type =
    TEXT_ITERATOR_TYPE(str_ascii_iterator_type, "str_ascii_iterator", next_ascii);
const Type str_iterator_type = TEXT_ITERATOR_TYPE(str_iterator_type, "str_iterator", next_code_point);

Value str_iterate(Thread *t, Value self) {
    return text_iterator_new(t, str_is_ascii(self) ? &str_ascii_iterator_type : &str_iterator_type, self);
}
