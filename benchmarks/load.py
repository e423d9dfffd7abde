"""A soak: many clients, tables, large jobs and faults. Is every answer right, and nothing lost?"""

import argparse
import asyncio
import contextlib
import multiprocessing
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import measuring  # isort: skip - it puts the tests' tools on the path

import httpx
import load_checks
import load_faults
import load_large
import psutil
from health_watch import HealthWatch
from load_clients import Client, Log, Server, watch_self
from load_tables import TableClient

import otherwords
from running import App

ROUNDS = 2
TARGET_SECONDS = 0.5


@dataclass(frozen=True)
class Phase:
    """Each adds one thing to another, so that a long wait can be put down to its cause."""

    name: str
    share: float
    crowded: bool
    large: bool = False
    faults: bool = False


PHASES = (
    Phase("Two clients", 0.05, crowded=False),
    Phase("Two clients, large jobs", 0.2, crowded=False, large=True),
    Phase("All clients", 0.2, crowded=True),
    Phase("All clients, large jobs", 0.2, crowded=True, large=True),
    Phase("All clients, faults", 0.35, crowded=True, faults=True),
)


class Soak:
    def __init__(self, app: App, clients: int, long_text: str, large: load_large.Large) -> None:
        self.logs = {phase: [Log() for _ in range(ROUNDS)] for phase in PHASES}
        self.last = Log()
        self._app, self._server = app, Server(app.port)
        self._clients, self._long_text, self._large = clients, long_text, large
        self._choose, self._health = random.Random(0), HealthWatch(self._server.url)
        self._http = httpx.AsyncClient(
            base_url=app.url, timeout=300, limits=httpx.Limits(max_keepalive_connections=0)
        )

    async def run(self, seconds: float) -> float:
        """Gives the moment at which the app was killed, in the midst of work."""
        async with self._http:
            for number in range(ROUNDS):
                for phase in PHASES:
                    print(f"Round {number + 1}: {phase.name}", flush=True)
                    await self._phase(phase, number, seconds * phase.share / ROUNDS)
            self._health.pool.shutdown()
            over = asyncio.Event()
            crowd = self._crowd(self._clients, self._long_text, self.last, over)
            await asyncio.sleep(max(3, seconds / 60))
            self._app.process.kill()
            killed_at = time.monotonic()
            before = self.last.outcomes.copy()
            over.set()
            await asyncio.wait(crowd)
            self.last.outcomes = before  # The kill fails every request that is under way.
            return killed_at

    def _crowd(
        self, count: int, long_text: str, log: Log, over: asyncio.Event
    ) -> list[asyncio.Task[None]]:
        """Of all the clients, one runs tables."""
        kinds = [TableClient if count == self._clients else Client] + [Client] * (count - 1)
        seeds = ((kind, str(self._choose.randrange(10**6))) for kind in kinds)
        clients = [kind(self._server, self._http, seed, long_text, log) for kind, seed in seeds]
        return [asyncio.create_task(each.run(over)) for each in clients]

    async def _phase(self, phase: Phase, number: int, seconds: float) -> None:
        log, over = self.logs[phase][number], asyncio.Event()
        # Reading a long prompt slows the other replies, which would hide what the large jobs do.
        count, long_text = (self._clients, self._long_text) if phase.crowded else (2, "")
        everyone = asyncio.gather(
            *self._crowd(count, long_text, log, over),
            self._watch_health(log, over),
            watch_self(log, over),
            self._watch_memory(log, over),
        )
        if phase.large:
            await self._large_jobs(seconds, log)
        elif phase.faults:
            uploads = load_faults.upload_bad_files(self._server, self._choose, log, over)
            everyone = asyncio.gather(everyone, uploads)
            await load_faults.harm_worker(self._app, self._http, self._choose, seconds, log)
        else:
            await asyncio.sleep(seconds)
        over.set()
        await everyone

    async def _large_jobs(self, seconds: float, log: Log) -> None:
        pool = ProcessPoolExecutor(len(load_large.JOBS), multiprocessing.get_context("spawn"))
        work = self._server, self._large, seconds
        jobs = [pool.submit(load_large.repeat, job, *work) for job in load_large.JOBS]
        for outcomes in await asyncio.gather(*map(asyncio.wrap_future, jobs)):
            log.outcomes.update(outcomes)
        await asyncio.to_thread(pool.shutdown)

    async def _watch_health(self, log: Log, over: asyncio.Event) -> None:
        log.health, outcomes = await self._health.during(over.wait())
        log.outcomes.update(outcomes)

    async def _watch_memory(self, log: Log, over: asyncio.Event) -> None:
        app = psutil.Process(self._app.process.pid)
        while not over.is_set():
            log.app_memory.append(app.memory_info().rss / 2**20)
            with contextlib.suppress(psutil.Error, ValueError):  # There may be no worker just now.
                worker = await asyncio.to_thread(lambda: self._app.worker)
                log.worker_memory.append(worker.memory_info().rss / 2**20)
            await asyncio.sleep(0.5)


