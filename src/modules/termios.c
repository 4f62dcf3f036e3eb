// `termios`: the settings of terminals.
#include <sys/ioctl.h>
#include <termios.h>

#include "modules/os_arguments.h"
#include "vm/gate.h"

typedef struct TermiosState {
    Value error;
} TermiosState;

extern const ModuleDefinition termios_module;

static Value outcome_of(Thread *t, int status) {
    if (status >= 0 || error_pending(t)) return none_if(status >= 0);
    int error = errno;
    OWNED Value text = str_from_os(t, strerror(error));
    const TermiosState *state = module_state(t, &termios_module);
    return text ? raise_exception_steal(t, CALL(t, state->error, small_int(error), text)) : VALUE_ERROR;
}

// A terminal outlives the program, so only a VM that is granted everything may change one.
static bool read_terminal(Thread *t, Value file, Intent intent, int *descriptor) {
    return descriptor_from_object(t, file, descriptor) &&
           (intent == INTENT_WRITE ? gate_require(t, OURO_GRANT_EVERYTHING)
                                   : gate_owns(t, *descriptor) || outcome_of(t, -1));
}

static Value list_from_tuple_steal(Thread *t, Value tuple) {
    OWNED Value held = tuple;
    return tuple ? list_from_iterable(t, tuple) : VALUE_ERROR;
}

static Value control_characters(Thread *t, const struct termios *mode) {
    Value items[NCCS];
    for (size_t i = 0; i < NCCS; i++) {
        bool is_number = (i == VMIN || i == VTIME) && !(mode->c_lflag & ICANON);
        items[i] = is_number ? small_int(mode->c_cc[i])
                             : bytes_from_span(t, (Span){(const char *)&mode->c_cc[i], 1});
    }
    return list_from_tuple_steal(t, tuple_from_values_steal(t, items, NCCS));
}

FUNCTION(termios_tcgetattr, "tcgetattr",
         "Return [iflag, oflag, cflag, lflag, ispeed, ospeed, cc] for a terminal.", POS(Value, fd)) {
    int descriptor;
    struct termios mode = {0};
    if (!read_terminal(t, fd, INTENT_READ, &descriptor) || !outcome_of(t, tcgetattr(descriptor, &mode)))
        return VALUE_ERROR;
    return list_from_tuple_steal(
        t, TUPLE_STEAL(t, small_int(mode.c_iflag), small_int(mode.c_oflag), small_int(mode.c_cflag),
                       small_int(mode.c_lflag), small_int(cfgetispeed(&mode)), small_int(cfgetospeed(&mode)),
                       control_characters(t, &mode)));
}

static bool read_control_characters(Thread *t, Value list, struct termios *mode) {
    if (!is_list(list) || list_length(list) != NCCS)
        return raise_type_error(t, "tcsetattr: attributes[6] must be %d element list", NCCS);
    for (size_t i = 0; i < NCCS; i++) {
        Value item = list_peek(list, i);
        int64_t number;
        if (is_bytes(item) && as_bytes(item)->size == 1) {
            number = (uint8_t)as_bytes(item)->data[0];
        } else if (!is_int(item)) {
            return raise_type_error(
                t, "tcsetattr: elements of attributes must be bytes objects of length 1 or integers");
        } else if (!index_to_int64(t, item, &number)) {
            return false;
        }
        mode->c_cc[i] = (cc_t)number;
    }
    return true;
}

FUNCTION(termios_tcsetattr, "tcsetattr", "Set what tcgetattr() returns: at once, or once output has drained.",
         POS(Value, fd), POS(Int, when), POS(Value, attributes)) {
    enum { NUMBER_COUNT = 6 };
    int descriptor;
    struct termios mode;
    if (!read_terminal(t, fd, INTENT_WRITE, &descriptor)) return VALUE_ERROR;
    if (!is_list(attributes) || list_length(attributes) != NUMBER_COUNT + 1)
        return raise_type_error(t, "tcsetattr, arg 3: must be 7 element list");
    OWNED Value items = tuple_from_iterable(t, attributes);
    if (!items || !outcome_of(t, tcgetattr(descriptor, &mode))) return VALUE_ERROR;
    if (tuple_length(items) != NUMBER_COUNT + 1)
        return raise_type_error(t, "tcsetattr, arg 3: must be 7 element list");
    int64_t numbers[NUMBER_COUNT];
    for (size_t i = 0; i < NUMBER_COUNT; i++) {
        if (!index_to_int64(t, tuple_peek(items, i), &numbers[i])) return VALUE_ERROR;
    }
    mode.c_iflag = (tcflag_t)numbers[0];
    mode.c_oflag = (tcflag_t)numbers[1];
    mode.c_cflag = (tcflag_t)numbers[2];
    mode.c_lflag = (tcflag_t)numbers[3];
    bool is_ready = read_control_characters(t, tuple_peek(items, NUMBER_COUNT), &mode) &&
                    outcome_of(t, cfsetispeed(&mode, (speed_t)numbers[4])) &&
                    outcome_of(t, cfsetospeed(&mode, (speed_t)numbers[5]));
    return is_ready ? outcome_of(t, BLOCKING_CALL(t, tcsetattr(descriptor, when, &mode))) : VALUE_ERROR;
}

