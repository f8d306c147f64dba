"""All prime implicants of a formula with a small instance space, from its truth table.

The primes come from Shannon expansion. If `f(S)` is the conjunction of the cofactors of `f` for the
values `S` of one attribute, each prime of `f` is a prime of some `f(S)` over the other attributes,
with the largest such `S`.

>>> from satvs.formulas.binding import bind_formulas_exactly
>>> coarsening = Coarsening(*bind_formulas_exactly(["a & b | ~a & c"], None))
>>> len(PrimeTable(coarsening).primes)  # The consensus term b ∧ c is the third.
3
"""

from collections.abc import Iterable

from satvs.bitset import find_lowest_bit
from satvs.deadline import check_deadline
from satvs.formulas.coarsening import Coarsening, Cube, Minterm
from satvs.formulas.minterm_space import MintermSpace, TruthTable


class PrimeTable:
    """An `ImplicantOracle` for the single formula of `coarsening`, which lists all its primes."""

    def __init__(self, coarsening: Coarsening) -> None:
        self._coarsening = coarsening
        self._space = MintermSpace(coarsening.schema)
        (self._on_set,) = map(self._space.evaluate_formula, coarsening.formulas)
        self._prime_cache: dict[tuple[TruthTable, int], list[Cube]] = {}
        self._cube_tables: dict[Cube, TruthTable] = {0: self._space.universe}
        primes = self._list_primes(self._on_set, len(coarsening.schema))
        self.primes = sorted(primes, key=int.bit_count)
        self._count_planes = _count_in_bit_planes(map(self._evaluate_cube, self.primes))

    def find_minterm(self, cube: Cube, excluded_cubes: Iterable[Cube]) -> Minterm | None:
        """Select a minterm that the fewest primes cover."""
        candidates = self._on_set & self._evaluate_cube(cube)
        for excluded in excluded_cubes:
            candidates &= ~self._evaluate_cube(excluded)
        if not candidates:
            return None
        check_deadline()
        for plane in reversed(self._count_planes):
            candidates = candidates & ~plane or candidates
        codes = self._space.decode_minterm(find_lowest_bit(candidates))
        offsets = self._coarsening.schema.offsets
        return sum(1 << offset + code for offset, code in zip(offsets, codes, strict=False))

    def expand_to_prime(self, cube: Cube) -> Cube | None:
        check_deadline()
        return next((prime for prime in self.primes if prime & cube == prime), None)

    def find_covering_row(self, cube: Cube, excluded_cubes: list[Cube]) -> list[Cube] | None:
        if (minterm := self.find_minterm(cube, excluded_cubes)) is None:
            return None
        return [prime for prime in self.primes if not prime & minterm]

    def _evaluate_cube(self, cube: Cube) -> TruthTable:
        if (table := self._cube_tables.get(cube)) is None:
            table = self._space.universe
            for attribute_index, mask in self._coarsening.list_conditions(cube):
                table &= self._space.evaluate_condition(attribute_index, mask)
            self._cube_tables[cube] = table
        return table

    def _list_primes(self, table: TruthTable, attribute_count: int) -> list[Cube]:
        """Return the primes of `table` over the first `attribute_count` attributes."""
        if not table:
            return []
        if table.bit_count() == self._space.strides[attribute_count]:
            return [0]
        if (primes := self._prime_cache.get((table, attribute_count))) is not None:
            return primes
        check_deadline()
        index = attribute_count - 1
        stride, offset = self._space.strides[index], self._coarsening.schema.offsets[index]
        # Each distinct f(S), with the largest S as bits of a cube.
        conjunctions = {(1 << stride) - 1: 0}
        for code in range(self._space.sizes[index]):
            cofactor, value_bit = table >> code * stride, 1 << offset + code
            for conjunction, value_bits in list(conjunctions.items()):
                if common := conjunction & cofactor:
                    conjunctions[common] = conjunctions.get(common, 0) | value_bits | value_bit
        allowed_bits: dict[Cube, int] = {}
        for conjunction, value_bits in conjunctions.items():
            for prime in self._list_primes(conjunction, index) if value_bits else ():
                allowed_bits[prime] = allowed_bits.get(prime, 0) | value_bits
        field = self._coarsening.field_masks[index]
        primes = [prime | field ^ value_bits for prime, value_bits in allowed_bits.items()]
        self._prime_cache[table, attribute_count] = primes
        return primes


def _count_in_bit_planes(tables: Iterable[TruthTable]) -> list[TruthTable]:
    """Add `tables` in a bit-sliced counter: plane `k` has bit `k` of each minterm's count."""
    planes: list[TruthTable] = []
    for carry in tables:
        for index, plane in enumerate(planes):
            planes[index], carry = plane ^ carry, plane & carry
        if carry:
            planes.append(carry)
    return planes
