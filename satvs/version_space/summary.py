"""An anytime summary of a version space: status, size, boundaries, and what the members share."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any, Literal

from satvs.budget import allot_time
from satvs.deadline import OutOfTime, limit_time, run_with_timeout
from satvs.errors import LimitError
from satvs.formulas.hypothesis import Hypothesis
from satvs.messages import log_warning
from satvs.model.problem import Problem
from satvs.tuning import TUNING
from satvs.version_space.agreement import RowAgreement, compute_row_agreement, count_usage
from satvs.version_space.anytime_count import CountResult, collect_members, get_search_seconds
from satvs.version_space.backends.base import Backend
from satvs.version_space.backends.selection import select_backend
from satvs.version_space.boundary import Boundary, BoundaryPrefix
from satvs.version_space.concepts import ConceptList, collect_concepts
lazy from satvs.model.binning import list_cuts

type Status = Literal["open", "converged", "inconsistent", "unknown"]
type _Stage = Callable[[], None]

_MAX_UNLIMITED_MEMBERS = 1000


@dataclass
class Summary:
    """The result of `VersionSpace.summary`. A timeout leaves fields None or incomplete."""

    examples: int
    positives: int
    instance_space: int | None
    """The number of instances; None if a domain is open."""
    specific: BoundaryPrefix
    general: BoundaryPrefix
    specific_concepts: ConceptList = field(default_factory=ConceptList)
    """`specific`, with equivalent members merged. An unknown count is not a partial summary."""
    general_concepts: ConceptList = field(default_factory=ConceptList)
    is_consistent: bool | None = None
    is_converged: bool | None = None
    count: int | None = None
    hypothesis_space: int | None = None
    noise: int | None = None
    """The error bound in force; None if `tolerance` could not be resolved in time."""
    fewest_errors: int | None = None
    """The fewest errors of any hypothesis; None without `tolerance`."""
    cuts: dict[str, list[str]] | None = None
    """The cuts of each attribute that `bins` changed; None without that option."""
    usage: dict[str, int] | None = None
    """The number of members that test each attribute. None does not make the summary partial."""
    row_agreement: RowAgreement | None = None
    """None likewise."""
    count_lower_bound: int | None = None
    """The members counted before the deadline, if `count` is None."""
    members: list[Hypothesis] = field(default_factory=list)
    """Some members, if `count` is None or no member of S or G was found."""

    @property
    def status(self) -> Status:
        if self.is_consistent is False:
            return "inconsistent"
        if self.is_converged is None:
            return "unknown"
        return "converged" if self.is_converged else "open"

    @property
    def is_partial(self) -> bool:
        is_unknown = self.status == "unknown" or self.count is None
        return is_unknown or not (self.specific.is_complete and self.general.is_complete)

    def to_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "examples": self.examples,
            "positives": self.positives,
            "negatives": self.examples - self.positives,
            "count": self.count,
            "count_lower_bound": self.count_lower_bound,
            "noise": self.noise,
            "fewest_errors": self.fewest_errors,
            "cuts": self.cuts,
            "usage": self.usage,
            "disputed_rows": self.row_agreement and self.row_agreement.disputed,
            "members": [hypothesis.to_json() for hypothesis in self.members],
            "hypothesis_space": self.hypothesis_space,
            "instance_space": self.instance_space,
            "specific": [hypothesis.to_json() for hypothesis in self.specific.members],
            "general": [hypothesis.to_json() for hypothesis in self.general.members],
            "specific_count": self.specific.count,
            "general_count": self.general.count,
            "specific_concepts": [each.to_json() for each in self.specific_concepts.concepts],
            "general_concepts": [each.to_json() for each in self.general_concepts.concepts],
            "specific_concept_count": self.specific_concepts.count,
            "general_concept_count": self.general_concepts.count,
            "truncated": self.specific.is_truncated or self.general.is_truncated,
            "partial": self.is_partial,
        }


def count_hypothesis_space(problem: Problem) -> int | None:
    """Count the hypotheses of the language with at most `problem.terms` terms, without other bias.

    With three or more, this is much harder than counting the version space, and less important. So
    it has a short timeout, after which the result is None.
    """
    term_count = problem.schema.count_terms()
    if problem.terms == 1:
        return term_count + 1
    if problem.terms == 2:
        inclusion_count = math.prod(attribute.count_inclusions() for attribute in problem.schema)
        # A pair of terms is no hypothesis if one subsumes the other.
        return 1 + term_count + math.comb(term_count, 2) - (inclusion_count - term_count)
    unconstrained = Problem(problem.dataset.select_rows(slice(0)), terms=problem.terms)
    with (
        suppress(OutOfTime, LimitError),
        allot_time(TUNING.hypothesis_space_fraction, TUNING.hypothesis_space_seconds),
    ):
        return run_with_timeout(lambda: select_backend(unconstrained).count_members())
    return None


def make_unknown_summary(problem: Problem) -> Summary:
    """Return the summary that needs no search."""
    dataset, empty_prefix = problem.dataset, BoundaryPrefix([], 0, is_complete=False)
    return Summary(
        examples=len(dataset),
        positives=int(dataset.labels.sum()),
        instance_space=problem.schema.count_instances(),
        specific=empty_prefix,
        general=empty_prefix,
        cuts=list_cuts(dataset) if dataset.binning else None,
    )


def compute_summary(
    problem: Problem,
    get_backend: Callable[[], Backend],
    specific: Boundary,
    general: Boundary,
    limit: int | None,
    known_member: Hypothesis | None = None,
) -> Summary:
    """Compute as much of the summary as the deadline allows, with `limit` members per list."""
    summary, start = make_unknown_summary(problem), time.monotonic()
    summary.noise = problem.noise
    backend: Backend | None = None

    def check_consistency() -> bool:
        nonlocal backend
        backend = get_backend()
        return backend.is_consistent()

    def check_convergence() -> None:
        summary.is_converged = run_with_timeout(get_backend().is_converged)

    def count_members() -> None:
        summary.count = run_with_timeout(get_backend().count_members)

    def add_agreement() -> None:
        if summary.count is None:
            raise OutOfTime  # This stage is repeated after the count.
        _add_agreement(summary, problem, get_backend(), time.monotonic() - start)

    def enumerate_boundary(field_name: str, boundary: Boundary) -> None:
        prefix = boundary.compute_prefix(limit)
        if prefix.is_complete or prefix.found_count > getattr(summary, field_name).found_count:
            setattr(summary, field_name, prefix)
        if not prefix.is_complete:
            raise OutOfTime

    with limit_time(get_search_seconds()):
        with suppress(OutOfTime):
            summary.is_consistent = run_with_timeout(check_consistency)
        summary.hypothesis_space = count_hypothesis_space(problem)
        if summary.is_consistent:
            stages: list[_Stage] = [
                count_members,
                check_convergence,
                partial(enumerate_boundary, "specific", specific),
                partial(enumerate_boundary, "general", general),
                add_agreement,
            ]
            timed_out_stages = _run_stages(stages)
            _run_stages(timed_out_stages)
    member_limit = limit or _MAX_UNLIMITED_MEMBERS
    if summary.count is None and summary.is_consistent is not False:
        _add_lower_bound(summary, collect_members(problem, backend, member_limit, known_member))
    elif summary.count and not summary.specific.members + summary.general.members:
        with suppress(OutOfTime, LimitError), limit_time(TUNING.count_fallback_seconds):
            members = chain.from_iterable(get_backend().enumerate_members())
            summary.members = run_with_timeout(lambda: list(islice(members, member_limit)))
    if summary.is_consistent is False:
        summary.count, summary.usage = 0, dict.fromkeys(problem.schema.attribute_indices, 0)
        summary.specific = summary.general = BoundaryPrefix([], 0, is_complete=True)
    summary.specific_concepts = collect_concepts(specific, summary.specific, problem.terms, limit)
    summary.general_concepts = collect_concepts(general, summary.general, problem.terms, limit)
    return summary


def _add_agreement(
    summary: Summary, problem: Problem, backend: Backend, elapsed_seconds: float
) -> None:
    """Store what the members share, if that takes not much longer than the summary so far."""
    seconds = max(TUNING.agreement_seconds, TUNING.agreement_count_multiple * elapsed_seconds)
    with suppress(OutOfTime, LimitError), allot_time(TUNING.agreement_fraction, seconds):
        summary.usage = run_with_timeout(lambda: count_usage(problem, backend))
    with suppress(OutOfTime, LimitError), allot_time(TUNING.agreement_fraction, seconds):
        summary.row_agreement = run_with_timeout(lambda: compute_row_agreement(problem, backend))


def _add_lower_bound(summary: Summary, result: CountResult) -> None:
    """Store some members and a lower bound in place of the count that did not finish."""
    if result.count is not None:
        summary.count, summary.is_consistent = result.count, result.count > 0
        return
    boundaries = summary.specific, summary.general
    summary.members = result.members or (boundaries[1].members + boundaries[0].members)[:1]
    summary.count_lower_bound = max(
        result.lower_bound, bool(summary.is_consistent), *(each.found_count for each in boundaries)
    )
    if summary.count_lower_bound:
        summary.is_consistent = True


def _run_stages(stages: list[_Stage]) -> list[_Stage]:
    """Give each stage part of the remaining time, and the last all. Return those that time out."""
    timed_out_stages = []
    for stage in stages:
        try:
            with allot_time(1 if stage is stages[-1] else TUNING.summary_stage_fraction):
                stage()
        except OutOfTime:
            timed_out_stages.append(stage)
        except LimitError as error:
            log_warning(error.message)
    return timed_out_stages