static Value control(Thread *t, Value file, int (*function)(int, int), int argument) {
    int descriptor;
    return read_terminal(t, file, INTENT_WRITE, &descriptor)
               ? outcome_of(t, BLOCKING_CALL(t, function(descriptor, argument)))
               : VALUE_ERROR;
}

static int drain(int descriptor, int unused) { return tcdrain(descriptor); }

FUNCTION(termios_tcdrain, "tcdrain", "Wait until all output has been sent.", POS(Value, fd)) {
    return control(t, fd, drain, 0);
}
FUNCTION(termios_tcsendbreak, "tcsendbreak", "Send a break.", POS(Value, fd), POS(Int, duration)) {
    return control(t, fd, tcsendbreak, duration);
}
FUNCTION(termios_tcflush, "tcflush", "Discard waiting input, output or both.", POS(Value, fd),
         POS(Int, queue)) {
    return control(t, fd, tcflush, queue);
}
FUNCTION(termios_tcflow, "tcflow", "Suspend or resume input or output.", POS(Value, fd), POS(Int, action)) {
    return control(t, fd, tcflow, action);
}

FUNCTION(termios_tcgetwinsize, "tcgetwinsize", "Return a terminal's (rows, columns).", POS(Value, fd)) {
    int descriptor;
    struct winsize size;
    if (!read_terminal(t, fd, INTENT_READ, &descriptor) ||
        !outcome_of(t, ioctl(descriptor, TIOCGWINSZ, &size)))
        return VALUE_ERROR;
    return TUPLE(t, small_int(size.ws_row), small_int(size.ws_col));
}

FUNCTION(termios_tcsetwinsize, "tcsetwinsize", "Set a terminal's (rows, columns).", POS(Value, fd),
         POS(Value, winsize)) {
    int descriptor;
    struct winsize size;
    uint64_t rows;
    uint64_t columns;
    if (!read_terminal(t, fd, INTENT_WRITE, &descriptor)) return VALUE_ERROR;
    OWNED Value pair = is_sequence(winsize) ? tuple_from_iterable(t, winsize) : EMPTY_TUPLE;
    if (pair && tuple_length(pair) != 2)
        return raise_type_error(t, "tcsetwinsize, arg 2: must be a two-item sequence");
    if (!pair || !index_to_uint64(t, tuple_peek(pair, 0), &rows) ||
        !index_to_uint64(t, tuple_peek(pair, 1), &columns) ||
        !outcome_of(t, ioctl(descriptor, TIOCGWINSZ, &size))) {
        return VALUE_ERROR;
    }
    if (rows > UINT16_MAX || columns > UINT16_MAX)
        return raise_overflow_error(t, "winsize value(s) out of range.");
    size.ws_row = (unsigned short)rows;
    size.ws_col = (unsigned short)columns;
    return outcome_of(t, ioctl(descriptor, TIOCSWINSZ, &size));
}

