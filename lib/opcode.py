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


# An instruction that does the job of one of CPython's goes by that name, which is what tools look for.
_FAMILIAR_NAMES = {
    "DELETE_ATTRIBUTE": "DELETE_ATTR",
    "DELETE_FREE": "DELETE_DEREF",
    "DELETE_ITEM": "DELETE_SUBSCR",
    "FOR_NEXT": "FOR_ITER",
    "GET_ATTRIBUTE": "LOAD_ATTR",
    "IMPORT": "IMPORT_NAME",
    "JUMP": "JUMP_FORWARD",
    "LOAD_CONSTANT": "LOAD_CONST",
    "LOAD_FREE": "LOAD_DEREF",
    "LOOP": "JUMP_BACKWARD",
    "MAKE_GENERATOR": "RETURN_GENERATOR",
    "RAISE": "RAISE_VARARGS",
    "RETURN": "RETURN_VALUE",
    "SET_ATTRIBUTE": "STORE_ATTR",
    "SET_ITEM": "STORE_SUBSCR",
    "STORE_FREE": "STORE_DEREF",
    "YIELD": "YIELD_VALUE",
}

opmap = {_FAMILIAR_NAMES.get(name, name): number for number, (name, _) in enumerate(_opcodes)}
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
