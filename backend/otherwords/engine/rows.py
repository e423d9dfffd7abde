"""Whole rows of logits, on demand."""

from collections.abc import Sequence
from concurrent.futures import Future

from otherwords.engine.protocol import Engine, Request, Update
from otherwords.errors import OtherwordsError
from otherwords.sampling.distribution import Logits
from otherwords.sampling.settings import Settings


def row_after(engine: Engine, ids: Sequence[int]) -> Future[Logits]:
    """The logits of whatever token follows `ids`."""
    row: Future[Logits] = Future()
    row.set_running_or_notify_cancel()

    def listener(update: Update) -> None:
        if update.logits:
            row.set_result(update.logits[0])
        elif update.ending and not row.done():
            row.set_exception(OtherwordsError(update.ending.detail or "the model was unloaded"))

    settings = Settings(max_tokens=0, top_n=0)
    engine.submit(Request(tuple(ids), (0,), settings, origin="scored", with_logits=True), listener)
    return row
