"""The Python API: a search for a reply's decisive tokens."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Callable, Generator, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, Unpack

from otherwords.analyses.decisive import cost, run, table
from otherwords.analyses.decisive.result import Estimate, Result
from otherwords.analyses.decisive.rule import Rule
from otherwords.analyses.decisive.task import DEFAULT_BUDGET, Task
from otherwords.engine.protocol import Cancel, Engine
from otherwords.errors import OtherwordsError
from otherwords.model.options import Options, with_options
from otherwords.model.reply import Reply
from otherwords.model.table import data_frame

if TYPE_CHECKING:
    import pandas as pd

Wanted = str | Sequence[str] | type[float]


def decisive(
    reply: Reply,
    outcome: Wanted,
    *,
    start: int = 0,
    end: int | None = None,
    budget: int = DEFAULT_BUDGET,
    **options: Unpack[Options],
) -> "Search":
    """Find which of `reply.tokens[start:end]` settled the outcome, in at most `budget` tokens.

    `outcome` is a list of answers, a regular expression, or `float` for the last number. The
    rollouts have the reply's settings but for `options`, where `max_tokens` limits a whole reply.
    """
    rule = rule_for(outcome)
    if not isinstance(reply, Reply):
        raise OtherwordsError(
            f"reply must come from chat, complete or branch, got {reply!r:.60}", field="reply"
        )
    own = reply._request
    request = with_options(replace(own, settings=replace(own.settings, max_tokens=None)), options)
    task = Task(
        tuple(reply.prompt_ids),
        tuple(reply.wait().tokens),
        rule,
        start,
        end,
        request.settings,
        budget,
        reply.ending,
        request.stages,
    )
    return Search(reply._engine, task)


def rule_for(outcome: object) -> Rule:
    if outcome is float:
        return Rule("number")
    if isinstance(outcome, str):
        return Rule("regex", pattern=outcome)
    if isinstance(outcome, list | tuple):
        return Rule("answers", tuple(outcome))
    raise OtherwordsError(
        "outcome must be a list of answers, a regular expression as text, or float for the "
        f"last number, got {outcome!r:.60}",
        field="outcome",
    )


class Search:
    """Starts when you wait for it, or iterate over it to get each newer result."""

    def __init__(self, engine: Engine, task: Task) -> None:
        task.check(engine.info)
        self._engine = engine
        self._task = task
        self._latest: Result | None = None
        self._cancel: Cancel | None = None
        self._changed = threading.Condition()
        self._wakers: set[Callable[[], object]] = set()

    def __iter__(self) -> Iterator[Result]:
        result = None
        while result is None or result.ending == "running":
            try:
                result = self._newer_than(result)
            except KeyboardInterrupt:
                self.cancel()
                raise
            yield result
        _raise_error(result)

    async def __aiter__(self) -> AsyncIterator[Result]:
        loop, changed, task = asyncio.get_running_loop(), asyncio.Event(), asyncio.current_task()

        def wake() -> None:
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(changed.set)

        self._wakers.add(wake)
        cancel, result = self._begin(), None
        try:
            while result is None or result.ending == "running":
                changed.clear()
                if (latest := self._latest) is not None and latest is not result:
                    result = latest
                    yield result
                else:
                    await changed.wait()
        finally:
            self._wakers.discard(wake)
            if task and (task.cancelling() or task.cancelled()):
                cancel()
        _raise_error(result)

    def __await__(self) -> Generator[Any, None, Self]:
        async def finish() -> Self:
            async for _ in self:
                pass
            return self

        return finish().__await__()

    def __repr__(self) -> str:
        state = "running" if self._cancel else "not started"
        return f"<Search: {self._latest.summary if self._latest else state}>"

    @property
    def result(self) -> Result:
        """The last result, which this waits for. After an error, it has what was known by then."""
        with contextlib.suppress(OtherwordsError) if self._ended else contextlib.nullcontext():
            self.wait()
        assert self._latest
        return self._latest

    def estimate(self) -> Estimate:
        """The most tokens and seconds that the search will take. This does not start it."""
        return cost.estimate(self._engine, self._task)

    def wait(self) -> Self:
        """Wait for the end. In a coroutine, `await search` does the same."""
        for _ in self:
            pass
        return self

    def cancel(self) -> None:
        """Stop the work. What is known stays, and its intervals hold."""
        self._begin()()

    def to_pandas(self) -> "pd.DataFrame":
        """One row for each token of the reply. This waits for the end."""
        import pandas as pd  # Slow to import, and many programs never need it.

        records = self._task.records
        figures = pd.DataFrame(table.rows(self.result, len(records))).astype(table.TYPES)
        return data_frame(records)[["id", "text", "probability", "entropy"]].join(figures)

    @property
    def _ended(self) -> bool:
        return self._latest is not None and self._latest.ending != "running"

    def _begin(self) -> Cancel:
        with self._changed:
            self._cancel = self._cancel or run.start(self._engine, self._task, self._receive)
            return self._cancel

    def _newer_than(self, result: Result | None) -> Result:
        self._begin()
        with self._changed:
            while self._latest is None or self._latest is result:
                self._changed.wait()
            return self._latest

    def _receive(self, result: Result) -> None:
        with self._changed:
            self._latest = result
            self._changed.notify_all()
        for wake in list(self._wakers):
            wake()


def _raise_error(result: Result) -> None:
    if result.ending == "error":
        raise OtherwordsError(result.error)
