import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from otherwords import OtherwordsError
from otherwords.sampling.candidates import Candidates
from otherwords.sampling.distribution import Distribution, largest
from otherwords.sampling.draw import Odds, derive_seed
from otherwords.sampling.settings import Settings

FOUR = np.log(np.array([0.1, 0.4, 0.2, 0.3], np.float32))


@st.composite
def rows(draw):
    """Rows of any length, with many ties."""
    generator = np.random.default_rng(draw(st.integers(0, 99)))
    logits = generator.normal(0, draw(st.sampled_from([0.1, 3, 30])), draw(st.integers(1, 9000)))
    return logits.round(draw(st.sampled_from([0, 6]))).astype(np.float32)


def chances(logits=FOUR, history=(), reply_start=0, **settings):
    odds = Odds(
        Candidates.of(Distribution(logits), history, reply_start), Settings(**settings).stages()
    )
    return odds.of(np.arange(len(logits)))


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({}, [1, 4, 2, 3]),
        ({"temperature": 0}, [0, 1, 0, 0]),
        ({"temperature": 0.5}, [1, 16, 4, 9]),
        ({"top_k": 2}, [0, 4, 0, 3]),
        ({"top_p": 0.75}, [0, 4, 2, 3]),
        ({"top_p": 0.01}, [0, 1, 0, 0]),
        ({"min_p": 0.6}, [0, 4, 0, 3]),
        ({"logit_bias": {0: math.log(5), 1: -100}}, [5, 0, 2, 3]),
        ({"top_k": 3, "top_p": 0.75}, [0, 4, 0, 3]),
        ({"temperature": 0.5, "min_p": 0.5}, [0, 16, 0, 9]),
    ],
)
def test_stages_give_the_distribution_worked_out_by_hand(settings, weights):
    assert chances(**settings) == pytest.approx(np.divide(weights, sum(weights)), abs=1e-6)


def test_presence_and_frequency_count_only_the_reply():
    half = math.log(2)
    found = chances(
        history=[0, 1, 1, 2], reply_start=1, presence_penalty=half, frequency_penalty=half
    )
    weights = np.array([1, 4 / 8, 2 / 4, 3])
    assert found == pytest.approx(weights / weights.sum(), abs=1e-6)


def test_the_repeat_penalty_lowers_positive_and_negative_logits():
    found = chances(
        np.array([2, -1, 0], np.float32), history=[0, 1], reply_start=2, repeat_penalty=2
    )
    assert found == pytest.approx(np.exp([1, -2, 0]) / np.exp([1, -2, 0]).sum(), abs=1e-6)


def test_banning_every_token_is_an_error():
    with pytest.raises(OtherwordsError, match="left no token"):
        chances(logit_bias=dict.fromkeys(range(4), -100))


@given(rows(), st.integers(0, 120))
def test_partial_selection_and_ranks_equal_a_full_sort(logits, count):
    order = np.argsort(-logits, kind="stable")
    assert largest(logits, count).tolist() == order[:count].tolist()
    place = count % len(logits)
    assert Distribution(logits).rank(order[place]) == place + 1


@given(rows(), st.floats(0.01, 0.999))
def test_top_p_keeps_the_shortest_head_that_reaches_the_mass(logits, mass):
    kept = np.array(chances(logits, top_p=mass)) > 0
    exact = np.exp(logits.astype(np.float64) - logits.max())
    exact /= exact.sum()
    assert exact[kept].min() >= exact[~kept].max(initial=0) * (1 - 1e-6)
    assert exact[kept].sum() - exact[kept].min() - 1e-5 < mass <= exact[kept].sum() + 1e-5


def test_a_token_that_the_model_rules_out_still_has_finite_figures():
    distribution = Distribution(np.array([0, 0, -np.inf], np.float32))
    assert distribution.entropy == pytest.approx(math.log(2))
    assert np.isfinite(distribution.measure(np.arange(3))).all()


def test_logits_that_are_not_numbers_are_an_error():
    with pytest.raises(OtherwordsError, match="not numbers"):
        Distribution(np.array([0, np.nan], np.float32))


@pytest.mark.parametrize("vary", ["seed", "position", "sample"])
def test_draws_follow_the_distribution_within_and_across_blocks(vary):
    expected = {3: 0.1, 200: 0.4, 256: 0.2, 999: 0.3}
    logits = np.full(1000, -50, np.float32)
    logits[list(expected)] = np.log(list(expected.values()))
    odds, trials = Odds(Candidates.of(Distribution(logits)), []), 6000
    keys = {
        "seed": lambda n: (n, 5),
        "position": lambda n: (5, n),
        "sample": lambda n: (derive_seed(5, n), 5),
    }
    counts = Counter(odds.draw(*keys[vary](n)) for n in range(trials))
    assert {token: n / trials for token, n in counts.items()} == pytest.approx(expected, abs=0.02)


def test_cutting_other_tokens_of_a_block_does_not_change_the_winner():
    everything = Candidates.of(
        Distribution(np.random.default_rng(0).normal(size=200).astype(np.float32))
    )
    for seed in range(50):
        winner = Odds(everything, []).draw(seed, 0)
        fewer = everything.where((everything.ids % 2 == 0) | (everything.ids == winner))
        assert Odds(fewer, []).draw(seed, 0) == winner


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"top_p": 1.5}, "top_p must be above 0 and at most 1, got 1.5"),
        ({"top_p": 0}, "top_p must be above 0"),
        ({"temperature": float("nan")}, "temperature must be from 0"),
        ({"temperature": "hot"}, "got 'hot'"),
        ({"top_k": 2.5}, "top_k must be a whole number"),
        ({"top_n": 101}, "from 0 to 100, got 101"),
        ({"max_tokens": -1}, "max_tokens must be a whole number of 0 or more"),
        ({"seed": True}, "seed must be a whole number"),
        ({"stop": [""]}, "each stop must be 1 to"),
        ({"logit_bias": {1: 101}}, "logit_bias must be from -100 to 100"),
    ],
)
def test_a_setting_out_of_range_is_named_with_what_is_allowed(setting, message):
    with pytest.raises(OtherwordsError, match=message) as caught:
        Settings(**setting)
    assert caught.value.field in setting
