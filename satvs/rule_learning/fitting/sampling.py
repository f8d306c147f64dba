"""Reduces a table to the rows that the search works on, so that its cost is bounded."""

import numpy as np

from satvs.bitset import BoolArray, FloatArray, IndexArray
from satvs.model.dataset import CodeArray, Dataset, count_classes_by_group
from satvs.rule_learning.fitting.binning import BinMatrix
from satvs.tuning import TUNING

_WEIGHT_RESOLUTION = 2.0**-16


def sample_rows(
    dataset: Dataset,
    weights: FloatArray,
    is_misclassified: BoolArray | None,
    generator: np.random.Generator,
) -> tuple[IndexArray, FloatArray]:
    """Return the indices and weights of the rows of positive weight, or of a sample of them.

    The sample is stratified by class, so a rare class is kept whole. Its weights are unbiased, and
    scaled to the size of the sample. The rows `is_misclassified` are one more stratum, which is
    scaled down less, so that a rule for a few rows of a large table can still pay.
    """
    width = max(len(dataset.schema), len(dataset.classes))
    max_rows = min(TUNING.fit_max_sample_rows, TUNING.fit_max_sample_cells // width)
    max_rows = max(max_rows, TUNING.fit_min_sample_rows)
    rows = np.flatnonzero(weights)
    if len(rows) <= max_rows:
        return rows, weights[rows]
    strata = dataset.class_codes[rows].astype(np.intp)
    if is_misclassified is not None:
        strata[is_misclassified[rows]] = len(dataset.classes)
    stratum_weights = np.bincount(strata, weights[rows])
    quota = max_rows / np.count_nonzero(stratum_weights)
    probabilities = np.minimum(1, quota * weights[rows] / stratum_weights[strata])
    is_drawn = generator.random(len(rows)) < probabilities
    sample_weights = (weights[rows] / probabilities)[is_drawn]
    scales = np.full(len(dataset.classes) + 1, min(1, is_drawn.sum() / sample_weights.sum()))
    if len(stratum_weights) == len(scales):
        max_error_weight = TUNING.fit_exact_error_rate * is_drawn.sum()
        scales[-1] = np.clip(max_error_weight / stratum_weights[-1], scales[0], 1)
    return rows[is_drawn], sample_weights * scales[strata[is_drawn]]


def merge_binned_rows(
    bins: BinMatrix, class_codes: CodeArray, weights: FloatArray, class_count: int
) -> tuple[BinMatrix, FloatArray]:
    """Return the distinct rows of `bins`, and their weights with shape (classes, rows).

    The rows are sorted, so the search does not depend on the order of the table.
    """
    keys = bins.view(f"V{bins.shape[1] * bins.itemsize}").ravel()
    _, first_rows, inverse_indices = np.unique(keys, return_index=True, return_inverse=True)
    totals = count_classes_by_group(
        inverse_indices, len(first_rows), class_codes, class_count, weights
    )
    return bins[first_rows], round_weights(np.ascontiguousarray(totals.T))


def round_weights(weights: FloatArray) -> FloatArray:
    """Round to a binary fraction, so that sums are exact and ties are the same everywhere."""
    rounded: FloatArray = np.rint(weights / _WEIGHT_RESOLUTION) * _WEIGHT_RESOLUTION
    return rounded
