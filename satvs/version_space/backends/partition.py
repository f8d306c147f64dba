"""The backend for one term with noise: a disjoint union of noise-free version spaces.

The *extent* of a term is the set of rows that it accepts. The members with one extent form the
noise-free version space in which exactly those rows are positive. These subspaces need no
cardinality constraint, and most of them use the hitting-set backend.

>>> import satvs
>>> from satvs.version_space.backends.selection import select_backend
>>> problem = satvs.learn(example="enjoysport", noise=1).problem
>>> make_partition_backend(problem, select_backend).count_members()
36
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple, override

import numpy as np

from satvs.bitset import mask_to_bools
from satvs.budget import BudgetExhausted, WorkBudget
from satvs.deadline import check_deadline
from satvs.messages import log_work
from satvs.model.coverage import Coverage
from satvs.model.dataset import make_dataset
from satvs.model.problem import Problem
from satvs.model.schema import Term
from satvs.model.term import compute_term_lgg, subsumes_term
from satvs.rule_learning.min_error.monomial_agreement import MonomialAgreementSearch
from satvs.tuning import TUNING
from satvs.version_space.backends.base import Backend
from satvs.version_space.backends.batch import HypothesisBatch
from satvs.version_space.backends.chains import build_chain_product
from satvs.version_space.backends.disjoint_union import DisjointUnion
from satvs.version_space.backends.reduction import find_minimal_rows

type BackendFactory = Callable[[Problem], Backend]


class _Subspace(NamedTuple):
    extent: int
    """The bitset of the distinct rows that its members accept."""
    lgg: Term | None
    """The least general generalisation of those rows; None for the empty extent."""
    backend: Backend


def make_partition_backend(
    problem: Problem, make_backend: BackendFactory, *, is_last_resort: bool = False
) -> PartitionBackend | None:
    """Return the backend, or None if `problem` is unsupported or has too many extents.

    `make_backend` creates the backend of each noise-free subspace. With `is_last_resort`, no
    other backend is likely to finish, so only memory bounds the extents.
    """
    noise = problem.noise
    if problem.terms > 1 or not noise or problem.forbidden_cubes:
        return None
    coverage = Coverage(Problem(problem.dataset))
    # Both bounds grow with `noise`, as does the cost of the other backends.
    max_ticks = TUNING.partition_ticks + TUNING.partition_ticks_per_error * noise
    max_extents = TUNING.partition_extents + TUNING.partition_extents_per_error * noise
    if is_last_resort:
        max_ticks, max_extents = sys.maxsize, TUNING.partition_max_extents
    budget = WorkBudget(max_ticks + problem.dataset.codes.size)
    with suppress(BudgetExhausted):
        search = MonomialAgreementSearch(coverage.problem, noise, budget, enumeration_mode="every")
        extents = list(islice(_enumerate_extents(coverage, search, budget), max_extents + 1))
        if search.is_exact and len(extents) <= max_extents:
            log_work("partition backend", extents=len(extents), distinct_rows=len(coverage.codes))
            return PartitionBackend(problem, coverage, extents, make_backend)
    return None


def _enumerate_extents(
    coverage: Coverage, search: MonomialAgreementSearch, budget: WorkBudget
) -> Iterator[tuple[int, Term | None]]:
    """Enumerate the extents with at most `search.max_errors` errors, each with its LGG.

    The LGG of the positive rows of such an extent has no more errors than the extent. `search`
    finds those terms, and a depth-first search generalises them by one negative row at a time.
    """
    schema, codes, noise = coverage.schema, coverage.codes, search.max_errors
    visited_extents = set()
    for start in chain([None], (term for term, _ in search.iter_terms() if all(term))):
        stack = [start]
        while stack:
            budget.charge_ticks(20 + len(schema) + len(codes) / 300)
            term = stack.pop()
            extent = 0 if term is None else coverage.cover_term(term)
            if extent in visited_extents:
                continue
            visited_extents.add(extent)
            if (errors := coverage.count_errors(extent)) > noise:
                continue
            lgg = coverage.compute_lgg(extent) if extent else None
            yield extent, lgg
            if errors < noise:
                is_rejected = ~mask_to_bools(extent, len(codes))
                next_rows = np.flatnonzero(is_rejected & (coverage.positive_counts == 0))
                if lgg is not None and (chains := build_chain_product(schema, lgg)) is not None:
                    next_rows = find_minimal_rows(chains, codes, next_rows)
                budget.charge_ticks(len(next_rows) * len(schema))
                minterms = map(coverage.get_minterm, next_rows.tolist())
                stack += (compute_term_lgg(schema, lgg or each, each) for each in minterms)


class PartitionBackend(DisjointUnion):
    """A `Backend` that combines the results of one nested backend per extent."""

    def __init__(
        self,
        problem: Problem,
        coverage: Coverage,
        extents: Sequence[tuple[int, Term | None]],
        make_backend: BackendFactory,
    ) -> None:
        super().__init__(problem)
        self._coverage = coverage
        self._extents = extents
        self._make_backend = make_backend

    def enumerate_specific(self) -> Iterator[HypothesisBatch]:
        # Extents ascend by size, so every specialisation of a member precedes it.
        minimal_terms: list[Term] = []
        for subspace in self._subspaces:
            for batch in subspace.backend.enumerate_specific():
                if not subspace.extent:
                    yield batch  # Ø, which is more specific than every other member.
                    return
                for index, member in enumerate(batch):
                    check_deadline()
                    if not any(subsumes_term(member.terms[0], term) for term in minimal_terms):
                        minimal_terms += member.terms
                        yield batch[index : index + 1]

    def enumerate_general(self) -> Iterator[HypothesisBatch]:
        for extent, lgg, backend in reversed(self._subspaces):
            superset_lggs = [
                other.lgg
                for other in self._subspaces
                if other.lgg and other.extent & extent == extent and other.lgg != lgg
            ]
            for batch in backend.enumerate_general():
                if not superset_lggs:
                    yield batch
                    continue
                is_maximal = [self._is_maximal(member.terms, superset_lggs) for member in batch]
                if any(is_maximal):
                    yield HypothesisBatch(batch.layout, batch.words[is_maximal])

    @override
    def _make_backends(self) -> list[Backend]:
        return [subspace.backend for subspace in self._subspaces]

    @cached_property
    def _subspaces(self) -> list[_Subspace]:
        """The non-empty subspaces, by ascending extent size. `max_attributes` can empty some."""
        problem, codes = self._problem, self._coverage.codes
        template = make_dataset(problem.schema, codes, np.zeros(len(codes)))
        subspaces = []
        for extent, lgg in sorted(self._extents, key=lambda pair: pair[0].bit_count()):
            class_codes = mask_to_bools(extent, len(codes)).view(np.uint8)
            dataset = replace(template, class_codes=class_codes)
            backend = self._make_backend(replace(problem, dataset=dataset, noise=0))
            if problem.max_attributes is None or backend.is_consistent():
                subspaces.append(_Subspace(extent, lgg, backend))
        return subspaces

    def _is_maximal(self, terms: Sequence[Term], superset_lggs: Sequence[Term]) -> bool:
        """Return whether `terms`, a maximal member of its subspace, is maximal in the union.

        A more general member subsumes one of `superset_lggs`, and so its LGG with `terms`.
        """
        check_deadline()
        coverage, noise = self._coverage, self._problem.noise
        generalisations = (
            compute_term_lgg(coverage.schema, term, lgg) for term in terms for lgg in superset_lggs
        )
        return bool(terms) and all(
            coverage.count_errors(coverage.cover_term(term)) > noise for term in generalisations
        )
