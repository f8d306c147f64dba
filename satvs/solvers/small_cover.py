"""Weighted set cover by branch and bound, for instances that take less time than starting HiGHS.

Problem: select columns of minimum total cost such that each row has a selected column. The lower
bound is the cost of a greedy set of disjoint rows.

>>> solve_small_cover([0b011, 0b110, 0b101], [2, 2, 3], max_steps=100)
[0, 1]
"""

import math
from collections.abc import Sequence

from satvs.bitset import find_lowest_bit, iter_set_bits


def solve_small_cover(rows: list[int], costs: Sequence[int], max_steps: int) -> list[int] | None:
    """Return the columns of a minimum cover, or None after `max_steps` visits of a row.

    Each of `rows` is a non-empty bitset of columns. `costs` must be positive and ascending.
    """
    best_cost, best_columns = math.inf, 0
    stack = [(rows, 0, 0, 0)]
    while stack:
        parent_rows, selected_columns, excluded_columns, cost = stack.pop()
        if (max_steps := max_steps - len(parent_rows)) < 0:
            return None
        rows = [row & ~excluded_columns for row in parent_rows if not row & selected_columns]
        rows.sort(key=int.bit_count)
        lower_bound, used_columns = cost, 0
        for row in rows:
            if not row & used_columns:
                used_columns |= row
                lower_bound += costs[find_lowest_bit(row)]
        if lower_bound >= best_cost:
            continue
        if not rows:
            best_cost, best_columns = cost, selected_columns
            continue
        # Each branch selects one column of the shortest row, and excludes the cheaper ones.
        for column in reversed(list(iter_set_bits(rows[0]))):
            bit = 1 << column
            stack.append((rows, selected_columns | bit, rows[0] & bit - 1, cost + costs[column]))
    return list(iter_set_bits(best_columns))
