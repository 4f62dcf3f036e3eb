// BufferedReader, BufferedWriter, BufferedRandom and BufferedRWPair: their life, lock and position.
#include "modules/io/buffered.h"

bool buffered_check_ready(Thread *t, const Buffered *b) {
    return likely(b->raw) || raise_value_error(t, b->is_detached ? "raw stream has been detached"
                                                                 : "I/O operation on uninitialized object");
}

int buffered_is_closed(Thread *t, const Buffered *b) {
    if (!buffered_check_ready(t, b)) return -1;
    if (is_exactly(b->raw, &file_type)) return as_file(b->raw)->descriptor < 0;
    OWNED Value raw = retain(b->raw);
    return is_true_steal(t, get_attribute(t, raw, NAME(closed)));
}

File *buffered_file_peek(Value stream) {
    bool is_ours = is_exactly(stream, &buffered_writer_type) || is_exactly(stream, &buffered_reader_type) ||
                   is_exactly(stream, &buffered_random_type);
    Value raw = is_ours ? as_buffered(stream)->raw : stream;
    return raw && is_exactly(raw, &file_type) ? as_file(raw) : NULL;
}

// ---- The lock

// One that a fork left behind, or that the end of the program has stopped, will never let go.
static bool can_let_go(const Thread *t, const Thread *owner) {
    const Thread *thread = t->vm->main_thread;
    while (thread && thread != owner) thread = thread->next;
    return thread && !t->vm->finalizing;
}

static COLD bool wait_for_lock(Thread *t, Buffered *b) {
    enum { NAP_NANOSECONDS = 50000 };
    if (b->owner == t) return raise_runtime_error(t, "reentrant call inside %R", as_value(b));
    b->waiters++;
    bool is_awake = true;
    // Whoever had the lock last gives the others one chance at it.
    for (bool yields = b->last_owner == t; is_awake && (yields || (b->owner && can_let_go(t, b->owner)));
         yields = false) {
        is_awake = gate_sleep(t, NAP_NANOSECONDS);
    }
    b->waiters--;
    return is_awake;
}

bool buffered_lock(Thread *t, Buffered *b) {
    if (unlikely(b->owner || b->waiters) && !wait_for_lock(t, b)) return false;
    b->owner = b->last_owner = t;
    return true;
}

bool buffered_begin(Thread *t, Buffered *b, const char *action) {
    if (!buffered_lock(t, b)) return false;
    int is_closed = buffered_is_closed(t, b);
    if (is_closed == 0 || (is_closed > 0 && buffered_ahead(b))) return true;
    return buffered_end(b, is_closed < 0 ? VALUE_ERROR : raise_value_error(t, "%s closed file", action));
}

// ---- Positions

static off_t position_from_steal(Thread *t, Value answer) {
    OWNED Value held = answer;
    ptrdiff_t position;
    if (!answer || !index_to_size(t, answer, &value_error_type, &position)) return -1;
    if (position < 0) raise_error(t, &os_error_type, "Raw stream returned invalid position %zd", position);
    return MAX(position, -1);
}

static Value call_raw(Thread *t, const Buffered *b, Value method, const Value *args, size_t count) {
    OWNED Value raw = retain(b->raw);
    return buffered_check_ready(t, b) ? stream_call(t, raw, method, args, count) : VALUE_ERROR;
}

off_t buffered_seek_raw(Thread *t, const Buffered *b, off_t offset, int whence) {
    if (b->raw && is_exactly(b->raw, &file_type)) return file_seek(t, as_file(b->raw), offset, whence);
    OWNED Value target = int_from_int64(t, offset);
    return target ? position_from_steal(t, call_raw(t, b, NAME(seek), VALUES(target, small_int(whence))))
                  : -1;
}

off_t buffered_tell_raw(Thread *t, const Buffered *b) {
    if (b->raw && is_exactly(b->raw, &file_type)) return file_seek(t, as_file(b->raw), 0, SEEK_CUR);
    return position_from_steal(t, call_raw(t, b, NAME(tell), NULL, 0));
}

