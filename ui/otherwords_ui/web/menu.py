"""The models that the page may use."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from otherwords import OtherwordsError
from otherwords.engine.protocol import EngineOptions
from otherwords.engine.remote import is_server, without_credentials
from otherwords.model.host import Host, HostState
from otherwords.sources import discover


class Menu:
    """The app's owner may name any model, and it takes the place of the one before.

    Visitors to a shared app choose among those listed. Each of those runs in a worker of its own
    once it is chosen, so that one visitor's choice never changes another's model.
    """

    def __init__(self, names: Sequence[str], options: EngineOptions, *, shared: bool) -> None:
        self.options = options
        self._shared = shared
        self._listed: dict[str, str] = {}
        for name in dict.fromkeys(names):
            label = _label(name) if shared else without_credentials(name)
            self._listed[
                f"{label} ({len(self._listed) + 1})" if label in self._listed else label
            ] = name
        self._hosts = {label: Host(options) for label in self._listed}
        self.main = next(iter(self._hosts.values()))
        """The model of the HTTP API, and of a new tab."""

    def watch(self, watcher: Callable[[HostState], None]) -> None:
        for host in self._hosts.values():
            host.watch(watcher)

    def start(self) -> None:
        self.choose(next(iter(self._listed)))

    def choices(self) -> list[dict[str, str]]:
        """What the picker lists. This may read the disk."""
        found = {} if self._shared else {each.name: vars(each) for each in discover()}
        listed = {label: {"name": label, "label": label, "source": ""} for label in self._listed}
        return list((listed | found).values())

    def source(self, choice: str) -> str:
        """What to load for a name that came from the page."""
        if not choice.strip():
            raise OtherwordsError("the name is empty; give a path, or a repository as owner/name")
        if self._shared and choice not in self._listed:
            raise OtherwordsError(f"this server offers only {', '.join(self._listed)}")
        return self._listed.get(choice, choice.strip())

    def choose(self, choice: str) -> Host:
        """The host that has a model, or has begun to load it."""
        source = self.source(choice)
        if not self._shared:
            self.main.load(source)
            return self.main
        host = self._hosts[choice]
        if not host.state.model and not host.state.loading:
            host.load(source, label=choice)
        return host

    def close(self) -> None:
        for host in self._hosts.values():
            host.close()


def _label(name: str) -> str:
    """A name that tells a visitor nothing of the server's folders or network."""
    if is_server(name):
        return "Remote model"
    on_disk = name.startswith(("~", ".")) or Path(name).is_absolute() or os.path.lexists(name)
    return Path(name).name if on_disk else name
