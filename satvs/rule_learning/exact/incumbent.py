"""The state that the minimum-cover methods share: the best cover and the lower bounds."""

from collections.abc import Iterable

from satvs.bitset import find_lowest_bit
from satvs.model.coverage import Coverage, find_overlap
from satvs.model.schema import Term
from satvs.rule_learning.grow import remove_redundant_terms


class Incumbent:
    """The best known cover, by term count and then by condition count, with lower bounds."""

    def __init__(self, coverage: Coverage, terms: Iterable[Term]) -> None:
        """`terms` must be prime implicants that cover every coverable positive row."""
        self.coverage = coverage
        self.terms = tuple(remove_redundant_terms(coverage, list(terms)))
        self.target_rows = coverage.cover_terms(self.terms)
        """The positive rows that some consistent term covers."""
        self.term_lower_bound = min(1, len(self.terms))
        self.condition_lower_bound = 0
        """Valid for the covers with the minimum number of terms."""

    @property
    def condition_count(self) -> int:
        return sum(map(self.coverage.count_conditions, self.terms))

    @property
    def is_term_count_optimal(self) -> bool:
        return self.term_lower_bound >= len(self.terms)

    @property
    def is_optimal(self) -> bool:
        return self.is_term_count_optimal and self.condition_lower_bound >= self.condition_count

    def find_private_rows(self) -> list[int]:
        """Return, for each term by increasing coverage, a row that no other term covers."""
        extents = sorted(map(self.coverage.cover_term, self.terms), key=int.bit_count)
        shared_rows = find_overlap(extents)
        return [find_lowest_bit(extent & ~shared_rows) for extent in extents]

    def submit_cover(self, terms: Iterable[Term]) -> None:
        """Make a cover of `target_rows` prime and irredundant, and adopt it if it is smaller."""
        coverage, known_primes = self.coverage, set(self.terms)
        primes = [t if t in known_primes else coverage.expand_to_prime(t) for t in terms]
        cover = remove_redundant_terms(coverage, primes)
        assert coverage.cover_terms(cover) == self.target_rows, "terms must cover target_rows"
        size = len(cover), sum(map(coverage.count_conditions, cover))
        if size < (len(self.terms), self.condition_count):
            self.terms = tuple(cover)


class Objective:
    """One level of the lexicographic objective: the term count or the condition count.

    It is the condition count if `allow_conditions` is set and the term count is proved optimal.
    """

    def __init__(self, incumbent: Incumbent, allow_conditions: bool = True) -> None:
        self.incumbent = incumbent
        is_condition_count = allow_conditions and incumbent.is_term_count_optimal
        self.fixed_term_count = len(incumbent.terms) if is_condition_count else None
        """The optimal term count while conditions are minimised; None while terms are."""

    @property
    def minimises_terms(self) -> bool:
        return self.fixed_term_count is None

    @property
    def lower_bound(self) -> int:
        if self.minimises_terms:
            return self.incumbent.term_lower_bound
        return self.incumbent.condition_lower_bound

    @property
    def upper_bound(self) -> int:
        return len(self.incumbent.terms) if self.minimises_terms else self.incumbent.condition_count

    @property
    def is_closed(self) -> bool:
        """Whether the optimality gap is zero."""
        return self.lower_bound >= self.upper_bound

    def raise_lower_bound(self, bound: int) -> None:
        """Record that no cover has an objective value below `bound`."""
        if self.minimises_terms:
            self.incumbent.term_lower_bound = max(self.lower_bound, bound)
        else:
            self.incumbent.condition_lower_bound = max(self.lower_bound, bound)
