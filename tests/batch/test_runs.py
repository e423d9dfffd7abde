"""One runner and one store: a run loses nothing, and blames no row for another's failure."""

import csv
import io
import itertools
import json
import os
import random
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import otherwords
from harness import eventually
from otherwords import OtherwordsError
from otherwords.batch.kinds import ChoiceQuestion, ScoreQuestion, TextQuestion
from otherwords.batch.plan import Input, ModelStamp, Plan
from otherwords.batch.store import Run, claimed, is_claimed
from otherwords.engine.interface import EngineOptions
from otherwords.engine.worker import WorkerEngine
from otherwords.errors import BusyError
from service_stand_in import MODEL, StandIn

CHOOSE = ["rows.csv", "--prompt", "{text}", "--choices", " true", " false", "--raw"]
PROGRAM = [sys.executable, "-c", "from otherwords_ui.main import main; raise SystemExit(main())"]
SCHEMA = (
    '{"type": "object", "properties": {"zip": {"type": "string"}, "zip_2": {"type": "integer"}}}'
)


def write_rows(count):
    """Every ninth row is empty, and so fails."""
    texts = ("" if n % 9 == 4 else f"{n}{'!?'[n % 2]}" for n in range(count))
    Path("rows.csv").write_text("id,text\n" + "".join(f"{n},{x}\n" for n, x in enumerate(texts)))


def cells(text):
    def rounded(cell):
        try:
            return round(float(cell), 3)
        except ValueError:
            return cell

    return [list(map(rounded, row)) for row in csv.reader(io.StringIO(text))]


def new_run(question, source):
    read = Input("rows.csv", ["text"])
    plan = Plan(read, [question], ModelStamp.of(source.info))
    return Run.create(Path("run"), Path("rows.csv"), read.read(Path("rows.csv")), plan)


def worker():
    path = Path(os.environ["OTHERWORDS_MODEL"])
    return WorkerEngine(path, str(path), EngineOptions(256, 1))


class Interrupter:
    """Each method goes on with out.csv, and has something go wrong at about a given row."""

    def __init__(self, batch, chance):
        self._batch, self._chance, self._path = batch, chance, Path("out.csv.resume")
        self._command = [*CHOOSE, "--output", "out.csv"]

    def done(self):
        return Run(self._path).done if self._path.exists() else 0

    def kill(self, row):
        with self._process() as process:
            eventually(lambda: process.poll() is not None or self.done() >= row)
            process.kill()

    def fill_the_disk(self, row):
        """No file may grow past a size, so either the store or the output is cut off."""
        size = self._path.stat().st_size if self._path.exists() else 0
        most = self._chance.randrange(size // 2, size + 40_000)

        def limit():
            import resource  # Windows has none.

            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))

        with self._process(preexec_fn=limit, stderr=subprocess.PIPE) as process:
            said = process.stderr.read().decode()
        assert "Traceback" not in said
        assert said.count("error:") == (process.returncode == 1)

    def start_a_second_process(self, row):
        with self._process() as first:
            eventually(lambda: first.poll() is not None or self.done() >= row)
            second = self._batch(*self._command)
            assert second.code == 3 or "another run is writing" in second.err

    def switch_the_model(self, row):
        self._in_the_page(row, lambda engine: engine.close())

    def kill_the_worker(self, row):
        self._in_the_page(row, lambda engine: os.kill(engine.pid, signal.SIGKILL))

    def _in_the_page(self, row, mishap):
        if not self._path.exists():
            self.kill(1)
        engine = worker()
        try:
            with claimed(self._path), closing(iter(Run(self._path).runner(engine))) as results:
                next((each for each in results if each.index >= row), None)
                mishap(engine)
                # A worker that dies between requests is replaced, and then the run goes on.
                list(itertools.islice(results, 150))
        except OtherwordsError as error:
            assert "model" in str(error)  # noqa: PT017
        finally:
            engine.close()

    def _process(self, **options):
        options = {"stderr": subprocess.DEVNULL, **options}
        return subprocess.Popen([*PROGRAM, "batch", *self._command], **options)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_a_run_that_is_interrupted_at_random_ends_with_an_undisturbed_run_s_rows(batch, seed):
    write_rows(1200)
    undisturbed, chance = batch(*CHOOSE).out, random.Random(seed)
    run = Interrupter(batch, chance)
    mishaps = [run.kill, run.fill_the_disk, run.switch_the_model, run.kill_the_worker]
    mishaps = [*chance.sample(mishaps, 4), run.start_a_second_process]
    for mishap in mishaps:
        before = run.done()
        assert before < 1200
        mishap(before + chance.randrange(1, 80))
        assert run.done() >= before
    assert batch(*CHOOSE, "--output", "out.csv").code == 3
    assert cells(Path("out.csv").read_text()) == cells(undisturbed)
    assert sorted(map(str, Path().glob("*out*"))) == ["out.csv", "out.csv.resume"]


@pytest.mark.parametrize(
    "question",
    [TextQuestion(prompt="{text}"), ScoreQuestion(score="{text}")],
    ids=lambda each: each.kind,
)
@pytest.mark.parametrize("stopped", [True, False])
def test_work_that_is_cut_short_is_never_saved(batch, question, stopped):
    write_rows(200)
    with otherwords.load("tiny.gguf", context=256, threads=1) as model:
        run = new_run(question, model._source)
        results = iter(runner := run.runner(model._source))
        first = next(results)
        if stopped:
            runner.stop()
            list(results)
        else:
            model.close()
            with pytest.raises(OtherwordsError, match=r"model (is closed|was unloaded)"):
                list(results)
    assert 0 < run.done < 200
    for each in run.results():
        assert bool(each.error) == (each.index % 9 == 4)
        assert question.kind == "score" or each.error or each.values == first.values


