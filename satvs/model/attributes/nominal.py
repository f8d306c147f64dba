"""Attributes with unordered values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import override

import numpy as np

from satvs.bitset import IndexArray, bools_to_mask, iter_set_bits, mask_to_bools
from satvs.model.attributes.base import (
    Attribute,
    ChainDecomposition,
    PythonValue,
    Subsampler,
)
from satvs.solvers.cnf import Cnf


@dataclass(frozen=True)
class Nominal(Attribute):
    """A term allows one value or all values, as in Mitchell's conjunctive language."""

    stored_kind = "nominal"
    is_nominal = True
    is_equality_only = True

    @override
    def compute_lgg(self, mask: int) -> int:
        return mask if mask.bit_count() == 1 and mask != self.unseen_mask else self.full_mask

    @override
    def iter_value_sets(self) -> Iterator[int]:
        yield from (1 << code for code in range(self.count_value_sets() - 1))
        yield self.full_mask

    @override
    def count_value_sets(self) -> int:
        return 1 if self.size == 1 else self.size - self.is_open + 1

    @override
    def count_inclusions(self) -> int:
        return 2 * self.count_value_sets() - 1

    @override
    def find_specialisations(self, value_set: int, code: int) -> list[int]:
        codes = iter_set_bits(value_set & ~self.unseen_mask)
        return [1 << other_code for other_code in codes if other_code != code]

    @override
    def decompose_into_chains(self, value_set: int) -> ChainDecomposition:
        return self._make_single_chain([value_set])

    @override
    def add_language_clauses(self, cnf: Cnf, literals: Sequence[int]) -> None:
        if self.is_open:
            *known_literals, unseen_literal = literals
            for literal in known_literals:
                cnf.add_clause([-unseen_literal, literal])
            cnf.add_at_most(known_literals, 1, unless=unseen_literal)
        elif self.size > 2:
            cnf.add_at_most(literals, 1, unless=cnf.define_and(literals))

    @override
    def iter_atoms(self, positive_mask: int, negative_mask: int) -> Iterator[tuple[int, int]]:
        return ((1 << code, self.full_mask) for code in iter_set_bits(positive_mask))

    @override
    def _is_described_by_complement(self, mask: int) -> bool:
        return bool(mask & self.unseen_mask)


@dataclass(frozen=True)
class NominalSubset(Nominal):
    """A term allows any non-empty subset (internal disjunction): the language `sets`."""

    stored_kind = "sets"
    allows_subsets = True
    is_equality_only = False

    @override
    def compute_lgg(self, mask: int) -> int:
        return mask

    @override
    def iter_value_sets(self) -> Iterator[int]:
        return iter(range(1, self.full_mask + 1))

    @override
    def count_value_sets(self) -> int:
        return self.full_mask

    @override
    def count_inclusions(self) -> int:
        return int(3**self.size - 2**self.size)

    @override
    def find_specialisations(self, value_set: int, code: int) -> list[int]:
        remaining_mask = value_set & ~(1 << code)
        return [remaining_mask] if remaining_mask else []

    @override
    def widen(self, value_set: int, excluded_mask: int) -> int:
        return self.full_mask & ~excluded_mask

    @override
    def decompose_into_chains(self, value_set: int) -> ChainDecomposition:
        ranks = (~mask_to_bools(value_set, self.size)).astype(np.intp)
        return ChainDecomposition(np.arange(self.size), ranks)

    @override
    def add_language_clauses(self, cnf: Cnf, literals: Sequence[int]) -> None:
        """Add nothing: every subset is a value set."""

    @override
    def iter_candidate_masks(self, code_counts: IndexArray, max_count: int) -> Iterator[int]:
        codes = self._find_frequent_codes(code_counts, max_count)
        yield from (1 << code for code in codes)
        yield from (self.full_mask ^ 1 << code for code in codes)

    @override
    def iter_atoms(self, positive_mask: int, negative_mask: int) -> Iterator[tuple[int, int]]:
        full_mask = self.full_mask
        return ((full_mask ^ 1 << code, full_mask) for code in iter_set_bits(negative_mask))

    @override
    def list_factors(self) -> list[list[int]]:
        return [[self.full_mask, self.full_mask ^ 1 << code] for code in range(self.size)]

    @override
    def split_mask(self, mask: int) -> list[int]:
        return [mask] if mask == self.full_mask else [1 << code for code in iter_set_bits(mask)]

    @override
    def _list_low_loss_masks(
        self,
        positive_counts: IndexArray,
        negative_counts: IndexArray | None,
        max_loss: int,
        subsampler: Subsampler,
    ) -> list[int]:
        lgg = bools_to_mask(positive_counts > 0)
        removable_codes = np.flatnonzero((positive_counts > 0) & (positive_counts <= max_loss))
        return [lgg ^ 1 << code for code in subsampler.sample(removable_codes)]

    @override
    def depends_on_missing(self, value_set: int) -> bool:
        return True


@dataclass(frozen=True)
class Proposition(Nominal):
    """A propositional variable in a formula without a table. It prints as `E` or `¬E`."""

    is_propositional = True

    @override
    def get_python_value(self, code: int) -> PythonValue:
        return code == self.true_code if code < len(self.values) else self.get_value(code)

    @override
    def _is_described_by_complement(self, mask: int) -> bool:
        return bool(mask & (self.unseen_mask | 1 << self.value_codes["false"]))


@dataclass(frozen=True)
class UndeclaredNominal(Nominal):
    """An open attribute whose known values are those that occur in formulas."""

    is_undeclared = True


def make_placeholder(name: str) -> Nominal:
    """Return an attribute whose only value code is that of the unseen values."""
    return Nominal(name, (), is_open=True)


def make_proposition(name: str) -> Proposition:
    """Return a proposition whose aliases are the common spellings of true and false."""
    spellings = {"true": ("yes", "Yes", "YES", "1"), "false": ("no", "No", "NO", "0")}
    aliases = tuple((alias, value) for value, texts in spellings.items() for alias in texts)
    return Proposition(name, ("false", "true"), aliases=aliases)
