"""A term with few errors, for tables that have too many conditions for an exact search.

Branch and bound on a subsample of the thresholds selects the attributes. Coordinate descent then
moves each condition to its optimum among all thresholds.
"""

from collections.abc import Iterator
from contextlib import suppress
from operator import itemgetter

import numpy as np

from satvs.bitset import FloatArray, bools_to_mask, mask_to_bools
from satvs.budget import BudgetExhausted, WorkBudget
from satvs.deadline import check_deadline
from satvs.formulas.extension import intersects_cube
from satvs.model.attributes import Attribute
from satvs.model.problem import Problem
from satvs.model.schema import Term
from satvs.model.term import count_conditions, replace_mask
from satvs.rule_learning.min_error.monomial_agreement import MonomialAgreementSearch
from satvs.tuning import TUNING


def iter_approximate_terms(problem: Problem, budget: WorkBudget) -> Iterator[Term]:
    """Yield local optima of the error count that meet the bias.

    `TUNING.approximation_ticks` limits only the branching, because the setup and the greedy paths
    cost more on a large table. If `budget` is exhausted, yield the best term so far and raise.
    """
    max_errors = int(problem.dataset.labels.sum()) - 1
    search = MonomialAgreementSearch(
        problem, max_errors, budget, max_family_size=TUNING.approximation_thresholds
    )

    def iter_branching_terms() -> Iterator[tuple[Term, int]]:
        with budget.limit_ticks(TUNING.approximation_ticks):
            yield from search.iter_terms()

    for iter_terms in (search.iter_greedy_terms, iter_branching_terms):
        found_terms = []
        with suppress(BudgetExhausted):
            for term, error_count in iter_terms():
                found_terms.append((term, error_count))
                search.max_errors = min(search.max_errors, error_count - 1)
        if found_terms:
            yield optimise_conditions(problem, min(found_terms, key=itemgetter(1))[0])
        budget.charge_ticks(0)


def optimise_conditions(problem: Problem, term: Term) -> Term:
    """Replace one condition of `term` at a time while that lowers the error count."""
    schema, codes = problem.schema, problem.dataset.codes
    row_gains = np.where(problem.dataset.labels, 1, -1)
    is_rejected = np.array([~a.evaluate(term[i], codes[:, i]) for i, a in enumerate(schema)])
    rejection_counts = is_rejected.sum(axis=0, dtype=np.int32)
    for _ in range(TUNING.approximation_max_sweeps):
        previous_term = term
        for index, attribute in enumerate(schema):
            check_deadline()
            rows = np.flatnonzero(rejection_counts == is_rejected[index])
            gains = np.bincount(codes[rows, index], row_gains[rows], attribute.size)
            masks = [term[index], *_list_promising_masks(attribute, gains)]
            masks.sort(key=lambda mask: -gains.sum(where=mask_to_bools(mask, attribute.size)))
            # `_meets_bias` is linear in the attributes, so it runs only for an improvement.
            best_mask = next(
                mask
                for mask in masks
                if mask == term[index] or _meets_bias(problem, replace_mask(term, index, mask))
            )
            if best_mask != term[index]:
                term = replace_mask(term, index, best_mask)
                rejection_counts -= is_rejected[index]
                is_rejected[index] = ~attribute.evaluate(best_mask, codes[:, index])
                rejection_counts += is_rejected[index]
        if term == previous_term:
            break
    return term


def _list_promising_masks(attribute: Attribute, gains: FloatArray) -> list[int]:
    """Return the full mask, and the LGGs of the value, subset and interval of maximum gain."""
    masks = [attribute.full_mask, 1 << int(gains.argmax()), bools_to_mask(gains > 0)]
    if attribute.is_ordered:
        prefix_sums = np.append(0, gains[: len(attribute.values)].cumsum())
        stop = int((prefix_sums - np.minimum.accumulate(prefix_sums)).argmax())
        masks.append((1 << stop) - (1 << int(prefix_sums[: stop + 1].argmin())))
    return [attribute.compute_lgg(mask) for mask in masks if mask]


def _meets_bias(problem: Problem, term: Term) -> bool:
    max_conditions = problem.max_attributes
    if max_conditions is not None and count_conditions(problem.schema, term) > max_conditions:
        return False
    return not any(intersects_cube(term, cube) for cube in problem.forbidden_cubes)
