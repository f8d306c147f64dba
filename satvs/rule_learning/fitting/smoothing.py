"""Kernel smoothing of a small table, by copies of its rows with jittered ordered attributes.

A threshold that passes close to many rows then misclassifies some of their copies. So the search
prefers wide margins, and finds fewer rules that fit by chance.
"""

import numpy as np

from satvs.bitset import FloatArray
from satvs.rule_learning.fitting.binning import BinMatrix
from satvs.rule_learning.fitting.conditions import ConditionSpace
from satvs.rule_learning.fitting.sampling import round_weights
from satvs.tuning import TUNING


def jitter_rows(
    space: ConditionSpace,
    bins: BinMatrix,
    class_weights: FloatArray,
    generator: np.random.Generator,
) -> tuple[BinMatrix, FloatArray]:
    """Return the rows, followed by their copies if any, with the same total weight.

    The noise is Gaussian in an attribute's quantiles, and is added to the middle of a row's bin, so
    a frequent value rarely moves. Missing values stay. A copy stays within the range of its class,
    so classes that one threshold separates remain separated.
    """
    max_rows = min(TUNING.fit_jitter_rows, TUNING.fit_max_sample_cells // bins.shape[1])
    copy_count = max_rows // len(bins)
    if copy_count < 2 or not space.interval_bin_counts.any():
        return bins, class_weights
    row_weights, copies = class_weights.sum(axis=0), np.tile(bins, (copy_count, 1))
    bandwidth = TUNING.fit_jitter_bandwidth / max(1.0, float(row_weights.sum())) ** 0.2
    for index in np.flatnonzero(space.interval_bin_counts):
        offset, bin_count = space.offsets[index], space.interval_bin_counts[index]
        masses = np.bincount(bins[:, index] - offset, row_weights, bin_count)[:bin_count]
        upper_edges, column = masses.cumsum(), copies[len(bins) :, index]
        rows = np.flatnonzero(column < offset + bin_count)
        centres = (upper_edges - masses / 2)[column[rows] - offset]
        positions = generator.normal(centres, bandwidth * upper_edges[-1])
        classes = np.tile(class_weights.argmax(axis=0), copy_count - 1)[rows]
        lows = np.full(len(class_weights), offset + bin_count)
        highs = np.zeros_like(lows)
        np.minimum.at(lows, classes, column[rows])
        np.maximum.at(highs, classes, column[rows])
        jittered_bins = offset + upper_edges[:-1].searchsorted(positions)
        column[rows] = jittered_bins.clip(lows[classes], highs[classes])
    return copies, round_weights(np.tile(class_weights / copy_count, copy_count))
