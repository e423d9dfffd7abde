"""The engine that runs on a thread of the calling process."""

import atexit
import contextlib
import functools
import itertools
import logging
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from otherwords.engine.interface import (
    Cancel,
    EngineOptions,
    Listener,
    ModelInfo,
    Priority,
    Request,
)
from otherwords.engine.job import Job
from otherwords.engine.llama import kernels, repeat_check
from otherwords.engine.llama.context import Context
from otherwords.engine.llama.cores import usable_cores
from otherwords.engine.llama.lanes import KEPT_SECONDS, Lanes
from otherwords.engine.llama.layer_reader import Lens
from otherwords.engine.llama.lens_queue import LensQueue
from otherwords.engine.llama.repeatable import PADDING, RepeatableContext
from otherwords.engine.llama.scheduler import Scheduler
from otherwords.engine.llama.tap import Tap
from otherwords.engine.llama.weights import Weights
from otherwords.engine.reply_rules import check_request
from otherwords.errors import OtherwordsError
from otherwords.progress import OnProgress, Progress, quietly
from otherwords.records import Ending, ending_for

_log = logging.getLogger(__name__)
# With fewer parameters than this, a step costs less than its record does.
_WORTH_DRAFTING = 10**7


class LocalEngine:
    """Implements `Engine`."""

    def __init__(
        self, path: Path, name: str, options: EngineOptions, on_progress: OnProgress = quietly
    ) -> None:
        self._weights = _load(path, options, on_progress)
        try:
            self.info = _describe(self._weights, name, options)
            self._threads = options.threads or usable_cores()
            self._new_context: Callable[..., Context] = Context
            wanted = self.info.quantised if options.repeatable is None else options.repeatable
            repeatable = wanted and self._repeatable_context(options, on_progress)
            self._context = repeatable or Context(
                self._weights, options.context, self._threads, len(self.info.vocabulary)
            )
        except BaseException:
            self._weights.close()
            raise
        # A quantised model's logits change with the batch, so there a draft would change replies.
        steady = self.info.repeatable or not self.info.quantised
        self._drafts = steady and self._weights.parameters >= _WORTH_DRAFTING
        self._inbox: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._closed = False
        self.steps = OpenSteps()
        self._thread = threading.Thread(target=self._run, name="otherwords-engine", daemon=True)
        self._thread.start()
        # Exiting in the middle of a decode crashes in llama.cpp's destructors.
        atexit.register(self.close)

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        return [self._weights.tokenize(text) for text in texts]

    def submit(self, request: Request, listener: Listener) -> Cancel:
        check_request(request, self.info)
        job = Job(request, self.info, listener, self.tokenize)
        with self._lock:
            if self._closed:
                raise OtherwordsError("the model is closed; load it again")
            self._hand_over(job)

        def cancel() -> None:
            job.cancel()
            if not job.ended:
                self._context.interruption.ask()

        return cancel

    def close(self) -> None:
        with self._lock:
            if not self._closed:
                self._closed = True
                self._hand_over(None)
        atexit.unregister(self.close)
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def _repeatable_context(
        self, options: EngineOptions, on_progress: OnProgress
    ) -> Context | None:
        """A context that has passed the check, or None. Either way, `info` then tells of it."""
        weights, size, words = self._weights, options.context, len(self.info.vocabulary)
        if reason := repeat_check.obstacle(weights):
            self.info = replace(self.info, unrepeatable=reason)
            return None
        on_progress(Progress("Checking that it repeats"))
        if size <= weights.unscaled_context:  # Room for padding must not change the scaling.
            size = min(size, weights.unscaled_context - PADDING)
        with contextlib.ExitStack() as unless_passed:
            context = RepeatableContext(weights, size, self._threads, words)
            unless_passed.callback(context.close)
            # OpenMP's threads last as long as the one that decodes, and hang a fork of that one.
            with ThreadPoolExecutor(1) as checker:
                passed = checker.submit(repeat_check.settle, context, weights).result()
            if not passed:
                self.info = replace(self.info, unrepeatable=repeat_check.FAILED)
                return None
            unless_passed.pop_all()
        self._new_context = functools.partial(RepeatableContext, sizes=context.sizes)
        self.info = replace(self.info, repeatable=True, context=min(size, self.info.context))
        return context

    def _hand_over(self, job: Job | None) -> None:
        self._inbox.put(job)
        self._context.interruption.ask()

    def _run(self) -> None:
        scheduler, lanes = Scheduler(self._context, drafts=self._drafts), Lanes(self._own_context)
        lens = Lens(self._weights, self.info, self._own_context)
        lenses = LensQueue(lens, scheduler, self._context, self.info)

        def end_all(ending: Ending) -> None:
            scheduler.end_all(ending)
            lanes.end_all(ending)
            lenses.end_all(ending)

        while self._take_jobs(scheduler, lanes, lenses):
            try:
                with self.steps.step():
                    scheduler.step(alone=lanes.idle and lenses.idle)
                    if not lanes.idle and scheduler.lets_in(Priority.BACKGROUND):
                        lanes.step()
                    lanes.release_if_unused()
                    lenses.step()
            except OtherwordsError as error:
                end_all(ending_for(error))
            except Exception as error:
                _log.exception("the engine failed")
                end_all(Ending("error", f"the engine failed: {error!r}; try again"))
        end_all(Ending("cancelled"))
        self._context.close()
        self._weights.close()

    def _own_context(self, length: int, tap: Tap | None = None) -> Context:
        if self._weights.unscaled_context:
            length = self._context.size
        return self._new_context(
            self._weights, length, self._threads, len(self.info.vocabulary), shared=False, tap=tap
        )

    def _take_jobs(self, scheduler: Scheduler, lanes: Lanes, lenses: LensQueue) -> bool:
        """Hand over new jobs, waiting a while for one if there is no work. False once closed."""
        with contextlib.suppress(queue.Empty):
            while (scheduler.idle and lanes.idle and lenses.idle) or not self._inbox.empty():
                job = self._inbox.get(timeout=KEPT_SECONDS)
                if job is None:
                    return False
                request = job.request
                (lenses if request.lens else lanes if request.lane else scheduler).add(job)
        with self._lock:
            if self._inbox.empty():
                self._context.interruption.clear()
        return True


