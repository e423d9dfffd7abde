"""Score any number of tokens, in overlapping windows if the context cannot hold them all."""

import threading
from collections.abc import Iterator
from dataclasses import replace

from otherwords.engine.protocol import Cancel, Engine, Listener, ModelInfo, Request, Update
from otherwords.errors import OtherwordsError
from otherwords.records import Ending

Window = tuple[int, int, int]
"""Where a window's context starts, where its scored tokens start, and where they end."""


def windows(request: Request, info: ModelInfo) -> list[Window]:
    """After the first, each window reads the last half context again before it scores more."""
    given, total, size = (
        len(request.prefix),
        len(request.prefix) + len(request.forced),
        info.context,
    )
    if given >= size:
        request.check(info)
    found = [(0, given, min(total, size))]
    while (start := found[-1][2]) < total:
        first = start - size // 2
        found.append((first, start, min(total, first + size)))
    return found


def submit_in_windows(engine: Engine, request: Request, listener: Listener) -> Cancel:
    """Like `Engine.submit`, for a request that only scores."""
    return _Windowed(engine, request, listener).cancel


class _Windowed:
    """Submits each window when the one before has ended, so only one is in memory."""

    def __init__(self, engine: Engine, request: Request, listener: Listener) -> None:
        self._engine = engine
        self._listener = listener
        self._requests = _requests(request, engine.info)
        self._lock = threading.RLock()
        self._cancelled = False
        with self._lock:
            self._cancel = engine.submit(next(self._requests), self._receive)

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
            self._cancel()

    def _receive(self, update: Update) -> None:
        ended = update.ending is not None and update.ending.reason == "length"
        following = next(self._requests, None) if ended else None
        if following is None:
            self._listener(update)
            return
        self._listener(replace(update, ending=None))
        with self._lock:
            try:
                if self._cancelled:
                    self._listener(Update(ending=Ending("cancelled")))
                else:
                    self._cancel = self._engine.submit(following, self._receive)
            except OtherwordsError as error:
                self._listener(Update(ending=Ending("error", str(error))))


def _requests(request: Request, info: ModelInfo) -> Iterator[Request]:
    ids, vocabulary = request.prefix + request.forced, info.vocabulary
    for first, start, end in windows(request, info):
        prefix = ids[first:start]
        if vocabulary.adds_bos and ids[0] == vocabulary.bos:
            prefix = (ids[0], *prefix[1:])
        yield replace(request, prefix=prefix, forced=ids[start:end], kept=0)
