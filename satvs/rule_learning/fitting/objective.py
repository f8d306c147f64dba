"""The trade-off between the errors of a rule list and its size.

    objective = 2 * sqrt(errors + offset) + complexity_weight * cost

So the number of errors that a condition must correct grows like the standard deviation of the
errors that remain. A noisy table gets a few general rules, and a table without noise gets every
rule that it takes to fit it exactly.
"""

import math
from typing import NamedTuple

import numpy as np

from satvs.bitset import FloatArray
from satvs.tuning import TUNING


class Objective(NamedTuple):
    """Errors are in rows. A condition costs 1, plus a fraction for each threshold or value."""

    complexity_weight: float

    def evaluate(self, errors: float, cost: float) -> float:
        error_loss = 2 * math.sqrt(errors + TUNING.fit_error_offset)
        return round(error_loss + self.complexity_weight * cost, 9)

    def compute_penalty(self, errors: float) -> float:
        """Return the number of errors that one unit of cost is worth, in a list with `errors`."""
        return self.complexity_weight * math.sqrt(errors + TUNING.fit_error_offset)


def select_objective(class_totals: FloatArray, complexity_factor: float) -> Objective:
    """Return the objective for a table whose classes have the weights `class_totals`, in rows.

    With more classes, a condition corrects fewer errors by chance. In a large table, that number
    grows more slowly than the standard deviation of all errors. Both lower the weight.
    """
    class_bits = math.log2(max(2, int(np.count_nonzero(class_totals))))
    relative_size = max(1.0, float(class_totals.sum()) / TUNING.fit_large_table_rows)
    divisor = class_bits**TUNING.fit_class_exponent * relative_size**TUNING.fit_size_exponent
    return Objective(complexity_factor * TUNING.fit_complexity_weight / divisor)
