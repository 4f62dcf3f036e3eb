// The text of `ouro --help`. The manual page, docs/ouro.1, says more.
#include <stdio.h>

#include "options.h"

void help_print_usage(const char *program) {
    printf("usage: %s [option] ... [-c cmd | -m mod | file | -] [arg] ...\n", program);
}

void help_print_options(void) {
    fputs(
        "\nRuns a Python 3.14 program. With none, starts the interactive prompt.\n"
        "\nPrograms:\n"
        "  file       a script, or a folder or zip file that holds __main__.py\n"
        "  -c cmd     the statements in cmd\n"
        "  -m mod     the module mod, as a script\n"
        "  -          standard input\n"
        "  arg ...    passed on in sys.argv[1:]\n"
        "\nOptions:\n"
        "  -b         warn when bytes are compared with str or turned into one; -bb raises\n"
        "  -B         write no .pyc files\n"
        "  -E         ignore the PYTHON* variables\n"
        "  -i         start the prompt once the program has run\n"
        "  -I         isolate from the user's settings: -E, -P and -s together\n"
        "  -O         drop assert statements; -OO drops docstrings too\n"
        "  -P         do not put the program's folder first in sys.path\n"
        "  -q         start the prompt without its banner\n"
        "  -R         randomise the hashes of str and bytes, whatever PYTHONHASHSEED says\n"
        "  -s         leave out the user's own packages\n"
        "  -S         leave out all installed packages, and the site module\n"
        "  -u         do not buffer standard output and errors\n"
        "  -v         report each import\n"
        "  -W filter  what to do with warnings: action:message:category:module:line\n"
        "  -x         skip the first line of the script\n"
        "  -X option  set one of the options that --help-xoptions lists\n"
        "\nRunning code that you do not trust:\n"
        "  --sandbox           no files, environment, network, threads or other programs;\n"
        "                      at most 256M of memory and 10 seconds\n"
        "  --allow-read DIR    let it read what is in DIR\n"
        "  --allow-write DIR   let it read and change what is in DIR\n"
        "  --max-memory SIZE   raise MemoryError beyond SIZE, such as 64M\n"
        "  --max-seconds TIME  stop it after TIME, and exit with status 124\n"
        "\nInformation:\n"
        "  -h, --help       show this text\n"
        "  --help-env       show the environment variables\n"
        "  --help-xoptions  show the -X options\n"
        "  --help-all       show all three\n"
        "  -V, --version    show the versions of Python and of Ouro\n",
        stdout);
}

void help_print_variables(void) {
    fputs(
        "\nEnvironment variables:\n"
        "  PYTHONPATH               folders to import from first, with colons between them\n"
        "  PYTHONHOME               the prefix under which packages are installed\n"
        "  PYTHONUSERBASE           the prefix of the user's packages, instead of ~/.local\n"
        "  PYTHONSTARTUP            a file to run before the first prompt\n"
        "  PYTHONIOENCODING         encoding[:errors] of the standard streams\n"
        "  PYTHONHASHSEED           a number that fixes the hashes of str and bytes\n"
        "  PYTHONBREAKPOINT         the function that breakpoint() calls; 0 for none\n"
        "  PYTHONWARNINGS           -W filters, with commas between them\n"
        "  PYTHON_BASIC_REPL        use the plain prompt, with no editing or colour\n"
        "  PYTHON_HISTORY           where the prompt keeps its history\n"
        "  PYTHON_COLORS            1 or 0, to force colour on or off\n"
        "  PYTHONDONTWRITEBYTECODE  -B         PYTHONDEVMODE          -X dev\n"
        "  PYTHONINSPECT            -i         PYTHONFAULTHANDLER     -X faulthandler\n"
        "  PYTHONNOUSERSITE         -s         PYTHONINTMAXSTRDIGITS  -X int_max_str_digits\n"
        "  PYTHONOPTIMIZE           -O         PYTHONPYCACHEPREFIX    -X pycache_prefix\n"
        "  PYTHONSAFEPATH           -P         PYTHONUTF8             -X utf8\n"
        "  PYTHONUNBUFFERED         -u         PYTHON_CPU_COUNT       -X cpu_count\n"
        "  PYTHONVERBOSE            -v         PYTHONPROFILEIMPORTTIME  -X importtime\n",
        stdout);
}

void help_print_x_options(void) {
    fputs(
        "\nThe following implementation-specific options are available:\n"
        "  -X jit=off               run everything in the interpreter\n"
        "  -X dev                   show all warnings, and turn on faulthandler\n"
        "  -X faulthandler          show the Python traceback after a fatal signal\n"
        "  -X importtime            show how long each import takes; =2 shows repeated ones too\n"
        "  -X cpu_count=N           what os.cpu_count() returns\n"
        "  -X int_max_str_digits=N  the most digits that int and str convert; 0 for any\n"
        "  -X pycache_prefix=PATH   keep .pyc files under PATH\n"
        "  -X utf8                  open text files as UTF-8 whatever the locale\n"
        "  -X warn_default_encoding warn when open() is given no encoding\n",
        stdout);
}
