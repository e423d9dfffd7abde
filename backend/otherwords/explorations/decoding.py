"""Check the JSON values that `encoding` writes, and make an exploration of them."""

import re
from typing import Annotated, Any, Literal, NotRequired

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict  # Pydantic cannot use Python 3.11's own.

from otherwords.errors import OtherwordsError
from otherwords.explorations.results import Kind, decode_result
from otherwords.explorations.tree import (
    MAX_ANALYSES,
    ROOT,
    Analysis,
    Exploration,
    MessageNode,
    Mode,
    Node,
    ReplyNode,
    Run,
    TokenNode,
)
from otherwords.records import UNKNOWN_ID, Alternative, Ending, Origin, Reason, Record
from otherwords.sampling.settings import Settings

Count = Annotated[int, Field(ge=0, lt=2**48)]
Hex = Annotated[str, Field(pattern="^([0-9a-f]{2})*$")]


class _Alternative(TypedDict):
    id: NotRequired[Count]
    text: str
    bytes: NotRequired[Annotated[Hex, Field(min_length=2)]]
    control: NotRequired[bool]
    logit: NotRequired[float]
    logprob: NotRequired[Annotated[float, Field(le=0, ge=-1e12)]]
    rank: NotRequired[Annotated[Count, Field(ge=1)]]
    sampler_probability: NotRequired[Annotated[float, Field(ge=0, le=1)]]


class _Record(_Alternative):
    entropy: NotRequired[Annotated[float, Field(ge=0, le=100)]]
    origin: Origin
    alternatives: Annotated[list[_Alternative], Field(max_length=1000)]


class _Ending(TypedDict):
    reason: Reason
    detail: str
    cut: Count


class _Node(TypedDict):
    id: Count
    parent: Count
    ending: NotRequired[_Ending]


class _Message(_Node):
    kind: Literal["message"]
    text: str


class _Reply(_Node):
    kind: Literal["reply"]
    prompt: list[Count]
    model: str
    vocabulary: str
    system: str
    template: str | None
    thinking: NotRequired[bool]
    lead: Hex
    window: Count | None


class _Token(_Node):
    kind: Literal["token"]
    run: Count
    record: _Record
    reasoning: NotRequired[bool]


class _Run(TypedDict):
    id: Count
    model: str
    settings: dict[str, Any] | None


class _Analysis(TypedDict):
    id: Count
    end: Count
    kind: Kind
    result: dict[str, Any]


@with_config(ConfigDict(strict=True, allow_inf_nan=False))
class _Exploration(TypedDict):
    title: str
    mode: Mode
    shown: Count
    runs: list[_Run]
    analyses: NotRequired[Annotated[list[_Analysis], Field(max_length=MAX_ANALYSES)]]
    nodes: list[Annotated[_Message | _Reply | _Token, Field(discriminator="kind")]]


_SCHEMA = TypeAdapter(_Exploration)
_MAY_FOLLOW: dict[type[Node], tuple[type, ...]] = {
    MessageNode: (type(None), ReplyNode, TokenNode),
    ReplyNode: (MessageNode,),
    TokenNode: (ReplyNode, TokenNode),
}


def decode_exploration(value: object) -> Exploration:
    """Raises an error that says where the value is wrong."""
    try:
        checked = _SCHEMA.validate_python(value)
    except ValidationError as error:
        raise OtherwordsError(first_problem(error)) from None
    runs = {run["id"]: _run(run) for run in checked["runs"]}
    nodes: dict[int, Node] = {}
    for each in sorted(checked["nodes"], key=lambda each: each["id"]):
        node = _node(each)
        _check_place(node, nodes, runs)
        nodes[node.id] = node
    parents = {node.parent for node in nodes.values()}
    for node in nodes.values():
        if isinstance(node, MessageNode) and node.id not in parents:
            raise OtherwordsError(f"message {node.id} has no reply")
    shown = checked["shown"] if checked["shown"] in nodes else ROOT
    tree = Exploration(nodes=nodes, runs=runs)
    analyses = {each["id"]: _analysis(each, tree) for each in checked.get("analyses", [])}
    return Exploration(checked["mode"], checked["title"], nodes, runs, shown, analyses)


def first_problem(error: ValidationError) -> str:
    problem = error.errors(include_url=False, include_input=False)[0]
    where = ".".join(map(str, problem["loc"])) or "the top level"
    return f"{where}: {problem['msg'][0].lower()}{problem['msg'][1:200]}"


def _analysis(value: _Analysis, tree: Exploration) -> Analysis:
    end = tree.nodes.get(value["end"])
    if not isinstance(end, TokenNode) or value["id"] in tree.runs or value["id"] in tree.nodes:
        raise OtherwordsError(f"analysis {value['id']} has no token to end at, or no id of its own")
    try:
        result = decode_result(value["kind"], value["result"], len(tree.reply_until(end)[1]))
    except ValidationError as error:
        raise OtherwordsError(f"analysis {value['id']}, {first_problem(error)}") from None
    return Analysis(value["id"], end.id, result)


def _check_place(node: Node, nodes: dict[int, Node], runs: dict[int, Run]) -> None:
    if node.id == ROOT or node.id in nodes or node.id in runs:
        raise OtherwordsError(f"the id {node.id} is used twice")
    parent = nodes.get(node.parent)
    if (node.parent != ROOT and not parent) or not isinstance(parent, _MAY_FOLLOW[type(node)]):
        raise OtherwordsError(f"node {node.id} cannot follow node {node.parent}")
    if isinstance(node, TokenNode) and node.run not in runs:
        raise OtherwordsError(f"node {node.id} names a run, {node.run}, that is not there")


def _run(value: _Run) -> Run:
    if (settings := value["settings"]) is None:
        return Run(value["id"], value["model"], None)
    if isinstance(biases := settings.get("logit_bias"), dict):
        by_id = {int(k) if re.fullmatch("[0-9]{1,10}", k) else k: v for k, v in biases.items()}
        settings = settings | {"logit_bias": by_id}
    return Run(value["id"], value["model"], Settings().changed(settings))


def _node(value: _Message | _Reply | _Token) -> Node:
    node: Node
    place = {"id": value["id"], "parent": value["parent"]}
    common: dict[str, Any] = place | {
        "ending": Ending(**value["ending"]) if "ending" in value else None
    }
    if value["kind"] == "message":
        node = MessageNode(**common, text=value["text"])
    elif value["kind"] == "token":
        record, reasoning = _record(value["record"]), value.get("reasoning", False)
        node = TokenNode(**common, record=record, run=value["run"], reasoning=reasoning)
    else:
        node = ReplyNode(
            **common,
            prompt=tuple(value["prompt"]),
            model=value["model"],
            vocabulary=value["vocabulary"],
            system=value["system"],
            template=value["template"],
            thinking=value.get("thinking"),
            lead=bytes.fromhex(value["lead"]),
            window=value["window"],
        )
    return node


def _record(value: _Record) -> Record:
    alternatives = tuple(Alternative(**_fields(each)) for each in value["alternatives"])
    fields: dict[str, Any] = _fields(value) | {"alternatives": alternatives}
    return Record(**fields)


def _fields(value: _Alternative) -> dict[str, Any]:
    data = bytes.fromhex(value["bytes"]) if "bytes" in value else value["text"].encode()
    return {"id": UNKNOWN_ID, **value, "bytes": data}
