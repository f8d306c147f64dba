"""A fitted rule list with its statistics on training and held-out rows, without presentation."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from satvs.bitset import FloatArray
from satvs.deadline import extend_deadline
from satvs.formulas.hypothesis import Hypothesis
from satvs.model.dataset import Dataset, count_classes_by_group
from satvs.model.term import count_conditions
from satvs.rule_learning.fitting.cross_validation import CrossValidation
from satvs.rule_learning.fitting.learner import LearnedList
from satvs.rule_learning.prediction.rule_list import RuleList


@dataclass(frozen=True)
class FittedRule:
    hypothesis: Hypothesis
    label: str
    """The class that the rule predicts."""
    covers: int
    """The training rows that it decides: those for which it is the first rule to fire."""
    correct: int
    """Those of them that have its class."""

    def to_json(self) -> dict[str, Any]:
        counts = {"covers": self.covers, "correct": self.correct}
        return {"logic": self.hypothesis.logic, "class": self.label} | counts


class FitRecord:
    """The fields of a `FittedModel`, and the input of its view."""

    def __init__(
        self,
        dataset: Dataset,
        learned: LearnedList,
        cross_validation: CrossValidation | None,
        *,
        finished: bool,
        is_weighted: bool,
    ) -> None:
        rule_list = self._rule_list = learned.rule_list
        self.target, self.row_count = dataset.target, len(dataset)
        self.default_class = rule_list.default_label
        self.cross_validation = cross_validation
        self.finished = finished
        """Whether the search and the cross-validation ended before the deadline."""
        self.is_search_finished, self.is_weighted = learned.finished, is_weighted
        self.terms = len(rule_list.rules)
        self.tests = sum(count_conditions(dataset.schema, rule.term) for rule in rule_list.rules)
        counts = count_decided_rows(rule_list, dataset).astype(np.intp)
        labels = [*(rule.label for rule in rule_list.rules), self.default_class]
        hypotheses = [*rule_list.hypotheses, Hypothesis(dataset.schema, (dataset.schema.top,))]
        *self.rules, self.default_rule = (
            FittedRule(hypothesis, label, int(row.sum()), int(row[dataset.classes.index(label)]))
            for hypothesis, label, row in zip(hypotheses, labels, counts, strict=True)
        )
        self.errors = len(dataset) - sum(r.correct for r in (*self.rules, self.default_rule))

    def to_json(self) -> dict[str, Any]:
        return {
            "rules": [rule.to_json() for rule in self.rules],
            "default_class": self.default_class,
            "terms": self.terms,
            "tests": self.tests,
            "errors": self.errors,
            "finished": self.finished,
            "cross_validation": self.cross_validation and self.cross_validation.to_json(),
        }


def count_decided_rows(
    rule_list: RuleList, dataset: Dataset, weights: FloatArray | None = None
) -> FloatArray:
    """Return the weight of each class that each rule decides; the default class is the last row."""
    with extend_deadline(math.inf):
        rule_indices = rule_list.find_deciding_rules(dataset.codes)
    return count_classes_by_group(
        rule_indices, len(rule_list.rules) + 1, dataset.class_codes, len(dataset.classes), weights
    )
