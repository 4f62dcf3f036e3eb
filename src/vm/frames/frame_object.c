// The `frame` type, and what the layers below ask about the running frame.
#include "vm/frames/frame_object.h"

#include "model/heap/collector.h"
#include "types/builtin_types.h"
#include "types/code/outline.h"
#include "types/code/positions.h"
#include "vm/frames/stack.h"
#include "vm/generators/generator.h"
#include "vm/monitoring/monitoring.h"

Frame *frame_of_object(Value object) { return as_frame_object(object)->frame; }

int frame_line(const Frame *frame) {
    if ((frame->state & FRAME_HAS_OBJECT) && frame->object->shown_line >= 0) return frame->object->shown_line;
    // An instruction that the compiler added has no line, and belongs with the one before it.
    int line = frame->code->first_line;
    for (PositionCursor run = positions_start(frame->code); positions_next(&run);) {
        if (run.position.line >= 0) line = run.position.line;
        if (frame_unit(frame) < run.end) return line;
    }
    return -1;
}

Value frame_object(Thread *t, Frame *frame) {
    if (frame->state & FRAME_HAS_OBJECT) return retain(as_value(frame->object));
    size_t size = sizeof(FrameObject) + sizeof(Frame) + frame->local_count * sizeof(Value);
    FrameObject *self = object_new_raw(t, &frame_type, POOL_CONTAINERS, size);
    if (!self) return VALUE_ERROR;
    self->frame = frame;
    self->back = self->trace = self->extra_locals = self->overwritten = VALUE_EMPTY;
    self->shown_line = -1;
    self->traced_event = 0;
    self->raised_at = NULL;
    self->trace_lines = true;
    self->trace_opcodes = false;
    object_track(self);
    frame->object = self;
    frame->state |= FRAME_HAS_OBJECT;
    return retain(as_value(self));
}

// The object of `frame`, or VALUE_EMPTY if there is no memory for one. Leaves a pending exception alone.
static Value frame_object_if_possible(Thread *t, Frame *frame) {
    Value pending = error_take(t);
    Value object = frame_object(t, frame);
    error_restore_steal(t, pending);
    return object;
}

bool frame_object_take_over(Thread *t, Frame *frame) {
    FrameObject *self = frame->object;
    bool outlives = self->header.refcount != 1;
    if (outlives) {
        Frame *remains = (Frame *)self->remains;
        memcpy(remains, frame, sizeof(Frame) + frame->local_count * sizeof(Value));
        remains->previous = NULL;
        remains->state &= FRAME_HAS_NAMESPACE | FRAME_HAS_OBJECT;
        self->frame = remains;
        bool has_caller = frame->previous && !(frame->state & FRAME_IN_GENERATOR);
        if (has_caller) self->back = frame_object_if_possible(t, frame->previous);
    }
    frame->state &= ~(uint32_t)FRAME_HAS_OBJECT;
    release(as_value(self));
    return outlives;
}

void frame_traverse(const Frame *frame, size_t register_count, Visitor *visitor) {
    visit(visitor, frame->function);
    visit(visitor, as_value(frame->code));
    visit(visitor, frame_namespace_peek(frame));
    for (size_t i = 0; i < register_count; i++) visit(visitor, frame->registers[i]);
}

static void frame_object_traverse(Value self, Visitor *visitor) {
    const Frame *frame = frame_of_object(self);
    if (frame && frame_object_is_finished(as_frame_object(self)))
        frame_traverse(frame, frame->local_count, visitor);
}

static void clear_locals(Frame *frame) {
    frame->state |= FRAME_CLEARED;
    for (size_t i = frame->local_count; i-- > 0;) clear(&frame->registers[i]);
}

static void frame_object_clear(Value self) {
    FrameObject *object = as_frame_object(self);
    if (!frame_object_is_finished(object)) return;
    Frame *frame = object->frame;
    object->frame = NULL;
    release(frame_namespace_peek(frame));
    frame_release_locals(frame);
}

static void frame_object_dealloc(Value self) {
    const FrameObject *object = as_frame_object(self);
    if (object->trace | object->extra_locals | object->overwritten) {
        object_clear(self);
    } else {
        frame_object_clear(self);
        release(object->back);
    }
    object_free(self);
}

