// The `readline` module, on the system's GNU Readline. Once it is imported, `input` edits lines with it.
//
// The library has one state for the process and gives its hooks no context, so one VM at a time owns it.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "modules/system_library.h"
#include "modules/waiting.h"

#if __has_include(<readline/readline.h>)
#include <readline/history.h>
#include <readline/readline.h>

// clang-format off
#define READLINE_SYMBOLS(X) \
    X(rl_initialize) X(rl_parse_and_bind) X(rl_read_init_file) X(rl_variable_bind) X(rl_bind_key) X(rl_insert) \
    X(rl_insert_text) X(rl_redisplay) X(rl_completion_matches) X(rl_callback_handler_install) \
    X(rl_callback_read_char) X(rl_callback_handler_remove) X(rl_callback_sigcleanup) X(rl_free_line_state) \
    X(rl_cleanup_after_signal) X(rl_reset_screen_size) X(rl_line_buffer) X(rl_readline_name) X(rl_readline_version) \
    X(rl_library_version) X(rl_catch_signals) X(rl_catch_sigwinch) X(rl_change_environment) X(rl_startup_hook) \
    X(rl_pre_input_hook) X(rl_attempted_completion_function) X(rl_attempted_completion_over) X(rl_completion_type) \
    X(rl_completion_append_character) X(rl_completer_word_break_characters) X(rl_completion_display_matches_hook) \
    X(using_history) X(add_history) X(clear_history) X(history_get) X(remove_history) X(replace_history_entry) \
    X(free_history_entry) X(read_history) X(write_history) X(append_history) X(history_truncate_file) \
    X(history_length)
// clang-format on
SYSTEM_LIBRARY(static, gnu, READLINE_SYMBOLS, "libreadline.so.8");

typedef struct ReadlineState {
    Value completer, startup_hook, pre_input_hook, display_hook, delimiters;
    ptrdiff_t word_start, word_end;  // Of what is being completed, in code points.
    int history_limit;               // Lines in a file; negative for any number.
    bool skips_history, is_reading, has_line;
    char *line;  // NULL at the end of input.
} ReadlineState;

static VM *_Atomic owner;

extern const ModuleDefinition readline_module;
static ReadlineState *state_of(Thread *t) { return module_state(t, &readline_module); }

// ---- Hooks. The library is called from inside the VM, and has no way to pass an exception on.

static Value call_hook(Thread *t, Value hook, const Value *args, size_t count) {
    OWNED Value held = retain(hook);
    for (size_t i = 0; i < count; i++) {
        if (!args[i]) clear(&held);
    }
    Value result = held && !error_pending(t) ? call(t, held, args, count, VALUE_EMPTY) : VALUE_ERROR;
    if (!thread_is_stopping(t)) error_clear(t);
    return result;
}

static int on_startup(void) {
    release(call_hook(owner->running, state_of(owner->running)->startup_hook, NULL, 0));
    return 0;
}

static int before_input(void) {
    release(call_hook(owner->running, state_of(owner->running)->pre_input_hook, NULL, 0));
    return 0;
}

static char *next_completion(const char *word, int index) {
    Thread *t = owner->running;
    if (!state_of(t)->completer) return NULL;
    *gnu.rl_attempted_completion_over = true;
    OWNED Value text = str_from_os(t, word);
    OWNED Value found = call_hook(t, state_of(t)->completer, VALUES(text, small_int(index)));
    return found && is_str(found) ? strdup(str_text(found)) : NULL;
}

static ptrdiff_t code_points_before(int offset) {
    ptrdiff_t count = 0;
    for (int i = 0; i < offset; i++) count += ((*gnu.rl_line_buffer)[i] & 0xc0) != 0x80;
    return count;
}

static char **complete(const char *word, int start, int end) {
    ReadlineState *state = state_of(owner->running);
    state->word_start = code_points_before(start);
    state->word_end = code_points_before(end);
    *gnu.rl_completion_append_character = '\0';
    return gnu.rl_completion_matches(word, next_completion);
}

// `matches` starts with what they all begin with.
static void display_matches(char **matches, int count, int longest) {
    Thread *t = owner->running;
    OWNED Value common = str_from_os(t, matches[0]);
    OWNED Value list = list_new(t);
    for (int i = 1; list && i <= count; i++) {
        if (!list_append_steal(t, list, str_from_os(t, matches[i]))) clear(&list);
    }
    release(call_hook(t, state_of(t)->display_hook, VALUES(common, list, small_int(longest))));
}

