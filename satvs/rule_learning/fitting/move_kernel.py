"""One move of the rule-list search: optimise a rule for the rows as a list classifies them."""

from typing import NamedTuple

import numpy as np

from satvs.bitset import BitMatrix, FloatArray, IndexArray
from satvs.rule_learning.fitting.binning import BinnedRows
from satvs.rule_learning.fitting.box_kernel import (
    BoxWorkspace,
    Schedule,
    allocate_box_workspace,
    optimise_box,
)
from satvs.rule_learning.fitting.conditions import Box, ConditionSpace
from satvs.solvers.jit import ZERO, TieredKernel, clear_lowest_bit, count_trailing_zeros


class Move(NamedTuple):
    """Which rule to optimise. A new one grows around a misclassified row, and takes its class."""

    class_index: int = -1
    """-1 for a new rule."""
    position: int = 0
    """The index in the list for which an existing rule is optimised."""
    row_fraction: float = 0.0
    """A random number in [0, 1) that selects the row, with a probability by its regret."""
    position_fraction: float = 0.0
    """One that selects a position before the rule that decides that row."""


class MoveContext(NamedTuple):
    """What all moves of one search share."""

    space: ConditionSpace
    rows: BinnedRows
    class_weights: FloatArray
    """The weight of each class in each row, with shape (classes, rows)."""
    attainable_weights: FloatArray
    """The weight of each row's best class; 0 if no rule may predict that class."""
    max_conditions: int
    deciding_rules: IndexArray
    correct_weights: FloatArray
    rule_gains: FloatArray
    workspace: BoxWorkspace


def allocate_move_context(
    space: ConditionSpace,
    rows: BinnedRows,
    class_weights: FloatArray,
    attainable_weights: FloatArray,
    max_conditions: int,
    max_rules: int,
) -> MoveContext:
    return MoveContext(
        space,
        rows,
        class_weights,
        attainable_weights,
        max_conditions,
        deciding_rules=np.empty(len(rows.bins), np.intp),
        correct_weights=np.empty(len(rows.bins)),
        rule_gains=np.empty(max_rules + 1),
        workspace=allocate_box_workspace(rows),
    )


@TieredKernel
def optimise_rule(
    _steps: int,
    context: MoveContext,
    covers: BitMatrix,
    classes: IndexArray,
    box: Box,
    move: Move,
    schedule: Schedule,
) -> tuple[float, float, int, int]:
    """Update `box` in place, for insertion into the list with `covers` and `classes`.

    The last rule of that list covers every row. Return the weight that the list classifies
    correctly, the gain of the rule at its best position, that position and its class. The class is
    -1 if a new rule has no row to correct. The rule's cover is `context.workspace.covered_rows`.
    """
    correct_weight = _classify_rows(context, covers, classes)
    class_index, position, seed_row = move.class_index, move.position, -1
    if class_index < 0:
        seed_row = _draw_misclassified_row(context, move.row_fraction)
        if seed_row < 0:
            return correct_weight, 0.0, 0, -1
        last_position = context.deciding_rules[seed_row]
        position = min(last_position, int(2 * move.position_fraction * (last_position + 1)))
        class_index, weights = 0, context.class_weights
        for index in range(len(weights)):
            if weights[index, seed_row] > weights[class_index, seed_row]:
                class_index = index
    _compute_gains(context, covers, class_index, position)
    space, workspace = context.space, context.workspace
    optimise_box(space, context.rows, box, seed_row, schedule, context.max_conditions, workspace)
    gain, position = _find_best_position(context, covers)
    return correct_weight, gain, position, class_index


def _classify_rows(context: MoveContext, covers: BitMatrix, classes: IndexArray) -> float:
    """Set `deciding_rules` and `correct_weights`, and return the sum of the latter."""
    total = 0.0
    for word in range(covers.shape[1]):
        decided = ZERO
        for rule in range(len(covers)):
            members, class_index = covers[rule, word] & ~decided, np.uint64(classes[rule])
            decided |= members
            while members:
                row = np.uint64(64 * word + count_trailing_zeros(members))
                members = clear_lowest_bit(members)
                weight = context.class_weights[class_index, row]
                context.deciding_rules[row], context.correct_weights[row] = rule, weight
                total += weight
    return total


def _draw_misclassified_row(context: MoveContext, fraction: float) -> int:
    """Return the row at `fraction` of the cumulative regret, or -1 if there is no regret."""
    cumulative_regrets, total = context.workspace.gains, 0.0
    for row in range(len(cumulative_regrets)):
        total += max(0.0, context.attainable_weights[row] - context.correct_weights[row])
        cumulative_regrets[row] = total
    for row in range(len(cumulative_regrets)):
        if cumulative_regrets[row] > fraction * total:
            return row
    return -1


def _compute_gains(
    context: MoveContext, covers: BitMatrix, class_index: int, position: int
) -> None:
    """Set the inputs of `optimise_box` for a rule of `class_index` at `position`."""
    gains, weights = context.workspace.gains, context.class_weights[class_index]
    for row in range(len(gains)):
        gains[row] = weights[row] - context.correct_weights[row]
    for word in range(covers.shape[1]):
        active, word_gains = ZERO, gains[64 * word : 64 * word + 64]
        for bit in range(len(word_gains)):
            active |= np.uint64(word_gains[bit] != 0) << np.uint64(bit)
        for rule in range(position):
            active &= ~covers[rule, word]
        context.workspace.active_rows[word] = active


def _find_best_position(context: MoveContext, covers: BitMatrix) -> tuple[float, int]:
    """Return the greatest gain of the optimised rule, and the last position that has it."""
    rule_gains, workspace = context.rule_gains, context.workspace
    for rule in range(len(covers)):
        rule_gains[rule] = 0.0
    for word in range(covers.shape[1]):
        members = workspace.covered_rows[word]
        while members:
            row = np.uint64(64 * word + count_trailing_zeros(members))
            members = clear_lowest_bit(members)
            rule_gains[context.deciding_rules[row]] += workspace.gains[row]
    best_gain, best_position, gain = -np.inf, 0, 0.0
    for position in range(len(covers) - 1, -1, -1):
        gain += rule_gains[position]
        if gain > best_gain:
            best_gain, best_position = gain, position
    return best_gain, best_position
