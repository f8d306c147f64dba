"""`RuleSetClassifier`: the rule list of `satvs.fit` as an estimator."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.validation import check_array, check_is_fitted

from satvs.api.fitting import make_settings, validate_training_data
from satvs.api.options import get_timeout
from satvs.bitset import FloatArray, IndexArray
from satvs.deadline import limit_time
from satvs.errors import InputError
from satvs.files import PathLike
from satvs.formulas.hypothesis import Hypothesis
from satvs.formulas.notation.export import Dialect
from satvs.model.dataset import Dataset
from satvs.model.schema import Language
from satvs.rule_learning.fitting.class_regions import list_unordered_rules
from satvs.rule_learning.fitting.learner import learn_rule_list
from satvs.rule_learning.fitting.record import count_decided_rows
from satvs.rule_learning.fitting.weighting import ClassWeight, Weighting, resolve_class_weights
from satvs.rule_learning.prediction.rule_list import RuleList
from satvs.sklearn.base import TableClassifier, warn_timeout

_DEFAULT_PRICE = 0.5


class RuleSetClassifier(TableClassifier):
    """Learns a short ordered rule list with a default class, as `satvs.fit` does.

    The search is deterministic: if it finishes, the same data gives the same rules.

    Parameters
    ----------
    price : weight of the rules' size relative to their errors. Lower gives more rules.
    terms : maximum number of rules.
    language : "conjunction" (a condition allows one value) or "sets" (any set of values).
    max_attributes : maximum number of conditions in a rule.
    class_weight : "balanced", or the cost of misclassifying a row of each class.
    positive : which of two classes the rules describe. By default, the one that they do better.
    nominal : names or indices of numeric columns to treat as nominal.
    timeout : seconds for `fit`, which then keeps the best rules so far. None is unlimited.
    n_jobs : has no effect, because one search serves all classes.

    Attributes
    ----------
    rule_list_ : the rules in order, and the default class.
    rules_ : a `Hypothesis` per class, without any order; with two classes, only for `positive_`.
    n_rules_ : number of rules in `rule_list_`.
    finished_ : False if the search timed out.
    """

    _probabilities: FloatArray

    def __init__(
        self,
        *,
        price: float = _DEFAULT_PRICE,
        terms: int | None = None,
        language: Language = "sets",
        max_attributes: int | None = None,
        class_weight: ClassWeight = None,
        positive: object = None,
        nominal: Sequence[str | int] | None = None,
        timeout: float | None = 60.0,
        n_jobs: int | None = None,
    ) -> None:
        self.price = price
        self.terms = terms
        self.language = language
        self.max_attributes = max_attributes
        self.class_weight = class_weight
        self.positive = positive
        self.nominal = nominal
        self.timeout = timeout
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Integer values of `sample_weight` repeat rows. Otherwise only their ratios matter."""
        if not (isinstance(self.price, Real) and 0 < self.price < np.inf):
            raise InputError(f"price must be a finite float > 0, got {self.price!r}")
        settings = make_settings(self.terms, self.max_attributes, seed=0)
        settings = replace(settings, complexity_factor=float(self.price) / _DEFAULT_PRICE)
        timeout = get_timeout({"timeout": self.timeout})
        dataset, weighting = self._load_weighted_dataset(X, y, sample_weight)
        if self.positive is not None:
            settings = replace(settings, rule_label=dataset.classes[self._find_positive_index()])
        weights = weighting.compute_weights(dataset)
        with limit_time(timeout):
            rule_list, self.finished_ = learn_rule_list(dataset, weights, settings)
        if not self.finished_:
            warn_timeout("the rules are the best found so far")
        self._store_rules(rule_list, dataset)
        self._probabilities = _estimate_probabilities(rule_list, dataset, weights)
        return self

    def predict_proba(self, X: Any) -> FloatArray:
        """Return, for each row of `X`, the class frequencies of the rule that decides it."""
        deciding_rules = self._find_deciding_rules(X)
        return self._probabilities[deciding_rules]

    def predict(self, X: Any) -> Any:
        """Return, for each row of `X`, the class of the first rule that fires, or the default."""
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]

    def save(self, path: PathLike) -> None:
        """Write the rules to `path` as JSON, for `satvs.apply`."""
        check_is_fitted(self)
        self.rule_list_.save(path)

    def to_sql(self, dialect: Dialect | None = None) -> str:
        """Return the model as one SQL `CASE` expression, whose values are the classes as text."""
        check_is_fitted(self)
        return self.rule_list_.to_sql(dialect)

    def _load_weighted_dataset(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[Dataset, Weighting]:
        if sample_weight is None:
            dataset, weighting = self._load_dataset(X, y), Weighting()
        else:
            weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64)
            if weights.shape != np.asarray(y).shape[:1] or weights.min() < 0 or not weights.any():
                raise InputError("sample_weight must have one number >= 0 per row, not all zero")
            if not weights.all():  # A row of weight 0 must not influence the thresholds either.
                rows = np.flatnonzero(weights)
                X, y, weights = (_safe_indexing(data, rows) for data in indexable(X, y, weights))
            dataset = self._load_dataset(X, y)
            are_counts = np.array_equal(weights, weights.round())
            weighting = Weighting(row_counts=weights) if are_counts else Weighting(None, weights)
        class_weights = resolve_class_weights(self.class_weight, dataset)
        weighting = replace(weighting, class_weights=class_weights)
        validate_training_data(dataset, weighting)
        return dataset, weighting

    def _store_rules(self, rule_list: RuleList, dataset: Dataset) -> None:
        """Set the public attributes. They keep nothing of the columns that no rule tests."""
        labels = dict(zip(dataset.classes, self.classes_.tolist(), strict=True))
        self.rule_list_, self.n_rules_ = rule_list.redact(), len(rule_list.rules)
        self.positive_, unordered = None, self.rule_list_
        if len(labels) == 2:
            del labels[rule_list.default_label]
            (self.positive_,) = labels.values()
        else:
            rules = list_unordered_rules(rule_list, dataset.codes)
            unordered = replace(rule_list, rules=tuple(rules)).redact()
        self.rules_ = {
            label: Hypothesis(
                unordered.schema, tuple(rule.term for rule in unordered.rules if rule.label == text)
            )
            for text, label in labels.items()
        }

    def _find_deciding_rules(self, X: Any) -> IndexArray:
        check_is_fitted(self)
        rows = self._encode_rows(X, self.rule_list_.schema)
        return self.rule_list_.find_deciding_rules(rows.low, rows.high)


def _estimate_probabilities(
    rule_list: RuleList, dataset: Dataset, weights: FloatArray
) -> FloatArray:
    """Return each rule's weighted class frequencies, with Laplace's correction.

    The class of a rule is kept the most probable one, even on a tie or after a timeout.
    """
    counts = count_decided_rows(rule_list, dataset, weights) + 1
    labels = [*(rule.label for rule in rule_list.rules), rule_list.default_label]
    is_predicted = np.array(labels)[:, None] == np.array(dataset.classes)
    runner_up_counts = np.where(is_predicted, 0, counts).max(axis=1)
    counts[is_predicted] = np.maximum(counts[is_predicted], runner_up_counts * (1 + 1e-9))
    probabilities: FloatArray = counts / counts.sum(axis=1, keepdims=True)
    return probabilities
