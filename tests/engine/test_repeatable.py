"""In repeatable mode the same ids give the same logits, bit for bit, whatever else happens."""

import contextlib
import functools
import platform
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import architectures
import otherwords
import tiny_models
from harness import GPT2, SMOL, finish
from otherwords.engine.interface import EngineOptions, Lane, Priority, Request
from otherwords.engine.llama import LocalEngine, local_engine, repeat_check
from otherwords.engine.llama.repeatable import RepeatableContext, Sizes
from otherwords.engine.logit_rows import rows_of
from otherwords.engine.worker import WorkerEngine
from otherwords.model.stream import record_stream
from otherwords.model_files import resolve
from otherwords.sampling.settings import Settings

pytestmark = pytest.mark.slow


# A few requests fill it, so that eviction, pausing and compaction happen all the time.
CACHE = 400
PRECISIONS = ["F16", "BF16", "Q8_0", "Q4_0", "Q2_K", "Q3_K_M", "Q4_K_M", "Q5_K_M", "Q6_K"]
ARCHITECTURES = ["gemma3", "gpt-oss"]


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """Models that are wide enough for the kernels that real ones take."""
    folder = tmp_path_factory.mktemp("wide")
    source = tiny_models.random_llama(
        folder / "F32.gguf", width=256, vocabulary_size=512, template=tiny_models.CHATML
    )

    @functools.cache
    def write(kind):
        if kind in ARCHITECTURES:
            return architectures.random_model(folder / f"{kind}.gguf", architecture=kind)
        return tiny_models.quantised(source, folder / f"{kind}.gguf", kind)

    return write


def opened(path, *, repeatable=True, threads=2):
    options = EngineOptions(CACHE, threads, repeatable=repeatable)
    return contextlib.closing(LocalEngine(path, path.name, options))


