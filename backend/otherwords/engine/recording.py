"""Turn a row of logits into records."""

import numpy as np

from otherwords.engine.vocabulary import Vocabulary, read_characters
from otherwords.records import Alternative, Origin, Record
from otherwords.sampling.distribution import Distribution, Ids, largest
from otherwords.sampling.draw import Odds


class Position:
    """One position in a text: what the model made of it, and what the sampler made of that."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        unfinished: bytes,
        distribution: Distribution,
        odds: Odds | None,
    ) -> None:
        self._vocabulary = vocabulary
        self._unfinished = unfinished
        self._distribution = distribution
        self._odds = odds

    def top(self, count: int) -> tuple[Alternative, ...]:
        """The likeliest tokens."""
        ids = largest(self._distribution.logits, count)
        return self._describe(ids, list(range(1, len(ids) + 1)))

    def lookup(self, ids: list[int]) -> tuple[Alternative, ...]:
        """Any tokens, with their true ranks."""
        ranks = [self._distribution.rank(token) for token in ids]
        return self._describe(np.array(ids, np.intp), ranks)

    def record(self, token: int, top_n: int, origin: Origin) -> Record:
        """The record of `token` standing here."""
        top = self.top(top_n)
        own = next((each for each in top if each.id == token), None) or self.lookup([token])[0]
        return Record(
            own.id,
            own.bytes,
            own.text,
            own.control,
            own.logit,
            own.logprob,
            own.rank,
            own.sampler_probability,
            self._distribution.entropy,
            top,
            origin,
        )

    def _describe(self, ids: Ids, ranks: list[int]) -> tuple[Alternative, ...]:
        pieces, controls = self._vocabulary.pieces, self._vocabulary.controls
        logits, logprobs = self._distribution.measure(ids)
        chances = self._odds.of(ids) if self._odds else [None] * len(ids)
        return tuple(
            Alternative(
                token,
                pieces[token],
                _text(pieces[token], self._unfinished, token in controls),
                token in controls,
                logit,
                logprob,
                rank,
                chance,
            )
            for token, logit, logprob, rank, chance in zip(
                ids.tolist(), logits, logprobs, ranks, chances, strict=True
            )
        )


def unmeasured(vocabulary: Vocabulary, ids: tuple[int, ...], origin: Origin) -> list[Record]:
    """Records with no figures, for tokens that the model was given and did not predict."""
    records = []
    for index, token in enumerate(ids):
        piece, control = vocabulary.pieces[token], token in vocabulary.controls
        unfinished = vocabulary.unfinished(ids[max(0, index - 4) : index])
        records.append(
            Record(token, piece, _text(piece, unfinished, control), control, origin=origin)
        )
    return records


def _text(piece: bytes, unfinished: bytes, control: bool) -> str:
    return read_characters(piece if control else unfinished + piece)[0]
