"""Exact two-level minimisation: the prime cover with the fewest terms, then fewest conditions.

This solves the covering problem of the Quine-McCluskey method (McCluskey, "Minimization of
Boolean functions", Bell System Technical Journal 35(6), 1956), whose table has a row per minterm
and a column per prime implicant. Rows and their columns are generated lazily, as in an implicit
hitting set algorithm: a minimum-cost cover of the current rows is a lower bound; a minterm that it
leaves uncovered becomes a new row; if there is none, the cover is optimal.

>>> from satvs.formulas.binding import bind_formulas_exactly
>>> schema, (formula,) = bind_formulas_exactly(["a & ~b | b & ~c | ~a & b | ~b & c"], None)
>>> cover = PrimeCover(schema, formula, "cadical195")
>>> len(cover.decode_terms())
4
>>> cover.minimise_cover()
>>> len(cover.decode_terms())
3
"""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import or_
from typing import Protocol

import numpy as np

from satvs import limits
from satvs.bitset import iter_runs, make_mask
from satvs.deadline import run_with_timeout
from satvs.formulas.coarsening import Coarsening, Cube, Minterm, SparseTerm
from satvs.formulas.prime_table import PrimeTable
from satvs.formulas.sat_implicants import SatImplicantOracle
from satvs.messages import log_work
from satvs.model.attributes import Ordered
from satvs.model.formula import And, Condition, Formula, Or
from satvs.model.schema import Schema
from satvs.solvers.small_cover import solve_small_cover
from satvs.tuning import TUNING
lazy from satvs.solvers.set_cover import solve_cover_ilp

_UNLIMITED_NODES = 2**31 - 1


class ImplicantOracle(Protocol):
    """Answers queries about the minterms and the prime implicants of one formula."""

    primes: list[Cube]
    """The prime implicants generated so far."""

    def find_minterm(self, cube: Cube, excluded_cubes: Iterable[Cube]) -> Minterm | None:
        """Return an on-set minterm in `cube` and in none of `excluded_cubes`, or None."""

    def expand_to_prime(self, cube: Cube) -> Cube | None:
        """Return a prime that contains `cube`, or None if `cube` is not an implicant."""

    def find_covering_row(self, cube: Cube, excluded_cubes: list[Cube]) -> list[Cube] | None:
        """Return all primes that cover some result of `find_minterm`, or None if it has none."""


def fits_prime_table(schema: Schema) -> bool:
    """Return whether `PrimeCover` minimises every formula over `schema` without a SAT solver."""
    return schema.offsets[-1] <= TUNING.prime_table_max_values


