"""Run the analyses on a reply in an exploration, and keep their results with it."""

import functools
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import cast

from otherwords.analyses import decisive
from otherwords.analyses.compare import run as compare
from otherwords.analyses.compare.figures import ComparedToken
from otherwords.analyses.compare.report import TOP, Report, figures_of
from otherwords.engine.protocol import Cancel, Engine, Update
from otherwords.errors import OtherwordsError
from otherwords.explorations.growth import check_vocabulary, on_this_loop
from otherwords.explorations.tree import MAX_ANALYSES, Analysis, Exploration, TokenNode
from otherwords.progress import OnProgress, Progress
from otherwords.records import Record
from otherwords.sampling.settings import Settings

MAX_COMPARED_TOKENS = 10_000
OpenEngine = Callable[[OnProgress], AbstractContextManager[Engine]]


def reply_to_study(
    exploration: Exploration, end: int, engine: Engine
) -> tuple[tuple[int, ...], tuple[Record, ...]]:
    """A reply's prompt, and its records as far as a token."""
    reply, tokens = exploration.reply_until(exploration.find(end, TokenNode))
    check_vocabulary(reply, engine.info)
    return reply.prompt, tuple(token.record for token in tokens)


def decisive_task(
    exploration: Exploration, end: int, engine: Engine, wanted: decisive.Rule, settings: Settings
) -> decisive.Task:
    """For the whole reply. Its length limit is the analysis's own, not the page's."""
    prompt, records = reply_to_study(exploration, end, engine)
    if not prompt:
        raise OtherwordsError("decisive tokens need a reply to a prompt; use Chat or Complete")
    ending = exploration.nodes[end].ending
    return decisive.Task(
        prompt, records, wanted, settings=replace(settings, max_tokens=None), ending=ending
    )


class Analyst:
    """Runs one analysis at a time, for one person. Lives on the event loop."""

    def __init__(self, exploration: Exploration, on_running: Callable[[int | None], None]) -> None:
        self._exploration = exploration
        self._on_running = on_running
        self._running: tuple[Analysis, Cancel] | None = None

    def find_decisive(self, end: int, engine: Engine, task: decisive.Task) -> Analysis:
        task.check(engine.info)
        analysis = self._new(end, decisive.Result(task.rule, task.start, task.end, "Starting…"))
        tell = self._teller(analysis)
        return self._begin(analysis, decisive.start(engine, task, tell))

    def compare(
        self,
        end: int,
        engine: Engine,
        other: OpenEngine,
        prompt: tuple[int, ...] | None,
        report: Report,
    ) -> Analysis:
        """Against the engine that `other` opens, after `prompt` if that is given."""
        own, records = reply_to_study(self._exploration, end, engine)
        if len(records) > MAX_COMPARED_TOKENS:
            raise OtherwordsError(
                f"the text is {len(records):,} tokens and the page compares "
                f"{MAX_COMPARED_TOKENS:,}; use the command `otherwords compare`"
            )
        task = compare.Task(tuple(record.id for record in records), own, prompt or own, TOP)
        task.check(engine.info, engine.info)
        analysis, tokens, next_at = self._new(end, report), list[ComparedToken](), 0.0
        tell = self._teller(analysis)

        def loading(progress: Progress) -> None:
            share = (
                "…" if progress.fraction is None else f": {progress.fraction // 0.05 * 0.05:.0%}"
            )
            tell(replace(report, status=progress.task + share))

        def receive(update: Update) -> None:
            nonlocal next_at
            if update.waiting:
                loading(Progress("Waiting for another comparison"))
                return
            tokens.extend(cast(tuple[ComparedToken], update.records))
            if not update.ending and time.monotonic() < next_at:
                return
            next_at = time.monotonic() + len(tokens) / 500  # Each report holds all the rows.
            summary, rows = figures_of(tokens)
            latest = replace(report, summary=summary, rows=rows, progress=len(rows) / len(records))
            if ending := update.ending:
                reason = "done" if ending.reason == "length" else ending.reason
                latest = replace(latest, ending=reason, error=ending.detail)  # type: ignore[arg-type]
            tell(latest)

        return self._begin(analysis, compare.start(engine, task, lambda: other(loading), receive))

    def stop(self) -> None:
        """End the analysis now, with what it has reported."""
        if self._running:
            analysis, cancel = self._running
            cancel()
            self._update(analysis, replace(analysis.result, ending="cancelled"))

    def _new(self, end: int, result: decisive.Result | Report) -> Analysis:
        if problem := self._exploration.lacks_room():
            raise OtherwordsError(problem)
        if len(self._exploration.analyses) >= MAX_ANALYSES:
            raise OtherwordsError(f"an exploration holds {MAX_ANALYSES} analyses; start a new one")
        return Analysis(self._exploration.new_id(), end, result)

    def _begin(self, analysis: Analysis, cancel: Cancel) -> Analysis:
        self.stop()
        self._running = analysis, cancel
        self._exploration.put_analysis(analysis)
        self._on_running(analysis.id)
        return analysis

    def _teller(self, analysis: Analysis) -> Callable[[decisive.Result | Report], None]:
        return on_this_loop(functools.partial(self._update, analysis))

    def _update(self, analysis: Analysis, result: decisive.Result | Report) -> None:
        if not self._running or self._running[0] is not analysis:
            return
        deleted = not self._exploration.has(analysis)
        if not deleted and result != analysis.result:
            analysis.result = result
            self._exploration.put_analysis(analysis)
        if deleted or result.ending != "running":
            self._running[1]()
            self._running = None
            self._on_running(None)