def report(soak: Soak) -> bool:
    """Print the waits and outcomes. False if a request failed, or an outage had no cause."""
    print("\n| Phase | Worst /health | Worst gap | First token, median and worst | Own lag |")
    print("| --- | --- | --- | --- | --- |")
    for phase, logs in soak.logs.items():
        health, gap = max(each.health for each in logs), max(each.gap for each in logs)
        waits = [wait for each in logs for wait in each.first_tokens] or [float("nan")]
        cells = [
            f"{value:.2f} s" + (", missed" if judged and value >= TARGET_SECONDS else "")
            for value, judged in ((health, True), (gap, phase.large))
        ]
        first = f"{statistics.median(waits):.1f} s, {max(waits):.1f} s"
        lag = max(each.lag for each in logs)
        print(f"| {phase.name} | {' | '.join(cells)} | {first} | {lag:.2f} s |")
    print(f"\nThe target is {TARGET_SECONDS} s: for /health, and for a gap beside large jobs.")
    sound = True
    for phase, logs in [*soak.logs.items(), (Phase("Before the kill", 0, True), [soak.last])]:
        outcomes = sum((each.outcomes for each in logs), Counter[str]())
        print(f"{phase.name}: {dict(outcomes)}")
        sound &= not any(each.startswith("failed") for each in outcomes)
        sound &= phase.faults or not any("outage" in each for each in outcomes)
    return sound


def report_memory(soak: Soak) -> bool:
    """Faults replace the worker, so it is compared with itself within a round."""
    *_, crowded, large, faults = soak.logs.values()
    peak = max(max(log.app_memory, default=0) for logs in soak.logs.values() for log in logs)
    print(f"Most memory of the app: {peak:.0f} MB")
    pairs = {"the app, in each round's last phase": (faults[0].app_memory, faults[-1].app_memory)}
    for number in range(ROUNDS):
        pairs[f"round {number + 1}'s worker, in two phases in a row"] = (
            crowded[number].worker_memory,
            large[number].worker_memory,
        )
    flat = [load_checks.memory_is_flat(whose, *pair) for whose, pair in pairs.items()]
    return all(flat)


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=measuring.MODEL)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--tokens", type=int, default=50_000, help="in the large exploration")
    arguments = parser.parse_args()
    with otherwords.load(arguments.model) as model, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        large = asyncio.run(load_large.save_large(model, folder, arguments.tokens))
        long_text = measuring.prose(model.tokenize, 1500)
        # The usual 30 seconds, unless the run is too short for them.
        env = {"OTHERWORDS_HANG_SECONDS": str(min(30, max(10, arguments.seconds / 20)))}
        flags = "--threads", measuring.THREADS, "--data-dir", folder
        with App(*flags, model=arguments.model, env=env) as app:
            soak = Soak(app.ready(), arguments.clients, long_text, large)
            killed_at = asyncio.run(soak.run(arguments.seconds))
            app.process.wait()
            if not (clean := "Traceback" not in app.output):
                print(app.output[app.output.index("Traceback") :][:4000])
        logs = [soak.last, *(log for each in soak.logs.values() for log in each)]
        held = {
            "a request failed": report(soak),
            "the app logged a traceback": clean,
            "memory grew": report_memory(soak),
            "tokens were lost": asyncio.run(load_checks.tokens_survived(folder, logs, killed_at)),
            "a call was lost": asyncio.run(load_checks.calls_survived(folder, logs, killed_at)),
            "a row was wrong": load_checks.rows_are_right(model, logs),
            "an answer was wrong": load_checks.answers_are_right(model, logs),
        }
    problems = [problem for problem, fine in held.items() if not fine]
    return f"error: {'; '.join(problems)}" if problems else None


if __name__ == "__main__":
    sys.exit(main())