METHOD(frame_clear, "clear", "Drop the frame's references to its local variables.") {
    FrameObject *object = as_frame_object(self);
    Frame *frame = object->frame;
    if (frame_object_is_finished(object)) {
        clear(&object->trace);
        clear(&object->extra_locals);
        clear(&object->overwritten);
        clear_locals(frame);
        return VALUE_NONE;
    }
    GeneratorState state = frame->state & FRAME_IN_GENERATOR ? generator_of(frame)->state : GENERATOR_RUNNING;
    if (state == GENERATOR_RUNNING) return raise_runtime_error(t, "cannot clear an executing frame");
    if (state != GENERATOR_CREATED) return raise_runtime_error(t, "cannot clear a suspended frame");
    OWNED Value generator = retain(as_value(generator_of(frame)));
    generator_finalize(t, generator);
    if (error_pending(t)) error_report_unraisable(t, generator, NULL);
    generator_discard_frame(t, as_generator(generator));
    clear_locals(object->frame);
    return VALUE_NONE;
}

static Value frame_get_back(Thread *t, Value self) {
    Frame *previous = frame_of_object(self)->previous;
    return previous ? frame_object(t, previous) : retain_or_none(as_frame_object(self)->back);
}

static Value frame_get_code(Thread *t, Value self) { return retain(as_value(frame_of_object(self)->code)); }
static Value frame_get_globals(Thread *t, Value self) { return retain(frame_of_object(self)->globals); }
static Value frame_get_builtins(Thread *t, Value self) {
    return retain(frame_builtins_peek(frame_of_object(self)));
}

// The place that agrees with `frame_line`.
static size_t current_place(const FrameObject *object, const Outline *outline) {
    size_t unit = frame_unit(object->frame), place = outline_instruction(outline, unit);
    if (object->traced_event == EVENT_INSTRUCTION + 1) return place;
    if (object->shown_line < 0) {
        while (place > outline->entry && outline->places[place].position.line < 0) place--;
        return place;
    }
    for (size_t i = outline_arrival(outline, unit); i < place && object->traced_event != EVENT_PY_START + 1;
         i++) {
        if (outline->places[i].position.line == object->shown_line) return i;
    }
    return outline->entry;
}

static Value frame_get_lasti(Thread *t, Value self) {
    const Outline *outline = code_outline(t, frame_of_object(self)->code);
    return outline ? offset_of_place(current_place(as_frame_object(self), outline)) : VALUE_ERROR;
}

static Value frame_get_lineno(Thread *t, Value self) {
    int line = frame_line(frame_of_object(self));
    return line < 0 ? VALUE_NONE : small_int(line);
}
static Value frame_get_trace(Thread *t, Value self) { return retain_or_none(as_frame_object(self)->trace); }
static Value frame_get_trace_lines(Thread *t, Value self) {
    return bool_from(as_frame_object(self)->trace_lines);
}
static Value frame_get_trace_opcodes(Thread *t, Value self) {
    return bool_from(as_frame_object(self)->trace_opcodes);
}

static Value frame_get_generator(Thread *t, Value self) {
    Frame *frame = frame_of_object(self);
    bool is_alive = (frame->state & FRAME_IN_GENERATOR) && generator_of(frame)->header.refcount != 0;
    return is_alive ? retain(as_value(generator_of(frame))) : VALUE_NONE;
}

static bool refuse_deletion(Thread *t, const char *name) {
    return raise_attribute_error(t, "attribute '%s' of 'frame' objects cannot be deleted", name);
}

static bool frame_set_lineno(Thread *t, Value self, Value value) {
    if (!value) return refuse_deletion(t, "f_lineno");
    if (!is_exact_int(value)) return raise_value_error(t, "lineno must be an integer");
    if (!is_small_int(value) || small_int_value(value) != (int)small_int_value(value))
        return raise_value_error(t, "lineno out of range");
    return jump_to_line(t, self, (int)small_int_value(value));
}

static bool frame_set_trace(Thread *t, Value self, Value value) {
    replace(&as_frame_object(self)->trace, value == VALUE_NONE ? VALUE_EMPTY : value);
    return true;
}