static Value set_hook(Thread *t, Value *place, Value function, const char *name) {
    if (function != VALUE_NONE && !is_callable(function))
        return raise_type_error(t, "set_%s(func): argument not callable", name);
    replace(place, function == VALUE_NONE ? VALUE_EMPTY : function);
    *gnu.rl_completion_display_matches_hook = state_of(t)->display_hook ? display_matches : NULL;
    return VALUE_NONE;
}

#define HOOK_SETTER(name, field, doc)                                                       \
    FUNCTION(readline_set_##field, "set_" name, doc, POS_OR(Value, function, VALUE_NONE)) { \
        return set_hook(t, &state_of(t)->field, function, name);                            \
    }
HOOK_SETTER("completer", completer, "Set function(text, index), which gives each completion and then None.")
HOOK_SETTER("startup_hook", startup_hook, "Set what is called before the prompt is shown.")
HOOK_SETTER("pre_input_hook", pre_input_hook, "Set what is called after the prompt is shown.")
HOOK_SETTER("completion_display_matches_hook", display_hook,
            "Set function(common, matches, longest), which lists completions.")

// ---- Reading a line

static void take_line(char *line) {
    ReadlineState *state = state_of(owner->running);
    state->line = line;
    state->has_line = true;
    gnu.rl_callback_handler_remove();
}

static void abandon_line(void) {
    gnu.rl_free_line_state();
    gnu.rl_callback_sigcleanup();
    gnu.rl_cleanup_after_signal();
    gnu.rl_callback_handler_remove();
}

static bool edit_line(Thread *t, ReadlineState *state, const char *prompt) {
    state->has_line = false;
    gnu.rl_reset_screen_size();
    gnu.rl_callback_handler_install(prompt, take_line);
    while (!state->has_line && !error_pending(t)) {
        struct pollfd keyboard = {fileno(stdin), POLLIN, 0};
        if (wait_for_descriptors(t, &keyboard, 1, NO_DEADLINE) < 0) {
            raise_os_error(t, VALUE_EMPTY);
        } else {
            gnu.rl_callback_read_char();
        }
    }
    if (!state->has_line) abandon_line();
    return state->has_line;
}

FUNCTION(readline_read_line, "_read_line", "What input does at a terminal.", POS(Text, prompt)) {
    ReadlineState *state = state_of(t);
    if (state->is_reading) return raise_runtime_error(t, "can't re-enter readline");
    state->is_reading = true;
    bool has_line = edit_line(t, state, prompt);
    state->is_reading = false;
    if (!has_line) return VALUE_ERROR;
    if (!state->line) return error_pending(t) ? VALUE_ERROR : raise_with(t, &eof_error_type, VALUE_EMPTY);
    const HIST_ENTRY *last = gnu.history_get(*gnu.history_length);
    if (*state->line && !state->skips_history && (!last || strcmp(last->line, state->line) != 0))
        gnu.add_history(state->line);
    Value line = error_pending(t) ? VALUE_ERROR : str_from_os(t, state->line);
    free(state->line);
    return line;
}

// ---- Settings, and the line being edited

static Value encoded(Thread *t, Value text) { return str_encode(t, text, NULL, "surrogateescape"); }

FUNCTION(readline_parse_and_bind, "parse_and_bind", "Obey one line of an init file.", POS(Str, string)) {
    OWNED Value bytes = encoded(t, string);
    SCOPED_MEMORY char *line =
        bytes ? memory_allocate(t, as_bytes(bytes)->size + 1) : NULL;  // It is written to.
    if (line) gnu.rl_parse_and_bind(memcpy(line, as_bytes(bytes)->data, as_bytes(bytes)->size + 1));
    return none_if(line != NULL);
}

FUNCTION(readline_insert_text, "insert_text", "Insert text at the cursor.", POS(Str, string)) {
    OWNED Value bytes = encoded(t, string);
    if (bytes) gnu.rl_insert_text(as_bytes(bytes)->data);
    return none_if(bytes != VALUE_ERROR);
}

FUNCTION(readline_redisplay, "redisplay", "Show the line as it now is.") {
    gnu.rl_redisplay();
    return VALUE_NONE;
}

FUNCTION(readline_set_delimiters, "set_completer_delims", "Set the characters that end a word.",
         POS(Str, string)) {
    Value bytes = encoded(t, string);
    if (!bytes) return VALUE_ERROR;
    *gnu.rl_completer_word_break_characters = as_bytes(bytes)->data;
    replace_steal(&state_of(t)->delimiters, bytes);
    return VALUE_NONE;
}

