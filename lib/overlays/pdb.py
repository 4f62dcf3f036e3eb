def find_first_executable_line(code: types.CodeType) -> int:
    """The line that runs first in a code object, or else the one that it starts on."""
    lines = [line for _, _, line in code.co_lines() if line is not None]
    # A generator's first instruction makes it, on the line of its definition.
    is_resumable = code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
    return lines[1] if is_resumable and len(lines) > 1 else lines[0] if lines else code.co_firstlineno
