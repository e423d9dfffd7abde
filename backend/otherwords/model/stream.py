"""Records that arrive on an engine's thread, read from any other thread or from an event loop."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Sequence

from otherwords.engine.protocol import Cancel, Listener, Update
from otherwords.errors import OtherwordsError
from otherwords.records import Ending, Record

Start = Callable[[Listener], Cancel]


class Stream:
    """Any number of readers may follow it, each from the first record."""

    def __init__(self, start: Start, known: Sequence[Record] = ()) -> None:
        self._records = list(known)
        self._ending: Ending | None = None
        self._changed = threading.Condition()
        self._wakers: set[Callable[[], object]] = set()
        self._cancel = start(self._receive)

    def cancel(self) -> None:
        """Stop the work. Nothing is added after this returns."""
        if self._ending is None:
            self._cancel()
            self._receive(Update(ending=Ending("cancelled")))

    def groups(self) -> Iterator[tuple[list[Record], Ending | None]]:
        """The records as they arrive, with the ending beside the last of them."""
        seen, ending = 0, None
        while ending is None:
            try:
                with self._changed:
                    while len(self._records) == seen and self._ending is None:
                        self._changed.wait()
            except KeyboardInterrupt:
                self.cancel()
                raise
            records, ending = self.since(seen)
            seen += len(records)
            yield records, ending
        _raise_error(ending)

    async def async_groups(self) -> AsyncGenerator[tuple[list[Record], Ending | None], None]:
        """The same for an event loop. Cancelling the reading task stops the work."""
        loop, changed, task = asyncio.get_running_loop(), asyncio.Event(), asyncio.current_task()

        def wake() -> None:
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(changed.set)

        self._wakers.add(wake)
        seen, ending = 0, None
        try:
            while ending is None:
                changed.clear()
                records, ending = self.since(seen)
                seen += len(records)
                if records or ending:
                    yield records, ending
                else:
                    await changed.wait()
        except asyncio.CancelledError:
            self.cancel()
            raise
        except GeneratorExit:
            # The reader left its loop: by `break`, or by being cancelled in the loop's body.
            if task and (task.cancelling() or task.cancelled()):
                self.cancel()
            raise
        finally:
            self._wakers.discard(wake)
        _raise_error(ending)

    async def async_records(self) -> AsyncIterator[Record]:
        async with contextlib.aclosing(self.async_groups()) as groups:
            async for records, _ in groups:
                for record in records:
                    yield record

    def since(self, seen: int) -> tuple[list[Record], Ending | None]:
        """What has arrived after the first `seen` records, without waiting."""
        with self._changed:
            return self._records[seen:], self._ending

    def _receive(self, update: Update) -> None:
        with self._changed:
            if self._ending is not None:
                return
            self._records += update.records
            self._ending = update.ending
            self._changed.notify_all()
        for wake in list(self._wakers):
            wake()


def _raise_error(ending: Ending) -> None:
    if ending.reason == "error":
        raise OtherwordsError(ending.detail)
