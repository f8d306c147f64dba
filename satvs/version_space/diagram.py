"""The content of a version space's picture: a Hasse diagram, or an outline of a large space."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import batched
from operator import attrgetter
from typing import Protocol

from satvs import limits
from satvs.bitset import iter_set_bits, make_mask
from satvs.budget import allot_time
from satvs.deadline import OutOfTime, limit_time, run_with_timeout
from satvs.errors import InputError
from satvs.formulas.extension import includes_extension
from satvs.formulas.hypothesis import Hypothesis
from satvs.messages import Option, format_count
from satvs.model.problem import Problem, validate_count
from satvs.render.diagram import Boundary, Diagram, Label, Lattice, Node, Outline
from satvs.render.document import format_omitted
from satvs.render.labels import abbreviate_count, format_hypothesis_terms, format_legend
from satvs.tuning import TUNING
from satvs.version_space.boundary import BoundaryPrefix
from satvs.version_space.concepts import Concept, ConceptList, group_concepts
from satvs.version_space.plane import build_plane
from satvs.version_space.summary import Summary

MAX_LATTICE_MEMBERS = 64
MAX_BOUNDARY_MEMBERS = 20
_MAX_LEVEL_BARS = 80


class DrawableSpace(Protocol):
    """The part of `VersionSpace` that a picture uses."""

    problem: Problem
    timeout: float | None

    def __iter__(self) -> Iterator[Hypothesis]: ...
    def levels(self) -> dict[int, int]: ...
    def summary(self, limit: int | None) -> Summary: ...


def build_diagram(space: DrawableSpace, limit: int | None = None) -> Diagram:
    """Show every member if there are at most `limit`, and otherwise `limit` members of S and G."""
    if limit is not None:
        limit = validate_count("limit", limit) or limits.DRAWN_HYPOTHESES.maximum
        limits.DRAWN_HYPOTHESES.check(limit, t"{Option('limit')}")
    with limit_time(space.timeout):
        with allot_time(TUNING.diagram_summary_fraction):
            summary = space.summary(limit or MAX_BOUNDARY_MEMBERS)
        return build_diagram_from_summary(space, summary, limit or MAX_LATTICE_MEMBERS)


def build_diagram_from_summary(
    space: DrawableSpace, summary: Summary, max_members: int = MAX_LATTICE_MEMBERS
) -> Diagram:
    """Build the Hasse diagram if `summary.count <= max_members`, and otherwise the outline."""
    if summary.is_consistent is False:
        return Lattice("No hypothesis fits: the version space is empty.", (), ())
    plane = build_plane(space.problem.dataset, summary)
    if summary.count is not None and summary.count <= max_members:
        with suppress(OutOfTime):
            lattice = run_with_timeout(
                lambda: build_hasse_diagram(sorted(space, key=attrgetter("terms")))
            )
            return replace(lattice, plane=plane)
    return replace(_build_outline(space, summary), plane=plane)


def build_hasse_diagram(hypotheses: Sequence[Hypothesis]) -> Lattice:
    """Return the transitive reduction of the generality order, one node per equivalence class."""
    schema = hypotheses[0].schema
    concepts = group_concepts(hypotheses)
    successors = [
        make_mask(
            target
            for target, general in enumerate(concepts)
            if source != target
            and includes_extension(general.hypothesis.terms, specific.hypothesis.terms)
        )
        for source, specific in enumerate(concepts)
    ]
    edges = []
    for source, reachable in enumerate(successors):
        immediate = reachable
        for intermediate in iter_set_bits(reachable):
            immediate &= ~successors[intermediate]
        edges += [(source, target) for target in iter_set_bits(immediate)]
    targets = {target for _, target in edges}
    nodes = tuple(
        Node(
            _make_label(concept),
            is_specific=node_index not in targets,
            is_general=not successors[node_index],
        )
        for node_index, concept in enumerate(concepts)
    )
    caption = [
        f"{format_count(len(hypotheses), 'member')}.",
        "A line leads down to an immediate generalisation." * bool(edges),
        "A box stands for all members that accept the same instances."
        * (len(nodes) < len(hypotheses)),
        format_legend(schema),
    ]
    return Lattice(" ".join(filter(None, caption)), nodes, tuple(edges))


def _make_label(concept: Concept) -> Label:
    return Label(format_hypothesis_terms(concept.hypothesis), concept.hypothesis_count)


def _build_outline(space: DrawableSpace, summary: Summary) -> Outline:
    is_partial = not (summary.specific.is_complete and summary.general.is_complete)
    if summary.count is None:
        size_caption, is_partial = "Partial: time ran out before the members were counted.", True
    else:
        size_caption = f"{abbreviate_count(summary.count)} members."
    levels: tuple[tuple[str, int], ...] = ()
    try:
        levels = _group_levels(space.levels())
    except OutOfTime:
        level_caption, is_partial = "Partial: time ran out before the levels were counted.", True
    except InputError as error:
        level_caption = f"The levels are not counted: {error}."
    else:
        level_caption = "A bar shows how many have that number of tests, on a logarithmic scale."
        if summary.count is not None and sum(count for _, count in levels) < summary.count:
            levels = (("Ø", 1), *levels)
    return Outline(
        f"{size_caption} {level_caption} {format_legend(space.problem.schema)}".rstrip(),
        _build_boundary_panel(summary.specific, summary.specific_concepts),
        levels,
        _build_boundary_panel(summary.general, summary.general_concepts),
        is_partial=is_partial,
    )


def _group_levels(levels: dict[int, int]) -> tuple[tuple[str, int], ...]:
    """Label the levels by descending number of conditions, in at most `_MAX_LEVEL_BARS` bins."""
    condition_counts = sorted((level for level, count in levels.items() if count), reverse=True)
    bin_size = -(-len(condition_counts) // _MAX_LEVEL_BARS) or 1
    bars = []
    for group in batched(condition_counts, bin_size, strict=False):
        label = f"{group[-1]:,} to " * (len(group) > 1) + format_count(group[0], "test")
        bars.append((label, sum(levels[level] for level in group)))
    return tuple(bars)


def _build_boundary_panel(prefix: BoundaryPrefix, concepts: ConceptList) -> Boundary:
    note = format_omitted(concepts.omitted_count) if concepts.omitted_count else ""
    if not prefix.is_complete:
        note = f"{note} (partial: the search did not finish)".lstrip()
    labels = map(_make_label, concepts.concepts)
    return Boundary(tuple(sorted(labels, key=lambda label: sum(map(len, label.terms)))), note)
