"""Atomic conditions: every value set of the language is an intersection of these.

An atom is one value of a nominal attribute, all values but one in the `sets` language, a
half-line of an ordered attribute, or a taxonomy node. A term is a set of atoms. It is consistent
if each negative row fails one of its atoms, so prime implicants are minimal hitting sets.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray

from satvs import limits
from satvs.bitset import unpack_bits
from satvs.deadline import check_deadline
from satvs.model.condition_matrix import ConditionMatrix
from satvs.model.coverage import Coverage, pack_bitsets
from satvs.model.schema import ConditionTuple, Schema, Term


class AtomicConditions:
    """The atoms that can occur in a prime implicant, and the rows that pass each."""

    def __init__(self, coverage: Coverage) -> None:
        problem, schema = coverage.problem, coverage.schema
        if problem.forbidden_cubes:
            cubes = _split_cubes(schema, problem.forbidden_cubes)
            coverage = Coverage(replace(problem, forbidden_cubes=cubes))
        positive_count = coverage.positive_row_count
        conditions, boundaries = _generate_atoms(coverage)
        self._matrix = ConditionMatrix(coverage, conditions)
        self.schema = schema
        self.max_conditions = coverage.max_conditions
        self.negative_count = coverage.size - positive_count
        self.attribute_indices = self._matrix.attribute_indices
        self.positive_passes = unpack_bits(self._matrix.pack(0, positive_count), positive_count)
        """Atoms by positive rows: whether the row passes the atom."""
        self.negative_bits = self._matrix.pack(positive_count)
        """For each atom, the negative rows that pass it."""
        self.boundary_bits = pack_bitsets(
            [rows >> positive_count for rows in boundaries], self.negative_count
        )
        """For each atom, the negative rows that fail it but pass its immediate generalisation."""
        self.all_negative_bits = pack_bitsets(
            [coverage.negative_rows >> positive_count], self.negative_count
        )
        padded_count = 64 * self.negative_bits.shape[1]
        self.failures = (~unpack_bits(self.negative_bits, padded_count)).T.copy()
        """Negative rows, padded to a multiple of 64, by atoms: whether the row fails the atom."""

    @cached_property
    def float_failures(self) -> NDArray[np.float32]:
        """`failures` as float32, the fastest type for matrix products."""
        return self.failures.astype(np.float32)

    def __len__(self) -> int:
        return len(self._matrix)

    def make_term(self, atom_indices: Iterable[int]) -> Term:
        """Return the conjunction of the atoms at `atom_indices`."""
        return self._matrix.make_term(atom_indices)


def _generate_atoms(coverage: Coverage) -> tuple[list[ConditionTuple], list[int]]:
    """Return the atoms that cover a positive row and have a non-empty boundary, and those."""
    positive_rows, negative_rows = coverage.positive_rows, coverage.negative_rows
    conditions: list[ConditionTuple] = []
    boundaries: list[int] = []
    for attribute_index, attribute in enumerate(coverage.schema):
        positive_mask = coverage.collect_value_codes(attribute_index, positive_rows)
        negative_mask = coverage.collect_value_codes(attribute_index, negative_rows)
        for mask, parent_mask in attribute.iter_atoms(positive_mask, negative_mask):
            check_deadline()
            limits.PRIME_SEARCH.check((len(conditions) + 1) * coverage.size)
            rows = coverage.cover_condition(attribute_index, mask)
            parent_rows = coverage.cover_condition(attribute_index, parent_mask)
            boundary = parent_rows & ~rows & negative_rows
            if boundary and rows & positive_rows:
                conditions.append((attribute_index, mask))
                boundaries.append(boundary)
    return conditions, boundaries


def _split_cubes(schema: Schema, cubes: Iterable[Term]) -> tuple[Term, ...]:
    """Split `cubes` so that a term is disjoint from a part only if one of its atoms is."""
    parts: list[Term] = []
    for cube in cubes:
        check_deadline()
        masks = [attribute.split_mask(mask) for attribute, mask in zip(schema, cube, strict=True)]
        limits.NORMAL_FORM.check(len(parts) + math.prod(map(len, masks)))
        parts += product(*masks)
    return tuple(parts)
