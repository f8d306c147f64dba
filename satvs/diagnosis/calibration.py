"""The probability that each label is wrong, given out-of-sample logits.

The model: a row's true class follows `softmax(scale * logits)`, and with probability `noise_rate`
its label is replaced by one of the other classes, uniformly. Overlapping classes cause errors
where the logits are close, and lower `scale`. Wrong labels cause errors everywhere, and raise
`noise_rate`. Both are fitted on a grid, and Bayes' rule then gives each row's posterior.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from satvs.bitset import FloatArray, IndexArray
from satvs.deadline import check_deadline
from satvs.diagnosis.boosting import ClassMatrix, compute_softmax
from satvs.model.dataset import CodeArray
from satvs.tuning import TUNING

_SCALES = np.geomspace(0.25, 8, 16)
# The first rate stands for no noise, and keeps the logarithms finite.
_NOISE_RATES = np.append(1e-12, np.geomspace(1e-5, 0.3, 31))
# The resolution of logits: rows that are closer are fitted as one weighted row.
_LOGIT_STEP = 1 / 128


class NoiseModel(NamedTuple):
    scales: FloatArray
    """At `[j, i]`, the scale of the margin over class `j` in the rows predicted as class `i`."""
    noise_rate: float
    loss: float
    """The negative log-likelihood of the labels under one scale for all classes, in nats."""
    noise_evidence: float
    """The nats by which that loss is lower with label noise than without."""
    noise_cost: float
    """The nats by which it is higher with `noise_rate` and its prior penalty than without."""

    def compute_log_odds(self, logits: ClassMatrix, labels: CodeArray) -> FloatArray:
        """Return, for each row, the posterior log-odds that its label is wrong."""
        scaled_logits = self.scales[:, logits.argmax(axis=0)] * (logits - logits.max(axis=0))
        prior_odds = self.noise_rate / (1 - self.noise_rate) / (len(logits) - 1)
        return _compute_error_log_odds(scaled_logits, labels) + math.log(prior_odds)


class _WeightedRows(NamedTuple):
    logits: ClassMatrix
    labels: CodeArray
    predictions: IndexArray
    weights: NDArray[np.float32]

    def sum_by_pair(self, values: NDArray[np.floating]) -> FloatArray:
        """Return at `[j, i]` the weighted sum of `values[j]` over rows predicted as class `i`."""
        return np.array(
            [np.bincount(self.predictions, row, len(values)) for row in self.weights * values]
        )


def fit_noise_model(logits: ClassMatrix, labels: CodeArray) -> NoiseModel:
    """Return the maximum a posteriori model. Pairs of classes refine its common scale."""
    rows = _merge_similar_rows(logits, labels)
    label_indices = rows.labels, np.arange(len(rows.labels))
    probabilities = np.empty((len(_SCALES), len(rows.labels)), np.float32)
    for scale_index, scale in enumerate(_SCALES.tolist()):
        check_deadline()
        probabilities[scale_index] = compute_softmax(scale * rows.logits)[label_indices]
    losses = np.array(
        [
            (rows.weights * _compute_losses(probabilities, rate, len(logits))).sum(axis=1)
            for rate in _NOISE_RATES.tolist()
        ]
    )
    rate_penalties = _compute_penalties(
        _NOISE_RATES / TUNING.noise_prior_median, TUNING.noise_prior_sigma
    )
    costs = losses + rate_penalties[:, None]
    rate_index, scale_index = divmod(int(costs.argmin()), len(_SCALES))
    noise_rate = float(_NOISE_RATES[rate_index])
    return NoiseModel(
        _fit_pair_scales(rows, noise_rate, _SCALES[scale_index:]),
        noise_rate,
        loss=float(losses.min()),
        noise_evidence=float(losses[0].min() - losses.min()),
        noise_cost=float(costs.min() - losses[0].min()),
    )


def _fit_pair_scales(rows: _WeightedRows, noise_rate: float, scales: FloatArray) -> FloatArray:
    """Return `NoiseModel.scales`, from `scales`, whose first and lowest is the common scale.

    Two classes can be well separated while others overlap. A scale below the common one would
    absorb wrong labels.
    """
    class_count = len(rows.logits)
    margins = rows.logits.max(axis=0) - rows.logits
    prior_medians: FloatArray = scales[0] * _compute_separations(rows, margins).clip(min=1)
    is_label = np.arange(class_count)[:, None] == rows.labels
    is_in_pair = is_label | (rows.predictions == rows.labels)
    label_margins = np.where(is_label, -margins, margins)
    best_scales, best_costs = np.empty_like(prior_medians), np.full_like(prior_medians, np.inf)
    for scale in scales.tolist():
        probabilities = (1 + np.tanh(scale / 2 * label_margins)) / 2
        losses = is_in_pair * _compute_losses(probabilities, noise_rate, class_count)
        penalties = _compute_penalties(scale / prior_medians, TUNING.scale_prior_sigma)
        costs = rows.sum_by_pair(losses) + penalties
        best_scales[costs < best_costs] = scale
        best_costs = np.minimum(costs, best_costs)
    return best_scales


def _compute_separations(rows: _WeightedRows, margins: ClassMatrix) -> FloatArray:
    """Return the mean of each pair's `margins` over their variance, relative to that of all rows.

    That ratio is proportional to the scale in linear discriminant analysis. Unlike the likelihood,
    it shows how well a pair is separated even if there are no errors to fit.
    """
    least_margins = np.partition(margins, 1, axis=0)[1]
    mean, mean_square = (np.average(least_margins**n, weights=rows.weights) for n in (1, 2))
    variance = max(mean_square - mean**2, _LOGIT_STEP)
    row_counts, sums, square_sums = (rows.sum_by_pair(margins**n) for n in (0, 1, 2))
    means, prior_count = sums / row_counts.clip(min=1), TUNING.scale_prior_rows
    variances = (square_sums - means * sums + prior_count * variance) / (row_counts + prior_count)
    separations: FloatArray = means / variances / max(mean / variance, _LOGIT_STEP)
    return separations


def _merge_similar_rows(logits: ClassMatrix, labels: CodeArray) -> _WeightedRows:
    """Return one row of each group with the same label, prediction and rounded log-odds."""
    steps = np.rint(_compute_error_log_odds(logits, labels) / _LOGIT_STEP).astype(np.int64)
    predictions = logits.argmax(axis=0)
    keys = (steps * len(logits) + labels) * len(logits) + predictions
    _, rows, sizes = np.unique(keys, return_index=True, return_counts=True)
    return _WeightedRows(logits[:, rows], labels[rows], predictions[rows], sizes.astype(np.float32))


def _compute_error_log_odds(logits: NDArray[np.floating], labels: CodeArray) -> FloatArray:
    """Return, for each row, the log-odds of any class but its label in `softmax(logits)`."""
    rows = np.arange(len(labels))
    differences = logits - logits[labels, rows]
    differences[labels, rows] = -np.inf
    log_odds: FloatArray = np.logaddexp.reduce(differences, axis=0)
    return log_odds


def _compute_losses(
    probabilities: NDArray[np.float32], noise_rate: float, class_count: int
) -> NDArray[np.float32]:
    """Return the negative log-likelihoods of labels that have `probabilities` without noise."""
    check_deadline()
    flip_probability = noise_rate / (class_count - 1)
    return -np.log(flip_probability + (1 - noise_rate - flip_probability) * probabilities)


def _compute_penalties(ratios: FloatArray, sigma: float) -> FloatArray:
    """Return the negative log-density, up to a constant, of a normal prior on `log(ratios)`."""
    return (np.log(ratios) / sigma) ** 2 / 2
