// The `_curses` module, on the system's ncurses: the terminal, its colours and its keys.
#if __has_include(<curses.h>)
#include <stdlib.h>

#include "base/ascii.h"
#include "base/utf8.h"
#include "modules/curses/terminal.h"
#include "modules/os_arguments.h"

DEFINE_SYSTEM_LIBRARY(, curses, CURSES_SYMBOLS, "libncursesw.so.6");

typedef enum { NO_TERMINAL, HAS_TERMINAL, HAS_SCREEN, HAS_COLORS } Stage;

typedef struct State {
    Value error;
    Stage stage;
} State;

extern const ModuleDefinition _curses_module;
static State *state_of(Thread *t) { return module_state(t, &_curses_module); }

Value raise_curses_error(Thread *t, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    OWNED Value message = str_vprintf(t, format, arguments);
    va_end(arguments);
    return message ? raise_with(t, as_type(state_of(t)->error), message) : VALUE_ERROR;
}

static bool require(Thread *t, Stage stage) {
    Stage reached = state_of(t)->stage;
    return reached >= stage || raise_curses_error(t, "must call %s() first",
                                                  stage == HAS_TERMINAL  ? "(at least) setupterm"
                                                  : reached < HAS_SCREEN ? "initscr"
                                                                         : "start_color");
}

static void reach(Thread *t, Stage stage) { state_of(t)->stage = MAX(state_of(t)->stage, stage); }

// ---- Starting

FUNCTION(curses_setupterm, "setupterm", "Read the description of a terminal.", ARG_OR(Text, term, NULL),
         ARG_OR(Int, fd, -1)) {
    if (fd == -1) {
        OWNED Value file = import_attribute(t, "sys", NAME(stdout));
        if (file == VALUE_NONE) return raise_curses_error(t, "lost sys.stdout");
        if (!file || !descriptor_from_object(t, file, &fd)) return VALUE_ERROR;
    }
    int status;
    if (state_of(t)->stage == NO_TERMINAL && curses.setupterm(term, fd, &status) == ERR) {
        return raise_curses_error(t, "setupterm: %s",
                                  status == 0  ? "could not find terminal"
                                  : status < 0 ? "could not find terminfo database"
                                               : "unknown error");
    }
    reach(t, HAS_TERMINAL);
    return VALUE_NONE;
}

// The `curses` package has copies of the two.
FUNCTION(update_lines_cols, "update_lines_cols", "Bring LINES and COLS up to date.") {
    OWNED Value package = import_module(t, "curses");
    for (size_t i = 0; package && i < 2; i++) {
        Value module = i ? package : self;
        if (!set_attribute(t, module, NAME(LINES), small_int(*curses.LINES)) ||
            !set_attribute(t, module, NAME(COLS), small_int(*curses.COLS)))
            return VALUE_ERROR;
    }
    return none_if(package);
}

// Each name follows its character in the VT100's alternative set.
static bool add_line_characters(Thread *t, Value module) {
    static const char *const entries[] = {
        "lULCORNER", "mLLCORNER", "kURCORNER", "jLRCORNER", "tLTEE",   "uRTEE",    "vBTEE",    "wTTEE",
        "qHLINE",    "xVLINE",    "nPLUS",     "oS1",       "sS9",     "`DIAMOND", "aCKBOARD", "fDEGREE",
        "gPLMINUS",  "~BULLET",   ",LARROW",   "+RARROW",   ".DARROW", "-UARROW",  "hBOARD",   "iLANTERN",
        "0BLOCK",    "lBSSB",     "mSSBB",     "kBBSS",     "jSBBS",   "uSBSS",    "tSSSB",    "vSSBS",
        "wBSSS",     "qBSBS",     "xSBSB",     "nSSSS",     "pS3",     "rS7",      "yLEQUAL",  "zGEQUAL",
        "{PI",       "|NEQUAL",   "}STERLING"};
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        OWNED Value name = str_printf(t, "ACS_%s", entries[i] + 1);
        if (!name || !set_attribute(t, module, name, small_int((*curses.acs_map)[(uint8_t)entries[i][0]])))
            return false;
    }
    return true;
}