static bool set_switch(Thread *t, bool *place, Value value) {
    if (!value) return raise_type_error(t, "can't delete numeric/char attribute");
    if (!is_bool(value)) return raise_type_error(t, "attribute value type must be bool");
    *place = value == VALUE_TRUE;
    return true;
}

static bool frame_set_trace_lines(Thread *t, Value self, Value value) {
    return set_switch(t, &as_frame_object(self)->trace_lines, value);
}
static bool frame_set_trace_opcodes(Thread *t, Value self, Value value) {
    if (!value) return refuse_deletion(t, "f_trace_opcodes");
    return set_switch(t, &as_frame_object(self)->trace_opcodes, value) &&
           (value == VALUE_FALSE || !t->trace_function || trace_opcodes_of(t, frame_of_object(self)));
}

static Value frame_repr(Thread *t, Value self) {
    if (!check_not_quiet(t)) return VALUE_ERROR;
    const Frame *frame = frame_of_object(self);
    return str_printf(t, "<frame at %p, file %R, line %d, code %S>", (void *)self, frame->code->filename,
                      frame_line(frame), frame->code->name);
}

const Type frame_type = {
    STATIC_TYPE(frame_type, "frame"),
    .doc = "One activation of a function, a class body or a module.",
    .size = sizeof(FrameObject),
    .flags = TYPE_CONTAINER,
    .fields = FIELDS(FrameObject, back, overwritten),
    .traverse = frame_object_traverse,
    .clear = frame_object_clear,
    .dealloc = frame_object_dealloc,
    .repr = frame_repr,
    .methods = METHODS(&frame_clear_method),
    .attributes = ATTRIBUTES(
        GETTER("f_back", frame_get_back, .doc = "The caller's frame, or None."),
        GETTER("f_code", frame_get_code, .doc = "The code that it runs."),
        GETTER("f_globals", frame_get_globals, .doc = "Its global names."),
        GETTER("f_builtins", frame_get_builtins, .doc = "Its built-in names."),
        GETTER("f_locals", frame_locals_view, .doc = "Its variables, as a mapping that writes through."),
        GETTER("f_lasti", frame_get_lasti, .doc = "The offset of the instruction that it is at."),
        GETTER("f_generator", frame_get_generator,
               .doc = "The generator or coroutine that owns it, or None."),
        GETTER_SETTER("f_lineno", frame_get_lineno, frame_set_lineno, .doc = "The line that it is at."),
        GETTER_SETTER("f_trace", frame_get_trace, frame_set_trace,
                      .doc = "The function that hears of its events, or None."),
        GETTER_SETTER("f_trace_lines", frame_get_trace_lines, frame_set_trace_lines),
        GETTER_SETTER("f_trace_opcodes", frame_get_trace_opcodes, frame_set_trace_opcodes)),
};

Value vm_globals_peek(Thread *t) { return t->frame ? t->frame->globals : VALUE_EMPTY; }
Value vm_builtins_peek(Thread *t) { return t->frame ? frame_builtins_peek(t->frame) : t->vm->builtins; }

Value builtin_named(Thread *t, Value name) {
    Value value;
    return find_item(t, vm_builtins_peek(t), name, &value) ? value
                                                           : raise_with(t, &attribute_error_type, name);
}

bool vm_super_arguments(Thread *t, Value *class_object, Value *self) {
    const Frame *frame = t->frame;
    if (!frame) return raise_runtime_error(t, "super(): no current frame");
    if (frame->code->argument_count == 0) return raise_runtime_error(t, "super(): no arguments");
    const CodeBody *body = frame->code->body;
    *self = frame->registers[0];
    if (*self && body->local_is_cell[0] && is_exactly(*self, &cell_type)) *self = as_cell(*self)->value;
    if (!*self) return raise_runtime_error(t, "super(): arg[0] deleted");
    for (size_t i = 0; i < frame->code->free_count; i++) {
        if (tuple_peek(body->free_names, i) != NAME(__class__)) continue;
        *class_object = as_cell(tuple_peek(as_function(frame->function)->closure, i))->value;
        if (!*class_object) return raise_runtime_error(t, "super(): empty __class__ cell");
        return is_type(*class_object) ||
               raise_runtime_error(t, "super(): __class__ is not a type (%T)", *class_object);
    }
    return raise_runtime_error(t, "super(): __class__ cell not found");
}
