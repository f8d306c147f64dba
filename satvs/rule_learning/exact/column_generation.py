"""Minimum set cover by prime implicants, by column generation and reduced-cost fixing.

Problem: select the fewest prime implicants that cover the target rows or, for a fixed number of
terms, those with the fewest conditions. The primes are too many to enumerate.

The restricted master LP over a pool of primes gives each positive row a dual value. The pricing
problem, solved by `PrimeSearch`, finds the primes of negative reduced cost. When there is none,
the dual values give a lower bound. They also exclude nearly every prime from any cover near that
bound; the remaining primes are enumerated, and an integer program selects among them. Dual values
are rounded to integers first, so that neither conclusion depends on floating-point error.

Reference: M. Lübbecke and J. Desrosiers, "Selected topics in column generation", Operations
Research 53(6), 2005.

>>> from satvs.api.options import load_dataset
>>> from satvs.model.coverage import Coverage
>>> from satvs.model.problem import Problem
>>> coverage = Coverage(Problem(load_dataset(None, {"example": "playtennis"})))
>>> minterms = map(coverage.get_minterm, range(coverage.positive_row_count))
>>> incumbent = Incumbent(coverage, map(coverage.expand_to_prime, minterms))
>>> generation = ColumnGeneration(incumbent, AtomicConditions(coverage))
>>> ticks = sum(generation.iter_ticks(Objective(incumbent)))
>>> incumbent.term_lower_bound, len(incumbent.terms)
(3, 3)
"""

from collections.abc import Generator, Iterable
from typing import NamedTuple

import numpy as np

from satvs import limits
from satvs.bitset import (
    BitMatrix,
    IndexArray,
    find_distinct_rows,
    mask_to_bools,
    pack_bits,
    unpack_bits,
)
from satvs.budget import TickStream
from satvs.model.coverage import pack_bitsets
from satvs.model.schema import Term
from satvs.rule_learning.exact.atomic_conditions import AtomicConditions
from satvs.rule_learning.exact.incumbent import Incumbent, Objective
from satvs.rule_learning.exact.primes import MAX_TOTAL_WEIGHT, PrimeBatch, PrimeSearch, PrimeStore
from satvs.solvers.hitting_sets.hypergraph import build_occurrence_bitsets, find_minimal_edges
from satvs.solvers.set_cover import LpCoverResult, solve_cover_ilp, solve_cover_lp
from satvs.tuning import TUNING

_LP_TOLERANCE = 1e-6

type _PricedColumn = tuple[int, list[int]]
"""The value of a prime implicant, and its atom indices."""


