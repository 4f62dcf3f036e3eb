// The `curses.window` type.
#if __has_include(<curses.h>)
#include <langinfo.h>
#include <stdlib.h>

#include "base/utf8.h"
#include "modules/curses/terminal.h"
#include "modules/wide_text.h"

static Window *as_window(Value v) { return (Window *)v; }

Value window_new(Thread *t, WINDOW *handle, Value parent, const char *function) {
    if (!handle) return raise_curses_error(t, "%s() returned NULL", function);
    OWNED Value result = as_value(object_new(t, &window_type, 0));
    if (!result) {
        if (handle != *curses.stdscr) curses.delwin(handle);
        return VALUE_ERROR;
    }
    Window *window = as_window(result);
    window->handle = handle;
    window->parent = retain(parent);
    window->encoding = parent ? retain(as_window(parent)->encoding) : str_from_os(t, nl_langinfo(CODESET));
    return window->encoding ? take(&result) : VALUE_ERROR;
}

static void window_clear(Value self) {
    if (handle_of(self) && handle_of(self) != *curses.stdscr) curses.delwin(handle_of(self));
    as_window(self)->handle = NULL;
    clear(&as_window(self)->parent);
}

// ---- Arguments

bool read_chtype(Thread *t, Value window, Value v, chtype *result) {
    int64_t number = -1;
    if (is_bytes(v) && as_bytes(v)->size == 1) {
        number = (uint8_t)as_bytes(v)->data[0];
    } else if (is_str(v) && str_length(v) == 1) {
        OWNED Value encoding =
            window ? retain(as_window(window)->encoding) : str_from_os(t, nl_langinfo(CODESET));
        OWNED Value bytes = encoding ? str_encode(t, v, str_text(encoding), NULL) : VALUE_ERROR;
        if (!bytes) return false;
        if (as_bytes(bytes)->size == 1) number = (uint8_t)as_bytes(bytes)->data[0];
    } else if (!is_exact_int(v)) {
        return raise_type_error(t, "expect int or bytes or str of length 1, got %T", v);
    } else if (!int_fits_int64(v, &number)) {
        number = -1;
    }
    *result = (chtype)number;
    return *result == number ||
           raise_overflow_error(t, "%s doesn't fit in chtype", is_str(v) ? "byte" : "int");
}

bool read_ints(Thread *t, const char *name, Rest args, size_t fewer, size_t more, int *numbers) {
    if (args.count != fewer && args.count != more)
        return raise_type_error(t, "%s requires %zu or %zu arguments", name, fewer, more);
    for (size_t i = 0; i < args.count; i++) {
        if (!index_to_int(t, args.items[i], &numbers[i])) return false;
    }
    return true;
}

static bool read_attributes(Thread *t, Value v, attr_t *attributes) {
    int64_t number = A_NORMAL;
    bool is_read = !v || index_to_int64(t, v, &number);
    *attributes = (attr_t)number;
    return is_read;
}

// For the form `name([y, x,] required...[, optional])`: moves the cursor, and fills `values` with the rest.
static bool read_positioned(Thread *t, Value self, const char *name, Rest args, size_t required,
                            size_t optional, Value *values) {
    if (args.count < required || args.count > required + optional + 2 ||
        (optional == 0 && args.count == required + 1)) {
        return raise_type_error(t, "%s requires %zu to %zu arguments", name, required,
                                required + optional + 2);
    }
    size_t skipped = args.count >= required + 2 ? 2 : 0;
    for (size_t i = 0; i < required + optional; i++)
        values[i] = skipped + i < args.count ? args.items[skipped + i] : VALUE_EMPTY;
    int at[2];
    return !skipped || (read_ints(t, name, (Rest){args.items, 2}, 2, 2, at) &&
                        CHECKED(wmove, handle_of(self), at[0], at[1]));
}

// ---- Writing

static short pair_of(attr_t attributes) { return (short)((attributes & A_COLOR) >> NCURSES_ATTR_SHIFT); }

static bool read_cell(Thread *t, Value self, Value character, Value style, chtype *cell) {
    attr_t attributes;
    if (!read_attributes(t, style, &attributes) || !read_chtype(t, self, character, cell)) return false;
    *cell |= attributes;
    return true;
}

