"""Time `/health` from a process of its own, so that the soak's own pauses are not the server's."""

import asyncio
import multiprocessing
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.synchronize import Event

import httpx
from load_clients import Log, Server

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
            _done.wait(0.05 if status == 200 else 0.5)
    return worst, outcomes


class HealthWatch:
    def __init__(self, server: Server) -> None:
        context = multiprocessing.get_context("spawn")
        self._url, self._done = server.url, context.Event()
        self.pool = ProcessPoolExecutor(1, context, _start, (self._done,))
        self.pool.submit(time.monotonic).result()  # Or it would miss the start of the first phase.

    async def watch(self, log: Log, over: asyncio.Event) -> None:
        self._done.clear()
        polling = asyncio.wrap_future(self.pool.submit(_poll, self._url))
        try:
            await over.wait()
        finally:
            self._done.set()
        log.health, outcomes = await polling
        log.outcomes.update(outcomes)
