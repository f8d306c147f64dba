"""The queries behind the report, scheduled within one deadline."""

import math
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from satvs.api.html_report.fitted_rules import FitAnalysis, analyse_fit
from satvs.budget import allot_time
from satvs.deadline import OutOfTime, get_remaining_seconds
from satvs.diagnosis.result import Diagnosis
from satvs.errors import LimitError
from satvs.messages import log_warning
from satvs.model.problem import Problem
from satvs.render.diagram import Diagram, Outline
from satvs.rule_learning.rule_set import RuleSet
from satvs.rule_learning.search import find_rules
from satvs.rule_learning.view import is_memorising
from satvs.tuning import TUNING
from satvs.version_space.active.suggestion import Suggestion
from satvs.version_space.diagram import MAX_BOUNDARY_MEMBERS, build_diagram_from_summary
from satvs.version_space.summary import Summary
from satvs.version_space.version_space import VersionSpace

_MAX_PREFIX_COUNTS = 24


@dataclass(frozen=True)
class Analysis:
    """The results that the report shows. One is None if it does not apply or timed out."""

    problem: Problem
    summary: Summary
    diagram: Diagram
    prefix_counts: dict[int, int | None]
    """The size of the version space of the first n rows, for selected n in ascending order."""
    diagnosis: Diagnosis | None
    suggestion: Suggestion | None
    rule_set: RuleSet | None
    fit: FitAnalysis | None

    @property
    def is_partial(self) -> bool:
        has_advice = self.suggestion or (self.diagnosis and self.diagnosis.finished)
        return (
            self.summary.is_partial
            or (isinstance(self.diagram, Outline) and self.diagram.is_partial)
            or (self.fit is not None and self.fit.is_partial)
            or None in self.prefix_counts.values()
            or not (has_advice and self.rule_set and self.rule_set.finished)
        )


def analyse_space(space: VersionSpace) -> Analysis:
    """Query `space`. Each query gets a fraction of the remaining time, so none starves another."""
    problem = space.problem
    with allot_time(TUNING.report_summary_fraction):
        summary = space.summary(MAX_BOUNDARY_MEMBERS)
    find_exact_rules = partial(find_rules, problem, "noise" if problem.noise else "smallest")
    rule_set = fit = None
    if not summary.is_consistent:
        rule_set = _run_query(find_exact_rules, TUNING.report_noise_check_fraction)
        if rule_set is not None and is_memorising([rule_set]):
            fit = _run_query(partial(analyse_fit, problem), TUNING.report_fit_fraction)
    with allot_time(TUNING.report_diagram_fraction):
        diagram = build_diagram_from_summary(space, summary)
    with allot_time(TUNING.report_prefix_counts_fraction):
        prefix_counts = _count_prefixes(problem, summary.count)
    diagnosis = suggestion = None
    if summary.is_consistent:
        suggestion = _run_query(space.suggest, TUNING.report_query_fraction)
    elif summary.is_consistent is False:
        diagnosis = _run_query(space.diagnose, TUNING.report_diagnosis_fraction)
    if rule_set is None or not (rule_set.finished or fit):
        rule_set = _run_query(find_exact_rules, 1)
    # Retry the queries that timed out, with the time that the later ones did not use.
    if isinstance(diagram, Outline) and diagram.is_partial and get_remaining_seconds():
        with allot_time(TUNING.report_query_fraction):
            diagram = build_diagram_from_summary(space, summary)
    for row_count in reversed(prefix_counts):
        if prefix_counts[row_count] is None:
            prefix_counts[row_count] = _count_prefix(problem, row_count)
    return Analysis(problem, summary, diagram, prefix_counts, diagnosis, suggestion, rule_set, fit)


def _run_query[T](query: Callable[[], T], time_fraction: float) -> T | None:
    """Return `query()`, or None if it exceeds a limit or `time_fraction` of the remaining time."""
    try:
        with suppress(OutOfTime), allot_time(time_fraction):
            return query()
    except LimitError as error:
        log_warning(t"{error}")
    return None


def _count_prefixes(problem: Problem, final_count: int | None) -> dict[int, int | None]:
    """Count the members after each row, until the version space is empty.

    In a long table, bisect the intervals of rows over which the count drops most.
    """

    def is_empty_after(row_count: int) -> bool:
        return not _make_prefix_space(problem, row_count).is_consistent()

    max_rows = len(problem.dataset)
    if final_count == 0:
        find_first_empty = partial(bisect_left, range(max_rows), True, key=is_empty_after)
        max_rows = _run_query(find_first_empty, TUNING.report_query_fraction) or max_rows
    if max_rows < _MAX_PREFIX_COUNTS:
        row_counts = set(range(max_rows))
    else:
        first_positive_row = int(problem.dataset.labels.argmax()) + 1
        row_counts = {0, min(first_positive_row, max_rows - 1), max_rows - 1}
    counts = {max_rows: final_count}
    # Longer prefixes are faster to count, so they go first.
    for row_count in sorted(row_counts, reverse=True):
        counts[row_count] = _count_prefix(problem, row_count)
    while len(counts) < _MAX_PREFIX_COUNTS and (midpoint := _find_steepest_gap(counts)):
        counts[midpoint] = _count_prefix(problem, midpoint)
    return dict(sorted(counts.items()))


def _count_prefix(problem: Problem, row_count: int) -> int | None:
    return _run_query(_make_prefix_space(problem, row_count).count, TUNING.report_query_fraction)


def _make_prefix_space(problem: Problem, row_count: int) -> VersionSpace:
    return VersionSpace(replace(problem, dataset=problem.dataset.select_rows(slice(row_count))))


def _find_steepest_gap(counts: dict[int, int | None]) -> int | None:
    """Return the midpoint of the gap between keys of `counts` with the largest relative drop."""
    drops = [
        (math.log(start_count) - math.log(end_count), (start + end) // 2)
        for (start, start_count), (end, end_count) in pairwise(sorted(counts.items()))
        if start_count and end_count and start_count != end_count and end - start > 1
    ]
    return max(drops)[1] if drops else None
