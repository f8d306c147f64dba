"""The generalisations of a term as a product of chains (totally ordered sets).

Each value that the term excludes has a *rank* on one chain of its attribute. A generalisation has
one *level* per chain, and allows the values whose rank is less than that level. Level 1 is the most
specific, and the chain's length plus 1 allows every value of the chain. For example, an interval
has two chains: the values below it and the values above it.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np

from satvs.bitset import IndexArray, bools_to_mask, mask_to_bools
from satvs.model.attributes import ChainDecomposition
from satvs.model.dataset import CodeArray
from satvs.model.schema import Schema, Term
from satvs.version_space.backends.batch import BitField, BitLayout

_MASK_CACHE_SIZE = 256


class ChainProduct:
    """The chains of all attributes, indexed in column order.

    A *value index* is a value code plus the offset of its attribute in `schema.offsets`.
    """

    def __init__(self, schema: Schema, decompositions: Sequence[ChainDecomposition]) -> None:
        self.schema = schema
        self.offsets = np.array(schema.offsets)
        self.ranks: IndexArray = np.concatenate([each.ranks for each in decompositions])
        """The rank of each value index; 0 for the values that every generalisation allows."""
        chain_keys = np.concatenate([each.chain_indices for each in decompositions])
        chain_keys += self.offsets[:-1].repeat(np.diff(self.offsets))
        max_ranks = np.zeros(len(chain_keys), np.intp)
        np.maximum.at(max_ranks, chain_keys, self.ranks)
        used_keys = np.flatnonzero(max_ranks)
        self.chain_indices: IndexArray = np.where(
            self.ranks, used_keys.searchsorted(chain_keys), len(used_keys)
        )
        """The chain of each value index; the sentinel `len(self)` for rank 0."""
        self.chain_lengths: IndexArray = max_ranks[used_keys]
        """The maximum rank of each chain."""
        self.attribute_indices: IndexArray = self.offsets.searchsorted(used_keys, "right") - 1
        """The attribute of each chain."""
        self.active_attributes: IndexArray = np.flatnonzero(np.bincount(self.attribute_indices))
        """The indices of the attributes that have a chain."""

    def __len__(self) -> int:
        return len(self.chain_lengths)

    def get_value_indices(self, codes: CodeArray, rows: IndexArray) -> IndexArray:
        """Return the value indices of `codes[rows]`, with one column per active attribute."""
        selected_codes = codes[rows[:, None], self.active_attributes]
        value_indices: IndexArray = np.add(
            selected_codes, self.offsets[self.active_attributes], dtype=np.intp, order="C"
        )
        return value_indices

    def make_layout(
        self, base_levels: IndexArray, bit_chains: IndexArray, bit_weights: IndexArray
    ) -> BitLayout:
        """Return the layout in which bit i subtracts `bit_weights[i]` from a level.

        That level is `base_levels[bit_chains[i]]`. `bit_chains` must be sorted.
        """
        chain_offsets = self.attribute_indices.searchsorted(
            np.arange(len(self.schema) + 1)
        ).tolist()
        bit_offsets = bit_chains.searchsorted(chain_offsets).tolist()

        @lru_cache(_MASK_CACHE_SIZE + 4 * len(self.schema))
        def decode_mask(attribute_index: int, pattern: int) -> int:
            bounds = slice(attribute_index, attribute_index + 2)
            first_chain, end_chain = chain_offsets[bounds]
            bits, values = slice(*bit_offsets[bounds]), slice(*self.schema.offsets[bounds])
            is_set = mask_to_bools(pattern, bits.stop - bits.start)
            levels = np.append(base_levels[first_chain:end_chain], 1)
            np.subtract.at(
                levels, bit_chains[bits][is_set] - first_chain, bit_weights[bits][is_set]
            )
            value_levels = levels.take(self.chain_indices[values] - first_chain, mode="clip")
            return bools_to_mask(self.ranks[values] < value_levels)

        fields = [
            BitField(start, end - start, partial(decode_mask, attribute_index))
            for attribute_index, (start, end) in enumerate(pairwise(bit_offsets))
        ]
        return BitLayout(self.schema, [fields])


def build_chain_product(schema: Schema, term: Term) -> ChainProduct | None:
    """Decompose the generalisations of `term`. Return None if they are not a product of chains."""
    decompositions = []
    # A wide table has thousands of nominal attributes, but few distinct (kind, size, mask) triples.
    cache: dict[object, ChainDecomposition | None] = {}
    for index, (attribute, mask) in enumerate(zip(schema, term, strict=True)):
        key = (type(attribute), attribute.size, mask) if attribute.is_nominal else index
        if key not in cache:
            cache[key] = attribute.decompose_into_chains(mask)
        if (decomposition := cache[key]) is None:
            return None
        decompositions.append(decomposition)
    return ChainProduct(schema, decompositions)
