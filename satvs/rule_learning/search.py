"""Selects the search for an objective, and divides the time limit among several classes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from satvs import limits
from satvs.budget import PortfolioEntry, TickStream, allot_time, run_portfolio
from satvs.deadline import OutOfTime, get_remaining_seconds, run_with_timeout
from satvs.errors import LimitError
from satvs.messages import log_warning, log_work
from satvs.model.problem import Problem
from satvs.model.schema import Term
from satvs.rule_learning.exact.minimum_cover import MinimumCoverSearch
from satvs.rule_learning.result import SearchResult
from satvs.rule_learning.rule_set import RuleSet
lazy from satvs.rule_learning.bounded_error import minimise_errors, minimise_term_count
lazy from satvs.rule_learning.exact.enumerate_covers import iter_minimum_covers
lazy from satvs.rule_learning.fitting.one_class import fit_positive_class

type ObjectiveKind = Literal["smallest", "all", "terms", "noise", "auto"]
"""`smallest`: a minimum cover. `all`: every minimum cover. `terms`: the fewest errors within
`problem.terms`. `noise`: the fewest terms within `problem.noise`. `auto`: the objective of `fit`.
"""

_SOLUTION_TICKS = 10


def find_rules(
    problem: Problem, objective: ObjectiveKind = "smallest", limit: int | None = None
) -> RuleSet:
    """Return the rule set for one class; at the deadline, the incumbent."""
    return find_rule_sets([problem], objective, limit)[0]


def find_rule_sets(
    problems: Sequence[Problem], objective: ObjectiveKind = "smallest", limit: int | None = None
) -> list[RuleSet]:
    """Return a rule set for each of `problems`. `limit` caps the lists in each result."""
    match objective:
        case "smallest" | "all":
            # Interleaving gives the hard classes all the time that the easy ones do not use.
            searches = [_ExactSearch(problem, objective == "all", limit) for problem in problems]
            entries = [PortfolioEntry(search.iter_ticks()) for search in searches]
            with suppress(OutOfTime):
                run_with_timeout(lambda: sum(run_portfolio(entries)))
            results = [search.get_result() for search in searches]
        case "terms":
            results = _solve_sequentially(minimise_errors, problems)
            results = [replace(result, max_terms=problems[0].terms) for result in results]
        case "noise":
            results = _solve_sequentially(minimise_term_count, problems)
        case "auto":
            results = _solve_sequentially(fit_positive_class, problems)
    pairs = zip(problems, results, strict=True)
    return [RuleSet(problem.dataset, result, limit) for problem, result in pairs]


class _ExactSearch:
    """A minimum-cover search, followed if `enumerate_all` by the enumeration of the others."""

    def __init__(self, problem: Problem, enumerate_all: bool, limit: int | None) -> None:
        self._search = MinimumCoverSearch(problem)
        self._enumerate_all = enumerate_all
        self._max_solutions = min(limit or limits.RULE_SETS.maximum, limits.RULE_SETS.maximum)
        self._alternatives: list[tuple[Term, ...]] = []
        self._is_enumeration_done = not enumerate_all

    def iter_ticks(self) -> TickStream:
        yield from self._search.iter_ticks()
        if not self._enumerate_all or not self._search.proved:
            return
        try:
            yield from self._enumerate_alternatives()
        except LimitError as error:
            log_warning(t"cannot enumerate all solutions: {error}")

    def get_result(self) -> SearchResult:
        search = self._search
        # Read the proof flags before the terms: a timed-out worker thread may still improve them.
        incumbent, is_enumeration_done = search.incumbent, self._is_enumeration_done
        proved = search.proved and is_enumeration_done
        terms_proved = incumbent is not None and incumbent.is_term_count_optimal
        alternatives = self._alternatives[:]
        return SearchResult(
            search.best_terms,
            "terms",
            search.lower_bound,
            proved=proved,
            finished=proved,
            terms_proved=terms_proved,
            is_partial_cover=incumbent is None,
            alternatives=alternatives[: self._max_solutions - 1] if self._enumerate_all else None,
            has_more=not is_enumeration_done or len(alternatives) == self._max_solutions,
        )

    def _enumerate_alternatives(self) -> TickStream:
        best_terms = set(self._search.best_terms)
        for item in iter_minimum_covers(self._search.column_generation) if best_terms else ():
            if not isinstance(item, tuple):
                yield item
            elif set(item) != best_terms:
                self._alternatives.append(item)
                if len(self._alternatives) == self._max_solutions:
                    break
                yield _SOLUTION_TICKS
        if len(self._alternatives) == limits.RULE_SETS.maximum:
            log_warning(
                t"the enumeration stops at the limit of {self._max_solutions:,} "
                t"{limits.RULE_SETS.description}"
            )
        self._is_enumeration_done = True
        log_work("cover enumeration", solutions=len(self._alternatives) + 1)


def _solve_sequentially(
    solve: Callable[[Problem], SearchResult], problems: Sequence[Problem]
) -> list[SearchResult]:
    """Solve each problem in an equal share of the remaining time.

    An unfinished problem is restarted if it can get more than twice its previous time.
    """
    results: dict[int, SearchResult] = {}
    allotted_seconds = [0.0] * len(problems)
    pending = list(range(len(problems)))
    while pending:
        for solved_count, index in enumerate(pending):
            with allot_time(1 / (len(pending) - solved_count)) as allotted_seconds[index]:
                results[index] = solve(problems[index])
        unfinished = [index for index in pending if not results[index].finished]
        seconds_each = get_remaining_seconds() / max(1, len(unfinished))
        pending = [index for index in unfinished if seconds_each > 2 * allotted_seconds[index]]
    return list(results.values())
