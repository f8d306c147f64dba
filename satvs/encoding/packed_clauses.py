"""Clause storage for DIMACS files: 4 bytes per literal, where a list of lists takes about 50."""

from array import array
from collections.abc import Iterable
from itertools import pairwise
from typing import override

import numpy as np

from satvs.bitset import BoolArray, Int32Array
from satvs.solvers.cnf import Clause, Cnf

_CLAUSES_PER_CHUNK = 20_000


class PackedClauses:
    """An immutable list of clauses in one array, `literals`, in which 0 ends each clause.

    >>> clauses = PackedClauses(np.array([1, -2, 0, 0, 2, 0], np.int32))
    >>> len(clauses), clauses[1:]
    (3, [[], [2]])
    """

    def __init__(self, literals: Int32Array) -> None:
        self.literals = literals
        self._offsets = np.concatenate(([0], np.flatnonzero(literals == 0) + 1))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, indices: slice) -> list[Clause]:
        start, stop, _ = indices.indices(len(self))
        offsets = self._offsets[start : stop + 1]
        literals = self.literals[offsets[0] : offsets[-1]].tolist()
        return [literals[a : b - 1] for a, b in pairwise((offsets - offsets[0]).tolist())]

    def find_clauses_with(self, is_selected: BoolArray) -> BoolArray:
        """Return whether each clause has a literal `x`, of either sign, with `is_selected[x]`."""
        return np.logical_or.reduceat(is_selected[self.literals], self._offsets[:-1])


class PackedCnf(Cnf):
    """A write-only `Cnf` that moves its clauses to `chunks`, and retains no constraints."""

    def __init__(self) -> None:
        super().__init__()
        self.chunks: list[array[int]] = []
        """Consecutive clauses, each followed by 0. They are complete after `flush_clauses`."""
        self.flushed_clause_count = 0

    def flush_clauses(self) -> None:
        """Move `clauses` to a new chunk."""
        literals: list[int] = []
        for clause in self.clauses:
            literals += clause
            literals.append(0)
        self.chunks.append(array("i", literals))
        self.flushed_clause_count += len(self.clauses)
        self.clauses.clear()
        self.constraints.clear()

    @override
    def add_variable(self) -> int:
        if len(self.clauses) >= _CLAUSES_PER_CHUNK:
            self.flush_clauses()
        return Cnf.add_variable(self)

    @override
    def _emit_clause(self, literals: Iterable[int]) -> Clause | None:
        if len(self.clauses) >= _CLAUSES_PER_CHUNK:
            self.flush_clauses()
        return Cnf._emit_clause(self, literals)
