"""Marking of a submitted S or G, by meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from satvs import limits
from satvs.formulas.binding import FormulaLike
from satvs.formulas.extension import ExtensionIndex, includes_extension
from satvs.formulas.hypothesis import Hypothesis
from satvs.messages import format_count, format_list
from satvs.model.problem import Problem
from satvs.render.document import Block, Document, Formula, Omitted, Paragraph, Section, Table
from satvs.render.labels import format_hypothesis, format_legend
from satvs.render.notebook import NotebookMixin
from satvs.render.writers import to_text
from satvs.version_space.concepts import group_concepts
from satvs.version_space.membership import Membership
from satvs.version_space.version_space import VersionSpace

_MAX_LISTED_ROWS = 5


class ExtraMember(NamedTuple):
    """A submitted hypothesis that is not in the boundary."""

    hypothesis: Hypothesis
    reason: str

    @property
    def logic(self) -> str:
        return self.hypothesis.logic


@dataclass(frozen=True)
class BoundaryCheck:
    """The differences between a submitted boundary and the true one."""

    missing: Sequence[Hypothesis]
    """The shortest form of each concept that was not submitted."""
    extra: Sequence[ExtraMember]

    @property
    def correct(self) -> bool:
        return not (self.missing or self.extra)


@dataclass(frozen=True, repr=False)
class CheckResult(NotebookMixin):
    """The result of `check`. A boundary that was not submitted is None."""

    problem: Problem
    """Its dataset has the rows up to the step that was checked."""
    specific: BoundaryCheck | None
    general: BoundaryCheck | None
    limit: int | None = None
    """The maximum length of each output list."""

    @property
    def correct(self) -> bool:
        return all(boundary.correct for _, _, boundary in self._list_boundaries())

    def __bool__(self) -> bool:
        return self.correct

    def __repr__(self) -> str:
        return to_text(self.to_document())

    def to_json(self) -> dict[str, Any]:
        """Return the object that the command line prints as JSON."""
        result: dict[str, Any] = {"correct": self.correct, "truncated": False}
        for key, _, boundary in self._list_boundaries():
            missing, extra = boundary.missing[: self.limit], boundary.extra[: self.limit]
            result[key] = {
                "missing": [hypothesis.to_json() for hypothesis in missing],
                "extra": [{"logic": member.logic, "reason": member.reason} for member in extra],
            }
            result["truncated"] |= (missing, extra) != (boundary.missing, boundary.extra)
        return result

    def to_document(self) -> Document:
        """Return a verdict for each boundary, and a table of its wrong and missing members."""
        row_numbers = self.problem.dataset.row_numbers
        step = f"after row {row_numbers[-1]}" if len(row_numbers) else "before the first row"
        blocks: list[Block] = []
        for _, name, boundary in self._list_boundaries():
            if boundary.correct:
                blocks.append(Section(f"{name} is correct {step}.", (), "good", is_spaced=False))
            else:
                title = f"{name} is not correct {step}:"
                blocks.append(Section(title, self._tabulate(boundary), "bad", is_spaced=False))
        return Document([*blocks, Paragraph("" if self else format_legend(self.problem.schema))])

    def _list_boundaries(self) -> list[tuple[str, str, BoundaryCheck]]:
        entries = (("specific", "S", self.specific), ("general", "G", self.general))
        return [(key, name, boundary) for key, name, boundary in entries if boundary is not None]

    def _tabulate(self, boundary: BoundaryCheck) -> list[Block]:
        rows = [("wrong", *member) for member in boundary.extra[: self.limit]]
        rows += [("missing", hypothesis, "") for hypothesis in boundary.missing[: self.limit]]
        table = Table([kind, Formula(format_hypothesis(h)), reason] for kind, h, reason in rows)
        return [table, Omitted(len(boundary.extra) + len(boundary.missing) - len(rows))]


def check_boundary(
    space: VersionSpace, formulas: Sequence[FormulaLike], is_general: bool
) -> BoundaryCheck:
    """Compare `formulas` with G if `is_general`, and else with S. Equivalent ones count once."""
    problem, index = space.problem, ExtensionIndex(space.problem.schema.top)
    memberships = list(map(space.member, formulas))
    expected = {index.compute_key(h.terms): h for h in _list_concepts(space, is_general)}
    missing, extra = dict(expected), {}
    for membership in memberships:
        hypothesis = membership.hypothesis
        if hypothesis is None or not membership.member:
            reason = _explain_non_member(membership, problem)
        elif (key := index.compute_key(hypothesis.terms)) in expected:
            missing.pop(key, None)
            continue
        else:
            reason = _explain_interior_member(hypothesis, list(expected.values()), is_general)
        submitted = membership.to_hypothesis()
        extra[submitted] = ExtraMember(submitted, reason)
    return BoundaryCheck(list(missing.values()), list(extra.values()))


def _list_concepts(space: VersionSpace, is_general: bool) -> list[Hypothesis]:
    members: list[Hypothesis] = []
    for batch in (space.general if is_general else space.specific).blocks():
        limits.GROUPED_HYPOTHESES.check(len(members) + len(batch), "check")
        members += batch
    if space.problem.terms == 1:
        return members
    return [concept.hypothesis for concept in group_concepts(members)]


def _explain_non_member(membership: Membership, problem: Problem) -> str:
    dataset, rows = problem.dataset, membership.misclassified_indices
    if len(rows) <= problem.noise:
        return "no hypothesis of this language and bias accepts the same instances"
    clauses = []
    for is_positive, verb, label in ((False, "accepts", "negative"), (True, "rejects", "positive")):
        row_numbers = dataset.row_numbers[rows[dataset.labels[rows] == is_positive]].tolist()
        if len(row_numbers) == 1:
            clauses.append(f"{verb} row {row_numbers[0]}, which is {label}")
        elif row_numbers:
            listed_rows = format_list(row_numbers, _MAX_LISTED_ROWS)
            clauses.append(f"{verb} rows {listed_rows}, which are {label}")
    allowance = f"; the bound is {format_count(problem.noise, 'error')}" * bool(problem.noise)
    return ", and ".join(clauses) + allowance


def _explain_interior_member(
    hypothesis: Hypothesis, boundary: Sequence[Hypothesis], is_general: bool
) -> str:
    def is_dominating(other: Hypothesis) -> bool:
        outer, inner = (other, hypothesis) if is_general else (hypothesis, other)
        return includes_extension(outer.terms, inner.terms)

    dominating = format_hypothesis(next(filter(is_dominating, boundary)))
    return f"{dominating} fits too, and is more {'general' if is_general else 'specific'}"
