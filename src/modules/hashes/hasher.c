// What all hash objects do.
#include "modules/hashes/hasher.h"

#include "base/ascii.h"

void hash_absorb(HashState *state, Span bytes) {
    size_t block_size = state->algorithm->block_size;
    while (bytes.size > 0) {
        size_t taken = MIN(bytes.size, block_size - state->waiting);
        bool has_more = bytes.size > taken, is_whole = taken == block_size && has_more;
        if (!is_whole) memcpy(state->block + state->waiting, bytes.data, taken);
        state->waiting += taken;
        if (has_more) {
            state->total += block_size;
            state->algorithm->compress(state, is_whole ? bytes.data : state->block);
            state->waiting = 0;
        }
        bytes = (Span){bytes.data + taken, bytes.size - taken};
    }
}

Value hasher_new(Thread *t, const Algorithm *algorithm) {
    Hasher *self = object_new(t, algorithm->type, 0);
    if (!self) return VALUE_ERROR;
    self->state.algorithm = algorithm;
    self->state.digest_size = algorithm->digest_size;
    if (algorithm->start.size) memcpy(self->state.wide, algorithm->start.data, algorithm->start.size);
    return as_value(self);
}

static bool absorb(void *state, Span bytes) {
    hash_absorb(state, bytes);
    return true;
}

METHOD(hasher_update, "update", "Feed it more bytes.", POS(Value, data)) {
    if (is_str(data)) return raise_type_error(t, "Strings must be encoded before hashing");
    if (!has_buffer(data)) return raise_type_error(t, "object supporting the buffer API required");
    SCOPED_VIEW BufferView view = {0};
    if (!buffer_view_get(t, data, &view, BUFFER_SIMPLE)) return VALUE_ERROR;
    return none_if(
        work_absorb(t, &((Hasher *)self)->work, absorb, state_of(self), (Span){view.data, view.size}));
}

Value hasher_begin_steal(Thread *t, Value hasher, Value data, Value string) {
    OWNED Value self = hasher;
    if (self && data && string) {
        return raise_type_error(t,
                                "'data' and 'string' are mutually exclusive and support for 'string' keyword "
                                "parameter is slated for removal in a future version.");
    }
    if (!self || ((data || string) && !hasher_update_body(t, self, data ? data : string))) return VALUE_ERROR;
    return take(&self);
}

Value hasher_digest(Thread *t, Value self, size_t size, bool as_hex) {
    if (!work_await(t, &((Hasher *)self)->work)) return VALUE_ERROR;
    HashState state = *state_of(self);
    Value result = as_hex ? str_new_ascii(t, 2 * size) : bytes_new(t, size);
    if (!result) return VALUE_ERROR;
    char *out = as_hex ? as_str(result)->text : as_bytes(result)->data;
    state.algorithm->finish(&state, out, size);
    for (size_t i = as_hex ? size : 0; i-- > 0;) {
        uint8_t byte = (uint8_t)out[i];
        out[2 * i] = ascii_hex_digit(byte >> 4);
        out[2 * i + 1] = ascii_hex_digit(byte);
    }
    return result;
}

METHOD(hasher_bytes, "digest", "The hash, as bytes.") {
    return hasher_digest(t, self, state_of(self)->digest_size, false);
}
METHOD(hasher_text, "hexdigest", "The hash, as hexadecimal digits.") {
    return hasher_digest(t, self, state_of(self)->digest_size, true);
}

METHOD(hasher_copy, "copy", "Another hash object in the same state.") {
    if (!work_await(t, &((Hasher *)self)->work)) return VALUE_ERROR;
    Value copy = hasher_new(t, state_of(self)->algorithm);
    if (copy) *state_of(copy) = *state_of(self);
    return copy;
}

Value hasher_name(Thread *t, Value self) { return str_from_c(t, state_of(self)->algorithm->name); }
Value hasher_digest_size(Thread *t, Value self) { return small_int((int64_t)state_of(self)->digest_size); }
Value hasher_block_size(Thread *t, Value self) {
    return small_int((int64_t)state_of(self)->algorithm->block_size);
}

const Method *const hasher_methods[] = {&hasher_update_method, &hasher_bytes_method, &hasher_text_method,
                                        &hasher_copy_method, NULL};
const Attribute hasher_attributes[] = {HASHER_ATTRIBUTES, {0}};

bool fill_hash_module(Thread *t, Value module) {
    return module_add_steal(t, module, "_GIL_MINSIZE", SMALL_INT(2048));
}
