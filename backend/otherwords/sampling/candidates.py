"""What a sampler stage receives and returns."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from otherwords.sampling.distribution import Distribution, Ids, Logits


@dataclass(frozen=True, slots=True, eq=False)
class Candidates:
    """The tokens still in the running at one position. Stages make new ones, never edit these."""

    ids: Ids
    """In ascending order."""
    logits: Logits
    history: Sequence[int] = ()
    """Every token before this position, the prompt's included."""
    reply_start: int = 0
    """Where in `history` the reply begins."""
    _untouched: Distribution | None = field(default=None, repr=False)
    """The model's own softmax, until a stage changes something."""

    @classmethod
    def of(cls, model: Distribution, history: Sequence[int] = (), reply_start: int = 0) -> Self:
        """The whole vocabulary."""
        view = model.logits.view()
        view.flags.writeable = False  # The record's figures come from this same row.
        return cls(_all_ids(len(view)), view, history, reply_start, model)

    @property
    def probabilities(self) -> Logits:
        """Each candidate's chance, were the draw made now."""
        weights, total = weights_of(self)
        return weights / np.float32(total)

    def where(self, keep: ArrayLike) -> "Candidates":
        """Only the candidates that a mask, or a list of indices, picks out."""
        chosen = np.asarray(keep)
        if chosen.dtype != bool:
            index = np.unique(chosen).astype(int)
        elif chosen.shape == self.ids.shape and np.count_nonzero(chosen) > 0.99 * len(chosen):
            index = chosen  # A mask copies long runs at once, which is quicker if few are cut.
        else:
            index = chosen.nonzero()[0]
        return Candidates(self.ids[index], self.logits[index], self.history, self.reply_start)

    def with_logits(self, logits: ArrayLike) -> "Candidates":
        """The same candidates with other logits."""
        return Candidates(self.ids, np.asarray(logits, np.float32), self.history, self.reply_start)

    def find(self, ids: ArrayLike) -> tuple[Ids, np.typing.NDArray[np.bool_]]:
        """Where each of `ids` is among the candidates, and whether it is there at all."""
        wanted = np.asarray(ids, np.intp)
        index = np.minimum(self.ids.searchsorted(wanted), len(self.ids) - 1)
        return index, self.ids[index] == wanted


def weights_of(candidates: Candidates) -> tuple[Logits, float]:
    """Values that are proportional to the candidates' probabilities, and their sum."""
    if known := candidates._untouched:
        return known.weights, known.total
    weights = np.exp(candidates.logits - candidates.logits.max())
    return weights, float(weights.sum())


@functools.lru_cache(maxsize=4)
def _all_ids(size: int) -> Ids:
    ids = np.arange(size)
    ids.flags.writeable = False
    return ids
