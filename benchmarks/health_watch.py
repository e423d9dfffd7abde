"""Time `/health` from a process of its own, so that the benchmark's pauses do not count."""

import asyncio
import multiprocessing
import time
from collections import Counter
from collections.abc import Awaitable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.synchronize import Event

import httpx

_done: Event


def _start(done: Event) -> None:
    global _done  # noqa: PLW0603 - an event reaches a process only as that starts
    _done = done


def _poll(url: str) -> tuple[float, Counter[str]]:
    """The longest wait, and each answer other than 200. Every request has a new connection."""
    worst, outcomes = 0.0, Counter[str]()
    with httpx.Client(timeout=300, limits=httpx.Limits(max_keepalive_connections=0)) as http:
        while not _done.is_set():
            asked = time.monotonic()
            status = http.get(f"{url}/health").status_code
            worst = max(worst, time.monotonic() - asked)
            if status != 200:
                outcomes["outage seen by /health" if status == 503 else f"failed: {status}"] += 1
            _done.wait(0.02 if status == 200 else 0.5)
    return worst, outcomes


class HealthWatch:
    def __init__(self, url: str) -> None:
        context = multiprocessing.get_context("spawn")
        self._url, self._done = url, context.Event()
        self.pool = ProcessPoolExecutor(1, context, _start, (self._done,))
        self.pool.submit(time.monotonic).result()  # Or it would miss the start of the first work.

    async def during(self, work: Awaitable[object]) -> tuple[float, Counter[str]]:
        """What `_poll` finds until the work is done."""
        self._done.clear()
        polling = asyncio.wrap_future(self.pool.submit(_poll, self._url))
        try:
            await work
        finally:
            self._done.set()
        return await polling
