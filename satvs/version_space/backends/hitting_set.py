"""The backend for one term without noise, by reduction to hitting sets (hypergraph transversals).

S is the least general generalisation (LGG) of the positive rows. Each negative row is a hyperedge:
the conditions of S that it violates. The members correspond to the hitting sets, and G to the
minimal hitting sets.

Reference: D. Haussler, "Quantifying Inductive Bias: AI Learning Algorithms and Valiant's Learning
Framework", Artificial Intelligence, 1988, relates conjunctive version spaces to set cover.

>>> import satvs
>>> backend = make_hitting_set_backend(satvs.learn(example="enjoysport").problem)
>>> backend.count_members(), [str(h) for batch in backend.enumerate_general() for h in batch]
(6, ['Sky(Sunny)', 'Temp(Warm)'])
"""

import math
import random
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np

from satvs.bitset import BigIntArray, IndexArray, find_distinct_rows, iter_chunks, pack_bits
from satvs.deadline import check_deadline
from satvs.messages import log_work
from satvs.model.dataset import CodeArray, make_dataset
from satvs.model.problem import Problem
from satvs.model.schema import Schema, Term
from satvs.model.term import compute_lgg
from satvs.solvers.counting.modular import compute_exact_product
from satvs.solvers.hitting_sets.counter import HittingSetCounter
from satvs.solvers.hitting_sets.hypergraph import is_hitting_set
from satvs.solvers.hitting_sets.mmcs import enumerate_minimal_hitting_sets
from satvs.solvers.sat import Solver
from satvs.tuning import TUNING
from satvs.version_space.backends.batch import BitLayout, HypothesisBatch, ValueBitLayout
from satvs.version_space.backends.chains import ChainProduct, build_chain_product
from satvs.version_space.backends.reduction import HypergraphReduction
lazy from satvs.solvers.hitting_sets.enumeration import enumerate_solutions
lazy from satvs.solvers.hitting_sets.sampling import sample_solutions


def make_hitting_set_backend(
    problem: Problem, *, is_nested: bool = False
) -> HittingSetBackend | None:
    """Return the backend, or None if it does not support `problem`. A nested one logs no work."""
    dataset = problem.dataset
    if not problem.is_noise_free_conjunction or not dataset.labels.any():
        return None
    # Selecting from the transpose keeps the result column-major.
    positive_codes = dataset.codes.T.take(np.flatnonzero(dataset.labels), axis=1).T
    lgg = compute_lgg(problem.schema, positive_codes)
    chains = build_chain_product(problem.schema, lgg)
    if chains is None:
        return None
    max_attributes = problem.max_attributes
    if max_attributes is not None and max_attributes < len(chains.active_attributes):
        return None
    return HittingSetBackend(problem, lgg, chains, is_nested=is_nested)


def count_all_negative_space(problem: Problem) -> int | None:
    """Count the members by their complement, if all rows are negative. Return None if unsupported.

    The non-members are partitioned by the first row that they accept. Each class is the version
    space of a prefix of the rows in which only the last row is positive.
    """
    dataset = problem.dataset
    has_bias = not problem.is_noise_free_conjunction or problem.max_attributes is not None
    if dataset.labels.any() or has_bias:
        return None
    codes = dataset.codes[find_distinct_rows(dataset.codes)[0]]
    non_member_count = 0
    for row in range(len(codes)):
        prefix = make_dataset(problem.schema, codes[: row + 1], np.arange(row + 1) == row)
        backend = make_hitting_set_backend(replace(problem, dataset=prefix), is_nested=True)
        if backend is None:
            return None
        non_member_count += backend.count_members()
    return problem.schema.count_terms() + 1 - non_member_count


def enumerate_maximal_terms(
    schema: Schema, lgg: Term, negative_codes: CodeArray, max_attributes: int | None = None
) -> Iterator[HypothesisBatch] | None:
    """Enumerate the maximal terms that subsume `lgg` and accept no row of `negative_codes`.

    Return None if the generalisations of `lgg` are not a product of chains.
    """
    chains = build_chain_product(schema, lgg)
    if chains is None:
        return None
    reduction = HypergraphReduction(chains, negative_codes, np.arange(len(negative_codes)))
    return enumerate_general_boundary(reduction, max_attributes)


