"""What `python -m asyncio` imports for its `ps` and `pstree`, which read a CPython's memory from outside."""

from collections import namedtuple

FrameInfo = namedtuple("FrameInfo", ["filename", "lineno", "funcname"])


class RemoteUnwinder:
    def __init__(self, pid: int, **_options: bool) -> None:
        raise RuntimeError("Ouro cannot inspect another process")
