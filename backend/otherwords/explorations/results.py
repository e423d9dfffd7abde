"""An analysis as a JSON value, and back."""

from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter

from otherwords.analyses.compare.report import Report
from otherwords.analyses.decisive import Result
from otherwords.errors import OtherwordsError
from otherwords.explorations.tree import Analysis

Kind = Literal["decisive", "compare"]

# Inside a tuple, since a plain dataclass takes no configuration of its own.
_FINITE = ConfigDict(allow_inf_nan=False)
_FORMS: dict[Kind, TypeAdapter[Any]] = {
    "decisive": TypeAdapter(tuple[Result], config=_FINITE),
    "compare": TypeAdapter(tuple[Report], config=_FINITE),
}


def encode_analysis(analysis: Analysis) -> dict[str, Any]:
    kind: Kind = "compare" if isinstance(analysis.result, Report) else "decisive"
    (result,) = _FORMS[kind].dump_python((analysis.result,), mode="json")
    return {"id": analysis.id, "end": analysis.end, "kind": kind, "result": result}


def decode_result(kind: Kind, value: object, length: int) -> Result | Report:
    """A result about a reply of `length` tokens. Raises pydantic's error, or our own."""
    result: Result | Report = _FORMS[kind].validate_python([value])[0]
    if not (len(result.rows) <= length if isinstance(result, Report) else _fits(result, length)):
        raise OtherwordsError("an analysis does not fit its reply")
    return result


def _fits(result: Result, length: int) -> bool:
    places, outcomes = range(result.start, result.stop), range(len(result.outcomes))
    pointers = [(each.index, each.outcome) for each in result.findings]
    pointers += [(each.index, each.outcome) for each in result.examples]
    shares = [each.shares for each in (result.first, result.last) if each]
    shares += [row for each in result.positions for row in (each.after, each.low, each.high)]
    return (
        0 <= result.start < result.stop <= length
        and all(index in places and outcome in outcomes for index, outcome in pointers)
        and all(each.index in places for each in result.positions)
        and all(len(each) == len(outcomes) for each in shares)
    )
