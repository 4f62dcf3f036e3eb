"""Shows Ouro's register bytecode.

In a listing, a variable goes by its name, `t0` is a temporary, and `t0!` is one that the instruction empties.
A `*` after an opcode is its flag: negated for a test, in place for an operator, with self for a call or
for the attribute that it calls. RESUME, and most NOPs, only mark a place for debuggers and take no time.
"""

import _opcode
import io
import sys
from collections import namedtuple
from collections.abc import Iterator
from opcode import *
from opcode import __all__ as _opcode_names
from opcode import opmap, opname
from types import CodeType, FunctionType, MethodType, TracebackType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TextIO

__all__ = [
    "Bytecode",
    "Instruction",
    "Positions",
    "code_info",
    "dis",
    "disassemble",
    "disco",
    "distb",
    "findlinestarts",
    "get_instructions",
    "show_code",
]
__all__ += list(_opcode_names)

COMPILER_FLAG_NAMES = {
    0x1: "OPTIMIZED",
    0x2: "NEWLOCALS",
    0x4: "VARARGS",
    0x8: "VARKEYWORDS",
    0x10: "NESTED",
    0x20: "GENERATOR",
    0x40: "NOFREE",
    0x80: "COROUTINE",
    0x100: "ITERABLE_COROUTINE",
    0x200: "ASYNC_GENERATOR",
    0x4000000: "HAS_DOCSTRING",
    0x8000000: "METHOD",
}

Positions = namedtuple(
    "Positions", ["lineno", "end_lineno", "col_offset", "end_col_offset"], defaults=(None, None, None, None)
)


class Instruction(
    namedtuple(
        "Instruction",
        [
            "opname",
            "opcode",
            "arg",
            "argval",
            "argrepr",
            "offset",
            "start_offset",
            "starts_line",
            "line_number",
            "label",
            "positions",
            "cache_info",
            "has_flag",
        ],
        defaults=[None, None, None, False],
    )
):
    """One instruction. `argrepr` shows every operand; `arg` and `argval` are its name, constant or target."""

    __slots__ = ()

    @property
    def oparg(self) -> int | None:
        return None if self.arg is None else int(self.arg)

    @property
    def baseopcode(self) -> int:
        return int(self.opcode)

    @property
    def baseopname(self) -> str:
        return str(self.opname)

    @property
    def jump_target(self) -> int | None:
        if self.opname == "DELEGATE":  # It goes past its RESUME once the iterator has finished.
            return int(self.offset) + 4
        return self.argval if "J" in _opcode.opcodes[self.opcode][1] else None

    @property
    def is_jump_target(self) -> bool:
        return self.label is not None

    def __str__(self) -> str:
        label = "" if self.label is None else f"L{self.label}:"
        return f"{label:5} {self.opname + '*' * self.has_flag:17} {self.argrepr}".rstrip()