def play(engine, seed, steps, longest):
    """Run a random schedule. Each result is a prefix, the ids after it, and their rows."""
    choose, started = random.Random(seed), []

    def tokens(count):
        return tuple(choose.randrange(270, 390) for _ in range(count))

    def submit(request):
        rows = []

        def begin(listener):
            return engine.submit(request, lambda news: (rows.extend(news.logits), listener(news)))

        started.append((request, record_stream(begin), rows))

    for _ in range(steps):
        step = choose.choice(["new", "branch", "branch", "burst", "score", "lane", "stop", "wait"])
        earlier, stream, _ = choose.choice(started) if started else (None, None, None)
        prefix = tokens(choose.randint(1, longest))
        if stream and step == "stop":
            stream.cancel()
        elif stream and step == "wait":
            finish(stream)
        elif stream and step != "new":
            known = (*earlier.prefix, *(record.id for record in stream.so_far()[0]))[:longest]
            prefix = known[: choose.choice([len(known), choose.randint(1, len(known))])]
        for _ in range(choose.randint(2, 8) if step == "burst" else 1):
            settings = Settings(
                max_tokens=choose.randint(1, longest // 8), seed=choose.randrange(9)
            )
            forced, priority = tokens(choose.randint(0, 3)), choose.choice(list(Priority))
            request = Request(prefix, forced, settings, priority=priority, with_logits=True)
            if step in ("score", "lane"):
                request = scoring(prefix, tokens(choose.randint(1, longest // 4)))
            submit(replace(request, lane=Lane("one", CACHE)) if step == "lane" else request)
    results = []
    for request, stream, rows in started:
        records, ending = finish(stream)
        assert ending.reason != "error", ending
        results.append((request.prefix, tuple(record.id for record in records), rows))
    return [each for each in results if each[1]]


def scoring(prefix, ids):
    return Request(prefix, ids, Settings(max_tokens=0), origin="scored", with_logits=True)


def differences(engine, results):
    """How many results differ from their ids scored from nothing, in a cache of their own."""
    count = 0
    for index, (prefix, ids, rows) in enumerate(results):
        alone = rows_of(engine, replace(scoring(prefix, ids), lane=Lane(str(index), CACHE)))
        count += not np.array_equal(rows[: len(ids)], [row for _, row in alone.result()])
    return count


@pytest.mark.parametrize("kind", [*PRECISIONS, *ARCHITECTURES])
def test_any_schedule_gives_the_same_logits(wide, kind, monkeypatch):
    compactions, compact = [], RepeatableContext.compact
    monkeypatch.setattr(RepeatableContext, "compact", lambda it: compactions.append(compact(it)))
    monkeypatch.setattr(local_engine, "_WORTH_DRAFTING", 0)
    with opened(wide(kind), threads=1) as engine:
        assert engine.info.repeatable
        assert differences(engine, play(engine, kind, 40, 280)) == 0
    assert compactions


def test_the_same_schedule_gives_other_logits_with_the_mode_off(wide):
    with opened(wide("Q8_0"), repeatable=False, threads=1) as engine:
        assert not engine.info.repeatable
        assert differences(engine, play(engine, "Q8_0", 40, 280)) > 0


def test_it_is_the_order_of_cells_that_the_keepers_guard(wide, monkeypatch):
    monkeypatch.setattr(RepeatableContext, "_keep", lambda *_: None)
    with opened(wide("Q8_0"), threads=1) as engine:
        assert differences(engine, play(engine, "Q8_0", 40, 280)) > 0


@pytest.mark.parametrize(("name", "precision"), [(SMOL, "F16"), (SMOL, "Q4_0"), (GPT2, "Q4_K_M")])
def test_a_real_model_repeats(name, precision, tmp_path):
    path = resolve(name)
    if precision != "F16":
        path = tiny_models.quantised(path, tmp_path / "model.gguf", precision)
    with opened(path) as engine:
        assert engine.info.repeatable
        assert differences(engine, play(engine, 3, 5, 72)) == 0


@pytest.mark.parametrize("kind", ["Q4_0", "Q2_K", "Q4_K_M"])
def test_a_new_process_repeats_and_agrees_with_one_that_has_run_other_models(wide, kind):
    with opened(wide("Q6_K"), repeatable=False) as other:
        rows_of(other, scoring((300,), (301,))).result()
    options = EngineOptions(CACHE, 1, repeatable=True)
    with contextlib.closing(WorkerEngine(wide(kind), kind, options)) as worker:
        assert worker.info.repeatable
        results = play(worker, kind, 40, 280)
    with opened(wide(kind), threads=1) as engine:
        assert differences(engine, results) == 0


def test_k_quants_get_whole_batches_and_leave_the_environment_alone(wide):
    program = (
        "import os, sys, otherwords; model = otherwords.load(sys.argv[1]); "
        "print(model.repeatable, model._engine._context.sizes.tokens, "
        "'GGML_CPU_TILED_MM' in os.environ)"
    )
    command = [sys.executable, "-c", program, wide("Q4_K_M")]
    whole = platform.machine() in ("x86_64", "AMD64")
    found = subprocess.check_output(command, text=True).split()
    assert found == ["True", str(Sizes().tokens if whole else 3), "False"]


def figures(records):
    return [(each.id, each.logprob, each.entropy) for each in records]


@pytest.mark.parametrize("kind", ["F16", "Q4_0", "Q4_K_M"])
def test_every_way_of_asking_gives_the_same_figures(wide, kind):
    with otherwords.load(wide(kind), context=CACHE, threads=1, repeatable=True) as model:
        assert model.repeatable
        assert repr(model).endswith(", repeatable>")
        prompt, options = list(range(270, 380)), {"max_tokens": 24, "seed": 5}
        reply = model.complete(prompt, **options).wait()
        expected = figures(reply.tokens)
        crowd = [model.complete(prompt[: 110 - each % 3], **options) for each in range(8)]
        assert [figures(each.wait().tokens) for each in crowd[::3]] == [expected] * 3
        assert figures(reply.branch(4, reply.ids[4]).wait().tokens)[:24] == expected
        assert figures(model.score([*prompt, *reply.ids]).tokens[-24:]) == expected
        assert figures(otherwords.logit_lens(reply, 7)[-1:]) == expected[7:8]
        compared = otherwords.compare(reply, model).tokens
        assert figures(each.other for each in compared) == expected

        shaped = model.complete(prompt, regex="[a-z]{2}: the cat is true, [0-9]{2}", seed=1).wait()
        scored = model.score([*prompt, *shaped.ids]).tokens[-len(shaped.ids) :]
        assert figures(shaped.tokens) == figures(scored)
        for top in model.top_replies("Hello", n=3, max_tokens=3):
            asked = model.chat("Hello", max_tokens=0).prompt_ids
            scored = model.score([*asked, *top.ids]).tokens[-len(top.ids) :]
            assert top.total_logprob == pytest.approx(sum(x.logprob for x in scored), abs=1e-12)


def test_sizes_that_do_not_hold_are_found_out_and_never_claimed(wide, monkeypatch):
    # From 64 tokens, attention takes another kernel on every CPU.
    monkeypatch.setattr(repeat_check, "_candidates", lambda _: [Sizes(120, 120, paired=True)])
    with pytest.warns(UserWarning, match="will not repeat exactly: with this CPU"):
        model = otherwords.load(wide("F16"), context=CACHE, repeatable=True)
    with model:
        assert not model.repeatable
        assert len(model.complete("a", max_tokens=2, logit_bias={300: 100}).wait().ids) == 2


def test_a_recurrent_model_loads_and_says_why_it_does_not_repeat(tmp_path):
    with pytest.warns(UserWarning, match="recurrent state"):
        model = otherwords.load(tiny_models.random_hybrid(tmp_path / "m.gguf"), repeatable=True)
    with model:
        assert not model.repeatable


def test_a_reply_can_fill_the_smallest_context(wide):
    with otherwords.load(wide("F16"), context=16, repeatable=True) as model:
        assert len(model.complete([300], logit_bias={300: 100}).wait().ids) == 15


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("kind", "asked", "repeats"),
    [("Q4_0", None, True), ("Q4_0", False, False), ("F16", None, False)],
)
def test_a_quantised_model_repeats_unless_told_not_to(wide, kind, asked, repeats):
    with otherwords.load(wide(kind), context=CACHE, threads=1, repeatable=asked) as model:
        assert model.repeatable is repeats


@pytest.mark.filterwarnings("error")
def test_a_check_that_nobody_asked_for_fails_quietly(wide, monkeypatch):
    monkeypatch.setattr(repeat_check, "settle", lambda *_: False)
    with otherwords.load(wide("Q8_0"), context=CACHE, threads=1) as model:
        assert not model.repeatable


@pytest.mark.parametrize("kind", ["Q8_0", "Q4_K_M"])
def test_the_order_of_rows_does_not_move_their_shares(wide, kind):
    rows = [f"the cat {'is ' * count}true {count}" for count in range(16)]

    def shares(order):
        with (
            otherwords.load(wide(kind), context=CACHE, threads=1) as model,
            ThreadPoolExecutor(4) as pool,
        ):
            found = pool.map(lambda row: model.score(" true", messages=row).total_logprob, order)
            return dict(zip(order, found, strict=True))

    assert shares(rows) == shares(random.Random(0).sample(rows, len(rows)))


@pytest.mark.parametrize("exhaustive", [False, True])
def test_why_owes_nothing_to_other_work_with_the_mode_off(wide, exhaustive):
    prompt = " ".join(f"The cat is {count}." for count in range(12))
    with otherwords.load(wide("Q8_0"), context=CACHE, threads=1, repeatable=False) as model:
        reply = model.chat(prompt, max_tokens=3, logit_bias={300: 100}).wait()
        alone = otherwords.attribute(reply, slice(0, 3), exhaustive=exhaustive).wait()
        crowd = [model.chat(prompt[:end], max_tokens=60) for end in range(40, 200, 23)]
        assert otherwords.attribute(reply, slice(0, 3), exhaustive=exhaustive).parts == alone.parts
        assert all(each.wait().ids for each in crowd)
        assert all(part.exact for part in alone.parts) is exhaustive
        part = next(each for each in alone.parts if each.exact)
        compared = otherwords.compare(reply, messages=alone.without(part)).tokens
        assert part.effect == pytest.approx(sum(x.logprob - x.other.logprob for x in compared))


def test_only_true_and_false_are_taken():
    with pytest.raises(otherwords.OtherwordsError, match="repeatable must be True or False"):
        otherwords.load("unused", repeatable="no")
