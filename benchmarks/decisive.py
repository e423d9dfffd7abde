"""Decisive tokens against uniform, one-at-a-time resampling, at equal error.

Error needs exact values, so tokens are counted on scripted models. The time that a token takes,
each way, is measured on the real model. Run as `python benchmarks/decisive.py`.
"""

import itertools
import math
import statistics
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
from measuring import MODEL, THREADS

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "decisive"))

from enumerated import exact, written

import otherwords
import tiny_models

BUDGET = 10_000
RUNS = 6
LIKELY = 0.05
STEPS = 24
QUESTION = "Is a tomato a fruit? Explain in one sentence, then answer yes or no."
ANSWERS = ["yes", "no"]
# For each kind of reply: the steps at which it can change its leaning, and the answer's step.
SHAPES = {
    "One decisive token, answer last": ({10}, STEPS),
    "Leaning drifts, answer last": (set(range(2, STEPS, 3)), STEPS),
    "Nothing decisive, answer last": (set(), STEPS),
    "Answer halfway, then reasons": ({6}, STEPS // 2),
}


def story(turning, answer_step):
    """A script, and a reply from it. Half of its steps are sure, and the rest choose a wording."""
    random = np.random.default_rng(0)
    script, reply, before = {}, [], {"open": ["\n"]}
    leaning = "open"
    for step in range(answer_step):
        sure = step % 2 and step not in turning
        wordings = [0.99, 0.01] if sure else sorted(random.dirichlet([1, 1, 1]), reverse=True)
        after = {}
        for old, pieces in before.items():
            moves = {old: 1.0}
            if step in turning and old == "open":
                moves = {"up": 0.4, "down": 0.6}
            elif step in turning:
                moves = {old: 0.8, "up" if old == "down" else "down": 0.2}
            row = {}
            for new, chance in moves.items():
                after[new] = [f" {new[0]}{step:02}{letter}" for letter in "abc"[: len(wordings)]]
                row |= {each: chance * own for each, own in zip(after[new], wordings, strict=True)}
            script |= dict.fromkeys(pieces, row)
        before, leaning = after, "up" if step in turning else leaning
        reply.append(after[leaning][0])
    for old, pieces in before.items():
        chance = {"open": 0.5, "up": 0.9, "down": 0.1}[old]
        script |= {piece: {" yes": chance, " no": 1 - chance} for piece in pieces}
    reasons = [f" r{step:02}" for step in range(answer_step, STEPS)] + ["."]
    script |= {piece: {reasons[0]: 1.0} for piece in (" yes", " no")}
    script |= {piece: {then: 1.0} for piece, then in itertools.pairwise(reasons)}
    return script, [*reply, " yes", *reasons, "<|im_end|>"]


def uniform_cost(script, reply, positions):
    """The tokens, and the mean squared error, of one rollout of each likely candidate.

    Both are exact, and n rollouts take n times the tokens for 1/n of the error. This flatters
    uniform resampling: it is spared the bias of leaving out the unlikely candidates.
    """

    @cache
    def length(piece):
        row = script.get(piece, {"<|im_end|>": 1.0} if piece != "<|im_end|>" else {})
        return 1 + sum(chance * length(then) for then, chance in row.items())

    tokens, errors = 0, []
    for index in positions:
        own, row = reply[index], script[["\n", *reply][index]]
        likely = {each: chance for each, chance in row.items() if chance >= LIKELY or each == own}
        tokens += sum(map(length, likely))
        error = 0
        for piece, chance in likely.items():
            share = exact(script, [piece])[-1]["yes"]
            error += ((piece == own) - chance / sum(likely.values())) ** 2 * share * (1 - share)
        errors.append(error)
    return tokens, statistics.mean(errors)


def tokens_at_equal_error(turning, answer_step, folder):
    """The error of each token's effect on "yes", and the tokens that each way needs for it."""
    script, pieces = story(turning, answer_step)
    truth = np.diff([each["yes"] for each in exact(script, pieces)])
    path = tiny_models.scripted_llama(folder / "story.gguf", script, template=tiny_models.CHATML)
    with otherwords.load(path, threads=1, progress=False) as model:
        reply = written(model, pieces)
        results = [
            otherwords.decisive(reply, ANSWERS, budget=BUDGET, seed=seed).result
            for seed in range(RUNS)
        ]
    error = statistics.mean(
        (each.after[0] - each.before[0] - truth[each.index]) ** 2
        for result in results
        for each in result.positions
    )
    tokens, error_of_one = uniform_cost(script, pieces, [p.index for p in results[0].positions])
    ours = statistics.mean(result.tokens for result in results)
    return math.sqrt(error), ours, tokens * error_of_one / error


def speeds():
    """Tokens a second each way. One at a time, too, starts from the cached prefix."""
    with otherwords.load(MODEL, threads=THREADS) as model:
        reply = model.chat(QUESTION, seed=1, max_tokens=STEPS).wait()
        ways = [
            (index, each.id)
            for index, record in enumerate(reply.tokens)
            for each in record.alternatives
            if each.probability >= LIKELY
        ]

        def one_at_a_time(ways):
            began = time.perf_counter()
            tokens = sum(
                len(reply.branch(index, token, seed=seed, top_n=0).tokens) - index
                for seed, (index, token) in enumerate(ways)
            )
            return tokens / (time.perf_counter() - began)

        before = one_at_a_time(ways[::2])
        result = otherwords.decisive(reply, ANSWERS, budget=BUDGET // 2, max_tokens=STEPS).result
        return result.tokens / result.seconds, statistics.mean([before, one_at_a_time(ways[1::2])])


def main():
    batched, single = speeds()
    print(f"{MODEL}: {batched:.0f} tokens/s in a search, {single:.0f} one at a time\n")
    print("| Reply | Error, points | Tokens | Uniform's tokens | Fewer tokens | Less time |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            error, ours, uniform = tokens_at_equal_error(*shape, Path(folder))
        saving = uniform / ours
        verdict = "" if saving * batched / single >= 4 else ", under the target of 4×"
        print(
            f"| {name} | {100 * error:.1f} | {ours:,.0f} | {uniform:,.0f} | {saving:.1f}× "
            f"| {saving * batched / single:.1f}×{verdict} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