class _Decoder:
    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.rows, self.handlers, names, constants = _opcode.unpack(code)
        temporaries = [f"t{index}" for index in range(code.co_stacksize)]
        self.registers = [*names, *temporaries, *map(repr, constants)]
        targets = {handler[2] for handler in self.handlers}
        for number, _, *operands in self.rows:
            kinds = _opcode.opcodes[number][1]
            if "J" in kinds and isinstance(target := operands[kinds.index("J")], int):
                targets.add(target)
        self.labels = {offset: number for number, offset in enumerate(sorted(targets), 1)}

    def register(self, index: int) -> str:
        return self.registers[index] if index >= 0 else self.registers[~index] + "!"

    def operand(self, name: str, kind: str, number: Any) -> tuple[object, str]:
        """What an operand stands for, and how it is shown."""
        if kind in "WRX":
            return number, self.register(number)
        if kind in "LM":
            return number, f"({', '.join(map(self.register, number))})"
        if kind == "J":
            return number, f"L{self.labels[number]}"
        if kind == "K":
            return self.code.co_consts[number], repr(self.code.co_consts[number])
        if kind in "NF":
            text = (self.code.co_names if kind == "N" else self.code.co_freevars)[number]
            return text, text
        return number, _opcode.intrinsics[number] if name == "INTRINSIC" else str(number)

    def instructions(self, first_line: int | None = None) -> Iterator[Instruction]:
        shift = 0 if first_line is None else first_line - self.code.co_firstlineno
        last_line: object = False
        for index, (row, position) in enumerate(zip(self.rows, self.code.co_positions(), strict=True)):
            number, has_flag, *operands = row
            name, kinds = _opcode.opcodes[number]
            if name == "LOAD_METHOD":
                number, has_flag = opmap["LOAD_ATTR"], True
            offset = 2 * index
            arg = argval = None
            shown, named = [], ""
            for kind, operand in zip(kinds, operands, strict=True):
                if kind != "_":
                    value, text = self.operand(name, kind, operand)
                    if kind == "N":
                        named = f"({text})"
                    else:
                        shown.append(text)
                    if kind in "JKNFI":
                        arg, argval = operand, value
            where = Positions(*position)
            line = None if where.lineno is None else where.lineno + shift
            starts_line, last_line = line != last_line, line
            yield Instruction(
                opname[number],
                number,
                arg,
                argval,
                " ".join(filter(None, (", ".join(shown), named))),
                offset,
                offset,
                starts_line,
                line,
                self.labels.get(offset),
                where,
                None,
                has_flag,
            )

    def listing(self, current: int | None, first_line: int | None = None) -> Iterator[str]:
        for instruction in self.instructions(first_line):
            line = "--" if instruction.line_number is None else instruction.line_number
            mark = "-->" if instruction.offset == current else ""
            yield f"{line if instruction.starts_line else '':>4} {mark:3} {instruction.offset:4} {instruction}"
        if self.handlers:
            yield "ExceptionTable:"
        for start, end, target, register in self.handlers:
            yield f"  {start} to {end} -> L{self.labels[target]} in {self.register(register)}"


def _unwrap(x: Any) -> Any:
    x = getattr(x, "__func__", x)
    for attribute in ("__code__", "gi_code", "ag_code", "cr_code"):
        if hasattr(x, attribute):
            return getattr(x, attribute)
    if not isinstance(x, str):
        return x
    try:
        return compile(x, "<dis>", "eval")
    except SyntaxError:
        return compile(x, "<dis>", "exec")


def _code_of(x: object) -> CodeType:
    code = _unwrap(x)
    if not isinstance(code, CodeType):
        raise TypeError(f"don't know how to disassemble {type(x).__name__} objects")
    return code


def _innermost(traceback: TracebackType) -> TracebackType:
    while traceback.tb_next:
        traceback = traceback.tb_next
    return traceback


def disassemble(co: CodeType, lasti: int = -1, *, file: TextIO | None = None, **_style: bool) -> None:
    """Print the instructions of one code object, marking the one at `lasti`."""
    print(*_Decoder(co).listing(lasti), sep="\n", file=file)


disco = disassemble


def distb(tb: TracebackType | None = None, *, file: TextIO | None = None, **_style: bool) -> None:
    """Print the code that a traceback is in: by default the last that went uncaught."""
    if tb is None:
        last = getattr(getattr(sys, "last_exc", None), "__traceback__", None)
        if last is None:
            raise RuntimeError("no last traceback to disassemble")
        tb = _innermost(last)
    disassemble(tb.tb_frame.f_code, tb.tb_lasti, file=file)


def dis(x: object = None, *, file: TextIO | None = None, depth: int | None = None, **_style: bool) -> None:
    """Print the instructions of a function, class, module, generator, code object or source text."""
    if x is None:
        distb(file=file)
        return
    x = _unwrap(x)
    if hasattr(x, "__dict__"):
        for name, member in sorted(vars(x).items()):
            if isinstance(member, (MethodType, FunctionType, CodeType, classmethod, staticmethod, type)):
                print(f"Disassembly of {name}:", file=file)
                try:
                    dis(member, file=file, depth=depth)
                except TypeError as error:
                    print("Sorry:", error, file=file)
                print(file=file)
        return
    code = _code_of(x)
    disassemble(code, file=file)
    for constant in code.co_consts:
        if isinstance(constant, CodeType) and depth != 0:
            print(f"\nDisassembly of {constant!r}:", file=file)
            dis(constant, file=file, depth=depth and depth - 1)


