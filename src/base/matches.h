// Going through the matches of a needle that do not overlap, from the start.
#pragma once

#include "base/scan.h"
#include "base/search.h"

typedef struct Matches {
    Scan scan;  // For the last byte of a short needle, which in UTF-8 tells the most.
    Span needle;
    const char *rest;  // Where the latest match ended.
} Matches;

// The needle is not empty.
static ALWAYS_INLINE Matches matches_start(Span haystack, Span needle) {
    return (Matches){scan_start(haystack), needle, haystack.data};
}

// NULL at the end.
static ALWAYS_INLINE const char *matches_next(Matches *matches) {
    Span needle = matches->needle;
    if (unlikely(needle.size > 8)) {
        const char *match = search_forward_slowly(span_between(matches->rest, matches->scan.end), needle);
        if (match) matches->rest = match + needle.size;
        return match;
    }
    for (const char *last;
         (last = scan_next(&matches->scan, is_key, needle.data[needle.size - 1])) < matches->scan.end;) {
        const char *after = last + 1;
        if (needle.size > 1 && ((size_t)(after - matches->rest) < needle.size ||
                                !same_bytes(after - needle.size, needle.data, needle.size)))
            continue;
        matches->rest = after;
        return after - needle.size;
    }
    return NULL;
}
