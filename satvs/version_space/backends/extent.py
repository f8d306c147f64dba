"""The backend for several terms, noise and bias together: a search over the extents of terms.

`TermExtents` groups the candidate terms by the rows that they accept, `UnionSearch` finds the
combinations of extents within the error bound, and `ExtentSpace` turns those into members.

>>> import satvs
>>> ExtentBackend(satvs.learn(example="enjoysport", terms=2, noise=1).problem).count_members()
32354
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from satvs import limits
from satvs.bitset import find_distinct_rows
from satvs.errors import LimitError
from satvs.formulas.hypothesis import Hypothesis
from satvs.messages import log_work
from satvs.model.dataset import CodeArray
from satvs.model.problem import Problem
from satvs.rule_learning.term_extents import TermExtents
from satvs.tuning import TUNING
from satvs.version_space.backends.base import Backend
from satvs.version_space.backends.batch import HypothesisBatch
from satvs.version_space.backends.extent_space import ExtentSpace
from satvs.version_space.backends.member_index import (
    MemberBitmapIndex,
    count_row_votes,
    get_index_capacity,
)
lazy from satvs.version_space.backends.cnf import CnfBackend
lazy from satvs.version_space.backends.listed_boundary import iter_listed_boundary
lazy from satvs.version_space.backends.local_optima import iter_boundary_from_optima
lazy from satvs.version_space.backends.ranked_members import RankedMembers, rank_members


class ExtentBackend:
    """A `Backend` for any problem whose candidate terms have few enough extents.

    A query that exceeds a limit goes to the backend that `make_fallback` returns. If there is none,
    the query raises `LimitError`, unless it needs no counting and is within a SAT solver's reach.
    """

    def __init__(
        self, problem: Problem, make_fallback: Callable[[], Backend | None] = lambda: None
    ) -> None:
        self._problem = problem
        self._make_fallback = make_fallback
        # Without a cardinality constraint, SAT is faster than the diagram of all terms.
        self._prefers_sat = not problem.noise and problem.max_attributes is None

    def is_consistent(self) -> bool:
        if self._prefers_sat:
            return self._sat_backend.is_consistent()
        return self._run_query(
            ExtentSpace.is_consistent, lambda backend: backend.is_consistent(), needs_counting=False
        )

    def get_witness(self) -> Hypothesis | None:
        return self._sat_backend.get_witness() if self._prefers_sat else None

    def is_converged(self) -> bool:
        if self._prefers_sat and self._problem.terms > 2:
            return self._sat_backend.is_converged()
        return self._run_query(
            _is_converged, lambda backend: backend.is_converged(), needs_counting=False
        )

    def count_members(self) -> int:
        return self._run_query(
            lambda space: sum(space.member_counts),
            lambda backend: backend.count_members(),
        )

    def get_count_lower_bound(self) -> int:
        """Return the number of members counted so far, without searching."""
        space = vars(self).get("_space_or_error")
        return space.count_lower_bound if isinstance(space, ExtentSpace) else 0

    def count_usage(self) -> list[int]:
        """Return, for each attribute, the number of members that test it. It has no fallback."""
        space = self._get_space()
        return [sum(space.member_counts) - count for count in space.count_without_attributes()]

    def count_by_conditions(self) -> dict[int, int] | None:
        """Return None if the members are too many to list."""
        return self._run_query(_count_by_conditions, lambda _: None, needs_counting=False)

    def enumerate_members(self) -> Iterator[HypothesisBatch]:
        yield from self._run_query(
            lambda space: (space.algebra.make_batch(rows) for _, rows in space.iter_members()),
            lambda backend: backend.enumerate_members(),
            needs_counting=False,
        )

    def enumerate_specific(self) -> Iterator[HypothesisBatch]:
        yield from self._run_query(
            lambda space: self._enumerate_boundary(space, is_general=False),
            lambda backend: backend.enumerate_specific(),
            needs_counting=self._problem.terms > 1,
        )

    def enumerate_general(self) -> Iterator[HypothesisBatch]:
        yield from self._run_query(
            lambda space: self._enumerate_boundary(space, is_general=True),
            lambda backend: backend.enumerate_general(),
            needs_counting=self._problem.terms > 1,
        )

    def count_votes(self, codes: CodeArray) -> list[int]:
        def count_acceptances(space: ExtentSpace) -> list[int]:
            total = sum(space.member_counts)
            if 0 < total <= get_index_capacity(self._problem.schema, self._problem.terms):
                return count_row_votes(codes, self._member_index.count_votes)
            first_rows, inverse_indices = find_distinct_rows(codes)
            votes = [total - count for count in space.count_rejections(codes[first_rows])]
            return [votes[index] for index in inverse_indices.tolist()]

        return self._run_query(count_acceptances, lambda backend: backend.count_votes(codes))

    def sample_members(self, size: int, rng: random.Random) -> HypothesisBatch:
        return self._run_query(
            lambda space: space.algebra.make_batch(space.sample_members(size, rng)),
            lambda backend: backend.sample_members(size, rng),
        )

    @cached_property
    def _fallback_backend(self) -> Backend | None:
        if (backend := self._make_fallback()) is not None:
            log_work("extent backend", fallback=type(backend).__name__)
        return backend

    @cached_property
    def _sat_backend(self) -> CnfBackend:
        return CnfBackend(self._problem)

    def _run_query[T](
        self,
        query: Callable[[ExtentSpace], T],
        fallback_query: Callable[[Backend], T],
        needs_counting: bool = True,
    ) -> T:
        try:
            return query(self._get_space())
        except LimitError:
            is_sat_feasible = self._problem.terms == 1 or has_small_counter(self._problem)
            if (needs_counting or not is_sat_feasible) and self._fallback_backend is None:
                raise
        return fallback_query(self._fallback_backend or self._sat_backend)

    def _get_space(self) -> ExtentSpace:
        if isinstance(space := self._space_or_error, LimitError):
            raise space
        return space

    @cached_property
    def _space_or_error(self) -> ExtentSpace | LimitError:
        try:
            return ExtentSpace(TermExtents(self._problem, self._problem.noise))
        except LimitError as error:
            return error.with_traceback(None)  # The frames hold the partial diagram.

    @cached_property
    def _member_index(self) -> MemberBitmapIndex:
        return MemberBitmapIndex(self.enumerate_members())

    @cached_property
    def _ranked_members(self) -> RankedMembers:
        space = self._get_space()
        return rank_members(space.algebra, space.iter_members(), space.unrank_terms)

    def _enumerate_boundary(
        self, space: ExtentSpace, is_general: bool
    ) -> Iterator[HypothesisBatch]:
        if _prefers_local_optima(space):
            optima = iter_boundary_from_optima(space.table, space.algebra, is_general)
            if optima is not None:
                return map(space.algebra.make_batch, optima)
        member_count = sum(space.member_counts)
        limits.BOUNDARY_TERMS.check(member_count * self._problem.terms)
        if not member_count:
            return iter(())
        batches = iter_listed_boundary(space.algebra, self._ranked_members, is_general)
        return map(space.algebra.make_batch, batches)


def has_small_counter(problem: Problem) -> bool:
    """Return whether the error counter in the CNF is small enough for a solver or a BDD."""
    return len(problem.dataset) * problem.noise <= TUNING.cnf_fallback_counter_size


def _prefers_local_optima(space: ExtentSpace) -> bool:
    """With noise, three or more terms have too many local optima to be worth the attempt."""
    term_count = space.algebra.term_count
    if term_count == 1 or (term_count > 2 and space.table.slack):
        return False
    with suppress(LimitError):  # The members with fewer terms may be too many to count the others.
        return sum(space.member_counts) > TUNING.boundary_max_listed_pairs
    return True


def _is_converged(space: ExtentSpace) -> bool:
    """Compare each member with the first: it must have as many instances, and cover its terms."""
    count_instances, first = space.algebra.count_instances, None
    for _, hypotheses in space.iter_members():
        first = hypotheses[:1] if first is None else first
        volume = count_instances(first)[0]
        if (count_instances(hypotheses) != volume).any():
            return False
        for term in first[0]:
            if (count_instances(np.insert(hypotheses, 0, term, axis=1)) != volume).any():
                return False
    return True


def _count_by_conditions(space: ExtentSpace) -> dict[int, int] | None:
    if sum(space.member_counts) > TUNING.extent_max_listed_levels:
        return None
    totals = Counter[int]()
    for _, hypotheses in space.iter_members():
        if hypotheses.shape[1]:
            totals.update(space.algebra.count_conditions(hypotheses).tolist())
    return dict(sorted(totals.items()))
