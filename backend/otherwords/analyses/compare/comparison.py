"""`otherwords.compare`."""

import contextlib
import os
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Self, cast

from otherwords.analyses.compare.figures import ComparedToken, Summary, summarise
from otherwords.analyses.compare.run import Task, start
from otherwords.engine.protocol import Cancel, Listener, Update
from otherwords.errors import OtherwordsError
from otherwords.model.model import Messages, Model, load
from otherwords.model.reply import Reply
from otherwords.model.stream import Stream
from otherwords.model.table import data_frame
from otherwords.prompts.chat import Chat, chat_prompt
from otherwords.prompts.messages import read_messages
from otherwords.prompts.text import prompt_ids

if TYPE_CHECKING:
    import pandas as pd

EXTRA_FIELDS = ("other_logprob", "change", "kl", "flipped")


class Comparison:
    """Iterate over it, with `for` or `async for`, to get each token as both sides finish it."""

    def __init__(self, stream: Stream, length: int) -> None:
        self._stream = stream
        self.length = length
        """How many tokens there are to compare."""

    def __iter__(self) -> Iterator[ComparedToken]:
        return (cast(ComparedToken, each) for group, _ in self._stream.groups() for each in group)

    def __aiter__(self) -> AsyncIterator[ComparedToken]:
        return cast(AsyncIterator[ComparedToken], self._stream.async_records())

    def wait(self) -> Self:
        for _ in self._stream.groups():
            pass
        return self

    def cancel(self) -> None:
        """Stop the work. The tokens so far stay."""
        self._stream.cancel()

    @property
    def tokens(self) -> list[ComparedToken]:
        """This waits for the end, as `summary` and `to_pandas` do."""
        return list(self)

    @property
    def summary(self) -> Summary | None:
        """None if no token has figures."""
        return summarise(self.tokens)

    def to_pandas(self) -> "pd.DataFrame":
        tokens = self.tokens
        extra = {name: [getattr(token, name) for token in tokens] for name in EXTRA_FIELDS}
        return data_frame(tokens).assign(**extra)


def compare(
    reply: Reply,
    against: Model | str | os.PathLike[str] | None = None,
    *,
    messages: Messages | None = None,
    prompt: str | Iterable[int] | None = None,
    top_n: int = 10,
) -> Comparison:
    """Score a reply or a scored text again, under another model, another prompt, or both.

    The other prompt is chat `messages`, or a raw `prompt`. A model given by name is loaded for the
    comparison, and released after it.
    """
    if (against, messages, prompt) == (None, None, None) or None not in (messages, prompt):
        raise OtherwordsError(
            "give a model to compare against, or else one of messages and prompt", field="against"
        )
    engine, own = reply._engine, tuple(reply.prompt_ids)
    task = Task(reply._all_ids(), own, _other_prompt(reply, messages, prompt) or own, top_n)
    task.check(engine.info, engine.info)
    with contextlib.ExitStack() as stack:
        if against is not None and not isinstance(against, Model):
            against = stack.enter_context(load(against, context=engine.info.context))
        other = against._engine if against else engine
        task.check(engine.info, other.info)
        release = stack.pop_all()

    def begin(listener: Listener) -> Cancel:
        def receive(update: Update) -> None:
            if update.ending:
                release.close()
            listener(update)

        return start(engine, task, lambda: contextlib.nullcontext(other), receive)

    return Comparison(Stream(begin), len(task.ids))


def _other_prompt(reply: Reply, messages: Messages | None, prompt: object) -> tuple[int, ...]:
    engine = reply._engine
    if messages is not None:
        turns, started = read_messages(messages)
        # With the reply's own template and thinking, so that only the messages differ.
        made = chat_prompt(engine, replace(reply._chat or Chat(()), messages=turns, start=started))
        return made.ids + made.start
    if prompt is not None and not (ids := prompt_ids(engine, prompt)):
        raise OtherwordsError("the other prompt is empty; give some text", field="prompt")
    return () if prompt is None else ids
