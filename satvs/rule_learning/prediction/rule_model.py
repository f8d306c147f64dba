"""Unordered rules for one or more classes: a row gets every class for which a rule fires.

An encoded row is a cube of instances, since a blank in a column that had none in training may be
any value. The row is assigned a class only if every instance of its cube is.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from json import dumps
from typing import Any, NamedTuple, Self, Unpack, override

import numpy as np

from satvs.bitset import IndexArray, bools_to_mask, mask_to_bools
from satvs.deadline import check_deadline
from satvs.formulas.hypothesis import Hypothesis
from satvs.formulas.notation.export import Dialect
from satvs.model.attributes import Ordered
from satvs.model.schema import Schema, Term
from satvs.model.term import iter_conditions, subsumes_term
from satvs.rule_learning.prediction.base import LabelledRule, RulePredictor
from satvs.rule_learning.prediction.results import AddedColumns, PredictionSequence, RuleSerializer
from satvs.rule_learning.result import EvaluatedRuleSet
from satvs.tables.options import FileOptions, TableSource
from satvs.tables.row_encoder import EncodedRows
lazy from satvs.formulas.extension import includes_extension


class ClassRecord(NamedTuple):
    """The outcome of the search for one class's rules."""

    label: str
    errors: int | None = None
    proved: bool | None = None


@dataclass(frozen=True)
class RuleModel(RulePredictor):
    """One rule set for each of `classes`."""

    classes: tuple[ClassRecord, ...]
    """The classes whose rules were learned. One of them may have no rule."""

    @classmethod
    def from_rule_sets(cls, rule_sets: Sequence[EvaluatedRuleSet]) -> Self:
        dataset = rule_sets[0].dataset
        return cls(
            dataset.schema,
            dataset.target,
            dataset.classes,
            tuple(LabelledRule(term, s.label) for s in rule_sets for term in s.hypothesis.terms),
            tuple(ClassRecord(s.label, s.errors, s.proved) for s in rule_sets),
            input_paths=dataset.input_paths,
        )

    @override
    def apply(self, rows: TableSource, **options: Unpack[FileOptions]) -> Predictions:
        model = self.redact()
        encoded_rows = model._read_rows(rows, options)
        terms = [rule.term for rule in model.rules]
        group_indices, groups = _group_rows(model.schema, terms, encoded_rows)
        predictions = []
        for group in groups:
            fired, undecided = model._decide_classes(group, encoded_rows)
            rules = tuple(self.hypotheses[index] for indices in fired.values() for index in indices)
            predictions.append(Prediction(tuple(fired), rules, tuple(undecided)))
        return Predictions(self, rows, encoded_rows, predictions, group_indices)

    @override
    def to_sql(self, dialect: Dialect | None = None) -> str:
        return self._format_classes("--", lambda hypothesis: hypothesis.to_sql(dialect))

    @override
    def to_python(self) -> str:
        return self._format_classes("#", Hypothesis.to_python)

    @override
    def _serialize_rules(self) -> dict[str, Any]:
        classes: dict[str, Any] = {
            label: {"rules": [], "errors": errors, "proved": proved}
            for label, errors, proved in self.classes
        }
        for logic, label in self._iter_rule_texts():
            classes[label]["rules"].append(logic)
        return {"classes": classes}

    def _format_classes(self, comment_prefix: str, format_code: Callable[[Hypothesis], str]) -> str:
        """Return one predicate for each class; if there are several, each under a comment."""
        lines = []
        for label, *_ in self.classes:
            if len(self.classes) > 1:
                lines.append(f"{comment_prefix} {dumps(label, ensure_ascii=False)}")
            terms = tuple(rule.term for rule in self.rules if rule.label == label)
            lines.append(format_code(Hypothesis(self.schema, terms)))
        return "\n".join(lines)

    def _decide_classes(
        self, group: _RowGroup, rows: EncodedRows
    ) -> tuple[dict[str, list[int]], list[str]]:
        """Return the indices of the rules that fire on `group` by class, and undecided classes."""
        check_deadline()
        fired: dict[str, list[int]] = {}
        for index in group.term_indices:
            fired.setdefault(self.rules[index].label, []).append(index)
        if group.is_certain:
            return fired, []
        low_codes, high_codes = (c[group.first_row].tolist() for c in (rows.low, rows.high))
        cube = tuple(map(Ordered.make_interval_mask, low_codes, high_codes, strict=True))
        undecided = []
        for label, indices in list(fired.items()):
            if subsuming := [i for i in indices if subsumes_term(self.rules[i].term, cube)]:
                fired[label] = subsuming
            elif not includes_extension([self.rules[i].term for i in indices], [cube]):
                undecided.append(label)
                del fired[label]
        return fired, undecided


