// Where the items of a view lie: contiguity, and walking over strides.
#include "types/memoryview/internal.h"

// The axis that varies `rank`th fastest.
static int axis_at(const BufferView *view, int rank, char order) {
    return order == 'F' ? rank : view->dimensions - 1 - rank;
}

bool view_is_contiguous(const BufferView *view, char order) {
    if (!view->strides || view->size == 0) return true;
    if (order == 'A') return view_is_contiguous(view, 'C') || view_is_contiguous(view, 'F');
    ptrdiff_t expected = (ptrdiff_t)view->item_size;
    for (int rank = 0; rank < view->dimensions; rank++) {
        int axis = axis_at(view, rank, order);
        if (view->shape[axis] > 1 && view->strides[axis] != expected) return false;
        expected *= view->shape[axis];
    }
    return true;
}

void view_fill_c_strides(MemoryView *self) {
    ptrdiff_t stride = (ptrdiff_t)self->view.item_size;
    for (int axis = self->view.dimensions; axis-- > 0; stride *= self->extents[axis]) {
        self->extents[self->view.dimensions + axis] = stride;
    }
}

void cursor_advance(ItemCursor *cursor, const BufferView *view, char order) {
    for (int rank = 0; rank < view->dimensions; rank++) {
        int axis = axis_at(view, rank, order);
        if (++cursor->index[axis] < view->shape[axis]) {
            cursor->item += view->strides[axis];
            return;
        }
        cursor->item -= (view->shape[axis] - 1) * view->strides[axis];
        cursor->index[axis] = 0;
    }
}

void view_gather(const BufferView *view, char *out, char order) {
    if (view->size == 0) return;
    if (view_is_contiguous(view, order)) {
        memcpy(out, view->data, view->size);
        return;
    }
    ItemCursor cursor = {.item = view->data};
    for (size_t at = 0; at < view->size; at += view->item_size, cursor_advance(&cursor, view, order)) {
        if (view->item_size == 1) {
            out[at] = *cursor.item;
        } else {
            memcpy(out + at, cursor.item, view->item_size);
        }
    }
}