// ncurses's own `initscr` would end the process if it failed.
FUNCTION(curses_initscr, "initscr", "Take over the terminal, and return the window that covers it.") {
    struct term *described = *curses.cur_term;
    if (*curses.stdscr) {
        curses.wrefresh(*curses.stdscr);
    } else if (curses.newterm(NULL, stdout, stdin)) {
        curses.def_prog_mode();
        if (described && described != *curses.cur_term) curses.del_curterm(described);
    }
    OWNED Value window = window_new(t, *curses.stdscr, VALUE_EMPTY, "initscr");
    if (window) reach(t, HAS_SCREEN);
    return window && add_line_characters(t, self) && update_lines_cols_body(t, self) ? take(&window)
                                                                                     : VALUE_ERROR;
}

FUNCTION(curses_start_color, "start_color", "Start using colours.") {
    if (!require(t, HAS_SCREEN) || !CHECKED(start_color, )) return VALUE_ERROR;
    reach(t, HAS_COLORS);
    return none_if(set_attribute(t, self, NAME(COLORS), small_int(*curses.COLORS)) &&
                   set_attribute(t, self, NAME(COLOR_PAIRS), small_int(*curses.COLOR_PAIRS)));
}

// ---- Parameters with a range

typedef int ParamColor, ParamPairColor, ParamPair, ParamIntensity, ParamByte;

static bool read_clamped(Thread *t, Value v, int *result) {
    ptrdiff_t number;
    if (!index_to_size(t, v, NULL, &number)) return false;
    *result = (int)MAX(MIN(number, INT32_MAX), -1);
    return true;
}

// Any negative number is the terminal's default.
static bool convert_PairColor(Thread *t, Value v, int *result, ParameterSite site) {
    return require(t, HAS_COLORS) && read_clamped(t, v, result) &&
           (*result < *curses.COLORS ||
            raise_value_error(t, "Color number is greater than COLORS-1 (%d).", *curses.COLORS - 1));
}

static bool convert_Color(Thread *t, Value v, int *result, ParameterSite site) {
    return convert_PairColor(t, v, result, site) &&
           (*result >= 0 || raise_value_error(t, "Color number is less than 0."));
}

static bool convert_Pair(Thread *t, Value v, int *result, ParameterSite site) {
    if (!require(t, HAS_COLORS) || !read_clamped(t, v, result)) return false;
    if (*result < 0) return raise_value_error(t, "Color pair is less than 0.");
    return *result < *curses.COLOR_PAIRS ||
           raise_value_error(t, "Color pair is greater than COLOR_PAIRS-1 (%d).", *curses.COLOR_PAIRS - 1);
}

static bool convert_Intensity(Thread *t, Value v, int *result, ParameterSite site) {
    if (!read_clamped(t, v, result)) return false;
    return (*result >= 0 && *result <= 1000) ||
           raise_value_error(t, "Color component is %s", *result < 0 ? "less than 0" : "greater than 1000");
}

static bool convert_Byte(Thread *t, Value v, int *result, ParameterSite site) {
    if (!read_clamped(t, v, result)) return false;
    return (*result >= 0 && *result <= 255) ||
           raise_overflow_error(t, "unsigned byte integer is %s",
                                *result < 0 ? "less than minimum" : "greater than maximum");
}

typedef chtype ParamCell;
static bool convert_Cell(Thread *t, Value v, chtype *result, ParameterSite site) {
    return read_chtype(t, VALUE_EMPTY, v, result);
}

// ---- Functions of more than one call

static Value bytes_of(Thread *t, const char *text) {
    return bytes_from_span(t, span_from_c(text ? text : ""));
}
static Value int_unless_err(Thread *t, int status, const char *function) {
    return none_unless_err(t, status, function) ? small_int(status) : VALUE_ERROR;
}

static Value color_content_of(Thread *t, int color) {
    int r, g, b;
    return CHECKED(extended_color_content, color, &r, &g, &b)
               ? TUPLE(t, small_int(r), small_int(g), small_int(b))
               : VALUE_ERROR;
}