METHOD(window_addch, "addch", "addch([y, x,] ch[, attr]): write a character.", REST(args)) {
    Value v[2];
    chtype cell;
    if (!read_positioned(t, self, "addch", args, 1, 1, v)) return VALUE_ERROR;
    if (!is_str(v[0]) || str_length(v[0]) != 1)
        return read_cell(t, self, v[0], v[1], &cell) ? CHECKED(waddch, handle_of(self), cell) : VALUE_ERROR;
    cchar_t wide = {0};
    if (!read_attributes(t, v[1], &cell)) return VALUE_ERROR;
    curses.setcchar(&wide, (wchar_t[]){(wchar_t)utf8_peek(str_text(v[0])), 0}, cell, pair_of(cell), NULL);
    return CHECKED(wadd_wch, handle_of(self), &wide);
}

METHOD(window_insch, "insch", "insch([y, x,] ch[, attr]): insert a character.", REST(args)) {
    Value v[2];
    chtype cell;
    return read_positioned(t, self, "insch", args, 1, 1, v) && read_cell(t, self, v[0], v[1], &cell)
               ? CHECKED(winsch, handle_of(self), cell)
               : VALUE_ERROR;
}

static Value write_text(Thread *t, Value self, const char *name, Rest args, bool has_limit, bool inserts) {
    Value v[3];
    int limit = -1, pair = 0;
    attr_t attributes, old_attributes;
    if (!read_positioned(t, self, name, args, 1 + has_limit, 1, v) ||
        (has_limit && !index_to_int(t, v[1], &limit)) || !read_attributes(t, v[1 + has_limit], &attributes)) {
        return VALUE_ERROR;
    }
    if (!is_str(v[0]) && !is_bytes(v[0])) return raise_type_error(t, "expect bytes or str, got %T", v[0]);
    Span text = is_str(v[0]) ? str_span(v[0]) : bytes_span(v[0]);
    if (strlen(text.data) != text.size)
        return raise_value_error(t, "embedded null %s", is_str(v[0]) ? "character" : "byte");
    SCOPED_MEMORY wchar_t *wide = is_str(v[0]) ? str_to_wide(t, v[0]) : NULL;
    if (is_str(v[0]) && !wide) return VALUE_ERROR;
    WINDOW *window = handle_of(self);
    curses.wattr_get(window, &old_attributes, NULL, &pair);
    if (v[1 + has_limit]) curses.wattrset(window, (int)attributes);
    int status = wide ? (inserts ? curses.wins_nwstr : curses.waddnwstr)(window, wide, limit)
                      : (inserts ? curses.winsnstr : curses.waddnstr)(window, text.data, limit);
    curses.wattr_set(window, old_attributes, (short)pair, &pair);
    return none_unless_err(t, status, name);
}

METHOD(window_addstr, "addstr", "addstr([y, x,] str[, attr]): write text.", REST(args)) {
    return write_text(t, self, "addstr", args, false, false);
}
METHOD(window_addnstr, "addnstr", "addnstr([y, x,] str, n[, attr]): write at most n characters.",
       REST(args)) {
    return write_text(t, self, "addnstr", args, true, false);
}
METHOD(window_insstr, "insstr", "insstr([y, x,] str[, attr]): insert text.", REST(args)) {
    return write_text(t, self, "insstr", args, false, true);
}
METHOD(window_insnstr, "insnstr", "insnstr([y, x,] str, n[, attr]): insert at most n characters.",
       REST(args)) {
    return write_text(t, self, "insnstr", args, true, true);
}

