"""An exploration: one tree of messages, replies and tokens, with its notes and studies."""

import copy
import math
import operator
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, Self, TypeVar

from otherwords.errors import OtherwordsError
from otherwords.explorations.files.exploration_file import Contents, listed
from otherwords.explorations.nodes import (
    ROOT,
    MessageNode,
    Mode,
    Node,
    Note,
    Part,
    Passage,
    ReplyNode,
    Run,
    SavedStudy,
    TokenNode,
)
from otherwords.explorations.packed import count_alternatives
from otherwords.explorations.storage.calls import Call
from otherwords.records import UNKNOWN_ID, Ending, Record
from otherwords.sampling.settings import Settings

MAX_TITLE = 120
_ID = operator.attrgetter("id")


@dataclass(frozen=True)
class Subtree:
    """A node and all that followed from it, taken out of its exploration."""

    nodes: Sequence[Node]
    studies: Sequence[SavedStudy]
    notes: Sequence[Note]


@dataclass(frozen=True)
class Removal:
    ids: Sequence[int]
    """A study or a note; or a branch's first node, then all that followed from it."""


@dataclass(frozen=True)
class Addition:
    nodes: Sequence[Node]
    """Each after its parent."""


Change = Part | Addition | Removal | None
"""None is a change to the title."""
N = TypeVar("N", bound=Node)


def _size(node: Node) -> int:
    """A little more than a node takes in a file."""
    rest = (
        sum(40 + len(each.text.encode(errors="replace")) for each in node.rest) if node.rest else 0
    )
    if isinstance(node, TokenNode):
        return rest + 140 * (2 + count_alternatives(node.record))
    if isinstance(node, ReplyNode):
        texts = node.own_system + (node.own_template or "")
        return rest + 1000 + 7 * len(node.added) + 3 * len(texts)
    if isinstance(node, MessageNode):
        return sum(100 + 3 * len(text) for text in (node.text, *(m.text for m in node.before)))
    return 0


def _run_size(run: Run) -> int:
    settings = run.settings or Settings()
    return 400 + 30 * len(settings.logit_bias) + 8 * sum(map(len, settings.stop))


def as_title(text: str) -> str:
    return " ".join(text[: MAX_TITLE * 10].split())[:MAX_TITLE]


def new_name() -> str:
    """An exploration's id, which cannot be guessed."""
    return secrets.token_hex(10)


class Writer(Protocol):
    """A run that is adding tokens."""

    @property
    def tip(self) -> Node: ...


