"""What every tab of one running app shares."""

from dataclasses import dataclass

from otherwords.explorations.library import Library
from otherwords.explorations.shelf import Shelf
from otherwords_ui.web.access import Access
from otherwords_ui.web.menu import Menu


@dataclass(frozen=True)
class Site:
    menu: Menu
    library: Library
    shelf: Shelf
    access: Access
