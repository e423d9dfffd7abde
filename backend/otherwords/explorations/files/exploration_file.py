"""The exploration file, whose parts the database and the page's socket also carry.

Each `Stored…` type is a part as it is written: give it to pydantic to read, write or describe one.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, Literal, NotRequired

from pydantic import (
    AfterValidator,
    FailFast,
    Field,
    PlainSerializer,
    Strict,
    StrictBool,
    StrictFloat,
    ValidationError,
    WrapValidator,
)
from typing_extensions import TypedDict  # Pydantic cannot use Python 3.11's own.

from otherwords.errors import OtherwordsError
from otherwords.explorations.nodes import (
    MAX_NOTE_NAME,
    MAX_NOTE_TEXT,
    MAX_NOTES,
    MAX_STUDIES,
    ROOT,
    GivenMessage,
    MessageNode,
    Mode,
    Node,
    Note,
    Part,
    Passage,
    ReplyNode,
    Role,
    Run,
    SavedStudy,
    SharedIds,
    TokenNode,
)
from otherwords.explorations.stored_json import (
    LeftOut,
    Stored,
    Taken,
    by_kind,
    json_text,
    late_adapter,
)
from otherwords.records import UNKNOWN_ID, Alternative, Ending, Origin, Record
from otherwords.remote.readers.reported import LOWEST_LOGPROB, MAX_ALTERNATIVES
from otherwords.remote.readers.validation import YIELDING, Count, Items, Json, first_problem
from otherwords.sampling.constraint import Constraint
from otherwords.sampling.settings import SETTINGS, Settings
from otherwords.studies.registry import STUDIES

FORMAT = "otherwords-exploration"
VERSION = 3


def _make_token(cls: type[Alternative], fields: Json) -> Alternative:
    fields["bytes"] = fields["bytes"] or fields["text"].encode()
    return cls(**fields)


def _make_reply(cls: type[ReplyNode], fields: Json) -> ReplyNode:
    """It is whole only once `_join_replies` has given it the reply before."""
    shared, repeats = SharedIds(fields["prompt"], fields.pop("kept")), fields.pop("repeats")
    reply = cls(**fields)
    reply.shared_ids, reply.repeats = shared, repeats
    return reply


def _read_settings(given: object, _: object) -> Settings:
    """`Settings` checks its own fields, and refuses a name that it does not know."""
    if not isinstance(given, dict):
        raise ValueError("settings must be an object or null")
    if isinstance(biases := given.get("logit_bias"), dict):
        by_id = {int(k) if re.fullmatch("[0-9]{1,10}", k) else k: v for k, v in biases.items()}
        given = given | {"logit_bias": by_id}
    return Settings().changed(given)


def _check_extras(text: str) -> str:
    try:
        if isinstance(json.loads(text or "{}"), dict):
            return text
    except RecursionError:
        pass
    raise ValueError("extras must be a JSON object, as text")


def _hexadecimal(pattern: str) -> Any:
    writer = PlainSerializer(bytes.hex, return_type=str)
    return Annotated[str, Field(pattern=pattern), AfterValidator(bytes.fromhex), writer]


_Count = Annotated[Count, Strict()]
_CHANCE = LeftOut(Annotated[StrictFloat, Field(ge=0, le=1)])
_TOKEN = {
    "id": LeftOut(_Count, UNKNOWN_ID),
    "bytes": LeftOut(_hexadecimal("^([0-9a-f]{2})+$"), attribute="_bytes_unlike_text"),
    "control": LeftOut(StrictBool, False),
    "logit": LeftOut(StrictFloat),
    "logprob": LeftOut(Annotated[StrictFloat, Field(le=0, ge=LOWEST_LOGPROB)]),
    "rank": LeftOut(Annotated[_Count, Field(ge=1)]),
    "sampler_probability": _CHANCE,
    "allowed": LeftOut(StrictBool),
}
StoredAlternative = Annotated[Alternative, Stored(_TOKEN, _make_token)]
_RECORD = _TOKEN | {
    "entropy": LeftOut(Annotated[StrictFloat, Field(ge=0, le=100)]),
    "origin": Origin,
    "typed": LeftOut(str, ""),
    "allowed_probability": _CHANCE,
    "boundary_probability": _CHANCE,
    "alternatives": Annotated[
        tuple[StoredAlternative, ...], Field(max_length=MAX_ALTERNATIVES, fail_fast=True)
    ],
}
StoredRecord = Annotated[Record, Stored(_RECORD, _make_token)]

_ENDING = Annotated[Ending, Stored({"detail": str, "cut": _Count, "boundary_probability": _CHANCE})]
StoredPassage = Annotated[Passage, Stored({"by_model": LeftOut(StrictBool, False)})]
_REST = LeftOut(Annotated[tuple[Annotated[StoredPassage, YIELDING], ...], FailFast()], ())
_NODE = {"id": _Count, "parent": _Count, "ending": LeftOut(_ENDING), "rest": _REST}
_EXTRAS = {"extras": LeftOut(Annotated[str, AfterValidator(_check_extras)], "")}
_GIVEN = Annotated[tuple[Annotated[GivenMessage, Stored(_EXTRAS)], ...], FailFast()]
_MESSAGE_NODE = _NODE | {
    "role": LeftOut(Role, "user"),
    "before": LeftOut(_GIVEN, ()),
    "name": LeftOut(str, ""),
    **_EXTRAS,
}
_REPLY_NODE = _NODE | {
    "prompt": Taken(Annotated[tuple[Annotated[_Count, YIELDING], ...], FailFast()], "added"),
    "kept": LeftOut(_Count, 0),
    "system": Taken(str, "own_system"),
    "template": Taken(str | None, "own_template"),
    "repeats": LeftOut(
        Annotated[tuple[Literal["system", "template"], ...], Field(max_length=2, fail_fast=True)],
        (),
    ),
    "thinking": LeftOut(StrictBool),
    "lead": _hexadecimal("^([0-9a-f]{2})*$"),
    "window": _Count | None,
    "refusal": LeftOut(StrictBool, False),
}
_TOKEN_NODE = _NODE | {
    "record": StoredRecord,
    "run": _Count,
    "reasoning": LeftOut(StrictBool, False),
    "by_model": LeftOut(StrictBool, False),
}
_NODES = {
    "message": Annotated[MessageNode, Stored(_MESSAGE_NODE)],
    "reply": Annotated[ReplyNode, Stored(_REPLY_NODE, _make_reply)],
    "token": Annotated[TokenNode, Stored(_TOKEN_NODE)],
}
StoredNode = Annotated[Node, by_kind(_NODES)]

# Every file has the settings that the format began with. The rest are left out at their defaults.
_FIRST_SETTINGS = (
    *("max_tokens", "seed", "stop", "top_n", "temperature", "top_k", "top_p", "min_p"),
    *("presence_penalty", "frequency_penalty", "repeat_penalty"),
)
_SETTINGS = {
    "logit_bias": dict[int, float],
    "stop": tuple[str | tuple[int, ...], ...],
    "constraint": LeftOut(Annotated[Constraint, Stored()]),
    **{
        name: LeftOut(each.annotation, each.default)
        for name, each in SETTINGS.items()
        if name not in _FIRST_SETTINGS
    },
}
StoredSettings = Annotated[Settings, Stored(_SETTINGS), WrapValidator(_read_settings)]
_RUN = {"id": _Count, "settings": StoredSettings | None, "study": LeftOut(str, "")}
StoredRun = Annotated[Run, Stored(_RUN)]


def _study_form(kind: str) -> Any:
    result: Any = Annotated[STUDIES[kind].result, Stored(name=f"{kind.title()}Result")]
    forms = {"id": _Count, "end": _Count, "kind": Literal[kind], "result": result}
    return Annotated[SavedStudy, Stored(forms, name=f"{kind.title()}Study")]


StoredStudy = Annotated[SavedStudy, by_kind({kind: _study_form(kind) for kind in STUDIES})]
_NOTE = {
    "id": _Count,
    "end": _Count,
    "tokens": _Count,
    "name": Annotated[str, Field(max_length=MAX_NOTE_NAME)],
    "text": Annotated[str, Field(max_length=MAX_NOTE_TEXT)],
    "starred": StrictBool,
}
StoredNote = Annotated[Note, Stored(_NOTE)]


class Parts(TypedDict):
    runs: Items[StoredRun]
    nodes: Items[StoredNode]
    analyses: NotRequired[Annotated[Items[StoredStudy], Field(max_length=MAX_STUDIES)]]
    notes: NotRequired[Annotated[Items[StoredNote], Field(max_length=MAX_NOTES)]]


class Contents(Parts):
    """A whole exploration."""

    title: str
    mode: Mode
    shown: _Count


class _Heading(TypedDict):
    format: str
    version: int


class _File(Contents, _Heading):
    pass


_CONTENTS, _FILE = map(late_adapter, (Contents, _File))
_PARTS = {
    "runs": late_adapter(StoredRun),
    "nodes": late_adapter(StoredNode),
    "analyses": late_adapter(StoredStudy),
    "notes": late_adapter(StoredNote),
}
_LISTS = {Run: "runs", SavedStudy: "analyses", Note: "notes"}
_MAY_FOLLOW: dict[type[Node], tuple[type, ...]] = {
    MessageNode: (type(None), ReplyNode, TokenNode),
    ReplyNode: (MessageNode,),
    TokenNode: (ReplyNode, TokenNode),
}


def listed(parts: Iterable[Part]) -> Parts:
    """Each part in the list that it belongs in."""
    lists: Any = {"runs": [], "nodes": []}
    for part in parts:
        lists.setdefault(_list_name(part), []).append(part)
    return lists  # type: ignore[no-any-return]


def write_part(part: Part) -> tuple[str, str]:
    """The name of the list that a part belongs in, and its JSON."""
    name = _list_name(part)
    return name, json_text(_PARTS[name](), part)


def write_file(contents: Contents, write_node: Callable[[Node], bytes]) -> str:
    """The nodes come last, one at a time, since no other thread runs while pydantic writes."""
    rest = {name: value for name, value in contents.items() if name != "nodes"}
    start = json_text(_FILE(), {"format": FORMAT, "version": VERSION, **rest})
    nodes = b",".join(map(write_node, contents["nodes"])).decode()
    return f'{start[:-1]},"nodes":[{nodes}]}}'


def read_file(value: Json) -> Contents:
    """From a file's JSON value, of this version or an earlier one. Its nodes are used up."""
    version = value.get("version")
    if type(version) is not int or version < 1:
        raise OtherwordsError(f"it is damaged (its version is {version!r:.40}); export it again")
    if version > VERSION:
        raise OtherwordsError(
            f"it has format version {version} and this Otherwords reads up to {VERSION}; "
            "upgrade Otherwords"
        )
    if isinstance(nodes := value.get("nodes"), list):
        value = value | {"nodes": _drained(nodes)}
    try:
        return read_contents(value)
    except OtherwordsError as error:
        raise OtherwordsError(f"it is damaged ({error}); export it again") from None


