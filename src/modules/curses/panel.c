// The `_curses_panel` module: windows in a stack. Each of ncurses's panels points back to its object.
#if __has_include(<curses.h>) && __has_include(<panel.h>)
#include "modules/curses/terminal.h"
#include "vm/gate.h"
// After terminal.h, which configures curses.h.
#include <panel.h>

// clang-format off
#define PANEL_FUNCTIONS(X) \
    X(bottom_panel) X(del_panel) X(hide_panel) X(move_panel) X(new_panel) X(panel_above) X(panel_below) X(panel_hidden) \
    X(panel_userptr) X(replace_panel) X(set_panel_userptr) X(show_panel) X(top_panel) X(update_panels)
// clang-format on
SYSTEM_LIBRARY(static, panels, PANEL_FUNCTIONS, "libpanelw.so.6");

typedef struct Panel {
    Object header;
    Value note;
    Value window;  // Outlives `handle`.
    PANEL *handle;
} Panel;

typedef struct State {
    Value error;
} State;

extern const ModuleDefinition _curses_panel_module;
static const Type panel_type;
static State *state_of(Thread *t) { return module_state(t, &_curses_panel_module); }
static Panel *as_panel(Value v) { return (Panel *)v; }

static Value raise_panel_error(Thread *t, const char *message) {
    return raise_error(t, as_type(state_of(t)->error), "%s", message);
}
#define PANEL_CALL(function, ...) \
    (panels.function(__VA_ARGS__) == ERR ? raise_panel_error(t, #function "() returned ERR") : VALUE_NONE)

// None for no panel, or for one that is dying or belongs to another interpreter.
static Value object_of(Thread *t, const PANEL *handle) {
    const Object *object = handle ? panels.panel_userptr(handle) : NULL;
    return object && vm_of(object) == t->vm && object->refcount != 0 ? retain(as_value(object)) : VALUE_NONE;
}

static bool check_window(Thread *t, Value v) {
    return is_exactly(v, &window_type) || raise_type_error(t, "argument must be _curses.window, not %T", v);
}
static bool check_screen(Thread *t) {
    return *curses.stdscr || raise_curses_error(t, "must call initscr() first");
}

METHOD(panel_get_above, "above", "The panel above it, or None.") {
    return object_of(t, panels.panel_above(as_panel(self)->handle));
}
METHOD(panel_get_below, "below", "The panel below it, or None.") {
    return object_of(t, panels.panel_below(as_panel(self)->handle));
}
METHOD(panel_bottom, "bottom", "Move it to the bottom of the stack.") {
    return PANEL_CALL(bottom_panel, as_panel(self)->handle);
}
METHOD(panel_top, "top", "Move it to the top of the stack.") {
    return PANEL_CALL(top_panel, as_panel(self)->handle);
}
METHOD(panel_hide, "hide", "Take it out of the stack.") {
    return PANEL_CALL(hide_panel, as_panel(self)->handle);
}
METHOD(panel_show, "show", "Put it back on top of the stack.") {
    return PANEL_CALL(show_panel, as_panel(self)->handle);
}
METHOD(panel_is_hidden, "hidden", "Whether it is out of the stack.") {
    return bool_from(panels.panel_hidden(as_panel(self)->handle));
}
METHOD(panel_move, "move", "Move it on the screen.", POS(Int, y), POS(Int, x)) {
    return PANEL_CALL(move_panel, as_panel(self)->handle, y, x);
}
METHOD(panel_get_window, "window", "Its window.") { return retain(as_panel(self)->window); }

METHOD(panel_replace, "replace", "Give it another window.", POS(Value, win)) {
    if (!check_window(t, win) || !PANEL_CALL(replace_panel, as_panel(self)->handle, handle_of(win)))
        return VALUE_ERROR;
    replace(&as_panel(self)->window, win);
    return VALUE_NONE;
}

METHOD(panel_set_note, "set_userptr", "Keep any object with it.", POS(Value, obj)) {
    replace(&as_panel(self)->note, obj);
    return VALUE_NONE;
}

METHOD(panel_get_note, "userptr", "What set_userptr was given.") {
    return as_panel(self)->note ? retain(as_panel(self)->note) : raise_panel_error(t, "no userptr set");
}

static void panel_clear(Value self) {
    if (as_panel(self)->handle) panels.del_panel(as_panel(self)->handle);
    as_panel(self)->handle = NULL;
    clear(&as_panel(self)->window);
}

static const Type panel_type = {
    STATIC_TYPE(panel_type, "_curses_panel.panel"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(Panel),
    .fields = FIELDS(Panel, note, note),
    .clear = panel_clear,
    .methods = METHODS(&panel_get_above_method, &panel_get_below_method, &panel_bottom_method,
                       &panel_top_method, &panel_hide_method, &panel_show_method, &panel_is_hidden_method,
                       &panel_move_method, &panel_get_window_method, &panel_replace_method,
                       &panel_set_note_method, &panel_get_note_method),
    .doc = "A window with a place in the stack.",
};

FUNCTION(panels_new, "new_panel", "A panel for a window, on top of the stack.", POS(Value, win)) {
    OWNED Value result = check_window(t, win) ? as_value(object_new(t, &panel_type, 0)) : VALUE_ERROR;
    if (!result) return VALUE_ERROR;
    Panel *panel = as_panel(result);
    panel->window = retain(win);
    if (!(panel->handle = panels.new_panel(handle_of(win))))
        return raise_panel_error(t, "new_panel() returned NULL");
    panels.set_panel_userptr(panel->handle, panel);
    return take(&result);
}

FUNCTION(panels_bottom, "bottom_panel", "The lowest panel, or None.") {
    return check_screen(t) ? object_of(t, panels.panel_above(NULL)) : VALUE_ERROR;
}
FUNCTION(panels_top, "top_panel", "The highest panel, or None.") {
    return check_screen(t) ? object_of(t, panels.panel_below(NULL)) : VALUE_ERROR;
}

FUNCTION(panels_update, "update_panels", "Prepare the stack for doupdate.") {
    if (!check_screen(t)) return VALUE_ERROR;
    panels.update_panels();
    return VALUE_NONE;
}

static bool fill_panel(Thread *t, Value module) {
    if (!gate_require(t, OURO_GRANT_EVERYTHING) || !succeeded(import_module(t, "_curses"))) return false;
    if (!curses.stdscr) return raise_error(t, &import_error_type, "_curses_panel needs the native _curses");
    if (!LOAD_SYSTEM_LIBRARY(t, panels)) return false;
    State *state = state_of(t);
    if (!state->error) state->error = exception_class_new(t, "_curses_panel.error", &exception_type, NULL);
    return module_add_steal(t, module, "error", retain(state->error)) &&
           module_add_steal(t, module, "version", str_from_c(t, "1.0"));
}

MODULE(_curses_panel, .doc = "Windows that overlap.",
       .functions = METHODS(&panels_new_method, &panels_bottom_method, &panels_top_method,
                            &panels_update_method),
       .types = TYPES(&panel_type), .fill = fill_panel, .state_size = sizeof(State),
       .state_fields = FIELDS(State, error, error));
#endif
