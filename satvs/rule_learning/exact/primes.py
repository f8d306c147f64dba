"""Branch-and-bound enumeration of prime implicants by value: the pricing problem.

Problem: given a weight for each positive row and a cost per condition, list the prime implicants
whose covered weight minus cost is at least a threshold.

The branching is that of MMCS: select the negative row that the fewest allowed atoms exclude,
branch on those atoms, and prune once a selected atom has no critical row. The bound is that
specialising a term never increases its value. Thousands of nodes are expanded per matrix product,
so the search needs no JIT compilation.

Reference: K. Murakami and T. Uno, "Efficient algorithms for dualizing large-scale hypergraphs",
Discrete Applied Mathematics 170, 2014.

>>> from satvs.api.options import load_dataset
>>> from satvs.model.coverage import Coverage
>>> from satvs.model.problem import Problem
>>> coverage = Coverage(Problem(load_dataset(None, {"example": "playtennis"})))
>>> weights = np.ones(coverage.positive_row_count, np.intp)
>>> search = PrimeSearch(AtomicConditions(coverage), weights, min_value=3)
>>> sorted(value for batch in search for value in batch.values.tolist())
[3, 4, 4]
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from satvs.bitset import BitMatrix, BoolArray, IndexArray, pack_bits, unpack_bits
from satvs.deadline import check_deadline
from satvs.model.schema import Term
from satvs.rule_learning.exact.atomic_conditions import AtomicConditions
from satvs.tuning import TUNING

MAX_TOTAL_WEIGHT = 1 << 23
"""Integer weights whose sum is at most this are added exactly in float32."""


class PrimeBatch(NamedTuple):
    """The prime implicants that one step of the search found, and the ticks of that step."""

    atoms: IndexArray
    """One row of atom indices per prime."""
    condition_counts: IndexArray
    values: IndexArray
    ticks: float


class PrimeStore:
    """Prime implicants stored as atom indices, and converted to terms on demand."""

    def __init__(self, atoms: AtomicConditions) -> None:
        self._atoms = atoms
        self._positive_bits = pack_bits(atoms.positive_passes)
        self._batches: list[PrimeBatch] = []
        self.word_count = 0
        """The approximate memory of the primes and their extents, in 64-bit words."""

    def add_batch(self, batch: PrimeBatch) -> None:
        self._batches.append(batch)
        self.word_count += batch.atoms.size + len(batch.atoms) * (self._positive_bits.shape[1] + 2)

    def compute_extents(self) -> tuple[BitMatrix, IndexArray]:
        """Return the positive rows that each prime covers, and its condition count."""
        batches = self._batches
        extents = [np.bitwise_and.reduce(self._positive_bits[b.atoms], axis=1) for b in batches]
        return np.vstack(extents), np.concatenate([batch.condition_counts for batch in batches])

    def make_terms(self, indices: IndexArray) -> list[Term]:
        """Return the primes at `indices` as terms."""
        starts = np.cumsum([0, *(len(batch.atoms) for batch in self._batches)])
        batch_indices = np.searchsorted(starts, indices, side="right") - 1
        offsets = indices - starts[batch_indices]
        return [
            self._atoms.make_term(self._batches[batch_index].atoms[offset].tolist())
            for batch_index, offset in zip(batch_indices.tolist(), offsets.tolist(), strict=True)
        ]


@dataclass
class _NodeBatch:
    """Search nodes of equal depth, one per array row."""

    atoms: IndexArray
    condition_counts: IndexArray
    positive_bits: BitMatrix
    negative_bits: BitMatrix
    critical_bits: BitMatrix
    """The negative rows that fail exactly one of `atoms`."""
    is_candidate: BoolArray
    """The atoms that may still be added."""

    def __getitem__(self, selection: BoolArray | IndexArray) -> _NodeBatch:
        return _NodeBatch(*(array[selection] for array in vars(self).values()))


@dataclass
class _StackFrame:
    """A batch of nodes, and their children by decreasing value."""

    nodes: _NodeBatch
    child_values: NDArray[np.float32]
    """Nodes by atoms: the value after adding a branching atom; infinite for the other atoms."""
    child_parents: IndexArray
    child_atoms: IndexArray
    visited_count: int = 0


class PrimeSearch:
    """An iterable of all primes of value at least `min_value`, which may be raised meanwhile.

    The value of a prime is the sum of `row_weights` over its rows, minus `condition_cost` per
    condition. Primes that cover only rows of weight 0 are omitted.
    """

    def __init__(
        self,
        atoms: AtomicConditions,
        row_weights: IndexArray,
        condition_cost: int = 0,
        min_value: int = 1,
    ) -> None:
        self.min_value = min_value
        self._atoms = atoms
        self._condition_cost = condition_cost
        passes = atoms.positive_passes[:, row_weights > 0]
        self._positive_bits = pack_bits(passes)
        self._row_weights = row_weights[row_weights > 0]
        self._gains = np.zeros((64 * self._positive_bits.shape[1], len(atoms)), np.float32)
        self._gains[: len(self._row_weights)] = passes.T * self._row_weights[:, None]
        row_count = len(self._gains) + len(atoms.failures)
        self._node_cells = 4 * len(atoms) + row_count
        self._node_ticks = 2e-3 * self._node_cells + 5e-5 * row_count * len(atoms)
        self._counts_conditions = condition_cost > 0 or atoms.max_conditions < len(atoms.schema)

    def __iter__(self) -> Iterator[PrimeBatch]:
        atoms = self._atoms
        nodes = _NodeBatch(
            atoms=np.zeros((1, 0), np.intp),
            condition_counts=np.zeros(1, np.intp),
            positive_bits=pack_bits(np.ones((1, len(self._row_weights)), np.bool_)),
            negative_bits=atoms.all_negative_bits,
            critical_bits=np.zeros_like(atoms.all_negative_bits),
            is_candidate=np.ones((1, len(atoms)), np.bool_),
        )
        values = self._row_weights.sum(keepdims=True)
        stack: list[_StackFrame] = []
        # Small initial batches reach a prime early, so that the caller can raise `min_value`.
        batch_size = TUNING.prime_initial_batch_nodes
        max_batch_size = max(batch_size, TUNING.prime_batch_cells // self._node_cells)
        while True:
            check_deadline()
            is_inconsistent = nodes.negative_bits.any(axis=1)
            is_solution = ~is_inconsistent & (values >= self.min_value)
            yield PrimeBatch(
                nodes.atoms[is_solution],
                nodes.condition_counts[is_solution],
                values[is_solution],
                ticks=200 + len(values) * self._node_ticks,
            )
            if is_inconsistent.any() and len(atoms):
                stack.append(self._select_branches(nodes[is_inconsistent]))
            while stack and not self._has_viable_child(stack[-1]):
                stack.pop()
            if not stack:
                return
            nodes, values = self._expand_children(stack[-1], batch_size)
            batch_size = min(max_batch_size, batch_size + batch_size // 4)

    def _has_viable_child(self, frame: _StackFrame) -> bool:
        index = frame.visited_count
        if index >= len(frame.child_parents):
            return False
        value = frame.child_values[frame.child_parents[index], frame.child_atoms[index]]
        return bool(value >= self.min_value)

    def _select_branches(self, nodes: _NodeBatch) -> _StackFrame:
        """Prune the candidate atoms of `nodes` in place, and select the atoms to branch on."""
        atoms = self._atoms
        is_covered, rows = _unpack_nonzero_words(nodes.positive_bits)
        values = is_covered.astype(np.float32) @ self._gains[rows]
        nodes.is_candidate &= values > 0
        if self._counts_conditions:
            is_constrained = np.zeros((len(values), len(atoms.schema)), np.bool_)
            np.put_along_axis(is_constrained, atoms.attribute_indices[nodes.atoms], True, axis=1)
            adds_condition = ~is_constrained[:, atoms.attribute_indices]
            condition_counts = nodes.condition_counts[:, None].astype(np.float32) + adds_condition
            nodes.is_candidate &= condition_counts <= atoms.max_conditions
            values -= self._condition_cost * condition_counts
        nodes.is_candidate &= values >= self.min_value

        is_covered, rows = _unpack_nonzero_words(nodes.negative_bits)
        # Count the candidates that exclude each negative row. The offset ranks covered rows first.
        branch_counts = nodes.is_candidate.astype(np.float32) @ atoms.float_failures[rows].T
        branch_counts -= is_covered * np.float32(len(atoms) + 1)
        is_branch = nodes.is_candidate & atoms.failures[rows[branch_counts.argmin(axis=1)]]
        parents, new_atoms = np.nonzero(is_branch)
        order = np.argsort(-values[parents, new_atoms], kind="stable")
        child_values = np.where(is_branch, values, np.inf)
        return _StackFrame(nodes, child_values, parents[order], new_atoms[order])

    def _expand_children(self, frame: _StackFrame, count: int) -> tuple[_NodeBatch, IndexArray]:
        """Visit the next `count` children of `frame`. Return the unpruned ones and their values."""
        atoms, nodes = self._atoms, frame.nodes
        chunk = slice(frame.visited_count, frame.visited_count + count)
        frame.visited_count += count
        parents, new_atoms = frame.child_parents[chunk], frame.child_atoms[chunk]
        passing_bits, negative_bits = atoms.negative_bits[new_atoms], nodes.negative_bits[parents]
        critical_bits = nodes.critical_bits[parents] & passing_bits | negative_bits & ~passing_bits
        selected = np.column_stack([nodes.atoms[parents], new_atoms])
        values = frame.child_values[parents, new_atoms]
        # Minimality: generalising any selected atom must cover a negative row.
        is_viable = (atoms.boundary_bits[selected] & critical_bits[:, None]).any(axis=2).all(axis=1)
        is_viable &= values >= self.min_value
        parents, new_atoms = parents[is_viable], new_atoms[is_viable]
        selected, values = selected[is_viable], values[is_viable]

        # A prime with several branching atoms is generated only below the one of lowest value.
        sibling_values, child_values = frame.child_values[parents], values[:, None]
        has_higher_index = np.arange(len(atoms)) > new_atoms[:, None]
        is_later = (sibling_values > child_values) | (
            (sibling_values == child_values) & has_higher_index
        )
        attribute_indices = atoms.attribute_indices[selected]
        adds_condition = (attribute_indices[:, :-1] != attribute_indices[:, -1:]).all(axis=1)
        children = _NodeBatch(
            atoms=selected,
            condition_counts=nodes.condition_counts[parents] + adds_condition,
            positive_bits=nodes.positive_bits[parents] & self._positive_bits[new_atoms],
            negative_bits=(negative_bits & passing_bits)[is_viable],
            critical_bits=critical_bits[is_viable],
            is_candidate=nodes.is_candidate[parents] & is_later,
        )
        return children, values.astype(np.intp)


def _unpack_nonzero_words(sets: BitMatrix) -> tuple[BoolArray, IndexArray]:
    """Unpack the words that are nonzero in any of `sets`. Also return their bit indices."""
    word_indices = np.flatnonzero(sets.any(axis=0))
    bools = unpack_bits(sets[:, word_indices], 64 * len(word_indices))
    return bools, (64 * word_indices[:, None] + np.arange(64)).ravel()
