"""See what a language model could have said.

The names here are the public API. Everything in the subpackages is internal.
"""

from otherwords.errors import OtherwordsError
from otherwords.model.model import Model, load
from otherwords.model.reply import Reply
from otherwords.records import Alternative, Record

__all__ = ["Alternative", "Model", "OtherwordsError", "Record", "Reply", "load"]
