"""What one person can do to an exploration."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from otherwords.engine.protocol import Engine, Request
from otherwords.errors import OtherwordsError
from otherwords.explorations.growth import Growth, request_after
from otherwords.explorations.history import history
from otherwords.explorations.tree import (
    ROOT,
    Exploration,
    MessageNode,
    Node,
    ReplyNode,
    TokenNode,
)
from otherwords.prompts.chat import Chat, Message, Prompt, chat_prompt
from otherwords.prompts.text import check_text, continuation, dropped_warning, raw_prompt
from otherwords.sampling.settings import Settings


@dataclass(frozen=True)
class Setup:
    """What the user has set for a chat's next prompt."""

    system: str = ""
    start: str = ""
    template: str | None = None
    thinking: bool | None = None


@dataclass(frozen=True)
class Outcome:
    """Where an action leads, and the run that goes on from there, if any."""

    node: Node
    growth: Growth | None = None
    warning: str | None = None


class Explorer:
    """An action that is refused changes nothing. One that is not stops the replies under way."""

    def __init__(
        self,
        exploration: Exploration,
        engine: Callable[[], Engine],
        on_growth: Callable[[Growth], None] = lambda growth: None,
    ) -> None:
        self.exploration = exploration
        self.growths: list[Growth] = []
        self._engine = engine
        self._on_growth = on_growth

    async def send(self, after: int, text: str, setup: Setup, settings: Settings) -> Outcome:
        """Add a message after a reply's last token, or after the root, and reply to it."""
        if not check_text(text, "message").strip():
            raise OtherwordsError("the message is empty; type something to send", field="message")
        if self.exploration.mode != "chat":
            after = ROOT
        elif after != ROOT:
            self.exploration.find(after, TokenNode, ReplyNode)
        return await self._reply(after, text, setup, settings)

    async def regenerate(self, reply_id: int, setup: Setup, settings: Settings) -> Outcome:
        """Reply again to the same message, as a new branch."""
        reply = self.exploration.find(reply_id, ReplyNode)
        message = self.exploration.find(reply.parent, MessageNode)
        return await self._reply(message.parent, message.text, setup, settings)

    async def branch(self, token_node: int, choice: int | str, settings: Settings) -> Outcome:
        """Put a token id, or some text, in the place of a token, and go on from it."""
        node = self.exploration.nodes[self.exploration.find(token_node, TokenNode).parent]
        if not isinstance(choice, str):
            return self._force(node, [choice], settings)
        if not check_text(choice, "text"):
            raise OtherwordsError("the text is empty; type what the model should have said")
        engine = self._engine()
        ids = await asyncio.to_thread(continuation, engine, choice)
        warning = dropped_warning(engine.info.vocabulary, choice, ids)
        if not ids:
            raise OtherwordsError(f"{warning}; type something else")
        return replace(self._force(node, ids, settings), warning=warning)

    def extend(self, node_id: int, settings: Settings) -> Outcome:
        """Go on from the end of a reply."""
        node, engine = self.exploration.find(node_id, TokenNode, ReplyNode), self._engine()
        request = request_after(self.exploration, node, engine.info, settings)
        stopped = node.ending is not None and node.ending.reason == "stop"
        return self._grow(engine, node, replace(request, past_stop=stopped))

    def stop(self) -> None:
        for growth in list(self.growths):
            growth.stop()

    async def _reply(self, after: int, text: str, setup: Setup, settings: Settings) -> Outcome:
        exploration, engine = self.exploration, self._engine()
        vocabulary = engine.info.vocabulary
        if exploration.mode == "chat":
            messages, earlier = history(exploration, after, vocabulary)
            system = [Message("system", setup.system)] if setup.system.strip() else []
            messages = [*system, *messages, Message("user", text)]
            chat = Chat(messages, setup.start, setup.template, setup.thinking, earlier=earlier)
            prompt = await asyncio.to_thread(chat_prompt, engine, chat)
        else:
            setup = Setup()
            prompt = Prompt(await asyncio.to_thread(raw_prompt, engine, text))
        request = Request(prompt.ids, prompt.start, settings.seeded())
        request.check(engine.info)
        reply = ReplyNode(
            parent=self._message(after, text).id,
            id=exploration.new_id(),
            prompt=prompt.ids,
            model=engine.info.name,
            vocabulary=vocabulary.fingerprint,
            system=setup.system,
            template=setup.template,
            lead=prompt.lead,
        )
        written = text + setup.system + setup.start
        warning = dropped_warning(vocabulary, written, prompt.ids + prompt.start)
        return replace(self._grow(engine, exploration.add(reply), request), warning=warning)

    def _message(self, after: int, text: str) -> MessageNode:
        exploration = self.exploration
        if after != ROOT:
            exploration.find(after, Node)
        for sibling in exploration.children(after):
            if isinstance(sibling, MessageNode) and sibling.text == text:
                return sibling
        return exploration.add(MessageNode(id=exploration.new_id(), parent=after, text=text))

    def _force(self, node: Node, ids: Sequence[int], settings: Settings) -> Outcome:
        while ids and (child := self.exploration.child_with(node, ids[0])):
            node, ids = child, ids[1:]
        if not ids:
            return Outcome(node)
        engine = self._engine()
        request = request_after(self.exploration, node, engine.info, settings)
        return self._grow(engine, node, replace(request, forced=tuple(ids)))

    def _grow(self, engine: Engine, node: Node, request: Request) -> Outcome:
        request.check(engine.info)
        self.stop()
        growth = Growth(self.exploration, engine, node, request, self._changed)
        self.growths.append(growth)
        self._on_growth(growth)
        return Outcome(node, growth)

    def _changed(self, growth: Growth) -> None:
        if growth.ended:
            self.growths.remove(growth)
        self._on_growth(growth)
