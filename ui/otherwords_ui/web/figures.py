"""The Plotly figures. The page adds the colours of its theme."""

import html
import math
from collections.abc import Sequence

import plotly.graph_objects as go

from otherwords.analyses.decisive import Result
from otherwords.records import Record

_MOST_BARS = 400
_ORANGE, _INDIGO = "#e8912d", "#6d73e6"
# Okabe and Ito's colours, which stay apart under colour blindness. What is no answer is grey.
_ANSWERS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
_GREYS = {"other": "#7d7872", "none": "#a8a29e", "cut": "#d0ccc7"}


def uncertainty_figure(records: Sequence[Record]) -> go.Figure:
    """Surprisal and entropy along a reply, in bits. A token's place is its x."""
    surprisal = [None if r.logprob is None else -r.logprob / math.log(2) for r in records]
    entropy = [None if r.entropy is None else r.entropy / math.log(2) for r in records]
    common = {"name": "Surprisal", "y": surprisal, "customdata": token_labels(records)}
    hover = "<b>%{customdata}</b><br>surprisal %{y:.2f} bits<extra></extra>"
    first = (
        go.Bar(**common, hovertemplate=hover, marker_color=_ORANGE)
        if len(records) <= _MOST_BARS  # More are slow to draw, and too thin to see.
        else go.Scatter(**common, hovertemplate=hover, line={"color": _ORANGE, "width": 1})
    )
    second = go.Scatter(
        name="Entropy",
        y=entropy,
        mode="lines",
        line={"color": _INDIGO, "width": 2 if len(records) <= _MOST_BARS else 1},
        hovertemplate="entropy %{y:.2f} bits<extra></extra>",
    )
    return _along_reply([first, second], len(records), {"title": "bits", "rangemode": "tozero"})


def outcome_figure(result: Result, records: Sequence[Record]) -> go.Figure:
    """The outcomes' shares after each token, stacked. The first step is before any of them."""
    after = {position.index: position.after for position in result.positions}
    places, steps = (
        range(result.start - 1, result.stop),
        [result.first.shares] if result.first else [],
    )
    for index in places[1:] if steps else []:
        steps.append(after.get(index, steps[-1]))
    labels = [
        "before",
        *(f"after {each}" for each in token_labels(records[result.start : result.stop])),
    ]
    areas: list[go.Scatter] = []
    for number, outcome in enumerate(result.outcomes):
        if not any(shares[number] for shares in steps):
            continue
        colour = _GREYS.get(outcome.kind) or _ANSWERS[number % len(_ANSWERS)]
        heading = "" if areas else "<b>%{customdata}</b><br>"
        areas.append(
            go.Scatter(
                name=html.escape(outcome.name[:24], quote=False),
                x=list(places),
                y=[shares[number] for shares in steps],
                customdata=labels,
                stackgroup="outcomes",
                mode="lines",
                line={"shape": "hvh", "width": 0, "color": colour},
                fillcolor=colour,
                hovertemplate=heading + "%{fullData.name} %{y:.0%}<extra></extra>",
            )
        )
    figure = _along_reply(areas, len(records), {"range": [0, 1], "tickformat": ".0%"})
    figure.update_xaxes(range=[places[0], places[-1]], dtick=_tick_step(len(places)))
    figure.update_layout(
        showlegend=True,
        legend={
            "traceorder": "normal",
            "x": 0,
            "xanchor": "left",
            "itemclick": False,
            "itemdoubleclick": False,
        },
    )
    return figure


def token_labels(records: Sequence[Record]) -> list[str]:
    """Plotly reads some HTML in labels, so the text is escaped."""
    visible = str.maketrans({" ": "␣", "\n": "↵", "\t": "⇥"})
    texts = (each.text.translate(visible) or each.bytes.hex(" ").upper() for each in records)
    return [html.escape(text, quote=False) for text in texts]


def _tick_step(length: int) -> int | None:
    """Left to itself, Plotly puts ticks between the tokens of a short reply."""
    return 1 if length < 12 else None


def _along_reply(traces: Sequence[object], length: int, y_axis: dict[str, object]) -> go.Figure:
    layout = {
        "template": "none",
        "margin": {"l": 46, "r": 8, "t": 24, "b": 24},
        "hovermode": "x unified",
        "legend": {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "xaxis": {
            "range": [-0.5, length - 0.5],
            "showgrid": False,
            "zeroline": False,
            "dtick": _tick_step(length),
        },
        "yaxis": {"fixedrange": True, "zeroline": False, **y_axis},
    }
    return go.Figure(traces, layout)
