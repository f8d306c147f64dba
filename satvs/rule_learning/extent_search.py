"""The hypothesis with the fewest errors, by branch and bound over the extents of its terms.

>>> import satvs
>>> problem = satvs.learn(example="playtennis", terms=2).problem
>>> [incumbent.errors for incumbent in iter_improvements(problem, max_errors=14)]
[9, 4, 2]
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from satvs.budget import WorkBudget
from satvs.model.problem import Problem
from satvs.model.schema import Term
from satvs.rule_learning.term_extents import TermExtents


class ErrorIncumbent(NamedTuple):
    errors: int
    terms: tuple[Term, ...]


def iter_improvements(
    problem: Problem, max_errors: int, budget: WorkBudget | None = None
) -> Iterator[ErrorIncumbent]:
    """Yield hypotheses with strictly decreasing errors, from at most `max_errors` to the minimum.

    The last one has the fewest terms among those of minimum errors. `problem.noise` is ignored.
    Raise `LimitError` if the terms have too many extents, and `BudgetExhausted` after `budget`.
    """
    positive_count = int(problem.dataset.labels.sum())
    if positive_count <= max_errors:
        yield ErrorIncumbent(positive_count, ())
        max_errors = positive_count - 1
    if max_errors < 0:
        return
    table = TermExtents(problem, max_errors, budget)
    slack = table.slack
    for size in range(1, problem.terms + 1):
        if slack < 0:
            return
        for errors, classes in table.make_search(size, slack).iter_improvements(budget):
            rows = table.unrank_terms(table.offsets[np.array(classes)])
            slack = errors - 1
            terms = tuple(map(table.decode_term, rows))
            yield ErrorIncumbent(table.unavoidable_errors + errors, terms)
