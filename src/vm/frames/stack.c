// A thread's frame stack: a chain of segments, each larger than the last, so that frames never move.
//
// The frame that opens a segment is marked, and steps back to the one before when it closes. One spare
// segment is kept, so that a call across a boundary does not allocate each time.
#include "vm/frames/stack.h"

#include "vm/frames/frame_object.h"
#include "vm/interpreter.h"

enum { FIRST_SEGMENT_SIZE = 8192, LARGEST_SEGMENT_SIZE = 256 * 1024, SEGMENT_SLACK = INLINING_ROOM + 16 };

typedef struct StackSegment {
    struct StackSegment *previous, *spare;
    char *previous_top, *end;
    char frames[];
} StackSegment;

static size_t segment_room(const StackSegment *segment) { return (size_t)(segment->end - segment->frames); }

static StackSegment *segment_new(Thread *t, const StackSegment *last, size_t frame_size) {
    size_t overhead = sizeof(StackSegment) + SEGMENT_SLACK;
    size_t size =
        last ? MIN((segment_room(last) + overhead) * 4, (size_t)LARGEST_SEGMENT_SIZE) : FIRST_SEGMENT_SIZE;
    size = MAX(size, frame_size + overhead);
    StackSegment *segment = memory_allocate(t, size);
    if (segment) *segment = (StackSegment){.end = (char *)segment + size - SEGMENT_SLACK};
    return segment;
}

int frame_stack_extend(Thread *t, size_t size) {
    StackSegment *last = t->segment;
    StackSegment *next = last ? last->spare : NULL;
    if (!next || segment_room(next) < size) {
        next = segment_new(t, last, size);
        if (!next) return -1;
        if (last) memory_free(last->spare);
    }
    if (last) last->spare = next;
    next->previous = last;
    next->previous_top = t->stack_top;
    t->segment = next;
    t->stack_top = next->frames;
    t->stack_end = next->end;
    return last ? FRAME_OPENED_SEGMENT : 0;
}

void frame_close(Thread *t, Frame *frame) {
    if (likely(!(frame->state & FRAME_OPENED_SEGMENT))) {
        t->stack_top = (char *)frame;
        return;
    }
    StackSegment *segment = t->segment;
    memory_free(segment->spare);
    segment->spare = NULL;
    t->segment = segment->previous;
    t->stack_top = segment->previous_top;
    t->stack_end = t->segment->end;
}

void frame_stack_finish(Thread *t) {
    if (t->segment) memory_free(t->segment->spare);
    while (t->segment) {
        StackSegment *segment = t->segment;
        t->segment = segment->previous;
        memory_free(segment);
    }
    t->stack_top = t->stack_end = NULL;
}

bool raise_recursion_limit(Thread *t) {
    return raise_error(t, &recursion_error_type, "maximum recursion depth exceeded");
}

Frame *frame_open(Thread *t, Value function, uint32_t state) {
    Code *code = function_code(function);
    const CodeBody *body = code_body(t, code);
    if (unlikely(!body || (t->calls_left <= 0 && !raise_recursion_limit(t)))) return NULL;
    if (unlikely(!frame_fits(t, body))) {
        int opened = frame_stack_extend(t, body->frame_size);
        if (opened < 0) return NULL;
        state |= (uint32_t)opened;
    }
    return frame_open_steal(t, retain(function), code, state);
}

void frame_clear_temporaries(Frame *frame, size_t first_register) {
    for (size_t i = frame->code->body->owned_count; i > first_register; i--) clear(&frame->registers[i - 1]);
}

void frame_finish(Thread *t, Frame *frame) {
    if ((frame->state & FRAME_HAS_OBJECT) && frame_object_take_over(t, frame)) return;
    release(frame_namespace_peek(frame));
    frame_release_locals(frame);
}

Frame *frame_at_depth(Thread *t, size_t depth) {
    Frame *frame = t->frame;
    for (; frame && depth > 0; depth--) frame = frame->previous;
    return frame;
}
