"""Tree-structured attributes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import override

from satvs.bitset import IndexArray, find_lowest_bit, iter_set_bits, mask_to_bools
from satvs.model.attributes.base import (
    Attribute,
    ChainDecomposition,
    MaskPart,
    Subsampler,
)
from satvs.solvers.cnf import Cnf


@dataclass(frozen=True)
class Taxonomy(Attribute):
    """A term allows the leaves of one node. The missing value is a sibling of the root."""

    stored_kind = "tree"

    @cached_property
    def _value_sets(self) -> tuple[int, ...]:
        """The leaf masks of all nodes and `full_mask`, by ascending size."""
        masks = {1 << code for code in range(self.size)} | {mask for _, mask in self.nodes}
        masks |= {self.known_values_mask or self.full_mask, self.full_mask}
        return tuple(sorted(masks, key=lambda mask: (mask.bit_count(), mask)))

    @cached_property
    def _children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {node: [] for node in self._value_sets}
        inner_nodes = [node for node in self._value_sets if node.bit_count() > 1]
        for child in self._value_sets[:-1]:
            parent = next(node for node in inner_nodes if node != child and node & child == child)
            children[parent].append(child)
        return children

    @override
    def compute_lgg(self, mask: int) -> int:
        return next(node for node in self._value_sets if node & mask == mask)

    @override
    def iter_value_sets(self) -> Iterator[int]:
        return iter(self._value_sets)

    @override
    def count_value_sets(self) -> int:
        return len(self._value_sets)

    @override
    def count_inclusions(self) -> int:
        subtree_sizes: dict[int, int] = {}
        for node in self._value_sets:
            subtree_sizes[node] = 1 + sum(subtree_sizes[child] for child in self._children[node])
        return sum(subtree_sizes.values())

    @override
    def find_specialisations(self, value_set: int, code: int) -> list[int]:
        return [
            node
            for child in self._children[value_set]
            for node in (self.find_specialisations(child, code) if child >> code & 1 else [child])
        ]

    @override
    def decompose_into_chains(self, value_set: int) -> ChainDecomposition:
        ancestors = [node for node in self._value_sets if node & value_set == value_set]
        return self._make_single_chain(ancestors)

    @override
    def add_language_clauses(self, cnf: Cnf, literals: Sequence[int]) -> None:
        any_leaf: dict[int, int] = {}
        all_leaves: dict[int, int] = {}
        for node, children in self._children.items():
            if children:
                any_leaf[node] = cnf.define_or(any_leaf[child] for child in children)
                all_leaves[node] = cnf.define_and(all_leaves[child] for child in children)
                cnf.add_at_most([any_leaf[child] for child in children], 1, unless=all_leaves[node])
            else:
                any_leaf[node] = all_leaves[node] = literals[find_lowest_bit(node)]

    @override
    def iter_candidate_masks(self, code_counts: IndexArray, max_count: int) -> Iterator[int]:
        yield self.known_values_mask
        yield from (mask for _, mask in self.nodes[:max_count])
        yield from super().iter_candidate_masks(code_counts, max_count)

    @override
    def _list_low_loss_masks(
        self,
        positive_counts: IndexArray,
        negative_counts: IndexArray | None,
        max_loss: int,
        subsampler: Subsampler,
    ) -> list[int]:
        inner_nodes = [
            node
            for node in (self.known_values_mask, *(mask for _, mask in self.nodes))
            if positive_counts[~mask_to_bools(node, self.size)].sum() <= max_loss
        ]
        return inner_nodes + super()._list_low_loss_masks(
            positive_counts, negative_counts, max_loss, subsampler
        )

    @override
    def _iter_parts(self, mask: int) -> Iterator[MaskPart]:
        """Yield the fewest nodes and leaves whose union is `mask`, ordered by first leaf."""
        names = {}
        for name, leaves in sorted(self.nodes, key=lambda node: -node[1].bit_count()):
            if leaves & mask == leaves and leaves.bit_count() > 1 and name not in self.value_codes:
                names[find_lowest_bit(leaves)] = name
                mask &= ~leaves
        names |= {code: self.values[code] for code in iter_set_bits(mask)}
        return (names[code] for code in sorted(names))
