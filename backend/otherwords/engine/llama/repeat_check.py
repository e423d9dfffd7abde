"""Find, by real decodes, the sizes of batch for which a model's logits repeat on this machine."""

import random

import numpy as np

from otherwords.engine.llama import kernels
from otherwords.engine.llama.context import BatchSpan
from otherwords.engine.llama.repeatable import RepeatableContext, Sizes
from otherwords.engine.llama.weights import Weights
from otherwords.errors import OtherwordsError
from otherwords.sampling.distribution import Logits

FAILED = "with this CPU and this llama.cpp, its logits changed with every size of batch tried"

# Each list has the quickest first.
_LARGE = (
    Sizes(),
    Sizes(paired=True),  # Unquantised weights have another kernel for a lone token.
    Sizes(rows=7),  # The output matrix of a Q4_0 file is often a K-quant.
)
# K-quants have a tiled kernel from 8 tokens, and another from 4 where they are repacked.
_SMALL = (Sizes(7, 7), Sizes(3, 3))
_SINGLE = Sizes(1, 1)
_PIECES = (1, 2, 3, 5, 9)
_WITH_A_NEIGHBOUR = (2, 3)
"""Another sequence of two tokens shares their batch, and then leaves a hole."""
_LENGTH = sum(_PIECES)


def obstacle(weights: Weights) -> str | None:
    """Why no short check could show that this model repeats, if that is so."""
    if weights.device != "CPU":
        return "a GPU chooses its kernels by the batch and the cache; use --gpu-layers 0"
    if weights.recurrent:
        return "it has a recurrent state, which rounds by how its tokens are batched"
    return None


def settle(context: RepeatableContext, weights: Weights) -> bool:
    """Give an empty context the quickest sizes that pass. False if none does."""
    choose, words = random.Random(0), len(weights.read_vocabulary())
    for sizes in _candidates(weights):
        if context.splits_lone_tokens and not sizes.paired:
            continue
        # One sequence fills the first batch, since attention picks its kernel by that length.
        length = max(0, sizes.tokens - min(_LENGTH, sizes.rows)) + _LENGTH
        ids = choose.choices(range(words), k=min(length, weights.trained_context or length))
        context.use(sizes)
        with kernels.untiled(weights):
            passed = _agrees_in_pieces(context, ids)
        context.clear()
        if passed:
            return True
    return False


def _candidates(weights: Weights) -> tuple[Sizes, ...]:
    if weights.experts > 1:  # How many tokens reach an expert depends on the text.
        return (_SINGLE,)
    if kernels.has_k_quants(weights):
        return (*_SMALL, _SINGLE) if weights.repacked else (_LARGE[0], *_SMALL, _SINGLE)
    return (*_LARGE, *_SMALL, _SINGLE)


def _agrees_in_pieces(context: RepeatableContext, ids: list[int]) -> bool:
    """Decode `ids` whole, and their end again in pieces, each in a copy of the one before."""
    (rows,) = _decode(context, [BatchSpan(0, 0, ids, min(_LENGTH, len(ids)))])
    start, neighbour = len(ids) - len(rows), len(_PIECES) + 1
    expected = dict(enumerate((row.copy() for row in rows), start))
    for sequence, size in enumerate(_PIECES, 1):
        if not (piece := ids[start : start + size]):
            break
        context.copy(sequence - 1, sequence, start)
        # The longest piece wants a single row, as a prompt does.
        wanted = 1 if size == _PIECES[-1] else len(piece)
        spans = [BatchSpan(sequence, start, piece, wanted)]
        if size in _WITH_A_NEIGHBOUR:
            spans.insert(0, BatchSpan(neighbour, 0, ids[-2:], 1))
        start += len(piece)
        for position, row in enumerate(_decode(context, spans)[-1], start - wanted):
            if not np.array_equal(row, expected[position]):
                return False
        context.cut(neighbour, 0)
    return True


def _decode(context: RepeatableContext, spans: list[BatchSpan]) -> list[list[Logits]]:
    if (rows := context.decode(spans)) is None:
        raise OtherwordsError("llama.cpp had no room to check the model; use a larger --context")
    return rows