@pytest.mark.slow
@pytest.mark.parametrize(
    ("status", "code", "message", "cause"),
    [
        (401, None, None, "refused access"),
        (429, "insufficient_quota", None, "no credit"),
        (400, None, "Your credit balance is too low", "credit balance"),
    ],
)
def test_a_service_that_fails_stops_the_run_and_the_same_command_goes_on(
    batch, monkeypatch, status, code, message, cause
):
    write_rows(60)
    command = ["rows.csv", "--prompt", "{text}", "--model", f"openai:{MODEL}", "--output", "o.csv"]
    with StandIn() as service:
        for name, value in service.env.items():
            monkeypatch.setenv(name, value)
        answer, count = service.answer, itertools.count()

        def failing(exchange):
            if next(count) == 25:
                service.fail(status, times=100, code=code, message=message)
            return answer(exchange)

        service.answer = failing
        stopped = batch(*command)
        assert (stopped.code, cause in stopped.err, "goes on" in stopped.err) == (1, True, True)
        assert len(service.requests) < 35
        service._failures.clear()
        service.fail(400, message="This model's maximum context length is 8 tokens.")
        assert batch(*command).code == 3
    errors = [row["error"] for row in csv.DictReader(io.StringIO(Path("o.csv").read_text()))]
    assert (len(errors), sum("context length" in each for each in errors)) == (60, 1)
    assert sum(map(bool, errors)) == 1 + 7


def test_one_process_writes_and_another_follows(batch):
    write_rows(100)
    with otherwords.load("tiny.gguf", context=256, threads=1) as model:
        question = ChoiceQuestion(prompt="{text}", choices=[" true", " false"], raw=True)
        run = new_run(question, model._source)
        follower = Run(run.path)
        with claimed(run.path):
            assert is_claimed(run.path)
            with pytest.raises(BusyError), claimed(run.path, patience=0):
                pass
            assert all(follower.done > each.index for each in run.runner(model._source))
        assert not is_claimed(run.path)
        assert list(follower.runner(model._source)) == []
    assert follower.done == 100


def test_a_run_s_file_is_all_that_another_place_needs(batch):
    whole = batch(*CHOOSE).out
    with otherwords.load("tiny.gguf", context=256, threads=1) as model:
        question = ChoiceQuestion(prompt="{text}", choices=[" true", " false"], raw=True)
        Path("moved.resume").write_bytes(new_run(question, model._source).export())
    Path("rows.csv").unlink()
    assert "--context 256" in batch("moved.resume", "--context", "128").err
    assert "own rows and question" in batch("moved.resume", "--pool").err
    assert batch("moved.resume", "--output", "out.csv").code == 3
    assert cells(Path("out.csv").read_text()) == cells(batch("moved.resume").out) == cells(whole)


@pytest.mark.parametrize(("first", "second"), [([], ["--repeatable"]), (["--repeatable"], [])])
def test_repeatable_is_a_setting_like_any_other(batch, first, second):
    batch(*CHOOSE, "--output", "out.csv", *first)
    assert "different --repeatable" in batch(*CHOOSE, "--output", "out.csv", *second).err
    assert "already has" in batch(*CHOOSE, "--output", "out.csv", *first).err


def test_a_deleted_output_starts_again(batch):
    batch(*CHOOSE, "--output", "out.csv")
    Path("out.csv").unlink()
    assert "already has" not in batch(*CHOOSE, "--output", "out.csv").err


def test_every_value_of_every_wording_has_its_column(batch):
    Path("schema.json").write_text(SCHEMA)
    flags = ["--prompt", "{text}", "--prompt", "So {text}", "--schema", "schema.json", "--jsonl"]
    first = json.loads(batch("rows.csv", *flags).out.splitlines()[0])
    assert [first[x] for x in ("zip", "zip_2", "zip__2", "zip_2__2")] == ["02102", 7, "02102", 7]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ([*CHOOSE[1:], "--pool"], {"choices": [" true", " false"], "raw": True, "pool": True}),
        (["--prompt", "{text}", "--schema", "schema.json"], {"schema": json.loads(SCHEMA)}),
        (["--prompt", "{text}", "--max-tokens", "2"], {"max_tokens": 2}),
        (["--prompt", "{text}", "--score", "{id}"], {"score": "{id}"}),
    ],
)
def test_python_gives_the_command_s_columns_and_figures(batch, flags, keywords):
    Path("schema.json").write_text(SCHEMA)
    lines = batch("rows.csv", *flags, "--jsonl").out.splitlines()
    frame = pd.read_csv("rows.csv", dtype=str, keep_default_na=False)
    with otherwords.load("tiny.gguf", context=256, threads=1) as model:
        result = otherwords.evaluate(frame, model, prompt="{text}", **keywords)
    written = pd.DataFrame(map(json.loads, lines))
    pd.testing.assert_frame_equal(result.to_pandas(), written, check_dtype=False, atol=1e-4)


def test_a_table_that_the_output_cannot_hold_is_refused_before_any_row(batch):
    names = ",".join(f"c{n}" for n in range(16_384))
    Path("rows.csv").write_text(f"text,{names}\na!\n")
    done = batch(*CHOOSE, "--output", "out.xlsx", "--model", "./missing.gguf")
    assert "a sheet holds 16,384" in done.err
    assert list(Path().glob("out*")) == []
