"""Specialising conjunctions on a nominal attribute with many values, without listing each value.

A term that leaves such an attribute unconstrained has one minimal specialisation per value. Most
are discarded, and a trace shows only their number and the first few. So they are classified
together, as a mask of value codes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import groupby, islice
from operator import or_
from typing import NamedTuple, overload

from satvs.bitset import iter_set_bits
from satvs.model.schema import Instance, Term
from satvs.model.term import count_conditions, replace_mask, subsumes_term
from satvs.textbook.hypothesis_space import HypothesisSpace, SubsumptionIndex
from satvs.textbook.steps import Dnf, iter_checking_deadline
from satvs.tuning import TUNING


class ValueFamily(NamedTuple):
    """The conjunctions that add `attribute = value` to `term`, for each value in `value_mask`."""

    term: Term
    attribute_index: int
    value_mask: int


@dataclass(frozen=True)
class ExpandedFamilies(Sequence[Dnf]):
    """`hypotheses`, followed by the members of `families`, which are created on demand."""

    hypotheses: Sequence[Dnf]
    families: Sequence[ValueFamily]

    def __len__(self) -> int:
        return len(self.hypotheses) + sum(family.value_mask.bit_count() for family in self.families)

    def __iter__(self) -> Iterator[Dnf]:
        yield from self.hypotheses
        for term, attribute_index, value_mask in iter_checking_deadline(self.families):
            for code in iter_set_bits(value_mask):
                yield (replace_mask(term, attribute_index, 1 << code),)

    @overload
    def __getitem__(self, index: int) -> Dnf: ...
    @overload
    def __getitem__(self, index: slice) -> list[Dnf]: ...
    def __getitem__(self, index: int | slice) -> Dnf | list[Dnf]:
        indices = range(len(self))[index]
        if isinstance(indices, int):
            return next(islice(self, indices, None))
        prefix = list(islice(self, max(indices, default=-1) + 1))
        return [prefix[each] for each in indices]


def find_family_attributes(space: HypothesisSpace) -> list[int]:
    """Return the indices of the attributes whose specialisations are classified as families."""
    return [
        index
        for index, attribute in enumerate(space.schema)
        if space.max_terms == 1
        and attribute.is_equality_only
        and len(attribute.values) >= TUNING.trace_min_family_values
    ]


def iter_classified_families(
    space: HypothesisSpace,
    attribute_index: int,
    inconsistent: list[Dnf],
    S: list[Dnf],
    retained: list[Dnf],
    x: Instance,
) -> Iterator[tuple[ValueFamily, ValueFamily, ValueFamily]]:
    """Classify the specialisations of `inconsistent` that reject `x` by `attribute_index`.

    For each term, yield those that join G, those over no member of `S`, and those under a member
    of `retained`. No other specialisation is comparable with them, since G is an antichain.
    """
    schema, attribute = space.schema, space.schema[attribute_index]
    full_mask = attribute.full_mask
    candidate_mask = full_mask & ~attribute.unseen_mask & ~(1 << x[attribute_index])
    retained_masks = _group_values_by_term(retained, attribute_index, full_mask)
    index, value_masks = SubsumptionIndex(schema, [*retained_masks]), [*retained_masks.values()]
    for (term,) in iter_checking_deadline(inconsistent):
        is_at_bound = count_conditions(schema, term) >= space.max_conditions
        if term[attribute_index] != full_mask or is_at_bound:
            continue
        # Ø is under every specialisation, and another member of S under at most one.
        masks = (s[0][attribute_index] for s in S if s and subsumes_term(term, s[0]))
        bounded_mask = reduce(or_, (mask for mask in masks if mask.bit_count() == 1), 0)
        bounded_mask = candidate_mask if () in S else bounded_mask & candidate_mask
        dominating = iter_set_bits(index.find_over((term,)))
        redundant_mask = bounded_mask & reduce(or_, (value_masks[each] for each in dominating), 0)
        yield (
            ValueFamily(term, attribute_index, bounded_mask ^ redundant_mask),
            ValueFamily(term, attribute_index, candidate_mask ^ bounded_mask),
            ValueFamily(term, attribute_index, redundant_mask),
        )


def _group_values_by_term(
    conjunctions: list[Dnf], attribute_index: int, full_mask: int
) -> dict[Dnf, int]:
    """Map each of `conjunctions`, less its condition on the attribute, to the values tested."""
    constrained = (term for (term,) in conjunctions if term[attribute_index] != full_mask)
    value_masks: dict[Dnf, int] = {}
    # The members of a family are adjacent, and comparing long masks is faster than hashing them.
    for key, terms in groupby(
        constrained, lambda t: (replace_mask(t, attribute_index, full_mask),)
    ):
        masks = (term[attribute_index] for term in terms)
        value_masks[key] = reduce(or_, masks, value_masks.get(key, 0))
    return value_masks
