"""Row weighting local search (RWLS) for a cover with fewer terms. It gives no lower bound.

Each iteration removes the term whose exclusively covered rows weigh least, grows a new term over
the uncovered rows, and increments the weights of the rows that remain uncovered.

Reference: C. Gao, X. Yao, T. Weise and J. Li, "An efficient local search heuristic with row
weighting for the unicost set covering problem", European Journal of Operational Research 246(3),
2015.

>>> from itertools import islice
>>> from satvs.api.options import load_dataset
>>> from satvs.model.coverage import Coverage
>>> from satvs.model.problem import Problem
>>> coverage = Coverage(Problem(load_dataset(None, {"example": "playtennis"})))
>>> minterms = map(coverage.get_minterm, range(coverage.positive_row_count))
>>> incumbent = Incumbent(coverage, map(coverage.expand_to_prime, minterms))
>>> ticks = sum(islice(run_local_search(incumbent), 50))
>>> len(incumbent.terms)
3
"""

from itertools import count

import numpy as np

from satvs.bitset import FloatArray, IndexArray, bools_to_mask, mask_to_bools
from satvs.budget import TickStream
from satvs.model.schema import Term
from satvs.rule_learning.exact.incumbent import Incumbent
from satvs.rule_learning.grow import build_candidate_matrix, grow_prime

_TABU_LOSS = 1e18


class _PartialCover:
    """Terms in numbered slots, and the number of terms that cover each positive row."""

    def __init__(self, incumbent: Incumbent) -> None:
        self._coverage = incumbent.coverage
        row_count = incumbent.coverage.positive_row_count
        self.terms: dict[int, Term] = {}
        self._extents: dict[int, IndexArray] = {}
        # Uncoverable rows start at 2, so they are never uncovered or covered exclusively.
        self.cover_counts = np.where(mask_to_bools(incumbent.target_rows, row_count), 0, 2)
        self._slot_xor = np.zeros(row_count, np.intp)
        """For each row, the XOR of the covering slots: the slot itself if there is only one."""
        self._is_free = np.ones(len(incumbent.terms), np.bool_)
        for term in incumbent.terms:
            self.add_term(term)

    def add_term(self, term: Term) -> int:
        """Store `term` in the first free slot, and return that slot."""
        slot = int(self._is_free.argmax())
        rows = self._coverage.cover_term(term)
        self.terms[slot] = term
        self._extents[slot] = np.flatnonzero(mask_to_bools(rows, len(self.cover_counts)))
        self._update_counts(slot, 1)
        return slot

    def remove_min_loss_term(
        self, weights: IndexArray, tie_breakers: FloatArray, tabu_slot: int | None
    ) -> None:
        """Remove the term whose exclusive rows weigh least; `tabu_slot` only if it is the last."""
        rows = np.flatnonzero(self.cover_counts == 1)
        losses = np.bincount(self._slot_xor[rows], weights[rows], len(self._is_free)) + tie_breakers
        if tabu_slot is not None:
            losses[tabu_slot] = _TABU_LOSS
        slot = int(np.where(self._is_free, np.inf, losses).argmin())
        self._update_counts(slot, -1)
        del self.terms[slot], self._extents[slot]

    def _update_counts(self, slot: int, delta: int) -> None:
        self.cover_counts[self._extents[slot]] += delta
        self._slot_xor[self._extents[slot]] ^= slot
        self._is_free[slot] = delta < 0


def run_local_search(incumbent: Incumbent) -> TickStream:
    """Submit successively smaller covers to `incumbent`. The stream is infinite."""
    coverage = incumbent.coverage
    matrix, cover = build_candidate_matrix(coverage), _PartialCover(incumbent)
    rng = np.random.default_rng(0)
    weights = np.ones(coverage.positive_row_count, np.intp)
    best_size = slot_count = len(incumbent.terms)
    tabu_slot = None
    pending_cover: list[Term] | None = None
    for iteration in count():
        if cover.cover_counts.all():
            pending_cover, best_size = list(cover.terms.values()), len(cover.terms)
        # Submitting a large cover costs as much as many iterations, so it is rate-limited.
        if pending_cover is not None and not iteration % (1 + best_size // 8):
            incumbent.submit_cover(pending_cover)
            pending_cover = None
        while len(cover.terms) > max(0, min(best_size, len(incumbent.terms)) - 2):
            cover.remove_min_loss_term(weights, rng.random(slot_count), tabu_slot)
        is_uncovered = cover.cover_counts == 0
        if len(rows := np.flatnonzero(is_uncovered)):
            seed_row = int(rng.choice(rows, p=weights[rows] / weights[rows].sum()))
            # Covering exclusively covered rows again lowers the loss of removing their terms.
            probabilities = rng.random() * (weights / weights[rows].mean()) ** 2
            is_drawn = rng.random(len(weights)) < probabilities
            target_rows = bools_to_mask(is_uncovered | (cover.cover_counts == 1) & is_drawn)
            if (term := grow_prime(coverage, matrix, target_rows, seed_row)) is not None:
                tabu_slot = cover.add_term(term)
            weights += cover.cover_counts == 0
        yield 400 + 2e-4 * len(matrix) * coverage.size
