"""Large explorations: the work of opening one, what others wait meanwhile, and a slow link."""

import asyncio
import base64
import contextlib
import io
import shutil
import sqlite3
import statistics
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Awaitable, Iterator
from pathlib import Path
from typing import Any

from measuring import report  # isort: skip - it puts the tests' tools on the path

import psutil
from health_watch import HealthWatch
from playwright.sync_api import expect, sync_playwright

import tiny_models
from browsers import find_browser
from harness import ROOT
from large import SlowLink, large_exploration
from otherwords.explorations.files.exchange import to_json
from otherwords.explorations.storage.database_files import FILE_NAME
from otherwords.explorations.storage.library import Library
from otherwords.explorations.tree import Exploration
from page.visitor import Visitor
from page_socket import PageSocket
from running import App

TOKENS = 50_000
BASELINE = "29c49fd"
LESSON_BYTES = 9_600_000
LINK_RATE = 150_000
ROUNDS = 3


@contextlib.contextmanager
def _folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        tiny_models.storyteller(Path(name, "model.gguf"))
        yield Path(name)


def _app(folder: Path, *flags: object, **options: Any) -> App:
    return App("--threads", 1, *flags, model=folder / "model.gguf", **options)


async def _store(exploration: Exploration, folder: Path, copies: int) -> list[str]:
    library = Library(folder)
    first = library.adopt(exploration, "", save=True)
    await library.save()
    others = [library.adopt(first.copy(), "", save=True) for _ in range(copies - 1)]
    await library.close()
    return [each.id for each in (first, *others)]


def _cpu_seconds(app: App) -> float:
    return sum(psutil.Process(app.process.pid).cpu_times()[:2])


async def _opening_cost(app: App, name: str) -> float:
    """From asking until the last token has come."""
    async with PageSocket.open(app) as page:
        await page.ask("list_explorations")  # The database is checked when it is first used.
        before = _cpu_seconds(app)
        await page.ask("visit", exploration=name)
        if len(page.nodes) < TOKENS:
            raise RuntimeError(f"only {len(page.nodes)} nodes came")
        return _cpu_seconds(app) - before


def opening() -> None:
    with _folder() as folder:
        old = folder / BASELINE
        archive = subprocess.check_output(["git", "archive", BASELINE], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(old, filter="data")
        names = asyncio.run(_store(large_exploration([TOKENS]), folder / "now", ROUNDS))
        shutil.copytree(folder / "now", folder / "then")
        with contextlib.closing(sqlite3.connect(folder / "then" / FILE_NAME)) as db:
            db.execute("PRAGMA user_version = 1")  # A single turn is the same in both versions.
        path = {"PYTHONPATH": f"{old / 'backend'}:{old / 'ui'}"}
        with (
            _app(folder, "--data-dir", folder / "now") as now,
            _app(folder, "--data-dir", folder / "then", cwd=old, env=path) as then,
        ):
            apps = now.ready(), then.ready()
            costs = [[asyncio.run(_opening_cost(app, name)) for app in apps] for name in names]
    ours, theirs = map(statistics.median, zip(*costs, strict=True))
    report(f"Opening {TOKENS:,} tokens", ours, BASELINE, theirs, "s of CPU", "≤ 0.2")


async def _work_through(app: App, name: str, text: str, health: HealthWatch) -> None:
    async def and_saving(doing: Awaitable[Any]) -> None:
        await doing
        await page.ask("list_explorations", query="river")

    async def timed(work: str, doing: Awaitable[Any]) -> None:
        before = _cpu_seconds(app)
        worst, _ = await health.during(and_saving(doing))
        work = f"Worst wait for `/health`: {work} ({_cpu_seconds(app) - before:.1f} s of CPU)"
        report(work, worst, "limit", 0.5, "s", "≤ 1")

    async with PageSocket.open(app) as page:
        await timed("open from the database", page.ask("visit", exploration=name))
        end, first = max(page.nodes), min(page.nodes) + 3
        for form in ("json", "html", "csv"):
            await timed(f"export {form.upper()}", page.ask("export", form=form, end=end))
        await timed("tree", page.ask("tree"))
        await timed("side by side", page.ask("side_by_side", one=end, other=first))
        await timed(
            "table", page.ask("token_table", end=end, by="logprob", descending=True, page=0)
        )
        await timed("chart", page.ask("uncertainty", end=end))
        await timed("closest calls", page.ask("closest_calls", end=end))
        await timed("delete a branch", page.ask("delete_branch", node=first))
        await timed("undo", page.ask("undo"))
        await timed("open a lesson", page.ask("visit", exploration="shared/large"))
        data = base64.b64encode(text.encode()).decode()
        await timed(
            "upload", page.ask("open_file", name="a.json", data=data, setup={}, settings={})
        )


def waiting() -> None:
    """Another process asks for `/health` again and again, while a page works on 50,000 tokens."""
    with _folder() as folder:
        exploration = large_exploration([TOKENS])
        (name,) = asyncio.run(_store(exploration.copy(), folder / "data", 1))
        text = to_json(exploration)
        (folder / "lessons").mkdir()
        with _app(
            folder, "--data-dir", folder / "data", "--explorations", folder / "lessons"
        ) as app:
            health = HealthWatch(app.ready().url)
            (folder / "lessons" / "large.json").write_text(text, "utf-8")
            with health.pool:
                asyncio.run(_work_through(app, name, text, health))


def slow_link() -> None:
    """The page has loaded before the link slows, and then the lesson's address is followed."""
    expect.set_options(timeout=300_000)
    each = len(to_json(large_exploration([100]))) / 100
    lesson = large_exploration([round(LESSON_BYTES / each / 4)] * 4)
    with _folder() as folder:
        (folder / "rivers.json").write_text(to_json(lesson), "utf-8")
        with (
            _app(folder, "--shared", "--explorations", folder) as app,
            SlowLink(app.ready().port, None) as link,
            sync_playwright() as playwright,
        ):
            user = Visitor(playwright.chromium.launch(executable_path=find_browser()), link.url)
            user.ready().page.wait_for_load_state("networkidle")
            sockets: list[object] = []
            user.page.on("websocket", lambda socket: sockets.append(socket.url))
            link.rate, started = LINK_RATE, time.perf_counter()
            user.page.evaluate("location.hash = '#shared/rivers'")
            user.page.wait_for_function("document.querySelector('[data-token-id]')")
            first = time.perf_counter() - started
            user.idle()
            whole = time.perf_counter() - started
    if sockets:
        raise RuntimeError("the page had to connect again")
    report("First tokens of a 9.6 MB lesson at 150 kB/s", first, "limit", 3, "s", "≤ 1")
    report("All of that lesson", whole, "its file", LESSON_BYTES / LINK_RATE, "s", "")
