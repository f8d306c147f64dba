"""S and G by meaning, from the boundaries that Candidate Elimination maintains by subsumption."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial, reduce
from itertools import combinations

from satvs.formulas.extension import includes_extension, subtract_terms
from satvs.formulas.term_order import compute_length_rank, sort_terms
from satvs.textbook.hypothesis_space import HypothesisSpace
from satvs.textbook.steps import Dnf, iter_checking_deadline


class ConceptSelector:
    """Identifies a concept of `space` by its prime implicants in the language.

    One concept includes another if and only if its primes lie over the other's, term by term.
    """

    def __init__(self, space: HypothesisSpace) -> None:
        self._space = space
        self._get_primes = cache(self._compute_primes)
        self._get_shortest_form = cache(self._find_minimum_cover)

    def select_extremal(self, boundary: list[Dnf], maximal: bool) -> list[Dnf]:
        """Return the distinct concepts of `boundary` whose extension is maximal (or minimal)."""
        if self._space.max_terms == 1:
            return boundary
        prime_sets, _ = self._space.partition_extremal(map(self._get_primes, boundary), [], maximal)
        return list(map(self._get_shortest_form, prime_sets))

    def list_concepts(self, hypotheses: Iterable[Dnf]) -> list[Dnf]:
        """Return the distinct shortest forms of `hypotheses`."""
        return list(map(self._get_shortest_form, dict.fromkeys(map(self._get_primes, hypotheses))))

    def _compute_primes(self, hypothesis: Dnf) -> Dnf:
        if len(hypothesis) <= 1:
            return hypothesis
        top = self._space.schema.top
        initial_boundary: list[Dnf] = [(top,)]
        exclude_cube = replace(self._space, max_terms=1).exclude_cube
        primes = reduce(exclude_cube, subtract_terms(top, hypothesis), initial_boundary)
        return tuple(sorted(term for (term,) in primes))

    def _find_minimum_cover(self, primes: Dnf) -> Dnf:
        """Return the shortest subset of `primes` that covers them all."""
        schema = self._space.schema
        for size in range(2, len(primes)):
            subsets = iter_checking_deadline(combinations(primes, size))
            if covers := [subset for subset in subsets if includes_extension(subset, primes)]:
                return sort_terms(schema, min(covers, key=partial(compute_length_rank, schema)))
        return sort_terms(schema, primes)
