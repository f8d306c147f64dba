"""The objects that `satvs.rules` returns: evaluated rules that can be shown, saved and applied."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Unpack

from satvs.files import PathLike
from satvs.render.document import Document
from satvs.render.notebook import NotebookMixin
from satvs.rule_learning.result import EvaluatedRuleSet
from satvs.rule_learning.view import build_document
from satvs.tables.options import FileOptions, TableSource
lazy from satvs.render.writers import to_text
lazy from satvs.rule_learning.prediction.rule_model import Predictions, RuleModel

_MAX_NOTEBOOK_SOLUTIONS = 20


class _RuleSetMixin(NotebookMixin):
    """The operations that are the same for one class and for several."""

    def list_rule_sets(self) -> list[RuleSet]:
        """Return the rule set of each class."""
        raise NotImplementedError

    def save(self, path: PathLike) -> None:
        """Write the rules to `path` as JSON, for `satvs.apply`."""
        RuleModel.from_rule_sets(self.list_rule_sets()).save(path)

    def apply(self, rows: TableSource, **options: Unpack[FileOptions]) -> Predictions:
        """Return the classes of each of `rows` (none, one or several) and the rules that fire."""
        return RuleModel.from_rule_sets(self.list_rule_sets()).apply(rows, **options)

    def to_document(self) -> Document:
        return build_document(self.list_rule_sets(), _MAX_NOTEBOOK_SOLUTIONS)

    def __str__(self) -> str:
        return to_text(build_document(self.list_rule_sets()))


class RuleSet(EvaluatedRuleSet, _RuleSetMixin):
    """The rules for one class.

    >>> import satvs
    >>> rule_set = satvs.rules(example="playtennis")
    >>> rule_set.terms, rule_set.errors, rule_set.proved
    (3, 0, True)
    >>> print(rule_set.rules[0].hypothesis)
    Outlook(Overcast)
    """

    def list_rule_sets(self) -> list[RuleSet]:
        return [self]

    def __repr__(self) -> str:
        fields = f"terms={self.terms}, errors={self.errors}, proved={self.proved}"
        return f"RuleSet({self.label!r}, {fields})"


class RuleSets(Mapping[str, RuleSet], _RuleSetMixin):
    """The one-vs-rest rule set of each class, by label."""

    def __init__(self, rule_sets: Sequence[RuleSet]) -> None:
        self._by_label = {rule_set.label: rule_set for rule_set in rule_sets}

    def __getitem__(self, label: str) -> RuleSet:
        return self._by_label[str(label)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_label)

    def __len__(self) -> int:
        return len(self._by_label)

    @property
    def proved(self) -> bool:
        return all(rule_set.proved for rule_set in self.values())

    @property
    def finished(self) -> bool:
        return all(rule_set.finished for rule_set in self.values())

    def list_rule_sets(self) -> list[RuleSet]:
        return list(self.values())

    def to_json(self) -> dict[str, Any]:
        return {"classes": {label: rule_set.to_json() for label, rule_set in self.items()}}

    def __repr__(self) -> str:
        return f"RuleSets({self.list_rule_sets()})"
