"""Coordinate ascent for the box of maximum gain: the inner loop of the rule-list search.

Each row has a gain, which is positive if the rule would correct it and negative if the rule would
misclassify it. With P and N the positive and negative gain inside the box, each step makes the one
change of a condition that most increases

    P - ratio * N - penalty * cost.

That is linear in the rows, so one histogram gives each attribute's optimal condition. To grow a
box, `ratio` starts near P / N and follows it upwards, as in Dinkelbach's method for maximising a
quotient. At `ratio` = 1 it is the list's own objective.

Sets of rows are bitsets, so a step visits only the rows that enter or leave the histogram.
"""

from typing import NamedTuple

import numpy as np

from satvs.bitset import BitMatrix, FloatArray
from satvs.rule_learning.fitting.binning import BinnedRows
from satvs.rule_learning.fitting.conditions import EPSILON, Box, ConditionSpace, improve_box
from satvs.solvers.jit import ZERO, clear_lowest_bit, count_trailing_zeros, make_bit_mask, popcount

_MAX_STEPS = 60
_MIN_RATIO_GROWTH = 1.25
_SEED_BONUS = 2.0**30


class Schedule(NamedTuple):
    """`penalty`, and the path of `ratio` for a box that grows around a row."""

    penalty: float
    growth_factor: float = 1.0
    """`ratio` divided by P / N during growth. Higher values take larger steps."""
    max_ratio: float = 1.0
    final_ratio: float = 1.0
    """The `ratio` at which the box is optimised after growth."""


class BoxWorkspace(NamedTuple):
    gains: FloatArray
    """Input: the gain of each row."""
    active_rows: BitMatrix
    """Input: the rows whose gain counts."""
    covered_rows: BitMatrix
    """Output: all rows in the box."""
    near_rows: BitMatrix
    """The rows that fail at most one condition."""
    passing_rows: BitMatrix
    """For each attribute with a condition, the rows that pass it."""
    counted_rows: BitMatrix
    """The rows in `histogram`: for each attribute those that fail only it, then those inside."""
    histogram: FloatArray
    """P and N per bin, over the active rows that fail no condition on any other attribute."""
    values: FloatArray


def allocate_box_workspace(rows: BinnedRows) -> BoxWorkspace:
    row_count, attribute_count = rows.bins.shape
    bin_count, word_count = len(rows.prefix_sets) - 1, rows.prefix_sets.shape[1]
    return BoxWorkspace(
        gains=np.empty(row_count),
        active_rows=np.empty(word_count, np.uint64),
        covered_rows=np.empty(word_count, np.uint64),
        near_rows=np.empty(word_count, np.uint64),
        passing_rows=np.empty((attribute_count, word_count), np.uint64),
        counted_rows=np.empty((attribute_count + 1, word_count), np.uint64),
        histogram=np.empty((bin_count, 2)),
        values=np.empty(bin_count),
    )


def optimise_box(
    space: ConditionSpace,
    rows: BinnedRows,
    box: Box,
    seed_row: int,
    schedule: Schedule,
    max_conditions: int,
    workspace: BoxWorkspace,
) -> None:
    """Update `box` in place. Unless `seed_row` is -1, first grow it around that row."""
    ratio, changed_attribute = 0.0, -1
    for step in range(_MAX_STEPS + 1):
        if changed_attribute >= 0 or not step:
            _update_cover(space, rows.prefix_sets, box, changed_attribute, workspace)
            _update_histogram(rows, box, changed_attribute, workspace)
        if step == _MAX_STEPS:
            break
        if seed_row < 0:
            ratio = schedule.final_ratio
        else:
            odds = _compute_odds(space, box, workspace.histogram)
            ratio = max(ratio * _MIN_RATIO_GROWTH, odds * schedule.growth_factor)
            ratio = min(ratio, schedule.max_ratio)
        values = workspace.values
        for index in range(len(values)):
            values[index] = workspace.histogram[index, 0] - ratio * workspace.histogram[index, 1]
        if seed_row >= 0:
            for attribute in range(len(box.costs)):
                values[rows.bins[seed_row, attribute]] += _SEED_BONUS
        changed_attribute = improve_box(space, values, box, schedule.penalty, max_conditions)
        if changed_attribute < 0:
            if seed_row < 0:
                break
            if ratio == schedule.max_ratio:
                seed_row = -1


def _update_cover(
    space: ConditionSpace,
    prefix_sets: BitMatrix,
    box: Box,
    changed_attribute: int,
    workspace: BoxWorkspace,
) -> None:
    """Evaluate the condition on `changed_attribute`, or all if it is -1, and then the box."""
    covered, near, passing = workspace.covered_rows, workspace.near_rows, workspace.passing_rows
    for word in range(len(covered)):
        covered[word] = near[word] = prefix_sets[space.offsets[1], word]
    for attribute in range(len(box.costs)):
        if attribute == changed_attribute or (changed_attribute < 0 and box.costs[attribute]):
            for word in range(len(covered)):
                passing[attribute, word] = ZERO
            was_allowed, stop = False, space.offsets[attribute + 1]
            for index in range(space.offsets[attribute], stop + 1):
                if was_allowed != (index < stop and box.allowed[index]):
                    was_allowed = not was_allowed
                    for word in range(len(covered)):
                        passing[attribute, word] ^= prefix_sets[index, word]
        if box.costs[attribute]:
            for word in range(len(covered)):
                near[word] = near[word] & passing[attribute, word] | covered[word]
                covered[word] &= passing[attribute, word]


def _update_histogram(
    rows: BinnedRows, box: Box, changed_attribute: int, workspace: BoxWorkspace
) -> None:
    """Add and subtract the rows that changed, or count from zero if that visits fewer rows."""
    active, counted, histogram = workspace.active_rows, workspace.counted_rows, workspace.histogram
    attribute_count, saved_visits = len(box.costs), 0
    for word in range(len(active)):
        inside = workspace.covered_rows[word] & active[word]
        saved_visits += popcount(inside ^ counted[attribute_count, word]) - popcount(inside)
    if changed_attribute < 0 or saved_visits > 0:
        for index in range(len(histogram)):
            histogram[index, 0] = histogram[index, 1] = 0.0
        for index in range(len(counted)):
            for word in range(len(active)):
                counted[index, word] = ZERO
    for index in range(len(counted)):
        is_inside = index == attribute_count
        if is_inside or box.costs[index] or index == changed_attribute:
            for word in range(len(active)):
                members = workspace.covered_rows[word]
                if not is_inside:
                    members = workspace.near_rows[word] & ~workspace.passing_rows[index, word]
                members &= active[word]
                changes, counted[index, word] = members ^ counted[index, word], members
                while changes:
                    row = 64 * word + count_trailing_zeros(changes)
                    changes = clear_lowest_bit(changes)
                    gain = workspace.gains[row]
                    channel = np.uint32(gain < 0)
                    weight = abs(gain) if members & make_bit_mask(row) else -abs(gain)
                    if is_inside:
                        for attribute in range(attribute_count):
                            histogram[rows.bins[row, attribute], channel] += weight
                    else:
                        histogram[rows.bins[row, index], channel] += weight


def _compute_odds(space: ConditionSpace, box: Box, histogram: FloatArray) -> float:
    """Return P / N for `box`, which any one attribute's histogram determines."""
    positive = negative = EPSILON
    for index in range(space.offsets[1]):
        if box.allowed[index]:
            positive += histogram[index, 0]
            negative += histogram[index, 1]
    return positive / negative
