"""The explorations that a page can come back to, after a reload or a lost connection."""

from collections import OrderedDict

from otherwords.explorations.tree import Exploration

_KEPT = 50


class Library:
    def __init__(self) -> None:
        self._recent: OrderedDict[str, Exploration] = OrderedDict()

    def keep(self, exploration: Exploration) -> None:
        self._recent[exploration.id] = exploration
        self._recent.move_to_end(exploration.id)
        if len(self._recent) > _KEPT:
            self._recent.popitem(last=False)

    def open(self, exploration_id: str) -> Exploration | None:
        return self._recent.get(exploration_id)
