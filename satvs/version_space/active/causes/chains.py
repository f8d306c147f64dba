"""The terms that accept one failing instance, the *anchor*, as a product of chains.

A flag has one chain, an ordered attribute one for each direction, and a taxonomy one through the
ancestors. A value's *rank* is its distance from the anchor along a chain, and a term is a vector
of *bounds*: the highest rank that it accepts in each chain.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from satvs.bitset import IndexArray, bools_to_mask
from satvs.model.schema import Instance, Schema, Term
from satvs.model.term import replace_mask


class Chain(NamedTuple):
    attribute_index: int
    ranks: IndexArray
    """The rank of each known value code; 0 for the anchor's and for those of other chains."""


class AnchorChains:
    def __init__(self, schema: Schema, anchor: Instance) -> None:
        self.schema = schema
        self.anchor = anchor
        self.chains = list(_iter_chains(schema, anchor))
        self.attribute_indices = np.array([c.attribute_index for c in self.chains], np.intp)
        self.max_ranks = np.array([chain.ranks.max() for chain in self.chains], np.intp)

    def __len__(self) -> int:
        return len(self.chains)

    def compute_ranks(self, codes: IndexArray) -> IndexArray:
        """Return the rank of each row of `codes` in each chain."""
        ranks = np.empty((len(codes), len(self)), np.intp)
        for chain_index, (attribute_index, code_ranks) in enumerate(self.chains):
            ranks[:, chain_index] = code_ranks[codes[:, attribute_index]]
        return ranks

    def make_term(self, bounds: IndexArray) -> Term:
        term = list(self.schema.top)
        for chain_index in np.flatnonzero(bounds < self.max_ranks).tolist():
            attribute_index, ranks = self.chains[chain_index]
            term[attribute_index] &= bools_to_mask(ranks <= bounds[chain_index])
        return tuple(term)

    def restrict_cube(self, cube: Term, chain_index: int, min_rank: int) -> Term:
        """Return the part of `cube` whose rank in chain `chain_index` is at least `min_rank`."""
        attribute_index, ranks = self.chains[chain_index]
        mask = cube[attribute_index] & bools_to_mask(ranks >= min_rank)
        return replace_mask(cube, attribute_index, mask)

    def move_instance(
        self, instance: Instance, chain_indices: Iterable[int], bounds: IndexArray
    ) -> Instance:
        """Return `instance` with a value of rank `bounds[i]` for each `i` in `chain_indices`."""
        codes = list(instance)
        for chain_index in chain_indices:
            attribute_index, ranks = self.chains[chain_index]
            codes[attribute_index] = int(np.argmax(ranks == bounds[chain_index]))
        return tuple(codes)

    def group_by_direction(self, chain_indices: Iterable[int]) -> list[list[int]]:
        """Partition the ascending `chain_indices` so that no group has an attribute twice."""
        groups: dict[int, list[int]] = {}
        for _, siblings in groupby(chain_indices, self.attribute_indices.__getitem__):
            for direction, chain_index in enumerate(siblings):
                groups.setdefault(direction, []).append(chain_index)
        return list(groups.values())


def _iter_chains(schema: Schema, anchor: Instance) -> Iterator[Chain]:
    for attribute_index, (attribute, code) in enumerate(zip(schema, anchor, strict=True)):
        closed_attribute = replace(attribute, has_missing=False, is_open=False)
        decomposition = closed_attribute.decompose_into_chains(1 << code)
        assert decomposition is not None  # Only a missing value prevents the decomposition.
        chain_indices, ranks = decomposition
        for chain_index in np.unique(chain_indices[ranks > 0]):
            yield Chain(attribute_index, ranks * (chain_indices == chain_index))