// clang-format off
#define C(macro) {#macro, macro}
static const IntConstant constants[] = {
    C(B0), C(B1000000), C(B110), C(B115200), C(B1152000), C(B1200), C(B134), C(B150), C(B1500000), C(B1800),
    C(B19200), C(B200), C(B2000000), C(B230400), C(B2400), C(B2500000), C(B300), C(B3000000), C(B3500000),
    C(B38400), C(B4000000), C(B460800), C(B4800), C(B50), C(B500000), C(B57600), C(B576000), C(B600), C(B75),
    C(B921600), C(B9600), C(BRKINT), C(BS0), C(BS1), C(BSDLY), C(CBAUD), C(CBAUDEX), C(CDSUSP), C(CEOF),
    C(CEOL), C(CEOT), C(CERASE), C(CFLUSH), C(CIBAUD), C(CINTR), C(CKILL), C(CLNEXT), C(CLOCAL), C(CQUIT),
    C(CR0), C(CR1), C(CR2), C(CR3), C(CRDLY), C(CREAD), C(CRPRNT), C(CRTSCTS), C(CS5), C(CS6), C(CS7), C(CS8),
    C(CSIZE), C(CSTART), C(CSTOP), C(CSTOPB), C(CSUSP), C(CWERASE), C(ECHO), C(ECHOCTL), C(ECHOE), C(ECHOK),
    C(ECHOKE), C(ECHONL), C(ECHOPRT), C(EXTA), C(EXTB), C(EXTPROC), C(FF0), C(FF1), C(FFDLY), C(FIOASYNC),
    C(FIOCLEX), C(FIONBIO), C(FIONCLEX), C(FIONREAD), C(FLUSHO), C(HUPCL), C(ICANON), C(ICRNL), C(IEXTEN),
    C(IGNBRK), C(IGNCR), C(IGNPAR), C(IMAXBEL), C(INLCR), C(INPCK), C(ISIG), C(ISTRIP), C(IUCLC), C(IUTF8),
    C(IXANY), C(IXOFF), C(IXON), C(NCC), C(NCCS), C(NL0), C(NL1), C(NLDLY), C(NOFLSH), C(N_MOUSE), C(N_PPP),
    C(N_SLIP), C(N_STRIP), C(N_TTY), C(OCRNL), C(OFDEL), C(OFILL), C(OLCUC), C(ONLCR), C(ONLRET), C(ONOCR),
    C(OPOST), C(PARENB), C(PARMRK), C(PARODD), C(PENDIN), C(TAB0), C(TAB1), C(TAB2), C(TAB3), C(TABDLY),
    C(TCFLSH), C(TCGETA), C(TCGETS), C(TCIFLUSH), C(TCIOFF), C(TCIOFLUSH), C(TCION), C(TCOFLUSH), C(TCOOFF),
    C(TCOON), C(TCSADRAIN), C(TCSAFLUSH), C(TCSANOW), C(TCSBRK), C(TCSBRKP), C(TCSETA), C(TCSETAF),
    C(TCSETAW), C(TCSETS), C(TCSETSF), C(TCSETSW), C(TCXONC), C(TIOCCONS), C(TIOCEXCL), C(TIOCGETD),
    C(TIOCGICOUNT), C(TIOCGLCKTRMIOS), C(TIOCGPGRP), C(TIOCGSERIAL), C(TIOCGSOFTCAR), C(TIOCGWINSZ),
    C(TIOCINQ), C(TIOCLINUX), C(TIOCMBIC), C(TIOCMBIS), C(TIOCMGET), C(TIOCMIWAIT), C(TIOCMSET), C(TIOCM_CAR),
    C(TIOCM_CD), C(TIOCM_CTS), C(TIOCM_DSR), C(TIOCM_DTR), C(TIOCM_LE), C(TIOCM_RI), C(TIOCM_RNG),
    C(TIOCM_RTS), C(TIOCM_SR), C(TIOCM_ST), C(TIOCNOTTY), C(TIOCNXCL), C(TIOCOUTQ), C(TIOCPKT),
    C(TIOCPKT_DATA), C(TIOCPKT_DOSTOP), C(TIOCPKT_FLUSHREAD), C(TIOCPKT_FLUSHWRITE), C(TIOCPKT_NOSTOP),
    C(TIOCPKT_START), C(TIOCPKT_STOP), C(TIOCSCTTY), C(TIOCSETD), C(TIOCSLCKTRMIOS), C(TIOCSPGRP),
    C(TIOCSSERIAL), C(TIOCSSOFTCAR), C(TIOCSTI), C(TIOCSWINSZ), C(TOSTOP), C(VDISCARD), C(VEOF), C(VEOL),
    C(VEOL2), C(VERASE), C(VINTR), C(VKILL), C(VLNEXT), C(VMIN), C(VQUIT), C(VREPRINT), C(VSTART), C(VSTOP),
    C(VSUSP), C(VSWTC), C(VT0), C(VT1), C(VTDLY), C(VTIME), C(VWERASE), C(XCASE), C(XTABS),
};
// clang-format on

static bool fill_termios(Thread *t, Value module) {
    TermiosState *state = module_state(t, &termios_module);
    if (!state->error) state->error = exception_class_new(t, "termios.error", &exception_type, NULL);
    return module_add_steal(t, module, "error", retain(state->error)) &&
           module_add_ints(t, module, constants, COUNT_OF(constants));
}

MODULE(termios, .doc = "The settings of terminals.", .fill = fill_termios,
       .functions = METHODS(&termios_tcgetattr_method, &termios_tcsetattr_method, &termios_tcdrain_method,
                            &termios_tcsendbreak_method, &termios_tcflush_method, &termios_tcflow_method,
                            &termios_tcgetwinsize_method, &termios_tcsetwinsize_method),
       .state_size = sizeof(TermiosState), .state_fields = FIELDS(TermiosState, error, error));
