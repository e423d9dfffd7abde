"""The soak's ordinary clients, which stream, branch and leave at random, and what they saw."""

import asyncio
import itertools
import json
import random
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import httpx

from page_socket import PageSocket, Refused

OUTAGE = re.compile("the model's process|the model is not answering|is starting again")
Answer = tuple[str, list[int], list[float]]
"""A prompt, and its reply's ids and log-probabilities."""


@dataclass(frozen=True)
class Server:
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


@dataclass
class Log:
    """Of one phase. Times are in seconds."""

    outcomes: Counter[str] = field(default_factory=Counter)
    first_tokens: list[float] = field(default_factory=list)
    """The waits for them, after short prompts."""
    gap: float = 0.0
    health: float = 0.0
    lag: float = 0.0
    """The longest that this program was itself held up, which the gap may include."""
    app_memory: list[float] = field(default_factory=list)
    worker_memory: list[float] = field(default_factory=list)
    """Both in MB."""
    answers: list[Answer] = field(default_factory=list)
    """Also of replies that were left or cut off."""
    shown: dict[tuple[str, int], tuple[int, float]] = field(default_factory=dict)
    """By exploration and node: each token that a page was sent, and when."""
    calls: dict[str, tuple[list[int], float]] = field(default_factory=dict)
    """By exploration: the tokens that a recorded call's caller got, and when it ended."""
    rows: list[tuple[str, str, float]] = field(default_factory=list)
    """Of tables: a message, a reply to it, and that reply's log-probability."""


class Stopwatch:
    """Times the tokens of one reply."""

    def __init__(self, log: Log, *, short_prompt: bool) -> None:
        self._log, self._short = log, short_prompt
        self._last, self._begun = time.monotonic(), False

    def tokens_came(self) -> None:
        before, self._last = self._last, time.monotonic()
        if self._begun:
            self._log.gap = max(self._log.gap, self._last - before)
        elif self._short:
            self._log.first_tokens.append(self._last - before)
        self._begun = True


class Client:
    def __init__(
        self, server: Server, http: httpx.AsyncClient, seed: str, long_text: str, log: Log
    ) -> None:
        self._server, self._http, self._log = server, http, log
        self._seed, self._long_text = seed, long_text
        self._choose = random.Random(seed)

    async def run(self, over: asyncio.Event) -> None:
        while not over.is_set():
            text = f"Client {self._seed} asks about the number {self._choose.randrange(1000)}."
            if self._choose.random() < 0.02:
                text += self._long_text
            try:
                outcome = await self.use(text)
            except Refused as error:
                outcome = "told of an outage" if OUTAGE.search(str(error)) else f"failed: {error}"
            except Exception as error:
                outcome = f"failed: {error!r}"
            self._log.outcomes[outcome] += 1
            if outcome not in ("answered", "left"):
                await asyncio.sleep(1)

    async def use(self, text: str) -> str:
        """Ask one thing, and give the outcome."""
        return await self._choose.choice([self._use_api, self._use_page])(text)

    async def _use_api(self, text: str) -> str:
        body = {"messages": [{"role": "user", "content": text}], "logprobs": True, "stream": True}
        body["max_tokens"] = self._choose.randint(5, 60)
        body["store"], link = self._choose.random() < 0.5, ""
        leave_after = self._choose.choice([1, 5, None, None])
        watch, entries = Stopwatch(self._log, short_prompt=len(text) < 100), []
        try:
            async with self._http.stream("POST", "/v1/chat/completions", json=body) as response:
                if response.status_code == 429 and "Retry-After" in response.headers:
                    return "busy"
                if response.status_code == 503:
                    raise Refused(json.loads(await response.aread())["error"]["message"])
                async for line in response.raise_for_status().aiter_lines():
                    if line == "data: [DONE]":
                        return "answered"
                    if not line.startswith("data: {"):
                        continue
                    if "error" in (event := json.loads(line[6:])):
                        raise Refused(event["error"]["message"])
                    link = event.get("exploration_url", link)
                    if more := (event["choices"][0]["logprobs"] or {}).get("content"):
                        watch.tokens_came()
                        entries += more
                    if leave_after and len(entries) >= leave_after:
                        return "left"
            return "failed: a stream ended without saying why"
        finally:
            self._keep(text, entries)
            if body["store"] and entries:
                ids = [each["id"] for each in entries]
                self._log.calls[link.partition("#")[2]] = ids, time.monotonic()

    async def _use_page(self, text: str) -> str:
        watch, exploration = Stopwatch(self._log, short_prompt=len(text) < 100), ""

        def hear(frame: dict[str, Any]) -> None:
            nonlocal exploration
            exploration = frame.get("snapshot", frame.get("about", {})).get("id", exploration)
            nodes = frame.get("snapshot", frame).get("nodes", [])
            tokens = [each for each in nodes if each["kind"] == "token"]
            if new := [each for each in tokens if (exploration, each["id"]) not in self._log.shown]:
                watch.tokens_came()
            for each in new:
                self._log.shown[exploration, each["id"]] = each["record"]["id"], time.monotonic()

        async with PageSocket.open(self._server, on_frame=hear) as page:
            outcome = await page.start(text, max_tokens=self._choose.randint(5, 40))
            if self._choose.random() < 0.3:
                return "left"
            branches = self._choose.randint(0, 2)
            for made in itertools.count():
                path = await page.finish(outcome)
                self._keep(text, [node["record"] for node in path[1:]])
                ending = path[-1].get("ending") or {}
                if ending.get("reason") in ("error", "cancelled"):
                    raise Refused(ending.get("detail", "cancelled"))
                if outcome["run"] and not ending:
                    return "failed: a reply ended without saying why"
                if made == branches:
                    break
                token = self._choose.choice(path[1:])
                choice = self._choose.choice(token["record"]["alternatives"])["id"]
                watch = Stopwatch(self._log, short_prompt=False)
                outcome = await page.ask(
                    "branch", token=token["id"], choice=choice, settings={"max_tokens": 15}
                )
        return "answered"

    def _keep(self, text: str, records: list[dict[str, Any]]) -> None:
        if records:
            ids, logprobs = ([each[name] for each in records] for name in ("id", "logprob"))
            self._log.answers.append((text, ids, logprobs))


async def watch_self(log: Log, over: asyncio.Event) -> None:
    while not over.is_set():
        before = time.monotonic()
        await asyncio.sleep(0.02)
        log.lag = max(log.lag, time.monotonic() - before - 0.02)