bool buffered_rewind(Thread *t, Buffered *b) {
    off_t ahead = (off_t)buffered_ahead(b);
    b->read_at = b->read_end = 0;
    return ahead == 0 || buffered_seek_raw(t, b, -ahead, SEEK_CUR) >= 0;
}

METHOD(buffered_tell, "tell", "Return the position.") {
    const Buffered *b = as_buffered(self);
    off_t position = buffered_tell_raw(t, b);
    if (position < 0) return VALUE_ERROR;
    return int_from_int128(
        t, MAX((__int128)position - (off_t)buffered_ahead(b) + (off_t)(b->write_end - b->write_at), 0));
}

static off_t seek_locked(Thread *t, Buffered *b, off_t offset, int whence) {
    if (b->read_end && (whence == SEEK_SET || whence == SEEK_CUR)) {
        off_t end = buffered_tell_raw(t, b);
        if (end < 0) return -1;
        off_t start = end - (off_t)b->read_end;
        __int128 index = whence == SEEK_SET ? (__int128)offset - start : (__int128)offset + b->read_at;
        if (start >= 0 && index >= 0 && index < (__int128)b->read_end) {
            b->read_at = (size_t)index;
            return start + (off_t)index;
        }
    }
    if (!buffered_drain(t, b)) return -1;
    if (whence == SEEK_CUR && sub_overflows(offset, (off_t)buffered_ahead(b), &offset)) offset = INT64_MIN;
    off_t position = buffered_seek_raw(t, b, offset, whence);
    if (position >= 0) b->read_at = b->read_end = 0;
    return position;
}

METHOD(buffered_seek, "seek", "Move to a position, and return it.", POS(Value, target),
       POS_OR(Int, whence, 0)) {
    Buffered *b = as_buffered(self);
    if (!buffered_check_ready(t, b)) return VALUE_ERROR;
    if (whence < SEEK_SET || whence > SEEK_HOLE)
        return raise_value_error(t, "whence value %d unsupported", whence);
    if (!buffered_begin(t, b, "seek of")) return VALUE_ERROR;
    OWNED Value raw = retain(b->raw);
    ptrdiff_t offset;
    bool is_sound =
        stream_check_able(t, raw, NAME(seekable)) && index_to_size(t, target, &value_error_type, &offset);
    off_t position = is_sound ? seek_locked(t, b, offset, whence) : -1;
    return buffered_end(b, position < 0 ? VALUE_ERROR : int_from_int64(t, position));
}

static bool settle(Thread *t, Buffered *b) { return buffered_drain(t, b) && buffered_rewind(t, b); }

METHOD(buffered_truncate, "truncate", "Cut the stream, by default at the position.",
       POS_OR(Value, pos, VALUE_NONE)) {
    Buffered *b = as_buffered(self);
    if (!buffered_begin(t, b, "truncate of")) return VALUE_ERROR;
    if (!b->is_writable) return buffered_end(b, raise_unsupported(t, "truncate"));
    return buffered_end(b, settle(t, b) ? call_raw(t, b, NAME(truncate), VALUES(pos)) : VALUE_ERROR);
}

// ---- Life

static void buffered_clear(Value self) {
    Buffered *b = as_buffered(self);
    memory_free(b->data);
    b->data = NULL;
    b->read_at = b->read_end = b->write_at = b->write_end = 0;
}

