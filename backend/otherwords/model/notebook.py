"""A reply as coloured tokens, for a notebook."""

import html
from collections.abc import Iterable

from otherwords.records import Alternative, Record

_SHOWN = 5


def reply_html(records: Iterable[Record]) -> str:
    """Doubtful tokens are tinted, and each one's tooltip has its alternatives."""
    spans = "".join(map(_span, records))
    return f'<div dir="auto" style="white-space:pre-wrap;line-height:1.7">{spans}</div>'


def _span(record: Record) -> str:
    doubt = 0 if record.probability is None else 1 - record.probability
    # A see-through tint suits a light or a dark notebook.
    style = f"background:rgba(245,140,30,{doubt * 0.6:.2f});border-radius:3px"
    if record.control:
        style += ";font:0.75em monospace;opacity:0.7"
    lines = [_line(record), "", *map(_line, record.alternatives[:_SHOWN])]
    title = html.escape("\n".join(lines).strip())
    # A notebook would read text between two dollar signs as mathematics, unless they stand apart.
    text = html.escape(record.text).replace("$", "<span>$</span>")
    return f'<span class="tex2jax_ignore" style="{style}" title="{title}">{text}</span>'


def _line(token: Alternative) -> str:
    chance = "no probability" if token.probability is None else f"{token.probability:.2%}"
    return f"{token.text or token.bytes!r}  {chance}"
