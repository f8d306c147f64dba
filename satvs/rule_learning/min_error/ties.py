"""The hypotheses that tie for the fewest errors, one for each set of accepted rows."""

from collections.abc import Iterator
from functools import cache, reduce
from itertools import product
from operator import or_

import numpy as np

from satvs.deadline import check_deadline
from satvs.model.coverage import Coverage
from satvs.model.schema import Term
from satvs.model.term import remove_subsumed_terms
from satvs.rule_learning.term_extents import TermExtents

_TERMS_PER_CHUNK = 4096


def iter_tied_terms(coverage: Coverage, error_count: int) -> Iterator[tuple[Term, ...]]:
    """Yield a non-empty hypothesis for each extent with `error_count` errors, the minimum."""
    table = TermExtents(coverage.problem, error_count)
    # A class ignores the rows with equally many copies of each label, so it has several extents.
    has_neutral_rows = not coverage.margins.all()

    @cache
    def list_extents(class_index: int) -> list[tuple[int, Term]]:
        start, stop = table.offsets[class_index : class_index + 2].tolist()
        stop = stop if has_neutral_rows else start + 1
        terms_by_extent: dict[int, Term] = {}
        for chunk_start in range(start, stop, _TERMS_PER_CHUNK):
            term_indices = np.arange(chunk_start, min(stop, chunk_start + _TERMS_PER_CHUNK))
            for term in map(table.decode_term, table.unrank_terms(term_indices)):
                terms_by_extent.setdefault(coverage.cover_term(term), term)
        return list(terms_by_extent.items())

    seen_unions = set()
    for size in range(1, coverage.problem.terms + 1):
        for blocks in table.make_search(size, table.slack).iter_blocks():
            for block in blocks.tolist():
                slots = ([e for i in range(*bounds) for e in list_extents(i)] for bounds in block)
                for combination in product(*slots):
                    check_deadline()
                    extents, terms = zip(*combination, strict=True)
                    if (union := reduce(or_, extents)) not in seen_unions:
                        seen_unions.add(union)
                        yield remove_subsumed_terms(terms)