def read_contents(value: object) -> Contents:
    """Raises an error that says where the value is wrong. The nodes come in the order of ids."""
    try:
        contents: Contents = _CONTENTS().validate_python(value)
    except ValidationError as error:
        raise OtherwordsError(first_problem(error)) from None
    contents["nodes"].sort(key=lambda node: node.id)
    runs = {run.id for run in contents["runs"]}
    nodes: dict[int, Node] = {}
    lengths: dict[int, int] = {}  # Of each token's reply, as far as that token.
    for node in contents["nodes"]:
        _check_place(node, nodes, runs)
        nodes[node.id] = node
        if isinstance(node, TokenNode):
            lengths[node.id] = lengths.get(node.parent, 0) + 1
    _join_replies(contents["nodes"])
    parents = {node.parent for node in nodes.values()}
    for node in nodes.values():
        if isinstance(node, MessageNode) and node.id not in parents:
            raise OtherwordsError(f"message {node.id} has no reply")
        if node.rest and node.id in parents:
            raise OtherwordsError(f"node {node.id} has a rest, and so cannot be followed")
    for study in contents.get("analyses", []):
        if study.end not in lengths or study.id in runs or study.id in nodes:
            raise OtherwordsError(f"study {study.id} has no token to end at, or no id of its own")
        if not study.result.fits(lengths[study.end]):
            raise OtherwordsError(f"study {study.id} does not fit its reply")
    taken = runs | {study.id for study in contents.get("analyses", [])}
    for note in contents.get("notes", []):
        if note.id in taken or note.id in nodes:
            raise OtherwordsError(f"the id {note.id} is used twice")
        taken.add(note.id)
        on_reply = isinstance(nodes.get(note.end), ReplyNode | TokenNode)
        if not on_reply or note.tokens > lengths.get(note.end, 0):
            raise OtherwordsError(f"note {note.id} does not fit its reply")
    if contents["shown"] not in nodes:
        contents["shown"] = ROOT
    return contents