static bool start(Thread *t, Value self, const Type *kind, Value raw, ptrdiff_t size) {
    Buffered *b = as_buffered(self);
    if (!buffered_lock(t, b)) return false;
    buffered_clear(self);
    clear(&b->raw);
    b->is_detached = false;
    b->is_readable = kind != &buffered_writer_type;
    b->is_writable = kind != &buffered_reader_type;
    bool is_sound = (kind != &buffered_random_type || stream_check_able(t, raw, NAME(seekable))) &&
                    (!b->is_readable || stream_check_able(t, raw, NAME(readable))) &&
                    (!b->is_writable || stream_check_able(t, raw, NAME(writable))) &&
                    (size > 0 || raise_value_error(t, "buffer size must be strictly positive"));
    b->capacity = (size_t)size;
    // An unusual size is allocated now, so that one which is impossible is refused here.
    if (is_sound && size > DEFAULT_BUFFER_SIZE)
        is_sound = (b->data = memory_allocate(t, b->capacity)) != NULL;
    if (is_sound) b->raw = retain(raw);
    return buffered_end(b, none_if(is_sound));
}

Value buffered_new(Thread *t, const Type *type, Value raw, ptrdiff_t size) {
    OWNED Value self = as_value(object_new(t, type, 0));
    return self && start(t, self, type, raw, size) ? take(&self) : VALUE_ERROR;
}

METHOD(reader_init, "BufferedReader", "", ARG(Value, raw), ARG_OR(Size, buffer_size, 131072)) {
    return none_if(start(t, self, &buffered_reader_type, raw, buffer_size));
}

METHOD(writer_init, "BufferedWriter", "", ARG(Value, raw), ARG_OR(Size, buffer_size, 131072)) {
    return none_if(start(t, self, &buffered_writer_type, raw, buffer_size));
}

METHOD(both_init, "BufferedRandom", "", ARG(Value, raw), ARG_OR(Size, buffer_size, 131072)) {
    return none_if(start(t, self, &buffered_random_type, raw, buffer_size));
}

METHOD(buffered_flush, "flush", "Write out what is waiting.") {
    Buffered *b = as_buffered(self);
    if (!b->is_writable) return call_raw(t, b, NAME(flush), NULL, 0);
    return buffered_begin(t, b, "flush of") ? buffered_end(b, none_if(settle(t, b))) : VALUE_ERROR;
}

METHOD(buffered_close, "close", "Flush, and close the raw stream.") {
    Buffered *b = as_buffered(self);
    int is_closed = buffered_is_closed(t, b);
    if (is_closed) return none_if(is_closed > 0);
    OWNED Value raw = retain(b->raw);
    if (!buffered_check_ready(t, b)) return VALUE_ERROR;
    Value failure = stream_last_flush(t, self, raw);
    bool is_locked = buffered_lock(t, b);
    Value result = stream_close_inner(t, raw, failure);
    if (is_locked) buffered_clear(self);
    return is_locked ? buffered_end(b, result) : result;
}

METHOD(buffered_detach, "detach", "Flush, and give up the raw stream.") {
    Buffered *b = as_buffered(self);
    if (!buffered_check_ready(t, b) || !succeeded(call_method0(t, self, NAME(flush))) || !buffered_lock(t, b))
        return VALUE_ERROR;
    b->is_detached = true;
    buffered_clear(self);
    return buffered_end(b, buffered_check_ready(t, b) ? take(&b->raw) : VALUE_ERROR);
}

METHOD(buffered_dealloc_warn, "_dealloc_warn", "Warn that source was left open.", POS(Value, source)) {
    return none_if(succeeded(call_raw(t, as_buffered(self), NAME(_dealloc_warn), VALUES(source))) ||
                   error_catch(t, &exception_type));
}

// ---- Facts, which are those of the raw stream

static Value ask_raw(Thread *t, Value self, Value method) {
    return call_raw(t, as_buffered(self), method, NULL, 0);
}
METHOD(buffered_seekable, "seekable", "Tell whether the raw stream has a position.") {
    return ask_raw(t, self, NAME(seekable));
}
METHOD(buffered_readable, "readable", "Tell whether the raw stream can be read.") {
    return ask_raw(t, self, NAME(readable));
}
METHOD(buffered_writable, "writable", "Tell whether the raw stream can be written.") {
    return ask_raw(t, self, NAME(writable));
}
METHOD(buffered_fileno, "fileno", "Return the raw stream's descriptor.") {
    return ask_raw(t, self, NAME(fileno));
}
METHOD(buffered_isatty, "isatty", "Tell whether the raw stream is a terminal.") {
    return ask_raw(t, self, NAME(isatty));
}

