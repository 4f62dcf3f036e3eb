// Feeding many bytes to a hash or a checksum, in pieces between which a stop can arrive.
#include "modules/long_work.h"

// Each piece may cost a wait for the VM's lock, so they are as large as a stop can bear.
enum { LIMITED_PIECE = 256 << 10, UNLIMITED_PIECE = 32 << 20 };

bool work_absorb(Thread *t, Work *work, Absorb absorb, void *state, Span bytes) {
    if (!work_await(t, work)) return false;
    if (bytes.size < LEAST_LONG_WORK) return absorb(state, bytes);
    size_t most = t->vm->limited ? LIMITED_PIECE : UNLIMITED_PIECE;
    bool goes_on = true;
    work_begin(work);
    for (size_t done = 0; goes_on && done < bytes.size; done += most) {
        Span piece = {bytes.data + done, MIN(bytes.size - done, most)};
        thread_leave_vm(t);
        goes_on = absorb(state, piece);
        thread_enter_vm(t);
        goes_on = goes_on && poll_for_stop(t, piece.size / 64);
    }
    work_end(t, work);
    return goes_on;
}
