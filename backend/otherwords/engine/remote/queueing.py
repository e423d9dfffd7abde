"""Limit the requests under way, and let the most urgent go first."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable

from otherwords.engine.protocol import Priority


class Places:
    """Lives on one event loop. Of two places or more, one is kept for replies."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._taken: list[Priority] = []
        self._waiting: list[tuple[Priority, asyncio.Event]] = []

    @contextlib.asynccontextmanager
    async def take(
        self, priority: Priority, on_wait: Callable[[bool], None]
    ) -> AsyncIterator[None]:
        """`on_wait` hears when a wait begins and ends, if there is one."""
        admitted = asyncio.Event()
        self._waiting.append((priority, admitted))
        self._admit()
        try:
            if not admitted.is_set():
                on_wait(True)
                await admitted.wait()
                on_wait(False)
            yield
        finally:
            if admitted.is_set():
                self._taken.remove(priority)
            else:
                self._waiting.remove((priority, admitted))
            self._admit()

    def _admit(self) -> None:
        self._waiting.sort(key=lambda entry: entry[0])
        while self._waiting and self._has_room(self._waiting[0][0]):
            priority, admitted = self._waiting.pop(0)
            self._taken.append(priority)
            admitted.set()

    def _has_room(self, priority: Priority) -> bool:
        others = len(self._taken) - self._taken.count(Priority.REPLY)
        return len(self._taken) < self._count and (
            priority == Priority.REPLY or others < max(1, self._count - 1)
        )