#define LINE_METHOD(name, direction)                                                                        \
    METHOD(window_##name, #name, #name "([y, x,] ch, n[, attr]): draw a " direction " line.", REST(args)) { \
        Value v[3];                                                                                         \
        chtype cell;                                                                                        \
        int length;                                                                                         \
        bool is_read = read_positioned(t, self, #name, args, 2, 1, v) && index_to_int(t, v[1], &length) &&  \
                       read_cell(t, self, v[0], v[2], &cell);                                               \
        return is_read ? CHECKED(w##name, handle_of(self), cell, length) : VALUE_ERROR;                     \
    }
LINE_METHOD(hline, "horizontal")
LINE_METHOD(vline, "vertical")

#define CELL_METHOD(name, doc, result)                                                     \
    METHOD(window_##name, #name, doc, POS(Value, ch), POS_OR(Value, attr, SMALL_INT(0))) { \
        WINDOW *window = handle_of(self);                                                  \
        chtype cell;                                                                       \
        return read_cell(t, self, ch, attr, &cell) ? (result) : VALUE_ERROR;               \
    }
CELL_METHOD(bkgd, "Set the background, and apply it.", CHECKED(wbkgd, window, cell))
CELL_METHOD(bkgdset, "Set the background of what is written next.",
            (curses.wbkgdset(window, cell), VALUE_NONE))
CELL_METHOD(echochar, "Write a character, and refresh.",
            curses.is_pad(window) ? CHECKED(pechochar, window, cell) : CHECKED(wechochar, window, cell))

METHOD(window_border, "border", "border([ls, rs, ts, bs, tl, tr, bl, br]): draw the edges and the corners.",
       REST(args)) {
    chtype c[8] = {0};
    if (!check_arguments(t, "border", args.count, VALUE_EMPTY, 0, COUNT_OF(c))) return VALUE_ERROR;
    for (size_t i = 0; i < args.count; i++) {
        if (!read_chtype(t, self, args.items[i], &c[i])) return VALUE_ERROR;
    }
    return CHECKED(wborder, handle_of(self), c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]);
}

METHOD(window_box, "box", "box([vertch, horch]): draw a border.", REST(args)) {
    if (args.count == 0) return window_border_body(t, self, args);
    if (args.count != 2) return raise_type_error(t, "box requires 0 or 2 arguments");
    return window_border_body(t, self,
                              (Rest){VALUES(args.items[0], args.items[0], args.items[1], args.items[1])});
}

METHOD(window_chgat, "chgat", "chgat([y, x,] [n,] attr): change the attributes of characters.", REST(args)) {
    Value v[2];
    int count = -1;
    attr_t attributes;
    if (!read_positioned(t, self, "chgat", args, 1, 1, v) || (v[1] && !index_to_int(t, v[0], &count)) ||
        !read_attributes(t, v[1] ? v[1] : v[0], &attributes)) {
        return VALUE_ERROR;
    }
    return CHECKED(wchgat, handle_of(self), count, attributes & A_ATTRIBUTES, pair_of(attributes), NULL);
}

METHOD(window_delch, "delch", "delch([y, x]): delete a character.", REST(args)) {
    return read_positioned(t, self, "delch", args, 0, 0, NULL) ? CHECKED(wdelch, handle_of(self))
                                                               : VALUE_ERROR;
}

#define STYLE_METHOD(name, doc, result)                                   \
    METHOD(window_##name, #name, doc, POS(Value, attr)) {                 \
        attr_t style;                                                     \
        return read_attributes(t, attr, &style) ? (result) : VALUE_ERROR; \
    }
STYLE_METHOD(attron, "Turn attributes on.", CHECKED(wattr_on, handle_of(self), style, NULL))
STYLE_METHOD(attroff, "Turn attributes off.", CHECKED(wattr_off, handle_of(self), style, NULL))
STYLE_METHOD(attrset, "Set the attributes.", CHECKED(wattrset, handle_of(self), (int)style))

// ---- Reading

enum { LONGEST_TEXT = 2047 };

// The result of a call that waits for the keyboard.
#define WAITING(call)              \
    __extension__({                \
        thread_leave_vm(t);        \
        int outcome = curses.call; \
        thread_enter_vm(t);        \
        outcome;                   \
    })

static Value raise_no_input(Thread *t) {
    return thread_attend(t) ? raise_curses_error(t, "no input") : VALUE_ERROR;
}

METHOD(window_getch, "getch", "getch([y, x]): the code of the next key, or -1.", REST(args)) {
    if (!read_positioned(t, self, "getch", args, 0, 0, NULL)) return VALUE_ERROR;
    int key = WAITING(wgetch(handle_of(self)));
    return key != ERR || thread_attend(t) ? small_int(key) : VALUE_ERROR;
}

METHOD(window_getkey, "getkey", "getkey([y, x]): the next key, as its character or its name.", REST(args)) {
    Value code = window_getch_body(t, self, args);
    if (!code) return VALUE_ERROR;
    int key = (int)small_int_value(code);
    if (key == ERR) return raise_no_input(t);
    return key < 256 ? str_from_latin1((uint8_t)key)
                     : str_from_os(t, curses.keyname(key) ? curses.keyname(key) : "");
}

METHOD(window_get_wch, "get_wch", "get_wch([y, x]): the next character, or the code of a function key.",
       REST(args)) {
    wint_t key;
    if (!read_positioned(t, self, "get_wch", args, 0, 0, NULL)) return VALUE_ERROR;
    int status = WAITING(wget_wch(handle_of(self), &key));
    if (status == ERR) return raise_no_input(t);
    return status == KEY_CODE_YES || key > MAX_CODE_POINT ? small_int(key) : str_from_code_point(t, key);
}

static Value read_text(Thread *t, Value self, const char *name, Rest args, bool is_typed) {
    Value count;
    int limit = LONGEST_TEXT;
    if (!read_positioned(t, self, name, args, 0, 1, &count) || (count && !index_to_int(t, count, &limit)))
        return VALUE_ERROR;
    if (limit < 0) return raise_value_error(t, "'n' must be nonnegative");
    char text[LONGEST_TEXT + 1] = "";
    limit = MIN(limit, LONGEST_TEXT);
    int status = is_typed ? WAITING(wgetnstr(handle_of(self), text, limit))
                          : curses.winnstr(handle_of(self), text, limit);
    return status != ERR || thread_attend(t) ? bytes_from_span(t, span_from_c(status == ERR ? "" : text))
                                             : VALUE_ERROR;
}

METHOD(window_getstr, "getstr", "getstr([y, x,] [n]): the bytes of a line that is typed.", REST(args)) {
    return read_text(t, self, "getstr", args, true);
}
METHOD(window_instr, "instr", "instr([y, x,] [n]): the bytes that the window shows.", REST(args)) {
    return read_text(t, self, "instr", args, false);
}

METHOD(window_inch, "inch", "inch([y, x]): the character and attributes that the window shows.", REST(args)) {
    return read_positioned(t, self, "inch", args, 0, 0, NULL) ? small_int(curses.winch(handle_of(self)))
                                                              : VALUE_ERROR;
}

METHOD(window_putwin, "putwin", "Write the window to a binary file, for getwin.", POS(Value, file)) {
    char *data = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&data, &size);
    if (!stream) return raise_memory_error(t);
    Value status = CHECKED(putwin, handle_of(self), stream);
    OWNED Value bytes = fclose(stream) != 0 ? raise_memory_error(t)
                        : status            ? bytes_from_span(t, (Span){data, size})
                                            : VALUE_ERROR;
    free(data);
    return none_if(bytes && succeeded(CALL_METHOD(t, file, NAME(write), bytes)));
}