class DualValues(NamedTuple):
    """A dual solution, scaled to integers.

    The value of a term is the weight of its rows minus `condition_cost` per condition.
    """

    row_weights: IndexArray
    condition_cost: int
    max_value: int
    """An upper bound on the value of a prime implicant."""

    def compute_min_value(self, term_count: int, condition_count: int) -> int:
        """Return the minimum value of a term in a cover of at most this size."""
        total_value = int(self.row_weights.sum()) - self.condition_cost * condition_count
        return total_value - (term_count - 1) * self.max_value

    def compute_lower_bound(self, term_count: int | None) -> int:
        """Bound the term count of a cover or, given its `term_count`, its condition count."""
        total_weight = int(self.row_weights.sum())
        if term_count is None:
            return -(-total_weight // self.max_value)
        return -((term_count * self.max_value - total_weight) // self.condition_cost)


class ColumnGeneration:
    """The column pool and the rows of the master LP, which persist across objectives."""

    def __init__(self, incumbent: Incumbent, atoms: AtomicConditions) -> None:
        self.incumbent = incumbent
        self.atoms = atoms
        self._row_count = incumbent.coverage.positive_row_count
        self.is_target = mask_to_bools(incumbent.target_rows, self._row_count)
        self._pool: dict[Term, None] = {}
        self._pool_extents = np.zeros((0, self._row_count), np.bool_)
        self._pool_condition_counts = np.zeros(0, np.intp)
        self._is_in_master = np.zeros(self._row_count, np.bool_)
        self._is_in_master[incumbent.find_private_rows()] = True

    def iter_ticks(self, objective: Objective) -> TickStream:
        """Close `objective`, unless the primes to enumerate exceed `limits.LISTED_PRIMES`."""
        duals = yield from self.solve_relaxation(objective)
        yield from self.solve_pool_ilp(objective)
        while not objective.is_closed:
            target = objective.lower_bound
            min_value = duals.compute_min_value(objective.fixed_term_count or target, target)
            primes = yield from self.enumerate_primes(duals, min_value)
            if primes.word_count > limits.LISTED_PRIMES.maximum:
                return
            extents, condition_counts = primes.compute_extents()
            costs = condition_counts if objective.fixed_term_count else None
            indices = _find_undominated_sets(extents, costs)
            terms = primes.make_terms(indices)
            yield from self._solve_ilp(
                objective, terms, extents[indices], condition_counts[indices], target
            )

    def solve_relaxation(self, objective: Objective) -> Generator[float, None, DualValues]:
        """Solve the LP over all primes, raising the lower bound of `objective` meanwhile."""
        total_ticks, next_ilp_ticks = 0.0, float(TUNING.pool_ilp_delay_ticks)
        while True:
            self._add_columns(self.incumbent.terms)
            relaxation = yield from self._solve_master(objective.fixed_term_count)
            duals = self._round_duals(relaxation, not objective.minimises_terms)
            pricing = PrimeSearch(
                self.atoms, duals.row_weights, duals.condition_cost, duals.max_value + 1
            )
            columns: list[_PricedColumn] = []
            pricing_ticks = 0.0
            for batch in pricing:
                yield batch.ticks
                pricing_ticks += batch.ticks
                if len(batch.values):
                    columns = _merge_best_columns(columns, batch)
                    # The midpoint prunes, and still admits columns close to the best.
                    midpoint = (pricing.min_value + columns[0][0]) // 2 + 1
                    pricing.min_value = max(pricing.min_value, midpoint)
                if columns and pricing_ticks > TUNING.pricing_tick_limit + total_ticks / 50:
                    break
            else:
                # Pricing was exhaustive, so the maximum value is known and gives a valid bound.
                duals = duals._replace(max_value=columns[0][0]) if columns else duals
                objective.raise_lower_bound(duals.compute_lower_bound(objective.fixed_term_count))
                if not columns:
                    return duals
            self._add_columns(self.atoms.make_term(atom_indices) for _, atom_indices in columns)
            total_ticks += pricing_ticks + relaxation.ticks
            if total_ticks > next_ilp_ticks:
                next_ilp_ticks = 3 * total_ticks
                yield from self.solve_pool_ilp(objective)

    def enumerate_primes(
        self, duals: DualValues, min_value: int
    ) -> Generator[float, None, PrimeStore]:
        """Enumerate the prime implicants whose value under `duals` is at least `min_value`.

        Stop once they exceed `limits.LISTED_PRIMES` words.
        """
        # With `min_value` < 1, primes that cover only rows of weight 0 qualify too.
        row_weights = duals.row_weights + (min_value < 1) * self.is_target
        primes = PrimeStore(self.atoms)
        for batch in PrimeSearch(self.atoms, row_weights, duals.condition_cost, min_value):
            yield batch.ticks
            primes.add_batch(batch)
            if primes.word_count > limits.LISTED_PRIMES.maximum:
                break
        return primes

    def solve_pool_ilp(self, objective: Objective) -> TickStream:
        """Search the pool for a better cover. This primal heuristic gives no lower bound."""
        extents = pack_bits(self._pool_extents)
        yield from self._solve_ilp(
            objective, list(self._pool), extents, self._pool_condition_counts, None
        )

    def _round_duals(self, relaxation: LpCoverResult, counts_conditions: bool) -> DualValues:
        """Scale the dual values to integers, with a `max_value` that is valid for the pool."""
        dual_values, in_master = relaxation.dual_values, self._is_in_master
        magnitude = dual_values.sum() + counts_conditions * len(self.atoms.schema) + 1
        scale = max(1, int(MAX_TOTAL_WEIGHT / magnitude))
        condition_cost = counts_conditions * scale
        row_weights = np.zeros(self._row_count, np.intp)
        row_weights[in_master] = np.where(dual_values > _LP_TOLERANCE, dual_values * scale, 0)
        values = self._pool_extents[:, in_master] @ row_weights[in_master]
        values -= condition_cost * self._pool_condition_counts
        # The margin excludes columns that improve only within the tolerance of the LP solver.
        return DualValues(row_weights, condition_cost, int(values.max(initial=0)) + scale // 10_000)

    def _solve_master(self, term_count: int | None) -> Generator[float, None, LpCoverResult]:
        """Solve the restricted master LP, adding the covering constraints lazily."""
        extents, in_master = self._pool_extents, self._is_in_master
        condition_counts = self._pool_condition_counts
        costs = np.ones_like(condition_counts) if term_count is None else condition_counts
        while True:
            relaxation = solve_cover_lp(extents[:, in_master], costs, term_count)
            yield relaxation.ticks
            support = relaxation.primal_values > _LP_TOLERANCE
            activity = relaxation.primal_values[support] @ extents[support]
            violated = np.flatnonzero(self.is_target & ~in_master & (activity < 0.999))
            if not len(violated):
                return relaxation
            column_counts = extents[:, violated].sum(axis=0)
            violated = violated[np.lexsort((column_counts, activity[violated].round(3)))]
            violated = violated[find_distinct_rows(extents[:, violated].T)[0]]
            in_master[violated[: TUNING.master_lp_batch_rows + in_master.sum() // 4]] = True

    def _add_columns(self, terms: Iterable[Term]) -> None:
        coverage = self.incumbent.coverage
        if new_terms := dict.fromkeys(term for term in terms if term not in self._pool):
            self._pool |= new_terms
            bits = pack_bitsets([coverage.cover_term(term) for term in new_terms], self._row_count)
            self._pool_extents = np.vstack([self._pool_extents, unpack_bits(bits, self._row_count)])
            self._pool_condition_counts = np.append(
                self._pool_condition_counts, [coverage.count_conditions(t) for t in new_terms]
            )

    def _solve_ilp(
        self,
        objective: Objective,
        terms: list[Term],
        extents: BitMatrix,
        condition_counts: IndexArray,
        target: int | None,
    ) -> TickStream:
        """Submit the best cover by `terms`, and refute `target` if no cover attains it.

        `terms` must include or dominate every term of a cover with objective value `target`.
        If `target` is None, make one node-limited attempt to improve the incumbent.
        """
        costs = np.ones_like(condition_counts) if objective.minimises_terms else condition_counts
        constraints = build_occurrence_bitsets(extents, self._row_count)[self.is_target]
        sets = unpack_bits(constraints[_find_undominated_sets(~constraints)], len(terms)).T
        node_limit = TUNING.cover_ilp_initial_nodes
        while not objective.is_closed and (target is None or objective.lower_bound <= target):
            max_cost = objective.upper_bound - 1 if target is None else target
            result = solve_cover_ilp(sets, costs, objective.fixed_term_count, max_cost, node_limit)
            if result.selected_sets is not None:
                self.incumbent.submit_cover(terms[index] for index in result.selected_sets)
            if target is not None:
                objective.raise_lower_bound(result.lower_bound)
            yield result.ticks
            if target is None:
                return
            node_limit *= 8


def _merge_best_columns(columns: list[_PricedColumn], batch: PrimeBatch) -> list[_PricedColumn]:
    """Return the best columns of both, one per value: equal values usually mean equal extents."""
    max_count = TUNING.pricing_max_columns
    order = np.argsort(batch.condition_counts, kind="stable")
    best = order[np.unique(batch.values[order], return_index=True)[1][-max_count:]]
    by_value = dict(zip(batch.values[best].tolist(), batch.atoms[best].tolist(), strict=True))
    return sorted((by_value | dict(columns)).items(), reverse=True)[:max_count]


def _find_undominated_sets(sets: BitMatrix, costs: IndexArray | None = None) -> IndexArray:
    """Return the indices of the sets without a superset of at most their cost; first of equals."""
    order = np.arange(len(sets)) if costs is None else np.argsort(costs, kind="stable")
    order = order[find_distinct_rows(sets[order])[0]]
    ranks = None if costs is None else costs[order, None].astype(np.int32)
    return order[find_minimal_edges(~sets[order], ranks)]
