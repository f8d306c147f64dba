"""`VersionSpaceClassifier`: majority vote over all consistent hypotheses."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.utils.validation import check_is_fitted

from satvs.api.options import get_timeout
from satvs.bitset import FloatArray
from satvs.deadline import limit_time
from satvs.errors import EmptySpaceError, InputError
from satvs.model.attributes import make_placeholder
from satvs.model.dataset import CodeArray, make_dataset
from satvs.model.problem import Problem
from satvs.model.schema import Language, Schema
from satvs.sklearn.base import TableClassifier, warn_timeout
from satvs.sklearn.voting_ensemble import VotingEnsemble, fit_ensemble


class VersionSpaceClassifier(TableClassifier):
    """Predicts by the vote of the version space; `predict_proba` is the fraction of the votes.

    Parameters
    ----------
    terms : maximum number of terms in a hypothesis.
    noise : maximum number of misclassified training rows. "auto" is the minimum feasible number.
    abstain : the label that `predict` returns if no class reaches `agreement`. None disables it.
    agreement : minimum fraction of the votes for a prediction, if `abstain` is set.
    language : "conjunction" (a condition allows one value) or "sets" (any set of values).
    max_attributes : maximum number of conditions in a term.
    positive : which of two classes is the concept. By default, the one with fewer errors.
    nominal : names or indices of numeric columns to treat as nominal.
    timeout : seconds for `fit`, and for each prediction call. None is unlimited.
    n_jobs : number of classes that joblib fits in parallel.

    Attributes
    ----------
    noise_, count_, best_ : per class (with two classes, only for `positive_`) the error bound,
        the number of voting hypotheses, and a hypothesis with the fewest errors.
    finished_ : False after a timeout. Only the best hypothesis found until then votes.
    """

    positive_: Any
    schema_: Schema
    _ensembles: dict[Any, VotingEnsemble]
    _median_codes: CodeArray

    def __init__(
        self,
        *,
        terms: int = 1,
        noise: int | Literal["auto"] = "auto",
        abstain: object = None,
        agreement: float = 1.0,
        language: Language = "conjunction",
        max_attributes: int | None = None,
        positive: object = None,
        nominal: Sequence[str | int] | None = None,
        timeout: float | None = 60.0,
        n_jobs: int | None = None,
    ) -> None:
        self.terms = terms
        self.noise = noise
        self.abstain = abstain
        self.agreement = agreement
        self.language = language
        self.max_attributes = max_attributes
        self.positive = positive
        self.nominal = nominal
        self.timeout = timeout
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        if not (isinstance(self.agreement, Real) and 0.5 <= self.agreement <= 1):
            raise InputError(f"agreement must be a float in [0.5, 1], got {self.agreement!r}")
        ensembles = self._fit_ensembles(X, y)
        for label, ensemble in ensembles.items():
            if ensemble.error_lower_bound > ensemble.noise:
                raise EmptySpaceError(
                    f"found no hypothesis for class {label!r} within noise={self.noise}: the best "
                    f"misclassifies {ensemble.error_count:,} rows; use noise='auto'"
                )
        self._ensembles = ensembles
        self._redact_untested_columns()
        self.noise_ = {label: max(e.noise, e.error_count) for label, e in ensembles.items()}
        self.count_ = {label: ensemble.member_count for label, ensemble in ensembles.items()}
        self.best_ = {label: ensemble.best_hypothesis for label, ensemble in ensembles.items()}
        self.finished_ = all(ensemble.is_finished for ensemble in ensembles.values())
        if any(ensemble.error_count > ensemble.noise for ensemble in ensembles.values()):
            warn_timeout(
                f"no hypothesis within noise={self.noise} was found, and the best one predicts, "
                f"with noise_={self.noise_}"
            )
        elif not self.finished_:
            warn_timeout("only the best hypothesis found so far votes")
        return self

    def predict_proba(self, X: Any) -> FloatArray:
        """Return the probability of each of `classes_` for each row of `X`."""
        scores = self._compute_class_scores(X)
        scores[~scores.any(axis=1)] = self.class_prior_
        probabilities: FloatArray = scores / scores.sum(axis=1, keepdims=True)
        return probabilities

    def predict(self, X: Any) -> Any:
        """Return the class with the highest vote fraction, or `abstain`, for each row of `X`."""
        if self.abstain is None:
            class_indices = self.predict_proba(X).argmax(axis=1)
            return self.classes_[class_indices]
        scores = self._compute_class_scores(X)
        is_accepted, is_rejected = scores >= self.agreement, 1 - scores >= self.agreement
        is_decided = (is_accepted & ~is_rejected).any(axis=1) & ((~is_rejected).sum(axis=1) == 1)
        dtype = None if type(self.classes_.tolist()[0]) is type(self.abstain) else object
        labels = np.array([*self.classes_.tolist(), self.abstain], dtype)
        return labels[np.where(is_decided, scores.argmax(axis=1), -1)]

    def _redact_untested_columns(self) -> None:
        """Erase the values and cells of each column that no voting hypothesis tests."""
        tested = set().union(*(ensemble.tested_indices for ensemble in self._ensembles.values()))
        attributes = (
            a if i in tested else make_placeholder(a.name) for i, a in enumerate(self.schema_)
        )
        self.schema_ = Schema(tuple(attributes))
        self._median_codes[[attribute.is_placeholder for attribute in self.schema_]] = 0
        for ensemble in self._ensembles.values():
            ensemble.redact_columns(self.schema_)

    def _compute_class_scores(self, X: Any) -> FloatArray:
        """Return the vote fractions, of shape (rows of `X`, classes)."""
        check_is_fitted(self)
        codes = self._impute_codes(X)
        with limit_time(get_timeout({"timeout": self.timeout})):
            scores = [each.compute_vote_fractions(codes) for each in self._ensembles.values()]
        if len(self.classes_) != 2:
            return np.column_stack(scores)
        columns = [1 - scores[0], scores[0]]
        return np.column_stack(columns if self.positive_ == self.classes_[1] else columns[::-1])

    def _fit_ensembles(self, X: Any, y: Any) -> dict[Any, VotingEnsemble]:
        """Return an ensemble for each class label, one-vs-rest.

        Of two classes, retain the one with fewer errors, or the second on a tie.
        """
        training_set = self._load_dataset(X, y)
        codes, class_codes = training_set.codes, training_set.class_codes
        labels = self.classes_.tolist()
        target_labels = labels[::-1] if len(labels) == 2 else labels
        if self.positive is not None:
            target_labels = [labels[self._find_positive_index()]]
        self.schema_ = training_set.schema
        self._median_codes = np.quantile(codes, 0.5, axis=0, method="lower").astype(codes.dtype)

        timeout = get_timeout({"timeout": self.timeout})
        batch_count = math.ceil(len(target_labels) / effective_n_jobs(self.n_jobs))
        datasets = (
            make_dataset(self.schema_, codes, class_codes == labels.index(label))
            for label in target_labels
        )
        results = Parallel(n_jobs=self.n_jobs)(
            delayed(fit_ensemble)(
                Problem(dataset, terms=self.terms, max_attributes=self.max_attributes),
                self.noise,
                timeout and timeout / batch_count,
            )
            for dataset in datasets
        )
        ensembles = dict(zip(target_labels, results, strict=True))
        if len(labels) != 2:
            self.positive_ = None
            return ensembles
        self.positive_ = min(ensembles, key=lambda label: ensembles[label].error_count)
        return {self.positive_: ensembles[self.positive_]}

    def _impute_codes(self, X: Any) -> CodeArray:
        """Encode `X`. A blank that is new in its column becomes the unseen code, or the median."""
        rows = self._encode_rows(X, self.schema_)
        codes = rows.high.copy(order="F")
        for index, attribute in enumerate(self.schema_):
            if attribute.is_continuous:
                is_unknown = rows.low[:, index] != rows.high[:, index]
                codes[is_unknown, index] = self._median_codes[index]
        return codes