def get_instructions(x: object, *, first_line: int | None = None, **_style: bool) -> Iterator[Instruction]:
    """Iterate over the instructions of a function, code object or source text."""
    return _Decoder(_code_of(x)).instructions(first_line)


def findlinestarts(code: CodeType) -> Iterator[tuple[int, int | None]]:
    """Yield (offset, line) for each place where the line changes."""
    for start, _, line in code.co_lines():
        yield start, line


def pretty_flags(flags: int) -> str:
    """The names of the bits of `co_flags`."""
    bits = [1 << shift for shift in range(flags.bit_length()) if flags >> shift & 1]
    return ", ".join(COMPILER_FLAG_NAMES.get(bit, hex(bit)) for bit in bits) or hex(0)


def code_info(x: object) -> str:
    """A description of a code object's signature and tables."""
    code = _code_of(x)
    facts = {
        "Name": code.co_name,
        "Filename": code.co_filename,
        "Argument count": code.co_argcount,
        "Positional-only arguments": code.co_posonlyargcount,
        "Kw-only arguments": code.co_kwonlyargcount,
        "Number of locals": code.co_nlocals,
        "Stack size": code.co_stacksize,
        "Flags": pretty_flags(code.co_flags),
    }
    tables = {
        "Constants": tuple(map(repr, code.co_consts)),
        "Names": code.co_names,
        "Variable names": code.co_varnames,
        "Free variables": code.co_freevars,
        "Cell variables": code.co_cellvars,
    }
    lines = [f"{title + ':':18} {value}" for title, value in facts.items()]
    for title, items in tables.items():
        if items:
            lines += [f"{title}:", *(f"{index:4}: {item}" for index, item in enumerate(items))]
    return "\n".join(lines)


def show_code(co: object, *, file: TextIO | None = None) -> None:
    """Print `code_info(co)`."""
    print(code_info(co), file=file)


class Bytecode:
    """The instructions of a function, code object or source text."""

    def __init__(
        self, x: object, *, first_line: int | None = None, current_offset: int | None = None, **_style: bool
    ) -> None:
        self._subject = x
        self.codeobj = _code_of(x)
        self.first_line = self.codeobj.co_firstlineno if first_line is None else first_line
        self.current_offset = current_offset

    def __iter__(self) -> Iterator[Instruction]:
        return get_instructions(self.codeobj, first_line=self.first_line)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._subject!r})"

    @classmethod
    def from_traceback(cls, tb: TracebackType, **_style: bool) -> Bytecode:
        tb = _innermost(tb)
        return cls(tb.tb_frame.f_code, current_offset=tb.tb_lasti)

    def info(self) -> str:
        return code_info(self.codeobj)

    def dis(self) -> str:
        lines = _Decoder(self.codeobj).listing(self.current_offset, self.first_line)
        return "".join(line + "\n" for line in lines)


# These two are for `modulefinder`.


def _find_store_names(co: CodeType) -> Iterator[str]:
    return (each.argval for each in get_instructions(co) if each.opname in ("STORE_NAME", "STORE_GLOBAL"))


def _find_imports(co: CodeType) -> Iterator[tuple[str, int, Any]]:
    rows, _, names, constants = _opcode.unpack(co)
    wanted: object = None
    for number, _, _, source, name in rows:
        if opname[number] == "LOAD_CONST":
            wanted = co.co_consts[source]
        elif opname[number] == "MOVE" and source >= len(names) + co.co_stacksize:
            wanted = constants[source - len(names) - co.co_stacksize]
        elif opname[number] == "IMPORT_NAME" and isinstance(name, int):
            yield co.co_names[name], source, wanted


def main(args: list[str] | None = None) -> None:
    import argparse

    parser = argparse.ArgumentParser(description="Show the bytecode of a Python file.")
    parser.add_argument("infile", nargs="?", default="-")
    path = parser.parse_args(args).infile
    with sys.stdin.buffer if path == "-" else io.open_code(path) as file:
        dis(compile(file.read(), "<stdin>" if path == "-" else path, "exec"))


if __name__ == "__main__":
    main()
