"""An exploration: one tree of messages, replies and tokens. Nothing in it is overwritten."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from otherwords.errors import OtherwordsError
from otherwords.records import Ending, Record
from otherwords.sampling.settings import Settings

Mode = Literal["chat", "complete"]
ROOT = 0


@dataclass(frozen=True, slots=True)
class Run:
    """One request to a model. Its tokens point to it."""

    id: int
    model: str
    settings: Settings


@dataclass(slots=True, kw_only=True)
class Node:
    id: int
    parent: int
    ending: Ending | None = None
    """Set where a run ended."""


@dataclass(slots=True, kw_only=True)
class MessageNode(Node):
    """What the user wrote. It follows the root, or the last token of a reply."""

    text: str


@dataclass(slots=True, kw_only=True)
class ReplyNode(Node):
    """The start of a reply to a message. The reply's tokens follow it, one below another."""

    prompt: tuple[int, ...]
    model: str
    vocabulary: str
    """The fingerprint of the vocabulary that the prompt's and the tokens' ids belong to."""
    system: str = ""
    template: str | None = None
    lead: bytes = b""


@dataclass(slots=True, kw_only=True)
class TokenNode(Node):
    record: Record
    run: int
    reasoning: bool = False


Change = Node | Run
N = TypeVar("N", bound=Node)


@dataclass(eq=False)
class Exploration:
    """Used from one thread. Watchers hear of each node or run that is added or changed."""

    mode: Mode = "chat"
    id: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    nodes: dict[int, Node] = field(default_factory=dict)
    """Parents come before their children."""
    runs: dict[int, Run] = field(default_factory=dict)
    shown: int = ROOT
    """The end of the path that was last on show."""
    watchers: list[Callable[[Change], None]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._children: defaultdict[int, list[Node]] = defaultdict(list)
        self._last_id = max([ROOT, *self.nodes, *self.runs])
        for node in self.nodes.values():
            self._children[node.parent].append(node)

    def new_id(self) -> int:
        self._last_id += 1
        return self._last_id

    def add(self, node: N) -> N:
        self.nodes[node.id] = node
        self._children[node.parent].append(node)
        self.announce(node)
        return node

    def add_run(self, model: str, settings: Settings) -> Run:
        run = Run(self.new_id(), model, settings)
        self.runs[run.id] = run
        self.announce(run)
        return run

    def end(self, node: Node, ending: Ending | None) -> None:
        node.ending = ending
        self.announce(node)

    def announce(self, change: Change) -> None:
        for watcher in self.watchers:
            watcher(change)

    def find(self, node_id: object, *kinds: type[N]) -> N:
        """A node that the page named."""
        node = self.nodes.get(node_id) if isinstance(node_id, int) else None
        if not isinstance(node, kinds):
            raise OtherwordsError(
                "that part of the exploration is no longer there; reload the page"
            )
        return node

    def children(self, node_id: int) -> list[Node]:
        return self._children.get(node_id, [])

    def child_with(self, node: Node, token: int) -> TokenNode | None:
        """The branch from `node` that starts with this token, if there is one."""
        tokens = (child for child in self.children(node.id) if isinstance(child, TokenNode))
        return next((child for child in tokens if child.record.id == token), None)

    def ancestry(self, node_id: int) -> Iterator[Node]:
        """A node, its parent, and so on up."""
        while node_id != ROOT:
            yield (node := self.nodes[node_id])
            node_id = node.parent

    def reply_until(self, node: Node) -> tuple[ReplyNode, list[TokenNode]]:
        """The reply that a node is in, and its tokens as far as that node."""
        tokens = []
        while isinstance(node, TokenNode):
            tokens.append(node)
            node = self.nodes[node.parent]
        return self.find(node.id, ReplyNode), tokens[::-1]
