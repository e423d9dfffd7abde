"""The HTTP API: one stream, and eight."""

import asyncio
import contextlib
import itertools
import json
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import httpx
from bare import BareBatch, BareLoop
from health_watch import HealthWatch
from measuring import MODEL, QUESTION, THREADS, medians, rate, report, timed
from native_server import native_server

import otherwords
import tiny_models
from otherwords.engine.llama.cache import common_length
from otherwords.model_files import resolve
from running import App, LlamaServer
from service_stand_in import WORDS, StandIn, entry

TOKENS = 128
_CLIENTS, _CLIENT_TOKENS = 8, 64
_SAVING_SECONDS = 5  # A recording is saved once its call is over.
_numbers = itertools.count(100)


def stream(
    client: httpx.Client, question: str, tokens: int, *, logprobs: bool = True, store: bool = False
) -> Iterator[int]:
    """How many tokens each event has. Both servers get the same request."""
    body = {
        "messages": [{"role": "user", "content": question}],
        "max_tokens": tokens,
        "stream": True,
        "seed": 1,
        "temperature": 1,
        "ignore_eos": True,
        "store": store,
        **({"logprobs": True, "top_logprobs": 20} if logprobs else {}),
    }
    with client.stream("POST", "/v1/chat/completions", json=body) as response:
        for line in response.raise_for_status().iter_lines():
            if line.startswith("data: {"):
                (choice,) = json.loads(line[6:])["choices"]
                entries = (choice.get("logprobs") or {}).get("content") or []
                yield len(entries) if logprobs else int(bool(choice["delta"].get("content")))


def streaming() -> None:
    """Each question is new, so that no server has it in its cache."""
    questions = (f"{number}. {QUESTION}" for number in itertools.count(10))
    with otherwords.load(MODEL) as model:
        bare = BareLoop(resolve(MODEL), model.chat(next(questions), max_tokens=0).prompt_ids)
    with _our_server(MODEL) as ours:
        found = medians(
            {
                "bare": lambda: bare.rate(TOKENS),
                "ours": lambda: rate(stream(ours, next(questions), TOKENS)),
            }
        )
    report("Streamed over HTTP", found["ours"], "bare loop", found["bare"], "tokens/s", "≥ 0.85")


def llama_server() -> None:
    """Beside one that is compiled for this machine, from the same llama.cpp."""
    with tempfile.TemporaryDirectory() as folder:
        for precision in ("F16", "Q8_0", "Q4_K_M"):
            path = resolve(MODEL)
            if precision != "F16":
                path = tiny_models.quantised(path, Path(folder, f"{precision}.gguf"), precision)
            _beside_llama_server(path, precision)


def _beside_llama_server(path: Path, precision: str) -> None:
    def one(client: httpx.Client) -> float:
        question = f"{next(_numbers)}. {QUESTION}"
        return rate(stream(client, question, _CLIENT_TOKENS), _CLIENT_TOKENS // 2)

    flags = "--threads", THREADS, "--parallel", _CLIENTS, "--kv-unified"
    with (
        _our_server(path) as ours,
        LlamaServer(path, *flags, program=native_server()) as server,
        httpx.Client(base_url=server.url, timeout=120, headers={"Connection": "close"}) as theirs,
    ):
        for work, measure, rounds in (("One client", one, 7), ("8 clients", _eight, 3)):
            pair = {"ours": partial(measure, ours), "theirs": partial(measure, theirs)}
            own, other = medians(pair, rounds).values()
            report(f"{work}, {precision}", own, "llama-server", other, "tokens/s", "≥ 1.0")


@contextlib.contextmanager
def _our_server(model: str | Path) -> Iterator[httpx.Client]:
    with (
        App("--no-ui", "--threads", THREADS, model=model) as app,
        httpx.Client(base_url=app.ready().url, timeout=120) as client,
    ):
        yield client


def _story(number: int) -> str:
    return f"Tell story number {number}."


def _eight(client: httpx.Client, **options: bool) -> float:
    """Make eight requests at once, and give the tokens a second."""

    def ask(_: int) -> int:
        return sum(stream(client, _story(next(_numbers)), _CLIENT_TOKENS, **options))

    counts: list[int] = []
    with ThreadPoolExecutor(_CLIENTS) as pool:
        seconds = timed(lambda: counts.extend(pool.map(ask, range(_CLIENTS))))
    return sum(counts) / seconds


def recording() -> None:
    """The callers want no log-probabilities, so the records are part of the cost."""
    with _our_server(MODEL) as client:

        def steady(store: bool) -> float:
            # A call is written just after it ends, so the second eight pay for the first's writing.
            _eight(client, logprobs=False, store=store)
            return _eight(client, logprobs=False, store=store)

        found = medians({"kept": lambda: steady(True), "not": lambda: steady(False)}, rounds=5)
    report("8 clients, recorded", found["kept"], "not recorded", found["not"], "tokens/s", "≥ 0.97")


def clients() -> None:
    with otherwords.load(MODEL) as model:
        stories = map(_story, range(100, 100 + _CLIENTS))
        prompts = [model.chat(each, max_tokens=0).prompt_ids for each in stories]
    shared = min(common_length(prompts[0], each) for each in prompts)
    bare = BareBatch(resolve(MODEL), prompts[0][:shared], _CLIENTS)

    def limit() -> float:
        return _CLIENTS * _CLIENT_TOKENS / timed(lambda: bare.write(prompts, _CLIENT_TOKENS))

    with _our_server(MODEL) as client:
        found = medians({"ours": lambda: _eight(client), "bare": limit})
    report("8 clients", found["ours"], "a bare batch of 8", found["bare"], "tokens/s", "≥ 0.90")


class _LongAnswer(StandIn):
    """Its answer is written beforehand, so that it takes no time from what is measured."""

    def __init__(self, tokens: int) -> None:
        super().__init__()
        entries = [entry(WORDS[at % len(WORDS)], 0, 10) for at in range(tokens)]
        message = {"role": "assistant", "content": "".join(each["token"] for each in entries)}
        choice = {"message": message, "logprobs": {"content": entries}, "finish_reason": "stop"}
        self._body = json.dumps({"choices": [choice]}).encode()

    def answer(self, exchange: Any) -> None:
        if exchange.body is None:
            super().answer(exchange)
            return
        exchange.begin(headers={"content-type": "application/json"})
        exchange.wfile.write(self._body)


def forwarding() -> None:
    """The longest wait for /health while a long answer is recorded."""
    body = {"messages": [{"role": "user", "content": QUESTION}], "store": True}
    with (
        _LongAnswer(20_000) as service,
        App("--no-ui", model="openai:stand-in", env=service.env) as app,
        httpx.Client(base_url=app.ready().url, timeout=120) as client,
    ):
        health, calls = HealthWatch(app.url), []

        def ask() -> None:
            if b"exploration_url" not in client.post("/v1/chat/completions", json=body).content:
                raise RuntimeError("the call was not recorded")

        async def call_and_saving() -> None:
            calls.append(await asyncio.to_thread(timed, ask))
            await asyncio.sleep(_SAVING_SECONDS)

        with health.pool:
            worst, refusals = asyncio.run(health.during(call_and_saving()))
    if refusals:
        raise RuntimeError(f"/health was not always 200: {dict(refusals)}")
    report("Worst wait for /health", worst, "the call itself", calls[0], "s", "≤ 0.15")
