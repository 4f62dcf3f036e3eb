def find_first_executable_line(code: types.CodeType) -> int:
    """The line that runs first in a code object, or else the one that it starts on."""
    ranges = [(end, line) for _, end, line in code.co_lines() if line is not None]
    # The line of the definition comes first: as an empty range, or as the instruction that makes a generator.
    is_resumable = code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
    if len(ranges) > 1 and (is_resumable or ranges[0] == (0, code.co_firstlineno)):
        del ranges[0]
    return ranges[0][1] if ranges else code.co_firstlineno
