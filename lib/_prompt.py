"""The interactive prompt of the ouro command: _pyrepl at a terminal, and a plain one elsewhere."""

import code
import codeop
import contextlib
import linecache
import os
import sys
from types import CodeType, TracebackType


class PatientCompiler(codeop.CommandCompiler):
    """Waits for the end of a faulty one-line block, of which `codeop` would say only "invalid syntax"."""

    def __call__(self, source: str, filename: str = "<input>", symbol: str = "single") -> CodeType | None:
        try:
            return super().__call__(source, filename, symbol)
        except SyntaxError as error:
            if error.offset == 0 and not source.endswith("\n"):
                return None
            raise


class PlainConsole(code.InteractiveConsole):
    """Prompts on standard error, so that standard output holds only what the statements print."""

    def __init__(self) -> None:
        super().__init__(vars(sys.modules["__main__"]))
        self.compile = PatientCompiler()
        self.statement_count = 0
        self.source = ""

    def raw_input(self, prompt: object = "") -> str:
        if "readline" in sys.modules and sys.stdin.isatty() and sys.stdout.isatty():
            return input(prompt)
        sys.stdout.flush()
        print(prompt, end="", file=sys.stderr, flush=True)
        with contextlib.suppress(OSError):
            if line := sys.stdin.readline():
                return line.removesuffix("\n")
        raise EOFError

    def runsource(self, source: str, filename: str = "", symbol: str = "single") -> bool:
        self.source = source
        is_unfinished = super().runsource(source, f"<stdin-{self.statement_count}>", symbol)
        self.statement_count += not is_unfinished
        return is_unfinished

    def runcode(self, compiled: CodeType) -> None:
        linecache._register_code(compiled, self.source, "<stdin>")  # type: ignore[attr-defined]
        super().runcode(compiled)

    def run(self) -> None:
        vars(sys).setdefault("ps1", ">>> ")
        vars(sys).setdefault("ps2", "... ")
        is_unfinished = False
        while True:
            try:
                is_unfinished = self.push(self.raw_input(getattr(sys, "ps2" if is_unfinished else "ps1", "")))
            except KeyboardInterrupt:
                self.write("\nKeyboardInterrupt\n")
                self.resetbuffer()
                is_unfinished = False
            except EOFError:
                self.write("\n")
                if not is_unfinished:
                    return
                is_unfinished = self.push("")
                self.resetbuffer()


def plain() -> None:
    PlainConsole().run()


def python_variable(name: str) -> str | None:
    return None if sys.flags.ignore_environment else os.environ.get(name)


def without_this_module(traceback: TracebackType | None) -> TracebackType | None:
    return traceback and traceback.tb_next


def run_startup_file(path: str) -> None:
    sys.audit("cpython.run_startup", path)
    try:
        with open(path, "rb") as file:
            exec(compile(file.read(), path, "exec"), vars(sys.modules["__main__"]))
    except Exception as error:
        error.__traceback__ = without_this_module(error.__traceback__)
        sys.excepthook(type(error), error, error.__traceback__)


def main(is_whole_program: bool) -> None:
    is_terminal = sys.stdin is not None and sys.stdin.isatty()
    if is_whole_program and not sys.flags.quiet:
        print(f"Python {sys.version} on {sys.platform}", file=sys.stderr)
        if not sys.flags.no_site:
            print('Type "help", "copyright", "credits" or "license" for more information.', file=sys.stderr)
    if is_whole_program and (path := python_variable("PYTHONSTARTUP")):
        run_startup_file(path)
    if (
        is_terminal
        and not sys.flags.no_site
        and not sys.flags.isolated
        and not hasattr(sys, "__interactivehook__")
    ):
        import site

        site.enablerlcompleter()
    if hook := getattr(sys, "__interactivehook__", None):
        hook()
    if is_terminal and not python_variable("PYTHON_BASIC_REPL"):
        from _pyrepl.main import interactive_console  # type: ignore[import-not-found]

        interactive_console(sys.modules["__main__"])
    else:
        plain()