@dataclass(frozen=True)
class Prediction:
    """The prediction of unordered rules for one row."""

    classes: tuple[str, ...]
    rules: tuple[Hypothesis, ...]
    """The rules that fired."""
    undecided: tuple[str, ...]
    """The classes that depend on an unknown value."""


class Predictions(PredictionSequence[Prediction]):
    """A `Prediction` for each new row. It is wrong if it has another class or lacks its own."""

    _predictor: RuleModel

    @override
    def _is_misclassified(self, prediction: Prediction, label: str) -> bool:
        decided_labels = {c.label for c in self._predictor.classes} - set(prediction.undecided)
        return set(prediction.classes) != decided_labels & {label}

    @override
    def _serialize_prediction(
        self, prediction: Prediction, serialize_rule: RuleSerializer
    ) -> dict[str, Any]:
        return {
            "classes": list(prediction.classes),
            "rules": list(map(serialize_rule, prediction.rules)),
            "undecided": list(prediction.undecided),
        }

    @override
    def _format_columns(self, explain: bool) -> AddedColumns:
        predictions, format_rule = self._group_predictions, cache(str)
        columns = {
            "classes": ["; ".join(p.classes) for p in predictions],
            "rules": ["; ".join(map(format_rule, p.rules)) for p in predictions],
        }
        if any(prediction.undecided for prediction in predictions):
            columns["undecided"] = ["; ".join(p.undecided) for p in predictions]
        return columns

    @override
    def _count_outcomes(self) -> dict[str, int]:
        predictions = self[:]
        return {
            "with a class": sum(len(p.classes) == 1 for p in predictions),
            "with several": sum(len(p.classes) > 1 for p in predictions),
            "with no class": sum(not (p.classes or p.undecided) for p in predictions),
            "undecided": sum(bool(p.undecided) and not p.classes for p in predictions),
        }


class _RowGroup(NamedTuple):
    """Rows whose cubes intersect the same terms."""

    first_row: int
    term_indices: list[int]
    is_certain: bool
    """Whether each of those terms contains the cubes. If not, the group has one row."""


def _group_rows(
    schema: Schema, terms: Sequence[Term], rows: EncodedRows
) -> tuple[IndexArray, list[_RowGroup]]:
    """Group `rows` by the `terms` that they intersect. Return each row's group, and the groups."""
    row_count = len(rows.low)

    @cache
    def evaluate_condition(attribute_index: int, mask: int) -> tuple[int, int]:
        may_pass, must_pass = schema[attribute_index].evaluate_intervals(
            mask, rows.low[:, attribute_index], rows.high[:, attribute_index]
        )
        # Only a blank may be any code of its range. A fraction in an integer range is neither of
        # its neighbours: as printed, it passes a condition only if both of them do.
        may_pass = must_pass | (may_pass & rows.unknown_rows.get(attribute_index, False))
        return bools_to_mask(may_pass), bools_to_mask(must_pass)

    # Each row is at a node of a trie of term indices. A node is (parent node, term index).
    row_nodes, trie = np.zeros(row_count, np.intp), [(0, -1)]
    uncertain_rows = 0
    for term_index, term in enumerate(terms):
        check_deadline()
        possible_rows = certain_rows = (1 << row_count) - 1
        for condition in iter_conditions(schema, term):
            may_pass, must_pass = evaluate_condition(*condition)
            possible_rows &= may_pass
            certain_rows &= must_pass
        uncertain_rows |= possible_rows ^ certain_rows
        matches = np.flatnonzero(mask_to_bools(possible_rows, row_count))
        parents, inverse_indices = np.unique(row_nodes[matches], return_inverse=True)
        row_nodes[matches] = len(trie) + inverse_indices
        trie += [(parent, term_index) for parent in parents.tolist()]

    def collect_term_indices(node: int) -> list[int]:
        term_indices = []
        while node:
            node, term_index = trie[node]
            term_indices.append(term_index)
        return term_indices[::-1]

    is_uncertain = mask_to_bools(uncertain_rows, row_count)
    keys = np.where(is_uncertain, len(trie) + np.arange(row_count), row_nodes)
    _, first_rows, group_indices = np.unique(keys, return_index=True, return_inverse=True)
    return group_indices, [
        _RowGroup(row, collect_term_indices(row_nodes[row]), not is_uncertain[row])
        for row in first_rows.tolist()
    ]