def _load(path: Path, options: EngineOptions, on_progress: OnProgress) -> Weights:
    """The first load only maps the file, and shows whether its weights are better repacked."""
    weights = Weights(path, options.gpu_layers, on_progress)
    repeatable = options.repeatable is not False and not repeat_check.obstacle(weights)
    if not kernels.gains_by_repacking(weights, repeatable=repeatable):
        return weights
    weights.close()
    return Weights(path, options.gpu_layers, on_progress, repack=True)


def _describe(weights: Weights, name: str, options: EngineOptions) -> ModelInfo:
    if not weights.predicts_next_token:
        raise OtherwordsError(
            f"{name} does not predict text token by token (it is an embedding, encoder or "
            "diffusion model); choose a chat or text-completion model",
            field="model",
        )
    trained = weights.trained_context or options.context
    return ModelInfo(
        name=name,
        vocabulary=weights.read_vocabulary(),
        template=weights.template,
        context=min(options.context, trained),
        trained_context=trained,
        device=weights.device,
        precision=weights.precision,
        quantised=weights.quantised,
        lacks={"hiding": "a recurrent state cannot forget a part"} if weights.recurrent else {},
        options=options,
    )


class OpenSteps:
    """Any thread may take a step, or look."""

    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._open: set[int] = set()

    @property
    def oldest(self) -> int | None:
        return min(self._open.copy(), default=None)

    @contextlib.contextmanager
    def step(self) -> Iterator[None]:
        self._open.add(number := next(self._numbers))
        try:
            yield
        finally:
            self._open.remove(number)