FUNCTION(readline_get_delimiters, "get_completer_delims", "The characters that end a word.") {
    return str_from_os(t, as_bytes(state_of(t)->delimiters)->data);
}
FUNCTION(readline_get_line_buffer, "get_line_buffer", "The line so far.") {
    return str_from_os(t, *gnu.rl_line_buffer);
}
FUNCTION(readline_get_completer, "get_completer", "The function that completes words, or None.") {
    return state_of(t)->completer ? retain(state_of(t)->completer) : VALUE_NONE;
}
FUNCTION(readline_get_completion_type, "get_completion_type", "The kind of completion that was asked for.") {
    return small_int(*gnu.rl_completion_type);
}
FUNCTION(readline_get_begidx, "get_begidx", "Where the word being completed starts.") {
    return small_int(state_of(t)->word_start);
}
FUNCTION(readline_get_endidx, "get_endidx", "Where the word being completed ends.") {
    return small_int(state_of(t)->word_end);
}

// ---- Files. None stands for the library's default.

typedef enum { READ_SETTINGS, READ_HISTORY, WRITE_HISTORY, APPEND_HISTORY } FileAction;

static Value use_file(Thread *t, FileAction action, Value filename, int line_count) {
    OWNED Value bytes = filename == VALUE_NONE ? VALUE_NONE : os_path_bytes(t, filename);
    if (!bytes) return VALUE_ERROR;
    const char *path = bytes == VALUE_NONE ? NULL : as_bytes(bytes)->data;
    int error = action == READ_SETTINGS   ? gnu.rl_read_init_file(path)
                : action == READ_HISTORY  ? gnu.read_history(path)
                : action == WRITE_HISTORY ? gnu.write_history(path)
                                          : gnu.append_history(line_count, path);
    int limit = state_of(t)->history_limit;
    if (!error && action >= WRITE_HISTORY && limit >= 0) gnu.history_truncate_file(path, limit);
    return none_or_os_error(t, as_errno(error));
}

FUNCTION(readline_read_init_file, "read_init_file", "Obey an init file.",
         POS_OR(Value, filename, VALUE_NONE)) {
    return use_file(t, READ_SETTINGS, filename, 0);
}
FUNCTION(readline_read_history_file, "read_history_file", "Add a file's lines to the history.",
         POS_OR(Value, filename, VALUE_NONE)) {
    return use_file(t, READ_HISTORY, filename, 0);
}
FUNCTION(readline_write_history_file, "write_history_file", "Save the history.",
         POS_OR(Value, filename, VALUE_NONE)) {
    return use_file(t, WRITE_HISTORY, filename, 0);
}
FUNCTION(readline_append_history_file, "append_history_file", "Add the last lines of the history to a file.",
         POS(Int, nelements), POS_OR(Value, filename, VALUE_NONE)) {
    return nelements < 0 ? raise_value_error(t, "nelements must be positive")
                         : use_file(t, APPEND_HISTORY, filename, nelements);
}

// ---- The history

FUNCTION(readline_set_history_length, "set_history_length",
         "Set how many lines a history file keeps; negative for all.", POS(Int, length)) {
    state_of(t)->history_limit = length;
    return VALUE_NONE;
}
FUNCTION(readline_get_history_length, "get_history_length", "How many lines a history file keeps.") {
    return small_int(state_of(t)->history_limit);
}
FUNCTION(readline_count_history, "get_current_history_length", "How many lines the history has.") {
    return small_int(*gnu.history_length);
}

FUNCTION(readline_set_auto_history, "set_auto_history",
         "Set whether each line that is read joins the history.", POS(Bool, enabled)) {
    state_of(t)->skips_history = !enabled;
    return VALUE_NONE;
}

FUNCTION(readline_add_history, "add_history", "Add a line to the history.", POS(Str, string)) {
    OWNED Value bytes = encoded(t, string);
    if (bytes) gnu.add_history(as_bytes(bytes)->data);
    return none_if(bytes != VALUE_ERROR);
}

FUNCTION(readline_clear_history, "clear_history", "Forget the history.") {
    gnu.clear_history();
    return VALUE_NONE;
}

FUNCTION(readline_get_history_item, "get_history_item", "A line of the history, counting from 1; or None.",
         POS(Int, index)) {
    const HIST_ENTRY *entry = gnu.history_get(index);
    return text_or_none(t, entry ? entry->line : NULL);
}

// With a NULL `line`, removes the entry.
static Value change_history(Thread *t, int position, const char *line) {
    if (position < 0) return raise_value_error(t, "History index cannot be negative");
    HIST_ENTRY *old = line ? gnu.replace_history_entry(position, line, NULL) : gnu.remove_history(position);
    if (!old) return raise_value_error(t, "No history item at position %d", position);
    gnu.free_history_entry(old);
    return VALUE_NONE;
}