def _drained(items: list[object]) -> Iterator[object]:
    """Each is freed once it has been read, so a file is never held twice."""
    items.reverse()
    while items:
        yield items.pop()


def _join_replies(nodes: Iterable[Node]) -> None:
    """Give each reply what it shares with the one before it. No prompt is spelled out."""
    latest: dict[int, ReplyNode | None] = {ROOT: None}
    in_full: dict[int, tuple[int, ...]] = {}
    for node in nodes:
        earlier = latest[node.id] = latest[node.parent]
        if not isinstance(node, ReplyNode):
            continue
        latest[node.id] = node
        if not node.kept and not node.repeats:  # As every reply of version 1 is.
            in_full[node.id] = node.added
            if earlier and earlier.id in in_full:
                node.follow(earlier, in_full[earlier.id])
        elif node.kept and not node.added:
            raise OtherwordsError(f"reply {node.id} lacks the last id of its prompt")
        elif earlier and node.kept <= earlier.shared_ids.length:
            node.shared_ids = SharedIds(node.added, node.kept, earlier.shared_ids)
            for name in node.repeats:
                setattr(node, name, getattr(earlier, name))
        else:
            raise OtherwordsError(f"reply {node.id} takes more from the reply before than there is")


def _list_name(part: Part) -> str:
    return "nodes" if isinstance(part, Node) else _LISTS[type(part)]


def _check_place(node: Node, nodes: dict[int, Node], runs: set[int]) -> None:
    if node.id == ROOT or node.id in nodes or node.id in runs:
        raise OtherwordsError(f"the id {node.id} is used twice")
    parent = nodes.get(node.parent)
    if (node.parent != ROOT and not parent) or not isinstance(parent, _MAY_FOLLOW[type(node)]):
        raise OtherwordsError(f"node {node.id} cannot follow node {node.parent}")
    if isinstance(node, TokenNode) and node.run not in runs:
        raise OtherwordsError(f"node {node.id} names a run, {node.run}, that is not there")
