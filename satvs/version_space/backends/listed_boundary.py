"""S and G of listed members: the choice between the two skyline algorithms."""

from collections.abc import Iterator

from satvs.bitset import BitMatrix
from satvs.tuning import TUNING
from satvs.version_space.backends.implicant_skyline import iter_implicant_skyline
from satvs.version_space.backends.probe_skyline import iter_probe_skyline
from satvs.version_space.backends.ranked_members import RankedMembers
from satvs.version_space.backends.term_rows import TermRowAlgebra


def iter_listed_boundary(
    algebra: TermRowAlgebra, ranked: RankedMembers, is_general: bool
) -> Iterator[BitMatrix]:
    """Yield G if `is_general`, and otherwise S, in non-empty batches."""
    if len(ranked.members) >= TUNING.boundary_members_per_term * len(ranked.terms.rows):
        return iter_implicant_skyline(ranked, is_general)
    return iter_probe_skyline(algebra, ranked, is_general)
