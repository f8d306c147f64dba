"""Domain compression: merge adjacent value codes that no condition of some formulas separates.

A range of a million integers with one threshold becomes two blocks, and an attribute that occurs
in no formula is dropped.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from satvs.bitset import iter_runs, iter_set_bits
from satvs.deadline import check_deadline
from satvs.model.attributes import Nominal, Ordered
from satvs.model.connectives import collect_conditions, map_conditions
from satvs.model.formula import Condition, Formula
from satvs.model.schema import ConditionTuple, Schema

type SparseTerm = dict[int, int]
"""A term as a mapping from the index of each constrained attribute to its mask."""

type Cube = int
"""A term in complemented positional cube notation: one bit per block, set if it is excluded."""

type Minterm = int
"""An instance in positional cube notation: one bit per block, set for each attribute's value."""


class Coarsening:
    """`fine_formulas` over a `schema` with one value code per block of adjacent fine codes."""

    def __init__(self, fine_schema: Schema, fine_formulas: Sequence[Formula]) -> None:
        conditions = {
            (condition.attribute_index, condition.mask)
            for formula in fine_formulas
            for condition in collect_conditions(formula)
        }
        boundaries: dict[int, int] = {}
        for index, mask in conditions:
            boundaries[index] = boundaries.get(index, 0) | mask ^ mask << 1
        self.fine_indices = sorted(boundaries)
        """For each coarse attribute, its index in `fine_schema`."""
        self.block_starts: list[list[int]] = []
        """For each coarse attribute, the first fine code of each block, then the domain size."""
        self.unknown_masks: list[int] = []
        """For each coarse attribute, the blocks of the missing value and of the unseen values."""
        attributes = []
        for index in self.fine_indices:
            fine = fine_schema[index]
            fixed_boundaries = fine.missing_mask | fine.unseen_mask | 1 | 1 << fine.size
            starts = list(iter_set_bits(boundaries[index] | fixed_boundaries))
            self.block_starts.append(starts)
            known_block_count = bisect_left(starts, len(fine.values))
            self.unknown_masks.append((1 << len(starts) - 1) - (1 << known_block_count))
            attributes.append(Nominal(fine.name, tuple(map(str, starts[:-1]))))
        self.schema = Schema(tuple(attributes))
        self.field_masks = [
            (1 << end) - (1 << start) for start, end in pairwise(self.schema.offsets)
        ]
        """For each coarse attribute, the mask of its bit field in a `Cube`."""
        coarse_conditions = {key: self._coarsen_condition(*key) for key in conditions}
        self.formulas = [
            map_conditions(formula, lambda c: coarse_conditions[c.attribute_index, c.mask])
            for formula in fine_formulas
        ]

    def _coarsen_condition(self, fine_index: int, fine_mask: int) -> Condition:
        check_deadline()
        index = bisect_left(self.fine_indices, fine_index)
        starts = self.block_starts[index]
        if _is_identity(starts):
            return Condition(index, fine_mask)
        block_masks = (
            Ordered.make_interval_mask(bisect_left(starts, low), bisect_left(starts, high + 1) - 1)
            for low, high in iter_runs(fine_mask)
        )
        return Condition(index, sum(block_masks))

    def encode_cube(self, condition: Condition) -> Cube:
        """Return the cube of one `condition` over the coarse schema."""
        index = condition.attribute_index
        return self.field_masks[index] ^ condition.mask << self.schema.offsets[index]

    def decode_cube(self, cube: Cube) -> SparseTerm:
        """Convert `cube` to a term over the fine schema."""
        return {
            self.fine_indices[index]: _refine_mask(block_mask, self.block_starts[index])
            for index, block_mask in self.list_conditions(cube)
        }

    def find_constrained_fields(self, cube: Cube) -> list[int]:
        """Return the field mask of each attribute that `cube` constrains."""
        return [self.field_masks[index] for index, _ in self.list_conditions(cube)]

    def list_conditions(self, cube: Cube) -> list[ConditionTuple]:
        """Return the conditions of `cube` over the coarse schema, in attribute order."""
        conditions, offsets = [], self.schema.offsets
        while cube:
            index = bisect_right(offsets, cube.bit_length() - 1) - 1
            field = self.field_masks[index]
            conditions.append((index, (field & ~cube) >> offsets[index]))
            cube &= ~field
        return conditions[::-1]


def _is_identity(block_starts: list[int]) -> bool:
    """Return whether each block is one fine value code."""
    return block_starts[-1] == len(block_starts) - 1


def _refine_mask(block_mask: int, block_starts: list[int]) -> int:
    if _is_identity(block_starts):
        return block_mask
    return sum(
        Ordered.make_interval_mask(block_starts[low], block_starts[high + 1] - 1)
        for low, high in iter_runs(block_mask)
    )
