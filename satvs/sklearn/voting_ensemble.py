"""The voters of `VersionSpaceClassifier` for one class."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from operator import and_
from typing import Any, Literal

import numpy as np

from satvs.bitset import FloatArray
from satvs.budget import allot_time
from satvs.deadline import OutOfTime, limit_time, run_with_timeout
from satvs.errors import LimitError
from satvs.formulas.hypothesis import Hypothesis
from satvs.model.dataset import CodeArray
from satvs.model.problem import Problem
from satvs.model.schema import Schema
from satvs.model.term import iter_conditions
from satvs.rule_learning.min_error.search import find_min_error_hypothesis
from satvs.sklearn.base import warn_timeout
from satvs.tuning import TUNING
from satvs.version_space.agreement import count_usage
from satvs.version_space.backends.base import Backend
from satvs.version_space.backends.selection import select_backend


class VotingEnsemble:
    """The members of a version space or, after a timeout, the best hypothesis found.

    The members vote only if the attributes that they test are known, so that the cells of the
    other attributes can always be erased.
    """

    def __init__(self, problem: Problem, noise: int | Literal["auto"]) -> None:
        max_errors = None if noise == "auto" else replace(problem, noise=noise).noise
        with allot_time(TUNING.ensemble_search_time_fraction):
            best = find_min_error_hypothesis(problem)
        self.best_hypothesis = Hypothesis(problem.schema, best.terms)
        self.error_count, self.error_lower_bound = best.error_count, best.lower_bound
        self.noise = best.error_count if max_errors is None else max_errors
        self._problem = problem = replace(problem, noise=self.noise)
        self.member_count, self.is_finished = 1, False
        conditions = (c for term in best.terms for c in iter_conditions(problem.schema, term))
        self.tested_indices = {index for index, _ in conditions}
        """The attributes that some voter tests."""
        if self.error_count > self.noise or (max_errors is None and not best.proved):
            return
        with suppress(OutOfTime, LimitError):
            backend = run_with_timeout(lambda: select_backend(problem))
            member_count = run_with_timeout(backend.count_members)
            usage = run_with_timeout(lambda: count_usage(problem, backend))
            self.tested_indices = {index for index, count in enumerate(usage.values()) if count}
            self.member_count, self.is_finished = member_count, True

    def redact_columns(self, schema: Schema) -> None:
        """Adopt `schema`, which has placeholders for some attributes that no member tests."""
        codes = self._problem.dataset.codes.copy(order="F")
        codes[:, [attribute.is_placeholder for attribute in schema]] = 0
        dataset = replace(self._problem.dataset, schema=schema, codes=codes)
        self._problem = replace(self._problem, dataset=dataset)
        terms = (
            tuple(map(and_, term, schema.top, strict=True)) for term in self.best_hypothesis.terms
        )
        self.best_hypothesis = Hypothesis(schema, tuple(terms))

    def compute_vote_fractions(self, codes: CodeArray) -> FloatArray:
        """Return, for each row of `codes`, the fraction of the members that accept it."""
        if self.is_finished:
            with suppress(OutOfTime):
                votes = run_with_timeout(lambda: self._backend.count_votes(codes))
                return np.array([_compute_fraction(count, self.member_count) for count in votes])
            warn_timeout("only the best hypothesis votes")
        return self.best_hypothesis.evaluate_rows(codes).astype(np.float64)

    @cached_property
    def _backend(self) -> Backend:
        """The backend of the redacted problem."""
        return select_backend(self._problem)

    def __getstate__(self) -> dict[str, Any]:
        """Exclude the backend, whose solvers and BDDs cannot be pickled, and rebuild on demand."""
        return {name: value for name, value in vars(self).items() if name != "_backend"}


def fit_ensemble(
    problem: Problem, noise: int | Literal["auto"], timeout: float | None
) -> VotingEnsemble:
    """Fit one class. The timeout is an argument because joblib may run this in another process."""
    with limit_time(timeout):
        return VotingEnsemble(problem, noise)


def _compute_fraction(vote_count: int, member_count: int) -> float:
    """Divide, and clamp so that rounding yields 0 or 1 only for a unanimous vote."""
    if vote_count in (0, member_count):
        return vote_count / member_count
    return min(max(vote_count / member_count, 2**-53), 1 - 2**-53)
