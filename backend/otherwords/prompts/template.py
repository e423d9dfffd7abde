"""Render a chat template as transformers does, in Jinja's sandbox."""

import functools
import json
import sys
import time
from collections.abc import Mapping
from datetime import datetime
from types import FrameType
from typing import Any, NoReturn

import jinja2
from jinja2.ext import Extension
from jinja2.nodes import Node
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from otherwords.errors import OtherwordsError

_MAX_SECONDS = 2.0
_MAX_CHARACTERS = 20_000_000


class _GenerationTag(Extension):
    """`{% generation %}` marks replies for training. In a prompt it means nothing."""

    tags = {"generation"}  # noqa: RUF012 - Jinja's own declaration

    def parse(self, parser: Parser) -> list[Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


class _Sandbox(ImmutableSandboxedEnvironment):
    """Also refuses the arithmetic that would fill memory in one step."""

    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        sizes = [
            abs(each) if isinstance(each, int | float) else len(each) for each in (left, right)
        ]
        if sizes[0] * sizes[1] > _MAX_CHARACTERS or (operator == "**" and sizes[1] > 64):
            raise jinja2.TemplateError("it makes too large a value")
        return super().call_binop(context, operator, left, right)


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


_SANDBOX = _Sandbox(
    trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols", _GenerationTag]
)
_SANDBOX.filters["tojson"] = functools.partial(json.dumps, ensure_ascii=False)
_SANDBOX.globals["raise_exception"] = _refuse
_SANDBOX.globals["strftime_now"] = lambda form: datetime.now().astimezone().strftime(form)
_compile = functools.lru_cache(maxsize=16)(_SANDBOX.from_string)


def render(source: str, variables: Mapping[str, Any]) -> str:
    """The template's text for these variables."""
    try:
        return _render_in_time(_compile(source), variables)
    except jinja2.TemplateSyntaxError as error:
        raise OtherwordsError(
            f"the chat template has a mistake on line {error.lineno}: {error.message}",
            field="template",
        ) from None
    except Exception as error:  # A template is a program, and can fail in any way.
        raise OtherwordsError(
            f"the chat template could not write this conversation: {error}", field="messages"
        ) from None


def _render_in_time(template: jinja2.Template, variables: Mapping[str, Any]) -> str:
    # The sandbox bounds each range but not loops within loops, and those may call nothing
    # that could look at a clock. A trace function is called on each of the template's lines.
    deadline = time.thread_time() + _MAX_SECONDS

    def watch(frame: FrameType, event: str, argument: object) -> Any:
        if frame.f_code.co_filename != "<template>":
            return None
        if time.thread_time() > deadline:
            raise jinja2.TemplateError(f"it ran for more than {_MAX_SECONDS:g} seconds")
        return watch

    parts, length, earlier_trace = [], 0, sys.gettrace()
    sys.settrace(watch)
    try:
        for part in template.generate(variables):
            parts.append(part)
            length += len(part)
            if length > _MAX_CHARACTERS:
                raise jinja2.TemplateError("it writes too much text")
    finally:
        sys.settrace(earlier_trace)
    return "".join(parts)
