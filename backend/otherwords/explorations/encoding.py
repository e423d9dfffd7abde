"""An exploration's parts as JSON values. What is absent, or has its usual value, is left out."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from otherwords.explorations.results import encode_analysis
from otherwords.explorations.tree import (
    Analysis,
    Exploration,
    MessageNode,
    Node,
    Part,
    ReplyNode,
    Run,
    TokenNode,
)
from otherwords.records import UNKNOWN_ID, Alternative, Ending, Record
from otherwords.sampling.settings import Settings

Json = dict[str, Any]


def encode_alternative(token: Alternative) -> Json:
    value: Json = {"id": token.id, "text": token.text}
    if token.id == UNKNOWN_ID:
        del value["id"]
    if token.bytes != token.text.encode():
        value["bytes"] = token.bytes.hex()
    if token.control:
        value["control"] = True
    for name in ("logit", "logprob", "rank", "sampler_probability"):
        if (figure := getattr(token, name)) is not None:
            value[name] = figure
    return value


def encode_record(record: Record) -> Json:
    value = encode_alternative(record)
    if record.entropy is not None:
        value["entropy"] = record.entropy
    value["origin"] = record.origin
    value["alternatives"] = [encode_alternative(each) for each in record.alternatives]
    return value


def encode_ending(ending: Ending) -> Json:
    return {"reason": ending.reason, "detail": ending.detail, "cut": ending.cut}


def encode_node(node: Node) -> Json:
    value: Json = {"id": node.id, "parent": node.parent}
    match node:
        case TokenNode():
            value |= {"kind": "token", "run": node.run, "record": encode_record(node.record)}
            if node.reasoning:
                value["reasoning"] = True
        case MessageNode():
            value |= {"kind": "message", "text": node.text}
        case ReplyNode():
            value |= {
                "kind": "reply",
                "prompt": list(node.prompt),
                "model": node.model,
                "vocabulary": node.vocabulary,
                "system": node.system,
                "template": node.template,
                "lead": node.lead.hex(),
                "window": node.window,
            }
            if node.thinking is not None:
                value["thinking"] = node.thinking
    if node.ending:
        value["ending"] = encode_ending(node.ending)
    return value


def encode_run(run: Run) -> Json:
    settings = run.settings and {f.name: getattr(run.settings, f.name) for f in fields(Settings)}
    return {"id": run.id, "model": run.model, "settings": settings}


def encode_part(part: Part) -> tuple[str, Json]:
    """The name of the list that a part belongs in, and its value."""
    if isinstance(part, Analysis):
        return "analyses", encode_analysis(part)
    return ("runs", encode_run(part)) if isinstance(part, Run) else ("nodes", encode_node(part))


def encode_parts(parts: Iterable[Part]) -> dict[str, list[Json]]:
    lists: dict[str, list[Json]] = {"runs": [], "nodes": []}
    for name, value in map(encode_part, parts):
        lists.setdefault(name, []).append(value)
    return lists


def encode_exploration(exploration: Exploration) -> Json:
    about = {"title": exploration.title, "mode": exploration.mode, "shown": exploration.shown}
    return about | encode_parts(exploration.parts())
