"""The independent-set lower bound on the number of terms.

Two positive rows are incompatible if their least general generalisation covers a negative row.
Pairwise incompatible rows need one term each, so any such set bounds the size of a cover.

Reference: O. Coudert, "On solving covering problems", Design Automation Conference, 1996.

>>> from satvs.api.options import load_dataset
>>> from satvs.model.coverage import Coverage
>>> from satvs.model.problem import Problem
>>> coverage = Coverage(Problem(load_dataset(None, {"example": "playtennis"})))
>>> minterms = map(coverage.get_minterm, range(coverage.positive_row_count))
>>> incumbent = Incumbent(coverage, map(coverage.expand_to_prime, minterms))
>>> ticks = sum(find_incompatible_rows(incumbent, AtomicConditions(coverage), []))
>>> incumbent.term_lower_bound
3
"""

import numpy as np

from satvs.bitset import BitMatrix, pack_bits
from satvs.budget import TickStream
from satvs.rule_learning.exact.atomic_conditions import AtomicConditions
from satvs.rule_learning.exact.incumbent import Incumbent
from satvs.tuning import TUNING


def find_incompatible_rows(
    incumbent: Incumbent, atoms: AtomicConditions, incompatible_rows: list[int]
) -> TickStream:
    """Append to the empty list `incompatible_rows` greedily, raising the bound of `incumbent`.

    The candidates are one private row of each incumbent term, by increasing coverage.
    """
    passed_atoms = pack_bits(np.ascontiguousarray(atoms.positive_passes.T))
    failed_atoms = pack_bits(atoms.failures[: atoms.negative_count])
    word_count = failed_atoms.shape[1]
    for row in incumbent.find_private_rows():
        if not incompatible_rows or _is_incompatible_with_all(
            passed_atoms[row], passed_atoms[incompatible_rows], failed_atoms
        ):
            incompatible_rows.append(row)
            incumbent.term_lower_bound = max(incumbent.term_lower_bound, len(incompatible_rows))
        yield 100 + 0.02 * word_count * (incumbent.coverage.size + 32 * len(incompatible_rows))


def _is_incompatible_with_all(row: BitMatrix, other_rows: BitMatrix, failed: BitMatrix) -> bool:
    """Check that for each of `other_rows` a negative passes all atoms that it shares with `row`.

    `row` and `other_rows` hold the atoms that positive rows pass; `failed`, those that negative
    rows fail.
    """
    # The negative rows nearest to `row` decide nearly all pairs, so they are checked first.
    failed = failed & row
    distances = np.bitwise_count(failed).sum(axis=1, dtype=np.uint16)
    failed = failed[np.argsort(distances, kind="stable")]
    offset, chunk_size = 0, TUNING.independent_set_initial_negatives
    while len(other_rows) and offset < len(failed):
        max_chunk_size = TUNING.independent_set_chunk_words // other_rows.size
        chunk = failed[offset : offset + max(1, min(chunk_size, max_chunk_size))]
        separating_atoms = np.zeros((len(other_rows), len(chunk)), np.uint64)
        for word_index in range(len(row)):
            separating_atoms |= other_rows[:, word_index, None] & chunk[:, word_index]
        other_rows = other_rows[separating_atoms.all(axis=1)]
        offset, chunk_size = offset + len(chunk), 4 * chunk_size
    return not len(other_rows)
