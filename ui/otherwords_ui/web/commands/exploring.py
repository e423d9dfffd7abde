"""Commands that chat and branch."""

from typing import Any

from pydantic import StrictInt, StrictStr, TypeAdapter

from otherwords.engine.recording import unmeasured
from otherwords.explorations.encoding import Json, encode_alternative
from otherwords.explorations.explorer import Outcome
from otherwords.explorations.growth import check_vocabulary
from otherwords.explorations.tree import Mode, ReplyNode
from otherwords.explorations.turns import Setup
from otherwords.sampling.settings import Settings
from otherwords_ui.web.tab import Tab

_BIASES = TypeAdapter(list[tuple[int, float]])


def read_settings(settings: dict[str, Any]) -> Settings:
    """The page sends its biases as pairs, since JSON's keys cannot be numbers."""
    biases = _BIASES.validate_python(settings.get("logit_bias", []))
    return Settings().changed(settings | {"logit_bias": dict(biases)})


async def send(
    tab: Tab, mode: Mode, after: int, text: str, setup: Setup, settings: dict[str, Any]
) -> Json:
    if not tab.exploration.nodes:
        await tab.check_room_for_another()
        tab.exploration.mode = mode
    outcome = await tab.explorer.send(after, text, tab.check(setup), read_settings(settings))
    return encode_outcome(outcome)


async def regenerate(tab: Tab, reply: int, setup: Setup, settings: dict[str, Any]) -> Json:
    return encode_outcome(
        await tab.explorer.regenerate(reply, tab.check(setup), read_settings(settings))
    )


async def branch(
    tab: Tab, token: int, choice: StrictInt | StrictStr, settings: dict[str, Any]
) -> Json:
    return encode_outcome(await tab.explorer.branch(token, choice, read_settings(settings)))


async def extend(tab: Tab, node: int, settings: dict[str, Any]) -> Json:
    return encode_outcome(tab.explorer.extend(node, read_settings(settings)))


async def sample(tab: Tab, token: int, settings: dict[str, Any]) -> Json:
    return encode_outcome(tab.explorer.sample(token, read_settings(settings)))


async def stop(tab: Tab) -> None:
    tab.explorer.stop()


async def show(tab: Tab, node: int) -> None:
    """Note which path is on show, so that it is again after a reload."""
    if node in tab.exploration.nodes:
        tab.site.library.note_shown(tab.exploration, node)


async def prompt_tokens(tab: Tab, reply: int) -> list[Json]:
    node, info = tab.exploration.find(reply, ReplyNode), tab.host.engine.info
    check_vocabulary(node, info)
    info.vocabulary.check(node.prompt, "prompt")
    return [encode_alternative(each) for each in unmeasured(info.vocabulary, node.prompt, "scored")]


def encode_outcome(outcome: Outcome) -> Json:
    run = outcome.growth.run.id if outcome.growth else None
    return {"node": outcome.node.id, "run": run, "warning": outcome.warning}


COMMANDS = (send, regenerate, branch, extend, sample, stop, show)
QUESTIONS = (prompt_tokens,)