class PrimeCover:
    """An anytime cover: always equivalent to `formula`, and minimum after `minimise_cover`."""

    def __init__(self, schema: Schema, formula: Formula, solver_name: str) -> None:
        coarsening = self._coarsening = Coarsening(schema, [formula])
        self._oracle: ImplicantOracle = (
            PrimeTable(coarsening)
            if fits_prime_table(coarsening.schema)
            else SatImplicantOracle(coarsening, solver_name)
        )
        self._condition_counts: dict[Cube, int] = {}
        # Seeding with the terms of the input makes the cover no larger than an input DNF.
        input_cubes = self._iter_input_cubes(coarsening.formulas[0])
        primes = map(self._oracle.expand_to_prime, input_cubes)
        cover = [prime for prime in dict.fromkeys(primes) if prime is not None]
        while (minterm := self._oracle.find_minterm(0, cover)) is not None:
            prime = self._oracle.expand_to_prime(sum(coarsening.field_masks) ^ minterm)
            assert prime is not None
            cover.append(prime)
            limits.NORMAL_FORM.check(len(cover), "formula")
        self._incumbent = cover

    def decode_terms(self) -> list[SparseTerm]:
        """Return the best cover so far as terms over the original schema."""
        return list(map(self._coarsening.decode_cube, self._incumbent))

    def minimise_cover(self) -> None:
        """Improve the cover until its cost equals the lower bound."""
        find_row = self._oracle.find_covering_row
        cover = self._incumbent = self._make_irredundant(self._incumbent)
        rows = [
            row for cube in cover if (row := find_row(cube, _exclude_cube(cover, cube))) is not None
        ]
        while True:
            cover = self._solve_covering_table(rows)
            if self._compute_cost(cover) >= self._compute_cost(self._incumbent):
                break
            while (row := find_row(0, cover)) is not None:
                rows.append(row)
                cover.append(min(row, key=self._count_conditions))
            cover = self._make_irredundant(cover)
            self._incumbent = min(self._incumbent, cover, key=self._compute_cost)
        log_work(
            "prime implicant cover",
            primes=len(self._oracle.primes),
            rows=len(rows),
            terms=len(self._incumbent),
        )

    def reduce_conditions(self, count_atoms: Callable[[int, int], int]) -> None:
        """Remove from each condition the values that other terms cover, if that shortens it.

        `count_atoms(attribute_index, mask)` is the printed length of a condition. For example,
        `a(1) ∨ (a(2) ∧ b)` has the prime `(a(1) ∨ a(2)) ∧ b`, which reduces to `a(2) ∧ b`.
        """

        def count_cube_atoms(cube: Cube) -> int:
            term = self._coarsening.decode_cube(cube)
            return sum(count_atoms(index, mask) for index, mask in term.items())

        cover = self._incumbent
        for cube_index in range(len(cover)):
            for field in self._coarsening.find_constrained_fields(cover[cube_index]):
                cube = cover[cube_index]
                if (field & ~cube).bit_count() == 1 or count_cube_atoms(cube & field) == 1:
                    continue
                required_bits, other_cubes = 0, _exclude_cube(cover, cube)
                while minterm := self._oracle.find_minterm(cube | required_bits, other_cubes):
                    required_bits |= minterm & field
                intervals = (Ordered.make_interval_mask(*run) for run in iter_runs(field & ~cube))
                required_intervals = sum(mask for mask in intervals if mask & required_bits)
                candidates = (cube & field, field ^ required_intervals, field ^ required_bits)
                cover[cube_index] = cube | min(candidates, key=count_cube_atoms)

    def _solve_covering_table(self, rows: list[list[Cube]]) -> list[Cube]:
        """Return a minimum-cost set of primes that contains one of each of `rows`."""
        essential_primes = dict.fromkeys(row[0] for row in rows if len(row) == 1)
        remaining_rows = [row for row in rows if essential_primes.keys().isdisjoint(row)]
        if not remaining_rows:
            return list(essential_primes)
        candidates = dict.fromkeys(prime for row in remaining_rows for prime in row)
        primes = sorted(candidates, key=self._count_conditions)
        prime_indices = {prime: index for index, prime in enumerate(primes)}
        lengths = list(map(self._count_conditions, primes))
        # Lexicographic objective: one more term costs more than all conditions that it can save.
        term_cost = (lengths[-1] - lengths[0]) * len(self._incumbent) + 1
        selected_indices = _solve_cover(
            [[prime_indices[prime] for prime in row] for row in remaining_rows],
            [term_cost + length - lengths[0] for length in lengths],
        )
        return [*essential_primes, *(primes[index] for index in selected_indices)]

    def _make_irredundant(self, cover: list[Cube]) -> list[Cube]:
        for cube in sorted(cover, key=self._count_conditions, reverse=True):
            other_cubes = _exclude_cube(cover, cube)
            if self._oracle.find_minterm(cube, other_cubes) is None:
                cover = other_cubes
        return cover

    def _compute_cost(self, cover: list[Cube]) -> tuple[int, int]:
        return len(cover), sum(map(self._count_conditions, cover))

    def _count_conditions(self, cube: Cube) -> int:
        if (count := self._condition_counts.get(cube)) is None:
            count = self._condition_counts[cube] = len(self._coarsening.list_conditions(cube))
        return count

    def _iter_input_cubes(self, formula: Formula) -> Iterator[Cube]:
        """Yield each disjunct of `formula` that is a conjunction of conditions."""
        for disjunct in formula.operands if isinstance(formula, Or) else ():
            conjuncts = disjunct.operands if isinstance(disjunct, And) else (disjunct,)
            conditions = [conjunct for conjunct in conjuncts if isinstance(conjunct, Condition)]
            if len(conditions) == len(conjuncts):
                yield reduce(or_, map(self._coarsening.encode_cube, conditions))


def _solve_cover(rows: list[list[int]], costs: list[int]) -> Iterable[int]:
    """Return a minimum-cost set of columns that meets each of `rows`. `costs` are ascending."""
    columns = solve_small_cover(list(map(make_mask, rows)), costs, TUNING.small_cover_max_steps)
    if columns is not None:
        return columns
    incidence = np.zeros((len(costs), len(rows)), np.bool_)
    for row_index, row in enumerate(rows):
        incidence[row, row_index] = True
    solution = run_with_timeout(
        lambda: solve_cover_ilp(incidence, np.array(costs), None, sum(costs), _UNLIMITED_NODES)
    )
    assert solution.selected_sets is not None
    return solution.selected_sets


def _exclude_cube(cover: Iterable[Cube], cube: Cube) -> list[Cube]:
    return [other for other in cover if other != cube]