static Value pair_content_of(Thread *t, int pair) {
    int front, back;
    return CHECKED(extended_pair_content, pair, &front, &back) ? TUPLE(t, small_int(front), small_int(back))
                                                               : VALUE_ERROR;
}

static Value next_mouse_event(Thread *t) {
    MEVENT event;
    if (!CHECKED(getmouse, &event)) return VALUE_ERROR;
    return TUPLE(t, small_int(event.id), small_int(event.x), small_int(event.y), small_int(event.z),
                 small_int(event.bstate));
}

static Value swap_mouse_mask(Thread *t, Value mask) {
    mmask_t old = 0, available = curses.mousemask((mmask_t)int_low_bits(mask), &old);
    return TUPLE(t, small_int(available), small_int(old));
}

static Value screen_cursor(Thread *t) {
    WINDOW *screen = *curses.newscr;
    bool is_anywhere = curses.is_leaveok(screen);
    return TUPLE(t, small_int(is_anywhere ? -1 : curses.getcury(screen)),
                 small_int(is_anywhere ? -1 : curses.getcurx(screen)));
}

static Value move_screen_cursor(int y, int x) {
    curses.leaveok(*curses.newscr, y == -1 && x == -1);
    curses.wmove(*curses.newscr, y, x);
    return VALUE_NONE;
}

static Value read_window(Thread *t, Value file) {
    OWNED Value data = call_method0(t, file, NAME(read));
    if (!data) return VALUE_ERROR;
    if (!is_bytes(data)) return raise_type_error(t, "f.read() returned %T instead of bytes", data);
    FILE *stream = fmemopen(as_bytes(data)->data, as_bytes(data)->size, "r");
    if (!stream) return raise_os_error(t, VALUE_EMPTY);
    WINDOW *window = curses.getwin(stream);
    (void)fclose(stream);
    return window_new(t, window, VALUE_EMPTY, "getwin");
}

static Value make_window(Thread *t, Rest args) {
    int n[4] = {0};
    return read_ints(t, "newwin", args, 2, 4, n)
               ? window_new(t, curses.newwin(n[0], n[1], n[2], n[3]), VALUE_EMPTY, "newwin")
               : VALUE_ERROR;
}

static Value string_capability(Thread *t, const char *name) {
    const char *text = curses.tigetstr(name);
    return text && (intptr_t)text != -1 ? bytes_of(t, text) : VALUE_NONE;
}

// Whether ncurses would take one of the numbers for the address of a string.
static bool takes_strings(const char *capability) {
    for (const char *at = capability; (at = strchr(at, '%')); at += *at != '\0') {
        at += 1 + strspn(at + 1, ":-+# .0123456789");
        if (*at == 's' || *at == 'l') return true;
    }
    return false;
}

static Value fill_capability(Thread *t, Value capability, Rest args) {
    int n[9] = {0};
    if (!is_bytes(capability))
        return raise_type_error(t, "a bytes-like object is required, not '%T'", capability);
    if (!check_arguments(t, "tparm", args.count + 1, VALUE_EMPTY, 1, COUNT_OF(n) + 1) ||
        !read_ints(t, "tparm", args, args.count, args.count, n))
        return VALUE_ERROR;
    const char *text = as_bytes(capability)->data;
    text = takes_strings(text) ? NULL
                               : curses.tparm(text, (long)n[0], (long)n[1], (long)n[2], (long)n[3],
                                              (long)n[4], (long)n[5], (long)n[6], (long)n[7], (long)n[8]);
    return text ? bytes_of(t, text) : raise_curses_error(t, "tparm() returned NULL");
}

static Value put_capability(Thread *t, Value text) {
    if (!is_bytes(text)) return raise_type_error(t, "a bytes-like object is required, not '%T'", text);
    return CHECKED(putp, as_bytes(text)->data);
}

