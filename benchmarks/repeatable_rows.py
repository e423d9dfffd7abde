"""What `repeatable=True` costs, beside `repeatable=False`."""

import itertools
import tempfile
from pathlib import Path

from measuring import MODEL, THREADS, medians, prose, rate, report, timed

import otherwords
import tiny_models
from harness import GPT2
from otherwords.engine.interface import EngineOptions
from otherwords.engine.worker import WorkerEngine
from otherwords.model_files import resolve

_WRITTEN, _WRITING_ROUNDS = 17, 30
_READ, _READING_ROUNDS = 500, 5
# SmolLM2-135M is too narrow for K-quants.
_MODELS = [
    (MODEL, "F16", "≥ 0.5"),
    (MODEL, "Q8_0", "≥ 0.9"),
    (MODEL, "Q4_0", "≥ 0.9"),
    (GPT2, "Q4_K_M", "≥ 0.9"),
]


def repeatable() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, precision, target in _MODELS:
            path = resolve(name)
            if precision != "F16":
                path = tiny_models.quantised(path, Path(folder, f"{precision}.gguf"), precision)
            _compare(path, precision, target)


def _compare(path: Path, precision: str, target: str) -> None:
    def load(repeatable: bool) -> otherwords.Model:
        return otherwords.load(path, threads=THREADS, repeatable=repeatable)

    def apart(repeatable: bool) -> otherwords.Model:
        """In a process of its own, as llama.cpp's choice of kernels holds for a whole process."""
        options = EngineOptions(threads=THREADS, repeatable=repeatable)
        return otherwords.Model(WorkerEngine(path, precision, options))

    with apart(True) as exact, apart(False) as usual:
        if not exact.repeatable:
            raise RuntimeError(f"{precision} does not repeat on this machine")
        firsts, text = itertools.count(1000), exact.tokenize(prose(exact.tokenize, _READ + 50))

        def writing(model: otherwords.Model) -> float:
            # A prompt of its own, so that no earlier reply serves as a draft.
            prompt = [next(firsts), *text[:8]]
            bans = dict.fromkeys(model._engine.info.vocabulary.enders, -100.0)
            reply = model.complete(prompt, max_tokens=_WRITTEN, top_n=20, seed=1, logit_bias=bans)
            return rate((1 for _ in reply), _WRITTEN - 1)

        def reading(model: otherwords.Model) -> float:
            prompt = [next(firsts), *text[: _READ - 1]]
            return _READ / timed(lambda: model.complete(prompt, max_tokens=1).wait())

        for work, measure, rounds, goal in [
            ("decoding", writing, _WRITING_ROUNDS, target),
            ("reading", reading, _READING_ROUNDS, "≥ 0.6" if "_K" in precision else "≥ 0.85"),
        ]:
            pair = {"on": lambda f=measure: f(exact), "off": lambda f=measure: f(usual)}
            on, off = medians(pair, rounds).values()
            report(f"Repeatable {work}, {precision}", on, "mode off", off, "tokens/s", goal)
    loads = {
        "on": lambda: timed(lambda: load(True).close()),
        "off": lambda: timed(lambda: load(False).close()),
    }
    on, off = medians(loads, 3).values()
    report(f"Loading with the check, {precision}", on, "mode off", off, "s", "")
