"""The concepts of a boundary: its members, grouped by the instances that they accept."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from satvs import limits
from satvs.deadline import OutOfTime, extend_deadline, limit_time, run_with_timeout
from satvs.formulas.extension import ExtensionIndex
from satvs.formulas.hypothesis import Hypothesis
from satvs.formulas.term_order import compute_length_rank, sort_terms
from satvs.version_space.boundary import Boundary, BoundaryPrefix

_GRACE_SECONDS = 0.2


class Concept(NamedTuple):
    """An equivalence class of hypotheses."""

    hypothesis: Hypothesis
    """The shortest of them."""
    hypothesis_count: int | None
    """None if only a part of the boundary was grouped."""

    def to_json(self) -> dict[str, Any]:
        return self.hypothesis.to_json() | {"hypotheses": self.hypothesis_count}


@dataclass(frozen=True)
class ConceptList:
    """The concepts of a boundary that a summary lists."""

    concepts: Sequence[Concept] = ()
    count: int | None = None
    """The number of concepts in the boundary; None if only a part of it was grouped."""
    omitted_count: int = 0
    """The number of concepts that are not listed or, if `count` is None, of hypotheses."""


def group_concepts(hypotheses: Iterable[Hypothesis]) -> list[Concept]:
    """Return the equivalence classes of `hypotheses`, which share a schema, in input order."""
    index = None
    classes: dict[int, list[Hypothesis]] = {}
    for hypothesis in hypotheses:
        index = index or ExtensionIndex(hypothesis.schema.top)
        classes.setdefault(index.compute_key(hypothesis.terms), []).append(hypothesis)
    return [Concept(_select_shortest(members), len(members)) for members in classes.values()]


def _select_shortest(hypotheses: Sequence[Hypothesis]) -> Hypothesis:
    """Return the shortest of the equivalent `hypotheses`, with its terms in display order."""
    schema = hypotheses[0].schema
    shortest = min(hypotheses, key=lambda hypothesis: compute_length_rank(schema, hypothesis.terms))
    return Hypothesis(schema, sort_terms(schema, shortest.terms))


def collect_concepts(
    boundary: Boundary, prefix: BoundaryPrefix, max_terms: int, limit: int | None = None
) -> ConceptList:
    """Return up to `limit` concepts of `boundary`, whose hypotheses have up to `max_terms` terms.

    If the boundary is too large or the deadline passes, group only the members of `prefix`.
    """
    if max_terms == 1 or prefix.found_count <= 1:
        concepts = [Concept(member, 1) for member in prefix.members]
        return ConceptList(concepts, prefix.count, prefix.omitted_count)
    if prefix.is_complete and prefix.found_count <= limits.GROUPED_HYPOTHESES.maximum:
        members = boundary if prefix.omitted_count else prefix.members
        with suppress(OutOfTime):
            concepts = run_with_timeout(lambda: group_concepts(members))
            listed_concepts = sorted(concepts, key=_compute_display_rank)[:limit]
            return ConceptList(listed_concepts, len(concepts), len(concepts) - len(listed_concepts))
    hypotheses = prefix.members
    with suppress(OutOfTime), extend_deadline(_GRACE_SECONDS), limit_time(_GRACE_SECONDS):
        hypotheses = [concept.hypothesis for concept in group_concepts(hypotheses)]
    return ConceptList([Concept(h, None) for h in hypotheses], None, prefix.omitted_count)


def _compute_display_rank(concept: Concept) -> tuple[int, int, str]:
    """Order by number of terms, then of conditions, and independently of the backend."""
    hypothesis = concept.hypothesis
    return *compute_length_rank(hypothesis.schema, hypothesis.terms)[:2], hypothesis.logic
