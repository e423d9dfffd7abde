"""Find the tokens at which a reply's outcome was settled, by rolling out their alternatives.

`forks` explains how rollouts are shared between positions, and `bounds` why the intervals hold.
"""

from otherwords.analyses.decisive.cost import estimate
from otherwords.analyses.decisive.result import Estimate, Result
from otherwords.analyses.decisive.rule import Rule
from otherwords.analyses.decisive.run import start
from otherwords.analyses.decisive.task import DEFAULT_BUDGET, Task

__all__ = ["DEFAULT_BUDGET", "Estimate", "Result", "Rule", "Task", "estimate", "start"]