static Value raw_attribute(Thread *t, Value self, Value name) {
    OWNED Value raw = retain(as_buffered(self)->raw);
    return buffered_check_ready(t, as_buffered(self)) ? get_attribute(t, raw, name) : VALUE_ERROR;
}

static Value get_closed(Thread *t, Value self) { return raw_attribute(t, self, NAME(closed)); }
static Value get_name(Thread *t, Value self) { return raw_attribute(t, self, NAME(name)); }
static Value get_mode(Thread *t, Value self) { return raw_attribute(t, self, NAME(mode)); }
static size_t buffered_extra_size(Value self) { return as_buffered(self)->capacity; }

static Value buffered_repr(Thread *t, Value self) {
    BUFFER(out, &t->allocator);
    buffer_printf(&out, "<%s", type_of(self)->name);
    if (!stream_describe(t, &out, self, NAME(name))) return VALUE_ERROR;
    buffer_append_byte(&out, '>');
    return str_from_buffer(t, &out);
}

static const Attribute buffered_attributes[] = {MEMBER("raw", Buffered, raw),
                                                GETTER("closed", get_closed),
                                                GETTER("name", get_name),
                                                GETTER("mode", get_mode),
                                                {0}};

#define BUFFERED_TYPE(variable, text)                                                                    \
    STREAM_TYPE(variable, text, Buffered, &buffered_stream_type),                                        \
        .create = &generic_create_method, .fields = FIELDS(Buffered, raw, raw), .clear = buffered_clear, \
        .finalize = stream_finalize, .extra_size = buffered_extra_size, .repr = buffered_repr,           \
        .attributes = buffered_attributes
#define COMMON_METHODS                                                                              \
    &buffered_flush_method, &buffered_close_method, &buffered_detach_method, &buffered_seek_method, \
        &buffered_tell_method, &buffered_truncate_method, &buffered_seekable_method,                \
        &buffered_fileno_method, &buffered_isatty_method, &buffered_dealloc_warn_method,            \
        &stream_refuse_pickling_method
#define READING_METHODS                                                                              \
    &buffered_readable_method, &buffered_read_method, &buffered_read1_method, &buffered_peek_method, \
        &buffered_readinto_method, &buffered_readinto1_method, &buffered_readline_method
#define WRITING_METHODS &buffered_writable_method, &buffered_write_method

const Type buffered_reader_type = {
    BUFFERED_TYPE(buffered_reader_type, "_io.BufferedReader"),
    .init = &reader_init_method,
    .next = buffered_next,
    .methods = METHODS(COMMON_METHODS, READING_METHODS),
    .doc = "Reads a raw stream in large pieces.",
};

const Type buffered_writer_type = {
    BUFFERED_TYPE(buffered_writer_type, "_io.BufferedWriter"),
    .init = &writer_init_method,
    .next = stream_next,
    .methods = METHODS(COMMON_METHODS, WRITING_METHODS),
    .doc = "Writes a raw stream in large pieces.",
};

const Type buffered_random_type = {
    BUFFERED_TYPE(buffered_random_type, "_io.BufferedRandom"),
    .init = &both_init_method,
    .next = buffered_next,
    .methods = METHODS(COMMON_METHODS, READING_METHODS, WRITING_METHODS),
    .doc = "Reads and writes a seekable raw stream in large pieces.",
};

// ---- BufferedRWPair

typedef struct Pair {
    Stream stream;
    Value reader, writer;
} Pair;

static Pair *as_pair(Value v) { return (Pair *)v; }

