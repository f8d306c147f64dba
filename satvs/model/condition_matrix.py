"""Many conditions evaluated on many rows at once, by population counts on a bit matrix."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from satvs.bitset import BitMatrix, BoolArray, IndexArray
from satvs.deadline import check_deadline
from satvs.model.coverage import RowBitmapIndex, pack_bitsets
from satvs.model.schema import ConditionTuple, Term


class ConditionMatrix:
    """The rows of a bitmap index that pass each of `conditions`.

    >>> from satvs.model.attributes import Nominal
    >>> from satvs.model.schema import Schema
    >>> schema = Schema((Nominal("colour", ("red", "blue")),))
    >>> index = RowBitmapIndex(schema, np.array([[0], [1], [0]]))
    >>> matrix = ConditionMatrix(index, [(0, 0b01), (0, 0b10)])
    >>> matrix.select_rows(index.all_rows).count_passing().tolist()
    [2, 1]
    """

    def __init__(self, index: RowBitmapIndex, conditions: Iterable[ConditionTuple]) -> None:
        self.index = index
        self.conditions: list[ConditionTuple] = []
        self.row_sets: list[int] = []
        for condition in conditions:
            check_deadline()
            self.conditions.append(condition)
            self.row_sets.append(index.cover_condition(*condition))
        self.attribute_indices = np.array([pair[0] for pair in self.conditions], np.intp)

    def __len__(self) -> int:
        return len(self.conditions)

    @cached_property
    def _words(self) -> BitMatrix:
        """The matrix with shape (words, conditions), so that a subset of words is contiguous."""
        return pack_bitsets(self.row_sets, self.index.size).T.copy()

    def pack(self, start: int = 0, stop: int | None = None) -> BitMatrix:
        """Return the rows `start..stop - 1` as a matrix with shape (conditions, words)."""
        size = (self.index.size if stop is None else stop) - start
        window = (1 << size) - 1
        return pack_bitsets([rows >> start & window for rows in self.row_sets], size)

    def evaluate_row(self, row: int) -> BoolArray:
        """Return whether `row` passes each condition."""
        passes: BoolArray = self._words[row >> 6] >> (row & 63) & 1 > 0
        return passes

    def make_term(self, condition_indices: Iterable[int]) -> Term:
        """Return the conjunction of the conditions at `condition_indices`."""
        masks = list(self.index.schema.top)
        for condition_index in condition_indices:
            attribute_index, mask = self.conditions[condition_index]
            masks[attribute_index] &= mask
        return tuple(masks)

    def select_rows(self, rows: int) -> RowSelection:
        """Return the row set `rows` as a selection that conditions can restrict."""
        return RowSelection(self._words, pack_bitsets([rows], self.index.size)[0])


class RowSelection:
    """The rows that a growing term still covers."""

    def __init__(self, matrix: BitMatrix, words: BitMatrix) -> None:
        """`matrix` has shape (words, conditions), and `words` holds the selected rows."""
        self._matrix, self._words = _drop_empty_words(matrix, words)

    @property
    def total(self) -> int:
        """The number of selected rows."""
        return int(np.bitwise_count(self._words).sum())

    def count_passing(self) -> IndexArray:
        """Return, for each condition, the number of selected rows that pass it."""
        word_counts = np.bitwise_count(self._matrix & self._words[:, None])
        counts: IndexArray = word_counts.sum(axis=0, dtype=np.int32).astype(np.intp)
        return counts

    def restrict(self, condition_index: int) -> None:
        """Deselect the rows that fail the condition at `condition_index`."""
        words = self._words & self._matrix[:, condition_index]
        self._matrix, self._words = _drop_empty_words(self._matrix, words)


def _drop_empty_words(matrix: BitMatrix, words: BitMatrix) -> tuple[BitMatrix, BitMatrix]:
    """Remove the zero `words` and their rows of `matrix`; copy only if that saves a third."""
    indices = words.nonzero()[0]
    start, stop = (indices[0], indices[-1] + 1) if len(indices) else (0, 0)
    if 3 * len(indices) < 2 * (stop - start):
        return matrix[indices], words[indices]
    return matrix[start:stop], words[start:stop]
