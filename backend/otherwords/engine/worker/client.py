"""The engine that the web app uses: a worker process, started again whenever it has died."""

import functools
import threading
from collections.abc import Sequence
from pathlib import Path

from otherwords.engine.protocol import Cancel, EngineOptions, Listener, Request
from otherwords.engine.worker.process import WorkerProcess
from otherwords.errors import OtherwordsError
from otherwords.progress import OnProgress, quietly
from otherwords.sampling.stages import BUILT_IN


class WorkerEngine:
    """Implements `Engine`."""

    def __init__(
        self, path: Path, name: str, options: EngineOptions, on_progress: OnProgress = quietly
    ) -> None:
        self._restart = functools.partial(WorkerProcess, path, name, options, quietly)
        self._lock = threading.Lock()
        self._closed = False
        self._process = WorkerProcess(path, name, options, on_progress)
        try:
            self.info = self._process.loaded.result()
        except BaseException:
            self._process.stop()
            raise

    @property
    def pid(self) -> int:
        return self._process.pid

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        return self._living().tokenize(texts)

    def submit(self, request: Request, listener: Listener) -> Cancel:
        request.check(self.info)
        if not all(type(stage) in BUILT_IN for stage in request.stages or ()):
            raise OtherwordsError(
                "your own sampler stages run only in-process; use otherwords.load", field="stages"
            )
        return self._living().submit(request, listener)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._process.stop()

    def _living(self) -> WorkerProcess:
        with self._lock:
            if self._closed:
                raise OtherwordsError("the model is closed; load it again")
            if not self._process.alive:
                self._process = self._restart()
            return self._process
