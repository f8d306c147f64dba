"""On-demand generation of the prime implicants of a multi-valued formula, by SAT.

A minterm has one bit set per attribute, that of its value. A cube has the bits of the values that
it excludes. A cube therefore covers a minterm iff they share no bit, and a prime implicant is an
implicant from which no bit can be cleared. An implicant is expanded to a prime by deletion-based
minimisation of an UNSAT core. The primes that cover a minterm are enumerated by Dualize and
Advance (Gunopulos et al., "Discovering all most specific sentences", ACM TODS 28(2), 2003).

>>> from satvs.formulas.binding import bind_formulas_exactly
>>> coarsening = Coarsening(*bind_formulas_exactly(["a & b | a & ~b"], None))
>>> oracle = SatImplicantOracle(coarsening, "cadical195")
>>> (prime,) = oracle.find_covering_row(0, [])
>>> coarsening.decode_cube(prime)  # Attribute 0 (a) has value code 1 (true).
{0: 2}
"""

from collections.abc import Iterable, Iterator

from satvs.bitset import iter_set_bits, make_mask
from satvs.deadline import check_deadline
from satvs.formulas.coarse_instance import CoarseInstanceVariables
from satvs.formulas.coarsening import Coarsening, Cube, Minterm
from satvs.solvers.cnf import Cnf
from satvs.solvers.sat import Solver


class SatImplicantOracle:
    """An `ImplicantOracle` for the single formula of `coarsening`, for any number of attributes."""

    def __init__(self, coarsening: Coarsening, solver_name: str) -> None:
        instance = CoarseInstanceVariables(coarsening)
        self.primes: list[Cube] = []
        self._coarsening = coarsening
        self._all_bits = sum(self._coarsening.field_masks)
        (self._formula_literal,) = instance.formula_literals
        # Implicant checks are most of the calls, and are faster without the selector clauses.
        self._implicant_solver = Solver(instance.cnf, solver_name)
        self._cnf = Cnf()
        self._cnf.variable_count = instance.cnf.variable_count
        self._cnf.clauses = list(instance.cnf.clauses)
        self._minterm_solver = Solver(self._cnf, solver_name)
        self._literals = [literal for literals in instance.value_literals for literal in literals]
        self._assumption_masks = {-literal: 1 << bit for bit, literal in enumerate(self._literals)}
        self._selectors: dict[Cube, int] = {}
        self._off_set_minterms: set[Minterm] = set()

    def find_minterm(self, cube: Cube, excluded_cubes: Iterable[Cube]) -> Minterm | None:
        selectors = [
            self._selectors.get(excluded) or self._add_selector(excluded)
            for excluded in excluded_cubes
        ]
        assumptions = [self._formula_literal, *self._make_assumptions(cube), *selectors]
        if not self._minterm_solver.solve(assumptions):
            return None
        model = self._minterm_solver.get_model()
        return make_mask(
            bit for bit, literal in enumerate(self._literals) if model[abs(literal) - 1] == literal
        )

    def expand_to_prime(self, cube: Cube) -> Cube | None:
        if (core := self._find_core(cube)) is None:
            return None
        # Try to drop entire conditions before single bits, which yields shorter primes.
        fields = self._coarsening.find_constrained_fields(core)
        multi_bit_fields = [field for field in fields if (field & core).bit_count() > 1]
        for mask in (*multi_bit_fields, *(1 << bit for bit in iter_set_bits(core))):
            if core & mask and (smaller_core := self._find_core(core & ~mask)) is not None:
                core = smaller_core
        if core not in self._selectors:
            self._add_selector(core)
            self.primes.append(core)
        return core

    def find_covering_row(self, cube: Cube, excluded_cubes: list[Cube]) -> list[Cube] | None:
        """Replace the minterm while another is covered by a proper subset of its primes.

        This row dominance keeps the row short even if the primes are too many to enumerate.
        """
        if (minterm := self.find_minterm(cube, excluded_cubes)) is None:
            return None
        unavoidable_primes: set[Cube] = set()
        while True:
            row = [prime for prime in self.primes if not prime & minterm]
            candidate = next((prime for prime in row if prime not in unavoidable_primes), None)
            if candidate is not None and len(row) > 1:
                other_primes = [prime for prime in self.primes if prime & minterm]
                if (replacement := self.find_minterm(cube, [candidate, *other_primes])) is None:
                    unavoidable_primes.add(candidate)
                else:
                    minterm = replacement
            elif not self._generate_new_prime(minterm, row):
                return row

    def _generate_new_prime(self, minterm: Minterm, known_primes: list[Cube]) -> bool:
        """Add a prime that covers `minterm` and is not in `known_primes`; False if none exists.

        For each known prime, a new one allows some value that the known one excludes. It thus
        allows a minimal transversal of `known_primes`.
        """
        for transversal in _iter_minimal_transversals(known_primes):
            fields = sum(self._coarsening.find_constrained_fields(transversal))
            opposite_minterm = minterm & ~fields | transversal
            if opposite_minterm not in self._off_set_minterms:
                if self.expand_to_prime(self._all_bits & ~(minterm | transversal)) is not None:
                    return True
                # Known primes cover every other minterm of that cube, so this one is false.
                self._off_set_minterms.add(opposite_minterm)
        return False

    def _find_core(self, cube: Cube) -> Cube | None:
        """Return the bits of `cube` in an UNSAT core of `cube ∧ ¬formula`; None if satisfiable."""
        if self._implicant_solver.solve([-self._formula_literal, *self._make_assumptions(cube)]):
            return None
        core = set(self._implicant_solver.get_core())
        return cube & sum(self._assumption_masks.get(literal, 0) for literal in core)

    def _make_assumptions(self, cube: Cube) -> list[int]:
        return [-self._literals[bit] for bit in iter_set_bits(cube)]

    def _add_selector(self, cube: Cube) -> int:
        """Add a clause that blocks `cube`, and return the selector literal that activates it."""
        selector = self._selectors[cube] = self._cnf.add_variable()
        self._cnf.add_clause([-selector, *(self._literals[bit] for bit in iter_set_bits(cube))])
        return selector


def _iter_minimal_transversals(edges: list[int]) -> Iterator[int]:
    """Yield the minimal hitting sets of a few `edges` lazily: the first one often suffices."""
    stack = [(0, 0)]
    while stack:
        check_deadline()
        selected_vertices, excluded_vertices = stack.pop()
        critical_vertices, uncovered_edge = 0, None
        for edge in edges:
            if not (intersection := edge & selected_vertices):
                uncovered_edge = edge if uncovered_edge is None else uncovered_edge
            elif intersection.bit_count() == 1:
                critical_vertices |= intersection
        if critical_vertices != selected_vertices:
            continue
        if uncovered_edge is None:
            yield selected_vertices
            continue
        for vertex in iter_set_bits(uncovered_edge & ~excluded_vertices):
            stack.append((selected_vertices | 1 << vertex, excluded_vertices))
            excluded_vertices |= 1 << vertex
