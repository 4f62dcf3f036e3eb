// The layer that knows no objects: buffers and UTF-8.
#include <stdlib.h>

#include "base/utf8.h"
#include "unit.h"

enum { MOST_BYTES = 1000 };

static void *resize_within_limit(Allocator *allocator, void *memory, size_t size) {
    if (size == 0) free(memory);
    return size == 0 || size > MOST_BYTES ? NULL : realloc(memory, size);
}

TEST(a_buffer_keeps_its_contents_as_it_outgrows_its_struct) {
    BUFFER(buffer, &(Allocator){.resize = resize_within_limit});
    for (int i = 0; i < 100; i++) buffer_printf(&buffer, "%03d", i);
    CHECK(!buffer.failed && buffer.size == 300);
    CHECK(memcmp(buffer.data, "000001", 6) == 0 && memcmp(buffer.data + 294, "098099", 6) == 0);
}

TEST(a_buffer_remembers_that_it_could_not_grow) {
    BUFFER(buffer, &(Allocator){.resize = resize_within_limit});
    buffer_append_repeated(&buffer, 'x', MOST_BYTES + 1);
    buffer_append_c(&buffer, "more");
    CHECK(buffer.failed);
}

TEST(every_code_point_survives_utf8_and_only_surrogates_are_invalid) {
    for (uint32_t c = 0; c <= MAX_CODE_POINT; c++) {
        char bytes[UTF8_MAX_SIZE];
        size_t size = utf8_encode(bytes, c);
        const char *end = bytes + size;
        bool survives =
            utf8_peek(bytes) == c && utf8_previous(&end) == c && size == utf8_sequence_size(bytes[0]);
        if (!CHECK(survives && utf8_is_valid((Span){bytes, size}) == !is_surrogate(c))) return;
    }
}

TEST(a_bad_byte_is_found_at_every_offset) {
    char text[100];
    for (size_t offset = 0; offset < sizeof text; offset++) {
        memset(text, 'a', sizeof text);
        text[offset] = (char)0xff;
        CHECK(ascii_prefix_size((Span){text, sizeof text}) == offset);
        CHECK(utf8_valid_prefix_size((Span){text, sizeof text}) == offset);
    }
}

TEST(overlong_and_oversized_sequences_are_invalid) {
    CHECK(!utf8_is_valid(SPAN("\xc0\x80")));
    CHECK(!utf8_is_valid(SPAN("\xe0\x9f\xbf")));
    CHECK(!utf8_is_valid(SPAN("\xf0\x8f\xbf\xbf")));
    CHECK(!utf8_is_valid(SPAN("\xf4\x90\x80\x80")));
}
