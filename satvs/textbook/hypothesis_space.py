"""The generalisation and specialisation operators of Candidate Elimination.

A hypothesis is a DNF in which no term subsumes another. It lies *under* a hypothesis that has a
subsuming term for each of its terms. With one term, that is the order of generality. With several,
it only implies that order: two terms can cover a third that neither subsumes.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, product
from operator import and_, or_

from satvs.bitset import find_lowest_bit, make_mask
from satvs.formulas.extension import intersects_cube
from satvs.model.attributes import Attribute
from satvs.model.schema import Instance, Schema, Term
from satvs.model.term import (
    compute_term_lgg,
    count_conditions,
    iter_conditions,
    make_minterm,
    replace_mask,
    subsumes_term,
)
from satvs.textbook.steps import Dnf, generalise_to_instance, make_bottom_term, partition_items


@dataclass(frozen=True)
class HypothesisSpace:
    """The DNFs of at most `max_terms` terms, each with at most `max_conditions` conditions."""

    schema: Schema
    max_conditions: int
    max_terms: int

    def accepts_instance(self, hypothesis: Dnf, x: Instance) -> bool:
        """Return whether `hypothesis` accepts `x`. Full masks are skipped: a shift copies them."""
        for term in hypothesis:
            for mask, full_mask, code in zip(term, self.schema.top, x, strict=True):
                if mask != full_mask and not mask >> code & 1:
                    break
            else:
                return True
        return False

    def iter_minimal_generalisations(self, s: Dnf, x: Instance) -> Iterator[Dnf]:
        """Yield hypotheses over `s` that accept `x`, including all minimal ones.

        If `s` has no free term, two of its terms and `x` must share one term, their LGG.
        """
        minterm = make_minterm(x)
        if len(s) < self.max_terms:
            merges = [(s, [minterm])]
        else:
            merges = [
                (_remove_terms(s, [term]), [generalise_to_instance(self.schema, term, x)])
                for term in s
            ]
            merges += [
                (_remove_terms(s, pair), [compute_term_lgg(self.schema, *pair), minterm])
                for pair in combinations(s, 2)
            ]
        for retained_terms, new_terms in merges:
            for terms in product(*map(self._iter_bounded_terms, new_terms)):
                yield tuple(sorted(_remove_subsumed([*retained_terms, *terms])))

    def iter_minimal_specialisations(
        self, g: Dnf, cube: Term, fixed_attributes: Sequence[int] = ()
    ) -> Iterator[Dnf]:
        """Yield hypotheses under `g` that are disjoint from `cube`, including all maximal ones.

        Omit those that specialise one of `fixed_attributes`, which are attribute indices.
        """
        terms = [new for term in g for new in self._specialise_term(term, cube, fixed_attributes)]
        if self.max_terms > 1:
            terms = _remove_subsumed(terms)
        for selected_terms in combinations(terms, min(self.max_terms, len(terms))):
            yield tuple(sorted(selected_terms))

    def exclude_cube(self, G: list[Dnf], cube: Term) -> list[Dnf]:
        """Return the maximal hypotheses under `G` that are disjoint from `cube`."""
        intersecting, disjoint = partition_items(
            G, lambda g: any(intersects_cube(term, cube) for term in g)
        )
        candidates = (h for g in intersecting for h in self.iter_minimal_specialisations(g, cube))
        return disjoint + self.partition_extremal(candidates, disjoint, maximal=True)[0]

    def partition_extremal(
        self, candidates: Iterable[Dnf], retained: list[Dnf], maximal: bool
    ) -> tuple[list[Dnf], list[Dnf]]:
        """Split `candidates` by whether they are maximal (or minimal) among both lists.

        A `retained` hypothesis stays extremal: a candidate that dominated it would derive from a
        hypothesis that dominated it before.
        """
        distinct_candidates, _ = partition_items(candidates, lambda _: True)
        if not distinct_candidates:
            return [], []
        index = SubsumptionIndex(self.schema, retained + distinct_candidates)
        find_dominating = index.find_over if maximal else index.find_under
        return partition_items(distinct_candidates, lambda h: find_dominating(h).bit_count() == 1)

    def _iter_bounded_terms(self, term: Term) -> Iterator[Term]:
        """Yield `term`, or each subset of `max_conditions` of its conditions."""
        conditions = list(iter_conditions(self.schema, term))
        for masks in map(dict, combinations(conditions, min(self.max_conditions, len(conditions)))):
            yield tuple(masks.get(index, mask) for index, mask in enumerate(self.schema.top))

    def _specialise_term(
        self, term: Term, cube: Term, fixed_attributes: Sequence[int]
    ) -> list[Term]:
        """Return the maximal terms inside `term` that are disjoint from `cube`."""
        if not intersects_cube(term, cube):
            return [term]
        can_add_condition = count_conditions(self.schema, term) < self.max_conditions
        return [
            replace_mask(term, index, value_set)
            for index, attribute in enumerate(self.schema)
            if index not in fixed_attributes
            if can_add_condition or term[index] != attribute.full_mask
            for value_set in _iter_disjoint_value_sets(attribute, term[index], cube[index])
        ]


class SubsumptionIndex:
    """An inverted index of `hypotheses`. Queries return bitsets of their indices.

    Internally, term `j` of hypothesis `i` is bit `j * len(hypotheses) + i`, and hypotheses are
    padded to equal length with the bottom term.
    """

    def __init__(self, schema: Schema, hypotheses: Sequence[Dnf]) -> None:
        self._bottom = make_bottom_term(schema)
        self._all_hypotheses = (1 << len(hypotheses)) - 1
        slots = range(max(map(len, hypotheses), default=0) or 1)
        self._slot_offsets = [slot * len(hypotheses) for slot in slots]
        terms = [h[slot] if slot < len(h) else self._bottom for slot in slots for h in hypotheses]
        self._terms_by_mask: list[dict[int, int]] = []
        for masks in zip(*terms or [self._bottom], strict=True):
            indices_by_mask: dict[int, list[int]] = {}
            for term_index, mask in enumerate(masks):
                indices_by_mask.setdefault(mask, []).append(term_index)
            self._terms_by_mask.append({m: make_mask(i) for m, i in indices_by_mask.items()})
        self._cache: dict[tuple[int, int, bool], int] = {}

    def find_over(self, hypothesis: Dnf) -> int:
        """Return the hypotheses under which `hypothesis` lies."""
        matches = (reduce(or_, self._split_slots(self._find_terms(t, True))) for t in hypothesis)
        return reduce(and_, matches, self._all_hypotheses)

    def find_under(self, hypothesis: Dnf) -> int:
        """Return the hypotheses that lie under `hypothesis`."""
        matches = (self._find_terms(term, False) for term in hypothesis or [self._bottom])
        return reduce(and_, self._split_slots(reduce(or_, matches)))

    def _split_slots(self, term_bits: int) -> list[int]:
        return [term_bits >> offset & self._all_hypotheses for offset in self._slot_offsets]

    def _find_terms(self, term: Term, is_superset: bool) -> int:
        """Return the terms that subsume `term` if `is_superset`, and else those it subsumes."""
        matches = -1
        for index, mask in enumerate(term):
            key = (index, mask, is_superset)
            if (term_bits := self._cache.get(key)) is None:
                term_bits = self._cache[key] = sum(
                    bits
                    for other_mask, bits in self._terms_by_mask[index].items()
                    if other_mask & mask == (mask if is_superset else other_mask)
                )
            matches &= term_bits
        return matches


def _remove_terms(hypothesis: Dnf, terms: Sequence[Term]) -> Dnf:
    return tuple(term for term in hypothesis if term not in terms)


def _remove_subsumed(terms: list[Term]) -> list[Term]:
    """Return the distinct `terms` that no other subsumes."""
    return partition_items(
        terms, lambda term: not any(term != other and subsumes_term(other, term) for other in terms)
    )[0]


def _iter_disjoint_value_sets(
    attribute: Attribute, value_set: int, excluded_mask: int
) -> Iterator[int]:
    """Yield the maximal value sets within `value_set` that are disjoint from `excluded_mask`."""
    stack = [value_set]
    while stack:
        subset = stack.pop()
        if overlap := subset & excluded_mask:
            stack += reversed(attribute.find_specialisations(subset, find_lowest_bit(overlap)))
        else:
            yield subset
