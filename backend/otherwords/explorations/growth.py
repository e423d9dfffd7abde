"""One run under way, adding its tokens to an exploration."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import replace

from otherwords.engine.protocol import Engine, ModelInfo, Request, Update
from otherwords.errors import OtherwordsError
from otherwords.explorations.tree import Exploration, Node, ReplyNode, TokenNode
from otherwords.prompts.reasoning import Reasoning, opened
from otherwords.records import Ending, Record
from otherwords.sampling.settings import Settings


def request_after(
    exploration: Exploration, node: Node, info: ModelInfo, settings: Settings
) -> Request:
    """The request that goes on from a node. It keeps that node's seed unless one is set."""
    reply, tokens = exploration.reply_until(node)
    check_vocabulary(reply, info)
    following = (each for each in exploration.children(node.id) if isinstance(each, TokenNode))
    neighbour = next(following, tokens[-1] if tokens else None)
    seed = exploration.runs[neighbour.run].settings.seed if neighbour else None
    prefix = (*reply.prompt, *(token.record.id for token in tokens))
    return Request(prefix, settings=settings.seeded(seed), kept=len(tokens))


def check_vocabulary(reply: ReplyNode, info: ModelInfo) -> None:
    """Refuse to give a reply's ids to a model for which they mean other tokens."""
    if reply.vocabulary != info.vocabulary.fingerprint:
        raise OtherwordsError(
            f"this reply was made by {reply.model}, whose tokens are not those of {info.name}; "
            "load that model to go on from it, or regenerate the reply"
        )


class Growth:
    """Lives on the event loop. A token that is already in the tree is followed, not added again."""

    def __init__(
        self,
        exploration: Exploration,
        engine: Engine,
        tip: Node,
        request: Request,
        on_change: Callable[["Growth"], None],
    ) -> None:
        loop = asyncio.get_running_loop()

        def listener(update: Update) -> None:
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._receive, update)

        self._cancel = engine.submit(request, listener)
        self.exploration = exploration
        self.tip = tip
        self.run = exploration.add_run(engine.info.name, request.settings)
        self.latest = Update()
        self._on_change = on_change
        reply, tokens = exploration.reply_until(tip)
        self._reasoning = Reasoning().after(
            opened(engine.info.vocabulary.spell(reply.prompt[-16:]))
        )
        for token in tokens:
            self._reasoning = self._reasoning.after(token.record.bytes)

    @property
    def ended(self) -> bool:
        return self.latest.ending is not None

    def stop(self) -> None:
        """End now, with the tokens that have arrived."""
        self._cancel()
        self._receive(Update(ending=Ending("cancelled")))

    def _receive(self, update: Update) -> None:
        if self.ended:
            return
        self.latest = replace(update, records=())
        for record in update.records:
            self._append(record)
        if update.ending:
            self.exploration.end(self.tip, update.ending)
        self._on_change(self)

    def _append(self, record: Record) -> None:
        exploration = self.exploration
        self._reasoning = self._reasoning.after(record.bytes)
        self.tip = exploration.child_with(self.tip, record.id) or exploration.add(
            TokenNode(
                id=exploration.new_id(),
                parent=self.tip.id,
                record=record,
                run=self.run.id,
                reasoning=self._reasoning.covers_token,
            )
        )
