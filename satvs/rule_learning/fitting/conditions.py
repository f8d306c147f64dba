"""The optimal condition on an attribute, given a value for each of its bins.

A *box* is a term over bins: one flag per bin, and one cost per attribute, which is 0 where the
attribute has no condition. The score of a condition is the sum of the values of its bins, minus
`penalty` times its cost. These functions are compiled with the kernel that calls them.
"""

from typing import NamedTuple

import numpy as np

from satvs.bitset import BoolArray, FloatArray, IndexArray

EPSILON = 1e-5


class ConditionSpace(NamedTuple):
    """The conditions of the language over bins. Arrays are indexed by attribute."""

    offsets: IndexArray
    """The index of each attribute's first bin among all bins, followed by their number."""
    interval_bin_counts: IndexArray
    """The number of leading bins of which every interval is a condition."""
    subset_bin_counts: IndexArray
    """The number of leading bins of which every subset, and its complement, is a condition."""
    range_offsets: IndexArray
    """The start of each attribute's rows in `ranges`, followed by their number."""
    ranges: IndexArray
    """The remaining conditions, each as a start and a stop bin."""
    part_costs: FloatArray
    """The cost of each threshold or listed value, on top of 1 for the condition."""


class Box(NamedTuple):
    allowed: BoolArray
    costs: FloatArray

    def copy(self) -> Box:
        return Box(self.allowed.copy(), self.costs.copy())


def make_top_box(space: ConditionSpace) -> Box:
    """Return the box without a condition."""
    return Box(np.ones(space.offsets[-1], np.bool_), np.zeros(len(space.part_costs)))


def improve_box(
    space: ConditionSpace, values: FloatArray, box: Box, penalty: float, max_conditions: int
) -> int:
    """Make the change of one condition that gains most. Return its attribute, or -1 for none."""
    condition_count = 0
    for attribute in range(len(box.costs)):
        condition_count += box.costs[attribute] > 0
    best_attribute, best_improvement, best_condition = -1, EPSILON, (0.0, 0, 0, 0)
    for attribute in range(len(box.costs)):
        if box.costs[attribute] or condition_count < max_conditions:
            start, stop = space.offsets[attribute], space.offsets[attribute + 1]
            score, condition = _find_best_condition(space, attribute, values[start:stop], penalty)
            if box.costs[attribute]:
                score += penalty * box.costs[attribute]
                for index in range(start, stop):
                    score += 0.0 if box.allowed[index] else values[index]
            if score > best_improvement:
                best_attribute, best_improvement, best_condition = attribute, score, condition
    if best_attribute >= 0:
        box.costs[best_attribute], start, stop, sign = best_condition
        offset, part_penalty = (
            space.offsets[best_attribute],
            penalty * space.part_costs[best_attribute],
        )
        for index in range(offset, space.offsets[best_attribute + 1]):
            is_listed = start <= index - offset < stop
            if sign and sign * values[index] <= part_penalty:
                is_listed = False
            box.allowed[index] = is_listed == (sign >= 0)
    return best_attribute


def _find_best_condition(
    space: ConditionSpace, attribute: int, values: FloatArray, penalty: float
) -> tuple[float, tuple[float, int, int, int]]:
    """Return the greatest gain in score over no condition, and `(cost, start, stop, sign)`.

    With `sign` = 0 the condition allows the bins from `start` to `stop`. Otherwise it lists those
    of them whose value times `sign` exceeds the penalty of a part: allowed if 1, excluded if -1.
    """
    part_cost = float(space.part_costs[attribute])
    part_penalty = penalty * part_cost
    best_score, best_start, best_stop, best_sign, best_part_count = -np.inf, 0, 0, 0, 0

    # `start` maximises the score of an interval that ends at `index`, as in Kadane's algorithm.
    bin_count = space.interval_bin_counts[attribute]
    total, start, min_prefix = 0.0, 0, 0.0
    for index in range(bin_count):
        if total + part_penalty < min_prefix:
            start, min_prefix = index, total + part_penalty
        total += values[index]
        has_upper_bound = index < bin_count - 1
        score = total - min_prefix - part_penalty * has_upper_bound
        if score > best_score:
            best_score, best_start, best_stop = score, start, index + 1
            best_part_count = int(start > 0) + int(has_upper_bound)
    total += _sum_range(values, bin_count, len(values))

    for index in range(space.range_offsets[attribute], space.range_offsets[attribute + 1]):
        start, stop = space.ranges[index, 0], space.ranges[index, 1]
        score = _sum_range(values, start, stop) - part_penalty
        if score > best_score:
            best_score, best_start, best_stop, best_part_count = score, start, stop, 1

    bin_count = space.subset_bin_counts[attribute]
    for sign in (1, -1):
        score, part_count = total * (sign < 0), 0
        for index in range(bin_count):
            if sign * values[index] > part_penalty:
                score += sign * values[index] - part_penalty
                part_count += 1
        if part_count and score > best_score + EPSILON:
            best_score, best_start, best_stop, best_sign = score, 0, bin_count, sign
            best_part_count = part_count

    gain = best_score - penalty - total
    if gain <= EPSILON:
        return 0.0, (0.0, 0, len(values), 0)
    return gain, (1 + part_cost * best_part_count, best_start, best_stop, best_sign)


def _sum_range(values: FloatArray, start: int, stop: int) -> float:
    total = 0.0
    for index in range(start, stop):
        total += values[index]
    return total
