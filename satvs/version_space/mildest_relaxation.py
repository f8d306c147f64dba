"""For an empty space, the mildest combination of `language`, `terms` and `noise` that finishes.

The *severity* of a relaxation is measured in errors: each error that it adds to `noise` is 1, the
sets language is 1, and each further term is the larger of 2 and 1% of the rows. So a term is added
only where it removes more errors than that. A combination is a candidate once its fewest errors
are proved within a work budget, and is offered once its count, S and G have been computed.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from satvs.budget import BudgetExhausted, WorkBudget, allot_time
from satvs.deadline import OutOfTime, check_deadline, run_with_timeout
from satvs.diagnosis.relaxations import SETS_LANGUAGE, Relaxation, differs_in_sets_language
from satvs.errors import LimitError
from satvs.messages import Option, log_work
from satvs.model.problem import Problem
from satvs.rule_learning.extent_search import iter_improvements
from satvs.rule_learning.min_error.search import MinErrorSearch
from satvs.tuning import TUNING
from satvs.version_space.backends.selection import select_backend

_MIN_TERM_SEVERITY = 2
_ROWS_PER_TERM_SEVERITY = 100
_MAX_ADDED_TERMS = 2
_MAX_SEVERITY_RATIO = 2


class _Candidate(NamedTuple):
    options: Relaxation
    problem: Problem


class MildestRelaxation(NamedTuple):
    options: Relaxation
    alternatives: list[Relaxation]
    """The known relaxations that are at most twice as severe."""


def find_mildest_relaxation(
    problem: Problem, known_relaxations: Sequence[Relaxation]
) -> MildestRelaxation | None:
    """Return a checked relaxation that is milder than all `known_relaxations`, or None."""
    if problem.dataset.codes.size > TUNING.relaxation_max_cells:
        return None
    known_severities = [_compute_severity(problem, options) for options in known_relaxations]
    # No combination is milder than the error count of the empty hypothesis.
    max_severity = min(known_severities, default=int(problem.dataset.labels.sum()))
    candidates: list[_Candidate] = []
    with (
        suppress(OutOfTime),
        allot_time(TUNING.relaxation_search_fraction, TUNING.relaxation_search_seconds),
    ):
        run_with_timeout(lambda: candidates.extend(_iter_candidates(problem, max_severity)))
    with allot_time(TUNING.relaxation_check_fraction, TUNING.relaxation_check_seconds):
        for options, relaxed_problem in candidates[::-1]:
            if _is_tractable(relaxed_problem):
                bound = _MAX_SEVERITY_RATIO * _compute_severity(problem, options)
                pairs = zip(known_relaxations, known_severities, strict=True)
                return MildestRelaxation(options, [r for r, severity in pairs if severity <= bound])
    return None


def _compute_severity(problem: Problem, relaxation: Relaxation) -> int:
    term_severity = max(_MIN_TERM_SEVERITY, len(problem.dataset) // _ROWS_PER_TERM_SEVERITY)
    severity = 0
    for option in relaxation:
        match option:
            case Option("noise", int(noise)):
                severity += noise - problem.noise
            case Option("terms", int(term_count)):
                severity += (term_count - problem.terms) * term_severity
            case _:
                severity += 1
    return severity


def _iter_candidates(problem: Problem, max_severity: int) -> Iterator[_Candidate]:
    """Yield consistent combinations of strictly decreasing severity below `max_severity`."""
    languages = [_Candidate((), problem)]
    if differs_in_sets_language(problem.schema):
        sets_problem = replace(problem, dataset=problem.dataset.with_language("sets"))
        languages.append(_Candidate((SETS_LANGUAGE,), sets_problem))
    for term_count in range(problem.terms, problem.terms + _MAX_ADDED_TERMS + 1):
        for options, relaxed_problem in languages:
            options += (Option("terms", term_count),) * (term_count > problem.terms)
            max_added_errors = max_severity - 1 - _compute_severity(problem, options)
            relaxed_problem = replace(relaxed_problem, terms=term_count)
            if max_added_errors < (0 if options else 1):  # `problem` itself is inconsistent.
                continue
            error_count = _find_fewest_errors(relaxed_problem, problem.noise + max_added_errors)
            if error_count is not None:
                noise = max(problem.noise, error_count)
                options += (Option("noise", noise),) * (noise > problem.noise)
                max_severity = _compute_severity(problem, options)
                yield _Candidate(options, replace(relaxed_problem, noise=noise))


def _find_fewest_errors(problem: Problem, max_errors: int) -> int | None:
    """Return the minimum errors; None above `max_errors`, or if the budget is exhausted."""
    budget = WorkBudget(TUNING.relaxation_search_ticks)
    if problem.terms == 1:
        search = MinErrorSearch(problem)
        search.improve_result(budget)
        result = search.result
        return result.error_count if result.proved and result.error_count <= max_errors else None
    with suppress(BudgetExhausted, LimitError):
        incumbents = iter_improvements(problem, max_errors, budget)
        return min((incumbent.errors for incumbent in incumbents), default=None)
    return None


def _is_tractable(problem: Problem) -> bool:
    """Return whether what `learn` computes takes at most 2/3 of the remaining time."""

    def run_queries() -> None:
        backend = select_backend(problem)
        member_count = backend.count_members()
        backend.is_converged()
        for boundary in (backend.enumerate_specific, backend.enumerate_general):
            for _ in boundary():
                check_deadline()
        log_work("relaxation check", terms=problem.terms, noise=problem.noise, members=member_count)

    with suppress(OutOfTime, LimitError), allot_time(TUNING.relaxation_candidate_fraction):
        run_with_timeout(run_queries)
        return True
    return False