FUNCTION(readline_remove_history_item, "remove_history_item", "Remove a line, counting from 0.",
         POS(Int, pos)) {
    return change_history(t, pos, NULL);
}
FUNCTION(readline_replace_history_item, "replace_history_item", "Replace a line, counting from 0.",
         POS(Int, pos), POS(Str, line)) {
    OWNED Value bytes = encoded(t, line);
    return bytes ? change_history(t, pos, as_bytes(bytes)->data) : VALUE_ERROR;
}

// ---- The module

static void set_up_library(void) {
    *gnu.rl_readline_name = "python";  // What `$if` asks for in an init file.
    *gnu.rl_catch_signals = *gnu.rl_catch_sigwinch = *gnu.rl_change_environment = false;
    *gnu.rl_startup_hook = on_startup;
    *gnu.rl_pre_input_hook = before_input;
    *gnu.rl_attempted_completion_function = complete;
    gnu.using_history();
    gnu.rl_bind_key('\t', gnu.rl_insert);
    // Otherwise it writes the terminal's codes into a file or a pipe.
    if (!isatty(STDOUT_FILENO)) gnu.rl_variable_bind("enable-meta-key", "off");
    gnu.rl_initialize();
    gnu.rl_variable_bind("enable-bracketed-paste", "off");  // Pasted lines are to be read one by one.
}

static bool claim_library(Thread *t, Value module) {
    VM *previous = NULL;
    if (!atomic_compare_exchange_strong(&owner, &previous, t->vm) && previous != t->vm)
        return raise_error(t, &import_error_type, "another interpreter in this process is using readline");
    if (state_of(t)->delimiters) return true;
    state_of(t)->history_limit = -1;
    set_up_library();
    OWNED Value delimiters = str_from_c(t, " \t\n`~!@#$%^&*()-=+[{]}\\|;:'\",<>/?");
    return delimiters && readline_set_delimiters_body(t, module, delimiters);
}

static void give_up_library(Thread *t, void *state) {
    if (owner != t->vm) return;
    *gnu.rl_completer_word_break_characters = NULL;
    *gnu.rl_completion_display_matches_hook = NULL;
    *gnu.rl_startup_hook = *gnu.rl_pre_input_hook = NULL;
    *gnu.rl_attempted_completion_function = NULL;
    owner = NULL;
}

static bool fill(Thread *t, Value module) {
    if (!gate_allows(t, OURO_GRANT_EVERYTHING))
        return raise_error(t, &import_error_type,
                           "readline acts on the whole process, which this interpreter may not");
    return state_of(t) && LOAD_SYSTEM_LIBRARY(t, gnu) && claim_library(t, module) &&
           module_add_steal(t, module, "backend", str_from_c(t, "readline")) &&
           module_add_steal(t, module, "_READLINE_VERSION", SMALL_INT(RL_READLINE_VERSION)) &&
           module_add_steal(t, module, "_READLINE_RUNTIME_VERSION", small_int(*gnu.rl_readline_version)) &&
           module_add_steal(t, module, "_READLINE_LIBRARY_VERSION", str_from_c(t, *gnu.rl_library_version));
}

MODULE(readline, .doc = "Line editing, history and completion for input, by GNU readline.", .fill = fill,
       .finish = give_up_library, .state_size = sizeof(ReadlineState),
       .state_fields = FIELDS(ReadlineState, completer, delimiters),
       .functions = METHODS(&readline_read_line_method, &readline_parse_and_bind_method,
                            &readline_insert_text_method, &readline_redisplay_method,
                            &readline_set_delimiters_method, &readline_get_delimiters_method,
                            &readline_get_line_buffer_method, &readline_set_completer_method,
                            &readline_get_completer_method, &readline_set_startup_hook_method,
                            &readline_set_pre_input_hook_method, &readline_set_display_hook_method,
                            &readline_get_completion_type_method, &readline_get_begidx_method,
                            &readline_get_endidx_method, &readline_read_init_file_method,
                            &readline_read_history_file_method, &readline_write_history_file_method,
                            &readline_append_history_file_method, &readline_set_history_length_method,
                            &readline_get_history_length_method, &readline_count_history_method,
                            &readline_set_auto_history_method, &readline_add_history_method,
                            &readline_clear_history_method, &readline_get_history_item_method,
                            &readline_remove_history_item_method, &readline_replace_history_item_method));
#endif
