"""An ordered rule list (a decision list): the first rule that fires decides a row's class.

A blank in a column that had none in training fails every condition on it, as NULL does in SQL.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack, override

import numpy as np

from satvs.bitset import BoolArray, IndexArray, find_distinct_rows
from satvs.deadline import check_deadline
from satvs.formulas.hypothesis import Hypothesis
from satvs.formulas.notation.export import Dialect
from satvs.model.dataset import CodeArray
from satvs.model.formula import Formula
from satvs.model.schema import Term
from satvs.model.term import count_conditions, iter_conditions, replace_mask
from satvs.render.document import Document, Paragraph
from satvs.rule_learning.prediction.base import RulePredictor
from satvs.rule_learning.prediction.confusion import ConfusionMatrix, tabulate_confusion
from satvs.rule_learning.prediction.results import AddedColumns, PredictionSequence, RuleSerializer
from satvs.tables.options import FileOptions, TableSource
lazy from satvs.formulas.notation.python import format_python_classifier
lazy from satvs.formulas.notation.sql import format_sql_case


@dataclass(frozen=True)
class RuleList(RulePredictor):
    """`rules` in order of priority, and the class of the rows that none of them covers."""

    default_label: str

    def find_deciding_rules(
        self, codes: CodeArray, high_codes: CodeArray | None = None
    ) -> IndexArray:
        """Return the index of the first rule that covers each row, or `len(rules)` if none does.

        With `high_codes`, a cell is the range from `codes` to `high_codes`, and passes a
        condition only as a whole.
        """
        rule_indices = np.full(len(codes), len(self.rules), np.intp)
        for rule_index, rule in reversed(list(enumerate(self.rules))):
            is_covered = np.ones(len(codes), np.bool_)
            for passes in self._evaluate_conditions(rule.term, codes, high_codes):
                is_covered &= passes
            rule_indices[is_covered] = rule_index
        return rule_indices

    def predict_codes(self, codes: CodeArray, high_codes: CodeArray | None = None) -> IndexArray:
        """Return the class of each row, as an index into `labels`."""
        labels = [*(rule.label for rule in self.rules), self.default_label]
        class_indices = np.array(list(map(self.labels.index, labels)), np.intp)
        return class_indices[self.find_deciding_rules(codes, high_codes)]

    @override
    def apply(self, rows: TableSource, **options: Unpack[FileOptions]) -> ListPredictions:
        model = self.redact()
        encoded_rows = model._read_rows(rows, options)
        group_indices = model.find_deciding_rules(encoded_rows.low, encoded_rows.high)
        predictions = [
            ListPrediction(rule.label, (hypothesis,))
            for rule, hypothesis in zip(self.rules, self.hypotheses, strict=True)
        ]
        predictions.append(ListPrediction(self.default_label, ()))
        default_rows = np.flatnonzero(group_indices == len(self.rules))
        low, high = encoded_rows.low[default_rows], encoded_rows.high[default_rows]
        for row_indices, rule_index, failures in model._group_by_closest_rule(low, high):
            group_indices[default_rows[row_indices]] = len(predictions)
            predictions.append(self._explain_default(rule_index, failures))
        return ListPredictions(self, rows, encoded_rows, predictions, group_indices)

    @override
    def to_sql(self, dialect: Dialect | None = None) -> str:
        return format_sql_case(self.schema, self._list_branches(), self.default_label, dialect)

    @override
    def to_python(self) -> str:
        return format_python_classifier(self.schema, self._list_branches(), self.default_label)

    @override
    def _serialize_rules(self) -> dict[str, Any]:
        rules = [{"logic": logic, "class": label} for logic, label in self._iter_rule_texts()]
        return {"rules": rules, "default_class": self.default_label}

    def _list_branches(self) -> list[tuple[Formula, str]]:
        pairs = zip(self.hypotheses, self.rules, strict=True)
        return [(hypothesis.formula, rule.label) for hypothesis, rule in pairs]

    def _evaluate_conditions(
        self, term: Term, codes: CodeArray, high_codes: CodeArray | None
    ) -> Iterator[BoolArray]:
        """Yield, for each condition of `term`, whether each row passes it."""
        check_deadline()
        for index, mask in iter_conditions(self.schema, term):
            attribute, column = self.schema[index], codes[:, index]
            if high_codes is None:
                yield attribute.evaluate(mask, column)
            else:
                yield attribute.evaluate_intervals(mask, column, high_codes[:, index])[1]

    def _group_by_closest_rule(
        self, codes: CodeArray, high_codes: CodeArray
    ) -> Iterator[tuple[IndexArray, int, BoolArray]]:
        """Yield groups of uncovered rows, each with its closest rule and the conditions it fails.

        The closest rule predicts another class than the default and has the fewest failed
        conditions. Ties go to the longer rule, then to the earlier one.
        """
        candidates = [i for i, rule in enumerate(self.rules) if rule.label != self.default_label]
        candidates.sort(key=lambda index: -count_conditions(self.schema, self.rules[index].term))
        closest_rules = np.full(len(codes), -1)
        min_failure_counts = np.full(len(codes), len(self.schema) + 1)
        for rule_index in candidates:
            outcomes = self._evaluate_conditions(self.rules[rule_index].term, codes, high_codes)
            failure_counts = sum((~passes for passes in outcomes), np.zeros(len(codes), np.intp))
            closest_rules[failure_counts < min_failure_counts] = rule_index
            np.minimum(min_failure_counts, failure_counts, out=min_failure_counts)
        for rule_index in np.unique(closest_rules[closest_rules >= 0]).tolist():
            rows = np.flatnonzero(closest_rules == rule_index)
            term = self.rules[rule_index].term
            outcomes = self._evaluate_conditions(term, codes[rows], high_codes[rows])
            failures = ~np.column_stack(list(outcomes))
            first_rows, inverse_indices = find_distinct_rows(failures.view(np.uint8))
            for group, first_row in enumerate(first_rows):
                yield rows[inverse_indices == group], rule_index, failures[first_row]

    def _explain_default(self, rule_index: int, failures: BoolArray) -> ListPrediction:
        conditions = iter_conditions(self.schema, self.rules[rule_index].term)
        failed_tests = tuple(
            Hypothesis(self.schema, (replace_mask(self.schema.top, *condition),))
            for condition, is_failed in zip(conditions, failures, strict=True)
            if is_failed
        )
        return ListPrediction(self.default_label, (), self.hypotheses[rule_index], failed_tests)


@dataclass(frozen=True)
class ListPrediction:
    """The prediction of a rule list for one row."""

    prediction: str
    rules: tuple[Hypothesis, ...]
    """The deciding rule; empty for the default class."""
    closest_rule: Hypothesis | None = None
    """For the default class, the rule of another class of which the row fails fewest tests."""
    failed_tests: tuple[Hypothesis, ...] = ()


class ListPredictions(PredictionSequence[ListPrediction]):
    """A `ListPrediction` for each new row."""

    @cached_property
    def confusion(self) -> ConfusionMatrix | None:
        """The row count of each label and prediction; None if the table has no labels."""
        if self._labels is None:
            return None
        counts = Counter(zip(self._labels, (p.prediction for p in self[:]), strict=True))
        classes = self._predictor.labels
        labels = dict.fromkeys([*classes, *(label for label, _ in counts if label is not None)])
        return {label: {other: counts[label, other] for other in classes} for label in labels}

    @property
    def accuracy(self) -> float | None:
        """The fraction of the labelled rows that are predicted correctly; None without any."""
        labelled_count = sum(sum(row.values()) for row in (self.confusion or {}).values())
        return (labelled_count - (self.errors or 0)) / labelled_count if labelled_count else None

    @override
    def to_json(self, limit: int | None = None) -> dict[str, Any]:
        return super().to_json(limit) | {"accuracy": self.accuracy, "confusion": self.confusion}

    @override
    def build_summary(self) -> Document:
        summary = super().build_summary()
        if self.confusion is None or self.accuracy is None:
            return summary
        accuracy = Paragraph(f"Accuracy: {self.accuracy:.1%}")
        return Document([*summary.blocks, accuracy, tabulate_confusion(self.confusion)])

    @override
    def _is_misclassified(self, prediction: ListPrediction, label: str) -> bool:
        return prediction.prediction != label

    @override
    def _serialize_prediction(
        self, prediction: ListPrediction, serialize_rule: RuleSerializer
    ) -> dict[str, Any]:
        return {
            "prediction": prediction.prediction,
            "rules": list(map(serialize_rule, prediction.rules)),
            "closest_rule": prediction.closest_rule and serialize_rule(prediction.closest_rule),
            "failed_tests": [test.logic for test in prediction.failed_tests],
        }

    @override
    def _format_columns(self, explain: bool) -> AddedColumns:
        predictions = self._group_predictions
        columns = {
            "prediction": [p.prediction for p in predictions],
            "rules": ["".join(map(str, p.rules)) for p in predictions],
        }
        if explain and any(prediction.closest_rule for prediction in predictions):
            columns["closest rule"] = [str(p.closest_rule or "") for p in predictions]
            columns["failed test"] = ["; ".join(map(str, p.failed_tests)) for p in predictions]
        return columns

    @override
    def _count_outcomes(self) -> dict[str, int]:
        default_count = sum(not prediction.rules for prediction in self[:])
        return {"by a rule": len(self) - default_count, "by default": default_count}
