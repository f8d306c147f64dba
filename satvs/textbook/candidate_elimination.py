"""Candidate Elimination: the version space, represented by its boundaries S and G.

T. Mitchell, Machine Learning (1997), section 2.5.4.

    G ← the most general hypotheses;  S ← the most specific
    for each row x:
        if x is positive:
            remove from G the hypotheses that reject x
            replace each s in S that rejects x by its minimal generalisations
                that accept x and lie under some member of G
            remove from S any hypothesis more general than another in S
        else:
            remove from S the hypotheses that accept x
            replace each g in G that accepts x by its minimal specialisations
                that reject x and lie over some member of S
            remove from G any hypothesis more specific than another in G

With several terms, the algorithm compares hypotheses term by term (see `hypothesis_space`), because
equivalent hypotheses can have different specialisations. A step reports only the concepts that are
extremal by meaning, each in its shortest form.

Example: `satvs.trace(example="enjoysport", algorithm="candidate-elimination")`
"""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import compress
from operator import not_
from typing import NamedTuple

from satvs.model.dataset import Dataset
from satvs.model.schema import Instance, Term
from satvs.model.term import make_minterm
from satvs.textbook.concepts import ConceptSelector
from satvs.textbook.hypothesis_space import HypothesisSpace, SubsumptionIndex
from satvs.textbook.steps import (
    Dnf,
    LazyHypotheses,
    Reason,
    Step,
    iter_labelled_instances,
    partition_items,
)
from satvs.textbook.value_families import (
    ExpandedFamilies,
    find_family_attributes,
    iter_classified_families,
)

type Boundary = list[Dnf]

_POSITIVE_REASONS = (
    "Remove from G what rejects the row:",
    "Generalise in S, just enough to accept the row:",
    "Leave out the generalisations that lie under no member of G:",
    "Leave out what is more general than another member of S:",
)
_NEGATIVE_REASONS = (
    "Remove from S what accepts the row:",
    "Specialise in G, just enough to reject the row:",
    "Leave out the specialisations that lie over no member of S:",
    "Leave out what is more specific than another member of G:",
)


class _Update(NamedTuple):
    """The boundaries after a row, and what became of the candidates."""

    S: Boundary
    G: Boundary
    added: Boundary
    unbounded: Sequence[Dnf]
    """The candidates that the opposite boundary rules out."""
    redundant: Sequence[Dnf]


def run_candidate_elimination(
    dataset: Dataset,
    max_attributes: int | None = None,
    forbidden_cubes: Sequence[Term] = (),
    max_terms: int = 1,
) -> Iterator[Step]:
    """Yield the initial state, then one step for each row of `dataset`.

    A hypothesis has at most `max_terms` terms. A term has at most `max_attributes` conditions and
    intersects none of `forbidden_cubes`.
    """
    schema = dataset.schema
    H = HypothesisSpace(
        schema, len(schema) if max_attributes is None else max_attributes, max_terms
    )
    selector, to_hypotheses = ConceptSelector(H), partial(LazyHypotheses, schema)
    top: Boundary = [(schema.top,)]
    S: Boundary = [()]
    G = reduce(H.exclude_cube, forbidden_cubes, top)
    specific, general = S, selector.select_extremal(G, maximal=True)
    reasons = [Reason("The most specific and the most general hypotheses.")]
    step = Step(tuple(reasons), specific=to_hypotheses(specific), general=to_hypotheses(general))
    yield step
    for x, is_positive in iter_labelled_instances(dataset):
        removed, revised = (
            [h for h in boundary if H.accepts_instance(h, x) != is_positive]
            for boundary in ((general, specific) if is_positive else (specific, general))
        )
        if not (removed or revised):
            verb = "accepts" if is_positive else "rejects"
            yield step.copy_unchanged(
                f"Every member {verb} the row already."
                if S
                else "The version space is empty already."
            )
            continue
        update_boundaries = _update_on_positive if is_positive else _update_on_negative
        S, G, added, unbounded, redundant = update_boundaries(H, S, G, x)
        specific = selector.select_extremal(S, maximal=False)
        general = selector.select_extremal(G, maximal=True)
        if max_terms > 1:
            reported = set(specific if is_positive else general)
            redundant = [
                h for h in selector.list_concepts([*redundant, *added]) if h not in reported
            ]
        texts = _POSITIVE_REASONS if is_positive else _NEGATIVE_REASONS
        reasons = [
            Reason(text, to_hypotheses(hypotheses))
            for text, hypotheses in zip(
                texts, (removed, revised, unbounded, redundant), strict=True
            )
            if hypotheses
        ]
        step = Step(
            tuple(reasons), specific=to_hypotheses(specific), general=to_hypotheses(general)
        )
        yield step


def _update_on_positive(H: HypothesisSpace, S: Boundary, G: Boundary, x: Instance) -> _Update:
    G = [g for g in G if H.accepts_instance(g, x)]
    S, inconsistent = partition_items(S, lambda s: H.accepts_instance(s, x))
    candidates = (h for s in inconsistent for h in H.iter_minimal_generalisations(s, x))
    added, too_general = partition_items(candidates, SubsumptionIndex(H.schema, G).find_over)
    added, redundant = H.partition_extremal(added, S, maximal=False)
    return _Update(S + added, G, added, too_general, redundant)


def _update_on_negative(H: HypothesisSpace, S: Boundary, G: Boundary, x: Instance) -> _Update:
    S = [s for s in S if not H.accepts_instance(s, x)]
    is_inconsistent = [H.accepts_instance(g, x) for g in G]
    inconsistent, G = [*compress(G, is_inconsistent)], [*compress(G, map(not_, is_inconsistent))]
    minterm, family_attributes = make_minterm(x), find_family_attributes(H)
    candidates = (
        h
        for g in inconsistent
        for h in H.iter_minimal_specialisations(g, minterm, family_attributes)
        if h or not family_attributes  # Ø is maximal only if no family has a member either.
    )
    added, too_specific = partition_items(candidates, SubsumptionIndex(H.schema, S).find_under)
    # These candidates accept the value of `x` in each family attribute, so what is over them does.
    comparable = [g for g in G if all(g[0][index] & minterm[index] for index in family_attributes)]
    added, redundant = H.partition_extremal(added, comparable, maximal=True)
    families = [
        classified
        for index in family_attributes
        for classified in iter_classified_families(H, index, inconsistent, S, G, x)
    ]
    all_added, all_too_specific, all_redundant = (
        ExpandedFamilies(hypotheses, [classified[kind] for classified in families])
        for kind, hypotheses in enumerate((added, too_specific, redundant))
    )
    added = list(all_added)
    if not (G or added) and () in S:
        added = [()]
    return _Update(S, G + added, added, all_too_specific, all_redundant)
