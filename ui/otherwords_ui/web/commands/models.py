"""Commands of the model picker."""

import asyncio
from dataclasses import asdict

from otherwords import OtherwordsError
from otherwords.explorations.encoding import Json
from otherwords.sources import discover
from otherwords_ui.web.tab import Tab


async def list_models(tab: Tab) -> list[Json]:
    return [asdict(found) for found in await asyncio.to_thread(discover)]


async def load_model(tab: Tab, name: str) -> None:
    if not name.strip():
        raise OtherwordsError("the name is empty; give a path, or a repository as owner/name")
    tab.host.load(name.strip())


COMMANDS = (load_model,)
QUESTIONS = (list_models,)
