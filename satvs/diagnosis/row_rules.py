"""The short rule that a doubtful row breaks."""

import math
from itertools import islice
from typing import NamedTuple

from satvs.bitset import bools_to_mask
from satvs.model.condition_matrix import ConditionMatrix
from satvs.model.dataset import Dataset
from satvs.model.schema import Term
from satvs.rule_learning.grow import grow_term
from satvs.tuning import TUNING

_Z_SCORE = 1.96


class RowRule(NamedTuple):
    term: Term
    covers: int
    """The rows that `term` covers, including the doubtful one."""
    correct: int
    """How many of those have the predicted class."""


class RowRuleFinder:
    def __init__(self, dataset: Dataset, matrix: ConditionMatrix) -> None:
        self._index, self._matrix = matrix.index, matrix
        self._class_rows = [
            bools_to_mask(dataset.class_codes == code) for code in range(len(dataset.classes))
        ]

    def find_rule(self, row: int, class_code: int) -> RowRule | None:
        """Return a short rule that covers `row`, and mostly rows of `class_code`; or None.

        The rule is grown from conditions that `row` passes, and pruned to its best prefix.
        """
        index, class_rows = self._index, self._class_rows[class_code]
        passes_row = self._matrix.evaluate_row(row)
        terms = grow_term(
            self._matrix,
            positive_rows=class_rows,
            negative_rows=index.all_rows ^ class_rows,
            filter_candidates=lambda _, excludes_negative: excludes_negative & passes_row,
        )
        best_rule, best_quality = None, -math.inf
        for step, term in enumerate(islice(terms, TUNING.row_rule_max_conditions)):
            rows = index.cover_term(term)
            covers, correct = rows.bit_count(), (rows & class_rows).bit_count()
            penalty = step * TUNING.row_rule_condition_penalty
            quality = _compute_wilson_bound(correct, covers) - penalty
            is_supported = 2 * correct > covers and correct >= TUNING.row_rule_min_support
            if is_supported and quality > best_quality:
                best_rule, best_quality = RowRule(term, covers, correct), quality
        return best_rule


def _compute_wilson_bound(successes: int, trials: int) -> float:
    """Return the lower end of the 95% Wilson score interval of a proportion."""
    half_width = _Z_SCORE * math.sqrt(successes * (1 - successes / trials) + _Z_SCORE**2 / 4)
    return (successes + _Z_SCORE**2 / 2 - half_width) / (trials + _Z_SCORE**2)
