// Counting and checking UTF-8, a block at a time.
#include "base/utf8.h"

#include "base/scan.h"

static inline Block starts_sequence(Block bytes, char key) { return bytes >= -0x40; }
static size_t block_length(const char *text) { return block_count(starts_sequence(block_load(text), 0)); }

size_t utf8_length(Span text) { return scan_count(text, starts_sequence, 0); }

size_t utf8_offset(Span text, size_t index) {
    size_t i = 0;
    if (index <= 4) {
        for (; index > 0 && i < text.size; index--) i += utf8_sequence_size(text.data[i]);
        return MIN(i, text.size);
    }
    for (; index >= BLOCK_SIZE && i + BLOCK_SIZE <= text.size; i += BLOCK_SIZE) {
        index -= block_length(text.data + i);
    }
    Scan scan = scan_start((Span){text.data + i, text.size - i});
    const char *start;
    do start = scan_next(&scan, starts_sequence, 0);
    while (index-- > 0 && start < scan.end);
    return (size_t)(start - text.data);
}

size_t utf8_find_surrogate(Span text) {
    Scan scan = scan_start(text);
    const char *lead;
    do lead = scan_next(&scan, is_key, '\xED');
    while (lead < scan.end && (uint8_t)lead[1] < 0xA0);
    return (size_t)(lead - text.data);
}

static inline Block is_high(Block bytes, char key) { return bytes; }

size_t ascii_prefix_size(Span bytes) {
    size_t i = 0;
    for (; i + 4 * BLOCK_SIZE <= bytes.size; i += 4 * BLOCK_SIZE) {
        const char *p = bytes.data + i;
        if (block_mask(block_load(p) | block_load(p + 16) | block_load(p + 32) | block_load(p + 48))) break;
    }
    Scan scan = scan_start((Span){bytes.data + i, bytes.size - i});
    return (size_t)(scan_next(&scan, is_high, 0) - bytes.data);
}

static bool is_lead(uint8_t byte) { return byte >= 0xC2 && byte <= 0xF4; }

// The second byte is the one that rules out overlong forms, surrogates and values above U+10FFFF.
static bool is_second_byte(uint8_t lead, uint8_t byte) {
    uint8_t least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint8_t most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    return byte >= least && byte <= most;
}

// How many of the bytes after a lead are as they should be, the lead included.
static size_t sound_part_size(Span bytes) {
    size_t limit = MIN(utf8_sequence_size(bytes.data[0]), bytes.size);
    if (limit < 2 || !is_second_byte((uint8_t)bytes.data[0], (uint8_t)bytes.data[1])) return 1;
    size_t size = 2;
    while (size < limit && utf8_is_continuation(bytes.data[size])) size++;
    return size;
}

static ALWAYS_INLINE Block at_least(Block bytes, char lead) {
    return (bytes >= block_of(lead)) & (bytes < 0);
}

// Checks each byte of a block against the three before it, which must exist.
static ALWAYS_INLINE bool block_is_valid(const char *p) {
    Block bytes = block_load(p), before = block_load(p - 1);
    Block must_continue =
        at_least(before, '\xC0') | at_least(block_load(p - 2), '\xE0') | at_least(block_load(p - 3), '\xF0');
    Block faults = must_continue ^ (bytes < block_of('\xC0'));
    faults |= ((bytes & block_of('\xFE')) == block_of('\xC0')) | at_least(bytes, '\xF5');
    Block below_a0 = bytes < block_of('\xA0'), below_90 = bytes < block_of('\x90');
    faults |= ((before == block_of('\xE0')) & below_a0) | ((before == block_of('\xED')) & ~below_a0);
    faults |= ((before == block_of('\xF0')) & below_90) | ((before == block_of('\xF4')) & ~below_90);
    return !block_mask(faults);
}

// The same, in fewer steps, for text of two- and three-byte sequences whose second byte needs no check.
static ALWAYS_INLINE bool block_is_plainly_valid(const char *p) {
    Block bytes = block_load(p) ^ block_of('\x80'), before = block_load(p - 1) ^ block_of('\x80');
    Block must_continue = (before >= 0x40) | ((block_load(p - 2) ^ block_of('\x80')) >= 0x60);
    Block is_rare = ((bytes & ~1) == 0x40) | (bytes == 0x60) | (bytes == 0x6D) | (bytes >= 0x70);
    return !block_mask((must_continue ^ (block_load(p) < block_of('\xC0'))) | is_rare);
}

// Advances over whole valid sequences until `goal` is reached or passed, or a fault is met.
static size_t validate_sequences(Span bytes, size_t i, size_t goal) {
    while (i < goal) {
        size_t size = utf8_sequence_size(bytes.data[i]);
        if ((uint8_t)bytes.data[i] >= 0x80) {
            Span rest = {bytes.data + i, bytes.size - i};
            if (!is_lead((uint8_t)bytes.data[i]) || sound_part_size(rest) != size) break;
        }
        i += size;
    }
    return i;
}

size_t utf8_valid_prefix_size(Span bytes) {
    size_t start = validate_sequences(bytes, ascii_prefix_size(bytes), MIN(bytes.size, 3));
    if (start < 3) return start;
    size_t i = start;
    // A plain block cannot vouch for what rare leads just before it need.
    for (bool follows_plain = false; i + BLOCK_SIZE <= bytes.size; i += BLOCK_SIZE) {
        bool is_plain = block_is_plainly_valid(bytes.data + i);
        if (!(is_plain && follows_plain) && !block_is_valid(bytes.data + i)) break;
        follows_plain = is_plain;
    }
    // The last block may have ended inside a sequence: go back to that sequence's start.
    if (i > start) {
        do i--;
        while (utf8_is_continuation(bytes.data[i]));
    }
    return validate_sequences(bytes, i, bytes.size);
}

Utf8Fault utf8_diagnose(Span bytes, size_t *size) {
    *size = 1;
    if (!is_lead((uint8_t)bytes.data[0])) return UTF8_INVALID_START;
    *size = sound_part_size(bytes);
    return *size == bytes.size ? UTF8_TRUNCATED : UTF8_INVALID_CONTINUATION;
}
