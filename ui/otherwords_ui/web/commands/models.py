"""Commands of the model picker."""

import asyncio

from otherwords_ui.web.tab import Tab


async def list_models(tab: Tab) -> list[dict[str, str]]:
    return await asyncio.to_thread(tab.site.menu.choices)


async def load_model(tab: Tab, name: str) -> None:
    tab.use(tab.site.menu.choose(name))


COMMANDS = (load_model,)
QUESTIONS = (list_models,)
