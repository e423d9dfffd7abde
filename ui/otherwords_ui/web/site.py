"""What every tab of one running app shares."""

from dataclasses import dataclass

from otherwords.explorations.library import Library
from otherwords.explorations.shelf import Shelf
from otherwords.model.host import Host

MAX_UPLOAD = 128 * 2**20


@dataclass(frozen=True)
class Site:
    host: Host
    library: Library
    shelf: Shelf
