"""The order in which equivalent DNFs are preferred, and in which terms are displayed."""

from collections.abc import Sequence

from satvs.bitset import find_lowest_bit
from satvs.model.schema import Schema, Term
from satvs.model.term import count_conditions, iter_conditions


def compute_length_rank(schema: Schema, terms: Sequence[Term]) -> tuple[int, int, int, list[Term]]:
    """Return a sort key under which the shortest of several equivalent DNFs is the least.

    It has the fewest terms, then the fewest conditions, then the widest conditions.
    """
    condition_count = sum(count_conditions(schema, term) for term in terms)
    value_count = sum(mask.bit_count() for term in terms for mask in term)
    return len(terms), condition_count, -value_count, sorted(terms)


def sort_terms(schema: Schema, terms: Sequence[Term]) -> tuple[Term, ...]:
    """Order `terms` for display: by number of conditions, then by attribute and value."""

    def compute_sort_key(term: Term) -> tuple[int, list[tuple[int, int]], Term]:
        conditions = [(i, find_lowest_bit(mask)) for i, mask in iter_conditions(schema, term)]
        return len(conditions), conditions, term

    return tuple(sorted(terms, key=compute_sort_key))
