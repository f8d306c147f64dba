"""The closure of some hypotheses under the moves that keep their set of instances.

A move replaces one condition of one term. All moves go in one direction, so the number of values
that the terms allow changes monotonically. Hypotheses are expanded in that order, and duplicates
can only occur among those with equally many values.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from satvs import limits
from satvs.bitset import BitMatrix, IndexArray, Int32Array, Int64Array, find_distinct_rows
from satvs.solvers.jit import ZERO, TieredKernel
from satvs.tuning import TUNING
from satvs.version_space.backends.ranked_members import TermTable, covers_term


class Moves(NamedTuple):
    """Replacements of one condition by another on the same attribute, as term rows."""

    attribute_indices: IndexArray
    sources: BitMatrix
    targets: BitMatrix
    max_conditions: int
    is_generalising: bool


class _Workspace(NamedTuple):
    terms: TermTable
    """The current hypothesis, followed by the more general side of the current move."""
    slots: Int32Array
    choices: Int64Array
    required_values: BitMatrix
    """Values of instances that only the current term accepts. No move may remove one."""
    results: BitMatrix


def iter_equivalents(terms: TermTable, hypotheses: BitMatrix, moves: Moves) -> Iterator[BitMatrix]:
    """Yield each hypothesis of the closure once. `terms` supplies the attributes' bits."""
    term_count, word_count = hypotheses.shape[1:]
    max_successors = term_count * len(moves.sources)
    workspace = _Workspace(
        terms._replace(rows=np.empty((term_count + 1, word_count), np.uint64)),
        np.arange(term_count, dtype=np.int32),
        np.empty(term_count, np.int64),
        np.empty(word_count, np.uint64),
        np.empty((TUNING.extent_batch_rows + max_successors, term_count, word_count), np.uint64),
    )
    pending: defaultdict[int, list[BitMatrix]] = defaultdict(list)

    def add_pending(batch: BitMatrix) -> None:
        value_counts = np.bitwise_count(batch).sum(axis=(1, 2))
        for value_count in np.unique(value_counts).tolist():
            pending[value_count].append(batch[value_counts == value_count])
        pending_count = sum(len(each) for batches in pending.values() for each in batches)
        limits.BOUNDARY_TERMS.check(pending_count * term_count)

    add_pending(hypotheses)
    while pending:
        level = np.concatenate(pending.pop(min(pending) if moves.is_generalising else max(pending)))
        order = np.lexsort(level.transpose(2, 0, 1))
        level = np.take_along_axis(level, order[:, :, None], axis=1)
        level = level[find_distinct_rows(level.reshape(len(level), -1))[0]]
        yield level
        start = 0
        while start < len(level):
            start, result_count = _apply_moves(level, start, moves, workspace)
            add_pending(workspace.results[:result_count])


@TieredKernel
def _apply_moves(
    steps: int, hypotheses: BitMatrix, start: int, moves: Moves, workspace: _Workspace
) -> tuple[int, int]:
    """Write the equivalent successors of `hypotheses[start:]`. Return the next start and count."""
    terms, slots, _, required_values, results = workspace
    attribute_rows = terms.attribute_rows
    term_count, word_count, result_count = len(slots), len(required_values), 0
    max_count = len(results) - term_count * len(moves.sources)
    while steps > 0 and start < len(hypotheses) and result_count <= max_count:
        hypothesis = hypotheses[start]
        start += 1
        steps -= 16 * term_count * len(moves.sources)
        for slot in range(term_count):
            condition_count = 0
            for attribute in range(len(attribute_rows)):
                condition_count += _has_condition(hypothesis[slot], attribute_rows[attribute])
            for word in range(word_count):
                required_values[word] = ZERO
            for move in range(len(moves.sources)):
                field, conflicts = attribute_rows[moves.attribute_indices[move]], ZERO
                for word in range(word_count):
                    conflicts |= (hypothesis[slot, word] ^ moves.sources[move, word]) & field[word]
                    conflicts |= required_values[word] & ~moves.targets[move, word]
                if conflicts or not (
                    condition_count < moves.max_conditions
                    or _has_condition(hypothesis[slot], field)
                ):
                    continue
                result = results[result_count]
                for word in range(word_count):
                    for index in range(term_count):
                        result[index, word] = hypothesis[index, word]
                    result[slot, word] |= field[word]
                    result[slot, word] &= moves.targets[move, word]
                if moves.is_generalising:
                    result_count += _covers_hypothesis(hypothesis, result, slot, workspace)
                elif _covers_hypothesis(result, hypothesis, slot, workspace):
                    result_count += 1
                else:
                    _require_counterexample(workspace)
    return start, result_count


def _covers_hypothesis(
    smaller: BitMatrix, larger: BitMatrix, slot: int, workspace: _Workspace
) -> bool:
    """Return whether `smaller` includes `larger`, which differs from it only in `slot`."""
    rows, term_count = workspace.terms.rows, len(smaller)
    for word in range(rows.shape[1]):
        for index in range(term_count):
            rows[index, word] = smaller[index, word]
        rows[term_count, word] = larger[slot, word]
    return covers_term(workspace.terms, workspace.slots, term_count, workspace.choices)


def _require_counterexample(workspace: _Workspace) -> None:
    """Add the values of the cube that the last `covers_term` found outside the hypothesis."""
    rows, attribute_rows, _ = workspace.terms
    for word in range(rows.shape[1]):
        cube = rows[len(rows) - 1, word]
        for index in range(len(rows) - 1):
            cube &= ~(rows[index, word] & attribute_rows[workspace.choices[index], word])
        workspace.required_values[word] |= cube


def _has_condition(term: BitMatrix, attribute_row: BitMatrix) -> bool:
    excluded_bits = ZERO
    for word in range(len(term)):
        excluded_bits |= attribute_row[word] & ~term[word]
    return bool(excluded_bits)
