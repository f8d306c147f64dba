"""Stratified cross-validation of the whole learner, from class weights and bins to thresholds."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from satvs.bitset import BoolArray, IndexArray
from satvs.deadline import extend_deadline, get_remaining_seconds, limit_time
from satvs.model.dataset import Dataset
from satvs.parallel import map_in_order
from satvs.rule_learning.fitting.learner import FitSettings, learn_rule_list
from satvs.rule_learning.fitting.weighting import Weighting
from satvs.rule_learning.prediction.confusion import ConfusionMatrix
from satvs.tables.normalization import retry_rejected_merges

_ONE_SIDED_Z = 1.645
"""The standard errors by which a model must beat the baseline: a one-sided test at 5%."""


@dataclass(frozen=True)
class CrossValidation:
    """The held-out predictions of all folds, pooled. The counts and accuracies are unweighted."""

    folds: int
    accuracy: float
    balanced_accuracy: float
    """The mean of the classes' recalls."""
    baseline_accuracy: float
    """The accuracy of always predicting the most frequent class."""
    confusion: ConfusionMatrix
    cost: float
    """The mean cost per row of the errors. Without weights it is the error rate."""
    baseline_cost: float
    """The cost of always predicting `baseline_class`."""
    baseline_class: str
    """The class with the greatest total weight."""
    beats_baseline: bool
    """Whether `cost` is below `baseline_cost` by more than sampling error."""
    finished: bool
    """Whether the search of every fold ended before the deadline."""

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


def cross_validate(
    dataset: Dataset, weighting: Weighting, settings: FitSettings, fold_count: int, job_count: int
) -> CrossValidation | None:
    """Return the held-out results, or None if the deadline leaves a fold without any search."""
    fold_indices = assign_folds(dataset, fold_count, settings.seed)
    predictions, finished = np.empty(len(dataset), np.intp), True
    for start in range(0, fold_count, job_count):
        seconds = get_remaining_seconds() / math.ceil((fold_count - start) / job_count)
        if not seconds:
            return None
        folds = range(start, min(fold_count, start + job_count))
        calls = [
            partial(_predict_fold, dataset, weighting, settings, fold_indices == fold, seconds)
            for fold in folds
        ]
        results = map_in_order(calls, len(calls))
        for fold, (fold_predictions, is_fold_finished) in zip(folds, results, strict=True):
            predictions[fold_indices == fold] = fold_predictions
            finished &= is_fold_finished
    return _summarise_predictions(dataset, weighting, predictions, fold_count, finished)


def assign_folds(dataset: Dataset, fold_count: int, seed: int) -> IndexArray:
    """Return each row's fold. The sizes of the folds, and of each class in them, differ by <= 1."""
    shuffled_rows = np.random.default_rng(seed).permutation(len(dataset))
    rows = shuffled_rows[np.argsort(dataset.class_codes[shuffled_rows], kind="stable")]
    fold_indices = np.empty(len(dataset), np.intp)
    fold_indices[rows] = np.arange(len(dataset)) % fold_count
    return fold_indices


def _predict_fold(
    dataset: Dataset,
    weighting: Weighting,
    settings: FitSettings,
    is_held_out: BoolArray,
    timeout: float,
) -> tuple[IndexArray, bool]:
    """Return the predictions for the held-out rows, and whether the search finished."""
    with extend_deadline(math.inf):
        dataset = retry_rejected_merges(dataset, ~is_held_out)
    with limit_time(timeout):
        training_rows = dataset.select_rows(~is_held_out)
        weights = weighting.select_rows(~is_held_out).compute_weights(training_rows)
        rule_list, finished = learn_rule_list(training_rows, weights, settings)
    with extend_deadline(math.inf):
        return rule_list.predict_codes(dataset.codes[is_held_out]), finished


def _summarise_predictions(
    dataset: Dataset, weighting: Weighting, predictions: IndexArray, fold_count: int, finished: bool
) -> CrossValidation:
    labels, class_codes = dataset.classes, dataset.class_codes.astype(np.intp)
    flat_counts = np.bincount(class_codes * len(labels) + predictions, minlength=len(labels) ** 2)
    counts = flat_counts.reshape(len(labels), -1)
    class_counts, costs = counts.sum(axis=1), weighting.compute_costs(dataset)
    baseline_class = int(np.bincount(class_codes, costs).argmax())
    row_costs = costs * (class_codes != predictions)
    baseline_costs = costs * (class_codes != baseline_class)
    savings = (baseline_costs - row_costs) / costs.max()
    return CrossValidation(
        folds=fold_count,
        accuracy=float(counts.trace() / len(dataset)),
        balanced_accuracy=float(
            np.mean(counts.diagonal()[class_counts > 0] / class_counts[class_counts > 0])
        ),
        baseline_accuracy=float(class_counts.max() / len(dataset)),
        confusion={
            label: dict(zip(labels, row, strict=True))
            for label, row in zip(labels, counts.tolist(), strict=True)
        },
        cost=float(row_costs.mean()),
        baseline_cost=float(baseline_costs.mean()),
        baseline_class=labels[baseline_class],
        beats_baseline=bool(savings.mean() > _ONE_SIDED_Z * savings.std() / len(dataset) ** 0.5),
        finished=finished,
    )
