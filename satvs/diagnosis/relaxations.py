"""The smallest relaxations of the inductive bias under which a dataset is consistent.

A relaxation is reported only once a consistent hypothesis has been found under it. It is minimal
unless a work budget was exhausted.

>>> from satvs.model.attributes import Nominal
>>> from satvs.model.dataset import make_dataset
>>> schema = Schema((Nominal("colour", ("red", "green", "blue")),))
>>> problem = Problem(make_dataset(schema, [(0,), (1,), (2,)], [True, True, False]))
>>> list(find_bias_relaxations(problem, ticks=400_000))
[(Option(name='language', value='sets'),), (Option(name='terms', value=2),)]
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from satvs import limits
from satvs.budget import BudgetExhausted, WorkBudget
from satvs.deadline import check_deadline
from satvs.diagnosis.budgeted_oracle import BudgetedOracle
from satvs.diagnosis.lgg_conflicts import find_lgg_hypothesis, is_decided_by_lgg
from satvs.messages import Option
from satvs.model.problem import Problem
from satvs.model.schema import Schema, Term
from satvs.model.term import count_conditions, evaluate_terms
from satvs.rule_learning.exact.minimum_cover import MinimumCoverSearch
from satvs.rule_learning.min_error.monomial_agreement import MonomialAgreementSearch
from satvs.rule_learning.min_error.search import MinErrorSearch
from satvs.tuning import TUNING

type Relaxation = tuple[Option, ...]
"""Options that together make the dataset consistent."""

SETS_LANGUAGE = Option("language", "sets")
# On a larger table that fits without `max_attributes` or `given`, only a few more terms are sought.
_MAX_FULL_SEARCH_CELLS = 100_000
_REDUCED_BUDGET_DIVISOR = 16


def find_bias_relaxations(
    problem: Problem, ticks: int, *, relax_terms: bool = True
) -> Iterator[Relaxation]:
    """Yield relaxations of `language`, `terms` (if `relax_terms`), `max_attributes` and `given`.

    Each kind of relaxation has its own work budget of `ticks`.
    """
    # The problem in the sets language, if that differs and is still inconsistent.
    sets_problem = None
    if differs_in_sets_language(problem.schema):
        sets_problem = replace(problem, dataset=problem.dataset.with_language("sets"))
        if _is_satisfiable(sets_problem, WorkBudget(ticks)):
            yield (SETS_LANGUAGE,)
            sets_problem = None
    constraint_relaxations = list(_relax_constraints(problem, ticks))
    if constraint_relaxations and problem.dataset.codes.size > _MAX_FULL_SEARCH_CELLS:
        ticks //= _REDUCED_BUDGET_DIVISOR
    if relax_terms:
        term_count = _find_sufficient_term_count(problem, WorkBudget(ticks))
        if term_count is not None:
            yield (Option("terms", term_count),)
        if sets_problem and term_count != problem.terms + 1:
            sets_term_count = _find_sufficient_term_count(sets_problem, WorkBudget(ticks))
            if sets_term_count is not None and (term_count is None or sets_term_count < term_count):
                yield SETS_LANGUAGE, Option("terms", sets_term_count)
    yield from constraint_relaxations


def _relax_constraints(problem: Problem, ticks: int) -> Iterator[Relaxation]:
    """Yield the relaxations of `max_attributes` and `given`."""
    if (
        condition_count := _find_sufficient_condition_count(problem, WorkBudget(ticks))
    ) is not None:
        yield (Option("max_attributes", condition_count),)
    if problem.forbidden_cubes and _is_satisfiable(
        replace(problem, forbidden_cubes=()), WorkBudget(ticks)
    ):
        yield (Option("given", "true"),)


def _find_sufficient_condition_count(problem: Problem, budget: WorkBudget) -> int | None:
    """Return the smallest satisfiable `max_attributes` found within `budget`, or None.

    The longest prime term of each consistent hypothesis is an upper bound, which the next search
    tries to lower.
    """
    if problem.max_attributes is None:
        return None
    condition_count = None
    relaxed_problem = replace(problem, max_attributes=None)
    simplify_terms = MinErrorSearch(relaxed_problem).simplify_terms
    while (terms := _find_hypothesis(relaxed_problem, budget)) is not None:
        counts = (count_conditions(problem.schema, term) for term in simplify_terms(terms))
        condition_count = max(problem.max_attributes + 1, max(counts, default=0))
        if condition_count == problem.max_attributes + 1:
            break
        relaxed_problem = replace(problem, max_attributes=condition_count - 1)
    return condition_count


def differs_in_sets_language(schema: Schema) -> bool:
    """Return whether the sets language has conditions that `schema` lacks."""
    return any(attribute.is_equality_only and attribute.size > 2 for attribute in schema)


def _is_satisfiable(problem: Problem, budget: WorkBudget) -> bool:
    """Return whether a consistent hypothesis was found within `budget`."""
    return _find_hypothesis(problem, budget) is not None


def _find_hypothesis(problem: Problem, budget: WorkBudget) -> tuple[Term, ...] | None:
    """Return the terms of a consistent hypothesis, or None if none was found within `budget`."""
    if is_decided_by_lgg(problem):
        return find_lgg_hypothesis(problem.dataset)
    with suppress(BudgetExhausted):
        if problem.terms > 1:
            return BudgetedOracle(problem, budget).find_hypothesis()
        if np.count_nonzero(problem.dataset.labels) <= problem.noise:
            return ()
        search = MonomialAgreementSearch(problem, problem.noise, budget)
        return next(((term,) for term, _ in search.iter_terms()), None)
    return None


def _find_sufficient_term_count(problem: Problem, budget: WorkBudget) -> int | None:
    """Return the smallest satisfiable `terms` above `problem.terms` found within `budget`, or None.

    A cover search gives an upper bound, which a linear SAT-UNSAT search then lowers.
    """
    search = MinimumCoverSearch(problem)
    with suppress(BudgetExhausted):
        cover_budget = WorkBudget(budget.remaining_ticks)
        for ticks in search.iter_ticks():
            cover_budget.charge_ticks(ticks)
            if search.incumbent and (
                len(search.best_terms) <= search.lower_bound
                or cover_budget.remaining_ticks < TUNING.relaxation_heuristic_reserve_ticks
            ):
                break
    term_count = _find_sufficient_prefix_length(problem, search.best_terms)
    next_count = problem.terms + 1
    if term_count is None or term_count > limits.TERMS.maximum:
        if next_count > limits.TERMS.maximum:
            return None
        return next_count if _is_satisfiable(replace(problem, terms=next_count), budget) else None
    # The cover search ignores `noise`, so its bound holds only without it.
    lower_bound = max(next_count, 0 if problem.noise else search.lower_bound)
    while term_count > lower_bound and _is_satisfiable(
        replace(problem, terms=term_count - 1), budget
    ):
        term_count -= 1
    return term_count if term_count > problem.terms else None


def _find_sufficient_prefix_length(problem: Problem, terms: Sequence[Term]) -> int | None:
    """Return the length of the shortest prefix of `terms` with at most `problem.noise` errors."""
    dataset = problem.dataset
    predictions = np.zeros(len(dataset), np.bool_)
    for prefix_length, term in enumerate(terms, 1):
        check_deadline()
        predictions |= evaluate_terms(problem.schema, [term], dataset.codes)
        if np.count_nonzero(predictions != dataset.labels) <= problem.noise:
            return prefix_length
    return None
