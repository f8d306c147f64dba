"""`apply` and `load`: prediction with learned or saved rules."""

from os import PathLike as OsPathLike
from typing import Any, Protocol, Unpack

from satvs.errors import InputError
from satvs.files import PathLike
from satvs.rule_learning.prediction.base import RulePredictor
from satvs.rule_learning.prediction.results import PredictionSequence
from satvs.tables.options import FileOptions, TableSource, reject_unknown_options
lazy from satvs.rule_learning.prediction.deserialization import load_rules


class _LearnedRules(Protocol):
    def apply(
        self, rows: TableSource, **options: Unpack[FileOptions]
    ) -> PredictionSequence[Any]: ...


def load(path: PathLike) -> RulePredictor:
    """Return the rules saved at `path`. They have `apply`, `to_sql`, `to_python` and `save`."""
    return load_rules(path)


def apply(
    rules: PathLike | _LearnedRules, new: TableSource, **options: Unpack[FileOptions]
) -> PredictionSequence[Any]:
    """Return the prediction for each row of `new`, and the rules that fire.

    `rules` is a result of `satvs.rules` or `satvs.fit`, or the path of a file that its `save`
    wrote. `new` needs only the columns that a rule tests.
    """
    reject_unknown_options(options, FileOptions.__optional_keys__)
    if isinstance(rules, str | OsPathLike):
        return load(rules).apply(new, **options)
    if not hasattr(rules, "apply"):
        raise InputError(
            f"rules must be a path or a result of rules or fit, got {type(rules).__name__}"
        )
    return rules.apply(new, **options)
