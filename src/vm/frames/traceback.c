// The `traceback` type: the chain of frames that an exception has passed through, outermost first.
#include "types/builtin_types.h"
#include "types/code/outline.h"
#include "vm/frame.h"

static Traceback *as_traceback(Value v) { return (Traceback *)v; }

static Value traceback_new(Thread *t, Value next, Value frame, int unit, int lasti, int line) {
    Traceback *self = object_new_raw(t, &traceback_type, POOL_CONTAINERS, sizeof(Traceback));
    if (!self) return VALUE_ERROR;
    self->next = retain(next);
    self->frame = retain(frame);
    self->unit = unit;
    self->lasti = lasti;
    self->line = line;
    object_track(self);
    return as_value(self);
}

void traceback_add(Thread *t, Frame *frame) {
    Value exception = error_take(t);
    Value *head = &as_exception(exception)->traceback;
    OWNED Value object = frame_object(t, frame);
    Value entry = object ? traceback_new(t, *head, object, (int)frame_unit(frame), 0, -1) : VALUE_ERROR;
    if (entry) replace_steal(head, entry);
    if (entry || is_instance(exception, &memory_error_type) || thread_is_stopping(t)) {
        error_restore_steal(t, exception);
    } else {
        error_chain_steal(t, exception);
    }
}

int traceback_line(Value traceback) {
    Traceback *self = as_traceback(traceback);
    Frame place = *frame_of_object(self->frame);
    if (self->line == -1 && self->unit >= 0) {
        place.at = place.code->body->instructions + self->unit;
        place.state = 0;
        self->line = frame_line(&place);
    }
    return self->line;
}

METHOD(traceback_create, "traceback", "Make a traceback entry.", ARG(Value, tb_next), ARG(Value, tb_frame),
       ARG(Int, tb_lasti), ARG(Int, tb_lineno)) {
    if (!is_exactly(tb_frame, &frame_type))
        return raise_type_error(t, "traceback() argument 'tb_frame' must be frame, not %T", tb_frame);
    if (tb_next != VALUE_NONE && !is_exactly(tb_next, &traceback_type))
        return raise_type_error(t, "expected traceback object or None, got '%T'", tb_next);
    if (tb_lineno == -1 && tb_lasti >= 0) {
        const Outline *outline = code_outline(t, frame_of_object(tb_frame)->code);
        if (!outline) return VALUE_ERROR;
        if ((uint32_t)tb_lasti / 2 < outline->count) tb_lineno = outline->places[tb_lasti / 2].position.line;
    }
    return traceback_new(t, tb_next == VALUE_NONE ? VALUE_EMPTY : tb_next, tb_frame, -1, tb_lasti, tb_lineno);
}

METHOD(traceback_dir, "__dir__", "The four attributes of an entry.") {
    return list_from_values(t, VALUES(NAME(tb_frame), NAME(tb_next), NAME(tb_lasti), NAME(tb_lineno)));
}

static Value traceback_get_next(Thread *t, Value self) { return retain_or_none(as_traceback(self)->next); }

static Value traceback_get_lasti(Thread *t, Value self) {
    const Traceback *entry = as_traceback(self);
    if (entry->unit < 0) return small_int(entry->lasti);
    return code_offset(t, frame_of_object(entry->frame)->code, (size_t)entry->unit);
}

static Value traceback_get_lineno(Thread *t, Value self) {
    int line = traceback_line(self);
    return line == -1 ? VALUE_NONE : small_int(line);
}

static bool traceback_set_next(Thread *t, Value self, Value next) {
    if (!next) return raise_type_error(t, "can't delete tb_next attribute");
    if (next == VALUE_NONE) next = VALUE_EMPTY;
    if (next && !is_exactly(next, &traceback_type))
        return raise_type_error(t, "expected traceback object, got '%T'", next);
    for (Value entry = next; entry; entry = as_traceback(entry)->next) {
        if (entry == self) return raise_value_error(t, "traceback loop detected");
    }
    replace(&as_traceback(self)->next, next);
    return true;
}

static void traceback_dealloc(Value self) {
    release(as_traceback(self)->next);
    release(as_traceback(self)->frame);
    object_free(self);
}

const Type traceback_type = {
    STATIC_TYPE(traceback_type, "traceback"),
    .doc = "One frame that an exception has passed through.",
    .size = sizeof(Traceback),
    .flags = TYPE_CONTAINER,
    .fields = FIELDS(Traceback, next, frame),
    .dealloc = traceback_dealloc,
    .create = &traceback_create_method,
    .methods = METHODS(&traceback_dir_method),
    .attributes = ATTRIBUTES(GETTER_SETTER("tb_next", traceback_get_next, traceback_set_next),
                             MEMBER("tb_frame", Traceback, frame), GETTER("tb_lasti", traceback_get_lasti),
                             GETTER("tb_lineno", traceback_get_lineno)),
};
