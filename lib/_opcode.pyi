from types import CodeType

ENABLE_SPECIALIZATION: bool
ENABLE_SPECIALIZATION_FT: bool
opcodes: tuple[tuple[str, str], ...]
intrinsics: tuple[str, ...]

def unpack(
    code: CodeType, /
) -> tuple[
    list[tuple[int, bool, int, int, int | tuple[int, ...]]],
    list[tuple[int, int, int, int]],
    tuple[str, ...],
    tuple[object, ...],
]: ...
