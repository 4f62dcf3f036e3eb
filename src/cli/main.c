// The `ouro` command. It uses nothing but the public API.
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "options.h"
#include "sandbox.h"

enum { STATUS_LOST_OUTPUT = 120, STATUS_SIGNALLED = 128 };

static bool join_absolute(char path[PATH_MAX], const char *folder, int folder_size, const char *name) {
    char current[PATH_MAX] = "";
    bool is_absolute = (folder_size ? folder : name)[0] == '/';
    if (!is_absolute && !getcwd(current, sizeof current)) return false;
    while (strncmp(name, "./", 2) == 0) name += 2;
    // Not `snprintf`, which would bring a good part of the C library into memory.
    if (strlen(current) + (size_t)folder_size + strlen(name) + sizeof "//" > PATH_MAX) return false;
    char *end = mempcpy(stpcpy(stpcpy(path, current), is_absolute ? "" : "/"), folder, (size_t)folder_size);
    stpcpy(stpcpy(end, folder_size ? "/" : ""), name);
    return true;
}

// The program as the shell found it. Links are not followed, since a virtual environment is known by its own.
static const char *find_executable(const char *name, char path[PATH_MAX]) {
    if (strchr(name, '/') && join_absolute(path, "", 0, name)) return path;
    for (const char *folder = getenv("PATH"); *name && folder && *folder;) {
        const char *end = strchrnul(folder, ':');
        if (join_absolute(path, folder, (int)(end - folder), name) && access(path, X_OK) == 0) return path;
        folder = end + (*end != '\0');
    }
    return realpath("/proc/self/exe", path);
}

static int run(Ouro *ouro, OuroProgram program, const char *argument) {
    return ouro_run_program(ouro, program, argument) ? EXIT_SUCCESS : ouro_report(ouro);
}

static int run_all(Ouro *ouro, const Options *options) {
    const OuroFlags *flags = &options->config.flags;
    bool may_prompt = options->program == OURO_PROGRAM_INPUT || flags->inspect;
    bool prompts = may_prompt && (flags->interactive || isatty(STDIN_FILENO));
    if (prompts && options->program == OURO_PROGRAM_INPUT) return run(ouro, OURO_PROGRAM_PROMPT, NULL);
    int status = run(ouro, options->program, options->argument);
    return prompts ? run(ouro, OURO_PROGRAM_PROMPT, NULL) : status;
}

// A shell stops its own script only if the program that Ctrl-C reached died of the signal.
static int die_of_interrupt(void) {
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
    return STATUS_SIGNALLED + SIGINT;
}

static void confine(Ouro *ouro, const Options *options) {
    if (options->is_sandboxed) sandbox_confine_files(&options->config);
    // A deadline starts a thread, which inherits the first wall and could not start behind the second.
    ouro_set_limits(ouro, &(OuroLimits){.memory = options->max_memory, .seconds = options->max_seconds});
    if (options->max_seconds > 0) sandbox_set_last_resort(options->max_seconds + 1, OURO_STATUS_STOPPED);
    if (options->is_sandboxed) sandbox_confine_system_calls();
}

#ifdef OURO_SANITIZE
// LeakSanitizer cannot see what an interpreter's heap points to, so it is on only once that has been freed.
static bool has_freed_interpreter;
__attribute__((visibility("default"))) int __lsan_is_turned_off(void) { return !has_freed_interpreter; }
#endif

// Otherwise the interpreter is left for the system to free, which is quicker.
static bool checks_leaks(const OuroConfig *config) {
#ifdef OURO_SANITIZE
    return true;
#else
    for (const char *const *option = config->x_options; option && *option; option++) {
        if (strcmp(*option, "leaks") == 0) return true;
    }
    return getenv("OURO_LEAKS");
#endif
}

static int run_interpreter(const Options *options) {
    Ouro *ouro = ouro_new(&options->config);
    if (!ouro) {
        fputs("ouro: cannot start: there is too little memory, or PYTHONIOENCODING names no encoding\n",
              stderr);
        return EXIT_FAILURE;
    }
    confine(ouro, options);
    int status = run_all(ouro, options);
    if (status == OURO_STATUS_STOPPED && options->max_seconds > 0) return status;
    if (!ouro_finish(ouro)) status = ouro_failed(ouro) ? ouro_report(ouro) : STATUS_LOST_OUTPUT;
    if (checks_leaks(&options->config) && ouro_free(ouro)) status = EXIT_FAILURE;
#ifdef OURO_SANITIZE
    has_freed_interpreter = true;
#endif
    return status == OURO_STATUS_INTERRUPTED ? die_of_interrupt() : status;
}

int main(int count, char **words) {
    Options options;
    char executable[PATH_MAX];
    int status = options_read(&options, count, words);
    if (status == STATUS_UNDECIDED) {
        options.config.buffer_output = true;
        options.config.executable = find_executable(count ? words[0] : "", executable);
        status = run_interpreter(&options);
    }
    options_free(&options);
    return status;
}
