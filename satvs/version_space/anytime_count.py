"""A count that degrades at the deadline to a lower bound and some members."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from satvs.budget import WorkBudget, allot_time
from satvs.deadline import OutOfTime, get_remaining_seconds, limit_time, run_with_timeout
from satvs.errors import LimitError
from satvs.formulas.hypothesis import Hypothesis
from satvs.model.problem import Problem
from satvs.tuning import TUNING
from satvs.version_space.backends.base import Backend
from satvs.version_space.backends.capabilities import IncrementalCounter, WitnessProvider
lazy from satvs.rule_learning.min_error.search import MinErrorSearch
lazy from satvs.version_space.product_subspace import explore_subspace


@dataclass
class CountResult:
    count: int | None = None
    """The exact count; None after a timeout."""
    lower_bound: int = 0
    members: list[Hypothesis] = field(default_factory=list)
    """Some members, if `count` is None."""


def get_search_seconds() -> float:
    """Return the seconds that a search may use if `collect_members` is to follow it."""
    seconds = get_remaining_seconds()
    return seconds - min(TUNING.count_fallback_fraction * seconds, TUNING.count_fallback_seconds)


def count_until_deadline(
    problem: Problem, get_backend: Callable[[], Backend], known_member: Hypothesis | None
) -> CountResult:
    """Count the members or, if that does not finish, bound their number from below."""
    backend = None
    with suppress(OutOfTime), limit_time(get_search_seconds()):
        backend = run_with_timeout(get_backend)
        count = run_with_timeout(backend.count_members)
        return CountResult(count, count)
    return collect_members(problem, backend, 1, known_member)


def collect_members(
    problem: Problem, backend: Backend | None, limit: int, known_member: Hypothesis | None
) -> CountResult:
    """Return up to `limit` members and a lower bound, in `TUNING.count_fallback_seconds` at most.

    If `backend` yields no member in a third of that time, use `known_member`, the backend's
    witness, or a local search. With several terms, the subspace around it raises the bound.
    """
    members: list[Hypothesis] = []
    enumerated_count, count = 0, None

    def enumerate_members(backend: Backend) -> int:
        nonlocal enumerated_count
        for batch in backend.enumerate_members():
            members.extend(batch[: limit - len(members)])
            enumerated_count += len(batch)
        return enumerated_count

    with limit_time(TUNING.count_fallback_seconds):
        if backend is not None:
            with suppress(OutOfTime, LimitError), allot_time(TUNING.count_listing_fraction):
                count = run_with_timeout(lambda: enumerate_members(backend))
        if count is not None:
            return CountResult(count, count)
        # The worker that timed out may still extend `members`.
        found_members = members.copy()
        if known_member is None and isinstance(backend, WitnessProvider):
            known_member = backend.get_witness()
        if not found_members:
            found_members = _search_member(problem) if known_member is None else [known_member]
        subspace_count = 0
        if found_members and problem.terms > 1:
            with suppress(OutOfTime, LimitError):
                subspace_count, subspace_members = explore_subspace(
                    problem, found_members[0], limit
                )
                found_members = list(dict.fromkeys(found_members + subspace_members))[:limit]
    counted = backend.get_count_lower_bound() if isinstance(backend, IncrementalCounter) else 0
    lower_bound = max(counted, enumerated_count, subspace_count, len(found_members))
    return CountResult(None, lower_bound, found_members)


def _search_member(problem: Problem) -> list[Hypothesis]:
    """Return the incumbent of the minimum-error heuristics, if it meets the error bound."""
    search = MinErrorSearch(problem)
    with suppress(OutOfTime, LimitError):
        run_with_timeout(lambda: search.improve_result(WorkBudget()))
    result = search.result
    return [Hypothesis(problem.schema, result.terms)] * (result.error_count <= problem.noise)
