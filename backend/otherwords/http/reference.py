"""The OpenAPI description as a page. Swagger UI would load its scripts from another host."""

import json
from collections.abc import Mapping
from importlib import resources
from typing import Any

import jinja2

Schema = Mapping[str, Any]


def reference_page(description: Schema) -> str:
    source = resources.files("otherwords.http").joinpath("reference.html").read_text("utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
    return template.render(api=description, kind=_kind, example=_example, json=json.dumps)


def _kind(schema: Schema) -> str:
    """A type in a few words, such as `list of (integer or string)`."""
    if "$ref" in schema:
        return str(schema["$ref"]).rpartition("/")[2]
    if "anyOf" in schema:
        return " or ".join(map(_kind, schema["anyOf"]))
    if "enum" in schema or "const" in schema:
        return " or ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    if "prefixItems" in schema:
        return f"[{', '.join(map(_kind, schema['prefixItems']))}]"
    if items := schema.get("items"):
        return f"list of ({_kind(items)})" if "anyOf" in items else f"list of {_kind(items)}"
    if "maximum" in schema:
        return f"{schema['type']} from {schema['minimum']:g} to {schema['maximum']:g}"
    return str(schema.get("type", "any"))


def _example(body: Schema) -> str:
    fields = body["properties"]
    example = {name: fields[name]["examples"][0] for name in body["required"]}
    return json.dumps(example | ({"max_tokens": 5, "n_probs": 3} if "n_probs" in fields else {}))