@dataclass(eq=False)
class Exploration:
    """Used from one thread. A node's id is higher than its parent's, and no two parts share one."""

    mode: Mode = "chat"
    title: str = ""
    nodes: dict[int, Node] = field(default_factory=dict)
    runs: dict[int, Run] = field(default_factory=dict)
    shown: int = ROOT
    """A node on the path that was last on show."""
    studies: dict[int, SavedStudy] = field(default_factory=dict)
    notes: dict[int, Note] = field(default_factory=dict)
    id: str = field(default_factory=new_name)
    max_size: float = math.inf
    """In bytes of its file, roughly."""
    refusal: str | None = None
    """Why nothing may be added for now, whatever its size."""
    call: Call | None = None
    """Set if it began as an API call."""
    watchers: list[Callable[["Exploration", Change], None]] = field(default_factory=list)
    writers: set[Writer] = field(default_factory=set)

    def __post_init__(self) -> None:
        below = defaultdict(list)
        for node in self.nodes.values():
            below[node.parent].append(node.id)
        self._children = {parent: tuple(ids) for parent, ids in below.items()}
        """By id, since the garbage collector, which stops every thread, skips tuples of numbers."""
        self._last_id = max([ROOT, *self.nodes, *self.runs, *self.studies, *self.notes])
        self._size = sum(map(_size, self.nodes.values())) + sum(map(_run_size, self.runs.values()))

    @classmethod
    def of(cls, contents: Contents) -> Self:
        return cls(
            contents["mode"],
            contents["title"],
            {node.id: node for node in contents["nodes"]},
            {run.id: run for run in contents["runs"]},
            contents["shown"],
            {study.id: study for study in contents.get("analyses", [])},
            {note.id: note for note in contents.get("notes", [])},
        )

    def snapshot(self) -> Self:
        """The tree as it stands, for another thread to read while this one goes on changing."""
        still = copy.copy(self)
        still.nodes, still.runs = self.nodes.copy(), self.runs.copy()
        still.studies, still._children = self.studies.copy(), self._children.copy()
        still.notes, still.watchers, still.writers = self.notes.copy(), [], set()
        still.nodes |= {each.id: copy.copy(each) for each in self.nodes.values() if each.may_change}
        return still

    def copy(self) -> Self:
        """Another exploration, which shares only what never changes."""
        nodes = {each.id: copy.copy(each) for each in self.nodes.values()}
        studies = {each.id: copy.copy(each) for each in self.studies.values()}
        runs, notes = self.runs.copy(), self.notes.copy()
        return type(self)(self.mode, self.title, nodes, runs, self.shown, studies, notes)

    def contents(self) -> Contents:
        return {"title": self.title, "mode": self.mode, "shown": self.shown, **listed(self.parts())}

    def new_id(self) -> int:
        self._last_id += 1
        return self._last_id

    def parts(self) -> list[Part]:
        parts: list[Part] = [*self.runs.values(), *self.nodes.values(), *self.studies.values()]
        return sorted([*parts, *self.notes.values()], key=_ID)

    def has(self, part: Part) -> bool:
        return any(part.id in each for each in (self.nodes, self.runs, self.studies, self.notes))

    def lacks_room(self) -> str | None:
        """What to tell the user, if nothing more may be added."""
        if self.refusal:
            return self.refusal
        studies = sum(each.result.size() for each in self.studies.values())
        notes = sum(100 + 3 * len(each.name + each.text) for each in self.notes.values())
        if self._size + studies + notes < self.max_size:
            return None
        return (
            f"this exploration has reached its limit of {self.max_size / 2**20:.0f} MB; "
            "delete some branches, or start a new one"
        )

    def add(self, node: N) -> N:
        self._place(node)
        self.announce(node)
        self._take_title(node)
        return node

    def _place(self, node: Node) -> None:
        if isinstance(node, ReplyNode):
            replies = (each for each in self.ancestry(node.parent) if isinstance(each, ReplyNode))
            if earlier := next(replies, None):
                node.follow(earlier)
        self.nodes[node.id] = node
        self._size += _size(node)
        self._children[node.parent] = tuple(sorted((*self._children.get(node.parent, ()), node.id)))

    def _take_title(self, node: Node) -> None:
        if isinstance(node, MessageNode) and node.text and not self.title:
            self.rename(node.text)

    def add_run(self, model: str, settings: Settings | None, study: str = "") -> Run:
        run = Run(self.new_id(), model, settings, study)
        self.runs[run.id] = run
        self._size += _run_size(run)
        self.announce(run)
        return run

    def credit(self, run: Run, study: str) -> None:
        """Say that a study, and not the user, chose a run's forced tokens."""
        self.runs[run.id] = credited = replace(run, study=study)
        self.announce(credited)

    def put_study(self, study: SavedStudy) -> None:
        self.studies[study.id] = study
        self.announce(study)

    def end(self, node: Node, ending: Ending | None) -> None:
        node.ending = ending
        self.announce(node)

    def fill_in(self, node: TokenNode, record: Record, run: Run) -> None:
        """Give its figures to a token that had none."""
        self._size -= _size(node)
        node.record, node.run = record, run.id
        self._size += _size(node)
        self.announce(node)

    def set_rest(self, node: Node, rest: tuple[Passage, ...]) -> None:
        if rest != node.rest:
            self._size -= _size(node)
            node.rest = rest
            self._size += _size(node)
            self.announce(node)

    def put_note(self, note: Note) -> None:
        """One that says nothing is taken out."""
        if note.name or note.text or note.starred:
            self.notes[note.id] = note
            self.announce(note)
        elif self.notes.pop(note.id, None):
            self.announce(Removal([note.id]))

    def remove_study(self, study_id: int) -> None:
        if self.studies.pop(study_id, None):
            self.announce(Removal([study_id]))

    def rename(self, title: str) -> None:
        self.title = as_title(title)
        self.announce(None)

    def remove(self, node: Node) -> Subtree:
        """Take out a branch, and give it for `restore`. A message goes with its last reply."""
        if isinstance(node, ReplyNode) and len(self.children(node.parent)) == 1:
            node = self.nodes[node.parent]
        self._children[node.parent] = tuple(x for x in self._children[node.parent] if x != node.id)
        for study in [each for each in self.studies.values() if each.result.caption.branches]:
            if heir := self._heir(study, node):
                study.end = heir.id
                self.announce(study)
        branch = [node]
        for each in branch:
            branch += [self.nodes[child] for child in self._children.pop(each.id, ())]
            del self.nodes[each.id]
            self._size -= _size(each)
        if self.shown not in self.nodes:
            self.shown = node.parent
        orphans = [each for each in self.studies.values() if each.end not in self.nodes]
        for study in orphans:
            del self.studies[study.id]
        notes = [self.notes.pop(x.id) for x in list(self.notes.values()) if x.end not in self.nodes]
        self.announce(Removal([*map(_ID, branch), *map(_ID, orphans), *map(_ID, notes)]))
        if isinstance(node, MessageNode) and node.text and self.title == as_title(node.text):
            others = (each.text for each in self.children(ROOT) if isinstance(each, MessageNode))
            self.rename(next(others, ""))
        return Subtree(branch, orphans, notes)

    def _heir(self, study: SavedStudy, removed: Node) -> Node | None:
        """Another end for a study of many branches, if it loses its own while others remain."""
        reply, tokens = self.reply_until(self.nodes[study.end])
        start = study.result.caption.start
        if any(token is removed for token in tokens[start:]):
            forks: list[Node] = [[reply, *tokens][start]]
        elif removed is reply and not start:
            others = (each for each in self.children(reply.parent) if isinstance(each, ReplyNode))
            asked = (reply.prompt, reply.vocabulary)
            forks = [each for each in others if (each.prompt, each.vocabulary) == asked]
        else:
            return None
        following = (each for fork in forks for each in self.children(fork.id))
        return next((each for each in following if isinstance(each, TokenNode)), None)

    def restore(self, branch: Subtree) -> Node:
        """Put a branch back, joined to whatever has grown the same way since. Gives its start."""
        parent = branch.nodes[0].parent
        if parent != ROOT and (parent not in self.nodes or self.nodes[parent].rest):
            raise OtherwordsError("what that branch grew from has been deleted too")
        placed: dict[int, Node] = {}
        added: dict[int, Node] = {}
        for node in branch.nodes:
            old_id, above = node.id, placed.get(node.parent)
            if above and above.id != node.parent:  # Its id must stay higher than its parent's.
                node = replace(node, id=self.new_id(), parent=above.id)  # noqa: PLW2901
            twin = None if node.parent in added else self.twin_of(node)
            placed[old_id] = twin or node
            if not twin:
                self._place(node)
                added[node.id] = node
        if added:
            self.announce(Addition(list(added.values())))
        self._take_title(placed[branch.nodes[0].id])
        for study in branch.studies:
            self.put_study(replace(study, end=placed[study.end].id))
        for note in branch.notes:
            self.put_note(replace(note, end=placed[note.end].id))
        return placed[branch.nodes[0].id]

    def twin_of(self, node: Node) -> Node | None:
        """The token or message that already stands where this one would, and says the same."""
        if isinstance(node, TokenNode) and node.record.id != UNKNOWN_ID:
            # A text's given tokens mark where its versions end, and so stay apart.
            apart = self.mode != "chat" and node.record.origin == "scored"
            return None if apart else self.child_like(self.nodes[node.parent], node.record)
        same = (each for each in self.children(node.parent) if each == replace(node, id=each.id))
        return next(same, None) if isinstance(node, MessageNode) else None

    def announce(self, change: Change) -> None:
        for watcher in self.watchers:
            watcher(self, change)

    def find(self, node_id: object, *kinds: type[N]) -> N:
        """A node that the page named."""
        node = self.nodes.get(node_id) if isinstance(node_id, int) else None
        if not isinstance(node, kinds):
            raise OtherwordsError(
                "that part of the exploration is no longer there; reload the page"
            )
        return node

    def children(self, node_id: int) -> list[Node]:
        return [self.nodes[child] for child in self._children.get(node_id, ())]

    def child_with(self, node: Node, token: int) -> TokenNode | None:
        """The branch from `node` that starts with this token, if there is one."""
        tokens = (child for child in self.children(node.id) if isinstance(child, TokenNode))
        return next((child for child in tokens if child.record.id == token), None)

    def child_like(self, node: Node, record: Record) -> TokenNode | None:
        """The token that a run which writes `record` after `node` goes through, if it is there.

        One that has no id is known by its bytes. In a text, what was given and what was not stay
        apart, since they differ in their authors.
        """
        for child in self.children(node.id):
            if isinstance(child, TokenNode) and (own := child.record).id == record.id:
                apart = self.mode != "chat" and (own.origin == "scored") != (
                    record.origin == "scored"
                )
                if not (
                    apart or child.rest or (own.id == UNKNOWN_ID and own.bytes != record.bytes)
                ):
                    return child
        return None

    def ancestry(self, node_id: int) -> Iterator[Node]:
        """A node, its parent, and so on up."""
        while node_id != ROOT:
            yield (node := self.nodes[node_id])
            node_id = node.parent

    def path_through(self, node_id: int) -> list[Node]:
        """From the top to a node, and on from there by the first branch at each fork."""
        path = list(self.ancestry(node_id))[::-1]
        while children := self._children.get(node_id):
            node_id = children[0]
            path.append(self.nodes[node_id])
        return path

    def reply_until(self, node: Node) -> tuple[ReplyNode, list[TokenNode]]:
        """The reply that a node is in, and its tokens as far as that node."""
        tokens = []
        while isinstance(node, TokenNode):
            tokens.append(node)
            node = self.nodes[node.parent]
        return self.find(node.id, ReplyNode), tokens[::-1]
