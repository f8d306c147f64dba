"""Exact concept learning through SAT.

>>> import satvs
>>> satvs.learn(example="enjoysport").count()
6
"""

from satvs.errors import EmptySpaceError, InputError, LimitError
lazy from satvs.api.active_learning import teach
lazy from satvs.api.checks import check
lazy from satvs.api.diagnoses import diagnose
lazy from satvs.api.fitting import fit
lazy from satvs.api.formulas import compare, simplify
lazy from satvs.api.predictions import apply, load
lazy from satvs.api.reports import report
lazy from satvs.api.rule_sets import rules
lazy from satvs.api.spaces import decode, learn
lazy from satvs.api.traces import trace
lazy from satvs.deadline import OutOfTime
lazy from satvs.formulas.hypothesis import Hypothesis
lazy from satvs.version_space.version_space import VersionSpace

__all__ = [
    "EmptySpaceError",
    "Hypothesis",
    "InputError",
    "LimitError",
    "OutOfTime",
    "VersionSpace",
    "apply",
    "check",
    "compare",
    "decode",
    "diagnose",
    "fit",
    "learn",
    "load",
    "report",
    "rules",
    "simplify",
    "teach",
    "trace",
]
