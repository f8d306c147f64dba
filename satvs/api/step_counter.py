"""The member counts of a Candidate Elimination trace, which a counting backend computes."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from satvs import limits
from satvs.budget import allot_time
from satvs.deadline import OutOfTime, run_with_timeout
from satvs.errors import LimitError
from satvs.messages import log_warning
from satvs.model.dataset import make_dataset
from satvs.model.problem import Problem
from satvs.textbook.steps import Step
from satvs.tuning import TUNING
from satvs.version_space.backends.selection import select_backend
lazy from satvs.rule_learning.term_extents import count_candidate_terms


class StepCounter:
    """Counts the version spaces of prefixes of `problem.dataset`.

    After the first count that is slow, it defers the others, so that none holds up the algorithm.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._counts: dict[int, int] = {}
        self._row_counts: list[int] = []
        self._deferred_row_counts: list[int] = []

    def add_prefix(self, row_count: int) -> None:
        """Count the members that fit the first `row_count` rows, now or later."""
        self._row_counts.append(row_count)
        if self._deferred_row_counts:
            self._deferred_row_counts.append(row_count)
            return
        try:
            with allot_time(TUNING.trace_count_fraction):
                self._count_prefix(row_count)
        except OutOfTime:
            self._deferred_row_counts.append(row_count)

    def count_deferred_prefixes(self) -> None:
        """Count longer prefixes first: they have fewer members, which are faster to count."""
        for row_count in reversed(self._deferred_row_counts):
            self._count_prefix(row_count)

    def attach_counts(self, steps: list[Step]) -> list[Step]:
        """Return `steps`, which begin with the initial state, with the counts that are known."""
        counted_steps, count = [], None
        for row_count, step in enumerate(steps):
            count = self._counts.get(row_count) if step.changed else count
            counted_steps.append(replace(step, count=count))
        return counted_steps

    def _count_prefix(self, row_count: int) -> None:
        try:
            self._counts[row_count] = run_with_timeout(lambda: self._compute_count(row_count))
        except LimitError as error:
            log_warning(t"the members of a step are not counted: {error}")

    def _compute_count(self, row_count: int) -> int:
        """Avoid the slowest case for a backend: one term and no positive row."""
        dataset = self._problem.dataset.select_rows(slice(row_count))
        problem = replace(self._problem, dataset=dataset)
        if problem.terms > 1 or dataset.labels.any():
            return select_backend(problem).count_members()
        if not row_count:
            return _count_initial_members(problem)
        previous_row_count = self._row_counts[bisect_left(self._row_counts, row_count) - 1]
        if previous_row_count not in self._counts:
            return select_backend(problem).count_members()
        # The last row removes the members that accept it: the space in which it is positive.
        is_last_row = np.arange(row_count) == row_count - 1
        removed = replace(problem, dataset=make_dataset(dataset.schema, dataset.codes, is_last_row))
        return self._counts[previous_row_count] - select_backend(removed).count_members()


def _count_initial_members(problem: Problem) -> int:
    """Count Ø and the terms that meet the bias of `problem`, which has no rows."""
    if not problem.forbidden_cubes:
        if problem.max_attributes is None:
            return problem.schema.count_terms() + 1
        if (term_count := count_candidate_terms(problem)) <= limits.EXTENT_TERMS.maximum:
            return term_count + 1
    return select_backend(problem).count_members()
