// What the files of `_curses` and `_curses_panel` share.
//
// The terminal and ncurses's state belong to the process, so importing either module needs every grant.
#pragma once

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#define clear ncurses_clear  // The name is taken, and that function is not used.
#include <curses.h>
#undef clear

#include "modules/system_library.h"

// Declared by term.h, along with macros for words as common as `lines`.
extern struct term *cur_term;
int setupterm(const char *name, int descriptor, int *status);
int del_curterm(struct term *terminal);

// clang-format off
#define CURSES_SYMBOLS(X) \
    X(COLORS) X(COLOR_PAIRS) X(COLS) X(ESCDELAY) X(LINES) X(TABSIZE) X(acs_map) X(newscr) X(stdscr) \
    X(cur_term) X(del_curterm) \
    X(assume_default_colors) X(baudrate) X(beep) X(can_change_color) X(cbreak) X(clearok) X(copywin) X(curs_set) \
    X(curses_version) X(def_prog_mode) X(def_shell_mode) X(delay_output) X(delwin) X(derwin) X(doupdate) X(echo) \
    X(endwin) X(erasechar) X(extended_color_content) X(extended_pair_content) X(filter) X(flash) X(flushinp) \
    X(getbegx) X(getbegy) X(getbkgd) X(getcurx) X(getcury) X(getmaxx) X(getmaxy) X(getmouse) X(getparx) X(getpary) \
    X(getwin) X(halfdelay) X(has_colors) X(has_ic) X(has_il) X(has_key) X(idcok) X(idlok) X(immedok) \
    X(init_extended_color) X(init_extended_pair) X(intrflush) X(is_leaveok) X(is_linetouched) X(is_pad) \
    X(is_term_resized) X(is_wintouched) X(isendwin) X(keyname) X(keypad) X(killchar) X(leaveok) X(longname) X(meta) \
    X(mouseinterval) X(mousemask) X(mvderwin) X(mvwin) X(newpad) X(newterm) X(newwin) X(nl) X(nocbreak) X(nodelay) \
    X(noecho) X(nonl) X(noqiflush) X(noraw) X(notimeout) X(overlay) X(overwrite) X(pechochar) X(pnoutrefresh) \
    X(prefresh) X(putp) X(putwin) X(qiflush) X(raw) X(redrawwin) X(reset_prog_mode) X(reset_shell_mode) X(resetty) \
    X(resize_term) X(resizeterm) X(savetty) X(scrollok) X(set_escdelay) X(set_tabsize) X(setcchar) X(setupterm) \
    X(start_color) X(subpad) X(subwin) X(syncok) X(termattrs) X(termname) X(tigetflag) X(tigetnum) X(tigetstr) \
    X(touchwin) X(tparm) X(typeahead) X(unctrl) X(unget_wch) X(ungetch) X(ungetmouse) X(untouchwin) \
    X(use_default_colors) X(use_env) X(wadd_wch) X(waddch) X(waddnstr) X(waddnwstr) X(wattr_get) X(wattr_off) \
    X(wattr_on) X(wattr_set) X(wattrset) X(wbkgd) X(wbkgdset) X(wborder) X(wchgat) X(wclear) X(wclrtobot) \
    X(wclrtoeol) X(wcursyncup) X(wdelch) X(wdeleteln) X(wechochar) X(wenclose) X(werase) X(wget_wch) X(wgetch) \
    X(wgetnstr) X(whline) X(winch) X(winnstr) X(wins_nwstr) X(winsch) X(winsdelln) X(winsertln) X(winsnstr) X(wmove) \
    X(wnoutrefresh) X(wredrawln) X(wrefresh) X(wresize) X(wscrl) X(wsetscrreg) X(wstandend) X(wstandout) \
    X(wsyncdown) X(wsyncup) X(wtimeout) X(wtouchln) X(wvline)
// clang-format on
DECLARE_SYSTEM_LIBRARY(curses, CURSES_SYMBOLS);

typedef struct Window {
    Object header;
    Value parent, encoding;  // A window is deleted before its parent, which may be VALUE_EMPTY.
    WINDOW *handle;
} Window;

extern const Type window_type;
static inline WINDOW *handle_of(Value window) { return ((Window *)window)->handle; }

// Takes over `handle`, which is what `function` returned, and may be NULL.
Value window_new(Thread *t, WINDOW *handle, Value parent, const char *function);

COLD Value raise_curses_error(Thread *t, const char *format, ...);
static inline Value none_unless_err(Thread *t, int status, const char *function) {
    return status == ERR ? raise_curses_error(t, "%s() returned ERR", function) : VALUE_NONE;
}
#define CHECKED(function, ...) none_unless_err(t, curses.function(__VA_ARGS__), #function)

// An int, or a bytes or str of one byte. `window` gives the encoding, and may be VALUE_EMPTY.
bool read_chtype(Thread *t, Value window, Value v, chtype *result);
// Reads each of `args`, of which there must be `fewer` or `more`.
bool read_ints(Thread *t, const char *name, Rest args, size_t fewer, size_t more, int *numbers);
