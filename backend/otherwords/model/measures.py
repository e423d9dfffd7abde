"""Summaries of a run of records. A token that has no figures is left out of each."""

import math
from collections.abc import Iterable, Sequence

from otherwords.records import Record


def known_logprobs(records: Iterable[Record]) -> list[float]:
    return [record.logprob for record in records if record.logprob is not None]


def perplexity(records: Iterable[Record]) -> float | None:
    """The number of equally likely tokens that would surprise as much, on average."""
    logprobs = known_logprobs(records)
    if not logprobs:
        return None
    return math.exp(min(-math.fsum(logprobs) / len(logprobs), 700))  # More overflows a float.


def closest_calls(records: Sequence[Record]) -> list[int]:
    """Indices of the records, by how little lies between their two likeliest tokens."""
    margins = {}
    for index, record in enumerate(records):
        chances = [each.probability or 0.0 for each in record.alternatives[:2]]
        if len(chances) == 2:
            margins[index] = chances[0] - chances[1]
    return sorted(margins, key=margins.__getitem__)
