"""One life of the worker process, seen from the app."""

import contextlib
import itertools
import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from otherwords.engine.protocol import Cancel, EngineOptions, Listener, ModelInfo, Request, Update
from otherwords.engine.worker.channel import Channel, Message
from otherwords.errors import BusyError, OtherwordsError
from otherwords.progress import OnProgress
from otherwords.records import Ending

MAX_OPEN_REQUESTS = 512
_SOURCE_ROOT = Path(__file__).parents[3]


class WorkerProcess:
    """Takes requests from the start, and holds them until the model is loaded."""

    def __init__(
        self, path: Path, name: str, options: EngineOptions, on_progress: OnProgress
    ) -> None:
        search_path = [str(_SOURCE_ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "otherwords.engine.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={
                **os.environ,
                "PYTHONPATH": os.pathsep.join(search_path),
                "OPENBLAS_NUM_THREADS": "1",
            },
            start_new_session=True,  # Ctrl-C is for the app, which then stops the worker.
        )
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self.loaded: Future[ModelInfo] = Future()
        self._channel = Channel(self._process.stdout, self._process.stdin)
        self._keys = itertools.count()
        self._lock = threading.Lock()
        self._open: dict[int, Callable[[Any], None]] = {}
        self._outbox: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self._ending: Ending | None = None
        self._stopping = False
        self._channel.send("load", path, name, options)
        self._reader = threading.Thread(target=self._read, args=[on_progress], daemon=True)
        self._reader.start()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return self._ending is None and self._process.poll() is None

    def submit(self, request: Request, listener: Listener) -> Cancel:
        if len(self._open) >= MAX_OPEN_REQUESTS:
            raise BusyError("the model is busy with too many requests; try again in a moment")
        key = self._ask("submit", request, listener)
        return lambda: self._outbox.put(("cancel", key))

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        answer: Future[list[list[int]] | Update] = Future()
        self._ask("tokenize", list(texts), answer.set_result)
        result = answer.result()
        if isinstance(result, Update):
            assert result.ending is not None
            raise OtherwordsError(result.ending.detail or "the model was unloaded; try again")
        return result

    def stop(self) -> None:
        self._stopping = True
        self._process.kill()
        if threading.current_thread() is not self._reader:
            self._reader.join()

    def _ask(self, kind: str, question: object, on_answer: Callable[[Any], None]) -> int:
        key = next(self._keys)
        with self._lock:
            ending = self._ending
            if ending is None:
                self._open[key] = on_answer
        if ending is None:
            self._outbox.put((kind, key, question))
        else:
            on_answer(Update(ending=ending))
        return key

    def _read(self, on_progress: OnProgress) -> None:
        failure = None
        for kind, *fields in self._channel:
            if kind == "answer":
                key, answer = fields
                more = isinstance(answer, Update) and not answer.ending
                (self._open[key] if more else self._open.pop(key))(answer)
            elif kind == "progress":
                on_progress(fields[0])
            elif kind == "ready":
                self.loaded.set_result(fields[0])
                threading.Thread(target=self._write, daemon=True).start()
            else:
                failure = fields[0]
                break
        self._bury(failure)

    def _write(self) -> None:
        # On its own thread, so that a full pipe never holds up a caller or a listener.
        for message in iter(self._outbox.get, None):
            self._channel.send(*message)

    def _bury(self, failure: OtherwordsError | None) -> None:
        self._process.kill()
        self._outbox.put(None)
        with contextlib.suppress(OSError), self._process:  # Closes the pipes, and waits.
            pass
        how = _cause(self._process.returncode)
        if not self.loaded.done():
            failure = failure or OtherwordsError(
                f"the model's process {how} while loading; the model may be damaged, "
                "or too large for this machine's memory"
            )
            self.loaded.set_exception(failure)
        problem = str(failure or f"the model's process {how}; it restarts with your next request")
        with self._lock:
            self._ending = Ending("cancelled") if self._stopping else Ending("error", problem)
        while self._open:
            self._open.popitem()[1](Update(ending=self._ending))


def _cause(code: int) -> str:
    if code >= 0:
        return f"stopped with code {code}"
    if code == -signal.SIGKILL:  # Windows has no such signal, and no negative codes.
        return "was killed, perhaps for lack of memory"
    return f"stopped unexpectedly ({signal.strsignal(-code)})"
