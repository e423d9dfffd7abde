"""Many clients that stream, branch and leave at random: are answers right, and memory flat?"""

import argparse
import asyncio
import contextlib
import json
import random
import statistics
import sys
import time
from collections import Counter
from dataclasses import dataclass, field

import measuring  # isort: skip - it puts the tests' tools on the path

import httpx
import psutil

import otherwords
from page_socket import PageSocket
from running import App

TOLERANCE = 0.05
CHECKED = 60


@dataclass
class Log:
    outcomes: Counter[str] = field(default_factory=Counter)
    waits: list[float] = field(default_factory=list)
    """Seconds until the first token, for short prompts."""
    answers: list[tuple[str, list[int], list[float]]] = field(default_factory=list)


async def use_api(app: App, text: str, choose: random.Random, log: Log) -> str:
    body = {"messages": [{"role": "user", "content": text}], "logprobs": True, "stream": True}
    body["max_tokens"], leave_after = choose.randint(5, 60), choose.choice([1, 5, None, None])
    started, entries = time.perf_counter(), []
    async with (
        httpx.AsyncClient(timeout=600) as client,
        client.stream("POST", f"{app.url}/v1/chat/completions", json=body) as response,
    ):
        if response.status_code == 429 and "Retry-After" in response.headers:
            return "busy"
        async for line in response.raise_for_status().aiter_lines():
            if line.startswith("data: {"):
                more = (json.loads(line[6:])["choices"][0]["logprobs"] or {}).get("content") or []
                if more and not entries and len(text) < 100:
                    log.waits.append(time.perf_counter() - started)
                entries += more
                if leave_after and len(entries) >= leave_after:
                    return "left"
    log.answers.append(
        (text, [each["id"] for each in entries], [each["logprob"] for each in entries])
    )
    return "answered"


async def use_page(app: App, text: str, choose: random.Random, log: Log) -> str:
    async with PageSocket.open(app) as page:
        outcome = await page.start(text, max_tokens=choose.randint(5, 40))
        if choose.random() < 0.3:
            await asyncio.sleep(choose.random() * 3)
            return "left"
        path = await page.finish(outcome)
        for _ in range(choose.randint(0, 2)):
            token = choose.choice(path[1:])
            choice = choose.choice(token["record"]["alternatives"])["id"]
            settings = {"max_tokens": 15}
            path = await page.finish(
                await page.ask("branch", token=token["id"], choice=choice, settings=settings)
            )
    if path[-1].get("ending", {}).get("reason") == "error":
        return f"failed: {path[-1]['ending']['detail']}"
    records = [node["record"] for node in path[1:]]
    log.answers.append(
        (text, [each["id"] for each in records], [each["logprob"] for each in records])
    )
    return "answered"


async def client(app: App, number: int, until: float, long_text: str, log: Log) -> None:
    choose = random.Random(number)
    while time.monotonic() < until:
        text = f"Client {number} asks about the number {choose.randrange(1000)}."
        if choose.random() < 0.02:
            text += long_text
        try:
            log.outcomes[await choose.choice([use_api, use_page])(app, text, choose, log)] += 1
        except Exception as error:
            log.outcomes[f"failed: {error!r}"] += 1


async def crowd(app: App, clients: int, seconds: float, long_text: str, log: Log) -> list[float]:
    """Run the clients, and give the app's and the worker's memory, in MB, every five seconds."""
    until = time.monotonic() + seconds
    everyone = asyncio.gather(*(client(app, n, until, long_text, log) for n in range(clients)))
    processes, memory = [psutil.Process(app.process.pid), app.worker], []
    while not everyone.done():
        memory.append(sum(each.memory_info().rss for each in processes) / 2**20)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.shield(everyone), 5)
    return memory


def worst_error(model: otherwords.Model, log: Log) -> float:
    """Against a fresh evaluation of the prompt that each client sent, so a mix-up would show."""
    errors = [0.0]
    for text, ids, logprobs in random.Random(0).sample(log.answers, min(CHECKED, len(log.answers))):
        prompt = model.chat(text, max_tokens=0).prompt_ids
        fresh = model.score(prompt + ids, top_n=0).tokens[len(prompt) :]
        errors += [
            abs(each.logprob - logprob) for each, logprob in zip(fresh, logprobs, strict=True)
        ]
    return max(errors)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=300)
    arguments, log = parser.parse_args(), Log()
    with otherwords.load(measuring.MODEL) as model:
        long_text = measuring.prose(model.tokenize, 1500)
        with App("--shared", "--threads", measuring.THREADS, model=measuring.MODEL) as app:
            memory = asyncio.run(
                crowd(app.ready(), arguments.clients, arguments.seconds, long_text, log)
            )
            clean = "Traceback" not in app.output
        error = worst_error(model, log)
    fifth = len(memory) // 5
    print("Requests:", dict(log.outcomes))
    print(f"Worst log-probability error in {min(CHECKED, len(log.answers))} answers: {error:.4f}")
    median, worst = statistics.median(log.waits), max(log.waits)
    print(f"First token of a short prompt: median {median:.1f} s, worst {worst:.1f} s")
    print(
        "Memory in each fifth of the run, MB:",
        [round(max(memory[n * fifth : (n + 1) * fifth])) for n in range(5)],
    )
    return (
        clean and error <= TOLERANCE and not any(each.startswith("failed") for each in log.outcomes)
    )


if __name__ == "__main__":
    sys.exit(0 if main() else "error: a request failed, or an answer was wrong")
