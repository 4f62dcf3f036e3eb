"""The event loop behind `ouro_spawn` and `ouro_poll`. It has no descriptors, and leaves waiting to the host."""

import asyncio
from typing import Any


class NoSelector:
    def select(self, timeout: float | None) -> tuple[()]:
        return ()


class HostLoop(asyncio.BaseEventLoop):
    _ready: Any
    _scheduled: Any

    # Tasks that keep one another ready get this many turns, and then the host has one.
    MOST_TURNS = 100

    def __init__(self) -> None:
        super().__init__()
        self._selector = NoSelector()

    def __del__(self) -> None:
        """There is nothing to close, and so nothing to warn of."""

    def _process_events(self, events: object) -> None:
        pass

    def _write_to_self(self) -> None:
        pass

    def run_ready(self) -> float:
        """Run what can run now. Return the seconds until more can, or -1 if that is up to the host."""
        # A stop runs no `finally`, so the last run may have left the loop marked as running.
        self._thread_id = None
        asyncio.events._set_running_loop(None)
        for _ in range(self.MOST_TURNS):
            self.stop()
            self.run_forever()
            if not self._ready:
                break
        else:
            return 0.0
        return max(0.0, float(self._scheduled[0].when()) - self.time()) if self._scheduled else -1.0