static Value push_character(Thread *t, Value v) {
    int c = is_str(v) && str_length(v) == 1 ? (int)utf8_peek(str_text(v)) : -1;
    if (c < 0 && !is_exact_int(v)) return raise_type_error(t, "expect int or str of length 1, got %T", v);
    return c >= 0 || index_to_int(t, v, &c) ? CHECKED(unget_wch, c) : VALUE_ERROR;
}

// ---- X(name, the stage it needs, result, doc, parameters...)

#define PLAIN(X, name, doc) X(name, HAS_SCREEN, CHECKED(name, ), doc)
#define TEST(X, name, doc) X(name, HAS_SCREEN, bool_from(curses.name()), doc)
#define SWITCH(X, name, doc)                                                                 \
    X(name, HAS_SCREEN, flag ? CHECKED(name, ) : CHECKED(no##name, ), "Turn on or off " doc, \
      POS_OR(Bool, flag, true))                                                              \
    PLAIN(X, no##name, "Turn off " doc)
#define SIZE POS(Int, nlines), POS(Int, ncols)
#define RESIZED(function) (CHECKED(function, nlines, ncols) ? update_lines_cols_body(t, self) : VALUE_ERROR)

// clang-format off
#define SIMPLE_FUNCTIONS(X) \
    PLAIN(X, beep, "Make a sound.") \
    PLAIN(X, def_prog_mode, "Save the terminal's mode as the program's.") \
    PLAIN(X, def_shell_mode, "Save the terminal's mode as the shell's.") \
    PLAIN(X, doupdate, "Show what noutrefresh has prepared.") \
    PLAIN(X, endwin, "Give the terminal back.") \
    PLAIN(X, flash, "Flash the screen.") \
    PLAIN(X, flushinp, "Drop the keys that have not been read.") \
    PLAIN(X, reset_prog_mode, "Restore the program's mode.") \
    PLAIN(X, reset_shell_mode, "Restore the shell's mode.") \
    PLAIN(X, resetty, "Restore the mode that savetty saved.") \
    PLAIN(X, savetty, "Save the terminal's mode.") \
    TEST(X, can_change_color, "Whether colours can be redefined.") \
    TEST(X, has_colors, "Whether the terminal has colours.") \
    TEST(X, has_ic, "Whether the terminal can insert and delete characters.") \
    TEST(X, has_il, "Whether the terminal can insert and delete lines.") \
    TEST(X, isendwin, "Whether endwin was called since the last refresh.") \
    SWITCH(X, cbreak, "reading keys without waiting for a line.") \
    SWITCH(X, echo, "showing what is typed.") \
    SWITCH(X, nl, "reading Return as a newline.") \
    SWITCH(X, raw, "reading the keys that would raise signals.") \
    X(assume_default_colors, HAS_COLORS, CHECKED(assume_default_colors, fg, bg), "Set the colours of pair 0.", POS(PairColor, fg), POS(PairColor, bg)) \
    X(baudrate, HAS_SCREEN, small_int(curses.baudrate()), "The terminal's speed.") \
    X(color_content, HAS_COLORS, color_content_of(t, color_number), "The red, green and blue of a colour.", POS(Color, color_number)) \
    X(color_pair, HAS_COLORS, small_int(NCURSES_BITS(pair_number, 0) & A_COLOR), "The attribute for a pair of colours.", POS(Int, pair_number)) \
    X(curs_set, HAS_SCREEN, int_unless_err(t, curses.curs_set(visibility), "curs_set"), "Set how the cursor shows; return how it did.", POS(Int, visibility)) \
    X(delay_output, HAS_SCREEN, CHECKED(delay_output, ms), "Put a pause in the output.", POS(Int, ms)) \
    X(erasechar, HAS_SCREEN, bytes_from_span(t, (Span){&(char){curses.erasechar()}, 1}), "The key that erases a character.") \
    X(filter, NO_TERMINAL, (curses.filter(), VALUE_NONE), "Before initscr: use one line only.") \
    X(get_escdelay, NO_TERMINAL, small_int(*curses.ESCDELAY), "How many milliseconds an escape sequence may take.") \
    X(get_tabsize, NO_TERMINAL, small_int(*curses.TABSIZE), "How wide a tab is.") \
    X(getmouse, HAS_SCREEN, next_mouse_event(t), "The next mouse event: id, x, y, z and buttons.") \
    X(getsyx, HAS_SCREEN, screen_cursor(t), "Where the screen's cursor is.") \
    X(getwin, HAS_SCREEN, read_window(t, file), "The window that putwin wrote to a file.", POS(Value, file)) \
    X(halfdelay, HAS_SCREEN, CHECKED(halfdelay, tenths), "Like cbreak, but wait only so long for a key.", POS(Byte, tenths)) \
    X(has_extended_color_support, NO_TERMINAL, VALUE_TRUE, "Whether there may be more than 32767 colours or pairs.") \
    X(has_key, HAS_SCREEN, bool_from(curses.has_key(key)), "Whether the terminal has a key.", POS(Int, key)) \
    X(init_color, HAS_COLORS, CHECKED(init_extended_color, color_number, r, g, b), "Redefine a colour.", POS(Color, color_number), POS(Intensity, r), POS(Intensity, g), POS(Intensity, b)) \
    X(init_pair, HAS_COLORS, CHECKED(init_extended_pair, pair_number, fg, bg), "Redefine a pair of colours.", POS(Pair, pair_number), POS(PairColor, fg), POS(PairColor, bg)) \
    X(intrflush, HAS_SCREEN, CHECKED(intrflush, NULL, flag), "Say whether an interrupt drops waiting output.", POS(Bool, flag)) \
    X(is_term_resized, HAS_SCREEN, bool_from(curses.is_term_resized(nlines, ncols)), "Whether resize_term would change anything.", SIZE) \
    X(keyname, HAS_SCREEN, key < 0 ? raise_value_error(t, "invalid key number") : bytes_of(t, curses.keyname(key)), "The name of a key.", POS(Int, key)) \
    X(killchar, HAS_SCREEN, bytes_from_span(t, (Span){&(char){curses.killchar()}, 1}), "The key that erases a line.") \
    X(longname, HAS_SCREEN, bytes_of(t, curses.longname()), "The terminal's description.") \
    X(meta, HAS_SCREEN, CHECKED(meta, *curses.stdscr, yes), "Say whether input has eight bits.", POS(Bool, yes)) \
    X(mouseinterval, HAS_SCREEN, small_int(curses.mouseinterval(interval)), "Set how long a click may take; return how long it could.", POS(Int, interval)) \
    X(mousemask, HAS_SCREEN, swap_mouse_mask(t, newmask), "Choose mouse events; return those available and those before.", POS(Integer, newmask)) \
    X(napms, HAS_SCREEN, gate_sleep(t, (int64_t)MAX(ms, 0) * NANOSECONDS_IN_MILLISECOND) ? SMALL_INT(OK) : VALUE_ERROR, "Sleep.", POS(Int, ms)) \
    X(newpad, HAS_SCREEN, window_new(t, curses.newpad(nlines, ncols), VALUE_EMPTY, "newpad"), "A window that may be larger than the screen.", SIZE) \
    X(newwin, HAS_SCREEN, make_window(t, args), "newwin(nlines, ncols[, begin_y, begin_x]): a new window.", REST(args)) \
    X(noqiflush, HAS_SCREEN, (curses.noqiflush(), VALUE_NONE), "Keep the terminal's queues at a signal.") \
    X(pair_content, HAS_COLORS, pair_content_of(t, pair_number), "The two colours of a pair.", POS(Pair, pair_number)) \
    X(pair_number, HAS_COLORS, small_int(((attr_t)attr & A_COLOR) >> NCURSES_ATTR_SHIFT), "The pair of colours in an attribute.", POS(Int, attr)) \
    X(putp, HAS_TERMINAL, put_capability(t, string), "Send a capability to the terminal.", POS(Value, string)) \
    X(qiflush, HAS_SCREEN, ((flag ? curses.qiflush : curses.noqiflush)(), VALUE_NONE), "Say whether a signal empties the terminal's queues.", POS_OR(Bool, flag, true)) \
    X(resize_term, HAS_SCREEN, RESIZED(resize_term), "Resize the windows for a new size of screen.", SIZE) \
    X(resizeterm, HAS_SCREEN, RESIZED(resizeterm), "Like resize_term, and report KEY_RESIZE.", SIZE) \
    X(set_escdelay, NO_TERMINAL, ms > 0 ? CHECKED(set_escdelay, ms) : raise_value_error(t, "ms must be > 0"), "Set how long an escape sequence may take.", POS(Int, ms)) \
    X(set_tabsize, NO_TERMINAL, size > 0 ? CHECKED(set_tabsize, size) : raise_value_error(t, "size must be > 0"), "Set how wide a tab is.", POS(Int, size)) \
    X(setsyx, HAS_SCREEN, move_screen_cursor(y, x), "Move the screen's cursor.", POS(Int, y), POS(Int, x)) \
    X(termattrs, HAS_SCREEN, small_int(curses.termattrs()), "The attributes that the terminal has.") \
    X(termname, HAS_SCREEN, bytes_of(t, curses.termname()), "The terminal's name.") \
    X(tigetflag, HAS_TERMINAL, small_int(curses.tigetflag(capname)), "A Boolean capability.", POS(Text, capname)) \
    X(tigetnum, HAS_TERMINAL, small_int(curses.tigetnum(capname)), "A numeric capability.", POS(Text, capname)) \
    X(tigetstr, HAS_TERMINAL, string_capability(t, capname), "A string capability, or None.", POS(Text, capname)) \
    X(tparm, HAS_TERMINAL, fill_capability(t, str, args), "A string capability with up to nine numbers filled in.", POS(Value, str), REST(args)) \
    X(typeahead, HAS_SCREEN, CHECKED(typeahead, fd), "Set where to look for keys while drawing.", POS(Int, fd)) \
    X(unctrl, HAS_SCREEN, bytes_of(t, curses.unctrl(ch)), "A character in printable form.", POS(Cell, ch)) \
    X(unget_wch, HAS_SCREEN, push_character(t, ch), "Make get_wch return this next.", POS(Value, ch)) \
    X(ungetch, HAS_SCREEN, CHECKED(ungetch, (int)ch), "Make getch return this next.", POS(Cell, ch)) \
    X(ungetmouse, HAS_SCREEN, CHECKED(ungetmouse, &(MEVENT){(short)id, x, y, z, (mmask_t)int_low_bits(bstate)}), "Make getmouse return this next.", POS(Int, id), POS(Int, x), POS(Int, y), POS(Int, z), POS(Integer, bstate)) \
    X(use_default_colors, HAS_COLORS, CHECKED(use_default_colors, ), "Let -1 stand for the terminal's own colours.") \
    X(use_env, NO_TERMINAL, (curses.use_env(flag), VALUE_NONE), "Before initscr: say whether the environment gives the size.", POS(Bool, flag))
// clang-format on

#define AS_FUNCTION(name, stage, result, ...) \
    FUNCTION(curses_##name, #name, __VA_ARGS__) { return require(t, stage) ? (result) : VALUE_ERROR; }
SIMPLE_FUNCTIONS(AS_FUNCTION)
#define AS_FUNCTION_ROW(name, ...) &curses_##name##_method,

// ---- Constants

#define BUTTON(n)                                                                    \
    INT_CONSTANT(BUTTON##n##_PRESSED), INT_CONSTANT(BUTTON##n##_RELEASED),           \
        INT_CONSTANT(BUTTON##n##_CLICKED), INT_CONSTANT(BUTTON##n##_DOUBLE_CLICKED), \
        INT_CONSTANT(BUTTON##n##_TRIPLE_CLICKED)

static const IntConstant constants[] = {
    INT_CONSTANT(ERR),
    INT_CONSTANT(OK),
    INT_CONSTANT(A_ATTRIBUTES),
    INT_CONSTANT(A_NORMAL),
    INT_CONSTANT(A_STANDOUT),
    INT_CONSTANT(A_UNDERLINE),
    INT_CONSTANT(A_REVERSE),
    INT_CONSTANT(A_BLINK),
    INT_CONSTANT(A_DIM),
    INT_CONSTANT(A_BOLD),
    INT_CONSTANT(A_ALTCHARSET),
    INT_CONSTANT(A_INVIS),
    INT_CONSTANT(A_PROTECT),
    INT_CONSTANT(A_CHARTEXT),
    INT_CONSTANT(A_COLOR),
    INT_CONSTANT(A_HORIZONTAL),
    INT_CONSTANT(A_LEFT),
    INT_CONSTANT(A_LOW),
    INT_CONSTANT(A_RIGHT),
    INT_CONSTANT(A_TOP),
    INT_CONSTANT(A_VERTICAL),
    INT_CONSTANT(A_ITALIC),
    INT_CONSTANT(COLOR_BLACK),
    INT_CONSTANT(COLOR_RED),
    INT_CONSTANT(COLOR_GREEN),
    INT_CONSTANT(COLOR_YELLOW),
    INT_CONSTANT(COLOR_BLUE),
    INT_CONSTANT(COLOR_MAGENTA),
    INT_CONSTANT(COLOR_CYAN),
    INT_CONSTANT(COLOR_WHITE),
    INT_CONSTANT(BUTTON_SHIFT),
    INT_CONSTANT(BUTTON_CTRL),
    INT_CONSTANT(BUTTON_ALT),
    INT_CONSTANT(ALL_MOUSE_EVENTS),
    INT_CONSTANT(REPORT_MOUSE_POSITION),
    INT_CONSTANT(KEY_MIN),
    INT_CONSTANT(KEY_MAX),
    BUTTON(1),
    BUTTON(2),
    BUTTON(3),
    BUTTON(4),
    BUTTON(5),
};

// ncurses spells a function key "KEY_F(1)".
static bool add_keys(Thread *t, Value module) {
    for (int key = KEY_MIN; key < KEY_MAX; key++) {
        const char *spelling = curses.keyname(key);
        if (!spelling || strncmp(spelling, "KEY_", 4) != 0) continue;
        OWNED Value name = key >= KEY_F0 && key < KEY_F(64) ? str_printf(t, "KEY_F%d", key - KEY_F0)
                                                            : str_from_os(t, spelling);
        if (!name || !set_attribute(t, module, name, small_int(key))) return false;
    }
    return true;
}

static Value library_version(Thread *t) {
    static const char *const fields[] = {"major", "minor", "patch", NULL};
    static const RecordSpec spec = {"curses.ncurses_version", "The version of ncurses.", fields, 3, true};
    Value parts[3];
    char *at = (char *)curses.curses_version();
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = small_int(strtol(at + strcspn(at, "0123456789"), &at, 10));
    OWNED Value class_object = record_class_new(t, &spec);
    return class_object ? record_new_steal(t, class_object, parts, COUNT_OF(parts)) : VALUE_ERROR;
}

static bool fill_curses(Thread *t, Value module) {
    if (!gate_require(t, OURO_GRANT_EVERYTHING) || !LOAD_SYSTEM_LIBRARY(t, curses)) return false;
    State *state = state_of(t);
    if (!state->error) state->error = exception_class_new(t, "_curses.error", &exception_type, NULL);
    return module_add_steal(t, module, "error", retain(state->error)) &&
           module_add_steal(t, module, "version", bytes_of(t, "2.2")) &&
           module_add_steal(t, module, "ncurses_version", library_version(t)) &&
           module_add_ints(t, module, constants, COUNT_OF(constants)) && add_keys(t, module);
}

MODULE(_curses, .doc = "Drawing on a terminal, with ncurses.",
       .functions = METHODS(SIMPLE_FUNCTIONS(AS_FUNCTION_ROW) & curses_setupterm_method,
                            &curses_initscr_method, &curses_start_color_method, &update_lines_cols_method),
       .types = TYPES(&window_type), .fill = fill_curses, .state_size = sizeof(State),
       .state_fields = FIELDS(State, error, error));
#endif
