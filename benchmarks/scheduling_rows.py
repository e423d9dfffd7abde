"""The scheduler: long queues, and long prompts beside replies."""

import functools
import itertools
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from http_rows import stream
from measuring import MODEL, QUESTION, THREADS, medians, prose, rate, report

import otherwords
import tiny_models
from running import App

_QUEUES = (100, 1_000, 10_000)
# One short queue is over too soon to average out the machine's slow spells.
_LEAST_REPLIES = 3_000
_LONG_PROMPT, _ALONE = 3_000, 96


def queues() -> None:
    """The model is tiny, so that the scheduler's own work shows. Replies end at different steps."""
    choose = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        model = otherwords.load(tiny_models.random_llama(Path(folder, "tiny.gguf")), threads=1)

        def ask() -> otherwords.Reply:
            prompt = [*range(270, 290), *choose.choices(range(270, 390), k=10)]
            return model.complete(prompt, max_tokens=choose.randint(1, 8), top_n=5)

        def cpu_for_each(count: int) -> float:
            started, queues = time.process_time(), max(1, _LEAST_REPLIES // count)
            for _ in range(queues):
                for reply in [ask() for _ in range(count)]:
                    reply.wait()
            return (time.process_time() - started) / (queues * count) * 1000

        with model:
            found = medians({f"{n:,}": functools.partial(cpu_for_each, n) for n in _QUEUES}, 3)
    short = found.pop("100")
    for count, value in found.items():
        report(f"CPU for each reply, with {count} queued", value, "100", short, "ms", "≤ 1.2")


def long_prompts(rounds: int = 2) -> None:
    """Over HTTP, so that a gap is one that a client sees. No prompt is in the cache."""
    with otherwords.load(MODEL) as model:
        text = prose(model.tokenize, _LONG_PROMPT)
    numbers = itertools.count(10)
    with (
        App("--no-ui", "--threads", THREADS, "--context", 8192, model=MODEL) as app,
        httpx.Client(base_url=app.ready().url, timeout=300) as client,
        ThreadPoolExecutor(1) as other_client,
    ):

        def read() -> float:
            started = time.perf_counter()
            list(stream(client, f"{next(numbers)}. {text}", 1))
            return time.perf_counter() - started

        def beside() -> tuple[float, float, float]:
            """The reply's rate and longest gap while the prompt is read, and how long that is."""
            events = filter(None, stream(client, f"{next(numbers)}. {QUESTION}", 4000))
            next(events)
            reading, times, tokens = other_client.submit(read), [time.perf_counter()], 0
            for count in itertools.takewhile(lambda _: not reading.done(), events):
                times.append(time.perf_counter())
                tokens += count
            gap = max(after - before for before, after in itertools.pairwise(times))
            return tokens / reading.result(), gap, reading.result()

        def alone() -> float:
            return rate(stream(client, f"{next(numbers)}. {QUESTION}", _ALONE))

        alone()  # To warm up.
        taken = [(alone(), *beside(), read()) for _ in range(rounds)]
    usual, speed, _, shared, whole = map(statistics.median, zip(*taken, strict=True))
    work = f"A reply beside a prompt of {_LONG_PROMPT:,} tokens"
    report(work, speed, "alone", usual, "tokens/s", "≥ 0.333")
    report("Its longest gap", max(each[2] for each in taken), "allowed", 0.5, "s", "≤ 1")
    report("Reading that prompt", shared, "alone", whole, "s", "")
