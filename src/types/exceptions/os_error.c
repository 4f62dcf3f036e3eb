// OSError, which picks its subclass by errno.
//
// Its arguments are read by `__new__`, unless a subclass has only its own `__init__`: then that decides.
#include <errno.h>

#include "types/exceptions/families.h"

static const Type *class_for_errno(int64_t number) {
    switch (number) {
        case EAGAIN:
        case EALREADY:
        case EINPROGRESS: return &blocking_io_error_type;
        case EPIPE:
        case ESHUTDOWN: return &broken_pipe_error_type;
        case ECHILD: return &child_process_error_type;
        case ECONNABORTED: return &connection_aborted_error_type;
        case ECONNREFUSED: return &connection_refused_error_type;
        case ECONNRESET: return &connection_reset_error_type;
        case EEXIST: return &file_exists_error_type;
        case ENOENT: return &file_not_found_error_type;
        case EISDIR: return &is_a_directory_error_type;
        case ENOTDIR: return &not_a_directory_error_type;
        case EINTR: return &interrupted_error_type;
        case EACCES:
        case EPERM: return &permission_error_type;
        case ESRCH: return &process_lookup_error_type;
        case ETIMEDOUT: return &timeout_error_type;
        default: return &os_error_type;
    }
}

static bool has_details(Rest args) { return args.count >= 2 && args.count <= 5; }

static bool leaves_arguments_to_init(const Type *type) {
    return type->init != &os_error_init_method && type->create == &os_error_create_method;
}

static Value get_characters_written(Thread *t, Value self) {
    Value count = ((OSError *)self)->characters_written;
    return count ? retain(count) : raise_attribute_error(t, "characters_written");
}

static bool set_characters_written(Thread *t, Value self, Value value) {
    Value *place = &((OSError *)self)->characters_written;
    if (!value && !*place) return raise_attribute_error(t, "characters_written");
    ptrdiff_t count = -1;
    if (value && !index_to_size(t, value, &value_error_type, &count)) return false;
    replace_steal(place, count == -1 ? VALUE_EMPTY : int_from_int64(t, count));
    return !error_pending(t);
}

static bool is_number(Value v) {
    const NumberSlots *slots = &type_of(v)->number;
    return slots->index || slots->to_int || slots->to_float || is_instance(v, &complex_type);
}

// The arguments are (errno, strerror, filename, winerror, filename2).
static bool read_arguments(Thread *t, Value self, Rest args, Keywords keywords) {
    OSError *error = (OSError *)self;
    if (!exception_initialize(t, self, args, keywords)) return false;
    if (!has_details(args)) return true;
    replace(&error->number, args.items[0]);
    replace(&error->text, args.items[1]);
    if (args.count == 2 || args.items[2] == VALUE_NONE) return true;
    if (type_of(self) == &blocking_io_error_type && is_number(args.items[2])) {
        return set_characters_written(t, self, args.items[2]);
    }
    replace(&error->filename, args.items[2]);
    if (args.count == 5 && args.items[4] != VALUE_NONE) replace(&error->filename2, args.items[4]);
    return exception_set_args(t, self, args.items, 2);
}

METHOD(os_error_create, "OSError", "", REST(args), KEYWORDS(keywords)) {
    const Type *type = as_type(self);
    if (leaves_arguments_to_init(type)) return exception_allocate(t, type, NULL, 0);
    int64_t number;
    if (type == &os_error_type && has_details(args) && is_int(args.items[0]) &&
        int_fits_int64(args.items[0], &number)) {
        type = class_for_errno(number);
    }
    OWNED Value error = exception_allocate(t, type, NULL, 0);
    return error && read_arguments(t, error, args, keywords) ? take(&error) : VALUE_ERROR;
}

METHOD(os_error_init, "OSError", "", REST(args), KEYWORDS(keywords)) {
    return none_if(!leaves_arguments_to_init(type_of(self)) || read_arguments(t, self, args, keywords));
}

Value os_error_str(Thread *t, Value self) {
    const OSError *error = (OSError *)self;
    if (!error->filename && !(error->number && error->text)) return exception_str(t, self);
    OWNED Value number = retain_or_none(error->number);
    OWNED Value text = retain_or_none(error->text);
    OWNED Value filename = retain(error->filename);
    OWNED Value filename2 = retain(error->filename2);
    if (!filename) return str_printf(t, "[Errno %S] %S", number, text);
    if (!filename2) return str_printf(t, "[Errno %S] %S: %R", number, text, filename);
    return str_printf(t, "[Errno %S] %S: %R -> %R", number, text, filename, filename2);
}

// The constructor's arguments, with the file names that `args` leaves out.
static Value full_arguments(Thread *t, Value number, Value text, Value filename, Value filename2) {
    if (!filename) return TUPLE(t, number, text);
    return filename2 ? TUPLE(t, number, text, filename, VALUE_NONE, filename2)
                     : TUPLE(t, number, text, filename);
}

METHOD(os_error_reduce, "__reduce__", "Return the class, the arguments and any attributes.") {
    const OSError *error = (OSError *)self;
    Value old = error->base.args;
    OWNED Value args = tuple_length(old) != 2 ? retain(old)
                                              : full_arguments(t, tuple_peek(old, 0), tuple_peek(old, 1),
                                                               error->filename, error->filename2);
    OWNED Value state = args ? exception_state(t, self) : VALUE_ERROR;
    return state ? exception_reduction(t, self, args, dict_length(state) ? state : VALUE_EMPTY) : VALUE_ERROR;
}

Value raise_errno(Thread *t, int error, Value filename, Value filename2) {
    char room[128];
    OWNED Value text = str_from_os(t, error ? strerror_r(error, room, sizeof room) : "Error");
    OWNED Value args = text ? full_arguments(t, small_int(error), text, filename, filename2) : VALUE_ERROR;
    if (!args) return VALUE_ERROR;
    error_clear(t);
    return raise_exception_steal(t, exception_construct(t, as_value(&os_error_type), tuple_items(args),
                                                        tuple_length(args), VALUE_EMPTY));
}

const Attribute os_error_attributes[] = {
    WRITABLE_MEMBER("errno", OSError, number, .doc = "The system's number for the error."),
    WRITABLE_MEMBER("strerror", OSError, text, .doc = "The system's text for the error."),
    WRITABLE_MEMBER("filename", OSError, filename, .doc = "The file concerned."),
    WRITABLE_MEMBER("filename2", OSError, filename2, .doc = "The second file concerned."),
    GETTER_SETTER("characters_written", get_characters_written, set_characters_written),
    {0},
};
