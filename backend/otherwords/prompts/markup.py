"""Tell the control tokens that a template wrote from text that only looks like them."""

import functools
import re
import secrets
from typing import Any

from otherwords.engine.vocabulary import Vocabulary

Segment = int | str
"""A control token's id, or a run of ordinary text."""


class Markup:
    """The control tokens of one vocabulary."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._ids = {
            vocabulary.name(token): token
            for token in sorted(vocabulary.controls, reverse=True)
            if vocabulary.pieces[token]
        }
        names = sorted(self._ids, key=len, reverse=True)
        self._pattern = re.compile(f"({'|'.join(map(re.escape, names)) or '(?!)'})")
        # A private-use character, and digits that no message can guess.
        self._shield = f"\ue000{secrets.randbits(64)}\ue000"

    def shield(self, value: Any) -> Any:
        """A copy of text, or of the lists and dicts around it, in which no name is a token."""
        if isinstance(value, str):
            while self._pattern.search(value):  # One name may overlap another.
                shielded = self._pattern.sub(self._stand_in, value)
                if shielded == value:
                    break
                value = shielded
            return value
        if isinstance(value, dict):
            return {self.shield(key): self.shield(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.shield(each) for each in value]
        return value

    def split(self, text: str) -> list[Segment]:
        """Cut text at its control tokens, and give back what was shielded as ordinary text."""
        parts = self._pattern.split(text)  # Runs at even indices, names at odd ones.
        segments: list[Segment] = []
        for index in range(0, len(parts), 2):
            run = parts[index].replace(self._shield, "")
            if index and segments[-1] in self._vocabulary.strip_after:
                run = run.lstrip()
            following = [self._ids[name] for name in parts[index + 1 : index + 2]]
            if self._vocabulary.strip_before.intersection(following):
                run = run.rstrip()
            segments += [run, *following] if run else following
        return segments

    def _stand_in(self, match: re.Match[str]) -> str:
        name = match.group()
        return name[0] + self._shield + name[1:] if name[1:] else name


@functools.lru_cache(maxsize=2)
def markup_of(vocabulary: Vocabulary) -> Markup:
    return Markup(vocabulary)
