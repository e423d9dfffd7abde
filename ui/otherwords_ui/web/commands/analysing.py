"""Commands of the two analyses."""

import asyncio
import contextlib
import json
from dataclasses import dataclass, replace
from typing import Any

from otherwords import OtherwordsError
from otherwords.analyses import decisive
from otherwords.analyses.compare.report import Report
from otherwords.checks import check_whole_number
from otherwords.engine.remote import without_credentials
from otherwords.explorations import analysing, turns
from otherwords.explorations.encoding import Json
from otherwords.explorations.history import history
from otherwords.explorations.tree import MessageNode, TokenNode
from otherwords.prompts.text import check_text
from otherwords.sampling.settings import Settings
from otherwords_ui.web.commands.exploring import encode_outcome
from otherwords_ui.web.figures import outcome_figure
from otherwords_ui.web.tab import Tab

_MAX_SHARED_BUDGET = 50_000


@dataclass(frozen=True)
class Study:
    """The form for decisive tokens. Its numbers are checked later, for a better message."""

    end: int
    rule: decisive.Rule
    start: Any
    stop: Any
    budget: Any
    settings: dict[str, Any]

    def task(self, tab: Tab) -> decisive.Task:
        if tab.site.access.shared:
            check_whole_number("budget", self.budget, 1, _MAX_SHARED_BUDGET)
        settings = tab.settings(self.settings)
        whole = analysing.decisive_task(
            tab.exploration, self.end, tab.host.engine, self.rule, settings
        )
        return replace(whole, start=self.start, stop=self.stop, budget=self.budget)


async def estimate_decisive(tab: Tab, study: Study) -> Json:
    return vars(await asyncio.to_thread(decisive.estimate, tab.host.engine, study.task(tab)))


async def find_decisive(tab: Tab, study: Study) -> int:
    return tab.analyst.find_decisive(study.end, tab.host.engine, study.task(tab)).id


async def outcome_chart(tab: Tab, analysis: int) -> object:
    found = tab.exploration.analyses.get(analysis)
    if not found or not isinstance(result := found.result, decisive.Result):
        raise OtherwordsError("that analysis is no longer there")
    _, tokens = tab.exploration.reply_until(tab.exploration.nodes[found.end])
    records = [token.record for token in tokens]
    return await asyncio.to_thread(lambda: json.loads(outcome_figure(result, records).to_json()))


async def open_rollout(tab: Tab, token: int, ids: list[int], settings: dict[str, Any]) -> Json:
    return encode_outcome(tab.explorer.retrace(token, ids, tab.settings(settings)))


async def compare_models(tab: Tab, end: int, name: str) -> int:
    engine = tab.host.engine
    other = tab.site.menu.loan(check_text(name, "name"), engine)
    return tab.analyst.compare(
        end, engine, other, None, Report(engine.info.name, without_credentials(name.strip()))
    ).id


async def compare_prompts(tab: Tab, end: int, message: str, system: str) -> int:
    """Against the same conversation with another last message, or system prompt."""
    exploration, engine = tab.exploration, tab.host.engine
    reply, _ = exploration.reply_until(exploration.find(end, TokenNode))
    if not check_text(message, "message").strip():
        raise OtherwordsError("the other prompt is empty; type one")
    turns.check_length(message, system)
    if exploration.mode == "chat":
        before = history(
            exploration, exploration.find(reply.parent, MessageNode).parent, engine.info.vocabulary
        )
        setup = tab.check(turns.Setup(system, "", reply.template, reply.thinking))
        turn = await asyncio.to_thread(turns.chat_turn, engine, before, message, setup, Settings())
    else:
        turn = await asyncio.to_thread(turns.completion_turn, engine, message, Settings())
    report = Report("this prompt", "the other prompt", other_system=system, other_message=message)
    return tab.analyst.compare(
        end, engine, lambda _: contextlib.nullcontext(engine), turn.prompt.ids, report
    ).id


async def stop_analysis(tab: Tab) -> None:
    tab.analyst.stop()


COMMANDS = (find_decisive, open_rollout, compare_models, compare_prompts, stop_analysis)
QUESTIONS = (estimate_decisive, outcome_chart)
