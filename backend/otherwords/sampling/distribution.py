"""The model's own next-token distribution, measured from one row of logits."""

import math

import numpy as np
from numpy.typing import NDArray

from otherwords.errors import OtherwordsError

Logits = NDArray[np.float32]
Ids = NDArray[np.intp]

_BLOCK = 64
# exp() of less than this is a denormal float32, which is slow and adds nothing to a sum.
_NEGLIGIBLE = np.float32(-80)
# Stands in for -inf, which some models give to tokens they never use and JSON cannot hold.
_IMPOSSIBLE = -1e9


def relative_weights(logits: Logits) -> tuple[Logits, Logits]:
    """Each logit less the best one, and the exponential of that."""
    shifted = logits - logits.max()
    np.maximum(shifted, _NEGLIGIBLE, out=shifted)
    return shifted, np.exp(shifted)


def largest(logits: Logits, count: int) -> Ids:
    """The indices of the `count` largest values, largest first, the lower index on a tie."""
    blocks = len(logits) // _BLOCK
    if count <= 0:
        return np.empty(0, np.intp)
    if count >= len(logits):
        return np.argsort(-logits, kind="stable")
    # At least `count` values reach the count-th best block maximum, so it is a safe floor,
    # and far cheaper to find than a partition of the whole row.
    pool = logits[: blocks * _BLOCK].reshape(_BLOCK, -1).max(axis=0) if count < blocks else logits
    above = np.flatnonzero(logits >= np.partition(pool, -count)[-count])
    return above[np.argsort(-logits[above], kind="stable")[:count]]


class Distribution:
    """The softmax of a row of logits, with shape (vocabulary,)."""

    def __init__(self, logits: Logits) -> None:
        best = float(logits.max())
        if not math.isfinite(best):
            raise OtherwordsError(
                "the model gave logits that are not numbers; its file may be damaged, "
                "so download it again or try another precision"
            )
        self.logits = logits
        shifted, weights = relative_weights(logits)
        total = float(weights.sum())
        self._normaliser = best + math.log(total)
        # Not np.dot: BLAS would start threads that fight llama.cpp's for the cores.
        self.entropy = max(0.0, math.log(total) - float((weights * shifted).sum()) / total)

    def measure(self, ids: Ids) -> tuple[list[float], list[float]]:
        """The logit and the log-probability of each of `ids`."""
        logits = np.maximum(self.logits[ids].astype(np.float64), _IMPOSSIBLE)
        return logits.tolist(), np.minimum(logits - self._normaliser, 0).tolist()

    def rank(self, token: int) -> int:
        """A token's place from 1, in the order that `largest` gives."""
        logit = self.logits[token]
        ahead = np.count_nonzero(self.logits[:token] >= logit)
        return int(ahead + np.count_nonzero(self.logits[token:] > logit)) + 1
