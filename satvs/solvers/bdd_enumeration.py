"""Vectorised model enumeration and uniform sampling on a BDD.

Problem: list the models of a BDD in lexicographic order of its levels (false first), or sample them
uniformly. A model is a row of words in which bit `v - 1` is variable `v`. Sampling unranks random
integers with the model count of each node.

Reference: Knuth, The Art of Computer Programming, volume 4A, section 7.1.4.

>>> store = BddStore([1, 2], capacity=1024)
>>> root = store.make_literal(1) | store.make_literal(2)
>>> np.vstack(list(BddModelEnumerator(store, root).iter_batches())).tolist()
[[2], [1], [3]]
"""

import random
from collections.abc import Iterator

import numpy as np

from satvs.bitset import BigIntArray, BitMatrix, BoolArray, IndexArray
from satvs.deadline import check_deadline
from satvs.solvers.bdd import BddNode, BddStore
from satvs.tuning import TUNING


class BddModelEnumerator:
    """A satisfiable BDD in quasi-reduced form: every path has a node on every level."""

    def __init__(self, store: BddStore, root: BddNode) -> None:
        self._bit_indices = [variable - 1 for variable in store.levels]
        self._word_count = -(-len(self._bit_indices) // 64)
        # For each node of a layer, the indices of its two children in the next layer; -1 is false.
        self._children: list[IndexArray] = []
        nodes = [root]
        for level in store.levels.values():
            child_indices = {store.false: -1}
            children = []
            for node in nodes:
                check_deadline()
                cofactors = node.cofactors() if node.node_level() == level else None
                for child in (cofactors or (node, node))[::-1]:
                    children.append(child_indices.setdefault(child, len(child_indices) - 1))
            self._children.append(np.array(children, np.intp).reshape(-1, 2))
            nodes = list(child_indices)[1:]
        # The model count of each node, followed by 0 for false.
        self._counts: list[BigIntArray] = [np.array([1, 0], object)]
        for layer in reversed(self._children):
            self._counts.append(np.append(self._counts[-1][layer].sum(axis=1), 0))
        self._counts.reverse()

    def iter_batches(self) -> Iterator[BitMatrix]:
        """Yield every model, joining each path prefix to the precomputed suffixes of its node."""
        layer_count = len(self._children)
        max_suffixes = min(TUNING.bdd_max_suffixes, self._counts[0][0] // 8)
        small_layers = (n for n in range(layer_count) if self._counts[n].sum() <= max_suffixes)
        cut_layer = next(small_layers, layer_count)
        suffix_counts = self._counts[cut_layer][:-1].astype(np.intp)
        suffix_offsets = np.cumsum(suffix_counts) - suffix_counts
        suffix_paths = self._iter_paths(cut_layer, layer_count, len(suffix_counts))
        suffixes = np.concatenate([words for _, words in suffix_paths])
        for nodes, prefixes in self._iter_paths(0, cut_layer, 1):
            ends = np.cumsum(suffix_counts[nodes])
            batch_starts = np.arange(0, ends[-1], TUNING.bdd_batch_models)
            splits = np.unique(np.searchsorted(ends, batch_starts, "right"))[1:]
            for batch_nodes, batch_prefixes in zip(
                np.split(nodes, splits), np.split(prefixes, splits), strict=True
            ):
                counts = suffix_counts[batch_nodes]
                shifts = (suffix_offsets[batch_nodes] - (np.cumsum(counts) - counts)).repeat(counts)
                batch = suffixes.take(shifts + np.arange(len(shifts)), axis=0)
                batch |= np.repeat(batch_prefixes, counts, axis=0)
                yield batch

    def sample_models(self, size: int, rng: random.Random) -> BitMatrix:
        """Return `size` independent uniform models."""
        model_count = self._counts[0][0]
        dtype = np.int64 if model_count < 1 << 63 else object
        ranks = np.array([rng.randrange(model_count) for _ in range(size)], dtype)
        nodes = np.zeros(size, np.intp)
        words = np.zeros((size, self._word_count), np.uint64)
        for layer, children in enumerate(self._children):
            check_deadline()
            low_counts = self._counts[layer + 1][children[nodes, 0]].astype(dtype)
            is_high = ranks >= low_counts
            ranks[is_high] -= low_counts[is_high]
            nodes = children[nodes, is_high.astype(np.intp)]
            self._set_variable(words, layer, is_high)
        return words

    def _iter_paths(
        self, start_layer: int, end_layer: int, node_count: int
    ) -> Iterator[tuple[IndexArray, BitMatrix]]:
        """Yield the end nodes and assignments of all paths from `start_layer` to `end_layer`."""
        words = np.zeros((node_count, self._word_count), np.uint64)
        stack = [(start_layer, np.arange(node_count), words)]
        while stack:
            check_deadline()
            layer, nodes, words = stack.pop()
            if layer == end_layer:
                yield nodes, words
            elif len(nodes) > max(1, TUNING.bdd_batch_models // 8):
                half = len(nodes) // 2
                stack += [(layer, nodes[half:], words[half:]), (layer, nodes[:half], words[:half])]
            else:
                children = self._children[layer].take(nodes, axis=0).ravel()
                satisfiable = np.flatnonzero(children >= 0)
                words = words.take(satisfiable >> 1, axis=0)
                self._set_variable(words, layer, satisfiable & 1)
                stack.append((layer + 1, children[satisfiable], words))

    def _set_variable(self, words: BitMatrix, layer: int, values: BoolArray | IndexArray) -> None:
        word_index, shift = divmod(self._bit_indices[layer], 64)
        words[:, word_index] |= values.astype(np.uint64) << np.uint64(shift)
