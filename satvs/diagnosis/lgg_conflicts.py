"""The MUSes of a single conjunction without noise or bias, computed without a SAT solver.

A term that covers some positive rows also covers their least general generalisation (LGG). A MUS
is therefore one negative row and a minimal set of positive rows whose LGG covers it: each maximal
condition that excludes the negative row must be failed by one of them. These sets are the minimal
hitting sets of a hypergraph with a vertex per positive row and an edge per such condition.

>>> from satvs.model.attributes import Nominal
>>> from satvs.model.dataset import make_dataset
>>> from satvs.model.schema import Schema
>>> schema = Schema((Nominal("colour", ("red", "green", "blue")),))
>>> finder = LggConflictFinder(make_dataset(schema, [(0,), (1,), (2,)], [True, True, False]))
>>> finder.covered_negatives.tolist(), finder.find_greedy_mus(2)
([2], [0, 1, 2])
"""

from collections.abc import Container, Iterator

import numpy as np

from satvs.bitset import IndexArray, find_lowest_bit, unpack_bits
from satvs.deadline import check_deadline
from satvs.model.coverage import RowBitmapIndex, pack_bitsets
from satvs.model.dataset import Dataset
from satvs.model.problem import Problem
from satvs.model.schema import Term
from satvs.model.term import compute_lgg, evaluate_terms
lazy from satvs.solvers.hitting_sets.mmcs import enumerate_minimal_hitting_sets

# An equality-only attribute has an edge per value. Above this size, the greedy search adds only the
# edges of its vertices' values: a set of rows hits the edge of every value that it lacks.
_MAX_EAGER_DOMAIN_SIZE = 64


def is_decided_by_lgg(problem: Problem) -> bool:
    """Return whether `LggConflictFinder` applies to `problem`."""
    return problem.is_noise_free_conjunction and problem.max_attributes is None


def find_lgg_hypothesis(dataset: Dataset) -> tuple[Term, ...] | None:
    """Return the terms of the most specific consistent conjunction, or None if none exists."""
    finder = LggConflictFinder(dataset)
    return None if len(finder.covered_negatives) else finder.lgg_terms


class LggConflictFinder:
    """Finds the MUSes that contain a given negative row, as sorted row indices."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._positive_rows = np.flatnonzero(dataset.labels)
        positive_codes = np.asfortranarray(dataset.codes[self._positive_rows])
        # Duplicates are not merged, because each copy of a row occurs in MUSes of its own.
        self._positive_index = RowBitmapIndex(dataset.schema, positive_codes)
        has_positives = len(positive_codes) > 0
        self.lgg_terms = (compute_lgg(dataset.schema, positive_codes),) if has_positives else ()
        is_covered = evaluate_terms(dataset.schema, self.lgg_terms, dataset.codes)
        self.covered_negatives: IndexArray = np.flatnonzero(is_covered & ~dataset.labels)
        """The negative rows that the LGG of all positive rows covers; empty iff consistent."""

    def find_greedy_mus(self, negative_row: int) -> list[int]:
        """Return one MUS with `negative_row`: a greedy hitting set, without redundant vertices."""
        schema, index = self._dataset.schema, self._positive_index
        lazy_indices = {
            attribute_index
            for attribute_index, attribute in enumerate(schema)
            if attribute.is_equality_only and attribute.size > _MAX_EAGER_DOMAIN_SIZE
        }
        edges = sorted(self._build_edges(negative_row, lazy_indices), key=int.bit_count)
        vertex_bits, unhit_edges = [], edges.copy()
        while unhit_edges:
            candidates = unhit_edges[0]
            for edge in unhit_edges:
                candidates = candidates & edge or candidates
            vertex_bits.append(vertex_bit := 1 << find_lowest_bit(candidates))
            unhit_edges = [edge for edge in unhit_edges if not edge & vertex_bit]
            for attribute_index in lazy_indices:
                code = int(index.codes[find_lowest_bit(vertex_bit), attribute_index])
                mask = schema[attribute_index].compute_lgg(1 << code)
                if not mask >> int(self._dataset.codes[negative_row, attribute_index]) & 1:
                    edges.append(self._build_edge(attribute_index, mask))
                    unhit_edges += [] if edges[-1] & sum(vertex_bits) else edges[-1:]
        hitting_set = sum(vertex_bits)
        for vertex_bit in vertex_bits:
            if all(edge & (hitting_set ^ vertex_bit) for edge in edges):
                hitting_set ^= vertex_bit
        vertices = [find_lowest_bit(bit) for bit in vertex_bits if bit & hitting_set]
        return self._make_mus(negative_row, vertices)

    def enumerate_muses(self, negative_row: int) -> Iterator[list[int]]:
        """Yield every MUS with `negative_row`."""
        vertex_count = len(self._positive_rows)
        edge_matrix = pack_bitsets(self._build_edges(negative_row), vertex_count).copy()
        for batch in enumerate_minimal_hitting_sets(edge_matrix):
            for hitting_set in batch:
                check_deadline()
                vertices = np.flatnonzero(unpack_bits(hitting_set[None], vertex_count))
                yield self._make_mus(negative_row, vertices.tolist())

    def _make_mus(self, negative_row: int, vertices: list[int]) -> list[int]:
        return sorted([negative_row, *self._positive_rows[vertices].tolist()])

    def _build_edges(self, negative_row: int, skipped_indices: Container[int] = ()) -> list[int]:
        """Return the positive rows that fail each maximal condition that `negative_row` fails."""
        # The empty term excludes `negative_row` too, so a MUS has at least one positive row.
        edges = {self._positive_index.all_rows: None}
        for attribute_index, value_code in enumerate(self._dataset.get_instance(negative_row)):
            if attribute_index in skipped_indices:
                continue
            attribute = self._dataset.schema[attribute_index]
            for mask in attribute.find_specialisations(attribute.full_mask, value_code):
                check_deadline()
                edges[self._build_edge(attribute_index, mask)] = None
        return list(edges)

    def _build_edge(self, attribute_index: int, mask: int) -> int:
        index = self._positive_index
        return index.all_rows ^ index.cover_condition(attribute_index, mask)
