"""The names and numbers of Ouro's instructions, which work on registers and are not CPython's."""

from _opcode import opcodes as _opcodes

__all__ = [
    "EXTENDED_ARG",
    "HAVE_ARGUMENT",
    "cmp_op",
    "hasarg",
    "hascompare",
    "hasconst",
    "hasexc",
    "hasfree",
    "hasjabs",
    "hasjrel",
    "hasjump",
    "haslocal",
    "hasname",
    "opmap",
    "opname",
]


def _with_operand(kinds: str) -> list[int]:
    return [number for number, (_, own) in enumerate(_opcodes) if any(kind in own for kind in kinds)]


opmap = {name: number for number, (name, _) in enumerate(_opcodes)}
opname = [*opmap, *(f"<{number}>" for number in range(len(opmap), 256))]
cmp_op = ("<", "<=", "==", "!=", ">", ">=")

# Operands are as wide as they need to be, so no instruction has this number.
EXTENDED_ARG = 255
HAVE_ARGUMENT = 1

hasarg = _with_operand("WRXJKNFILM")
hasconst = _with_operand("K")
hasname = _with_operand("N")
hasfree = _with_operand("F")
haslocal = _with_operand("WRXLM")
hasjump = hasjrel = _with_operand("J")
hasjabs: list[int] = []
hasexc = [opmap["ENTER_HANDLER"]]
hascompare = [opmap[name] for name in ("LT", "LE", "EQ", "NE", "GT", "GE")]
