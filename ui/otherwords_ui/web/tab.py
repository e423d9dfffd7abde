"""What the server holds for one open tab."""

from otherwords.explorations.explorer import Explorer
from otherwords.explorations.growth import Growth
from otherwords.explorations.library import Library
from otherwords.explorations.tree import Exploration
from otherwords.model.host import Host
from otherwords_ui.web.frames import Frames


class Tab:
    def __init__(self, host: Host, library: Library, frames: Frames) -> None:
        self.host = host
        self.library = library
        self.frames = frames
        self._enter(Exploration())

    @property
    def exploration(self) -> Exploration:
        return self.explorer.exploration

    def switch_to(self, exploration: Exploration) -> None:
        self.leave()
        self._enter(exploration)
        self.frames.snapshot(exploration)

    def leave(self) -> None:
        """Stop this tab's work on its exploration."""
        self.explorer.stop()
        self.exploration.watchers.remove(self.frames.change)

    def _enter(self, exploration: Exploration) -> None:
        self.explorer = Explorer(exploration, lambda: self.host.engine, self._tell_growth)
        exploration.watchers.append(self.frames.change)

    def _tell_growth(self, growth: Growth) -> None:
        latest = growth.latest
        news = {"run": growth.run.id, "tip": growth.tip.id, "ended": growth.ended}
        self.frames.add("growth", news | {"waiting": latest.waiting, "read": latest.read})