// ---- Other windows, and the screen

#define CHILD_METHOD(name, doc, function)                                                         \
    METHOD(window_##name, #name, #name "([nlines, ncols,] begin_y, begin_x): " doc, REST(args)) { \
        int n[4] = {0};                                                                           \
        if (!read_ints(t, #name, args, 2, 4, args.count == 2 ? n + 2 : n)) return VALUE_ERROR;    \
        return window_new(t, (function)(handle_of(self), n[0], n[1], n[2], n[3]), self, #name);   \
    }
CHILD_METHOD(derwin, "a part of it, placed within it.", curses.derwin)
CHILD_METHOD(subwin, "a part of it, placed on the screen.",
             curses.is_pad(handle_of(self)) ? curses.subpad : curses.subwin)
CHILD_METHOD(subpad, "a part of a pad.", curses.is_pad(handle_of(self)) ? curses.subpad : curses.subwin)

static Value copy_onto(Thread *t, Value self, const char *name, Value target, Rest args, bool skips_blanks) {
    int n[6];
    if (!is_exactly(target, &window_type))
        return raise_type_error(t, "%s() argument 1 must be _curses.window, not %T", name, target);
    if (!read_ints(t, name, args, 0, 6, n)) return VALUE_ERROR;
    if (args.count)
        return CHECKED(copywin, handle_of(self), handle_of(target), n[0], n[1], n[2], n[3], n[4], n[5],
                       skips_blanks);
    return none_unless_err(
        t, (skips_blanks ? curses.overlay : curses.overwrite)(handle_of(self), handle_of(target)), name);
}

METHOD(window_overlay, "overlay", "Copy all but its blanks onto another window.", POS(Value, destwin),
       REST(args)) {
    return copy_onto(t, self, "overlay", destwin, args, true);
}
METHOD(window_overwrite, "overwrite", "Copy it onto another window.", POS(Value, destwin), REST(args)) {
    return copy_onto(t, self, "overwrite", destwin, args, false);
}

#define REFRESH_METHOD(name, doc)                                                                      \
    METHOD(window_##name, #name, doc " A pad takes six coordinates.", REST(args)) {                    \
        int n[6];                                                                                      \
        if (!read_ints(t, #name, args, 0, 6, n)) return VALUE_ERROR;                                   \
        if (!curses.is_pad(handle_of(self))) {                                                         \
            return args.count ? raise_type_error(t, #name "() takes 0 positional arguments (6 given)") \
                              : CHECKED(w##name, handle_of(self));                                     \
        }                                                                                              \
        return args.count ? CHECKED(p##name, handle_of(self), n[0], n[1], n[2], n[3], n[4], n[5])      \
                          : raise_curses_error(t, #name "() for a pad requires 6 arguments");          \
    }
REFRESH_METHOD(refresh, "Show it now.")
REFRESH_METHOD(noutrefresh, "Show it at the next doupdate.")

METHOD(window_is_linetouched, "is_linetouched", "Whether a line has changed since the last refresh.",
       POS(Int, line)) {
    if (line < 0 || line >= curses.getmaxy(handle_of(self)))
        return raise_type_error(t, "is_linetouched: line number outside of boundaries");
    return bool_from(curses.is_linetouched(handle_of(self), line));
}

// ---- Methods that are one call: X(name, result, doc, parameters...), where `w` is the window.

#define UNCHECKED(function, ...) (curses.function(__VA_ARGS__), VALUE_NONE)
#define POINT(stem) TUPLE(t, small_int(curses.stem##y(w)), small_int(curses.stem##x(w)))
#define Y_X POS(Int, y), POS(Int, x)

// clang-format off
#define SIMPLE_METHODS(X) \
    X(clear, CHECKED(wclear, w), "Erase it, and repaint all at the next refresh.") \
    X(clearok, CHECKED(clearok, w, flag), "Say whether the next refresh repaints all.", POS(Int, flag)) \
    X(clrtobot, CHECKED(wclrtobot, w), "Erase from the cursor to the end.") \
    X(clrtoeol, CHECKED(wclrtoeol, w), "Erase from the cursor to the end of the line.") \
    X(cursyncup, UNCHECKED(wcursyncup, w), "Move the cursors of its ancestors to its own.") \
    X(deleteln, CHECKED(wdeleteln, w), "Delete the line of the cursor.") \
    X(enclose, bool_from(curses.wenclose(w, y, x)), "Whether it covers a place on the screen.", Y_X) \
    X(erase, CHECKED(werase, w), "Erase it.") \
    X(getbegyx, POINT(getbeg), "Where it is on the screen.") \
    X(getbkgd, small_int(curses.getbkgd(w)), "Its background.") \
    X(getmaxyx, POINT(getmax), "Its height and width.") \
    X(getparyx, POINT(getpar), "Where it is in its parent.") \
    X(getyx, POINT(getcur), "Where its cursor is.") \
    X(idcok, UNCHECKED(idcok, w, flag), "Say whether the terminal may insert and delete characters.", POS(Int, flag)) \
    X(idlok, CHECKED(idlok, w, flag), "Say whether the terminal may insert and delete lines.", POS(Int, flag)) \
    X(immedok, UNCHECKED(immedok, w, flag), "Say whether each change refreshes.", POS(Int, flag)) \
    X(insdelln, CHECKED(winsdelln, w, nlines), "Insert lines, or delete them if negative.", POS(Int, nlines)) \
    X(insertln, CHECKED(winsertln, w), "Insert a blank line.") \
    X(is_wintouched, bool_from(curses.is_wintouched(w)), "Whether it has changed since the last refresh.") \
    X(keypad, CHECKED(keypad, w, flag), "Say whether escape sequences become key codes.", POS(Int, flag)) \
    X(leaveok, CHECKED(leaveok, w, flag), "Say whether a refresh may leave the cursor anywhere.", POS(Int, flag)) \
    X(move, CHECKED(wmove, w, y, x), "Move the cursor.", Y_X) \
    X(mvderwin, CHECKED(mvderwin, w, y, x), "Show another part of its parent.", Y_X) \
    X(mvwin, CHECKED(mvwin, w, y, x), "Move it on the screen.", Y_X) \
    X(nodelay, CHECKED(nodelay, w, flag), "Say whether getch returns at once.", POS(Int, flag)) \
    X(notimeout, CHECKED(notimeout, w, flag), "Say whether an escape sequence may take any time.", POS(Int, flag)) \
    X(redrawln, CHECKED(wredrawln, w, beg, num), "Repaint some lines at the next refresh.", POS(Int, beg), POS(Int, num)) \
    X(redrawwin, CHECKED(redrawwin, w), "Repaint it at the next refresh.") \
    X(resize, CHECKED(wresize, w, nlines, ncols), "Change its size.", POS(Int, nlines), POS(Int, ncols)) \
    X(scroll, CHECKED(wscrl, w, lines), "Scroll up.", POS_OR(Int, lines, 1)) \
    X(scrollok, CHECKED(scrollok, w, flag), "Say whether writing past the end scrolls.", POS(Int, flag)) \
    X(setscrreg, CHECKED(wsetscrreg, w, top, bottom), "Set which lines scroll.", POS(Int, top), POS(Int, bottom)) \
    X(standend, UNCHECKED(wstandend, w), "Turn all attributes off.") \
    X(standout, UNCHECKED(wstandout, w), "Turn A_STANDOUT on.") \
    X(syncdown, UNCHECKED(wsyncdown, w), "Mark as changed what has changed in its ancestors.") \
    X(syncok, CHECKED(syncok, w, flag), "Say whether each change calls syncup.", POS(Int, flag)) \
    X(syncup, UNCHECKED(wsyncup, w), "Mark its changes in its ancestors.") \
    X(timeout, UNCHECKED(wtimeout, w, delay), "Set how many milliseconds getch waits.", POS(Int, delay)) \
    X(touchline, CHECKED(wtouchln, w, start, count, changed), "Mark lines as changed, or not.", POS(Int, start), POS(Int, count), POS_OR(Bool, changed, true)) \
    X(touchwin, CHECKED(touchwin, w), "Mark all of it as changed.") \
    X(untouchwin, CHECKED(untouchwin, w), "Mark all of it as unchanged.")
// clang-format on

#define AS_SIMPLE_METHOD(name, result, ...)            \
    METHOD(window_##name##_call, #name, __VA_ARGS__) { \
        WINDOW *w = handle_of(self);                   \
        return result;                                 \
    }
SIMPLE_METHODS(AS_SIMPLE_METHOD)
#define AS_SIMPLE_ROW(name, ...) &window_##name##_call_method,

static Value get_encoding(Thread *t, Value self) { return retain(as_window(self)->encoding); }

static bool set_encoding(Thread *t, Value self, Value value) {
    if (!value) return raise_type_error(t, "encoding may not be deleted");
    if (!is_str(value)) return raise_type_error(t, "setting encoding to a non-string");
    Value name = succeeded(str_encode(t, value, "ascii", NULL)) ? str_exact(t, value) : VALUE_ERROR;
    if (name) replace_steal(&as_window(self)->encoding, name);
    return name != VALUE_ERROR;
}

const Type window_type = {
    STATIC_TYPE(window_type, "_curses.window"),
    .size = sizeof(Window),
    .fields = FIELDS(Window, encoding, encoding),
    .clear = window_clear,
    .methods = METHODS(
        SIMPLE_METHODS(AS_SIMPLE_ROW) & window_addch_method, &window_addnstr_method, &window_addstr_method,
        &window_attroff_method, &window_attron_method, &window_attrset_method, &window_bkgd_method,
        &window_bkgdset_method, &window_border_method, &window_box_method, &window_chgat_method,
        &window_delch_method, &window_derwin_method, &window_echochar_method, &window_get_wch_method,
        &window_getch_method, &window_getkey_method, &window_getstr_method, &window_hline_method,
        &window_inch_method, &window_insch_method, &window_insnstr_method, &window_insstr_method,
        &window_instr_method, &window_is_linetouched_method, &window_noutrefresh_method,
        &window_overlay_method, &window_overwrite_method, &window_putwin_method, &window_refresh_method,
        &window_subpad_method, &window_subwin_method, &window_vline_method),
    .attributes = ATTRIBUTES(GETTER_SETTER("encoding", get_encoding, set_encoding)),
    .doc = "A rectangle of characters on the terminal.",
};
#endif
