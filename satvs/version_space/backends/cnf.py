"""The backend for every language and bias, based on the CNF encoding of the problem.

A SAT solver decides consistency and convergence, and finds the boundaries of one term as minimal
and maximal models. Counts, votes, samples and the boundaries of several terms use a BDD of the
same clauses.

>>> import satvs
>>> CnfBackend(satvs.learn(example="enjoysport", terms=2).problem).count_members()
5867
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np

from satvs.bitset import BitMatrix, pack_bits
from satvs.encoding.consistency_oracle import ConsistencyOracle
from satvs.formulas.hypothesis import Hypothesis
from satvs.messages import log_work
from satvs.model.dataset import CodeArray
from satvs.model.problem import Problem
from satvs.model.schema import Instance
from satvs.model.term import compute_lgg, remove_subsumed_terms
from satvs.solvers.bdd_enumeration import BddModelEnumerator
from satvs.solvers.model_enumeration import enumerate_extremal_models, enumerate_models_in_order
from satvs.tuning import TUNING
from satvs.version_space.backends.batch import HypothesisBatch, ValueBitLayout
from satvs.version_space.backends.bdd_space import (
    BddSpace,
    StagedBddCompiler,
    make_interleaved_order,
)
from satvs.version_space.backends.hitting_set import (
    count_all_negative_space,
    enumerate_maximal_terms,
    make_hitting_set_backend,
)
from satvs.version_space.backends.member_index import (
    MemberBitmapIndex,
    count_row_votes,
    get_index_capacity,
)
from satvs.version_space.backends.witnesses import find_disputed_instance
lazy from satvs.version_space.backends.semantic_boundary import BddBoundaryEnumerator


def has_few_thresholds(problem: Problem) -> bool:
    """Return whether the ordered attributes have few enough values for a BDD."""
    value_count = sum(attribute.size for attribute in problem.schema if attribute.is_ordered)
    return value_count <= TUNING.bdd_fallback_ordered_values


class CnfBackend:
    """A `Backend` that supports every problem and answers every query."""

    def __init__(self, problem: Problem, *, is_nested: bool = False) -> None:
        self._problem = problem
        self._is_nested = is_nested
        self._layout = ValueBitLayout(problem.schema, problem.terms)
        self._compiler = StagedBddCompiler(problem, is_nested=is_nested)
        self._witness: Hypothesis | None = None

    def is_consistent(self) -> bool:
        return self._is_consistent

    def get_witness(self) -> Hypothesis | None:
        return self._witness

    def is_converged(self) -> bool:
        return find_disputed_instance(self._problem) is None

    def count_members(self) -> int:
        return self._member_count

    def count_by_conditions(self) -> dict[int, int]:
        return self._compiler.run_query(BddSpace.count_by_conditions)

    def enumerate_members(self) -> Iterator[HypothesisBatch]:
        """Enumerate with the SAT solver until the BDD is compiled. Both use the same order."""
        solver_batches = self._enumerate_with_solver()
        yielded_count = 0
        for space in self._compiler.iter_bounded_stages():
            if space is not None:
                yield from self._enumerate_with_bdd(space, yielded_count)
                return
            for batch in islice(solver_batches, TUNING.sat_members_per_bdd_stage):
                yielded_count += 1
                yield batch
        yield from solver_batches

    def enumerate_specific(self) -> Iterator[HypothesisBatch]:
        return self._enumerate_boundary(is_general=False)

    def enumerate_general(self) -> Iterator[HypothesisBatch]:
        problem, dataset = self._problem, self._problem.dataset
        if problem.is_noise_free_conjunction and dataset.labels.any():
            lgg = compute_lgg(problem.schema, dataset.codes[dataset.labels])
            negative_codes = dataset.codes[~dataset.labels]
            batches = enumerate_maximal_terms(
                problem.schema, lgg, negative_codes, problem.max_attributes
            )
            if batches is not None:
                return batches
        return self._enumerate_boundary(is_general=True)

    def count_votes(self, codes: CodeArray) -> list[int]:
        if not self._member_count:
            return [0] * len(codes)
        if self._member_count <= get_index_capacity(self._problem.schema, self._problem.terms):
            return count_row_votes(codes, self._member_index.count_votes)
        return count_row_votes(codes, self._count_votes_without_index)

    def sample_members(self, size: int, rng: random.Random) -> HypothesisBatch:
        return HypothesisBatch(self._layout, self._bdd_space.enumerator.sample_models(size, rng))

    @property
    def _bdd_space(self) -> BddSpace:
        return self._compiler.run_query(lambda space: space)

    @cached_property
    def _member_count(self) -> int:
        # Many thresholds make the BDD overflow, whereas the complement's cost depends on the rows.
        stage_count = TUNING.bdd_stages_before_complement * has_few_thresholds(self._problem)
        stages = islice(self._compiler.iter_bounded_stages(), stage_count)
        count = None if any(stages) else count_all_negative_space(self._problem)
        return self._bdd_space.member_count if count is None else count

    @cached_property
    def _member_index(self) -> MemberBitmapIndex:
        return MemberBitmapIndex(self.enumerate_members())

    @cached_property
    def _is_consistent(self) -> bool:
        oracle = ConsistencyOracle(self._problem)
        is_satisfiable = oracle.solve()
        if not self._is_nested:
            log_work("CNF backend", variables=oracle.cnf.variable_count, satisfiable=is_satisfiable)
            if is_satisfiable:
                terms = remove_subsumed_terms(filter(all, oracle.decode_hypothesis()))
                self._witness = Hypothesis(self._problem.schema, tuple(terms))
        return is_satisfiable

    def _count_votes_without_index(self, instance: Instance) -> int:
        dataset = self._problem.dataset
        if not dataset.labels.any():
            # With `instance` as a positive row, the hitting-set backend may apply.
            subproblem = replace(self._problem, dataset=dataset.with_rows([instance], [True]))
            if backend := make_hitting_set_backend(subproblem, is_nested=True):
                return backend.count_members()
        return self._compiler.run_query(lambda space: space.count_votes(instance))

    def _encode_model(self, model: Sequence[int]) -> HypothesisBatch:
        return HypothesisBatch(self._layout, pack_bits(np.array([sorted(model, key=abs)]) > 0))

    def _enumerate_with_solver(self) -> Iterator[HypothesisBatch]:
        order = [variable for variable in make_interleaved_order(self._problem) if variable]
        models = enumerate_models_in_order(ConsistencyOracle(self._problem), order)
        yield from map(self._encode_model, models)

    def _enumerate_with_bdd(self, space: BddSpace, skip_count: int) -> Iterator[HypothesisBatch]:
        """Enumerate the members of `space` after the first `skip_count`."""
        for words in space.enumerator.iter_batches() if space.member_count else ():
            if len(words) > skip_count:
                yield HypothesisBatch(self._layout, words[skip_count:])
            skip_count = max(0, skip_count - len(words))

    def _enumerate_boundary(self, is_general: bool) -> Iterator[HypothesisBatch]:
        if self._problem.terms == 1:
            yield from self._enumerate_single_term_boundary(is_general)
        elif self._member_count:
            for words in self._compiler.iter_query_results(
                lambda space: BddBoundaryEnumerator(space).enumerate_boundary(is_general)
            ):
                yield HypothesisBatch(self._layout, words)

    def _enumerate_single_term_boundary(self, is_general: bool) -> Iterator[HypothesisBatch]:
        """Enumerate extremal models with the SAT solver, and switch to the BDD if they are many."""
        variables = range(1, self._layout.bit_count + 1)
        oracle = ConsistencyOracle(self._problem)
        models = enumerate_extremal_models(oracle, variables, 1 if is_general else -1)
        max_models = TUNING.sat_boundary_members
        yielded_models = []
        for model in islice(models, max_models):
            yielded_models.append(model)
            yield self._encode_model(model)
        if len(yielded_models) < max_models or not any(self._compiler.iter_bounded_stages()):
            yield from map(self._encode_model, models)
            return

        def enumerate_remaining(space: BddSpace) -> Iterable[BitMatrix]:
            store = space.store
            yielded = store.disjoin_nodes(map(store.make_cube, yielded_models))
            remaining = yielded.imp_strict(space.find_extremal_members(is_general))
            if not remaining.satisfiable():
                return ()
            return BddModelEnumerator(store, remaining).iter_batches()

        for words in self._compiler.iter_query_results(enumerate_remaining):
            yield HypothesisBatch(self._layout, words)
