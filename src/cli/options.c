// Reading the command line, and the PYTHON* variables that stand for its options.
#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Reader {
    Options *options;
    char **words;
    int count, next;
    int version_requests;
    TextList given_warn_options;
} Reader;

static void append(TextList *list, const char *text) {
    list->items = reallocarray(list->items, list->count + 2, sizeof *list->items);
    if (!list->items) {
        perror("ouro");
        exit(EXIT_FAILURE);
    }
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

__attribute__((format(printf, 2, 3))) static int refuse(const Reader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\nusage: %s [option] ... [-c cmd | -m mod | file | -] [arg] ...\n", reader->words[0]);
    fputs("Try `ouro -h' for more information.\n", stderr);
    return STATUS_USAGE;
}

// ---- The command line

static int show_help(const Reader *reader, bool of_options, bool of_variables, bool of_x_options) {
    if (of_options) help_print_usage(reader->words[0]);
    if (of_options) help_print_options();
    if (of_variables) help_print_variables();
    if (of_x_options) help_print_x_options();
    return EXIT_SUCCESS;
}

// 0 unless `text` is a positive number, with perhaps one of `suffixes`, each worth 1024 of the one before.
static double quantity(const char *text, const char *suffixes) {
    const double most = 1e15;
    char *end;
    double number = strtod(text, &end);
    const char *suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;
    if (suffix) number *= (double)(1ULL << 10 * (suffix + 1 - suffixes));
    return end[suffix != NULL] || !(number > 0 && number < most) ? 0 : number;
}

static bool is_named(const char *word, const char *name) {
    return strncmp(word, name, strlen(name)) == 0 && strcspn(word, "=") == strlen(name);
}

static int read_limit(Reader *reader, const char *word) {
    Options *options = reader->options;
    const char *equals_sign = strchr(word, '=');
    if (!equals_sign && reader->next == reader->count)
        return refuse(reader, "Argument expected for the %s option", word);
    const char *value = equals_sign ? equals_sign + 1 : reader->words[reader->next++];
    if (is_named(word, "--max-memory")) {
        options->max_memory = (size_t)quantity(value, "KMG");
        if (!options->max_memory)
            return refuse(reader, "--max-memory needs a size such as 64M, not '%s'", value);
    } else if (is_named(word, "--max-seconds")) {
        options->max_seconds = quantity(value, "");
        if (options->max_seconds == 0)
            return refuse(reader, "--max-seconds needs a positive number, not '%s'", value);
    } else {
        if (access(value, F_OK) != 0) return refuse(reader, "Cannot allow '%s': %s", value, strerror(errno));
        append(is_named(word, "--allow-read") ? &options->readable_paths : &options->writable_paths, value);
    }
    return STATUS_UNDECIDED;
}

static int read_long_option(Reader *reader, const char *word) {
    if (is_named(word, "--max-memory") || is_named(word, "--max-seconds") || is_named(word, "--allow-read") ||
        is_named(word, "--allow-write")) {
        return read_limit(reader, word);
    }
    if (strcmp(word, "--sandbox") == 0) {
        reader->options->is_sandboxed = true;
        return STATUS_UNDECIDED;
    }
    if (strcmp(word, "--help") == 0) return show_help(reader, true, false, false);
    if (strcmp(word, "--help-env") == 0) return show_help(reader, false, true, false);
    if (strcmp(word, "--help-xoptions") == 0) return show_help(reader, false, false, true);
    if (strcmp(word, "--help-all") == 0) return show_help(reader, true, true, true);
    if (strcmp(word, "--version") != 0) return refuse(reader, "Unknown option: %s", word);
    reader->version_requests++;
    return STATUS_UNDECIDED;
}

static bool read_switch(Reader *reader, char letter) {
    OuroFlags *flags = &reader->options->config.flags;
    switch (letter) {
        case 'b': flags->bytes_warning++; break;
        case 'B': flags->dont_write_bytecode = true; break;
        case 'd': flags->debug = true; break;
        case 'E': flags->ignore_environment = true; break;
        case 'i': flags->inspect = flags->interactive = true; break;
        case 'I':
            flags->isolated = flags->ignore_environment = flags->no_user_site = flags->safe_path = true;
            break;
        case 'O': flags->optimize++; break;
        case 'P': flags->safe_path = true; break;
        case 'q': flags->quiet = true; break;
        case 's': flags->no_user_site = true; break;
        case 'S': flags->no_site = true; break;
        case 'u': flags->unbuffered = true; break;
        case 'v': flags->verbose++; break;
        case 'V': reader->version_requests++; break;
        case 'x': flags->skip_first_line = true; break;
        case 'R': flags->random_hashes = true; break;
        case 't': break;  // Python accepts it and ignores it.
        default: return false;
    }
    return true;
}

static void read_valued_option(Reader *reader, char letter, const char *value) {
    Options *options = reader->options;
    if (letter == 'W' || letter == 'X') {
        append(letter == 'W' ? &reader->given_warn_options : &options->x_options, value);
        return;
    }
    options->program = letter == 'c' ? OURO_PROGRAM_COMMAND : OURO_PROGRAM_MODULE;
    options->argument = value;
    append(&options->arguments, letter == 'c' ? "-c" : "-m");
}

static int read_letters(Reader *reader, const char *letters) {
    for (; *letters; letters++) {
        if (*letters == 'h' || *letters == '?') return show_help(reader, true, false, false);
        if (read_switch(reader, *letters)) continue;
        if (!strchr("cmWX", *letters)) return refuse(reader, "Unknown option: -%c", *letters);
        if (!letters[1] && reader->next == reader->count)
            return refuse(reader, "Argument expected for the -%c option", *letters);
        read_valued_option(reader, *letters, letters[1] ? letters + 1 : reader->words[reader->next++]);
        break;
    }
    return STATUS_UNDECIDED;
}

static int read_words(Reader *reader) {
    Options *options = reader->options;
    while (reader->next < reader->count && !options->argument) {
        const char *word = reader->words[reader->next];
        if (word[0] != '-' || !word[1]) break;
        reader->next++;
        if (strcmp(word, "--") == 0) break;
        int status = word[1] == '-' ? read_long_option(reader, word) : read_letters(reader, word + 1);
        if (status != STATUS_UNDECIDED) return status;
    }
    if (!options->argument && reader->next < reader->count && strcmp(reader->words[reader->next], "-") != 0) {
        options->program = OURO_PROGRAM_PATH;
        options->argument = reader->words[reader->next];
    }
    while (reader->next < reader->count) append(&options->arguments, reader->words[reader->next++]);
    return STATUS_UNDECIDED;
}

// ---- The environment

static const char *variable(const Options *options, const char *name) {
    const char *value = options->config.flags.ignore_environment ? NULL : getenv(name);
    return value && *value ? value : NULL;
}

// -1 unless all of `text` is a number that an int can hold.
static int natural_number(const char *text) {
    char *end;
    long number = strtol(text, &end, 10);
    return end == text || *end || number < 0 || number > INT_MAX ? -1 : (int)number;
}

// A variable that counts as an option given that many times, or once if it is not a number.
static int raised_by(const Options *options, const char *name, int level) {
    const char *value = variable(options, name);
    int wanted = !value ? 0 : natural_number(value) < 0 ? 1 : natural_number(value);
    return wanted > level ? wanted : level;
}

// What follows `-X name=`: "" for none, and NULL if the option was not given.
static const char *x_option(const Options *options, const char *name) {
    size_t size = strlen(name);
    for (size_t i = 0; i < options->x_options.count; i++) {
        const char *option = options->x_options.items[i];
        if (strncmp(option, name, size) == 0 && (!option[size] || option[size] == '='))
            return option + size + (option[size] == '=');
    }
    return NULL;
}

static void read_variables(Options *options) {
    OuroFlags *flags = &options->config.flags;
    flags->optimize = raised_by(options, "PYTHONOPTIMIZE", flags->optimize);
    flags->verbose = raised_by(options, "PYTHONVERBOSE", flags->verbose);
    flags->debug = raised_by(options, "PYTHONDEBUG", flags->debug);
    flags->inspect = raised_by(options, "PYTHONINSPECT", flags->inspect);
    flags->unbuffered = raised_by(options, "PYTHONUNBUFFERED", flags->unbuffered);
    flags->dont_write_bytecode = raised_by(options, "PYTHONDONTWRITEBYTECODE", flags->dont_write_bytecode);
    flags->no_user_site = raised_by(options, "PYTHONNOUSERSITE", flags->no_user_site);
    flags->safe_path |= variable(options, "PYTHONSAFEPATH") != NULL;
    flags->dev_mode = x_option(options, "dev") || variable(options, "PYTHONDEVMODE");
    flags->warn_default_encoding =
        x_option(options, "warn_default_encoding") || variable(options, "PYTHONWARNDEFAULTENCODING");
    const char *import_time = x_option(options, "importtime");
    flags->import_time = !import_time                      ? raised_by(options, "PYTHONPROFILEIMPORTTIME", 0)
                         : natural_number(import_time) < 0 ? 1
                                                           : natural_number(import_time);
    options->config.module_path = variable(options, "PYTHONPATH");
    options->config.stream_encoding = variable(options, "PYTHONIOENCODING");
}

static void add_warn_option(Options *options, const char *option) {
    for (size_t i = 0; i < options->warn_options.count; i++) {
        if (strcmp(options->warn_options.items[i], option) == 0) return;
    }
    append(&options->warn_options, option);
}

// From the weakest to the strongest.
static void gather_warn_options(Options *options, const TextList *given) {
    const OuroFlags *flags = &options->config.flags;
    if (flags->dev_mode) add_warn_option(options, "default");
    const char *listed = variable(options, "PYTHONWARNINGS");
    char *rest = options->owned_warn_options = listed ? strdup(listed) : NULL;
    for (const char *option; (option = strsep(&rest, ","));) {
        if (*option) add_warn_option(options, option);
    }
    for (size_t i = 0; i < given->count; i++) add_warn_option(options, given->items[i]);
    if (flags->bytes_warning)
        add_warn_option(options, flags->bytes_warning > 1 ? "error::BytesWarning" : "default::BytesWarning");
}

static bool is_sound_digit_limit(const char *source, const char *text) {
    enum { LEAST = 640 };
    if (!text || natural_number(text) == 0 || natural_number(text) >= LEAST) return true;
    fprintf(stderr, "Fatal Python error: %s: invalid limit; must be >= %d or 0 for unlimited.\n", source,
            LEAST);
    return false;
}

static bool is_sound_hash_seed(const char *text) {
    if (!text || strcmp(text, "random") == 0) return true;
    char *end;
    if (isdigit((unsigned char)*text) && strtoull(text, &end, 10) <= UINT32_MAX && !*end) return true;
    fputs("Fatal Python error: PYTHONHASHSEED must be \"random\" or an integer in range [0; 4294967295]\n",
          stderr);
    return false;
}

static void close_sandbox(Options *options) {
    enum { DEFAULT_MEMORY = 256 << 20, DEFAULT_SECONDS = 10 };
    if (!options->max_memory) options->max_memory = DEFAULT_MEMORY;
    if (options->max_seconds == 0) options->max_seconds = DEFAULT_SECONDS;
    if (options->program == OURO_PROGRAM_PATH) append(&options->readable_paths, options->argument);
    options->config.grants = OURO_GRANT_STREAMS | OURO_GRANT_SQLITE;
    options->config.readable_paths = options->readable_paths.items;
    options->config.writable_paths = options->writable_paths.items;
    // Importing from a writable folder leaves nothing behind.
    options->config.flags.dont_write_bytecode = true;
}

int options_read(Options *options, int count, char **words) {
    *options = (Options){.program = OURO_PROGRAM_INPUT,
                         .config = {.grants = OURO_GRANT_EVERYTHING, .handle_signals = true}};
    Reader reader = {.options = options, .words = words, .count = count, .next = count > 0};
    int status = read_words(&reader);
    read_variables(options);
    gather_warn_options(options, &reader.given_warn_options);
    free(reader.given_warn_options.items);
    if (status != STATUS_UNDECIDED) return status;
    if (reader.version_requests) {
        puts("Python " LIBRARY_VERSION " (Ouro " OURO_VERSION ")");
        return EXIT_SUCCESS;
    }
    if (!is_sound_digit_limit("-X int_max_str_digits", x_option(options, "int_max_str_digits")) ||
        !is_sound_digit_limit("PYTHONINTMAXSTRDIGITS", variable(options, "PYTHONINTMAXSTRDIGITS")) ||
        (!options->config.flags.random_hashes && !is_sound_hash_seed(variable(options, "PYTHONHASHSEED")))) {
        return EXIT_FAILURE;
    }
    if (options->is_sandboxed) {
        close_sandbox(options);
    } else if (options->readable_paths.count || options->writable_paths.count) {
        return refuse(&reader, "--allow-read and --allow-write mean nothing without --sandbox");
    }
    options->config.original_argv = (const char *const *)words;
    options->config.argv = options->arguments.items;
    options->config.warn_options = options->warn_options.items;
    options->config.x_options = options->x_options.items;
    return STATUS_UNDECIDED;
}

void options_free(Options *options) {
    free(options->arguments.items);
    free(options->warn_options.items);
    free(options->x_options.items);
    free(options->owned_warn_options);
    free(options->readable_paths.items);
    free(options->writable_paths.items);
}