class HittingSetBackend:
    """A `Backend` over `chains`, the generalisations of `lgg`.

    A chain is *free* if it has no vertex in the hypergraph. Its levels multiply every count.
    """

    def __init__(
        self, problem: Problem, lgg: Term, chains: ChainProduct, *, is_nested: bool = False
    ) -> None:
        self._problem = problem
        self._lgg = lgg
        self._chains = chains
        self._is_nested = is_nested

    def is_consistent(self) -> bool:
        return self._is_consistent

    def is_converged(self) -> bool:
        # Every edge spans at least two chains, so raising one level of S gives another member.
        return bool((self._reduction.max_levels == 1).all())

    def count_members(self) -> int:
        return self._member_count

    def count_by_conditions(self) -> dict[int, int] | None:
        """Return None if too many attributes are optional and some have several chains."""
        if not self._is_consistent:
            return {}
        chains, bounded_attributes = self._chains, self._reduction.bounded_attributes
        is_optional = ~np.isin(chains.attribute_indices, bounded_attributes)
        optional = np.unique(chains.attribute_indices[is_optional])
        searched = np.intersect1d(optional, self._vertex_attributes)
        if np.isin(chains.attribute_indices, searched).sum() == len(searched):
            # On an attribute's only chain, each level below the maximum adds one condition.
            counts = self._counter.count_by_restricted_chains(is_optional)
        elif len(searched) <= TUNING.max_inclusion_exclusion_attributes:
            counts = self._count_by_tested_attributes(searched)
        else:
            return None
        counts = counts * compute_exact_product(self._free_levels[:-1][~is_optional])
        for level_count in self._free_attribute_levels[np.setdiff1d(optional, searched)]:
            check_deadline()
            if level_count > 1:
                counts = np.append(counts, 0) + (level_count - 1) * np.insert(counts, 0, 0)
        histogram = enumerate(counts.tolist(), len(bounded_attributes))
        return {condition_count: count for condition_count, count in histogram if count}

    def _count_by_tested_attributes(self, attributes: IndexArray) -> BigIntArray:
        """Count, for each `n`, the solutions that test `n` of `attributes`, with their free chains.

        By inclusion-exclusion, a set of `t` untested attributes adds its count times
        `(1 - x)^t x^(len(attributes) - t)` to the generating function.
        """
        size, free_levels = len(attributes), self._free_attribute_levels[attributes]
        counts = np.zeros(size + 1, object)
        for untested_count in range(size + 1):
            subsets = np.array(list(combinations(range(size), untested_count)), np.intp)
            multipliers = free_levels.prod() // free_levels[subsets].prod(axis=1)
            total = self._count_untested(attributes[subsets]).dot(multipliers)
            for power in range(untested_count + 1):
                coefficient = (-1) ** power * math.comb(untested_count, power)
                counts[size - untested_count + power] += coefficient * total
        return counts

    def _count_untested(self, attribute_sets: IndexArray) -> BigIntArray:
        """Count, per row of `attribute_sets`, the solutions in which their chains are all open."""
        graph = self._reduction.hypergraph
        counts = np.empty(len(attribute_sets), object)
        for chunk in iter_chunks(len(attribute_sets), graph.vertex_count):
            is_open = (attribute_sets[chunk, :, None] == self._vertex_attributes).any(axis=1)
            bounds = is_open * (graph.max_level[graph.chain_index] - 1)
            counts[chunk] = self._counter.count_solutions(bounds)
        return counts

    def count_usage(self) -> list[int]:
        """Count the members that test each attribute, by the complement: its chains are open."""
        chains, total = self._chains, self._member_count
        counts = np.zeros(len(self._problem.schema), object)
        counts[chains.active_attributes] = total
        bounded_attributes = self._reduction.bounded_attributes
        # Without `assume_unique`, numpy imports `numpy.ma`, which delays every small command.
        optional = np.setdiff1d(chains.active_attributes, bounded_attributes, assume_unique=True)
        untested_counts = np.full(len(optional), total, object)
        is_searched = np.isin(optional, self._vertex_attributes)
        solution_counts = self._count_untested(optional[is_searched, None])
        untested_counts[is_searched] = solution_counts * self._free_combination_count
        counts[optional] -= untested_counts // self._free_attribute_levels[optional]
        usage: list[int] = counts.tolist()
        return usage

    def enumerate_members(self) -> Iterator[HypothesisBatch]:
        for words in enumerate_solutions(self._reduction.hypergraph, self._make_solver()):
            yield HypothesisBatch(self._layout, words)

    def enumerate_specific(self) -> Iterator[HypothesisBatch]:
        if self.is_consistent():
            yield ValueBitLayout(self._problem.schema, 1).encode_hypotheses([[self._lgg]])

    def enumerate_general(self) -> Iterator[HypothesisBatch]:
        return enumerate_general_boundary(self._reduction)

    def count_votes(self, codes: CodeArray) -> list[int]:
        chains, graph = self._chains, self._reduction.hypergraph
        votes = np.zeros(len(codes), object)
        vertex_columns = chains.active_attributes.searchsorted(self._vertex_attributes)
        acceptable_rows = self._reduction.filter_acceptable_rows(codes, np.arange(len(codes)))
        row_width = len(chains.active_attributes) + graph.vertex_count
        for row_slice in iter_chunks(len(acceptable_rows), row_width):
            rows = acceptable_rows[row_slice]
            value_indices = chains.get_value_indices(codes, rows)
            chain_indices = chains.chain_indices.take(value_indices)
            ranks = chains.ranks.take(value_indices)
            # A member accepts a row if its level exceeds the row's rank on every chain.
            is_on_chain = chain_indices.take(vertex_columns, axis=1) == graph.chain_index
            row_ranks = ranks.take(vertex_columns, axis=1) * is_on_chain
            is_inside_lgg = ~ranks.any(axis=1)
            if is_inside_lgg.any():
                votes[rows[is_inside_lgg]] = self._member_count
            is_accepted = is_hitting_set(pack_bits(row_ranks < graph.rank), graph.edges)
            disputed = np.flatnonzero(~is_inside_lgg & is_accepted)
            if len(disputed):
                multipliers = self._count_free_combinations(
                    chain_indices[disputed], ranks[disputed]
                )
                solution_counts = self._counter.count_solutions(row_ranks[disputed])
                votes[rows[disputed]] = solution_counts * multipliers
        counts: list[int] = votes.tolist()
        return counts

    def sample_members(self, size: int, rng: random.Random) -> HypothesisBatch:
        words = sample_solutions(self._reduction.hypergraph, size, rng)
        return HypothesisBatch(self._layout, words)

    @cached_property
    def _reduction(self) -> HypergraphReduction:
        dataset = self._problem.dataset
        negative_rows = np.flatnonzero(~dataset.labels)
        reduction = HypergraphReduction(self._chains, dataset.codes, negative_rows)
        if not self._is_nested:
            log_work(
                "hitting-set backend",
                chains=len(self._chains),
                negative_rows=len(negative_rows),
                edge_rows=len(reduction.edge_rows),
            )
        return reduction

    @cached_property
    def _is_consistent(self) -> bool:
        # If S accepts a negative row, that is the only edge row. So many edge rows prove
        # consistency, without the edge minimisation, which can take quadratic time.
        has_many_edges = len(self._reduction.edge_rows) > TUNING.consistency_sat_max_rows
        return has_many_edges or self._make_solver().solve()

    @cached_property
    def _layout(self) -> BitLayout:
        graph = self._reduction.hypergraph
        return self._chains.make_layout(graph.max_level, *graph.bit_layout)

    def _make_solver(self) -> Solver:
        """Create a solver per call, because several threads may enumerate concurrently."""
        return Solver(self._reduction.hypergraph.build_cnf(), self._problem.solver)

    @cached_property
    def _counter(self) -> HittingSetCounter:
        return HittingSetCounter(self._reduction.hypergraph)

    @cached_property
    def _member_count(self) -> int:
        graph = self._reduction.hypergraph
        if not graph.has_solution:
            return 0
        zero_ranks = np.zeros((1, graph.vertex_count), np.intp)
        solution_count: int = self._counter.count_solutions(zero_ranks)[0]
        return solution_count * self._free_combination_count

    @cached_property
    def _free_levels(self) -> IndexArray:
        """The number of levels of each free chain; 1 for other chains and for the sentinel."""
        level_counts = np.append(self._reduction.max_levels, 1)
        level_counts[self._reduction.hypergraph.chain_index] = 1
        return level_counts

    @cached_property
    def _free_attribute_levels(self) -> BigIntArray:
        """The number of level combinations of each attribute's free chains."""
        counts = np.ones(len(self._problem.schema), object)
        np.multiply.at(
            counts, self._chains.attribute_indices, self._free_levels[:-1].astype(object)
        )
        return counts

    @cached_property
    def _vertex_attributes(self) -> IndexArray:
        return self._chains.attribute_indices[self._reduction.hypergraph.chain_index]

    @cached_property
    def _free_combination_count(self) -> int:
        return compute_exact_product(self._free_levels)

    def _count_free_combinations(self, chain_indices: IndexArray, ranks: IndexArray) -> BigIntArray:
        """Count, per row of `ranks`, the level assignments of the free chains that accept it."""
        level_counts = self._free_levels.take(chain_indices)
        binary_chain_counts = (level_counts == 2).sum(axis=1)
        counts: BigIntArray = self._free_combination_count >> binary_chain_counts.astype(object)
        for column in np.flatnonzero((level_counts > 2).any(axis=0)):
            rows = np.flatnonzero(level_counts[:, column] > 2)
            totals = level_counts[rows, column]
            counts[rows] = counts[rows] // totals * (totals - ranks[rows, column])
        return counts


def enumerate_general_boundary(
    reduction: HypergraphReduction, max_attributes: int | None = None
) -> Iterator[HypothesisBatch]:
    """Enumerate the minimal hitting sets that constrain at most `max_attributes` attributes."""
    graph, chains, max_levels = reduction.hypergraph, reduction.chains, reduction.max_levels
    groups = max_groups = None
    if max_attributes is not None:
        max_groups = max_attributes - len(reduction.bounded_attributes)
        if max_groups < 0:
            return
        groups = chains.attribute_indices[graph.chain_index]
        groups[np.isin(groups, reduction.bounded_attributes)] = -1
    bit_weights = max_levels[graph.chain_index] - graph.rank
    layout = chains.make_layout(max_levels, graph.chain_index, bit_weights)
    for words in enumerate_minimal_hitting_sets(
        graph.edges, has_successor=graph.has_successor, groups=groups, max_groups=max_groups
    ):
        yield HypothesisBatch(layout, words)
