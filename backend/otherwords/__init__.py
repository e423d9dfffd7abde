"""See what a language model could have said.

The names here, and those in `otherwords.stages`, are the public API. The rest is internal.
"""

from otherwords import stages
from otherwords.analyses.compare.comparison import compare
from otherwords.analyses.decisive.search import decisive
from otherwords.errors import OtherwordsError
from otherwords.model.choices import Choice, Choices
from otherwords.model.model import Model, load
from otherwords.model.reply import Reply
from otherwords.model.score import Score
from otherwords.records import Alternative, Ending, Record

__all__ = [
    "Alternative",
    "Choice",
    "Choices",
    "Ending",
    "Model",
    "OtherwordsError",
    "Record",
    "Reply",
    "Score",
    "compare",
    "decisive",
    "load",
    "stages",
]
