"""Whole rows of logits, on demand."""

from concurrent.futures import Future

from otherwords.engine.protocol import Engine, Request, Update
from otherwords.errors import OtherwordsError
from otherwords.records import Record
from otherwords.sampling.distribution import Logits
from otherwords.sampling.settings import Settings

Rows = list[tuple[Record, Logits]]


def rows_of(engine: Engine, request: Request) -> Future[Rows]:
    """Each record of a scoring request that is `with_logits`, beside its row."""
    records: list[Record] = []
    rows: list[Logits] = []
    done: Future[Rows] = Future()
    done.set_running_or_notify_cancel()

    def listener(update: Update) -> None:
        records.extend(update.records)
        rows.extend(update.logits)
        if update.ending and update.ending.reason == "length":
            done.set_result(list(zip(records, rows, strict=True)))
        elif update.ending:
            done.set_exception(OtherwordsError(update.ending.detail or "the model was unloaded"))

    engine.submit(request, listener)
    return done


def row_after(engine: Engine, ids: tuple[int, ...]) -> Future[Rows]:
    """One row: the logits of whatever token follows `ids`."""
    settings = Settings(max_tokens=0, top_n=0)
    return rows_of(engine, Request(ids, (0,), settings, origin="scored", with_logits=True))