METHOD(pair_init, "BufferedRWPair", "", POS(Value, reader), POS(Value, writer),
       POS_OR(Size, buffer_size, 131072)) {
    OWNED Value reading = buffered_new(t, &buffered_reader_type, reader, buffer_size);
    OWNED Value writing = reading ? buffered_new(t, &buffered_writer_type, writer, buffer_size) : VALUE_ERROR;
    if (!writing) return VALUE_ERROR;
    replace(&as_pair(self)->reader, reading);
    replace(&as_pair(self)->writer, writing);
    return VALUE_NONE;
}

static Value forward(Thread *t, Value half, Value method, Rest args) {
    OWNED Value held = retain(half);
    return half ? call_method(t, half, method, args.items, args.count)
                : raise_value_error(t, "I/O operation on uninitialized object");
}

METHOD(pair_read, "read", "Read from the reader.", REST(args)) {
    return forward(t, as_pair(self)->reader, NAME(read), args);
}
METHOD(pair_peek, "peek", "Look ahead in the reader.", REST(args)) {
    return forward(t, as_pair(self)->reader, NAME(peek), args);
}
METHOD(pair_read1, "read1", "Read once from the reader.", REST(args)) {
    return forward(t, as_pair(self)->reader, NAME(read1), args);
}
METHOD(pair_readinto, "readinto", "Fill a buffer from the reader.", REST(args)) {
    return forward(t, as_pair(self)->reader, NAME(readinto), args);
}
METHOD(pair_readinto1, "readinto1", "Read once into a buffer.", REST(args)) {
    return forward(t, as_pair(self)->reader, NAME(readinto1), args);
}
METHOD(pair_readable, "readable", "Ask the reader.", REST(args)) {
    return forward(t, as_pair(self)->reader, NAME(readable), args);
}
METHOD(pair_write, "write", "Write to the writer.", REST(args)) {
    return forward(t, as_pair(self)->writer, NAME(write), args);
}
METHOD(pair_flush, "flush", "Flush the writer.", REST(args)) {
    return forward(t, as_pair(self)->writer, NAME(flush), args);
}
METHOD(pair_writable, "writable", "Ask the writer.", REST(args)) {
    return forward(t, as_pair(self)->writer, NAME(writable), args);
}

METHOD(pair_isatty, "isatty", "Tell whether either stream is a terminal.", REST(args)) {
    Value answer = forward(t, as_pair(self)->writer, NAME(isatty), args);
    return answer == VALUE_FALSE ? forward(t, as_pair(self)->reader, NAME(isatty), args) : answer;
}

METHOD(pair_close, "close", "Close both streams.", REST(args)) {
    release(forward(t, as_pair(self)->writer, NAME(close), args));
    Value failure = error_take(t);
    release(forward(t, as_pair(self)->reader, NAME(close), args));
    error_chain_steal(t, failure);
    return none_if(!error_pending(t));
}

static Value pair_closed(Thread *t, Value self) {
    Value writer = as_pair(self)->writer;
    return writer ? get_closed(t, writer)
                  : raise_runtime_error(t, "the BufferedRWPair object is being garbage-collected");
}

const Type buffered_pair_type = {
    STREAM_TYPE(buffered_pair_type, "_io.BufferedRWPair", Pair, &buffered_stream_type),
    .create = &generic_create_method,
    .init = &pair_init_method,
    .fields = FIELDS(Pair, reader, writer),
    .finalize = stream_finalize,
    .next = stream_next,
    .methods = METHODS(&pair_read_method, &pair_peek_method, &pair_read1_method, &pair_readinto_method,
                       &pair_readinto1_method, &pair_readable_method, &pair_write_method, &pair_flush_method,
                       &pair_writable_method, &pair_isatty_method, &pair_close_method),
    .attributes = ATTRIBUTES(GETTER("closed", pair_closed)),
    .doc = "Reads one raw stream and writes another, as for a socket or two pipes.",
};
