"""Commands that chat and branch."""

from typing import Any

from pydantic import StrictInt, StrictStr

from otherwords.engine.recording import unmeasured
from otherwords.explorations.encoding import Json, encode_alternative
from otherwords.explorations.explorer import Outcome, Setup
from otherwords.explorations.growth import check_vocabulary
from otherwords.explorations.tree import Exploration, Mode, ReplyNode
from otherwords.sampling.settings import Settings
from otherwords_ui.web.tab import Tab


def read_settings(settings: dict[str, Any]) -> Settings:
    return Settings().changed(settings)


async def visit(tab: Tab, exploration: str | None = None) -> Json:
    """Open an exploration, or a new one."""
    found = tab.library.open(exploration) if exploration else None
    tab.switch_to(found or Exploration())
    return {"found": found is not None}


async def send(
    tab: Tab, mode: Mode, after: int, text: str, setup: Setup, settings: dict[str, Any]
) -> Json:
    if not tab.exploration.nodes:
        tab.exploration.mode = mode
    outcome = await tab.explorer.send(after, text, setup, read_settings(settings))
    tab.library.keep(tab.exploration)
    return _encode(outcome)


async def regenerate(tab: Tab, reply: int, setup: Setup, settings: dict[str, Any]) -> Json:
    return _encode(await tab.explorer.regenerate(reply, setup, read_settings(settings)))


async def branch(
    tab: Tab, token: int, choice: StrictInt | StrictStr, settings: dict[str, Any]
) -> Json:
    return _encode(await tab.explorer.branch(token, choice, read_settings(settings)))


async def extend(tab: Tab, node: int, settings: dict[str, Any]) -> Json:
    return _encode(tab.explorer.extend(node, read_settings(settings)))


async def stop(tab: Tab) -> None:
    tab.explorer.stop()


async def show(tab: Tab, node: int) -> None:
    """Note which path is on show, so that it is again after a reload."""
    if node in tab.exploration.nodes:
        tab.exploration.shown = node


async def prompt_tokens(tab: Tab, reply: int) -> list[Json]:
    node, info = tab.exploration.find(reply, ReplyNode), tab.host.engine.info
    check_vocabulary(node, info)
    return [encode_alternative(each) for each in unmeasured(info.vocabulary, node.prompt, "scored")]


def _encode(outcome: Outcome) -> Json:
    run = outcome.growth.run.id if outcome.growth else None
    return {"node": outcome.node.id, "run": run, "warning": outcome.warning}


COMMANDS = (visit, send, regenerate, branch, extend, stop, show, prompt_tokens)
